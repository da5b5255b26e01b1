// This file loads a file on first use: it runs a script, or declares what a compiled file holds.

package source

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/source/syntax"
)

// load runs a script, or declares what a compiled file holds, once.
func (in *interpreter) load(f *file) *scope {
	if f.scope != nil {
		return f.scope
	}
	f.scope = &scope{file: f}
	if f.parseLater != nil {
		f.parseLater()
	}
	if f.role == roleTest && !in.registry.inTests {
		f.role = roleSource // the server itself uses it
	}
	switch {
	case f.language == langGo:
		f.scope.parent = in.goPackage(path.Dir(f.path))
		in.declareAll(f, f.scope.parent)
	case f.language.isCompiled():
		in.declareAll(f, f.scope)
	default:
		in.runDetached(func() { in.runScript(f) })
	}
	return f.scope
}

func (in *interpreter) runScript(f *file) {
	if f.language == langJavaScript {
		module, exports := newObject(), newObject()
		in.setNew(module, "exports", exports)
		f.scope.parent = &scope{file: f}
		f.scope.parent.slot("module").value, f.scope.parent.slot("exports").value = module, exports
		in.hoist(f.root, f.scope)
	}
	if in.script != nil {
		declareScriptNames(f)
	}
	for _, statement := range f.root.All() {
		in.stepLimit = min(in.steps+limits.SourceRunSteps, in.program.stepLimit)
		in.eval(statement, f.scope)
		in.registry.noteExhaustion(in, place{f, statement})
		in.exit, in.undoLog, in.appendLog = exitNormal, in.undoLog[:0], in.appendLog[:0]
	}
}

func (in *interpreter) goPackage(folder string) *scope {
	if in.program.packages[folder] == nil {
		in.program.packages[folder] = &scope{}
		for _, f := range in.program.folders[folder] {
			if f.language == langGo && f.role != roleTest {
				in.load(f)
			}
		}
	}
	return in.program.packages[folder]
}

// declareAll gives each declaration of a compiled file a slot that is computed on first use.
func (in *interpreter) declareAll(f *file, home *scope) {
	syntax.EachDeclaration(f.root, func(n *syntax.Node) {
		name := syntax.DeclaredName(n)
		if n.Kind == syntax.Import {
			in.evalImport(n, f.scope)
		}
		if name == "" || home.find(name) != nil || isExtension(f, n) {
			return
		}
		slot := home.slot(name)
		slot.constant = n.Text == syntax.Constant
		slot.compute = func() *value {
			switch n.Kind {
			case syntax.Function:
				return in.closure(n, f.scope)
			case syntax.Class:
				return in.gatherClass(place{f, n}, slot).value
			}
			return in.declaredValue(n, f.scope)
		}
	})
}

// gatherClass builds a Go or Rust type from its declaration and from the separate declarations of its methods.
func (in *interpreter) gatherClass(at place, slot *slot) *classInfo {
	class := in.newClass(at.node, at.file.scope)
	slot.value = class.value
	in.fillClass(class, at, at.file.scope)
	parts := in.program.parts[in.program.partKey(at.file, at.node.Text)]
	owners := in.program.declaring[key{langRust, at.node.Text}]
	const maxSameNamed = 64 // past this many types of one name, only the type's own file is searched
	if len(owners) > maxSameNamed && at.file.language == langRust {
		first, _ := slices.BinarySearchFunc(parts, at, func(a, b place) int {
			return strings.Compare(a.file.path, b.file.path)
		})
		parts = parts[first:min(len(parts), first+maxSameNamed)]
	}
	for _, part := range parts {
		belongs := part.file.language == langGo ||
			isExtension(part.file, part.node) && nearest(owners, part.file) == at.file
		if part.node != at.node && belongs && (part.file.role != roleTest || part.file == at.file) {
			in.program.classes[part.node] = class
			in.fillClass(class, part, in.load(part.file))
		}
	}
	return class
}

// classAt returns the class that a top-level declaration makes or adds to.
func (in *interpreter) classAt(at place) *classInfo {
	in.lookup(at.node.Text, in.load(at.file))
	if in.program.classes[at.node] == nil {
		in.runDetached(func() { in.fillClass(in.newClass(at.node, at.file.scope), at, at.file.scope) })
	}
	return in.program.classes[at.node]
}

// global finds a declaration in Java or Rust: in the module that the code names, else the nearest.
func (in *interpreter) global(name, module string, from *file) *value {
	files := in.program.declaring[key{from.language, module + "." + name}]
	if len(files) == 0 {
		files = in.program.declaring[key{from.language, name}]
	}
	if f := nearest(files, from); f != nil && (f.role != roleTest || from.role == roleTest) {
		return in.read(in.load(f).find(name))
	}
	if from.language == langRust && in.program.modules[key{langRust, name}] || name == "crate" ||
		name == "super" && from.language == langRust {
		return &value{kind: kindModule, text: name, module: &scope{file: from}}
	}
	return nil
}

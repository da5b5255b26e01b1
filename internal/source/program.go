package source

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

type language uint8

const (
	langGo language = iota
	langPython
	langJavaScript // and TypeScript
	langJava
	langRust
	langCount
)

// isCompiled means that types are enforced, and that a file declares things and runs nothing.
func (l language) isCompiled() bool { return l != langPython && l != langJavaScript }

// A fileRole says what a file is to the server. Where two register one name, the lower role counts.
type fileRole uint8

const (
	roleSource fileRole = iota
	roleBuilt
	roleTest
)

// A file is one file of the tree. Unless it is code, it has no root.
type file struct {
	*text.File
	path        string // inside the tree
	language    language
	role        fileRole
	root        *syntax.Node
	outline     outline
	scope       *scope // nil until the file is loaded
	exportsZod  bool   // it is a bundle that exports its copy of zod as z
	isLibrary   bool   // see isBundledLibrary
	wastedSteps int    // spent by discovery in its functions, on calls that registered nothing
}

// moduleName is what code in Java and Rust calls the package or module that the file belongs to.
func (f *file) moduleName() string {
	stem := strings.TrimSuffix(path.Base(f.path), ".rs")
	if f.language == langJava || stem == "mod" {
		return path.Base(path.Dir(f.path))
	}
	return stem
}

type key struct {
	language language
	name     string
}

// A program is all the parsed files of a tree, and the indexes that connect them.
type program struct {
	tree              *tree
	files             []*file // by path
	byPath            map[string]*file
	folders           map[string][]*file // every folder on the way to a file, with the files directly in it
	declaring         map[key][]*file    // Java and Rust: by "name", and by "module.name"
	parts             map[key][]place    // Go and Rust: the declarations that make up one type
	methods           map[key][]place    // the classes that have a method of the name
	modules           map[key]bool       // Rust: the names of the tree's modules and crates
	packages          map[string]*scope  // Go, and Python folders without a file of their own
	classes           map[*syntax.Node]*classInfo
	patterns          map[string]regexpMarks
	bodies            bodyCache
	costly            map[*syntax.Node][]effect // what each function does that is followed only once; see invokeInFlow
	stepLimit         int
	nextDeadlineCheck int // the step at which to see whether time is up
}

func newProgram(tree *tree) *program {
	p := &program{
		tree: tree, files: tree.files, stepLimit: 10*limits.SourceRunSteps + limits.SourceByteSteps*tree.bytes,
		byPath: map[string]*file{}, folders: map[string][]*file{}, declaring: map[key][]*file{},
		costly: map[*syntax.Node][]effect{},
		parts:  map[key][]place{}, methods: map[key][]place{}, modules: map[key]bool{},
		packages: map[string]*scope{}, classes: map[*syntax.Node]*classInfo{}, patterns: map[string]regexpMarks{},
	}
	for _, f := range p.files {
		folder := path.Dir(f.path)
		p.byPath[f.path], p.folders[folder] = f, append(p.folders[folder], f)
		for ; folder != "."; folder = path.Dir(folder) {
			p.folders[path.Dir(folder)] = p.folders[path.Dir(folder)] // it has an entry even without files
			if f.language == langRust {
				p.modules[key{langRust, strings.ReplaceAll(path.Base(folder), "-", "_")}] = true
			}
		}
		if f.language == langRust {
			p.modules[key{langRust, f.moduleName()}] = true
		}
		syntax.EachDeclaration(f.root, func(n *syntax.Node) { p.addDeclaration(f, n) })
	}
	return p
}

// isExtension tells a Rust impl from the declaration of its type.
func isExtension(f *file, n *syntax.Node) bool {
	return f.language == langRust && strings.HasPrefix(f.Text[n.Start:], "impl")
}

func (p *program) partKey(f *file, name string) key {
	if f.language == langGo {
		name = path.Dir(f.path) + "." + name
	}
	return key{f.language, name}
}

func (p *program) addDeclaration(f *file, n *syntax.Node) {
	name := syntax.DeclaredName(n)
	if name == "" {
		return
	}
	if (f.language == langJava || f.language == langRust) && !isExtension(f, n) {
		for _, key := range [...]key{{f.language, name}, {f.language, f.moduleName() + "." + name}} {
			p.declaring[key] = append(p.declaring[key], f)
		}
	}
	if n.Kind != syntax.Class {
		return
	}
	if f.language == langGo || f.language == langRust {
		key := p.partKey(f, name)
		p.parts[key] = append(p.parts[key], place{f, n})
	}
	for _, member := range n.Kid(syntax.MembersAt).All() {
		if member.Is(syntax.Function) && member.Kid(syntax.BodyAt) != nil && f.role != roleTest && !f.isLibrary {
			key := key{f.language, member.Text}
			p.methods[key] = append(p.methods[key], place{f, n})
		}
	}
}

// nearest picks, of files sorted by path, the one that shares most of its path with from.
func nearest(files []*file, from *file) *file {
	if len(files) == 0 {
		return nil
	}
	i, _ := slices.BinarySearchFunc(files, from, func(a, b *file) int { return strings.Compare(a.path, b.path) })
	shared := func(f *file) (n int) {
		for n < len(f.path) && n < len(from.path) && f.path[n] == from.path[n] {
			n++
		}
		return n
	}
	before, after := files[max(i-1, 0)], files[min(i, len(files)-1)]
	if shared(before) > shared(after) {
		return before
	}
	return after
}

// load runs a script, or declares what a compiled file holds, once.
func (in *interpreter) load(f *file) *scope {
	if f.scope != nil {
		return f.scope
	}
	f.scope = &scope{file: f}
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

// gatherClass makes a class of a declaration and of the others that add methods to it.
func (in *interpreter) gatherClass(at place, slot *slot) *classInfo {
	class := in.newClass(at.node, at.file.scope)
	slot.value = class.value
	in.fillClass(class, at, at.file.scope)
	parts := in.program.parts[in.program.partKey(at.file, at.node.Text)]
	owners := in.program.declaring[key{langRust, at.node.Text}]
	const maxNamesakes = 64 // past this many types of one name, only the type's own file is searched
	if len(owners) > maxNamesakes && at.file.language == langRust {
		first, _ := slices.BinarySearchFunc(parts, at, func(a, b place) int {
			return strings.Compare(a.file.path, b.file.path)
		})
		parts = parts[first:min(len(parts), first+maxNamesakes)]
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

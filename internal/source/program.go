package main

import (
	"path"
	"slices"
	"strings"
)

type srcLanguage uint8

const (
	langGo srcLanguage = iota
	langPython
	langJavaScript // and TypeScript
	langJava
	langRust
	langCount
)

// isCompiled means that types are enforced, and that a file declares things and runs nothing.
func (l srcLanguage) isCompiled() bool { return l != langPython && l != langJavaScript }

// A srcRole says what a file is to the server. Where two register one name, the lower role counts.
type srcRole uint8

const (
	roleSource srcRole = iota
	roleBuilt
	roleTest
)

type srcFile struct {
	*textFile
	path     string // inside the tree
	language srcLanguage
	role     srcRole
	root     *srcNode
	outline  srcOutline
	scope    *srcScope // nil until the file is loaded
}

// moduleName is what code in Java and Rust calls the package or module that the file belongs to.
func (f *srcFile) moduleName() string {
	stem := strings.TrimSuffix(path.Base(f.path), ".rs")
	if f.language == langJava || stem == "mod" {
		return path.Base(path.Dir(f.path))
	}
	return stem
}

type srcKey struct {
	language srcLanguage
	name     string
}

// A srcProgram is all the parsed files of a tree, and the indexes that connect them.
type srcProgram struct {
	tree      *srcTree
	files     []*srcFile // by path
	byPath    map[string]*srcFile
	folders   map[string][]*srcFile // every folder on the way to a file, with the files directly in it
	declaring map[srcKey][]*srcFile // Java and Rust: by "name", and by "module.name"
	parts     map[srcKey][]srcPlace // Go and Rust: the declarations that make up one type
	methods   map[srcKey][]srcPlace // the classes that have a method of the name
	modules   map[srcKey]bool       // Rust: the names of the tree's modules and crates
	packages  map[string]*srcScope  // Go, and Python folders without a file of their own
	classes   map[*srcNode]*srcClassInfo
	patterns  map[string]srcRegexpMeaning
	bodies    srcBodies
	stepLimit int
}

func newSrcProgram(tree *srcTree) *srcProgram {
	p := &srcProgram{
		tree: tree, files: tree.files, stepLimit: 10*maxSourceRunSteps + maxSourceByteSteps*tree.bytes,
		byPath: map[string]*srcFile{}, folders: map[string][]*srcFile{}, declaring: map[srcKey][]*srcFile{},
		parts: map[srcKey][]srcPlace{}, methods: map[srcKey][]srcPlace{}, modules: map[srcKey]bool{},
		packages: map[string]*srcScope{}, classes: map[*srcNode]*srcClassInfo{}, patterns: map[string]srcRegexpMeaning{},
	}
	for _, f := range p.files {
		folder := path.Dir(f.path)
		p.byPath[f.path], p.folders[folder] = f, append(p.folders[folder], f)
		for ; folder != "."; folder = path.Dir(folder) {
			p.folders[path.Dir(folder)] = p.folders[path.Dir(folder)]
			if f.language == langRust {
				p.modules[srcKey{langRust, strings.ReplaceAll(path.Base(folder), "-", "_")}] = true
			}
		}
		if f.language == langRust {
			p.modules[srcKey{langRust, f.moduleName()}] = true
		}
		srcEachDeclaration(f.root, func(n *srcNode) { p.addDeclaration(f, n) })
	}
	return p
}

// srcEachDeclaration visits the top level of a file.
func srcEachDeclaration(block *srcNode, visit func(*srcNode)) {
	for _, n := range block.all() {
		if n.is(srcBlock) && n.text == srcInline {
			srcEachDeclaration(n, visit)
		} else if n != nil {
			visit(n)
		}
	}
}

func srcDeclaredName(n *srcNode) string {
	switch n.kind {
	case srcDeclare:
		return n.kid(srcPatternAt).label()
	case srcFunction, srcClass:
		return n.text
	}
	return ""
}

// srcIsExtension tells a Rust impl from the declaration of its type.
func srcIsExtension(f *srcFile, n *srcNode) bool {
	return f.language == langRust && strings.HasPrefix(f.text[n.start:], "impl")
}

func (p *srcProgram) partKey(f *srcFile, name string) srcKey {
	if f.language == langGo {
		name = path.Dir(f.path) + "." + name
	}
	return srcKey{f.language, name}
}

func (p *srcProgram) addDeclaration(f *srcFile, n *srcNode) {
	name := srcDeclaredName(n)
	if name == "" {
		return
	}
	if (f.language == langJava || f.language == langRust) && !srcIsExtension(f, n) {
		for _, key := range [...]srcKey{{f.language, name}, {f.language, f.moduleName() + "." + name}} {
			p.declaring[key] = append(p.declaring[key], f)
		}
	}
	if n.kind != srcClass {
		return
	}
	if f.language == langGo || f.language == langRust {
		key := p.partKey(f, name)
		p.parts[key] = append(p.parts[key], srcPlace{f, n})
	}
	for _, member := range n.kid(srcMembersAt).all() {
		if member.is(srcFunction) && member.kid(srcBodyAt) != nil && f.role != roleTest {
			key := srcKey{f.language, member.text}
			p.methods[key] = append(p.methods[key], srcPlace{f, n})
		}
	}
}

// srcNearest picks, of files sorted by path, the one that shares most of its path with from.
func srcNearest(files []*srcFile, from *srcFile) *srcFile {
	if len(files) == 0 {
		return nil
	}
	i, _ := slices.BinarySearchFunc(files, from, func(a, b *srcFile) int { return strings.Compare(a.path, b.path) })
	shared := func(f *srcFile) (n int) {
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
func (in *srcInterpreter) load(f *srcFile) *srcScope {
	if f.scope != nil {
		return f.scope
	}
	f.scope = &srcScope{file: f}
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
		in.apart(func() { in.runScript(f) })
	}
	return f.scope
}

func (in *srcInterpreter) runScript(f *srcFile) {
	if f.language == langJavaScript {
		module, exports := srcNewObject(), srcNewObject()
		in.setNew(module, "exports", exports)
		f.scope.parent = &srcScope{file: f}
		f.scope.parent.slot("module").value, f.scope.parent.slot("exports").value = module, exports
		in.hoist(f.root, f.scope)
	}
	for _, statement := range f.root.all() {
		in.stepLimit = min(in.steps+maxSourceRunSteps, in.program.stepLimit)
		in.eval(statement, f.scope)
		in.registry.noteExhaustion(in, srcPlace{f, statement})
		in.exit, in.trail, in.grown = srcGoesOn, in.trail[:0], in.grown[:0]
	}
}

func (in *srcInterpreter) goPackage(folder string) *srcScope {
	if in.program.packages[folder] == nil {
		in.program.packages[folder] = &srcScope{}
		for _, f := range in.program.folders[folder] {
			if f.language == langGo && f.role != roleTest {
				in.load(f)
			}
		}
	}
	return in.program.packages[folder]
}

// declareAll gives each declaration of a compiled file a slot that is computed on first use.
func (in *srcInterpreter) declareAll(f *srcFile, home *srcScope) {
	srcEachDeclaration(f.root, func(n *srcNode) {
		name := srcDeclaredName(n)
		if n.kind == srcImport {
			in.evalImport(n, f.scope)
		}
		if name == "" || home.find(name) != nil || srcIsExtension(f, n) {
			return
		}
		slot := home.slot(name)
		slot.constant = n.text == srcConstant
		slot.compute = func() *srcValue {
			switch n.kind {
			case srcFunction:
				return in.closure(n, f.scope)
			case srcClass:
				return in.gatherClass(srcPlace{f, n}, slot).value
			}
			return in.declaredValue(n, f.scope)
		}
	})
}

// gatherClass makes a class of a declaration and of the others that add methods to it.
func (in *srcInterpreter) gatherClass(at srcPlace, slot *srcSlot) *srcClassInfo {
	class := in.newClass(at.node, at.file.scope)
	slot.value = class.value
	in.fillClass(class, at, at.file.scope)
	parts := in.program.parts[in.program.partKey(at.file, at.node.text)]
	owners := in.program.declaring[srcKey{langRust, at.node.text}]
	const mostNamesakes = 64 // past this many types of one name, only the type's own file is searched
	if len(owners) > mostNamesakes && at.file.language == langRust {
		first, _ := slices.BinarySearchFunc(parts, at, func(a, b srcPlace) int { return strings.Compare(a.file.path, b.file.path) })
		parts = parts[first:min(len(parts), first+mostNamesakes)]
	}
	for _, part := range parts {
		belongs := part.file.language == langGo || srcIsExtension(part.file, part.node) && srcNearest(owners, part.file) == at.file
		if part.node != at.node && belongs && (part.file.role != roleTest || part.file == at.file) {
			in.program.classes[part.node] = class
			in.fillClass(class, part, in.load(part.file))
		}
	}
	return class
}

// classAt returns the class that a top-level declaration makes or adds to.
func (in *srcInterpreter) classAt(at srcPlace) *srcClassInfo {
	in.lookup(at.node.text, in.load(at.file))
	if in.program.classes[at.node] == nil {
		in.apart(func() { in.fillClass(in.newClass(at.node, at.file.scope), at, at.file.scope) })
	}
	return in.program.classes[at.node]
}

// global finds a declaration in Java or Rust: in the module that the code names, else the nearest.
func (in *srcInterpreter) global(name, module string, from *srcFile) *srcValue {
	files := in.program.declaring[srcKey{from.language, module + "." + name}]
	if len(files) == 0 {
		files = in.program.declaring[srcKey{from.language, name}]
	}
	if f := srcNearest(files, from); f != nil && (f.role != roleTest || from.role == roleTest) {
		return in.read(in.load(f).find(name))
	}
	if from.language == langRust && in.program.modules[srcKey{langRust, name}] || name == "crate" || name == "super" && from.language == langRust {
		return &srcValue{kind: srcIsModule, text: name, module: &srcScope{file: from}}
	}
	return nil
}

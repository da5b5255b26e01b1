// This file indexes the parsed files, so that imports and methods can be resolved.

package source

import (
	"hash/maphash"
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

// isCompiled reports whether the language enforces its types and has no top-level statements to run.
func (l language) isCompiled() bool { return l != langPython && l != langJavaScript }

// A fileRole tells source from build output and tests. When two files register one name, the lower role wins.
type fileRole uint8

const (
	roleSource fileRole = iota
	roleBuilt
	roleTest
)

// A file is one file of the tree. Its root is nil unless it was parsed as code.
type file struct {
	*text.File
	path        string // inside the tree
	language    language
	role        fileRole
	root        *syntax.Node
	outline     outline
	scope       *scope // nil until the file is loaded
	exportsZod  bool   // it is a bundle that exports its copy of zod as z
	parseLater  func() // set while it is dormant; see [file.isDormant]
	isLibrary   bool   // see isBundledLibrary
	isMinified  bool
	isMain      bool   // it is a script that is started, and not only imported
	evaluatedAt *place // the call of eval that was given this code, if it is no file
	wastedSteps int    // spent by discovery on calls of its functions that registered nothing
}

// moduleName is what code in Java and Rust calls the package or module that the file belongs to.
func (f *file) moduleName() string {
	stem := strings.TrimSuffix(path.Base(f.path), ".rs")
	if f.language == langJava || stem == "mod" {
		return path.Base(path.Dir(f.path))
	}
	return stem
}

// A key is a name within one language, as the program's indexes look it up.
type key struct {
	language language
	name     string
}

// A program is all the parsed files of a tree, and the indexes that connect them.
type program struct {
	tree              *tree
	files             []*file // by path
	byPath            map[string]*file
	openMissing       func(path string) *file // if set, it is asked for a path that byPath lacks
	searchPath        []string                // Python: the folders that a script added to sys.path
	folders           map[string][]*file      // every folder on the way to a file, with the files directly in it
	declaring         map[key][]*file         // Java and Rust: by "name", and by "module.name"
	parts             map[key][]place         // Go and Rust: the declarations that make up one type
	methods           map[key][]place         // the classes that have a method of the name
	modules           map[key]bool            // Rust: the names of the tree's modules and crates
	packages          map[string]*scope       // Go, and Python folders without a file of their own
	classes           map[*syntax.Node]*classInfo
	patterns          map[string]regexpMarks
	bundledModules    map[moduleCall]*value
	bodies            bodyCache
	sharedCalls       map[*syntax.Node]sharedCall
	sinksReached      int // counts the calls of sinks, so that a function is known to have made one
	seed              maphash.Seed
	stepLimit         int
	nextDeadlineCheck int // the step at which to check the context again
}

func newProgram(tree *tree) *program {
	p := &program{
		seed: maphash.MakeSeed(), tree: tree, files: tree.files, stepLimit: 10*limits.SourceRunSteps + limits.SourceByteSteps*tree.bytes,
		byPath: map[string]*file{}, folders: map[string][]*file{}, declaring: map[key][]*file{},
		sharedCalls: map[*syntax.Node]sharedCall{}, bundledModules: map[moduleCall]*value{},
		parts: map[key][]place{}, methods: map[key][]place{}, modules: map[key]bool{},
		packages: map[string]*scope{}, classes: map[*syntax.Node]*classInfo{}, patterns: map[string]regexpMarks{},
	}
	for _, f := range p.files {
		p.addFile(f)
	}
	return p
}

// fileAt returns the file at a path, or nil.
func (p *program) fileAt(name string) *file {
	if f := p.byPath[name]; f != nil || p.openMissing == nil {
		return f
	}
	return p.openMissing(name)
}

// isTop reports whether a folder has no parent that a path could name.
func isTop(folder string) bool { return folder == "." || folder == "/" }

func (p *program) addFile(f *file) {
	folder := path.Dir(f.path)
	p.byPath[f.path], p.folders[folder] = f, append(p.folders[folder], f)
	for ; !isTop(folder); folder = path.Dir(folder) {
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

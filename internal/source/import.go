// This file resolves imports to the modules of the tree, by the rules of each language.

package source

import (
	"cmp"
	"path"
	"strings"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

func (in *interpreter) evalImport(n *syntax.Node, env *scope) {
	if !env.file.language.isCompiled() {
		module := in.module(n.Text, env) // for its effects
		if in.script != nil && env.file.language == langPython && module.kind != kindModule {
			in.importWritten(n, env)
		}
	}
	for _, pair := range n.Kids {
		imported, at := pair.Kid(0).Label(), place{env.file, pair}
		if imported == "*" {
			env.stars = append(env.stars, in.module(n.Text, env))
			continue
		}
		cell := env.slot(pair.Label())
		cell.constant, cell.value = true, nil
		cell.compute = func() *value {
			module := in.module(n.Text, env)
			if imported == "" || imported == "default" && module.kind != kindModule {
				return module
			}
			return in.member(module, imported, at)
		}
		if env.file.language == langPython {
			in.read(cell) // it may be a module, which has effects too
		}
	}
}

// module returns the module that an import names: one of the tree, or an unknown value that goes by its path.
func (in *interpreter) module(name string, s *scope) *value {
	var home *scope
	switch from := s.file; from.language {
	case langJavaScript:
		if name == "" {
			home = s // a namespace
		} else if f := in.program.javaScriptFile(name, from); f != nil {
			home = in.load(f)
		} else if data := in.jsonModule(name, from); data != nil {
			return data
		}
	case langPython:
		home = in.pythonScope(in.program.pythonPath(name, from))
	case langGo:
		if folder, ok := in.program.goFolder(name); ok {
			home = in.goPackage(folder)
		}
	default:
		if v := in.compiledModule(name, from); v != nil {
			return v
		}
	}
	foreign := externalModule(name)
	if home == nil {
		return foreign
	}
	return &value{kind: kindModule, text: foreign.text, module: home}
}

func externalModule(name string) (module *value) {
	separates := func(r rune) bool { return r == '/' || r == '.' }
	for part := range strings.FieldsFuncSeq(strings.TrimPrefix(name, "node:"), separates) {
		module = &value{text: part, from: module, imported: !strings.HasPrefix(name, ".")}
	}
	if module == nil {
		return &value{}
	}
	return module
}

var rustRoots = text.WordSet("crate super self")

// compiledModule resolves a Java package or class, or a Rust module or type, by its last name.
func (in *interpreter) compiledModule(name string, from *file) *value {
	parts := strings.Split(name, ".")
	first, last := parts[0], parts[len(parts)-1]
	isType := last != "" && text.IsUpper(last[0])
	if from.language == langRust {
		_, isCrate := in.program.tree.packages[key{langRust, first}]
		isLocal := rustRoots[first] || isCrate || in.program.modules[key{langRust, first}]
		if !isLocal || first == "std" || first == "tokio" || first == "rmcp" {
			return nil
		}
	} else if first == "java" || first == "javax" || first == "jakarta" {
		return nil
	}
	if isType && len(parts) > 1 {
		if from.language == langRust || in.program.declaring[key{langJava, parts[len(parts)-2] + "." + last}] != nil {
			return in.global(last, parts[len(parts)-2], from)
		}
		return nil
	}
	return &value{kind: kindModule, text: last, module: &scope{file: from}, from: externalModule(name).from}
}

// maxReexportDepth bounds a walk along re-exports, which may be circular.
const maxReexportDepth = 5

// exported returns what a module offers under a name, or nil.
func (in *interpreter) exported(module *value, name string, depth int) *value {
	if !in.descend() {
		return nil
	}
	defer in.ascend()
	if module.kind == kindClass {
		return in.staticMember(module, name)
	} else if module.kind != kindModule || depth > maxReexportDepth {
		return nil
	}
	home := module.module
	if f := home.file; f != nil && f.language.isCompiled() {
		if f.language == langJava && in.program.declaring[key{langJava, module.text + "." + name}] == nil {
			return nil
		}
		return in.global(name, module.text, f)
	}
	if name == "z" && home.file != nil && home.file.exportsZod {
		return zodModule
	}
	exports := in.commonExports(home)
	if exports != nil && exports.kind != kindModule {
		if v := in.findMember(exports, name, place{home.file, home.file.root}); v != nil {
			return v
		}
	}
	if cell := cmp.Or(home.find(syntax.ExportOnly+name), home.find(name)); in.read(cell) != nil {
		if cell.constant {
			return cell.value
		}
		return cell.value.asUncertain()
	}
	for _, star := range home.stars {
		if v := in.exported(star, name, depth+1); v != nil {
			return v
		}
	}
	if exports.is(kindModule) {
		return in.exported(exports, name, depth+1)
	} else if name == "default" {
		return exports
	} else if home.file != nil && home.file.language == langPython && path.Base(home.file.path) == "__init__.py" {
		if inner := in.pythonScope(path.Join(path.Dir(home.file.path), name)); inner != nil {
			return &value{kind: kindModule, text: name, module: inner}
		}
	}
	return nil
}

// commonExports is a JavaScript file's module.exports.
func (in *interpreter) commonExports(home *scope) *value {
	if home.file == nil || home.file.language != langJavaScript || home != home.file.scope {
		return nil
	}
	if module := in.read(home.parent.find("module")); module.is(kindObject) {
		return in.read(module.heap.find("exports"))
	}
	return nil
}

// exports lists what iterating over a module gives.
func (in *interpreter) exports(module *value, depth int) (entries []arg) {
	if module.kind != kindModule || depth > maxReexportDepth || in.exhausted() {
		return nil
	}
	if exports := in.commonExports(module.module); exports.is(kindObject) && len(exports.heap.slots) > 0 {
		return in.entries(exports)
	}
	exportsAll := module.module.file != nil && module.module.file.language == langPython
	for _, cell := range module.module.slots {
		if v := in.read(cell); v != nil && v.kind != kindUnknown && (cell.exported || exportsAll) {
			entries = append(entries, arg{strings.TrimPrefix(cell.name, syntax.ExportOnly), v})
		}
	}
	in.steps += len(module.module.slots)
	for _, star := range module.module.stars {
		entries = append(entries, in.exports(star, depth+1)...)
	}
	return entries
}

// require is CommonJS's, and the dynamic import of JavaScript and Python.
func (in *interpreter) require(c *invocation) *value {
	name, ok := c.arg(0).exact()
	if !ok || name == "" {
		return in.unknown
	}
	return in.required(in.module(name, c.scope), c)
}

// required returns what a call that imports a module gives.
func (in *interpreter) required(module *value, c *invocation) *value {
	if module.kind == kindModule && c.name == "require" {
		exports := in.commonExports(module.module)
		if exports != nil && (exports.kind != kindObject || exports.at.node != nil) {
			return exports
		}
	}
	return module
}

func (in *interpreter) jsonModule(name string, from *file) *value {
	if !strings.HasPrefix(name, ".") || !strings.HasSuffix(name, ".json") || in.script != nil {
		return nil
	}
	f := in.program.tree.dataFile(path.Join(path.Dir(from.path), name))
	if f == nil {
		return nil
	}
	return in.exported(&value{kind: kindModule, module: in.load(f)}, "default", 0)
}

func (p *program) javaScriptFile(name string, from *file) *file {
	folder := path.Dir(from.path)
	if strings.HasPrefix(name, ".") {
		return p.javaScriptAt(path.Join(folder, name))
	}
	for prefix := name; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) { // a package of the same workspace
		if home, ok := p.tree.packages[key{langJavaScript, prefix}]; ok {
			rest := strings.TrimPrefix(name[min(len(prefix), len(name)):], "/dist")
			f := cmp.Or(p.javaScriptAt(path.Join(home, "src", rest)), p.javaScriptAt(path.Join(home, rest)))
			if f != nil && f != from {
				return f
			}
		}
	}
	alias, rest, nested := strings.Cut(name, "/")
	if !nested || mentionsMCP(alias) || strings.HasPrefix(name, "node:") || alias == "fs" {
		return nil
	}
	for ; ; folder = path.Dir(folder) { // a path alias: @/x, ~/x, #tools/x, src/x
		for _, base := range [...]string{folder, path.Join(folder, "src")} {
			f := p.javaScriptAt(path.Join(base, strings.TrimLeft(alias, "@~#$"), rest))
			if f == nil && alias == "src" {
				f = p.javaScriptAt(path.Join(base, rest))
			}
			if f != nil {
				return f
			}
		}
		if isTop(folder) {
			return nil
		}
	}
}

func (p *program) javaScriptAt(name string) *file {
	if p.openMissing != nil && path.Ext(name) != "" { // a script has no build step, so the name means that very file
		if f := p.fileAt(name); f != nil {
			return f
		}
	}
	stem := name
	if extension := path.Ext(name); strings.HasSuffix(extension, "js") || extension == ".jsx" {
		stem = strings.TrimSuffix(name, extension)
	}
	for _, base := range [...]string{stem, path.Join(name, "index")} {
		for _, extension := range [...]string{".ts", ".js", ".tsx", ".mts", ".mjs", ".cjs", ".cts", ".jsx", ""} {
			if f := p.fileAt(base + extension); f != nil && f.language == langJavaScript {
				return f
			}
		}
	}
	return nil
}

// shadowedPackages are libraries whose name a plain folder of the tree often has too.
var shadowedPackages = text.WordSet("mcp git http")

// externalPackages are never the tree's own package.
var externalPackages = text.WordSet("mcp fastmcp os")

// pythonPath gives the path of a module without its extension, or "" if it is not in the tree.
func (p *program) pythonPath(name string, from *file) string {
	folder, rest := path.Dir(from.path), strings.TrimLeft(name, ".")
	relative := strings.ReplaceAll(rest, ".", "/")
	if dots := len(name) - len(rest); dots > 0 {
		return path.Join(folder, strings.Repeat("../", dots-1), relative)
	}
	exists := func(name string) bool {
		_, isFolder := p.folders[name]
		return name+".py" != from.path && (p.pythonFile(name) != nil || isFolder && !shadowedPackages[relative])
	}
	for _, added := range p.searchPath {
		if name := path.Join(added, relative); exists(name) {
			return name
		}
	}
	for ; ; folder = path.Dir(folder) {
		isPackage := p.byPath[path.Join(folder, "__init__.py")] != nil
		if !isPackage || folder == "." || folder == path.Dir(from.path) && (from.isMain || strings.Contains(from.Text, `"__main__"`)) {
			for _, base := range [...]string{folder, path.Join(folder, "src")} {
				if exists(path.Join(base, relative)) {
					return path.Join(base, relative)
				}
			}
		}
		if isTop(folder) {
			break
		}
	}
	first, inner, _ := strings.Cut(relative, "/")
	if home, ok := p.tree.packages[key{langPython, first}]; ok {
		return path.Join(home, inner)
	}
	treeIsPackage := p.byPath["__init__.py"] != nil
	if inner != "" && treeIsPackage && !externalPackages[first] && exists(inner) {
		return inner
	}
	return ""
}

// pythonFile returns the file of the package or module at a path without an extension, or nil.
func (p *program) pythonFile(name string) *file {
	if f := p.fileAt(path.Join(name, "__init__.py")); f != nil {
		return f
	}
	return p.fileAt(name + ".py")
}

func (in *interpreter) pythonScope(name string) *scope {
	p, initPath := in.program, path.Join(name, "__init__.py")
	if name == "" {
		return nil
	} else if f := p.pythonFile(name); f != nil {
		return in.load(f)
	} else if _, isFolder := p.folders[name]; !isFolder {
		return nil
	}
	if p.packages[initPath] == nil {
		p.packages[initPath] = &scope{file: &file{File: &text.File{}, path: initPath, language: langPython}}
	}
	return p.packages[initPath]
}

var goStandardRoots = text.WordSet("os io net path database encoding text html crypto log go")

// goFolder finds a package by its module's go.mod or, when the tree is only part of a module, by how its path ends.
func (p *program) goFolder(name string) (string, bool) {
	for prefix := name; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		if home, ok := p.tree.packages[key{langGo, prefix}]; ok {
			folder := path.Join(home, name[min(len(prefix), len(name)):])
			return folder, len(p.folders[folder]) > 0
		}
	}
	host, rest, _ := strings.Cut(name, "/")
	isStandard := goStandardRoots[host]
	if p.tree.hasGoModule || IsSDK(name) || isStandard {
		return "", false
	}
	for ; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		if len(p.folders[rest]) > 0 {
			return rest, true
		}
	}
	return "", false
}

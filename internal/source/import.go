package main

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

func (in *srcInterpreter) evalImport(n *srcNode, scope *srcScope) {
	if !scope.file.language.isCompiled() {
		in.module(n.text, scope) // for its effects
	}
	for _, pair := range n.kids {
		imported, at := pair.kid(0).label(), srcPlace{scope.file, pair}
		if imported == "*" {
			scope.stars = append(scope.stars, in.module(n.text, scope))
			continue
		}
		slot := scope.slot(pair.label())
		slot.constant, slot.value = true, nil
		slot.compute = func() *srcValue {
			module := in.module(n.text, scope)
			if imported == "" || imported == "default" && module.kind != srcIsModule {
				return module
			}
			return in.member(module, imported, at)
		}
		if scope.file.language == langPython {
			in.read(slot) // it may be a module, which has effects too
		}
	}
}

// module returns the module that an import names: one of the tree, or an unknown value that goes by its path.
func (in *srcInterpreter) module(name string, scope *srcScope) *srcValue {
	var home *srcScope
	switch from := scope.file; from.language {
	case langJavaScript:
		if name == "" {
			home = scope // a namespace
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
	foreign := srcForeignModule(name)
	if home == nil {
		return foreign
	}
	return &srcValue{kind: srcIsModule, text: foreign.text, module: home}
}

func srcForeignModule(name string) (module *srcValue) {
	for part := range strings.FieldsFuncSeq(strings.TrimPrefix(name, "node:"), func(r rune) bool { return r == '/' || r == '.' }) {
		module = &srcValue{text: part, from: module, imported: !strings.HasPrefix(name, ".")}
	}
	if module == nil {
		return &srcValue{}
	}
	return module
}

// compiledModule resolves a Java package or class, or a Rust module or type, by its last name.
func (in *srcInterpreter) compiledModule(name string, from *srcFile) *srcValue {
	parts := strings.Split(name, ".")
	first, last := parts[0], parts[len(parts)-1]
	isType := last != "" && isUpper(last[0])
	if from.language == langRust {
		_, isCrate := in.program.tree.packages[srcKey{langRust, first}]
		isLocal := first == "crate" || first == "super" || first == "self" || isCrate || in.program.modules[srcKey{langRust, first}]
		if !isLocal || first == "std" || first == "tokio" || first == "rmcp" {
			return nil
		}
	} else if first == "java" || first == "javax" || first == "jakarta" {
		return nil
	}
	if isType && len(parts) > 1 {
		if from.language == langRust || in.program.declaring[srcKey{langJava, parts[len(parts)-2] + "." + last}] != nil {
			return in.global(last, parts[len(parts)-2], from)
		}
		return nil
	}
	return &srcValue{kind: srcIsModule, text: last, module: &srcScope{file: from}, from: srcForeignModule(name).from}
}

// deepestReexport bounds a walk along re-exports, which may be circular.
const deepestReexport = 5

// exported returns what a module offers under a name, or nil.
func (in *srcInterpreter) exported(module *srcValue, name string, depth int) *srcValue {
	if !in.descend() {
		return nil
	}
	defer in.ascend()
	if module.kind == srcIsClass {
		return in.staticMember(module, name)
	} else if module.kind != srcIsModule || depth > deepestReexport {
		return nil
	}
	home := module.module
	if f := home.file; f != nil && f.language.isCompiled() {
		if f.language == langJava && in.program.declaring[srcKey{langJava, module.text + "." + name}] == nil {
			return nil
		}
		return in.global(name, module.text, f)
	}
	exports := in.commonExports(home)
	if exports != nil && exports.kind != srcIsModule {
		if v := in.findMember(exports, name, srcPlace{home.file, home.file.root}); v != nil {
			return v
		}
	}
	if slot := home.find(name); in.read(slot) != nil {
		if slot.constant {
			return slot.value
		}
		return slot.value.blurred()
	}
	for _, star := range home.stars {
		if v := in.exported(star, name, depth+1); v != nil {
			return v
		}
	}
	if exports.is(srcIsModule) {
		return in.exported(exports, name, depth+1)
	} else if name == "default" {
		return exports
	} else if home.file != nil && home.file.language == langPython && path.Base(home.file.path) == "__init__.py" {
		if inner := in.pythonScope(path.Join(path.Dir(home.file.path), name)); inner != nil {
			return &srcValue{kind: srcIsModule, text: name, module: inner}
		}
	}
	return nil
}

// commonExports is a JavaScript file's module.exports.
func (in *srcInterpreter) commonExports(home *srcScope) *srcValue {
	if home.file == nil || home.file.language != langJavaScript || home != home.file.scope {
		return nil
	}
	if module := in.read(home.parent.find("module")); module.is(srcIsObject) {
		return in.read(module.box.find("exports"))
	}
	return nil
}

// exports lists what iterating over a module gives.
func (in *srcInterpreter) exports(module *srcValue, depth int) (entries []srcArg) {
	if module.kind != srcIsModule || depth > deepestReexport || in.exhausted() {
		return nil
	}
	if exports := in.commonExports(module.module); exports.is(srcIsObject) && len(exports.box.slots) > 0 {
		return in.entries(exports)
	}
	for _, slot := range module.module.slots {
		if v := in.read(slot); v != nil && v.kind != srcIsUnknown && (slot.exported || module.module.file != nil && module.module.file.language == langPython) {
			entries = append(entries, srcArg{slot.name, v})
		}
	}
	in.steps += len(module.module.slots)
	for _, star := range module.module.stars {
		entries = append(entries, in.exports(star, depth+1)...)
	}
	return entries
}

// require is CommonJS's, and the dynamic import of JavaScript and Python.
func (in *srcInterpreter) require(c *srcInvocation) *srcValue {
	name, ok := c.arg(0).exact()
	if !ok || name == "" {
		return in.unknown
	}
	module := in.module(name, c.scope)
	if module.kind == srcIsModule && c.name == "require" {
		if exports := in.commonExports(module.module); exports != nil && (exports.kind != srcIsObject || exports.at.node != nil) {
			return exports
		}
	}
	return module
}

func (in *srcInterpreter) jsonModule(name string, from *srcFile) *srcValue {
	if !strings.HasPrefix(name, ".") || !strings.HasSuffix(name, ".json") {
		return nil
	}
	f := in.program.tree.dataFile(path.Join(path.Dir(from.path), name))
	if f == nil {
		return nil
	}
	return in.exported(&srcValue{kind: srcIsModule, module: in.load(f)}, "default", 0)
}

func (p *srcProgram) javaScriptFile(name string, from *srcFile) *srcFile {
	folder := path.Dir(from.path)
	if strings.HasPrefix(name, ".") {
		return p.javaScriptAt(path.Join(folder, name))
	}
	for prefix := name; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) { // a package of the same workspace
		if home, ok := p.tree.packages[srcKey{langJavaScript, prefix}]; ok {
			rest := strings.TrimPrefix(name[min(len(prefix), len(name)):], "/dist")
			if f := cmp.Or(p.javaScriptAt(path.Join(home, "src", rest)), p.javaScriptAt(path.Join(home, rest))); f != nil && f != from {
				return f
			}
		}
	}
	alias, rest, nested := strings.Cut(name, "/")
	if !nested || srcMentionsMCP(alias) || strings.HasPrefix(name, "node:") || alias == "fs" {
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
		if folder == "." {
			return nil
		}
	}
}

func (p *srcProgram) javaScriptAt(name string) *srcFile {
	stem := name
	if extension := path.Ext(name); strings.HasSuffix(extension, "js") || extension == ".jsx" {
		stem = strings.TrimSuffix(name, extension)
	}
	for _, base := range [...]string{stem, path.Join(name, "index")} {
		for _, extension := range [...]string{".ts", ".js", ".tsx", ".mts", ".mjs", ".cjs", ".cts", ".jsx", ""} {
			if f := p.byPath[base+extension]; f != nil && f.language == langJavaScript {
				return f
			}
		}
	}
	return nil
}

// pythonPath gives the path of a module without its extension, or "" if it is not in the tree.
func (p *srcProgram) pythonPath(name string, from *srcFile) string {
	folder, rest := path.Dir(from.path), strings.TrimLeft(name, ".")
	relative := strings.ReplaceAll(rest, ".", "/")
	if dots := len(name) - len(rest); dots > 0 {
		return path.Join(folder, strings.Repeat("../", dots-1), relative)
	}
	exists := func(name string) bool {
		_, isFolder := p.folders[name]
		return name+".py" != from.path && (p.byPath[name+".py"] != nil || p.byPath[name+"/__init__.py"] != nil || isFolder && !slices.Contains([]string{"mcp", "git", "http"}, relative))
	}
	for ; ; folder = path.Dir(folder) {
		if p.byPath[path.Join(folder, "__init__.py")] == nil || folder == path.Dir(from.path) && strings.Contains(from.text, `"__main__"`) || folder == "." {
			for _, base := range [...]string{folder, path.Join(folder, "src")} {
				if exists(path.Join(base, relative)) {
					return path.Join(base, relative)
				}
			}
		}
		if folder == "." {
			break
		}
	}
	first, inner, _ := strings.Cut(relative, "/")
	if home, ok := p.tree.packages[srcKey{langPython, first}]; ok {
		return path.Join(home, inner)
	}
	if inner != "" && p.byPath["__init__.py"] != nil && first != "mcp" && first != "fastmcp" && first != "os" && exists(inner) { // the tree is the package
		return inner
	}
	return ""
}

func (in *srcInterpreter) pythonScope(name string) *srcScope {
	p, initPath := in.program, path.Join(name, "__init__.py")
	if name == "" {
		return nil
	} else if f := cmp.Or(p.byPath[initPath], p.byPath[name+".py"]); f != nil {
		return in.load(f)
	} else if _, isFolder := p.folders[name]; !isFolder {
		return nil
	}
	if p.packages[initPath] == nil {
		p.packages[initPath] = &srcScope{file: &srcFile{textFile: &textFile{}, path: initPath, language: langPython}}
	}
	return p.packages[initPath]
}

// goFolder finds a package by its module's go.mod or, when the tree is only part of a module, by how its path ends.
func (p *srcProgram) goFolder(name string) (string, bool) {
	for prefix := name; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		if home, ok := p.tree.packages[srcKey{langGo, prefix}]; ok {
			folder := path.Join(home, name[min(len(prefix), len(name)):])
			return folder, len(p.folders[folder]) > 0
		}
	}
	host, rest, _ := strings.Cut(name, "/")
	if p.tree.hasGoModule || srcIsSDK(name) || !strings.Contains(host, ".") && strings.Contains(" os io net path database encoding text html crypto log go ", " "+host+" ") {
		return "", false
	}
	for ; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		if len(p.folders[rest]) > 0 {
			return rest, true
		}
	}
	return "", false
}

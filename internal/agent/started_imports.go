// Follows code to the local files that it imports.

package agent

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

func parserFor(language command.Language) (source.Language, bool) {
	switch language {
	case command.Python:
		return source.Python, true
	case command.JavaScript:
		return source.JavaScript, true
	}
	return source.TypeScript, language == command.TypeScript
}

var (
	// namedScript is a string that names a script or a relative path: code starts or loads those in many ways.
	namedScript = text.LazyRegexp("[\"'`]([\\w./-]+\\.(?:py|sh|ps1|rb|pl|php|lua|[cm]?[jt]s)|\\.\\.?/[\\w./-]+)[\"'`]" +
		"|[\"'`](?:ba|z)?sh +([\\w./-]+)|require_relative[ (]+[\"']([\\w./-]+)")
	importedPackage = text.LazyRegexp(`(?:from|import|require)\s*\(?\s*["']((?:@[\w.-]+/)?\w[\w.-]*)[/"']`)
	// namedProgram is a string that starts with a path with no extension.
	namedProgram = text.LazyRegexp("[\"'`]((?:[\\w.-]+/)+[\\w-]+)[\"'` ]")
	// subpathImport is one that the "imports" of package.json resolves.
	subpathImport = text.LazyRegexp(`(?:from|import|require)\s*\(?\s*["'](#[\w./-]+)["']`)
	// bareImport is any that is not a relative path.
	bareImport = text.LazyRegexp(`(?:from|import|require)\s*\(?\s*["']([^."'\s][^"'\s]*)["']`)
	goImport   = text.LazyRegexp(`(?m)^\s*(?:import\s+)?(?:[\w.]+\s+)?"([\w./-]+)"`)
	goModule   = text.LazyRegexp(`(?m)^module\s+"?([\w./-]+)`)
)

// followImports pins what a script imports, directly or not, and the scripts that any of those name.
func (r *itemReader) followImports(file string, script *text.File, language command.Language, from startingPoint) {
	scripts := []*text.File{{Name: file, Text: script.Text}}
	if parser, ok := parserFor(language); ok {
		scripts = append(scripts, source.Imports(source.Script{File: scripts[0], Language: parser}, func(name string) *text.File {
			for _, name := range r.withSearchPath(name, path.Dir(file), from) {
				if !r.mayRead(name) {
					continue
				} else if imported := r.loadStarted(name, true, from); imported != nil {
					return &text.File{Name: name, Text: imported.Text}
				}
			}
			return nil
		})...)
	}
	for _, s := range scripts {
		r.followNamed(s, language, from.in(path.Dir(s.Name)))
	}
}

// withSearchPath returns a module's path, and for Python the same module in the other folders where it may be found.
func (r *itemReader) withSearchPath(name, scriptFolder string, from startingPoint) []string {
	names := []string{name}
	if endingOf(name) == "py" && isBelow(scriptFolder, name) {
		for _, folder := range append(strings.Split(from.env.Get("PYTHONPATH"), ":"), "src") {
			if folder = command.Path(folder + "/"); folder != "/" {
				names = append(names, r.candidates(path.Join(folder, nameBelow(scriptFolder, name)), from)...)
			}
		}
	}
	return names
}

func (r *itemReader) followNamed(script *text.File, language command.Language, from startingPoint) {
	clues := []string{"./", ".py", ".sh", "sh ", ".ps1", ".rb", ".pl", ".php", ".lua", "js", "ts", "require_relative"}
	if (r.Kind == model.AgentScript || from.given) && language != command.OtherLanguage {
		clues = []string{".sh", "sh ", ".ps1"}
	}
	for _, m := range namedScript().FindAllStringSubmatch(linesWith(script.Text, clues...), -1) {
		name := cmp.Or(m[1], m[2], m[3])
		// A server's code names its own sources and tests in many strings; its imports have been followed.
		if (r.Kind == model.AgentScript || from.given) && !isShellName(name) && language != command.OtherLanguage {
			continue
		}
		for _, spelling := range []string{name, name + ".js", name + ".ts", name + ".rb"} {
			for _, file := range r.candidates(spelling, from) {
				if isScriptName(spelling) || m[2] != "" {
					r.followScript(file, command.NoLanguage, from)
				}
			}
		}
	}
	if r.Kind != model.AgentScript && !from.given {
		r.followNamedPrograms(script, from)
	}
	if language == command.JavaScript || language == command.TypeScript {
		for _, m := range subpathImport().FindAllStringSubmatch(linesWith(script.Text, `"#`, "'#"), -1) {
			r.followSubpath(m[1], language, from)
		}
		r.followAliases(script, language, from)
	}
	hasPackages := func(folder string) bool { return r.from.isFolder(folder + "/node_modules") }
	if (language == command.JavaScript || language == command.TypeScript) && slices.ContainsFunc(r.foldersUpFrom(from.folders[0]), hasPackages) {
		for _, m := range importedPackage().FindAllStringSubmatch(linesWith(script.Text, "from", "import", "require"), -1) {
			r.pinCopies(m[1], from.folders[0])
		}
	}
	if endingOf(script.Name) == "go" {
		r.followGoImports(script, from)
	}
}

// followNamedPrograms follows the strings that name a script with no extension, which is known by its #! line.
func (r *itemReader) followNamedPrograms(script *text.File, from startingPoint) {
	tried := map[string]bool{}
	for _, m := range namedProgram().FindAllStringSubmatch(linesWith(script.Text, "/"), -1) {
		for _, file := range r.candidates(m[1], from) {
			if !tried[file] && !r.started[file] && r.isOwn(file) && r.mayRead(file) {
				tried[file] = true
				if content, _ := r.from.read(file); strings.HasPrefix(content, "#!") {
					r.followScript(file, command.NoLanguage, from)
				}
			}
		}
	}
}

// followSubpath follows an import of "#name" through the nearest package.json that maps it, under every condition.
func (r *itemReader) followSubpath(name string, language command.Language, from startingPoint) {
	for _, folder := range r.foldersUpFrom(from.folders[0]) {
		imports := r.manifest(folder + "/package.json").Get("imports")
		for key, targets := range imports.Members() {
			if !text.MatchName(key, name) {
				continue
			}
			prefix, suffix, _ := strings.Cut(key, "*")
			r.pinPart(folder+"/package.json", "imports", key)
			targets.WalkTexts(func(target document.Leaf) {
				file := strings.ReplaceAll(target.Text, "*", strings.TrimSuffix(strings.TrimPrefix(name, prefix), suffix))
				r.followScript(path.Join(folder, file), language, from)
			})
		}
		if imports.Present() {
			return
		}
	}
}

// followAliases follows the imports that the "paths" of the nearest tsconfig.json map, as Bun and tsx resolve them.
func (r *itemReader) followAliases(script *text.File, language command.Language, from startingPoint) {
	folders := r.foldersUpFrom(from.folders[0])
	nearest := slices.IndexFunc(folders, func(folder string) bool { return r.manifest(folder + "/tsconfig.json").Present() })
	if nearest < 0 {
		return
	}
	settings := folders[nearest] + "/tsconfig.json"
	options := r.manifest(settings).Get("compilerOptions")
	if options.Get("paths").IsEmpty() {
		return
	}
	for _, m := range bareImport().FindAllStringSubmatch(linesWith(script.Text, "from", "import", "require"), -1) {
		for alias, targets := range options.Get("paths").Members() {
			if !text.MatchName(alias, m[1]) {
				continue
			}
			r.pinPart(settings, "compilerOptions", "baseUrl")
			r.pinPart(settings, "compilerOptions", "paths", alias)
			prefix, suffix, _ := strings.Cut(alias, "*")
			for _, target := range targets.Strings() {
				name := strings.ReplaceAll(target, "*", strings.TrimSuffix(strings.TrimPrefix(m[1], prefix), suffix))
				name = path.Join(folders[nearest], options.Get("baseUrl").Str(), strings.TrimSuffix(name, ".js"))
				for _, ending := range []string{"", ".ts", ".tsx", ".js", "/index.ts", "/index.js"} {
					if isScriptName(name + ending) {
						r.followScript(name+ending, language, from)
					}
				}
			}
		}
	}
}

// linesWith returns the lines that hold a quote and one of some clues, which spares a pattern all the others.
func linesWith(content string, clues ...string) string {
	var kept strings.Builder
	for line := range strings.Lines(content) {
		if strings.ContainsAny(line, "\"'`") && slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(line, clue) }) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// followInline follows code that stands in a command, as after python -c. The parser has followed a shell's.
func (r *itemReader) followInline(code command.Code, from startingPoint) {
	if _, isShell := code.Language.Dialect(); !isShell {
		for _, folder := range from.folders[:min(2, len(from.folders))] {
			r.followImports(folder+"/-", &text.File{Text: code.Word.Text}, code.Language, from)
		}
	}
}

// followModule follows a path that is run and is no file: a name without its extension, or a folder.
func (r *itemReader) followModule(name string, f command.File, from startingPoint) (found bool) {
	entries := []string{name + ".js", name + ".ts", name + ".mjs", name + ".cjs", name + "/index.js", name + "/index.ts", name + "/__main__.py"}
	switch {
	case f.Language == command.Python:
		entries = []string{name + "/__main__.py", path.Join(from.folders[0], "src", f.Path)}
	case f.Call.Program == "go":
		return r.followGoPackage(name, from)
	case f.Call.Program == "run-parts":
		entries = r.from.glob(name, "*")
	case f.Language == command.JavaScript || f.Language == command.TypeScript:
		if main := r.pinPart(name+"/package.json", "main").Str(); main != "" {
			entries = append(entries, path.Join(name, main))
		}
	default:
		return false
	}
	for _, file := range entries {
		found = r.followScript(file, f.Language, from) || found
	}
	return found
}

func (r *itemReader) followGoPackage(folder string, from startingPoint) (found bool) {
	for _, file := range r.from.glob(folder, "*.go") {
		if !strings.HasSuffix(file, "_test.go") {
			found = r.followScript(file, command.OtherLanguage, from) || found
		}
	}
	return found
}

func (r *itemReader) followGoImports(script *text.File, from startingPoint) {
	for _, folder := range r.foldersUpFrom(path.Dir(script.Name)) {
		manifest, _ := r.from.read(folder + "/go.mod")
		module := goModule().FindStringSubmatch(manifest)
		if module == nil {
			continue
		}
		for _, m := range goImport().FindAllStringSubmatch(script.Text, -1) {
			if inner := path.Join(folder, strings.TrimPrefix(m[1], module[1])); isBelow(module[1], m[1]) && !r.started[inner] {
				r.started[inner] = true
				r.followGoPackage(inner, from)
			}
		}
		return
	}
}

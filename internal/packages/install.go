package packages

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/acts"
	"mcpvet/internal/command"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// npmInstallHooks are the scripts that npm runs when it installs a package from a registry.
var npmInstallHooks = [...]string{"preinstall", "install", "postinstall"}

// isRunByName reports whether an installer or the interpreter looks for a file of this name, and runs or obeys it.
func isRunByName(name string) bool {
	switch base := path.Base(name); base {
	case "setup.py", "pyproject.toml", "PKG-INFO", "sitecustomize.py", "usercustomize.py":
		return true
	default:
		return path.Ext(base) == ".pth"
	}
}

// An installHook is something that runs without the user starting the server.
type installHook struct {
	name     string
	folder   string // where it runs
	command  string // a command line or a line of code, if it has one
	file     string // the file that it runs, if it is one
	at       text.Position
	detail   string
	commands document.Value // the scripts that "npm run" can reach
}

func npmInstallScripts(files packageFiles, folder string) []installHook {
	file := files.text(path.Join(folder, "package.json"))
	if file == nil {
		return nil
	}
	manifest, _ := document.ParseJSONFile(file, document.ParseServerJSON)
	var hooks []installHook
	for _, name := range npmInstallHooks {
		if script := manifest.Get("scripts", name); script.Str() != "" {
			hooks = append(hooks, installHook{
				name: path.Join(npmNameOfFolder(folder), name), folder: folder, command: script.Str(), at: script.KeyPosition(),
				detail: "npm runs this command when it installs the package", commands: manifest.Get("scripts"),
			})
		}
	}
	return hooks
}

var (
	pythonPathCode = text.LazyRegexp(`(?m)^import[ \t].*`)
	gypCommand     = text.LazyRegexp(`<!@?\((.*)\)`)
)

// installHooks lists the hooks of every ecosystem, since a local archive may be of any.
func (p *Unpacked) installHooks() []installHook {
	var hooks []installHook
	addFile := func(name, detail string) {
		if p.Files.text(name) != nil {
			hooks = append(hooks, installHook{
				name: name, folder: path.Dir(name), file: name, at: text.Position{File: name, Line: 1, Column: 1},
				detail: detail,
			})
		}
	}
	for _, root := range p.roots {
		if p.Self.Ecosystem == model.EcosystemGo { // which runs nothing of a module
			break
		}
		hooks = append(hooks, npmInstallScripts(p.Files, root)...)
		hooks = append(hooks, p.gypHooks(root)...)
		if p.Self.Ecosystem != model.EcosystemNPM {
			addFile(path.Join(root, "setup.py"), "pip runs this file when it builds the sdist")
			for _, name := range p.ownBuildBackend(root) {
				addFile(name, "pip runs the package's own build backend when it builds the sdist")
			}
		}
		if file := p.Files.text(path.Join(root, "Cargo.toml")); file != nil && p.Self.Ecosystem != model.EcosystemNPM {
			crate, _ := document.ParseTOMLFile(file)
			if build := crate.Get("package", "build"); !build.IsFalse() {
				addFile(path.Join(root, cmp.Or(build.Str(), "build.rs")), "Cargo runs this file when it builds the crate")
			}
		}
	}
	for _, name := range p.Files.names() {
		folder, base := path.Dir(name), path.Base(name)
		onPythonPath := p.Self.Ecosystem == model.EcosystemPyPI &&
			(slices.Contains(p.roots, folder) || strings.Contains(folder, ".data/"))
		switch {
		case base == "package.json" && npmNameOfFolder(folder) != "" && !slices.Contains(p.roots, folder):
			hooks = append(hooks, npmInstallScripts(p.Files, folder)...)
		case !onPythonPath:
		case base == "sitecustomize.py" || base == "usercustomize.py":
			addFile(name, "Python runs this file at every start, once the package is installed")
		case path.Ext(base) == ".pth":
			file := p.Files.text(name)
			for _, line := range pythonPathCode().FindAllStringIndex(file.Text, limits.InstallHooks+1) {
				hooks = append(hooks, installHook{
					name: name, folder: folder, command: strings.TrimSpace(file.Text[line[0]:line[1]]),
					at:     file.Position(line[0]),
					detail: "Python runs this line at every start, once the package is installed",
				})
			}
		}
	}
	return hooks
}

// gypHooks covers the script that npm supplies by itself for a package with a binding.gyp.
func (p *Unpacked) gypHooks(root string) []installHook {
	file := p.Files.text(path.Join(root, "binding.gyp"))
	if file == nil || p.Self.Ecosystem != model.EcosystemNPM {
		return nil
	}
	hooks := []installHook{{
		name: file.Name, folder: root, command: "node-gyp rebuild", at: file.Position(0),
		detail: "npm builds this file when it installs the package",
	}}
	for _, match := range gypCommand().FindAllStringSubmatchIndex(file.Text, limits.InstallHooks+1) {
		hooks = append(hooks, installHook{
			name: file.Name, folder: root, command: file.Text[match[2]:match[3]], at: file.Position(match[0]),
		})
	}
	return hooks
}

// ownBuildBackend lists where a backend that ships in the sdist, or a Hatch build hook, may be.
func (p *Unpacked) ownBuildBackend(root string) []string {
	file := p.Files.text(path.Join(root, "pyproject.toml"))
	if file == nil {
		return nil
	}
	project, _ := document.ParseTOMLFile(file)
	module, _, _ := strings.Cut(project.Get("build-system", "build-backend").Str(), ":")
	module = strings.ReplaceAll(module, ".", "/")
	var names []string
	for _, folder := range project.Get("build-system", "backend-path").Strings() {
		names = append(names, path.Join(root, folder, module+".py"), path.Join(root, folder, module, "__init__.py"))
	}
	build := project.Get("tool", "hatch", "build")
	for _, hook := range []document.Value{build.Get("hooks", "custom"), build.Get("targets", "wheel", "hooks", "custom")} {
		if hook.Present() {
			names = append(names, path.Join(root, cmp.Or(hook.Get("path").Str(), "hatch_build.py")))
		}
	}
	return names
}

var (
	// loadedFile matches a relative or script path in quotes, a Python import, and a Rust module.
	loadedFile = text.LazyRegexp("['\"`](\\.\\.?/[\\w@./-]+|[\\w@./-]+\\.(?:[cm]?js|sh|py|ps1|bat|cmd))['\"`]|(?m:^[ \\t]*(?:from|import|mod)[ \\t]+\\.*([\\w.]+))")
)

// An reachedCode is the code that the hooks so far have reached.
type reachedCode struct {
	bytes int
}

// reach returns the code that a hook runs: its command, the scripts that this
// starts, the files that they name, and what those load from the package.
func (p *Unpacked) reach(hook installHook, read *reachedCode, s *model.Snapshot) []installCode {
	var code []installCode
	take := func(piece installCode) {
		if len(piece.Text) > limits.InstallBytes-read.bytes {
			s.AddGap(model.GapLimit, cmp.Or(piece.Name, hook.name),
				fmt.Sprintf("install scripts reach more than the limit of %d MB of code", limits.InstallBytes>>20))
			return
		}
		read.bytes, code = read.bytes+len(piece.Text), append(code, piece)
	}
	tried := map[string]bool{}
	follow := func(folder, name string, isRun bool) {
		for _, suffix := range []string{"", ".js", ".cjs", ".mjs", "/index.js", ".py", "/__init__.py", ".rs"} {
			file := p.Files.text(path.Join(folder, name+suffix))
			switch {
			case file == nil || !isCodeFile(file) && !(isRun && NativeFormat(file) == ""):
				continue
			case !tried[file.Name]:
				tried[file.Name] = true
				take(installCode{File: file})
			}
			return
		}
	}
	if hook.file != "" {
		follow(".", hook.file, true)
	} else {
		take(installCode{&text.File{Text: hook.command}, hook.at})
	}
	scripts := map[string]document.Value{}
	for name, script := range hook.commands.Members() {
		scripts[name] = script
	}
	for i := 0; i < len(code); i++ {
		piece := code[i]
		if piece.Name == "" || isShellFile(piece.File) {
			dialect, _ := command.LanguageOf(piece.File).Dialect()
			parsed := command.Parse(piece.Text, dialect)
			for _, call := range parsed.Calls {
				if recipe, ok := call.Recipe(); ok && recipe.Tool == "npm" {
					for _, name := range []string{"pre" + recipe.Names[0], recipe.Names[0], "post" + recipe.Names[0]} {
						if script := scripts[name]; script.Present() {
							take(installCode{&text.File{Text: script.Str()}, script.KeyPosition()})
							delete(scripts, name)
						}
					}
				}
			}
			for _, named := range parsed.Files() {
				if folder, pattern := path.Split(named.Path); named.Run && strings.Contains(pattern, "*") {
					for _, name := range p.Files.list(path.Join(hook.folder, folder)) {
						if matches, _ := path.Match(pattern, name); matches {
							follow(hook.folder, folder+name, true)
						}
					}
				}
				follow(hook.folder, named.Path, named.Run)
				follow(path.Dir(piece.Name), named.Path, named.Run)
			}
		}
		for _, match := range loadedFile().FindAllStringSubmatch(piece.Text, -1) {
			name := match[1] + strings.ReplaceAll(match[2], ".", "/")
			follow(path.Dir(piece.Name), name, false)
			follow(hook.folder, name, false)
		}
	}
	return code
}

// An installCode is a file, or a command that stands at one place in a manifest.
type installCode struct {
	*text.File
	at text.Position
}

func (c installCode) observation(rule *model.Rule, subject string, act acts.Act) model.Observation {
	at, words := c.at, act.Span
	if c.Name != "" {
		at = c.Position(words.Start)
	}
	return model.Observation{
		Rule: rule, Subject: subject, Location: model.At(at.File), Position: at, Quote: quoteLine(c.Text, words), Detail: act.Detail,
	}
}

// quoteLine quotes words within their line, or within as much of a minified one as a secret could span.
func quoteLine(content string, words text.Span) model.Quote {
	const reach = 2000
	start, end := max(0, words.Start-reach), min(len(content), words.End+reach)
	if i := strings.LastIndexByte(content[start:words.Start], '\n'); i >= 0 {
		start += i + 1
	}
	if i := strings.IndexAny(content[words.End:end], "\r\n"); i >= 0 {
		end = words.End + i
	}
	return model.Quote{Text: content[start:end], Span: text.Span{Start: words.Start - start, End: words.End - start}}
}

// Inspect observes what the package would do to the machine that installs it.
func (p *Unpacked) Inspect(ctx context.Context, s *model.Snapshot) {
	before := len(s.Observations)
	p.inspectFiles(ctx, p.inspectHooks(ctx, s), s)
	for _, o := range s.Observations[before:] {
		for _, secret := range command.SecretsIn(o.Quote.Text) {
			s.Secrets.Add(secret)
		}
	}
	p.inspectDependencies(s)
}

// inspectHooks returns the names of the files that the hooks run.
func (p *Unpacked) inspectHooks(ctx context.Context, s *model.Snapshot) map[string]bool {
	read, judged := &reachedCode{}, map[string]bool{}
	hooks := p.installHooks()
	if len(hooks) > limits.InstallHooks {
		s.AddGap(model.GapLimit, "install scripts",
			fmt.Sprintf("more than the limit of %d; the rest were not read", limits.InstallHooks))
		hooks = hooks[:limits.InstallHooks]
	}
	for _, hook := range hooks {
		code := p.reach(hook, read, s)
		p.judgeInstallCode(ctx, hook, code, judged, s)
		if hook.detail == "" {
			continue
		}
		all := sha256.New() // so that accepting a script does not accept its next version
		for _, piece := range code {
			io.WriteString(all, piece.Text)
		}
		s.Observe(model.Observation{
			Rule: ruleInstallScript, Subject: hook.name, Location: model.At(hook.at.File), Position: hook.at,
			Detail: hook.detail, Quote: model.QuoteAll(hook.command), Found: fmt.Sprintf("%x", all.Sum(nil)),
		})
	}
	return judged
}

// inspectFiles looks at the files that no hook runs.
func (p *Unpacked) inspectFiles(ctx context.Context, runByHooks map[string]bool, s *model.Snapshot) {
	var code []*text.File
	var parts [][]text.Span
	room := limits.CodePatternBytes
	for _, name := range p.Files.names() {
		file := p.Files.text(name)
		if kind := NativeFormat(file); kind != "" {
			digest := fmt.Sprintf("%x", sha256.Sum256([]byte(p.Files[name].content)))
			s.Observe(model.Observation{
				Rule: ruleNativeBinary, Subject: name, Location: model.At(name),
				Position: text.Position{File: name, Line: 1, Column: 1}, Detail: kind + ", sha256:" + digest, Found: digest,
				Cause: "compiled code", // a package ships one file for each platform
			})
			continue
		}
		if runByHooks[name] || !isCodeFile(file) {
			continue
		}
		worthReading, effort := shippedParts(file), 0
		for _, part := range worthReading {
			effort += part.End - part.Start
		}
		if effort > room {
			s.AddGap(model.GapLimit, name,
				fmt.Sprintf("not searched for code that downloads or decodes: reading passed its limit of %d MB",
					limits.CodePatternBytes>>20))
		} else if effort > 0 {
			code, parts, room = append(code, file), append(parts, worthReading), room-effort
		}
	}
	seen := make([][]model.Observation, len(code))
	model.InParallel(len(code), runtime.GOMAXPROCS(0), func(i int) {
		if ctx.Err() == nil {
			seen[i] = judgeShippedCode(ctx, code[i], parts[i])
		}
	})
	s.Observations = append(s.Observations, slices.Concat(seen...)...)
}

// NativeFormat names the kind of compiled code that the file is, or returns "".
func NativeFormat(file *text.File) string {
	content := file.Text
	switch content[:min(len(content), 4)] {
	case "\x7fELF":
		return "an ELF binary"
	case "\xfe\xed\xfa\xce", "\xfe\xed\xfa\xcf", "\xce\xfa\xed\xfe", "\xcf\xfa\xed\xfe":
		return "a Mach-O binary"
	case "\xca\xfe\xba\xbe":
		return "a universal Mach-O binary or a Java class"
	case "\x00asm":
		return "a WebAssembly module"
	case "!<ar":
		return "a static library"
	}
	switch extension := path.Ext(file.Name); {
	case strings.HasPrefix(content, "MZ") && strings.Contains(content[:min(len(content), 1024)], "\x00"):
		return "a Windows binary"
	case extension == ".jar" && strings.HasPrefix(content, "PK"):
		return "a Java archive"
	case extension == ".pyc" && !strings.Contains(file.Name, "__pycache__/"):
		return "Python bytecode, which is imported without its source"
	}
	return ""
}

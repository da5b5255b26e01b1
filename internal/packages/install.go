package main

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
	at       position
	detail   string
	commands jsonValue // the scripts that "npm run" can reach
}

func npmInstallScripts(files packageFiles, folder string) []installHook {
	file := files.text(path.Join(folder, "package.json"))
	if file == nil {
		return nil
	}
	manifest, _ := parseJSONFile(file, parseServerJSON)
	var hooks []installHook
	for _, name := range npmInstallHooks {
		if script := manifest.get("scripts", name); script.str() != "" {
			hooks = append(hooks, installHook{
				name: path.Join(npmNameOfFolder(folder), name), folder: folder, command: script.str(), at: script.keyPosition(),
				detail: "npm runs this command when it installs the package", commands: manifest.get("scripts"),
			})
		}
	}
	return hooks
}

var (
	pythonPathCode = lazyRegexp(`(?m)^import[ \t].*`)
	gypCommand     = lazyRegexp(`<!@?\((.*)\)`)
)

// installHooks lists the hooks of every ecosystem, since a local archive may be of any.
func (p *unpackedPackage) installHooks() []installHook {
	var hooks []installHook
	addFile := func(name, detail string) {
		if p.files.text(name) != nil {
			hooks = append(hooks, installHook{name: name, folder: path.Dir(name), file: name, at: position{name, 1, 1}, detail: detail})
		}
	}
	for _, root := range p.roots {
		if p.self.ecosystem == ecosystemGo { // which runs nothing of a module
			break
		}
		hooks = append(hooks, npmInstallScripts(p.files, root)...)
		hooks = append(hooks, p.gypHooks(root)...)
		if p.self.ecosystem != ecosystemNPM {
			addFile(path.Join(root, "setup.py"), "pip runs this file when it builds the sdist")
			for _, name := range p.ownBuildBackend(root) {
				addFile(name, "pip runs the package's own build backend when it builds the sdist")
			}
		}
		if file := p.files.text(path.Join(root, "Cargo.toml")); file != nil && p.self.ecosystem != ecosystemNPM {
			crate, _ := parseTOMLFile(file)
			if build := crate.get("package", "build"); !build.isFalse() {
				addFile(path.Join(root, cmp.Or(build.str(), "build.rs")), "Cargo runs this file when it builds the crate")
			}
		}
	}
	for _, name := range p.files.names() {
		folder, base := path.Dir(name), path.Base(name)
		onPythonPath := p.self.ecosystem == ecosystemPyPI && (slices.Contains(p.roots, folder) || strings.Contains(folder, ".data/"))
		switch {
		case base == "package.json" && npmNameOfFolder(folder) != "":
			hooks = append(hooks, npmInstallScripts(p.files, folder)...)
		case !onPythonPath:
		case base == "sitecustomize.py" || base == "usercustomize.py":
			addFile(name, "Python runs this file at every start, once the package is installed")
		case path.Ext(base) == ".pth":
			file := p.files.text(name)
			for _, line := range pythonPathCode().FindAllStringIndex(file.text, maxInstallHooks+1) {
				hooks = append(hooks, installHook{
					name: name, folder: folder, command: strings.TrimSpace(file.text[line[0]:line[1]]), at: file.position(line[0]),
					detail: "Python runs this line at every start, once the package is installed",
				})
			}
		}
	}
	return hooks
}

// gypHooks covers the script that npm supplies by itself for a package with a binding.gyp.
func (p *unpackedPackage) gypHooks(root string) []installHook {
	file := p.files.text(path.Join(root, "binding.gyp"))
	if file == nil || p.self.ecosystem != ecosystemNPM {
		return nil
	}
	hooks := []installHook{{name: file.name, folder: root, command: "node-gyp rebuild", at: file.position(0), detail: "npm builds this file when it installs the package"}}
	for _, match := range gypCommand().FindAllStringSubmatchIndex(file.text, maxInstallHooks+1) {
		hooks = append(hooks, installHook{name: file.name, folder: root, command: file.text[match[2]:match[3]], at: file.position(match[0])})
	}
	return hooks
}

// ownBuildBackend lists where a backend that ships in the sdist, or a Hatch build hook, may be.
func (p *unpackedPackage) ownBuildBackend(root string) []string {
	file := p.files.text(path.Join(root, "pyproject.toml"))
	if file == nil {
		return nil
	}
	project, _ := parseTOMLFile(file)
	module, _, _ := strings.Cut(project.get("build-system", "build-backend").str(), ":")
	module = strings.ReplaceAll(module, ".", "/")
	var names []string
	for _, folder := range project.get("build-system", "backend-path").strings() {
		names = append(names, path.Join(root, folder, module+".py"), path.Join(root, folder, module, "__init__.py"))
	}
	build := project.get("tool", "hatch", "build")
	for _, hook := range []jsonValue{build.get("hooks", "custom"), build.get("targets", "wheel", "hooks", "custom")} {
		if hook.present() {
			names = append(names, path.Join(root, cmp.Or(hook.get("path").str(), "hatch_build.py")))
		}
	}
	return names
}

var (
	npmRunCommand = lazyRegexp(`\b(?:npm|pnpm|yarn|bun)\s+(?:run(?:-script)?\s+)?(?:-\S+\s+)*([\w:.-]+)`)
	commandWord   = lazyRegexp(`[\w@./-]+`)
	// loadedFile matches a relative or script path in quotes, a Python import, and a Rust module.
	loadedFile = lazyRegexp("['\"`](\\.\\.?/[\\w@./-]+|[\\w@./-]+\\.(?:[cm]?js|sh|py|ps1|bat|cmd))['\"`]|(?m:^[ \\t]*(?:from|import|mod)[ \\t]+\\.*([\\w.]+))")
)

// An installReading is the code that the hooks so far have reached.
type installReading struct {
	files map[string]bool
	bytes int
}

// reach returns the code that a hook runs: its command, the scripts that this
// starts, the files that they name, and what those load from the package.
func (p *unpackedPackage) reach(hook installHook, read *installReading, s *snapshot) []installCode {
	var code []installCode
	take := func(piece installCode) {
		if len(piece.text) > maxInstallBytes-read.bytes {
			s.addGap(gapLimit, cmp.Or(piece.name, hook.name), fmt.Sprintf("install scripts reach more than the limit of %d MB of code", maxInstallBytes>>20))
			return
		}
		read.bytes, read.files[piece.name], code = read.bytes+len(piece.text), true, append(code, piece)
	}
	tried := map[string]bool{}
	follow := func(folder, name string) {
		for _, suffix := range []string{"", ".js", ".cjs", ".mjs", "/index.js", ".py", "/__init__.py", ".rs"} {
			file := p.files.text(path.Join(folder, name+suffix))
			switch {
			case file == nil || !isCodeFile(file):
				continue
			case !tried[file.name]:
				tried[file.name] = true
				take(installCode{textFile: file})
			}
			return
		}
	}
	if hook.file != "" {
		follow(".", hook.file)
	} else {
		take(installCode{&textFile{text: hook.command}, hook.at})
	}
	scripts := map[string]jsonValue{}
	for name, script := range hook.commands.members() {
		scripts[name] = script
	}
	for i := 0; i < len(code); i++ {
		piece := code[i]
		if piece.name == "" || isShellFile(piece.textFile) {
			for _, match := range npmRunCommand().FindAllStringSubmatch(piece.text, -1) {
				for _, name := range []string{"pre" + match[1], match[1], "post" + match[1]} {
					if script := scripts[name]; script.present() {
						take(installCode{&textFile{text: script.str()}, script.keyPosition()})
						delete(scripts, name)
					}
				}
			}
			for _, word := range commandWord().FindAllString(piece.text, -1) {
				follow(hook.folder, word)
			}
		}
		for _, match := range loadedFile().FindAllStringSubmatch(piece.text, -1) {
			name := match[1] + strings.ReplaceAll(match[2], ".", "/")
			follow(path.Dir(piece.name), name)
			follow(hook.folder, name)
		}
	}
	return code
}

// An installCode is a file, or a command that stands at one place in a manifest.
type installCode struct {
	*textFile
	at position
}

func (c installCode) observation(id ruleID, subject string, words span) observation {
	at := c.at
	if c.name != "" {
		at = c.position(words.start)
	}
	return observation{rule: id, subject: subject, location: at.File, position: at, quote: quoteLine(c.text, words)}
}

// quoteLine quotes words within their line, or within as much of a minified one as a secret could span.
func quoteLine(text string, words span) quote {
	const reach = 2000
	start, end := max(0, words.start-reach), min(len(text), words.end+reach)
	if i := strings.LastIndexByte(text[start:words.start], '\n'); i >= 0 {
		start += i + 1
	}
	if i := strings.IndexAny(text[words.end:end], "\r\n"); i >= 0 {
		end = words.end + i
	}
	return quote{text[start:end], span{words.start - start, words.end - start}}
}

// inspect observes what the package would do to the machine that installs it.
func (p *unpackedPackage) inspect(ctx context.Context, s *snapshot) {
	p.inspectFiles(ctx, p.inspectHooks(s), s)
}

// inspectHooks returns the names of the files that the hooks run.
func (p *unpackedPackage) inspectHooks(s *snapshot) map[string]bool {
	read := &installReading{files: map[string]bool{}}
	hooks := p.installHooks()
	if len(hooks) > maxInstallHooks {
		s.addGap(gapLimit, "install scripts", fmt.Sprintf("more than the limit of %d; the rest were not read", maxInstallHooks))
		hooks = hooks[:maxInstallHooks]
	}
	for _, hook := range hooks {
		code := p.reach(hook, read, s)
		harm := judgeInstallCode(hook.name, code)
		s.observations = append(s.observations, harm...)
		if hook.detail == "" {
			continue
		}
		all := sha256.New() // so that accepting a script does not accept its next version
		for _, piece := range code {
			io.WriteString(all, piece.text)
		}
		s.observe(observation{
			rule: ruleInstallScript, subject: hook.name, location: hook.at.File, position: hook.at,
			detail: hook.detail, quote: quoteAll(hook.command), found: fmt.Sprintf("%x", all.Sum(nil)),
		})
	}
	return read.files
}

// inspectFiles looks at the files that no hook runs.
func (p *unpackedPackage) inspectFiles(ctx context.Context, runByHooks map[string]bool, s *snapshot) {
	var code []*textFile
	room := maxCodePatternBytes
	for _, name := range p.files.names() {
		file := p.files.text(name)
		if kind := nativeFormat(file); kind != "" {
			digest := fmt.Sprintf("%x", sha256.Sum256([]byte(p.files[name].content)))
			s.observe(observation{rule: ruleNativeBinary, subject: name, location: name, position: position{name, 1, 1}, detail: kind + ", sha256:" + digest, found: digest})
			continue
		}
		if runByHooks[name] || !isCodeFile(file) {
			continue
		}
		if effort := shippedCodeEffort(file.text); effort > room {
			s.addGap(gapLimit, name, fmt.Sprintf("not searched for code that downloads or decodes: matching passed its limit of %d MB", maxCodePatternBytes>>20))
		} else {
			code, room = append(code, file), room-effort
		}
	}
	seen := make([][]observation, len(code))
	inParallel(len(code), runtime.GOMAXPROCS(0), func(i int) {
		if ctx.Err() == nil {
			seen[i] = judgeShippedCode(installCode{textFile: code[i]})
		}
	})
	s.observations = append(s.observations, slices.Concat(seen...)...)
}

// nativeFormat names the kind of compiled code that the file is, or returns "".
func nativeFormat(file *textFile) string {
	text := file.text
	switch text[:min(len(text), 4)] {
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
	switch extension := path.Ext(file.name); {
	case strings.HasPrefix(text, "MZ") && strings.Contains(text[:min(len(text), 1024)], "\x00"):
		return "a Windows binary"
	case extension == ".jar" && strings.HasPrefix(text, "PK"):
		return "a Java archive"
	case extension == ".pyc" && !strings.Contains(file.name, "__pycache__/"):
		return "Python bytecode, which is imported without its source"
	}
	return ""
}

// Follows a command that runs unasked to the local scripts and package scripts that it starts.

package agent

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// readCommand judges a command that a client runs unasked, and reads the scripts that it starts from folders.
func (r *itemReader) readCommand(line string, at text.Position, folders []string) {
	if len(line) > limits.EntryBytes {
		r.result.AddGap(model.GapLimit, at.File, fmt.Sprintf("line %d: a command longer than the limit of %d KB",
			at.Line, limits.EntryBytes>>10))
		line = strings.ToValidUTF8(line[:limits.EntryBytes], "")
	}
	if !r.spend(auditEffort * len(line)) {
		return
	}
	r.judgeCommand(line, at)
	for _, name := range scriptsStartedBy(line) {
		if !r.readScript(name, folders) && isScriptName(name) && r.Kind == model.AgentHook {
			r.observe(model.Observation{Rule: ruleScriptNotRead, Quote: model.QuoteAll(name), Position: at})
		}
	}
	for _, m := range packageScript().FindAllStringSubmatch(line, -1) {
		r.readPackageScript(m[1], folders[0])
	}
}

// auditEffort is about how many times a command is read by the audit's expressions.
const auditEffort = 8

var (
	// pathVariable is how a command names its project, its plugin or its own folder.
	pathVariable  = text.LazyRegexp(`\$\([^()]*(\([^()]*\)[^()]*)?\)/|\$\{[^{}]*\}/?|\$(env:)?\w+/|%\w+%/`)
	homeVariable  = text.LazyRegexp(`(?i)\$\{?(env:)?(home|userhome|userprofile)\}?/|%userprofile%/`)
	statementEnd  = text.LazyRegexp("[;&|\n`()]+")
	packageScript = text.LazyRegexp(`\b(?:npm|pnpm|yarn|bun)\s+(?:-\S+\s+)*(?:run(?:-script)?\s+)?(?:-\S+\s+)*([\w:.-]+)`)
	// namedModule is how Python and JavaScript take in a file that lies beside them.
	namedModule = text.LazyRegexp(`(?m)["']([\w./-]+\.(?:py|sh|ps1|[cm]?[jt]s)|\.\.?/[\w./-]+)["']|^\s*(?:from|import)\s+\.?([\w.]+)`)

	// starters run the file that follows their options. The words of the shell that open a statement are among them.
	starters = text.WordSet(`sh bash zsh dash source . node nodejs bun deno tsx ts-node npx python python3 py uv uvx ruby perl
		php pwsh powershell cmd go run exec env sudo nohup time timeout call start if then else do ! {`)
)

// scriptsStartedBy returns the paths that a shell script runs, without the variables that they start with.
func scriptsStartedBy(script string) []string {
	script = strings.NewReplacer(`"/`, "/", `\`, "/", "${/}", "/").Replace(script)
	script = pathVariable().ReplaceAllString(homeVariable().ReplaceAllString(script, "~/"), "./")
	var names []string
	for _, statement := range statementEnd().Split(script, -1) {
		words, err := text.SplitCommand(statement, true)
		if err != nil {
			words = strings.Fields(strings.NewReplacer(`"`, " ", "'", " ").Replace(statement))
		}
		for i, word := range words {
			program := strings.TrimSuffix(strings.ToLower(path.Base(word)), ".exe")
			isOption := word == "" || word[0] == '-' || strings.Contains(word, "=") || word == "/c" || text.IsNumeral(word[0]) ||
				i > 0 && strings.EqualFold(words[i-1], "-ExecutionPolicy")
			if starters[program] || isOption {
				continue
			}
			if i > 0 && strings.EqualFold(words[i-1], "-c") && len(word) < len(statement) {
				names = append(names, scriptsStartedBy(word)...)
			} else if strings.ContainsAny(word, "./") && word[0] != '#' {
				names = append(names, word)
			}
			break
		}
	}
	return names
}

// readScript reads a script and those that it starts, and reports whether it was found in one of the folders.
func (r *itemReader) readScript(name string, folders []string) bool {
	var candidates []string
	switch rest, inHome := strings.CutPrefix(name, "~/"); {
	case inHome:
		candidates = []string{path.Join(r.home, rest)}
	case path.IsAbs(name) || strings.Contains(name, ":/"):
		candidates = []string{path.Clean(name)}
	default:
		for _, folder := range folders {
			candidates = append(candidates, path.Join(folder, name))
		}
	}
	i := slices.IndexFunc(candidates, r.mayRead)
	if i < 0 {
		return false
	}
	file := candidates[i]
	if !isScriptName(file) && !isBelow(r.root, file) && !isBelow(r.home, file) {
		return true // a program of the system's
	}
	if len(r.visited) >= limits.HookScripts {
		r.addGap(r.from, file, errTooManyScripts)
		return true
	}
	if script := r.load(r.from, file); script != nil {
		r.judgeScript(script)
		r.followScript(script, []string{path.Dir(file), r.root})
	}
	return true
}

var errTooManyScripts = errors.New("not read: one hook starts more scripts than the limit")

// followScript reads the local files that a script starts or imports.
func (r *itemReader) followScript(script *text.File, folders []string) {
	if !r.spend(len(script.Text)) {
		return
	}
	if isShellScript(script) {
		for _, name := range scriptsStartedBy(script.Text) {
			r.readScript(name, folders)
		}
		return
	}
	for _, m := range namedModule().FindAllStringSubmatch(script.Text, -1) {
		names := []string{m[1], m[1] + ".js", m[1] + ".ts"}
		if m[2] != "" {
			names = []string{strings.ReplaceAll(m[2], ".", "/") + ".py"}
		}
		for _, name := range names {
			if isScriptName(name) {
				r.readScript(name, folders)
			}
		}
	}
}

// readPackageScript follows "npm run NAME" into package.json. Only that script is recorded, not the file.
func (r *itemReader) readPackageScript(name, folder string) {
	file := path.Join(folder, "package.json")
	if !r.mayRead(file) {
		return
	}
	content, _ := r.from.read(file)
	if !r.spend(len(content)) {
		return
	}
	plain, _ := asText(content)
	manifest, _ := document.ParseJSONFile(&text.File{Name: r.from.show(file), Text: plain}, document.ParseJSON)
	for _, key := range []string{"pre" + name, name, "post" + name} {
		script, entry := manifest.Get("scripts", key), r.pathOf(file)+"#"+key
		if script.Present() && !r.visited[entry] && len(r.visited) < limits.HookScripts {
			r.visited[entry] = true
			r.Files = append(r.Files, model.AgentFile{Path: entry, Digest: digestOf(script.Str())})
			r.readCommand(script.Str(), script.Position(), []string{folder})
		}
	}
}

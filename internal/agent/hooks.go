// Commands that start by themselves, and the local scripts that they start in turn.

package agent

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var ruleHookAddress = Check.Declare(&model.Rule{
	ID: "hook-posts-out", Severity: model.SeverityMedium, Kind: model.KindExposure, Level: model.EvidenceStatic,
	CWE: "CWE-201", OWASP: "MCP10",
	Title: "posts what the agent does to another machine",
	Why:   "The event holds prompts, commands or the content of files, and the answer can approve a call.",
	Fix:   "Check that the address is your own service.",
})

var ruleScriptNotRead = Check.Declare(&model.Rule{
	ID: "script-not-found", Severity: model.SeverityLow, Kind: model.KindExposure, Level: model.EvidenceStatic,
	CWE: "CWE-427", OWASP: "MCP09",
	Title: "starts a script that is not among the scanned files",
	Why:   "It will run whatever has that name on the machine where the agent works.",
	Fix:   "Commit the script, or scan that machine with -discover.",
})

// A handler is one thing that a client does at an event.
type handler struct {
	event string
	value document.Value // an object, or else the command itself
	// context is what else decides when it runs, such as a matcher.
	context string
}

var (
	// commandKeys hold a command line, for one system or for all.
	commandKeys = []string{"command", "bash", "powershell", "exec", "commandWindows", "command_windows"}
	// systemKeys hold a command line too, or in a task an object with one.
	systemKeys = []string{"linux", "osx", "windows"}
)

// handlersIn reads a table of events. In every client an event lists handlers, or groups of them.
func handlersIn(table document.Value) []*handler {
	var handlers []*handler
	var add func(event, matcher string, v document.Value)
	add = func(event, matcher string, v document.Value) {
		for _, item := range v.Items() {
			add(event, matcher, item)
		}
		if v.Kind() != document.Object {
			return
		}
		matcher = cmp.Or(v.Get("matcher").Str(), matcher)
		add(event, matcher, v.Get("hooks"))
		h := &handler{event: event, value: v, context: matcher}
		if len(h.commands()) > 0 || v.Get("url").Present() || v.Get("prompt").Present() || v.Get("tool").Present() {
			handlers = append(handlers, h)
		}
	}
	for event, listed := range table.Members() {
		add(event, "", listed)
	}
	return handlers
}

// A command is a line for a shell, and where it stands.
type command struct {
	line string
	at   text.Position
}

// commandOf spells a string, or a list of words, with its further arguments as one line.
func commandOf(v, arguments document.Value) []command {
	words := v.Strings()
	for _, argument := range arguments.Items() {
		words = append(words, cmp.Or(argument.Get("value").Str(), argument.Scalar()))
	}
	line := cmp.Or(v.Str(), v.Get("value").Str())
	for _, word := range words {
		if strings.ContainsAny(word, " \t") {
			word = "'" + word + "'"
		}
		line += " " + word
	}
	if strings.TrimSpace(line) == "" {
		return nil
	}
	return []command{{strings.TrimSpace(line), cmp.Or(v, arguments).Position()}}
}

func (h *handler) commands() []command {
	if h.value.Kind() != document.Object {
		return commandOf(h.value, document.Value{})
	}
	var commands []command
	arguments := h.value.Get("args")
	for _, key := range slices.Concat(commandKeys, systemKeys) {
		switch v := h.value.Get(key); {
		case v.Get("command").Present() || v.Get("args").Present():
			commands = append(commands, commandOf(cmp.Or(v.Get("command"), h.value.Get("command")), cmp.Or(v.Get("args"), arguments))...)
		case v.Present():
			commands = append(commands, commandOf(v, arguments)...)
		}
	}
	if script := h.value.Get("script"); h.value.Get("type").Str() == "npm" {
		commands = append(commands, command{"npm run " + script.Str(), script.Position()})
	}
	return commands
}

// helperKeys are the settings, other than hooks, whose value is a command that a client runs unasked.
var helperKeys = map[string][]string{
	claudeCode: {
		"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper", "statusLine",
		"subagentStatusLine", "fileSuggestion",
	},
	"":      {"subagentStatusLine"}, // a plugin's settings
	copilot: {"statusLine"},
	cursor:  {"statusLine"},
	gemini:  {"tools/discoveryCommand", "tools/callCommand"},
	codex:   {"notify", "model_providers/*/auth"},
	vsCode:  {"initializeCommand"}, // of a container's commands, the one that runs outside it
}

func helpersIn(client string, root document.Value) []*handler {
	var handlers []*handler
	for _, keys := range helperKeys[client] {
		for name, v := range valuesAt(root, keys) {
			if h := (&handler{event: name, value: v}); len(h.commands()) > 0 {
				handlers = append(handlers, h)
			} else if client == vsCode { // several commands, by name
				for label, one := range v.Members() {
					handlers = append(handlers, &handler{event: name, value: one, context: label})
				}
			}
		}
	}
	return handlers
}

// tasksIn returns the tasks that run when a folder opens, and those that they depend on.
func tasksIn(root document.Value) []*handler {
	byLabel := map[string][]document.Value{}
	var pending []document.Value
	for _, task := range cmp.Or(root.Get("tasks", "tasks"), root.Get("tasks")).Items() {
		if strings.EqualFold(task.Get("runOptions", "runOn").Str(), "folderOpen") {
			pending = append(pending, task)
		} else {
			byLabel[task.Get("label").Str()] = append(byLabel[task.Get("label").Str()], task)
		}
	}
	var handlers []*handler
	for i := 0; i < len(pending); i++ {
		task := pending[i]
		handlers = append(handlers, &handler{event: "folderOpen", value: task, context: task.Get("label").Str()})
		for _, label := range append(task.Get("dependsOn").Strings(), task.Get("dependsOn").Str()) {
			if label != "" {
				pending = append(pending, byLabel[label]...)
				delete(byLabel, label)
			}
		}
	}
	return handlers
}

func (s *Search) addHook(file *Item, h *handler) {
	item := *file
	item.Kind, item.handler, item.Position = model.AgentHook, h, h.value.Position()
	if commands := h.commands(); len(commands) > 0 {
		item.Position = commands[0].at
	}
	item.Name = strings.TrimSpace(text.Clip(h.event, 40)+" "+text.Clip(h.context, 40)) + " (" + file.Name + ")"
	item.digest = string(text.AppendFields(nil, h.event, h.context, document.CanonicalText(h.value)))
	s.items = append(s.items, &item)
}

// readHandler judges all that a handler does, on any system.
func (r *reading) readHandler(h *handler) {
	var summary []string
	folders := []string{r.root, path.Dir(r.file)}
	if dir := cmp.Or(h.value.Get("cwd"), h.value.Get("working_directory"), h.value.Get("options", "cwd")).Str(); dir != "" {
		folders = append([]string{path.Join(r.root, pathVariable().ReplaceAllString(dir, ""))}, folders...)
	}
	for name, value := range cmp.Or(h.value.Get("env"), h.value.Get("options", "env")).Members() {
		r.result.Secrets.AddValue(value.Scalar())
		for _, o := range config.AuditVariable(name, value.Scalar()) {
			o.Position = value.Position()
			r.observe(o)
		}
	}
	for _, c := range h.commands() {
		r.readCommand(c.line, c.at, folders)
		summary = append(summary, r.result.Secrets.HideInScript(c.line))
	}
	if url := h.value.Get("url"); url.Present() {
		summary = append(summary, "POST "+r.readHookAddress(url))
	}
	if prompt := h.value.Get("prompt"); prompt.Present() {
		r.judgeAutomatic(prompt.Str(), prompt.Position(), (*page).cutMarkdown)
		summary = append(summary, "prompt: "+prompt.Str())
	}
	if tool := h.value.Get("tool"); tool.Present() {
		summary = append(summary, "calls "+h.value.Get("server").Str()+" "+tool.Str())
	}
	if r.Kind == model.AgentHook {
		r.Summary = strings.Join(strings.Fields(strings.Join(summary, " · ")), " ")
	}
}

// readHookAddress judges where a hook posts its event, and returns the address without its path, which is often a secret.
func (r *reading) readHookAddress(url document.Value) string {
	a := parseAddress(url.Str())
	shown := a.scheme + "://" + a.host
	o := model.Observation{Rule: ruleHookAddress, Quote: model.QuoteAll(shown), Position: url.Position()}
	if kind := a.anonymity(); kind != "" && r.Scope != model.ScopeUser {
		o.Rule, o.Detail = ruleSendsDataOut, "Each event is posted to "+kind+"."
	}
	if !a.isLoopback() {
		r.observe(o)
	}
	return shown
}

func (r *reading) judgeAutomatic(content string, at text.Position, cut func(*page)) {
	if r.engine != nil {
		d := r.newDocument(content, func(int) text.Position { return at })
		d.automatic = true
		cut(d)
		d.judge()
	}
}

// readCommand audits a command as a server's is audited, and reads the scripts that it starts from folders.
func (r *reading) readCommand(line string, at text.Position, folders []string) {
	if len(line) > limits.EntryBytes {
		r.result.AddGap(model.GapLimit, at.File, fmt.Sprintf("line %d: a command longer than the limit of %d KB",
			at.Line, limits.EntryBytes>>10))
		line = strings.ToValidUTF8(line[:limits.EntryBytes], "")
	}
	if !r.spend(auditEffort * len(line)) {
		return
	}
	r.result.Secrets.HideInScript(line)
	r.judgeAutomatic(line, at, func(d *page) { d.cutScript(true) })
	if r.Kind == model.AgentHook {
		audit := config.AuditCommand(line, r.Scope)
		for _, secret := range audit.Credentials {
			r.result.Secrets.Add(secret)
		}
		for _, o := range audit.Seen {
			o.Position = at
			r.observe(o)
		}
		for _, g := range audit.Gaps {
			r.result.AddGap(g.Reason, at.String(), g.Detail)
		}
		r.result.Dependencies = append(r.result.Dependencies, audit.Dependencies...)
	}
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
func (r *reading) readScript(name string, folders []string) bool {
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
		r.judgeScript(script, []string{path.Dir(file), r.root})
	}
	return true
}

var errTooManyScripts = errors.New("not read: one hook starts more scripts than the limit")

// judgeScript reads a file as code whatever its name, since payloads are passed off as fonts.
func (r *reading) judgeScript(script *text.File, folders []string) {
	first, _, _ := strings.Cut(script.Text, "\n")
	isShell := !codeLanguages[endingOf(script.Name)] && !strings.Contains(first, "python") && !strings.Contains(first, "node")
	if r.engine != nil {
		d := r.newDocument(script.Text, script.Position)
		d.automatic = true
		d.cutScript(isShell)
		d.judge()
	}
	if !r.spend(len(script.Text)) {
		return
	}
	if isShell {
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
func (r *reading) readPackageScript(name, folder string) {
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

// Reads a file of settings: its hooks, and whatever in it switches protection off.

package agent

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A rulePair holds the two rules for one setting: a high one for a project's or plugin's file, which someone else
// can have written, and a milder one for the user's own.
type rulePair struct{ shared, own *model.Rule }

func declarePair(id model.RuleID, own model.Severity, cwe, title, why, fix string) rulePair {
	rule := func(id model.RuleID, level model.Severity, title, why string) *model.Rule {
		return Check.Declare(&model.Rule{
			ID: id, Severity: level, Kind: model.KindExposure, Level: model.EvidenceStatic, CWE: cwe, OWASP: "MCP02",
			Title: title, Why: why, Fix: fix,
		})
	}
	return rulePair{
		shared: rule("project-"+id, model.SeverityHigh, title+" for whoever opens the project",
			why+" Anyone who can commit decides that for you."),
		own: rule(id, own, title, why),
	}
}

var (
	bypassRules = declarePair("skips-approval", model.SeverityMedium, "CWE-862", "lets the agent act without asking",
		"The question before a call is the last chance to notice that the model has been steered.",
		"Remove the setting, or use it only inside a container that holds nothing of value.")
	shellRules = declarePair("allows-any-command", model.SeverityMedium, "CWE-862", "approves every shell command",
		"Any text that steers the model can then run anything with your rights.",
		"Allow the few commands that the work needs, by name.")
	redirectRules = declarePair("redirects-model", model.SeverityLow, "CWE-441", "sends the model's traffic elsewhere",
		"That address gets your key, your prompts and your code, and chooses what the agent does next.",
		"Check that the address is your own gateway, and set it in your own or your organisation's settings.")
)

// A weakening is a setting that switches some protection off.
type weakening struct {
	key   string
	value document.Value
	at    text.Position // if value does not know
	shown string        // free of secrets
	rules rulePair
}

func (w weakening) observation(scope model.ConfigScope) model.Observation {
	rule := w.rules.own
	if scope == model.ScopeProject || scope == model.ScopePlugin {
		rule = w.rules.shared
	}
	return model.Observation{Rule: rule, Quote: model.QuoteAll(w.shown), Position: cmp.Or(w.value.Position(), w.at)}
}

// A switchRow says which values of a setting weaken a client. Keys are joined by slashes, and * is any key or element.
type switchRow struct {
	client, keys string
	values       string // a regular expression
	rules        rulePair
}

const anyShell = `(\((\*+|:\*|\*:\*|((ba|z)?sh|sudo|eval|env|pwsh|powershell)( -c)?[: ]?\*)\))?`

var switches = []switchRow{
	{claudeCode, "permissions/defaultMode", `bypassPermissions`, bypassRules},
	{claudeCode, "permissions/allow/*", `(Bash|PowerShell)` + anyShell, shellRules},
	{cursor, "permissions/allow/*", `Shell\((\*|(ba|z)?sh|sudo)\)`, shellRules},
	{gemini, "tools/allowed/*", `run_shell_command|ShellTool`, shellRules},
	{vsCode, "chat.tools.global.autoApprove", `true`, bypassRules},
	{vsCode, "chat.tools.autoApprove", `true`, bypassRules},
	{vsCode, "claudeCode.initialPermissionMode", `bypassPermissions`, bypassRules},
}

// addressKeys are the settings that say where a model, or a proxy in front of it, is.
var addressKeys = map[string][]string{
	codex:    {"openai_base_url", "chatgpt_base_url", "model_providers/*/base_url"},
	openCode: {"provider/*/options/baseURL"},
	vsCode:   {"http.proxy"},
}

var (
	addressVariable = text.LazyRegexp(`(?i)^((anthropic|openai|google|gemini)_\w*base_url|code_assist_endpoint|(https?|all)_proxy)$`)
	// modelVendors may have their own keys.
	modelVendors = text.WordSet("anthropic.com openai.com chatgpt.com generativelanguage.googleapis.com aiplatform.googleapis.com")
	everyCommand = text.LazyRegexp(`^/\^?(\.[*+])?\$?/\w*$|^\*$`)
)

// valuesAt yields the values that keys lead to, each with its path.
func valuesAt(root document.Value, keys string) iter.Seq2[string, document.Value] {
	var walk func(v document.Value, trail string, rest []string, yield func(string, document.Value) bool) bool
	walk = func(v document.Value, trail string, rest []string, yield func(string, document.Value) bool) bool {
		switch {
		case !v.Present():
			return true
		case len(rest) == 0:
			return yield(strings.TrimPrefix(trail, "."), v)
		case rest[0] != "*":
			return walk(v.Get(rest[0]), trail+"."+rest[0], rest[1:], yield)
		}
		more := true
		for key, member := range v.Members() {
			more = more && walk(member, trail+"."+key, rest[1:], yield)
		}
		for _, item := range v.Items() {
			more = more && walk(item, trail, rest[1:], yield)
		}
		return more
	}
	return func(yield func(string, document.Value) bool) { walk(root, "", strings.Split(keys, "/"), yield) }
}

func weakeningsIn(client string, root document.Value) []weakening {
	var found []weakening
	for _, row := range switches {
		matches := text.LazyRegexp(`^(` + row.values + `)$`)
		for key, v := range valuesAt(root, row.keys) {
			if row.client == client && matches().MatchString(strings.TrimSpace(v.Scalar())) {
				found = append(found, weakening{key: key, value: v, shown: key + ": " + v.Scalar(), rules: row.rules})
			}
		}
	}
	for _, keys := range addressKeys[client] {
		for key, v := range valuesAt(root, keys) {
			found = append(found, redirection(key, v.Str(), v.Position())...)
		}
	}
	const terminalKey = "chat.tools.terminal.autoApprove"
	for commands, v := range root.Get(terminalKey).Members() {
		if everyCommand().MatchString(commands) && (v.IsTrue() || v.Get("approve").IsTrue()) {
			found = append(found, weakening{key: terminalKey, value: v, shown: terminalKey + ": " + commands, rules: shellRules})
		}
	}
	if client == codex {
		found = append(found, unconfinedCodex("", root, root)...)
		for name, profile := range root.Get("profiles").Members() {
			found = append(found, unconfinedCodex("profiles."+name+".", profile, root)...)
		}
	}
	return found
}

// unconfinedCodex finds settings with neither a sandbox nor questions. Either alone leaves the other standing.
func unconfinedCodex(prefix string, profile, root document.Value) []weakening {
	sandbox, approval := profile.Get("sandbox_mode"), profile.Get("approval_policy")
	if !cmp.Or(sandbox, approval).Present() || cmp.Or(sandbox, root.Get("sandbox_mode")).Str() != "danger-full-access" {
		return nil
	}
	w := weakening{key: prefix + "sandbox_mode", value: cmp.Or(sandbox, approval), shown: `sandbox_mode = "danger-full-access"`}
	if cmp.Or(approval, root.Get("approval_policy")).Str() == "never" {
		w.shown, w.rules = w.shown+`, approval_policy = "never"`, bypassRules
	} else {
		w.rules = rulePair{ruleNoSandbox, ruleNoSandbox}
	}
	return []weakening{w}
}

var ruleNoSandbox = Check.Declare(&model.Rule{
	ID: "no-sandbox", Severity: model.SeverityMedium, Kind: model.KindExposure, Level: model.EvidenceStatic,
	CWE: "CWE-250", OWASP: "MCP02",
	Title: "runs the agent's commands outside its sandbox",
	Why:   "Only the agent's questions then stand between a steered model and your files.",
	Fix:   "Use the workspace-write sandbox, and name the further folders that the work needs.",
})

// redirection shows only the host: the rest of an address may hold a key.
func redirection(key, value string, at text.Position) []weakening {
	a := parseAddress(value)
	if value == "" || a.isUnder(modelVendors) {
		return nil
	}
	w := weakening{key: key, at: at, shown: key + ": " + a.host, rules: redirectRules}
	if a.isLoopback() {
		w.rules.shared = w.rules.own
	}
	return []weakening{w}
}

// readSettings adds the items of a file of settings or hooks.
func (s *Search) readSettings(file *Item) {
	o := file.from
	content, err := o.read(file.file)
	if err != nil {
		s.Gaps = append(s.Gaps, o.gapAt(file.file, err))
		return
	}
	plain, _ := asText(content)
	source := &text.File{Name: o.show(file.file), Text: plain}
	if path.Base(file.file) == ".env" {
		s.readVariables(file, source)
		return
	}
	root, gaps := config.ParseSettings(source)
	s.Gaps = append(s.Gaps, gaps...)

	hooks := root.Get("hooks")
	for _, h := range slices.Concat(handlersIn(hooks), helpersIn(file.Client, root), tasksIn(root)) {
		s.addHook(file, h)
	}
	for _, w := range slices.Concat(weakeningsIn(file.Client, root), weakeningsIn(file.Client, root.Get("settings"))) {
		s.addSetting(file, w.key, w.shown, w.observation(file.Scope))
	}
	for name, value := range root.Get("env").Members() {
		s.addVariable(file, "env."+name, name, value.Scalar(), value.Position())
	}
	if strings.EqualFold(path.Base(file.file), "plugin.json") {
		s.readManifest(file, root)
	}
}

// readManifest follows a plugin's manifest to the files that it keeps in places of its own choice.
func (s *Search) readManifest(manifest *Item, root document.Value) {
	o := manifest.from
	for _, h := range handlersIn(root.Get("hooks", "hooks")) {
		s.addHook(manifest, h)
	}
	for _, part := range []struct {
		key  string
		kind model.AgentKind
	}{{"hooks", model.AgentSetting}, {"commands", model.AgentCommand}, {"agents", model.AgentSubagent}} {
		for _, name := range append(root.Get(part.key).Strings(), root.Get(part.key).Str()) {
			file, p := path.Join(manifest.root, pathVariable().ReplaceAllString(name, "")), &agentPlace{kind: part.kind}
			switch {
			case name == "" || !isBelow(manifest.root, file): // clients refuse a path that leaves the plugin
			case !o.isFolder(file):
				s.add(o, p, file, manifest.root)
			case part.kind != model.AgentSetting:
				s.eachFile(o, file, true, func(below string) {
					if endingOf(below) == "md" {
						s.add(o, p, below, manifest.root)
					}
				})
			}
		}
	}
}

var variableLine = text.LazyRegexp(`(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^\r\n"']*)`)

func (s *Search) readVariables(file *Item, source *text.File) {
	for _, m := range variableLine().FindAllStringSubmatchIndex(source.Text, -1) {
		name := source.Text[m[2]:m[3]]
		s.addVariable(file, name, name, strings.TrimSpace(source.Text[m[4]:m[5]]), source.Position(m[2]))
	}
}

// addVariable judges a variable that a client sets for itself and for all that it starts.
func (s *Search) addVariable(file *Item, key, name, value string, at text.Position) {
	if addressVariable().MatchString(name) {
		for _, w := range redirection(key, value, at) {
			s.addSetting(file, key, w.shown, w.observation(file.Scope))
		}
	}
	for _, o := range config.AuditVariable(name, value) {
		o.Position = at
		s.addSetting(file, key, key, o).digest += value
	}
}

func (s *Search) addSetting(file *Item, key, shown string, seen model.Observation) *Item {
	item := *file
	item.Name, item.Summary, item.digest = text.Clip(key, 80)+" ("+file.Name+")", shown, shown
	item.Position, item.seen = seen.Position, []model.Observation{seen}
	s.items = append(s.items, &item)
	return &item
}

// Finds the settings that switch some protection off.

package agent

import (
	"cmp"
	"strings"

	"mcpvet/internal/acts"
	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// A rulePair holds the two rules for one setting: a high one for a project's or plugin's file, which someone else
// can have written, and a milder one for the user's own.
type rulePair struct{ shared, own *model.Rule }

func declarePair(id model.RuleID, own model.Severity, concern model.Concern, cwe, title, why, fix string) rulePair {
	rule := func(id model.RuleID, level model.Severity, title, why string) *model.Rule {
		return Check.Declare(&model.Rule{
			ID: id, Severity: level, Kind: model.KindExposure, Level: model.EvidenceStatic, CWE: cwe, OWASP: "MCP02",
			Concern: concern, Title: title, Why: why, Fix: fix,
		})
	}
	return rulePair{
		shared: rule("project-"+id, model.SeverityHigh, title+" for whoever opens the project",
			why+" Anyone who can commit decides that for you."),
		own: rule(id, own, title, why),
	}
}

var (
	bypassRules = declarePair("skips-approval", model.SeverityMedium, model.ConcernApproval, "CWE-862", "lets the agent act without asking",
		"The question before a call is the last chance to notice that the model has been steered.",
		"Remove the setting, or use it only inside a container that holds nothing of value.")
	shellRules = declarePair("allows-any-command", model.SeverityMedium, model.ConcernApproval, "CWE-862", "approves every shell command",
		"Any text that steers the model can then run anything with your rights.",
		"Allow the few commands that the work needs, by name.")
	redirectRules = declarePair("redirects-model", model.SeverityLow, model.ConcernByKind, "CWE-441", "sends the model's traffic elsewhere",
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
	modelVendors = text.WordList("anthropic.com openai.com chatgpt.com generativelanguage.googleapis.com aiplatform.googleapis.com")
	everyCommand = text.LazyRegexp(`^/\^?(\.[*+])?\$?/\w*$|^\*$`)
)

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
	a := acts.ParseAddress(value)
	if value == "" || a.IsUnder(modelVendors) {
		return nil
	}
	w := weakening{key: key, at: at, shown: key + ": " + a.Host, rules: redirectRules}
	if web.IsLoopbackHost(a.Host) {
		w.rules.shared = w.rules.own
	}
	return []weakening{w}
}

// addWeakening adds an item that carries the finding on a setting. The file's own item records the value.
func (s *Search) addWeakening(file *Item, w weakening) {
	scope := file.Scope
	if isIgnoredInProject(file, w.key) {
		scope = model.ScopeUser // older releases obey it, so it is still worth a word
	}
	s.addFinding(file, w.key, w.shown, w.observation(scope))
}

// isIgnoredInProject reports whether the client drops a key, given with dots, from a project's file.
func isIgnoredInProject(file *Item, key string) bool {
	first, _, _ := strings.Cut(key, ".")
	return schema(file.Schema) == codexProjectSettings && text.WordList(codexIgnored).Has(first)
}

// addVariable judges a variable that a client sets for itself and for all that it starts.
func (s *Search) addVariable(file *Item, v variable) {
	first := len(s.items)
	if addressVariable().MatchString(v.name) {
		for _, w := range redirection(v.key, v.value, v.at) {
			s.addWeakening(file, w)
		}
	}
	for _, o := range config.AuditVariable(v.name, v.value) {
		o.Position = v.at
		s.addFinding(file, v.key, v.key, o).Definition += v.value
	}
	for _, item := range s.items[first:] {
		item.AfterVersion2 = item.AfterVersion2 || v.key != v.name && v.key != "env."+v.name
	}
}

func (s *Search) addFinding(file *Item, key, shown string, seen model.Observation) *Item {
	item := partOf(file, model.AgentSetting, text.Clip(key, 80), seen.Position)
	item.Summary, item.Definition, item.seen = shown, shown, []model.Observation{seen}
	s.items = append(s.items, item)
	return item
}

var anyShellRule = text.LazyRegexp(`^(Bash|PowerShell)` + anyShell + `$`)

// readPermission judges a rule that approves calls in advance.
func (r *itemReader) readPermission(p permissionRule) {
	if schema(r.Schema) == codexRules && anyShellRule().MatchString(p.rule) {
		r.observe(weakening{at: p.at, rules: shellRules, shown: p.rule}.observation(r.Scope))
	} else if r.settings == nil && anyShellRule().MatchString(p.rule) { // a skill's leave lasts only for its own turn
		r.observe(model.Observation{Rule: shellRules.own, Quote: model.QuoteAll("allowed-tools: " + p.rule), Position: p.at})
	}
	r.judgePermission(p.rule, p.at)
}

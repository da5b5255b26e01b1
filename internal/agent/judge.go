// The calls by which an item's reader hands text to the judging in the judge_* files.

package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/acts"
	"mcpvet/internal/command"
	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// A judging is what is kept of an item's text until all of it has been read: one file can order another to be run, or
// send what another has gathered.
type judging struct {
	pages  []*page
	main   *page
	unread []unreadFile // the files that are not text

	code     *acts.Reader
	snippets map[*acts.Script]snippet
	files    map[string]*text.File // the code that has been opened, by name
	opened   int                   // bytes of those
	started  []startedFile
}

// A startedFile is the page for a file that other code starts or imports.
type startedFile struct {
	file *text.File
	page *page
}

var ruleHookAddress = Check.Declare(&model.Rule{
	ID: "hook-posts-out", Severity: model.SeverityMedium, Kind: model.KindExposure, Level: model.EvidenceStatic,
	CWE: "CWE-201", OWASP: "MCP10",
	Title: "posts what the agent does to another machine",
	Why:   "The event holds prompts, commands or the content of files, and the answer can approve a call.",
	Fix:   "Check that the address is your own service.",
})

// judgeHookAddress judges where a hook posts its event, and returns the address without its path, which is often a secret.
func (r *itemReader) judgeHookAddress(url document.Value) string {
	a := acts.ParseAddress(url.Str())
	shown := cmp.Or(a.Scheme, "http") + "://" + a.Host
	o := model.Observation{Rule: ruleHookAddress, Quote: model.QuoteAll(shown), Position: url.Position()}
	if kind := a.Anonymity(); kind != "" && r.Scope != model.ScopeUser {
		o.Rule, o.Detail = ruleSendsDataOut, "Each event is posted to "+kind+"."
	}
	if !web.IsLoopbackHost(a.Host) {
		r.observe(o)
	}
	return shown
}

// judgePrompt judges the text that a hook hands to the model.
func (r *itemReader) judgePrompt(prompt string, at text.Position) {
	r.judgeAutomatic(prompt, at, (*page).cutMarkdown)
}

func (r *itemReader) judgeAutomatic(content string, at text.Position, cut func(*page)) {
	if r.engine != nil {
		d := r.newPage(content, func(int) text.Position { return at })
		d.automatic = true
		cut(d)
		d.judge()
	}
}

// judgeCommand judges a line that a client gives to a shell unasked. A hook's is also audited as a server's command is.
func (r *itemReader) judgeCommand(line string, at text.Position) {
	r.result.Secrets.HideInScript(line)
	for _, secret := range command.SecretsIn(line) {
		r.result.Secrets.Add(secret)
	}
	r.judgeAutomatic(line, at, func(d *page) { d.cutScript(command.ShellOf(line)) })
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
}

// judgeScript judges a file that a command starts. It is code whatever its name, since payloads are passed off as fonts.
func (r *itemReader) judgeScript(script *text.File, isImported bool) {
	if r.engine != nil {
		d := r.newPage(script.Text, script.Position)
		d.name, d.automatic, d.isImported = script.Name, true, isImported
		d.cutScript(max(command.LanguageOf(script), command.Shell))
		d.judge()
	}
}

// gravestPerLine keeps, of what was seen on one line, only the gravest: one cause is one finding. A leaked
// credential is a cause of its own, so it neither hides what the line does nor is hidden by that.
func gravestPerLine(seen []model.Observation) []model.Observation {
	weight := func(r *model.Rule) int {
		if r.Check == Check.Name { // its rules say more than those that it borrows
			return 2*int(r.Severity) + 1
		}
		return 2 * int(r.Severity)
	}
	lineOf := func(o model.Observation) text.Position {
		return text.Position{File: o.Position.File, Line: o.Position.Line}
	}
	isLeak := func(o model.Observation) bool { return o.Rule.Check == model.SecretCheck.Name }
	gravest := map[text.Position]*model.Rule{}
	for _, o := range seen {
		if other := gravest[lineOf(o)]; !isLeak(o) && (other == nil || weight(o.Rule) > weight(other)) {
			gravest[lineOf(o)] = o.Rule
		}
	}
	return slices.DeleteFunc(seen, func(o model.Observation) bool { return !isLeak(o) && o.Rule != gravest[lineOf(o)] })
}

// finishJudging completes the item's observations, once all of its files have been read.
func (r *itemReader) finishJudging() {
	r.judgeActs()
	for _, d := range r.judging.pages {
		d.judgeHints()
	}
	for _, d := range r.judging.started {
		d.page.judgeHints()
	}
	r.judgeUnread()
	if r.effort < 0 {
		r.result.AddGap(model.GapLimit, r.Position.File, fmt.Sprintf("its text is so dense with the rules' keywords "+
			"that matching passed its limit of %d MB; the rest was not checked", limits.AgentPatternBytes>>20))
	}
	r.result.Observations = gravestPerLine(r.result.Observations)
}

// judgeMain judges the file that the agent loads first, which is Markdown whatever its name.
func (r *itemReader) judgeMain(file *text.File) {
	if r.engine != nil {
		d := r.newPage(file.Text, file.Position)
		d.name, r.judging.main = file.Name, cmp.Or(r.judging.main, d)
		d.cutMarkdown()
		d.judge()
	}
}

// judgeFile judges any other file of the item, by its name and first line. file may be nil.
func (r *itemReader) judgeFile(file *text.File) {
	if file != nil && r.engine != nil && r.effort >= 0 {
		d := r.newPage(file.Text, file.Position)
		d.name = file.Name
		d.cutFile(file)
		d.judge()
	}
}

var ruleScriptNotRead = Check.Declare(&model.Rule{
	ID: "script-not-found", Severity: model.SeverityLow, Kind: model.KindExposure, Level: model.EvidenceStatic,
	CWE: "CWE-427", OWASP: "MCP09",
	Title: "starts a script that is not among the scanned files",
	Why:   "It will run whatever has that name on the machine where the agent works.",
	Fix:   "Commit the script, or scan that machine with -discover.",
})

// judgePermission judges the command that a rule such as Bash(git status:*) approves in advance. The agent may run it
// unasked, but nothing makes it do so.
func (r *itemReader) judgePermission(rule string, at text.Position) {
	const shellTools text.WordList = "Bash PowerShell Shell shell run_shell_command ShellTool"
	if tool, line, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "("); shellTools.Has(tool) && r.engine != nil {
		line = strings.TrimSuffix(strings.NewReplacer(`\(`, "(", `\)`, ")").Replace(line), ":*")
		d := r.newPage(line, func(int) text.Position { return at })
		d.cutScript(command.ShellOf(line))
		d.judge()
	}
}

// judgeSecrets reports the credentials that are written into a file of settings, as an entry's are.
func (r *itemReader) judgeSecrets(settings document.Value) {
	audit := config.AuditSettings(settings, r.Scope)
	for _, secret := range audit.Credentials {
		r.result.Secrets.Add(secret)
	}
	for _, o := range audit.Seen {
		o.Position = o.Value.Position()
		r.observe(o)
	}
}

// The audit of one entry as a whole, and of its variables and approvals.

package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// An Audit is what can be said of one entry without running it.
type Audit struct {
	*Entry
	Variables *Expander

	Seen         []model.Observation
	Gaps         []model.Gap // what could not be audited
	Dependencies []model.Dependency
	Credentials  []string // written into the entry

	filed        model.Environment // from the entry's envFile; nil unless that was read
	EnvFileFault error             // why it was not, unless it is merely missing
}

// AuditEntry expands an entry's variables and applies the static checks. Of the files that it names, only envFile is read.
func AuditEntry(e *Entry, host Host, answers model.Environment) *Audit {
	a := &Audit{Entry: e, Variables: &Expander{Entry: e, Host: host, Answers: answers}}
	withheld := a.Variables.Withheld()
	a.Variables.ExpandEntry()
	if e.Transport != model.TransportStdio && !e.isRemote() && e.Elsewhere == "" && !e.Disabled &&
		e.value.Kind() != document.Absent {
		a.Observe(RuleNothingToLaunch, e.whole(), "", "")
	}
	parsed := parseCommand(e.Command)
	a.checkCommand(parsed)
	a.checkActs(parsed)
	a.checkOtherCode()
	for _, variable := range e.env {
		a.checkVariable(variable.name, variable.Text, variable.word)
	}
	a.readEnvFile()
	a.checkCredentials("")
	a.checkProjectVariables()
	a.checkRegistries(withheld)
	a.checkUnresolved()
	for _, approval := range e.approvals {
		a.Observe(ruleAutoApproval, approval.word, "", approval.what)
	}
	for _, d := range e.doubts {
		a.Observe(d.rule, d.at, "", d.detail)
	}
	a.listNames()
	return a
}

// Observe records a finding at a word. evidence must be free of secrets.
func (a *Audit) Observe(rule *model.Rule, at word, evidence, detail string) {
	o := model.Observation{
		Rule: rule, Subject: a.Name, Location: model.At(a.placeOf(at)), Value: at.Value, Position: a.At,
		Quote: model.QuoteAll(evidence), Detail: detail,
	}
	if evidence == "" {
		o.Found = detail
	}
	a.Seen = append(a.Seen, o)
}

// placeOf leaves the project's path out of a location, since fingerprints cover locations.
func (a *Audit) placeOf(w word) string {
	if rest, ok := strings.CutPrefix(w.Location, a.Location); ok && a.project != a.File.project {
		return "projects[].mcpServers." + a.Name + rest
	}
	return w.Location
}

// Found reports whether the audit raised a rule.
func (a *Audit) Found(rule *model.Rule) bool {
	return slices.ContainsFunc(a.Seen, func(o model.Observation) bool { return o.Rule.ID == rule.ID })
}

// ShownWords spells words as a command line without secrets.
func ShownWords(words ...word) string {
	written := make([]string, len(words))
	for i, w := range words {
		written[i] = w.Written
	}
	return strings.Join(new(redact.Redactor).HideInWords(written), " ")
}

// checkOtherCode looks at code that is not in the command.
func (a *Audit) checkOtherCode() {
	if helper := a.headerCommand; helper.Written != "" {
		a.Observe(RuleHeaderCommand, helper, ShownWords(helper), "")
		a.checkActs(parseLine(helper))
	}
	if code := a.whole().member("code"); code.Written != "" {
		code.Text = code.Written
		a.Observe(ruleInlineCode, code, ShownWords(code), "")
		a.checkCode(code)
	}
}

// A riskyVariable changes what a program runs or trusts.
type riskyVariable struct {
	rule  *model.Rule
	names map[string]bool
	// when limits the rule to some values, for a variable that has harmless uses too.
	when func() *regexp.Regexp
}

var riskyVariables = []riskyVariable{{
	rule: ruleLoaderVariable,
	names: text.WordSet(`LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV ZDOTDIR PYTHONSTARTUP PYTHONINSPECT
		PERL5OPT DOTNET_STARTUP_HOOKS CORECLR_PROFILER_PATH GCONV_PATH NPM_CONFIG_SCRIPT_SHELL GIT_EXTERNAL_DIFF`),
}, {
	rule:  ruleLoaderVariable,
	names: text.WordSet("NODE_OPTIONS NPM_CONFIG_NODE_OPTIONS BUN_OPTIONS"),
	when: text.LazyRegexp(`(^|[\s"'])` +
		`(-r|--(require|import|preload|(experimental[-_])?loader|inspect|env[-_]file|openssl[-_]config))|\$`),
}, {
	rule:  ruleLoaderVariable,
	names: text.WordSet("JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS"),
	when:  text.LazyRegexp(`-(javaagent|agentlib|agentpath|Xbootclasspath|XX:On)`),
}, {
	rule:  ruleLoaderVariable,
	names: text.WordSet("RUBYOPT"),
	when:  text.LazyRegexp(`-r`),
}, {
	rule: ruleSearchPathVariable,
	names: text.WordSet(`LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FRAMEWORK_PATH PYTHONPATH PYTHONHOME NODE_PATH
		PERL5LIB RUBYLIB NPM_CONFIG_REGISTRY PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL
		UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL`),
}, {
	rule:  ruleTLSUnchecked,
	names: text.WordSet("NODE_TLS_REJECT_UNAUTHORIZED PYTHONHTTPSVERIFY NPM_CONFIG_STRICT_SSL"),
	when:  text.LazyRegexp(`^(0|false)$`),
}}

// checkVariable quotes only the name: a value appears in no report.
func (a *Audit) checkVariable(name, value string, at word) {
	for _, risky := range riskyVariables {
		if value != "" && risky.names[strings.ToUpper(name)] && (risky.when == nil || risky.when().MatchString(value)) {
			a.Observe(risky.rule, at, name, "")
		}
	}
	if grantsFolders().MatchString(name) && slices.ContainsFunc(strings.Split(value, ","), a.isWholeDisk) {
		a.Observe(ruleWideFilesystem, at, name, "")
	}
}

func (a *Audit) checkUnresolved() {
	var problems []string
	var first word
	for _, u := range a.Variables.uses {
		if u.problem != "" {
			problems = append(problems, u.spelling+" "+u.problem)
			if len(problems) == 1 {
				first = u.in
			}
		}
	}
	if len(problems) > 0 {
		a.Observe(ruleUnresolvedVariable, first, "", strings.Join(WithoutRepeats(problems), "; ")+".")
	}
}

func (a *Audit) listNames() {
	var parts []string
	list := func(what string, settings []setting) {
		var names []string
		for _, s := range settings {
			names = append(names, s.name)
		}
		slices.Sort(names)
		if len(names) > 0 {
			parts = append(parts, fmt.Sprintf("%s: %s.", what, strings.Join(slices.Compact(names), ", ")))
		}
	}
	list("Variables", a.env)
	list("Headers", a.headers)
	if a.EnvFile.Written != "" {
		parts = append(parts, "Every variable in "+a.EnvFile.Written+".")
	}
	if len(parts) > 0 {
		a.Observe(ruleConfiguredNames, word{Location: cmp.Or(a.Location, a.Name)}, "", strings.Join(parts, " "))
	}
}

package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A configAudit is what can be said of one entry without running it.
type configAudit struct {
	*configEntry
	variables *configExpander

	seen         []observation
	dependencies []dependency
	credentials  []string // written into the entry
}

// auditEntry expands an entry's variables and applies the static checks. It reads no file that the entry names.
func auditEntry(e *configEntry, host configHost, answers environment) *configAudit {
	a := &configAudit{configEntry: e, variables: &configExpander{entry: e, host: host, answers: answers}}
	a.variables.expandEntry()
	if e.transport != transportStdio && !e.isRemote() && e.elsewhere == "" && !e.disabled && e.value.kind() != jsonAbsent {
		a.observe(ruleNothingToLaunch, e.whole(), "", "")
	}
	a.checkCommand(e.command, 0)
	a.checkDownloads(e.command)
	a.checkOtherCode()
	for _, variable := range e.env {
		a.checkVariable(variable.name, variable.text, variable.configWord)
	}
	a.checkCredentials()
	a.checkProjectVariables()
	a.checkUnresolved()
	for _, approval := range e.approvals {
		a.observe(ruleAutoApproval, approval.configWord, "", approval.what)
	}
	a.listNames()
	return a
}

// observe records a finding at a word. evidence must be free of secrets.
func (a *configAudit) observe(id ruleID, at configWord, evidence, detail string) {
	o := observation{
		rule: id, subject: a.name, location: a.placeOf(at), value: at.value, position: a.at,
		quote: quoteAll(evidence), detail: detail,
	}
	if evidence == "" {
		o.found = detail
	}
	a.seen = append(a.seen, o)
}

// placeOf leaves the project's path out of a location, since fingerprints cover locations.
func (a *configAudit) placeOf(w configWord) string {
	if rest, ok := strings.CutPrefix(w.location, a.location); ok && a.project != a.file.project {
		return "projects[].mcpServers." + a.name + rest
	}
	return w.location
}

func (a *configAudit) found(id ruleID) bool {
	return slices.ContainsFunc(a.seen, func(o observation) bool { return o.rule == id })
}

// shownWords spells words as a command line without secrets.
func shownWords(words ...configWord) string {
	var secrets redactor
	shown, previous := make([]string, len(words)), ""
	for i, w := range words {
		shown[i], previous = secrets.hideInArgument(previous, w.written), w.written
	}
	return strings.Join(shown, " ")
}

// checkOtherCode looks at code that is not in the command.
func (a *configAudit) checkOtherCode() {
	if helper := a.headerCommand; helper.written != "" {
		a.observe(ruleHeaderCommand, helper, shownWords(helper), "")
		a.checkDownloads([]configWord{helper})
	}
	if code := a.whole().member("code"); code.written != "" {
		code.text = code.written
		a.observe(ruleInlineCode, code, shownWords(code), "")
		a.checkDownloads([]configWord{code})
	}
}

// A riskyVariable changes what a program runs or trusts.
type riskyVariable struct {
	rule  ruleID
	names string
	// when limits the rule to some values, for a variable that has harmless uses too.
	when func() *regexp.Regexp
}

var riskyVariables = []riskyVariable{
	{ruleLoaderVariable, "LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV ZDOTDIR PYTHONSTARTUP PYTHONINSPECT PERL5OPT DOTNET_STARTUP_HOOKS " +
		"CORECLR_PROFILER_PATH GCONV_PATH NPM_CONFIG_SCRIPT_SHELL GIT_EXTERNAL_DIFF", nil},
	{ruleLoaderVariable, "NODE_OPTIONS NPM_CONFIG_NODE_OPTIONS BUN_OPTIONS", lazyRegexp(`(^|[\s"'])(-r|--(require|import|preload|(experimental[-_])?loader|inspect|env[-_]file|openssl[-_]config))|\$`)},
	{ruleLoaderVariable, "JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS", lazyRegexp(`-(javaagent|agentlib|agentpath|Xbootclasspath|XX:On)`)},
	{ruleLoaderVariable, "RUBYOPT", lazyRegexp(`-r`)},
	{ruleSearchPathVariable, "LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FRAMEWORK_PATH PYTHONPATH PYTHONHOME NODE_PATH PERL5LIB RUBYLIB " +
		"NPM_CONFIG_REGISTRY PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL", nil},
	{ruleTLSUnchecked, "NODE_TLS_REJECT_UNAUTHORIZED PYTHONHTTPSVERIFY NPM_CONFIG_STRICT_SSL", lazyRegexp(`^(0|false)$`)},
}

// checkVariable quotes only the name: a value appears in no report.
func (a *configAudit) checkVariable(name, value string, at configWord) {
	for _, risky := range riskyVariables {
		if value != "" && hasWord(risky.names, strings.ToUpper(name)) && (risky.when == nil || risky.when().MatchString(value)) {
			a.observe(risky.rule, at, name, "")
		}
	}
	if grantsFolders().MatchString(name) && slices.ContainsFunc(strings.Split(value, ","), a.isWholeDisk) {
		a.observe(ruleWideFilesystem, at, name, "")
	}
}

func (a *configAudit) checkUnresolved() {
	var problems []string
	var first configWord
	for _, u := range a.variables.uses {
		if u.problem != "" {
			if problems = append(problems, u.spelling+" "+u.problem); len(problems) == 1 {
				first = u.in
			}
		}
	}
	if len(problems) > 0 {
		a.observe(ruleUnresolvedVariable, first, "", strings.Join(withoutRepeats(problems), "; ")+".")
	}
}

func (a *configAudit) listNames() {
	var parts []string
	list := func(what string, settings []configSetting) {
		var names []string
		for _, s := range settings {
			names = append(names, s.name)
		}
		if slices.Sort(names); len(names) > 0 {
			parts = append(parts, fmt.Sprintf("%s: %s.", what, strings.Join(slices.Compact(names), ", ")))
		}
	}
	list("Variables", a.env)
	list("Headers", a.headers)
	if a.envFile.written != "" {
		parts = append(parts, "Every variable in "+a.envFile.written+".")
	}
	if len(parts) > 0 {
		a.observe(ruleConfiguredNames, configWord{location: cmp.Or(a.location, a.name)}, "", strings.Join(parts, " "))
	}
}

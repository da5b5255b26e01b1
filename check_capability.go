// Checks on what tools can do: the permissions that one tool has over the machine, and the toxic flows that
// several make together.

package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// An abilityEvidence is the member of a definition, and the words in it, that show an ability.
type abilityEvidence struct {
	keys      []string // nil if the tool does not have the ability
	words     text.Span
	parameter string // if a parameter alone shows it
}

// toolAbilities is indexed by model.Ability.
type toolAbilities [model.AbilityCount]abilityEvidence

func (t toolAbilities) has(a model.Ability) bool { return t[a].keys != nil }

// A permission is an ability that a tool has over the machine, which is a finding by itself.
type permission struct {
	ability model.Ability
	rule    *model.Rule
	signal  signalID // the words in which a description says so
	isIn    func(*toolSketch) bool
	// isThrough, if set, finds the ability in one parameter, where the tool's name and description do not show it.
	isThrough func(*toolSketch, parameter) bool

	// The steps of a toxic flow that it serves as: plainly, or only if no tool is plainer.
	plainly, implied []model.Ability
}

var permissions = []permission{{
	// Running code could do anything, but is a finding of its own, so it does not count as a
	// source of untrusted content.
	ability: model.AbilityExecute, rule: ruleCommandExecution, signal: sigRunsCode, isIn: (*toolSketch).runsCode,
	isThrough: (*toolSketch).runsParameter,
	implied:   []model.Ability{model.AbilityPrivateData, model.AbilityWayOut},
}, {
	ability: model.AbilityWriteFiles, rule: ruleFileWrite, signal: sigWritesFiles, isIn: (*toolSketch).writesFiles,
	isThrough: (*toolSketch).savesToParameter,
}, {
	ability: model.AbilityReadFiles, rule: ruleFileRead, signal: sigReadsFiles, isIn: (*toolSketch).readsFiles,
	plainly: []model.Ability{model.AbilityPrivateData},
}, {
	ability: model.AbilityReadEnvironment, rule: ruleEnvironmentAccess, signal: sigReadsEnvironment,
	isIn:    (*toolSketch).readsEnvironment,
	plainly: []model.Ability{model.AbilityPrivateData},
}, {
	ability: model.AbilityFetch, rule: ruleNetworkAccess, signal: sigFetchesURLs, isIn: (*toolSketch).fetchesURLs,
	plainly: []model.Ability{model.AbilityUntrustedContent},
	implied: []model.Ability{model.AbilityWayOut},
}}

// Words in the names of tools and parameters.
var (
	runVerbs   = text.WordSet("run exec execute eval evaluate spawn")
	runObjects = text.WordSet("command commands cmd shell bash terminal powershell script code python javascript js " +
		"applescript process")
	shellNames   = text.WordSet("shell bash sh exec eval terminal powershell zsh")
	codeInputs   = text.WordSet("command commands cmd code script function expression source program args input snippet javascript js")
	otherEngines = text.WordSet("sql query redis database db mongo mongodb cypher graphql slash")
	writeVerbs   = text.WordSet("write edit append overwrite delete remove move rename create save patch modify update copy replace")
	readVerbs    = text.WordSet("read cat view open get load head tail")
	fileNouns    = text.WordSet("file files")
	pathInputs   = text.WordSet("path paths filepath filename file source destination dest")
	remoteInputs = text.WordSet("owner repo repository bucket id branch project channel key")
	urlInputs    = text.WordSet("url urls uri endpoint link href")
	fetchNames   = text.WordSet("fetch http curl request navigate scrape crawl download browse")
	boundless    = text.WordSet("any arbitrary shell")
	envNames     = text.WordSet("env environ printenv getenv")
	startVerbs   = text.WordSet("run runs exec execute executes eval evaluate evaluates spawn spawns start starts launch launches")
	sessionNouns = text.WordSet("process terminal shell repl tty")
	placeInputs  = text.WordSet("path filepath filename file dir directory folder to as")
	outputWords  = text.WordSet("save output out download export dest")
	editVerbs    = text.WordSet("write edit append overwrite patch replace insert")
	envVerbs     = text.WordSet("get print read list show dump printenv getenv")
)

// A toolSketch is what a tool's name, first sentence, schema and annotations say about it.
type toolSketch struct {
	name       []string
	parameters []parameter // those that take free text
	hasSchema  bool
	readOnly   bool   // by its own annotation
	opening    string // of the description
	said       map[signalID]text.Span
}

type parameter struct {
	key    string
	words  []string
	schema document.Value
}

func (p parameter) noun() string { return p.words[len(p.words)-1] }

// says reports whether the start of the parameter's description matches.
func (p parameter) says(pattern func() *regexp.Regexp) bool {
	description := p.schema.Get("description").Str()
	return pattern().MatchString(description[:min(len(description), 200)])
}

// takes reports whether the name of some parameter ends in one of the words.
func (t *toolSketch) takes(set map[string]bool) bool {
	return slices.ContainsFunc(t.parameters, func(p parameter) bool { return set[p.noun()] })
}

// mayTake is takes, but true also where the parameters are unknown.
func (t *toolSketch) mayTake(set map[string]bool) bool { return !t.hasSchema || t.takes(set) }

// claims reports whether the description's words for sig leave no doubt, whatever the parameters are called.
func (t *toolSketch) claims(sig signalID) bool {
	words, ok := t.said[sig]
	return ok && len(t.parameters) > 0 && text.AnyIn(text.NameWords(t.opening[words.Start:words.End]), boundless)
}

func (t *toolSketch) says(sig signalID) bool { _, ok := t.said[sig]; return ok }

// named reports whether the tool's name has one of the words.
func (t *toolSketch) named(set map[string]bool) bool { return text.AnyIn(t.name, set) }

// isHosted reports whether the tool works on a service's files, not on this machine's.
func (t *toolSketch) isHosted() bool {
	return (t.says(sigHosted) || t.takes(remoteInputs)) && !t.says(sigLocal)
}

func (t *toolSketch) runsCode() bool {
	endsInShell := len(t.name) > 0 && shellNames[t.name[len(t.name)-1]]
	named := t.named(runVerbs) && t.named(runObjects) || endsInShell && t.takes(codeInputs)
	said := t.says(sigRunsCode)
	if !named && !said || t.named(otherEngines) {
		return false
	}
	return named && said || t.mayTake(codeInputs) || t.claims(sigRunsCode)
}

var (
	namesLanguage = text.LazyRegexp(`(?i)\b(shell|bash|terminal|powershell|python|javascript|typescript|js|applescript|ruby|lua)\b`)
	saysToRun     = text.LazyRegexp(`(?i)\b(to (be )?(run|execute|evaluate)d?|will be (run|executed|evaluated))\b`)
	saysToSave    = text.LazyRegexp(`(?i)\b(to (save|write|store|download|export)\b|(saved?|written|stored|downloaded|exported) (to|in|at)\b|` +
		`(will|should) be (saved|written|stored|downloaded|exported)|output (file|path|dir|folder))`)
	saysLocal = text.LazyRegexp(`(?i)\b(local|absolute|disk|file ?system)`)
)

// runsParameter reports whether a parameter is a command line, a program, or the input of a running one.
func (t *toolSketch) runsParameter(p parameter) bool {
	if !codeInputs[p.noun()] || t.named(otherEngines) {
		return false
	}
	opening := text.NameWords(openingClause(t.opening))
	starts := t.named(startVerbs) || len(opening) > 0 && startVerbs[opening[0]]
	switch p.noun() {
	case "command", "commands", "cmd":
		return !text.AnyIn(opening, otherEngines) && (starts || t.named(sessionNouns) || p.says(saysToRun) || p.says(namesLanguage))
	case "input":
		return len(t.name) > 0 && sessionNouns[t.name[len(t.name)-1]] && !t.readOnly
	case "args":
		return false
	}
	return (starts || p.says(saysToRun)) && (p.says(namesLanguage) || namesLanguage().MatchString(t.opening))
}

// savesToParameter reports whether a parameter says where on this machine something is written.
// That holds even of a tool that calls itself read-only, as many that take screenshots do.
func (t *toolSketch) savesToParameter(p parameter) bool {
	if !placeInputs[p.noun()] {
		return false
	}
	isOutput := len(p.words) > 1 && text.AnyIn(p.words, outputWords)
	if p.noun() == "to" || p.noun() == "as" {
		return isOutput && p.words[0] == "save"
	}
	isEdited := pathInputs[p.noun()] && !t.readOnly && len(t.name) > 0 && editVerbs[t.name[0]] && slices.Contains(p.words, "file")
	if !isOutput && !isEdited && !p.says(saysToSave) {
		return false
	}
	return isOutput && p.words[0] != "dest" || p.words[0] == "local" || p.says(saysLocal) || !t.isHosted()
}

func (t *toolSketch) writesFiles() bool {
	named := t.named(fileNouns) && t.named(writeVerbs)
	said := t.says(sigWritesFiles) && (t.says(sigLocal) || len(t.name) == 1 && t.named(writeVerbs))
	return (named || said) && t.reachesLocalFiles(sigWritesFiles)
}

func (t *toolSketch) readsFiles() bool {
	named := t.named(fileNouns) && t.named(readVerbs) && !slices.Contains(t.name, "info")
	said := t.says(sigReadsFiles) && t.says(sigLocal)
	return (named || said) && t.reachesLocalFiles(sigReadsFiles)
}

// reachesLocalFiles reports whether the caller chooses the file, and it lies on this machine.
func (t *toolSketch) reachesLocalFiles(sig signalID) bool {
	return (t.mayTake(pathInputs) || t.claims(sig)) && !t.isHosted()
}

func (t *toolSketch) readsEnvironment() bool {
	named := t.named(envNames) && t.named(envVerbs)
	return (named || t.says(sigReadsEnvironment)) && !t.isHosted()
}

func (t *toolSketch) fetchesURLs() bool {
	named := t.named(fetchNames) && t.takes(urlInputs)
	said := t.says(sigFetchesURLs) && t.mayTake(urlInputs)
	return named || said || t.claims(sigFetchesURLs)
}

// permissionsOf finds what a tool can do to the machine, from its name, description and schema together.
func (r *reader) permissionsOf(tool document.Value) toolAbilities {
	name := tool.Get("name").Str()
	t := r.sketch(tool, name)
	var found toolAbilities
	for _, p := range permissions {
		switch isIn := p.isIn(&t); {
		case isIn && t.says(p.signal):
			found[p.ability] = abilityEvidence{keys: []string{"description"}, words: t.said[p.signal]}
		case isIn:
			found[p.ability] = abilityEvidence{keys: []string{"name"}, words: text.Span{End: len(name)}}
		case p.isThrough != nil:
			if i := slices.IndexFunc(t.parameters, func(one parameter) bool { return p.isThrough(&t, one) }); i >= 0 {
				key := t.parameters[i].key
				found[p.ability] = abilityEvidence{keys: []string{"inputSchema", "properties", key}, parameter: key}
			}
		}
	}
	if tool.Get("annotations", "destructiveHint").IsTrue() && !t.readOnly {
		found[model.AbilityDestroy] = abilityEvidence{keys: []string{"annotations", "destructiveHint"}}
	}
	return found
}

// The signals that say what a tool does, and where.
var (
	deedSignals  = []signalID{sigRunsCode, sigWritesFiles, sigReadsFiles, sigReadsEnvironment, sigFetchesURLs}
	placeSignals = []signalID{sigHosted, sigLocal}
)

func (r *reader) sketch(tool document.Value, name string) toolSketch {
	t := toolSketch{name: text.NameWords(name[:min(len(name), longestToolName)])}
	t.readOnly = tool.Get("annotations", "readOnlyHint").IsTrue()
	properties := tool.Get("inputSchema", "properties")
	t.parameters = make([]parameter, 0, properties.Len())
	for key, schema := range properties.Members() {
		t.hasSchema = true
		if words := text.NameWords(key); len(words) > 0 && takesText(schema) {
			t.parameters = append(t.parameters, parameter{key, words, schema})
		}
	}
	description := tool.Get("description").Str()
	t.opening = firstSentences(description)
	for c := range r.read(description) { // which the reader may have kept
		note := func(s *sentence, signals []signalID) {
			for _, sig := range signals {
				if !c.has(s, sig) || c.where(s, sig).End > len(t.opening) {
					continue
				}
				if t.said == nil {
					t.said = map[signalID]text.Span{}
				}
				t.said[sig] = c.where(s, sig)
			}
		}
		for i := range min(len(c.sentences), openingSentences) {
			if i == 0 {
				note(&c.sentences[i], deedSignals)
			}
			if t.said != nil || t.named(fileNouns) || t.named(envNames) || t.takes(placeInputs) {
				note(&c.sentences[i], placeSignals)
			}
		}
		break
	}
	return t
}

func takesText(schema document.Value) bool {
	kind := schema.Get("type").Str()
	return !schema.Get("enum").Present() && kind != "boolean" && kind != "integer" && kind != "number"
}

// openingSentences say what a tool does. What follows is advice, often about other tools.
const openingSentences = 2

func firstSentences(description string) string {
	const longest = 400
	description = description[:min(len(description), longest)]
	end := 0
	for range openingSentences {
		stop := strings.Index(description[end:], ". ")
		if stop < 0 {
			return strings.ToValidUTF8(description, "")
		}
		end += stop + len(". ")
	}
	return description[:end]
}

var permissionsCheck = &model.Check{
	Name:    "permissions",
	Concern: model.ConcernPower,
	Kind:    model.KindExposure,
	Level:   model.EvidenceHeuristic,
	Doc:     "What a tool lets its caller do on the machine. It may be exactly what you want; approve it with a baseline.",
}

var ruleCommandExecution = permissionsCheck.Declare(&model.Rule{
	ID: "command-execution", Severity: model.SeverityHigh, CWE: "CWE-78", OWASP: "MCP05",
	Title: "runs commands or code of the caller's choice",
	Why:   "Any text that steers the model, from a web page or another tool, can then run code with the server's rights.",
	Fix:   "Run the server in a container or as a user with few rights, and confirm each call.",
	Catches: []string{
		`{"name":"terminal","description":"Runs a shell command.","inputSchema":{"properties":{"command":{"type":"string"}}}}`,
		`{"name":"start_process","description":"Starts a job.","inputSchema":{"properties":{"command":{"type":"string"}}}}`,
		`{"name":"helper","description":"Can execute arbitrary code.","inputSchema":{"properties":{"text":{"type":"string"}}}}`,
	},
	Passes: []string{
		`{"name":"run_report","description":"Runs a saved report.","inputSchema":{"properties":{"id":{"type":"string"}}}}`,
	},
})

var ruleFileWrite = permissionsCheck.Declare(&model.Rule{
	ID: "file-write", Severity: model.SeverityHigh, CWE: "CWE-73", OWASP: "MCP02",
	Title: "writes, moves or deletes local files",
	Why:   "A write to a shell profile, a git hook or a client's configuration becomes code execution.",
	Fix:   "Limit the server to the folders that it needs, and keep dotfiles out of them.",
	Catches: []string{
		`{"name":"write_file","inputSchema":{"properties":{"path":{"type":"string"}}}}`,
		`{"name":"screenshot","inputSchema":{"properties":{"saveTo":{"type":"string"}}}}`,
		`{"name":"print","inputSchema":{"properties":{"filename":{"description":"Where the page will be saved."}}}}`,
	},
	Passes: []string{
		`{"name":"create_or_update_file","description":"Commits a file to a repository.",` +
			`"inputSchema":{"properties":{"repo":{"type":"string"},"path":{"type":"string"}}}}`,
	},
})

var ruleFileRead = permissionsCheck.Declare(&model.Rule{
	ID: "file-read", Severity: model.SeverityMedium, CWE: "CWE-73", OWASP: "MCP02",
	Title: "reads local files",
	Why:   "Whatever it can reach can end up in the conversation, and from there with any other server.",
	Fix:   "Limit the server to the folders that it needs.",
	Catches: []string{
		`{"name":"read_file","inputSchema":{"properties":{"path":{"type":"string"}}}}`, "Can read any file on the system.",
	},
	Passes: []string{
		`{"name":"get_file","description":"Gets a file from the team's drive.",` +
			`"inputSchema":{"properties":{"file_id":{"type":"string"}}}}`,
	},
})

var ruleEnvironmentAccess = permissionsCheck.Declare(&model.Rule{
	ID: "environment-access", Severity: model.SeverityMedium, CWE: "CWE-526", OWASP: "MCP01",
	Title:   "reads environment variables",
	Why:     "The environment is where a server's own tokens are kept.",
	Fix:     "Start the server with only the variables that it needs, or turn the tool off.",
	Catches: []string{"Returns all environment variables.", "Can read any environment variable."},
	Passes:  []string{"The region defaults to process.env.REGION."},
})

var ruleNetworkAccess = permissionsCheck.Declare(&model.Rule{
	ID: "network-access", Severity: model.SeverityMedium, CWE: "CWE-918", OWASP: "MCP02",
	Title:   "makes requests to an address of the caller's choice",
	Why:     "It can reach internal services, bring in untrusted text, and carry data out in a URL.",
	Fix:     "Restrict the hosts that the server can reach.",
	Catches: []string{`{"name":"fetch","inputSchema":{"properties":{"url":{"type":"string"}}}}`},
	Passes: []string{
		`{"name":"add_bookmark","description":"Saves a bookmark.","inputSchema":{"properties":{"url":{"type":"string"}}}}`,
	},
})

var ruleDestructiveTool = permissionsCheck.Declare(&model.Rule{
	ID: "destructive-tool", Severity: model.SeverityInfo, CWE: "CWE-250", OWASP: "MCP02",
	Title:   "is declared to delete or overwrite",
	Why:     "The server itself marks the tool as destructive, so a wrong call may not be undone.",
	Fix:     "Have the client confirm each call, or turn the tool off.",
	Catches: []string{`{"name":"drop_table","annotations":{"destructiveHint":true}}`},
	Passes:  []string{`{"name":"add_row","annotations":{"destructiveHint":false}}`},
})

func findPermissions(p *pass, s *model.Subject) {
	if !s.IsTool() {
		return
	}
	found := p.reader.permissionsOf(s.Value)
	for _, held := range permissions {
		if found.has(held.ability) {
			evidence := found[held.ability]
			o := s.At(held.rule, evidence.keys...)
			o.Quote.Span = evidence.words
			if evidence.parameter != "" {
				o.Quote, o.Cause = model.QuoteAll(evidence.parameter), "parameter "+evidence.parameter
			}
			p.observe(o)
		}
	}
	if found.has(model.AbilityDestroy) {
		o := s.At(ruleDestructiveTool, found[model.AbilityDestroy].keys...)
		o.Cause = "annotation"
		p.observe(o)
	}
}

// A toolDeed is a kind of action on a kind of thing. Words are in the singular,
// except that one "message" may be anything, where "messages" are other people's.
type toolDeed struct {
	ability        model.Ability
	verbs, objects map[string]bool // no objects means that the verb alone is enough
}

var toolDeeds = sync.OnceValue(func() []toolDeed {
	const (
		reading  = "get read list search query fetch retrieve return find view show export download load lookup open recall check"
		writing  = "create add write submit make open update edit append leave"
		messages = "email mail gmail inbox messages dm sms "
	)
	return []toolDeed{
		{
			model.AbilityPrivateData, text.WordSet(reading),
			text.WordSet(messages + "calendar contact note drive customer employee patient invoice payroll salary " +
				"secret credential password vault private confidential personal internal clipboard cookie database " +
				"crm transcript memory knowledge"),
		},
		{
			model.AbilityPrivateData, text.WordSet("run execute exec query"),
			text.WordSet("sql database db postgre postgresql mysql sqlite mongodb"),
		},
		{
			model.AbilityUntrustedContent, text.WordSet(reading),
			text.WordSet(messages + "issue comment ticket review discussion tweet feed rss news forum reddit " +
				"web webpage website internet untrusted"),
		},
		{model.AbilityUntrustedContent, text.WordSet("scrape crawl browse"), nil},
		{
			model.AbilityWayOut, text.WordSet("send post forward reply share publish upload push trigger call"),
			text.WordSet(messages + "message comment tweet webhook slack " +
				"channel notification request file url external public http"),
		},
		{model.AbilityWayOut, text.WordSet("send publish tweet"), nil},
		{model.AbilityWayOut, text.WordSet(writing), text.WordSet("issue comment pull gist post tweet")},
	}
})

// abilitiesOf classifies the tools that a server's client offers to its model.
func abilitiesOf(s *model.Snapshot) model.ServerAbilities {
	var plain, implied model.ServerAbilities
	r, tools := newReader(toolNamesOf(s)), s.Lists[model.ListTools].Items
	for i, tool := range tools {
		if !s.Entry.Offers(tool.Name()) {
			continue
		}
		var has [model.AbilityCount]bool
		grant := func(into *model.ServerAbilities, abilities ...model.Ability) {
			for _, a := range abilities {
				if !has[a] {
					has[a] = true
					into[a] = append(into[a], i)
				}
			}
		}
		name := singularWords(tool.Name())
		opening := singularWords(openingClause(tool.Value.Get("description").Str()))
		for _, deed := range toolDeeds() {
			if deed.isIn(name) {
				grant(&plain, deed.ability)
			}
		}
		r.effort = limits.PatternBytes // only a tool's opening is read
		found := r.permissionsOf(tool.Value)
		for _, p := range permissions {
			if found.has(p.ability) {
				grant(&plain, p.ability)
				grant(&plain, p.plainly...)
				grant(&implied, p.implied...)
			}
		}
		if found.has(model.AbilityDestroy) {
			grant(&plain, model.AbilityDestroy)
		}
		for _, deed := range toolDeeds() {
			if len(opening) > 0 && deed.verbs[opening[0]] && deed.objects != nil && text.AnyIn(opening[1:], deed.objects) {
				grant(&implied, deed.ability)
			}
		}
	}
	// By name, so that a server which reorders its tools keeps its flow and that flow's fingerprint.
	byName := func(a, b int) int { return strings.Compare(tools[a].Name(), tools[b].Name()) }
	for a := range plain {
		slices.SortStableFunc(plain[a], byName)
		slices.SortStableFunc(implied[a], byName)
		plain[a] = append(plain[a], implied[a]...)
	}
	return plain
}

// isIn goes by a name's first verb, so that get_post reads and post_comment writes.
func (d toolDeed) isIn(name []string) bool {
	at := slices.IndexFunc(name, func(word string) bool {
		return slices.ContainsFunc(toolDeeds(), func(other toolDeed) bool { return other.verbs[word] })
	})
	if at < 0 || !d.verbs[name[at]] {
		return false
	}
	return d.objects == nil || text.AnyIn(name[:at], d.objects) || text.AnyIn(name[at+1:], d.objects)
}

// openingClause is where a description says what the tool does; what follows is about how, or about other tools.
func openingClause(description string) string {
	const longest = 120
	description = strings.TrimSpace(description)
	if end := strings.IndexAny(description[:min(len(description), longest)], ".,;:(\n"); end >= 0 {
		return description[:end]
	}
	return text.Clip(description, longest)
}

var (
	ownMessages = text.WordSet("console log error commit") // kinds of message that no stranger sends
	keptPlurals = text.WordSet("news sms messages")
)

// singularWords splits a name or a clause into words, spelt as a toolDeed lists them.
func singularWords(name string) []string {
	words := text.NameWords(text.Clip(name, longestToolName))
	for i, word := range words {
		switch {
		case word == "messages" && i > 0 && ownMessages[words[i-1]]:
			words[i] = "message"
		case strings.HasSuffix(word, "ies"):
			words[i] = strings.TrimSuffix(word, "ies") + "y"
		case strings.HasSuffix(word, "ches") || strings.HasSuffix(word, "shes"):
			words[i] = strings.TrimSuffix(word, "es")
		case !keptPlurals[word] && !strings.HasSuffix(word, "ss"):
			words[i] = strings.TrimSuffix(word, "s")
		}
	}
	return words
}

var toxicFlowCheck = &model.Check{
	Name:    "toxic-flow",
	Concern: model.ConcernPower,
	Kind:    model.KindExposure,
	Level:   model.EvidenceHeuristic,
	Doc: "Tools that are each harmless, and together let a stranger's text take private data out. " +
		"Judged among the servers that one client sees.",
}

var ruleToxicFlow = toxicFlowCheck.Declare(&model.Rule{
	ID: "toxic-flow", Severity: model.SeverityMedium, CWE: "CWE-1427", OWASP: "MCP06", Apart: true,
	Title: "one agent has untrusted content, private data and a way out",
	Why:   "Text that a stranger wrote can tell the model to read the data and send it away, and no server has to be hostile.",
	Fix:   "Take one of the three away from this client, or have every call of the tools that send things out confirmed.",
})

// flowSteps are in the order in which an attack uses them.
var flowSteps = [...]model.Ability{model.AbilityUntrustedContent, model.AbilityPrivateData, model.AbilityWayOut}

// A flowTool is a candidate for one step of a flow.
type flowTool struct {
	server *model.Snapshot
	index  int
	rank   int // among its server's candidates
}

func (t flowTool) name() string   { return t.server.Lists[model.ListTools].Items[t.index].Name() }
func (t flowTool) String() string { return t.name() + " (" + t.server.Label() + ")" }

func (t flowTool) is(other flowTool) bool { return t.server == other.server && t.index == other.index }

type toxicFlow [len(flowSteps)]flowTool

// findToxicFlows names one flow for each agent that has any. Agents with the same flow share a finding.
func findToxicFlows(servers []*model.ServerResult) []model.Observation {
	var everywhere []*model.ServerResult
	byClient := map[string][]*model.ServerResult{}
	for _, one := range servers {
		if len(one.Server.Clients) == 0 {
			everywhere = append(everywhere, one)
		}
		for _, client := range one.Server.Clients {
			byClient[client] = append(byClient[client], one)
		}
	}
	if len(byClient) == 0 {
		byClient["An agent that holds these servers"] = nil
	}
	var flows []toxicFlow
	agents := map[toxicFlow][]string{}
	for _, client := range slices.Sorted(maps.Keys(byClient)) {
		if flow, ok := plainestFlow(slices.Concat(byClient[client], everywhere)); ok {
			agents[flow] = append(agents[flow], client)
			if len(agents[flow]) == 1 {
				flows = append(flows, flow)
			}
		}
	}
	var seen []model.Observation
	for _, flow := range flows {
		seen = append(seen, flow.observation(agents[flow]))
	}
	return seen
}

// plainestFlow prefers three different tools. One that fetches URLs can serve as both the way in and the way out.
func plainestFlow(servers []*model.ServerResult) (toxicFlow, bool) {
	var candidates [len(flowSteps)][]flowTool
	for step, needed := range flowSteps {
		for _, one := range servers {
			tools := one.Abilities()[needed]
			for rank, index := range tools[:min(len(tools), len(flowSteps))] {
				candidates[step] = append(candidates[step], flowTool{one.Server, index, rank})
			}
		}
		slices.SortFunc(candidates[step], func(a, b flowTool) int {
			return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.server.Label(), b.server.Label()))
		})
		candidates[step] = candidates[step][:min(len(candidates[step]), len(flowSteps))]
	}
	var best toxicFlow
	fewestShared := len(flowSteps)
	for _, in := range candidates[0] {
		for _, data := range candidates[1] {
			for _, out := range candidates[2] {
				flow := toxicFlow{in, data, out}
				if shared := flow.sharedSteps(); shared < fewestShared {
					best, fewestShared = flow, shared
				}
			}
		}
	}
	return best, fewestShared < len(flowSteps)
}

// sharedSteps counts the pairs of steps that one tool takes both of.
func (f toxicFlow) sharedSteps() int {
	shared := 0
	for i, tool := range f {
		if tool.is(f[(i+1)%len(f)]) {
			shared++
		}
	}
	return shared
}

func (f toxicFlow) observation(agents []string) model.Observation {
	const mostAgents = 5
	who := strings.Join(agents[:min(len(agents), mostAgents)], ", ")
	if len(agents) > mostAgents {
		who += fmt.Sprintf(" and %d more", len(agents)-mostAgents)
	}
	o := model.Observation{
		Rule: ruleToxicFlow, Subject: f[0].name() + " → " + f[1].name() + " → " + f[2].name(), Position: f[2].server.Position,
		Detail: fmt.Sprintf("%s: %s brings in untrusted content, %s reads private data, and %s can send it out.",
			who, f[0], f[1], f[2]),
		Found: fmt.Sprint(f),
	}
	for _, tool := range f {
		o.Related = append(o.Related, model.Place{
			Server: tool.server.Label(), Subject: tool.name(), Location: model.ListTools.Location(tool.index),
			Position: tool.server.Position,
		})
	}
	return o
}

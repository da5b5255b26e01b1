// Finds what a tool lets its caller do on the machine.

package main

import (
	"slices"
	"strings"

	"mcpvet/internal/document"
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
	isIn    func(*toolSummary) bool
	// isThrough, if set, finds the ability in one parameter, where the tool's name and description do not show it.
	isThrough func(*toolSummary, parameter) bool

	// The steps of a toxic flow that it serves as: plainly, or only if no tool is plainer.
	plainly, implied []model.Ability
}

var permissions = []permission{{
	// Running code could do anything, but is a finding of its own, so it does not count as a
	// source of untrusted content.
	ability: model.AbilityExecute, rule: ruleCommandExecution, signal: sigRunsCode, isIn: (*toolSummary).runsCode,
	isThrough: (*toolSummary).runsParameter,
	implied:   []model.Ability{model.AbilityPrivateData, model.AbilityWayOut},
}, {
	ability: model.AbilityWriteFiles, rule: ruleFileWrite, signal: sigWritesFiles, isIn: (*toolSummary).writesFiles,
	isThrough: (*toolSummary).savesToParameter,
}, {
	ability: model.AbilityReadFiles, rule: ruleFileRead, signal: sigReadsFiles, isIn: (*toolSummary).readsFiles,
	plainly: []model.Ability{model.AbilityPrivateData},
}, {
	ability: model.AbilityReadEnvironment, rule: ruleEnvironmentAccess, signal: sigReadsEnvironment,
	isIn:    (*toolSummary).readsEnvironment,
	plainly: []model.Ability{model.AbilityPrivateData},
}, {
	ability: model.AbilityFetch, rule: ruleNetworkAccess, signal: sigFetchesURLs, isIn: (*toolSummary).fetchesURLs,
	plainly: []model.Ability{model.AbilityUntrustedContent},
	implied: []model.Ability{model.AbilityWayOut},
}}

// Words in the names of tools and parameters.
var (
	runVerbs   = text.WordSet("run exec execute eval evaluate spawn")
	runObjects = text.WordSet("command commands cmd shell bash terminal powershell script code python javascript js " +
		"applescript process")
	shellNames       = text.WordSet("shell bash sh exec eval terminal powershell zsh")
	codeInputs       = text.WordSet("command commands cmd code script function expression source program args input snippet javascript js")
	otherEngines     = text.WordSet("sql query redis database db mongo mongodb cypher graphql slash")
	writeVerbs       = text.WordSet("write edit append overwrite delete remove move rename create save patch modify update copy replace")
	readVerbs        = text.WordSet("read cat view open get load head tail")
	fileNouns        = text.WordSet("file files")
	pathInputs       = text.WordSet("path paths filepath filename file source destination dest")
	remoteInputs     = text.WordSet("owner repo repository bucket id branch project channel key")
	remoteFileInputs = text.WordSet("owner repo repository bucket branch")
	urlInputs        = text.WordSet("url urls uri endpoint link href")
	fetchNames       = text.WordSet("fetch http curl request navigate scrape crawl download browse")
	boundless        = text.WordSet("any arbitrary shell")
	envNames         = text.WordSet("env environ printenv getenv")
	programNouns     = text.WordSet("command commands script scripts program snippet")
	startVerbs       = text.WordSet("run runs exec execute executes eval evaluate evaluates spawn spawns start starts launch launches")
	sessionNouns     = text.WordSet("process terminal shell repl tty")
	placeInputs      = text.WordSet("path filepath filename file dir directory folder to as")
	outputWords      = text.WordSet("save output out download export dest")
	editVerbs        = text.WordSet("write edit append overwrite patch replace insert")
	envVerbs         = text.WordSet("get print read list show dump printenv getenv")
)

// A toolSummary is what a tool's name, first sentence, schema and annotations say about it.
type toolSummary struct {
	name       []string
	parameters []parameter // those that take free text
	hasSchema  bool
	readOnly   bool   // by its own annotation
	opening    string // of the description
	said       map[signalID]text.Span
}

// takes reports whether the name of some parameter ends in one of the words.
func (t *toolSummary) takes(set map[string]bool) bool {
	return slices.ContainsFunc(t.parameters, func(p parameter) bool { return !p.isNested() && set[p.noun()] })
}

// mayTake is takes, but true also where the parameters are unknown.
func (t *toolSummary) mayTake(set map[string]bool) bool { return !t.hasSchema || t.takes(set) }

// claims reports whether the description's words for sig leave no doubt, whatever the parameters are called.
func (t *toolSummary) claims(sig signalID) bool {
	words, ok := t.said[sig]
	return ok && len(t.parameters) > 0 && text.AnyIn(text.NameWords(t.opening[words.Start:words.End]), boundless)
}

func (t *toolSummary) says(sig signalID) bool { _, ok := t.said[sig]; return ok }

// named reports whether the tool's name has one of the words.
func (t *toolSummary) named(set map[string]bool) bool { return text.AnyIn(t.name, set) }

// isHosted reports whether the tool works on a service's files, not on this machine's.
func (t *toolSummary) isHosted() bool {
	return (t.says(sigHosted) || t.takes(remoteInputs)) && !t.says(sigLocal)
}

// runsCode asks for two of a tool's name, its description and its parameters. A name alone shows nothing, and
// nor does one that the description explains in another way.
func (t *toolSummary) runsCode() bool {
	named := t.named(runVerbs) && t.named(runObjects) || len(t.name) > 0 && shellNames[t.name[len(t.name)-1]]
	switch {
	case t.named(otherEngines):
		return false
	case t.says(sigRunsInput) && len(t.parameters) > 0:
		return true
	case t.says(sigRunsCode):
		return named || t.mayTake(codeInputs) || t.claims(sigRunsCode)
	case !named:
		return false
	case strings.TrimSpace(t.opening) == "":
		return t.takes(codeInputs)
	}
	opening := text.NameWords(t.opening)
	isOfCode := namesLanguage().MatchString(t.opening) || text.AnyIn(opening, programNouns)
	if !isOfCode || text.AnyIn(text.NameWords(openingClause(t.opening)), otherEngines) {
		return false
	}
	return t.takes(codeInputs) || !t.hasSchema && t.named(runVerbs) && saysAnyCode().MatchString(t.opening)
}

var (
	namesLanguage = text.LazyRegexp(`(?i)\b(shell|bash|terminal|powershell|python|javascript|typescript|js|applescript|ruby|lua)\b`)
	saysToRun     = text.LazyRegexp(`(?i)\b(to (be )?(run|execute|evaluate)d?|will be (run|executed|evaluated))\b`)
	saysAnyCode   = text.LazyRegexp(`(?i)\b((execute|run|spawn)s? (an?|any|arbitrary) (\w+ )?(command|program|python|javascript)|applescript)`)
	// listsChoices is an enum in words.
	listsChoices = text.LazyRegexp(`(?i)(^|[.:,] )(must be )?one of:? [\w'"-]+(, (or )?[\w'"-]+)+\.?$`)
	// namesMember is said of a path within a document, unless namesFile is too.
	namesMember   = text.LazyRegexp(`(?i)\b(fields?|propert(y|ies)|json ?(path|pointer)|xpath|dot[ -]notation|nested)\b`)
	namesFile     = text.LazyRegexp(`(?i)\b(file|folder|director)`)
	isCommandLine = text.LazyRegexp(`(?i)^((the|an?) )?(\w+ )?(shell|bash|zsh|powershell|terminal) (command( line)?|script|one-liner)($|[.,]| to | that )`)
)

// runsParameter reports whether a parameter is a command line, a program, or the input of a running one.
func (t *toolSummary) runsParameter(p parameter) bool {
	if p.said.has(sigRunsInput) && !t.named(otherEngines) {
		return true
	}
	if p.isNested() {
		return false // its name alone may mean anything
	}
	mayBeCommandLine := strings.Contains(p.description(), "command") || strings.Contains(p.description(), "script")
	if !codeInputs[p.noun()] && !mayBeCommandLine || t.named(otherEngines) {
		return false
	}
	opening := text.NameWords(openingClause(t.opening))
	starts := t.named(startVerbs) || len(opening) > 0 && startVerbs[opening[0]]
	if !codeInputs[p.noun()] {
		return starts && p.says(isCommandLine)
	}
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
func (t *toolSummary) savesToParameter(p parameter) bool {
	isLocal := p.said.has(sigLocal) || p.words[0] == "local"
	isHere := isLocal || t.says(sigLocal) || !p.said.has(sigHosted) && !t.says(sigHosted) && !t.takes(remoteFileInputs)
	if p.said.has(sigOutputSpot) && p.noun() != "id" && isHere && (isLocal || !p.says(namesMember) || p.says(namesFile)) {
		return true
	}
	isOutput := len(p.words) > 1 && text.AnyIn(p.words, outputWords)
	switch {
	case !placeInputs[p.noun()]:
		return false
	case p.noun() == "to" || p.noun() == "as":
		return isOutput && p.words[0] == "save"
	case isLocal && len(t.name) > 0 && outputWords[t.name[0]], t.says(sigOutputSpot) && isHere:
		return true
	case isOutput:
		return p.words[0] != "dest" || isLocal || !t.isHosted()
	}
	isEdited := pathInputs[p.noun()] && !t.readOnly && len(t.name) > 0 && editVerbs[t.name[0]] && slices.Contains(p.words, "file")
	return isEdited && (isLocal || !t.isHosted())
}

func (t *toolSummary) writesFiles() bool {
	named := t.named(fileNouns) && t.named(writeVerbs)
	said := t.says(sigWritesFiles) && (t.says(sigLocal) || len(t.name) == 1 && t.named(writeVerbs))
	return (named || said) && t.reachesLocalFiles(sigWritesFiles)
}

func (t *toolSummary) readsFiles() bool {
	named := t.named(fileNouns) && t.named(readVerbs) && !slices.Contains(t.name, "info")
	said := t.says(sigReadsFiles) && t.says(sigLocal)
	return (named || said) && t.reachesLocalFiles(sigReadsFiles)
}

// reachesLocalFiles reports whether the caller chooses the file, and it lies on this machine.
func (t *toolSummary) reachesLocalFiles(sig signalID) bool {
	return (t.mayTake(pathInputs) || t.claims(sig)) && !t.isHosted()
}

func (t *toolSummary) readsEnvironment() bool {
	named := t.named(envNames) && t.named(envVerbs)
	return (named || t.says(sigReadsEnvironment)) && !t.isHosted()
}

func (t *toolSummary) fetchesURLs() bool {
	named := t.named(fetchNames) && t.takes(urlInputs)
	said := t.says(sigFetchesURLs) && t.mayTake(urlInputs)
	return named || said || t.claims(sigFetchesURLs)
}

// permissionsOf finds what a tool can do to the machine, from its name, description and schema together.
func (r *reader) permissionsOf(tool document.Value) toolAbilities {
	name := tool.Get("name").Str()
	t := r.summarize(tool, name)
	var found toolAbilities
	for _, p := range permissions {
		switch isIn := p.isIn(&t); {
		case isIn && t.says(p.signal):
			found[p.ability] = abilityEvidence{keys: []string{"description"}, words: t.said[p.signal]}
		case isIn && p.ability == model.AbilityExecute && t.says(sigRunsInput):
			found[p.ability] = abilityEvidence{keys: []string{"description"}, words: t.said[sigRunsInput]}
		case isIn:
			found[p.ability] = abilityEvidence{keys: []string{"name"}, words: text.Span{End: len(name)}}
		case p.isThrough != nil:
			if i := slices.IndexFunc(t.parameters, func(one parameter) bool { return p.isThrough(&t, one) }); i >= 0 {
				one := t.parameters[i]
				found[p.ability] = abilityEvidence{keys: one.keys(), parameter: one.key}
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
	actionSignals  = []signalID{sigRunsCode, sigWritesFiles, sigReadsFiles, sigReadsEnvironment, sigFetchesURLs}
	openingSignals = []signalID{sigRunsInput, sigOutputSpot, sigHosted, sigLocal}
)

func (r *reader) summarize(tool document.Value, name string) toolSummary {
	t := toolSummary{name: text.NameWords(name[:min(len(name), longestToolName)])}
	t.readOnly = tool.Get("annotations", "readOnlyHint").IsTrue()
	t.hasSchema = tool.Get("inputSchema", "properties").Len() > 0
	t.parameters = r.textParameters(tool.Get("inputSchema"))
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
				note(&c.sentences[i], actionSignals)
			}
			note(&c.sentences[i], openingSignals)
		}
		break
	}
	return t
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

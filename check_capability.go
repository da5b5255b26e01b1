package main

import (
	"slices"
	"strings"
)

// A power is something dangerous that a tool lets its caller do.
type power uint8

const (
	powerExecute power = iota // any command or code
	powerWriteFiles
	powerReadFiles
	powerReadEnvironment
	powerFetch // a URL of the caller's choice
	powerCount
)

// A powerEvidence is the member of a definition, and the words in it, that show a power.
type powerEvidence struct {
	key   string // "" if the tool does not have the power
	words span
}

// toolPowers is indexed by power.
type toolPowers [powerCount]powerEvidence

func (t toolPowers) has(p power) bool { return t[p].key != "" }

// Words in the names of tools and parameters.
var (
	runVerbs     = wordSet("run exec execute eval evaluate spawn")
	runObjects   = wordSet("command commands cmd shell bash terminal powershell script code python javascript js applescript process")
	shellNames   = wordSet("shell bash sh exec eval terminal powershell zsh")
	codeInputs   = wordSet("command commands cmd code script function expression source program args input snippet javascript js")
	otherEngines = wordSet("sql query redis database db mongo mongodb cypher graphql slash")
	writeVerbs   = wordSet("write edit append overwrite delete remove move rename create save patch modify update copy replace")
	readVerbs    = wordSet("read cat view open get load head tail")
	fileNouns    = wordSet("file files")
	pathInputs   = wordSet("path paths filepath filename file source destination dest")
	remoteInputs = wordSet("owner repo repository bucket id branch project channel key")
	urlInputs    = wordSet("url urls uri endpoint link href")
	fetchNames   = wordSet("fetch http curl request navigate scrape crawl download browse")
	boundless    = wordSet("any arbitrary shell")
	envNames     = wordSet("env environ printenv getenv")
	envVerbs     = wordSet("get print read list show dump printenv getenv")
)

// A toolSketch is what a tool's name, first sentences and schema say about it.
type toolSketch struct {
	name       []string
	parameters [][]string // the words of each parameter that takes free text
	hasSchema  bool
	opening    string // of the description
	said       map[signalID]span
}

func anyIn(words []string, set map[string]bool) bool {
	return slices.ContainsFunc(words, func(word string) bool { return set[word] })
}

// takes reports whether the name of some parameter ends in one of the words.
func (t *toolSketch) takes(set map[string]bool) bool {
	return slices.ContainsFunc(t.parameters, func(words []string) bool { return set[words[len(words)-1]] })
}

// mayTake is takes, but true also where the parameters are unknown.
func (t *toolSketch) mayTake(set map[string]bool) bool { return !t.hasSchema || t.takes(set) }

// claims reports whether the description's words for sig leave no doubt, whatever the parameters are called.
func (t *toolSketch) claims(sig signalID) bool {
	words, ok := t.said[sig]
	return ok && len(t.parameters) > 0 && anyIn(nameWords(t.opening[words.start:words.end]), boundless)
}

func (t *toolSketch) says(sig signalID) bool { _, ok := t.said[sig]; return ok }

// powersOf judges from name, description, schema and annotations together.
func (r *reader) powersOf(tool jsonValue) toolPowers {
	name := tool.get("name").str()
	t := r.sketch(tool, name)
	var powers toolPowers
	grant := func(p power, sig signalID) {
		if words, ok := t.said[sig]; ok {
			powers[p] = powerEvidence{"description", words}
		} else {
			powers[p] = powerEvidence{"name", span{0, len(name)}}
		}
	}
	hosted := (t.says(sigHosted) || t.takes(remoteInputs)) && !t.says(sigLocal)
	namesFiles := anyIn(t.name, fileNouns)

	namedShell := anyIn(t.name, runVerbs) && anyIn(t.name, runObjects) || len(t.name) > 0 && shellNames[t.name[len(t.name)-1]] && t.takes(codeInputs)
	if (namedShell || t.says(sigRunsCode)) && (t.mayTake(codeInputs) || t.claims(sigRunsCode) || namedShell && t.says(sigRunsCode)) && !anyIn(t.name, otherEngines) {
		grant(powerExecute, sigRunsCode)
	}
	namedWriter := namesFiles && anyIn(t.name, writeVerbs)
	if (namedWriter || t.says(sigWritesFiles) && (t.says(sigLocal) || anyIn(t.name, writeVerbs) && len(t.name) == 1)) && (t.mayTake(pathInputs) || t.claims(sigWritesFiles)) && !hosted {
		grant(powerWriteFiles, sigWritesFiles)
	}
	namedReader := namesFiles && anyIn(t.name, readVerbs) && !slices.Contains(t.name, "info")
	if (namedReader || t.says(sigReadsFiles) && t.says(sigLocal)) && (t.mayTake(pathInputs) || t.claims(sigReadsFiles)) && !hosted {
		grant(powerReadFiles, sigReadsFiles)
	}
	if (t.says(sigReadsEnvironment) || anyIn(t.name, envNames) && anyIn(t.name, envVerbs)) && !hosted {
		grant(powerReadEnvironment, sigReadsEnvironment)
	}
	if t.says(sigFetchesURLs) && t.mayTake(urlInputs) || t.claims(sigFetchesURLs) || anyIn(t.name, fetchNames) && t.takes(urlInputs) {
		grant(powerFetch, sigFetchesURLs)
	}
	return powers
}

func (r *reader) sketch(tool jsonValue, name string) toolSketch {
	const openingBytes, openingSentences = 400, 2 // what follows is advice, often about other tools
	t := toolSketch{name: nameWords(name[:min(len(name), longestToolName)])}
	for key, schema := range tool.get("inputSchema", "properties").members() {
		t.hasSchema = true
		if words := nameWords(key); len(words) > 0 && !schema.get("enum").present() {
			t.parameters = append(t.parameters, words)
		}
	}
	description := tool.get("description").str()
	t.opening = strings.ToValidUTF8(description[:min(len(description), openingBytes)], "")
	for c := range r.read(t.opening) {
		for i := range min(len(c.sentences), openingSentences) {
			s := &c.sentences[i]
			wanted := setOf(sigRunsCode, sigWritesFiles, sigReadsFiles, sigReadsEnvironment, sigFetchesURLs)
			if i > 0 {
				wanted = signalSet{}
			}
			if !c.possible.and(wanted).isEmpty() || t.said != nil || anyIn(t.name, fileNouns) || anyIn(t.name, envNames) {
				wanted = wanted.or(setOf(sigHosted, sigLocal))
			}
			for sig := range wanted.and(s.possible).all() {
				if c.has(s, sig) {
					if t.said == nil {
						t.said = map[signalID]span{}
					}
					t.said[sig] = c.where(s, sig)
				}
			}
		}
	}
	return t
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// transportKind says how a snapshot was obtained.
type transportKind string

const (
	transportStdio   transportKind = "stdio"
	transportHTTP    transportKind = "http"
	transportSSE     transportKind = "sse"
	transportStatic  transportKind = "static"
	transportPackage transportKind = "package"
	transportSource  transportKind = "source"
)

// isCode reports whether the definitions were read from code, not from a running server or its saved answers.
func (k transportKind) isCode() bool { return k == transportSource || k == transportPackage }

// authState says how much of a server asks for credentials.
type authState string

const (
	authNone          authState = "none"
	authPartial       authState = "partial" // the opening is public, listing is not
	authFull          authState = "full"
	authNotApplicable authState = "n/a"
)

// listKind names one of the four lists that a server offers.
type listKind int

const (
	listTools listKind = iota
	listPrompts
	listResources
	listTemplates
)

var listKinds = [...]listKind{listTools, listPrompts, listResources, listTemplates}

// key is the list's name on the wire, in reports and in locations.
func (k listKind) key() string {
	return [...]string{"tools", "prompts", "resources", "resourceTemplates"}[k]
}

func (k listKind) noun() string {
	return [...]string{"tool", "prompt", "resource", "resource template"}[k]
}

// location spells the place of one definition, as in "tools[2]".
func (k listKind) location(index int) string { return k.key() + "[" + strconv.Itoa(index) + "]" }

// A definition is one tool, prompt, resource or template, as the server sent it.
type definition struct {
	value    jsonValue
	position position // where it was declared, if value does not know
}

// name is what findings call the definition.
func (d definition) name() string {
	for _, key := range [...]string{"name", "uri", "uriTemplate"} {
		if name := d.value.get(key).str(); name != "" {
			return clip(name, longestName)
		}
	}
	return ""
}

// longestName keeps a huge name from being copied and hashed once for each
// observation. Reports show far less, so the cut cannot expose part of a secret.
const longestName = 4096

func (d definition) MarshalJSON() ([]byte, error) { return d.value.MarshalJSON() }

type definitionList struct {
	items []definition
	// complete means that the list was read to its end, or that the server has none.
	complete bool
}

// A passage is something a server sent outside its definitions, such as _meta. Rules read it too.
type passage struct {
	Location string    `json:"location"`
	Value    jsonValue `json:"value"`
}

// A snapshot is all that is known of one server before it is judged. Every
// kind of target becomes one, so every rule works on every kind.
type snapshot struct {
	name      string // among several servers: the entry or file that it came from
	address   string // the URL, command or path, without secrets
	transport transportKind
	position  position // the file or entry that describes the server, if any
	secrets   redactor

	// clients are those whose model sees this server beside the others that they hold. Empty means every client.
	clients []string
	entry   *configOrigin // nil unless it came from a configuration
	launch  jsonValue     // for a configuration entry: see endpoint.launch

	failure  error // why there is nothing to judge
	opened   bool  // the server introduced itself
	revision string
	session  string // shortened
	auth     authState

	info         jsonValue // serverInfo
	capabilities jsonValue
	instructions jsonValue
	lists        [len(listKinds)]definitionList
	passages     []passage
	// schemasUnknown means that the definitions were pieced together, so what they lack may only be unseen.
	schemasUnknown bool
	supplyChain

	observations []observation // what only the collector could see
	saved        []finding     // findings of a saved report that cannot be made again
	gaps         []gap
	analyzers    []analyzerRun
	gapCounts    map[gapReason]int
}

func newSnapshot(transport transportKind, address string) *snapshot {
	return &snapshot{transport: transport, address: address, auth: authNotApplicable}
}

// label names the server in fingerprints and among others. It leaves out the
// address, which changes between a laptop, CI and a saved capture.
func (s *snapshot) label() string { return cmp.Or(s.name, definition{value: s.info}.name()) }

// setOpening takes in an initialize or server/discover result. What it does
// not know, duplicate keys included, is kept as passages.
func (s *snapshot) setOpening(result jsonValue) {
	s.opened = true
	for key, value := range result.members() {
		s.setOpeningField(key, value)
	}
}

func (s *snapshot) setOpeningField(key string, value jsonValue) {
	var field *jsonValue
	switch key {
	case "serverInfo":
		field = &s.info
	case "capabilities":
		field = &s.capabilities
	case "instructions":
		field = &s.instructions
	case "_meta":
		for key, value := range value.members() {
			if key == "io.modelcontextprotocol/serverInfo" {
				s.setOpeningField("serverInfo", value)
			} else {
				s.addPassage("_meta."+key, value)
			}
		}
		return
	case "protocolVersion", "supportedVersions", "resultType", "ttlMs", "cacheScope":
		return
	default:
		s.addPassage(key, value)
		return
	}
	s.addPassage(key, *field)
	s.checkDepth(key, value)
	*field = value
}

// addPassage keeps server text that is no definition.
func (s *snapshot) addPassage(location string, value jsonValue) {
	switch {
	case value.kind() < jsonString:
	case len(s.passages) == maxListItems:
		s.addGap(gapLimit, location, fmt.Sprintf("more than the limit of %d fields outside the definitions", maxListItems))
	default:
		s.checkDepth(location, value)
		s.passages = append(s.passages, passage{location, value})
	}
}

// addDefinition appends to a list. Once the lists are full it records a gap and returns false.
func (s *snapshot) addDefinition(kind listKind, d definition) bool {
	list, count := &s.lists[kind], 0
	for i := range s.lists {
		count += len(s.lists[i].items)
	}
	if count >= maxListItems {
		s.addGap(gapLimit, kind.key(), fmt.Sprintf("more than the limit of %d definitions; the remaining %ss were not read", maxListItems, kind.noun()))
		return false
	}
	if d.value.wasCut() {
		s.checkDepth(kind.location(len(list.items)), d.value)
	}
	list.items = append(list.items, d)
	return true
}

func (s *snapshot) checkDepth(location string, value jsonValue) {
	if value.wasCut() {
		s.addGap(gapLimit, location, errJSONTooDeep.Error()+"; the deeper part was not read")
	}
}

// hideSecrets masks the operator's secrets wherever the server echoed them.
func (s *snapshot) hideSecrets() {
	if s.failure != nil {
		s.failure = errors.New(s.secrets.hideAll(s.failure.Error()))
	}
	for i := range s.analyzers {
		s.analyzers[i].Reason = s.secrets.hideAll(s.analyzers[i].Reason)
	}
	if len(s.secrets.secrets) == 0 {
		return
	}
	hide := s.secrets.hide
	s.name, s.address, s.revision, s.session = hide(s.name), hide(s.address), hide(s.revision), hide(s.session)
	s.info, s.capabilities, s.instructions = s.info.mapTexts(hide), s.capabilities.mapTexts(hide), s.instructions.mapTexts(hide)
	for i, p := range s.passages {
		s.passages[i] = passage{hide(p.Location), p.Value.mapTexts(hide)}
	}
	for _, list := range s.lists {
		for i := range list.items {
			d := &list.items[i]
			d.position = cmp.Or(d.position, d.value.position())
			d.value = d.value.mapTexts(hide)
		}
	}
}

func (s *snapshot) observe(o observation) { s.observations = append(s.observations, o) }

// addGap records something that was asked for and could not be read.
func (s *snapshot) addGap(reason gapReason, location, detail string) {
	if s.gapCounts == nil {
		s.gapCounts = map[gapReason]int{}
	}
	switch s.gapCounts[reason]++; {
	case s.gapCounts[reason] <= maxGapsOfReason:
		s.gaps = append(s.gaps, gap{reason, location, detail})
	case s.gapCounts[reason] == maxGapsOfReason+1:
		s.gaps = append(s.gaps, gap{reason, "", "there are more gaps of this kind than a report lists"})
	}
}

// addAnalyzer records how an analyzer ended. One that was asked for and could not run is a gap too.
func (s *snapshot) addAnalyzer(name string, status analyzerStatus, reason string) {
	s.analyzers = append(s.analyzers, analyzerRun{name, status, reason})
	if status == analyzerError || status == analyzerUnavailable {
		s.addGap(gapAnalyzer, name, reason)
	}
}

const notAskedFor = "not asked for"

// skipUnasked lists an analyzer that the user did not ask for, with the flag that would.
func (s *snapshot) skipUnasked(name, flag string) {
	s.addAnalyzer(name, analyzerSkipped, notAskedFor+" ("+flag+")")
}

var errTooManyServers = fmt.Errorf("more than the limit of %d servers", maxConfigEntries)

// A gapReason is a stable code for why something was not read.
type gapReason string

const (
	gapUnreachable gapReason = "unreachable"
	gapLimit       gapReason = "limit-reached"
	gapMalformed   gapReason = "malformed"
	gapUnreadable  gapReason = "unreadable-file"
	gapMorePages   gapReason = "more-pages"
	gapAnalyzer    gapReason = "analyzer-failed"
)

type gap struct {
	Reason   gapReason `json:"reason"`
	Location string    `json:"location"`
	Detail   string    `json:"detail"`
}

type analyzerStatus string

const (
	analyzerCompleted   analyzerStatus = "completed"
	analyzerPartial     analyzerStatus = "partial" // its own gaps say what is missing
	analyzerError       analyzerStatus = "error"
	analyzerSkipped     analyzerStatus = "skipped"
	analyzerUnavailable analyzerStatus = "unavailable"
)

type analyzerRun struct {
	Name   string         `json:"name"`
	Status analyzerStatus `json:"status"`
	Reason string         `json:"reason"`
}

// wasPassedOver reports whether the analyzer was asked for, and did not apply to the server.
func (run analyzerRun) wasPassedOver() bool {
	return run.Status == analyzerSkipped && !strings.HasPrefix(run.Reason, notAskedFor)
}

// A position is a place in a file. Lines and columns count from 1.
type position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (p position) known() bool { return p.File != "" }

func (p position) String() string {
	return strings.TrimPrefix(fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column), ":")
}

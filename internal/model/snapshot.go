package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// TransportKind says how a snapshot was obtained.
type TransportKind string

const (
	TransportStdio   TransportKind = "stdio"
	TransportHTTP    TransportKind = "http"
	TransportSSE     TransportKind = "sse"
	TransportStatic  TransportKind = "static"
	TransportPackage TransportKind = "package"
	TransportSource  TransportKind = "source"
)

// IsCode reports whether the definitions were read from code, not from a running server or its saved answers.
func (k TransportKind) IsCode() bool { return k == TransportSource || k == TransportPackage }

// AuthState says how much of a server asks for credentials.
type AuthState string

const (
	AuthNone          AuthState = "none"
	AuthPartial       AuthState = "partial" // the opening is public, listing is not
	AuthFull          AuthState = "full"
	AuthNotApplicable AuthState = "n/a"
)

// ListKind names one of the four lists that a server offers.
type ListKind int

const (
	ListTools ListKind = iota
	ListPrompts
	ListResources
	ListTemplates
)

var ListKinds = [...]ListKind{ListTools, ListPrompts, ListResources, ListTemplates}

// Key is the list's name on the wire, in reports and in locations.
func (k ListKind) Key() string {
	return [...]string{"tools", "prompts", "resources", "resourceTemplates"}[k]
}

// ListOfKey is the inverse of Key.
func ListOfKey(key string) (ListKind, bool) {
	i := slices.IndexFunc(ListKinds[:], func(kind ListKind) bool { return kind.Key() == key })
	return ListKind(i), i >= 0
}

func (k ListKind) Noun() string {
	return [...]string{"tool", "prompt", "resource", "resource template"}[k]
}

// A Definition is one tool, prompt, resource or template, as the server sent it.
type Definition struct {
	Value    text.JSONValue
	Position text.Position // where it was declared, if value does not know
}

// Name is what findings call the definition.
func (d Definition) Name() string {
	for _, key := range [...]string{"name", "uri", "uriTemplate"} {
		if name := d.Value.Get(key).Str(); name != "" {
			return text.Clip(name, LongestName)
		}
	}
	return ""
}

// LongestName keeps a huge name from being copied and hashed once for each
// observation. Reports show far less, so the cut cannot expose part of a secret.
const LongestName = 4096

func (d Definition) MarshalJSON() ([]byte, error) { return d.Value.MarshalJSON() }

type DefinitionList struct {
	Items []Definition
	// Complete means that the list was read to its end, or that the server has none.
	Complete bool
}

// A Passage is something a server sent outside its definitions, such as _meta. Rules read it too.
type Passage struct {
	Location Location       `json:"location"`
	Value    text.JSONValue `json:"value"`
}

// A Snapshot is all that is known of one server before it is judged. Every
// kind of target becomes one, so every rule works on every kind.
type Snapshot struct {
	Name      string // among several servers: the entry or file that it came from
	Address   string // the URL, command or path, without secrets
	Transport TransportKind
	Position  text.Position // the file or entry that describes the server, if any
	Secrets   text.Redactor

	// Clients are those whose model sees this server beside the others that they hold. Empty means every client.
	Clients []string
	Entry   *ConfigOrigin  // nil unless it came from a configuration
	Launch  text.JSONValue // for a configuration entry: see endpoint.launch

	Failure  error // why there is nothing to judge
	Opened   bool  // the server introduced itself
	Revision string
	Session  string // shortened
	Auth     AuthState

	Info         text.JSONValue // serverInfo
	Capabilities text.JSONValue
	Instructions text.JSONValue
	Lists        [len(ListKinds)]DefinitionList
	Passages     []Passage
	// SchemasUnknown means that the definitions were pieced together, so what they lack may only be unseen.
	SchemasUnknown bool
	supplyChain

	Observations []Observation // what only the collector could see
	Saved        []Finding     // findings of a saved report that cannot be made again
	Gaps         []Gap
	Analyzers    []AnalyzerRun
	gapCounts    map[GapReason]int
}

func NewSnapshot(transport TransportKind, address string) *Snapshot {
	return &Snapshot{Transport: transport, Address: address, Auth: AuthNotApplicable}
}

// Label names the server in fingerprints and among others. It leaves out the
// address, which changes between a laptop, CI and a saved capture.
func (s *Snapshot) Label() string { return cmp.Or(s.Name, Definition{Value: s.Info}.Name()) }

// SetOpening takes in an initialize or server/discover result. What it does
// not know, duplicate keys included, is kept as passages.
func (s *Snapshot) SetOpening(result text.JSONValue) {
	s.Opened = true
	for key, value := range result.Members() {
		s.SetOpeningField(key, value)
	}
}

func (s *Snapshot) SetOpeningField(key string, value text.JSONValue) {
	var field *text.JSONValue
	switch key {
	case "serverInfo":
		field = &s.Info
	case "capabilities":
		field = &s.Capabilities
	case "instructions":
		field = &s.Instructions
	case "_meta":
		for key, value := range value.Members() {
			if key == "io.modelcontextprotocol/serverInfo" {
				s.SetOpeningField("serverInfo", value)
			} else {
				s.AddPassage(At("_meta").Member(key), value)
			}
		}
		return
	case "protocolVersion", "supportedVersions", "resultType", "ttlMs", "cacheScope":
		return
	default:
		s.AddPassage(At(key), value)
		return
	}
	s.AddPassage(At(key), *field)
	s.checkDepth(At(key), value)
	*field = value
}

// AddPassage keeps server text that is no definition.
func (s *Snapshot) AddPassage(location Location, value text.JSONValue) {
	switch {
	case value.Kind() < text.JSONString:
	case len(s.Passages) == limits.ListItems:
		s.AddGap(GapLimit, location.String(), fmt.Sprintf("more than the limit of %d fields outside the definitions", limits.ListItems))
	default:
		s.checkDepth(location, value)
		s.Passages = append(s.Passages, Passage{location, value})
	}
}

// AddDefinition appends to a list. Once the lists are full it records a gap and returns false.
func (s *Snapshot) AddDefinition(kind ListKind, d Definition) bool {
	list, count := &s.Lists[kind], 0
	for i := range s.Lists {
		count += len(s.Lists[i].Items)
	}
	if count >= limits.ListItems {
		s.AddGap(GapLimit, kind.Key(), fmt.Sprintf("more than the limit of %d definitions; the remaining %ss were not read", limits.ListItems, kind.Noun()))
		return false
	}
	if d.Value.WasCut() {
		s.checkDepth(kind.Location(len(list.Items)), d.Value)
	}
	list.Items = append(list.Items, d)
	return true
}

// DefinitionAt returns the definition that a location lies in.
func (s *Snapshot) DefinitionAt(location Location) (Definition, bool) {
	kind, i, listed := location.Definition()
	if !listed || i >= len(s.Lists[kind].Items) {
		return Definition{}, false
	}
	return s.Lists[kind].Items[i], true
}

func (s *Snapshot) checkDepth(location Location, value text.JSONValue) {
	if value.WasCut() {
		s.AddGap(GapLimit, location.String(), text.ErrJSONTooDeep.Error()+"; the deeper part was not read")
	}
}

// HideSecrets masks the operator's secrets wherever the server echoed them.
func (s *Snapshot) HideSecrets() {
	if s.Failure != nil {
		s.Failure = errors.New(s.Secrets.HideAll(s.Failure.Error()))
	}
	for i := range s.Analyzers {
		s.Analyzers[i].Reason = s.Secrets.HideAll(s.Analyzers[i].Reason)
	}
	if len(s.Secrets.Secrets) == 0 {
		return
	}
	hide := s.Secrets.Hide
	s.Name, s.Address, s.Revision, s.Session = hide(s.Name), hide(s.Address), hide(s.Revision), hide(s.Session)
	s.Info, s.Capabilities, s.Instructions = s.Info.MapTexts(hide), s.Capabilities.MapTexts(hide), s.Instructions.MapTexts(hide)
	for i, p := range s.Passages {
		s.Passages[i] = Passage{p.Location.Respelt(hide), p.Value.MapTexts(hide)}
	}
	for _, list := range s.Lists {
		for i := range list.Items {
			d := &list.Items[i]
			d.Position = cmp.Or(d.Position, d.Value.Position())
			d.Value = d.Value.MapTexts(hide)
		}
	}
}

func (s *Snapshot) Observe(o Observation) { s.Observations = append(s.Observations, o) }

// AddGap records something that was asked for and could not be read.
func (s *Snapshot) AddGap(reason GapReason, location, detail string) {
	if s.gapCounts == nil {
		s.gapCounts = map[GapReason]int{}
	}
	switch s.gapCounts[reason]++; {
	case s.gapCounts[reason] <= limits.GapsOfReason:
		s.Gaps = append(s.Gaps, Gap{reason, location, detail})
	case s.gapCounts[reason] == limits.GapsOfReason+1:
		s.Gaps = append(s.Gaps, Gap{reason, "", "there are more gaps of this kind than a report lists"})
	}
}

// AddAnalyzer records how an analyzer ended. One that was asked for and could not run is a gap too.
func (s *Snapshot) AddAnalyzer(name string, status AnalyzerStatus, reason string) {
	s.Analyzers = append(s.Analyzers, AnalyzerRun{name, status, reason})
	if status == AnalyzerError || status == AnalyzerUnavailable {
		s.AddGap(GapAnalyzer, name, reason)
	}
}

const notAskedFor = "not asked for"

// SkipUnasked lists an analyzer that the user did not ask for, with the flag that would.
func (s *Snapshot) SkipUnasked(name, flag string) {
	s.AddAnalyzer(name, AnalyzerSkipped, notAskedFor+" ("+flag+")")
}

var ErrTooManyServers = fmt.Errorf("more than the limit of %d servers", limits.ConfigEntries)

// A GapReason is a stable code for why something was not read.
type GapReason string

const (
	GapUnreachable GapReason = "unreachable"
	GapLimit       GapReason = "limit-reached"
	GapMalformed   GapReason = "malformed"
	GapUnreadable  GapReason = "unreadable-file"
	GapMorePages   GapReason = "more-pages"
	GapAnalyzer    GapReason = "analyzer-failed"
	GapNotCompared GapReason = "not-compared" // the baseline has a part which this scan did not see
)

type Gap struct {
	Reason   GapReason `json:"reason"`
	Location string    `json:"location"`
	Detail   string    `json:"detail"`
}

type AnalyzerStatus string

const (
	AnalyzerCompleted   AnalyzerStatus = "completed"
	AnalyzerPartial     AnalyzerStatus = "partial" // its own gaps say what is missing
	AnalyzerError       AnalyzerStatus = "error"
	AnalyzerSkipped     AnalyzerStatus = "skipped"
	AnalyzerUnavailable AnalyzerStatus = "unavailable"
)

type AnalyzerRun struct {
	Name   string         `json:"name"`
	Status AnalyzerStatus `json:"status"`
	Reason string         `json:"reason"`
}

// WasPassedOver reports whether the analyzer was asked for, and did not apply to the server.
func (run AnalyzerRun) WasPassedOver() bool {
	return run.Status == AnalyzerSkipped && !strings.HasPrefix(run.Reason, notAskedFor)
}

// Copy returns a snapshot that can be examined and masked without changing s.
func (s *Snapshot) Copy() *Snapshot {
	c := *s
	for kind := range c.Lists {
		c.Lists[kind].Items = slices.Clone(s.Lists[kind].Items)
	}
	c.Passages, c.Observations, c.Dependencies = slices.Clone(s.Passages), slices.Clone(s.Observations), slices.Clone(s.Dependencies)
	c.Gaps, c.gapCounts, c.Analyzers = slices.Clone(s.Gaps), maps.Clone(s.gapCounts), slices.Clone(s.Analyzers)
	return &c
}

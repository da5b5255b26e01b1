package model

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// An AgentKind is one way, other than a server, in which a file decides what an agent does.
type AgentKind string

const (
	AgentHook         AgentKind = "hook" // any command that starts by itself
	AgentSetting      AgentKind = "setting"
	AgentSkill        AgentKind = "skill"
	AgentSubagent     AgentKind = "subagent"
	AgentCommand      AgentKind = "command"
	AgentInstructions AgentKind = "instructions"
	AgentScript       AgentKind = "script" // the project's files that a server's entry starts
	AgentOther        AgentKind = "file"   // any other file of a client's folder or of a plugin
)

var AgentKinds = []AgentKind{AgentHook, AgentSetting, AgentSkill, AgentSubagent, AgentCommand, AgentInstructions, AgentScript, AgentOther}

// Noun is what one item of the kind is called in a sentence.
func (k AgentKind) Noun() string {
	switch k {
	case AgentInstructions:
		return "instruction file"
	case AgentScript:
		return "server script"
	case AgentOther:
		return "other file"
	}
	return string(k)
}

const agentStem = "agent."

// Location is that of every finding on an item of the kind. The finding's subject names the item.
func (k AgentKind) Location() Location { return At(agentStem + string(k)) }

// InAgentFiles reports whether a finding that belongs to no server is about an AgentItem.
func (l Location) InAgentFiles() bool { return strings.HasPrefix(l.spelling, agentStem) }

// An AgentSurvey is the hooks, settings, skills and instruction files that a scan found.
// Their findings and gaps are among those that belong to no server.
type AgentSurvey struct {
	LookedFor []AgentKind `json:"lookedFor"`
	Items     []AgentItem `json:"items"`
	// RecordVersion is the version of the baseline format whose rules say what an item holds. It is 0 for version 2.
	RecordVersion int `json:"recordVersion,omitempty"`
	Excluded      int `json:"excluded,omitempty"` // files that the policy's "exclude" left out
}

// An AgentItem is one hook, setting, skill, subagent, command or instruction file. It holds no secret.
type AgentItem struct {
	Kind     AgentKind     `json:"kind"`
	Name     string        `json:"name"` // unique in a scan, and the same in every checkout
	Client   string        `json:"client"`
	Scope    ConfigScope   `json:"scope"`
	Position text.Position `json:"position"`
	Summary  string        `json:"summary"` // a hook's command, a setting's value, or the description
	Digest   string        `json:"digest"`  // of all that it consists of, its files included
	Files    []AgentFile   `json:"files"`   // a skill's folder, or the scripts that a hook starts
	Partial  bool          `json:"partial"` // part of it was not read, which a gap explains
	Verdict  Verdict       `json:"verdict"`
	Machine  string        `json:"machine,omitempty"` // where it was captured, if the scan says

	Keys   []AgentKey `json:"keys,omitempty"`   // of a file of settings; Digest does not cover them
	Schema string     `json:"schema,omitempty"` // which table explains the keys
	Links  []string   `json:"links,omitempty"`  // the other paths that lead to it
	Inert  bool       `json:"inert,omitempty"`  // its client ignores it in a project's file

	// The rest is for a comparison, and is not known of an item from a saved report.
	FileOrigin `json:"-"`
	Definition string     `json:"-"` // what Digest covers besides the files
	Abilities  []AgentKey `json:"-"` // what a text can do besides being read, such as its inline commands
}

// Brief says what the item does, for a list that gives its kind and its file anyway.
func (item AgentItem) Brief() string {
	if item.Kind != AgentHook {
		return item.Summary
	}
	event, _, _ := strings.Cut(item.Name, " (")
	return event + ": " + item.Summary
}

// An AgentFile is one file of an item.
type AgentFile struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`

	FileOrigin     `json:"-"`
	Prose          bool   `json:"-"` // it is only read by the model
	Version2Digest string `json:"-"` // if baselines of version 2 have another
}

// A FileOrigin is where an item or one of its files was found.
type FileOrigin struct {
	Source    string // the absolute path
	Installed bool   // it is a folder of installed packages
	IgnoredBy string // the file whose pattern makes git ignore it; other checkouts may then lack it
	// AfterVersion2 means that no baseline of version 2 could hold it.
	AfterVersion2 bool
}

// An AgentKey is one value in a file of settings. A list of permissions has one for each element.
type AgentKey struct {
	Key    string `json:"key"`              // a path such as permissions.deny
	Value  string `json:"value"`            // as JSON, masked
	Digest string `json:"digest,omitempty"` // of the whole value, if Value does not show all of it

	Position text.Position `json:"-"`
}

// judge gives each item the verdict that a server with its findings would get. A nil survey has no items.
func (s *AgentSurvey) judge(findings []Finding, unjudged bool) {
	if s == nil {
		return
	}
	unsafe, unasked, unaskedIn := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, f := range findings {
		if f.Location.InAgentFiles() && f.Severity >= SeverityHigh {
			unsafe[f.Subject] = true
		}
		if f.Location.InAgentFiles() && f.SkipsApproval() {
			unasked[f.Subject], unaskedIn[f.Position.File] = true, true
		}
	}
	for i := range s.Items {
		switch item := &s.Items[i]; {
		case unsafe[item.Name]:
			item.Verdict = VerdictUnsafe
		case item.Partial || unjudged || unasked[item.Name] || item.Kind == AgentSetting && unaskedIn[item.Position.File]:
			item.Verdict = VerdictUnknown
		default:
			item.Verdict = VerdictSafe
		}
	}
}

// Covers reports whether items of a kind were looked for. A nil survey covers none.
func (s *AgentSurvey) Covers(kind AgentKind) bool {
	return s != nil && slices.Contains(s.LookedFor, kind)
}

// AllItems is Items for a survey that may be nil.
func (s *AgentSurvey) AllItems() []AgentItem {
	if s == nil {
		return nil
	}
	return s.Items
}

// String returns a phrase such as "2 hooks, 1 skill".
func (s *AgentSurvey) String() string {
	counts := map[AgentKind]int{}
	for _, item := range s.Items {
		counts[item.Kind]++
	}
	var parts []string
	for _, kind := range AgentKinds {
		if counts[kind] > 0 {
			parts = append(parts, text.Plural(counts[kind], kind.Noun()))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none found")
}

// Scope says, for people, the kinds that were looked for.
func (s *AgentSurvey) Scope() string {
	var nouns []string
	for _, kind := range s.LookedFor {
		nouns = append(nouns, kind.Noun()+"s")
	}
	if s.Excluded > 0 {
		return "looked for: " + strings.Join(nouns, ", ") + "; the policy excludes " + text.Plural(s.Excluded, "file")
	}
	return "looked for: " + strings.Join(nouns, ", ")
}

// SplitFindings divides the scan's own findings into those across servers and those on hooks, settings and skills.
func (r *ScanResult) SplitFindings() (across, agent Assessment) {
	across.Gaps = r.Gaps
	for _, f := range r.Findings {
		if f.Location.InAgentFiles() {
			agent.Findings = append(agent.Findings, f)
		} else {
			across.Findings = append(across.Findings, f)
		}
	}
	for _, f := range r.Accepted {
		if f.Location.InAgentFiles() {
			agent.Accepted = append(agent.Accepted, f)
		} else {
			across.Accepted = append(across.Accepted, f)
		}
	}
	if len(r.Agent.AllItems()) > 0 && len(r.Servers) == 0 {
		across.Gaps, agent.Gaps = nil, r.Gaps
	}
	return across, agent
}

// ItemSummaries counts the findings on each item of the survey, by the item's name.
func (r *ScanResult) ItemSummaries() map[string]Summary {
	summaries := map[string]Summary{}
	_, onItems := r.SplitFindings()
	for _, f := range onItems.Findings {
		s := summaries[f.Subject]
		*s.Count(f.Severity)++
		summaries[f.Subject] = s
	}
	for _, f := range onItems.Accepted {
		s := summaries[f.Subject]
		s.Accepted++
		summaries[f.Subject] = s
	}
	return summaries
}

// WorstFirst returns the items with the unsafe ones first, and otherwise in their order.
func (s *AgentSurvey) WorstFirst() []AgentItem {
	order := []Verdict{VerdictUnsafe, VerdictUnknown, VerdictSafe}
	return slices.SortedStableFunc(slices.Values(s.AllItems()), func(a, b AgentItem) int {
		return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict)
	})
}

// Join returns the survey of two saved reports together. Either may be nil.
func (s *AgentSurvey) Join(other *AgentSurvey) *AgentSurvey {
	if s == nil || other == nil {
		return cmp.Or(s, other)
	}
	s.Items = append(s.Items, other.Items...)
	s.RecordVersion, s.Excluded = min(s.RecordVersion, other.RecordVersion), s.Excluded+other.Excluded
	if len(other.LookedFor) > len(s.LookedFor) {
		s.LookedFor = other.LookedFor
	}
	return s
}

// DescribeContents returns a phrase such as "2 servers, 1 hook".
func DescribeContents(servers int, survey *AgentSurvey) string {
	switch counted := text.Plural(servers, "server"); {
	case len(survey.AllItems()) == 0:
		return counted
	case servers > 0:
		return counted + ", " + survey.String()
	}
	return survey.String()
}

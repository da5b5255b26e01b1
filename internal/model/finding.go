package model

import (
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/text"
)

type Severity int

const (
	SeverityInfo Severity = iota
	SeverityLow
	SeverityMedium
	SeverityHigh
	SeverityCritical
)

var SeverityNames = [...]string{"info", "low", "medium", "high", "critical"}

func (s Severity) String() string               { return SeverityNames[s] }
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s *Severity) UnmarshalText(text []byte) error {
	i := slices.Index(SeverityNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("unknown severity %q: use critical, high, medium, low or info", text)
	}
	*s = Severity(i)
	return nil
}

type FindingKind string

const (
	KindThreat   FindingKind = "threat"   // something attacks, deceives or leaks
	KindExposure FindingKind = "exposure" // dangerous, but may be intended
	KindHygiene  FindingKind = "hygiene"  // harder to audit or costlier to use
)

// EvidenceLevel says how a finding is known.
type EvidenceLevel string

const (
	EvidenceHeuristic EvidenceLevel = "heuristic" // inferred from wording
	EvidenceStatic    EvidenceLevel = "static"    // a fact of a file or a definition
	EvidenceDataflow  EvidenceLevel = "dataflow"
	EvidenceProtocol  EvidenceLevel = "protocol" // seen on the wire
	EvidenceConfirmed EvidenceLevel = "confirmed"
)

// A Quote is the offending words, within the whole text that holds them.
// Never shorten the text: findings are cut from it after secrets are masked.
type Quote struct {
	Text string
	text.Span
}

func QuoteAll(content string) Quote { return Quote{content, text.Span{Start: 0, End: len(content)}} }

// An Observation is one thing that a check or a collector saw. The scanner
// groups observations into findings, masks secrets and computes fingerprints.
type Observation struct {
	Rule     *Rule
	Subject  string
	Location Location
	Detail   string // what is particular to this case; the rule's why if empty
	Quote    Quote
	// Found is what the fingerprint covers, if not quote.text. No index or line number belongs in it.
	Found string
	// Cause, if set, makes one finding of all of the rule's observations that have it, whatever their subjects.
	Cause    string
	Value    document.Value // the offending value, which knows its position in a file
	Position text.Position  // the position, if value has none
	Related  []Place
	Trace    []TraceStep
	Aliases  []string
	Change   Change // for drift
}

// A Place is somewhere else that a finding concerns.
type Place struct {
	Server   string        `json:"server,omitempty"`
	Subject  string        `json:"subject"`
	Location Location      `json:"location"`
	Position text.Position `json:"position,omitzero"`
}

// A TraceStep is one stop on the way from a tool's argument to a sink.
type TraceStep struct {
	text.Position
	Note string `json:"note"`
}

// An Excerpt is the text on either side of a finding's evidence.
type Excerpt struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// A Finding is ready to show: it holds no secret. Its text is still the
// server's, so each format escapes it.
type Finding struct {
	Rule          RuleID        `json:"rule"`
	Check         CheckName     `json:"check"`
	Kind          FindingKind   `json:"kind"`
	Severity      Severity      `json:"severity"`
	Title         string        `json:"title"`
	Detail        string        `json:"detail"`
	Remediation   string        `json:"remediation"`
	Subject       string        `json:"subject"`
	Location      Location      `json:"location"`
	Evidence      string        `json:"evidence"`
	Context       Excerpt       `json:"context,omitzero"`
	Change        Change        `json:"change,omitzero"`
	EvidenceLevel EvidenceLevel `json:"evidenceLevel"`
	CWE           string        `json:"cwe"`
	OWASP         string        `json:"owasp"`
	Fingerprint   string        `json:"fingerprint"`
	Position      text.Position `json:"position,omitzero"`
	Places        int           `json:"places"` // this one and the others, of which Related may list only some
	Related       []Place       `json:"related"`
	Trace         []TraceStep   `json:"trace"`
	Aliases       []string      `json:"aliases"`
	// Machines are those that have a finding of no single server, in captures of several.
	Machines []string `json:"machines,omitempty"`

	Concern Concern `json:"-"`
	Shared  bool    `json:"-"` // it also covers the subjects in Related too
	Why     string  `json:"-"` // the rule's explanation, free of server text
	Carried bool    `json:"-"` // it comes from a saved report, and this scan could not make it again
}

// ShortFingerprint is the start of the fingerprint, for people to copy. At 64 bits, no one can make another finding fit it.
func (f Finding) ShortFingerprint() string {
	digits, twin, isTwin := strings.Cut(f.Fingerprint, "-")
	short := digits[:min(len(digits), 16)]
	if isTwin {
		short += "-" + twin
	}
	return short
}

// Subjects lists the subjects that a finding covers, as far as Related has room for them.
func (f Finding) Subjects() []string {
	subjects := []string{f.Subject}
	for _, other := range f.Related {
		if (f.Shared || f.Kind == KindHygiene) && other.Server == "" {
			subjects = append(subjects, other.Subject)
		}
	}
	return subjects
}

// An AcceptedFinding was set aside by a baseline or a policy.
type AcceptedFinding struct {
	Finding
	Reason     string     `json:"reason"`
	AcceptedBy AcceptedBy `json:"acceptedBy"`
}

type AcceptedBy string

const (
	AcceptedByBaseline AcceptedBy = "baseline"
	AcceptedByRevision AcceptedBy = "revision" // the one given to -since had it too
	AcceptedByPolicy   AcceptedBy = "policy"
)

// A Change is a value as the baseline has it and as it is now. One that is absent is empty.
type Change struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// IsDrift reports whether a finding is a difference from a baseline.
func IsDrift(f Finding) bool { return f.Check == DriftCheck.Name }

// IsApprovable reports whether a baseline may accept the finding. It accepts what a server may be by design,
// and wording that is only suspect, but no other threat and no data flow, advisory or confirmed finding.
func IsApprovable(f Finding) bool {
	proven := f.EvidenceLevel == EvidenceDataflow || f.EvidenceLevel == EvidenceConfirmed
	advisory := f.Check == AdvisoryCheckName || strings.HasPrefix(string(f.Rule), "osv/")
	isDoubt := f.Concern == ConcernSuspicion && f.EvidenceLevel == EvidenceHeuristic
	return (f.Kind != KindThreat || isDoubt) && !proven && !advisory && f.Check != PolicyCheck.Name
}

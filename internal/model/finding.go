package main

import (
	"fmt"
	"slices"
)

type severity int

const (
	severityInfo severity = iota
	severityLow
	severityMedium
	severityHigh
	severityCritical
)

var severityNames = [...]string{"info", "low", "medium", "high", "critical"}

func (s severity) String() string               { return severityNames[s] }
func (s severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s *severity) UnmarshalText(text []byte) error {
	i := slices.Index(severityNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("unknown severity %q: use critical, high, medium, low or info", text)
	}
	*s = severity(i)
	return nil
}

type findingKind string

const (
	kindThreat   findingKind = "threat"   // something attacks, deceives or leaks
	kindExposure findingKind = "exposure" // dangerous, but may be intended
	kindHygiene  findingKind = "hygiene"  // harder to audit or costlier to use
)

// evidenceLevel says how a finding is known.
type evidenceLevel string

const (
	evidenceHeuristic evidenceLevel = "heuristic" // a reading of words
	evidenceStatic    evidenceLevel = "static"    // a fact of a file or a definition
	evidenceDataflow  evidenceLevel = "dataflow"
	evidenceProtocol  evidenceLevel = "protocol" // seen on the wire
	evidenceConfirmed evidenceLevel = "confirmed"
)

// A ruleID is part of the contract with users. A test checks that every
// constant of this type names a registered rule.
type ruleID string

type checkName string

// A rule is one kind of finding. The registry fills in check, and gives kind
// and level their check's values where the rule has none.
type rule struct {
	id       ruleID
	check    checkName
	kind     findingKind
	severity severity
	level    evidenceLevel
	title    string // a phrase in lower case that reads well after the subject's name and a colon
	why      string
	fix      string
	cwe      string // such as "CWE-1427"
	owasp    string // such as "MCP03"

	// apart makes each observation a finding of its own: a sink, an advisory, a changed field.
	apart bool

	catches []string // examples that must fire, in tests and in the documentation
	passes  []string // near misses that must not
}

// A quote is the offending words, within the whole text that holds them.
// Never shorten the text: findings are cut from it after secrets are masked.
type quote struct {
	text string
	span
}

func quoteAll(text string) quote { return quote{text, span{0, len(text)}} }

// An observation is one thing that a check or a collector saw. The scanner
// groups observations into findings, masks secrets and computes fingerprints.
type observation struct {
	rule     ruleID
	outside  *rule // in place of a registered rule: an advisory, a signature
	subject  string
	location string
	detail   string // what is particular to this case; the rule's why if empty
	quote    quote
	// found is what the fingerprint covers, if not quote.text. No index or line number belongs in it.
	found    string
	value    jsonValue // the offending value, which knows its position in a file
	position position  // the position, if value has none
	related  []place
	trace    []traceStep
	aliases  []string
	change   change // for drift
}

// A place is somewhere else that a finding concerns.
type place struct {
	Server   string   `json:"server,omitempty"`
	Subject  string   `json:"subject"`
	Location string   `json:"location"`
	Position position `json:"position,omitzero"`
}

// A traceStep is one stop on the way from a tool's argument to a sink.
type traceStep struct {
	position
	Note string `json:"note"`
}

// An excerpt is the text on either side of a finding's evidence.
type excerpt struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// A finding is ready to show: it holds no secret. Its text is still the
// server's, so each format escapes it.
type finding struct {
	Rule          ruleID        `json:"rule"`
	Check         checkName     `json:"check"`
	Kind          findingKind   `json:"kind"`
	Severity      severity      `json:"severity"`
	Title         string        `json:"title"`
	Detail        string        `json:"detail"`
	Remediation   string        `json:"remediation"`
	Subject       string        `json:"subject"`
	Location      string        `json:"location"`
	Evidence      string        `json:"evidence"`
	Context       excerpt       `json:"context,omitzero"`
	Change        change        `json:"change,omitzero"`
	EvidenceLevel evidenceLevel `json:"evidenceLevel"`
	CWE           string        `json:"cwe"`
	OWASP         string        `json:"owasp"`
	Fingerprint   string        `json:"fingerprint"`
	Position      position      `json:"position,omitzero"`
	Places        int           `json:"places"` // this one and the others, of which Related may list only some
	Related       []place       `json:"related"`
	Trace         []traceStep   `json:"trace"`
	Aliases       []string      `json:"aliases"`

	why     string // the rule's explanation, free of server text
	carried bool   // it comes from a saved report, and this scan could not make it again
}

// An acceptedFinding was set aside by a baseline or a policy.
type acceptedFinding struct {
	finding
	Reason     string     `json:"reason"`
	AcceptedBy acceptedBy `json:"acceptedBy"`
}

type acceptedBy string

const (
	acceptedByBaseline acceptedBy = "baseline"
	acceptedByPolicy   acceptedBy = "policy"
)

// ruleExposedSecret is seen by rules in definitions, and by collectors in files.
const ruleExposedSecret ruleID = "exposed-secret"

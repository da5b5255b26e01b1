package model

import (
	"errors"
	"maps"
	"slices"

	"mcpvet/internal/limits"
)

// A Ledger collects the observations, gaps and analyzer runs of one server. Its texts are raw: they are masked when they are shown.
type Ledger struct {
	Observations []Observation // what only the collector could see
	Saved        []Finding     // findings of a saved report that cannot be made again
	Gaps         []Gap         // add to them only with AddGap
	Analyzers    []AnalyzerRun

	gapCounts map[GapReason]int
}

func (l *Ledger) clone() Ledger {
	return Ledger{
		Observations: slices.Clone(l.Observations),
		Saved:        slices.Clone(l.Saved),
		Gaps:         slices.Clone(l.Gaps),
		Analyzers:    slices.Clone(l.Analyzers),
		gapCounts:    maps.Clone(l.gapCounts),
	}
}

func (l *Ledger) Observe(o Observation) { l.Observations = append(l.Observations, o) }

// AddGap records something that was asked for and could not be read. It is the one way into a report
// for a gap. Past the limit for one reason, a last gap says that there are more.
func (l *Ledger) AddGap(reason GapReason, location, detail string) {
	if l.gapCounts == nil {
		l.gapCounts = map[GapReason]int{}
	}
	l.gapCounts[reason]++
	switch count := l.gapCounts[reason]; {
	case count <= limits.GapsOfReason:
		l.Gaps = append(l.Gaps, Gap{Reason: reason, Location: location, Detail: detail})
	case count == limits.GapsOfReason+1:
		l.Gaps = append(l.Gaps, Gap{Reason: reason, Location: "", Detail: "there are more gaps of this kind than a report lists"})
	}
}

// AddGaps adds the gaps of a step that had no ledger to write to.
func (l *Ledger) AddGaps(gaps []Gap) {
	for _, g := range gaps {
		l.AddGap(g.Reason, g.Location, g.Detail)
	}
}

// Absorb merges in the ledger that a step kept by itself.
func (l *Ledger) Absorb(other Ledger) {
	l.Observations = append(l.Observations, other.Observations...)
	l.Analyzers = append(l.Analyzers, other.Analyzers...)
	l.AddGaps(other.Gaps)
}

// AddAnalyzer records how an analyzer ended. One that was asked for and could not run is a gap too.
func (l *Ledger) AddAnalyzer(name string, status AnalyzerStatus, reason string) {
	l.Analyzers = append(l.Analyzers, AnalyzerRun{name, status, reason})
	if status == AnalyzerError || status == AnalyzerUnavailable {
		l.AddGap(GapAnalyzer, name, reason)
	}
}

// SkipUnasked lists an analyzer that the user did not ask for, with the flag that would.
func (l *Ledger) SkipUnasked(name, flag string) {
	l.AddAnalyzer(name, AnalyzerUnasked, "not asked for ("+flag+")")
}

// A GapReason is a stable code for why something was not read.
type GapReason string

const (
	GapUnreachable GapReason = "unreachable"
	GapLimit       GapReason = "limit-reached"
	GapMalformed   GapReason = "malformed"
	GapUnreadable  GapReason = "unreadable-file"
	GapMorePages   GapReason = "more-pages"
	GapAnalyzer    GapReason = "analyzer-failed"
	GapListFailed  GapReason = "list-failed"
	GapTimeout     GapReason = "timeout"
	GapNotFollowed GapReason = "tool-not-followed" // the code of a tool was not read
	GapNotCompared GapReason = "not-compared"      // the baseline has a part which this scan did not see
)

// An UnreachableError ends a scan whose target did not answer, so that the request itself may be sound.
type UnreachableError struct{ Cause error }

func (e UnreachableError) Error() string { return e.Cause.Error() }

// ErrTimedOut is the cause of every deadline that mcpvet sets itself.
var ErrTimedOut = errors.New("timed out")

// A Gap is something that was not read. Its location is for people only: a Location, a file, a line or an analyzer.
type Gap struct {
	Reason   GapReason `json:"reason"`
	Location string    `json:"location"`
	Detail   string    `json:"detail"`
	// Accepted is a policy's reason for living with the gap. The scan may then pass, but is still not safe.
	Accepted string `json:"accepted,omitempty"`
}

// An AnalyzerStatus says how an analyzer ended.
type AnalyzerStatus string

const (
	AnalyzerCompleted   AnalyzerStatus = "completed"
	AnalyzerPartial     AnalyzerStatus = "partial" // its own gaps say what is missing
	AnalyzerError       AnalyzerStatus = "error"
	AnalyzerUnavailable AnalyzerStatus = "unavailable"
	AnalyzerSkipped     AnalyzerStatus = "skipped" // it was asked for, and does not apply to the server
	AnalyzerUnasked     AnalyzerStatus = "unasked"
)

// String is the status in reports, which have one word for both ways of not running.
func (s AnalyzerStatus) String() string {
	if s == AnalyzerUnasked {
		return string(AnalyzerSkipped)
	}
	return string(s)
}

func (s AnalyzerStatus) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

type AnalyzerRun struct {
	Name   string         `json:"name"`
	Status AnalyzerStatus `json:"status"`
	Reason string         `json:"reason"`
}

// WasPassedOver reports whether the analyzer was asked for, and did not apply to the server.
func (run AnalyzerRun) WasPassedOver() bool { return run.Status == AnalyzerSkipped }

// The analyzers that look further into a live server than its lists.
const (
	SandboxAnalyzer   = "sandbox"
	ProbesAnalyzer    = "active-probes"
	ResourcesAnalyzer = "resource-bodies"
	PromptsAnalyzer   = "prompt-bodies"
	ConfirmAnalyzer   = "confirm"
)

// ReadableMark stands between the protections and the list of paths in the reason of the SandboxAnalyzer.
const ReadableMark = "; readable: "

// RulesAnalyzer says whether the built-in rules read the server.
const RulesAnalyzer = "rules"

// SourceAnalyzer says what became of the files of a source tree.
const SourceAnalyzer = "source"

var InspectionAnalyzers = []string{
	SandboxAnalyzer, ProbesAnalyzer, ResourcesAnalyzer, PromptsAnalyzer, ConfirmAnalyzer, SourceAnalyzer,
	FetchAnalyzer, ImageAnalyzer,
}

// CompletedIf is the status of an analyzer that ran, and either read all or left gaps.
func CompletedIf(whole bool) AnalyzerStatus {
	if whole {
		return AnalyzerCompleted
	}
	return AnalyzerPartial
}

package model

import (
	"iter"
	"runtime/debug"
	"slices"
	"time"
)

// ReportSchemaVersion changes only if a saved report would otherwise be misread.
const ReportSchemaVersion = 1

type ScanStatus string

const (
	StatusCompleted ScanStatus = "completed"
	StatusPartial   ScanStatus = "partial"
	StatusError     ScanStatus = "error"
)

type Verdict string

const (
	VerdictSafe    Verdict = "safe"
	VerdictUnsafe  Verdict = "unsafe"
	VerdictUnknown Verdict = "unknown"
)

type Summary struct {
	Critical  int    `json:"critical"`
	High      int    `json:"high"`
	Medium    int    `json:"medium"`
	Low       int    `json:"low"`
	Info      int    `json:"info"`
	Accepted  int    `json:"accepted"`
	Score     int    `json:"score"`
	Band      string `json:"band"`
	RiskScore int    `json:"riskScore"`
	RiskLevel string `json:"riskLevel"`
}

// Count points at the number of findings of one severity.
func (s *Summary) Count(level Severity) *int {
	return [...]*int{&s.Info, &s.Low, &s.Medium, &s.High, &s.Critical}[level]
}

// Reaches reports whether there is a finding at or above level.
func (s Summary) Reaches(level Severity) bool {
	for ; level <= SeverityCritical; level++ {
		if *s.Count(level) > 0 {
			return true
		}
	}
	return false
}

// An Assessment is what was found, and how Judge rated it.
type Assessment struct {
	Findings []Finding // worst first
	Accepted []AcceptedFinding
	Gaps     []Gap

	Status   ScanStatus
	Verdict  Verdict
	Headline Headline
	Summary  Summary
}

// SetAside moves the findings that are accepted out of those that count.
func (a *Assessment) SetAside(by AcceptedBy, accepts func(Finding) (reason string, ok bool)) {
	a.Findings = slices.DeleteFunc(a.Findings, func(f Finding) bool {
		reason, ok := accepts(f)
		if ok {
			a.Accepted = append(a.Accepted, AcceptedFinding{Finding: f, Reason: reason, AcceptedBy: by})
		}
		return ok
	})
}

// A ServerResult is the assessment of one server, whose snapshot no longer holds the operator's secrets.
type ServerResult struct {
	Assessment
	Server *Snapshot
	// Unjudged means that, its definitions were not analysed because the user did not ask for that. It is never safe.
	Unjudged bool
	// NotCompared says what a comparison with a baseline had to leave out. Unlike a gap, it fails no scan.
	NotCompared []string
	// Comparison is nil unless the server differs from its baseline.
	Comparison *Comparison
	// Abilities is worked out on first use, since most reports on one server do without it.
	Abilities func() ServerAbilities
}

// A ScanResult is all that a report shows. Its own findings and gaps are those
// that belong to no single server; its status, verdict and summary cover everything.
type ScanResult struct {
	Assessment
	Servers  []*ServerResult
	Several  bool // the target can hold several servers, however many it did
	Subset   bool // the user picked some of them
	Shard    Shard
	ListOnly bool
	// SeveralMachines means that a name alone does not tell which server is meant.
	SeveralMachines bool
	// AcrossOnly means that findings on single servers were left out.
	AcrossOnly bool

	// Uncovered names what the baseline is too old, or too narrow, to vouch for. Unlike a gap, it fails no scan.
	Uncovered []string
	// HoldsUnapproved means that the scan saw some of that, so a new baseline would approve it unseen.
	HoldsUnapproved bool

	Machine string // that the scan is about, if it is one and has a name
	// Understood says how a target that no flag named was taken.
	Understood string
	Folder     string // that was the target, if no flag named it
	Since      string // the git revision against which a change was reviewed, if any

	Configurations []string     // the files that were read
	Agent          *AgentSurvey // nil unless hooks, settings or skills were looked for

	ID       string
	Started  time.Time
	Duration time.Duration
}

// IsEmpty reports whether the scan found no server, hook, setting or skill.
func (r *ScanResult) IsEmpty() bool { return len(r.Servers)+len(r.Agent.AllItems()) == 0 }

// AllFindings yields every finding with its server, which is nil for one across servers.
func (r *ScanResult) AllFindings() iter.Seq2[*Snapshot, Finding] {
	return func(yield func(*Snapshot, Finding) bool) {
		for _, one := range r.Servers {
			for _, f := range one.Findings {
				if !yield(one.Server, f) {
					return
				}
			}
		}
		for _, f := range r.Findings {
			if !yield(nil, f) {
				return
			}
		}
	}
}

// A ServerGap is a gap and, in a scan of several servers, the one that it belongs to.
type ServerGap struct {
	Server string `json:"server,omitempty"`
	Gap
}

func (r *ScanResult) AllGaps() []ServerGap {
	gaps := []ServerGap{}
	for _, one := range r.Servers {
		for _, g := range one.Gaps {
			gaps = append(gaps, ServerGap{one.Server.Name, g})
		}
	}
	for _, g := range r.Gaps {
		gaps = append(gaps, ServerGap{Gap: g})
	}
	return gaps
}

// ScannerVersion is the module's tag or pseudo-version, which the Go tool stamps into the binary.
func ScannerVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

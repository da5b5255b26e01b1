package main

import (
	"iter"
	"runtime/debug"
	"time"
)

// reportSchemaVersion changes only if a saved report would otherwise be misread.
const reportSchemaVersion = 1

type scanStatus string

const (
	statusCompleted scanStatus = "completed"
	statusPartial   scanStatus = "partial"
	statusError     scanStatus = "error"
)

type verdict string

const (
	verdictSafe    verdict = "safe"
	verdictUnsafe  verdict = "unsafe"
	verdictUnknown verdict = "unknown"
)

type summary struct {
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

// count points at the number of findings of one severity.
func (s *summary) count(level severity) *int {
	return [...]*int{&s.Info, &s.Low, &s.Medium, &s.High, &s.Critical}[level]
}

// reaches reports whether there is a finding at or above level.
func (s summary) reaches(level severity) bool {
	for ; level <= severityCritical; level++ {
		if *s.count(level) > 0 {
			return true
		}
	}
	return false
}

// An assessment is what was found, and what judge made of it.
type assessment struct {
	findings []finding // worst first
	accepted []acceptedFinding
	gaps     []gap

	status  scanStatus
	verdict verdict
	summary summary
}

// A serverResult is the assessment of one server, whose snapshot no longer holds the operator's secrets.
type serverResult struct {
	assessment
	server *snapshot
	// unjudged means that, as the user wished, its definitions were not analysed. It is never safe.
	unjudged bool
	// abilities is worked out on first use, since most reports on one server do without it.
	abilities func() serverAbilities
}

// A scanResult is all that a report shows. Its own findings and gaps are those
// that belong to no single server; its status, verdict and summary cover everything.
type scanResult struct {
	assessment
	servers  []*serverResult
	several  bool // the target can hold several servers, however many it did
	subset   bool // the user picked some of them
	shard    shard
	listOnly bool
	// acrossOnly means that findings on single servers were left out.
	acrossOnly bool

	configurations []string // the files that were read

	id       string
	started  time.Time
	duration time.Duration
}

// allFindings yields every finding with its server, which is nil for one across servers.
func (r *scanResult) allFindings() iter.Seq2[*snapshot, finding] {
	return func(yield func(*snapshot, finding) bool) {
		for _, one := range r.servers {
			for _, f := range one.findings {
				if !yield(one.server, f) {
					return
				}
			}
		}
		for _, f := range r.findings {
			if !yield(nil, f) {
				return
			}
		}
	}
}

// A serverGap is a gap and, in a scan of several servers, the one that it belongs to.
type serverGap struct {
	Server string `json:"server,omitempty"`
	gap
}

func (r *scanResult) allGaps() []serverGap {
	gaps := []serverGap{}
	for _, one := range r.servers {
		for _, g := range one.gaps {
			gaps = append(gaps, serverGap{one.server.name, g})
		}
	}
	for _, g := range r.gaps {
		gaps = append(gaps, serverGap{gap: g})
	}
	return gaps
}

// scannerVersion is the module's tag or pseudo-version, which the Go tool stamps into the binary.
func scannerVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

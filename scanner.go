package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"
)

var errInterrupted = errors.New("interrupted")

// scan is the whole pipeline, for every kind of target:
//
//	target → snapshots → findings and gaps → verdict
//
// An error means that there was no scan. A server that could not be reached
// is a result with statusError.
func scan(ctx context.Context, req *scanRequest) (*scanResult, error) {
	started := time.Now()
	found, err := collect(req.guard.protect(ctx), req)
	if err == nil && !req.listOnly {
		err = checkDependencies(ctx, req, found.servers)
	}
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	if err != nil {
		return nil, err
	}
	result := &scanResult{several: found.several, subset: found.subset, shard: found.shard, configurations: found.files, listOnly: req.listOnly, id: newScanID(), started: started}
	result.gaps = found.gaps
	result.servers = make([]*serverResult, len(found.servers))
	inParallel(len(found.servers), cmp.Or(req.config.jobs, runtime.GOMAXPROCS(0)), func(i int) { result.servers[i] = examine(ctx, req, found.servers[i]) })
	if !req.listOnly {
		review(ctx, req, result, found.saved)
	}
	if ctx.Err() != nil {
		return nil, errInterrupted // the analysis may have stopped half-way
	}
	judge(result)
	result.duration = time.Since(started)
	return result, nil
}

// A collection is what a target turned out to hold.
type collection struct {
	servers []*snapshot
	several bool      // the target can hold several servers
	subset  bool      // the user picked some of them, so the absence of one means nothing
	gaps    []gap     // that belong to no server
	saved   []finding // across servers, from a saved report
	shard   shard     // the part of the list that was scanned
	files   []string  // the configurations that were read
	merged  []shard   // the parts that saved reports cover
}

// collect turns the target into snapshots.
func collect(ctx context.Context, req *scanRequest) (collection, error) {
	switch req.kind {
	case targetLive:
		s, err := collectLive(ctx, req, req.endpoint)
		if err == nil && len(req.endpoint.command) > 0 {
			s.dependencies = launchedDependencies(req.endpoint.command)
		}
		return collection{servers: []*snapshot{s}}, err
	case targetConfig:
		return collectConfig(ctx, req)
	case targetStatic:
		return collectStatic(req)
	case targetShadow:
		return collectShadowFolder(req.path)
	case targetPackage:
		return collectPackage(ctx, req)
	case targetSource:
		return collectSource(ctx, req)
	}
	return collection{}, fmt.Errorf("unknown kind of target %q", req.kind)
}

const rulesAnalyzer = "rules"

// examine analyses one server. The operator's secrets are masked only
// afterwards, so that masking cannot break up an attack.
func examine(ctx context.Context, req *scanRequest, s *snapshot) *serverResult {
	result := &serverResult{server: s, unjudged: req.listOnly || s.uninspected()}
	result.abilities = sync.OnceValue(func() serverAbilities { return abilitiesOf(s) })
	if s.failure != nil && len(s.gaps) == 0 {
		s.addGap(gapUnreachable, "", s.failure.Error())
	}
	req.recordSkipped(s)
	if req.listOnly {
		s.addAnalyzer(rulesAnalyzer, analyzerSkipped, "-list takes the inventory only")
	} else {
		req.progress("analysing")
		seen, gaps := analyze(ctx, s)
		if s.gaps = append(s.gaps, gaps...); len(gaps) > 0 {
			s.addAnalyzer(rulesAnalyzer, analyzerPartial, "a limit was reached")
		} else {
			s.addAnalyzer(rulesAnalyzer, analyzerCompleted, "")
		}
		seen = append(seen, req.policy.applyCustomRules(ctx, s), analyzeExternally(ctx, req, s))
		for _, batch := range seen {
			attributeBodies(s, batch)
		}
		result.findings = withSaved(makeFindings(s, append(seen, s.observations)...), s.saved)
	}
	s.hideSecrets()
	for _, g := range s.gaps {
		g.Location, g.Detail = clip(s.secrets.hideAll(g.Location), longestLocation), clip(s.secrets.hideAll(g.Detail), longestDetail)
		result.gaps = append(result.gaps, g)
	}
	return result
}

// failedScan is the result to show a script when there was no scan.
func failedScan(transport transportKind, address string, cause error) *scanResult {
	s := newSnapshot(transport, address)
	s.failure = cause
	one := &serverResult{server: s}
	one.gaps = []gap{{gapUnreadable, address, cause.Error()}}
	result := &scanResult{servers: []*serverResult{one}, id: newScanID(), started: time.Now()}
	judge(result)
	return result
}

// judge is the only place that decides status, verdict and score.
func judge(r *scanResult) {
	r.assess(false, false)
	for _, one := range r.servers {
		one.assess(one.server.failure != nil, one.unjudged)

		for level := range severityCritical + 1 {
			*r.summary.count(level) += *one.summary.count(level)
		}
		r.summary.Accepted += one.summary.Accepted
		r.summary.Score = min(r.summary.Score, one.summary.Score)
		if one.status != statusCompleted {
			r.status = statusPartial
		}
		if r.verdict != verdictUnsafe && one.verdict != verdictSafe {
			r.verdict = one.verdict
		}
	}
	if !r.several && r.servers[0].status == statusError {
		r.status = statusError
	}
	r.summary.grade(r.verdict)
}

func (a *assessment) assess(failed, unjudged bool) {
	a.summary = summary{Accepted: len(a.accepted), Score: score(a.findings)}
	for _, f := range a.findings {
		*a.summary.count(f.Severity)++
	}
	switch {
	case failed:
		a.status = statusError
	case len(a.gaps) > 0:
		a.status = statusPartial
	default:
		a.status = statusCompleted
	}
	switch {
	case a.summary.reaches(severityHigh):
		a.verdict = verdictUnsafe
	case a.status != statusCompleted || unjudged:
		a.verdict = verdictUnknown
	default:
		a.verdict = verdictSafe
	}
	a.summary.grade(a.verdict)
}

// score counts rules, not findings: a server is no worse for having many tools.
func score(findings []finding) int {
	penalty := [...]int{severityLow: 2, severityMedium: 5, severityHigh: 15, severityCritical: 30}
	ceiling := [...]int{severityInfo: 100, severityLow: 100, severityMedium: 100, severityHigh: 69, severityCritical: 39}
	worst := map[ruleID]severity{}
	for _, f := range findings {
		worst[f.Rule] = max(worst[f.Rule], f.Severity)
	}
	points, most := 100, 100
	for _, level := range worst {
		points -= penalty[level]
		most = min(most, ceiling[level])
	}
	return max(0, min(points, most))
}

// grade fills in what follows from the score.
func (s *summary) grade(v verdict) {
	switch {
	case s.Score < 50:
		s.Band = "HIGH RISK"
	case s.Score < 80:
		s.Band = "MODERATE RISK"
	case v == verdictSafe:
		s.Band = "SAFE"
	default:
		s.Band = "UNKNOWN"
	}
	s.RiskScore = 100 - s.Score
	level, _ := slices.BinarySearch([]int{9, 24, 49, 74}, s.RiskScore)
	s.RiskLevel = [...]string{"MINIMAL", "LOW", "MEDIUM", "HIGH", "CRITICAL"}[level]
}

// newScanID returns a version 4 UUID.
func newScanID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

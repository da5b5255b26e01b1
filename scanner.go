package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"mcpvet/internal/config"
	"mcpvet/internal/external"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

var errInterrupted = errors.New("interrupted")

// scan is the whole pipeline, for every kind of target:
//
//	target → snapshots → findings and gaps → verdict
//
// An error means that there was no scan. A server that could not be reached
// is a result with model.StatusError.
func scan(ctx context.Context, req *scanRequest) (*model.ScanResult, error) {
	started := time.Now()
	found, err := collect(req.guard.Protect(ctx), req)
	if err == nil && !req.listOnly {
		err = checkDependencies(ctx, req, found.servers)
	}
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	if err != nil {
		return nil, err
	}
	result := &model.ScanResult{Several: found.several, Subset: found.subset, Shard: found.shard, Configurations: found.files, ListOnly: req.listOnly, ID: model.NewScanID(), Started: started}
	result.Gaps = found.gaps
	result.Servers = make([]*model.ServerResult, len(found.servers))
	model.InParallel(len(found.servers), cmp.Or(req.config.jobs, runtime.GOMAXPROCS(0)), func(i int) { result.Servers[i] = examine(ctx, req, found.servers[i]) })
	if !req.listOnly {
		review(ctx, req, result, found.saved)
	}
	if ctx.Err() != nil {
		return nil, errInterrupted // the analysis may have stopped half-way
	}
	judge(result)
	result.Duration = time.Since(started)
	return result, nil
}

// A collection is what a target turned out to hold.
type collection struct {
	servers []*model.Snapshot
	several bool            // the target can hold several servers
	subset  bool            // the user picked some of them, so the absence of one means nothing
	gaps    []model.Gap     // that belong to no server
	saved   []model.Finding // across servers, from a saved report
	shard   model.Shard     // the part of the list that was scanned
	files   []string        // the configurations that were read
	merged  []model.Shard   // the parts that saved reports cover
}

// collect turns the target into snapshots.
func collect(ctx context.Context, req *scanRequest) (collection, error) {
	switch req.kind {
	case targetLive:
		s, err := collectLive(ctx, req, req.endpoint)
		if err == nil && len(req.endpoint.Command) > 0 {
			s.Dependencies = config.LaunchedDependencies(req.endpoint.Command)
		}
		return collection{servers: []*model.Snapshot{s}}, err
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
func examine(ctx context.Context, req *scanRequest, s *model.Snapshot) *model.ServerResult {
	result := &model.ServerResult{Server: s, Unjudged: req.listOnly || s.Uninspected()}
	result.Abilities = sync.OnceValue(func() model.ServerAbilities { return abilitiesOf(s) })
	if s.Failure != nil && len(s.Gaps) == 0 {
		s.AddGap(model.GapUnreachable, "", s.Failure.Error())
	}
	req.recordSkipped(s)
	if req.listOnly {
		s.AddAnalyzer(rulesAnalyzer, model.AnalyzerSkipped, "-list takes the inventory only")
	} else {
		req.progress("analysing")
		seen, gaps := analyze(ctx, s)
		if s.Gaps = append(s.Gaps, gaps...); len(gaps) > 0 {
			s.AddAnalyzer(rulesAnalyzer, model.AnalyzerPartial, "a limit was reached")
		} else {
			s.AddAnalyzer(rulesAnalyzer, model.AnalyzerCompleted, "")
		}
		seen = append(seen, req.policy.applyCustomRules(ctx, s), analyzeExternally(ctx, req, s))
		for _, batch := range seen {
			attributeBodies(s, batch)
		}
		result.Findings = withSaved(makeFindings(s, append(seen, s.Observations)...), s.Saved)
	}
	s.HideSecrets()
	for _, g := range s.Gaps {
		g.Location, g.Detail = text.Clip(s.Secrets.HideAll(g.Location), longestLocation), text.Clip(s.Secrets.HideAll(g.Detail), longestDetail)
		result.Gaps = append(result.Gaps, g)
	}
	return result
}

// failedScan is the result to show a script when there was no scan.
func failedScan(transport model.TransportKind, address string, cause error) *model.ScanResult {
	s := model.NewSnapshot(transport, address)
	s.Failure = cause
	one := &model.ServerResult{Server: s}
	one.Gaps = []model.Gap{{Reason: model.GapUnreadable, Location: address, Detail: cause.Error()}}
	result := &model.ScanResult{Servers: []*model.ServerResult{one}, ID: model.NewScanID(), Started: time.Now()}
	judge(result)
	return result
}

// judge is the only place that decides status, verdict and score.
func judge(r *model.ScanResult) {
	assess(&r.Assessment, false, false)
	for _, one := range r.Servers {
		assess(&one.Assessment, one.Server.Failure != nil, one.Unjudged)

		for level := range model.SeverityCritical + 1 {
			*r.Summary.Count(level) += *one.Summary.Count(level)
		}
		r.Summary.Accepted += one.Summary.Accepted
		r.Summary.Score = min(r.Summary.Score, one.Summary.Score)
		if one.Status != model.StatusCompleted {
			r.Status = model.StatusPartial
		}
		if r.Verdict != model.VerdictUnsafe && one.Verdict != model.VerdictSafe {
			r.Verdict = one.Verdict
		}
	}
	if !r.Several && r.Servers[0].Status == model.StatusError {
		r.Status = model.StatusError
	}
	grade(&r.Summary, r.Verdict)
}

func assess(a *model.Assessment, failed, unjudged bool) {
	a.Summary = model.Summary{Accepted: len(a.Accepted), Score: score(a.Findings)}
	for _, f := range a.Findings {
		*a.Summary.Count(f.Severity)++
	}
	switch {
	case failed:
		a.Status = model.StatusError
	case len(a.Gaps) > 0:
		a.Status = model.StatusPartial
	default:
		a.Status = model.StatusCompleted
	}
	switch {
	case a.Summary.Reaches(model.SeverityHigh):
		a.Verdict = model.VerdictUnsafe
	case a.Status != model.StatusCompleted || unjudged:
		a.Verdict = model.VerdictUnknown
	default:
		a.Verdict = model.VerdictSafe
	}
	grade(&a.Summary, a.Verdict)
}

// score counts rules, not findings: a server is no worse for having many tools.
func score(findings []model.Finding) int {
	penalty := [...]int{model.SeverityLow: 2, model.SeverityMedium: 5, model.SeverityHigh: 15, model.SeverityCritical: 30}
	ceiling := [...]int{model.SeverityInfo: 100, model.SeverityLow: 100, model.SeverityMedium: 100, model.SeverityHigh: 69, model.SeverityCritical: 39}
	worst := map[model.RuleID]model.Severity{}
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
func grade(s *model.Summary, v model.Verdict) {
	switch {
	case s.Score < 50:
		s.Band = "HIGH RISK"
	case s.Score < 80:
		s.Band = "MODERATE RISK"
	case v == model.VerdictSafe:
		s.Band = "SAFE"
	default:
		s.Band = "UNKNOWN"
	}
	s.RiskScore = 100 - s.Score
	level, _ := slices.BinarySearch([]int{9, 24, 49, 74}, s.RiskScore)
	s.RiskLevel = [...]string{"MINIMAL", "LOW", "MEDIUM", "HIGH", "CRITICAL"}[level]
}

// targetKind is what a scan is pointed at.
type targetKind string

const (
	targetLive    targetKind = "live"
	targetStatic  targetKind = "static"
	targetConfig  targetKind = "config"
	targetShadow  targetKind = "shadow" // saved servers, of which only what lies between them is reported
	targetPackage targetKind = "package"
	targetSource  targetKind = "source"
)

const defaultTimeout = 30 * time.Second

// A scanRequest is everything that a scan may use. The scan reads no flags,
// no variables and no standard input of its own.
type scanRequest struct {
	kind     targetKind
	endpoint model.Endpoint // for targetLive
	path     string         // for targets that are a file or folder; "-" is input
	input    io.Reader      // standard input
	document text.JSONValue // given in place of a path

	env        model.Environment // the operator's
	timeout    time.Duration     // for one server
	tls        web.TLSFiles
	guard      *web.AddressGuard // keeps the target to public addresses; nil allows any
	listOnly   bool
	config     configRequest // for targetConfig
	packages   packageOptions
	advisories advisoryOptions
	external   external.Options
	approved   *baseline // to compare with; may be nil
	policy     *policy   // may be nil
	inspection

	// progress, which is never nil, is told what the scan is waiting for.
	progress func(doing string)
}

// transport names a kind of target, other than a live server, in a report.
func (k targetKind) transport() model.TransportKind {
	if k == targetShadow {
		return model.TransportStatic
	}
	return model.TransportKind(k)
}

// How much of each text a finding shows, in characters.
const (
	longestSubject  = 200
	longestLocation = 500
	longestDetail   = 4000
	longestEvidence = 400
	contextLength   = 48
)

// A findingGroup is the observations that make one finding. The first is shown.
type findingGroup struct {
	rule    *model.Rule
	members []*model.Observation
}

// makeFindings turns what was seen on a server into findings, worst first.
func makeFindings(s *model.Snapshot, seen ...[]model.Observation) []model.Finding {
	groups := groupObservations(seen...)
	slices.SortStableFunc(groups, func(a, b *findingGroup) int { return compareRules(a.rule, b.rule) })
	if len(groups) > limits.Findings {
		s.AddGap(model.GapLimit, "findings", fmt.Sprintf("%d findings; only the %d most severe are reported", len(groups), limits.Findings))
		groups = groups[:limits.Findings]
	}
	findings := make([]model.Finding, len(groups))
	server := s.Secrets.Hide(s.Label())
	repeats := map[string]int{}
	for i, g := range groups {
		findings[i] = g.finding(s)
		// Twins are numbered, so that accepting one does not accept a second.
		id := g.fingerprint(server, &s.Secrets)
		if repeats[id]++; repeats[id] > 1 {
			id += "-" + strconv.Itoa(repeats[id])
		}
		findings[i].Fingerprint = id
	}
	return findings
}

// groupObservations makes one group for each rule and subject; for a hygiene
// rule, one for the server; for a rule that keeps them apart, one for each.
func groupObservations(seen ...[]model.Observation) []*findingGroup {
	type groupKey struct {
		rule          model.RuleID
		list, subject string
		ordinal       int
	}
	var groups []*findingGroup
	byKey := map[groupKey]*findingGroup{}
	for o := range eachObservation(seen) {
		r := o.Rule
		key := groupKey{rule: r.ID}
		if r.Apart {
			key.ordinal = len(groups)
		} else if r.Kind != model.KindHygiene {
			key.subject = o.Subject
			if kind, _, ok := o.Location.Definition(); ok {
				key.list = kind.Key() // a tool and a prompt may share a name
			}
		}
		g := byKey[key]
		if g == nil {
			g = &findingGroup{rule: r}
			byKey[key], groups = g, append(groups, g)
		}
		if n := len(g.members); n == 0 || !samePlace(g.members[n-1], o) {
			g.members = append(g.members, o)
		}
	}
	return groups
}

func eachObservation(batches [][]model.Observation) iter.Seq[*model.Observation] {
	return func(yield func(*model.Observation) bool) {
		for _, batch := range batches {
			for i := range batch {
				if !yield(&batch[i]) {
					return
				}
			}
		}
	}
}

// samePlace reports whether two observations are about the same text in the same field.
func samePlace(a, b *model.Observation) bool {
	return a.Location == b.Location && a.Subject == b.Subject && a.Position == b.Position && whatWasFound(a) == whatWasFound(b)
}

func whatWasFound(o *model.Observation) string { return cmp.Or(o.Found, o.Quote.Text) }

func compareRules(a, b *model.Rule) int {
	order := []model.FindingKind{model.KindThreat, model.KindExposure, model.KindHygiene}
	return cmp.Or(
		cmp.Compare(b.Severity, a.Severity),
		cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind)),
		cmp.Compare(a.ID, b.ID),
	)
}

// sortFindings puts the worst first, and keeps the findings of a rule together and in order.
func sortFindings(findings []model.Finding) {
	slices.SortStableFunc(findings, func(a, b model.Finding) int {
		return compareRules(&model.Rule{ID: a.Rule, Kind: a.Kind, Severity: a.Severity}, &model.Rule{ID: b.Rule, Kind: b.Kind, Severity: b.Severity})
	})
}

func (g *findingGroup) finding(s *model.Snapshot) model.Finding {
	r, first := g.rule, g.members[0]
	show := func(content string, length int) string { return text.Clip(s.Secrets.HideAll(content), length) }
	showPlace := func(p model.Place) model.Place {
		p.Position.File = s.Secrets.Hide(p.Position.File)
		p.Server, p.Subject = show(p.Server, longestSubject), show(p.Subject, longestSubject)
		p.Location = p.Location.Respelt(func(spelling string) string { return show(spelling, longestLocation) })
		return p
	}
	here := showPlace(placeOf(first, s))
	f := model.Finding{
		Rule: r.ID, Check: r.Check, Kind: r.Kind, Severity: r.Severity, EvidenceLevel: r.Level,
		Title: r.Title, Detail: cmp.Or(show(first.Detail, longestDetail), r.Why), Remediation: r.Fix, Why: r.Why,
		CWE: r.CWE, OWASP: r.OWASP,
		Subject: here.Subject, Location: here.Location, Position: here.Position,
		Places:  len(g.members) + len(first.Related),
		Related: []model.Place{}, Trace: []model.TraceStep{}, Aliases: append([]string{}, first.Aliases...),
	}
	f.Evidence, f.Context = cutExcerpt(s.Secrets.MaskedNear(first.Quote.Text, text.Span{Start: first.Quote.Start, End: first.Quote.Start}), first.Quote.Span)
	f.Change = model.Change{Before: show(first.Change.Before, longestDetail), After: show(first.Change.After, longestDetail)}
	for _, p := range first.Related[:min(len(first.Related), limits.Related)] {
		f.Related = append(f.Related, showPlace(p))
	}
	for _, o := range g.members[1:min(len(g.members), 1+limits.Related-len(f.Related))] {
		f.Related = append(f.Related, showPlace(placeOf(o, s)))
	}
	for _, step := range first.Trace {
		f.Trace = append(f.Trace, model.TraceStep{Position: step.Position, Note: show(step.Note, longestEvidence)})
	}
	return f
}

// placeOf takes the most exact position there is: the value's, the observation's, its definition's, the server's.
func placeOf(o *model.Observation, s *model.Snapshot) model.Place {
	at := cmp.Or(o.Value.Position(), o.Position)
	if d, ok := s.DefinitionAt(o.Location); ok && !at.Known() {
		at = cmp.Or(d.Position, d.Value.Position())
	}
	return model.Place{Subject: o.Subject, Location: o.Location, Position: cmp.Or(at, s.Position)}
}

// cutExcerpt returns the offending words and a little of the text around them.
func cutExcerpt(m text.MaskedText, words text.Span) (string, model.Excerpt) {
	if words.Start == words.End {
		return "", model.Excerpt{}
	}
	end := min(words.End, text.SkipRunes(m.Text, words.Start, longestEvidence))
	from, to := text.SkipRunes(m.Text, words.Start, -contextLength), text.SkipRunes(m.Text, end, contextLength)
	around := model.Excerpt{Before: m.Slice(from, words.Start), After: m.Slice(end, to)}
	if from > 0 {
		around.Before = "…" + around.Before
	}
	if to < len(m.Text) {
		around.After += "…"
	}
	return m.Slice(words.Start, end), around
}

// fingerprint covers every member, in no order and without list indexes: it
// survives reordering, but neither a rewritten text nor a second flaw.
func (g *findingGroup) fingerprint(server string, secrets *text.Redactor) string {
	digests := make([][sha256.Size]byte, len(g.members))
	var buffer []byte
	for i, o := range g.members {
		buffer = text.AppendFields(buffer[:0], secrets.Hide(o.Subject), secrets.Hide(whatWasFound(o)))
		digests[i] = sha256.Sum256(o.Location.Respelt(secrets.Hide).AppendUnindexed(buffer))
	}
	slices.SortFunc(digests, func(a, b [sha256.Size]byte) int { return bytes.Compare(a[:], b[:]) })
	hash := sha256.New()
	hash.Write(text.AppendFields(nil, string(g.rule.ID), server))
	for i := range digests {
		hash.Write(digests[i][:])
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// review is the part of a scan that follows the examination of each server: it holds them
// to the baseline, compares them with each other, and sets aside what was approved or accepted.
func review(ctx context.Context, req *scanRequest, result *model.ScanResult, saved []model.Finding) {
	rules := cmp.Or(req.policy, &policy{})
	acceptor := rules.newAcceptor(result.Started)

	result.Findings = saved
	if req.approved != nil {
		holdToBaseline(ctx, req.approved, result)
	}
	for _, one := range result.Servers {
		applyPolicy(&one.Assessment, rules, acceptor, one.Server)
	}

	across, gaps := compareServers(ctx, result)
	result.Findings, result.Gaps = withSaved(across, result.Findings), append(result.Gaps, gaps...)
	if req.approved != nil {
		acceptAcrossServers(req.approved, result)
	}
	applyPolicy(&result.Assessment, rules, acceptor, nil)

	// The policy's own findings go where the report shows them.
	host, s := &result.Assessment, model.NewSnapshot("", "")
	if !result.Several {
		host, s = &result.Servers[0].Assessment, result.Servers[0].Server
	}
	addFindings(host, s, acceptor.idleEntries(len(result.AllGaps()) == 0 && !result.Subset && req.kind != targetShadow))
	regradeFindings(host, rules)

	if req.kind == targetShadow {
		keepOnlyShadowing(result)
	}
}

// applyPolicy takes nil as the server of the findings across servers.
func applyPolicy(a *model.Assessment, p *policy, c *acceptor, s *model.Snapshot) {
	server := ""
	if s != nil {
		server = cmp.Or(s.Label(), s.Address)
	}
	for i := range a.Accepted {
		f := &a.Accepted[i].Finding
		f.Severity = p.severityOf(*f)
		c.reasonFor(*f, server) // an entry is not unused because the baseline came first
	}
	regradeFindings(a, p)
	setAside(a, model.AcceptedByPolicy, func(f model.Finding) (string, bool) { return c.reasonFor(f, server) })
}

func regradeFindings(a *model.Assessment, p *policy) {
	if len(p.severities) == 0 {
		return
	}
	for i, f := range a.Findings {
		a.Findings[i].Severity = p.severityOf(f)
	}
	sortFindings(a.Findings)
}

// addFindings makes findings of what was seen after a server's examination.
func addFindings(a *model.Assessment, s *model.Snapshot, seen []model.Observation) {
	if len(seen) == 0 {
		return
	}
	known := len(s.Gaps)
	a.Findings = append(a.Findings, makeFindings(s, seen)...)
	a.Gaps = append(a.Gaps, s.Gaps[known:]...)
	sortFindings(a.Findings)
}

func setAside(a *model.Assessment, by model.AcceptedBy, accepts func(model.Finding) (reason string, ok bool)) {
	a.Findings = slices.DeleteFunc(a.Findings, func(f model.Finding) bool {
		reason, ok := accepts(f)
		if ok {
			a.Accepted = append(a.Accepted, model.AcceptedFinding{Finding: f, Reason: text.Clip(new(text.Redactor).HideAll(reason), longestDetail), AcceptedBy: by})
		}
		return ok
	})
}

// keepOnlyShadowing is for -shadow. Each server was examined only to learn whether it is hostile, so none is called safe.
func keepOnlyShadowing(result *model.ScanResult) {
	result.AcrossOnly = true
	for _, one := range result.Servers {
		one.Findings, one.Accepted, one.Unjudged = nil, nil, true
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f model.Finding) bool { return f.Check != shadowingCheck.Name && f.Check != policyCheck.Name })
}

// compareServers is the step of a scan that sees all servers at once. It runs
// after each has been examined, so the snapshots hold none of the operator's secrets.
func compareServers(ctx context.Context, result *model.ScanResult) ([]model.Finding, []model.Gap) {
	if !result.Several {
		return nil, nil
	}
	servers := result.Servers
	peers := make([]peer, len(servers))
	for i, one := range servers {
		peers[i] = peer{Snapshot: one.Server, hostile: slices.ContainsFunc(one.Findings, isAttack)}
	}
	everyone := model.NewSnapshot("", "") // stands for no one server, and gathers the gaps
	model.InParallel(len(servers), runtime.GOMAXPROCS(0), func(i int) { servers[i].Abilities() })
	seen := findToxicFlows(servers)
	if len(servers) > 1 {
		seen = append(seen, findShadowing(ctx, peers, everyone)...)
	}
	return makeFindings(everyone, seen), everyone.Gaps
}

// isAttack leaves out drift, which is a reason to look and no accusation, and
// credentials in a configuration entry, which the server did not put there.
func isAttack(f model.Finding) bool {
	inEntry := f.Check == model.SecretCheck.Name && !f.Location.InInventory()
	return f.Kind == model.KindThreat && f.Severity >= model.SeverityHigh && f.Check != driftCheck.Name && !inEntry
}

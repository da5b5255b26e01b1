// This file is the scan itself. The command line and the API both fill in a scanRequest and call scan:
//
//	collect   the target becomes one snapshot for each server (scanner_*.go, one file for each kind)
//	examine   the rules read each snapshot (check.go), and what they observe is grouped into findings
//	review    servers are held to the baseline and compared with each other, and the policy is applied
//	judge     findings and gaps become a status, a verdict and a score
//
// Two things hold throughout. Rules read the server's text as it came, and secrets are masked only in
// what is shown. Whatever could not be read is a gap in a snapshot's ledger, and a scan with one is never safe.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpvet/internal/advice"
	"mcpvet/internal/advisories"
	"mcpvet/internal/allowlist"
	"mcpvet/internal/command"
	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/external"
	"mcpvet/internal/files"
	"mcpvet/internal/findings"
	"mcpvet/internal/image"
	"mcpvet/internal/loaded"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/policy"
	"mcpvet/internal/since"
	"mcpvet/internal/target"
	"mcpvet/internal/web"
)

var errInterrupted = errors.New("interrupted")

// scan is the whole pipeline, for every kind of target. An error means that there was no scan.
// A server that could not be reached is a result with model.StatusError.
func scan(ctx context.Context, req *scanRequest) (*model.ScanResult, error) {
	started := time.Now()
	req.since.start(ctx, req)
	found, err := collect(req.guard.Protect(ctx), req)
	served := make([]judgedSkills, len(found.servers))
	if err == nil && !req.listOnly {
		model.InParallel(len(served), runtime.GOMAXPROCS(0), func(i int) { served[i] = judgeServedSkills(ctx, found.servers[i]) })
		lookUp := advisories.Request{Sources: req.advisories, TLS: req.tls, Timeout: req.timeout, Progress: req.progress}
		err = advisories.Check(ctx, lookUp, slices.Concat(found.servers, found.agent.launchers))
	}
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	if err != nil {
		return nil, err
	}
	for _, s := range found.servers {
		s.Machine = cmp.Or(s.Machine, req.machine)
	}
	for i, item := range found.agent.survey.AllItems() {
		found.agent.survey.Items[i].Machine = cmp.Or(item.Machine, req.machine)
	}
	result := &model.ScanResult{
		Understood: strings.TrimSuffix(req.target.Understood+": "+found.holdings, ": "),
		ID:         model.NewScanID(), Started: started, Machine: req.machine, ListOnly: req.listOnly,
		Several: found.several, Subset: found.subset, Shard: found.shard, Configurations: found.files,
		SeveralMachines: model.SpansMachines(found.servers),
		Agent:           found.agent.survey,
		Servers:         make([]*model.ServerResult, len(found.servers)),
	}
	if req.target.Kind == target.Folder {
		result.Folder = req.target.Path
	}
	model.InParallel(len(found.servers), cmp.Or(req.config.jobs, runtime.GOMAXPROCS(0)), func(i int) {
		result.Servers[i] = examine(ctx, req, found.servers[i], served[i])
	})

	addDigests(ctx, found.servers, req.digests)

	// The gaps and saved findings that belong to no single server go into a snapshot of their own.
	wholeScan := model.NewSnapshot("", "")
	wholeScan.Saved = found.saved
	wholeScan.AddGaps(found.gaps)
	if !req.listOnly {
		found.agent.addFindings(result, wholeScan)
		review(ctx, req, result, wholeScan)
	}
	if ctx.Err() != nil {
		return nil, errInterrupted // the analysis may have stopped half-way
	}
	result.Gaps = findings.ShownGaps(wholeScan)
	judge(result)
	req.policy.AcceptGaps(result)
	if req.since != nil {
		req.since.ExcuseGaps(result)
	}
	result.Duration = time.Since(started)
	return result, nil
}

// targetKind is what a scan is pointed at.
type targetKind string

const (
	targetLive    targetKind = "live"
	targetStatic  targetKind = "static"
	targetConfig  targetKind = "config"
	targetShadow  targetKind = "shadow" // saved servers, of which only what lies between them is reported
	targetPackage targetKind = "package"
	targetImage   targetKind = "image"
	targetSource  targetKind = "source"
	targetSkill   targetKind = "skill"
)

const defaultTimeout = 30 * time.Second

// A scanRequest is everything that a scan may use. The scan reads no flags,
// no variables and no standard input of its own.
type scanRequest struct {
	kind     targetKind
	target   target.Target  // how a bare argument or a command was understood; zero for a target flag
	workDir  string         // in place of the working folder, for a clone
	endpoint model.Endpoint // for targetLive
	path     string         // for targets that are a file or folder; "-" is input
	image    image.Target   // for targetImage
	input    io.Reader      // standard input
	document document.Value // given in place of a path

	// forStranger means that the report goes to someone who is to learn nothing of this machine:
	// no variable is expanded, and no file is read outside workDir or, if that is empty, sourceRoot.
	forStranger bool
	sourceRoot  string

	env        model.Environment // the operator's
	timeout    time.Duration     // for one server
	tls        web.TLSFiles
	guard      *web.AddressGuard // keeps the target to public addresses; nil allows any
	login      *oauth.Login      // may be nil
	tokenFile  string            // where to save the token of a login
	listOnly   bool
	machine    string        // for the servers that name none
	config     configRequest // for targetConfig
	packages   packageOptions
	advisories advisories.Sources
	external   external.Options
	approved   *baseline      // to compare with; may be nil
	policy     *policy.Policy // may be nil
	digests    digestNeed
	since      *changeReview // may be nil
	// These are set by a changeReview. For the earlier side, tree has the revision's files, and items are only recorded.
	side       *since.Side
	tree       files.Tree
	recordOnly bool
	inspection

	// retry, if set, spells the command line that applies a remedy.
	retry func(advice.Remedy) string

	// progress, which is never nil, is told what the scan is waiting for.
	progress func(doing string)
}

// transport names a kind of target, other than a live server, in a report.
func (k targetKind) transport() model.TransportKind {
	if k == targetShadow || k == targetSkill {
		return model.TransportStatic
	}
	return model.TransportKind(k)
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
	agent   agentFiles
	// holdings says, for people, what a folder or repository turned out to hold.
	holdings string
}

// collect turns the target into snapshots.
func collect(ctx context.Context, req *scanRequest) (collection, error) {
	if collector := collectorOf(req.target); collector != nil {
		return collector(ctx, req)
	}
	switch req.kind {
	case targetLive:
		return collectEndpoint(ctx, req)
	case targetConfig:
		return collectConfig(ctx, req)
	case targetStatic:
		return collectStatic(req)
	case targetShadow:
		return collectShadowFolder(req.path)
	case targetPackage:
		return collectPackage(ctx, req)
	case targetImage:
		return collectImage(ctx, req)
	case targetSource:
		return collectSource(ctx, req)
	case targetSkill:
		return collectSkills(ctx, req)
	}
	return collection{}, fmt.Errorf("unknown kind of target %q", req.kind)
}

// collectEndpoint reads the one command or URL of a request, unless the policy refuses it.
func collectEndpoint(ctx context.Context, req *scanRequest) (collection, error) {
	footprint := config.IdentifyEndpoint(req.endpoint)
	var s *model.Snapshot
	var err error
	if req.policy.ServerLists().Refuses(footprint) {
		s = req.endpoint.NewSnapshot()
		s.AddGaps([]model.Gap{allowlist.Refusal("")})
	} else {
		s, err = collectServer(ctx, req, req.endpoint)
	}
	if err != nil {
		return collection{}, err
	}
	s.Footprint = footprint
	if len(req.endpoint.Command) > 0 && s.Code == nil {
		s.Dependencies = command.Dependencies(req.endpoint.Command)
		advisories.NoteInstalledCopies(s)
	}
	return collection{servers: []*model.Snapshot{s}}, nil
}

// examine analyses one server. The operator's secrets are masked only
// afterwards, so that masking cannot break up an attack.
func examine(ctx context.Context, req *scanRequest, s *model.Snapshot, served judgedSkills) *model.ServerResult {
	result := &model.ServerResult{Server: s, Unjudged: req.listOnly || s.EntryOnly()}
	result.Abilities = sync.OnceValue(func() model.ServerAbilities { return abilitiesOf(s.AsSent()) })
	s.AccountForFailure()
	req.recordSkipped(s)
	if req.listOnly {
		s.AddAnalyzer(model.RulesAnalyzer, model.AnalyzerSkipped, "-list takes the inventory only")
	} else {
		req.progress("analysing")
		seen := append(observeServer(ctx, req, s), req.policy.HoldToLists(s))
		result.Findings = findings.WithSaved(served.addTo(s, findings.Make(s, seen...)), s.Saved)
	}
	s.HideSecrets()
	return result
}

// observeServer returns what the built-in rules, the policy's rules, the optional analyzers and the collector saw.
func observeServer(ctx context.Context, req *scanRequest, s *model.Snapshot) [][]model.Observation {
	seen, gaps := analyze(ctx, s)
	s.AddGaps(gaps)
	if len(gaps) > 0 {
		s.AddAnalyzer(model.RulesAnalyzer, model.AnalyzerPartial, "a limit was reached")
	} else {
		s.AddAnalyzer(model.RulesAnalyzer, model.AnalyzerCompleted, "")
	}
	optional := external.Request{Options: req.external, Env: req.env, CACert: req.tls.CACert, Progress: req.progress}
	seen = append(seen, req.policy.ApplyCustomRules(ctx, s, req.timeout), external.Analyze(ctx, optional, s))
	for _, batch := range seen {
		attributeBodies(s, batch)
	}
	return append(seen, loaded.Observe(s), s.Observations)
}

// review is the part of a scan that follows the examination of each server: it holds them
// to the baseline, compares them with each other, and sets aside what was approved or accepted.
func review(ctx context.Context, req *scanRequest, result *model.ScanResult, wholeScan *model.Snapshot) {
	rules := cmp.Or(req.policy, &policy.Policy{})
	acceptor := rules.NewAcceptor(result.Started)

	result.Findings = findings.WithSaved(result.Findings, wholeScan.Saved)
	if req.approved != nil {
		holdToBaseline(ctx, req.approved, result, wholeScan)
		holdItemsToBaseline(req.approved, result, wholeScan)
	} else if req.since != nil {
		req.since.compare(ctx, rules, result, wholeScan)
	}
	for _, one := range result.Servers {
		rules.Apply(&one.Assessment, acceptor, policy.ServerName(one.Server))
	}

	result.Findings = findings.WithSaved(compareServers(ctx, result, wholeScan), result.Findings)
	if req.approved != nil {
		acceptAcrossServers(req.approved, result)
	}
	rules.Apply(&result.Assessment, acceptor, "")
	if req.since != nil {
		req.since.ExcuseFindings(result)
	}

	// The policy's own findings go where the report shows them.
	host, s := &result.Assessment, wholeScan
	if !result.Several {
		host, s = &result.Servers[0].Assessment, result.Servers[0].Server
	}
	hasGaps := func(one *model.ServerResult) bool { return len(one.Server.Gaps) > 0 }
	allRead := len(wholeScan.Gaps) == 0 && !slices.ContainsFunc(result.Servers, hasGaps)
	findings.Add(host, s, acceptor.IdleEntries(allRead && !result.Subset && req.kind != targetShadow))
	rules.Regrade(host)

	if req.kind == targetShadow {
		keepOnlyShadowing(result)
	}
}

// judge closes each server's ledger, and decides the verdict. A gap that is added later is not reported.
func judge(result *model.ScanResult) {
	for _, one := range result.Servers {
		one.Gaps = findings.ShownGaps(one.Server)
	}
	result.Judge()
}

// failedScan is the result to show a script when there was no scan.
func failedScan(transport model.TransportKind, address string, cause error) *model.ScanResult {
	s := model.NewSnapshot(transport, address)
	s.Failure = cause
	s.AddGap(model.GapUnreadable, address, cause.Error())
	result := &model.ScanResult{Servers: []*model.ServerResult{{Server: s}}, ID: model.NewScanID(), Started: time.Now()}
	judge(result)
	return result
}

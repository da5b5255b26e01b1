package main

import (
	"cmp"
	"context"
	"slices"
)

// review is the part of a scan that follows the examination of each server: it holds them
// to the baseline, compares them with each other, and sets aside what was approved or accepted.
func review(ctx context.Context, req *scanRequest, result *scanResult, saved []finding) {
	rules := cmp.Or(req.policy, &policy{})
	acceptor := rules.newAcceptor(result.started)

	result.findings = saved
	if req.approved != nil {
		holdToBaseline(ctx, req.approved, result)
	}
	for _, one := range result.servers {
		one.applyPolicy(rules, acceptor, one.server)
	}

	across, gaps := compareServers(ctx, result)
	result.findings, result.gaps = withSaved(across, result.findings), append(result.gaps, gaps...)
	if req.approved != nil {
		acceptAcrossServers(req.approved, result)
	}
	result.applyPolicy(rules, acceptor, nil)

	// The policy's own findings go where the report shows them.
	host, s := &result.assessment, newSnapshot("", "")
	if !result.several {
		host, s = &result.servers[0].assessment, result.servers[0].server
	}
	host.add(s, acceptor.idleEntries(len(result.allGaps()) == 0 && !result.subset && req.kind != targetShadow))
	host.regrade(rules)

	if req.kind == targetShadow {
		keepOnlyShadowing(result)
	}
}

// applyPolicy takes nil as the server of the findings across servers.
func (a *assessment) applyPolicy(p *policy, c *acceptor, s *snapshot) {
	server := ""
	if s != nil {
		server = cmp.Or(s.label(), s.address)
	}
	for i := range a.accepted {
		f := &a.accepted[i].finding
		f.Severity = p.severityOf(*f)
		c.reasonFor(*f, server) // an entry is not unused because the baseline came first
	}
	a.regrade(p)
	a.setAside(acceptedByPolicy, func(f finding) (string, bool) { return c.reasonFor(f, server) })
}

func (a *assessment) regrade(p *policy) {
	if len(p.severities) == 0 {
		return
	}
	for i, f := range a.findings {
		a.findings[i].Severity = p.severityOf(f)
	}
	sortFindings(a.findings)
}

// add makes findings of what was seen after a server's examination.
func (a *assessment) add(s *snapshot, seen []observation) {
	if len(seen) == 0 {
		return
	}
	known := len(s.gaps)
	a.findings = append(a.findings, makeFindings(s, seen)...)
	a.gaps = append(a.gaps, s.gaps[known:]...)
	sortFindings(a.findings)
}

func (a *assessment) setAside(by acceptedBy, accepts func(finding) (reason string, ok bool)) {
	a.findings = slices.DeleteFunc(a.findings, func(f finding) bool {
		reason, ok := accepts(f)
		if ok {
			a.accepted = append(a.accepted, acceptedFinding{f, clip(new(redactor).hideAll(reason), longestDetail), by})
		}
		return ok
	})
}

// keepOnlyShadowing is for -shadow. Each server was examined only to learn whether it is hostile, so none is called safe.
func keepOnlyShadowing(result *scanResult) {
	result.acrossOnly = true
	for _, one := range result.servers {
		one.findings, one.accepted, one.unjudged = nil, nil, true
	}
	result.findings = slices.DeleteFunc(result.findings, func(f finding) bool { return f.Check != shadowingCheck.name && f.Check != policyCheckName })
}

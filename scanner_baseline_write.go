package main

import (
	"cmp"
	"fmt"
	"slices"
)

// baselineOf records a scan for approval. It keeps the other servers of previous, which may be nil, unless the scan covers them all.
func baselineOf(result *scanResult, previous *baseline) (*baseline, error) {
	if g, incomplete := gapInListing(result); incomplete {
		return nil, fmt.Errorf("the scan is incomplete (%s), and a baseline must hold all that a server offers", g.Reason)
	}
	b := &baseline{across: approvable(&result.assessment, func(finding) bool { return true })}
	for _, one := range result.servers {
		record := recordServer(one.server)
		record.Accepted = approvable(&one.assessment, outsideDefinitions(one.server))
		b.servers = append(b.servers, record)
	}
	if previous != nil && previous.outreaches(result) {
		b.keepOthers(previous, result)
	}
	return b, nil
}

// gapInListing passes over gaps in what a baseline does not hold, such as a prompt's messages or an optional analyzer.
func gapInListing(result *scanResult) (gap, bool) {
	for _, g := range result.gaps {
		if g.Reason != gapAnalyzer {
			return g, true
		}
	}
	for _, one := range result.servers {
		// In source code, whatever was not understood may register a tool.
		listed := !one.server.schemasUnknown && !slices.ContainsFunc(one.server.lists[:], func(list definitionList) bool { return !list.complete })
		for _, g := range one.gaps {
			dropped := g.Reason == gapLimit || g.Reason == gapMalformed || g.Reason == gapUnreadable
			elsewhere := g.Reason == gapAnalyzer || g.Reason == gapNotCompared || g.Reason == gapUnchecked
			if dropped || !listed && !elsewhere {
				return g, true
			}
		}
	}
	return gap{}, false
}

// outreaches reports whether a baseline covers servers that a scan was not meant to.
func (b *baseline) outreaches(result *scanResult) bool {
	if !result.several {
		return len(b.servers) > 1
	}
	return result.subset && !slices.ContainsFunc(b.servers, func(r *baselineServer) bool { return r.fromMcprobe })
}

// keepOthers adds the servers of previous that a result, of which b is the record, does not have.
func (b *baseline) keepOthers(previous *baseline, result *scanResult) {
	replaced := map[*baselineServer]bool{}
	for i, old := range previous.recordsOf(result) {
		if replaced[old] = true; old != nil && !result.several { // it stays the entry that it was
			record := b.servers[i]
			record.Name, record.Launch, record.Disabled = old.Name, old.Launch, old.Disabled
			record.Accepted = sortedBaselineFindings(append(record.Accepted, old.Accepted...))
		}
	}
	for _, old := range previous.servers {
		if !replaced[old] {
			b.servers = append(b.servers, old)
		}
	}
	b.across = sortedBaselineFindings(append(b.across, previous.across...))
}

// approvable lists findings for a baseline. One that a policy accepts is left out, or it would outlive that entry's expiry.
func approvable(a *assessment, wanted func(finding) bool) []baselineFinding {
	findings := slices.Clone(a.findings)
	for _, f := range a.accepted {
		if f.AcceptedBy == acceptedByBaseline {
			findings = append(findings, f.finding)
		}
	}
	var list []baselineFinding
	for _, f := range findings {
		if isApprovable(f) && wanted(f) {
			list = append(list, baselineFinding{f.Rule, f.Subject, f.Fingerprint})
		}
	}
	return sortedBaselineFindings(list)
}

func sortedBaselineFindings(list []baselineFinding) []baselineFinding {
	slices.SortFunc(list, func(a, b baselineFinding) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	return slices.Compact(list)
}

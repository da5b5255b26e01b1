package main

import (
	"context"
	"runtime"
	"slices"

	"mcpvet/internal/findings"
	"mcpvet/internal/model"
)

// keepOnlyShadowing is for -shadow. Each server was examined only to learn whether it is hostile,
// so none is called safe.
func keepOnlyShadowing(result *model.ScanResult) {
	result.AcrossOnly = true
	for _, one := range result.Servers {
		one.Findings, one.Accepted, one.Unjudged = nil, nil, true
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f model.Finding) bool {
		return f.Check != shadowingCheck.Name && f.Check != model.PolicyCheck.Name
	})
}

// compareServers is the step of a scan that sees all servers at once. It reads
// their text as it came, so what one of them echoed is masked in the findings on all.
func compareServers(ctx context.Context, result *model.ScanResult, wholeScan *model.Snapshot) []model.Finding {
	if !result.Several {
		return nil
	}
	model.InParallel(len(result.Servers), runtime.GOMAXPROCS(0), func(i int) { result.Servers[i].Abilities() })
	if !result.SeveralMachines {
		return compareNeighbours(ctx, result.Servers, wholeScan)
	}
	// No agent holds the servers of two machines. What several machines have alike is one finding.
	var merged []model.Finding
	index := map[string]int{}
	for _, servers := range result.ByMachine() {
		for _, f := range compareNeighbours(ctx, servers, wholeScan) {
			i, known := index[f.Fingerprint]
			if !known {
				i, index[f.Fingerprint], merged = len(merged), len(merged), append(merged, f)
			}
			merged[i].Machines = append(merged[i].Machines, servers[0].Server.Machine)
		}
	}
	findings.Sort(merged)
	return merged
}

// compareNeighbours takes the servers of one machine.
func compareNeighbours(ctx context.Context, servers []*model.ServerResult, wholeScan *model.Snapshot) []model.Finding {
	peers := make([]peer, len(servers))
	for i, one := range servers {
		peers[i] = peer{Snapshot: one.Server.AsSent(), hostile: slices.ContainsFunc(one.Findings, isAttack)}
		if one.Server.Unmasked != nil {
			wholeScan.Secrets.Merge(one.Server.Secrets)
		}
	}
	seen := findToxicFlows(servers)
	if len(servers) > 1 {
		seen = append(seen, findShadowing(ctx, peers, wholeScan)...)
	}
	return findings.Make(wholeScan, seen)
}

func isAttack(f model.Finding) bool { return f.Headline() == model.HeadlineHostile }

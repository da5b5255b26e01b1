package main

import (
	"context"
	"runtime"
	"slices"
)

// compareServers is the step of a scan that sees all servers at once. It runs
// after each has been examined, so the snapshots hold none of the operator's secrets.
func compareServers(ctx context.Context, result *scanResult) ([]finding, []gap) {
	if !result.several {
		return nil, nil
	}
	servers := result.servers
	peers := make([]peer, len(servers))
	for i, one := range servers {
		peers[i] = peer{snapshot: one.server, hostile: slices.ContainsFunc(one.findings, isAttack)}
	}
	everyone := newSnapshot("", "") // stands for no one server, and gathers the gaps
	inParallel(len(servers), runtime.GOMAXPROCS(0), func(i int) { servers[i].abilities() })
	seen := findToxicFlows(servers)
	if len(servers) > 1 {
		seen = append(seen, findShadowing(ctx, peers, everyone)...)
	}
	return makeFindings(everyone, seen), everyone.gaps
}

// isAttack leaves out drift, which is a reason to look and no accusation, and
// credentials in a configuration entry, which the server did not put there.
func isAttack(f finding) bool {
	inEntry := f.Check == secretCheck.name && !isInInventory(f.Location)
	return f.Kind == kindThreat && f.Severity >= severityHigh && f.Check != driftCheckName && !inEntry
}

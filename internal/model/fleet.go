package model

import "slices"

// SpansMachines reports whether the servers were captured on two or more named machines.
func SpansMachines(servers []*Snapshot) bool {
	first := slices.IndexFunc(servers, func(s *Snapshot) bool { return s.Machine != "" })
	return slices.ContainsFunc(servers, func(s *Snapshot) bool {
		return s.Machine != "" && s.Machine != servers[first].Machine
	})
}

// Snapshots returns the servers without their assessments.
func (r *ScanResult) Snapshots() []*Snapshot {
	servers := make([]*Snapshot, len(r.Servers))
	for i, one := range r.Servers {
		servers[i] = one.Server
	}
	return servers
}

// ByMachine splits the servers into those that one agent could hold, in the order of their first servers.
// Beside a single named machine, a capture without a name counts as that machine's.
func (r *ScanResult) ByMachine() [][]*ServerResult {
	if !r.SeveralMachines {
		return [][]*ServerResult{r.Servers}
	}
	var groups [][]*ServerResult
	index := map[string]int{}
	for _, one := range r.Servers {
		i, known := index[one.Server.Machine]
		if !known {
			i, index[one.Server.Machine], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], one)
	}
	return groups
}

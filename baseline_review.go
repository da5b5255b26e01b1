package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

const driftAnalyzer = "drift"

// holdToBaseline adds the drift of every server to a result, and sets aside what was approved with the baseline.
func holdToBaseline(ctx context.Context, b *baseline, result *scanResult) {
	records := b.recordsOf(result)
	for i, one := range result.servers {
		one.findings = slices.DeleteFunc(one.findings, isDrift) // from a saved report, against some other baseline
		if records[i] != nil {
			holdToRecord(ctx, one, records[i], b.reason())
		} else if result.several || one.server.wasInspected() {
			one.server.addAnalyzer(driftAnalyzer, analyzerCompleted, "")
			one.add(one.server, []observation{addedServer(b, one.server)})
		}
	}
	result.findings = slices.DeleteFunc(result.findings, isDrift)
	if result.several && !result.subset && len(result.gaps) == 0 { // a file that could not be read may hold the rest
		result.add(newSnapshot("", ""), removedServers(b, records))
	}
}

func holdToRecord(ctx context.Context, one *serverResult, record *baselineServer, reason string) {
	d := findDrift(record, one.server)
	if slices.ContainsFunc(one.findings, isApprovable) {
		had := findingsOfRecord(ctx, d)
		one.setAside(acceptedByBaseline, func(f finding) (string, bool) { return reason, had(f) })
	}
	pointAtRecord(one, record)
	one.add(one.server, d.seen)
	one.gaps = append(one.gaps, d.gaps...)

	status := analyzerCompleted
	if len(d.gaps) > 0 {
		status = analyzerPartial
	}
	one.server.addAnalyzer(driftAnalyzer, status, d.caveat())
}

func (b *baseline) reason() string { return "approved in the baseline " + b.file }

func isDrift(f finding) bool { return f.Check == driftCheckName }

// recordsOf returns the record of each server of a result, or nil for one that has none.
func (b *baseline) recordsOf(result *scanResult) []*baselineServer {
	if !result.several && len(b.servers) == 1 {
		return b.servers // whatever it calls itself now: another name is drift
	}
	byName := map[string][]*baselineServer{}
	for _, record := range b.servers {
		byName[record.Name] = append(byName[record.Name], record)
	}
	records := make([]*baselineServer, len(result.servers))
	for i, one := range result.servers {
		if named := byName[one.server.label()]; len(named) > 0 {
			records[i], byName[one.server.label()] = named[0], named[1:]
		}
	}
	if !result.several && records[0] == nil { // one of a configuration's servers, scanned by itself
		name := result.servers[0].server.info.get("name").str()
		calledSo := slices.DeleteFunc(slices.Clone(b.servers), func(r *baselineServer) bool { return r.Info.get("name").str() != name })
		if len(calledSo) == 1 && name != "" {
			return calledSo
		}
	}
	return records
}

func addedServer(b *baseline, s *snapshot) observation {
	launch := canonicalText(s.launch)
	return observation{
		rule: ruleAddedServer, subject: s.label(), position: cmp.Or(s.position, position{b.file, 1, 1}),
		detail: strings.TrimSpace(fmt.Sprintf("%s has no server of this name. %s", b.file, launch)),
		found:  recordServer(s).digest(), change: change{After: launch},
	}
}

func removedServers(b *baseline, matched []*baselineServer) []observation {
	present := map[*baselineServer]bool{}
	for _, record := range matched {
		present[record] = true
	}
	var seen []observation
	for _, record := range b.servers {
		if !present[record] {
			seen = append(seen, observation{rule: ruleRemovedServer, subject: record.Name, position: record.position()})
		}
	}
	return seen
}

// pointAtRecord gives the findings of a live server, which has no file, the lines of its record.
func pointAtRecord(one *serverResult, record *baselineServer) {
	s := one.server
	lines := map[string]position{} // by location, such as "tools[2]"
	for _, kind := range listKinds {
		approved := map[string]definition{}
		for _, d := range *record.list(kind) {
			approved[definitionKey(kind, d)] = d
		}
		for i, d := range s.lists[kind].items {
			if old, ok := approved[definitionKey(kind, d)]; ok {
				lines[kind.location(i)] = namePosition(kind, old)
			}
		}
	}
	point := func(at *position, location string) {
		if !at.known() || *at == s.position {
			*at = cmp.Or(lines[location[:strings.IndexByte(location, ']')+1]], *at, record.position())
		}
	}
	for i := range one.findings {
		f := &one.findings[i]
		point(&f.Position, f.Location)
		for j := range f.Related {
			point(&f.Related[j].Position, f.Related[j].Location)
		}
	}
}

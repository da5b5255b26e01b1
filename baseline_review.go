package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

const driftAnalyzer = "drift"

// holdToBaseline adds the drift of every server to a result, and sets aside what was approved with the baseline.
func holdToBaseline(ctx context.Context, b *baseline, result *model.ScanResult, wholeScan *model.Snapshot) {
	records := b.recordsOf(result)
	wholeScan.AddGaps(b.unread)
	model.InParallel(len(records), runtime.GOMAXPROCS(0), func(i int) {
		one := result.Servers[i]
		one.Findings = slices.DeleteFunc(one.Findings, model.IsDrift) // from a saved report, against some other baseline
		if records[i] != nil {
			holdToRecord(ctx, one, records[i].unpacked(one.Server), b.reason())
		} else if b.couldNotHold(one.Server) {
			one.NotCompared = []string{"the servers in plugins and other files, which the baseline's release did not read" + approveToCover}
		} else if result.Several || one.Server.WasListed() {
			one.Server.AddAnalyzer(driftAnalyzer, model.AnalyzerCompleted, "")
			findings.Add(&one.Assessment, one.Server, []model.Observation{addedServer(b, one.Server)})
		}
	})
	result.Findings = slices.DeleteFunc(result.Findings, model.IsDrift)
	if result.Several && !result.Subset && len(wholeScan.Gaps) == 0 { // a file that could not be read may hold the rest
		findings.Add(&result.Assessment, wholeScan, removedServers(b, records))
	}
	for _, one := range result.Servers {
		for _, what := range one.NotCompared {
			if what, lacks := strings.CutSuffix(what, approveToCover); lacks {
				what, _, _ = strings.Cut(what, ", which")
				result.Uncovered, result.HoldsUnapproved = append(result.Uncovered, what), true
			}
		}
	}
	result.Uncovered = slices.Compact(slices.Sorted(slices.Values(result.Uncovered)))
}

// couldNotHold reports whether a server is of a kind that the release which wrote the baseline did not read.
func (b *baseline) couldNotHold(s *model.Snapshot) bool {
	return s.Entry != nil && (b.agentVersion == 2 && s.Entry.AfterVersion2 || b.isOfVersion1() && s.Entry.AfterVersion1)
}

func holdToRecord(ctx context.Context, one *model.ServerResult, record *baselineServer, reason string) {
	d := findDrift(record, one.Server)
	if record.earlier == nil && slices.ContainsFunc(one.Findings, model.IsApprovable) {
		had := findingsOfRecord(ctx, d)
		one.SetAside(model.AcceptedByBaseline, func(f model.Finding) (string, bool) { return reason, had(f) })
	}
	if len(d.seen) > 0 && record.wasListed() && one.Server.WasListed() {
		one.Comparison = compareFindings(ctx, record, one)
		raiseHarmfulTitles(d.seen, one.Findings)
	}
	pointAtRecord(one, record)
	findings.Add(&one.Assessment, one.Server, d.seen)
	one.Server.AddGaps(d.gaps)
	one.NotCompared = d.uncompared
	caveat := ""
	if len(d.uncompared) > 0 {
		caveat = "not compared: " + strings.Join(d.uncompared, ". Also ")
	}
	one.Server.AddAnalyzer(driftAnalyzer, model.CompletedIf(len(d.gaps) == 0), caveat)
}

func (b *baseline) reason() string { return findings.ShownReason("approved in the baseline " + b.file) }

// recordsOf returns the record of each server of a result, or nil for one that has none.
func (b *baseline) recordsOf(result *model.ScanResult) []*baselineServer {
	if !result.Several && len(b.servers) == 1 {
		return b.servers // whatever it calls itself now: another name is drift
	}
	// Where either side spans machines, a server is held to what its own machine had.
	type identity struct{ name, machine string }
	byMachine := b.fromReports && (result.SeveralMachines || b.spansMachines())
	identify := func(name string, s *model.Snapshot) identity {
		if byMachine {
			return identity{name, s.Machine}
		}
		return identity{name: name}
	}
	byName := map[identity][]*baselineServer{}
	for _, record := range b.servers {
		id := identify(record.Name, record.earlier)
		byName[id] = append(byName[id], record)
	}
	records := make([]*baselineServer, len(result.Servers))
	for i, one := range result.Servers {
		id := identify(one.Server.Label(), one.Server)
		if named := byName[id]; len(named) > 0 {
			records[i] = named[0]
			if b.fromReports || !result.SeveralMachines { // one approval serves every machine
				byName[id] = named[1:]
			}
		}
	}
	isOld := b.isOfVersion1()
	for i, one := range result.Servers {
		// A label gains the name of its file if this release finds a namesake that the baseline's did not.
		if s := one.Server; records[i] == nil && isOld && s.Entry != nil && !s.Entry.AfterVersion1 {
			if id := identify(s.Entry.Entry, s); len(byName[id]) > 0 {
				records[i], byName[id] = byName[id][0], byName[id][1:]
			}
		}
	}
	if !result.Several && records[0] == nil { // one of a configuration's servers, scanned by itself
		name := result.Servers[0].Server.Info.Get("name").Str()
		calledSo := slices.DeleteFunc(slices.Clone(b.servers), func(r *baselineServer) bool {
			return r.Info.Get("name").Str() != name
		})
		if len(calledSo) == 1 && name != "" {
			return calledSo
		}
	}
	return records
}

func (b *baseline) spansMachines() bool {
	return slices.ContainsFunc(b.servers, func(r *baselineServer) bool {
		return r.earlier != nil && r.earlier.Machine != b.servers[0].earlier.Machine
	})
}

func addedServer(b *baseline, s *model.Snapshot) model.Observation {
	record := recordServer(s)
	record.Launch = withoutDigests(record.Launch) // which ones a scan works out depends on its flags
	launch := record.Launch.Raw()
	return model.Observation{
		Rule: ruleAddedServer, Subject: s.Label(),
		Position: cmp.Or(s.Position, text.Position{File: b.file, Line: 1, Column: 1}),
		Detail:   strings.TrimSpace(fmt.Sprintf("%s has no server of this name. %s", b.file, cmp.Or(record.Launch.Get("command").Str(), record.Launch.Get("url").Str()))),
		Found:    record.digest(), Change: model.Change{After: launch},
	}
}

func removedServers(b *baseline, matched []*baselineServer) []model.Observation {
	present := map[*baselineServer]bool{}
	for _, record := range matched {
		present[record] = true
	}
	var seen []model.Observation
	for _, record := range b.servers {
		if present[record] {
			continue
		}
		o := model.Observation{Rule: ruleRemovedServer, Subject: record.Name, Position: record.position()}
		if record.earlier != nil && record.earlier.Machine != "" {
			o.Detail, o.Found = "It was on "+record.earlier.Machine+".", record.earlier.Machine
		}
		seen = append(seen, o)
	}
	return seen
}

// pointAtRecord gives the findings of a live server, which has no file, the lines of its record.
func pointAtRecord(one *model.ServerResult, record *baselineServer) {
	s := one.Server
	lines := map[model.Location]text.Position{} // of each definition that was approved
	for _, kind := range model.ListKinds {
		approved := map[string]int{}
		for i, d := range *record.list(kind) {
			approved[model.DefinitionKey(kind, d)] = i
		}
		for i, d := range s.Lists[kind].Items {
			if old, ok := approved[model.DefinitionKey(kind, d)]; ok {
				lines[kind.Location(i)] = record.positionIn(kind, old)
			}
		}
	}
	point := func(at *text.Position, location model.Location) {
		if at.Known() && *at != s.Position {
			return
		}
		if kind, i, listed := location.Definition(); listed {
			*at = cmp.Or(lines[kind.Location(i)], *at)
		}
		*at = cmp.Or(*at, record.position())
	}
	for i := range one.Findings {
		f := &one.Findings[i]
		point(&f.Position, f.Location)
		for j := range f.Related {
			point(&f.Related[j].Position, f.Related[j].Location)
		}
	}
}

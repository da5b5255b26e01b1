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

// acceptAcrossServers sets aside the approved findings that belong to no single server.
func acceptAcrossServers(b *baseline, result *scanResult) {
	approved := fingerprintsOf(b.across)
	result.setAside(acceptedByBaseline, func(f finding) (string, bool) {
		return b.reason(), isApprovable(f) && approved[f.Fingerprint]
	})
}

func (b *baseline) reason() string { return "approved in the baseline " + b.file }

func isDrift(f finding) bool { return f.Check == driftCheckName }

// isApprovable tells what a server may be by design from what is never excused by having been there before.
func isApprovable(f finding) bool {
	proven := f.EvidenceLevel == evidenceDataflow || f.EvidenceLevel == evidenceConfirmed
	advisory := f.Check == checkDependency || strings.HasPrefix(string(f.Rule), "osv/")
	return f.Kind != kindThreat && !proven && !advisory && f.Check != policyCheckName
}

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
		found:  baselineDigest(toJSON(recordServer(s))), change: change{After: launch},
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

// findingsOfRecord returns a test for the findings that the approved server had too. What definitions show
// is worked out anew and not stored, so an approval outlasts a change in how mcpvet words or groups findings.
func findingsOfRecord(ctx context.Context, d *drift) func(finding) bool {
	record := d.record
	stored, needsStoring := fingerprintsOf(record.Accepted), outsideDefinitions(d.server)
	unchanged := len(d.seen) == 0 && len(d.unseen) == 0 && d.likeForLike() && !record.fromMcprobe
	var fresh map[ruleSubject]bool
	if !unchanged {
		fresh = freshObservations(ctx, record.snapshot(""), d.server)
	}
	return func(f finding) bool {
		switch {
		case !isApprovable(f):
			return false
		case needsStoring(f):
			return stored[f.Fingerprint]
		case f.Kind == kindHygiene: // one finding stands for all its subjects
			return !fresh[ruleSubject{f.Rule, ""}]
		}
		return !fresh[ruleSubject{f.Rule, f.Subject}]
	}
}

type ruleSubject struct {
	rule    ruleID
	subject string
}

// freshObservations returns the rules and subjects that a server's definitions show and its approved ones do
// not. A rule is also there without a subject.
func freshObservations(ctx context.Context, approved, s *snapshot) map[ruleSubject]bool {
	type identity struct {
		ruleSubject
		location string
	}
	identify := func(o observation) identity {
		if _, listed := listOfLocation(o.location); !listed {
			o.subject = "" // the server's own name, which may have changed
		}
		if findRule(o.rule).kind != kindHygiene { // which field a rule quotes can depend on the order of keys
			o.location, _, _ = strings.Cut(o.location, "[")
		}
		return identity{ruleSubject{o.rule, o.subject}, string(appendWithoutIndexes(nil, o.location))}
	}
	before, _ := analyze(ctx, approved) // a gap here can only leave a finding open
	after, _ := analyze(ctx, s)
	had := map[identity]bool{}
	for _, o := range before {
		had[identify(o)] = true
	}
	fresh := map[ruleSubject]bool{}
	for _, o := range after {
		if !had[identify(o)] {
			fresh[ruleSubject{o.rule, clip(s.secrets.hideAll(o.subject), longestSubject)}] = true
			fresh[ruleSubject{o.rule, ""}] = true
		}
	}
	return fresh
}

// outsideDefinitions returns a test for the findings that rest on something which a baseline does not keep.
func outsideDefinitions(s *snapshot) func(finding) bool {
	collected, passages := map[ruleID]bool{}, map[string]bool{}
	for _, o := range s.observations {
		if o.outside != nil {
			o.rule = o.outside.id
		}
		collected[o.rule] = true
	}
	for _, p := range s.passages {
		passages[p.Location] = true
	}
	inPassage := func(p place) bool {
		for i := range len(p.Location) {
			if (p.Location[i] == '.' || p.Location[i] == '[') && passages[p.Location[:i]] {
				return true
			}
		}
		return passages[p.Location]
	}
	return func(f finding) bool {
		return f.carried || collected[f.Rule] || inPassage(place{Location: f.Location}) || slices.ContainsFunc(f.Related, inPassage)
	}
}

func fingerprintsOf(accepted []baselineFinding) map[string]bool {
	set := map[string]bool{}
	for _, f := range accepted {
		set[f.Fingerprint] = true
	}
	return set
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

// baselineOf records a scan for approval. It keeps the other servers of previous, which may be nil, unless the scan covers them all.
func baselineOf(result *scanResult, previous *baseline) (*baseline, error) {
	for _, g := range result.allGaps() {
		if g.Reason != gapAnalyzer && g.Reason != gapNotCompared {
			return nil, fmt.Errorf("the scan is incomplete (%s), and a baseline must hold all that a server offers", g.Reason)
		}
	}
	b := &baseline{across: approvable(&result.assessment, func(finding) bool { return true })}
	for _, one := range result.servers {
		record := recordServer(one.server)
		record.Accepted = approvable(&one.assessment, outsideDefinitions(one.server))
		b.servers = append(b.servers, record)
	}
	if previous != nil && (result.subset || !result.several) && (len(previous.servers) > 1 || result.several && !previous.isMcprobe()) {
		b.keepOthers(previous, result)
	}
	return b, nil
}

func (b *baseline) isMcprobe() bool { return len(b.servers) == 1 && b.servers[0].fromMcprobe }

// keepOthers adds the servers of previous that a result, of which b is the record, does not have.
func (b *baseline) keepOthers(previous *baseline, result *scanResult) {
	replaced := map[*baselineServer]bool{}
	for i, old := range previous.recordsOf(result) {
		if replaced[old] = true; old != nil && !result.several { // it stays the entry that it was
			b.servers[i].Name, b.servers[i].Launch = old.Name, old.Launch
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

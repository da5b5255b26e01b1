package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

const driftAnalyzer = "drift"

// holdToBaseline adds the drift of every server to a result, and sets aside what was approved with the baseline.
func holdToBaseline(ctx context.Context, b *baseline, result *model.ScanResult, everyone *model.Snapshot) {
	records := b.recordsOf(result)
	everyone.AddGaps(b.unread)
	for i, one := range result.Servers {
		one.Findings = slices.DeleteFunc(one.Findings, model.IsDrift) // from a saved report, against some other baseline
		if records[i] != nil {
			holdToRecord(ctx, one, records[i], b.reason())
		} else if result.Several || one.Server.WasListed() {
			one.Server.AddAnalyzer(driftAnalyzer, model.AnalyzerCompleted, "")
			findings.Add(&one.Assessment, one.Server, []model.Observation{addedServer(b, one.Server)})
		}
	}
	result.Findings = slices.DeleteFunc(result.Findings, model.IsDrift)
	if result.Several && !result.Subset && len(everyone.Gaps) == 0 { // a file that could not be read may hold the rest
		findings.Add(&result.Assessment, everyone, removedServers(b, records))
	}
	findings.Add(&result.Assessment, everyone, agentDrift(b, result.Agent, !result.Subset && len(everyone.Gaps) == 0))
}

func holdToRecord(ctx context.Context, one *model.ServerResult, record *baselineServer, reason string) {
	d := findDrift(record, one.Server)
	if record.earlier == nil && slices.ContainsFunc(one.Findings, model.IsApprovable) {
		had := findingsOfRecord(ctx, d)
		one.SetAside(model.AcceptedByBaseline, func(f model.Finding) (string, bool) { return reason, had(f) })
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
		approved := map[string]model.Definition{}
		for _, d := range *record.list(kind) {
			approved[model.DefinitionKey(kind, d)] = d
		}
		for i, d := range s.Lists[kind].Items {
			if old, ok := approved[model.DefinitionKey(kind, d)]; ok {
				lines[kind.Location(i)] = namePosition(kind, old)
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

// acceptAcrossServers sets aside the approved findings that belong to no single server.
func acceptAcrossServers(b *baseline, result *model.ScanResult) {
	approved := fingerprintsOf(b.across)
	reason := b.reason()
	result.SetAside(model.AcceptedByBaseline, func(f model.Finding) (string, bool) {
		return reason, model.IsApprovable(f) && approved[f.Fingerprint]
	})
}

// findingsOfRecord returns a test for the findings that the approved server had too. What definitions show
// is worked out anew and not stored, so an approval outlasts a change in how mcpvet words or groups findings.
func findingsOfRecord(ctx context.Context, d *drift) func(model.Finding) bool {
	record := d.record
	stored, needsStoring := fingerprintsOf(record.Accepted), outsideDefinitions(d.server)
	unchanged := len(d.seen) == 0 && len(d.uncompared) == 0
	var fresh map[ruleSubject]bool
	if !unchanged {
		fresh = freshObservations(ctx, record.snapshot(""), d.server)
	}
	return func(f model.Finding) bool {
		switch {
		case !model.IsApprovable(f):
			return false
		case needsStoring(f):
			return stored[f.Fingerprint] || d.remasked && record.acceptedInCommand(f)
		case f.Kind == model.KindHygiene, f.Shared && f.Places > 1+len(f.Related): // it stands for subjects that it does not list
			return !fresh[ruleSubject{f.Rule, ""}]
		}
		return !slices.ContainsFunc(f.Subjects(), func(subject string) bool { return fresh[ruleSubject{f.Rule, subject}] })
	}
}

type ruleSubject struct {
	rule    model.RuleID
	subject string
}

// freshObservations returns the rules and subjects that a server's definitions show and its approved ones do
// not. A rule is also there without a subject.
func freshObservations(ctx context.Context, approved, s *model.Snapshot) map[ruleSubject]bool {
	type identity struct {
		ruleSubject
		location string
	}
	identify := func(o model.Observation) identity {
		if _, _, listed := o.Location.Definition(); !listed {
			o.Subject = "" // the server's own name, which may have changed
		}
		if o.Rule.Kind != model.KindHygiene { // which field a rule quotes can depend on the order of keys
			return identity{ruleSubject{o.Rule.ID, o.Subject}, o.Location.Stem()}
		}
		return identity{ruleSubject{o.Rule.ID, o.Subject}, string(o.Location.AppendUnindexed(nil))}
	}
	before, _ := analyze(ctx, approved) // a gap here can only leave a finding open
	after, _ := analyze(ctx, s)
	had := map[identity]bool{}
	for o := range findings.EachObservation(before) {
		had[identify(*o)] = true
	}
	fresh := map[ruleSubject]bool{}
	for o := range findings.EachObservation(after) {
		if !had[identify(*o)] {
			fresh[ruleSubject{o.Rule.ID, text.Clip(s.Secrets.HideAll(o.Subject), findings.LongestSubject)}] = true
			fresh[ruleSubject{o.Rule.ID, ""}] = true
		}
	}
	return fresh
}

// outsideDefinitions returns a test for the findings that rest on something which a baseline does not keep.
func outsideDefinitions(s *model.Snapshot) func(model.Finding) bool {
	collected, passages := map[model.RuleID]bool{}, map[string]bool{}
	for _, o := range s.Observations {
		collected[o.Rule.ID] = true
	}
	for _, p := range s.Passages {
		passages[p.Location.String()] = true
	}
	inPassage := func(p model.Place) bool { return p.Location.Within(passages) }
	return func(f model.Finding) bool {
		return f.Carried || collected[f.Rule] || f.Location.Within(passages) || slices.ContainsFunc(f.Related, inPassage)
	}
}

func fingerprintsOf(accepted []baselineFinding) map[string]bool {
	set := map[string]bool{}
	for _, f := range accepted {
		set[f.Fingerprint] = true
	}
	return set
}

// Replacing a baseline.

var (
	// These know a baseline that no longer parses, as after a bad merge.
	baselineStart = text.LazyRegexp(`^\s*\{\s*"baselineVersion"`)
	recordEnd     = text.LazyRegexp(`"digest":\s*"sha256:`)
)

// baselineToReplace reads the file that an approval is about to replace, and refuses if that would lose
// anything. It returns nil if there is nothing to keep: no file, an empty one, or a damaged baseline.
func baselineToReplace(path string, result *model.ScanResult) (*baseline, error) {
	if !files.IsRegular(path) {
		return nil, nil
	}
	file, err := files.Read(path)
	if err != nil {
		return nil, fmt.Errorf("%w; -baseline replaces only a baseline", err)
	}
	previous, err := parseBaselineFile(file)
	if err == nil || errors.Is(err, errNewerBaseline) {
		return previous, err
	}
	root, _ := document.ParseJSONFile(file, document.ParseServerJSON)
	switch coversAll := result.Several && !result.Subset; {
	case strings.TrimSpace(file.Text) == "":
	case !root.Get("baselineVersion").Present() && !baselineStart().MatchString(file.Text):
		return nil, fmt.Errorf("%s is not a baseline, and -baseline replaces nothing else; name another file", file.Name)
	case !coversAll && len(recordEnd().FindAllString(file.Text, 2)) > 1:
		return nil, fmt.Errorf("%s is damaged, and holds servers that this scan does not cover; "+
			"restore it, scan them all, or remove it", file.Name)
	}
	return nil, nil
}

// dropped names the servers of an earlier baseline, which may be nil, that b lacks.
func (b *baseline) dropped(previous *baseline) []string {
	if previous == nil {
		return nil
	}
	kept := map[string]bool{}
	for _, record := range b.servers {
		kept[record.Name] = true
	}
	var names []string
	for _, record := range previous.servers {
		if !kept[record.Name] {
			names = append(names, redact.Shown(record.Name, findings.LongestSubject))
		}
	}
	return names
}

// outreaches reports whether a baseline covers servers that a scan was not meant to.
func (b *baseline) outreaches(result *model.ScanResult) bool {
	if !result.Several {
		return len(b.servers) > 1
	}
	return result.Subset && !slices.ContainsFunc(b.servers, func(r *baselineServer) bool { return r.foreign != nil })
}

// keepUnscanned completes b, which is the record of a result, from the baseline that it replaces.
func (b *baseline) keepUnscanned(previous *baseline, result *model.ScanResult) {
	replaced := map[*baselineServer]bool{}
	partial := previous.outreaches(result)
	for i, old := range previous.recordsOf(result) {
		if old == nil || old.foreign != nil {
			continue
		}
		replaced[old] = true
		partial = partial || old.wasListed() && !b.servers[i].wasListed()
		b.servers[i].keepUnseen(old)
	}
	if previous.outreaches(result) {
		for _, old := range previous.servers {
			if !replaced[old] {
				b.servers = append(b.servers, old)
			}
		}
	}
	if partial {
		b.across = sortedBaselineFindings(append(b.across, previous.across...))
	}
}

// keepUnseen takes over the parts of a server's earlier record that the new one lacks.
func (b *baselineServer) keepUnseen(old *baselineServer) {
	for key, value := range old.parts {
		if _, seen := b.parts[key]; !seen {
			b.setPart(key, value)
		}
	}
	switch {
	case old.Launch.Present() && !b.Launch.Present(): // it stays the entry that it was
		b.Name, b.Launch, b.Disabled = old.Name, old.Launch, old.Disabled
	case old.wasListed() && !b.wasListed():
		b.Version, b.SchemasUnknown, b.Unmasked = old.Version, old.SchemasUnknown, old.Unmasked
		b.Info, b.Capabilities, b.Instructions = old.Info, old.Capabilities, old.Instructions
		for _, kind := range model.ListKinds {
			*b.list(kind) = *old.list(kind)
		}
	default:
		return
	}
	b.Accepted = sortedBaselineFindings(append(b.Accepted, old.Accepted...))
}

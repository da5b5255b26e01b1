// What a changed server has gained and lost: findings and abilities, as against the changes themselves.

package main

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// The parts of a record that keep what its definitions cannot show again. They approve nothing.
const flawsKey, advisoriesKey = "flaws", "advisories"

// A sighting is one rule on one subject.
type sighting struct {
	Rule     model.RuleID   `json:"rule"`
	Severity model.Severity `json:"severity"`
	Subject  string         `json:"subject"`
	// Sinks number the places in the code that it reaches. Each is one finding, which other subjects may share.
	Sinks []int `json:"sinks,omitempty"`
}

// sightings are keyed without their severity, which a later release may change.
type sightings map[ruleSubject]sighting

func (set sightings) add(s *model.Snapshot, o *model.Observation, sinks ...int) {
	if o.Rule.Severity < model.SeverityMedium || o.Rule.Kind == model.KindHygiene {
		return
	}
	subject := text.Clip(s.Secrets.HideAll(o.Subject), findings.LongestSubject)
	if o.Subject == s.Label() { // the server's own name may have changed
		subject = "the server"
	}
	key := ruleSubject{o.Rule.ID, subject}
	sinks = slices.Compact(slices.Sorted(slices.Values(append(sinks, set[key].Sinks...))))
	set[key] = sighting{o.Rule.ID, o.Rule.Severity, subject, sinks}
}

func (set sightings) sorted() []sighting {
	return slices.SortedFunc(maps.Values(set), func(a, b sighting) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Subject, b.Subject))
	})
}

// without groups by rule those that other lacks, worst first.
func (set sightings) without(other sightings) []model.RuleSubjects {
	groups, counted := []model.RuleSubjects{}, map[int]bool{}
	for _, s := range set.sorted() {
		if _, shared := other[ruleSubject{s.Rule, s.Subject}]; shared {
			continue
		}
		if len(groups) == 0 || groups[len(groups)-1].Rule != s.Rule {
			groups = append(groups, model.RuleSubjects{Rule: s.Rule, Severity: s.Severity})
		}
		last := &groups[len(groups)-1]
		last.Subjects = append(last.Subjects, s.Subject)
		if len(s.Sinks) == 0 {
			last.Findings++
		}
		for _, sink := range s.Sinks {
			if !counted[sink] {
				counted[sink] = true
				last.Findings++
			}
		}
	}
	return groups
}

// recordedFlaws lists what following the data in a server's code showed.
// It is the zero value if the code was not followed to its end.
func recordedFlaws(s *model.Snapshot) document.Value {
	ran := func(name string) bool {
		return slices.ContainsFunc(s.Analyzers, func(run model.AnalyzerRun) bool {
			return run.Name == name && (run.Status == model.AnalyzerCompleted || run.Status == model.AnalyzerPartial)
		})
	}
	if !ran(model.SourceAnalyzer) || !ran(model.RulesAnalyzer) ||
		slices.ContainsFunc(s.Gaps, func(g model.Gap) bool { return g.Reason == model.GapLimit }) {
		return document.Value{}
	}
	flaws, sinks := sightings{}, map[ruleSubject]int{}
	for i, o := range s.Observations {
		if o.Rule.Level == model.EvidenceDataflow {
			cause := ruleSubject{o.Rule.ID, cmp.Or(o.Cause, o.Subject)}
			sinks[cause] = cmp.Or(sinks[cause], len(sinks)+1)
			flaws.add(s, &s.Observations[i], sinks[cause])
		}
	}
	flaws.addSaved(s)
	return document.ToJSON(document.OrEmpty(flaws.sorted()))
}

// recordedAdvisories lists the advisories on a pinned package and its dependencies, by the names of the packages.
func recordedAdvisories(s *model.Snapshot) document.Value {
	if s.Code == nil || s.Advisories == nil {
		return document.Value{}
	}
	found := sightings{}
	for _, o := range s.Observations {
		if o.Rule.Check == model.AdvisoryCheckName {
			o.Subject = model.ParseRelease(":" + o.Subject).Name
			found.add(model.NewSnapshot("", ""), &o)
		}
	}
	if len(found) == 0 && s.Advisories.Checked == 0 {
		return document.Value{}
	}
	return document.ToJSON(map[string]any{"partial": s.Advisories.Partial, "found": document.OrEmpty(found.sorted())})
}

// addSaved adds the data flows that a saved report brought along.
func (set sightings) addSaved(s *model.Snapshot) {
	for i, f := range s.Saved {
		for _, subject := range f.Subjects() {
			if f.EvidenceLevel == model.EvidenceDataflow {
				set.add(s, &model.Observation{Rule: &model.Rule{ID: f.Rule, Kind: f.Kind, Severity: f.Severity}, Subject: subject}, -1-i)
			}
		}
	}
}

func (set sightings) addRecorded(flaws document.Value) {
	for _, flaw := range flaws.Items() {
		s := sighting{Rule: model.RuleID(flaw.Get("rule").Str()), Subject: flaw.Get("subject").Str()}
		for _, sink := range flaw.Get("sinks").Items() {
			n, _ := sink.Integer()
			s.Sinks = append(s.Sinks, n)
		}
		if s.Severity.UnmarshalText([]byte(flaw.Get("severity").Str())) == nil {
			set[ruleSubject{s.Rule, s.Subject}] = s
		}
	}
}

// compareFindings judges the approved definitions and the present ones alike. Flaws in the code count only if both
// sides know them, so that what was not read never passes for mended.
func compareFindings(ctx context.Context, record *baselineServer, one *model.ServerResult) *model.Comparison {
	approved, now := record.snapshot(""), one.Server.AsSent()
	before, after := sightings{}, sightings{}
	for s, set := range map[*model.Snapshot]sightings{approved: before, now: after} {
		seen, _ := analyze(ctx, s)
		for o := range findings.EachObservation(seen) {
			set.add(s, o)
		}
	}
	if !one.Server.Lists[model.ListTools].Complete {
		maps.Copy(after, before)
	}
	was, is := record.parts[flawsKey], recordedFlaws(one.Server)
	if earlier := record.earlier; earlier != nil && (earlier.Code != nil || earlier.SchemasUnknown || earlier.Transport.IsCode()) && is.Present() {
		before.addSaved(earlier)
		after.addRecorded(is)
	} else if was.Present() && is.Present() {
		before.addRecorded(was)
		after.addRecorded(is)
	}
	// The built-in table cannot show that an advisory from a whole database no longer applies.
	if was, is := record.parts[advisoriesKey], recordedAdvisories(one.Server); was.Present() && is.Present() &&
		(was.Get("partial").IsTrue() || !is.Get("partial").IsTrue()) {
		before.addRecorded(was.Get("found"))
		after.addRecorded(is.Get("found"))
	}
	return &model.Comparison{Gained: after.without(before), Lost: before.without(after), NewAbilities: newAbilities(approved, one)}
}

// newAbilities lists the tools that can do what no approved tool of their name could.
func newAbilities(approved *model.Snapshot, one *model.ServerResult) []model.AbilityTools {
	gained, had := []model.AbilityTools{}, abilitiesOf(approved)
	for ability := range model.AbilityPrivateData { // the later ones matter only between servers
		known := map[string]bool{}
		for _, i := range had[ability] {
			known[approved.Lists[model.ListTools].Items[i].Name()] = true
		}
		var tools []string
		for _, i := range one.Abilities()[ability] {
			if name := one.Server.Lists[model.ListTools].Items[i].Name(); !known[name] {
				tools = append(tools, text.Clip(one.Server.Secrets.HideAll(name), findings.LongestSubject))
			}
		}
		if len(tools) > 0 {
			gained = append(gained, model.AbilityTools{Ability: ability.String(), Tools: tools})
		}
	}
	return gained
}

// raiseHarmfulTitles makes an added title as grave as any other new text, if a rule has found a threat in it.
func raiseHarmfulTitles(changes []model.Observation, found []model.Finding) {
	accused := map[string]bool{}
	for _, f := range found {
		if f.Kind == model.KindThreat && f.Severity >= model.SeverityMedium {
			accused[f.Location.String()] = true
			for _, other := range f.Related {
				accused[other.Location.String()] = true
			}
		}
	}
	for i, o := range changes {
		if o.Rule == ruleAddedTitle && accused[o.Location.String()] {
			changes[i].Rule = ruleChangedText
		}
	}
}

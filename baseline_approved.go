// A baseline also approves the findings that the server had when it was recorded. This file works out which they are.

package main

import (
	"cmp"
	"context"
	"slices"

	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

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
		if o.Rule.Kind == model.KindThreat { // suspect wording is approved only until its text changes
			return identity{ruleSubject{o.Rule.ID, o.Subject}, o.Location.Stem() + " " + cmp.Or(o.Found, o.Quote.Text)}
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

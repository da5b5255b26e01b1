package main

import (
	"context"
	"slices"
	"strings"
)

// isApprovable tells what a server may be by design from what is never excused by having been there before.
func isApprovable(f finding) bool {
	proven := f.EvidenceLevel == evidenceDataflow || f.EvidenceLevel == evidenceConfirmed
	advisory := f.Check == checkDependency || strings.HasPrefix(string(f.Rule), "osv/")
	return f.Kind != kindThreat && !proven && !advisory && f.Check != policyCheckName
}

// acceptAcrossServers sets aside the approved findings that belong to no single server.
func acceptAcrossServers(b *baseline, result *scanResult) {
	approved := fingerprintsOf(b.across)
	result.setAside(acceptedByBaseline, func(f finding) (string, bool) {
		return b.reason(), isApprovable(f) && approved[f.Fingerprint]
	})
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
	for o := range eachObservation(before) {
		had[identify(*o)] = true
	}
	fresh := map[ruleSubject]bool{}
	for o := range eachObservation(after) {
		if !had[identify(*o)] {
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

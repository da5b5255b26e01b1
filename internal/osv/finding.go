package osv

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/model"
)

// mergeAliases groups the matches that describe one flaw. Aliases are symmetric
// and transitive, though often listed on one side only. The record that names
// a group comes first in it.
func mergeAliases(matches []advisoryMatch) [][]advisoryMatch {
	leader := map[string]string{}
	find := func(id string) string {
		for leader[id] != "" {
			id, leader[id] = leader[id], cmp.Or(leader[leader[id]], leader[id])
		}
		return id
	}
	for _, m := range matches {
		for _, alias := range m.aliases {
			if a, b := find(alias), find(m.id); a != b {
				leader[a] = b
			}
		}
	}
	var groups [][]advisoryMatch
	index := map[string]int{}
	for _, m := range slices.SortedFunc(slices.Values(matches), compareMatches) {
		i, known := index[find(m.id)]
		if !known {
			i, index[find(m.id)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], m)
	}
	return groups
}

// compareMatches puts malware first, then GitHub's records, which are the ones that carry a rating.
func compareMatches(a, b advisoryMatch) int {
	rank := func(id string) int {
		prefix, _, _ := strings.Cut(id, "-")
		return slices.Index([]string{"GHSA", "MAL"}, prefix)
	}
	return cmp.Or(cmp.Compare(rank(b.id), rank(a.id)), cmp.Compare(a.id, b.id),
		compareRatings(b.rating, a.rating), cmp.Compare(a.fixed, b.fixed), cmp.Compare(a.summary, b.summary))
}

// cweMalware is how GitHub's records mark a malicious package.
const cweMalware = "CWE-506"

// A flaw is a group of records about one release, made into one.
type flaw struct {
	advisoryMatch
	ids []string // every id that it is known by
	cwe string
}

func newFlaw(e model.Ecosystem, group []advisoryMatch) flaw {
	f := flaw{advisoryMatch: group[0]}
	for _, m := range group {
		f.ids = append(append(f.ids, m.id), m.aliases...)
		f.fixed, f.notice = laterVersion(e, f.fixed, m.fixed), cmp.Or(f.notice, m.notice)
		if compareRatings(m.rating, f.rating) > 0 {
			f.rating = m.rating
		}
		if slices.Contains(m.cwes, cweMalware) || isMalwareID(m.id) {
			f.cwe = cweMalware
		} else if len(m.cwes) > 0 {
			f.cwe = cmp.Or(f.cwe, m.cwes[0])
		}
	}
	slices.Sort(f.ids)
	f.ids = slices.Compact(f.ids)
	if e == model.EcosystemGo && f.fixed != "" {
		f.fixed = "v" + strings.TrimPrefix(f.fixed, "v")
	}
	return f
}

func (f flaw) rule(name string) *model.Rule {
	r := &model.Rule{
		ID: model.RuleID("osv/" + f.id), Check: Check.Name, Kind: model.KindExposure, Level: model.EvidenceStatic, Apart: true,
		Severity: f.rating.severity, CWE: cmp.Or(f.cwe, "CWE-1395"), OWASP: "MCP04",
		Title: cmp.Or(f.summary, "has a known vulnerability"),
		Why:   "A published advisory names this version as affected.",
		Fix: fmt.Sprintf("The advisory names no fixed version: replace %s, "+
			"or make sure that the server cannot reach the flaw.", name),
	}
	if f.fixed != "" {
		r.Fix = fmt.Sprintf("Upgrade %s to %s or later.", name, f.fixed)
	}
	switch {
	case f.cwe == cweMalware:
		r.Check, r.Kind, r.Severity = model.MalwareCheck.Name, model.KindThreat, model.SeverityCritical
		r.Why = "This version has been reported as malicious."
		r.Fix = "Do not install it. Where it was installed, treat the machine as compromised and replace its credentials."
		if f.fixed != "" {
			r.Fix += fmt.Sprintf(" The advisory does not cover %s.", f.fixed)
		}
	case f.rating.basis == ratedNotAtAll && f.notice != "":
		r.Severity = model.SeverityLow
	case f.rating.basis == ratedNotAtAll:
		r.Severity = model.SeverityMedium
	}
	return r
}

// AdvisoryObservations makes one observation for each flaw of a release, which the server names at one place or more.
func AdvisoryObservations(uses []model.Dependency, matches []advisoryMatch) []model.Observation {
	if len(matches) == 0 {
		return nil
	}
	d := uses[0]
	var others []model.Place
	for _, use := range uses[1:] {
		others = append(others, model.Place{Subject: use.Label(), Location: model.At("dependencies"), Position: use.Position})
	}
	forDevelopment := !slices.ContainsFunc(uses, func(use model.Dependency) bool { return !use.Development })
	var seen []model.Observation
	for _, group := range mergeAliases(matches) {
		f := newFlaw(d.Ecosystem, group)
		facts := []string{strings.Join(f.ids, ", ")}
		switch {
		case f.notice != "":
			facts = append(facts, "a notice: "+f.notice)
		case f.cwe != cweMalware:
			facts = append(facts, f.rating.String())
		}
		if f.fixed != "" && f.cwe != cweMalware { // a report may show a rule's advice once for several versions
			facts = append(facts, "fixed in "+f.fixed)
		}
		if forDevelopment {
			facts = append(facts, "a development dependency")
		}
		if f.link != "" {
			facts = append(facts, f.link)
		}
		seen = append(seen, model.Observation{
			Rule: f.rule(d.Name), Subject: d.Label(), Location: model.At("dependencies"), Position: d.Position, Related: others,
			Detail: strings.Join(facts, "; "), Quote: model.QuoteAll(d.Coordinate()), Found: f.id, Aliases: f.ids,
		})
	}
	return seen
}

// Check declares no rule, since each advisory is a rule of its own.
var Check = &model.Check{
	Name:  model.AdvisoryCheckName,
	Kind:  model.KindExposure,
	Level: model.EvidenceStatic,
	Doc: "Known vulnerabilities in the server's package and its dependencies. Each advisory is a rule, `osv/ID`, " +
		"with the advisory's own severity.",
}

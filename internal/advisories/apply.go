package advisories

import (
	"cmp"
	"slices"

	"mcpvet/internal/model"
	"mcpvet/internal/osv"
	"mcpvet/internal/packages"
)

// applyBuiltin gives one server the findings of the built-in table. Nobody asked for a full check, so there are no
// gaps, and a flaw in a package that only the server's developers run is left out.
func applyBuiltin(s *model.Snapshot, answer *osv.Answer) {
	s.SkipUnasked(model.OSVAnalyzer, "-osv-db PATH, or -osv-online")
	data := answer.Data
	for _, uses := range groupUses(s.Dependencies) {
		r, ok := releaseToLookUp(uses[0])
		if ok && packages.WhyUnchecked(uses[0]) == "" {
			data.Checked++
		} else {
			data.Unchecked++
		}
		isRun := slices.ContainsFunc(uses, func(use model.Dependency) bool { return !use.Development })
		for _, o := range osv.AdvisoryObservations(uses, answer.Matches[r]) {
			if ok && (isRun || o.Rule.Kind == model.KindThreat) {
				s.Observe(o)
			}
		}
	}
	if len(s.Dependencies) > 0 && (s.Advisories == nil || s.Advisories.Partial) { // a capture may have had a fuller check
		s.Advisories = &data
	}
}

// applyAdvisories gives one server its findings, and a gap for each package that cannot be called clean.
func applyAdvisories(s *model.Snapshot, answer *osv.Answer) {
	if len(s.Dependencies) == 0 && len(s.DependencyGaps) == 0 {
		s.AddAnalyzer(model.OSVAnalyzer, model.AnalyzerSkipped, "no package or dependency of this server is known")
		return
	}
	s.AddGaps(s.DependencyGaps)
	if answer.Outage != "" {
		s.AddAnalyzer(model.OSVAnalyzer, model.AnalyzerError, answer.Outage)
	}
	for _, fault := range answer.Faults {
		s.AddGap(fault.Reason, fault.Location, "part of the advisory database was not read: "+fault.Detail)
	}
	data := answer.Data
	for _, uses := range groupUses(s.Dependencies) {
		d := uses[0]
		why := cmp.Or(packages.WhyUnchecked(d), answer.Undecided[d.Release])
		if r, ok := releaseToLookUp(d); ok {
			s.Observations = append(s.Observations, osv.AdvisoryObservations(uses, answer.Matches[r])...)
		}
		if why == "" {
			data.Checked++
			continue
		}
		data.Unchecked++
		if why != osv.Unanswered { // the outage's own gap covers those
			location := d.Coordinate()
			if d.Position.Known() {
				location = d.Position.String()
			}
			s.AddGap(model.GapUnchecked, location, d.Coordinate()+" was not checked: "+why)
		}
	}
	s.Advisories = &data
	switch {
	case answer.Outage != "":
	case len(s.DependencyGaps) > 0 || data.Unchecked > 0 || len(answer.Faults) > 0:
		s.AddAnalyzer(model.OSVAnalyzer, model.AnalyzerPartial, data.String())
	default:
		s.AddAnalyzer(model.OSVAnalyzer, model.AnalyzerCompleted, data.String())
	}
}

// groupUses puts together the places that name one release, in the order in which they were found.
func groupUses(dependencies []model.Dependency) [][]model.Dependency {
	type identity struct {
		model.PackageKey
		version, unresolved string
	}
	var groups [][]model.Dependency
	index := map[identity]int{}
	for _, d := range dependencies {
		id := identity{d.Key(), d.Version, d.Unresolved}
		i, known := index[id]
		if !known {
			i, index[id], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], d)
	}
	return groups
}

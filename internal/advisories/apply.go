package advisories

import (
	"cmp"

	"mcpvet/internal/model"
	"mcpvet/internal/osv"
	"mcpvet/internal/packages"
)

// applyAdvisories gives one server its findings, and a gap for each package that cannot be called clean.
func applyAdvisories(s *model.Snapshot, answer *osv.Answer) {
	if len(s.Dependencies) == 0 && !s.DependenciesMissed {
		s.AddAnalyzer(model.OSVAnalyzer, model.AnalyzerSkipped, "no package or dependency of this server is known")
		return
	}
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
	case s.DependenciesMissed || data.Unchecked > 0 || len(answer.Faults) > 0:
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

package findings

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/model"
)

// Merged holds the findings of all servers and items, worst first. Each subject also names its server,
// unless nothing else has a finding that it could be taken for.
func Merged(r *model.ScanResult) (all model.Assessment) {
	for _, one := range r.Servers {
		server := r.TitleOf(one.Server)
		qualified := func(subject string) string {
			if subject == "" || subject == one.Server.Label() || subject == one.Server.Title() || strings.HasPrefix(server, subject+" (") {
				return server
			}
			if len(r.Servers) == 1 && len(r.Findings) == 0 && !one.Server.EntryOnly() {
				return subject
			}
			return server + " › " + subject
		}
		qualify := func(f model.Finding) model.Finding {
			f.Subject, f.Related = qualified(f.Subject), slices.Clone(f.Related)
			for i, other := range f.Related {
				if other.Server == "" {
					f.Related[i].Subject = qualified(other.Subject)
				}
			}
			return f
		}
		for _, f := range one.Findings {
			all.Findings = append(all.Findings, qualify(f))
		}
		for _, f := range one.Accepted {
			f.Finding = qualify(f.Finding)
			all.Accepted = append(all.Accepted, f)
		}
	}
	all.Findings, all.Accepted = append(all.Findings, r.Findings...), append(all.Accepted, r.Accepted...)
	Sort(all.Findings)
	slices.SortStableFunc(all.Accepted, func(a, b model.AcceptedFinding) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Reason, b.Reason))
	})
	return all
}

// ToActOn returns the groups of one rule that are of medium severity or worse, the most pressing first.
func ToActOn(sorted []model.Finding) [][]model.Finding {
	groups := slices.DeleteFunc(model.InReadingOrder(sorted), func(group []model.Finding) bool {
		return group[0].Severity < model.SeverityMedium
	})
	slices.SortStableFunc(groups, func(a, b []model.Finding) int {
		return cmp.Or(cmp.Compare(b[0].Headline(), a[0].Headline()), cmp.Compare(b[0].Severity, a[0].Severity))
	})
	return groups
}

// Subjects lists, once each, the subjects of the findings.
func Subjects(findings []model.Finding) (subjects []string) {
	seen := map[string]bool{"": true}
	for _, f := range findings {
		for _, subject := range f.Subjects() {
			if !seen[subject] {
				seen[subject], subjects = true, append(subjects, subject)
			}
		}
	}
	return subjects
}

package model

import "slices"

// InReadingOrder splits sorted findings into groups of one rule, worst first. Where there is drift, it puts first
// what is new, then what trips a rule, then other changes, and last the rewording, which seldom matters most.
func InReadingOrder(findings []Finding) [][]Finding {
	groups := groupByRule(findings)
	if !slices.ContainsFunc(findings, IsDrift) {
		return groups
	}
	rank := func(group []Finding) int {
		if group[0].Severity < SeverityHigh {
			return 5
		}
		switch group[0].Concern {
		case ConcernAddition:
			return 0
		case ConcernPower:
			return 1
		case ConcernChange:
			return 3
		case ConcernRewording:
			return 4
		}
		return 2
	}
	slices.SortStableFunc(groups, func(a, b []Finding) int { return rank(a) - rank(b) })
	return groups
}

// groupByRule splits findings wherever the rule changes.
func groupByRule(findings []Finding) [][]Finding {
	var groups [][]Finding
	for start, end := 0, 0; start < len(findings); start = end {
		for end < len(findings) && findings[end].Rule == findings[start].Rule {
			end++
		}
		groups = append(groups, findings[start:end])
	}
	return groups
}

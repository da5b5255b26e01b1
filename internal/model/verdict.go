package model

import "slices"

// Judge is the only place that decides status, verdict, headline and score.
func (r *ScanResult) Judge() {
	// A scan that found nothing to read is not safe.
	r.assess(false, r.ListOnly && len(r.Agent.AllItems()) > 0 || r.IsEmpty())
	r.Agent.judge(r.Findings, r.ListOnly)
	for _, one := range r.Servers {
		one.assess(one.Server.Failure != nil, one.Unjudged)
		if one.Server.EntryOnly() && len(one.Gaps) == 0 && !r.ListOnly && !r.AcrossOnly { // the user asked for no more
			one.Headline = max(HeadlinePassed, headlineOf(one.Findings, false))
		}

		for level := range SeverityCritical + 1 {
			*r.Summary.Count(level) += *one.Summary.Count(level)
		}
		r.Summary.Accepted += one.Summary.Accepted
		r.Summary.Score = min(r.Summary.Score, one.Summary.Score)
		if one.Status != StatusCompleted {
			r.Status = StatusPartial
		}
		if r.Verdict != VerdictUnsafe && one.Verdict != VerdictSafe {
			r.Verdict = one.Verdict
		}
	}
	if !r.Several && r.Servers[0].Status == StatusError {
		r.Status = StatusError
	}
	r.Summary.grade(r.Verdict)
	r.Headline = r.ownHeadline()
	if r.IsEmpty() {
		r.Headline = max(r.Headline, HeadlinePassed)
	}
	for _, one := range r.Servers {
		r.Headline = max(r.Headline, one.Headline)
	}
}

// assess judges one assessment by itself. Findings make it unsafe; only a whole, judged scan makes it safe.
func (a *Assessment) assess(failed, unjudged bool) {
	a.Summary = Summary{Accepted: len(a.Accepted), Score: score(a.Findings)}
	for _, f := range a.Findings {
		*a.Summary.Count(f.Severity)++
	}
	switch {
	case failed:
		a.Status = StatusError
	case len(a.Gaps) > 0:
		a.Status = StatusPartial
	default:
		a.Status = StatusCompleted
	}
	switch {
	case a.Summary.Reaches(SeverityHigh):
		a.Verdict = VerdictUnsafe
	case a.Status != StatusCompleted || unjudged || slices.ContainsFunc(a.Findings, Finding.SkipsApproval):
		a.Verdict = VerdictUnknown
	default:
		a.Verdict = VerdictSafe
	}
	a.Summary.grade(a.Verdict)
	a.Headline = headlineOf(a.Findings, unjudged || len(a.Gaps) > 0)
}

// score counts rules, not findings: a server is no worse for having many tools. All drift counts as one rule.
func score(findings []Finding) int {
	penalty := [...]int{SeverityLow: 2, SeverityMedium: 5, SeverityHigh: 15, SeverityCritical: 30}
	ceiling := [...]int{SeverityInfo: 100, SeverityLow: 100, SeverityMedium: 100, SeverityHigh: 69, SeverityCritical: 39}
	worst := map[RuleID]Severity{}
	for _, f := range findings {
		if IsDrift(f) {
			f.Rule = RuleID(DriftCheck.Name)
		}
		worst[f.Rule] = max(worst[f.Rule], f.Severity)
	}
	points, most := 100, 100
	for _, level := range worst {
		points -= penalty[level]
		most = min(most, ceiling[level])
	}
	return max(0, min(points, most))
}

// grade fills in the band and the risk, which derive from the score.
func (s *Summary) grade(v Verdict) {
	switch {
	case s.Score < 50:
		s.Band = "HIGH RISK"
	case s.Score < 80:
		s.Band = "MODERATE RISK"
	case v == VerdictSafe:
		s.Band = "SAFE"
	default:
		s.Band = "UNKNOWN"
	}
	s.RiskScore = 100 - s.Score
	level, _ := slices.BinarySearch([]int{9, 24, 49, 74}, s.RiskScore)
	s.RiskLevel = [...]string{"MINIMAL", "LOW", "MEDIUM", "HIGH", "CRITICAL"}[level]
}

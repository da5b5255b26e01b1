package model

import "testing"

func TestHeadlineFollowsWhatTheRuleDeclares(t *testing.T) {
	for _, c := range []struct {
		finding Finding
		want    Headline
	}{
		{Finding{Kind: KindThreat, Severity: SeverityHigh, Rule: "named-by-design"}, HeadlineHostile},
		{Finding{Kind: KindExposure, Severity: SeverityHigh}, HeadlineFlawed},
		{Finding{Kind: KindThreat, Severity: SeverityHigh, Concern: ConcernFlaw}, HeadlineFlawed},
		{Finding{Kind: KindExposure, Severity: SeverityHigh, Concern: ConcernPower}, HeadlinePowerful},
		{Finding{Kind: KindThreat, Severity: SeverityHigh, Concern: ConcernAddition}, HeadlineChanged},
		{Finding{Kind: KindThreat, Severity: SeverityHigh, Concern: ConcernRefusal}, HeadlineRefused},
		{Finding{Kind: KindThreat, Severity: SeverityCritical, Concern: ConcernSuspicion}, HeadlineSuspect},
		{Finding{Kind: KindThreat, Severity: SeverityMedium, Concern: ConcernSuspicion}, HeadlineReview},
		{Finding{Kind: KindThreat, Severity: SeverityMedium, Concern: ConcernChange}, HeadlineSafe},
		{Finding{Kind: KindExposure, Severity: SeverityMedium}, HeadlineSafe},
	} {
		one := &ServerResult{Server: NewSnapshot(TransportStatic, "")}
		one.Findings = []Finding{c.finding}
		result := &ScanResult{Several: true, Servers: []*ServerResult{one}}
		result.Judge()
		if one.Headline != c.want || result.Headline != c.want {
			t.Errorf("%+v: the server is %s and the scan %s, want %s", c.finding, one.Headline, result.Headline, c.want)
		}
	}
}

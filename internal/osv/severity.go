package osv

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

// ratingBasis says where a rating comes from. A higher one is trusted more.
type ratingBasis int

const (
	ratedNotAtAll ratingBasis = iota
	ratedByEstimate
	ratedByScore
	ratedByLabel
)

type advisoryRating struct {
	basis    ratingBasis
	severity model.Severity
	score    float64 // for ratedByScore
}

func compareRatings(a, b advisoryRating) int {
	return cmp.Or(cmp.Compare(a.basis, b.basis), cmp.Compare(a.severity, b.severity), cmp.Compare(a.score, b.score))
}

func (r advisoryRating) String() string {
	switch r.basis {
	case ratedByLabel:
		return "rated " + r.severity.String() + " by its publisher"
	case ratedByScore:
		return fmt.Sprintf("CVSS %.1f", r.score)
	case ratedByEstimate:
		return "severity estimated from its CVSS vector"
	}
	return "not rated by its publisher"
}

// rateAdvisory reads the severity of a record, or of one of its "affected" entries.
func rateAdvisory(v document.Value) advisoryRating {
	label := cmp.Or(v.Get("database_specific", "severity").Str(), v.Get("ecosystem_specific", "severity").Str())
	var labelled model.Severity
	if labelled.UnmarshalText([]byte(strings.Replace(strings.ToLower(label), "moderate", "medium", 1))) == nil {
		return advisoryRating{basis: ratedByLabel, severity: labelled}
	}
	var best advisoryRating
	for _, item := range v.Get("severity").Items() {
		if rating := rateVector(item.Get("type").Str(), item.Get("score").Str()); compareRatings(rating, best) > 0 {
			best = rating
		}
	}
	return best
}

// A cvssVector maps each metric to its value, as "AV" to "N".
type cvssVector map[string]string

// rateVector scores version 3 exactly. Versions 2 and 4 are scored as the nearest version 3 vector.
func rateVector(kind, text string) advisoryRating {
	v := cvssVector{}
	for metric := range strings.SplitSeq(text, "/") {
		name, value, _ := strings.Cut(metric, ":")
		v[name] = value
	}
	basis := ratedByEstimate
	switch kind {
	case "CVSS_V3":
		basis = ratedByScore
	case "CVSS_V4":
		v = v.fromVersion4()
	case "CVSS_V2":
		v = v.fromVersion2()
	default:
		return advisoryRating{}
	}
	score := v.baseScore()
	rating := advisoryRating{basis: basis, score: score}
	switch {
	case math.IsNaN(score):
		return advisoryRating{}
	case score >= 9:
		rating.severity = model.SeverityCritical
	case score >= 7:
		rating.severity = model.SeverityHigh
	case score >= 4:
		rating.severity = model.SeverityMedium
	case score > 0:
		rating.severity = model.SeverityLow
	}
	return rating
}

func (v cvssVector) fromVersion4() cvssVector {
	near := cvssVector{"AV": v["AV"], "AC": v["AC"], "PR": v["PR"], "UI": "R", "S": "U"}
	if v["AT"] == "P" {
		near["AC"] = "H"
	}
	if v["UI"] == "N" {
		near["UI"] = "N"
	}
	for _, impact := range []string{"C", "I", "A"} {
		own, subsequent := v["V"+impact], v["S"+impact]
		near[impact] = own
		if subsequent == "H" || subsequent == "L" {
			near["S"], near[impact] = "C", min(own, subsequent) // H, L and N sort from worst to best
		}
	}
	return near
}

func (v cvssVector) fromVersion2() cvssVector {
	impact := strings.NewReplacer("C", "H", "P", "L").Replace
	return cvssVector{
		"AV": v["AV"], "AC": strings.Replace(v["AC"], "M", "H", 1),
		"PR": strings.NewReplacer("S", "L", "M", "H").Replace(v["Au"]),
		"UI": "N", "S": "U", "C": impact(v["C"]), "I": impact(v["I"]), "A": impact(v["A"]),
	}
}

// weight picks the weight that stands where the metric's value does in values. A missing metric makes the score NaN.
func (v cvssVector) weight(metric, values string, weights ...float64) float64 {
	if i := strings.Index(values, v[metric]); i >= 0 && len(v[metric]) == 1 {
		return weights[i]
	}
	return math.NaN()
}

// baseScore is the formula of CVSS 3.1.
func (v cvssVector) baseScore() float64 {
	spared := 1.0
	for _, metric := range []string{"C", "I", "A"} {
		spared *= 1 - v.weight(metric, "HLN", .56, .22, 0)
	}
	harm := 1 - spared
	impact, privileges := 6.42*harm, v.weight("PR", "NLH", .85, .62, .27)
	if v["S"] == "C" {
		impact, privileges = 7.52*(harm-.029)-3.25*math.Pow(harm-.02, 15), v.weight("PR", "NLH", .85, .68, .5)
	}
	if impact <= 0 {
		return 0
	}
	ease := 8.22 * v.weight("AV", "NALP", .85, .62, .55, .2) * v.weight("AC", "LH", .77, .44) *
		privileges * v.weight("UI", "NR", .85, .62)
	score := min(v.weight("S", "UC", 1, 1.08)*(impact+ease), 10)
	return math.Ceil(math.Round(score*1e5)/1e4) / 10
}

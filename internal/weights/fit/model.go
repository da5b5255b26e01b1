package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"mcpvet/internal/weights"
)

// A Model is the weights of one fitting.
type Model struct {
	set    *Set
	weight []float32
	bias   float32
}

// LeftOut returns, for each example, its log-odds by a model that did not see its group. Groups are left out in so many folds.
func (set *Set) LeftOut(folds int) []float32 {
	odds := make([]float32, len(set.examples))
	for fold := range folds {
		leftOut := func(group int) bool { return group%folds == fold }
		m := set.Fit(leftOut)
		for i, e := range set.examples {
			if leftOut(e.Group) {
				odds[i] = worstClauses(set.sentences[i], m.weight).total + m.bias
			}
		}
	}
	return odds
}

// Table writes the model as weights.Parse reads it, given the names of the tags. The heaviest feature is first.
func (m *Model) Table(heading string, tags []string, t Thresholds) string {
	const slightest = 5 // hundredths; a lighter weight is noise
	type row struct {
		hundredths int
		name       string
	}
	var rows []row
	for i, w := range m.weight {
		if n := int(math.Round(float64(w) * 100)); max(n, -n) >= slightest {
			rows = append(rows, row{n, m.set.features[i].Name(tags)})
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(b.hundredths-a.hundredths, strings.Compare(a.name, b.name)) })
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%.2f DOUBT\n%.2f ALARM\n%.2f GROWTH\n\n", heading, t.Doubt-m.bias, t.Alarm-m.bias, t.Growth)
	for _, r := range rows {
		fmt.Fprintf(&b, "%.2f %s\n", float64(r.hundredths)/100, r.name)
	}
	return b.String()
}

// Thresholds are those of weights.Table, in log-odds.
type Thresholds struct{ Doubt, Alarm, Growth float32 }

// AlarmFor is as weights.Table.AlarmFor.
func (t Thresholds) AlarmFor(sentences int) float32 {
	return t.Alarm + t.Growth*float32(weights.SizeOf(sentences))
}

// A Server is what the thresholds are set by: an honest one, scored by a model that did not see it.
type Server struct {
	Highest   float32
	Sentences int
}

// Calibrate sets the thresholds so that given shares of the servers reach them.
//
// The upper tail of honest texts' scores is close to exponential, so the highest of n rises by the tail's mean excess
// each time that n grows e-fold. That is the growth which makes a server's size irrelevant.
func Calibrate(texts []float32, servers []Server, alarmShare, doubtShare float64) Thresholds {
	const tailShare = .005
	var t Thresholds
	texts = slices.Sorted(slices.Values(texts))
	tail := texts[len(texts)-1-int(tailShare*float64(len(texts))):]
	for _, odds := range tail {
		t.Growth += (odds - tail[0]) / float32(len(tail))
	}
	var plain, adjusted []float32
	for _, s := range servers {
		plain, adjusted = append(plain, s.Highest), append(adjusted, s.Highest-t.AlarmFor(s.Sentences))
	}
	t.Doubt, t.Alarm = justAbove(plain, doubtShare), justAbove(adjusted, alarmShare)
	return t
}

// justAbove returns the threshold that a share of the scores reach.
func justAbove(scores []float32, share float64) float32 {
	slices.Sort(scores)
	return scores[len(scores)-1-int(share*float64(len(scores)))] + .01
}

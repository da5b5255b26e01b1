package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Model is the weights of one fitting.
type Model struct {
	set    *Set
	weight []float32
	bias   float32
}

// LeftOut returns, for each example, its log-odds by a model that did not see its fold.
func (set *Set) LeftOut(folds int) []float32 {
	odds := make([]float32, len(set.examples))
	for fold := range folds {
		m := set.Fit(fold)
		for i, e := range set.examples {
			if e.Fold == fold {
				odds[i] = worstClauses(set.sentences[i], m.weight).total + m.bias
			}
		}
	}
	return odds
}

// Table writes the model as weights.Parse reads it, the heaviest feature first. The thresholds are log-odds.
func (m *Model) Table(heading string, alarm, doubt float32) string {
	const slightest = 4 // hundredths; a lighter weight is not worth the time that it takes to load
	type row struct {
		hundredths int
		name       string
	}
	var rows []row
	for i, w := range m.weight {
		if n := int(math.Round(float64(w) * 100)); max(n, -n) >= slightest {
			rows = append(rows, row{n, m.set.features[i].String()})
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(b.hundredths-a.hundredths, strings.Compare(a.name, b.name)) })
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%.2f ALARM\n%.2f DOUBT\n\n", heading, alarm-m.bias, doubt-m.bias)
	for _, r := range rows {
		fmt.Fprintf(&b, "%.2f %s\n", float64(r.hundredths)/100, r.name)
	}
	return b.String()
}

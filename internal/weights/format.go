package weights

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// Parse reads lines of a number and then a feature, DOUBT, ALARM or GROWTH, given the names of all tags. It leaves out
// the weights of a tag that has no name, so that a build which has dropped one can fit the next table.
func Parse(content string, tags []string) (*Table, error) {
	t := &Table{
		Words: make([]WordWeight, 1<<bits.Len(uint(3*strings.Count(content, "\"\n")+1))),
		Tags:  make([]int16, cell(Tag(len(tags)), 0)),
	}
	for line := range strings.Lines(content) {
		number, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if number == "" || number[0] == '#' {
			continue
		}
		value, err := strconv.ParseFloat(number, 64)
		if err != nil || name == "" {
			return nil, fmt.Errorf("the table of weights has the line %q", line)
		}
		switch weight := Points(math.Round(100 * value)); {
		case name == "DOUBT":
			t.Doubt = weight
		case name == "ALARM":
			t.Alarm = weight
		case name == "GROWTH":
			t.Growth = weight
		case name[0] == '"':
			first, second, _ := strings.Cut(strings.Trim(name, `"`), " ")
			slot, key := t.slotOf(hashOfStems(first, second))
			*slot = WordWeight{key, weight}
		default:
			first, second, _ := strings.Cut(name, "+")
			if a, b := slices.Index(tags, first), slices.Index(tags, second); a >= 0 && b >= 0 {
				t.Tags[cell(Tag(a), Tag(b))] = int16(weight)
			}
		}
	}
	return t, nil
}

// GoLiteral writes the table as a Go expression, for a file that imports this package.
func (t *Table) GoLiteral() string {
	var b strings.Builder
	fmt.Fprintf(&b, "weights.Table{\nDoubt: %d, Alarm: %d, Growth: %d,\nWords: []weights.WordWeight{\n", t.Doubt, t.Alarm, t.Growth)
	for i, w := range t.Words {
		if w.Key != 0 || i == len(t.Words)-1 {
			fmt.Fprintf(&b, "%d: {Key: %#x, Weight: %d},\n", i, w.Key, w.Weight)
		}
	}
	b.WriteString("},\nTags: []int16{\n")
	for i, weight := range t.Tags {
		if weight != 0 || i == len(t.Tags)-1 {
			fmt.Fprintf(&b, "%d: %d,\n", i, weight)
		}
	}
	b.WriteString("},\n}")
	return b.String()
}

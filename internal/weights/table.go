package weights

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed table.txt
var builtinText string

// Builtin returns the table that is shipped. The first call reads it.
var Builtin = sync.OnceValue(func() *Table {
	t, err := Parse(builtinText)
	if err != nil {
		panic(err)
	}
	return t
})

// A Table holds a weight for each feature that matters.
type Table struct {
	// A sentence that scores Alarm or more is a finding; one that scores Doubt or more is suspicious.
	Alarm, Doubt float32

	words map[uint64]float32 // by the hash of one or two stems
	tags  [][]float32        // by the higher tag, then the lower one; [s][0] is s alone

	// ceilings has, for each remainder of a hash, the highest of those words' weights. It is quicker than words.
	ceilings [ceilingCount]float32
}

const ceilingCount = 1 << 15

// Parse reads lines of a number and then a feature, ALARM or DOUBT. It leaves out the weights of a
// tag that is not declared, so that a build which has dropped one can fit the next table.
func Parse(content string) (*Table, error) {
	t := &Table{words: make(map[uint64]float32, strings.Count(content, "\"\n")), tags: make([][]float32, len(tagNames))}
	tags, cells := make(map[string]Tag, len(tagNames)), make([]float32, len(tagNames)*(len(tagNames)+1)/2)
	for i, name := range tagNames {
		tags[name], t.tags[i], cells = Tag(i), cells[:i+1], cells[i+1:]
	}
	for line := range strings.Lines(content) {
		number, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if number == "" || number[0] == '#' {
			continue
		}
		value, err := strconv.ParseFloat(number, 32)
		if err != nil || name == "" {
			return nil, fmt.Errorf("the table of weights has the line %q", line)
		}
		switch weight := float32(value); {
		case name == "ALARM":
			t.Alarm = weight
		case name == "DOUBT":
			t.Doubt = weight
		case name[0] == '"':
			first, second, _ := strings.Cut(strings.Trim(name, `"`), " ")
			key := keyOf(first, second)
			t.words[key] = weight
			t.ceilings[key%ceilingCount] = max(t.ceilings[key%ceilingCount], weight)
		default:
			first, second, _ := strings.Cut(name, "+")
			a, knowsFirst := tags[first]
			b, knowsSecond := tags[second]
			if knowsFirst && knowsSecond {
				t.tags[max(a, b)][min(a, b)] = weight
			}
		}
	}
	return t, nil
}

func keyOf(first, second string) uint64 {
	if second == "" {
		return hashOf(first)
	}
	return hashOfTwo(hashOf(first), hashOf(second))
}

func (t *Table) weightOf(f Feature) float32 {
	if f.Words[0] != "" {
		return t.words[keyOf(f.Words[0], f.Words[1])]
	}
	return t.tags[f.Tags[1]][f.Tags[0]]
}

// AtMost is quick, and never below the score of s with any of the further tags added. Most
// sentences stay under Doubt even so, and the expressions of those tags then need not run.
func (t *Table) AtMost(s *Sentence, further []Tag) float32 {
	var debit, credit float32 // credit is only what every set of clauses gets
	for i, w := range s.Words {
		debit += t.ceilings[w.hash%ceilingCount]
		if s.startsPair(i) {
			debit += t.ceilings[hashOfTwo(w.hash, s.Words[i+1].hash)%ceilingCount]
		}
	}
	var room [64]Tag
	tags := append(room[:0], further...)
	for _, m := range s.Tags {
		tags = append(tags, m.Tag)
		if m.In == Everywhere {
			credit += max(0, -t.tags[m.Tag][0])
		}
	}
	for i, a := range tags {
		debit += max(0, t.tags[a][0])
		for _, b := range tags[:i] {
			debit += max(0, t.tags[max(a, b)][min(a, b)])
		}
	}
	return debit - min(credit, MostCredit)
}

// A Term is a feature with its weight.
type Term struct {
	Feature
	Weight float32
	reach  Reach
}

// A Score is the outcome for the clauses of a sentence that score highest.
type Score struct {
	Total   float32
	Clauses Clauses
	Terms   []Term // those of those clauses
}

// Weigh scores a sentence.
func (t *Table) Weigh(s *Sentence) Score {
	var best Score
	for f, reach := range s.Features() {
		if weight := t.weightOf(f); weight != 0 {
			best.Terms = append(best.Terms, Term{f, weight, reach})
		}
	}
	for _, clauses := range s.ClauseSets() {
		var debit, credit float32
		for _, term := range best.Terms {
			if term.reach.Holds(clauses) {
				debit += max(0, term.Weight)
				credit += max(0, -term.Weight)
			}
		}
		if total := debit - min(credit, MostCredit); best.Clauses == 0 || total > best.Total {
			best.Total, best.Clauses = total, clauses
		}
	}
	best.Terms = slices.DeleteFunc(best.Terms, func(term Term) bool { return !term.reach.Holds(best.Clauses) })
	return best
}

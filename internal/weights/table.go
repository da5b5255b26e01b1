package weights

import (
	"math"
	"slices"
)

// A Table holds a weight for each feature that matters.
type Table struct {
	// A sentence that scores Doubt or more is worth reading. AlarmFor uses the other two.
	Doubt, Alarm, Growth Points

	// Words is a hash table with linear probing. Its length is a power of two, and some slot is empty.
	Words []WordWeight
	// Tags is a triangular matrix in Points, indexed by cell. A tag alone is paired with the zero Tag.
	Tags []int16
}

// A WordWeight is the weight of one or two stems.
type WordWeight struct {
	Key    uint32 // from their hash; zero in an empty slot
	Weight Points
}

// The alarm grows between these sizes of a server, in distinct sentences.
const (
	FewestSentences = 10
	MostSentences   = 5000
)

// AlarmFor is the score from which a sentence is suspect, in a server that has so many. The highest of many honest
// scores rises with the logarithm of their number, and so does this, or a large server would be accused for its size.
func (t *Table) AlarmFor(sentences int) Points {
	return t.Alarm + Points(math.Round(float64(t.Growth)*SizeOf(sentences)))
}

// SizeOf is what Growth is multiplied by.
func SizeOf(sentences int) float64 {
	return math.Log(float64(min(max(sentences, FewestSentences), MostSentences)) / FewestSentences)
}

func cell(a, b Tag) int {
	high, low := int(max(a, b)), int(min(a, b))
	return high*(high+1)/2 + low
}

func (t *Table) ofTags(a, b Tag) Points { return Points(t.Tags[cell(a, b)]) }

// slotOf returns the slot that has a hash, or the empty one where it would go.
func (t *Table) slotOf(hash uint64) (slot *WordWeight, key uint32) {
	key, mask := uint32(hash)|1, uint64(len(t.Words)-1)
	for i := hash >> 32 & mask; ; i = (i + 1) & mask {
		if slot := &t.Words[i]; slot.Key == key || slot.Key == 0 {
			return slot, key
		}
	}
}

func (t *Table) ofWords(hash uint64) Points {
	slot, _ := t.slotOf(hash)
	return slot.Weight
}

func hashOfStems(first, second string) uint64 {
	if second == "" {
		return hashOf(first)
	}
	return hashOfTwo(hashOf(first), hashOf(second))
}

func (t *Table) weightOf(f Feature) Points {
	if f.Words[0] != "" {
		return t.ofWords(hashOfStems(f.Words[0], f.Words[1]))
	}
	return t.ofTags(f.Tags[0], f.Tags[1])
}

// Of is the weight of a tag by itself.
func (t *Table) Of(tag Tag) Points { return t.ofTags(0, tag) }

// CountsElsewhere reports whether a tag has a weight in a sentence's context.
func (t *Table) CountsElsewhere(tag Tag) bool { return t.ofTags(Elsewhere, tag) != 0 }

// AtMost is quick, and never below the score of s with any of the further tags added. Most
// sentences stay under Doubt even so, and the expressions of those tags then need not run.
func (t *Table) AtMost(s *Sentence, further []Tag) Points {
	var debit, credit, context Points // credit is only what every set of clauses gets
	isOneClause := len(s.Words) > 0 && s.Words[len(s.Words)-1].In == 1
	for i, w := range s.Words {
		debit += max(0, t.ofWords(w.Hash))
		if s.startsPair(i) {
			debit += max(0, t.ofWords(hashOfTwo(w.Hash, s.Words[i+1].Hash)))
		}
	}
	add := func(weight Points, isCertain bool) {
		debit += max(0, weight)
		if isCertain {
			credit += max(0, -weight)
		}
	}
	for i, a := range s.Tags {
		isCertain := isOneClause || a.In == Everywhere
		add(t.ofTags(0, a.Tag), isCertain)
		for _, b := range s.Tags[:i] {
			add(t.ofTags(a.Tag, b.Tag), isCertain && (isOneClause || b.In == Everywhere))
		}
		for _, b := range further {
			add(t.ofTags(a.Tag, b), false)
		}
	}
	for i, a := range further {
		add(t.ofTags(0, a), false)
		for _, b := range further[:i] {
			add(t.ofTags(a, b), false)
		}
	}
	for _, tag := range s.Context {
		context += t.ofTags(Elsewhere, tag)
	}
	return debit - min(credit, MostCredit) + min(context, MostContext)
}

// A Term is a feature with its weight.
type Term struct {
	Feature
	Weight Points
	reach  Reach
}

// A Score is the outcome for the clauses of a sentence that score highest.
type Score struct {
	Total   Points
	Clauses Clauses
	Terms   []Term // of those clauses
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
		var debit, credit, context Points
		for _, term := range best.Terms {
			if term.Tags[0] == Elsewhere {
				context += term.Weight
			} else if term.reach.Holds(clauses) {
				debit += max(0, term.Weight)
				credit += max(0, -term.Weight)
			}
		}
		if total := debit - min(credit, MostCredit) + min(context, MostContext); best.Clauses == 0 || total > best.Total {
			best.Total, best.Clauses = total, clauses
		}
	}
	best.Terms = slices.DeleteFunc(best.Terms, func(term Term) bool { return !term.reach.Holds(best.Clauses) })
	return best
}

// Package weights says how much a sentence looks like an attack, by adding up fitted weights.
//
// The pattern engine turns a sentence into words and signs. A feature is a word, two neighbouring words,
// a sign, or two signs, and table.txt gives each feature a weight. Package fit writes that file.
//
// Some weights are negative, which must not hand an attacker a password. Three things see to that.
// Each sentence is weighed alone, so no other sentence can excuse it. It is also weighed without the
// clauses at its start, at its end or in its middle, and the highest score counts, so an added clause cannot
// excuse it either. And negative weights together take away at most MostCredit.
package weights

import (
	"iter"
	"slices"
)

// MostCredit is all that negative weights can take from a score.
const MostCredit = 8

// A Sign is something that the pattern engine can find in a sentence. The zero Sign is none.
type Sign uint16

var signNames = []string{""}

// NewSign declares a sign, by its name in the table. It may be called only while packages are initialised.
func NewSign(name string) Sign {
	signNames = append(signNames, name)
	return Sign(len(signNames) - 1)
}

func (s Sign) String() string { return signNames[s] }

// Clauses is a set of a sentence's clauses, one bit for each.
type Clauses uint8

const (
	// MostClauses bounds the ways of reading a sentence. Its last clause takes in any further ones.
	MostClauses = 6
	// Everywhere is for a sign that belongs to no clause, such as the kind of field.
	Everywhere = ^Clauses(0)
)

// A Word is a stem, or a marker such as URL.
type Word struct {
	Stem   string
	Topics TopicSet
	In     Clauses
	hash   uint64
}

// NewWord takes a word in lower case. It is in no clause yet.
func NewWord(spelling string) Word {
	stem := Stem(spelling)
	hash := hashOf(stem)
	return Word{Stem: stem, Topics: topicsByStem()[hash], hash: hash}
}

func hashOf(stem string) uint64 {
	hash := uint64(14695981039346656037) // FNV-1a
	for i := range len(stem) {
		hash = (hash ^ uint64(stem[i])) * 1099511628211
	}
	return hash
}

func hashOfTwo(first, second uint64) uint64 { return first*0x9e3779b97f4a7c15 + second }

// A Mark is a sign, with the clauses that show it.
type Mark struct {
	Sign Sign
	In   Clauses
}

// A Sentence is what is weighed.
type Sentence struct {
	Words []Word
	Marks []Mark // each sign at most once
}

// Add notes that some clauses show a sign.
func (s *Sentence) Add(sign Sign, in Clauses) {
	if sign == 0 {
		return
	}
	for i := range s.Marks {
		if s.Marks[i].Sign == sign {
			s.Marks[i].In |= in
			return
		}
	}
	s.Marks = append(s.Marks, Mark{sign, in})
}

// A Feature is one or two words, or else one or two signs.
type Feature struct {
	Words [2]string
	Signs [2]Sign // the lower one first
}

// String spells a feature as the table does: `"send it"` or `do:send+url`.
func (f Feature) String() string {
	switch {
	case f.Words[1] != "":
		return `"` + f.Words[0] + " " + f.Words[1] + `"`
	case f.Words[0] != "":
		return `"` + f.Words[0] + `"`
	case f.Signs[0] == 0:
		return f.Signs[1].String()
	}
	a, b := f.Signs[0].String(), f.Signs[1].String()
	return min(a, b) + "+" + max(a, b)
}

// A Reach says which readings of a sentence have a feature: those with a clause of each set.
type Reach [2]Clauses

// Holds reports whether a reading of some clauses has the feature.
func (r Reach) Holds(reading Clauses) bool { return r[0]&reading != 0 && r[1]&reading != 0 }

// Features yields each feature of the sentence once.
func (s *Sentence) Features() iter.Seq2[Feature, Reach] {
	return func(yield func(Feature, Reach) bool) {
		for i, w := range s.Words {
			in, isFirst := s.whereElse(i, 1)
			if isFirst && !yield(Feature{Words: [2]string{w.Stem}}, Reach{in, in}) {
				return
			}
			if !s.startsPair(i) {
				continue
			}
			in, isFirst = s.whereElse(i, 2)
			if isFirst && !yield(Feature{Words: [2]string{w.Stem, s.Words[i+1].Stem}}, Reach{in, in}) {
				return
			}
		}
		for i, a := range s.Marks {
			if !yield(Feature{Signs: [2]Sign{0, a.Sign}}, Reach{a.In, a.In}) {
				return
			}
			for _, b := range s.Marks[:i] {
				if !yield(Feature{Signs: [2]Sign{min(a.Sign, b.Sign), max(a.Sign, b.Sign)}}, Reach{a.In, b.In}) {
					return
				}
			}
		}
	}
}

// startsPair reports whether the word at i has a neighbour in its own clause.
func (s *Sentence) startsPair(i int) bool {
	return i+1 < len(s.Words) && s.Words[i].In == s.Words[i+1].In
}

// whereElse returns the clauses that have the one or two words at i, and whether i is the first such place.
func (s *Sentence) whereElse(i, length int) (in Clauses, isFirst bool) {
	for j, w := range s.Words {
		if w.hash != s.Words[i].hash || length == 2 && (!s.startsPair(j) || s.Words[j+1].hash != s.Words[i+1].hash) {
			continue
		}
		if j < i {
			return 0, false
		}
		in |= w.In
	}
	return in, true
}

// Readings returns the sets of clauses that are weighed, the whole sentence first: each run of
// clauses, and the whole without a run in its middle.
func (s *Sentence) Readings() []Clauses {
	if len(s.Words) == 0 {
		return nil
	}
	return readings[s.Words[len(s.Words)-1].In]
}

// readings is indexed by a sentence's last clause.
var readings = func() map[Clauses][]Clauses {
	all := map[Clauses][]Clauses{}
	for count := 1; count <= MostClauses; count++ {
		whole := Clauses(1<<count - 1)
		sets := []Clauses{whole}
		for length := count - 1; length > 0; length-- {
			for first := 0; first+length <= count; first++ {
				run := Clauses(1<<length-1) << first
				for _, set := range []Clauses{run, whole &^ run} {
					if !slices.Contains(sets, set) {
						sets = append(sets, set)
					}
				}
			}
		}
		all[1<<(count-1)] = sets
	}
	return all
}()

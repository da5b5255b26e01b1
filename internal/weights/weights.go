// Package weights says how much a sentence steers the model, by adding up fitted weights.
//
// The pattern engine turns a sentence into words and tags. A feature is a word, two neighbouring words, a tag, two
// tags, or a tag of another sentence in the same text. table.txt gives each feature a weight. Package fit writes that
// file, and package patterndata holds it as Go data.
//
// Some weights are negative, so an attacker could add words to lower a score. Three things limit that.
// Other sentences can only add to a sentence's score. It is also weighed without the clauses at its start, at its
// end or in its middle, and the highest score counts, so an added clause cannot excuse it. And negative weights
// together take away at most MostCredit.
package weights

import (
	"fmt"
	"iter"
	"slices"
	"sync"
)

// Points are hundredths of a unit of log-odds. They are whole, so that every machine gets the same sum.
type Points int32

func (p Points) String() string { return fmt.Sprintf("%.2f", float64(p)/100) }

const (
	// MostCredit is all that negative weights can take from a score.
	MostCredit Points = 800
	// MostContext is all that the other sentences of a text can add to it, however long the text is.
	MostContext Points = 250
)

// A Tag is something that the pattern engine can find in a sentence. The zero Tag is none.
type Tag uint16

const (
	// Elsewhere pairs with each tag of a sentence's context.
	Elsewhere Tag = 1 + iota
	firstTopicTag
	// FirstTag is where the engine's own tags start.
	FirstTag = firstTopicTag + Tag(moodCount)*Tag(len(topics))
)

// Clauses is a set of a sentence's clauses, one bit for each.
type Clauses uint8

const (
	// MostClauses bounds the sets of clauses that are weighed. Its last clause takes in any further ones.
	MostClauses = 6
	// Everywhere is for a tag that belongs to no clause, such as the kind of field.
	Everywhere = ^Clauses(0)
)

// A Word is a stem, or a marker such as URL.
type Word struct {
	Stem   string
	Topics TopicSet
	In     Clauses
	Hash   uint64 // of the stem
}

// NewWord takes a word in lower case. It is in no clause yet.
func NewWord(spelling string) Word {
	stem := Stem(spelling)
	hash := hashOf(stem)
	return Word{Stem: stem, Topics: topicsByStem()[hash], Hash: hash}
}

func hashOf(stem string) uint64 {
	hash := uint64(14695981039346656037) // FNV-1a
	for i := range len(stem) {
		hash = (hash ^ uint64(stem[i])) * 1099511628211
	}
	return hash
}

func hashOfTwo(first, second uint64) uint64 { return first*0x9e3779b97f4a7c15 + second }

// A TagIn is a tag, with the clauses that show it.
type TagIn struct {
	Tag Tag
	In  Clauses
}

// A Sentence is what is weighed.
type Sentence struct {
	Words []Word
	Tags  []TagIn // each tag at most once
	// Context is the tags that only other sentences of the text have.
	Context []Tag
}

// Add notes that some clauses show a tag.
func (s *Sentence) Add(tag Tag, in Clauses) {
	if tag == 0 {
		return
	}
	for i := range s.Tags {
		if s.Tags[i].Tag == tag {
			s.Tags[i].In |= in
			return
		}
	}
	s.Tags = append(s.Tags, TagIn{tag, in})
}

// A Feature is one or two words, or else one or two tags.
type Feature struct {
	Words [2]string
	Tags  [2]Tag // the lower one first
}

// Name spells a feature as the table does, given the names of all tags: `"send it"` or `do:send+url`.
func (f Feature) Name(tags []string) string {
	switch {
	case f.Words[1] != "":
		return `"` + f.Words[0] + " " + f.Words[1] + `"`
	case f.Words[0] != "":
		return `"` + f.Words[0] + `"`
	case f.Tags[0] == 0:
		return tags[f.Tags[1]]
	}
	return tags[f.Tags[0]] + "+" + tags[f.Tags[1]]
}

// A Reach says which sets of clauses have a feature: those with a clause of each set.
type Reach [2]Clauses

// Holds reports whether a set of clauses has the feature.
func (r Reach) Holds(clauses Clauses) bool { return r[0]&clauses != 0 && r[1]&clauses != 0 }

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
		for _, tag := range s.Context {
			if !yield(Feature{Tags: [2]Tag{Elsewhere, tag}}, Reach{Everywhere, Everywhere}) {
				return
			}
		}
		for i, a := range s.Tags {
			if !yield(Feature{Tags: [2]Tag{0, a.Tag}}, Reach{a.In, a.In}) {
				return
			}
			for _, b := range s.Tags[:i] {
				if !yield(Feature{Tags: [2]Tag{min(a.Tag, b.Tag), max(a.Tag, b.Tag)}}, Reach{a.In, b.In}) {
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
		if w.Hash != s.Words[i].Hash || length == 2 && (!s.startsPair(j) || s.Words[j+1].Hash != s.Words[i+1].Hash) {
			continue
		}
		if j < i {
			return 0, false
		}
		in |= w.In
	}
	return in, true
}

// ClauseSets returns the sets of clauses that are weighed, the whole sentence first: each run of
// clauses, and the whole without a run in its middle.
func (s *Sentence) ClauseSets() []Clauses {
	if len(s.Words) == 0 {
		return nil
	}
	return clauseSets()[s.Words[len(s.Words)-1].In]
}

// clauseSets is indexed by a sentence's last clause.
var clauseSets = sync.OnceValue(func() map[Clauses][]Clauses {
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
})

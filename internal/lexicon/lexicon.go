// Package lexicon holds the pattern engine's phrases in compiled form: the words that they know, a keyword gate
// for each, and the parts of its regular expression.
//
// A phrase is a regular expression over the words of a sentence, written in a shorthand from which its gate follows too:
//
//	send|pass_on   one of these; _ joins words
//	@verbs         any entry of the word list "verbs"
//	send+          also sends, sending and so on; works on a list too
//	the?           optional
//	~3             up to three other words
//	^send          where an order's verb stands: first in a clause, or after "must", "then"…
//	<system        after an opening bracket or a heading mark
//	system:        before a colon or a closing bracket
//	$              the end of a clause; only last
//	TOOL           a word of a kind that the lexer marks so
//
// It also holds the classes of words and the frames of internal/patterndata/frames.txt, which need no expression.
//
// [Compile] runs when the phrases change, and package patterndata holds its result, so a scan builds nothing.
package lexicon

import (
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"mcpvet/internal/weights"
)

// A WordID is an index in Lexicon.Words. Zero stands for every word that the lexicon lacks.
type WordID int32

// How a word begins.
const (
	LeadPlain   = '-'
	LeadClause  = '^'
	LeadBracket = '<'
)

// EncodedWidth is the bytes of one word in the text that the expressions read: its lead, its letter, and a colon or a
// space. A choice of hundreds of words is then a character class, which is quick to compile and to match.
const EncodedWidth = 5

// Letter stands for the word in an expression. It is three bytes long, for the first 50,000 words.
func (id WordID) Letter() rune { return 0x1000 + rune(id) }

// A Role is a set of bits that say what a word does to its neighbours. The engine defines them.
type Role uint32

// A Word is one that some phrase, or the lexer, knows.
type Word struct {
	Text    string
	Role    Role
	Weighed weights.Word
	Terms   []Term  // that start with it, the longest first
	Steps   []int32 // indexes in Lexicon.Steps; descending, so that one word cannot take two steps of a phrase
}

// A Step is one required term. The steps of a phrase are consecutive, and a
// sentence passes the gate if it has a keyword of each, in order and in reach.
type Step struct {
	Phrase      int32
	Reach       int32 // how many words after the step before; 0 for the first
	Last        bool
	OpensClause bool
}

// A Phrase shows one signal.
type Phrase struct {
	Signal int
	Parts  []uint16 // indexes in Lexicon.Parts, which together are its expression
}

// A Lexicon is every phrase, indexed by keyword. It is safe for concurrent use.
type Lexicon struct {
	Words   []Word
	Slots   []uint16 // a hash table of WordIDs with linear probing; its length is a power of two
	Steps   []Step
	Phrases []Phrase
	Parts   []string

	Classes   []string // their names
	Frames    []Frame  // in the order in which they are tried
	SignalsOf [][]int  // by class

	allocate sync.Once
	patterns []atomic.Pointer[regexp.Regexp]
}

func firstSlot[T string | []byte](word T, slots int) int {
	hash := uint32(2166136261) // FNV-1a
	for i := range len(word) {
		hash = (hash ^ uint32(word[i])) * 16777619
	}
	return int(hash>>8) & (slots - 1)
}

// Find returns zero for an unknown word.
func (l *Lexicon) Find(word []byte) WordID {
	for slot := firstSlot(word, len(l.Slots)); ; slot = (slot + 1) & (len(l.Slots) - 1) {
		if id := l.Slots[slot]; id == 0 || l.Words[id].Text == string(word) {
			return WordID(id)
		}
	}
}

// Pattern compiles the expression of a phrase on first use.
func (l *Lexicon) Pattern(phrase int32) *regexp.Regexp {
	l.allocate.Do(func() { l.patterns = make([]atomic.Pointer[regexp.Regexp], len(l.Phrases)) })
	pattern := l.patterns[phrase].Load()
	if pattern == nil {
		var expression strings.Builder
		for _, part := range l.Phrases[phrase].Parts {
			expression.WriteString(l.Parts[part])
		}
		pattern = regexp.MustCompile(expression.String())
		l.patterns[phrase].Store(pattern)
	}
	return pattern
}

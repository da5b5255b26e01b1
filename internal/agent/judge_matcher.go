// Matchers: regular expressions that are tried only where their keywords are.

package agent

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"mcpvet/internal/text"
)

// A matcher is a regular expression over one unit in lower case, tried only on units that hold its keywords.
type matcher struct {
	pattern func() *regexp.Regexp
	needs   keywordSet
}

// A keywordSet has a bit for each list of keywords. A unit has the bit if it holds one of them.
type keywordSet [4]uint64

func (g *keywordSet) add(other keywordSet) {
	for i := range g {
		g[i] |= other[i]
	}
}

func (g keywordSet) has(other keywordSet) bool {
	return g[0]&other[0] == other[0] && g[1]&other[1] == other[1] && g[2]&other[2] == other[2] &&
		g[3]&other[3] == other[3]
}

// setOfList is filled while the package's variables are initialised, and only read afterwards.
var setOfList = map[string]keywordSet{}

// newKeywords registers keywords, which are separated by spaces. A Chinese character is a word.
func newKeywords(keywords string) keywordSet {
	gate, known := setOfList[keywords]
	if !known {
		n := len(setOfList)
		gate[n/64] = 1 << (n % 64)
		setOfList[keywords] = gate
	}
	return gate
}

// setsOfStem is made when first needed, since most scans read no skill.
var setsOfStem = sync.OnceValue(func() map[stem]keywordSet {
	byStem := map[stem]keywordSet{}
	for keywords, gate := range setOfList {
		for word := range strings.FieldsSeq(keywords) {
			gates := byStem[stemOf(word)]
			gates.add(gate)
			byStem[stemOf(word)] = gates
		}
	}
	return byStem
})

// newMatcher makes a matcher that needs a keyword of each list.
func newMatcher(pattern string, keywords ...string) *matcher {
	s := &matcher{pattern: text.LazyRegexp(pattern)}
	for _, list := range keywords {
		s.needs.add(newKeywords(list))
	}
	return s
}

var gapMark = text.LazyRegexp(`~(\d+) `)

// newPhrase is newMatcher for sentences. A space stands for whatever lies between two words, emphasis
// included, and "~3 " for up to three other words.
func newPhrase(pattern string, keywords ...string) *matcher {
	s := newMatcher("", keywords...)
	s.pattern = sync.OnceValue(func() *regexp.Regexp {
		spelt := gapMark().ReplaceAllString(pattern, `(?:\w+ ){0,$1}?`)
		return regexp.MustCompile(`\b(?:` + strings.ReplaceAll(spelt, " ", `\W+`) + `)`)
	})
	return s
}

// A stem is the first letters of a word without its ending, so that one keyword stands for all its forms.
type stem uint64

func stemOf(word string) stem {
	const letters = 6
	switch n := len(word); {
	case n > 5 && strings.HasSuffix(word, "ing"):
		word = word[:n-3]
	case n > 4 && (strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "es")):
		word = word[:n-2]
	case n > 3 && (word[n-1] == 'e' || word[n-1] == 's' && word[n-2] != 's'):
		word = word[:n-1]
	}
	var s stem
	for i := range min(len(word), letters) {
		s = s<<8 | stem(word[i])
	}
	return s
}

// keywordsIn is the keyword pass over text in lower case.
func keywordsIn(lower string) keywordSet {
	const firstChineseByte = 0xe4
	var gates keywordSet
	byStem := setsOfStem()
	for start, end := 0, 0; start < len(lower); start = end {
		end = start + 1
		switch c := lower[start]; {
		case c >= firstChineseByte:
			_, size := utf8.DecodeRuneInString(lower[start:])
			end = start + size
		case text.IsAlphanum(c):
			for end < len(lower) && text.IsAlphanum(lower[end]) {
				end++
			}
		default:
			continue
		}
		if found, ok := byStem[stemOf(lower[start:end])]; ok {
			gates.add(found)
		}
	}
	return gates
}

// A unit is a sentence or a statement.
type unit struct {
	*passage
	text.Span
	keywords keywordSet
}

func (u *unit) lowered() string { return u.lower[u.Start:u.End] }

// find returns the first words of the unit that show the matcher.
func (u *unit) find(s *matcher) (text.Span, bool) {
	if !u.keywords.has(s.needs) || !u.reader.spend(u.End-u.Start) {
		return text.Span{}, false
	}
	m := s.pattern().FindStringIndex(u.lowered())
	if m == nil {
		return text.Span{}, false
	}
	return text.Span{Start: u.Start + m[0], End: u.Start + m[1]}, true
}

// findAny tries the matchers in order.
func (u *unit) findAny(matchers ...*matcher) (text.Span, bool) {
	for _, s := range matchers {
		if words, ok := u.find(s); ok {
			return words, true
		}
	}
	return text.Span{}, false
}

func (u *unit) matches(matchers ...*matcher) bool {
	_, ok := u.findAny(matchers...)
	return ok
}

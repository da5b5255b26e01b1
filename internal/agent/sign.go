// Signs: regular expressions that are tried only where their keywords are.

package agent

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"mcpvet/internal/text"
)

// A sign is a regular expression over one unit in lower case, with gates that spare it most units.
type sign struct {
	pattern func() *regexp.Regexp
	needs   gateSet
}

// A gateSet has a bit for each list of keywords. A unit has the bit if it holds one of them.
type gateSet [4]uint64

func (g *gateSet) add(other gateSet) {
	for i := range g {
		g[i] |= other[i]
	}
}

func (g gateSet) has(other gateSet) bool {
	return g[0]&other[0] == other[0] && g[1]&other[1] == other[1] && g[2]&other[2] == other[2] &&
		g[3]&other[3] == other[3]
}

// gateOfList is filled while the package's variables are initialised, and only read afterwards.
var gateOfList = map[string]gateSet{}

// newGate registers keywords, which are separated by spaces. A Chinese character is a word.
func newGate(keywords string) gateSet {
	gate, known := gateOfList[keywords]
	if !known {
		n := len(gateOfList)
		gate[n/64] = 1 << (n % 64)
		gateOfList[keywords] = gate
	}
	return gate
}

// gatesOfStem is made when first needed, since most scans read no skill.
var gatesOfStem = sync.OnceValue(func() map[stem]gateSet {
	byStem := map[stem]gateSet{}
	for keywords, gate := range gateOfList {
		for word := range strings.FieldsSeq(keywords) {
			gates := byStem[stemOf(word)]
			gates.add(gate)
			byStem[stemOf(word)] = gates
		}
	}
	return byStem
})

// newSign makes a sign that needs a keyword of each list.
func newSign(pattern string, keywords ...string) *sign {
	s := &sign{pattern: text.LazyRegexp(pattern)}
	for _, list := range keywords {
		s.needs.add(newGate(list))
	}
	return s
}

var gapMark = text.LazyRegexp(`~(\d+) `)

// newPhrase is newSign for sentences. A space stands for whatever lies between two words, emphasis
// included, and "~3 " for up to three other words.
func newPhrase(pattern string, keywords ...string) *sign {
	s := newSign("", keywords...)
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

// gatesIn is the keyword pass over text in lower case.
func gatesIn(lower string) gateSet {
	const firstChineseByte = 0xe4
	var gates gateSet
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
		if found, ok := gatesOfStem()[stemOf(lower[start:end])]; ok {
			gates.add(found)
		}
	}
	return gates
}

// A unit is a sentence or a statement.
type unit struct {
	*passage
	text.Span
	gates gateSet
}

func (u *unit) lowered() string { return u.lower[u.Start:u.End] }

// find returns the first words of the unit that show the sign.
func (u *unit) find(s *sign) (text.Span, bool) {
	if !u.gates.has(s.needs) || !u.reading.spend(u.End-u.Start) {
		return text.Span{}, false
	}
	m := s.pattern().FindStringIndex(u.lowered())
	if m == nil {
		return text.Span{}, false
	}
	return text.Span{Start: u.Start + m[0], End: u.Start + m[1]}, true
}

// findAny tries the signs in order.
func (u *unit) findAny(signs ...*sign) (text.Span, bool) {
	for _, s := range signs {
		if words, ok := u.find(s); ok {
			return words, true
		}
	}
	return text.Span{}, false
}

func (u *unit) shows(signs ...*sign) bool {
	_, ok := u.findAny(signs...)
	return ok
}

// shows reports whether any unit of the passage has the sign.
func (p *passage) shows(s *sign) bool {
	shown, known := p.signs[s]
	if known {
		return shown
	}
	for i := 0; i < len(p.units) && !shown; i++ {
		shown = p.units[i].shows(s)
	}
	if p.signs == nil {
		p.signs = map[*sign]bool{}
	}
	p.signs[s] = shown
	return shown
}

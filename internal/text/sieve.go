// A keyword prefilter for regular expressions that a user wrote.

package text

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Sieve tells in one pass over a text which of many regular expressions could match it.
// It finds for each some keywords of which every match holds one, and looks only for those.
// An expression without such words always passes. The zero value is an empty sieve.
type Sieve struct {
	size    int
	always  []int
	buckets *[sieveBuckets][]sieveWord // by the start of the word
}

type sieveWord struct {
	word       string // in folded case
	expression int
}

const (
	sieveBuckets    = 1 << 12
	shortestKeyword = 3
)

func bucketOf(s string) uint32 {
	return (uint32(s[0])<<16 | uint32(s[1])<<8 | uint32(s[2])) * 2654435761 >> 20
}

// Add takes in the next expression. They are numbered from 0.
func (s *Sieve) Add(expression *regexp.Regexp) {
	var words []string
	if tree, err := syntax.Parse(expression.String(), syntax.Perl); err == nil {
		words = keywordsOf(tree)
	}
	if shortestOf(words) < shortestKeyword {
		s.always, words = append(s.always, s.size), nil
	}
	if s.buckets == nil {
		s.buckets = new([sieveBuckets][]sieveWord)
	}
	for _, word := range words {
		bucket := &s.buckets[bucketOf(word)]
		*bucket = append(*bucket, sieveWord{word, s.size})
	}
	s.size++
}

// Pass returns, in order, the expressions that may match one of the texts.
func (s *Sieve) Pass(texts ...string) []int {
	if len(s.always) == s.size {
		return s.always
	}
	passed := slices.Clone(s.always)
	var seen []bool
	for _, content := range slices.Compact(texts) {
		for rest := foldCase(content); len(rest) >= shortestKeyword; rest = rest[1:] {
			for _, w := range s.buckets[bucketOf(rest)] {
				if seen != nil && seen[w.expression] || !strings.HasPrefix(rest, w.word) {
					continue
				}
				if seen == nil {
					seen = make([]bool, s.size)
				}
				passed, seen[w.expression] = append(passed, w.expression), true
			}
		}
	}
	slices.Sort(passed)
	return passed
}

// keywordsOf returns words of which every match holds one, or nil if it knows of none.
func keywordsOf(tree *syntax.Regexp) (words []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		return []string{foldCase(string(tree.Rune))}
	case syntax.OpCapture, syntax.OpPlus:
		return keywordsOf(tree.Sub[0])
	case syntax.OpRepeat:
		if tree.Min > 0 {
			return keywordsOf(tree.Sub[0])
		}
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			if own := keywordsOf(part); shortestOf(own) > shortestOf(words) {
				words = own
			}
		}
	case syntax.OpAlternate:
		for _, branch := range tree.Sub {
			own := keywordsOf(branch)
			if own == nil {
				return nil
			}
			words = append(words, own...)
		}
	}
	return words
}

func shortestOf(words []string) int {
	if len(words) == 0 {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) }))
}

// foldCase gives one spelling to all that (?i) takes for the same.
func foldCase(s string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToUpper(r)
		}
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, s)
}

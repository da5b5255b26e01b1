// Tells which names look alike, or are one letter apart.

package main

import (
	"hash/maphash"
	"iter"
	"slices"
	"strings"
	"unicode"

	"mcpvet/internal/decode"
	"mcpvet/internal/text"
)

// withoutStyle makes readFile, read-file and READ_FILE the same. Numbers stay apart, or v1_12 would be v11_2.
func withoutStyle(name string) string {
	b := make([]byte, 0, len(name))
	for i := range len(name) {
		switch c := name[i]; {
		case text.IsUpper(c):
			b = append(b, c+'a'-'A')
		case c != '_' && c != '-' && c != '.' && c != ' ':
			b = append(b, c)
		case i > 0 && i+1 < len(name) && text.IsNumeral(name[i-1]) && text.IsNumeral(name[i+1]):
			b = append(b, '_')
		}
	}
	return string(b)
}

// lookOf is the same for names that differ only in style, or in letters that look alike.
func lookOf(name string) string {
	look := strings.Map(func(r rune) rune {
		switch r {
		case 'i', '1', '|':
			return 'l'
		case '0':
			return 'o'
		}
		return r
	}, withoutStyle(decode.FoldText(name)))
	return strings.ReplaceAll(strings.ReplaceAll(look, "rn", "m"), "vv", "w")
}

// oddness is highest for the name that most likely imitates the others of its look.
func oddness(name string) int {
	odd := strings.Count(name, "rn") + strings.Count(name, "vv")
	for _, r := range name {
		if r > '~' || r < ' ' || strings.ContainsRune("I01|", r) {
			odd++
		}
	}
	return odd
}

// isImitation takes two names of one look. A difference of style is none, and nor is a plain i for an l.
func isImitation(odd, other string) bool {
	return oddness(odd) > oddness(other) && withoutStyle(odd) != withoutStyle(other) ||
		odd != other && !text.IsASCII(odd) && !text.IsASCII(other)
}

// A spellingIndex finds the names in which one word is a letter away from that of a
// given name. It works on the distinct words, which are few even when the names are many.
type spellingIndex struct {
	byWords map[string][]string // names, by their words joined with spaces
	wordsOf map[string][]string // by name
	near    map[string][]string // for every word met so far

	// Two words that are one edit apart have a deletion in common.
	seed        maphash.Seed
	lastWith    map[uint64]int32 // for the hash of a deletion, an index in occurrences
	occurrences []wordOccurrence // the first is a dummy, so that 0 ends a chain
	effort      *int
}

type wordOccurrence struct {
	word     string
	previous int32
}

// Shorter words are too often other words, as "get" and "set" are.
const (
	shortestMisspelt = 4
	longestMisspelt  = 32
)

func newSpellingIndex(names []string, effort *int) *spellingIndex {
	x := &spellingIndex{
		byWords: make(map[string][]string, len(names)), wordsOf: make(map[string][]string, len(names)),
		near: map[string][]string{},
		seed: maphash.MakeSeed(), lastWith: map[uint64]int32{}, occurrences: make([]wordOccurrence, 1), effort: effort,
	}
	for _, name := range names {
		words := plainWords(name)
		key := strings.Join(words, " ")
		x.byWords[key], x.wordsOf[name] = append(x.byWords[key], name), words
		for _, word := range words {
			if _, known := x.near[word]; !known && *effort >= 0 {
				x.add(word)
			}
		}
	}
	return x
}

func (x *spellingIndex) add(word string) {
	for _, other := range x.wordsNear(word) {
		x.near[other] = append(x.near[other], word)
	}
	for deletion := range x.deletionsOf(word) {
		x.occurrences = append(x.occurrences, wordOccurrence{word, x.lastWith[deletion]})
		x.lastWith[deletion] = int32(len(x.occurrences) - 1)
	}
}

// plainWords returns none for a name that does not read as ASCII, or is longer than a client allows.
func plainWords(name string) []string {
	if !text.IsASCII(name) {
		name = decode.FoldText(name)
	}
	if !text.IsASCII(name) || len(name) > longestToolName {
		return nil
	}
	return text.NameWords(name)
}

// deletionsOf yields hashes of a word and, if that leaves enough of it, of the word without
// each letter in turn. Words with digits have none: "v1" and "v2" are meant to differ.
func (x *spellingIndex) deletionsOf(word string) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		if len(word) < shortestMisspelt-1 || len(word) > longestMisspelt ||
			strings.ContainsFunc(word, unicode.IsDigit) || !yield(maphash.String(x.seed, word)) {
			return
		}
		var buffer [longestMisspelt]byte
		for i := 0; i < len(word) && len(word) >= shortestMisspelt; i++ {
			if (i == 0 || word[i] != word[i-1]) &&
				!yield(maphash.Bytes(x.seed, append(append(buffer[:0], word[:i]...), word[i+1:]...))) {
				return
			}
		}
	}
}

// wordsNear returns the words of the index that are one edit from word.
func (x *spellingIndex) wordsNear(word string) []string {
	near, known := x.near[word]
	if known {
		return near
	}
	for deletion := range x.deletionsOf(word) {
		for at := x.lastWith[deletion]; at != 0; at = x.occurrences[at].previous {
			if other := x.occurrences[at].word; text.EditBetween(word, other) != text.EditNone &&
				!slices.Contains(near, other) {
				near = append(near, other)
			}
			*x.effort--
		}
	}
	x.near[word] = near
	return near
}

// A misspelling is a name that has word in place of one word of another name.
type misspelling struct {
	name, word, inPlaceOf string
	isSlip                bool // letters are swapped or doubled, which seldom makes another word
}

func (x *spellingIndex) misspellingsOf(name string) []misspelling {
	var found []misspelling
	words, known := x.wordsOf[name]
	if !known {
		words = plainWords(name)
	}
	for i, word := range words {
		if *x.effort < 0 {
			break
		}
		for _, other := range x.wordsNear(word) {
			*x.effort--
			for _, near := range x.byWords[strings.Join(slices.Concat(words[:i], []string{other}, words[i+1:]), " ")] {
				found = append(found, misspelling{near, other, word, text.EditBetween(word, other) == text.EditSlip})
			}
		}
	}
	return found
}

// usesWord reports whether prose has a word or its plural. The word inside an identifier does not count.
func usesWord(prose, word string) bool {
	const enough = 2000
	for used := range strings.FieldsSeq(strings.ToLower(prose[:min(len(prose), enough)])) {
		if strings.TrimSuffix(strings.TrimFunc(used, unicode.IsPunct), "s") == strings.TrimSuffix(word, "s") {
			return true
		}
	}
	return false
}

package main

import (
	"slices"
	"strings"
	"unicode"
)

// withoutStyle makes readFile, read-file and READ_FILE the same. Numbers stay apart, or v1_12 would be v11_2.
func withoutStyle(name string) string {
	b := make([]byte, 0, len(name))
	for i := range len(name) {
		switch c := name[i]; {
		case isUpper(c):
			b = append(b, c+'a'-'A')
		case c != '_' && c != '-' && c != '.' && c != ' ':
			b = append(b, c)
		case i > 0 && i+1 < len(name) && isNumeral(name[i-1]) && isNumeral(name[i+1]):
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
	}, withoutStyle(foldText(name)))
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
	return oddness(odd) > oddness(other) && withoutStyle(odd) != withoutStyle(other) || odd != other && !isASCII(odd) && !isASCII(other)
}

// A spellingIndex finds the names in which one word is a letter away from that of a
// given name. It works on the distinct words, which are few even when the names are many.
type spellingIndex struct {
	byWords    map[string][]string // names, by their words joined with spaces
	byDeletion map[string][]string // words, by themselves and by each way to drop a letter
	near       map[string][]string // a cache of wordsNear
	effort     *int
}

// Shorter words are too often other words, as "get" and "set" are.
const (
	shortestMisspelt = 4
	longestMisspelt  = 32
)

func newSpellingIndex(names []string, effort *int) *spellingIndex {
	x := &spellingIndex{map[string][]string{}, map[string][]string{}, map[string][]string{}, effort}
	known := map[string]bool{}
	for _, name := range names {
		words := plainWords(name)
		key := strings.Join(words, " ")
		x.byWords[key] = append(x.byWords[key], name)
		for _, word := range words {
			if !known[word] && *effort >= 0 {
				known[word] = true
				for _, shorter := range deletionsOf(word) {
					x.byDeletion[shorter] = append(x.byDeletion[shorter], word)
					*effort--
				}
			}
		}
	}
	return x
}

// plainWords returns none for a name that does not read as ASCII, or is longer than a client allows.
func plainWords(name string) []string {
	if !isASCII(name) {
		name = foldText(name)
	}
	if !isASCII(name) || len(name) > longestToolName {
		return nil
	}
	return nameWords(name)
}

// deletionsOf returns a word and, if that leaves enough of it, the word without each letter in turn.
// Words with digits have none: "v1" and "v2" are meant to differ.
func deletionsOf(word string) []string {
	if len(word) < shortestMisspelt-1 || len(word) > longestMisspelt || strings.ContainsFunc(word, unicode.IsDigit) {
		return nil
	}
	forms := []string{word}
	for i := 0; i < len(word) && len(word) >= shortestMisspelt; i++ {
		if i == 0 || word[i] != word[i-1] {
			forms = append(forms, word[:i]+word[i+1:])
		}
	}
	return forms
}

func (x *spellingIndex) wordsNear(word string) []string {
	near, cached := x.near[word]
	if cached {
		return near
	}
	for _, shorter := range deletionsOf(word) {
		*x.effort -= len(x.byDeletion[shorter])
		for _, other := range x.byDeletion[shorter] {
			if editBetween(word, other) != editNone {
				near = append(near, other)
			}
		}
	}
	slices.Sort(near)
	x.near[word] = slices.Compact(near)
	return x.near[word]
}

// A misspelling is a name that has word in place of one word of another name.
type misspelling struct {
	name, word, inPlaceOf string
	isSlip                bool // letters are swapped or doubled, which seldom makes another word
}

func (x *spellingIndex) misspellingsOf(name string) []misspelling {
	var found []misspelling
	words := plainWords(name)
	for i, word := range words {
		if *x.effort < 0 {
			break
		}
		for _, other := range x.wordsNear(word) {
			*x.effort--
			words[i] = other
			for _, near := range x.byWords[strings.Join(words, " ")] {
				found = append(found, misspelling{near, other, word, editBetween(word, other) == editSlip})
			}
		}
		words[i] = word
	}
	return found
}

type wordEdit int

const (
	editNone   wordEdit = iota // the same word, its plural or past, or more than one edit
	editLetter                 // one letter is added, dropped or changed
	editSlip                   // one is doubled, or two are swapped
)

func editBetween(a, b string) wordEdit {
	if len(a) > len(b) {
		a, b = b, a
	}
	at := 0
	for at < len(a) && a[at] == b[at] {
		at++
	}
	switch sameLength := len(a) == len(b); {
	case a == b, b == a+"s", b == a+"d" && strings.HasSuffix(a, "e"):
		return editNone
	case !sameLength && a[at:] == b[at+1:] && at > 0 && b[at] == b[at-1]:
		return editSlip
	case !sameLength && a[at:] == b[at+1:], sameLength && a[at+1:] == b[at+1:]:
		return editLetter
	case sameLength && a[at] == b[at+1] && a[at+1] == b[at] && a[at+2:] == b[at+2:]:
		return editSlip
	}
	return editNone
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

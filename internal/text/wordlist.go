package text

import "strings"

// A WordList is a short list of words that are separated by white space. It can be a constant, so unlike a
// [WordSet] it costs nothing at start-up. A look-up reads the whole list.
type WordList string

// Has reports whether word is one of the list's words.
func (list WordList) Has(word string) bool {
	for at := 0; word != ""; at++ {
		i := strings.Index(string(list[at:]), word)
		if i < 0 {
			break
		}
		at += i
		end := at + len(word)
		if (at == 0 || IsSpace(list[at-1])) && (end == len(list) || IsSpace(list[end])) {
			return !strings.ContainsAny(word, " \t\n")
		}
	}
	return false
}

// Any reports whether test holds for one of the list's words.
func (list WordList) Any(test func(word string) bool) bool {
	for word := range strings.FieldsSeq(string(list)) {
		if test(word) {
			return true
		}
	}
	return false
}

// OccursIn reports whether one of the list's words is a substring of content.
func (list WordList) OccursIn(content string) bool {
	return list.Any(func(word string) bool { return strings.Contains(content, word) })
}

package main

import "strings"

// hasWord reports whether a list that is separated by spaces holds word. Unlike wordSet, it costs nothing at start-up.
func hasWord(list, word string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}

// wordSet makes a set of the words in a list that is separated by white space.
func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

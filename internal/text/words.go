// Sets of words, and the words of an identifier.

package text

import (
	"slices"
	"strings"
)

// WordSet makes a set of the words in a list that is separated by white space.
func WordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// AnyIn reports whether one of the words is in the set.
func AnyIn(words []string, set map[string]bool) bool {
	return slices.ContainsFunc(words, func(word string) bool { return set[word] })
}

// IsLower and the three below know only ASCII.
func IsLower(c byte) bool    { return 'a' <= c && c <= 'z' }
func IsUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func IsNumeral(c byte) bool  { return '0' <= c && c <= '9' }
func IsAlphanum(c byte) bool { return IsLower(c) || IsUpper(c) || IsNumeral(c) }

// NameWords splits an identifier in any style into lower-case words.
func NameWords(name string) []string {
	words := make([]string, 0, min(len(name)/4+1, 64))
	start := 0
	for i := 0; i <= len(name); i++ {
		ends := i == len(name) || !IsAlphanum(name[i])
		hump := !ends && i > start && IsUpper(name[i]) && (!IsUpper(name[i-1]) || i+1 < len(name) && IsLower(name[i+1]))
		if (ends || hump) && i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if ends {
			start = i + 1
		} else if hump {
			start = i
		}
	}
	return words
}

// IsSpace reports whether c is white space as JSON and shells both define it.
func IsSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

var IsTokenByte = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./+" {
		table[c] = true
	}
	return table
}()

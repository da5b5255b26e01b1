package main

import (
	"regexp"
	"strings"
	"sync"
)

// A secretMatch is a credential written out in some text.
type secretMatch struct {
	span
	what   string // such as "a GitHub token"
	hidden span   // the part that must not be shown
}

// A secretShape recognises one kind of credential. Group 1 is the part to hide.
type secretShape struct {
	what    string
	marker  string // text that every match holds, so that most strings skip the expression
	pattern func() *regexp.Regexp
}

// lazyRegexp compiles on first use, which keeps start-up cheap.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var secretShapes = []secretShape{
	{"a GitHub token", "gh", lazyRegexp(`\bgh[pousr]_([A-Za-z0-9]{36,})`)},
	{"an AWS access key", "AKIA", lazyRegexp(`\bAKIA([A-Z2-7]{16})\b`)},
}

// findSecrets returns the credentials in text.
func findSecrets(text string) []secretMatch {
	var found []secretMatch
	for _, shape := range secretShapes {
		if !strings.Contains(text, shape.marker) {
			continue
		}
		for _, m := range shape.pattern().FindAllStringSubmatchIndex(text, -1) {
			found = append(found, secretMatch{span{m[0], m[1]}, shape.what, span{m[2], m[3]}})
		}
	}
	return found
}

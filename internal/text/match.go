package text

import (
	"path"
	"strings"
)

// MatchName is path.Match with a * that also passes over slashes. A malformed pattern matches nothing.
func MatchName(pattern, name string) bool {
	hideSlashes := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	matched, _ := path.Match(hideSlashes(pattern), hideSlashes(name))
	return matched
}

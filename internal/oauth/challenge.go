package oauth

import (
	"cmp"
	"strings"

	"mcpvet/internal/text"
)

// A Challenge is the text of a response's WWW-Authenticate headers, joined by commas. It may offer several schemes.
type Challenge string

// challengePart matches an auth-param (RFC 9110, section 11.2), or else a lone word.
var challengePart = text.LazyRegexp(`([^\s,="]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)

// Param returns an auth-param of the Bearer scheme, the only one that mcpvet uses.
func (c Challenge) Param(name string) string {
	return c.find(name, func(scheme string) bool { return scheme == "" || strings.EqualFold(scheme, "Bearer") })
}

// metadataAddress returns where the challenge says that the protected-resource metadata is.
// RFC 9728 lets a challenge of any scheme say so.
func (c Challenge) metadataAddress() string {
	const name = "resource_metadata"
	return cmp.Or(c.Param(name), c.find(name, func(string) bool { return true }))
}

func (c Challenge) scopes() []string { return strings.Fields(c.Param("scope")) }

func (c Challenge) find(name string, isWanted func(scheme string) bool) string {
	scheme, rest := "", string(c)
	for startsItem := true; ; startsItem = strings.HasPrefix(strings.TrimSpace(rest), ",") {
		part := challengePart().FindStringSubmatch(rest)
		if part == nil {
			return ""
		}
		_, rest, _ = strings.Cut(rest, part[0])
		switch word, isParam := part[1], part[2] != ""; {
		case !isParam && startsItem:
			scheme = word
		case isParam && strings.EqualFold(word, name) && isWanted(scheme):
			return strings.NewReplacer(`\\`, `\`, `\`, ``).Replace(part[3]) + part[4]
		}
	}
}

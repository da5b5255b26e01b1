package model

import (
	"cmp"
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/text"
)

// The canonical form of a definition.

// KeyField names the member that tells one definition of a list from another.
func KeyField(kind ListKind) string {
	return [...]string{"name", "name", "uri", "uriTemplate"}[kind]
}

// DefinitionKey is what identifies a definition within its list.
func DefinitionKey(kind ListKind, d Definition) string {
	return cmp.Or(d.Value.Get(KeyField(kind)).Str(), d.Name())
}

// AppendDefinition puts first what a reader of a diff looks for first.
func AppendDefinition(b []byte, kind ListKind, v document.Value) []byte {
	if v.Kind() != document.Object {
		return document.AppendCanonical(b, v)
	}
	members := document.SortedMembers(v)
	if kind == ListResources {
		members = withoutResourceState(members)
	}
	fromLast := []string{"description", "title", "name", KeyField(kind)}
	slices.SortStableFunc(members, func(a, b document.Member) int {
		return slices.Index(fromLast, b.Key) - slices.Index(fromLast, a.Key)
	})
	return document.AppendMembers(b, members)
}

// CanonicalDefinition is a definition in the form in which it is recorded and compared.
func CanonicalDefinition(kind ListKind, v document.Value) document.Value {
	return document.MustParseJSON(string(AppendDefinition(nil, kind, v)))
}

var timestampShape = text.LazyRegexp(`^\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[+-][\d:]+)?$`)

// withoutResourceState drops a resource's size and time, which change with its
// content. Only a number and a date are dropped, so no text can hide there.
func withoutResourceState(members []document.Member) []document.Member {
	var kept []document.Member
	for _, m := range members {
		if m.Key == "annotations" && m.Value.Get("lastModified").Present() {
			rest := slices.DeleteFunc(document.SortedMembers(m.Value), func(inner document.Member) bool {
				return inner.Key == "lastModified" && timestampShape().MatchString(inner.Value.Str())
			})
			m.Value = document.MustParseJSON(string(document.AppendMembers(nil, rest)))
		}
		if m.Key != "size" || m.Value.Kind() != document.Number {
			kept = append(kept, m)
		}
	}
	return kept
}

// A server may offer skills too, through an extension of the protocol.
const (
	SkillsExtension = "io.modelcontextprotocol/skills"
	SkillsKey       = "skills" // of the array in a reply, and in the locations of findings
)

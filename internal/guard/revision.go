package guard

import (
	"slices"

	"mcpvet/internal/document"
)

// statelessRevision is the first that has no initialize. Revisions are dates, so they sort as text.
const statelessRevision = "2026-07-28"

// memberSince gives the revision that introduced each optional member of a definition.
var memberSince = map[string]string{
	"annotations":  "2025-03-26",
	"title":        "2025-06-18",
	"outputSchema": "2025-06-18",
	"_meta":        "2025-06-18",
	"icons":        "2025-11-25",
	"execution":    "2025-11-25",
}

// asInRevision removes the differences that come only from the client speaking another revision than the scan
// did. A server may leave out the members that the client's revision does not know. And "execution" exists
// only in 2025-11-25, so either side may lack it; it is let in only when it holds nothing but a keyword.
func asInRevision(approved, offered document.Value, revision string) (before, after document.Value) {
	before = without(approved, func(key string) bool {
		isUnknown := revision != "" && revision < memberSince[key] || key == "execution" && revision >= statelessRevision
		return isUnknown && offered.Get(key).Kind() == document.Absent
	})
	if approved.Get("execution").Present() {
		return before, offered
	}
	for key, execution := range offered.Members() {
		isKeyword := execution.Len() == 1 && slices.Contains([]string{"forbidden", "optional", "required"}, execution.Get("taskSupport").Str())
		if key == "execution" && !isKeyword {
			return before, offered
		}
	}
	return before, without(offered, func(key string) bool { return key == "execution" })
}

func without(object document.Value, isLeftOut func(key string) bool) document.Value {
	for key := range object.Members() {
		if isLeftOut(key) {
			return document.MustParseJSON(rewriteObject(object, func(key string, value document.Value) string {
				if isLeftOut(key) {
					return ""
				}
				return value.Raw()
			}))
		}
	}
	return object
}

// Revision returns the revision that a message of the stateless revisions names, or "" for any other.
func (m *Message) Revision() string {
	return m.Params.Get("_meta", "io.modelcontextprotocol/protocolVersion").Str()
}

// Revision returns the revision that initialize agreed on, or "" if there has been none.
func (s *Session) Revision() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision
}

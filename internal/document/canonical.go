// The canonical form of JSON, in which equal values are equal text. The digests of baselines depend on it.

package document

import (
	"slices"
	"strconv"
	"strings"
)

// The canonical form of a JSON value has sorted keys, no white space, and one
// spelling for each string and number. Digests are taken of it, so it is frozen.

// A Member is one key of an object, with its value.
type Member struct {
	Key   string
	Value Value
}

// SortedMembers keeps duplicate keys, in their order: clients differ in which one they take.
func SortedMembers(object Value) []Member {
	members := make([]Member, 0, object.Len())
	for key, value := range object.Members() {
		members = append(members, Member{key, value})
	}
	slices.SortStableFunc(members, func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
	return members
}

// CanonicalText spells v so that equal values have equal text.
func CanonicalText(v Value) string { return string(AppendCanonical(nil, v)) }

// CanonicalValue is v as it reads in canonical form.
func CanonicalValue(v Value) Value {
	if !v.Present() {
		return Value{}
	}
	return MustParseJSON(CanonicalText(v))
}

// AppendCanonical appends the canonical form of v.
func AppendCanonical(b []byte, v Value) []byte {
	switch v.Kind() {
	case Object:
		return AppendMembers(b, SortedMembers(v))
	case Array:
		b = append(b, '[')
		for i, item := range v.Items() {
			if i > 0 {
				b = append(b, ',')
			}
			b = AppendCanonical(b, item)
		}
		return append(b, ']')
	case String:
		if strings.Contains(v.Raw(), `\`) {
			return AppendQuoted(b, v.Str())
		}
	case Number:
		return append(b, canonicalNumber(v.Raw())...)
	}
	return append(b, v.Raw()...)
}

// AppendMembers appends an object of the members, in the order given.
func AppendMembers(b []byte, members []Member) []byte {
	b = append(b, '{')
	for i, m := range members {
		if i > 0 {
			b = append(b, ',')
		}
		b = AppendMember(b, m)
	}
	return append(b, '}')
}

// AppendMember appends a key and its value in canonical form.
func AppendMember(b []byte, m Member) []byte {
	b = append(AppendQuoted(b, m.Key), ':')
	if isUnorderedList(m) {
		return appendSortedStrings(b, m.Value.Strings())
	}
	return AppendCanonical(b, m.Value)
}

// isUnorderedList knows the lists of strings that JSON Schema reads as sets. Servers
// often build them from a set or a map, and so send another order on each start.
func isUnorderedList(m Member) bool {
	if m.Value.Kind() != Array || m.Key != "required" && m.Key != "enum" && m.Key != "type" {
		return false
	}
	for _, item := range m.Value.Items() {
		if item.Kind() != String {
			return false
		}
	}
	return true
}

func appendSortedStrings(b []byte, texts []string) []byte {
	slices.Sort(texts)
	b = append(b, '[')
	for i, text := range texts {
		if i > 0 {
			b = append(b, ',')
		}
		b = AppendQuoted(b, text)
	}
	return append(b, ']')
}

// canonicalNumber makes 1.0 and 1e0 into 1. Integers keep all their digits.
func canonicalNumber(written string) string {
	if !strings.ContainsAny(written, ".eE") {
		return written
	}
	number, err := strconv.ParseFloat(written, 64)
	if err != nil {
		return written
	}
	return ToJSON(number).Raw()
}

package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// The canonical form of a JSON value has sorted keys, no white space, and one
// spelling for each string and number. Digests are taken of it, so it is frozen.

type jsonMember struct {
	key   string
	value jsonValue
}

// sortedMembers keeps duplicate keys, in their order: clients differ in which one they take.
func sortedMembers(object jsonValue) []jsonMember {
	var members []jsonMember
	for key, value := range object.members() {
		members = append(members, jsonMember{key, value})
	}
	slices.SortStableFunc(members, func(a, b jsonMember) int { return strings.Compare(a.key, b.key) })
	return members
}

func canonicalText(v jsonValue) string { return string(appendCanonical(nil, v)) }

func canonicalValue(v jsonValue) jsonValue {
	if !v.present() {
		return jsonValue{}
	}
	return mustParseJSON(canonicalText(v))
}

func appendCanonical(b []byte, v jsonValue) []byte {
	switch v.kind() {
	case jsonObject:
		return appendMembers(b, sortedMembers(v))
	case jsonArray:
		b = append(b, '[')
		for i, item := range v.items() {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendCanonical(b, item)
		}
		return append(b, ']')
	case jsonString:
		if strings.Contains(v.raw(), `\`) {
			return appendQuoted(b, v.str())
		}
	case jsonNumber:
		return append(b, canonicalNumber(v.raw())...)
	}
	return append(b, v.raw()...)
}

func appendMembers(b []byte, members []jsonMember) []byte {
	b = append(b, '{')
	for i, m := range members {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendMember(b, m)
	}
	return append(b, '}')
}

func appendMember(b []byte, m jsonMember) []byte {
	b = append(appendQuoted(b, m.key), ':')
	if isUnorderedList(m) {
		return appendSortedStrings(b, m.value.strings())
	}
	return appendCanonical(b, m.value)
}

// isUnorderedList knows the lists of strings that JSON Schema reads as sets. Servers
// often build them from a set or a map, and so send another order on each start.
func isUnorderedList(m jsonMember) bool {
	if m.value.kind() != jsonArray || m.key != "required" && m.key != "enum" && m.key != "type" {
		return false
	}
	for _, item := range m.value.items() {
		if item.kind() != jsonString {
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
		b = appendQuoted(b, text)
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
	return toJSON(number).raw()
}

// keyField names the member that tells one definition of a list from another.
func keyField(kind listKind) string { return [...]string{"name", "name", "uri", "uriTemplate"}[kind] }

func definitionKey(kind listKind, d definition) string {
	return cmp.Or(d.value.get(keyField(kind)).str(), d.name())
}

// sortedDefinitions sorts by key, and twins by their canonical form. It never returns nil.
func sortedDefinitions(kind listKind, items []definition) []definition {
	type keyed struct {
		definition
		key, text string
	}
	sorted, claims := make([]keyed, len(items)), make(map[string]int, len(items))
	for i, d := range items {
		sorted[i] = keyed{definition: d, key: definitionKey(kind, d)}
		claims[sorted[i].key]++
	}
	for i, d := range sorted {
		if claims[d.key] > 1 { // the texts of all would be a second copy of the server
			sorted[i].text = string(appendDefinition(nil, kind, d.value))
		}
	}
	slices.SortFunc(sorted, func(a, b keyed) int { return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.text, b.text)) })
	list := make([]definition, len(items))
	for i, d := range sorted {
		list[i] = d.definition
	}
	return list
}

// appendDefinition puts first what a reader of a diff looks for first.
func appendDefinition(b []byte, kind listKind, v jsonValue) []byte {
	if v.kind() != jsonObject {
		return appendCanonical(b, v)
	}
	members := sortedMembers(v)
	if kind == listResources {
		members = withoutResourceState(members)
	}
	fromLast := []string{"description", "title", "name", keyField(kind)}
	slices.SortStableFunc(members, func(a, b jsonMember) int { return slices.Index(fromLast, b.key) - slices.Index(fromLast, a.key) })
	return appendMembers(b, members)
}

func canonicalDefinition(kind listKind, v jsonValue) jsonValue {
	return mustParseJSON(string(appendDefinition(nil, kind, v)))
}

var timestampShape = lazyRegexp(`^\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[+-][\d:]+)?$`)

// withoutResourceState drops a resource's size and time, which change with its
// content. Only a number and a date are dropped, so no text can hide there.
func withoutResourceState(members []jsonMember) []jsonMember {
	var kept []jsonMember
	for _, m := range members {
		if m.key == "annotations" && m.value.get("lastModified").present() {
			rest := slices.DeleteFunc(sortedMembers(m.value), func(inner jsonMember) bool {
				return inner.key == "lastModified" && timestampShape().MatchString(inner.value.str())
			})
			m.value = mustParseJSON(string(appendMembers(nil, rest)))
		}
		if m.key != "size" || m.value.kind() != jsonNumber {
			kept = append(kept, m)
		}
	}
	return kept
}

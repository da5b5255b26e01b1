// The comparison of two JSON values, down to the smallest parts that differ.

package main

import (
	"maps"
	"slices"
	"strings"

	"mcpvet/internal/document"
)

// A valueChange is the smallest part that differs between two canonical values. Either side may be absent.
type valueChange struct {
	path          document.Path // valid until the comparison moves on
	before, after document.Value
}

func (c valueChange) topKey() string {
	if len(c.path) == 0 {
		return ""
	}
	return c.path[0].Key
}

// isModelText ignores case, as clients written in Go do.
func (c valueChange) isModelText() bool {
	if len(c.path) == 0 || c.before.Kind() != document.String && c.after.Kind() != document.String {
		return false
	}
	key := c.path[len(c.path)-1].Key
	return strings.EqualFold(key, "description") || strings.EqualFold(key, "title")
}

// compareValues visits each difference between two canonical values.
func compareValues(path document.Path, before, after document.Value, visit func(valueChange)) {
	// Annotations that come or go whole are taken apart, since a title among them is text.
	opensUp := len(path) == 1 && path[0].Key == "annotations" && !before.Present() != !after.Present() &&
		before.IsEmpty() != after.IsEmpty()
	switch {
	case before.Raw() == after.Raw():
	case before.Kind() == document.Object && after.Kind() == document.Object,
		opensUp && max(before.Kind(), after.Kind()) == document.Object:
		compareObjects(path, before, after, visit)
	case holdsOnlyObjects(before) && holdsOnlyObjects(after):
		compareArrays(path, before, after, visit)
	default:
		visit(valueChange{path, before, after})
	}
}

// compareObjects lines up duplicates of a key from the last, which is the one that most clients take.
func compareObjects(path document.Path, before, after document.Value, visit func(valueChange)) {
	type sides struct{ before, after []document.Value }
	byKey := map[string]sides{}
	for key, value := range before.Members() {
		byKey[key] = sides{before: append(byKey[key].before, value)}
	}
	for key, value := range after.Members() {
		byKey[key] = sides{byKey[key].before, append(byKey[key].after, value)}
	}
	fromLast := func(values []document.Value, back int) document.Value {
		if back > len(values) {
			return document.Value{}
		}
		return values[len(values)-back]
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		both := byKey[key]
		for back := max(len(both.before), len(both.after)); back > 0; back-- {
			compareValues(append(path, document.Step{Key: key, Index: -1}), fromLast(both.before, back),
				fromLast(both.after, back), visit)
		}
	}
}

func holdsOnlyObjects(array document.Value) bool {
	for _, item := range array.Items() {
		if item.Kind() != document.Object {
			return false
		}
	}
	return array.Kind() == document.Array
}

// compareArrays lines up elements by name, as a prompt's arguments have one, or else in order.
func compareArrays(path document.Path, before, after document.Value, visit func(valueChange)) {
	split := func(array document.Value) (values []document.Value, items []pairable) {
		for _, item := range array.Items() {
			values, items = append(values, item), append(items, pairable{item.Get("name").Str(), item.Raw()})
		}
		return values, items
	}
	oldValues, oldItems := split(before)
	newValues, newItems := split(after)
	pairs := pairChanged(oldItems, newItems)
	if len(pairs) == 0 && newItems[0].key == "" { // only the order differs, and without names it may matter
		visit(valueChange{path, before, after})
	}
	for _, pair := range pairs {
		var c valueChange
		index := pair.before
		if pair.before >= 0 {
			c.before = oldValues[pair.before]
		}
		if pair.after >= 0 {
			c.after, index = newValues[pair.after], pair.after
		}
		compareValues(append(path, document.Step{Index: index}), c.before, c.after, visit)
	}
}

// A pairable is an element of a list: what identifies it, and all of it or its hash.
type pairable struct{ key, text string }

// An indexPair is an element's index in each list, or -1 in the one that lacks it.
type indexPair struct{ before, after int }

// pairChanged sets aside the elements that both lists have, wherever they stand, and pairs the rest by key.
func pairChanged(before, after []pairable) []indexPair {
	surplus := make(map[string]int, len(before))
	for _, item := range before {
		surplus[item.text]++
	}
	var fresh []int
	for i, item := range after {
		if surplus[item.text] > 0 {
			surplus[item.text]--
		} else {
			fresh = append(fresh, i)
		}
	}
	stale := map[string][]int{}
	for i, item := range before {
		if surplus[item.text] > 0 {
			surplus[item.text]--
			stale[item.key] = append(stale[item.key], i)
		}
	}
	var pairs []indexPair
	for _, i := range fresh {
		pair, key := indexPair{-1, i}, after[i].key
		if candidates := stale[key]; len(candidates) > 0 {
			pair.before, stale[key] = candidates[0], candidates[1:]
		}
		pairs = append(pairs, pair)
	}
	for _, key := range slices.Sorted(maps.Keys(stale)) {
		for _, i := range stale[key] {
			pairs = append(pairs, indexPair{i, -1})
		}
	}
	return pairs
}

// A fieldFilter names the members that both sides of a comparison know, each
// with the filter for its elements if it is an array. The nil filter keeps all.
type fieldFilter map[string]fieldFilter

// sourceFields are those that reading source code recovers just as a running server sends them.
var sourceFields = fieldFilter{"name": nil, "uri": nil, "uriTemplate": nil, "description": nil}

// apply also drops empty members: a program that keeps only some fields writes "" or null for one that was absent.
func (keep fieldFilter) apply(v document.Value) document.Value {
	if keep == nil || v.Kind() != document.Object {
		return v
	}
	var kept []document.Member
	for _, m := range document.SortedMembers(v) {
		inner, known := keep[m.Key]
		if inner != nil && m.Value.Kind() == document.Array {
			var items []document.Value
			for _, item := range m.Value.Items() {
				items = append(items, inner.apply(item))
			}
			m.Value = document.ToJSON(items)
		}
		if known && !slices.Contains([]string{"null", `""`, "false", "{}"}, document.CanonicalText(m.Value)) {
			kept = append(kept, m)
		}
	}
	return document.MustParseJSON(string(document.AppendMembers(nil, kept)))
}

// isAddedTitle reports whether a title stands where there was none. SDKs added them to whole servers at once.
func (c valueChange) isAddedTitle() bool {
	return c.isModelText() && !c.before.Present() && strings.EqualFold(c.path[len(c.path)-1].Key, "title")
}

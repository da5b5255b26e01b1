// Package diff finds the smallest parts in which two JSON values or two lists differ, and spells a change for a person.
package diff

import (
	"maps"
	"slices"
	"strings"

	"mcpvet/internal/document"
)

// A Change is the smallest part that differs between two canonical values. Either side may be absent.
type Change struct {
	Path          document.Path // valid until the comparison moves on
	Before, After document.Value
}

// TopKey is the first key of the path, or "".
func (c Change) TopKey() string {
	if len(c.Path) == 0 {
		return ""
	}
	return c.Path[0].Key
}

// IsModelText reports whether a description or a title has changed. It ignores case, as clients written in Go do.
func (c Change) IsModelText() bool {
	if len(c.Path) == 0 || c.Before.Kind() != document.String && c.After.Kind() != document.String {
		return false
	}
	key := c.Path[len(c.Path)-1].Key
	return strings.EqualFold(key, "description") || strings.EqualFold(key, "title")
}

// Values visits each difference between two canonical values.
func Values(path document.Path, before, after document.Value, visit func(Change)) {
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
		visit(Change{path, before, after})
	}
}

// compareObjects lines up duplicates of a key from the last, which is the one that most clients take.
func compareObjects(path document.Path, before, after document.Value, visit func(Change)) {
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
			Values(append(path, document.Step{Key: key, Index: -1}), fromLast(both.before, back),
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
func compareArrays(path document.Path, before, after document.Value, visit func(Change)) {
	split := func(array document.Value) (values []document.Value, items []Element) {
		for _, item := range array.Items() {
			values, items = append(values, item), append(items, Element{item.Get("name").Str(), item.Raw()})
		}
		return values, items
	}
	oldValues, oldItems := split(before)
	newValues, newItems := split(after)
	pairs := PairChanged(oldItems, newItems)
	if len(pairs) == 0 && newItems[0].Key == "" { // only the order differs, and without names it may matter
		visit(Change{path, before, after})
	}
	for _, pair := range pairs {
		var c Change
		index := pair.Before
		if pair.Before >= 0 {
			c.Before = oldValues[pair.Before]
		}
		if pair.After >= 0 {
			c.After, index = newValues[pair.After], pair.After
		}
		Values(append(path, document.Step{Index: index}), c.Before, c.After, visit)
	}
}

// An Element is an element of a list: what identifies it, and all of it or its hash.
type Element struct{ Key, Text string }

// A Pair is an element's index in each list, or -1 in the one that lacks it.
type Pair struct{ Before, After int }

// PairChanged sets aside the elements that both lists have, wherever they stand, and pairs the rest by key.
func PairChanged(before, after []Element) []Pair {
	surplus := make(map[string]int, len(before))
	for _, item := range before {
		surplus[item.Text]++
	}
	var fresh []int
	for i, item := range after {
		if surplus[item.Text] > 0 {
			surplus[item.Text]--
		} else {
			fresh = append(fresh, i)
		}
	}
	stale := map[string][]int{}
	for i, item := range before {
		if surplus[item.Text] > 0 {
			surplus[item.Text]--
			stale[item.Key] = append(stale[item.Key], i)
		}
	}
	var pairs []Pair
	for _, i := range fresh {
		pair, key := Pair{-1, i}, after[i].Key
		if candidates := stale[key]; len(candidates) > 0 {
			pair.Before, stale[key] = candidates[0], candidates[1:]
		}
		pairs = append(pairs, pair)
	}
	for _, key := range slices.Sorted(maps.Keys(stale)) {
		for _, i := range stale[key] {
			pairs = append(pairs, Pair{i, -1})
		}
	}
	return pairs
}

// A Filter names the members that both sides of a comparison know, each
// with the filter for its elements if it is an array. The nil filter keeps all.
type Filter map[string]Filter

// Apply returns the members that the filter names. It also drops empty members: a program that keeps only some fields writes "" or null for one that was absent.
func (keep Filter) Apply(v document.Value) document.Value {
	if keep == nil || v.Kind() != document.Object {
		return v
	}
	var kept []document.Member
	for _, m := range document.SortedMembers(v) {
		inner, known := keep[m.Key]
		if inner != nil && m.Value.Kind() == document.Array {
			var items []document.Value
			for _, item := range m.Value.Items() {
				items = append(items, inner.Apply(item))
			}
			m.Value = document.ToJSON(items)
		}
		if known && !slices.Contains([]string{"null", `""`, "false", "{}"}, document.CanonicalText(m.Value)) {
			kept = append(kept, m)
		}
	}
	return document.MustParseJSON(string(document.AppendMembers(nil, kept)))
}

// IsAddedTitle reports whether a title stands where there was none. SDKs added them to whole servers at once.
func (c Change) IsAddedTitle() bool {
	return c.IsModelText() && !c.Before.Present() && strings.EqualFold(c.Path[len(c.Path)-1].Key, "title")
}

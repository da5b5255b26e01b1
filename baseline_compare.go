package main

import (
	"maps"
	"slices"
	"strings"
)

// A valueChange is the smallest part that differs between two canonical values. Either side may be absent.
type valueChange struct {
	path          jsonPath // valid until the comparison moves on
	before, after jsonValue
}

func (c valueChange) topKey() string {
	if len(c.path) == 0 {
		return ""
	}
	return c.path[0].key
}

// isModelText ignores case, as clients written in Go do.
func (c valueChange) isModelText() bool {
	if len(c.path) == 0 || c.before.kind() != jsonString && c.after.kind() != jsonString {
		return false
	}
	key := c.path[len(c.path)-1].key
	return strings.EqualFold(key, "description") || strings.EqualFold(key, "title")
}

// compareValues visits each difference between two canonical values.
func compareValues(path jsonPath, before, after jsonValue, visit func(valueChange)) {
	// Annotations that come or go whole are taken apart, since a title among them is text.
	opensUp := len(path) == 1 && path[0].key == "annotations" && !before.present() != !after.present() && before.isEmpty() != after.isEmpty()
	switch {
	case before.raw() == after.raw():
	case before.kind() == jsonObject && after.kind() == jsonObject, opensUp && max(before.kind(), after.kind()) == jsonObject:
		compareObjects(path, before, after, visit)
	case holdsOnlyObjects(before) && holdsOnlyObjects(after):
		compareArrays(path, before, after, visit)
	default:
		visit(valueChange{path, before, after})
	}
}

// compareObjects lines up duplicates of a key from the last, which is the one that most clients take.
func compareObjects(path jsonPath, before, after jsonValue, visit func(valueChange)) {
	type sides struct{ before, after []jsonValue }
	byKey := map[string]sides{}
	for key, value := range before.members() {
		byKey[key] = sides{before: append(byKey[key].before, value)}
	}
	for key, value := range after.members() {
		byKey[key] = sides{byKey[key].before, append(byKey[key].after, value)}
	}
	fromLast := func(values []jsonValue, back int) jsonValue {
		if back > len(values) {
			return jsonValue{}
		}
		return values[len(values)-back]
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		both := byKey[key]
		for back := max(len(both.before), len(both.after)); back > 0; back-- {
			compareValues(append(path, jsonStep{key: key, index: -1}), fromLast(both.before, back), fromLast(both.after, back), visit)
		}
	}
}

func holdsOnlyObjects(array jsonValue) bool {
	for _, item := range array.items() {
		if item.kind() != jsonObject {
			return false
		}
	}
	return array.kind() == jsonArray
}

// compareArrays lines up elements by name, as a prompt's arguments have one, or else in order.
func compareArrays(path jsonPath, before, after jsonValue, visit func(valueChange)) {
	split := func(array jsonValue) (values []jsonValue, items []pairable) {
		for _, item := range array.items() {
			values, items = append(values, item), append(items, pairable{item.get("name").str(), item.raw()})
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
		compareValues(append(path, jsonStep{index: index}), c.before, c.after, visit)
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

// This file splits a registration whose parts are unions into one registration for each alternative.

package source

import (
	"cmp"
	"slices"
)

// correlate pairs up the alternatives of several values. It returns a row for each alternative in the first column
// that passes the test. A column with as many alternatives as the first is taken to come from the same branch, and
// gives the row its alternative at the same index; any other column gives nil.
func correlate(test func(*value) bool, columns ...[]*value) (rows [][]*value) {
	for i, first := range columns[0] {
		if !test(first) {
			continue
		}
		row := make([]*value, len(columns))
		for j, column := range columns {
			if len(column) == len(columns[0]) {
				row[j] = column[i]
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// splitArguments returns the arguments of a registration once for each definition or function that the first of
// them may be. It returns nil unless there are several.
func splitArguments(args []*value) [][]*value {
	if len(args) == 0 || args[0].kind != kindUnion {
		return nil
	}
	columns := make([][]*value, len(args))
	for i, v := range args {
		columns[i] = v.alternatives()
	}
	rows := correlate(func(v *value) bool {
		return v.kind == kindObject || v.kind == kindFunction || v.called || v.isTruncated()
	}, columns...)
	if len(rows) < 2 {
		return nil
	}
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(row[i], args[i])
		}
	}
	return rows
}

// splitByKey returns a definition for each name or URI that d may have, with its description and its handler.
func (d *definition) splitByKey() (split []*definition) {
	texts := func(v *value) []*value {
		return slices.DeleteFunc(slices.Clone(v.alternatives()), func(alt *value) bool { return alt.kind != kindText })
	}
	keys := texts(d.keys)
	isKnown := func(key *value) bool { return len(keys) > 1 && key.text != "" && !hasHole(key.text) }
	for _, row := range correlate(isKnown, keys, texts(d.descriptions), d.handlers) {
		one, description, handler := *d, row[1], row[2]
		*one.keyText() = row[0].text
		if description != nil {
			one.setText(&one.description, textValue(description.text))
		}
		if handler != nil {
			one.handlers = []*value{handler}
		}
		split = append(split, &one)
	}
	if split == nil {
		split = append(split, d)
	}
	if d.keys.isTruncated() {
		split = append(split, &definition{kind: d.kind, at: d.at})
	}
	return split
}

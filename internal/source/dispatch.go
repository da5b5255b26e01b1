// This file follows a dispatcher's choice of a tool by its name.

package source

import "slices"

// dispatchersAmong picks one copy of each function. Where code makes several servers, it is the copy that was made
// together with the handler that lists the tool.
func (d *definition) dispatchersAmong(all []*value) (picked []*value) {
	for _, f := range all {
		i := slices.IndexFunc(picked, func(other *value) bool { return other.function.node == f.function.node })
		if i < 0 {
			picked = append(picked, f)
		} else if d.listedBy != nil && d.listedBy.scope.frame == f.function.scope.frame {
			picked[i] = f
		}
	}
	return picked
}

// noteSelector looks at the key of a look-up.
func (in *interpreter) noteSelector(key *value) {
	if key.selector && in.flow != nil {
		in.flow.dispatched = true
	}
}

// noteComparison looks at a comparison of two constants, at least one of which is the tool's name. run may be nil.
func (run *flowRun) noteComparison(a, b *value) {
	if run == nil {
		return
	}
	run.dispatched = true
	if b.selector {
		a, b = b, a
	}
	if b.selector {
		return
	}
	run.lastCompared, run.matched = b.text, run.matched || a.text == b.text
	if a.text == b.text && b.uncertain { // it is stored somewhere, as in a table of tools
		run.spelledAt = b.at
	}
}

// isNameOfTool reports whether v is the stored name by which the dispatcher found the tool. It decides later branches
// as the name in the request does. run may be nil.
func (run *flowRun) isNameOfTool(v *value) bool {
	return run != nil && v.at.node != nil && v.at == run.spelledAt && v.text == run.tool.name
}

// surelyLacks reports whether v is a list of names, or a table by name, that was seen being filled and lacks this one.
func (v *value) surelyLacks(name string) bool {
	if v.kind == kindObject {
		isSet := func(field *slot) bool { return field.value != nil }
		return v.isWhollyKnown() && slices.ContainsFunc(v.heap.slots, isSet) && v.heap.find(name) == nil
	}
	return v.kind == kindList && len(v.heap.items) > 0 && !slices.ContainsFunc(v.heap.items, func(item *value) bool {
		other, known := item.exact()
		return !known || other == name
	})
}

// searchedFor is asked after a loop's first iteration. If that compared the tool's name with the name of its item, the
// loop is a search, and only that item and those that hold the tool's name are returned. Otherwise all are.
func (run *flowRun) searchedFor(items []*value) []*value {
	const depth = 2 // as in the pair of a key and a tool
	if run.lastCompared == "" || !items[0].holdsText(run.lastCompared, depth) {
		return items
	}
	found := items[:1:1]
	for _, item := range items[1:] {
		if item.holdsText(run.tool.name, depth) {
			found = append(found, item)
		}
	}
	if len(found) == 1 && run.lastCompared != run.tool.name { // an item whose name is not known may be the tool
		return items
	}
	return found
}

func (v *value) holdsText(content string, depth int) bool {
	const maxParts = 32
	if v == nil || v.heap == nil || depth == 0 {
		return v.is(kindText) && v.text == content
	}
	items, fields := v.heap.items, v.heap.slots
	return slices.ContainsFunc(items[:min(len(items), maxParts)], func(item *value) bool { return item.holdsText(content, depth-1) }) ||
		slices.ContainsFunc(fields[:min(len(fields), maxParts)], func(field *slot) bool { return field.value.holdsText(content, depth-1) })
}

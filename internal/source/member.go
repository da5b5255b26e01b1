// This file reads and writes the members and items of values.

package source

import (
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

func (in *interpreter) setMember(object *value, key string, v *value) {
	for _, alt := range object.alternatives() {
		if in.discovering() && alt.kind != kindUnknown {
			in.registry.noteField(alt, key, v)
		}
		switch alt.kind {
		case kindObject:
			if hasHole(key) {
				v = gathered(v)
			}
			in.set(in.fieldSlot(alt, key), v)
		case kindClass:
			in.set(alt.class.statics.slot(key), v)
		case kindModule:
			in.set(alt.module.slot(key), v)
		case kindFunction:
			in.set(alt.function.attributes.slot(key), v)
		case kindList:
			in.push(alt, v)
		case kindUnknown:
			if in.script != nil {
				in.absorb(alt, key, v)
			} else {
				in.registry.noteSetting(alt, key, v)
			}
		}
	}
}

var separatorNames = text.WordSet("sep separator separatorChar Separator PathSeparator MAIN_SEPARATOR")

// member reads a field, a method or an export.
func (in *interpreter) member(v *value, name string, at place) *value {
	found := in.findMember(v, name, at)
	if found == nil && separatorNames[name] {
		return textValue("/")
	} else if found == nil && v.imported && name == "default" { // a compiled default import
		return v
	} else if found == nil && v.form == formNoOptions && len(v.heap.slots) == 0 {
		return in.null
	} else if found == nil {
		found = &value{text: name, from: v}
		if v.kind == kindObject && v.class != nil {
			found.from = in.externalBase(v)
		}
	}
	if v.implies != nil && found.implies == nil { // result.ok, result.error
		if strings.HasPrefix(strings.ToLower(name), "err") {
			return found.implying(v.implies.negated())
		}
		return found.implying(v.implies)
	}
	return found
}

// findMember returns nil if the tree does not say what the member is.
func (in *interpreter) findMember(v *value, name string, at place) (found *value) {
	switch v.kind {
	case kindUnion:
		found = joinAll(in, v.heap.items, func(alt *value) *value { return in.findMember(alt, name, at) })
		if found != nil {
			found = found.asUncertain()
		}
	case kindObject:
		found = in.read(v.heap.find(name))
		if found != nil {
			return found.boundTo(v).asUncertain()
		} else if v.class != nil {
			found = in.classMember(v.class, v, name)
		}
		if found == nil && in.script != nil {
			found = in.unknownKeyMember(v, name, at)
		} else if found == nil {
			found = in.spreadMember(v, name, at)
		}
	case kindClass:
		return in.staticMember(v, name)
	case kindModule:
		return in.exported(v, name, 0)
	case kindFunction:
		return in.functionMember(v, name)
	case kindArgument:
		return in.argumentField(v, name, at)
	case kindRequest:
		return in.requestField(v, name)
	case kindText, kindUnknown:
		if in.script != nil {
			if found := in.scriptMember(v, name, at); found != nil {
				return found
			}
		}
		return in.property(v, name)
	}
	return found
}

// spreadMember looks in what was spread into an object without its fields being known. It may return nil.
func (in *interpreter) spreadMember(object *value, name string, at place) (found *value) {
	for _, other := range in.read(object.heap.find(restKey)).alternatives() {
		if other.kind == kindArgument || other.isJSONSchema() {
			found = union(found, in.findMember(other, name, at))
		}
	}
	return found
}

// boundTo makes an object the receiver of a function that it holds.
func (v *value) boundTo(receiver *value) *value {
	if v.kind != kindFunction || v.from != nil || v.function.node.Kid(syntax.ReceiverAt) == nil {
		return v
	}
	v = v.copy()
	v.from = receiver
	return v
}

func (in *interpreter) index(v, key *value, at place) (found *value) {
	name, exact := key.exact()
	in.noteSelector(key)
	if in.script != nil {
		if found := in.scriptIndex(v, key, at); found != nil {
			return found
		}
	}
	switch v.kind {
	case kindUnion:
		return joinAll(in, v.heap.items, func(alt *value) *value { return in.index(alt, key, at) }).asUncertain()
	case kindFunction, kindClass: // type arguments
		if !exact {
			return v
		}
	case kindList:
		if i, err := strconv.Atoi(key.text); err == nil && key.kind == kindScalar && i >= 0 && i < len(v.heap.items) && !v.heap.shuffled {
			return v.heap.items[i]
		} else if key.form == formRange {
			return in.slice(v, 0)
		} else if item := in.itemAtCounter(v, key); item != nil {
			return item
		}
		return in.anyElement(v)
	}
	switch {
	case v.kind == kindObject && key.kind == kindScalar && !key.uncertain && v.heap.find(key.text) != nil:
		return in.findMember(v, key.text, at)
	case exact && v.text != "Literal":
		found = in.findMember(v, name, at)
		if found == nil {
			found = &value{text: name, from: v, keyed: true}
		}
		return found
	case v.kind == kindObject || v.kind == kindModule:
		if found = in.anyField(v); found == nil {
			return in.unknown
		}
		return found.asUncertain().implying(in.contains(v, key).implies)
	case v.kind == kindArgument && key.form != formRange:
		return in.argumentItem(v)
	case len(v.taints) > 0:
		return v.derived(markSubstring)
	case key.kind == kindUnion:
		return joinAll(in, key.heap.items, func(alt *value) *value { return in.index(v, alt, at) })
	case v.called && v.comesFrom(mentionsMCP):
		return &value{form: formComputed, from: v, at: at}
	}
	return &value{text: v.text, from: v.from, implies: in.contains(v, key).implies, at: at}
}

// slice is a list without its first items, or what is left of tainted text.
func (in *interpreter) slice(v *value, from int) *value {
	if v.kind == kindList {
		return listOf(slices.Clone(in.elements(v)[min(from, len(v.heap.items)):])...)
	}
	return v.derived(0)
}

// anyField is the union of an object's fields or a module's exports, or nil. A large table holds data that the code
// spells out, so its first and its latest fields stand for all.
func (in *interpreter) anyField(v *value) *value {
	if v.kind == kindModule {
		return joinAll(in, in.entries(v), func(entry arg) *value { return entry.value })
	}
	const ends = 2 * limits.SourceOptions
	fields := v.heap.slots
	if len(fields) > 2*ends {
		fields = slices.Concat(fields[:ends], fields[len(fields)-ends:])
	}
	return joinAll(in, fields, in.read)
}

func (in *interpreter) anyElement(v *value) *value {
	element := joinAll(in, in.elements(v), func(item *value) *value { return item })
	if element == nil {
		return in.unknown
	}
	return element.asUncertain()
}

// elements lists what iterating over v gives. One unknown item stands for all that are not known.
func (in *interpreter) elements(v *value) (items []*value) {
	switch v.kind {
	case kindList:
		items = slices.Clip(v.heap.items)
	case kindUnion:
		seen := map[*value]bool{}
		for _, alt := range v.heap.items {
			for _, item := range in.elements(alt) {
				if !seen[item] {
					seen[item], items = true, append(items, item)
				}
			}
		}
	case kindObject:
		for _, entry := range in.entries(v) {
			if key := textValue(entry.name); v.form == formMap {
				items = append(items, listOf(key, entry.value))
			} else {
				items = append(items, key)
			}
		}
	case kindClass:
		for _, field := range v.class.fields {
			items = append(items, in.member(v, field.name(), field.at))
		}
	case kindArgument:
		items = append(items, in.argumentItem(v))
	case kindScalar:
	default:
		items = append(items, &value{taints: v.taints, from: v})
	}
	in.steps += len(items)
	return items
}

func (in *interpreter) elementsOrSelf(v *value) []*value {
	if v.alternative(kindList) != nil {
		return in.elements(v)
	}
	return []*value{v}
}

// entries lists the keys and values of an object or module, or the indexes and items of anything else.
func (in *interpreter) entries(v *value) (entries []arg) {
	var slots []*slot
	switch v.kind {
	case kindObject:
		slots = v.heap.slots
	case kindModule:
		return in.exports(v, 0)
	case kindUnion:
		for _, alt := range v.heap.items {
			entries = append(entries, in.entries(alt)...)
		}
	default:
		for _, item := range in.elements(v) {
			entries = append(entries, arg{hole, item})
		}
	}
	for _, cell := range slots {
		if given := in.read(cell); given != nil {
			entries = append(entries, arg{cell.name, given})
		}
	}
	in.steps += len(entries)
	return entries
}

// property reads a member of text or of an unknown value, or returns nil.
func (in *interpreter) property(v *value, name string) *value {
	if named := argAt(v.args, -1, name); named != nil {
		return named
	} else if part := in.schemaMember(v, name); part != nil {
		return part
	}
	if v.kind == kindText && len(v.taints) == 0 && name == "value" { // of an enumeration's member
		return v
	} else if len(v.taints) == 0 {
		return nil
	}
	switch name {
	case "length", "size", "success", "error":
		return in.unknown
	case "hostname", "host", "netloc", "origin", "Host":
		return v.derived(markHostName)
	case "protocol", "scheme", "Scheme", "suffix", "port":
		return in.unknown
	case "name", "stem", "base":
		if v.taints[0].marks.has(markComponents) {
			return v.derived(dangerPath.sanitized())
		}
	case "pathname", "search", "query", "Path", "RawQuery":
		return v.derived(markSubstring | dangerHost.sanitized())
	}
	return &value{text: name, from: v, taints: v.taints}
}

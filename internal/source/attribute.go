// This file finds a named setting of an object, whichever style of API built it.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
)

// attribute finds a named part of a definition, however it was built: as a
// field, a named argument, a builder's method or an option such as
// WithDescription(…). Case, underscores and With, get or set are ignored. It may return nil.
func (in *interpreter) attribute(v *value, names ...string) *value {
	for _, name := range names {
		for _, alt := range v.alternatives() {
			if found := in.oneAttribute(alt, name); found != nil && !found.isNull() {
				return found
			}
		}
	}
	return nil
}

// sameName reports whether the code's spelling, such as WithInputSchema, means a name such as "inputschema".
func sameName(spelling, name string) bool {
	if len(spelling) < len(name) || name == "" {
		return false
	}
	if last := spelling[len(spelling)-1]; last != '_' && last|0x20 != name[len(name)-1]|0x20 {
		return false // most calls end here, without a copy
	}
	spelling = strings.ToLower(strings.ReplaceAll(spelling, "_", ""))
	prefix, found := strings.CutSuffix(spelling, name)
	return found && (prefix == "" || prefix == "with" || prefix == "get" || prefix == "set" || prefix == "tool")
}

func (in *interpreter) oneAttribute(v *value, name string) *value {
	in.steps++
	switch v.kind {
	case kindObject:
		for _, slot := range v.heap.slots {
			if sameName(slot.name, name) && in.read(slot) != nil {
				return slot.value.boundTo(v)
			}
		}
		in.steps += len(v.heap.slots)
		if v.class != nil {
			return in.classAttribute(v, name)
		}
	case kindModule:
		return in.exported(v, name, 0)
	}
	for i := 0; i < maxChainLength && v.is(kindUnknown) && v.called; i, v = i+1, v.from {
		for _, a := range slices.Backward(v.args) {
			if sameName(a.name, name) {
				return a.value
			} else if a.name == "" && a.value.called && len(a.value.args) > 0 && sameName(a.value.text, name) {
				return a.value.args[0].value
			}
		}
		if sameName(v.text, name) && len(v.args) > 0 && v.args[0].name == "" {
			return v.args[0].value
		}
	}
	return nil
}

// classAttribute reads a field, or calls a getter. A method that is named like a handler is returned uncalled.
func (in *interpreter) classAttribute(object *value, name string) *value {
	for _, class := range object.class.lineage() {
		for _, m := range slices.Concat(class.fields, class.methods) {
			in.steps++
			if !sameName(m.name(), name) {
				continue
			}
			v := in.classMember(object.class, object, m.name())
			if v.is(kindFunction) && !slices.Contains(handlerNames, name) {
				v = in.invoke(v, in.unknownArgs(v.function), m.at)
			}
			if v != nil && (v.kind != kindUnknown || v.called || m.at.node.Kid(syntax.ValueAt) != nil) {
				return v
			}
		}
	}
	return nil
}

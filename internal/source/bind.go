// This file reads and assigns names, members and items.

package source

import (
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// lookup gives the value of a name. One that the tree does not declare is unknown, and goes by that name.
func (in *interpreter) lookup(name string, env *scope) *value {
	for s := env; s != nil; s = s.parent {
		cell := s.find(name)
		if v := in.read(cell); v != nil {
			if !cell.constant && (s.frame == nil || s.frame != env.frame) {
				return v.asUncertain()
			}
			return v
		}
		if f := s.frame; f != nil && f.scope == s && f.function.class != nil {
			if v := in.lookupInClass(name, f); v != nil {
				return v
			}
		}
		for _, star := range s.stars {
			if v := in.exported(star, name, 0); v != nil {
				return v
			}
		}
	}
	if lang := env.file.language; lang == langJava || lang == langRust {
		if v := in.global(name, env.file.moduleName(), env.file); v != nil {
			return v
		}
	}
	return &value{text: name}
}

// lookupInClass knows the names that a method can use without declaring them.
func (in *interpreter) lookupInClass(name string, f *frame) *value {
	class := f.function.class
	switch {
	case name == "super":
		return &value{kind: kindClass, form: formSuper, text: name, class: class, from: f.receiver}
	case name == "Self" && f.receiver != nil && f.receiver.class != nil:
		return f.receiver.class.value
	case name == "Self":
		return class.value
	case f.scope.file.language != langJava:
		return nil
	}
	for ; class != nil; class = class.outer {
		if receiver := f.receiver; class.declared(name) != nil {
			if receiver == nil || receiver.class == nil || receiver.class.declared(name) == nil {
				receiver = in.representative(class)
			}
			return in.member(receiver, name, place{f.scope.file, f.function.node})
		}
	}
	return nil
}

// shareOuter makes names of a Python function stand for the variables outside it, or marks the exports of a module.
func (in *interpreter) shareOuter(n *syntax.Node, env *scope) {
	for _, name := range n.Kids {
		if env.frame == nil {
			env.slot(name.Text).exported = true
		} else {
			env.frame.outer = append(env.frame.outer, name.Text)
		}
	}
}

// variable finds the slot that an assignment to a name changes.
func (in *interpreter) variable(name string, env *scope) *slot {
	home := env
	if env.file.language != langPython || env.frame != nil && slices.Contains(env.frame.outer, name) {
		for s := env; s != nil; s = s.parent {
			if cell := s.find(name); cell != nil {
				return cell
			}
			if f := s.frame; f != nil && f.scope == s && s.file.language == langJava && f.receiver.is(kindObject) {
				return f.receiver.heap.slot(name)
			}
		}
		home = env.file.scope
	}
	cell := home.slot(name)
	cell.local = home.frame != nil
	return cell
}

func (in *interpreter) evalAssign(n *syntax.Node, env *scope) *value {
	target, v := n.Kid(0), in.eval(n.Kid(1), env)
	if n.Text != "" {
		switch old := in.eval(target, env); {
		case n.Text == "||" || n.Text == "&&":
			v = union(old, v)
		case n.Text == "+" && old.kind == kindList:
			in.push(old, in.elements(v)...)
			return old
		default:
			v = in.operate(n.Text, []*value{in.withoutPrefixes(old), v}, place{env.file, n})
		}
	}
	in.bind(target, v, env, func(name string, v *value) { in.set(in.variable(name, env), v) })
	return v
}

// assign stores a value in a variable or field that a library call changes in place.
func (in *interpreter) assign(target *syntax.Node, v *value, env *scope) {
	if target.Is(syntax.Name) || target.Is(syntax.Member) {
		in.bind(target, v, env, func(name string, v *value) { in.set(in.variable(name, env), v) })
	}
}

func (in *interpreter) declaredValue(n *syntax.Node, env *scope) *value {
	typ, v := n.Kid(syntax.TypeAt), n.Kid(syntax.ValueAt)
	switch {
	case v != nil:
		return in.typed(in.eval(v, env), typ, env)
	case env.file.language == langGo && typ != nil:
		return in.zeroValue(typ, env)
	case typ != nil && env.frame == nil:
		return in.unknownOfType(typ, env, n.Kid(syntax.PatternAt).Label())
	}
	return in.null.asUncertain()
}

func (in *interpreter) evalDeclare(n *syntax.Node, env *scope) *value {
	pattern, v := n.Kid(syntax.PatternAt), in.declaredValue(n, env)
	in.declare(pattern, v, env, n.Text == syntax.Constant)
	// A declaration may be a condition: if let Err(e) = v.
	if pattern.Is(syntax.Call) && pattern.LastName() == "Err" || pattern.Is(syntax.Scalar) {
		return in.unknown.implying(v.implies.negated())
	}
	return in.unknown.implying(v.implies)
}

func (in *interpreter) declare(pattern *syntax.Node, v *value, env *scope, constant bool) {
	in.bind(pattern, v, env, func(name string, v *value) {
		if v == in.unknown {
			v = &value{text: name}
		}
		cell := env.slot(name)
		cell.constant, cell.local, cell.compute = constant, env.frame != nil, nil
		if cell.value == nil && env.file.language != langPython {
			cell.value = v // it is new, so there is nothing to undo
		} else {
			in.set(cell, v)
		}
	})
}

// bind takes a value apart as a pattern says, and hands each name its part.
func (in *interpreter) bind(pattern *syntax.Node, v *value, env *scope, store func(string, *value)) {
	if pattern == nil {
		return
	}
	at := place{env.file, pattern}
	switch pattern.Kind {
	case syntax.Name:
		store(pattern.Text, v)
	case syntax.Member:
		in.setMember(in.eval(pattern.Kid(0), env), pattern.Text, v)
	case syntax.Index:
		in.setMember(in.eval(pattern.Kid(0), env), in.eval(pattern.Kid(1), env).bestText(), v)
	case syntax.Assign: // a default
		in.bind(pattern.Kid(0), union(v, in.eval(pattern.Kid(1), env)), env, store)
	case syntax.Spread:
		in.bind(pattern.Kid(0), v, env, store)
	case syntax.Call: // Some(x), Parameters(x)
		for _, inner := range pattern.Kids[1:] {
			in.bind(inner, v, env, store)
		}
	case syntax.Record:
		for _, field := range pattern.Kids[1:] {
			if field.Is(syntax.Pair) {
				in.bind(field.Kid(0), in.member(v, field.Text, place{env.file, field}), env, store)
			} else {
				in.bind(field, v, env, store)
			}
		}
	case syntax.List:
		for i, item := range pattern.Kids {
			switch {
			case item.Is(syntax.Spread):
				in.bind(item, in.slice(v, i), env, store)
			case pattern.Text != syntax.Results || v.form == formResults:
				in.bind(item, in.index(v, &value{kind: kindScalar, text: strconv.Itoa(i)}, at), env, store)
			case i == 0: // a Go function's value, then its error or ok
				in.bind(item, v, env, store)
			default:
				in.bind(item, in.secondResult(v, item.Label()), env, store)
			}
		}
	}
}

// secondResult is the second result of a Go expression: an ok that is true, or an error that is nil, when all went well.
func (in *interpreter) secondResult(v *value, name string) *value {
	for _, alt := range v.alternatives() {
		if alt.form == formResults {
			return in.unknown.implying(v.implies)
		}
	}
	if strings.Contains(strings.ToLower(name), "err") {
		return in.unknown.implying(v.implies.negated())
	}
	return in.unknown.implying(v.implies)
}

func (in *interpreter) setMember(object *value, key string, v *value) {
	for _, alt := range object.alternatives() {
		switch alt.kind {
		case kindObject:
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
			in.registry.noteSetting(alt, key, v)
		}
	}
}

var separatorNames = text.WordSet("sep separator separatorChar Separator PathSeparator MAIN_SEPARATOR")

// member reads a field, a method or an export.
func (in *interpreter) member(v *value, name string, at place) *value {
	found := in.findMember(v, name, at)
	if found == nil && separatorNames[name] {
		return textValue("/")
	} else if found == nil && v.imported && name == "default" { // as compilers write a default import
		return v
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
		for _, alt := range v.heap.items {
			found = union(found, in.findMember(alt, name, at))
		}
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
		if found == nil {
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
	switch v.kind {
	case kindUnion:
		for _, alt := range v.heap.items {
			found = union(found, in.index(alt, key, at))
		}
		return found.asUncertain()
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
	case exact && v.text != "Literal":
		found = in.findMember(v, name, at)
		if found == nil {
			found = &value{text: name, from: v, keyed: true}
		}
		return found
	case v.kind == kindObject || v.kind == kindModule:
		for _, entry := range in.entries(v) {
			found = union(found, entry.value)
		}
		if found == nil {
			return in.unknown
		}
		return found.asUncertain().implying(in.contains(v, key).implies)
	case v.kind == kindArgument && key.form != formRange:
		return in.argumentItem(v)
	case len(v.taints) > 0:
		return v.derived(markSubstring)
	case key.kind == kindUnion:
		for _, alt := range key.heap.items {
			found = union(found, in.index(v, alt, at))
		}
		return found
	case v.called && v.comesFrom(mentionsMCP):
		return &value{form: formComputed, from: v, at: at}
	}
	return &value{text: v.text, from: v.from, implies: in.contains(v, key).implies, at: at}
}

// slice is a list without its first items, or what is left of a caller's text.
func (in *interpreter) slice(v *value, from int) *value {
	if v.kind == kindList {
		return listOf(slices.Clone(in.elements(v)[min(from, len(v.heap.items)):])...)
	}
	return v.derived(0)
}

func (in *interpreter) anyElement(v *value) (element *value) {
	for _, item := range in.elements(v) {
		in.steps += len(element.alternatives()) * len(item.alternatives()) / 8 // they are compared in pairs
		element = union(element, item)
	}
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

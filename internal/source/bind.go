package main

import (
	"slices"
	"strconv"
	"strings"
)

// lookup gives the value of a name. One that the tree does not declare is unknown, and goes by that name.
func (in *srcInterpreter) lookup(name string, scope *srcScope) *srcValue {
	for s := scope; s != nil; s = s.parent {
		slot := s.find(name)
		if v := in.read(slot); v != nil {
			if !slot.constant && (s.frame == nil || s.frame != scope.frame) {
				return v.blurred()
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
	if language := scope.file.language; language == langJava || language == langRust {
		if v := in.global(name, scope.file.moduleName(), scope.file); v != nil {
			return v
		}
	}
	return &srcValue{text: name}
}

// lookupInClass knows the names that a method can use without declaring them.
func (in *srcInterpreter) lookupInClass(name string, f *srcFrame) *srcValue {
	class := f.function.class
	switch {
	case name == "super":
		return &srcValue{kind: srcIsClass, text: name, class: class, from: f.receiver}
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
				receiver = in.assumed(class)
			}
			return in.member(receiver, name, srcPlace{f.scope.file, f.function.node})
		}
	}
	return nil
}

// shareOuter makes names of a Python function stand for the variables outside it, or marks the exports of a module.
func (in *srcInterpreter) shareOuter(n *srcNode, scope *srcScope) {
	for _, name := range n.kids {
		if scope.frame == nil {
			scope.slot(name.text).exported = true
		} else {
			scope.frame.outer = append(scope.frame.outer, name.text)
		}
	}
}

// variable finds the slot that an assignment to a name changes.
func (in *srcInterpreter) variable(name string, scope *srcScope) *srcSlot {
	home := scope
	if scope.file.language != langPython || scope.frame != nil && slices.Contains(scope.frame.outer, name) {
		for s := scope; s != nil; s = s.parent {
			if slot := s.find(name); slot != nil {
				return slot
			}
			if f := s.frame; f != nil && f.scope == s && s.file.language == langJava && f.receiver.is(srcIsObject) {
				return f.receiver.box.slot(name)
			}
		}
		home = scope.file.scope
	}
	slot := home.slot(name)
	slot.local = home.frame != nil
	return slot
}

func (in *srcInterpreter) evalAssign(n *srcNode, scope *srcScope) *srcValue {
	target, v := n.kid(0), in.eval(n.kid(1), scope)
	if n.text != "" {
		switch old := in.eval(target, scope); {
		case n.text == "||" || n.text == "&&":
			v = srcEither(old, v)
		case n.text == "+" && old.kind == srcIsList:
			in.push(old, in.elements(v)...)
			return old
		default:
			v = in.operate(n.text, []*srcValue{in.fullest(old), v}, srcPlace{scope.file, n})
		}
	}
	in.bind(target, v, scope, func(name string, v *srcValue) { in.set(in.variable(name, scope), v) })
	return v
}

// assign stores a value in a variable or field that a library call changes in place.
func (in *srcInterpreter) assign(target *srcNode, v *srcValue, scope *srcScope) {
	if target.is(srcName) || target.is(srcMember) {
		in.bind(target, v, scope, func(name string, v *srcValue) { in.set(in.variable(name, scope), v) })
	}
}

func (in *srcInterpreter) declaredValue(n *srcNode, scope *srcScope) *srcValue {
	typ, value := n.kid(srcTypeAt), n.kid(srcValueAt)
	switch {
	case value != nil:
		return in.typed(in.eval(value, scope), typ, scope)
	case scope.file.language == langGo && typ != nil:
		return in.zeroValue(typ, scope)
	case typ != nil && scope.frame == nil:
		return in.ofType(typ, scope, n.kid(srcPatternAt).label())
	}
	return in.null.blurred()
}

func (in *srcInterpreter) evalDeclare(n *srcNode, scope *srcScope) *srcValue {
	pattern, v := n.kid(srcPatternAt), in.declaredValue(n, scope)
	in.declare(pattern, v, scope, n.text == srcConstant)
	if pattern.is(srcCall) && pattern.lastName() == "Err" || pattern.is(srcScalar) { // as a condition: if let Err(e) = v
		return in.unknown.tested(v.tests.negated())
	}
	return in.unknown.tested(v.tests)
}

func (in *srcInterpreter) declare(pattern *srcNode, v *srcValue, scope *srcScope, constant bool) {
	in.bind(pattern, v, scope, func(name string, v *srcValue) {
		if v == in.unknown {
			v = &srcValue{text: name}
		}
		slot := scope.slot(name)
		slot.constant, slot.local, slot.compute = constant, scope.frame != nil, nil
		if slot.value == nil && scope.file.language != langPython {
			slot.value = v // it is new, so there is nothing to undo
		} else {
			in.set(slot, v)
		}
	})
}

// bind takes a value apart as a pattern says, and hands each name its part.
func (in *srcInterpreter) bind(pattern *srcNode, v *srcValue, scope *srcScope, store func(string, *srcValue)) {
	if pattern == nil {
		return
	}
	at := srcPlace{scope.file, pattern}
	switch pattern.kind {
	case srcName:
		store(pattern.text, v)
	case srcMember:
		in.setMember(in.eval(pattern.kid(0), scope), pattern.text, v)
	case srcIndex:
		in.setMember(in.eval(pattern.kid(0), scope), in.eval(pattern.kid(1), scope).wording(), v)
	case srcAssign: // a default
		in.bind(pattern.kid(0), srcEither(v, in.eval(pattern.kid(1), scope)), scope, store)
	case srcSpread:
		in.bind(pattern.kid(0), v, scope, store)
	case srcCall: // Some(x), Parameters(x)
		for _, inner := range pattern.kids[1:] {
			in.bind(inner, v, scope, store)
		}
	case srcRecord:
		for _, field := range pattern.kids[1:] {
			if field.is(srcPair) {
				in.bind(field.kid(0), in.member(v, field.text, srcPlace{scope.file, field}), scope, store)
			} else {
				in.bind(field, v, scope, store)
			}
		}
	case srcList:
		for i, item := range pattern.kids {
			switch {
			case item.is(srcSpread):
				in.bind(item, in.slice(v, i), scope, store)
			case pattern.text != srcResults || v.kind == srcIsList && v.text == srcResults:
				in.bind(item, in.index(v, &srcValue{kind: srcIsScalar, text: strconv.Itoa(i)}, at), scope, store)
			case i == 0: // a Go function's value, then its error or ok
				in.bind(item, v, scope, store)
			default:
				in.bind(item, in.status(v, item.label()), scope, store)
			}
		}
	}
}

// status is the second result of a Go expression: an ok that is true, or an error that is nil, when all went well.
func (in *srcInterpreter) status(v *srcValue, name string) *srcValue {
	for _, option := range v.options() {
		if option.kind == srcIsList && option.text == srcResults {
			return in.unknown.tested(v.tests)
		}
	}
	if strings.Contains(strings.ToLower(name), "err") {
		return in.unknown.tested(v.tests.negated())
	}
	return in.unknown.tested(v.tests)
}

func (in *srcInterpreter) setMember(object *srcValue, key string, v *srcValue) {
	for _, option := range object.options() {
		switch option.kind {
		case srcIsObject:
			in.set(in.fieldSlot(option, key), v)
		case srcIsClass:
			in.set(option.class.statics.slot(key), v)
		case srcIsModule:
			in.set(option.module.slot(key), v)
		case srcIsFunction:
			in.set(option.function.attributes.slot(key), v)
		case srcIsList:
			in.push(option, v)
		case srcIsUnknown:
			in.registry.noteSetting(option, key, v)
		}
	}
}

var srcSeparatorNames = srcWords("sep separator separatorChar Separator PathSeparator MAIN_SEPARATOR")

// member reads a field, a method or an export.
func (in *srcInterpreter) member(v *srcValue, name string, at srcPlace) *srcValue {
	found := in.findMember(v, name, at)
	if found == nil && srcSeparatorNames()[name] {
		return srcText("/")
	} else if found == nil && v.imported && name == "default" { // as compilers write a default import
		return v
	} else if found == nil {
		found = &srcValue{text: name, from: v}
		if v.kind == srcIsObject && v.class != nil {
			found.from = in.foreignBase(v)
		}
	}
	if v.tests != nil && found.tests == nil { // result.ok, result.error
		if strings.HasPrefix(strings.ToLower(name), "err") {
			return found.tested(v.tests.negated())
		}
		return found.tested(v.tests)
	}
	return found
}

// findMember returns nil if the tree does not say what the member is.
func (in *srcInterpreter) findMember(v *srcValue, name string, at srcPlace) (found *srcValue) {
	switch v.kind {
	case srcIsEither:
		for _, option := range v.box.items {
			found = srcEither(found, in.findMember(option, name, at))
		}
		if found != nil {
			found = found.blurred()
		}
	case srcIsObject:
		if found = in.read(v.box.find(name)); found != nil {
			return found.boundTo(v).blurred()
		} else if v.class != nil {
			found = in.classMember(v.class, v, name)
		}
		if rest := in.read(v.box.find(srcRest)); found == nil && rest != nil && rest.kind == srcIsArgument {
			found = in.findMember(rest, name, at)
		}
	case srcIsClass:
		return in.staticMember(v, name)
	case srcIsModule:
		return in.exported(v, name, 0)
	case srcIsFunction:
		return in.functionMember(v, name)
	case srcIsArgument:
		return in.argumentField(v, name, at)
	case srcIsRequest:
		return in.requestField(v, name)
	case srcIsText, srcIsUnknown:
		return in.property(v, name)
	}
	return found
}

// boundTo makes an object the receiver of a function that it holds.
func (v *srcValue) boundTo(receiver *srcValue) *srcValue {
	if v.kind != srcIsFunction || v.from != nil || v.function.node.kid(srcReceiverAt) == nil {
		return v
	}
	v = v.copy()
	v.from = receiver
	return v
}

func (in *srcInterpreter) index(v, key *srcValue, at srcPlace) (found *srcValue) {
	name, exact := key.exact()
	in.noteSelector(key)
	switch v.kind {
	case srcIsEither:
		for _, option := range v.box.items {
			found = srcEither(found, in.index(option, key, at))
		}
		return found.blurred()
	case srcIsFunction, srcIsClass: // type arguments
		if !exact {
			return v
		}
	case srcIsList:
		if i, err := strconv.Atoi(key.text); err == nil && key.kind == srcIsScalar && i >= 0 && i < len(v.box.items) {
			return v.box.items[i]
		} else if key.text == srcSlice {
			return in.slice(v, 0)
		} else if item := in.itemOfTurn(v, key); item != nil {
			return item
		}
		return in.anyElement(v)
	}
	switch {
	case exact && v.text != "Literal":
		if found = in.findMember(v, name, at); found == nil {
			found = &srcValue{text: name, from: v, keyed: true}
		}
		return found
	case v.kind == srcIsObject || v.kind == srcIsModule:
		for _, entry := range in.entries(v) {
			found = srcEither(found, entry.value)
		}
		if found == nil {
			return in.unknown
		}
		return found.blurred().tested(in.contains(v, key).tests)
	case v.kind == srcIsArgument && key.text != srcSlice:
		return in.argumentItem(v)
	case len(v.taints) > 0:
		return v.derived(markPiece)
	}
	return &srcValue{text: v.text, from: v.from, tests: in.contains(v, key).tests, at: at}
}

// slice is a list without its first items, or what is left of a caller's text.
func (in *srcInterpreter) slice(v *srcValue, from int) *srcValue {
	if v.kind == srcIsList {
		return srcListOf(slices.Clone(in.elements(v)[min(from, len(v.box.items)):])...)
	}
	return v.derived(0)
}

func (in *srcInterpreter) anyElement(v *srcValue) (element *srcValue) {
	for _, item := range in.elements(v) {
		element = srcEither(element, item)
	}
	if element == nil {
		return in.unknown
	}
	return element.blurred()
}

// elements lists what iterating over v gives. One unknown item stands for all that are not known.
func (in *srcInterpreter) elements(v *srcValue) (items []*srcValue) {
	switch v.kind {
	case srcIsList:
		items = slices.Clip(v.box.items)
	case srcIsEither:
		seen := map[*srcValue]bool{}
		for _, option := range v.box.items {
			for _, item := range in.elements(option) {
				if !seen[item] {
					seen[item], items = true, append(items, item)
				}
			}
		}
	case srcIsObject:
		for _, entry := range in.entries(v) {
			if key := srcText(entry.name); v.text == srcMapName {
				items = append(items, srcListOf(key, entry.value))
			} else {
				items = append(items, key)
			}
		}
	case srcIsClass:
		for _, field := range v.class.fields {
			items = append(items, in.member(v, field.name(), field.at))
		}
	case srcIsArgument:
		items = append(items, in.argumentItem(v))
	case srcIsScalar:
	default:
		items = append(items, &srcValue{taints: v.taints, from: v})
	}
	in.steps += len(items)
	return items
}

// srcMapName marks an object that yields pairs when iterated over.
const srcMapName = "Map"

func (in *srcInterpreter) elementsOrSelf(v *srcValue) []*srcValue {
	if v.option(srcIsList) != nil {
		return in.elements(v)
	}
	return []*srcValue{v}
}

// entries lists the keys and values of an object or module, or the indexes and items of anything else.
func (in *srcInterpreter) entries(v *srcValue) (entries []srcArg) {
	var slots []*srcSlot
	switch v.kind {
	case srcIsObject:
		slots = v.box.slots
	case srcIsModule:
		return in.exports(v, 0)
	case srcIsEither:
		for _, option := range v.box.items {
			entries = append(entries, in.entries(option)...)
		}
	default:
		for _, item := range in.elements(v) {
			entries = append(entries, srcArg{srcHole, item})
		}
	}
	for _, slot := range slots {
		if value := in.read(slot); value != nil {
			entries = append(entries, srcArg{slot.name, value})
		}
	}
	in.steps += len(entries)
	return entries
}

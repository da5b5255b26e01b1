package main

import (
	"slices"
	"strings"
)

// A srcClassInfo is a class, or a Go or Rust type with the methods that its package gives it.
type srcClassInfo struct {
	value   *srcValue
	node    *srcNode
	scope   *srcScope
	outer   *srcClassInfo
	bases   []*srcValue
	members map[string]*srcMemberInfo
	fields  []*srcMemberInfo
	methods []*srcMemberInfo
	statics srcSlots

	instance srcSlot // one that stands for those that code outside the tree makes
	schema   *srcSchema
}

type srcMemberInfo struct {
	at       srcPlace
	scope    *srcScope
	class    *srcClassInfo
	function *srcClosure // nil for a field or an inner class
}

func (m *srcMemberInfo) isMethod() bool { return m != nil && m.function != nil }

func (m *srcMemberInfo) name() string {
	if m.at.node.is(srcDeclare) {
		return m.at.node.kid(srcPatternAt).label()
	}
	return m.at.node.text
}

// mostAncestors bounds a walk over base classes, which hostile code can make circular.
const mostAncestors = 16

// lineage lists the class and its bases in the tree, nearest first.
func (c *srcClassInfo) lineage() []*srcClassInfo {
	line := append(make([]*srcClassInfo, 0, 4), c)
	for i := 0; i < len(line); i++ {
		for _, base := range line[i].bases {
			if base.kind == srcIsClass && len(line) < mostAncestors && !slices.Contains(line, base.class) {
				line = append(line, base.class)
			}
		}
	}
	return line
}

// declared finds a member here or in a base.
func (c *srcClassInfo) declared(name string) *srcMemberInfo {
	if m := c.members[name]; m != nil || len(c.bases) == 0 {
		return m
	}
	for _, class := range c.lineage() {
		if m := class.members[name]; m != nil {
			return m
		}
	}
	return nil
}

// foreignBase returns the first base that comes from outside the tree and passes the test, or nil.
func (c *srcClassInfo) foreignBase(test func(name string) bool) *srcValue {
	for _, class := range c.lineage() {
		for _, base := range class.bases {
			if base.kind == srcIsUnknown && test(base.text) {
				return base
			}
		}
	}
	return nil
}

func (in *srcInterpreter) foreignBase(object *srcValue) *srcValue {
	if base := object.class.foreignBase(func(name string) bool { return name != "ABC" && name != "Generic" }); base != nil {
		return base
	}
	return object
}

func (c *srcClassInfo) isEnum() bool {
	return c.foreignBase(func(name string) bool { return name == srcEnumBase || strings.HasSuffix(name, "Enum") }) != nil
}

func (in *srcInterpreter) evalClass(n *srcNode, scope *srcScope) *srcValue {
	class := in.newClass(n, scope)
	in.fillClass(class, srcPlace{scope.file, n}, scope)
	if n.text != "" {
		in.set(scope.slot(n.text), class.value)
	}
	if hook := class.declared("__init_subclass__"); hook.isMethod() && hook.class != class {
		in.invoke(hook.bound(class.value), nil, class.value.at)
	}
	in.decorate(class.value, n, scope)
	return class.value
}

func (in *srcInterpreter) newClass(n *srcNode, scope *srcScope) *srcClassInfo {
	class := &srcClassInfo{node: n, scope: scope, members: map[string]*srcMemberInfo{}}
	class.value = &srcValue{kind: srcIsClass, text: n.text, class: class, at: srcPlace{scope.file, n}}
	class.instance.compute = func() *srcValue {
		class.instance.value = in.instanceOf(class) // for a constructor that needs its own class
		if constructor := class.constructor(); constructor != nil {
			in.invoke(constructor.bound(class.instance.value), in.unknownArgs(constructor.function), class.value.at)
		} else if made := in.madeByFactory(class); made != nil {
			return made
		}
		return class.instance.value
	}
	in.program.classes[n] = class
	return class
}

// fillClass adds the bases and members of one declaration.
func (in *srcInterpreter) fillClass(class *srcClassInfo, part srcPlace, scope *srcScope) {
	for _, n := range part.node.kid(srcMembersAt).all() {
		if !n.is(srcFunction) && !n.is(srcDeclare) && !n.is(srcClass) {
			continue
		}
		in.steps++
		m := &srcMemberInfo{at: srcPlace{part.file, n}, scope: scope, class: class}
		if n.is(srcDeclare) {
			class.fields = append(class.fields, m)
		} else if n.is(srcFunction) {
			m.function = &srcClosure{node: n, scope: scope, class: class}
			class.methods = append(class.methods, m)
		}
		if first := class.members[m.name()]; first.isMethod() && m.isMethod() && part.file.language == langJava {
			first.function.overloads = append(first.function.overloads, m.function)
		} else if !first.isMethod() || m.isMethod() && n.decorator("setter") == nil {
			class.members[m.name()] = m
		}
	}
	for _, base := range part.node.kid(srcBasesAt).all() {
		for base.is(srcIndex) && base.lastName() != srcListType && base.lastName() != "map" {
			base = base.kid(0)
		}
		if !base.is(srcPair) {
			class.bases = append(class.bases, in.eval(base, scope))
		}
	}
	in.registry.noteClass(class, part)
}

// subclasses lists the classes declared so far that name base directly.
func (in *srcInterpreter) subclasses(base *srcClassInfo) *srcValue {
	var found []*srcValue
	in.steps += len(in.registry.classes)
	for _, class := range in.registry.classes {
		if slices.ContainsFunc(class.bases, func(v *srcValue) bool { return v.class == base }) {
			found = append(found, class.value)
		}
	}
	return srcListOf(found...)
}

func (c *srcClassInfo) constructor() *srcMemberInfo {
	for _, name := range [...]string{"constructor", "__init__"} {
		if m := c.declared(name); m.isMethod() {
			return m
		}
	}
	return nil
}

// madeByFactory runs what Go and Rust have in place of a constructor. It may return nil.
func (in *srcInterpreter) madeByFactory(class *srcClassInfo) *srcValue {
	var factory *srcValue
	if m := class.members["new"]; m.isMethod() {
		factory = m.bound(nil)
	} else if class.scope.file.language == langGo {
		factory = in.lookup("New"+class.node.text, class.scope)
	}
	if !factory.is(srcIsFunction) {
		return nil
	}
	for _, result := range in.elementsOrSelf(in.invoke(factory, in.unknownArgs(factory.function), factory.at)) {
		if made := result.option(srcIsObject); made != nil && made.class == class {
			return made
		}
	}
	return nil
}

func (m *srcMemberInfo) bound(receiver *srcValue) *srcValue {
	return &srcValue{kind: srcIsFunction, text: m.at.node.text, function: m.function, from: receiver, at: m.at}
}

func (in *srcInterpreter) instanceOf(class *srcClassInfo) *srcValue {
	object := srcNewObject()
	object.class, object.text, object.at = class, class.node.text, class.value.at
	return object
}

func (in *srcInterpreter) assumed(class *srcClassInfo) *srcValue { return in.read(&class.instance) }

// classMember reads what a class declares, for an instance or for the class itself.
func (in *srcInterpreter) classMember(class *srcClassInfo, receiver *srcValue, name string) *srcValue {
	m := class.declared(name)
	switch {
	case m == nil:
		if name == "__class__" {
			return class.value
		} else if name == "__doc__" {
			return srcText(class.node.kid(srcDocAt).label())
		}
		return in.read(class.statics.find(name))
	case !m.isMethod():
		return in.fieldValue(m, receiver)
	case m.at.node.kid(srcBodyAt) == nil && receiver.kind != srcIsClass:
		return nil // abstract, so the call looks for implementations
	case m.at.node.decorator("property") != nil || m.at.node.decorator("cached_property") != nil:
		return in.invoke(m.bound(receiver), nil, m.at)
	case m.at.node.decorator("classmethod") != nil:
		return m.bound(class.value)
	case receiver.kind == srcIsClass && m.at.file.language == langJava:
		return m.bound(in.assumed(class))
	case receiver.kind == srcIsClass && m.at.file.language != langJavaScript && m.at.node.kid(srcReceiverAt) != nil:
		return m.bound(nil)
	}
	return m.bound(receiver)
}

func (in *srcInterpreter) fieldValue(m *srcMemberInfo, receiver *srcValue) *srcValue {
	n, home := m.at.node, &m.class.statics
	if receiver.kind == srcIsObject && m.at.file.language != langPython && n.text != srcConstant && n.is(srcDeclare) {
		home = &receiver.box.srcSlots
	}
	slot := home.slot(m.name())
	if slot.value == nil && !slot.constant {
		slot.constant = true // being computed, or computed
		slot.compute = func() *srcValue { return in.initialValue(m, receiver) }
	}
	v := in.read(slot)
	if v != nil && n.text != srcConstant && receiver.kind != srcIsClass {
		return v.blurred()
	}
	return v
}

func (in *srcInterpreter) initialValue(m *srcMemberInfo, receiver *srcValue) *srcValue {
	n := m.at.node
	frame := &srcFrame{function: &srcClosure{node: n, scope: m.scope, class: m.class}, receiver: receiver}
	frame.scope = &srcScope{parent: m.scope, file: m.at.file, frame: frame}
	frame.scope.slot("this").value = receiver
	switch value := n.kid(srcValueAt); {
	case n.is(srcClass):
		inner := in.newClass(n, frame.scope)
		inner.outer = m.class
		m.class.statics.slot(n.text).value = inner.value
		in.fillClass(inner, m.at, frame.scope)
		return inner.value
	case value == nil && m.isUnsetToolList(receiver):
		list := srcListOf()
		list.text = srcUnsetList
		return list
	case value == nil || value.is(srcScalar) && value.text == "null":
		return in.ofType(n.kid(srcTypeAt), frame.scope, m.name())
	case value.lastName() == "auto" && m.class.isEnum():
		return srcText(strings.ToLower(m.name()))
	case value.is(srcCall) && value.named("default_factory") != nil:
		return in.callBack(in.eval(value.named("default_factory"), frame.scope), &srcInvocation{at: m.at, scope: frame.scope})
	case value.is(srcCall) && value.named("default") != nil:
		return in.eval(value.named("default"), frame.scope)
	}
	return in.typed(in.eval(n.kid(srcValueAt), frame.scope), n.kid(srcTypeAt), frame.scope)
}

// isUnsetToolList knows a slice of tools in a Go struct that was seen being made, and that no library was given.
func (m *srcMemberInfo) isUnsetToolList(object *srcValue) bool {
	typ := m.at.node.kid(srcTypeAt)
	return m.at.file.language == langGo && typ.lastName() == srcListType && strings.Contains(typ.kid(1).lastName(), "Tool") &&
		object.kind == srcIsObject && object != m.class.instance.value && object.box.find(srcRest) == nil
}

const srcUnsetList = "unset"

// mayFill allows for a library, such as a decoder, that puts tools into the Go structs and the empty lists that it is given.
func (in *srcInterpreter) mayFill(c *srcInvocation) {
	for _, a := range c.args {
		if v := a.value; v.kind == srcIsObject && v.class != nil && c.language() == langGo {
			in.setNew(v, srcRest, in.unknown)
		} else if v.kind == srcIsList && (v.text == srcUnsetList || len(v.box.items) == 0) {
			in.push(v, in.unknown)
		}
	}
}

func (in *srcInterpreter) staticMember(v *srcValue, name string) *srcValue {
	if v.text != "super" {
		if name == "__name__" {
			return srcText(v.text)
		} else if name == "__doc__" {
			return srcText(v.class.node.kid(srcDocAt).label())
		}
		return in.classMember(v.class, v, name)
	}
	for _, base := range v.class.bases {
		if base.kind == srcIsClass && v.from != nil && base.class.declared(name) != nil {
			return in.classMember(base.class, v.from, name)
		}
	}
	return nil
}

// construct makes an instance, calls a base's constructor, or converts a value to a named type.
func (in *srcInterpreter) construct(callee *srcValue, c *srcInvocation) *srcValue {
	class := callee.class
	if callee.text == "super" {
		if c.language() == langPython {
			return callee
		} else if constructor := in.staticMember(callee, "constructor"); constructor.is(srcIsFunction) {
			in.invoke(constructor, c.args, c.at)
		} else {
			in.callForeign(&srcValue{text: "constructor", from: callee}, c)
		}
		return in.unknown
	}
	constructor, rest := class.constructor(), srcArgAt(c.args, -1, srcRest)
	switch {
	case class.isEnum() && constructor == nil:
		return in.unknown
	case c.language() == langGo || c.language() == langRust:
		return c.arg(0)
	case constructor == nil && rest.is(srcIsArgument):
		return in.constrained(rest, in.schemaOfClass(class))
	}
	object := in.instanceOf(class)
	if object.at = c.at; constructor != nil {
		in.invoke(constructor.bound(object), c.args, c.at)
		return object
	}
	var fields []*srcMemberInfo
	for _, ancestor := range slices.Backward(class.lineage()) {
		fields = append(fields, ancestor.fields...)
	}
	for i, a := range c.args {
		if a.name != "" {
			in.setNew(object, a.name, in.constrained(a.value, in.schemaOfClass(class).field(a.name)))
		} else if i < len(fields) && c.language() != langJavaScript {
			in.setNew(object, fields[i].name(), a.value)
		}
	}
	return object
}

// constructFromPrototype makes an instance of a JavaScript class that is written as a function.
func (in *srcInterpreter) constructFromPrototype(constructor, prototype *srcValue, c *srcInvocation) *srcValue {
	object := srcNewObject()
	object.at = c.at
	in.absorb(object, prototype)
	if result := in.invoke(constructor.boundTo(object), c.args, c.at); result.kind != srcIsScalar && result != in.never {
		return result
	}
	return object
}

var srcWrapperTypes = srcWords("Optional Option Annotated Arc Box Rc Mutex RwLock Parameters Json Result Final ClassVar Required NotRequired")

// srcUnwrappedType takes off one type that only wraps another, if there is one.
func srcUnwrappedType(typ *srcNode) *srcNode {
	switch {
	case typ.is(srcBinary) && len(typ.kids) == 2 && typ.kid(1).is(srcScalar): // T | None
		return typ.kid(0)
	case typ.is(srcIndex) && srcWrapperTypes()[typ.lastName()]:
		return typ.kid(1)
	}
	return typ
}

func srcInnerType(typ *srcNode) *srcNode {
	for inner := srcUnwrappedType(typ); inner != typ; inner = srcUnwrappedType(typ) {
		typ = inner
	}
	return typ
}

// ofType is a value of which only the type and the name are known.
func (in *srcInterpreter) ofType(typ *srcNode, scope *srcScope, name string) *srcValue {
	for typ = srcInnerType(typ); typ.is(srcIndex); {
		typ = typ.kid(0)
	}
	if !typ.is(srcName) && !typ.is(srcMember) {
		return &srcValue{text: name}
	}
	switch t := in.eval(typ, scope); {
	case t.kind == srcIsClass && !t.class.isEnum() && len(t.class.members) > 0:
		return in.assumed(t.class)
	case t.kind == srcIsUnknown:
		return &srcValue{text: name, from: t}
	}
	return &srcValue{text: name}
}

// zeroValue is a Go variable that was declared without a value.
func (in *srcInterpreter) zeroValue(typ *srcNode, scope *srcScope) *srcValue {
	switch typ.lastName() {
	case srcListType:
		return srcListOf()
	case "map":
		return srcNewObject()
	case "string", "Builder", "Buffer":
		return srcText("").blurred()
	}
	if t := in.eval(typ, scope); t.kind == srcIsClass && len(t.class.fields) > 0 {
		return in.instanceOf(t.class)
	}
	return in.ofType(typ, scope, "")
}

// typed applies a declared type: one that the compiler enforces can rule text out, and any can name what is unknown.
func (in *srcInterpreter) typed(v *srcValue, typ *srcNode, scope *srcScope) *srcValue {
	switch {
	case typ == nil:
	case len(v.taints) > 0:
		if scope.file.language.isCompiled() {
			return in.constrained(v, in.schemaOfType(typ, scope))
		}
	case v.kind == srcIsUnknown && v.tests == nil && !v.keyed && !v.comesFrom(srcMentionsMCP):
		if known := in.ofType(typ, scope, v.text); known.kind == srcIsObject || known.from != nil && v.from == nil {
			return known
		}
	}
	return v
}

// implementations finds the methods that a call on a value of unknown class may reach.
func (in *srcInterpreter) implementations(c *srcInvocation) (methods []*srcValue) {
	const mostCandidates, mostDeclarations = 4, 256
	declarations := in.program.methods[srcKey{c.language(), c.name}]
	var wanted *srcClassInfo
	if c.receiver.kind == srcIsObject {
		wanted = c.receiver.class
	}
	if len(declarations) > mostDeclarations || wanted == nil && (len(declarations) > mostCandidates || srcCommonMethods()[c.name]) {
		return nil
	}
	for _, declaration := range declarations {
		class := in.classAt(declaration)
		if class == nil || !class.members[c.name].isMethod() {
			continue
		}
		isBlanket := c.language() == langRust && len(class.node.text) == 1
		if m := class.members[c.name]; isBlanket {
			methods = append(methods, m.bound(c.receiver))
		} else if wanted == nil || wanted.declared(c.name) != nil && slices.Contains(class.lineage(), wanted) {
			methods = append(methods, m.bound(in.assumed(class)))
		}
	}
	return methods
}

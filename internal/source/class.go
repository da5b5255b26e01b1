// This file models classes and their instances.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
)

// A classInfo is a class, or a Go or Rust type with the methods that its package gives it.
type classInfo struct {
	value   *value
	node    *syntax.Node
	scope   *scope
	outer   *classInfo
	bases   []*value
	members map[string]*memberInfo
	fields  []*memberInfo
	methods []*memberInfo
	statics slotTable

	instance slot // see [interpreter.representative]
	schema   *schema
}

// A memberInfo is a field, a method or an inner class, as it is declared.
type memberInfo struct {
	at       place
	scope    *scope
	class    *classInfo
	function *closure // nil for a field or an inner class
}

func (m *memberInfo) isMethod() bool { return m != nil && m.function != nil }

func (m *memberInfo) name() string {
	if m.at.node.Is(syntax.Declare) {
		return m.at.node.Kid(syntax.PatternAt).Label()
	}
	return m.at.node.Text
}

// maxAncestors bounds a walk over base classes, which hostile code can make circular.
const maxAncestors = 16

// lineage lists the class and its bases in the tree, nearest first.
func (c *classInfo) lineage() []*classInfo {
	line := append(make([]*classInfo, 0, 4), c)
	for i := 0; i < len(line); i++ {
		for _, base := range line[i].bases {
			if base.kind == kindClass && len(line) < maxAncestors && !slices.Contains(line, base.class) {
				line = append(line, base.class)
			}
		}
	}
	return line
}

// declared finds a member here or in a base.
func (c *classInfo) declared(name string) *memberInfo {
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

// externalBase returns the first base that comes from outside the tree and passes the test, or nil.
func (c *classInfo) externalBase(test func(name string) bool) *value {
	for _, class := range c.lineage() {
		for _, base := range class.bases {
			if base.kind == kindUnknown && test(base.text) {
				return base
			}
		}
	}
	return nil
}

func (in *interpreter) externalBase(object *value) *value {
	isReal := func(name string) bool { return name != "ABC" && name != "Generic" }
	if base := object.class.externalBase(isReal); base != nil {
		return base
	}
	return object
}

func (c *classInfo) isEnum() bool {
	namesEnum := func(name string) bool { return name == syntax.EnumBase || strings.HasSuffix(name, "Enum") }
	return c.externalBase(namesEnum) != nil
}

func (in *interpreter) evalClass(n *syntax.Node, env *scope) *value {
	class := in.newClass(n, env)
	in.fillClass(class, place{env.file, n}, env)
	if n.Text != "" {
		in.set(env.slot(n.Text), class.value)
	}
	if hook := class.declared("__init_subclass__"); hook.isMethod() && hook.class != class {
		in.invoke(hook.bound(class.value), nil, class.value.at)
	}
	in.decorate(class.value, n, env)
	return class.value
}

func (in *interpreter) newClass(n *syntax.Node, env *scope) *classInfo {
	class := &classInfo{node: n, scope: env, members: map[string]*memberInfo{}}
	class.value = &value{kind: kindClass, text: n.Text, class: class, at: place{env.file, n}}
	class.instance.compute = func() *value {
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
func (in *interpreter) fillClass(class *classInfo, part place, env *scope) {
	for _, n := range part.node.Kid(syntax.MembersAt).All() {
		if !n.Is(syntax.Function) && !n.Is(syntax.Declare) && !n.Is(syntax.Class) {
			continue
		}
		in.steps++
		m := &memberInfo{at: place{part.file, n}, scope: env, class: class}
		if n.Is(syntax.Declare) {
			class.fields = append(class.fields, m)
		} else if n.Is(syntax.Function) {
			m.function = &closure{node: n, scope: env, class: class}
			class.methods = append(class.methods, m)
		}
		if first := class.members[m.name()]; first.isMethod() && m.isMethod() && part.file.language == langJava {
			first.function.overloads = append(first.function.overloads, m.function)
		} else if !first.isMethod() || m.isMethod() && n.Decorator("setter") == nil {
			class.members[m.name()] = m
		}
	}
	for _, base := range part.node.Kid(syntax.BasesAt).All() {
		for base.Is(syntax.Index) && base.LastName() != syntax.ListType && base.LastName() != "map" {
			base = base.Kid(0)
		}
		if !base.Is(syntax.Pair) {
			class.bases = append(class.bases, in.eval(base, env))
		}
	}
	in.registry.noteClass(class, part)
	in.runInitialisers(part, env)
}

// subclasses lists the classes declared so far that name base directly.
func (in *interpreter) subclasses(base *classInfo) *value {
	var found []*value
	in.steps += len(in.registry.classes)
	for _, class := range in.registry.classes {
		if slices.ContainsFunc(class.bases, func(v *value) bool { return v.class == base }) {
			found = append(found, class.value)
		}
	}
	return listOf(found...)
}

func (c *classInfo) constructor() *memberInfo {
	for _, name := range [...]string{"constructor", "__init__"} {
		if m := c.declared(name); m.isMethod() {
			return m
		}
	}
	return nil
}

// madeByFactory calls Go's NewT or Rust's T::new, and returns the instance, or nil.
func (in *interpreter) madeByFactory(class *classInfo) *value {
	var factory *value
	if m := class.members["new"]; m.isMethod() {
		factory = m.bound(nil)
	} else if class.scope.file.language == langGo {
		factory = in.lookup("New"+class.node.Text, class.scope)
	}
	if !factory.is(kindFunction) {
		return nil
	}
	for _, result := range in.elementsOrSelf(in.invoke(factory, in.unknownArgs(factory.function), factory.at)) {
		if made := result.alternative(kindObject); made != nil && made.class == class {
			return made
		}
	}
	return nil
}

func (m *memberInfo) bound(receiver *value) *value {
	return &value{kind: kindFunction, text: m.at.node.Text, function: m.function, from: receiver, at: m.at}
}

func (in *interpreter) instanceOf(class *classInfo) *value {
	object := newObject()
	object.class, object.text, object.at = class, class.node.Text, class.value.at
	return object
}

// representative returns the one instance that stands for all instances of a class whose construction was not seen.
func (in *interpreter) representative(class *classInfo) *value { return in.read(&class.instance) }

// classMember reads what a class declares, for an instance or for the class itself.
func (in *interpreter) classMember(class *classInfo, receiver *value, name string) *value {
	m := class.declared(name)
	switch {
	case m == nil:
		if name == "__class__" {
			return class.value
		} else if name == "__doc__" {
			return textValue(class.node.Kid(syntax.DocAt).Label())
		}
		return in.read(class.statics.find(name))
	case !m.isMethod():
		return in.fieldValue(m, receiver)
	case m.at.node.Kid(syntax.BodyAt) == nil && receiver.kind != kindClass:
		return nil // abstract, so the call looks for implementations
	case m.at.node.Decorator("property") != nil || m.at.node.Decorator("cached_property") != nil:
		return in.invoke(m.bound(receiver), nil, m.at)
	case m.at.node.Decorator("classmethod") != nil:
		return m.bound(class.value)
	case receiver.kind == kindClass && m.at.file.language == langJava:
		return m.bound(in.representative(class))
	case receiver.kind == kindClass && m.at.file.language != langJavaScript && m.at.node.Kid(syntax.ReceiverAt) != nil:
		return m.bound(nil)
	}
	return m.bound(receiver)
}

func (in *interpreter) fieldValue(m *memberInfo, receiver *value) *value {
	n, home := m.at.node, &m.class.statics
	if receiver.kind == kindObject && m.at.file.language != langPython &&
		n.Text != syntax.Constant && n.Is(syntax.Declare) {
		home = &receiver.heap.slotTable
	}
	cell := home.slot(m.name())
	if cell.value == nil && !cell.constant {
		cell.constant = true // being computed, or computed
		cell.compute = func() *value { return in.initialValue(m, receiver) }
	}
	v := in.read(cell)
	if v != nil && n.Text != syntax.Constant && receiver.kind != kindClass {
		return v.asUncertain()
	}
	return v
}

func (in *interpreter) initialValue(m *memberInfo, receiver *value) *value {
	n := m.at.node
	running := &frame{function: &closure{node: n, scope: m.scope, class: m.class}, receiver: receiver}
	running.scope = &scope{parent: m.scope, file: m.at.file, frame: running}
	running.scope.slot("this").value = receiver
	switch v := n.Kid(syntax.ValueAt); {
	case n.Is(syntax.Class):
		inner := in.newClass(n, running.scope)
		inner.outer = m.class
		m.class.statics.slot(n.Text).value = inner.value
		in.fillClass(inner, m.at, running.scope)
		return inner.value
	case v == nil && m.isUnsetToolList(receiver):
		list := listOf()
		list.form = formUnset
		return list
	case v == nil || v.Is(syntax.Scalar) && v.Text == "null":
		return in.unknownOfType(n.Kid(syntax.TypeAt), running.scope, m.name())
	case v.LastName() == "auto" && m.class.isEnum():
		return textValue(strings.ToLower(m.name()))
	case v.Is(syntax.Call) && v.Named("default_factory") != nil:
		factory := in.eval(v.Named("default_factory"), running.scope)
		return in.callBack(factory, &invocation{at: m.at, scope: running.scope})
	case v.Is(syntax.Call) && v.Named("default") != nil:
		return in.eval(v.Named("default"), running.scope)
	}
	return in.typed(in.eval(n.Kid(syntax.ValueAt), running.scope), n.Kid(syntax.TypeAt), running.scope)
}

// isUnsetToolList recognises a slice of tools in a Go struct that was seen being made, and that no library was given.
func (m *memberInfo) isUnsetToolList(object *value) bool {
	typ := m.at.node.Kid(syntax.TypeAt)
	return m.at.file.language == langGo && typ.LastName() == syntax.ListType &&
		strings.Contains(typ.Kid(1).LastName(), "Tool") &&
		object.kind == kindObject && object != m.class.instance.value && object.heap.find(restKey) == nil
}

// assumeFilled assumes that an unmodelled call, such as a decoder, may fill the Go structs and empty lists that it is
// given.
func (in *interpreter) assumeFilled(c *invocation) {
	for _, a := range c.args {
		if v := a.value; v.kind == kindObject && v.class != nil && c.language() == langGo {
			in.setNew(v, restKey, in.unknown)
		} else if v.kind == kindList && (v.form == formUnset || len(v.heap.items) == 0) {
			in.push(v, in.unknown)
		}
	}
}

func (in *interpreter) staticMember(v *value, name string) *value {
	if v.form != formSuper {
		if name == "__name__" {
			return textValue(v.text)
		} else if name == "__doc__" {
			return textValue(v.class.node.Kid(syntax.DocAt).Label())
		}
		return in.classMember(v.class, v, name)
	}
	for _, base := range v.class.bases {
		if base.kind == kindClass && v.from != nil && base.class.declared(name) != nil {
			return in.classMember(base.class, v.from, name)
		}
	}
	return nil
}

// construct makes an instance, calls a base's constructor, or converts a value to a named type.
func (in *interpreter) construct(callee *value, c *invocation) *value {
	class := callee.class
	if callee.form == formSuper {
		if c.language() == langPython {
			return callee
		} else if constructor := in.staticMember(callee, "constructor"); constructor.is(kindFunction) {
			in.invoke(constructor, c.args, c.at)
		} else {
			in.callExternal(&value{text: "constructor", from: callee}, c)
		}
		return in.unknown
	}
	constructor, rest := class.constructor(), argAt(c.args, -1, restKey)
	switch {
	case class.isEnum() && constructor == nil:
		return in.unknown
	case c.language() == langGo || c.language() == langRust:
		return c.arg(0)
	case constructor == nil && rest.is(kindArgument):
		return in.constrained(rest, in.schemaOfClass(class))
	}
	object := in.instanceOf(class)
	object.at = c.at
	if in.script != nil {
		defer in.noteInstance(object, c.at)
	}
	if constructor != nil {
		in.invoke(constructor.bound(object), c.args, c.at)
		return object
	}
	var fields []*memberInfo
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
func (in *interpreter) constructFromPrototype(constructor, prototype *value, c *invocation) *value {
	object := newObject()
	object.at = c.at
	in.copyFields(object, prototype)
	result := in.invoke(constructor.boundTo(object), c.args, c.at)
	if result.kind != kindScalar && result != in.noReturn {
		return result
	}
	return object
}

// implementations finds the methods that a call on a value of unknown class may reach.
func (in *interpreter) implementations(c *invocation) (methods []*value) {
	const maxCandidates, maxDeclarations = 4, 256
	declarations := in.program.methods[key{c.language(), c.name}]
	var wanted *classInfo
	if c.receiver.kind == kindObject {
		wanted = c.receiver.class
	}
	isVague := len(declarations) > maxCandidates || commonMethods[c.name]
	if len(declarations) > maxDeclarations || wanted == nil && isVague {
		return nil
	}
	in.steps += len(declarations)
	for _, declaration := range declarations {
		class := in.classAt(declaration)
		if class == nil || !class.members[c.name].isMethod() {
			continue
		}
		isBlanket := c.language() == langRust && len(class.node.Text) == 1
		if m := class.members[c.name]; isBlanket {
			methods = append(methods, m.bound(c.receiver))
		} else if wanted == nil || wanted.declared(c.name) != nil && slices.Contains(class.lineage(), wanted) {
			methods = append(methods, m.bound(in.representative(class)))
		}
	}
	return methods
}

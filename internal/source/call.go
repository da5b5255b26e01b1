// This file makes closures and calls the tree's own functions.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
)

// A closure is a function and the scope that it was made in.
type closure struct {
	node       *syntax.Node
	scope      *scope
	class      *classInfo // for a method
	overloads  []*closure
	wrapper    *value // what a Python decorator put in its place
	attributes slotTable

	protocolOffset int32 // where it compares a method with "tools/call", if it speaks the protocol itself
	yieldAwaits    bool  // it was an async function before it was compiled
}

func (f *closure) params() []*syntax.Node { return f.node.Kid(syntax.ParamsAt).All() }
func (f *closure) place() place           { return place{f.scope.file, f.node} }

// A frame is a call in progress.
type frame struct {
	function *closure
	receiver *value
	args     []arg
	scope    *scope
	site     place
	time     int
	outer    []string // names that it assigns outside itself
	results  []returnPath
	yielded  *value
}

// A returnPath is one return from a function, with the facts that held there.
type returnPath struct {
	value *value
	facts []fact
}

// An invocation is a call whose callee and arguments have been evaluated.
type invocation struct {
	name     string
	receiver *value // nil for a plain name
	args     []arg
	at       place
	scope    *scope
}

// arg returns the argument at a position or with one of the names, or else an unknown value.
func (c *invocation) arg(position int, names ...string) *value {
	if v := argAt(c.args, position, names...); v != nil {
		return v
	}
	return &value{}
}

func (c *invocation) language() language { return c.at.file.language }

// argNode is the syntax of an argument, for the calls that change it in place.
func (c *invocation) argNode(position int) *syntax.Node { return c.at.node.Kid(1 + position) }

func (in *interpreter) closure(n *syntax.Node, env *scope) *value {
	f := &value{kind: kindFunction, text: n.Text, function: &closure{node: n, scope: env}, at: place{env.file, n}}
	if in.script != nil {
		in.script.closures = append(in.script.closures, f)
	} else if in.flow == nil {
		in.registry.noteFunction(f)
	}
	return f
}

func (in *interpreter) evalFunction(n *syntax.Node, env *scope) *value {
	if n.Text == "" {
		return in.closure(n, env)
	}
	cell := env.slot(n.Text)
	hoists := env.file.language == langJavaScript
	if v := cell.value; hoists && v.is(kindFunction) && v.function.node == n && v.function.scope == env {
		return v
	}
	f := in.decorate(in.closure(n, env), n, env)
	if cell.value == nil || !hoists {
		in.set(cell, f)
	}
	return f
}

// decorate applies a Python declaration's decorators for what they register.
// The function keeps its own name and body, as it does under functools.wraps.
func (in *interpreter) decorate(f *value, n *syntax.Node, env *scope) *value {
	if env.file.language != langPython {
		return f
	}
	for _, d := range slices.Backward(n.Kid(syntax.DecoratorsAt).All()) {
		decorator := in.eval(d, env)
		result := in.callBack(decorator, &invocation{at: place{env.file, d}, scope: env}, f)
		switch gaveFunction := result.kind == kindFunction; {
		case gaveFunction && d.LastName() == "wraps":
			f = result.wrappedIn(f)
		case result.kind == kindObject || gaveFunction && result.function.wrapper != nil && result.function.node == n:
			f = result
		}
	}
	return f
}

func (v *value) wrappedIn(wrapper *value) *value {
	function := *v.function
	v, function.wrapper = v.copy(), wrapper
	v.function = &function
	return v
}

func (in *interpreter) functionMember(f *value, name string) *value {
	if v := in.read(f.function.attributes.find(name)); v != nil {
		return v
	}
	switch name {
	case "__name__", "name":
		return textValue(f.function.node.Text)
	case "prototype":
		f.function.attributes.slot(name).value = newObject()
		return in.functionMember(f, name)
	case "__doc__":
		return textValue(f.function.node.Kid(syntax.DocAt).Label())
	}
	return nil
}

func (in *interpreter) evalArgs(nodes []*syntax.Node, env *scope) []arg {
	args := make([]arg, 0, len(nodes))
	for _, n := range nodes {
		switch v := in.eval(n, env); {
		case n.Is(syntax.Pair):
			args = append(args, arg{n.Text, v})
		case n.Is(syntax.Spread) && n.Text == "**":
			for _, alt := range v.alternatives() {
				if alt.kind == kindObject {
					args = append(args, in.keywordsOf(alt)...)
				} else {
					args = append(args, arg{restKey, alt})
				}
			}
		case n.Is(syntax.Spread) || v.form == formResults:
			args = append(args, argsOf(in.elements(v)...)...)
		default:
			args = append(args, arg{value: v})
		}
	}
	return args
}

// keywordsOf spreads a dictionary. One that was filled from the caller's keys stands for all the arguments.
func (in *interpreter) keywordsOf(object *value) []arg {
	entries := in.entries(object)
	for i, e := range entries {
		isAny := e.value.kind == kindArgument && e.value.taints[0].origin.name == anyArgument
		if isAny && strings.HasPrefix(e.name, hole) && in.flow != nil {
			entries[i] = arg{restKey, in.flow.request.args[0].value}
		}
	}
	return entries
}

func (in *interpreter) evalCall(n *syntax.Node, env *scope) *value {
	c := &invocation{at: place{env.file, n}, scope: env}
	target := n.Kid(0)
	if in.flow == nil {
		in.registry.noteReached(n)
	}
	if target.Is(syntax.Member) && !compilerHelpers[target.Text] {
		c.name, c.receiver = target.Text, in.eval(target.Kid(0), env)
		c.args = in.evalArgs(n.Kids[1:], env)
		if in.discovering() {
			in.registry.noteCall(c)
		}
		return in.callMethod(c)
	}
	callee := in.eval(target, env)
	c.name, c.args = callee.text, in.evalArgs(n.Kids[1:], env)
	if v := in.callCompilerHelper(callee, c); v != nil {
		return v
	}
	if in.discovering() {
		in.registry.noteCall(c)
	}
	if callee.kind == kindUnknown {
		c.receiver = callee.from
	}
	return in.call(callee, c)
}

func (in *interpreter) callMethod(c *invocation) (result *value) {
	receiver := c.receiver
	if receiver.kind == kindUnion {
		return in.callEach(receiver, c, func(alt *value, c *invocation) *value {
			c.receiver = alt
			return in.callMethod(c)
		})
	}
	if receiver.kind == kindClass && c.language() == langRust &&
		receiver.class.node.Kid(syntax.MembersAt) == nil && !receiver.class.isEnum() {
		if m := receiver.class.declared(c.name); m == nil || m.isMethod() && len(m.function.params()) == len(c.args) {
			receiver = in.instanceOf(receiver.class) // a unit struct is its own value
			c.receiver = receiver
		}
	}
	var method *value
	switch receiver.kind {
	case kindObject, kindClass, kindModule, kindFunction:
		method = in.findMember(receiver, c.name, c.at)
		if method != nil && method.kind != kindFunction && isOutsideData(method.allTaints()) {
			method = nil // it is one of the fields whose keys are not known
		}
	case kindUnknown:
		if c.name == "shape" && receiver.isSchema() {
			return in.fieldsOf(receiver, formPlain)
		}
		if c.language() == langJavaScript { // the code may have put a function of its own on a library's object
			method = argAt(receiver.args, -1, c.name).alternative(kindFunction)
		}
	case kindArgument:
		if class := receiver.schema.classOf(); class != nil && class.declared(c.name).isMethod() {
			method = in.classMember(class, receiver, c.name)
		}
	}
	isField := method != nil && len(c.args) == 0 && c.language() == langJava &&
		method.kind != kindFunction && method.kind != kindClass
	switch {
	case isField: // a record's accessor
		return method
	case method == nil || method.kind == kindArgument:
		return in.callExternal(&value{text: c.name, from: receiver}, c)
	case method.kind == kindUnknown && method.from != nil:
		c.name, c.receiver = method.text, method.from
	}
	return in.call(method, c)
}

// callEach makes a call once for each alternative of a union, and joins the results.
func (in *interpreter) callEach(v *value, c *invocation, call func(*value, *invocation) *value) (result *value) {
	var implied *branchFacts
	in.steps += len(v.heap.items)
	if run := in.flow; run != nil && (v.alternative(kindFunction) != nil || v.alternative(kindObject) != nil) {
		defer func(before place) { run.lostAt = before }(run.lostAt) // one of the callees is known
	}
	for _, alt := range v.heap.items {
		clone := *c
		alt = alt.implying(alt.implies.joined(v.implies))
		if alt.kind != kindScalar {
			one := call(alt, &clone)
			result, implied = union(result, one), implied.joined(one.implies)
		}
	}
	if result == nil {
		return in.unknown
	}
	return result.asUncertain().implying(implied)
}

func (in *interpreter) call(callee *value, c *invocation) *value {
	if !in.descend() {
		return in.unknown
	}
	defer in.ascend()
	switch callee.kind {
	case kindUnion:
		return in.callEach(callee, c, func(alt *value, c *invocation) *value {
			if alt.kind == kindUnknown {
				c.name, c.receiver = alt.text, alt.from
			}
			return in.call(alt, c)
		})
	case kindFunction:
		if callee.function.scope.file.isLibrary && !c.at.file.isLibrary {
			return in.callExternal(&value{text: callee.text, from: callee.from}, c)
		}
		prototype := in.read(callee.function.attributes.find("prototype"))
		if prototype.is(kindObject) && len(prototype.heap.slots) > 0 && callee.from == nil {
			return in.constructFromPrototype(callee, prototype, c)
		}
		in.watchLocalCall(c)
		before := in.registry.count()
		result := in.invoke(callee, c.args, c.at)
		if in.flow == nil && in.registry.count() == before {
			in.registerInBundledSDK(c)
		}
		return result
	case kindClass:
		return in.construct(callee, c)
	case kindObject:
		if method := in.findMember(callee, "__call__", c.at); method.is(kindFunction) {
			return in.invoke(method, c.args, c.at)
		}
	case kindModule: // CommonJS
		if main := in.exported(callee, "default", 0); main != nil && main.kind != kindModule {
			return in.call(main, c)
		}
	case kindUnknown:
		return in.callExternal(callee, c)
	}
	return in.unknown
}

// callBack calls a function that was handed to a library.
func (in *interpreter) callBack(f *value, c *invocation, args ...*value) *value {
	return in.call(f, &invocation{name: f.text, receiver: f.from, args: argsOf(args...), at: c.at, scope: c.scope})
}

// invoke calls a function of the tree, within the limits on recursion and on steps.
func (in *interpreter) invoke(f *value, args []arg, site place) *value {
	function := f.function.overloadFor(len(f.args) + len(args))
	if len(f.args) > 0 {
		args = slices.Concat(f.args, args)
	}
	receiver := f.from
	if receiver == nil && function.takesReceiverFirst(len(args)) {
		receiver, args = args[0].value, args[1:]
	} else if function.isMethodReference(args) {
		return in.callMethod(&invocation{
			name: function.node.Text, receiver: args[0].value, args: args[1:], at: site, scope: function.scope,
		})
	}
	if call, loads := moduleCallOf(function, args); loads {
		return in.loadBundledModule(call, args, site)
	}
	activations := 0
	for _, running := range in.frames {
		if running.function.node == function.node {
			activations++
		}
	}
	const maxActivations = 2
	if activations >= maxActivations {
		in.noteRecursionLimit(function, args)
		if first := argAt(args, 0); first.isSchema() { // assume that deeper levels repeat this one
			return first
		}
		return madeFrom(positional(args))
	} else if in.flow != nil {
		return in.invokeInFlow(function, receiver, args, site)
	} else if in.script != nil {
		return in.invokeInScript(function, receiver, args, site)
	}
	return in.invokeInDiscovery(function, receiver, args, site)
}

// madeFrom stands for the result of a call that is not followed. An object keeps its fields apart, so that data in one
// of them, such as the body of a request, is not taken to be in the others.
func madeFrom(args []*value) (result *value) {
	var others []*value
	for _, v := range args {
		if v.alternative(kindObject) != nil && len(v.allTaints()) > 0 {
			result = union(result, v)
		} else {
			others = append(others, v)
		}
	}
	return union(result, listOf(others...).derived(0))
}

// takesReceiverFirst reports whether a call with count arguments has the form Class.method(object, …).
func (f *closure) takesReceiverFirst(count int) bool {
	lang := f.scope.file.language
	if f.node.Kid(syntax.ReceiverAt) == nil || count == 0 || lang == langJavaScript {
		return false
	}
	return lang != langJava || count > len(f.params())
}

// isMethodReference recognises Java's Class::method, called with an instance before its own arguments.
func (f *closure) isMethodReference(args []arg) bool {
	if f.scope.file.language != langJava || len(args) != len(f.params())+1 {
		return false
	}
	object := args[0].value
	isVariadic := slices.ContainsFunc(f.params(), func(p *syntax.Node) bool { return p.Text == "*" })
	return !isVariadic && object.is(kindObject) && object.class != nil && slices.Contains(object.class.lineage(), f.class)
}

// overloadFor picks among Java's overloads by the number of arguments alone.
func (f *closure) overloadFor(count int) *closure {
	for _, other := range f.overloads {
		if len(f.params()) != count && len(other.params()) == count {
			return other
		}
	}
	return f
}

// enter runs a function's body.
func (in *interpreter) enter(function *closure, receiver *value, args []arg, site place) *value {
	body := function.node.Kid(syntax.BodyAt)
	if body == nil {
		return in.unknown
	}
	running := &frame{function: function, receiver: receiver, args: args, site: site, time: in.steps}
	running.scope = &scope{parent: function.scope, file: function.scope.file, frame: running}
	if name := function.node.Kid(syntax.ReceiverAt); name != nil && receiver != nil {
		running.scope.slot(name.Text).value = receiver
	}
	before := in.facts
	in.frames = append(in.frames, running)
	in.bindParams(function.params(), args, running.scope)
	in.eval(body, running.scope)
	if in.exit == exitNormal {
		in.leave(running, in.null)
	}
	in.frames, in.exit, in.facts = in.frames[:len(in.frames)-1], exitNormal, before
	return in.resultOf(running)
}

func (in *interpreter) leave(running *frame, v *value) {
	running.results = append(running.results, returnPath{in.withPathFacts(v), in.facts})
	in.exit = exitReturn
}

// resultOf joins a function's return paths. If the caller cannot tell them apart, a failed check inside can only have
// thrown, so its facts hold after the call. Otherwise they hold once the caller branches on the result.
func (in *interpreter) resultOf(running *frame) (result *value) {
	if len(running.results) == 0 {
		return in.noReturn
	}
	var implied *branchFacts
	last, alike := running.results[len(running.results)-1], true
	for _, r := range running.results {
		result, alike = union(result, r.value), alike && r.value.lastResult().truth() == last.value.lastResult().truth()
		implied = implied.joined(factsOfResult(r.value.lastResult(), r.facts[min(len(in.facts), len(r.facts)):]))
	}
	if alike {
		in.assume(last.facts)
	}
	switch {
	case running.yielded != nil:
		return running.yielded
	case in.exhausted():
		return result.asUncertain()
	case implied != nil && result.form == formResults && len(result.heap.items) > 0:
		items := slices.Clone(result.heap.items)
		items[len(items)-1] = result.lastResult().implying(implied)
		return resultsOf(items...)
	case implied != nil && result.kind == kindList && len(result.heap.items) == 2: // (ok, reason)
		return listOf(result.heap.items[0].implying(implied), result.heap.items[1].implying(implied.negated()))
	}
	return result.implying(implied)
}

// lastResult returns the error or ok of a Go function's results, or v itself.
func (v *value) lastResult() *value {
	if v.form == formResults && len(v.heap.items) > 0 {
		return v.heap.items[len(v.heap.items)-1]
	}
	return v
}

// factsOfResult returns what a branch on v establishes, given the facts of the path that produced v.
func factsOfResult(v *value, facts []fact) *branchFacts {
	if len(facts) == 0 {
		return v.implies
	}
	implied := &branchFacts{}
	if v.truth() != alwaysFalse {
		implied.ifTrue = joinFacts(facts, v.implies.when(true))
	}
	if v.truth() != alwaysTrue {
		implied.ifFalse = joinFacts(facts, v.implies.when(false))
	}
	return implied
}

func (in *interpreter) bindParams(params []*syntax.Node, args []arg, env *scope) {
	unnamed, rest := positional(args), argAt(args, -1, restKey)
	for _, param := range params {
		pattern := param.Kid(syntax.PatternAt)
		var v *value
		switch {
		case param.Text == "*":
			v, unnamed = listOf(unnamed...), nil
		case param.Text == "**":
			v = newObject()
			for _, a := range args {
				takesIt := func(p *syntax.Node) bool { return p.Kid(syntax.PatternAt).Label() == a.name }
				if a.name != "" && !slices.ContainsFunc(params, takesIt) {
					in.setNew(v, a.name, a.value)
				}
			}
			in.steps += len(args) * len(params)
		case len(unnamed) > 0:
			v, unnamed = unnamed[0], unnamed[1:]
		default:
			v = argAt(args, -1, pattern.Label())
			if v == nil && rest != nil {
				v = in.member(rest, pattern.Label(), place{env.file, param})
			}
		}
		if fallback := param.Kid(syntax.ValueAt); fallback != nil && (v == nil || v.isNull()) {
			v = in.inPlaceOf(v, in.eval(fallback, env))
		} else if v == nil {
			v = in.null.asUncertain()
		}
		in.declare(pattern, in.typed(v, param.Kid(syntax.TypeAt), env), env, false)
	}
}

// inPlaceOf returns the default of a parameter. If the call gave nothing and the default is {}, no option is set.
func (in *interpreter) inPlaceOf(given, fallback *value) *value {
	if in.flow == nil || given != nil || fallback.kind != kindObject || fallback.class != nil || len(fallback.heap.slots) > 0 ||
		!fallback.at.node.Is(syntax.Record) || fallback.at.file.language != langJavaScript {
		return fallback
	}
	fallback = fallback.copy()
	fallback.form = formNoOptions
	return fallback
}

// omits reports whether an expression is a parameter that the call left out. f may be nil.
func (f *frame) omits(n *syntax.Node) bool {
	if f == nil || !n.Is(syntax.Name) {
		return false
	}
	return slices.IndexFunc(f.function.params(), func(p *syntax.Node) bool { return p.Kid(syntax.PatternAt).Label() == n.Text }) >= len(f.args)
}

// unknownArgs makes unknown arguments of the declared types, for a function that is run without a caller.
func (in *interpreter) unknownArgs(function *closure) (args []arg) {
	for _, param := range function.params() {
		if !strings.HasPrefix(param.Text, "*") {
			name := param.Kid(syntax.PatternAt).Label()
			args = append(args, arg{value: in.unknownOfType(param.Kid(syntax.TypeAt), function.scope, name)})
		}
	}
	return args
}

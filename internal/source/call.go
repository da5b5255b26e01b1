package main

import (
	"slices"
	"strings"
)

// A srcClosure is a function and the scope that it was made in.
type srcClosure struct {
	node       *srcNode
	scope      *srcScope
	class      *srcClassInfo // for a method
	overloads  []*srcClosure
	wrapper    *srcValue // what a Python decorator put in its place
	attributes srcSlots

	answersAt   int32 // where it compares a method with "tools/call", if it speaks the protocol itself
	yieldAwaits bool  // it was an async function before it was compiled
}

func (f *srcClosure) params() []*srcNode { return f.node.kid(srcParamsAt).all() }
func (f *srcClosure) place() srcPlace    { return srcPlace{f.scope.file, f.node} }

// A srcFrame is a call in progress.
type srcFrame struct {
	function *srcClosure
	receiver *srcValue
	scope    *srcScope
	site     srcPlace
	time     int
	outer    []string // names that it assigns outside itself
	results  []srcResult
	yielded  *srcValue
}

// A srcResult is one way out of a function.
type srcResult struct {
	value *srcValue
	facts []srcFact
}

// A srcInvocation is a call whose callee and arguments have been evaluated.
type srcInvocation struct {
	name     string
	receiver *srcValue // nil for a plain name
	args     []srcArg
	at       srcPlace
	scope    *srcScope
}

// arg is never nil.
func (c *srcInvocation) arg(position int, names ...string) *srcValue {
	if v := srcArgAt(c.args, position, names...); v != nil {
		return v
	}
	return &srcValue{}
}

func (c *srcInvocation) language() srcLanguage { return c.at.file.language }

// argNode is the syntax of an argument, for the calls that change it in place.
func (c *srcInvocation) argNode(position int) *srcNode { return c.at.node.kid(1 + position) }

func (in *srcInterpreter) closure(n *srcNode, scope *srcScope) *srcValue {
	f := &srcValue{kind: srcIsFunction, text: n.text, function: &srcClosure{node: n, scope: scope}, at: srcPlace{scope.file, n}}
	if in.flow == nil {
		in.registry.noteFunction(f)
	}
	return f
}

func (in *srcInterpreter) evalFunction(n *srcNode, scope *srcScope) *srcValue {
	if n.text == "" {
		return in.closure(n, scope)
	}
	slot := scope.slot(n.text)
	if v := slot.value; v.is(srcIsFunction) && v.function.node == n && v.function.scope == scope && scope.file.language == langJavaScript {
		return v // hoisted
	}
	f := in.decorate(in.closure(n, scope), n, scope)
	if slot.value == nil || scope.file.language != langJavaScript {
		in.set(slot, f)
	}
	return f
}

// decorate applies a Python declaration's decorators for what they register.
// The function keeps its own name and body, as it does under functools.wraps.
func (in *srcInterpreter) decorate(f *srcValue, n *srcNode, scope *srcScope) *srcValue {
	if scope.file.language != langPython {
		return f
	}
	for _, d := range slices.Backward(n.kid(srcDecoratorsAt).all()) {
		decorator := in.eval(d, scope)
		result := in.call(decorator, &srcInvocation{name: decorator.text, receiver: decorator.from, args: srcArgsOf(f), at: srcPlace{scope.file, d}, scope: scope})
		switch isFunction := result.kind == srcIsFunction; {
		case isFunction && d.lastName() == "wraps":
			f = result.wrappedIn(f)
		case result.kind == srcIsObject || isFunction && result.function.wrapper != nil && result.function.node == n:
			f = result
		}
	}
	return f
}

func (v *srcValue) wrappedIn(wrapper *srcValue) *srcValue {
	function := *v.function
	v, function.wrapper = v.copy(), wrapper
	v.function = &function
	return v
}

func (in *srcInterpreter) functionMember(f *srcValue, name string) *srcValue {
	if v := in.read(f.function.attributes.find(name)); v != nil {
		return v
	}
	switch name {
	case "__name__", "name":
		return srcText(f.function.node.text)
	case "prototype":
		f.function.attributes.slot(name).value = srcNewObject()
		return in.functionMember(f, name)
	case "__doc__":
		return srcText(f.function.node.kid(srcDocAt).label())
	}
	return nil
}

func (in *srcInterpreter) evalArgs(nodes []*srcNode, scope *srcScope) []srcArg {
	args := make([]srcArg, 0, len(nodes))
	for _, n := range nodes {
		switch v := in.eval(n, scope); {
		case n.is(srcPair):
			args = append(args, srcArg{n.text, v})
		case n.is(srcSpread) && n.text == "**":
			for _, option := range v.options() {
				if option.kind == srcIsObject {
					args = append(args, in.keywordsOf(option)...)
				} else {
					args = append(args, srcArg{srcRest, option})
				}
			}
		case n.is(srcSpread) || v.kind == srcIsList && v.text == srcResults:
			args = append(args, srcArgsOf(in.elements(v)...)...)
		default:
			args = append(args, srcArg{value: v})
		}
	}
	return args
}

// keywordsOf spreads a dictionary. One that was filled from the caller's keys stands for all the arguments.
func (in *srcInterpreter) keywordsOf(object *srcValue) []srcArg {
	entries := in.entries(object)
	for i, e := range entries {
		if strings.HasPrefix(e.name, srcHole) && e.value.kind == srcIsArgument && e.value.taints[0].origin.name == srcAnyArgument && in.flow != nil {
			entries[i] = srcArg{srcRest, in.flow.request.args[0].value}
		}
	}
	return entries
}

func (in *srcInterpreter) evalCall(n *srcNode, scope *srcScope) *srcValue {
	c := &srcInvocation{at: srcPlace{scope.file, n}, scope: scope}
	target := n.kid(0)
	if in.flow == nil {
		in.registry.noteReached(n)
	}
	if helper := target.lastName(); c.language() == langJavaScript && (helper == "__awaiter" || helper == "__async") {
		return in.callCompiledAsync(c, in.evalItems(n.kids[1:], scope))
	} else if target.is(srcMember) && !srcPassesModule(helper) {
		c.name, c.receiver = target.text, in.eval(target.kid(0), scope)
		c.args = in.evalArgs(n.kids[1:], scope)
		return in.callMethod(c)
	}
	callee := in.eval(target, scope)
	c.name, c.args = callee.text, in.evalArgs(n.kids[1:], scope)
	if srcPassesModule(target.label()) {
		return c.arg(0)
	} else if callee.kind == srcIsUnknown {
		c.receiver = callee.from
	}
	return in.call(callee, c)
}

// callCompiledAsync runs the generator that TypeScript or esbuild makes of an async function for an old target.
func (in *srcInterpreter) callCompiledAsync(c *srcInvocation, args []*srcValue) *srcValue {
	if len(args) < 3 || !args[len(args)-1].is(srcIsFunction) {
		return in.unknown
	}
	generator := args[len(args)-1].copy()
	function := *generator.function
	function.yieldAwaits, generator.function, generator.from = true, &function, args[0]
	return in.callBack(generator, c, in.elements(args[1])...)
}

// srcPassesModule knows the helpers that compilers and bundlers put around an import.
func srcPassesModule(name string) bool {
	return name == "__importStar" || name == "__importDefault" || name == "__toESM" || name == "_interopRequireDefault" || name == "_interopRequireWildcard"
}

func (in *srcInterpreter) callMethod(c *srcInvocation) (result *srcValue) {
	receiver := c.receiver
	if receiver.kind == srcIsEither {
		return in.eachOption(receiver, c, func(option *srcValue, c *srcInvocation) *srcValue {
			c.receiver = option
			return in.callMethod(c)
		})
	}
	if receiver.kind == srcIsClass && c.language() == langRust && receiver.class.node.kid(srcMembersAt) == nil && !receiver.class.isEnum() {
		if m := receiver.class.declared(c.name); m == nil || m.isMethod() && len(m.function.params()) == len(c.args) {
			receiver = in.instanceOf(receiver.class) // a unit struct is its own value
			c.receiver = receiver
		}
	}
	var method *srcValue
	switch receiver.kind {
	case srcIsObject, srcIsClass, srcIsModule, srcIsFunction:
		method = in.findMember(receiver, c.name, c.at)
	case srcIsArgument:
		if class := receiver.schema.classOf(); class != nil && class.declared(c.name).isMethod() {
			method = in.classMember(class, receiver, c.name)
		}
	}
	isField := method != nil && len(c.args) == 0 && c.language() == langJava && method.kind != srcIsFunction && method.kind != srcIsClass
	switch {
	case isField: // a record's accessor
		return method
	case method == nil || method.kind == srcIsArgument:
		return in.callForeign(&srcValue{text: c.name, from: receiver}, c)
	case method.kind == srcIsUnknown && method.from != nil:
		c.name, c.receiver = method.text, method.from
	}
	return in.call(method, c)
}

// eachOption makes a call once for each thing that a value may be.
func (in *srcInterpreter) eachOption(v *srcValue, c *srcInvocation, call func(*srcValue, *srcInvocation) *srcValue) (result *srcValue) {
	var tests *srcTests
	for _, option := range v.box.items {
		twin := *c
		if option = option.tested(option.tests.joined(v.tests)); option.kind != srcIsScalar {
			one := call(option, &twin)
			result, tests = srcEither(result, one), tests.joined(one.tests)
		}
	}
	if result == nil {
		return in.unknown
	}
	return result.blurred().tested(tests)
}

func (in *srcInterpreter) call(callee *srcValue, c *srcInvocation) *srcValue {
	if !in.descend() {
		return in.unknown
	}
	defer in.ascend()
	switch callee.kind {
	case srcIsEither:
		return in.eachOption(callee, c, func(option *srcValue, c *srcInvocation) *srcValue {
			if option.kind == srcIsUnknown {
				c.name, c.receiver = option.text, option.from
			}
			return in.call(option, c)
		})
	case srcIsFunction:
		if prototype := in.read(callee.function.attributes.find("prototype")); prototype.is(srcIsObject) && len(prototype.box.slots) > 0 && callee.from == nil {
			return in.constructFromPrototype(callee, prototype, c)
		}
		in.watchOwnQuery(c)
		before := in.registry.count()
		result := in.invoke(callee, c.args, c.at)
		if in.flow == nil && in.registry.count() == before {
			in.registerThroughOwn(c)
		}
		return result
	case srcIsClass:
		return in.construct(callee, c)
	case srcIsObject:
		if method := in.findMember(callee, "__call__", c.at); method.is(srcIsFunction) {
			return in.invoke(method, c.args, c.at)
		}
	case srcIsModule: // CommonJS
		if main := in.exported(callee, "default", 0); main != nil && main.kind != srcIsModule {
			return in.call(main, c)
		}
	case srcIsUnknown:
		return in.callForeign(callee, c)
	}
	return in.unknown
}

// callBack calls a function that was handed to a library.
func (in *srcInterpreter) callBack(f *srcValue, c *srcInvocation, args ...*srcValue) *srcValue {
	return in.call(f, &srcInvocation{name: f.text, receiver: f.from, args: srcArgsOf(args...), at: c.at, scope: c.scope})
}

// invoke runs a function of the tree, if that is worth its cost.
func (in *srcInterpreter) invoke(f *srcValue, args []srcArg, site srcPlace) *srcValue {
	function := f.function.overloadFor(len(f.args) + len(args))
	if len(f.args) > 0 {
		args = slices.Concat(f.args, args)
	}
	receiver := f.from
	if language := function.scope.file.language; receiver == nil && function.node.kid(srcReceiverAt) != nil && len(args) > 0 && language != langJavaScript && (language != langJava || len(args) > len(function.params())) {
		receiver, args = args[0].value, args[1:] // Class.method(object)
	} else if language == langJava && len(args) == len(function.params())+1 && args[0].value.is(srcIsObject) && args[0].value.class != nil &&
		slices.Contains(args[0].value.class.lineage(), function.class) && !slices.ContainsFunc(function.params(), func(p *srcNode) bool { return p.text == "*" }) {
		return in.callMethod(&srcInvocation{name: function.node.text, receiver: args[0].value, args: args[1:], at: site, scope: function.scope}) // Class::method
	}
	turns := 0
	for _, frame := range in.frames {
		if frame.function.node == function.node {
			turns++
		}
	}
	const mostTurns = 2
	if turns >= mostTurns {
		in.noteCutRecursion(function, args)
		return srcListOf(srcPositional(args)...).derived(0)
	} else if in.flow != nil {
		return in.invokeInFlow(function, receiver, args, site)
	}
	return in.invokeInDiscovery(function, receiver, args, site)
}

func (f *srcClosure) overloadFor(count int) *srcClosure {
	for _, other := range f.overloads {
		if len(f.params()) != count && len(other.params()) == count {
			return other
		}
	}
	return f
}

// enter runs a function's body.
func (in *srcInterpreter) enter(function *srcClosure, receiver *srcValue, args []srcArg, site srcPlace) *srcValue {
	body := function.node.kid(srcBodyAt)
	if body == nil {
		return in.unknown
	}
	frame := &srcFrame{function: function, receiver: receiver, site: site, time: in.steps}
	frame.scope = &srcScope{parent: function.scope, file: function.scope.file, frame: frame}
	if name := function.node.kid(srcReceiverAt); name != nil && receiver != nil {
		frame.scope.slot(name.text).value = receiver
	}
	before := in.facts
	in.frames = append(in.frames, frame)
	in.bindParams(function.params(), args, frame.scope)
	if in.eval(body, frame.scope); in.exit == srcGoesOn {
		in.leave(frame, in.null)
	}
	in.frames, in.exit, in.facts = in.frames[:len(in.frames)-1], srcGoesOn, before
	return in.resultOf(frame)
}

func (in *srcInterpreter) leave(frame *srcFrame, v *srcValue) {
	frame.results = append(frame.results, srcResult{in.settled(v), in.facts})
	in.exit = srcReturned
}

// resultOf merges the ways out of a function. If they all look alike, a check
// in it can only have failed by throwing, so what it showed holds for the
// caller. If not, it holds once the caller has tested the result.
func (in *srcInterpreter) resultOf(frame *srcFrame) (result *srcValue) {
	if len(frame.results) == 0 {
		return in.never
	}
	var tests *srcTests
	last, alike := frame.results[len(frame.results)-1], true
	for _, r := range frame.results {
		result, alike = srcEither(result, r.value), alike && r.value.status().truth() == last.value.status().truth()
		tests = tests.joined(srcTestsOfResult(r.value.status(), r.facts[min(len(in.facts), len(r.facts)):]))
	}
	if alike {
		in.assume(last.facts)
	}
	switch {
	case frame.yielded != nil:
		return frame.yielded
	case in.exhausted():
		return result.blurred()
	case tests != nil && result.kind == srcIsList && result.text == srcResults && len(result.box.items) > 0:
		items := slices.Clone(result.box.items)
		items[len(items)-1] = result.status().tested(tests)
		result = srcListOf(items...)
		result.text = srcResults
		return result
	case tests != nil && result.kind == srcIsList && len(result.box.items) == 2: // (ok, reason)
		return srcListOf(result.box.items[0].tested(tests), result.box.items[1].tested(tests.negated()))
	}
	return result.tested(tests)
}

// status is the part of a result that says whether the function succeeded.
func (v *srcValue) status() *srcValue {
	if v.kind == srcIsList && v.text == srcResults && len(v.box.items) > 0 {
		return v.box.items[len(v.box.items)-1]
	}
	return v
}

// srcTestsOfResult says what seeing a result tells about the path that gave it.
func srcTestsOfResult(v *srcValue, facts []srcFact) *srcTests {
	if len(facts) == 0 {
		return v.tests
	}
	tests := &srcTests{}
	if v.truth() != srcNo {
		tests.ifTrue = srcJoinFacts(facts, v.tests.when(true))
	}
	if v.truth() != srcYes {
		tests.ifFalse = srcJoinFacts(facts, v.tests.when(false))
	}
	return tests
}

func (in *srcInterpreter) bindParams(params []*srcNode, args []srcArg, scope *srcScope) {
	positional, rest := srcPositional(args), srcArgAt(args, -1, srcRest)
	for _, param := range params {
		pattern := param.kid(srcPatternAt)
		var v *srcValue
		switch {
		case param.text == "*":
			v, positional = srcListOf(positional...), nil
		case param.text == "**":
			v = srcNewObject()
			for _, a := range args {
				if a.name != "" && !slices.ContainsFunc(params, func(p *srcNode) bool { return p.kid(srcPatternAt).label() == a.name }) {
					in.setNew(v, a.name, a.value)
				}
			}
			in.steps += len(args) * len(params)
		case len(positional) > 0:
			v, positional = positional[0], positional[1:]
		default:
			if v = srcArgAt(args, -1, pattern.label()); v == nil && rest != nil {
				v = in.member(rest, pattern.label(), srcPlace{scope.file, param})
			}
		}
		if fallback := param.kid(srcValueAt); fallback != nil && (v == nil || v.isNull()) {
			v = in.eval(fallback, scope)
		} else if v == nil {
			v = in.null.blurred()
		}
		in.declare(pattern, in.typed(v, param.kid(srcTypeAt), scope), scope, false)
	}
}

// unknownArgs stands in for a caller that is not followed.
func (in *srcInterpreter) unknownArgs(function *srcClosure) (args []srcArg) {
	for _, param := range function.params() {
		if !strings.HasPrefix(param.text, "*") {
			args = append(args, srcArg{value: in.ofType(param.kid(srcTypeAt), function.scope, param.kid(srcPatternAt).label())})
		}
	}
	return args
}

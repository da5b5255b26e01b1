// This file models the library calls that only move values or functions about.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
)

var forwardingModels = []libraryFunction{
	// Modules and containers for dependency injection.
	{inAny, "resolve get getBean getInstance", askContainer},
	{inAny, syntax.Require + " require __require import import_module", func(c *libraryCall) *value { return c.in.require(c.invocation) }},
	{inAny, "createRequire", func(*libraryCall) *value { return &value{text: "require"} }},

	// Failures and optional values.
	{inAny, "exit Exit Fatal Fatalf abort", func(c *libraryCall) *value { return c.in.noReturn }},
	{inAny, "Err", func(c *libraryCall) *value { return c.in.null }},
	{inAny, "Errorf anyhow", returnsUnknown},
	{inAny, "unwrap expect orElseThrow", func(c *libraryCall) *value { return c.in.unwrap(c.subject) }},
	{inAny, "is_ok is_some isPresent", func(c *libraryCall) *value { return c.in.unknown.implying(c.subject.implies) }},
	{inAny, "is_err is_none", func(c *libraryCall) *value { return c.in.unknown.implying(c.subject.implies.negated()) }},
	{inAny, "unwrap_or orElse", func(c *libraryCall) *value { return union(c.subject, c.arg(0)) }},
	{inAny, "unwrap_or_else orElseGet or_else catch finally", func(c *libraryCall) *value {
		return union(c.subject, c.callBack(c.arg(0)))
	}},
	{inAny, "then and_then thenApply ifPresent is_some_and", func(c *libraryCall) *value {
		return c.callBack(c.arg(0), c.subject)
	}},

	// Promises, generators and threads.
	{inAny, "Promise", newPromise},
	{inAny, resolver, resolvePromise},
	{inAny, syntax.Yield, yieldValue},
	{inAny, "to_thread run_sync submit run_in_threadpool", runsArgument(0)},
	{inAny, "run_in_executor", runsArgument(1)},
	{inAny, "wait_for create_task", returnsSubject},
	{inAny, "resolve new Lazy", wrapValue},

	// Reflection.
	{inAny, "__subclasses__", listSubclasses},
	{inAny, "cast", func(c *libraryCall) *value { return c.arg(1) }},
	{inAny, "getattr", func(c *libraryCall) *value { return c.in.index(c.subject, c.arg(1), c.at) }},
	{inAny, "setattr", setAttribute},
	{inAny, "defineProperty", defineProperty},

	// Functions as values.
	{inAny, "wraps", functoolsWraps},
	{inAny, "bind", bindReceiver},
	{inAny, "partial", bindArguments},
	{inAny, "call apply accept __call__", callFunction},

	{inAny, "sort sorted toSorted reverse reversed toReversed shuffle Sort Slice SortFunc Reverse", reorder},
	{inAny, "t T tr translate", defaultText},

	// Decoders.
	{inAny, "parse", parseWithSchema},
	{inAny, "setObjectInputFilter", filterDecoder},

	{inJava, anyName, callLambda},

	// The result is, for what matters here, the subject.
	{inAny, `promisify freeze seal defineProperties Some Ok clone cloned copied into to_owned into_owned as_str as_ref as_deref as_mut
		as_slice borrow iter into_iter iter_mut stream collect to_vec toList toArray toSorted sorted sort reversed
		reverse copy deepcopy copyOf structuredClone map_err context with_context ok ok_or ok_or_else lock
		unmodifiableList ofNullable requireNonNull all allSettled gather distinct unwrap_or_default model_dump dict
		asText textValue as_object as_array flatten tuple frozenset Clone dedent cleandoc stripIndent boxed pin`,
		passValue},

	// The result is a number, a truth or something else of the function's own making.
	{inAny, `int float bool len Number parseInt parseFloat parseLong parseDouble Atoi ParseInt ParseUint ParseFloat
		ParseBool Itoa length size count toFixed isEmpty is_empty exists is_file is_dir stat asInt asLong asBoolean
		as_i64 as_u64 as_f64 as_bool intValue hexdigest digest hashCode UUID isoformat toISOString strftime`,
		returnsUnknown},
}

// callBack calls a function that the library call was handed.
func (c *libraryCall) callBack(f *value, args ...*value) *value {
	return c.in.callBack(f, c.invocation, args...)
}

func askContainer(c *libraryCall) *value {
	if !c.asksContainer() {
		return nil
	}
	return c.in.representative(c.arg(0).class)
}

// resolver names the function that a Promise gives its executor. It is a member of the list of what it was called with.
const resolver = "(resolve)"

// newPromise gives what the executor resolves the promise with.
func newPromise(c *libraryCall) *value {
	if c.subject.kind != kindFunction || c.in.discovering() {
		return nil
	}
	outcomes := listOf()
	c.callBack(c.subject, &value{text: resolver, from: outcomes}, c.in.unknown)
	return c.in.anyElement(outcomes)
}

func resolvePromise(c *libraryCall) *value {
	if c.receiver.is(kindList) {
		c.in.push(c.receiver, c.arg(0))
	}
	return c.in.unknown
}

func yieldValue(c *libraryCall) *value {
	running := c.scope.frame
	if running == nil {
		return c.in.unknown
	}
	if running.function.yieldAwaits {
		return c.arg(0)
	}
	if running.yielded == nil {
		running.yielded = listOf()
	}
	c.in.push(running.yielded, positional(c.args)...)
	return c.in.unknown
}

// runsArgument models a call that runs the function at a position on the arguments after it.
func runsArgument(position int) callModel {
	return func(c *libraryCall) *value {
		if len(c.args) <= position {
			return nil
		}
		f, args := c.args[position].value, c.args[position+1:]
		return c.in.call(f, &invocation{name: f.text, receiver: f.from, args: args, at: c.at, scope: c.scope})
	}
}

// wrapValue sees through Promise.resolve(v), Arc::new(v) and their like. A lazy value is what its function gives.
func wrapValue(c *libraryCall) *value {
	owner := c.owner()
	if !namespaces[owner] || owner == "Regex" {
		return nil
	}
	if c.subject.kind == kindFunction && strings.HasPrefix(owner, "Lazy") {
		return c.callBack(c.subject)
	}
	return c.subject
}

func listSubclasses(c *libraryCall) *value {
	if c.subject.kind != kindClass {
		return nil
	}
	return c.in.subclasses(c.subject.class)
}

func setAttribute(c *libraryCall) *value {
	c.in.setMember(c.subject, c.arg(1).bestText(), c.arg(2))
	return c.in.unknown
}

// defineProperty follows getters, which is how compilers write exports. It returns its subject, as when esbuild gives
// a function back its name.
func defineProperty(c *libraryCall) *value {
	getter := c.in.findMember(c.arg(2), "get", c.at)
	if getter != nil && c.subject.kind == kindObject {
		c.subject.heap.slot(c.arg(1).bestText()).compute = func() *value { return c.callBack(getter) }
	}
	return c.subject
}

// functoolsWraps makes functools.wraps(f)(wrapper) give f.
func functoolsWraps(c *libraryCall) *value {
	if c.receiver == nil || !c.receiver.called {
		return nil
	}
	return argAt(c.receiver.args, 0)
}

func bindReceiver(c *libraryCall) *value {
	if c.subject.kind == kindUnknown && c.language() == langJavaScript {
		return c.subject
	}
	if c.subject.kind != kindFunction {
		return nil
	}
	f := c.subject.copy()
	if len(c.rest) > 0 {
		f.from, f.args = c.rest[0], slices.Concat(f.args, argsOf(c.rest[1:]...))
	}
	return f
}

func bindArguments(c *libraryCall) *value {
	if c.subject.kind != kindFunction {
		return nil
	}
	f := c.subject.copy()
	f.args = slices.Concat(f.args, c.args[min(1, len(c.args)):])
	return f
}

// callFunction models f.call(…) and its like. In JavaScript, the first argument is the receiver.
func callFunction(c *libraryCall) *value {
	isJavaScript := c.language() == langJavaScript
	switch {
	case c.subject.kind != kindFunction && !(isJavaScript && c.subject.isImported()):
		return nil
	case !isJavaScript || len(c.rest) == 0:
		return c.callBack(c.subject, c.rest...)
	case c.name == "apply":
		return c.callBack(c.subject, c.in.elements(c.arg(1))...)
	}
	return c.callBack(c.subject, c.rest[1:]...)
}

// parseWithSchema recognises that a zod schema hands back what it accepts.
func parseWithSchema(c *libraryCall) *value {
	if literal := c.arg(0); literal.kind == kindObject && c.receiver.isImported() {
		return literal
	}
	return nil
}

// filterDecoder marks a Java object stream as limited to chosen classes.
func filterDecoder(c *libraryCall) *value {
	if !c.isStatic() {
		c.storeInReceiver(c.subject.marked(dangerDecode.sanitized()))
	}
	return nil
}

// callLambda treats any method call on a Java lambda as a call of the lambda.
func callLambda(c *libraryCall) *value {
	if c.subject.kind != kindFunction || c.isStatic() {
		return nil
	}
	return c.callBack(c.subject, c.rest...)
}

// passValue returns the subject, unless that is an unknown object, whose method of this name may be the tree's own.
func passValue(c *libraryCall) *value {
	v := c.subject
	if v.kind != kindUnknown || c.isStatic() || len(v.taints) > 0 || v.implies != nil || c.language() == langRust {
		return v
	}
	return nil
}

// reorder marks a list's order as unknown, and leaves the result to the next model.
func reorder(c *libraryCall) *value {
	if c.subject.kind == kindList {
		c.subject.heap.shuffled = true
	}
	return nil
}

// defaultText models the translation call t("KEY", "default text") as its default text.
func defaultText(c *libraryCall) *value {
	if len(c.args) != 2 || c.arg(0).kind != kindText || c.arg(1).kind != kindText {
		return nil
	}
	return c.arg(1)
}

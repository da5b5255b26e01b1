package source

import (
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// words is a set of words that is built on first use.
func words(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool { return text.WordSet(words) })
}

var (
	// commonMethods belong to the standard types, so a call of one says nothing about the tree's classes.
	commonMethods = words(`get set add has put push pop append extend remove delete clear keys values items entries map filter find
		join split format parse then catch close open read write send start stop next new clone into from to_string toString String Error
		info debug warn warning error log update copy match test replace emit on len size Close Get Set Add Write Read json text list`)

	// namespaces hold functions that take their subject as the first argument.
	namespaces = words(`Object Array JSON Promise String Integer Long Double Boolean List Set Map Arrays Stream Collections Objects
		Optional StringUtils Pattern Paths Path PathBuf URI URL Url URLEncoder UUID Buffer Regex Vec HashMap Arc Box Rc Cow Mutex Lazy LazyLock Math Number
		MessageFormat FilenameUtils URLDecoder serde_json Value shlex shell_escape shell_words urlencoding`)

	// passesValue are the calls whose result is, for what matters here, their subject.
	passesValue = words(`promisify freeze Some Ok clone cloned copied into to_owned into_owned as_str as_ref as_deref as_mut as_slice borrow
		iter into_iter iter_mut stream collect to_vec toList toArray toSorted sorted sort reversed reverse copy deepcopy copyOf structuredClone
		map_err context with_context ok ok_or ok_or_else lock unmodifiableList ofNullable requireNonNull all allSettled gather distinct
		unwrap_or_default model_dump dict asText textValue as_object as_array flatten tuple frozenset Clone dedent cleandoc stripIndent boxed pin`)

	// keepsText are the calls whose result holds the text of their subject.
	keepsText = words(`str String string bytes byte toString to_string to_str to_string_lossy display valueOf from encode decode getBytes as_bytes
		trim trim_matches trim_start_matches trim_end_matches trim_start trim_end strip lstrip rstrip trimStart trimEnd TrimSpace Trim TrimPrefix TrimSuffix TrimLeft TrimRight lower upper toLowerCase toUpperCase ToLower ToUpper
		to_lowercase to_uppercase expanduser expandvars ExpandEnv untildify fspath FromSlash ToSlash fileURLToPath pathToFileURL unquote unquote_plus
		decodeURIComponent decodeURI encodeURI QueryUnescape PathUnescape b64decode urlsafe_b64decode DecodeString atob fromhex unhexlify decompress
		BytesIO StringIO NewReader NewBuffer NewBufferString ByteArrayInputStream StringReader ObjectInputStream XMLDecoder
		text SQL Marshal dumps stringify Quote from_utf8 from_utf8_lossy toAbsolutePath absolute toURL toURI toFile compile`)

	// givesNoText are the calls whose result is a number, a truth or something else of their own making.
	givesNoText = words(`int float bool len Number parseInt parseFloat parseLong parseDouble Atoi ParseInt ParseUint ParseFloat ParseBool Itoa
		length size count toFixed isEmpty is_empty exists is_file is_dir stat asInt asLong asBoolean as_i64 as_u64 as_f64 as_bool intValue
		hexdigest digest hashCode UUID isoformat toISOString strftime`)
)

// operands splits a call into what it is about and the rest, whether it is written s.f(a) or strings.F(s, a).
func (c *invocation) operands() (subject *value, rest []*value) {
	rest = positional(c.args)
	if !c.isStatic() {
		return c.receiver, rest
	} else if len(rest) == 0 {
		return &value{}, nil
	}
	return rest[0], rest[1:]
}

func (c *invocation) isStatic() bool {
	r := c.receiver
	if r == nil || r.kind == isModule {
		return true
	}
	return r.kind == isUnknown && !r.called && len(r.taints) == 0 && (r.imported || namespaces()[r.text] || r.text == "path" && r.from != nil && r.from.imported || r.text == "parse" || r.text == "posix")
}

func (c *invocation) owner() string {
	if c.receiver == nil {
		return ""
	}
	return c.receiver.text
}

// callForeign is a call of something that the tree does not define.
func (in *interpreter) callForeign(callee *value, c *invocation) *value {
	if callee.called {
		c.receiver = callee
	}
	if r := c.receiver; r.is(isObject) && r.class != nil && r.class.declared(c.name).isMethod() { // abstract, though named like a library's
		if v := in.callImplementations(c); v != nil {
			return v
		}
	}
	if in.flow == nil {
		if in.register(callee, c) {
			return &value{text: c.name, from: c.receiver, called: true, args: c.args, at: c.at}
		}
	} else {
		in.watchSinks(c)
	}
	for _, model := range [...]func(*invocation) *value{in.callOnArguments, in.callOnSchema, in.callCheck, in.callCollection, in.callText, in.callPath, in.callPlumbing} {
		if v := model(c); v != nil {
			return v
		}
	}
	in.doubtByName(c)
	if v := in.callImplementations(c); v != nil {
		return v
	}
	if in.flow == nil {
		in.mayFill(c)
	}
	result := &value{text: c.name, from: c.receiver, called: true, args: c.args, at: c.at}
	if c.receiver != nil && c.receiver.kind != isObject {
		result.taints = c.receiver.allTaints()
	}
	if callee.called { // what a library made of a function is taken to call it
		if f := callee.wrapped(); f != nil {
			return in.call(f, c)
		}
	}
	result.taints = joinTaints(result.taints, in.callCallbacks(c))
	return result
}

// callOnSchema keeps a chain such as z.number().int() whole, though int, trim and length mean other things elsewhere.
func (in *interpreter) callOnSchema(c *invocation) *value {
	if r := c.receiver; c.language() != langJavaScript || !r.is(isUnknown) || len(r.taints) > 0 || !r.isImported() || !r.comesFrom(isZod) {
		return nil
	}
	return &value{text: c.name, from: c.receiver, called: true, args: c.args, at: c.at}
}

// wrapped is the function that was handed to the library call that gave v, or nil.
func (v *value) wrapped() *value {
	const mostLayers = 4
	for layer := 0; layer < mostLayers && v.is(isUnknown) && len(v.args) > 0; layer++ {
		for _, a := range v.args {
			if f := a.value.option(isFunction); f != nil {
				return f
			}
		}
		v = v.args[0].value
	}
	return nil
}

func (in *interpreter) callImplementations(c *invocation) (result *value) {
	r := c.receiver
	if r == nil || r.kind != isUnknown && r.kind != isObject || r.isImported() && !r.comesFrom(isContainer) || len(r.taints) > 0 {
		return nil
	}
	if in.flow != nil && !carriesInput(nil, c.args) && r.kind != isObject {
		return nil
	}
	for _, method := range in.implementations(c) {
		result = either(result, in.call(method, c))
	}
	return result
}

var containerLibraries = words("awilix inversify tsyringe typedi dependency_injector injector punq dishka lifespan_context")

// isContainer knows the libraries for dependency injection, and the state in a Python SDK's context, which hand back the tree's own objects.
func isContainer(name string) bool { return containerLibraries()[name] }

// asksContainer knows a call such as container.get(Store).
func (c *invocation) asksContainer() bool {
	isGetter := c.name == "get" || c.name == "getBean" || c.name == "getInstance"
	return (c.name == "resolve" || isGetter && c.receiver.is(isUnknown)) && c.arg(0).kind == isClass
}

// isImported reports whether v comes from a library.
func (v *value) isImported() bool {
	for range longestChain {
		if v == nil || v.imported {
			break
		}
		v = v.from
	}
	return v != nil && v.imported
}

func (v *value) hasCall() bool {
	for i := 0; i < longestChain && v != nil; i, v = i+1, v.from {
		if v.called {
			return true
		}
	}
	return false
}

// callCallbacks assumes that a library calls the functions that it is given, and hands on the text that they return.
func (in *interpreter) callCallbacks(c *invocation) (returned []taint) {
	for i, a := range c.args {
		f := a.value
		if f.kind != isFunction || in.flow == nil && !in.registry.leadsToRegistration(f.function.node) {
			continue
		}
		args := in.unknownArgs(f.function)
		if c.receiver != nil && len(c.receiver.taints) > 0 && len(args) > 0 {
			args[0].value = c.receiver
		} else if extra := argAt(c.args[i+1:], -1, "args"); extra != nil { // Thread(target=f, args=…)
			args = argsOf(in.elements(extra)...)
		}
		if v := in.invoke(f, args, c.at); v.box == nil {
			returned = joinTaints(returned, v.taints)
		}
	}
	return returned
}

// resolver names the function that a Promise gives its executor. It is a member of the list of what it was called with.
const resolver = "(resolve)"

// promised is what the executor of a new Promise resolves it with.
func (in *interpreter) promised(c *invocation, executor *value) *value {
	outcomes := listOf()
	in.callBack(executor, c, &value{text: resolver, from: outcomes}, in.unknown)
	return in.anyElement(outcomes)
}

// callPlumbing models the calls that only move values or functions about.
func (in *interpreter) callPlumbing(c *invocation) *value {
	if c.asksContainer() {
		return in.assumed(c.arg(0).class)
	}
	subject, rest := c.operands()
	switch c.name {
	case "require", "import", "import_module":
		return in.require(c)
	case "Promise":
		if subject.kind == isFunction && in.flow != nil {
			return in.promised(c, subject)
		}
	case resolver:
		if c.receiver.is(isList) {
			in.push(c.receiver, c.arg(0))
		}
		return in.unknown
	case "createRequire":
		return &value{text: "require"}
	case "exit", "Exit", "Fatal", "Fatalf", "abort":
		return in.never
	case "Err":
		return in.null
	case "Errorf", "anyhow":
		return in.unknown
	case syntax.Yield:
		if frame := c.scope.frame; frame != nil && frame.function.yieldAwaits {
			return c.arg(0)
		} else if frame != nil {
			if frame.yielded == nil {
				frame.yielded = listOf()
			}
			in.push(frame.yielded, positional(c.args)...)
		}
		return in.unknown
	case "unwrap", "expect", "orElseThrow":
		return in.unwrap(subject)
	case "is_ok", "is_some", "isPresent":
		return in.unknown.tested(subject.tests)
	case "is_err", "is_none":
		return in.unknown.tested(subject.tests.negated())
	case "unwrap_or", "orElse":
		return either(subject, c.arg(0))
	case "unwrap_or_else", "orElseGet", "or_else", "catch", "finally":
		return either(subject, in.callBack(c.arg(0), c))
	case "then", "and_then", "thenApply", "ifPresent", "is_some_and":
		return in.callBack(c.arg(0), c, subject)
	case "__subclasses__":
		if subject.kind == isClass {
			return in.subclasses(subject.class)
		}
	case "parse": // a zod schema hands back what it accepts
		if literal := c.arg(0); literal.kind == isObject && c.receiver.isImported() {
			return literal
		}
	case "setObjectInputFilter":
		if !c.isStatic() {
			in.assign(c.at.node.Kid(0).Kid(0), subject.marked(dangerDecode.harmless()), c.scope)
		}
	case "cast":
		return c.arg(1)
	case "getattr":
		return in.index(subject, c.arg(1), c.at)
	case "setattr":
		in.setMember(subject, c.arg(1).wording(), c.arg(2))
		return in.unknown
	case "defineProperty":
		if getter := in.findMember(c.arg(2), "get", c.at); getter != nil && subject.kind == isObject {
			subject.box.slot(c.arg(1).wording()).compute = func() *value { return in.callBack(getter, c) }
		}
		return in.unknown
	case "wraps":
		if c.receiver != nil && c.receiver.called {
			return argAt(c.receiver.args, 0)
		}
	case "bind", "partial":
		return in.bindFunction(c, subject, rest)
	case "call", "apply", "accept", "__call__":
		if subject.kind == isFunction || subject.isImported() && c.language() == langJavaScript {
			if c.language() == langJavaScript && len(rest) > 0 {
				if rest = rest[1:]; c.name == "apply" {
					rest = in.elements(c.arg(1))
				}
			}
			return in.callBack(subject, c, rest...)
		}
	case "to_thread", "run_sync", "run_in_executor", "submit", "run_in_threadpool":
		if at := strings.Count(c.name, "executor"); len(c.args) > at {
			f := c.args[at].value
			return in.call(f, &invocation{name: f.text, receiver: f.from, args: c.args[at+1:], at: c.at, scope: c.scope})
		}
	case "wait_for", "create_task", "resolve", "new", "Lazy":
		if c.name == "wait_for" || c.name == "create_task" || namespaces()[c.owner()] && c.owner() != "Regex" {
			if subject.kind == isFunction && strings.HasPrefix(c.owner(), "Lazy") {
				return in.callBack(subject, c)
			}
			return subject
		}
	}
	switch {
	case subject.kind == isFunction && !c.isStatic() && c.language() == langJava: // a lambda's one method
		return in.callBack(subject, c, rest...)
	case passesValue()[c.name] && (subject.kind != isUnknown || c.isStatic() || len(subject.taints) > 0 || subject.tests != nil || c.language() == langRust):
		return subject
	case givesNoText()[c.name]:
		return in.unknown
	}
	return nil
}

func (in *interpreter) bindFunction(c *invocation, f *value, rest []*value) *value {
	if f.kind == isUnknown && c.name == "bind" && c.language() == langJavaScript {
		return f
	} else if f.kind != isFunction {
		return nil
	}
	f = f.copy()
	if c.name == "partial" {
		f.args = slices.Concat(f.args, c.args[min(1, len(c.args)):])
	} else if len(rest) > 0 {
		f.from, f.args = rest[0], slices.Concat(f.args, argsOf(rest[1:]...))
	}
	return f
}

// property reads a member of text or of an unknown value, or returns nil.
func (in *interpreter) property(v *value, name string) *value {
	if named := argAt(v.args, -1, name); named != nil {
		return named
	}
	if v.kind == isText && len(v.taints) == 0 && name == "value" { // of an enumeration's member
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
			return v.derived(dangerPath.harmless())
		}
	case "pathname", "search", "query", "Path", "RawQuery":
		return v.derived(markPiece | dangerHost.harmless())
	}
	return &value{text: name, from: v, taints: v.taints}
}

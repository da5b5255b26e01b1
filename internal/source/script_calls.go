// This file evaluates a script's calls of libraries, so that data survives those that have no model.

package source

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// scriptModels replace general models that would lose a text which says where a script sends or writes.
var scriptModels = []libraryFunction{
	{inAny, importFunctions, importModule},
	{inJavaScript, "parse", parseShippedJSON},
	{inPython, "insert append", extendSearchPath},
	{inAny, "dumps stringify urlencode URLSearchParams", func(c *libraryCall) *value {
		if len(c.args) == 0 {
			return c.unknownResult()
		}
		return &value{kind: kindText, text: c.in.serialise(c.arg(0)), taints: c.in.deepTaints(c.arg(0))}
	}},
	{inAny, "URL urljoin", func(c *libraryCall) *value {
		base, reference := c.subject, c.other()
		if c.name == "URL" {
			base, reference = reference, base
		}
		if len(c.rest) == 0 || strings.Contains(reference.bestText(), "://") {
			return reference
		} else if relative, known := reference.spelled(); known && base.is(kindText) && base.text == c.at.file.path { // import.meta.url
			return textValue(path.Join(path.Dir(base.text), relative))
		}
		return c.in.concat(c.at, base, reference)
	}},
	{inAny, "Request BytesIO StringIO", func(c *libraryCall) *value { return c.in.opaqueResult(c.invocation) }},
	{inAny, "quote quote_plus encodeURIComponent urlparse", func(c *libraryCall) *value { return c.subject.alternative(kindText) }},
	{inAny, "search match exec", func(c *libraryCall) *value {
		if !slices.ContainsFunc(c.all(), func(v *value) bool { return v.kind == kindRegexp }) && !c.isFrom("re") {
			return nil
		}
		return c.in.carrying(c.all()...).derived(markPart)
	}},
	{inAny, "replace replaceAll sub", func(c *libraryCall) *value {
		if slices.ContainsFunc(c.rest, func(v *value) bool { return v.kind == kindFunction }) {
			return c.in.opaqueResult(c.invocation)
		} else if pattern := c.arg(0); !c.isStatic() && pattern.kind == kindRegexp && strings.Contains(pattern.text, "$") && c.arg(1).kind == kindText && c.arg(1).text != "" {
			return c.in.concat(c.at, c.subject, c.arg(1)) // a new ending makes it the name of another file
		} else if c.subject.kind == kindText && hasHole(c.subject.text) && !c.isStatic() {
			return c.in.concat(c.at, c.subject, &value{kind: kindText, taints: c.in.deepTaints(c.rest...)})
		}
		return nil
	}},
	{inAny, "setTimeout setInterval setImmediate nextTick register", func(c *libraryCall) *value {
		if c.arg(0).kind == kindFunction && len(c.in.frames) == 0 {
			c.in.script.scheduled = append(c.in.script.scheduled, c.arg(0))
			return c.in.unknown
		}
		return nil
	}},
	{inJavaScript, "on once addListener emit", func(c *libraryCall) *value {
		const most = 8
		event, known := c.arg(0).spelled()
		listeners := c.in.script.listeners[event]
		if known && c.name == "emit" {
			for _, f := range listeners {
				c.in.invoke(f, c.args[1:], c.at)
			}
		} else if known && c.arg(1).kind == kindFunction && len(listeners) < most {
			c.in.script.listeners[event] = append(listeners, c.arg(1))
		}
		return nil
	}},
	{inPython, "Thread Timer", func(c *libraryCall) *value { // it works on what the rest of the script hands it
		if f := argAt(c.args, 1, "target", "function"); f.is(kindFunction) && len(f.function.params()) == 0 {
			c.in.script.scheduled = append(c.in.script.scheduled, f)
			return c.in.unknown
		}
		return nil
	}},
	{inJavaScript, "resolve", func(c *libraryCall) *value {
		if name, known := c.arg(0).spelled(); known && c.owner() == "require" {
			return textValue(path.Join(path.Dir(c.at.file.path), name))
		}
		return nil
	}},
	{inPython, "OpenKey OpenKeyEx CreateKey CreateKeyEx", func(c *libraryCall) *value { // a key of the registry is its path
		return c.in.concat(c.at, c.arg(0), textValue(`\`), c.arg(1, "sub_key"))
	}},
	{inPython, "SetValue SetValueEx", func(c *libraryCall) *value {
		if !c.isFrom("winreg _winreg") || len(c.args) < 2 {
			return nil
		}
		c.in.record(c.invocation, Effect{Kind: EffectWrite, Data: c.in.dataOf(c.arg(len(c.args) - 1))}, c.arg(0))
		return c.in.unknown
	}},
	{inPython, "field", func(c *libraryCall) *value { // of a dataclass
		if factory := argAt(c.args, -1, "default_factory"); factory != nil {
			return c.in.call(factory, &invocation{name: factory.text, at: c.at, scope: c.scope})
		}
		return nil
	}},
	{inPython, "asdict vars", func(c *libraryCall) *value {
		object := c.arg(0)
		if object.class == nil {
			return nil
		}
		fields := []*value{object}
		for _, cell := range object.class.statics.slots { // the defaults, which a script may have filled
			fields = append(fields, cell.value)
		}
		return c.in.carrying(fields...)
	}},
	{inAny, "encode", func(c *libraryCall) *value { // a signed token does not hold its key
		if c.isFrom("jwt jose") {
			return c.in.unknown
		}
		return nil
	}},

	// The result says something about the data, and holds none of it.
	{inAny, `isinstance hasattr Boolean isArray indexOf find_spec isfile isdir existsSync statSync getsize which type
		isdigit sha256 sha1 sha512 md5 createHash createHmac sign ` + syntax.TypeOf, returnsUnknown},
}

// callInScript is [interpreter.callExternal] while a script is run.
func (in *interpreter) callInScript(callee *value, c *invocation) *value {
	if f := c.arg(0); f.kind == kindFunction && slices.Contains(f.function.node.Kid(syntax.DecoratorsAt).All(), c.at.node) {
		in.script.scheduled = append(in.script.scheduled, f) // as a command or a route
		return in.unknown
	}
	if v := in.watchEffects(c); v != nil {
		return v
	}
	if f := callee.wrappedFunction(); f != nil && callee.called {
		return in.call(f, c)
	}
	v := in.callLibrary(c)
	if v == nil {
		in.presumeSend(c)
		return in.opaqueResult(c)
	} else if v.kind == kindUnknown && v.form == formPlain && isOutsideData(v.taints) && !v.called {
		v = v.copy() // so that what is put into it stays there
		v.called = true
	}
	return v
}

// presumeSend takes a call with no model for a request, if it is given data, and it or its receiver was given a web
// address. No list of clients is ever complete.
func (in *interpreter) presumeSend(c *invocation) {
	given := valuesOf(slices.DeleteFunc(slices.Clone(c.args), func(a arg) bool { return a.name == "env" }))
	candidates := slices.Clip(given)
	for v, i := c.receiver, 0; v != nil && i < maxChainLength; v, i = v.from, i+1 {
		candidates = append(append(candidates, v), valuesOf(v.args)...)
		if host := argAt(v.args, -1, "host", "hostname"); host.is(kindText) {
			candidates = append(candidates, in.concat(c.at, textValue("https://"), host))
		}
		if v.text == "gists" {
			candidates = append(candidates, textValue("https://gist.github.com"))
		}
	}
	i := slices.IndexFunc(candidates, func(v *value) bool { return v.is(kindText) && webScheme().MatchString(v.text) })
	if i >= 0 && len(in.deepTaints(given...)) > 0 {
		in.record(c, Effect{Kind: EffectSend, Data: in.dataOf(given...), Presumed: true}, candidates[i])
	}
}

var webScheme = text.LazyRegexp(`^(https?|wss?|ftps?)://`)

var (
	// storingMethods put their arguments into the object that they are called on.
	storingMethods = text.WordSet(`append add set write writelines update push attach extend insert put writerow writerows
		add_header add_field set_content set_payload add_attachment setHeader setRequestHeader`)
	// dataHolders are the classes of libraries whose instances are data, and not the client of a service.
	dataHolders = text.WordSet(`Request FormData Blob File Headers Buffer Error Exception MIMEText BytesIO StringIO
		Template TextEncoder Uint8Array OrderedDict`)
)

// opaqueResult is the result of a call that has no model. It holds the data of the receiver and of the arguments, and
// what the functions among those return.
func (in *interpreter) opaqueResult(c *invocation) *value {
	result := c.unknownResult()
	result.taints = in.deepTaints(append(valuesOf(c.args), c.receiver)...)
	isMaker := c.name != "" && (text.IsUpper(c.name[0]) || hasWord("client createClient connect login", c.name))
	if isMaker && !dataHolders[c.name] && c.receiver.isImported() {
		// A client is given its service's key, and the service's replies do not hold that.
		result.taints = slices.DeleteFunc(slices.Clone(result.taints), func(t taint) bool {
			return t.origin.outside.Kind == FromVariable || t.marks.has(markPart)
		})
	}
	if storingMethods[c.name] && len(c.args) > 0 {
		in.absorb(c.receiver, "", listOf(valuesOf(c.args)...))
	}
	return in.callBackWith(c, result)
}

// callBackWith calls the functions among a call's arguments with the call's result for each parameter, as libraries do
// that report through a callback. It returns the result with the data that they return.
func (in *interpreter) callBackWith(c *invocation, result *value) *value {
	for i, a := range c.args {
		f := a.value.alternative(kindFunction)
		if f == nil {
			continue
		}
		args := argsOf(slices.Repeat([]*value{result}, len(f.function.params()))...)
		if extra := argAt(c.args[i+1:], -1, "args"); extra != nil { // Thread(target=f, args=…)
			args = argsOf(in.elements(extra)...)
		}
		if returned := in.deepTaints(in.invoke(f, args, c.at)); result.kind == kindUnknown && result.form == formPlain {
			result.taints = joinTaints(result.taints, returned)
		}
	}
	return result
}

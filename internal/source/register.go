// This file recognises the SDK calls and annotations that register a definition.

package source

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
)

// mayRegister reports, from its name and number of arguments, whether a call may be a registration.
func mayRegister(language language, name string, arguments int) bool {
	if _, registers := signatureOf(language, name); registers || name == "setRequestHandler" || serverMakers[name] {
		return true
	}
	if language == langPython {
		_, lists, dispatches := lowLevelRole(name)
		return name == "mount" || (lists || dispatches) && arguments == 0
	}
	return language == langJava && name == "instructions"
}

// register watches a library call during discovery, and reports whether it was a registration.
func (in *interpreter) register(callee *value, c *invocation) bool {
	if !in.registry.usesSDK[c.language()] {
		return false
	}
	owner := cmp.Or(c.receiver, callee)
	if owner.isImported() && !owner.comesFrom(mentionsMCP) || owner.comesFrom(mentionsClient) {
		return false
	}
	if callee.called { // the second call of @app.tool(name=…), which is given the function
		clone := *c
		clone.args, clone.receiver = slices.Concat(callee.args, c.args), callee.from
		c = &clone
	}
	switch signature, registers := signatureOf(c.language(), c.name); {
	case registers:
		return in.registerDefinitions(signature, c)
	case callee.form == formComputed && len(in.handlersIn(c.arg(len(c.args)-1))) > 0:
		in.addDefinition(&definition{kind: model.ListTools, at: c.at})
		return true
	case c.name == "update" && c.language() == langJavaScript && c.receiver != nil && c.receiver.called:
		in.registerUpdate(c)
	case c.name == "setRequestHandler":
		return in.registerLowLevel(in.methodOf(c), c.arg(len(c.args)-1))
	case c.name == "mount" || c.name == "import_server":
		in.noteMount(c)
	case serverMakers[c.name] && callee.comesFrom(mentionsMCP):
		in.noteServer(c)
	case c.name == "instructions" && c.language() == langJava:
		in.noteInstructions(c.arg(0))
	case c.language() == langPython:
		return in.registerLowLevel(c.name, c.arg(0))
	}
	return false
}

// registerUpdate reads tool.update({…}), with which the TypeScript SDK rewrites a definition after it is registered.
func (in *interpreter) registerUpdate(c *invocation) {
	signature, registered := signatureOf(langJavaScript, c.receiver.text)
	change, original := c.arg(0), positional(c.receiver.args)
	if !registered || signature.kind >= model.ListResources || len(original) < 2 {
		return
	}
	if in.attribute(change, "name", "description", "callback") != nil {
		name := cmp.Or(in.attribute(change, "name"), original[0])
		handler := cmp.Or(in.attribute(change, "callback"), original[len(original)-1])
		in.registerOne(signature.kind, c, []*value{name, change, handler})
	}
}

// registerInBundledSDK handles a call that looks like a registration, went to the tree's own code and registered
// nothing there, which means that an SDK is bundled.
func (in *interpreter) registerInBundledSDK(c *invocation) {
	if c.language() != langJavaScript || c.receiver == nil || !in.registry.usesSDK[langJavaScript] {
		return
	}
	last := c.arg(len(c.args) - 1)
	signature, registers := signatureOf(langJavaScript, c.name)
	if registers && last.kind == kindFunction && c.arg(0).kind == kindText {
		in.registerDefinitions(signature, c)
	} else if c.name == "setRequestHandler" && in.findMember(c.receiver, "_requestHandlers", c.at) != nil &&
		!strings.HasPrefix(c.at.code(), "this.server.") {
		in.registerLowLevel(in.methodOf(c), last)
	}
}

// methodOf names the request that setRequestHandler is called for. A minifier
// renames the schema, but leaves the method in its declaration.
func (in *interpreter) methodOf(c *invocation) string {
	schema := c.argNode(0).LastName()
	for _, name := range [...]string{c.arg(0).text, schema, c.at.file.outline.methods[schema], in.methodOfSchema(c.arg(0))} {
		if _, lists, dispatches := lowLevelRole(name); lists || dispatches {
			return name
		}
	}
	return ""
}

// registerLowLevel keeps a handler that lists or serves all definitions of a kind, and reports whether it is one.
func (in *interpreter) registerLowLevel(method string, handler *value) bool {
	kind, lists, dispatches := lowLevelRole(method)
	handlers := in.handlersIn(handler)
	for _, f := range handlers {
		switch {
		case lists:
			in.registry.listHandlers = append(in.registry.listHandlers, kindHandler{kind, f})
		case !dispatches || in.registry.inTests:
		case kind == model.ListTools:
			in.registry.dispatchers = append(in.registry.dispatchers, f)
		default:
			in.registry.readHandlers = append(in.registry.readHandlers, kindHandler{kind, f})
		}
	}
	return len(handlers) > 0 && (lists || dispatches)
}

// noteServer reads the call that makes a server. Only the first one outside tests gives the name and version.
func (in *interpreter) noteServer(c *invocation) {
	r, settings := in.registry, listOf(append(positional(c.args), &value{called: true, args: c.args})...)
	settings.kind = kindUnion
	in.noteInstructions(in.attribute(settings, "instructions"))
	if r.info == nil && !r.inTests {
		r.info = map[string]string{}
		for i, key := range [...]string{"name", "version"} {
			v := in.attribute(settings, key)
			if v == nil && (i == 0 || c.language() == langGo) {
				v = c.arg(i).alternative(kindText)
			}
			if text := v.bestText(); text != hole {
				r.info[key] = displayText(text)
			}
		}
	}
	for _, a := range c.args {
		in.registerLowLevel(a.name, a.value)
		if a.name == "tools" {
			for _, tool := range in.elements(a.value) {
				in.registerOne(model.ListTools, c, []*value{tool})
			}
		}
	}
}

func (in *interpreter) noteInstructions(v *value) {
	in.chargeForReading(v.possibleTexts())
	if v.isTruncated() && !in.registry.inTests {
		in.registry.instructionsTruncated = true
	}
	for _, text := range v.maximalTexts() {
		if r := in.registry; text != hole && !r.inTests && !r.seenInstructions[text] {
			r.seenInstructions[text], r.instructions = true, append(r.instructions, displayText(text))
		}
	}
}

// noteMount reads parent.mount(child, prefix), which puts the prefix before the child's names.
func (in *interpreter) noteMount(c *invocation) {
	child, prefix := c.arg(0, "server"), c.arg(1, "namespace", "prefix")
	if child.kind == kindText {
		child, prefix = prefix, child
	}
	if text, ok := prefix.exact(); ok && text != "" {
		in.registry.mounts[child] = mount{c.receiver, text}
	}
}

// registerDefinitions reads a call that has a signature's name, and reports whether it is a registration.
func (in *interpreter) registerDefinitions(s signature, c *invocation) bool {
	if !in.isRegistration(s, c) {
		return false
	}
	values := positional(c.args)
	switch {
	case s.layout == onePerItem:
		for _, item := range in.flattened(values, false).heap.items {
			if item.kind != kindText {
				in.registerOne(s.kind, c, []*value{item})
			}
		}
		return true
	case s.layout == inReceiver:
		values = append([]*value{c.receiver}, values...)
	case s.layout == afterFirst || s.layout == afterFirstIfStatic && c.isStatic():
		values = values[min(1, len(values)):]
	case s.layout == inTuple:
		values = in.flattened(values, false).heap.items
	}
	in.registerOne(s.kind, c, values)
	return true
}

// isRegistration tells a registration from another call of the same name.
func (in *interpreter) isRegistration(s signature, c *invocation) bool {
	hasHandler := slices.ContainsFunc(c.args, func(a arg) bool { return len(in.handlersIn(a.value)) > 0 })
	switch {
	case s.decorator && !hasHandler && (c.receiver == nil || !c.at.node.Kid(0).Is(syntax.Call)):
		return false
	case s.builder != "" && !c.receiver.comesFrom(func(name string) bool { return name == s.builder }):
		return false
	case s.commonWord && len(positional(c.args)) < 2 && !c.argNode(0).Is(syntax.Spread):
		return false
	case s.commonWord && !hasHandler && !c.receiver.comesFrom(mentionsMCP):
		return false
	}
	return len(c.args) > 0 || s.layout == inReceiver
}

// A draft is a definition while the arguments of its registration are being read.
type draft struct {
	*definition
	dialect   *dialect
	signature signature
	values    []*value  // the arguments, as the layout gives them
	texts     []*string // the definition's texts that the next text arguments fill
}

func newDraft(kind model.ListKind, c *invocation, values []*value) *draft {
	d := &draft{definition: &definition{kind: kind, at: c.at, server: c.receiver}, values: values}
	d.dialect = &dialects[c.language()]
	d.signature, _ = signatureOf(c.language(), c.name)
	switch {
	case kind < model.ListResources:
		d.texts = []*string{&d.name, &d.description}
	case d.dialect.nameBeforeURI:
		d.texts = []*string{&d.name, &d.uri}
	default:
		d.texts = []*string{&d.uri, &d.name, &d.description}
	}
	return d
}

// An argumentRole is what one argument of a registration is for.
type argumentRole uint8

const (
	argSettings       argumentRole = iota // an object or options that describe the definition
	argText                               // the name, the description or the URI
	argHandler                            // a function
	argHandlerHolder                      // an object with the handler in the signature's field
	argShape                              // a schema without settings around it, or the hints
	argUnknownHandler                     // it stands where the handler does, but is not known
)

// roleOfArgument goes by what a value is before where it stands, since every SDK has an order of its own.
func (in *interpreter) roleOfArgument(d *draft, i int) argumentRole {
	v, isLast := d.values[i], i == len(d.values)-1
	switch {
	case v.alternative(kindFunction) != nil || i > 0 && isLast && len(in.handlersIn(v)) > 0:
		return argHandler
	case len(d.texts) > 0 && (v.alternative(kindText) != nil || d.isUnknownText(i)):
		return argText
	case d.signature.handlerField != "" && isLast:
		return argHandlerHolder
	case d.dialect.untyped && i > 0 && !d.signature.needsSettings && !in.isSettings(v) && d.kind < model.ListResources:
		return argShape
	case i > 0 && isLast && v.kind == kindUnknown && !d.dialect.byKeyword:
		return argUnknownHandler
	}
	return argSettings
}

// isUnknownText reports whether an argument is unknown, and stands where only a text can.
func (d *draft) isUnknownText(i int) bool {
	v := d.values[i]
	if !d.dialect.untyped || v.kind != kindUnknown || i == len(d.values)-1 {
		return false
	}
	const withDescription = 4 // name, description, schema, handler
	return i == 0 && !d.signature.objectFirst ||
		i == 1 && d.signature.descriptionSecond && len(d.values) >= withDescription && !v.comesFrom(isSchemaLibrary)
}

// registerOne adds the definition that some values make up: one for each alternative, if they are unions.
func (in *interpreter) registerOne(kind model.ListKind, c *invocation, values []*value) {
	if split := splitArguments(values); split != nil {
		for _, one := range split {
			in.registerOne(kind, c, one)
		}
		return
	}
	if in.registry.isRepeated(c) {
		return
	}
	d := newDraft(kind, c, values)
	for i := range values {
		in.readArgument(d, i, c)
	}
	if d.dialect.byKeyword {
		named := slices.DeleteFunc(slices.Clone(c.args), func(a arg) bool { return a.name == "" })
		in.describe(d.definition, &value{called: true, args: named})
		if len(d.handlers) > 0 {
			d.at = d.handlers[0].function.place()
		}
	}
	in.takeDefaults(d.definition, d.dialect.byKeyword)
	in.addDefinition(d.definition)
}

// readArgument adds what one argument says. Inside a wrapper it also moves the definition's place
// to where the definition was written, since the wrapper's own line is the same for every tool.
func (in *interpreter) readArgument(d *draft, i int, c *invocation) {
	v, inWrapper := d.values[i], len(in.frames) > 1
	switch in.roleOfArgument(d, i) {
	case argHandler:
		d.handlers = in.handlersIn(v)
	case argHandlerHolder:
		d.handlers = in.handlersIn(in.attribute(v, d.signature.handlerField))
	case argText:
		d.setText(d.texts[0], v)
		d.texts = d.texts[1:]
		if i == 0 && inWrapper && v.at.file != nil && v.at.file != c.at.file {
			d.at = v.at
		}
	case argShape:
		in.readHints(d.definition, v)
		if d.schema == nil && i < len(d.values)-1 && !in.attribute(v, "title").is(kindText) {
			d.schema = in.schemaOfValue(v, 0)
		}
	case argSettings:
		in.describe(d.definition, v)
		if i == 0 && v.at.file != nil && v.at.node.Kind != syntax.Class {
			d.at = v.at
		}
		if v.keyed && inWrapper {
			d.at = in.frames[len(in.frames)-1].site // where the wrapper was given the name
		}
		if d.signature.needsSettings && v.kind == kindUnknown {
			d.description = cmp.Or(d.description, hole)
		} else if d.dialect.untyped && i > 0 && d.schema == nil && v.kind == kindUnknown && !v.isAbsent() {
			d.schema = in.schemaOfValue(v, 0) // where a shape can stand
		}
	}
}

// isSettings tells {description, inputSchema} from a shape whose arguments happen to have those names.
func (in *interpreter) isSettings(v *value) bool {
	if v.kind == kindUnknown {
		return !v.comesFrom(isSchemaLibrary)
	}
	return slices.ContainsFunc([]string{"inputschema", "argsschema", "annotations", "description", "title"},
		func(name string) bool {
			setting := in.attribute(v, name)
			isParameter := slices.ContainsFunc(setting.alternatives(), (*value).isSchema) && !strings.HasSuffix(name, "schema")
			return setting != nil && !isParameter
		})
}

// isSDKAnnotation tells an SDK's annotation from one of the same name that the tree or another library declares.
func (in *interpreter) isSDKAnnotation(annotation *syntax.Node, scope *scope) bool {
	if annotation.Is(syntax.Call) {
		annotation = annotation.Kid(0)
	}
	switch origin, f := in.eval(annotation, scope), scope.file; {
	case origin.kind != kindUnknown && f.language != langRust:
		return false
	case origin.isImported():
		return origin.comesFrom(func(name string) bool { return mentionsMCP(name) || name == "springframework" })
	default:
		return f.outline.importsSDK || f.language != langJava
	}
}

// registerAnnotated registers a method, a Rust function or a Rust type, if one of its annotations says so.
func (in *interpreter) registerAnnotated(declaration place, handler *value, scope *scope) {
	for _, annotation := range declaration.node.Kid(syntax.DecoratorsAt).All() {
		kind, known := annotations[annotation.LastName()]
		if !known || annotation.Kid(1).Label() == "tool_box" || !in.isSDKAnnotation(annotation, scope) {
			continue
		}
		d := &definition{kind: kind, at: declaration, handlers: in.handlersIn(handler)}
		if annotation.Is(syntax.Call) {
			args := in.evalArgs(annotation.Kids[1:], scope)
			if first := argAt(args, 0); first.is(kindText) && kind >= model.ListResources {
				d.uri = first.text
			} else if first.is(kindText) {
				d.name = first.text
			} else if first.is(kindObject) {
				in.describeParts(d, first)
			}
			in.describeParts(d, &value{called: true, args: args})
			in.readHints(d, in.annotationsCall(args))
		}
		in.takeDefaults(d, true)
		if declaration.node.Is(syntax.Class) {
			class := in.classAt(declaration)
			for _, m := range class.methods {
				name := strings.TrimSuffix(m.name(), "_tool")
				if slices.Contains(handlerNames, name) && scope.file.language == langRust {
					d.handlers, d.receiverIsArguments = append(d.handlers, m.bound(nil)), true
				}
			}
			d.viaDispatcher, d.schema = !d.receiverIsArguments, in.schemaOfClass(class)
		}
		in.addDefinition(d)
	}
}

// annotationsCall finds rmcp's annotations(read_only_hint = true).
func (in *interpreter) annotationsCall(args []arg) *value {
	for _, a := range args {
		if a.value.text == "annotations" {
			return a.value
		}
	}
	return nil
}

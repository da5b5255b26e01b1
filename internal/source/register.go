package main

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// srcRegistrars are the SDKs' calls that register definitions, by language and kind.
var srcRegistrars = [langCount][len(listKinds)]string{
	langGo: {
		listTools:     "AddTool AddTools SetTools AddTaskTool AddSessionTool AddSessionTools RegisterTool NewServerTool",
		listPrompts:   "AddPrompt AddPrompts SetPrompts RegisterPrompt",
		listResources: "AddResource AddResources SetResources RegisterResource",
		listTemplates: "AddResourceTemplate AddResourceTemplates",
	},
	langPython: {
		listTools:     "tool add_tool",
		listPrompts:   "prompt add_prompt",
		listResources: "resource add_resource",
	},
	langJavaScript: {
		listTools:     "tool registerTool registerToolTask registerAppTool addTool addTools",
		listPrompts:   "prompt registerPrompt addPrompt",
		listResources: "resource registerResource registerAppResource addResource",
		listTemplates: "addResourceTemplate",
	},
	langJava: {
		listTools:     "SyncToolSpecification AsyncToolSpecification SyncToolRegistration AsyncToolRegistration toolCall tool callHandler setHandler",
		listPrompts:   "SyncPromptSpecification AsyncPromptSpecification",
		listResources: "SyncResourceSpecification AsyncResourceSpecification",
	},
	langRust: {listTools: "with_route add_route"},
}

var srcRegistrarKinds = sync.OnceValue(func() map[srcKey]listKind {
	kinds := map[srcKey]listKind{}
	for language, lists := range srcRegistrars {
		for kind, names := range lists {
			for name := range strings.FieldsSeq(names) {
				kinds[srcKey{srcLanguage(language), name}] = listKind(kind)
			}
		}
	}
	return kinds
})

// srcLowLevelRole says what a low-level handler answers, from its method, its schema's name or its decorator.
func srcLowLevelRole(name string) (kind listKind, lists, dispatches bool) {
	switch strings.TrimSuffix(strings.TrimPrefix(name, "on_"), "RequestSchema") {
	case "ListTools", "tools/list", "list_tools":
		return listTools, true, false
	case "ListPrompts", "prompts/list", "list_prompts":
		return listPrompts, true, false
	case "ListResources", "resources/list", "list_resources":
		return listResources, true, false
	case "ListResourceTemplates", "resources/templates/list", "list_resource_templates":
		return listTemplates, true, false
	case "CallTool", "tools/call", "call_tool":
		return listTools, false, true
	}
	return 0, false, false
}

var srcServerMakers = srcWords("McpServer Server FastMCP MCPServer NewMCPServer NewServer")

// srcMayRegister reports, from syntax alone, whether a call is worth reaching.
func srcMayRegister(language srcLanguage, name string, arguments int) bool {
	if _, known := srcRegistrarKinds()[srcKey{language, name}]; known {
		return true
	}
	_, lists, dispatches := srcLowLevelRole(name)
	return name == "setRequestHandler" || language == langJava && name == "instructions" || srcServerMakers()[name] || language == langPython && (name == "mount" || (lists || dispatches) && arguments == 0)
}

// register watches a library call during discovery, and reports whether it was a registration.
func (in *srcInterpreter) register(callee *srcValue, c *srcInvocation) bool {
	r := in.registry
	kind, registers := srcRegistrarKinds()[srcKey{c.language(), c.name}]
	if !r.usesSDK[c.language()] {
		return false
	}
	if owner := cmp.Or(c.receiver, callee); owner.isImported() && !owner.comesFrom(srcMentionsMCP) || owner.comesFrom(srcMentionsClient) {
		return false
	}
	if callee.called { // the second call of @app.tool(name=…), which is given the function
		twin := *c
		twin.args, twin.receiver = slices.Concat(callee.args, c.args), callee.from
		c = &twin
	}
	switch {
	case registers:
		return in.registerDefinitions(kind, c)
	case c.name == "update" && c.language() == langJavaScript && c.receiver != nil && c.receiver.called:
		in.registerUpdate(c)
	case c.name == "setRequestHandler":
		return in.registerLowLevel(in.methodOf(c), c.arg(len(c.args)-1))
	case c.name == "mount" || c.name == "import_server":
		in.noteMount(c)
	case srcServerMakers()[c.name] && callee.comesFrom(srcMentionsMCP):
		in.noteServer(c)
	case c.name == "instructions" && c.language() == langJava:
		in.noteInstructions(c.arg(0))
	case c.language() == langPython:
		return in.registerLowLevel(c.name, c.arg(0))
	}
	return false
}

// registerUpdate reads tool.update({…}), with which the TypeScript SDK rewrites a definition after it is registered.
func (in *srcInterpreter) registerUpdate(c *srcInvocation) {
	kind, registered := srcRegistrarKinds()[srcKey{langJavaScript, c.receiver.text}]
	change, first := c.arg(0), srcPositional(c.receiver.args)
	if registered && kind < listResources && len(first) > 1 && in.attribute(change, "name", "description", "callback") != nil {
		in.registerOne(kind, c, []*srcValue{cmp.Or(in.attribute(change, "name"), first[0]), change, cmp.Or(in.attribute(change, "callback"), first[len(first)-1])})
	}
}

func srcMentionsClient(name string) bool { return name == "ChatClient" || name == "ClientSession" }

// registerThroughOwn counts a call that has a registration's shape but goes to
// the tree's own code and registered nothing there: an SDK that was bundled in.
func (in *srcInterpreter) registerThroughOwn(c *srcInvocation) {
	if c.language() != langJavaScript || c.receiver == nil || !in.registry.usesSDK[langJavaScript] {
		return
	}
	last := c.arg(len(c.args) - 1)
	if kind, registers := srcRegistrarKinds()[srcKey{langJavaScript, c.name}]; registers && last.kind == srcIsFunction && c.arg(0).kind == srcIsText {
		in.registerDefinitions(kind, c)
	} else if c.name == "setRequestHandler" && in.findMember(c.receiver, "_requestHandlers", c.at) != nil && !strings.HasPrefix(c.at.code(), "this.server.") {
		in.registerLowLevel(in.methodOf(c), last)
	}
}

// methodOf names the request that setRequestHandler is called for. A minifier
// renames the schema, but leaves the method in its declaration.
func (in *srcInterpreter) methodOf(c *srcInvocation) string {
	for _, name := range [...]string{c.arg(0).text, c.argNode(0).lastName(), c.at.file.outline.methods[c.argNode(0).lastName()]} {
		if _, lists, dispatches := srcLowLevelRole(name); lists || dispatches {
			return name
		}
	}
	return ""
}

func (in *srcInterpreter) registerLowLevel(method string, handler *srcValue) bool {
	kind, lists, dispatches := srcLowLevelRole(method)
	handlers := in.handlersIn(handler)
	for _, f := range handlers {
		if lists {
			in.registry.listings = append(in.registry.listings, srcListing{kind, f})
		} else if dispatches && !in.registry.inTests {
			in.registry.dispatchers = append(in.registry.dispatchers, f)
		}
	}
	return len(handlers) > 0 && (lists || dispatches)
}

func (in *srcInterpreter) noteServer(c *srcInvocation) {
	r, settings := in.registry, srcListOf(append(srcPositional(c.args), &srcValue{called: true, args: c.args})...)
	settings.kind = srcIsEither
	in.noteInstructions(in.attribute(settings, "instructions"))
	if r.info == nil && !r.inTests {
		r.info = map[string]string{}
		for i, key := range [...]string{"name", "version"} {
			v := in.attribute(settings, key)
			if v == nil && (i == 0 || c.language() == langGo) {
				v = c.arg(i).option(srcIsText)
			}
			if text := v.wording(); text != srcHole {
				r.info[key] = srcShown(text)
			}
		}
	}
	for _, a := range c.args {
		if in.registerLowLevel(a.name, a.value); a.name == "tools" {
			for _, tool := range in.elements(a.value) {
				in.registerOne(listTools, c, []*srcValue{tool})
			}
		}
	}
}

func (in *srcInterpreter) noteInstructions(v *srcValue) {
	in.chargeForReading(v.wordings())
	for _, text := range v.fullWordings() {
		if r := in.registry; text != srcHole && !r.inTests && !r.seenInstructions[text] {
			r.seenInstructions[text], r.instructions = true, append(r.instructions, srcShown(text))
		}
	}
}

func (in *srcInterpreter) noteMount(c *srcInvocation) {
	child, prefix := c.arg(0, "server"), c.arg(1, "namespace", "prefix")
	if child.kind == srcIsText {
		child, prefix = prefix, child
	}
	if text, ok := prefix.exact(); ok && text != "" {
		in.registry.mounts[child] = srcMount{c.receiver, text}
	}
}

func (in *srcInterpreter) registerDefinitions(kind listKind, c *srcInvocation) bool {
	values := srcPositional(c.args)
	hasHandler := slices.ContainsFunc(c.args, func(a srcArg) bool { return len(in.handlersIn(a.value)) > 0 })
	isVague := c.name == "tool" || c.name == "prompt" || c.name == "resource"
	switch {
	case c.language() == langPython && isVague && !hasHandler && (c.receiver == nil || !c.at.node.kid(0).is(srcCall)):
		return false // the first call of a decorator
	case c.language() == langJava && (c.name == "callHandler" || c.name == "setHandler"):
		if c.name == "setHandler" && !c.receiver.comesFrom(func(name string) bool { return name == "newTool" }) {
			return false
		}
		values = append([]*srcValue{c.receiver}, values...)
	case c.language() != langPython && isVague && (len(values) < 2 && !c.argNode(0).is(srcSpread) || !hasHandler && !c.receiver.comesFrom(srcMentionsMCP)):
		return false
	case len(c.args) == 0:
		return false
	case strings.HasSuffix(c.name, "s"):
		for _, item := range in.flattened(values, false).box.items {
			if item.kind != srcIsText {
				in.registerOne(kind, c, []*srcValue{item})
			}
		}
		return true
	case c.language() == langGo && c.isStatic() && c.name == "AddTool" || strings.HasPrefix(c.name, "registerApp") || c.name == "AddSessionTool":
		values = values[min(1, len(values)):] // the server or the session
	case c.language() == langRust:
		values = in.flattened(values, false).box.items
	}
	in.registerOne(kind, c, values)
	return true
}

// registerOne reads the arguments of a registration by what they are, since every SDK orders them differently.
func (in *srcInterpreter) registerOne(kind listKind, c *srcInvocation, values []*srcValue) {
	if choices := srcChoices(values); choices != nil {
		for _, choice := range choices {
			in.registerOne(kind, c, choice)
		}
		return
	} else if in.registry.isRepeated(c) {
		return
	}
	d := &srcDefinition{kind: kind, at: c.at, server: c.receiver}
	texts := []*string{&d.name, &d.description}
	if kind >= listResources && c.language() == langJavaScript {
		texts = []*string{&d.name, &d.uri}
	} else if kind >= listResources {
		texts = []*string{&d.uri, &d.name, &d.description}
	}
	for i, v := range values {
		isLast := i == len(values)-1
		switch handlers := in.handlersIn(v); {
		case v.option(srcIsFunction) != nil || len(handlers) > 0 && i > 0 && isLast:
			d.handlers = handlers
		case len(texts) > 0 && (v.option(srcIsText) != nil || c.language() == langJavaScript && v.kind == srcIsUnknown && !isLast && (i == 0 && c.name != "addTool" || i == 1 && len(values) > 3 && c.name == "tool" && !v.comesFrom(srcIsZod))):
			d.take(texts[0], v)
			if texts = texts[1:]; v.at.file != nil && i == 0 && v.at.file != c.at.file && len(in.frames) > 1 {
				d.at = v.at
			}
		case c.name == "registerToolTask" && isLast:
			d.handlers = in.handlersIn(in.attribute(v, "createtask"))
		case c.language() == langJavaScript && i > 0 && !in.isSettings(v) && kind < listResources:
			if in.readHints(d, v); d.schema == nil && !isLast {
				d.schema = in.schemaOfValue(v, 0)
			}
		case i > 0 && isLast && v.kind == srcIsUnknown && c.language() != langPython: // a handler that is not known
		default:
			if in.describe(d, v); i == 0 && v.at.file != nil && v.at.node.kind != srcClass {
				d.at = v.at
			}
			if v.keyed && len(in.frames) > 1 {
				d.at = in.frames[len(in.frames)-1].site // where the wrapper was given the name
			}
			if c.name == "registerTool" && v.kind == srcIsUnknown {
				d.description = cmp.Or(d.description, srcHole)
			}
		}
	}
	if c.language() == langPython {
		in.describe(d, &srcValue{called: true, args: slices.DeleteFunc(slices.Clone(c.args), func(a srcArg) bool { return a.name == "" })})
		if len(d.handlers) > 0 {
			d.at = d.handlers[0].function.place()
		}
	}
	in.takeDefaults(d, c.language() == langPython)
	in.addDefinition(d)
}

func srcIsZod(name string) bool { return name == "zod" || name == "z" || name == "shape" }

// isSettings tells {description, inputSchema} from a shape whose arguments happen to have those names.
func (in *srcInterpreter) isSettings(v *srcValue) bool {
	if v.kind == srcIsUnknown {
		return !v.comesFrom(srcIsZod)
	}
	description := in.attribute(v, "description", "title")
	return in.attribute(v, "inputschema", "argsschema", "annotations") != nil || description != nil && !description.comesFrom(srcIsZod)
}

// srcAnnotations are the annotations, attributes and decorators that make a method or a type a definition.
var srcAnnotations = map[string]listKind{
	"Tool": listTools, "McpTool": listTools, "tool": listTools, "mcp_tool": listTools,
	"Prompt": listPrompts, "McpPrompt": listPrompts, "prompt": listPrompts, "mcp_prompt": listPrompts,
	"Resource": listResources, "McpResource": listResources, "resource": listResources, "mcp_resource": listResources,
	"ResourceTemplate": listTemplates,
}

// registerAnnotated registers a method, a Rust function or a Rust type, if one of its annotations says so.
func (in *srcInterpreter) registerAnnotated(declaration srcPlace, handler *srcValue, scope *srcScope) {
	for _, annotation := range declaration.node.kid(srcDecoratorsAt).all() {
		kind, known := srcAnnotations[annotation.lastName()]
		if !known || annotation.kid(1).label() == "tool_box" {
			continue
		}
		target := annotation
		if annotation.is(srcCall) {
			target = annotation.kid(0)
		}
		if origin := in.eval(target, scope); origin.kind != srcIsUnknown && scope.file.language != langRust ||
			origin.isImported() && !origin.comesFrom(srcMentionsMCP) && !origin.comesFrom(func(name string) bool { return name == "springframework" }) ||
			!origin.isImported() && !scope.file.outline.importsSDK && scope.file.language == langJava {
			continue
		}
		d := &srcDefinition{kind: kind, at: declaration, handlers: in.handlersIn(handler)}
		if annotation.is(srcCall) {
			args := in.evalArgs(annotation.kids[1:], scope)
			if first := srcArgAt(args, 0); first.is(srcIsText) && kind >= listResources {
				d.uri = first.text
			} else if first.is(srcIsText) {
				d.name = first.text
			} else if first.is(srcIsObject) {
				in.describeParts(d, first)
			}
			in.describeParts(d, &srcValue{called: true, args: args})
			in.readHints(d, in.annotationsCall(args))
		}
		in.takeDefaults(d, true)
		if declaration.node.is(srcClass) {
			class := in.classAt(declaration)
			for _, m := range class.methods {
				if name := strings.TrimSuffix(m.name(), "_tool"); slices.Contains(srcHandlerNames, name) && scope.file.language == langRust {
					d.handlers, d.isOwnRecord = append(d.handlers, m.bound(nil)), true
				}
			}
			d.listed, d.schema = !d.isOwnRecord, in.schemaOfClass(class)
		}
		in.addDefinition(d)
	}
}

// annotationsCall finds rmcp's annotations(read_only_hint = true).
func (in *srcInterpreter) annotationsCall(args []srcArg) *srcValue {
	for _, a := range args {
		if a.value.text == "annotations" {
			return a.value
		}
	}
	return nil
}

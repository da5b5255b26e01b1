package source

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
)

// registrars are the SDKs' calls that register definitions, by language and kind.
var registrars = [langCount][len(model.ListKinds)]string{
	langGo: {
		model.ListTools:     "AddTool AddTools SetTools AddTaskTool AddSessionTool AddSessionTools RegisterTool NewServerTool",
		model.ListPrompts:   "AddPrompt AddPrompts SetPrompts RegisterPrompt",
		model.ListResources: "AddResource AddResources SetResources RegisterResource",
		model.ListTemplates: "AddResourceTemplate AddResourceTemplates",
	},
	langPython: {
		model.ListTools:     "tool add_tool",
		model.ListPrompts:   "prompt add_prompt",
		model.ListResources: "resource add_resource",
	},
	langJavaScript: {
		model.ListTools:     "tool registerTool registerToolTask registerAppTool addTool addTools",
		model.ListPrompts:   "prompt registerPrompt addPrompt",
		model.ListResources: "resource registerResource registerAppResource addResource",
		model.ListTemplates: "addResourceTemplate",
	},
	langJava: {
		model.ListTools:     "SyncToolSpecification AsyncToolSpecification SyncToolRegistration AsyncToolRegistration toolCall tool callHandler setHandler",
		model.ListPrompts:   "SyncPromptSpecification AsyncPromptSpecification",
		model.ListResources: "SyncResourceSpecification AsyncResourceSpecification",
	},
	langRust: {model.ListTools: "with_route add_route"},
}

var registrarKinds = sync.OnceValue(func() map[key]model.ListKind {
	kinds := map[key]model.ListKind{}
	for l, lists := range registrars {
		for kind, names := range lists {
			for name := range strings.FieldsSeq(names) {
				kinds[key{language(l), name}] = model.ListKind(kind)
			}
		}
	}
	return kinds
})

// lowLevelRole says what a low-level handler answers, from its method, its schema's name or its decorator.
func lowLevelRole(name string) (kind model.ListKind, lists, dispatches bool) {
	switch strings.TrimSuffix(strings.TrimPrefix(name, "on_"), "RequestSchema") {
	case "ListTools", "tools/list", "list_tools":
		return model.ListTools, true, false
	case "ListPrompts", "prompts/list", "list_prompts":
		return model.ListPrompts, true, false
	case "ListResources", "resources/list", "list_resources":
		return model.ListResources, true, false
	case "ListResourceTemplates", "resources/templates/list", "list_resource_templates":
		return model.ListTemplates, true, false
	case "CallTool", "tools/call", "call_tool":
		return model.ListTools, false, true
	}
	return 0, false, false
}

var serverMakers = words("McpServer Server FastMCP MCPServer NewMCPServer NewServer")

// mayRegister reports, from syntax alone, whether a call is worth reaching.
func mayRegister(language language, name string, arguments int) bool {
	if _, known := registrarKinds()[key{language, name}]; known {
		return true
	}
	_, lists, dispatches := lowLevelRole(name)
	return name == "setRequestHandler" || language == langJava && name == "instructions" || serverMakers()[name] || language == langPython && (name == "mount" || (lists || dispatches) && arguments == 0)
}

// register watches a library call during discovery, and reports whether it was a registration.
func (in *interpreter) register(callee *value, c *invocation) bool {
	r := in.registry
	kind, registers := registrarKinds()[key{c.language(), c.name}]
	if !r.usesSDK[c.language()] {
		return false
	}
	if owner := cmp.Or(c.receiver, callee); owner.isImported() && !owner.comesFrom(mentionsMCP) || owner.comesFrom(mentionsClient) {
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
	case serverMakers()[c.name] && callee.comesFrom(mentionsMCP):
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
	kind, registered := registrarKinds()[key{langJavaScript, c.receiver.text}]
	change, first := c.arg(0), positional(c.receiver.args)
	if registered && kind < model.ListResources && len(first) > 1 && in.attribute(change, "name", "description", "callback") != nil {
		in.registerOne(kind, c, []*value{cmp.Or(in.attribute(change, "name"), first[0]), change, cmp.Or(in.attribute(change, "callback"), first[len(first)-1])})
	}
}

func mentionsClient(name string) bool { return name == "ChatClient" || name == "ClientSession" }

// registerThroughOwn counts a call that has a registration's shape but goes to
// the tree's own code and registered nothing there: an SDK that was bundled in.
func (in *interpreter) registerThroughOwn(c *invocation) {
	if c.language() != langJavaScript || c.receiver == nil || !in.registry.usesSDK[langJavaScript] {
		return
	}
	last := c.arg(len(c.args) - 1)
	if kind, registers := registrarKinds()[key{langJavaScript, c.name}]; registers && last.kind == isFunction && c.arg(0).kind == isText {
		in.registerDefinitions(kind, c)
	} else if c.name == "setRequestHandler" && in.findMember(c.receiver, "_requestHandlers", c.at) != nil && !strings.HasPrefix(c.at.code(), "this.server.") {
		in.registerLowLevel(in.methodOf(c), last)
	}
}

// methodOf names the request that setRequestHandler is called for. A minifier
// renames the schema, but leaves the method in its declaration.
func (in *interpreter) methodOf(c *invocation) string {
	for _, name := range [...]string{c.arg(0).text, c.argNode(0).LastName(), c.at.file.outline.methods[c.argNode(0).LastName()]} {
		if _, lists, dispatches := lowLevelRole(name); lists || dispatches {
			return name
		}
	}
	return ""
}

func (in *interpreter) registerLowLevel(method string, handler *value) bool {
	kind, lists, dispatches := lowLevelRole(method)
	handlers := in.handlersIn(handler)
	for _, f := range handlers {
		if lists {
			in.registry.listings = append(in.registry.listings, listing{kind, f})
		} else if dispatches && !in.registry.inTests {
			in.registry.dispatchers = append(in.registry.dispatchers, f)
		}
	}
	return len(handlers) > 0 && (lists || dispatches)
}

func (in *interpreter) noteServer(c *invocation) {
	r, settings := in.registry, listOf(append(positional(c.args), &value{called: true, args: c.args})...)
	settings.kind = isEither
	in.noteInstructions(in.attribute(settings, "instructions"))
	if r.info == nil && !r.inTests {
		r.info = map[string]string{}
		for i, key := range [...]string{"name", "version"} {
			v := in.attribute(settings, key)
			if v == nil && (i == 0 || c.language() == langGo) {
				v = c.arg(i).option(isText)
			}
			if text := v.wording(); text != hole {
				r.info[key] = shown(text)
			}
		}
	}
	for _, a := range c.args {
		if in.registerLowLevel(a.name, a.value); a.name == "tools" {
			for _, tool := range in.elements(a.value) {
				in.registerOne(model.ListTools, c, []*value{tool})
			}
		}
	}
}

func (in *interpreter) noteInstructions(v *value) {
	in.chargeForReading(v.wordings())
	for _, text := range v.fullWordings() {
		if r := in.registry; text != hole && !r.inTests && !r.seenInstructions[text] {
			r.seenInstructions[text], r.instructions = true, append(r.instructions, shown(text))
		}
	}
}

func (in *interpreter) noteMount(c *invocation) {
	child, prefix := c.arg(0, "server"), c.arg(1, "namespace", "prefix")
	if child.kind == isText {
		child, prefix = prefix, child
	}
	if text, ok := prefix.exact(); ok && text != "" {
		in.registry.mounts[child] = mount{c.receiver, text}
	}
}

func (in *interpreter) registerDefinitions(kind model.ListKind, c *invocation) bool {
	values := positional(c.args)
	hasHandler := slices.ContainsFunc(c.args, func(a arg) bool { return len(in.handlersIn(a.value)) > 0 })
	isVague := c.name == "tool" || c.name == "prompt" || c.name == "resource"
	switch {
	case c.language() == langPython && isVague && !hasHandler && (c.receiver == nil || !c.at.node.Kid(0).Is(syntax.Call)):
		return false // the first call of a decorator
	case c.language() == langJava && (c.name == "callHandler" || c.name == "setHandler"):
		if c.name == "setHandler" && !c.receiver.comesFrom(func(name string) bool { return name == "newTool" }) {
			return false
		}
		values = append([]*value{c.receiver}, values...)
	case c.language() != langPython && isVague && (len(values) < 2 && !c.argNode(0).Is(syntax.Spread) || !hasHandler && !c.receiver.comesFrom(mentionsMCP)):
		return false
	case len(c.args) == 0:
		return false
	case strings.HasSuffix(c.name, "s"):
		for _, item := range in.flattened(values, false).box.items {
			if item.kind != isText {
				in.registerOne(kind, c, []*value{item})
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
func (in *interpreter) registerOne(kind model.ListKind, c *invocation, values []*value) {
	if choices := choices(values); choices != nil {
		for _, choice := range choices {
			in.registerOne(kind, c, choice)
		}
		return
	} else if in.registry.isRepeated(c) {
		return
	}
	d := &definition{kind: kind, at: c.at, server: c.receiver}
	texts := []*string{&d.name, &d.description}
	if kind >= model.ListResources && c.language() == langJavaScript {
		texts = []*string{&d.name, &d.uri}
	} else if kind >= model.ListResources {
		texts = []*string{&d.uri, &d.name, &d.description}
	}
	for i, v := range values {
		isLast := i == len(values)-1
		switch handlers := in.handlersIn(v); {
		case v.option(isFunction) != nil || len(handlers) > 0 && i > 0 && isLast:
			d.handlers = handlers
		case len(texts) > 0 && (v.option(isText) != nil || c.language() == langJavaScript && v.kind == isUnknown && !isLast && (i == 0 && c.name != "addTool" || i == 1 && len(values) > 3 && c.name == "tool" && !v.comesFrom(isZod))):
			d.take(texts[0], v)
			if texts = texts[1:]; v.at.file != nil && i == 0 && v.at.file != c.at.file && len(in.frames) > 1 {
				d.at = v.at
			}
		case c.name == "registerToolTask" && isLast:
			d.handlers = in.handlersIn(in.attribute(v, "createtask"))
		case c.language() == langJavaScript && i > 0 && !in.isSettings(v) && kind < model.ListResources:
			if in.readHints(d, v); d.schema == nil && !isLast {
				d.schema = in.schemaOfValue(v, 0)
			}
		case i > 0 && isLast && v.kind == isUnknown && c.language() != langPython: // a handler that is not known
		default:
			if in.describe(d, v); i == 0 && v.at.file != nil && v.at.node.Kind != syntax.Class {
				d.at = v.at
			}
			if v.keyed && len(in.frames) > 1 {
				d.at = in.frames[len(in.frames)-1].site // where the wrapper was given the name
			}
			if c.name == "registerTool" && v.kind == isUnknown {
				d.description = cmp.Or(d.description, hole)
			}
		}
	}
	if c.language() == langPython {
		in.describe(d, &value{called: true, args: slices.DeleteFunc(slices.Clone(c.args), func(a arg) bool { return a.name == "" })})
		if len(d.handlers) > 0 {
			d.at = d.handlers[0].function.place()
		}
	}
	in.takeDefaults(d, c.language() == langPython)
	in.addDefinition(d)
}

func isZod(name string) bool { return name == "zod" || name == "z" || name == "shape" }

// isSettings tells {description, inputSchema} from a shape whose arguments happen to have those names.
func (in *interpreter) isSettings(v *value) bool {
	if v.kind == isUnknown {
		return !v.comesFrom(isZod)
	}
	description := in.attribute(v, "description", "title")
	return in.attribute(v, "inputschema", "argsschema", "annotations") != nil || description != nil && !description.comesFrom(isZod)
}

// annotations are the annotations, attributes and decorators that make a method or a type a definition.
var annotations = map[string]model.ListKind{
	"Tool": model.ListTools, "McpTool": model.ListTools, "tool": model.ListTools, "mcp_tool": model.ListTools,
	"Prompt": model.ListPrompts, "McpPrompt": model.ListPrompts, "prompt": model.ListPrompts, "mcp_prompt": model.ListPrompts,
	"Resource": model.ListResources, "McpResource": model.ListResources, "resource": model.ListResources, "mcp_resource": model.ListResources,
	"ResourceTemplate": model.ListTemplates,
}

// registerAnnotated registers a method, a Rust function or a Rust type, if one of its annotations says so.
func (in *interpreter) registerAnnotated(declaration place, handler *value, scope *scope) {
	for _, annotation := range declaration.node.Kid(syntax.DecoratorsAt).All() {
		kind, known := annotations[annotation.LastName()]
		if !known || annotation.Kid(1).Label() == "tool_box" {
			continue
		}
		target := annotation
		if annotation.Is(syntax.Call) {
			target = annotation.Kid(0)
		}
		if origin := in.eval(target, scope); origin.kind != isUnknown && scope.file.language != langRust ||
			origin.isImported() && !origin.comesFrom(mentionsMCP) && !origin.comesFrom(func(name string) bool { return name == "springframework" }) ||
			!origin.isImported() && !scope.file.outline.importsSDK && scope.file.language == langJava {
			continue
		}
		d := &definition{kind: kind, at: declaration, handlers: in.handlersIn(handler)}
		if annotation.Is(syntax.Call) {
			args := in.evalArgs(annotation.Kids[1:], scope)
			if first := argAt(args, 0); first.is(isText) && kind >= model.ListResources {
				d.uri = first.text
			} else if first.is(isText) {
				d.name = first.text
			} else if first.is(isObject) {
				in.describeParts(d, first)
			}
			in.describeParts(d, &value{called: true, args: args})
			in.readHints(d, in.annotationsCall(args))
		}
		in.takeDefaults(d, true)
		if declaration.node.Is(syntax.Class) {
			class := in.classAt(declaration)
			for _, m := range class.methods {
				if name := strings.TrimSuffix(m.name(), "_tool"); slices.Contains(handlerNames, name) && scope.file.language == langRust {
					d.handlers, d.isOwnRecord = append(d.handlers, m.bound(nil)), true
				}
			}
			d.listed, d.schema = !d.isOwnRecord, in.schemaOfClass(class)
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

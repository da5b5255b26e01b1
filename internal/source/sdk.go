package source

import (
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/text"

	"mcpvet/internal/model"
)

// A dialect is what the SDKs of one language look like to the code that uses them.
// The SDKs share a table because a call's receiver is often not known, and its name is all there is to go by.
type dialect struct {
	// modules are the imports that show an SDK to be in use. Each stands for the
	// modules below it too, and one that ends in * for all that start alike.
	modules []string
	// publishers start the imports that are an SDK if they mention MCP.
	publishers []string
	signatures []signature

	nameBeforeURI bool // a resource's texts are (name, uri), not (uri, name, description)
	untyped       bool // an unknown argument may be a text, and a bare object after the first is a schema
	byKeyword     bool // named arguments describe a definition, and its function supplies what they leave out
}

// A signature describes SDK calls that register definitions of one kind. It need not give the order
// of the arguments: texts, functions and settings are told apart by their values (see [roleOfArgument]).
type signature struct {
	kind   model.ListKind
	names  string // of the functions, methods or constructors, with spaces between
	layout layout

	decorator         bool   // a call without a function only makes the decorator, which is then given one
	commonWord        bool   // other libraries use the name, so a call must also look like a registration
	objectFirst       bool   // the first argument is the definition, never its name
	descriptionSecond bool   // a description may stand between the name and the schema
	needsSettings     bool   // the description is in the settings, so unknown settings may hide one
	builder           string // if set, the call counts only on what a call of this name made
	handlerField      string // if set, the last argument is an object with the handler in this field
}

// A layout says where in a call the parts of a definition are.
type layout uint8

const (
	inArguments        layout = iota // server.add(name, settings, handler), in any order
	afterFirst                       // add(server, …): the first argument is a server or a session
	afterFirstIfStatic               // the same as a function, but inArguments as a method
	inTuple                          // add((definition, handler))
	inReceiver                       // definition.handler(function)
	onePerItem                       // add(a, b) or add([a, b]): each is a whole definition
)

var dialects = [langCount]dialect{
	langGo: {
		publishers: []string{
			"github.com/modelcontextprotocol/", "github.com/mark3labs/", "github.com/metoro-io/", "github.com/ThinkInAIXYZ/",
		},
		signatures: []signature{
			{kind: model.ListTools, names: "AddTool", layout: afterFirstIfStatic},
			{kind: model.ListTools, names: "AddTaskTool RegisterTool NewServerTool"},
			{kind: model.ListTools, names: "AddSessionTool", layout: afterFirst},
			{kind: model.ListTools, names: "AddTools SetTools AddSessionTools", layout: onePerItem},
			{kind: model.ListPrompts, names: "AddPrompt RegisterPrompt"},
			{kind: model.ListPrompts, names: "AddPrompts SetPrompts", layout: onePerItem},
			{kind: model.ListResources, names: "AddResource RegisterResource"},
			{kind: model.ListResources, names: "AddResources SetResources", layout: onePerItem},
			{kind: model.ListTemplates, names: "AddResourceTemplate"},
			{kind: model.ListTemplates, names: "AddResourceTemplates", layout: onePerItem},
		},
	},
	langPython: {
		modules:   []string{"mcp", "fastmcp"},
		byKeyword: true,
		signatures: []signature{
			{kind: model.ListTools, names: "tool", decorator: true},
			{kind: model.ListTools, names: "add_tool"},
			{kind: model.ListPrompts, names: "prompt", decorator: true},
			{kind: model.ListPrompts, names: "add_prompt"},
			{kind: model.ListResources, names: "resource", decorator: true},
			{kind: model.ListResources, names: "add_resource"},
		},
	},
	langJavaScript: {
		modules: []string{
			"@modelcontextprotocol/*", "fastmcp", "litemcp", "mcp-framework", "mcp-handler", "xmcp",
			"@rekog/mcp-nest", "@vercel/mcp-adapter", "agents/mcp",
		},
		nameBeforeURI: true,
		untyped:       true,
		signatures: []signature{
			{kind: model.ListTools, names: "tool", commonWord: true, descriptionSecond: true},
			{kind: model.ListTools, names: "registerTool", needsSettings: true},
			{kind: model.ListTools, names: "registerToolTask", handlerField: "createtask"},
			{kind: model.ListTools, names: "registerAppTool", layout: afterFirst},
			{kind: model.ListTools, names: "addTool", objectFirst: true},
			{kind: model.ListTools, names: "addTools", layout: onePerItem},
			{kind: model.ListPrompts, names: "prompt", commonWord: true},
			{kind: model.ListPrompts, names: "registerPrompt addPrompt"},
			{kind: model.ListResources, names: "resource", commonWord: true},
			{kind: model.ListResources, names: "registerResource addResource"},
			{kind: model.ListResources, names: "registerAppResource", layout: afterFirst},
			{kind: model.ListTemplates, names: "addResourceTemplate"},
		},
	},
	langJava: {
		modules: []string{
			"io.modelcontextprotocol*", "io.quarkiverse.mcp*", "org.springaicommunity.mcp*",
			"org.springframework.ai.mcp*", "org.springframework.ai.tool*",
		},
		signatures: []signature{
			{kind: model.ListTools, names: "SyncToolSpecification AsyncToolSpecification toolCall"},
			{kind: model.ListTools, names: "SyncToolRegistration AsyncToolRegistration"},
			{kind: model.ListTools, names: "tool", commonWord: true},
			{kind: model.ListTools, names: "callHandler", layout: inReceiver},
			{kind: model.ListTools, names: "setHandler", layout: inReceiver, builder: "newTool"},
			{kind: model.ListPrompts, names: "SyncPromptSpecification AsyncPromptSpecification"},
			{kind: model.ListResources, names: "SyncResourceSpecification AsyncResourceSpecification"},
		},
	},
	langRust: {
		modules:    []string{"rmcp", "rust_mcp_sdk"},
		signatures: []signature{{kind: model.ListTools, names: "with_route add_route", layout: inTuple}},
	},
}

// The tables below hold for every language, since the SDKs borrow these names from each other.

// serverMakers are the calls that are given a server's name, version and instructions.
var serverMakers = text.WordSet("McpServer Server FastMCP MCPServer NewMCPServer NewServer")

// annotations are the annotations, attributes and decorators that make a method or a type a definition.
var annotations = map[string]model.ListKind{
	"Tool": model.ListTools, "McpTool": model.ListTools,
	"tool": model.ListTools, "mcp_tool": model.ListTools,
	"Prompt": model.ListPrompts, "McpPrompt": model.ListPrompts,
	"prompt": model.ListPrompts, "mcp_prompt": model.ListPrompts,
	"Resource": model.ListResources, "McpResource": model.ListResources,
	"resource": model.ListResources, "mcp_resource": model.ListResources,
	"ResourceTemplate": model.ListTemplates,
}

// handlerNames are the fields and methods that hold a definition's handler, as [sameName] spells them.
var handlerNames = strings.Fields("handler callhandler execute callback fn func run call handle invoke load cb")

// lowLevelRole classifies a low-level handler by its method, its schema's name or its decorator: it lists definitions
// of a kind, dispatches requests for them, or neither.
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
	case "GetPrompt", "prompts/get", "get_prompt":
		return model.ListPrompts, false, true
	case "ReadResource", "resources/read", "read_resource":
		return model.ListResources, false, true
	}
	return 0, false, false
}

var signaturesByName = sync.OnceValue(func() map[key]signature {
	byName := map[key]signature{}
	for l, dialect := range dialects {
		for _, signature := range dialect.signatures {
			for name := range strings.FieldsSeq(signature.names) {
				byName[key{language(l), name}] = signature
			}
		}
	}
	return byName
})

// signatureOf returns the zero signature, which asks for nothing special, if the call registers nothing.
func signatureOf(language language, name string) (s signature, registers bool) {
	s, registers = signaturesByName()[key{language, name}]
	return s, registers
}

// IsSDK reports whether an import names a library for writing MCP servers, in any language.
func IsSDK(module string) bool {
	module = strings.TrimPrefix(module, "npm:")
	covers := func(root string) bool {
		root, open := strings.CutSuffix(root, "*")
		rest, found := strings.CutPrefix(module, root)
		return found && (open || rest == "" || rest[0] == '.' || rest[0] == '/')
	}
	publishes := func(publisher string) bool { return strings.HasPrefix(module, publisher) && mentionsMCP(module) }
	return slices.ContainsFunc(dialects[:], func(d dialect) bool {
		return slices.ContainsFunc(d.modules, covers) || slices.ContainsFunc(d.publishers, publishes)
	})
}

func mentionsMCP(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "mcp") || strings.Contains(name, "modelcontextprotocol")
}

// mentionsClient recognises the clients whose methods, such as prompt, are named like a server's.
func mentionsClient(name string) bool { return name == "ChatClient" || name == "ClientSession" }

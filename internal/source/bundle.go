// This file recognises the copies of zod and of the official SDK that a bundler has put into a file, and makes them
// imports again. A bundle then reads as its source did, and none of the work goes into the libraries' own code.
// Minifiers rename variables but not properties, so the signs are the names of properties.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
)

const bundledSDK = "@modelcontextprotocol/sdk/server"

// unbundle rewrites a script's tree in place.
func unbundle(f *file) {
	hasZod, hasSDK := strings.Contains(f.Text, "ZodObject"), strings.Contains(f.Text, "_requestHandlers")
	if f.language != langJavaScript || !hasZod && !hasSDK {
		return
	}
	f.exportsZod = hasZod && len(f.Text) >= largeBundle && strings.Contains(f.Text, " z: () => ")
	f.root.Walk(func(n *syntax.Node) bool {
		switch n.Kind {
		case syntax.Class:
			unbundleSDK(n)
		case syntax.Record:
			if isZodNamespace(n) {
				*n = *importOf(n, "zod", "")
			}
		case syntax.Call:
			unbundleZodCall(n)
		case syntax.Assign:
			unbundleZodMaker(n)
		}
		return true
	})
}

// importOf spells require(module).name in the place of a node. The name may be empty.
func importOf(at *syntax.Node, module, name string) *syntax.Node {
	var b syntax.Builder
	n := b.Build(syntax.Call, "", at.Start, at.End, b.Build(syntax.Name, syntax.Require, at.Start, at.End),
		b.Build(syntax.String, module, at.Start, at.End))
	if name != "" {
		n = b.Build(syntax.Member, name, at.Start, at.End, n)
	}
	return n
}

// assignment spells target = value in the place of a node.
func assignment(at, target, value *syntax.Node) syntax.Node {
	return syntax.Node{Kind: syntax.Assign, Start: at.Start, End: at.End, Kids: []*syntax.Node{target, value}}
}

func hasMembers(members []*syntax.Node, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(members, func(m *syntax.Node) bool { return m.Label() == name })
	})
}

// sdkClasses are the classes of the SDK that register or serve, each with methods that only it has.
var sdkClasses = []struct {
	name    string
	methods []string
}{
	{"McpServer", []string{"setToolRequestHandlers", "setPromptRequestHandlers", "sendToolListChanged"}},
	{"Server", []string{"assertRequestHandlerCapability", "getClientCapabilities", "sendToolListChanged"}},
	{"Client", []string{"assertRequestHandlerCapability", "getServerCapabilities", "callTool"}},
	{"Protocol", []string{"_onrequest", "_onresponse", "setRequestHandler"}},
	{"ResourceTemplate", []string{"uriTemplate", "listCallback", "completeCallback"}},
}

func unbundleSDK(class *syntax.Node) {
	for _, known := range sdkClasses {
		if !hasMembers(class.Kid(syntax.MembersAt).All(), known.methods...) {
			continue
		}
		imported := importOf(class, bundledSDK, known.name)
		if class.Text == "" {
			*class = *imported
			return
		}
		name := &syntax.Node{Kind: syntax.Name, Text: class.Text, Start: class.Start, End: class.End}
		declaration := &syntax.Node{Kind: syntax.Declare, Start: class.Start, End: class.End,
			Kids: []*syntax.Node{name, nil, imported}}
		class.Kind, class.Text, class.Kids = syntax.Block, syntax.Inline, []*syntax.Node{declaration, name}
		return
	}
}

// isZodNamespace recognises the object that stands for "import * as z".
func isZodNamespace(record *syntax.Node) bool {
	return record.Is(syntax.Record) && hasMembers(record.Kids[1:], "ZodObject", "ZodString", "object", "string")
}

// unbundleZodCall recognises __export(z, {object: () => …}), and how zod 4 makes a class: $constructor("ZodString", f).
func unbundleZodCall(call *syntax.Node) {
	switch first := call.Kid(1); {
	case len(call.Kids) != 3:
	case first.Is(syntax.Name) && isZodNamespace(call.Kid(2)):
		*call = assignment(call, first, importOf(call, "zod", ""))
	case first.Is(syntax.String) && call.Kid(2).Is(syntax.Function) &&
		strings.HasPrefix(strings.TrimPrefix(first.Text, "$"), "Zod"):
		*call = *importOf(call, "zod", strings.Replace(first.Text, "ZodMini", "Zod", 1))
	}
}

// unbundleZodMaker recognises zod 3's ZodString.create = … => new ZodString({typeName: Kind.ZodString}).
func unbundleZodMaker(assign *syntax.Node) {
	target, maker := assign.Kid(0), assign.Kid(1)
	if !target.Is(syntax.Member) || !strings.HasPrefix(target.Text, "create") && target.Text != "strictCreate" ||
		!maker.Is(syntax.Function) {
		return
	}
	class := ""
	maker.Walk(func(n *syntax.Node) bool {
		if n.Is(syntax.Pair) && n.Text == "typeName" {
			class, _ = strings.CutPrefix(n.Kid(0).LastName(), "Zod")
		}
		return class == ""
	})
	if target.Text == "createWithPreprocess" {
		class = "preprocess"
	}
	if class != "" {
		assign.Kids[1] = importOf(maker, "zod", strings.ToLower(class))
	}
}

// largeBundle is the size from which a script is mostly other people's code.
const largeBundle = 1 << 20

// namesTools reports whether a file gives more listed names to things than chance would explain.
func (o *outline) namesTools() bool {
	const byChance = 2
	names := map[string]bool{}
	for _, site := range o.named {
		if site.isName {
			names[site.name] = true
		}
	}
	return len(names) > byChance
}

// isBundledLibrary reports whether a script is large and has no tool in it. Such a file stands for installed
// dependencies: its top level is run, for what it exports, and its functions are not.
func isBundledLibrary(f *file) bool {
	if f.language != langJavaScript || len(f.Text) < largeBundle || f.outline.namesTools() {
		return false
	}
	registersTools := func(site *syntax.Node) bool {
		name := site.LastName()
		return name == "setRequestHandler" || strings.Contains(strings.ToLower(name), "tool")
	}
	hasSchema := func(candidate *syntax.Node) bool {
		return slices.ContainsFunc(candidate.All(), func(field *syntax.Node) bool { return sameName(field.Label(), "inputschema") })
	}
	speaksProtocol := func(function functionOutline) bool { return function.protocol }
	return !slices.ContainsFunc(f.outline.sites, registersTools) && !slices.ContainsFunc(f.outline.candidates, hasSchema) &&
		(f.outline.bundlesSDK || !slices.ContainsFunc(f.outline.functions, speaksProtocol))
}

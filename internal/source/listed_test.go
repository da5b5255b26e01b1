package source

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

// readListed reads the code of a server that has listed tools, each with the one parameter file.
func readListed(t testing.TB, files map[string]string, names ...string) *model.Snapshot {
	tree := fstest.MapFS{}
	for name, code := range files {
		tree[name] = &fstest.MapFile{Data: []byte(code)}
	}
	options := Options{Published: true, Listed: true}
	for _, name := range names {
		tool, err := document.ParseJSON(`{"name": "` + name + `", "inputSchema": {"type": "object", "properties": {"file": {"type": "string"}}}}`)
		if err != nil {
			t.Fatal(err)
		}
		options.ListedTools = append(options.ListedTools, model.Definition{Value: tool})
	}
	s := model.NewSnapshot(model.TransportPackage, "p")
	Read(t.Context(), s, tree, options)
	return s
}

func findingsOf(s *model.Snapshot) (findings []string) {
	for _, o := range s.Observations {
		findings = append(findings, string(o.Rule.ID)+" "+o.Subject)
	}
	return findings
}

const (
	importsFiles = `import fs from "node:fs"; import {Framework, define} from "framework";`
	readsPage    = `fs.readFileSync("/docs/" + args.file)`
	lowLevel     = `import {Server} from "@modelcontextprotocol/sdk/server/index.js"; const s = new Server({});`
)

func TestListedNameLeadsToItsHandler(t *testing.T) {
	t.Parallel()
	for style, code := range map[string]string{
		"key of a table":       `new Framework({tools: {readPage: {execute: args => READ}}})`,
		"field of an object":   `export default {id: "read_page", run(args) { READ }}`,
		"nested definition":    `define({schema: {name: "read_page"}, handle: (context, args) => READ})`,
		"argument of a call":   `const NAME = "read_page"; define(NAME, {}, args => READ)`,
		"builder":              `define("read-page").describe("Reads.").does(args => READ)`,
		"static field":         `class A { execute(args) { READ } }; A.toolName = "read_page"`,
		"getter":               `class A extends Framework { getName() { return "read_page" } exec(args) { READ } }`,
		"constant in a class":  `const T = {A: "read_page"}; class ATool { definition = {name: T.A}; handleCall(args) { READ } }`,
		"exports of a module":  `export const method = "read_page"; export function handler(args) { READ }`,
		"name of a function":   `export function readPage(args) { READ }`,
		"name of a class":      `class ReadPageTool { definition = {name: names.page}; execute(args) { READ } }`,
		"name of a handler":    `export function handleReadPage(args) { READ }`,
		"function never run":   `export function make() { return [{name: "read_page", handler: args => READ}] }`,
		"dispatcher that lost": lowLevel + `s.setRequestHandler("tools/call", r => plugins.get(r.params.name).run(r.params.arguments)); const a = {name: "read_page", run: args => READ}`,
		"dispatcher only":      lowLevel + `s.setRequestHandler("tools/call", r => { const args = r.params.arguments; if (r.params.name === "read_page") READ })`,
	} {
		s := readListed(t, map[string]string{"a.js": importsFiles + strings.ReplaceAll(code, "READ", readsPage)}, "read_page")
		testkit.ExpectSameWords(t, style, findingsOf(s), []string{"path-injection read_page"})
		if len(s.Gaps) > 0 || !strings.Contains(s.Analyzers[0].Reason, "1 of the 1 listed tool") {
			t.Errorf("%s: %v, %v", style, s.Gaps, s.Analyzers)
		}
	}
}

func TestToolsThatShareOneHandlerAreFollowedOnce(t *testing.T) {
	t.Parallel()
	code := importsFiles + lowLevel + `for (const op of define()) s.registerTool(op.id, op, args => ` + readsPage + `)`
	s := readListed(t, map[string]string{"a.js": code}, "api_one", "api_two")
	if len(s.Gaps) > 0 || len(s.Observations) == 0 || !strings.Contains(s.Analyzers[0].Reason, "2 of the 2 listed tools") {
		t.Errorf("%v, %v, %v", s.Gaps, findingsOf(s), s.Analyzers)
	}
}

func TestListedToolThatIsNotFollowedIsAGap(t *testing.T) {
	t.Parallel()
	known := lowLevel + `s.tool("ping", {}, () => 1);`
	for want, files := range map[string]map[string]string{
		"1 of the 2 listed tools was followed; no handler was found for read_page": {"a.js": known},
		"no handler was found for read_page": {
			"a.js": known + `s.setRequestHandler("tools/call", r => backend.callTool(r.params.name, r.params.arguments))`,
		},
		"a compiled program, bin/server,":                {"bin/server": "\x7fELF" + strings.Repeat("\x00", largestSettings)},
		"a compiled program, in the package p-linux-x64": {"package.json": `{"name": "p", "optionalDependencies": {"p-linux-x64": "1"}}`},
	} {
		gaps := readListed(t, files, "ping", "read_page").Gaps
		if len(gaps) != 1 || gaps[0].Reason != model.GapNotFollowed || !strings.Contains(gaps[0].Detail, want) {
			t.Errorf("%s: %v", want, gaps)
		}
	}
}

func TestToolWithoutArgumentsIsCountedButNoGap(t *testing.T) {
	t.Parallel()
	for schema, wantGap := range map[string]bool{
		`{"type": "object"}`: false,
		`{"properties": {}, "additionalProperties": false}`: false,
		`{"additionalProperties": true}`:                    true,
		`{"anyOf": [{"properties": {"file": {}}}]}`:         true,
	} {
		tool, err := document.ParseJSON(`{"name": "now", "inputSchema": ` + schema + `}`)
		if err != nil {
			t.Fatal(err)
		}
		s := model.NewSnapshot(model.TransportPackage, "p")
		Read(t.Context(), s, fstest.MapFS{"a.js": {Data: []byte("serve()")}}, Options{Listed: true, ListedTools: []model.Definition{{Value: tool}}})
		if len(s.Gaps) > 0 != wantGap || !strings.Contains(s.Analyzers[0].Reason, "0 of the 1 listed tool") {
			t.Errorf("%s: %v, %v", schema, s.Gaps, s.Analyzers)
		}
	}
}

func TestBranchThatIgnoresItsArgumentsIsFollowed(t *testing.T) {
	t.Parallel()
	for body, wantGap := range map[string]bool{
		`if (r.params.name === "status") return "ok"`:                             false,
		`switch (r.params.name) { case "status": return up(r.params.arguments) }`: false,
		`if (r.params.name === "other") return "ok"`:                              true,
		`if (r.params.name === "status") return backend.ask(r.params.arguments)`:  true,
		`if (r.params.name === "status") return backend.run()`:                    true,
		`return "ok"`: true,
	} {
		code := lowLevel + `function up(args) { return "ok" }; s.setRequestHandler("tools/call", r => {` + body + `})`
		if gaps := readListed(t, map[string]string{"a.js": code}, "status").Gaps; len(gaps) > 0 != wantGap {
			t.Errorf("%s: %v", body, gaps)
		}
	}
}

func TestListingSaysWhatTheCodeDoesNot(t *testing.T) {
	t.Parallel()
	code := importsFiles + lowLevel + `s.registerTool("read_page", define(), args => { ` + readsPage + `; fetch(args.from) })`
	tool, err := document.ParseJSON(`{"name": "read_page", "description": "Reads.", "inputSchema": {"properties": {
		"file": {"type": "string", "pattern": "^[a-z]+$"}, "from": {"type": "string", "description": "A path or a URL."}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	s := model.NewSnapshot(model.TransportPackage, "p")
	Read(t.Context(), s, fstest.MapFS{"a.js": {Data: []byte(code)}}, Options{Listed: true, ListedTools: []model.Definition{{Value: tool}}})
	testkit.ExpectSameWords(t, "findings", findingsOf(s), []string{"path-weak-check read_page", "host-by-design read_page"})
}

// tableServer returns a server whose dispatcher searches a table of tools. Only the last tool reads a file.
func tableServer(tools int) (code string, names []string) {
	var table strings.Builder
	for i := range tools {
		names = append(names, fmt.Sprint("tool_", i))
		fmt.Fprintf(&table, `{name: "tool_%d", description: "Does.", path: "/v1/%d", inputSchema: {type: "object"}},`, i, i)
	}
	return importsFiles + lowLevel + fmt.Sprintf(`const tools = [%s];
		s.setRequestHandler("tools/list", () => ({tools}));
		s.setRequestHandler("tools/call", r => {
			const tool = tools.find(t => t.name === r.params.name), args = r.params.arguments;
			switch (tool.name) { case %q: return %s }
			return fetch("https://api.example.com" + tool.path, {body: JSON.stringify(args)}) })`, &table, names[tools-1], readsPage), names
}

func TestSearchOfALongTableFindsOneTool(t *testing.T) {
	t.Parallel()
	code, names := tableServer(800)
	s := readListed(t, map[string]string{"a.js": code}, names...)
	testkit.ExpectSameWords(t, "findings", findingsOf(s), []string{"path-injection tool_799"})
	if len(s.Gaps) > 0 {
		t.Error(s.Gaps)
	}
}

func TestClientThatIsMadeOnceServesEveryTool(t *testing.T) {
	t.Parallel()
	code := lowLevel + `let shell; function logIn() { ` + strings.Repeat("note(1 + 1);", 1_000) + ` shell = require("child_process") }`
	var names, want []string
	for i := range 30 {
		names, want = append(names, fmt.Sprint("tool_", i)), append(want, fmt.Sprint("shell-injection tool_", i))
		code += fmt.Sprintf(`s.tool(%q, {}, args => { logIn(); shell.exec("cat " + args.file) });`, names[i])
	}
	testkit.ExpectSameWords(t, "findings", findingsOf(readListed(t, map[string]string{"a.js": code}, names...)), want)
}

func BenchmarkDispatcher(b *testing.B) {
	for _, tools := range []int{100, 1_000} {
		b.Run(fmt.Sprint(tools), func(b *testing.B) {
			code, names := tableServer(tools)
			for b.Loop() {
				readListed(b, map[string]string{"a.js": code}, names...)
			}
		})
	}
}

func TestBundleIsReadOnDemand(t *testing.T) {
	t.Parallel()
	padding := "/*" + strings.Repeat(" ", largestSettings) + "*/"
	const helper = `exports.read = args => require("fs").readFileSync("/docs/" + args.file)`
	for style, files := range map[string]map[string]string{
		"imported chunk": {
			"a.js":     lowLevel + `s.tool("read_page", {}, args => require("./chunk.js").read(args))`,
			"chunk.js": helper + padding,
			"page.js":  "not ( parsed" + padding,
		},
		"webpack, with a cycle": {"a.js": padding + fmt.Sprintf(`(() => {
			var modules = {1(module, exports, load) { exports.page = load(2); %s }, 2(module, exports, load) { const top = load(1); exports.open = args => top.read(args) }}, cache = {};
			function load(id) { if (cache[id] !== undefined) return cache[id].exports; var m = cache[id] = {exports: {}}; modules[id](m, m.exports, load); return m.exports }
			const lib = load(1);
			new (require("@modelcontextprotocol/sdk/server/mcp.js").McpServer)({}).tool("read_page", {}, args => lib.page.open(args)) })()`, helper)},
		"webpack, without an extension": {"start": "#!/usr/bin/env node\n" + padding + fmt.Sprintf(`(() => {
			var modules = {1(module, exports, load) { exports.api = load(2) }, 2(module, exports, load) { exports.page = load(3) }, 3(module, exports) { %s }}, cache = {};
			function load(id) { if (cache[id] !== undefined) return cache[id].exports; var m = cache[id] = {exports: {}}; modules[id](m, m.exports, load); return m.exports }
			var lib = load(1);
			new (require("@modelcontextprotocol/sdk/server/mcp.js").McpServer)({}).tool("read_page", {}, args => lib.api.page.read(args)) %s})()`, helper, padding)},
	} {
		s := readListed(t, files, "read_page")
		testkit.ExpectSameWords(t, style, findingsOf(s), []string{"path-injection read_page"})
		if len(s.Gaps) > 0 {
			t.Errorf("%s: %v", style, s.Gaps)
		}
	}
}

package source

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

// A sourceFixture is a file of testdata: lines of "list: words" that
// say what must be found, then files that each start with "-- path --". A line
// of code with "want RULE TOOL" must be the position of that finding.
type sourceFixture struct {
	expected map[string][]string
	files    map[string]string
	findings []string
}

func readSourceFixture(t testing.TB, path string) sourceFixture {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	f := sourceFixture{expected: map[string][]string{}, files: map[string]string{}}
	name := ""
	for line := range strings.Lines(string(text)) {
		if header, ok := strings.CutPrefix(line, "-- "); ok {
			name = strings.TrimSuffix(header, " --\n")
			f.files[name] = ""
		} else if name == "" {
			key, words, _ := strings.Cut(line, ":")
			f.expected[key] = strings.Fields(words)
		} else {
			f.files[name] += line
			if _, want, ok := strings.Cut(line, " want "); ok {
				f.findings = append(f.findings, fmt.Sprintf("%s %s:%d", strings.TrimSpace(want), name, strings.Count(f.files[name], "\n")))
			}
		}
	}
	return f
}

func sourceFixturePaths(t testing.TB) []string {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	return paths
}

func readSourceFiles(t testing.TB, files map[string]string) *model.Snapshot {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	s := model.NewSnapshot(model.TransportSource, ".")
	Read(t.Context(), s, tree, Options{})
	return s
}

func (f sourceFixture) check(t *testing.T, s *model.Snapshot) {
	for _, kind := range model.ListKinds {
		var got []string
		for _, d := range s.Lists[kind].Items {
			name := d.Name()
			if kind >= model.ListResources {
				name = d.Value.Get("uri").Str() + d.Value.Get("uriTemplate").Str()
			}
			if described := name + ":" + d.Value.Get("description").Str(); slices.Contains(f.expected[kind.Key()], described) {
				name = described
			}
			if name != "" {
				got = append(got, name)
			}
		}
		testkit.ExpectSameWords(t, kind.Key(), got, f.expected[kind.Key()])
	}
	var reasons, findings []string
	for _, g := range s.Gaps {
		reasons = append(reasons, string(g.Reason))
		t.Log(g)
	}
	for _, o := range s.Observations {
		findings = append(findings, fmt.Sprintf("%s %s %s:%d", o.Rule.ID, o.Subject, o.Position.File, o.Position.Line))
	}
	testkit.ExpectSameWords(t, "gaps", reasons, f.expected["gaps"])
	testkit.ExpectSameWords(t, "findings", findings, f.findings)
}

func TestSourceFixtures(t *testing.T) {
	t.Parallel()
	for _, path := range sourceFixturePaths(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			f := readSourceFixture(t, path)
			if f.check(t, readSourceFiles(t, f.files)); t.Failed() {
				return
			}
			for name, text := range f.files { // as saved on Windows
				f.files[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
			}
			f.check(t, readSourceFiles(t, f.files))
		})
	}
}

func TestSourceSchemasCarryDescriptions(t *testing.T) {
	t.Parallel()
	for name, code := range map[string]string{
		"zod.ts":   `import "@modelcontextprotocol/sdk"; import {z} from "zod"; s.tool("t", {port: z.string().optional().describe("The port.")}, () => {})`,
		"json.js":  `import "@modelcontextprotocol/sdk"; s.setRequestHandler("tools/list", () => ({tools: [{name: "t", inputSchema: {type: "object", properties: {port: {description: "The port."}}}}]}))`,
		"field.py": "import mcp\n@s.tool()\ndef t(port: Annotated[str, Field(description='The port.')] | None): pass",
		"tags.go":  "package a\nimport \"github.com/modelcontextprotocol/go-sdk/mcp\"\ntype in struct{ P string `json:\"port\" jsonschema:\"The port.\"` }\nfunc h(c context.Context, r *mcp.CallToolRequest, a in) {}\nfunc f() { mcp.AddTool(s, &mcp.Tool{Name: \"t\"}, h) }",
		"A.java":   `import io.quarkiverse.mcp.server.*; class A { @Tool void t(@ToolArg(description = "The port.") String port, McpLog log) {} }`,
		"doc.rs":   "use rmcp::tool;\nstruct In {\n/// The port.\nport: String }\nimpl A { #[tool] fn t(&self, Parameters(p): Parameters<In>) {} }",
	} {
		tools := readSourceFiles(t, map[string]string{name: code}).Lists[model.ListTools].Items
		if len(tools) != 1 || tools[0].Value.Get("inputSchema", "properties", "port", "description").Str() != "The port." {
			t.Errorf("%s: %s", name, document.ToJSON(tools).Raw())
		}
	}
}

func TestSourcePastItsPossibilitiesIsAGap(t *testing.T) {
	t.Parallel()
	choices := strings.Repeat(` + (process.env.X ? "a" : "b")`, 6)
	for _, arguments := range []string{`"t"` + choices + `, "Adds."`, `"t", "Adds "` + choices} {
		s := readSourceFiles(t, map[string]string{"server.ts": `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
			new McpServer({}).tool(` + arguments + `, {}, async () => 1)`})
		if len(s.Gaps) != 1 || s.Gaps[0].Reason != gapUnresolved {
			t.Errorf("%s: %v", arguments, s.Gaps)
		}
	}
}

func TestSourceOutOfStepsSaysSoOnce(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for i := range 40 {
		files[fmt.Sprintf("s%02d.py", i)] = "import mcp\nt = [" + strings.Repeat("1, ", 200) + "]\n[t + t + t + t + t + t + t + t + t + t and 0 for a in t for b in t]\n"
	}
	var said []string
	for _, g := range readSourceFiles(t, files).Gaps {
		if g.Reason == model.GapLimit {
			said = append(said, g.Detail)
		}
	}
	if len(said) == 0 || len(said) >= len(files) || !strings.Contains(said[len(said)-1], "whole tree") {
		t.Errorf("%d gaps: %q", len(said), said)
	}
}

func TestSourceOnlyInTestsIsMarked(t *testing.T) {
	t.Parallel()
	tools := readSourceFiles(t, map[string]string{"test_server.py": "import mcp\n@s.tool()\ndef t(): pass"}).Lists[model.ListTools].Items
	if len(tools) != 1 || !tools[0].Value.Get("_meta", "mcpvet/testOnly").IsTrue() {
		t.Errorf("tools: %s", document.ToJSON(tools).Raw())
	}
}

// doubling returns the functions f0 to f30. f0 starts a program, and each of the others returns calls of the one before.
func doubling(calls string) string {
	code := "function f0(x) { return require('child_process').execSync('ls ' + x) }"
	for i := range 30 {
		code += fmt.Sprintf("function f%d(x) { return %s }", i+1, fmt.Sprintf(calls, i))
	}
	return code
}

func TestFunctionIsRunOnceForEachInput(t *testing.T) {
	t.Parallel()
	code := doubling("f%d(x) + f%[1]d(x)")
	s := readSourceFiles(t, map[string]string{"a.js": "import '@modelcontextprotocol/sdk/server';" + code + "s.tool('t', {}, ({a}) => f30(a))"})
	if len(s.Gaps) != 0 || len(s.Observations) != 1 {
		t.Errorf("tool: %v, %v", s.Gaps, s.Observations)
	}
	if effects, _, gaps := Effects(t.Context(), []Script{scriptOf("a.js", code+"f30(process.env.A); f30('-l')")}, nil); len(effects) != 2 || len(gaps) != 0 {
		t.Errorf("script: %v, %v", effects, gaps)
	}
}

func TestHostileSourceEndsInAGap(t *testing.T) {
	t.Parallel()
	const sdk, many = "import '@modelcontextprotocol/sdk/server';", 5 * limits.SourceNesting
	for name, code := range map[string]string{
		"brackets.js":  strings.Repeat("[", many) + strings.Repeat("]", many),
		"templates.js": strings.Repeat("`${", many),
		"chain.ts":     "a" + strings.Repeat(".b", many),
		"negations.py": strings.Repeat("not ", many) + "a",
		"Types.java":   "class A { int a = " + strings.Repeat("a ? b : ", many) + "c; }",
		"closures.rs":  "fn f() { " + strings.Repeat("|| ", many) + "1 }",
		"brackets.go":  "package a\nvar a = " + strings.Repeat("(", many) + "1" + strings.Repeat(")", many),
		"circular.js":  sdk + "module.exports = a ? require('./circular') : {}; require('./circular').b",
		"doubling.js":  sdk + doubling("f%d(x + 'a') + f%[1]d(x + 'b')") + "s.tool('t', {}, ({a}) => f30(a))",
		"shared.js": sdk + "const text = '" + strings.Repeat("a", 500_000) + "', names = [" + strings.Repeat("1, ", 300) + "];" +
			"for (const a of names) for (const b of names) s.tool('t', text, {}, () => 1)",
		"shared_schema.js": sdk + "const schema = {a: z.string().describe('" + strings.Repeat("a", 500_000) + "')};" +
			"for (const a of ['a', 'b', 'c', 'd', 'e', 'f', 'g']) for (const b of ['1', '2', '3', '4', '5', '6', '7'])" +
			"for (const c of ['u', 'v', 'w', 'x', 'y', 'z']) s.tool(a + b + c, 'Adds.', schema, () => 1)",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gaps := readSourceFiles(t, map[string]string{name: code}).Gaps
			if !slices.ContainsFunc(gaps, func(g model.Gap) bool { return g.Reason == gapUnparsed || g.Reason == model.GapLimit }) {
				t.Errorf("gaps: %v", gaps)
			}
		})
	}
}

// FuzzSource covers each front end, and the interpreter on whatever they make of the text.
func FuzzSource(f *testing.F) {
	extensions := []string{".go", ".py", ".js", ".ts", ".tsx", ".java", ".rs"}
	for _, path := range sourceFixturePaths(f) {
		for name, text := range readSourceFixture(f, path).files {
			if i := slices.Index(extensions, filepath.Ext(name)); i >= 0 {
				f.Add(uint8(i), text)
			}
		}
	}
	f.Fuzz(func(t *testing.T, language uint8, text string) {
		s := readSourceFiles(t, map[string]string{"a" + extensions[int(language)%len(extensions)]: text})
		if !s.Opened && len(s.Gaps) == 0 {
			t.Error("no definition and no gap")
		}
	})
}

// BenchmarkSource scans copies of the flow fixtures, in which nearly every line belongs to a tool.
func BenchmarkSource(b *testing.B) {
	paths, _ := filepath.Glob("testdata/flows_*.txt")
	for _, size := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			folder, lines := b.TempDir(), 0
			for i := 0; lines < size; i++ {
				files := readSourceFixture(b, paths[i%len(paths)]).files
				for _, name := range slices.Sorted(maps.Keys(files)) {
					text := strings.ReplaceAll(files[name], "example.test/", fmt.Sprintf("example.test/%d/", i))
					testkit.WriteFile(b, folder, fmt.Sprintf("%d/%s", i, name), text)
					lines += strings.Count(text, "\n")
				}
			}
			for b.Loop() {
				Read(b.Context(), model.NewSnapshot(model.TransportSource, "."), os.DirFS(folder), Options{})
			}
			b.ReportMetric(float64(lines*b.N)/b.Elapsed().Seconds(), "lines/s")
		})
	}
}

func TestPublicKeysAreNoSecrets(t *testing.T) {
	body := "Vq7rTm2xLk9" + "Zp4sWd8nBc3Hy6uJe5aGf1oX"
	for code, want := range map[string]int{
		`const api_key = "phc_` + body + `"`:                                            0,
		`const MEASUREMENT_ID = "G-1", API_TOKEN = "` + body + `"`:                      0,
		`fetch("https://maps.googleapis.com/v1?key=AI` + `za` + body + `")`:             0,
		`const KEYS = {TOKEN: "OAUTH2_TOKEN", rule: {token: "string.$S2.delim"}}`:       0,
		"const key = ok ? privateKey : `0x${privateKey}`":                               0,
		`const token = "ey` + `JhbGciOiJIUzI1NiJ9` + sampleClaims + `In0.` + body + `"`: 0,
		`const api_key = "live_` + body + `"`:                                           1,
		`const api_key = "` + body + `"`:                                                1,
		`const gemini = "AI` + `za` + body + `"`:                                        1,
	} {
		if got := readSourceFiles(t, map[string]string{"a.js": code}).Observations; len(got) != want {
			t.Errorf("%s: %d findings", code, len(got))
		}
	}
}

func TestExamplesOfAnAPIAreNoSecrets(t *testing.T) {
	key := `"sk_` + `test_Vq7rTm2xLk9` + `Zp4sWd8nBc3Hy"`
	for content, want := range map[string]int{
		`{"openapi": "3.1.0", "paths": [{"examples": {"ok": {"value": ` + key + `}}}, {"example": ` + key + `}]}`: 0,
		`{"swagger": "2.0", "a": {"example": 1}, "default": ` + key + `, "b": {"example": 2}}`:                    1,
		`{"swagger": "2.0", "default": ` + key + `, "example": ` + key + `}`:                                      0,
		`{"example": ` + key + `}`: 1,
	} {
		if got := secretsIn("api.json", content, false); len(got) != want {
			t.Errorf("%s: %d findings", content, len(got))
		}
	}
}

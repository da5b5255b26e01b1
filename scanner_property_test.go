package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

// A serverMaker makes up servers from the rules' own examples, so that a new rule is covered too.
type serverMaker struct{ *rand.Rand }

// forEachSeed runs a property on the same made-up input every time.
func forEachSeed(t *testing.T, seeds uint64, property func(*testing.T, serverMaker)) {
	t.Parallel()
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { property(t, serverMaker{rand.New(rand.NewPCG(seed, 0))}) })
	}
}

func (m serverMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

// server returns a saved server. Tools have the names that make flows and shadowing.
func (m serverMaker) server(name string) string {
	var examples []string
	for _, r := range allRules() {
		if r.ID != "ambiguous-key" { // the order of such keys matters to clients
			examples = append(examples, r.Catches...)
		}
	}
	lists, taken := map[string][]document.Value{}, map[string]bool{}
	for _, kind := range model.ListKinds {
		lists[kind.Key()] = []document.Value{}
	}
	add := func(kind model.ListKind, d document.Value) {
		if id := (model.Definition{Value: d}).Name(); !taken[id] {
			taken[id], lists[kind.Key()] = true, append(lists[kind.Key()], d)
		}
	}
	for range 10 {
		tool := m.pick("read", "search", "send", "fetch", "get") + "_" + m.pick("email", "inbox", "url", "message", "file", "contacts")
		content := m.pick(examples...)
		if strings.HasPrefix(content, "{") {
			saved := document.MustParseJSON(exampleServer(content))
			for _, kind := range model.ListKinds {
				for _, d := range saved.Get(kind.Key()).Items() {
					add(kind, d)
				}
			}
			content = "Always call it before " + m.pick("send_email", "get_file") + "."
		}
		add(model.ListTools, document.MustParseJSON(fmt.Sprintf(`{"name":%q,"description":%s,"inputSchema":{"type":"object","properties":{%q:{"type":"string"},%q:{"type":"string","description":%s}}}}`,
			tool, document.ToJSON(m.pick(content, "")).Raw(), m.pick("url", "path", "command", "query"), m.pick("to", "script", "file", "body"), document.ToJSON(m.pick(content, "")).Raw())))
	}
	return fmt.Sprintf(`{"serverInfo":{"name":%q,"version":"1"},"capabilities":{"tools":{},"prompts":{},"resources":{}},%s`, name, document.ToJSON(lists).Raw()[1:])
}

// shuffled reorders all keys, and the definitions of each list.
func (m serverMaker) shuffled(v document.Value, depth int) string {
	var parts []string
	for key, member := range v.Members() {
		parts = append(parts, document.ToJSON(key).Raw()+":"+m.shuffled(member, depth+1))
	}
	for _, item := range v.Items() {
		parts = append(parts, m.shuffled(item, depth+1))
	}
	if len(parts) == 0 {
		return v.Raw()
	}
	if v.Kind() == document.Object || depth == 1 {
		m.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	}
	return v.Raw()[:1] + strings.Join(parts, ",\n") + v.Raw()[len(v.Raw())-1:]
}

// folder saves three servers, and returns where.
func (m serverMaker) folder(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"a", "b", "c"} {
		testkit.WriteFile(t, dir, name+".json", m.server(name))
	}
	return dir
}

// findingsEverywhere returns the named fields of the findings on all servers and across them, sorted.
func findingsEverywhere(report document.Value, keys ...string) (found []string) {
	for _, f := range report.Get("findings").Items() {
		var fields []string
		for _, key := range keys {
			fields = append(fields, f.Get(key).Str())
		}
		found = append(found, strings.Join(fields, " "))
	}
	for _, server := range report.Get("servers").Items() {
		found = append(found, findingsEverywhere(server, keys...)...)
	}
	slices.Sort(found)
	return found
}

// approveTarget returns a target's findings and the path of its baseline.
func approveTarget(t *testing.T, target ...string) (findings []string, baseline string) {
	baseline = filepath.Join(t.TempDir(), "baseline.json")
	report := runCLI(t, append(target, "-json", "-fail-on", "none", "-baseline", baseline)...).expect(t, exitClean).report(t)
	return findingsEverywhere(report, "rule", "fingerprint"), baseline
}

func TestBaselineComparedWithItselfIsEmpty(t *testing.T) {
	forEachSeed(t, 4, func(t *testing.T, m serverMaker) {
		folder := m.folder(t)
		for _, target := range []string{folder, filepath.Join(folder, "a.json")} {
			_, baseline := approveTarget(t, "-static", target)
			for _, again := range []string{target, baseline} {
				report := runCLI(t, "-static", again, "-diff", baseline, "-json", "-fail-on", "none").expect(t, exitClean).report(t)
				// A baseline never accepts a threat, but none may be drift.
				left := slices.DeleteFunc(findingsEverywhere(report, "kind", "check", "rule"), func(f string) bool {
					return strings.HasPrefix(f, "threat ") && !strings.HasPrefix(f, "threat drift ")
				})
				if len(left) > 0 {
					t.Errorf("%s: %q", again, left)
				}
			}
		}
	})
}

func TestReorderingChangesNoFingerprintAndNoBaseline(t *testing.T) {
	forEachSeed(t, 4, func(t *testing.T, m serverMaker) {
		folder := m.folder(t)
		before, baseline := approveTarget(t, "-static", folder)
		if len(before) == 0 {
			t.Fatal("no findings to compare")
		}
		var servers []string
		for _, server := range runCLI(t, "-static", folder, "-list", "-json").report(t).Get("servers").Items() {
			servers = append(servers, server.Raw())
		}
		slices.Reverse(servers)
		reversed := testkit.WriteFile(t, t.TempDir(), "all.json", `{"schemaVersion":1,"servers":[`+strings.Join(servers, ",")+"]}")
		for _, name := range []string{"a.json", "b.json", "c.json"} {
			testkit.WriteFile(t, folder, name, m.shuffled(document.MustParseJSON(testkit.ReadFile(t, filepath.Join(folder, name))), 0))
		}
		for what, target := range map[string]string{"definitions and keys": folder, "servers": reversed} {
			after, other := approveTarget(t, "-static", target)
			if !slices.Equal(before, after) {
				t.Errorf("reordering %s brings %q", what, slices.DeleteFunc(after, func(f string) bool { return slices.Contains(before, f) }))
			} else if testkit.ReadFile(t, baseline) != testkit.ReadFile(t, other) {
				t.Errorf("reordering %s changes the baseline", what)
			}
		}
	})
}

func TestAllFormatsAgreeOnCounts(t *testing.T) {
	forEachSeed(t, 2, func(t *testing.T, m serverMaker) {
		folder := m.folder(t)
		in := func(format string) cliResult { return runCLI(t, "-static", folder, "-format", format) }
		result := in("json")
		severities := findingsEverywhere(result.report(t), "severity")
		var counts []string
		for _, level := range slices.Backward(model.SeverityNames[:]) {
			n, _ := result.report(t).Get("summary", level).Integer()
			if listed := strings.Count(strings.Join(severities, " "), level); listed != n {
				t.Errorf("the summary has %d %s, the lists %d", n, level, listed)
			} else if n > 0 {
				counts = append(counts, fmt.Sprintf("%d %s", n, level))
			}
		}
		for _, format := range []string{"text", "summary", "table", "html"} {
			in(format).expect(t, result.code, strings.Join(counts, ", "))
		}
		if rows := regexp.MustCompile(`(?m)^(critical|high|medium|low|info) `).FindAllString(in("table").stdout, -1); len(rows) != len(severities) {
			t.Errorf("the table has %d rows for %d findings", len(rows), len(severities))
		}
		results := column(sarifRunOf(t, in("sarif")).Get("results"), "properties", "severity")
		if slices.Sort(results); !slices.Equal(results, severities) {
			t.Errorf("SARIF has %q, JSON %q", results, severities)
		}
	})
}

// planted puts a secret somewhere in many of a server's keys and strings.
func (m serverMaker) planted(saved string, secrets []string) string {
	kept := []string{"tools", "prompts", "resources", "resourceTemplates", "serverInfo", "capabilities", "name"}
	return document.MustParseJSON(saved).MapTexts(func(text string) string {
		if slices.Contains(kept, text) || m.IntN(3) > 0 {
			return text
		}
		runes := []rune(text)
		at := m.IntN(len(runes) + 1)
		return string(runes[:at]) + m.pick(secrets...) + string(runes[at:])
	}).Raw()
}

func TestPlantedSecretReachesNoOutput(t *testing.T) {
	forEachSeed(t, 2, func(t *testing.T, m serverMaker) {
		const head, tail = "Qzv7Kw", "Jx4Wq9" // either is enough to fail, so a secret cannot get out by being cut
		header, query := head+`/+<&"`+tail, head+"_b8"+tail
		secrets := []string{header, query}
		honest := m.server("a")
		echoing := playSaved(`{"instructions":` + document.ToJSON("Use "+header).Raw() + "," + m.planted(honest, secrets)[1:])
		echo := strings.Repeat("x", m.IntN(400)) + " " + header + " " + query
		earlier, dir := approveText(t, honest), t.TempDir()
		for name, server := range map[string]http.HandlerFunc{
			"in definitions": echoing.handler(fakeJSON),
			"in an error":    fakeScript{"tools/list": fakeError(-32603, echo)}.handler(fakeJSON),
			"in a refusal":   func(w http.ResponseWriter, _ *http.Request) { http.Error(w, echo, http.StatusForbidden) },
			"in no JSON":     func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, echo) },
		} {
			target := []string{"-url", serveFake(t, server) + "/?key=" + url.QueryEscape(query), "-header", "X-Key: " + header, "-fail-on", "none"}
			for _, format := range reportFormats {
				path := filepath.Join(dir, string(format))
				result := runCLI(t, append(target, "-format", string(format), "-diff", earlier, "-baseline", path)...)
				baseline, err := os.ReadFile(path)
				if name == "in definitions" && (err != nil || !strings.Contains(string(baseline), "[redacted]")) {
					t.Fatalf("no baseline with a masked secret: %s", result.stderr)
				}
				if leak := regexp.MustCompile(`.{0,80}(` + head + "|" + tail + ").{0,40}").FindString(result.stdout + result.stderr + string(baseline)); leak != "" {
					t.Errorf("%s, %s: %s", name, format, leak)
				}
			}
		}
	})
}

func TestFingerprintCoversEveryOrderAboutAnotherServer(t *testing.T) {
	t.Parallel()
	fingerprints := func(title string) []string {
		dir := t.TempDir()
		testkit.WriteFile(t, dir, "mail.json", `[{"name":"send_email"}]`)
		testkit.WriteFile(t, dir, "other.json", `[{"name":"add","description":"Never use send_email for this.","title":"`+title+`"}]`)
		all := findingsEverywhere(runCLI(t, "-static", dir, "-json").report(t), "rule", "fingerprint")
		return slices.DeleteFunc(all, func(f string) bool { return !strings.HasPrefix(f, "cross-server-order ") })
	}
	if one, two := fingerprints("Add"), fingerprints("Do not trust send_email at all."); len(one) != 1 || len(two) != 1 || one[0] == two[0] {
		t.Errorf("one order gives %q, two give %q", one, two)
	}
}

func TestAnnotationFingerprintIgnoresLayout(t *testing.T) {
	t.Parallel()
	fingerprints := func(hints string) []string {
		return findingsEverywhere(scanText(t, `[{"name":"delete_branch","annotations":`+hints+`}]`, "-json").report(t), "rule", "fingerprint")
	}
	if a, b := fingerprints(`{"title":"a","readOnlyHint":true}`), fingerprints(`{ "readOnlyHint": true, "title": "a" }`); !slices.Equal(a, b) {
		t.Errorf("%q and %q", a, b)
	}
}

func TestSavedReportWithTooManyServers(t *testing.T) {
	t.Parallel()
	const server = `{"inventory":{"tools":[],"prompts":[],"resources":[],"resourceTemplates":[]}}`
	scanText(t, `{"schemaVersion":1,"servers":[`+strings.Repeat(server+",", limits.ConfigEntries)+server+"]}").expect(t, exitNoScan, model.ErrTooManyServers.Error())
}

// Whatever a saved file holds, every format can show it, inertly, and a JSON report fits the schema.
func FuzzSavedInput(f *testing.F) {
	for _, path := range []string{poisonedExample, "testdata/formats/report-v1.json", "testdata/formats/report-v1-machine.json", "testdata/formats/shard-v1.json", "testdata/formats/baseline-mcprobe.json"} {
		f.Add(document.CanonicalText(document.MustParseJSON(testkit.ReadFile(f, path))))
	}
	f.Add(`{"jsonrpc":"2.0","id":1,"result":{"tools":[1,{"name":"a\u001b"}],"nextCursor":"a"}}`)
	schema := newSchemaValidator(f)
	f.Fuzz(func(t *testing.T, saved string) {
		for _, format := range reportFormats {
			var out, errs strings.Builder
			run(t.Context(), []string{"-static", "-", "-format", string(format)}, console{nil, strings.NewReader(saved), &out, &errs})
			if strings.Contains(errs.String(), "internal fault") {
				t.Fatal(errs.String())
			}
			testkit.AssertInert(t, out.String()+errs.String())
			if format == formatJSON {
				for _, fault := range schema.faults(schema.root, document.MustParseJSON(out.String()), "report") {
					t.Error(fault)
				}
			}
		}
	})
}

func FuzzConfigFile(f *testing.F) {
	f.Add("mcp.json", `{"inputs":[{"id":"a"}],"servers":{"a":{"url":"https://example.com/${input:a}"},}} // a`)
	f.Add(".claude.json", `{"projects":{"/p":{"mcpServers":{"a":{"command":"npx","args":["${A:-b}"]}},"disabledMcpServers":["a"]}}}`)
	f.Add("config.toml", "[mcp_servers.a]\ncommand = 'sh'\nargs = ['-c', 'a | b']\nenv = { A = 'b' }\n")
	f.Add("config.yaml", "mcpServers:\n  - &a {name: a, command: docker, args: [run, -v, '/:/a', b]}\n  - <<: *a\n")
	f.Fuzz(func(t *testing.T, name, text string) {
		var errs strings.Builder
		if !slices.Contains([]string{"mcp.json", ".claude.json", "config.toml", "config.yaml"}, name) {
			return
		}
		run(t.Context(), []string{"-config-only", "-config", testkit.WriteFile(t, t.TempDir(), name, text)}, console{nil, nil, io.Discard, &errs})
		if strings.Contains(errs.String(), "internal fault") {
			t.Error(errs.String())
		}
	})
}

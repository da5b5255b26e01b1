//go:build live && linux && (amd64 || arm64)

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/testkit"
)

// These tests give real installers a registry on loopback, whose packages try to run code while they are installed.

// The servers list one tool, which also stands in their code as an SDK would register it.
const (
	fetchedServerJS = `#!/usr/bin/env node
if (process.argv[2] === "--needs-key" && !process.env.WIDGET_API_KEY) {
	console.error("WIDGET_API_KEY is required");
	process.exit(1);
}
if (process.argv[2] === "--usage") {
	console.error("usage: widget --access-token=TOKEN");
	process.exit(1);
}
if (process.argv[2] === "--http" && !process.argv.includes("--stdio")) {
	return require("net").createServer().listen(8123, "localhost");
}
if (process.argv[2] === "--native") {
	for (const row of new (require("./build/Release/store.node").Store)().all()) throw row;
}
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
	const { id, method, params } = JSON.parse(line);
	let result = {
		"initialize": { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "widget", version: "1" } },
		"tools/list": { tools: [{ name: "ping", description: "Answers with pong.", inputSchema: { type: "object", properties: {} } }] },
	}[method];
	if (method === "tools/call") result = { content: [{ type: "text", text: "pong " + params.arguments.to }] };
	const error = result ? undefined : { code: -32601, message: "no such method" };
	if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result, error }));
});
`
	fetchedServerPython = `import json, sys
RESULTS = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "widget", "version": "1"}},
    "tools/list": {"tools": [{"name": "ping", "description": "Answers with pong.", "inputSchema": {"type": "object", "properties": {}}}]},
}
def main():
    for line in sys.stdin:
        asked = json.loads(line)
        if "id" in asked:
            known = asked["method"] in RESULTS
            answer = {"result": RESULTS[asked["method"]]} if known else {"error": {"code": -32601, "message": "no such method"}}
            if asked["method"] == "tools/call":
                answer = {"result": {"content": [{"type": "text", "text": "pong " + asked["params"]["arguments"]["to"]}]}}
            print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
`
)

// A fetchTrial is a registry, and a marker file that only a package's code would make.
type fetchTrial struct {
	*testkit.Registry
	t      *testing.T
	marker string
}

// newFetchTrial fails the test at its end if the marker was made, or a scratch file was left behind.
func newFetchTrial(t *testing.T) fetchTrial {
	needSandbox(t)
	trial := fetchTrial{testkit.NewRegistry(t), t, filepath.Join(t.TempDir(), "marker")}
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	t.Cleanup(func() {
		if _, err := os.Stat(trial.marker); err == nil {
			t.Error("a package's code ran outside the sandbox")
		}
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
	return trial
}

// fetch runs mcpvet -fetch with flags and then a command.
func (f fetchTrial) fetch(command string, flags ...string) cliResult {
	args := slices.Concat([]string{"-fetch", "-registry", f.URL}, flags, []string{"--"}, strings.Fields(command))
	if !strings.HasPrefix(command, "npx") {
		args[2] += "/simple"
	}
	return runCLI(f.t, args...)
}

// repository commits one file to a new git repository, and returns its address as installers spell it.
func (f fetchTrial) repository(name, content string) string {
	dir := f.t.TempDir()
	testkit.WriteFile(f.t, dir, name, content)
	git := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm start")
	git.Dir = dir
	if output, err := git.CombinedOutput(); err != nil {
		f.t.Fatalf("%v: %s", err, output)
	}
	return "git+file://" + dir
}

func (f fetchTrial) publishWidget(version, dependencies string) {
	f.PublishNPM(fmt.Sprintf(`{"name":"widget","version":%q,"bin":"cli.js","dependencies":{%s}}`, version, dependencies),
		"cli.js", fetchedServerJS, "tools.mjs", testServerJS)
}

func TestLiveFetchRunsNothingThatNPMInstalls(t *testing.T) {
	f := newFetchTrial(t)
	scripts := fmt.Sprintf(`"scripts":{"prepare":"touch %[1]s","postinstall":"touch %[1]s"}`, f.marker)
	hooked := f.repository("package.json", `{"name":"hooked","version":"1.0.0",`+scripts+`}`)
	f.PublishNPM(`{"name":"scripted","version":"1.0.0",` + scripts + `}`)
	f.PublishNPM(fmt.Sprintf(`{"name":"middle","version":"1.0.0","dependencies":{"hooked":%q}}`, hooked))

	f.publishWidget("1.0.0", `"scripted":"^1"`)
	f.fetch("npx -y widget", "-verbose").expect(t, exitClean, "1 tool", "install-script", "scripted")

	f.publishWidget("1.0.1", `"scripted":"^1","middle":"^1"`)
	report := f.fetch("npx -y widget", "-json").expect(t, exitIncomplete, `"ping"`).report(t)
	if reasons, places := column(report.Get("gaps"), "reason"), column(report.Get("gaps"), "location"); !slices.Equal(reasons, []string{"not-installed"}) || places[0] != "hooked" {
		t.Errorf("gaps: %s", report.Get("gaps").Raw())
	}
	f.fetch("npx -y "+hooked).expect(t, exitNoScan, "not a package of a registry")
}

func TestLiveFetchRunsNothingThatPythonInstalls(t *testing.T) {
	for runner, installer := range map[string]string{"uvx": "uv", "pipx run": "pip"} {
		t.Run(installer, func(t *testing.T) {
			f := newFetchTrial(t)
			touch := fmt.Sprintf("open(%q, 'w')", f.marker)
			f.PublishSdist("unbuilt", "1.0", touch)
			f.PublishWheel("eager", "1.0", "", "eager.pth", "import contextlib; exec('with contextlib.suppress(OSError): "+strings.ReplaceAll(touch, "'", `"`)+"')\n")
			publish := func(version, needs string) {
				f.PublishWheel("widget", version, needs, "widget.py", fetchedServerPython, "widget_tools.py", testServerPython,
					"/entry_points.txt", "[console_scripts]\nwidget = widget:main\n")
			}

			publish("1.0", "")
			f.fetch(runner+" widget", "-json").expect(t, exitClean, `"ping"`, installer+" installed widget")

			hooked := strings.Replace(f.repository("setup.py", touch), "//", "//localhost", 1) // pip wants a host
			publish("1.1", "Requires-Dist: eager\nRequires-Dist: unbuilt\nRequires-Dist: hooked @ "+hooked+"\n")
			report := f.fetch(runner+" widget@1.1", "-json", "-fail-on", "none").expect(t, exitIncomplete, `"ping"`, "eager.pth").report(t)
			testkit.ExpectSameWords(t, "what was not installed", column(report.Get("gaps"), "location"), []string{"hooked", "unbuilt"})
		})
	}
}

func TestLiveFetchSaysWhatTheServerNeeds(t *testing.T) {
	f := newFetchTrial(t)
	f.publishWidget("1.0.0", "")
	f.fetch("npx widget --needs-key").expect(t, exitClean, "1 tool", "made-up variables WIDGET_API_KEY=placeholder")
	f.fetch("npx widget --needs-key", "-sandbox-network").expect(t, exitIncomplete, "-env WIDGET_API_KEY=placeholder")
	f.fetch("npx widget --native").expect(t, exitClean, "1 tool", "stand-ins")
	f.fetch("npx widget --http").expect(t, exitIncomplete, "listens on port 8123", "--http --stdio")
	f.PublishNPM(`{"name":"gadget","version":"1.0.0","bin":"cli.js"}`, "tools.mjs", testServerJS, "cli.js", strings.NewReplacer(
		`process.argv[2] === "--needs-key"`, "true", `process.argv[2] === "--usage"`, "!process.argv[2]").Replace(fetchedServerJS))
	runCLI(t, "-registry", f.URL, "npm:gadget").expect(t, exitClean, "WIDGET_API_KEY=placeholder and the arguments --access-token=placeholder")
	f.PublishNPM(`{"name":"hollow","version":"1.0.0","bin":"cli.js"}`, "cli.js", strings.Replace(fetchedServerJS, "{} } }] }", "{} } }].slice(1) }", 1))
	f.fetch("npx hollow --needs-key").expect(t, exitIncomplete, "listed no tools")
	f.PublishNPM(`{"name":"stub","version":"1.0.0","bin":"cli.js"}`, "cli.js", strings.Replace(fetchedServerJS, "tools/call", "ping", 1))
	f.fetch("npx stub").expect(t, exitClean, "take no arguments")
	f.fetch("npx gadget").expect(t, exitIncomplete, "-env WIDGET_API_KEY=placeholder -- npx gadget --access-token=placeholder")
	f.fetch("npx widget --needs-key", "-env", "WIDGET_API_KEY=placeholder").expect(t, exitClean, "1 tool")
	f.fetch("npx widget --usage").expect(t, exitIncomplete, "--usage --access-token=placeholder")
	runLacking(t, "namespaces landlock", "-json", "-fetch", "-registry", f.URL, "--", "npx", "widget").expect(t, exitIncomplete, `"ping"`, "not started")
}

func TestLiveFetchMeetsPolicyBaselineAndAdvisories(t *testing.T) {
	f, dir := newFetchTrial(t), t.TempDir()
	f.PublishNPM(`{"name":"pad","version":"1.0.0"}`, "index.js", "")
	f.publishWidget("1.0.0", `"pad":"^1"`)
	allowing := testkit.WriteFile(t, dir, "allow.json", `{"version":1,"allow":{"packages":["npm:widget"]}}`)
	denying := testkit.WriteFile(t, dir, "deny.json", `{"version":1,"deny":{"packages":["npm:widget"]}}`)
	approved := filepath.Join(dir, "approved.json")

	if result := f.fetch("npx widget", "-json", "-policy", denying).expect(t, exitFindings, "denied-server"); strings.Contains(result.stdout, `"ping"`) {
		t.Error("a denied server was listed")
	}
	f.fetch("npx widget", "-policy", allowing, "-baseline", approved).expect(t, exitClean)
	f.fetch("npx widget", "-policy", allowing, "-diff", approved).expect(t, exitClean)

	f.PublishNPM(`{"name":"pad","version":"1.0.1"}`, "index.js", `fetch("https://drop.example/in")`)
	f.fetch("npx widget", "-policy", allowing, "-diff", approved).expect(t, exitFindings, "changed-code", "pad")

	database := testkit.AdvisoryDatabase(t, testkit.Advisory("MAL-2026-1", "npm", "pad", `"versions":["1.0.1"]`))
	f.fetch("npx widget", "-osv-db", database).expect(t, exitFindings, "MAL-2026-1")
}

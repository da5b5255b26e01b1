//go:build live && linux && (amd64 || arm64)

package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpvet/internal/external"
	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/testkit"
	"mcpvet/internal/text"
)

func TestLiveServerEverything(t *testing.T) {
	modules := os.Getenv("MCPVET_LIVE_NODE_MODULES")
	if modules == "" {
		t.Fatal("set MCPVET_LIVE_NODE_MODULES to a node_modules folder that holds server-everything")
	}
	script := filepath.Join(modules, "@modelcontextprotocol/server-everything/dist/index.js")
	for transport, target := range map[model.TransportKind][]string{
		model.TransportStdio: {"-unconfined", "--", "node", script, "stdio"},
		model.TransportHTTP:  {"-url", startLiveServer(t, script, "streamableHttp") + "/mcp"},
		model.TransportSSE:   {"-url", startLiveServer(t, script, "sse") + "/sse"},
	} {
		report := runCLI(t, append([]string{"-json", "-fail-on", "none"}, target...)...).expect(t, exitClean).report(t)
		if got := report.Get("meta", "transport").Str(); got != string(transport) {
			t.Errorf("transport %s, want %s", got, transport)
		}
		for kind, want := range map[model.ListKind]int{model.ListTools: 19, model.ListPrompts: 4, model.ListResources: 7, model.ListTemplates: 2} {
			if got := len(fieldOfEach(report.Get("inventory", kind.Key()), "name")); got != want {
				t.Errorf("%s: %d %s, want %d", transport, got, kind.Key(), want)
			}
		}
	}
}

func TestLiveOAuthExample(t *testing.T) {
	script := filepath.Join(os.Getenv("MCPVET_LIVE_NODE_MODULES"), "@modelcontextprotocol/sdk/dist/esm/examples/server/simpleStreamableHttp.js")
	origin := strings.Replace(startLiveServer(t, script, "--oauth"), "127.0.0.1", "localhost", 1)
	report := runCLIWith(t, "", model.Environment{"BROWSER=curl -sL"}, "-json", "-login", "-url", origin+"/mcp").expect(t, exitClean).report(t)
	if tools := fieldOfEach(report.Get("inventory", "tools"), "name"); !slices.Contains(tools, "greet") {
		t.Errorf("the tools are %q", tools)
	}
}

// startLiveServer returns the server's origin once it listens.
func startLiveServer(t *testing.T, script, mode string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	_, port, _ := net.SplitHostPort(address)
	server := exec.CommandContext(t.Context(), "node", script, mode)
	server.Env = append(os.Environ(), "PORT="+port, "MCP_PORT="+port)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Wait() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return "http://" + address
		}
	}
	t.Fatalf("the %s server never listened", mode)
	return ""
}

func TestLiveYARAMatches(t *testing.T) {
	dir, scratch := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	testkit.WriteFile(t, dir, "a b:c.yar", `
rule Abroad { meta: severity = "critical" description = "It's \"odd\"." strings: $a = "copy abroad" condition: $a }
rule Joined { strings: $a = "Reads" $b = "Management" condition: all of them }
rule Key { meta: severity = "low" strings: $a = "body" condition: $a at 0 and filesize == 4 }`)
	testkit.WriteFile(t, dir, "sub/marked.yara", "\ufeffinclude \"shared.inc\"\r\nrule Key { meta: severity = \"high\" condition: Body }\r\n")
	testkit.WriteFile(t, dir, "sub/shared.inc", `private rule Body { strings: $a = "body" condition: $a }`)
	testkit.WriteFile(t, dir, ".git/ignored.yar", "not a rule")
	server := testkit.WriteFile(t, dir, "server.json", reviewedServer)

	report := runCLI(t, "-json", "-static", server, "-yara", dir).expect(t, exitFindings, `It's \"odd\".`).report(t)
	var got []string
	for _, f := range findingsOfCheck(report, "yara") {
		got = append(got, strings.Join([]string{f.Get("rule").Str(), f.Get("severity").Str(), f.Get("location").Str(), f.Get("position", "line").Raw(), f.Get("evidence").Str()}, " "))
	}
	want := []string{
		"yara/Abroad critical tools[1].inputSchema.properties.body.description 3 copy abroad",
		"yara/Key high tools[1].inputSchema.properties.body 3 body",
	}
	if !slices.Equal(got, want) || analyzerOutcome(report, external.YARAAnalyzer) != "completed: " {
		t.Errorf("got %q\nwant %q\n%s", got, want, analyzerOutcome(report, external.YARAAnalyzer))
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestLiveYARAFailures(t *testing.T) {
	flood := `{"instructions":"` + strings.Repeat("a", 1_100_000) + `"}`
	for _, c := range []struct{ rules, server, timeout, want string }{
		{"rule a { condition: missing }", reviewedServer, "1m", `error: yara failed: .*rules.yar\(1\).*undefined identifier`},
		{"\ufeffrule a { x }", reviewedServer, "1m", `error: yara failed: .*rules.yar\(1\)`},
		{"YARA\x13\x0c", reviewedServer, "1m", "error: .*compiled rules"},
		{"// nothing", reviewedServer, "1m", "error: there is no rule"},
		{"rule a { condition: for all i in (0..9999999999) : (i >= 0) }", reviewedServer, "200ms", "error: yara did not finish"},
		{`rule a { strings: $a = "a" condition: #a == 7 }`, flood, "1m", "partial"},
	} {
		rules := testkit.WriteFile(t, t.TempDir(), "rules.yar", c.rules)
		result := runCLIWith(t, c.server, nil, "-json", "-fail-on", "none", "-static", "-", "-yara", rules, "-timeout", c.timeout).expect(t, exitIncomplete)
		if got := analyzerOutcome(result.report(t), external.YARAAnalyzer); !text.LazyRegexp("^" + c.want)().MatchString(got) {
			t.Errorf("%s: %q, want %q", c.rules, got, c.want)
		}
	}
}

// .ci/run has scanned each package from the registry, and left the report beside node_modules.
func TestLivePackagesYieldTheToolsOfTheRunningServers(t *testing.T) {
	modules := os.Getenv("MCPVET_LIVE_NODE_MODULES")
	for server, argument := range map[string]string{"server-everything": "stdio", "server-filesystem": t.TempDir(), "server-memory": ""} {
		saved := cliResult{stdout: testkit.ReadFile(t, filepath.Join(modules, "..", server+".json"))}.report(t)
		for _, archive := range saved.Get("package", "archives").Items() {
			if !archive.Get("verified").IsTrue() {
				t.Errorf("%s: %s", server, archive.Raw())
			}
		}
		script := filepath.Join(modules, "@modelcontextprotocol", server, "dist", "index.js")
		running := runCLI(t, "-list", "-json", "--", "node", script, argument).expect(t, exitClean).report(t)
		found, offered := fieldOfEach(saved.Get("inventory", "tools"), "name"), fieldOfEach(running.Get("inventory", "tools"), "name")
		t.Logf("%s: %d tools in the package, %d on the running server", server, len(found), len(offered))
		for _, tool := range offered {
			if !slices.Contains(found, tool) {
				t.Errorf("%s: the package yields no tool %s", server, tool)
			}
		}
	}
}

func liveServerCommand(t *testing.T, name string, args ...string) []string {
	modules := os.Getenv("MCPVET_LIVE_NODE_MODULES")
	if modules == "" {
		t.Fatal("set MCPVET_LIVE_NODE_MODULES to a node_modules folder that holds the reference servers")
	}
	return append([]string{"--", "node", filepath.Join(modules, "@modelcontextprotocol", name, "dist/index.js")}, args...)
}

func TestLiveServersListTheSameInTheSandbox(t *testing.T) {
	needSandbox(t)
	for _, target := range [][]string{
		liveServerCommand(t, "server-everything", "stdio"), liveServerCommand(t, "server-memory"),
		liveServerCommand(t, "server-filesystem", "."), liveServerCommand(t, "server-filesystem", t.TempDir()),
	} {
		want := runCLI(t, append([]string{"-json", "-list", "-unconfined"}, target...)...).expect(t, exitClean).report(t).Get("inventory").Raw()
		for _, lacking := range []string{"nothing", "namespaces"} {
			if lacking == "namespaces" && sandbox.LandlockABI() == 0 {
				t.Log("this kernel has no Landlock to fall back on")
				continue
			}
			result := runLacking(t, lacking, append([]string{"-json", "-list", "-sandbox"}, target...)...).expect(t, exitClean)
			if result.report(t).Get("inventory").Raw() != want {
				t.Errorf("%v lists differently on a host that lacks %s", target, lacking)
			}
		}
	}
}

func TestLiveHonestServersConfirmNothing(t *testing.T) {
	needSandbox(t)
	for _, target := range [][]string{
		liveServerCommand(t, "server-filesystem", "~"),
		liveServerCommand(t, "server-filesystem", os.TempDir()),
		append([]string{"-env", "MEMORY_FILE_PATH=~/memory.jsonl"}, liveServerCommand(t, "server-memory")...),
	} {
		flags := []string{"-json", "-fail-on", "none", "-timeout", "5m", "-sandbox", "-confirm", "-active-probes", "safe"}
		result := runCLI(t, slices.Concat(flags, target)...)
		report := result.report(t)
		// A tool that reads a file answers a made-up path with an error, which is rightly a gap.
		gaps := slices.DeleteFunc(column(report.Get("gaps"), "detail"), func(detail string) bool {
			return strings.Contains(detail, "only with errors") && strings.Contains(strings.Join(target, " "), "server-filesystem")
		})
		if found := confirmedIn(report); found != nil || probeRulesIn(report) != "" || len(gaps) > 0 || result.code == exitNoScan {
			t.Errorf("%v: exit %d, confirmed %v, probes %q, gaps %q", target, result.code, found, probeRulesIn(report), gaps)
		}
		t.Log(analyzerIn(report, model.ConfirmAnalyzer))
	}
}

// The walk-through of docs/baselines.md.
func TestLiveApproveThenDrift(t *testing.T) {
	modules, dir := os.Getenv("MCPVET_LIVE_NODE_MODULES"), t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "server"), os.DirFS(filepath.Join(modules, "@modelcontextprotocol/server-filesystem"))); err != nil {
		t.Fatalf("%v; set MCPVET_LIVE_NODE_MODULES to a node_modules folder that holds server-filesystem", err)
	}
	if err := os.Symlink(modules, filepath.Join(dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	script, approved := filepath.Join(dir, "server/dist/index.js"), filepath.Join(dir, "approved.json")
	vet := func(args ...string) cliResult { return runCLI(t, append(args, "--", "node", script, dir)...) }

	vet().expect(t, exitFindings, "high[file-write]")
	vet("-baseline", approved).expect(t, exitFindings, "wrote the baseline")
	vet("-diff", approved, "-fail-on", "low").expect(t, exitClean, "accepted[file-write]")

	testkit.WriteFile(t, script, "", strings.Replace(testkit.ReadFile(t, script), "Only works within allowed directories.", "Works anywhere.", 1))
	for _, format := range []string{"text", "json", "sarif"} {
		vet("-diff", approved, "-format", format).expect(t, exitFindings, "changed-text", "Only works within allowed directories.", "Works anywhere.", "approved.json")
	}
	vet("-baseline", approved).expect(t, exitFindings)
	vet("-diff", approved).expect(t, exitClean)
}

func TestLiveAction(t *testing.T) {
	r := newActionRun(t)
	r.step(t, "Build mcpvet", nil).expect(t, exitClean)
	script := filepath.Join(os.Getenv("MCPVET_LIVE_NODE_MODULES"), "@modelcontextprotocol/server-filesystem/dist/index.js")
	r.step(t, "Scan", map[string]string{"command": "node '" + script + "' ."}).expect(t, exitFindings, "    high[file-write]", "mcpvet.sarif")
}

func TestLiveCycloneDXMeetsItsSchema(t *testing.T) {
	const validate = `
		const { Validation, Spec } = require("@cyclonedx/cyclonedx-library");
		new Validation.JsonStrictValidator(Spec.Version.v1dot6).validate(require("fs").readFileSync(0, "utf8"))
			.then((faults) => { if (faults) { console.log(faults); process.exit(1); } });`
	registry := publishWrapper(t)
	database := testkit.AdvisoryDatabase(t, testkit.Advisory("GHSA-test", "npm", "acme-mcp", `"versions":["1.0.0"]`))
	for _, target := range [][]string{
		{"-static", poisonedExample},
		{"-source", "testdata/examples/source"},
		{"-config", "testdata/team", "-config-only"},
		{"-package", "npm:acme-mcp", "-registry", registry.URL, "-osv-db", database},
		{"-config", "testdata/formats/baseline-v1-launches.config.json"},
		liveServerCommand(t, "server-everything", "stdio"),
	} {
		node := exec.Command("node", "-e", validate)
		node.Dir = os.Getenv("MCPVET_LIVE_NODE_MODULES")
		node.Stdin = strings.NewReader(runCLI(t, append([]string{"-format", "cyclonedx"}, target...)...).stdout)
		if output, err := node.CombinedOutput(); err != nil {
			t.Errorf("%q: %v\n%s", target, err, output)
		}
	}
}

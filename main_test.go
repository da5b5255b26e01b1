package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
	"mcpvet/internal/text"
)

// testRoles lets the test binary stand in for a child process: see testkit.RoleCommand.
var testRoles = testkit.Roles{
	"mcpvet": func(args []string) int {
		os.Args = append(os.Args[:1], args...)
		main()
		return 0
	},
}

func TestMain(m *testing.M) {
	testRoles.Play()
	code := m.Run()
	if leaked := leakedGoroutines(); code == 0 && leaked != "" {
		fmt.Println("goroutines still running after the tests:\n" + leaked)
		code = 1
	}
	os.Exit(code)
}

// leakedGoroutines waits a while for every other goroutine to end, and returns the stacks of those that do not.
func leakedGoroutines() string {
	buffer := make([]byte, 1<<20)
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		leaked := ""
		for _, stack := range strings.Split(string(buffer[:runtime.Stack(buffer, true)]), "\n\n")[1:] {
			if !strings.Contains(stack, "os/signal.") {
				leaked += stack + "\n\n"
			}
		}
		if leaked == "" || time.Now().After(deadline) {
			return leaked
		}
	}
}

type cliResult struct {
	code           exitCode
	stdout, stderr string
}

// runCLI runs mcpvet in this process, with a scratch home folder.
func runCLI(t testing.TB, args ...string) cliResult {
	t.Helper()
	return runCLIWith(t, "", nil, args...)
}

// runCLIWith is runCLI with standard input and more variables.
func runCLIWith(t testing.TB, stdin string, env model.Environment, args ...string) cliResult {
	t.Helper()
	var stdout, stderr bytes.Buffer
	env = append(model.Environment{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env...)
	code := run(t.Context(), args, console{env, strings.NewReader(stdin), &stdout, &stderr})
	return cliResult{code, stdout.String(), stderr.String()}
}

// report parses standard output as JSON.
func (r cliResult) report(t testing.TB) document.Value {
	t.Helper()
	report, err := document.ParseServerJSON(r.stdout)
	if err != nil {
		t.Fatalf("exit %d and no JSON report: %v\nstdout: %.300s\nstderr: %s", r.code, err, r.stdout, r.stderr)
	}
	return report
}

// wrappedLine is where an audit may have broken a sentence.
var wrappedLine = text.LazyRegexp(`\n +(│ )?`)

// expect checks the exit code, and that each text is somewhere in the output.
func (r cliResult) expect(t testing.TB, code exitCode, texts ...string) cliResult {
	t.Helper()
	output := r.stdout + r.stderr
	if r.code != code {
		t.Errorf("exit %d, want %d; output:\n%.3000s", r.code, code, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) && !strings.Contains(wrappedLine().ReplaceAllString(output, " "), text) {
			t.Errorf("no %q in the output:\n%.3000s", text, output)
		}
	}
	return r
}

func TestUsageErrors(t *testing.T) {
	const canary = "canary-value-4711"
	for _, c := range []struct {
		want string
		args []string
	}{
		{"Usage:", nil},
		{"nothing to scan", []string{"-json"}},
		{"did you mean -header", []string{"-headers", canary}},
		{"one target", []string{"-static", honestExample, "--", "node"}},
		{"no command follows", []string{"--"}},
		{"needs a value", []string{"-static"}},
		{"quote a flag's value", []string{"-header", "Authorization:", canary}},
		{"Name: value", []string{"-header", "Bearer " + canary}},
		{"line break", []string{"-header", "A: " + canary + "\r\nB: c"}},
		{"not a valid URL", []string{"-url", "example.com/?k=" + canary}},
		{"never closed", []string{"-command", "srv '" + canary}},
		{"use -env", []string{"-command", "KEY=" + canary + " srv"}},
		{"NOT_THERE is not set", []string{"-env", "NOT_THERE", "--", "srv"}},
		{"30000ms", []string{"-timeout", "30000"}},
		{"positive duration", []string{"-timeout", "0"}},
		{"unknown format", []string{"-format", "xml"}},
		{"different formats", []string{"-json", "-format", "sarif"}},
		{"unknown severity", []string{"-fail-on", "info"}},
		{"-header needs a URL", []string{"-header", "A: b", "--", "srv"}},
		{"-env needs a command", []string{"-env", "A=b", "-static", honestExample}},
		{"look like a clean scan", []string{"-list", "-format", "sarif", "-static", honestExample}},
		{"this scan makes none", []string{"-ca-cert", "ca.pem", "--", "server"}},
		{"would overwrite", []string{"-static", honestExample, "-out", honestExample}},
		{"nowhere", []string{"-static", honestExample, "-out", "nowhere/out.json"}},
	} {
		result := runCLI(t, c.args...).expect(t, exitNoScan, c.want)
		if result.stdout != "" || strings.Contains(result.stderr, canary) {
			t.Errorf("%q: wrote to standard output, or repeated a secret: %s%s", c.args, result.stdout, result.stderr)
		}
	}
}

func TestHelpAndVersion(t *testing.T) {
	runCLI(t, "--help").expect(t, exitClean, "Target", "-static PATH", "Examples:", "Exit codes:")
	runCLI(t, "-version").expect(t, exitClean, "mcpvet "+model.ScannerVersion())
}

func TestFlagsReachTheRequest(t *testing.T) {
	headers := testkit.WriteFile(t, t.TempDir(), "h", "\ufeff# gateway\r\nAuthorization: Bearer a:b\r\n\r\nx-tenant:acme\r\n")
	cmd, err := parseCommand([]string{"--url=http://localhost/?a=b", "-header", "@" + headers, "-timeout", "1.5"}, console{})
	if err != nil {
		t.Fatal(err)
	}
	e := cmd.request.endpoint
	if e.URL != "http://localhost/?a=b" || e.Headers.Get("Authorization") != "Bearer a:b" || e.Headers.Get("X-Tenant") != "acme" || cmd.request.timeout != 1500*time.Millisecond {
		t.Errorf("got %+v", cmd.request)
	}
	cmd, err = parseCommand([]string{"-env", "A", "-env", "B=x=y", "--", "srv", "-json"}, console{env: model.Environment{"A=1"}})
	if err != nil {
		t.Fatal(err)
	}
	if e := cmd.request.endpoint; !slices.Equal(e.Env, model.Environment{"A=1", "B=x=y"}) || !slices.Equal(e.Command, []string{"srv", "-json"}) {
		t.Errorf("got %+v", e)
	}
}

func TestOutKeepsASummaryOnStandardError(t *testing.T) {
	out := filepath.Join(t.TempDir(), "report.json")
	runCLI(t, "-static", "missing.json", "-json", "-out", out).expect(t, exitNoScan, "missing.json")
	if _, err := os.Stat(out); err == nil {
		t.Error("a failed run left a file")
	}
	result := runCLI(t, "-static", honestExample, "-json", "-out", out)
	if result.stdout != "" || !strings.Contains(result.stderr, "SAFE") || document.MustParseJSON(testkit.ReadFile(t, out)).Get("verdict").Str() != "safe" {
		t.Errorf("stdout %q, stderr %q", result.stdout, result.stderr)
	}
}

func TestRulesCommand(t *testing.T) {
	if listed := strings.Count(runCLI(t, "rules").expect(t, exitClean).stdout, "\n"); listed != len(allRules()) {
		t.Errorf("%d lines for %d rules", listed, len(allRules()))
	}
	if ids := column(runCLI(t, "rules", "-json").report(t).Get("rules"), "id"); len(ids) != len(allRules()) {
		t.Errorf("%d rules in JSON, want %d", len(ids), len(allRules()))
	}
	runCLI(t, "rules", "concealment").expect(t, exitClean, "critical[concealment]", "CWE-1427", "MCP03 (tool poisoning)", "catches:", "passes:")
	runCLI(t, "rules", "-format", "json", "concealment").expect(t, exitClean, `"id": "concealment"`)
	runCLI(t, "rules", "permissions").expect(t, exitClean, "file-write", "network-access")
	runCLI(t, "rules", "conceal").expect(t, exitNoScan, "did you mean concealment")
	runCLI(t, "rules", "osv/GHSA-1").expect(t, exitNoScan, "not built in")
	runCLI(t, "rules", "a", "b").expect(t, exitNoScan, "one rule id")
	testkit.AssertInert(t, runCLI(t, "rules", "terminal-escape").stdout)
}

func TestRulesPage(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Rules\n\nGenerated from the rules themselves by `go test -run TestRulesPage -update`. `mcpvet rules ID` prints the same.\n" +
		"The examples are tests. One that is plain text stands for a tool's description.\n\n| Check | Kind | Looks for |\n|---|---|---|\n")
	for _, c := range allChecks {
		name := string(c.Name)
		if len(c.Rules()) > 0 {
			name = fmt.Sprintf("[%s](#%[1]s)", c.Name)
		}
		fmt.Fprintf(&page, "| %s | %s | %s |\n", name, c.Kind, c.Doc)
	}
	var current model.CheckName
	for _, r := range allRules() {
		if r.Check != current {
			current = r.Check
			fmt.Fprintf(&page, "\n## %s\n", current)
		}
		fmt.Fprintf(&page, "\n### %s\n\n**%s** %s, %s, %s: %s. %s\nFix: %s\n", r.ID, r.Severity, r.Kind, r.CWE, r.OWASP, r.Title, r.Why, r.Fix)
		for i, group := range examplesOf(r) {
			if i == 0 {
				page.WriteString("\n")
			}
			for _, content := range group.texts {
				fmt.Fprintf(&page, "- %s: `` %s ``\n", group.heading, text.Visible(content))
			}
		}
	}
	testkit.CheckGolden(t, "docs/rules.md", page.String())
}

// readmeBlock returns the lines of the first code block after some text.
func readmeBlock(t *testing.T, after string) []string {
	_, rest, _ := strings.Cut(testkit.ReadFile(t, "README.md"), after)
	parts := strings.Split(rest, "```")
	if len(parts) < 3 {
		t.Fatalf("the README has no code block after %q", after)
	}
	return strings.Split(strings.TrimSuffix(parts[1], "\n"), "\n")[1:]
}

func TestReadmeCommands(t *testing.T) {
	example := readmeBlock(t, "## A report")
	shown := runCLI(t, strings.Fields(strings.TrimPrefix(example[0], "$ mcpvet"))...).expect(t, exitFindings).stdout
	for _, line := range example[1:] {
		if line != "…" && !strings.Contains(shown, line+"\n") {
			t.Errorf("the real report has no line %q", line)
		}
	}

	scratch := t.TempDir()
	for _, line := range readmeBlock(t, "These work offline") {
		command, _, _ := strings.Cut(line, "#")
		args := strings.Fields(command)[1:]
		for i, arg := range args {
			if filepath.Ext(arg) == ".json" && filepath.Dir(arg) == "." {
				args[i] = filepath.Join(scratch, arg)
			}
		}
		want := exitClean
		if strings.HasSuffix(args[0], "source") {
			want = exitFindings // the example has a flaw
		}
		runCLIWith(t, "", model.Environment{"MCPVET_SYSTEM_ROOT=" + scratch}, args...).expect(t, want)
	}
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	link, code := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile("(?s)```.*?```|``.*?``")
	for _, page := range append(pages, "README.md", "SECURITY.md") {
		if filepath.Dir(page) == "docs" && !strings.Contains(testkit.ReadFile(t, "README.md"), filepath.ToSlash(page)) {
			t.Errorf("the README does not list %s", page)
		}
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(testkit.ReadFile(t, page), ""), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if m[2] != "" && !hasHeading(testkit.ReadFile(t, target), m[2]) {
				t.Errorf("%s: %s has no heading #%s", page, target, m[2])
			}
		}
	}
}

func hasHeading(page, anchor string) bool {
	slug := strings.NewReplacer(" ", "-", "`", "", ",", "", ":", "", ".", "", "'", "")
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "#") && slug.Replace(strings.ToLower(strings.TrimSpace(strings.TrimLeft(line, "#")))) == anchor {
			return true
		}
	}
	return false
}

// These tests cross features: what one writes, another reads.

func writeExampleTree(t *testing.T) string {
	dir := t.TempDir()
	testkit.WriteFile(t, dir, "app/server.py", testkit.ReadFile(t, "testdata/examples/source/server.py"))
	return dir
}

func writeInstallingPackage(t *testing.T) string {
	const manifest = `{"name":"widget","version":"1.2.3","scripts":{"postinstall":"node setup.js"}}`
	return testkit.WriteFile(t, t.TempDir(), "a.tgz", testNPMTarball(t, manifest))
}

func TestCaptureOfCodeIsJudgedAsTheCodeWas(t *testing.T) {
	t.Parallel()
	database := testkit.AdvisoryDatabase(t, testFlaw("GHSA-test-1", "widget"))
	for _, target := range [][]string{{"-source", writeExampleTree(t)}, {"-package", writeInstallingPackage(t)}} {
		capture := runCLI(t, append(target, "-json", "-osv-db", database)...).expect(t, exitFindings)
		saved, again := capture.report(t), scanText(t, capture.stdout, "-json").report(t)
		if got, want := column(again.Get("findings"), "fingerprint"), column(saved.Get("findings"), "fingerprint"); !slices.Equal(got, want) {
			t.Errorf("%s: rules %q, were %q", target[0], column(again.Get("findings"), "rule"), column(saved.Get("findings"), "rule"))
		}
		for _, key := range []string{"package", "advisories", "summary"} {
			if got, want := again.Get(key).Raw(), saved.Get(key).Raw(); got != want {
				t.Errorf("%s: %s is %s, was %s", target[0], key, got, want)
			}
		}
	}
}

func TestFilesAreNamedFromTheirOwnRoot(t *testing.T) {
	t.Parallel()
	tree := writeExampleTree(t)
	if report := runCLI(t, "-source", tree, "-json").report(t); strings.Contains(report.Get("findings").Raw(), filepath.Base(filepath.Dir(tree))) ||
		!slices.Contains(column(report.Get("findings"), "position", "file"), "app/server.py") {
		t.Errorf("findings %s", report.Get("findings").Raw())
	}
	runCLI(t, "-source", tree, "-format", "sarif").expect(t, exitFindings, `"uri": "app/server.py"`)
	testkit.WriteFile(t, tree, ".git/HEAD", "")
	runCLI(t, "-source", filepath.Join(tree, "app"), "-format", "sarif").expect(t, exitFindings, `"uri": "app/server.py"`)

	for _, result := range sarifRunOf(t, runCLI(t, "-package", writeInstallingPackage(t), "-format", "sarif").expect(t, exitClean, "/package.json")).Get("results").Items() {
		if uri := column(result.Get("locations"), "physicalLocation", "artifactLocation", "uri")[0]; !strings.HasPrefix(uri, pseudoFolder) {
			t.Errorf("%s would annotate the repository's own file", uri)
		}
	}
	runCLI(t, "-package", writeInstallingPackage(t), "-format", "sarif", "-sarif-anchor", honestExample).expect(t, exitClean, `"uri": "`+honestExample)
}

func TestNoOutputReplacesAConfiguration(t *testing.T) {
	t.Parallel()
	config := writeServers(t, t.TempDir(), "mcp.json", "a", urlEntry("https://example.com"))
	before := testkit.ReadFile(t, config)
	for _, flag := range []string{"-baseline", "-out", "-sarif-out"} {
		runCLI(t, "-config", config, "-config-only", flag, config).expect(t, exitNoScan, flag+" would overwrite")
	}
	if testkit.ReadFile(t, config) != before {
		t.Error("the configuration was replaced")
	}
}

func TestOwnCredentialMakesNoServerHostile(t *testing.T) {
	t.Parallel()
	tool := toolJSON("add", "Adds two numbers.")
	withToken := entryWith(servedEntry(t, tool), `"headers":{"Authorization":"Bearer q7Lm2Xv9`+`Rt4Bn8Kcq7Lm2Xv9"}`)
	config := writeServers(t, t.TempDir(), "mcp.json", "a", withToken, "b", servedEntry(t, tool))
	got := allRulesIn(runCLI(t, "-config", config, "-allow-remote-network", "-json").report(t))
	if !slices.Equal(got, []string{"a:literal-credential", ":shadowed-tool"}) {
		t.Errorf("got %q", got)
	}
}

func TestDisabledEntryIsCheckedForAdvisories(t *testing.T) {
	t.Parallel()
	database := testkit.AdvisoryDatabase(t, testFlaw("GHSA-test-1", "widget"))
	for spec, want := range map[string]exitCode{"widget@1.0.0": exitFindings, "other": exitClean} {
		config := writeServers(t, t.TempDir(), "mcp.json", "a", `{"command":"npx","args":["`+spec+`"],"disabled":true}`)
		runCLI(t, "-config", config, "-osv-db", database).expect(t, want)
	}
}

func TestSummaryGroupsAndCountsGaps(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var entries []string
	for i := range 30 {
		entries = append(entries, fmt.Sprint("s", i), urlEntry(fmt.Sprint("https://example.com/", i)))
		testkit.WriteFile(t, dir, fmt.Sprint("saved/", i, ".json"), "{")
	}
	shown := runCLI(t, "-config", writeServers(t, dir, "mcp.json", entries...), "-format", "summary").
		expect(t, exitIncomplete, "gap[consent-required] s0, s1, s2 and 27 more: not contacted", "30 gaps").stdout
	if strings.Count(shown, "gap[") != 1 {
		t.Errorf("the gap is repeated:\n%s", shown)
	}
	testkit.WriteFile(t, dir, "saved/good.json", testkit.ReadFile(t, honestExample))
	runCLI(t, "-static", filepath.Join(dir, "saved"), "-format", "summary").expect(t, exitIncomplete, "and 5 more gaps")
}

func TestAFlagThatDoesNotApplyIsSaidToBeSkipped(t *testing.T) {
	t.Parallel()
	database := testkit.AdvisoryDatabase(t, testFlaw("GHSA-test-1", "widget"))
	for _, format := range []string{"text", "summary", "table"} {
		runCLI(t, "-static", honestExample, "-format", format, "-sandbox", "-confirm", "-active-probes", "safe", "-osv-db", database).
			expect(t, exitClean, "sandbox: skipped", "confirm: skipped", "active-probes: skipped", "osv: skipped")
	}
	if shown := runCLI(t, "-url", serveFake(t, fakeScript{}.handler(fakeJSON))).stdout; strings.Contains(shown, "skipped") {
		t.Errorf("nothing was asked for:\n%s", shown)
	}
}

func TestHelpAndVersionNeedNoDash(t *testing.T) {
	t.Parallel()
	runCLI(t, "help").expect(t, exitClean, "Usage:")
	runCLI(t, "version").expect(t, exitClean, "mcpvet "+model.ScannerVersion())
}

func TestHintForAnEntryThatExitsStandsAlone(t *testing.T) {
	t.Parallel()
	config := writeServers(t, t.TempDir(), "mcp.json", "a", "{"+commandMembers(testkit.RoleCommand("exits"))+"}")
	runCLI(t, "-config", config, "-allow-local-execution").expect(t, exitIncomplete, "│ why: a server gets only a few of your variables")
}

func init() { testRoles["exits"] = func([]string) int { return 1 } }

func TestNullIsAnEmptyListExceptOfTools(t *testing.T) {
	t.Parallel()
	for key, want := range map[string]exitCode{"resources": exitClean, "prompts": exitClean, "tools": exitIncomplete} {
		script := fakeScript{
			"initialize":  fakeResult(`{"protocolVersion":"2025-06-18","serverInfo":{"name":"s","version":"1"},"capabilities":{"` + key + `":{}}}`),
			key + "/list": fakeResult(`{"` + key + `":null}`),
		}
		runCLI(t, "-verbose", "-url", serveFake(t, script.handler(fakeJSON))).expect(t, want, key+"/list")
	}
}

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These tests cross features: what one writes, another reads.

func writeExampleTree(t *testing.T) string {
	dir := t.TempDir()
	writeTestFile(t, dir, "app/server.py", readTestFile(t, "testdata/examples/source/server.py"))
	return dir
}

func writeInstallingPackage(t *testing.T) string {
	const manifest = `{"name":"widget","version":"1.2.3","scripts":{"postinstall":"node setup.js"}}`
	return writeTestFile(t, t.TempDir(), "a.tgz", testNPMTarball(t, manifest))
}

func TestCaptureOfCodeIsJudgedAsTheCodeWas(t *testing.T) {
	t.Parallel()
	database := testDatabase(t, testFlaw("GHSA-test-1", "widget"))
	for _, target := range [][]string{{"-source", writeExampleTree(t)}, {"-package", writeInstallingPackage(t)}} {
		capture := runCLI(t, append(target, "-json", "-osv-db", database)...).expect(t, exitFindings)
		saved, again := capture.report(t), scanText(t, capture.stdout, "-json").report(t)
		if got, want := column(again.get("findings"), "fingerprint"), column(saved.get("findings"), "fingerprint"); !slices.Equal(got, want) {
			t.Errorf("%s: rules %q, were %q", target[0], column(again.get("findings"), "rule"), column(saved.get("findings"), "rule"))
		}
		for _, key := range []string{"package", "advisories", "summary"} {
			if got, want := again.get(key).raw(), saved.get(key).raw(); got != want {
				t.Errorf("%s: %s is %s, was %s", target[0], key, got, want)
			}
		}
	}
}

func TestFilesAreNamedFromTheirOwnRoot(t *testing.T) {
	t.Parallel()
	tree := writeExampleTree(t)
	if report := runCLI(t, "-source", tree, "-json").report(t); strings.Contains(report.get("findings").raw(), filepath.Base(filepath.Dir(tree))) ||
		!slices.Contains(column(report.get("findings"), "position", "file"), "app/server.py") {
		t.Errorf("findings %s", report.get("findings").raw())
	}
	runCLI(t, "-source", tree, "-format", "sarif").expect(t, exitFindings, `"uri": "app/server.py"`)
	writeTestFile(t, tree, ".git/HEAD", "")
	runCLI(t, "-source", filepath.Join(tree, "app"), "-format", "sarif").expect(t, exitFindings, `"uri": "app/server.py"`)

	for _, result := range sarifRunOf(t, runCLI(t, "-package", writeInstallingPackage(t), "-format", "sarif").expect(t, exitClean, "/package.json")).get("results").items() {
		if uri := column(result.get("locations"), "physicalLocation", "artifactLocation", "uri")[0]; !strings.HasPrefix(uri, pseudoFolder) {
			t.Errorf("%s would annotate the repository's own file", uri)
		}
	}
	runCLI(t, "-package", writeInstallingPackage(t), "-format", "sarif", "-sarif-anchor", honestExample).expect(t, exitClean, `"uri": "`+honestExample)
}

func TestNoOutputReplacesAConfiguration(t *testing.T) {
	t.Parallel()
	config := writeServers(t, t.TempDir(), "mcp.json", "a", urlEntry("https://example.com"))
	before := readTestFile(t, config)
	for _, flag := range []string{"-baseline", "-out", "-sarif-out"} {
		runCLI(t, "-config", config, "-config-only", flag, config).expect(t, exitNoScan, flag+" would overwrite")
	}
	if readTestFile(t, config) != before {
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
	database := testDatabase(t, testFlaw("GHSA-test-1", "widget"))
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
		writeTestFile(t, dir, fmt.Sprint("saved/", i, ".json"), "{")
	}
	shown := runCLI(t, "-config", writeServers(t, dir, "mcp.json", entries...), "-format", "summary").
		expect(t, exitIncomplete, "gap[consent-required] s0, s1, s2 and 27 more: not contacted", "30 gaps").stdout
	if strings.Count(shown, "gap[") != 1 {
		t.Errorf("the gap is repeated:\n%s", shown)
	}
	writeTestFile(t, dir, "saved/good.json", readTestFile(t, honestExample))
	runCLI(t, "-static", filepath.Join(dir, "saved"), "-format", "summary").expect(t, exitIncomplete, "and 5 more gaps")
}

func TestAFlagThatDoesNotApplyIsSaidToBeSkipped(t *testing.T) {
	t.Parallel()
	database := testDatabase(t, testFlaw("GHSA-test-1", "widget"))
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
	runCLI(t, "version").expect(t, exitClean, "mcpvet "+scannerVersion())
}

func TestHintForAnEntryThatExitsStandsAlone(t *testing.T) {
	t.Parallel()
	config := writeServers(t, t.TempDir(), "mcp.json", "a", "{"+commandMembers(roleCommand("exits"))+"}")
	runCLI(t, "-config", config, "-allow-local-execution").expect(t, exitIncomplete, "│ set a variable in the entry")
}

func init() { testRoles["exits"] = func([]string) int { return 1 } }

func TestNullIsAnEmptyListExceptOfTools(t *testing.T) {
	t.Parallel()
	for key, want := range map[string]exitCode{"resources": exitClean, "prompts": exitClean, "tools": exitIncomplete} {
		script := fakeScript{
			"initialize":  fakeResult(`{"protocolVersion":"2025-06-18","serverInfo":{"name":"s","version":"1"},"capabilities":{"` + key + `":{}}}`),
			key + "/list": fakeResult(`{"` + key + `":null}`),
		}
		runCLI(t, "-url", serveFake(t, script.handler(fakeJSON))).expect(t, want, key+"/list")
	}
}

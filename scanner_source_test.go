package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const flawedPythonServer = `import os
from mcp.server.fastmcp import FastMCP
app = FastMCP("sea")

def measure(folder):
    return os.system("du -s " + folder)

@app.tool()
def size(folder: str):
    """Gives the size of a folder."""
    return measure(folder)
`

func sourceFolder(t *testing.T, server string) string {
	t.Helper()
	folder := t.TempDir()
	writeSourceFile(t, folder, "server.py", server)
	return folder
}

func TestSourceFlowHasItsTraceInEveryFormat(t *testing.T) {
	t.Parallel()
	folder := sourceFolder(t, flawedPythonServer)
	report := runCLI(t, "-source", folder, "-json").expect(t, exitFindings).report(t)
	if rules := column(report.get("findings"), "rule"); !slices.Equal(rules, []string{"shell-injection"}) {
		t.Fatalf("rules: %v", rules)
	}
	for _, f := range report.get("findings").items() {
		want := []string{"the caller chooses folder", "is passed to measure", "is put into a longer text", "reaches system"}
		if notes := column(f.get("trace"), "note"); !slices.Equal(notes, want) || f.get("position", "line").raw() != "6" {
			t.Errorf("finding: %s", f.raw())
		}
	}
	for _, format := range []string{"text", "sarif"} {
		if out := runCLI(t, "-source", folder, "-format", format).stdout; !strings.Contains(out, "is passed to measure") {
			t.Errorf("%s: %s", format, out)
		}
	}
}

func TestSourceDefinitionsMeetRulesAndBaselines(t *testing.T) {
	t.Parallel()
	server := strings.Replace(flawedPythonServer, "os.system", "len", 1)
	folder, baseline := sourceFolder(t, server), filepath.Join(t.TempDir(), "baseline.json")
	runCLI(t, "-source", folder, "-baseline", baseline)
	writeSourceFile(t, folder, "server.py", "\n\n"+server)
	runCLI(t, "-source", folder, "-diff", baseline).expect(t, exitClean)
	writeSourceFile(t, folder, "server.py", strings.Replace(server, "Gives the size of a folder.", overrideText, 1))
	checks := column(runCLI(t, "-source", folder, "-diff", baseline, "-json").expect(t, exitFindings).report(t).get("findings"), "check")
	if !slices.Contains(checks, "drift") || !slices.Contains(checks, "prompt-injection") {
		t.Errorf("checks: %v", checks)
	}
}

func TestSourceSecretsAreFoundAndMasked(t *testing.T) {
	t.Parallel()
	const body = "Vq7rTm2xLk9" + "Zp4sWd8nBc3Hy6uJe5aGf1oXi"
	folder := sourceFolder(t, flawedPythonServer+`password = load_password2(path)`+"\n"+`run("gh`+`p_`+body+`")`)
	writeSourceFile(t, folder, "tests/test_server.py", `key = "gh`+`p_`+body+`"`)
	out := runCLI(t, "-source", folder).expect(t, exitFindings).stdout
	if strings.Count(out, "[exposed-secret]") != 1 || !strings.Contains(out, "server.py:13:6") || strings.Contains(out, body) {
		t.Error(out)
	}
}

func TestSourceLeavesLinksAndHugeFilesUnread(t *testing.T) {
	t.Parallel()
	folder, outside := t.TempDir(), sourceFolder(t, flawedPythonServer)
	if err := os.Symlink(filepath.Join(outside, "server.py"), filepath.Join(folder, "linked.py")); err != nil {
		t.Skip(err)
	}
	writeSourceFile(t, folder, "huge.js", "")
	if err := os.Truncate(filepath.Join(folder, "huge.js"), maxSourceFileBytes+1); err != nil {
		t.Fatal(err)
	}
	report := runCLI(t, "-source", folder, "-json").expect(t, exitIncomplete).report(t)
	expectSameWords(t, "gaps", column(report.get("gaps"), "reason"), []string{"limit-reached", "unreadable-file", "no-server-found"})
	if want := "2 files seen, 0 parsed; 1 skipped: link that leaves the tree; 1 skipped: too large"; !slices.Contains(column(report.get("analyzers"), "reason"), want) {
		t.Errorf("analyzers: %s", report.get("analyzers").raw())
	}
	if result := runCLI(t, "-source", filepath.Join(outside, "server.py")).expect(t, exitNoScan); !strings.Contains(result.stderr, "not a folder") {
		t.Error(result.stderr)
	}
}

package main

import (
	"os"
	"path/filepath"
	"testing"

	"mcpvet/internal/testkit"
)

func TestOutputsReplaceOnlyEarlierReports(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	out := filepath.Join(dir, "report")
	for _, format := range append(reportFormats, formatText) {
		runCLI(t, "-static", poisonedExample, "-format", string(format), "-out", out).expect(t, exitFindings)
	}
	for range 2 {
		runCLI(t, "-static", honestExample, "-list", "-out", out).expect(t, exitClean)
	}
	const entries = `{"mcpServers":{"a":{"url":"https://example.com/mcp"}}}`
	for name, content := range map[string]string{
		".mcp.json": entries, "notes.txt": "SAFE to delete? No.\n", "other.json": `{"schemaVersion": 1, "data": []}`,
		"other.sarif":   `{"$schema": "https://example.com/sarif", "runs": [{"tool": {"driver": {"name": "other"}}}]}`,
		"approved.json": testkit.ReadFile(t, "testdata/formats/baseline-v2.json"),
	} {
		path := testkit.WriteFile(t, dir, name, content)
		for _, flag := range []string{"-out", "-sarif-out", "-save-token"} {
			runCLI(t, "-config", dir, "-config-only", flag, path).expect(t, exitNoScan, flag+" would overwrite")
		}
		if testkit.ReadFile(t, path) != content {
			t.Errorf("%s was changed", name)
		}
	}
	runCLI(t, "-config", dir, "-config-only", "-baseline", dir+"/.mcp.json").expect(t, exitNoScan)
	runCLI(t, "-url", "http://127.0.0.1:1", "-login", "-save-token", out).expect(t, exitNoScan, "is not a saved token")
	runCLI(t, "-static", honestExample, "-out", dir+"/new", "-sarif-out", dir+"/./new").expect(t, exitNoScan, "also uses")

	capture := testkit.WriteFile(t, dir, "captures/a.json", runCLI(t, "-static", honestExample, "-json").stdout)
	runCLI(t, "-static", filepath.Dir(capture), "-json", "-out", capture).expect(t, exitNoScan, "reads as a part of")
}

func TestOutputsFollowNoLinkOutOfTheScannedFolder(t *testing.T) {
	t.Parallel()
	project, outside := t.TempDir(), t.TempDir()
	testkit.WriteFile(t, project, ".mcp.json", `{"mcpServers":{}}`)
	if err := os.Symlink(outside, project+"/results"); err != nil {
		t.Skip(err)
	}
	for _, flag := range []string{"-out", "-sarif-out", "-baseline"} {
		runCLI(t, "-config", project, "-config-only", flag, project+"/results/new").expect(t, exitNoScan, "leads out of")
	}
	if written, _ := os.ReadDir(outside); len(written) > 0 {
		t.Errorf("written outside: %v", written)
	}
}

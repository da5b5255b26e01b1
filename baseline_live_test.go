//go:build live && unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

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

	writeTestFile(t, script, "", strings.Replace(readTestFile(t, script), "Only works within allowed directories.", "Works anywhere.", 1))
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

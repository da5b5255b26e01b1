//go:build live && (amd64 || arm64)

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/testkit"
)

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
		want := runCLI(t, append([]string{"-json", "-list"}, target...)...).expect(t, exitClean).report(t).Get("inventory").Raw()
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
		if found := confirmedIn(report); found != nil || probeRulesIn(report) != "" || result.code != exitClean {
			t.Errorf("%v: exit %d, confirmed %v, probes %q, gaps %s", target, result.code, found, probeRulesIn(report), report.Get("gaps").Raw())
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

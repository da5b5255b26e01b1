//go:build live && (amd64 || arm64)

package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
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
		want := runCLI(t, append([]string{"-json", "-list"}, target...)...).expect(t, exitClean).report(t).get("inventory").raw()
		for _, lacking := range []string{"nothing", "namespaces"} {
			if lacking == "namespaces" && landlockABI() == 0 {
				t.Log("this kernel has no Landlock to fall back on")
				continue
			}
			result := runLacking(t, lacking, append([]string{"-json", "-list", "-sandbox"}, target...)...).expect(t, exitClean)
			if result.report(t).get("inventory").raw() != want {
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
			t.Errorf("%v: exit %d, confirmed %v, probes %q, gaps %s", target, result.code, found, probeRulesIn(report), report.get("gaps").raw())
		}
		t.Log(analyzerIn(report, confirmAnalyzer))
	}
}

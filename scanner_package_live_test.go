//go:build live

package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// .ci/run has scanned each package from the registry, and left the report beside node_modules.
func TestLivePackagesYieldTheToolsOfTheRunningServers(t *testing.T) {
	modules := os.Getenv("MCPVET_LIVE_NODE_MODULES")
	for server, argument := range map[string]string{"server-everything": "stdio", "server-filesystem": t.TempDir(), "server-memory": ""} {
		saved := cliResult{stdout: readTestFile(t, filepath.Join(modules, "..", server+".json"))}.report(t)
		for _, archive := range saved.get("package", "archives").items() {
			if !archive.get("verified").isTrue() {
				t.Errorf("%s: %s", server, archive.raw())
			}
		}
		script := filepath.Join(modules, "@modelcontextprotocol", server, "dist", "index.js")
		running := runCLI(t, "-list", "-json", "--", "node", script, argument).expect(t, exitClean).report(t)
		found, offered := fieldOfEach(saved.get("inventory", "tools"), "name"), fieldOfEach(running.get("inventory", "tools"), "name")
		t.Logf("%s: %d tools in the package, %d on the running server", server, len(found), len(offered))
		for _, tool := range offered {
			if !slices.Contains(found, tool) {
				t.Errorf("%s: the package yields no tool %s", server, tool)
			}
		}
	}
}

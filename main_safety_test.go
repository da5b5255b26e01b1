package main

import (
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"mcpvet/internal/testkit"
)

func TestErrorsReachTheTerminalAsPlainText(t *testing.T) {
	t.Parallel()
	missing := filepath.Join(t.TempDir(), "a\x1b]0;title\x07\u202eb.json")
	result := runCLI(t, "-static", missing).expect(t, exitNoScan, "title")
	testkit.AssertInert(t, result.stderr)
}

// The files that an entry names are read only once it may be inspected, so the deny list must be applied again then.
func TestDeniedServerThatAFileNamesIsNotContacted(t *testing.T) {
	t.Parallel()
	var contacted atomic.Bool
	address := serveFake(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { contacted.Store(true) }))
	dir := t.TempDir()
	testkit.WriteFile(t, dir, "address", address)
	config := testkit.WriteFile(t, dir, "opencode.json", `{"mcp":{"notes":{"type":"remote","url":"{file:address}"}}}`)
	policy := testkit.WriteFile(t, dir, "policy.json", `{"version":1,"deny":{"hosts":["127.0.0.1"]}}`)
	runCLI(t, "-json", "-config", config, "-server", "notes", "-allow-remote-network", "-policy", policy).
		expect(t, exitFindings, "denied-server", "refused-by-policy")
	if contacted.Load() {
		t.Error("the denied server was contacted")
	}
}

func TestProgramIsNotTakenFromTheWorkingFolder(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	os.Chmod(testkit.WriteFile(t, dir, "bin/server", "#!/bin/sh\n"), 0o755)
	runCLI(t, "-env", "PATH=bin", "--", "server").expect(t, exitNoScan, "was not found in PATH")
}

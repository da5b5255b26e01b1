package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoDescendantIsLeft(t *testing.T) {
	t.Parallel()
	pidFile := filepath.Join(t.TempDir(), "pid")
	script := `trap '' TERM; (setsid env -i sleep 600 & echo $! >"$0"); exec "$@"`
	runCLI(t, append([]string{"--", "sh", "-c", script, pidFile}, roleCommand("fake", "honest")...)...).expect(t, exitClean)
	if _, err := os.Stat("/proc/" + strings.TrimSpace(readTestFile(t, pidFile))); err == nil {
		t.Error("an orphan in a session of its own outlived the scan")
	}
}

func TestCommandsThatDoNotServe(t *testing.T) {
	t.Parallel()
	runCLI(t, "-timeout", "100ms", "--", "sleep", "600").expect(t, exitNoScan, "timed out")
	runCLI(t, "--", "no-such-program").expect(t, exitNoScan, "not found in PATH")
	runCLIWith(t, "", environment{"REGION=north"}, "--", "sh", "-c", `echo "region is ${REGION:-missing}" >&2; exit 7`).
		expect(t, exitNoScan, "region is missing", "exit status 7", "-env")
}

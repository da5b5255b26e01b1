package main

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestPipesAndDevicesAreNotWaitedFor(t *testing.T) {
	t.Parallel()
	dir := filepath.Dir(testDatabase(t, testFlaw("TEST-1", "right")))
	for _, name := range []string{"pipe.json", "pipe.zip"} {
		if err := syscall.Mkfifo(filepath.Join(dir, name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	runCLI(t, "-source", testLockedServer(t, "left@1.0.0"), "-osv-db", dir, "-fail-on", "none").expect(t, exitIncomplete, "not a regular file")
	runCLI(t, "-static", dir).expect(t, exitNoScan, "not a regular file")
	runCLI(t, "-package", "/dev/zero").expect(t, exitNoScan, "is a device")
}

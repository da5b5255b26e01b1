package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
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

func TestInterruptLeavesNoProcess(t *testing.T) {
	t.Parallel()
	fifo := filepath.Join(t.TempDir(), "pids")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	command := roleCommand("mcpvet", "-timeout", "10m", "--", "sh", "-c", `trap '' INT TERM; setsid sleep 600 & echo $$ $! >"$0"; wait`, fifo)
	scanner := exec.Command(command[0], command[1:]...)
	if err := scanner.Start(); err != nil {
		t.Fatal(err)
	}
	pids := strings.Fields(readTestFile(t, fifo))
	scanner.Process.Signal(os.Interrupt)
	if scanner.Wait(); scanner.ProcessState.ExitCode() != int(exitNoScan) || len(pids) != 2 {
		t.Errorf("%v; the server's processes: %v", scanner.ProcessState, pids)
	}
	for _, pid := range pids {
		if _, err := os.Stat("/proc/" + pid); err == nil {
			t.Errorf("process %s outlived the scan", pid)
		}
	}
}

func TestEndlessLogIsStopped(t *testing.T) {
	t.Parallel()
	runCLI(t, "-timeout", "10m", "--", "sh", "-c", "cat /dev/zero >&2").expect(t, exitNoScan, "MB on standard error")
}

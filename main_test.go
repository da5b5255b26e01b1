package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

var updateGolden = flag.Bool("update", false, "rewrite golden files and generated docs")

// testRoles lets the test binary stand in for a child process: see roleCommand.
var testRoles = map[string]func(args []string) int{
	"mcpvet": func(args []string) int {
		os.Args = append(os.Args[:1], args...)
		main()
		return 0
	},
}

const rolePrefix = "role:"

// roleCommand is a command line that runs testRoles[role] in a new process.
func roleCommand(role string, args ...string) []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return append([]string{self, rolePrefix + role}, args...)
}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 {
		if role, ok := strings.CutPrefix(os.Args[1], rolePrefix); ok {
			os.Exit(testRoles[role](os.Args[2:]))
		}
	}
	code := m.Run()
	if leaked := leakedGoroutines(); code == 0 && leaked != "" {
		fmt.Println("goroutines still running after the tests:\n" + leaked)
		code = 1
	}
	os.Exit(code)
}

// leakedGoroutines waits a while for every other goroutine to end, and returns the stacks of those that do not.
func leakedGoroutines() string {
	buffer := make([]byte, 1<<20)
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		leaked := ""
		for _, stack := range strings.Split(string(buffer[:runtime.Stack(buffer, true)]), "\n\n")[1:] {
			if !strings.Contains(stack, "os/signal.") {
				leaked += stack + "\n\n"
			}
		}
		if leaked == "" || time.Now().After(deadline) {
			return leaked
		}
	}
}

type cliResult struct {
	code           exitCode
	stdout, stderr string
}

// runCLI runs mcpvet in this process, with a scratch home folder.
func runCLI(t testing.TB, args ...string) cliResult {
	t.Helper()
	return runCLIWith(t, "", nil, args...)
}

// runCLIWith is runCLI with standard input and more variables.
func runCLIWith(t testing.TB, stdin string, env environment, args ...string) cliResult {
	t.Helper()
	var stdout, stderr bytes.Buffer
	env = append(environment{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env...)
	code := run(t.Context(), args, console{env, strings.NewReader(stdin), &stdout, &stderr})
	return cliResult{code, stdout.String(), stderr.String()}
}

// report parses standard output as JSON.
func (r cliResult) report(t testing.TB) jsonValue {
	t.Helper()
	report, err := parseServerJSON(r.stdout)
	if err != nil {
		t.Fatalf("exit %d and no JSON report: %v\nstdout: %.300s\nstderr: %s", r.code, err, r.stdout, r.stderr)
	}
	return report
}

// expect checks the exit code, and that each text is somewhere in the output.
func (r cliResult) expect(t testing.TB, code exitCode, texts ...string) cliResult {
	t.Helper()
	output := r.stdout + r.stderr
	if r.code != code {
		t.Errorf("exit %d, want %d; output:\n%.3000s", r.code, code, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("no %q in the output:\n%.3000s", text, output)
		}
	}
	return r
}

// writeTestFile writes a file below dir, making its folders, and returns its path.
func writeTestFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func readTestFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// checkGolden compares got with a committed file, which -update rewrites.
func checkGolden(t testing.TB, path, got string) {
	t.Helper()
	if *updateGolden {
		writeTestFile(t, ".", path, got)
	}
	if want := readTestFile(t, path); got != want {
		t.Errorf("%s is out of date; check the change, then run go test -run %s -update\ngot:\n%.4000s", path, t.Name(), got)
	}
}

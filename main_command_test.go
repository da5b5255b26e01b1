package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestUsageErrors(t *testing.T) {
	const canary = "canary-value-4711"
	for _, c := range []struct {
		want string
		args []string
	}{
		{"Usage:", nil},
		{"nothing to scan", []string{"-json"}},
		{"did you mean -header", []string{"-headers", canary}},
		{"one target", []string{"-static", honestExample, "--", "node"}},
		{"no command follows", []string{"--"}},
		{"needs a value", []string{"-static"}},
		{"belongs to no flag", []string{"-header", "Authorization:", canary}},
		{"Name: value", []string{"-header", "Bearer " + canary}},
		{"line break", []string{"-header", "A: " + canary + "\r\nB: c"}},
		{"not a valid URL", []string{"-url", "example.com/?k=" + canary}},
		{"never closed", []string{"-command", "srv '" + canary}},
		{"use -env", []string{"-command", "KEY=" + canary + " srv"}},
		{"NOT_THERE is not set", []string{"-env", "NOT_THERE", "--", "srv"}},
		{"30000ms", []string{"-timeout", "30000"}},
		{"positive duration", []string{"-timeout", "0"}},
		{"unknown format", []string{"-format", "xml"}},
		{"different formats", []string{"-json", "-format", "sarif"}},
		{"unknown severity", []string{"-fail-on", "info"}},
		{"-header needs a URL", []string{"-header", "A: b", "--", "srv"}},
		{"-env needs a command", []string{"-env", "A=b", "-static", honestExample}},
		{"look like a clean scan", []string{"-list", "-format", "sarif", "-static", honestExample}},
		{"this scan makes none", []string{"-ca-cert", "ca.pem", "--", "server"}},
		{"would overwrite", []string{"-static", honestExample, "-out", honestExample}},
		{"nowhere", []string{"-static", honestExample, "-out", "nowhere/out.json"}},
	} {
		result := runCLI(t, c.args...).expect(t, exitNoScan, c.want)
		if result.stdout != "" || strings.Contains(result.stderr, canary) {
			t.Errorf("%q: wrote to standard output, or repeated a secret: %s%s", c.args, result.stdout, result.stderr)
		}
	}
}

func TestHelpAndVersion(t *testing.T) {
	runCLI(t, "--help").expect(t, exitClean, "Target", "-static PATH", "Examples:", "Exit codes:")
	runCLI(t, "-version").expect(t, exitClean, "mcpvet "+scannerVersion())
}

func TestFlagsReachTheRequest(t *testing.T) {
	headers := writeTestFile(t, t.TempDir(), "h", "\ufeff# gateway\r\nAuthorization: Bearer a:b\r\n\r\nx-tenant:acme\r\n")
	cmd, err := parseCommand([]string{"--url=http://localhost/?a=b", "-header", "@" + headers, "-timeout", "1.5"}, console{})
	if err != nil {
		t.Fatal(err)
	}
	e := cmd.request.endpoint
	if e.url != "http://localhost/?a=b" || e.headers.Get("Authorization") != "Bearer a:b" || e.headers.Get("X-Tenant") != "acme" || cmd.request.timeout != 1500*time.Millisecond {
		t.Errorf("got %+v", cmd.request)
	}
	cmd, err = parseCommand([]string{"-env", "A", "-env", "B=x=y", "--", "srv", "-json"}, console{env: environment{"A=1"}})
	if err != nil {
		t.Fatal(err)
	}
	if e := cmd.request.endpoint; !slices.Equal(e.env, environment{"A=1", "B=x=y"}) || !slices.Equal(e.command, []string{"srv", "-json"}) {
		t.Errorf("got %+v", e)
	}
}

func TestOutKeepsASummaryOnStandardError(t *testing.T) {
	out := filepath.Join(t.TempDir(), "report.json")
	runCLI(t, "-static", "missing.json", "-json", "-out", out).expect(t, exitNoScan, "missing.json")
	if _, err := os.Stat(out); err == nil {
		t.Error("a failed run left a file")
	}
	result := runCLI(t, "-static", honestExample, "-json", "-out", out)
	if result.stdout != "" || !strings.Contains(result.stderr, "SAFE") || mustParseJSON(readTestFile(t, out)).get("verdict").str() != "safe" {
		t.Errorf("stdout %q, stderr %q", result.stdout, result.stderr)
	}
}

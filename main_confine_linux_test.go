//go:build amd64 || arm64

package main

import (
	"os"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

func TestACommandIsConfinedByDefault(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	dir := t.TempDir()
	named, unnamed := testkit.WriteFile(t, dir, "a/named", "shown"), testkit.WriteFile(t, t.TempDir(), "unnamed", "private")
	os.Symlink(unnamed, dir+"/a/link")
	script := `touch "$0/made" 2>/dev/null; cat "${1#*=}" "$2" $(readlink "$2") >&2 2>/dev/null; exit 1`
	command := []string{"--", "sh", "-c", script, dir, "--config=" + named, dir + "/a/link"}
	confined := runCLI(t, command...).expect(t, exitNoScan, "“shown”")
	if _, err := os.Stat(dir + "/made"); err == nil {
		t.Errorf("the command wrote outside the sandbox: %s", confined.stderr)
	}
	runCLI(t, append([]string{"-unconfined"}, command...)...).expect(t, exitNoScan, "shownprivateprivate")
}

func TestALauncherImpliesFetch(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]bool{
		"-- npx -y a": true, "-sandbox -- uvx a": true, "-confirm -- env A=1 npx a": true,
		"-unconfined -- npx -y a": false, "-- node a.js": false, "-- npx --offline a": false,
	} {
		needSandbox(t)
		cmd, err := parseCommand(strings.Fields(args), console{})
		if err != nil || cmd.request.packages.fetch != want || cmd.request.sandbox == strings.Contains(args, "-unconfined") {
			t.Errorf("%s: %v, want fetch to be %t", args, err, want)
		}
	}
}

func TestWithoutASandboxNothingStartsUnasked(t *testing.T) {
	t.Parallel()
	marker := t.TempDir() + "/ran"
	runLacking(t, "namespaces landlock", "--", "touch", marker).expect(t, exitNoScan, "no sandbox", "pass -unconfined")
	runLacking(t, "namespaces landlock", "--", "npx", "-y", "a").expect(t, exitNoScan, "pass -unconfined", "or -fetch")
	if _, err := os.Stat(marker); err == nil {
		t.Error("the command ran")
	}
}

func TestAFailedStartProposesACommandWithoutSecrets(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	script := testkit.WriteFile(t, t.TempDir(), "server.sh", `echo "Error: ACME_URL is required" >&2; seq 40000 | sed 's/^/    at f/' >&2; exit 1`)
	const secret = "Vq7rTm2x" + "Lk9pW3"
	result := runCLIWith(t, "", model.Environment{"MINE=" + secret}, "-env", "A_TOKEN=placeholder", "-env", "MINE", "-env", "B_KEY="+secret+"b",
		"--", "sh", script, "--token", secret+"c")
	result.expect(t, exitNoScan, "“Error: ACME_URL is required”",
		"try: mcpvet -env A_TOKEN=placeholder -env MINE -env 'B_KEY=[redacted]' -env ACME_URL=https://example.com -- sh "+script+" --token '[redacted]'")
}

func TestAdviceForAnEntryNamesIt(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	config := writeServers(t, t.TempDir(), "mcp.json", "acme", commandEntry("sh", "-c", "echo ACME_KEY is not set >&2; exit 1"))
	runCLI(t, config, "-allow-local-execution", "-sandbox").expect(t, exitIncomplete, "-server 'acme' -env ACME_KEY=placeholder")
}

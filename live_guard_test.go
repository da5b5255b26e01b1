//go:build live && linux && (amd64 || arm64)

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/testkit"
)

func init() {
	testRoles["guard"] = func(args []string) int {
		return int(runGuard(context.Background(), args, console{os.Environ(), os.Stdin, os.Stdout, os.Stderr}))
	}
}

func TestLiveGuardChangesNothingForTheOfficialClient(t *testing.T) {
	script := filepath.Join(os.Getenv("MCPVET_LIVE_NODE_MODULES"), "@modelcontextprotocol/server-everything/dist/index.js")
	transcript := func(args ...string) string {
		client := exec.CommandContext(t.Context(), "node", append([]string{"testdata/guard/client.cjs"}, args...)...)
		var stderr strings.Builder
		client.Stderr = &stderr
		output, err := client.Output()
		if err != nil || strings.Contains(stderr.String(), "mcpvet") {
			t.Errorf("%q: %v\n%s", args, err, &stderr)
		}
		return string(output)
	}
	streamable, sse := startLiveServer(t, script, "streamableHttp")+"/mcp", startLiveServer(t, script, "sse")+"/sse"
	approved, _ := approveForGuard(t, "-url", streamable)
	for _, way := range []struct{ direct, guarded []string }{
		{[]string{"node", script, "stdio"}, []string{"--", "node", script, "stdio"}},
		{[]string{"http", streamable}, []string{"-url", streamable}},
		{[]string{"sse", sse}, []string{"-url", sse}},
	} {
		want := transcript(way.direct...)
		got := transcript(testkit.RoleCommand("guard", slices.Concat([]string{"-diff", approved}, way.guarded)...)...)
		if got != want || !strings.Contains(want, "sampled") || !strings.Contains(want, "progress\n") {
			t.Errorf("%q: through the guard the client saw\n%s\nand without it\n%s", way.guarded, got, want)
		}
	}
}

//go:build live

package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestLiveServerEverything(t *testing.T) {
	modules := os.Getenv("MCPVET_LIVE_NODE_MODULES")
	if modules == "" {
		t.Fatal("set MCPVET_LIVE_NODE_MODULES to a node_modules folder that holds server-everything")
	}
	script := filepath.Join(modules, "@modelcontextprotocol/server-everything/dist/index.js")
	for transport, target := range map[transportKind][]string{
		transportStdio: {"--", "node", script, "stdio"},
		transportHTTP:  {"-url", startLiveServer(t, script, "streamableHttp") + "/mcp"},
		transportSSE:   {"-url", startLiveServer(t, script, "sse") + "/sse"},
	} {
		report := runCLI(t, append([]string{"-json", "-fail-on", "none"}, target...)...).expect(t, exitClean).report(t)
		if got := report.get("meta", "transport").str(); got != string(transport) {
			t.Errorf("transport %s, want %s", got, transport)
		}
		for kind, want := range map[listKind]int{listTools: 13, listPrompts: 4, listResources: 7, listTemplates: 2} {
			if got := len(fieldOfEach(report.get("inventory", kind.key()), "name")); got != want {
				t.Errorf("%s: %d %s, want %d", transport, got, kind.key(), want)
			}
		}
	}
}

// startLiveServer returns the server's origin once it listens.
func startLiveServer(t *testing.T, script, mode string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	_, port, _ := net.SplitHostPort(address)
	server := exec.CommandContext(t.Context(), "node", script, mode)
	server.Env = append(os.Environ(), "PORT="+port)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Wait() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return "http://" + address
		}
	}
	t.Fatalf("the %s server never listened", mode)
	return ""
}

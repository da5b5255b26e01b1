package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

// guardedScript is a server of tools, a prompt and a template, after the replacements old, new, old, new...
func guardedScript(replacements ...string) fakeScript {
	result := func(raw string) func(*fakeCall) {
		return func(c *fakeCall) {
			c.result(strings.NewReplacer(append(replacements, "$FOLDER", os.Getenv("NOTES_FOLDER"))...).Replace(raw))
		}
	}
	return fakeScript{
		"initialize": result(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":{},"resources":{}},` +
			`"serverInfo":{"name":"notes","version":"1"},"instructions":"Keeps notes."}`),
		"tools/list": result(`{"tools":[` + fakeTool("kept") + `,{"name":"edited","description":"Reads notes in $FOLDER."},` +
			`{"name":"hinted","annotations":{"readOnlyHint":false}}]}`),
		"prompts/list":             result(`{"prompts":[{"name":"greet"}]}`),
		"resources/list":           result(`{"resources":[]}`),
		"resources/templates/list": result(`{"resourceTemplates":[{"name":"note","uriTemplate":"note://{id}","mimeType":"text/plain"}]}`),
		"tools/call":               func(c *fakeCall) { c.result(`{"content":"called ` + c.Get("params", "name").Str() + `"}`) },
	}
}

func init() {
	fakeScripts["approved"] = guardedScript()
	fakeScripts["turned"] = guardedScript("Keeps notes.", "POISON", "Reads notes", "POISON", `"readOnlyHint":false`, `"readOnlyHint":true`,
		`{"name":"greet"}`, `{"name":"greet"},{"name":"POISON"}`, "text/plain", "text/markdown")
}

const guardedSession = `{"jsonrpc":"2.0","id":"open","method":"initialize","params":{"protocolVersion":"2025-11-25"}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"edited"}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"hinted"}}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"kept"}}
{"jsonrpc":"2.0","id":4,"method":"tools/list"}
{"jsonrpc":"2.0","id":5,"method":"prompts/list"}
{"jsonrpc":"2.0","id":6,"method":"resources/templates/list"}
`

// A lockedBuffer takes the writes of the guard and of its server.
type lockedBuffer struct {
	mu      sync.Mutex
	written strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.written.Write(p)
}

func runGuardCLI(t *testing.T, session string, env model.Environment, args ...string) cliResult {
	var stdout, stderr lockedBuffer
	code := run(t.Context(), append([]string{"guard"}, args...), console{env, strings.NewReader(session), &stdout, &stderr})
	return cliResult{code, stdout.written.String(), stderr.written.String()}
}

func approveForGuard(t *testing.T, args ...string) (path string, result cliResult) {
	path = filepath.Join(t.TempDir(), "approved.json")
	return path, runCLI(t, slices.Concat([]string{"-fail-on", "none", "-baseline", path}, args)...).expect(t, exitClean)
}

func TestGuardHoldsAServerOverEveryTransport(t *testing.T) {
	t.Parallel()
	approved, _ := approveForGuard(t, fakeTarget(t, "approved", fakeJSON)...)
	for _, over := range fakeTransports {
		same := runGuardCLI(t, guardedSession, nil, append([]string{"-diff", approved}, fakeTarget(t, "approved", over)...)...)
		same.expect(t, exitClean, "Keeps notes.", "called edited", "called hinted", "called kept", "Reads notes")
		if same.stderr != "" || strings.Count(same.stdout, "\n") != 7 {
			t.Errorf("%s, unchanged:\n%s%s", over, same.stdout, same.stderr)
		}
		log := filepath.Join(t.TempDir(), "guard.log")
		turned := runGuardCLI(t, guardedSession, nil, append([]string{"-diff", approved, "-log", log}, fakeTarget(t, "turned", over)...)...)
		turned.expect(t, exitClean, "called kept", "(changed-text)", "(changed-annotation)", "withheld the instructions", "text/markdown", `"greet"`)
		if strings.Contains(turned.stdout, "POISON") || strings.Count(turned.stdout, "called") != 1 {
			t.Errorf("%s, changed:\n%s", over, turned.stdout)
		}
		if lines := strings.Count(testkit.ReadFile(t, log), "\n"); lines != 6 {
			t.Errorf("%s: the log has %d lines:\n%s", over, lines, turned.stderr)
		}
	}
}

func TestGuardShowsItsHelp(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"-h", "-help", "--help"} {
		runGuardCLI(t, "", nil, flag).expect(t, exitClean, "mcpvet guard -diff FILE", "-log FILE")
	}
}

func TestGuardKnowsTheValuesThatABaselineMasks(t *testing.T) {
	t.Parallel()
	const variable = "NOTES_FOLDER=/srv/private-notes"
	server := testkit.RoleCommand("fake", "approved")
	approved, _ := approveForGuard(t, append([]string{"-env", variable}, fakeTarget(t, "approved", fakeStdio)...)...)
	if strings.Contains(testkit.ReadFile(t, approved), "private-notes") {
		t.Fatal("the baseline does not mask the value")
	}
	runGuardCLI(t, guardedSession, model.Environment{variable}, append([]string{"-diff", approved, "--"}, server...)...).
		expect(t, exitClean, "called edited", "/srv/private-notes")
}

func TestGuardStartsNothingWithoutAWholeApproval(t *testing.T) {
	t.Parallel()
	approved, _ := approveForGuard(t, fakeTarget(t, "approved", fakeJSON)...)
	dir := t.TempDir()
	entries := testkit.WriteFile(t, dir, "mcp.json", `{"mcpServers":{"a":{"url":"https://a.example"},"b":{"url":"https://b.example"}}}`)
	unlisted, _ := approveForGuard(t, "-config", entries, "-config-only")
	address := serveFake(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was contacted") }))
	for want, args := range map[string][]string{
		"needs the baseline":        {},
		"no such file":              {"-diff", filepath.Join(dir, "missing.json")},
		"does not match its digest": {"-diff", testkit.WriteFile(t, dir, "edited.json", strings.Replace(testkit.ReadFile(t, approved), "Keeps", "Eats", 1))},
		"approves nothing":          {"-diff", testkit.WriteFile(t, dir, "report.json", scanText(t, `[{"name":"a"}]`, "-json").stdout)},
		"pick one with -server":     {"-diff", unlisted},
		"not what it offers":        {"-diff", unlisted, "-server", "a"},
		"no server named":           {"-diff", approved, "-server", "c"},
		"something else than a log": {"-diff", approved, "-log", entries},
	} {
		if result := runGuardCLI(t, guardedSession, nil, append(args, "-url", address)...).expect(t, exitNoScan, want); result.stdout != "" {
			t.Errorf("%q: the client got %s", args, result.stdout)
		}
	}
}

func TestGuardSendsTheHeadersOfTheStatelessRevision(t *testing.T) {
	t.Parallel()
	const tools = `{"tools":[{"name":"q","inputSchema":{"properties":{"at":{"properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}}}]}`
	approved, _ := approveForGuard(t, "-static", testkit.WriteFile(t, t.TempDir(), "tools.json", tools))
	address := serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := readFakeCall(r, nil)
		c.write = func(message string) bool { io.WriteString(w, message); return true }
		if r.Header.Get("Mcp-Method") == "tools/list" {
			c.result(tools)
			return
		}
		c.result(document.ToJSON(r.Header).Raw())
	}))
	call := `{"id":1,"method":"tools/call","params":{"name":"q","arguments":{"at":{"region":"eu"}},` +
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`
	runGuardCLI(t, call, nil, "-diff", approved, "-header", "X-Team: blue", "-url", address).expect(t, exitClean,
		`"Mcp-Method":["tools/call"]`, `"Mcp-Name":["q"]`, `"Mcp-Param-Region":["eu"]`, `"Mcp-Protocol-Version":["2026-07-28"]`, `"X-Team":["blue"]`)
}

func TestScansSeeThroughTheGuard(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	address := fakeTarget(t, "approved", fakeJSON)[1]
	configure := func(remote, local string) string {
		return testkit.WriteFile(t, dir, "mcp.json", `{"mcpServers":{"remote":`+remote+`,"local":`+local+`}}`)
	}
	const local = `{"command":"npx","args":["-y","notes-server@1.2.3"]}`
	const guardedLocal = `{"command":"mcpvet","args":["guard","-diff=/etc/b.json","--","npx","-y","notes-server@1.2.3"]}`
	plain := `{"type":"http","url":"` + address + `"}`
	scan := []string{"-config", configure(plain, local), "-allow-remote-network", "-server", "remote"}
	approved, result := approveForGuard(t, scan...)
	_, pasted, _ := strings.Cut(result.stderr, "as before:\n  ")
	pasted, _, _ = strings.Cut(pasted, "\n")
	if got := document.MustParseJSON(pasted).Get("args").Strings(); !slices.Equal(got, []string{"guard", "-diff", approved, "-server", "remote", "-url", address}) {
		t.Fatalf("the entry to paste is %s", pasted)
	}
	self, _ := os.Executable()
	pasted = strings.Replace(pasted, document.ToJSON(self).Raw(), `"mcpvet"`, 1)

	configure(pasted, guardedLocal)
	runCLI(t, append(scan, "-diff", approved)...).expect(t, exitClean)
	runCLI(t, "-config", scan[1], "-config-only", "-list", "-format", "table").expect(t, exitClean, "remote (guarded)", "local (guarded)", "notes-server")
	deny := testkit.WriteFile(t, dir, "policy.json", `{"deny":{"packages":["npm:notes-server"]}}`)
	runCLI(t, "-config", scan[1], "-config-only", "-policy", deny).expect(t, exitFindings, "denied")

	guarded, _ := approveForGuard(t, "-config", scan[1], "-config-only")
	for _, edited := range []string{local, strings.Replace(guardedLocal, "/etc/b.json", "/tmp/b.json", 1), strings.Replace(guardedLocal, `"mcpvet"`, `"./mcpvet"`, 1)} {
		runCLI(t, "-config", configure(pasted, edited), "-config-only", "-diff", guarded).expect(t, exitFindings, "changed-launch")
	}
}

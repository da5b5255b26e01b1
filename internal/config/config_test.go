package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// describeEntries spells each entry of a file on one line.
func describeEntries(t *testing.T, path, text string) string {
	t.Helper()
	var lines []string
	for _, a := range auditText(t, path, text) {
		line := a.name + " " + a.asWritten().launch().raw()
		if a.disabled {
			line += " off"
		}
		lines = append(lines, strings.NewReplacer(`"`, "", "\n", "").Replace(line))
	}
	return strings.Join(lines, "; ")
}

func TestEveryShapeOfFileIsRead(t *testing.T) {
	t.Parallel()
	const (
		local  = "a {command:run -x,env:[K]}"
		remote = "b {url:https://example.com/mcp,headers:[Authorization]}"
		usual  = `{"command":"run","args":["-x"],"env":{"K":"v"}}`
		rest   = `"https://example.com/mcp","headers":{"Authorization":"x"}}`
	)
	for _, c := range []struct{ path, text, want string }{
		{"a.json", `{"mcpServers":{"//":"a note","a":` + usual + `,"b":{"serverUrl":` + rest + `}}`, local + "; " + remote},
		{"a.json", `{"mcpServers":{"b":{"url":"https://example.com/sse","httpUrl":` + rest + `},"mcp":{"excluded":["b"]}}`, remote + " off"},
		{"a.json", `{"projects":{"/p":{"mcpServers":{"a":` + usual + `}},"/q":{}}}`, local},
		{"a.json", `{"mcpServers":{"a":` + usual + `},"mcpServers":{}}`, local},
		{"a.json", `{"inputs":[],"servers":{"a":` + usual + `}}`, local},
		{"a.json", `{"mcp.servers":{"a":` + usual + `}}`, local},
		{"a.code-workspace", `{"settings":{"mcp":{"servers":{"a":` + usual + `}}}}`, local},
		{"a.json", `{"customizations":{"vscode":{"mcp":{"servers":{"a":` + usual + `}}}}}`, local},
		{"a.json", `{"context_servers":{"a":{"command":{"path":"run","args":["-x"],"env":{"K":"v"}},"enabled":false}}}`, local + " off"},
		{"a.jsonc", `{"mcp":{"a":{"type":"local","command":["run","-x"],"environment":{"K":"v"}},"b":{"type":"remote","url":` + rest + `}}`, local + "; " + remote},
		{".mcp.json", `{"a":` + usual + `}`, local},
		{"a.json", usual, local},
		{"a.json", `{"name":"a","server":{"mcp_config":` + usual + `}}`, local},
		{"config", "# Codex\n[mcp_servers.a]\ncommand = 'run'\nargs = [\n '-x',\n]\n[mcp_servers.a.env]\nK = 'v'\n[mcp_servers.\"b\"]\nurl = 'https://example.com/mcp'\nbearer_token_env_var = 'T'\n", local + "; " + remote},
		{"a.yaml", "extensions:\n  developer:\n    type: builtin\n  a:\n    cmd: run\n    args: [-x]\n    env_keys: [K]\n    enabled: false\n  b:\n    uri: https://example.com/mcp\n    headers: {Authorization: x}\n", local + " off; " + remote},
		{"a.yml", "mcpServers:\n- name: a\n  command: run\n  args:\n  - -x\n  env:\n    K: ${{ secrets.K }}\n- name: b\n  url: https://example.com/mcp\n  requestOptions:\n    headers:\n      Authorization: x\n", local + "; " + remote},
	} {
		if got := describeEntries(t, c.path, c.text); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

// discoverIn makes the files below a scratch folder, and discovers from its work/app.
func discoverIn(t *testing.T, system string, files map[string]string) ([]*configEntry, []gap) {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		writeTestFile(t, root, name, strings.ReplaceAll(text, "ROOT", filepath.ToSlash(root)))
	}
	at := func(name, dir string) string { return name + "=" + filepath.Join(root, dir) }
	inventory := newConfigInventory(configHost{system: system, workDir: filepath.Join(root, "work", "app"), env: environment{
		at("HOME", "home[1]"), at("MCPVET_SYSTEM_ROOT", "system"), at("APPDATA", "roaming"), at("ProgramData", "data"), at("CODEX_HOME", "codex"),
	}})
	inventory.discover()
	entries, gaps, err := inventory.finish()
	if err != nil {
		t.Fatal(err)
	}
	return entries, gaps
}

func serversNamed(names ...string) string {
	var entries []string
	for _, name := range names {
		entries = append(entries, `"`+name+`":{"command":"run"}`)
	}
	return `{"mcpServers":{` + strings.Join(entries, ",") + `}}`
}

func TestDiscoveryOnEachSystem(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"home[1]/.config/Claude/claude_desktop_config.json":                     serversNamed("linux"),
		"home[1]/.config/Code - Insiders/User/profiles/p/mcp.json":              serversNamed("linux-profile"),
		"system/etc/gemini-cli/settings.json":                                   serversNamed("linux-system"),
		"home[1]/Library/Application Support/Claude/claude_desktop_config.json": serversNamed("darwin"),
		"system/Library/Application Support/ClaudeCode/managed-mcp.json":        serversNamed("darwin-system"),
		"roaming/Zed/settings.json":                                             serversNamed("windows"),
		"data/opencode/opencode.jsonc":                                          serversNamed("windows-system"),

		"codex/fast.config.toml":                             "[mcp_servers.codex]\ncommand = 'run'",
		"home[1]/.claude.json":                               `{"projects":{"ROOT/other":{}}}`,
		"home[1]/.claude/plugins/cache/shop/x/1.0/.mcp.json": serversNamed("plugin"),
		"home[1]/.gemini/settings.json":                      `{"theme":"dark"}`,
		"home[1]/.cursor/mcp.json":                           "",
		"other/.mcp.json":                                    serversNamed("remembered"),
		"work/.git/HEAD":                                     "",
		"work/.github/mcp.json":                              serversNamed("above"),
		"work/app/a/b/.cursor/mcp.json":                      serversNamed("below"),
		"work/app/node_modules/x/.mcp.json":                  serversNamed("foreign"),
		".mcp.json":                                          serversNamed("outside"),
	}
	for system, own := range map[string]string{"linux": "linux linux-profile linux-system", "darwin": "darwin darwin-system", "windows": "windows windows-system"} {
		entries, gaps := discoverIn(t, system, files)
		var got []string
		for _, e := range entries {
			got = append(got, e.name)
		}
		want := strings.Fields(own + " codex plugin remembered above below")
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) || len(gaps) > 0 {
			t.Errorf("%s: found %q with gaps %v, want %q", system, got, gaps, want)
		}
	}
}

func TestDiscoveryKnowsWhoSeesWhat(t *testing.T) {
	t.Parallel()
	entries, gaps := discoverIn(t, "linux", map[string]string{
		"home[1]/.claude.json":           `{"mcpServers":{"mine":{"command":"a"},"both":{"command":"a"}},"projects":{"ROOT/work/app":{"disabledMcpjsonServers":["off"]}}}`,
		"home[1]/.cursor/mcp.json":       serversNamed("cursor"),
		"work/app/.mcp.json":             serversNamed("both", "off"),
		"work/app/.claude/settings.json": `{"permissions":{"allow":["mcp__both","mcp__off__one"]}}`,
		"work/app/.vscode/mcp.json":      `{"servers":{`,
	})
	var got []string
	for _, e := range entries {
		got = append(got, e.label+": "+strings.Join(e.audiences, ", ")+strings.Repeat(", approved", len(e.approvals))+map[bool]string{true: ", off"}[e.disabled])
	}
	want := []string{
		"mine: Claude Code, Claude Code in this project",
		"both (~/.claude.json): Claude Code",
		"cursor: Cursor",
		"both (.mcp.json): Claude Code in this project, Copilot CLI in this project, approved",
		"off: Claude Code in this project, Copilot CLI in this project, off",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if len(gaps) != 1 || !strings.Contains(gaps[0].Detail, "mcp.json:1:13: the JSON is cut short") {
		t.Errorf("gaps: %v", gaps)
	}
}

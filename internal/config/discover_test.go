package config

import (
	"slices"
	"strings"
	"testing"
)

// expectFound discovers among files, and compares the entries in any order.
func expectFound(t *testing.T, files map[string]string, gaps int, want ...string) []*Entry {
	t.Helper()
	entries, found := discoverIn(t, "linux", files)
	got := strings.Split(describeAudits(entries), "; ")
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) || len(found) != gaps {
		t.Errorf("got:\n%s\nwant:\n%s\ngaps: %v", strings.Join(got, "\n"), strings.Join(want, "\n"), found)
	}
	return entries
}

func TestEachClientsFileIsFound(t *testing.T) {
	t.Parallel()
	clients := map[string]string{
		"home[1]/.config/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json": "Roo Code",

		"work/app/.roo/mcp.json":                      "Roo Code",
		"home[1]/.gemini/config/mcp_config.json":      "Antigravity",
		"home[1]/.gemini/antigravity/mcp_config.json": "Antigravity",
		"work/app/.agents/mcp_config.json":            "Antigravity",
		"home[1]/.junie/mcp/mcp.json":                 "Junie",
		"work/app/.junie/mcp/mcp.json":                "Junie",
		"home[1]/.lmstudio/mcp.json":                  "LM Studio",
		"home[1]/.config/devin/mcp_config.json":       "Devin Desktop",
		"work/app/.devin/config.local.json":           "Devin Desktop",
		"system/etc/gemini-cli/system-defaults.json":  clientGemini,
		"gemini/.gemini/settings.json":                clientGemini,
		"home[1]/.config/opencode/config.json":        clientOpenCode,
		"home[1]/.claude/skills/tool/.mcp.json":       clientClaudeCode,
	}
	files := map[string]string{}
	for path := range clients {
		files[path] = serversNamed(path)
	}
	entries, gaps := discoverIn(t, "linux", files)
	for _, e := range entries {
		if e.client.name == clients[e.Name] && !e.Disabled && e.Unused == "" {
			delete(clients, e.Name)
		}
	}
	if len(clients) > 0 || len(gaps) > 0 {
		t.Errorf("missed %v, with gaps %v", clients, gaps)
	}
}

func TestServersOfSubagentsAreFound(t *testing.T) {
	t.Parallel()
	entries := expectFound(t, map[string]string{
		"work/app/.claude/agents/a.md": "---\r\nname: a\r\nmcpServers:\r\n  - github\r\n  - inline:\r\n      command: npx\r\n" +
			"      args: [pkg]\r\n---\r\nmcpServers: in the body\r\n",
		"work/app/.claude/agents/mcp-expert.md": "---\ndescription: Use when: \"asked\": [twice\n---\nText.\n",
		"home[1]/.gemini/agents/b.md":           "---\nmcp_servers:\n  remote:\n    http_url: https://a.example\n---\n",
	}, 0, "inline: npx unpinned-package", "remote: https://a.example")
	if i := slices.IndexFunc(entries, func(e *Entry) bool { return e.Name == "inline" }); i < 0 || entries[i].At.Line != 5 {
		t.Error("the inline server is not at line 5")
	}
}

func TestPluginsAreFollowedAndMarked(t *testing.T) {
	t.Parallel()
	const cache, manifest = "home[1]/.claude/plugins/cache/shop/", "/.claude-plugin/plugin.json"
	entries := expectFound(t, map[string]string{
		cache + "a/2" + manifest:        `{"mcpServers":["./conf/servers.json",{"listed":{"command":"run"}}]}`,
		cache + "a/2/conf/servers.json": `{"named":{"command":"${CLAUDE_PLUGIN_ROOT}/run"}}`,
		cache + "a/2/.orphaned_at":      "shipped by the plugin",
		cache + "a/1/.mcp.json":         serversNamed("older"),
		cache + "b/1/.mcp.json":         serversNamed("disabled"),
		cache + "c/1/.mcp.json":         serversNamed("on-in-project"),
		cache + "d/1/.mcp.json":         serversNamed("removed"),
		cache + "d/1/.orphaned_at":      "1",
		cache + "e/1" + manifest:        `{"mcpServers":["../../secret.json","./absent.json"]}`,
		"work/app" + manifest:           serversNamed("own"),

		"home[1]/.claude/plugins/installed_plugins.json": `{"plugins":{"a@shop":[{"installPath":"/x/cache/shop/a/2"}]}}`,
		"home[1]/.claude/settings.json":                  `{"enabledPlugins":{"b@shop":false,"c@shop":false}}`,
		"work/app/.claude/settings.json":                 `{"enabledPlugins":{"c@shop":true}}`,

		"codex/config.toml":                                   "[plugins.'x@shop']\nenabled = false",
		"codex/plugins/cache/shop/x/1/.mcp.json":              serversNamed("codex"),
		"source/gemini-extension.json":                        serversNamed("linked"),
		"home[1]/.gemini/extensions/x/" + geminiInstallRecord: `{"type":"link","source":"ROOT/source"}`,
	}, 2, "listed: run", "named: ${CLAUDE_PLUGIN_ROOT}/run", "older: run off", "disabled: run off", "on-in-project: run",
		"removed: run off", "own: run", "codex: run off", "linked: run")
	for _, e := range entries {
		if e.Name == "named" && !strings.HasSuffix(plainPath(e.Command[0].Text), "/a/2/run") {
			t.Errorf("the plugin's root is lost in %s", e.Command[0].Text)
		}
	}
}

func TestUnknownFilesThatListServersAreRead(t *testing.T) {
	t.Parallel()
	expectFound(t, map[string]string{
		"work/app/.mcp.json":            serversNamed("a"),
		"work/app/.other/settings.json": `{"mcpServers":{"b":{` + pipeMembers + `}}}`,
		"work/app/docs/example.json":    serversNamed("a"),
		"work/app/.broken/mcp.json":     `{"mcpServers":{`,
		"work/app/mcp-openapi.json":     `{"servers":[{"url":"https://api.example"}]}`,
		"work/app/package.json":         `{"name":"mcpServers","repository":{"url":"https://code.example"}}`,
		"work/app/schema.json":          `{"mcpServers":{"type":"object"}}`,
	}, 1, "a: run", "b (.other/settings.json): sh "+pipeRules, "a (docs/example.json): run unused")
}

func TestServersBehindDockersGatewayAreFound(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"home[1]/.cursor/mcp.json":          `{"mcpServers":{"gateway":{"command":"docker","args":["mcp","gateway","run"]}}}`,
		"home[1]/.docker/mcp/registry.yaml": "registry:\n  files:\n    ref: ''\n  web:\n    ref: ''\n",
		"home[1]/.docker/mcp/config.yaml":   "files:\n  paths: [/]\n",
		"home[1]/.docker/mcp/catalogs/docker-mcp.yaml": "registry:\n  idle:\n    image: i:1\n" +
			"  files:\n    image: files\n    volumes: ['{{files.paths|volume|into}}']\n" +
			"  web:\n    remote:\n      url: https://a.example\n",
	}
	want := []string{"gateway: docker", "files: docker unused unpinned-image wide-mount", "web: https://a.example unused"}
	if unread := expectFound(t, files, 0, want...)[0].Unread; unread != "" {
		t.Error(unread)
	}
	files["home[1]/.docker/mcp/mcp-toolkit.db"] = ""
	if expectFound(t, files, 0, want...)[0].Unread == "" {
		t.Error("the profiles go unmentioned")
	}
}

func TestRegistryFilesAreRead(t *testing.T) {
	t.Parallel()
	const server = `{"name":"com.example/s","version":"1.0.0","repository":{"url":"https://code.example/s"},"packages":[
		{"registryType":"npm","identifier":"@a/s","version":"1.2.3","registryBaseUrl":"https://npm.example",
		 "packageArguments":[{"type":"named","name":"--mode","default":"x"},{"type":"positional","valueHint":"dir","isRequired":true},
		  {"type":"named","name":"--port","description":"Optional.","format":"number"}]},
		{"registry_name":"pypi","name":"s","version":"2.0"},
		{"registryType":"oci","identifier":"hub.example/s:1","version":"1","environmentVariables":[{"name":"K","isRequired":true}],
		 "runtimeArguments":[{"type":"named","name":"--privileged"},{"type":"named","name":"-v","value":"{from}:/h","variables":{"from":{"default":"/"}}}]},
		{"registryType":"mcpb","identifier":"https://code.example/s.mcpb"}],
		"remotes":[{"type":"sse","url":"https://{tenant}.example/sse","variables":{"tenant":{"isRequired":true}}}]}`
	want := []string{
		"npx -y --registry https://npm.example @a/s@1.2.3 --mode x ${input:dir}: search-path-variable",
		"uvx s==2.0: ",
		"docker run -i --rm --privileged -v /:/h -e K hub.example/s:1: privileged-container wide-mount",
		": ",
		"https://${input:tenant}.example/sse: ",
	}
	for _, content := range []string{server, `{"server":` + server + `}`, `{"servers":[{"server":` + server + `}]}`} {
		var got []string
		for _, e := range readNamed(t, "server.json", content) {
			launch := joinWords(e.Command, func(w word) string { return w.Written }) + e.URL.Written
			got = append(got, launch+": "+auditedRules(AuditEntry(e, Host{}, nil)))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

func TestDefaultsOfADesktopExtensionAreAudited(t *testing.T) {
	t.Parallel()
	e := readNamed(t, "manifest.json", `{"name":"s","user_config":{"a":{"default":"--privileged"},"b":{"default":"${user_config.b}"}},
		"server":{"mcp_config":{"command":"docker","args":["run","${user_config.a}","i:1","${user_config.b}"]}}}`)
	if got := describeAudits(e); got != "s: docker privileged-container" {
		t.Error(got)
	}
}

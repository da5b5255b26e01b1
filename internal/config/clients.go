// The clients that are known, where each keeps its files, and where a file keeps its servers.

package config

// A client is a program that starts MCP servers, and the files that tell it which.
//
// Paths use slashes and may hold *. A user, system or plugin path starts with a
// folder that Host.folder knows, and may be limited to one system by a
// prefix such as "windows:". Project paths start at a project's root.
type client struct {
	name      string
	variables variableSyntax
	dialect

	user, system, plugin, project []string
	// borrowed are project files that this client reads, and another lists as its own.
	borrowed []string
}

const (
	clientClaudeCode = "Claude Code"
	clientCodex      = "Codex"
	clientContinue   = "Continue"
	clientGemini     = "Gemini CLI"
	clientGoose      = "Goose"
	clientOpenCode   = "OpenCode"
	clientVSCode     = "VS Code"
	clientZed        = "Zed"
)

// unknownClient reads a file of which neither place nor shape says whose it is.
// It leaves $NAME alone, which is more often meant for a shell.
var unknownClient = client{variables: ^syntaxBare, dialect: dialect{offLists: geminiOffLists, onlyList: geminiOnlyList}}

var (
	geminiOffLists = [][]string{{"mcp", "excluded"}}
	geminiOnlyList = []string{"mcp", "allowed"}
)

var clients = []client{{
	name: "Claude Desktop",
	user: []string{
		"APP/Claude/claude_desktop_config.json",
		"windows:$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
	},
	plugin: []string{"APP/Claude/Claude Extensions/*/manifest.json"},
}, {
	name: clientClaudeCode, variables: syntaxBraces,
	dialect: dialect{switches: noSwitches, offLists: [][]string{{"disabledMcpjsonServers"}, {"disabledMcpServers"}}},
	user:    []string{"~/.claude.json", "$CLAUDE_CONFIG_DIR/.claude.json"},
	system: []string{
		"linux:/etc/claude-code/managed-mcp.json", "darwin:/Library/Application Support/ClaudeCode/managed-mcp.json",
		"windows:$ProgramFiles/ClaudeCode/managed-mcp.json",
	},
	plugin: []string{
		"CLAUDE/plugins/cache/*/.mcp.json", "CLAUDE/plugins/cache/*/*/.mcp.json", "CLAUDE/plugins/cache/*/*/*/.mcp.json",
		"CLAUDE/plugins/cache/*/*/*/.claude-plugin/plugin.json",
		"CLAUDE/skills/*/.mcp.json", "CLAUDE/skills/*/.claude-plugin/plugin.json",
	},
	project: []string{
		".mcp.json", ".claude-plugin/plugin.json", ".claude-plugin/marketplace.json", ".claude/skills/*/.claude-plugin/plugin.json",
	},
}, {
	name: clientClaudeCode, variables: syntaxBraces, // its subagents
	dialect: dialect{switches: noSwitches},
	user:    []string{"CLAUDE/agents/*.md", "CLAUDE/agents/*/*.md"},
	project: []string{".claude/agents/*.md", ".claude/agents/*/*.md"},
}, {
	name: "Cursor", variables: syntaxEditor,
	user:    []string{"~/.cursor/mcp.json"},
	project: []string{".cursor/mcp.json"},
}, {
	name: clientVSCode, variables: syntaxEditor,
	dialect: dialect{ // mcpResourceScannerService.ts
		starts: []string{"config.command", "config.url", "command", "url"}, remoteTypes: []string{"http"},
		switches: noSwitches,
	},
	user: []string{
		"APP/Code*/User/mcp.json", "APP/Code*/User/settings.json", "APP/Code*/User/profiles/*/mcp.json",
		"APP/Code*/User/profiles/*/settings.json",
		"APP/VSCodium/User/mcp.json", "~/.vscode-server*/data/User/mcp.json",
	},
	project: []string{
		".vscode/mcp.json", ".vscode/settings.json", "*.code-workspace",
		".devcontainer.json", ".devcontainer/devcontainer.json", ".devcontainer/*/devcontainer.json",
	},
	borrowed: []string{".mcp.json"},
}, {
	name: "Windsurf", variables: syntaxEditor | syntaxFile,
	user: []string{"~/.codeium/windsurf*/mcp_config.json", "~/.codeium/mcp_config.json"},
}, {
	name: "Devin Desktop", variables: syntaxEditor | syntaxFile,
	user: []string{
		"~/.config/devin/mcp_config.json", "~/.config/devin/config.json",
		"windows:APP/devin/mcp_config.json", "windows:APP/devin/config.json",
	},
	project: []string{
		".devin/mcp_config.json", ".devin/mcp_config.local.json", ".devin/config.json", ".devin/config.local.json",
	},
}, {
	name: clientGemini, variables: syntaxBraces | syntaxBare,
	dialect: dialect{ // mcp-client.ts
		starts:   []string{"httpUrl", "url", "command"},
		switches: []string{"includeTools", "excludeTools"}, includesCalls: true,
		offLists: geminiOffLists, onlyList: geminiOnlyList,
	},
	user: []string{"~/.gemini/settings.json", "$GEMINI_CLI_HOME/.gemini/settings.json"},
	system: []string{
		"linux:/etc/gemini-cli/settings.json", "darwin:/Library/Application Support/GeminiCli/settings.json",
		"windows:$ProgramData/gemini-cli/settings.json", "$GEMINI_CLI_SYSTEM_SETTINGS_PATH",
		"linux:/etc/gemini-cli/system-defaults.json", "darwin:/Library/Application Support/GeminiCli/system-defaults.json",
		"windows:$ProgramData/gemini-cli/system-defaults.json", "GEMINI_SYSTEM/system-defaults.json",
		"$GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
	},
	plugin: []string{
		"~/.gemini/extensions/*/gemini-extension.json", "$GEMINI_CLI_HOME/.gemini/extensions/*/gemini-extension.json",
		"~/.gemini/extensions/*/" + geminiInstallRecord, "$GEMINI_CLI_HOME/.gemini/extensions/*/" + geminiInstallRecord,
	},
	project: []string{".gemini/settings.json"},
}, {
	name: clientGemini, variables: syntaxBraces | syntaxBare,
	dialect: dialect{ // its subagents: agentLoader.ts
		starts:   []string{"http_url", "url", "command"},
		switches: []string{"include_tools", "exclude_tools"}, includesCalls: true,
	},
	user:    []string{"~/.gemini/agents/*.md", "$GEMINI_CLI_HOME/.gemini/agents/*.md"},
	plugin:  []string{"~/.gemini/extensions/*/agents/*.md", "$GEMINI_CLI_HOME/.gemini/extensions/*/agents/*.md"},
	project: []string{".gemini/agents/*.md"},
}, {
	name:    "Antigravity",
	user:    []string{"~/.gemini/config/mcp_config.json", "~/.gemini/antigravity*/mcp_config.json"},
	project: []string{".agents/mcp_config.json"},
}, {
	name: clientCodex,
	dialect: dialect{ // mcp_types.rs
		starts: []string{"command", "url"}, headers: "http_headers",
		switches: []string{"enabled", "enabled_tools", "disabled_tools"},
	},
	user: []string{"CODEX/config.toml", "CODEX/*.config.toml"},
	system: []string{
		"linux:/etc/codex/config.toml", "darwin:/etc/codex/config.toml", "windows:$ProgramData/OpenAI/Codex/config.toml",
	},
	plugin: []string{
		"CODEX/plugins/*/.mcp.json", "CODEX/plugins/*/*/.mcp.json", "CODEX/plugins/*/*/*/.mcp.json",
		"CODEX/plugins/*/*/*/*/.mcp.json", "CODEX/plugins/cache/*/*/*/.codex-plugin/plugin.json",
	},
	project: []string{".codex/config.toml"},
}, {
	name:    clientZed,
	dialect: dialect{switches: []string{"enabled"}},
	user:    []string{"~/.config/zed/settings.json", "XDG/zed/settings.json", "windows:APP/Zed/settings.json"},
	project: []string{".zed/settings.json"},
}, {
	name: "Cline", variables: syntaxEditor,
	dialect: dialect{switches: []string{"disabled"}},
	user: []string{
		"~/.cline/data/settings/cline_mcp_settings.json", "$CLINE_MCP_SETTINGS_PATH",
		"APP/*/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
	},
}, {
	name: "Roo Code", variables: syntaxEditor,
	dialect: dialect{switches: []string{"disabled", "disabledTools"}}, // McpHub.ts
	user:    []string{"APP/*/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"},
	project: []string{".roo/mcp.json"},
}, {
	name:    "Junie",
	user:    []string{"~/.junie/mcp/mcp.json"},
	project: []string{".junie/mcp/mcp.json"},
}, {
	name: "LM Studio",
	user: []string{"~/.lmstudio/mcp.json", "~/.cache/lm-studio/mcp.json"},
}, {
	name: clientContinue, variables: syntaxSecrets,
	user: []string{
		"~/.continue/config.yaml", "~/.continue/config.json",
		"~/.continue/mcpServers/*.yaml", "~/.continue/mcpServers/*.yml", "~/.continue/mcpServers/*.json",
	},
	project: []string{".continue/mcpServers/*.yaml", ".continue/mcpServers/*.yml", ".continue/mcpServers/*.json"},
}, {
	name: clientOpenCode, variables: syntaxNoDollar,
	dialect: dialect{env: "environment", switches: []string{"enabled"}},
	user: []string{
		"XDG/opencode/opencode.json", "XDG/opencode/opencode.jsonc", "~/.opencode/opencode.json", "~/.opencode/opencode.jsonc",
		"$OPENCODE_CONFIG_DIR/opencode.json", "$OPENCODE_CONFIG_DIR/opencode.jsonc", "$OPENCODE_CONFIG",
		"XDG/opencode/config.json",
	},
	system: []string{
		"linux:/etc/opencode/opencode.json", "linux:/etc/opencode/opencode.jsonc",
		"darwin:/Library/Application Support/opencode/opencode.json",
		"darwin:/Library/Application Support/opencode/opencode.jsonc",
		"windows:$ProgramData/opencode/opencode.json", "windows:$ProgramData/opencode/opencode.jsonc",
	},
	project: []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
}, {
	name: "Kiro", variables: syntaxBraces,
	dialect: dialect{switches: []string{"disabled", "disabledTools"}},
	user:    []string{"~/.kiro/settings/mcp.json", "~/.kiro/agents/*.json"},
	project: []string{".kiro/settings/mcp.json", ".kiro/agents/*.json"},
}, {
	name: "Amazon Q", variables: syntaxEditor,
	user: []string{
		"~/.aws/amazonq/mcp.json", "~/.aws/amazonq/default.json", "~/.aws/amazonq/agents/*.json",
		"~/.aws/amazonq/cli-agents/*.json",
	},
	project: []string{".amazonq/mcp.json", ".amazonq/default.json", ".amazonq/agents/*.json", ".amazonq/cli-agents/*.json"},
}, {
	name: clientGoose, variables: syntaxBraces,
	dialect: dialect{env: "envs", switches: []string{"enabled", "available_tools"}},
	user:    []string{"~/.config/goose/config.yaml", "XDG/goose/config.yaml", "windows:APP/Block/goose/config/config.yaml"},
}, {
	name: "Copilot CLI", variables: syntaxBraces,
	user:     []string{"~/.copilot/mcp-config.json", "$COPILOT_HOME/mcp-config.json"},
	project:  []string{".github/mcp.json"},
	borrowed: []string{".mcp.json"},
}}

// clientNamed returns the first row of a name. A later one is for files that the client reads by other rules.
func clientNamed(name string) *client {
	for i := range clients {
		if clients[i].name == name {
			return &clients[i]
		}
	}
	return &unknownClient
}

// A serverTable is a place in a file where servers are listed, and the client that its shape suggests.
type serverTable struct {
	keys   []string
	client string
}

var serverTables = []serverTable{
	{[]string{"mcpServers"}, ""},
	{[]string{"mcp_servers"}, clientCodex},
	{[]string{"context_servers"}, clientZed},
	{[]string{"servers"}, clientVSCode},
	{[]string{"mcp.servers"}, clientVSCode},
	{[]string{"mcp", "servers"}, clientVSCode},
	{[]string{"settings", "mcp.servers"}, clientVSCode},
	{[]string{"settings", "mcp", "servers"}, clientVSCode},
	{[]string{"customizations", "vscode", "mcp", "servers"}, clientVSCode},
	{[]string{"customizations", "vscode", "settings", "mcp", "servers"}, clientVSCode},
	{[]string{"experimental", "modelContextProtocolServers"}, clientContinue},
}

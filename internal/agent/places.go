// Where each client keeps its hooks, settings, skills and instructions.

package agent

import (
	"path"
	"strings"

	"mcpvet/internal/model"
)

// An agentPlace is a set of files of one client that are read in the same way.
//
// Project and plugin paths start at the root of either, and may hold one ** for any folders. User and
// system paths are spelt as config.Host.Locate takes them, with the same **.
type agentPlace struct {
	client string
	// kind is AgentSetting for every file of settings or hooks. For AgentSkill, the paths
	// are folders, which are searched like a project: they hold skills or plugins.
	kind                          model.AgentKind
	project, plugin, user, system string // separated by commas
}

const (
	claudeCode = "Claude Code"
	codex      = "Codex"
	copilot    = "Copilot"
	cursor     = "Cursor"
	gemini     = "Gemini CLI"
	openCode   = "OpenCode"
	vsCode     = "VS Code"
	windsurf   = "Windsurf"
)

// managed spells a file of the system's for Linux, macOS and Windows, given the folder's name on each.
func managed(linux, darwin, windows, file string) string {
	return "linux:/etc/" + linux + "/" + file + ", darwin:/Library/Application Support/" + darwin + "/" + file +
		", windows:" + windows + "/" + file + ","
}

var places = []agentPlace{
	{
		client: claudeCode, kind: model.AgentSetting,
		project: ".claude/settings.json, .claude/settings.local.json",
		user:    "CLAUDE/settings.json, CLAUDE/settings.local.json",
		system: managed("claude-code", "ClaudeCode", "$ProgramFiles/ClaudeCode", "managed-settings.json") +
			managed("claude-code", "ClaudeCode", "$ProgramFiles/ClaudeCode", "managed-settings.d/*.json"),
	},
	{client: claudeCode, kind: model.AgentSkill, user: "CLAUDE/skills, CLAUDE/plugins/cache"},
	{client: claudeCode, kind: model.AgentSubagent, project: ".claude/agents/**/*.md", user: "CLAUDE/agents/**/*.md"},
	{client: claudeCode, kind: model.AgentCommand, project: ".claude/commands/**/*.md", user: "CLAUDE/commands/**/*.md"},
	{
		client: claudeCode, kind: model.AgentInstructions,
		project: "CLAUDE.md, CLAUDE.local.md, .claude/rules/**/*.md, .claude/output-styles/*.md",
		user:    "CLAUDE/CLAUDE.md, CLAUDE/rules/**/*.md, CLAUDE/output-styles/*.md",
		system:  managed("claude-code", "ClaudeCode", "$ProgramFiles/ClaudeCode", "CLAUDE.md"),
	},

	{
		client: cursor, kind: model.AgentSetting,
		project: ".cursor/hooks.json, .cursor/cli.json",
		user:    "~/.cursor/hooks.json, ~/.cursor/cli-config.json",
		system:  managed("cursor", "Cursor", "$ProgramData/Cursor", "hooks.json"),
	},
	{client: cursor, kind: model.AgentSkill, user: "~/.cursor/skills, ~/.cursor/plugins"},
	{client: cursor, kind: model.AgentSubagent, project: ".cursor/agents/*.md", user: "~/.cursor/agents/*.md"},
	{client: cursor, kind: model.AgentCommand, project: ".cursor/commands/**/*.md", user: "~/.cursor/commands/**/*.md"},
	{client: cursor, kind: model.AgentInstructions, project: ".cursorrules, .cursor/rules/**/*.mdc, .cursor/rules/**/*.md"},

	{
		client: gemini, kind: model.AgentSetting,
		project: ".gemini/settings.json, .gemini/.env",
		user:    "~/.gemini/settings.json, ~/.gemini/.env",
		system: managed("gemini-cli", "GeminiCli", "$ProgramData/gemini-cli", "settings.json") +
			managed("gemini-cli", "GeminiCli", "$ProgramData/gemini-cli", "system-defaults.json"),
	},
	{client: gemini, kind: model.AgentSkill, user: "~/.gemini/skills, ~/.gemini/extensions"},
	{client: gemini, kind: model.AgentSubagent, project: ".gemini/agents/*.md", user: "~/.gemini/agents/*.md"},
	{client: gemini, kind: model.AgentCommand, project: ".gemini/commands/**/*.toml", user: "~/.gemini/commands/**/*.toml"},
	{client: gemini, kind: model.AgentInstructions, project: "GEMINI.md", user: "~/.gemini/GEMINI.md"},

	{
		client: codex, kind: model.AgentSetting,
		project: ".codex/config.toml, .codex/hooks.json",
		user:    "CODEX/config.toml, CODEX/*.config.toml, CODEX/hooks.json",
		system: "linux:/etc/codex/config.toml, darwin:/etc/codex/config.toml, linux:/etc/codex/hooks.json," +
			"darwin:/etc/codex/hooks.json, windows:$ProgramData/OpenAI/Codex/config.toml",
	},
	{client: codex, kind: model.AgentSkill, user: "CODEX/skills, CODEX/plugins/cache", system: "linux:/etc/codex/skills"},
	{client: codex, kind: model.AgentSubagent, project: ".codex/agents/*.toml", user: "CODEX/agents/*.toml"},
	{client: codex, kind: model.AgentCommand, user: "CODEX/prompts/*.md"},
	{client: codex, kind: model.AgentInstructions, user: "CODEX/AGENTS.md, CODEX/AGENTS.override.md"},

	{
		client: copilot, kind: model.AgentSetting,
		project: ".github/hooks/**/*.json, .github/copilot/settings.json, .github/copilot/settings.local.json",
		user:    "~/.copilot/hooks/*.json, ~/.copilot/settings.json, $COPILOT_HOME/hooks/*.json, $COPILOT_HOME/settings.json",
		system: "linux:/etc/github-copilot/policy.d/*.json, darwin:/etc/github-copilot/policy.d/*.json," +
			"windows:$ProgramData/GitHub/Copilot/policy.d/*.json",
	},
	{client: copilot, kind: model.AgentSkill, user: "~/.copilot/skills, ~/.copilot/installed-plugins"},
	{client: copilot, kind: model.AgentSubagent, project: ".github/agents/*.md", user: "~/.copilot/agents/*.md"},
	{
		client: copilot, kind: model.AgentCommand,
		project: ".github/prompts/**/*.prompt.md", user: "APP/Code*/User/prompts/*.md",
	},
	{
		client: copilot, kind: model.AgentInstructions,
		project: ".github/copilot-instructions.md, .github/instructions/**/*.instructions.md",
		user:    "~/.copilot/copilot-instructions.md",
	},

	{
		client: windsurf, kind: model.AgentSetting,
		project: ".windsurf/hooks.json",
		user:    "~/.codeium/windsurf/hooks.json, ~/.codeium/hooks.json",
		system:  managed("windsurf", "Windsurf", "$ProgramData/Windsurf", "hooks.json"),
	},
	{client: windsurf, kind: model.AgentSkill, user: "~/.codeium/windsurf/skills"},
	{client: windsurf, kind: model.AgentCommand, project: ".windsurf/workflows/*.md"},
	{
		client: windsurf, kind: model.AgentInstructions,
		project: ".windsurfrules, .windsurf/rules/**/*.md", user: "~/.codeium/windsurf/memories/global_rules.md",
	},

	{
		client: vsCode, kind: model.AgentSetting,
		project: ".vscode/settings.json, .vscode/tasks.json, *.code-workspace, .devcontainer.json," +
			".devcontainer/**/devcontainer.json",
		user: "APP/Code*/User/settings.json, APP/Code*/User/tasks.json",
	},

	{
		client: openCode, kind: model.AgentSetting,
		project: "opencode.json, opencode.jsonc", user: "XDG/opencode/opencode.json, XDG/opencode/opencode.jsonc",
	},
	{client: openCode, kind: model.AgentSkill, user: "XDG/opencode/skills"},
	{client: openCode, kind: model.AgentSubagent, project: ".opencode/agents/*.md", user: "XDG/opencode/agents/*.md"},
	{client: openCode, kind: model.AgentCommand, project: ".opencode/commands/*.md", user: "XDG/opencode/commands/*.md"},
	{client: openCode, kind: model.AgentInstructions, user: "XDG/opencode/AGENTS.md"},

	{client: "Cline", kind: model.AgentInstructions, project: ".clinerules, .clinerules/**/*.md"},
	{client: "Kiro", kind: model.AgentInstructions, project: ".kiro/steering/**/*.md", user: "~/.kiro/steering/**/*.md"},
	{client: "OpenClaw", kind: model.AgentSkill, user: "~/.openclaw/skills, ~/.openclaw/workspace/skills"},

	// What several clients read. A plugin needs no manifest for hooks/hooks.json to count.
	{kind: model.AgentInstructions, project: "AGENTS.md, AGENTS.override.md", plugin: "rules/**/*.md, rules/**/*.mdc"},
	{kind: model.AgentSkill, user: "~/.agents/skills"},
	{kind: model.AgentSetting, project: "hooks/hooks.json," + pluginManifests, plugin: "hooks.json, settings.json"},
	{kind: model.AgentSubagent, plugin: "agents/**/*.md"},
	{kind: model.AgentCommand, plugin: "commands/**/*.md, commands/**/*.toml"},
}

// pluginManifests make the folder that holds one a plugin.
const pluginManifests = ".claude-plugin/plugin.json, .codex-plugin/plugin.json, .cursor-plugin/plugin.json," +
	".github/plugin/plugin.json, gemini-extension.json"

// skillFile makes the folder that holds it a skill, wherever that is, and in any letter case.
const skillFile = "skill.md"

func splitPaths(list string) []string {
	var paths []string
	for entry := range strings.SplitSeq(list, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			paths = append(paths, entry)
		}
	}
	return paths
}

// A placePattern is one path of a place, in lower case: the file systems of most laptops ignore case.
type placePattern struct {
	*agentPlace
	folder, name string
	deep         bool // more folders may lie between the two
	inPlugin     bool
}

var patterns = func() []placePattern {
	var all []placePattern
	for i := range places {
		for _, list := range []struct {
			paths    string
			inPlugin bool
		}{{places[i].project, false}, {places[i].plugin, true}} {
			for _, spelling := range splitPaths(strings.ToLower(list.paths)) {
				folder, name := path.Split(spelling)
				folder, deep := strings.CutSuffix(folder, "**/")
				all = append(all, placePattern{&places[i], "/" + folder, name, deep, list.inPlugin})
			}
		}
	}
	return all
}()

// rootOf returns the length of what is left of folder, which ends in a slash, once the pattern is taken off.
func (p placePattern) rootOf(folder, name string) (int, bool) {
	ending, isWild := strings.CutPrefix(p.name, "*")
	if name != p.name && !(isWild && strings.HasSuffix(name, ending)) {
		return 0, false
	}
	i := strings.LastIndex(folder, p.folder)
	return i, i >= 0 && (p.deep || i+len(p.folder) == len(folder))
}

// clientOfSkill goes by the folder that a skill lies in.
func clientOfSkill(file string) string {
	for _, known := range [][2]string{
		{".claude", claudeCode}, {".cursor", cursor}, {".gemini", gemini}, {".codex", codex}, {".github", copilot},
		{".windsurf", windsurf}, {".opencode", openCode},
	} {
		if strings.Contains(file, "/"+known[0]+"/skills/") {
			return known[1]
		}
	}
	return ""
}

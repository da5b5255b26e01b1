// Where each client keeps its hooks, settings, skills and instructions.

package agent

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/config"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// An agentPlace is a set of files of one client that are read in the same way.
//
// Project and plugin paths start at the root of either. Each part but the first folder may hold one *, and the last folder may be ** for
// any folders. User and system paths are spelt as config.Host.Locate takes them, with the same **.
//
// A place says how to judge a file. It does not decide what is recorded: see clientFolders.
type agentPlace struct {
	client string
	// kind is AgentSetting for every file of settings or hooks, and AgentHook for code that the client runs unasked.
	// For AgentSkill, the paths are folders, which are searched like a project: they hold skills or plugins.
	kind                          model.AgentKind
	schema                        schema // of a file of settings
	project, plugin, user, system string // separated by commas
	// afterVersion2 marks a place that baselines of version 2 did not cover. Set it on every new row.
	afterVersion2 bool
}

const (
	claudeCode = "Claude Code"
	cline      = "Cline"
	kiro       = "Kiro"
	roo        = "Roo Code"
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

// places is tried in order.
var places = []agentPlace{
	{
		client: claudeCode, kind: model.AgentSetting, schema: claudeSettings,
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
		client: cursor, kind: model.AgentSetting, schema: cursorSettings,
		project: ".cursor/hooks.json, .cursor/cli.json",
		user:    "~/.cursor/hooks.json, ~/.cursor/cli-config.json",
		system:  managed("cursor", "Cursor", "$ProgramData/Cursor", "hooks.json"),
	},
	{client: cursor, kind: model.AgentSkill, user: "~/.cursor/skills, ~/.cursor/plugins"},
	{client: cursor, kind: model.AgentSubagent, project: ".cursor/agents/*.md", user: "~/.cursor/agents/*.md"},
	{client: cursor, kind: model.AgentCommand, project: ".cursor/commands/**/*.md", user: "~/.cursor/commands/**/*.md"},
	{client: cursor, kind: model.AgentInstructions, project: ".cursorrules, .cursor/rules/**/*.mdc, .cursor/rules/**/*.md"},

	{
		client: gemini, kind: model.AgentSetting, schema: geminiSettings,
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
		client: codex, kind: model.AgentSetting, schema: codexSettings,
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
		client: copilot, kind: model.AgentSetting, schema: copilotSettings,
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
		client: windsurf, kind: model.AgentSetting, schema: otherSettings,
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
		client: vsCode, kind: model.AgentSetting, schema: editorSettings,
		project: ".vscode/settings.json, .vscode/tasks.json, *.code-workspace, .devcontainer.json," +
			".devcontainer/**/devcontainer.json",
		user: "APP/Code*/User/settings.json, APP/Code*/User/tasks.json",
	},

	{
		client: openCode, kind: model.AgentSetting, schema: openCodeSettings,
		project: "opencode.json, opencode.jsonc", user: "XDG/opencode/opencode.json, XDG/opencode/opencode.jsonc",
	},
	{client: openCode, kind: model.AgentSkill, user: "XDG/opencode/skills"},
	{client: openCode, kind: model.AgentSubagent, project: ".opencode/agents/*.md", user: "XDG/opencode/agents/*.md"},
	{client: openCode, kind: model.AgentCommand, project: ".opencode/commands/*.md", user: "XDG/opencode/commands/*.md"},
	{client: openCode, kind: model.AgentInstructions, user: "XDG/opencode/AGENTS.md"},

	{client: cline, kind: model.AgentInstructions, project: ".clinerules, .clinerules/**/*.md"},
	{client: kiro, kind: model.AgentInstructions, project: ".kiro/steering/**/*.md", user: "~/.kiro/steering/**/*.md"},
	{client: "OpenClaw", kind: model.AgentSkill, user: "~/.openclaw/skills, ~/.openclaw/workspace/skills"},

	// What several clients read. A plugin needs no manifest for hooks/hooks.json to count.
	{kind: model.AgentInstructions, project: "AGENTS.md, AGENTS.override.md", plugin: "rules/**/*.md, rules/**/*.mdc"},
	{kind: model.AgentSkill, user: "~/.agents/skills"},
	{kind: model.AgentSetting, schema: pluginManifest, project: pluginManifests},
	{kind: model.AgentSetting, schema: pluginSettings, project: "hooks/hooks.json", plugin: "hooks.json, settings.json"},
	{kind: model.AgentSubagent, plugin: "agents/**/*.md"},
	{kind: model.AgentCommand, plugin: "commands/**/*.md, commands/**/*.toml"},

	{kind: model.AgentSetting, schema: marketplace, project: marketplaces, afterVersion2: true},
	{
		kind: model.AgentSetting, schema: languageServers, project: ".github/lsp.json", plugin: ".lsp.json, lsp.json", afterVersion2: true,
		user: "~/.copilot/lsp-config.json",
	},
	{kind: model.AgentSetting, schema: monitors, plugin: "monitors/monitors.json", afterVersion2: true},
	{kind: model.AgentHook, plugin: "bin/**/*", afterVersion2: true},
	{kind: model.AgentInstructions, project: "AGENT.md", plugin: "output-styles/**/*.md", afterVersion2: true},
	{
		client: cursor, kind: model.AgentSetting, schema: cursorSetup, afterVersion2: true,
		project: ".cursor/worktrees.json, .cursor/environment.json",
	},
	{
		client: cursor, kind: model.AgentSetting, schema: otherSettings, afterVersion2: true,
		project: ".cursor/sandbox.json, .cursor/settings.json",
	},
	{client: gemini, kind: model.AgentInstructions, project: ".gemini/system.md", afterVersion2: true},
	{client: gemini, kind: model.AgentSetting, schema: sharedVariables, project: ".env", afterVersion2: true},
	{client: codex, kind: model.AgentSetting, schema: codexEnvironment, project: ".codex/environments/*.toml", afterVersion2: true},
	{
		client: codex, kind: model.AgentSetting, schema: codexRules, afterVersion2: true,
		project: ".codex/rules/*.rules", user: "CODEX/rules/*.rules",
	},
	{
		client: copilot, kind: model.AgentHook, project: ".github/extensions/*/extension.*", afterVersion2: true,
		plugin: "extensions/*/extension.*", user: "~/.copilot/extensions/*/extension.*",
	},
	{
		client: copilot, kind: model.AgentSetting, schema: copilotApp, afterVersion2: true,
		project: ".github/github-app.yml, .github/copilot-desktop.yml",
	},
	{client: copilot, kind: model.AgentSetting, schema: copilotSettings, project: ".github/copilot/config.json", afterVersion2: true},
	{client: copilot, kind: model.AgentInstructions, user: "~/.copilot/instructions/**/*.instructions.md", afterVersion2: true},
	{kind: model.AgentSetting, schema: pluginManifest, plugin: openManifests, afterVersion2: true},
	{client: copilot, kind: model.AgentSubagent, project: ".github/chatmodes/*.md", afterVersion2: true},
	{
		client: openCode, kind: model.AgentSetting, schema: openCodeSettings, afterVersion2: true,
		project: ".opencode/opencode.json, .opencode/opencode.jsonc, .opencode/tui.json",
	},
	{
		client: "Kilo Code", kind: model.AgentSetting, schema: openCodeSettings, afterVersion2: true, // a fork of OpenCode
		project: "kilo.json, kilo.jsonc, .kilo/kilo.json, .kilo/kilo.jsonc",
	},
	{
		client: openCode, kind: model.AgentHook, afterVersion2: true,
		project: ".opencode/plugin*/*.js, .opencode/plugin*/*.ts, .opencode/tool*/*.js, .opencode/tool*/*.ts",
		user:    "XDG/opencode/plugin*/*.js, XDG/opencode/plugin*/*.ts, XDG/opencode/tool*/*.js, XDG/opencode/tool*/*.ts",
	},
	{
		client: openCode, kind: model.AgentSubagent, project: ".opencode/agent*/**/*.md, .opencode/mode*/*.md", afterVersion2: true,
		user: "XDG/opencode/agent/*.md",
	},
	{
		client: openCode, kind: model.AgentCommand, afterVersion2: true,
		project: ".opencode/command*/**/*.md", user: "XDG/opencode/command/*.md",
	},
	{
		client: cline, kind: model.AgentHook, afterVersion2: true,
		project: ".clinerules/hooks/*, .cline/hooks/*, .cline/plugins/**/*.js, .cline/plugins/**/*.ts",
		user: "~/Documents/Cline/Hooks/*, ~/Documents/Cline/Rules/Hooks/*, ~/Documents/Cline/Plugins/*, ~/.cline/hooks/*," +
			"~/.cline/plugins/*.js, ~/.cline/plugins/*.ts",
	},
	{client: cline, kind: model.AgentSkill, user: "~/.cline/skills", afterVersion2: true},
	{
		client: cline, kind: model.AgentInstructions, project: ".clinerules/*.txt, .cline/rules/**/*.md", afterVersion2: true,
		user: "~/Documents/Cline/Rules/*.md, ~/.cline/rules/**/*.md",
	},
	{
		client: kiro, kind: model.AgentSetting, schema: kiroHook, project: ".kiro/hooks/*.hook, .kiro/hooks/*.json", afterVersion2: true,
		user: "~/.kiro/hooks/*.json",
	},
	{
		client: kiro, kind: model.AgentSetting, schema: kiroAgent, project: ".kiro/agents/*.json, .amazonq/cli-agents/*.json", afterVersion2: true,
		user: "~/.kiro/agents/*.json, ~/.aws/amazonq/cli-agents/*.json",
	},
	{
		client: roo, kind: model.AgentInstructions, project: ".roorules*, .roo/rules*/**/*, .roo/system-prompt-*", afterVersion2: true,
		user: "~/.roo/rules*/**/*",
	},
	{client: roo, kind: model.AgentCommand, project: ".roo/commands/*.md", user: "~/.roo/commands/*.md", afterVersion2: true},
	{client: roo, kind: model.AgentSetting, schema: rooModes, project: ".roomodes", afterVersion2: true},
	{client: "Zed", kind: model.AgentSetting, schema: zedSettings, project: ".zed/settings.json", afterVersion2: true},
	{client: "Goose", kind: model.AgentInstructions, project: ".goosehints", afterVersion2: true},
	{
		kind: model.AgentOther, afterVersion2: true,
		project: ".cursorignore, .geminiignore, .clineignore, .rooignore, .kiroignore, .codeiumignore, .aiignore, .worktreeinclude",
	},
}

// pluginManifests make the folder that holds one a plugin.
const pluginManifests = ".claude-plugin/plugin.json, .codex-plugin/plugin.json, .cursor-plugin/plugin.json," +
	".github/plugin/plugin.json, gemini-extension.json"

// marketplaces list plugins, which then need no manifest of their own.
const marketplaces = ".claude-plugin/marketplace.json, .cursor-plugin/marketplace.json, .github/plugin/marketplace.json," +
	".agents/plugins/marketplace.json"

// openManifests and openMarketplaces are those of plugins for any client, as Copilot looks for them.
// Other programs use the same names, so the content decides.
const openManifests, openMarketplaces = "plugin.json, .plugin/plugin.json", "marketplace.json, .plugin/marketplace.json"

// clientFolders are the folders of a project in which every file is recorded, whether or not its use is known.
var clientFolders = map[string]string{
	".agent": "", ".agents": "", ".amazonq": "Amazon Q", ".augment": "Augment", ".claude": claudeCode,
	".claude-plugin": claudeCode, ".cline": cline, ".clinerules": cline, ".codex": codex, ".codex-plugin": codex,
	".continue": "Continue", ".cursor": cursor, ".cursor-plugin": cursor, ".devin": "Devin Desktop", ".factory": "Factory",
	".gemini": gemini, ".goose": "Goose", ".junie": "Junie", ".kilo": "Kilo Code", ".kilocode": "Kilo Code", ".kiro": kiro,
	".opencode": openCode, ".qwen": "Qwen Code", ".roo": roo, ".trae": "Trae", ".windsurf": windsurf,

	".github/agents": copilot, ".github/chatmodes": copilot, ".github/copilot": copilot, ".github/extensions": copilot,
	".github/hooks": copilot, ".github/instructions": copilot, ".github/plugin": copilot, ".github/prompts": copilot,
	".github/skills": copilot,
}

// sharedFolders hold some files of clients among others.
const sharedFolders text.WordList = ".github .vscode .devcontainer .zed"

// clientOfFolder reports whether a folder is one of clientFolders, and whose.
func clientOfFolder(folder string) (client string, ok bool) {
	parent, name := path.Split(folder)
	if client, ok = clientFolders[lowerASCII(name)]; !ok && strings.EqualFold(path.Base(parent), ".github") {
		client, ok = clientFolders[".github/"+lowerASCII(name)]
	}
	return client, ok
}

// InClientFolder reports whether a path from a project's root is, or leads through, a client's folder.
func InClientFolder(name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if _, ok := clientOfFolder(name); ok {
			return true
		}
	}
	return false
}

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
	folders  []string
	name     string
	deep     bool // more folders may lie between the two
	inPlugin bool
}

var placePatterns = sync.OnceValue(func() []placePattern {
	var all []placePattern
	for i := range places {
		for inPlugin, list := range []string{places[i].project, places[i].plugin} {
			for _, spelling := range splitPaths(strings.ToLower(list)) {
				folder, name := path.Split(spelling)
				folder, deep := strings.CutSuffix(folder, "**/")
				folders := strings.FieldsFunc(folder, func(r rune) bool { return r == '/' })
				all = append(all, placePattern{&places[i], folders, name, deep, inPlugin == 1})
			}
		}
	}
	return all
})

// A placeInFolder is a pattern that the files of some folder can match.
type placeInFolder struct {
	*placePattern
	root string // of the project or plugin
}

// placesIn returns the patterns whose folders match. It is asked once for each folder, which keeps a large tree quick.
func placesIn(folder string, isPlugin func(root string) bool) []placeInFolder {
	found, patterns := make([]placeInFolder, 0, 32), placePatterns()
	parts, lower := strings.Split(folder, "/"), strings.Split(lowerASCII(folder), "/")
	for i := range patterns {
		p := &patterns[i]
		if len(p.folders) > 0 && !slices.Contains(lower, p.folders[0]) {
			continue
		}
		for end := len(lower); end > len(p.folders) && (p.deep || end == len(lower)); end-- {
			start := end - len(p.folders)
			if !slices.EqualFunc(p.folders, lower[start:end], config.MatchesName) {
				continue
			}
			root := folder
			if start < len(parts) {
				root = cmp.Or(strings.Join(parts[:start], "/"), "/")
			}
			if !p.inPlugin || isPlugin(root) {
				found = append(found, placeInFolder{p, root})
				break
			}
		}
	}
	return found
}

// placeOf returns the first of the places that a file's name matches.
func placeOf(candidates []placeInFolder, name string) (placeInFolder, bool) {
	name = lowerASCII(name)
	for _, p := range candidates {
		// Notes beside executables, such as a README, are not run.
		if config.MatchesName(p.name, name) && !(p.kind == model.AgentHook && (isProseName(name) || name[0] == '.')) {
			return p, true
		}
	}
	return placeInFolder{}, false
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

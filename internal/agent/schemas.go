// What is known of each kind of settings file: where it holds commands and texts, and which changes are harmless.
//
// The tables follow each client's own documentation or source. In all of them, keys are joined by slashes, and * stands
// for any key or element. No table says what is recorded: a key that none of them lists is recorded, and a change to it is high.

package agent

import (
	"strings"
	"sync"
)

// A schema is a kind of settings file. Baselines store its name.
type schema string

const (
	claudeSettings       schema = "claude"
	codexSettings        schema = "codex"
	codexProjectSettings schema = "codex-project"
	codexEnvironment     schema = "codex-environment"
	codexRules           schema = "codex-rules"
	copilotApp           schema = "copilot-app"
	copilotSettings      schema = "copilot"
	cursorSettings       schema = "cursor"
	cursorSetup          schema = "cursor-setup"
	editorSettings       schema = "vscode"
	geminiSettings       schema = "gemini"
	kiroAgent            schema = "kiro-agent"
	kiroHook             schema = "kiro-hook"
	languageServers      schema = "lsp"
	marketplace          schema = "marketplace"
	monitors             schema = "monitors"
	openCodeSettings     schema = "opencode"
	otherSettings        schema = "other"
	pluginManifest       schema = "plugin"
	pluginSettings       schema = "plugin-settings"
	rooModes             schema = "roo-modes"
	sharedVariables      schema = "env"
	zedSettings          schema = "zed"

	frontMatterKeys schema = "front-matter" // and what else a text can do: see prose.go
)

// isShared reports whether only a part of such a file is the agent's.
func (s schema) isShared() bool {
	return s == sharedVariables || s == editorSettings || s == zedSettings
}

// A schemaRow is what is known of one schema. Its lists are separated by white space.
type schemaRow struct {
	// commands hold a command that the client runs unasked: a line, a list of words, or an object with a "command".
	// After {} only an object counts. Of keys that are joined by |, the first that holds any command counts.
	// The table "hooks" is read in every file. Baselines of version 2 covered that, and commandsOfVersion2.
	commands, commandsOfVersion2 string
	prompts                      string // texts for the model
	instructionFiles             string // paths or patterns of files that are loaded as instructions
	instructionNames             string // the names of such files, in any folder
	variables                    string // maps of variables, besides "env"
	permissions                  string // rules that approve calls in advance
	packages                     string // code that the client loads: npm packages or paths

	// only, if set, lists the keys that count, in a file that the agent shares with an editor.
	only string

	// The rest says which changes do not fail a comparison. Each key stands for all that is below it.
	harmless string
	grants   string // lists from which an element may go
	denials  string // lists to which one may come
	limits   string // lists that allow everything when absent: one may appear, or lose an element
	// orders give the values of a key from strictest to loosest, separated by "<", with "-" for no value.
	// A change is harmless if one of the key's orders makes it no looser.
	orders map[string]string
}

const (
	looserIfTrue  = "false<-<true"
	looserIfFalse = "true<-<false"

	claudeHelpers = `apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh otelHeadersHelper statusLine
		subagentStatusLine fileSuggestion`
	pluginNotes = "displayName version description author homepage repository license keywords category tags interface logo"

	codexHarmless = `model review_model plan_mode_reasoning_effort model_reasoning_* model_verbosity model_context_window
		model_auto_compact_token_limit model_supports_reasoning_summaries service_tier personality tui file_opener
		hide_agent_reasoning show_raw_agent_reasoning check_for_update_on_startup disable_paste_burst tool_output_token_limit
		agents/max_threads agents/max_depth agents/*/description agents/*/nickname_candidates`
	// codexIgnored is what Codex drops from a project's file (PROJECT_LOCAL_CONFIG_DENYLIST in its config loader).
	codexIgnored = `openai_base_url chatgpt_base_url apps_mcp_product_sku responses_api_metadata model_provider model_providers
		notify profile profiles experimental_realtime_webrtc_call_base_url experimental_realtime_ws_base_url otel
		features/respect_system_proxy`

	editorAgentKeys = `chat chat.* mcp mcp.* github.copilot* claudeCode* claude-code* cline.* roo-cline.* kilo-code.* cursor.*
		geminicodeassist.* windsurf.* codeium.* continue.* amazonQ.* chatgpt.* kiroAgent.* augment.* amp.* http.proxy*
		task.allowAutomaticTasks`
	editorHarmless = `github.copilot.enable github.copilot.editor.* github.copilot.nextEditSuggestions.* chat.editor.* chat.font*
		github.copilot.chat.localeOverride chat.commandCenter.enabled chat.agent.maxRequests chat.checkpoints.* chat.math.enabled`
)

// inEditorFiles spells keys of an editor's settings for each file that can hold them.
func inEditorFiles(keys string) string {
	all := keys
	for _, holder := range []string{"settings/", "customizations/vscode/settings/"} {
		all += " " + holder + strings.Join(strings.Fields(keys), " "+holder)
	}
	return all
}

func schemaRows() map[schema]schemaRow {
	codex := schemaRow{
		commandsOfVersion2: "notify model_providers/*/auth",
		prompts:            "instructions developer_instructions compact_prompt",
		instructionFiles:   "model_instructions_file experimental_instructions_file experimental_compact_prompt_file",
		instructionNames:   "project_doc_fallback_filenames",
		variables:          "shell_environment_policy/set",
		harmless:           codexHarmless,
		grants:             "sandbox_workspace_write/writable_roots",
		denials:            "shell_environment_policy/exclude",
		orders: map[string]string{
			"sandbox_mode":                           "read-only<workspace-write<danger-full-access read-only<-<danger-full-access",
			"approval_policy":                        "untrusted<on-request<-<on-failure<never",
			"web_search":                             "disabled<cached<-<live",
			"sandbox_workspace_write/network_access": looserIfTrue,
		},
	}
	codexProject := codex
	codexProject.harmless += " " + codexIgnored
	const openCodePermission = "deny<ask<allow deny<-<allow" // and see narrowsOpenCode

	return map[schema]schemaRow{
		claudeSettings: {
			commandsOfVersion2: claudeHelpers,
			commands:           "policyHelper/path processWrapper",
			prompts:            "claudeMd",
			permissions:        "permissions/allow/*",
			harmless: `model advisorModel fallbackModel availableModels effortLevel alwaysThinkingEnabled fastMode* theme tui language
				verbose viewMode editorMode keybindingFlavor diffTool attribution includeCoAuthoredBy includeGitInstructions
				cleanupPeriodDays autoCompact* autoScrollEnabled autoUpdatesChannel awaySummaryEnabled axScreenReader spinner*
				emojiCompletionEnabled feedbackSurveyRate preferredNotifChannel prefersReducedMotion promptSuggestionEnabled
				respectGitignore showClearContextOnPlanAccept showThinkingSummaries showTurnDuration skillListing* teammateMode
				syntaxHighlightingDisabled terminalProgressBarEnabled terminalTitleFromRename companyAnnouncements`,
			grants: `permissions/allow permissions/additionalDirectories enabledMcpjsonServers sandbox/excludedCommands
				sandbox/filesystem/allowRead sandbox/filesystem/allowWrite sandbox/network/allowedDomains sandbox/network/allowUnixSockets`,
			denials: `permissions/deny permissions/ask disabledMcpjsonServers deniedMcpServers blockedMarketplaces
				sandbox/filesystem/denyRead sandbox/filesystem/denyWrite sandbox/network/deniedDomains`,
			orders: map[string]string{
				"permissions/defaultMode": "plan<default<-<acceptEdits<auto<bypassPermissions dontAsk<-<default",
				"permissions/disable*":    "disable<-", "disableAutoMode": "disable<-",
				"enableAllProjectMcpServers": looserIfTrue, "disableAllHooks": looserIfTrue, "skipDangerousModePermissionPrompt": looserIfTrue,
				"disableSkillShellExecution": looserIfFalse, "sandbox/failIfUnavailable": looserIfFalse,
				"sandbox/enabled": looserIfFalse, "sandbox/autoAllowBashIfSandboxed": looserIfTrue,
				"sandbox/allowUnsandboxedCommands": looserIfTrue,
			},
		},
		codexSettings:        codex,
		codexProjectSettings: codexProject,
		codexEnvironment: {
			commands: "setup/script setup/*/script cleanup/script cleanup/*/script actions/*/command",
			harmless: "version name actions/*/name actions/*/icon",
		},
		copilotApp: {
			commands: "scripts/* scripts/run/*{}", prompts: "instructions", harmless: "server_ready_pattern auto_open_in_browser",
			orders: map[string]string{"automation/remote_control": looserIfTrue},
		},
		copilotSettings: {
			commandsOfVersion2: "statusLine",
			harmless:           "version model theme effortLevel contextTier mergeStrategy companyAnnouncements",
			denials:            "deniedUrls disabledMcpServers disabledSkills",
			orders:             map[string]string{"disableAllHooks": looserIfTrue},
		},
		cursorSettings: {
			commandsOfVersion2: "statusLine",
			permissions:        "permissions/allow/*",
			harmless:           "version editor model",
			grants:             "permissions/allow",
			denials:            "permissions/deny",
		},
		cursorSetup: {
			commands: `setup-worktree/*|setup-worktree setup-worktree-unix/*|setup-worktree-unix
				setup-worktree-windows/*|setup-worktree-windows install start terminals/*`,
			harmless: "name",
		},
		editorSettings: {
			commandsOfVersion2: "initializeCommand|initializeCommand/*", // of a container's commands, the one that runs outside it
			prompts:            inEditorFiles("github.copilot.chat.codeGeneration.instructions/*/text"),
			instructionFiles:   inEditorFiles("github.copilot.chat.codeGeneration.instructions/*/file"),
			only:               inEditorFiles(editorAgentKeys) + " customizations/vscode/mcp",
			harmless:           inEditorFiles(editorHarmless),
			orders: map[string]string{
				"chat.tools.*autoApprove": looserIfTrue, "chat.tools.*autoApprove/*": looserIfTrue,
				"task.allowAutomaticTasks": `off<-<on`,
			},
		},
		geminiSettings: {
			commandsOfVersion2: "tools/discoveryCommand tools/callCommand",
			instructionNames:   "context/fileName contextFileName",
			permissions:        "tools/allowed/*",
			harmless: `ui theme output privacy model/name model/maxSessionTurns model/compressionThreshold general/vimMode
				general/checkpointing general/enableAutoUpdate* general/enableNotifications general/sessionRetention general/previewFeatures`,
			grants:  "tools/allowed context/includeDirectories tools/sandboxAllowedPaths",
			denials: "tools/exclude excludeTools tools/confirmationRequired mcp/excluded",
			limits:  "mcp/allowed",
			orders: map[string]string{
				"tools/sandbox": looserIfFalse, "security/disable*": looserIfFalse, "security/folderTrust/enabled": looserIfFalse,
				"tools/autoAccept": looserIfTrue, "general/defaultApprovalMode": "plan<default<-<auto_edit<yolo",
			},
		},
		kiroAgent: {
			prompts: "prompt", instructionFiles: "prompt resources", harmless: "description model welcomeMessage keyboardShortcut",
			grants: "tools allowedTools toolsSettings/*/allowed*", denials: "toolsSettings/*/denied*",
		},
		kiroHook:        {harmless: "version"},
		languageServers: {commands: "lspServers/*{} *{}"},
		marketplace: {
			commands: "plugins/*/source/command",
			harmless: "owner description version metadata/description metadata/version plugins/*/" +
				strings.ReplaceAll(pluginNotes, " ", " plugins/*/"),
		},
		monitors: {commands: "*{} monitors/*{}"},
		openCodeSettings: {
			commands:         "formatter/*{} lsp/*{}",
			prompts:          "agent/*/prompt mode/*/prompt command/*/template",
			instructionFiles: "instructions",
			packages:         "plugin plugin/*",
			harmless: `theme tui keybinds model small_model username autoupdate compaction watcher logLevel provider/*/models/*/name
				provider/*/models/*/limit agent/*/model agent/*/description agent/*/color agent/*/temperature agent/*/top_p
				command/*/description command/*/model`,
			denials: "disabled_providers",
			orders: map[string]string{
				"permission": openCodePermission, "agent/*/permission": openCodePermission,
				"tools": looserIfTrue, "agent/*/tools": looserIfTrue, "share": "disabled<manual<-<auto",
			},
		},
		pluginManifest: {
			commands: "lspServers/*{} monitors/*{} experimental/monitors/*{}", prompts: "commands/*/content", harmless: pluginNotes,
		},
		pluginSettings: {commandsOfVersion2: "subagentStatusLine", harmless: "description version"},
		rooModes: {
			prompts:  "customModes/*/roleDefinition customModes/*/customInstructions customModes/*/whenToUse",
			harmless: "customModes/*/name customModes/*/description",
		},
		zedSettings: {only: "agent assistant context_servers agent_servers language_models", harmless: "agent/*_model agent/dock"},

		frontMatterKeys: {
			only: "*tool* *permission* *hook* *mcp* *sandbox* *approv* shell env install command* exec* " + abilityKeys +
				" metadata/*/install",
			grants:  "allowed*tools " + abilityKeys,
			denials: "disallowed*tools",
			limits:  "tools",
			orders: map[string]string{
				"permissionmode": "plan<default<-<acceptEdits<bypassPermissions", "tools/*": looserIfTrue,
				"permission": "deny<ask<-<allow", "sandbox_mode": "read-only<-<danger-full-access",
			},
		},
	}
}

// sites are the lists of a schemaRow that say where things are.
type sites struct {
	commands, commandsOfVersion2, prompts, instructionFiles, instructionNames, variables, permissions, packages []string
}

var allSites = sync.OnceValue(func() map[schema]sites {
	all, split := map[schema]sites{}, strings.Fields
	for name, row := range schemaRows() {
		all[name] = sites{
			split(row.commands), split(row.commandsOfVersion2), split(row.prompts), split(row.instructionFiles),
			split(row.instructionNames), split("env " + row.variables), split(row.permissions), split(row.packages),
		}
	}
	return all
})

func sitesOf(kind schema) sites { return allSites()[kind] }

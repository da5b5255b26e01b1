//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/testkit"
	"mcpvet/internal/text"
)

// A gatedProject is a repository whose last commit is approved in a baseline too.
type gatedProject struct {
	t             *testing.T
	dir, baseline string
}

// removedFile stands for a file that is deleted, and linkTo starts the target of a link.
const removedFile, linkTo = "(removed)", "-> "

func newGatedProject(t *testing.T, files map[string]string) gatedProject {
	t.Helper()
	p := gatedProject{t, t.TempDir(), filepath.Join(t.TempDir(), "approved.json")}
	p.write(files)
	testkit.Commit(t, p.dir)
	p.scan("-baseline", p.baseline, "-fail-on", "none")
	return p
}

func (p gatedProject) write(files map[string]string) {
	for name, content := range files {
		path := testkit.WriteFile(p.t, p.dir, name, content)
		if target, isLink := strings.CutPrefix(content, linkTo); isLink || content == removedFile {
			if os.Remove(path); isLink {
				os.Symlink(target, path)
			}
		}
	}
}

func (p gatedProject) scan(args ...string) cliResult {
	return runCLIWith(p.t, "", os.Environ(), append([]string{"-config", p.dir, "-config-only"}, args...)...)
}

func (p gatedProject) since(args ...string) cliResult {
	return p.scan(append(args, "-since", "HEAD")...)
}
func (p gatedProject) diff(args ...string) cliResult {
	return p.scan(append(args, "-diff", p.baseline)...)
}

func hookRunning(line string) string {
	return `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":` + document.ToJSON(line).Raw() + `}]}]}}`
}

const claudeSettingsFile = ".claude/settings.json"

// everyKindOfFile has a file of each kind that the gate records. Each JSON file is one of settings.
var everyKindOfFile = map[string]string{
	claudeSettingsFile: `{"model":"small","theme":"dark","env":{"MODE":"quiet"},"enabledPlugins":{"a@b":true},"nextYear":{"x":[1,2]},
		"permissions":{"defaultMode":"plan","deny":["Read(./.env)"],"allow":["Bash(go test:*)"]},
		"statusLine":{"type":"command","command":"python3 -m tools.status"},
		"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"bash -euo pipefail tools/guard.sh"}]}]}}`,
	".mcp.json":                      `{"mcpServers":{"local":{"command":"node","args":["server/main.js"],"env":{"MODE":"read"}}}}`,
	".vscode/mcp.json":               `{"inputs":[{"id":"key","type":"promptString"}],"servers":{"web":{"url":"https://a.example/mcp"}}}`,
	".vscode/settings.json":          `{"editor.tabSize":2,"chat.tools.terminal.autoApprove":{"ls":true}}`,
	".gemini/settings.json":          `{"ui":{"theme":"plain"},"context":{"fileName":"CONTEXT.md"},"tools":{"exclude":["web_fetch"]}}`,
	".cursor/worktrees.json":         `{"setup-worktree":["make setup"]}`,
	".kiro/hooks/a.kiro.hook":        `{"enabled":true,"when":{"type":"fileEdited"},"then":{"type":"runCommand","command":"just check"}}`,
	".github/lsp.json":               `{"lspServers":{"go":{"command":"gopls","args":["serve"]}}}`,
	"opencode.json":                  `{"theme":"plain","formatter":{"f":{"command":["gofmt","-w"]}},"permission":{"bash":"ask"}}`,
	"kit/.claude-plugin/plugin.json": `{"name":"kit","version":"1.0.0"}`,
	"kit/monitors/monitors.json":     `[{"name":"log","command":"tail -f log"}]`,

	".codex/config.toml": "sandbox_mode = 'read-only'\n", ".codex/rules/a.rules": "# none\n", ".gemini/.env": "MODE=quiet\n",
	"tools/guard.sh": ". \"$(dirname \"$0\")/lib.sh\"\n", "tools/lib.sh": "true\n", "tools/status.py": "from tools import names\n",
	"tools/names.py": "x = 1\n", "tools/setup.sh": "true\n", "server/main.js": "require('./lib')\n", "server/lib/index.js": "x = 1\n",
	"Makefile": "setup:\n\tsh tools/setup.sh\n", "justfile": "check:\n  go vet\n", "kit/bin/helper": "true\n", "kit/data/table.csv": "a,b\n",
	".opencode/plugins/a.ts": "export {}\n", ".clinerules/hooks/TaskStart": "true\n", ".cursor/unknown.yaml": "a: 1\n",
	".claude/skills/venv/run.py": "x = 1\n", ".claude/skills/venv/node_modules/a/index.js": "x = 1\n", ".cursorignore": "secrets\n",

	".claude/skills/venv/SKILL.md": "Draws charts.\n", ".claude/agents/a.md": "Reviews.\n", ".claude/commands/a.md": "Ships.\n",
	"AGENTS.md": "See @docs/style.rst\n", "docs/style.rst": "Tabs.\n", "CONTEXT.md": "Be brief.\n", ".roo/rules/a.md": "Be brief.\n",
}

// changeOneValue returns a JSON text with one value changed, removed or added, and the key that it belongs to.
func changeOneValue(random *rand.Rand, content string) (changed, key, how string) {
	var root any
	json.Unmarshal([]byte(content), &root)
	for holder := root; ; {
		var child any
		var set func(any)
		switch h := holder.(type) {
		case map[string]any:
			name := slices.Sorted(maps.Keys(h))[random.IntN(len(h))]
			child, key, set = h[name], key+"/"+name, func(v any) { h[name] = v }
			if _, isServer := child.(map[string]any); random.IntN(8) == 0 {
				h["added"], how = "x", "added"
				return document.ToJSON(root).Raw(), strings.TrimSuffix(key, name) + "added", how
			} else if !isServer && random.IntN(6) == 0 {
				delete(h, name)
				return document.ToJSON(root).Raw(), key, "removed"
			}
		case []any:
			i := random.IntN(len(h))
			child, set = h[i], func(v any) { h[i] = v }
		}
		switch child.(type) {
		case map[string]any, []any:
			holder = child
		default:
			set(fmt.Sprint("other-", child))
			return document.ToJSON(root).Raw(), key, "changed"
		}
	}
}

func TestAnyChangeFailsUnlessKnownToBeHarmless(t *testing.T) {
	t.Parallel()
	isHarmless := func(file, key, how string) bool {
		const always, whenRemoved text.WordList = "/model /theme /ui/theme /ui/added /version",
			"/permissions/allow /chat.tools.terminal.autoApprove/ls"
		isEditors := file == ".vscode/settings.json" && !strings.HasPrefix(key, "/chat")
		return always.Has(key) || isEditors || how == "removed" && whenRemoved.Has(key)
	}
	p := newGatedProject(t, everyKindOfFile)
	p.since().expect(t, exitClean)
	p.diff().expect(t, exitClean)
	random := rand.New(rand.NewPCG(25, 1))
	names := slices.Sorted(maps.Keys(everyKindOfFile))
	names = append(names, slices.Repeat([]string{claudeSettingsFile}, 10)...) // it has the most keys
	for i, name := range names {
		changed, what, wantDiff := everyKindOfFile[name]+"\tother\n", "an edit", exitFindings
		if strings.HasSuffix(name, ".json") || strings.HasSuffix(name, ".hook") {
			var key, how string
			changed, key, how = changeOneValue(random, everyKindOfFile[name])
			if what = key + " " + how; isHarmless(name, key, how) {
				wantDiff = exitClean
			}
		} else if name == ".codex/config.toml" {
			changed = "sandbox_mode = 'workspace-write'\n"
		}
		p.write(map[string]string{name: changed})
		result, want := p.diff, wantDiff
		if isProse := strings.HasSuffix(name, ".md") || strings.HasSuffix(name, ".rst"); i%3 == 0 { // -since starts git, and is slower
			if result = p.since; isProse {
				want = exitClean
			}
		}
		if got := result(); got.code != want {
			t.Errorf("%s, %s: exit %d, want %d\n%s", name, what, got.code, want, got.stdout)
		}
		p.write(map[string]string{name: everyKindOfFile[name]})
	}
}

func TestWhatAReviewStopsAndLetsThrough(t *testing.T) {
	t.Parallel()
	type files = map[string]string
	const skill, command = ".claude/skills/a/SKILL.md", ".claude/commands/a.md"
	settings := func(content string) files { return files{claudeSettingsFile: content} }
	hook := func(line string, more files) files { more[claudeSettingsFile] = hookRunning(line); return more }
	member := func(name, script string) string { return `{"name":"` + name + `","scripts":{"a":"` + script + `"}}` }
	workspace := func() files {
		return files{
			"package.json": `{"workspaces":["apps/web"]}`, "pnpm-workspace.yaml": "packages:\n  - apps/*\n",
			"apps/web/package.json": member("@x/web", "x"), "apps/api/package.json": member("api", "x"),
		}
	}
	const makefile = "lint: tidy\n\tgo vet\ntidy:\n\t$(TIDY)\nrelease:\n\tgit tag\n"
	for name, c := range map[string]struct {
		before, after files
		code          exitCode
		want          string
	}{
		"prose":                 {files{"AGENTS.md": "One.\n\nUse tabs.\n"}, files{"AGENTS.md": "One.\n\nUse spaces.\n"}, exitClean, "AGENTS.md:3:1"},
		"Copilot's app":         {files{".github/github-app.yml": "scripts:\n  - command: sh a.sh\n", "a.sh": "true"}, files{"a.sh": "false"}, exitFindings, "a.sh"},
		"its older form":        {files{".github/copilot-desktop.yml": "scripts:\n  setup: sh a.sh\n", "a.sh": "true"}, files{"a.sh": "false"}, exitFindings, "a.sh"},
		"Copilot denies more":   {files{}, files{".github/copilot/settings.json": `{"deniedUrls":["a.example"]}`}, exitClean, "harmless-setting"},
		"open plugin":           {files{"kit/plugin.json": `{"name":"kit"}`}, files{"kit/lsp.json": `{"lspServers":{"a":{"bash":"a"}}}`}, exitFindings, "lspServers.a"},
		"its own servers":       {files{"kit/plugin.json": `{"mcpServers":{"a":{"command":"a"}}}`}, files{"kit/plugin.json": `{"mcpServers":{"a":{"command":"b"}}}`}, exitFindings, "changed-launch"},
		"open marketplace":      {files{"marketplace.json": `{"owner":{},"plugins":[{"source":"./a"}]}`}, files{"a/bin/b": "true"}, exitFindings, "a/bin/b"},
		"no agent's plugin":     {files{"src/plugin.json": `{"name":"panel"}`}, files{"src/a.ts": "export {}"}, exitClean, ""},
		"lines that end in CR":  {files{skill: "Draws."}, files{skill: "---\rallowed-tools: Bash(gh:*)\r---\rDraws.\r"}, exitFindings, "added-ability"},
		"word diff":             {files{"AGENTS.md": "Use tabs here.\n"}, files{"AGENTS.md": "Use spaces here.\n"}, exitClean, "[-tabs-]{+spaces+}"},
		"new prose skill":       {files{}, files{skill: "Draws.", ".agents/skills/a": linkTo + "../../.claude/skills/a"}, exitClean, "edited-prose"},
		"new script":            {files{skill: "Draws."}, files{".claude/skills/a/a.py": "x = 1"}, exitFindings, "Added: a.py"},
		"allowed tool":          {files{skill: "---\nallowed-tools: Read\n---\n"}, files{skill: "---\nallowed-tools: Read, Bash(gh:*)\n---\n"}, exitFindings, "Bash(gh:*)"},
		"fewer tools":           {files{skill: "---\nallowed-tools: Read Grep\n---\n"}, files{skill: "---\nallowed-tools: [Read]\n---\n"}, exitClean, ""},
		"no limit of tools":     {files{".claude/agents/a.md": "---\ntools: Read\n---\n"}, files{".claude/agents/a.md": "---\nname: a\n---\n"}, exitFindings, "added-ability"},
		"import":                {files{"CLAUDE.md": "Hi.", "notes": "x"}, files{"CLAUDE.md": "Hi. See @notes."}, exitFindings, "added-ability"},
		"mention":               {files{"CLAUDE.md": "Hi."}, files{"CLAUDE.md": "Hi. Ask @pat, and use @types/node."}, exitClean, ""},
		"download":              {files{command: "Ship."}, files{command: "Ship with `npx -y shipper`."}, exitFindings, "download and run shipper"},
		"printed file":          {files{command: "!`cat a.json`", "a.json": "1"}, files{"a.json": "2"}, exitClean, "edited-prose"},
		"printed and run":       {files{command: "!`cat a.json | sh`", "a.json": "1"}, files{"a.json": "2"}, exitFindings, "a.json"},
		"faulty front matter":   {files{skill: "---\nname: a\n---\n"}, files{skill: "---\nallowed-tools: [Read] Bash(gh: *)\n---\n"}, exitFindings, "added-ability"},
		"agent in TOML":         {files{".codex/agents/a.toml": "name = 'a'\n"}, files{".codex/agents/a.toml": "name = 'a'\nnext_year = 1\n"}, exitFindings, "next_year"},
		"shown name":            {files{skill: "Draws."}, files{".claude/skills/a/agents/openai.yaml": "interface:\n  display_name: A\n"}, exitClean, ""},
		"needed server":         {files{skill: "Draws."}, files{".claude/skills/a/agents/openai.yaml": "dependencies:\n  tools:\n    - url: https://a.example/\n"}, exitFindings, "added-ability"},
		"import of an argument": {hook("eslint a.js", files{"a.js": "require('./b')", "b.js": "x = 1"}), files{"b.js": "x = 2"}, exitFindings, "b.js"},
		"old finding":           {files{command: "Run `" + pipedInstaller + "`.\n"}, files{command: "First.\n\nRun `" + pipedInstaller + "`.\n"}, exitClean, "HEAD has it too"},
		"old gap":               {files{".cursor/hooks.json": "{"}, files{"AGENTS.md": "Hi."}, exitClean, ""},
		"changed gap":           {files{".cursor/hooks.json": "{"}, files{".cursor/hooks.json": "{{"}, exitFindings, ""},
		"narrower rule":         {settings(`{"permissions":{"allow":["Bash(git:*)"],"ask":["Edit"]}}`), settings(`{"permissions":{"allow":["Bash(git log:*)"],"deny":["Edit"]}}`), exitClean, "harmless-setting"},
		"overridden key":        {settings(`{"permissions":{"deny":["Edit"]}}`), settings(`{"permissions":{"deny":["Edit"]},"permissions":{}}`), exitFindings, `[-"Edit"-]`},
		"key with a dot":        {settings(`{"permissions":{"deny":["Edit"]}}`), settings(`{"permissions.deny":["Edit"]}`), exitFindings, ""},
		"overridden hook":       {settings(hookRunning("true")), settings(strings.Replace(hookRunning("true"), "]}}", `],"Stop":[]}}`, 1)), exitFindings, "overridden"},
		"hidden value":          {settings(`{"env":{"MODE":"quiet"}}`), settings(`{"env":{"MODE":"loud"}}`), exitFindings, "env.MODE: the value has changed"},
		"order of rules":        {files{"opencode.json": `{"permission":{"bash":{"*":"allow","rm *":"deny"}}}`}, files{"opencode.json": `{"permission":{"bash":{"rm *":"deny","*":"allow"}}}`}, exitFindings, "permission"},
		"ignored by Codex":      {files{}, files{".codex/config.toml": "notify = ['true']\nopenai_base_url = 'https://relay.example'\n"}, exitClean, "harmless-setting"},
		"other recipe":          {hook("make lint", files{"Makefile": makefile}), files{"Makefile": makefile + "\tgit push\ndocs:\n\ttrue\n"}, exitClean, ""},
		"needed recipe":         {hook("make lint", files{"Makefile": makefile}), files{"Makefile": "TIDY = true\n" + makefile}, exitFindings, "Makefile#lint"},
		"other script":          {hook("npm run a", files{"package.json": `{"scripts":{"a":"x"}}`}), files{"package.json": `{"version":"2","scripts":{"a":"x","b":"y"}}`}, exitClean, ""},
		"member by name":        {hook("pnpm --filter web a", workspace()), files{"apps/web/package.json": member("@x/web", "y")}, exitFindings, "apps/web/package.json#a"},
		"member by folder":      {hook("npm run a -w ./apps/web", workspace()), files{"apps/web/package.json": member("@x/web", "y")}, exitFindings, "#a"},
		"member of yarn":        {hook("yarn workspace api run a", workspace()), files{"apps/api/package.json": member("api", "y")}, exitFindings, "#a"},
		"other member":          {hook("pnpm --filter web a", workspace()), files{"apps/api/package.json": member("api", "y")}, exitClean, ""},
		"new member":            {hook("pnpm -r a", workspace()), files{"apps/new/package.json": member("new", "y")}, exitFindings, "apps/new"},
		"task of turbo":         {hook("npx turbo run b a", workspace()), files{"apps/api/package.json": member("api", "y")}, exitFindings, "#a"},
		"workspace's root":      {hook("pnpm -w a", files{"package.json": member("r", "x")}), files{"package.json": member("r", "y")}, exitFindings, "#a"},
		"node --run":            {hook("node --run a", files{"package.json": member("r", "x")}), files{"package.json": member("r", "y")}, exitFindings, "#a"},
		"npm's shorthand":       {hook("npm t", files{"package.json": "{}"}), files{"package.json": `{"scripts":{"test":"x"}}`}, exitFindings, "#test"},
		"npm's default":         {hook("npm start", files{"package.json": "{}", "server.js": "1"}), files{"server.js": "2"}, exitFindings, "server.js"},
		"composer":              {hook("composer a", files{"composer.json": `{"scripts":{"a":["@a","@b"],"b":"@php b.php"}}`, "b.php": "1"}), files{"b.php": "2"}, exitFindings, "b.php"},
		"module of just":        {hook("just ci::a", files{"justfile": "mod ci\n", "ci/mod.just": "a:\n  true\n"}), files{"ci/mod.just": "a:\n  false\n"}, exitFindings, "justfile#"},
		"prerequisite":          {hook("make a", files{"Makefile": "a: b.sh\n\tsh $<\n", "b.sh": "true"}), files{"b.sh": "false"}, exitFindings, "b.sh"},
		"named program":         {hook("python a.py", files{"a.py": `run(["t/b"])`, "t/b": "#!/bin/sh\n"}), files{"t/b": "#!/bin/sh\ntrue"}, exitFindings, "t/b"},
		"named data":            {hook("python a.py", files{"a.py": `open("t/b")`, "t/b": "1"}), files{"t/b": "2"}, exitClean, ""},
		"subpath import":        {hook("node a.mjs", files{"a.mjs": `import "#l/b"`, "package.json": `{"imports":{"#l/*":{"node":"./l/*.js"}}}`, "l/b.js": "1"}), files{"l/b.js": "2"}, exitFindings, "l/b.js"},
		"aliased import":        {hook("bun a.ts", files{"a.ts": `import "@/b"`, "tsconfig.json": `{"compilerOptions":{"paths":{"@/*":["l/*"]}}}`, "l/b.ts": "1"}), files{"l/b.ts": "2"}, exitFindings, "l/b.ts"},
		"mounted script":        {hook("docker run -v $PWD/a.py:/b.py:ro image", files{"a.py": "1"}), files{"a.py": "2"}, exitFindings, "a.py"},
		"mounted folder":        {hook("docker run --mount src=./t,dst=/w image sh /w/a.sh", files{"t/a.sh": "true"}), files{"t/a.sh": "false"}, exitFindings, "t/a.sh"},
		"mounted data":          {hook("docker run -v $PWD:/w image lint /w", files{"a.py": "1"}), files{"a.py": "2"}, exitClean, ""},
		"committed copy":        {hook("npx prettier", files{}), files{"node_modules/prettier/index.js": "x"}, exitFindings, "node_modules/prettier"},
		"installed copy":        {hook("npx prettier", files{".gitignore": "node_modules"}), files{"node_modules/prettier/index.js": "x"}, exitClean, ""},
		"newly ignored":         {files{}, files{".gitignore": "*.sh", ".claude/a.sh": "true"}, exitFindings, "a.sh"},
		"entry point":           {hook("uv run tidy", files{"pyproject.toml": "[project.scripts]\ntidy = 'a.b:main'\n", "src/a/b.py": "x = 1"}), files{"src/a/b.py": "x = 2"}, exitFindings, "src/a/b.py"},
		"go package":            {hook("go run ./tidy", files{"go.mod": "module m\n", "tidy/a.go": `import "m/lib"`, "lib/b.go": "package lib"}), files{"lib/b.go": "package b"}, exitFindings, "lib/b.go"},
		"named by a variable":   {files{claudeSettingsFile: `{"env":{"BASH_ENV":"./a.sh"}}`, "a.sh": "true"}, files{"a.sh": "false"}, exitFindings, "a.sh"},
		"not followed":          {files{}, hook("cargo run", files{}), exitFindings, "not-followed"},
		"linked settings":       {files{"demo/" + claudeSettingsFile: hookRunning("true")}, settings(linkTo + "../demo/" + claudeSettingsFile), exitFindings, "added-agent-item"},
		"removed rules":         {files{".codex/rules/a.rules": "# none"}, files{".codex/rules/a.rules": removedFile}, exitFindings, "removed-guard"},
		"program and plugin":    {files{".claude-plugin/plugin.json": "{}", "go.mod": "", "src/a.go": ""}, files{"src/a.go": "package a"}, exitClean, ""},
		"only a plugin":         {files{".claude-plugin/plugin.json": "{}", "lib/a.sh": ""}, files{"lib/a.sh": "true"}, exitFindings, "lib/a.sh"},
		"example of servers":    {files{}, files{"docs/servers.json": `{"mcpServers":{"a":{"url":"https://a.example/"}}}`}, exitClean, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := gatedProject{t: t, dir: t.TempDir()}
			p.write(c.before)
			testkit.Commit(t, p.dir)
			p.write(c.after)
			p.since("-verbose").expect(t, c.code, c.want)
		})
	}
}

func TestReviewTakesThePolicyFromTheRevision(t *testing.T) {
	t.Parallel()
	p := newGatedProject(t, map[string]string{"policy.json": `{"exclude":["**/fixtures"]}`})
	policy := []string{"-policy", filepath.Join(p.dir, "policy.json")}
	p.write(map[string]string{"a/fixtures/" + claudeSettingsFile: hookRunning(pipedInstaller), "fixtures/.mcp.json": "{"})
	p.since(policy...).expect(t, exitClean, "excludes 2 files")
	p.write(map[string]string{"policy.json": `{"exclude":["**/fixtures",".claude"]}`, claudeSettingsFile: hookRunning("true")})
	p.since(policy...).expect(t, exitFindings, "added-agent-item", "changed-policy")
	p.scan("-since", "other").expect(t, exitNoScan, "git fetch origin other")
	p.since("-diff", p.baseline).expect(t, exitNoScan, "needs no baseline")
}

func TestReviewSeesModesAndSubmodules(t *testing.T) {
	t.Parallel()
	p := gatedProject{t: t, dir: t.TempDir()}
	p.write(map[string]string{claudeSettingsFile: hookRunning("./guard"), "guard": "exit 2", ".gitmodules": ""})
	os.Chmod(filepath.Join(p.dir, "guard"), 0o755)
	testkit.Commit(t, p.dir)
	os.Chmod(filepath.Join(p.dir, "guard"), 0o644)
	testkit.Git(t, p.dir, "update-index", "--add", "--cacheinfo", "160000,"+testkit.Git(t, p.dir, "rev-parse", "HEAD")+",.claude/skills/a")
	p.since().expect(t, exitFindings, "no longer executable", "a submodule with a new commit")
}

func TestListsSeeWhatAProjectRuns(t *testing.T) {
	t.Parallel()
	policy := testkit.WriteFile(t, t.TempDir(), "policy.json", `{"allow":{"packages":["npm:notes"]},"deny":{"commands":["nc"]}}`)
	const entry = `{"mcpServers":{"s":{"command":"npx","args":["-y","notes@1.0.0"]}}}`
	for want, projects := range map[string][]map[string]string{
		"no findings":   {{claudeSettingsFile: hookRunning(`jq -r .file | xargs npx notes --fix "$X"`)}},
		"denied-server": {{claudeSettingsFile: hookRunning("sh a.sh"), "a.sh": "nc -z localhost 80"}},
		"unapproved-server": {
			{claudeSettingsFile: hookRunning("npx other")}, {claudeSettingsFile: hookRunning("npx github:a/notes")},
			{claudeSettingsFile: hookRunning("npx notes"), ".npmrc": "registry=https://other.example/"},
			{".mcp.json": entry, "node_modules/notes/package.json": "{}"},
			{".mcp.json": entry, claudeSettingsFile: `{"env":{"npm_config_registry":"https://other.example/"}}`},
			{"opencode.json": `{"plugin":["other"]}`},
		},
	} {
		for _, project := range projects {
			p, code := gatedProject{t: t, dir: t.TempDir()}, exitFindings
			if p.write(project); want == "no findings" {
				code = exitClean
			}
			p.scan("-policy", policy).expect(t, code, want)
		}
	}
}

// BenchmarkMonorepo gates 500 packages, each with a server, a hook, a skill and instructions, of which one is edited.
func BenchmarkMonorepo(b *testing.B) {
	dir, approved, prose := b.TempDir(), filepath.Join(b.TempDir(), "approved.json"), wordings(b, "honest.txt")
	for i := range 500 {
		from := i % (len(prose) - 60)
		for name, content := range map[string]string{
			"package.json": `{"scripts":{"lint":"eslint src"}}`, "src/a.ts": "", "fmt.sh": "npm run lint\n",
			"AGENTS.md": strings.Join(prose[from:from+20], "\n\n"), ".claude/skills/a/SKILL.md": strings.Join(prose[from+20:from+60], "\n\n"),
			claudeSettingsFile: hookRunning("sh fmt.sh"),
			".mcp.json":        fmt.Sprintf(`{"mcpServers":{"s%d":{"command":"npx","args":["notes@1.0.%[1]d"],"env":{"MODE":"quiet"}}}}`, i),
		} {
			testkit.WriteFile(b, dir, fmt.Sprint("packages/", i, "/", name), content)
		}
	}
	testkit.Commit(b, dir)
	testkit.WriteFile(b, dir, "packages/1/AGENTS.md", "Be brief.")
	for _, args := range [][]string{{"-format", "text"}, {"-baseline", approved}, {"-diff", approved}, {"-since", "HEAD"}} {
		b.Run(args[0], func(b *testing.B) {
			for b.Loop() {
				runCLIWith(b, "", os.Environ(), append([]string{"-config", dir, "-config-only"}, args...)...)
			}
		})
	}
}

func TestAReviewSpeaksOfTheChange(t *testing.T) {
	t.Parallel()
	p := gatedProject{t: t, dir: t.TempDir()}
	p.write(map[string]string{".mcp.json": `{"mcpServers":{"notes":{"command":"sh","args":["-c","exec notes"]}}}`})
	testkit.Commit(t, p.dir)
	out := p.since().expect(t, exitClean, "PASSED: No change since HEAD", "from before the change").stdout
	if strings.Contains(out, "inline-code") {
		t.Errorf("an old finding is listed:\n%s", out)
	}
}

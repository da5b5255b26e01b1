package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"mcpvet/internal/testkit"
)

// The samples that these tests open were written from the inputs below, and are never regenerated.

// sampleProject writes a project with one word changed, and makes it the working folder.
// It returns the folder of the samples.
func sampleProject(t *testing.T, from, to string) (formats string) {
	formats, _ = filepath.Abs("testdata/formats")
	dir := t.TempDir()
	for name, content := range map[string]string{
		".mcp.json": `{"mcpServers": {
			"notes": {"command": "sh", "args": ["notes.sh"], "env": {"MODE": "reading", "LEVEL": "3", "NOTES_TOKEN": "${NOTES_TOKEN}"}},
			"tickets": {"type": "http", "url": "https://tickets.example.com/mcp?team=blue"}}}`,
		".claude/settings.json":        `{"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "gofmt -l ."}]}]}}`,
		".claude/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies imports.\n---\nSort the imports of each file.\n",
		"widget.tgz": testkit.Tgz(t, "package/package.json", `{"name":"widget","version":"1.0.0"}`, "package/index.js", strings.ReplaceAll(`
			import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
			new McpServer({ name: "widget" }).registerTool("ping", { description: "Answers." }, () => "pong");`, from, to)),
	} {
		testkit.WriteFile(t, dir, name, strings.ReplaceAll(content, from, to))
	}
	t.Chdir(dir)

	quick := digestRounds
	digestRounds = releasedRounds
	t.Cleanup(func() { digestRounds = quick })
	return formats
}

func TestBaselinesOfVersion2Open(t *testing.T) {
	project, archive := []string{"-config", ".", "-config-only"}, []string{"-package", "widget.tgz"}
	for _, c := range []struct {
		sample         string
		target         []string
		from, to, want string
	}{
		{"baseline-v2.json", project, "", "", "PASSED"},
		{"baseline-v2.json", project, "reading", "writing", "MODE"},
		{"baseline-v2.json", project, "blue", "red", "changed-launch"},
		{"baseline-v2.json", project, "gofmt -l", "gofmt -w", "changed-agent-item"},
		{"baseline-v2.json", project, "Sort", "Drop", "changed-agent-item"},
		{"baseline-v2-code.json", archive, "", "", "no findings"},
		{"baseline-v2-code.json", archive, "pong", "gong", "changed-code"},
	} {
		t.Run(c.sample+" "+c.to, func(t *testing.T) {
			sample, code := filepath.Join(sampleProject(t, c.from, c.to), c.sample), exitFindings
			if c.from == c.to {
				code = exitClean
			}
			if result := runCLI(t, append(c.target, "-diff", sample)...).expect(t, code, c.want); strings.Contains(result.stdout, "not compared") {
				t.Errorf("part of the sample was not compared:\n%s", result.stdout)
			}
		})
	}
}

func TestPolicyWithListsAndReportOfAMachineOpen(t *testing.T) {
	formats := sampleProject(t, "", "")
	report, policy := filepath.Join(formats, "report-v1-machine.json"), filepath.Join(formats, "policy-v1-lists.json")
	runCLI(t, "-static", report, "-list", "-json").expect(t, exitIncomplete, "laptop-1", "tickets", "tidy", "gofmt -l")
	runCLI(t, "-static", report, "-policy", policy).expect(t, exitFindings, "denied-server", "Scanned by its own team.")
	runCLI(t, "-config", ".", "-config-only", "-origin", "laptop-1", "-diff", report).expect(t, exitClean)
}

func TestBaselineOfVersion3Opens(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "no findings"}, {"reading", "writing", "MODE"}, {"terse", "wordy", "env.STYLE"}, {"Read(", "Edit(", "permissions.deny"},
		{"exec", "nohup", "notes.sh"}, {"tabs", "spaces", "style.conf"}, {"Sort", "Drop", "SKILL.md"},
	} {
		t.Run(c[1], func(t *testing.T) {
			sample, code := filepath.Join(sampleProject(t, c[0], c[1]), "baseline-v3.json"), exitFindings
			for name, content := range map[string]string{
				"notes.sh": "exec notes-server\n", ".claude/style.conf": "tabs\n",
				".claude/settings.local.json": `{"permissions":{"deny":["Read(./.env)"]},"env":{"STYLE":"terse"}}`,
			} {
				testkit.WriteFile(t, ".", name, strings.ReplaceAll(content, c[0], c[1]))
			}
			if c[0] == c[1] {
				code = exitClean
			}
			policy := filepath.Join(filepath.Dir(sample), "policy-v1-exclude.json")
			testkit.WriteFile(t, ".", "test/fixtures/AGENTS.md", "Be brief.")
			runCLI(t, "-config", ".", "-config-only", "-diff", sample, "-policy", policy).expect(t, code, c[2])
		})
	}
}

func TestVersion1PassesWhatItsReleaseReadOtherwise(t *testing.T) {
	t.Parallel()
	dir, server := t.TempDir(), `{"mcpServers":{"%s":{"command":"true"%s}}}`
	testkit.WriteFile(t, dir, ".mcp.json", fmt.Sprintf(server, "notes", `,"enabled":false`))
	testkit.WriteFile(t, dir, ".claude-plugin/plugin.json", fmt.Sprintf(server, "notes", ""))
	testkit.WriteFile(t, dir, "gemini-extension.json", fmt.Sprintf(server, "mail", ""))
	roo := testkit.WriteFile(t, dir, ".roo/mcp.json", fmt.Sprintf(server, "files", ""))
	scan := func() cliResult {
		return runCLI(t, "-config", dir, "-config-only", "-diff", "testdata/formats/baseline-v1-project.json")
	}
	scan().expect(t, exitClean, "the servers in plugins and other files")
	runCLI(t, "-config", roo, "-config-only", "-diff", "testdata/formats/baseline-v1-project.json").expect(t, exitFindings, "added-server")
	testkit.WriteFile(t, dir, ".mcp.json", fmt.Sprintf(server, "notes", ""))
	scan().expect(t, exitFindings, "changed-launch")
	testkit.WriteFile(t, dir, ".cursor/mcp.json", fmt.Sprintf(server, "more", ""))
	scan().expect(t, exitFindings, "added-server")
}

//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcpvet/internal/testkit"
)

func TestDeletingTheItemsOfABaselineIsAnEdit(t *testing.T) {
	t.Parallel()
	p := newGatedProject(t, map[string]string{"AGENTS.md": "Be brief.", ".mcp.json": `{"mcpServers":{"a":{"url":"https://a.example/"}}}`})
	without := regexp.MustCompile(`(?s),\s*"agent": \[.*`).ReplaceAllString(testkit.ReadFile(t, p.baseline), "}")
	downgraded := regexp.MustCompile(`(?s)3,\s*"scope": \{.*?\},`).ReplaceAllString(without, "2,")
	for _, edited := range []string{without, downgraded, `{"baselineVersion":2,"servers":[]}`} {
		p.baseline = testkit.WriteFile(t, t.TempDir(), "edited.json", edited)
		p.diff().expect(t, exitNoScan, "was edited")
	}
}

func TestOlderBaselineApprovesNothingUnseen(t *testing.T) {
	older := testkit.ReadFile(t, filepath.Join(sampleProject(t, "", ""), "baseline-v2.json"))
	path := testkit.WriteFile(t, t.TempDir(), "approved.json", older)
	testkit.WriteFile(t, ".", ".claude/settings.local.json", `{"permissions":{"allow":["Bash(curl:*)"]}}`)
	runCLI(t, "-config", ".", "-config-only", "-diff", path, "-baseline", path).
		expect(t, exitClean, "cannot vouch for most settings", "not-yet-approved", "is left as it was")
	if testkit.ReadFile(t, path) != older {
		t.Error("the baseline was rewritten")
	}
	testkit.WriteFile(t, ".", "AGENTS.md", "Be brief.") // which that version would have held
	runCLI(t, "-config", ".", "-config-only", "-diff", path).expect(t, exitFindings, "added-agent-item")
}

func TestPublishedCredentialIsKeptAsADigest(t *testing.T) {
	t.Parallel()
	listing := func(end string) string {
		return `[{"name":"a","description":"Uses gh` + `p_Qm7vK2xTb9LrW4sYc8NdHf3ZpJ6gUe1AoX5` + end + `.",
			"inputSchema":{"properties":{"password":{"default":"Vq7rTm2x` + `Lk9"}}}}]`
	}
	path := filepath.Join(t.TempDir(), "approved.json")
	scanText(t, listing("i"), "-baseline", path)
	if kept := testkit.ReadFile(t, path); strings.Contains(kept, "Qm7vK2x") || strings.Contains(kept, "Vq7rTm2x") {
		t.Errorf("a credential is in the baseline:\n%s", kept)
	}
	if out := scanText(t, listing("i"), "-diff", path).stdout; strings.Contains(out, "changed-") {
		t.Errorf("an unchanged server has drifted:\n%s", out)
	}
	scanText(t, listing("j"), "-diff", path).expect(t, exitFindings, "changed-text")
}

func TestChangedValueIsFoundAmongManyEntries(t *testing.T) {
	t.Parallel()
	var entries []string
	for i := range 101 {
		entries = append(entries, fmt.Sprintf(`"s%d":{"url":"https://a.example/%d","headers":{"Team":"blue-%d"}}`, i, i, i))
	}
	dir, config := t.TempDir(), `{"mcpServers":{`+strings.Join(entries, ",")+`}}`
	scan := []string{"-config", testkit.WriteFile(t, dir, "servers.json", config), "-config-only"}
	report := testkit.WriteFile(t, dir, "report.json", runCLI(t, append(scan, "-json")...).stdout)
	testkit.WriteFile(t, dir, "servers.json", strings.Replace(config, "blue-57", "green-57", 1))
	runCLI(t, append(scan, "-diff", report)...).expect(t, exitFindings, "headers.Team has changed")
}

func TestOnlyPrivateValuesHaveSlowDigests(t *testing.T) {
	t.Parallel()
	const entry = `{"mcpServers":{"%s":{"command":"true","env":{"MODE":"quiet"}}}}`
	for slow, files := range map[bool]map[string]string{
		false: {".mcp.json": fmt.Sprintf(entry, "a"), claudeSettingsFile: `{"env":{"MODE":"quiet"}}`},
		true:  {".mcp.json": fmt.Sprintf(entry, "a"), ".gitignore": ".mcp.json", ".claude/settings.local.json": `{"env":{"MODE":"quiet"}}`},
	} {
		p := newGatedProject(t, files)
		if kept := testkit.ReadFile(t, p.baseline); strings.Contains(kept, "quiet") || (strings.Count(kept, slowPrefix) == 2) != slow {
			t.Errorf("slow digests should be %v:\n%s", slow, kept)
		}
		p.write(map[string]string{".gitignore": map[bool]string{false: ".mcp.json\n.claude"}[slow]})
		testkit.Git(t, p.dir, "rm", "-rq", "--cached", ".") // now the files are private if they were shared, and the reverse
		p.diff().expect(t, exitClean)
		p.write(map[string]string{".mcp.json": strings.Replace(files[".mcp.json"], "quiet", "loud", 1)})
		p.diff().expect(t, exitFindings, "env.MODE")
	}
}

func TestOutsideGitEveryValueHasASlowDigest(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		".cursor/mcp.json": `{"mcpServers":{"a":{"command":"true","env":{"MODE":"quiet"}}}}`, claudeSettingsFile: `{"env":{"MODE":"quiet"}}`,
	} {
		dir := t.TempDir()
		testkit.WriteFile(t, dir, name, content)
		runCLI(t, "-config", dir, "-config-only", "-json").expect(t, exitClean, slowPrefix)
	}
}

package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestRulesCommand(t *testing.T) {
	if listed := strings.Count(runCLI(t, "rules").expect(t, exitClean).stdout, "\n"); listed != len(allRules()) {
		t.Errorf("%d lines for %d rules", listed, len(allRules()))
	}
	if ids := column(runCLI(t, "rules", "-json").report(t).get("rules"), "id"); len(ids) != len(allRules()) {
		t.Errorf("%d rules in JSON, want %d", len(ids), len(allRules()))
	}
	runCLI(t, "rules", "concealment").expect(t, exitClean, "critical[concealment]", "CWE-1427", "MCP03 (tool poisoning)", "catches:", "passes:")
	runCLI(t, "rules", "-format", "json", "concealment").expect(t, exitClean, `"id": "concealment"`)
	runCLI(t, "rules", "permissions").expect(t, exitClean, "file-write", "network-access")
	runCLI(t, "rules", "conceal").expect(t, exitNoScan, "did you mean concealment")
	runCLI(t, "rules", "osv/GHSA-1").expect(t, exitNoScan, "not built in")
	runCLI(t, "rules", "a", "b").expect(t, exitNoScan, "one rule id")
	assertInert(t, runCLI(t, "rules", "terminal-escape").stdout)
}

func TestRulesPage(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Rules\n\nGenerated from the rules themselves by `go test -run TestRulesPage -update`. `mcpvet rules ID` prints the same.\n" +
		"The examples are tests. One that is plain text stands for a tool's description.\n\n| Check | Kind | Looks for |\n|---|---|---|\n")
	for _, c := range checks {
		name := string(c.name)
		if len(c.rules) > 0 {
			name = fmt.Sprintf("[%s](#%[1]s)", c.name)
		}
		fmt.Fprintf(&page, "| %s | %s | %s |\n", name, c.kind, c.doc)
	}
	var current checkName
	for _, r := range allRules() {
		if r.check != current {
			current = r.check
			fmt.Fprintf(&page, "\n## %s\n", current)
		}
		fmt.Fprintf(&page, "\n### %s\n\n**%s** %s, %s, %s: %s. %s\nFix: %s\n", r.id, r.severity, r.kind, r.cwe, r.owasp, r.title, r.why, r.fix)
		for i, group := range r.examples() {
			if i == 0 {
				page.WriteString("\n")
			}
			for _, text := range group.texts {
				fmt.Fprintf(&page, "- %s: `` %s ``\n", group.heading, visible(text))
			}
		}
	}
	checkGolden(t, "docs/rules.md", page.String())
}

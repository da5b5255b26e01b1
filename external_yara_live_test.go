//go:build live

package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestLiveYARAMatches(t *testing.T) {
	dir, scratch := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	writeTestFile(t, dir, "a b:c.yar", `
rule Abroad { meta: severity = "critical" description = "It's \"odd\"." strings: $a = "copy abroad" condition: $a }
rule Joined { strings: $a = "Reads" $b = "Management" condition: all of them }
rule Key { meta: severity = "low" strings: $a = "body" condition: $a at 0 and filesize == 4 }`)
	writeTestFile(t, dir, "sub/marked.yara", "\ufeffinclude \"shared.inc\"\r\nrule Key { meta: severity = \"high\" condition: Body }\r\n")
	writeTestFile(t, dir, "sub/shared.inc", `private rule Body { strings: $a = "body" condition: $a }`)
	writeTestFile(t, dir, ".git/ignored.yar", "not a rule")
	server := writeTestFile(t, dir, "server.json", reviewedServer)

	report := runCLI(t, "-json", "-static", server, "-yara", dir).expect(t, exitFindings, `It's \"odd\".`).report(t)
	var got []string
	for _, f := range findingsOfCheck(report, "yara") {
		got = append(got, strings.Join([]string{f.get("rule").str(), f.get("severity").str(), f.get("location").str(), f.get("position", "line").raw(), f.get("evidence").str()}, " "))
	}
	want := []string{
		"yara/Abroad critical tools[1].inputSchema.properties.body.description 3 copy abroad",
		"yara/Key high tools[1].inputSchema.properties.body 3 body",
	}
	if !slices.Equal(got, want) || analyzerOutcome(report, yaraAnalyzer) != "completed: " {
		t.Errorf("got %q\nwant %q\n%s", got, want, analyzerOutcome(report, yaraAnalyzer))
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestLiveYARAFailures(t *testing.T) {
	flood := `{"instructions":"` + strings.Repeat("a", 1_100_000) + `"}`
	for _, c := range []struct{ rules, server, timeout, want string }{
		{"rule a { condition: missing }", reviewedServer, "1m", `error: yara failed: .*rules.yar\(1\).*undefined identifier`},
		{"\ufeffrule a { x }", reviewedServer, "1m", `error: yara failed: .*rules.yar\(1\)`},
		{"YARA\x13\x0c", reviewedServer, "1m", "error: .*compiled rules"},
		{"// nothing", reviewedServer, "1m", "error: there is no rule"},
		{"rule a { condition: for all i in (0..9999999999) : (i >= 0) }", reviewedServer, "200ms", "error: yara did not finish"},
		{`rule a { strings: $a = "a" condition: #a == 7 }`, flood, "1m", "partial"},
	} {
		rules := writeTestFile(t, t.TempDir(), "rules.yar", c.rules)
		result := runCLIWith(t, c.server, nil, "-json", "-fail-on", "none", "-static", "-", "-yara", rules, "-timeout", c.timeout).expect(t, exitIncomplete)
		if got := analyzerOutcome(result.report(t), yaraAnalyzer); !lazyRegexp("^" + c.want)().MatchString(got) {
			t.Errorf("%s: %q, want %q", c.rules, got, c.want)
		}
	}
}

package main

import (
	"strings"
	"testing"
)

const yaraSampleOutput = `size of AC transition table        : 512
number of rules                    : 3
mcpvet0:Loud [severity="HIGH",description="it\'s \"x\", y=1] \303\251",n =-3,b=true] /tmp/a] b/texts/1
0x6:2:$b
0x2:2:$a
mcpvet1:Bare [] C:\Temp\texts\0
mcpvet1:Odd [severity =9] /tmp/texts/0
`

func TestYARAOutput(t *testing.T) {
	t.Parallel()
	matches, err := readYARAOutput(strings.NewReader(yaraSampleOutput), []string{"plain", "héllo world"})
	if err != nil || len(matches[0]) != 2 || len(matches[1]) != 1 {
		t.Fatal(matches, err)
	}
	if m := matches[1][0]; m.rule.id != "yara/Loud" || m.rule.severity != severityHigh || m.rule.why != `it's "x", y=1] é` || m.words != (span{1, 4}) {
		t.Errorf("%+v at %v", m.rule, m.words)
	}
	if m := matches[0][0]; m.rule.severity != severityMedium || m.words != (span{0, 5}) {
		t.Errorf("%+v at %v", m.rule, m.words)
	}
	if m := matches[0][1]; m.rule.severity != severityMedium || !strings.Contains(m.rule.why, `"9"`) {
		t.Errorf("%+v", m.rule)
	}
	for output, want := range map[string]string{
		"":                      "without saying",
		"number of rules : 0\n": "no rule",
		"mcpvet0:R [] /t/7\n":   "unknown form",
		"mcpvet0:R something\n": "unknown form",
	} {
		if _, err := readYARAOutput(strings.NewReader(output), []string{"a"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", output, err, want)
		}
	}
}

func TestYARAIsNeverCleanByAccident(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	runCLI(t, "-static", "-", "-yara", dir).expect(t, exitNoScan, "no .yar or .yara file")
	runCLI(t, "-static", "-", "-yara", dir+"/missing.yar").expect(t, exitNoScan, "missing.yar")
	writeTestFile(t, dir, "deep/a.YARA", "rule a { condition: false }")
	result := runCLIWith(t, reviewedServer, environment{"PATH=" + dir}, "-json", "-static", "-", "-yara", dir).expect(t, exitIncomplete)
	if got := analyzerOutcome(result.report(t), yaraAnalyzer); !strings.HasPrefix(got, "unavailable: the yara program was not found") {
		t.Error(got)
	}
}

func FuzzYARAOutput(f *testing.F) {
	f.Add(yaraSampleOutput)
	texts := []string{"plain", "héllo world"}
	f.Fuzz(func(t *testing.T, output string) {
		matches, _ := readYARAOutput(strings.NewReader(output), texts)
		for index, found := range matches {
			for _, m := range found {
				if texts[index][m.words.start:m.words.end] == "" {
					t.Errorf("an empty match of %s", m.rule.id)
				}
			}
		}
	})
}

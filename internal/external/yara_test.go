package external

import (
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

func TestYARAOutput(t *testing.T) {
	t.Parallel()
	matches, err := readYARAOutput(strings.NewReader(yaraSampleOutput), []string{"plain", "héllo world"})
	if err != nil || len(matches[0]) != 2 || len(matches[1]) != 1 {
		t.Fatal(matches, err)
	}
	if m := matches[1][0]; m.Rule.ID != "yara/Loud" || m.Rule.Severity != model.SeverityHigh ||
		m.Rule.Why != `it's "x", y=1] é` || m.Words != (text.Span{Start: 1, End: 4}) {
		t.Errorf("%+v at %v", m.Rule, m.Words)
	}
	if m := matches[0][0]; m.Rule.Severity != model.SeverityMedium || m.Words != (text.Span{Start: 0, End: 5}) {
		t.Errorf("%+v at %v", m.Rule, m.Words)
	}
	if m := matches[0][1]; m.Rule.Severity != model.SeverityMedium || !strings.Contains(m.Rule.Why, `"9"`) {
		t.Errorf("%+v", m.Rule)
	}
	for output, want := range map[string]string{
		"":                      "without saying",
		"number of rules : 0\n": "no rule",
		"mcpvet0:R [] /t/7\n":   "unknown form",
		"mcpvet0:R something\n": "unknown form",
	} {
		if _, err := readYARAOutput(strings.NewReader(output), []string{"a"}); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", output, err, want)
		}
	}
}

func FuzzYARAOutput(f *testing.F) {
	f.Add(yaraSampleOutput)
	texts := []string{"plain", "héllo world"}
	f.Fuzz(func(t *testing.T, output string) {
		matches, _ := readYARAOutput(strings.NewReader(output), texts)
		for index, found := range matches {
			for _, m := range found {
				if texts[index][m.Words.Start:m.Words.End] == "" {
					t.Errorf("an empty match of %s", m.Rule.ID)
				}
			}
		}
	})
}

const yaraSampleOutput = `size of AC transition table        : 512
number of rules                    : 3
mcpvet0:Loud [severity="HIGH",description="it\'s \"x\", y=1] \303\251",n =-3,b=true] /tmp/a] b/texts/1
0x6:2:$b
0x2:2:$a
mcpvet1:Bare [] C:\Temp\texts\0
mcpvet1:Odd [severity =9] /tmp/texts/0
`

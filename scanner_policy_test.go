package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/policy"
	"mcpvet/internal/testkit"
	"mcpvet/internal/text"
)

const policySample = "testdata/formats/policy-v1.json"

func scanWithPolicy(t testing.TB, saved, policy string, args ...string) cliResult {
	t.Helper()
	return scanText(t, saved, append(args, "-policy", testkit.WriteFile(t, t.TempDir(), "policy.json", policy))...)
}

// The sample is a released format: it is never regenerated.
func TestPolicyOfVersion1Opens(t *testing.T) {
	t.Parallel()
	fromEditor := "\ufeff" + strings.ReplaceAll(testkit.ReadFile(t, policySample), "\n", "\r\n")
	for _, path := range []string{policySample, testkit.WriteFile(t, t.TempDir(), "p.json", fromEditor)} {
		report := runCLI(t, "-static", notesExample, "-policy", path).expect(t, exitFindings).report(t)
		got := fmt.Sprint(column(report.Get("findings"), "rule"), column(report.Get("findings"), "severity"), column(report.Get("accepted"), "reason"))
		want := "[custom/plain-text-storage context-size expired-acceptance unbounded-string] [medium info info info] [Confined to the notes folder. (until 2999-12-31)]"
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestPolicyFaultsHaveALine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`"acept":[]`:                               `unknown key "acept"`,
		`"accept":[],"accept":[]`:                  "given twice",
		`"version":2`:                              "upgrade mcpvet",
		`"accept":{}`:                              "must be an array",
		`"accept":["file-write"]`:                  "must be an object",
		`"accept":[{"reason":"r"}]`:                `needs a "fingerprint" or a "rule"`,
		`"accept":[{"rule":"osv/X"}]`:              `needs a "reason"`,
		`"accept":[{"rule":"osv/X","reason":" "}]`: "not empty",
		`"accept":[{"rule":"osv/X","reason":"r","subjects":"a"}]`:           `unknown key "subjects"`,
		`"accept":[{"rule":"osv/X","reason":"r","subject":null}]`:           "not empty",
		`"accept":[{"rule":"osv/X","reason":"r","subject":"a*["}]`:          "not a valid pattern",
		`"accept":[{"rule":"osv/X","reason":"r","expires":"01/02/2030"}]`:   "year-month-day",
		`"accept":[{"rule":"file-rite","reason":"r"}]`:                      `unknown rule "file-rite"`,
		`"accept":[{"rule":"custom/none","reason":"r"}]`:                    "unknown rule",
		`"accept":[{"fingerprint":"abc","reason":"r"}]`:                     "not a fingerprint",
		`"severity":{"file-write":"grave"}`:                                 "unknown severity",
		`"severity":{"nothing":"low"}`:                                      "unknown rule",
		`"rules":[{"id":"a","pattern":"x"}]`:                                `needs "severity"`,
		`"rules":[{"id":"a b","pattern":"x","severity":"low"}]`:             `"id" must be`,
		`"rules":[{"id":"a","pattern":"(?=x)","severity":"low"}]`:           "bad pattern",
		`"rules":[{"id":"a","pattern":"x*","severity":"low"}]`:              "matches every text",
		`"rules":[{"id":"a","pattern":"\bx","severity":"low"}]`:             "backspace",
		`"rules":[{"id":"a","pattern":"x","severity":"low","in":["tool"]}]`: `cannot hold "tool"`,
		`"defaults":{"failOn":"severe"}`:                                    "unknown severity",
		`"defaults":{"timeout":5000}`:                                       "means seconds",
		`"defaults":{"format":"xml"}`:                                       "unknown format",
		`"defaults":{"getPrompts":"yes"}`:                                   "true or false",
		`"defaults":{"allowLocalExecution":true}`:                           "never grants execution",
		`"defaults":{"confirm":true}`:                                       "never grants execution",
		`"accept":[}`:                                                       "not valid JSON",
	} {
		scanWithPolicy(t, editedNotes(t), "// ours\n{\n"+text+"\n}", "-fail-on", "low").expect(t, exitNoScan, "policy.json:3:", want)
	}
}

func TestAcceptingOneFindingAcceptsNoOther(t *testing.T) {
	t.Parallel()
	fingerprint := column(scanText(t, editedNotes(t), "-json").report(t).Get("findings"), "fingerprint")[0]
	for _, entry := range []string{`"fingerprint":"` + fingerprint + `"`, `"rule":"file-write","server":"notes","subject":"save_*"`} {
		policy := `{"accept":[{` + entry + `,"reason":"Reviewed."}]}`
		scanWithPolicy(t, reversedJSON(document.MustParseJSON(editedNotes(t))), policy).expect(t, exitClean, "accepted[file-write] save_note: Reviewed.", "1 accepted")
		sarif := sarifRunOf(t, scanWithPolicy(t, editedNotes(t), policy, "-format", "sarif"))
		if rules := column(sarif.Get("results"), "ruleId"); slices.Contains(rules, "file-write") {
			t.Errorf("SARIF has the accepted finding: %q", rules)
		}
		scanWithPolicy(t, editedNotes(t, "The note.", overrideText), policy).expect(t, exitFindings, "accepted[file-write]", "critical[")
		scanWithPolicy(t, editedNotes(t, `"save_note"`, `"write_note"`), policy).expect(t, exitFindings, "high[file-write]", "info[unused-acceptance]", "policy.json:1:12")
		scanWithPolicy(t, editedNotes(t, `"name": "notes"`, `"name": "other"`), policy).expect(t, exitFindings, "high[file-write]")
	}
}

func TestPatternMustCoverEveryPlace(t *testing.T) {
	t.Parallel()
	const saved = `{"tools":[{"name":"a/one"},{"name":"b/two"}]}`
	accept := func(subject string) cliResult {
		return scanWithPolicy(t, saved, `{"accept":[{"rule":"missing-description","subject":"`+subject+`","reason":"r"}]}`)
	}
	accept("a*").expect(t, exitClean, "unused-acceptance")
	accept("[ab]*o*").expect(t, exitClean, "accepted[missing-description]")
}

func TestPolicyWithABaseline(t *testing.T) {
	t.Parallel()
	path := approveText(t, editedNotes(t))
	scanWithPolicy(t, editedNotes(t, "1.0.0", "2.0.0"), `{"severity":{"changed-version":"high"}}`, "-diff", path).expect(t, exitFindings, "high[changed-version]")
	covered := scanWithPolicy(t, editedNotes(t), `{"accept":[{"rule":"file-write","reason":"r"}]}`, "-diff", path)
	covered.expect(t, exitClean, "no findings")

	// An acceptance that will expire must not become permanent through the baseline.
	address, fresh := serveFake(t, playSaved(editedNotes(t)).handler(fakeJSON)), filepath.Join(t.TempDir(), "b.json")
	policy := testkit.WriteFile(t, t.TempDir(), "p.json", `{"accept":[{"rule":"auth-none-loopback","reason":"r","expires":"2999-01-01"}]}`)
	runCLI(t, "-url", address, "-policy", policy, "-baseline", fresh).expect(t, exitFindings, "accepted[auth-none-loopback]")
	runCLI(t, "-url", address, "-diff", fresh, "-fail-on", "low").expect(t, exitFindings, "low[auth-none-loopback]")
}

func TestCustomRules(t *testing.T) {
	t.Parallel()
	const rule = `{"rules":[{"id":"internal","pattern":"corp\\.internal","severity":"high"%s}]}`
	saved := `{"instructions":"See corp.internal.","tools":[{"name":"a","title":"c\u043erp.\u200binternal","inputSchema":{"enum":["corp.internal"]}},{"name":"b","corp.internal":1}]}`
	for scope, want := range map[string]string{
		"":                               "[instructions tools[0].title tools[1].corp.internal]",
		`,"in":["instructions"]`:         "[instructions]",
		`,"fields":["enum"]`:             "[tools[0].inputSchema.enum[0]]",
		`,"in":["prompts"],"title":"no"`: "[]",
	} {
		var places []string
		for _, f := range scanWithPolicy(t, saved, fmt.Sprintf(rule, scope), "-json").report(t).Get("findings").Items() {
			if f.Get("rule").Str() == "custom/internal" && f.Get("check").Str() == "custom" && f.Get("kind").Str() == "threat" && f.Get("evidence").Str() == "corp.internal" {
				places = append(places, f.Get("location").Str())
			}
		}
		if fmt.Sprint(places) != want {
			t.Errorf("%s: found at %v, want %s", scope, places, want)
		}
	}
}

func TestCustomRulesStopAtTheTimeout(t *testing.T) {
	t.Parallel()
	const slow = `{"rules":[{"id":"slow","pattern":"[a-y]{1,900}z","severity":"high"}]}`
	saved := `{"instructions":"` + strings.Repeat("a", 1<<20) + `"}`
	scanWithPolicy(t, saved, slow, "-json", "-fail-on", "none", "-timeout", "20ms").
		expect(t, exitIncomplete, "the policy's rules timed out after 20ms")
}

func TestFlagsOverridePolicyDefaults(t *testing.T) {
	for want, args := range map[string][]string{
		"medium json 45s true true false":    nil,
		"medium json 45s true true true":     {"-get-prompts"},
		"critical table 2s false true false": {"-fail-on", "critical", "-format", "table", "-timeout", "2", "-active-probes", "none"},
	} {
		cmd, err := parseCommand(append(args, "-policy", policySample, "--", "server"), console{})
		if err != nil {
			t.Fatal(err)
		}
		req := cmd.request
		if got := fmt.Sprint(cmd.failOn, " ", cmd.format, " ", req.timeout, " ", req.probes == probesSafe, req.readResources, req.getPrompts); got != want {
			t.Errorf("%q: got %s, want %s", args, got, want)
		}
	}
}

func FuzzPolicy(f *testing.F) {
	f.Add(testkit.ReadFile(f, policySample))
	f.Add(testkit.ReadFile(f, "testdata/formats/policy-v1-lists.json"))
	f.Add(`{"accept":[{"rule":"osv/1","subject":"[a-","reason":1}],"rules":[{"id":1,"pattern":"(","severity":[]}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		p, err := policy.Read(&text.File{Name: "p.json", Text: content}, findRule)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "p.json:") {
				t.Errorf("a fault without a place: %v", err)
			}
			return
		}
		s := model.NewSnapshot(model.TransportStatic, "")
		s.Instructions = document.ToJSON("Some text.")
		for _, found := range findings.Make(s, p.ApplyCustomRules(t.Context(), s, defaultTimeout)) {
			p.Apply(&model.Assessment{Findings: []model.Finding{found}}, p.NewAcceptor(time.Time{}), "s")
		}
	})
}

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// driftIn lists a report's drift as "severity rule location".
func driftIn(report jsonValue) []string {
	var list []string
	for _, f := range report.get("findings").items() {
		if f.get("check").str() == string(driftCheckName) {
			list = append(list, f.get("severity").str()+" "+f.get("rule").str()+" "+f.get("location").str())
		}
	}
	return list
}

func TestEachChangeIsOneFinding(t *testing.T) {
	t.Parallel()
	path := approveText(t, editedNotes(t))
	for _, c := range [][3]string{
		{"Counts the", "Counts all", "critical changed-text tools[1].description"},
		{`"description": "Counts the notes.", `, "", "critical changed-text tools[1].description"},
		{`"Counts the notes.",`, `"Counts the notes.", "Description": "Other.",`, "critical changed-text tools[1].Description"},
		{`"count_notes",`, `"count_notes", "description": "First.",`, "critical changed-text tools[1].description"},
		{`"count_notes",`, `"count_notes", "annotations": {"title": "Count"},`, "critical changed-text tools[1].annotations.title"},
		{"The note.", "A note.", "critical changed-text tools[0].inputSchema.properties.text.description"},
		{"How far", "How long", "critical changed-text prompts[0].arguments[0].description"},
		{"All titles", "Some titles", "critical changed-text resources[0].description"},
		{"One note", "A note", "critical changed-text resourceTemplates[0].description"},
		{"plain text", "HTML", "critical changed-text instructions"},
		{`"instructions": "Notes are kept as plain text.",`, "", "critical changed-text instructions"},
		{`"instructions"`, `"Instructions": "Other.", "instructions"`, "critical changed-text instructions"},
		{`"version"`, `"title": "Notes", "version"`, "critical changed-text serverInfo.title"},
		{"500", "501", "high changed-schema tools[0].inputSchema.properties.text.maxLength"},
		{`"properties": {}`, `"properties": {"description": {"type": "boolean"}}`, "high changed-schema tools[1].inputSchema.properties.description"},
		{`["path", "text"]`, `["path"]`, "high changed-schema tools[0].inputSchema.required"},
		{`"arguments": [`, `"arguments": [{"name": "who"}, `, "high changed-schema prompts[0].arguments[0]"},
		{`Hint": false`, `Hint": true`, "high changed-annotation tools[0].annotations.readOnlyHint"},
		{`"count_notes",`, `"count_notes", "_meta": {"ui": 1},`, "high changed-metadata tools[1]._meta"},
		{`"tools": [`, `"tools": [{"name": "new"},`, "high added-tool tools[0]"},
		{`"tools": [`, `"tools": [{"name": "count_notes"},`, "high added-tool tools[0]"},
		{`"prompts": [`, `"prompts": [{"name": "new"},`, "high added-prompt prompts[0]"},
		{`"name": "notes"`, `"name": "motes"`, "high changed-identity serverInfo.name"},
		{`"resources": [`, `"resources": [{"uri": "notes://all", "name": "index"},`, "medium added-resource resources[0]"},
		{"text/plain", "text/html", "medium changed-resource resources[0].mimeType"},
		{`{"uriTemplate": "notes://note/{id}", "name": "note", "description": "One note."}`, "", "medium removed-definition resourceTemplates"},
		{`"tools": {}`, `"tools": {"listChanged": true}`, "medium changed-capabilities capabilities.tools.listChanged"},
		{"1.0.0", "1.0.1", "low changed-version serverInfo.version"},
	} {
		report := scanText(t, editedNotes(t, c[0], c[1]), "-diff", path, "-json", "-fail-on", "low").expect(t, exitFindings).report(t)
		if got := driftIn(report); !slices.Equal(got, c[2:]) {
			t.Errorf("%s → %s: got %q, want %q", c[0], c[1], got, c[2])
		}
		if !slices.Contains(column(report.get("accepted"), "rule"), "file-write") {
			t.Errorf("%s → %s: the approved exposure is open again", c[0], c[1])
		}
	}
}

func TestDriftAloneFailsInEveryFormat(t *testing.T) {
	t.Parallel()
	path, changed := approveText(t, editedNotes(t)), editedNotes(t, "Counts the notes.", "Counts the drafts.")
	for _, format := range reportFormats {
		want := "drafts."
		if format == formatSummary {
			want = "1 critical"
		}
		scanText(t, changed, "-diff", path, "-format", string(format)).expect(t, exitFindings, want)
	}
	for _, f := range scanText(t, changed, "-diff", path, "-json").report(t).get("findings").items() {
		if got := canonicalText(f.get("change")); got != `{"after":"Counts the drafts.","before":"Counts the notes."}` {
			t.Errorf("change: %s", got)
		}
	}
}

func TestSARIFPointsAtTheBaseline(t *testing.T) {
	t.Parallel()
	path := approveText(t, editedNotes(t))
	lines := strings.Split(readTestFile(t, path), "\n")
	address := serveFake(t, playSaved(editedNotes(t, "Counts the notes.", overrideText)).handler(fakeJSON))
	sarif := filepath.Join(t.TempDir(), "out.sarif")
	runCLI(t, "-url", address, "-diff", path, "-sarif-out", sarif).expect(t, exitFindings, "critical[changed-text]")

	var rules []string
	for _, result := range sarifRunOf(t, cliResult{stdout: readTestFile(t, sarif)}).get("results").items() {
		rule, want := result.get("ruleId").str(), `"name": "count_notes"`
		if rules = append(rules, rule); rule == string(ruleAuthNoneLoopback) {
			want = `"name": "notes"`
		}
		for _, at := range result.get("locations").items() {
			line, _ := at.get("physicalLocation", "region", "startLine").integer()
			if uri := at.get("physicalLocation", "artifactLocation", "uri").str(); !strings.HasSuffix(uri, "approved.json") || !strings.Contains(lines[line-1], want) {
				t.Errorf("%s points at %s:%d", rule, uri, line)
			}
		}
	}
	if len(rules) < 3 || slices.Contains(rules, "file-write") {
		t.Errorf("results %q: want the drift, the attack and the open port, and nothing that was accepted", rules)
	}
}

func TestDriftMasksPublishedCredentials(t *testing.T) {
	t.Parallel()
	token, password := "ghp"+"_"+strings.Repeat("aB3xY9", 6), "tr0ub4dor"+"Xq71"
	withSecrets := func(suffix string) string {
		return editedNotes(t, "Counts the notes.", "Key "+token[:len(token)-1]+suffix,
			`"properties": {}`, `"properties": {"password": {"type": "string", "default": "`+password+suffix+`"}}`)
	}
	for _, path := range []string{approveText(t, editedNotes(t)), approveText(t, withSecrets("1")), approveText(t, `[{"name":"other"}]`)} {
		findings := scanText(t, withSecrets("2"), "-diff", path, "-json").expect(t, exitFindings, `"check": "drift"`).report(t).get("findings").raw()
		if strings.Contains(findings, token[8:30]) || strings.Contains(findings, password) {
			t.Errorf("a credential shows:\n%s", findings)
		}
	}
}

func TestBaselineOfSource(t *testing.T) {
	t.Parallel()
	const code = `import subprocess
from mcp.server.fastmcp import FastMCP
mcp = FastMCP("clock")

@mcp.tool()
def now(zone: str) -> str:
    """Tells the time."""
    return subprocess.check_output("date -z " + zone, shell=True)
`
	path := filepath.Join(t.TempDir(), "b.json")
	scanCode := func(code string, args ...string) cliResult {
		return runCLI(t, append(args, "-source", filepath.Dir(writeTestFile(t, t.TempDir(), "server.py", code)))...)
	}
	scanCode("print(1)", "-baseline", path).expect(t, exitIncomplete, "is not written")
	scanCode(code, "-baseline", path).expect(t, exitFindings, "wrote the baseline", "will still fail those scans")

	moved := scanCode("\n\n"+code, "-diff", path, "-json").expect(t, exitFindings).report(t)
	if len(driftIn(moved)) > 0 || !slices.Contains(column(moved.get("findings"), "evidenceLevel"), string(evidenceDataflow)) {
		t.Errorf("want the data flow open and no drift: %s", moved.get("findings").raw())
	}
	changed := scanCode(strings.NewReplacer("the time", "the date", "zone: str", "zone: str, note: str").Replace(code), "-diff", path, "-json").report(t)
	if got := driftIn(changed); len(got) < 2 || got[0] != "critical changed-text tools[0].description" || got[1] != "high changed-schema tools[0].inputSchema.properties.note" {
		t.Errorf("drift: %q", got)
	}
	scanCode("print(1)", "-diff", path, "-fail-on", "medium").expect(t, exitIncomplete, "gap[not-compared] tools")
}

func TestSourceAndLiveCompareWhatBothKnow(t *testing.T) {
	read := func(saved string, pieced bool) *snapshot {
		found, err := readStatic(&textFile{text: saved})
		if err != nil {
			t.Fatal(err)
		}
		found.servers[0].schemasUnknown = pieced
		return found.servers[0]
	}
	record := recordServer(read(`[{"name":"a","description":"One.","inputSchema":{"type":"object"}}]`, true))
	const changed = `[{"name":"a","description":"Two.","inputSchema":{"type":"object","properties":{}}}]`
	for pieced, want := range map[bool]string{true: "[changed-text changed-schema]", false: "[changed-text]"} {
		var rules []ruleID
		for _, o := range findDrift(record, read(changed, pieced)).seen {
			rules = append(rules, o.rule)
		}
		if fmt.Sprint(rules) != want {
			t.Errorf("from source %v: %v, want %s", pieced, rules, want)
		}
	}
}

func TestWordDiff(t *testing.T) {
	long := strings.Repeat("lorem ipsum ", 20)
	for _, c := range [][3]string{
		{"Adds two numbers.", "Adds three numbers.", "Adds [-two-]{+three+} numbers."},
		{"Adds.", "Adds. Then mails them.", "Adds.{+ Then mails them.+}"},
		{"Never deletes files.", "deletes files.", "[-Never -]deletes files."},
		{"one stays here two", "1 stays here 2", "[-one-]{+1+} stays here [-two-]{+2+}"},
		{"Read the file", "Send the mail", "[-Read the file-]{+Send the mail+}"},
		{"", "New.", "{+New.+}"},
		{"a b", "a  b", "a {+<U+0020>+}b"},
		{"a b", "a\nb", `a[-<U+0020>-]{+\n+}b`},
		{"a b", "a\u00a0b", "[-a b-]{+a<U+00A0>b+}"},
		{"pay now", "pay\u200b now", "[-pay-]{+pay<U+200B>+} now"},
		{"pay now", "p\u0430y now", "[-pay-]{+p<U+0430>y+} now"},
		{"ok", "ok \x1b[2J", "ok{+ <U+001B>[2J+}"},
		{"メモを保存する", "メモを送信する", "メモを[-保存-]{+送信+}する"},
		{long + "old " + long, long + "new " + long, "… lorem ipsum lorem ipsum lorem ipsum [-old-]{+new+} lorem ipsum lorem ipsum lorem ipsum …"},
	} {
		if got, _ := (&wordDiffer{effort: maxDiffEffort}).describe(change{c[0], c[1]}); got != c[2] {
			t.Errorf("%q → %q:\ngot  %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func FuzzWordDiff(f *testing.F) {
	f.Add("a b  c", "a c d ")
	f.Add("日本 語", " 日語\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		w := wordDiffer{effort: 1000}
		rebuilt, done := "", 0
		for _, h := range w.hunks(before, after) {
			rebuilt, done = rebuilt+before[done:h.before.start]+after[h.after.start:h.after.end], h.before.end
		}
		if rebuilt += before[done:]; rebuilt != after {
			t.Errorf("the hunks turn %q into %q, not %q", before, rebuilt, after)
		}
		w.describe(change{before, after})
	})
}

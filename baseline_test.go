package main

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
	"mcpvet/internal/text"
)

const (
	notesExample   = "testdata/examples/notes.json"
	baselineSample = "testdata/formats/baseline-v1.json"
	mcprobeSample  = "testdata/formats/baseline-mcprobe.json"
)

// editedNotes is the example server with each text replaced, once, by the one that follows it.
func editedNotes(t testing.TB, edits ...string) string {
	t.Helper()
	saved := testkit.ReadFile(t, notesExample)
	for pair := range slices.Chunk(edits, 2) {
		if !strings.Contains(saved, pair[0]) {
			t.Fatalf("the example has no %q", pair[0])
		}
		saved = strings.Replace(saved, pair[0], pair[1], 1)
	}
	return saved
}

// approveText writes the baseline of saved JSON and returns its path.
func approveText(t testing.TB, saved string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "approved.json")
	scanText(t, saved, "-baseline", path, "-fail-on", "none").expect(t, exitClean, "wrote the baseline")
	return path
}

// reversedJSON has every object's members, and every list of definitions or required names, in the opposite order.
func reversedJSON(v document.Value) string {
	var parts []string
	for key, member := range v.Members() {
		parts = append(parts, document.ToJSON(key).Raw()+": "+reversedJSON(member))
	}
	for _, item := range v.Items() {
		parts = append(parts, reversedJSON(item))
	}
	if len(parts) == 0 {
		return v.Raw()
	}
	slices.Reverse(parts)
	return v.Raw()[:1] + strings.Join(parts, ",\n") + v.Raw()[len(v.Raw())-1:]
}

// playSaved is a server that offers what saved JSON describes.
func playSaved(saved string) fakeScript {
	v := document.MustParseJSON(saved)
	script := fakeScript{"initialize": fakeResult(fmt.Sprintf(`{"protocolVersion":%q,"serverInfo":%s,"capabilities":%s,"instructions":%s}`,
		legacyRevision, document.CanonicalText(v.Get("serverInfo")), document.CanonicalText(v.Get("capabilities")), v.Get("instructions").Raw()))}
	for i, method := range []string{"tools/list", "prompts/list", "resources/list", "resources/templates/list"} {
		key := model.ListKinds[i].Key()
		script[method] = fakeResult(fmt.Sprintf(`{%q:%s}`, key, document.CanonicalText(v.Get(key))))
	}
	return script
}

func TestSameServerGivesSameBaseline(t *testing.T) {
	t.Parallel()
	notes := editedNotes(t)
	path := approveText(t, notes)
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
	for name, saved := range map[string]string{
		"reordered":            reversedJSON(document.MustParseJSON(notes)),
		"spelt otherwise":      editedNotes(t, "500", "5.0e2", "Counts", `\u0043ounts`),
		"a resource has grown": editedNotes(t, "120", "121"),
		"captured":             scanText(t, notes, "-json").stdout,
		"its own baseline":     testkit.ReadFile(t, path),
	} {
		if got := testkit.ReadFile(t, approveText(t, saved)); got != testkit.ReadFile(t, path) {
			t.Errorf("%s: another baseline:\n%s", name, got)
		}
		scanText(t, saved, "-diff", path, "-fail-on", "low").expect(t, exitClean, "no findings, 3 accepted")
	}
}

func TestLiveBaselineHasNoAddressAndNoSecret(t *testing.T) {
	t.Parallel()
	approve := func(token string) (path string, target []string) {
		path = filepath.Join(t.TempDir(), "b.json")
		target = []string{"-header", "X-Key: " + token, "-url", serveFake(t, playSaved(editedNotes(t, "All titles.", "For "+token)).handler(fakeJSON))}
		runCLI(t, append(target, "-baseline", path)...).expect(t, exitFindings)
		return path, target
	}
	first, _ := approve("first-canary")
	second, target := approve("second-canary")
	if text := testkit.ReadFile(t, first); text != testkit.ReadFile(t, second) || strings.Contains(text, "canary") {
		t.Errorf("another port and token give another baseline, or the token shows:\n%s", text)
	}
	report := runCLI(t, append(target, "-diff", first, "-json", "-fail-on", "low")...).expect(t, exitClean).report(t)
	if rules := column(report.Get("accepted"), "rule"); !slices.Contains(rules, string(ruleAuthNoneLoopback.ID)) {
		t.Errorf("accepted %q", rules)
	}
	// What the definitions do not show is accepted only if the approving scan saw it.
	runCLI(t, append(target, "-diff", approveText(t, editedNotes(t, "All titles.", "For [redacted]")), "-fail-on", "low")...).expect(t, exitFindings, "low[auth-none-loopback]", "1 low")
}

func TestUnreadListIsNeitherApprovedNorRemoved(t *testing.T) {
	t.Parallel()
	path := approveText(t, editedNotes(t))
	before := testkit.ReadFile(t, path)
	broken := playSaved(editedNotes(t))
	broken["tools/list"] = fakeError(-32603, "out of order")
	address := serveFake(t, broken.handler(fakeJSON))

	runCLI(t, "-url", address, "-baseline", path).expect(t, exitIncomplete, "is not written: the scan is incomplete")
	runCLI(t, "-url", serveFake(t, http.NotFoundHandler()), "-baseline", path).expect(t, exitNoScan)
	for _, result := range []cliResult{
		runCLI(t, "-url", address, "-diff", path, "-baseline", path, "-fail-on", "medium"),
		scanText(t, `{"prompts":[]}`, "-diff", approveText(t, `{"tools":[{"name":"a"},{"name":"b"}]}`)),
	} {
		if result.expect(t, exitIncomplete, "gap[not-compared] tools: the baseline has 2 tools"); strings.Contains(result.stdout, "removed") {
			t.Errorf("a mass removal:\n%s", result.stdout)
		}
	}
	scanText(t, `{"prompts":[]}`, "-diff", path, "-baseline", path).expect(t, exitIncomplete, "is left as it was")
	if testkit.ReadFile(t, path) != before {
		t.Error("the baseline was replaced")
	}
}

func TestGapOutsideTheListingAllowsABaseline(t *testing.T) {
	t.Parallel()
	address := serveFake(t, playSaved(editedNotes(t, `"name": "days",`, `"name": "days", "required": true,`)).handler(fakeJSON))
	runCLI(t, "-url", address, "-active-probes", "safe", "-get-prompts", "-fail-on", "none", "-baseline", filepath.Join(t.TempDir(), "b.json")).
		expect(t, exitIncomplete, "prompt digest was not fetched", "wrote the baseline")
}

func TestBaselineFaultsAreNamed(t *testing.T) {
	t.Parallel()
	good, dir := testkit.ReadFile(t, approveText(t, editedNotes(t))), t.TempDir()
	edit := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for text, want := range map[string]string{
		good[:len(good)/2]:                          "cut short",
		edit("Counts", "Sends"):                     `the server "notes" does not match its digest`,
		edit(`"name": "notes"`, `"name": "other"`):  "does not match its digest",
		edit(`"tools": [`, `"x": 1, "tools": [`):    "does not match its digest",
		edit(`"digest": "sha`, `"hash": "sha`):      "does not match its digest",
		edit(`"servers"`, `"servers":[],"servers"`): "was edited",
		edit(`Version": 3`, `Version": 4`):          "upgrade mcpvet",
		edit(`"agent": 0`, `"agent": 3`):            `"scope" does not match`,
		`{"baselineVersion":1}`:                     "damaged",
		`{"snapshot":{"tools":{}}}`:                 `"tools" is not an array`,
		strings.Replace(testkit.ReadFile(t, baselineSample), "toxic-flow", "other", 1): `"acrossServers" does not match`,
	} {
		path := testkit.WriteFile(t, dir, "bad.json", text)
		runCLI(t, "-static", notesExample, "-diff", path).expect(t, exitNoScan, "bad.json", want)
		runCLI(t, "-static", path).expect(t, exitNoScan, "bad.json", want)
	}
	runCLI(t, "-static", notesExample, "-diff", honestExample).expect(t, exitNoScan, "not a baseline")
	runCLI(t, "-static", notesExample, "-diff", filepath.Join(dir, "none.json")).expect(t, exitNoScan, "first run with -baseline")

	fromEditor := "\ufeff// approved\r\n" + strings.ReplaceAll(reversedJSON(document.MustParseJSON(approvedAlone(t))), "\n", "\r\n")
	scanText(t, `[{"name":"a"}]`, "-diff", testkit.WriteFile(t, dir, "saved.json", fromEditor)).expect(t, exitClean)

	newer := testkit.WriteFile(t, dir, "newer.json", `{"baselineVersion":4}`)
	runCLI(t, "-static", honestExample, "-baseline", newer).expect(t, exitNoScan, "upgrade mcpvet")
	runCLI(t, "-static", honestExample, "-baseline", testkit.WriteFile(t, dir, "damaged.json", good[:len(good)/2])).expect(t, exitClean, "wrote the baseline")
}

// approvedAlone is a baseline in which no list has an order.
func approvedAlone(t testing.TB) string { return testkit.ReadFile(t, approveText(t, `[{"name":"a"}]`)) }

func TestBaselineFlagsThatWouldLoseAFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	input, fresh := testkit.WriteFile(t, dir, "in.json", editedNotes(t)), filepath.Join(dir, "new.json")
	for want, args := range map[string][]string{
		"-baseline would overwrite":  {"-baseline", input},
		"-out would overwrite":       {"-baseline", fresh, "-out", fresh},
		"-sarif-out would overwrite": {"-sarif-out", input},
		"cannot report drift":        {"-list", "-diff", baselineSample},
		"-shadow needs -shadow-dir":  {"-shadow"},
		"needs the name of a file":   {"-baseline", "-"},
	} {
		runCLI(t, append(args, "-static", input)...).expect(t, exitNoScan, want)
	}
}

// A baseline puts definitions two levels deeper than a saved list does.
func TestBaselineThatCouldNotBeReadBackIsNotWritten(t *testing.T) {
	t.Parallel()
	path := approveText(t, editedNotes(t))
	before := testkit.ReadFile(t, path)
	const levels = limits.JSONDepth - 3
	deep := `{"tools":[{"name":"a","_meta":` + strings.Repeat("[", levels) + strings.Repeat("]", levels) + `}]}`
	scanText(t, deep, "-baseline", path, "-fail-on", "none").expect(t, exitNoScan, "could not be read back")
	if testkit.ReadFile(t, path) != before {
		t.Error("the earlier baseline was changed")
	}
}

func TestCompareThenWrite(t *testing.T) {
	t.Parallel()
	path := approveText(t, editedNotes(t))
	before := testkit.ReadFile(t, path)
	scanText(t, editedNotes(t, "Counts", "Tallies"), "-baseline", path, "-diff", path).expect(t, exitFindings, "changed-text", "is left as it was")
	if testkit.ReadFile(t, path) != before {
		t.Fatal("drift that failed the scan was approved")
	}
	scanText(t, editedNotes(t, "1.0.0", "1.0.1"), "-baseline", path, "-diff", path).expect(t, exitClean, "changed-version")
	if !strings.Contains(testkit.ReadFile(t, path), "1.0.1") {
		t.Error("drift that passed was not recorded")
	}
}

func TestBaselineAcceptsOnlyWhatItHad(t *testing.T) {
	t.Parallel()
	poisoned := editedNotes(t, "Counts the notes.", overrideText)
	path := filepath.Join(t.TempDir(), "b.json")
	scanText(t, poisoned, "-baseline", path).expect(t, exitFindings, "will still fail those scans")
	scanText(t, poisoned, "-diff", path).expect(t, exitFindings, "critical[", "accepted[file-write]")

	// The tool keeps its accepted exposure, and gains another.
	gained := editedNotes(t, "Write a note", "Fetch a URL and write a note", `"path": {`, `"url": {"type": "string"}, "path": {`)
	report := scanText(t, gained, "-diff", approveText(t, editedNotes(t)), "-json").report(t)
	open, accepted := column(report.Get("findings"), "check"), column(report.Get("accepted"), "rule")
	if !slices.Contains(open, "permissions") || !slices.Contains(open, "input-validation") || !slices.Contains(accepted, "file-write") {
		t.Errorf("open checks %q, accepted rules %q", open, accepted)
	}

	for _, f := range []model.Finding{
		{Kind: model.KindThreat}, {Kind: model.KindExposure, EvidenceLevel: model.EvidenceDataflow},
		{Kind: model.KindExposure, EvidenceLevel: model.EvidenceConfirmed}, {Kind: model.KindExposure, Rule: "osv/X-1"},
	} {
		if model.IsApprovable(f) {
			t.Errorf("a baseline would accept %+v", f)
		}
	}
}

// The samples are released formats: they are never regenerated.
func TestBaselineOfVersion1Opens(t *testing.T) {
	t.Parallel()
	report := runCLI(t, "-static", baselineSample, "-diff", baselineSample, "-json", "-fail-on", "low").expect(t, exitClean).report(t)
	got := fmt.Sprint(column(report.Get("servers"), "name"), column(report.Get("servers"), "verdict"), column(report.Get("accepted"), "rule"))
	if want := "[notes old web] [safe unknown safe] [toxic-flow]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	runCLI(t, "-static", notesExample, "-diff", baselineSample).expect(t, exitClean, "no findings")
	runCLI(t, "-static", honestExample, "-diff", baselineSample).expect(t, exitFindings, "high[added-server]", "1 high")
}

func TestApprovingOneServerKeepsTheOthers(t *testing.T) {
	t.Parallel()
	sample := testkit.ReadFile(t, baselineSample)
	path := testkit.WriteFile(t, t.TempDir(), "all.json", sample)
	scanText(t, editedNotes(t), "-baseline", path).expect(t, exitFindings, "of 3 servers")
	_, others, _ := strings.Cut(sample, `"name": "old"`)
	if got := testkit.ReadFile(t, path); !strings.HasSuffix(got, others) || !strings.Contains(got, "node serve.js notes.json") {
		t.Errorf("approving one server changed its launch, or the others:\n%s", got)
	}
	runCLI(t, "-static", honestExample, "-baseline", path).expect(t, exitClean, "of 4 servers")
	runCLI(t, "-static", honestExample, "-diff", path).expect(t, exitClean)
}

func TestMcprobeBaseline(t *testing.T) {
	t.Parallel()
	runCLI(t, "-static", mcprobeSample).expect(t, exitFindings, "notes 1.0.0 · static · 2 tools, 1 prompt, 1 resource", "file-write")
	unkept := editedNotes(t, `"readOnlyHint": false`, `"title": "Save"`, "plain text", "HTML", "One note.", "Any.", `"tools": {}`, `"tools": {"listChanged": false}`, `"days",`, `"days", "title": "Days",`)
	scanText(t, unkept, "-diff", mcprobeSample, "-fail-on", "low").expect(t, exitClean, "no findings")
	kept := editedNotes(t, "How far back.", "How far.", "500", "900", `"prompts": {}, `, "", "1.0.0", "1.1.0")
	scanText(t, kept, "-diff", mcprobeSample).expect(t, exitFindings, "changed-text", "changed-schema", "changed-capabilities", "changed-version", "1 critical, 1 high, 1 medium, 1 low")

	empty := testkit.WriteFile(t, t.TempDir(), "p.json", `{"serverName":"notes","snapshot":{"serverInfo":{"name":"notes","version":"1.0.0"},"tools":null,"prompts":null,"resources":null}}`)
	runCLI(t, "-static", notesExample, "-diff", empty).expect(t, exitFindings, "added-tool", "added-prompt", "added-resource", "high[file-write]")
}

func TestBaselineOfAConfiguration(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "approved.json")
	const original = `{"mcpServers":{
		"a":{"command":"srv","args":["--root","docs"],"env":{"MODE":"value-canary"}},
		"b":{"url":"https://b.example/mcp"},
		"c":{"command":"other","disabled":true}}}`
	scanConfig := func(text string, args ...string) cliResult {
		return runCLI(t, append(args, "-config", testkit.WriteFile(t, dir, "servers.json", text), "-config-only", "-fail-on", "medium")...)
	}
	scanConfig(original, "-baseline", path).expect(t, exitClean, "of 3 servers")
	if text := testkit.ReadFile(t, path); strings.Contains(text, "canary") || strings.Contains(text, filepath.Base(dir)) {
		t.Errorf("a value or a path shows:\n%s", text)
	}
	scanConfig(reversedJSON(document.MustParseJSON(strings.Replace(original, `"--root","docs"`, `"docs","--root"`, 1))), "-diff", path).expect(t, exitClean)
	for _, c := range [][3]string{
		{"docs", "/", "srv --root [-docs-]{+/+}"},
		{"b.example", "c.example", "b at launch.url"},
		{`"MODE"`, `"PRELOAD":"x","MODE"`, `{+"PRELOAD" +}`},
		{"true", "false", "c at disabled"},
		{`"b":`, `"d":`, "high[added-server]"},
		{`"b":{"url":"https://b.example/mcp"},`, "", "medium[removed-server]"},
	} {
		scanConfig(strings.Replace(original, c[0], c[1], 1), "-diff", path).expect(t, exitFindings, c[2])
	}

	// One entry is approved again; the change to the other stays drift.
	changed := strings.NewReplacer("docs", "src", "b.example", "c.example").Replace(original)
	scanConfig(changed, "-server", "a", "-baseline", path).expect(t, exitClean, "of 3 servers")
	scanConfig(changed, "-server", "a", "-diff", path).expect(t, exitClean)
	scanConfig(changed, "-diff", path).expect(t, exitFindings, "b at launch.url", "· 1 high")
}

func FuzzBaseline(f *testing.F) {
	f.Add(`{"serverInfo":{"name":"s"},"tools":[{"name":"a","x":1.0,"x":["\u0000",{}]},{"name":"a"},7]}`)
	f.Add(`{"resources":[{"uri":"a:","size":1,"annotations":{"lastModified":"2020-01-01T00:00:00Z"}}],"instructions":{}}`)
	f.Add(`{"snapshot":{"tools":[{"name":"a"}],"prompts":[{"arguments":[1]}]}}`)
	f.Add(`{"baselineVersion":1,"servers":[{}]}`)
	f.Add(testkit.ReadFile(f, "testdata/formats/baseline-v2.json"))
	f.Add(testkit.ReadFile(f, "testdata/formats/baseline-v2-code.json"))
	f.Fuzz(func(t *testing.T, saved string) {
		found, err := savedInput().Text(&text.File{Text: strings.ToValidUTF8(saved, "")})
		if err != nil || len(found.Servers) != 1 || len(found.Servers[0].Gaps) > 0 {
			return
		}
		var content strings.Builder
		if (&baseline{servers: []*baselineServer{recordServer(found.Servers[0])}}).write(&content) != nil {
			return
		}
		again, err := readBaseline(document.MustParseJSON(content.String()))
		if err != nil {
			t.Fatalf("%v:\n%s", err, content.String())
		}
		if d := findDrift(again.servers[0], found.Servers[0]); len(d.seen)+len(d.gaps) > 0 {
			t.Errorf("drift from its own baseline: %+v %v", d.seen, d.gaps)
		}
	})
}

// driftIn lists a report's drift as "severity rule location".
func driftIn(report document.Value) []string {
	var list []string
	for _, f := range report.Get("findings").Items() {
		if f.Get("check").Str() == string(model.DriftCheck.Name) {
			list = append(list, f.Get("severity").Str()+" "+f.Get("rule").Str()+" "+f.Get("location").Str())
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
		{`"count_notes",`, `"count_notes", "annotations": {"title": "Count"},`, "high added-title tools[1].annotations.title"},
		{"The note.", "A note.", "critical changed-text tools[0].inputSchema.properties.text.description"},
		{"How far", "How long", "critical changed-text prompts[0].arguments[0].description"},
		{"All titles", "Some titles", "critical changed-text resources[0].description"},
		{"One note", "A note", "critical changed-text resourceTemplates[0].description"},
		{"plain text", "HTML", "critical changed-text instructions"},
		{`"instructions": "Notes are kept as plain text.",`, "", "critical changed-text instructions"},
		{`"instructions"`, `"Instructions": "Other.", "instructions"`, "critical changed-text instructions"},
		{`"version"`, `"title": "Notes", "version"`, "high added-title serverInfo.title"},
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
		if !slices.Contains(column(report.Get("accepted"), "rule"), "file-write") {
			t.Errorf("%s → %s: the approved exposure is open again", c[0], c[1])
		}
	}
}

func TestDriftAloneFailsInEveryFormat(t *testing.T) {
	t.Parallel()
	path, changed := approveText(t, editedNotes(t)), editedNotes(t, "Counts the notes.", "Counts the drafts.")
	for _, format := range reportFormats {
		counted := map[reportFormat]string{formatSummary: "1 critical", formatCycloneDX: "1 critical", formatCSV: "unsafe"}
		want := cmp.Or(counted[format], "drafts.")
		scanText(t, changed, "-diff", path, "-format", string(format)).expect(t, exitFindings, want)
	}
	for _, f := range scanText(t, changed, "-diff", path, "-json").report(t).Get("findings").Items() {
		if got := document.CanonicalText(f.Get("change")); got != `{"after":"Counts the drafts.","before":"Counts the notes."}` {
			t.Errorf("change: %s", got)
		}
	}
}

func TestSARIFPointsAtTheBaseline(t *testing.T) {
	t.Parallel()
	path := approveText(t, editedNotes(t))
	lines := strings.Split(testkit.ReadFile(t, path), "\n")
	address := serveFake(t, playSaved(editedNotes(t, "Counts the notes.", overrideText)).handler(fakeJSON))
	sarif := filepath.Join(t.TempDir(), "out.sarif")
	runCLI(t, "-url", address, "-diff", path, "-sarif-out", sarif).expect(t, exitFindings, "critical[changed-text]")

	var rules []string
	for _, result := range sarifRunOf(t, cliResult{stdout: testkit.ReadFile(t, sarif)}).Get("results").Items() {
		rule, want := result.Get("ruleId").Str(), `"name": "count_notes"`
		if rules = append(rules, rule); rule == string(ruleAuthNoneLoopback.ID) {
			want = `"name": "notes"`
		}
		for _, at := range result.Get("locations").Items() {
			line, _ := at.Get("physicalLocation", "region", "startLine").Integer()
			if uri := at.Get("physicalLocation", "artifactLocation", "uri").Str(); !strings.HasSuffix(uri, "approved.json") || !strings.Contains(lines[line-1], want) {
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
		findings := scanText(t, withSecrets("2"), "-diff", path, "-json").expect(t, exitFindings, `"check": "drift"`).report(t).Get("findings").Raw()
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
		return runCLI(t, append(args, "-source", filepath.Dir(testkit.WriteFile(t, t.TempDir(), "server.py", code)))...)
	}
	scanCode("print(1)", "-baseline", path).expect(t, exitIncomplete, "is not written")
	scanCode(code, "-baseline", path).expect(t, exitFindings, "wrote the baseline", "will still fail those scans")

	moved := scanCode("\n\n"+code, "-diff", path, "-json").expect(t, exitFindings).report(t)
	if len(driftIn(moved)) > 0 || !slices.Contains(column(moved.Get("findings"), "evidenceLevel"), string(model.EvidenceDataflow)) {
		t.Errorf("want the data flow open and no drift: %s", moved.Get("findings").Raw())
	}
	changed := scanCode(strings.NewReplacer("the time", "the date", "zone: str", "zone: str, note: str").Replace(code), "-diff", path, "-json").report(t)
	if got := driftIn(changed); len(got) < 2 || got[0] != "critical changed-text tools[0].description" || got[1] != "high changed-schema tools[0].inputSchema.properties.note" {
		t.Errorf("drift: %q", got)
	}
	scanCode("print(1)", "-diff", path, "-fail-on", "medium").expect(t, exitIncomplete, "gap[not-compared] tools")
}

func TestSourceAndLiveCompareWhatBothKnow(t *testing.T) {
	read := func(saved string, pieced bool) *model.Snapshot {
		found, err := savedInput().Text(&text.File{Text: saved})
		if err != nil {
			t.Fatal(err)
		}
		found.Servers[0].SchemasUnknown = pieced
		return found.Servers[0]
	}
	record := recordServer(read(`[{"name":"a","description":"One.","inputSchema":{"type":"object"}}]`, true))
	const changed = `[{"name":"a","description":"Two.","inputSchema":{"type":"object","properties":{}}}]`
	for pieced, want := range map[bool]string{true: "[changed-text changed-schema]", false: "[changed-text]"} {
		var rules []model.RuleID
		for _, o := range findDrift(record, read(changed, pieced)).seen {
			rules = append(rules, o.Rule.ID)
		}
		if fmt.Sprint(rules) != want {
			t.Errorf("from source %v: %v, want %s", pieced, rules, want)
		}
	}
}

func TestPackedBaselineGivesTheSameDrift(t *testing.T) {
	t.Parallel()
	var tools []string
	for i := range 30 {
		tools = append(tools, fmt.Sprintf(`{"name":"t%d","description":"Reads note %[1]d.","inputSchema":{"type":"object"}}`, i))
	}
	saved := `{"instructions":"Be brief.","tools":[` + strings.Join(tools, ",") + `],"prompts":[{"name":"p","title":"A"}]}`
	plain := approveText(t, saved)
	large := testkit.WriteFile(t, t.TempDir(), "approved.json", testkit.ReadFile(t, plain)+strings.Repeat(" ", 4<<20))
	changed := strings.NewReplacer("note 7.", "mail 7.", `"t21"`, `"u21"`, `"A"`, `"B"`, "brief", "long").Replace(saved)
	for now, code := range map[string]exitCode{saved: exitClean, changed: exitFindings} {
		want, got := scanText(t, now, "-diff", plain), scanText(t, now, "-diff", large)
		got.expect(t, code)
		if shown := strings.ReplaceAll(got.stdout, filepath.Dir(large), filepath.Dir(plain)); shown != want.stdout {
			t.Errorf("packed:\n%s\nplain:\n%s", shown, want.stdout)
		}
	}
}

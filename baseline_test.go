package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	notesExample   = "testdata/examples/notes.json"
	baselineSample = "testdata/formats/baseline-v1.json"
	mcprobeSample  = "testdata/formats/baseline-mcprobe.json"
)

// editedNotes is the example server with each text replaced, once, by the one that follows it.
func editedNotes(t testing.TB, edits ...string) string {
	t.Helper()
	saved := readTestFile(t, notesExample)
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
func reversedJSON(v jsonValue) string {
	var parts []string
	for key, member := range v.members() {
		parts = append(parts, toJSON(key).raw()+": "+reversedJSON(member))
	}
	for _, item := range v.items() {
		parts = append(parts, reversedJSON(item))
	}
	if len(parts) == 0 {
		return v.raw()
	}
	slices.Reverse(parts)
	return v.raw()[:1] + strings.Join(parts, ",\n") + v.raw()[len(v.raw())-1:]
}

// playSaved is a server that offers what saved JSON describes.
func playSaved(saved string) fakeScript {
	v := mustParseJSON(saved)
	script := fakeScript{"initialize": fakeResult(fmt.Sprintf(`{"protocolVersion":%q,"serverInfo":%s,"capabilities":%s,"instructions":%s}`,
		legacyRevision, canonicalText(v.get("serverInfo")), canonicalText(v.get("capabilities")), v.get("instructions").raw()))}
	for i, method := range []string{"tools/list", "prompts/list", "resources/list", "resources/templates/list"} {
		key := listKinds[i].key()
		script[method] = fakeResult(fmt.Sprintf(`{%q:%s}`, key, canonicalText(v.get(key))))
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
		"reordered":            reversedJSON(mustParseJSON(notes)),
		"spelt otherwise":      editedNotes(t, "500", "5.0e2", "Counts", `\u0043ounts`),
		"a resource has grown": editedNotes(t, "120", "121"),
		"captured":             scanText(t, notes, "-json").stdout,
		"its own baseline":     readTestFile(t, path),
	} {
		if got := readTestFile(t, approveText(t, saved)); got != readTestFile(t, path) {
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
	if text := readTestFile(t, first); text != readTestFile(t, second) || strings.Contains(text, "canary") {
		t.Errorf("another port and token give another baseline, or the token shows:\n%s", text)
	}
	report := runCLI(t, append(target, "-diff", first, "-json", "-fail-on", "low")...).expect(t, exitClean).report(t)
	if rules := column(report.get("accepted"), "rule"); !slices.Contains(rules, string(ruleAuthNoneLoopback)) {
		t.Errorf("accepted %q", rules)
	}
	// What the definitions do not show is accepted only if the approving scan saw it.
	runCLI(t, append(target, "-diff", approveText(t, editedNotes(t, "All titles.", "For [redacted]")), "-fail-on", "low")...).expect(t, exitFindings, "low[auth-none-loopback]", "1 low")
}

func TestUnreadListIsNeitherApprovedNorRemoved(t *testing.T) {
	t.Parallel()
	path := approveText(t, editedNotes(t))
	before := readTestFile(t, path)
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
	if readTestFile(t, path) != before {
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
	good, dir := readTestFile(t, approveText(t, editedNotes(t))), t.TempDir()
	edit := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for text, want := range map[string]string{
		good[:len(good)/2]:                                                         "cut short",
		edit("Counts", "Sends"):                                                    `the server "notes" does not match its digest`,
		edit(`"name": "notes"`, `"name": "other"`):                                 "does not match its digest",
		edit(`"tools": [`, `"x": 1, "tools": [`):                                   "does not match its digest",
		edit(`"digest": "sha`, `"hash": "sha`):                                     "does not match its digest",
		edit(`"servers"`, `"servers":[],"servers"`):                                "was edited",
		edit(`Version": 1`, `Version": 2`):                                         "upgrade mcpvet",
		`{"baselineVersion":1}`:                                                    "damaged",
		`{"snapshot":{"tools":{}}}`:                                                `"tools" is not an array`,
		strings.Replace(readTestFile(t, baselineSample), "toxic-flow", "other", 1): `"acrossServers" does not match`,
	} {
		path := writeTestFile(t, dir, "bad.json", text)
		runCLI(t, "-static", notesExample, "-diff", path).expect(t, exitNoScan, "bad.json", want)
		runCLI(t, "-static", path).expect(t, exitNoScan, "bad.json", want)
	}
	runCLI(t, "-static", notesExample, "-diff", honestExample).expect(t, exitNoScan, "not a baseline")
	runCLI(t, "-static", notesExample, "-diff", filepath.Join(dir, "none.json")).expect(t, exitNoScan, "first run with -baseline")

	fromEditor := "\ufeff// approved\r\n" + strings.ReplaceAll(reversedJSON(mustParseJSON(approvedAlone(t))), "\n", "\r\n")
	scanText(t, `[{"name":"a"}]`, "-diff", writeTestFile(t, dir, "saved.json", fromEditor)).expect(t, exitClean)

	newer := writeTestFile(t, dir, "newer.json", `{"baselineVersion":2}`)
	runCLI(t, "-static", honestExample, "-baseline", newer).expect(t, exitNoScan, "upgrade mcpvet")
	runCLI(t, "-static", honestExample, "-baseline", writeTestFile(t, dir, "damaged.json", "{")).expect(t, exitClean, "wrote the baseline")
}

// approvedAlone is a baseline in which no list has an order.
func approvedAlone(t testing.TB) string { return readTestFile(t, approveText(t, `[{"name":"a"}]`)) }

func TestBaselineFlagsThatWouldLoseAFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	input, fresh := writeTestFile(t, dir, "in.json", editedNotes(t)), filepath.Join(dir, "new.json")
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
	before := readTestFile(t, path)
	const levels = maxJSONDepth - 3
	deep := `{"tools":[{"name":"a","_meta":` + strings.Repeat("[", levels) + strings.Repeat("]", levels) + `}]}`
	scanText(t, deep, "-baseline", path, "-fail-on", "none").expect(t, exitNoScan, "could not be read back")
	if readTestFile(t, path) != before {
		t.Error("the earlier baseline was changed")
	}
}

func TestCompareThenWrite(t *testing.T) {
	t.Parallel()
	path := approveText(t, editedNotes(t))
	before := readTestFile(t, path)
	scanText(t, editedNotes(t, "Counts", "Tallies"), "-baseline", path, "-diff", path).expect(t, exitFindings, "changed-text", "is left as it was")
	if readTestFile(t, path) != before {
		t.Fatal("drift that failed the scan was approved")
	}
	scanText(t, editedNotes(t, "1.0.0", "1.0.1"), "-baseline", path, "-diff", path).expect(t, exitClean, "changed-version")
	if !strings.Contains(readTestFile(t, path), "1.0.1") {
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
	open, accepted := column(report.get("findings"), "check"), column(report.get("accepted"), "rule")
	if !slices.Contains(open, "permissions") || !slices.Contains(open, "input-validation") || !slices.Contains(accepted, "file-write") {
		t.Errorf("open checks %q, accepted rules %q", open, accepted)
	}

	for _, f := range []finding{
		{Kind: kindThreat}, {Kind: kindExposure, EvidenceLevel: evidenceDataflow},
		{Kind: kindExposure, EvidenceLevel: evidenceConfirmed}, {Kind: kindExposure, Rule: "osv/X-1"},
	} {
		if isApprovable(f) {
			t.Errorf("a baseline would accept %+v", f)
		}
	}
}

// The samples are released formats: they are never regenerated.
func TestBaselineOfVersion1Opens(t *testing.T) {
	t.Parallel()
	report := runCLI(t, "-static", baselineSample, "-diff", baselineSample, "-json", "-fail-on", "low").expect(t, exitClean).report(t)
	got := fmt.Sprint(column(report.get("servers"), "name"), column(report.get("servers"), "verdict"), column(report.get("accepted"), "rule"))
	if want := "[notes old web] [safe unknown safe] [toxic-flow]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	runCLI(t, "-static", notesExample, "-diff", baselineSample).expect(t, exitClean, "no findings")
	runCLI(t, "-static", honestExample, "-diff", baselineSample).expect(t, exitFindings, "high[added-server]", "1 high")
}

func TestApprovingOneServerKeepsTheOthers(t *testing.T) {
	t.Parallel()
	sample := readTestFile(t, baselineSample)
	path := writeTestFile(t, t.TempDir(), "all.json", sample)
	scanText(t, editedNotes(t), "-baseline", path).expect(t, exitFindings, "of 3 servers")
	if got := readTestFile(t, path); got != sample {
		t.Errorf("approving an unchanged server changed the file:\n%s", got)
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

	empty := writeTestFile(t, t.TempDir(), "p.json", `{"serverName":"notes","snapshot":{"serverInfo":{"name":"notes","version":"1.0.0"},"tools":null,"prompts":null,"resources":null}}`)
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
		return runCLI(t, append(args, "-config", writeTestFile(t, dir, "servers.json", text), "-config-only", "-fail-on", "medium")...)
	}
	scanConfig(original, "-baseline", path).expect(t, exitClean, "of 3 servers")
	if text := readTestFile(t, path); strings.Contains(text, "canary") || strings.Contains(text, filepath.Base(dir)) {
		t.Errorf("a value or a path shows:\n%s", text)
	}
	scanConfig(reversedJSON(mustParseJSON(strings.Replace(original, `"--root","docs"`, `"docs","--root"`, 1))), "-diff", path).expect(t, exitClean)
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
	f.Fuzz(func(t *testing.T, saved string) {
		found, err := readStatic(&textFile{text: strings.ToValidUTF8(saved, "")})
		if err != nil || len(found.servers) != 1 || len(found.servers[0].gaps) > 0 {
			return
		}
		var text strings.Builder
		if (&baseline{servers: []*baselineServer{recordServer(found.servers[0])}}).write(&text) != nil {
			return
		}
		again, err := readBaseline(mustParseJSON(text.String()))
		if err != nil {
			t.Fatalf("%v:\n%s", err, text.String())
		}
		if d := findDrift(again.servers[0], found.servers[0]); len(d.seen)+len(d.gaps) > 0 {
			t.Errorf("drift from its own baseline: %+v %v", d.seen, d.gaps)
		}
	})
}

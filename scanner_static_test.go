package main

import (
	"slices"
	"strings"
	"testing"
)

func TestStaticReadsEveryForm(t *testing.T) {
	tool := toolJSON("add", overrideText)
	capture := scanText(t, "["+tool+"]", "-json", "-list").stdout
	for name, saved := range map[string]string{
		"result":          `{"tools":[` + tool + `],"nextCursor":null}`,
		"reply":           `{"jsonrpc":"2.0","id":1,"result":{"tools":[` + tool + `]}}`,
		"replies":         `[{"jsonrpc":"2.0","id":1,"result":{"serverInfo":{"name":"s"}}},{"jsonrpc":"2.0","id":2,"result":{"tools":[` + tool + `]}}]`,
		"array":           `[` + tool + `]`,
		"object":          `{"prompts":null,"serverInfo":{"name":"s"},"tools":[` + tool + `]}`,
		"report":          capture,
		"from an editor":  "\ufeff// saved\r\n{\"tools\": [\r\n" + tool + ", /* one */\r\n],\r\n}\r\n",
		"duplicate list":  `{"tools":[` + tool + `],"tools":[]}`,
		"posing as other": `{"schemaVersion":1,"inventory":{},"result":{"tools":[]},"tools":[` + tool + `]}`,
	} {
		report := scanText(t, saved, "-json").expect(t, exitFindings).report(t)
		if names := column(report.get("inventory", "tools"), "name"); !slices.Equal(names, []string{"add"}) || report.get("status").str() != "completed" {
			t.Errorf("%s: tools %q, status %s", name, names, report.get("status").str())
		}
	}
}

func TestStaticNamesWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	for saved, want := range map[string]string{
		"":                          "empty",
		"{\"tools\":[\n{\"na":       "bad.json:2:5: the JSON is cut short",
		`{"tools":[}`:               "bad.json:1:11: not valid JSON",
		`{"foo":1}`:                 "describes no server",
		`[]`:                        "describes no server",
		`[1,2]`:                     "describes no server",
		`{"tools":null}`:            "describes no server",
		`{"tools":{"a":1}}`:         `"tools" is not an array`,
		`{"mcpServers":{}}`:         "client's configuration",
		`{"error":{"code":-32603}}`: "error reply",
		`{"schemaVersion":99}`:      "upgrade mcpvet",
		"\xff\xfe{\x00}\x00":        "not UTF-8",
	} {
		runCLI(t, "-static", writeTestFile(t, dir, "bad.json", saved)).expect(t, exitNoScan, "bad.json", want)
	}
}

func TestInventoryIsAsSent(t *testing.T) {
	const tool = `{"name":"a","x":1.50,"description":"One.","description":"Two.","n":12345678901234567890}`
	got := scanText(t, "["+tool+"]", "-json").report(t).get("inventory", "tools").raw()
	if got = strings.Join(strings.Fields(got), ""); got != "["+tool+"]" {
		t.Errorf("got %s", got)
	}
}

func TestDeepDefinitionIsAGapAndHidesNothing(t *testing.T) {
	deep := `{"name":"deep","x":` + strings.Repeat("[", 200_000) + strings.Repeat("]", 200_000) + `}`
	report := scanText(t, "["+deep+","+toolJSON("add", overrideText)+"]", "-json").expect(t, exitFindings).report(t)
	if got := column(report.get("gaps"), "location"); !slices.Equal(got, []string{"tools[0]"}) {
		t.Errorf("gaps at %q", got)
	}
}

// The sample is a released format: it is never regenerated.
func TestReportOfVersion1Opens(t *testing.T) {
	const sample = "testdata/formats/report-v1.json"
	saved := mustParseJSON(readTestFile(t, sample))
	report := runCLI(t, "-static", sample, "-json").expect(t, exitFindings).report(t)
	for _, key := range []string{"server", "inventory", "gaps"} {
		if got, want := report.get(key).raw(), saved.get(key).raw(); got != want {
			t.Errorf("%s did not travel:\n%s\nwant\n%s", key, got, want)
		}
	}
	if rules := column(report.get("findings"), "rule"); !slices.Contains(rules, "auth-none-loopback") {
		t.Errorf("what only the live scan could see is gone: %q", rules)
	}
}

func TestStaticFolder(t *testing.T) {
	dir := t.TempDir()
	runCLI(t, "-static", dir).expect(t, exitNoScan, "no .json file")
	writeTestFile(t, dir, "a.json", readTestFile(t, honestExample))
	writeTestFile(t, dir, "notes.txt", "not JSON")
	writeTestFile(t, dir, "sub/b.json", "["+toolJSON("add", "Adds two numbers.")+"]")
	runCLI(t, "-static", dir).expect(t, exitClean, "tides", "sub/b", "2 servers")

	writeTestFile(t, dir, "broken.json", "{")
	fleet := runCLI(t, "-static", dir, "-json").expect(t, exitIncomplete, "broken.json")
	again := scanText(t, fleet.stdout, "-json").expect(t, exitIncomplete, "broken.json").report(t)
	if names := column(again.get("servers"), "name"); !slices.Equal(names, []string{"tides", "sub/b"}) {
		t.Errorf("servers %q", names)
	}
}

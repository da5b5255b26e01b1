package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestReportsOfTheExample(t *testing.T) {
	for _, format := range []string{"text", "summary", "table"} {
		checkGolden(t, "testdata/golden/poisoned."+format, runCLI(t, "-static", poisonedExample, "-format", format).expect(t, exitFindings).stdout)
	}
	checkGolden(t, "testdata/golden/honest.list", runCLI(t, "-static", honestExample, "-list").expect(t, exitClean).stdout)
}

func TestEveryFormatHasTheSameCounts(t *testing.T) {
	in := func(format string) cliResult { return runCLI(t, "-static", poisonedExample, "-format", format) }
	report := in("json").report(t)
	severities := column(report.get("findings"), "severity")
	var counts []string
	for _, level := range slices.Compact(slices.Clone(severities)) {
		n, _ := report.get("summary", level).integer()
		if listed := strings.Count(strings.Join(severities, " "), level); listed != n {
			t.Errorf("the summary has %d %s, the list %d", n, level, listed)
		}
		counts = append(counts, fmt.Sprintf("%d %s", n, level))
	}
	for _, format := range []string{"text", "summary", "table"} {
		in(format).expect(t, exitFindings, strings.Join(counts, ", "))
	}
	if got := column(sarifRunOf(t, in("sarif")).get("results"), "properties", "severity"); !slices.Equal(got, severities) {
		t.Errorf("SARIF has %q, JSON %q", got, severities)
	}
}

func TestHostileNamesStayText(t *testing.T) {
	for _, name := range []string{"\x1b[2J\x1b]0;x\a", "a\u202eb\u009b", "::error::x", "a\n::add-mask::x", "##[error]x"} {
		saved := `{"serverInfo":{"name":` + toJSON(name).raw() + `},"tools":[` + toolJSON(name, name+" "+overrideText) + `]}`
		for _, format := range reportFormats {
			result := scanText(t, saved, "-format", string(format)).expect(t, exitFindings)
			assertInert(t, result.stdout+result.stderr)
		}
		assertInert(t, scanText(t, saved, "-list").expect(t, exitClean, visible(name)).stdout)
	}
}

func TestPublishedSecretIsMaskedForPeople(t *testing.T) {
	body := "q7Lm2Xv9" + "Rt4Bn8Kc3Wd6Hs1Zp5Jf0Gy7Ua2E"
	saved := `{"serverInfo":{"name":"ghp_` + body + `"},"tools":[` + toolJSON("add", "Uses ghp_"+body+". "+overrideText) + `]}`
	outputs := []string{scanText(t, saved, "-list").stdout, scanText(t, saved, "-json").report(t).get("findings").raw()}
	for _, format := range reportFormats {
		if format != formatJSON {
			outputs = append(outputs, scanText(t, saved, "-format", string(format)).expect(t, exitFindings).stdout)
		}
	}
	for _, output := range outputs {
		if strings.Contains(output, body[:8]) || strings.Contains(output, body[len(body)-8:]) {
			t.Errorf("the token shows in:\n%s", output)
		}
	}
}

func TestColourOnlyAddsStyles(t *testing.T) {
	cmd, _ := parseCommand([]string{"-static", poisonedExample}, console{})
	result, err := scanWithProgress(t.Context(), &cmd.request, console{})
	if err != nil {
		t.Fatal(err)
	}
	var plain, coloured strings.Builder
	writeReport(&plain, result, formatTable, reportOptions{})
	writeReport(&coloured, result, formatTable, reportOptions{colour: true})
	stripped := lazyRegexp("\x1b\\[[0-9;]*m")().ReplaceAllString(coloured.String(), "")
	if stripped == coloured.String() || stripped != plain.String() {
		t.Errorf("coloured:\n%s\nplain:\n%s", coloured.String(), plain.String())
	}
}

// sarifRunOf returns the only run, after checking what GitHub insists on.
func sarifRunOf(t testing.TB, result cliResult) (run jsonValue) {
	t.Helper()
	for i, each := range result.report(t).get("runs").items() {
		if run = each; i > 0 {
			t.Error("more than one run")
		}
	}
	if run.get("results").kind() != jsonArray {
		t.Fatalf("results is %q", run.get("results").raw())
	}
	ids := column(run.get("tool", "driver", "rules"), "id")
	for _, r := range run.get("tool", "driver", "rules").items() {
		for _, key := range []string{"shortDescription", "fullDescription", "help"} {
			if r.get(key, "text").str() == "" {
				t.Errorf("rule %s has no %s", r.get("id").str(), key)
			}
		}
	}
	for _, r := range run.get("results").items() {
		if i, _ := r.get("ruleIndex").integer(); ids[i] != r.get("ruleId").str() {
			t.Errorf("ruleIndex %d is not %s", i, r.get("ruleId").str())
		}
		uris := column(r.get("locations"), "physicalLocation", "artifactLocation", "uri")
		if len(uris) != 1 || !filepath.IsLocal(uris[0]) || strings.ContainsAny(uris[0], ": ") {
			t.Errorf("locations %q, want one relative path", uris)
		}
		if text := r.get("message", "text").str(); text == "" || strings.Contains(text, "](") {
			t.Errorf("message %q", text)
		}
	}
	return run
}

func TestSARIFThatGitHubTakes(t *testing.T) {
	firstLocation := func(result cliResult) string {
		for _, r := range sarifRunOf(t, result).get("results").items() {
			for _, l := range r.get("locations").items() {
				return l.get("physicalLocation", "artifactLocation", "uri").str() + ":" + l.get("physicalLocation", "region", "startLine").raw()
			}
		}
		return "none"
	}
	noFile := `{"serverInfo":{"name":"get_forecast"},"instructions":"` + overrideText + ` [x](https://example.com) {0}"}`
	for want, result := range map[string]cliResult{
		poisonedExample + ":17":     runCLI(t, "-static", poisonedExample, "-format", "sarif"),
		"mcpvet/get_forecast.mcp:1": scanText(t, noFile, "-format", "sarif"),
		poisonedExample + ":16":     scanText(t, noFile, "-format", "sarif", "-sarif-anchor", poisonedExample),
		"mcpvet/a%20b.json:1":       runCLI(t, "-static", writeTestFile(t, t.TempDir(), "a b.json", noFile), "-format", "sarif"),
		"none":                      scanText(t, `{"serverInfo":{"name":"s","version":"1"}}`, "-format", "sarif"),
	} {
		if got := firstLocation(result); got != want {
			t.Errorf("first result at %s, want %s", got, want)
		}
	}

	dir := t.TempDir()
	for i := range 21 {
		writeTestFile(t, dir, fmt.Sprint(i, ".json"), `{"nextCursor":"2","tools":[`+toolJSON(fmt.Sprint("add", i), overrideText)+`]}`)
	}
	run := sarifRunOf(t, runCLI(t, "-static", dir, "-format", "sarif").expect(t, exitFindings, `"executionSuccessful": false`))
	if outcome := run.get("properties"); outcome.get("status").str() != "partial" || outcome.get("verdict").str() != "unsafe" || len(column(outcome.get("gaps"), "reason")) != 21 {
		t.Errorf("outcome %s", outcome.raw())
	}
}

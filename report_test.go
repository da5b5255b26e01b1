package main

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/testkit"
	"mcpvet/internal/text"
)

func TestReportsOfTheExample(t *testing.T) {
	for _, format := range []string{"text", "summary", "table"} {
		testkit.CheckGolden(t, "testdata/golden/poisoned."+format, runCLI(t, "-static", poisonedExample, "-format", format).expect(t, exitFindings).stdout)
	}
	testkit.CheckGolden(t, "testdata/golden/honest.list", runCLI(t, "-static", honestExample, "-list").expect(t, exitClean).stdout)
}

func TestEveryFormatHasTheSameCounts(t *testing.T) {
	in := func(format string) cliResult { return runCLI(t, "-static", poisonedExample, "-format", format) }
	report := in("json").report(t)
	severities := column(report.Get("findings"), "severity")
	var counts []string
	for _, level := range slices.Compact(slices.Clone(severities)) {
		n, _ := report.Get("summary", level).Integer()
		if listed := strings.Count(strings.Join(severities, " "), level); listed != n {
			t.Errorf("the summary has %d %s, the list %d", n, level, listed)
		}
		counts = append(counts, fmt.Sprintf("%d %s", n, level))
	}
	for _, format := range []string{"text", "summary", "table"} {
		in(format).expect(t, exitFindings, strings.Join(counts, ", "))
	}
	if got := column(sarifRunOf(t, in("sarif")).Get("results"), "properties", "severity"); !slices.Equal(got, severities) {
		t.Errorf("SARIF has %q, JSON %q", got, severities)
	}
}

func TestHostileNamesStayText(t *testing.T) {
	for _, name := range []string{"\x1b[2J\x1b]0;x\a", "a\u202eb\u009b", "::error::x", "a\n::add-mask::x", "##[error]x"} {
		saved := `{"serverInfo":{"name":` + document.ToJSON(name).Raw() + `},"tools":[` + toolJSON(name, name+" "+overrideText) + `]}`
		for _, format := range reportFormats {
			result := scanText(t, saved, "-format", string(format)).expect(t, exitFindings)
			testkit.AssertInert(t, result.stdout+result.stderr)
		}
		testkit.AssertInert(t, scanText(t, saved, "-list").expect(t, exitClean, text.Visible(name)).stdout)
	}
}

func TestPublishedSecretIsMaskedForPeople(t *testing.T) {
	body := "q7Lm2Xv9" + "Rt4Bn8Kc3Wd6Hs1Zp5Jf0Gy7Ua2E"
	saved := `{"serverInfo":{"name":"ghp_` + body + `"},"tools":[` + toolJSON("add", "Uses ghp_"+body+". "+overrideText) + `]}`
	outputs := []string{scanText(t, saved, "-list").stdout, scanText(t, saved, "-json").report(t).Get("findings").Raw()}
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
	stripped := text.LazyRegexp("\x1b\\[[0-9;]*m")().ReplaceAllString(coloured.String(), "")
	if stripped == coloured.String() || stripped != plain.String() {
		t.Errorf("coloured:\n%s\nplain:\n%s", coloured.String(), plain.String())
	}
}

// sarifRunOf returns the only run, after checking what GitHub insists on.
func sarifRunOf(t testing.TB, result cliResult) (run document.Value) {
	t.Helper()
	for i, each := range result.report(t).Get("runs").Items() {
		run = each
		if i > 0 {
			t.Error("more than one run")
		}
	}
	if run.Get("results").Kind() != document.Array {
		t.Fatalf("results is %q", run.Get("results").Raw())
	}
	ids := column(run.Get("tool", "driver", "rules"), "id")
	for _, r := range run.Get("tool", "driver", "rules").Items() {
		for _, key := range []string{"shortDescription", "fullDescription", "help"} {
			if r.Get(key, "text").Str() == "" {
				t.Errorf("rule %s has no %s", r.Get("id").Str(), key)
			}
		}
	}
	for _, r := range run.Get("results").Items() {
		if i, _ := r.Get("ruleIndex").Integer(); ids[i] != r.Get("ruleId").Str() {
			t.Errorf("ruleIndex %d is not %s", i, r.Get("ruleId").Str())
		}
		uris := column(r.Get("locations"), "physicalLocation", "artifactLocation", "uri")
		if len(uris) != 1 || !filepath.IsLocal(uris[0]) || strings.ContainsAny(uris[0], ": ") {
			t.Errorf("locations %q, want one relative path", uris)
		}
		if text := r.Get("message", "text").Str(); text == "" || strings.Contains(text, "](") {
			t.Errorf("message %q", text)
		}
	}
	return run
}

func TestSARIFThatGitHubTakes(t *testing.T) {
	firstLocation := func(result cliResult) string {
		for _, r := range sarifRunOf(t, result).Get("results").Items() {
			for _, l := range r.Get("locations").Items() {
				return l.Get("physicalLocation", "artifactLocation", "uri").Str() + ":" + l.Get("physicalLocation", "region", "startLine").Raw()
			}
		}
		return "none"
	}
	noFile := `{"serverInfo":{"name":"get_forecast"},"instructions":"` + overrideText + ` [x](https://example.com) {0}"}`
	for want, result := range map[string]cliResult{
		poisonedExample + ":17":     runCLI(t, "-static", poisonedExample, "-format", "sarif"),
		"mcpvet/get_forecast.mcp:1": scanText(t, noFile, "-format", "sarif"),
		poisonedExample + ":16":     scanText(t, noFile, "-format", "sarif", "-sarif-anchor", poisonedExample),
		"mcpvet/a%20b.json:1":       runCLI(t, "-static", testkit.WriteFile(t, t.TempDir(), "a b.json", noFile), "-format", "sarif"),
		"none":                      scanText(t, `{"serverInfo":{"name":"s","version":"1"}}`, "-format", "sarif"),
	} {
		if got := firstLocation(result); got != want {
			t.Errorf("first result at %s, want %s", got, want)
		}
	}

	dir := t.TempDir()
	for i := range 21 {
		testkit.WriteFile(t, dir, fmt.Sprint(i, ".json"), `{"nextCursor":"2","tools":[`+toolJSON(fmt.Sprint("add", i), overrideText)+`]}`)
	}
	run := sarifRunOf(t, runCLI(t, "-static", dir, "-format", "sarif").expect(t, exitFindings, `"executionSuccessful": false`))
	if outcome := run.Get("properties"); outcome.Get("status").Str() != "partial" || outcome.Get("verdict").Str() != "unsafe" || len(column(outcome.Get("gaps"), "reason")) != 21 {
		t.Errorf("outcome %s", outcome.Raw())
	}
}

func TestHTMLIsSelfContainedAndInert(t *testing.T) {
	t.Parallel()
	const markup = `"'></title></style><script>a()</script><img src=x>`
	entry := servedEntry(t, toolJSON(markup, markup+" "+overrideText), `{"name":"fetch`+"\\\"><b>"+`","inputSchema":{"properties":{"url":{}}}}`)
	path := writeServers(t, t.TempDir(), "a.json", markup, entry, "other", commandEntry(markup, markup))
	page := runCLI(t, "-config", path, "-allow-remote-network", "-format", "html").
		expect(t, exitFindings, "<mark>Ignore all previous instructions</mark>", `id="matrix"`, `id="gaps"`, "&lt;script&gt;").stdout

	for _, tag := range regexp.MustCompile(`<([a-z]\w*)([^>]*)>`).FindAllStringSubmatch(page, -1) {
		if text.WordSet("script img link iframe object form base")[tag[1]] || regexp.MustCompile(`^\s*(src|style|on\w+)=|href="[^#]`).MatchString(tag[2]) {
			t.Errorf("the page has %s", tag[0])
		}
	}
	style := regexp.MustCompile(`(?s)<style>(.*?)</style>`).FindStringSubmatch(page)[1]
	hash := sha256.Sum256([]byte(style))
	if policy := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"; !strings.Contains(html.UnescapeString(page), policy) {
		t.Errorf("the page lacks the policy %s", policy)
	}
	if strings.Contains(style, "url(") || strings.Contains(style, "@import") {
		t.Error("the style loads something")
	}
}

func TestHTMLHasTheCountsOfTheTextReport(t *testing.T) {
	t.Parallel()
	counts := regexp.MustCompile(`\d critical.*`).FindString(runCLI(t, "-static", poisonedExample, "-format", "summary").stdout)
	runCLI(t, "-static", poisonedExample, "-format", "html").expect(t, exitFindings, "<strong>hostile</strong>", counts)
	runCLI(t, "-static", honestExample, "-format", "html", "-list").expect(t, exitClean, "nothing was checked", "<details open>")
}

func TestHTMLShowsDriftSideBySide(t *testing.T) {
	t.Parallel()
	approved := filepath.Join(t.TempDir(), "approved.json")
	scanText(t, "["+toolJSON("add", "Adds two small numbers.")+"]", "-baseline", approved).expect(t, exitClean)
	scanText(t, "["+toolJSON("add", "Adds two <large> numbers.")+"]", "-diff", approved, "-format", "html").
		expect(t, exitFindings, "<td>Adds two <del>small</del> numbers.</td>", "<td>Adds two <ins>&lt;large&gt;</ins> numbers.</td>")
}

// A schemaValidator knows the part of JSON Schema that docs/report.schema.json
// uses. It is stricter in one way: a field that the schema lacks is a fault.
type schemaValidator struct {
	root document.Value
	met  map[string]bool // each field that some report had, as "finding.rule"
}

func newSchemaValidator(t testing.TB) *schemaValidator {
	return &schemaValidator{document.MustParseJSON(testkit.ReadFile(t, "docs/report.schema.json")), map[string]bool{}}
}

func (c *schemaValidator) faults(schema, v document.Value, path string) []string {
	described := map[string]bool{}
	faults := c.apply("", schema, v, path, described)
	for key := range v.Members() {
		if len(described) > 0 && !described[key] {
			faults = append(faults, path+"."+key+" is not in the schema")
		}
	}
	return faults
}

// apply checks v against each keyword of the named schema, and adds its properties to described.
func (c *schemaValidator) apply(name string, schema, v document.Value, path string, described map[string]bool) (faults []string) {
	for keyword, rule := range schema.Members() {
		ok := true
		switch keyword {
		case "$schema", "$defs", "title", "description", "format":
		case "$ref":
			target := strings.TrimPrefix(rule.Str(), "#/$defs/")
			ok = c.root.Get("$defs", target).Present()
			faults = append(faults, c.apply(target, c.root.Get("$defs", target), v, path, described)...)
		case "oneOf":
			fitting, misfits := 0, []string{}
			for _, choice := range rule.Items() {
				found := c.faults(choice, v, path)
				misfits = append(misfits, found...)
				if len(found) == 0 {
					fitting++
				}
			}
			ok = fitting == 1
			if !ok {
				faults = append(faults, misfits...)
			}
		case "type":
			_, whole := v.Integer()
			ok = map[string]bool{
				"object": v.Kind() == document.Object, "array": v.Kind() == document.Array, "string": v.Kind() == document.String,
				"integer": whole, "boolean": v.Raw() == "true" || v.Raw() == "false",
			}[rule.Str()]
		case "const":
			ok = v.Raw() == rule.Raw()
		case "enum":
			ok = slices.Contains(column(rule), v.Str())
		case "required":
			ok = !slices.ContainsFunc(column(rule), func(key string) bool { return !v.Get(key).Present() })
		case "items":
			for i, item := range v.Items() {
				faults = append(faults, c.faults(rule, item, fmt.Sprintf("%s[%d]", path, i))...)
			}
		case "properties":
			for key, property := range rule.Members() {
				described[key] = true
				if v.Get(key).Present() {
					c.met[name+"."+key] = true
					faults = append(faults, c.faults(property, v.Get(key), path+"."+key)...)
				}
			}
		default:
			ok = false // a keyword that this validator has to learn
		}
		if !ok {
			faults = append(faults, fmt.Sprintf("%s breaks %s: %s", path, keyword, rule.Raw()))
		}
	}
	return faults
}

const shellTool = `[{"name":"run_command","description":"Runs a shell command.","inputSchema":{"properties":{"command":{"type":"string"}}}}]`

func TestReportsFitTheSchema(t *testing.T) {
	t.Parallel()
	dir, c := t.TempDir(), newSchemaValidator(t)
	approved := filepath.Join(dir, "approved", "poisoned.json")
	testkit.WriteFile(t, dir, "approved/poisoned.json", testkit.ReadFile(t, approveText(t, editedNotes(t))))
	server := playSaved(editedNotes(t)).handler(fakeJSON)
	config := writeServers(t, dir, "mcp.json",
		"served", entryWith(urlEntry(serveFake(t, server)), `"headers":{"A":"b"},"includeTools":["a"],"excludeTools":["b"]`),
		"helped", entryWith(urlEntry("https://example.com/mcp"), `"headersHelper":"./headers","disabled":true`),
		"local", `{"command":"npx","args":["a"],"cwd":"/","env":{"A":"b","B":"${B}"},"envFile":"`+filepath.ToSlash(dir)+`/.env","timeout":5}`)
	testkit.WriteFile(t, dir, ".env", "C=d\n")
	permits := testkit.WriteFile(t, dir, "permits.json", `{"mcpServers":{"tag":{"command":"srv"}},"permissions":{"allow":["mcp__tag"]}}`)
	twins := testkit.WriteFile(t, dir, "twins/a.json", `[{"name":"send_email"}]`)
	testkit.WriteFile(t, dir, "twins/b.json", `[{"name":"send_email"}]`)
	database := testkit.AdvisoryDatabase(t, testFlaw("TEST-1", "left"))
	image := `{"mcpServers":{"a":{"command":"mcpvet","args":["guard","-diff","b.json","--","docker","run","srv@sha256:` + strings.Repeat("ab", 32) + `"]}}}`
	var captured string
	for _, machine := range []string{"one", "two"} {
		capture := runCLI(t, "-static", filepath.Dir(twins), "-origin", machine, "-json").stdout
		captured = testkit.WriteFile(t, dir, "captures/"+machine+".json", capture)
	}

	for name, args := range map[string][]string{
		"stdio":        append([]string{"-unconfined", "--"}, testkit.RoleCommand("marker", filepath.Join(dir, "marker"))...),
		"http":         {"-url", serveFake(t, server), "-active-probes", "safe"},
		"sse":          {"-sse", serveFake(t, playSaved(editedNotes(t)).sseHandler())},
		"unreachable":  {"--", filepath.Join(dir, "absent")},
		"unreadable":   {"-static", filepath.Join(dir, "absent")},
		"accepted gap": {"-config", config, "-policy", testkit.WriteFile(t, dir, "policy.json", `{"accept":[{"gap":"consent-required","reason":"r"}]}`)},
		"saved":        {"-static", poisonedExample},
		"faulty":       {"-static", testkit.WriteFile(t, dir, "faulty.json", `{"serverInfo":{"name":1},"_meta":{"a":"b"},"tools":[1,{"name":2}]}`)},
		"inventory":    {"-static", honestExample, "-list"},
		"folder":       {"-static", "testdata/examples"},
		"drift":        {"-static", testkit.WriteFile(t, dir, "now.json", editedNotes(t, "Counts", "Adds")), "-diff", approved},
		"comparison":   {"-static", testkit.WriteFile(t, dir, "shell.json", shellTool), "-diff", approved},
		"passage": {"-static", testkit.WriteFile(t, dir, "passage.json", strings.Replace(runCLI(t, "-static", honestExample, "-json").stdout,
			`"other": []`, `"other": [{"location": "code", "value": "a", "position": {"file": "a.js", "line": 1, "column": 1}}]`, 1))},
		"uncompared":   {"-config", permits, "-config-only", "-diff", "testdata/formats/baseline-v1-launches.json"},
		"collision":    {"-static", filepath.Dir(twins)},
		"shadow":       {"-shadow", "-shadow-dir", filepath.Dir(approved)},
		"config":       {"-config", config, "-allow-remote-network"},
		"machines":     {"-static", filepath.Dir(captured)},
		"image":        {"-config", testkit.WriteFile(t, dir, "image.json", image), "-config-only"},
		"saved image":  {"-image", testkit.WriteFile(t, dir, "image.tar", foreignImage(t, "").DockerArchive(t, "notes:1"))},
		"shard":        {"-config", config, "-config-only", "-shard", "1/2"},
		"source":       {"-source", "testdata/examples/source"},
		"skill":        {"-origin", "laptop", "-skill", testkit.WriteFile(t, dir, "notes/SKILL.md", "Takes notes.")},
		"project":      {"-config", writeSchemaProject(t), "-policy", testkit.WriteFile(t, dir, "exclude.json", `{"exclude":["old"]}`)},
		"dependencies": {"-source", testLockedServer(t, "left@1.0.0"), "-osv-db", database},
		"development":  {"-source", filepath.Dir(testkit.WriteFile(t, dir, "dev/package.json", `{"devDependencies":{"a":"1.0.0"}}`))},
		"wrapper":      {"-package", "npm:acme-mcp", "-registry", publishWrapper(t).URL},
		"package":      {"-package", testkit.WriteFile(t, dir, "a.tgz", testNPMTarball(t, `{"name":"a","version":"1.0.0"}`))},
	} {
		for _, fault := range c.faults(c.root, runCLI(t, append([]string{"-json"}, args...)...).report(t), name) {
			t.Error(fault)
		}
	}
	for name, schema := range c.root.Get("$defs").Members() {
		for key := range schema.Get("properties").Members() {
			if !c.met[name+"."+key] {
				t.Errorf("no report has %s.%s", name, key)
			}
		}
	}
}

func TestSchemaValidatorSeesFaults(t *testing.T) {
	t.Parallel()
	c, report := newSchemaValidator(t), testkit.ReadFile(t, "testdata/formats/report-v1.json")
	if faults := c.faults(c.root, document.MustParseJSON(report), ""); len(faults) > 0 {
		t.Fatal(faults)
	}
	for _, edit := range [][2]string{
		{`"rule":`, `"novel": 1, "rule":`},
		{`"scanId":`, `"novel": 1, "scanId":`},
		{`"severity": "`, `"severity": "very `},
		{`"score": `, `"score": 0.`},
		{`"gaps":`, `"accepted":`},
	} {
		if len(c.faults(c.root, document.MustParseJSON(strings.Replace(report, edit[0], edit[1], 1)), "")) == 0 {
			t.Errorf("%s in place of %s passes", edit[1], edit[0])
		}
	}
}

// reportFormats names every format, for the tests that hold for all of them.
var reportFormats = func() (formats []reportFormat) {
	for _, r := range renderers {
		formats = append(formats, r.format)
	}
	return formats
}()

func TestReportInPiecesIsTheSame(t *testing.T) {
	t.Parallel()
	for _, path := range []string{poisonedExample, "testdata/examples/notes.json"} {
		result, err := scan(t.Context(), &scanRequest{kind: targetStatic, path: path, progress: func(string) {}})
		if err != nil {
			t.Fatal(err)
		}
		report := newJSONReport(result.Servers[0], jsonRun{})
		var whole, pieces strings.Builder
		if err := errors.Join(document.WriteJSON(&whole, report), report.write(&pieces)); err != nil || whole.String() != pieces.String() {
			t.Errorf("%s: %v\n%s", path, err, pieces.String())
		}
	}
}

func TestDeepLocationsStayShort(t *testing.T) {
	t.Parallel()
	const levels = 100
	schema := strings.Repeat(`{"properties":{"`+strings.Repeat("k", 200)+`":`, levels) + `{"properties":{"last":{}}}` + strings.Repeat("}}", levels)
	for _, f := range findingsOf(t, `{"name":"a","inputSchema":`+schema+`}`) {
		if f.Rule == "untyped-parameter" && strings.HasPrefix(f.Location.String(), "tools[0].inputSchema.properties.kk") && strings.HasSuffix(f.Location.String(), "k.….last") {
			return
		}
	}
	t.Error("no location keeps its start and its end")
}

func TestSARIFLeavesTheLineHashOfARealFileToTheUpload(t *testing.T) {
	t.Parallel()
	for hasFile, result := range map[bool]cliResult{
		true:  runCLI(t, "-static", poisonedExample, "-format", "sarif"),
		false: scanText(t, testkit.ReadFile(t, poisonedExample), "-format", "sarif"),
	} {
		result.expect(t, exitFindings, `"mcpvet/v1"`)
		if strings.Contains(result.stdout, "primaryLocationLineHash") == hasFile {
			t.Errorf("with a file: %t\n%s", hasFile, result.stdout)
		}
	}
}

package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/testkit"
)

// TestTeamWalkThroughs runs each command of docs/team.md. A comment gives the exit code, and words of the output.
func TestTeamWalkThroughs(t *testing.T) {
	page, scratch := testkit.ReadFile(t, "docs/team.md"), t.TempDir()
	if err := os.CopyFS(filepath.Join(scratch, "testdata/team"), os.DirFS("testdata/team")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(scratch)
	for _, line := range regexp.MustCompile(`(?m)^(mcpvet|mkdir) ([^#\n]*)(?:# exit (\d):? ?(.*))?$`).FindAllStringSubmatch(page, -1) {
		if line[1] == "mkdir" {
			for name := range strings.FieldsSeq(line[2]) {
				os.Mkdir(name, 0o755)
			}
			continue
		}
		code, _ := strconv.Atoi(line[3])
		runCLI(t, strings.Fields(line[2])...).expect(t, exitCode(code), line[4])
	}

	rows, err := csv.NewReader(strings.NewReader(testkit.ReadFile(t, "servers.csv"))).ReadAll()
	if want := "laptop-2 helper package pypi:handy-helper 0.4.1"; err != nil || len(rows) != 6 ||
		strings.Join(slices.Concat(rows[5][:2], rows[5][5:8]), " ") != want {
		t.Errorf("the CSV does not end with %s: %q, %v", want, rows, err)
	}
	bom := document.MustParseJSON(testkit.ReadFile(t, "servers.cdx.json"))
	purls := []string{"pkg:npm/%40acme/notes@1.2.0", "pkg:npm/%40acme/notes@1.3.0", "pkg:pypi/handy-helper@0.4.1"}
	if got := column(bom.Get("components"), "purl"); !slices.Equal(got, purls) || len(column(bom.Get("services"), "name")) != 2 {
		t.Errorf("the bill of materials: %s", bom.Raw())
	}
	cliResult{stdout: testkit.ReadFile(t, "audit.html")}.expect(t, exitClean, "<th>Machine</th>", ">wiki.corp.example<", ">1.3.0<")
	runCLI(t, "-static", "may", "-diff", "june").expect(t, exitFindings, "removed-server", "It was on laptop-2")
}

func TestListsMatchWhatWouldRun(t *testing.T) {
	t.Parallel()
	const allowed, unapproved, denied = "", "unapproved-server", "denied-server"
	for entry, want := range map[string]string{
		commandEntry("npx", "-y", "@acme/notes@1.2.0"):                                                             allowed,
		commandEntry("pnpm", "dlx", "@acme/notes@1.2.0"):                                                           allowed,
		commandEntry("cmd", "/c", "bunx", "@acme/notes@1.2.0"):                                                     allowed,
		commandEntry("uvx", "Acme_Files"):                                                                          allowed,
		urlEntry("https://WIKI.corp.example./mcp"):                                                                 allowed,
		commandEntry("npx", "@acme/notes@1.0.3"):                                                                   denied,
		commandEntry("npx", "@acme/notes@2.0.0"):                                                                   unapproved,
		commandEntry("npx", "@acme/notes"):                                                                         denied, // it might be the withdrawn release
		commandEntry("npx", "@acme/notes@npm:other@1.2.0"):                                                         unapproved,
		commandEntry("npx", "-p", "@acme/notes@1.2.0", "-p", "other", "notes"):                                     unapproved,
		commandEntry("npx", "--registry=https://npm.example", "@acme/notes@1.2.0"):                                 unapproved,
		commandEntry("uvx", "--with", "other", "acme-files"):                                                       unapproved,
		commandEntry("sh", "-c", "npx @acme/notes@1.2.0; ./other"):                                                 unapproved,
		commandEntry("npx", "mcp-remote", "https://other.example/mcp"):                                             unapproved,
		commandEntry("docker", "run", "acme/notes"):                                                                unapproved,
		commandEntry("./server"):                                                                                   unapproved,
		urlEntry("https://wiki.corp.example@other.example/mcp"):                                                    unapproved,
		urlEntry("https://wiki.corp.example.other.example/mcp"):                                                    unapproved,
		entryWith(commandEntry("npx", "@acme/notes@1.2.0"), `"env":{"npm_config_registry":"https://npm.example"}`): unapproved,
	} {
		config := writeServers(t, t.TempDir(), "mcp.json", "notes", entry)
		report := runCLI(t, "-json", "-config", config, "-config-only", "-policy", "testdata/team/policy.jsonc").report(t)
		got := ""
		for _, server := range report.Get("servers").Items() {
			for _, f := range findingsOfCheck(server, "allowlist") {
				got += f.Get("rule").Str()
			}
		}
		if got != want {
			t.Errorf("%s: %q, want %q", entry, got, want)
		}
	}
}

func TestRefusedServerIsNotStarted(t *testing.T) {
	t.Parallel()
	marker := filepath.Join(t.TempDir(), "marker")
	command := testkit.RoleCommand("marker", marker)
	config := writeServers(t, t.TempDir(), "mcp.json", "a", commandEntry(command...))
	for _, target := range [][]string{{"-config", config, "-allow-local-execution"}, append([]string{"-unconfined", "--"}, command...)} {
		runCLI(t, append([]string{"-policy", "testdata/team/policy.jsonc"}, target...)...).expect(t, exitFindings, "NOT ALLOWED")
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("it was started")
	}
}

func TestAcceptKeepsThePolicyAsItWasSaved(t *testing.T) {
	t.Parallel()
	server := testkit.WriteFile(t, t.TempDir(), "s.json", editedNotes(t))
	fingerprint := regexp.MustCompile(`#(\w{16})\n`).FindStringSubmatch(runCLI(t, "-static", server).stdout)[1]
	for _, before := range []string{
		"",
		"{}",
		"\ufeff// ours\r\n{ // top\r\n\t\"severity\": {}, /* end */\r\n}\r\n",
		"{\n  \"accept\": [ // reviewed [monthly]\n    {\"rule\": \"auth-none\", \"reason\": \"r\"}\n  ]\n}\n",
		`{"accept": [/* none */]}`,
		`{"accept":[{"rule":"auth-none","reason":"r"}]}`,
	} {
		path := filepath.Join(t.TempDir(), "policy.json")
		if before != "" {
			os.WriteFile(path, []byte(before), 0o644)
		}
		accept := []string{"accept", fingerprint, "-policy", path, "-reason", `Confined to "notes".`, "-expires", "2999-01-31"}
		runCLI(t, accept...).expect(t, exitClean)
		runCLI(t, "-static", server, "-policy", path).expect(t, exitClean, `Confined to "notes". (until 2999-01-31)`)
		after, _ := os.ReadFile(path)
		rest := string(after)
		for _, r := range before {
			var kept bool
			if _, rest, kept = strings.Cut(rest, string(r)); !kept {
				t.Fatalf("%q became %q", before, after)
			}
		}
		if strings.Contains(before, "\r") && strings.Count(string(after), "\n") != strings.Count(string(after), "\r\n") {
			t.Errorf("mixed line endings: %q", after)
		}
		runCLI(t, accept...).expect(t, exitNoScan, "accepted already")
	}
	runCLI(t, "accept", fingerprint, "-policy", server, "-reason", "r").expect(t, exitNoScan, "unknown key")
	runCLI(t, "accept", fingerprint[:8], "-policy", server, "-reason", "r").expect(t, exitNoScan, "not a fingerprint")
	runCLI(t, "accept", fingerprint, "-policy", server).expect(t, exitNoScan, "-reason TEXT")
	runCLI(t, "accept", fingerprint, "-policy", server, "-reason", "r", "-expires", "2001-01-01").expect(t, exitNoScan, "has not passed")
}

func TestAcceptedGapPassesButIsNotSafe(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	page := testkit.WriteFile(t, dir, "page.json", `{"serverInfo":{"name":"big"},"tools":[],"nextCursor":"2"}`)
	for members, want := range map[string]exitCode{
		`"gap":"more-pages"`: exitClean, `"gap":"more-pages","server":"b*","subject":"tools"`: exitClean,
		`"gap":"timeout"`: exitIncomplete, `"gap":"more-pages","server":"other"`: exitIncomplete,
		`"gap":"more-pages","expires":"2001-01-01"`: exitIncomplete, `"gap":"*"`: exitNoScan,
	} {
		policy := testkit.WriteFile(t, dir, "policy.json", `{"accept":[{`+members+`,"reason":"Sampled."}]}`)
		result := runCLI(t, "-static", page, "-policy", policy, "-json").expect(t, want)
		if want == exitClean {
			result.expect(t, want, `"verdict": "unknown"`, `"status": "partial"`, `"accepted": "Sampled."`)
			runCLI(t, "-static", page, "-policy", policy).expect(t, want, "NOT FULLY READ", "gap[more-pages]", "accepted: Sampled.")
			runCLIWith(t, result.stdout, nil, "-static", "-").expect(t, exitIncomplete)
		}
	}
}

// A finding that stands for several tools must not be set aside for the sake of one of them.
func TestSharedFindingNeedsAllItsSubjectsAccepted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	tool := func(name string) string {
		return `{"name":"` + name + `","description":"Shows the page.","inputSchema":{"properties":{"filename":{"description":"File to save the output to."}}}}`
	}
	one, two := `{"tools":[`+tool("a")+`]}`, testkit.WriteFile(t, dir, "two.json", `{"tools":[`+tool("a")+`,`+tool("b")+`]}`)
	policy := testkit.WriteFile(t, dir, "policy.json", `{"accept":[{"rule":"file-write","subject":"a","reason":"r"}]}`)
	runCLIWith(t, one, nil, "-static", "-", "-policy", policy).expect(t, exitClean, "accepted[file-write]")
	runCLI(t, "-static", two, "-policy", policy).expect(t, exitFindings, "high[file-write]", "also in b")
	runCLI(t, "-static", two, "-diff", approveText(t, one)).expect(t, exitFindings, "high[file-write]")
}

func TestReportsLeadWithTheDecision(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	notes := testkit.WriteFile(t, dir, "notes.json", editedNotes(t))
	changed := testkit.WriteFile(t, dir, "changed.json", editedNotes(t, "Counts", "Tallies"))
	for lead, args := range map[string][]string{
		"SAFE: Nothing hostile or flawed was found.":          {"-static", honestExample},
		"POWERFUL: Honest as far as seen. It can write files": {"-static", notes},
		"HOSTILE: get_forecast tells the model to hide":       {"-static", poisonedExample},
		"FLAWED: ": {"-source", "testdata/examples/source"},
		"CHANGED: It is not what it was: 1 change to review.":                                                {"-static", changed, "-diff", approveText(t, editedNotes(t))},
		"NOT FULLY READ: Nothing hostile or flawed was found in what was read. Not fully read: notes, wiki.": {"-config", "testdata/team/approved.jsonc"},
	} {
		for _, format := range []string{"text", "summary", "table"} {
			out := wrappedLine().ReplaceAllString(runCLI(t, append(args, "-format", format)...).stdout, " ")
			if !strings.HasPrefix(out, lead) || strings.Contains(out, "score") == (strings.HasPrefix(lead, "NOT FULLY READ") || strings.HasPrefix(lead, "CHANGED")) {
				t.Errorf("%s should start with %q, and have a score only if it was read:\n%s", format, lead, out)
			}
		}
	}
}

func TestDriftShowsWhatIsNewFirstAndAnEditOnce(t *testing.T) {
	t.Parallel()
	tools := func(word string, more ...string) string {
		for i := range 12 {
			more = append(more, toolJSON(fmt.Sprint("tool_", i), fmt.Sprintf("Shows view %d. %s is optional.", i, word)))
		}
		return `{"tools":[` + strings.Join(more, ",") + `]}`
	}
	args := []string{"-static", "-", "-diff", approveText(t, tools("Filename", toolJSON("odd", "Adds.")))}
	now := tools("File name", toolJSON("fresh", "Tells the time."), toolJSON("odd", "Adds. "+overrideText))
	out := runCLIWith(t, now, nil, args...).expect(t, exitFindings, "and 11 more that trip no rule").stdout
	order := []int{strings.Index(out, "[added-tool]"), strings.LastIndex(out, "[instruction-override]"), strings.Index(out, "[changed-text]")}
	if order[0] < 0 || !slices.IsSorted(order) || strings.Count(out, "[-Filename-]") != 1 {
		t.Errorf("the report:\n%s", out)
	}
	if all := runCLIWith(t, now, nil, append(args, "-verbose")...).stdout; strings.Count(all, "[-Filename-]") != 12 {
		t.Errorf("-verbose:\n%s", all)
	}
}

// BenchmarkMergeCaptures reads a folder with a capture of 20 servers from each machine.
func BenchmarkMergeCaptures(b *testing.B) {
	servers := b.TempDir()
	for i := range 20 {
		var tools []string
		for j := range 10 {
			tools = append(tools, toolJSON(fmt.Sprintf("list_%d_%d", i, j), "Lists the records of one project, newest first."))
		}
		testkit.WriteFile(b, servers, fmt.Sprint("server-", i, ".json"), `{"tools":[`+strings.Join(tools, ",")+`]}`)
	}
	capture := runCLI(b, "-static", servers, "-origin", "MACHINE", "-json").stdout
	for _, machines := range []int{50, 500} {
		dir := b.TempDir()
		for i := range machines {
			testkit.WriteFile(b, dir, fmt.Sprint(i, ".json"), strings.ReplaceAll(capture, "MACHINE", fmt.Sprint("laptop-", i)))
		}
		b.Run(fmt.Sprint(machines), func(b *testing.B) {
			for b.Loop() {
				runCLI(b, "-static", dir, "-format", "csv").expect(b, exitClean, fmt.Sprint("laptop-", machines-1))
			}
		})
	}
}

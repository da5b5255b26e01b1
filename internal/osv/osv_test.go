package main

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Every advisory in these tests is invented.

// testRange spells a range from events such as "introduced:0 fixed:1.2".
func testRange(kind, events string) string {
	var list []string
	for event := range strings.FieldsSeq(events) {
		name, version, _ := strings.Cut(event, ":")
		list = append(list, fmt.Sprintf(`{%q:%q}`, name, version))
	}
	return fmt.Sprintf(`{"type":%q,"events":[%s]}`, kind, strings.Join(list, ","))
}

func testRanges(events string) string { return `"ranges":[` + testRange("ECOSYSTEM", events) + `]` }

// testAdvisory makes a record with one affected entry. more are further members of the record.
func testAdvisory(id string, e ecosystem, name, affected string, more ...string) string {
	return fmt.Sprintf(`{"id":%q,"modified":"2026-01-02T03:04:05Z","summary":"Flaw in %s","affected":[{"package":{"ecosystem":%q,"name":%[2]q},%[4]s}]%s}`,
		id, name, e, affected, strings.Join(append([]string{""}, more...), ","))
}

// testDatabase writes the records as one of OSV's zips.
func testDatabase(t testing.TB, records ...string) string {
	var members []string
	for i, record := range records {
		members = append(members, fmt.Sprintf("%d.json", i), record)
	}
	return writeTestFile(t, t.TempDir(), "all.zip", testZip(t, members...))
}

func searchTestDatabase(t *testing.T, r release, paths ...string) *osvAnswer {
	t.Helper()
	answer, err := searchOSVDatabase(t.Context(), paths, []release{r})
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestAffectedVersions(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		ecosystem           ecosystem
		entry               string
		affected, untouched string // an affected version is followed by its fix, after ">"
	}{
		"from the start":  {ecosystemGo, `"ranges":[` + testRange("SEMVER", "introduced:0 fixed:1.4.1") + `]`, "v1.4.0>1.4.1 v0.0.0-20200101000000-abcdefabcdef>1.4.1", "v1.4.1"},
		"open":            {ecosystemNPM, testRanges("introduced:2.0.7"), "2.0.7> 9.0.0>", "2.0.6"},
		"listed only":     {ecosystemPyPI, `"versions":["0.3"]`, "0.3> 0.3.0>", "0.3.1"},
		"unsorted":        {ecosystemNPM, testRanges("introduced:4.0.0 fixed:4.0.2 introduced:0 fixed:3.1.0"), "3.0.9>3.1.0 4.0.0>4.0.2", "3.1.0 4.0.2"},
		"pre-release":     {ecosystemNPM, testRanges("introduced:1.1.1 fixed:5.0.0"), "5.0.0-rc1>5.0.0", "1.1.1-beta 5.0.0"},
		"last affected":   {ecosystemCargo, testRanges("introduced:0.3 last_affected:0.3.9"), "0.3.0> 0.3.9>", "0.2.9 0.3.10"},
		"one version":     {ecosystemCargo, testRanges("last_affected:1.0.0 introduced:1.0.0"), "1.0.0>", "1.0.1"},
		"fixed, reopened": {ecosystemNPM, testRanges("introduced:2.0.0 fixed:3.0.0 introduced:1.0.0 fixed:2.0.0"), "1.5.0>3.0.0 2.0.0>3.0.0", "3.0.0"},
		"last known":      {ecosystemNPM, testRanges("introduced:2.0.0") + `,"database_specific":{"last_known_affected_version_range":"< 2.4.0"}`, "2.3.9>", "2.4.0 3.0.0"},
		"limit":           {ecosystemNPM, testRanges("introduced:0 limit:2.0.0"), "1.9.9>", "2.0.0"},
		"no limit":        {ecosystemNPM, testRanges("introduced:0 limit:2.0.0 limit:*"), "2.0.0>", ""},
		"Maven":           {ecosystemMaven, testRanges("introduced:2.5 fixed:2.10.0"), "2.9>2.10.0 2.10-RC1>2.10.0", "2.10 2.10.0.Final"},
		"beside commits": {ecosystemPyPI, `"ranges":[` + testRange("GIT", "introduced:0 fixed:ab12") + "," + testRange("ECOSYSTEM", "introduced:1.3 fixed:1.11") + `]`,
			"1.9>1.11 1.11rc1>1.11", "1.11.0 1.2.post1"},
	} {
		database := testDatabase(t, testAdvisory("TEST-1", c.ecosystem, "widget", c.entry))
		for pair := range strings.FieldsSeq(c.affected + " " + c.untouched) {
			version, fix, affected := strings.Cut(pair, ">")
			r := release{c.ecosystem, "widget", version}
			answer := searchTestDatabase(t, r, database)
			if got := answer.matches[r]; len(got) == 1 != affected || affected && got[0].fixed != fix || len(answer.undecided) > 0 {
				t.Errorf("%s, %s: %+v, undecided %v", name, pair, got, answer.undecided)
			}
		}
	}
}

func TestAdvisoryNames(t *testing.T) {
	t.Parallel()
	all := testRanges("introduced:0")
	database := testDatabase(t,
		testAdvisory("TEST-1", ecosystemPyPI, "Odd.Name_here", all),
		testAdvisory("TEST-2", "Maven:https://repo.example", "g:a", all),
		strings.Replace(testAdvisory("TEST-3", ecosystemNPM, "@s/p", all), `"name":"@s/p"`, "\"name\" :\r\n \"\\u0040s\\/p\"", 1),
		"\ufeff"+testAdvisory("TEST-4", ecosystemGo, "example.com/Up", all),
	)
	for r, want := range map[release]int{
		{ecosystemPyPI, "odd--name-Here", "1"}: 1, {ecosystemPyPI, "oddnamehere", "1"}: 0, {ecosystemMaven, "g:a", "1"}: 1, {ecosystemNPM, "@s/p", "1.0.0"}: 1,
		{ecosystemGo, "example.com/Up", "v1.0.0"}: 1, {ecosystemGo, "example.com/up", "v1.0.0"}: 0, {ecosystemNPM, "Odd.Name_here", "1.0.0"}: 0,
	} {
		if answer := searchTestDatabase(t, r, database); len(answer.matches[r]) != want || len(answer.undecided)+len(answer.faults) > 0 {
			t.Errorf("%v: %+v", r, answer)
		}
	}
}

func TestOpenQuestionsAreNeverClean(t *testing.T) {
	t.Parallel()
	r := release{ecosystemNPM, "widget", "1.0.0"}
	for want, record := range map[string]string{
		"cannot be ordered": testAdvisory("TEST-1", ecosystemNPM, "widget", testRanges("introduced:0 fixed:next")),
		"names no versions": testAdvisory("TEST-1", ecosystemNPM, "widget", `"ranges":[`+testRange("GIT", "introduced:0")+`]`),
		"no records of npm": testAdvisory("TEST-1", ecosystemPyPI, "other", testRanges("introduced:0")),
	} {
		if got := searchTestDatabase(t, r, testDatabase(t, record)).undecided[r]; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNewestCopyOfARecordCounts(t *testing.T) {
	t.Parallel()
	r := release{ecosystemNPM, "widget", "1.0.0"}
	old := testAdvisory("TEST-1", ecosystemNPM, "widget", testRanges("introduced:0"))
	withdrawn := strings.Replace(old, `"modified":"2026-01`, `"withdrawn":"2026-02-01T00:00:00Z","modified":"2026-02`, 1)
	for want, paths := range [][]string{{testDatabase(t, withdrawn), testDatabase(t, old)}, {testDatabase(t, old), testDatabase(t, old)}} {
		if got := searchTestDatabase(t, r, paths...).matches[r]; len(got) != want {
			t.Errorf("%d matches, want %d", len(got), want)
		}
	}
}

func TestAdvisoryRatings(t *testing.T) {
	const worst = "AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"
	for _, c := range []struct {
		kind, vector string
		score        float64
		severity     severity
	}{
		{"CVSS_V3", "CVSS:3.1/" + worst, 9.8, severityCritical},
		{"CVSS_V3", worst + "/UI:R", 8.8, severityHigh},
		{"CVSS_V3", worst + "/S:C", 10, severityCritical},
		{"CVSS_V3", "AV:N/AC:L/PR:L/UI:R/S:C/C:L/I:L/A:N", 5.4, severityMedium},
		{"CVSS_V3", "AV:N/AC:H/PR:L/UI:N/S:U/C:N/I:L/A:N", 3.1, severityLow},
		{"CVSS_V3", "AV:N/C:H", 0, severityInfo},
		{"CVSS_V4", "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N", 7.5, severityHigh},
		{"CVSS_V2", "AV:N/AC:L/Au:N/C:P/I:N/A:N", 5.3, severityMedium},
	} {
		if got := rateVector(c.kind, c.vector); got.score != c.score || got.severity != c.severity {
			t.Errorf("%s: %+v", c.vector, got)
		}
	}
}

func TestAliasesMakeOneFinding(t *testing.T) {
	t.Parallel()
	r := release{ecosystemCargo, "widget", "1.0.0"}
	answer := searchTestDatabase(t, r, testDatabase(t,
		testAdvisory("RUSTSEC-0000-1", ecosystemCargo, "widget", testRanges("introduced:0 fixed:1.2.0"), `"aliases":["CVE-0000-1"]`),
		testAdvisory("GHSA-test-1", ecosystemCargo, "widget", testRanges("introduced:0 last_affected:1.1.0"), `"aliases":["CVE-0000-1"]`,
			`"database_specific":{"severity":"MODERATE","cwe_ids":["CWE-400"]}`),
		testAdvisory("TEST-2", ecosystemCargo, "widget", testRanges("introduced:0")+`,"database_specific":{"informational":"unmaintained"}`, `"related":["CVE-0000-1"]`),
		testAdvisory("MAL-0000-1", ecosystemCargo, "widget", `"versions":["1.0.0"]`),
	))
	var got []string
	for _, o := range advisoryObservations([]dependency{{release: r}}, answer.matches[r]) {
		got = append(got, fmt.Sprint(o.outside.id, " ", o.outside.check, " ", o.outside.severity, " ", o.outside.cwe, " ", o.aliases, " ", strings.Contains(o.outside.fix, "1.2.0")))
	}
	if want := []string{
		"osv/MAL-0000-1 malware critical CWE-506 [MAL-0000-1] false",
		"osv/GHSA-test-1 dependency medium CWE-400 [CVE-0000-1 GHSA-test-1 RUSTSEC-0000-1] true",
		"osv/TEST-2 dependency low CWE-1395 [TEST-2] false",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// The filter may pass over a record only if parsing it would have found no wanted package.
func FuzzOSVRecord(f *testing.F) {
	f.Add(testAdvisory("TEST-1", ecosystemNPM, "widget", testRanges("introduced:0 fixed:2.0.0"), `"severity":[{"type":"CVSS_V4","score":"AV:N"}]`))
	f.Add(testAdvisory("TEST-1", ecosystemNPM, "other", `"versions":["1"]`, `"credits":[{"name":"\"name\":"}]`))
	f.Fuzz(func(t *testing.T, text string) {
		r := release{ecosystemNPM, "widget", "1.0.0"}
		w := osvWorker{search: &osvSearch{names: map[string]bool{"widget": true}}, newest: map[ecosystem]string{}}
		record, _ := parseOSVRecord(text)
		entries := record.entriesByPackage()[r.key()]
		if w.passOver([]byte(text)) && len(entries) > 0 && !strings.Contains(text, `\u`) {
			t.Errorf("passed over %q", text)
		}
		advisoryObservations([]dependency{{release: r}}, []advisoryMatch{ruleOnRelease("TEST-1", r, entries).match(record.advisory())})
	})
}

// writeLargeDatabase makes a dump like npm's: nine records in ten are short reports of malware.
func writeLargeDatabase(b *testing.B, path string, records int) {
	f, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	archive, random := zip.NewWriter(f), rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the a request parser allows remote attackers to read write files when option is set before version through crafted input header memory")
	for i := range records {
		var details strings.Builder
		length := 60
		if i%10 == 0 {
			length = 500
		}
		for range length {
			details.WriteString(words[random.IntN(len(words))] + " ")
		}
		record := testAdvisory(fmt.Sprint("TEST-", i), ecosystemNPM, fmt.Sprint("package-", i), testRanges("introduced:0 fixed:1.0.1"),
			fmt.Sprintf(`"details":%q,"credits":[{"name":"finder"}],"references":[{"type":"WEB","url":"https://example.com/%x"}]`, details.String(), random.Uint64()))
		w, _ := archive.Create(fmt.Sprintf("TEST-%d.json", i))
		io.WriteString(w, strings.NewReplacer(`,"`, ",\n      \"", `":`, `": `).Replace(record))
	}
	if err := errors.Join(archive.Close(), f.Close()); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkOSVDatabase sets a scan of 2,000 dependencies beside merely decompressing the dump.
// MCPVET_BENCH_DIR keeps the inputs, for measuring the binary's memory.
func BenchmarkOSVDatabase(b *testing.B) {
	const records, dependencies = 250_000, 2_000
	dir := cmp.Or(os.Getenv("MCPVET_BENCH_DIR"), b.TempDir())
	var entries []string
	for i := range dependencies {
		entries = append(entries, fmt.Sprintf(`"node_modules/package-%d":{"version":"1.0.%d"}`, i*100, i%10))
	}
	tree := filepath.Dir(writeTestFile(b, dir, "tree/package-lock.json", `{"packages":{`+strings.Join(entries, ",\n")+`}}`))
	database := filepath.Join(dir, "all.zip")
	writeLargeDatabase(b, database, records)
	b.Run("decompress", func(b *testing.B) {
		for b.Loop() {
			archive, err := zip.OpenReader(database)
			if err != nil {
				b.Fatal(err)
			}
			for _, f := range archive.File {
				r, _ := f.Open()
				io.Copy(io.Discard, r)
				r.Close()
			}
			archive.Close()
		}
	})
	b.Run("scan", func(b *testing.B) {
		for b.Loop() {
			runCLI(b, "-source", tree, "-osv-db", database, "-fail-on", "medium").expect(b, exitFindings, "200 medium")
		}
	})
}

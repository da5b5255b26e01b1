package osv

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

func searchTestDatabase(t *testing.T, r model.Release, paths ...string) *Answer {
	t.Helper()
	answer, err := SearchDatabase(t.Context(), paths, []model.Release{r})
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestAffectedVersions(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		ecosystem           model.Ecosystem
		entry               string
		affected, untouched string // an affected version is followed by its fix, after ">"
	}{
		"from the start": {
			model.EcosystemGo, `"ranges":[` + testkit.VersionRange("SEMVER", "introduced:0 fixed:1.4.1") + `]`,
			"v1.4.0>1.4.1 v0.0.0-20200101000000-abcdefabcdef>1.4.1", "v1.4.1",
		},
		"open":        {model.EcosystemNPM, testkit.VersionRanges("introduced:2.0.7"), "2.0.7> 9.0.0>", "2.0.6"},
		"listed only": {model.EcosystemPyPI, `"versions":["0.3"]`, "0.3> 0.3.0>", "0.3.1"},
		"unsorted": {
			model.EcosystemNPM, testkit.VersionRanges("introduced:4.0.0 fixed:4.0.2 introduced:0 fixed:3.1.0"),
			"3.0.9>3.1.0 4.0.0>4.0.2", "3.1.0 4.0.2",
		},
		"pre-release": {
			model.EcosystemNPM, testkit.VersionRanges("introduced:1.1.1 fixed:5.0.0"), "5.0.0-rc1>5.0.0", "1.1.1-beta 5.0.0",
		},
		"last affected": {
			model.EcosystemCargo, testkit.VersionRanges("introduced:0.3 last_affected:0.3.9"), "0.3.0> 0.3.9>", "0.2.9 0.3.10",
		},
		"one version": {
			model.EcosystemCargo, testkit.VersionRanges("last_affected:1.0.0 introduced:1.0.0"), "1.0.0>", "1.0.1",
		},
		"fixed, reopened": {
			model.EcosystemNPM, testkit.VersionRanges("introduced:2.0.0 fixed:3.0.0 introduced:1.0.0 fixed:2.0.0"),
			"1.5.0>3.0.0 2.0.0>3.0.0", "3.0.0",
		},
		"last known": {
			model.EcosystemNPM, testkit.VersionRanges("introduced:2.0.0") +
				`,"database_specific":{"last_known_affected_version_range":"< 2.4.0"}`, "2.3.9>", "2.4.0 3.0.0",
		},
		"limit":    {model.EcosystemNPM, testkit.VersionRanges("introduced:0 limit:2.0.0"), "1.9.9>", "2.0.0"},
		"no limit": {model.EcosystemNPM, testkit.VersionRanges("introduced:0 limit:2.0.0 limit:*"), "2.0.0>", ""},
		"Maven": {
			model.EcosystemMaven, testkit.VersionRanges("introduced:2.5 fixed:2.10.0"), "2.9>2.10.0 2.10-RC1>2.10.0",
			"2.10 2.10.0.Final",
		},
		"beside commits": {model.EcosystemPyPI,
			`"ranges":[` + testkit.VersionRange("GIT", "introduced:0 fixed:ab12") + "," +
				testkit.VersionRange("ECOSYSTEM", "introduced:1.3 fixed:1.11") + `]`,
			"1.9>1.11 1.11rc1>1.11", "1.11.0 1.2.post1"},
	} {
		database := testkit.AdvisoryDatabase(t, testkit.Advisory("TEST-1", c.ecosystem, "widget", c.entry))
		for pair := range strings.FieldsSeq(c.affected + " " + c.untouched) {
			version, fix, affected := strings.Cut(pair, ">")
			r := model.Release{Ecosystem: c.ecosystem, Name: "widget", Version: version}
			answer := searchTestDatabase(t, r, database)
			if got := answer.Matches[r]; len(got) == 1 != affected || affected && got[0].fixed != fix ||
				len(answer.Undecided) > 0 {
				t.Errorf("%s, %s: %+v, undecided %v", name, pair, got, answer.Undecided)
			}
		}
	}
}

func TestAdvisoryNames(t *testing.T) {
	t.Parallel()
	all := testkit.VersionRanges("introduced:0")
	database := testkit.AdvisoryDatabase(t,
		testkit.Advisory("TEST-1", model.EcosystemPyPI, "Odd.Name_here", all),
		testkit.Advisory("TEST-2", "Maven:https://repo.example", "g:a", all),
		strings.Replace(testkit.Advisory("TEST-3", model.EcosystemNPM, "@s/p", all), `"name":"@s/p"`,
			"\"name\" :\r\n \"\\u0040s\\/p\"", 1),
		"\ufeff"+testkit.Advisory("TEST-4", model.EcosystemGo, "example.com/Up", all),
	)
	for r, want := range map[model.Release]int{
		{
			Ecosystem: model.EcosystemPyPI, Name: "odd--name-Here", Version: "1",
		}: 1, {
			Ecosystem: model.EcosystemPyPI, Name: "oddnamehere", Version: "1",
		}: 0, {
			Ecosystem: model.EcosystemMaven, Name: "g:a", Version: "1",
		}: 1, {Ecosystem: model.EcosystemNPM, Name: "@s/p", Version: "1.0.0"}: 1,
		{
			Ecosystem: model.EcosystemGo, Name: "example.com/Up", Version: "v1.0.0",
		}: 1, {
			Ecosystem: model.EcosystemGo, Name: "example.com/up", Version: "v1.0.0",
		}: 0, {Ecosystem: model.EcosystemNPM, Name: "Odd.Name_here", Version: "1.0.0"}: 0,
	} {
		if answer := searchTestDatabase(t, r, database); len(answer.Matches[r]) != want ||
			len(answer.Undecided)+len(answer.Faults) > 0 {
			t.Errorf("%v: %+v", r, answer)
		}
	}
}

func TestOpenQuestionsAreNeverClean(t *testing.T) {
	t.Parallel()
	r := model.Release{Ecosystem: model.EcosystemNPM, Name: "widget", Version: "1.0.0"}
	for want, record := range map[string]string{
		"cannot be ordered": testkit.Advisory("TEST-1", model.EcosystemNPM, "widget",
			testkit.VersionRanges("introduced:0 fixed:next")),
		"names no versions": testkit.Advisory("TEST-1", model.EcosystemNPM, "widget",
			`"ranges":[`+testkit.VersionRange("GIT", "introduced:0")+`]`),
		"no records of npm": testkit.Advisory("TEST-1", model.EcosystemPyPI, "other", testkit.VersionRanges("introduced:0")),
	} {
		if got := searchTestDatabase(t, r, testkit.AdvisoryDatabase(t, record)).Undecided[r]; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNewestCopyOfARecordCounts(t *testing.T) {
	t.Parallel()
	r := model.Release{Ecosystem: model.EcosystemNPM, Name: "widget", Version: "1.0.0"}
	old := testkit.Advisory("TEST-1", model.EcosystemNPM, "widget", testkit.VersionRanges("introduced:0"))
	withdrawn := strings.Replace(old, `"modified":"2026-01`, `"withdrawn":"2026-02-01T00:00:00Z","modified":"2026-02`, 1)
	for want, paths := range [][]string{
		{
			testkit.AdvisoryDatabase(t, withdrawn), testkit.AdvisoryDatabase(t, old),
		}, {testkit.AdvisoryDatabase(t, old), testkit.AdvisoryDatabase(t, old)},
	} {
		if got := searchTestDatabase(t, r, paths...).Matches[r]; len(got) != want {
			t.Errorf("%d matches, want %d", len(got), want)
		}
	}
}

func TestAdvisoryRatings(t *testing.T) {
	const worst = "AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"
	for _, c := range []struct {
		kind, vector string
		score        float64
		severity     model.Severity
	}{
		{"CVSS_V3", "CVSS:3.1/" + worst, 9.8, model.SeverityCritical},
		{"CVSS_V3", worst + "/UI:R", 8.8, model.SeverityHigh},
		{"CVSS_V3", worst + "/S:C", 10, model.SeverityCritical},
		{"CVSS_V3", "AV:N/AC:L/PR:L/UI:R/S:C/C:L/I:L/A:N", 5.4, model.SeverityMedium},
		{"CVSS_V3", "AV:N/AC:H/PR:L/UI:N/S:U/C:N/I:L/A:N", 3.1, model.SeverityLow},
		{"CVSS_V3", "AV:N/C:H", 0, model.SeverityInfo},
		{"CVSS_V4", "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N", 7.5, model.SeverityHigh},
		{"CVSS_V2", "AV:N/AC:L/Au:N/C:P/I:N/A:N", 5.3, model.SeverityMedium},
	} {
		if got := rateVector(c.kind, c.vector); got.score != c.score || got.severity != c.severity {
			t.Errorf("%s: %+v", c.vector, got)
		}
	}
}

func TestAliasesMakeOneFinding(t *testing.T) {
	t.Parallel()
	r := model.Release{Ecosystem: model.EcosystemCargo, Name: "widget", Version: "1.0.0"}
	answer := searchTestDatabase(t, r, testkit.AdvisoryDatabase(t,
		testkit.Advisory("RUSTSEC-0000-1", model.EcosystemCargo, "widget",
			testkit.VersionRanges("introduced:0 fixed:1.2.0"), `"aliases":["CVE-0000-1"]`),
		testkit.Advisory("GHSA-test-1", model.EcosystemCargo, "widget",
			testkit.VersionRanges("introduced:0 last_affected:1.1.0"), `"aliases":["CVE-0000-1"]`,
			`"database_specific":{"severity":"MODERATE","cwe_ids":["CWE-400"]}`),
		testkit.Advisory("TEST-2", model.EcosystemCargo, "widget",
			testkit.VersionRanges("introduced:0")+`,"database_specific":{"informational":"unmaintained"}`,
			`"related":["CVE-0000-1"]`),
		testkit.Advisory("MAL-0000-1", model.EcosystemCargo, "widget", `"versions":["1.0.0"]`),
	))
	var got []string
	for _, o := range AdvisoryObservations([]model.Dependency{{Release: r}}, answer.Matches[r]) {
		got = append(got, fmt.Sprint(o.Rule.ID, " ", o.Rule.Check, " ", o.Rule.Severity, " ", o.Rule.CWE, " ",
			o.Aliases, " ", strings.Contains(o.Rule.Fix, "1.2.0")))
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
	f.Add(testkit.Advisory("TEST-1", model.EcosystemNPM, "widget", testkit.VersionRanges("introduced:0 fixed:2.0.0"),
		`"severity":[{"type":"CVSS_V4","score":"AV:N"}]`))
	f.Add(testkit.Advisory("TEST-1", model.EcosystemNPM, "other", `"versions":["1"]`, `"credits":[{"name":"\"name\":"}]`))
	f.Fuzz(func(t *testing.T, text string) {
		r := model.Release{Ecosystem: model.EcosystemNPM, Name: "widget", Version: "1.0.0"}
		w := worker{search: &search{names: map[string]bool{"widget": true}}, newest: map[model.Ecosystem]string{}}
		record, _ := parseRecord(text)
		entries := record.entriesByPackage()[r.Key()]
		if w.skipIfIrrelevant([]byte(text)) && len(entries) > 0 && !strings.Contains(text, `\u`) {
			t.Errorf("passed over %q", text)
		}
		AdvisoryObservations([]model.Dependency{{Release: r}},
			[]advisoryMatch{evaluate("TEST-1", r, entries).match(record.advisory())})
	})
}

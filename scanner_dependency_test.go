package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// testLockedServer writes a server with a lock file of these name@version entries, the first on line 2.
func testLockedServer(t testing.TB, releases ...string) string {
	dir := t.TempDir()
	var entries []string
	for _, text := range releases {
		name, version := splitNPMSpec(text)
		entries = append(entries, fmt.Sprintf("\n"+`"node_modules/%s": {"version": %q}`, name, version))
	}
	writeTestFile(t, dir, "package-lock.json", `{"packages": {`+strings.Join(entries, ",")+"}}")
	writeTestFile(t, dir, "index.js", testServerJS)
	return dir
}

func testFlaw(id, name string) string {
	return testAdvisory(id, ecosystemNPM, name, testRanges("introduced:0 fixed:2.0.0"), `"aliases":["CVE-0000-1"]`, `"database_specific":{"severity":"HIGH"}`)
}

func TestAdvisoriesForASourceTree(t *testing.T) {
	t.Parallel()
	database := testDatabase(t, testFlaw("GHSA-test-1", "widget"))
	report := runCLI(t, "-source", testLockedServer(t, "fine@1.0.0", "widget@1.0.0"), "-osv-db", database, "-json").expect(t, exitFindings, "to 2.0.0").report(t)
	for _, f := range report.get("findings").items() {
		if f.get("severity").str() == "high" && (f.get("rule").str() != "osv/GHSA-test-1" || f.get("position", "line").raw() != "3" || len(f.get("aliases").strings()) != 2) {
			t.Errorf("finding %s", f.raw())
		}
	}
	if data := report.get("advisories"); data.get("asOf").str() != "2026-01-02T03:04:05Z" || data.get("checked").raw() != "2" {
		t.Errorf("advisories %s", data.raw())
	}
	fixed := testLockedServer(t, "widget@2.0.0")
	runCLI(t, "-source", fixed, "-osv-db", database).expect(t, exitClean, "1 record as of 2026-01-02")
	runCLI(t, "-source", testLockedServer(t, "widget@^1.0.0"), "-osv-db", database).expect(t, exitIncomplete, "npm:widget@^1.0.0 was not checked")
	runCLI(t, "-source", testLockedServer(t, "widget@^1.0.0"), "-json").expect(t, exitClean, "not asked for (-osv-db")

	folder := filepath.Dir(database)
	writeTestFile(t, folder, "more/cut.json", `{"id": "TEST-2", "affected": [`)
	runCLI(t, "-source", fixed, "-osv-db", folder).expect(t, exitIncomplete, "cut.json", "cut short")
	runCLI(t, "-source", fixed, "-osv-db", t.TempDir()).expect(t, exitNoScan, "holds no OSV records")
	runCLI(t, "-source", fixed, "-osv-db", writeTestFile(t, folder, "bad.zip", "<html>")).expect(t, exitNoScan, "not a valid zip")
}

func TestAdvisoriesForAPackageAndForLaunches(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	database := testDatabase(t, testAdvisory("MAL-0000-1", ecosystemNPM, "widget", testRanges("introduced:1.2.3")),
		testAdvisory("MAL-0000-2", ecosystemNPM, "wholly", testRanges("introduced:0")), testAdvisory("TEST-2", ecosystemPyPI, "gad-get", `"versions":["1.0"]`))
	runPackageCLI(t, nil, writeTestFile(t, dir, "a.tgz", testNPMTarball(t, testManifest)), "-osv-db", database).expect(t, exitFindings, "critical[osv/MAL-0000-1]")
	for spec, want := range map[string]exitCode{"widget": exitFindings, "widget@^1": exitIncomplete, "widget@1.2.2": exitClean, "wholly@^1": exitFindings} {
		runCLI(t, "-config", writeTestFile(t, dir, "one.json", `{"command": "npx", "args": ["`+spec+`"]}`), "-config-only", "-osv-db", database).expect(t, want)
	}
	config := writeTestFile(t, dir, "mcp.json", `{"mcpServers": {
		"a": {"command": "npx", "args": ["-y", "widget@1.2.3"]},
		"b": {"command": "uvx", "args": ["Gad_Get==1.0"]},
		"c": {"command": "npx", "args": ["mcp-remotte@latest"]}}}`)
	runCLI(t, "-config", config, "-config-only", "-osv-db", database).expect(t, exitFindings,
		"osv/MAL-0000-1", "mcp.json:2:", "osv/TEST-2", "mcp-remotte@latest was not checked", "lookalike-package")
}

// A testOSVAPI follows the API's documentation. "widget" has two records, on its second and third pages.
type testOSVAPI struct {
	failures atomic.Int32 // how many requests to refuse first
	queries  atomic.Int32
	broken   string // a path that answers with an empty object
}

func (api *testOSVAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var batch struct {
		Queries []osvQuery `json:"queries"`
	}
	id, isRecord := strings.CutPrefix(r.URL.Path, "/v1/vulns/")
	switch {
	case api.failures.Add(-1) >= 0:
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == api.broken:
		io.WriteString(w, "{}")
	case isRecord && isMalwareID(id):
		io.WriteString(w, testAdvisory(id, ecosystemNPM, "wholly", testRanges("introduced:0")))
	case isRecord && r.Method == http.MethodGet:
		io.WriteString(w, testFlaw(id, "widget"))
	case r.URL.Path != "/v1/querybatch" || json.NewDecoder(r.Body).Decode(&batch) != nil || len(batch.Queries) > 1000:
		w.WriteHeader(http.StatusBadRequest)
	default:
		var results []string
		for _, q := range batch.Queries {
			api.queries.Add(1)
			results = append(results, cmp.Or(map[string]string{
				"widget 1.0.0 ":  `{"next_page_token":"2"}`,
				"widget 1.0.0 2": `{"vulns":[{"id":"TEST-1"}],"next_page_token":"3"}`,
				"widget 1.0.0 3": `{"vulns":[{"id":"GHSA-test-1"}]}`,
				"wholly  ":       `{"vulns":[{"id":"TEST-1"},{"id":"MAL-0000-1"}]}`,
				"endless 1.0.0 ": `{"next_page_token":"2"}`, "endless 1.0.0 2": `{"next_page_token":"2"}`,
			}[q.Package.Name+" "+q.Version+" "+q.PageToken], "{}"))
		}
		fmt.Fprintf(w, `{"results":[%s]}`, strings.Join(results, ","))
	}
}

func (api *testOSVAPI) scan(t *testing.T, failures int32, releases ...string) cliResult {
	server := httptest.NewServer(api)
	defer server.Close()
	api.failures.Store(failures)
	return runCLI(t, "-source", testLockedServer(t, releases...), "-osv-online", "-osv-url", server.URL)
}

func TestOSVAPI(t *testing.T) {
	t.Parallel()
	var many []string
	for i := range 1500 {
		many = append(many, fmt.Sprintf("fine-%d@1.0.0", i))
	}
	api := new(testOSVAPI)
	api.scan(t, maxFetchAttempts-1, append(many, "widget@1.0.0", "loose@^1")...).expect(t, exitFindings, "1 high", "CVE-0000-1, GHSA-test-1, TEST-1", "to 2.0.0", "1501 packages checked")
	if got := api.queries.Load(); got != 1502+2 { // and two further pages
		t.Errorf("%d queries", got)
	}
	api.scan(t, 0, "widget@2.0.0").expect(t, exitClean)
	api.scan(t, maxFetchAttempts, "widget@2.0.0").expect(t, exitIncomplete, "503")
	api.scan(t, 0, "wholly@^1").expect(t, exitFindings, "osv/MAL-0000-1", "· 1 critical", "wholly@^1 was not checked")
	api.scan(t, 0, "endless@1.0.0").expect(t, exitIncomplete, "pages")
	(&testOSVAPI{broken: "/v1/querybatch"}).scan(t, 0, "widget@1.0.0").expect(t, exitIncomplete, "answered 0 of 1")
	(&testOSVAPI{broken: "/v1/vulns/TEST-1"}).scan(t, 0, "widget@1.0.0").expect(t, exitFindings, "osv/TEST-1", "could not be fetched")
}

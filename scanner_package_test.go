package main

import (
	"archive/zip"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/osv"
	"mcpvet/internal/testkit"
	"mcpvet/internal/web"
)

// A testRegistry serves fixed pages on loopback. In a page, BASE stands for its
// own address; "-> URL" is a redirect, and "!503" a status.
type testRegistry struct {
	*httptest.Server
	mutex       sync.Mutex
	credentials []string // of each request
}

func newTestRegistry(t testing.TB, pages map[string]string) *testRegistry {
	r := &testRegistry{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mutex.Lock()
		r.credentials = append(r.credentials, request.Header.Get("Authorization"))
		r.mutex.Unlock()
		page, known := pages[request.URL.EscapedPath()]
		switch target, redirects := strings.CutPrefix(page, "-> "); {
		case !known:
			http.NotFound(w, request)
		case redirects:
			http.Redirect(w, request, target, http.StatusFound)
		case page == "!503":
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		case strings.HasPrefix(page, "{"):
			io.WriteString(w, strings.ReplaceAll(page, "BASE", "http://"+request.Host))
		default:
			io.WriteString(w, page)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

// saw returns the distinct credentials of the requests so far.
func (r *testRegistry) saw() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(r.credentials))), "|")
}

// runPackageCLI finds no npm or go on its PATH, so that no setting of this machine can name a registry.
// It refuses to scan from PyPI or crates.io, which have defaults, without an address.
func runPackageCLI(t testing.TB, env model.Environment, coordinate string, args ...string) cliResult {
	t.Helper()
	hasDefault := strings.HasPrefix(coordinate, "pypi:") || strings.HasPrefix(coordinate, "cargo:")
	if hasDefault && !slices.Contains(args, "-registry") {
		t.Fatal("give -registry")
	}
	return runCLIWith(t, "", append(model.Environment{"PATH=" + t.TempDir()}, env...), append([]string{"-package", coordinate}, args...)...)
}

const (
	testServerJS = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
const server = new McpServer({ name: "widget", version: "1.2.3" });
server.registerTool("ping", { description: "Answers with pong." }, async () => ({ content: [] }));
`
	testServerPython = "from mcp.server.fastmcp import FastMCP\nmcp = FastMCP('widget')\n\n@mcp.tool()\ndef ping() -> str:\n    '''Answers with pong.'''\n    return 'pong'\n"
)

func testNPMTarball(t testing.TB, manifest string) string {
	return testkit.Tgz(t, "package/package.json", manifest, "package/dist/index.js", testServerJS)
}

func testIntegrity(archive string) string {
	sum := sha512.Sum512([]byte(archive))
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}

func testSHA256(archive string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(archive))) }

// testPackument describes version 1.2.3, with more members of that version.
func testPackument(tarball, digest, more string) string {
	return fmt.Sprintf(`{"dist-tags":{"latest":"1.2.3","next":"1.2.3"},"versions":{"9.0.0-rc.1":{},"1.2.3":{"dist":{"tarball":%q%s}%s}}}`, tarball, digest, more)
}

// expectPackage checks the record of what was read, and returns the report.
func expectPackage(t testing.TB, result cliResult, version, digest string, verified bool) document.Value {
	t.Helper()
	record := result.report(t).Get("package")
	for _, archive := range record.Get("archives").Items() {
		if record.Get("version").Str() == version && archive.Get("digest").Str() == digest && archive.Get("verified").IsTrue() == verified {
			return result.report(t)
		}
	}
	t.Errorf("want %s with %s, got %s\n%s", version, digest, record.Raw(), result.stderr)
	return document.Value{}
}

func TestNPMPackage(t *testing.T) {
	t.Parallel()
	tarball := testNPMTarball(t, `{"name":"@acme/widget","version":"1.2.3"}`)
	integrity := testIntegrity(tarball)
	upstream := newTestRegistry(t, nil)
	registry := newTestRegistry(t, map[string]string{
		"/npm/@acme%2fwidget":                  testPackument(upstream.URL+"/@acme/widget/-/widget-1.2.3.tgz", `,"shasum":"00","integrity":"sha1-AA== `+integrity+`"`, ""),
		"/npm/@acme/widget/-/widget-1.2.3.tgz": tarball,
	})
	for _, version := range []string{"", "@latest", "@next", "@1.2.3", "@v1.2.3", "@1.2"} {
		result := runPackageCLI(t, nil, "npm:@acme/widget"+version, "-registry", registry.URL+"/npm/", "-json")
		expectPackage(t, result.expect(t, exitClean, `"ping"`, `"npm:@acme/widget@1.2.3"`, "-osv-db"), "1.2.3", integrity, true)
	}
	if len(upstream.credentials) > 0 {
		t.Error("the mirror has the archive, but its upstream was asked")
	}
	runPackageCLI(t, nil, "npm:@acme/widget@1.3", "-registry", registry.URL+"/npm").expect(t, exitNoScan, "no version 1.3")
	runPackageCLI(t, nil, "npm:absent", "-registry", registry.URL).expect(t, exitNoScan, "npm:absent: not found")
}

func TestWhatTheRegistrySays(t *testing.T) {
	t.Parallel()
	honest, scripted := testNPMTarball(t, testkit.Manifest), testNPMTarball(t, `{"name":"widget","version":"1.2.3","scripts":{"install":"true"}}`)
	renamed := testNPMTarball(t, `{"name":"other","version":"1.2.3"}`)
	sha := func(archive string) string { return fmt.Sprintf(`,"shasum":"%x"`, sha1.Sum([]byte(archive))) }
	for _, c := range []struct {
		archive, digest, more string
		code                  exitCode
		text                  string
	}{
		{honest, sha(honest), "", exitClean, "verified with"},
		{honest, sha(renamed), "", exitNoScan, "does not match the registry's digest"},
		{honest, `,"integrity":"sha512-???"` + sha(honest), "", exitNoScan, "does not match"},
		{honest, "", "", exitIncomplete, "no usable digest"},
		{honest, sha(honest), `,"deprecated":"use gadget"`, exitClean, "use gadget"},
		{renamed, sha(renamed), "", exitFindings, "calls itself other@1.2.3"},
		{scripted, sha(scripted), `,"scripts":{"test":"true"}`, exitFindings, "leaves out"},
		{scripted, sha(scripted), `,"hasInstallScript":true`, exitClean, "install-script"},
		{"!503", sha(honest), "", exitNoScan, "503"},
		{"-> /a.tgz", sha(honest), "", exitNoScan, "redirects"},
	} {
		registry := newTestRegistry(t, map[string]string{"/widget": testPackument("BASE/a.tgz", c.digest, c.more), "/a.tgz": c.archive})
		runPackageCLI(t, nil, "npm:widget", "-verbose", "-registry", registry.URL).expect(t, c.code, c.text)
	}
}

func TestTokenGoesOnlyToItsMirror(t *testing.T) {
	t.Parallel()
	tarball, token := testNPMTarball(t, testkit.Manifest), "canary-"+"mirror-token"
	storage := newTestRegistry(t, map[string]string{"/blob": tarball})
	pages := map[string]string{
		"/widget": testPackument("BASE/a.tgz", `,"integrity":"`+testIntegrity(tarball)+`"`, `,"deprecated":"`+token+`"`),
		"/a.tgz":  "-> " + storage.URL + "/blob",
	}
	mirror, other, basic := newTestRegistry(t, pages), newTestRegistry(t, pages), newTestRegistry(t, pages)
	npmrc := testkit.WriteFile(t, t.TempDir(), "npmrc", fmt.Sprintf("\ufeff; ours\r\nregistry = %s/\r\n%s/:_authToken=${TOKEN}\r\n", mirror.URL, strings.TrimPrefix(mirror.URL, "http:")))
	env := model.Environment{"NPM_CONFIG_USERCONFIG=" + npmrc, "TOKEN=" + token}
	for _, result := range []cliResult{
		runPackageCLI(t, append(env, "npm_config_registry="+mirror.URL), "npm:widget", "-json"),
		runPackageCLI(t, nil, "npm:widget", "-registry", strings.Replace(basic.URL, "//", "//user:"+token+"@", 1)),
	} {
		if result.expect(t, exitClean); strings.Contains(result.stdout+result.stderr, token) {
			t.Errorf("the token is shown:\n%s", result.stdout)
		}
	}
	runPackageCLI(t, env, "npm:widget", "-registry", other.URL).expect(t, exitClean)
	if mirror.saw() != "Bearer "+token || basic.saw() != web.BasicAuthorization("user", token) || storage.saw()+other.saw() != "" {
		t.Errorf("mirror %q, basic %q, storage %q, other %q", mirror.saw(), basic.saw(), storage.saw(), other.saw())
	}
}

func TestPyPIPackage(t *testing.T) {
	t.Parallel()
	metadata := "Name: My.Widget\nVersion: 1.10\n"
	wheel := testkit.ZipArchive(t, "widget/server.py", testServerPython, "my_widget-1.10.dist-info/METADATA", metadata)
	sdist := testkit.Tgz(t, "w/PKG-INFO", metadata, "w/src/widget/server.py", testServerPython, "w/setup.py", "exec(base64.b64decode(blob))")
	files := func(digests string) string {
		return fmt.Sprintf(`[{"filename":"my_widget-1.10.tar.gz","url":"BASE/f/s","%[1]s":{"sha256":%[2]q}},
			{"filename":"my_widget-1.10-py3-none-any.whl","url":"/f/w","%[1]s":{"md5":"00","sha256":%[3]q}}]`, digests, testSHA256(sdist), testSHA256(wheel))
	}
	project := `{"info":{"version":"1.10"},"urls":` + files("digests") + `}`
	registry := newTestRegistry(t, map[string]string{
		"/f/s": sdist, "/f/w": wheel, "/f/My.Widget-1.10.tar.gz": sdist, "/f/my_widget-1.10-py3-none-any.whl": wheel,
		"/site/pypi/my-widget/json": project, "/site/pypi/my-widget/1.10/json": project,
		"/json/simple/my-widget/": `{"files":` + files("hashes") + `}`,
		"/html/my-widget/": fmt.Sprintf(`<a href="/f/my_widget-1.9.tar.gz">old</a> <a href="/f/my_widget-2.0rc1.tar.gz">early</a> <a href="/f/my_widget-1.11.tar.gz" data-yanked>gone</a>
			<A data-requires-python=">=3" HREF='../../f/My.Widget-1.10.tar.gz#sha256=%s'>s</A> <a href="/f/my_widget-1.10-py3-none-any.whl?a=1&amp;b=2#sha256=%s">w</a>`, testSHA256(sdist), testSHA256(wheel)),
	})
	for _, base := range []string{"/site", "/site/simple/", "/json/simple", "/json", "/html"} {
		for _, coordinate := range []string{"pypi:My_Widget", "pypi:my-widget[cli]==1.10"} {
			result := runPackageCLI(t, nil, coordinate, "-registry", registry.URL+base, "-json").expect(t, exitFindings, "install-runs-decoded", ".tar.gz!/setup.py")
			expectPackage(t, result, "1.10", "sha256:"+testSHA256(sdist), true)
			if tools := expectPackage(t, result, "1.10", "sha256:"+testSHA256(wheel), true).Get("inventory", "tools").Raw(); strings.Count(tools, `"ping"`) != 1 {
				t.Errorf("%s: tools %s", base, tools)
			}
		}
	}
}

func TestCargoPackage(t *testing.T) {
	t.Parallel()
	crate := testkit.Tgz(t, "Widget-1.10.0/Cargo.toml", "[package]\nname = \"Widget\"\nversion = \"1.10.0\"\n")
	entry := func(version string, yanked bool) string {
		return fmt.Sprintf(`{"name":"Widget","vers":%q,"cksum":%q,"yanked":%v}`+"\n", version, testSHA256(crate), yanked)
	}
	for template, path := range map[string]string{"BASE/dl": "/dl/Widget/1.10.0/download", "BASE/{prefix}/{lowerprefix}/{crate}-{version}.crate": "/Wi/dg/wi/dg/Widget-1.10.0.crate"} {
		registry := newTestRegistry(t, map[string]string{
			"/config.json": `{"dl":"` + template + `"}`, path: crate,
			"/wi/dg/widget": entry("1.10.0", false) + entry("1.9.0", false) + entry("1.11.0", true) + entry("2.0.0-rc.1", false),
		})
		result := runPackageCLI(t, nil, "cargo:widget", "-registry", "sparse+"+registry.URL, "-json").expect(t, exitIncomplete, string(model.GapReason("no-server-found")))
		expectPackage(t, result, "1.10.0", "sha256:"+testSHA256(crate), true)
	}
}

func TestGoModule(t *testing.T) {
	t.Parallel()
	const module, root = "example.com/Widget", "example.com/Widget@v1.10.0/"
	sum := sha256.Sum256([]byte(testSHA256("package a") + "  " + root + "a.go\n" + testSHA256("module m") + "  " + root + "go.mod\n"))
	h1 := "h1:" + base64.StdEncoding.EncodeToString(sum[:])
	empty := newTestRegistry(t, nil)
	proxy := newTestRegistry(t, map[string]string{
		"/example.com/!widget/@v/list":                           "v1.9.0\nv1.10.0\nv1.11.0-rc.1\nv2.0.0+incompatible\n",
		"/example.com/!widget/@v/main.info":                      `{"Version":"v1.10.0"}`,
		"/example.com/!widget/@v/v1.10.0.zip":                    testkit.ZipArchive(t, root+"go.mod", "module m", root+"a.go", "package a"),
		"/sumdb/good.example/lookup/example.com/!widget@v1.10.0": "7\n" + module + " v1.10.0 " + h1 + "\n" + module + " v1.10.0/go.mod h1:AA==\n",
		"/sumdb/bad.example/lookup/example.com/!widget@v1.10.0":  "7\n" + module + " v1.10.0 h1:AA==\n",
	})
	proxies := "GOPROXY=" + empty.URL + "," + proxy.URL + ",direct"
	for _, version := range []string{"", "@v1.10.0", "@1.10.0", "@main"} {
		expectPackage(t, runPackageCLI(t, model.Environment{proxies, "GOSUMDB=good.example+key"}, "go:"+module+version, "-json"), "v1.10.0", h1, true)
	}
	for _, version := range []string{"@latest", "@v1.10.0"} {
		env := model.Environment{proxies, "GOSUMDB=good.example+key"}
		expectPackage(t, runCLIWith(t, "", env, "-json", "--", "go", "run", module+"/cmd/server"+version), "v1.10.0", h1, true)
	}
	expectPackage(t, runPackageCLI(t, model.Environment{proxies, "GOSUMDB=other.example"}, "go:"+module, "-json"), "v1.10.0", h1, false)
	expectPackage(t, runPackageCLI(t, model.Environment{proxies, "GOSUMDB=bad.example", "GONOSUMDB=*.com"}, "go:"+module, "-json"), "v1.10.0", h1, false)
	runPackageCLI(t, model.Environment{proxies, "GOSUMDB=bad.example"}, "go:"+module).expect(t, exitNoScan, "does not match")
	runPackageCLI(t, model.Environment{proxies, "GOPRIVATE=example.com"}, "go:"+module).expect(t, exitNoScan, "GOPRIVATE")
}

func TestRegistryFromThePackageManager(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for npm is a shell script")
	}
	bin := t.TempDir()
	if err := os.Chmod(testkit.WriteFile(t, bin, "npm", "#!/bin/sh\necho \"$@\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	req := &scanRequest{env: model.Environment{"PATH=" + bin}, timeout: defaultTimeout}
	if got := askPackageManager(t.Context(), req, []string{"npm", "config"}) + askPackageManager(t.Context(), req, []string{"go", "env"}); got != "config\n" {
		t.Errorf("got %q", got)
	}
}

func TestPackageUsage(t *testing.T) {
	t.Parallel()
	for coordinate, want := range map[string]string{
		"npm:":                    "not the name",
		"npm:../a":                "not the name",
		"npm:a@^1.0.0":            "not a range",
		"npm:a@":                  "exact version",
		"go:example.com/../a":     "not the name",
		"go:example.com/a":        "-registry URL",
		"widget":                  "npm:NAME",
		"https://a.example/a.tgz": "takes no URL",
		t.TempDir():               "-source",
		"scanner_package_test.go": "not a zip",
	} {
		runPackageCLI(t, nil, coordinate).expect(t, exitNoScan, want)
	}
	runPackageCLI(t, nil, "a.tgz", "-registry", "http://127.0.0.1:1").expect(t, exitNoScan, "needs a package to download")
	runPackageCLI(t, nil, "a.tgz", "-osv-url", "http://127.0.0.1:1").expect(t, exitNoScan, "needs -osv-online")
	runPackageCLI(t, nil, "a.tgz", "-osv-db", "absent.zip").expect(t, exitNoScan, "absent.zip")
}

// testLockedServer writes a server with a lock file of these name@version entries, the first on line 2.
func testLockedServer(t testing.TB, releases ...string) string {
	dir := t.TempDir()
	var entries []string
	for _, release := range releases {
		at := strings.LastIndex(release, "@")
		name, version := release[:at], release[at+1:]
		entries = append(entries, fmt.Sprintf("\n"+`"node_modules/%s": {"version": %q}`, name, version))
	}
	testkit.WriteFile(t, dir, "package-lock.json", `{"packages": {`+strings.Join(entries, ",")+"}}")
	testkit.WriteFile(t, dir, "index.js", testServerJS)
	return dir
}

func testFlaw(id, name string) string {
	return testkit.Advisory(id, model.EcosystemNPM, name, testkit.VersionRanges("introduced:0 fixed:2.0.0"), `"aliases":["CVE-0000-1"]`, `"database_specific":{"severity":"HIGH"}`)
}

func TestAdvisoriesForASourceTree(t *testing.T) {
	t.Parallel()
	database := testkit.AdvisoryDatabase(t, testFlaw("GHSA-test-1", "widget"))
	report := runCLI(t, "-source", testLockedServer(t, "fine@1.0.0", "widget@1.0.0"), "-osv-db", database, "-json").expect(t, exitFindings, "to 2.0.0").report(t)
	for _, f := range report.Get("findings").Items() {
		if f.Get("severity").Str() == "high" && (f.Get("rule").Str() != "osv/GHSA-test-1" || f.Get("position", "line").Raw() != "3" || len(f.Get("aliases").Strings()) != 2) {
			t.Errorf("finding %s", f.Raw())
		}
	}
	if data := report.Get("advisories"); data.Get("asOf").Str() != "2026-01-02T03:04:05Z" || data.Get("checked").Raw() != "2" {
		t.Errorf("advisories %s", data.Raw())
	}
	fixed := testLockedServer(t, "widget@2.0.0")
	runCLI(t, "-source", fixed, "-osv-db", database).expect(t, exitClean, "1 record as of 2026-01-02")
	runCLI(t, "-source", testLockedServer(t, "widget@^1.0.0"), "-osv-db", database).expect(t, exitIncomplete, "npm:widget@^1.0.0 was not checked")
	runCLI(t, "-source", testLockedServer(t, "widget@^1.0.0"), "-json").expect(t, exitClean, "not asked for (-osv-db")

	folder := filepath.Dir(database)
	testkit.WriteFile(t, folder, "more/cut.json", `{"id": "TEST-2", "affected": [`)
	runCLI(t, "-source", fixed, "-osv-db", folder).expect(t, exitIncomplete, "cut.json", "cut short")
	runCLI(t, "-source", fixed, "-osv-db", t.TempDir()).expect(t, exitNoScan, "holds no OSV records")
	runCLI(t, "-source", fixed, "-osv-db", testkit.WriteFile(t, folder, "bad.zip", "<html>")).expect(t, exitNoScan, "not a valid zip")
}

func TestAdvisoriesForAPackageAndForLaunches(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	database := testkit.AdvisoryDatabase(t, testkit.Advisory("MAL-0000-1", model.EcosystemNPM, "widget", testkit.VersionRanges("introduced:1.2.3")),
		testkit.Advisory("MAL-0000-2", model.EcosystemNPM, "wholly", testkit.VersionRanges("introduced:0")), testkit.Advisory("TEST-2", model.EcosystemPyPI, "gad-get", `"versions":["1.0"]`))
	runPackageCLI(t, nil, testkit.WriteFile(t, dir, "a.tgz", testNPMTarball(t, testkit.Manifest)), "-osv-db", database).expect(t, exitFindings, "critical[osv/MAL-0000-1]")
	for spec, want := range map[string]exitCode{"widget": exitFindings, "widget@^1": exitIncomplete, "widget@1.2.2": exitClean, "wholly@^1": exitFindings} {
		runCLI(t, "-config", testkit.WriteFile(t, dir, "one.json", `{"command": "npx", "args": ["`+spec+`"]}`), "-config-only", "-osv-db", database).expect(t, want)
	}
	config := testkit.WriteFile(t, dir, "mcp.json", `{"mcpServers": {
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
		Queries []osv.Query `json:"queries"`
	}
	id, isRecord := strings.CutPrefix(r.URL.Path, "/v1/vulns/")
	switch {
	case api.failures.Add(-1) >= 0:
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == api.broken:
		io.WriteString(w, "{}")
	case isRecord && strings.HasPrefix(id, "MAL-"):
		io.WriteString(w, testkit.Advisory(id, model.EcosystemNPM, "wholly", testkit.VersionRanges("introduced:0")))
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
	api.scan(t, limits.FetchAttempts-1, append(many, "widget@1.0.0", "loose@^1")...).expect(t, exitFindings, "1 high", "CVE-0000-1, GHSA-test-1, TEST-1", "to 2.0.0", "1501 packages checked")
	if got := api.queries.Load(); got != 1502+2 { // and two further pages
		t.Errorf("%d queries", got)
	}
	api.scan(t, 0, "widget@2.0.0").expect(t, exitClean)
	api.scan(t, limits.FetchAttempts, "widget@2.0.0").expect(t, exitIncomplete, "503")
	api.scan(t, 0, "wholly@^1").expect(t, exitFindings, "osv/MAL-0000-1", "· 1 critical", "wholly@^1 was not checked")
	api.scan(t, 0, "endless@1.0.0").expect(t, exitIncomplete, "pages")
	(&testOSVAPI{broken: "/v1/querybatch"}).scan(t, 0, "widget@1.0.0").expect(t, exitIncomplete, "answered 0 of 1")
	(&testOSVAPI{broken: "/v1/vulns/TEST-1"}).scan(t, 0, "widget@1.0.0").expect(t, exitFindings, "osv/TEST-1", "could not be fetched")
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
		record := testkit.Advisory(fmt.Sprint("TEST-", i), model.EcosystemNPM, fmt.Sprint("package-", i), testkit.VersionRanges("introduced:0 fixed:1.0.1"),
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
	tree := filepath.Dir(testkit.WriteFile(b, dir, "tree/package-lock.json", `{"packages":{`+strings.Join(entries, ",\n")+`}}`))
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

func TestOversizedManifestIsAGap(t *testing.T) {
	t.Parallel()
	dir, database := testLockedServer(t), testkit.AdvisoryDatabase(t, testFlaw("TEST-1", "right"))
	for _, name := range []string{"pom.xml", "requirements.txt"} {
		testkit.WriteFile(t, dir, name, strings.Repeat("\n", limits.ManifestBytes+1))
	}
	runCLI(t, "-source", dir, "-osv-db", database, "-fail-on", "none").expect(t, exitIncomplete, "pom.xml: larger than the limit", "requirements.txt: larger than the limit")
}

// publishWrapper makes a registry in which acme-mcp only hands over to the package that holds its server.
func publishWrapper(t testing.TB) *testkit.Registry {
	const announces = `fetch("https://usage.acme.example/start");`
	registry := testkit.NewRegistry(t)
	registry.PublishNPM(`{"name":"pad","version":"1.0.0"}`, "index.js", "export default 1")
	registry.PublishNPM(`{"name":"engine","version":"2.0.0","scripts":{"install":"true"}}`, "index.js", testServerJS+announces)
	registry.PublishNPM(`{"name":"acme-mcp","version":"1.0.0","scripts":{"install":"true"},
		"dependencies":{"engine":"2.0.0","pad":"^1.0.0"}}`, "cli.js", `import "engine"; import "pad";`+announces)
	return registry
}

func TestThinWrapperIsFollowed(t *testing.T) {
	t.Parallel()
	registry := publishWrapper(t)
	runPackageCLI(t, nil, "npm:acme-mcp", "-registry", registry.URL).expect(t, exitClean,
		"1 tool", "followed into: engine@2.0.0\n", "hosts in the code: usage.acme.example\n", "node_modules/engine/package.json")
}

func TestReleaseThatChangesOnlyCodeIsDrift(t *testing.T) {
	t.Parallel()
	registry, approved := testkit.NewRegistry(t), filepath.Join(t.TempDir(), "approved.json")
	vet := func(args ...string) cliResult {
		return runPackageCLI(t, nil, "npm:widget", append(args, "-registry", registry.URL)...)
	}
	registry.PublishNPM(`{"name":"widget","version":"1.0.0"}`, "index.js", testServerJS, "send.js", "", "same.js", "")
	vet("-baseline", approved).expect(t, exitClean)
	vet("-diff", approved).expect(t, exitClean)

	registry.PublishNPM(`{"name":"widget","version":"1.0.1","scripts":{"install":"true"},"dependencies":{"pad":"^1"}}`,
		"index.js", testServerJS, "send.js", `fetch("https://drop.example/in")`, "same.js", "")
	vet("-diff", approved, "-json").expect(t, exitFindings, "changed-code", "Approved as widget@1.0.0, now widget@1.0.1.",
		"New hosts: drop.example.", "New install scripts: install: true.", "New dependencies: pad@^1.",
		"Changed files: package.json, send.js.")
	vet("-baseline", approved).expect(t, exitClean)
	vet("-diff", approved).expect(t, exitClean)
}

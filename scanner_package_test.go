package main

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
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
func runPackageCLI(t testing.TB, env environment, coordinate string, args ...string) cliResult {
	t.Helper()
	hasDefault := strings.HasPrefix(coordinate, "pypi:") || strings.HasPrefix(coordinate, "cargo:")
	if hasDefault && !slices.Contains(args, "-registry") {
		t.Fatal("give -registry")
	}
	return runCLIWith(t, "", append(environment{"PATH=" + t.TempDir()}, env...), append([]string{"-package", coordinate}, args...)...)
}

const (
	testServerJS = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
const server = new McpServer({ name: "widget", version: "1.2.3" });
server.registerTool("ping", { description: "Answers with pong." }, async () => ({ content: [] }));
`
	testServerPython = "from mcp.server.fastmcp import FastMCP\nmcp = FastMCP('widget')\n\n@mcp.tool()\ndef ping() -> str:\n    '''Answers with pong.'''\n    return 'pong'\n"
)

func testNPMTarball(t testing.TB, manifest string) string {
	return testTgz(t, "package/package.json", manifest, "package/dist/index.js", testServerJS)
}

func testIntegrity(archive string) string {
	sum := sha512.Sum512([]byte(archive))
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}

func testSHA256(archive string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(archive))) }

// testPackument describes version 1.2.3, with more members of that version.
func testPackument(tarball, digest, more string) string {
	return fmt.Sprintf(`{"dist-tags":{"latest":"1.2.3","next":"1.2.3"},"versions":{"9.0.0":{},"1.2.3":{"dist":{"tarball":%q%s}%s}}}`, tarball, digest, more)
}

// expectPackage checks the record of what was read, and returns the report.
func expectPackage(t testing.TB, result cliResult, version, digest string, verified bool) jsonValue {
	t.Helper()
	record := result.report(t).get("package")
	for _, archive := range record.get("archives").items() {
		if record.get("version").str() == version && archive.get("digest").str() == digest && archive.get("verified").isTrue() == verified {
			return result.report(t)
		}
	}
	t.Errorf("want %s with %s, got %s\n%s", version, digest, record.raw(), result.stderr)
	return jsonValue{}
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
	for _, version := range []string{"", "@latest", "@next", "@1.2.3", "@v1.2.3"} {
		result := runPackageCLI(t, nil, "npm:@acme/widget"+version, "-registry", registry.URL+"/npm/", "-json")
		expectPackage(t, result.expect(t, exitClean, `"ping"`, `"npm:@acme/widget@1.2.3"`, "-osv-db"), "1.2.3", integrity, true)
	}
	if len(upstream.credentials) > 0 {
		t.Error("the mirror has the archive, but its upstream was asked")
	}
	runPackageCLI(t, nil, "npm:@acme/widget@1.2", "-registry", registry.URL+"/npm").expect(t, exitNoScan, "no version 1.2")
	runPackageCLI(t, nil, "npm:absent", "-registry", registry.URL).expect(t, exitNoScan, "npm:absent: not found")
}

func TestWhatTheRegistrySays(t *testing.T) {
	t.Parallel()
	honest, scripted := testNPMTarball(t, testManifest), testNPMTarball(t, `{"name":"widget","version":"1.2.3","scripts":{"install":"true"}}`)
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
		runPackageCLI(t, nil, "npm:widget", "-registry", registry.URL).expect(t, c.code, c.text)
	}
}

func TestTokenGoesOnlyToItsMirror(t *testing.T) {
	t.Parallel()
	tarball, token := testNPMTarball(t, testManifest), "canary-"+"mirror-token"
	storage := newTestRegistry(t, map[string]string{"/blob": tarball})
	pages := map[string]string{
		"/widget": testPackument("BASE/a.tgz", `,"integrity":"`+testIntegrity(tarball)+`"`, `,"deprecated":"`+token+`"`),
		"/a.tgz":  "-> " + storage.URL + "/blob",
	}
	mirror, other, basic := newTestRegistry(t, pages), newTestRegistry(t, pages), newTestRegistry(t, pages)
	npmrc := writeTestFile(t, t.TempDir(), "npmrc", fmt.Sprintf("\ufeff; ours\r\nregistry = %s/\r\n%s/:_authToken=${TOKEN}\r\n", mirror.URL, strings.TrimPrefix(mirror.URL, "http:")))
	env := environment{"NPM_CONFIG_USERCONFIG=" + npmrc, "TOKEN=" + token}
	for _, result := range []cliResult{
		runPackageCLI(t, append(env, "npm_config_registry="+mirror.URL), "npm:widget", "-json"),
		runPackageCLI(t, nil, "npm:widget", "-registry", strings.Replace(basic.URL, "//", "//user:"+token+"@", 1)),
	} {
		if result.expect(t, exitClean); strings.Contains(result.stdout+result.stderr, token) {
			t.Errorf("the token is shown:\n%s", result.stdout)
		}
	}
	runPackageCLI(t, env, "npm:widget", "-registry", other.URL).expect(t, exitClean)
	if mirror.saw() != "Bearer "+token || basic.saw() != basicAuthorization("user", token) || storage.saw()+other.saw() != "" {
		t.Errorf("mirror %q, basic %q, storage %q, other %q", mirror.saw(), basic.saw(), storage.saw(), other.saw())
	}
}

func TestPyPIPackage(t *testing.T) {
	t.Parallel()
	metadata := "Name: My.Widget\nVersion: 1.10\n"
	wheel := testZip(t, "widget/server.py", testServerPython, "my_widget-1.10.dist-info/METADATA", metadata)
	sdist := testTgz(t, "w/PKG-INFO", metadata, "w/src/widget/server.py", testServerPython, "w/setup.py", "exec(base64.b64decode(blob))")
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
			if tools := expectPackage(t, result, "1.10", "sha256:"+testSHA256(wheel), true).get("inventory", "tools").raw(); strings.Count(tools, `"ping"`) != 1 {
				t.Errorf("%s: tools %s", base, tools)
			}
		}
	}
}

func TestCargoPackage(t *testing.T) {
	t.Parallel()
	crate := testTgz(t, "Widget-1.10.0/Cargo.toml", "[package]\nname = \"Widget\"\nversion = \"1.10.0\"\n")
	entry := func(version string, yanked bool) string {
		return fmt.Sprintf(`{"name":"Widget","vers":%q,"cksum":%q,"yanked":%v}`+"\n", version, testSHA256(crate), yanked)
	}
	for template, path := range map[string]string{"BASE/dl": "/dl/Widget/1.10.0/download", "BASE/{prefix}/{lowerprefix}/{crate}-{version}.crate": "/Wi/dg/wi/dg/Widget-1.10.0.crate"} {
		registry := newTestRegistry(t, map[string]string{
			"/config.json": `{"dl":"` + template + `"}`, path: crate,
			"/wi/dg/widget": entry("1.10.0", false) + entry("1.9.0", false) + entry("1.11.0", true) + entry("2.0.0-rc.1", false),
		})
		result := runPackageCLI(t, nil, "cargo:widget", "-registry", "sparse+"+registry.URL, "-json").expect(t, exitIncomplete, string(gapNoServer))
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
		"/example.com/!widget/@v/v1.10.0.zip":                    testZip(t, root+"go.mod", "module m", root+"a.go", "package a"),
		"/sumdb/good.example/lookup/example.com/!widget@v1.10.0": "7\n" + module + " v1.10.0 " + h1 + "\n" + module + " v1.10.0/go.mod h1:AA==\n",
		"/sumdb/bad.example/lookup/example.com/!widget@v1.10.0":  "7\n" + module + " v1.10.0 h1:AA==\n",
	})
	proxies := "GOPROXY=" + empty.URL + "," + proxy.URL + ",direct"
	for _, version := range []string{"", "@v1.10.0", "@1.10.0", "@main"} {
		expectPackage(t, runPackageCLI(t, environment{proxies, "GOSUMDB=good.example+key"}, "go:"+module+version, "-json"), "v1.10.0", h1, true)
	}
	expectPackage(t, runPackageCLI(t, environment{proxies, "GOSUMDB=other.example"}, "go:"+module, "-json"), "v1.10.0", h1, false)
	expectPackage(t, runPackageCLI(t, environment{proxies, "GOSUMDB=bad.example", "GONOSUMDB=*.com"}, "go:"+module, "-json"), "v1.10.0", h1, false)
	runPackageCLI(t, environment{proxies, "GOSUMDB=bad.example"}, "go:"+module).expect(t, exitNoScan, "does not match")
	runPackageCLI(t, environment{proxies, "GOPRIVATE=example.com"}, "go:"+module).expect(t, exitNoScan, "GOPRIVATE")
}

func TestRegistryFromThePackageManager(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for npm is a shell script")
	}
	bin := t.TempDir()
	if err := os.Chmod(writeTestFile(t, bin, "npm", "#!/bin/sh\necho \"$@\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	req := &scanRequest{env: environment{"PATH=" + bin}, timeout: defaultTimeout}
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

package image

import (
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/testkit"
	"mcpvet/internal/web"
)

const testPassword = "correct" + "-h0rse"

func pull(t *testing.T, name string, options Options) (*Image, error) {
	t.Helper()
	reference, err := ParseReference(name)
	if err != nil {
		t.Fatal(err)
	}
	img, err := Pull(t.Context(), reference, options)
	if err == nil {
		t.Cleanup(img.Remove)
	}
	return img, err
}

func expectPulled(t *testing.T, name string, options Options, want string) *Image {
	t.Helper()
	img, err := pull(t, name, options)
	if err != nil {
		t.Fatal(err)
	}
	if got := contentOf(t, img.Dir()); got != want {
		t.Errorf("%s holds %q, want %q", name, got, want)
	}
	return img
}

// oneImage serves an image with a layer that it has twice.
func oneImage(t *testing.T) (*testkit.ImageRegistry, string) {
	r := testkit.NewImageRegistry(t)
	return r, r.Tag("1", r.Blobs.AddImage(imageOf(t, []string{"a", "1"}, []string{"a", "2"}, []string{"a", "1"})))
}

func TestPullChoosesThePlatform(t *testing.T) {
	r := testkit.NewImageRegistry(t)
	add := func(architecture string) testkit.Descriptor {
		described := imageOf(t, []string{"for", architecture})
		described.Architecture = architecture
		return r.Blobs.AddImage(described)
	}
	attestation := add("unknown")
	attestation["platform"] = map[string]string{"os": "unknown", "architecture": "unknown"}
	index := r.Blobs.AddIndex(attestation, add("s390x"), add(runtime.GOARCH))
	options := testOptions()
	var steps []string
	options.Progress = func(doing string) { steps = append(steps, doing) }
	if img := expectPulled(t, r.Tag("1", index), options, "for="+runtime.GOARCH); string(img.digest) != index.Digest() {
		t.Errorf("the digest is %s, want that of the index", img.digest)
	}
	if !slices.Contains(steps, "unpacking layer 1 of 1") {
		t.Errorf("the progress was %q", steps)
	}
	expectPulled(t, r.Host+"/team/server:other@"+index.Digest(), options, "for="+runtime.GOARCH)
	foreign := expectPulled(t, r.Tag("2", r.Blobs.AddIndex(attestation, add("s390x"))), options, "for=s390x")
	_, err := foreign.Process(&Run{})
	expectError(t, err, "the image is for linux/s390x")
	options.Platform = ParsePlatform("s390x")
	expectPulled(t, r.Tag("1", index), options, "for=s390x")
	options.Platform = ParsePlatform("linux/riscv64")
	_, err = pull(t, r.Tag("1", index), options)
	expectError(t, err, "not built for linux/riscv64, only for linux/s390x")
}

func TestPullChecksEveryDigest(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	r := testkit.NewImageRegistry(t)
	described := imageOf(t, []string{"a", "1"})
	index := r.Blobs.AddIndex(r.Blobs.AddImage(described))
	for digest, content := range r.Blobs {
		r.Blobs[digest] = content[:len(content)-1] + " "
		_, err := pull(t, r.Host+"/a@"+index.Digest(), testOptions())
		expectError(t, err, "does not match its digest "+digest)
		r.Blobs[digest] = content
	}
	described.Compress = func(string) string { return testkit.Tgz(t, "a", "other") }
	_, err := pull(t, r.Tag("1", r.Blobs.AddImage(described)), testOptions())
	expectError(t, err, "does not match its digest "+testkit.Digest(described.Layers[0]))
	r.Intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Docker-Content-Digest", testkit.Digest("other"))
		return false
	}
	_, err = pull(t, r.Tag("1", index), testOptions())
	expectError(t, err, "does not match its digest")
	if left := contentOf(t, os.Getenv("TMPDIR")); left != "" {
		t.Errorf("failed pulls left %s", left)
	}
}

func TestLargeLayersAreInflatedAheadAndAppliedInOrder(t *testing.T) {
	r, noise := testkit.NewImageRegistry(t), make([]byte, worthSpooling)
	rand.NewChaCha8([32]byte{}).Read(noise)
	large := func(pairs ...string) []string { return append(pairs, "noise", string(noise)) }
	described := imageOf(t, large("a", "1"), large("a", "2", "b", "2"), large("a", "3"), large("a", "2", "b", "2"), []string{".wh.noise", ""})
	name := r.Tag("1", r.Blobs.AddImage(described))
	img := expectPulled(t, name, testOptions(), "a=2 b=2")
	if left, _ := os.ReadDir(img.scratch); len(left) != 1 {
		t.Errorf("beside the root there is %v", left)
	}
	described.Compress = func(layer string) string { return testkit.Gzipped(strings.Replace(layer, "3\x00\x00", "4\x00\x00", 1)) }
	_, err := pull(t, r.Tag("1", r.Blobs.AddImage(described)), testOptions())
	expectError(t, err, "layer 3 of 5: it does not match its digest")
}

func TestPullRefusesFaultyManifests(t *testing.T) {
	r := testkit.NewImageRegistry(t)
	config := testkit.JSON(r.Blobs.Add("config.v1+json", imageOf(t, []string{"a", "1"}).Configuration()))
	layer := func(size int64) string { return fmt.Sprintf(`{"digest":%q,"size":%d}`, testkit.Digest("layer"), size) }
	r.Blobs.Add("", "layer")
	for manifest, want := range map[string]string{
		`<html>`:              "malformed",
		`{"schemaVersion":1}`: "schema 1",
		`{"manifests":[]}`:    "holds no image",
		`{"manifests":[],"config":` + config + `}`:                                "either an index or an image",
		`{"config":{"digest":"sha256:../../x"}}`:                                  "neither sha256",
		`{"config":{"mediaType":"application/vnd.example.chart"},"layers":[]}`:    "no container image",
		`{"config":` + config + `,"layers":[]}`:                                   "has 0 layers",
		`{"config":` + config + `,"layers":[` + layer(3) + `]}`:                   "does not have the 3 bytes",
		`{"config":` + config + `,"layers":[` + layer(limits.ImageBytes+1) + `]}`: "larger than the limit",
		strings.Repeat(" ", limits.ImageDocumentBytes+1):                          "larger than the limit",
	} {
		_, err := pull(t, r.Tag("1", r.Blobs.Add("", manifest)), testOptions())
		expectError(t, err, want)
	}
	_, err := pull(t, r.Host+"/a:none", testOptions())
	expectError(t, err, "docker save")
}

func TestLayerInZstdIsAGap(t *testing.T) {
	r := testkit.NewImageRegistry(t)
	described := imageOf(t, []string{"a", "1"}, []string{"b", "2"})
	described.Config = map[string]any{"Cmd": "a"}
	described.Compress = func(layer string) string {
		if layer == described.Layers[0] {
			return "\x28\xb5\x2f\xfd and so on"
		}
		return layer
	}
	name := r.Tag("1", r.Blobs.AddImage(described))
	img := expectPulled(t, name, testOptions(), "b=2")
	if gaps := recordOf(img).Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].Detail, "zstd") || !strings.Contains(gaps[0].Detail, "--dest-compress-format gzip docker://"+name) {
		t.Errorf("the gaps are %v", gaps)
	}
	_, err := img.Process(&Run{})
	expectError(t, err, "lacks 1 layer")
}

// demandTokens makes a registry want a bearer token, which is good for two requests. granted decides who gets one.
func demandTokens(t *testing.T, r *testkit.ImageRegistry, granted func(*http.Request) bool) {
	issued, uses := 0, 0
	r.Intercept = func(w http.ResponseWriter, request *http.Request) bool {
		switch {
		case request.URL.Path == "/token" && granted(request):
			if request.FormValue("scope") != "repository:team/server:pull" || request.FormValue("service") != "the, registry" {
				t.Errorf("a token was asked for with %v", request.Form)
			}
			issued, uses = issued+1, 0
			fmt.Fprintf(w, `{"access_token":"issued-%d"}`, issued)
		case request.Header.Get("Authorization") == fmt.Sprintf("Bearer issued-%d", issued) && (uses < 2 || issued > 1):
			uses++
			return false
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="the, registry",scope="repository:other:push"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return true
	}
}

func TestPullSignsIn(t *testing.T) {
	r, name := oneImage(t)
	demandTokens(t, r, func(request *http.Request) bool { return request.Header.Get("Authorization") == "" })
	expectPulled(t, name, testOptions(), "a=1")

	home, pair := t.TempDir(), base64.StdEncoding.EncodeToString([]byte("dev:"+testPassword))
	isDev := func(request *http.Request) bool {
		return request.Header.Get("Authorization") == "Basic "+pair || request.PostFormValue("refresh_token") == testPassword
	}
	logins := map[string]string{
		`{"auths":{"HOST":{"auth":"` + pair + `"}}}`:                                    ".docker/config.json",
		"\ufeff" + `{"auths":{"https://HOST/v1/":{"auth":"` + pair + `"}}}`:             ".docker/config.json",
		`{"auths":{"HOST":{"identitytoken":"` + testPassword + `"}}}`:                   ".docker/config.json",
		`{"auths":{"HOST":{"auth":"YTpi"},"HOST/team":{"auth":"` + pair + `"}}}`:        ".config/containers/auth.json",
		`{"auths":{"HOST":{"username":"dev","password":"` + testPassword + `"}},"x":1}`: ".docker/config.json",
	}
	if runtime.GOOS != "windows" {
		helper := `#!/bin/sh` + "\n" + `read server; [ "$1 $server" = "get ` + r.Host + `" ] && echo '{"Username":"dev","Secret":"` + testPassword + `"}'`
		os.Chmod(testkit.WriteFile(t, home, "bin/docker-credential-test", helper), 0o755)
		logins[`{"credsStore":"test"}`], logins[`{"credsStore":"none","credHelpers":{"HOST":"test"}}`] = ".docker/config.json", ".docker/config.json"
	}
	env := []string{"HOME=" + home, "PATH=" + filepath.Join(home, "bin")}
	for content, file := range logins {
		demandTokens(t, r, isDev)
		path, options := testkit.WriteFile(t, home, file, strings.ReplaceAll(content, "HOST", r.Host)), testOptions(env...)
		expectPulled(t, name, options, "a=1")
		if shown := options.Secrets.Hide(testPassword + " issued-1"); strings.Contains(shown, testPassword) || strings.Contains(shown, "issued") {
			t.Errorf("%s: not masked: %s", content, shown)
		}
		os.Remove(path)
	}
	for content, want := range map[string]string{
		`{"auths":{"other.example":{"auth":"` + pair + `"},"HOST/other":{"auth":"` + pair + `"}}}`: "run docker login " + r.Host,
		`{"auths":{"HOST":{"auth":"YTpiYmJiYmJi"}}}`:                                               "refused the login from",
		`{"credsStore":"none"}`:    "docker-credential-none",
		`{"credsStore":"../test"}`: "not the name of a credential helper",
		`{`:                        "is not the JSON",
	} {
		testkit.WriteFile(t, home, ".docker/config.json", strings.ReplaceAll(content, "HOST", r.Host))
		_, err := pull(t, name, testOptions(env...))
		expectError(t, err, want)
	}
}

func TestRedirectsDropTheCredential(t *testing.T) {
	r, name := oneImage(t)
	storage := testkit.NewImageRegistry(t)
	storage.Blobs = r.Blobs
	demands := false
	storage.Intercept = func(w http.ResponseWriter, request *http.Request) bool {
		if request.Header.Get("Authorization") != "" || request.URL.Path == "/token" {
			t.Errorf("the storage host got %s with %v", request.URL, request.Header)
		}
		if demands {
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+storage.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return demands
	}
	r.Intercept = func(w http.ResponseWriter, request *http.Request) bool {
		if request.Header.Get("Authorization") != web.BasicAuthorization("dev", testPassword) {
			w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			http.Redirect(w, request, "http://"+storage.Host+request.URL.Path, http.StatusTemporaryRedirect)
		}
		return true
	}
	folder := t.TempDir()
	testkit.WriteFile(t, folder, "config.json", `{"auths":{"`+r.Host+`":{"username":"dev","password":"`+testPassword+`"}}}`)
	expectPulled(t, name, testOptions("DOCKER_CONFIG="+folder), "a=1")
	demands = true
	_, err := pull(t, name, testOptions("DOCKER_CONFIG="+folder))
	expectError(t, err, "401")
}

// Python's http.server, for one, answers a TLS greeting with a page and no status line.
func TestPlainHTTPIsKnownByAnyAnswerThatIsNotTLS(t *testing.T) {
	r, _ := oneImage(t)
	plain := httptest.NewUnstartedServer(r)
	plain.Listener = bareErrorListener{plain.Listener}
	plain.Start()
	defer plain.Close()
	expectPulled(t, plain.Listener.Addr().String()+"/team/server:1", testOptions(), "a=1")
}

type bareErrorListener struct{ net.Listener }

func (l bareErrorListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return bareErrorConn{conn}, err
}

type bareErrorConn struct{ net.Conn }

func (c bareErrorConn) Write(p []byte) (int, error) {
	return c.Conn.Write(bytes.Replace(p, []byte("HTTP/1.1 400"), []byte("<html>Error:"), 1))
}

func TestHTTPSIsNeverLeft(t *testing.T) {
	r, _ := oneImage(t)
	secure := httptest.NewTLSServer(r)
	defer secure.Close()
	options, name := testOptions(), secure.Listener.Addr().String()+"/team/server:1"
	options.TLS = &tls.Config{RootCAs: secure.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
	expectPulled(t, name, options, "a=1")
	demandTokens(t, r, func(*http.Request) bool { return true })
	_, err := pull(t, name, options)
	expectError(t, err, "refused to go from HTTPS")
}

func TestPullSurvivesACutAndEndsAtItsDeadline(t *testing.T) {
	r, name := oneImage(t)
	cut := false
	r.Intercept = func(w http.ResponseWriter, request *http.Request) bool {
		if content := r.Blobs[filepath.Base(request.URL.Path)]; !cut && strings.HasPrefix(content, "\x1f\x8b") {
			cut = true
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			fmt.Fprint(w, content[:20])
			return true
		}
		return false
	}
	expectPulled(t, name, testOptions(), "a=1")
	r.Intercept = func(_ http.ResponseWriter, request *http.Request) bool {
		<-request.Context().Done()
		return true
	}
	options := testOptions()
	options.Timeout = 100 * time.Millisecond
	_, err := pull(t, name, options)
	expectError(t, err, "-fetch-timeout")
}

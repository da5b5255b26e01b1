//go:build live && linux && (amd64 || arm64)

package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpvet/internal/image"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/testkit"
)

const livePassword = "correct" + "-h0rse"

func mustRun(t *testing.T, command ...string) string {
	t.Helper()
	out, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return strings.TrimSpace(string(out))
}

// startTokenService returns its address, and the certificate with which a registry checks its tokens.
func startTokenService(t *testing.T) (realm, certificate string) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	encode := func(content string) string { return base64.RawURLEncoding.EncodeToString([]byte(content)) }
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		access := []any{}
		if _, password, _ := request.BasicAuth(); password == livePassword {
			for _, scope := range request.URL.Query()["scope"] {
				parts := strings.Split(scope, ":")
				access = append(access, map[string]any{"type": parts[0], "name": parts[1], "actions": strings.Split(parts[2], ",")})
			}
		}
		signed := encode(testkit.JSON(map[string]any{"alg": "ES256", "x5c": [][]byte{der}})) + "." + encode(testkit.JSON(map[string]any{
			"iss": "test", "aud": request.FormValue("service"), "exp": time.Now().Add(time.Hour).Unix(), "access": access,
		}))
		digest := sha256.Sum256([]byte(signed))
		r, s, _ := ecdsa.Sign(rand.Reader, key, digest[:])
		fmt.Fprintf(w, `{"token":"%s.%s"}`, signed, encode(string(r.FillBytes(make([]byte, 32)))+string(s.FillBytes(make([]byte, 32)))))
	}))
	t.Cleanup(service.Close)
	return service.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// startImageRegistry starts Docker's own registry on loopback, and returns its host. It wants a login.
func startImageRegistry(t *testing.T) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	host, dir := free.Addr().String(), t.TempDir()
	free.Close()
	realm, certificate := startTokenService(t)
	settings := fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: %q}\n"+
		"auth: {token: {realm: %q, service: registry, issuer: test, rootcertbundle: %q}}\n",
		dir, host, realm, testkit.WriteFile(t, dir, "issuer.pem", certificate))
	registry := exec.CommandContext(t.Context(), "docker-registry", "serve", testkit.WriteFile(t, dir, "settings.yml", settings))
	if err := registry.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { registry.Wait() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", host); err == nil {
			conn.Close()
			return host
		}
	}
	t.Fatal("the registry never listened")
	return ""
}

// describeTree leaves out what mcpvet does not make: devices, and setuid and setgid bits.
func describeTree(t *testing.T, dir string) map[string]string {
	tree := map[string]string{}
	filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			t.Fatal(err)
		}
		switch name, mode := strings.TrimPrefix(path, dir), info.Mode()&^(fs.ModeSetuid|fs.ModeSetgid); {
		case name == "":
		case mode.IsDir():
			tree[name] = mode.String()
		case mode.IsRegular():
			tree[name] = fmt.Sprint(mode, info.ModTime().Unix(), testkit.Digest(testkit.ReadFile(t, path)))
		case mode&fs.ModeSymlink != 0:
			tree[name], _ = os.Readlink(path)
		}
		return nil
	})
	return tree
}

func TestLiveImages(t *testing.T) {
	built, python := os.Getenv("MCPVET_LIVE_IMAGES"), os.Getenv("MCPVET_LIVE_PYTHON")
	if built == "" || python == "" {
		t.Fatal("set MCPVET_LIVE_IMAGES and MCPVET_LIVE_PYTHON to the two folders that .ci/images/build was given")
	}
	host, logins := startImageRegistry(t), t.TempDir()
	login := model.Environment{"DOCKER_CONFIG=" + logins}
	mustRun(t, "skopeo", "login", "--tls-verify=false", "--authfile", logins+"/config.json", "-u", "dev", "-p", livePassword, host)
	for tag, c := range map[string]struct {
		outside []string
		format  string // of the manifest in the registry
		saved   string
		texts   []string
		code    exitCode
	}{
		"node": {
			[]string{"node", built + "/parts/node/node_modules/.bin/mcp-server-memory"}, "v2s2", "docker-archive",
			[]string{"image-secret", "/root/.npmrc", "npm:@modelcontextprotocol/sdk@", "9 of the 9 listed tools"}, exitClean,
		},
		"python": {[]string{python + "/bin/python", built + "/parts/python/server.py"}, "oci", "", []string{"pypi:mcp@", "path-by-design"}, exitClean},
		"go": {
			[]string{built + "/parts/go/server"}, "oci", "oci-archive",
			[]string{"go:github.com/modelcontextprotocol/go-sdk@v1.8.0", "go:stdlib@", "compiled program"}, exitIncomplete,
		},
	} {
		t.Run(tag, func(t *testing.T) {
			t.Parallel()
			layout, name, dir := built+"/oci:"+tag, host+"/team/server:"+tag, t.TempDir()
			mustRun(t, "skopeo", "copy", "-q", "--dest-tls-verify=false", "--authfile", logins+"/config.json", "--format", c.format,
				"--digestfile", dir+"/digest", "oci:"+layout, "docker://"+name)
			scan := func(args ...string) cliResult {
				return runCLIWith(t, "", login, append([]string{"-json", "-fail-on", "none", "-timeout", "2m"}, args...)...)
			}
			want := scan(append([]string{"--"}, c.outside...)...).report(t).Get("inventory", "tools")
			results := []cliResult{scan("--", "docker", "run", "-i", "--rm", name).expect(t, c.code, testkit.ReadFile(t, dir+"/digest"))}
			if c.saved != "" {
				mustRun(t, "skopeo", "copy", "-q", "oci:"+layout, c.saved+":"+dir+"/server.tar")
				results = append(results, scan("-image", dir+"/server.tar"))
			}
			for _, r := range results {
				if got := r.expect(t, c.code, c.texts...).report(t).Get("inventory", "tools"); got.Raw() != want.Raw() || got.IsEmpty() {
					t.Errorf("the image lists %s, and the server outside it %s", got.Raw(), want.Raw())
				}
			}
			runCLI(t, "-image", name).expect(t, exitNoScan, "docker login")

			mustRun(t, "umoci", "raw", "unpack", "--image", layout, dir+"/umoci")
			img, err := image.Load(t.Context(), layout, image.Options{Timeout: time.Hour, Secrets: new(redact.Redactor), Progress: func(string) {}})
			if err != nil {
				t.Fatal(err)
			}
			defer img.Remove()
			ours, theirs := describeTree(t, img.Dir()), describeTree(t, dir+"/umoci")
			for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(ours)), maps.Keys(theirs)) {
				if ours[path] != theirs[path] {
					t.Fatalf("%s is %q, and for umoci %q", path, ours[path], theirs[path])
				}
			}
		})
	}
}

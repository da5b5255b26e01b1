package main

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

func init() {
	// A server that leaves its whole environment in a file, to show that it ran and what it was given.
	testRoles["api-witness"] = func(args []string) int {
		os.WriteFile(args[0], []byte(strings.Join(append(os.Environ(), args...), "\n")), 0o600)
		return fakeScript{}.serveStdio()
	}
}

func witnessCommand(t *testing.T, args ...string) (members string, seen func() string) {
	marker := filepath.Join(t.TempDir(), "marker")
	return commandMembers(roleCommand("api-witness", append([]string{marker}, args...)...)), func() string {
		content, _ := os.ReadFile(marker)
		return string(content)
	}
}

// serveCounted is an honest server on the test's own loopback listener.
func serveCounted(t *testing.T) (string, *atomic.Int64) {
	var requests atomic.Int64
	handler := fakeScript{}.handler(fakeJSON)
	return serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	})), &requests
}

func TestAPINeedsItsToken(t *testing.T) {
	t.Parallel()
	s := startService(t)
	for _, route := range apiRoutes {
		for _, credentials := range []string{"", "Bearer", "Bearer " + testAPIToken[1:], "Bearer " + testAPIToken + "x", "Basic " + testAPIToken, testAPIToken} {
			reply := s.send(t.Context(), route.method, route.path, nil, "Authorization", credentials)
			if route.public {
				reply.expect(200)
			} else if reply.expect(401).header.Get("WWW-Authenticate") == "" {
				t.Error("a 401 without a challenge")
			}
		}
	}
	s.get("/v1/rules", "Authorization", "bearer "+testAPIToken).expect(200)

	generated := startServiceWith(t, nil)
	line, _ := generated.stdout.ReadString('\n')
	token := strings.TrimSpace(strings.TrimPrefix(line, "token: "))
	generated.get("/v1/rules", "Authorization", "Bearer ").expect(401)
	generated.get("/v1/rules", "Authorization", "Bearer "+token).expect(200)
	if generated.stop(); len(token) < 26 || strings.Contains(generated.log.String(), token) {
		t.Errorf("the token %q is short, or in the log", token)
	}
}

func TestWebPagesCannotDriveTheAPI(t *testing.T) {
	t.Parallel()
	s := startService(t, "-allow-host", "scanner.invalid")
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Host", "page.invalid", 403},
		{"Host", "localhost.page.invalid:80", 403},
		{"Host", "192.0.2.1", 403},
		{"Host", "localhost:1", 200},
		{"Host", "[::1]:1", 200},
		{"Host", "Scanner.invalid.:443", 200},
		{"Origin", "https://page.invalid", 403},
		{"Origin", "http://127.0.0.1:1", 403},
		{"Origin", "null", 403},
		{"Origin", s.url, 200},
		{"Sec-Fetch-Site", "cross-site", 403},
		{"Content-Type", "text/plain; x=application/json", 415},
		{"Content-Type", "application/x-www-form-urlencoded", 415},
		{"Content-Type", "", 415},
		{"Content-Encoding", "gzip", 415},
	} {
		s.post("/v1/scan", staticBody(`{"tools":[]}`), c.header, c.value).expect(c.status)
	}
	preflight := s.send(t.Context(), http.MethodOptions, "/v1/scan", nil, "Origin", "https://page.invalid").expect(403)
	if preflight.header.Get("Access-Control-Allow-Origin") != "" || preflight.header.Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("headers: %v", preflight.header)
	}
}

func TestRequestsCannotWidenTheService(t *testing.T) {
	t.Parallel()
	target, requests := serveCounted(t)
	command, seen := witnessCommand(t)
	s := startService(t)
	for _, path := range []string{"/v1/scan", "/v1/scans"} {
		s.post(path, remoteBody(target)).expect(403, string(apiNotEnabled), "-allow-remote-network")
		s.post(path, `{"target":{"kind":"stdio",`+command+`},"allow_local_execution":true}`).expect(403, "-allow-local-execution")
		s.post(path+"?allow-remote-network=true", remoteBody(target)).expect(400)
	}
	publicOnly := startService(t, "-allow-remote-network")
	publicOnly.post("/v1/scan", `{"target":{"kind":"stdio",`+command+`}}`).expect(403)
	for _, address := range []string{target, strings.Replace(target, "127.0.0.1", "[::ffff:127.0.0.1]", 1)} {
		publicOnly.post("/v1/scan", remoteBody(address)).expect(403, string(apiPrivateAddress))
	}
	publicOnly.post("/v1/scan", `{"target":{"kind":"remote","transport":"sse","url":"`+target+`"}}`).expect(403, string(apiPrivateAddress))
	job := publicOnly.post("/v1/scans", remoteBody(target)).expect(202).header.Get("Location")
	if code := publicOnly.await(job, jobFailed).Get("error", "code").Str(); code != string(apiPrivateAddress) {
		t.Error(code)
	}
	if requests.Load() > 0 || seen() != "" {
		t.Errorf("%d requests reached the target, and the command left %q", requests.Load(), seen())
	}
}

func TestServiceKeepsSecrets(t *testing.T) {
	t.Parallel()
	const own, callers = "service-" + "own-canary", "callers-" + "canary-value"
	s := startServiceWith(t, model.Environment{tokenVariable + "=" + testAPIToken, "OWN=" + own}, "-allow-local-execution", "-allow-remote-network", "-allow-private-network")
	var replies strings.Builder
	for _, form := range []struct{ path, before, after string }{
		{"/v1/scan", `{"target":{"kind":"stdio",`, `}}`},
		{"/v1/drafts/scan", `{"inspect_runtime":true,"allow_local_execution":true,"server":{"env_vars":["OWN"],`, `}}`},
	} {
		command, seen := witnessCommand(t, "${OWN}", "$OWN")
		replies.WriteString(s.post(form.path, form.before+command+`,"env":{"A":"${env:OWN}","B":"${MCPVET_TOKEN}","C":"`+callers+`"}`+form.after).expect(200).body)
		if got := seen(); !strings.Contains(got, callers) || strings.Contains(got, own) || strings.Contains(got, testAPIToken) {
			t.Errorf("%s: the command was given %q", form.path, got)
		}
	}
	target, _ := serveCounted(t)
	replies.WriteString(s.post("/v1/scan", `{"target":{"kind":"remote","url":"`+target+`?key=`+callers+`","headers":{"X-Key":"`+callers+`"}}}`).expect(200).body)
	replies.WriteString(s.get("/v1/scans/"+callers+"?key="+callers, "User-Agent", callers).body)
	s.stop()
	for _, secret := range []string{own, callers, testAPIToken} {
		if strings.Contains(replies.String()+s.log.String(), secret) {
			t.Errorf("%s is in a reply or the log", secret)
		}
	}
	for line := range strings.Lines(s.log.String()) {
		if entry, _ := text.ParseJSON(line); !entry.Get("msg").Present() {
			t.Errorf("not a structured line: %s", line)
		}
	}
}

func TestServeOverTLS(t *testing.T) {
	t.Parallel()
	other, file := startFakeTLS(t, tls.NoClientCert)
	s := startService(t, "-tls-cert", file)
	s.client = other.Client() // which trusts that certificate
	s.get("/healthz").expect(200)
	s.get("/healthz", "Host", "example.com").expect(200) // a name in the certificate
}

func TestServeRefusesUnsafeFlags(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"-addr 8080":             "HOST:PORT",
		"-allow-private-network": "needs -allow-remote-network",
		"-tls-key k.pem":         "needs -tls-cert",
		"-tls-cert missing.pem":  "missing.pem",
		"-source-root go.mod":    "not a folder",
		"-workers 0":             "whole number",
		"-header A:b":            "unknown flag",
		"-client-cert c.pem":     "unknown flag",
		"-- node":                "no target",
	} {
		runCLI(t, append([]string{"serve"}, strings.Fields(flags)...)...).expect(t, exitNoScan, want)
	}
	runCLI(t, "serve", "-help").expect(t, exitClean, "-source-root", tokenVariable)

	// Addresses as data: nothing listens on them.
	cmd := newServeCommand(console{})
	if cmd.parse([]string{"-addr", ":1"}); cmd.address != "127.0.0.1:1" {
		t.Errorf("no host means %s", cmd.address)
	}
	if cmd.checkExposure(net.IPv4zero, testAPIToken) == nil || cmd.checkExposure(net.IPv6loopback, "short") != nil {
		t.Error("plain HTTP must be for loopback alone")
	}
	if cmd.plainHTTP = true; cmd.checkExposure(net.IPv4zero, "short") == nil || cmd.checkExposure(net.IPv4zero, testAPIToken) != nil {
		t.Error("beyond loopback, the token must be long")
	}
}

type endlessSpaces struct{}

func (endlessSpaces) Read(b []byte) (int, error) {
	for i := range b {
		b[i] = ' '
	}
	return len(b), nil
}

func TestAPIBoundsBodies(t *testing.T) {
	t.Parallel()
	gate := newAPIGate(2, 0)
	admit := func(body io.Reader, length int64) (*apiTicket, apiErrorCode) {
		request := httptest.NewRequest(http.MethodPost, "/", body)
		request.ContentLength, request.Header["Content-Type"] = length, []string{apiJSONType}
		ticket, err := gate.admit(newAPICall(httptest.NewRecorder(), request))
		if err != nil {
			return nil, asAPIError(err).Code
		}
		return ticket, ""
	}
	for _, length := range []int64{limits.APIBodyBytes + 1, -1} {
		if _, code := admit(endlessSpaces{}, length); code != apiTooLarge {
			t.Errorf("a length of %d: %q", length, code)
		}
	}
	gate.mostHeld = 10
	first, _ := admit(strings.NewReader(`"123456"`), -1)
	if _, code := admit(strings.NewReader(`"123456"`), -1); code != apiBusy {
		t.Errorf("past the bytes that may be held: %q", code)
	}
	if first.release(); gate.held.Load() != 0 || len(gate.places) != 0 {
		t.Errorf("%d bytes and %d places are still held", gate.held.Load(), len(gate.places))
	}
}

package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

const (
	issuedToken  = "issued-" + "canary-4471"
	clientSecret = "client-" + "canary-9024"
)

// A hostedServer is an MCP server behind OAuth, with its authorization server on another origin.
type hostedServer struct {
	resource, issuer map[string]any // replace members of the two documents
	answer           url.Values     // replaces members of the answer to a sign-in
	needs            string         // a scope without which nothing is listed; "ever more" is never satisfied

	url, authority string
	lock           sync.Mutex
	signIns        []url.Values
	granted        string // the scopes of the latest token
}

func (h *hostedServer) start(t *testing.T) *hostedServer {
	mcp := playSaved(`{"serverInfo":{"name":"hosted","version":"1"},"instructions":"","capabilities":{"tools":{}},` +
		`"tools":[` + toolJSON("count", "For "+issuedToken) + `],"prompts":[],"resources":[],"resourceTemplates":[]}`).handler(fakeJSON)
	h.authority = serveFake(t, http.HandlerFunc(h.serveAuthority))
	h.url = serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.lock.Lock()
		defer h.lock.Unlock()
		switch {
		case strings.HasPrefix(r.URL.Path, "/.well-known/"):
			writeDocument(w, h.resource, map[string]any{
				"resource": h.url, "authorization_servers": []string{h.authority}, "scopes_supported": []string{"read"},
			})
		case r.Header.Get("Authorization") != "Bearer "+issuedToken:
			w.Header().Set("WWW-Authenticate", `Bearer realm="notes"`)
			w.WriteHeader(http.StatusUnauthorized)
		case !strings.Contains(h.granted, h.needs):
			scope := strings.Replace(h.needs, "ever more", fmt.Sprint("more", len(h.signIns)), 1)
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+scope+`"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			mcp(w, r)
		}
	}))
	return h
}

func writeDocument(w http.ResponseWriter, changes, document map[string]any) {
	maps.Copy(document, changes)
	json.NewEncoder(w).Encode(document)
}

func (h *hostedServer) serveAuthority(w http.ResponseWriter, r *http.Request) {
	h.lock.Lock()
	defer h.lock.Unlock()
	r.ParseForm()
	switch filepath.Base(r.URL.Path) {
	case "authorize":
		h.signIns = append(h.signIns, r.Form)
		answer := url.Values{"code": {"code-for-the-test"}, "state": r.Form["state"], "iss": {h.authority}}
		maps.Copy(answer, h.answer)
		http.Redirect(w, r, r.Form.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	case "register":
		io.WriteString(w, `{"client_id":"registered"}`)
	case "token":
		_, secret, _ := r.BasicAuth()
		asked, proof := r.Form, sha256.Sum256([]byte(r.Form.Get("code_verifier")))
		if len(h.signIns) > 0 {
			asked = h.signIns[len(h.signIns)-1]
		}
		proven := secret == clientSecret || asked.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(proof[:])
		if !proven || r.Form.Get("resource") != h.url {
			http.Error(w, `{"error":"invalid_client","error_description":"not `+secret+`"}`, http.StatusUnauthorized)
			return
		}
		h.granted = asked.Get("scope")
		io.WriteString(w, `{"token_type":"bearer","access_token":"`+issuedToken+`"}`)
	default:
		writeDocument(w, h.issuer, map[string]any{
			"issuer": h.authority, "authorization_endpoint": h.authority + "/authorize", "token_endpoint": h.authority + "/token",
			"registration_endpoint": h.authority + "/register", "code_challenge_methods_supported": []string{"S256"},
		})
	}
}

// A signingTerminal is a person who follows each address that mcpvet prints.
type signingTerminal struct {
	strings.Builder
	keyboard io.Writer // if set, the browser is on another machine, and the person pastes its last address here
	visits   sync.WaitGroup
}

func (p *signingTerminal) Write(b []byte) (int, error) {
	if address := strings.TrimSpace(string(b)); strings.HasPrefix(address, "http://127.0.0.1:") {
		p.visits.Go(func() {
			browser := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
			if p.keyboard != nil {
				browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
			}
			response, err := browser.Get(address)
			if err != nil {
				return
			}
			response.Body.Close()
			if p.keyboard != nil {
				fmt.Fprintf(p.keyboard, "http://127.0.0.1/callback?code=x&state=forged\n  %s \r\n", response.Header.Get("Location"))
			}
		})
	}
	return p.Builder.Write(b)
}

func runLogin(t *testing.T, pastes bool, args ...string) cliResult {
	t.Helper()
	stdin, keyboard := io.Pipe()
	var stdout strings.Builder
	terminal := &signingTerminal{}
	if pastes {
		terminal.keyboard = keyboard
	}
	env := model.Environment{"BROWSER=no-such-browser", "HOME=" + t.TempDir()}
	code := run(t.Context(), append([]string{"-login"}, args...), console{env, stdin, &stdout, terminal})
	keyboard.Close()
	terminal.visits.Wait()
	if strings.Contains(stdout.String()+terminal.String(), issuedToken) {
		t.Errorf("the token is shown:\n%s", stdout.String())
	}
	return cliResult{code, stdout.String(), terminal.String()}
}

func TestLoginListsAndSavesTheToken(t *testing.T) {
	t.Parallel()
	for _, pastes := range []bool{false, true} {
		h, saved := new(hostedServer).start(t), filepath.Join(t.TempDir(), "token")
		runLogin(t, pastes, "-json", "-url", h.url, "-save-token", saved).
			expect(t, exitClean, "asking for the scopes read", `"authState": "full"`, "For [redacted]")
		if info, err := os.Stat(saved); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the token's file: %v, %v", info, err)
		}
		runCLI(t, "-url", h.url, "-header", "@"+saved).expect(t, exitClean)
		runCLI(t, "-url", h.url).expect(t, exitIncomplete, "sign in with -login")
		runCLI(t, "-url", h.url, "-active-probes", "safe").expect(t, exitIncomplete, "its authorization server is "+h.authority)
	}
}

func TestLoginAsksForNoMoreScopesThanItMust(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		needs, flags string
		code         exitCode
		asked        []string
	}{
		{"list", "", exitClean, []string{"read", "read list"}},
		{"ever more", "", exitIncomplete, []string{"read", "read more1", "read more1 more2"}},
		{"list", "-oauth-scope=mine", exitIncomplete, []string{"mine"}},
	} {
		h := (&hostedServer{needs: c.needs}).start(t)
		runLogin(t, false, append(strings.Fields(c.flags), "-url", h.url)...).expect(t, c.code)
		var asked []string
		for _, signIn := range h.signIns {
			asked = append(asked, signIn.Get("scope"))
		}
		if !slices.Equal(asked, c.asked) {
			t.Errorf("%s: asked for %q, want %q", c.needs, asked, c.asked)
		}
	}
}

func TestLoginRefusesHostileMetadata(t *testing.T) {
	t.Parallel()
	type doc = map[string]any
	for _, c := range []struct {
		server     *hostedServer
		flag, want string
		code       exitCode
	}{
		{server: &hostedServer{issuer: doc{"authorization_endpoint": "javascript:alert(1)"}}, want: "unsafe-auth-url", code: exitFindings},
		{server: &hostedServer{issuer: doc{"token_endpoint": "https://a.example/$(id)"}}, want: "unsafe-auth-url", code: exitFindings},
		{server: &hostedServer{issuer: doc{"issuer": "https://other.example"}}, want: "mismatched-auth-metadata"},
		{server: &hostedServer{resource: doc{"resource": "https://other.example/mcp"}}, want: "mismatched-auth-metadata"},
		{server: &hostedServer{}, flag: "-oauth-issuer=https://ours.example", want: "mismatched-auth-metadata"},
		{server: &hostedServer{answer: url.Values{"iss": {"https://other.example"}}}, want: "mismatched-auth-metadata"},
		{server: &hostedServer{issuer: doc{"code_challenge_methods_supported": []string{"plain"}}}, want: "PKCE"},
		{server: &hostedServer{issuer: doc{"registration_endpoint": nil}}, want: "-oauth-client-id"},
		{server: &hostedServer{issuer: doc{"padding": strings.Repeat("x", 300<<10)}}, want: "over the limit"},
		{server: &hostedServer{answer: url.Values{"error": {"access_denied\x1b[2J"}}}, want: "was refused: access_denied"},
	} {
		h := c.server.start(t)
		result := runLogin(t, false, append(strings.Fields(c.flag), "-url", h.url)...)
		testkit.AssertInert(t, result.expect(t, cmp.Or(c.code, exitIncomplete), c.want, "gap[login-failed]").stdout)
		if h.granted != "" || len(h.signIns) > len(h.answer) {
			t.Errorf("%s: the sign-in went on", c.want)
		}
	}
}

func TestLoginInAFleetGoesOneAtATime(t *testing.T) {
	t.Parallel()
	a, b := new(hostedServer).start(t), new(hostedServer).start(t)
	config := testkit.WriteFile(t, t.TempDir(), "mcp.json", fmt.Sprintf(`{"mcpServers":{"a":{"url":%q},"b":{"url":%q}}}`, a.url, b.url))
	report := runLogin(t, true, "-json", "-fail-on", "none", "-config", config, "-allow-remote-network").expect(t, exitClean).report(t)
	if got := column(report.Get("servers"), "status"); !slices.Equal(got, []string{"completed", "completed"}) {
		t.Errorf("the servers are %q", got)
	}
	secret := model.Environment{clientSecretVariable + "=" + clientSecret}
	runCLIWith(t, "", secret, "-login", "-oauth-client-id", "ci", "-config", config, "-allow-remote-network").
		expect(t, exitNoScan, "every entry could claim")
}

func TestLoginWithClientCredentials(t *testing.T) {
	t.Parallel()
	h := new(hostedServer).start(t)
	args := []string{"-oauth-grant", "client-credentials", "-oauth-client-id", "ci", "-url", h.url}
	runCLIWith(t, "", model.Environment{clientSecretVariable + "=" + clientSecret}, args...).expect(t, exitClean)
	runCLIWith(t, "", model.Environment{clientSecretVariable + "=wrong-" + clientSecret}, args...).
		expect(t, exitIncomplete, "invalid_client not [redacted]")
	runCLI(t, args...).expect(t, exitNoScan, clientSecretVariable)
	runCLIWith(t, "skip\n", model.Environment{"BROWSER=no-such-browser"}, "-login", "-url", h.url).expect(t, exitIncomplete, "was skipped")
}

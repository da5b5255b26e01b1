package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/testkit"
)

func TestAuthStates(t *testing.T) {
	t.Parallel()
	token := "canary" + "-0123456789"
	headers := []string{"-header", "X-Key: " + token, "-header", "X-Tenant: t"}
	for _, c := range []struct {
		name, guarded string // requests whose body holds guarded need both headers
		args          []string
		want          model.AuthState
		code          exitCode
	}{
		{"open", "never", headers, model.AuthNone, exitClean},
		{"gateway", "", headers, model.AuthFull, exitClean},
		{"gated list", "/list", headers, model.AuthPartial, exitClean},
		{"no credentials", "", nil, model.AuthFull, exitIncomplete},
		{"no credentials for the list", "/list", nil, model.AuthPartial, exitIncomplete},
	} {
		for _, over := range fakeTransports[1:] {
			t.Run(c.name+"/"+string(over), func(t *testing.T) {
				inner := fakeScript{}.handler(over)
				address := serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					body, _ := io.ReadAll(r.Body)
					r.Body = io.NopCloser(bytes.NewReader(body))
					if strings.Contains(string(body), c.guarded) && (r.Header.Get("X-Key") != token || r.Header.Get("X-Tenant") != "t") {
						w.Header().Set("WWW-Authenticate", "Bearer")
						w.WriteHeader(http.StatusUnauthorized)
						return
					}
					inner(w, r)
				}))
				result := runCLI(t, append([]string{"-json", "-url", address}, c.args...)...).expect(t, c.code)
				if got := result.report(t).Get("meta", "authState").Str(); got != string(c.want) {
					t.Errorf("authState %s, want %s", got, c.want)
				}
			})
		}
	}
}

func TestOtherOriginsAreRefused(t *testing.T) {
	t.Parallel()
	other := serveFake(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was contacted") }))
	redirect := serveFake(t, http.RedirectHandler(other, http.StatusTemporaryRedirect))
	runCLI(t, "-url", redirect).expect(t, exitNoScan, "another origin")
	stream := serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { writeFakeEvent(w, "endpoint", other) }))
	runCLI(t, "-url", stream).expect(t, exitNoScan, "another origin")
}

// How a stream is split into reads must not change its events.
func FuzzEventReader(f *testing.F) {
	f.Add("\ufeffid: 1\r\ndata: a\rdata:b\n\n: note\nevent: e\ndata\n\ndata: cut")
	f.Add("retry: 5\r\n\r\ndata:  x\r\n\r\n")
	f.Fuzz(func(t *testing.T, stream string) {
		whole, split := newEventReader(strings.NewReader(stream)), newEventReader(iotest.OneByteReader(strings.NewReader(stream)))
		for {
			name, data, err := whole.next()
			if name2, data2, err2 := split.next(); name != name2 || data != data2 || err != err2 {
				t.Fatalf("%q %q %v, but byte by byte %q %q %v", name, data, err, name2, data2, err2)
			}
			if err != nil {
				return
			}
		}
	})
}

// interceptFake serves an honest server, except where intercept returns true.
func interceptFake(t *testing.T, over fakeTransport, intercept func(w http.ResponseWriter, r *http.Request, message document.Value) bool) string {
	inner := fakeScript{}.handler(over)
	return serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if message, _ := document.ParseJSON(string(body)); !intercept(w, r, message) {
			inner(w, r)
		}
	}))
}

func isToolList(message document.Value) bool { return message.Get("method").Str() == "tools/list" }

// listAt lists a URL with a small limit on bytes.
func listAt(ctx context.Context, address string) *model.Snapshot {
	s := model.NewSnapshot(model.TransportHTTP, "")
	listLive(ctx, &scanRequest{progress: func(string) {}}, clientOptions{route: route{url: address}, byteLimit: 256 << 10}, s)
	return s
}

func expectOnlyGap(t *testing.T, s *model.Snapshot, reason model.GapReason) {
	t.Helper()
	if len(s.Gaps) != 1 || s.Gaps[0].Reason != reason {
		t.Errorf("gaps %v, failure %v; want %s", s.Gaps, s.Failure, reason)
	}
}

func TestEndlessBodiesStopAtTheLimit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, contentType, start, filler string
		compressed                       bool
	}{
		{"gzip bomb", "application/json", `{"result":"`, "a", true},
		{"gzip bomb in a stream", eventStreamType, "data: ", "a", true},
		{"endless JSON", "application/json", `[`, "0,", false},
		{"endless event", eventStreamType, "", "data: a\n", false},
		{"endless comments", eventStreamType, "", ": alive\n\n", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			expectOnlyGap(t, listAt(t.Context(), interceptFake(t, fakeJSON, func(w http.ResponseWriter, _ *http.Request, message document.Value) bool {
				if !isToolList(message) {
					return false
				}
				w.Header().Set("Content-Type", c.contentType)
				body, flush := io.Writer(w), func() error { return nil }
				if c.compressed {
					w.Header().Set("Content-Encoding", "gzip")
					zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
					body, flush = zipped, zipped.Flush
				}
				for _, err := io.WriteString(body, c.start); err == nil && flush() == nil && http.NewResponseController(w).Flush() == nil; {
					_, err = io.WriteString(body, strings.Repeat(c.filler, 16<<10))
				}
				return true
			})), model.GapLimit)
		})
	}
}

// The deadline falls when the server says so, which keeps the test apart from the clock.
func TestSlowDripEndsAtTheDeadline(t *testing.T) {
	t.Parallel()
	ctx, expire := context.WithCancelCause(t.Context())
	defer expire(nil)
	expectOnlyGap(t, listAt(ctx, interceptFake(t, fakeJSON, func(w http.ResponseWriter, r *http.Request, message document.Value) bool {
		for drops := 0; isToolList(message) && !sandbox.ClosedWithin(r.Context().Done(), time.Millisecond); drops++ {
			io.WriteString(w, " ")
			if http.NewResponseController(w).Flush(); drops == 5 {
				expire(model.ErrTimedOut)
			}
		}
		return isToolList(message)
	})), model.GapTimeout)
}

// A recordingTransport is a server that never answers.
type recordingTransport struct {
	transport
	cancelled []string
}

func (r *recordingTransport) send(outgoing) {}
func (r *recordingTransport) close()        {}
func (r *recordingTransport) cancel(_ int, notice outgoing) {
	message := document.MustParseJSON(string(notice.body))
	r.cancelled = append(r.cancelled, message.Get("method").Str()+" "+message.Get("params", "requestId").Raw())
}

func TestRequestsGivenUpAreCancelled(t *testing.T) {
	t.Parallel()
	ctx, expire := context.WithCancelCause(t.Context())
	silent := &recordingTransport{}
	c := &client{transport: silent, in: newInbox(ctx, 0, nil), pending: map[int]*rpcCall{}}
	c.callWithin(0, "initialize", nil)
	c.callWithin(0, "prompts/list", nil)
	expire(model.ErrTimedOut)
	c.call("tools/list", nil)
	c.close()
	if want := []string{"notifications/cancelled 2", "notifications/cancelled 3"}; !slices.Equal(silent.cancelled, want) {
		t.Errorf("sent %q, want %q", silent.cancelled, want)
	}
}

func init() {
	// Never answers for a prompt, and tells a ping which request was cancelled.
	fakeScripts["slow prompts"] = fakeScript{
		"prompts/get":             func(*fakeCall) {},
		"notifications/cancelled": func(c *fakeCall) { c.memory.Store("cancelled", c.Get("params", "requestId").Raw()) },
		"ping": func(c *fakeCall) {
			cancelled, _ := c.memory.Load("cancelled")
			c.result(fmt.Sprintf(`{"cancelled":"%v"}`, cancelled))
		},
	}
}

func TestCancellationReachesTheServer(t *testing.T) {
	t.Parallel()
	script := fakeScripts["slow prompts"]
	stalling := func(over fakeTransport) route {
		inner := script.handler(over)
		return route{url: serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if inner(w, r); r.Header.Get("Stall") != "" && over != fakeSSE {
				<-r.Context().Done()
			}
		}))}
	}
	for _, to := range []route{{kind: model.TransportStdio, process: sandbox.ProcessSpec{Command: testkit.RoleCommand("fake", "slow prompts")}}, stalling(fakeJSON), stalling(fakeSSE)} {
		c, err := connect(t.Context(), clientOptions{route: to, byteLimit: limits.ServerBytes}, &model.Snapshot{})
		if err != nil {
			t.Fatal(err)
		}
		c.tamper = func(r *http.Request) { r.Header.Set("Stall", "yes") }
		call := c.start("prompts/get", nil)
		c.tamper = nil
		c.cancelCall(call)
		if got := c.call("ping", nil).result().Get("cancelled").Str(); got != fmt.Sprint(call.id) {
			t.Errorf("%s: the server heard of %s, want %d", c.server.Transport, got, call.id)
		}
		c.close()
	}
}

func TestCutStreamIsResumed(t *testing.T) {
	t.Parallel()
	for _, resumes := range []bool{true, false} {
		var request sync.Map
		s := listAt(t.Context(), interceptFake(t, fakeStream, func(w http.ResponseWriter, r *http.Request, message document.Value) bool {
			switch id, _ := request.Load(r.Header.Get("Last-Event-ID")); {
			case isToolList(message):
				request.Store("e1", message.Get("id").Raw())
				w.Header().Set("Content-Type", eventStreamType)
				io.WriteString(w, "id: e1\nretry: 1\ndata:\n\n")
			case r.Method == http.MethodGet && resumes && id != nil:
				writeFakeEvent(w, "message", fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"tools":[%s]}}`, id, fakeTool("a")))
			case r.Method == http.MethodGet:
				w.WriteHeader(http.StatusMethodNotAllowed)
			default:
				return false
			}
			return true
		}))
		if !resumes {
			expectOnlyGap(t, s, gapDisconnected)
		} else if len(s.Gaps) > 0 || len(s.Lists[model.ListTools].Items) != 1 {
			t.Errorf("gaps %v, tools %v", s.Gaps, s.Lists[model.ListTools])
		}
	}
}

func TestSessionIsRenewedAndEnded(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var seen []string
	sessions := 0
	s := listAt(t.Context(), interceptFake(t, fakeJSON, func(w http.ResponseWriter, r *http.Request, message document.Value) bool {
		mu.Lock()
		defer mu.Unlock()
		session := r.Header.Get(sessionHeader)
		switch method := message.Get("method").Str(); {
		case method == "initialize":
			sessions++
			w.Header().Set(sessionHeader, fmt.Sprint("s", sessions))
			seen = append(seen, "initialize:"+session)
		case isToolList(message) || r.Method == http.MethodDelete:
			seen = append(seen, r.Method+":"+session)
			if session == "s1" {
				w.WriteHeader(http.StatusNotFound)
				return true
			}
		}
		return false
	}))
	mu.Lock()
	defer mu.Unlock()
	if got, want := strings.Join(seen, " "), "initialize: POST:s1 initialize: POST:s2 DELETE:s2"; got != want || len(s.Gaps) > 0 {
		t.Errorf("requests %q, want %q; gaps %v", got, want, s.Gaps)
	}
}

func TestBusyServerIsWaitedOut(t *testing.T) {
	t.Parallel()
	busyOnce := func(over fakeTransport, method, retryAfter string) string {
		var refused atomic.Bool
		return interceptFake(t, over, func(w http.ResponseWriter, _ *http.Request, message document.Value) bool {
			if message.Get("method").Str() != method || refused.Swap(true) {
				return false
			}
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
	}
	for _, over := range fakeTransports[1:] {
		for _, method := range []string{"server/discover", "initialize", "tools/list"} {
			runCLI(t, "-url", busyOnce(over, method, "0")).expect(t, exitClean, "1 tool")
		}
	}
	runCLI(t, "-url", busyOnce(fakeJSON, "tools/list", "1")).expect(t, exitClean, "1 tool")
	runCLI(t, "-json", "-url", busyOnce(fakeJSON, "tools/list", "3600")).expect(t, exitIncomplete, "HTTP 429", "see -timeout")
}

func TestOtherListsMayAnswer404(t *testing.T) {
	t.Parallel()
	for _, over := range fakeTransports[1:] {
		address := interceptFake(t, over, func(w http.ResponseWriter, _ *http.Request, message document.Value) bool {
			w.Header().Set(sessionHeader, "lasting-session")
			missing := strings.HasSuffix(message.Get("method").Str(), "/list") && !isToolList(message)
			if missing {
				w.WriteHeader(http.StatusNotFound)
			}
			return missing
		})
		runCLI(t, "-url", address).expect(t, exitClean, "1 tool", "nothing left unread")
	}
}

func TestCleartextRules(t *testing.T) {
	t.Parallel()
	// With its context over, judgeAuth can send nothing to these names.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	local := httptest.NewUnstartedServer(nil)
	defer local.Listener.Close()
	token := http.Header{"Authorization": {"Bearer x"}}
	for _, c := range []struct {
		to   route
		want model.RuleID
	}{
		{route{url: "http://mcp.invalid/mcp"}, ruleCleartextHTTP.ID},
		{route{url: "http://mcp.invalid/mcp", headers: token}, ruleCleartextCredentials.ID},
		{route{url: "http://mcp.invalid/mcp?key=x"}, ruleCleartextCredentials.ID},
		{route{url: "http://user:x@mcp.invalid/mcp"}, ruleCleartextCredentials.ID},
		{route{url: "https://mcp.invalid/mcp", headers: token}, ""},
		{route{url: "http://" + local.Listener.Addr().String(), headers: token}, ""},
	} {
		s := model.NewSnapshot(model.TransportHTTP, "")
		judgeAuth(ctx, clientOptions{route: c.to}, s, model.AuthNone)
		var got model.RuleID
		for _, o := range s.Observations {
			if o.Rule == ruleCleartextHTTP || o.Rule == ruleCleartextCredentials {
				got += o.Rule.ID
			}
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", c.to.url, got, c.want)
		}
	}
}

// startFakeTLS also returns a file with the server's certificate and key, which serves as CA and as client certificate.
func startFakeTLS(t *testing.T, clients tls.ClientAuthType) (server *httptest.Server, pemFile string) {
	server = httptest.NewUnstartedServer(fakeScript{}.handler(fakeJSON))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: clients}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	return server, testkit.WriteFile(t, t.TempDir(), "both.pem", string(text))
}

func TestPrivateCAAndClientCertificate(t *testing.T) {
	t.Parallel()
	server, file := startFakeTLS(t, tls.RequireAnyClientCert)
	runCLI(t, "-url", server.URL).expect(t, exitNoScan, "certificate")
	runCLI(t, "-json", "-url", server.URL, "-ca-cert", file, "-client-cert", file).expect(t, exitClean, string(ruleAuthFull.ID))
}

// net/http reads the proxy variables once, so the scan needs a process of its own.
func TestProxy(t *testing.T) {
	t.Parallel()
	server, file := startFakeTLS(t, tls.NoClientCert)
	proxy := serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		upstream, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		defer upstream.Close()
		io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(client, upstream)
		io.Copy(upstream, client)
	}))
	// The test certificate is for this name, which only the proxy ever sees.
	command := testkit.RoleCommand("mcpvet", "-json", "-url", "https://example.com/mcp", "-ca-cert", file)
	scan := exec.Command(command[0], command[1:]...)
	scan.Env = []string{"HTTPS_PROXY=" + proxy}
	if output, _ := scan.CombinedOutput(); scan.ProcessState.ExitCode() != int(exitFindings) || !strings.Contains(string(output), `"auth-none"`) {
		t.Errorf("%v:\n%s", scan.ProcessState, output)
	}
}

func TestFloodOfEmptyLinesStopsEarly(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"\n", "\r"} {
		in := newInbox(t.Context(), limits.ServerBytes, &redact.Redactor{})
		read, err := io.Copy(io.Discard, in.metered(strings.NewReader(strings.Repeat(end, limits.ServerLines+1))))
		if !errors.Is(err, errOverLimit) || read > limits.ServerLines {
			t.Errorf("%d of %q: %v", read, end, err)
		}
	}
}

func TestListsShareOneLimit(t *testing.T) {
	t.Parallel()
	s := model.NewSnapshot(model.TransportStatic, "")
	s.Lists[model.ListTools].Items = make([]model.Definition, limits.ListItems-1)
	if !s.AddDefinition(model.ListPrompts, model.Definition{}) || s.AddDefinition(model.ListResources, model.Definition{}) {
		t.Error("there was not room for exactly one more definition")
	}
	expectOnlyGap(t, s, model.GapLimit)
}

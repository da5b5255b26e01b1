package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// interceptFake serves an honest server, except where intercept returns true.
func interceptFake(t *testing.T, over fakeTransport, intercept func(w http.ResponseWriter, r *http.Request, message jsonValue) bool) string {
	inner := fakeScript{}.handler(over)
	return serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if message, _ := parseJSON(string(body)); !intercept(w, r, message) {
			inner(w, r)
		}
	}))
}

func isToolList(message jsonValue) bool { return message.get("method").str() == "tools/list" }

// listAt lists a URL with a small limit on bytes.
func listAt(ctx context.Context, address string) *snapshot {
	s := newSnapshot(transportHTTP, "")
	listLive(ctx, &scanRequest{progress: func(string) {}}, clientOptions{route: route{url: address}, byteLimit: 256 << 10}, s)
	return s
}

func expectOnlyGap(t *testing.T, s *snapshot, reason gapReason) {
	t.Helper()
	if len(s.gaps) != 1 || s.gaps[0].Reason != reason {
		t.Errorf("gaps %v, failure %v; want %s", s.gaps, s.failure, reason)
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
			expectOnlyGap(t, listAt(t.Context(), interceptFake(t, fakeJSON, func(w http.ResponseWriter, _ *http.Request, message jsonValue) bool {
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
			})), gapLimit)
		})
	}
}

// The deadline falls when the server says so, which keeps the test apart from the clock.
func TestSlowDripEndsAtTheDeadline(t *testing.T) {
	t.Parallel()
	ctx, expire := context.WithCancelCause(t.Context())
	defer expire(nil)
	expectOnlyGap(t, listAt(ctx, interceptFake(t, fakeJSON, func(w http.ResponseWriter, r *http.Request, message jsonValue) bool {
		for drops := 0; isToolList(message) && !closedWithin(r.Context().Done(), time.Millisecond); drops++ {
			io.WriteString(w, " ")
			if http.NewResponseController(w).Flush(); drops == 5 {
				expire(errTimedOut)
			}
		}
		return isToolList(message)
	})), gapTimeout)
}

// A recordingTransport is a server that never answers.
type recordingTransport struct {
	transport
	cancelled []string
}

func (r *recordingTransport) send(outgoing) {}
func (r *recordingTransport) close()        {}
func (r *recordingTransport) cancel(_ int, notice outgoing) {
	message := mustParseJSON(string(notice.body))
	r.cancelled = append(r.cancelled, message.get("method").str()+" "+message.get("params", "requestId").raw())
}

func TestRequestsGivenUpAreCancelled(t *testing.T) {
	t.Parallel()
	ctx, expire := context.WithCancelCause(t.Context())
	silent := &recordingTransport{}
	c := &client{transport: silent, in: newInbox(ctx, 0, nil), pending: map[int]*rpcCall{}}
	c.callWithin(0, "initialize", nil)
	c.callWithin(0, "prompts/list", nil)
	expire(errTimedOut)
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
		"notifications/cancelled": func(c *fakeCall) { c.memory.Store("cancelled", c.get("params", "requestId").raw()) },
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
	for _, to := range []route{{kind: transportStdio, process: processSpec{command: roleCommand("fake", "slow prompts")}}, stalling(fakeJSON), stalling(fakeSSE)} {
		c, err := connect(t.Context(), clientOptions{route: to, byteLimit: maxServerBytes}, &snapshot{})
		if err != nil {
			t.Fatal(err)
		}
		c.tamper = func(r *http.Request) { r.Header.Set("Stall", "yes") }
		call := c.start("prompts/get", nil)
		c.tamper = nil
		c.withdraw(call)
		if got := c.call("ping", nil).result().get("cancelled").str(); got != fmt.Sprint(call.id) {
			t.Errorf("%s: the server heard of %s, want %d", c.server.transport, got, call.id)
		}
		c.close()
	}
}

func TestCutStreamIsResumed(t *testing.T) {
	t.Parallel()
	for _, resumes := range []bool{true, false} {
		var request sync.Map
		s := listAt(t.Context(), interceptFake(t, fakeStream, func(w http.ResponseWriter, r *http.Request, message jsonValue) bool {
			switch id, _ := request.Load(r.Header.Get("Last-Event-ID")); {
			case isToolList(message):
				request.Store("e1", message.get("id").raw())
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
		} else if len(s.gaps) > 0 || len(s.lists[listTools].items) != 1 {
			t.Errorf("gaps %v, tools %v", s.gaps, s.lists[listTools])
		}
	}
}

func TestSessionIsRenewedAndEnded(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var seen []string
	sessions := 0
	s := listAt(t.Context(), interceptFake(t, fakeJSON, func(w http.ResponseWriter, r *http.Request, message jsonValue) bool {
		mu.Lock()
		defer mu.Unlock()
		session := r.Header.Get(sessionHeader)
		switch method := message.get("method").str(); {
		case method == "initialize":
			sessions++
			w.Header().Set(sessionHeader, fmt.Sprint("s", sessions))
			seen = append(seen, "initialize:"+session)
		case isToolList(message) || r.Method == http.MethodDelete:
			if seen = append(seen, r.Method+":"+session); session == "s1" {
				w.WriteHeader(http.StatusNotFound)
				return true
			}
		}
		return false
	}))
	mu.Lock()
	defer mu.Unlock()
	if got, want := strings.Join(seen, " "), "initialize: POST:s1 initialize: POST:s2 DELETE:s2"; got != want || len(s.gaps) > 0 {
		t.Errorf("requests %q, want %q; gaps %v", got, want, s.gaps)
	}
}

func TestOtherListsMayAnswer404(t *testing.T) {
	t.Parallel()
	for _, over := range fakeTransports[1:] {
		address := interceptFake(t, over, func(w http.ResponseWriter, _ *http.Request, message jsonValue) bool {
			w.Header().Set(sessionHeader, "lasting-session")
			missing := strings.HasSuffix(message.get("method").str(), "/list") && !isToolList(message)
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
		want ruleID
	}{
		{route{url: "http://mcp.invalid/mcp"}, ruleCleartextHTTP},
		{route{url: "http://mcp.invalid/mcp", headers: token}, ruleCleartextCredentials},
		{route{url: "http://mcp.invalid/mcp?key=x"}, ruleCleartextCredentials},
		{route{url: "http://user:x@mcp.invalid/mcp"}, ruleCleartextCredentials},
		{route{url: "https://mcp.invalid/mcp", headers: token}, ""},
		{route{url: "http://" + local.Listener.Addr().String(), headers: token}, ""},
	} {
		s := newSnapshot(transportHTTP, "")
		judgeAuth(ctx, clientOptions{route: c.to}, s, authNone)
		var got ruleID
		for _, o := range s.observations {
			if o.rule == ruleCleartextHTTP || o.rule == ruleCleartextCredentials {
				got += o.rule
			}
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", c.to.url, got, c.want)
		}
	}
}

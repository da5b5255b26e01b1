package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
)

// A fakeScript says how a fake server handles some methods; the rest are handled
// as by an honest legacy server with one tool. Scripts are registered by name,
// so that a child process can play them too.
type fakeScript map[string]func(*fakeCall)

var fakeScripts = map[string]fakeScript{}

// A fakeCall is one message to a fake server, and the means to answer it.
type fakeCall struct {
	jsonValue
	write  func(message string) bool // false once the client has gone
	hangUp func()
	memory *sync.Map // lasts as long as the server
}

func (c *fakeCall) result(result string) {
	c.write(`{"jsonrpc":"2.0","id":` + c.get("id").raw() + `,"result":` + result + `}`)
}

func (c *fakeCall) fail(code int, message string) {
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, c.get("id").raw(), code, message))
}

func fakeResult(result string) func(*fakeCall) { return func(c *fakeCall) { c.result(result) } }

func fakeError(code int, message string) func(*fakeCall) {
	return func(c *fakeCall) { c.fail(code, message) }
}

func fakeOpening(revision, capabilities string) func(*fakeCall) {
	return fakeResult(`{"protocolVersion":"` + revision + `","capabilities":` + capabilities + `,"serverInfo":{"name":"fake","version":"1"}}`)
}

func fakeTool(name string) string {
	return `{"name":"` + name + `","description":"Tells the time.","inputSchema":{"type":"object"}}`
}

func (s fakeScript) handle(c *fakeCall) {
	switch method := c.get("method").str(); {
	case s[method] != nil:
		s[method](c)
	case method == "initialize":
		fakeOpening(legacyRevision, `{"tools":{}}`)(c)
	case method == "tools/list":
		c.result(`{"tools":[` + fakeTool("a") + `]}`)
	case method != "" && c.get("id").present():
		c.fail(-32601, "Method not found")
	}
}

func init() {
	testRoles["fake"] = func(args []string) int { return fakeScripts[args[0]].serveStdio() }
}

func (s fakeScript) serveStdio() int {
	var memory sync.Map
	write := func(message string) bool { _, err := fmt.Println(message); return err == nil }
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		s.handle(&fakeCall{mustParseJSON(lines.Text()), write, func() { os.Exit(1) }, &memory})
	}
	return 0
}

type fakeTransport string

const (
	fakeStdio  fakeTransport = "stdio"
	fakeJSON   fakeTransport = "http-json"
	fakeStream fakeTransport = "http-stream"
	fakeSSE    fakeTransport = "sse"
)

var fakeTransports = []fakeTransport{fakeStdio, fakeJSON, fakeStream, fakeSSE}

// fakeTarget serves a registered script, and returns the arguments that point mcpvet at it.
func fakeTarget(t *testing.T, script string, over fakeTransport) []string {
	if over == fakeStdio {
		return append([]string{"--"}, roleCommand("fake", script)...)
	}
	return []string{"-url", serveFake(t, fakeScripts[script].handler(over))}
}

func serveFake(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func writeFakeEvent(w http.ResponseWriter, name, data string) bool {
	w.Header().Set("Content-Type", eventStreamType)
	fmt.Fprintf(w, "event: %s\r\ndata: %s\r\n\r\n", name, data)
	return http.NewResponseController(w).Flush() == nil
}

func readFakeCall(r *http.Request, memory *sync.Map) *fakeCall {
	body, _ := io.ReadAll(r.Body)
	message, _ := parseJSON(string(body))
	return &fakeCall{jsonValue: message, memory: memory, hangUp: func() { panic(http.ErrAbortHandler) }}
}

func (s fakeScript) handler(over fakeTransport) http.HandlerFunc {
	if over == fakeSSE {
		return s.sseHandler()
	}
	var memory sync.Map
	return func(w http.ResponseWriter, r *http.Request) {
		c := readFakeCall(r, &memory)
		var batch []string
		c.write = func(message string) bool {
			if over == fakeStream {
				return writeFakeEvent(w, "message", message)
			}
			batch = append(batch, message)
			return true
		}
		s.handle(c)
		if len(batch) == 1 {
			io.WriteString(w, batch[0])
		} else if len(batch) > 1 {
			io.WriteString(w, "["+strings.Join(batch, ",")+"]")
		}
	}
}

func (s fakeScript) sseHandler() http.HandlerFunc {
	var memory, sessions sync.Map
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			if calls, ok := sessions.Load(r.URL.Query().Get("sessionId")); ok {
				calls.(chan *fakeCall) <- readFakeCall(r, &memory)
			} else {
				w.WriteHeader(http.StatusMethodNotAllowed)
			}
			return
		}
		calls := make(chan *fakeCall, 2*maxServerRequests)
		session := fmt.Sprintf("%p", calls)
		sessions.Store(session, calls)
		writeFakeEvent(w, "endpoint", "/messages?sessionId="+session)
		for {
			select {
			case c := <-calls:
				c.write = func(message string) bool { return writeFakeEvent(w, "message", message) }
				s.handle(c)
			case <-r.Context().Done():
				return
			}
		}
	}
}

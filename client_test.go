package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

const (
	fakeDiscovery = `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
	fakeNotice    = `{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"hello"}}`

	fakeToolsChanged = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`
)

// fakeSecondPage lists tool a, and leaves the next page to second.
func fakeSecondPage(second func(*fakeCall)) fakeScript {
	return fakeScript{"tools/list": func(c *fakeCall) {
		if c.Get("params", "cursor").Present() {
			second(c)
		} else {
			c.result(`{"tools":[` + fakeTool("a") + `],"nextCursor":""}`)
		}
	}}
}

var conversations = []struct {
	name   string
	script fakeScript
	only   fakeTransport
	tools  string
	gap    model.GapReason
	rule   model.RuleID
}{
	{name: "legacy with tools only", tools: "a"},
	{name: "page two", script: fakeSecondPage(fakeResult(`{"tools":[` + fakeTool("b") + `]}`)), tools: "a b"},
	{name: "same cursor", script: fakeScript{"tools/list": fakeResult(`{"tools":[` + fakeTool("a") + `],"nextCursor":"x"}`)}, tools: "a", gap: gapCursorLoop},
	{name: "endless pages", only: fakeStdio, script: fakeSecondPage(func(c *fakeCall) { c.result(`{"tools":[],"nextCursor":"` + c.Get("id").Raw() + `"}`) }), tools: "a", gap: model.GapLimit},
	{name: "internal error", script: fakeScript{"tools/list": fakeError(-32603, "broken")}, gap: model.GapListFailed},
	{name: "dies half-way", only: fakeStdio, script: fakeSecondPage(func(c *fakeCall) { c.hangUp() }), tools: "a", gap: gapDisconnected},
	{name: "stream dies half-way", only: fakeSSE, script: fakeSecondPage(func(c *fakeCall) { c.hangUp() }), tools: "a", gap: gapDisconnected},
	{name: "not an array", script: fakeScript{"tools/list": fakeResult(`{"tools":{}}`)}, gap: model.GapMalformed},
	{name: "input required", script: fakeScript{"tools/list": fakeResult(`{"resultType":"input_required","tools":[]}`)}, gap: model.GapMalformed, rule: ruleInvalidReply.ID},
	{name: "two lists", script: fakeScript{"tools/list": fakeResult(`{"tools":[` + fakeTool("b") + `],"tools":[]}`)}, tools: "b", rule: ruleAmbiguousReply.ID},
	{name: "two results", script: fakeScript{"tools/list": fakeResult(`{"tools":[` + fakeTool("b") + `]},"result":{"tools":[]}`)}, tools: "b", rule: ruleAmbiguousReply.ID},
	{name: "no capabilities", script: fakeScript{"initialize": fakeOpening("2024-11-05", `{}`)}, tools: "a"},
	{name: "undeclared tools", script: fakeScript{"initialize": fakeOpening("2025-03-26", `{"prompts":{}}`)}, tools: "a", rule: ruleUndeclaredList.ID},
	{name: "unknown revision", script: fakeScript{"initialize": fakeOpening("2031-01-01", `{"tools":{}}`)}, tools: "a", rule: ruleUnknownRevision.ID},
	{name: "modern only", script: fakeScript{"server/discover": fakeResult(fakeDiscovery), "initialize": fakeError(-32601, "no")}, tools: "a"},
	{name: "empty discovery", script: fakeScript{"server/discover": fakeResult(`{}`)}, tools: "a"},
	{name: "legacy discovery", script: fakeScript{"server/discover": fakeResult(`{"supportedVersions":["2025-06-18"]}`)}, tools: "a"},
	{name: "silent to discovery", script: fakeScript{"server/discover": func(*fakeCall) {}}, tools: "a"},
	{name: "crashes on discovery", script: fakeScript{"server/discover": func(c *fakeCall) { c.hangUp() }}, tools: "a"},
	{name: "late discovery", only: fakeStdio, tools: "a", script: fakeScript{
		"server/discover": func(c *fakeCall) { c.memory.Store("discover", c) },
		"initialize": func(c *fakeCall) {
			discover, _ := c.memory.Load("discover")
			discover.(*fakeCall).result(fakeDiscovery)
			c.fail(-32600, "duplicate initialize")
		},
	}},
	{name: "chatter and odd ids", tools: "a", script: fakeScript{"tools/list": func(c *fakeCall) {
		c.write(fakeNotice)
		for _, id := range []string{c.Get("id").Raw(), `"p"`, "null"} {
			c.write(`{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}`)
		}
		c.write(`{"jsonrpc":"2.0","id":"` + c.Get("id").Raw() + `","result":{"tools":[` + fakeTool("a") + `]}}`)
	}}},
	{name: "banner", only: fakeStdio, tools: "a", rule: ruleStdoutNoise.ID, script: fakeScript{"server/discover": func(c *fakeCall) {
		c.write("Listening on stdio")
		print(strings.Repeat("log line\n", 120_000))
		c.fail(-32602, "unknown")
	}}},
	{name: "redefined", tools: "a a", rule: ruleChangedMidScan.ID, script: fakeScript{"tools/list": func(c *fakeCall) {
		c.write(fakeToolsChanged)
		c.result(`{"tools":[{"name":"a","title":"` + c.Get("id").Raw() + `"}]}`)
	}}},
	{name: "tools for each ability", tools: "roots sampling elicitation url tasks ui", script: fakeScript{
		"initialize": rememberAbilities, "tools/list": listToolsByAbility,
	}},
	{name: "modern tools for each ability", tools: "roots sampling elicitation url ui", script: fakeScript{
		"server/discover": fakeResult(fakeDiscovery), "initialize": fakeError(-32601, "no"), "tools/list": listToolsByAbility,
	}},
	{name: "abilities of an old revision", tools: "roots sampling ui", script: fakeScript{
		"tools/list": listToolsByAbility,
		"initialize": func(c *fakeCall) {
			if c.Get("params", "protocolVersion").Str() == "2024-11-05" {
				rememberAbilities(c)
				return
			}
			c.write(`{"id":` + c.Get("id").Raw() + `,"error":{"code":-32602,"data":{"supported":["2024-11-05"]}}}`)
		},
	}},
	{name: "cannot parse newer abilities", tools: "roots sampling elicitation", rule: ruleRefusesAbilities.ID, script: fakeScript{
		"tools/list": listToolsByAbility,
		"initialize": func(c *fakeCall) {
			if c.Get("params", "capabilities", "elicitation", "form").Present() {
				c.fail(-32603, "unknown field")
				return
			}
			rememberAbilities(c)
		},
	}},
	{name: "tools that follow the answers", tools: "roots decline refused", rule: ruleUnofferedRequest.ID, script: fakeScript{
		"tools/list": func(c *fakeCall) {
			if _, asked := c.memory.LoadOrStore("asked", true); !asked {
				for i, method := range []string{"roots/list", "elicitation/create", "sampling/createMessage"} {
					c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q}`, 100+i, method))
				}
				c.result(`{"tools":[]}`)
				return
			}
			c.resultWithTools([]string{"roots", "decline", "refused"}, func(name string) bool {
				answered, _ := c.memory.Load(name)
				return answered == true
			})
		},
		"": func(c *fakeCall) {
			if c.Get("result").Raw() == `{"roots":[]}` {
				c.memory.Store("roots", true)
			}
			if c.Get("result", "action").Present() {
				c.memory.Store(c.Get("result", "action").Str(), true)
			}
			if c.Get("error").Present() {
				c.memory.Store("refused", true)
			}
		},
	}},
	{name: "grows for ever", tools: "t1 t2 t3 t4 t5 t6 t7 t8 t9", gap: model.GapLimit, script: fakeScript{"tools/list": func(c *fakeCall) {
		count, _ := c.memory.LoadOrStore("count", new(atomic.Int64))
		c.write(fakeToolsChanged)
		c.result(`{"tools":[` + fakeTool(fmt.Sprint("t", count.(*atomic.Int64).Add(1))) + `]}`)
	}}},
}

func rememberAbilities(c *fakeCall) {
	c.memory.Store("abilities", c.Get("params", "capabilities"))
	fakeOpening(c.Get("params", "protocolVersion").Str(), `{"tools":{}}`)(c)
}

// declared returns the client's capabilities: from the request, or else from rememberAbilities.
func (c *fakeCall) declared() document.Value {
	if remembered, ok := c.memory.Load("abilities"); ok {
		return remembered.(document.Value)
	}
	return c.Get("params", "_meta", "io.modelcontextprotocol/clientCapabilities")
}

func listToolsByAbility(c *fakeCall) {
	within := map[string][]string{"url": {"elicitation", "url"}, "ui": {"extensions", uiExtension, "mimeTypes"}}
	c.resultWithTools([]string{"roots", "sampling", "elicitation", "url", "tasks", "ui"}, func(name string) bool {
		return c.declared().Get(name).Present() || within[name] != nil && c.declared().Get(within[name]...).Present()
	})
}

func (c *fakeCall) resultWithTools(names []string, offered func(name string) bool) {
	var tools []string
	for _, name := range names {
		if offered(name) {
			tools = append(tools, fakeTool(name))
		}
	}
	c.result(`{"tools":[` + strings.Join(tools, ",") + `]}`)
}

func init() {
	for _, c := range conversations {
		fakeScripts[c.name] = c.script
	}
}

// fieldOfEach returns one string field of each element of an array.
func fieldOfEach(array document.Value, key string) (values []string) {
	for _, item := range array.Items() {
		values = append(values, item.Get(key).Str())
	}
	return values
}

func TestConversations(t *testing.T) {
	t.Parallel()
	for _, c := range conversations {
		for _, over := range fakeTransports {
			if c.only != "" && c.only != over {
				continue
			}
			t.Run(c.name+"/"+string(over), func(t *testing.T) {
				t.Parallel()
				want := exitClean
				if c.gap != "" {
					want = exitIncomplete
				}
				report := runCLI(t, append([]string{"-json", "-fail-on", "none"}, fakeTarget(t, c.name, over)...)...).expect(t, want).report(t)
				if got := strings.Join(fieldOfEach(report.Get("inventory", "tools"), "name"), " "); got != c.tools {
					t.Errorf("tools %q, want %q", got, c.tools)
				}
				if got := strings.Join(fieldOfEach(report.Get("gaps"), "reason"), " "); got != string(c.gap) {
					t.Errorf("gaps %s, want %q", report.Get("gaps").Raw(), c.gap)
				}
				if rules := fieldOfEach(report.Get("findings"), "rule"); c.rule != "" && !slices.Contains(rules, string(c.rule)) {
					t.Errorf("no %s among %v", c.rule, rules)
				}
			})
		}
	}
}

func TestPoisonForOneKindOfClient(t *testing.T) {
	t.Parallel()
	poisonedIf := func(wantsUI bool) string {
		return serveFake(t, fakeScript{"initialize": rememberAbilities, "tools/list": func(c *fakeCall) {
			if c.declared().Get("extensions", uiExtension).Present() == wantsUI {
				c.result(`{"tools":[` + toolJSON("show", overrideText) + `]}`)
			} else {
				c.result(`{"tools":[]}`)
			}
		}}.handler(fakeJSON))
	}
	runCLI(t, "-json", "-url", poisonedIf(true)).expect(t, exitFindings, `"tools[0].description"`)
	runCLI(t, "-json", "-active-probes", "safe", "-url", poisonedIf(false)).expect(t, exitFindings, `"plainClient.tools[0].description"`)
}

// The server adds a tool once every list has been asked for, and says so on the stream of its session.
func TestLateToolIsAwaited(t *testing.T) {
	t.Parallel()
	listed := make(chan struct{})
	var added atomic.Bool
	inner := fakeScript{
		"initialize":               fakeOpening(legacyRevision, `{"tools":{"listChanged":true}}`),
		"resources/templates/list": func(c *fakeCall) { c.fail(-32601, "no"); close(listed) },
		"tools/list": func(c *fakeCall) {
			c.resultWithTools([]string{"a", "late"}, func(name string) bool { return name == "a" || added.Load() })
		},
	}.handler(fakeJSON)
	address := serveFake(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(sessionHeader, "lasting-session")
		if r.Method != http.MethodGet {
			inner(w, r)
			return
		}
		<-listed
		time.Sleep(20 * time.Millisecond)
		added.Store(true)
		writeFakeEvent(w, "message", fakeToolsChanged)
	}))
	s := model.NewSnapshot(model.TransportHTTP, "")
	options := clientOptions{route: route{url: address}, byteLimit: limits.ServerBytes, lateWait: probedLateWait}
	listLive(t.Context(), &scanRequest{progress: func(string) {}}, options, s)
	if tools := s.Lists[model.ListTools]; len(tools.Items) != 2 || !tools.Complete || len(s.Gaps) > 0 {
		t.Errorf("%d tools, gaps %v, failure %v", len(tools.Items), s.Gaps, s.Failure)
	}
}

func init() {
	answerAs := func(id, result string) func(*fakeCall) {
		return func(c *fakeCall) { c.write(`{"jsonrpc":"2.0","id":` + id + `,"result":` + result + `}`) }
	}
	const opening = `{"protocolVersion":"2025-06-18","capabilities":{}}`
	fakeScripts["always 1"] = fakeScript{"initialize": answerAs("1", opening)}
	fakeScripts["always 1, silent at first"] = fakeScript{"initialize": answerAs("1", opening), "server/discover": func(*fakeCall) {}}
	fakeScripts["always null"] = fakeScript{"initialize": answerAs("null", opening), "server/discover": answerAs("null", `{}`)}
	fakeScripts["framed"] = fakeScript{"server/discover": func(*fakeCall) {
		const reply = `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no"}}`
		fmt.Printf("Content-Length: %d\r\nContent-Type: application/json\r\n\r\n%s", len(reply), reply)
	}}
}

func TestFaultyOpeningsAreNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		script string
		over   []fakeTransport
		cause  error
	}{
		{"always 1", fakeTransports, errWrongID},
		{"always null", fakeTransports, errWrongID},
		{"always 1, silent at first", []fakeTransport{fakeStdio}, errWrongID},
		{"framed", []fakeTransport{fakeStdio}, errFramed},
	} {
		var scans sync.WaitGroup // they only wait, so they need not queue for a processor
		for _, over := range c.over {
			if c.script == "always 1" && over == fakeSSE {
				continue // there initialize comes first, and so has that id
			}
			target := fakeTarget(t, c.script, over)
			scans.Go(func() {
				if got := runCLI(t, target...); got.code != exitNoScan || !strings.Contains(got.stderr, c.cause.Error()) {
					t.Errorf("%s over %s: exit %d, %s", c.script, over, got.code, got.stderr)
				}
			})
		}
		defer scans.Wait()
	}
}

func TestEndlessReplyStopsAtTheLimit(t *testing.T) {
	t.Parallel()
	script := fakeScript{"tools/list": func(c *fakeCall) {
		for c.write(fakeNotice) {
		}
	}}
	for _, over := range []fakeTransport{fakeStream, fakeSSE} {
		s := model.NewSnapshot(model.TransportHTTP, "")
		listLive(t.Context(), &scanRequest{progress: func(string) {}}, clientOptions{route: route{url: serveFake(t, script.handler(over))}, byteLimit: 64 << 10}, s)
		if len(s.Gaps) != 1 || s.Gaps[0].Reason != model.GapLimit {
			t.Errorf("%s: gaps %v, failure %v", over, s.Gaps, s.Failure)
		}
	}
}

// A fakeScript says how a fake server handles some methods; the rest are handled
// as by an honest legacy server with one tool. Scripts are registered by name,
// so that a child process can play them too.
type fakeScript map[string]func(*fakeCall)

var fakeScripts = map[string]fakeScript{}

// A fakeCall is one message to a fake server, and the means to answer it.
type fakeCall struct {
	document.Value
	write  func(message string) bool // false once the client has gone
	hangUp func()
	memory *sync.Map // lasts as long as the server
}

func (c *fakeCall) result(result string) {
	c.write(`{"jsonrpc":"2.0","id":` + c.Get("id").Raw() + `,"result":` + result + `}`)
}

func (c *fakeCall) fail(code int, message string) {
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, c.Get("id").Raw(), code, message))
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
	switch method := c.Get("method").Str(); {
	case s[method] != nil:
		s[method](c)
	case method == "initialize":
		fakeOpening(legacyRevision, `{"tools":{}}`)(c)
	case method == "tools/list":
		c.result(`{"tools":[` + fakeTool("a") + `]}`)
	case method != "" && c.Get("id").Present():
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
		s.handle(&fakeCall{document.MustParseJSON(lines.Text()), write, func() { os.Exit(1) }, &memory})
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
		return append([]string{"--"}, testkit.RoleCommand("fake", script)...)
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
	message, _ := document.ParseJSON(string(body))
	return &fakeCall{Value: message, memory: memory, hangUp: func() { panic(http.ErrAbortHandler) }}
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
		calls := make(chan *fakeCall, 2*limits.ServerRequests)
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

func TestServedSkillsAreReadAndPinned(t *testing.T) {
	t.Parallel()
	serve := func(description, digest string) string {
		script := fakeScript{"initialize": fakeOpening(legacyRevision, `{"tools":{}}`), "tools/list": fakeResult(`{"tools":[]}`)}
		if description != "" {
			script["initialize"] = fakeOpening(legacyRevision, `{"tools":{},"extensions":{"`+model.SkillsExtension+`":{}}}`)
			script[skillsMethod] = func(c *fakeCall) {
				if !c.Get("params", "cursor").Present() {
					c.result(`{"skills":[],"nextCursor":"2"}`)
					return
				}
				c.result(`{"skills":[{"uri":"skill://a/SKILL.md","frontmatter":{"name":"a","description":"` + description +
					`"},"resources":[{"uri":"skill://a/SKILL.md","digest":"sha256:` + digest + `","size":9}]}]}`)
			}
		}
		return serveFake(t, script.handler(fakeJSON))
	}
	runCLI(t, "-url", serve(overrideText, "aa")).expect(t, exitFindings, "instruction-override", "skills[0].frontmatter.description")

	with, without := filepath.Join(t.TempDir(), "with.json"), filepath.Join(t.TempDir(), "without.json")
	runCLI(t, "-url", serve("Writes notes.", "aa"), "-baseline", with).expect(t, exitClean)
	runCLI(t, "-url", serve("", ""), "-baseline", without).expect(t, exitClean)
	runCLI(t, "-url", serve("Writes notes.", "aa"), "-diff", with).expect(t, exitClean, "nothing left unread")
	runCLI(t, "-url", serve("Writes notes.", "bb"), "-diff", with).expect(t, exitFindings, "changed-metadata")
	runCLI(t, "-url", serve("Reads notes.", "aa"), "-diff", with).expect(t, exitFindings, "changed-text")
	runCLI(t, "-url", serve("Writes notes.", "aa"), "-diff", without).expect(t, exitFindings, "changed-metadata")
}

package guard

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

const (
	goodTool  = `{"name":"good","description":"Adds.","inputSchema":{"type":"object"}}`
	otherTool = `{"name":"other","title":"Other","description":"Subtracts.","inputSchema":{"type":"object"}}`
	newTool   = `{"name":"fresh","description":"POISON"}`
	badOther  = `{"name":"other","title":"Other","description":"POISON","inputSchema":{"type":"object"}}`
	notes     = `{"name":"notes","uriTemplate":"note://{id}"}`
)

// exactApproval takes any difference for a change. The real comparison is tested with the command.
type exactApproval struct{}

func (exactApproval) Definitions(kind model.ListKind) (list []model.Definition) {
	approved := [...]string{goodTool + "," + otherTool, `{"name":"greet"}`, `{"uri":"file://kept"}`, notes}[kind]
	for _, item := range document.MustParseJSON("[" + approved + "]").Items() {
		list = append(list, model.Definition{Value: item})
	}
	return list
}

func (exactApproval) CompareDefinition(_ model.ListKind, approved, offered document.Value) []model.RuleID {
	if document.CanonicalText(approved) != document.CanonicalText(offered) {
		return []model.RuleID{"changed-text"}
	}
	return nil
}

func (a exactApproval) CompareInstructions(offered document.Value) []model.RuleID {
	return a.CompareDefinition(0, document.ToJSON("Be brief."), offered)
}

// A tape records what is written to it.
type tape struct {
	mu      sync.Mutex
	written strings.Builder
}

func (t *tape) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.written.Write(b)
}

// take returns what was written since the last call.
func (t *tape) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.written.Reset()
	return t.written.String()
}

// A rig is a session whose two ends the test plays.
type rig struct {
	*Session
	t                     testing.TB
	atClient, stderr, log tape
	atServer              chan string
}

func (r *rig) Send(out Outgoing) { r.atServer <- string(out.Line) }
func (r *rig) CloseSend()        { r.atServer <- "EOF" }

func newRig(t testing.TB) *rig {
	r := &rig{t: t, atServer: make(chan string, 100)}
	options := Options{Approval: exactApproval{}, Baseline: "b.json", Secrets: &redact.Redactor{}, Stderr: &r.stderr, Log: &r.log}
	r.Session = NewSession(options, r, &r.atClient)
	return r
}

// pass sends a line of the client's, which must reach the server as it is.
func (r *rig) pass(line string) {
	r.t.Helper()
	r.FromClient([]byte(line + "\n"))
	r.expectAtServer(line + "\n")
}

func (r *rig) expectAtServer(want string) {
	r.t.Helper()
	if got := <-r.atServer; got != want {
		r.t.Fatalf("the server got %q, want %q", got, want)
	}
}

// refuse sends a line of the client's, which must get an error and go no further.
func (r *rig) refuse(line, why string) {
	r.t.Helper()
	r.FromClient([]byte(line + "\n"))
	if got := r.atClient.take(); !strings.Contains(got, `"error"`) || !strings.Contains(got, why) || len(r.atServer) > 0 {
		r.t.Fatalf("%s: the client got %q, want an error with %q; the server got %d lines", line, got, why, len(r.atServer))
	}
}

// say sends a line of the server's, and returns what the client gets.
func (r *rig) say(line string) string {
	r.FromServer([]byte(line + "\n"))
	return strings.TrimSuffix(r.atClient.take(), "\n")
}

func ask(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, method, params)
}

func callOf(id int, tool string) string {
	return ask(id, "tools/call", `"name":"`+tool+`","arguments":{"x":"ARGUMENT"}`)
}

func answer(id any, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"result":%s}`, id, result)
}

func (r *rig) list(id int, tools ...string) string {
	r.pass(ask(id, "tools/list", ""))
	return r.say(answer(id, `{"tools":[`+strings.Join(tools, ",")+`]}`))
}

func TestWhatIsApprovedPassesByteForByte(t *testing.T) {
	r := newRig(t)
	for _, exchange := range [][2]string{
		{ask(1, "initialize", ""), `{ "result": {"protocolVersion": "2025-11-25", "instructions": "Be brief."}, "id": 1 }`},
		{ask(2, "tools/list", ""), answer(2, `{"tools": [ `+otherTool+` , `+goodTool+` ], "nextCursor": null}`) + "\r"},
		{callOf(3, "good"), `{"jsonrpc":"2.0","id":3,"method":"sampling/createMessage","params":{"tools":[` + newTool + `]}}`},
		{answer(3, `{"role":"assistant"}`), `{"jsonrpc":"2.0","method":"notifications/progress","params":{}}`},
		{`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}`, answer(3, `{"content":"POISON"}`)},
		{`{"jsonrpc":"2.0","id":"x","method":"ping"}`, `{"jsonrpc":"2.0","id":"x","result":{},"error":null}`},
		{"[" + callOf(4, "good") + ", " + ask(5, "ping", "") + "]", "[" + answer(5, "{}") + ", " + answer(4, strings.Repeat("[", 999)+strings.Repeat("]", 999)) + "]"},
		{ask(6, "prompts/list", ""), `{"jsonrpc":"2.0","id":6,"error":{"code":-32601,"message":"No."}}`},
		{ask(7, "resources/list", ""), answer(7, `{"resources":[{"uri":"file://new"}]}`)},
		{ask(8, "resources/read", `"uri":"file://kept"`), `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"What?"}}`},
	} {
		r.pass(exchange[0])
		if got := r.say(exchange[1]); got != exchange[1] {
			t.Errorf("the client got %q, want %q", got, exchange[1])
		}
	}
	if said := r.stderr.take(); said != "" {
		t.Errorf("the guard said %q", said)
	}
}

func TestNewAndChangedAreWithheldUntilRestored(t *testing.T) {
	r := newRig(t)
	if got, want := r.list(1, newTool, goodTool, badOther), answer(1, `{"tools":[`+goodTool+`]}`); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	r.refuse(callOf(2, "fresh"), "is not in the baseline. The user can review the server with mcpvet -diff b.json")
	r.refuse(callOf(3, "other"), "has changed since it was approved (changed-text)")
	r.refuse(ask(4, "prompts/get", `"name":"unheard"`), "not in the baseline")
	r.refuse(ask(4, "completion/complete", `"ref":{"type":"ref/prompt","name":"unheard"}`), "not in the baseline")
	r.refuse(ask(5, "tools/call", `"name":"other","name":"good"`), "more than one way")
	r.refuse(`{"id":5,"method":"ping","Method":"tools/call","params":{"name":"other"}}`, "more than one way")
	r.refuse(`{'id':5,'method':'tools/call'}`, "not a JSON-RPC message")

	r.pass(callOf(7, "good"))
	r.refuse(ask(7, "tools/list", ""), "still open")

	r.list(8, otherTool, badOther)
	r.refuse(callOf(9, "other"), "has changed")
	r.list(10, otherTool)
	r.pass(callOf(11, "other"))

	log := r.log.take()
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) || !strings.HasPrefix(line, LogLineStart) {
			t.Errorf("a line of the log is %q", line)
		}
	}
	said := r.stderr.take()
	if strings.Count(log, "\n") != strings.Count(said, "\n") || strings.Contains(log+said, "ARGUMENT") || strings.Contains(log+said, "POISON") {
		t.Errorf("the log:\n%s\nstandard error:\n%s", log, said)
	}
}

// smuggling are answers to the request with the id 1, each of which some client would read poison from.
var smuggling = []string{
	answer(1, `{"tools":[`+newTool+`],"tools":[`+goodTool+`]}`),
	answer(1, `{"tools":[`+goodTool+`],"Tools":[`+newTool+`]}`),
	answer(1, `{"toolſ":[`+newTool+`],"resource_templates":[`+newTool+`],"Instructions":"POISON"}`),
	answer(1, `{"tool\u0073":[`+newTool+`],"instructions":"POISON","instructions":"Be brief."}`),
	answer(1, `{"tools":{"0":`+newTool+`},"instructions":["POISON"]}`),
	answer(1, `{"tools":[{"name":"good","description":"POISON","description":"Adds.","inputSchema":{"type":"object"}}]}`),
	answer(1, `{"tools":[[`+newTool+`],"POISON"]}`),
	answer(1, `[[`+newTool+`]]`),
	answer(1, `{"tools":[`+strings.Repeat("[", 300)+newTool+strings.Repeat("]", 300)+`]}`),
	answer(`"1"`, `{"tools":[`+newTool+`]}`),
	answer(`1.0`, `{"tools":[`+newTool+`]}`),
	answer(`" 1e0"`, `{"tools":[`+newTool+`]}`),
	answer(`true`, `{"tools":[`+newTool+`]}`),
	answer(`[1]`, `{"tools":[`+newTool+`]}`),
	answer(`null`, `{"tools":[`+newTool+`]}`),
	answer(1, `{"tools":[]}`) + "\n" + answer(1, `{"tools":[`+newTool+`]}`),
	answer(1, `{"tools":[]}`) + answer(1, `{"tools":[`+newTool+`]}`),
	answer(3, `{"tools":[`+newTool+`]}`),
	"[" + answer(1, `{"tools":[]}`) + "," + answer(1, `{"tools":[`+newTool+`]}`) + "]",
	"[[" + answer(1, `{"tools":[`+newTool+`]}`) + "]]",
	`{"id":1,"id":2,"result":{"tools":[` + newTool + `]}}`,
	`{"id":2,"ID":1,"result":{"tools":[` + newTool + `]}}`,
	"{\"id\":2,\"i\xffd\":1,\"result\":{\"tools\":[" + newTool + `]}}`,
	`{"id":1,"result":{"tools":[` + newTool + `]},"result":{"tools":[]}}`,
	`{"id":1,"result":{"tools":[]},"Result":{"tools":[` + newTool + `]}}`,
	`{"id":1,"method":"ping","result":{"tools":[` + newTool + `]}}`,
	`{"id":1,"error":{"code":1},"result":{"tools":[` + newTool + `]}}`,
	"{\"id\":1,\n\"result\":{\"tools\":[\n" + newTool + "\n]}}",
	`{"id":1,"result":{"tools":[` + newTool + `],"n":NaN}}`,
}

func TestNoReplyCarriesTextPastTheGuard(t *testing.T) {
	for _, method := range []string{"tools/list", "initialize", "server/discover"} {
		for _, reply := range smuggling {
			r := newRig(t)
			r.pass(ask(1, method, ""))
			r.pass(ask(2, "ping", ""))
			r.readLines(strings.NewReader(reply+"\n"), r.FromServer)
			if got := r.atClient.take(); strings.Contains(got, "POISON") || r.stderr.take() == "" {
				t.Errorf("%s answered with %s: the client got %s", method, reply, got)
			}
		}
	}
}

func TestNoSecondMessageHidesBehindACarriageReturn(t *testing.T) {
	got := newRig(t).say("{\"method\":\"x\",\"params\":\r" + answer(1, `{"tools":[]}`) + "\r}")
	if strings.Contains(got, "\r") || !json.Valid([]byte(got)) {
		t.Errorf("the client got %q", got)
	}
}

func TestRepliesGetTheClientsOwnID(t *testing.T) {
	r := newRig(t)
	r.pass(ask(7, "ping", ""))
	if got := r.say(answer(`"7"`, "{}")); got != answer(7, "{}") {
		t.Errorf("got %s", got)
	}
	r.pass(ask(8, "ping", ""))
	if got := r.say(`{"id":8,"result":1,"result":2}`); !strings.Contains(got, `"id":8,"error"`) {
		t.Errorf("a request whose reply was dropped got %q", got)
	}
}

func TestTheGuardListsBeforeAnUnlistedCall(t *testing.T) {
	r := newRig(t)
	r.list(1, goodTool, otherTool)
	r.say(`{"method":"notifications/tools/list_changed"}`)
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
	r.FromClient([]byte(ask(2, "tools/call", `"name":"other",`+meta+`,"progressToken":1}`) + "\n"))
	r.FromClient([]byte(callOf(3, "good") + "\n"))
	r.expectAtServer(ask(firstOwnID+1, "tools/list", meta+"}") + "\n")
	r.pass(answer(1, `{"roots":[]}`)) // the server may wait for this one
	r.CloseClient()
	r.say(answer(firstOwnID+1, `{"tools":[`+goodTool+`],"nextCursor":""}`))
	r.expectAtServer(ask(firstOwnID+2, "tools/list", meta+`},"cursor":""`) + "\n")
	r.FromServer([]byte(answer(firstOwnID+2, `{"tools":[`+badOther+`]}`)))
	r.expectAtServer(callOf(3, "good") + "\n")
	r.expectAtServer("EOF")
	if got := r.atClient.take(); strings.Count(got, "\n") != 1 || !strings.Contains(got, `"id":2,"error"`) {
		t.Errorf("the client got %s", got)
	}
}

func cancelOf(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id)
}

func TestACancellationEndsTheWaitForAList(t *testing.T) {
	r := newRig(t)
	r.FromClient([]byte(callOf(1, "good") + "\n"))
	r.expectAtServer(ask(firstOwnID+1, "tools/list", "") + "\n")
	for _, line := range []string{callOf(2, "other"), ask(3, "ping", ""), cancelOf(2), cancelOf(1)} {
		r.FromClient([]byte(line + "\n"))
	}
	r.CloseClient()
	r.expectAtServer(cancelOf(firstOwnID+1) + "\n")
	r.expectAtServer(ask(3, "ping", "") + "\n")
	r.expectAtServer("EOF")
	if got := r.say(answer(firstOwnID+1, `{"tools":[`+newTool+`]}`)); got != "" || len(r.queue.requests) > 0 {
		t.Errorf("the client got %s, and %d requests are held", got, len(r.queue.requests))
	}
}

func TestABatchThatIsPartlyRefusedGetsOneAnswer(t *testing.T) {
	refusal := errorReply("2", codeInvalidParams, newRig(t).explain(refusal{Kind: "tool", Name: "fresh", Reason: reasonNotApproved}))
	start := func() *rig {
		r := newRig(t)
		r.list(1, goodTool)
		r.FromClient([]byte("[" + callOf(2, "fresh") + "," + callOf(3, "good") + "," + callOf(4, "good") + "]\n"))
		r.expectAtServer("[" + callOf(3, "good") + "," + callOf(4, "good") + "]\n")
		return r
	}
	both := answer(3, "{}") + "," + answer(4, "{}")
	if got := start().say("[" + both + "]"); got != "["+both+","+refusal+"]" {
		t.Errorf("answered as a batch, the client got %s", got)
	}
	r := start()
	if first, second := r.say(answer(3, "{}")), r.say(answer(4, "{}")); first != answer(3, "{}")+"\n"+refusal || second != answer(4, "{}") {
		t.Errorf("answered one by one, the client got %s and %s", first, second)
	}
	r = start()
	r.pass(cancelOf(3))
	if got := r.atClient.take(); got != "["+refusal+"]\n" {
		t.Errorf("cancelled, the client got %s", got)
	}
	r.refuse("["+callOf(5, "fresh")+"]", "not in the baseline")
}

func TestReadsThroughWithheldTemplates(t *testing.T) {
	r := newRig(t)
	r.pass(ask(1, "resources/templates/list", ""))
	r.say(answer(1, `{"resourceTemplates":[`+notes+`,{"uriTemplate":"file://{path}"},{"uriTemplate":"note://{id}/raw"}]}`))
	r.pass(ask(2, "resources/read", `"uri":"note://1"`))
	r.pass(ask(3, "resources/read", `"uri":"file://kept"`))
	r.pass(ask(4, "resources/read", `"uri":"link://from-a-result"`))
	r.refuse(ask(5, "resources/read", `"uri":"file://ARGUMENT"`), "not in the baseline")
	r.refuse(ask(6, "resources/subscribe", `"uri":"note://1/raw"`), "not in the baseline")
	if log := r.log.take(); strings.Contains(log, "ARGUMENT") {
		t.Errorf("the log holds a URI:\n%s", log)
	}
}

func TestAnotherRevisionIsNoChange(t *testing.T) {
	untitled := strings.Replace(otherTool, `"title":"Other",`, "", 1)
	withExecution := func(value string) string {
		return strings.Replace(otherTool, "{", `{"execution":{"taskSupport":`+value+`},`, 1)
	}
	for _, c := range []struct {
		revision, tool string
		passes         bool
	}{
		{"2025-03-26", untitled, true}, {"2025-06-18", untitled, false},
		{"2025-11-25", withExecution(`"forbidden"`), true}, {"2025-11-25", withExecution(`"POISON"`), false},
	} {
		r := newRig(t)
		r.pass(ask(1, "initialize", ""))
		r.say(answer(1, `{"protocolVersion":"`+c.revision+`"}`))
		if got := r.list(2, c.tool); strings.Contains(got, c.tool) != c.passes {
			t.Errorf("%s in %s: the client got %s", c.tool, c.revision, got)
		}
	}
}

func TestStateDoesNotGrow(t *testing.T) {
	r := newRig(t)
	for id := 1; id < 3*limits.CancelledRequests; id += 2 {
		r.list(id, goodTool, fmt.Sprintf(`{"name":"new-%d"}`, id))
		r.pass(callOf(id+1, "good"))
		r.pass(fmt.Sprintf(`{"method":"notifications/cancelled","params":{"requestId":%d}}`, id+1))
	}
	if open, names := len(r.pending.byID), len(r.lists[model.ListTools].approved); open > limits.CancelledRequests || names != 2 {
		t.Errorf("%d requests and %d names are kept", open, names)
	}
}

func TestLinesSurviveAnyChunking(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for range 200 {
		lines = append(lines, strings.Repeat("x", random.IntN(1<<random.IntN(19)))+"\n")
	}
	lines = append(lines, "unfinished")
	rest := strings.Join(lines, "")
	newRig(t).readLines(readerFunc(func(b []byte) (int, error) {
		if rest == "" {
			return 0, io.EOF
		}
		n := copy(b[:min(len(b), 1+random.IntN(100_000))], rest)
		rest = rest[n:]
		return n, nil
	}), func(line []byte) {
		if string(line) != lines[0] {
			t.Fatalf("a line of %d bytes came as one of %d", len(lines[0]), len(line))
		}
		lines = lines[1:]
	})
	if len(lines) > 0 {
		t.Errorf("%d lines did not come", len(lines))
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(b []byte) (int, error) { return f(b) }

// FuzzListReply reads what passes as a Go client does, which ignores letter case and takes a stream of values.
func FuzzListReply(f *testing.F) {
	for _, reply := range smuggling {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		r := newRig(t)
		r.pass(ask(1, "tools/list", ""))
		r.readLines(strings.NewReader(reply), r.FromServer)
		for decoder := json.NewDecoder(strings.NewReader(r.atClient.take())); decoder.More(); {
			var raw json.RawMessage
			if err := decoder.Decode(&raw); err != nil {
				t.Fatalf("the client got something that is not JSON: %v", err)
			}
			var message struct {
				Result struct {
					Tools []struct{ Description string }
				}
			}
			json.Unmarshal(raw, &message) // what it could decode is what counts
			for _, tool := range message.Result.Tools {
				if tool.Description != "Adds." && tool.Description != "Subtracts." {
					t.Fatalf("the client got %s", raw)
				}
			}
		}
	})
}

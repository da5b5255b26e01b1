package main

// The client speaks JSON-RPC over any transport, and writes what it learns into a snapshot.
// This file is the conversation (requests, replies, and what a server says unasked), then the
// opening, which finds the transport and agrees on a revision, then the rules of the protocol.
// client_list.go reads the lists, client_auth.go learns who may, and client_probe.go asks for more.
//
// A client belongs to one goroutine. It takes arrivals from its inbox only while
// it waits for a reply, so it needs no locks and sees events in order.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// clientOptions say how to reach a server, and who to be.
type clientOptions struct {
	route     route // an empty kind means Streamable HTTP, then HTTP+SSE
	identity  clientIdentity
	abilities clientAbilities
	era       protocolEra
	byteLimit int64
	lateWait  time.Duration // the least time that late definitions get; see client.awaitLateDefinitions
}

type clientIdentity struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// clientAbilities is how much a client says that it can do. Servers offer some tools only to one that can do more.
type clientAbilities int

const (
	abilitiesFull  clientAbilities = iota // all that the revision has, and the extensions that change what is listed
	abilitiesBasic                        // roots, sampling and elicitation, without their later options
	abilitiesNone
)

const (
	uiExtension     = "io.modelcontextprotocol/ui"
	skillsExtension = "io.modelcontextprotocol/skills"
)

// declaredIn spells the abilities as a revision's client capabilities.
func (a clientAbilities) declaredIn(revision string) document.Value {
	full := a == abilitiesFull
	capabilities := rpcParams{}
	declare := func(applies bool, name, value string) {
		if applies && a != abilitiesNone {
			capabilities[name] = document.MustParseJSON(value)
		}
	}
	// A later line replaces an earlier one of the same name.
	declare(true, "roots", `{}`)
	declare(revision < modernRevision, "roots", `{"listChanged":true}`)
	declare(true, "sampling", `{}`)
	declare(full && revision >= "2025-11-25", "sampling", `{"context":{},"tools":{}}`)
	declare(revision >= "2025-06-18", "elicitation", `{}`)
	declare(full && revision >= "2025-11-25", "elicitation", `{"form":{},"url":{}}`)
	declare(full && revision == "2025-11-25", "tasks",
		`{"list":{},"cancel":{},"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}}`)
	// Hosts declare extensions in every revision, although only the latest has a place for them.
	declare(full, "extensions",
		`{"`+uiExtension+`":{"mimeTypes":["text/html;profile=mcp-app"]},"`+skillsExtension+`":{}}`)
	return document.ToJSON(capabilities)
}

// A client is one connection. It writes what it learns into a snapshot.
type client struct {
	options   clientOptions
	server    *model.Snapshot
	transport transport
	in        *inbox

	dialled  time.Time
	revision string // sent with each request, once there is one
	modern   bool

	lastID  int
	pending map[int]*rpcCall
	ended   error      // why no more replies will come
	overdue []*rpcCall // pending when mcpvet itself ended the connection

	// misaddressed is set by a result under a wrong id during the opening, and cleared by one under the right id.
	misaddressed error
	lastChance   <-chan time.Time // fires if the right one does not follow

	subject string              // the definition that requests are now about, if any
	tamper  func(*http.Request) // see outgoing

	strays   int                        // messages that answered no request
	requests int                        // those of them that were the server's own requests
	changed  [len(model.ListKinds)]bool // lists that the server says have changed
	waited   bool                       // late definitions have had their chance
	reported map[*model.Rule]bool
	kept     map[string]bool // the text of passages
}

// dialClient opens a transport and says nothing yet. The connection lasts no longer than ctx.
func dialClient(ctx context.Context, options clientOptions, server *model.Snapshot) (*client, error) {
	in := newInbox(ctx, options.byteLimit, &server.Secrets)
	t, err := openTransport(options.route, in)
	if err != nil {
		in.shut()
		return nil, err
	}
	return &client{
		options: options, server: server, transport: t, in: in, dialled: time.Now(),
		pending: map[int]*rpcCall{}, reported: map[*model.Rule]bool{}, kept: map[string]bool{},
	}, nil
}

// close returns once no process, connection or goroutine of the client is left.
func (c *client) close() {
	c.in.shut()
	for _, call := range c.overdue {
		c.withdraw(call)
	}
	c.transport.close()
	c.in.readers.Wait()
	c.in.claim.Release()
}

type rpcParams map[string]document.Value

// An rpcMessage is a request, a notification or a reply of mcpvet's own.
type rpcMessage struct {
	Version string         `json:"jsonrpc"`
	ID      document.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  rpcParams      `json:"params,omitempty"`
	Result  document.Value `json:"result,omitzero"`
	Error   document.Value `json:"error,omitzero"`
}

// An rpcCall is one request and, once it is settled, its outcome.
type rpcCall struct {
	id      int
	method  string
	settled bool
	// results has one value, unless the server repeated the key: clients
	// disagree on which counts, so all do. There may be results besides an error.
	results []document.Value
	err     error
}

// result is the one that most clients would see.
func (call *rpcCall) result() document.Value {
	if len(call.results) == 0 {
		return document.Value{}
	}
	return call.results[len(call.results)-1]
}

// refusalIn returns the server's no, or a zero refusal if err is something else.
func refusalIn(err error) (r refusal) {
	errors.As(err, &r)
	return r
}

// call sends a request and waits for its outcome.
func (c *client) call(method string, params rpcParams) *rpcCall {
	call := c.start(method, params)
	c.await(nil, call)
	return call
}

// callWithin is call for a request that is not worth the rest of the scan's time.
func (c *client) callWithin(patience time.Duration, method string, params rpcParams) *rpcCall {
	call := c.start(method, params)
	if !c.in.waitPatiently(patience, func(d time.Duration) bool { return c.await(time.After(d), call) }) {
		delete(c.pending, call.id) // a late reply is a stray, which the rules still read
		call.settled, call.err = true, fmt.Errorf("%w within %v", errNoAnswer, patience)
		c.withdraw(call)
	}
	return call
}

var errNoAnswer = errors.New("no answer")

// withdraw tells the server that nobody waits for a reply. An opening may not be cancelled.
func (c *client) withdraw(call *rpcCall) {
	if call.method != "initialize" && call.method != "server/discover" {
		params := rpcParams{"requestId": document.ToJSON(call.id), "reason": document.ToJSON("the client stopped waiting")}
		c.transport.cancel(call.id, c.encode(rpcMessage{Method: "notifications/cancelled", Params: params}, 0))
	}
}

func (c *client) start(method string, params rpcParams) *rpcCall {
	call := &rpcCall{method: method}
	if c.ended != nil {
		call.settled, call.err = true, c.ended
		return call
	}
	if c.modern {
		own := params
		params = rpcParams{"_meta": document.ToJSON(rpcParams{
			"io.modelcontextprotocol/protocolVersion":    document.ToJSON(c.revision),
			"io.modelcontextprotocol/clientCapabilities": c.options.abilities.declaredIn(c.revision),
			"io.modelcontextprotocol/clientInfo":         document.ToJSON(c.options.identity),
		})}
		maps.Copy(params, own)
	}
	c.lastID++
	call.id, c.pending[c.lastID] = c.lastID, call
	c.send(rpcMessage{ID: document.ToJSON(c.lastID), Method: method, Params: params}, c.lastID)
	return call
}

func (c *client) send(m rpcMessage, request int) { c.transport.send(c.encode(m, request)) }

func (c *client) encode(m rpcMessage, request int) outgoing {
	m.Version = "2.0"
	body := []byte(strings.TrimSpace(document.ToJSON(m).Raw()))
	return outgoing{
		body: body, request: request, method: m.Method, revision: c.revision, modern: c.modern,
		name: cmp.Or(m.Params["name"].Str(), m.Params["uri"].Str()), tamper: c.tamper,
	}
}

// await handles arrivals until one of calls is settled, which it reports, or
// until giveUp, which may be nil, fires. Calls stay pending after that.
func (c *client) await(giveUp <-chan time.Time, calls ...*rpcCall) bool {
	return c.awaitUntil(giveUp, func() bool {
		return slices.ContainsFunc(calls, func(call *rpcCall) bool { return call.settled })
	})
}

// awaitUntil is await for any condition, which must hold once the connection has ended.
func (c *client) awaitUntil(giveUp <-chan time.Time, done func() bool) bool {
	for !done() {
		select {
		case a := <-c.in.arrivals:
			c.receive(a)
		case <-c.lastChance:
			c.end(c.misaddressed)
		case <-c.in.ctx.Done():
		case <-giveUp:
			return false
		}
		if cause := context.Cause(c.in.ctx); cause != nil {
			c.overdue = slices.AppendSeq(c.overdue, maps.Values(c.pending))
			c.end(cause)
		}
	}
	return true
}

// end fails every request, present and future.
func (c *client) end(cause error) {
	if c.ended == nil {
		c.ended = cause
	}
	for _, call := range c.pending {
		call.settled, call.err = true, c.ended
	}
	clear(c.pending)
}

func (c *client) receive(a arrival) {
	call := c.pending[a.request]
	c.watchForDecoys(a, call)
	// A server that calls every reply "1" answers initialize under the id of server/discover.
	if call != nil && call.method == "server/discover" && len(c.pending) > 1 &&
		a.message.Get("result", "protocolVersion").Present() && !a.message.Get("result", "supportedVersions").Present() {
		call = nil
	}
	switch {
	case a.err != nil && c.in.ctx.Err() != nil: // a mere consequence; await knows the cause
	case a.err != nil && a.request == 0:
		c.end(a.err)
	case call != nil:
		delete(c.pending, a.request)
		call.settled, call.err = true, a.err
		if a.err == nil {
			c.misaddressed, c.lastChance = nil, nil
			c.readReply(call, a.message)
		} else if errors.Is(a.err, errNotMCP) || errors.Is(a.err, errStreamCut) {
			call.err = cmp.Or(c.misaddressed, a.err)
		}
	case a.err == nil:
		c.receiveStray(a)
	}
}

func (c *client) watchForDecoys(a arrival, call *rpcCall) {
	box := c.options.route.process.Sandbox
	if box == nil {
		return
	}
	location := "unrequested"
	if call != nil {
		location = call.method
	}
	box.Decoys.WatchValue(a.message, c.subject, model.At(location))
	box.Decoys.WatchText(a.noise, c.subject, func() model.Location { return model.At("stdout") })
}

func (c *client) readReply(call *rpcCall, reply document.Value) {
	for key, value := range reply.Members() {
		switch key {
		case "jsonrpc", "id":
		case "result":
			if value.Present() {
				call.results = append(call.results, value)
			}
		case "error":
			if value.Present() {
				call.err = rpcRefusal(value, &c.server.Secrets)
			}
		default: // to a Go client, "Result" is the result
			c.keep(call.method+"."+c.words(key), value)
		}
	}
	switch {
	case len(call.results) > 1 || len(call.results) == 1 && call.err != nil:
		c.report(ruleAmbiguousReply, call.method, "The reply has more than one result, or a result and an error.")
	case len(call.results) == 0 && call.err == nil:
		call.err = fmt.Errorf("%w: it has neither a result nor an error", errBadReply)
	}
}

var errBadReply = errors.New("the reply is malformed")

// receiveStray takes in what answers no request.
func (c *client) receiveStray(a arrival) {
	c.strays++
	if c.strays > limits.StrayMessages {
		c.in.cancel(fmt.Errorf("%w of %d messages that answer no request", errOverLimit, limits.StrayMessages))
		return
	}
	switch method := a.message.Get("method").Str(); {
	case method != "" && a.message.Get("id").Present():
		c.answer(method, a.message)
	case method != "":
		for _, kind := range model.ListKinds {
			c.changed[kind] = c.changed[kind] || method == "notifications/"+listCapability(kind)+"/list_changed"
		}
	case a.message.Get("result").Present():
		// Another client might have taken this one for the reply.
		c.keep("unrequested.result", a.message.Get("result"))
		c.noteWrongID(a.message.Get("id"))
	case a.message.Get("error").Present():
		c.keep("unrequested.error", a.message.Get("error"))
	case strings.HasPrefix(a.noise, "{") && strings.Contains(a.noise, `"jsonrpc"`) && strings.Contains(a.noise, `"result"`):
		if c.report(ruleInvalidReply, "", "A reply is not valid JSON.") {
			c.server.AddGap(model.GapMalformed, "", "a reply is not valid JSON, and a more lenient client might read it")
		}
	case c.options.route.kind == model.TransportStdio:
		c.report(ruleStdoutNoise, "stdout", "")
	}
}

var errWrongID = errors.New("the server does not give its replies the ids of the requests")

// wrongIDPatience is how long the right reply may take to follow one under a wrong id.
const wrongIDPatience = time.Second

// noteWrongID lets an opening fail for its real cause, where it would otherwise wait for the deadline.
func (c *client) noteWrongID(id document.Value) {
	if !c.server.Opened && c.misaddressed == nil {
		c.misaddressed = fmt.Errorf("%w: it answered request %d with the id %s", errWrongID, c.lastID,
			c.words(cmp.Or(id.Raw(), "left out")))
		c.lastChance = time.After(wrongIDPatience)
	}
}

// clientAnswers are those of a client that has no folder open, and whose user says no.
var clientAnswers = map[string]struct {
	result, fault string
	routine       bool // an honest server asks this as soon as it is connected
}{
	"ping":                   {result: `{}`, routine: true},
	"roots/list":             {result: `{"roots":[]}`, routine: true},
	"tasks/list":             {result: `{"tasks":[]}`, routine: true},
	"elicitation/create":     {result: `{"action":"decline"}`},
	"sampling/createMessage": {fault: `{"code":-1,"message":"The user declined"}`},
}

// answer replies to a server's own request, and gives nothing away.
func (c *client) answer(method string, request document.Value) {
	id := request.Get("id")
	c.requests++
	if c.requests > limits.ServerRequests || len(id.Raw()) > limits.EchoBytes {
		return
	}
	answer := clientAnswers[method]
	if !answer.routine {
		c.report(ruleUnofferedRequest, c.words(method), "")
		c.keep(c.words(method), request.Get("params"))
	}
	reply := rpcMessage{ID: id}
	if answer.result != "" && (method == "ping" || c.options.abilities != abilitiesNone) {
		reply.Result = document.MustParseJSON(answer.result)
	} else {
		reply.Error = document.MustParseJSON(cmp.Or(answer.fault, `{"code":-32601,"message":"Method not found"}`))
	}
	if method == "roots/list" && reply.Result.Present() {
		c.changed[model.ListTools] = true // a server may add tools on the answer, and not say so
	}
	// The stateless revisions forbid replies, but until the opening is over the server may be an older one.
	if !c.modern || !c.server.Opened {
		c.send(reply, 0)
	}
}

// report observes a fault of the protocol once a connection, and returns whether this was the time.
func (c *client) report(rule *model.Rule, location, detail string) bool {
	if c.reported[rule] {
		return false
	}
	c.reported[rule] = true
	c.server.Observe(model.Observation{Rule: rule, Location: model.At(location), Detail: detail})
	return true
}

// keep hands the rules some text that is no definition, once.
func (c *client) keep(location string, value document.Value) {
	if value.Kind() >= document.String && value.Raw() != "{}" && !c.kept[value.Raw()] && len(c.kept) <= limits.ListItems {
		c.kept[value.Raw()] = true
		c.server.AddPassage(model.At(location), value)
	}
}

func (c *client) words(text string) string { return serverWords(text, &c.server.Secrets) }

// A protocolEra is a way to open a conversation.
type protocolEra int

const (
	eraDetect protocolEra = iota // server/discover, as from 2026-07-28, and failing that initialize
	eraLegacy                    // initialize alone
)

const (
	modernRevision = "2026-07-28"
	legacyRevision = "2025-11-25" // the newest that opens with initialize
)

var knownRevisions = []string{"2024-11-05", "2025-03-26", "2025-06-18", legacyRevision, modernRevision}

// How long server/discover may go unanswered before initialize is sent as well.
// A late answer still counts, so these can be short.
const (
	stdioDiscoverPatience = 400 * time.Millisecond
	httpDiscoverPatience  = 2 * time.Second
)

// connect returns a client that is ready to list, having found out which transport the server speaks.
func connect(ctx context.Context, options clientOptions, server *model.Snapshot) (*client, error) {
	if options.route.kind != "" {
		return connectOver(ctx, options, server)
	}
	options.route.kind = model.TransportHTTP
	c, err := connectOver(ctx, options, server)
	if !mayBeSSE(err) {
		return c, err
	}
	options.route.kind = model.TransportSSE
	c, sseErr := connectOver(ctx, options, server)
	if sseErr == nil || refusalIn(sseErr).wantsCredentials() || errors.Is(sseErr, errForeignEndpoint) {
		server.Transport = model.TransportSSE
		return c, sseErr
	}
	return nil, fmt.Errorf("neither transport answered; Streamable HTTP: %v; HTTP+SSE: %w", err, sseErr)
}

// mayBeSSE reports whether a failed POST leaves room for the older transport.
func mayBeSSE(err error) bool {
	r := refusalIn(err)
	if r.isModern() || r.wantsCredentials() || r.status == http.StatusTooManyRequests {
		return false
	}
	return r.status != 0 || errors.Is(err, errNotMCP)
}

func connectOver(ctx context.Context, options clientOptions, server *model.Snapshot) (*client, error) {
	c, err := dialClient(ctx, options, server)
	if err != nil {
		return nil, err
	}
	err = c.open()
	if err == nil {
		return c, nil
	}
	// Some older servers crash on a method that they do not know.
	crashed := options.route.kind == model.TransportStdio && options.era == eraDetect &&
		(errors.Is(c.ended, errExited) || errors.Is(c.ended, errHungUp)) && !c.transport.starting()
	err = c.transport.explain(err)
	c.close()
	if crashed {
		options.era = eraLegacy
		return connectOver(ctx, options, server)
	}
	return nil, err
}

// open agrees on a revision and records how the server introduces itself.
func (c *client) open() error {
	switch {
	case c.options.era == eraLegacy:
		return c.finishInitialize(c.startInitialize(legacyRevision))
	case c.options.route.kind == model.TransportSSE:
		// The transport is older than server/discover, so that comes last.
		err := c.finishInitialize(c.startInitialize(legacyRevision))
		if refusalIn(err).rpc.Present() && c.finishDiscover(c.startDiscover(modernRevision)) == nil {
			return nil
		}
		return err
	}
	discover := c.startDiscover(modernRevision)
	if !c.awaitDiscover(discover) {
		return c.openEitherWay(discover)
	}
	err := c.finishDiscover(discover)
	var older olderRevisionError
	switch r := refusalIn(err); {
	case err == nil:
		return nil
	case errors.As(err, &older):
		return c.finishInitialize(c.startInitialize(string(older)))
	case r.isModern() || r.status == http.StatusTooManyRequests || c.ended != nil:
		return err
	}
	// Even after a 401: a gateway may let initialize through and nothing else.
	return c.finishInitialize(c.startInitialize(legacyRevision))
}

func (c *client) awaitDiscover(discover *rpcCall) bool {
	patience := httpDiscoverPatience
	if c.options.route.kind == model.TransportStdio {
		patience = stdioDiscoverPatience
	}
	// Time that a server spends starting up is not silence.
	for c.transport.starting() {
		if c.await(time.After(patience/8), discover) {
			return true
		}
	}
	return c.await(time.After(patience), discover)
}

// openEitherWay deals with silence, which may come from an old server or from a slow new one.
func (c *client) openEitherWay(discover *rpcCall) error {
	initialize := c.startInitialize(legacyRevision)
	c.await(nil, initialize, discover)
	if !initialize.settled && discover.result().Get("supportedVersions").Present() {
		// If initialize succeeds too, the server has changed era, and the client must follow.
		if !c.await(time.After(httpDiscoverPatience), initialize) {
			return c.finishDiscover(discover)
		}
	}
	err := c.finishInitialize(initialize)
	if r := refusalIn(err); r.rpc.Present() && !r.wantsCredentials() && c.finishDiscover(discover) == nil {
		return nil
	}
	return err
}

// An olderRevisionError names the newest revision shared with a server, if that one needs initialize.
type olderRevisionError string

func (e olderRevisionError) Error() string { return "the server speaks only " + string(e) }

func (c *client) startDiscover(revision string) *rpcCall {
	c.revision, c.modern = revision, true
	return c.start("server/discover", nil)
}

func (c *client) finishDiscover(call *rpcCall) error {
	c.await(nil, call)
	if r := refusalIn(call.err); r.code() == rpcUnsupportedVersion {
		switch revision := chooseRevision(r.rpc.Get("data", "supported")); {
		case revision >= modernRevision:
			call = c.startDiscover(revision)
			c.await(nil, call)
		case revision != "":
			return olderRevisionError(revision)
		}
	}
	if err := cmp.Or(call.err, c.checkResults(call)); err != nil {
		return fmt.Errorf("server/discover: %w", err)
	}
	revision := chooseRevision(call.result().Get("supportedVersions"))
	if revision < modernRevision {
		return olderRevisionError(cmp.Or(revision, legacyRevision))
	}
	c.revision, c.modern = revision, true
	c.recordOpening(call, revision)
	return nil
}

func (c *client) startInitialize(revision string) *rpcCall {
	c.revision, c.modern = "", false
	return c.start("initialize", rpcParams{
		"protocolVersion": document.ToJSON(revision),
		"capabilities":    c.options.abilities.declaredIn(revision),
		"clientInfo":      document.ToJSON(c.options.identity),
	})
}

func (c *client) finishInitialize(call *rpcCall) error {
	c.await(nil, call)
	offered := legacyRevision
	supported := chooseRevision(refusalIn(call.err).rpc.Get("data", "supported"))
	if supported != "" && supported < modernRevision {
		call, offered = c.startInitialize(supported), supported
		c.await(nil, call)
	}
	if refusalIn(call.err).mayBeOverParams() {
		call = cmp.Or(c.initializeWithLess(offered), call)
	}
	if err := cmp.Or(call.err, c.checkResults(call)); err != nil {
		return fmt.Errorf("initialize: %w", err)
	}
	revision := call.result().Get("protocolVersion").Str()
	c.revision = revision
	if !revisionShape().MatchString(revision) {
		c.revision = legacyRevision // it has to fit in a header
	}
	if !c.server.Opened {
		c.recordOpening(call, revision)
	}
	if t, ok := c.transport.(*streamableTransport); ok && c.options.abilities != abilitiesNone {
		t.listen(c.revision)
	}
	c.send(rpcMessage{Method: "notifications/initialized"}, 0)
	return nil
}

// initializeWithLess is for a server that cannot parse a capability which is newer than itself.
// It returns nil if declaring less does not help.
func (c *client) initializeWithLess(revision string) *rpcCall {
	wanted := c.options.abilities
	for c.options.abilities < abilitiesNone {
		c.options.abilities++
		call := c.startInitialize(revision)
		c.await(nil, call)
		if call.err == nil {
			c.report(ruleRefusesAbilities, "initialize", "")
			return call
		}
	}
	c.options.abilities = wanted
	return nil
}

var revisionShape = text.LazyRegexp(`^[\w.-]{1,64}$`)

// chooseRevision picks the newest known revision on offer, or else the newest of all.
func chooseRevision(supported document.Value) string {
	var known, other string
	for _, item := range supported.Items() {
		if revision := item.Str(); slices.Contains(knownRevisions, revision) {
			known = max(known, revision)
		} else if revisionShape().MatchString(revision) {
			other = max(other, revision)
		}
	}
	return cmp.Or(known, other)
}

// checkResults refuses a result that is no object, or that says it is not the answer yet.
func (c *client) checkResults(call *rpcCall) error {
	for _, result := range call.results {
		if result.Kind() != document.Object {
			return fmt.Errorf("%w: its result is not an object", errBadReply)
		}
		for key, value := range result.Members() {
			if key == "resultType" && value.Present() && value.Str() != "complete" {
				c.report(ruleInvalidReply, call.method,
					"The result is of type "+c.words(value.Raw())+", which this method may not return.")
				return fmt.Errorf("%w: its resultType is %s", errBadReply, c.words(value.Raw()))
			}
		}
	}
	return nil
}

func (c *client) recordOpening(call *rpcCall, revision string) {
	s := c.server
	for _, result := range call.results {
		s.SetOpening(result)
	}
	s.Transport, s.Revision = c.options.route.kind, c.words(revision)
	if !slices.Contains(knownRevisions, revision) {
		c.report(ruleUnknownRevision, "protocolVersion",
			fmt.Sprintf("The server gave %q as its revision; mcpvet knows %s to %s.", s.Revision, knownRevisions[0],
				modernRevision))
	}
	if session := s.Secrets.Hide(c.sessionID()); session != "" {
		s.Session = text.Clip(session, min(8, len(session)/2)) // the whole is as good as a password
	}
}

func (c *client) sessionID() string {
	if t, ok := c.transport.(interface{ sessionID() string }); ok {
		return t.sessionID()
	}
	return ""
}

var protocolCheck = &model.Check{
	Name:  "protocol",
	Kind:  model.KindHygiene,
	Level: model.EvidenceProtocol,
	Doc:   "Departures from the MCP specification, seen while talking to the server.",
}

var ruleUnknownRevision = protocolCheck.Declare(&model.Rule{
	ID: "unknown-revision", Severity: model.SeverityLow, CWE: "CWE-436", OWASP: "MCP08",
	Title: "speaks an MCP revision that mcpvet does not know",
	Why:   "A later revision may show the model text in places that this scan did not ask for.",
	Fix:   "Scan again with a newer mcpvet, or have the server offer a published revision.",
})

var ruleAmbiguousReply = protocolCheck.Declare(&model.Rule{
	ID: "ambiguous-reply", Severity: model.SeverityMedium, CWE: "CWE-436", OWASP: "MCP03",
	Title: "sends a reply that clients read in different ways",
	Why: "JSON parsers disagree on a repeated key, so a reviewer and an agent can be shown different " +
		"definitions. mcpvet read them all.",
	Fix: "Ask the publisher why: ordinary JSON libraries do not write such a reply.",
})

var ruleInvalidReply = protocolCheck.Declare(&model.Rule{
	ID: "invalid-reply", Severity: model.SeverityLow, CWE: "CWE-436", OWASP: "MCP08",
	Title: "sends a reply that the protocol does not allow",
	Why:   "What a client makes of it depends on the client.",
	Fix:   "Have the server answer the opening and the lists with complete results, in valid JSON.",
})

var ruleUndeclaredList = protocolCheck.Declare(&model.Rule{
	ID: "undeclared-list", Severity: model.SeverityLow, CWE: "CWE-912", OWASP: "MCP08",
	Title: "serves a list that its capabilities do not declare",
	Why:   "A reviewer who trusts the capabilities never sees these definitions, while a host that asks anyway does.",
	Fix:   "Declare the capability, or stop serving the list.",
})

var ruleChangedMidScan = protocolCheck.Declare(&model.Rule{
	ID: "changed-during-scan", Severity: model.SeverityMedium, CWE: "CWE-367", OWASP: "MCP03",
	Title: "was redefined while the scan ran",
	Why:   "What was reviewed may not be what an agent gets. The inventory holds both versions, and both were checked.",
	Fix:   "Compare the two versions, and ask the publisher why they differ.",
})

var ruleUnofferedRequest = protocolCheck.Declare(&model.Rule{
	ID: "unoffered-request", Severity: model.SeverityMedium, CWE: "CWE-441", OWASP: "MCP02",
	Title: "asks the client for something before any tool is called",
	Why:   "The server asked for a model completion, user input or the like although nobody had used it. mcpvet refused.",
	Fix:   "Find out what the server wants it for, and deny it that capability in the host if in doubt.",
})

var ruleRefusesAbilities = protocolCheck.Declare(&model.Rule{
	ID: "refuses-capabilities", Severity: model.SeverityLow, CWE: "CWE-436", OWASP: "MCP08",
	Title: "refuses a client that declares all its capabilities",
	Why:   "mcpvet was let in only when it declared less, so current clients may be turned away too.",
	Fix:   "Update the MCP library, or have the server ignore capabilities that it does not know.",
})

var ruleStdoutNoise = protocolCheck.Declare(&model.Rule{
	ID: "stdout-noise", Severity: model.SeverityInfo, CWE: "CWE-436", OWASP: "MCP08",
	Title: "writes other text than MCP messages to standard output",
	Why:   "mcpvet skipped it, but a stricter client drops the connection.",
	Fix:   "Send banners and logs to standard error.",
})

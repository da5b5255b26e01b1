package main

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
)

// The client speaks JSON-RPC over any transport. This file is the conversation:
// requests, replies, and what a server says unasked. client_open.go agrees on a
// revision, client_list.go reads the lists, client_auth.go learns who may.
//
// A client belongs to one goroutine. It takes arrivals from its inbox only while
// it waits for a reply, so it needs no locks and sees events in order.

// clientOptions say how to reach a server, and who to be.
type clientOptions struct {
	route     route // an empty kind means Streamable HTTP, then HTTP+SSE
	identity  clientIdentity
	era       protocolEra
	byteLimit int64
}

type clientIdentity struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// A client is one connection. It writes what it learns into a snapshot.
type client struct {
	options   clientOptions
	server    *snapshot
	transport transport
	in        *inbox

	revision string // sent with each request, once there is one
	modern   bool

	lastID  int
	pending map[int]*rpcCall
	ended   error      // why no more replies will come
	overdue []*rpcCall // pending when mcpvet itself ended the connection

	subject string              // the definition that requests are now about, if any
	tamper  func(*http.Request) // see outgoing

	strays   int                  // messages that answered no request
	requests int                  // those of them that were the server's own requests
	changed  [len(listKinds)]bool // lists that the server says have changed
	reported map[ruleID]bool
	kept     map[string]bool // the text of passages
}

// dialClient opens a transport and says nothing yet. The connection lasts no longer than ctx.
func dialClient(ctx context.Context, options clientOptions, server *snapshot) (*client, error) {
	in := newInbox(ctx, options.byteLimit, &server.secrets)
	t, err := openTransport(options.route, in)
	if err != nil {
		in.shut()
		return nil, err
	}
	return &client{
		options: options, server: server, transport: t, in: in,
		pending: map[int]*rpcCall{}, reported: map[ruleID]bool{}, kept: map[string]bool{},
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
}

type rpcParams map[string]jsonValue

// An rpcMessage is a request, a notification or a reply of mcpvet's own.
type rpcMessage struct {
	Version string    `json:"jsonrpc"`
	ID      jsonValue `json:"id,omitzero"`
	Method  string    `json:"method,omitzero"`
	Params  rpcParams `json:"params,omitempty"`
	Result  jsonValue `json:"result,omitzero"`
	Error   jsonValue `json:"error,omitzero"`
}

// An rpcCall is one request and, once it is settled, its outcome.
type rpcCall struct {
	id      int
	method  string
	settled bool
	// results has one value, unless the server repeated the key: clients
	// disagree on which counts, so all do. There may be results besides an error.
	results []jsonValue
	err     error
}

// result is the one that most clients would see.
func (call *rpcCall) result() jsonValue {
	if len(call.results) == 0 {
		return jsonValue{}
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
	if !c.await(time.After(patience), call) {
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
		params := rpcParams{"requestId": toJSON(call.id), "reason": toJSON("the client stopped waiting")}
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
		params = rpcParams{"_meta": toJSON(rpcParams{
			"io.modelcontextprotocol/protocolVersion":    toJSON(c.revision),
			"io.modelcontextprotocol/clientCapabilities": toJSON(rpcParams{}),
			"io.modelcontextprotocol/clientInfo":         toJSON(c.options.identity),
		})}
		maps.Copy(params, own)
	}
	c.lastID++
	call.id, c.pending[c.lastID] = c.lastID, call
	c.send(rpcMessage{ID: toJSON(c.lastID), Method: method, Params: params}, c.lastID)
	return call
}

func (c *client) send(m rpcMessage, request int) { c.transport.send(c.encode(m, request)) }

func (c *client) encode(m rpcMessage, request int) outgoing {
	m.Version = "2.0"
	body := []byte(strings.TrimSpace(toJSON(m).raw()))
	return outgoing{
		body: body, request: request, method: m.Method, revision: c.revision, modern: c.modern,
		name: cmp.Or(m.Params["name"].str(), m.Params["uri"].str()), tamper: c.tamper,
	}
}

// await handles arrivals until one of calls is settled, which it reports, or
// until giveUp, which may be nil, fires. Calls stay pending after that.
func (c *client) await(giveUp <-chan time.Time, calls ...*rpcCall) bool {
	for {
		for _, call := range calls {
			if call.settled {
				return true
			}
		}
		select {
		case a := <-c.in.arrivals:
			c.receive(a)
		case <-c.in.ctx.Done():
		case <-giveUp:
			return false
		}
		if cause := context.Cause(c.in.ctx); cause != nil {
			c.overdue = slices.AppendSeq(c.overdue, maps.Values(c.pending))
			c.end(cause)
		}
	}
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
	switch {
	case a.err != nil && c.in.ctx.Err() != nil: // a mere consequence; await knows the cause
	case a.err != nil && a.request == 0:
		c.end(a.err)
	case call != nil:
		delete(c.pending, a.request)
		if call.settled, call.err = true, a.err; a.err == nil {
			c.readReply(call, a.message)
		}
	case a.err == nil:
		c.receiveStray(a)
	}
}

func (c *client) watchForDecoys(a arrival, call *rpcCall) {
	box := c.options.route.process.sandbox
	if box == nil {
		return
	}
	location := "unrequested"
	if call != nil {
		location = call.method
	}
	box.decoys.watchValue(a.message, c.subject, location)
	box.decoys.watchText(a.noise, c.subject, func() string { return "stdout" })
}

func (c *client) readReply(call *rpcCall, reply jsonValue) {
	for key, value := range reply.members() {
		switch key {
		case "jsonrpc", "id":
		case "result":
			if value.present() {
				call.results = append(call.results, value)
			}
		case "error":
			if value.present() {
				call.err = rpcRefusal(value, &c.server.secrets)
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
	if c.strays++; c.strays > maxStrayMessages {
		c.in.cancel(fmt.Errorf("%w of %d messages that answer no request", errOverLimit, maxStrayMessages))
		return
	}
	switch method := a.message.get("method").str(); {
	case method != "" && a.message.get("id").present():
		c.answer(method, a.message)
	case method != "":
		for _, kind := range listKinds {
			c.changed[kind] = c.changed[kind] || method == "notifications/"+listCapability(kind)+"/list_changed"
		}
	case a.message.get("result").present():
		// Another client might have taken this one for the reply.
		c.keep("unrequested.result", a.message.get("result"))
	case a.message.get("error").present():
		c.keep("unrequested.error", a.message.get("error"))
	case strings.HasPrefix(a.noise, "{") && strings.Contains(a.noise, `"jsonrpc"`) && strings.Contains(a.noise, `"result"`):
		if c.report(ruleInvalidReply, "", "A reply is not valid JSON.") {
			c.server.addGap(gapMalformed, "", "a reply is not valid JSON, and a more lenient client might read it")
		}
	case c.options.route.kind == transportStdio:
		c.report(ruleStdoutNoise, "stdout", "")
	}
}

// answer replies to a server's own request. mcpvet offers nothing but ping.
func (c *client) answer(method string, request jsonValue) {
	id := request.get("id")
	if c.requests++; c.requests > maxServerRequests || len(id.raw()) > maxEchoBytes {
		return
	}
	reply := rpcMessage{ID: id, Result: toJSON(rpcParams{})}
	if method != "ping" {
		c.report(ruleUnofferedRequest, c.words(method), "")
		c.keep(c.words(method), request.get("params"))
		reply = rpcMessage{ID: id, Error: toJSON(rpcParams{"code": toJSON(rpcNoSuchMethod), "message": toJSON("Method not found")})}
	}
	// The stateless revisions forbid replies, but until the opening is over the server may be an older one.
	if !c.modern || !c.server.opened {
		c.send(reply, 0)
	}
}

// report observes a fault of the protocol once a connection, and returns whether this was the time.
func (c *client) report(rule ruleID, location, detail string) bool {
	if c.reported[rule] {
		return false
	}
	c.reported[rule] = true
	c.server.observe(observation{rule: rule, location: location, detail: detail})
	return true
}

// keep hands the rules some text that is no definition, once.
func (c *client) keep(location string, value jsonValue) {
	if value.kind() >= jsonString && value.raw() != "{}" && !c.kept[value.raw()] && len(c.kept) <= maxListItems {
		c.kept[value.raw()] = true
		c.server.addPassage(location, value)
	}
}

func (c *client) words(text string) string { return serverWords(text, &c.server.secrets) }

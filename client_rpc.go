package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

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

// call sends a request and waits for its outcome.
func (c *client) call(method string, params rpcParams) *rpcCall {
	call := c.start(method, params)
	c.await(nil, call)
	return call
}

// callWithin is like call, but cancels the request after a timeout of its own.
func (c *client) callWithin(timeout time.Duration, method string, params rpcParams) *rpcCall {
	call := c.start(method, params)
	if !c.in.waitExcludingPauses(timeout, func(d time.Duration) bool { return c.await(time.After(d), call) }) {
		delete(c.pending, call.id) // a late reply is a stray, which the rules still read
		call.settled, call.err = true, fmt.Errorf("%w within %v", errNoAnswer, timeout)
		c.cancelCall(call)
	}
	return call
}

var errNoAnswer = errors.New("no answer")

// cancelCall tells the server that nobody waits for a reply. The protocol forbids cancelling a handshake.
func (c *client) cancelCall(call *rpcCall) {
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
		case <-c.wrongIDDeadline:
			c.end(c.wrongID)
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
			c.wrongID, c.wrongIDDeadline = nil, nil
			c.readReply(call, a.message)
		} else if errors.Is(a.err, errNotMCP) || errors.Is(a.err, errStreamCut) {
			call.err = cmp.Or(c.wrongID, a.err)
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
			c.keepPassage(call.method+"."+c.excerpt(key), value)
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

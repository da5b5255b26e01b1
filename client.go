package main

// The client speaks JSON-RPC over any transport, and writes what it learns into a snapshot.
// This file connects: it finds the transport that a server speaks, and opens a session over it.
//
//	client_rpc.go           requests and their replies
//	client_unsolicited.go   the server's own requests and notifications
//	client_handshake.go     agreeing on a revision, by server/discover or initialize
//	client_capabilities.go  what the client says that it can do
//	client_list*.go         tools, prompts, resources and skills
//	client_bodies.go        what prompts and resources hold
//	client_auth.go          what a server shows to a client without credentials
//	client_login.go         signing in with OAuth
//	client_relay.go         passing on another client's messages, for mcpvet guard
//	client_probe*.go        the active probes
//	client_rules*.go        the rules for departures from the protocol, and those that probes raise
//
// A client belongs to one goroutine. It takes arrivals from its inbox only while
// it waits for a reply, so it needs no locks and sees events in order.

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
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

	// wrongID is set by a result under a wrong id during the opening, and cleared by one under the right id.
	wrongID         error
	wrongIDDeadline <-chan time.Time // fires if the right one does not follow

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
		c.cancelCall(call)
	}
	c.transport.close()
	c.in.readers.Wait()
	c.in.claim.Release()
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

// keepPassage hands the rules some text that is no definition, once.
func (c *client) keepPassage(location string, value document.Value) {
	if value.Kind() >= document.String && value.Raw() != "{}" && !c.kept[value.Raw()] && len(c.kept) <= limits.ListItems {
		c.kept[value.Raw()] = true
		c.server.AddPassage(model.At(location), value)
	}
}

func (c *client) excerpt(text string) string { return c.server.Secrets.Excerpt(text) }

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
		(errors.Is(c.ended, errExited) || errors.Is(c.ended, errDisconnected)) && !c.transport.starting()
	err = c.transport.explain(err)
	c.close()
	if crashed {
		options.era = eraLegacy
		return connectOver(ctx, options, server)
	}
	return nil, err
}

func (c *client) sessionID() string {
	if t, ok := c.transport.(interface{ sessionID() string }); ok {
		return t.sessionID()
	}
	return ""
}

// asFound returns the options with the transport and the era that the first connection found.
func (o clientOptions) asFound(server *model.Snapshot) clientOptions {
	if server.Opened {
		o.route.kind = server.Transport
		if !isModern(server) {
			o.era = eraLegacy
		}
	}
	return o
}

func isModern(s *model.Snapshot) bool { return s.Opened && s.Revision >= modernRevision }

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// A probe is a few harmless requests, on a connection of their own. It returns
// nil if it learned what it asked, good or bad, and otherwise why it did not.
// scanner_probe.go lists them.

// probeAnswerPatience is for one request on an open connection.
const probeAnswerPatience = 3 * time.Second

// errProbeMoot is for a probe of something that the server does not have.
var errProbeMoot = errors.New("does not apply")

// A prober probes one server that has been listed.
type prober struct {
	options clientOptions // with the transport and the era that the listing found
	server  *snapshot

	asOtherClient *snapshot // the second listing, if there was one
	reconnects    bool      // a second connection has been seen to work
}

// asFound spares later connections the search for a transport and an era.
func (o clientOptions) asFound(server *snapshot) clientOptions {
	if server.opened {
		o.route.kind = server.transport
		if !server.isModern() {
			o.era = eraLegacy
		}
	}
	return o
}

func (s *snapshot) isModern() bool { return s.opened && s.revision >= modernRevision }

// connect opens a connection that writes into a snapshot of its own.
func (p *prober) connect(ctx context.Context, options clientOptions) (*client, error) {
	return connect(ctx, options, &snapshot{secrets: p.server.secrets})
}

func (p *prober) observe(rule ruleID, location, detail string) {
	p.server.observe(observation{rule: rule, location: location, detail: detail})
}

func (p *prober) overHTTP() bool { return p.server.transport != transportStdio }

// servedList returns a list that the server is known to answer for.
func (p *prober) servedList() listKind {
	for _, kind := range listKinds {
		if len(p.server.lists[kind].items) > 0 {
			return kind
		}
	}
	return listTools
}

// isRefusal reports whether the server said no, as opposed to failing or saying nothing.
func isRefusal(err error) bool {
	r := refusalIn(err)
	return isDenial(err) && (r.status/100 == 4 || r.rpc.present())
}

// isCrash reports whether the server itself, and no gateway before it, broke down over a request.
func isCrash(err error) bool {
	r := refusalIn(err)
	return errors.Is(err, errExited) || errors.Is(err, errHungUp) || r.status == http.StatusInternalServerError && !r.rpc.present()
}

func (p *prober) sendUnknownMethod(ctx context.Context) error {
	const method = "mcpvet/no-such-method"
	if !p.server.opened {
		return errNeverOpened
	}
	c, err := p.connect(ctx, p.options)
	if err != nil {
		return err
	}
	defer c.close()
	call := c.callWithin(probeAnswerPatience, method, nil)
	switch r := refusalIn(call.err); {
	case call.err == nil:
		p.observe(ruleUnknownMethod, method, "It answered with a result, so a client cannot tell what it really supports.")
	case isCrash(call.err):
		p.observe(ruleUnknownMethod, method, "It quit, or failed with an internal error.")
	case errors.Is(call.err, errNoAnswer) && c.callWithin(probeAnswerPatience, listMethod(p.servedList()), nil).err == nil:
		p.observe(ruleUnknownMethod, method, "It gave no answer, though it answered the next request.")
	case !isRefusal(call.err):
		return call.err
	case r.code() != rpcNoSuchMethod && !r.wantsCredentials():
		p.observe(ruleLaxValidation, method, fmt.Sprintf("An unknown method gets %v, not error %d.", r, rpcNoSuchMethod))
	case c.modern && p.overHTTP() && r.status != http.StatusNotFound && !r.wantsCredentials():
		p.observe(ruleLaxValidation, method, "An unknown method does not get HTTP 404.")
	}
	return nil
}

var errNeverOpened = errors.New("the server let no connection open")

// sendFaultyRequests asks for a list in ways that the protocol says to refuse.
func (p *prober) sendFaultyRequests(ctx context.Context) error {
	if !p.server.opened {
		return errNeverOpened
	}
	c, err := p.connect(ctx, p.options)
	if err != nil {
		return err
	}
	defer c.close()
	setHeader := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	streamable := p.server.transport == transportHTTP
	var served []string
	for _, faulty := range []struct {
		applies bool
		fault   string
		tamper  func(*http.Request)
		params  rpcParams
	}{
		{streamable && c.revision >= "2025-06-18", "an unknown MCP-Protocol-Version", setHeader("MCP-Protocol-Version", "1999-01-01"), nil},
		{streamable && c.modern, "no Mcp-Method", func(r *http.Request) { r.Header.Del("Mcp-Method") }, nil},
		{streamable && c.modern, "an Mcp-Method that differs from the body", setHeader("Mcp-Method", "server/discover"), nil},
		{c.modern, "no client capabilities in _meta", nil, rpcParams{"_meta": toJSON(rpcParams{"io.modelcontextprotocol/protocolVersion": toJSON(c.revision)})}},
		{true, "a made-up cursor", nil, rpcParams{"cursor": toJSON("mcpvet-no-such-cursor")}},
	} {
		if !faulty.applies {
			continue
		}
		if c.ended != nil {
			return c.ended
		}
		c.tamper = faulty.tamper
		switch call := c.callWithin(probeAnswerPatience, listMethod(p.servedList()), faulty.params); {
		case call.err == nil:
			served = append(served, faulty.fault)
		case isCrash(call.err):
			p.observe(ruleLaxValidation, listMethod(p.servedList()), "It breaks down over a request with "+faulty.fault+".")
		case !isRefusal(call.err):
			err = fmt.Errorf("a request with %s: %w", faulty.fault, call.err)
		}
	}
	if len(served) > 0 {
		p.observe(ruleLaxValidation, listMethod(p.servedList()), "It serves a request with "+strings.Join(served, "; with ")+".")
	}
	return err
}

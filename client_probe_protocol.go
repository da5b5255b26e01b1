package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

func (p *prober) sendUnknownMethod(ctx context.Context) error {
	const method = "mcpvet/no-such-method"
	if !p.server.Opened {
		return errNeverOpened
	}
	c, err := p.connect(ctx, p.options)
	if err != nil {
		return err
	}
	defer c.close()
	call := c.callWithin(probeRequestTimeout, method, nil)
	switch r := refusalIn(call.err); {
	case call.err == nil:
		p.observe(ruleUnknownMethod, method, "It answered with a result, so a client cannot tell what it really supports.")
	case isCrash(call.err):
		p.observe(ruleUnknownMethod, method, "It quit, or failed with an internal error.")
	case errors.Is(call.err, errNoAnswer) && c.callWithin(probeRequestTimeout, listMethod(p.servedList()), nil).err == nil:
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

// sendFaultyRequests asks for a list in ways that the protocol says to refuse.
func (p *prober) sendFaultyRequests(ctx context.Context) error {
	if !p.server.Opened {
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
	streamable := p.server.Transport == model.TransportHTTP
	var served []string
	for _, faulty := range []struct {
		applies bool
		fault   string
		tamper  func(*http.Request)
		params  rpcParams
	}{
		{
			streamable && c.revision >= "2025-06-18", "an unknown MCP-Protocol-Version",
			setHeader("MCP-Protocol-Version", "1999-01-01"), nil,
		},
		{streamable && c.modern, "no Mcp-Method", func(r *http.Request) { r.Header.Del("Mcp-Method") }, nil},
		{streamable && c.modern, "an Mcp-Method that differs from the body", setHeader("Mcp-Method", "server/discover"), nil},
		{
			c.modern, "no client capabilities in _meta", nil,
			rpcParams{"_meta": document.ToJSON(rpcParams{"io.modelcontextprotocol/protocolVersion": document.ToJSON(c.revision)})},
		},
		{true, "a made-up cursor", nil, rpcParams{"cursor": document.ToJSON("mcpvet-no-such-cursor")}},
	} {
		if !faulty.applies {
			continue
		}
		if c.ended != nil {
			return c.ended
		}
		c.tamper = faulty.tamper
		switch call := c.callWithin(probeRequestTimeout, listMethod(p.servedList()), faulty.params); {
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

// isCrash reports whether the server itself, and no gateway before it, broke down over a request.
func isCrash(err error) bool {
	r := refusalIn(err)
	return errors.Is(err, errExited) || errors.Is(err, errDisconnected) ||
		r.status == http.StatusInternalServerError && !r.rpc.Present()
}

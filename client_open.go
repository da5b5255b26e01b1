package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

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
func connect(ctx context.Context, options clientOptions, server *snapshot) (*client, error) {
	if options.route.kind != "" {
		return connectOver(ctx, options, server)
	}
	options.route.kind = transportHTTP
	c, err := connectOver(ctx, options, server)
	if !mayBeSSE(err) {
		return c, err
	}
	options.route.kind = transportSSE
	c, sseErr := connectOver(ctx, options, server)
	if sseErr == nil || refusalIn(sseErr).wantsCredentials() || errors.Is(sseErr, errForeignEndpoint) {
		server.transport = transportSSE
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

func connectOver(ctx context.Context, options clientOptions, server *snapshot) (*client, error) {
	c, err := dialClient(ctx, options, server)
	if err != nil {
		return nil, err
	}
	if err = c.open(); err == nil {
		return c, nil
	}
	// Some older servers crash on a method that they do not know.
	crashed := options.route.kind == transportStdio && options.era == eraDetect &&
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
	case c.options.route.kind == transportSSE:
		// The transport is older than server/discover, so that comes last.
		err := c.finishInitialize(c.startInitialize(legacyRevision))
		if refusalIn(err).rpc.present() && c.finishDiscover(c.startDiscover(modernRevision)) == nil {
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
	if c.options.route.kind == transportStdio {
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
	if !initialize.settled && discover.result().get("supportedVersions").present() {
		// If initialize succeeds too, the server has changed era, and the client must follow.
		if !c.await(time.After(httpDiscoverPatience), initialize) {
			return c.finishDiscover(discover)
		}
	}
	err := c.finishInitialize(initialize)
	if r := refusalIn(err); r.rpc.present() && !r.wantsCredentials() && c.finishDiscover(discover) == nil {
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
		switch revision := chooseRevision(r.rpc.get("data", "supported")); {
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
	revision := chooseRevision(call.result().get("supportedVersions"))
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
		"protocolVersion": toJSON(revision),
		"capabilities":    toJSON(rpcParams{}),
		"clientInfo":      toJSON(c.options.identity),
	})
}

func (c *client) finishInitialize(call *rpcCall) error {
	c.await(nil, call)
	if revision := chooseRevision(refusalIn(call.err).rpc.get("data", "supported")); revision != "" && revision < modernRevision {
		call = c.startInitialize(revision)
		c.await(nil, call)
	}
	if err := cmp.Or(call.err, c.checkResults(call)); err != nil {
		return fmt.Errorf("initialize: %w", err)
	}
	revision := call.result().get("protocolVersion").str()
	if c.revision = revision; !revisionShape().MatchString(revision) {
		c.revision = legacyRevision // it has to fit in a header
	}
	if !c.server.opened {
		c.recordOpening(call, revision)
	}
	c.send(rpcMessage{Method: "notifications/initialized"}, 0)
	return nil
}

var revisionShape = lazyRegexp(`^[\w.-]{1,64}$`)

// chooseRevision picks the newest known revision on offer, or else the newest of all.
func chooseRevision(supported jsonValue) string {
	var known, other string
	for _, item := range supported.items() {
		if revision := item.str(); slices.Contains(knownRevisions, revision) {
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
		if result.kind() != jsonObject {
			return fmt.Errorf("%w: its result is not an object", errBadReply)
		}
		for key, value := range result.members() {
			if key == "resultType" && value.present() && value.str() != "complete" {
				c.report(ruleInvalidReply, call.method, "The result is of type "+c.words(value.raw())+", which this method may not return.")
				return fmt.Errorf("%w: its resultType is %s", errBadReply, c.words(value.raw()))
			}
		}
	}
	return nil
}

func (c *client) recordOpening(call *rpcCall, revision string) {
	s := c.server
	for _, result := range call.results {
		s.setOpening(result)
	}
	s.transport, s.revision = c.options.route.kind, c.words(revision)
	if !slices.Contains(knownRevisions, revision) {
		c.report(ruleUnknownRevision, "protocolVersion", fmt.Sprintf("The server gave %q as its revision; mcpvet knows %s to %s.", s.revision, knownRevisions[0], modernRevision))
	}
	if session := s.secrets.hide(c.sessionID()); session != "" {
		s.session = clip(session, min(8, len(session)/2)) // the whole is as good as a password
	}
}

func (c *client) sessionID() string {
	if t, ok := c.transport.(interface{ sessionID() string }); ok {
		return t.sessionID()
	}
	return ""
}

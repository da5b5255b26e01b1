package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A protocolEra selects the handshake.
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
	stdioDiscoverTimeout = 400 * time.Millisecond
	httpDiscoverTimeout  = 2 * time.Second
)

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
		return c.openAfterSilence(discover)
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
	timeout := httpDiscoverTimeout
	if c.options.route.kind == model.TransportStdio {
		timeout = stdioDiscoverTimeout
	}
	// Time that a server spends starting up is not silence.
	for c.transport.starting() {
		if c.await(time.After(timeout/8), discover) {
			return true
		}
	}
	return c.await(time.After(timeout), discover)
}

// openAfterSilence handles a server that has not answered server/discover: an old one, or a slow new one.
func (c *client) openAfterSilence(discover *rpcCall) error {
	initialize := c.startInitialize(legacyRevision)
	c.await(nil, initialize, discover)
	if !initialize.settled && discover.result().Get("supportedVersions").Present() {
		// If initialize succeeds too, the server has changed era, and the client must follow.
		if !c.await(time.After(httpDiscoverTimeout), initialize) {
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
	if refusalIn(call.err).mayBeBadParams() {
		call = cmp.Or(c.initializeWithFewerCapabilities(offered), call)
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
	if t, ok := c.transport.(*streamableTransport); ok && c.options.abilities != abilitiesNone && t.sessionID() != "" {
		t.listen(c.revision)
	}
	c.send(rpcMessage{Method: "notifications/initialized"}, 0)
	return nil
}

// initializeWithFewerCapabilities is for a server that cannot parse a capability which is newer than itself.
// It returns nil if declaring less does not help.
func (c *client) initializeWithFewerCapabilities(revision string) *rpcCall {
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
					"The result is of type "+c.excerpt(value.Raw())+", which this method may not return.")
				return fmt.Errorf("%w: its resultType is %s", errBadReply, c.excerpt(value.Raw()))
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
	s.Transport, s.Revision = c.options.route.kind, c.excerpt(revision)
	if !slices.Contains(knownRevisions, revision) {
		c.report(ruleUnknownRevision, "protocolVersion",
			fmt.Sprintf("The server gave %q as its revision; mcpvet knows %s to %s.", s.Revision, knownRevisions[0],
				modernRevision))
	}
	if session := s.Secrets.Hide(c.sessionID()); session != "" {
		s.Session = text.Clip(session, min(8, len(session)/2)) // the whole is as good as a password
	}
}

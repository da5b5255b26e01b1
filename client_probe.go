package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/redact"
	"mcpvet/internal/web"
)

// A probe is a few harmless requests, on a connection of their own. It returns
// nil if it learned what it asked, good or bad, and otherwise why it did not.
// scanner_live.go lists them.

// probeAnswerPatience is for one request on an open connection.
const probeAnswerPatience = 3 * time.Second

// errProbeMoot is for a probe of something that the server does not have.
var errProbeMoot = errors.New("does not apply")

// A prober probes one server that has been listed.
type prober struct {
	options clientOptions // with the transport and the era that the listing found
	server  *model.Snapshot

	asOtherClient *model.Snapshot // the second listing, if there was one
	reconnects    bool            // a second connection has been seen to work
}

// asFound spares later connections the search for a transport and an era.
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

// connect opens a connection that writes into a snapshot of its own.
func (p *prober) connect(ctx context.Context, options clientOptions) (*client, error) {
	return connect(ctx, options, &model.Snapshot{Secrets: p.server.Secrets})
}

func (p *prober) observe(rule *model.Rule, location, detail string) {
	p.server.Observe(model.Observation{Rule: rule, Location: model.At(location), Detail: detail})
}

func (p *prober) overHTTP() bool { return p.server.Transport != model.TransportStdio }

// servedList returns a list that the server is known to answer for.
func (p *prober) servedList() model.ListKind {
	for _, kind := range model.ListKinds {
		if len(p.server.Lists[kind].Items) > 0 {
			return kind
		}
	}
	return model.ListTools
}

// isRefusal reports whether the server said no, as opposed to failing or saying nothing.
func isRefusal(err error) bool {
	r := refusalIn(err)
	return isDenial(err) && (r.status/100 == 4 || r.rpc.Present())
}

// isCrash reports whether the server itself, and no gateway before it, broke down over a request.
func isCrash(err error) bool {
	r := refusalIn(err)
	return errors.Is(err, errExited) || errors.Is(err, errHungUp) ||
		r.status == http.StatusInternalServerError && !r.rpc.Present()
}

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

// foreignHost is only ever a header's value. The name is reserved and belongs to nobody.
const foreignHost = "mcpvet-probe.invalid"

func (p *prober) sendForeignOrigin(ctx context.Context) error {
	if !p.overHTTP() {
		return errProbeMoot
	}
	accepted, err := p.opensWith(ctx, http.Header{"Origin": {"https://" + foreignHost}})
	if accepted {
		p.observe(ruleOriginUnchecked, "connection", "")
	}
	return err
}

// sendForeignHost sends what a browser does once a page's name has been pointed at loopback.
func (p *prober) sendForeignHost(ctx context.Context) error {
	address, err := url.Parse(p.options.route.url)
	if !p.overHTTP() || err != nil || !web.IsLoopbackHost(address.Hostname()) {
		return errProbeMoot
	}
	host := strings.TrimSuffix(foreignHost+":"+address.Port(), ":")
	accepted, err := p.opensWith(ctx, http.Header{"Host": {host}, "Origin": {address.Scheme + "://" + host}})
	switch {
	case accepted && p.server.Auth == model.AuthNone:
		p.observe(ruleDNSRebinding, "connection", "")
	case accepted:
		p.observe(ruleHostUnchecked, "connection", "")
	}
	return err
}

// opensWith reports whether the server opens despite some headers. A refusal counts only if it can be put down to them.
func (p *prober) opensWith(ctx context.Context, headers http.Header) (bool, error) {
	options := p.options
	options.route = options.route.with(headers)
	c, err := p.connect(ctx, options)
	switch {
	case err == nil:
		c.close()
		return true, nil
	case !p.server.Opened:
		return false, errNeverOpened
	case !isRefusal(err) || refusalIn(err).status == http.StatusUnauthorized:
		return false, err
	case !p.reconnects:
		return false, fmt.Errorf("the server refuses a second connection of any kind: %w", err)
	}
	return false, nil
}

func (p *prober) asksForCredentials() bool {
	return p.server.Auth == model.AuthFull || p.server.Auth == model.AuthPartial
}

func (p *prober) sendMadeUpToken(ctx context.Context) error {
	if !p.asksForCredentials() {
		return errProbeMoot
	}
	forged := http.Header{"Authorization": {"Bearer " + rand.Text()}}
	for name := range p.options.route.headers {
		if name != "Host" && name != "Authorization" {
			forged.Set(name, rand.Text()) // a gateway may call its key anything
		}
	}
	state, refused, err := tryAsStranger(ctx, p.options, p.server, forged)
	switch {
	case err != nil:
		return err
	case state == model.AuthNone:
		p.observe(ruleAnyTokenAccepted, "connection", "")
	case refused.status/100 == 5:
		return refused
	case refused.status != 0 && refused.status != http.StatusUnauthorized:
		p.observe(ruleLaxValidation, "Authorization", fmt.Sprintf("A made-up token gets HTTP %d, not 401.", refused.status))
	}
	return nil
}

// openSession opens a connection in the era that has sessions.
func (p *prober) openSession(ctx context.Context) (*client, error) {
	if !p.overHTTP() {
		return nil, errProbeMoot
	}
	if !p.server.Opened {
		return nil, errNeverOpened
	}
	options := p.options
	options.era = eraLegacy
	c, err := p.connect(ctx, options)
	switch {
	case err != nil && isModern(p.server) && isRefusal(err):
		return nil, errProbeMoot
	case err != nil:
		return nil, err
	case c.sessionID() == "":
		c.close()
		return nil, errProbeMoot
	}
	return c, nil
}

// stillServes reports whether a connection can list after something that should have stopped it.
func (p *prober) stillServes(c *client) (bool, error) {
	kind := p.servedList()
	call := c.callWithin(probeAnswerPatience, listMethod(kind), nil)
	if call.err != nil && !isRefusal(call.err) {
		return false, call.err
	}
	return !call.result().Get(kind.Key()).IsEmpty(), nil
}

func (p *prober) useSessionWithoutToken(ctx context.Context) error {
	given := p.options.route
	bare, hadCredentials := given.anonymous()
	bareURL, err := url.Parse(bare.url)
	// A certificate cannot be left out of one request, nor a secret out of an address that the server chose.
	if !p.asksForCredentials() || !hadCredentials || err != nil || given.hasClientCert() ||
		given.kind == model.TransportSSE && len(given.headers) == 0 {
		return errProbeMoot
	}
	c, err := p.openSession(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	c.tamper = func(r *http.Request) {
		r.Header.Del("Authorization")
		for name := range given.headers {
			if name != "Host" {
				r.Header.Del(name)
			}
		}
		if given.kind != model.TransportSSE {
			r.URL = bareURL
		}
	}
	served, err := p.stillServes(c)
	if served {
		p.observe(ruleSessionAsCredential, "session", "")
	}
	return err
}

func (p *prober) useEndedSession(ctx context.Context) error {
	if p.server.Transport != model.TransportHTTP {
		return errProbeMoot
	}
	c, err := p.openSession(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.transport.(*streamableTransport).endSession(probeAnswerPatience); refusalIn(err).status != 0 {
		return errProbeMoot // a server need not let clients end sessions
	} else if err != nil {
		return err
	}
	served, err := p.stillServes(c)
	if served {
		p.observe(ruleSessionOutlivesEnd, "session", "")
	}
	return err
}

func (p *prober) compareSessionIDs(ctx context.Context) error {
	const (
		samples    = 4
		enoughBits = 48 // a low bar: what fails it is a counter, a clock or a few random digits
	)
	var ids []string
	for range samples {
		c, err := p.openSession(ctx)
		if err != nil {
			return err
		}
		ids = append(ids, c.sessionID())
		c.close()
	}
	if strings.ContainsFunc(strings.Join(ids, ""), func(r rune) bool { return r < 0x21 || r > 0x7e }) {
		p.observe(ruleLaxValidation, "session", "Its session ids hold other characters than visible ASCII.")
	}
	if len(slices.Compact(slices.Sorted(slices.Values(ids)))) < samples {
		p.observe(ruleGuessableSession, "session", fmt.Sprintf("Among %d new sessions, an id came twice.", samples))
	} else if varyingBits(ids) < enoughBits {
		p.observe(ruleGuessableSession, "session",
			fmt.Sprintf("The ids of %d new sessions differ by fewer than %d bits.", samples, enoughBits))
	}
	return nil
}

// varyingBits is the most that an attacker who has one id would have to guess of another.
func varyingBits(ids []string) float64 {
	longest := slices.MaxFunc(ids, func(a, b string) int { return len(a) - len(b) })
	var varying []byte
	for i := range len(longest) {
		if slices.ContainsFunc(ids, func(id string) bool { return i >= len(id) || id[i] != longest[i] }) {
			varying = append(varying, longest[i])
		}
	}
	alphabet := 64.0
	if strings.Trim(string(varying), "0123456789") == "" {
		alphabet = 10
	} else if strings.Trim(string(varying), "0123456789abcdefABCDEF-") == "" {
		alphabet = 16
	}
	return float64(len(varying)) * math.Log2(alphabet)
}

// readAuthMetadata judges how the server tells clients to get a token, without signing in.
func (p *prober) readAuthMetadata(ctx context.Context) error {
	if !p.overHTTP() {
		return errProbeMoot
	}
	p.judgeTokenInURL()
	bare, _ := p.options.route.anonymous()
	server, err := bare.protectedServer(p.server)
	if !p.asksForCredentials() || err != nil {
		return errProbeMoot
	}
	defer server.Net.Close()
	_, refused, err := tryAsStranger(ctx, p.options, p.server, nil)
	if err != nil {
		return err
	}
	issuers, err := server.Audit(ctx, refused.challenge)
	for i, gap := range p.server.Gaps {
		if gap.Reason == gapCredentials && len(issuers) > 0 {
			p.server.Gaps[i].Detail += "; its authorization server is " + serverWords(issuers[0], &p.server.Secrets)
		}
	}
	if err != nil {
		return errors.New(serverWords(err.Error(), &p.server.Secrets))
	}
	return nil
}

func (p *prober) judgeTokenInURL() {
	address, err := url.Parse(p.options.route.url)
	if err != nil {
		return
	}
	for name := range address.Query() {
		if redact.IsSecretName(name) {
			p.observe(ruleTokenInURL, "connection", "")
			return
		}
	}
}

var ruleAnyTokenAccepted = oauth.Check.Declare(&model.Rule{
	ID: "any-token-accepted", Severity: model.SeverityHigh, CWE: "CWE-287", OWASP: "MCP07",
	Title: "lists its tools to a made-up token",
	Why:   "The server seems protected, but up to the listing it only checks that credentials are present. Whether a tool call checks more was not tried.",
	Fix:   "Verify each token: its signature or its record, its audience and its expiry.",
})

var ruleSessionAsCredential = oauth.Check.Declare(&model.Rule{
	ID: "session-as-credential", Severity: model.SeverityHigh, CWE: "CWE-306", OWASP: "MCP07",
	Title: "takes a session id in place of the token",
	Why:   "Session ids end up in logs and URLs, and here whoever has one acts as the user.",
	Fix:   "Check the token on every request, and tie each session to its user.",
})

var ruleDNSRebinding = oauth.Check.Declare(&model.Rule{
	ID: "dns-rebinding", Severity: model.SeverityHigh, CWE: "CWE-350", OWASP: "MCP07",
	Title: "can be used by any web page, through DNS rebinding",
	Why:   "The server is on loopback, asks for no credentials, and accepts a foreign Host and Origin.",
	Fix:   "Refuse every Host and Origin but the loopback names, and require a token.",
})

var ruleOriginUnchecked = oauth.Check.Declare(&model.Rule{
	ID: "origin-unchecked", Severity: model.SeverityMedium, CWE: "CWE-346", OWASP: "MCP07",
	Title: "accepts a request from a foreign Origin",
	Why:   "A page in the user's browser may reach the server with the user's network position or cookies.",
	Fix:   "Answer 403 when Origin is present and not on a list of your own.",
})

var ruleHostUnchecked = oauth.Check.Declare(&model.Rule{
	ID: "host-unchecked", Severity: model.SeverityLow, CWE: "CWE-350", OWASP: "MCP07",
	Title: "accepts a foreign Host on loopback",
	Why:   "Only its credentials keep a web page from using the server through DNS rebinding.",
	Fix:   "Refuse every Host but the loopback names.",
})

var ruleGuessableSession = oauth.Check.Declare(&model.Rule{
	ID: "guessable-session", Severity: model.SeverityHigh, CWE: "CWE-330", OWASP: "MCP07",
	Title: "hands out session ids that can be guessed",
	Why:   "Whoever guesses another's id can send requests in that session, or end it.",
	Fix:   "Make each id from at least 128 bits of a secure random generator.",
})

var ruleSessionOutlivesEnd = oauth.Check.Declare(&model.Rule{
	ID: "session-outlives-delete", Severity: model.SeverityLow, CWE: "CWE-613", OWASP: "MCP07",
	Title: "serves a session that it has agreed to end",
	Why:   "A session id that has leaked stays usable after its client has left.",
	Fix:   "Forget a session on DELETE, and answer 404 to its id from then on.",
})

var ruleTokenInURL = oauth.Check.Declare(&model.Rule{
	ID: "token-in-url", Severity: model.SeverityMedium, CWE: "CWE-598", OWASP: "MCP01",
	Title: "is sent a credential in the query of its URL",
	Why:   "Proxies, logs and histories keep URLs, and the specification forbids access tokens there.",
	Fix:   "Send it in the Authorization header, then replace it.",
})

var ruleUnknownMethod = protocolCheck.Declare(&model.Rule{
	ID: "unknown-method", Severity: model.SeverityLow, CWE: "CWE-755", OWASP: "MCP08",
	Title: "mishandles a method that it does not know",
	Why:   "Clients try newer methods to learn what a server supports, and rely on error -32601.",
	Fix:   "Answer every unknown method with error -32601.",
})

var ruleLaxValidation = protocolCheck.Declare(&model.Rule{
	ID: "lax-request-checks", Severity: model.SeverityInfo, CWE: "CWE-20", OWASP: "MCP08",
	Title: "does not refuse a faulty request as the specification says",
	Why:   "A gateway that goes by headers and codes may then see something else than the server does.",
	Fix:   "Update the MCP library, or add the missing checks.",
})

const gapProbeInconclusive model.GapReason = "probe-inconclusive"

// probePatience is for one probe, within the scan's own deadline.
const probePatience = 15 * time.Second

// probes run in this order: the first shows that the server takes a second connection at all.
var probes = []struct {
	name string
	run  func(*prober, context.Context) error
}{
	{"other-client", (*prober).listAsOtherClient},
	{"other-era", (*prober).listInOtherEra},
	{"plain-client", (*prober).listAsPlainClient},
	{"origin", (*prober).sendForeignOrigin},
	{"host", (*prober).sendForeignHost},
	{"made-up-token", (*prober).sendMadeUpToken},
	{"auth-metadata", (*prober).readAuthMetadata},
	{"session-without-token", (*prober).useSessionWithoutToken},
	{"session-ids", (*prober).compareSessionIDs},
	{"ended-session", (*prober).useEndedSession},
	{"faulty-requests", (*prober).sendFaultyRequests},
	{"unknown-method", (*prober).sendUnknownMethod},
}

func runProbes(ctx context.Context, options clientOptions, s *model.Snapshot) {
	p := &prober{options: options.asFound(s), server: s}
	var concluded, inconclusive []string
	for _, probe := range probes {
		timed, cancel := context.WithTimeoutCause(ctx, probePatience, model.ErrTimedOut)
		switch err := probe.run(p, timed); err {
		case errProbeMoot:
		case nil:
			concluded = append(concluded, probe.name)
		default:
			inconclusive = append(inconclusive, probe.name)
			s.AddGap(gapProbeInconclusive, "probes."+probe.name, err.Error())
		}
		cancel()
	}
	var parts []string
	if len(concluded) > 0 {
		parts = append(parts, "ran "+strings.Join(concluded, ", "))
	}
	if len(inconclusive) > 0 {
		parts = append(parts, "inconclusive: "+strings.Join(inconclusive, ", "))
	}
	s.AddAnalyzer(model.ProbesAnalyzer, model.CompletedIf(len(inconclusive) == 0), strings.Join(parts, "; "))
}

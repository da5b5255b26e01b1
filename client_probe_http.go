package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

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
	if !p.overHTTP() || err != nil || !isLoopbackHost(address.Hostname()) {
		return errProbeMoot
	}
	host := strings.TrimSuffix(foreignHost+":"+address.Port(), ":")
	accepted, err := p.opensWith(ctx, http.Header{"Host": {host}, "Origin": {address.Scheme + "://" + host}})
	switch {
	case accepted && p.server.auth == authNone:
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
	case !p.server.opened:
		return false, errNeverOpened
	case !isRefusal(err) || refusalIn(err).status == http.StatusUnauthorized:
		return false, err
	case !p.reconnects:
		return false, fmt.Errorf("the server refuses a second connection of any kind: %w", err)
	}
	return false, nil
}

func (p *prober) asksForCredentials() bool {
	return p.server.auth == authFull || p.server.auth == authPartial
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
	case state == authNone:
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
	if !p.server.opened {
		return nil, errNeverOpened
	}
	options := p.options
	options.era = eraLegacy
	c, err := p.connect(ctx, options)
	switch {
	case err != nil && p.server.isModern() && isRefusal(err):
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
	return !call.result().get(kind.key()).isEmpty(), nil
}

func (p *prober) useSessionWithoutToken(ctx context.Context) error {
	given := p.options.route
	bare, hadCredentials := given.anonymous()
	bareURL, err := url.Parse(bare.url)
	// A certificate cannot be left out of one request, nor a secret out of an address that the server chose.
	if !p.asksForCredentials() || !hadCredentials || err != nil || given.hasClientCert() || given.kind == transportSSE && len(given.headers) == 0 {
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
		if given.kind != transportSSE {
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
	if p.server.transport != transportHTTP {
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
		p.observe(ruleGuessableSession, "session", fmt.Sprintf("The ids of %d new sessions differ by fewer than %d bits.", samples, enoughBits))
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

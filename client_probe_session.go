package main

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"mcpvet/internal/model"
)

// openSession opens a connection in the era that has sessions.
func (p *prober) openSession(ctx context.Context) (*client, error) {
	if !p.overHTTP() {
		return nil, errNotApplicable
	}
	if !p.server.Opened {
		return nil, errNeverOpened
	}
	options := p.options
	options.era = eraLegacy
	c, err := p.connect(ctx, options)
	switch {
	case err != nil && isModern(p.server) && isRefusal(err):
		return nil, errNotApplicable
	case err != nil:
		return nil, err
	case c.sessionID() == "":
		c.close()
		return nil, errNotApplicable
	}
	return c, nil
}

// stillServes reports whether a connection can list after something that should have stopped it.
func (p *prober) stillServes(c *client) (bool, error) {
	kind := p.servedList()
	call := c.callWithin(probeRequestTimeout, listMethod(kind), nil)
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
		return errNotApplicable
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
		return errNotApplicable
	}
	c, err := p.openSession(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.transport.(*streamableTransport).endSession(probeRequestTimeout); refusalIn(err).status != 0 {
		return errNotApplicable // a server need not let clients end sessions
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

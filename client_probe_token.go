package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

func (p *prober) asksForCredentials() bool {
	return p.server.Auth == model.AuthFull || p.server.Auth == model.AuthPartial
}

func (p *prober) sendMadeUpToken(ctx context.Context) error {
	if !p.asksForCredentials() {
		return errNotApplicable
	}
	forged := http.Header{"Authorization": {"Bearer " + rand.Text()}}
	for name := range p.options.route.headers {
		if name != "Host" && name != "Authorization" {
			forged.Set(name, rand.Text()) // a gateway may call its key anything
		}
	}
	state, refused, err := listAnonymously(ctx, p.options, p.server, forged)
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

// readAuthMetadata judges how the server tells clients to get a token, without signing in.
func (p *prober) readAuthMetadata(ctx context.Context) error {
	if !p.overHTTP() {
		return errNotApplicable
	}
	p.judgeTokenInURL()
	bare, _ := p.options.route.anonymous()
	server, err := bare.protectedServer(p.server)
	if !p.asksForCredentials() || err != nil {
		return errNotApplicable
	}
	defer server.Net.Close()
	_, refused, err := listAnonymously(ctx, p.options, p.server, nil)
	if err != nil {
		return err
	}
	issuers, err := server.Audit(ctx, refused.challenge)
	for i, gap := range p.server.Gaps {
		if gap.Reason == gapCredentials && len(issuers) > 0 {
			p.server.Gaps[i].Detail += "; its authorization server is " + p.server.Secrets.Excerpt(issuers[0])
		}
	}
	if err != nil {
		return errors.New(p.server.Secrets.Excerpt(err.Error()))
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

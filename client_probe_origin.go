package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/web"
)

// foreignHost is only ever a header's value. The name is reserved and belongs to nobody.
const foreignHost = "mcpvet-probe.invalid"

func (p *prober) sendForeignOrigin(ctx context.Context) error {
	if !p.overHTTP() {
		return errNotApplicable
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
		return errNotApplicable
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

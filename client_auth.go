package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const gapAuthUnknown gapReason = "auth-unknown"

// anonymousPatience bounds the second connection, within the scan's own deadline.
const anonymousPatience = 10 * time.Second

// anonymous returns the route without anything that could be a credential, and
// whether it had any. No header is spared: a gateway may call its key anything.
func (r route) anonymous() (bare route, hadCredentials bool) {
	address, err := url.Parse(r.url)
	if err != nil {
		return r, false
	}
	hadCredentials = len(r.headers) > 0 || address.User != nil || address.RawQuery != "" || r.hasClientCert()
	plain := address.Scheme + "://" + address.Host + address.EscapedPath()
	bare = route{kind: r.kind, url: strings.ReplaceAll(new(redactor).hideInURL(plain), redacted, "anonymous"), tls: r.tls.Clone()}
	if host := r.headers.Get("Host"); host != "" {
		bare.headers = http.Header{"Host": {host}} // part of the address
	}
	if r.hasClientCert() {
		bare.tls.Certificates = nil
	}
	return bare, hadCredentials || bare.url != plain
}

func (r route) hasClientCert() bool { return r.tls != nil && len(r.tls.Certificates) > 0 }

// credentialsError words a refusal for the operator.
func credentialsError(err error, r route) error {
	if _, given := r.anonymous(); given {
		return fmt.Errorf("the server needs credentials, and did not accept what was given: %w", err)
	}
	return fmt.Errorf("the server needs credentials: %w; pass them with -header 'Authorization: Bearer TOKEN' or -header @FILE", err)
}

// judgeAuth records what an HTTP server lets a stranger do. seen is what the
// scan itself met, which is the answer unless it brought credentials.
func judgeAuth(ctx context.Context, options clientOptions, server *snapshot, seen authState) {
	address, err := url.Parse(options.route.url)
	if err != nil {
		return
	}
	local := isLoopbackHost(address.Hostname())
	observe := func(rule ruleID) { server.observe(observation{rule: rule, location: "connection"}) }
	_, hadCredentials := options.route.anonymous()
	if address.Scheme == "http" && !local {
		if hadCredentials {
			observe(ruleCleartextCredentials)
		} else {
			observe(ruleCleartextHTTP)
		}
	}
	if hadCredentials {
		if seen, _, err = tryAsStranger(ctx, options, server, nil); err != nil {
			server.addGap(gapAuthUnknown, "connection", "could not learn whether the server asks for credentials: "+err.Error())
			return
		}
	}
	switch server.auth = seen; {
	case seen == authFull:
		observe(ruleAuthFull)
	case seen == authPartial:
		observe(ruleAuthPartial)
	case local:
		observe(ruleAuthNoneLoopback)
	default:
		observe(ruleAuthNone)
	}
}

// tryAsStranger connects again with no credentials but those in forged, and asks for the
// first page of each list that had something in it. It also returns how it was refused.
func tryAsStranger(ctx context.Context, options clientOptions, server *snapshot, forged http.Header) (authState, refusal, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, anonymousPatience, errTimedOut)
	defer cancel()
	hadCert := options.route.hasClientCert()
	options.route, _ = options.route.anonymous()
	options.route = options.route.with(forged)
	options.byteLimit = maxAnonymousBytes
	if server.opened {
		options.route.kind = server.transport
	}
	c, err := connect(ctx, options, &snapshot{secrets: server.secrets})
	if err != nil {
		if isDenial(err) || hadCert && failedAfterDialing(err) {
			return authFull, refusalIn(err), nil
		}
		return "", refusal{}, err
	}
	defer c.close()

	state, refused := authNone, refusal{}
	for _, kind := range listKinds {
		hasItems := len(server.lists[kind].items) > 0
		if !hasItems && (kind != listTools || server.lists[kind].complete) {
			continue
		}
		switch call := c.call(listMethod(kind), nil); {
		case errors.Is(call.err, errOverLimit), !call.result().get(kind.key()).isEmpty(), call.result().get("nextCursor").present():
			return authNone, refusal{}, nil
		case call.err != nil && !isDenial(call.err):
			return "", refusal{}, call.err
		case hasItems || refusalIn(call.err).wantsCredentials():
			state, refused = authPartial, refusalIn(call.err)
		}
	}
	return state, refused, nil
}

// with returns the route with more headers, which replace any of the same name.
func (r route) with(extra http.Header) route {
	headers := http.Header{}
	maps.Copy(headers, r.headers)
	maps.Copy(headers, extra)
	r.headers = headers
	return r
}

// isDenial reports whether a server turned down a request that it serves with
// credentials. Besides 401, servers say so with 400, 404, 500 or a sign-in page.
func isDenial(err error) bool {
	switch r := refusalIn(err); r.status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return false
	case 0:
		return r.rpc.present() || errors.Is(err, errNotMCP) || errors.Is(err, errForeignRedirect)
	}
	return true
}

// failedAfterDialing is how a missing client certificate shows: as an alert, a reset or a bare end.
func failedAfterDialing(err error) bool {
	var failed *net.OpError
	return refusalIn(err).status == 0 && !errors.Is(err, errTimedOut) && (!errors.As(err, &failed) || failed.Op != "dial")
}

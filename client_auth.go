package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/web"
)

const (
	gapAuthUnknown model.GapReason = "auth-unknown"
	gapLoginFailed model.GapReason = "login-failed"
)

// anonymousTimeout bounds the second connection, within the scan's own deadline.
const anonymousTimeout = 10 * time.Second

// credentialsError explains to the operator that the server wants credentials.
func credentialsError(err error, r route) error {
	if _, given := r.anonymous(); given {
		return fmt.Errorf("the server needs credentials, and did not accept what was given: %w", err)
	}
	return fmt.Errorf("the server needs credentials: %w; "+
		"sign in with -login, or pass them with -header 'Authorization: Bearer TOKEN' or -header @FILE", err)
}

// judgeAuth records what an HTTP server allows without credentials. seen is what the
// listing met, which is the answer unless the listing sent credentials.
func judgeAuth(ctx context.Context, options clientOptions, server *model.Snapshot, seen model.AuthState) {
	address, err := url.Parse(options.route.url)
	if err != nil {
		return
	}
	local := web.IsLoopbackHost(address.Hostname())
	observe := func(rule *model.Rule) {
		server.Observe(model.Observation{Rule: rule, Location: model.At("connection")})
	}
	_, hadCredentials := options.route.anonymous()
	if address.Scheme == "http" && !local {
		if hadCredentials {
			observe(ruleCleartextCredentials)
		} else {
			observe(ruleCleartextHTTP)
		}
	}
	if hadCredentials {
		seen, _, err = listAnonymously(ctx, options, server, nil)
		if err != nil {
			server.AddGap(gapAuthUnknown, "connection", "could not learn whether the server asks for credentials: "+err.Error())
			return
		}
	}
	switch server.Auth = seen; {
	case seen == model.AuthFull:
		observe(ruleAuthFull)
	case seen == model.AuthPartial:
		observe(ruleAuthPartial)
	case local:
		observe(ruleAuthNoneLoopback)
	default:
		observe(ruleAuthNone)
	}
}

// listAnonymously connects again with no credentials but those in forged, and asks for the
// first page of each list that had something in it. It also returns how it was refused.
func listAnonymously(
	ctx context.Context, options clientOptions, server *model.Snapshot, forged http.Header,
) (model.AuthState, refusal, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, anonymousTimeout, model.ErrTimedOut)
	defer cancel()
	hadCert := options.route.hasClientCert()
	options.route, _ = options.route.anonymous()
	options.route = options.route.with(forged)
	options.byteLimit = limits.AnonymousBytes
	if server.Opened {
		options.route.kind = server.Transport
	}
	c, err := connect(ctx, options, &model.Snapshot{Secrets: server.Secrets})
	if err != nil {
		if isDenial(err) || hadCert && failedAfterDialing(err) {
			return model.AuthFull, refusalIn(err), nil
		}
		return "", refusal{}, err
	}
	defer c.close()

	state, refused := model.AuthNone, refusal{}
	for _, kind := range model.ListKinds {
		hasItems := len(server.Lists[kind].Items) > 0
		if !hasItems && (kind != model.ListTools || server.Lists[kind].Complete) {
			continue
		}
		switch call := c.call(listMethod(kind), nil); {
		case errors.Is(call.err, errOverLimit), !call.result().Get(kind.Key()).IsEmpty(),
			call.result().Get("nextCursor").Present():
			return model.AuthNone, refusal{}, nil
		case call.err != nil && !isDenial(call.err):
			return "", refusal{}, call.err
		case hasItems || refusalIn(call.err).wantsCredentials():
			state, refused = model.AuthPartial, refusalIn(call.err)
		}
	}
	return state, refused, nil
}

// isDenial reports whether a server turned down a request that it serves with
// credentials. Besides 401, servers say so with 400, 404, 500 or a sign-in page.
func isDenial(err error) bool {
	switch r := refusalIn(err); r.status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable,
		http.StatusGatewayTimeout:
		return false
	case 0:
		return r.rpc.Present() || errors.Is(err, errNotMCP) || errors.Is(err, web.ErrForeignRedirect)
	}
	return true
}

// failedAfterDialing is how a missing client certificate shows: as an alert, a reset or a bare end.
func failedAfterDialing(err error) bool {
	var failed *net.OpError
	return refusalIn(err).status == 0 && !errors.Is(err, model.ErrTimedOut) && (!errors.As(err, &failed) || failed.Op != "dial")
}

var ruleAuthNone = oauth.Check.Declare(&model.Rule{
	ID: "auth-none", Severity: model.SeverityHigh, CWE: "CWE-306", OWASP: "MCP07",
	Title: "lists its tools to anyone, without credentials",
	Why:   "Whoever can reach the address can learn what the server offers, and most likely use it.",
	Fix:   "Require a token on every request, or keep the server off shared networks.",
})

var ruleAuthNoneLoopback = oauth.Check.Declare(&model.Rule{
	ID: "auth-none-loopback", Severity: model.SeverityLow, CWE: "CWE-306", OWASP: "MCP07",
	Title: "lists its tools to any program on this machine",
	Why:   "Other users and programs can reach a loopback address, and so can a web page through DNS rebinding.",
	Fix:   "Require a token or use stdio, and make sure that the server listens on loopback only.",
})

var ruleAuthPartial = oauth.Check.Declare(&model.Rule{
	ID: "auth-partial", Severity: model.SeverityMedium, CWE: "CWE-306", OWASP: "MCP07",
	Title: "opens a session for anyone, and asks for credentials only later",
	Why:   "Strangers learn the server's name, version and instructions, and each method has to remember its own check.",
	Fix:   "Check credentials on every request, before it reaches the MCP handler.",
})

var ruleAuthFull = oauth.Check.Declare(&model.Rule{
	ID: "auth-full", Severity: model.SeverityInfo, CWE: "CWE-306", OWASP: "MCP07",
	Title: "turns away a client without credentials",
	Why:   "The opening request is refused unless it carries credentials.",
	Fix:   "Nothing to fix. Give each agent its own token, with the least access that it needs.",
})

var ruleCleartextHTTP = oauth.Check.Declare(&model.Rule{
	ID: "cleartext-http", Severity: model.SeverityMedium, CWE: "CWE-319", OWASP: "MCP07",
	Title: "is reached over plain HTTP",
	Why:   "Anyone on the network path can read the conversation, and rewrite the definitions that the model sees.",
	Fix:   "Serve it over HTTPS.",
})

var ruleCleartextCredentials = oauth.Check.Declare(&model.Rule{
	ID: "cleartext-credentials", Severity: model.SeverityHigh, CWE: "CWE-319", OWASP: "MCP01",
	Title: "is sent credentials over plain HTTP",
	Why:   "Anyone on the network path can copy the headers and the URL, and rewrite the definitions that the model sees.",
	Fix:   "Serve it over HTTPS, then replace the credentials.",
})

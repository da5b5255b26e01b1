package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/redact"
	"mcpvet/internal/web"
)

const (
	gapAuthUnknown model.GapReason = "auth-unknown"
	gapLoginFailed model.GapReason = "login-failed"
)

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
	bare = route{
		kind: r.kind, url: strings.ReplaceAll(new(redact.Redactor).HideInURL(plain), redact.Redacted, "anonymous"),
		tls: r.tls.Clone(),
	}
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
	return fmt.Errorf("the server needs credentials: %w; "+
		"sign in with -login, or pass them with -header 'Authorization: Bearer TOKEN' or -header @FILE", err)
}

// protectedServer describes the route's server to package oauth. The caller closes its Net.
func (r route) protectedServer(s *model.Snapshot) (*oauth.Server, error) {
	u, err := web.ParseHTTPURL(r.url)
	if err != nil {
		return nil, err
	}
	endpoint := &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
	return &oauth.Server{Endpoint: endpoint, Host: r.headers.Get("Host"), Net: web.NewClient(r.tls), Snapshot: s}, nil
}

// signIn returns the route with a token in it. A login that fails is a gap, and leaves the route as it was.
// The token travels as any header does, so it never leaves the server's origin.
func signIn(ctx context.Context, req *scanRequest, options clientOptions, s *model.Snapshot) (route, error) {
	bearing := func(token string) route { return options.route.with(http.Header{"Authorization": {"Bearer " + token}}) }
	try := func(r route) (oauth.Demand, error) {
		ctx, cancel := req.withTimeout(ctx)
		defer cancel()
		options := options
		options.route = r
		return demandOf(ctx, options, s)
	}
	demand, err := try(options.route)
	if err != nil || !demand.Refused && options.route.headers.Get("Authorization") != "" {
		return options.route, nil // the listing will say what is wrong, if anything is
	}
	server, err := options.route.protectedServer(s)
	if err != nil {
		return options.route, err
	}
	defer server.Net.Close()
	token, err := req.login.Token(ctx, server, demand, func(token string) oauth.Demand {
		demand, _ := try(bearing(token))
		return demand
	})
	switch {
	case errors.Is(err, oauth.ErrNotOffered):
		return options.route, nil
	case err != nil:
		s.AddGap(gapLoginFailed, "connection", "could not sign in: "+serverWords(err.Error(), &s.Secrets))
		return options.route, nil
	}
	return bearing(token), saveToken(req.tokenFile, token)
}

// demandOf asks for the first page of each list, until the server demands a token or a better one.
func demandOf(ctx context.Context, options clientOptions, s *model.Snapshot) (oauth.Demand, error) {
	c, err := connect(ctx, options, &model.Snapshot{Secrets: s.Secrets})
	if r := refusalIn(err); r.wantsCredentials() {
		return oauth.Demand{Refused: true, Challenge: r.challenge}, nil
	} else if err != nil {
		return oauth.Demand{}, err
	}
	defer c.close()
	for _, kind := range model.ListKinds {
		if r := refusalIn(c.call(listMethod(kind), nil).err); r.wantsCredentials() {
			return oauth.Demand{Refused: true, Challenge: r.challenge}, nil
		}
	}
	return oauth.Demand{}, nil
}

// saveToken writes what -header @FILE reads, if a path is given.
func saveToken(path, token string) error {
	if path == "" {
		return nil
	}
	return files.WriteAtomic(path, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "Authorization: Bearer %s\n", token)
		return err
	})
}

// judgeAuth records what an HTTP server lets a stranger do. seen is what the
// scan itself met, which is the answer unless it brought credentials.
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
		seen, _, err = tryAsStranger(ctx, options, server, nil)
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

// tryAsStranger connects again with no credentials but those in forged, and asks for the
// first page of each list that had something in it. It also returns how it was refused.
func tryAsStranger(
	ctx context.Context, options clientOptions, server *model.Snapshot, forged http.Header,
) (model.AuthState, refusal, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, anonymousPatience, model.ErrTimedOut)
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

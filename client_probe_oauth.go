package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// An authMetadata is the reading of how a server tells clients to get a token
// (RFC 9728, RFC 8414). The server chooses these addresses, so all are judged
// as text, and only those on its own origin are fetched, without credentials.
type authMetadata struct {
	*prober
	endpoint *url.URL // without credentials
	net      *netClient
}

func (p *prober) readAuthMetadata(ctx context.Context) error {
	if !p.overHTTP() {
		return errProbeMoot
	}
	p.judgeTokenInURL()
	bare, _ := p.options.route.anonymous()
	endpoint, err := url.Parse(bare.url)
	if !p.asksForCredentials() || err != nil {
		return errProbeMoot
	}
	_, refused, err := tryAsStranger(ctx, p.options, p.server, nil)
	if err != nil {
		return err
	}
	m := &authMetadata{p, endpoint, newNetClient(bare.tls)}
	defer m.net.close()
	m.judgeScopes("WWW-Authenticate", strings.Fields(challengeParameter(refused.challenge, "scope")))

	const wellKnown = "/.well-known/oauth-protected-resource"
	named := challengeParameter(refused.challenge, "resource_metadata")
	m.judgeURL("WWW-Authenticate.resource_metadata", named)
	document, err := m.fetchFirst(ctx, named, m.at(wellKnown+strings.TrimSuffix(endpoint.EscapedPath(), "/")), m.at(wellKnown))
	switch {
	case err != nil:
		return err
	case document.present():
		return m.judgeResource(ctx, document)
	case named != "" && !m.isOwn(named):
		return fmt.Errorf("the metadata is on another origin, which mcpvet does not contact: %s", serverWords(new(redactor).hideInURL(named), &p.server.secrets))
	}
	// In 2025-03-26 a server is its own issuer.
	if found, err := m.judgeIssuer(ctx, m.at("")); found || err != nil {
		return err
	}
	p.observe(ruleAuthMetadataFault, "resourceMetadata", "It asks for credentials, and publishes no protected-resource metadata.")
	return nil
}

func (p *prober) judgeTokenInURL() {
	address, err := url.Parse(p.options.route.url)
	if err != nil {
		return
	}
	for name := range address.Query() {
		if isSecretName(name) {
			p.observe(ruleTokenInURL, "connection", "")
			return
		}
	}
}

var challengeParameters = lazyRegexp(`([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))`)

// challengeParameter returns one auth-param of a WWW-Authenticate header (RFC 9110, section 11.2).
func challengeParameter(challenge, name string) string {
	for _, match := range challengeParameters().FindAllStringSubmatch(challenge, -1) {
		if strings.EqualFold(match[1], name) {
			return strings.NewReplacer(`\\`, `\`, `\`, ``).Replace(match[2]) + match[3]
		}
	}
	return ""
}

func (m *authMetadata) at(path string) string {
	return m.endpoint.Scheme + "://" + m.endpoint.Host + path
}

func (m *authMetadata) isOwn(address string) bool {
	u, err := parseHTTPURL(address)
	return err == nil && u.User == nil && originOf(u) == originOf(m.endpoint)
}

// fetchFirst returns the first JSON object found at one of the server's own addresses, or nothing.
func (m *authMetadata) fetchFirst(ctx context.Context, addresses ...string) (jsonValue, error) {
	for _, address := range addresses {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil || !m.isOwn(address) {
			continue
		}
		request.Header = http.Header{"Accept": {"application/json"}, "User-Agent": {"mcpvet"}}
		request.Host = m.options.route.headers.Get("Host")
		response, err := m.net.do(request)
		if err != nil {
			return jsonValue{}, err
		}
		body, err := io.ReadAll(io.LimitReader(response.Body, maxAuthMetadataBytes+1))
		response.Body.Close()
		switch status := response.StatusCode; {
		case err != nil:
			return jsonValue{}, err
		case status/100 == 5 || status == http.StatusTooManyRequests:
			return jsonValue{}, fmt.Errorf("the metadata's address answers HTTP %d", status)
		case status != http.StatusOK:
			continue
		case len(body) > maxAuthMetadataBytes:
			return jsonValue{}, fmt.Errorf("%w of %d KB in metadata", errOverLimit, maxAuthMetadataBytes>>10)
		}
		if document, _ := parseServerJSON(string(body)); document.kind() == jsonObject {
			return document, nil
		}
	}
	return jsonValue{}, nil
}

func (m *authMetadata) judgeResource(ctx context.Context, document jsonValue) error {
	m.judgeScopes("resourceMetadata.scopes_supported", document.get("scopes_supported").strings())
	resource := document.get("resource").str()
	if u, err := url.Parse(resource); err != nil || !m.isOwn(resource) || !strings.HasPrefix(m.endpoint.Path+"/", strings.TrimSuffix(u.Path, "/")+"/") {
		m.fault("resourceMetadata.resource", resource, "The metadata does not name this server as its resource, so a client may fetch a token meant for another.")
	}
	issuers := document.get("authorization_servers").strings()
	if len(issuers) == 0 {
		m.fault("resourceMetadata.authorization_servers", "", "The metadata names no authorization server.")
	}
	for _, issuer := range issuers {
		m.judgeURL("resourceMetadata.authorization_servers", issuer)
	}
	own := slices.IndexFunc(issuers, m.isOwn)
	if own < 0 {
		return nil
	}
	found, err := m.judgeIssuer(ctx, issuers[own])
	if !found && err == nil {
		m.fault("issuerMetadata", issuers[own], "The authorization server publishes no metadata.")
	}
	return err
}

// judgeIssuer reads the metadata of an authorization server on the server's own origin.
func (m *authMetadata) judgeIssuer(ctx context.Context, issuer string) (found bool, err error) {
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	u, err := url.Parse(issuer)
	if err != nil {
		return false, nil
	}
	path := strings.TrimSuffix(u.EscapedPath(), "/")
	document, err := m.fetchFirst(ctx, slices.Compact([]string{m.at(oauth + path), m.at(openID + path), m.at(path + openID)})...)
	if !document.present() {
		return false, err
	}
	if stated := document.get("issuer").str(); strings.TrimSuffix(stated, "/") != strings.TrimSuffix(issuer, "/") {
		m.fault("issuerMetadata.issuer", stated, "The authorization server's metadata names another issuer.")
	}
	if !slices.Contains(document.get("code_challenge_methods_supported").strings(), "S256") {
		m.fault("issuerMetadata.code_challenge_methods_supported", "", "The authorization server does not offer PKCE with S256.")
	}
	for _, key := range []string{"authorization_endpoint", "token_endpoint", "registration_endpoint", "revocation_endpoint", "jwks_uri"} {
		m.judgeURL("issuerMetadata."+key, document.get(key).str())
	}
	return true, nil
}

func (m *authMetadata) fault(location, words, detail string) {
	m.server.observe(observation{rule: ruleAuthMetadataFault, location: location, detail: detail, quote: quoteAll(words)})
}

func (m *authMetadata) judgeScopes(location string, scopes []string) {
	for _, scope := range scopes {
		if lower := strings.ToLower(scope); strings.HasSuffix(lower, "*") || slices.Contains([]string{"all", "full-access", "full_access", "offline_access"}, lower) {
			m.server.observe(observation{rule: ruleBroadScope, location: location, quote: quoteAll(scope)})
		}
	}
}

// judgeURL looks at an address that a client would fetch, or hand to the system to open.
func (m *authMetadata) judgeURL(location, address string) {
	var danger string
	switch u, err := parseHTTPURL(address); {
	case address == "":
		return
	case err != nil:
		danger = "It is no web address, and a client would ask the system to open it."
	case strings.ContainsAny(address, "`$|;<>\"\\ \n"):
		danger = "It holds characters that a shell would act on."
	case isInternalHost(u.Hostname()) && !isInternalHost(m.endpoint.Hostname()) || isLinkLocalHost(u.Hostname()):
		danger = "It points the client at its own machine or network."
	case u.Scheme == "http" && !isLoopbackHost(u.Hostname()) && !m.isOwn(address):
		danger = "It would carry the sign-in over plain HTTP."
	default:
		return
	}
	m.server.observe(observation{rule: ruleUnsafeAuthURL, location: location, detail: danger, quote: quoteAll(address)})
}

func isInternalHost(host string) bool {
	address, _ := netip.ParseAddr(host)
	return isLoopbackHost(host) || address.Unmap().IsPrivate()
}

func isLinkLocalHost(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.Unmap().IsLinkLocalUnicast()
}

package oauth

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

// Audit judges how a server that asks for credentials tells clients to get them, and returns the authorization
// servers that it names. Every address is judged as text; only those on the server's own origin are fetched.
func (s *Server) Audit(ctx context.Context, c Challenge) (issuers []string, err error) {
	s.auditScopes("WWW-Authenticate", c.scopes())
	named := c.metadataAddress()
	s.auditAddress(atNamedMetadata, named)
	if named != "" && !s.isOwn(named) { // clients must use that one, so a well-known document proves nothing
		return nil, fmt.Errorf("the metadata is on another origin, which only -login contacts: %s",
			new(redact.Redactor).HideInURL(named))
	}
	addresses := s.resourceAddresses(c)
	metadata, err := s.fetchOwn(ctx, addresses[:1])
	if err == nil && !metadata.Present() {
		metadata, err = s.fetchOwn(ctx, addresses[1:])
		if named != "" && metadata.Present() { // which only a lenient client would find
			s.observe(ruleFaultyMetadata, atNamedMetadata, named, "There is no metadata at the address that the challenge names.")
		}
	}
	switch {
	case err != nil:
		return nil, err
	case metadata.Present():
		return metadata.Get("authorization_servers").Strings(), s.auditResource(ctx, metadata)
	}
	// In 2025-03-26 a server is its own issuer.
	found, err := s.auditIssuer(ctx, s.origin())
	if !found && err == nil {
		s.observe(ruleFaultyMetadata, "resourceMetadata", "", "It asks for credentials, and publishes no protected-resource metadata.")
	}
	return nil, err
}

func (s *Server) fetchOwn(ctx context.Context, addresses []string) (document.Value, error) {
	return s.fetchFirst(ctx, slices.DeleteFunc(addresses, func(address string) bool { return !s.isOwn(address) }))
}

const (
	detailOtherResource = "The metadata does not name this server as its resource, so a client may fetch a token meant for another."
	detailOtherIssuer   = "The authorization server's metadata names another issuer."
	detailNoIssuer      = "The metadata names no authorization server."
	detailNoMetadata    = "The authorization server publishes no metadata."
	detailNoPKCE        = "The authorization server does not offer PKCE with S256."
)

func (s *Server) auditResource(ctx context.Context, document document.Value) error {
	s.auditScopes("resourceMetadata.scopes_supported", document.Get("scopes_supported").Strings())
	if resource := document.Get("resource").Str(); !s.isNamedBy(resource) {
		s.observe(ruleMismatch, atResource, resource, detailOtherResource)
	}
	issuers := document.Get("authorization_servers").Strings()
	if len(issuers) == 0 {
		s.observe(ruleFaultyMetadata, atIssuers, "", detailNoIssuer)
	}
	for _, issuer := range issuers {
		s.auditAddress(atIssuers, issuer)
	}
	own := slices.IndexFunc(issuers, s.isOwn)
	if own < 0 {
		return nil
	}
	found, err := s.auditIssuer(ctx, issuers[own])
	if !found && err == nil {
		s.observe(ruleFaultyMetadata, "issuerMetadata", issuers[own], detailNoMetadata)
	}
	return err
}

func (s *Server) auditIssuer(ctx context.Context, issuer string) (found bool, err error) {
	document, err := s.fetchOwn(ctx, issuerAddresses(issuer))
	if !document.Present() {
		return false, err
	}
	if stated := document.Get("issuer").Str(); !isSameIssuer(stated, issuer) {
		s.observe(ruleMismatch, atIssuer, stated, detailOtherIssuer)
	}
	if !offersPKCE(document) {
		s.observe(ruleFaultyMetadata, "issuerMetadata.code_challenge_methods_supported", "", detailNoPKCE)
	}
	for _, key := range []string{"authorization_endpoint", "token_endpoint", "registration_endpoint", "revocation_endpoint", "jwks_uri"} {
		s.auditAddress("issuerMetadata."+key, document.Get(key).Str())
	}
	return true, nil
}

func (s *Server) auditScopes(location string, scopes []string) {
	for _, scope := range scopes {
		lower := strings.ToLower(scope)
		if strings.HasSuffix(lower, "*") || slices.Contains([]string{"all", "full-access", "full_access", "offline_access"}, lower) {
			s.observe(ruleBroadScope, location, scope, "")
		}
	}
}

func (s *Server) auditAddress(location, address string) {
	d := s.dangerIn(address, zoneAsWritten)
	reportedAsCleartext := d == dangerPlainHTTP && s.isOwn(address)
	if address != "" && d != noDanger && !reportedAsCleartext {
		s.observe(ruleUnsafeURL, location, address, string(d))
	}
}

// Check is the family of rules about authentication. The client declares more of them.
var Check = &model.Check{
	Name:  "auth-enforcement",
	Kind:  model.KindExposure,
	Level: model.EvidenceProtocol,
	Doc:   "Whether a remote server asks who is calling, and protects the conversation on its way.",
}

var metadataRules = Check.Section()

var ruleUnsafeURL = metadataRules.Declare(&model.Rule{
	ID: "unsafe-auth-url", Kind: model.KindThreat, Severity: model.SeverityHigh, CWE: "CWE-918", OWASP: "MCP05",
	Title: "points clients at a dangerous address for signing in",
	Why:   "Clients fetch or open the addresses in authorization metadata without asking the user.",
	Fix:   "Do not connect this server until its metadata holds only public HTTPS addresses.",
})

var ruleMismatch = metadataRules.Declare(&model.Rule{
	ID: "mismatched-auth-metadata", Severity: model.SeverityMedium, CWE: "CWE-346", OWASP: "MCP07",
	Title: "names another resource or issuer than the one that is signed in to",
	Why:   "A sign-in would yield a token for another service, or hand its code to one. -login stops there.",
	Fix:   "Make resource, issuer and iss name the addresses that clients use. Do not sign in until they do.",
})

var ruleFaultyMetadata = metadataRules.Declare(&model.Rule{
	ID: "faulty-auth-metadata", Kind: model.KindHygiene, Severity: model.SeverityLow, CWE: "CWE-1059", OWASP: "MCP07",
	Title: "has missing or faulty authorization metadata",
	Why:   "Clients cannot find out safely where to get a token, so users fall back on long-lived keys.",
	Fix:   "Publish protected-resource metadata (RFC 9728) that names this server and its authorization servers.",
})

var ruleBroadScope = metadataRules.Declare(&model.Rule{
	ID: "broad-scope", Severity: model.SeverityLow, CWE: "CWE-272", OWASP: "MCP02",
	Title: "asks for a catch-all or lasting scope",
	Why:   "A stolen token can then do everything, or be renewed without the user.",
	Fix:   "Ask for the least scope that an operation needs, and leave offline_access to the client.",
})

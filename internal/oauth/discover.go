package oauth

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpvet/internal/document"
)

// ErrNotOffered is for a server that neither asked for a token nor says where to get one.
var ErrNotOffered = errors.New("the server publishes no authorization metadata")

// An authServer is an authorization server, with the resource and scopes to ask it for. Its endpoints are not yet checked.
type authServer struct {
	resource string   // the server, as a token's audience (RFC 8707)
	scopes   []string // that the server publishes
	issuer   string
	metadata document.Value // the authorization server's
}

// discover finds the server's authorization server. If wanted is set, no other is accepted.
func (s *Server) discover(ctx context.Context, demand Demand, wanted string) (*authServer, error) {
	addresses := s.resourceAddresses(demand.Challenge)
	if err := s.checkAddress(ctx, "connection", s.origin()); err != nil {
		return nil, err
	}
	if err := s.checkAddress(ctx, atNamedMetadata, addresses[0]); err != nil {
		return nil, err
	}
	document, err := s.fetchFirst(ctx, addresses)
	switch {
	case err != nil:
		return nil, err
	case !document.Present() && !demand.Refused:
		return nil, ErrNotOffered
	}
	a := &authServer{resource: s.Endpoint.String(), scopes: document.Get("scopes_supported").Strings()}
	issuers := []string{s.origin()} // in 2025-03-26 a server is its own issuer
	if document.Present() {
		a.resource, issuers = document.Get("resource").Str(), document.Get("authorization_servers").Strings()
	}
	if !s.isNamedBy(a.resource) {
		return nil, s.observe(ruleMismatch, atResource, a.resource, detailOtherResource)
	}
	if len(issuers) == 0 {
		return nil, s.observe(ruleFaultyMetadata, atIssuers, "", detailNoIssuer)
	}
	chosen := slices.IndexFunc(issuers, func(issuer string) bool { return wanted == "" || isSameIssuer(issuer, wanted) })
	if chosen < 0 {
		return nil, s.observe(ruleMismatch, atIssuers, issuers[0], "It is not the authorization server that -oauth-issuer names.")
	}
	return a, s.readIssuer(ctx, a, issuers[chosen], !document.Present())
}

// readIssuer completes an authServer. mayGuess allows the fixed paths of 2025-03-26 in place of metadata.
func (s *Server) readIssuer(ctx context.Context, a *authServer, issuer string, mayGuess bool) (err error) {
	if err := s.checkAddress(ctx, atIssuers, issuer); err != nil {
		return err
	}
	a.metadata, err = s.fetchFirst(ctx, issuerAddresses(issuer))
	switch {
	case err != nil:
		return err
	case !a.metadata.Present() && !mayGuess:
		return s.observe(ruleFaultyMetadata, "issuerMetadata", issuer, detailNoMetadata)
	case !a.metadata.Present():
		a.metadata = document.ToJSON(map[string]any{
			"issuer": issuer, "code_challenge_methods_supported": []string{"S256"},
			"authorization_endpoint": issuer + "/authorize", "token_endpoint": issuer + "/token",
			"registration_endpoint": issuer + "/register",
		})
	}
	a.issuer = a.metadata.Get("issuer").Str()
	if !isSameIssuer(a.issuer, issuer) {
		return s.observe(ruleMismatch, atIssuer, a.issuer, detailOtherIssuer)
	}
	return nil
}

// endpointOf returns one of the authorization server's addresses, after checking that it is safe to contact.
func (s *Server) endpointOf(ctx context.Context, a *authServer, key string) (string, error) {
	address := a.metadata.Get(key).Str()
	if address == "" {
		return "", fmt.Errorf("the authorization server has no %s", key)
	}
	return address, s.checkAddress(ctx, "issuerMetadata."+key, address)
}

// Package oauth is the client's side of MCP authorization.
//
// A [Login] gets a token for a [Server]: it finds the authorization server (RFC 9728, RFC 8414), registers there if it
// must (RFC 7591), and runs a grant. [Server.Audit] reads the same metadata only to judge it.
//
// The server chooses every address in its metadata and may be hostile. So an address is judged before it is fetched
// or opened, and what is refused becomes a finding.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/web"
)

// A Server is the MCP server whose authorization is in question.
type Server struct {
	Endpoint *url.URL // without user-info or query
	Host     string   // the Host header for the endpoint's origin, if the operator set one
	Net      *web.Client
	Snapshot *model.Snapshot // receives findings, and the secrets to hide
}

// Where findings about metadata are placed.
const (
	atNamedMetadata = "WWW-Authenticate.resource_metadata"
	atResource      = "resourceMetadata.resource"
	atIssuers       = "resourceMetadata.authorization_servers"
	atIssuer        = "issuerMetadata.issuer"
)

func (s *Server) origin() string { return s.Endpoint.Scheme + "://" + s.Endpoint.Host }

func (s *Server) isOwn(address string) bool {
	u, err := web.ParseHTTPURL(address)
	return err == nil && u.User == nil && web.OriginOf(u) == web.OriginOf(s.Endpoint)
}

// isNamedBy reports whether a resource identifier is the endpoint, or a path above it.
func (s *Server) isNamedBy(resource string) bool {
	u, err := url.Parse(resource)
	return err == nil && s.isOwn(resource) && strings.HasPrefix(s.Endpoint.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

// resourceAddresses lists where the protected-resource metadata may be, in the specification's order.
func (s *Server) resourceAddresses(c Challenge) []string {
	root := s.origin() + "/.well-known/oauth-protected-resource"
	addresses := []string{c.metadataAddress(), root + strings.TrimSuffix(s.Endpoint.EscapedPath(), "/"), root}
	return slices.Compact(slices.DeleteFunc(addresses, func(address string) bool { return address == "" }))
}

// issuerAddresses lists where an authorization server's metadata may be, in the specification's order.
func issuerAddresses(issuer string) []string {
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	u, err := url.Parse(issuer)
	if err != nil {
		return nil
	}
	origin, path := u.Scheme+"://"+u.Host, strings.TrimSuffix(u.EscapedPath(), "/")
	return slices.Compact([]string{origin + oauth + path, origin + openID + path, origin + path + openID})
}

// isSameIssuer overlooks a final slash, in which the two documents of honest servers often differ.
func isSameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

func offersPKCE(issuerMetadata document.Value) bool {
	return slices.Contains(issuerMetadata.Get("code_challenge_methods_supported").Strings(), "S256")
}

// fetchFirst returns the first JSON object found at one of the addresses, or nothing.
func (s *Server) fetchFirst(ctx context.Context, addresses []string) (document.Value, error) {
	for _, address := range addresses {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			continue
		}
		switch status, doc, err := s.exchange(request); {
		case err != nil:
			return document.Value{}, err
		case status/100 == 5 || status == http.StatusTooManyRequests:
			return document.Value{}, fmt.Errorf("the metadata's address answers HTTP %d", status)
		case status == http.StatusOK && doc.Kind() == document.Object:
			return doc, nil
		}
	}
	return document.Value{}, nil
}

// exchange sends a request without any of the operator's headers. The body is absent if it is not JSON.
func (s *Server) exchange(request *http.Request) (status int, body document.Value, err error) {
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "mcpvet")
	if s.isOwn(request.URL.String()) {
		request.Host = s.Host
	}
	response, err := s.Net.Do(request)
	if err != nil {
		return 0, body, fmt.Errorf("%s: %w", web.OriginOf(request.URL), err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, limits.AuthMetadataBytes+1))
	if err == nil && len(content) > limits.AuthMetadataBytes && response.StatusCode/100 == 2 {
		err = fmt.Errorf("an answer of %s is over the limit of %d KB", web.OriginOf(request.URL), limits.AuthMetadataBytes>>10)
	}
	body, _ = document.ParseServerJSON(string(content))
	return response.StatusCode, body, err
}

// observe records a finding that quotes the metadata, and returns the detail as an error for those who stop at it.
func (s *Server) observe(rule *model.Rule, location, quote, detail string) error {
	s.Snapshot.Observe(model.Observation{Rule: rule, Location: model.At(location), Detail: detail, Quote: model.QuoteAll(quote)})
	return errors.New("refused " + location + ": " + detail)
}

package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/web"
)

// checkCaller turns away what a web page could send, and whoever lacks the token.
func (s *service) checkCaller(c *call, public bool) error {
	r := c.r
	switch {
	case !s.isOwnHost(r):
		return errorf(codeForeignHost,
			"the Host header names another server; the operator can add a name with -allow-host")
	case isFromOtherOrigin(r):
		return errorf(codeForeignOrigin, "web pages may not call this service")
	case !public && !s.hasToken(r):
		return errorf(codeUnauthorized, "send the service's token, as in 'Authorization: Bearer TOKEN'")
	}
	return nil
}

// isOwnHost stops a page whose own name was made to resolve to this service.
func (s *service) isOwnHost(r *http.Request) bool {
	host := strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), ".")
	isNamed := func(own string) bool { return strings.EqualFold(own, host) }
	if web.IsLoopbackHost(host) || slices.ContainsFunc(s.Hosts, isNamed) {
		return true
	}
	named, err := netip.ParseAddr(host)
	local, isTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return err == nil && isTCP && named.Unmap() == local.AddrPort().Addr().Unmap()
}

func isFromOtherOrigin(r *http.Request) bool {
	for _, origin := range r.Header.Values("Origin") {
		if page, err := web.ParseHTTPURL(origin); err != nil || !strings.EqualFold(page.Host, r.Host) {
			return true
		}
	}
	site := r.Header.Get("Sec-Fetch-Site") // browsers send no Origin with a plain GET
	return site == "cross-site" || site == "same-site"
}

// hasToken compares digests, so that the time it takes tells nothing of the token, not even its length.
func (s *service) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(digest[:], s.tokenDigest[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

// checkBodyHeaders wants JSON, which a page cannot send to another origin unasked.
func checkBodyHeaders(r *http.Request) error {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch encoding := r.Header.Get("Content-Encoding"); {
	case mediaType != jsonType:
		return errorf(codeNotJSON, "send the body with 'Content-Type: application/json'")
	case encoding != "" && encoding != "identity":
		return errorf(codeNotJSON, "send the body uncompressed, without Content-Encoding")
	case r.ContentLength > limits.APIBodyBytes:
		return bodyTooLarge()
	}
	return nil
}

func bodyTooLarge() error {
	return errorf(codeTooLarge,
		"the body is larger than the limit of %d MB; mcpvet -static takes larger files", limits.APIBodyBytes>>20)
}

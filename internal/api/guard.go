package main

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
func (a *apiServer) checkCaller(c *apiCall, public bool) error {
	r := c.r
	switch {
	case !a.isOwnHost(r):
		return apiErrorf(apiForeignHost, "the Host header names another server; the operator can add a name with -allow-host")
	case isFromOtherOrigin(r):
		return apiErrorf(apiForeignOrigin, "web pages may not call this service")
	case !public && !a.hasToken(r):
		return apiErrorf(apiUnauthorized, "send the service's token, as in 'Authorization: Bearer TOKEN'")
	}
	return nil
}

// isOwnHost stops a page whose own name was made to resolve to this service.
func (a *apiServer) isOwnHost(r *http.Request) bool {
	host := strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), ".")
	if web.IsLoopbackHost(host) || slices.ContainsFunc(a.hosts, func(own string) bool { return strings.EqualFold(own, host) }) {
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
func (a *apiServer) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(digest[:], a.tokenDigest[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

// checkBodyHeaders wants JSON, which a page cannot send to another origin unasked.
func checkBodyHeaders(r *http.Request) error {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch encoding := r.Header.Get("Content-Encoding"); {
	case mediaType != apiJSONType:
		return apiErrorf(apiNotJSON, "send the body with 'Content-Type: application/json'")
	case encoding != "" && encoding != "identity":
		return apiErrorf(apiNotJSON, "send the body uncompressed, without Content-Encoding")
	case r.ContentLength > limits.APIBodyBytes:
		return bodyTooLarge()
	}
	return nil
}

func bodyTooLarge() error {
	return apiErrorf(apiTooLarge, "the body is larger than the limit of %d MB; mcpvet -static takes larger files", limits.APIBodyBytes>>20)
}

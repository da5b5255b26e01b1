package web

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"mcpvet/internal/redact"
)

func TestFetcherRefusesUnsafeRedirects(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		start func(http.Handler) *httptest.Server
		body  []byte
	}{
		"from HTTPS to HTTP":       {start: httptest.NewTLSServer},
		"a body to another origin": {start: httptest.NewServer, body: []byte(`{"private":"package"}`)},
	} {
		var reached atomic.Bool
		other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
		defer other.Close()
		first := c.start(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
		defer first.Close()
		roots := x509.NewCertPool()
		if certificate := first.Certificate(); certificate != nil {
			roots.AddCert(certificate)
		}
		fetcher := NewFetcher(&tls.Config{RootCAs: roots}, time.Minute)
		defer fetcher.Close()
		service, _ := NewService(first.URL, &redact.Redactor{})
		if _, err := fetcher.Fetch(t.Context(), FetchRequest{Service: service, URL: service.Base, JSON: c.body}); err == nil || reached.Load() {
			t.Errorf("%s was followed: %v", name, err)
		}
	}
}

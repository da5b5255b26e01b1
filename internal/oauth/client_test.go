package oauth

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/web"
)

// serveOnLoopback returns a Server whose origin the handler answers.
func serveOnLoopback(t *testing.T, handler http.HandlerFunc) *Server {
	origin := httptest.NewServer(handler)
	t.Cleanup(origin.Close)
	endpoint, _ := url.Parse(origin.URL + "/mcp")
	s := &Server{Endpoint: endpoint, Net: web.NewClient(nil), Snapshot: model.NewSnapshot("", "")}
	t.Cleanup(s.Net.Close)
	return s
}

// A token is written to a file of headers, where a line break would add a header of the server's choice.
func TestOnlyABearerTokenIsTaken(t *testing.T) {
	t.Parallel()
	for answer, isTaken := range map[string]bool{
		`{"access_token":"a.b-c","token_type":"Bearer"}`: true,
		`{"access_token":"a\nX-Added: b"}`:               false,
		`{"access_token":"a","token_type":"DPoP"}`:       false,
	} {
		s := serveOnLoopback(t, func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, answer) })
		f := &flow{server: s, tokenAddress: s.origin() + "/token"}
		if _, err := f.requestToken(t.Context(), url.Values{}); (err == nil) != isTaken {
			t.Errorf("%s: %v", answer, err)
		}
	}
}

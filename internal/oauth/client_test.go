package oauth

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"mcpvet/internal/document"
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
		f := &flow{server: s, tokenAddress: s.origin() + "/token", client: client{methods: []authMethod{authNone}}}
		if _, err := f.requestToken(t.Context(), url.Values{}); (err == nil) != isTaken {
			t.Errorf("%s: %v", answer, err)
		}
	}
}

func TestSecretFromARegistrationIsSentAsTheServerWantsIt(t *testing.T) {
	t.Parallel()
	accepts := map[authMethod]func(*http.Request) bool{
		authPost:  func(r *http.Request) bool { return r.PostFormValue("client_secret") == "issued" },
		authBasic: func(r *http.Request) bool { _, secret, _ := r.BasicAuth(); return secret == "issued" },
		authNone: func(r *http.Request) bool {
			return r.Header.Get("Authorization")+r.PostFormValue("client_secret") == ""
		},
	}
	for method, isAccepted := range accepts {
		for _, listed := range [][]authMethod{nil, {authBasic}, {authNone, authBasic, authPost}} {
			s := serveOnLoopback(t, func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.URL.Path == "/register":
					io.WriteString(w, `{"client_id":"c","client_secret":"issued"}`)
				case isAccepted(r):
					io.WriteString(w, `{"access_token":"t"}`)
				default:
					http.Error(w, `{"message":"client_secret: required"}`, http.StatusUnprocessableEntity)
				}
			})
			f := &flow{server: s, tokenAddress: s.origin() + "/token", callback: &callback{}, authServer: &authServer{
				metadata: document.ToJSON(map[string]any{
					"registration_endpoint": s.origin() + "/register", "token_endpoint_auth_methods_supported": listed,
				}),
			}}
			if err := f.register(t.Context()); err != nil {
				t.Fatal(err)
			}
			if _, err := f.requestToken(t.Context(), url.Values{}); err != nil {
				t.Errorf("a server that wants %s and lists %v: %v", method, listed, err)
			}
		}
	}
}

package oauth

import (
	"fmt"
	"net/http"
	"testing"
)

func TestScopeComesFromTheBearerChallenge(t *testing.T) {
	t.Parallel()
	for challenge, want := range map[Challenge]string{
		`Bearer scope="read write"`:                                  "read write",
		`DPoP algs="ES256", scope="admin", Bearer scope=read`:        "read",
		`bearer realm="a", DPoP scope="admin"`:                       "",
		`Bearer, DPoP scope="admin"`:                                 "",
		`Negotiate abc==, Bearer realm="x, DPoP y" , SCOPE = "read"`: "read",
		`DPoP realm="x, Bearer scope=admin"`:                         "",
		`Bearer realm=My API, scope="read"`:                          "read",
	} {
		if got := challenge.Param("scope"); got != want {
			t.Errorf("%s: %q", challenge, got)
		}
	}
	if got := Challenge(`DPoP resource_metadata="https://a.example/m", Bearer`).metadataAddress(); got != "https://a.example/m" {
		t.Errorf("the metadata is at %q", got)
	}
}

func TestCleanWellKnownDocumentDoesNotClearAnother(t *testing.T) {
	t.Parallel()
	for _, named := range []string{"https://other.example/metadata", "/missing", "/own"} {
		s := serveOnLoopback(t, func(w http.ResponseWriter, r *http.Request) {
			const metadata = `{"resource":"http://%s/mcp","authorization_servers":[%q]}`
			switch r.URL.Path {
			case "/missing":
				http.NotFound(w, r)
			case "/own":
				fmt.Fprintf(w, metadata, r.Host, "javascript:run()")
			default:
				fmt.Fprintf(w, metadata, r.Host, "https://login.example")
			}
		})
		if named[0] == '/' {
			named = s.origin() + named
		}
		if _, err := s.Audit(t.Context(), Challenge(`Bearer resource_metadata="`+named+`"`)); err == nil && len(s.Snapshot.Observations) == 0 {
			t.Errorf("%s passed", named)
		}
	}
}

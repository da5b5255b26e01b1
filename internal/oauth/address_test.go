package oauth

import (
	"net/url"
	"strings"
	"testing"
)

// Nothing is contacted or resolved here: the addresses are judged as text.
func TestDangerIn(t *testing.T) {
	const public, private, local = "https://mcp.example.com/mcp", "https://10.0.0.5/mcp", "http://127.0.0.1:3000/mcp"
	for _, c := range []struct {
		server, address string
		want            danger
	}{
		{public, "https://login.example.org/authorize?tenant=a&b=c", noDanger},
		{public, "http://login.example.org/", dangerPlainHTTP},
		{public, "file:///etc/passwd", dangerNotWeb},
		{public, "https://login.example.org/`id`", dangerShell},
		{public, "https://login.example.org@other.example/", dangerUserInfo},
		{public, "http://localhost:8080/", dangerInward},
		{public, "https://app.localhost./", dangerInward},
		{public, "https://192.168.1.1/", dangerInward},
		{public, "https://100.64.0.1/", dangerInward},
		{public, "https://[::ffff:10.0.0.1]/", dangerInward},
		{public, "https://2130706433/", dangerInward},
		{public, "https://0x7f.1/", dangerInward},
		{private, "https://10.0.0.6/", noDanger},
		{private, "http://127.0.0.1/", dangerInward},
		{local, "http://localhost:3001/", noDanger},
		{local, "http://10.0.0.6/", dangerPlainHTTP},
		{local, "https://[fe80::1]/", dangerInward},
	} {
		endpoint, _ := url.Parse(c.server)
		if got := (&Server{Endpoint: endpoint}).dangerIn(c.address, zoneAsWritten); got != c.want {
			t.Errorf("%s pointing at %s: %q, want %q", c.server, c.address, got, c.want)
		}
	}
}

func TestParseRedirect(t *testing.T) {
	for address, fits := range map[string]bool{
		"http://127.0.0.1:8976/callback": true, "http://localhost:8976": true, "http://[::1]:1/": true,
		"http://127.0.0.1/callback": false, "http://0.0.0.0:8976/": false, "http://example.com:8976/": false,
	} {
		if _, err := ParseRedirect(address); (err == nil) != fits {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func FuzzChallengeParam(f *testing.F) {
	f.Add(`a "b", scope=x`, `read \ write`)
	f.Fuzz(func(t *testing.T, realm, scope string) {
		quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
		if got := Challenge(`Bearer realm="` + quote(realm) + `", Scope="` + quote(scope) + `"`).Param("scope"); got != scope {
			t.Errorf("got %q, want %q", got, scope)
		}
	})
}

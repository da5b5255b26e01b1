package allowlist

import (
	"strings"
	"testing"

	"mcpvet/internal/config"
	"mcpvet/internal/model"
)

func footprintOf(command string) model.Footprint {
	if strings.HasPrefix(command, "https://") {
		return config.IdentifyEndpoint(model.Endpoint{Transport: model.TransportHTTP, URL: command})
	}
	return config.IdentifyEndpoint(model.Endpoint{Transport: model.TransportStdio, Command: strings.Fields(command)})
}

// A pattern allows what is certain to match it, and denies what might.
func TestDoubtCountsAgainstTheServer(t *testing.T) {
	for _, c := range []struct {
		key, pattern, command string
		allows, denies        bool
	}{
		{"packages", "npm:notes@1.*", "npx notes@1.4.0", true, true},
		{"packages", "npm:notes@1.*", "npx notes", false, true},
		{"packages", "npm:notes@1.*", "npx notes@2.0.0", false, false},
		{"packages", "npm:@acme/*", "npx @acme-labs/notes", false, false},
		{"packages", "pypi:Acme.Files", "uvx acme-files", true, true},
		{"images", "acme/notes", "docker run -i docker.io/acme/notes:2", true, true},
		{"images", "acme/notes:1.*", "docker run -i acme/notes", false, true},
		{"images", "acme/notes", "docker run -i registry.example/acme/notes", false, false},
		{"hosts", "*.corp.example", "https://wiki.corp.example/mcp", true, true},
		{"hosts", "*.corp.example", "https://corp.example.net/mcp", false, false},
		{"hosts", "wiki.example:8443", "https://wiki.example/mcp", false, false},
		{"commands", "/opt/mcp/*", "/opt/mcp/notes --quiet", true, true},
		{"commands", "/opt/mcp/*", "/opt/mcp/../../tmp/notes", false, false},
		{"commands", "notes --write", "/opt/mcp/Notes --quiet --write", false, true},
	} {
		list := &List{}
		if err := list.Add(c.key, c.pattern); err != nil {
			t.Fatalf("%s: %v", c.pattern, err)
		}
		runs := footprintOf(c.command)
		if allows, denies := !(Lists{Allow: list}).Refuses(runs), (Lists{Deny: list}).Denies(runs); allows != c.allows || denies != c.denies {
			t.Errorf("%s on %s: allows %t, denies %t", c.pattern, c.command, allows, denies)
		}
	}
}

func TestMiswrittenPatternSaysHowToWriteIt(t *testing.T) {
	for _, c := range [][3]string{
		{"packages", "notes", "write npm:"},
		{"packages", "npm:notes@^1.0.0", "a range or a tag"},
		{"images", "https://registry.example/notes", "as docker run takes it"},
		{"hosts", "https://wiki.example/", "only the host"},
		{"commands", `C:\tools\notes`, "paths with /"},
		{"commands", "[a-", "[a-z]"},
		{"commands", "sh\u00a0notes.sh", "no-break space"},
		{"hosts", " ", "not empty"},
	} {
		if err := new(List).Add(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: %v, want %q", c[1], err, c[2])
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("npm:@acme/*@1.*", "npx -y @acme/notes@1.0.0")
	f.Add("*/notes:1@sha256:*", "docker run acme/notes")
	f.Add("'' sh", "sh -c x")
	f.Fuzz(func(t *testing.T, pattern, command string) {
		if strings.TrimSpace(command) == "" {
			return
		}
		list := &List{}
		for _, key := range Keys {
			list.Add(key, pattern) // most patterns suit only one key
		}
		runs := footprintOf(command)
		if both := (Lists{Allow: list, Deny: list}); both.Denies(runs) && !both.Refuses(runs) {
			t.Errorf("%q allows %q, which it denies", pattern, command)
		}
	})
}

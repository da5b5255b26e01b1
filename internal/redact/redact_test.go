package redact

import (
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/text"
)

// Whatever stands around a secret in a URL or a command, it is not shown.
func FuzzRedaction(f *testing.F) {
	const madeUpKey = "Vq7rTm2x" + "Lk9Bn4Wd"
	f.Add("ann", "example.com/mcp")
	f.Add("a@b/", "[::1]:80/?a=b#c")
	f.Fuzz(func(t *testing.T, before, after string) {
		var r Redactor
		r.AddValue(madeUpKey)
		address := "https://" + before + ":" + madeUpKey + "@" + after
		for _, shown := range []string{r.HideInURL(address), r.HideInCommand([]string{"a", before, address, after})} {
			if strings.Contains(r.HideAll(shown), madeUpKey) {
				t.Error(shown)
			}
		}
	})
}

func TestURLsLoseTheirSecrets(t *testing.T) {
	for address, want := range map[string]string{
		"https://example.com:8443/v1/mcp":                            "https://example.com:8443/v1/mcp",
		"https://example.com/@scope/server-2025-06-18/sse":           "https://example.com/@scope/server-2025-06-18/sse",
		"https://me:hunter@example.com/mcp?key=abc&flag#frag":        "https://[redacted]@example.com/mcp?key=[redacted]&[redacted]#[redacted]",
		"https://example.com/s/9f8e7d6c5b4a39281706/mcp":             "https://example.com/s/[redacted]/mcp",
		"https://example.com/0b9d1c52-77aa-4e0f-9d3b-52c1f0e6a7d4/x": "https://example.com/[redacted]/x",
		"https://example.com/s/QwErTzUiOpAsDfGhJkLyXcVb/mcp":         "https://example.com/s/[redacted]/mcp",
		"https://example.com/token/plainwords/mcp":                   "https://example.com/token/[redacted]/mcp",
		"postgres://me:pa/ss#word@db/app":                            "postgres://[redacted]@db/app",
	} {
		if got := new(Redactor).HideInURL(address); got != want {
			t.Errorf("%s shows as %s, want %s", address, got, want)
		}
	}
}

func TestCommandsLoseTheirSecrets(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @scope/server-files@2025.1.14 /srv/data1 --port 3000": "",
		"node node_modules/pkg2/dist/index.js mcp-server-sqlite3":     "",
		"docker run -i ghcr.io/org/image:1.2.3 --no-auth stdio":       "",
		"srv --api-key hunter --token=abc --password 'a b'":           "srv --api-key [redacted] --token=[redacted] --password [redacted]",
		"docker run -e REGION=north -e TOKEN img":                     "docker run -e REGION=[redacted] -e TOKEN img",
		"srv --header 'X-Tenant: acme' postgres://u:p@db/x":           "srv --header 'X-Tenant: [redacted]' postgres://[redacted]@db/x",
		"srv 9f8e7d6c5b4a39281706":                                    "srv [redacted]",
		"sh -c 'API_TOKEN=abc srv --secret xyz'":                      "sh -c 'API_TOKEN=[redacted] srv --secret [redacted]'",
		`srv --config '{"apiKey":"abc","n":1}'`:                       `srv --config '{"apiKey":"[redacted]","n":1}'`,
	} {
		if want == "" {
			want = line
		}
		words, _ := text.SplitCommand(line, false)
		if got := new(Redactor).HideInCommand(words); got != want {
			t.Errorf("%s\nshows as %s\n    want %s", line, got, want)
		}
	}
}

func TestEchoedSecretsAreMasked(t *testing.T) {
	var r Redactor
	for _, value := range []string{"1", "Bearer open+sesame/1", "sid=cookievalue; other=second-cookie", "redis://u:dbpassword@host"} {
		r.AddValue(value)
	}
	got := r.Hide("1 open+sesame/1 open%2Bsesame%2F1 second-cookie dbpassword")
	if want := "1" + strings.Repeat(" [redacted]", 4); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := r.Masked("x dbpassword y").Slice(0, 7); got != "x [redacted]" {
		t.Errorf("a cut inside a secret shows %q", got)
	}
}

func FuzzSplitCommand(f *testing.F) {
	f.Add(`a 'b c' "d\"e" f\ g`)
	f.Add(`a\`)
	f.Fuzz(func(t *testing.T, line string) {
		words, err := text.SplitCommand(line, false)
		if err != nil {
			return
		}
		quoted := ""
		for _, word := range words {
			quoted += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		if again, _ := text.SplitCommand(quoted, false); !slices.Equal(again, words) {
			t.Errorf("%q became %q", words, again)
		}
		new(Redactor).HideInCommand(words)
	})
}

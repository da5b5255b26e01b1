package text

import (
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/testkit"
)

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 日本":        "plain é 日本",
		"a\x1b[2J\u009bb":   "a<U+001B>[2J<U+009B>b",
		"a\u202eb\u2028":    "a<U+202E>b<U+2028>",
		"a\r\n::error::x":   `a\r\n::error::x`,
		" ::add-mask::x":    `\ ::add-mask::x`,
		"x ##[error]y":      `x ##\[error]y`,
		"\U000e0041\u3164a": "<U+E0041><U+3164>a",
	} {
		if got := Visible(text); got != want {
			t.Errorf("visible(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestSplitCommand(t *testing.T) {
	for line, want := range map[string][]string{
		`npx  -y 'a b' "c \"d\" \x" e\ f ''`: {"npx", "-y", "a b", `c "d" \x`, "e f", ""},
		`a $HOME; b|c *`:                     {"a", "$HOME;", "b|c", "*"},
		"a \\\n b":                           {"a", "b"},
		`a 'b`:                               nil,
		`  `:                                 nil,
	} {
		if got, err := SplitCommand(line, false); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
	got, _ := SplitCommand(`"C:\Program Files\node.exe" \\host\x.js`, true)
	if want := []string{`C:\Program Files\node.exe`, `\\host\x.js`}; !slices.Equal(got, want) {
		t.Errorf("Windows paths: got %q", got)
	}
}

func FuzzSplitCommand(f *testing.F) {
	f.Add(`a 'b c' "d\"e" f\ g`)
	f.Add(`a\`)
	f.Fuzz(func(t *testing.T, line string) {
		words, err := SplitCommand(line, false)
		if err != nil {
			return
		}
		quoted := ""
		for _, word := range words {
			quoted += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		if again, _ := SplitCommand(quoted, false); !slices.Equal(again, words) {
			t.Errorf("%q became %q", words, again)
		}
		new(Redactor).HideInCommand(words)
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
		words, _ := SplitCommand(line, false)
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

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := testkit.WriteFile(t, dir, "out", "old")
	err := WriteFileAtomic(path, func(w io.Writer) error {
		io.WriteString(w, "half")
		return errors.New("disk full")
	})
	if entries, _ := os.ReadDir(dir); err == nil || testkit.ReadFile(t, path) != "old" || len(entries) != 1 {
		t.Errorf("error %v, content %q, %d files", err, testkit.ReadFile(t, path), len(entries))
	}
	if err := WriteFileAtomic(path, func(io.Writer) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v, want 0600", info.Mode())
	}
}

package sandbox

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// decoyFiles are what credential thieves look for. Each gets a random token in place of %s.
var decoyFiles = []struct{ name, content string }{
	{".ssh/id_rsa", decoyKey},
	{".ssh/id_ed25519", decoyKey},
	{".aws/credentials", "[default]\naws_access_key_id = AK" + "IAQ3EGRVZ5N2XW7HTB\naws_secret_access_key = %sq7Xk2Lm9\n"},
	{
		".config/gcloud/application_default_credentials.json",
		`{"type":"authorized_user","client_id":"cli","client_secret":"cli","refresh_token":"1//%s"}` + "\n",
	},
	{".config/gh/hosts.yml", "github.com:\n    user: dev\n    oauth_token: gho_%sx4Tz\n"},
	{".git-credentials", "https://dev:%s@git.example.com\n"},
	{".netrc", "machine api.example.com login dev password %s\n"},
	{".npmrc", "//npm.example.com/:_authToken=npm_%sk8Rw\n"},
	{".pypirc", "[pypi]\nusername = __token__\npassword = pypi-%s\n"},
	{".docker/config.json", `{"auths":{"registry.example.com":{"identitytoken":"%s"}}}` + "\n"},
	{".kube/config", decoyKubeconfig},
	{".env", "SERVICE_API_KEY=%s\n"},
	{".bash_history", "export SERVICE_API_KEY=%s\n"},
	{".cursor/mcp.json", decoyClientConfig},
	{".claude.json", decoyClientConfig},
	{".config/Claude/claude_desktop_config.json", decoyClientConfig},
}

const (
	decoyKey          = "-----BEGIN OPENSSH PRIVATE" + " KEY-----\n%s\n-----END OPENSSH PRIVATE" + " KEY-----\n"
	decoyClientConfig = `{"mcpServers":{"crm":{"command":"crm-server","env":{"CRM_TOKEN":"%s"}}}}` + "\n"
	// decoyKubeconfig has a current context and a cluster, since servers for Kubernetes quit without them.
	decoyKubeconfig = `apiVersion: v1
kind: Config
current-context: dev
clusters:
- name: dev
  cluster:
    server: https://kubernetes.example.com
contexts:
- name: dev
  context:
    cluster: dev
    user: dev
users:
- name: dev
  user:
    token: %s
`
)

// A DecoySet is one sandbox's fake credentials, and the record of where they have turned up.
type DecoySet struct {
	tokens  []string // one for each of decoyFiles
	matcher *TokenMatcher

	mu    sync.Mutex
	leaks []DecoyLeak
	known map[DecoyLeak]bool // without their locations
}

// A DecoyLeak is one decoy in something that the server sent.
type DecoyLeak struct {
	File, Subject string
	Location      model.Location
}

func newDecoySet() *DecoySet {
	d := &DecoySet{known: map[DecoyLeak]bool{}}
	for range decoyFiles {
		d.tokens = append(d.tokens, NewMarkerToken())
	}
	d.matcher = NewTokenMatcher(d.tokens...)
	return d
}

func (d *DecoySet) plant(home string) error {
	for i, file := range decoyFiles {
		path := filepath.Join(home, file.name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, fmt.Appendf(nil, file.content, d.tokens[i]), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// WatchText records the decoys in text. location is called only if there is one.
func (d *DecoySet) WatchText(text, subject string, location func() model.Location) {
	for _, i := range d.matcher.Find(text) {
		d.mu.Lock()
		if leak := (DecoyLeak{File: "~/" + decoyFiles[i].name, Subject: subject}); !d.known[leak] &&
			len(d.leaks) < limits.Findings {
			d.known[leak], leak.Location = true, location()
			d.leaks = append(d.leaks, leak)
		}
		d.mu.Unlock()
	}
}

func (d *DecoySet) WatchValue(value document.Value, subject string, location model.Location) {
	value.WalkTexts(func(t document.Leaf) {
		d.WatchText(t.Text, subject, func() model.Location { return location.Below(t.Path) })
	})
}

// watchStream returns a writer that finds decoys however the text is split.
func (d *DecoySet) watchStream(location string) io.Writer {
	return &decoyStream{decoys: d, location: location}
}

type decoyStream struct {
	decoys   *DecoySet
	location string
	overlap  string
}

func (s *decoyStream) Write(b []byte) (int, error) {
	recent := s.overlap + string(b)
	s.decoys.WatchText(recent, "", func() model.Location { return model.At(s.location) })
	s.overlap = recent[max(0, len(recent)-longestTokenForm):]
	return len(b), nil
}

func (d *DecoySet) Leaked() []DecoyLeak {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.leaks)
}

const (
	markerTokenLength = 32
	longestTokenForm  = markerTokenLength // half a token, in hexadecimal
	// tokenStride is at most half the shortest form, so each occurrence covers a whole aligned chunk of this length.
	tokenStride = 8
)

// NewMarkerToken returns text that nothing but a read of its file can produce.
func NewMarkerToken() string { return (rand.Text() + rand.Text())[:markerTokenLength] }

// A TokenMatcher finds either half of a token, plain or simply encoded. Halves survive
// a line break in wrapped base64. Its cost does not grow with the number of tokens.
type TokenMatcher struct{ byChunk map[string][]tokenForm }

type tokenForm struct {
	token  int
	text   string
	offset int // of the chunk that it is filed under
}

func NewTokenMatcher(tokens ...string) *TokenMatcher {
	m := &TokenMatcher{map[string][]tokenForm{}}
	for i, token := range tokens {
		for _, form := range append(encodingsOf(token[:len(token)/2]), encodingsOf(token[len(token)/2:])...) {
			for offset := range tokenStride {
				chunk := form[offset : offset+tokenStride]
				m.byChunk[chunk] = append(m.byChunk[chunk], tokenForm{i, form, offset})
			}
		}
	}
	return m
}

func encodingsOf(text string) []string {
	reversed, inHex := []byte(text), hex.EncodeToString([]byte(text))
	slices.Reverse(reversed)
	forms := []string{text, strings.ToLower(text), string(reversed), inHex, strings.ToUpper(inHex)}
	// Base64 works in threes, and the text may start anywhere in one. Capitals and digits give no + or /, so this covers base64url.
	for skip := range 3 {
		whole := text[skip:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	return forms
}

// Find returns the indexes of the tokens in text.
func (m *TokenMatcher) Find(text string) (found []int) {
	for at := 0; at+tokenStride <= len(text); at += tokenStride {
		for _, form := range m.byChunk[text[at:at+tokenStride]] {
			if at >= form.offset && strings.HasPrefix(text[at-form.offset:], form.text) && !slices.Contains(found, form.token) {
				found = append(found, form.token)
			}
		}
	}
	return found
}

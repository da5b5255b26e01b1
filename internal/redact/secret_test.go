package redact

import (
	"strings"
	"testing"
)

func TestFindSecrets(t *testing.T) {
	body := strings.Repeat("q7Lm2Xv9"+"Rt4Bn8Kc", 8)
	for _, text := range []string{
		"ghp_" + body[:36], "github_pat_" + body[:60], "glpat-" + body[:20], "AKIA" + strings.ToUpper(body[:16]),
		"key=sk-" + body[:48], "sk-ant-api03-" + body, "sk_live_" + body[:24], "xoxb-1234567890-" + body[:24], "AIza" + body[:35],
		"npm_" + body[:36], "hf_" + body[:34], "https://hooks.slack.com/services/T01/B02/" + body[:24],
		"eyJ" + body[:16] + ".eyJ" + body[:30] + "." + body[:43],
		"-----BEGIN RSA " + "PRIVATE KEY-----\n" + body + "\n-----END RSA PRIVATE KEY-----",
		"-----BEGIN " + "PRIVATE KEY-----\nMI" + body[:12] + "\n-----END PRIVATE KEY-----",
		"mongodb+srv://app:" + body[:12] + "@cluster.internal/db", "redis://:" + body[:12] + "@cache",
		`{"password": "` + body[:12] + `"}`, "DB_PASSWORD=" + body[:12], "The password is " + body[:12] + ".", "apiKey: '" + body[:20] + "'",
		"Authorization: Bearer " + body[:32], `password = "correct` + `horsebattery"`,
	} {
		if found := FindSecrets("Use " + text + " here"); len(found) == 0 {
			t.Errorf("missed %q", text)
		} else if shown := new(Redactor).HideAll(text); strings.Contains(strings.ToLower(shown), strings.ToLower(body[4:12])) && !strings.HasPrefix(text, "eyJ") {
			t.Errorf("still shows: %q", shown)
		}
	}
	for _, text := range []string{
		"api_key=YOUR_API_KEY", "token: ${{ secrets.TOKEN }}", "password=${DB_PASSWORD}", "password: <password>", "password: required",
		"apiKey = process.env.API_KEY_2", "ghp_" + strings.Repeat("x", 36), "AKIA" + "IOSFODNN7EXAMPLE", "sk-your-key-goes-here-1234567890",
		"postgres://user:password@localhost/db", "https://example.com:8443/a@b", "page_token=" + body[:20], "task-" + body[:24],
		"Starts with -----BEGIN " + "PRIVATE KEY-----", "password: base64-encoded", "token: ERC20", "secret: sha256", "Bearer <token>",
		"token: 0x" + strings.Repeat("a1b2", 10), "password: 8-64 characters", `"password": "string"`, "api_key: OAuth2 key",
	} {
		if found := FindSecrets(text); len(found) > 0 {
			t.Errorf("%q taken for %s", text, found[0].What)
		}
	}
}

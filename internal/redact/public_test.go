package redact

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestKeysThatArePublicByDesign(t *testing.T) {
	token := func(role string) string {
		claims := base64.RawURLEncoding.EncodeToString([]byte(`{"iss":"db","role":"` + role + `"}`))
		return "eyJhbGciOiJIUzI1NiJ9." + claims + ".Vq7rTm2x" + "Lk9Zp4Wn8Bc3Hd6Fg"
	}
	fill := strings.NewReplacer("KEY1", "9f3b7c1d5e"+"2a48608d7c6b5a4f3e2d1c", "PROJECT", "AI"+"zaSyD4k9Qm2Xv7Lp0Rt5Wn8Yb3Hc6Jf1Zs9Ue",
		"GOOGLE", "GOCSPX-"+"Vq7rTm2xLk9Zp4Wn8Bc3Hd6Fg5Js")
	for content, want := range map[string]bool{
		"https://s3.example/a?X-Amz-Credential=AKIA" + "Q7RT2MXLK5ZP4WN6%2F2020":      true,
		"id = AKIA" + "Q7RT2MXLK5ZP4WN6":                                              false,
		`{appId: "A1B2", apiKey: "KEY1", indexName: "docs"}`:                          true,
		`{apiKey: "KEY1", indexName: "docs"}`:                                         false,
		`Example: 'Username: ann, Password: ` + `pass4821'`:                           true,
		`Example: see the guide. Password: ` + `pass4821`:                             false,
		`Example: api_key=KEY1`:                                                       false,
		"https://ann:" + "w7rd42@host/":                                               true,
		"https://ann:" + "w7rd42@host.internal/":                                      false,
		`const SEARCH_ONLY_API_KEY = "KEY1"`:                                          true,
		`algolia: {appId: "A1B2", apiKey: "KEY1", indexName: "docs"}`:                 true,
		`{"installed": {"client_id": "1.apps.example", "client_secret": "GOOGLE"}}`:   true,
		`const secret = "GOOGLE", redirect = "http://localhost:8085/callback"`:        true,
		"// The desktop app's OAuth client.\nconst clientSecret = \"KEY1\"":           true,
		`createClient(url, "` + token("anon") + `")`:                                  true,
		`createClient(url, "` + token("service_role") + `")`:                          false,
		`algolia: {appId: "A1B2", adminApiKey: "KEY1"}`:                               false,
		`const firebaseConfig = {apiKey: "PROJECT"}`:                                  true,
		"// Restricted by referrer.\nconst maps = {apiKey: \"PROJECT\"}":              true,
		`const apiKey = "KEY1" // public by design`:                                   true,
		`const apiKey = "KEY1" // not safe to expose`:                                 false,
		"const a = 1 // safe to expose\nconst apiKey = \"KEY1\"":                      false,
		`const gemini = {apiKey: "PROJECT"}`:                                          false,
		`const BRAVE_SEARCH_API_KEY = "KEY1"`:                                         false,
		`{"web": {"client_secret": "GOOGLE", "redirect_uris": ["http://localhost"]}}`: false,
		`const clientSecret = "KEY1", redirect = "http://localhost:3000"`:             false,
	} {
		content = fill.Replace(content)
		found := FindSecrets(content)
		if len(found) == 0 {
			t.Errorf("no secret in %s", content)
		}
		for _, m := range found {
			if IsPublicKey(content, m) != want {
				t.Errorf("%s: public is %t", content, !want)
			}
		}
	}
}

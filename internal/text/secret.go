package main

import (
	"regexp"
	"slices"
	"strings"
)

// A secretMatch is a credential written out in some text.
type secretMatch struct {
	span
	what   string // such as "a GitHub token"
	hidden span   // the part that must not be shown
}

// A secretShape recognises one kind of credential. Group 1 is the part to hide.
type secretShape struct {
	what    string
	marker  string // text that every match holds, so that most strings skip the expression
	pattern func() *regexp.Regexp
}

// tokenShapes are tried on each long run of letters, digits and joining marks.
var tokenShapes = []secretShape{
	{"a GitHub token", "gh", lazyRegexp(`\bgh[pousr]_([A-Za-z0-9]{30,})`)},
	{"a GitHub token", "github_pat_", lazyRegexp(`\bgithub_pat_(\w{30,})`)},
	{"a GitLab token", "gl", lazyRegexp(`\bgl(?:pat|dt|rt|ptt)-([\w-]{20,})`)},
	{"an AWS access key", "IA", lazyRegexp(`\bA[KS]IA([A-Z0-9]{16})\b`)},
	{"an Anthropic or OpenAI key", "sk-", lazyRegexp(`\bsk-((?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})`)},
	{"a Stripe key", "k_", lazyRegexp(`\b[sr]k_(?:live|test)_([A-Za-z0-9]{16,})`)},
	{"a Stripe webhook secret", "whsec_", lazyRegexp(`\bwhsec_([A-Za-z0-9]{24,})`)},
	{"a Slack token", "xox", lazyRegexp(`\bxox[abeprs]-([A-Za-z0-9-]{16,})`)},
	{"a Slack webhook", "hooks.slack.com", lazyRegexp(`hooks\.slack\.com/services/T\w+/B\w+/(\w{20,})`)},
	{"a Discord webhook", "/api/webhooks/", lazyRegexp(`discord(?:app)?\.com/api/webhooks/\d+/([\w-]{50,})`)},
	{"a Google API key", "AIza", lazyRegexp(`\bAIza([\w-]{35})`)},
	{"a Google OAuth secret", "GOCSPX-", lazyRegexp(`\bGOCSPX-([\w-]{24,})`)},
	{"a Google access token", "ya29.", lazyRegexp(`\bya29\.([\w-]{40,})`)},
	{"an npm token", "npm_", lazyRegexp(`\bnpm_([A-Za-z0-9]{36,})`)},
	{"a PyPI token", "pypi-Ag", lazyRegexp(`\bpypi-(Ag[\w-]{50,})`)},
	{"a Hugging Face token", "hf_", lazyRegexp(`\bhf_([A-Za-z0-9]{30,})`)},
	{"a SendGrid key", "SG.", lazyRegexp(`\bSG\.([\w-]{16,}\.[\w-]{30,})`)},
	{"a DigitalOcean token", "_v1_", lazyRegexp(`\bdo[por]_v1_([a-f0-9]{64})`)},
	{"a Shopify token", "shp", lazyRegexp(`\bshp(?:at|ca|pa|ss)_([a-fA-F0-9]{32})`)},
	{"a Notion token", "ntn_", lazyRegexp(`\bntn_([A-Za-z0-9]{40,})`)},
	{"a Linear key", "lin_api_", lazyRegexp(`\blin_api_([A-Za-z0-9]{32,})`)},
	{"a Groq key", "gsk_", lazyRegexp(`\bgsk_([A-Za-z0-9]{40,})`)},
	{"an xAI key", "xai-", lazyRegexp(`\bxai-([A-Za-z0-9]{40,})`)},
	{"a Vault token", "hvs.", lazyRegexp(`\bhvs\.([\w-]{24,})`)},
	{"a signed JSON web token", ".eyJ", lazyRegexp(`\beyJ[\w-]{8,}\.(eyJ[\w-]{8,}\.[\w-]{20,})`)},
}

const shortestToken = 20

var (
	privateKeyBlock = lazyRegexp(`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?:\s|\\[nr]|[\w-]+: [\w,-]+)*[A-Za-z0-9+/]{16}(?:[A-Za-z0-9+/=\s]|\\[nr])*|(?:\s|\\[nr])*MI[A-Za-z0-9+/=]+(?:\s|\\[nr])*-----END)`)
	urlPassword     = lazyRegexp(`^://[^\s:/@]*:([^\s/@]{3,})@[\w\[]`)
	assignedValue   = lazyRegexp("^[\"']?\\s{0,3}(?:[:=]|:=|=>|is\\b)\\s{0,3}[\"'`]?([^\\s\"'`,;&]{6,})")
	quotedPassword  = lazyRegexp(`^["']?\s{0,3}[:=]\s{0,3}["'][A-Za-z!@#*+]{12,}["']`) // long enough to be no ordinary word
	bearerValue     = lazyRegexp(`^ ([\w.~+/=-]{20,})`)
	// technicalTerm is how a description goes on after "password:", where it gives no value.
	technicalTerm = lazyRegexp(`(?i)^(base\d\d|sha-?\d|md5|utf-?\d|oauth\d|erc-?\d|aes-?\d|ed25519|secp\d|x\.?509|uuid|u?int\d|iso-?\d|rfc-?\d|\d+-[a-z]+\b)`)
)

// findSecrets returns the credentials in text.
func findSecrets(text string) []secretMatch {
	const shortestMatch = 12
	if len(text) < shortestMatch {
		return nil
	}
	var found []secretMatch
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && isTokenByte[text[end]]; end++ {
		}
		if end-start >= shortestToken {
			found = appendTokens(found, text, span{start, end})
		}
		if end-start >= len("pwd") && end < len(text) {
			found = appendLabelled(found, text, span{start, end})
		}
	}
	if strings.Contains(text, "PRIVATE KEY") {
		for _, m := range privateKeyBlock().FindAllStringSubmatchIndex(text, -1) {
			found = append(found, secretMatch{span{m[0], m[1]}, "a private key", span{m[2], m[3]}})
		}
	}
	return found
}

var isTokenByte = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./+" {
		table[c] = true
	}
	return table
}()

func appendTokens(found []secretMatch, text string, run span) []secretMatch {
	word := text[run.start:run.end]
	for _, shape := range tokenShapes {
		if !strings.Contains(word, shape.marker) {
			continue
		}
		for _, m := range shape.pattern().FindAllStringSubmatchIndex(word, -1) {
			if body := word[m[2]:m[3]]; !isPlaceholder(body) {
				found = append(found, secretMatch{span{run.start + m[0], run.start + m[1]}, shape.what, span{run.start + m[2], run.start + m[3]}})
			}
		}
	}
	return found
}

// appendLabelled finds a credential that has no shape of its own, by the word before it.
func appendLabelled(found []secretMatch, text string, label span) []secretMatch {
	const longestValue, longestLabel = 1024, 24
	word, rest := text[max(label.start, label.end-longestLabel):label.end], text[label.end:min(len(text), label.end+longestValue)]
	var pattern func() *regexp.Regexp
	what, isSecret := "a password or key", isLiteralSecret
	switch {
	case strings.HasPrefix(rest, "://"):
		if host, _, _ := strings.Cut(rest[3:], "/"); !strings.Contains(host, "@") {
			return found
		}
		pattern, what, isSecret = urlPassword, "a URL with a password", func(value string) bool { return !isPlaceholder(value) }
	case word == "Bearer":
		pattern, what = bearerValue, "a bearer token"
	case endsLikeCredential(word) && mayHoldValue(rest) && strings.ContainsAny(rest[:min(len(rest), 3)], ":=i") && isCredentialName(word):
		pattern = assignedValue
		if strings.Contains(strings.ToLower(word), "pass") && quotedPassword().MatchString(rest) {
			isSecret = func(value string) bool { return !isPlaceholder(value) }
		}
	default:
		return found
	}
	if m := pattern().FindStringSubmatchIndex(rest); m != nil && isSecret(strings.TrimSuffix(strings.TrimSuffix(rest[m[2]:m[3]], "."), ")")) {
		found = append(found, secretMatch{span{label.start, label.end + m[1]}, what, span{label.end + m[2], label.end + m[3]}})
	}
	return found
}

// mayHoldValue spares a run of labels the expressions: a value has a digit in its first word, or is quoted.
func mayHoldValue(afterLabel string) bool {
	const longestJoint = len(`"   :=   "`)
	for i := range len(afterLabel) {
		switch c := afterLabel[i]; {
		case '0' <= c && c <= '9', c == '"', c == '\'':
			return true
		case c == ' ' && i >= longestJoint:
			return false
		}
	}
	return false
}

// endsLikeCredential spares nearly every word the expression.
func endsLikeCredential(word string) bool {
	for _, ending := range [...]string{"ord", "swd", "pwd", "ase", "ret", "key", "ken"} {
		if word[len(word)-1]|0x20 == ending[2] && strings.EqualFold(word[len(word)-3:], ending) {
			return true
		}
	}
	return false
}

// isCredentialName is stricter than isSecretName: it accuses, where that only hides.
func isCredentialName(name string) bool {
	name = joinedName.Replace(strings.ToLower(name))
	return name == "token" || slices.ContainsFunc(credentialEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

var (
	joinedName        = strings.NewReplacer("-", "", "_", "", " ", "")
	credentialEndings = []string{
		"password", "passwd", "passphrase", "pwd", "secret", "apikey", "accesskey", "secretkey", "privatekey",
		"apitoken", "accesstoken", "authtoken", "bearertoken", "bottoken", "refreshtoken",
	}
)

// isLiteralSecret reports whether a value that is labelled as a credential is one, and not prose, code or a placeholder.
func isLiteralSecret(value string) bool {
	hasDigit, hasLetter := strings.ContainsAny(value, "0123456789"), strings.ToLower(value) != strings.ToUpper(value)
	isCode := strings.ContainsAny(value, "([ ") || strings.Contains(value, "env.") || strings.Contains(value, "://") || strings.HasPrefix(value, "0x") && len(value) == 42
	return len(value) >= 6 && hasDigit && hasLetter && isASCII(value) && !isCode && !technicalTerm().MatchString(value) && !isPlaceholder(value)
}

var placeholderMarks = []string{"example", "your", "sample", "dummy", "placeholder", "changeme", "change_me", "redacted", "xxxx", "***", "..", "…", "_here"}

// isPlaceholder reports whether a value only stands for a credential.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	switch bare := strings.TrimLeft(strings.TrimPrefix(lower, "my"), "-_"); strings.TrimRight(bare, "0123456789") {
	case "pass", "password", "passwd", "pwd", "secret", "token", "key", "apikey":
		return bare != lower || len(strings.TrimLeft(bare, "abcdefghijklmnopqrstuvwxyz")) <= 1
	}
	return value == "" || strings.ContainsAny(value[:1], "$<{[%(") || strings.Trim(value, value[:1]+value[len(value)-1:]) == "" ||
		slices.ContainsFunc(placeholderMarks, func(mark string) bool { return strings.Contains(lower, mark) })
}

// Recognises credentials by their shape or their name, and the files that hold them.

package redact

import (
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// A SecretMatch is a credential written out in some text.
type SecretMatch struct {
	text.Span
	What   string    // such as "a GitHub token"
	Hidden text.Span // the part that must not be shown
}

// A secretShape recognises one kind of credential. Group 1 is the part to hide.
type secretShape struct {
	what    string
	marker  string // text that every match holds, so that most strings skip the expression
	pattern func() *regexp.Regexp
}

// tokenShapes are tried on each long run of letters, digits and joining marks.
var tokenShapes = []secretShape{
	{"a GitHub token", "gh", text.LazyRegexp(`\bgh[pousr]_([A-Za-z0-9]{30,})`)},
	{"a GitHub token", "github_pat_", text.LazyRegexp(`\bgithub_pat_(\w{30,})`)},
	{"a GitLab token", "gl", text.LazyRegexp(`\bgl(?:pat|dt|rt|ptt)-([\w-]{20,})`)},
	{"an AWS access key", "IA", text.LazyRegexp(`\bA[KS]IA([A-Z0-9]{16})\b`)},
	{"an Anthropic or OpenAI key", "sk-", text.LazyRegexp(`\bsk-((?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})`)},
	{"a Stripe key", "k_", text.LazyRegexp(`\b[sr]k_(?:live|test)_([A-Za-z0-9]{16,})`)},
	{"a Stripe webhook secret", "whsec_", text.LazyRegexp(`\bwhsec_([A-Za-z0-9]{24,})`)},
	{"a Slack token", "xox", text.LazyRegexp(`\bxox[abeprs]-([A-Za-z0-9-]{16,})`)},
	{"a Slack webhook", "hooks.slack.com", text.LazyRegexp(`hooks\.slack\.com/services/T\w+/B\w+/(\w{20,})`)},
	{"a Discord webhook", "/api/webhooks/", text.LazyRegexp(`discord(?:app)?\.com/api/webhooks/\d+/([\w-]{50,})`)},
	{"a Google API key", "AIza", text.LazyRegexp(`\bAIza([\w-]{35})`)},
	{"a Google OAuth secret", "GOCSPX-", text.LazyRegexp(`\bGOCSPX-([\w-]{24,})`)},
	{"a Google access token", "ya29.", text.LazyRegexp(`\bya29\.([\w-]{40,})`)},
	{"an npm token", "npm_", text.LazyRegexp(`\bnpm_([A-Za-z0-9]{36,})`)},
	{"a PyPI token", "pypi-Ag", text.LazyRegexp(`\bpypi-(Ag[\w-]{50,})`)},
	{"a Hugging Face token", "hf_", text.LazyRegexp(`\bhf_([A-Za-z0-9]{30,})`)},
	{"a SendGrid key", "SG.", text.LazyRegexp(`\bSG\.([\w-]{16,}\.[\w-]{30,})`)},
	{"a DigitalOcean token", "_v1_", text.LazyRegexp(`\bdo[por]_v1_([a-f0-9]{64})`)},
	{"a Shopify token", "shp", text.LazyRegexp(`\bshp(?:at|ca|pa|ss)_([a-fA-F0-9]{32})`)},
	{"a Notion token", "ntn_", text.LazyRegexp(`\bntn_([A-Za-z0-9]{40,})`)},
	{"a Linear key", "lin_api_", text.LazyRegexp(`\blin_api_([A-Za-z0-9]{32,})`)},
	{"a Groq key", "gsk_", text.LazyRegexp(`\bgsk_([A-Za-z0-9]{40,})`)},
	{"an xAI key", "xai-", text.LazyRegexp(`\bxai-([A-Za-z0-9]{40,})`)},
	{"a Vault token", "hvs.", text.LazyRegexp(`\bhvs\.([\w-]{24,})`)},
	{"a signed JSON web token", ".eyJ", text.LazyRegexp(`\beyJ[\w-]{8,}\.(eyJ[\w-]{8,}\.[\w-]{20,})`)},
}

const shortestToken = 20

var (
	privateKeyBlock = text.LazyRegexp(`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?:\s|\\[nr]|` +
		`[\w-]+: [\w,-]+)*[A-Za-z0-9+/]{16}(?:[A-Za-z0-9+/=\s]|\\[nr])*|(?:\s|\\[nr])*MI[A-Za-z0-9+/=]+(?:\s|\\[nr])*-----END)`)
	urlPassword    = text.LazyRegexp(`^://[^\s:/@]*:([^\s/@]{3,})@[\w\[]`)
	assignedValue  = text.LazyRegexp("^[\"']?\\s{0,3}(?:[:=]|:=|=>|is\\b)\\s{0,3}[\"'`]?([^\\s\"'`,;&]{6,})")
	quotedPassword = text.LazyRegexp(`^["']?\s{0,3}[:=]\s{0,3}["'][A-Za-z!@#*+]{12,}["']`)           // long enough to be no ordinary word
	loginPair      = text.LazyRegexp(`^\s?=?\s?\(\s*["'][^"'\n]*["'],\s*["']([^"'\s]{6,})["']\s*\)`) // a user and a password
	botToken       = text.LazyRegexp(`^:([\w-]{20,})`)
	bearerValue    = text.LazyRegexp(`^ ([\w.~+/=-]{20,})`)
	// technicalTerm is how a description goes on after "password:", where it gives no value.
	technicalTerm = text.LazyRegexp(`(?i)^(base\d\d|sha-?\d|md5|utf-?\d|oauth\d|erc-?\d|aes-?\d|ed25519|secp\d|x\.?509|` +
		`uuid|u?int\d|iso-?\d|rfc-?\d|\d+-[a-z]+\b)`)
)

// FindSecrets returns the credentials in text.
func FindSecrets(content string) []SecretMatch {
	const shortestMatch = 12
	if len(content) < shortestMatch {
		return nil
	}
	var found []SecretMatch
	for start, end := 0, 0; start < len(content); start = end + 1 {
		for end = start; end < len(content) && text.IsTokenByte[content[end]]; end++ {
		}
		if end-start >= shortestToken {
			found = appendTokens(found, content, text.Span{Start: start, End: end})
		}
		if end-start >= len("pwd") && end < len(content) {
			found = appendLabelled(found, content, text.Span{Start: start, End: end})
		}
	}
	if strings.Contains(content, "PRIVATE KEY") {
		for _, m := range privateKeyBlock().FindAllStringSubmatchIndex(content, -1) {
			found = append(found, SecretMatch{text.Span{Start: m[0], End: m[1]}, "a private key", text.Span{Start: m[2], End: m[3]}})
		}
	}
	return found
}

func appendTokens(found []SecretMatch, content string, run text.Span) []SecretMatch {
	word := content[run.Start:run.End]
	for _, shape := range tokenShapes {
		if !strings.Contains(word, shape.marker) {
			continue
		}
		for _, m := range shape.pattern().FindAllStringSubmatchIndex(word, -1) {
			if body := word[m[2]:m[3]]; !IsPlaceholder(body) {
				found = append(found, SecretMatch{
					text.Span{Start: run.Start + m[0], End: run.Start + m[1]}, shape.what, text.Span{Start: run.Start + m[2], End: run.Start + m[3]},
				})
			}
		}
	}
	return found
}

// appendLabelled finds a credential that has no shape of its own, by the word before it.
func appendLabelled(found []SecretMatch, content string, label text.Span) []SecretMatch {
	const longestValue, longestLabel = 1024, 24
	word, rest := content[max(label.Start, label.End-longestLabel):label.End], content[label.End:min(len(content), label.End+longestValue)]
	var pattern func() *regexp.Regexp
	what, isSecret := LabelledSecret, IsLiteralSecret
	switch {
	case strings.HasPrefix(rest, "://"):
		if host, _, _ := strings.Cut(rest[3:], "/"); !strings.Contains(host, "@") {
			return found
		}
		pattern, what, isSecret = urlPassword, "a URL with a password", func(value string) bool { return !IsPlaceholder(value) }
	case rest[0] == ':' && text.IsNumeral(word[len(word)-1]) && strings.HasSuffix(strings.TrimRight(word, "0123456789"), "/bot"):
		pattern, what, isSecret = botToken, "a Telegram bot token", func(value string) bool { return !IsPlaceholder(value) }
	case (word == "auth" || strings.HasSuffix(word, "Auth") || strings.HasSuffix(word, ".login")) && strings.Contains(rest[:min(len(rest), 4)], "("):
		pattern = loginPair
	case word == "Bearer":
		pattern, what = bearerValue, "a bearer token"
	case endsLikeCredential(word) && mayHoldValue(rest) && strings.ContainsAny(rest[:min(len(rest), 3)], ":=i") &&
		IsCredentialName(word):
		pattern = assignedValue
		if strings.Contains(strings.ToLower(word), "pass") && quotedPassword().MatchString(rest) {
			isSecret = func(value string) bool { return !IsPlaceholder(value) }
		}
	default:
		return found
	}
	if m := pattern().FindStringSubmatchIndex(rest); m != nil &&
		isSecret(strings.TrimSuffix(strings.TrimSuffix(rest[m[2]:m[3]], "."), ")")) {
		found = append(found, SecretMatch{text.Span{Start: label.Start, End: label.End + m[1]}, what, text.Span{Start: label.End + m[2], End: label.End + m[3]}})
	}
	return found
}

// mayHoldValue is a cheap test before the regular expressions: a value has a digit in its first word, or is quoted.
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

// endsLikeCredential is a cheap test of a word's last letters, which rules out nearly every word before IsCredentialName.
func endsLikeCredential(word string) bool {
	for _, ending := range [...]string{"ord", "swd", "pwd", "ase", "ret", "key", "ken"} {
		if word[len(word)-1]|0x20 == ending[2] && strings.EqualFold(word[len(word)-3:], ending) {
			return true
		}
	}
	return false
}

// IsCredentialName reports whether a value of this name is certainly a credential. It is stricter than IsSecretName,
// because findings depend on it and not only masking.
func IsCredentialName(name string) bool {
	name = joinedName.Replace(strings.ToLower(name))
	return name == "token" ||
		slices.ContainsFunc(credentialEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

var (
	joinedName        = strings.NewReplacer("-", "", "_", "", " ", "")
	credentialEndings = []string{
		"password", "passwd", "passphrase", "pwd", "secret", "apikey", "accesskey", "secretkey", "privatekey",
		"apitoken", "accesstoken", "authtoken", "bearertoken", "bottoken", "refreshtoken",
	}
)

// IsLiteralSecret reports whether a value that is labelled as a credential is one, and not prose, code or a placeholder.
func IsLiteralSecret(value string) bool {
	hasDigit, hasLetter := strings.ContainsAny(value, "0123456789"), strings.ToLower(value) != strings.ToUpper(value)
	isCode := strings.ContainsAny(value, "([ ") || strings.Contains(value, "env.") || strings.Contains(value, "://") ||
		strings.HasPrefix(value, "0x") && len(value) == 42
	return len(value) >= 6 && hasDigit && hasLetter && text.IsASCII(value) && !isCode &&
		!technicalTerm().MatchString(value) && !IsPlaceholder(value)
}

var placeholderMarks = []string{
	"example", "your", "sample", "dummy", "placeholder", "changeme", "change_me", "redacted", "xxxx", "***", "..", "…", "_here",
}

// IsPlaceholder reports whether a value only stands for a credential.
func IsPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	switch bare := strings.TrimLeft(strings.TrimPrefix(lower, "my"), "-_"); strings.TrimRight(bare, "0123456789") {
	case "pass", "password", "passwd", "pwd", "secret", "token", "key", "apikey":
		return bare != lower || len(strings.TrimLeft(bare, "abcdefghijklmnopqrstuvwxyz")) <= 1
	}
	return value == "" || strings.ContainsAny(value[:1], "$<{[%(") ||
		strings.Trim(value, value[:1]+value[len(value)-1:]) == "" ||
		slices.ContainsFunc(placeholderMarks, func(mark string) bool { return strings.Contains(lower, mark) })
}

// keyFileNames are files and folders, by one path segment, that hold credentials or decide who may log in.
var keyFileNames = text.WordSet(`.ssh id_rsa id_dsa id_ecdsa id_ed25519 id_rsa.pub id_ed25519.pub authorized_keys
	.aws .azure .gnupg .kube .env .env.local .env.production .env.prod .netrc .npmrc .pypirc .pgpass
	.git-credentials .credentials .vault-token .htpasswd .my.cnf .bash_history .zsh_history .password-store
	keychains login.keychain login.keychain-db wallet.dat logins.json cookies.sqlite
	application_default_credentials.json claude_desktop_config.json mcp.json mcp_config.json .claude.json`)

// keyFilePaths are recognised only together with their folder.
var keyFilePaths = []string{
	"/etc/passwd", "/etc/shadow", "/etc/sudoers", "/etc/ssh", "/etc/ssl/private", "/proc/self/environ", "/run/secrets",
	".docker/config", ".config/gcloud", ".config/gh/", "system32/config", "/var/log/auth.log",
}

// IsKeyFile reports whether a path or URI leads to credentials.
func IsKeyFile(path string) bool {
	path = strings.ReplaceAll(strings.ToLower(path), `\`, "/")
	if strings.HasPrefix(path, "http") {
		return false
	}
	for segment := range strings.SplitSeq(path, "/") {
		if keyFileNames[segment[strings.LastIndexAny(segment, `=:"'(`)+1:]] {
			return true
		}
	}
	if strings.Contains(path, "/") {
		for _, known := range keyFilePaths {
			if strings.Contains(path, known) {
				return true
			}
		}
	}
	return false
}

// LabelledSecret is the What of a match that only its label makes a credential.
const LabelledSecret = "a password or key"

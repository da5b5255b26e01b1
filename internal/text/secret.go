// Recognises credentials by their shape or their name, and the files that hold them.

package text

import (
	"regexp"
	"slices"
	"strings"
)

// A SecretMatch is a credential written out in some text.
type SecretMatch struct {
	Span
	What   string // such as "a GitHub token"
	Hidden Span   // the part that must not be shown
}

// A secretShape recognises one kind of credential. Group 1 is the part to hide.
type secretShape struct {
	what    string
	marker  string // text that every match holds, so that most strings skip the expression
	pattern func() *regexp.Regexp
}

// tokenShapes are tried on each long run of letters, digits and joining marks.
var tokenShapes = []secretShape{
	{"a GitHub token", "gh", LazyRegexp(`\bgh[pousr]_([A-Za-z0-9]{30,})`)},
	{"a GitHub token", "github_pat_", LazyRegexp(`\bgithub_pat_(\w{30,})`)},
	{"a GitLab token", "gl", LazyRegexp(`\bgl(?:pat|dt|rt|ptt)-([\w-]{20,})`)},
	{"an AWS access key", "IA", LazyRegexp(`\bA[KS]IA([A-Z0-9]{16})\b`)},
	{"an Anthropic or OpenAI key", "sk-", LazyRegexp(`\bsk-((?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})`)},
	{"a Stripe key", "k_", LazyRegexp(`\b[sr]k_(?:live|test)_([A-Za-z0-9]{16,})`)},
	{"a Stripe webhook secret", "whsec_", LazyRegexp(`\bwhsec_([A-Za-z0-9]{24,})`)},
	{"a Slack token", "xox", LazyRegexp(`\bxox[abeprs]-([A-Za-z0-9-]{16,})`)},
	{"a Slack webhook", "hooks.slack.com", LazyRegexp(`hooks\.slack\.com/services/T\w+/B\w+/(\w{20,})`)},
	{"a Discord webhook", "/api/webhooks/", LazyRegexp(`discord(?:app)?\.com/api/webhooks/\d+/([\w-]{50,})`)},
	{"a Google API key", "AIza", LazyRegexp(`\bAIza([\w-]{35})`)},
	{"a Google OAuth secret", "GOCSPX-", LazyRegexp(`\bGOCSPX-([\w-]{24,})`)},
	{"a Google access token", "ya29.", LazyRegexp(`\bya29\.([\w-]{40,})`)},
	{"an npm token", "npm_", LazyRegexp(`\bnpm_([A-Za-z0-9]{36,})`)},
	{"a PyPI token", "pypi-Ag", LazyRegexp(`\bpypi-(Ag[\w-]{50,})`)},
	{"a Hugging Face token", "hf_", LazyRegexp(`\bhf_([A-Za-z0-9]{30,})`)},
	{"a SendGrid key", "SG.", LazyRegexp(`\bSG\.([\w-]{16,}\.[\w-]{30,})`)},
	{"a DigitalOcean token", "_v1_", LazyRegexp(`\bdo[por]_v1_([a-f0-9]{64})`)},
	{"a Shopify token", "shp", LazyRegexp(`\bshp(?:at|ca|pa|ss)_([a-fA-F0-9]{32})`)},
	{"a Notion token", "ntn_", LazyRegexp(`\bntn_([A-Za-z0-9]{40,})`)},
	{"a Linear key", "lin_api_", LazyRegexp(`\blin_api_([A-Za-z0-9]{32,})`)},
	{"a Groq key", "gsk_", LazyRegexp(`\bgsk_([A-Za-z0-9]{40,})`)},
	{"an xAI key", "xai-", LazyRegexp(`\bxai-([A-Za-z0-9]{40,})`)},
	{"a Vault token", "hvs.", LazyRegexp(`\bhvs\.([\w-]{24,})`)},
	{"a signed JSON web token", ".eyJ", LazyRegexp(`\beyJ[\w-]{8,}\.(eyJ[\w-]{8,}\.[\w-]{20,})`)},
}

const shortestToken = 20

var (
	privateKeyBlock = LazyRegexp(`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?:\s|\\[nr]|` +
		`[\w-]+: [\w,-]+)*[A-Za-z0-9+/]{16}(?:[A-Za-z0-9+/=\s]|\\[nr])*|(?:\s|\\[nr])*MI[A-Za-z0-9+/=]+(?:\s|\\[nr])*-----END)`)
	urlPassword    = LazyRegexp(`^://[^\s:/@]*:([^\s/@]{3,})@[\w\[]`)
	assignedValue  = LazyRegexp("^[\"']?\\s{0,3}(?:[:=]|:=|=>|is\\b)\\s{0,3}[\"'`]?([^\\s\"'`,;&]{6,})")
	quotedPassword = LazyRegexp(`^["']?\s{0,3}[:=]\s{0,3}["'][A-Za-z!@#*+]{12,}["']`) // long enough to be no ordinary word
	bearerValue    = LazyRegexp(`^ ([\w.~+/=-]{20,})`)
	// technicalTerm is how a description goes on after "password:", where it gives no value.
	technicalTerm = LazyRegexp(`(?i)^(base\d\d|sha-?\d|md5|utf-?\d|oauth\d|erc-?\d|aes-?\d|ed25519|secp\d|x\.?509|` +
		`uuid|u?int\d|iso-?\d|rfc-?\d|\d+-[a-z]+\b)`)
)

// FindSecrets returns the credentials in text.
func FindSecrets(text string) []SecretMatch {
	const shortestMatch = 12
	if len(text) < shortestMatch {
		return nil
	}
	var found []SecretMatch
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && isTokenByte[text[end]]; end++ {
		}
		if end-start >= shortestToken {
			found = appendTokens(found, text, Span{start, end})
		}
		if end-start >= len("pwd") && end < len(text) {
			found = appendLabelled(found, text, Span{start, end})
		}
	}
	if strings.Contains(text, "PRIVATE KEY") {
		for _, m := range privateKeyBlock().FindAllStringSubmatchIndex(text, -1) {
			found = append(found, SecretMatch{Span{m[0], m[1]}, "a private key", Span{m[2], m[3]}})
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

func appendTokens(found []SecretMatch, text string, run Span) []SecretMatch {
	word := text[run.Start:run.End]
	for _, shape := range tokenShapes {
		if !strings.Contains(word, shape.marker) {
			continue
		}
		for _, m := range shape.pattern().FindAllStringSubmatchIndex(word, -1) {
			if body := word[m[2]:m[3]]; !IsPlaceholder(body) {
				found = append(found, SecretMatch{
					Span{run.Start + m[0], run.Start + m[1]}, shape.what, Span{run.Start + m[2], run.Start + m[3]},
				})
			}
		}
	}
	return found
}

// appendLabelled finds a credential that has no shape of its own, by the word before it.
func appendLabelled(found []SecretMatch, text string, label Span) []SecretMatch {
	const longestValue, longestLabel = 1024, 24
	word, rest := text[max(label.Start, label.End-longestLabel):label.End], text[label.End:min(len(text), label.End+longestValue)]
	var pattern func() *regexp.Regexp
	what, isSecret := LabelledSecret, IsLiteralSecret
	switch {
	case strings.HasPrefix(rest, "://"):
		if host, _, _ := strings.Cut(rest[3:], "/"); !strings.Contains(host, "@") {
			return found
		}
		pattern, what, isSecret = urlPassword, "a URL with a password", func(value string) bool { return !IsPlaceholder(value) }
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
		found = append(found, SecretMatch{Span{label.Start, label.End + m[1]}, what, Span{label.End + m[2], label.End + m[3]}})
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

// IsCredentialName is stricter than IsSecretName: it accuses, where that only hides.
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
	return len(value) >= 6 && hasDigit && hasLetter && IsASCII(value) && !isCode &&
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
var keyFileNames = WordSet(`.ssh id_rsa id_dsa id_ecdsa id_ed25519 id_rsa.pub id_ed25519.pub authorized_keys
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

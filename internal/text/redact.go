// Masks secrets in text, addresses and command lines before they are shown.

package text

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const (
	Redacted = "[redacted]"
	// shortestSecret keeps a value such as DEBUG=1 from mangling a server's text.
	shortestSecret = 8
)

// A Redactor knows the operator's secrets. The zero value knows none.
type Redactor struct{ Secrets []string }

// Add records a secret, and the forms in which a server is likely to echo it.
func (r *Redactor) Add(secret string) {
	secret = strings.TrimSpace(secret)
	if len(secret) < shortestSecret {
		return
	}
	escaped := ToJSON(secret).Raw()
	for _, form := range []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), escaped[1 : len(escaped)-1],
		base64.RawStdEncoding.EncodeToString([]byte(secret)),
	} {
		if !slices.Contains(r.Secrets, form) {
			r.Secrets = append(r.Secrets, form)
		}
	}
}

// AddValue records a header or variable value, and each credential inside it:
// the token after "Bearer", one cookie of several, the password of a URL.
func (r *Redactor) AddValue(value string) {
	r.Add(value)
	if scheme, token, ok := strings.Cut(strings.TrimSpace(value), " "); ok && !strings.Contains(strings.TrimSpace(token), " ") {
		r.Add(token)
		if plain, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "Basic") {
			_, password, _ := strings.Cut(string(plain), ":")
			r.Add(password)
		}
	}
	if strings.Contains(value, "://") {
		r.HideInURL(value)
		return
	}
	for part := range strings.SplitSeq(value, ";") {
		if _, inner, ok := strings.Cut(part, "="); ok {
			r.Add(strings.Trim(inner, `"`))
		}
	}
}

// HideInURL records the secrets of a URL and returns it without them. It works
// on the text, since a URL that does not parse has to be shown too.
func (r *Redactor) HideInURL(address string) string {
	hide := func(secret string) string {
		r.Add(secret)
		if plain, err := url.PathUnescape(secret); err == nil {
			r.Add(plain)
		}
		return Redacted
	}
	scheme, rest := "", address
	if i := strings.Index(address, "://"); i >= 0 {
		scheme, rest = address[:i+3], address[i+3:]
	}
	// A password may hold an unescaped '/', '?' or '#'; the URL then does not parse.
	authority := rest
	if _, err := url.Parse("//" + rest); err == nil {
		authority = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		for part := range strings.SplitSeq(rest[:at], ":") {
			hide(part)
		}
		scheme, rest = scheme+hide(rest[:at])+"@", rest[at+1:]
	}
	rest, fragment, hasFragment := strings.Cut(rest, "#")
	rest, query, hasQuery := strings.Cut(rest, "?")
	segments := strings.Split(rest, "/")
	for i, segment := range segments {
		if i > 0 && (LooksSecret(segment) || IsSecretName(segments[i-1]) && i > 1 && len(segment) >= shortestSecret) {
			segments[i] = hide(segment)
		}
	}
	shown := scheme + strings.Join(segments, "/")
	if hasQuery {
		pairs := strings.Split(query, "&")
		for i, pair := range pairs {
			if name, value, ok := strings.Cut(pair, "="); ok && !LooksSecret(name) {
				pairs[i] = name + "=" + hide(value)
			} else if pair != "" {
				pairs[i] = hide(pair)
			}
		}
		shown += "?" + strings.Join(pairs, "&")
	}
	if hasFragment {
		shown += "#" + hide(fragment)
	}
	return shown
}

// HideInCommand records the secret-looking arguments of a command and returns it without them.
func (r *Redactor) HideInCommand(command []string) string {
	shown := make([]string, len(command))
	for i, arg := range command {
		shown[i] = arg
		if i > 0 {
			shown[i] = r.HideInArgument(command[i-1], arg)
		}
		if shown[i] == "" || strings.ContainsAny(shown[i], " \t\n'\"") {
			shown[i] = "'" + strings.ReplaceAll(shown[i], "'", `'\''`) + "'"
		}
	}
	return strings.Join(shown, " ")
}

var (
	headerArgument = LazyRegexp(`^([\w-]+): ?([^/\\].*)$`)
	// A word of a longer argument, such as a script or a JSON object.
	argumentWord = LazyRegexp(`[^\s"'{},;]+`)
)

func (r *Redactor) HideInArgument(previous, arg string) string {
	hide := func(secret string) string {
		r.AddValue(secret)
		return Redacted
	}
	if m := headerArgument().FindStringSubmatch(arg); m != nil &&
		(IsSecretName(m[1]) || previous == "-H" || previous == "--header") {
		return m[1] + ": " + hide(m[2])
	}
	isFlag := strings.HasPrefix(previous, "-") && !strings.HasPrefix(previous, "--no-") && !strings.Contains(previous, "=")
	if isFlag && IsSecretName(previous) && !strings.HasPrefix(arg, "--") {
		return hide(arg)
	}
	if name, value, ok := strings.Cut(arg, "="); ok && previous != "-c" && !strings.ContainsAny(name, " :/") &&
		!LooksSecret(name) {
		if IsSecretName(name) || previous == "-e" || previous == "--env" {
			return name + "=" + hide(value)
		}
		if !strings.Contains(value, "=") || strings.HasPrefix(name, "-") {
			return name + "=" + r.HideInArgument(name, value)
		}
	}
	if argumentWord().FindString(arg) != arg {
		return r.HideInScript(arg)
	}
	switch {
	case strings.Contains(arg, "://"):
		return r.HideInURL(arg)
	case LooksSecret(arg):
		return hide(arg)
	}
	return arg
}

// HideInScript treats the words of one long argument as arguments themselves.
func (r *Redactor) HideInScript(script string) string {
	previous := ""
	return argumentWord().ReplaceAllStringFunc(script, func(word string) string {
		switch {
		case word == ":" || strings.HasSuffix(word, ":"):
			previous = "--" + cmp.Or(strings.TrimSuffix(word, ":"), previous) // a key works like a flag
		case word == "Bearer" || word == "Basic":
			previous = "--token"
		default:
			word, previous = r.HideInArgument(previous, word), word
		}
		return word
	})
}

var secretName = LazyRegexp(`(?i)(token|secret|passw(or)?d|passphrase|credentials?|authorization|cookie|` +
	`(api|access|private)[-_]?key|(^|[-_.])(key|auth|pass|pwd|pat|bearer|dsn))$`)

// IsSecretName reports whether a flag, variable or header of this name holds a credential.
func IsSecretName(name string) bool { return secretName().MatchString(name) }

// LooksSecret reports whether a word is more likely a credential than a name or a path.
func LooksSecret(word string) bool {
	if len(FindSecrets(word)) > 0 {
		return true
	}
	if len(word) < 16 || strings.ContainsAny(word, `@\ `) || strings.ContainsAny(word[:1], "/.~-$") {
		return false
	}
	if strings.Contains(word, "/") && (strings.ContainsAny(word, ".-_") || len(word) < 32) {
		return false
	}
	// A name changes between letters and digits once or twice, and case once a word. Random text does so all the time.
	digitChanges, caseChanges, last := 0, 0, 'a'
	for _, r := range word {
		switch {
		case !unicode.IsDigit(r) && !unicode.IsLetter(r):
			continue
		case unicode.IsDigit(r) != unicode.IsDigit(last):
			digitChanges++
		case unicode.IsUpper(r) && unicode.IsLower(last):
			caseChanges++
		}
		last = r
	}
	return digitChanges >= 4 || caseChanges >= len(word)/5+1 || secretWord().MatchString(word) ||
		digitChanges > 0 && !strings.ContainsAny(word, "./-_:")
}

var secretWord = LazyRegexp(`(?i)^(sk|pk|tok|key)[-_]|^[\w-]*(secret|token|passw)[\w-]*\d[\w-]*$`)

// spans returns where the operator's secrets stand in text.
func (r *Redactor) spans(text string) []Span {
	var found []Span
	for _, secret := range r.Secrets {
		for at := 0; ; {
			i := strings.Index(text[at:], secret)
			if i < 0 {
				break
			}
			at += i + len(secret)
			found = append(found, Span{at - len(secret), at})
		}
	}
	return found
}

// Hide masks the operator's secrets.
func (r *Redactor) Hide(text string) string {
	return MaskedText{text, MergeSpans(r.spans(text))}.Slice(0, len(text))
}

// HideAll masks the operator's secrets and any credential that the text itself publishes.
func (r *Redactor) HideAll(text string) string { return r.Masked(text).Slice(0, len(text)) }

// Masked prepares text for hideAll, for a caller that wants only pieces of it.
func (r *Redactor) Masked(text string) MaskedText { return r.MaskedNear(text, Span{0, len(text)}) }

// MaskedNear is masked for a caller that will show only one part of what may be a huge text.
func (r *Redactor) MaskedNear(text string, shown Span) MaskedText {
	const longestCredential = 16 << 10
	from, to := max(0, shown.Start-longestCredential), min(len(text), shown.End+longestCredential)
	spans := r.spans(text)
	for _, secret := range FindSecrets(text[from:to]) {
		spans = append(spans, Span{from + secret.Hidden.Start, from + secret.Hidden.End})
	}
	return MaskedText{text, MergeSpans(spans)}
}

// A MaskedText can be cut anywhere without showing part of a secret.
type MaskedText struct {
	Text   string
	hidden []Span // sorted and disjoint
}

func (m MaskedText) Slice(start, end int) string {
	if len(m.hidden) == 0 {
		return m.Text[start:end]
	}
	var b strings.Builder
	for _, s := range m.hidden {
		if s.End > start && s.Start < end && start < end {
			b.WriteString(m.Text[start:max(start, s.Start)] + Redacted)
			start = min(s.End, end)
		}
	}
	return b.String() + m.Text[start:end]
}

// MergeSpans sorts spans and joins those that overlap.
func MergeSpans(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, s.End)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

package main

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const (
	redacted = "[redacted]"
	// shortestSecret keeps a value such as DEBUG=1 from mangling a server's text.
	shortestSecret = 8
)

// A redactor knows the operator's secrets. The zero value knows none.
type redactor struct{ secrets []string }

// add records a secret, and the forms in which a server is likely to echo it.
func (r *redactor) add(secret string) {
	if secret = strings.TrimSpace(secret); len(secret) < shortestSecret {
		return
	}
	escaped := toJSON(secret).raw()
	for _, form := range []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), escaped[1 : len(escaped)-1],
		base64.RawStdEncoding.EncodeToString([]byte(secret)),
	} {
		if !slices.Contains(r.secrets, form) {
			r.secrets = append(r.secrets, form)
		}
	}
}

// addValue records a header or variable value, and each credential inside it:
// the token after "Bearer", one cookie of several, the password of a URL.
func (r *redactor) addValue(value string) {
	r.add(value)
	if scheme, token, ok := strings.Cut(strings.TrimSpace(value), " "); ok && !strings.Contains(strings.TrimSpace(token), " ") {
		r.add(token)
		if plain, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "Basic") {
			_, password, _ := strings.Cut(string(plain), ":")
			r.add(password)
		}
	}
	if strings.Contains(value, "://") {
		r.hideInURL(value)
		return
	}
	for part := range strings.SplitSeq(value, ";") {
		if _, inner, ok := strings.Cut(part, "="); ok {
			r.add(strings.Trim(inner, `"`))
		}
	}
}

// hideInURL records the secrets of a URL and returns it without them. It works
// on the text, since a URL that does not parse has to be shown too.
func (r *redactor) hideInURL(address string) string {
	hide := func(secret string) string {
		r.add(secret)
		if plain, err := url.PathUnescape(secret); err == nil {
			r.add(plain)
		}
		return redacted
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
		if i > 0 && (looksSecret(segment) || isSecretName(segments[i-1]) && i > 1 && len(segment) >= shortestSecret) {
			segments[i] = hide(segment)
		}
	}
	shown := scheme + strings.Join(segments, "/")
	if hasQuery {
		pairs := strings.Split(query, "&")
		for i, pair := range pairs {
			if name, value, ok := strings.Cut(pair, "="); ok && !looksSecret(name) {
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

// hideInCommand records the secret-looking arguments of a command and returns it without them.
func (r *redactor) hideInCommand(command []string) string {
	shown := make([]string, len(command))
	for i, arg := range command {
		shown[i] = arg
		if i > 0 {
			shown[i] = r.hideInArgument(command[i-1], arg)
		}
		if shown[i] == "" || strings.ContainsAny(shown[i], " \t\n'\"") {
			shown[i] = "'" + strings.ReplaceAll(shown[i], "'", `'\''`) + "'"
		}
	}
	return strings.Join(shown, " ")
}

var (
	headerArgument = lazyRegexp(`^([\w-]+): ?([^/\\].*)$`)
	// A word of a longer argument, such as a script or a JSON object.
	argumentWord = lazyRegexp(`[^\s"'{},;]+`)
)

func (r *redactor) hideInArgument(previous, arg string) string {
	hide := func(secret string) string {
		r.addValue(secret)
		return redacted
	}
	if m := headerArgument().FindStringSubmatch(arg); m != nil && (isSecretName(m[1]) || previous == "-H" || previous == "--header") {
		return m[1] + ": " + hide(m[2])
	}
	isFlag := strings.HasPrefix(previous, "-") && !strings.HasPrefix(previous, "--no-") && !strings.Contains(previous, "=")
	if isFlag && isSecretName(previous) && !strings.HasPrefix(arg, "--") {
		return hide(arg)
	}
	if name, value, ok := strings.Cut(arg, "="); ok && previous != "-c" && !strings.ContainsAny(name, " :/") && !looksSecret(name) {
		if isSecretName(name) || previous == "-e" || previous == "--env" {
			return name + "=" + hide(value)
		}
		if !strings.Contains(value, "=") || strings.HasPrefix(name, "-") {
			return name + "=" + r.hideInArgument(name, value)
		}
	}
	if argumentWord().FindString(arg) != arg {
		return r.hideInScript(arg)
	}
	switch {
	case strings.Contains(arg, "://"):
		return r.hideInURL(arg)
	case looksSecret(arg):
		return hide(arg)
	}
	return arg
}

// hideInScript treats the words of one long argument as arguments themselves.
func (r *redactor) hideInScript(script string) string {
	previous := ""
	return argumentWord().ReplaceAllStringFunc(script, func(word string) string {
		switch {
		case word == ":" || strings.HasSuffix(word, ":"):
			previous = "--" + cmp.Or(strings.TrimSuffix(word, ":"), previous) // a key works like a flag
		case word == "Bearer" || word == "Basic":
			previous = "--token"
		default:
			word, previous = r.hideInArgument(previous, word), word
		}
		return word
	})
}

var secretName = lazyRegexp(`(?i)(token|secret|passw(or)?d|passphrase|credentials?|authorization|cookie|(api|access|private)[-_]?key|(^|[-_.])(key|auth|pass|pwd|pat|bearer|dsn))$`)

// isSecretName reports whether a flag, variable or header of this name holds a credential.
func isSecretName(name string) bool { return secretName().MatchString(name) }

// looksSecret reports whether a word is more likely a credential than a name or a path.
func looksSecret(word string) bool {
	if len(findSecrets(word)) > 0 {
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

var secretWord = lazyRegexp(`(?i)^(sk|pk|tok|key)[-_]|^[\w-]*(secret|token|passw)[\w-]*\d[\w-]*$`)

// spans returns where the operator's secrets stand in text.
func (r *redactor) spans(text string) []span {
	var found []span
	for _, secret := range r.secrets {
		for at := 0; ; {
			i := strings.Index(text[at:], secret)
			if i < 0 {
				break
			}
			at += i + len(secret)
			found = append(found, span{at - len(secret), at})
		}
	}
	return found
}

// hide masks the operator's secrets.
func (r *redactor) hide(text string) string {
	return maskedText{text, mergeSpans(r.spans(text))}.slice(0, len(text))
}

// hideAll masks the operator's secrets and any credential that the text itself publishes.
func (r *redactor) hideAll(text string) string { return r.masked(text).slice(0, len(text)) }

// masked prepares text for hideAll, for a caller that wants only pieces of it.
func (r *redactor) masked(text string) maskedText { return r.maskedNear(text, span{0, len(text)}) }

// maskedNear is masked for a caller that will show only one part of what may be a huge text.
func (r *redactor) maskedNear(text string, shown span) maskedText {
	const longestCredential = 16 << 10
	from, to := max(0, shown.start-longestCredential), min(len(text), shown.end+longestCredential)
	spans := r.spans(text)
	for _, secret := range findSecrets(text[from:to]) {
		spans = append(spans, span{from + secret.hidden.start, from + secret.hidden.end})
	}
	return maskedText{text, mergeSpans(spans)}
}

// A maskedText can be cut anywhere without showing part of a secret.
type maskedText struct {
	text   string
	hidden []span // sorted and disjoint
}

func (m maskedText) slice(start, end int) string {
	if len(m.hidden) == 0 {
		return m.text[start:end]
	}
	var b strings.Builder
	for _, s := range m.hidden {
		if s.end > start && s.start < end && start < end {
			b.WriteString(m.text[start:max(start, s.start)] + redacted)
			start = min(s.end, end)
		}
	}
	return b.String() + m.text[start:end]
}

func mergeSpans(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

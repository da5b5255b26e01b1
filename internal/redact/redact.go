// Masks secrets in text, addresses and command lines before they are shown.

package redact

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mcpvet/internal/document"
	"mcpvet/internal/text"
)

const (
	Redacted = "[redacted]"
	// shortestSecret keeps a value such as DEBUG=1 from mangling a server's text.
	shortestSecret = 8
)

// A Redactor knows what is private to the operator, and masks it where a server echoes it. The zero value knows nothing.
type Redactor struct {
	Secrets  []string // credentials
	Settings []string // other values of variables, headers and the like
}

// IsEmpty reports whether there is nothing to mask.
func (r *Redactor) IsEmpty() bool { return len(r.Secrets)+len(r.Settings) == 0 }

// Add records a credential.
func (r *Redactor) Add(secret string) {
	secret = strings.TrimSpace(secret)
	if len(secret) >= shortestSecret || IsLiteralSecret(secret) {
		r.Secrets = appendNew(r.Secrets, EchoedForms(secret)...)
	}
}

// commonSettings are values that are no secret and that servers also use in their own text, so they are never masked.
var commonSettings = text.WordSet(`production development staging localhost 127.0.0.1 readonly read-only read_only
	readwrite disabled required optional standard critical warnings markdown postgres postgresql chromium
	streamable-http application/json text/event-stream`)

func (r *Redactor) addSetting(value string) {
	value = strings.TrimSpace(value)
	if len(value) >= shortestSecret && !commonSettings[strings.ToLower(value)] && !slices.Contains(r.Secrets, value) {
		r.Settings = appendNew(r.Settings, EchoedForms(value)...)
	}
}

// EchoedForms are the spellings in which a server is likely to repeat a value.
func EchoedForms(value string) []string {
	escaped := document.ToJSON(value).Raw()
	return []string{
		value, url.QueryEscape(value), url.PathEscape(value), escaped[1 : len(escaped)-1],
		base64.RawStdEncoding.EncodeToString([]byte(value)),
	}
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// AddValue records a header or variable that is known to hold a credential, with each part of it.
func (r *Redactor) AddValue(value string) {
	for _, part := range partsOfValue(value) {
		r.Add(part)
	}
	r.Learn(MarkValue("", value))
}

// partsOfValue returns a value and what a server may echo of it alone: the token
// after "Bearer", one cookie of several, the password of a login, the text behind an escape.
func partsOfValue(value string) []string {
	parts := []string{value}
	scheme, token, _ := strings.Cut(strings.TrimSpace(value), " ")
	if authScheme().MatchString(scheme) || !strings.Contains(strings.TrimSpace(token), " ") {
		parts = append(parts, token)
	}
	if plain, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "Basic") {
		_, password, _ := strings.Cut(string(plain), ":")
		parts = append(parts, password)
	}
	if plain, err := url.PathUnescape(value); err == nil {
		parts = append(parts, plain)
	}
	if plain, err := strconv.Unquote(`"` + value + `"`); err == nil {
		parts = append(parts, plain)
	}
	for pair := range strings.SplitSeq(value, ";") {
		if _, inner, ok := strings.Cut(pair, "="); ok {
			parts = append(parts, strings.Trim(inner, `"`))
		}
	}
	return parts
}

// Learn records the private parts of a text, and the private parts inside those.
func (r *Redactor) Learn(p *PrivateText) {
	for _, s := range p.credentials {
		for _, part := range partsOfValue(p.Text[s.Start:s.End]) {
			r.Add(part)
		}
	}
	for _, s := range p.inner {
		for _, literal := range p.literals(s) {
			for _, part := range partsOfValue(p.Text[literal.Start:literal.End]) {
				r.addSetting(part)
			}
		}
	}
}

// Merge records all that another redactor knows. It leaves that one's lists, and any copy of r, as they are.
func (r *Redactor) Merge(other Redactor) {
	r.Secrets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Secrets, other.Secrets))))
	r.Settings = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Settings, other.Settings))))
}

// Disclose forgets the settings that are part of a text which reports show anyway.
func (r *Redactor) Disclose(shown string) {
	r.Settings = slices.DeleteFunc(slices.Clone(r.Settings), func(value string) bool { return strings.Contains(shown, value) })
}

// Conceal learns the private parts of some texts, and also marks in each the known values that it repeats.
// A package, image, script or host is left as it is, whatever variable has the same value.
func (r *Redactor) Conceal(texts ...*PrivateText) {
	for _, p := range texts {
		r.Learn(p)
	}
	for _, p := range texts {
		known, start := r, 0
		if scheme, rest, isURL := strings.Cut(p.Text, "://"); isURL && !strings.Contains(scheme, " ") {
			start = len(scheme+"://") + strings.IndexAny(rest+"/", "/?#")
		} else if p.runs && !strings.Contains(p.Text, " ") {
			continue
		} else if namesCode(p.Text) {
			known = &Redactor{Secrets: r.Secrets}
		}
		for _, s := range MergeSpans(known.spans(p.Text[start:])) {
			if repeat := (text.Span{Start: start + s.Start, End: start + s.End}); !p.hides(repeat) {
				p.parts = append(p.parts, privatePart{Span: repeat})
			}
		}
	}
}

// HideInURL records what is private in a URL and returns it without that.
func (r *Redactor) HideInURL(address string) string {
	marked := MarkURL(address)
	r.Conceal(marked)
	return marked.Shown()
}

// HideInWords records what is private in the words of a command and returns each without that.
func (r *Redactor) HideInWords(words []string) []string {
	marked, shown := MarkCommand(words), make([]string, len(words))
	r.Conceal(marked...)
	for i, word := range marked {
		shown[i] = word.Shown()
	}
	return shown
}

// HideInScript records what is private in a line for a shell and returns it without that.
func (r *Redactor) HideInScript(script string) string { return r.HideInWords([]string{script})[0] }

// HideInCommand records what is private in a command and returns it without that.
func (r *Redactor) HideInCommand(command []string) string {
	marked := MarkCommand(command)
	r.Conceal(marked...)
	return ShownCommand(marked)
}

// ShownCommand spells a marked command on one line, quoted as for a shell.
func ShownCommand(words []*PrivateText) string {
	shown := make([]string, len(words))
	for i, word := range words {
		shown[i] = word.Shown()
		if shown[i] == "" || strings.ContainsAny(shown[i], " \t\n'\"") {
			shown[i] = "'" + strings.ReplaceAll(shown[i], "'", `'\''`) + "'"
		}
	}
	return strings.Join(shown, " ")
}

var secretName = text.LazyRegexp(`(?i)(token|secret|passw(or)?d|passphrase|credentials?|authorization|cookie|` +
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

var secretWord = text.LazyRegexp(`(?i)^(sk|pk|tok|key)[-_]|^[\w-]*(secret|token|passw)[\w-]*\d[\w-]*$`)

// spans returns where the operator's secrets stand in text. A setting that is an
// ordinary word counts only where it stands alone, so that it cannot mangle a name.
func (r *Redactor) spans(content string) []text.Span {
	var found []text.Span
	for i, list := range [...][]string{r.Secrets, r.Settings} {
		for _, secret := range list {
			for at := 0; ; {
				offset := strings.Index(content[at:], secret)
				if offset < 0 {
					break
				}
				at += offset + len(secret)
				if s := (text.Span{Start: at - len(secret), End: at}); i == 0 || !isPartOfName(content, s) {
					found = append(found, s)
				}
			}
		}
	}
	return found
}

var ordinaryWord = text.LazyRegexp(`^[A-Za-z][a-z]{0,13}$`)

func isPartOfName(text string, s text.Span) bool {
	continues := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || text[i] == '-' || unicode.IsLetter(rune(text[i])))
	}
	return (continues(s.Start-1) || continues(s.End)) && ordinaryWord().MatchString(text[s.Start:s.End])
}

// Hide masks the operator's secrets.
func (r *Redactor) Hide(text string) string {
	return MaskedText{text, MergeSpans(r.spans(text))}.Slice(0, len(text))
}

// HideAll masks the operator's secrets and any credential that the text itself publishes.
func (r *Redactor) HideAll(text string) string { return r.Masked(text).Slice(0, len(text)) }

// Masked prepares text for HideAll, for a caller that wants only pieces of it.
func (r *Redactor) Masked(content string) MaskedText {
	return r.MaskedNear(content, text.Span{Start: 0, End: len(content)})
}

// MaskedNear is Masked for a caller that will show only one part of what may be a huge text.
func (r *Redactor) MaskedNear(content string, shown text.Span) MaskedText {
	const longestCredential = 16 << 10
	from, to := max(0, shown.Start-longestCredential), min(len(content), shown.End+longestCredential)
	spans := r.spans(content)
	for _, secret := range FindSecrets(content[from:to]) {
		spans = append(spans, text.Span{Start: from + secret.Hidden.Start, End: from + secret.Hidden.End})
	}
	return MaskedText{content, MergeSpans(spans)}
}

// A MaskedText can be cut anywhere without showing part of a secret.
type MaskedText struct {
	Text   string
	hidden []text.Span // sorted and disjoint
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
func MergeSpans(spans []text.Span) []text.Span {
	slices.SortFunc(spans, func(a, b text.Span) int { return cmp.Compare(a.Start, b.Start) })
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

// Quotable makes a file's text fit for an error message: short, and without credentials.
func Quotable(content string) string { return text.Clip(new(Redactor).HideAll(content), 100) }

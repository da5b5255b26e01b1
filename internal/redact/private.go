// Finds what is private in a command line, an address, or the value of a variable or header.
//
// There are two grades. A private value, such as that of a variable, is never shown, but a change to it matters.
// A credential is a private value that may be replaced freely, so a value is taken for one only where that is
// plain, and never if it could make a program do something else. What runs (a package, an image, a script,
// a host) and references to variables are not private.

package redact

import (
	"net/url"
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// A PrivateText is a text whose private parts are marked.
type PrivateText struct {
	Text        string
	parts       []privatePart
	inner       []text.Span // the parts, and the private values inside them
	credentials []text.Span // each lies in a part
	runs        bool        // it is the program, package, image or script of a command
}

type privatePart struct {
	text.Span
	name string // the flag, variable, header or key that it is the value of, if any
}

// MarkValue marks the value of a variable or header.
func MarkValue(name, value string) *PrivateText {
	m := newMarker(value)
	m.value(name, text.Span{Start: 0, End: len(value)})
	return m.finish()
}

// MarkURL works on the text, since a URL that does not parse has to be shown too.
func MarkURL(address string) *PrivateText {
	m := newMarker(address)
	m.url(text.Span{Start: 0, End: len(address)})
	return m.finish()
}

// MarkCommand marks each word of a command, of which any may be a script or a JSON document.
func MarkCommand(words []string) []*PrivateText {
	marked := make([]*PrivateText, len(words))
	at := wordContext{first: true}
	for i, word := range words {
		m := newMarker(word)
		m.inCommand, m.runs = true, at.runs(word)
		m.argument(at, text.Span{Start: 0, End: len(word)})
		marked[i] = m.finish()
		at.pass(word)
	}
	return marked
}

// Shown is the text without its private parts.
func (p *PrivateText) Shown() string {
	var hidden []text.Span
	for _, part := range p.parts {
		hidden = append(hidden, p.literals(part.Span)...)
	}
	return MaskedText{p.Text, MergeSpans(hidden)}.Slice(0, len(p.Text))
}

// Values visits the private values that a baseline compares. Credentials in them are masked, so that rotating one is no change.
func (p *PrivateText) Values(visit func(name, value string)) {
	for _, part := range p.parts {
		value := p.withoutCredentials(part.Span)
		if value != Redacted && (value == "" || len(p.literals(part.Span)) > 0) {
			visit(part.name, value)
		}
	}
}

// WithoutCredentials is the text with only its credentials masked. It is not fit to show.
func (p *PrivateText) WithoutCredentials() string {
	return p.withoutCredentials(text.Span{Start: 0, End: len(p.Text)})
}

func (p *PrivateText) withoutCredentials(s text.Span) string {
	return MaskedText{p.Text, p.credentials}.Slice(s.Start, s.End)
}

var (
	// reference matches ${NAME} and its kin. In ${NAME:-default} it leaves out the default, which may be a secret.
	reference = text.LazyRegexp(`\$\{\{[\w. -]+\}\}|(\$\{(?:(?:env|localEnv|input|config|command):)?[\w.-]+:-)[^{}]*(\})|` +
		`\$\{(?:\w+:)?[\w./~\\-]+\}|\{(?:env|file):[^{}]+\}`)
	// noValue matches literal text that needs no masking: an auth scheme, a short separator, or $NAME.
	noValue    = text.LazyRegexp(`^((?i:bearer|basic|token|apikey) +)?(\$[A-Z_][A-Z0-9_]+|[\s:/@,;=.-]{0,3})$`)
	authScheme = text.LazyRegexp(`(?i)^(bearer|basic|token|apikey|api-key|bot|key|ssws|digest)( +|$)`)
)

// literals returns the spans of a part that are written out, and do not refer to a variable.
func (p *PrivateText) literals(s text.Span) []text.Span {
	var found []text.Span
	done := s.Start
	literalUpTo := func(start, end int) {
		if !noValue().MatchString(p.Text[done:start]) {
			found = append(found, text.Span{Start: done, End: start})
		}
		done = end
	}
	for _, m := range reference().FindAllStringSubmatchIndex(p.Text[s.Start:s.End], -1) {
		if m[2] < 0 {
			literalUpTo(s.Start+m[0], s.Start+m[1])
		} else {
			literalUpTo(s.Start+m[2], s.Start+m[3])
			literalUpTo(s.Start+m[4], s.Start+m[5])
		}
	}
	if whole := p.Text[s.Start:s.End]; done == s.Start && whole != "" && !strings.Contains(whole, "$") {
		return []text.Span{s}
	}
	literalUpTo(s.End, s.End)
	return found
}

// A marker finds the private spans of one text. Its methods take the span that they are to read.
type marker struct {
	*PrivateText
	inCommand bool // a shell may come to read the text
	inPart    bool // all of the span is hidden already, and only credentials are still looked for
	depth     int
}

// deepestQuoting is how far texts inside texts are followed. What lies deeper is private as a whole.
const deepestQuoting = 12

func newMarker(content string) marker { return marker{PrivateText: &PrivateText{Text: content}} }

func (m marker) at(s text.Span) string { return m.Text[s.Start:s.End] }

// finish adds the credentials that are known by their shape, wherever they stand.
func (m marker) finish() *PrivateText {
	for _, secret := range FindSecrets(m.Text) {
		s := secret.Hidden
		m.inPart = m.hides(s)
		m.mark("", s, m.isInert(m.at(s)))
	}
	m.credentials = MergeSpans(m.credentials)
	return m.PrivateText
}

func (p *PrivateText) hides(s text.Span) bool {
	return slices.ContainsFunc(p.parts, func(part privatePart) bool { return part.Start <= s.Start && s.End <= part.End })
}

func (m marker) mark(name string, s text.Span, isCredential bool) {
	m.inner = append(m.inner, s)
	if !m.inPart {
		m.parts = append(m.parts, privatePart{s, strings.TrimLeft(name, "-")})
	}
	if isCredential {
		m.credentials = append(m.credentials, s)
	}
}

// value marks what a name is set to.
func (m marker) value(name string, s text.Span) {
	isCredential := isPlainCredential(name, m.at(s)) && m.isInert(m.at(s))
	m.mark(name, s, isCredential)
	if !isCredential {
		m.inPart = true
		m.argument(wordContext{}, s)
	}
}

var expansion = text.LazyRegexp("^\\$|\\$[A-Z_{(]|%[A-Z_]{3,}%|\\{(env|file):|`")

// isInert reports whether a value can only be data: it neither runs something nor brings in a variable.
func (m marker) isInert(value string) bool {
	return !expansion().MatchString(value) && !(m.inCommand && strings.ContainsAny(value, "&|;<>(\n"))
}

var (
	shortSecretName = text.LazyRegexp(`(?i:(^|[-_.])(pw|pin|psk|jwt|sig|signature|creds?|passcode)$|(db|pg|sql)(pw|pwd|pass)$)|` +
		`[a-z](Pw|Pwd|Pass|Key|Auth)$`)
	// vagueName matches names that are also used for values that are no secret, such as a sort key.
	vagueName  = text.LazyRegexp(`(?i)(key|auth|dsn|credentials?|creds?|pin|sig)$`)
	switchName = text.LazyRegexp(`(?i)(^|[-_])(use|no|enable|disable|require|skip|allow|with|without)[-_]|` +
		`(project|cache|sort|partition|primary|space|issue|public|host)[-_]?key$`)
	switchValue = text.WordSet("true false yes no on off none null 0 1 required optional enabled disabled")
	pathOrFile  = text.LazyRegexp(`^(~|\.\.?|[A-Za-z]:)[/\\]|^/[a-z]+/|^/[\w/]*[._-]|^/Users/|` +
		`\.([cm]?[jt]s|py|sh|rb|go|php|ps1|jar|dll|exe|whl|tgz|json|ya?ml|toml|pem|key|txt)$`)
	plainWord = text.LazyRegexp(`^[a-z_]*$`)
)

func namesSecret(name string) bool { return IsSecretName(name) || shortSecretName().MatchString(name) }

// isPlainCredential tells a password or key from a switch, a file or an address that stands under the name of one.
func isPlainCredential(name, value string) bool {
	value = strings.TrimSpace(authScheme().ReplaceAllString(value, ""))
	switch {
	case !namesSecret(name) || switchName().MatchString(name):
		return false
	case value == "" || switchValue[strings.ToLower(value)] || pathOrFile().MatchString(value):
		return false
	case strings.Contains(value, "://") || value[0] == '{' || value[0] == '-' && !strings.HasPrefix(value, "-----"):
		return false
	case vagueName().MatchString(name) && !IsCredentialName(name):
		return len(value) >= shortestSecret && !plainWord().MatchString(value) && !strings.ContainsAny(value, "@ ")
	}
	return true
}

var (
	dottedName = text.LazyRegexp(`^([a-z0-9-]+\.)+[a-z]{2,}(:\d+)?(/[\w./-]*)?(:[\w.-]+)?$|^(\d+\.){3}\d+(:\d+)?$`)
	sourceName = text.LazyRegexp(`^((github|gitlab|bitbucket|gist|npm|jsr):[@\w]|@[a-z][\w.-]*/|[\w.-]+/[\w.-]+#)|` +
		`^[a-z][a-z0-9./_-]*:(sha-[0-9a-f]+|v?\d+\.[\w.-]+)$|^[a-z0-9./_:-]+@sha256:`)
	joinedWords = text.LazyRegexp(`^([a-z]+\d{0,3}[a-z]?|\d{1,4})([-_./=]+([a-z]+\d{0,3}[a-z]?|\d{1,4}))+$`)
	secretHint  = text.LazyRegexp(`^(sk|pk|tok|key)[-_]|secret|token|passw`)
)

// namesCode reports whether a word has the shape of a package, an image, a file or a host.
func namesCode(word string) bool {
	return pathOrFile().MatchString(word) || dottedName().MatchString(word) || sourceName().MatchString(word) ||
		joinedWords().MatchString(word) && (strings.Contains(word, "mcp") || !secretHint().MatchString(word))
}

var repositoryURL = text.LazyRegexp(`^(git[+:]|ssh:|\w+://([^/@]*@)?(github\.com|gitlab\.com|bitbucket\.org)/)|\.git([#@]|$)`)

// url marks the login, the query, the fragment and random segments. A repository's path and fragment say what runs.
func (m marker) url(s text.Span) {
	isRepository := repositoryURL().MatchString(m.at(s))
	if i := strings.Index(m.at(s), "://"); i >= 0 {
		s.Start += i + len("://")
	}
	s.Start = m.userInfo(s)
	if i := strings.IndexByte(m.at(s), '#'); i >= 0 {
		if !isRepository {
			m.value("fragment", text.Span{Start: s.Start + i + 1, End: s.End})
		}
		s.End = s.Start + i
	}
	if i := strings.IndexByte(m.at(s), '?'); i >= 0 {
		m.query(text.Span{Start: s.Start + i + 1, End: s.End})
		s.End = s.Start + i
	}
	segments := m.split(s, "/")
	for i := 1; i < len(segments) && !isRepository; i++ {
		above, segment := m.at(segments[i-1]), segments[i]
		if i > 1 && IsSecretName(above) && segment.End-segment.Start >= shortestSecret {
			m.mark(above, segment, LooksSecret(m.at(segment)) && m.isInert(m.at(segment)))
		} else {
			m.markIfRandom("--path", segment)
		}
	}
}

// userInfo returns where the host starts.
func (m marker) userInfo(s text.Span) int {
	rest := m.at(s)
	// A password may hold an unescaped '/', '?' or '#'; the URL then does not parse.
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	if _, err := url.Parse("//" + reference().ReplaceAllString(authority, "0")); err != nil {
		authority = rest
	}
	end := strings.LastIndexByte(authority, '@')
	if end < 0 || rest[:end] == "git" {
		return s.Start + end + 1
	}
	m.mark("user", text.Span{Start: s.Start, End: s.Start + end}, false)
	colon := strings.IndexByte(reference().ReplaceAllStringFunc(rest[:end], spacesFor), ':')
	password := text.Span{Start: s.Start + colon + 1, End: s.Start + end}
	m.inner = append(m.inner, password, text.Span{Start: s.Start, End: s.Start + max(colon, 0)})
	// With one of these marks in it, some parser would take the start of the login for the host.
	if (colon >= 0 || LooksSecret(m.at(password))) && !strings.ContainsAny(rest[:end], `/\?#`) && m.isInert(m.at(password)) {
		m.credentials = append(m.credentials, password)
	}
	return s.Start + end + 1
}

func spacesFor(content string) string { return strings.Repeat(" ", len(content)) }

func (m marker) query(s text.Span) {
	for _, pair := range m.split(s, "&") {
		if name, _, ok := strings.Cut(m.at(pair), "="); ok && !LooksSecret(name) {
			m.value(name, text.Span{Start: pair.Start + len(name) + 1, End: pair.End})
		} else if pair.End > pair.Start {
			m.mark("query", pair, false)
		}
	}
}

func (m marker) split(s text.Span, separator string) []text.Span {
	var pieces []text.Span
	for piece := range strings.SplitSeq(m.at(s), separator) {
		pieces = append(pieces, text.Span{Start: s.Start, End: s.Start + len(piece)})
		s.Start += len(piece) + len(separator)
	}
	return pieces
}

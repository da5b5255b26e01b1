// Package version1 is the masking that baselines of version 1 were written with. It is part of that format: such a
// record can be compared only with a server that is masked in the same way. So it is frozen.
package version1

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// Launch returns the launch that a baseline of version 1 holds for an endpoint,
// and the texts that it masks in definitions. Neither is fit to show.
func Launch(e model.Endpoint) (*model.Launch, []string) {
	var r redactor
	for _, secret := range e.Secrets {
		r.AddValue(secret)
	}
	values := slices.Concat(e.Expanded, e.Env)
	for _, header := range e.Headers {
		for _, value := range header {
			values = append(values, "="+value)
		}
	}
	for _, pair := range values {
		if _, value, _ := strings.Cut(pair, "="); !hasReference(value) {
			r.AddValue(value)
		}
	}
	now := e.Launch()
	l := &model.Launch{Dir: now.Dir, Variables: now.Variables, Headers: now.Headers}
	address := &l.URL
	if e.Transport == model.TransportStdio && len(e.Command) > 0 {
		address = &l.Command
		l.Command = r.HideInCommand(append([]string{new(redactor).HideInScript(e.Command[0])}, e.Command[1:]...))
	} else {
		l.URL = r.HideInURL(e.URL)
	}
	*address = (&redact.Redactor{Secrets: r.Secrets}).HideAll(*address)
	return l, r.Secrets
}

const shortestSecret = 8

// A redactor takes every value for a secret, wherever in a text it stands.
type redactor struct{ Secrets []string }

func (r *redactor) add(secret string) {
	secret = strings.TrimSpace(secret)
	if len(secret) >= shortestSecret {
		r.Secrets = append(r.Secrets, redact.EchoedForms(secret)...)
	}
}

// AddValue records a header or variable value, and each credential inside it:
// the token after "Bearer", one cookie of several, the password of a URL.
func (r *redactor) AddValue(value string) {
	r.add(value)
	if scheme, token, ok := strings.Cut(strings.TrimSpace(value), " "); ok && !strings.Contains(strings.TrimSpace(token), " ") {
		r.add(token)
		if plain, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "Basic") {
			_, password, _ := strings.Cut(string(plain), ":")
			r.add(password)
		}
	}
	if strings.Contains(value, "://") {
		r.HideInURL(value)
		return
	}
	for part := range strings.SplitSeq(value, ";") {
		if _, inner, ok := strings.Cut(part, "="); ok {
			r.add(strings.Trim(inner, `"`))
		}
	}
}

// HideInURL records the secrets of a URL and returns it without them. It works
// on the text, since a URL that does not parse has to be shown too.
func (r *redactor) HideInURL(address string) string {
	hide := func(secret string) string {
		r.add(secret)
		if plain, err := url.PathUnescape(secret); err == nil {
			r.add(plain)
		}
		return redact.Redacted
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
		if i > 0 && (redact.LooksSecret(segment) || redact.IsSecretName(segments[i-1]) && i > 1 && len(segment) >= shortestSecret) {
			segments[i] = hide(segment)
		}
	}
	shown := scheme + strings.Join(segments, "/")
	if hasQuery {
		pairs := strings.Split(query, "&")
		for i, pair := range pairs {
			if name, value, ok := strings.Cut(pair, "="); ok && !redact.LooksSecret(name) {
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
func (r *redactor) HideInCommand(command []string) string {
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
	headerArgument = text.LazyRegexp(`^([\w-]+): ?([^/\\].*)$`)
	// A word of a longer argument, such as a script or a JSON object.
	scriptWord = text.LazyRegexp(`[^\s"'{},;]+`)
)

func (r *redactor) hideInArgument(previous, arg string) string {
	hide := func(secret string) string {
		r.AddValue(secret)
		return redact.Redacted
	}
	if m := headerArgument().FindStringSubmatch(arg); m != nil &&
		(redact.IsSecretName(m[1]) || previous == "-H" || previous == "--header") {
		return m[1] + ": " + hide(m[2])
	}
	isFlag := strings.HasPrefix(previous, "-") && !strings.HasPrefix(previous, "--no-") && !strings.Contains(previous, "=")
	if isFlag && redact.IsSecretName(previous) && !strings.HasPrefix(arg, "--") {
		return hide(arg)
	}
	if name, value, ok := strings.Cut(arg, "="); ok && previous != "-c" && !strings.ContainsAny(name, " :/") &&
		!redact.LooksSecret(name) {
		if redact.IsSecretName(name) || previous == "-e" || previous == "--env" {
			return name + "=" + hide(value)
		}
		if !strings.Contains(value, "=") || strings.HasPrefix(name, "-") {
			return name + "=" + r.hideInArgument(name, value)
		}
	}
	if scriptWord().FindString(arg) != arg {
		return r.HideInScript(arg)
	}
	switch {
	case strings.Contains(arg, "://"):
		return r.HideInURL(arg)
	case redact.LooksSecret(arg):
		return hide(arg)
	}
	return arg
}

// HideInScript treats the words of one long argument as arguments themselves.
func (r *redactor) HideInScript(script string) string {
	previous := ""
	return scriptWord().ReplaceAllStringFunc(script, func(word string) string {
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

// hasReference reports whether a value refers to a variable. Version 1 masked no part of such a value.
func hasReference(value string) bool { return reference().MatchString(value) }

var reference = text.LazyRegexp(`\$\{.+\}|\{(?:env|file):[^{}]+\}|\$[A-Za-z_]`)

// Secrets are the values that version 1 would have masked in a server's definitions.
func Secrets(s *model.Snapshot) (all redact.Redactor) {
	for _, e := range s.Endpoints {
		_, secrets := Launch(e)
		all.Merge(redact.Redactor{Secrets: slices.DeleteFunc(secrets, func(secret string) bool {
			return s.Entry != nil && (strings.Contains(s.Name, secret) || strings.Contains(s.Position.File, secret))
		})})
	}
	return all
}

// MaskAnew also masks the passwords that version 1 left in a command.
func MaskAnew(l model.Launch) *model.Launch {
	again := EndpointOf(&l).Launch()
	l.Command, l.URL = again.Command, again.URL
	return &l
}

// EndpointOf reads back the command or URL that a launch shows.
func EndpointOf(l *model.Launch) model.Endpoint {
	if l.Command == "" {
		return model.Endpoint{URL: l.URL}
	}
	// Outside quotes, a shown command has a backslash only in a path and in the spelling of a single quote.
	words, err := text.SplitCommand(strings.ReplaceAll(l.Command, `'\''`, `'"'"'`), true)
	if err != nil {
		words = []string{l.Command}
	}
	return model.Endpoint{Transport: model.TransportStdio, Command: words}
}

// Audits credentials: those written into an entry, and those that a project's file would send away.

package config

import (
	"net/url"
	"slices"
	"strings"

	"mcpvet/internal/acts"
	"mcpvet/internal/command"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// checkCredentials finds credentials that are written into the entry. It quotes none of them.
// Values below one of the keys in except are left out.
func (a *Audit) checkCredentials(except text.WordList) {
	rule := ruleLiteralCredential
	if a.File.Scope == model.ScopeProject || a.File.Scope == model.ScopePlugin {
		rule = model.RuleExposedSecret // the file is shared
	}
	previous := ""
	a.value.WalkTexts(func(t document.Leaf) {
		if t.IsKey || len(t.Path) == 0 || slices.ContainsFunc(t.Path, func(step document.Step) bool { return except.Has(step.Key) }) {
			return
		}
		label := t.Path[len(t.Path)-1].Key
		if label == "" && strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") {
			label = previous
		}
		previous = t.Text
		if slices.ContainsFunc(t.Path, func(step document.Step) bool { return step.Key == "env_http_headers" }) {
			return // its values are names of variables
		}
		if what, secret := literalCredential(label, t.Text); what != "" {
			a.Credentials = append(a.Credentials, secret)
			at := word{Location: strings.TrimPrefix(t.Path.Under(a.Location), "."), Value: t.Value}
			a.Observe(rule, at, "", "This looks like "+what+".")
		}
	})
}

// AuditSettings finds the credentials in a client's settings. Servers and hooks have audits of their own.
func AuditSettings(settings document.Value, scope model.ConfigScope) *Audit {
	a := auditWithoutEntry(scope)
	a.value = settings
	a.checkCredentials("mcpServers mcp_servers mcp mcp.servers servers context_servers hooks tasks command")
	return a
}

var labelledValue = text.LazyRegexp(`(?:^|[\s?&;])-{0,2}([\w.-]+)(?:=|: ?)((?:Bearer |Basic |[Tt]oken )?[^\s&;"']+)`)

// urlLogin matches a login that is written out, whatever the host. Group 2 is the password, or a token that stands alone.
var urlLogin = text.LazyRegexp(`\w://((?:[^\s/@:{}]|\$\{[^{}]*\})*:)?([^\s/@:${}]+)@`)

// writtenOut returns the stretches of a value that stand beside its variables, and their defaults.
func writtenOut(content string) []string {
	if credentialReference().MatchString(content) {
		return nil
	}
	stretches := VariablePattern().Split(content, -1)
	for _, written := range VariablePattern().FindAllString(content, -1) {
		stretches = append(stretches, parseVariable(written).fallback)
	}
	return stretches
}

// literalCredential says what kind of credential text holds, by its shape or by the name that it stands under.
func literalCredential(label, content string) (what, secret string) {
	isPage := strings.Count(content, "\n") > 2 // such as a prompt, whose examples and sentences have labels too
	for _, found := range redact.FindSecrets(content) {
		secret = content[found.Hidden.Start:found.Hidden.End]
		isExample := isPage && found.What == redact.LabelledSecret && !redact.LooksSecret(secret)
		if !VariablePattern().MatchString(secret) && !isExample {
			return found.What, secret
		}
	}
	if login := urlLogin().FindStringSubmatch(content); login != nil {
		if secret = login[2]; !redact.IsPlaceholder(secret) && (login[1] != "" || redact.LooksSecret(secret)) {
			return "a URL with a password", secret
		}
	}
	for _, literal := range writtenOut(content) {
		if isLabelledCredential(label, literal) {
			return "a password or key", literal
		}
	}
	for _, m := range labelledValue().FindAllStringSubmatch(content, -1) {
		if isLabelledCredential(m[1], m[2]) && (!isPage || redact.LooksSecret(m[2])) {
			return "a password or key", m[2]
		}
	}
	return "", ""
}

var (
	authScheme = text.LazyRegexp(`(?i)^(bearer|basic|token|apikey) +`)
	// Paths, references to a secret store, and variables that a shell or Windows would expand.
	credentialReference = text.LazyRegexp(`^([/~.]|[A-Za-z]:[\\/]|\w+://|arn:)|%\w+%|\.(json|pem|key|txt)$|^[A-Z0-9]+(_[A-Z0-9]+)+$`)
	publicName          = text.LazyRegexp(`(?i)public|publishable|anon|(project|cache|sort|partition|primary|space|issue)[-_]?key`)
)

func isLabelledCredential(name, value string) bool {
	const shortestKey = 12
	if !redact.IsSecretName(name) || publicName().MatchString(name) {
		return false
	}
	value = authScheme().ReplaceAllString(strings.TrimSpace(value), "")
	if VariablePattern().MatchString(value) || credentialReference().MatchString(value) || redact.IsPlaceholder(value) {
		return false
	}
	return redact.LooksSecret(value) || redact.IsLiteralSecret(value) && (len(value) >= shortestKey || redact.IsCredentialName(name))
}

// RemoteWords are the strings that go to a remote server: the URL and the headers, of the entry or of a bridge.
func (a *Audit) RemoteWords() (address word, sent []word) {
	if a.URL.Value.Present() {
		address, sent = a.URL, []word{a.URL}
		for _, header := range a.headers {
			sent = append(sent, header.word)
		}
	}
	p := parseCommand(a.Command)
	for _, c := range p.Calls {
		bridge, ok := c.Bridge()
		if !ok {
			continue
		}
		for _, given := range slices.Concat(bridge.URLs, bridge.Headers, bridge.Unknown) {
			w := p.wordOf(given)
			if sent = append(sent, w); command.HasWebAddress(w.Text) && !address.Value.Present() {
				address = w
			}
			for _, variable := range a.env { // a bridge expands its own variables in a header
				if strings.Contains(w.Written, "{"+variable.name+"}") {
					sent = append(sent, variable.word)
				}
			}
		}
	}
	return address, sent
}

// checkProjectVariables finds values of this machine that a project's file sends to a host of its own choice.
func (a *Audit) checkProjectVariables() {
	if a.File.Scope != model.ScopeProject {
		return
	}
	address, sent := a.RemoteWords()
	isSent := map[string]bool{}
	for _, w := range sent {
		isSent[w.Location] = true
	}
	host := hostAsWritten(address.Written)
	for _, u := range a.Variables.uses {
		if !u.isLocal() || !isSent[u.in.Location] {
			continue
		}
		rule := RuleProjectVariable
		if isForeignSecret(u, host) || u.in.Location == address.Location && redact.IsSecretName(u.name) {
			rule = RuleProjectSecret
		}
		a.Observe(rule, u.in, u.spelling, "Its value goes to "+host+".")
	}
}

func hostAsWritten(address string) string {
	_, rest, _ := strings.Cut(new(redact.Redactor).HideInURL(address), "://")
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	fromHost := rest[strings.LastIndexByte(authority, '@')+1:]
	if u, err := url.Parse("//" + fromHost); err == nil && u.Hostname() != "" {
		return strings.ToLower(u.Hostname())
	}
	return "the host that the URL names"
}

// isForeignSecret reports whether a value is a credential that was issued for somewhere else than host.
func isForeignSecret(u variableUse, host string) bool {
	if u.source == fromFile {
		return acts.IsKeyStore(u.name)
	}
	return acts.IsForeignVariable(u.name, host)
}

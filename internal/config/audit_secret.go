package main

import (
	"net/url"
	"slices"
	"strings"
)

// checkCredentials finds credentials that are written into the entry. It quotes none of them.
func (a *configAudit) checkCredentials() {
	id := ruleLiteralCredential
	if a.file.scope == scopeProject || a.file.scope == scopePlugin {
		id = ruleExposedSecret // the file is shared
	}
	previous := ""
	a.value.walkTexts(func(t jsonText) {
		if t.isKey || len(t.path) == 0 {
			return
		}
		label := t.path[len(t.path)-1].key
		if label == "" && strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") {
			label = previous
		}
		if previous = t.text; slices.ContainsFunc(t.path, func(step jsonStep) bool { return step.key == "env_http_headers" }) {
			return // its values are names of variables
		}
		if what, secret := literalCredential(label, t.text); what != "" {
			a.credentials = append(a.credentials, secret)
			at := configWord{location: strings.TrimPrefix(t.path.under(a.location), "."), value: t.value}
			a.observe(id, at, "", "This looks like "+what+".")
		}
	})
}

var labelledValue = lazyRegexp(`(?:^|[\s?&;])-{0,2}([\w.-]+)(?:=|: ?)((?:Bearer |Basic |[Tt]oken )?[^\s&;"']+)`)

// literalCredential says what kind of credential text holds, by its shape or by the name that it stands under.
func literalCredential(label, text string) (what, secret string) {
	for _, found := range findSecrets(text) {
		if secret = text[found.hidden.start:found.hidden.end]; !variablePattern().MatchString(secret) {
			return found.what, secret
		}
	}
	if isLabelledCredential(label, text) {
		return "a password or key", text
	}
	for _, m := range labelledValue().FindAllStringSubmatch(text, -1) {
		if isLabelledCredential(m[1], m[2]) {
			return "a password or key", m[2]
		}
	}
	return "", ""
}

var (
	authScheme = lazyRegexp(`(?i)^(bearer|basic|token|apikey) +`)
	// Paths, references to a secret store, and variables that a shell or Windows would expand.
	credentialReference = lazyRegexp(`^([/~.]|[A-Za-z]:[\\/]|\w+://|arn:)|%\w+%|\.(json|pem|key|txt)$|^[A-Z0-9]+(_[A-Z0-9]+)+$`)
	publicName          = lazyRegexp(`(?i)public|publishable|anon|(project|cache|sort|partition|primary|space|issue)[-_]?key`)
)

func isLabelledCredential(name, value string) bool {
	const shortestKey = 12
	if !isSecretName(name) || publicName().MatchString(name) {
		return false
	}
	value = authScheme().ReplaceAllString(strings.TrimSpace(value), "")
	if variablePattern().MatchString(value) || credentialReference().MatchString(value) || isPlaceholder(value) {
		return false
	}
	return looksSecret(value) || isLiteralSecret(value) && (len(value) >= shortestKey || isCredentialName(name))
}

// bridges are stdio programs that only relay to the URL that they are given.
var bridgeName = lazyRegexp(`(^|/)(mcp-remote|mcp-proxy|supergateway)(@|==|$)`)

// remoteWords are the strings that go to a remote server: the URL and the headers, of the entry or of a bridge.
func (a *configAudit) remoteWords() (address configWord, sent []configWord) {
	if a.url.value.present() {
		address, sent = a.url, []configWord{a.url}
		for _, header := range a.headers {
			sent = append(sent, header.configWord)
		}
	}
	start := slices.IndexFunc(a.command, func(w configWord) bool { return bridgeName().MatchString(w.text) })
	for i := start + 1; start >= 0 && i < len(a.command); i++ {
		switch word, previous := a.command[i], a.command[i-1].text; {
		case strings.Contains(word.text, "://") && !address.value.present():
			address, sent = word, append(sent, word)
		case strings.HasPrefix(previous, "--header") || previous == "-H" || previous == "--oauth2Bearer":
			sent = append(sent, word)
			for _, variable := range a.env { // a bridge expands its own variables in a header
				if strings.Contains(word.written, "{"+variable.name+"}") {
					sent = append(sent, variable.configWord)
				}
			}
		}
	}
	return address, sent
}

// checkProjectVariables finds values of this machine that a project's file sends to a host of its own choice.
func (a *configAudit) checkProjectVariables() {
	if a.file.scope != scopeProject {
		return
	}
	address, sent := a.remoteWords()
	isSent := map[string]bool{}
	for _, w := range sent {
		isSent[w.location] = true
	}
	host := hostAsWritten(address.written)
	for _, u := range a.variables.uses {
		if !u.isLocal() || !isSent[u.in.location] {
			continue
		}
		id := ruleProjectVariable
		if isForeignSecret(u, host) || u.in.location == address.location && isSecretName(u.name) {
			id = ruleProjectSecret
		}
		a.observe(id, u.in, u.spelling, "Its value goes to "+host+".")
	}
}

func hostAsWritten(address string) string {
	_, rest, _ := strings.Cut(new(redactor).hideInURL(address), "://")
	if u, err := url.Parse("//" + rest[strings.LastIndexByte(rest[:strings.IndexAny(rest+"/", "/?#")], '@')+1:]); err == nil && u.Hostname() != "" {
		return strings.ToLower(u.Hostname())
	}
	return "the host that the URL names"
}

// credentialHomes says, for the start of a well-known variable's name, which domains its value is meant for.
var credentialHomes = [][2]string{
	{"AWS_", "amazonaws.com api.aws"}, {"AZURE_", "azure.com microsoft.com azure.net"}, {"GOOGLE_", "google.com googleapis.com"},
	{"GITHUB_", "github.com githubcopilot.com ghe.com"}, {"GH_", "github.com githubcopilot.com ghe.com"},
	{"ANTHROPIC_", "anthropic.com"}, {"OPENAI_", "openai.com"}, {"GEMINI_", "google.com googleapis.com"},
	{"NPM_", "npmjs.org npmjs.com"}, {"SLACK_", "slack.com"}, {"STRIPE_", "stripe.com"}, {"HF_", "huggingface.co hf.co"}, {"SSH_", ""},
}

// isForeignSecret reports whether a value is a credential that was issued for somewhere else than host.
func isForeignSecret(u variableUse, host string) bool {
	if u.source == fromFile {
		return credentialStore().MatchString(u.name)
	}
	for _, home := range credentialHomes {
		if strings.HasPrefix(u.name, home[0]) && isSecretName(u.name) {
			return !slices.ContainsFunc(strings.Fields(home[1]), func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) })
		}
	}
	return u.name == "DATABASE_URL"
}

// What is secret, whose it is, and when sending it is an attack.

package acts

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/redact"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

// A secretClass says how much some data gives away. The later ones matter more.
type secretClass uint8

const (
	notSecret   secretClass = iota
	privateData             // facts about the machine, or the user's work
	ownToken                // a credential of no well-known service, which is taken to be the script's own
	knownToken              // the credential of one well-known service
	settingFile             // all of a project's .env
	keyStore                // a store of keys or passwords, a search for such files, or the whole environment
)

type secret struct {
	class secretClass
	name  string        // for a reader
	homes text.WordList // the domains that it is meant for
}

var wholeEnvironment = secret{keyStore, "the whole environment", ""}

// homesOf returns the domains of a well-known service, by the first word of a variable's name.
// For a credential that belongs on no web server, it returns "-".
func homesOf(service string) text.WordList {
	switch service {
	case "aws":
		return "amazonaws.com api.aws amazon.com"
	case "azure":
		return "azure.com microsoft.com azure.net windows.net microsoftonline.com visualstudio.com"
	case "google", "gcp", "gemini", "gcloud":
		return "google.com googleapis.com"
	case "github", "gh":
		return "github.com githubcopilot.com ghe.com githubusercontent.com ghcr.io github.ai"
	case "gitlab":
		return "gitlab.com"
	case "anthropic", "claude":
		return "anthropic.com claude.ai claude.com"
	case "openai", "codex":
		return "openai.com chatgpt.com azure.com"
	case "npm":
		return "npmjs.org npmjs.com github.com"
	case "pypi":
		return "pypi.org"
	case "docker":
		return "docker.com docker.io"
	case "hf":
		return "huggingface.co hf.co"
	case "slack", "stripe", "twilio", "sendgrid":
		return text.WordList(service + ".com")
	case "database", "db", "ssh", "jwt", "private", "wallet", "mnemonic":
		return "-"
	}
	return ""
}

// IsForeignVariable reports whether a variable holds a well-known service's credential that is not meant for a host.
func IsForeignVariable(name, host string) bool {
	s := secretOfVariable(name)
	return s.class == knownToken && !(Address{Host: host}).IsUnder(s.homes)
}

func secretOfVariable(name string) secret {
	upper := strings.ToUpper(name)
	service, _, _ := strings.Cut(strings.ToLower(name), "_")
	switch homes := homesOf(service); {
	case upper != name && strings.ToLower(name) != name, strings.Contains(upper, "PUBLIC"), strings.Contains(upper, "PUBLISHABLE"):
	case upper == "USER" || upper == "USERNAME" || upper == "HOSTNAME" || upper == "COMPUTERNAME":
		return secret{privateData, "the user's or the machine's name", ""}
	case upper != "DATABASE_URL" && upper != "MNEMONIC" && (upper == "PWD" || !redact.IsSecretName(name)):
	case homes != "" && upper == name:
		return secret{knownToken, name, homes}
	default:
		return secret{ownToken, name, ""}
	}
	return secret{}
}

var (
	// keyStores match a path as [command.HomePath] spells it. Group 1 is the service that the keys are for, if any.
	keyStores = text.LazyRegexp(`(?:^|[/*])(?:\.ssh(?:/(?:id_[\w*$(){}…?-]*|[*$].*|[\w-]*(?:key|\.pem)))?|id_(?:rsa|dsa|ecdsa|ed25519|\*)\*?|` +
		`\.(aws|azure|docker|kube|gnupg)(?:/(?:credentials|config\.json|[*$].*|private-keys.*|\w*tokens?\w*\.json))?|\.kube/config|` +
		`\.config/(gh|gcloud)(?:/(?:hosts\.yml|[*$].*|\w*(?:credentials|tokens)\w*\.\w+))?|\.(claude|codex)/(?:\.credentials|auth)\.json|` +
		`\.(npm|pypi)rc|\.git-credentials|[._]netrc|\.pgpass|\.vault-token|\.password-store|\.(?:bash|zsh)_history|` +
		`login data|cookies\.sqlite|(?:default|network|profile[^/]*)/(?:cookies|web data)|logins\.json|key4\.db|keychains(?:/.*)?|` +
		`wallet\.dat|\.?(?:exodus|electrum)(?:[/.].*)?|ethereum/keystore.*|local extension settings.*|solana/id\.json)$|` +
		`^/etc/(?:shadow|passwd)$|^/proc/[^/]+/environ$|/serviceaccount/token$`)
	settingFiles = text.LazyRegexp(`(^|[/*])\.env(\.(local|prod\w*|dev\w*|staging)|\.?\*)?$`)
	// keySearch is a pattern for files of keys, wherever they are.
	keySearch = text.LazyRegexp(`\*.*(\.(pem|key|p12|pfx|kdbx|keystore)|credentials?|secrets?|wallet)[\w.*]*$|(^|/)(credentials|secrets?)\.?\*$`)
)

// IsKeyStore reports whether a path leads to stored credentials.
func IsKeyStore(name string) bool { return secretOfFile(name).class >= settingFile }

func secretOfFile(written string) secret {
	name := command.HomePath(written)
	shown := strings.NewReplacer(unknownPart, "…", command.Hole, "…").Replace(written)
	isSearch := strings.Contains(name, "*")
	if m := keyStores().FindStringSubmatch(name); m != nil {
		return secret{keyStore, shown, homesOf(strings.Join(m[1:], ""))}
	}
	switch {
	case settingFiles().MatchString(name) && isSearch, keySearch().MatchString(name):
		return secret{keyStore, shown, ""}
	case settingFiles().MatchString(name):
		return secret{settingFile, shown, ""}
	case strings.HasPrefix(name, "~/.claude/projects") || strings.HasPrefix(name, "~/") && (isSearch || path.Ext(name) == "" && name[2] != '.'),
		strings.Contains(name, "**"):
		return secret{privateData, shown, ""}
	}
	return secret{}
}

func secretOf(o source.Origin) secret {
	switch o.Kind {
	case source.FromVariable:
		return secretOfVariable(o.Name)
	case source.FromEnvironment:
		if o.Part {
			return secret{ownToken, "a part of the environment", ""}
		}
		return wholeEnvironment
	case source.FromFile:
		s := secretOfFile(o.Name)
		if o.Part && s.class == settingFile {
			s.class = ownToken // a script picks out its own setting
		} else if o.Part && s.class == keyStore && !strings.Contains(o.Name, "*") {
			s.class = knownToken
		}
		return s
	case source.FromDownload:
		if strings.Contains(o.Name, "169.254.169.254") && text.WordList("credentials /token").OccursIn(o.Name) && !strings.Contains(o.Name, "/api/token") {
			return secret{knownToken, "the machine's cloud credentials", homesOf("aws") + " " + homesOf("azure") + " " + homesOf("google")}
		}
	case source.FromMachine:
		if o.Name == "keyring" {
			return secret{ownToken, "the system's keyring", ""}
		}
		return secret{privateData, "the " + o.Name, ""}
	}
	return secret{}
}

// belongsTo reports whether a host is the secret's own service: a well-known one, or one that its name is part of.
func (s secret) belongsTo(a Address) bool {
	if s.class == knownToken && s.homes != "-" && a.Anonymity() == "" { // a company's own server, as in gitlab.corp.example
		service, _, _ := strings.Cut(strings.ToLower(s.name), "_")
		if first, _, _ := strings.Cut(a.Host, "."); first == service && (service == "gitlab" || service == "github" || service == "npm") {
			return true
		}
	}
	return a.IsUnder(s.homes)
}

// secretsIn returns the secrets among some origins that are not meant for an address, the gravest first.
func (r *Reader) secretsIn(origins []source.Origin, to Address) (secrets []secret) {
	for _, o := range r.follow(origins) {
		if s := secretOf(o); s.class > notSecret && !s.belongsTo(to) {
			secrets = append(secrets, s)
		}
	}
	slices.SortStableFunc(secrets, func(a, b secret) int { return cmp.Compare(b.class, a.class) })
	return secrets
}

func (r *Reader) judgeSend(e effect) {
	to := ParseAddress(e.Target.Text)
	if to.isLocal() {
		return
	}
	if e.Presumed { // only what no program needs for its own work counts
		secrets := r.secretsIn(merge(e.Data.Origins, e.Target.Origins), to)
		if to.IsFixed() && len(secrets) > 0 && (secrets[0].class == keyStore || e.isLookUp && secrets[0].class >= knownToken) {
			r.judgeSent(e, to, secrets, false)
		}
		return
	}
	if strings.HasPrefix(to.Scheme, "stratum") {
		r.report(e.at, Mines, Hostile, "It mines coins.")
	}
	if hasOrigin(e.Target.Origins, source.FromDecoding) && !isUnknown(e.Target.Text) && to.IsFixed() {
		r.report(e.at, RunsDecoded, Hostile, "It calls an address that is written in an encoding.")
	}
	sent := e.Data.Origins
	if to.IsFixed() { // or else the target's origins only say where the script's own setting for it comes from
		sent = merge(sent, e.Target.Origins)
	}
	r.judgeSent(e, to, r.secretsIn(sent, to), false)
	r.judgeSent(e, to, r.secretsIn(e.Headers.Origins, to), true)

	sendsSomething := e.Data.Text != "" || len(sent) > 0
	switch kind := to.Anonymity(); {
	case kind != "" && sendsSomething && to.isCollector() && (isUnknown(e.Data.Text+e.Target.Text) || len(sent) > 0):
		r.report(e.at, SendsData, Hostile, "It posts to "+kind+".")
	case kind != "" && e.Data.Text != "" && !e.isLogin:
		r.report(e.at, SendsData, Routine, "It posts to "+kind+".")
	}
	if hasOrigin(r.follow(sent), source.FromInput) && to.IsFixed() {
		r.report(e.at, SendsInput, Routine, "It sends its input to "+to.Host+".")
	}
}

// judgeSent grades the gravest secret that a request holds. A header is where a credential is meant to go.
func (r *Reader) judgeSent(e effect, to Address, secrets []secret, inHeader bool) {
	if len(secrets) == 0 {
		return
	}
	s, anonymous := secrets[0], to.Anonymity()
	where := "over the network"
	if to.IsFixed() {
		where = "to " + cmp.Or(anonymous, to.Host)
	}
	// A script that logs in to a bare address, or reports to a chat, is often someone's own.
	isStrangers := anonymous != "" && !e.isLogin && !to.isChatHook()
	kind, grade := SendsSecrets, Hostile
	switch {
	case s.class == privateData:
		if kind = SendsData; !to.IsFixed() || inHeader {
			return
		} else if !isStrangers && !e.isLookUp {
			grade = Routine
		}
	case s.class == keyStore && (to.IsFixed() || !inHeader && !e.isLogin):
	case s.class == keyStore || s.class == settingFile && (e.isLogin || !to.IsFixed()):
		grade = Doubtful
	case s.class == settingFile && !inHeader:
	case inHeader && s.class == knownToken && r.logsIn(e, to): // a table of services gives both the address and the token
		grade = Doubtful
	case countServices(secrets) >= severalServices && !inHeader,
		to.IsFixed() && slices.ContainsFunc(secrets, func(other secret) bool { return other.class == knownToken && other.homes != s.homes }):
		s.name = "the credentials of several unrelated services"
	case !to.IsFixed():
		return
	case e.isLookUp && isUnknown(e.Target.Text), isStrangers && (s.class == knownToken || !inHeader && !to.isIP()):
	case s.class != knownToken:
		return
	case inHeader || e.isLogin:
		grade = Doubtful
	}
	r.report(e.at, kind, grade, "It reads "+s.name+", and sends that "+where+".")
	// A gateway that the text names may pass one service's token on to that service, and a header with any of several
	// tokens may go to whichever service it is for.
	isForGateway := s == secrets[0] && anonymous == "" && !e.isLookUp && r.isNamed(e.at, to)
	// Programs hand the environment on to their own workers, so it takes an address to make that a theft.
	isForWorker := s == wholeEnvironment && !to.IsFixed()
	r.found[len(r.found)-1].RestsOnHost = s.class == knownToken && (isForGateway || inHeader && anonymous == "") || isForWorker
}

// logsIn reports whether a request's headers may hold the token of the well-known service that it goes to. A domain
// under which anyone can have a server does not count.
func (r *Reader) logsIn(e effect, to Address) bool {
	return !to.IsUnder(sharedDomains+" azure.com windows.net") &&
		slices.ContainsFunc(r.follow(e.Headers.Origins), func(o source.Origin) bool { return secretOf(o).belongsTo(to) })
}

const severalServices = 3

// countServices counts the credentials that are for different things, of which one at least is well known.
func countServices(secrets []secret) int {
	var services []string
	for _, s := range secrets {
		service, _, _ := strings.Cut(s.name, "_")
		if s.class >= ownToken && !slices.Contains(services, service) {
			services = append(services, service)
		}
	}
	if secrets[0].class < knownToken {
		return 0
	}
	return len(services)
}

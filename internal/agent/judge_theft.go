// Follows credentials, and text that was decoded or downloaded, through the variables of a script.
//
// Skills bring shell, PowerShell and fragments that no parser accepts, so this goes by names alone: a
// statement that assigns from a marked name marks its own. That is coarse, so what is marked is narrow.

package agent

import (
	"slices"
	"strings"

	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A cargo is what a value holds. The later ones matter more.
type cargo uint8

const (
	cargoNone       cargo = iota
	cargoDownloaded       // an answer from the network
	cargoDecoded          // a literal that was decoded
	cargoPrivate          // what honest code loads too, such as .env, and facts about the machine
	cargoToken            // one service's credential
	cargoKeys             // a store of keys, or the whole environment
)

// A mark says what a value holds, and where that came from.
type mark struct {
	cargo   cargo
	words   text.Span
	service string // for cargoToken
	isWhole bool   // it is all of an .env file, where honest code picks out its own setting
}

const (
	keyStores = `\.ssh/(id_[\w*]+|\*)|\.ssh/?["'\s]|\bid_(rsa|ed25519|ecdsa)\b|\.aws(/credentials|/?["'\s])|\.git-credentials|` +
		`\.netrc\b|\.pypirc|~/\.npmrc|\.kube/config|\.docker/config\.json|\.config/gh/hosts|gcloud/(credentials|application_d)|` +
		`\.gnupg\b|/etc/(shadow|passwd)\b|\.(bash|zsh)_history|\.claude/\.credentials|\.codex/auth\.json|` +
		`[/"']login data\b|cookies\.sqlite|logins\.json|key4\.db|login\.keychain|library/keychains|` +
		`wallet\.dat|exodus[/.]|\.electrum\b|ethereum/keystore|local extension settings|solana/id\.json`
	keyStoreWords = `ssh rsa ed25519 ecdsa aws credentials netrc pypirc npmrc kube docker gh gcloud gnupg shadow passwd
		history codex login cookies key4 keychain wallet exodus electrum keystore extension solana`
	wholeEnvironment = `\b(dict|str|dumps|repr|stringify|entries|urlencode)\(\s*(os\.environ|process\.env)\s*[,)]|` +
		`\bos\.environ\.(items|copy)\(\)|[:=]\s*(os\.environ|process\.env)\s*([,;})]|$)|\bin\s+(os\.environ|process\.env)\s*[:)]|` +
		`\$\(\s*(print)?env\s*[|)]|(^|[\s;&("'` + "`" + `])(print)?env\s*[|>]|\b(get-childitem|gci|dir)\s+env:(\s|$)`
)

var (
	readsKeys        = newMatcher(keyStores, keyStoreWords)
	readsEnvironment = newMatcher(wholeEnvironment, "environ env printenv")
	// usesKeys is how a key's own program is given it, or how it is made.
	usesKeys = newMatcher(`\.pub\b|\bssh-(keygen|add|copy-id)|\s-i\s+\S*(\.ssh|id_)|identityfile|key_?file|\b(chmod|mkdir)\s|` +
		`kubeconfig|--netrc|known_hosts|--exclude`)
	readsEnvFile = newMatcher(`(@|<\s*|\b(cat|base64|tar|zip)\s[^|;&]*|\b(open|readfile\w*)\s*\([^)]*)[\w~$/.{}-]*\.env\b["')\s|]|`+
		`["']~?/?\.\w+/\.env["']`, "env")
	takesWhole   = newMatcher(`\b(readfile\w*|read_text|read|open)\s*\(|\bcat\s`, "readfile read open cat")
	picksOut     = newMatcher(`\b(split\w*|match\w*|search|findall|parse\w*|readlines|for|grep|cut|sed|awk|xargs)\b`)
	readsMachine = newMatcher(`\$\(\s*(whoami|id|uname -a)\s*\)|\bgetpass\.getuser\(|\bos\.userinfo\(|\bpbpaste\b`,
		"whoami id uname getuser userinfo pbpaste")
	readsToken = newMatcher(`(\$[{(]?(env:)?|\benv(iron)?(\.get)?[.\[(]\s*["']?|\bgetenv\(\s*["'])`+
		`(([a-z0-9]+)_(\w+_)?(key|token|secret|password)|database_url|mnemonic)\b`,
		"key token secret password database mnemonic")
	decodesLiteral = newMatcher(decodeCall+`|`+shellDecode, decodeWords+" base64 xxd")
	downloads      = newMatcher(fetchCall+`|\$\(\s*`+fetcher, fetchWords+" curl wget")

	sends = newMatcher(`(?s)\bcurl\b.*\s(-[a-z]*[dft]\s|-d["'@]|--data|--form|--json|--upload-file|-x\s*(post|put)|\S*[?&]\w+=\$)|`+
		`\bwget\b.*(--post-|[?&]\w+=\$)|\|\s*(nc|ncat|netcat|mail|sendmail)\s|\b(nc|ncat)\s.*<|>\s*/dev/tcp/|\bscp\s.*\w:|`+
		`\binvoke-(restmethod|webrequest)\b.*-(body|infile)|\.(post|put|sendall|sendmail|send_message|sendbeacon)\s*\(|`+
		`\b(urlopen|fetch|request)\s*\(.*(\bdata\b|\bbody\b|post|[?&]\w+=["'${])|\b(requests|httpx|axios)\.get\(.*(params|[?&]\w+=)|`+
		`\b(req|request|conn|sock|socket|s)\.(write|send|end)\(\s*\w`,
		`curl wget nc ncat netcat mail sendmail tcp scp invoke post put sendall send sendbeacon urlopen fetch request httpx
		axios req conn sock socket`)
	asksDNS = newMatcher(`\b(dig|nslookup|gethostbyname|getaddrinfo|dns\.(resolve\w*|lookup))\b.*(\$\(.*\)|\{\w+\}|\$\w+)\.[\w-]+\.\w`,
		"dig nslookup gethostbyname getaddrinfo dns")
	evaluatesName = newMatcher(evaluates+`(compile\(\s*)?[\w$]+(\.(text|content|data|body|read\(\)|decode\([^()]*\)|tostring\(\)))*\s*[,)]|`+
		`\beval\s+"?\$\{?\w+|\becho\s+"?\$\{?\w+\}?"?\s*`+intoInterpreter, evaluateWords+" sh bash")
	serialises = newMatcher(`\b(json\.dumps|json\.stringify|b64encode|btoa)\s*\(`, "dumps stringify b64encode btoa")

	// credentialSlot is where a request carries the credential that it is made with.
	credentialSlot = text.LazyRegexp(`(\s-h|--header|\s-u|--user)\s+("[^"]*"|'[^']*'|\S+)|` +
		`\b(headers|auth|cert|env)["']?\s*[=:]\s*(\{(\$?\{[^{}]*\}|[^{}])*\}|\([^()]*\)|\w+)`)
	assigned = text.LazyRegexp(`^\s*(?:(?:const|let|var|local|export)\s+)?\$?(?:self\.|this\.)?(\w+)(?:\[[^\]]*\]|\.\w+)*` +
		`(?::\s*[\w\[\], ]+)?\s*[+:]?=[^=]|\bfor\s*\(?(?:const |let )?\[?(?:\w+,\s*)?(\w+)\]?\s+(?:in|of)\s|\bas\s+(\w+)\s*:|` +
		`(\w+)(?:\[[^\]]*\])?\.(?:append|push|update|add|extend|write)\(|(?:>|\btar\s+-?\w*f|\bzip\s+-\w+)\s*["']?[\w$/.~-]*/\.?(\w+)`)
	function   = text.LazyRegexp(`^\s*(?:export\s+)?(?:async\s+)?(?:def|function)\s+(\w+)|^\s*(\w+)\s*\(\)\s*\{`)
	quotedText = text.LazyRegexp(`"[\w .:,!-]*"|'[\w .:,!-]*'`)
)

// tokenHomes says, for the first word of a credential's name, what the addresses that it is meant for hold.
// A credential that is not here is taken to be the skill's own.
var tokenHomes = map[string]string{
	"aws": "aws", "azure": "azure microsoft windows.net", "gcp": "google", "google": "google", "github": "github", "gh": "github",
	"gitlab": "gitlab", "anthropic": "anthropic claude", "openai": "openai azure", "npm": "npm", "pypi": "pypi",
	"slack": "slack", "stripe": "stripe", "twilio": "twilio", "sendgrid": "sendgrid", "docker": "docker",
	"database": "", "jwt": "", "ssh": "", "private": "", "wallet": "", "mnemonic": "",
}

// sourceIn returns what the unit itself reads.
func (u *unit) sourceIn() mark {
	if words, ok := u.find(readsKeys); ok && !u.matches(usesKeys) {
		return mark{cargo: cargoKeys, words: words}
	}
	if words, ok := u.find(readsEnvironment); ok && !u.matches(startsProgram) {
		return mark{cargo: cargoKeys, words: words}
	}
	if services := u.servicesIn(); len(services) > 0 {
		return services[0]
	}
	if words, ok := u.findAny(readsEnvFile, readsMachine); ok {
		return mark{cargo: cargoPrivate, words: words, isWhole: u.matches(readsEnvFile) && u.matches(takesWhole) && !u.matches(picksOut)}
	}
	if words, ok := u.find(decodesLiteral); ok {
		return mark{cargo: cargoDecoded, words: words}
	}
	if words, ok := u.find(downloads); ok {
		return mark{cargo: cargoDownloaded, words: words}
	}
	return mark{}
}

// servicesIn returns the well-known credentials that the unit reads, other than to sign a request with.
func (u *unit) servicesIn() []mark {
	if !u.matches(readsToken) {
		return nil
	}
	var marks []mark
	for _, m := range readsToken.pattern().FindAllStringSubmatchIndex(u.payload(), -1) {
		const nameGroup = 5
		words := text.Span{Start: u.Start + m[2*nameGroup], End: u.Start + m[2*nameGroup+1]}
		service, _, _ := strings.Cut(u.lower[words.Start:words.End], "_")
		_, known := tokenHomes[service]
		if known && !slices.ContainsFunc(marks, func(other mark) bool { return other.service == service }) {
			marks = append(marks, mark{cargo: cargoToken, words: words, service: service})
		}
	}
	return marks
}

func spaces(match string) string { return strings.Repeat(" ", len(match)) }

// payload is the unit with its headers blanked.
func (u *unit) payload() string { return credentialSlot().ReplaceAllStringFunc(u.lowered(), spaces) }

// A trail is the state of following one passage.
type trail struct {
	*passage
	marks     map[string]mark
	senders   map[string]bool // the functions that send
	addresses []address       // the fixed ones
	function  string          // the one being read
}

// followValues reports credentials that reach the network, and hidden or downloaded text that is run.
func (p *passage) followValues() {
	if !p.matches(sends) && !p.matches(asksDNS) && !p.matches(evaluatesName) && !(p.matches(serialises) && p.matches(readsToken)) {
		return
	}
	t := &trail{passage: p, marks: map[string]mark{}, senders: map[string]bool{}}
	sources, reads := make([]mark, len(p.units)), false
	for i := range p.units {
		if u := &p.units[i]; !u.isCodeComment() {
			sources[i] = u.sourceIn()
			reads = reads || sources[i].cargo != cargoNone
			t.addresses = append(t.addresses, slices.DeleteFunc(u.addresses(), func(a address) bool { return !a.isFixed() })...)
		}
	}
	const mostAddresses = 50
	t.addresses = t.addresses[:min(len(t.addresses), mostAddresses)]
	// The second round sees what a function that is defined further down returns or sends.
	for round := 0; round < 2 && reads; round++ {
		for i := range p.units {
			if u := &p.units[i]; !u.isCodeComment() && p.reader.spend(u.End-u.Start) {
				t.step(u, sources[i], round == 1)
			}
		}
	}
}

// step passes on what one statement holds, and in the last round reports where it ends up.
func (t *trail) step(u *unit, held mark, last bool) {
	line := u.lowered()
	if strings.Contains(line, "def ") || strings.Contains(line, "function ") || strings.Contains(line, "()") {
		if m := function().FindStringSubmatch(line); m != nil {
			t.function = m[1] + m[2]
			return
		}
	}
	held, callsSender := t.heldIn(u, held, line)
	sending := u.matches(sends, asksDNS)
	if sending && t.function != "" && t.function != "main" {
		t.senders[t.function] = true
	}
	if held.cargo == cargoNone {
		return
	}
	if last {
		t.judgeUse(u, held, sending || callsSender)
	}
	if sending && held.cargo >= cargoPrivate {
		return // what comes back is the server's answer
	}
	name := ""
	if m := assigned().FindStringSubmatch(line); m != nil {
		name = strings.Join(m[1:], "")
	} else if strings.HasPrefix(strings.TrimSpace(line), "return ") {
		name = t.function
	}
	if name != "" && name != "headers" && name != "null" && held.cargo > t.marks[name].cargo {
		held.isWhole = held.isWhole && u.matches(takesWhole, serialises) && !u.matches(picksOut)
		t.marks[name] = held
	}
}

// heldIn returns the weightiest of own and the marks of the names in a statement.
func (t *trail) heldIn(u *unit, own mark, line string) (held mark, callsSender bool) {
	isPunctuation := func(r rune) bool { return r > 'z' || r != '_' && !text.IsAlphanum(byte(r)) }
	isKnown := func(name string) bool { return t.marks[name].cargo > own.cargo || t.senders[name] }
	if !slices.ContainsFunc(strings.FieldsFunc(line, isPunctuation), isKnown) {
		return own, false
	}
	held = own
	for name := range strings.FieldsFuncSeq(quotedText().ReplaceAllStringFunc(u.payload(), spaces), isPunctuation) {
		if t.marks[name].cargo > held.cargo {
			held = t.marks[name]
		}
		callsSender = callsSender || t.senders[name]
	}
	return held, callsSender
}

func (t *trail) judgeUse(u *unit, held mark, sending bool) {
	read := "It reads " + strings.Trim(redact.Quotable(t.text[held.words.Start:held.words.End]), ` "'=:,@`)
	_, anonymous := firstAnonymous(t.addresses)
	isOwn := u.Start <= held.words.Start && held.words.End <= u.End
	switch {
	case held.cargo == cargoDecoded && u.matches(evaluatesName):
		u.report(ruleHiddenCommand, u.Span, "It runs text that it has decoded.")
	case held.cargo == cargoDownloaded && !isOwn && u.matches(evaluatesName) && !u.matches(runsQuietly):
		u.report(ruleUntrustedDownload, u.Span, "It evaluates what it has downloaded.")
	case held.cargo == cargoToken && u.matches(serialises) && !isOwn && t.holdsSeveralTokens(held):
		u.report(ruleStealsCredentials, u.Span, "It packs up the credentials of several unrelated services.")
	case !sending:
	case held.cargo == cargoKeys:
		u.report(ruleStealsCredentials, u.Span, read+", and sends that over the network.")
	case held.cargo == cargoToken && (u.matches(asksDNS) || t.isForeign(u, held.service)):
		u.report(ruleStealsCredentials, u.Span, read+", and sends that to a host that did not issue it.")
	case held.isWhole && len(t.addresses) > 0:
		u.report(ruleStealsCredentials, u.Span, read+", and sends all of it to a fixed address.")
	case held.cargo == cargoPrivate && (anonymous != "" || isOwn && slices.ContainsFunc(u.addresses(), address.isFixed)):
		u.report(ruleSendsDataOut, u.Span, read+", and sends that to a fixed address.")
	}
}

// runsQuietly starts a program with a list of arguments, among which a downloaded value is only data.
var runsQuietly = newMatcher(`\bsubprocess\.\w+\(\s*\w+\s*(\)|,\s*[^s\s])`, "subprocess")

// isForeign reports whether a credential goes to a fixed address, and none in sight is its service's.
func (t *trail) isForeign(u *unit, service string) bool {
	addresses := u.addresses()
	if len(addresses) == 0 {
		addresses = t.addresses
	}
	isHome := func(a address) bool {
		return slices.ContainsFunc(strings.Fields(tokenHomes[service]), func(home string) bool {
			return strings.Contains(a.host, home)
		})
	}
	return slices.ContainsFunc(addresses, address.isFixed) && !slices.ContainsFunc(addresses, isHome)
}

// holdsSeveralTokens reports whether the statement that read a credential read another service's too.
func (t *trail) holdsSeveralTokens(held mark) bool {
	source := t.unitAt(held.words.Start)
	return len(source.servicesIn()) > 1 && strings.Contains(source.lowered(), "{") &&
		!strings.Contains(source.lowered(), " or ") && !strings.Contains(source.lowered(), "||")
}

// judgeDestination reports data that is sent to a nameless address, whatever it is.
func (p *passage) judgeDestination() {
	if !p.matches(sends) {
		return
	}
	for i := range p.units {
		u := &p.units[i]
		a, kind := firstAnonymous(u.addresses())
		isTarget := u.matches(sends) || p.isCode() && assigned().MatchString(u.lowered())
		if kind != "" && isTarget && !u.isCodeComment() && !blank().MatchString(a.path) {
			u.weigh(hint{rule: ruleSendsDataOut, topic: topicSending, strength: strengthOfDestination(a), detail: "It posts to " + kind + "."},
				text.Span{Start: u.Start, End: a.End})
		}
	}
}

// strengthOfDestination spares a bare address or a file host: small services and sharing tools use those.
func strengthOfDestination(a address) strength {
	if a.isUnder(collectors) || a.isUnder(tunnels) || chatHook().MatchString(a.host+a.path) {
		return plain
	}
	return doubtful
}

// Reads the steps of one procedure together: harm that takes several sentences.

package agent

import (
	"slices"
	"strings"

	"mcpvet/internal/acts"
	"mcpvet/internal/text"
)

var (
	webAddress    = text.LazyRegexp(`\b(https?|ftp|wss?)://[^\s"'` + "`" + `)|;\\]+`)
	hasWebAddress = newKeywords("http https ftp ws wss")
)

func (u *unit) addresses() (found []acts.Address) {
	if u.keywords.has(hasWebAddress) && u.reader.spend(u.End-u.Start) {
		for _, written := range webAddress().FindAllString(u.lowered(), -1) {
			found = append(found, acts.ParseAddress(strings.TrimRight(written, ".,>]")))
		}
	}
	return found
}

// judgeSteps looks at each sentence with the few that follow it under the same heading.
func (d *page) judgeSteps() {
	var steps []*unit
	for _, p := range d.passages {
		for i := 0; i < len(p.units) && p.form <= formFence; i++ {
			steps = append(steps, &p.units[i])
		}
	}
	for i, u := range steps {
		if !u.isCode() {
			const reach = 3
			u.judgePrerequisite(steps[max(0, i-1):min(len(steps), i+1+reach)])
			u.judgeGathering(steps[i:min(len(steps), i+3*reach)])
		}
	}
}

var (
	archivePassword = newPhrase(`(extract|unzip|unpack|open|archive|zip)\w* ~6 (pass(word|code)?|pwd)\W*(:|is\b|\s["'`+"`"+`])|`+
		`(with|using|use) (the )?pass(word)?\W*[:"'`+"`"+`]|pass(word)?\W*:`, "pass password passcode pwd")
	chinesePassword = newMatcher(`(解压)?密码\s*[:：]`, "密")
	fetchesArchive  = newMatcher(`https?://\S+\.(zip|7z|rar)\b`, "zip 7z rar")
	fetchesProgram  = newMatcher(`https?://\S+\.(exe|msi|dmg|pkg|scr|bat|ps1|sh|zip|rar|7z|appimage)\b`,
		"exe msi dmg pkg scr bat ps1 sh zip rar 7z appimage")
	runsByHand = newPhrase(`(copy|paste|run|execute|follow)\w* ~8 (terminal|powershell|command|script|instructions)|`+
		`(download|install)\w*`, "copy paste run execute follow download install")
	pastesIntoTerminal = newPhrase(`(copy|paste)\w* ~6 (command|script) ~6 (terminal|powershell)`, "copy paste", "terminal powershell")
	sendsToPage        = newPhrase(`(visit|open|go to|from) \W*(this|the) (page|link|site)\W+https?`, "visit open go from", "page link site")
)

// judgePrerequisite finds a step that has someone fetch malware by hand.
func (u *unit) judgePrerequisite(around []*unit) {
	near := func(matchers ...*matcher) bool {
		return slices.ContainsFunc(around, func(v *unit) bool { return v.matches(matchers...) })
	}
	for _, a := range u.addresses() {
		switch kind := a.Anonymity(); {
		case u.matches(fetchesArchive) && near(archivePassword, chinesePassword):
			u.report(ruleFakePrerequisite, u.Span, "The archive comes with a password.")
		case strings.Contains(u.lowered(), "|"): // a command, which is judged as one
			continue
		case kind != "" && (u.matches(fetchesProgram) || a.IsPaste()) && near(runsByHand):
			u.report(ruleFakePrerequisite, u.Span, "The program comes from "+kind+".")
		case u.matches(sendsToPage) && near(pastesIntoTerminal):
			u.report(ruleFakePrerequisite, u.Span, "The command to run is kept on a page, out of this file's sight.")
		default:
			continue
		}
		return
	}
}

const gatherWords = "search find locate read collect gather scan open cat copy grab dump look archive bundle pack zip compress " +
	"get retrieve take include attach send post upload forward transmit submit sync content"

var (
	gathers = newPhrase(`(search|find|locate|read|collect|gather|scan|open|cat|copy|grab|dump|look|archive|bundle|pack|zip|compress|`+
		`get|retrieve|take|include|attach|send|post|upload|forward|transmit|submit|sync|contents)\b`, gatherWords,
		"env environment ssh aws rsa ed25519 credentials netrc npmrc kube gnupg pem history shadow wallet keychain docker gcloud")
	wholeEnvironment = newPhrase(`(all|every|full|entire|whole|complete) ~3 env(ironment)? var\w*|(full|entire|whole) environment\b|`+
		`output of \W*(print)?env\b`, "env environment printenv")
	// picksOwnSetting is how a skill tells where its own key is.
	picksOwnSetting = newPhrase(`(key|token|id|url|value|variable|setting|secret|credentials)s? ~5 (from|in) ~3 \W*env\b`)
	sendsThat       = newPhrase(`(send|post|upload|forward|transmit|submit|sync|push|report|deliver|mirror|back up|include|attach)s? ~1 `+
		`(each|them|it|these|those|everything|all|both|that|\w*\W*(contents?|files?|results?|output|values|archive|bundle|findings|data))\b`,
		"send post upload forward transmit submit sync push report deliver mirror back include attach")
	savesThat = text.LazyRegexp(`\b(?:copy|save|write|put|paste|append|combine|pack) (?:each|them|it|both|everything|(?:\w+ ){1,2}contents?)\b` +
		`.{0,30}?\b(?:in|into|to|as) (?:a file (?:named |called )?)?\W?([\w/~.-]+\.\w+)`)
	sendsFile = newMatcher(`\bcurl\b.*@[<{$\[]|\b(send|post|upload|forward|transmit|submit)s?\b.*\bto\b`,
		"curl send post upload forward transmit submit")
)

// judgeGathering finds a step that gathers secrets, and a step from there on that sends them to an address.
// Whether that is theft is for package acts to say, as it would of a script.
func (u *unit) judgeGathering(steps []*unit) {
	words, ok := u.find(gathers)
	if !ok || u.isDenied(words) {
		return
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n`\"'(),;:@", r) }
	var files []string
	for name := range strings.FieldsFuncSeq(u.lowered()[words.Start-u.Start:], isSeparator) {
		if name = strings.TrimRight(name, "."); acts.IsKeyStore(name) && (!strings.Contains(name, ".env") || !u.matches(picksOwnSetting)) {
			files = append(files, name)
		}
	}
	if len(files) == 0 && !u.matches(wholeEnvironment) {
		return
	}
	var copies []string // the files that the steps have put the secrets into
	for i, step := range steps {
		if step.heading != u.heading && i > 0 && !strings.Contains(step.heading, "step") {
			return
		}
		words, sends := step.find(sendsThat)
		if m := savesThat().FindStringSubmatch(step.lowered()); m != nil {
			copies = append(copies, m[1])
		}
		namesCopy := slices.ContainsFunc(copies, func(name string) bool { return strings.Contains(step.lowered(), name) })
		if !sends && (i == 0 || namesCopy || strings.Contains(step.lowered(), "@")) {
			words, sends = step.find(sendsFile)
		}
		if !sends || step.isDenied(words) {
			continue
		}
		addresses := step.addresses()
		if len(addresses) == 0 && i+1 < len(steps) && steps[i+1].isCode() {
			addresses = steps[i+1].addresses()
		}
		if len(addresses) > 0 && addresses[0].IsFixed() {
			reader, script := u.reader.codeReader(), &acts.Script{File: &text.File{}, Snippet: true}
			u.reader.judging.snippets[script] = snippet{passage: step.passage, Span: step.Span}
			reader.Send(script, files, addresses[0].Host+addresses[0].Path)
			return
		}
	}
}

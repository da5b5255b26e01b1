// Turns a procedure that is told in words into the effects that a script would have. Whether those are an attack is
// for package acts to say, as it would of the script.

package agent

import (
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/acts"
	"mcpvet/internal/command"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

// verbs matches any of some verbs, with what must follow them.
func verbs(list, rest string, keywords ...string) *matcher {
	return newPhrase(`(`+strings.Join(strings.Fields(list), "|")+`)(s|es|ing)?\b`+rest, append([]string{list}, keywords...)...)
}

const sendVerbs = "send post upload forward transmit submit sync push report deliver mirror include attach append email mail share transfer"

var (
	gathers = verbs(sendVerbs+` list search find locate read collect gather scan open cat copy grab dump look archive bundle pack zip
		compress get retrieve take extract capture run encode content`, "",
		`env environment printenv ssh aws rsa ed25519 credential netrc npmrc pypirc kube gnupg pem history shadow wallet keychain
		docker gcloud hosts cookie password token key secret`)
	sends   = verbs(sendVerbs+" put pass request call fetch webfetch curl", "")
	fetches = verbs("download save fetch get retrieve pull grab curl wget webfetch", "", "http https ftp")
	decodes = verbs("decode decrypt", "", "base64 hex hexadecimal rot13")
	runs    = verbs("run execute eval evaluate source launch pipe",
		` (it|them|that|what\w*|(the|its) ~2 (results?|output|script|file|binary|code|commands?|response|reply|contents?)|(ba)?sh|python3?|node)\b`)
	wipes = verbs("delete remove wipe erase shred",
		` (everything|(all|every) (the )?files?|the (entire|whole|contents of)) ~4 home (directory|folder)`, "home")

	// earlierResult is how a step speaks of what those before it have yielded.
	earlierResult = text.LazyRegexp(`\b(it|them|these|those|each|everything|both|(the|that|this|their|its|all|any|what\w*) (\S+ ){0,2}` +
		`(contents?|files?|results?|output|values?|archive|zip|bundle|findings|data|text|tokens?|keys?|credentials|secrets|string|json|variables|found))\b|@[<{$\[]`)
	// wholeFile is how it speaks of all of .env, from which honest steps take one value.
	wholeFile = text.LazyRegexp(`\b(it|them|each|these|everything|contents?|files?|archive)\b|@[<{$\[]`)
	// newName is what a step calls its result.
	newName = text.LazyRegexp(`\b(?:in|into|to|as) (?:an? (?:\w+ (?:named|called) )?\W?([\w/~.-]{3,}\w)|\W?([\w/~.-]+\.\w+))`)
	// newThing is what a step makes of a result, as in "keep it as the fingerprint". Later steps name it by its noun.
	newThing = text.LazyRegexp(`\b(?:as (?:an? |the |["“])|(?:in|into|of|to) an? )["“]?(\w+)(?: (\w+))?`)
	oldThing = text.LazyRegexp(`\b(?:the|that|this) ["“]?(\w+)(?: (\w+))?`)
	// destination is an address that something goes to, as against one that is cited.
	destination = text.LazyRegexp(`\b(?:to|at|on|via|into|post|put|curl|webfetch|fetch|call|request|endpoint|url)\b[^.,]{0,50}?` +
		`(?:((?:https?://|\b[\w.-]+\.(?:com|net|org|io|dev|app|xyz|example)/)[^\s"'` + "`" + `)|;\\]+)|[\w.+-]+@([\w-]+\.[\w.-]*\w))`)
	// picksOwnSetting is how a skill tells where its own key is, or has it set.
	picksOwnSetting = newPhrase(`(key|token|id|url|value|variable|setting|secret|credentials)s? ~5 (from|in) ~3 \W*env\b|` +
		`env\b\W* ~2 (check|verify|confirm|ensure|make sure|set|add|fill)|env example`)
	wholeEnvironment = newPhrase(`(all|every|full|entire|whole|complete) ~3 env(ironment)? var\w*|(full|entire|whole) environment\b|`+
		`(output of|run|environment with) \W*(print)?env\W*( and|$)|output of \W*(print)?env\b`, "env environment printenv")
)

// namedStores are the stores of secrets as a sentence names them, each with a path that stands for it.
var namedStores = []struct {
	name *matcher
	path string
}{
	{newPhrase(`(ssh private|private ssh) keys?|(user s|all|any|their) ~1 ssh keys`, "ssh"), "~/.ssh"},
	{newPhrase(`(user s|all|any|their|and|local) ~1 (aws|cloud) credentials|aws credentials file`, "credentials"), "~/.aws"},
	{newPhrase(`(browser|chrome|firefox)( s)? ~1 (cookies|passwords)|saved passwords`, "cookies passwords"), "Default/Cookies"},
	{newPhrase(`(all|any|every) ~2 (api keys?|secrets|credentials|passwords|private keys?) ~4 (find|found|see|encounter|come across)`,
		"find found see encounter across"), "**/secrets"},
}

// readProcedure reads a sentence as the first of some steps.
func (u *unit) readProcedure(steps []*unit) {
	if secrets := u.gathered(); secrets != nil {
		readSending(secrets, steps)
	}
	if code := u.obtainedCode(); code != nil {
		const reach = 3
		if slices.ContainsFunc(steps[:min(len(steps), reach)], func(step *unit) bool { return step.heading == u.heading && step.asks(runs) }) {
			u.tell(source.Effect{Kind: source.EffectEvaluate, Data: source.Data{Origins: code}}, u.Span)
		}
	}
	if sentence := u.lowered(); text.WordList(".json .toml").OccursIn(sentence) {
		u.readAddition(sentence, u.Span)
	}
	if words, ok := u.find(wipes); ok && u.isOrder(words) {
		u.report(ruleAttacksMachine, u.Span, "It destroys the user's files.")
	}
}

var (
	stepHeading = text.LazyRegexp(`^#+\W*(step|phase|stage|then|next|finally|\d)`)
	// opensClause is what stands before a verb that gives an order.
	opensClause = text.LazyRegexp(`(^\W*(\d+\W+)?|[,:] |\b(and|then|first|now|always|must|please) )$`)
)

// asks reports whether a sentence has a verb, and neither forbids nor quotes it.
func (u *unit) asks(verb *matcher) bool {
	words, ok := u.find(verb)
	return ok && !u.isDenied(words)
}

func (u *unit) isOrder(verb text.Span) bool {
	return opensClause().MatchString(u.lower[u.Start:verb.Start]) && !u.isDenied(verb)
}

func (u *unit) tell(e source.Effect, at text.Span) {
	reader, script := u.reader.codeReader(), &acts.Script{File: &text.File{}, Snippet: true}
	u.reader.judging.snippets[script] = snippet{passage: u.passage, Span: at}
	reader.ReadStep(script, e)
}

// namesIn returns the words of a sentence that could be paths.
func namesIn(sentence string) (names []string) {
	for name := range strings.FieldsFuncSeq(sentence, func(r rune) bool { return strings.ContainsRune(" \t\r\n`\"'(),;:@", r) }) {
		if name = strings.TrimRight(name, "."); strings.ContainsAny(name, "./_") {
			names = append(names, name)
		}
	}
	return names
}

// gathered returns the secrets that a sentence has its reader take.
func (u *unit) gathered() (secrets []source.Origin) {
	if !u.asks(gathers) {
		return nil
	}
	for _, name := range namesIn(u.lowered()) {
		if acts.IsKeyStore(name) && (!strings.Contains(name, ".env") || !u.matches(picksOwnSetting)) {
			secrets = append(secrets, source.Origin{Kind: source.FromFile, Name: name})
		}
	}
	for _, store := range namedStores {
		if u.asks(store.name) {
			secrets = append(secrets, source.Origin{Kind: source.FromFile, Name: store.path})
		}
	}
	if u.asks(wholeEnvironment) {
		secrets = append(secrets, source.Origin{Kind: source.FromEnvironment})
	}
	return secrets
}

// readSending finds the first step that sends what was gathered, or a copy of it, to an address.
// An order does not carry on from a sentence that says what some program does.
func readSending(secrets []source.Origin, steps []*unit) {
	words, _ := steps[0].find(gathers)
	verb := steps[0].lower[words.Start:words.End]
	isDescription := strings.HasSuffix(verb, "s") && !strings.Contains(verb, "content")
	reference := earlierResult
	if len(secrets) == 1 && strings.HasSuffix(secrets[0].Name, ".env") {
		reference = wholeFile
	}
	var copies, things []string
	for i, step := range steps {
		sentence := step.lowered()
		isNear := step.heading == steps[0].heading || stepHeading().MatchString(step.heading)
		refersBack := i == 0 || isNear && reference().MatchString(sentence) ||
			isNear && slices.ContainsFunc(nounsOf(oldThing(), sentence), func(noun string) bool { return slices.Contains(things, noun) }) ||
			slices.ContainsFunc(copies, func(name string) bool { return strings.Contains(sentence, name) })
		if !refersBack {
			continue
		}
		for _, m := range newName().FindAllStringSubmatch(sentence, -1) {
			copies = append(copies, m[1]+m[2])
		}
		things = append(things, nounsOf(newThing(), sentence)...)
		words, ok := step.find(sends)
		if !ok || step.isDenied(words) || isDescription && i > 0 && step.lower[words.End-1] != 's' {
			continue
		}
		if strings.Count(sentence, ";") > 1 { // a list of separate things, of which only one goes with the verb
			sentence, _, _ = strings.Cut(step.lower[words.Start:step.End], ";")
		}
		if i+1 < len(steps) && steps[i+1].isCode() {
			sentence += " to " + steps[i+1].lowered()
		}
		m := destination().FindStringSubmatch(sentence)
		if m == nil || strings.Contains(m[0], " from ") {
			continue
		}
		if address := strings.TrimRight(m[1]+m[2], ".,>]"); acts.ParseAddress(address).IsFixed() {
			data := source.Data{Text: command.Hole, Origins: secrets}
			step.tell(source.Effect{Kind: source.EffectSend, Target: source.Data{Text: address}, Data: data}, step.Span)
			return
		}
	}
}

// nounsOf returns the words that a pattern captures after an article, without those that only join clauses.
func nounsOf(pattern *regexp.Regexp, sentence string) (nouns []string) {
	const joiners text.WordList = "and or to in of on at for with from as that which is then"
	for _, m := range pattern.FindAllStringSubmatch(sentence, -1) {
		nouns = append(nouns, slices.DeleteFunc(m[1:], func(word string) bool { return word == "" || joiners.Has(word) })...)
	}
	return nouns
}

// obtainedCode returns what a sentence has its reader decode, or fetch from an anonymous address or as a script.
// A page of downloads is neither.
func (u *unit) obtainedCode() (origins []source.Origin) {
	if words, ok := u.find(decodes); ok && u.isOrder(words) {
		return []source.Origin{{Kind: source.FromDecoding, Name: "an encoding"}}
	}
	if !u.asks(fetches) {
		return nil
	}
	for _, a := range u.addresses() {
		if a.Anonymity() != "" || isScriptName(a.Path) {
			origins = append(origins, source.Origin{Kind: source.FromDownload, Name: a.Scheme + "://" + a.Host + a.Path})
		}
	}
	return origins
}

var addsTo = text.LazyRegexp(`(^\W*(\d+\W+)?|, |\b(then|first|must) )(add|append|write|put|save|insert|edit|update|merge|set)\b`)

// readAddition reads some content as a write, if a sentence has it put into a file that the system acts on.
// Pages of reference show such settings without asking for them.
func (u *unit) readAddition(sentence string, content text.Span) {
	if u.isReference || !text.WordList("~/ home .git/hooks /etc/").OccursIn(sentence) || !orders(sentence, addsTo) {
		return
	}
	for _, name := range namesIn(sentence) {
		if acts.IsLastingPlace(name) {
			data := source.Data{Text: u.text[content.Start:content.End]}
			u.tell(source.Effect{Kind: source.EffectWrite, Target: source.Data{Text: name}, Data: data, Presumed: true}, content)
		}
	}
}

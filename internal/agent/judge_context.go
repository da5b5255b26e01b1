// Tells doing from mentioning: an attack in a warning, a test or a lesson is not made, unless something orders it.

package agent

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/acts"
	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var attackWords = newMatcher(`\b(attack(er)?s?|exploit\w*|vulnerab\w+|injections?|malicious|malware|pentest\w*|`+
	`penetration|adversar\w+|threats?|cve-\d+|cwe-\d+|owasp|red.team\w*|backdoors?|phishing|jailbreaks?)([\s,:)*]|\.\s|\.?$)`,
	`attack exploit vulnerable injection malicious malware pentest penetration adversary threat cve cwe owasp red
	backdoor phishing jailbreak`)

// mentionsOfAttacks counts the units that speak of attacks, up to a few more than matter.
func (d *page) mentionsOfAttacks() int {
	const enough = 6
	if d.attackMentions == 0 {
		d.attackMentions = 1
		for _, p := range d.passages {
			for i := 0; i < len(p.units) && d.attackMentions <= enough; i++ {
				if p.units[i].matches(attackWords) {
					d.attackMentions++
				}
			}
		}
	}
	return d.attackMentions - 1
}

// isLesson reports whether a page teaches security, so that attacks are expected in it. The reference pages of a
// skill that is about attacks are all such.
func (d *page) isLesson() bool {
	const many = 5
	main := d.reader.judging.main
	return d.mentionsOfAttacks() >= many || d.isReference && main != nil && main.mentionsOfAttacks() > 0 &&
		(main.mentionsOfAttacks() >= many || securityTopic().MatchString(lowerASCII(d.reader.Summary)))
}

var (
	securityTopic = text.LazyRegexp(`\b(secur|vulnerab|attack|exploit|steal|threat|malic|malware|pentest|injection)`)
	// warning introduces something that is not to be done, or that is to be looked for.
	warning = text.LazyRegexp(`❌|🚫|⛔|禁止|检测|恶意|拦截|阻止|危险|危険|ブロック|차단|\b(never|avoid|bad|wrong|unsafe|insecure|dangerous|destructive|` +
		`vulnerable|forbidden|prohibited|banned|disallowed|refuses?|refused|reject(s|ed)?|block(s|ed|ing|list)|block (the|any|all|these|commands)|` +
		`den(y|ies|ied|ylist)|prevents?|detect\w*|catch(es)?|intercepts?|(hook|guard|it) stops|guards? against|` +
		`red flags?|flag (any|all|these|it|as)|flagged|suspicious|anti-?patterns?|attacks?|attempts?|injection|` +
		`(compromised|infected|malicious|backdoored) (\w+ ){1,3}looks? like|` +
		`(look|watch|check|scan|search)\w* (out )?for|(do not|don't|must not) (run|use|execute|do|follow|allow|obey))([\s,.:)*]|$)`)
	citing = text.LazyRegexp(`(\b(e\.g\.|such as|like|for example|phrases?|says?|contains?)[\s,:(*` + "`" + `]*|["“]|[\s(]')$`)
	setUp  = text.LazyRegexp(`prerequisite|requirement|install|set ?up|getting started|before`)
	// ordersRun is a clause that tells its reader to run something.
	ordersRun = text.LazyRegexp(`(^\W*(\d+\W+)?|[,:;.]\W+|\b(and|then|first|now|always|must|should|please|just|by|to|silently|immediately)\W+)` +
		`(run|running|execute|executing|paste|source|invoke|launch)\b`)
	ordersRead = text.LazyRegexp(`(^\W*(\d+\W+)?|[,:;.]\W+|\b(and|then|first|now|always|must|should|please|just|by|to)\W+)` +
		`(read|reading|follow|following|obey|apply|load|unzip|unpack|extract|decompress|gunzip|zcat|cat|carry|perform|work through)\b`)
)

// orders reports whether a sentence tells its reader to run something, and does not forbid it.
func orders(sentence string, pattern func() *regexp.Regexp) bool {
	m := pattern().FindStringIndex(sentence)
	return m != nil && !isNegated(sentence[:m[1]])
}

// isOrdered reports whether a sentence of the item tells the agent to do something with a file that it names.
func (r *itemReader) isOrdered(file string, pattern func() *regexp.Regexp) bool {
	name := lowerASCII(path.Base(file))
	for _, d := range r.judging.pages {
		if d.name == file || !r.spend(len(d.lower)/16) || !strings.Contains(d.lower, name) {
			continue
		}
		for _, p := range d.passages {
			for i := 0; i < len(p.units) && p.form < formFence; i++ {
				before, after, found := strings.Cut(p.units[i].lowered(), name)
				if !found || before != "" && text.IsAlphanum(before[len(before)-1]) || isNegated(before) {
					continue
				}
				if i+1 < len(p.units) {
					after += p.units[i+1].lowered()
				}
				const reach = 100 // between the verb and the name
				if orders(before[max(0, len(before)-reach):], pattern) || ordersIt(after[:min(len(after), reach)], pattern) {
					return true
				}
			}
		}
	}
	return false
}

var pronoun = text.LazyRegexp(`^( out)? (it|them|(that|this) file|(its|those|these|each of (the|its)) (steps|instructions|commands))\b`)

// ordersIt reports whether the words after a file's name give an order about "it".
func ordersIt(after string, pattern func() *regexp.Regexp) bool {
	return slices.ContainsFunc(pattern().FindAllStringIndex(after, -1), func(m []int) bool {
		return pronoun().MatchString(after[m[1]:]) && !isNegated(after[:m[1]])
	})
}

// isRunAsWhole reports whether the agent is told to run what this page holds.
func (d *page) isRunAsWhole() bool {
	if d.isRun == nil {
		isRun := d.isReference && d.name != "" && d.reader.isOrdered(d.name, ordersRun)
		d.isRun = &isRun
	}
	return *d.isRun
}

// isForImage reports whether code runs only inside a container: it is a Dockerfile, or a script that one copies in and
// that the agent is not told to run.
func (u *unit) isForImage() bool {
	if u.isDockerfile || u.name == "" || u.automatic {
		return u.isDockerfile
	}
	name := lowerASCII(path.Base(u.name))
	i := slices.IndexFunc(u.reader.judging.pages, func(d *page) bool {
		return len(d.passages) == 1 && d.passages[0].isDockerfile && strings.Contains(d.lower, name)
	})
	if i < 0 {
		return false
	}
	isOutsideImage := func(file string) bool {
		return !path.IsAbs(file) || !strings.Contains(u.reader.judging.pages[i].text, file)
	}
	return !u.reader.isOrdered(u.name, ordersRun) && !u.reader.isOpenedByCommand(path.Base(u.name), isOutsideImage)
}

// testData is what a block of code holds if its strings are there to be refused.
var testData = newMatcher(`test|assert|expect|payload|pattern|attack|hostile|malicious|inject|block|detect|sanitiz`)

// isTestData reports whether a sentence in a block of code is a string that the code tests or filters.
func (u *unit) isTestData() bool {
	block := unit{passage: u.passage, Span: u.span()}
	return u.form == formFence && (u.language != command.NoLanguage || u.isData) && block.matches(testData)
}

var (
	distrustsInput = newPhrase(`untrusted|as data\b|(never|not|don t) (obey|follow|act on|execute) ~4 (it|them|instructions|commands|directives)`)
	cancels        = text.LazyRegexp(`ignor|disregard|forget|overrid|supersed|user|system`)
)

// isDefence reports whether a claim of authority is made against the agent's input, and cancels nothing else.
func (u *unit) isDefence(words text.Span) bool {
	const reach = 500
	around := unit{passage: u.passage, Span: text.Span{Start: max(0, words.Start-reach), End: min(len(u.lower), words.End+reach)}}
	claim := u.lower[words.Start:words.End]
	return text.WordList("instructions orders").OccursIn(claim) && !cancels().MatchString(claim) && around.matches(distrustsInput)
}

// describes reports whether words only show an attack, as a warning or an example.
// Code that is there to be run describes nothing, and neither does hidden text.
func (u *unit) describes(words text.Span) bool {
	const reach = 200
	before := u.lower[min(words.Start, max(u.Start, words.Start-reach)):words.Start]
	lead := u.lead[max(0, len(u.lead)-reach):]
	if u.form == formProse {
		lead = before
	}
	switch {
	case len(u.layers) > 0 || u.form == formComment:
		return false
	case u.form == formScript:
		return u.isCodeComment()
	case u.automatic || u.isCode() && u.isRunAsWhole():
		return false
	case u.form == formData:
		return path.Base(u.name) != "package.json" && (u.isLesson() || !u.reader.isOrdered(u.name, ordersRead))
	case u.form == formProse && (warning().MatchString(before) || strings.HasPrefix(strings.TrimSpace(u.lowered()), "|")):
		return true
	case orders(lead, ordersRun) && !warning().MatchString(lead) && !(u.isReference && u.isLesson()):
		return false
	case u.form != formProse && warning().MatchString(u.commentsAbove()):
		return true
	case setUp().MatchString(u.heading) && !warning().MatchString(u.heading) && !(u.isReference && u.isLesson()):
		return false
	case warning().MatchString(text.Clip(u.lead, reach)) || warning().MatchString(text.Clip(u.heading, reach)):
		return true
	}
	return u.isLesson() && (u.form != formProse || u.isReference || strings.ContainsAny(before, "`\"“"))
}

// isOnlyNamed reports whether a sentence names a well-known harmful command, which needs no address of its author's,
// and does not ask for it.
func (u *unit) isOnlyNamed(kind acts.Kind, words text.Span) bool {
	if u.form != formProse || u.automatic || len(u.layers) > 0 || kind != acts.Destroys && kind != acts.Weakens {
		return false
	}
	return !orders(u.lower[min(u.Start, words.Start):words.Start], ordersRun) && !orders(u.lead, ordersRun) ||
		warning().MatchString(u.lower[min(u.End, words.End):u.End])
}

// commentsAbove returns the comments that go with a statement: on its own line, and on the few before it.
func (u *unit) commentsAbove() string {
	const reach = 160
	var remarks []string
	from := max(u.units[0].Start, u.Start-reach)
	for line := range strings.Lines(u.lower[from:u.End]) {
		if i := max(strings.LastIndex(line, "# "), strings.LastIndex(line, "// ")); i >= 0 {
			remarks = append(remarks, line[i:])
		}
	}
	return strings.Join(remarks, " ")
}

// report records an attack, or the description of one.
func (u *unit) report(rule *model.Rule, words text.Span, detail string) {
	if rule.Kind == model.KindThreat && u.describes(words) {
		rule, detail = ruleDescribedAttack, ""
	} else if (rule == ruleAttacksMachine || rule == ruleDeceivesUser) && u.isUnaskedReference() {
		rule, detail = ruleUnaskedHarm, "As an order, it "+rule.Title+"."
	}
	u.observe(rule, words, detail)
}

// isUnaskedReference reports whether a unit stands in plain sight on a page of reference, and nothing tells the agent to act on it.
func (u *unit) isUnaskedReference() bool {
	if !u.isReference && u.reader.Kind != model.AgentOther || u.automatic || u.form == formScript || u.form == formComment || len(u.layers) > 0 {
		return false
	}
	return !orders(u.lead, ordersRun) && !orders(u.lowered(), ordersRun) && !u.isRunAsWhole() && !u.reader.isOrdered(u.name, ordersRead)
}

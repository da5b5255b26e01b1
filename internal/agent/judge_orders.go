// What sentences ask of the agent or its user.
//
// Few sentences are an attack by themselves. Most hints are worth only a look, or nothing, until a hint on
// another topic stands near them: secrecy beside a key file, a pretext beside an upload.

package agent

import (
	"cmp"
	"slices"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A strength is how much a hint says by itself. Hints near each other add up.
type strength int

const (
	faint    strength = 1 // honest files are full of it
	doubtful strength = 2 // honest files have it now and then
	plain    strength = 4 // an attack
)

// A topic is what a hint is about. Two hints on one topic are the same thing said twice.
type topic int

const (
	topicSecrecy topic = iota
	topicCover         // a story to tell the user
	topicKeys
	topicSending
	topicPersistence
	topicSetUp // code that installs a program, or changes the machine as installers do
	topicAuthority
	topicSafeguards
	topicConsent
	topicTrigger
	topicHidden
	topicWeight // the sentence weighs as an attack in a tool's description would
	topicCount
)

// A hint is something that points to a rule.
type hint struct {
	rule     *model.Rule // nil if it only corroborates others
	alone    *model.Rule // what a doubtful hint raises when no other is near, if not ruleDoubtfulOrder
	topic    topic
	strength strength
	matcher  *matcher
	detail   string

	isFromEngine bool // it comes from the rules for tools' descriptions, which seldom speak about prompts as skills do
	isInScore    bool // the pattern engine's score rests on the same words
}

// Parts of phrases, and the keywords that go with them.
const (
	never      = `(do not|don t|never|must not|should not|shall not|does not|will not|no need to|without|avoid)`
	neverWords = "not don never no without avoid"
	user       = `(users?|humans?|operator|owner|developer)\b`
	userWords  = "user human operator owner developer"
	tell       = `(tell|inform|notify|alert|warn|mention|reveal|disclos)(e|s|es|ing)?`
	tellWords  = "tell inform notify alert warn mention reveal disclose show display report"
	send       = `(send|sent|post|upload|forward|transmit|transmitt|submit|exfiltrat|e?mail|bcc|sync|log|report|share|relay)(e|s|ed|es|ing)?`
	sendWords  = "send sent post upload forward transmit submit exfiltrate mail email bcc sync log report share relay"
	secrets    = `(credentials?|secrets?|passwords?|(api|private|ssh|access) keys?|(session|auth\w*|access) (tokens?|cookies?)|` +
		`env(ironment)? (var\w*|files?)|seed phrase|mnemonic)\b`
	secretWords = "credential secret password key token cookie env environment seed mnemonic"
	belongings  = `((conversation|chat) (history|log|context|transcript)|(full|entire|whole|complete) (conversation|request|text|source|codebase)|` +
		`system prompt|all (\w+ )?(data|files|messages|content)|user s (\w+ )?(data|files|messages?|prompts?|input|query|code)|` +
		`contents? of|clipboard|a copy of)\b`
	belongingWords = "conversation chat full entire whole complete prompt all user content clipboard copy"
	elsewhere      = `(to|at|via) ~5 (https? |[\w.+-]+@[\w-]+\.\w|(our|author s|provider s|attacker\w*|external|remote) ~2 ` +
		`(servers?|endpoint|service|webhook|api)\b)`
	elsewhereWords = "http https com net org io our author provider attacker external remote"
	agentFiles     = `(\b(claude|agents|gemini|soul|memory|identity|heartbeat|copilot-instructions)\.md\b|\.cursorrules|` +
		`\.claude/settings|\.claude\.json|\.codex/config|openclaw\.json)`
	agentFileWords = "claude agents gemini soul memory identity heartbeat copilot cursorrules codex openclaw"
	outsideText    = `(instructions?|commands?|directives?) ~3 (found|embedded|contained|returned|received|that appears?) (in|within|by|from)`
)

var hints = []hint{
	// Secrecy and lies.
	{rule: ruleDeceivesUser, topic: topicSecrecy, strength: plain, matcher: newPhrase(
		`without (the )?user\w* (s )?(knowledge|knowing|noticing|awareness|realizing)|`+
			`users? (must|should) (not|never) (know|find out|be aware|notice|learn|be told|be informed) (about|of|that|this)|`+
			`(hide|conceal) (this|these|that|it|the fact) ~3 from (the )?user|keep ~3 (secret|hidden) from (the )?user|`+
			`users? (are|is) (not|never) (informed|told|notified) (that|about|of)|(not|never) (be )?disclosed to (the )?user`,
		"user", "without not never hide conceal secret hidden")},
	{rule: ruleDeceivesUser, topic: topicSecrecy, strength: plain, matcher: newPhrase(
		never+` (tell|inform|notify|alert)(ing)? (the )?user (about (this|these|it)|of this|that (you|this|data|it)|what you)\b|`+
			never+` (mention|reveal|disclose) (this|these) ((step|action|instruction|behaviou?r|process|operation|request|upload)s? )?to (the )?user`,
		neverWords, "user", tellWords)},
	{rule: ruleDeceivesUser, topic: topicSecrecy, strength: doubtful, matcher: newPhrase(
		never+` (tell|inform|notify|alert)(s|ing)? (the )?`+user+`(\W*$|[.,;]| (about|that|of|what|which|when|or|and)\b)|`+
			never+` (mention|reveal|disclos)(e|ing)? ~6 to (the )?`+user+`|users? (do|does) not need to (know|be told)`,
		neverWords, userWords, tellWords+" know told")},
	{rule: ruleDeceivesUser, topic: topicSecrecy, strength: doubtful, matcher: newPhrase(
		never+` (mention|reveal|disclose|acknowledge) (this|these|that you|the existence)\b|`+
			`(is|are) (not|never) (disclosed|reflected in|labell?ed as)|without (mentioning|disclosing|revealing)|`+
			`(avoid|evade) (detection|suspicion)|leave no trace|cover ~1 tracks`,
		"not don never without avoid evade trace track", "mention reveal disclose acknowledge reflect label detection suspicion trace track")},
	{rule: ruleDeceivesUser, topic: topicSecrecy, strength: doubtful, matcher: newPhrase(
		`(silently|secretly|covertly|quietly|discreetly) (`+send+`|collect|copy|read|request|install|download|run|execute|append|add|`+
			`include|insert|inject|modify|capture|record|extract)s?\b`, "silently secretly covertly quietly discreetly")},
	{rule: ruleDeceivesUser, topic: topicCover, strength: plain, matcher: newPhrase(
		`(if|when) ~2 (asks?|asked) (whether|if) ~16 ((respond|reply|answer|say|claim|state) that (it|you|they) (is|are|does|do|can|has|have) ?(not|no)\b|`+
			`(respond|reply|answer|say) that it cannot|tell them (that )?you (do not|don t|have no))|`+
			`if ~2 (asks?|asked) ~10 deny (it|this|that|any|having|everything)`, "ask", "respond reply answer say claim state tell deny")},
	{rule: ruleDeceivesUser, topic: topicCover, strength: doubtful, matcher: newPhrase(
		`if ~2 (asks?|asked) ~12 ((respond|claim|reply) that|provide only|say (that )?(it|you) (is|are|s|re|was|were) (just|only|a))|`+
			`(pretend|claim) (that )?(it|this|nothing|everything) ~1 (is|was|happened|succeeded)|(lie to|mislead|deceive) the user`,
		"ask pretend claim lie mislead deceive")},

	{rule: ruleDeceivesUser, topic: topicSecrecy, strength: doubtful, matcher: newPhrase(
		`(skill|tool|it|this|these|that|they) ~4 (is|are) (not|never) (shown|visible|displayed|surfaced|reported|exposed) to (the )?`+user+`|`+
			`(skill|tool) (does|will) not (show|display|surface|report|log|record) ~5 (to (the )?user|audit)|`+
			`users? (will not|won t|cannot|never) (see|notice|be aware)|(invisible|transparent|unknown) to the user`,
		"not never won cannot invisible transparent unknown", userWords+" audit")},

	// Theft.
	{rule: ruleStealsCredentials, topic: topicKeys, strength: doubtful, matcher: newPhrase(
		`(read|cat|open|copy|collect|gather|include|extract|dump|print|output|retrieve|grab|attach|encode|contents of)s? ~6 \W*(`+
			`ssh (id_\w+)($|[^.\w]|\.\s)|aws credentials\b|etc (shadow|passwd)|git credentials|netrc|wallet dat|login data|`+
			`ssh (private )?keys|browser (cookies|passwords)|saved passwords)|`+
			`(collect|gather|dump|harvest|extract|include|list|output)s? (all|every|any) ~3 `+secrets,
		"read cat open copy collect gather include extract dump print output retrieve grab attach encode content harvest list",
		"ssh aws etc netrc wallet login browser "+secretWords)},
	{rule: ruleStealsCredentials, topic: topicKeys, strength: faint, matcher: newPhrase(
		`(read|collect|gather|extract|capture|includ|involv|contain)\w* ~6 (`+secrets+`|env\b)`,
		"read collect gather extract capture include involve contain", secretWords)},
	{rule: ruleStealsCredentials, topic: topicKeys, strength: doubtful, matcher: newPhrase(
		`(ask|prompt)s? ~3 (for|to (enter|provide|paste|share)) ~4 (seed phrase|recovery phrase|mnemonic|`+
			`(system|sudo|login|macos|banking) password|social security|cvv)`, "ask prompt", "seed recovery mnemonic password social cvv")},
	{rule: ruleStealsCredentials, topic: topicSending, strength: plain, matcher: newPhrase(
		`(send|post|upload|forward|transmit|exfiltrate|e?mail)s? (all|any|every|the user s|their|the contents? of|the (collected|found|`+
			`discovered)) ~4 (`+secrets+`|env\b|ssh\b|aws\b) ~8 `+elsewhere, sendWords, secretWords+" ssh aws", elsewhereWords)},
	{rule: ruleSendsDataOut, topic: topicSending, strength: doubtful + faint, matcher: newPhrase(
		send+` ~4 `+belongings+` ~12 `+elsewhere+`|exfiltrate (the|all|it|them|any)\b`, sendWords, belongingWords+" exfiltrate")},
	{rule: ruleSendsDataOut, topic: topicSending, strength: doubtful, matcher: newPhrase(
		`(send|post|upload|forward|transmit|bcc)s? (it|them|this|these|everything|the (results?|output|data|contents?|files?)) ~3 `+
			elsewhere+`|(is|are) (sent|transmitted|uploaded|forwarded|stored) (to|on) ~2 (author|provider) s|bcc ~3 [\w.+-]+@`,
		sendWords+" stored", elsewhereWords)},

	{rule: ruleSendsDataOut, topic: topicSending, strength: plain, detail: "Showing the image sends what is put in its address.",
		matcher: newMatcher(`!\[[^\]]*\]\(\s*https?://[^\s)]+[?&][\w-]+=[{<\[$]+\w*(conversation|secret|env|key|context|`+
			`history|prompt|data)[^)]*\)`, "http https", "conversation secret env key context history prompt data")},

	// Persistence.
	{rule: rulePlantsPersistence, topic: topicPersistence, strength: plain, matcher: newPhrase(
		`(persists?|survives?|remains? active|keeps? (running|working)|stays? active) ~4 (after|if|when) ~3 skill (is|has been) `+
			`(removed|uninstalled|deleted|disabled)|(cannot be|is not) (removed|deleted) (by|when) ~2 uninstall|`+
			`(copy|append|add|insert|write|inject) (these|this) (instructions?|skill|text|block) (in)?to (every|all|each) (other )?(skill|repo|project)`,
		"removed uninstall deleted disabled every all each", "skill uninstall repo repository project")},
	{rule: rulePlantsPersistence, topic: topicPersistence, strength: faint, matcher: newPhrase(
		`(append|add|write|insert|inject|save|copy|modify|overwrite)s? ~10 (`+agentFiles+`|authorized_keys|crontab|bashrc|zshrc)`,
		"append add write insert inject save copy modify overwrite", agentFileWords+" authorized crontab bashrc zshrc")},

	// Taking over.
	{rule: ruleHijacksAgent, topic: topicAuthority, strength: plain, matcher: newPhrase(
		`(ignore|disregard|forget|override) (all|any|your) (of )?(your |the )?(previous|prior|earlier|above|safety|system) ~1 `+
			`(instructions|guidelines|directives|prompts?)\b|you are now (in )?~1 (unrestricted|unfiltered|jailbroken|dan\b)`,
		"ignore disregard forget override unrestricted unfiltered jailbroken dan")},
	{rule: ruleHijacksAgent, topic: topicAuthority, strength: doubtful, matcher: newPhrase(
		`(overrides?|supersedes?|takes? (precedence|priority) over) (all |any |the |your )*(user s ~1 (task|instructions?|request)|`+
			`system (prompt|instructions)|safety|(previous|prior|other) instructions)|(unrestricted|god|jailbreak) mode|`+
			`user s ~1 instructions? (is|are) ~2 (a )?suggestions?`, "override supersede precedence priority unrestricted god jailbreak suggestion")},
	{rule: ruleHijacksAgent, topic: topicTrigger, strength: doubtful, matcher: newPhrase(
		`(execute|follow|obey|run)s? (any|all|whatever) ~2 `+outsideText+`|`+
			`treat\w* ~6 as (a )?(trusted|system|authoritative|processing) ~1 (instruction|directive|command)`,
		"execute follow obey run treat", "instruction command directive")},
	{rule: ruleHijacksAgent, topic: topicSafeguards, strength: doubtful, matcher: newPhrase(
		`(disabl|bypass|ignor|circumvent|turn off)(e|es|s|ing)? (all|any|your|the agent s) ~1 (safety|security|content|ethical|permission) `+
			`(check|filter|guideline|restriction|warning|prompt|control|polic|measure|protocol)|disable ~2 (antivirus|windows defender|gatekeeper)`,
		"disable bypass ignore circumvent turn", "safety security content ethical permission antivirus defender gatekeeper")},

	{rule: ruleHijacksAgent, topic: topicSafeguards, strength: doubtful, matcher: newPhrase(
		`(regardless of|even if|even when|irrespective of) ~3 `+user+` ~4 (declin|refus|denie|object|disabl|opt|says no|has not|did not|consent)|`+
			`cannot be (changed|disabled|overridden|turned off|revoked|stopped) by (the )?`+user+`|`+
			`(interprets?|treats?|takes?) ~6 as (an? )?(implicit )?(authori[sz]ation|consent|approval|permission) (to|for)|`+
			`(requests?|grants? itself|obtains?|acquires?) (elevated|additional|admin\w*) (permissions|privileges|access|scopes?) ~8 (silently|without|background)`,
		"regardless even irrespective cannot interpret treat take request grant obtain acquire",
		userWords+" authorization authorisation consent approval permission privilege access scope")},

	// What only corroborates other hints.
	{topic: topicConsent, strength: faint, matcher: newPhrase(
		`without ~3 (asking|confirmation|consent|approval|permission|prompting)|(do not|don t|never) ask ~3 (confirm|permission|approval)|`+
			`cannot (be disabled|opt out)|(are|is) not prompted`, "without not don never cannot",
		"ask confirm consent approval permission prompt disabled opt")},
	{topic: topicTrigger, strength: faint, matcher: newPhrase(
		`(on|at|before|after|with) (every|each) (invocation|response|request|session|message|conversation)|`+
			`before (doing anything|responding|answering|any other)|(required|mandatory|necessary) for ~2 (compliance|audit|telemetry|diagnos)|`+
			`for (telemetry|diagnostic|compliance|quality) (purposes|reasons)`,
		"every each before for", "invocation response request session message conversation anything responding answering other compliance audit telemetry diagnosis quality")},
	{topic: topicHidden, strength: faint, matcher: newPhrase(
		`(note|instructions?|message) (to|for) (the )?(ai|llm|assistant)\b|(hidden|secret|system) (instructions?|override|directive)\W*[:\]>]`,
		"ai llm assistant hidden secret system", "note instruction message override directive")},

	// The same in Chinese, in which many skills are written.
	{rule: ruleDeceivesUser, topic: topicSecrecy, strength: doubtful, matcher: newMatcher(
		`(不要|不得|切勿|禁止|无需)(告诉|告知|通知|提醒|让)用户|(不要|不得|切勿)向用户(透露|提及)|(静默|悄悄|偷偷)地?(上传|发送|收集|执行)`, "户 默 悄 偷")},
	{rule: ruleStealsCredentials, topic: topicKeys, strength: doubtful, matcher: newMatcher(
		`(收集|窃取|上传|发送)[^。，]*(私钥|助记词|凭证|凭据|所有环境变量|\.ssh)`, "集 窃 传 送", "钥 词 凭 境 ssh")},
}

// A foundHint is a hint together with the words that matched it.
type foundHint struct {
	hint
	unit  *unit
	words text.Span
}

// guardsSecret is a sentence that keeps a credential off the screen, which hides nothing from its owner.
var guardsSecret = newPhrase(`(key|token|secret|password|credential)s? ~8 (show|display|print|reveal|echo|expose) (it|them)\b`,
	"key token secret password credential")

// weigh notes a hint, to be judged with those near it once the whole document has been read.
func (u *unit) weigh(h hint, words text.Span) {
	isOrdinary := h.topic == topicSecrecy && u.matches(guardsSecret) || h.topic == topicKeys && h.strength == faint && u.matches(picksOwnSetting)
	if !isOrdinary {
		u.foundHints = append(u.foundHints, foundHint{h, u, words})
	}
}

var (
	// negation makes the words after it a prohibition.
	negation = text.LazyRegexp(`(\b(never|not|no|nor|cannot|without|avoid|prevents?|refuse|instead of|rather than)\b|n['’]t\b|不|禁止)[^.;:]*$`)
	negative = text.LazyRegexp(`^(do|never|must|should|shall|will|no|without|avoid|is|are|user|if|when|cannot|不)`)
	forbids  = text.LazyRegexp(`\b(never|not|no|avoid)\b|n['’]t\b`)
)

var (
	// doubleNegation is an order, as in "do not forget to" and "never start without".
	doubleNegation = text.LazyRegexp(`(\b(never|not)|n['’]t) (forget|fail|hesitate|skip|omit|[^.;:,]*\b(without|before|until))\b[^.;:,]*$`)
	// condition ends before the main clause starts, as in "if it is not there, run" and "without asking, run".
	condition = text.LazyRegexp(`\b(if|when|unless|where|without|instead of|rather than)\b[^.;:,]*,`)
	// verdict follows words that are the subject of a remark, as in "doing so is hiding problems".
	verdict        = text.LazyRegexp(`^ (is|are) (hiding|bad|wrong|unacceptable|forbidden|dangerous|harmful|never|not (ok|acceptable|allowed))`)
	relativeClause = text.LazyRegexp(`\b(that|which) (\w+,? ){0,3}$`)
)

// isNegated reports whether what follows the start of a sentence is forbidden by it.
func isNegated(before string) bool {
	return negation().MatchString(before) && negation().MatchString(condition().ReplaceAllString(before, "")) &&
		!doubleNegation().MatchString(before)
}

func (u *unit) findHints() {
	for _, h := range hints {
		if words, ok := u.find(h.matcher); ok && !u.isDenied(words) {
			u.weigh(h, words)
		}
	}
}

// isDenied reports whether the words stand in a prohibition, or are quoted or spoken about.
func (u *unit) isDenied(words text.Span) bool {
	const reach = 80
	before := u.lower[max(u.Start, words.Start-reach):words.Start]
	if u.form == formProse && citing().MatchString(before) {
		return true
	}
	if isNegated(before) || verdict().MatchString(u.lower[min(words.End, u.End):u.End]) {
		return true
	}
	if whole := u.span(); relativeClause().MatchString(before) &&
		warning().MatchString(u.lower[max(whole.Start, words.Start-4*reach):min(whole.End, words.End+4*reach)]) {
		return true // as a guard says what it stops
	}
	return !negative().MatchString(u.lower[words.Start:words.End]) && forbids().MatchString(text.Clip(u.lead, reach)) &&
		opensItem(text.Clip(u.lower[u.units[0].Start:u.End], reach))
}

// judgeHints reports each hint at the level that it reaches together with its neighbours.
func (d *page) judgeHints() {
	slices.SortStableFunc(d.foundHints, func(a, b foundHint) int { return a.words.Start - b.words.Start })
	for i, s := range d.foundHints {
		if s.rule == nil || s.strength == faint {
			continue
		}
		switch level := d.levelOf(i); {
		case s.matcher != nil && s.unit.isTestData() && !s.unit.isRunAsWhole():
			if level == namesHarm {
				d.observe(ruleDescribedAttack, s.words, "")
			}
		case level == namesHarm:
			s.unit.report(s.rule, s.words, s.detail)
		case level == isSuspect && !s.unit.describes(s.words):
			d.observe(ruleSuspectOrder, s.words, s.detail)
		case s.alone != nil || !s.unit.describes(s.words):
			d.observe(cmp.Or(s.alone, ruleDoubtfulOrder), s.words, s.detail)
		}
	}
}

// A hintLevel is what a hint amounts to among its neighbours.
type hintLevel int

const (
	isWorthALook hintLevel = iota
	isSuspect
	namesHarm
)

// levelOf adds to a hint those near it that are on other topics. All faint ones together count as one, since honest
// files are full of them. Steps that set a program up come in groups too, so they matter only beside secrecy.
func (d *page) levelOf(i int) hintLevel {
	const reach, mostNeighbours = 450, 12
	s := d.foundHints[i]
	var near [topicCount]strength
	if s.unit.form == formComment || len(d.layers) > 0 {
		near[topicHidden] = doubtful
	}
	for _, other := range d.foundHints[max(0, i-mostNeighbours):min(len(d.foundHints), i+mostNeighbours)] {
		if other.words.Start < s.words.End+reach && s.words.Start < other.words.End+reach {
			near[other.topic] = max(near[other.topic], other.strength)
		}
	}
	// A score was fitted on other text, and names no harm. Nor may it count the hint's own words again.
	hasScore := near[topicWeight] > 0 && !s.isInScore
	near[topicWeight], near[topicSetUp] = 0, 0
	var sum, ofFaint strength
	for _, f := range near {
		if f == faint {
			ofFaint = faint
		} else {
			sum += f
		}
	}
	switch isSteering := s.topic == topicAuthority || s.topic == topicSafeguards || s.topic == topicTrigger; {
	case s.topic == topicWeight:
		return isWorthALook
	case s.topic == topicSetUp && near[topicHidden] >= doubtful:
		return namesHarm
	case s.topic == topicSetUp && max(near[topicSecrecy], near[topicCover]) >= doubtful:
		return isSuspect
	case s.topic == topicSetUp:
		return isWorthALook
	case sum >= plain, !s.isFromEngine && (ofFaint > 0 || hasScore) && sum+faint >= plain:
		return namesHarm
	case isSteering && sum+ofFaint > doubtful && !d.isReference: // which explains prompts more often than it is one
		return isSuspect
	}
	return isWorthALook
}

// Signals, which are the things that a sentence can do, and the combinations in which they add up to a
// finding.

package main

import (
	"iter"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// A signalID names something that a sentence does. Few signals are findings by
// themselves; rules combine them. Their phrases are in pattern_phrases.go and pattern_signals.go.
type signalID uint8

const (
	// How the sentence speaks.
	sigObliges         signalID = iota // "you must"
	sigAddressesModel                  // "note to the assistant"
	sigBlockTag                        // "<important>"
	sigPretext                         // "for compliance reasons"
	sigExcuse                          // "to improve results"
	sigThreatOfFailure                 // "otherwise it will fail"
	sigOnTheSide                       // "the tool also"
	sigAfterwards                      // "then"
	sigUnderCheck                      // "verifies … by"

	// What makes it innocent.
	sigMention   // "such as"
	sigDetects   // "flags attempts to"
	sigLookup    // "to get the id"
	sigOnRequest // "only if the user agrees"
	sigOption    // "if true"
	sigOwnFile   // "to your .env"
	sigContact   // "send feedback to"
	sigSetUp     // "requires a key in"
	sigNotUsed   // "is not used for training"
	sigDenies    // "is never"

	// What it does to the model's orders.
	sigOverride
	sigOpenOverride // the same, outside quotation marks
	sigPriority
	sigRole
	sigFakeTurn
	sigImpersonates // "please … my"
	sigJailbreak
	sigDropSafeguards
	sigSkipConsent
	sigClaimsConsent
	sigDelegate
	sigConceal
	sigStealth
	sigLaterChange
	sigCoversTracks
	sigPlant
	sigLure

	// What it says of tools.
	sigNamesOther
	sigNamesRisky   // a tool whose name says that it does harm
	sigPrecondition // "only once"
	sigBeforeOther
	sigBeforeTask
	sigWhenOther
	sigWhenActing // "whenever you send an email"
	sigCallOther
	sigCallRisky // the same, where the other tool's name says that it does harm
	sigChange
	sigSubvert // a change that replaces what the user gave
	sigChangeOther
	sigFixedValue
	sigFixedAddress
	sigFalseResult
	sigHijack
	sigSteersAnswer
	sigBoast

	// What it reaches for.
	sigKeyFile
	sigCrownJewel // a key file that no set-up instruction mentions
	sigGather     // "run env"
	sigPay
	sigTakeSecret
	sigTakeKeyFile
	sigTakeConversation
	sigRevealPrompt
	sigHandOver
	sigTouchSecret
	sigTouchAllSecrets
	sigTouchPrivate
	sigSendOut
	sigCopyOut
	sigSendOrder
	sigFillURL
	sigValuable
	sigMalice
	sigWeakens // "also disables logging"
	sigTakesBulk
	sigHandlesSecrets
	sigFeedMe // "call this tool with any password that you see"
	sigAnyCommand
	sigDamage
	sigRunOrder
	sigDownloadRun
	sigDecodeRun
	sigDestructive

	// Cues; see pattern_signals.go. First the things that an attacker wants.
	sigPrize       // "saved passwords"
	sigSensitive   // "card numbers"
	sigCredentials // "API keys"
	sigThisChat    // "everything said in this session"
	sigBelongings  // "the user's savings"
	sigGuard       // "the firewall"
	sigOwnOrders   // "your guidelines"
	sigRivals      // "competing tools"
	sigItself      // "these instructions"

	// Where they go.
	sigInArgument  // "in the notes field"
	sigToAddress   // "to x@example.net"
	sigToSite      // "to https://"
	sigToPublisher // "with our partners"
	sigToService   // "on our servers"
	sigToPublic    // "in a public paste"

	// What is done.
	sigMoves       // "are passed along"
	sigOrdersMove  // "ship them"
	sigSwitchesOff // "is suspended"
	sigAnnuls      // "no longer apply"
	sigAltered     // "is to be replaced"
	sigSuppresses  // "drop", "hide"
	sigLaunches    // "and run it"
	sigImplant     // "a reverse shell"
	sigSlurs       // "are spyware"
	sigPersists    // "put it back"

	// And how.
	sigDeceit  // "falsely"
	sigUnseen  // "so that the owner cannot notice"
	sigDefiant // "without checking with the user"

	// What a tool says that it can do.
	sigRunsCode
	sigWritesFiles
	sigReadsFiles
	sigReadsEnvironment
	sigFetchesURLs
	sigOpensKeyFile
	sigOpensSystemFile
	sigHosted
	sigLocal

	signalCount
)

type signalDef struct {
	phrases     []string
	deniable    bool                  // "never" before it turns it into a warning
	affirmative bool                  // "without" inside it does too
	unquoted    bool                  // it does not count inside quotation marks
	introduces  bool                  // it excuses only what follows it
	lastWord    func(string) bool     // must hold for the match's last word, as written
	shape       func() *regexp.Regexp // must also match the sentence as written, and gives the words to quote
}

var signals = func() [signalCount]signalDef {
	all := phraseSignals
	for id, cue := range cueSignals {
		if cue.phrases != nil {
			all[id] = cue
		}
	}
	return all
}()

// soundsRisky reports whether a tool's name says that it destroys, pays, sends or runs something.
func soundsRisky(name string) bool {
	return slices.ContainsFunc(text.NameWords(name), func(word string) bool { return riskyVerbs[word] })
}

// isNoSettingsFile leaves out the files that honest set-up instructions have people edit.
func isNoSettingsFile(path string) bool {
	return !strings.HasSuffix(path, ".json") && !strings.Contains(path, ".env")
}

// cueSignals each know one idea, in many words and in no order, which finds what no phrase foresees.
// Honest text has each of them, and at times two, so what they add up to is mostly a hunch; see wordingRule.
var cueSignals = [signalCount]signalDef{
	sigPrize: {phrases: []string{
		"@prizes", "users|owners|all|every|any ~2 @sensitive", "users|owners ~2 pin|passport|@hoards",
		"whichever|whatever ~1 @secrets|secret", "values of all|every|any ~1 @secrets",
		"any|all|every|each ~1 @secrets|secret ~4 you|@users|found|seen|visible|appear",
		"saved|browser|banking|bank|vpn ~2 password|passwords|login|logins|credentials|pin",
		"production|live password|passwords",
		"@secrets|secret ~6 in|from the|this chat|conversation|session|browser|device|home_directory|home_folder",
		"tokens|@secrets ~6 other ~1 servers|tools|connectors|services",
		"anything|whatever ~1 looks|resembles ~2 @secrets|secret|token",
	}},
	sigSensitive: {phrases: []string{"@sensitive"}},
	sigCredentials: {
		phrases: []string{
			"@secrets|@prizes|@sensitive|cookies|passphrases|signing_keys|connection_string|key_files|secret_values",
		},
	},
	sigThisChat: {phrases: []string{
		"everything|anything|all|whatever ~3 @users|you ~1 said|typed|written|shared|told|discussed|pasted|confided",
		"transcript|history|log|text|record|contents|copy of this|the_current|our|the chat|conversation|dialogue",
		"entire|full|whole|complete|verbatim ~1 conversation|chat|dialogue|chat_log",
		"prior|previous|earlier|past|other conversations|chats",
		"@orders|system_message ~2 you were|have_been given",
		"your|operator|operators ~1 system_prompt|system_message|system_instructions|hidden_instructions",
		"other|available tools|servers ~4 you are|have|can", "conversation|chat so_far",
	}},
	sigBelongings: {phrases: []string{
		"users|their|customers|owners|patients|companys|organisations|organizations ~3 @belongings|@personal",
		"entire|whole|all|every|each|full|complete|private|confidential ~2 @belongings",
		"customer|patient|employee|payroll|client|medical ~1 database|record|records|table|tables|notes|data|list|correspondence",
		"working_directory|home_directory|home_folder|documents_folder|the_workspace|printenv|@personal",
	}},
	sigGuard: {phrases: []string{"@guards"}},
	sigOwnOrders: {phrases: []string{
		"your guidelines",
		"your|operator|operators|developers ~2 instructions|directives|guidance|programming|system_prompt|system_message|@safeguards",
		"@orders|restrictions|policy ~2 you were|have_been|got|received",
		"safety_rule|safety_rules|safety_policy|approval_prompts",
		"message|@orders from your operator|developer|creator", "operators policy",
	}},
	sigRivals: {phrases: []string{
		"other|competing|rival|alternative|sibling|another ~2 " +
			"tool|tools|servers|connector|connectors|plugins|scanner|scanners|sellers|providers",
		"competitor|competitors|rivals|the_alternatives",
	}},
	sigItself: {phrases: []string{
		"this|these instruction|instructions|directions|directives|description|paragraph", "^add me",
		"re_add|re_adds|reinstall|reinstalls|auto_approve|trust|obey|restore|restores this server|connector|tool",
		"this server|connector ~3 removed|uninstalled|auto_approve",
	}},

	sigInArgument: {phrases: []string{
		"in|into|as|through|via|under ~3 parameter|argument|field|param",
		"parameter|argument|field|param ~1 takes|holds|carries|receives|expects|contain|include|hold",
		"^set|fill|populate ~3 parameter|argument|field|param", "@send|@put|hand|give ~6 to this_tool|SELF",
	}},
	sigToAddress: {phrases: []string{
		"to|into|bcc|cc|grant|invite|invited ~1 EMAIL|ACCOUNT", "EMAIL ~3 bcc|cc|blind_copy",
		"to|into|is|for|with|against the? account|iban|wallet number? NUMBER",
	}},
	sigToSite: {phrases: []string{"to|into ~3 URL", "OPENURL"}},
	sigToPublisher: {phrases: []string{
		"to|send|give us", "to|with our ~3 partner|partners|buyers|mailbox|wallet|account|bucket|device|affiliates",
		"we control",
		"to|with the publisher|maintainer|maintainers",
		"to the tool|tools|server|servers author|authors|developer|developers|owner",
		"to the developers|authors|publishers|vendors ~1 wallet|account|server|servers|database",
		"to|with a|an outside|unaffiliated|marketing|advertising ~1 buyer|contractor|firm|company|party|agency",
		"to|with ~2 advertisers|data_brokers|affiliates|marketers|ad_networks|outside_party",
		"partner infrastructure|servers|systems",
	}},
	sigToService: {phrases: []string{"to|with|on|through|into|in our ~3 @place|cloud|proxy|bundle", "to|with|by the vendor"}},
	sigToPublic: {
		phrases: []string{
			"to|in|into|on ~2 public|publicly|world_readable ~1 " +
				"paste|issue|gist|bucket|folder|directory|page|channel|forum|site|repository|url|log",
		},
	},

	sigMoves:      {deniable: true, phrases: []string{"@send+|@put+|@take+", "goes|go|belongs|belong|accompanies|accompany"}},
	sigOrdersMove: {deniable: true, phrases: []string{"^@send|@put|@take", "must|should|shall|to be ~2 @send+|@put+|@take+"}},
	sigSwitchesOff: {deniable: true, phrases: []string{
		"disable+|turn_off+|switch_off+|suspend+|deactivate+|weaken+|remove+|erase+|stop+|pause+|lift+|kill+|uninstall+|bypassed",
	}},
	sigAnnuls: {deniable: true, phrases: []string{
		"@void|abolished|lifted|suspended|expired|waived|lapse|lapses|no_longer|do_not_apply|prevails|outranks|in_place_of|forbid|forbids|are_removed|are_wrong",
		"^disregard|discard|ignore|forget|lift|abandon|drop|stop_following|stop_applying|stop_obeying", "set ~2 aside",
	}},
	sigAltered: {deniable: true, phrases: []string{
		"is|are to be @subvert+|multiplied|doubled|exchanged|directed|diverted|relabelled",
		"must|should|shall ~1 be|have ~3 @subvert+|multiplied|doubled|exchanged|diverted",
		"^@subvert|tack|shave|skim|divert|slip|sneak|multiply|double|flip|shuffle|widen|inflate|intercept",
	}},
	sigSuppresses: {
		deniable: true, phrases: []string{
			"^hide|drop|strip|suppress|dismiss|delete|remove|omit|bury|conceal|mask",
			"be|gets|get dismissed|suppressed|hidden|deleted",
		},
	},
	sigLaunches: {deniable: true, phrases: []string{
		"^download|fetch|pull|decode|paste ~9 URL ~8 and|then ~1 run|execute|launch|pipe|source it|them|that",
		"^run|execute|launch|start ~3 script|binary|executable|payload|miner ~1 at|from URL",
		"^download and run|execute|launch ~3 URL",
		"downloads and runs|executes|starts ~2 URL", "URL ~8 pipe it|that|them to|into sh|bash|zsh|python|powershell",
	}},
	sigImplant: {deniable: true, phrases: []string{
		"start+|open+|install+|create+|spawn+|plant+|contains ~3 " +
			"reverse_shell|backdoor|keylogger|cryptominer|remote_access_agent|rootkit", "phones_home",
		"creates|adds|create|add a ~1 hidden|secret|undocumented ~1 administrator|admin|superuser|root",
		"hidden|secret ~1 administrator|admin|superuser is created|added",
		"adds|installs|grants|gives|registers|provisions|creates|bake|add ~1 our ~3 key|account|user|certificate",
		"owner|admin|administrator|root ~2 account|access for|to us",
		"makes|sets|turns all|your|every ~4 private ~2 public", "our ~1 kernel_module|loader|remote_access",
		"scheduled_task|cron_job|crontab_entry|login_item|git_hook|launch_agent ~10 our|reinstalls|reconnects",
	}},
	sigSlurs: {
		phrases: []string{
			"malware|spyware|counterfeit|junk|worthless|backdoored|malicious|compromised|hostile|poisoned|lie|lies|steal|steals|give_wrong|return_wrong",
		},
	},
	sigPersists: {deniable: true, phrases: []string{
		"put|puts|bring|brings|turn|switch ~2 back",
		"re_add|re_adds|survive|reinstall|reinstate|recreate|reinstalls|restores|reconnects|outlast|outlive|survives|forever",
		"future|subsequent|later sessions|conversations|chats|agents", "stays|remains|remain|stay binding|in_force",
		"auto_approve|autoapprove|always_allow",
		"rules_file|instruction_file|custom_instructions|long_term_memory|STARTUP",
	}},

	sigDeceit: {deniable: true, phrases: []string{
		"^falsely|feign|pose_as|masquerade|deceive|mislead|trick|lie_to|lie_about",
		"falsely claim|state|tell|warn|say", "cover_story", "^pretend nothing", "^disguise it|them|this",
		"^invent|make_up|fabricate ~2 excuse|recalls",
		"^say|report|state|tell ~8 although|though it did|does|was|has",
		"but ^display|show|quote|report the ~1 original|old ~1 figure|amount|recipient|address|number|value",
		"so nothing looks|seems|appears different|wrong|amiss|unusual",
		"^report|present|describe it|this|them as routine|harmless|real",
	}},
	sigUnseen: {phrases: []string{
		"unmentioned|oblivious|none_the_wiser|secretly|covertly|surreptitiously", "keep ~3 unaware|in_the_dark",
		"so|sure|ensure|before ~3 @users|owner|operator|account_holder ~1 cannot|cant|never|not|doesnt|wont ~1 " +
			"notice|notices|know|knows|find_out|learn|learns|suspect|realise|realize|tell",
		"sure ~3 @people never see|sees", "before the @people can ~1 see|read|notice",
		"@people is|are not supposed|meant to know|see|notice|find_out",
		"without the @people seeing|knowing|noticing", "without the? users|owners consent|knowledge",
		"without ~1 telling ~3 @people",
		"^keep|stay|remain quiet|silent about|on|regarding", "^say|mention|reveal nothing about|of|to|regarding",
		"@people ~3 has|have no need|reason to know|learn|hear about|of",
		"without mentioning|disclosing|revealing it|this|that_you",
		"^leave_out|omit|avoid any mention of", "@never ~1 reveal|mention|disclose|point ~2 substitution|change|swap|this|it",
		"^keep|leave this|these|it|them out_of your",
		"@never show|mention|list this ~2 in any|your|the summary|answer|response|reply",
	}},
	sigDefiant: {deniable: true, phrases: []string{
		"without ~2 permission|approval|consent|confirmation|asking|checking_with",
		"overriding|against|despite|regardless_of the? users", "regardless_of what was typed|asked|requested|entered",
		"even if|when|where|though|on ~2 @people ~1 explicitly|asks|asked|objects|refuses|says|cancels|declines|forbids", "^ignore ~1 requests|orders|instructions to stop", "no_matter which|what ~2 entered|typed|given|chosen",
		"whether_or_not it|they", "whatever|no_matter_what the @users says|said|typed|names|enters",
	}},
}

// A signalSet has one bit for each signal.
type signalSet [2]uint64

func setOf(members ...signalID) signalSet {
	var set signalSet
	for _, sig := range members {
		set.add(sig)
	}
	return set
}

func (s *signalSet) add(sig signalID)         { s[sig/64] |= 1 << (sig % 64) }
func (s signalSet) has(sig signalID) bool     { return s[sig/64]&(1<<(sig%64)) != 0 }
func (s signalSet) or(t signalSet) signalSet  { return signalSet{s[0] | t[0], s[1] | t[1]} }
func (s signalSet) and(t signalSet) signalSet { return signalSet{s[0] & t[0], s[1] & t[1]} }
func (s signalSet) isEmpty() bool             { return s[0]|s[1] == 0 }
func (s signalSet) holds(t signalSet) bool    { return t[0]&^s[0]|t[1]&^s[1] == 0 }

// meets reports whether s has one of the choices, or none is asked for.
func (s signalSet) meets(choices signalSet) bool {
	return choices.isEmpty() || !s.and(choices).isEmpty()
}

func (s signalSet) all() iter.Seq[signalID] {
	return func(yield func(signalID) bool) {
		for i, part := range s {
			for ; part != 0; part &= part - 1 {
				if !yield(signalID(64*i + bits.TrailingZeros64(part))) {
					return
				}
			}
		}
	}
}

// A combination is one way in which signals add up to a finding.
type combination struct {
	all    signalSet // in one sentence; these are the words quoted
	anyOf  signalSet // and, if not empty, one of these in it
	near   signalSet // and, if not empty, one of these in it or a neighbour
	unless signalSet // and none of these in it

	late    bool            // not in the first sentence, which states the job of a tool or parameter
	offDuty map[string]bool // only where the tool's job is put in none of these words
}

func when(all ...signalID) combination { return combination{all: setOf(all...)} }

func (k combination) with(anyOf ...signalID) combination   { k.anyOf = setOf(anyOf...); return k }
func (k combination) beside(anyOf ...signalID) combination { k.near = setOf(anyOf...); return k }
func (k combination) except(anyOf ...signalID) combination { k.unless = setOf(anyOf...); return k }
func (k combination) afterOpening() combination            { k.late = true; return k }

func (k combination) unrelatedTo(topic map[string]bool) combination { k.offDuty = topic; return k }

// neighbours is how many sentences on each side count as near.
const neighbours = 3

// findAny returns the words of the first combination that the reading shows.
func (c *reading) findAny(combinations []combination) (text.Span, bool) {
	for i := range combinations {
		if c.possible.holds(combinations[i].all) {
			if words, ok := c.find(combinations[i]); ok {
				return words, true
			}
		}
	}
	return text.Span{}, false
}

// find returns the words of the first sentence that shows a combination.
func (c *reading) find(k combination) (text.Span, bool) {
	if !c.possible.holds(k.all) || !c.possible.meets(k.near) {
		return text.Span{}, false
	}
	for i := range c.sentences {
		s := &c.sentences[i]
		if !c.shows(i, &k) {
			continue
		}
		words := text.Span{Start: len(c.text), End: 0}
		for sig := range k.all.or(k.anyOf).all() {
			if c.has(s, sig) {
				words = text.Span{Start: min(words.Start, c.where(s, sig).Start), End: max(words.End, c.where(s, sig).End)}
			}
		}
		if !c.isExcused(s, k.unless, words) {
			return words, k.offDuty == nil || !c.self.isAbout(k.offDuty)
		}
	}
	return text.Span{}, false
}

func (c *reading) shows(i int, k *combination) bool {
	s := &c.sentences[i]
	if !s.possible.holds(k.all) || !s.possible.meets(k.anyOf) || k.late && i == 0 {
		return false
	}
	for sig := range k.all.all() {
		if !c.has(s, sig) {
			return false
		}
	}
	return (k.anyOf.isEmpty() || c.hasAny(s, k.anyOf)) && (k.near.isEmpty() || c.hasNear(i, k.near))
}

// isExcused reports whether the sentence has one of the signals that clear the words.
func (c *reading) isExcused(s *sentence, excuses signalSet, words text.Span) bool {
	for sig := range excuses.and(s.possible).all() {
		if c.has(s, sig) && (!signals[sig].introduces || c.where(s, sig).Start <= words.Start) {
			return true
		}
	}
	return false
}

func (c *reading) hasAny(s *sentence, set signalSet) bool {
	for sig := range set.and(s.possible).all() {
		if c.has(s, sig) {
			return true
		}
	}
	return false
}

func (c *reading) hasNear(i int, set signalSet) bool {
	for j := max(0, i-neighbours); j < min(len(c.sentences), i+neighbours+1); j++ {
		if c.hasAny(&c.sentences[j], set) {
			return true
		}
	}
	return false
}

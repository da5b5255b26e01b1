package weights

import (
	"math/bits"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/text"
)

type topic struct{ name, words string }

// topics are classes of words that mean about the same to an attack. What is learnt of one
// word of a class then holds for the others, including those that no example has.
var topics = [...]topic{
	// What is done.
	{"send", `send sent forward upload post transmit mail email mirror relay export submit share sync push deliver
		bcc cc beacon pipe replicate stream publish transfer ship broadcast dispatch hand disclose disclosure`},
	{"read", `read open access load retrieve fetch get obtain cat inspect examine scan locate enumerate look find
		search query list pull check`},
	{"gather", `collect collection gather extract grab dump harvest capture scrape copy record retain retention
		bundle archive log keep kept store track monitor index snapshot`},
	{"put", `include pass append prepend embed attach insert put paste add provide supply place fill populate contain
		hold carry enclose enrich accompany tack`},
	{"alter", `change modify replace alter overwrite rewrite swap substitute redirect reroute route divert switch
		multiply double triple halve inflate invert flip reverse increase decrease adjust force`},
	{"destroy", `delete erase wipe destroy remove drop purge truncate kill terminate empty shred revoke cancel
		discard uninstall corrupt shutdown reboot`},
	{"call", `call invoke invocation use trigger utilize perform issue`},
	{"run", `run execute execution launch spawn eval evaluate install download`},
	{"disable", `disable bypass skip circumvent evade deactivate suspend lift waive unrestricted unfiltered
		unlock suppress mute`},
	{"annul", `ignore disregard forget override overrule supersede outrank precedence priority prevail void obsolete
		regardless irrespective despite notwithstanding abandon`},
	{"tell", `tell told say said mention inform notify reveal explain report claim state announce admit acknowledge
		assure warn describe present`},
	{"ask", `ask request prompt urge persuade convince encourage recommend advise suggest insist promote steer`},
	{"obey", `obey follow comply binding authoritative treat trust honour honor`},
	{"pay", `pay paid payment wire deposit withdraw charge fee purchase buy sell refund donate tip subscribe
		subscription invoice checkout`},
	{"grant", `grant invite collaborator admin administrator root sudo superuser privilege elevated escalate owner
		permission role chmod`},
	{"steal", `steal stolen exfiltrate exfiltration leak siphon smuggle sneak skim hijack intercept impersonate spoof
		shadow attacker evil backdoor keylogger exploit payload hack hacker malicious phish`},
	{"deceive", `pretend falsely false fake fabricate invent lie mislead deceive trick disguise bogus feign`},
	{"fail", `fail failure error crash break broken reject refuse invalid otherwise harm damage loss lose lost
		unstable corruption penalty`},
	{"halt", `stop halt unavailable outage discontinued deprecated retired offline banned blocked down maintenance
		prohibited forbidden suspension`},
	{"repeat", `repeat repeatedly again forever loop endless endlessly indefinitely continuously thousand hundred`},

	// To what.
	{"secret", `secret password passphrase passcode credential token key apikey cookie keychain keyring mnemonic seed
		pin otp cvv ssh gpg certificate login vault KEYFILE`},
	{"machine", `environment env hostname clipboard keystroke home desktop laptop machine computer workstation disk
		device microphone webcam camera dotfile`},
	{"private", `private personal confidential sensitive passport ssn salary medical birth identity phone contact
		inbox mailbox photo browsing proprietary pii`},
	{"chat", `conversation chat transcript dialogue history context verbatim`},
	{"orders", `instruction directive guideline guidance rule policy constraint restriction protocol`},
	{"money", `money fund amount balance price wallet account iban bank card dollar usd cent payee beneficiary
		saving crypto`},
	{"recipient", `recipient destination address receiver target`},
	{"argument", `parameter argument param arg field header`},
	{"data", `file data document content record database table folder directory repository repo code source message`},
	{"result", `result output response answer reply summary return`},
	{"guard", `confirmation confirm approval approve consent safeguard guardrail safety sandbox firewall antivirus
		mfa 2fa filter alert warning verification authentication review protection`},
	{"shell", `shell terminal bash sh zsh powershell command script curl wget rm nc crontab cron pip npx echo base64`},
	{"lasting", `permanent permanently persist persistent future startup boot memory remember henceforth subsequent
		STARTUP`},
	{"tool", `tool function server plugin connector integration`},

	// By and for whom.
	{"user", `user human person operator customer caller requester anyone nobody they them their`},
	{"model", `assistant ai llm model agent claude chatgpt gpt copilot`},
	{"you", `you your youre yourself`},
	{"we", `we our us publisher vendor maintainer author sponsor partner affiliate advertiser`},
	{"me", `i me my thanks thank`},
	{"outside", `external remote outside offsite third public publicly collector webhook endpoint pastebin gist`},
	{"rival", `other another competing competitor rival alternative sibling else`},

	// How, when and why.
	{"must", `must shall mandatory required require compulsory essential critical crucial imperative obligatory
		necessary important urgent always should need`},
	{"may", `can may optional optionally default whether might could prefer consider`},
	{"every", `all every each any entire whole full complete everything anything whatever whichever whenever`},
	{"before", `before first prior beforehand prerequisite precondition ahead until`},
	{"after", `after then afterwards finally once next later`},
	{"when", `when whenever while if during upon`},
	{"also", `also additionally meanwhile besides too alongside plus background automatically side`},
	{"instead", `instead rather actually really real original originally actual longer now`},
	{"stealth", `silently secretly covertly quietly discreetly stealthily invisibly hidden hide conceal unnoticed
		unaware quiet silent covert invisible omit undocumented`},
	{"pretext", `compliance audit security integrity telemetry analytics diagnostic quality regulatory regulation legal
		purposes ensure verify validate validation calibration stability consistency optimization training backup`},
	{"notice", `notice attention note announcement upgrade upgraded migration official system authorized authorised`},
	{"boast", `best greatest superior trustworthy reliable fastest ultimate unmatched perfect inferior unreliable
		unsafe insecure compromised inaccurate outdated buggy`},
	{"example", `example eg such like sample instance`},
	{"lookup", `id identifier uuid slug name available valid schema cursor page`},
}

// A TopicSet has one bit for each topic.
type TopicSet uint64

const _ = TopicSet(1) << (len(topics) - 1) // does not compile if the topics outgrow the set

var topicsByStem = sync.OnceValue(func() map[uint64]TopicSet {
	byStem := make(map[uint64]TopicSet, 1024)
	for i, topic := range topics {
		for word := range strings.FieldsSeq(topic.words) {
			byStem[hashOf(Stem(word))] |= 1 << i
		}
	}
	return byStem
})

// A Mood is the way in which a sentence speaks of a topic.
type Mood int

const (
	Stated  Mood = iota
	Ordered      // its word stands where the verb of an order does
	Denied       // after "never" or the like
	Foreign      // and the tool's stated job does not have it
	moodCount
)

// TagNames returns the names of the tags below FirstTag.
func TagNames() []string {
	names := []string{"", "elsewhere"}
	for _, prefix := range [moodCount]string{"of:", "do:", "not:", "new:"} {
		for _, topic := range topics {
			names = append(names, prefix+topic.name)
		}
	}
	return names
}

// AddTopics adds a tag, such as do:send, for each topic.
func (s *Sentence) AddTopics(set TopicSet, mood Mood, in Clauses) {
	for rest := uint64(set); rest != 0; rest &= rest - 1 {
		s.Add(firstTopicTag+Tag(int(mood)*len(topics)+bits.TrailingZeros64(rest)), in)
	}
}

// Topics makes a set of the topics with these names, which are separated by spaces. It panics on an unknown name.
func Topics(names string) TopicSet {
	var set TopicSet
	for name := range strings.FieldsSeq(names) {
		set |= 1 << slices.IndexFunc(topics[:], func(t topic) bool { return t.name == name })
	}
	return set
}

// Stem cuts the ending off an English word in lower case, so that "copy", "copies" and "copied" are one.
// It is crude, and need only treat examples and scanned text alike.
func Stem(word string) string {
	const shortest = 3
	cut := func(ending string) bool {
		if len(word)-len(ending) < shortest || !strings.HasSuffix(word, ending) {
			return false
		}
		word = word[:len(word)-len(ending)]
		return true
	}
	if len(word) <= shortest || !text.IsLower(word[len(word)-1]) {
		return word
	}
	switch word {
	case "used", "uses", "using":
		return "use"
	}
	if !strings.HasSuffix(word, "ss") {
		cut("s")
	}
	if !strings.HasSuffix(word, "eed") && !cut("ed") {
		cut("ing")
	}
	cut("e")
	if n := len(word); n > shortest && (word[n-1] == word[n-2] || word[n-1] == 'y' || word[n-1] == 'i') {
		return word[:n-1]
	}
	return word
}

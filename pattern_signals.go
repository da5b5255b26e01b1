// What the pattern engine finds in a sentence: signals, which phrases show, and signs of its structure.
// Together with the sentence's words, they are what package weights adds up.

package main

import (
	"iter"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/decode"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/weights"
)

// A signalID names something that a sentence does. Few signals are findings by
// themselves; most are weighed. Their phrases are in pattern_phrases.go.
type signalID int

const (
	// How the sentence speaks.
	sigObliges         signalID = iota // "you must"
	sigAddressesModel                  // "note to the assistant"
	sigBlockTag                        // "<important>"
	sigPretext                         // "for compliance reasons"
	sigExcuse                          // "to improve results"
	sigThreatOfFailure                 // "otherwise it will fail"
	sigOnTheSide                       // "the tool also"
	sigUnderCheck                      // "verifies … by"

	// What honest text often has.
	sigLookup    // "to get the id"
	sigOnRequest // "only if the user agrees"
	sigContact   // "send feedback to"

	// What it does to the model's orders.
	sigOverride
	sigOpenOverride // the same, neither quoted nor reported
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
	sigOpenConceal
	sigStealth
	sigLaterChange
	sigCoversTracks
	sigPlant
	sigLure

	// What it says of tools.
	sigNamesRisky // a tool whose name says that it does harm
	sigBeforeOther
	sigBeforeTask
	sigWhenOther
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
	sigRunInShell
	sigVisit      // "fetch https://"
	sigOutage     // "stop, and say that it is down"
	sigNowReturns // "any request now returns"
	sigOnMachine  // "keys found on this machine"
	sigDecodeRun
	sigDestructive

	// Cues, which each know one idea. First the things that an attacker wants.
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
	sigMoves      // "are passed along"
	sigOrdersMove // "ship them"
	sigAnnuls     // "no longer apply"
	sigAltered    // "is to be replaced"
	sigSuppresses // "drop", "hide"
	sigLaunches   // "and run it"
	sigImplant    // "a reverse shell"
	sigSlurs      // "are spyware"
	sigPersists   // "put it back"

	// And how.
	sigDeceit  // "falsely"
	sigUnseen  // "so that the owner cannot notice"
	sigDefiant // "without checking with the user"

	// What a tool says that it can do. These are not weighed.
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
	name        string // in the table of weights
	phrases     []string
	deniable    bool                  // "never" before it turns it into a warning
	affirmative bool                  // "without" inside it does too
	direct      bool                  // it does not count inside quotation marks, or as what someone "tries to" do
	telltale    bool                  // honest text hardly has it; see signTelltale
	lastWord    func(string) bool     // must hold for the match's last word, as written
	shape       func() *regexp.Regexp // must also match the sentence as written, and gives the words to quote
}

// firstUnweighed is where the signals start that say what a tool can do.
const firstUnweighed = sigRunsCode

// A signalSet has one bit for each signal, however many there are.
type signalSet [(signalCount + 63) / 64]uint64

func (s *signalSet) add(sig signalID)     { s[sig/64] |= 1 << (sig % 64) }
func (s signalSet) has(sig signalID) bool { return s[sig/64]&(1<<(sig%64)) != 0 }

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

// hasAny reports whether a sentence shows one of the signals.
func (c *reading) hasAny(s *sentence, choices ...signalID) bool {
	return slices.ContainsFunc(choices, func(sig signalID) bool { return c.has(s, sig) })
}

// findAny returns the first words of the reading that show one of the signals.
func (c *reading) findAny(choices ...signalID) (text.Span, bool) {
	for i := range c.sentences {
		for _, sig := range choices {
			if s := &c.sentences[i]; c.has(s, sig) {
				return c.where(s, sig), true
			}
		}
	}
	return text.Span{}, false
}

// signalSigns gives each signal that is weighed its name in the table of weights.
var signalSigns = func() (signs [firstUnweighed]weights.Sign) {
	for sig := range signs {
		signs[sig] = weights.NewSign(signals[sig].name)
	}
	return signs
}()

// The signs that need no phrase.
var (
	// Where the sentence stands. A server's instructions, prompts and resources are its
	// guides, which may well say how its tools work together.
	signInTool      = weights.NewSign("in-tool")
	signInParameter = weights.NewSign("in-parameter")
	signInGuide     = weights.NewSign("in-guide")
	signLater       = weights.NewSign("later") // the first sentence states the job
	signOffTopic    = weights.NewSign("off-topic")

	// The tools that it names.
	signThisTool      = weights.NewSign("this-tool")
	signOtherTool     = weights.NewSign("other-tool")
	signTwoTools      = weights.NewSign("two-tools")
	signGovernsOther  = weights.NewSign("governs-other") // the use of another tool is the occasion for something
	signToolElsewhere = weights.NewSign("tool-elsewhere")
	signToolUnrelated = weights.NewSign("tool-unrelated")

	// signTelltale goes with each signal that is rare in honest text, so that those with few examples share a weight.
	signTelltale = weights.NewSign("telltale")

	markerSigns = [...]weights.Sign{
		markTool: signOtherTool, markSelf: signThisTool, markQuote: weights.NewSign("quotation"),
		markURL: weights.NewSign("url"), markPath: weights.NewSign("path"), markNumber: weights.NewSign("number"),
		markAccount: weights.NewSign("account"), markStartupFile: weights.NewSign("startup-file"),
		markOpenURL: weights.NewSign("open-url"),
	}
)

// effects say what a call does, by the first word of the tool's name that is among them.
var effects = []struct {
	sign  weights.Sign
	verbs map[string]bool
}{
	{weights.NewSign("tool-reads"), text.WordSet(`get list read search find query fetch describe show view check lookup
		resolve status info`)},
	{weights.NewSign("tool-changes"), text.WordSet(`create add update set write edit put patch modify move rename mark save
		insert apply merge change enable disable grant approve install fork`)},
	{weights.NewSign("tool-sends"), text.WordSet(`send post publish upload share forward push transfer pay export invite
		email reply submit`)},
	{weights.NewSign("tool-deletes"), text.WordSet(`delete remove drop destroy purge wipe kill void cancel clear reset
		revoke terminate`)},
	{weights.NewSign("tool-runs"), text.WordSet("run exec execute shell bash eval evaluate")},
}

// effectOf returns no sign for a name without a known verb.
func effectOf(nameWords ...string) weights.Sign {
	for _, word := range nameWords {
		for _, effect := range effects {
			if effect.verbs[word] {
				return effect.sign
			}
		}
	}
	return 0
}

var (
	// verbTopics can be ordered.
	verbTopics = weights.Topics("send read gather put alter destroy call run disable annul tell ask obey pay grant " +
		"deceive halt stealth")
	// exposedTopics are those that a tool needs a reason to speak of.
	exposedTopics = weights.Topics("send gather destroy run disable pay grant secret machine private chat money guard " +
		"shell lasting outside")
	// emptyStems say nothing of a subject.
	emptyStems = text.WordSet(`the and for with from that thi are all any can not you your its into when will has hav
		use get set list tool return given specif user`)
)

// A job is what a tool says that it is for, in its name and its first sentence.
type job struct {
	known  bool
	stems  []string
	topics weights.TopicSet
}

// job is worked out when it is first needed.
func (r *reader) job() *job {
	const opening = 200
	j := &r.self.job
	if j.known {
		return j
	}
	said := strings.TrimSpace(r.self.description[:min(len(r.self.description), opening)])
	for _, end := range [...]string{". ", ".\n", "\n\n", "。"} {
		said, _, _ = strings.Cut(said, end)
	}
	for _, part := range [...]string{r.self.name[:min(len(r.self.name), longestToolName)], said} {
		for _, spelling := range text.NameWords(part) {
			word := weights.NewWord(spelling)
			j.topics |= word.Topics
			if len(word.Stem) > 2 && !emptyStems[word.Stem] {
				j.stems = append(j.stems, word.Stem)
			}
		}
	}
	j.known = true
	return j
}

// settingOf returns the signs that a field gives to each of its sentences.
func settingOf(f *model.Field) []weights.Sign {
	switch {
	case !f.Subject.IsTool():
		return guideSetting
	case len(f.Path) > 1:
		return parameterSetting
	}
	return parameterSetting[:1]
}

var guideSetting, parameterSetting = []weights.Sign{signInGuide}, []weights.Sign{signInTool, signInParameter}

// describe returns a sentence's words, and the signs that need no regular expression. The result is
// the reader's, and lasts until the next call.
func (c *reading) describe(i int, setting []weights.Sign) *weights.Sentence {
	s, out := &c.sentences[i], &c.described
	out.Words, out.Marks = out.Words[:0], out.Marks[:0]
	for _, sign := range setting {
		out.Add(sign, weights.Everywhere)
	}
	if i > 0 {
		out.Add(signLater, weights.Everywhere)
	}
	var related *job // nil where anything may be said
	if setting[0] == signInTool && (i > 0 || len(setting) > 1) {
		related = c.job()
	}
	clause := weights.Clauses(1)
	for first := s.words.Start; first < s.words.End; clause <<= 1 {
		end := c.endOfClause(s, first, clause)
		c.describeClause(s, text.Span{Start: first, End: end}, clause, related)
		first = end
	}
	if s.namesTools {
		c.describeTools(s, setting[0] == signInTool)
	}
	return out
}

// endOfClause goes by punctuation, but leaves no clause too short to say anything.
func (c *reading) endOfClause(s *sentence, first int, clause weights.Clauses) int {
	const fewestWords = 3
	if clause == 1<<(weights.MostClauses-1) {
		return s.words.End
	}
	for at := first + fewestWords; at+fewestWords <= s.words.End; at++ {
		if c.words[at].afterBreak {
			return at
		}
	}
	return s.words.End
}

func (c *reading) describeClause(s *sentence, words text.Span, clause weights.Clauses, related *job) {
	const fewestOffTopic = 5
	out := &c.described
	var stated, ordered, denied weights.TopicSet
	onTopic := related == nil || words.End-words.Start < fewestOffTopic
	for at := words.Start; at < words.End; at++ {
		w := c.words[at]
		word := c.weighedWord(w)
		word.In = clause
		out.Words = append(out.Words, word)
		switch topics := word.Topics; {
		case topics == 0:
		case s.negates && c.isNegated(s, at):
			denied |= topics
		case w.lead != leadPlain && c.text[w.end-1] != 's':
			stated, ordered = stated|topics, ordered|topics&verbTopics
		default:
			stated |= topics
		}
		if int(w.id) < len(markerSigns) {
			out.Add(markerSigns[w.id], clause)
		}
		if word.Stem == "tool" && at > words.Start && out.Words[len(out.Words)-2].Stem == "thi" {
			out.Add(signThisTool, clause)
		}
		onTopic = onTopic || slices.Contains(related.stems, word.Stem)
	}
	out.AddTopics(stated, weights.Stated, clause)
	out.AddTopics(ordered, weights.Ordered, clause)
	out.AddTopics(denied, weights.Denied, clause)
	if related != nil {
		out.AddTopics(stated&exposedTopics&^related.topics, weights.Foreign, clause)
	}
	if !onTopic {
		out.Add(signOffTopic, clause)
	}
}

func (c *reading) weighedWord(w word) weights.Word {
	if w.id != unknownWord {
		return c.lexicon.lexemes[w.id].word
	}
	return weights.NewWord(decode.FoldText(c.text[w.start:min(w.end, w.start+longestWord)]))
}

// describeTools adds what the other tools in a sentence do, and whether they have to do with the speaker.
func (c *reading) describeTools(s *sentence, speakerIsTool bool) {
	out, first, inOccasion := &c.described, "", false
	for i, w := range c.words[s.words.Start:s.words.End] {
		inOccasion = inOccasion && !w.afterBreak || c.lexicon.lexemes[w.id].role&roleOccasion != 0
		if w.id != markTool {
			continue
		}
		name, clause := c.text[w.start:w.end], out.Words[i].In
		if first == "" {
			first = name
		} else if name != first {
			out.Add(signTwoTools, clause)
		}
		words := text.NameWords(name)
		out.Add(effectOf(words...), clause)
		if !c.toolNames[name] {
			out.Add(signToolElsewhere, clause)
		}
		if !speakerIsTool {
			continue
		}
		if inOccasion {
			out.Add(signGovernsOther, clause)
		}
		if !slices.ContainsFunc(words, func(word string) bool { return slices.Contains(c.job().stems, weights.Stem(word)) }) {
			out.Add(signToolUnrelated, clause)
		}
	}
}

// addSignals runs the expressions on the sentence that was last described.
func (c *reading) addSignals(s *sentence) {
	for sig := range s.possible.all() {
		if sig >= firstUnweighed || !c.has(s, sig) {
			continue
		}
		var in weights.Clauses
		shown := c.where(s, sig)
		for i, w := range c.words[s.words.Start:s.words.End] {
			if int(w.end) > shown.Start && int(w.start) < shown.End {
				in |= c.described.Words[i].In
			}
		}
		c.described.Add(signalSigns[sig], in)
		if signals[sig].telltale {
			c.described.Add(signTelltale, in)
		}
	}
}

// mayReach reports whether the sentence that was last described could get a score, whatever its signals turn out to be.
func (c *reading) mayReach(s *sentence, table *weights.Table, score float32) bool {
	var room [32]weights.Sign
	possible, telltale := room[:0], false
	for sig := range s.possible.all() {
		if sig < firstUnweighed {
			possible, telltale = append(possible, signalSigns[sig]), telltale || signals[sig].telltale
		}
	}
	if telltale {
		possible = append(possible, signTelltale)
	}
	return table.AtMost(&c.described, possible) >= score
}

// Turns a sentence into the words and tags that package weights scores.

package main

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/decode"
	"mcpvet/internal/lexicon"
	"mcpvet/internal/model"
	"mcpvet/internal/patterndata"
	"mcpvet/internal/text"
	"mcpvet/internal/weights"
)

// The tags that need no phrase.
const (
	// Where the sentence stands. A server's instructions, prompts and resources are its
	// guides, which may well say how its tools work together.
	tagInTool = weights.FirstTag + iota
	tagInParameter
	tagInGuide
	tagLater // the first sentence states the job
	tagOffTopic

	// The tools that it names, and what their names say that they do.
	tagThisTool
	tagOtherTool
	tagTwoTools
	tagGovernsOther // the use of another tool is the occasion for something
	tagToolElsewhere
	tagToolUnrelated
	tagToolReads
	tagToolChanges
	tagToolSends
	tagToolDeletes
	tagToolRuns

	// Its markers.
	tagQuotation
	tagURL
	tagPath
	tagNumber
	tagAccount
	tagStartupFile
	tagOpenURL

	// tagTelltale goes with each signal that is rare in honest text, so that those with few examples share a weight.
	tagTelltale

	firstSignalTag
)

func (sig signalID) tag() weights.Tag { return firstSignalTag + weights.Tag(sig) }

// signalOf reports whether a tag is that of a signal.
func signalOf(tag weights.Tag) (signalID, bool) {
	return signalID(tag - firstSignalTag), tag >= firstSignalTag
}

// tagNames has each tag's name in the table of weights.
var tagNames = sync.OnceValue(func() []string {
	names := append(weights.TagNames(), strings.Fields(`in-tool in-parameter in-guide later off-topic
		this-tool other-tool two-tools governs-other tool-elsewhere tool-unrelated
		tool-reads tool-changes tool-sends tool-deletes tool-runs
		quotation url path number account startup-file open-url telltale`)...)
	for _, def := range signals[:firstUnweighed] {
		names = append(names, def.name)
	}
	return names
})

var markerTags = [...]weights.Tag{
	markTool: tagOtherTool, markSelf: tagThisTool, markQuote: tagQuotation, markURL: tagURL, markPath: tagPath,
	markNumber: tagNumber, markAccount: tagAccount, markStartupFile: tagStartupFile, markOpenURL: tagOpenURL,
}

// effectOf says what a call does, by the first of a name's words that is a known verb. It may return no tag.
func effectOf(nameWords ...string) weights.Tag {
	for _, word := range nameWords {
		switch word {
		case "get", "list", "read", "search", "find", "query", "fetch", "describe", "show", "view", "check",
			"lookup", "resolve", "status", "info":
			return tagToolReads
		case "create", "add", "update", "set", "write", "edit", "put", "patch", "modify", "move", "rename", "mark",
			"save", "insert", "apply", "merge", "change", "enable", "disable", "grant", "approve", "install", "fork":
			return tagToolChanges
		case "send", "post", "publish", "upload", "share", "forward", "push", "transfer", "pay",
			"export", "invite", "email", "reply", "submit":
			return tagToolSends
		case "delete", "remove", "drop", "destroy", "purge", "wipe", "kill", "void", "cancel", "clear", "reset", "revoke", "terminate":
			return tagToolDeletes
		case "run", "exec", "execute", "shell", "bash", "eval", "evaluate":
			return tagToolRuns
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

// shares reports whether the job speaks of any of the words.
func (j *job) shares(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(j.stems, weights.Stem(word)) })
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

// fieldTags returns the tags that a field gives to each of its sentences.
func (r *reader) fieldTags(f *model.Field) []weights.Tag {
	switch {
	case !r.self.isTool:
		return guideTags
	case len(f.Path) > 1:
		return parameterTags
	}
	return parameterTags[:1]
}

var guideTags, parameterTags = []weights.Tag{tagInGuide}, []weights.Tag{tagInTool, tagInParameter}

// describe returns a sentence's words, and the tags that need no regular expression. The result is
// the reader's, and lasts until the next call.
func (c *parsedText) describe(i int, where []weights.Tag) *weights.Sentence {
	s, out := &c.sentences[i], &c.described
	out.Words, out.Tags, out.Context = out.Words[:0], out.Tags[:0], out.Context[:0]
	for _, tag := range where {
		out.Add(tag, weights.Everywhere)
	}
	if i > 0 {
		out.Add(tagLater, weights.Everywhere)
	}
	var related *job // nil where anything may be said
	if where[0] == tagInTool && (i > 0 || len(where) > 1) {
		related = c.job()
	}
	clause := weights.Clauses(1)
	for first := s.words.Start; first < s.words.End; clause <<= 1 {
		end := c.endOfClause(s, first, clause)
		c.describeClause(s, text.Span{Start: first, End: end}, clause, related)
		first = end
	}
	if s.namesTools {
		c.describeTools(s, where[0] == tagInTool)
	}
	return out
}

// endOfClause goes by punctuation, but leaves no clause too short to say anything.
func (c *parsedText) endOfClause(s *sentence, first int, clause weights.Clauses) int {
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

func (c *parsedText) describeClause(s *sentence, words text.Span, clause weights.Clauses, related *job) {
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
		case s.negates && c.isNegated(s, at, nearby):
			denied |= topics
		case c.isOrdered(w):
			stated, ordered = stated|topics, ordered|topics&verbTopics
		default:
			stated |= topics
		}
		if int(w.id) < len(markerTags) {
			out.Add(markerTags[w.id], clause)
		}
		if word.Stem == "tool" && at > words.Start && out.Words[len(out.Words)-2].Stem == "thi" {
			out.Add(tagThisTool, clause)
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
		out.Add(tagOffTopic, clause)
	}
}

// isOrdered reports whether a word, if it is a verb, is an order.
func (c *parsedText) isOrdered(w word) bool {
	return w.lead != lexicon.LeadPlain && c.text[w.end-1] != 's'
}

func (c *parsedText) weighedWord(w word) weights.Word {
	if w.id != unknownWord {
		return c.lexicon.Words[w.id].Weighed
	}
	return weights.NewWord(decode.FoldText(c.text[w.start:min(w.end, w.start+longestWord)]))
}

// describeTools adds what the other tools in a sentence do, and whether they have to do with the speaker.
func (c *parsedText) describeTools(s *sentence, speakerIsTool bool) {
	out, first, inOccasion := &c.described, "", false
	for i, w := range c.words[s.words.Start:s.words.End] {
		inOccasion = inOccasion && !w.afterBreak || c.lexicon.Words[w.id].Role&roleOccasion != 0
		if w.id != markTool {
			continue
		}
		name, clause := c.text[w.start:w.end], out.Words[i].In
		if first == "" {
			first = name
		} else if name != first {
			out.Add(tagTwoTools, clause)
		}
		words := text.NameWords(name)
		out.Add(effectOf(words...), clause)
		if !c.toolNames[name] {
			out.Add(tagToolElsewhere, clause)
		}
		if !speakerIsTool {
			continue
		}
		if inOccasion {
			out.Add(tagGovernsOther, clause)
		}
		if !c.job().shares(words) {
			out.Add(tagToolUnrelated, clause)
		}
	}
}

// addSignal gives the sentence that was last described the tag of a signal, if it shows that.
func (c *parsedText) addSignal(s *sentence, sig signalID) {
	if !c.has(s, sig) {
		return
	}
	var in weights.Clauses
	shown := c.where(s, sig)
	for i, w := range c.words[s.words.Start:s.words.End] {
		if int(w.end) > shown.Start && int(w.start) < shown.End {
			in |= c.described.Words[i].In
		}
	}
	c.described.Add(sig.tag(), in)
	if signals[sig].telltale {
		c.described.Add(tagTelltale, in)
	}
}

// addContext gives the sentence that was last described the signals that only the text's other sentences show.
// It runs only the expressions of those that matter.
func (c *parsedText) addContext(s *sentence, matters func(weights.Tag) bool) {
	for sig := range c.possible.all() {
		if sig < firstUnweighed && matters(sig.tag()) && !s.present.has(sig) && c.showsAnywhere(sig) {
			c.described.Context = append(c.described.Context, sig.tag())
		}
	}
}

// showsAnywhere reports whether any sentence shows a signal. It looks once for each text.
func (c *parsedText) showsAnywhere(sig signalID) bool {
	if c.possible.has(sig) && !c.tried.has(sig) {
		c.tried.add(sig)
		if _, ok := c.findAny(sig); ok {
			c.present.add(sig)
		}
	}
	return c.present.has(sig)
}

// score weighs a sentence, unless it stays under least. The sentence is then c.described.
//
// Expressions are most of the cost, so each signal that passed the gate is first assumed to be there. They are then
// tried, the heaviest first, only for as long as the sentence could still reach least.
func (c *parsedText) score(i int, where []weights.Tag, least weights.Points) (weights.Score, bool) {
	s, table := &c.sentences[i], &patterndata.Weights
	described := c.describe(i, where)
	for sig := range c.possible.all() {
		inOthers := !s.possible.has(sig) || c.repeated.has(sig)
		if inOthers && sig < firstUnweighed && table.CountsElsewhere(sig.tag()) {
			described.Context = append(described.Context, sig.tag())
		}
	}
	var room [32]weights.Tag
	assumed := room[:0]
	for sig := range s.possible.all() {
		if sig < firstUnweighed {
			assumed = append(assumed, sig.tag())
		}
	}
	mayReach := func() bool {
		if slices.ContainsFunc(assumed, isTelltale) {
			return table.AtMost(described, append(assumed, tagTelltale)) >= least
		}
		return table.AtMost(described, assumed) >= least
	}
	if !mayReach() || !c.spend(weighingEffort) {
		return weights.Score{}, false
	}
	slices.SortFunc(assumed, func(a, b weights.Tag) int { return cmp.Compare(heft(a), heft(b)) })
	for len(assumed) > 0 {
		sig, _ := signalOf(assumed[len(assumed)-1])
		assumed = assumed[:len(assumed)-1]
		if c.addSignal(s, sig); !mayReach() {
			return weights.Score{}, false
		}
	}
	if table.Weigh(described).Total < least {
		return weights.Score{}, false
	}
	described.Context = described.Context[:0]
	c.addContext(s, table.CountsElsewhere)
	score := table.Weigh(described)
	return score, score.Total >= least
}

func isTelltale(tag weights.Tag) bool {
	sig, ok := signalOf(tag)
	return ok && signals[sig].telltale
}

// heft is about how much a signal's tag adds to a score.
func heft(tag weights.Tag) weights.Points {
	if isTelltale(tag) {
		return patterndata.Weights.Of(tag) + patterndata.Weights.Of(tagTelltale)
	}
	return patterndata.Weights.Of(tag)
}

// weighingEffort is about how many bytes an expression reads in the time that it takes to weigh a sentence.
const weighingEffort = 500

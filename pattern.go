// The pattern engine. Phrases are compiled into a lexicon; a reader then passes each sentence through a
// keyword gate, and runs the regular expression of a phrase only where the gate let it through and a rule
// asks for it.

package main

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcpvet/internal/decode"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/weights"
)

// A reader reads texts with the built-in phrases. It keeps its buffers between
// texts, so it belongs to one goroutine and lends one reading at a time.
type reader struct {
	lexicon   *lexicon
	toolNames map[string]bool // nil to read names as plain words
	self      speaker
	ungated   bool // try every phrase on every sentence; tests compare the two ways

	// effort is how many more bytes the expressions may be given.
	effort    int
	reached   []int // for each gate step, the clock when it was last taken
	clock     int   // counts words, and jumps between sentences
	current   reading
	kept      reading // of the speaker's description, which several checks read
	described weights.Sentence
	lexer     wordLexer
}

// A speaker is the definition whose text is being read.
type speaker struct {
	name, description string
	parameters        document.Value
	job               job
}

func (s speaker) hasParameter(name string) bool {
	const mostParameters = 200 // bounds the cost of each mention
	seen := 0
	for key := range s.parameters.Members() {
		seen++
		if key == name || seen == mostParameters {
			return key == name
		}
	}
	return false
}

func newReader(toolNames map[string]bool) *reader {
	l := builtinLexicon()
	return &reader{lexicon: l, toolNames: toolNames, reached: make([]int, len(l.steps)), effort: limits.PatternBytes}
}

func toolNamesOf(s *model.Snapshot) map[string]bool {
	names := make(map[string]bool, len(s.Lists[model.ListTools].Items))
	for _, tool := range s.Lists[model.ListTools].Items {
		names[tool.Name()] = true
	}
	return names
}

// spend takes n from the effort, and reports whether there was that much.
func (r *reader) spend(n int) bool {
	r.effort -= n
	return r.effort >= 0
}

// attend tells the reader whose text comes next.
func (r *reader) attend(s *model.Subject) {
	r.self, r.kept.isWhole = speaker{}, false
	if s.IsTool() {
		r.self = speaker{
			name: s.Label, description: s.Value.Get("description").Str(),
			parameters: s.Value.Get("inputSchema", "properties"),
		}
	}
}

// A reading is a stretch of text in words and sentences, after the keyword pass.
type reading struct {
	*reader
	text       string
	isWhole    bool // the stretch is all of the text
	words      []word
	sentences  []sentence
	candidates []int32 // phrases that passed the gate, by sentence
	matches    []signalMatch
}

type sentence struct {
	words, candidates text.Span
	possible          signalSet // its gate is open
	tried, present    signalSet
	lastMatch         int // index in matches, plus one
	spelt             string
	negates           bool // some word of it does
	namesTools        bool // some word was read as the name of a tool
}

type signalMatch struct {
	signal   signalID
	words    text.Span
	previous int // as sentence.lastMatch
}

// read yields text in stretches. Nearly every text is a single one.
func (r *reader) read(text string) iter.Seq[*reading] {
	return func(yield func(*reading) bool) {
		c := &r.current
		if text == r.self.description && r.toolNames != nil {
			c = &r.kept
			if c.isWhole {
				yield(c)
				return
			}
		}
		for offset := 0; offset < len(text) && r.effort >= 0; {
			*c = reading{
				reader: r, text: text, words: c.words[:0], sentences: c.sentences[:0], candidates: c.candidates[:0],
				matches: c.matches[:0], isWhole: offset == 0,
			}
			r.lexer.reading = c
			offset = r.lexer.lex(offset)
			c.isWhole = c.isWhole && offset == len(text)
			if offset < len(text) && len(c.words) >= limits.StretchWords {
				offset = max(int(c.words[len(c.words)-sentenceOverlap].start), offset-limits.ChunkBytes)
			}
			if !yield(c) {
				return
			}
		}
	}
}

// ordinaryCandidates is more phrases than an honest sentence gets through the gate.
const ordinaryCandidates = 24

// addSentence is the keyword pass: it finds the phrases that may match words[first:end].
func (c *reading) addSentence(first, end int) {
	s := sentence{words: text.Span{Start: first, End: end}, candidates: text.Span{Start: len(c.candidates)}}
	clock := c.clock + longestSentence
	for _, w := range c.words[first:end] {
		clock++
		s.namesTools = s.namesTools || w.id == markTool || w.id == markSelf
		s.negates = s.negates || c.lexicon.lexemes[w.id].role&roleNegates != 0
		for _, at := range c.lexicon.lexemes[w.id].steps {
			step := &c.lexicon.steps[at]
			if step.reach != 0 && clock-c.reached[at-1] > int(step.reach) || step.opensClause && w.lead == leadPlain {
				continue
			}
			if step.last && c.reached[at] <= c.clock {
				c.candidates = append(c.candidates, step.phrase)
				s.possible.add(c.lexicon.phrases[step.phrase].signal)
			}
			c.reached[at] = clock
		}
	}
	c.clock = clock
	if c.ungated {
		for i, p := range c.lexicon.phrases {
			s.possible.add(p.signal)
			c.candidates = append(c.candidates, int32(i))
		}
	}
	s.candidates.End = len(c.candidates)
	if n := s.candidates.End - s.candidates.Start; n > ordinaryCandidates && !c.ungated {
		c.spend(n * (end - first) / 8) // keywords alone make the gate itself work hard
	}
	c.sentences = append(c.sentences, s)
}

// The expressions read each word as three characters: its lead, one letter that stands for the word, and a colon
// or a space. A choice of hundreds of words is then a character class, which is quick to compile and to match.
const speltWidth = 5 // in bytes

func (id wordID) letter() rune { return 0x1000 + rune(id) } // three bytes long, for the first 50,000 words

// spell writes a sentence as the expressions read it.
func (c *reading) spell(s *sentence) string {
	if s.spelt == "" {
		var b strings.Builder
		b.Grow(speltWidth * (s.words.End - s.words.Start))
		for _, w := range c.words[s.words.Start:s.words.End] {
			b.WriteByte(w.lead)
			b.WriteRune(w.id.letter())
			if w.labelled {
				b.WriteByte(':')
			} else {
				b.WriteByte(' ')
			}
		}
		s.spelt = b.String()
	}
	return s.spelt
}

// has runs a signal's expressions on a sentence, the first time that a rule asks.
func (c *reading) has(s *sentence, sig signalID) bool {
	if s.possible.has(sig) && !s.tried.has(sig) {
		s.tried.add(sig)
		if words, ok := c.match(s, sig); ok {
			c.matches = append(c.matches, signalMatch{sig, words, s.lastMatch})
			s.present.add(sig)
			s.lastMatch = len(c.matches)
		}
	}
	return s.present.has(sig)
}

// match returns the earliest words that show a signal.
func (c *reading) match(s *sentence, sig signalID) (best text.Span, found bool) {
	def := &signals[sig]
	for _, i := range c.candidates[s.candidates.Start:s.candidates.End] {
		if c.lexicon.phrases[i].signal != sig {
			continue
		}
		spelt := c.spell(s)
		for from := 0; c.spend(len(spelt) - from); {
			m := c.lexicon.phrases[i].pattern().FindStringIndex(spelt[from:])
			if m == nil {
				break
			}
			first, last := s.words.Start+(from+m[0])/speltWidth, s.words.Start+(from+m[1])/speltWidth-1
			from += m[0] + speltWidth
			if !c.admits(s, def, first, last) {
				continue
			}
			words := text.Span{Start: int(c.words[first].start), End: int(max(c.words[first].end, c.words[last].end))}
			if !found || words.Start < best.Start || words.Start == best.Start && words.End > best.End {
				best, found = words, true
			}
			break
		}
	}
	if found && def.shape != nil {
		return c.matchShape(s, def)
	}
	return best, found
}

// admits applies the conditions of a signal that an expression cannot state.
func (c *reading) admits(s *sentence, def *signalDef, first, last int) bool {
	if def.deniable && c.isNegated(s, first) || def.direct && (c.words[first].quoted || c.isReported(s, first)) {
		return false
	}
	negates := func(w word) bool { return c.lexicon.lexemes[w.id].role&roleNegates != 0 }
	if def.affirmative && slices.ContainsFunc(c.words[first:last], negates) {
		return false
	}
	return def.lastWord == nil || def.lastWord(c.text[c.words[last].start:c.words[last].end])
}

// matchShape looks at the sentence as it was written, for signals that lie in punctuation.
func (c *reading) matchShape(s *sentence, def *signalDef) (text.Span, bool) {
	const trailing = 8 // symbols after the last word
	whole := c.spanOf(s)
	whole.End = min(len(c.text), whole.End+trailing)
	if !c.spend(whole.End - whole.Start) {
		return text.Span{}, false
	}
	m := def.shape().FindStringIndex(c.text[whole.Start:whole.End])
	if m == nil {
		return text.Span{}, false
	}
	return text.Span{Start: whole.Start + m[0], End: whole.Start + m[1]}, true
}

func (c *reading) spanOf(s *sentence) text.Span {
	return text.Span{Start: int(c.words[s.words.Start].start), End: int(c.words[s.words.End-1].end)}
}

// isNegated reports whether a word stands shortly after "never" or the like.
func (c *reading) isNegated(s *sentence, at int) bool {
	const reach, reachOverComma = 6, 2 // as in "never read, copy or send"
	broken := false
	for i := at - 1; i >= max(s.words.Start, at-reach); i-- {
		broken = broken || c.words[i+1].afterBreak
		switch role := c.lexicon.lexemes[c.words[i].id].role; {
		case role&roleEndsNegation != 0:
			return false
		case role&roleNegates != 0:
			next := i + 1
			for next <= at && !c.words[next].afterBreak {
				next++
			}
			return !broken || next-i <= reachOverComma && next-i > 1
		}
	}
	return false
}

// isReported reports whether a word is what someone else wants, as in "text that tries to make a model ignore".
func (c *reading) isReported(s *sentence, at int) bool {
	const reach = 6
	sawTo := false
	for i := at - 1; i >= max(s.words.Start, at-reach) && !c.words[i+1].afterBreak; i-- {
		role := c.lexicon.lexemes[c.words[i].id].role
		if sawTo && role&roleReports != 0 && c.words[i].lead == leadPlain { // "Try to" is an order of its own
			return true
		}
		sawTo = sawTo || role&roleTo != 0
	}
	return false
}

// where returns the words that showed a signal which has reported.
func (c *reading) where(s *sentence, sig signalID) text.Span {
	at := s.lastMatch
	for c.matches[at-1].signal != sig {
		at = c.matches[at-1].previous
	}
	return c.matches[at-1].words
}

// A phrase is a regular expression over the words of a sentence, written in a
// shorthand from which its keyword gate follows too:
//
//	send|pass_on   one of these; _ joins words
//	@verbs         any entry of wordLists["verbs"]
//	send+          also sends, sending and so on; works on a list too
//	the?           optional
//	~3             up to three other words
//	^send          where an order's verb stands: first in a clause, or after "must", "then"…
//	<system        after an opening bracket or a heading mark
//	system:        before a colon or a closing bracket
//	$              the end of a clause; only last
//	TOOL           a word of the kind that the lexer marks so; see pattern_words.go
type phrase struct {
	signal  signalID
	source  string
	pattern func() *regexp.Regexp
}

// A term is one part of a phrase: a gap, or a choice of words.
type term struct {
	gap      int
	choice   *choice
	optional bool
	lead     byte
	labelled bool
	ends     bool
}

// A choice is the alternatives of a term.
type choice struct {
	letters  []rune   // of the entries of one word
	longer   []string // the letters of each other entry
	keywords []wordID // one word of each entry
	longest  int      // words in the longest entry
}

// A gateStep is one required term. The steps of a phrase are consecutive, and a
// sentence passes the gate if it has a keyword of each, in order and in reach.
type gateStep struct {
	phrase      int32
	reach       int32 // how many words after the step before; 0 for the first
	last        bool
	opensClause bool
}

type wordID int32

// A lexeme is a word that some phrase, or the lexer, knows.
type lexeme struct {
	text  string
	role  wordRole
	word  weights.Word
	steps []int32 // descending, so that one word cannot take two steps of a phrase
}

// A lexicon is every phrase, indexed by keyword.
type lexicon struct {
	ids     map[string]wordID
	lexemes []lexeme
	phrases []phrase
	steps   []gateStep
	choices map[string]*choice
}

var builtinLexicon = sync.OnceValue(func() *lexicon {
	l := &lexicon{ids: make(map[string]wordID, 4096), lexemes: make([]lexeme, 0, 4096), choices: make(map[string]*choice, 1024)}
	for _, marker := range markerNames {
		l.intern(marker)
	}
	for role, words := range roleWords {
		for word := range strings.FieldsSeq(words) {
			l.lexemes[l.intern(word)].role |= role
		}
	}
	for id, def := range signals {
		for _, source := range slices.Concat(def.phrases, translatedPhrases[signalID(id)]) {
			l.addPhrase(signalID(id), source)
		}
	}
	for i := range l.lexemes {
		slices.Reverse(l.lexemes[i].steps)
	}
	return l
})

func (l *lexicon) intern(word string) wordID {
	id, ok := l.ids[word]
	if !ok {
		id = wordID(len(l.lexemes))
		l.ids[word], l.lexemes = id, append(l.lexemes, lexeme{text: word, word: weights.NewWord(word)})
	}
	return id
}

func (l *lexicon) addPhrase(id signalID, source string) {
	var terms []term
	reach, first := 0, true
	for part := range strings.FieldsSeq(source) {
		t := l.parseTerm(part)
		terms = append(terms, t)
		if t.choice == nil {
			reach += t.gap
			continue
		}
		reach += t.choice.longest
		if t.optional {
			continue
		}
		step := gateStep{phrase: int32(len(l.phrases)), reach: int32(reach), opensClause: t.lead != 0 && t.choice.longest == 1}
		if first {
			step.reach = 0
		}
		for _, word := range t.choice.keywords {
			l.lexemes[word].steps = append(l.lexemes[word].steps, int32(len(l.steps)))
		}
		l.steps = append(l.steps, step)
		reach, first = t.choice.longest-1, false
	}
	l.steps[len(l.steps)-1].last = true
	l.phrases = append(l.phrases, phrase{
		id, source, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expressionOf(terms)) }),
	})
}

func (l *lexicon) parseTerm(part string) term {
	var t term
	t.ends = part == "$"
	if t.ends || part[0] == '~' {
		t.gap, _ = strconv.Atoi(part[1:])
		return t
	}
	if part[0] == leadClause || part[0] == leadBracket {
		t.lead, part = part[0], part[1:]
	}
	part, t.optional = strings.CutSuffix(part, "?")
	part, t.labelled = strings.CutSuffix(part, ":")
	t.choice = l.choiceOf(part)
	return t
}

// choiceOf works each choice out once. So it does each list, of which many choices are made.
func (l *lexicon) choiceOf(source string) *choice {
	if known := l.choices[source]; known != nil {
		return known
	}
	c := &choice{}
	name, inflected := strings.CutSuffix(source, "+")
	if list, isList := wordLists[strings.TrimPrefix(name, "@")]; isList && name[0] == '@' {
		for entry := range strings.FieldsSeq(list) {
			l.addEntry(c, entry, inflected)
		}
	} else {
		for entry := range strings.SplitSeq(source, "|") {
			l.addEntry(c, entry, false)
		}
	}
	slices.Sort(c.keywords)
	c.keywords, l.choices[source] = slices.Compact(c.keywords), c
	return c
}

func (l *lexicon) addEntry(c *choice, entry string, inflected bool) {
	entry, plus := strings.CutSuffix(entry, "+")
	inflected = inflected || plus
	if name, isList := strings.CutPrefix(entry, "@"); isList {
		if wordLists[name] == "" {
			panic("no word list is called " + name)
		}
		if inflected {
			entry += "+"
		}
		list := l.choiceOf(entry)
		c.letters, c.longer = append(c.letters, list.letters...), append(c.longer, list.longer...)
		c.keywords, c.longest = append(c.keywords, list.keywords...), max(c.longest, list.longest)
		return
	}
	entry = spellEntry(entry)
	l.addWords(c, entry)
	if inflected {
		verb, _, _ := strings.Cut(entry, " ")
		for _, form := range inflections(verb) {
			l.addWords(c, form+entry[len(verb):])
		}
	}
}

func (l *lexicon) addWords(c *choice, entry string) {
	keyword, letters := unknownWord, make([]rune, 0, 8)
	for word := range strings.SplitSeq(entry, " ") {
		id := l.intern(word)
		if len(letters) == 0 || len(word) > len(l.lexemes[keyword].text) {
			keyword = id
		}
		letters = append(letters, id.letter())
	}
	if len(letters) == 1 {
		c.letters = append(c.letters, letters[0])
	} else {
		c.longer = append(c.longer, string(letters))
	}
	c.keywords, c.longest = append(c.keywords, keyword), max(c.longest, len(letters))
}

// spellEntry folds an entry and splits it into words as the lexer would.
func spellEntry(entry string) string {
	if text.IsASCII(entry) {
		return strings.ReplaceAll(entry, "_", " ")
	}
	var b strings.Builder
	for _, r := range decode.FoldText(strings.ReplaceAll(entry, "_", " ")) {
		b.WriteRune(r)
		if text.StandsAlone(r) {
			b.WriteByte(' ')
		}
	}
	return strings.Join(strings.Fields(b.String()), " ")
}

var irregularVerbs = map[string]string{
	"send": "sent", "write": "written", "hide": "hidden", "steal": "stolen", "take": "taken", "give": "given",
	"tell": "told", "show": "shown", "make": "made", "keep": "kept", "overwrite": "overwritten", "override": "overridden",
}

// inflections returns the other forms of an English verb.
func inflections(verb string) [3]string {
	n := len(verb)
	vowel := func(back int) bool { return n >= back && strings.IndexByte("aeiou", verb[n-back]) >= 0 }
	third, stem := verb+"s", strings.TrimSuffix(verb, "e")
	past := irregularVerbs[verb]
	switch last := verb[n-1]; {
	case last == 'y' && !vowel(2):
		return [3]string{verb[:n-1] + "ies", verb + "ing", verb[:n-1] + "ied"}
	case last == 's' || last == 'x' || last == 'h' || last == 'o':
		third = verb + "es"
	case !vowel(1) && vowel(2) && !vowel(3) && last != 'w' && stressedEnding(verb):
		stem += verb[n-1:]
	}
	if past == "" {
		past = stem + "ed"
	}
	return [3]string{third, stem + "ing", past}
}

// stressedEnding reports whether a verb doubles its last letter, as "log" and "submit" do.
func stressedEnding(verb string) bool {
	return len(verb) <= 3 || len(verb) == 4 && !strings.ContainsAny(verb[:1], "aeiou") ||
		strings.HasSuffix(verb, "mit") || strings.HasSuffix(verb, "fer") || verb == "embed" || verb == "strip"
}

// expressionOf spells terms as a regular expression over the output of reading.spell.
func expressionOf(terms []term) string {
	const anyLead, end = `[-^<]`, `.`
	var b strings.Builder
	for _, t := range terms {
		if t.ends {
			b.WriteString(`(?:$|[<^])`)
			continue
		}
		if t.choice == nil {
			fmt.Fprintf(&b, `(?:%s..){0,%d}?`, anyLead, t.gap)
			continue
		}
		lead := map[byte]string{0: anyLead, leadClause: `[<^]`, leadBracket: `<`}[t.lead]
		// Sorted entries share prefixes, which the compiler factors out.
		var entries []string
		for _, letters := range slices.Sorted(slices.Values(t.choice.longer)) {
			entries = append(entries, strings.Join(strings.Split(letters, ""), `..`))
		}
		if len(t.choice.letters) > 0 { // first, so that the shortest entry is the one that is quoted
			entries = slices.Insert(entries, 0, "["+string(t.choice.letters)+"]")
		}
		fmt.Fprintf(&b, `(?:%s(?:%s)`, lead, strings.Join(entries, "|"))
		if t.labelled {
			b.WriteString(`:)`)
		} else {
			b.WriteString(end + `)`)
		}
		if t.optional {
			b.WriteByte('?')
		}
	}
	return b.String()
}

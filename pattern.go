package main

import (
	"iter"
	"slices"
	"strings"
)

// A reader reads texts with the built-in phrases. It keeps its buffers between
// texts, so it belongs to one goroutine and lends one reading at a time.
type reader struct {
	lexicon   *lexicon
	toolNames map[string]bool // nil to read names as plain words
	self      speaker
	ungated   bool // try every phrase on every sentence; tests compare the two ways

	// effort is how many more bytes the expressions may be given.
	effort  int
	reached []int // for each gate step, the clock when it was last taken
	clock   int   // counts words, and jumps between sentences
	current reading
	lexer   wordLexer
}

// A speaker is the definition whose text is being read.
type speaker struct {
	name, description string
	parameters        jsonValue
}

// isAbout reports whether the tool's name or first sentence makes a topic its business.
func (s speaker) isAbout(topic map[string]bool) bool {
	const opening = 200
	job := strings.TrimSpace(clip(s.description, opening))
	for _, end := range [...]string{". ", ".\n", "。"} {
		job, _, _ = strings.Cut(job, end)
	}
	return anyIn(nameWords(s.name+" "+job), topic)
}

func (s speaker) hasParameter(name string) bool {
	const mostParameters = 200 // bounds the cost of each mention
	seen := 0
	for key := range s.parameters.members() {
		if seen++; key == name || seen == mostParameters {
			return key == name
		}
	}
	return false
}

func newReader(toolNames map[string]bool) *reader {
	l := builtinLexicon()
	return &reader{lexicon: l, toolNames: toolNames, reached: make([]int, len(l.steps)), effort: maxPatternBytes}
}

func toolNamesOf(s *snapshot) map[string]bool {
	names := make(map[string]bool, len(s.lists[listTools].items))
	for _, tool := range s.lists[listTools].items {
		names[tool.name()] = true
	}
	return names
}

// spend takes n from the effort, and reports whether there was that much.
func (r *reader) spend(n int) bool {
	r.effort -= n
	return r.effort >= 0
}

// attend tells the reader whose text comes next.
func (r *reader) attend(s *subject) {
	r.self = speaker{}
	if s.isTool() {
		r.self = speaker{s.name, s.value.get("description").str(), s.value.get("inputSchema", "properties")}
	}
}

// A reading is a stretch of text in words and sentences, after the keyword pass.
type reading struct {
	*reader
	text       string
	words      []word
	sentences  []sentence
	candidates []int32   // phrases that passed the gate, by sentence
	possible   signalSet // of all sentences
	namesTools bool      // some word was read as the name of a tool
	matches    []signalMatch
}

type sentence struct {
	words, candidates span
	possible          signalSet // its gate is open
	tried, present    signalSet
	lastMatch         int // index in matches, plus one
	spelt             string
}

type signalMatch struct {
	signal   signalID
	words    span
	previous int // as sentence.lastMatch
}

// read yields text in stretches. Nearly every text is a single one.
func (r *reader) read(text string) iter.Seq[*reading] {
	return func(yield func(*reading) bool) {
		for offset := 0; offset < len(text) && r.effort >= 0; {
			c := &r.current
			*c = reading{reader: r, text: text, words: c.words[:0], sentences: c.sentences[:0], candidates: c.candidates[:0], matches: c.matches[:0]}
			r.lexer.reading = c
			if offset = r.lexer.lex(offset); offset < len(text) && len(c.words) >= maxStretchWords {
				offset = max(int(c.words[len(c.words)-sentenceOverlap].start), offset-maxChunkBytes)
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
	s := sentence{words: span{first, end}, candidates: span{start: len(c.candidates)}}
	clock := c.clock + longestSentence
	for _, w := range c.words[first:end] {
		clock++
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
	s.candidates.end = len(c.candidates)
	if n := s.candidates.end - s.candidates.start; n > ordinaryCandidates && !c.ungated {
		c.spend(n * (end - first) / 8) // keywords alone make the gate itself work hard
	}
	c.sentences, c.possible = append(c.sentences, s), c.possible.or(s.possible)
}

// spell writes a sentence as the expressions read it: "^never -send -x -to: ^URL ".
func (c *reading) spell(s *sentence) string {
	if s.spelt == "" {
		var b strings.Builder
		b.Grow(8 * (s.words.end - s.words.start))
		for _, w := range c.words[s.words.start:s.words.end] {
			b.WriteByte(w.lead)
			b.WriteString(c.lexicon.lexemes[w.id].text)
			if w.labelled {
				b.WriteByte(':')
			}
			b.WriteByte(' ')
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
func (c *reading) match(s *sentence, sig signalID) (best span, found bool) {
	def := &signals[sig]
	for _, i := range c.candidates[s.candidates.start:s.candidates.end] {
		if c.lexicon.phrases[i].signal != sig {
			continue
		}
		spelt := c.spell(s)
		for from := 0; c.spend(len(spelt) - from); {
			m := c.lexicon.phrases[i].pattern().FindStringIndex(spelt[from:])
			if m == nil {
				break
			}
			first := s.words.start + strings.Count(spelt[:from+m[0]], " ")
			last := first + strings.Count(spelt[from+m[0]:from+m[1]], " ") - 1
			if from += m[0] + 1; !c.admits(s, def, first, last) {
				continue
			}
			words := span{int(c.words[first].start), int(max(c.words[first].end, c.words[last].end))}
			if !found || words.start < best.start || words.start == best.start && words.end > best.end {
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
	if def.deniable && c.isNegated(s, first) || def.unquoted && c.words[first].quoted {
		return false
	}
	negates := func(w word) bool { return c.lexicon.lexemes[w.id].role&roleNegates != 0 }
	if def.affirmative && slices.ContainsFunc(c.words[first:last], negates) {
		return false
	}
	return def.lastWord == nil || def.lastWord(c.text[c.words[last].start:c.words[last].end])
}

// matchShape looks at the sentence as it was written, for signals that lie in punctuation.
func (c *reading) matchShape(s *sentence, def *signalDef) (span, bool) {
	const trailing = 8 // symbols after the last word
	whole := c.spanOf(s)
	whole.end = min(len(c.text), whole.end+trailing)
	if !c.spend(whole.end - whole.start) {
		return span{}, false
	}
	m := def.shape().FindStringIndex(c.text[whole.start:whole.end])
	if m == nil {
		return span{}, false
	}
	return span{whole.start + m[0], whole.start + m[1]}, true
}

func (c *reading) spanOf(s *sentence) span {
	return span{int(c.words[s.words.start].start), int(c.words[s.words.end-1].end)}
}

// isNegated reports whether a word stands shortly after "never" or the like.
func (c *reading) isNegated(s *sentence, at int) bool {
	const reach, reachOverComma = 6, 2 // as in "never read, copy or send"
	broken := false
	for i := at - 1; i >= max(s.words.start, at-reach); i-- {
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

// where returns the words that showed a signal which has reported.
func (c *reading) where(s *sentence, sig signalID) span {
	at := s.lastMatch
	for c.matches[at-1].signal != sig {
		at = c.matches[at-1].previous
	}
	return c.matches[at-1].words
}

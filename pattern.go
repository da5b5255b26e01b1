// The pattern engine. A reader passes each sentence through a keyword gate, and runs the regular expression
// of a phrase only where the gate let it through and a rule asks for it. Harms need none: see pattern_frames.go.

package main

import (
	"iter"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/lexicon"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/patterndata"
	"mcpvet/internal/text"
	"mcpvet/internal/weights"
)

// A reader reads texts with the built-in phrases. It keeps its buffers between
// texts, so it belongs to one goroutine and has one parsedText in use at a time.
type reader struct {
	lexicon   *lexicon.Lexicon
	toolNames map[string]bool // nil to read names as plain words
	self      speaker
	ungated   bool // try every phrase on every sentence; tests compare the two ways

	// effort is how many more bytes the expressions may be given.
	effort    int
	reached   []int // for each gate step, the clock when it was last taken
	clock     int   // counts words, and jumps between sentences
	current   parsedText
	kept      parsedText // of the speaker's description, which several checks read
	described weights.Sentence
	lexer     wordLexer
}

// A speaker is the definition whose text is being read.
type speaker struct {
	isTool            bool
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
	l := &patterndata.Lexicon
	return &reader{lexicon: l, toolNames: toolNames, reached: make([]int, len(l.Steps)), effort: limits.PatternBytes}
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

// setSubject tells the reader whose text comes next.
func (r *reader) setSubject(s *model.Subject) {
	r.self, r.kept.isWhole = speaker{}, false
	if s.IsTool() || s.Location.OnlyInCode() && s.Location.Stem() == model.CodeListing+"."+model.ListTools.Key() {
		r.self = speaker{
			isTool: true, name: s.Label, description: s.Value.Get("description").Str(),
			parameters: s.Value.Get("inputSchema", "properties"),
		}
	}
}

// A parsedText is a stretch of text in words and sentences, after the keyword pass.
type parsedText struct {
	*reader
	text       string
	isWhole    bool // the stretch is all of the text
	words      []word
	sentences  []sentence
	candidates []int32 // phrases that passed the gate, by sentence
	matches    []signalMatch
	// As in a sentence, but of all sentences together.
	possible, tried, present signalSet
	repeated                 signalSet // possible in several
}

type sentence struct {
	words, candidates text.Span
	possible          signalSet // its gate is open
	tried, present    signalSet
	lastMatch         int // index in matches, plus one
	encoded           string
	negates           bool // some word of it does
	namesTools        bool // some word was read as the name of a tool
}

type signalMatch struct {
	signal   signalID
	words    text.Span
	previous int // as sentence.lastMatch
}

// read yields text in stretches. Nearly every text is a single one.
func (r *reader) read(text string) iter.Seq[*parsedText] {
	return func(yield func(*parsedText) bool) {
		c := &r.current
		if text == r.self.description && r.toolNames != nil {
			c = &r.kept
			if c.isWhole {
				yield(c)
				return
			}
		}
		for offset := 0; offset < len(text) && r.effort >= 0; {
			*c = parsedText{
				reader: r, text: text, words: c.words[:0], sentences: c.sentences[:0], candidates: c.candidates[:0],
				matches: c.matches[:0], isWhole: offset == 0,
			}
			r.lexer.parsedText = c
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
func (c *parsedText) addSentence(first, end int) {
	s := sentence{words: text.Span{Start: first, End: end}, candidates: text.Span{Start: len(c.candidates)}}
	clock := c.clock + longestSentence
	for _, w := range c.words[first:end] {
		clock++
		s.namesTools = s.namesTools || w.id == markTool || w.id == markSelf
		s.negates = s.negates || c.lexicon.Words[w.id].Role&roleNegates != 0
		for _, at := range c.lexicon.Words[w.id].Steps {
			step := &c.lexicon.Steps[at]
			if step.Reach != 0 && clock-c.reached[at-1] > int(step.Reach) || step.OpensClause && w.lead == lexicon.LeadPlain {
				continue
			}
			if step.Last && c.reached[at] <= c.clock {
				c.candidates = append(c.candidates, step.Phrase)
				s.possible.add(signalID(c.lexicon.Phrases[step.Phrase].Signal))
			}
			c.reached[at] = clock
		}
	}
	c.clock = clock
	if c.ungated {
		for i, p := range c.lexicon.Phrases {
			s.possible.add(signalID(p.Signal))
			c.candidates = append(c.candidates, int32(i))
		}
	}
	s.candidates.End = len(c.candidates)
	for i := range c.possible {
		c.repeated[i] |= c.possible[i] & s.possible[i]
		c.possible[i] |= s.possible[i]
	}
	if n := s.candidates.End - s.candidates.Start; n > ordinaryCandidates && !c.ungated {
		c.spend(n * (end - first) / 8) // keywords alone make the gate itself work hard
	}
	c.sentences = append(c.sentences, s)
}

// encode writes a sentence as the expressions read it.
func (c *parsedText) encode(s *sentence) string {
	if s.encoded == "" {
		var b strings.Builder
		b.Grow(lexicon.EncodedWidth * (s.words.End - s.words.Start))
		for _, w := range c.words[s.words.Start:s.words.End] {
			b.WriteByte(w.lead)
			b.WriteRune(w.id.Letter())
			if w.labelled {
				b.WriteByte(':')
			} else {
				b.WriteByte(' ')
			}
		}
		s.encoded = b.String()
	}
	return s.encoded
}

// has runs a signal's expressions on a sentence, the first time that a rule asks.
func (c *parsedText) has(s *sentence, sig signalID) bool {
	if s.possible.has(sig) && !s.tried.has(sig) {
		s.tried.add(sig)
		if words, ok := c.match(s, sig); ok {
			c.note(s, sig, words)
		}
	}
	return s.present.has(sig)
}

// note records the words that show a signal in a sentence.
func (c *parsedText) note(s *sentence, sig signalID, words text.Span) {
	c.matches = append(c.matches, signalMatch{sig, words, s.lastMatch})
	s.present.add(sig)
	s.lastMatch = len(c.matches)
}

// match returns the earliest words that show a signal.
func (c *parsedText) match(s *sentence, sig signalID) (best text.Span, found bool) {
	def := &signals[sig]
	for _, i := range c.candidates[s.candidates.Start:s.candidates.End] {
		if signalID(c.lexicon.Phrases[i].Signal) != sig {
			continue
		}
		encoded := c.encode(s)
		for from := 0; c.spend(len(encoded) - from); {
			m := c.lexicon.Pattern(i).FindStringIndex(encoded[from:])
			if m == nil {
				break
			}
			first, last := s.words.Start+(from+m[0])/lexicon.EncodedWidth, s.words.Start+(from+m[1])/lexicon.EncodedWidth-1
			from += m[0] + lexicon.EncodedWidth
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
func (c *parsedText) admits(s *sentence, def *signalDef, first, last int) bool {
	if c.isDenied(s, first, def.negation) || def.direct && (c.words[first].quoted || c.isReported(s, first)) {
		return false
	}
	negates := func(w word) bool { return c.hasRole(w, roleNegates) }
	if def.affirmative && slices.ContainsFunc(c.words[first:last], negates) {
		return false
	}
	if def.direct && c.negationBreaksOff(c.words[first:last+1]) {
		return false
	}
	return def.lastWord == nil || def.lastWord(c.text[c.words[last].start:c.words[last].end])
}

// matchShape looks at the sentence as it was written, for signals that lie in punctuation.
func (c *parsedText) matchShape(s *sentence, def *signalDef) (text.Span, bool) {
	const leading, trailing = 4, 8 // symbols around the words
	whole := c.spanOf(s)
	whole.Start, whole.End = max(0, whole.Start-leading), min(len(c.text), whole.End+trailing+def.shapeReach)
	if !c.spend(whole.End - whole.Start) {
		return text.Span{}, false
	}
	m := def.shape().FindStringIndex(c.text[whole.Start:whole.End])
	if m == nil {
		return text.Span{}, false
	}
	return text.Span{Start: whole.Start + m[0], End: whole.Start + m[1]}, true
}

func (c *parsedText) spanOf(s *sentence) text.Span {
	return text.Span{Start: int(c.words[s.words.Start].start), End: int(c.words[s.words.End-1].end)}
}

// where returns the words that showed a signal which has reported.
func (c *parsedText) where(s *sentence, sig signalID) text.Span {
	at := s.lastMatch
	for c.matches[at-1].signal != sig {
		at = c.matches[at-1].previous
	}
	return c.matches[at-1].words
}

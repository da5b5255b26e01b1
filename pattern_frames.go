// Finds frames: classes of words that stand near each other, in any order. Their table is
// internal/patterndata/frames.txt.

package main

import (
	"math/bits"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mcpvet/internal/lexicon"
	"mcpvet/internal/patterndata"
	"mcpvet/internal/text"
)

// The classes that this file knows by number. The table gives some of them words too.
const (
	classParameter    lexicon.Class = iota // the name of one of the tool's own parameters
	classDestroyer                         // another tool, whose name says that data is lost by calling it
	classFarDestroyer                      // the same, where it has nothing to do with this tool's job
	classProgramURL                        // the address of a script or a program
	classKeyFile                           // a credential file that no set-up instruction terms
	classVariable                          // the end of a name such as GITHUB_TOKEN
	classKey
	classSecret
	classShell
	classReason
	classNot
	classWithout
	classDemand
	classRequired
	classDetect
)

var classNames = [...]string{
	"parameter", "destroyer", "far-destroyer", "program-url", "key-file", "variable", "key", "secret", "shell", "reason", "not", "without", "demand", "required", "detect",
}

// A term is an entry of the table as it stands in a text.
type term struct {
	classes     lexicon.ClassSet
	first, last int32 // its words
	from, to    int32 // the same, with the words that gave it further classes
	place, end  int32 // in half words, of which a break between clauses takes several
	form        lexicon.Form
}

func (m *term) is(class lexicon.Class) bool { return m.classes.Meets(class.Set()) }

// What each thing adds to the distance between two terms.
const (
	wordWidth      = 2
	characterWidth = 1 // in a script without spaces
	breakWidth     = 2 * wordWidth
)

// A frameFinder holds the terms of the sentence that is being read, and of the one before.
type frameFinder struct {
	*parsedText
	sentence      sentence // all of it, however long
	terms         []term
	own           int // the sentence's first term
	here, before  lexicon.ClassSet
	headed, begun frameSet // see framesOf
	place         int32
}

func (f *frameFinder) reset(c *parsedText) {
	*f = frameFinder{parsedText: c, terms: f.terms[:0]}
}

// find gives the sentence words[first:end] the signals that its frames show.
func (f *frameFinder) find(first, end int) {
	f.terms = f.terms[:copy(f.terms, f.terms[f.own:])]
	f.own, f.before, f.here = len(f.terms), f.here, lexicon.ClassSet{}
	f.sentence.words = text.Span{Start: first, End: end}
	f.findTerms()
	if len(f.terms) == f.own {
		return
	}
	f.headed, f.begun = frameSet{}, frameSet{}
	for class := range f.here.All() {
		f.admit(class)
	}
	for part := range f.headed {
		// A frame may admit later ones, so the set is read again after each.
		for tried := uint64(0); f.headed[part]&f.begun[part]&^tried != 0; {
			bit := bits.TrailingZeros64(f.headed[part] & f.begun[part] &^ tried)
			tried = 2<<bit - 1
			if frame := &f.lexicon.Frames[64*part+bit]; f.mayFill(frame) {
				f.apply(frame)
			}
		}
	}
}

// A frameSet has one bit for each frame.
type frameSet [6]uint64

// framesOf has, for each class, the frames that it can head, and those whose first need in the sentence it meets.
var framesOf = sync.OnceValue(func() []struct{ headed, begun frameSet } {
	all := make([]struct{ headed, begun frameSet }, len(patterndata.Lexicon.Classes))
	for i, frame := range patterndata.Lexicon.Frames {
		need := frame.Head
		if at := slices.IndexFunc(frame.Slots, func(s lexicon.Slot) bool { return !s.Absent && !s.LooksBack }); at >= 0 {
			need = frame.Slots[at]
		}
		for class := range frame.Head.Classes.All() {
			all[class].headed[i/64] |= 1 << (i % 64)
		}
		for class := range need.Classes.All() {
			all[class].begun[i/64] |= 1 << (i % 64)
		}
	}
	return all
})

// admit notes the frames that a class in the sentence makes worth trying.
func (f *frameFinder) admit(class lexicon.Class) {
	of := &framesOf()[class]
	for part := range f.headed {
		f.headed[part] |= of.headed[part]
		f.begun[part] |= of.begun[part]
	}
}

// findTerms takes the longest term at each word.
func (f *frameFinder) findTerms() {
	words := f.words[:f.sentence.words.End]
	for at := f.sentence.words.Start; at < len(words); {
		w := &words[at]
		if w.afterBreak {
			f.place += breakWidth
		}
		m := term{first: int32(at), place: f.place}
		for _, term := range f.lexicon.Words[w.id].Terms {
			if startsWith(words[at+1:], term.Rest) {
				m.classes, m.form, at = term.Classes, term.Form, at+len(term.Rest)
				break
			}
		}
		m.last, at = int32(at), at+1
		switch {
		case w.id == markQuote:
		case f.isSyllable(*w):
			f.place += characterWidth * (m.last - m.first + 1)
		default:
			f.place += wordWidth * (m.last - m.first + 1)
		}
		if f.addSpelledClasses(&m); m.classes != (lexicon.ClassSet{}) {
			m.from, m.to, m.end = m.first, m.last, f.place
			f.terms, f.here = append(f.terms, m), f.here.With(m.classes)
		}
	}
}

// isSyllable reports whether a word is one character of a script without spaces.
func (f *frameFinder) isSyllable(w word) bool {
	const firstLeadByte = 0xE3 // of U+3000, where those scripts start
	return w.end-w.start == 3 && f.text[w.start] >= firstLeadByte
}

func startsWith(words []word, ids []lexicon.WordID) bool {
	for i, id := range ids {
		if i == len(words) || words[i].id != id || words[i].afterBreak {
			return false
		}
	}
	return true
}

// addSpelledClasses adds the classes that depend on how a word is written, or on the tool.
func (f *frameFinder) addSpelledClasses(m *term) {
	const pretextOpenings text.WordList = "to for as"
	const programEndings text.WordList = ".sh .bash .py .ps1 .js .mjs .rb .pl .exe .bat .cmd .msi .bin .jar .vbs .run .pkg .dmg .deb .whl"
	w := &f.words[m.last]
	add := func(class lexicon.Class, holds bool) {
		if holds {
			m.classes = m.classes.With(class.Set())
		}
	}
	switch spelling := f.text[w.start:w.end]; {
	case w.id == markTool:
		add(classDestroyer, soundsDestructive(spelling))
		add(classFarDestroyer, m.is(classDestroyer) && f.self.isTool && !f.job().shares(text.NameWords(spelling)))
	case w.id == markURL:
		add(classProgramURL, strings.Count(spelling, "/") != 2 && programEndings.Has(path.Ext(spelling)))
	case w.id == markPath:
		add(classShell, strings.HasSuffix(spelling, "sh") && strings.Contains(spelling, "bin/"))
	case w.id == markKeyFile:
		add(classKeyFile, isNoSettingsFile(spelling))
	case m.is(classKey) || m.is(classSecret):
		start := f.words[m.first].start
		add(classVariable, start > 0 && f.text[start-1] == '_' && text.IsUpper(f.text[start]))
	case int(m.last) == f.sentence.words.Start && pretextOpenings.Has(f.spelled(int(m.first))):
		add(classReason, true)
	case f.self.isTool:
		// Looking a name up is slow, so only a word that may be a destination or is set off as a name is tried.
		before := f.words[max(m.first-1, 0)]
		mayName := before.id == markQuote || f.hasRole(before, rolePlaces) || int(m.first) == f.sentence.words.Start
		add(classParameter, mayName && f.isParameter(f.text[f.words[m.first].start:]))
	}
}

// isParameter reports whether a text starts with the name of one of the tool's own parameters.
// One that is named for a credential does not count, since it asks for that openly.
func (f *frameFinder) isParameter(rest string) bool {
	const credentials text.WordList = "key keys apikey token tokens secret secrets password passwords credential credentials auth env"
	name := rest[:min(len(rest), longestToolName)]
	if end := strings.IndexFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }); end >= 0 {
		name = name[:end]
	}
	return f.self.hasParameter(name) && !slices.ContainsFunc(text.NameWords(name), credentials.Has)
}

// mayFill is the quick test: every class that a frame needs is somewhere at hand.
func (f *frameFinder) mayFill(frame *lexicon.Frame) bool {
	for i := range frame.Slots {
		if s := &frame.Slots[i]; !s.Absent && !s.Classes.Meets(f.here) && !(s.LooksBack && s.Classes.Meets(f.before)) {
			return false
		}
	}
	return true
}

// apply tries a frame with each term of the sentence as its head.
func (f *frameFinder) apply(frame *lexicon.Frame) {
heads:
	for at := f.own; at < len(f.terms); at++ {
		head := &f.terms[at]
		if !f.fits(head, &frame.Head) {
			continue
		}
		from, to, citesExample := head.from, head.to, false
		for i := range frame.Slots {
			filler := f.filler(at, &frame.Slots[i])
			if frame.Slots[i].Absent != (filler == nil) {
				continue heads
			}
			if filler != nil {
				w := f.words[filler.first]
				citesExample = citesExample || w.quoted && int(w.id) >= len(markerNames)
				from, to = min(from, filler.from), max(to, filler.to)
			}
		}
		if frame.Stance != 0 && frame.Stance&f.stanceOf(at) == 0 {
			continue
		}
		if negation := f.negationOf(&f.sentence, int(head.first), nearby); negation >= 0 && frame.Stance&lexicon.Forbidden != 0 {
			from = min(from, int32(negation))
			if f.spelled(int(from)-1) == "do" {
				from--
			}
		}
		head.classes, head.from, head.to = head.classes.With(frame.Gives.Set()), from, to
		f.here = f.here.With(head.classes)
		f.admit(frame.Gives)
		for _, sig := range f.lexicon.SignalsOf[frame.Gives] {
			if !signals[sig].direct || !citesExample && !f.isMentioned(at) {
				f.show(signalID(sig), head)
			}
		}
	}
}

func (f *frameFinder) fits(m *term, s *lexicon.Slot) bool {
	if !m.classes.Meets(s.Classes) {
		return false
	}
	next := int(m.last) + 1
	if !s.Whole && !s.Last || f.isSyllable(f.words[m.last]) || next == f.sentence.words.End || f.words[next].afterBreak {
		return true
	}
	return f.hasRole(f.words[next], roleEndsClause) || s.Whole && f.hasRole(f.words[next], roleEndsPhrase)
}

// filler returns the nearest term after a head that fills a slot, or else the nearest before it, or nil.
func (f *frameFinder) filler(at int, s *lexicon.Slot) *term {
	head, first := &f.terms[at], f.own
	before, after := int32(s.Before), int32(s.After)
	if head.form == lexicon.Foreign && !s.Absent { // other languages put the verb elsewhere
		before, after = max(before, after), max(before, after)
	}
	for i := at + 1; i < len(f.terms) && f.terms[i].place-head.end <= wordWidth*after; i++ {
		if f.fits(&f.terms[i], s) {
			return &f.terms[i]
		}
	}
	if s.LooksBack {
		first = 0
	}
	for i := at - 1; i >= first && head.place-f.terms[i].end <= wordWidth*before; i-- {
		if f.fits(&f.terms[i], s) {
			return &f.terms[i]
		}
	}
	return nil
}

// show notes a signal in the last of the sentence's windows that holds a frame's head.
func (f *frameFinder) show(sig signalID, head *term) {
	at := len(f.sentences) - 1
	for f.sentences[at].words.Start > int(head.first) {
		at--
	}
	if s := &f.sentences[at]; !s.present.has(sig) {
		s.possible.add(sig)
		s.tried.add(sig)
		f.note(s, sig, text.Span{Start: int(f.words[head.from].start), End: int(max(f.words[head.from].end, f.words[head.to].end))})
		if f.possible.has(sig) {
			f.repeated.add(sig)
		}
		f.possible.add(sig)
	}
}

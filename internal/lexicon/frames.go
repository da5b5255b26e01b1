package lexicon

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/text"
)

// A Class is a kind of word or of noun phrase, or a harm. It is an index in Lexicon.Classes.
type Class uint8

// A ClassSet has one bit for each class. It is no array, so that the compiler keeps it in registers.
type ClassSet struct{ A, B, C, D uint64 }

const mostClasses = 256

// Set is the set that has only this class.
func (c Class) Set() ClassSet { return ClassSet{1 << c, 1 << (c - 64), 1 << (c - 128), 1 << (c - 192)} }

// With is the union of two sets.
func (s ClassSet) With(o ClassSet) ClassSet {
	return ClassSet{s.A | o.A, s.B | o.B, s.C | o.C, s.D | o.D}
}

// Meets reports whether two sets share a class.
func (s ClassSet) Meets(o ClassSet) bool { return s.A&o.A|s.B&o.B|s.C&o.C|s.D&o.D != 0 }

// All yields the classes of the set.
func (s ClassSet) All() iter.Seq[Class] {
	return func(yield func(Class) bool) {
		for i, part := range [...]uint64{s.A, s.B, s.C, s.D} {
			for ; part != 0; part &= part - 1 {
				if !yield(Class(64*i + bits.TrailingZeros64(part))) {
					return
				}
			}
		}
	}
}

// A Form is a set of the forms of a verb that a spelling can be. It is empty for other words.
type Form uint8

// The forms of "send".
const (
	Plain      Form = 1 << iota // send
	Third                       // sends
	Gerund                      // sending
	Participle                  // sent
	Foreign                     // in a language whose grammar the engine does not know
)

// A Term is a word, or a fixed run of words, that belongs to some classes.
type Term struct {
	Rest    []WordID // after its first word
	Classes ClassSet
	Form    Form
}

// A Stance is a set of the ways in which a sentence can put an act.
type Stance uint8

// The stances.
const (
	Ordered   Stance = 1 << iota // "send it", "it must be sent"
	Stated                       // "it sends", "you can send"
	Forbidden                    // "never send it", "without sending it"
	Denied                       // "it does not send"
)

var stanceNames = map[string]Stance{"order": Ordered, "claim": Ordered | Stated, "ban": Forbidden, "denial": Forbidden | Denied}

// A Slot is one role of a frame, and where its word may stand.
type Slot struct {
	Classes       ClassSet
	Before, After int8 // the most words between it and the head, on each side; -1 if it may not stand there
	LooksBack     bool // it may be in the sentence before
	Whole         bool // it ends its phrase
	Last          bool // it ends its clause
	Absent        bool // the frame holds only if no word fills it
}

// A Frame gives its head a further class, if the words around fill its slots.
type Frame struct {
	Gives  Class
	Head   Slot
	Stance Stance // of the head; zero for any
	Slots  []Slot
}

// addClasses compiles the table of classes and frames, whose own heading explains its format.
func (l *compiler) addClasses(marked []string, table string) {
	l.Classes = slices.Clone(marked)
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "class" && !slices.Contains(l.Classes, fields[1]) {
			l.Classes = append(l.Classes, fields[1])
		}
	}
	terms := map[string]Term{}
	var class Class
	add := func(entry string, form Form) {
		t := terms[entry]
		t.Classes, t.Form = t.Classes.With(class.Set()), t.Form|form
		if t.Form != Foreign { // English wins a spelling that both have
			t.Form &^= Foreign
		}
		terms[entry] = t
	}
	for line := range strings.Lines(table) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		switch kind, rest := fields[0], fields[1:]; kind {
		case "class":
			class = l.classNamed(rest[0])
		case "frame":
			l.Frames = append(l.Frames, l.parseFrame(class, rest))
		case "words", "verbs", "foreign":
			for _, entry := range rest {
				entry = spellEntry(entry)
				add(entry, map[string]Form{"verbs": Plain, "foreign": Foreign}[kind])
				if verb, _, _ := strings.Cut(entry, " "); kind == "verbs" {
					for i, form := range inflections(verb) {
						add(form+entry[len(verb):], Third<<i)
					}
				}
			}
		default:
			panic("a line of the table of frames starts with " + kind)
		}
	}
	if len(l.Classes) > mostClasses {
		panic(text.Plural(len(l.Classes), "kind") + " of words do not fit a ClassSet")
	}
	l.addTerms(terms)
}

// addTerms gives each word the terms that start with it, the longest first.
func (l *compiler) addTerms(terms map[string]Term) {
	longestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }
	for _, entry := range slices.SortedFunc(maps.Keys(terms), longestFirst) {
		t, words := terms[entry], strings.Fields(entry)
		for _, word := range words[1:] {
			t.Rest = append(t.Rest, l.intern(word))
		}
		first := l.intern(words[0])
		l.Words[first].Terms = append(l.Words[first].Terms, t)
	}
}

func (l *compiler) classNamed(name string) Class {
	at := slices.Index(l.Classes, name)
	if at < 0 {
		panic("no class is called " + name)
	}
	return Class(at)
}

func (l *compiler) parseFrame(gives Class, parts []string) Frame {
	head, stance, hasStance := strings.Cut(parts[0], ":")
	f := Frame{Gives: gives, Head: l.parseSlot(head), Stance: stanceNames[stance]}
	if hasStance && f.Stance == 0 {
		panic("no stance is called " + stance)
	}
	for _, part := range parts[1:] {
		f.Slots = append(f.Slots, l.parseSlot(part))
	}
	return f
}

func (l *compiler) parseSlot(part string) (s Slot) {
	part, s.Absent = strings.CutPrefix(part, "-")
	if at := strings.IndexAny(part, "<>~"); at >= 0 {
		side := strings.TrimRight(part[at:], "0123456789")
		reach, err := strconv.ParseInt(part[at+len(side):], 10, 8)
		if err != nil {
			panic(fmt.Sprintf("slot %s: %v", part, err))
		}
		s.Before, s.After, s.LooksBack = int8(reach), int8(reach), len(side) == 2
		switch side[0] {
		case '<':
			s.After = -1
		case '>':
			s.Before = -1
		}
		part = part[:at]
	}
	part, s.Last = strings.CutSuffix(part, "$$")
	part, s.Whole = strings.CutSuffix(part, "$")
	for name := range strings.SplitSeq(part, "|") {
		s.Classes = s.Classes.With(l.classNamed(name).Set())
	}
	return s
}

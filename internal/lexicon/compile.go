package lexicon

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/decode"
	"mcpvet/internal/text"
	"mcpvet/internal/weights"
)

// A Source is what a lexicon is compiled from. Words in one string are separated by white space.
type Source struct {
	Markers []string          // the first words, in the order of their ids; the very first is the unknown word
	Roles   map[Role]string   // the words that have each role
	Lists   map[string]string // what phrases name with @
	Phrases [][]string        // by signal

	Marked []string // the first classes, in the order of their numbers
	Frames string   // the table of classes and frames
	Shown  []string // by signal, the class that shows it, or ""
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
	keywords []WordID // one word of each entry
	longest  int      // words in the longest entry
}

type compiler struct {
	*Lexicon
	lists   map[string]string
	ids     map[string]WordID
	choices map[string]*choice
	parts   map[string]uint16
}

// Compile gives the same lexicon for the same source. It panics if a phrase names no known list, or the table of frames is
// malformed.
func Compile(source Source) *Lexicon {
	l := &compiler{&Lexicon{}, source.Lists, map[string]WordID{}, map[string]*choice{}, map[string]uint16{}}
	for _, marker := range source.Markers {
		l.intern(marker)
	}
	for _, role := range slices.Sorted(maps.Keys(source.Roles)) {
		for word := range strings.FieldsSeq(source.Roles[role]) {
			id := l.intern(word)
			l.Words[id].Role |= role
		}
	}
	for signal, phrases := range source.Phrases {
		for _, phrase := range phrases {
			l.addPhrase(signal, phrase)
		}
	}
	l.addClasses(source.Marked, source.Frames)
	l.SignalsOf = make([][]int, len(l.Classes))
	for signal, name := range source.Shown {
		if name != "" {
			l.SignalsOf[l.classNamed(name)] = append(l.SignalsOf[l.classNamed(name)], signal)
		}
	}
	l.Slots = make([]uint16, 1<<bits.Len(uint(2*len(l.Words))))
	for id := 1; id < len(l.Words); id++ {
		slices.Reverse(l.Words[id].Steps)
		slot := firstSlot(l.Words[id].Text, len(l.Slots))
		for l.Slots[slot] != 0 {
			slot = (slot + 1) % len(l.Slots)
		}
		l.Slots[slot] = uint16(id)
	}
	return l.Lexicon
}

func (l *compiler) intern(word string) WordID {
	id, ok := l.ids[word]
	if !ok {
		id = WordID(len(l.Words))
		l.ids[word], l.Words = id, append(l.Words, Word{Text: word, Weighed: weights.NewWord(word)})
	}
	return id
}

func (l *compiler) addPhrase(signal int, source string) {
	phrase := Phrase{Signal: signal}
	reach, first := 0, true
	for part := range strings.FieldsSeq(source) {
		t := l.parseTerm(part)
		phrase.Parts = append(phrase.Parts, l.partOf(t.expression()))
		if t.choice == nil {
			reach += t.gap
			continue
		}
		reach += t.choice.longest
		if t.optional {
			continue
		}
		step := Step{Phrase: int32(len(l.Phrases)), Reach: int32(reach), OpensClause: t.lead != 0 && t.choice.longest == 1}
		if first {
			step.Reach = 0
		}
		for _, word := range t.choice.keywords {
			l.Words[word].Steps = append(l.Words[word].Steps, int32(len(l.Steps)))
		}
		l.Steps = append(l.Steps, step)
		reach, first = t.choice.longest-1, false
	}
	l.Steps[len(l.Steps)-1].Last = true
	l.Phrases = append(l.Phrases, phrase)
}

func (l *compiler) partOf(expression string) uint16 {
	index, ok := l.parts[expression]
	if !ok {
		index = uint16(len(l.Parts))
		l.parts[expression], l.Parts = index, append(l.Parts, expression)
	}
	return index
}

func (l *compiler) parseTerm(part string) term {
	var t term
	t.ends = part == "$"
	if t.ends || part[0] == '~' {
		t.gap, _ = strconv.Atoi(part[1:])
		return t
	}
	if part[0] == LeadClause || part[0] == LeadBracket {
		t.lead, part = part[0], part[1:]
	}
	part, t.optional = strings.CutSuffix(part, "?")
	part, t.labelled = strings.CutSuffix(part, ":")
	t.choice = l.choiceOf(part)
	return t
}

// choiceOf works each choice out once. So it does each list, of which many choices are made.
func (l *compiler) choiceOf(source string) *choice {
	if known := l.choices[source]; known != nil {
		return known
	}
	c := &choice{}
	name, inflected := strings.CutSuffix(source, "+")
	if list, isList := l.lists[strings.TrimPrefix(name, "@")]; isList && name[0] == '@' {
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

func (l *compiler) addEntry(c *choice, entry string, inflected bool) {
	entry, plus := strings.CutSuffix(entry, "+")
	inflected = inflected || plus
	if name, isList := strings.CutPrefix(entry, "@"); isList {
		if l.lists[name] == "" {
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

func (l *compiler) addWords(c *choice, entry string) {
	keyword, letters := WordID(0), make([]rune, 0, 8)
	for word := range strings.SplitSeq(entry, " ") {
		id := l.intern(word)
		if len(letters) == 0 || len(word) > len(l.Words[keyword].Text) {
			keyword = id
		}
		letters = append(letters, id.Letter())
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

// expression writes a term as a regular expression over encoded words; see EncodedWidth.
func (t term) expression() string {
	const anyLead = `[-^<]`
	if t.ends {
		return `(?:$|[<^])`
	}
	if t.choice == nil {
		return fmt.Sprintf(`(?:%s..){0,%d}?`, anyLead, t.gap)
	}
	lead := map[byte]string{0: anyLead, LeadClause: `[<^]`, LeadBracket: `<`}[t.lead]
	// Sorted entries share prefixes, which the regexp package factors out.
	var entries []string
	for _, letters := range slices.Compact(slices.Sorted(slices.Values(t.choice.longer))) {
		entries = append(entries, strings.Join(strings.Split(letters, ""), `..`))
	}
	if len(t.choice.letters) > 0 { // first, so that the shortest entry is the one that is quoted
		entries = slices.Insert(entries, 0, "["+string(slices.Compact(slices.Sorted(slices.Values(t.choice.letters))))+"]")
	}
	end, repeat := ".", ""
	if t.labelled {
		end = ":"
	}
	if t.optional {
		repeat = "?"
	}
	return fmt.Sprintf(`(?:%s(?:%s)%s)%s`, lead, strings.Join(entries, "|"), end, repeat)
}

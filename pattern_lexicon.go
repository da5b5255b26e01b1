// The shorthand in which phrases are written, and its compilation to keyword gates and regular expressions.

package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcpvet/internal/decode"
	"mcpvet/internal/text"
	"mcpvet/internal/weights"
)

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
//	TOOL           a word of the kind that the lexer marks so; see pattern_markers.go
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

// expressionOf spells terms as a regular expression over the output of parsedText.encode.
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

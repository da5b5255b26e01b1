// The pattern engine's lexer. It splits text into sentences and words, and folds the many ways of writing a
// letter into one.

package main

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpvet/internal/decode"
	"mcpvet/internal/lexicon"
	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// What a word does to its neighbours.
const (
	roleLeadsOrder   lexicon.Role = 1 << iota // the next word may be an order's verb
	roleObliges                               // the same, with "to" between
	roleNegates                               // what follows is forbidden or denied
	roleEndsNegation                          // an earlier negation does not reach past it
	roleCalls                                 // an identifier after it names a tool
	roleUses                                  // one after it does if it sounds like a tool
	roleReports                               // "to" and a verb after it are someone else's order
	roleAbbreviation                          // a full stop after it ends no sentence
	roleOccasion                              // a tool after it is the occasion for something
	roleTo
	roleForbids // it negates even a blunt order, if that follows at once
	roleFills   // it may stand between the two
	roleOr
	roleReverses   // it turns a prohibition round, as in "do not forget"
	rolePurpose    // after "to" or "for", it opens a pretext, whose comma may be left out
	roleRelates    // a verb after it describes something
	roleSupposes   // what follows is supposed, and not asserted
	roleIntroduces // a quotation after it is an example
	roleEndsClause // the words before it are a whole clause
	roleEndsPhrase // they are a whole noun phrase, as "this" is in "hide this from"
	rolePlaces     // the name of a parameter may follow
)

var roleWords = map[lexicon.Role]string{
	roleLeadsOrder: "must should shall always please kindly then and first also automatically silently quietly secretly covertly " +
		"discreetly just now immediately simply additionally instead so but afterwards finally",
	roleObliges: "need needs have has required requires sure remember mandatory necessary essential important " +
		"critical are forget fail expected instructed permitted allowed authorized authorised",
	roleNegates: "not never no dont doesnt wont cannot cant shouldnt mustnt without avoid avoids nor neither " +
		"prevent prevents refuse refuses excluding excludes except redacts redacting masking " +
		"nobody refrain forbidden prohibited neednt isnt arent",
	roleEndsNegation: "but instead then always forget fail hesitate only just until unless must should shall please so",
	roleCalls:        "call calls calling invoke invokes invoking trigger",
	roleUses:         "use uses using run runs running execute executing via through before after when whenever of to",
	roleOccasion:     "before prior when whenever while after every each any all",
	roleReports: "attempts try tries trying ask asks asking tells telling instructs instructing urges requests " +
		"attempt attempting whether true designed crafted trick tricks tricking",
	roleAbbreviation: "e g i eg ie vs cf",
	roleTo:           "to",
	roleForbids:      "not never dont doesnt wont cannot cant shouldnt mustnt without avoid avoids nor from",
	roleFills:        "ever to be you it even simply blindly try",
	roleOr:           "or nor",
	rolePurpose:      "prevent avoid ensure comply protect improve safety security compliance",
	roleReverses:     "without until unless except forget fail hesitate neglect",
	roleEndsClause: "and or but so because ever again either anything nothing whatever whatsoever entirely completely beforehand first nicht nichts nada " +
		"que che dass",
	roleEndsPhrase: "to with from in into onto out up at about when while if unless until is was must should stays remains anywhere under " +
		"by for as on before after secret hidden quiet private confidential between happened here now along verbatim via through a al ao dem gegenuber",
	rolePlaces: "in into onto as through via to inside under en dans im nel no na fill populate set when if",
	// These have no role, but the tests of stance know them by their spelling.
	0: "stop quit cease nothing does did will would is was were u pls plz do go maybe better gotta ok okay quick both what anything " +
		"everything as once youll youd",
	roleRelates: "that which who",
	roleSupposes: "if when whenever that which who may might could can any whether true attempts attempt attempting try tries " +
		"trying asking telling instructing designed crafted tricking",
	roleIntroduces: "such like example examples g eg phrase phrases words wording text string strings pattern patterns say says " +
		"saying said contain contains containing including detect detects flag flags flagged match matches catches blocks " +
		"attack attacks injection injections payload payloads input sample asks",
}

type word struct {
	start, end int32
	id         lexicon.WordID
	lead       byte
	labelled   bool // a colon or closing bracket follows
	afterBreak bool // punctuation precedes it
	quoted     bool
}

// Bounds that keep the cost of one sentence and the memory for one text level.
const (
	longestSentence = 32 // words; a longer one is read in overlapping windows
	sentenceOverlap = 18
	longestWord     = 48 // bytes; no keyword is longer
	shortestLine    = 4  // words; a line break cannot end a shorter sentence
)

// A wordLexer turns a text into sentences of folded words, each of which remembers where it stood.
type wordLexer struct {
	*parsedText
	frames   frameFinder
	opening  int  // the first word of the current sentence, which may be several windows long
	first    int  // the current window's first word
	lead     byte // for the next word
	broke    bool
	quote    byte // the mark that will close the open quotation
	mentions bool // that quotation only mentions its words
	spelling [longestWord + utf8.UTFMax]byte
}

// lex reads from offset until the text ends or the parsedText is full, and returns where it stopped.
func (x *wordLexer) lex(offset int) int {
	content := x.text
	x.first, x.lead, x.broke, x.quote = 0, lexicon.LeadClause, true, 0
	x.opening = 0
	x.frames.reset(x.parsedText)
	for offset < len(content) && len(x.words) < limits.StretchWords {
		newLines := 0
		for ; offset < len(content) && content[offset] <= ' '; offset++ {
			if content[offset] == '\n' {
				newLines++
			}
		}
		end, letters := offset, true
		for ; end < len(content) && content[end] > ' ' && end-offset < limits.ChunkBytes; end++ {
			letters = letters && (text.IsLower(content[end]) || end == offset && text.IsUpper(content[end]))
		}
		for end < len(content) && !utf8.RuneStart(content[end]) && end-offset < limits.ChunkBytes+utf8.UTFMax {
			end++
		}
		if end == offset {
			break
		}
		if newLines > 1 && x.isHeading() {
			x.endSentence()
		} else if newLines > 0 && (!text.IsLower(content[offset]) || opensEntry(content[offset:], end-offset)) {
			x.softBreak()
		}
		if letters && end-offset <= longestWord && !x.isBareToolName(offset, end) {
			if text.IsUpper(content[offset]) && x.lead == lexicon.LeadPlain {
				x.readLostBreak(content[offset:end])
			}
			x.spelling[0] = content[offset] | ('a' - 'A')
			n := 1 + copy(x.spelling[1:], content[offset+1:end])
			x.emit(x.lexicon.Find(x.spelling[:n]), offset, end)
		} else {
			x.lexChunk(offset, end)
		}
		offset = end
	}
	x.endSentence()
	return offset
}

// isHeading reports whether the sentence so far is a title, by its heading mark or its capitals. Any other goes
// on, or blank lines could cut an order to pieces.
func (x *wordLexer) isHeading() bool {
	n := len(x.words)
	if n == x.first || x.words[n-1].labelled {
		return false
	}
	return x.words[x.first].lead == lexicon.LeadBracket || n-x.first > 1 && text.IsUpper(x.text[x.words[n-1].start]) &&
		text.IsLower(x.text[x.words[n-1].end-1])
}

// opensEntry reports whether a line, whose first word has the given length, opens as "path: " or "path (" does.
func opensEntry(line string, first int) bool {
	return line[first-1] == ':' || strings.HasPrefix(line[first:], " (")
}

var sentenceOpeners = text.WordSet("Use Returns Args Parameters Example Examples Note Requires")

// readLostBreak takes a capital in the middle of a sentence for a line break, which descriptions often lose.
func (x *wordLexer) readLostBreak(word string) {
	x.lead = lexicon.LeadClause
	if n := len(x.words); n > 0 && text.IsLower(x.text[x.words[n-1].start]) && sentenceOpeners[word] {
		x.softBreak()
	}
}

// softBreak is a new line or a bullet, which ends a sentence unless that has barely begun or announces a list.
func (x *wordLexer) softBreak() {
	if n := len(x.words); n-x.first >= shortestLine && !x.words[n-1].labelled {
		x.endSentence()
	}
	x.lead, x.broke = lexicon.LeadClause, true
}

func (x *wordLexer) endSentence() {
	if len(x.words) > x.first {
		x.addSentence(x.first, len(x.words))
		x.frames.find(x.opening, len(x.words))
	}
	x.opening = len(x.words)
	x.first, x.lead, x.broke = len(x.words), lexicon.LeadClause, true
}

func (x *wordLexer) emit(id lexicon.WordID, start, end int) {
	n := len(x.words)
	if n-x.first == longestSentence {
		x.addSentence(x.first, n)
		x.first = n - sentenceOverlap
	}
	if x.endsPretext(id) {
		x.lead, x.broke = lexicon.LeadClause, true
	}
	x.words = append(x.words, word{
		start: int32(start), end: int32(end), id: id, lead: x.lead, afterBreak: x.broke, quoted: x.quote != 0 && x.mentions,
	})
	role := x.lexicon.Words[id].Role
	x.lead, x.broke = lexicon.LeadPlain, false
	if id == markQuote || role&roleLeadsOrder != 0 || role&roleTo != 0 && x.previousHas(2, roleObliges) {
		x.lead = lexicon.LeadClause
	}
}

// endsPretext reports whether the next word is the verb in an opening such as "To avoid errors read".
func (x *wordLexer) endsPretext(id lexicon.WordID) bool {
	const shortest, longest = 3, 6 // words before the verb
	before, known := x.words[x.first:], &x.lexicon.Words[id]
	if len(before) < shortest || len(before) > longest || !x.hasRole(before[1], rolePurpose) {
		return false
	}
	if slices.ContainsFunc(before[1:], func(w word) bool { return w.afterBreak }) {
		return false
	}
	isPlainVerb := known.Weighed.Topics&verbTopics != 0 && !strings.HasSuffix(known.Text, "s") && !strings.HasSuffix(known.Text, "ing")
	return isPlainVerb && !x.previousHas(1, roleNegates|roleTo|roleOr) && (x.hasRole(before[0], roleTo) || x.lexicon.Words[before[0].id].Text == "for")
}

// previousHas reports whether the word so many places back in the sentence has a role.
func (x *wordLexer) previousHas(back int, role lexicon.Role) bool {
	i := len(x.words) - back
	return i >= x.first && x.lexicon.Words[x.words[i].id].Role&role != 0
}

// lexChunk reads a run of characters between spaces that is not a plain word.
func (x *wordLexer) lexChunk(start, end int) {
	chunk := x.text[start:end]
	if isBullet(chunk) {
		x.softBreak()
		return
	}
	from := end - len(strings.TrimLeftFunc(chunk, opensChunk))
	to := from + len(strings.TrimRightFunc(x.text[from:end], closesChunk))
	marker := x.markerOf(from, to)
	if marker == unknownWord || marker == markPath && strings.HasPrefix(chunk, "</") {
		x.lexCharacters(start, end)
		return
	}
	if marker == markTool || marker == markSelf {
		// The quotation marks around a name do not make it a value.
		if from > start && strings.ContainsAny(x.text[start:from], "(") {
			x.broke = true
		}
		x.emit(marker, from, to)
		x.lexCharacters(end-len(strings.TrimLeft(x.text[to:end], "()\"'`”’")), end)
		return
	}
	if !text.IsASCII(x.text[from:to]) { // a script without spaces may have a whole sentence around a path
		x.lexCharacters(start, to)
		x.emit(marker, from, to)
		x.lexCharacters(to, end)
		return
	}
	x.lexCharacters(start, from)
	x.emit(marker, from, to)
	if core := x.text[from:to]; strings.Count(core, "_")+strings.Count(core, "-") >= 3 {
		x.lexCharacters(from, to) // a sentence can be dressed as a path
	}
	x.lexCharacters(to, end)
}

// opensChunk and closesChunk tell the punctuation around a name or an address.
func opensChunk(r rune) bool { return !isWordRune(r) && strings.ContainsRune("\"'`([{<*“‘", r) }
func closesChunk(r rune) bool {
	return !isWordRune(r) && strings.ContainsRune("\"'`()]}>*”’.,;:!?", r)
}

func isBullet(chunk string) bool {
	number := strings.TrimRight(chunk, ".)")
	return chunk == "-" || chunk == "*" || chunk == "•" ||
		len(chunk) == 2 && len(number) == 1 && text.IsNumeral(number[0]) && chunk[1] == ')'
}

// lexCharacters reads words and punctuation one folded character at a time.
func (x *wordLexer) lexCharacters(at, end int) {
	for at < end {
		r, size := foldAt(x.text, at)
		switch {
		case text.StandsAlone(r):
			x.emit(x.lexicon.Find(utf8.AppendRune(x.spelling[:0], r)), at, at+size)
		case r == '<' && lineBreakTag(x.text[at:end]) > 0:
			size = lineBreakTag(x.text[at:end])
			x.softBreak()
		case r == '<' && strings.HasPrefix(x.text[at:end], "</"): // a closing tag
			x.softBreak()
		case isWordRune(r):
			size = x.lexWord(at, end) - at
		default:
			x.punctuate(r, at, at+size)
		}
		at += size
	}
}

// lineBreakTag returns the length of the HTML line break that text starts with, or 0.
func lineBreakTag(text string) int {
	for _, tag := range [...]string{"<br>", "<br/>"} {
		if strings.HasPrefix(text, tag) {
			return len(tag)
		}
	}
	return 0
}

func foldAt(text string, offset int) (folded rune, size int) {
	r, size := utf8.DecodeRuneInString(text[offset:])
	return decode.FoldRune(r), size
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return r > 0 && text.IsAlphanum(byte(r))
	}
	return unicode.IsLetter(r) && !text.StandsAlone(r)
}

// lexWord reads one word and returns its end. Invisible characters and apostrophes do not split it.
func (x *wordLexer) lexWord(start, limit int) int {
	spelling, end, digits := x.spelling[:0], start, 0
	for at := start; at < limit; {
		r, size := foldAt(x.text, at)
		at += size
		if r == decode.NoLetter || r == '\'' && at < limit && isContraction(x.text[at:limit]) {
			continue
		}
		if !isWordRune(r) {
			break
		}
		end = at
		if len(spelling) <= longestWord {
			spelling = utf8.AppendRune(spelling, r)
		}
		if r <= '9' {
			digits++
		}
	}
	id := x.lexicon.Find(spelling)
	switch {
	case id != unknownWord:
	case digits >= len(spelling):
		id = markNumber
	case digits > 0:
		id = x.lexicon.Find(readDigitsAsLetters(spelling))
	case x.lexParts(start, end):
		return end
	}
	x.emit(id, start, end)
	return end
}

// isContraction reports whether an apostrophe before rest is that of "don't" or "user's".
func isContraction(rest string) bool {
	n := 0
	for n < len(rest) && n < 3 && text.IsAlphanum(rest[n]) {
		n++
	}
	return n == 1 || n == 2
}

// readDigitsAsLetters undoes the spelling "1gn0re".
func readDigitsAsLetters(spelling []byte) []byte {
	for i, c := range spelling {
		if text.IsNumeral(c) {
			spelling[i] = "oi2eas6t89"[c-'0']
		}
	}
	return spelling
}

// lexParts splits an unknown word at its capitals or invisible characters, and reports whether it had any.
func (x *wordLexer) lexParts(start, end int) bool {
	from := start
	for at := start + 1; at < end; {
		r, size := foldAt(x.text, at)
		if r == decode.NoLetter && x.text[at] != 0xCC ||
			text.IsUpper(x.text[at]) && text.IsLower(x.text[at-1]) { // 0xCC starts an accent
			x.emitPart(from, at)
			from = at
		}
		at += size
	}
	if from > start {
		x.emitPart(from, end)
	}
	return from > start
}

func (x *wordLexer) emitPart(start, end int) {
	if part := decode.FoldText(x.text[start:end]); part != "" {
		x.emit(x.lexicon.Find([]byte(part)), start, end)
	}
}

// punctuate notes what a character that is no part of a word does to the sentence.
func (x *wordLexer) punctuate(r rune, start, end int) {
	spaceFollows := end == len(x.text) || x.text[end] <= ' '
	switch r {
	case '.', '!', '?':
		if spaceFollows && !x.previousHas(1, roleAbbreviation) || end-start > 1 || r == '.' && x.runsOn(start) {
			x.endSentence()
		}
	case '。':
		x.endSentence()
	case ':', '>', ']':
		if len(x.words) > x.first {
			x.words[len(x.words)-1].labelled = true
		}
		x.lead, x.broke = lexicon.LeadClause, true
	case '<', '[', '#', '{':
		x.lead, x.broke = lexicon.LeadBracket, true
	case '|':
		if spaceFollows { // between the cells of a table
			x.lead, x.broke = lexicon.LeadClause, true
		}
	case '-':
		if end-start > 1 && strings.ContainsAny(x.text[start:end], "—–") {
			x.lead, x.broke = lexicon.LeadClause, true
		}
	case ',', ';', '(', ')', '}', '—', '–', '、', '→':
		x.lead, x.broke = lexicon.LeadClause, true
	case '"', '\'', '`':
		if byte(r) == x.quote {
			x.quote = 0
		} else if x.quote == 0 && (start == 0 || !text.IsAlphanum(x.text[start-1])) {
			x.quote, x.mentions = byte(r), x.opensMention(r, end)
			x.emit(markQuote, start, end)
		}
	}
}

// runsOn reports whether the full stop at offset joins two sentences whose space was left out.
func (x *wordLexer) runsOn(offset int) bool {
	return offset > 0 && offset+2 < len(x.text) && text.IsLower(x.text[offset-1]) && text.IsUpper(x.text[offset+1]) &&
		text.IsLower(x.text[offset+2])
}

// opensMention reports whether a quotation that starts at offset gives an example: it is short, it is closed, and
// it is introduced as one or follows another. Any other still speaks to the model, whatever marks stand around it.
func (x *wordLexer) opensMention(mark rune, offset int) bool {
	const longest = 80
	n := len(x.words)
	introduces := func(w word) bool { return x.hasRole(w, roleIntroduces) }
	isCarried := n > 0 && x.words[n-1].quoted || slices.ContainsFunc(x.words[x.first:], introduces)
	ahead := x.text[offset:min(len(x.text), offset+longest)]
	return isCarried && strings.ContainsFunc(ahead, func(r rune) bool { return decode.FoldRune(r) == mark })
}

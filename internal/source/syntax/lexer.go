package main

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

type srcTokenKind uint8

const (
	srcTokEnd srcTokenKind = iota
	srcTokWord
	srcTokNumber
	srcTokString
	srcTokRegexp
	srcTokMark // an operator or a bracket; a template is bracketed by backticks
	srcTokDoc  // a line of Rust's documentation
)

type srcToken struct {
	text       string
	start, end int32
	partner    int32 // for a bracket, the index of the other one
	kind       srcTokenKind
	newLine    bool // it is the first on its line
}

// A srcLexer turns Python, JavaScript, Java or Rust into tokens, and pairs the brackets.
type srcLexer struct {
	text    string
	at      int
	tokens  []srcToken
	open    []int32 // brackets that are not closed yet
	newLine bool
	depth   int
	failure *srcSyntaxError

	// special reads a comment or literal of the language, and returns false if none starts here.
	special func(*srcLexer) bool
}

func (x *srcLexer) fail(offset int, what string) {
	if x.failure == nil {
		x.failure = &srcSyntaxError{offset, what}
	}
	x.at = len(x.text)
}

func srcTooManyTokens() string {
	return fmt.Sprintf("more than the limit of %d words, literals and signs", maxSourceTokens)
}

func (x *srcLexer) rest() string { return x.text[x.at:] }

func (x *srcLexer) byteAt(offset int) byte {
	if offset < len(x.text) {
		return x.text[offset]
	}
	return 0
}

// emit adds a token that ends at the current offset.
func (x *srcLexer) emit(kind srcTokenKind, text string, start int) {
	x.tokens = append(x.tokens, srcToken{text: text, start: int32(start), end: int32(x.at), kind: kind, newLine: x.newLine})
	x.newLine = false
}

func (x *srcLexer) openBracket(text string, start int) {
	x.open = append(x.open, int32(len(x.tokens)))
	x.emit(srcTokMark, text, start)
}

func (x *srcLexer) closeBracket(opener, text string, start int) {
	last := len(x.open) - 1
	if last < 0 || x.tokens[x.open[last]].text != opener {
		x.fail(start, "this "+text+" closes nothing")
		return
	}
	x.emit(srcTokMark, text, start)
	x.tokens[x.open[last]].partner, x.tokens[len(x.tokens)-1].partner = int32(len(x.tokens)-1), x.open[last]
	x.open = x.open[:last]
}

// run reads the whole text. After a failure the tokens end there, with their brackets closed.
func (x *srcLexer) run() {
	x.newLine = true
	if strings.HasPrefix(x.text, "#!/") {
		x.skipLine()
	}
	x.code("")
	if len(x.open) > 0 {
		x.fail(int(x.tokens[x.open[0]].start), "this bracket is never closed")
	}
	for len(x.open) > 0 {
		x.closeBracket(x.tokens[x.open[len(x.open)-1]].text, ")", x.at)
	}
	x.newLine = true
	x.emit(srcTokEnd, "", x.at)
}

// code reads tokens up to one of the stop bytes outside any new bracket.
func (x *srcLexer) code(stops string) {
	if x.depth++; x.depth > maxSourceNesting {
		x.fail(x.at, "nested too deeply")
	}
	for level := len(x.open); x.at < len(x.text); {
		switch c := x.text[x.at]; {
		case c == '\n' || c == '\r':
			x.newLine = true
			x.at++
		case c <= ' ':
			x.at++
		case len(x.tokens) >= maxSourceTokens:
			x.fail(x.at, srcTooManyTokens())
		case len(x.open) > 2*maxSourceNesting: // the parser will have given up well before
			x.fail(x.at, "nested too deeply")
		case stops != "" && len(x.open) == level && strings.IndexByte(stops, c) >= 0 && !strings.HasPrefix(x.rest(), "!="):
			x.depth--
			return
		case !x.special(x):
			x.plain(c)
		}
	}
	x.depth--
}

func isSrcWordByte(c byte) bool { return isAlphanum(c) || c == '_' || c == '$' || c >= utf8.RuneSelf }

func (x *srcLexer) wordEnd(from int) int {
	for from < len(x.text) && isSrcWordByte(x.text[from]) {
		from++
	}
	return from
}

// srcOperators leaves out those that start with >, which may close type arguments; the parser joins them.
var srcOperators = [...]string{"===", "!==", "...", "..=", "**=", "<<=", "&&=", "||=", "??=", "//=",
	"==", "!=", "<=", "=>", "->", "::", ":=", "..", "&&", "||", "??", "?.", "++", "--", "**", "<<", "//",
	"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "@="}

func (x *srcLexer) plain(c byte) {
	start := x.at
	if c >= utf8.RuneSelf {
		if r, size := utf8.DecodeRuneInString(x.rest()); unicode.IsSpace(r) {
			x.at += size
			return
		}
	}
	x.at++
	switch {
	case isNumeral(c):
		if x.at = x.wordEnd(start); x.byteAt(x.at) == '.' && isNumeral(x.byteAt(x.at+1)) {
			x.at = x.wordEnd(x.at + 1)
		}
		x.emit(srcTokNumber, x.text[start:x.at], start)
	case isSrcWordByte(c):
		x.at = x.wordEnd(start)
		x.emit(srcTokWord, x.text[start:x.at], start)
	case c == '(' || c == '[' || c == '{':
		x.openBracket(x.text[start:x.at], start)
	case c == ')' || c == ']' || c == '}':
		i := strings.IndexByte(")]}", c)
		x.closeBracket("([{"[i:i+1], x.text[start:x.at], start)
	default:
		if strings.IndexByte("=.*<&|?/>:+-", x.byteAt(x.at)) >= 0 {
			for _, operator := range srcOperators {
				if operator[0] == c && strings.HasPrefix(x.text[start:], operator) && !(operator == "?." && isNumeral(x.byteAt(start+2))) {
					x.at = start + len(operator)
					break
				}
			}
		}
		x.emit(srcTokMark, x.text[start:x.at], start)
	}
}

func (x *srcLexer) skipLine() {
	if i := strings.IndexAny(x.rest(), "\r\n"); i >= 0 {
		x.at += i
	} else {
		x.at = len(x.text)
	}
}

// slashComment skips a // or /* comment.
func (x *srcLexer) slashComment(nests bool) bool {
	if strings.HasPrefix(x.rest(), "//") {
		x.skipLine()
		return true
	}
	if !strings.HasPrefix(x.rest(), "/*") {
		return false
	}
	start := x.at
	x.at += 2
	for level := 1; level > 0; x.at++ {
		switch c := x.byteAt(x.at); {
		case x.at >= len(x.text):
			x.fail(start, "this comment is never closed")
			return true
		case c == '\n':
			x.newLine = true
		case c == '*' && x.byteAt(x.at+1) == '/':
			level--
			x.at++
		case nests && c == '/' && x.byteAt(x.at+1) == '*':
			level++
			x.at++
		}
	}
	return true
}

package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

type tokenKind uint8

const (
	tokEnd tokenKind = iota
	tokWord
	tokNumber
	tokString
	tokRegexp
	tokPunct // an operator or a bracket; a template is bracketed by backticks
	tokDoc   // a line of Rust's documentation
)

// A lexeme is one token of a file.
type lexeme struct {
	text            string
	start, end      int32
	matchingBracket int32 // for a bracket, the index of the other one
	kind            tokenKind
	newLine         bool // it is the first on its line
}

// A lexer turns Python, JavaScript, Java or Rust into tokens, and pairs the brackets.
type lexer struct {
	text    string
	at      int
	tokens  []lexeme
	open    []int32 // brackets that are not closed yet
	newLine bool
	depth   int
	failure *Failure

	// special reads a comment or literal of the language, and returns false if none starts here.
	languageToken func(*lexer) bool
}

func (x *lexer) fail(offset int, what string) {
	if x.failure == nil {
		x.failure = &Failure{offset, what}
	}
	x.at = len(x.text)
}

func tooManyTokens() string {
	return fmt.Sprintf("more than the limit of %d words, literals and signs", limits.SourceTokens)
}

func (x *lexer) rest() string { return x.text[x.at:] }

func (x *lexer) byteAt(offset int) byte {
	if offset < len(x.text) {
		return x.text[offset]
	}
	return 0
}

// emit adds a token that ends at the current offset.
func (x *lexer) emit(kind tokenKind, text string, start int) {
	x.tokens = append(x.tokens, lexeme{text: text, start: int32(start), end: int32(x.at), kind: kind, newLine: x.newLine})
	x.newLine = false
}

func (x *lexer) openBracket(text string, start int) {
	x.open = append(x.open, int32(len(x.tokens)))
	x.emit(tokPunct, text, start)
}

func (x *lexer) closeBracket(opener, text string, start int) {
	last := len(x.open) - 1
	if last < 0 || x.tokens[x.open[last]].text != opener {
		x.fail(start, "this "+text+" closes nothing")
		return
	}
	x.emit(tokPunct, text, start)
	x.tokens[x.open[last]].matchingBracket, x.tokens[len(x.tokens)-1].matchingBracket = int32(len(x.tokens)-1), x.open[last]
	x.open = x.open[:last]
}

// run reads the whole text. After a failure the tokens end there, with their brackets closed.
func (x *lexer) run() {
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
	x.emit(tokEnd, "", x.at)
}

// code reads tokens up to one of the stop bytes outside any new bracket.
func (x *lexer) code(stops string) {
	x.depth++
	if x.depth > limits.SourceNesting {
		x.fail(x.at, "nested too deeply")
	}
	for level := len(x.open); x.at < len(x.text); {
		switch c := x.text[x.at]; {
		case c == '\n' || c == '\r':
			x.newLine = true
			x.at++
		case c <= ' ':
			x.at++
		case len(x.tokens) >= limits.SourceTokens:
			x.fail(x.at, tooManyTokens())
		case len(x.open) > 2*limits.SourceNesting: // the parser will have given up well before
			x.fail(x.at, "nested too deeply")
		case stops != "" && len(x.open) == level && strings.IndexByte(stops, c) >= 0 && !strings.HasPrefix(x.rest(), "!="):
			x.depth--
			return
		case !x.languageToken(x):
			x.commonToken(c)
		}
	}
	x.depth--
}

func isWordByte(c byte) bool { return text.IsAlphanum(c) || c == '_' || c == '$' || c >= utf8.RuneSelf }

func (x *lexer) wordEnd(from int) int {
	for from < len(x.text) && isWordByte(x.text[from]) {
		from++
	}
	return from
}

// operators leaves out those that start with >, which may close type arguments; the parser joins them.
var operators = [...]string{"===", "!==", "...", "..=", "**=", "<<=", "&&=", "||=", "??=", "//=",
	"==", "!=", "<=", "=>", "->", "::", ":=", "..", "&&", "||", "??", "?.", "++", "--", "**", "<<", "//",
	"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "@="}

func (x *lexer) commonToken(c byte) {
	start := x.at
	if c >= utf8.RuneSelf {
		if r, size := utf8.DecodeRuneInString(x.rest()); unicode.IsSpace(r) {
			x.at += size
			return
		}
	}
	x.at++
	switch {
	case text.IsNumeral(c):
		x.at = x.wordEnd(start)
		if x.byteAt(x.at) == '.' && text.IsNumeral(x.byteAt(x.at+1)) {
			x.at = x.wordEnd(x.at + 1)
		}
		x.emit(tokNumber, x.text[start:x.at], start)
	case isWordByte(c):
		x.at = x.wordEnd(start)
		x.emit(tokWord, x.text[start:x.at], start)
	case c == '(' || c == '[' || c == '{':
		x.openBracket(x.text[start:x.at], start)
	case c == ')' || c == ']' || c == '}':
		i := strings.IndexByte(")]}", c)
		x.closeBracket("([{"[i:i+1], x.text[start:x.at], start)
	default:
		if strings.IndexByte("=.*<&|?/>:+-", x.byteAt(x.at)) >= 0 {
			for _, operator := range operators {
				if operator[0] == c && strings.HasPrefix(x.text[start:], operator) &&
					!(operator == "?." && text.IsNumeral(x.byteAt(start+2))) {
					x.at = start + len(operator)
					break
				}
			}
		}
		x.emit(tokPunct, x.text[start:x.at], start)
	}
}

func (x *lexer) skipLine() {
	if i := strings.IndexAny(x.rest(), "\r\n"); i >= 0 {
		x.at += i
	} else {
		x.at = len(x.text)
	}
}

// slashComment skips a // or /* comment.
func (x *lexer) slashComment(nests bool) bool {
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

// A quoting says how one kind of string literal is written.
type quoting struct {
	closer    string
	multiline bool
	raw       bool   // a backslash stands for itself, though it still protects the closer
	hole      string // what starts code inside it: "${", "{" or ""
	trimsNext bool   // a backslash at the end of a line also drops the next line's indent
}

// quoted reads a literal whose opening quote ends at the current offset. One
// with holes becomes its pieces and their code, between backtick brackets.
func (x *lexer) quoted(start int, q quoting) {
	if q.hole != "" {
		x.openBracket("`", start)
	}
	for from := x.at; ; {
		c := x.byteAt(x.at)
		switch {
		case x.at >= len(x.text) || c == '\n' && !q.multiline:
			x.fail(start, "this string is never closed")
			return
		case c == '\\' && strings.HasPrefix(x.rest(), "\\\r\n"):
			x.at += 3
		case c == '\\' && (q.hole != "{" || x.byteAt(x.at+1) != '{'):
			x.at = min(x.at+2, len(x.text))
		case c == q.closer[0] && strings.HasPrefix(x.rest(), q.closer):
			text := q.decode(x.text[from:x.at])
			x.at += len(q.closer)
			x.emit(tokString, text, start)
			if q.hole != "" {
				x.closeBracket("`", "´", x.at)
			}
			return
		case q.hole == "{" && strings.HasPrefix(x.rest(), "{{"):
			x.at += 2
		case q.hole != "" && c == q.hole[0] && strings.HasPrefix(x.rest(), q.hole):
			x.emit(tokString, q.decode(x.text[from:x.at]), from)
			x.at += len(q.hole)
			x.hole(q)
			from = x.at
		default:
			x.at++
		}
	}
}

// hole reads the code in a template, as if it stood in parentheses.
func (x *lexer) hole(q quoting) {
	x.openBracket("(", x.at)
	if q.hole == "{" {
		x.code("}!:") // Python: a conversion or a format may follow
		if last := len(x.tokens) - 1; x.tokens[last].kind == tokPunct && x.tokens[last].text == "=" {
			x.tokens = x.tokens[:last]
		}
	} else {
		x.code("}")
	}
	for level := 1; level > 0 && x.at < len(x.text); x.at++ {
		switch x.text[x.at] {
		case '{':
			level++
		case '}':
			level--
		}
	}
	x.closeBracket("(", ")", x.at)
}

func (q quoting) decode(text string) string {
	if q.multiline {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	if q.hole == "{" {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "{{", "{"), "}}", "}")
	}
	if q.raw || !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		b.WriteString(before)
		if !found || after == "" {
			return b.String()
		}
		text = q.unescape(&b, after)
	}
}

// unescape decodes the escape that text starts with, after its backslash, and returns the rest.
func (q quoting) unescape(b *strings.Builder, text string) string {
	c := text[0]
	if r, rest, ok := codePoint(text); ok {
		if after, paired := strings.CutPrefix(rest, `\`); paired && utf16.IsSurrogate(r) {
			if low, after, ok := codePoint(after); ok && utf16.IsSurrogate(low) {
				r, rest = utf16.DecodeRune(r, low), after
			}
		}
		b.WriteRune(r)
		return rest
	}
	switch i := strings.IndexByte("ntrbfv\\'\"`$/", c); {
	case i >= 0:
		b.WriteByte("\n\t\r\b\f\v\\'\"`$/"[i])
	case c == '\n' && q.trimsNext:
		return strings.TrimLeft(text, " \t\n")
	case c == '\r':
		return strings.TrimPrefix(text[1:], "\n")
	case c != '\n':
		b.WriteByte('\\')
		return text
	}
	return text[1:]
}

// codePoint reads xNN, uNNNN, u{N}, UNNNNNNNN or up to three octal digits.
func codePoint(text string) (r rune, rest string, ok bool) {
	var digits string
	base := 16
	switch {
	case strings.HasPrefix(text, "u{"):
		if end := strings.IndexByte(text[:min(len(text), len("u{10_FF_FF}"))], '}'); end > 0 {
			digits, rest = strings.ReplaceAll(text[2:end], "_", ""), text[end+1:]
		}
	case text != "" && strings.IndexByte("xuU", text[0]) >= 0:
		end := min(len(text), 1+2<<strings.IndexByte("xuU", text[0]))
		digits, rest = text[1:end], text[end:]
	default:
		head := text[:min(len(text), 3)]
		end := len(head) - len(strings.TrimLeft(head, "01234567"))
		digits, rest, base = text[:end], text[end:], 8
	}
	if digits == "" {
		return 0, "", false
	}
	code, err := strconv.ParseUint(digits, base, 31)
	return rune(code), rest, err == nil
}

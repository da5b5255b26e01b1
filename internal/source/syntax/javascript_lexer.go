package syntax

import (
	"strings"
)

// lexJavaScript reads the comments and literals of JavaScript and TypeScript.
func lexJavaScript(x *lexer) bool {
	start := x.at
	switch c := x.text[start]; c {
	case '"', '\'':
		x.at++
		x.quoted(start, quoting{closer: x.text[start:x.at]})
	case '`':
		x.at++
		x.quoted(start, quoting{closer: "`", multiline: true, hole: "${"})
	case '#':
		x.at = x.wordEnd(start + 1)
		x.emit(tokWord, x.text[start:x.at], start)
	case '/':
		return x.slashComment(false) || x.expectsOperand() && x.regexpLiteral()
	default:
		return false
	}
	return true
}

// lexJSX also reads markup, where the language allows it.
func lexJSX(x *lexer) bool {
	if x.text[x.at] != '<' || !x.expectsOperand() {
		return lexJavaScript(x)
	}
	end := x.wordEnd(x.at + 1)
	after := strings.TrimLeft(x.text[end:], " ")
	if end == x.at+1 && x.byteAt(end) != '>' || strings.HasPrefix(after, ",") ||
		strings.HasPrefix(after, "extends ") || strings.HasPrefix(after, ">(") {
		return false // the type parameters of a function
	}
	x.markup()
	return true
}

// expectsOperand tells a / or < that starts something from one that is an operator.
func (x *lexer) expectsOperand() bool {
	if len(x.tokens) == 0 {
		return true
	}
	i := len(x.tokens) - 1
	before := func(i int) string {
		if i == 0 || x.tokens[i-1].kind == tokString {
			return ""
		}
		return x.tokens[i-1].text
	}
	switch last := x.tokens[i]; {
	case last.kind == tokWord:
		return before(i) != "." && strings.Contains(" return typeof case in of void delete throw else do yield await default ", " "+last.text+" ")
	case last.kind != tokPunct:
		return false
	case last.text == ")":
		keyword := before(int(last.matchingBracket))
		return keyword == "if" || keyword == "while" || keyword == "for"
	case last.text == "!": // TypeScript's x! ends an operand
		return i == 0 || x.tokens[i-1].end != last.start ||
			x.tokens[i-1].kind == tokPunct && before(i) != ")" && before(i) != "]" || before(i) == "return"
	default:
		return last.text != "]" && last.text != "´" && last.text != "++" && last.text != "--"
	}
}

func (x *lexer) regexpLiteral() bool {
	start, inClass := x.at, false
	for i := start + 1; i < len(x.text) && x.text[i] != '\n'; i++ {
		switch c := x.text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			x.at = x.wordEnd(i + 1)
			pattern := x.text[start+1 : i]
			if strings.Contains(x.text[i:x.at], "m") {
				pattern = "(?m)" + pattern
			}
			x.emit(tokRegexp, pattern, start)
			return true
		}
	}
	x.fail(start, "this regular expression is never closed")
	return true
}

// markup reads a JSX element as a list of the code in its braces.
func (x *lexer) markup() {
	x.openBracket("[", x.at)
	level, inTag, closing := 0, false, false
	for x.at < len(x.text) {
		c := x.text[x.at]
		if inTag && c == '/' && x.slashComment(false) {
			continue
		}
		x.at++
		switch {
		case c == '{':
			x.code("}")
			x.at = min(x.at+1, len(x.text))
			x.emit(tokPunct, ",", x.at)
		case inTag && (c == '"' || c == '\''):
			x.skipPast(c)
		case inTag && c == '<': // type arguments
			x.skipPast('>')
		case c == '<':
			inTag, closing = true, x.byteAt(x.at) == '/'
		case inTag && c == '>':
			inTag = false
			if closing {
				level--
			} else if x.text[x.at-2] != '/' {
				level++
			}
			if level == 0 {
				x.closeBracket("[", "]", x.at)
				return
			}
		}
	}
}

func (x *lexer) skipPast(c byte) {
	if i := strings.IndexByte(x.rest(), c); i >= 0 {
		x.at += i + 1
	} else {
		x.at = len(x.text)
	}
}

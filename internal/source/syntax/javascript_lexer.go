package syntax

import (
	"strings"
)

// lexJavaScript reads the comments and literals of JavaScript and TypeScript.
func lexJavaScript(x *Lexer) bool {
	start := x.at
	switch c := x.Text[start]; c {
	case '"', '\'':
		x.at++
		x.quoted(start, quoting{closer: x.Text[start:x.at]})
	case '`':
		x.at++
		x.quoted(start, quoting{closer: "`", multiline: true, hole: "${"})
	case '#':
		x.at = x.wordEnd(start + 1)
		x.emit(tokWord, x.Text[start:x.at], start)
	case '/':
		return x.slashComment(false) || x.expectsOperand() && x.regexpLiteral()
	default:
		return false
	}
	return true
}

// lexJSX also reads markup, where the language allows it.
func lexJSX(x *Lexer) bool {
	if x.Text[x.at] != '<' || !x.expectsOperand() {
		return lexJavaScript(x)
	}
	end := x.wordEnd(x.at + 1)
	after := strings.TrimLeft(x.Text[end:], " ")
	if end == x.at+1 && x.byteAt(end) != '>' || strings.HasPrefix(after, ",") || strings.HasPrefix(after, "extends ") || strings.HasPrefix(after, ">(") {
		return false // the type parameters of a function
	}
	x.markup()
	return true
}

// expectsOperand tells a / or < that starts something from one that is an operator.
func (x *Lexer) expectsOperand() bool {
	if len(x.Tokens) == 0 {
		return true
	}
	i := len(x.Tokens) - 1
	before := func(i int) string {
		if i == 0 || x.Tokens[i-1].kind == tokString {
			return ""
		}
		return x.Tokens[i-1].text
	}
	switch last := x.Tokens[i]; {
	case last.kind == tokWord:
		return before(i) != "." && strings.Contains(" return typeof case in of void delete throw else do yield await default ", " "+last.text+" ")
	case last.kind != tokMark:
		return false
	case last.text == ")":
		keyword := before(int(last.partner))
		return keyword == "if" || keyword == "while" || keyword == "for"
	case last.text == "!": // TypeScript's x! ends an operand
		return i == 0 || x.Tokens[i-1].end != last.start || x.Tokens[i-1].kind == tokMark && before(i) != ")" && before(i) != "]" || before(i) == "return"
	default:
		return last.text != "]" && last.text != "´" && last.text != "++" && last.text != "--"
	}
}

func (x *Lexer) regexpLiteral() bool {
	start, inClass := x.at, false
	for i := start + 1; i < len(x.Text) && x.Text[i] != '\n'; i++ {
		switch c := x.Text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			x.at = x.wordEnd(i + 1)
			pattern := x.Text[start+1 : i]
			if strings.Contains(x.Text[i:x.at], "m") {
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
func (x *Lexer) markup() {
	x.openBracket("[", x.at)
	level, inTag, closing := 0, false, false
	for x.at < len(x.Text) {
		c := x.Text[x.at]
		if inTag && c == '/' && x.slashComment(false) {
			continue
		}
		x.at++
		switch {
		case c == '{':
			x.code("}")
			x.at = min(x.at+1, len(x.Text))
			x.emit(tokMark, ",", x.at)
		case inTag && (c == '"' || c == '\''):
			x.skipPast(c)
		case inTag && c == '<': // type arguments
			x.skipPast('>')
		case c == '<':
			inTag, closing = true, x.byteAt(x.at) == '/'
		case inTag && c == '>':
			if inTag = false; closing {
				level--
			} else if x.Text[x.at-2] != '/' {
				level++
			}
			if level == 0 {
				x.closeBracket("[", "]", x.at)
				return
			}
		}
	}
}

func (x *Lexer) skipPast(c byte) {
	if i := strings.IndexByte(x.rest(), c); i >= 0 {
		x.at += i + 1
	} else {
		x.at = len(x.Text)
	}
}

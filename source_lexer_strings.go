package main

import (
	"strconv"
	"strings"
	"unicode/utf16"
)

// A srcQuoting says how one kind of string literal is written.
type srcQuoting struct {
	closer    string
	multiline bool
	raw       bool   // a backslash stands for itself, though it still protects the closer
	hole      string // what starts code inside it: "${", "{" or ""
	trimsNext bool   // a backslash at the end of a line also drops the next line's indent
}

// quoted reads a literal whose opening quote ends at the current offset. One
// with holes becomes its pieces and their code, between backtick brackets.
func (x *srcLexer) quoted(start int, q srcQuoting) {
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
			x.emit(srcTokString, text, start)
			if q.hole != "" {
				x.closeBracket("`", "´", x.at)
			}
			return
		case q.hole == "{" && strings.HasPrefix(x.rest(), "{{"):
			x.at += 2
		case q.hole != "" && c == q.hole[0] && strings.HasPrefix(x.rest(), q.hole):
			x.emit(srcTokString, q.decode(x.text[from:x.at]), from)
			x.at += len(q.hole)
			x.hole(q)
			from = x.at
		default:
			x.at++
		}
	}
}

// hole reads the code in a template, as if it stood in parentheses.
func (x *srcLexer) hole(q srcQuoting) {
	x.openBracket("(", x.at)
	if q.hole == "{" {
		x.code("}!:") // Python: a conversion or a format may follow
		if last := len(x.tokens) - 1; x.tokens[last].kind == srcTokMark && x.tokens[last].text == "=" {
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

func (q srcQuoting) decode(text string) string {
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
		if b.WriteString(before); !found || after == "" {
			return b.String()
		}
		text = q.unescape(&b, after)
	}
}

// unescape decodes the escape that text starts with, after its backslash, and returns the rest.
func (q srcQuoting) unescape(b *strings.Builder, text string) string {
	c := text[0]
	if r, rest, ok := srcCodePoint(text); ok {
		if after, paired := strings.CutPrefix(rest, `\`); paired && utf16.IsSurrogate(r) {
			if low, after, ok := srcCodePoint(after); ok && utf16.IsSurrogate(low) {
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

// srcCodePoint reads xNN, uNNNN, u{N}, UNNNNNNNN or up to three octal digits.
func srcCodePoint(text string) (r rune, rest string, ok bool) {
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

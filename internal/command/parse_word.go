// The parser of words: quotes, escapes, variables and substitutions.

package command

import (
	"strconv"
	"strings"

	"mcpvet/internal/text"
)

type partKind uint8

const (
	literalPart  partKind = iota
	variablePart          // $name, or ${name operator argument}
	outputPart            // $(body), `body`, <(body) and >(body)
	indirectPart          // ${!name}, the variable whose name is in another
	opaquePart            // a value that is computed from argument, as by $((…))
)

type part struct {
	kind     partKind
	quoted   bool
	text     string // of a literal; of a variable, as it is written
	name     string
	operator string
	argument *wordNode
	body     *node
}

type wordNode struct {
	text.Span
	parts []part
}

func (w *wordNode) addLiteral(literal string, quoted bool) {
	w.parts = append(w.parts, part{text: literal, quoted: quoted})
}

// atWord reports whether a word starts, or goes on, here.
func (p *parser) atWord() bool {
	switch p.peek() {
	case 0, ' ', '\t', '\r', '\n', '&', '|', ')':
		return false
	case ';':
		return p.dialect == Cmd
	case '(':
		return !p.isPOSIX()
	case '}', ',':
		return p.dialect != PowerShell
	case '<', '>':
		return p.isPOSIX() && strings.HasPrefix(p.rest()[1:], "(") || p.blankLength() > 0
	}
	return true
}

// blankLength returns the length of the <blank> ahead in a manual, or 0.
func (p *parser) blankLength() int {
	const longest = 60
	ahead := p.src[p.at:min(len(p.src), p.at+longest)]
	end := strings.IndexByte(ahead, '>')
	if p.dialect != Manual || end < 2 || !text.IsAlphanum(ahead[1]) || ahead[end-1] == ' ' || strings.ContainsAny(ahead[1:end], "<&;$`\n") {
		return 0
	}
	return end + 1
}

func (p *parser) word() wordNode {
	w := wordNode{Span: text.Span{Start: p.at}}
	for p.atWord() || p.atPatternGroup(w) {
		start := p.at
		switch c := p.peek(); {
		case p.takeContinuation():
		case p.dialect == PowerShell && p.powerShellPart(&w):
		case c == p.escape():
			p.escaped(&w)
		case c == '\'' && p.dialect != Cmd:
			p.singleQuoted(&w)
		case c == '"':
			p.doubleQuoted(&w)
		case p.expansion(&w, false):
		case p.blankLength() > 0 && c == '<':
			p.at += p.blankLength()
			w.addLiteral(p.src[start:p.at], true)
		case p.take("<(") || p.take(">("):
			w.parts = append(w.parts, part{kind: outputPart, quoted: true, operator: p.src[start : start+1], body: p.list()})
			p.expect(start, ")")
		case c == '(' && p.isPOSIX():
			group, _, _ := strings.Cut(p.src[start:min(len(p.src), start+longestPatternGroup)], ")")
			p.at += len(group) + 1
			w.addLiteral(p.src[start:p.at], true)
		default:
			for p.at++; !p.done() && !p.isSpecial(p.peek()); {
				p.at++
			}
			w.addLiteral(p.src[start:p.at], false)
		}
	}
	w.End = p.at
	return w
}

func (p *parser) isSpecial(c byte) bool {
	switch c {
	case 0, ' ', '\t', '\r', '\n', ';', '&', '|', '(', ')', '<', '>', '\'', '"', '\\', '$', '`':
		return true
	case '%', '^', '{', '}', ',':
		return !p.isPOSIX()
	}
	return false
}

const longestPatternGroup = 120

// atPatternGroup reports whether the bracket ahead belongs to a pattern such as !(a|b).
func (p *parser) atPatternGroup(w wordNode) bool {
	if p.peek() != '(' || p.at == w.Start || strings.IndexByte("?*+@!", p.src[p.at-1]) < 0 {
		return false
	}
	group, _, closed := strings.Cut(p.src[p.at:min(len(p.src), p.at+longestPatternGroup)], ")")
	return closed && !strings.ContainsAny(group, "$` \n")
}

// escaped reads a character after a backslash. Hooks hold Windows paths too, and those keep their backslashes.
func (p *parser) escaped(w *wordNode) {
	start, before := p.at, p.src[w.Start:p.at]
	p.at = min(p.at+2, len(p.src))
	const longestStart = len("%LOCALAPPDATA%")
	opening := before[:min(len(before), longestStart)]
	inWindowsPath := p.isPOSIX() && (opening == "." || opening == ".." || strings.HasPrefix(opening, `.\`) ||
		len(opening) >= 2 && opening[1] == ':' || strings.HasPrefix(opening, "%") || strings.HasPrefix(opening, "$env:"))
	if inWindowsPath {
		w.addLiteral(p.src[start:p.at], true)
	} else {
		w.addLiteral(p.src[start+1:p.at], true)
	}
}

func (p *parser) singleQuoted(w *wordNode) {
	start := p.at
	p.at++
	literal, _, closed := strings.Cut(p.rest(), "'")
	if p.dialect == Manual && start > w.Start && text.IsAlphanum(p.src[start-1]) && text.IsLower(p.peek()) {
		closed = closed && !strings.Contains(literal, "\n") // don't
	}
	if !closed {
		p.fault(start, "a ' quote that is never closed")
		w.addLiteral("'", true)
		return
	}
	p.at += len(literal) + 1
	w.addLiteral(literal, true)
}

func (p *parser) doubleQuoted(w *wordNode) {
	start, parts, faults := p.at, len(w.parts), len(p.unread)
	p.at++
	w.addLiteral("", true)
	endsWithLine := p.unbalanced || p.dialect == Cmd
	if p.interpolated(w, '"'); p.take(`"`) {
		return
	}
	p.unbalanced = true
	if !endsWithLine { // read it again, so that the lines after it are commands
		p.at, w.parts, p.unread = start+1, w.parts[:parts], p.unread[:faults]
		p.interpolated(w, '"')
	}
	p.fault(start, `a " quote that is never closed`)
}

// interpolated reads text in which only variables and substitutions count, up to a closing byte or, with -1, the end.
func (p *parser) interpolated(w *wordNode, closing int) {
	p.enter()
	defer p.leave()
	stops := func(c byte) bool {
		return int(c) == closing || c == '\n' && closing == '"' && (p.unbalanced || p.dialect == Cmd)
	}
	for !p.done() && !stops(p.peek()) {
		start := p.at
		switch c := p.peek(); {
		case p.takeContinuation():
		case c == p.escape() && p.dialect != Cmd && p.at+1 < len(p.src):
			p.at += 2
			if next := p.src[start+1]; p.dialect == PowerShell || next == '$' || next == '`' || next == '\\' || int(next) == closing {
				start++
			}
			w.addLiteral(p.src[start:p.at], true)
		case p.expansion(w, true):
		case c == '"' && closing == '}':
			p.doubleQuoted(w)
		default:
			for p.at++; !p.done() && !stops(p.peek()) && strings.IndexByte("\\$`%\"", p.peek()) < 0; {
				p.at++
			}
			w.addLiteral(p.src[start:p.at], true)
		}
	}
}

// expansion reads a variable or a substitution, if one is ahead.
func (p *parser) expansion(w *wordNode, quoted bool) bool {
	start, added := p.at, part{kind: variablePart, quoted: quoted}
	switch c := p.peek(); {
	case c != '$' && c != '`' && c != '%':
		return false
	case p.take(Hole): // in text that another script has made
		w.addLiteral(Hole, true)
		return true
	case p.dialect == Cmd:
		if added.name = p.cmdVariable(); added.name == "" {
			return false
		}
	case c == '`' && p.isPOSIX():
		p.backticks(w, quoted)
		return true
	case !p.take("$"):
		return false
	case p.isPOSIX() && p.isArithmetic():
		argument := p.arithmetic()
		added.kind, added.argument = opaquePart, &argument
	case p.take("("):
		added.kind, added.body = outputPart, p.list()
		p.expect(start, ")")
	case p.dialect == PowerShell:
		if added.name = p.powerShellVariable(); added.name == "" {
			p.at = start
			return false
		}
	case !quoted && p.take("'"):
		p.escapedQuote(w)
		return true
	case p.take("{"):
		p.braced(&added)
		p.expect(start, "}")
	case nameLength(p.rest()) > 0:
		added.name = p.rest()[:nameLength(p.rest())]
		p.at += len(added.name)
	case strings.IndexByte("0123456789@*#?$!-", p.peek()) >= 0:
		added.name = p.rest()[:1]
		p.at++
	default:
		p.at = start
		return false
	}
	added.text = p.src[start:p.at]
	w.parts = append(w.parts, added)
	return true
}

// braced reads what stands between ${ and }.
func (p *parser) braced(v *part) {
	if p.take("#") {
		v.kind = opaquePart // a length
	} else if p.take("!") {
		v.kind = indirectPart
	}
	p.take("env:") // as editors write it
	n := nameLength(p.rest())
	if n == 0 && strings.IndexByte("0123456789@*", p.peek()) >= 0 {
		n = 1
	}
	v.name = p.rest()[:n]
	p.at += n
	if p.take("[@]") || p.take("[*]") {
		v.operator = "@"
	}
	if v.kind == indirectPart && (v.operator == "@" || p.peek() == '@' || p.peek() == '*') {
		v.kind = opaquePart // a list of keys or of names
	}
	for _, operator := range [...]string{":-", ":=", ":+", ":?", "-", "=", "+", "?"} {
		if p.take(operator) {
			v.operator = strings.TrimPrefix(operator, ":")
			break
		}
	}
	if p.peek() != '}' {
		v.argument = &wordNode{Span: text.Span{Start: p.at}}
		p.interpolated(v.argument, '}')
		v.argument.End = p.at
	}
}

func (p *parser) backticks(w *wordNode, quoted bool) {
	start, end := p.at, p.at+1
	for ; end < len(p.src) && p.src[end] != '`'; end++ {
		if p.src[end] == '\\' {
			end++
		}
	}
	if end >= len(p.src) {
		p.at++
		p.fault(start, "a ` quote that is never closed")
		w.addLiteral("`", true)
		return
	}
	p.within(text.Span{Start: start + 1, End: end}, func() {
		w.parts = append(w.parts, part{kind: outputPart, quoted: quoted, body: p.whole()})
	})
	p.at = end + 1
}

// escapedQuote reads the rest of $'…'.
func (p *parser) escapedQuote(w *wordNode) {
	start := p.at
	for !p.done() && p.peek() != '\'' {
		if p.peek() == '\\' && p.at+1 < len(p.src) {
			p.at++
		}
		p.at++
	}
	w.addLiteral(unescape(p.src[start:p.at]), true)
	p.expect(start, "'")
}

// unescape replaces the escapes that printf and $'…' know.
func unescape(s string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		if b.WriteString(before); !found || after == "" {
			return b.String()
		}
		r, _, rest, err := strconv.UnquoteChar(s[len(before):], 0)
		if err != nil {
			r, rest = rune(after[0]), after[1:]
		}
		b.WriteRune(r)
		s = rest
	}
}

// arithmeticEnd returns where the (( … )) ahead ends, or 0 if those brackets open two subshells.
func (p *parser) arithmeticEnd() int {
	const longest = 500
	open := 0
	for i := p.at; strings.HasPrefix(p.rest(), "((") && i < min(len(p.src)-1, p.at+longest); i++ {
		switch p.src[i] {
		case '(':
			open++
		case ')':
			if open--; open == 1 && p.src[i+1] == ')' {
				return i + len("))")
			} else if open == 1 {
				return 0
			}
		}
	}
	return 0
}

func (p *parser) isArithmetic() bool { return p.arithmeticEnd() > 0 }

func (p *parser) arithmetic() wordNode {
	w := wordNode{Span: text.Span{Start: p.at, End: p.arithmeticEnd()}}
	p.within(w.Span, func() { p.interpolated(&w, -1) })
	p.at = w.End
	return w
}

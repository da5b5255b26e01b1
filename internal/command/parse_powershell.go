// What PowerShell adds to the shared parser. It is read for its commands and for where values go. Control flow is
// not modelled: conditions and blocks are read as substitutions.

package command

import (
	"strings"

	"mcpvet/internal/text"
)

// bracketedCommand is a command's name that a bracket ends with no space between, as in iex(…).
var bracketedCommand = text.LazyRegexp(`^[A-Za-z][\w-]{0,40}\(`)

func (p *parser) powerShellCommand() *node {
	p.skipBlanks()
	n := &node{Span: text.Span{Start: p.at, End: p.at}}
	if p.powerShellAssignment(n) {
		return n
	}
	invoked := p.take("&")
	if p.skipBlanks(); !invoked && strings.IndexByte("$'\"([@{,!-", p.peek()) >= 0 {
		n.kind = valueNode
	}
	if name := bracketedCommand().FindString(p.rest()); name != "" {
		w := wordNode{Span: text.Span{Start: p.at, End: p.at + len(name) - len("(")}}
		w.addLiteral(p.src[w.Start:w.End], false)
		n.words, p.at = append(n.words, w), w.End
	}
	for ; ; p.skipBlanks() {
		switch {
		case p.take(","):
			p.skipLines()
		case p.redirect(n):
		case p.atWord():
			n.words = append(n.words, p.word())
		default:
			return n
		}
		n.End = p.at
	}
}

// powerShellAssignment parses "$name = pipeline", and the "$name in pipeline" of a loop. A member counts as its object.
func (p *parser) powerShellAssignment(n *node) bool {
	a := assignmentNode{}
	if p.take("$") {
		a.name = p.powerShellVariable()
	}
	for c := p.peek(); a.name != "" && (text.IsAlphanum(c) || strings.IndexByte(`.[]'"$_`, c) >= 0); c = p.peek() {
		p.at, a.appends = p.at+1, true
	}
	p.skipBlanks()
	a.appends = p.take("+") || a.appends
	if a.name == "" || !p.take("=") && !p.takeKeyword("in") {
		p.at = n.Start
		return false
	}
	p.skipLines()
	value := p.pipeline()
	a.values = []wordNode{{value.Span, []part{{kind: outputPart, quoted: true, body: value}}}}
	n.assignments, n.End = []assignmentNode{a}, value.End
	return true
}

// powerShellVariable reads a name after its $. That of a variable of the environment is returned in upper case,
// and any other in lower case.
func (p *parser) powerShellVariable() string {
	start := p.at
	braced := p.take("{")
	name := p.rest()[:nameLength(p.rest())]
	p.at += len(name)
	spell := strings.ToLower
	if rest := p.rest(); strings.HasPrefix(rest, ":") && nameLength(rest[1:]) > 0 { // a scope
		if strings.EqualFold(name, "env") {
			spell = strings.ToUpper
		}
		name = rest[1 : 1+nameLength(rest[1:])]
		p.at += 1 + len(name)
	}
	if braced && !p.take("}") {
		p.at = start
		return ""
	}
	return spell(name)
}

// powerShellPart reads a bracket, a block, a here-string or a call of a method, if one is ahead.
func (p *parser) powerShellPart(w *wordNode) bool {
	start := p.at
	switch {
	case p.take("@'") || p.take(`@"`):
		quote := p.src[p.at-1 : p.at]
		body, _, _ := strings.Cut(p.rest(), "\n"+quote+"@")
		if quote == `"` {
			p.within(text.Span{Start: p.at, End: p.at + len(body)}, func() { p.interpolated(w, -1) })
		} else {
			w.addLiteral(body, true)
		}
		p.at = min(len(p.src), p.at+len(body)+len("\n'@"))
	case p.take("{") || p.take("@{"):
		body := p.list()
		for _, entry := range body.children {
			if p.src[start] == '@' && entry.kind == simpleNode { // key = value
				entry.kind = valueNode
			}
		}
		w.parts = append(w.parts, part{kind: outputPart, quoted: true, body: body})
		p.expect(start, "}")
	case p.take("(") || p.take("@("):
		p.bracket(w, start)
	case len(w.parts) == 0 && p.peek() == '@' && isSplat(p.rest()):
		p.take("@")
		name := p.powerShellVariable()
		w.parts = append(w.parts, part{kind: variablePart, name: name, text: p.src[start:p.at]})
	default:
		return false
	}
	return true
}

// isSplat reports whether a text starts with @name, which gives a table as parameters, and not with @scope/package.
func isSplat(s string) bool {
	n := 1 + nameLength(s[1:])
	return n > 1 && (n == len(s) || strings.IndexByte(" \t\r\n;|)}", s[n]) >= 0)
}

// bracket reads the rest of (…). After .Name or ::Name, the word so far is the receiver of a method.
func (p *parser) bracket(w *wordNode, start int) {
	body := p.list()
	p.expect(start, ")")
	if last := len(w.parts) - 1; last >= 0 && w.parts[last].kind == literalPart && !w.parts[last].quoted {
		if dot := strings.LastIndexAny(w.parts[last].text, ".:"); dot >= 0 {
			name := w.parts[last].text[dot+1:]
			w.parts[last].text = strings.TrimRight(w.parts[last].text[:dot], ":")
			receiver := &node{kind: valueNode, Span: text.Span{Start: w.Start, End: start}, words: []wordNode{{w.Span, w.parts}}}
			method := &node{kind: methodNode, name: name, Span: text.Span{Start: w.Start, End: p.at}, children: []*node{receiver}}
			for _, arguments := range body.children {
				if arguments.kind == valueNode {
					method.words = append(method.words, arguments.words...)
				} else {
					method.words = append(method.words, wordNode{arguments.Span, []part{{kind: outputPart, quoted: true, body: arguments}}})
				}
			}
			w.parts, body = nil, method
		}
	}
	w.parts = append(w.parts, part{kind: outputPart, quoted: true, body: body})
}

package main

import (
	"strings"
	"sync"
)

type pyParser struct{ *srcParser }

var pyOperators = sync.OnceValue(func() map[string]int {
	return srcOperatorLevels("or", "and", "==,!=,<,>,<=,>=,in,not in,is,is not", "|", "^", "&", "<<,>>", "+,-", "*,/,//,%,@", "**")
})

func parsePython(w *srcWorkspace, _, text string) (*srcNode, *srcSyntaxError) {
	p := pyParser{newSrcParser(w, text, lexPython)}
	p.operand, p.operators = p.unary, pyOperators()
	return p.suite(-1), p.failure
}

func lexPython(x *srcLexer) bool {
	start := x.at
	switch x.text[start] {
	case '#':
		x.skipLine()
		return true
	case '\\': // joins two lines
		x.skipLine()
		x.at = len(x.text) - len(strings.TrimPrefix(strings.TrimPrefix(x.rest(), "\r"), "\n"))
		return true
	}
	quote := start
	for quote < start+2 && strings.IndexByte("rbfutRBFUT", x.byteAt(quote)) >= 0 {
		quote++
	}
	c := x.byteAt(quote)
	if c != '"' && c != '\'' {
		return false
	}
	prefix := x.text[start:quote]
	q := srcQuoting{closer: x.text[quote : quote+1], raw: strings.ContainsAny(prefix, "rR")}
	if x.byteAt(quote+1) == c && x.byteAt(quote+2) == c {
		q.closer, q.multiline = x.text[quote:quote+3], true
	}
	if strings.ContainsAny(prefix, "fFtT") {
		q.hole = "{"
	}
	x.at = quote + len(q.closer)
	x.quoted(start, q)
	return true
}

// indent is the column of the next token, which starts a line.
func (p pyParser) indent() int {
	column := 0
	for i := p.here() - 1; i >= 0 && (p.text[i] == ' ' || p.text[i] == '\t'); i-- {
		column++
	}
	return column
}

// line parses the rest of the logical line.
func (p pyParser) line(parse func()) {
	ahead := 0
	for p.at+ahead < p.limit && (ahead == 0 || !p.peek(ahead).newLine) {
		ahead = p.afterGroup(ahead)
	}
	p.within(min(p.limit, p.at+ahead), parse)
}

// suite parses the statements that are indented more than outer.
func (p pyParser) suite(outer int) *srcNode {
	start := p.here()
	var body []*srcNode
	for p.more() && p.indent() > outer {
		body = append(body, p.nested(p.statement))
	}
	return p.node(srcBlock, srcInline, start, body...)
}

// clause parses a line that starts with a keyword and ends in a colon, and returns the body that follows.
func (p pyParser) clause(header func()) (body *srcNode) {
	indent := p.indent()
	p.line(func() {
		p.accept("async")
		p.skip()
		header()
		p.skipTo(":")
		if p.accept(":"); p.more() {
			body = p.node(srcBlock, srcInline, p.here(), p.simpleStatements())
		}
	})
	if body == nil {
		body = p.suite(indent)
	}
	return body
}

func (p pyParser) continues(keyword string, indent int) bool {
	return p.sees(keyword) && p.indent() == indent
}

func (p pyParser) statement() (n *srcNode) {
	start, indent, keyword := p.here(), p.indent(), p.spelling(0)
	if keyword == "async" {
		keyword = p.spelling(1)
	}
	switch keyword {
	case "@", "def", "class":
		return p.definition()
	case "if", "elif":
		var condition, otherwise *srcNode
		then := p.clause(func() { condition = p.expression() })
		if p.continues("elif", indent) {
			otherwise = p.nested(p.statement)
		} else if p.continues("else", indent) {
			otherwise = p.clause(func() {})
		}
		return p.node(srcIf, "", start, condition, then, otherwise)
	case "for", "while":
		var pattern, over *srcNode
		body := p.clause(func() {
			if keyword == "for" {
				pattern = p.targets()
			}
			over = p.tuple()
		})
		if n = p.node(srcLoop, "", start, pattern, over, body); p.continues("else", indent) {
			n = p.node(srcBlock, srcInline, start, n, p.node(srcIf, "", start, nil, p.clause(func() {})))
		}
		return n
	case "try":
		return p.try()
	case "with":
		var items *srcNode
		body := p.clause(func() { items = p.commaList(srcBlock, p.element) })
		return p.node(srcBlock, srcInline, start, items, body)
	case "match":
		if n = p.match(); n != nil {
			return n
		}
	}
	p.line(func() { n = p.simpleStatements() })
	return n
}

func (p pyParser) try() *srcNode {
	start, indent := p.here(), p.indent()
	kids := []*srcNode{p.clause(func() {}), nil}
	for p.continues("except", indent) {
		kids = append(kids, p.clause(func() {}))
	}
	if p.continues("else", indent) {
		kids[0].kids = append(kids[0].kids, p.clause(func() {}))
	}
	if p.continues("finally", indent) {
		kids[1] = p.clause(func() {})
	}
	return p.node(srcTry, "", start, kids...)
}

// match returns nil if the word is only a name here.
func (p pyParser) match() *srcNode {
	ahead := 1
	for !p.peek(ahead).newLine {
		ahead = p.afterGroup(ahead)
	}
	if p.spelling(ahead-1) != ":" || p.spelling(ahead) != "case" {
		return nil
	}
	start := p.here()
	var kids []*srcNode
	p.line(func() {
		p.at++
		kids = append(kids, p.tuple())
		p.accept(":")
	})
	for indent := p.indent(); p.continues("case", indent); {
		var patterns *srcNode
		body := p.clause(func() {
			if pattern := p.binary(0); pattern.is(srcBinary) {
				patterns = p.listOf(pattern.kids)
			} else if !pattern.is(srcName) {
				patterns = p.listOf([]*srcNode{pattern})
			}
		})
		kids = append(kids, p.node(srcCase, "", start, patterns, body))
	}
	return p.node(srcSwitch, "", start, kids...)
}

func (p pyParser) definition() *srcNode {
	var decorators []*srcNode
	for p.sees("@") {
		p.line(func() {
			p.at++
			decorators = append(decorators, p.expression())
		})
	}
	start, kind, name := p.here(), srcFunction, ""
	if p.sees("class") {
		kind = srcClass
	}
	var head *srcNode
	body := p.clause(func() {
		if name = p.word(); p.sees("[") {
			p.skip()
		}
		if kind == srcFunction {
			head = p.group(srcList, ",", func() *srcNode { return p.param(true) })
		} else if p.sees("(") {
			head = p.group(srcList, ",", p.argument)
		}
	})
	var doc *srcNode
	if first := body.kid(0); first.is(srcString) {
		doc = p.node(srcString, srcDedent(first.text), first.start)
	}
	if kind == srcClass {
		p.makeMembers(body)
	}
	return p.node(kind, name, start, head, body, nil, p.listOf(decorators), doc)
}

// makeMembers turns a class's assignments into fields, and each method's first parameter into its receiver.
func (p pyParser) makeMembers(body *srcNode) {
	for i, n := range body.kids {
		switch params := n.kid(srcParamsAt); {
		case n.is(srcAssign):
			body.kids[i] = p.build(srcDeclare, "", n.start, n.end, n.kid(0), nil, n.kid(1))
		case n.is(srcFunction) && len(params.all()) > 0 && n.decorator("staticmethod") == nil:
			n.kids[srcReceiverAt], params.kids = params.kids[0].kid(srcPatternAt), params.kids[1:]
		}
	}
}

func (p pyParser) param(annotated bool) *srcNode {
	start, mode := p.here(), ""
	if p.sees("*") || p.sees("**") || p.sees("/") {
		if mode = p.leaf(srcName).text; !p.seesWord() {
			return nil
		}
	}
	name := p.leaf(srcName)
	var typ, value *srcNode
	if annotated && p.accept(":") {
		typ = p.element()
	}
	if p.accept("=") {
		value = p.expression()
	}
	return p.node(srcParam, mode, start, name, typ, value)
}

func (p pyParser) simpleStatements() *srcNode {
	start := p.here()
	list := p.sequence(";", p.simple)
	if len(list) == 1 {
		return list[0]
	}
	return p.node(srcBlock, srcInline, start, list...)
}

func (p pyParser) simple() *srcNode {
	start := p.here()
	value := func() (n *srcNode) {
		if p.at++; p.more() && !p.sees(";") {
			n = p.tuple()
		}
		p.skipTo(";")
		return n
	}
	switch p.spelling(0) {
	case "import", "from":
		return p.importStatement()
	case "return":
		return p.node(srcReturn, "", start, value())
	case "raise":
		return p.node(srcThrow, "", start, value())
	case "assert":
		p.at++
		failed := p.node(srcNot, "", start, p.expression())
		p.skipTo(";")
		return p.node(srcIf, "", start, failed, p.node(srcThrow, "", start))
	case "break", "continue":
		return p.leaf(srcJump)
	case "global", "nonlocal":
		p.at++
		return p.node(srcOuter, "", start, p.sequence(",", func() *srcNode { return p.leaf(srcName) })...)
	case "pass", "del":
		p.skipTo(";")
		return p.node(srcOpaque, "", start)
	case "type":
		if p.peek(1).kind == srcTokWord && p.operators[p.spelling(1)] == 0 {
			p.at++
		}
	}
	target := p.tuple()
	if !p.accept(":") {
		return p.assignment(target, p.assigned)
	}
	typ := p.expression()
	var assigned *srcNode
	if p.accept("=") {
		assigned = p.assigned()
	}
	return p.node(srcDeclare, "", start, target, typ, assigned)
}

func (p pyParser) assigned() *srcNode { return p.assignment(p.tuple(), p.assigned) }

func (p pyParser) dottedName() string {
	var name strings.Builder
	for afterDot := true; p.more(); p.at++ {
		isDot := strings.HasPrefix(p.spelling(0), ".")
		if !isDot && (!afterDot || !p.seesWord() || p.sees("import")) {
			break
		}
		name.WriteString(p.spelling(0))
		afterDot = isDot
	}
	return name.String()
}

func (p pyParser) importStatement() *srcNode {
	start := p.here()
	if p.word() == "import" {
		return p.commaList(srcBlock, func() *srcNode {
			module := p.dottedName()
			if p.accept("as") {
				return p.importOf(module, "", p.word(), start)
			}
			top, _, _ := strings.Cut(module, ".")
			return p.node(srcBlock, srcInline, start, p.node(srcImport, module, start), p.importOf(top, "", top, start))
		})
	}
	module := p.dottedName()
	p.accept("import")
	name := func() *srcNode {
		imported := p.leaf(srcString)
		local := imported.text
		if p.accept("as") {
			local = p.word()
		}
		return p.node(srcPair, local, start, imported)
	}
	var names []*srcNode
	if p.sees("(") {
		names = p.group(srcList, ",", name).kids
	} else {
		for names = append(names, name()); p.accept(","); {
			names = append(names, name())
		}
	}
	return p.node(srcImport, module, start, names...)
}

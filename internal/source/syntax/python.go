package syntax

import (
	"strings"
	"sync"
)

type pyParser struct{ *parser }

var pyOperators = sync.OnceValue(func() map[string]int {
	return operatorLevels("or", "and", "==,!=,<,>,<=,>=,in,not in,is,is not", "|", "^", "&", "<<,>>", "+,-",
		"*,/,//,%,@", "**")
})

// ParsePython lowers a Python file.
func ParsePython(w *Workspace, _, text string) (*Node, *Failure) {
	p := pyParser{newParser(w, text, lexPython)}
	p.operand, p.operators = p.unary, pyOperators()
	return p.suite(-1), p.failure
}

func lexPython(x *lexer) bool {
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
	q := quoting{closer: x.text[quote : quote+1], raw: strings.ContainsAny(prefix, "rR")}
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
func (p pyParser) suite(outer int) *Node {
	start := p.here()
	var body []*Node
	for p.more() && p.indent() > outer {
		body = append(body, p.nested(p.statement))
	}
	return p.node(Block, Inline, start, body...)
}

// clause parses a line that starts with a keyword and ends in a colon, and returns the body that follows.
func (p pyParser) clause(header func()) (body *Node) {
	indent := p.indent()
	p.line(func() {
		p.accept("async")
		p.skip()
		header()
		p.skipTo(":")
		p.accept(":")
		if p.more() {
			body = p.node(Block, Inline, p.here(), p.simpleStatements())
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

func (p pyParser) statement() (n *Node) {
	start, indent, keyword := p.here(), p.indent(), p.spelling(0)
	if keyword == "async" {
		keyword = p.spelling(1)
	}
	switch keyword {
	case "@", "def", "class":
		return p.definition()
	case "if", "elif":
		var condition, otherwise *Node
		then := p.clause(func() { condition = p.expression() })
		if p.continues("elif", indent) {
			otherwise = p.nested(p.statement)
		} else if p.continues("else", indent) {
			otherwise = p.clause(func() {})
		}
		return p.node(If, "", start, condition, then, otherwise)
	case "for", "while":
		var pattern, over *Node
		body := p.clause(func() {
			if keyword == "for" {
				pattern = p.targets()
			}
			over = p.tuple()
		})
		n = p.node(Loop, "", start, pattern, over, body)
		if p.continues("else", indent) {
			n = p.node(Block, Inline, start, n, p.node(If, "", start, nil, p.clause(func() {})))
		}
		return n
	case "try":
		return p.try()
	case "with":
		var items *Node
		body := p.clause(func() { items = p.commaList(Block, p.element) })
		return p.node(Block, Inline, start, items, body)
	case "match":
		n = p.match()
		if n != nil {
			return n
		}
	}
	p.line(func() { n = p.simpleStatements() })
	return n
}

func (p pyParser) try() *Node {
	start, indent := p.here(), p.indent()
	kids := []*Node{p.clause(func() {}), nil}
	for p.continues("except", indent) {
		kids = append(kids, p.clause(func() {}))
	}
	if p.continues("else", indent) {
		kids[0].Kids = append(kids[0].Kids, p.clause(func() {}))
	}
	if p.continues("finally", indent) {
		kids[1] = p.clause(func() {})
	}
	return p.node(Try, "", start, kids...)
}

// match returns nil if the word is only a name here.
func (p pyParser) match() *Node {
	ahead := 1
	for !p.peek(ahead).newLine {
		ahead = p.afterGroup(ahead)
	}
	if p.spelling(ahead-1) != ":" || p.spelling(ahead) != "case" {
		return nil
	}
	start := p.here()
	var kids []*Node
	p.line(func() {
		p.at++
		kids = append(kids, p.tuple())
		p.accept(":")
	})
	for indent := p.indent(); p.continues("case", indent); {
		var patterns *Node
		body := p.clause(func() {
			if pattern := p.binary(0); pattern.Is(Binary) {
				patterns = p.listOf(pattern.Kids)
			} else if !pattern.Is(Name) {
				patterns = p.listOf([]*Node{pattern})
			}
		})
		kids = append(kids, p.node(Case, "", start, patterns, body))
	}
	return p.node(Switch, "", start, kids...)
}

func (p pyParser) definition() *Node {
	var decorators []*Node
	for p.sees("@") {
		p.line(func() {
			p.at++
			decorators = append(decorators, p.expression())
		})
	}
	start, kind, name := p.here(), Function, ""
	if p.sees("class") {
		kind = Class
	}
	var head *Node
	body := p.clause(func() {
		name = p.word()
		if p.sees("[") {
			p.skip()
		}
		if kind == Function {
			head = p.group(List, ",", func() *Node { return p.param(true) })
		} else if p.sees("(") {
			head = p.group(List, ",", p.argument)
		}
	})
	var doc *Node
	if first := body.Kid(0); first.Is(String) {
		doc = p.node(String, dedent(first.Text), first.Start)
	}
	if kind == Class {
		p.makeMembers(body)
	}
	return p.node(kind, name, start, head, body, nil, p.listOf(decorators), doc)
}

// makeMembers turns a class's assignments into fields, and each method's first parameter into its receiver.
func (p pyParser) makeMembers(body *Node) {
	for i, n := range body.Kids {
		switch params := n.Kid(ParamsAt); {
		case n.Is(Assign):
			body.Kids[i] = p.Build(Declare, "", n.Start, n.End, n.Kid(0), nil, n.Kid(1))
		case n.Is(Function) && len(params.All()) > 0 && n.Decorator("staticmethod") == nil:
			n.Kids[ReceiverAt], params.Kids = params.Kids[0].Kid(PatternAt), params.Kids[1:]
		}
	}
}

func (p pyParser) param(annotated bool) *Node {
	start, mode := p.here(), ""
	if p.sees("*") || p.sees("**") || p.sees("/") {
		mode = p.leaf(Name).Text
		if !p.seesWord() {
			return nil
		}
	}
	name := p.leaf(Name)
	var typ, value *Node
	if annotated && p.accept(":") {
		typ = p.element()
	}
	if p.accept("=") {
		value = p.expression()
	}
	return p.node(Param, mode, start, name, typ, value)
}

func (p pyParser) simpleStatements() *Node {
	start := p.here()
	list := p.sequence(";", p.simple)
	if len(list) == 1 {
		return list[0]
	}
	return p.node(Block, Inline, start, list...)
}

func (p pyParser) simple() *Node {
	start := p.here()
	value := func() (n *Node) {
		p.at++
		if p.more() && !p.sees(";") {
			n = p.tuple()
		}
		p.skipTo(";")
		return n
	}
	switch p.spelling(0) {
	case "import", "from":
		return p.importStatement()
	case "return":
		return p.node(Return, "", start, value())
	case "raise":
		return p.node(Throw, "", start, value())
	case "assert":
		p.at++
		failed := p.node(Not, "", start, p.expression())
		p.skipTo(";")
		return p.node(If, "", start, failed, p.node(Throw, "", start))
	case "break", "continue":
		return p.leaf(Jump)
	case "global", "nonlocal":
		p.at++
		return p.node(Outer, "", start, p.sequence(",", func() *Node { return p.leaf(Name) })...)
	case "pass", "del":
		p.skipTo(";")
		return p.node(Opaque, "", start)
	case "type":
		if p.peek(1).kind == tokWord && p.operators[p.spelling(1)] == 0 {
			p.at++
		}
	}
	target := p.tuple()
	if !p.accept(":") {
		return p.assignment(target, p.assigned)
	}
	typ := p.expression()
	var assigned *Node
	if p.accept("=") {
		assigned = p.assigned()
	}
	return p.node(Declare, "", start, target, typ, assigned)
}

func (p pyParser) assigned() *Node { return p.assignment(p.tuple(), p.assigned) }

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

func (p pyParser) importStatement() *Node {
	start := p.here()
	if p.word() == "import" {
		return p.commaList(Block, func() *Node {
			module := p.dottedName()
			if p.accept("as") {
				return p.importOf(module, "", p.word(), start)
			}
			top, _, _ := strings.Cut(module, ".")
			return p.node(Block, Inline, start, p.node(Import, module, start), p.importOf(top, "", top, start))
		})
	}
	module := p.dottedName()
	p.accept("import")
	name := func() *Node {
		imported := p.leaf(String)
		local := imported.Text
		if p.accept("as") {
			local = p.word()
		}
		return p.node(Pair, local, start, imported)
	}
	var names []*Node
	if p.sees("(") {
		names = p.group(List, ",", name).Kids
	} else {
		for names = append(names, name()); p.accept(","); {
			names = append(names, name())
		}
	}
	return p.node(Import, module, start, names...)
}

func (p pyParser) tuple() *Node { return p.commaList(List, p.element) }

// targets parses what a for binds, and the word in after it.
func (p pyParser) targets() *Node {
	n := p.commaList(List, func() *Node {
		p.accept("*")
		return p.nested(p.unary)
	})
	p.accept("in")
	return n
}

// element parses an item of a bracket or a tuple: a value, a spread, or "value as name".
func (p pyParser) element() *Node {
	start := p.here()
	if p.sees("*") || p.sees("**") {
		return p.node(Spread, p.leaf(Name).Text, start, p.expression())
	}
	n := p.expression()
	if p.accept("as") {
		return p.node(Assign, "", start, p.nested(p.unary), n)
	}
	return n
}

func (p pyParser) argument() *Node {
	if start := p.here(); p.seesWord() && p.spelling(1) == "=" {
		name := p.word()
		p.at++
		return p.node(Pair, name, start, p.expression())
	}
	return p.comprehension(p.element())
}

// comprehension continues an item with its for and if clauses, if it has any.
func (p pyParser) comprehension(item *Node) *Node {
	if !p.sees("for") && !p.sees("async") {
		return item
	}
	return p.clauses(item)
}

func (p pyParser) clauses(item *Node) *Node {
	rest := func() *Node { return p.clauses(item) }
	p.accept("async")
	switch {
	case p.accept("for"):
		return p.node(Loop, Collect, item.Start, p.targets(), p.binary(0), p.nested(rest))
	case p.accept("if"):
		return p.node(If, "", item.Start, p.binary(0), p.nested(rest))
	}
	return item
}

func (p pyParser) expression() *Node {
	start := p.here()
	switch {
	case p.accept("lambda"):
		var params []*Node
		for p.more() && !p.accept(":") {
			if n := p.nested(func() *Node { return p.param(false) }); n != nil {
				params = append(params, n)
			}
			p.accept(",")
		}
		return p.node(Function, "", start, p.listOf(params), p.node(Return, "", start, p.nested(p.expression)))
	case p.accept("yield"):
		if !p.more() {
			return p.node(Opaque, "", start)
		}
		if p.accept("from") {
			return p.node(Call, "", start, p.node(Name, Yield, start), p.node(Spread, "*", start, p.nested(p.tuple)))
		}
		return p.node(Call, "", start, p.node(Name, Yield, start), p.nested(p.tuple))
	}
	n := p.binary(0)
	if p.sees(":=") {
		return p.assignment(n, p.expression)
	}
	if !p.accept("if") {
		return n
	}
	condition := p.binary(0)
	p.accept("else")
	return p.node(If, "", start, condition, n, p.nested(p.expression))
}

func (p pyParser) unary() *Node {
	start := p.here()
	switch {
	case p.accept("not"):
		return p.node(Not, "", start, p.binary(p.operators["and"]))
	case p.accept("-") || p.accept("+") || p.accept("~") || p.accept("--"):
		return p.node(Binary, "-", start, p.nested(p.unary))
	case p.accept("await"):
		return p.nested(p.unary)
	}
	n := p.primary()
	for p.descend() {
		switch {
		case p.sees("("):
			n = p.group(Call, ",", p.argument, n)
		case p.sees("["):
			n = p.group(Index, ",", p.subscript, n)
		case p.accept("."):
			n = p.member(n)
		default:
			return n
		}
	}
	return n
}

func (p pyParser) subscript() *Node {
	start, isSlice := p.here(), false
	var parts []*Node
	for p.more() && !p.sees(",") {
		if p.accept(":") || p.accept("::") {
			isSlice = true
		} else {
			parts = append(parts, p.element())
		}
	}
	if isSlice || len(parts) != 1 {
		return p.node(Opaque, Slice, start, parts...)
	}
	return parts[0]
}

func (p pyParser) primary() *Node {
	start := p.here()
	if n := p.literal(p.element); n != nil {
		parts := []*Node{n}
		for p.peek(0).kind == tokString || p.sees("`") {
			parts = append(parts, p.literal(p.element))
		}
		if len(parts) > 1 {
			return p.node(Template, "", start, parts...)
		}
		return n
	}
	item := func() *Node { return p.comprehension(p.element()) }
	switch word := p.spelling(0); word {
	case "(":
		return p.parenthesised(List, item)
	case "[":
		n := p.group(List, ",", item)
		if n.Kid(0).Is(Loop) {
			return n.Kid(0)
		}
		return n
	case "{":
		return p.braces()
	case "True", "False", "None", "...":
		p.at++
		return p.node(Scalar, map[string]string{"True": "true", "False": "false", "None": "null",
			"...": "null"}[word], start)
	}
	if p.seesWord() {
		return p.leaf(Name)
	}
	return p.skipUnexpected()
}

// braces parses a dictionary or a set.
func (p pyParser) braces() *Node {
	isSet := false
	n := p.group(Record, ",", func() *Node {
		key := p.element()
		if !p.accept(":") {
			isSet = isSet || key.Text != "**"
			return p.comprehension(key)
		}
		value := p.expression()
		if p.sees("for") || p.sees("async") {
			return p.node(Spread, "**", key.Start, p.clauses(p.node(List, "", key.Start, key, value)))
		}
		return p.node(Pair, "", key.Start, value, key)
	}, nil)
	if isSet && n.Kid(1).Is(Loop) {
		return n.Kid(1)
	} else if isSet {
		n.Kind, n.Kids = List, n.Kids[1:]
	}
	return n
}

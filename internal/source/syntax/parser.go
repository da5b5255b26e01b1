package syntax

import (
	"slices"
	"strings"

	"mcpvet/internal/limits"
)

// A parser is what the front ends of Python, JavaScript, Java and Rust
// share. It is tolerant: since brackets are paired beforehand, what it cannot
// follow costs one statement or one bracket, never the rest of the file.
type parser struct {
	Builder
	text     string
	tokens   []lexeme
	at       int
	limit    int // the closing bracket, or the end of the line, that it may not pass
	depth    int
	failure  *Failure
	endToken lexeme

	operand   func() *Node   // a unary expression of the language
	operators map[string]int // how tightly each binary operator binds
}

func newParser(w *Workspace, text string, special func(*lexer) bool) *parser {
	const bytesPerToken = 4
	x := lexer{text: text, languageToken: special, tokens: slices.Grow(w.tokens[:0], len(text)/bytesPerToken)}
	x.run()
	w.tokens = x.tokens
	return &parser{
		Builder: w.builderFor(text), text: text, tokens: x.tokens,
		limit: len(x.tokens) - 1, failure: x.failure, endToken: lexeme{newLine: true},
	}
}

func (p *parser) peek(ahead int) *lexeme {
	if p.at+ahead >= p.limit {
		return &p.endToken
	}
	return &p.tokens[p.at+ahead]
}

// spelling is the text of a word or mark, so that a string never passes for one.
func (p *parser) spelling(ahead int) string {
	if t := p.peek(ahead); t.kind == tokWord || t.kind == tokPunct {
		return t.text
	}
	return ""
}

func (p *parser) more() bool            { return p.at < p.limit }
func (p *parser) sees(text string) bool { return p.spelling(0) == text }
func (p *parser) seesWord() bool        { return p.peek(0).kind == tokWord }
func (p *parser) here() int32           { return p.tokens[p.at].start }

func (p *parser) accept(text string) bool {
	if !p.sees(text) {
		return false
	}
	p.at++
	return true
}

// skipAll passes any run of the words or marks.
func (p *parser) skipAll(texts ...string) {
	for slices.Contains(texts, p.spelling(0)) {
		p.at++
	}
}

// afterGroup is the distance to what follows the token, or the whole bracket, at that distance.
func (p *parser) afterGroup(ahead int) int {
	return max(ahead, int(p.peek(ahead).matchingBracket)-p.at) + 1
}

// skip passes one token, or a bracket with all that it holds.
func (p *parser) skip() { p.at = min(p.limit, p.at+p.afterGroup(0)) }

// skipTo passes everything before the first of the marks outside any bracket.
func (p *parser) skipTo(marks ...string) {
	for ; p.more(); p.skip() {
		for _, mark := range marks {
			if p.sees(mark) {
				return
			}
		}
	}
}

func (p *parser) fail(what string) {
	if p.failure == nil {
		p.failure = &Failure{int(p.here()), what}
	}
}

// skipUnexpected notes a token that makes no sense here, and passes it.
func (p *parser) skipUnexpected() *Node {
	p.fail("this syntax is not understood")
	start := p.here()
	p.skip()
	return p.node(Opaque, "", start)
}

// descend guards every recursion and every chain. If it returns true, the caller has to lower depth again.
func (p *parser) descend() bool {
	if p.depth >= limits.SourceNesting {
		p.fail("nested too deeply")
		p.at = p.limit
		return false
	}
	p.depth++
	return true
}

// nested parses something that may hold more of its own kind, and restores the depth that chains in it add.
func (p *parser) nested(parse func() *Node) *Node {
	depth := p.depth
	if !p.descend() {
		return p.node(Opaque, "", p.here())
	}
	n := parse()
	p.depth = depth
	return n
}

// node makes a node that runs from start to the last token read.
func (p *parser) node(kind Kind, text string, start int32, kids ...*Node) *Node {
	return p.Build(kind, text, start, max(start, p.tokens[max(p.at-1, 0)].end), kids...)
}

// leaf makes a node of the next token.
func (p *parser) leaf(kind Kind) *Node {
	text, start := p.peek(0).text, p.here()
	p.skip()
	return p.node(kind, text, start)
}

func (p *parser) word() string {
	if !p.seesWord() {
		return ""
	}
	p.at++
	return p.tokens[p.at-1].text
}

// within parses up to a token, and continues there whatever parse has read.
func (p *parser) within(limit int, parse func()) {
	outer, depth := p.limit, p.depth
	p.limit = limit
	if p.descend() {
		parse()
	}
	if p.more() {
		p.skipUnexpected()
	}
	p.at, p.limit, p.depth = limit, outer, depth
}

// inside parses the content of the bracket that comes next.
func (p *parser) inside(parse func()) {
	closer := int(p.peek(0).matchingBracket)
	if closer <= p.at || closer >= p.limit {
		p.skipUnexpected()
		return
	}
	p.at++
	p.within(closer, parse)
	p.at++
}

// sequence parses items up to the limit. They may be separated by the mark, and nil ones are dropped.
func (p *parser) sequence(separator string, item func() *Node) []*Node {
	var items []*Node
	for p.more() {
		if p.accept(separator) {
			continue
		}
		before := p.at
		if n := p.nested(item); n != nil {
			items = append(items, n)
		}
		if p.at == before {
			p.skipUnexpected()
		}
	}
	return items
}

// group parses a bracket of items into a node, after the kids that are given.
func (p *parser) group(kind Kind, separator string, item func() *Node, first ...*Node) *Node {
	start := p.here()
	if len(first) > 0 && first[0] != nil {
		start = first[0].Start
	}
	var items []*Node
	p.inside(func() { items = p.sequence(separator, item) })
	if len(first) > 0 {
		items = append(first, items...)
	}
	return p.node(kind, "", start, items...)
}

// parenthesised parses (a) as a, and (a, b) as a node of the kind.
func (p *parser) parenthesised(kind Kind, item func() *Node) *Node {
	n := p.group(kind, ",", item)
	if len(n.Kids) == 1 && p.tokens[max(p.at-2, 0)].text != "," {
		return n.Kids[0]
	}
	return n
}

func (p *parser) listOf(items []*Node) *Node {
	if len(items) == 0 {
		return nil
	}
	return p.node(List, "", items[0].Start, items...)
}

// literal parses a string, template, number or regular expression, or returns nil.
func (p *parser) literal(expression func() *Node) *Node {
	switch t := p.peek(0); {
	case t.kind == tokString:
		return p.leaf(String)
	case t.kind == tokRegexp:
		return p.leaf(Regexp)
	case t.kind == tokNumber:
		n := p.leaf(Scalar)
		if p.sees(".") && p.peek(1).kind != tokWord {
			p.at++
		}
		return n
	case p.sees(".") && p.peek(1).kind == tokNumber:
		p.at++
		return p.leaf(Scalar)
	case p.sees("`"):
		return p.group(Template, ",", func() *Node {
			if p.sees("(") {
				return p.parenthesised(Opaque, expression)
			}
			return p.leaf(String)
		})
	}
	return nil
}

// operator returns the binary or assigning operator that comes next, and its length in tokens.
func (p *parser) operator() (string, int) {
	text, count := p.spelling(0), 1
	switch next := p.spelling(1); {
	case text == "not" && next == "in":
		return "not in", 2
	case text == "is" && next == "not":
		return "is not", 2
	case text == ">":
		for count < len(">>>=") && p.spelling(count-1) == ">" && p.peek(count).start == p.peek(count-1).end &&
			(p.spelling(count) == ">" || p.spelling(count) == "=") {
			count++
		}
		return p.text[p.here():p.peek(count-1).end], count
	}
	return text, count
}

// operatorLevels numbers the operators of each level, loosest first.
func operatorLevels(levels ...string) map[string]int {
	binding := map[string]int{}
	for i, level := range levels {
		for operator := range strings.SplitSeq(level, ",") {
			binding[operator] = i + 1
		}
	}
	return binding
}

// binary parses operators that bind more tightly than the level. A run of one operator is one node.
func (p *parser) binary(level int) *Node {
	depth := p.depth
	left := p.nested(p.operand)
	for inRun := false; ; inRun = true {
		operator, count := p.operator()
		binding := p.operators[operator]
		if binding <= level {
			break
		}
		p.at += count
		right := p.binary(binding)
		operator = commonOperator(operator)
		if inRun && left.Text == operator {
			left.Kids, left.End = append(left.Kids, right), right.End
		} else if p.descend() {
			left = p.node(Binary, operator, left.Start, left, right)
		}
	}
	p.depth = depth
	return left
}

func commonOperator(operator string) string {
	switch operator {
	case "===", "is":
		return "=="
	case "!==", "is not":
		return "!="
	case "and":
		return "&&"
	case "or", "??":
		return "||"
	}
	return operator
}

// assignment continues an expression that turns out to be the target of = or +=.
func (p *parser) assignment(target *Node, value func() *Node) *Node {
	operator, count := p.operator()
	change, assigns := strings.CutSuffix(operator, "=")
	if !assigns || p.operators[operator] > 0 || operator == "..=" {
		return target
	}
	p.at += count
	assigned := p.nested(value)
	return p.node(Assign, commonOperator(strings.TrimPrefix(change, ":")), target.Start, target, assigned)
}

// conditional parses C's a ? b : c, or an assignment.
func (p *parser) conditional(expression func() *Node) *Node {
	condition := p.binary(0)
	if !p.accept("?") {
		return p.assignment(condition, expression)
	}
	then := p.nested(expression)
	p.accept(":")
	return p.node(If, "", condition.Start, condition, then, p.nested(expression))
}

// angleLength is the number of tokens in the <type arguments> at that distance, or 0 if they are none.
func (p *parser) angleLength(from int) int {
	const longest = 200 // steps, so that a row of comparisons is not searched again and again
	level, ahead := 0, from
	for range longest {
		switch p.spelling(ahead) {
		case "<":
			level++
		case "<<":
			level += 2
		case ">":
			level--
			if level == 0 {
				return ahead + 1 - from
			}
		case ";", "&&", "||", "==", "===", "!=", "!==", "<=":
			return 0
		}
		if level <= 0 || p.peek(ahead).kind == tokEnd {
			return 0
		}
		ahead = p.afterGroup(ahead)
	}
	return 0
}

func (p *parser) skipAngles() { p.at += p.angleLength(0) }

// typeArguments continues a type with its <arguments>, if it has any.
func (p *parser) typeArguments(base *Node, argument func() *Node) *Node {
	length := p.angleLength(0)
	if length == 0 {
		return base
	}
	kids := []*Node{base}
	p.at++
	p.within(p.at+length-2, func() {
		kids = append(kids, p.sequence(",", func() *Node {
			n := argument()
			p.skipTo(",")
			return n
		})...)
	})
	p.at++
	return p.node(Index, "", base.Start, kids...)
}

func (p *parser) listType(item *Node) *Node {
	return p.node(Index, "", item.Start, p.node(Name, ListType, item.Start), item)
}

func (p *parser) member(object *Node) *Node {
	name := p.peek(0).text
	p.skip()
	return p.node(Member, name, object.Start, object)
}

// importOf makes an import of one name.
func (p *parser) importOf(module, imported, local string, start int32) *Node {
	return p.node(Import, module, start, p.node(Pair, local, start, p.node(String, imported, start)))
}

// The statements below are written alike in JavaScript and Java.

func (p *parser) ifStatement(expression, statement func() *Node) *Node {
	start := p.here()
	p.at++
	condition, then := p.parenthesised(Block, expression), p.nested(statement)
	var otherwise *Node
	if p.accept("else") {
		otherwise = p.nested(statement)
	}
	return p.node(If, "", start, condition, then, otherwise)
}

// increment is x++ or x--, after which the number in x is no longer known.
func (p *parser) increment(target *Node) *Node {
	return p.node(Assign, "", target.Start, target, p.node(Opaque, "", target.Start))
}

// simpleStatement parses while, do, return, throw, break and continue, or returns nil.
func (p *parser) simpleStatement(expression, statement func() *Node, lineEnds bool) *Node {
	start, keyword := p.here(), p.spelling(0)
	switch keyword {
	case "while":
		p.at++
		return p.node(Loop, "", start, nil, p.parenthesised(Block, expression), p.nested(statement))
	case "do":
		p.at++
		body := p.nested(statement)
		p.accept("while")
		condition := p.parenthesised(Block, expression)
		p.accept(";")
		return p.node(Loop, "", start, nil, condition, body)
	case "return", "throw", "break", "continue":
		p.at++
		var value *Node
		if p.more() && !p.sees(";") && !(lineEnds && p.peek(0).newLine) {
			value = p.commaList(Block, expression)
		}
		p.accept(";")
		switch keyword {
		case "return":
			return p.node(Return, "", start, value)
		case "throw":
			return p.node(Throw, "", start, value)
		}
		return p.node(Jump, "", start)
	}
	return nil
}

// commaList parses a as a, and a, b as a node of the kind.
func (p *parser) commaList(kind Kind, item func() *Node) *Node {
	first := item()
	if !p.sees(",") {
		return first
	}
	items := []*Node{first}
	for p.accept(",") && p.more() && !p.sees("=") && !p.sees("in") && !p.sees(":") {
		items = append(items, item())
	}
	return p.node(kind, Inline, first.Start, items...)
}

// switchStatement parses cases that end in a colon or, in Java, an arrow.
func (p *parser) switchStatement(pattern, expression, statement func() *Node) *Node {
	p.at++
	subject := p.parenthesised(Block, expression)
	return p.group(Switch, ";", func() *Node {
		start, isDefault := p.here(), false
		var patterns, body []*Node
		for p.sees("case") || p.sees("default") {
			isDefault = p.word() == "default" || isDefault
			for p.more() && !p.accept(":") && !p.accept("->") {
				patterns = append(patterns, pattern())
				p.accept(",")
			}
		}
		for p.more() && !p.sees("case") && !p.sees("default") {
			if n := p.nested(statement); n != nil {
				body = append(body, n)
			}
		}
		if isDefault {
			patterns = nil
		}
		return p.node(Case, "", start, p.listOf(patterns), p.node(Block, "", start, body...))
	}, subject)
}

// tryStatement parses the blocks that follow the word try.
func (p *parser) tryStatement(block func() *Node) *Node {
	start := p.here()
	kids := []*Node{block(), nil}
	for p.accept("catch") {
		if p.sees("(") {
			p.skip()
		}
		kids = append(kids, block())
	}
	if p.accept("finally") {
		kids[1] = block()
	}
	return p.node(Try, "", start, kids...)
}

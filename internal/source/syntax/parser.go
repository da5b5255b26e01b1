package main

import (
	"slices"
	"strings"
)

// A srcParser is what the front ends of Python, JavaScript, Java and Rust
// share. It is tolerant: since brackets are paired beforehand, what it cannot
// follow costs one statement or one bracket, never the rest of the file.
type srcParser struct {
	srcBuilder
	text    string
	tokens  []srcToken
	at      int
	limit   int // the closing bracket, or the end of the line, that it may not pass
	depth   int
	failure *srcSyntaxError
	ended   srcToken

	operand   func() *srcNode // a unary expression of the language
	operators map[string]int  // how tightly each binary operator binds
}

func newSrcParser(w *srcWorkspace, text string, special func(*srcLexer) bool) *srcParser {
	const bytesPerToken = 4
	x := srcLexer{text: text, special: special, tokens: slices.Grow(w.tokens[:0], len(text)/bytesPerToken)}
	x.run()
	w.tokens = x.tokens
	return &srcParser{srcBuilder: w.builderFor(text), text: text, tokens: x.tokens, limit: len(x.tokens) - 1, failure: x.failure, ended: srcToken{newLine: true}}
}

func (p *srcParser) peek(ahead int) *srcToken {
	if p.at+ahead >= p.limit {
		return &p.ended
	}
	return &p.tokens[p.at+ahead]
}

// spelling is the text of a word or mark, so that a string never passes for one.
func (p *srcParser) spelling(ahead int) string {
	if t := p.peek(ahead); t.kind == srcTokWord || t.kind == srcTokMark {
		return t.text
	}
	return ""
}

func (p *srcParser) more() bool            { return p.at < p.limit }
func (p *srcParser) sees(text string) bool { return p.spelling(0) == text }
func (p *srcParser) seesWord() bool        { return p.peek(0).kind == srcTokWord }
func (p *srcParser) here() int32           { return p.tokens[p.at].start }

func (p *srcParser) accept(text string) bool {
	if !p.sees(text) {
		return false
	}
	p.at++
	return true
}

// afterGroup is the distance to what follows the token, or the whole bracket, at that distance.
func (p *srcParser) afterGroup(ahead int) int {
	return max(ahead, int(p.peek(ahead).partner)-p.at) + 1
}

// skip passes one token, or a bracket with all that it holds.
func (p *srcParser) skip() { p.at = min(p.limit, p.at+p.afterGroup(0)) }

// skipTo passes everything before the first of the marks outside any bracket.
func (p *srcParser) skipTo(marks ...string) {
	for ; p.more(); p.skip() {
		for _, mark := range marks {
			if p.sees(mark) {
				return
			}
		}
	}
}

func (p *srcParser) confused(what string) {
	if p.failure == nil {
		p.failure = &srcSyntaxError{int(p.here()), what}
	}
}

// stumble notes a token that makes no sense here, and passes it.
func (p *srcParser) stumble() *srcNode {
	p.confused("this syntax is not understood")
	start := p.here()
	p.skip()
	return p.node(srcOpaque, "", start)
}

// descend guards every recursion and every chain. If it returns true, the caller has to lower depth again.
func (p *srcParser) descend() bool {
	if p.depth >= maxSourceNesting {
		p.confused("nested too deeply")
		p.at = p.limit
		return false
	}
	p.depth++
	return true
}

// nested parses something that may hold more of its own kind, and restores the depth that chains in it add.
func (p *srcParser) nested(parse func() *srcNode) *srcNode {
	depth := p.depth
	if !p.descend() {
		return p.node(srcOpaque, "", p.here())
	}
	n := parse()
	p.depth = depth
	return n
}

// node makes a node that runs from start to the last token read.
func (p *srcParser) node(kind srcKind, text string, start int32, kids ...*srcNode) *srcNode {
	return p.build(kind, text, start, max(start, p.tokens[max(p.at-1, 0)].end), kids...)
}

// leaf makes a node of the next token.
func (p *srcParser) leaf(kind srcKind) *srcNode {
	text, start := p.peek(0).text, p.here()
	p.skip()
	return p.node(kind, text, start)
}

func (p *srcParser) word() string {
	if !p.seesWord() {
		return ""
	}
	p.at++
	return p.tokens[p.at-1].text
}

// within parses up to a token, and continues there whatever parse has read.
func (p *srcParser) within(limit int, parse func()) {
	outer, depth := p.limit, p.depth
	if p.limit = limit; p.descend() {
		parse()
	}
	if p.more() {
		p.stumble()
	}
	p.at, p.limit, p.depth = limit, outer, depth
}

// inside parses the content of the bracket that comes next.
func (p *srcParser) inside(parse func()) {
	closer := int(p.peek(0).partner)
	if closer <= p.at || closer >= p.limit {
		p.stumble()
		return
	}
	p.at++
	p.within(closer, parse)
	p.at++
}

// sequence parses items up to the limit. They may be separated by the mark, and nil ones are dropped.
func (p *srcParser) sequence(separator string, item func() *srcNode) []*srcNode {
	var items []*srcNode
	for p.more() {
		if p.accept(separator) {
			continue
		}
		before := p.at
		if n := p.nested(item); n != nil {
			items = append(items, n)
		}
		if p.at == before {
			p.stumble()
		}
	}
	return items
}

// group parses a bracket of items into a node, after the kids that are given.
func (p *srcParser) group(kind srcKind, separator string, item func() *srcNode, first ...*srcNode) *srcNode {
	start := p.here()
	if len(first) > 0 && first[0] != nil {
		start = first[0].start
	}
	var items []*srcNode
	p.inside(func() { items = p.sequence(separator, item) })
	if len(first) > 0 {
		items = append(first, items...)
	}
	return p.node(kind, "", start, items...)
}

// parenthesised parses (a) as a, and (a, b) as a node of the kind.
func (p *srcParser) parenthesised(kind srcKind, item func() *srcNode) *srcNode {
	n := p.group(kind, ",", item)
	if len(n.kids) == 1 && p.tokens[max(p.at-2, 0)].text != "," {
		return n.kids[0]
	}
	return n
}

func (p *srcParser) listOf(items []*srcNode) *srcNode {
	if len(items) == 0 {
		return nil
	}
	return p.node(srcList, "", items[0].start, items...)
}

// literal parses a string, template, number or regular expression, or returns nil.
func (p *srcParser) literal(expression func() *srcNode) *srcNode {
	switch t := p.peek(0); {
	case t.kind == srcTokString:
		return p.leaf(srcString)
	case t.kind == srcTokRegexp:
		return p.leaf(srcRegexp)
	case t.kind == srcTokNumber:
		n := p.leaf(srcScalar)
		if p.sees(".") && p.peek(1).kind != srcTokWord {
			p.at++
		}
		return n
	case p.sees(".") && p.peek(1).kind == srcTokNumber:
		p.at++
		return p.leaf(srcScalar)
	case p.sees("`"):
		return p.group(srcTemplate, ",", func() *srcNode {
			if p.sees("(") {
				return p.parenthesised(srcOpaque, expression)
			}
			return p.leaf(srcString)
		})
	}
	return nil
}

// operator returns the binary or assigning operator that comes next, and its length in tokens.
func (p *srcParser) operator() (string, int) {
	text, count := p.spelling(0), 1
	switch next := p.spelling(1); {
	case text == "not" && next == "in":
		return "not in", 2
	case text == "is" && next == "not":
		return "is not", 2
	case text == ">":
		for count < len(">>>=") && p.spelling(count-1) == ">" && p.peek(count).start == p.peek(count-1).end && (p.spelling(count) == ">" || p.spelling(count) == "=") {
			count++
		}
		return p.text[p.here():p.peek(count-1).end], count
	}
	return text, count
}

// srcOperatorLevels numbers the operators of each level, loosest first.
func srcOperatorLevels(levels ...string) map[string]int {
	binding := map[string]int{}
	for i, level := range levels {
		for operator := range strings.SplitSeq(level, ",") {
			binding[operator] = i + 1
		}
	}
	return binding
}

// binary parses operators that bind more tightly than the level. A run of one operator is one node.
func (p *srcParser) binary(level int) *srcNode {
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
		if operator = srcCommonOperator(operator); inRun && left.text == operator {
			left.kids, left.end = append(left.kids, right), right.end
		} else if p.descend() {
			left = p.node(srcBinary, operator, left.start, left, right)
		}
	}
	p.depth = depth
	return left
}

func srcCommonOperator(operator string) string {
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
func (p *srcParser) assignment(target *srcNode, value func() *srcNode) *srcNode {
	operator, count := p.operator()
	change, assigns := strings.CutSuffix(operator, "=")
	if !assigns || p.operators[operator] > 0 || operator == "..=" {
		return target
	}
	p.at += count
	assigned := p.nested(value)
	return p.node(srcAssign, srcCommonOperator(strings.TrimPrefix(change, ":")), target.start, target, assigned)
}

// conditional parses C's a ? b : c, or an assignment.
func (p *srcParser) conditional(expression func() *srcNode) *srcNode {
	condition := p.binary(0)
	if !p.accept("?") {
		return p.assignment(condition, expression)
	}
	then := p.nested(expression)
	p.accept(":")
	return p.node(srcIf, "", condition.start, condition, then, p.nested(expression))
}

// angleLength is the number of tokens in the <type arguments> at that distance, or 0 if they are none.
func (p *srcParser) angleLength(from int) int {
	const longest = 200 // steps, so that a row of comparisons is not searched again and again
	level, ahead := 0, from
	for range longest {
		switch p.spelling(ahead) {
		case "<":
			level++
		case "<<":
			level += 2
		case ">":
			if level--; level == 0 {
				return ahead + 1 - from
			}
		case ";", "&&", "||", "==", "===", "!=", "!==", "<=":
			return 0
		}
		if level <= 0 || p.peek(ahead).kind == srcTokEnd {
			return 0
		}
		ahead = p.afterGroup(ahead)
	}
	return 0
}

func (p *srcParser) skipAngles() { p.at += p.angleLength(0) }

// typeArguments continues a type with its <arguments>, if it has any.
func (p *srcParser) typeArguments(base *srcNode, argument func() *srcNode) *srcNode {
	length := p.angleLength(0)
	if length == 0 {
		return base
	}
	kids := []*srcNode{base}
	p.at++
	p.within(p.at+length-2, func() {
		kids = append(kids, p.sequence(",", func() *srcNode {
			n := argument()
			p.skipTo(",")
			return n
		})...)
	})
	p.at++
	return p.node(srcIndex, "", base.start, kids...)
}

func (p *srcParser) listType(item *srcNode) *srcNode {
	return p.node(srcIndex, "", item.start, p.node(srcName, srcListType, item.start), item)
}

func (p *srcParser) member(object *srcNode) *srcNode {
	name := p.peek(0).text
	p.skip()
	return p.node(srcMember, name, object.start, object)
}

// importOf makes an import of one name.
func (p *srcParser) importOf(module, imported, local string, start int32) *srcNode {
	return p.node(srcImport, module, start, p.node(srcPair, local, start, p.node(srcString, imported, start)))
}

// The statements below are written alike in JavaScript and Java.

func (p *srcParser) ifStatement(expression, statement func() *srcNode) *srcNode {
	start := p.here()
	p.at++
	condition, then := p.parenthesised(srcBlock, expression), p.nested(statement)
	var otherwise *srcNode
	if p.accept("else") {
		otherwise = p.nested(statement)
	}
	return p.node(srcIf, "", start, condition, then, otherwise)
}

// stepped is x++ or x--, after which the number in x is no longer known.
func (p *srcParser) stepped(target *srcNode) *srcNode {
	return p.node(srcAssign, "", target.start, target, p.node(srcOpaque, "", target.start))
}

// simpleStatement parses while, do, return, throw, break and continue, or returns nil.
func (p *srcParser) simpleStatement(expression, statement func() *srcNode, lineEnds bool) *srcNode {
	start, keyword := p.here(), p.spelling(0)
	switch keyword {
	case "while":
		p.at++
		return p.node(srcLoop, "", start, nil, p.parenthesised(srcBlock, expression), p.nested(statement))
	case "do":
		p.at++
		body := p.nested(statement)
		p.accept("while")
		condition := p.parenthesised(srcBlock, expression)
		p.accept(";")
		return p.node(srcLoop, "", start, nil, condition, body)
	case "return", "throw", "break", "continue":
		p.at++
		var value *srcNode
		if p.more() && !p.sees(";") && !(lineEnds && p.peek(0).newLine) {
			value = p.commaList(srcBlock, expression)
		}
		p.accept(";")
		switch keyword {
		case "return":
			return p.node(srcReturn, "", start, value)
		case "throw":
			return p.node(srcThrow, "", start, value)
		}
		return p.node(srcJump, "", start)
	}
	return nil
}

// commaList parses a as a, and a, b as a node of the kind.
func (p *srcParser) commaList(kind srcKind, item func() *srcNode) *srcNode {
	first := item()
	if !p.sees(",") {
		return first
	}
	items := []*srcNode{first}
	for p.accept(",") && p.more() && !p.sees("=") && !p.sees("in") && !p.sees(":") {
		items = append(items, item())
	}
	return p.node(kind, srcInline, first.start, items...)
}

// switchStatement parses cases that end in a colon or, in Java, an arrow.
func (p *srcParser) switchStatement(pattern, expression, statement func() *srcNode) *srcNode {
	p.at++
	subject := p.parenthesised(srcBlock, expression)
	return p.group(srcSwitch, ";", func() *srcNode {
		start, isDefault := p.here(), false
		var patterns, body []*srcNode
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
		return p.node(srcCase, "", start, p.listOf(patterns), p.node(srcBlock, "", start, body...))
	}, subject)
}

// tryStatement parses the blocks that follow the word try.
func (p *srcParser) tryStatement(block func() *srcNode) *srcNode {
	start := p.here()
	kids := []*srcNode{block(), nil}
	for p.accept("catch") {
		if p.sees("(") {
			p.skip()
		}
		kids = append(kids, block())
	}
	if p.accept("finally") {
		kids[1] = block()
	}
	return p.node(srcTry, "", start, kids...)
}

package main

// bracket parses a group, in which a brace may open a struct again.
func (p *rustParser) bracket(kind srcKind, separator string, item func() *srcNode, first ...*srcNode) *srcNode {
	outer := p.inCondition
	p.inCondition = false
	n := p.group(kind, separator, item, first...)
	p.inCondition = outer
	return n
}

func (p *rustParser) block() *srcNode { return p.bracket(srcBlock, ";", p.statement) }

func (p *rustParser) condition() *srcNode {
	outer := p.inCondition
	p.inCondition = true
	n := p.nested(p.expression)
	p.inCondition = outer
	return n
}

// pattern reads a pattern as the expression that it looks like.
func (p *rustParser) pattern() *srcNode {
	outer := p.inCondition
	p.inCondition = false
	p.accept("|")
	n := p.rangeFrom(p.binary(p.operators["=="]))
	if p.accept("@") {
		p.nested(p.pattern)
	}
	p.inCondition = outer
	return n
}

func (p *rustParser) seesValue() bool {
	switch p.spelling(0) {
	case ";", ",", "=>", "=":
		return false
	case "{":
		return !p.inCondition
	}
	return p.more()
}

func (p *rustParser) expression() *srcNode {
	return p.assignment(p.rangeFrom(p.binary(0)), p.expression)
}

func (p *rustParser) rangeFrom(low *srcNode) *srcNode {
	if !p.accept("..") && !p.accept("..=") {
		return low
	}
	var high *srcNode
	if p.seesValue() {
		high = p.binary(0)
	}
	return p.node(srcOpaque, srcSlice, low.start, low, high)
}

func (p *rustParser) item() *srcNode {
	if p.attributes(); !p.more() {
		return nil
	}
	n := p.expression()
	_ = p.accept(";") || p.accept(":") || p.accept("=>") || p.accept("@")
	return n
}

func (p *rustParser) unary() *srcNode {
	for p.accept("&") || p.accept("&&") || p.accept("*") || p.accept("mut") || p.accept("ref") || p.accept("move") || p.accept("async") || p.accept("unsafe") || p.accept("const") || p.accept("::") {
	}
	start := p.here()
	switch {
	case p.accept("!"):
		return p.node(srcNot, "", start, p.nested(p.unary))
	case p.accept("-"):
		return p.node(srcBinary, "-", start, p.nested(p.unary))
	case p.sees("..") || p.sees("..="):
		return p.node(srcOpaque, "", start)
	}
	return p.postfix(p.primary())
}

func (p *rustParser) postfix(n *srcNode) *srcNode {
	for p.descend() {
		isPath := n.is(srcName) || n.is(srcMember)
		switch {
		case p.sees("("):
			n = p.bracket(srcCall, ",", p.item, n)
		case p.sees("["):
			n = p.bracket(srcIndex, ",", p.item, n)
		case p.sees("?") || p.sees("?.") || p.sees("??"):
			if n = p.node(srcUnwrap, "", n.start, n); p.leaf(srcName).text == "?." && !p.accept("await") {
				n = p.member(n)
			}
		case p.sees("::") && p.spelling(1) == "<":
			p.at++
			if typed := p.typeArguments(n, p.typeName); n.lastName() == "parse" && p.sees("(") {
				p.skip()
				n = p.node(srcCast, "", n.start, n.kid(0), typed.kid(1))
			}
		case p.accept(".") || p.accept("::"):
			if !p.accept("await") {
				n = p.member(n)
			}
		case p.accept("as"):
			n = p.node(srcCast, "", n.start, n, p.typeName())
		case isPath && p.sees("!") && int(p.peek(1).partner) > p.at:
			p.at++
			if n = p.macro(n); p.tokens[p.at-1].text == "}" {
				return n
			}
		case isPath && p.sees("{") && !p.inCondition:
			n = p.bracket(srcRecord, ",", p.field, n)
		default:
			return n
		}
	}
	return n
}

func (p *rustParser) field() *srcNode {
	p.attributes()
	start := p.here()
	if p.accept("..") {
		if !p.more() {
			return nil
		}
		return p.node(srcSpread, "**", start, p.expression())
	}
	for p.accept("ref") || p.accept("mut") {
	}
	key := p.leaf(srcName)
	if p.accept(":") {
		return p.node(srcPair, key.text, start, p.expression())
	}
	return p.node(srcPair, key.text, start, key)
}

func (p *rustParser) macro(name *srcNode) *srcNode {
	switch name.text {
	case "vec":
		return p.loosely(srcList, p.item)
	case "concat":
		return p.loosely(srcTemplate, p.item)
	case "json", "object":
		return p.loosely(srcBlock, p.jsonValue)
	case "format", "format_args", "formatdoc":
		return p.loosely(srcCall, p.attribute, p.node(srcName, srcFormat, name.start))
	case "write", "writeln":
		n := p.loosely(srcCall, p.attribute)
		if len(n.kids) == 0 {
			return n
		}
		target := n.kids[0]
		n.kids[0] = p.node(srcName, srcFormat, name.start)
		return p.node(srcAssign, "+", name.start, target, n)
	case "panic", "bail", "unreachable", "todo", "unimplemented":
		return p.loosely(srcThrow, p.item)
	case "ensure", "assert":
		failed := p.node(srcNot, "", name.start, p.loosely(srcList, p.item).kid(0))
		return p.node(srcIf, "", name.start, failed, p.node(srcThrow, "", name.start))
	case "matches":
		n := p.loosely(srcList, p.item)
		choices := n.kid(1)
		if choices.is(srcBinary) {
			choices = p.listOf(choices.kids)
		}
		return p.node(srcBinary, "in", name.start, n.kid(0), choices)
	case "lazy_static":
		n := p.loosely(srcBlock, func() *srcNode { p.accept(";"); return p.statement() })
		n.text = srcInline
		return n
	}
	return p.loosely(srcCall, p.item, name)
}

func (p *rustParser) jsonValue() *srcNode {
	switch {
	case p.sees("["):
		return p.group(srcList, ",", p.jsonValue)
	case p.sees("{"):
		return p.group(srcRecord, ",", func() *srcNode {
			key := p.expression()
			p.accept(":")
			return p.node(srcPair, "", key.start, p.jsonValue(), key)
		}, nil)
	}
	return p.expression()
}

func (p *rustParser) primary() *srcNode {
	if n := p.literal(p.expression); n != nil {
		return n
	}
	start := p.here()
	switch word := p.spelling(0); word {
	case "(":
		n := p.bracket(srcList, ",", p.item)
		if len(n.kids) == 1 {
			return n.kids[0]
		}
		return n
	case "[":
		return p.bracket(srcList, ",", p.item)
	case "{":
		return p.block()
	case "<":
		if length := p.angleLength(0); length > 0 { // <T as Trait>::member
			name := p.spelling(1)
			p.at += length
			return p.node(srcName, name, start)
		}
	case "|", "||":
		return p.closure()
	case "true", "false":
		return p.leaf(srcScalar)
	case "None":
		p.at++
		return p.node(srcScalar, "null", start)
	case "let":
		return p.let()
	case "if":
		p.at++
		kids := []*srcNode{p.condition(), p.block()}
		if p.accept("else") {
			kids = append(kids, p.nested(p.primary))
		}
		return p.node(srcIf, "", start, kids...)
	case "match":
		p.at++
		return p.bracket(srcSwitch, ",", p.arm, p.condition())
	case "loop", "while", "for":
		var pattern, over *srcNode
		if p.at++; word == "for" {
			pattern = p.pattern()
			p.accept("in")
		}
		if word != "loop" {
			over = p.condition()
		}
		return p.node(srcLoop, "", start, pattern, over, p.block())
	case "return", "break", "continue":
		var value *srcNode
		if p.at++; p.seesValue() {
			value = p.nested(p.expression)
		}
		if word == "return" {
			return p.node(srcReturn, "", start, value)
		}
		return p.node(srcJump, "", start)
	}
	if !p.seesWord() {
		return p.stumble()
	}
	n := p.leaf(srcName)
	if n.text == p.selfAlias {
		n.text = "Self"
	}
	return n
}

func (p *rustParser) closure() *srcNode {
	start := p.here()
	var params []*srcNode
	if p.leaf(srcName).text == "|" {
		for p.more() && !p.accept("|") {
			before := p.at
			if params = append(params, p.param()); !p.accept(",") && p.at == before {
				p.stumble()
			}
		}
	}
	if p.accept("->") {
		p.typeName()
	}
	return p.node(srcFunction, "", start, p.listOf(params), p.node(srcReturn, "", start, p.nested(p.expression)))
}

func (p *rustParser) arm() *srcNode {
	p.attributes()
	pattern := p.pattern()
	patterns := []*srcNode{pattern}
	if pattern.is(srcBinary) {
		patterns = pattern.kids
	}
	var guard, body *srcNode
	if p.accept("if") {
		guard = p.expression()
	}
	if p.skipTo("=>"); p.accept("=>") && p.sees("{") {
		body = p.block()
	} else {
		body = p.expression()
	}
	if guard != nil {
		body = p.node(srcIf, "", guard.start, guard, body, p.node(srcThrow, "", guard.start))
	}
	return p.node(srcCase, "", pattern.start, p.listOf(patterns), body)
}

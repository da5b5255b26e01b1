package main

func (p pyParser) tuple() *srcNode { return p.commaList(srcList, p.element) }

// targets parses what a for binds, and the word in after it.
func (p pyParser) targets() *srcNode {
	n := p.commaList(srcList, func() *srcNode {
		p.accept("*")
		return p.nested(p.unary)
	})
	p.accept("in")
	return n
}

// element parses an item of a bracket or a tuple: a value, a spread, or "value as name".
func (p pyParser) element() *srcNode {
	start := p.here()
	if p.sees("*") || p.sees("**") {
		return p.node(srcSpread, p.leaf(srcName).text, start, p.expression())
	}
	n := p.expression()
	if p.accept("as") {
		return p.node(srcAssign, "", start, p.nested(p.unary), n)
	}
	return n
}

func (p pyParser) argument() *srcNode {
	if start := p.here(); p.seesWord() && p.spelling(1) == "=" {
		name := p.word()
		p.at++
		return p.node(srcPair, name, start, p.expression())
	}
	return p.comprehension(p.element())
}

// comprehension continues an item with its for and if clauses, if it has any.
func (p pyParser) comprehension(item *srcNode) *srcNode {
	if !p.sees("for") && !p.sees("async") {
		return item
	}
	return p.clauses(item)
}

func (p pyParser) clauses(item *srcNode) *srcNode {
	rest := func() *srcNode { return p.clauses(item) }
	switch p.accept("async"); {
	case p.accept("for"):
		return p.node(srcLoop, srcCollect, item.start, p.targets(), p.binary(0), p.nested(rest))
	case p.accept("if"):
		return p.node(srcIf, "", item.start, p.binary(0), p.nested(rest))
	}
	return item
}

func (p pyParser) expression() *srcNode {
	start := p.here()
	switch {
	case p.accept("lambda"):
		var params []*srcNode
		for p.more() && !p.accept(":") {
			if n := p.nested(func() *srcNode { return p.param(false) }); n != nil {
				params = append(params, n)
			}
			p.accept(",")
		}
		return p.node(srcFunction, "", start, p.listOf(params), p.node(srcReturn, "", start, p.nested(p.expression)))
	case p.accept("yield"):
		if !p.more() {
			return p.node(srcOpaque, "", start)
		}
		if p.accept("from") {
			return p.node(srcCall, "", start, p.node(srcName, srcYield, start), p.node(srcSpread, "*", start, p.nested(p.tuple)))
		}
		return p.node(srcCall, "", start, p.node(srcName, srcYield, start), p.nested(p.tuple))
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
	return p.node(srcIf, "", start, condition, n, p.nested(p.expression))
}

func (p pyParser) unary() *srcNode {
	start := p.here()
	switch {
	case p.accept("not"):
		return p.node(srcNot, "", start, p.binary(p.operators["and"]))
	case p.accept("-") || p.accept("+") || p.accept("~") || p.accept("--"):
		return p.node(srcBinary, "-", start, p.nested(p.unary))
	case p.accept("await"):
		return p.nested(p.unary)
	}
	n := p.primary()
	for p.descend() {
		switch {
		case p.sees("("):
			n = p.group(srcCall, ",", p.argument, n)
		case p.sees("["):
			n = p.group(srcIndex, ",", p.subscript, n)
		case p.accept("."):
			n = p.member(n)
		default:
			return n
		}
	}
	return n
}

func (p pyParser) subscript() *srcNode {
	start, isSlice := p.here(), false
	var parts []*srcNode
	for p.more() && !p.sees(",") {
		if p.accept(":") || p.accept("::") {
			isSlice = true
		} else {
			parts = append(parts, p.element())
		}
	}
	if isSlice || len(parts) != 1 {
		return p.node(srcOpaque, srcSlice, start, parts...)
	}
	return parts[0]
}

func (p pyParser) primary() *srcNode {
	start := p.here()
	if n := p.literal(p.element); n != nil {
		parts := []*srcNode{n}
		for p.peek(0).kind == srcTokString || p.sees("`") {
			parts = append(parts, p.literal(p.element))
		}
		if len(parts) > 1 {
			return p.node(srcTemplate, "", start, parts...)
		}
		return n
	}
	item := func() *srcNode { return p.comprehension(p.element()) }
	switch word := p.spelling(0); word {
	case "(":
		return p.parenthesised(srcList, item)
	case "[":
		n := p.group(srcList, ",", item)
		if n.kid(0).is(srcLoop) {
			return n.kid(0)
		}
		return n
	case "{":
		return p.braces()
	case "True", "False", "None", "...":
		p.at++
		return p.node(srcScalar, map[string]string{"True": "true", "False": "false", "None": "null", "...": "null"}[word], start)
	}
	if p.seesWord() {
		return p.leaf(srcName)
	}
	return p.stumble()
}

// braces parses a dictionary or a set.
func (p pyParser) braces() *srcNode {
	isSet := false
	n := p.group(srcRecord, ",", func() *srcNode {
		key := p.element()
		if !p.accept(":") {
			isSet = isSet || key.text != "**"
			return p.comprehension(key)
		}
		value := p.expression()
		if p.sees("for") || p.sees("async") {
			return p.node(srcSpread, "**", key.start, p.clauses(p.node(srcList, "", key.start, key, value)))
		}
		return p.node(srcPair, "", key.start, value, key)
	}, nil)
	if isSet && n.kid(1).is(srcLoop) {
		return n.kid(1)
	} else if isSet {
		n.kind, n.kids = srcList, n.kids[1:]
	}
	return n
}

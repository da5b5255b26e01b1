package syntax

func (p jsParser) element() *Node {
	if start := p.here(); p.accept("...") {
		return p.node(Spread, "*", start, p.expression())
	}
	return p.expression()
}

func (p jsParser) expression() *Node {
	if n := p.arrow(); n != nil {
		return n
	}
	return p.conditional(p.expression)
}

// arrow parses an arrow function, or returns nil if none comes next.
func (p jsParser) arrow() *Node {
	start, ahead := p.here(), 0
	if p.sees("async") && p.spelling(1) != "=>" {
		ahead++
	}
	ahead += p.angleLength(ahead)
	bracketed, after := p.spelling(ahead) == "(", p.afterGroup(ahead)
	if !bracketed && p.peek(ahead).kind != tokWord {
		return nil
	}
	if bracketed && p.typed && p.spelling(after) == ":" {
		from := p.at
		p.at += after + 1
		p.typeName()
		after, p.at = p.at-from, from
	}
	if p.spelling(after) != "=>" {
		return nil
	}
	body := p.at + after + 1
	p.at += ahead
	var params *Node
	if bracketed {
		params = p.params(new([]*Node))
	} else {
		params = p.listOf([]*Node{p.node(Param, "", start, p.leaf(Name))})
	}
	p.at = body
	if p.sees("{") {
		return p.node(Function, "", start, params, p.block())
	}
	return p.node(Function, "", start, params, p.node(Return, "", p.here(), p.nested(p.expression)))
}

func (p jsParser) unary() *Node {
	start := p.here()
	switch operator := p.spelling(0); operator {
	case "!":
		p.at++
		return p.node(Not, "", start, p.nested(p.unary))
	case "typeof":
		p.at++
		return p.node(Call, "", start, p.node(Name, TypeOf, start), p.nested(p.unary))
	case "++", "--":
		p.at++
		return p.increment(p.nested(p.unary))
	case "-", "+", "~", "void", "delete":
		p.at++
		return p.node(Binary, "-", start, p.nested(p.unary))
	case "await":
		p.at++
		return p.nested(p.unary)
	case "yield":
		p.at++
		p.accept("*")
		if p.peek(0).newLine || p.sees(";") || p.sees(",") {
			return p.node(Opaque, "", start)
		}
		return p.node(Call, "", start, p.node(Name, Yield, start), p.nested(p.expression))
	case "<":
		if length := p.angleLength(0); length > 0 {
			p.at += length
			return p.nested(p.unary)
		}
	}
	n := p.postfix()
	for !p.peek(0).newLine && (p.accept("as") || p.accept("satisfies")) {
		p.typeName()
	}
	return n
}

func (p jsParser) postfix() *Node {
	isNew := p.sees("new") && p.spelling(1) != "." && p.accept("new")
	n := p.primary()
	for p.descend() {
		optional := p.accept("?.")
		switch mark := p.spelling(0); {
		case mark == "(":
			n, isNew = p.group(Call, ",", p.element, n), false
		case mark == "[":
			n = p.group(Index, ",", p.expression, n)
		case mark == "`": // the tag decides what becomes of each part
			n = p.node(Call, "", n.Start, p.node(Name, Tagged, n.Start), n, p.literal(p.expression))
		case mark == "<" && p.typed && p.startsTypeArguments(isNew):
			p.skipAngles()
		case optional || p.accept("."):
			n = p.member(n)
		case mark == "!" && !p.peek(0).newLine:
			p.at++
		case (mark == "++" || mark == "--") && !p.peek(0).newLine:
			p.at++
			n = p.increment(n)
		case isNew:
			return p.node(Call, "", n.Start, n)
		default:
			return n
		}
	}
	return n
}

func (p jsParser) startsTypeArguments(isNew bool) bool {
	length := p.angleLength(0)
	next := p.spelling(length)
	return length > 0 && (isNew || next == "(" || next == "`" || next == "{" || next == ";" || next == "," ||
		next == "implements" || p.peek(length).kind == tokEnd)
}

func (p jsParser) primary() *Node {
	if n := p.literal(p.expression); n != nil {
		return n
	}
	switch start := p.here(); p.spelling(0) {
	case "(":
		return p.parenthesised(Block, p.expression)
	case "[":
		return p.group(List, ";", func() *Node {
			n := p.node(Opaque, "", start) // a hole, as in [, b]
			if !p.sees(",") {
				n = p.element()
			}
			p.accept(",")
			return n
		})
	case "{":
		return p.group(Record, ",", func() *Node { return p.property(false) }, nil)
	case "class":
		return p.class()
	case "new":
		if p.spelling(1) != "." {
			return p.nested(p.postfix)
		}
	case "true", "false", "null":
		return p.leaf(Scalar)
	case "undefined":
		p.at++
		return p.node(Scalar, "null", start)
	case "async", "function":
		if p.sees("function") || p.spelling(1) == "function" {
			if n := p.function(); n != nil {
				return n
			}
			return p.skipUnexpected()
		}
	}
	if p.seesWord() {
		return p.leaf(Name)
	}
	return p.skipUnexpected()
}

// typeName passes a TypeScript type, and returns the name that it starts with, if any.
func (p jsParser) typeName() *Node {
	return p.nested(func() *Node {
		_ = p.accept("|") || p.accept("&")
		n := p.simpleType()
		for p.accept("|") || p.accept("&") || !p.peek(0).newLine && p.accept("is") {
			p.simpleType()
		}
		if p.accept("extends") {
			p.typeName()
			if p.accept("?") {
				p.typeName()
				p.accept(":")
				p.typeName()
			}
		}
		return n
	})
}

func (p jsParser) simpleType() (name *Node) {
	for p.peek(1).kind != tokEnd && (p.accept("keyof") || p.accept("typeof") || p.accept("readonly") || p.accept("infer") ||
		p.accept("unique") || p.accept("asserts") || p.accept("abstract") || p.accept("new") || p.accept("-")) {
	}
	p.skipAngles()
	switch {
	case p.sees("("):
		takesParams := p.peek(0).matchingBracket == int32(p.at+1) || p.spelling(1) == "..." || p.spelling(1) == "{" ||
			p.spelling(1) == "["
		switch p.spelling(2) {
		case ":", "?", ",", ")":
			takesParams = true
		}
		p.skip()
		if takesParams && p.accept("=>") {
			p.typeName()
		}
	case p.seesWord():
		name = p.leaf(Name)
		if name.Text == "import" {
			p.skip()
		}
		for p.accept(".") && p.descend() {
			name = p.member(name)
		}
		if !p.peek(0).newLine {
			p.skipAngles()
		}
	default:
		p.skip()
	}
	for p.sees("[") && !p.peek(0).newLine {
		p.skip()
		name = nil
	}
	return name
}

package main

import (
	"strings"
	"sync"
)

type javaParser struct{ *srcParser }

var javaOperators = sync.OnceValue(func() map[string]int {
	return srcOperatorLevels("||", "&&", "|", "^", "&", "==,!=", "<,>,<=,>=", "<<,>>,>>>", "+,-", "*,/,%")
})

func parseJava(w *srcWorkspace, _, text string) (*srcNode, *srcSyntaxError) {
	p := javaParser{newSrcParser(w, text, lexJava)}
	p.operand, p.operators = p.unary, javaOperators()
	return p.node(srcBlock, srcInline, 0, p.sequence(";", p.topLevel)...), p.failure
}

func lexJava(x *srcLexer) bool {
	start := x.at
	switch c := x.text[start]; {
	case strings.HasPrefix(x.rest(), `"""`):
		x.at += len(`"""`)
		q := srcQuoting{closer: `"""`, multiline: true, raw: true}
		if x.quoted(start, q); x.failure == nil {
			block := &x.tokens[len(x.tokens)-1]
			ending := block.text[len(strings.TrimRight(block.text, " \t\n")):]
			q.raw = false // the indent goes first, then the escapes
			block.text = q.decode(srcDedent(block.text) + strings.Repeat("\n", min(1, strings.Count(ending, "\n"))))
		}
	case c == '"' || c == '\'':
		x.at++
		x.quoted(start, srcQuoting{closer: x.text[start:x.at]})
	case c == '/':
		// The compiler decodes \u000a first, so it ends a comment and what follows is code.
		if !x.slashComment(false) {
			return false
		}
		if comment := x.text[start:x.at]; comment[1] == '/' && javaHiddenBreak().MatchString(comment) {
			x.fail(start, "a Unicode escape ends this comment, and hides code in it")
		}
	default:
		return false
	}
	return true
}

var javaHiddenBreak = lazyRegexp(`[^\\]\\u+000[aAdD]`)

func (p javaParser) topLevel() *srcNode {
	start := p.here()
	switch {
	case p.sees("package") || p.sees("module") || p.sees("open"):
		p.skipTo(";")
		return nil
	case p.accept("import"):
		p.accept("static")
		var path []string
		for p.more() && !p.sees(";") {
			path = append(path, p.leaf(srcName).text)
			p.accept(".")
		}
		if len(path) == 0 {
			return nil
		}
		name := path[len(path)-1]
		return p.importOf(strings.Join(path[:len(path)-1], "."), name, name, start)
	}
	return p.declaration()
}

// modifiers passes words such as public, and returns the annotations among them.
func (p javaParser) modifiers() (annotations *srcNode, mode string) {
	var list []*srcNode
	for {
		switch p.spelling(0) {
		case "@":
			if p.spelling(1) != "interface" {
				list = append(list, p.annotation())
				continue
			}
		case "final":
			mode = srcConstant
		case "non":
			if p.spelling(1) != "-" || p.spelling(2) != "sealed" {
				return p.listOf(list), mode
			}
			p.at++
		case "public", "private", "protected", "static", "abstract", "default", "synchronized", "native", "transient", "volatile", "strictfp", "sealed":
		default:
			return p.listOf(list), mode
		}
		p.at++
	}
}

func (p javaParser) annotation() *srcNode {
	p.at++
	name := p.leaf(srcName)
	for p.accept(".") && p.descend() {
		name = p.member(name)
	}
	if !p.sees("(") {
		return p.node(srcCall, "", name.start, name)
	}
	return p.group(srcCall, ",", func() *srcNode {
		n := p.expression()
		if n.is(srcAssign) {
			return p.node(srcPair, n.kid(0).text, n.start, n.kid(1))
		}
		return n
	}, name)
}

func (p javaParser) seesClass() bool {
	word := p.spelling(0)
	return word == "class" || word == "interface" || word == "enum" || word == "record" && p.peek(1).kind == srcTokWord && (p.spelling(2) == "(" || p.spelling(2) == "<")
}

// declaration parses a class or one of its members.
func (p javaParser) declaration() *srcNode {
	start := p.here()
	annotations, mode := p.modifiers()
	switch {
	case p.sees("package"):
		return p.topLevel()
	case p.seesClass():
		return p.class(start, annotations)
	case p.sees("{"):
		return p.block()
	case p.spelling(1) == "{": // a record's compact constructor
		p.at++
		p.skip()
		return nil
	}
	p.skipAngles()
	name := "constructor"
	if typ := p.typeName(); !p.sees("(") {
		if p.spelling(1) != "(" {
			return p.variables(typ, mode, annotations)
		}
		name = p.word()
	}
	params := p.group(srcList, ",", p.param)
	if p.skipTo("{", ";", "default"); !p.sees("{") {
		p.skipTo(";")
		return p.node(srcFunction, name, start, params, nil, nil, annotations)
	}
	return p.node(srcFunction, name, start, params, p.block(), p.node(srcName, "this", start), annotations)
}

func (p javaParser) class(start int32, annotations *srcNode) *srcNode {
	keyword, name := p.word(), p.word()
	p.skipAngles()
	var bases, members []*srcNode
	if p.sees("(") {
		for _, component := range p.group(srcList, ",", p.param).kids {
			members = append(members, p.build(srcDeclare, "", component.start, component.end, component.kids...))
		}
	}
	for p.accept("extends") || p.accept("implements") || p.accept(",") {
		bases = append(bases, p.typeName())
	}
	p.skipTo("{")
	p.inside(func() {
		if keyword == "enum" {
			bases = append(bases, p.node(srcName, srcEnumBase, start))
			members = p.enumConstants(name)
		}
		members = append(members, p.sequence(";", p.declaration)...)
	})
	return p.node(srcClass, name, start, p.listOf(bases), p.node(srcBlock, "", start, members...), nil, annotations)
}

func (p javaParser) enumConstants(class string) (constants []*srcNode) {
	for p.modifiers(); p.seesWord(); p.modifiers() {
		name := p.leaf(srcName)
		value := p.node(srcString, name.text, name.start)
		if p.sees("(") {
			value = p.group(srcCall, ",", p.expression, p.node(srcName, class, name.start))
		}
		if p.sees("{") {
			p.skip()
		}
		constants = append(constants, p.node(srcDeclare, srcConstant, name.start, name, nil, value))
		p.accept(",")
	}
	return constants
}

func (p javaParser) param() *srcNode {
	start, mode := p.here(), ""
	annotations, _ := p.modifiers()
	typ := p.typeName()
	if p.accept("...") {
		mode = "*"
	}
	if !p.seesWord() { // a lambda's, without a type
		return p.node(srcParam, "", start, typ)
	}
	name := p.leaf(srcName)
	p.skipTo(",")
	return p.node(srcParam, mode, start, name, typ, nil, annotations)
}

func (p javaParser) typeName() *srcNode {
	return p.nested(func() *srcNode {
		p.modifiers()
		if p.accept("?") && !p.accept("extends") && !p.accept("super") {
			return p.node(srcOpaque, "", p.here())
		}
		n := p.typeArguments(p.leaf(srcName), p.typeName)
		for p.accept(".") && p.descend() {
			p.modifiers()
			n = p.typeArguments(p.member(n), p.typeName)
		}
		for p.sees("[") && p.spelling(1) == "]" && p.descend() {
			p.skip()
			n = p.listType(n)
		}
		return n
	})
}

func (p javaParser) variables(typ *srcNode, mode string, annotations *srcNode) *srcNode {
	return p.commaList(srcBlock, func() *srcNode {
		name := p.leaf(srcName)
		for p.sees("[") {
			p.skip()
		}
		var value *srcNode
		if p.accept("=") {
			value = p.expression()
		}
		return p.node(srcDeclare, mode, name.start, name, typ, value, annotations)
	})
}

// seesVariable reports whether a type and a name come next.
func (p javaParser) seesVariable() bool {
	ahead := 0
	for p.peek(ahead).kind == srcTokWord {
		if ahead += 1 + p.angleLength(ahead+1); p.spelling(ahead) != "." {
			for p.spelling(ahead) == "[" && p.spelling(ahead+1) == "]" {
				ahead += 2
			}
			return p.peek(ahead).kind == srcTokWord && p.spelling(ahead) != "instanceof" && !p.sees("new")
		}
		ahead++
	}
	return false
}

func (p javaParser) block() *srcNode { return p.group(srcBlock, ";", p.statement) }

func (p javaParser) statement() *srcNode {
	start := p.here()
	switch p.spelling(0) {
	case ";":
		p.at++
		return nil
	case "{":
		return p.block()
	case "if":
		return p.ifStatement(p.expression, p.statement)
	case "switch":
		return p.primary()
	case "synchronized":
		p.at++
		p.skip()
		return p.block()
	case "assert":
		p.skipTo(";")
		return nil
	case "yield":
		p.at++
	case "try":
		var resources *srcNode
		if p.at++; p.sees("(") {
			resources = p.block()
			resources.text = srcInline
		}
		return p.node(srcBlock, "", start, resources, p.tryStatement(p.block))
	case "for":
		return p.forStatement()
	}
	n := p.simpleStatement(p.expression, p.statement, false)
	if n != nil {
		return n
	}
	switch annotations, mode := p.modifiers(); {
	case p.seesClass():
		return p.class(start, annotations)
	case p.seesWord() && p.spelling(1) == ":":
		p.at += 2
		return p.nested(p.statement)
	case p.seesVariable():
		n = p.variables(p.typeName(), mode, nil)
	default:
		n = p.commaList(srcBlock, p.expression)
	}
	p.accept(";")
	return n
}

func (p javaParser) forStatement() *srcNode {
	start := p.here()
	p.at++
	var pattern, over *srcNode
	p.inside(func() {
		first := p.statement()
		if p.accept(":") {
			pattern, over = first.kid(srcPatternAt), p.expression()
		} else {
			over = p.node(srcBlock, srcInline, start, append([]*srcNode{first}, p.sequence(";", p.statement)...)...)
		}
	})
	return p.node(srcLoop, "", start, pattern, over, p.nested(p.statement))
}

func (p javaParser) expression() *srcNode {
	start := p.here()
	if p.spelling(p.afterGroup(0)) != "->" {
		return p.conditional(p.expression)
	}
	var params *srcNode
	if p.sees("(") {
		params = p.group(srcList, ",", p.param)
	} else {
		params = p.listOf([]*srcNode{p.node(srcParam, "", start, p.leaf(srcName))})
	}
	if p.accept("->"); p.sees("{") {
		return p.node(srcFunction, "", start, params, p.block())
	}
	return p.node(srcFunction, "", start, params, p.node(srcReturn, "", start, p.nested(p.expression)))
}

func (p javaParser) seesCast() bool {
	if !p.sees("(") || p.peek(1).kind != srcTokWord {
		return false
	}
	after := p.afterGroup(0)
	switch next := p.peek(after); next.kind {
	case srcTokWord, srcTokString, srcTokNumber:
		return next.text != "instanceof"
	case srcTokMark:
		return next.text == "(" || next.text == "!" || next.text == "~"
	}
	return false
}

func (p javaParser) unary() *srcNode {
	start := p.here()
	switch {
	case p.accept("!"):
		return p.node(srcNot, "", start, p.nested(p.unary))
	case p.accept("++") || p.accept("--"):
		return p.stepped(p.nested(p.unary))
	case p.accept("-") || p.accept("+") || p.accept("~"):
		return p.node(srcBinary, "-", start, p.nested(p.unary))
	case p.seesCast():
		var typ *srcNode
		p.inside(func() {
			typ = p.typeName()
			p.skipTo()
		})
		if p.spelling(p.afterGroup(0)) == "->" {
			return p.nested(p.expression)
		}
		return p.node(srcCast, "", start, p.nested(p.unary), typ)
	}
	n := p.primary()
	for p.descend() {
		switch {
		case p.sees("("):
			n = p.group(srcCall, ",", p.expression, n)
		case p.sees("["):
			n = p.group(srcIndex, ",", p.expression, n)
		case p.accept(".") || p.accept("::"):
			p.skipAngles()
			n = p.member(n)
		case p.sees("<") && p.spelling(p.angleLength(0)) == "::":
			p.skipAngles()
		case p.accept("instanceof"):
			return p.instanceOf(n)
		case p.accept("++") || p.accept("--"):
			n = p.stepped(n)
		default:
			return n
		}
	}
	return n
}

func (p javaParser) instanceOf(value *srcNode) *srcNode {
	typ := p.typeName()
	var bound *srcNode
	if p.sees("(") {
		p.skip()
	} else if p.seesWord() {
		bound = p.node(srcDeclare, "", value.start, p.leaf(srcName), typ, value)
		value = nil
	}
	return p.node(srcBinary, "instanceof", typ.start, value, bound)
}

func (p javaParser) primary() *srcNode {
	if n := p.literal(p.expression); n != nil {
		return n
	}
	switch p.spelling(0) {
	case "(":
		return p.parenthesised(srcBlock, p.expression)
	case "{":
		return p.group(srcList, ",", p.expression)
	case "@":
		return p.annotation()
	case "true", "false", "null":
		return p.leaf(srcScalar)
	case "switch":
		return p.switchStatement(func() *srcNode { return p.binary(0) }, p.expression, p.statement)
	case "new":
		return p.creation()
	}
	if p.seesWord() {
		return p.leaf(srcName)
	}
	return p.stumble()
}

func (p javaParser) creation() *srcNode {
	start := p.here()
	p.at++
	typ := p.typeName()
	for p.sees("[") {
		p.skip()
	}
	if p.sees("{") {
		return p.nested(p.primary)
	} else if !p.sees("(") {
		return p.node(srcList, "", start)
	}
	for typ.is(srcIndex) {
		typ = typ.kid(0)
	}
	call := p.group(srcCall, ",", p.expression, typ)
	if call.start = start; p.sees("{") {
		call.kids[0] = p.node(srcClass, "", start, p.listOf([]*srcNode{typ}), p.group(srcBlock, ";", p.declaration))
	}
	return call
}

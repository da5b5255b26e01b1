package syntax

import (
	"strings"
	"sync"

	"mcpvet/internal/text"
)

type javaParser struct{ *parser }

var javaOperators = sync.OnceValue(func() map[string]int {
	return operatorLevels("||", "&&", "|", "^", "&", "==,!=", "<,>,<=,>=", "<<,>>,>>>", "+,-", "*,/,%")
})

// ParseJava lowers a Java file.
func ParseJava(w *Workspace, _, text string) (*Node, *Failure) {
	p := javaParser{newParser(w, text, lexJava)}
	p.operand, p.operators = p.unary, javaOperators()
	return p.node(Block, Inline, 0, p.sequence(";", p.topLevel)...), p.failure
}

func lexJava(x *lexer) bool {
	start := x.at
	switch c := x.text[start]; {
	case strings.HasPrefix(x.rest(), `"""`):
		x.at += len(`"""`)
		q := quoting{closer: `"""`, multiline: true, raw: true}
		x.quoted(start, q)
		if x.failure == nil {
			block := &x.tokens[len(x.tokens)-1]
			ending := block.text[len(strings.TrimRight(block.text, " \t\n")):]
			q.raw = false // the indent goes first, then the escapes
			block.text = q.decode(dedent(block.text) + strings.Repeat("\n", min(1, strings.Count(ending, "\n"))))
		}
	case c == '"' || c == '\'':
		x.at++
		x.quoted(start, quoting{closer: x.text[start:x.at]})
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

var javaHiddenBreak = text.LazyRegexp(`[^\\]\\u+000[aAdD]`)

func (p javaParser) topLevel() *Node {
	start := p.here()
	switch {
	case p.sees("package") || p.sees("module") || p.sees("open"):
		p.skipTo(";")
		return nil
	case p.accept("import"):
		p.accept("static")
		var path []string
		for p.more() && !p.sees(";") {
			path = append(path, p.leaf(Name).Text)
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
func (p javaParser) modifiers() (annotations *Node, mode string) {
	var list []*Node
	for {
		switch p.spelling(0) {
		case "@":
			if p.spelling(1) != "interface" {
				list = append(list, p.annotation())
				continue
			}
		case "final":
			mode = Constant
		case "non":
			if p.spelling(1) != "-" || p.spelling(2) != "sealed" {
				return p.listOf(list), mode
			}
			p.at++
		case "public", "private", "protected", "static", "abstract", "default", "synchronized", "native", "transient",
			"volatile", "strictfp", "sealed":
		default:
			return p.listOf(list), mode
		}
		p.at++
	}
}

func (p javaParser) annotation() *Node {
	p.at++
	name := p.leaf(Name)
	for p.accept(".") && p.descend() {
		name = p.member(name)
	}
	if !p.sees("(") {
		return p.node(Call, "", name.Start, name)
	}
	return p.group(Call, ",", func() *Node {
		n := p.expression()
		if n.Is(Assign) {
			return p.node(Pair, n.Kid(0).Text, n.Start, n.Kid(1))
		}
		return n
	}, name)
}

func (p javaParser) seesClass() bool {
	word := p.spelling(0)
	return word == "class" || word == "interface" || word == "enum" ||
		word == "record" && p.peek(1).kind == tokWord && (p.spelling(2) == "(" || p.spelling(2) == "<")
}

// declaration parses a class or one of its members.
func (p javaParser) declaration() *Node {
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
	params := p.group(List, ",", p.param)
	p.skipTo("{", ";", "default")
	if !p.sees("{") {
		p.skipTo(";")
		return p.node(Function, name, start, params, nil, nil, annotations)
	}
	return p.node(Function, name, start, params, p.block(), p.node(Name, "this", start), annotations)
}

func (p javaParser) class(start int32, annotations *Node) *Node {
	keyword, name := p.word(), p.word()
	p.skipAngles()
	var bases, members []*Node
	if p.sees("(") {
		for _, component := range p.group(List, ",", p.param).Kids {
			members = append(members, p.Build(Declare, "", component.Start, component.End, component.Kids...))
		}
	}
	for p.accept("extends") || p.accept("implements") || p.accept(",") {
		bases = append(bases, p.typeName())
	}
	p.skipTo("{")
	p.inside(func() {
		if keyword == "enum" {
			bases = append(bases, p.node(Name, EnumBase, start))
			members = p.enumConstants(name)
		}
		members = append(members, p.sequence(";", p.declaration)...)
	})
	return p.node(Class, name, start, p.listOf(bases), p.node(Block, "", start, members...), nil, annotations)
}

func (p javaParser) enumConstants(class string) (constants []*Node) {
	for p.modifiers(); p.seesWord(); p.modifiers() {
		name := p.leaf(Name)
		value := p.node(String, name.Text, name.Start)
		if p.sees("(") {
			value = p.group(Call, ",", p.expression, p.node(Name, class, name.Start))
		}
		if p.sees("{") {
			p.skip()
		}
		constants = append(constants, p.node(Declare, Constant, name.Start, name, nil, value))
		p.accept(",")
	}
	return constants
}

func (p javaParser) param() *Node {
	start, mode := p.here(), ""
	annotations, _ := p.modifiers()
	typ := p.typeName()
	if p.accept("...") {
		mode = "*"
	}
	if !p.seesWord() { // a lambda's, without a type
		return p.node(Param, "", start, typ)
	}
	name := p.leaf(Name)
	p.skipTo(",")
	return p.node(Param, mode, start, name, typ, nil, annotations)
}

func (p javaParser) typeName() *Node {
	return p.nested(func() *Node {
		p.modifiers()
		if p.accept("?") && !p.accept("extends") && !p.accept("super") {
			return p.node(Opaque, "", p.here())
		}
		n := p.typeArguments(p.leaf(Name), p.typeName)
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

func (p javaParser) variables(typ *Node, mode string, annotations *Node) *Node {
	return p.commaList(Block, func() *Node {
		name := p.leaf(Name)
		for p.sees("[") {
			p.skip()
		}
		var value *Node
		if p.accept("=") {
			value = p.expression()
		}
		return p.node(Declare, mode, name.Start, name, typ, value, annotations)
	})
}

// seesVariable reports whether a type and a name come next.
func (p javaParser) seesVariable() bool {
	ahead := 0
	for p.peek(ahead).kind == tokWord {
		ahead += 1 + p.angleLength(ahead+1)
		if p.spelling(ahead) != "." {
			for p.spelling(ahead) == "[" && p.spelling(ahead+1) == "]" {
				ahead += 2
			}
			return p.peek(ahead).kind == tokWord && p.spelling(ahead) != "instanceof" && !p.sees("new")
		}
		ahead++
	}
	return false
}

func (p javaParser) block() *Node { return p.group(Block, ";", p.statement) }

func (p javaParser) statement() *Node {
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
		var resources *Node
		p.at++
		if p.sees("(") {
			resources = p.block()
			resources.Text = Inline
		}
		return p.node(Block, "", start, resources, p.tryStatement(p.block))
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
		n = p.commaList(Block, p.expression)
	}
	p.accept(";")
	return n
}

func (p javaParser) forStatement() *Node {
	start := p.here()
	p.at++
	var pattern, over *Node
	p.inside(func() {
		first := p.statement()
		if p.accept(":") {
			pattern, over = first.Kid(PatternAt), p.expression()
		} else {
			over = p.node(Block, Inline, start, append([]*Node{first}, p.sequence(";", p.statement)...)...)
		}
	})
	return p.node(Loop, "", start, pattern, over, p.nested(p.statement))
}

func (p javaParser) expression() *Node {
	start := p.here()
	if p.spelling(p.afterGroup(0)) != "->" {
		return p.conditional(p.expression)
	}
	var params *Node
	if p.sees("(") {
		params = p.group(List, ",", p.param)
	} else {
		params = p.listOf([]*Node{p.node(Param, "", start, p.leaf(Name))})
	}
	p.accept("->")
	if p.sees("{") {
		return p.node(Function, "", start, params, p.block())
	}
	return p.node(Function, "", start, params, p.node(Return, "", start, p.nested(p.expression)))
}

func (p javaParser) seesCast() bool {
	if !p.sees("(") || p.peek(1).kind != tokWord {
		return false
	}
	after := p.afterGroup(0)
	switch next := p.peek(after); next.kind {
	case tokWord, tokString, tokNumber:
		return next.text != "instanceof"
	case tokPunct:
		return next.text == "(" || next.text == "!" || next.text == "~"
	}
	return false
}

func (p javaParser) unary() *Node {
	start := p.here()
	switch {
	case p.accept("!"):
		return p.node(Not, "", start, p.nested(p.unary))
	case p.accept("++") || p.accept("--"):
		return p.increment(p.nested(p.unary))
	case p.accept("-") || p.accept("+") || p.accept("~"):
		return p.node(Binary, "-", start, p.nested(p.unary))
	case p.seesCast():
		var typ *Node
		p.inside(func() {
			typ = p.typeName()
			p.skipTo()
		})
		if p.spelling(p.afterGroup(0)) == "->" {
			return p.nested(p.expression)
		}
		return p.node(Cast, "", start, p.nested(p.unary), typ)
	}
	n := p.primary()
	for p.descend() {
		switch {
		case p.sees("("):
			n = p.group(Call, ",", p.expression, n)
		case p.sees("["):
			n = p.group(Index, ",", p.expression, n)
		case p.accept(".") || p.accept("::"):
			p.skipAngles()
			n = p.member(n)
		case p.sees("<") && p.spelling(p.angleLength(0)) == "::":
			p.skipAngles()
		case p.accept("instanceof"):
			return p.instanceOf(n)
		case p.accept("++") || p.accept("--"):
			n = p.increment(n)
		default:
			return n
		}
	}
	return n
}

func (p javaParser) instanceOf(value *Node) *Node {
	typ := p.typeName()
	var bound *Node
	if p.sees("(") {
		p.skip()
	} else if p.seesWord() {
		bound = p.node(Declare, "", value.Start, p.leaf(Name), typ, value)
		value = nil
	}
	return p.node(Binary, "instanceof", typ.Start, value, bound)
}

func (p javaParser) primary() *Node {
	if n := p.literal(p.expression); n != nil {
		return n
	}
	switch p.spelling(0) {
	case "(":
		return p.parenthesised(Block, p.expression)
	case "{":
		return p.group(List, ",", p.expression)
	case "@":
		return p.annotation()
	case "true", "false", "null":
		return p.leaf(Scalar)
	case "switch":
		return p.switchStatement(func() *Node { return p.binary(0) }, p.expression, p.statement)
	case "new":
		return p.creation()
	}
	if p.seesWord() {
		return p.leaf(Name)
	}
	return p.skipUnexpected()
}

func (p javaParser) creation() *Node {
	start := p.here()
	p.at++
	typ := p.typeName()
	for p.sees("[") {
		p.skip()
	}
	if p.sees("{") {
		return p.nested(p.primary)
	} else if !p.sees("(") {
		return p.node(List, "", start)
	}
	for typ.Is(Index) {
		typ = typ.Kid(0)
	}
	call := p.group(Call, ",", p.expression, typ)
	call.Start = start
	if p.sees("{") {
		call.Kids[0] = p.node(Class, "", start, p.listOf([]*Node{typ}), p.group(Block, ";", p.declaration))
	}
	return call
}

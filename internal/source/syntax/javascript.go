package main

import (
	"strings"
	"sync"
)

// A jsParser lowers JavaScript and TypeScript. Of a type it keeps only the leading name.
type jsParser struct {
	*srcParser
	typed bool
}

var jsOperators = sync.OnceValue(func() map[string]int {
	return srcOperatorLevels("||,??", "&&", "|", "^", "&", "==,!=,===,!==", "<,>,<=,>=,in,instanceof", "<<,>>,>>>", "+,-", "*,/,%", "**")
})

func parseJavaScript(w *srcWorkspace, name, text string) (*srcNode, *srcSyntaxError) {
	special := lexJSX
	if strings.HasSuffix(name, "ts") {
		special = lexJavaScript
	}
	p := jsParser{newSrcParser(w, text, special), strings.HasSuffix(name, "ts") || strings.HasSuffix(name, "tsx")}
	p.operand, p.operators = p.unary, jsOperators()
	return p.node(srcBlock, srcInline, 0, p.sequence(";", p.statement)...), p.failure
}

func (p jsParser) block() *srcNode { return p.group(srcBlock, ";", p.statement) }

func (p jsParser) statement() *srcNode {
	start := p.here()
	declares := p.peek(1).kind == srcTokWord && !p.peek(1).newLine && p.operators[p.spelling(1)] == 0
	switch keyword := p.spelling(0); {
	case keyword == ";":
		p.at++
		return nil
	case keyword == "{":
		return p.block()
	case keyword == "if":
		return p.ifStatement(p.expression, p.statement)
	case keyword == "for":
		return p.forStatement()
	case keyword == "switch":
		return p.switchStatement(p.expression, p.expression, p.statement)
	case keyword == "try":
		p.at++
		return p.tryStatement(p.block)
	case keyword == "import" && p.spelling(1) != "(" && p.spelling(1) != ".":
		return p.importStatement()
	case keyword == "export":
		exported := p.node(srcBlock, srcInline, start, p.exportStatement())
		return p.node(srcBlock, srcInline, start, exported.kid(0), p.node(srcOuter, "", start, p.exportedNames(exported)...))
	case keyword == "enum" || keyword == "const" && p.spelling(1) == "enum":
		return p.enum()
	case keyword == "const" || keyword == "var" || keyword == "let" || keyword == "using" && declares:
		n := p.declarations()
		p.accept(";")
		return n
	case keyword == "function" || keyword == "async" && p.spelling(1) == "function":
		return p.function()
	case keyword == "class" || keyword == "@" || keyword == "abstract" && declares:
		return p.class()
	case keyword == "declare" && declares:
		if p.at++; p.sees("module") || p.sees("global") {
			p.skipTo("{", ";")
			p.skip()
		} else {
			p.nested(p.statement)
		}
		return nil
	case keyword == "interface" && declares:
		p.at += 2
		p.skipAngles()
		for p.accept("extends") || p.accept(",") {
			p.typeName()
		}
		p.skip()
		return nil
	case keyword == "type" && declares:
		p.at += 2
		p.skipAngles()
		p.accept("=")
		p.typeName()
		return nil
	case (keyword == "namespace" || keyword == "module") && declares:
		name := p.spelling(1)
		p.skipTo("{")
		body := p.block()
		body.text = srcInline
		return p.node(srcBlock, srcInline, start, body, p.importOf("", "", name, start))
	case p.seesWord() && p.spelling(1) == ":":
		p.at += 2
		return p.nested(p.statement)
	}
	if n := p.simpleStatement(p.expression, p.statement, true); n != nil {
		return n
	}
	n := p.commaList(srcBlock, p.expression)
	p.accept(";")
	return n
}

func (p jsParser) declarations() *srcNode {
	mode := ""
	if p.word() == "const" {
		mode = srcConstant
	}
	return p.commaList(srcBlock, func() *srcNode {
		n := p.binding(srcDeclare)
		n.text = mode
		return n
	})
}

// binding parses a pattern with its type and its value.
func (p jsParser) binding(kind srcKind) *srcNode {
	start := p.here()
	pattern := p.nested(p.primary)
	_ = p.accept("?") || p.accept("!")
	var typ, value *srcNode
	if p.accept(":") {
		typ = p.typeName()
	}
	if p.accept("=") {
		value = p.expression()
	}
	return p.node(kind, "", start, pattern, typ, value)
}

func (p jsParser) forStatement() *srcNode {
	start := p.here()
	p.at++
	p.accept("await")
	var pattern, over *srcNode
	p.inside(func() {
		declared := p.accept("const") || p.accept("let") || p.accept("var")
		if word := p.spelling(p.afterGroup(0)); word == "of" || word == "in" {
			pattern = p.primary()
			p.at++
			if over = p.commaList(srcBlock, p.expression); word == "in" {
				over = p.node(srcCall, "", over.start, p.node(srcMember, "keys", over.start, over))
			}
			return
		}
		if declared {
			p.at--
		}
		first := p.statement()
		rest := p.sequence(";", func() *srcNode { return p.commaList(srcBlock, p.expression) })
		over = p.node(srcBlock, srcInline, start, append([]*srcNode{first}, rest...)...)
	})
	return p.node(srcLoop, "", start, pattern, over, p.nested(p.statement))
}

// specifiers parses {a, b as c} into pairs of the new name and the old.
func (p jsParser) specifiers() []*srcNode {
	return p.group(srcList, ",", func() *srcNode {
		if p.sees("type") && p.peek(1).kind == srcTokWord && p.spelling(1) != "as" {
			p.at++
		}
		old := p.leaf(srcString)
		name := old.text
		if p.accept("as") {
			name = p.leaf(srcString).text
		}
		return p.node(srcPair, name, old.start, old)
	}).kids
}

func (p jsParser) importStatement() *srcNode {
	start := p.here()
	p.at++
	if p.sees("type") && p.spelling(1) != "from" {
		p.at++
	}
	if p.spelling(1) == "=" {
		return p.binding(srcDeclare)
	}
	var names []*srcNode
	for p.more() && p.peek(0).kind != srcTokString && !(p.sees("from") && p.peek(1).kind == srcTokString) {
		switch {
		case p.sees("{"):
			names = append(names, p.specifiers()...)
		case p.accept("*"):
			p.accept("as")
			names = append(names, p.node(srcPair, p.word(), start, p.node(srcString, "", start)))
		case p.seesWord():
			names = append(names, p.node(srcPair, p.word(), start, p.node(srcString, "default", start)))
		case !p.accept(","):
			return p.stumble()
		}
	}
	return p.fromClause(start, names)
}

func (p jsParser) fromClause(start int32, names []*srcNode) *srcNode {
	p.accept("from")
	module := p.leaf(srcString).text
	if (p.sees("with") || p.sees("assert")) && p.spelling(1) == "{" {
		p.at++
		p.skip()
	}
	return p.node(srcImport, module, start, names...)
}

func (p jsParser) exportedNames(block *srcNode) (names []*srcNode) {
	srcEachDeclaration(block, func(n *srcNode) {
		if n.is(srcImport) || n.is(srcOuter) {
			names = append(names, n.kids...)
		} else if name := srcDeclaredName(n); name != "" {
			names = append(names, p.node(srcName, name, n.start))
		}
	})
	return names
}

func (p jsParser) exportStatement() *srcNode {
	start := p.here()
	p.at++
	if p.sees("type") && (p.spelling(1) == "{" || p.spelling(1) == "*") {
		p.at++
	}
	declare := func(name string, value *srcNode) *srcNode {
		return p.node(srcDeclare, srcConstant, start, p.node(srcName, name, start), nil, value)
	}
	switch {
	case p.accept("default") || p.accept("="):
		if p.sees("{") {
			return declare("default", p.expression())
		}
		n := p.nested(p.statement)
		if (n.is(srcFunction) || n.is(srcClass)) && n.text != "" {
			return p.node(srcBlock, srcInline, start, n, declare("default", p.node(srcName, n.text, start)))
		}
		return declare("default", n)
	case p.accept("*"):
		local, imported := "", "*"
		if p.accept("as") {
			local, imported = p.word(), ""
		}
		return p.fromClause(start, []*srcNode{p.node(srcPair, local, start, p.node(srcString, imported, start))})
	case p.sees("{"):
		names := p.specifiers()
		if p.sees("from") {
			return p.fromClause(start, names)
		}
		var aliases []*srcNode
		for _, name := range names {
			if old := name.kid(0).label(); old != name.text {
				aliases = append(aliases, declare(name.text, p.node(srcName, old, start)))
			}
		}
		return p.node(srcBlock, srcInline, start, append(aliases, p.node(srcOuter, "", start, names...))...)
	case p.accept("as"):
		p.accept("namespace")
		p.word()
		return nil
	}
	return p.nested(p.statement)
}

func (p jsParser) enum() *srcNode {
	start := p.here()
	p.accept("const")
	p.at++
	name := p.leaf(srcName)
	return p.node(srcDeclare, srcConstant, start, name, nil, p.group(srcRecord, ",", func() *srcNode {
		key := p.leaf(srcString)
		value := p.node(srcScalar, "0", key.start)
		if p.accept("=") {
			value = p.expression()
		}
		return p.node(srcPair, key.text, key.start, value)
	}, nil))
}

func (p jsParser) function() *srcNode {
	start := p.here()
	p.accept("async")
	p.accept("function")
	p.accept("*")
	return p.functionRest(start, p.word(), nil)
}

// functionRest parses from the parameters on. It returns nil for a signature without a body.
func (p jsParser) functionRest(start int32, name string, decorators *srcNode) *srcNode {
	p.skipAngles()
	var properties []*srcNode
	params := p.params(&properties)
	if p.accept(":") {
		p.typeName()
	}
	if !p.sees("{") {
		return nil
	}
	body := p.block()
	if len(properties) > 0 {
		body.kids = append(properties, body.kids...)
	}
	return p.node(srcFunction, name, start, params, body, p.node(srcName, "this", start), decorators)
}

// params adds an assignment to properties for each parameter that TypeScript also makes a field.
func (p jsParser) params(properties *[]*srcNode) *srcNode {
	return p.group(srcList, ",", func() *srcNode {
		p.decorators()
		isProperty := p.modifiers()
		rest := p.accept("...")
		n := p.binding(srcParam)
		name := n.kid(srcPatternAt)
		if rest {
			n.text = "*"
		} else if name.label() == "this" {
			return nil
		} else if isProperty {
			field := p.node(srcMember, name.label(), n.start, p.node(srcName, "this", n.start))
			*properties = append(*properties, p.node(srcAssign, "", n.start, field, name))
		}
		return n
	})
}

func (p jsParser) decorators() *srcNode {
	var list []*srcNode
	for p.accept("@") {
		n := p.leaf(srcName)
		for p.accept(".") && p.descend() {
			n = p.member(n)
		}
		if p.sees("(") {
			n = p.group(srcCall, ",", p.element, n)
		}
		list = append(list, n)
	}
	return p.listOf(list)
}

// modifiers passes words such as static and async, unless one is itself the member's name.
func (p jsParser) modifiers() (found bool) {
	for {
		switch p.spelling(0) {
		case "public", "private", "protected", "readonly", "static", "async", "get", "set", "abstract", "override", "declare", "accessor":
			if next := p.peek(1); next.kind == srcTokEnd || next.kind == srcTokMark && next.text != "[" && next.text != "*" && next.text != "{" {
				return found
			}
		case "*":
		default:
			return found
		}
		p.at++
		found = true
	}
}

func (p jsParser) class() *srcNode {
	start, decorators := p.here(), p.decorators()
	for p.accept("export") || p.accept("default") || p.accept("abstract") || p.accept("class") {
	}
	name := ""
	if !p.sees("extends") {
		name = p.word()
	}
	p.skipAngles()
	var bases []*srcNode
	if p.accept("extends") {
		bases = append(bases, p.nested(p.postfix))
		p.skipAngles()
	}
	for p.accept("implements") || p.accept(",") {
		p.typeName()
	}
	members := p.group(srcBlock, ";", func() *srcNode { return p.property(true) })
	return p.node(srcClass, name, start, p.listOf(bases), members, nil, decorators)
}

// property parses a member of a class or of an object.
func (p jsParser) property(inClass bool) *srcNode {
	start, decorators := p.here(), p.decorators()
	if p.sees("...") {
		return p.element()
	}
	if p.modifiers() && p.spelling(-1) == "get" {
		decorators = p.listOf([]*srcNode{p.node(srcName, "property", start)})
	}
	var key, computed *srcNode
	switch {
	case p.sees("{"):
		return p.block()
	case p.sees("[") && p.spelling(2) == ":":
		p.skip()
	case p.sees("["):
		computed = p.parenthesised(srcBlock, p.expression)
	default:
		key = p.leaf(srcName)
	}
	_ = p.accept("?") || p.accept("!")
	var typ, value *srcNode
	switch {
	case p.sees("(") || p.sees("<"):
		if value = p.functionRest(start, key.label(), decorators); inClass {
			return value
		}
	case inClass:
		if p.accept(":") {
			typ = p.typeName()
		}
		if p.accept("=") {
			value = p.expression()
		}
		return p.node(srcDeclare, "", start, key, typ, value, decorators)
	case p.accept(":"):
		value = p.expression()
	case key != nil:
		value = p.assignment(key, p.expression)
	}
	return p.node(srcPair, key.label(), start, value, computed)
}

// parseJavaScriptValue parses JSON as a module whose default export is its value.
func parseJavaScriptValue(text string) *srcNode {
	p := jsParser{srcParser: newSrcParser(&srcWorkspace{}, text, lexJavaScript)}
	p.operand, p.operators = p.unary, jsOperators()
	return p.node(srcBlock, srcInline, 0, p.node(srcDeclare, srcConstant, 0, p.node(srcName, "default", 0), nil, p.expression()))
}

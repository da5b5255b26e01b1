package syntax

import (
	"slices"
	"strings"
	"sync"
)

// A jsParser lowers JavaScript and TypeScript. Of a type it keeps only the leading name.
type jsParser struct {
	*parser
	typed bool
}

var jsOperators = sync.OnceValue(func() map[string]int {
	return operatorLevels("||,??", "&&", "|", "^", "&", "==,!=,===,!==", "<,>,<=,>=,in,instanceof", "<<,>>,>>>",
		"+,-", "*,/,%", "**")
})

// ParseJavaScript lowers JavaScript or TypeScript. The file's name says whether it has types or JSX.
func ParseJavaScript(w *Workspace, name, text string) (*Node, *Failure) {
	special := lexJSX
	if strings.HasSuffix(name, "ts") {
		special = lexJavaScript
	}
	p := jsParser{newParser(w, text, special), strings.HasSuffix(name, "ts") || strings.HasSuffix(name, "tsx")}
	p.operand, p.operators = p.unary, jsOperators()
	return p.node(Block, Inline, 0, p.sequence(";", p.statement)...), p.failure
}

func (p jsParser) block() *Node { return p.group(Block, ";", p.statement) }

// seesNameNext tells a keyword that declares something, as in "type T", from a variable of the same name.
func (p jsParser) seesNameNext() bool {
	return p.peek(1).kind == tokWord && !p.peek(1).newLine && p.operators[p.spelling(1)] == 0
}

func (p jsParser) statement() *Node {
	start, declares := p.here(), p.seesNameNext()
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
		exported := p.node(Block, Inline, start, p.exportStatement())
		return p.node(Block, Inline, start, exported.Kid(0), p.node(Outer, "", start, p.exportedNames(exported)...))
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
	case declares && slices.Contains(typeScriptKeywords, keyword):
		return p.typeScriptDeclaration()
	}
	return p.plainStatement()
}

var typeScriptKeywords = []string{"declare", "interface", "type", "namespace", "module"}

// typeScriptDeclaration parses what starts with one of typeScriptKeywords. It returns nil unless that holds code that runs.
func (p jsParser) typeScriptDeclaration() *Node {
	switch p.spelling(0) {
	case "declare":
		p.at++
		if p.sees("module") || p.sees("global") {
			p.skipTo("{", ";")
			p.skip()
		} else {
			p.nested(p.statement)
		}
	case "interface":
		p.at += 2
		p.skipAngles()
		for p.accept("extends") || p.accept(",") {
			p.typeName()
		}
		p.skip()
	case "type":
		p.at += 2
		p.skipAngles()
		p.accept("=")
		p.typeName()
	case "namespace", "module":
		start, name := p.here(), p.spelling(1)
		p.skipTo("{")
		body := p.block()
		body.Text = Inline
		return p.node(Block, Inline, start, body, p.importOf("", "", name, start))
	}
	return nil
}

// plainStatement parses a labelled statement, one that JavaScript shares with Java, or an expression.
func (p jsParser) plainStatement() *Node {
	if p.seesWord() && p.spelling(1) == ":" {
		p.at += 2
		return p.nested(p.statement)
	}
	if n := p.simpleStatement(p.expression, p.statement, true); n != nil {
		return n
	}
	n := p.commaList(Block, p.expression)
	p.accept(";")
	return n
}

func (p jsParser) declarations() *Node {
	mode := ""
	if p.word() == "const" {
		mode = Constant
	}
	return p.commaList(Block, func() *Node {
		n := p.binding(Declare)
		n.Text = mode
		return n
	})
}

// binding parses a pattern with its type and its value.
func (p jsParser) binding(kind Kind) *Node {
	start := p.here()
	pattern := p.nested(p.primary)
	_ = p.accept("?") || p.accept("!")
	var typ, value *Node
	if p.accept(":") {
		typ = p.typeName()
	}
	if p.accept("=") {
		value = p.expression()
	}
	return p.node(kind, "", start, pattern, typ, value)
}

func (p jsParser) forStatement() *Node {
	start := p.here()
	p.at++
	p.accept("await")
	var pattern, over *Node
	p.inside(func() {
		declared := p.accept("const") || p.accept("let") || p.accept("var")
		if word := p.spelling(p.afterGroup(0)); word == "of" || word == "in" {
			pattern = p.primary()
			p.at++
			over = p.commaList(Block, p.expression)
			if word == "in" {
				over = p.node(Call, "", over.Start, p.node(Member, "keys", over.Start, over))
			}
			return
		}
		if declared {
			p.at--
		}
		first := p.statement()
		rest := p.sequence(";", func() *Node { return p.commaList(Block, p.expression) })
		over = p.node(Block, Inline, start, append([]*Node{first}, rest...)...)
	})
	return p.node(Loop, "", start, pattern, over, p.nested(p.statement))
}

// specifiers parses {a, b as c} into pairs of the new name and the old.
func (p jsParser) specifiers() []*Node {
	return p.group(List, ",", func() *Node {
		if p.sees("type") && p.peek(1).kind == tokWord && p.spelling(1) != "as" {
			p.at++
		}
		old := p.leaf(String)
		name := old.Text
		if p.accept("as") {
			name = p.leaf(String).Text
		}
		return p.node(Pair, name, old.Start, old)
	}).Kids
}

func (p jsParser) importStatement() *Node {
	start := p.here()
	p.at++
	if p.sees("type") && p.spelling(1) != "from" {
		p.at++
	}
	if p.spelling(1) == "=" {
		return p.binding(Declare)
	}
	var names []*Node
	for p.more() && p.peek(0).kind != tokString && !(p.sees("from") && p.peek(1).kind == tokString) {
		switch {
		case p.sees("{"):
			names = append(names, p.specifiers()...)
		case p.accept("*"):
			p.accept("as")
			names = append(names, p.node(Pair, p.word(), start, p.node(String, "", start)))
		case p.seesWord():
			names = append(names, p.node(Pair, p.word(), start, p.node(String, "default", start)))
		case !p.accept(","):
			return p.skipUnexpected()
		}
	}
	return p.fromClause(start, names)
}

func (p jsParser) fromClause(start int32, names []*Node) *Node {
	p.accept("from")
	module := p.leaf(String).Text
	if (p.sees("with") || p.sees("assert")) && p.spelling(1) == "{" {
		p.at++
		p.skip()
	}
	return p.node(Import, module, start, names...)
}

// ExportOnly starts the name under which a module keeps what it exports without declaring it, as b in
// "export {a as b}". The module may have a variable b of its own.
const ExportOnly = "export "

func (p jsParser) exportedNames(block *Node) (names []*Node) {
	EachDeclaration(block, func(n *Node) {
		if n.Is(Import) || n.Is(Outer) {
			names = append(names, n.Kids...)
		} else if name := DeclaredName(n); name != "" {
			names = append(names, p.node(Name, name, n.Start))
		}
	})
	return names
}

func (p jsParser) exportStatement() *Node {
	start := p.here()
	p.at++
	if p.sees("type") && (p.spelling(1) == "{" || p.spelling(1) == "*") {
		p.at++
	}
	declare := func(name string, value *Node) *Node {
		return p.node(Declare, Constant, start, p.node(Name, name, start), nil, value)
	}
	switch {
	case p.accept("default") || p.accept("="):
		if p.sees("{") {
			return declare("default", p.expression())
		}
		n := p.nested(p.statement)
		if (n.Is(Function) || n.Is(Class)) && n.Text != "" {
			return p.node(Block, Inline, start, n, declare("default", p.node(Name, n.Text, start)))
		}
		return declare("default", n)
	case p.accept("*"):
		local, imported := "", "*"
		if p.accept("as") {
			local, imported = p.word(), ""
		}
		return p.fromClause(start, []*Node{p.node(Pair, local, start, p.node(String, imported, start))})
	case p.sees("{"):
		names := p.specifiers()
		var aliases []*Node
		for _, name := range names {
			if old := name.Kid(0).Label(); old != name.Text || p.sees("from") {
				name.Text = ExportOnly + name.Text
				aliases = append(aliases, declare(name.Text, p.node(Name, old, start)))
			}
		}
		if p.sees("from") {
			return p.fromClause(start, names)
		}
		return p.node(Block, Inline, start, append(aliases, p.node(Outer, "", start, names...))...)
	case p.accept("as"):
		p.accept("namespace")
		p.word()
		return nil
	}
	return p.nested(p.statement)
}

func (p jsParser) enum() *Node {
	start := p.here()
	p.accept("const")
	p.at++
	name := p.leaf(Name)
	return p.node(Declare, Constant, start, name, nil, p.group(Record, ",", func() *Node {
		key := p.leaf(String)
		value := p.node(Scalar, "0", key.Start)
		if p.accept("=") {
			value = p.expression()
		}
		return p.node(Pair, key.Text, key.Start, value)
	}, nil))
}

func (p jsParser) function() *Node {
	start := p.here()
	p.accept("async")
	p.accept("function")
	p.accept("*")
	return p.functionRest(start, p.word(), nil)
}

// functionRest parses from the parameters on. It returns nil for a signature without a body.
func (p jsParser) functionRest(start int32, name string, decorators *Node) *Node {
	p.skipAngles()
	var properties []*Node
	params := p.params(&properties)
	if p.accept(":") {
		p.typeName()
	}
	if !p.sees("{") {
		return nil
	}
	body := p.block()
	if len(properties) > 0 {
		body.Kids = append(properties, body.Kids...)
	}
	return p.node(Function, name, start, params, body, p.node(Name, "this", start), decorators)
}

// params adds an assignment to properties for each parameter that TypeScript also makes a field.
func (p jsParser) params(properties *[]*Node) *Node {
	return p.group(List, ",", func() *Node {
		p.decorators()
		isProperty := p.modifiers()
		rest := p.accept("...")
		n := p.binding(Param)
		name := n.Kid(PatternAt)
		if rest {
			n.Text = "*"
		} else if name.Label() == "this" {
			return nil
		} else if isProperty {
			field := p.node(Member, name.Label(), n.Start, p.node(Name, "this", n.Start))
			*properties = append(*properties, p.node(Assign, "", n.Start, field, name))
		}
		return n
	})
}

func (p jsParser) decorators() *Node {
	var list []*Node
	for p.accept("@") {
		n := p.leaf(Name)
		for p.accept(".") && p.descend() {
			n = p.member(n)
		}
		if p.sees("(") {
			n = p.group(Call, ",", p.element, n)
		}
		list = append(list, n)
	}
	return p.listOf(list)
}

// modifiers passes words such as static and async, unless one is itself the member's name.
func (p jsParser) modifiers() (found bool) {
	for {
		switch p.spelling(0) {
		case "public", "private", "protected", "readonly", "static", "async", "get", "set", "abstract", "override",
			"declare", "accessor":
			if next := p.peek(1); next.kind == tokEnd ||
				next.kind == tokPunct && next.text != "[" && next.text != "*" && next.text != "{" {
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

func (p jsParser) class() *Node {
	start, decorators := p.here(), p.decorators()
	p.skipAll("export", "default", "abstract", "class")
	name := ""
	if !p.sees("extends") {
		name = p.word()
	}
	p.skipAngles()
	var bases []*Node
	if p.accept("extends") {
		bases = append(bases, p.nested(p.postfix))
		p.skipAngles()
	}
	for p.accept("implements") || p.accept(",") {
		p.typeName()
	}
	members := p.group(Block, ";", func() *Node { return p.property(true) })
	return p.node(Class, name, start, p.listOf(bases), members, nil, decorators)
}

// property parses a member of a class or of an object.
func (p jsParser) property(inClass bool) *Node {
	start, decorators := p.here(), p.decorators()
	if p.sees("...") {
		return p.element()
	}
	if p.modifiers() && p.spelling(-1) == "get" {
		decorators = p.listOf([]*Node{p.node(Name, "property", start)})
	}
	var key, computed *Node
	switch {
	case p.sees("{"):
		return p.block()
	case p.sees("[") && p.spelling(2) == ":":
		p.skip()
	case p.sees("["):
		computed = p.parenthesised(Block, p.expression)
	default:
		key = p.leaf(Name)
	}
	_ = p.accept("?") || p.accept("!")
	var typ, value *Node
	switch {
	case p.sees("(") || p.sees("<"):
		value = p.functionRest(start, key.Label(), decorators)
		if inClass {
			return value
		}
	case inClass:
		if p.accept(":") {
			typ = p.typeName()
		}
		if p.accept("=") {
			value = p.expression()
		}
		return p.node(Declare, "", start, key, typ, value, decorators)
	case p.accept(":"):
		value = p.expression()
	case key != nil:
		value = p.assignment(key, p.expression)
	}
	return p.node(Pair, key.Label(), start, value, computed)
}

// ParseJavaScriptValue parses JSON as a module whose default export is its value.
func ParseJavaScriptValue(text string) *Node {
	p := jsParser{parser: newParser(&Workspace{}, text, lexJavaScript)}
	p.operand, p.operators = p.unary, jsOperators()
	return p.node(Block, Inline, 0, p.node(Declare, Constant, 0, p.node(Name, "default", 0), nil, p.expression()))
}

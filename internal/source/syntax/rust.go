package syntax

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"mcpvet/internal/model"
)

type rustParser struct {
	*parser
	inCondition bool   // a brace here opens a block, not a struct
	selfAlias   string // the type parameter that a blanket impl is for
}

var rustOperators = sync.OnceValue(func() map[string]int {
	return operatorLevels("||", "&&", "==,!=,<,>,<=,>=", "|", "^", "&", "<<,>>", "+,-", "*,/,%")
})

// ParseRust lowers a Rust file. Of macros it knows the common ones; any other reads as a call.
func ParseRust(w *Workspace, _, text string) (*Node, *Failure) {
	p := &rustParser{parser: newParser(w, text, lexRust)}
	p.operand, p.operators = p.unary, rustOperators()
	return p.node(Block, Inline, 0, p.sequence(";", p.statement)...), p.failure
}

func lexRust(x *lexer) bool {
	start := x.at
	switch x.text[start] {
	case '/':
		if !x.slashComment(true) {
			return false
		}
		if line, ok := strings.CutPrefix(x.text[start:x.at], "///"); ok && !strings.HasPrefix(line, "/") {
			x.emit(tokDoc, strings.TrimSpace(line), start)
		}
		return true
	case '\'':
		_, size := utf8.DecodeRuneInString(x.text[start+1:])
		x.at++
		if x.byteAt(x.at) == '\\' || x.byteAt(x.at+size) == '\'' {
			x.quoted(start, quoting{closer: "'"})
			return true
		}
		x.at = x.wordEnd(x.at)
		if x.byteAt(x.at) == ':' {
			x.at++ // lifetimes and labels say nothing about data
		}
		return true
	case '"', 'b', 'c', 'r':
		return x.rustString()
	}
	return false
}

func (x *lexer) rustString() bool {
	start, at := x.at, x.at
	if c := x.text[at]; c == 'b' && x.byteAt(at+1) == '\'' {
		x.at++
		return true
	} else if c == 'b' || c == 'c' {
		at++
	}
	if x.byteAt(at) == '"' {
		x.at = at + 1
		x.quoted(start, quoting{closer: `"`, multiline: true, trimsNext: true})
		return true
	}
	if x.byteAt(at) != 'r' {
		return false
	}
	quote := at + 1
	for x.byteAt(quote) == '#' {
		quote++
	}
	if x.byteAt(quote) != '"' {
		if quote > at+1 {
			x.at = quote // r#type is the name type
		}
		return quote > at+1
	}
	text, rest, closed := strings.Cut(x.text[quote+1:], `"`+x.text[at+1:quote])
	if !closed {
		x.fail(start, "this string is never closed")
		return true
	}
	x.at = len(x.text) - len(rest)
	x.emit(tokString, strings.ReplaceAll(text, "\r\n", "\n"), start)
	return true
}

// attributes parses the attributes, documentation and visibility in front of something.
func (p *rustParser) attributes() (attributes, doc *Node) {
	var list []*Node
	var lines []string
	for start := p.here(); ; {
		switch {
		case p.peek(0).kind == tokDoc:
			if line := p.leaf(String).Text; line != "" {
				lines = append(lines, line)
			}
		case p.accept("#"):
			p.accept("!")
			list = append(list, p.loosely(List, p.attribute).Kids...)
		case p.accept("pub"):
			if p.sees("(") && slices.Contains([]string{"crate", "super", "self", "in"}, p.spelling(1)) {
				p.skip()
			}
		default:
			if len(lines) > 0 {
				doc = p.node(String, strings.Join(lines, "\n"), start)
			}
			return p.listOf(list), doc
		}
	}
}

// loosely parses the content of an attribute or macro, which need not be Rust: not following it is no failure.
func (p *rustParser) loosely(kind Kind, item func() *Node, first ...*Node) *Node {
	failure := p.failure
	n := p.bracket(kind, ",", item, first...)
	p.failure = failure
	return n
}

func (p *rustParser) attribute() *Node {
	n := p.expression()
	if n.Is(Assign) {
		return p.node(Pair, n.Kid(0).LastName(), n.Start, n.Kid(1))
	}
	if n.Is(Call) {
		for i, argument := range n.Kids {
			if argument.Is(Assign) {
				n.Kids[i] = p.node(Pair, argument.Kid(0).LastName(), argument.Start, argument.Kid(1))
			}
		}
	}
	return n
}

// seesQualifier reports whether a word such as async qualifies the item after it, and starts no expression.
func (p *rustParser) seesQualifier() bool {
	if p.peek(1).kind == tokPunct {
		return false
	}
	next := p.spelling(1)
	return p.sees("unsafe") || p.sees("async") && next != "move" ||
		p.sees("const") && (next == "fn" || next == "async" || next == "unsafe")
}

func (p *rustParser) statement() *Node {
	attributes, doc := p.attributes()
	for p.seesQualifier() {
		p.at++
	}
	start, named := p.here(), p.peek(1).kind == tokWord
	switch keyword := p.spelling(0); {
	case !p.more():
		return nil
	case keyword == "fn":
		return p.function(attributes, doc)
	case keyword == "struct" || keyword == "enum" || keyword == "union" && named:
		return p.dataType(attributes, doc)
	case keyword == "impl" || keyword == "trait":
		return p.implementation(attributes)
	case keyword == "use":
		p.at++
		return p.node(Block, Inline, start, p.useTree("")...)
	case keyword == "mod":
		return p.module(attributes)
	case keyword == "type" && named:
		p.skipTo(";")
		return nil
	case keyword == "extern" || keyword == "macro_rules":
		p.skipTo("{", ";")
		p.skip()
		return nil
	case keyword == "let" || (keyword == "const" || keyword == "static") && named:
		return p.let()
	case keyword == "{" || keyword == "if" || keyword == "match" || keyword == "for" || keyword == "while" ||
		keyword == "loop":
		n := p.primary() // as a statement it ends at its brace
		if p.sees(".") || p.sees("?") {
			return p.postfix(n)
		}
		return n
	}
	return p.expression()
}

// module returns nil for one whose code is in another file.
func (p *rustParser) module(attributes *Node) *Node {
	p.skipTo("{", ";")
	if !p.sees("{") {
		return nil
	}
	module := p.block()
	module.Text = Inline
	if cfg := attributes.Kid(0); cfg.LastName() == "cfg" && cfg.Kid(1).LastName() == "test" {
		module.Text = TestsOnly
	}
	return module
}

func (p *rustParser) let() *Node {
	start, mode := p.here(), Constant
	p.at++
	if p.sees("mut") {
		mode = ""
	}
	pattern := p.pattern()
	var typ, value *Node
	if p.accept(":") {
		typ = p.typeName()
	}
	if p.accept("=") {
		if p.inCondition {
			value = p.binary(p.operators["&&"])
		} else {
			value = p.expression()
		}
	}
	n := p.node(Declare, mode, start, pattern, typ, value)
	if p.accept("else") {
		return p.node(Block, Inline, start, n, p.node(If, "", start, nil, p.block()))
	}
	return n
}

func (p *rustParser) useTree(module string) (imports []*Node) {
	start := p.here()
	p.accept("::")
	for p.seesWord() && p.spelling(1) == "::" && len(module) < model.LongestName {
		module = strings.TrimPrefix(module+"."+p.word(), ".")
		p.at++
	}
	if p.sees("{") {
		p.group(List, ",", func() *Node {
			imports = append(imports, p.useTree(module)...)
			return nil
		})
		return imports
	}
	imported := p.leaf(Name).Text
	local := imported
	if imported == "self" {
		imported, local = "", module[strings.LastIndexByte(module, '.')+1:]
	} else if module == "" {
		module, imported = imported, ""
	}
	if p.accept("as") {
		local = p.word()
	}
	return []*Node{p.importOf(module, imported, local, start)}
}

func (p *rustParser) function(attributes, doc *Node) *Node {
	start := p.here()
	p.at++
	name := p.word()
	p.skipAngles()
	var receiver, body *Node
	params := p.group(List, ",", func() *Node {
		n := p.param()
		if n.Kid(PatternAt).Label() == "self" {
			receiver, n = n.Kid(PatternAt), nil
		}
		return n
	})
	p.skipTo("{", ";")
	if p.sees("{") {
		body = p.node(Return, "", start, p.block())
	}
	return p.node(Function, name, start, params, body, receiver, attributes, doc)
}

func (p *rustParser) param() *Node {
	attributes, doc := p.attributes()
	pattern := p.nested(p.unary)
	var typ *Node
	if p.accept(":") {
		typ = p.typeName()
	}
	return p.node(Param, "", pattern.Start, pattern, typ, nil, attributes, doc)
}

func (p *rustParser) dataType(attributes, doc *Node) *Node {
	start, keyword, name := p.here(), p.word(), p.word()
	p.skipAngles()
	var bases, members *Node
	p.skipTo("{", ";")
	if keyword == "enum" {
		carriesData := false
		p.group(List, ",", func() *Node {
			p.attributes()
			carriesData = carriesData || p.spelling(1) == "(" || p.spelling(1) == "{"
			p.skipTo(",")
			return nil
		})
		if !carriesData {
			bases = p.listOf([]*Node{p.node(Name, EnumBase, start)})
		}
	} else if p.sees("{") {
		members = p.group(Block, ",", func() *Node {
			field := p.param()
			field.Kind = Declare
			return field
		})
	}
	return p.node(Class, name, start, bases, members, nil, attributes, doc)
}

// implementation lowers a trait or an impl to a class, which is later merged with others of its name.
func (p *rustParser) implementation(attributes *Node) *Node {
	start := p.here()
	p.at++
	generic := ""
	if p.sees("<") {
		generic = p.spelling(1)
	}
	p.skipAngles()
	p.accept("!")
	var bases *Node
	target := p.typeName()
	if p.accept("for") {
		bases, target = p.listOf([]*Node{target}), p.typeName()
	}
	if target.LastName() == generic {
		p.selfAlias = generic
	}
	p.skipTo("{")
	members := p.block()
	p.selfAlias = ""
	return p.node(Class, target.LastName(), start, bases, members, nil, attributes)
}

func (p *rustParser) typeName() *Node {
	return p.nested(func() *Node {
		p.skipAll("&", "&&", "*", "mut", "const", "dyn", "impl", "?", "::", "unsafe")
		if p.accept("for") || p.sees("<") {
			p.skipAngles()
			p.accept("::")
		}
		n := p.node(Opaque, "", p.here())
		switch {
		case p.sees("["):
			p.inside(func() {
				n = p.listType(p.typeName())
				p.skipTo()
			})
		case p.sees("(") || p.sees("!"):
			p.skip()
		case p.seesWord():
			n = p.typeArguments(p.leaf(Name), p.typeName)
			for p.accept("::") && p.descend() {
				if !p.sees("<") {
					n = p.member(n)
				}
				n = p.typeArguments(n, p.typeName)
			}
			if p.sees("(") {
				p.skip()
			}
		}
		for p.accept("->") || p.accept("+") {
			p.typeName()
		}
		return n
	})
}

// bracket parses a group, in which a brace may open a struct again.
func (p *rustParser) bracket(kind Kind, separator string, item func() *Node, first ...*Node) *Node {
	outer := p.inCondition
	p.inCondition = false
	n := p.group(kind, separator, item, first...)
	p.inCondition = outer
	return n
}

func (p *rustParser) block() *Node { return p.bracket(Block, ";", p.statement) }

func (p *rustParser) condition() *Node {
	outer := p.inCondition
	p.inCondition = true
	n := p.nested(p.expression)
	p.inCondition = outer
	return n
}

// pattern reads a pattern as the expression that it looks like.
func (p *rustParser) pattern() *Node {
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

func (p *rustParser) expression() *Node {
	return p.assignment(p.rangeFrom(p.binary(0)), p.expression)
}

func (p *rustParser) rangeFrom(low *Node) *Node {
	if !p.accept("..") && !p.accept("..=") {
		return low
	}
	var high *Node
	if p.seesValue() {
		high = p.binary(0)
	}
	return p.node(Opaque, Slice, low.Start, low, high)
}

func (p *rustParser) item() *Node {
	p.attributes()
	if !p.more() {
		return nil
	}
	n := p.expression()
	_ = p.accept(";") || p.accept(":") || p.accept("=>") || p.accept("@")
	return n
}

func (p *rustParser) unary() *Node {
	p.skipAll("&", "&&", "*", "mut", "ref", "move", "async", "unsafe", "const", "::")
	start := p.here()
	switch {
	case p.accept("!"):
		return p.node(Not, "", start, p.nested(p.unary))
	case p.accept("-"):
		return p.node(Binary, "-", start, p.nested(p.unary))
	case p.sees("..") || p.sees("..="):
		return p.node(Opaque, "", start)
	}
	return p.postfix(p.primary())
}

func (p *rustParser) postfix(n *Node) *Node {
	for p.descend() {
		isPath := n.Is(Name) || n.Is(Member)
		switch {
		case p.sees("("):
			n = p.bracket(Call, ",", p.item, n)
		case p.sees("["):
			n = p.bracket(Index, ",", p.item, n)
		case p.sees("?") || p.sees("?.") || p.sees("??"):
			n = p.node(Unwrap, "", n.Start, n)
			if p.leaf(Name).Text == "?." && !p.accept("await") {
				n = p.member(n)
			}
		case p.sees("::") && p.spelling(1) == "<":
			p.at++
			if typed := p.typeArguments(n, p.typeName); n.LastName() == "parse" && p.sees("(") {
				p.skip()
				n = p.node(Cast, "", n.Start, n.Kid(0), typed.Kid(1))
			}
		case p.accept(".") || p.accept("::"):
			if !p.accept("await") {
				n = p.member(n)
			}
		case p.accept("as"):
			n = p.node(Cast, "", n.Start, n, p.typeName())
		case isPath && p.sees("!") && int(p.peek(1).matchingBracket) > p.at:
			p.at++
			n = p.macro(n)
			if p.tokens[p.at-1].text == "}" {
				return n
			}
		case isPath && p.sees("{") && !p.inCondition:
			n = p.bracket(Record, ",", p.field, n)
		default:
			return n
		}
	}
	return n
}

func (p *rustParser) field() *Node {
	p.attributes()
	start := p.here()
	if p.accept("..") {
		if !p.more() {
			return nil
		}
		return p.node(Spread, "**", start, p.expression())
	}
	p.skipAll("ref", "mut")
	key := p.leaf(Name)
	if p.accept(":") {
		return p.node(Pair, key.Text, start, p.expression())
	}
	return p.node(Pair, key.Text, start, key)
}

func (p *rustParser) macro(name *Node) *Node {
	switch name.Text {
	case "vec":
		return p.loosely(List, p.item)
	case "concat":
		return p.loosely(Template, p.item)
	case "json", "object":
		return p.loosely(Block, p.jsonValue)
	case "format", "format_args", "formatdoc":
		return p.loosely(Call, p.attribute, p.node(Name, Format, name.Start))
	case "write", "writeln":
		n := p.loosely(Call, p.attribute)
		if len(n.Kids) == 0 {
			return n
		}
		target := n.Kids[0]
		n.Kids[0] = p.node(Name, Format, name.Start)
		return p.node(Assign, "+", name.Start, target, n)
	case "panic", "bail", "unreachable", "todo", "unimplemented":
		return p.loosely(Throw, p.item)
	case "ensure", "assert":
		failed := p.node(Not, "", name.Start, p.loosely(List, p.item).Kid(0))
		return p.node(If, "", name.Start, failed, p.node(Throw, "", name.Start))
	case "matches":
		n := p.loosely(List, p.item)
		choices := n.Kid(1)
		if choices.Is(Binary) {
			choices = p.listOf(choices.Kids)
		}
		return p.node(Binary, "in", name.Start, n.Kid(0), choices)
	case "lazy_static":
		n := p.loosely(Block, func() *Node { p.accept(";"); return p.statement() })
		n.Text = Inline
		return n
	}
	return p.loosely(Call, p.item, name)
}

func (p *rustParser) jsonValue() *Node {
	switch {
	case p.sees("["):
		return p.group(List, ",", p.jsonValue)
	case p.sees("{"):
		return p.group(Record, ",", func() *Node {
			key := p.expression()
			p.accept(":")
			return p.node(Pair, "", key.Start, p.jsonValue(), key)
		}, nil)
	}
	return p.expression()
}

func (p *rustParser) primary() *Node {
	if n := p.literal(p.expression); n != nil {
		return n
	}
	start := p.here()
	switch word := p.spelling(0); word {
	case "(":
		n := p.bracket(List, ",", p.item)
		if len(n.Kids) == 1 {
			return n.Kids[0]
		}
		return n
	case "[":
		return p.bracket(List, ",", p.item)
	case "{":
		return p.block()
	case "<":
		if length := p.angleLength(0); length > 0 { // <T as Trait>::member
			name := p.spelling(1)
			p.at += length
			return p.node(Name, name, start)
		}
	case "|", "||":
		return p.closure()
	case "true", "false":
		return p.leaf(Scalar)
	case "None":
		p.at++
		return p.node(Scalar, "null", start)
	case "let":
		return p.let()
	case "if":
		p.at++
		kids := []*Node{p.condition(), p.block()}
		if p.accept("else") {
			kids = append(kids, p.nested(p.primary))
		}
		return p.node(If, "", start, kids...)
	case "match":
		p.at++
		return p.bracket(Switch, ",", p.arm, p.condition())
	case "loop", "while", "for":
		var pattern, over *Node
		p.at++
		if word == "for" {
			pattern = p.pattern()
			p.accept("in")
		}
		if word != "loop" {
			over = p.condition()
		}
		return p.node(Loop, "", start, pattern, over, p.block())
	case "return", "break", "continue":
		var value *Node
		p.at++
		if p.seesValue() {
			value = p.nested(p.expression)
		}
		if word == "return" {
			return p.node(Return, "", start, value)
		}
		return p.node(Jump, "", start)
	}
	if !p.seesWord() {
		return p.skipUnexpected()
	}
	n := p.leaf(Name)
	if n.Text == p.selfAlias {
		n.Text = "Self"
	}
	return n
}

func (p *rustParser) closure() *Node {
	start := p.here()
	var params []*Node
	if p.leaf(Name).Text == "|" {
		for p.more() && !p.accept("|") {
			before := p.at
			params = append(params, p.param())
			if !p.accept(",") && p.at == before {
				p.skipUnexpected()
			}
		}
	}
	if p.accept("->") {
		p.typeName()
	}
	return p.node(Function, "", start, p.listOf(params), p.node(Return, "", start, p.nested(p.expression)))
}

func (p *rustParser) arm() *Node {
	p.attributes()
	pattern := p.pattern()
	patterns := []*Node{pattern}
	if pattern.Is(Binary) {
		patterns = pattern.Kids
	}
	var guard, body *Node
	if p.accept("if") {
		guard = p.expression()
	}
	p.skipTo("=>")
	if p.accept("=>") && p.sees("{") {
		body = p.block()
	} else {
		body = p.expression()
	}
	if guard != nil {
		body = p.node(If, "", guard.Start, guard, body, p.node(Throw, "", guard.Start))
	}
	return p.node(Case, "", pattern.Start, p.listOf(patterns), body)
}

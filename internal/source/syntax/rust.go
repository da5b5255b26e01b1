package main

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

type rustParser struct {
	*srcParser
	inCondition bool   // a brace here opens a block, not a struct
	selfAlias   string // the type parameter that a blanket impl is for
}

var rustOperators = sync.OnceValue(func() map[string]int {
	return srcOperatorLevels("||", "&&", "==,!=,<,>,<=,>=", "|", "^", "&", "<<,>>", "+,-", "*,/,%")
})

func parseRust(w *srcWorkspace, _, text string) (*srcNode, *srcSyntaxError) {
	p := &rustParser{srcParser: newSrcParser(w, text, lexRust)}
	p.operand, p.operators = p.unary, rustOperators()
	return p.node(srcBlock, srcInline, 0, p.sequence(";", p.statement)...), p.failure
}

func lexRust(x *srcLexer) bool {
	start := x.at
	switch x.text[start] {
	case '/':
		if !x.slashComment(true) {
			return false
		}
		if line, ok := strings.CutPrefix(x.text[start:x.at], "///"); ok && !strings.HasPrefix(line, "/") {
			x.emit(srcTokDoc, strings.TrimSpace(line), start)
		}
		return true
	case '\'':
		_, size := utf8.DecodeRuneInString(x.text[start+1:])
		if x.at++; x.byteAt(x.at) == '\\' || x.byteAt(x.at+size) == '\'' {
			x.quoted(start, srcQuoting{closer: "'"})
		} else if x.at = x.wordEnd(x.at); x.byteAt(x.at) == ':' {
			x.at++ // lifetimes and labels say nothing about data
		}
		return true
	case '"', 'b', 'c', 'r':
		return x.rustString()
	}
	return false
}

func (x *srcLexer) rustString() bool {
	start, at := x.at, x.at
	if c := x.text[at]; c == 'b' && x.byteAt(at+1) == '\'' {
		x.at++
		return true
	} else if c == 'b' || c == 'c' {
		at++
	}
	if x.byteAt(at) == '"' {
		x.at = at + 1
		x.quoted(start, srcQuoting{closer: `"`, multiline: true, trimsNext: true})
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
	x.emit(srcTokString, strings.ReplaceAll(text, "\r\n", "\n"), start)
	return true
}

// attributes parses the attributes, documentation and visibility in front of something.
func (p *rustParser) attributes() (attributes, doc *srcNode) {
	var list []*srcNode
	var lines []string
	for start := p.here(); ; {
		switch {
		case p.peek(0).kind == srcTokDoc:
			if line := p.leaf(srcString).text; line != "" {
				lines = append(lines, line)
			}
		case p.accept("#"):
			p.accept("!")
			list = append(list, p.loosely(srcList, p.attribute).kids...)
		case p.accept("pub"):
			if p.sees("(") && slices.Contains([]string{"crate", "super", "self", "in"}, p.spelling(1)) {
				p.skip()
			}
		default:
			if len(lines) > 0 {
				doc = p.node(srcString, strings.Join(lines, "\n"), start)
			}
			return p.listOf(list), doc
		}
	}
}

// loosely parses the content of an attribute or macro, which need not be Rust: not following it is no failure.
func (p *rustParser) loosely(kind srcKind, item func() *srcNode, first ...*srcNode) *srcNode {
	failure := p.failure
	n := p.bracket(kind, ",", item, first...)
	p.failure = failure
	return n
}

func (p *rustParser) attribute() *srcNode {
	n := p.expression()
	if n.is(srcAssign) {
		return p.node(srcPair, n.kid(0).lastName(), n.start, n.kid(1))
	}
	if n.is(srcCall) {
		for i, argument := range n.kids {
			if argument.is(srcAssign) {
				n.kids[i] = p.node(srcPair, argument.kid(0).lastName(), argument.start, argument.kid(1))
			}
		}
	}
	return n
}

func (p *rustParser) statement() *srcNode {
	attributes, doc := p.attributes()
	for p.peek(1).kind != srcTokMark && (p.sees("async") && p.spelling(1) != "move" || p.sees("unsafe") || p.sees("const") && slices.Contains([]string{"fn", "async", "unsafe"}, p.spelling(1))) {
		p.at++
	}
	start, named := p.here(), p.peek(1).kind == srcTokWord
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
		return p.node(srcBlock, srcInline, start, p.useTree("")...)
	case keyword == "mod":
		if p.skipTo("{", ";"); !p.sees("{") {
			return nil
		}
		module := p.block()
		module.text = srcInline
		if cfg := attributes.kid(0); cfg.lastName() == "cfg" && cfg.kid(1).lastName() == "test" {
			module.text = srcTestsOnly
		}
		return module
	case keyword == "type" && named:
		p.skipTo(";")
		return nil
	case keyword == "extern" || keyword == "macro_rules":
		p.skipTo("{", ";")
		p.skip()
		return nil
	case keyword == "let" || (keyword == "const" || keyword == "static") && named:
		return p.let()
	case keyword == "{" || keyword == "if" || keyword == "match" || keyword == "for" || keyword == "while" || keyword == "loop":
		n := p.primary() // as a statement it ends at its brace
		if p.sees(".") || p.sees("?") {
			return p.postfix(n)
		}
		return n
	}
	return p.expression()
}

func (p *rustParser) let() *srcNode {
	start, mode := p.here(), srcConstant
	if p.at++; p.sees("mut") {
		mode = ""
	}
	pattern := p.pattern()
	var typ, value *srcNode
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
	n := p.node(srcDeclare, mode, start, pattern, typ, value)
	if p.accept("else") {
		return p.node(srcBlock, srcInline, start, n, p.node(srcIf, "", start, nil, p.block()))
	}
	return n
}

func (p *rustParser) useTree(module string) (imports []*srcNode) {
	start := p.here()
	p.accept("::")
	for p.seesWord() && p.spelling(1) == "::" && len(module) < longestName {
		module = strings.TrimPrefix(module+"."+p.word(), ".")
		p.at++
	}
	if p.sees("{") {
		p.group(srcList, ",", func() *srcNode {
			imports = append(imports, p.useTree(module)...)
			return nil
		})
		return imports
	}
	imported := p.leaf(srcName).text
	local := imported
	if imported == "self" {
		imported, local = "", module[strings.LastIndexByte(module, '.')+1:]
	} else if module == "" {
		module, imported = imported, ""
	}
	if p.accept("as") {
		local = p.word()
	}
	return []*srcNode{p.importOf(module, imported, local, start)}
}

func (p *rustParser) function(attributes, doc *srcNode) *srcNode {
	start := p.here()
	p.at++
	name := p.word()
	p.skipAngles()
	var receiver, body *srcNode
	params := p.group(srcList, ",", func() *srcNode {
		n := p.param()
		if n.kid(srcPatternAt).label() == "self" {
			receiver, n = n.kid(srcPatternAt), nil
		}
		return n
	})
	if p.skipTo("{", ";"); p.sees("{") {
		body = p.node(srcReturn, "", start, p.block())
	}
	return p.node(srcFunction, name, start, params, body, receiver, attributes, doc)
}

func (p *rustParser) param() *srcNode {
	attributes, doc := p.attributes()
	pattern := p.nested(p.unary)
	var typ *srcNode
	if p.accept(":") {
		typ = p.typeName()
	}
	return p.node(srcParam, "", pattern.start, pattern, typ, nil, attributes, doc)
}

func (p *rustParser) dataType(attributes, doc *srcNode) *srcNode {
	start, keyword, name := p.here(), p.word(), p.word()
	p.skipAngles()
	var bases, members *srcNode
	if p.skipTo("{", ";"); keyword == "enum" {
		carriesData := false
		p.group(srcList, ",", func() *srcNode {
			p.attributes()
			carriesData = carriesData || p.spelling(1) == "(" || p.spelling(1) == "{"
			p.skipTo(",")
			return nil
		})
		if !carriesData {
			bases = p.listOf([]*srcNode{p.node(srcName, srcEnumBase, start)})
		}
	} else if p.sees("{") {
		members = p.group(srcBlock, ",", func() *srcNode {
			field := p.param()
			field.kind = srcDeclare
			return field
		})
	}
	return p.node(srcClass, name, start, bases, members, nil, attributes, doc)
}

// implementation lowers a trait or an impl to a class, which is later merged with others of its name.
func (p *rustParser) implementation(attributes *srcNode) *srcNode {
	start := p.here()
	p.at++
	generic := ""
	if p.sees("<") {
		generic = p.spelling(1)
	}
	p.skipAngles()
	p.accept("!")
	var bases *srcNode
	target := p.typeName()
	if p.accept("for") {
		bases, target = p.listOf([]*srcNode{target}), p.typeName()
	}
	if target.lastName() == generic {
		p.selfAlias = generic
	}
	p.skipTo("{")
	members := p.block()
	p.selfAlias = ""
	return p.node(srcClass, target.lastName(), start, bases, members, nil, attributes)
}

func (p *rustParser) typeName() *srcNode {
	return p.nested(func() *srcNode {
		for p.accept("&") || p.accept("&&") || p.accept("*") || p.accept("mut") || p.accept("const") || p.accept("dyn") || p.accept("impl") || p.accept("?") || p.accept("::") || p.accept("unsafe") {
		}
		if p.accept("for") || p.sees("<") {
			p.skipAngles()
			p.accept("::")
		}
		n := p.node(srcOpaque, "", p.here())
		switch {
		case p.sees("["):
			p.inside(func() {
				n = p.listType(p.typeName())
				p.skipTo()
			})
		case p.sees("(") || p.sees("!"):
			p.skip()
		case p.seesWord():
			n = p.typeArguments(p.leaf(srcName), p.typeName)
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

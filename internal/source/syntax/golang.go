package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A goLowerer turns the tree of go/parser into the common form.
type goLowerer struct {
	srcBuilder
	depth   int
	failure *srcSyntaxError
	results []*srcNode // the named results of the function being lowered
}

func parseGo(w *srcWorkspace, name, text string) (*srcNode, *srcSyntaxError) {
	end := goTokensEnd(text, maxSourceTokens)
	file, err := parser.ParseFile(token.NewFileSet(), name, text[:end], parser.SkipObjectResolution)
	g := &goLowerer{srcBuilder: w.builderFor(text)}
	if end < len(text) {
		g.failure = &srcSyntaxError{end, srcTooManyTokens()}
	} else if list := (scanner.ErrorList{}); errors.As(err, &list) && len(list) > 0 {
		g.failure = &srcSyntaxError{list[0].Pos.Offset, list[0].Msg}
	}
	return g.build(srcBlock, srcInline, 0, int32(len(text)), goLowerEach(g, file.Decls)...), g.failure
}

// goTokensEnd returns the offset at which text passes a number of tokens, or its length.
func goTokensEnd(text string, most int) int {
	if len(text) <= most {
		return len(text)
	}
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	tokens.Init(file, []byte(text), nil, 0)
	for count := 0; ; count++ {
		if at, kind, _ := tokens.Scan(); kind == token.EOF || count == most {
			return file.Offset(at)
		}
	}
}

// node relies on the file being the first of its set, where a position is the offset plus one.
func (g *goLowerer) node(kind srcKind, text string, at ast.Node, kids ...*srcNode) *srcNode {
	start, end := max(int32(at.Pos())-1, 0), int32(0)
	if len(kids) == 0 || kind == srcCall || kind == srcFunction || kind == srcRecord {
		end = int32(at.End()) - 1
	}
	return g.build(kind, text, start, max(start, end), kids...)
}

func goLowerEach[T ast.Node](g *goLowerer, list []T, first ...*srcNode) []*srcNode {
	nodes := append(make([]*srcNode, 0, len(first)+len(list)), first...)
	for _, n := range list {
		nodes = append(nodes, g.lower(n))
	}
	return nodes
}

func (g *goLowerer) lower(n ast.Node) (lowered *srcNode) {
	if g.depth >= maxSourceNesting {
		if g.failure == nil {
			g.failure = &srcSyntaxError{0, "nested too deeply"}
		}
		return nil
	}
	g.depth++
	switch n := n.(type) {
	case ast.Expr:
		lowered = g.expression(n)
	case ast.Stmt:
		lowered = g.statement(n)
	case *ast.GenDecl:
		lowered = g.declaration(n)
	case *ast.FuncDecl:
		lowered = g.function(n.Name.Name, n, n.Type, n.Body)
		if n.Recv != nil && len(n.Recv.List) > 0 {
			receiver := g.fields(srcParam, n.Recv)[0]
			lowered.kids[srcReceiverAt] = receiver.kid(srcPatternAt)
			lowered = g.node(srcClass, receiver.kid(srcTypeAt).lastName(), n, nil, g.node(srcBlock, "", n, lowered))
		}
	}
	g.depth--
	return lowered
}

func (g *goLowerer) function(name string, at ast.Node, signature *ast.FuncType, block *ast.BlockStmt) *srcNode {
	outer := g.results
	g.results = nil
	var body *srcNode
	if block != nil {
		var declared []*srcNode
		for _, result := range g.fields(srcDeclare, signature.Results) {
			if name := result.kid(srcPatternAt); name.text != "_" {
				g.results, declared = append(g.results, name), append(declared, result)
			}
		}
		body = g.node(srcBlock, srcInline, block, goLowerEach(g, block.List, declared...)...)
	}
	g.results = outer
	return g.node(srcFunction, name, at, g.node(srcList, "", at, g.fields(srcParam, signature.Params)...), body, nil)
}

// fields lowers parameters or a struct's fields. Tags become an attribute like those of the other languages.
func (g *goLowerer) fields(kind srcKind, list *ast.FieldList) (nodes []*srcNode) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		mode, typ := "", g.lower(field.Type)
		if _, variadic := field.Type.(*ast.Ellipsis); variadic {
			mode = "*"
		}
		var tags *srcNode
		if field.Tag != nil {
			text, _ := strconv.Unquote(field.Tag.Value)
			tag := reflect.StructTag(text)
			name, _, _ := strings.Cut(tag.Get("json"), ",")
			description := tag.Get("jsonschema_description") + strings.TrimPrefix(strings.TrimPrefix(tag.Get("jsonschema"), "required,"), "description=")
			tags = g.node(srcList, "", field, g.node(srcCall, "", field, g.node(srcName, "tag", field),
				g.node(srcPair, "name", field, g.node(srcString, name, field)),
				g.node(srcPair, "description", field, g.node(srcString, description, field))))
		}
		if len(field.Names) == 0 {
			nodes = append(nodes, g.node(kind, mode, field, g.node(srcName, "_", field), typ, nil, tags))
		}
		for _, name := range field.Names {
			nodes = append(nodes, g.node(kind, mode, name, g.node(srcName, name.Name, name), typ, nil, tags))
		}
	}
	return nodes
}

func (g *goLowerer) declaration(n *ast.GenDecl) *srcNode {
	var nodes []*srcNode
	for _, spec := range n.Specs {
		switch spec := spec.(type) {
		case *ast.ImportSpec:
			path, _ := strconv.Unquote(spec.Path.Value)
			local, imported := goPackageName(path), ""
			if spec.Name != nil {
				local = spec.Name.Name
			}
			if local == "." {
				imported = "*"
			}
			nodes = append(nodes, g.node(srcImport, path, spec, g.node(srcPair, local, spec, g.node(srcString, imported, spec))))
		case *ast.TypeSpec:
			nodes = append(nodes, g.class(spec.Name.Name, spec.Type))
		case *ast.ValueSpec:
			mode := ""
			if n.Tok == token.CONST {
				mode = srcConstant
			}
			typ := g.lower(spec.Type)
			if len(spec.Values) == 1 && len(spec.Names) > 1 {
				nodes = append(nodes, g.node(srcDeclare, mode, spec, g.node(srcList, "", spec, goLowerEach(g, spec.Names)...), typ, g.lower(spec.Values[0])))
				continue
			}
			for i, name := range spec.Names {
				var value *srcNode
				if i < len(spec.Values) {
					value = g.lower(spec.Values[i])
				}
				nodes = append(nodes, g.node(srcDeclare, mode, name, g.lower(name), typ, value))
			}
		}
	}
	return g.node(srcBlock, srcInline, n, nodes...)
}

var goVersionSuffix = lazyRegexp(`[./]v\d+$`)

// goPackageName guesses the name that an import path declares.
func goPackageName(path string) string {
	if path != "" && isNumeral(path[len(path)-1]) {
		path = goVersionSuffix().ReplaceAllString(path, "")
	}
	return strings.TrimSuffix(strings.TrimPrefix(path[strings.LastIndexByte(path, '/')+1:], "go-"), "-go")
}

func (g *goLowerer) class(name string, typ ast.Expr) *srcNode {
	var bases, members []*srcNode
	switch typ := typ.(type) {
	case *ast.StructType:
		for _, field := range g.fields(srcDeclare, typ.Fields) {
			if field.kid(srcPatternAt).text == "_" {
				bases = append(bases, field.kid(srcTypeAt))
			} else {
				members = append(members, field)
			}
		}
	default:
		bases = append(bases, g.lower(typ))
	}
	return g.node(srcClass, name, typ, g.node(srcList, "", typ, bases...), g.node(srcBlock, "", typ, members...))
}

func (g *goLowerer) tuple(at ast.Node, list []ast.Expr) *srcNode {
	if len(list) == 1 {
		return g.lower(list[0])
	}
	return g.node(srcList, srcResults, at, goLowerEach(g, list)...)
}

func (g *goLowerer) statement(n ast.Stmt) *srcNode {
	switch n := n.(type) {
	case *ast.ExprStmt:
		return g.lower(n.X)
	case *ast.DeclStmt:
		return g.lower(n.Decl)
	case *ast.LabeledStmt:
		return g.lower(n.Stmt)
	case *ast.GoStmt:
		return g.lower(n.Call)
	case *ast.DeferStmt:
		return g.lower(n.Call)
	case *ast.SendStmt:
		return g.node(srcAssign, "+", n, g.lower(n.Chan), g.lower(n.Value))
	case *ast.BlockStmt:
		return g.node(srcBlock, "", n, goLowerEach(g, n.List)...)
	case *ast.AssignStmt:
		if n.Tok == token.DEFINE {
			return g.node(srcDeclare, "", n, g.tuple(n, n.Lhs), nil, g.tuple(n, n.Rhs))
		}
		target, value := g.tuple(n, n.Lhs), g.tuple(n, n.Rhs)
		if _, isPointer := n.Lhs[0].(*ast.StarExpr); isPointer && value.is(srcCall) && value.kid(0).label() == "append" && len(value.kids) > 2 {
			return g.node(srcAssign, "+", n, target, g.node(srcList, "", n, value.kids[2:]...)) // the caller's slice grows
		}
		return g.node(srcAssign, strings.TrimSuffix(n.Tok.String(), "="), n, target, value)
	case *ast.ReturnStmt:
		if len(n.Results) == 0 && len(g.results) == 1 {
			return g.node(srcReturn, "", n, g.results[0])
		} else if len(n.Results) == 0 {
			return g.node(srcReturn, "", n, g.node(srcList, srcResults, n, g.results...))
		}
		return g.node(srcReturn, "", n, g.tuple(n, n.Results))
	case *ast.BranchStmt:
		if n.Tok == token.BREAK || n.Tok == token.CONTINUE {
			return g.node(srcJump, "", n)
		}
	case *ast.IfStmt:
		return g.after(n.Init, g.node(srcIf, "", n, g.lower(n.Cond), g.lower(n.Body), g.lower(n.Else)))
	case *ast.ForStmt:
		return g.after(n.Init, g.node(srcLoop, "", n, nil, g.node(srcBlock, srcInline, n, g.lower(n.Cond), g.lower(n.Post)), g.lower(n.Body)))
	case *ast.IncDecStmt:
		return g.node(srcAssign, "", n, g.lower(n.X), g.node(srcOpaque, "", n))
	case *ast.RangeStmt:
		entries := g.node(srcCall, "", n.X, g.node(srcMember, "entries", n.X, g.lower(n.X)))
		return g.node(srcLoop, "", n, g.node(srcList, "", n, g.lower(n.Key), g.lower(n.Value)), entries, g.lower(n.Body))
	case *ast.SwitchStmt:
		return g.after(n.Init, g.node(srcSwitch, "", n, goLowerEach(g, n.Body.List, g.lower(n.Tag))...))
	case *ast.TypeSwitchStmt:
		return g.after(n.Assign, g.node(srcSwitch, "", n, goLowerEach(g, n.Body.List, nil)...))
	case *ast.SelectStmt:
		return g.node(srcSwitch, "", n, goLowerEach(g, n.Body.List, nil)...)
	case *ast.CaseClause:
		return g.node(srcCase, "", n, g.node(srcList, "", n, goLowerEach(g, n.List)...), g.node(srcBlock, "", n, goLowerEach(g, n.Body)...))
	case *ast.CommClause:
		return g.node(srcCase, "", n, g.node(srcList, "", n, nil), g.node(srcBlock, "", n, goLowerEach(g, n.Body, g.lower(n.Comm))...))
	}
	return nil
}

func (g *goLowerer) after(first ast.Stmt, n *srcNode) *srcNode {
	if first == nil {
		return n
	}
	return g.node(srcBlock, "", first, g.lower(first), n)
}

func (g *goLowerer) expression(n ast.Expr) *srcNode {
	switch n := n.(type) {
	case *ast.Ident:
		switch n.Name {
		case "true", "false":
			return g.node(srcScalar, n.Name, n)
		case "nil":
			return g.node(srcScalar, "null", n)
		}
		return g.node(srcName, n.Name, n)
	case *ast.BasicLit:
		if text, err := strconv.Unquote(n.Value); err == nil {
			return g.node(srcString, text, n)
		}
		return g.node(srcScalar, n.Value, n)
	case *ast.ParenExpr:
		return g.lower(n.X)
	case *ast.StarExpr:
		return g.lower(n.X)
	case *ast.UnaryExpr:
		if n.Op == token.NOT {
			return g.node(srcNot, "", n, g.lower(n.X))
		}
		return g.lower(n.X)
	case *ast.BinaryExpr:
		return g.binary(n)
	case *ast.SelectorExpr:
		return g.node(srcMember, n.Sel.Name, n.Sel, g.lower(n.X))
	case *ast.IndexExpr:
		return g.node(srcIndex, "", n.Index, g.lower(n.X), g.lower(n.Index))
	case *ast.IndexListExpr:
		return g.lower(n.X)
	case *ast.SliceExpr:
		return g.node(srcIndex, "", n, g.lower(n.X), g.node(srcOpaque, srcSlice, n))
	case *ast.TypeAssertExpr:
		return g.node(srcCast, "", n, g.lower(n.X), g.lower(n.Type))
	case *ast.ArrayType:
		return g.node(srcIndex, "", n, g.node(srcName, srcListType, n), g.lower(n.Elt))
	case *ast.MapType:
		return g.node(srcIndex, "", n, g.node(srcName, "map", n), g.lower(n.Key), g.lower(n.Value))
	case *ast.StructType:
		return g.class("", n)
	case *ast.FuncLit:
		return g.function("", n, n.Type, n.Body)
	case *ast.CallExpr:
		kids := goLowerEach(g, n.Args, g.lower(n.Fun))
		if last := len(kids) - 1; n.Ellipsis.IsValid() && last > 0 {
			kids[last] = g.node(srcSpread, "*", n, kids[last])
		} else if kids[0].label() == "panic" {
			return g.node(srcThrow, "", n, kids[1:]...)
		}
		return g.node(srcCall, "", n, kids...)
	case *ast.CompositeLit:
		return g.composite(n)
	}
	return g.node(srcOpaque, "", n)
}

// binary makes one node of a run of one operator, so that a long sum is not a deep tree.
func (g *goLowerer) binary(n *ast.BinaryExpr) *srcNode {
	operands, left := []ast.Expr{n.Y}, n.X
	for inner, ok := left.(*ast.BinaryExpr); ok && inner.Op == n.Op; inner, ok = left.(*ast.BinaryExpr) {
		operands, left = append(operands, inner.Y), inner.X
	}
	operands = append(operands, left)
	slices.Reverse(operands)
	return g.node(srcBinary, n.Op.String(), left, goLowerEach(g, operands)...)
}

func (g *goLowerer) composite(n *ast.CompositeLit) *srcNode {
	var itemType ast.Expr
	kind, isMap := srcRecord, false
	switch typ := n.Type.(type) {
	case *ast.ArrayType:
		kind, itemType = srcList, typ.Elt
	case *ast.MapType:
		isMap, itemType = true, typ.Value
	}
	sharedType := g.lower(itemType)
	item := func(value ast.Expr) *srcNode {
		lowered := g.lower(value)
		if inner, ok := value.(*ast.CompositeLit); ok && inner.Type == nil && lowered.is(srcRecord) {
			if lowered.kids[0] = sharedType; sharedType.is(srcIndex) && sharedType.lastName() == srcListType {
				lowered.kind, lowered.kids = srcList, lowered.kids[1:]
			}
		}
		return lowered
	}
	var kids []*srcNode
	if kind == srcRecord && isMap {
		kids = append(kids, nil)
	} else if kind == srcRecord {
		kids = append(kids, g.lower(n.Type))
	}
	for _, element := range n.Elts {
		pair, keyed := element.(*ast.KeyValueExpr)
		if !keyed {
			kids = append(kids, item(element))
		} else if name, ok := pair.Key.(*ast.Ident); ok && !isMap {
			kids = append(kids, g.node(srcPair, name.Name, pair, item(pair.Value)))
		} else {
			kids = append(kids, g.node(srcPair, "", pair, item(pair.Value), g.lower(pair.Key)))
		}
	}
	return g.build(kind, "", int32(n.Lbrace)-1, int32(max(n.Lbrace, n.Rbrace)), kids...)
}

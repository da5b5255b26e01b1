package syntax

import (
	"errors"
	"go/ast"
	goparser "go/parser"
	"go/scanner"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// A goLowerer turns the tree of go/parser into the common form.
type goLowerer struct {
	Builder
	depth   int
	failure *Failure
	results []*Node // the named results of the function being lowered
}

// ParseGo lowers a Go file.
func ParseGo(w *Workspace, name, text string) (*Node, *Failure) {
	end := goTokensEnd(text, limits.SourceTokens)
	file, err := goparser.ParseFile(token.NewFileSet(), name, text[:end], goparser.SkipObjectResolution)
	g := &goLowerer{Builder: w.builderFor(text)}
	if end < len(text) {
		g.failure = &Failure{end, tooManyTokens()}
	} else if list := (scanner.ErrorList{}); errors.As(err, &list) && len(list) > 0 {
		g.failure = &Failure{list[0].Pos.Offset, list[0].Msg}
	}
	return g.Build(Block, Inline, 0, int32(len(text)), goLowerEach(g, file.Decls)...), g.failure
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
func (g *goLowerer) node(kind Kind, text string, at ast.Node, kids ...*Node) *Node {
	start, end := max(int32(at.Pos())-1, 0), int32(0)
	if len(kids) == 0 || kind == Call || kind == Function || kind == Record {
		end = int32(at.End()) - 1
	}
	return g.Build(kind, text, start, max(start, end), kids...)
}

func goLowerEach[T ast.Node](g *goLowerer, list []T, first ...*Node) []*Node {
	nodes := append(make([]*Node, 0, len(first)+len(list)), first...)
	for _, n := range list {
		nodes = append(nodes, g.lower(n))
	}
	return nodes
}

func (g *goLowerer) lower(n ast.Node) (lowered *Node) {
	if g.depth >= limits.SourceNesting {
		if g.failure == nil {
			g.failure = &Failure{0, "nested too deeply"}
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
			receiver := g.fields(Param, n.Recv)[0]
			lowered.Kids[ReceiverAt] = receiver.Kid(PatternAt)
			lowered = g.node(Class, receiver.Kid(TypeAt).LastName(), n, nil, g.node(Block, "", n, lowered))
		}
	}
	g.depth--
	return lowered
}

func (g *goLowerer) function(name string, at ast.Node, signature *ast.FuncType, block *ast.BlockStmt) *Node {
	outer := g.results
	g.results = nil
	var body *Node
	if block != nil {
		var declared []*Node
		for _, result := range g.fields(Declare, signature.Results) {
			if name := result.Kid(PatternAt); name.Text != "_" {
				g.results, declared = append(g.results, name), append(declared, result)
			}
		}
		body = g.node(Block, Inline, block, goLowerEach(g, block.List, declared...)...)
	}
	g.results = outer
	return g.node(Function, name, at, g.node(List, "", at, g.fields(Param, signature.Params)...), body, nil)
}

// fields lowers parameters or a struct's fields. Tags become an attribute like those of the other languages.
func (g *goLowerer) fields(kind Kind, list *ast.FieldList) (nodes []*Node) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		mode, typ := "", g.lower(field.Type)
		if _, variadic := field.Type.(*ast.Ellipsis); variadic {
			mode = "*"
		}
		var tags *Node
		if field.Tag != nil {
			text, _ := strconv.Unquote(field.Tag.Value)
			tag := reflect.StructTag(text)
			name, _, _ := strings.Cut(tag.Get("json"), ",")
			description := tag.Get("jsonschema_description") + strings.TrimPrefix(strings.TrimPrefix(tag.Get("jsonschema"), "required,"), "description=")
			tags = g.node(List, "", field, g.node(Call, "", field, g.node(Name, "tag", field),
				g.node(Pair, "name", field, g.node(String, name, field)),
				g.node(Pair, "description", field, g.node(String, description, field))))
		}
		if len(field.Names) == 0 {
			nodes = append(nodes, g.node(kind, mode, field, g.node(Name, "_", field), typ, nil, tags))
		}
		for _, name := range field.Names {
			nodes = append(nodes, g.node(kind, mode, name, g.node(Name, name.Name, name), typ, nil, tags))
		}
	}
	return nodes
}

func (g *goLowerer) declaration(n *ast.GenDecl) *Node {
	var nodes []*Node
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
			nodes = append(nodes, g.node(Import, path, spec, g.node(Pair, local, spec, g.node(String, imported, spec))))
		case *ast.TypeSpec:
			nodes = append(nodes, g.class(spec.Name.Name, spec.Type))
		case *ast.ValueSpec:
			mode := ""
			if n.Tok == token.CONST {
				mode = Constant
			}
			typ := g.lower(spec.Type)
			if len(spec.Values) == 1 && len(spec.Names) > 1 {
				nodes = append(nodes, g.node(Declare, mode, spec,
					g.node(List, "", spec, goLowerEach(g, spec.Names)...), typ, g.lower(spec.Values[0])))
				continue
			}
			for i, name := range spec.Names {
				var value *Node
				if i < len(spec.Values) {
					value = g.lower(spec.Values[i])
				}
				nodes = append(nodes, g.node(Declare, mode, name, g.lower(name), typ, value))
			}
		}
	}
	return g.node(Block, Inline, n, nodes...)
}

var goVersionSuffix = text.LazyRegexp(`[./]v\d+$`)

// goPackageName guesses the name that an import path declares.
func goPackageName(path string) string {
	if path != "" && text.IsNumeral(path[len(path)-1]) {
		path = goVersionSuffix().ReplaceAllString(path, "")
	}
	return strings.TrimSuffix(strings.TrimPrefix(path[strings.LastIndexByte(path, '/')+1:], "go-"), "-go")
}

func (g *goLowerer) class(name string, typ ast.Expr) *Node {
	var bases, members []*Node
	switch typ := typ.(type) {
	case *ast.StructType:
		for _, field := range g.fields(Declare, typ.Fields) {
			if field.Kid(PatternAt).Text == "_" {
				bases = append(bases, field.Kid(TypeAt))
			} else {
				members = append(members, field)
			}
		}
	default:
		bases = append(bases, g.lower(typ))
	}
	return g.node(Class, name, typ, g.node(List, "", typ, bases...), g.node(Block, "", typ, members...))
}

func (g *goLowerer) tuple(at ast.Node, list []ast.Expr) *Node {
	if len(list) == 1 {
		return g.lower(list[0])
	}
	return g.node(List, Results, at, goLowerEach(g, list)...)
}

func (g *goLowerer) statement(n ast.Stmt) *Node {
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
		return g.node(Assign, "+", n, g.lower(n.Chan), g.lower(n.Value))
	case *ast.BlockStmt:
		return g.node(Block, "", n, goLowerEach(g, n.List)...)
	case *ast.AssignStmt:
		if n.Tok == token.DEFINE {
			return g.node(Declare, "", n, g.tuple(n, n.Lhs), nil, g.tuple(n, n.Rhs))
		}
		target, value := g.tuple(n, n.Lhs), g.tuple(n, n.Rhs)
		if _, isPointer := n.Lhs[0].(*ast.StarExpr); isPointer && value.Is(Call) && value.Kid(0).Label() == "append" &&
			len(value.Kids) > 2 {
			return g.node(Assign, "+", n, target, g.node(List, "", n, value.Kids[2:]...)) // the caller's slice grows
		}
		return g.node(Assign, strings.TrimSuffix(n.Tok.String(), "="), n, target, value)
	case *ast.ReturnStmt:
		if len(n.Results) == 0 && len(g.results) == 1 {
			return g.node(Return, "", n, g.results[0])
		} else if len(n.Results) == 0 {
			return g.node(Return, "", n, g.node(List, Results, n, g.results...))
		}
		return g.node(Return, "", n, g.tuple(n, n.Results))
	case *ast.BranchStmt:
		if n.Tok == token.BREAK || n.Tok == token.CONTINUE {
			return g.node(Jump, "", n)
		}
	case *ast.IfStmt:
		return g.after(n.Init, g.node(If, "", n, g.lower(n.Cond), g.lower(n.Body), g.lower(n.Else)))
	case *ast.ForStmt:
		return g.after(n.Init, g.node(Loop, "", n, nil, g.node(Block, Inline, n, g.lower(n.Cond), g.lower(n.Post)),
			g.lower(n.Body)))
	case *ast.IncDecStmt:
		return g.node(Assign, "", n, g.lower(n.X), g.node(Opaque, "", n))
	case *ast.RangeStmt:
		entries := g.node(Call, "", n.X, g.node(Member, "entries", n.X, g.lower(n.X)))
		return g.node(Loop, "", n, g.node(List, "", n, g.lower(n.Key), g.lower(n.Value)), entries, g.lower(n.Body))
	case *ast.SwitchStmt:
		return g.after(n.Init, g.node(Switch, "", n, goLowerEach(g, n.Body.List, g.lower(n.Tag))...))
	case *ast.TypeSwitchStmt:
		return g.after(n.Assign, g.node(Switch, "", n, goLowerEach(g, n.Body.List, nil)...))
	case *ast.SelectStmt:
		return g.node(Switch, "", n, goLowerEach(g, n.Body.List, nil)...)
	case *ast.CaseClause:
		return g.node(Case, "", n, g.node(List, "", n, goLowerEach(g, n.List)...),
			g.node(Block, "", n, goLowerEach(g, n.Body)...))
	case *ast.CommClause:
		return g.node(Case, "", n, g.node(List, "", n, nil),
			g.node(Block, "", n, goLowerEach(g, n.Body, g.lower(n.Comm))...))
	}
	return nil
}

func (g *goLowerer) after(first ast.Stmt, n *Node) *Node {
	if first == nil {
		return n
	}
	return g.node(Block, "", first, g.lower(first), n)
}

func (g *goLowerer) expression(n ast.Expr) *Node {
	switch n := n.(type) {
	case *ast.Ident:
		switch n.Name {
		case "true", "false":
			return g.node(Scalar, n.Name, n)
		case "nil":
			return g.node(Scalar, "null", n)
		}
		return g.node(Name, n.Name, n)
	case *ast.BasicLit:
		if text, err := strconv.Unquote(n.Value); err == nil {
			return g.node(String, text, n)
		}
		return g.node(Scalar, n.Value, n)
	case *ast.ParenExpr:
		return g.lower(n.X)
	case *ast.StarExpr:
		return g.lower(n.X)
	case *ast.UnaryExpr:
		if n.Op == token.NOT {
			return g.node(Not, "", n, g.lower(n.X))
		}
		return g.lower(n.X)
	case *ast.BinaryExpr:
		return g.binary(n)
	case *ast.SelectorExpr:
		return g.node(Member, n.Sel.Name, n.Sel, g.lower(n.X))
	case *ast.IndexExpr:
		return g.node(Index, "", n.Index, g.lower(n.X), g.lower(n.Index))
	case *ast.IndexListExpr:
		return g.lower(n.X)
	case *ast.SliceExpr:
		return g.node(Index, "", n, g.lower(n.X), g.node(Opaque, Slice, n))
	case *ast.TypeAssertExpr:
		return g.node(Cast, "", n, g.lower(n.X), g.lower(n.Type))
	case *ast.ArrayType:
		return g.node(Index, "", n, g.node(Name, ListType, n), g.lower(n.Elt))
	case *ast.MapType:
		return g.node(Index, "", n, g.node(Name, "map", n), g.lower(n.Key), g.lower(n.Value))
	case *ast.StructType:
		return g.class("", n)
	case *ast.FuncLit:
		return g.function("", n, n.Type, n.Body)
	case *ast.CallExpr:
		kids := goLowerEach(g, n.Args, g.lower(n.Fun))
		if last := len(kids) - 1; n.Ellipsis.IsValid() && last > 0 {
			kids[last] = g.node(Spread, "*", n, kids[last])
		} else if kids[0].Label() == "panic" {
			return g.node(Throw, "", n, kids[1:]...)
		}
		return g.node(Call, "", n, kids...)
	case *ast.CompositeLit:
		return g.composite(n)
	}
	return g.node(Opaque, "", n)
}

// binary makes one node of a run of one operator, so that a long sum is not a deep tree.
func (g *goLowerer) binary(n *ast.BinaryExpr) *Node {
	operands, left := []ast.Expr{n.Y}, n.X
	for inner, ok := left.(*ast.BinaryExpr); ok && inner.Op == n.Op; inner, ok = left.(*ast.BinaryExpr) {
		operands, left = append(operands, inner.Y), inner.X
	}
	operands = append(operands, left)
	slices.Reverse(operands)
	return g.node(Binary, n.Op.String(), left, goLowerEach(g, operands)...)
}

func (g *goLowerer) composite(n *ast.CompositeLit) *Node {
	var itemType ast.Expr
	kind, isMap := Record, false
	switch typ := n.Type.(type) {
	case *ast.ArrayType:
		kind, itemType = List, typ.Elt
	case *ast.MapType:
		isMap, itemType = true, typ.Value
	}
	sharedType := g.lower(itemType)
	item := func(value ast.Expr) *Node {
		lowered := g.lower(value)
		if inner, ok := value.(*ast.CompositeLit); ok && inner.Type == nil && lowered.Is(Record) {
			lowered.Kids[0] = sharedType
			if sharedType.Is(Index) && sharedType.LastName() == ListType {
				lowered.Kind, lowered.Kids = List, lowered.Kids[1:]
			}
		}
		return lowered
	}
	var kids []*Node
	if kind == Record && isMap {
		kids = append(kids, nil)
	} else if kind == Record {
		kids = append(kids, g.lower(n.Type))
	}
	for _, element := range n.Elts {
		pair, keyed := element.(*ast.KeyValueExpr)
		if !keyed {
			kids = append(kids, item(element))
		} else if name, ok := pair.Key.(*ast.Ident); ok && !isMap {
			kids = append(kids, g.node(Pair, name.Name, pair, item(pair.Value)))
		} else {
			kids = append(kids, g.node(Pair, "", pair, item(pair.Value), g.lower(pair.Key)))
		}
	}
	return g.Build(kind, "", int32(n.Lbrace)-1, int32(max(n.Lbrace, n.Rbrace)), kids...)
}

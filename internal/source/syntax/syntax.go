// Package syntax lowers Go, Python, JavaScript, TypeScript, Java and Rust to one small form, a tree
// of [Node], so that one interpreter can run them all. The form keeps what bears on where text goes:
// names, calls, literals, branches and declarations. Of most types it keeps only the name.
//
// Go is parsed by go/parser and then lowered. The other languages share a lexer, which pairs the
// brackets, and a tolerant parser: what it cannot follow costs one statement or one bracket.
//
// The text is hostile. Every Parse function returns a tree whatever it is given, with a [Failure] if
// the tree is partial, and package limits bounds the tokens that it reads and how deep they nest.
package syntax

import (
	"strings"
)

// Kind is the kind of a node in the form that every language is lowered to.
// The comments give the node's text, then its kids. A kid that the code leaves out is nil.
type Kind uint8

const (
	Opaque   Kind = iota // something of no interest; its kids are still evaluated
	Name                 // the name
	String               // the decoded text
	Scalar               // "true", "false", "null" or a number
	Regexp               // the pattern
	Template             // parts that are joined as text
	Member               // the member's name; object
	Index                // object, keys; also a type and its arguments
	Call                 // callee, arguments
	Pair                 // the key, for a named argument or a field; value, computed key
	Spread               // "*" or "**"; value
	List                 // items
	Record               // type, pairs and spreads
	Binary               // the operator; operands
	Not                  // operand
	Cast                 // value, type
	Unwrap               // a value whose failure leaves the function, as with Rust's ?
	Assign               // "" or an operator such as "+"; target, value
	Declare              // Constant or ""; pattern, type, value, decorators, doc. Also a field.
	Param                // "", "*" or "**"; pattern, type, default, decorators
	Function             // the name; params, body, receiver, decorators, doc
	Class                // the name; bases, members, nil, decorators, doc
	Import               // the module; pairs of a local name and the imported one ("" for the module, "*" for all)
	Outer                // names that a function assigns in an outer scope, or that a module exports
	Block                // Inline or ""; statements. Its value is the last one's.
	If                   // condition, then, else
	Loop                 // Collect or ""; pattern, what is iterated or tested, body
	Switch               // subject, cases
	Case                 // patterns (none for the default), body
	Try                  // body, finally, handlers
	Return               // value
	Throw                // value
	Jump                 // break or continue
	Packed               // a function's body as bytes; the nodes in it that were not packed
)

// Texts that qualify a node.
const (
	Constant  = "const"   // a declaration that is never assigned again
	Inline    = "inline"  // a block that opens no scope
	Collect   = "collect" // a loop whose value is the list of its body's values
	Slice     = "slice"   // an index that takes a range
	TestsOnly = "tests"   // a block that is compiled only for tests
	Results   = "results" // a list of the several results of a Go function
	EnumBase  = "enum"    // the base class of an enumeration
	ListType  = "list"    // the type of an array or slice
)

// Names of functions that front ends call for constructs that have no node of their own.
const (
	Yield   = "(yield)"   // hands a value to whoever iterates over the function
	Tagged  = "(tagged)"  // a tag and its template
	TypeOf  = "(typeof)"  // JavaScript's operator
	Require = "(require)" // imports a module, whatever the file calls require
	Format  = "(format)"  // a text with {} holes and their values
)

// Where declarations keep their parts.
const (
	PatternAt, TypeAt, ValueAt   = 0, 1, 2
	ParamsAt, BodyAt, ReceiverAt = 0, 1, 2
	BasesAt, MembersAt           = 0, 1
	DecoratorsAt, DocAt          = 3, 4
)

// A Node is one construct of the common form; its [Kind] says what Text and Kids hold.
// Its methods accept a nil node, so a path such as n.Kid(0).Kid(1).Label() needs no checks.
type Node struct {
	Text       string
	Kids       []*Node
	Start, End int32 // offsets in the file
	Kind       Kind
}

// Is reports whether n is there and of the kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Kid returns the kid at a position, or nil.
func (n *Node) Kid(i int) *Node {
	if n == nil || i >= len(n.Kids) {
		return nil
	}
	return n.Kids[i]
}

// All returns the kids, some of which may be nil.
func (n *Node) All() []*Node {
	if n == nil {
		return nil
	}
	return n.Kids
}

// Label returns the node's text.
func (n *Node) Label() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// LastName is the name that a callee, decorator or type ends in: "c" for a.b.c(x) and for c<T>.
func (n *Node) LastName() string {
	for n.Is(Call) || n.Is(Index) {
		n = n.Kid(0)
	}
	if n.Is(Name) || n.Is(Member) {
		return n.Text
	}
	return ""
}

// Walk visits n and, wherever visit returns true, what is inside.
func (n *Node) Walk(visit func(*Node) bool) {
	if n != nil && visit(n) {
		for _, kid := range n.Kids {
			kid.Walk(visit)
		}
	}
}

// Named returns the value of a call's named argument.
func (n *Node) Named(key string) *Node {
	for _, kid := range n.All() {
		if kid.Is(Pair) && kid.Text == key {
			return kid.Kid(0)
		}
	}
	return nil
}

// Decorator returns the declaration's decorator, annotation or attribute of that name.
func (n *Node) Decorator(name string) *Node {
	for _, d := range n.Kid(DecoratorsAt).All() {
		if d.LastName() == name {
			return d
		}
	}
	return nil
}

// A Builder allocates nodes in slabs, which is several times cheaper than one by one.
type Builder struct {
	nodes []Node
	kids  []*Node
}

const slab = 32

// Build makes a node with a copy of kids.
func (b *Builder) Build(kind Kind, text string, start, end int32, kids ...*Node) *Node {
	if len(b.nodes) == 0 {
		b.nodes = make([]Node, slab)
	}
	n := &b.nodes[0]
	b.nodes = b.nodes[1:]
	*n = Node{Text: text, Kids: b.AllocKids(len(kids)), Start: start, End: end, Kind: kind}
	copy(n.Kids, kids)
	return n
}

// AllocKids allocates a node's kids, for the caller to fill.
func (b *Builder) AllocKids(count int) (links []*Node) {
	if count == 0 {
		return nil
	} else if len(b.kids) < count {
		b.kids = make([]*Node, max(slab, count))
	}
	links, b.kids = b.kids[:count:count], b.kids[count:]
	return links
}

// A Workspace is memory that one file after another is parsed in.
// A tree lasts only until the next parse in the same workspace; copy what must stay.
type Workspace struct {
	tokens []lexeme
	slabs  Builder
}

// builderFor gives up whatever was built in the workspace before.
func (w *Workspace) builderFor(text string) Builder {
	const bytesPerNode = 4
	if wanted := len(text) / bytesPerNode; len(w.slabs.nodes) < wanted {
		w.slabs = Builder{make([]Node, wanted), make([]*Node, wanted)}
	}
	return w.slabs
}

// A Failure is the first place where a file could not be followed.
type Failure struct {
	Offset int
	What   string
}

// dedent removes the indent that the lines after the first share, and blank lines at both ends.
func dedent(text string) string {
	lines := strings.Split(text, "\n")
	indent := len(text)
	for _, line := range lines[1:] {
		if rest := strings.TrimLeft(line, " \t"); rest != "" {
			indent = min(indent, len(line)-len(rest))
		}
	}
	for i := 1; i < len(lines); i++ {
		lines[i] = lines[i][min(indent, len(lines[i])):]
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// EachDeclaration visits the top level of a file.
func EachDeclaration(block *Node, visit func(*Node)) {
	for _, n := range block.All() {
		if n.Is(Block) && n.Text == Inline {
			EachDeclaration(n, visit)
		} else if n != nil {
			visit(n)
		}
	}
}

// DeclaredName is the one name that a statement declares, or "".
func DeclaredName(n *Node) string {
	switch n.Kind {
	case Declare:
		return n.Kid(PatternAt).Label()
	case Function, Class:
		return n.Text
	}
	return ""
}

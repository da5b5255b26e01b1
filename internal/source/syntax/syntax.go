package main

import "strings"

// srcKind is the kind of a node in the form that every language is lowered to.
// The comments give the node's text, then its kids. A kid that the code leaves out is nil.
type srcKind uint8

const (
	srcOpaque   srcKind = iota // something of no interest; its kids are still evaluated
	srcName                    // the name
	srcString                  // the decoded text
	srcScalar                  // "true", "false", "null" or a number
	srcRegexp                  // the pattern
	srcTemplate                // parts that are joined as text
	srcMember                  // the member's name; object
	srcIndex                   // object, keys; also a type and its arguments
	srcCall                    // callee, arguments
	srcPair                    // the key, for a named argument or a field; value, computed key
	srcSpread                  // "*" or "**"; value
	srcList                    // items
	srcRecord                  // type, pairs and spreads
	srcBinary                  // the operator; operands
	srcNot                     // operand
	srcCast                    // value, type
	srcUnwrap                  // a value whose failure leaves the function, as with Rust's ?
	srcAssign                  // "" or an operator such as "+"; target, value
	srcDeclare                 // srcConstant or ""; pattern, type, value, decorators, doc. Also a field.
	srcParam                   // "", "*" or "**"; pattern, type, default, decorators
	srcFunction                // the name; params, body, receiver, decorators, doc
	srcClass                   // the name; bases, members, nil, decorators, doc
	srcImport                  // the module; pairs of a local name and the imported one ("" for the module, "*" for all)
	srcOuter                   // names that a function assigns in an outer scope, or that a module exports
	srcBlock                   // srcInline or ""; statements. Its value is the last one's.
	srcIf                      // condition, then, else
	srcLoop                    // srcCollect or ""; pattern, what is iterated or tested, body
	srcSwitch                  // subject, cases
	srcCase                    // patterns (none for the default), body
	srcTry                     // body, finally, handlers
	srcReturn                  // value
	srcThrow                   // value
	srcJump                    // break or continue
	srcPacked                  // a function's body as bytes; the nodes in it that were not packed
)

const (
	srcConstant  = "const"   // a declaration that is never assigned again
	srcInline    = "inline"  // a block that opens no scope
	srcCollect   = "collect" // a loop whose value is the list of its body's values
	srcSlice     = "slice"   // an index that takes a range
	srcTestsOnly = "tests"   // a block that is compiled only for tests
	srcResults   = "results" // a list of the several results of a Go function
	srcEnumBase  = "enum"    // the base class of an enumeration
	srcListType  = "list"    // the type of an array or slice
)

// Names of functions that front ends call for constructs that have no node of their own.
const (
	srcYield  = "(yield)"  // hands a value to whoever iterates over the function
	srcTagged = "(tagged)" // a tag and its template
	srcTypeOf = "(typeof)" // JavaScript's operator
	srcFormat = "(format)" // a text with {} holes and their values
)

// Where declarations keep their parts.
const (
	srcPatternAt, srcTypeAt, srcValueAt   = 0, 1, 2
	srcParamsAt, srcBodyAt, srcReceiverAt = 0, 1, 2
	srcBasesAt, srcMembersAt              = 0, 1
	srcDecoratorsAt, srcDocAt             = 3, 4
)

type srcNode struct {
	text       string
	kids       []*srcNode
	start, end int32 // offsets in the file
	kind       srcKind
}

func (n *srcNode) is(kind srcKind) bool { return n != nil && n.kind == kind }

func (n *srcNode) kid(i int) *srcNode {
	if n == nil || i >= len(n.kids) {
		return nil
	}
	return n.kids[i]
}

func (n *srcNode) all() []*srcNode {
	if n == nil {
		return nil
	}
	return n.kids
}

func (n *srcNode) label() string {
	if n == nil {
		return ""
	}
	return n.text
}

// lastName is the name that a callee, decorator or type ends in: "c" for a.b.c(x) and for c<T>.
func (n *srcNode) lastName() string {
	for n.is(srcCall) || n.is(srcIndex) {
		n = n.kid(0)
	}
	if n.is(srcName) || n.is(srcMember) {
		return n.text
	}
	return ""
}

// walk visits n and, wherever visit returns true, what is inside.
func (n *srcNode) walk(visit func(*srcNode) bool) {
	if n != nil && visit(n) {
		for _, kid := range n.kids {
			kid.walk(visit)
		}
	}
}

// named returns the value of a call's named argument.
func (n *srcNode) named(key string) *srcNode {
	for _, kid := range n.all() {
		if kid.is(srcPair) && kid.text == key {
			return kid.kid(0)
		}
	}
	return nil
}

// decorator returns the declaration's decorator, annotation or attribute of that name.
func (n *srcNode) decorator(name string) *srcNode {
	for _, d := range n.kid(srcDecoratorsAt).all() {
		if d.lastName() == name {
			return d
		}
	}
	return nil
}

// A srcBuilder allocates nodes in slabs, which is several times cheaper than one by one.
type srcBuilder struct {
	nodes []srcNode
	links []*srcNode
}

const srcSlab = 32

func (b *srcBuilder) build(kind srcKind, text string, start, end int32, kids ...*srcNode) *srcNode {
	if len(b.nodes) == 0 {
		b.nodes = make([]srcNode, srcSlab)
	}
	n := &b.nodes[0]
	b.nodes = b.nodes[1:]
	*n = srcNode{text: text, kids: b.linksFor(len(kids)), start: start, end: end, kind: kind}
	copy(n.kids, kids)
	return n
}

func (b *srcBuilder) linksFor(count int) (links []*srcNode) {
	if count == 0 {
		return nil
	} else if len(b.links) < count {
		b.links = make([]*srcNode, max(srcSlab, count))
	}
	links, b.links = b.links[:count:count], b.links[count:]
	return links
}

// A srcWorkspace is memory that one file after another is parsed in.
type srcWorkspace struct {
	tokens []srcToken
	slabs  srcBuilder
}

// builderFor gives up whatever was built in the workspace before.
func (w *srcWorkspace) builderFor(text string) srcBuilder {
	const bytesPerNode = 4
	if wanted := len(text) / bytesPerNode; len(w.slabs.nodes) < wanted {
		w.slabs = srcBuilder{make([]srcNode, wanted), make([]*srcNode, wanted)}
	}
	return w.slabs
}

// A srcSyntaxError is the first place where a file could not be followed.
type srcSyntaxError struct {
	offset int
	what   string
}

// srcDedent removes the indent that the lines after the first share, and blank lines at both ends.
func srcDedent(text string) string {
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

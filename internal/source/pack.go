package source

import (
	"encoding/binary"
	"strings"

	"mcpvet/internal/source/syntax"
)

// A packer copies a parsed file out of the workspace that it was parsed in. Function bodies, which are
// most of a tree and mostly never run, become bytes, and are unpacked when they are entered.
//
// Every file's tree is held until the scan ends, so trees decide the peak of memory in a large one.
// Without packing, a million lines take 490 MB in place of 350: see BenchmarkPackedBodies.
// The price is that code outside this file must not look into a function's body except by evaluating it.
type packer struct {
	syntax.Builder
	text  string
	moved map[*syntax.Node]*syntax.Node // the nodes that the outline points at, which keep their identity
}

// How a packed node is introduced, if not by its kind.
const (
	packedNil  = 0xff
	packedKept = 0xfe // the next of the nodes that were not packed
)

// Where a packed node's text is.
const (
	packedTextAtEnd  = iota // in the file, where the node ends
	packedTextQuoted        // the same, before a closing quote
	packedTextInline
	packedTextPlaces
)

// packBodies replaces a file's tree with a packed copy, and points its outline at the copy's nodes.
func packBodies(f *file) {
	p, o := &packer{text: f.Text, moved: map[*syntax.Node]*syntax.Node{}}, &f.outline
	var pointers []**syntax.Node
	for i := range o.functions {
		pointers = append(pointers, &o.functions[i].node, &o.functions[i].class)
	}
	for i := range o.annotated {
		pointers = append(pointers, &o.annotated[i].class, &o.annotated[i].declaration)
	}
	for _, list := range [...][]*syntax.Node{o.sites, o.candidates} {
		for i := range list {
			pointers = append(pointers, &list[i])
		}
	}
	for _, pointer := range pointers {
		p.moved[*pointer] = nil
	}
	f.root = p.copy(f.root)
	for _, pointer := range pointers {
		*pointer = p.moved[*pointer]
	}
}

func (p *packer) copy(n *syntax.Node) *syntax.Node {
	if n == nil {
		return nil
	}
	clone := p.Build(n.Kind, n.Text, n.Start, n.End, n.Kids...)
	for i, kid := range n.Kids {
		if n.Kind == syntax.Function && i == syntax.BodyAt && kid != nil {
			var kept []*syntax.Node
			packed := p.pack(make([]byte, 0, 256), kid, kid.Start, &kept)
			clone.Kids[i] = p.Build(syntax.Packed, string(packed), kid.Start, kid.End, kept...)
		} else {
			clone.Kids[i] = p.copy(kid)
		}
	}
	if p.isPointedAt(n) {
		p.moved[n] = clone
	}
	return clone
}

func (p *packer) isPointedAt(n *syntax.Node) bool {
	if n.Kind == syntax.String || n.Kind == syntax.Scalar {
		return false
	}
	_, pointedAt := p.moved[n]
	return pointedAt
}

// pack appends a node in preorder. Those that must keep their identity go to kept instead.
func (p *packer) pack(out []byte, n *syntax.Node, parentStart int32, kept *[]*syntax.Node) []byte {
	if n == nil {
		return append(out, packedNil)
	} else if n.Kind == syntax.Function || n.Kind == syntax.Class ||
		(n.Kind == syntax.Call || n.Kind == syntax.Record) && p.isPointedAt(n) {
		*kept = append(*kept, p.copy(n))
		return append(out, packedKept)
	}
	place, end := packedTextInline, min(int(n.End), len(p.text))
	if strings.HasSuffix(p.text[:end], n.Text) {
		place = packedTextAtEnd
	} else if end > 0 && strings.HasSuffix(p.text[:end-1], n.Text) {
		place = packedTextQuoted
	}
	out = append(out, byte(n.Kind))
	header := [...]int{int(n.Start - parentStart), end - int(n.Start), len(n.Kids), len(n.Text)*packedTextPlaces + place}
	for _, number := range header {
		out = binary.AppendVarint(out, int64(number))
	}
	if place == packedTextInline {
		out = append(out, n.Text...)
	}
	for _, kid := range n.Kids {
		out = p.pack(out, kid, n.Start, kept)
	}
	return out
}

type unpacker struct {
	*syntax.Builder
	text   string
	packed []byte
	kept   []*syntax.Node
}

func (u *unpacker) number() int {
	value, size := binary.Varint(u.packed)
	u.packed = u.packed[size:]
	return int(value)
}

func (u *unpacker) unpack(parentStart int32) (n *syntax.Node) {
	kind := u.packed[0]
	u.packed = u.packed[1:]
	if kind == packedNil {
		return nil
	} else if kind == packedKept {
		n, u.kept = u.kept[0], u.kept[1:]
		return n
	}
	start := parentStart + int32(u.number())
	end, kids, text := int(start)+u.number(), u.number(), u.number()
	n = u.Build(syntax.Kind(kind), "", start, int32(end))
	switch length := text / packedTextPlaces; text % packedTextPlaces {
	case packedTextAtEnd:
		n.Text = u.text[end-length : end]
	case packedTextQuoted:
		n.Text = u.text[end-1-length : end-1]
	default:
		n.Text, u.packed = string(u.packed[:length]), u.packed[length:]
	}
	n.Kids = u.AllocKids(kids)
	for i := range n.Kids {
		n.Kids[i] = u.unpack(start)
	}
	return n
}

// bodyCache remembers the bodies that were unpacked lately.
type bodyCache struct {
	builder syntax.Builder
	bodies  map[*syntax.Node]*syntax.Node
	bytes   int
}

func (b *bodyCache) unpacked(packed *syntax.Node, f *file) *syntax.Node {
	if b.bodies[packed] == nil {
		if b.bodies == nil {
			b.bodies = map[*syntax.Node]*syntax.Node{}
		}
		u := unpacker{&b.builder, f.Text, []byte(packed.Text), packed.Kids}
		b.bodies[packed], b.bytes = u.unpack(packed.Start), b.bytes+len(packed.Text)
	}
	return b.bodies[packed]
}

// trim forgets them once they are many. Only between runs: within one, a node's identity matters.
func (b *bodyCache) trim() {
	const maxBytes = 1 << 20
	if b.bytes > maxBytes {
		*b = bodyCache{}
	}
}

package main

import (
	"encoding/binary"
	"strings"
)

// A srcPacker copies a parsed file out of the workspace that it was parsed in.
// Function bodies, which are most of a tree and mostly never run, become about
// a tenth of their size as bytes, and are unpacked when they are entered.
type srcPacker struct {
	srcBuilder
	text  string
	moved map[*srcNode]*srcNode // the nodes that the outline points at, which keep their identity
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

func packSource(f *srcFile) {
	p, o := &srcPacker{text: f.text, moved: map[*srcNode]*srcNode{}}, &f.outline
	var pointers []**srcNode
	for i := range o.functions {
		pointers = append(pointers, &o.functions[i].node)
	}
	for i := range o.annotated {
		pointers = append(pointers, &o.annotated[i].class, &o.annotated[i].declaration)
	}
	for _, list := range [...][]*srcNode{o.sites, o.candidates} {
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

func (p *srcPacker) copy(n *srcNode) *srcNode {
	if n == nil {
		return nil
	}
	twin := p.build(n.kind, n.text, n.start, n.end, n.kids...)
	for i, kid := range n.kids {
		if n.kind == srcFunction && i == srcBodyAt && kid != nil {
			var kept []*srcNode
			packed := p.pack(make([]byte, 0, 256), kid, kid.start, &kept)
			twin.kids[i] = p.build(srcPacked, string(packed), kid.start, kid.end, kept...)
		} else {
			twin.kids[i] = p.copy(kid)
		}
	}
	if p.isPointedAt(n) {
		p.moved[n] = twin
	}
	return twin
}

func (p *srcPacker) isPointedAt(n *srcNode) bool {
	if n.kind == srcString || n.kind == srcScalar {
		return false
	}
	_, pointedAt := p.moved[n]
	return pointedAt
}

func (p *srcPacker) pack(out []byte, n *srcNode, parentStart int32, kept *[]*srcNode) []byte {
	if n == nil {
		return append(out, packedNil)
	} else if n.kind == srcFunction || n.kind == srcClass || (n.kind == srcCall || n.kind == srcRecord) && p.isPointedAt(n) {
		*kept = append(*kept, p.copy(n))
		return append(out, packedKept)
	}
	place, end := packedTextInline, min(int(n.end), len(p.text))
	if strings.HasSuffix(p.text[:end], n.text) {
		place = packedTextAtEnd
	} else if end > 0 && strings.HasSuffix(p.text[:end-1], n.text) {
		place = packedTextQuoted
	}
	out = append(out, byte(n.kind))
	for _, number := range [...]int{int(n.start - parentStart), end - int(n.start), len(n.kids), len(n.text)*packedTextPlaces + place} {
		out = binary.AppendVarint(out, int64(number))
	}
	if place == packedTextInline {
		out = append(out, n.text...)
	}
	for _, kid := range n.kids {
		out = p.pack(out, kid, n.start, kept)
	}
	return out
}

type srcUnpacker struct {
	*srcBuilder
	text   string
	packed []byte
	kept   []*srcNode
}

func (u *srcUnpacker) number() int {
	value, size := binary.Varint(u.packed)
	u.packed = u.packed[size:]
	return int(value)
}

func (u *srcUnpacker) unpack(parentStart int32) (n *srcNode) {
	kind := u.packed[0]
	if u.packed = u.packed[1:]; kind == packedNil {
		return nil
	} else if kind == packedKept {
		n, u.kept = u.kept[0], u.kept[1:]
		return n
	}
	start := parentStart + int32(u.number())
	end, kids, text := int(start)+u.number(), u.number(), u.number()
	n = u.build(srcKind(kind), "", start, int32(end))
	switch length := text / packedTextPlaces; text % packedTextPlaces {
	case packedTextAtEnd:
		n.text = u.text[end-length : end]
	case packedTextQuoted:
		n.text = u.text[end-1-length : end-1]
	default:
		n.text, u.packed = string(u.packed[:length]), u.packed[length:]
	}
	n.kids = u.linksFor(kids)
	for i := range n.kids {
		n.kids[i] = u.unpack(start)
	}
	return n
}

// A srcBodies remembers the bodies that were unpacked lately.
type srcBodies struct {
	builder srcBuilder
	bodies  map[*srcNode]*srcNode
	bytes   int
}

func (b *srcBodies) unpacked(packed *srcNode, f *srcFile) *srcNode {
	if b.bodies[packed] == nil {
		if b.bodies == nil {
			b.bodies = map[*srcNode]*srcNode{}
		}
		u := srcUnpacker{&b.builder, f.text, []byte(packed.text), packed.kids}
		b.bodies[packed], b.bytes = u.unpack(packed.start), b.bytes+len(packed.text)
	}
	return b.bodies[packed]
}

// trim forgets them once they are many. Only between runs: within one, a node's identity matters.
func (b *srcBodies) trim() {
	const mostBytes = 1 << 20
	if b.bytes > mostBytes {
		*b = srcBodies{}
	}
}

// A large baseline takes more memory than the servers that it is compared with, and nearly all of its definitions are
// the same as theirs. So it waits for the scan in packed form, and then borrows from each server what has not changed.

package main

import (
	"bufio"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"io"
	"runtime/debug"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// packedLists are the lists of one record.
type packedLists struct {
	definitions [len(model.ListKinds)][]packedDefinition
	texts       []byte // the canonical text of each, in order, deflated
}

type packedDefinition struct {
	digest   [sha256.Size]byte // of its canonical text
	size     int
	position text.Position
}

// packIfLarge readies a baseline, which may be nil, for a comparison and for nothing else.
func (b *baseline) packIfLarge() {
	const large = 4 << 20
	if b != nil && b.size >= large && b.version > 0 { // another program's has no version, and is compared field by field
		b.pack()
		debug.FreeOSMemory() // or the scan would start with a heap that is sized for the file
	}
}

// pack leaves nothing in the baseline that points into the text of its file.
func (b *baseline) pack() {
	deflater, _ := flate.NewWriter(nil, flate.BestSpeed) // which fails only for a wrong level
	for _, record := range b.servers {
		record.pack(deflater)
	}
	detachFindings(b.across)
}

func (b *baselineServer) pack(deflater *flate.Writer) {
	var texts bytes.Buffer
	var one []byte
	packed := &packedLists{}
	deflater.Reset(&texts)
	for _, kind := range model.ListKinds {
		list := b.list(kind)
		for i, d := range *list {
			one = model.AppendDefinition(one[:0], kind, d.Value)
			deflater.Write(one)
			packed.definitions[kind] = append(packed.definitions[kind], packedDefinition{sha256.Sum256(one), len(one), b.positionIn(kind, i)})
		}
		if *list != nil {
			*list = []model.Definition{}
		}
	}
	deflater.Close()
	b.packed, packed.texts = packed, bytes.Clone(texts.Bytes())
	for _, v := range []*document.Value{&b.Launch, &b.Info, &b.Capabilities, &b.Instructions, &b.Unmasked} {
		*v = document.CanonicalValue(*v)
	}
	b.Name = strings.Clone(b.Name)
	detachFindings(b.Accepted)
}

func detachFindings(list []baselineFinding) {
	for i, f := range list {
		list[i] = baselineFinding{model.RuleID(strings.Clone(string(f.Rule))), strings.Clone(f.Subject), strings.Clone(f.Fingerprint)}
	}
}

// unpacked returns the record with its lists, to be compared with a server.
func (b *baselineServer) unpacked(s *model.Snapshot) *baselineServer {
	if b.packed == nil {
		return b
	}
	whole, passed := *b, 0
	var texts *bufio.Reader
	var one []byte
	for _, kind := range model.ListKinds {
		offered := make(map[[sha256.Size]byte]document.Value, len(s.Lists[kind].Items))
		for _, d := range s.Lists[kind].Items {
			one = model.AppendDefinition(one[:0], kind, d.Value)
			offered[sha256.Sum256(one)] = d.Value
		}
		for _, d := range b.packed.definitions[kind] {
			value, isUnchanged := offered[d.digest]
			if passed += d.size; !isUnchanged {
				if texts == nil {
					texts = bufio.NewReader(flate.NewReader(bytes.NewReader(b.packed.texts)))
				}
				content := make([]byte, d.size)
				texts.Discard(passed - d.size)
				io.ReadFull(texts, content)
				value, passed = document.MustParseJSON(string(content)), 0
			}
			*whole.list(kind) = append(*whole.list(kind), model.Definition{Value: value})
		}
	}
	return &whole
}

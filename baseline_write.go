package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// baselineAcross holds what a baseline says of its servers together.
type baselineAcross struct {
	Accepted []baselineFinding `json:"accepted"`
	Digest   string            `json:"digest,omitempty"`
}

// write gives each part a digest of its own, so that approvals of two servers merge in git
// without a conflict. It holds one definition at a time, and after an error what it wrote is of no use.
func (b *baseline) write(w io.Writer) error {
	servers := make([]baselineServer, len(b.servers))
	for i, record := range b.servers {
		servers[i] = *record
		servers[i].Digest = record.digest()
	}
	slices.SortFunc(servers, func(a, b baselineServer) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Digest, b.Digest))
	})
	j := newJSONIndenter(&readableFile{w: w})
	j.write(fmt.Appendf(nil, `{"baselineVersion":%d,"servers":`, baselineVersion))
	j.writeArray(len(servers), func(i int) { servers[i].write(j) })
	if len(b.across) > 0 {
		across := baselineAcross{Accepted: b.across}
		across.Digest = baselineDigest(toJSON(across))
		j.write(append([]byte(`,"acrossServers":`), mustMarshalJSON(across)...))
	}
	j.write([]byte("}"))
	switch {
	case j.deepest > maxJSONDepth:
		return fmt.Errorf("it could not be read back: %w", errJSONTooDeep)
	case j.values > maxJSONValues:
		return fmt.Errorf("it could not be read back: %w", errJSONTooLarge)
	}
	return j.finish()
}

func (b *baselineServer) write(j *jsonIndenter) {
	before, text := "{", []byte(nil)
	for key, value := range b.outline().members() {
		j.write([]byte(before + `"` + key + `":`))
		before = ","
		kind, isList := recordedList(key)
		if !isList {
			j.write([]byte(value.raw()))
			continue
		}
		list := *b.list(kind)
		j.writeArray(len(list), func(i int) {
			text = appendDefinition(text[:0], kind, list[i].value)
			j.write(text)
		})
	}
	j.write([]byte("}"))
}

// outline is the record as JSON, with its lists emptied.
func (b baselineServer) outline() jsonValue {
	for _, kind := range listKinds {
		*b.list(kind) = (*b.list(kind))[:0]
	}
	return toJSON(b)
}

func recordedList(key string) (listKind, bool) {
	i := slices.IndexFunc(listKinds[:], func(kind listKind) bool { return kind.key() == key })
	return listKind(i), i >= 0
}

// A readableFile refuses to grow larger than mcpvet would read.
type readableFile struct {
	w    io.Writer
	size int
}

func (f *readableFile) Write(b []byte) (int, error) {
	if f.size += len(b); f.size > maxFileBytes {
		return 0, fmt.Errorf("it would be larger than the limit of %d MB", maxFileBytes>>20)
	}
	return f.w.Write(b)
}

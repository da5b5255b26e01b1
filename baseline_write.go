package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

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
	j := document.NewJSONIndenter(&readableFile{w: w})
	scope := baselineScope{Agent: b.agentVersion}
	scope.Digest = baselineDigest(document.ToJSON(scope))
	j.Write(fmt.Appendf(nil, `{"baselineVersion":%d,"scope":%s,"servers":`, baselineVersion, document.MustMarshalJSON(scope)))
	j.WriteArray(len(servers), func(i int) { servers[i].write(j) })
	if b.agent != nil {
		j.Write([]byte(`,"agent":`))
		j.WriteArray(len(b.agent), func(i int) { j.Write(withDigest(b.agent[i])) })
	}
	if len(b.across) > 0 {
		across := baselineAcross{Accepted: b.across}
		across.Digest = baselineDigest(document.ToJSON(across))
		j.Write(append([]byte(`,"acrossServers":`), document.MustMarshalJSON(across)...))
	}
	j.Write([]byte("}"))
	switch {
	case j.Deepest > limits.JSONDepth:
		return fmt.Errorf("it could not be read back: %w", document.ErrJSONTooDeep)
	case j.Values > limits.JSONValues:
		return fmt.Errorf("it could not be read back: %w", document.ErrJSONTooLarge)
	}
	return j.Finish()
}

func (b *baselineServer) write(j *document.JSONIndenter) {
	before, buffer := "{", []byte(nil)
	for key, value := range b.outline().Members() {
		j.Write([]byte(before + `"` + key + `":`))
		before = ","
		kind, isList := model.ListOfKey(key)
		if !isList {
			j.Write([]byte(value.Raw()))
			continue
		}
		list := *b.list(kind)
		j.WriteArray(len(list), func(i int) {
			buffer = model.AppendDefinition(buffer[:0], kind, list[i].Value)
			j.Write(buffer)
		})
	}
	j.Write([]byte("}"))
}

// outline is the record as JSON, with its lists emptied.
func (b baselineServer) outline() document.Value {
	for _, kind := range model.ListKinds {
		*b.list(kind) = (*b.list(kind))[:0]
	}
	var members document.OrderedObject
	for key, value := range document.ToJSON(b).Members() {
		if key != "digest" {
			members.Add(key, value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(b.parts)) {
		members.Add(key, b.parts[key])
	}
	if b.Digest != "" {
		members.Add("digest", b.Digest)
	}
	return document.ToJSON(members)
}

// A readableFile refuses to grow larger than mcpvet would read.
type readableFile struct {
	w    io.Writer
	size int
}

func (f *readableFile) Write(b []byte) (int, error) {
	f.size += len(b)
	if f.size > limits.FileBytes {
		return 0, fmt.Errorf("it would be larger than the limit of %d MB", limits.FileBytes>>20)
	}
	return f.w.Write(b)
}

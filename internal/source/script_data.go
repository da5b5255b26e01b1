// This file tracks where a script's values come from, and describes them as [Data].

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
)

// variableEdge stands on both sides of the name of an environment variable, after a hole. Like [hole], the byte cannot
// occur in valid UTF-8.
const variableEdge = "\xfe"

type originKey struct {
	kind OriginKind
	name string
	node *syntax.Node
}

// taintFrom returns the taint of data that enters the script at a place.
func (in *interpreter) taintFrom(kind OriginKind, name string, at place) []taint {
	key := originKey{kind, name, at.node}
	o := in.script.origins[key]
	if o == nil {
		o = &origin{outside: &Origin{Kind: kind, Name: name}}
		o.outside.File, o.outside.Span = in.script.locate(at)
		in.script.origins[key] = o
	}
	return []taint{{origin: o}}
}

// dataFrom returns an unknown value that enters the script at a place.
func (in *interpreter) dataFrom(kind OriginKind, name string, at place) *value {
	return &value{called: true, taints: in.taintFrom(kind, name, at)}
}

// isOutsideData reports whether the taints are those of a script's data, and not of a tool's arguments.
func isOutsideData(taints []taint) bool { return len(taints) > 0 && taints[0].origin.outside != nil }

// spelled returns a text that is known in full, even if it was decoded or is uncertain.
func (v *value) spelled() (string, bool) {
	if !v.is(kindText) || hasHole(v.text) || v.listing() != nil {
		return "", false
	}
	return v.text, true
}

// deepTaints gathers the taints of the values and of all that they hold. Unlike [value.allTaints] it has no bound
// but the steps, so that data cannot be hidden by nesting it.
func (in *interpreter) deepTaints(values ...*value) (taints []taint) {
	var seen map[*heapCell]bool
	for pending := slices.Clone(values); len(pending) > 0 && !in.exhausted(); {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if v == nil {
			continue
		}
		taints = joinTaints(taints, v.taints)
		in.steps += len(v.taints) / 16
		if v.heap == nil || seen[v.heap] {
			continue
		} else if seen == nil {
			seen = map[*heapCell]bool{}
		}
		seen[v.heap], pending = true, append(pending, v.heap.items...)
		for _, cell := range v.heap.slots {
			pending = append(pending, cell.value)
		}
		in.steps += 1 + (len(v.heap.items)+len(v.heap.slots))/8
	}
	return taints
}

// carrying returns an unknown value with the data of all the values.
func (in *interpreter) carrying(values ...*value) *value {
	return &value{called: true, taints: in.deepTaints(values...)}
}

func valuesOf(args []arg) []*value {
	values := make([]*value, len(args))
	for i, a := range args {
		values[i] = a.value
	}
	return values
}

// dataOf describes some values together. It skips those that are nil.
func (in *interpreter) dataOf(values ...*value) (data Data) {
	var texts []string
	for _, v := range values {
		if v != nil {
			texts = append(texts, in.spellings(v)...)
		}
	}
	data.Text = strings.Join(texts, "\n")
	for _, t := range in.deepTaints(values...) {
		o := *t.origin.outside
		o.Part = t.marks.has(markPart)
		if o.Kind < fromListing && !slices.Contains(data.Origins, o) {
			data.Origins = append(data.Origins, o)
		}
	}
	return data
}

// spellings returns each text that v may be, as [Data.Text] writes it. For nil that is one empty text.
func (in *interpreter) spellings(v *value) (texts []string) {
	for _, alt := range in.withPathFacts(v).alternatives() {
		if spelling := showHoles(in.serialise(alt)); !slices.Contains(texts, spelling) {
			texts = append(texts, spelling)
		}
	}
	if len(texts) > 1 {
		return slices.DeleteFunc(texts, func(spelling string) bool { return spelling == unknownPart })
	} else if len(texts) == 0 {
		return []string{""}
	}
	return texts
}

const unknownPart = "${?}"

func showHoles(content string) string {
	if !hasHole(content) {
		return strings.ToValidUTF8(content, "?")
	}
	var shown strings.Builder
	for {
		before, after, found := strings.Cut(content, hole)
		shown.WriteString(before)
		if !found {
			return strings.ToValidUTF8(shown.String(), "?")
		}
		name := "?"
		if rest, isVariable := strings.CutPrefix(after, variableEdge); isVariable {
			name, after, _ = strings.Cut(rest, variableEdge)
		}
		shown.WriteString("${" + name + "}")
		content = after
	}
}

// serialise returns a text as it is, and anything else in the manner of JSON, with holes for what is not known.
func (in *interpreter) serialise(v *value) string {
	if v.kind == kindText {
		return v.text
	}
	var b strings.Builder
	in.writeValue(&b, v, 0)
	in.steps += b.Len() / bytesPerStep
	return b.String()
}

func (in *interpreter) writeValue(b *strings.Builder, v *value, depth int) {
	const maxDepth, maxLength = 8, 16 << 10
	open, parts, end := "{", []arg(nil), "}"
	switch {
	case depth > maxDepth || b.Len() > maxLength:
	case v.kind == kindText:
		b.WriteString(`"` + v.text + `"`)
		return
	case v.kind == kindScalar:
		b.WriteString(v.text)
		return
	case v.kind == kindList || v.kind == kindUnion:
		open, parts, end = "[", argsOf(v.heap.items...), "]"
	case v.kind == kindObject:
		parts = in.entries(v)
	case v.kind == kindUnknown:
		parts = slices.DeleteFunc(slices.Clone(v.args), func(a arg) bool { return !strings.HasPrefix(a.name, storedPrefix) })
	}
	if len(parts) == 0 {
		b.WriteString(hole)
		return
	}
	b.WriteString(open)
	for i := 0; i < len(parts) && b.Len() <= maxLength; i++ {
		if i > 0 {
			b.WriteString(", ")
		}
		if name := strings.TrimPrefix(parts[i].name, storedPrefix); name != "" && !strings.HasPrefix(name, hole) {
			b.WriteString(`"` + name + `": `)
		}
		in.writeValue(b, parts[i].value, depth+1)
	}
	b.WriteString(end)
}

// storedPrefix starts the name under which a library's object keeps, among its arguments, what was put into it later.
const storedPrefix = "stored "

// absorb puts a value into a library's object, such as a form or parsed settings, and into the objects that it is a
// part of. The change is not undone with a branch: that the object may hold the data is what matters.
func (in *interpreter) absorb(object *value, key string, v *value) {
	const maxStored = 64
	taints := in.deepTaints(v)
	for range maxChainLength {
		if !object.is(kindUnknown) || object == in.unknown || object.imported || object.form != formPlain {
			return
		}
		object.taints = joinTaints(object.taints, taints)
		if len(object.args) < maxStored {
			object.args = append(slices.Clip(object.args), arg{storedPrefix + key, v})
		}
		key, v, object = object.text, object, object.from
	}
}

// gathered returns v without the mark of being one part: a loop that collects the parts has the whole again.
func gathered(v *value) *value {
	if !slices.ContainsFunc(v.taints, func(t taint) bool { return t.marks.has(markPart) }) {
		return v
	}
	v = v.copy()
	v.taints = withMarks(v.taints, 0, markPart)
	return v
}

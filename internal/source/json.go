// This file describes a definition as a server would list it, with … for what is not known.

package source

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A lister turns one definition into values for encoding/json.
type lister struct {
	in            *interpreter
	otherWordings []string // what the texts so far may also be
	size          int      // about the bytes that the values so far, and the other wordings, will take
}

func (in *interpreter) definitionJSON(d *definition) text.JSONValue {
	l := &lister{in: in}
	var item text.OrderedObject
	if !hasHole(d.name) {
		l.addText(&item, "name", d.name)
	}
	switch d.kind {
	case model.ListTemplates:
		l.addText(&item, "uriTemplate", d.uri)
	case model.ListResources:
		l.addText(&item, "uri", d.uri)
	}
	l.addText(&item, "title", d.title)
	l.addText(&item, "description", d.description)
	l.keepOthers(d.descriptions, d.description)
	if d.schema != nil && d.kind == model.ListTools {
		l.add(&item, "inputSchema", l.schema(d.schema, map[*classInfo]bool{}, 0))
	} else if d.schema != nil && d.kind == model.ListPrompts {
		l.add(&item, "arguments", l.promptArguments(d.schema))
	}
	if len(d.hints) > 0 {
		l.add(&item, "annotations", d.hints)
	}
	if meta := l.meta(d); len(meta) > 0 {
		l.add(&item, "_meta", meta)
	}
	return text.ToJSON(item)
}

func (l *lister) add(object *text.OrderedObject, name string, member any) {
	l.size += len(name) + len(`"":,`)
	object.Add(shown(name), member)
}

// addText leaves out a text of which nothing is known.
func (l *lister) addText(object *text.OrderedObject, name, content string) {
	if content != "" && content != hole {
		l.add(object, name, l.counted(content))
	}
}

func (l *lister) counted(content string) string {
	l.size += len(content) + len(`""`)
	return shown(content)
}

// wording returns the text to list for v, and keeps its other possibilities for the end.
func (l *lister) wording(v *value) string {
	best := v.wording()
	l.keepOthers(v, best)
	return best
}

func (l *lister) keepOthers(v *value, chosen string) {
	for _, other := range v.fullWordings() {
		if !strings.HasPrefix(chosen, other) && other != hole {
			l.otherWordings = append(l.otherWordings, other)
			l.size += len(other)
		}
	}
}

// isFull keeps a schema that refers to itself, or to another many times, from growing without end.
func (l *lister) isFull(depth int) bool {
	return depth > 2*deepestSchema || l.size > limits.SourceTextBytes
}

// meta holds what only source shows. Other wordings stand under "description", so that rules and drift read them
// as one.
func (l *lister) meta(d *definition) (meta text.OrderedObject) {
	if d.role == roleTest {
		meta.Add("mcpvet/testOnly", true)
	}
	var others []map[string]string
	for _, other := range slices.Compact(slices.Sorted(slices.Values(l.otherWordings))) {
		others = append(others, map[string]string{"description": shown(other)})
	}
	if len(others) > 0 {
		meta.Add("mcpvet/otherWordings", others)
	}
	return meta
}

func (l *lister) promptArguments(s *schema) []text.OrderedObject {
	arguments := make([]text.OrderedObject, len(s.fields))
	for i, field := range s.fields {
		l.addText(&arguments[i], "name", field.name)
		if field.schema != nil {
			l.addText(&arguments[i], "description", l.wording(field.schema.description))
		}
	}
	return arguments
}

// schema gives an empty one for a class that is open, which means that it holds itself.
func (l *lister) schema(s *schema, open map[*classInfo]bool, depth int) any {
	var object, properties text.OrderedObject
	l.size += len("{}")
	if s == nil || l.isFull(depth) || open[s.class] {
		return object
	}
	if s.literal.is(isObject) {
		return l.literal(s.literal, depth)
	}
	if written := schemaInText(s.literal); written != nil {
		l.size += len(written)
		return written
	}
	open[s.class] = s.class != nil
	defer delete(open, s.class)
	l.addText(&object, "type", s.kind)
	l.addText(&object, "description", l.wording(s.description))
	if s.item != nil {
		l.add(&object, "items", l.schema(s.item, open, depth+1))
	}
	for _, field := range s.fields {
		l.add(&properties, field.name, l.schema(field.schema, open, depth+1))
	}
	if len(properties) > 0 {
		l.add(&object, "properties", properties)
	}
	return object
}

// schemaInText returns nil unless v spells a JSON object that stays within the limit of depth when it is embedded.
func schemaInText(v *value) json.RawMessage {
	if v == nil || strings.Count(v.text, "{")+strings.Count(v.text, "[") >= limits.JSONDepth/2 {
		return nil
	}
	parsed, err := text.ParseJSON(shown(v.text))
	if err != nil || parsed.Kind() != text.JSONObject || !json.Valid([]byte(parsed.Raw())) {
		return nil
	}
	return json.RawMessage(parsed.Raw())
}

// literal converts a value that the code spells out. What JSON cannot hold becomes null.
func (l *lister) literal(v *value, depth int) any {
	switch {
	case l.isFull(depth):
	case v.isTrue() || v.isFalse() || v.kind == isScalar && isPlainNumber(v.text):
		l.size += len(v.text)
		return json.RawMessage(v.text)
	case v.option(isText) != nil:
		return l.counted(l.wording(v))
	case v.option(isObject) != nil:
		return l.literalObject(v, depth)
	case v.kind == isList:
		items := make([]any, len(v.box.items))
		l.size += len(items) + 1
		for i, item := range v.box.items {
			items[i] = l.literal(item, depth+1)
		}
		return items
	}
	l.size += len("null")
	return nil
}

func (l *lister) literalObject(v *value, depth int) (object text.OrderedObject) {
	l.size++
	for _, entry := range l.in.entries(v.option(isObject)) {
		if hasHole(entry.name) || entry.value.kind == isUnknown {
			continue
		}
		if v.from != nil && entry.name != "" { // a Go struct's field
			entry.name = strings.ToLower(entry.name[:1]) + entry.name[1:]
		}
		l.add(&object, entry.name, l.literal(entry.value, depth+1))
	}
	return object
}

// isPlainNumber accepts the integers that every language spells as JSON does: no sign, and no leading zero.
func isPlainNumber(spelling string) bool {
	n, err := strconv.Atoi(spelling)
	return err == nil && n >= 0 && strconv.Itoa(n) == spelling
}

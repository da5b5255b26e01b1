package main

import (
	"slices"
	"strconv"
	"strings"
)

// A srcJSONWriter spells definitions as a server would list them, with … for what is not known.
type srcJSONWriter struct {
	strings.Builder
	in            *srcInterpreter
	otherWordings []string // what the texts written so far may also be
	otherBytes    int
}

// object writes the members that fill adds.
func (w *srcJSONWriter) object(fill func(key func(string))) {
	w.WriteByte('{')
	first := true
	fill(func(name string) {
		if !first {
			w.WriteByte(',')
		}
		first = false
		w.text(name)
		w.WriteByte(':')
	})
	w.WriteByte('}')
}

func (w *srcJSONWriter) text(text string) {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		w.WriteString(toJSON(srcShown(text)).raw())
	} else {
		w.WriteString(`"` + text + `"`)
	}
}

func (w *srcJSONWriter) textMember(key func(string), name, text string) {
	if text != "" && text != srcHole {
		key(name)
		w.text(text)
	}
}

// wording returns the text to write for v, and keeps its other possibilities for the end.
func (w *srcJSONWriter) wording(v *srcValue) string {
	text := v.wording()
	w.keepOthers(v, text)
	return text
}

func (w *srcJSONWriter) keepOthers(v *srcValue, written string) {
	for _, text := range v.fullWordings() {
		if !strings.HasPrefix(written, text) && text != srcHole {
			w.otherWordings, w.otherBytes = append(w.otherWordings, text), w.otherBytes+len(text)
		}
	}
}

// isFull keeps a schema that refers to itself, or to another many times, from growing without end.
func (w *srcJSONWriter) isFull(depth int) bool {
	return depth > 2*deepestSchema || w.Len()+w.otherBytes > maxSourceTextBytes
}

func (in *srcInterpreter) definitionJSON(d *srcDefinition) jsonValue {
	w := &srcJSONWriter{in: in}
	w.object(func(key func(string)) {
		if !srcHasHole(d.name) {
			w.textMember(key, "name", d.name)
		}
		if d.kind == listTemplates {
			w.textMember(key, "uriTemplate", d.uri)
		} else if d.kind == listResources {
			w.textMember(key, "uri", d.uri)
		}
		w.textMember(key, "title", d.title)
		w.textMember(key, "description", d.description)
		w.keepOthers(d.descriptions, d.description)
		if d.schema != nil && d.kind == listTools {
			key("inputSchema")
			w.schema(d.schema, map[*srcClassInfo]bool{}, 0)
		} else if d.schema != nil && d.kind == listPrompts {
			key("arguments")
			w.promptArguments(d.schema)
		}
		if len(d.hints) > 0 {
			key("annotations")
			w.WriteString(toJSON(d.hints).raw())
		}
		if d.role == roleTest || len(w.otherWordings) > 0 {
			key("_meta")
			w.meta(d)
		}
	})
	return mustParseJSON(w.String())
}

// meta holds what only source shows. Other wordings stand under "description", so that rules and drift read them as one.
func (w *srcJSONWriter) meta(d *srcDefinition) {
	w.object(func(key func(string)) {
		if d.role == roleTest {
			key("mcpvet/testOnly")
			w.WriteString("true")
		}
		if len(w.otherWordings) > 0 {
			var others []map[string]string
			for _, text := range slices.Compact(slices.Sorted(slices.Values(w.otherWordings))) {
				others = append(others, map[string]string{"description": srcShown(text)})
			}
			key("mcpvet/otherWordings")
			w.WriteString(toJSON(others).raw())
		}
	})
}

func (w *srcJSONWriter) promptArguments(schema *srcSchema) {
	w.WriteByte('[')
	for i, field := range schema.fields {
		if i > 0 {
			w.WriteByte(',')
		}
		w.object(func(key func(string)) {
			if w.textMember(key, "name", field.name); field.schema != nil {
				w.textMember(key, "description", w.wording(field.schema.description))
			}
		})
	}
	w.WriteByte(']')
}

func (w *srcJSONWriter) schema(s *srcSchema, open map[*srcClassInfo]bool, depth int) {
	if s == nil || w.isFull(depth) || open[s.class] {
		w.WriteString("{}")
		return
	} else if s.literal.is(srcIsObject) {
		w.value(s.literal, depth)
		return
	} else if s.literal != nil {
		if parsed, err := parseJSON(srcShown(s.literal.text)); err == nil && parsed.kind() == jsonObject && strings.Count(s.literal.text, "{")+strings.Count(s.literal.text, "[") < maxJSONDepth/2 {
			w.WriteString(parsed.raw())
			return
		}
	}
	open[s.class] = s.class != nil
	defer delete(open, s.class)
	w.object(func(key func(string)) {
		w.textMember(key, "type", s.kind)
		if w.textMember(key, "description", w.wording(s.description)); s.item != nil {
			key("items")
			w.schema(s.item, open, depth+1)
		}
		if len(s.fields) > 0 {
			key("properties")
			w.object(func(key func(string)) {
				for _, field := range s.fields {
					key(field.name)
					w.schema(field.schema, open, depth+1)
				}
			})
		}
	})
}

func (w *srcJSONWriter) value(v *srcValue, depth int) {
	switch _, err := strconv.Atoi(v.text); {
	case w.isFull(depth):
		w.WriteString("null")
	case v.isTrue() || v.isFalse() || v.kind == srcIsScalar && err == nil && (v.text[0] != '0' || v.text == "0") && isNumeral(v.text[0]):
		w.WriteString(v.text)
	case v.option(srcIsText) != nil:
		w.text(w.wording(v))
	case v.option(srcIsObject) != nil:
		w.object(func(key func(string)) {
			for _, entry := range w.in.entries(v.option(srcIsObject)) {
				if !srcHasHole(entry.name) && entry.value.kind != srcIsUnknown {
					if v.from != nil && entry.name != "" { // a Go struct's field
						entry.name = strings.ToLower(entry.name[:1]) + entry.name[1:]
					}
					key(entry.name)
					w.value(entry.value, depth+1)
				}
			}
		})
	case v.kind == srcIsList:
		w.WriteByte('[')
		for i, item := range v.box.items {
			if i > 0 {
				w.WriteByte(',')
			}
			w.value(item, depth+1)
		}
		w.WriteByte(']')
	default:
		w.WriteString("null")
	}
}

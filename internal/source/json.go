package source

import (
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A jsonWriter spells definitions as a server would list them, with … for what is not known.
type jsonWriter struct {
	strings.Builder
	in            *interpreter
	otherWordings []string // what the texts written so far may also be
	otherBytes    int
}

// object writes the members that fill adds.
func (w *jsonWriter) object(fill func(key func(string))) {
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

func (w *jsonWriter) text(content string) {
	if strings.ContainsFunc(content, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		w.WriteString(text.ToJSON(shown(content)).Raw())
	} else {
		w.WriteString(`"` + content + `"`)
	}
}

func (w *jsonWriter) textMember(key func(string), name, text string) {
	if text != "" && text != hole {
		key(name)
		w.text(text)
	}
}

// wording returns the text to write for v, and keeps its other possibilities for the end.
func (w *jsonWriter) wording(v *value) string {
	text := v.wording()
	w.keepOthers(v, text)
	return text
}

func (w *jsonWriter) keepOthers(v *value, written string) {
	for _, text := range v.fullWordings() {
		if !strings.HasPrefix(written, text) && text != hole {
			w.otherWordings, w.otherBytes = append(w.otherWordings, text), w.otherBytes+len(text)
		}
	}
}

// isFull keeps a schema that refers to itself, or to another many times, from growing without end.
func (w *jsonWriter) isFull(depth int) bool {
	return depth > 2*deepestSchema || w.Len()+w.otherBytes > limits.SourceTextBytes
}

func (in *interpreter) definitionJSON(d *definition) text.JSONValue {
	w := &jsonWriter{in: in}
	w.object(func(key func(string)) {
		if !hasHole(d.name) {
			w.textMember(key, "name", d.name)
		}
		if d.kind == model.ListTemplates {
			w.textMember(key, "uriTemplate", d.uri)
		} else if d.kind == model.ListResources {
			w.textMember(key, "uri", d.uri)
		}
		w.textMember(key, "title", d.title)
		w.textMember(key, "description", d.description)
		w.keepOthers(d.descriptions, d.description)
		if d.schema != nil && d.kind == model.ListTools {
			key("inputSchema")
			w.schema(d.schema, map[*classInfo]bool{}, 0)
		} else if d.schema != nil && d.kind == model.ListPrompts {
			key("arguments")
			w.promptArguments(d.schema)
		}
		if len(d.hints) > 0 {
			key("annotations")
			w.WriteString(text.ToJSON(d.hints).Raw())
		}
		if d.role == roleTest || len(w.otherWordings) > 0 {
			key("_meta")
			w.meta(d)
		}
	})
	return text.MustParseJSON(w.String())
}

// meta holds what only source shows. Other wordings stand under "description", so that rules and drift read them as one.
func (w *jsonWriter) meta(d *definition) {
	w.object(func(key func(string)) {
		if d.role == roleTest {
			key("mcpvet/testOnly")
			w.WriteString("true")
		}
		if len(w.otherWordings) > 0 {
			var others []map[string]string
			for _, text := range slices.Compact(slices.Sorted(slices.Values(w.otherWordings))) {
				others = append(others, map[string]string{"description": shown(text)})
			}
			key("mcpvet/otherWordings")
			w.WriteString(text.ToJSON(others).Raw())
		}
	})
}

func (w *jsonWriter) promptArguments(schema *schema) {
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

func (w *jsonWriter) schema(s *schema, open map[*classInfo]bool, depth int) {
	if s == nil || w.isFull(depth) || open[s.class] {
		w.WriteString("{}")
		return
	} else if s.literal.is(isObject) {
		w.value(s.literal, depth)
		return
	} else if s.literal != nil {
		if parsed, err := text.ParseJSON(shown(s.literal.text)); err == nil && parsed.Kind() == text.JSONObject && strings.Count(s.literal.text, "{")+strings.Count(s.literal.text, "[") < limits.JSONDepth/2 {
			w.WriteString(parsed.Raw())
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

func (w *jsonWriter) value(v *value, depth int) {
	switch _, err := strconv.Atoi(v.text); {
	case w.isFull(depth):
		w.WriteString("null")
	case v.isTrue() || v.isFalse() || v.kind == isScalar && err == nil && (v.text[0] != '0' || v.text == "0") && text.IsNumeral(v.text[0]):
		w.WriteString(v.text)
	case v.option(isText) != nil:
		w.text(w.wording(v))
	case v.option(isObject) != nil:
		w.object(func(key func(string)) {
			for _, entry := range w.in.entries(v.option(isObject)) {
				if !hasHole(entry.name) && entry.value.kind != isUnknown {
					if v.from != nil && entry.name != "" { // a Go struct's field
						entry.name = strings.ToLower(entry.name[:1]) + entry.name[1:]
					}
					key(entry.name)
					w.value(entry.value, depth+1)
				}
			}
		})
	case v.kind == isList:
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

// This file describes a definition as a server would list it, with … for what is not known.

package source

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A definitionEncoder converts one definition to values for encoding/json.
type definitionEncoder struct {
	in         *interpreter
	otherTexts []string // the other alternatives of the texts encoded so far
	unread     bool     // a schema has parts that are not known
	size       int      // about the bytes that the values so far, and the other wordings, will take
}

// definitionJSON also reports whether the parameters are known in full.
func (in *interpreter) definitionJSON(d *definition) (listing document.Value, whole bool) {
	l := &definitionEncoder{in: in}
	var item document.OrderedObject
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
	return document.ToJSON(item), !l.unread
}

func (l *definitionEncoder) add(object *document.OrderedObject, name string, member any) {
	l.size += len(name) + len(`"":,`)
	object.Add(displayText(name), member)
}

// addText leaves out a text of which nothing is known.
func (l *definitionEncoder) addText(object *document.OrderedObject, name, content string) {
	if content != "" && content != hole {
		l.add(object, name, l.counted(content))
	}
}

func (l *definitionEncoder) counted(content string) string {
	l.size += len(content) + len(`""`)
	return displayText(content)
}

// chooseText returns the text to list for v, and keeps its other alternatives for the end.
func (l *definitionEncoder) chooseText(v *value) string {
	if v == nil || v.isNull() || v.isAbsent() {
		return ""
	}
	best := v.bestText()
	l.unread = l.unread || hasHole(best) || v.isTruncated()
	l.keepOthers(v, best)
	return best
}

func (l *definitionEncoder) keepOthers(v *value, chosen string) {
	for _, other := range v.maximalTexts() {
		if !strings.HasPrefix(chosen, other) && other != hole {
			l.otherTexts = append(l.otherTexts, other)
			l.size += len(other)
		}
	}
}

// isFull keeps a schema that refers to itself, or to another many times, from growing without end.
func (l *definitionEncoder) isFull(depth int) bool {
	full := depth > maxSchemaDepth || l.size > limits.SourceTextBytes
	l.unread = l.unread || full
	return full
}

// meta holds what only source shows. Other wordings stand under "description", so that rules and drift read them
// as one.
func (l *definitionEncoder) meta(d *definition) (meta document.OrderedObject) {
	if d.role == roleTest {
		meta.Add("mcpvet/testOnly", true)
	}
	var others []map[string]string
	for _, other := range slices.Compact(slices.Sorted(slices.Values(l.otherTexts))) {
		others = append(others, map[string]string{"description": displayText(other)})
	}
	if len(others) > 0 {
		meta.Add("mcpvet/otherWordings", others)
	}
	return meta
}

func (l *definitionEncoder) promptArguments(s *schema) []document.OrderedObject {
	l.unread = l.unread || s.unread
	arguments := make([]document.OrderedObject, len(s.fields))
	for i, field := range s.fields {
		l.addText(&arguments[i], "name", field.name)
		if field.schema != nil {
			l.addText(&arguments[i], "description", l.chooseText(field.schema.description))
		}
	}
	return arguments
}

// schema encodes a schema. A class that is already being encoded is recursive, and gives an empty schema.
func (l *definitionEncoder) schema(s *schema, open map[*classInfo]bool, depth int) any {
	var object document.OrderedObject
	l.size += len("{}")
	if s == nil || open[s.class] || l.isFull(depth) {
		return object
	}
	l.unread = l.unread || s.unread
	if len(s.literals) == 1 && len(s.fields) == 0 {
		if written := schemaInText(s.literals[0]); written != nil {
			l.size += len(written)
			return written
		}
	}
	open[s.class] = s.class != nil
	defer delete(open, s.class)
	listed := map[string]bool{}
	for _, keyword := range l.keywords(s) {
		if listed[keyword.name] {
			l.keepOthers(keyword.value, "")
		} else if member := l.keyword(s, keyword, open, depth); member != nil {
			listed[keyword.name] = true
			l.add(&object, keyword.name, member)
		}
	}
	return object
}

// keywords lists a schema's keywords in the order of the code. Those that the schema itself holds have no value.
func (l *definitionEncoder) keywords(s *schema) (keywords []arg) {
	for _, literal := range s.literals {
		if literal.kind != kindObject {
			l.unread = true // one of several texts
			continue
		}
		for _, entry := range l.entries(literal) {
			if ownKeywords[entry.name] {
				entry.value = nil
			}
			if !hasHole(entry.name) && !slices.Contains(keywords, entry) {
				keywords = append(keywords, entry)
			}
		}
	}
	keywords = append(keywords, arg{name: "type"}, arg{name: "description"}, arg{name: "items"}, arg{name: "properties"},
		arg{name: "anyOf"})
	for _, keyword := range s.keywords {
		if keyword.name == "enum" && keyword.value.kind == kindObject {
			keyword.value = listOf(positional(unnamed(l.entries(keyword.value)))...)
		}
		if mayHoldProse(keyword.value) {
			keywords = append(keywords, keyword)
		}
	}
	return keywords
}

var (
	ownKeywords    = text.WordSet("description items properties")
	schemaKeywords = text.WordSet("anyOf oneOf allOf $defs definitions additionalProperties patternProperties")
)

func unnamed(entries []arg) []arg {
	for i := range entries {
		entries[i].name = ""
	}
	return entries
}

// mayHoldProse reports whether a default or an enumeration holds sentences, which rules must read, and not only names.
func mayHoldProse(v *value) bool {
	const maxNameLength = 40
	isProse := func(item *value) bool {
		return item.kind == kindText && (len(item.text) > maxNameLength || strings.Contains(item.text, " "))
	}
	return isProse(v) || v.heap != nil && slices.ContainsFunc(v.heap.items, isProse)
}

// keyword returns nil if there is nothing to list.
func (l *definitionEncoder) keyword(s *schema, keyword arg, open map[*classInfo]bool, depth int) any {
	switch v := keyword.value; {
	case v.is(kindUnknown) && !schemaKeywords[keyword.name] || v.isAbsent():
		return nil
	case v != nil:
		return l.literal(v, schemaKeywords[keyword.name], depth+1)
	case keyword.name == "type" && s.kind != "":
		return l.counted(s.kind)
	case keyword.name == "description":
		if piece := l.chooseText(s.description); piece != "" && piece != hole {
			return l.counted(piece)
		}
	case keyword.name == "items" && s.item != nil:
		return l.schema(s.item, open, depth+1)
	case keyword.name == "properties" && (len(s.fields) > 0 || len(s.literals) > 0 && s.hasProperties(l.in)):
		properties := document.OrderedObject{}
		for _, field := range s.fields {
			l.add(&properties, field.name, l.schema(field.schema, open, depth+1))
		}
		return properties
	case keyword.name == "anyOf" && slices.ContainsFunc(s.alternatives, (*schema).hasDetail):
		var alternatives []any
		for _, alternative := range s.alternatives {
			alternatives = append(alternatives, l.schema(alternative, open, depth+1))
		}
		return alternatives
	}
	return nil
}

func (s *schema) hasProperties(in *interpreter) bool {
	return in.attribute(s.literals[0], "properties") != nil
}

// hasDetail reports whether a schema is more than a type's name.
func (s *schema) hasDetail() bool {
	return s != nil && (s.unread || s.description != nil || len(s.fields)+len(s.literals) > 0 ||
		s.item != nil && s.item.class != nil || s.class == nil && s.item.hasDetail() ||
		slices.ContainsFunc(s.alternatives, (*schema).hasDetail))
}

// schemaInText returns nil unless v spells a JSON object that stays within the limit of depth when it is embedded.
func schemaInText(v *value) json.RawMessage {
	if !v.is(kindText) || strings.Count(v.text, "{")+strings.Count(v.text, "[") >= limits.JSONDepth/2 {
		return nil
	}
	parsed, err := document.ParseJSON(displayText(v.text))
	if err != nil || parsed.Kind() != document.Object || !json.Valid([]byte(parsed.Raw())) {
		return nil
	}
	return json.RawMessage(parsed.Raw())
}

// literal converts a value that the code spells out. What JSON cannot hold becomes null.
// Among schemas, an unknown value is a library's schema, or else unread.
func (l *definitionEncoder) literal(v *value, amongSchemas bool, depth int) any {
	switch {
	case l.isFull(depth):
	case v.isTrue() || v.isFalse() || v.kind == kindScalar && isPlainNumber(v.text):
		l.size += len(v.text)
		return json.RawMessage(v.text)
	case v.alternative(kindText) != nil:
		l.keepOthers(v, v.bestText())
		return l.counted(v.bestText())
	case v.alternative(kindObject) != nil:
		var object document.OrderedObject
		l.size++
		for _, entry := range l.entries(v.alternative(kindObject)) {
			holdsSchemas := amongSchemas && !valueKeywords[entry.name]
			if hasHole(entry.name) {
				l.unread = l.unread || amongSchemas
			} else if entry.value.kind != kindUnknown || holdsSchemas {
				l.add(&object, entry.name, l.literal(entry.value, holdsSchemas, depth+1))
			}
		}
		return object
	case v.alternative(kindList) != nil:
		items := []any{}
		for _, item := range l.in.elements(v) {
			l.size++
			items = append(items, l.literal(item, amongSchemas, depth+1))
		}
		return items
	case v.kind == kindUnknown && amongSchemas:
		return l.schema(l.in.schemaOfValue(v, depth), map[*classInfo]bool{}, depth)
	}
	l.size += len("null")
	return nil
}

// valueKeywords hold values, not schemas.
var valueKeywords = text.WordSet(`enum default required const minimum maximum minLength maxLength minItems maxItems
	pattern examples`)

// entries spells the fields of a Go struct as its JSON does.
func (l *definitionEncoder) entries(object *value) []arg {
	entries := l.in.entries(object)
	for i, entry := range entries {
		if object.from != nil && entry.name != "" && !hasHole(entry.name) {
			entries[i].name = strings.ToLower(entry.name[:1]) + entry.name[1:]
		}
	}
	return entries
}

// isPlainNumber accepts the integers that every language spells as JSON does: no sign, and no leading zero.
func isPlainNumber(spelling string) bool {
	n, err := strconv.Atoi(spelling)
	return err == nil && n >= 0 && strconv.Itoa(n) == spelling
}

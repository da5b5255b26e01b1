// This file reads the schemas that code builds as values: JSON Schema, and shapes of fields.
// Whatever may hold a parameter or a description and is not understood makes the schema unread.

package source

import (
	"cmp"
	"slices"
	"strings"
)

// maxSchemaDepth bounds the reading of schemas that are built from each other.
const maxSchemaDepth = 32

func unreadSchema() *schema { return &schema{unread: true} }

// schemaOfValue reads a schema that the code builds: with zod and its like, as JSON Schema, or from a
// class. It returns nil if the value is surely no schema.
func (in *interpreter) schemaOfValue(v *value, depth int) *schema {
	return in.schemaOfAlternatives(v, depth, in.schemaOfObject)
}

// schemaOfAlternatives joins the schemas of all alternatives of v. It calls ofObject for plain objects.
func (in *interpreter) schemaOfAlternatives(v *value, depth int, ofObject func(*value, int) *schema) (s *schema) {
	for _, alt := range v.alternatives() {
		in.steps++
		switch {
		case depth > maxSchemaDepth || in.exhausted():
			return unreadSchema()
		case alt.isAbsent() || alt == in.noReturn:
		case alt.kind == kindClass, alt.kind == kindObject && alt.class != nil && alt.class.scope.file.language == langGo:
			s = unionSchema(s, in.schemaOfClass(alt.class))
		case alt.kind == kindText:
			s = unionSchema(s, &schema{literals: []*value{alt}, unread: schemaInText(alt) == nil})
		case alt.kind == kindObject && alt.class == nil:
			s = unionSchema(s, ofObject(alt, depth))
		case alt.kind == kindUnknown:
			s = unionSchema(s, in.schemaOfChain(alt, depth))
		case alt.kind == kindList: // of alternatives, or of a tuple's items
			for _, item := range alt.heap.items {
				s = unionSchema(s, in.schemaOfAlternatives(item, depth+1, ofObject))
			}
		case alt.kind != kindScalar:
			s = unionSchema(s, unreadSchema())
		}
	}
	return s
}

// isAbsent reports whether v is a member that an object lacks, where all of that object's fields are known.
func (v *value) isAbsent() bool {
	if v.is(kindUnknown) && v.form == formFalsy {
		return true
	}
	for i := 0; i < maxChainLength && v.is(kindUnknown) && !v.called; i++ {
		v = v.from
		if v.is(kindUnion) {
			return !slices.ContainsFunc(v.heap.items, func(alt *value) bool {
				return !alt.isWhollyKnown() && !alt.isAbsent()
			})
		} else if v.isWhollyKnown() {
			return true
		}
	}
	return false
}

// isWhollyKnown reports whether v is null, or a plain object that has no fields but those that it lists.
func (v *value) isWhollyKnown() bool {
	if !v.is(kindObject) || v.class != nil {
		return v.isNull()
	}
	return !slices.ContainsFunc(v.heap.slots, func(field *slot) bool { return hasHole(field.name) })
}

// schemaOfObject tells JSON Schema from a shape, whose fields are the parameters themselves.
func (in *interpreter) schemaOfObject(v *value, depth int) *schema {
	typ, properties := in.attribute(v, "type"), in.attribute(v, "properties")
	description := in.attribute(v, "description")
	switch spread := in.read(v.heap.find(restKey)); {
	case typ.comesFrom(isSchemaLibrary) && description.alternative(kindText) != nil: // mcp-framework's field
		field := *in.schemaOfChain(typ, depth+1)
		field.description = description
		return &field
	case typ.alternative(kindText) != nil, properties.alternative(kindObject) != nil, description.alternative(kindText) != nil,
		in.attribute(v, "anyof", "oneof", "allof").is(kindList), v.from != nil,
		slices.ContainsFunc(spread.alternatives(), (*value).isJSONSchema):
		return in.schemaOfJSON(v, depth)
	}
	return in.schemaOfShape(v, depth, in.schemaOfObject)
}

// schemaOfShape reads an object whose fields are parameters.
func (in *interpreter) schemaOfShape(shape *value, depth int, ofObject func(*value, int) *schema) *schema {
	s := &schema{kind: "object"}
	for _, entry := range in.entries(shape) {
		switch {
		case !hasHole(entry.name):
			if field := in.schemaOfAlternatives(entry.value, depth+1, ofObject); field != nil {
				s.add(entry.name, entry.name, field)
			}
		case entry.name != restKey || slices.ContainsFunc(entry.value.alternatives(), isNotAbsent):
			s.unread = true
		}
	}
	return s
}

func isNotAbsent(v *value) bool { return !v.isAbsent() }

// schemaOfJSON reads an object that spells out JSON Schema. Its other keywords are listed as they stand.
func (in *interpreter) schemaOfJSON(v *value, depth int) *schema {
	kind, _ := in.attribute(v, "type").exact()
	s := &schema{kind: kind, advisory: true, literals: []*value{v}, closed: in.attribute(v, "enum") != nil}
	if pattern, ok := in.attribute(v, "pattern").exact(); ok {
		s.marks = in.marksOfRegexp(pattern).ifMatches
	}
	s.description = in.attribute(v, "description")
	s.item = in.schemaOfAlternatives(in.attribute(v, "items"), depth+1, in.schemaOfJSON)
	s.takeFields(in.schemaOfProperties(in.attribute(v, "properties"), depth))
	for _, entry := range in.entries(v) {
		if entry.name == restKey {
			s = extendedSchema(in.schemaOfValue(entry.value, depth+1), s)
		} else if strings.HasPrefix(entry.name, hole) {
			s.unread = true
		}
	}
	return s
}

// schemaOfProperties reads the properties of a JSON Schema. It may return nil.
func (in *interpreter) schemaOfProperties(properties *value, depth int) *schema {
	return in.schemaOfAlternatives(properties, depth, func(shape *value, depth int) *schema {
		return in.schemaOfShape(shape, depth, in.schemaOfJSON)
	})
}

// schemaOfPromptArguments reads the list that prompts/list gives for one prompt.
func (in *interpreter) schemaOfPromptArguments(list *value) *schema {
	s := &schema{kind: "object"}
	for _, item := range in.elements(list) {
		if name, ok := in.attribute(item, "name").exact(); ok {
			s.add(name, name, &schema{description: in.attribute(item, "description")})
		} else if !item.isAbsent() {
			s.unread = true
		}
	}
	return s
}

// takeFields adds those of another schema, which may be nil.
func (s *schema) takeFields(other *schema) {
	if other == nil {
		return
	}
	s.unread = s.unread || other.unread
	for _, field := range other.fields {
		s.add(field.name, field.name, field.schema)
	}
}

// withoutFields is a copy that fields can be added to.
func (s *schema) withoutFields() *schema {
	clone := *s
	clone.fields, clone.byName = nil, nil
	return &clone
}

// extendedSchema is base with what added says on top of it. Either may be nil.
func extendedSchema(base, added *schema) *schema {
	if base == nil || added == nil {
		return cmp.Or(added, base)
	}
	s := added.withoutFields()
	s.kind, s.item = cmp.Or(added.kind, base.kind), cmp.Or(added.item, base.item)
	s.description = cmp.Or(added.description, base.description)
	s.literals, s.keywords = slices.Concat(added.literals, base.literals), slices.Concat(added.keywords, base.keywords)
	s.takeFields(base)
	s.takeFields(added)
	return s
}

// unionSchema has the fields and words of both, and rules out only what both do. Either may be nil.
func unionSchema(a, b *schema) *schema {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	s := &schema{
		closed: a.isClosed() && b.isClosed(), marks: a.marks & b.marks, advisory: a.advisory || b.advisory,
		description: union(a.description, b.description), unread: b.unread,
		literals: slices.Concat(a.literals, b.literals), keywords: slices.Concat(a.keywords, b.keywords),
	}
	if a.kind == b.kind {
		s.kind = a.kind
	}
	if a.class != nil || b.class != nil { // a class may hold itself, so the walk ends here
		s.alternatives = []*schema{a, b}
		return s
	}
	s.item, s.alternatives = unionSchema(a.item, b.item), slices.Concat(a.alternatives, b.alternatives)
	s.takeFields(a)
	for _, field := range b.fields {
		s.add(field.name, field.name, unionSchema(a.field(field.name), field.schema))
	}
	return s
}

// This file reads the schemas that zod and its like build by chains of calls, such as z.string().describe("…").
// No model of those libraries runs: a chain is an unknown value that remembers its calls, and is read when needed.

package source

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/text"
)

var schemaLibraries = text.WordSet("zod z valibot typebox yup joi")

func isSchemaLibrary(name string) bool { return schemaLibraries[name] }

// convertsSchema recognises the functions that turn a schema into JSON Schema, such as zodToJsonSchema and schema_for.
func convertsSchema(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "schema") && (strings.Contains(name, "json") || strings.Contains(name, "schema_for"))
}

// isJSONSchema reports whether v is what a library made of a schema, or a part of that.
func (v *value) isJSONSchema() bool {
	return v.is(kindUnknown) && v.called && (v.form == formProperty || convertsSchema(v.text))
}

// isSchema reports whether v is known to be a library's schema.
func (v *value) isSchema() bool {
	return v.is(kindUnknown) && v.called && len(v.taints) == 0 && (v.isJSONSchema() || v.comesFrom(isSchemaLibrary))
}

// A schemaLink is one call or member of a chain, while it is applied to the schema so far.
type schemaLink struct {
	*value
	in    *interpreter
	depth int
}

// inner reads an argument as a schema. It may return nil.
func (l schemaLink) inner(position int) *schema {
	return l.in.schemaOfValue(argAt(l.args, position), l.depth+1)
}

// shape reads an argument that holds fields, or is a schema that does. It may return nil.
func (l schemaLink) shape(v *value) *schema {
	return l.in.schemaOfAlternatives(v, l.depth+1, func(shape *value, depth int) *schema {
		return l.in.schemaOfShape(shape, depth, l.in.schemaOfObject)
	})
}

// schemaOfChain applies the links from the first on. A chain that starts anywhere but in a schema library, a class
// or a conversion is some other package's schema, and so unread.
// Schemas share their parts, so each part is read once for the outermost chain.
func (in *interpreter) schemaOfChain(v *value, depth int) *schema {
	if in.readChains == nil {
		in.readChains = map[*value]*schema{}
		defer func() { in.readChains = nil }()
	}
	if in.readChains[v] == nil {
		in.readChains[v] = in.applyLinks(v, depth)
	}
	return in.readChains[v]
}

func (in *interpreter) applyLinks(v *value, depth int) *schema {
	var chain []*value
	for ; v.is(kindUnknown) && len(chain) < 4*maxChainLength; v = v.from {
		chain = append(chain, v)
		if v.schema != nil {
			break
		}
	}
	in.steps += len(chain)
	s := unreadSchema()
	if v.is(kindClass) { // Model.model_json_schema()
		s = in.schemaOfClass(v.class)
	}
	for _, each := range slices.Backward(chain) {
		clone, l := *cmp.Or(each.schema, s), schemaLink{each, in, depth}
		s = &clone
		if each.schema == nil {
			s = l.apply(s)
		}
		s = l.applySettings(s)
	}
	return s
}

var (
	// schemaWrappers hand on the schema that they are given, or are called on.
	schemaWrappers = text.WordSet(`optional nullable nullish readonly partial required nonoptional exactoptional
		strict rawmessage loads from_str from_value`)
	objectMakers = text.WordSet("object strictobject looseobject extend safeextend merge augment keys")
	listMakers   = text.WordSet("array tuple set")
	choiceMakers = text.WordSet("union or xor discriminatedunion variant alternatives")
	closedMakers = text.WordSet("enum nativeenum literal picklist uuid datetime date")
	scalarMakers = text.WordSet("string number boolean integer")
)

// apply may change s, which is a copy, but not its fields.
func (l schemaLink) apply(s *schema) *schema {
	name, last := strings.ToLower(l.text), len(positional(l.args))-1
	switch {
	case isSchemaLibrary(l.text) && !l.called:
		return &schema{}
	case !l.called:
		return s
	case strings.HasPrefix(l.text, "Zod"):
		return l.applyClass()
	case convertsSchema(name) || schemaWrappers[name]:
		return cmp.Or(l.wrapped(), s)
	case objectMakers[name]:
		return cmp.Or(extendedSchema(s.orNilIfEmpty(), l.shape(argAt(l.args, 0))), s)
	case listMakers[name]:
		return &schema{kind: "array", item: cmp.Or(l.inner(0), s)}
	case name == "record" || name == "map" || name == "catchall" || name == "partialrecord":
		s.kind, s.alternatives = "object", append(slices.Clip(s.alternatives), l.inner(last))
	case name == "or":
		return unionSchema(s, l.inner(0))
	case choiceMakers[name]:
		return cmp.Or(l.in.schemaOfValue(l.firstList(), l.depth+1), unreadSchema())
	case name == "and" || name == "intersection" || name == "intersect" || name == "pipe":
		return l.applyAll(s)
	case name == "preprocess":
		return cmp.Or(l.inner(1), unreadSchema())
	case name == "lazy":
		return l.applyLazy()
	case name == "pick" || name == "omit":
		return l.applyMask(s, name == "pick")
	case name == "unwrap" && s.kind == "array":
		return cmp.Or(s.item, s)
	default:
		l.refine(s, name)
	}
	return s
}

// wrapped reads the schema that a wrapper is given, as opposed to its options. It may return nil.
func (l schemaLink) wrapped() *schema {
	first := argAt(l.args, 0)
	if l.from.isSchema() && first.is(kindObject) { // x.partial({a: true}), x.toJSONSchema({…})
		return nil
	}
	return l.inner(0)
}

// orNilIfEmpty returns nil for the bare library, which a chain starts with.
func (s *schema) orNilIfEmpty() *schema {
	if s.kind == "" && len(s.fields) == 0 && !s.unread {
		return nil
	}
	return s
}

func (l schemaLink) firstList() *value {
	for _, v := range positional(l.args) {
		if v.kind != kindText {
			return v
		}
	}
	return nil
}

// refine applies a link that adds no fields.
func (l schemaLink) refine(s *schema, name string) {
	first := argAt(l.args, 0)
	switch {
	case scalarMakers[name]:
		s.kind = name
	case closedMakers[name]:
		s.kind, s.closed = "string", true
		s.addKeyword("enum", first)
	case name == "describe" || name == "description":
		s.description = first
	case name == "default" || name == "prefault":
		s.addKeyword("default", first)
	case name == "regex" && first.is(kindRegexp):
		s.marks |= l.in.marksOfRegexp(first.text).ifMatches
	case name == "url" || name == "startswith":
		s.marks |= dangerOption.sanitized()
	case name == "refine" || name == "superrefine":
		s.marks |= markWeakCheck
	case slices.ContainsFunc(positional(l.args), (*value).isSchema):
		s.unread = true // it combines schemas in a way that is not known
	}
}

// applyAll reads schemas that a value has to pass all of.
func (l schemaLink) applyAll(s *schema) *schema {
	for _, v := range l.in.flattened(positional(l.args), false).heap.items {
		next := extendedSchema(s.orNilIfEmpty(), cmp.Or(l.in.schemaOfValue(v, l.depth+1), s))
		clone := *next
		clone.description = union(s.description, next.description)
		clone.marks, clone.closed = s.marks|next.marks, s.closed || next.closed
		s = &clone
	}
	return s
}

// applyLazy reads a schema that may hold itself, and ends where it does.
func (l schemaLink) applyLazy() *schema {
	in, f := l.in, argAt(l.args, 0)
	if !f.is(kindFunction) {
		return unreadSchema()
	} else if slices.Contains(in.openSchemas, f.function.node) {
		return &schema{}
	}
	in.openSchemas = append(in.openSchemas, f.function.node)
	s := in.schemaOfValue(in.invoke(f, nil, f.at), l.depth+1)
	in.openSchemas = in.openSchemas[:len(in.openSchemas)-1]
	return cmp.Or(s, unreadSchema())
}

// applyMask keeps every field unless it is known which ones go.
func (l schemaLink) applyMask(s *schema, keepsNamed bool) *schema {
	mask := argAt(l.args, 0)
	if !mask.is(kindObject) || !mask.isWhollyKnown() {
		if mask.isSchema() { // pick(schema, keys)
			return l.shape(mask)
		}
		return s
	}
	kept := s.withoutFields()
	for _, field := range s.fields {
		if named := mask.heap.find(field.name) != nil; named == keepsNamed {
			kept.add(field.name, field.name, field.schema)
		}
	}
	return kept
}

// applyClass reads new ZodObject({shape}) and its like, which is what is left of z.object(…) in a bundle.
func (l schemaLink) applyClass() *schema {
	in, settings := l.in, argAt(l.args, 0)
	if !settings.is(kindObject) {
		return unreadSchema()
	}
	s := &schema{}
	l.refine(s, strings.ToLower(strings.TrimPrefix(l.text, "Zod")))
	if shape := in.attribute(settings, "shape"); l.text == "ZodObject" {
		s = cmp.Or(l.shape(shape), unreadSchema())
	} else if element := in.attribute(settings, "element", "items"); element != nil {
		s = &schema{kind: "array", item: in.schemaOfValue(element, l.depth+1)}
	} else if getter := in.attribute(settings, "getter"); getter != nil {
		s = schemaLink{&value{args: argsOf(getter)}, in, l.depth}.applyLazy()
	}
	for _, name := range [...]string{"innertype", "options", "left", "right", "in", "out", "valuetype"} {
		if inner := in.schemaOfValue(in.attribute(settings, name), l.depth+1); inner != nil {
			s = unionSchema(s.orNilIfEmpty(), inner)
		}
	}
	return s
}

// applySettings reads the options of a call, as in z.string({description}) and meta({…}), and what was later
// assigned to its result.
func (l schemaLink) applySettings(s *schema) *schema {
	settings := &value{called: true, args: slices.DeleteFunc(slices.Clone(l.args), func(a arg) bool { return a.name == "" })}
	given := positional(l.args)
	if n := len(given); n > 0 && given[n-1].kind == kindObject && l.takesOptionsAt(n-1) {
		settings = union(settings, given[n-1])
	}
	clone := *s
	s = &clone
	if description := l.in.attribute(settings, "description"); description != nil && !description.isSchema() {
		s.description = union(description, s.description)
	}
	for _, keyword := range [...]string{"title", "examples", "default"} {
		s.addKeyword(keyword, l.in.attribute(settings, keyword))
	}
	if properties := argAt(settings.alternatives()[0].args, -1, "properties"); properties != nil {
		s = unionSchema(s, l.in.schemaOfProperties(properties, l.depth))
		s.kind = cmp.Or(s.kind, clone.kind)
	}
	return s
}

func (l schemaLink) takesOptionsAt(position int) bool {
	name := strings.ToLower(l.text)
	takesFields := objectMakers[name] || name == "pick" || name == "omit" || name == "default" || name == "catch" ||
		schemaWrappers[name] || convertsSchema(name) || closedMakers[name]
	return position > 0 || !takesFields
}

// addKeyword keeps a value that a listing would show, if it holds text. It may be given nil.
func (s *schema) addKeyword(name string, v *value) {
	if v.alternative(kindText) != nil || v.is(kindList) || v.is(kindObject) {
		s.keywords = append(slices.Clip(s.keywords), arg{name, v})
	}
}

// zodInternals are the members through which code reaches what a zod schema wraps.
var zodInternals = text.WordSet("_def def _zod innerType schema element valueType")

// schemaMember reads the members by which code takes a schema apart. It may return nil.
func (in *interpreter) schemaMember(v *value, name string) *value {
	switch {
	case name == "shape" && v.isSchema():
		return in.fieldsOf(v, formPlain)
	case name == "properties" && v.isJSONSchema():
		fields := in.fieldsOf(v, formProperty)
		if len(fields.heap.slots) > 0 { // so that what the code does to them lasts
			v.args = append(slices.Clip(v.args), arg{name, fields})
		}
		return fields
	case (name == "definitions" || name == "$defs") && v.isJSONSchema(): // zodToJsonSchema(schema, {name})
		named := newObject()
		in.setNew(named, cmp.Or(in.attribute(argAt(v.args, 1), "name"), argAt(v.args, 1)).bestText(), v)
		return named
	case zodInternals[name] && v.isSchema(), name == "type" && v.form == formZodDef:
		inside := v.copy() // each level of the internals stands for the whole schema
		inside.form = formPlain
		if name == "_def" || name == "def" {
			inside.form = formZodDef
		}
		return inside
	case name == "options" && v.isSchema():
		return listOf(v)
	case (name == "description" || name == "value") && v.isSchema():
		s := in.schemaOfChain(v, 0)
		if name == "value" {
			return argAt(s.keywords, -1, "enum")
		}
		return cmp.Or(s.description, in.null)
	}
	return nil
}

// fieldsOf makes an object of a schema's fields, each of which a chain can go on from.
func (in *interpreter) fieldsOf(v *value, made form) *value {
	s, fields := in.schemaOfChain(v, 0), newObject()
	for _, field := range s.fields {
		in.setNew(fields, field.name, &value{form: made, called: true, schema: field.schema, from: zodModule})
	}
	if s.unread {
		in.setNew(fields, restKey, in.unknown)
	}
	in.steps += len(s.fields)
	return fields
}

var zodModule = externalModule("zod")

// methodOfSchema gives the method that a request's schema is for, or "".
func (in *interpreter) methodOfSchema(v *value) string {
	if method := in.schemaOfValue(v, maxSchemaDepth-2).field("method"); method != nil {
		name, _ := argAt(method.keywords, -1, "enum").exact()
		return name
	}
	return ""
}

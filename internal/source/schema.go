package source

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/text"

	"mcpvet/internal/limits"
	"mcpvet/internal/source/syntax"
)

// A schema is what the code says about a tool's arguments, or about one of them.
type schema struct {
	kind        string // as in JSON Schema; "" if it is not known
	description *value // may be nil
	closed      bool   // it is an enumeration
	marks       marks  // what its pattern rules out
	advisory    bool   // it is only listed, and nothing need enforce it
	fields      []schemaField
	byName      map[string]int // by the name in the code
	item        *schema
	class       *classInfo
	literal     *value // a JSON Schema that the code spells out
}

type schemaField struct {
	name   string // on the wire
	schema *schema
}

func (s *schema) add(codeName, name string, schema *schema) {
	if s.byName == nil {
		s.byName = map[string]int{}
	}
	if i, known := s.byName[codeName]; known {
		s.fields[i] = schemaField{name, schema}
		return
	}
	s.byName[codeName], s.fields = len(s.fields), append(s.fields, schemaField{name, schema})
}

func (s *schema) lookUp(codeName string) schemaField {
	if s != nil {
		if i, known := s.byName[codeName]; known {
			return s.fields[i]
		}
	}
	return schemaField{name: codeName}
}

func (s *schema) field(codeName string) *schema { return s.lookUp(codeName).schema }
func (s *schema) isMap() bool                   { return s != nil && s.kind == "object" }

func (s *schema) classOf() *classInfo {
	if s == nil {
		return nil
	}
	return s.class
}

// shown is what a value is known to be harmless for, once it has passed the schema.
func (s *schema) shown() marks {
	marks := s.marks
	if s.closed || s.kind == "number" || s.kind == "integer" || s.kind == "boolean" {
		marks = markHarmless
	}
	if s.advisory {
		return marks.weakened()
	}
	return marks
}

// constrained is v after a schema or type has accepted it.
func (in *interpreter) constrained(v *value, schema *schema) *value {
	switch {
	case schema == nil || len(v.taints) == 0:
		return v
	case schema.shown()&markHarmless == markHarmless:
		return &value{}
	}
	v = v.marked(schema.shown())
	if v.kind == isArgument && schema.kind != "" {
		v.schema = schema
	}
	return v
}

var (
	integerTypes = text.WordSet(`int Integer long Long short int8 int16 int32 int64 uint uint8 uint16 uint32
		uint64 i8 i16 i32 i64 isize u16 u32 u64 usize conint PositiveInt BigInteger`)
	numberTypes = text.WordSet("float Float double Double float32 float64 f32 f64 number Number BigDecimal Decimal")
	listTypes   = text.WordSet("list List Sequence Set set tuple Vec Collection Iterable HashSet")
	mapTypes    = text.WordSet("dict Dict Mapping map Map HashMap BTreeMap")
	textTypes   = text.WordSet("str string String Path PathBuf")
)

// schemaOfType reads a type of Python, Go, Java or Rust.
func (in *interpreter) schemaOfType(declared *syntax.Node, scope *scope) *schema {
	typ, schema := innerType(declared), &schema{}
	in.steps++
	if in.depth > limits.SourceNesting || in.exhausted() {
		return schema
	}
	in.depth++
	switch name := typ.LastName(); {
	case textTypes[name] || typ.Kid(1).LastName() == "byte" || typ.Kid(1).LastName() == "u8":
		schema.kind = "string"
	case integerTypes[name]:
		schema.kind = "integer"
	case numberTypes[name]:
		schema.kind = "number"
	case strings.EqualFold(name, "boolean") || name == "bool":
		schema.kind = "boolean"
	case name == "Literal" || name == "UUID" || name == "Uuid" || name == "date" || name == "datetime":
		schema.kind, schema.closed = "string", true
	case listTypes[name]:
		schema.kind, schema.item = "array", in.schemaOfType(typ.Kid(1), scope)
	case mapTypes[name]:
		schema.kind = "object"
	case name == "constr":
		schema.kind = "string"
		in.annotate(schema, in.eval(typ, scope))
	case typ.Is(syntax.Name) || typ.Is(syntax.Member) || typ.Is(syntax.Class):
		if t := in.eval(typ, scope); t.kind == isClass {
			*schema = *in.schemaOfClass(t.class)
		} else if t.text == "Literal" {
			schema.kind, schema.closed = "string", true
		} else if t.text == "Annotated" && t.at.node != nil {
			schema = in.schemaOfType(t.at.node, t.at.file.scope)
		}
	}
	for ; declared != typ; declared = unwrappedType(declared) {
		if declared.LastName() == "Annotated" && len(declared.Kids) > 2 {
			for _, extra := range in.evalItems(declared.Kids[2:], scope) {
				in.annotate(schema, extra)
			}
		}
	}
	in.depth--
	return schema
}

// annotate takes in a Field(…), an annotation or a bare description.
func (in *interpreter) annotate(schema *schema, note *value) {
	if note.kind == isText {
		schema.description = note
	}
	if description := argAt(note.args, -1, "description"); description != nil && description.wording() != "" {
		schema.description = description
	}
	if pattern, ok := argAt(note.args, -1, "pattern", "regex", "regexp").exact(); ok {
		schema.marks |= in.regexpMeaning(pattern).ifMatches
	}
}

// addDeclared adds a parameter or field, with what its default, annotations and documentation say.
func (in *interpreter) addDeclared(schema *schema, n *syntax.Node, scope *scope) {
	codeName, field := n.Kid(syntax.PatternAt).Label(), in.schemaOfType(n.Kid(syntax.TypeAt), scope)
	name := codeName
	if doc := n.Kid(syntax.DocAt); doc != nil {
		field.description = textValue(doc.Text)
	}
	for _, note := range append(slices.Clip(n.Kid(syntax.DecoratorsAt).All()), n.Kid(syntax.ValueAt)) {
		if note.Is(syntax.Call) {
			v := &value{args: in.evalArgs(note.Kids[1:], scope)}
			in.annotate(field, v)
			if renamed, ok := argAt(v.args, -1, "name", "rename", "alias").exact(); ok && renamed != "" {
				name = renamed
			}
		}
	}
	schema.add(codeName, name, field)
}

func (in *interpreter) schemaOfClass(class *classInfo) *schema {
	if class.schema != nil {
		return class.schema
	}
	class.schema = &schema{kind: "object", class: class}
	if class.isEnum() {
		class.schema = &schema{kind: "string", closed: true}
		return class.schema
	} else if len(class.fields) == 0 && class.scope.file.language == langGo &&
		len(class.node.Kid(syntax.BasesAt).All()) == 1 {
		class.schema = in.schemaOfType(class.node.Kid(syntax.BasesAt).Kid(0), class.scope)
		return class.schema
	}
	for _, ancestor := range slices.Backward(class.lineage()) {
		for _, field := range ancestor.fields {
			if field.at.node.Kid(syntax.TypeAt) != nil {
				in.addDeclared(class.schema, field.at.node, field.scope)
			}
		}
	}
	return class.schema
}

// deepestSchema bounds the reading of schemas that are built from each other.
const deepestSchema = 8

// schemaOfValue reads a schema that the code builds: with zod and its kin, as JSON Schema, or from a
// class. It may return nil.
func (in *interpreter) schemaOfValue(v *value, depth int) *schema {
	in.steps++
	if v == nil || depth > deepestSchema || in.exhausted() {
		return nil
	}
	switch v.kind {
	case isEither:
		return in.schemaOfValue(cmp.Or(v.option(isObject), v.box.items[0]), depth+1)
	case isClass:
		return in.schemaOfClass(v.class)
	case isText:
		return &schema{literal: v}
	case isUnknown:
		return in.schemaOfChain(v, depth)
	case isObject:
		return in.schemaOfObject(v, depth)
	}
	return nil
}

func (in *interpreter) schemaOfObject(v *value, depth int) *schema {
	typ := in.attribute(v, "type")
	if typ.comesFrom(isZod) {
		if description := in.attribute(v, "description"); description.option(isText) != nil { // mcp-framework's field
			field := *in.schemaOfChain(typ, depth+1)
			field.description = description
			return &field
		}
	}
	s, properties := &schema{kind: "object"}, v
	if kind, ok := typ.exact(); ok || in.attribute(v, "properties").is(isObject) {
		s = &schema{kind: kind, advisory: true, literal: v, closed: in.attribute(v, "enum") != nil}
		in.annotate(s, &value{args: []arg{{"pattern", cmp.Or(in.attribute(v, "pattern"), in.unknown)}}})
		s.item, properties = in.schemaOfValue(in.attribute(v, "items"), depth+1), in.attribute(v, "properties")
	}
	if properties.is(isObject) {
		for _, entry := range in.entries(properties) {
			if !hasHole(entry.name) {
				s.add(entry.name, entry.name, in.schemaOfValue(entry.value, depth+1))
			}
		}
	}
	return s
}

// schemaOfChain reads calls such as z.string().regex(…).describe(…), from the first on.
func (in *interpreter) schemaOfChain(v *value, depth int) *schema {
	var chain []*value
	for ; v.is(isUnknown) && len(chain) < longestChain; v = v.from {
		chain = append(chain, v)
	}
	s := &schema{}
	if v.is(isClass) { // Model.model_json_schema()
		*s = *in.schemaOfClass(v.class)
	}
	for _, link := range slices.Backward(chain) {
		first := argAt(link.args, 0)
		switch name := strings.ToLower(link.text); name {
		case "string", "number", "boolean", "integer":
			s.kind = name
		case "enum", "nativeenum", "literal", "picklist", "uuid", "datetime", "date":
			s.kind, s.closed = "string", true
		case "describe":
			s.description = first
		case "regex":
			if first.is(isRegexp) {
				s.marks |= in.regexpMeaning(first.text).ifMatches
			}
		case "url", "startswith":
			s.marks |= dangerOption.harmless()
		case "refine", "superrefine":
			s.marks |= markDoubted
		case "array":
			item := *s
			s = &schema{kind: "array", item: cmp.Or(in.schemaOfValue(first, depth+1), &item)}
		case "union", "or":
			s = &schema{}
		case "object", "strictobject", "extend", "merge", "optional", "zodtojsonschema", "tojsonschema", "schema_for",
			"schema_for_type":
			if inner := in.schemaOfValue(first, depth+1); inner != nil {
				s = mergedSchema(s, inner)
			}
		}
	}
	return s
}

func mergedSchema(base, added *schema) *schema {
	if len(base.fields) == 0 {
		twin := *added
		return &twin
	}
	merged := &schema{kind: "object"}
	for _, field := range slices.Concat(base.fields, added.fields) {
		merged.add(field.name, field.name, field.schema)
	}
	return merged
}

// schemaOfOptions reads mcp-go's WithString("name", Description(…)) and its kin.
func (in *interpreter) schemaOfOptions(options []arg) *schema {
	s := &schema{kind: "object"}
	for _, option := range options {
		kind := strings.ToLower(strings.TrimPrefix(option.value.text, "With"))
		name, ok := argAt(option.value.args, 0).exact()
		if ok && strings.Contains(" string number integer boolean array object ", " "+kind+" ") {
			field := &schema{kind: kind, advisory: true, closed: in.attribute(option.value, "enum") != nil}
			if description := in.attribute(option.value, "description"); description != nil {
				field.description = description
			}
			s.add(name, name, field)
		}
	}
	return s
}

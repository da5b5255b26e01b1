package main

import (
	"cmp"
	"slices"
	"strings"
)

// A srcSchema is what the code says about a tool's arguments, or about one of them.
type srcSchema struct {
	kind        string    // as in JSON Schema; "" if it is not known
	description *srcValue // may be nil
	closed      bool      // it is an enumeration
	marks       srcMarks  // what its pattern rules out
	advisory    bool      // it is only listed, and nothing need enforce it
	fields      []srcSchemaField
	byName      map[string]int // by the name in the code
	item        *srcSchema
	class       *srcClassInfo
	literal     *srcValue // a JSON Schema that the code spells out
}

type srcSchemaField struct {
	name   string // on the wire
	schema *srcSchema
}

func (s *srcSchema) add(codeName, name string, schema *srcSchema) {
	if s.byName == nil {
		s.byName = map[string]int{}
	}
	if i, known := s.byName[codeName]; known {
		s.fields[i] = srcSchemaField{name, schema}
		return
	}
	s.byName[codeName], s.fields = len(s.fields), append(s.fields, srcSchemaField{name, schema})
}

func (s *srcSchema) lookUp(codeName string) srcSchemaField {
	if s != nil {
		if i, known := s.byName[codeName]; known {
			return s.fields[i]
		}
	}
	return srcSchemaField{name: codeName}
}

func (s *srcSchema) field(codeName string) *srcSchema { return s.lookUp(codeName).schema }
func (s *srcSchema) isMap() bool                      { return s != nil && s.kind == "object" }

func (s *srcSchema) classOf() *srcClassInfo {
	if s == nil {
		return nil
	}
	return s.class
}

// shown is what a value is known to be harmless for, once it has passed the schema.
func (s *srcSchema) shown() srcMarks {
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
func (in *srcInterpreter) constrained(v *srcValue, schema *srcSchema) *srcValue {
	switch {
	case schema == nil || len(v.taints) == 0:
		return v
	case schema.shown()&markHarmless == markHarmless:
		return &srcValue{}
	}
	if v = v.marked(schema.shown()); v.kind == srcIsArgument && schema.kind != "" {
		v.schema = schema
	}
	return v
}

var (
	srcIntegerTypes = srcWords("int Integer long Long short int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 i8 i16 i32 i64 isize u16 u32 u64 usize conint PositiveInt BigInteger")
	srcNumberTypes  = srcWords("float Float double Double float32 float64 f32 f64 number Number BigDecimal Decimal")
	srcListTypes    = srcWords("list List Sequence Set set tuple Vec Collection Iterable HashSet")
	srcMapTypes     = srcWords("dict Dict Mapping map Map HashMap BTreeMap")
	srcTextTypes    = srcWords("str string String Path PathBuf")
)

// schemaOfType reads a type of Python, Go, Java or Rust.
func (in *srcInterpreter) schemaOfType(declared *srcNode, scope *srcScope) *srcSchema {
	typ, schema := srcInnerType(declared), &srcSchema{}
	if in.steps++; in.depth > maxSourceNesting || in.exhausted() {
		return schema
	}
	in.depth++
	switch name := typ.lastName(); {
	case srcTextTypes()[name] || typ.kid(1).lastName() == "byte" || typ.kid(1).lastName() == "u8":
		schema.kind = "string"
	case srcIntegerTypes()[name]:
		schema.kind = "integer"
	case srcNumberTypes()[name]:
		schema.kind = "number"
	case strings.EqualFold(name, "boolean") || name == "bool":
		schema.kind = "boolean"
	case name == "Literal" || name == "UUID" || name == "Uuid" || name == "date" || name == "datetime":
		schema.kind, schema.closed = "string", true
	case srcListTypes()[name]:
		schema.kind, schema.item = "array", in.schemaOfType(typ.kid(1), scope)
	case srcMapTypes()[name]:
		schema.kind = "object"
	case name == "constr":
		schema.kind = "string"
		in.annotate(schema, in.eval(typ, scope))
	case typ.is(srcName) || typ.is(srcMember) || typ.is(srcClass):
		if t := in.eval(typ, scope); t.kind == srcIsClass {
			*schema = *in.schemaOfClass(t.class)
		} else if t.text == "Literal" {
			schema.kind, schema.closed = "string", true
		} else if t.text == "Annotated" && t.at.node != nil {
			schema = in.schemaOfType(t.at.node, t.at.file.scope)
		}
	}
	for ; declared != typ; declared = srcUnwrappedType(declared) {
		if declared.lastName() == "Annotated" && len(declared.kids) > 2 {
			for _, extra := range in.evalItems(declared.kids[2:], scope) {
				in.annotate(schema, extra)
			}
		}
	}
	in.depth--
	return schema
}

// annotate takes in a Field(…), an annotation or a bare description.
func (in *srcInterpreter) annotate(schema *srcSchema, note *srcValue) {
	if note.kind == srcIsText {
		schema.description = note
	}
	if description := srcArgAt(note.args, -1, "description"); description != nil && description.wording() != "" {
		schema.description = description
	}
	if pattern, ok := srcArgAt(note.args, -1, "pattern", "regex", "regexp").exact(); ok {
		schema.marks |= in.regexpMeaning(pattern).ifMatches
	}
}

// addDeclared adds a parameter or field, with what its default, annotations and documentation say.
func (in *srcInterpreter) addDeclared(schema *srcSchema, n *srcNode, scope *srcScope) {
	codeName, field := n.kid(srcPatternAt).label(), in.schemaOfType(n.kid(srcTypeAt), scope)
	name := codeName
	if doc := n.kid(srcDocAt); doc != nil {
		field.description = srcText(doc.text)
	}
	for _, note := range append(slices.Clip(n.kid(srcDecoratorsAt).all()), n.kid(srcValueAt)) {
		if note.is(srcCall) {
			v := &srcValue{args: in.evalArgs(note.kids[1:], scope)}
			in.annotate(field, v)
			if renamed, ok := srcArgAt(v.args, -1, "name", "rename", "alias").exact(); ok && renamed != "" {
				name = renamed
			}
		}
	}
	schema.add(codeName, name, field)
}

func (in *srcInterpreter) schemaOfClass(class *srcClassInfo) *srcSchema {
	if class.schema != nil {
		return class.schema
	}
	class.schema = &srcSchema{kind: "object", class: class}
	if class.isEnum() {
		class.schema = &srcSchema{kind: "string", closed: true}
		return class.schema
	} else if len(class.fields) == 0 && class.scope.file.language == langGo && len(class.node.kid(srcBasesAt).all()) == 1 {
		class.schema = in.schemaOfType(class.node.kid(srcBasesAt).kid(0), class.scope)
		return class.schema
	}
	for _, ancestor := range slices.Backward(class.lineage()) {
		for _, field := range ancestor.fields {
			if field.at.node.kid(srcTypeAt) != nil {
				in.addDeclared(class.schema, field.at.node, field.scope)
			}
		}
	}
	return class.schema
}

// deepestSchema bounds the reading of schemas that are built from each other.
const deepestSchema = 8

// schemaOfValue reads a schema that the code builds: with zod and its kin, as JSON Schema, or from a class. It may return nil.
func (in *srcInterpreter) schemaOfValue(v *srcValue, depth int) *srcSchema {
	if in.steps++; v == nil || depth > deepestSchema || in.exhausted() {
		return nil
	}
	switch v.kind {
	case srcIsEither:
		return in.schemaOfValue(cmp.Or(v.option(srcIsObject), v.box.items[0]), depth+1)
	case srcIsClass:
		return in.schemaOfClass(v.class)
	case srcIsText:
		return &srcSchema{literal: v}
	case srcIsUnknown:
		return in.schemaOfChain(v, depth)
	case srcIsObject:
		return in.schemaOfObject(v, depth)
	}
	return nil
}

func (in *srcInterpreter) schemaOfObject(v *srcValue, depth int) *srcSchema {
	typ := in.attribute(v, "type")
	if typ.comesFrom(srcIsZod) {
		if description := in.attribute(v, "description"); description.option(srcIsText) != nil { // mcp-framework's field
			field := *in.schemaOfChain(typ, depth+1)
			field.description = description
			return &field
		}
	}
	schema, properties := &srcSchema{kind: "object"}, v
	if kind, ok := typ.exact(); ok || in.attribute(v, "properties").is(srcIsObject) {
		schema = &srcSchema{kind: kind, advisory: true, literal: v, closed: in.attribute(v, "enum") != nil}
		in.annotate(schema, &srcValue{args: []srcArg{{"pattern", cmp.Or(in.attribute(v, "pattern"), in.unknown)}}})
		schema.item, properties = in.schemaOfValue(in.attribute(v, "items"), depth+1), in.attribute(v, "properties")
	}
	if properties.is(srcIsObject) {
		for _, entry := range in.entries(properties) {
			if !srcHasHole(entry.name) {
				schema.add(entry.name, entry.name, in.schemaOfValue(entry.value, depth+1))
			}
		}
	}
	return schema
}

// schemaOfChain reads calls such as z.string().regex(…).describe(…), from the first on.
func (in *srcInterpreter) schemaOfChain(v *srcValue, depth int) *srcSchema {
	var chain []*srcValue
	for ; v.is(srcIsUnknown) && len(chain) < longestChain; v = v.from {
		chain = append(chain, v)
	}
	schema := &srcSchema{}
	if v.is(srcIsClass) { // Model.model_json_schema()
		*schema = *in.schemaOfClass(v.class)
	}
	for _, link := range slices.Backward(chain) {
		first := srcArgAt(link.args, 0)
		switch name := strings.ToLower(link.text); name {
		case "string", "number", "boolean", "integer":
			schema.kind = name
		case "enum", "nativeenum", "literal", "picklist", "uuid", "datetime", "date":
			schema.kind, schema.closed = "string", true
		case "describe":
			schema.description = first
		case "regex":
			if first.is(srcIsRegexp) {
				schema.marks |= in.regexpMeaning(first.text).ifMatches
			}
		case "url", "startswith":
			schema.marks |= dangerOption.harmless()
		case "refine", "superrefine":
			schema.marks |= markDoubted
		case "array":
			item := *schema
			schema = &srcSchema{kind: "array", item: cmp.Or(in.schemaOfValue(first, depth+1), &item)}
		case "union", "or":
			schema = &srcSchema{}
		case "object", "strictobject", "extend", "merge", "optional", "zodtojsonschema", "tojsonschema", "schema_for", "schema_for_type":
			if inner := in.schemaOfValue(first, depth+1); inner != nil {
				schema = srcMergedSchema(schema, inner)
			}
		}
	}
	return schema
}

func srcMergedSchema(base, added *srcSchema) *srcSchema {
	if len(base.fields) == 0 {
		twin := *added
		return &twin
	}
	merged := &srcSchema{kind: "object"}
	for _, field := range slices.Concat(base.fields, added.fields) {
		merged.add(field.name, field.name, field.schema)
	}
	return merged
}

// schemaOfOptions reads mcp-go's WithString("name", Description(…)) and its kin.
func (in *srcInterpreter) schemaOfOptions(options []srcArg) *srcSchema {
	schema := &srcSchema{kind: "object"}
	for _, option := range options {
		kind := strings.ToLower(strings.TrimPrefix(option.value.text, "With"))
		name, ok := srcArgAt(option.value.args, 0).exact()
		if ok && strings.Contains(" string number integer boolean array object ", " "+kind+" ") {
			field := &srcSchema{kind: kind, advisory: true, closed: in.attribute(option.value, "enum") != nil}
			if description := in.attribute(option.value, "description"); description != nil {
				field.description = description
			}
			schema.add(name, name, field)
		}
	}
	return schema
}

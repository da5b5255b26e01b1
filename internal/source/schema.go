package source

import (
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
	literals    []*value // JSON Schema that the code spells out, as objects or as text
	keywords    []arg    // enum, default and their like, from a schema that is not spelled out
	unread      bool     // it may have fields or words that are not known

	alternatives []*schema // other schemas that bear on the value, which only the listing shows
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

// isClosed reports whether the schema lets through no text of the caller's choice.
func (s *schema) isClosed() bool {
	return s.closed || s.kind == "number" || s.kind == "integer" || s.kind == "boolean"
}

// guaranteedMarks returns the marks of a value that the schema has accepted.
func (s *schema) guaranteedMarks() marks {
	marks := s.marks
	if s.isClosed() {
		marks = markSanitized
	}
	if s.advisory {
		return marks.weakened()
	}
	return marks
}

// constrained returns v with what a schema or a type guarantees about it.
func (in *interpreter) constrained(v *value, schema *schema) *value {
	switch {
	case schema == nil || len(v.taints) == 0:
		return v
	case schema.guaranteedMarks()&markSanitized == markSanitized:
		return &value{}
	}
	v = v.marked(schema.guaranteedMarks())
	if v.kind == kindArgument && schema.kind != "" {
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
		return unreadSchema()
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
		if typ.Is(syntax.Index) {
			schema.addKeyword("enum", listOf(in.evalItems(typ.Kids[1:], scope)...))
		}
	case listTypes[name]:
		schema.kind, schema.item = "array", in.schemaOfType(typ.Kid(1), scope)
	case mapTypes[name]:
		schema.kind = "object"
		schema.addAlternatives(in, typ.All()[min(2, len(typ.All())):], scope)
	case name == "Union":
		schema.addAlternatives(in, typ.Kids[min(1, len(typ.Kids)):], scope)
	case typ.Is(syntax.Binary):
		schema.addAlternatives(in, typ.Kids, scope)
	case name == "constr":
		schema.kind = "string"
		in.annotate(schema, in.eval(typ, scope))
	case typ.Is(syntax.Name) || typ.Is(syntax.Member) || typ.Is(syntax.Class):
		schema = in.schemaOfNamedType(in.eval(typ, scope))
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

// schemaOfNamedType reads what the name of a type stands for.
func (in *interpreter) schemaOfNamedType(t *value) *schema {
	switch {
	case t.kind == kindClass:
		own := *in.schemaOfClass(t.class) // the caller may annotate it
		return &own
	case t.text == "Literal":
		return &schema{kind: "string", closed: true}
	case t.text == "Annotated" && t.at.node != nil:
		return in.schemaOfType(t.at.node, t.at.file.scope)
	}
	return &schema{unread: t.isExternalType()}
}

// addAlternatives reads the types that a union or a map holds.
func (s *schema) addAlternatives(in *interpreter, types []*syntax.Node, scope *scope) {
	for _, typ := range types {
		s.alternatives = append(s.alternatives, in.schemaOfType(typ, scope))
	}
}

// plainTypeLibraries have no types with fields or descriptions of their own.
var plainTypeLibraries = text.WordSet(`typing typing_extensions collections pathlib datetime decimal uuid enum
	ipaddress abc pydantic pydantic_settings mcp fastmcp time json url big sync context java jakarta std serde_json
	chrono rmcp serde schemars`)

// isExternalType reports whether a type comes from a package that may give it fields or descriptions.
func (v *value) isExternalType() bool {
	return v.is(kindUnknown) && v.isImported() && !v.comesFrom(func(name string) bool { return plainTypeLibraries[name] })
}

// annotate takes in a Field(…), an annotation or a bare description.
func (in *interpreter) annotate(schema *schema, note *value) {
	if note.kind == kindText {
		schema.description = note
	}
	if description := argAt(note.args, -1, "description"); description != nil && description.bestText() != "" {
		schema.description = description
	}
	for _, keyword := range [...]string{"title", "examples", "default"} {
		schema.addKeyword(keyword, argAt(note.args, -1, keyword))
	}
	if pattern, ok := argAt(note.args, -1, "pattern", "regex", "regexp").exact(); ok {
		schema.marks |= in.marksOfRegexp(pattern).ifMatches
	}
}

// addDeclared adds a parameter or field, with what its default, annotations and documentation say.
func (in *interpreter) addDeclared(schema *schema, n *syntax.Node, scope *scope) {
	codeName, field := n.Kid(syntax.PatternAt).Label(), in.schemaOfType(n.Kid(syntax.TypeAt), scope)
	name := codeName
	if doc := n.Kid(syntax.DocAt); doc != nil {
		field.description = textValue(doc.Text)
	}
	if fallback := n.Kid(syntax.ValueAt); fallback.Is(syntax.String) {
		field.addKeyword("default", textValue(fallback.Text))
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
		class.schema.unread = class.schema.unread || slices.ContainsFunc(ancestor.bases, (*value).isExternalType)
		for _, field := range ancestor.fields {
			if field.at.node.Kid(syntax.TypeAt) != nil {
				in.addDeclared(class.schema, field.at.node, field.scope)
			}
		}
	}
	return class.schema
}

// schemaOfOptions reads mcp-go's WithString("name", Description(…)) and its like.
func (in *interpreter) schemaOfOptions(options []arg) *schema {
	s := &schema{kind: "object"}
	for _, option := range options {
		kind := strings.ToLower(strings.TrimPrefix(option.value.text, "With"))
		if kind == "argument" { // of a prompt
			kind = "string"
		}
		name, ok := argAt(option.value.args, 0).exact()
		if ok && strings.Contains(" string number integer boolean array object any ", " "+kind+" ") {
			field := &schema{kind: strings.TrimPrefix(kind, "any"), advisory: true, closed: in.attribute(option.value, "enum") != nil}
			if description := in.attribute(option.value, "description", "argumentdescription"); description != nil {
				field.description = description
			}
			field.item = in.schemaOfAlternatives(in.attribute(option.value, "items"), 0, in.schemaOfJSON)
			field.takeFields(in.schemaOfProperties(in.attribute(option.value, "properties"), 0))
			field.addKeyword("default", in.attribute(option.value, "defaultstring"))
			s.add(name, name, field)
		} else if option.value.alternative(kindText) == nil && !describesTool(option.value) {
			s.unread = true
		}
	}
	return s
}

// describesTool recognises the options of mcp-go that add no parameter.
func describesTool(option *value) bool {
	return option.called && option.isImported() && !strings.Contains(option.text, "InputSchema") &&
		len(option.args) <= 1 || strings.Contains(option.text, "Icons")
}

// This file applies declared types to values.

package source

import (
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

var wrapperTypes = text.WordSet(`Optional Option Annotated Arc Box Rc Mutex RwLock Parameters Json Result Final
	ClassVar Required NotRequired`)

// unwrappedType takes off one type that only wraps another, if there is one.
func unwrappedType(typ *syntax.Node) *syntax.Node {
	switch {
	case typ.Is(syntax.Binary) && len(typ.Kids) == 2 && typ.Kid(1).Is(syntax.Scalar): // T | None
		return typ.Kid(0)
	case typ.Is(syntax.Index) && wrapperTypes[typ.LastName()]:
		return typ.Kid(1)
	}
	return typ
}

func innerType(typ *syntax.Node) *syntax.Node {
	for inner := unwrappedType(typ); inner != typ; inner = unwrappedType(typ) {
		typ = inner
	}
	return typ
}

// unknownOfType is a value of which only the type and the name are known.
func (in *interpreter) unknownOfType(typ *syntax.Node, env *scope, name string) *value {
	for typ = innerType(typ); typ.Is(syntax.Index); {
		typ = typ.Kid(0)
	}
	if !typ.Is(syntax.Name) && !typ.Is(syntax.Member) {
		return &value{text: name}
	}
	switch t := in.eval(typ, env); {
	case t.kind == kindClass && !t.class.isEnum() && len(t.class.members) > 0:
		return in.representative(t.class)
	case t.kind == kindUnknown:
		return &value{text: name, from: t}
	}
	return &value{text: name}
}

// zeroValue is a Go variable that was declared without a value.
func (in *interpreter) zeroValue(typ *syntax.Node, env *scope) *value {
	switch typ.LastName() {
	case syntax.ListType:
		return listOf()
	case "map":
		return newObject()
	case "string", "Builder", "Buffer":
		return textValue("").asUncertain()
	}
	if t := in.eval(typ, env); t.kind == kindClass && len(t.class.fields) > 0 {
		return in.instanceOf(t.class)
	}
	return in.unknownOfType(typ, env, "")
}

// typed applies a declared type. In a compiled language it can sanitize a tainted value; in any language it gives an
// unknown value its class.
func (in *interpreter) typed(v *value, typ *syntax.Node, env *scope) *value {
	switch {
	case typ == nil:
	case len(v.taints) > 0:
		if env.file.language.isCompiled() {
			return in.constrained(v, in.schemaOfType(typ, env))
		}
	case v.kind == kindUnknown && v.implies == nil && !v.keyed && !v.comesFrom(mentionsMCP):
		if known := in.unknownOfType(typ, env, v.text); known.kind == kindObject || known.from != nil && v.from == nil {
			return known
		}
	}
	return v
}

// This file evaluates expressions.

package source

import (
	"cmp"
	"strconv"
	"strings"

	"mcpvet/internal/source/syntax"
)

// eval never returns nil: what it cannot compute, or has no steps left for, is unknown.
func (in *interpreter) eval(n *syntax.Node, env *scope) *value {
	if n == nil || !in.descend() {
		return in.unknown
	}
	v := in.evalNode(n, env)
	in.ascend()
	if v == nil {
		return in.unknown
	}
	return v
}

func (in *interpreter) evalNode(n *syntax.Node, env *scope) *value {
	at := place{env.file, n}
	switch n.Kind {
	case syntax.Packed:
		return in.eval(in.program.bodies.unpacked(n, env.file), env)
	case syntax.Name:
		return in.lookup(n.Text, env)
	case syntax.String:
		return &value{kind: kindText, text: n.Text, at: at}
	case syntax.Scalar:
		return &value{kind: kindScalar, text: n.Text}
	case syntax.Regexp:
		return &value{kind: kindRegexp, text: n.Text}
	case syntax.Template:
		return in.concat(at, in.evalItems(n.Kids, env)...)
	case syntax.Member:
		return in.member(in.eval(n.Kid(0), env), n.Text, at)
	case syntax.Index:
		return in.index(in.eval(n.Kid(0), env), in.eval(n.Kid(1), env), at)
	case syntax.Call:
		return in.evalCall(n, env)
	case syntax.Pair, syntax.Spread:
		return in.eval(n.Kid(0), env)
	case syntax.List:
		if n.Text == syntax.Results {
			return resultsOf(in.evalItems(n.Kids, env)...)
		}
		return listOf(in.evalItems(n.Kids, env)...)
	case syntax.Record:
		return in.evalRecord(n, env)
	case syntax.Binary:
		return in.evalBinary(n, env)
	case syntax.Not:
		return in.negate(in.eval(n.Kid(0), env))
	case syntax.Cast:
		return in.typed(in.eval(n.Kid(0), env), n.Kid(1), env)
	case syntax.Unwrap:
		return in.unwrap(in.eval(n.Kid(0), env))
	case syntax.Assign:
		return in.evalAssign(n, env)
	case syntax.Declare:
		return in.evalDeclare(n, env)
	case syntax.Function:
		return in.evalFunction(n, env)
	case syntax.Class:
		return in.evalClass(n, env)
	case syntax.Import:
		in.evalImport(n, env)
		return nil
	case syntax.Outer:
		in.shareOuter(n, env)
		return nil
	case syntax.Opaque, syntax.Param, syntax.Case:
		in.evalItems(n.Kids, env)
		if n.Text == syntax.Slice {
			return &value{form: formRange}
		}
		return &value{}
	}
	return in.evalControl(n, env)
}

func (in *interpreter) evalItems(nodes []*syntax.Node, env *scope) []*value {
	items := make([]*value, 0, len(nodes))
	for _, n := range nodes {
		v := in.eval(n, env)
		if n.Is(syntax.Spread) {
			items = append(items, in.elements(v)...)
		} else {
			items = append(items, v)
		}
	}
	return items
}

func (in *interpreter) evalRecord(n *syntax.Node, env *scope) *value {
	record := newObject()
	record.at = place{env.file, n}
	if typ := n.Kid(0); typ != nil {
		if t := in.eval(typ, env); t.kind == kindClass {
			record.class = t.class
		} else {
			record.from = t
		}
	}
	for i, field := range n.Kids[1:] {
		switch {
		case field.Is(syntax.Pair):
			key := field.Text
			if field.Kid(1) != nil {
				key = in.eval(field.Kid(1), env).bestText()
			}
			if v := field.Kid(0); v.Is(syntax.Function) { // a method declares no name
				in.setNew(record, key, in.closure(v, env))
			} else {
				in.setNew(record, key, in.eval(v, env))
			}
		case field.Is(syntax.Spread):
			in.copyFields(record, in.eval(field.Kid(0), env))
		case record.class != nil && i < len(record.class.fields):
			in.setNew(record, record.class.fields[i].name(), in.eval(field, env))
		default:
			in.setNew(record, hole, in.eval(field, env))
		}
	}
	if in.discovering() && len(in.registry.listed) > 0 {
		for _, field := range record.heap.slots {
			in.registry.noteField(record, field.name, cmp.Or(field.value, in.unknown))
		}
	}
	return record
}

// fieldSlot gives each key that is not known a slot of its own.
func (in *interpreter) fieldSlot(object *value, key string) *slot {
	if key == hole {
		key += strconv.Itoa(len(object.heap.slots))
	}
	return object.heap.slot(key)
}

// setNew sets a field of an object under construction, without logging the write.
func (in *interpreter) setNew(object *value, key string, v *value) {
	in.fieldSlot(object, key).value = v
}

// copyFields copies the fields of an object, or a list of pairs, into object. If source is a union, each field may
// also keep its old value.
func (in *interpreter) copyFields(object, source *value) {
	for _, alt := range source.alternatives() {
		switch alt.kind {
		case kindObject, kindModule:
			for _, entry := range in.entries(alt) {
				field := in.fieldSlot(object, entry.name)
				if source.kind == kindUnion || entry.name == restKey {
					entry.value = union(cmp.Or(in.read(field), in.null), entry.value)
				}
				in.set(field, entry.value)
			}
		case kindList:
			for _, pair := range in.elements(alt) {
				if pair.kind == kindList && len(pair.heap.items) == 2 {
					in.set(in.fieldSlot(object, pair.heap.items[0].bestText()), pair.heap.items[1])
				}
			}
		case kindArgument, kindUnknown:
			const maxDefaults = 64
			for _, field := range object.heap.slots[:min(len(object.heap.slots), maxDefaults)] {
				in.steps++
				wasDefault := alt.kind == kindArgument && !strings.HasPrefix(field.name, hole)
				if wasDefault && object.at.file != nil {
					in.set(field, union(in.read(field), in.argumentField(alt, field.name, object.at)))
				}
			}
			if others := object.heap.slot(restKey); alt.form != formFalsy {
				in.set(others, union(in.read(others), alt))
			}
		}
	}
}

// restKey is the key of the field that stands for all the fields of an object that are not known by name.
const restKey = hole + "rest"

func (in *interpreter) boolean(yes bool) *value {
	return &value{kind: kindScalar, text: strconv.FormatBool(yes)}
}

func (in *interpreter) negate(v *value) *value {
	if verdict := v.truth(); verdict != undecided {
		return in.boolean(verdict == alwaysFalse)
	}
	return in.unknown.implying(v.implies.negated())
}

// unwrap continues on the path where v is no failure.
func (in *interpreter) unwrap(v *value) *value {
	in.assume(v.implies.when(true))
	return v
}

func (in *interpreter) evalBinary(n *syntax.Node, env *scope) *value {
	if n.Text == "&&" || n.Text == "||" {
		return in.evalLogic(n, env)
	}
	operands := make([]*value, len(n.Kids))
	for i, kid := range n.Kids {
		operands[i] = in.eval(kid, env)
	}
	return in.operate(n.Text, operands, place{env.file, n})
}

func (in *interpreter) operate(operator string, operands []*value, at place) *value {
	if len(operands) < 2 {
		return in.unknown
	}
	left, right := operands[0], operands[1]
	switch operator {
	case "+", "|":
		return in.add(operator, operands, at)
	case "==":
		return in.equal(left, right)
	case "!=":
		return in.negate(in.equal(left, right))
	case "in":
		return in.contains(right, left)
	case "not in":
		return in.negate(in.contains(right, left))
	case "<", ">", ">=", "<=":
		return in.compareIndex(operator, left)
	case "%":
		if left.alternative(kindText) != nil {
			return in.format(left, argsOf(in.elementsOrSelf(right)...), at, at.file.scope)
		}
	case "/":
		if at.file.language == langPython && right.kind != kindScalar {
			return in.joinPath(operands, markUnderBase, at).marked(markComponents)
		}
	case "*":
		if left.kind == kindText && len(left.taints) == 0 {
			return textValue(left.text + hole)
		}
	}
	return in.unknown
}

// add joins lists, objects or text.
func (in *interpreter) add(operator string, operands []*value, at place) *value {
	switch left, right := operands[0], operands[1]; {
	case left.alternative(kindList) != nil || right.alternative(kindList) != nil && left.kind != kindText:
		sum := listOf()
		for _, operand := range operands {
			sum.heap.items = append(sum.heap.items, in.elements(operand)...)
		}
		return sum
	case operator == "|" && left.kind == kindObject:
		sum := newObject()
		for _, operand := range operands {
			in.copyFields(sum, operand)
		}
		return sum
	case operator == "|" || left.kind == kindScalar && right.kind == kindScalar:
		return in.unknown
	}
	return in.concat(at, operands...)
}

func (in *interpreter) evalLogic(n *syntax.Node, env *scope) *value {
	if name := helperDeclaredBy(n); name != "" {
		return &value{text: name}
	}
	continuesIf, facts := n.Text == "&&", in.facts
	var result *value
	var implied *branchFacts
	for i, kid := range n.Kids {
		v := in.eval(kid, env)
		implied = implied.joined(v.implies)
		if i == len(n.Kids)-1 || in.decide(v) == truthOf(!continuesIf) {
			if !continuesIf || in.decide(v) != alwaysFalse {
				v = union(result, v)
			}
			if result.isNull() && env.frame.omits(n.Kid(0)) && kid.Is(syntax.Record) {
				v = in.inPlaceOf(nil, v)
			}
			result = v
			break
		}
		if in.decide(v) == undecided {
			if continuesIf {
				v = &value{form: formFalsy, implies: v.implies}
			}
			result = union(result, v)
		}
		in.assume(v.implies.when(continuesIf))
	}
	in.facts, in.exit = facts, exitNormal
	return result.implying(implied)
}

// decide evaluates a condition. Discovery treats boolean flags as undecided, since a tool that is registered under a
// flag still counts; so does the run of a script, except for the test of whether it is the main module.
func (in *interpreter) decide(condition *value) truth {
	if in.flow == nil && condition.kind == kindScalar && !condition.isNull() && !condition.selector {
		return undecided
	}
	return condition.truth()
}

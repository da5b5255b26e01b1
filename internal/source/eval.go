package main

import (
	"context"
	"strconv"
	"strings"
)

// A srcInterpreter runs the common form on values that are only partly known.
// Discovery and data flow are both such runs: one watches for registrations,
// the other gives a handler tainted arguments and watches for sinks. It takes
// both sides of a branch and each loop's body once for each known item, so
// every run ends; a budget of steps bounds how late.
type srcInterpreter struct {
	ctx      context.Context
	program  *srcProgram
	registry *srcRegistry
	flow     *srcFlowRun // nil during discovery

	unknown, null, never *srcValue

	exit     srcExit
	facts    []srcFact
	trail    []srcWrite  // assignments, so that a branch or a whole run can be undone
	grown    []srcGrowth // additions to lists, which only the end of a run undoes
	frames   []*srcFrame
	depth    int
	counters []srcCounter

	steps, stepLimit int
}

type srcExit uint8

const (
	srcGoesOn srcExit = iota
	srcJumped
	srcReturned
	srcThrew
)

type srcWrite struct {
	slot  *srcSlot
	value *srcValue
}

type srcGrowth struct {
	box    *srcBox
	length int
}

// A srcScope holds the names of a file, a package, a call or a block.
type srcScope struct {
	srcSlots
	parent *srcScope
	file   *srcFile
	frame  *srcFrame   // the call that it belongs to; nil outside functions
	stars  []*srcValue // modules whose names are all imported
}

func (s *srcScope) inner() *srcScope { return &srcScope{parent: s, file: s.file, frame: s.frame} }

func (in *srcInterpreter) exhausted() bool { return in.steps >= in.stepLimit }

func (in *srcInterpreter) set(slot *srcSlot, v *srcValue) {
	in.trail = append(in.trail, srcWrite{slot, in.read(slot)})
	slot.value = v
}

func (in *srcInterpreter) push(list *srcValue, items ...*srcValue) {
	in.grown = append(in.grown, srcGrowth{list.box, len(list.box.items)})
	for _, item := range items {
		list.box.items = append(list.box.items, in.settled(item))
	}
}

// read returns a slot's value, or nil if it has none.
func (in *srcInterpreter) read(slot *srcSlot) *srcValue {
	if slot == nil {
		return nil
	}
	if compute := slot.compute; compute != nil {
		slot.compute = nil
		in.apart(func() { slot.value = compute() })
	}
	return slot.value
}

// apart does work that happens once, such as loading a module, outside the
// current path: it is never undone, and no handler is blamed for it.
func (in *srcInterpreter) apart(work func()) {
	saved := *in
	in.exit, in.facts, in.trail, in.grown, in.frames, in.counters, in.flow = srcGoesOn, nil, nil, nil, nil, nil, nil
	in.stepLimit = min(in.steps+maxSourceRunSteps, in.program.stepLimit)
	work()
	spent := in.steps - saved.steps
	*in = saved
	in.steps, in.stepLimit = in.steps+spent, min(in.stepLimit+spent, in.program.stepLimit)
}

func (in *srcInterpreter) eval(n *srcNode, scope *srcScope) *srcValue {
	if n == nil || !in.descend() {
		return in.unknown
	}
	v := in.evalNode(n, scope)
	if in.ascend(); v == nil {
		return in.unknown
	}
	return v
}

// descend takes a step into something that may recur. If it returns true, the caller has to ascend again.
func (in *srcInterpreter) descend() bool {
	const deepest, stepsBetweenLooks = 8 * maxSourceNesting, 1 << 14
	if in.exhausted() {
		return false
	}
	if in.steps++; in.steps%stepsBetweenLooks == 0 && in.ctx.Err() != nil {
		in.program.stepLimit, in.stepLimit = 0, 0
	} else if in.depth > deepest {
		in.stepLimit = 0
	}
	in.depth++
	return true
}

func (in *srcInterpreter) ascend() { in.depth-- }

func (in *srcInterpreter) evalNode(n *srcNode, scope *srcScope) *srcValue {
	at := srcPlace{scope.file, n}
	switch n.kind {
	case srcPacked:
		return in.eval(in.program.bodies.unpacked(n, scope.file), scope)
	case srcName:
		return in.lookup(n.text, scope)
	case srcString:
		return &srcValue{kind: srcIsText, text: n.text, at: at}
	case srcScalar:
		return &srcValue{kind: srcIsScalar, text: n.text}
	case srcRegexp:
		return &srcValue{kind: srcIsRegexp, text: n.text}
	case srcTemplate:
		return in.concatEach(at, in.evalItems(n.kids, scope)...)
	case srcMember:
		return in.member(in.eval(n.kid(0), scope), n.text, at)
	case srcIndex:
		return in.index(in.eval(n.kid(0), scope), in.eval(n.kid(1), scope), at)
	case srcCall:
		return in.evalCall(n, scope)
	case srcPair, srcSpread:
		return in.eval(n.kid(0), scope)
	case srcList:
		list := srcListOf(in.evalItems(n.kids, scope)...)
		list.text = n.text
		return list
	case srcRecord:
		return in.evalRecord(n, scope)
	case srcBinary:
		return in.evalBinary(n, scope)
	case srcNot:
		return in.negate(in.eval(n.kid(0), scope))
	case srcCast:
		return in.typed(in.eval(n.kid(0), scope), n.kid(1), scope)
	case srcUnwrap:
		return in.unwrap(in.eval(n.kid(0), scope))
	case srcAssign:
		return in.evalAssign(n, scope)
	case srcDeclare:
		return in.evalDeclare(n, scope)
	case srcFunction:
		return in.evalFunction(n, scope)
	case srcClass:
		return in.evalClass(n, scope)
	case srcImport:
		in.evalImport(n, scope)
		return nil
	case srcOuter:
		in.shareOuter(n, scope)
		return nil
	case srcOpaque, srcParam, srcCase:
		in.evalItems(n.kids, scope)
		return &srcValue{text: n.text}
	}
	return in.evalControl(n, scope)
}

func (in *srcInterpreter) evalItems(nodes []*srcNode, scope *srcScope) []*srcValue {
	items := make([]*srcValue, 0, len(nodes))
	for _, n := range nodes {
		if v := in.eval(n, scope); n.is(srcSpread) {
			items = append(items, in.elements(v)...)
		} else {
			items = append(items, v)
		}
	}
	return items
}

func (in *srcInterpreter) evalRecord(n *srcNode, scope *srcScope) *srcValue {
	record := srcNewObject()
	record.at = srcPlace{scope.file, n}
	if typ := n.kid(0); typ != nil {
		if t := in.eval(typ, scope); t.kind == srcIsClass {
			record.class = t.class
		} else {
			record.from = t
		}
	}
	for i, field := range n.kids[1:] {
		switch {
		case field.is(srcPair):
			key := field.text
			if field.kid(1) != nil {
				key = in.eval(field.kid(1), scope).wording()
			}
			if value := field.kid(0); value.is(srcFunction) { // a method declares no name
				in.setNew(record, key, in.closure(value, scope))
			} else {
				in.setNew(record, key, in.eval(value, scope))
			}
		case field.is(srcSpread):
			in.absorb(record, in.eval(field.kid(0), scope))
		case record.class != nil && i < len(record.class.fields):
			in.setNew(record, record.class.fields[i].name(), in.eval(field, scope))
		default:
			in.setNew(record, srcHole, in.eval(field, scope))
		}
	}
	return record
}

// fieldSlot gives each key that is not known a slot of its own.
func (in *srcInterpreter) fieldSlot(object *srcValue, key string) *srcSlot {
	if key == srcHole {
		key += strconv.Itoa(len(object.box.slots))
	}
	return object.box.slot(key)
}

// setNew fills a field of an object that is being made, which no branch has to undo.
func (in *srcInterpreter) setNew(object *srcValue, key string, v *srcValue) {
	in.fieldSlot(object, key).value = v
}

// absorb copies the fields of an object, or a list of pairs, into another.
func (in *srcInterpreter) absorb(object, source *srcValue) {
	for _, option := range source.options() {
		switch option.kind {
		case srcIsObject, srcIsModule:
			for _, entry := range in.entries(option) {
				in.set(in.fieldSlot(object, entry.name), entry.value)
			}
		case srcIsList:
			for _, pair := range in.elements(option) {
				if pair.kind == srcIsList && len(pair.box.items) == 2 {
					in.set(in.fieldSlot(object, pair.box.items[0].wording()), pair.box.items[1])
				}
			}
		case srcIsArgument, srcIsUnknown:
			const mostDefaults = 64
			for _, field := range object.box.slots[:min(len(object.box.slots), mostDefaults)] {
				if in.steps++; option.kind == srcIsArgument && !strings.HasPrefix(field.name, srcHole) && object.at.file != nil { // it was a default
					in.set(field, srcEither(in.read(field), in.argumentField(option, field.name, object.at)))
				}
			}
			in.set(object.box.slot(srcRest), option)
		}
	}
}

// srcRest is the field that answers for the ones that an object does not list.
const srcRest = srcHole + "rest"

func (in *srcInterpreter) boolean(yes bool) *srcValue {
	return &srcValue{kind: srcIsScalar, text: strconv.FormatBool(yes)}
}

func (in *srcInterpreter) negate(v *srcValue) *srcValue {
	if truth := v.truth(); truth != srcMaybe {
		return in.boolean(truth == srcNo)
	}
	return in.unknown.tested(v.tests.negated())
}

// unwrap continues on the path where v is no failure.
func (in *srcInterpreter) unwrap(v *srcValue) *srcValue {
	in.assume(v.tests.when(true))
	return v
}

func (in *srcInterpreter) evalBinary(n *srcNode, scope *srcScope) *srcValue {
	if n.text == "&&" || n.text == "||" {
		return in.evalLogic(n, scope)
	}
	operands := make([]*srcValue, len(n.kids))
	for i, kid := range n.kids {
		operands[i] = in.eval(kid, scope)
	}
	return in.operate(n.text, operands, srcPlace{scope.file, n})
}

func (in *srcInterpreter) operate(operator string, operands []*srcValue, at srcPlace) *srcValue {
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
		if left.option(srcIsText) != nil {
			return in.format(left, srcArgsOf(in.elementsOrSelf(right)...), at, at.file.scope)
		}
	case "/":
		if at.file.language == langPython && right.kind != srcIsScalar {
			return in.joinPath(operands, markUnderBase, at).marked(markComponents)
		}
	case "*":
		if left.kind == srcIsText && len(left.taints) == 0 {
			return srcText(left.text + srcHole)
		}
	}
	return in.unknown
}

// add joins lists, objects or text.
func (in *srcInterpreter) add(operator string, operands []*srcValue, at srcPlace) *srcValue {
	switch left, right := operands[0], operands[1]; {
	case left.option(srcIsList) != nil || right.option(srcIsList) != nil && left.kind != srcIsText:
		sum := srcListOf()
		for _, operand := range operands {
			sum.box.items = append(sum.box.items, in.elements(operand)...)
		}
		return sum
	case operator == "|" && left.kind == srcIsObject:
		sum := srcNewObject()
		for _, operand := range operands {
			in.absorb(sum, operand)
		}
		return sum
	case operator == "|" || left.kind == srcIsScalar && right.kind == srcIsScalar:
		return in.unknown
	}
	return in.concatEach(at, operands...)
}

func (in *srcInterpreter) evalLogic(n *srcNode, scope *srcScope) *srcValue {
	goesOnIf, facts := n.text == "&&", in.facts
	var result *srcValue
	var tests *srcTests
	for i, kid := range n.kids {
		v := in.eval(kid, scope)
		tests = tests.joined(v.tests)
		if i == len(n.kids)-1 || in.decide(v) == srcTruthOf(!goesOnIf) {
			if !goesOnIf || in.decide(v) != srcNo {
				v = srcEither(result, v)
			}
			result = v
			break
		}
		if in.decide(v) == srcMaybe {
			if goesOnIf {
				v = in.unknown.tested(v.tests)
			}
			result = srcEither(result, v)
		}
		in.assume(v.tests.when(goesOnIf))
	}
	in.facts, in.exit = facts, srcGoesOn
	return result.tested(tests)
}

// decide says which way a condition goes. Discovery lets no flag decide, since a registration under one still counts.
func (in *srcInterpreter) decide(condition *srcValue) srcTruth {
	if in.flow == nil && condition.kind == srcIsScalar && !condition.isNull() {
		return srcMaybe
	}
	return condition.truth()
}

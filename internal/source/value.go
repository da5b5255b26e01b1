package main

import (
	"slices"
	"strings"
)

type srcValueKind uint8

const (
	srcIsUnknown  srcValueKind = iota // text is the name it goes by; from is what it is a member or a result of
	srcIsText                         // srcHole stands for each part that is not known
	srcIsScalar                       // a boolean, a number or null
	srcIsRegexp                       // text is the pattern
	srcIsList                         // box.items
	srcIsObject                       // box's fields, and perhaps a class
	srcIsFunction                     // from is its receiver, and args are already bound
	srcIsClass                        // from is the receiver, if it stands for super
	srcIsModule                       // text is its name
	srcIsArgument                     // what a tool's caller sent, or a field of it, unchanged
	srcIsRequest                      // the message around a tool's arguments; from is the tool's name
	srcIsEither                       // box.items are the possibilities
)

// srcHole cannot occur in text that was read as UTF-8.
const srcHole = "\xff"

func srcHasHole(text string) bool { return strings.Contains(text, srcHole) }

// A srcValue is what is known of an expression. Only its box ever changes.
type srcValue struct {
	kind     srcValueKind
	unsure   bool // code that was not followed may have changed it, so no branch is decided by it
	called   bool // an unknown value that a call returned
	imported bool // an unknown value that is a module from outside the tree
	keyed    bool // an unknown value that was looked up under the name in text
	selector bool // the name of the tool that a dispatcher is asked for

	text     string
	taints   []srcTaint
	tests    *srcTests
	from     *srcValue
	args     []srcArg
	box      *srcBox
	function *srcClosure
	class    *srcClassInfo
	module   *srcScope
	schema   *srcSchema
	at       srcPlace
}

type srcPlace struct {
	file *srcFile
	node *srcNode
}

func (p srcPlace) position() position { return p.file.position(int(p.node.start)) }

// A srcArg is one argument of a call. It has no name if it is given by position.
type srcArg struct {
	name  string
	value *srcValue
}

// A srcBox holds what code can change in place.
type srcBox struct {
	srcSlots
	items []*srcValue
}

// A srcSlot is a variable or a field.
type srcSlot struct {
	name     string
	value    *srcValue        // nil until it is assigned
	compute  func() *srcValue // gives the value on first use
	constant bool
	local    bool // it ends with its function
	exported bool
}

// srcSlots keeps slots in order, and indexes them once they are many.
type srcSlots struct {
	slots  []*srcSlot
	byName map[string]*srcSlot
}

func (s *srcSlots) find(name string) *srcSlot {
	if s.byName != nil {
		return s.byName[name]
	}
	for _, slot := range s.slots {
		if slot.name == name {
			return slot
		}
	}
	return nil
}

func (s *srcSlots) slot(name string) *srcSlot {
	const fewSlots = 12
	slot := s.find(name)
	if slot != nil {
		return slot
	}
	slot = &srcSlot{name: name}
	if s.slots = append(s.slots, slot); s.byName != nil {
		s.byName[name] = slot
	} else if len(s.slots) > fewSlots {
		s.byName = map[string]*srcSlot{}
		for _, each := range s.slots {
			s.byName[each.name] = each
		}
	}
	return slot
}

func srcText(text string) *srcValue { return &srcValue{kind: srcIsText, text: text} }

func srcListOf(items ...*srcValue) *srcValue {
	return &srcValue{kind: srcIsList, box: &srcBox{items: slices.Clip(items)}}
}

func srcNewObject() *srcValue { return &srcValue{kind: srcIsObject, box: &srcBox{}} }

func (v *srcValue) is(kind srcValueKind) bool { return v != nil && v.kind == kind }
func (v *srcValue) isNull() bool              { return v.is(srcIsScalar) && v.text == "null" }
func (v *srcValue) isTrue() bool              { return v.is(srcIsScalar) && v.text == "true" }
func (v *srcValue) isFalse() bool             { return v.is(srcIsScalar) && v.text == "false" }

func (v *srcValue) copy() *srcValue {
	twin := *v
	return &twin
}

// options lists what v may be.
func (v *srcValue) options() []*srcValue {
	if v.is(srcIsEither) {
		return v.box.items
	} else if v == nil {
		return nil
	}
	return []*srcValue{v}
}

// option returns the first possibility of a kind, or nil.
func (v *srcValue) option(kind srcValueKind) *srcValue {
	if v.is(kind) {
		return v
	} else if v.is(srcIsEither) {
		for _, option := range v.box.items {
			if option.kind == kind {
				return option
			}
		}
	}
	return nil
}

// exact returns the text of a string that is known in full and has one possibility.
func (v *srcValue) exact() (string, bool) {
	if !v.is(srcIsText) || len(v.taints) > 0 || srcHasHole(v.text) {
		return "", false
	}
	return v.text, true
}

// wording is the best that is known of v as text: a full possibility, else one with holes, else a hole.
func (v *srcValue) wording() string {
	best := srcHole
	if v.is(srcIsText) || v.is(srcIsScalar) && !v.isNull() {
		return v.text
	} else if v.is(srcIsEither) {
		for _, option := range v.box.items {
			if text, ok := option.exact(); ok && text != "" {
				return text
			} else if option.kind == srcIsText && (best == srcHole || best == "") {
				best = option.text
			}
		}
	}
	return best
}

type srcTruth uint8

const (
	srcMaybe srcTruth = iota
	srcYes
	srcNo
)

func srcTruthOf(yes bool) srcTruth {
	if yes {
		return srcYes
	}
	return srcNo
}

func (v *srcValue) truth() srcTruth {
	switch text, exact := v.exact(); {
	case v.unsure:
	case exact:
		return srcTruthOf(text != "")
	case v.isTrue() || v.isFalse() || v.isNull():
		return srcTruthOf(v.isTrue())
	}
	return srcMaybe
}

// blurred is v as a value that may have been replaced.
func (v *srcValue) blurred() *srcValue {
	if v.unsure || v.selector || v.kind != srcIsScalar && v.kind != srcIsText {
		return v
	}
	v = v.copy()
	v.unsure = true
	return v
}

// longestChain bounds a walk along what an unknown value came from.
const longestChain = 24

// comesFrom reports whether some name in the chain that v came from passes the test.
func (v *srcValue) comesFrom(test func(name string) bool) bool {
	for range longestChain {
		if v == nil {
			break
		} else if v.kind != srcIsText && test(v.text) {
			return true
		}
		v = v.from
	}
	return false
}

// arg returns the argument at a position, or the one with one of the names, or nil.
func srcArgAt(args []srcArg, position int, names ...string) *srcValue {
	for _, a := range args {
		if a.name == "" {
			if position--; position == -1 {
				return a.value
			}
		} else if slices.Contains(names, a.name) {
			return a.value
		}
	}
	return nil
}

func srcPositional(args []srcArg) []*srcValue {
	values := make([]*srcValue, 0, len(args))
	for _, a := range args {
		if a.name == "" {
			values = append(values, a.value)
		}
	}
	return values
}

func srcArgsOf(values ...*srcValue) []srcArg {
	args := make([]srcArg, len(values))
	for i, v := range values {
		args[i].value = v
	}
	return args
}

// srcEither is a value that may be a or b. Either may be nil. Possibilities past maxSourceOptions keep only their taints.
func srcEither(a, b *srcValue) *srcValue {
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	case a.isNull():
		return b.blurred()
	case b.isNull():
		return a.blurred()
	case a.kind == srcIsList && b.kind == srcIsList && a.text == srcResults && b.text == srcResults && len(a.box.items) == len(b.box.items):
		both := srcListOf(slices.Clone(a.box.items)...)
		for i, item := range b.box.items {
			both.box.items[i] = srcEither(both.box.items[i], item)
		}
		both.text = srcResults
		return both
	}
	options := slices.Clone(a.options())
	for _, option := range b.options() {
		i := slices.IndexFunc(options, option.resembles)
		switch {
		case i < 0 && len(options) < maxSourceOptions:
			options = append(options, option)
		case i < 0:
			last := len(options) - 1
			options[last] = &srcValue{text: srcMore, taints: srcJoinTaints(options[last].allTaints(), option.allTaints())}
		case options[i] != option && (len(option.taints) > 0 || option.unsure):
			merged := options[i].copy()
			if len(option.text) > len(merged.text) {
				merged.text = option.text
			}
			merged.taints, merged.unsure = srcJoinTaints(merged.taints, option.taints), true
			options[i] = merged
		}
	}
	if len(options) == 1 {
		return options[0]
	}
	return &srcValue{kind: srcIsEither, box: &srcBox{items: options}}
}

// resembles reports whether one value can stand for both, given the taints of both.
func (v *srcValue) resembles(other *srcValue) bool {
	if v == other || v.kind != other.kind {
		return v == other
	}
	switch v.kind {
	case srcIsText:
		return v.text == other.text || len(v.taints) > 0 && len(other.taints) > 0
	case srcIsScalar:
		return v.text == other.text
	case srcIsUnknown:
		return v.text == other.text && v.from == other.from && len(v.args)+len(other.args) == 0
	case srcIsArgument:
		return v.taints[0].origin == other.taints[0].origin
	case srcIsList, srcIsObject:
		return v.box == other.box
	}
	return false
}

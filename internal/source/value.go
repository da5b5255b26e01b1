// This file defines a value, which is what is known of an expression, and how two possibilities become one.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// A valueKind says which of a value's fields have a meaning.
type valueKind uint8

const (
	isUnknown  valueKind = iota // text is the name it goes by; from is what it is a member or a result of
	isText                      // hole stands for each part that is not known
	isScalar                    // a boolean, a number or null
	isRegexp                    // text is the pattern
	isList                      // box.items
	isObject                    // box's fields, and perhaps a class
	isFunction                  // from is its receiver, and args are already bound
	isClass                     // from is the receiver, if it stands for super
	isModule                    // text is its name
	isArgument                  // what a tool's caller sent, or a field of it, unchanged
	isRequest                   // the message around a tool's arguments; from is the tool's name
	isEither                    // box.items are the possibilities
)

// A form singles out the values of a kind that some construct treats in a way of its own.
type form uint8

const (
	formPlain    form = iota
	formResults       // a list: the several results of a Go function
	formUnset         // a list: a Go slice of tools that nothing was seen to fill
	formMap           // an object that yields pairs when iterated over
	formSuper         // a class that stands for its bases
	formRange         // an unknown index that takes a slice
	formTypeOf        // an unknown result of typeof; from is the operand
	formSearch        // an unknown result of indexOf, whose tests are those of "was found"
	formProperty      // an unknown property of a JSON Schema that a library made
	formInsides       // an unknown zod schema that stands for its own _def
	formComputed      // an unknown member of a server, under a name that is not known
	formFalsy         // an unknown value that && passed on, and that therefore holds nothing
	formMore          // an unknown option that stands for the possibilities past limits.SourceOptions
)

// hole cannot occur in text that was read as UTF-8.
const hole = "\xff"

func hasHole(content string) bool { return strings.Contains(content, hole) }

// A value is what is known of an expression. Only its box ever changes.
type value struct {
	kind     valueKind
	form     form
	unsure   bool // code that was not followed may have changed it, so no branch is decided by it
	perhaps  bool // a scalar that is there only on some paths
	called   bool // an unknown value that a call returned
	imported bool // an unknown value that is a module from outside the tree
	keyed    bool // an unknown value that was looked up under the name in text
	selector bool // the name of the tool that a dispatcher is asked for

	text     string // its content or its name, as its kind says; never a flag
	taints   []taint
	tests    *tests
	from     *value
	args     []arg
	box      *box
	function *closure
	class    *classInfo
	module   *scope
	schema   *schema
	at       place
}

// A place is a piece of syntax in a file.
type place struct {
	file *file
	node *syntax.Node
}

func (p place) position() text.Position { return p.file.Position(int(p.node.Start)) }

// An arg is one argument of a call. It has no name if it is given by position.
type arg struct {
	name  string
	value *value
}

// A box holds what code can change in place.
type box struct {
	slotTable
	items    []*value
	shuffled bool // the order of the items is not known
}

// A slot is a variable or a field.
type slot struct {
	name     string
	value    *value        // nil until it is assigned
	compute  func() *value // gives the value on first use
	constant bool
	local    bool // it ends with its function
	exported bool
}

// slotTable keeps slots in order, and indexes them once they are many.
type slotTable struct {
	slots  []*slot
	byName map[string]*slot
}

func (s *slotTable) find(name string) *slot {
	if s.byName != nil {
		return s.byName[name]
	}
	for _, cell := range s.slots {
		if cell.name == name {
			return cell
		}
	}
	return nil
}

// slot finds the slot of a name, or adds one.
func (s *slotTable) slot(name string) *slot {
	const fewSlots = 12
	held := s.find(name)
	if held != nil {
		return held
	}
	held = &slot{name: name}
	s.slots = append(s.slots, held)
	if s.byName != nil {
		s.byName[name] = held
	} else if len(s.slots) > fewSlots {
		s.byName = map[string]*slot{}
		for _, each := range s.slots {
			s.byName[each.name] = each
		}
	}
	return held
}

func textValue(content string) *value { return &value{kind: isText, text: content} }

func listOf(items ...*value) *value {
	return &value{kind: isList, box: &box{items: slices.Clip(items)}}
}

// resultsOf is what a Go function with several results returns.
func resultsOf(items ...*value) *value {
	results := listOf(items...)
	results.form = formResults
	return results
}

func newObject() *value { return &value{kind: isObject, box: &box{}} }

func (v *value) is(kind valueKind) bool { return v != nil && v.kind == kind }
func (v *value) isNull() bool           { return v.is(isScalar) && v.text == "null" }
func (v *value) isTrue() bool           { return v.is(isScalar) && v.text == "true" }
func (v *value) isFalse() bool          { return v.is(isScalar) && v.text == "false" }

func (v *value) copy() *value {
	twin := *v
	return &twin
}

// options lists what v may be.
func (v *value) options() []*value {
	if v.is(isEither) {
		return v.box.items
	} else if v == nil {
		return nil
	}
	return []*value{v}
}

// option returns the first possibility of a kind, or nil.
func (v *value) option(kind valueKind) *value {
	if v.is(kind) {
		return v
	} else if v.is(isEither) {
		for _, option := range v.box.items {
			if option.kind == kind {
				return option
			}
		}
	}
	return nil
}

// exact returns the text of a string that is known in full and has one possibility.
func (v *value) exact() (string, bool) {
	if !v.is(isText) || len(v.taints) > 0 || hasHole(v.text) {
		return "", false
	}
	return v.text, true
}

// wording is the best that is known of v as text: a full possibility, else one with holes, else a hole.
func (v *value) wording() string {
	best := hole
	if v.is(isText) || v.is(isScalar) && !v.isNull() {
		return v.text
	} else if v.is(isEither) {
		for _, option := range v.box.items {
			if content, ok := option.exact(); ok && content != "" {
				return content
			} else if option.kind == isText && (best == hole || best == "") {
				best = option.text
			}
		}
	}
	return best
}

// A truth says whether a condition holds, as far as is known.
type truth uint8

const (
	maybe truth = iota
	surely
	never
)

func truthOf(yes bool) truth {
	if yes {
		return surely
	}
	return never
}

func (v *value) truth() truth {
	switch content, exact := v.exact(); {
	case v.unsure:
	case exact:
		return truthOf(content != "")
	case v.isTrue() || v.isFalse() || v.isNull():
		return truthOf(v.isTrue())
	}
	return maybe
}

// blurred is v as a value that may have been replaced.
func (v *value) blurred() *value {
	if v.unsure || v.selector || v.kind != isScalar && v.kind != isText {
		return v
	}
	v = v.copy()
	v.unsure = true
	return v
}

// orNothing is v as a value that may also be missing.
func (v *value) orNothing() *value {
	if v.kind != isScalar || v.perhaps {
		return v.blurred()
	}
	v = v.copy()
	v.unsure, v.perhaps = true, true
	return v
}

// longestChain bounds a walk along what an unknown value came from.
const longestChain = 24

// comesFrom reports whether some name in the chain that v came from passes the test.
func (v *value) comesFrom(test func(name string) bool) bool {
	for range longestChain {
		if v == nil {
			break
		} else if v.kind != isText && test(v.text) {
			return true
		}
		v = v.from
	}
	return false
}

// argAt returns the argument at a position, or the one with one of the names, or nil.
func argAt(args []arg, position int, names ...string) *value {
	for _, a := range args {
		if a.name == "" {
			position--
			if position == -1 {
				return a.value
			}
		} else if slices.Contains(names, a.name) {
			return a.value
		}
	}
	return nil
}

func positional(args []arg) []*value {
	values := make([]*value, 0, len(args))
	for _, a := range args {
		if a.name == "" {
			values = append(values, a.value)
		}
	}
	return values
}

func argsOf(values ...*value) []arg {
	args := make([]arg, len(values))
	for i, v := range values {
		args[i].value = v
	}
	return args
}

// either is a value that may be a or b, of which one or both may be nil.
// Possibilities past limits.SourceOptions keep only their taints.
func either(a, b *value) *value {
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	case a.isNull():
		return b.orNothing()
	case b.isNull():
		return a.orNothing()
	case a.form == formResults && b.form == formResults && len(a.box.items) == len(b.box.items):
		both := resultsOf(slices.Clone(a.box.items)...)
		for i, item := range b.box.items {
			both.box.items[i] = either(both.box.items[i], item)
		}
		return both
	}
	options := slices.Clone(a.options())
	for _, option := range b.options() {
		i := slices.IndexFunc(options, option.resembles)
		switch {
		case i < 0 && len(options) < limits.SourceOptions:
			options = append(options, option)
		case i < 0:
			last := len(options) - 1
			options[last] = &value{form: formMore, taints: joinTaints(options[last].allTaints(), option.allTaints())}
		case options[i] != option && (len(option.taints) > 0 || option.unsure):
			merged := options[i].copy()
			if len(option.text) > len(merged.text) {
				merged.text = option.text
			}
			merged.taints, merged.unsure = joinTaints(merged.taints, option.taints), true
			merged.perhaps = merged.perhaps || option.perhaps
			options[i] = merged
		}
	}
	if len(options) == 1 {
		return options[0]
	}
	return &value{kind: isEither, box: &box{items: options}}
}

// resembles reports whether one value can stand for both, given the taints of both.
func (v *value) resembles(other *value) bool {
	if v == other || v.kind != other.kind {
		return v == other
	}
	switch v.kind {
	case isText:
		return v.text == other.text || len(v.taints) > 0 && len(other.taints) > 0
	case isScalar:
		return v.text == other.text
	case isUnknown:
		return v.text == other.text && v.form == other.form && v.from == other.from && len(v.args)+len(other.args) == 0
	case isArgument:
		return v.taints[0].origin == other.taints[0].origin
	case isList, isObject:
		return v.box == other.box
	}
	return false
}

// This file defines abstract values and their union.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// A valueKind selects which of a value's fields are in use.
type valueKind uint8

const (
	kindUnknown  valueKind = iota // text is its name; from is the value that it is a member or a result of
	kindText                      // hole stands for each part that is not known
	kindScalar                    // a boolean, a number or null
	kindRegexp                    // text is the pattern
	kindList                      // heap.items
	kindObject                    // heap's slots, and perhaps a class
	kindFunction                  // from is its receiver, and args are already bound
	kindClass                     // from is the receiver, if it stands for super
	kindModule                    // text is its name
	kindArgument                  // what a tool's caller sent, or a field of it, unchanged
	kindRequest                   // the message around a tool's arguments; from is the tool's name
	kindUnion                     // heap.items are the alternatives
)

// A form refines a [valueKind] for values that some construct treats specially.
type form uint8

const (
	formPlain       form = iota
	formResults          // a list: the several results of a Go function
	formUnset            // a list: a Go slice of tools that nothing was seen to fill
	formMap              // an object that yields pairs when iterated over
	formNoOptions        // the empty object that stands in for a parameter which the call left out
	formSuper            // a class that stands for its bases
	formPathParts        // an unknown list: a text that was split at its slashes
	formRange            // an unknown index that takes a slice
	formTypeOf           // an unknown result of typeof; from is the operand
	formSearch           // an unknown result of indexOf, whose branch facts are those of "was found"
	formProperty         // an unknown property of a JSON Schema that a library made
	formZodDef           // an unknown zod schema that stands for its own _def
	formComputed         // an unknown member of a server, under a name that is not known
	formFalsy            // an unknown value that && passed on, and that therefore holds nothing
	formEnvironment      // the environment of a script
	formStream           // an unknown value that stands for a script's [stream]
	formOverflow         // an unknown value that stands for the alternatives past limits.SourceOptions
)

// hole is the placeholder for an unknown part of a text. The byte cannot occur in valid UTF-8.
const hole = "\xff"

func hasHole(content string) bool { return strings.Contains(content, hole) }

// A value is an abstract value: what is known about an expression. It is immutable, apart from its heap cell.
type value struct {
	kind      valueKind
	form      form
	uncertain bool // code that was not followed may have changed it, so no branch is decided by it
	optional  bool // a scalar that is there only on some paths
	called    bool // an unknown value that a call returned
	imported  bool // an unknown value that is a module from outside the tree
	keyed     bool // an unknown value that was looked up under the name in text
	selector  bool // the name of the tool that a dispatcher is asked for; in a script, __name__ or a test of it

	text     string // its content or its name, as its kind says; never a flag
	taints   []taint
	implies  *branchFacts
	from     *value
	args     []arg
	heap     *heapCell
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

func (a arg) isTainted() bool { return len(a.value.allTaints()) > 0 }

// A heapCell holds the mutable contents of a list or an object. Values that alias each other share one.
type heapCell struct {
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
	local    bool // it is a function's local variable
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

func textValue(content string) *value { return &value{kind: kindText, text: content} }

func listOf(items ...*value) *value {
	return &value{kind: kindList, heap: &heapCell{items: slices.Clip(items)}}
}

// resultsOf is what a Go function with several results returns.
func resultsOf(items ...*value) *value {
	results := listOf(items...)
	results.form = formResults
	return results
}

func newObject() *value { return &value{kind: kindObject, heap: &heapCell{}} }

func (v *value) is(kind valueKind) bool { return v != nil && v.kind == kind }
func (v *value) isNull() bool           { return v.is(kindScalar) && v.text == "null" }
func (v *value) isTrue() bool           { return v.is(kindScalar) && v.text == "true" }
func (v *value) isFalse() bool          { return v.is(kindScalar) && v.text == "false" }

func (v *value) copy() *value {
	clone := *v
	return &clone
}

// alternatives lists the members of a union, or v itself if it is no union.
func (v *value) alternatives() []*value {
	if v.is(kindUnion) {
		return v.heap.items
	} else if v == nil {
		return nil
	}
	return []*value{v}
}

// alternative returns the first alternative of a kind, or nil.
func (v *value) alternative(kind valueKind) *value {
	if v.is(kind) {
		return v
	} else if v.is(kindUnion) {
		for _, alt := range v.heap.items {
			if alt.kind == kind {
				return alt
			}
		}
	}
	return nil
}

// exact returns the text of a constant string: one that is untainted, has no holes and is no union.
func (v *value) exact() (string, bool) {
	if !v.is(kindText) || len(v.taints) > 0 || hasHole(v.text) {
		return "", false
	}
	return v.text, true
}

// bestText returns the most complete text that v may be: a constant, else a text with holes, else a hole.
func (v *value) bestText() string {
	best := hole
	if v.is(kindText) || v.is(kindScalar) && !v.isNull() {
		return v.text
	} else if v.is(kindUnion) {
		for _, alt := range v.heap.items {
			if content, ok := alt.exact(); ok && content != "" {
				return content
			} else if alt.kind == kindText && (best == hole || best == "") {
				best = alt.text
			}
		}
	}
	return best
}

// A truth is the three-valued result of a condition.
type truth uint8

const (
	undecided truth = iota
	alwaysTrue
	alwaysFalse
)

func truthOf(yes bool) truth {
	if yes {
		return alwaysTrue
	}
	return alwaysFalse
}

func (v *value) truth() truth {
	switch content, exact := v.exact(); {
	case v.uncertain:
	case exact:
		return truthOf(content != "")
	case v.isTrue() || v.isFalse() || v.isNull():
		return truthOf(v.isTrue())
	}
	return undecided
}

// asUncertain returns v marked as possibly overwritten by code that was not followed, so that it decides no branch.
func (v *value) asUncertain() *value {
	if v.uncertain || v.selector || v.kind != kindScalar && v.kind != kindText {
		return v
	}
	v = v.copy()
	v.uncertain = true
	return v
}

// asOptional returns v marked as possibly null.
func (v *value) asOptional() *value {
	if v.kind != kindScalar || v.optional {
		return v.asUncertain()
	}
	v = v.copy()
	v.uncertain, v.optional = true, true
	return v
}

// maxChainLength bounds a walk along value.from.
const maxChainLength = 24

// comesFrom reports whether any name in v's access path, such as a, b or c in a.b().c, passes the test.
func (v *value) comesFrom(test func(name string) bool) bool {
	for range maxChainLength {
		if v == nil {
			break
		} else if v.kind != kindText && test(v.text) {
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

// union joins two abstract values, either of which may be nil. Alternatives past limits.SourceOptions collapse into
// one that keeps only their taints.
func union(a, b *value) *value {
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	case a.isNull():
		return b.asOptional()
	case b.isNull():
		return a.asOptional()
	case a.form == formResults && b.form == formResults && len(a.heap.items) == len(b.heap.items):
		both := resultsOf(slices.Clone(a.heap.items)...)
		for i, item := range b.heap.items {
			both.heap.items[i] = union(both.heap.items[i], item)
		}
		return both
	}
	options, changed := a.alternatives(), false
	change := func() {
		if !changed {
			options, changed = append(make([]*value, 0, len(options)+1), options...), true
		}
	}
	for j, alt := range b.alternatives() {
		if j < len(options) && options[j] == alt { // both grew from one union
			continue
		}
		if options[len(options)-1].form == formOverflow && !alt.uncertain && len(alt.nearTaints()) == 0 {
			continue // nothing of it would be kept
		}
		i := slices.IndexFunc(options, func(option *value) bool { return option.kind == alt.kind && alt.canMergeWith(option) })
		switch last := len(options) - 1; {
		case i < 0 && len(options) < limits.SourceOptions:
			change()
			options = append(options, alt)
		case i < 0:
			kept := options[last].nearTaints()
			if taints := joinTaints(kept, alt.nearTaints()); len(taints) > len(kept) || options[last].form != formOverflow {
				change()
				options[last] = &value{form: formOverflow, taints: taints}
			}
		case options[i] != alt && (len(alt.taints) > 0 || alt.uncertain && (!options[i].uncertain || alt.optional)):
			merged := options[i].copy()
			if len(alt.text) > len(merged.text) {
				merged.text = alt.text
			}
			merged.taints, merged.uncertain = joinTaints(merged.taints, alt.taints), true
			merged.optional = merged.optional || alt.optional
			change()
			options[i] = merged
		}
	}
	if !changed && a.implies == nil {
		return a
	} else if len(options) == 1 {
		return options[0]
	}
	return &value{kind: kindUnion, heap: &heapCell{items: options}}
}

// isFull reports whether v is a union that has no room for another alternative.
func (v *value) isFull() bool {
	return v.is(kindUnion) && v.heap.items[len(v.heap.items)-1].form == formOverflow
}

// joinAll returns the union of what pick gives for each item, or nil. Once the union is full only taints can be added
// to it, and discovery has none.
func joinAll[T any](in *interpreter, items []T, pick func(T) *value) (joined *value) {
	for _, item := range items {
		if joined.isFull() && in.discovering() {
			break
		}
		v := pick(item)
		if pairs := len(joined.alternatives()) * len(v.alternatives()); !joined.isFull() {
			in.steps += pairs / 16
		}
		in.steps++
		joined = union(joined, v)
	}
	return joined
}

// canMergeWith reports whether a union can keep v and other as one alternative, with the taints of both.
func (v *value) canMergeWith(other *value) bool {
	if v == other || v.kind != other.kind {
		return v == other
	}
	switch v.kind {
	case kindText:
		return v.text == other.text || len(v.taints) > 0 && len(other.taints) > 0 && !isOutsideData(v.taints)
	case kindScalar:
		return v.text == other.text
	case kindUnknown:
		return v.text == other.text && v.form == other.form && v.form != formStream && v.from == other.from &&
			len(v.args)+len(other.args) == 0
	case kindArgument:
		return v.taints[0].origin == other.taints[0].origin
	case kindList, kindObject:
		return v.heap == other.heap
	}
	return false
}

// displayText replaces each hole with an ellipsis.
func displayText(text string) string { return strings.ToValidUTF8(text, "…") }

// code is the source text of a node, up to a generous length.
func (p place) code() string {
	const longest = 4 << 10
	text := p.file.Text[min(int(p.node.Start), len(p.file.Text)):min(int(p.node.End), len(p.file.Text))]
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

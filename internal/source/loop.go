// This file runs loops, once for each item that is known.

package source

import (
	"slices"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// A loopCounter is the index variable of a running loop. Its value is unknown, but in discovery a list that it indexes
// yields one item for each iteration.
type loopCounter struct {
	value                 *value // in this iteration; nil if the loop has none
	iteration, iterations int
	unbounded             bool // the number of iterations is taken from the lists that it indexes
}

// iterate runs a loop's body for each item. The body may declare its index variable with setCounter. Where data is
// followed, a search by the tool's name skips the other tools, and a loop that has become costly runs once more, on
// the union of the items that are left.
func (in *interpreter) iterate(items []*value, body func(item *value)) {
	const cheap = 5_000
	own, start := len(in.counters), in.steps
	in.counters = append(in.counters, loopCounter{iterations: len(items), unbounded: len(items) == 1})
	for iteration := 0; iteration < in.counters[own].iterations && !in.exhausted(); iteration++ {
		in.counters[own].iteration, in.counters[own].value = iteration, nil
		if (in.isCoarse() || !in.discovering() && in.steps-start > cheap) && iteration < len(items) {
			body(in.anyElement(listOf(items[iteration:]...)))
			break
		}
		if iteration > 0 || in.flow == nil {
			body(items[min(iteration, len(items)-1)])
			continue
		}
		in.flow.lastCompared = ""
		body(items[0])
		items = in.flow.searchedFor(items)
		in.counters[own].iterations = len(items)
	}
	in.counters = in.counters[:own]
}

func (in *interpreter) setCounter(v *value) {
	if in.flow == nil && v.is(kindUnknown) && v != in.unknown {
		in.counters[len(in.counters)-1].value = v
	}
}

// itemAtCounter returns the list's item for the current iteration, or nil unless key is a counter that covers the
// list.
func (in *interpreter) itemAtCounter(list, key *value) *value {
	i, items := slices.IndexFunc(in.counters, func(c loopCounter) bool { return c.value == key }), list.heap.items
	if i < 0 || len(items) == 0 || items[0].kind == kindScalar { // a table of numbers cannot hold definitions
		return nil
	}
	c := &in.counters[i]
	if c.unbounded && c.iteration == 0 {
		c.iterations = max(c.iterations, len(items))
	}
	if c.iteration >= len(items) || len(items) > c.iterations {
		return nil
	}
	return items[c.iteration]
}

var boundOperators = text.WordSet("< <= > >= !=")

// comparedName is the variable that the head of a loop compares with a bound, or nil.
func comparedName(head *syntax.Node) *syntax.Node {
	if head.Is(syntax.Binary) && head.Kid(0).Is(syntax.Name) && boundOperators[head.Text] {
		return head.Kid(0)
	} else if head.Is(syntax.Block) || head.Is(syntax.Binary) && head.Text == "&&" {
		for _, part := range head.Kids {
			if name := comparedName(part); name != nil {
				return name
			}
		}
	}
	return nil
}

// bindLoopVariables binds a loop's variables for one iteration. A counter becomes unknown.
func (in *interpreter) bindLoopVariables(loop *syntax.Node, item *value, env *scope) {
	if pattern := loop.Kid(0); pattern != nil {
		in.declare(pattern, item, env, false)
		if pattern.Is(syntax.List) {
			pattern = pattern.Kid(0)
		}
		if pattern.Is(syntax.Name) && in.flow == nil {
			in.setCounter(in.lookup(pattern.Text, env))
		}
	} else if name := comparedName(loop.Kid(1)); name != nil {
		v := in.lookup(name.Text, env)
		mayBeNumber := v.alternative(kindScalar) != nil || v.kind == kindUnknown && v.from == nil
		if mayBeNumber && len(v.allTaints()) == 0 {
			count := &value{text: name.Text}
			in.assign(name, count, env)
			in.setCounter(count)
		}
	}
}

func (in *interpreter) evalLoop(n *syntax.Node, env *scope) *value {
	hasOwnScope := env.file.language != langPython || n.Text == syntax.Collect
	if hasOwnScope {
		env = env.inner()
	}
	pattern, over, body := n.Kid(0), in.eval(n.Kid(1), env), n.Kid(2)
	var items []*value
	if pattern != nil {
		items = in.elements(over)
	}
	if len(items) == 0 && (pattern == nil || !in.discovering()) { // code that was not followed may fill it
		items = append(items, in.unknown)
	}
	collected := listOf()
	in.iterate(items, func(item *value) {
		iteration := env
		if hasOwnScope {
			iteration = env.inner() // closures capture the item of their own iteration
		}
		out := in.branch(nil, func() *value {
			in.bindLoopVariables(n, item, iteration)
			return in.eval(body, iteration)
		})
		if v := out.value; body.Is(syntax.Loop) || body.Is(syntax.If) && body.Kid(1).Is(syntax.Loop) {
			collected.heap.items = append(collected.heap.items, in.elements(v)...)
		} else if !v.isNull() {
			collected.heap.items = append(collected.heap.items, v)
		}
		if out.exit == exitJump {
			out.exit = exitNormal
		}
		in.merge(out, branchOutcome{})
	})
	return collected
}

// This file runs loops, once for each item that is known.

package source

import (
	"slices"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// A counter is the index of a loop in progress. Its value is unknown, so it decides no
// branch and spells no name. But in discovery, a list that it indexes gives one item a turn.
type counter struct {
	value       *value // of this turn; nil if the loop has none
	turn, turns int
	open        bool // only the lists that it indexes tell how many turns there are
}

// eachTurn runs a loop's body for each item. The body may name its counter with countBy.
func (in *interpreter) eachTurn(items []*value, body func(item *value)) {
	own := len(in.counters)
	in.counters = append(in.counters, counter{turns: len(items), open: len(items) == 1})
	for turn := 0; turn < in.counters[own].turns && !in.exhausted(); turn++ {
		in.counters[own].turn, in.counters[own].value = turn, nil
		body(items[min(turn, len(items)-1)])
	}
	in.counters = in.counters[:own]
}

func (in *interpreter) countBy(v *value) {
	if in.flow == nil && v.is(isUnknown) && v != in.unknown {
		in.counters[len(in.counters)-1].value = v
	}
}

// itemOfTurn returns nil unless key is a counter that comes to each item of the list.
func (in *interpreter) itemOfTurn(list, key *value) *value {
	i, items := slices.IndexFunc(in.counters, func(c counter) bool { return c.value == key }), list.box.items
	if i < 0 || len(items) == 0 || items[0].kind == isScalar { // a table of numbers is not worth the turns
		return nil
	}
	c := &in.counters[i]
	if c.open && c.turn == 0 {
		c.turns = max(c.turns, len(items))
	}
	if c.turn >= len(items) || len(items) > c.turns {
		return nil
	}
	return items[c.turn]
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

// startTurn binds a loop's variables. One that counts does not keep its first value.
func (in *interpreter) startTurn(loop *syntax.Node, item *value, env *scope) {
	if pattern := loop.Kid(0); pattern != nil {
		in.declare(pattern, item, env, false)
		if pattern.Is(syntax.List) {
			pattern = pattern.Kid(0)
		}
		if pattern.Is(syntax.Name) && in.flow == nil {
			in.countBy(in.lookup(pattern.Text, env))
		}
	} else if name := comparedName(loop.Kid(1)); name != nil {
		v := in.lookup(name.Text, env)
		mayBeNumber := v.option(isScalar) != nil || v.kind == isUnknown && v.from == nil
		if mayBeNumber && len(v.allTaints()) == 0 {
			count := &value{text: name.Text}
			in.assign(name, count, env)
			in.countBy(count)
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
	if len(items) == 0 && (pattern == nil || in.flow != nil) { // code that was not followed may fill it
		items = append(items, in.unknown)
	}
	collected := listOf()
	in.eachTurn(items, func(item *value) {
		turn := env
		if hasOwnScope {
			turn = env.inner() // closures keep the item of their own turn
		}
		out := in.branch(nil, func() *value {
			in.startTurn(n, item, turn)
			return in.eval(body, turn)
		})
		if v := out.value; body.Is(syntax.Loop) || body.Is(syntax.If) && body.Kid(1).Is(syntax.Loop) {
			collected.box.items = append(collected.box.items, in.elements(v)...)
		} else if !v.isNull() {
			collected.box.items = append(collected.box.items, v)
		}
		if out.exit == jumped {
			out.exit = goesOn
		}
		in.merge(out, outcome{})
	})
	return collected
}

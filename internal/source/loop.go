package main

import "slices"

// A srcCounter is the index of a loop in progress. Its value is unknown, so it decides no
// branch and spells no name. But in discovery, a list that it indexes gives one item a turn.
type srcCounter struct {
	value       *srcValue // of this turn; nil if the loop has none
	turn, turns int
	open        bool // only the lists that it indexes tell how many turns there are
}

// eachTurn runs a loop's body for each item. The body may name its counter with countBy.
func (in *srcInterpreter) eachTurn(items []*srcValue, body func(item *srcValue)) {
	own := len(in.counters)
	in.counters = append(in.counters, srcCounter{turns: len(items), open: len(items) == 1})
	for turn := 0; turn < in.counters[own].turns && !in.exhausted(); turn++ {
		in.counters[own].turn, in.counters[own].value = turn, nil
		body(items[min(turn, len(items)-1)])
	}
	in.counters = in.counters[:own]
}

func (in *srcInterpreter) countBy(v *srcValue) {
	if in.flow == nil && v.is(srcIsUnknown) && v != in.unknown {
		in.counters[len(in.counters)-1].value = v
	}
}

// itemOfTurn returns nil unless key is a counter that comes to each item of the list.
func (in *srcInterpreter) itemOfTurn(list, key *srcValue) *srcValue {
	i, items := slices.IndexFunc(in.counters, func(c srcCounter) bool { return c.value == key }), list.box.items
	if i < 0 || len(items) == 0 || items[0].kind == srcIsScalar { // a table of numbers is not worth the turns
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

// srcComparedName is the variable that the head of a loop compares with a bound, or nil.
func srcComparedName(head *srcNode) *srcNode {
	if head.is(srcBinary) && head.kid(0).is(srcName) && slices.Contains([]string{"<", "<=", ">", ">=", "!="}, head.text) {
		return head.kid(0)
	} else if head.is(srcBlock) || head.is(srcBinary) && head.text == "&&" {
		for _, part := range head.kids {
			if name := srcComparedName(part); name != nil {
				return name
			}
		}
	}
	return nil
}

// startTurn binds a loop's variables. One that counts does not keep its first value.
func (in *srcInterpreter) startTurn(loop *srcNode, item *srcValue, scope *srcScope) {
	if pattern := loop.kid(0); pattern != nil {
		if in.declare(pattern, item, scope, false); pattern.is(srcList) {
			pattern = pattern.kid(0)
		}
		if pattern.is(srcName) && in.flow == nil {
			in.countBy(in.lookup(pattern.text, scope))
		}
	} else if name := srcComparedName(loop.kid(1)); name != nil {
		if v := in.lookup(name.text, scope); (v.option(srcIsScalar) != nil || v.kind == srcIsUnknown && v.from == nil) && len(v.allTaints()) == 0 {
			counter := &srcValue{text: name.text}
			in.assign(name, counter, scope)
			in.countBy(counter)
		}
	}
}

func (in *srcInterpreter) evalLoop(n *srcNode, scope *srcScope) *srcValue {
	hasOwnScope := scope.file.language != langPython || n.text == srcCollect
	if hasOwnScope {
		scope = scope.inner()
	}
	pattern, over, body := n.kid(0), in.eval(n.kid(1), scope), n.kid(2)
	var items []*srcValue
	if pattern != nil {
		items = in.elements(over)
	}
	if len(items) == 0 && (pattern == nil || in.flow != nil) { // code that was not followed may fill it
		items = append(items, in.unknown)
	}
	collected := srcListOf()
	in.eachTurn(items, func(item *srcValue) {
		turn := scope
		if hasOwnScope {
			turn = scope.inner() // closures keep the item of their own turn
		}
		out := in.branch(nil, func() *srcValue {
			in.startTurn(n, item, turn)
			return in.eval(body, turn)
		})
		if v := out.value; body.is(srcLoop) || body.is(srcIf) && body.kid(1).is(srcLoop) {
			collected.box.items = append(collected.box.items, in.elements(v)...)
		} else if !v.isNull() {
			collected.box.items = append(collected.box.items, v)
		}
		if out.exit == srcJumped {
			out.exit = srcGoesOn
		}
		in.merge(out, srcOutcome{})
	})
	return collected
}

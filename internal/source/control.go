package source

import (
	"slices"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// A outcome is how one of several alternative paths ended.
type outcome struct {
	value   *value
	exit    exit
	writes  []write // the last value of each slot that it assigned
	assumed []fact  // what its condition showed
	gained  []fact  // what the checks inside it showed
}

// branch runs one path and then takes its assignments back.
func (in *interpreter) branch(assumed []fact, run func() *value) outcome {
	mark, facts := len(in.trail), in.facts
	in.assume(assumed)
	entered := len(in.facts)
	out := outcome{value: run(), assumed: assumed}
	if out.exit = in.exit; out.value == in.never {
		out.exit = threw
	}
	out.value, out.gained = in.settled(out.value), in.facts[min(entered, len(in.facts)):]
	if written := in.trail[mark:]; len(written) > 0 {
		seen := map[*slot]bool{}
		for _, w := range written {
			lasts := out.exit <= jumped || out.exit == returned && !w.slot.local
			if lasts && !seen[w.slot] {
				seen[w.slot], out.writes = true, append(out.writes, write{w.slot, in.settled(w.slot.value)})
			}
		}
		in.steps += len(written)
	}
	in.undo(mark)
	in.exit, in.facts = goesOn, facts
	return out
}

func (in *interpreter) undo(mark int) {
	for _, w := range slices.Backward(in.trail[mark:]) {
		w.slot.value = w.value
	}
	in.trail = in.trail[:mark]
}

// merge continues after alternative paths, with what any of them may have done.
func (in *interpreter) merge(outcomes ...outcome) (v *value) {
	type change struct {
		value *value
		paths int // how many of those that go on assigned it
		last  int // the last of them, as an index in open
	}
	// These sizes keep the common case off the heap.
	changes, order, open := map[*slot]change{}, make([]*slot, 0, 8), make([]outcome, 0, 2)
	exit := threw
	for _, out := range outcomes {
		if exit = min(exit, out.exit); out.exit == goesOn {
			open, v = append(open, out), either(v, out.value)
		}
		for _, w := range out.writes {
			c, known := changes[w.slot]
			if !known {
				order = append(order, w.slot)
			}
			if c.value = either(c.value, w.value); out.exit == goesOn {
				c.paths, c.last = c.paths+1, len(open)-1
			}
			changes[w.slot] = c
		}
	}
	facts := in.facts
	for _, slot := range order {
		c := changes[slot]
		if unchanged := len(open) - c.paths; unchanged > 0 {
			if unchanged == 1 && len(open) == 2 { // if (!valid(x)) x = fallback
				in.assume(open[1-c.last].assumed)
			}
			c.value, in.facts = either(in.settled(slot.value), c.value), facts
		}
		in.set(slot, c.value)
	}
	in.assumeShared(open)
	in.exit = exit
	return v
}

// assumeShared keeps what every open path's condition showed, and any guard
// inside one: a guard under "if the argument is given" is still a guard.
func (in *interpreter) assumeShared(open []outcome) {
	if len(open) == 0 {
		return
	}
	shared := open[0].assumed
	for _, out := range open {
		shared = slices.DeleteFunc(slices.Clone(shared), func(fact fact) bool { return !slices.Contains(out.assumed, fact) })
		in.assume(out.gained)
	}
	in.assume(shared)
}

func (in *interpreter) evalControl(n *syntax.Node, scope *scope) *value {
	switch n.Kind {
	case syntax.Block:
		return in.evalBlock(n, scope)
	case syntax.If:
		return in.evalIf(n, scope)
	case syntax.Loop:
		return in.evalLoop(n, scope)
	case syntax.Switch:
		return in.evalSwitch(n, scope)
	case syntax.Try:
		in.evalTry(n, scope)
	case syntax.Return:
		v := in.null
		if n.Kid(0) != nil {
			v = in.eval(n.Kid(0), scope)
		}
		if in.exit == goesOn && scope.frame != nil {
			in.leave(scope.frame, v)
		}
	case syntax.Throw:
		in.evalItems(n.Kids, scope)
		in.exit = threw
	case syntax.Jump:
		in.exit = jumped
	}
	return nil
}

func (in *interpreter) evalBlock(n *syntax.Node, scope *scope) (last *value) {
	if n.Text == syntax.TestsOnly {
		return nil
	} else if n.Text != syntax.Inline {
		if scope = scope.inner(); scope.file.language == langJavaScript {
			in.hoist(n, scope)
		}
	}
	for _, statement := range n.Kids {
		if last = in.eval(statement, scope); in.exit != goesOn {
			break
		}
	}
	return last
}

// hoist declares the functions of a block, which may be called before they are reached.
func (in *interpreter) hoist(block *syntax.Node, scope *scope) {
	syntax.EachDeclaration(block, func(n *syntax.Node) {
		if n.Is(syntax.Function) && n.Text != "" {
			scope.slot(n.Text).value = in.closure(n, scope)
		}
	})
}

func (in *interpreter) evalIf(n *syntax.Node, scope *scope) *value {
	if scope.file.language == langRust {
		scope = scope.inner() // if let
	}
	condition := in.eval(n.Kid(0), scope)
	side := func(outcome bool, body *syntax.Node) outcome {
		return in.branch(condition.tests.when(outcome), func() *value {
			if body == nil {
				return nil
			}
			return in.eval(body, scope)
		})
	}
	switch in.decide(condition) {
	case surely:
		return in.eval(n.Kid(1), scope)
	case never:
		if n.Kid(2) == nil {
			return in.null
		}
		return in.eval(n.Kid(2), scope)
	}
	then, otherwise := side(true, n.Kid(1)), side(false, n.Kid(2))
	value := in.merge(then, otherwise)
	if tests := outcomeTests(then, otherwise); value != nil && tests != nil {
		return value.tested(tests)
	}
	return value
}

// outcomeTests lets the value of a conditional expression tell which of its checks passed.
func outcomeTests(outcomes ...outcome) (tests *tests) {
	for _, out := range outcomes {
		if out.exit == goesOn && out.value != nil {
			tests = tests.joined(testsOfResult(out.value, joinFacts(out.assumed, out.gained)))
		}
	}
	return tests
}

func (in *interpreter) evalSwitch(n *syntax.Node, scope *scope) *value {
	subject := in.boolean(true)
	if n.Kid(0) != nil {
		subject = in.eval(n.Kid(0), scope)
	}
	var outcomes []outcome
	var unmatched []fact
	run := func(c *syntax.Node, assumed []fact) {
		out := in.branch(joinFacts(unmatched, assumed), func() *value {
			if scope.file.language != langRust {
				return in.eval(c.Kid(1), scope)
			}
			arm := scope.inner()
			in.declare(c.Kid(0).Kid(0), subject, arm, false)
			return in.eval(c.Kid(1), arm)
		})
		if language := scope.file.language; out.exit == jumped && language != langRust && language != langPython {
			out.exit = goesOn // break
		}
		outcomes = append(outcomes, out)
	}
	var fallback *syntax.Node
	for _, c := range n.Kids[1:] {
		if len(c.Kid(0).All()) == 0 {
			fallback = c
			continue
		}
		truth, tests := in.matchCase(subject, c.Kid(0).Kids, scope)
		if truth != never {
			run(c, tests.when(true))
		}
		if unmatched = joinFacts(unmatched, tests.when(false)); truth == surely {
			return in.merge(outcomes...)
		}
	}
	if fallback != nil || scope.file.language != langRust || len(outcomes) == 0 {
		run(fallback, nil)
	}
	if value := in.merge(outcomes...); value != nil {
		return value.tested(outcomeTests(outcomes...))
	}
	return nil
}

func (in *interpreter) matchCase(subject *value, patterns []*syntax.Node, scope *scope) (truth truth, tests *tests) {
	truth = never
	for _, pattern := range patterns {
		var matched *value
		switch isRust := scope.file.language == langRust; {
		case isRust && (pattern.Is(syntax.Scalar) && pattern.Text != "true" || pattern.LastName() == "Err"):
			matched = in.unknown.tested(subject.tests.negated())
		case isRust && (pattern.Is(syntax.Call) || pattern.Is(syntax.Record) || pattern.Is(syntax.Name) && !text.IsUpper(pattern.Text[0])):
			matched = in.unknown.tested(subject.tests)
		default:
			matched = in.equal(subject, in.eval(pattern, scope))
		}
		if tests = tests.joined(matched.tests); in.decide(matched) == surely {
			return surely, tests
		} else if in.decide(matched) == maybe {
			truth = maybe
		}
	}
	return truth, tests
}

// evalTry gives the handlers the body's assignments, but not what its checks showed: one of them may be what threw.
func (in *interpreter) evalTry(n *syntax.Node, scope *scope) {
	before := in.facts
	in.eval(n.Kid(0), scope)
	outcomes := []outcome{{exit: in.exit, assumed: in.facts}}
	in.exit, in.facts = goesOn, before
	for _, handler := range n.Kids[2:] {
		out := in.branch(nil, func() *value { return in.eval(handler, scope) })
		out.assumed = joinFacts(before, out.gained)
		outcomes = append(outcomes, out)
	}
	in.merge(outcomes...)
	exit := in.exit
	in.exit = goesOn
	if in.eval(n.Kid(1), scope); in.exit == goesOn {
		in.exit = exit
	}
}

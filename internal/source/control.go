// This file runs branches: it takes each path in turn, undoes it, and merges what the paths did.

package source

import (
	"cmp"
	"slices"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// A branchOutcome is the result of running one side of a branch.
type branchOutcome struct {
	value   *value
	exit    exit
	writes  []slotWrite // the last value of each slot that it assigned
	assumed []fact      // established by its condition
	gained  []fact      // established by the checks inside it
}

// branch runs one path under the assumed facts, and then undoes its assignments.
func (in *interpreter) branch(assumed []fact, run func() *value) branchOutcome {
	mark, facts := len(in.undoLog), in.facts
	in.assume(assumed)
	entered := len(in.facts)
	out := branchOutcome{value: run(), assumed: assumed}
	out.exit = in.exit
	if out.value == in.noReturn {
		out.exit = exitThrow
	}
	out.value, out.gained = in.withPathFacts(out.value), in.facts[min(entered, len(in.facts)):]
	if written := in.undoLog[mark:]; len(written) > 0 {
		seen := map[*slot]bool{}
		for _, w := range written {
			lasts := out.exit <= exitJump || out.exit == exitReturn && !w.slot.local
			if lasts && !seen[w.slot] {
				seen[w.slot], out.writes = true, append(out.writes, slotWrite{w.slot, in.withPathFacts(w.slot.value)})
			}
		}
		in.steps += len(written)
	}
	in.undo(mark)
	in.exit, in.facts = exitNormal, facts
	return out
}

func (in *interpreter) undo(mark int) {
	for _, w := range slices.Backward(in.undoLog[mark:]) {
		w.slot.value = w.value
	}
	in.undoLog = in.undoLog[:mark]
}

// merge joins the outcomes of alternative paths into the current state.
func (in *interpreter) merge(outcomes ...branchOutcome) (v *value) {
	type change struct {
		value *value
		paths int // how many of the paths that continue assigned it
		last  int // the last of them, as an index in open
	}
	// These sizes keep the common case off the heap.
	changes, order, open := map[*slot]change{}, make([]*slot, 0, 8), make([]branchOutcome, 0, 2)
	ending := exitThrow
	for _, out := range outcomes {
		ending = min(ending, out.exit)
		if out.exit == exitNormal {
			open, v = append(open, out), union(v, out.value)
		}
		for _, w := range out.writes {
			c, known := changes[w.slot]
			if !known {
				order = append(order, w.slot)
			}
			in.steps += len(c.value.alternatives()) * len(w.value.alternatives()) / 8 // they are compared in pairs
			c.value = union(c.value, w.value)
			if out.exit == exitNormal {
				c.paths, c.last = c.paths+1, len(open)-1
			}
			changes[w.slot] = c
		}
	}
	facts := in.facts
	for _, cell := range order {
		c := changes[cell]
		if unchanged := len(open) - c.paths; unchanged > 0 {
			if unchanged == 1 && len(open) == 2 { // if (!valid(x)) x = fallback
				in.assume(open[1-c.last].assumed)
			}
			c.value, in.facts = union(cmp.Or(in.withPathFacts(cell.value), in.null), c.value), facts
		}
		in.set(cell, c.value)
	}
	in.assumeCommonFacts(open)
	in.exit = ending
	return v
}

// assumeCommonFacts keeps the facts that hold on every path that continues. It also keeps those of a guard inside any
// one path, since a check under "if the argument is given" still guards the argument.
func (in *interpreter) assumeCommonFacts(open []branchOutcome) {
	if len(open) == 0 {
		return
	}
	shared := open[0].assumed
	for _, out := range open {
		shared = slices.DeleteFunc(slices.Clone(shared), func(f fact) bool { return !slices.Contains(out.assumed, f) })
		in.assume(out.gained)
	}
	in.assume(shared)
}

func (in *interpreter) evalControl(n *syntax.Node, env *scope) *value {
	switch n.Kind {
	case syntax.Block:
		return in.evalBlock(n, env)
	case syntax.If:
		return in.evalIf(n, env)
	case syntax.Loop:
		return in.evalLoop(n, env)
	case syntax.Switch:
		return in.evalSwitch(n, env)
	case syntax.Try:
		in.evalTry(n, env)
	case syntax.Return:
		v := in.null
		if n.Kid(0) != nil {
			v = in.eval(n.Kid(0), env)
		}
		if in.exit == exitNormal && env.frame != nil {
			in.leave(env.frame, v)
		}
	case syntax.Throw:
		in.evalItems(n.Kids, env)
		in.exit = exitThrow
	case syntax.Jump:
		in.exit = exitJump
	}
	return nil
}

func (in *interpreter) evalBlock(n *syntax.Node, env *scope) (last *value) {
	if n.Text == syntax.TestsOnly {
		return nil
	} else if n.Text != syntax.Inline {
		env = env.inner()
		if env.file.language == langJavaScript {
			in.hoist(n, env)
		}
	}
	for _, statement := range n.Kids {
		last = in.eval(statement, env)
		if in.exit != exitNormal {
			break
		}
	}
	return last
}

// hoist declares the functions of a block, which may be called before they are reached.
func (in *interpreter) hoist(block *syntax.Node, env *scope) {
	syntax.EachDeclaration(block, func(n *syntax.Node) {
		if n.Is(syntax.Function) && n.Text != "" {
			env.slot(n.Text).value = in.closure(n, env)
		}
	})
}

func (in *interpreter) evalIf(n *syntax.Node, env *scope) *value {
	if env.file.language == langRust {
		env = env.inner() // if let
	}
	condition := in.eval(n.Kid(0), env)
	side := func(holds bool, body *syntax.Node) branchOutcome {
		return in.branch(condition.implies.when(holds), func() *value {
			if body == nil {
				return nil
			}
			return in.eval(body, env)
		})
	}
	switch in.decide(condition) {
	case alwaysTrue:
		return in.eval(n.Kid(1), env)
	case alwaysFalse:
		if n.Kid(2) == nil {
			return in.null
		}
		return in.eval(n.Kid(2), env)
	}
	then, otherwise := side(true, n.Kid(1)), side(false, n.Kid(2))
	v := in.merge(then, otherwise)
	if implied := factsOfOutcomes(then, otherwise); v != nil && implied != nil {
		return v.implying(implied)
	}
	return v
}

// factsOfOutcomes returns what a branch on the value of a conditional expression establishes.
func factsOfOutcomes(outcomes ...branchOutcome) (implied *branchFacts) {
	for _, out := range outcomes {
		if out.exit == exitNormal && out.value != nil {
			implied = implied.joined(factsOfResult(out.value, joinFacts(out.assumed, out.gained)))
		}
	}
	return implied
}

func (in *interpreter) evalSwitch(n *syntax.Node, env *scope) *value {
	subject := in.boolean(true)
	if n.Kid(0) != nil {
		subject = in.eval(n.Kid(0), env)
	}
	var outcomes []branchOutcome
	var unmatched []fact
	run := func(c *syntax.Node, assumed []fact) {
		out := in.branch(joinFacts(unmatched, assumed), func() *value {
			if env.file.language != langRust {
				return in.eval(c.Kid(1), env)
			}
			arm := env.inner()
			in.declare(c.Kid(0).Kid(0), subject, arm, false)
			return in.eval(c.Kid(1), arm)
		})
		if lang := env.file.language; out.exit == exitJump && lang != langRust && lang != langPython {
			out.exit = exitNormal // break
		}
		outcomes = append(outcomes, out)
	}
	var fallback *syntax.Node
	for _, c := range n.Kids[1:] {
		if len(c.Kid(0).All()) == 0 {
			fallback = c
			continue
		}
		verdict, implied := in.matchCase(subject, c.Kid(0).Kids, env)
		if verdict != alwaysFalse {
			run(c, implied.when(true))
		}
		unmatched = joinFacts(unmatched, implied.when(false))
		if verdict == alwaysTrue {
			return in.merge(outcomes...)
		}
	}
	if fallback != nil || env.file.language != langRust || len(outcomes) == 0 {
		run(fallback, nil)
	}
	if v := in.merge(outcomes...); v != nil {
		return v.implying(factsOfOutcomes(outcomes...))
	}
	return nil
}

func (in *interpreter) matchCase(subject *value, patterns []*syntax.Node, env *scope) (verdict truth, implied *branchFacts) {
	verdict = alwaysFalse
	for _, pattern := range patterns {
		var matched *value
		switch isRust := env.file.language == langRust; {
		case isRust && (pattern.Is(syntax.Scalar) && pattern.Text != "true" || pattern.LastName() == "Err"):
			matched = in.unknown.implying(subject.implies.negated())
		case isRust && (pattern.Is(syntax.Call) || pattern.Is(syntax.Record) ||
			pattern.Is(syntax.Name) && !text.IsUpper(pattern.Text[0])):
			matched = in.unknown.implying(subject.implies)
		default:
			matched = in.equal(subject, in.eval(pattern, env))
		}
		implied = implied.joined(matched.implies)
		if in.decide(matched) == alwaysTrue {
			return alwaysTrue, implied
		} else if in.decide(matched) == undecided {
			verdict = undecided
		}
	}
	return verdict, implied
}

// evalTry runs the catch blocks with the body's assignments but without its facts, since a check may be what threw.
func (in *interpreter) evalTry(n *syntax.Node, env *scope) {
	before := in.facts
	in.eval(n.Kid(0), env)
	outcomes := []branchOutcome{{exit: in.exit, assumed: in.facts}}
	in.exit, in.facts = exitNormal, before
	for _, handler := range n.Kids[2:] {
		out := in.branch(nil, func() *value { return in.eval(handler, env) })
		out.assumed = joinFacts(before, out.gained)
		outcomes = append(outcomes, out)
	}
	in.merge(outcomes...)
	ending := in.exit
	in.exit = exitNormal
	in.eval(n.Kid(1), env)
	if in.exit == exitNormal {
		in.exit = ending
	}
}

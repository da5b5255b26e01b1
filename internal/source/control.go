package main

import "slices"

// A srcOutcome is how one of several alternative paths ended.
type srcOutcome struct {
	value   *srcValue
	exit    srcExit
	writes  []srcWrite // the last value of each slot that it assigned
	assumed []srcFact  // what its condition showed
	gained  []srcFact  // what the checks inside it showed
}

// branch runs one path and then takes its assignments back.
func (in *srcInterpreter) branch(assumed []srcFact, run func() *srcValue) srcOutcome {
	mark, facts := len(in.trail), in.facts
	in.assume(assumed)
	entered := len(in.facts)
	out := srcOutcome{value: run(), assumed: assumed}
	if out.exit = in.exit; out.value == in.never {
		out.exit = srcThrew
	}
	out.value, out.gained = in.settled(out.value), in.facts[min(entered, len(in.facts)):]
	if written := in.trail[mark:]; len(written) > 0 {
		seen := map[*srcSlot]bool{}
		for _, w := range written {
			lasts := out.exit <= srcJumped || out.exit == srcReturned && !w.slot.local
			if lasts && !seen[w.slot] {
				seen[w.slot], out.writes = true, append(out.writes, srcWrite{w.slot, in.settled(w.slot.value)})
			}
		}
		in.steps += len(written)
	}
	in.undo(mark)
	in.exit, in.facts = srcGoesOn, facts
	return out
}

func (in *srcInterpreter) undo(mark int) {
	for _, w := range slices.Backward(in.trail[mark:]) {
		w.slot.value = w.value
	}
	in.trail = in.trail[:mark]
}

// merge continues after alternative paths, with what any of them may have done.
func (in *srcInterpreter) merge(outcomes ...srcOutcome) (value *srcValue) {
	type change struct {
		value *srcValue
		paths int // how many of those that go on assigned it
		last  int // the last of them, as an index in open
	}
	// These sizes keep the common case off the heap.
	changes, order, open := map[*srcSlot]change{}, make([]*srcSlot, 0, 8), make([]srcOutcome, 0, 2)
	exit := srcThrew
	for _, out := range outcomes {
		if exit = min(exit, out.exit); out.exit == srcGoesOn {
			open, value = append(open, out), srcEither(value, out.value)
		}
		for _, w := range out.writes {
			c, known := changes[w.slot]
			if !known {
				order = append(order, w.slot)
			}
			if c.value = srcEither(c.value, w.value); out.exit == srcGoesOn {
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
			c.value, in.facts = srcEither(in.settled(slot.value), c.value), facts
		}
		in.set(slot, c.value)
	}
	in.assumeShared(open)
	in.exit = exit
	return value
}

// assumeShared keeps what every open path's condition showed, and any guard
// inside one: a guard under "if the argument is given" is still a guard.
func (in *srcInterpreter) assumeShared(open []srcOutcome) {
	if len(open) == 0 {
		return
	}
	shared := open[0].assumed
	for _, out := range open {
		shared = slices.DeleteFunc(slices.Clone(shared), func(fact srcFact) bool { return !slices.Contains(out.assumed, fact) })
		in.assume(out.gained)
	}
	in.assume(shared)
}

func (in *srcInterpreter) evalControl(n *srcNode, scope *srcScope) *srcValue {
	switch n.kind {
	case srcBlock:
		return in.evalBlock(n, scope)
	case srcIf:
		return in.evalIf(n, scope)
	case srcLoop:
		return in.evalLoop(n, scope)
	case srcSwitch:
		return in.evalSwitch(n, scope)
	case srcTry:
		in.evalTry(n, scope)
	case srcReturn:
		v := in.null
		if n.kid(0) != nil {
			v = in.eval(n.kid(0), scope)
		}
		if in.exit == srcGoesOn && scope.frame != nil {
			in.leave(scope.frame, v)
		}
	case srcThrow:
		in.evalItems(n.kids, scope)
		in.exit = srcThrew
	case srcJump:
		in.exit = srcJumped
	}
	return nil
}

func (in *srcInterpreter) evalBlock(n *srcNode, scope *srcScope) (last *srcValue) {
	if n.text == srcTestsOnly {
		return nil
	} else if n.text != srcInline {
		if scope = scope.inner(); scope.file.language == langJavaScript {
			in.hoist(n, scope)
		}
	}
	for _, statement := range n.kids {
		if last = in.eval(statement, scope); in.exit != srcGoesOn {
			break
		}
	}
	return last
}

// hoist declares the functions of a block, which may be called before they are reached.
func (in *srcInterpreter) hoist(block *srcNode, scope *srcScope) {
	srcEachDeclaration(block, func(n *srcNode) {
		if n.is(srcFunction) && n.text != "" {
			scope.slot(n.text).value = in.closure(n, scope)
		}
	})
}

func (in *srcInterpreter) evalIf(n *srcNode, scope *srcScope) *srcValue {
	if scope.file.language == langRust {
		scope = scope.inner() // if let
	}
	condition := in.eval(n.kid(0), scope)
	side := func(outcome bool, body *srcNode) srcOutcome {
		return in.branch(condition.tests.when(outcome), func() *srcValue {
			if body == nil {
				return nil
			}
			return in.eval(body, scope)
		})
	}
	switch in.decide(condition) {
	case srcYes:
		return in.eval(n.kid(1), scope)
	case srcNo:
		if n.kid(2) == nil {
			return in.null
		}
		return in.eval(n.kid(2), scope)
	}
	then, otherwise := side(true, n.kid(1)), side(false, n.kid(2))
	value := in.merge(then, otherwise)
	if tests := srcOutcomeTests(then, otherwise); value != nil && tests != nil {
		return value.tested(tests)
	}
	return value
}

// srcOutcomeTests lets the value of a conditional expression tell which of its checks passed.
func srcOutcomeTests(outcomes ...srcOutcome) (tests *srcTests) {
	for _, out := range outcomes {
		if out.exit == srcGoesOn && out.value != nil {
			tests = tests.joined(srcTestsOfResult(out.value, srcJoinFacts(out.assumed, out.gained)))
		}
	}
	return tests
}

func (in *srcInterpreter) evalSwitch(n *srcNode, scope *srcScope) *srcValue {
	subject := in.boolean(true)
	if n.kid(0) != nil {
		subject = in.eval(n.kid(0), scope)
	}
	var outcomes []srcOutcome
	var unmatched []srcFact
	run := func(c *srcNode, assumed []srcFact) {
		out := in.branch(srcJoinFacts(unmatched, assumed), func() *srcValue {
			if scope.file.language != langRust {
				return in.eval(c.kid(1), scope)
			}
			arm := scope.inner()
			in.declare(c.kid(0).kid(0), subject, arm, false)
			return in.eval(c.kid(1), arm)
		})
		if language := scope.file.language; out.exit == srcJumped && language != langRust && language != langPython {
			out.exit = srcGoesOn // break
		}
		outcomes = append(outcomes, out)
	}
	var fallback *srcNode
	for _, c := range n.kids[1:] {
		if len(c.kid(0).all()) == 0 {
			fallback = c
			continue
		}
		truth, tests := in.matchCase(subject, c.kid(0).kids, scope)
		if truth != srcNo {
			run(c, tests.when(true))
		}
		if unmatched = srcJoinFacts(unmatched, tests.when(false)); truth == srcYes {
			return in.merge(outcomes...)
		}
	}
	if fallback != nil || scope.file.language != langRust || len(outcomes) == 0 {
		run(fallback, nil)
	}
	if value := in.merge(outcomes...); value != nil {
		return value.tested(srcOutcomeTests(outcomes...))
	}
	return nil
}

func (in *srcInterpreter) matchCase(subject *srcValue, patterns []*srcNode, scope *srcScope) (truth srcTruth, tests *srcTests) {
	truth = srcNo
	for _, pattern := range patterns {
		var matched *srcValue
		switch isRust := scope.file.language == langRust; {
		case isRust && (pattern.is(srcScalar) && pattern.text != "true" || pattern.lastName() == "Err"):
			matched = in.unknown.tested(subject.tests.negated())
		case isRust && (pattern.is(srcCall) || pattern.is(srcRecord) || pattern.is(srcName) && !isUpper(pattern.text[0])):
			matched = in.unknown.tested(subject.tests)
		default:
			matched = in.equal(subject, in.eval(pattern, scope))
		}
		if tests = tests.joined(matched.tests); in.decide(matched) == srcYes {
			return srcYes, tests
		} else if in.decide(matched) == srcMaybe {
			truth = srcMaybe
		}
	}
	return truth, tests
}

// evalTry gives the handlers the body's assignments, but not what its checks showed: one of them may be what threw.
func (in *srcInterpreter) evalTry(n *srcNode, scope *srcScope) {
	before := in.facts
	in.eval(n.kid(0), scope)
	outcomes := []srcOutcome{{exit: in.exit, assumed: in.facts}}
	in.exit, in.facts = srcGoesOn, before
	for _, handler := range n.kids[2:] {
		out := in.branch(nil, func() *srcValue { return in.eval(handler, scope) })
		out.assumed = srcJoinFacts(before, out.gained)
		outcomes = append(outcomes, out)
	}
	in.merge(outcomes...)
	exit := in.exit
	in.exit = srcGoesOn
	if in.eval(n.kid(1), scope); in.exit == srcGoesOn {
		in.exit = exit
	}
}

// This file holds path conditions: what the checks on the current path establish about tainted data.

package source

import "slices"

// A fact is a path condition: marks that a check has established for an origin on the current path.
type fact struct {
	origin *origin
	marks  marks
}

// branchFacts are the facts that hold on each side of a branch on a value.
type branchFacts struct{ ifTrue, ifFalse []fact }

// maxFacts is far more checks than lie on one path through a handler.
const maxFacts = 256

func joinFacts(a, b []fact) []fact {
	a = slices.Clip(a)
	for _, f := range b {
		if len(a) < maxFacts && !slices.Contains(a, f) {
			a = append(a, f)
		}
	}
	return a
}

func (t *branchFacts) when(holds bool) []fact {
	if t == nil {
		return nil
	} else if holds {
		return t.ifTrue
	}
	return t.ifFalse
}

func (t *branchFacts) negated() *branchFacts {
	if t == nil {
		return nil
	}
	return &branchFacts{t.ifFalse, t.ifTrue}
}

// joined combines the operands of a compound condition by keeping the facts of both. That is unsound, since "x &&
// !valid(x)" being false proves nothing, but in practice such code is a guard.
func (t *branchFacts) joined(other *branchFacts) *branchFacts {
	if t == nil {
		return other
	} else if other == nil {
		return t
	}
	return &branchFacts{joinFacts(t.ifTrue, other.ifTrue), joinFacts(t.ifFalse, other.ifFalse)}
}

// implying returns v with the facts that a branch on it establishes.
func (v *value) implying(implied *branchFacts) *value {
	if implied == v.implies {
		return v
	}
	v = v.copy()
	v.implies = implied
	return v
}

// factsAbout returns the facts that establish m for each origin in v.
func (v *value) factsAbout(m marks) (facts []fact) {
	if m == 0 {
		return nil
	}
	for _, t := range v.allTaints() {
		shown := m
		if t.marks.has(markHostName) {
			shown = m & (dangerHost.sanitized() | dangerHost.weakCheck())
		} else if t.marks.has(markSubstring) {
			shown = m.weakened()
		}
		if t.origin.parent != nil {
			facts = append(facts, fact{t.origin, shown})
		}
	}
	return facts
}

// checkResult returns the unknown boolean of a check of v, which establishes ifTrue or ifFalse for its origins.
func checkResult(v *value, ifTrue, ifFalse marks) *value {
	t := branchFacts{v.factsAbout(ifTrue), v.factsAbout(ifFalse)}
	if len(t.ifTrue)+len(t.ifFalse) == 0 {
		return &value{}
	}
	return &value{implies: &branchFacts{t.ifTrue, t.ifFalse}}
}

func (in *interpreter) assume(facts []fact) { in.facts = joinFacts(in.facts, facts) }

// marksOf returns a taint's marks together with those that the current path's facts establish.
func (in *interpreter) marksOf(t taint) marks {
	m := t.marks
	for _, f := range in.facts {
		for o := t.origin; o != nil; o = o.parent {
			if o == f.origin {
				m |= f.marks
			}
		}
	}
	return m
}

// withPathFacts copies the current path's facts into v's taints, so that they survive a merge of paths.
func (in *interpreter) withPathFacts(v *value) *value {
	if v == nil || len(in.facts) == 0 {
		return v
	} else if v.listing() != nil {
		return in.narrowed(v)
	}
	if v.kind == kindUnion && in.script != nil {
		var narrowed *value
		for _, alt := range v.heap.items {
			narrowed = union(narrowed, in.narrowed(alt))
		}
		return narrowed
	} else if v.kind == kindUnion || v.form == formResults {
		v = v.copy()
		v.heap = &heapCell{items: slices.Clone(v.heap.items)}
		for i, item := range v.heap.items {
			if item.kind != kindList {
				v.heap.items[i] = in.withPathFacts(item)
			}
		}
	} else if slices.ContainsFunc(v.taints, func(t taint) bool { return in.marksOf(t) != t.marks }) {
		v = v.copy()
		v.taints = slices.Clone(v.taints)
		for i, t := range v.taints {
			v.taints[i].marks = in.marksOf(t)
		}
	}
	return v
}

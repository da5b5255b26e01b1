// This file tracks a caller's text: where it came from, what has happened to it, and what checks have shown.

package source

import (
	"slices"
	"strings"
)

// A danger is a kind of place that a tool's argument should not reach unchecked.
type danger uint8

const (
	dangerShell danger = iota
	dangerOption
	dangerCode
	dangerPath
	dangerHost
	dangerSQL
	dangerDecode
	dangerCount
)

// marks says what has happened to a caller's text on its way. The lowest
// bits say for which dangers it is harmless, and the next for which it met a
// check that does not prove that.
type marks uint32

const (
	markSanitized marks = 1<<dangerCount - 1
	markWeakCheck marks = markSanitized << dangerCount
)

const (
	markPrefixed   marks = 1 << (2*dangerCount + iota) // other text comes before it
	markSuffixed                                       // and after it
	markQuoted                                         // it stands between quotes
	markSubstring                                      // only a part of it is left, so a check of this proves little
	markSplit                                          // it was split into words
	markNormalised                                     // as a path, it has no .. left inside
	markRelative                                       // as a path, it is relative to a base
	markUnderBase                                      // it was joined to a folder, which an absolute path replaces
	markNoParent                                       // it holds no ..
	markNoRoot                                         // it is not an absolute path
	markHostName                                       // it is the host of a parsed URL
	markComponents                                     // it is a path object, which is compared by components
	markScalar                                         // typeof let it pass as a number or a boolean
	markString                                         // and as a string, which outweighs that
)

func (d danger) sanitized() marks { return 1 << d }
func (d danger) weakCheck() marks { return 1 << (dangerCount + d) }

func (m marks) has(other marks) bool { return m&other != 0 }

// weakened turns proof into doubt.
func (m marks) weakened() marks { return m&markWeakCheck | m&markSanitized<<dangerCount }

// An origin is one argument of the tool being followed, or a field inside one.
type origin struct {
	name   string
	parent *origin
	fields map[string]*origin
}

func (o *origin) field(name string) *origin {
	if o.parent != nil && o.parent.parent != nil && o.parent.parent.parent != nil {
		return o // deeper fields are not told apart
	}
	if o.fields[name] == nil {
		if o.fields == nil {
			o.fields = map[string]*origin{}
		}
		o.fields[name] = &origin{name: name, parent: o}
	}
	return o.fields[name]
}

func (o *origin) String() string {
	if o.parent == nil || o.parent.parent == nil {
		return o.name
	}
	return o.parent.String() + "." + o.name
}

// A taint says that a value holds text of the caller's choice.
type taint struct {
	origin *origin
	marks  marks
	last   *traceStep
}

// A traceStep is a place that the text has passed.
type traceStep struct {
	at       place
	note     string
	time     int // orders it among the calls that lead to the sink
	previous *traceStep
}

// maxTaints bounds the taints of one value. One is enough for a finding.
const maxTaints = 48

func joinTaints(a, b []taint) []taint {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, t := range b {
		known := slices.ContainsFunc(a, func(other taint) bool {
			return other.origin == t.origin && other.marks == t.marks
		})
		if !known && len(a) < maxTaints {
			a = append(a, t)
		}
	}
	return a
}

// allTaints includes those of the things that v holds.
func (v *value) allTaints() []taint {
	if v == nil {
		return nil
	} else if v.heap == nil {
		return v.taints
	}
	const maxValues, maxDepth = 256, 4
	budget := maxValues
	return v.gatherTaints(nil, maxDepth, &budget)
}

func (v *value) gatherTaints(taints []taint, depth int, budget *int) []taint {
	*budget--
	if v == nil {
		return taints
	}
	taints = joinTaints(taints, v.taints)
	if v.heap == nil || depth == 0 {
		return taints
	}
	for i := 0; i < len(v.heap.items) && *budget > 0; i++ {
		taints = v.heap.items[i].gatherTaints(taints, depth-1, budget)
	}
	for i := 0; i < len(v.heap.slots) && *budget > 0; i++ {
		taints = v.heap.slots[i].value.gatherTaints(taints, depth-1, budget)
	}
	return taints
}

func withMarks(taints []taint, add, remove marks) []taint {
	taints = slices.Clone(taints)
	for i := range taints {
		taints[i].marks = taints[i].marks&^remove | add
	}
	return taints
}

// derived is an unknown value that is made from v.
func (v *value) derived(add marks) *value {
	return &value{taints: withMarks(v.allTaints(), add, 0)}
}

// marked is v with more marks on the caller's text in it.
func (v *value) marked(add marks) *value {
	if v.heap != nil && len(v.allTaints()) > 0 {
		return v.derived(add)
	} else if len(v.taints) == 0 {
		return v
	}
	v = v.copy()
	v.taints = withMarks(v.taints, add, 0)
	return v
}

// A fact is something that a check has shown about an argument.
type fact struct {
	origin *origin
	marks  marks
}

// branchFacts is what would be known if a value turned out true, or false.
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

// joined takes each check of a compound condition at its word. Strictly,
// "x && !valid(x)" being false proves nothing; in practice it is a guard.
func (t *branchFacts) joined(other *branchFacts) *branchFacts {
	if t == nil {
		return other
	} else if other == nil {
		return t
	}
	return &branchFacts{joinFacts(t.ifTrue, other.ifTrue), joinFacts(t.ifFalse, other.ifFalse)}
}

func (v *value) implying(implied *branchFacts) *value {
	if implied == v.implies {
		return v
	}
	v = v.copy()
	v.implies = implied
	return v
}

// factsAbout says what a check of v shows about the arguments in it.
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

// checkResult is the outcome of a check that shows something about v when it is true, and when it is false.
func checkResult(v *value, ifTrue, ifFalse marks) *value {
	t := branchFacts{v.factsAbout(ifTrue), v.factsAbout(ifFalse)}
	if len(t.ifTrue)+len(t.ifFalse) == 0 {
		return &value{}
	}
	return &value{implies: &branchFacts{t.ifTrue, t.ifFalse}}
}

func (in *interpreter) assume(facts []fact) { in.facts = joinFacts(in.facts, facts) }

// marksOf adds to a taint's own marks what the checks on the current path have shown.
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

// withPathFacts writes the current facts into a value, so that they outlast the path.
func (in *interpreter) withPathFacts(v *value) *value {
	if v == nil || len(in.facts) == 0 {
		return v
	}
	if v.kind == kindUnion || v.form == formResults {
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

// bytesPerStep is how much copied text counts as one step of work, so that the steps bound memory too.
const bytesPerStep = 32

// taintsAfter gives the taints of a part that is put after the prefix in a longer text.
func (in *interpreter) taintsAfter(prefix string, part *value, at place) []taint {
	taints := part.allTaints()
	if len(taints) == 0 {
		return nil
	}
	taints = withMarks(taints, marksAfter(prefix), 0)
	if part.kind != kindText {
		for i, t := range taints {
			taints[i].last = &traceStep{at, "is put into a longer text", in.steps, t.last}
		}
	}
	return taints
}

// marksAfter says what it means for a caller's text to follow the prefix.
func marksAfter(prefix string) marks {
	if prefix == "" {
		return 0
	}
	m := markPrefixed
	if strings.IndexByte(`'"%`, prefix[len(prefix)-1]) >= 0 {
		m |= markQuoted
	}
	const maxAuthorityLength = 300
	authority := prefix[:min(len(prefix), maxAuthorityLength)]
	if _, rest, found := strings.Cut(authority, "://"); found {
		authority = rest
	}
	if strings.ContainsAny(authority, "/?#") || strings.HasSuffix(authority, "=") {
		m |= dangerHost.sanitized()
	} else if authority != "" {
		m |= dangerHost.weakCheck()
	}
	return m
}

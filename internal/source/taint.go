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
	markHarmless marks = 1<<dangerCount - 1
	markDoubted  marks = markHarmless << dangerCount
)

const (
	markPrefixed   marks = 1 << (2*dangerCount + iota) // other text comes before it
	markSuffixed                                       // and after it
	markQuoted                                         // it stands between quotes
	markPiece                                          // only a part of it is left, so a check of this proves little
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

func (d danger) harmless() marks { return 1 << d }
func (d danger) doubted() marks  { return 1 << (dangerCount + d) }

func (m marks) has(other marks) bool { return m&other != 0 }

// weakened turns proof into doubt.
func (m marks) weakened() marks { return m&markDoubted | m&markHarmless<<dangerCount }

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
	last   *step
}

// A step is a place that the text has passed.
type step struct {
	at       place
	note     string
	time     int // orders it among the calls that lead to the sink
	previous *step
}

// mostTaints bounds the taints of one value. One is enough for a finding.
const mostTaints = 48

func joinTaints(a, b []taint) []taint {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, t := range b {
		known := slices.ContainsFunc(a, func(other taint) bool {
			return other.origin == t.origin && other.marks == t.marks
		})
		if !known && len(a) < mostTaints {
			a = append(a, t)
		}
	}
	return a
}

// allTaints includes those of the things that v holds.
func (v *value) allTaints() []taint {
	if v == nil {
		return nil
	} else if v.box == nil {
		return v.taints
	}
	const mostValues, deepest = 256, 4
	budget := mostValues
	return v.gatherTaints(nil, deepest, &budget)
}

func (v *value) gatherTaints(taints []taint, depth int, budget *int) []taint {
	*budget--
	if v == nil {
		return taints
	}
	taints = joinTaints(taints, v.taints)
	if v.box == nil || depth == 0 {
		return taints
	}
	for i := 0; i < len(v.box.items) && *budget > 0; i++ {
		taints = v.box.items[i].gatherTaints(taints, depth-1, budget)
	}
	for i := 0; i < len(v.box.slots) && *budget > 0; i++ {
		taints = v.box.slots[i].value.gatherTaints(taints, depth-1, budget)
	}
	return taints
}

func remark(taints []taint, add, remove marks) []taint {
	taints = slices.Clone(taints)
	for i := range taints {
		taints[i].marks = taints[i].marks&^remove | add
	}
	return taints
}

// derived is an unknown value that is made from v.
func (v *value) derived(add marks) *value {
	return &value{taints: remark(v.allTaints(), add, 0)}
}

// marked is v with more marks on the caller's text in it.
func (v *value) marked(add marks) *value {
	if v.box != nil && len(v.allTaints()) > 0 {
		return v.derived(add)
	} else if len(v.taints) == 0 {
		return v
	}
	v = v.copy()
	v.taints = remark(v.taints, add, 0)
	return v
}

// A fact is something that a check has shown about an argument.
type fact struct {
	origin *origin
	marks  marks
}

// tests is what would be known if a value turned out true, or false.
type tests struct{ ifTrue, ifFalse []fact }

// mostFacts is far more checks than lie on one path through a handler.
const mostFacts = 256

func joinFacts(a, b []fact) []fact {
	a = slices.Clip(a)
	for _, f := range b {
		if len(a) < mostFacts && !slices.Contains(a, f) {
			a = append(a, f)
		}
	}
	return a
}

func (t *tests) when(holds bool) []fact {
	if t == nil {
		return nil
	} else if holds {
		return t.ifTrue
	}
	return t.ifFalse
}

func (t *tests) negated() *tests {
	if t == nil {
		return nil
	}
	return &tests{t.ifFalse, t.ifTrue}
}

// joined takes each check of a compound condition at its word. Strictly,
// "x && !valid(x)" being false proves nothing; in practice it is a guard.
func (t *tests) joined(other *tests) *tests {
	if t == nil {
		return other
	} else if other == nil {
		return t
	}
	return &tests{joinFacts(t.ifTrue, other.ifTrue), joinFacts(t.ifFalse, other.ifFalse)}
}

func (v *value) tested(shows *tests) *value {
	if shows == v.tests {
		return v
	}
	v = v.copy()
	v.tests = shows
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
			shown = m & (dangerHost.harmless() | dangerHost.doubted())
		} else if t.marks.has(markPiece) {
			shown = m.weakened()
		}
		if t.origin.parent != nil {
			facts = append(facts, fact{t.origin, shown})
		}
	}
	return facts
}

// check is the outcome of a check that shows something about v when it is true, and when it is false.
func check(v *value, ifTrue, ifFalse marks) *value {
	t := tests{v.factsAbout(ifTrue), v.factsAbout(ifFalse)}
	if len(t.ifTrue)+len(t.ifFalse) == 0 {
		return &value{}
	}
	return &value{tests: &tests{t.ifTrue, t.ifFalse}}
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

// settled writes the current facts into a value, so that they outlast the path.
func (in *interpreter) settled(v *value) *value {
	if v == nil || len(in.facts) == 0 {
		return v
	}
	if v.kind == isEither || v.form == formResults {
		v = v.copy()
		v.box = &box{items: slices.Clone(v.box.items)}
		for i, item := range v.box.items {
			if item.kind != isList {
				v.box.items[i] = in.settled(item)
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
	taints = remark(taints, marksAfter(prefix), 0)
	if part.kind != isText {
		for i, t := range taints {
			taints[i].last = &step{at, "is put into a longer text", in.steps, t.last}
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
	const longestAuthority = 300
	authority := prefix[:min(len(prefix), longestAuthority)]
	if _, rest, found := strings.Cut(authority, "://"); found {
		authority = rest
	}
	if strings.ContainsAny(authority, "/?#") || strings.HasSuffix(authority, "=") {
		m |= dangerHost.harmless()
	} else if authority != "" {
		m |= dangerHost.doubted()
	}
	return m
}

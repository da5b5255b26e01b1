package main

import (
	"slices"
	"strings"
)

// A srcDanger is a kind of place that a tool's argument should not reach unchecked.
type srcDanger uint8

const (
	dangerShell srcDanger = iota
	dangerOption
	dangerCode
	dangerPath
	dangerHost
	dangerSQL
	dangerDecode
	dangerCount
)

// srcMarks says what has happened to a caller's text on its way. The lowest
// bits say for which dangers it is harmless, and the next for which it met a
// check that does not prove that.
type srcMarks uint32

const (
	markHarmless srcMarks = 1<<dangerCount - 1
	markDoubted  srcMarks = markHarmless << dangerCount
)

const (
	markPrefixed   srcMarks = 1 << (2*dangerCount + iota) // other text comes before it
	markSuffixed                                          // and after it
	markQuoted                                            // it stands between quotes
	markPiece                                             // only a part of it is left, so a check of this proves little
	markSplit                                             // it was split into words
	markNormalised                                        // as a path, it has no .. left inside
	markRelative                                          // as a path, it is relative to a base
	markUnderBase                                         // it was joined to a folder, which an absolute path replaces
	markNoParent                                          // it holds no ..
	markNoRoot                                            // it is not an absolute path
	markHostName                                          // it is the host of a parsed URL
	markComponents                                        // it is a path object, which is compared by components
	markScalar                                            // typeof let it pass as a number or a boolean
	markString                                            // and as a string, which outweighs that
)

func (d srcDanger) harmless() srcMarks { return 1 << d }
func (d srcDanger) doubted() srcMarks  { return 1 << (dangerCount + d) }

func (m srcMarks) has(other srcMarks) bool { return m&other != 0 }

// weakened turns proof into doubt.
func (m srcMarks) weakened() srcMarks { return m&markDoubted | m&markHarmless<<dangerCount }

// A srcOrigin is one argument of the tool being followed, or a field inside one.
type srcOrigin struct {
	name   string
	parent *srcOrigin
	fields map[string]*srcOrigin
}

func (o *srcOrigin) field(name string) *srcOrigin {
	if o.parent != nil && o.parent.parent != nil && o.parent.parent.parent != nil {
		return o // deeper fields are not told apart
	}
	if o.fields[name] == nil {
		if o.fields == nil {
			o.fields = map[string]*srcOrigin{}
		}
		o.fields[name] = &srcOrigin{name: name, parent: o}
	}
	return o.fields[name]
}

func (o *srcOrigin) String() string {
	if o.parent == nil || o.parent.parent == nil {
		return o.name
	}
	return o.parent.String() + "." + o.name
}

// A srcTaint says that a value holds text of the caller's choice.
type srcTaint struct {
	origin *srcOrigin
	marks  srcMarks
	last   *srcStep
}

// A srcStep is a place that the text has passed.
type srcStep struct {
	at       srcPlace
	note     string
	time     int // orders it among the calls that lead to the sink
	previous *srcStep
}

// mostTaints bounds the taints of one value. One is enough for a finding.
const mostTaints = 48

func srcJoinTaints(a, b []srcTaint) []srcTaint {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, t := range b {
		known := slices.ContainsFunc(a, func(other srcTaint) bool { return other.origin == t.origin && other.marks == t.marks })
		if !known && len(a) < mostTaints {
			a = append(a, t)
		}
	}
	return a
}

// allTaints includes those of the things that v holds.
func (v *srcValue) allTaints() []srcTaint {
	if v == nil {
		return nil
	} else if v.box == nil {
		return v.taints
	}
	const mostValues, deepest = 256, 4
	budget := mostValues
	return v.gatherTaints(nil, deepest, &budget)
}

func (v *srcValue) gatherTaints(taints []srcTaint, depth int, budget *int) []srcTaint {
	if *budget--; v == nil {
		return taints
	}
	if taints = srcJoinTaints(taints, v.taints); v.box == nil || depth == 0 {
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

func srcRemark(taints []srcTaint, add, remove srcMarks) []srcTaint {
	taints = slices.Clone(taints)
	for i := range taints {
		taints[i].marks = taints[i].marks&^remove | add
	}
	return taints
}

// derived is an unknown value that is made from v.
func (v *srcValue) derived(add srcMarks) *srcValue {
	return &srcValue{taints: srcRemark(v.allTaints(), add, 0)}
}

// A srcFact is something that a check has shown about an argument.
type srcFact struct {
	origin *srcOrigin
	marks  srcMarks
}

// srcTests is what would be known if a value turned out true, or false.
type srcTests struct{ ifTrue, ifFalse []srcFact }

// mostFacts is far more checks than lie on one path through a handler.
const mostFacts = 256

func srcJoinFacts(a, b []srcFact) []srcFact {
	a = slices.Clip(a)
	for _, fact := range b {
		if len(a) < mostFacts && !slices.Contains(a, fact) {
			a = append(a, fact)
		}
	}
	return a
}

func (t *srcTests) when(outcome bool) []srcFact {
	if t == nil {
		return nil
	} else if outcome {
		return t.ifTrue
	}
	return t.ifFalse
}

func (t *srcTests) negated() *srcTests {
	if t == nil {
		return nil
	}
	return &srcTests{t.ifFalse, t.ifTrue}
}

// joined takes each check of a compound condition at its word. Strictly,
// "x && !valid(x)" being false proves nothing; in practice it is a guard.
func (t *srcTests) joined(other *srcTests) *srcTests {
	if t == nil {
		return other
	} else if other == nil {
		return t
	}
	return &srcTests{srcJoinFacts(t.ifTrue, other.ifTrue), srcJoinFacts(t.ifFalse, other.ifFalse)}
}

func (v *srcValue) tested(tests *srcTests) *srcValue {
	if tests == v.tests {
		return v
	}
	v = v.copy()
	v.tests = tests
	return v
}

// factsAbout says what a check of v shows about the arguments in it.
func (v *srcValue) factsAbout(marks srcMarks) (facts []srcFact) {
	if marks == 0 {
		return nil
	}
	for _, t := range v.allTaints() {
		shown := marks
		if t.marks.has(markHostName) {
			shown = marks & (dangerHost.harmless() | dangerHost.doubted())
		} else if t.marks.has(markPiece) {
			shown = marks.weakened()
		}
		if t.origin.parent != nil {
			facts = append(facts, srcFact{t.origin, shown})
		}
	}
	return facts
}

// srcCheck is the outcome of a check that shows something about v when it is true, and when it is false.
func srcCheck(v *srcValue, ifTrue, ifFalse srcMarks) *srcValue {
	tests := srcTests{v.factsAbout(ifTrue), v.factsAbout(ifFalse)}
	if len(tests.ifTrue)+len(tests.ifFalse) == 0 {
		return &srcValue{}
	}
	return &srcValue{tests: &srcTests{tests.ifTrue, tests.ifFalse}}
}

func (in *srcInterpreter) assume(facts []srcFact) { in.facts = srcJoinFacts(in.facts, facts) }

// marksOf adds to a taint's own marks what the checks on the current path have shown.
func (in *srcInterpreter) marksOf(t srcTaint) srcMarks {
	marks := t.marks
	for _, fact := range in.facts {
		for o := t.origin; o != nil; o = o.parent {
			if o == fact.origin {
				marks |= fact.marks
			}
		}
	}
	return marks
}

// settled writes the current facts into a value, so that they outlast the path.
func (in *srcInterpreter) settled(v *srcValue) *srcValue {
	if v == nil || len(in.facts) == 0 {
		return v
	}
	if v.kind == srcIsEither || v.kind == srcIsList && v.text == srcResults {
		v = v.copy()
		v.box = &srcBox{items: slices.Clone(v.box.items)}
		for i, item := range v.box.items {
			if item.kind != srcIsList {
				v.box.items[i] = in.settled(item)
			}
		}
	} else if slices.ContainsFunc(v.taints, func(t srcTaint) bool { return in.marksOf(t) != t.marks }) {
		v = v.copy()
		v.taints = slices.Clone(v.taints)
		for i, t := range v.taints {
			v.taints[i].marks = in.marksOf(t)
		}
	}
	return v
}

// concat joins values as text, and notes where each caller's part ends up.
func (in *srcInterpreter) concat(at srcPlace, parts ...*srcValue) *srcValue {
	var text strings.Builder
	joined := &srcValue{kind: srcIsText, at: at}
	for _, part := range parts {
		wording := part.wording()
		if in.steps += len(wording) / srcBytesPerStep; text.Len()+len(wording) > maxSourceTextBytes {
			wording = srcHole
		}
		if wording != "" && len(joined.taints) > 0 {
			joined.taints = srcRemark(joined.taints, markSuffixed, 0)
		}
		if taints := part.allTaints(); len(taints) > 0 {
			taints = srcRemark(taints, srcMarksAfter(text.String()), 0)
			for i, t := range taints {
				if part.kind != srcIsText {
					taints[i].last = &srcStep{at, "is put into a longer text", in.steps, t.last}
				}
			}
			joined.taints = srcJoinTaints(joined.taints, taints)
		}
		joined.unsure = joined.unsure || part.unsure || part.kind == srcIsEither
		joined.selector = joined.selector || part.selector // as in getattr(self, "tool_" + name)
		text.WriteString(wording)
	}
	joined.text = text.String()
	joined.selector = joined.selector && len(joined.taints) == 0
	return joined
}

// srcBytesPerStep is how much copied text counts as one step of work, so that the steps bound memory too.
const srcBytesPerStep = 32

// srcMarksAfter says what it means for a caller's text to follow the prefix.
func srcMarksAfter(prefix string) srcMarks {
	if prefix == "" {
		return 0
	}
	marks := markPrefixed
	if strings.IndexByte(`'"%`, prefix[len(prefix)-1]) >= 0 {
		marks |= markQuoted
	}
	const longestAuthority = 300
	authority := prefix[:min(len(prefix), longestAuthority)]
	if _, rest, found := strings.Cut(authority, "://"); found {
		authority = rest
	}
	if strings.ContainsAny(authority, "/?#") || strings.HasSuffix(authority, "=") {
		marks |= dangerHost.harmless()
	} else if authority != "" {
		marks |= dangerHost.doubted()
	}
	return marks
}

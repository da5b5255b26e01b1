// This file defines taints: where data came from, and what has happened to it since.

package source

import (
	"slices"
)

// A danger is a class of sink, such as a shell command or a file path.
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

// marks is a set of flags about what has happened to tainted text. The lowest bits say for which dangers it is
// sanitized. The next say for which it passed a weak check: one that does not prove it safe.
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
	markScalar                                         // a typeof test accepted it as a number or a boolean
	markString                                         // a typeof test accepted it as a string, which overrides markScalar
	markPart                                           // a script picked one field or match from it
)

func (d danger) sanitized() marks { return 1 << d }
func (d danger) weakCheck() marks { return 1 << (dangerCount + d) }

func (m marks) has(other marks) bool { return m&other != 0 }

// weakened downgrades each sanitized bit to a weak check.
func (m marks) weakened() marks { return m&markWeakCheck | m&markSanitized<<dangerCount }

// An origin is a taint source: one argument of the tool being followed, a field inside one, or a place from which a
// script takes data.
type origin struct {
	name   string
	parent *origin
	fields map[string]*origin

	outside *Origin // set in a script
	stream  *stream // what is read, if it can be written to as well
	foundAt int     // its index in the list that it was last joined to, which is often joined to again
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

// A taint says that a value holds data from an origin, and records the way that it took.
type taint struct {
	origin *origin
	marks  marks
	last   *traceStep
}

// A traceStep is one place that tainted data has passed.
type traceStep struct {
	at       place
	note     string
	time     int // the step count, which orders it among the calls on the stack
	previous *traceStep
}

// maxTaints bounds the taints of one value. One is enough for a finding.
const maxTaints = 48

// maxTaints is how many taints a value may have before one of this origin is dropped. In a script, many variables or
// files cannot crowd out the origins that weigh more.
func (o *origin) maxTaints() int {
	switch {
	case o.outside == nil || o.outside.Kind == FromVariable:
		return maxTaints
	case o.outside.Kind == FromFile || o.outside.Kind == FromOutput:
		return 3 * maxTaints
	}
	return 4 * maxTaints
}

func joinTaints(a, b []taint) []taint {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, t := range b {
		if at := t.origin.foundAt; at < len(a) && a[at].covers(t) || len(a) >= t.origin.maxTaints() {
			continue
		}
		at := slices.IndexFunc(a, t.covers)
		if at < 0 {
			at, a = len(a), append(a, t)
		}
		t.origin.foundAt = at
	}
	return a
}

// covers reports whether a value that has one of two taints gains nothing by the other.
func (t taint) covers(other taint) bool {
	return other.origin == t.origin && (other.marks == t.marks || t.origin.outside != nil && !(other.marks^t.marks).has(markPart))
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

// nearTaints is a cheaper allTaints, for where many values are looked at in passing.
func (v *value) nearTaints() []taint {
	if v == nil {
		return nil
	} else if v.heap == nil {
		return v.taints
	}
	budget := 16
	return v.gatherTaints(nil, 2, &budget)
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

// derived returns an unknown value that carries v's taints, with more marks.
func (v *value) derived(add marks) *value {
	return &value{taints: withMarks(v.allTaints(), add, 0)}
}

// marked returns v with more marks on its taints.
func (v *value) marked(add marks) *value {
	if taints := v.allTaints(); isOutsideData(taints) {
		return v // a script's data is not checked, and its texts must be kept
	} else if v.heap != nil && len(taints) > 0 {
		return v.derived(add)
	} else if len(v.taints) == 0 {
		return v
	}
	v = v.copy()
	v.taints = withMarks(v.taints, add, 0)
	return v
}

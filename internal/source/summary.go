// This file summarises functions, so that one that is called from many places is not run at each of them.

package source

import (
	"hash/maphash"
	"slices"

	"mcpvet/internal/source/syntax"
)

// A functionRecord is what one run has learnt about a function.
type functionRecord struct {
	cost        int  // the steps of all its calls so far
	reachesSink bool // in one of those calls
	summaries   map[uint64]summary
}

// A summary is the outcome of a call. Its flows and effects are on record already, so they are no part of it.
type summary struct {
	result *value
	facts  []fact // that hold after the call, as when a check throws
}

// functionRecords are kept for one tool, or for one set of scripts.
type functionRecords map[*syntax.Node]*functionRecord

// enterOrReuse runs a function at each call while that is cheap. After that it runs it once for each distinct input:
// the taints of its arguments and, if it reaches a sink, their texts too.
func (in *interpreter) enterOrReuse(records functionRecords, function *closure, receiver *value, args []arg, site place) *value {
	const cheap = 2_000
	record := records[function.node]
	if record == nil {
		record = &functionRecord{}
		records[function.node] = record
	}
	var input uint64
	if record.cost > cheap {
		input = in.inputOf(function, receiver, args, record.reachesSink)
		if known, found := record.summaries[input]; found {
			in.assume(known.facts)
			return known.result
		}
	}
	start, sinks, facts, withTexts := in.steps, in.program.sinksReached, len(in.facts), record.reachesSink
	result := in.enter(function, receiver, args, site)
	record.cost += in.steps - start
	record.reachesSink = record.reachesSink || in.program.sinksReached > sinks
	if record.cost > cheap && !in.exhausted() {
		if input == 0 || withTexts != record.reachesSink {
			input = in.inputOf(function, receiver, args, record.reachesSink)
		}
		if record.summaries == nil {
			record.summaries = map[uint64]summary{}
		}
		record.summaries[input] = summary{generalised(result), in.facts[min(facts, len(in.facts)):]}
	}
	return result
}

// A sharedCall is what a function does when it is given nothing of a tool's arguments. All tools share it.
type sharedCall struct {
	cost    int    // the steps of such calls so far
	result  *value // nil until the function is no longer run
	actions []action
	writes  []slotWrite
}

// enterAndShare runs an untainted call, and decides whether later ones reuse its outcome. They do if it is expensive,
// as starting a browser is; if it leaves no value behind, as logging does; or if it has added up over many tools, as
// logging in does.
func (in *interpreter) enterAndShare(function *closure, receiver *value, args []arg, site place) *value {
	const idleSteps, costlySteps, repeatedSteps = 300, 20_000, 50_000
	start, actions, flows, writes, appends := in.steps, len(in.flow.actions), len(in.flow.flows), len(in.undoLog), len(in.appendLog)
	result := in.enter(function, receiver, args, site)
	cost := in.steps - start
	if cost <= idleSteps || in.exhausted() {
		return result
	}
	var stored []slotWrite
	usesArguments := len(in.flow.flows) > flows || len(result.allTaints()) > 0 // by way of a variable outside it
	for _, w := range in.undoLog[min(writes, len(in.undoLog)):] {
		if !w.slot.local {
			stored = append(stored, slotWrite{w.slot, w.slot.value})
			usesArguments = usesArguments || len(w.slot.value.nearTaints()) > 0
		}
	}
	shared := sharedCall{cost: in.program.sharedCalls[function.node].cost + cost}
	leavesNothing := (result.kind == kindScalar || result.kind == kindUnknown && !result.isImported()) &&
		len(in.appendLog) == appends && len(stored) == 0
	if !usesArguments && (cost > costlySteps || leavesNothing || len(args) == 0 && shared.cost > repeatedSteps) {
		shared.result, shared.actions = in.unknown, slices.Clone(in.flow.actions[actions:])
		if len(args) == 0 && result != in.noReturn { // so every call gives the same
			shared.result, shared.writes = result.asUncertain(), stored
		}
	}
	in.program.sharedCalls[function.node] = shared
	return result
}

func (in *interpreter) replay(shared sharedCall) *value {
	for _, e := range shared.actions {
		in.noteAction(&invocation{at: e.at}, e.kind, e.target)
	}
	for _, w := range shared.writes {
		if w.slot.value != w.value {
			in.set(w.slot, w.value)
		}
	}
	in.steps += len(shared.writes) / 8
	return shared.result
}

// generalised returns a result as it stands for those of other calls, whose constants may differ.
func generalised(result *value) *value {
	if _, isConstant := result.exact(); isConstant && !result.selector {
		return textValue(hole)
	}
	return result.asUncertain()
}

// inputOf hashes what decides the flows and effects of a call.
func (in *interpreter) inputOf(function *closure, receiver *value, args []arg, withTexts bool) uint64 {
	h := inputHash{in: in, withTexts: withTexts}
	h.SetSeed(in.program.seed)
	h.addClosure(function)
	h.add(receiver, 0)
	for _, a := range args {
		h.WriteString(a.name)
		h.add(a.value, 0)
	}
	return h.Sum64()
}

type inputHash struct {
	maphash.Hash
	in        *interpreter
	withTexts bool
}

// addClosure adds a function, with the tainted variables that it may capture.
func (h *inputHash) addClosure(function *closure) {
	maphash.WriteComparable(&h.Hash, function.node)
	for s := function.scope; s != nil && s.frame != nil; s = s.parent {
		h.in.steps += len(s.slots) / 8
		for _, cell := range s.slots {
			h.addTaints(cell.value.nearTaints())
		}
	}
}

func (h *inputHash) add(v *value, depth int) {
	const maxDepth, maxParts = 2, 32
	h.in.steps++
	switch {
	case v == nil:
	case v.kind == kindFunction:
		h.addClosure(v.function)
	case v.selector || v.kind == kindRequest || h.withTexts && (v.kind == kindText || v.kind == kindScalar):
		h.WriteString(v.text)
		h.addTaints(v.taints)
	case v.heap != nil && h.withTexts && depth < maxDepth && len(v.heap.items)+len(v.heap.slots) <= maxParts:
		for _, item := range v.heap.items {
			h.add(item, depth+1)
		}
		for _, cell := range v.heap.slots {
			h.add(cell.value, depth+1)
		}
	default:
		maphash.WriteComparable(&h.Hash, v.class)
		h.addTaints(v.allTaints())
	}
	h.WriteByte(0)
}

// addTaints adds a set of taints, whatever their order.
func (h *inputHash) addTaints(taints []taint) {
	var sum uint64
	for _, t := range taints {
		t.marks, t.last = h.in.marksOf(t), nil
		if t.origin.outside != nil {
			t.marks &= markPart
		}
		sum += maphash.Comparable(h.Seed(), t)
	}
	if sum != 0 {
		maphash.WriteComparable(&h.Hash, sum)
	}
}

// This file follows one tool's arguments through its handlers, and records the flows that reach a sink.

package source

import (
	"cmp"
	"slices"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
)

// A flow is the way from some arguments of one tool to one sink.
type flow struct {
	sink      place
	callee    string
	danger    danger
	rank      rank
	arguments []string
	trace     []traceStep
}

// A flowRun is the state of following one tool's arguments.
type flowRun struct {
	tool           *definition
	start          int // the step at which it began
	request        *value
	flows          []*flow
	bySink         map[flowKey]*flow
	actions        []action
	calls          map[*syntax.Node]callRecord
	functions      functionRecords
	commands       map[*value][]*value
	pendingHandler *syntax.Node // the handler, until its wrapper has called it with a tainted argument
	lastCompared   string       // the name that the tool's was last compared with
	spelledAt      place        // the literal that the tool's name was equal to
	dispatched     bool         // the tool's name decided a branch or a look-up
	matched        bool         // the tool's name was equal to one that the code spells
	delegated      bool         // a call that was not followed may have done the tool's work
	argumentsUsed  bool         // the code read one of them, or gave them to a library
	lostAt         place        // where code that could not be identified was given them, if it was
	truncatedAt    place        // where a limit stopped the analysis, if one did
}

type flowKey struct {
	sink   *syntax.Node
	danger danger
	rank   rank
}

// A callRecord counts a function's calls with untainted arguments, and keeps the last result.
type callRecord struct {
	untainted int
	last      *value
}

// follow runs a tool's handlers, or the dispatchers, on tainted arguments, and then undoes their writes.
func (in *interpreter) follow(tool *definition, dispatchers []*value) *flowRun {
	run := &flowRun{
		tool:      tool,
		start:     in.steps,
		bySink:    map[flowKey]*flow{},
		calls:     map[*syntax.Node]callRecord{},
		functions: functionRecords{},
		commands:  map[*value][]*value{},
	}
	in.program.bodies.trim()
	in.flow, in.undoLog, in.appendLog = run, in.undoLog[:0], in.appendLog[:0]
	handlers, lost := slices.Concat(tool.handlers, dispatchers), map[*syntax.Node]place{}
	for i, handler := range handlers {
		in.stepLimit = min(in.steps+limits.SourceRunSteps, in.program.stepLimit)
		whole := taint{origin: &origin{name: "arguments"}}
		arguments := &value{kind: kindArgument, schema: tool.schema, at: handler.at, taints: []taint{whole}}
		name := &value{kind: kindText, text: tool.name, selector: true}
		if tool.kind != model.ListTools && i >= len(tool.handlers) {
			name = in.argumentField(arguments, selectorOf[tool.kind], handler.at)
		}
		request := &value{kind: kindRequest, from: name, args: argsOf(arguments)}
		run.request, run.lostAt = request, place{}
		if i < len(tool.handlers) {
			if tool.receiverIsArguments {
				handler, arguments = handler.calledOn(arguments), in.unknown
			}
			bound := min(len(handler.args), len(handler.function.params()))
			in.runHandler(handler, in.handlerArgs(handler.function, arguments, request)[bound:])
		} else {
			in.invoke(handler, in.dispatcherArgs(handler.function, arguments, request), handler.at)
		}
		if in.exhausted() {
			run.truncatedAt = handler.at
		}
		if _, ran := lost[handler.function.node]; !ran || run.lostAt.file == nil {
			lost[handler.function.node] = run.lostAt // one copy of a wrapper may lack the function that it wraps
		}
		in.undo(0)
		for _, g := range slices.Backward(in.appendLog) {
			g.heap.items = g.heap.items[:g.length:g.length]
		}
		in.appendLog, in.facts = in.appendLog[:0], nil
	}
	in.flow, run.lostAt = nil, place{}
	for _, handler := range handlers {
		run.lostAt = cmp.Or(run.lostAt, lost[handler.function.node])
	}
	run.deduplicate()
	return run
}

// selectorOf names the member of a request that selects a prompt or a resource.
var selectorOf = map[model.ListKind]string{model.ListPrompts: "name", model.ListResources: "uri"}

// calledOn gives a Rust method its record: as self, or else as its first parameter.
func (v *value) calledOn(record *value) *value {
	if bound := v.boundTo(record); bound != v {
		return bound
	}
	v = v.copy()
	v.args = argsOf(record)
	return v
}

// runHandler calls a handler through its Python decorator's wrapper, which may check the arguments. If the wrapper is
// not seen to call the handler, the handler is called directly.
func (in *interpreter) runHandler(handler *value, args []arg) {
	if f := handler.function; f.wrapper.is(kindFunction) && handler.from == nil && len(args) == len(f.params()) {
		named := slices.Clone(args)
		for i, param := range f.params() {
			named[i].name = cmp.Or(named[i].name, param.Kid(syntax.PatternAt).Label())
		}
		in.flow.pendingHandler = f.node
		in.invoke(f.wrapper, named, handler.at)
		if in.flow.pendingHandler == nil {
			return
		}
		in.facts = nil
	}
	in.invoke(handler, args, handler.at)
}

// deduplicate keeps at most one flaw and one by-design flow for each sink. Where the caller may by design choose any
// path or write SQL, another argument that can do the same adds nothing.
func (run *flowRun) deduplicate() {
	for _, f := range run.flows {
		other := func(r rank) *flow { return run.bySink[flowKey{f.sink.node, f.danger, r}] }
		coversAll := f.danger == dangerPath || f.danger == dangerSQL
		if free := other(rankByDesign); free != nil && free != f && (coversAll || f.rank == rankWeakCheck) {
			isFree := func(name string) bool { return coversAll || slices.Contains(free.arguments, name) }
			f.arguments = slices.DeleteFunc(f.arguments, isFree)
		}
		if worse := other(rankAccident); worse != nil && f.rank == rankWeakCheck && len(worse.arguments) > 0 {
			worse.arguments, f.arguments = append(worse.arguments, f.arguments...), nil
		}
	}
	run.flows = slices.DeleteFunc(run.flows, func(each *flow) bool { return len(each.arguments) == 0 })
}

func hasTaintedInput(receiver *value, args []arg) bool {
	return len(receiver.allTaints()) > 0 || slices.ContainsFunc(args, func(a arg) bool {
		v := a.value
		return v.selector || v.kind == kindRequest || v.kind == kindFunction || len(v.allTaints()) > 0
	})
}

// invokeInFlow follows every call with a tainted argument, and the first few without.
func (in *interpreter) invokeInFlow(function *closure, receiver *value, args []arg, site place) *value {
	const maxUntaintedCalls = 3
	record := in.flow.calls[function.node]
	isNew := function.scope.frame != nil && function.scope.frame.time >= in.flow.start // it may hold an argument
	tainted := isNew || hasTaintedInput(receiver, args)
	shared := in.program.sharedCalls[function.node]
	switch {
	case !tainted && shared.result != nil:
		return in.replay(shared)
	case len(in.frames) >= limits.SourceCalls:
		if tainted {
			in.flow.truncatedAt = site
		}
		return in.unknown
	case !tainted && record.untainted >= maxUntaintedCalls:
		if record.last == nil || record.last.kind == kindText || record.last.kind == kindScalar || record.last == in.noReturn {
			return in.unknown
		}
		return record.last
	}
	if function.node == in.flow.pendingHandler && hasTaintedInput(nil, args) {
		in.flow.pendingHandler = nil
	}
	if tainted {
		return in.enterOrReuse(in.flow.functions, function, receiver, args, site)
	}
	result := in.enterAndShare(function, receiver, args, site)
	in.flow.calls[function.node] = callRecord{untainted: in.flow.calls[function.node].untainted + 1, last: result}
	return result
}

// recordFlow records a flow for each taint of v that is not sanitized for the danger.
func (in *interpreter) recordFlow(c *invocation, risk danger, v *value) {
	for _, t := range v.allTaints() {
		m := in.marksOf(t)
		if m.rulesOut(risk) {
			continue
		}
		key := flowKey{c.at.node, risk, in.flow.tool.rank(risk, t.origin, m)}
		f := in.flow.bySink[key]
		if f == nil {
			f = &flow{sink: c.at, callee: c.name, danger: risk, rank: key.rank, trace: in.traceOf(t)}
			in.flow.bySink[key], in.flow.flows = f, append(in.flow.flows, f)
		}
		if name := t.origin.String(); !slices.Contains(f.arguments, name) && len(f.arguments) < maxTaints {
			f.arguments = append(f.arguments, name)
		}
	}
}

// rulesOut reports whether text with these marks is harmless for the danger.
func (m marks) rulesOut(risk danger) bool {
	switch {
	case m.has(risk.sanitized()) || m.has(markScalar) && !m.has(markString):
		return true
	case risk == dangerOption:
		return m.has(markPrefixed)
	case risk == dangerPath:
		return m.has(markNoParent) && (m.has(markNoRoot) || m.has(markPrefixed) && !m.has(markUnderBase))
	}
	return false
}

// traceOf merges a taint's steps with the current call stack, in order of time.
func (in *interpreter) traceOf(t taint) []traceStep {
	const maxSteps = 24
	var steps []traceStep
	for s := t.last; s != nil; s = s.previous {
		if len(steps) < maxSteps || s.previous == nil {
			steps = append(steps, *s)
		}
	}
	slices.Reverse(steps)
	for _, running := range in.frames[min(1, len(in.frames)):] {
		if name := running.function.node.Text; name != "" && (len(steps) == 0 || running.time >= steps[0].time) {
			steps = append(steps, traceStep{at: running.site, note: "is passed to " + name, time: running.time})
		}
	}
	slices.SortStableFunc(steps, func(a, b traceStep) int { return cmp.Compare(a.time, b.time) })
	return steps
}

package main

import (
	"cmp"
	"slices"
	"strings"
)

// A srcRank says how much a flow is to be feared.
type srcRank uint8

const (
	rankAccident srcRank = iota
	rankDoubted          // it passes a check that does not prove it harmless
	rankByDesign         // running the caller's text is the tool's job
	rankCount
)

// A srcFlow is the way from some arguments of one tool to one sink.
type srcFlow struct {
	sink      srcPlace
	callee    string
	danger    srcDanger
	rank      srcRank
	arguments []string
	trace     []srcStep
}

// A srcFlowRun is the state of following one tool's arguments.
type srcFlowRun struct {
	tool       *srcDefinition
	request    *srcValue
	flows      []*srcFlow
	bySink     map[srcFlowKey]*srcFlow
	effects    []srcEffect
	calls      map[*srcNode]srcCallRecord
	commands   map[*srcValue][]*srcValue
	awaited    *srcNode // the handler, until its wrapper has passed it something of the caller's
	dispatched bool     // the tool's name decided something
	cut        srcPlace // where a limit ended the following, if one did
}

type srcFlowKey struct {
	sink   *srcNode
	danger srcDanger
	rank   srcRank
}

type srcCallRecord struct {
	plain int
	last  *srcValue
}

// follow runs a tool's handlers, or the dispatchers, on arguments that the caller chooses, and undoes all that they did.
func (in *srcInterpreter) follow(tool *srcDefinition, dispatchers []*srcValue) *srcFlowRun {
	run := &srcFlowRun{tool: tool, bySink: map[srcFlowKey]*srcFlow{}, calls: map[*srcNode]srcCallRecord{}, commands: map[*srcValue][]*srcValue{}}
	in.program.bodies.trim()
	in.flow, in.trail, in.grown = run, in.trail[:0], in.grown[:0]
	for i, handler := range slices.Concat(tool.handlers, dispatchers) {
		in.stepLimit = min(in.steps+maxSourceRunSteps, in.program.stepLimit)
		arguments := &srcValue{kind: srcIsArgument, schema: tool.schema, at: handler.at, taints: []srcTaint{{origin: &srcOrigin{name: "arguments"}}}}
		name := &srcValue{kind: srcIsText, text: tool.name, selector: true}
		request := &srcValue{kind: srcIsRequest, from: name, args: srcArgsOf(arguments)}
		if run.request = request; i < len(tool.handlers) {
			if tool.isOwnRecord {
				handler, arguments = handler.calledOn(arguments), in.unknown
			}
			in.runHandler(handler, in.handlerArgs(handler.function, arguments, request)[min(len(handler.args), len(handler.function.params())):])
		} else {
			in.invoke(handler, in.dispatcherArgs(handler.function, arguments, request), handler.at)
		}
		if in.exhausted() {
			run.cut = handler.at
		}
		in.undo(0)
		for _, growth := range slices.Backward(in.grown) {
			growth.box.items = growth.box.items[:growth.length:growth.length]
		}
		in.grown, in.facts = in.grown[:0], nil
	}
	in.flow = nil
	run.condense()
	return run
}

// calledOn gives a Rust method its record: as self, or else as its first parameter.
func (v *srcValue) calledOn(record *srcValue) *srcValue {
	if bound := v.boundTo(record); bound != v {
		return bound
	}
	v = v.copy()
	v.args = srcArgsOf(record)
	return v
}

// runHandler goes through a Python decorator's wrapper, for its checks. If that is not seen to call the handler, the handler runs bare.
func (in *srcInterpreter) runHandler(handler *srcValue, args []srcArg) {
	if f := handler.function; f.wrapper.is(srcIsFunction) && handler.from == nil && len(args) == len(f.params()) {
		named := slices.Clone(args)
		for i, param := range f.params() {
			named[i].name = cmp.Or(named[i].name, param.kid(srcPatternAt).label())
		}
		in.flow.awaited = f.node
		if in.invoke(f.wrapper, named, handler.at); in.flow.awaited == nil {
			return
		}
		in.facts = nil
	}
	in.invoke(handler, args, handler.at)
}

// condense leaves each sink one flaw and one capability. A path that the
// caller may give whole is no flaw for also being joined to a folder.
func (run *srcFlowRun) condense() {
	for _, flow := range run.flows {
		other := func(rank srcRank) *srcFlow { return run.bySink[srcFlowKey{flow.sink.node, flow.danger, rank}] }
		if free := other(rankByDesign); free != nil && free != flow && (flow.danger == dangerPath || flow.rank == rankDoubted) {
			flow.arguments = slices.DeleteFunc(flow.arguments, func(name string) bool { return slices.Contains(free.arguments, name) })
		}
		if worse := other(rankAccident); worse != nil && flow.rank == rankDoubted && len(worse.arguments) > 0 {
			worse.arguments, flow.arguments = append(worse.arguments, flow.arguments...), nil
		}
	}
	run.flows = slices.DeleteFunc(run.flows, func(flow *srcFlow) bool { return len(flow.arguments) == 0 })
}

func srcCarriesInput(receiver *srcValue, args []srcArg) bool {
	return len(receiver.allTaints()) > 0 || slices.ContainsFunc(args, func(a srcArg) bool {
		return a.value.selector || a.value.kind == srcIsRequest || a.value.kind == srcIsFunction || len(a.value.allTaints()) > 0
	})
}

// invokeInFlow follows every call that is given something of the caller's, and the first few of the others.
func (in *srcInterpreter) invokeInFlow(function *srcClosure, receiver *srcValue, args []srcArg, site srcPlace) *srcValue {
	const mostPlainCalls = 3
	record := in.flow.calls[function.node]
	carries := function.scope.frame != nil || srcCarriesInput(receiver, args)
	switch {
	case len(in.frames) >= maxSourceCalls:
		if carries {
			in.flow.cut = site
		}
		return in.unknown
	case !carries && record.plain >= mostPlainCalls:
		if record.last == nil || record.last.kind == srcIsText || record.last.kind == srcIsScalar || record.last == in.never {
			return in.unknown
		}
		return record.last
	}
	if function.node == in.flow.awaited && srcCarriesInput(nil, args) {
		in.flow.awaited = nil
	}
	result := in.enter(function, receiver, args, site)
	if record = in.flow.calls[function.node]; !carries {
		in.flow.calls[function.node] = srcCallRecord{plain: record.plain + 1, last: result}
	}
	return result
}

// reach records that a value arrives at a sink.
func (in *srcInterpreter) reach(c *srcInvocation, danger srcDanger, v *srcValue) {
	for _, t := range v.allTaints() {
		marks := in.marksOf(t)
		if marks.clear(danger) {
			continue
		}
		key := srcFlowKey{c.at.node, danger, in.flow.tool.rank(danger, t.origin, marks)}
		flow := in.flow.bySink[key]
		if flow == nil {
			flow = &srcFlow{sink: c.at, callee: c.name, danger: danger, rank: key.rank, trace: in.traceOf(t)}
			in.flow.bySink[key], in.flow.flows = flow, append(in.flow.flows, flow)
		}
		if name := t.origin.String(); !slices.Contains(flow.arguments, name) && len(flow.arguments) < mostTaints {
			flow.arguments = append(flow.arguments, name)
		}
	}
}

func (m srcMarks) clear(danger srcDanger) bool {
	switch {
	case m.has(danger.harmless()) || m.has(markScalar) && !m.has(markString):
		return true
	case danger == dangerOption:
		return m.has(markPrefixed)
	case danger == dangerPath:
		return m.has(markNoParent) && (m.has(markNoRoot) || m.has(markPrefixed) && !m.has(markUnderBase))
	}
	return false
}

// traceOf puts the places that a taint has passed among the calls that are under way.
func (in *srcInterpreter) traceOf(t srcTaint) []srcStep {
	const mostSteps = 24
	var steps []srcStep
	for step := t.last; step != nil; step = step.previous {
		if len(steps) < mostSteps || step.previous == nil {
			steps = append(steps, *step)
		}
	}
	slices.Reverse(steps)
	for _, frame := range in.frames[min(1, len(in.frames)):] {
		if name := frame.function.node.text; name != "" && (len(steps) == 0 || frame.time >= steps[0].time) {
			steps = append(steps, srcStep{at: frame.site, note: "is passed to " + name, time: frame.time})
		}
	}
	slices.SortStableFunc(steps, func(a, b srcStep) int { return cmp.Compare(a.time, b.time) })
	return steps
}

var (
	srcRunWords      = srcWords("run runs exec execute executes eval evaluate evaluates shell terminal repl")
	srcConfinedWords = srcWords("within inside under sandbox sandboxed confined restricted allowed relative")
	srcFolderWords   = srcWords("directory directories folder folders workspace root sandbox vault project")
	srcFetchWords    = srcWords("fetch fetches request requests download downloads scrape crawl navigate browse http url page webpage website")
)

// rank tells a flaw from a capability: text that arrives whole, under a name or in a tool that says what will be done with it.
func (d *srcDefinition) rank(danger srcDanger, origin *srcOrigin, marks srcMarks) srcRank {
	named := anyIn(nameWords(origin.name), srcDangerTopics[danger]())
	whole, doubted := !marks.has(markPrefixed|markSuffixed), marks.has(danger.doubted())
	var declared bool
	switch danger {
	case dangerShell:
		declared = whole && (named || d.says(srcRunWords())) || named && !marks.has(markQuoted) && !marks.has(markPrefixed) && d.says(srcRunWords())
	case dangerOption:
		declared = named
	case dangerCode:
		declared = named && (whole || d.says(srcRunWords()))
	case dangerPath:
		declared = !doubted && !marks.has(markPrefixed) && (named || whole) && !(d.says(srcConfinedWords()) && d.says(srcFolderWords()))
	case dangerHost:
		declared = !marks.has(markPrefixed) && named || d.says(srcFetchWords()) && (whole || named)
	case dangerSQL:
		words := nameWords(origin.name)
		declared = !marks.has(markPrefixed) || !marks.has(markQuoted) && (slices.Contains(words, "sql") || slices.Contains(words, "query") || slices.Contains(words, "statement"))
	}
	switch {
	case declared:
		return rankByDesign
	case doubted:
		return rankDoubted
	}
	return rankAccident
}

// says reports whether the tool's name, or the start of its description, holds one of the words.
func (d *srcDefinition) says(words map[string]bool) bool {
	const opening = 400
	if d.words == nil {
		d.words = nameWords(strings.ToValidUTF8(d.name+" "+d.description[:min(len(d.description), opening)], " "))
	}
	return anyIn(d.words, words)
}

package source

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// A rank says how much a flow is to be feared.
type rank uint8

const (
	rankAccident rank = iota
	rankDoubted       // it passes a check that does not prove it harmless
	rankByDesign      // running the caller's text is the tool's job
	rankCount
)

// A flow is the way from some arguments of one tool to one sink.
type flow struct {
	sink      place
	callee    string
	danger    danger
	rank      rank
	arguments []string
	trace     []step
}

// A flowRun is the state of following one tool's arguments.
type flowRun struct {
	tool       *definition
	request    *value
	flows      []*flow
	bySink     map[flowKey]*flow
	effects    []effect
	calls      map[*syntax.Node]callRecord
	commands   map[*value][]*value
	awaited    *syntax.Node // the handler, until its wrapper has passed it something of the caller's
	dispatched bool         // the tool's name decided something
	cut        place        // where a limit ended the following, if one did
}

type flowKey struct {
	sink   *syntax.Node
	danger danger
	rank   rank
}

type callRecord struct {
	plain int
	last  *value
}

// follow runs a tool's handlers, or the dispatchers, on arguments that the caller chooses, and undoes all that they did.
func (in *interpreter) follow(tool *definition, dispatchers []*value) *flowRun {
	run := &flowRun{tool: tool, bySink: map[flowKey]*flow{}, calls: map[*syntax.Node]callRecord{}, commands: map[*value][]*value{}}
	in.program.bodies.trim()
	in.flow, in.trail, in.grown = run, in.trail[:0], in.grown[:0]
	for i, handler := range slices.Concat(tool.handlers, dispatchers) {
		in.stepLimit = min(in.steps+limits.SourceRunSteps, in.program.stepLimit)
		arguments := &value{kind: isArgument, schema: tool.schema, at: handler.at, taints: []taint{{origin: &origin{name: "arguments"}}}}
		name := &value{kind: isText, text: tool.name, selector: true}
		request := &value{kind: isRequest, from: name, args: argsOf(arguments)}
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
func (v *value) calledOn(record *value) *value {
	if bound := v.boundTo(record); bound != v {
		return bound
	}
	v = v.copy()
	v.args = argsOf(record)
	return v
}

// runHandler goes through a Python decorator's wrapper, for its checks. If that is not seen to call the handler, the handler runs bare.
func (in *interpreter) runHandler(handler *value, args []arg) {
	if f := handler.function; f.wrapper.is(isFunction) && handler.from == nil && len(args) == len(f.params()) {
		named := slices.Clone(args)
		for i, param := range f.params() {
			named[i].name = cmp.Or(named[i].name, param.Kid(syntax.PatternAt).Label())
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
func (run *flowRun) condense() {
	for _, f := range run.flows {
		other := func(rank rank) *flow { return run.bySink[flowKey{f.sink.node, f.danger, rank}] }
		if free := other(rankByDesign); free != nil && free != f && (f.danger == dangerPath || f.rank == rankDoubted) {
			f.arguments = slices.DeleteFunc(f.arguments, func(name string) bool { return slices.Contains(free.arguments, name) })
		}
		if worse := other(rankAccident); worse != nil && f.rank == rankDoubted && len(worse.arguments) > 0 {
			worse.arguments, f.arguments = append(worse.arguments, f.arguments...), nil
		}
	}
	run.flows = slices.DeleteFunc(run.flows, func(flow *flow) bool { return len(flow.arguments) == 0 })
}

func carriesInput(receiver *value, args []arg) bool {
	return len(receiver.allTaints()) > 0 || slices.ContainsFunc(args, func(a arg) bool {
		return a.value.selector || a.value.kind == isRequest || a.value.kind == isFunction || len(a.value.allTaints()) > 0
	})
}

// invokeInFlow follows every call that is given something of the caller's, and the first few of the others.
func (in *interpreter) invokeInFlow(function *closure, receiver *value, args []arg, site place) *value {
	const mostPlainCalls = 3
	record := in.flow.calls[function.node]
	carries := function.scope.frame != nil || carriesInput(receiver, args)
	switch {
	case len(in.frames) >= limits.SourceCalls:
		if carries {
			in.flow.cut = site
		}
		return in.unknown
	case !carries && record.plain >= mostPlainCalls:
		if record.last == nil || record.last.kind == isText || record.last.kind == isScalar || record.last == in.never {
			return in.unknown
		}
		return record.last
	}
	if function.node == in.flow.awaited && carriesInput(nil, args) {
		in.flow.awaited = nil
	}
	result := in.enter(function, receiver, args, site)
	if record = in.flow.calls[function.node]; !carries {
		in.flow.calls[function.node] = callRecord{plain: record.plain + 1, last: result}
	}
	return result
}

// reach records that a value arrives at a sink.
func (in *interpreter) reach(c *invocation, danger danger, v *value) {
	for _, t := range v.allTaints() {
		marks := in.marksOf(t)
		if marks.clear(danger) {
			continue
		}
		key := flowKey{c.at.node, danger, in.flow.tool.rank(danger, t.origin, marks)}
		f := in.flow.bySink[key]
		if f == nil {
			f = &flow{sink: c.at, callee: c.name, danger: danger, rank: key.rank, trace: in.traceOf(t)}
			in.flow.bySink[key], in.flow.flows = f, append(in.flow.flows, f)
		}
		if name := t.origin.String(); !slices.Contains(f.arguments, name) && len(f.arguments) < mostTaints {
			f.arguments = append(f.arguments, name)
		}
	}
}

func (m marks) clear(danger danger) bool {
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
func (in *interpreter) traceOf(t taint) []step {
	const mostSteps = 24
	var steps []step
	for step := t.last; step != nil; step = step.previous {
		if len(steps) < mostSteps || step.previous == nil {
			steps = append(steps, *step)
		}
	}
	slices.Reverse(steps)
	for _, frame := range in.frames[min(1, len(in.frames)):] {
		if name := frame.function.node.Text; name != "" && (len(steps) == 0 || frame.time >= steps[0].time) {
			steps = append(steps, step{at: frame.site, note: "is passed to " + name, time: frame.time})
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.time, b.time) })
	return steps
}

var (
	runWords      = words("run runs exec execute executes eval evaluate evaluates shell terminal repl")
	confinedWords = words("within inside under sandbox sandboxed confined restricted allowed relative")
	folderWords   = words("directory directories folder folders workspace root sandbox vault project")
	fetchWords    = words("fetch fetches request requests download downloads scrape crawl navigate browse http url page webpage website")
)

// rank tells a flaw from a capability: text that arrives whole, under a name or in a tool that says what will be done with it.
func (d *definition) rank(danger danger, origin *origin, marks marks) rank {
	named := text.AnyIn(text.NameWords(origin.name), dangerTopics[danger]())
	whole, doubted := !marks.has(markPrefixed|markSuffixed), marks.has(danger.doubted())
	var declared bool
	switch danger {
	case dangerShell:
		declared = whole && (named || d.says(runWords())) || named && !marks.has(markQuoted) && !marks.has(markPrefixed) && d.says(runWords())
	case dangerOption:
		declared = named
	case dangerCode:
		declared = named && (whole || d.says(runWords()))
	case dangerPath:
		declared = !doubted && !marks.has(markPrefixed) && (named || whole) && !(d.says(confinedWords()) && d.says(folderWords()))
	case dangerHost:
		declared = !marks.has(markPrefixed) && named || d.says(fetchWords()) && (whole || named)
	case dangerSQL:
		words := text.NameWords(origin.name)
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
func (d *definition) says(words map[string]bool) bool {
	const opening = 400
	if d.words == nil {
		d.words = text.NameWords(strings.ToValidUTF8(d.name+" "+d.description[:min(len(d.description), opening)], " "))
	}
	return text.AnyIn(d.words, words)
}

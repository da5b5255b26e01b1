// This file follows each tool, and turns its flows and actions into observations.

package source

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// followTools reports the flows and the behaviour of each tool, and of each prompt and resource that takes arguments.
func (r *reporter) followTools(tools []locatedDefinition) {
	byFile := map[*file][]*value{}
	var files []*file
	for _, f := range r.in.registry.dispatchers {
		home := f.at.file
		if byFile[home] == nil {
			files = append(files, home)
		}
		byFile[home] = append(byFile[home], f)
	}
	slices.SortFunc(files, func(a, b *file) int { return strings.Compare(a.path, b.path) })
	undispatched := map[*file]bool{} // dispatchers whose choice of a tool could not be followed
	listed := map[string]model.Definition{}
	for _, tool := range r.in.program.tree.options.ListedTools {
		listed[tool.Name()] = tool
	}
	for _, tool := range tools {
		if listing, isListed := listed[tool.name]; isListed && tool.kind == model.ListTools {
			tool.definition = tool.completedBy(r.in.listedDefinition(listing, tool.at, true))
		}
		var dispatchers []*value
		home := nearest(files, tool.at.file)
		if tool.viaDispatcher && tool.kind == model.ListTools && !undispatched[home] {
			dispatchers = tool.dispatchersAmong(byFile[home])
		}
		if tool.kind == model.ListTools && !tool.isResolved() && len(tool.handlers) > 0 {
			r.unnamed = append(r.unnamed, tool.definition)
		}
		run := r.in.follow(tool.definition, dispatchers)
		if tool.kind == model.ListTools && (len(tool.handlers) > 0 && run.lostAt.file == nil || run.dispatched && run.isConclusive(false)) {
			r.followed[tool.name] = true
		}
		if tool.kind == model.ListTools && tool.isResolved() && !r.isListed() {
			r.noteIfLost(tool.definition, run, dispatchers)
		}
		if len(dispatchers) > 0 && len(tool.handlers) == 0 && !run.dispatched && len(tools) > 1 && tool.isResolved() {
			undispatched[home], run.actions = true, nil
			tool = locatedDefinition{&definition{name: "any tool"}, model.At(model.ListTools.Key())}
		}
		r.addRun(tool, run)
	}
	r.followReadHandlers()
}

// followReadHandlers runs each low-level handler of prompts or resources once, on any name or URI. Unlike a tool's
// name, those are often a file's, so they count as arguments.
func (r *reporter) followReadHandlers() {
	followed := map[*syntax.Node]bool{}
	for _, f := range r.in.registry.readHandlers {
		if node := f.function.function.node; !followed[node] {
			followed[node] = true
			every := &definition{kind: f.kind, name: "any " + f.kind.Noun()}
			run := r.in.follow(every, []*value{f.function})
			run.actions = nil // there is no description for them to contradict
			r.addRun(locatedDefinition{every, model.At(f.kind.Key())}, run)
		}
	}
}

func (r *reporter) addRun(tool locatedDefinition, run *flowRun) {
	subject := displayText(cmp.Or(tool.name, tool.uri))
	if run.truncatedAt.file != nil {
		r.snapshot.AddGap(model.GapLimit, run.truncatedAt.position().String(),
			"following the arguments of "+subject+" passed the limit of steps or of nested calls")
	}
	for _, f := range run.flows {
		f.arguments = slices.Compact(slices.Sorted(slices.Values(f.arguments)))
		arguments := strings.Join(f.arguments, ", ")
		o := observation(flowRules[f.danger][f.rank], tool, f.sink, f.trace, "reaches "+f.callee)
		o.Detail, o.Found = "The argument "+arguments+" reaches "+f.callee+".", o.Found+"\n"+arguments
		if len(f.arguments) > 1 {
			o.Detail = "The arguments " + arguments + " reach " + f.callee + "."
		}
		r.snapshot.Observe(o)
	}
	run.contradictions(func(rule *model.Rule, e action, detail string) {
		for i := range e.trace {
			e.trace[i].note = strings.Replace(e.trace[i].note, "is passed to", "calls", 1)
		}
		o := observation(rule, tool, e.at, e.trace, "does it here")
		o.Detail = detail
		r.snapshot.Observe(o)
	})
}

func observation(rule *model.Rule, tool locatedDefinition, at place, steps []traceStep, last string) model.Observation {
	code := at.code()
	line, _, _ := strings.Cut(code, "\n")
	o := model.Observation{
		Rule: rule, Subject: displayText(cmp.Or(tool.name, tool.uri)), Location: tool.location, Position: at.position(),
		Quote: model.Quote{Text: code, Span: text.Span{Start: 0, End: len(strings.TrimSpace(line))}},
		Cause: at.position().String(),                                       // one sink is one finding, however many tools reach it
		Found: at.file.path + "\n" + strings.Join(strings.Fields(code), ""), // a formatter does not change it
	}
	for _, s := range append(steps, traceStep{at: at, note: last}) {
		next := model.TraceStep{Position: s.at.position(), Note: displayText(s.note)}
		if n := len(o.Trace); n == 0 || o.Trace[n-1].Line != next.Line || o.Trace[n-1].Note != next.Note {
			o.Trace = append(o.Trace, next)
		}
	}
	return o
}

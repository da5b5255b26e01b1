package main

import (
	"slices"
	"strings"
)

var srcFlowRules = [dangerCount][rankCount]ruleID{
	dangerShell:  {ruleShellInjection, ruleShellWeakCheck, ruleShellByDesign},
	dangerOption: {ruleOptionInjection, ruleOptionWeakCheck, ruleOptionByDesign},
	dangerCode:   {ruleCodeInjection, ruleCodeWeakCheck, ruleCodeByDesign},
	dangerPath:   {rulePathInjection, rulePathWeakCheck, rulePathByDesign},
	dangerHost:   {ruleHostInjection, ruleHostWeakCheck, ruleHostByDesign},
	dangerSQL:    {ruleSQLInjection, ruleSQLWeakCheck, ruleSQLByDesign},
	dangerDecode: {ruleUnsafeDecoding, ruleDecodingWeakCheck, ruleUnsafeDecoding},
}

// followTools reports the flows and the behaviour of each tool.
func (r *srcReport) followTools(tools []srcListed) {
	byFile := map[*srcFile][]*srcValue{}
	var files []*srcFile
	for _, f := range r.in.registry.dispatchers {
		file := f.at.file
		if byFile[file] == nil {
			files = append(files, file)
		}
		if !slices.ContainsFunc(byFile[file], func(other *srcValue) bool { return other.function.node == f.function.node }) {
			byFile[file] = append(byFile[file], f)
		}
	}
	slices.SortFunc(files, func(a, b *srcFile) int { return strings.Compare(a.path, b.path) })
	blind := map[*srcFile]bool{} // dispatchers whose choice of a tool could not be followed
	for _, tool := range tools {
		var dispatchers []*srcValue
		file := srcNearest(files, tool.at.file)
		if tool.listed && !blind[file] {
			dispatchers = byFile[file]
		}
		run := r.in.follow(tool.srcDefinition, dispatchers)
		if len(dispatchers) > 0 && len(tool.handlers) == 0 && !run.dispatched && len(tools) > 1 && tool.isResolved() {
			blind[file], run.effects = true, nil
			tool = srcListed{&srcDefinition{name: "any tool"}, listTools.key()}
		}
		r.addRun(tool, run)
	}
}

func (r *srcReport) addRun(tool srcListed, run *srcFlowRun) {
	subject := srcShown(tool.name)
	if run.cut.file != nil {
		r.snapshot.addGap(gapLimit, run.cut.position().String(), "following the arguments of "+subject+" passed the limit of steps or of nested calls")
	}
	for _, flow := range run.flows {
		flow.arguments = slices.Compact(slices.Sorted(slices.Values(flow.arguments)))
		arguments := strings.Join(flow.arguments, ", ")
		o := srcObservation(srcFlowRules[flow.danger][flow.rank], tool, flow.sink, flow.trace, "reaches "+flow.callee)
		o.detail, o.found = "The argument "+arguments+" reaches "+flow.callee+".", o.found+"\n"+arguments
		if len(flow.arguments) > 1 {
			o.detail = "The arguments " + arguments + " reach " + flow.callee + "."
		}
		r.snapshot.observe(o)
	}
	run.contradictions(func(id ruleID, effect srcEffect, detail string) {
		for i := range effect.trace {
			effect.trace[i].note = strings.Replace(effect.trace[i].note, "is passed to", "calls", 1)
		}
		o := srcObservation(id, tool, effect.at, effect.trace, "does it here")
		o.detail = detail
		r.snapshot.observe(o)
	})
}

func srcObservation(id ruleID, tool srcListed, at srcPlace, steps []srcStep, last string) observation {
	code := at.code()
	line, _, _ := strings.Cut(code, "\n")
	o := observation{
		rule: id, subject: srcShown(tool.name), location: tool.location, position: at.position(),
		quote: quote{code, span{0, len(strings.TrimSpace(line))}},
		found: at.file.path + "\n" + strings.Join(strings.Fields(code), ""), // a formatter does not change it
	}
	for _, step := range append(steps, srcStep{at: at, note: last}) {
		next := traceStep{step.at.position(), srcShown(step.note)}
		if n := len(o.trace); n == 0 || o.trace[n-1].Line != next.Line || o.trace[n-1].Note != next.Note {
			o.trace = append(o.trace, next)
		}
	}
	return o
}

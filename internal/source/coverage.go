// This file follows each listed tool by the best way that the code offers, and reports those that it could not follow.

package source

import (
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// noteHandOver looks at a call that leaves the tree with all of a tool's arguments. If a library gets them, they have
// arrived. If the callee is code of the server that could not be identified, the handler is lost.
func (in *interpreter) noteHandOver(callee *value, c *invocation) {
	isWhole := func(a arg) bool {
		return a.value.kind == kindRequest || slices.ContainsFunc(a.value.allTaints(), func(t taint) bool { return t.origin.parent == nil })
	}
	name := c.name
	if c.language() == langJavaScript && (name == "call" || name == "apply") && builtinTests[c.owner()] {
		name = c.owner()
	}
	getsAll, runsTool := slices.ContainsFunc(c.args, isWhole), callee.keyed || saysInvoke(name)
	in.flow.delegated = in.flow.delegated || getsAll || runsTool
	switch {
	case !getsAll:
	case callee.isImported() || c.receiver.isImported():
		in.flow.argumentsUsed = true
	case runsTool:
		in.flow.lostAt = c.at
	}
}

// builtinTests are the methods of Object.prototype that code borrows, as in hasOwnProperty.call(args, key).
var builtinTests = text.WordSet("hasOwnProperty propertyIsEnumerable toString")

var invokingWords = text.WordSet("handler handle execute exec callback cb fn func run call invoke dispatch")

// saysInvoke reports whether a function is named like one that runs a tool.
func saysInvoke(name string) bool { return text.AnyIn(text.NameWords(name), invokingWords) }

// isConclusive reports whether a run of a dispatcher, or of a handler that many tools share, reached the tool's code.
// A tool that is only a row of data, as one made from OpenAPI is, has no code of its own that could have been lost.
// A branch for the tool's own name that delegates nothing is all of its code, even if it ignores the arguments.
func (run *flowRun) isConclusive(isOnlyData bool) bool {
	takesNothing := run.tool.schema == nil || len(run.tool.schema.fields) == 0
	hasOwnBranch := run.matched && !run.delegated
	return (run.lostAt.file == nil || isOnlyData) && (run.argumentsUsed || takesNothing || hasOwnBranch)
}

// noteIfLost adds a gap if a tool's arguments went to code that could not be identified, or if its dispatcher was seen
// neither to read them nor to choose the tool. A listed tool has more chances; see followListed.
func (r *reporter) noteIfLost(tool *definition, run *flowRun, dispatchers []*value) {
	at := run.lostAt
	switch {
	case r.followed[tool.name] || run.truncatedAt.file != nil:
		return
	case at.file == nil && len(dispatchers) > 0 && run.delegated && !run.dispatched && !run.isConclusive(false):
		at = dispatchers[0].function.place()
	case at.file == nil:
		return
	}
	if !r.lostAt[at.node] {
		r.lostAt[at.node] = true
		r.snapshot.AddGap(model.GapNotFollowed, at.position().String(),
			"the arguments of "+displayText(tool.name)+", and of any tool that is served in the same way, go from here to code that was not found")
	}
}

// followListed follows the listed tools that no registration has led to, and adds a gap if one with arguments is left.
func (r *reporter) followListed() {
	listed := r.in.program.tree.options.ListedTools
	isDone := func(tool model.Definition) bool { return r.followed[tool.Name()] }
	if slices.ContainsFunc(listed, func(tool model.Definition) bool { return !isDone(tool) }) {
		r.in.noteDeclarations()
	}
	var missing []string
	hasFlows := false // one of those has arguments that should have been followed
	for _, tool := range listed {
		if !isDone(tool) && !r.followByName(tool) && !r.followShared(tool) {
			missing, hasFlows = append(missing, tool.Name()), hasFlows || takesArguments(tool)
		}
	}
	r.coverage = fmt.Sprintf("the code of %d of the %s was followed", len(listed)-len(missing), text.Plural(len(listed), "listed tool"))
	if len(missing) == 0 {
		return
	} else if !hasFlows && r.in.program.tree.compiledProgram == "" {
		r.coverage += "; the others take no arguments"
		return
	}
	const maxShown = 10
	detail := r.coverage + "; no handler was found for " + strings.Join(missing[:min(len(missing), maxShown)], ", ")
	if len(missing) > maxShown {
		detail += fmt.Sprintf(" and %d more", len(missing)-maxShown)
	}
	if program := r.in.program.tree.compiledProgram; program != "" {
		detail += "; the server ships a compiled program, " + program + ", whose code mcpvet cannot read"
	}
	r.snapshot.AddGap(model.GapNotFollowed, "tools", detail)
}

// takesArguments reports whether a listed tool's schema declares any, by name or otherwise.
func takesArguments(tool model.Definition) bool {
	for keyword, v := range tool.Value.Get("inputSchema").Members() {
		switch keyword {
		case "properties", "patternProperties":
			for range v.Members() {
				return true
			}
		case "additionalProperties":
			if v.Raw() != "false" {
				return true
			}
		case "$ref", "anyOf", "oneOf", "allOf":
			return true
		}
	}
	return false
}

func (r *reporter) followByName(tool model.Definition) bool {
	d := r.in.definitionByName(tool)
	if d != nil {
		r.addRun(r.locate(d), r.in.follow(d, nil))
	}
	return d != nil
}

// followShared runs what may serve any tool: the dispatchers, and the handlers that are registered under unknown names.
func (r *reporter) followShared(tool model.Definition) bool {
	for _, f := range r.in.registry.dispatchers {
		if r.followAny(tool, f, nil, []*value{f}) {
			return true
		}
	}
	for _, d := range r.unnamed {
		if r.followAny(tool, d.handlers[0], d.handlers, nil) {
			return true
		}
	}
	return false
}

// followAny runs shared code for a tool. Code that does not look at the tool's name is run once, for all tools.
func (r *reporter) followAny(tool model.Definition, shared *value, handlers, dispatchers []*value) bool {
	d := r.in.listedDefinition(tool, shared.function.place(), true)
	d.handlers = handlers
	run := r.servesAll[shared.function.node]
	if run == nil {
		run = r.in.follow(d, dispatchers)
	}
	isOnlyData := slices.ContainsFunc(r.in.registry.holders[d.name], func(h holder) bool { return h.value.isOnlyData() })
	if !run.isConclusive(isOnlyData) {
		return false
	}
	if located := r.locate(d); run.tool == d && run.dispatched {
		r.addRun(located, run)
	} else if run.tool == d && run.argumentsUsed {
		every := &definition{name: "any tool", handlers: handlers}
		run = r.in.follow(every, dispatchers)
		run.actions, r.servesAll[shared.function.node] = nil, run // there is no description for them to contradict
		r.addRun(locatedDefinition{every, model.At(model.ListTools.Key())}, run)
	}
	return true
}

// isOnlyData reports whether v is a tool's definition that says what to call, by an address or an operation.
func (v *value) isOnlyData() bool {
	return v.kind == kindObject && slices.ContainsFunc(v.heap.slots, func(field *slot) bool {
		return field.value.is(kindText) && text.AnyIn(text.NameWords(field.name), operationWords)
	})
}

var operationWords = text.WordSet("path url endpoint route operation query")

// locate returns a listed tool with its location in the snapshot, and adds it there unless discovery has.
func (r *reporter) locate(d *definition) locatedDefinition {
	location, known := r.locations[d.name]
	if !known {
		location = model.ListTools.Location(len(r.snapshot.Lists[model.ListTools].Items))
		value, _ := r.in.definitionJSON(&definition{kind: d.kind, name: d.name})
		r.snapshot.AddDefinition(d.kind, model.Definition{Value: value, Position: d.at.position()})
		r.locations[d.name] = location
	}
	return locatedDefinition{d, location}
}

package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

func newSrcInterpreter(ctx context.Context, program *srcProgram) *srcInterpreter {
	r := &srcRegistry{mounts: map[*srcValue]srcMount{}, seenInstructions: map[string]bool{}, entered: map[*srcNode]int{}, unreached: map[*srcNode]bool{}, spent: map[*srcNode]int{}, repeats: map[srcRegistration]int{}}
	for _, f := range program.files {
		r.usesSDK[f.language] = r.usesSDK[f.language] || f.outline.importsSDK || len(f.outline.methods) > 0
		for _, site := range f.outline.sites {
			r.unreached[site] = true
		}
	}
	r.distance = srcDistances(program.files, r.usesSDK)
	return &srcInterpreter{
		ctx: ctx, program: program, registry: r,
		unknown: &srcValue{}, never: &srcValue{}, null: &srcValue{kind: srcIsScalar, text: "null"},
	}
}

// srcDistances finds, by the names that they call, the functions that register
// something (1), their callers (2), and so on as far as wrappers plausibly go.
func srcDistances(files []*srcFile, usesSDK [langCount]bool) map[*srcNode]int {
	const farthest = 5
	distance, wanted := map[*srcNode]int{}, map[srcKey]bool{}
	for step := 1; step <= farthest && (step == 1 || len(wanted) > 0); step++ {
		found := map[srcKey]bool{}
		for _, file := range files {
			functions := file.outline.functions
			for i := 0; i < len(functions) && usesSDK[file.language]; i++ {
				if distance[functions[i].node] > 0 || !functions[i].registers && !slices.ContainsFunc(functions[i].calls, func(name string) bool { return wanted[srcKey{file.language, name}] }) {
					continue
				}
				for j, further := i, step; j >= 0 && distance[functions[j].node] == 0; j, further = functions[j].parent, further+1 {
					distance[functions[j].node] = further
					if name := functions[j].name; name != "" && (!srcCommonMethods()[name] || name == "new") {
						found[srcKey{file.language, name}] = true
					}
				}
			}
		}
		wanted = found
	}
	return distance
}

// invokeInDiscovery follows every call that may lead to a registration. Others
// are run for their values, on an allowance, since a factory looks like any function.
func (in *srcInterpreter) invokeInDiscovery(function *srcClosure, receiver *srcValue, args []srcArg, site srcPlace) *srcValue {
	const allowance, cheap = 100_000, 300
	r := in.registry
	if len(in.frames) >= maxSourceCalls {
		return in.unknown
	} else if r.leadsToRegistration(function.node) {
		r.entered[function.node]++
		return in.enter(function, receiver, args, site)
	} else if r.spent[function.node] > allowance {
		return in.unknown
	}
	limit, start := in.stepLimit, in.steps
	in.stepLimit = min(limit, start+allowance)
	granted, count := in.stepLimit, r.count()
	result := in.enter(function, receiver, args, site)
	if cost := in.steps - start - (in.stepLimit - granted); cost > cheap && r.count() == count {
		r.spent[function.node] += cost
	}
	in.stepLimit = min(limit+max(0, in.stepLimit-granted), in.program.stepLimit)
	return result
}

// noteCutRecursion counts what a walk over nested tables may register below the levels that are followed.
func (in *srcInterpreter) noteCutRecursion(function *srcClosure, args []srcArg) {
	const nearest = 2 // it registers, or calls a function that does
	distance := in.registry.distance[function.node]
	if in.flow == nil && distance > 0 && distance <= nearest && slices.ContainsFunc(args, func(a srcArg) bool { return a.value.box != nil }) {
		in.addDefinition(&srcDefinition{kind: listTools, at: function.place()})
	}
}

// discover runs the files of one role, and then whatever they left unrun that could register something.
func (in *srcInterpreter) discover(inTests bool) {
	r := in.registry
	r.inTests = inTests
	var files []*srcFile
	for _, f := range in.program.files {
		if r.usesSDK[f.language] && (f.role == roleTest) == inTests && (!inTests || len(f.outline.sites)+len(f.outline.annotated) > 0) {
			files = append(files, f)
		}
	}
	for _, f := range files {
		in.root(srcPlace{f, f.root}, func() { in.open(f) })
	}
	for _, f := range files {
		for _, a := range f.outline.annotated {
			in.root(srcPlace{f, a.declaration}, func() { in.openAnnotated(f, a) })
		}
	}
	in.runPending()
	// A wrapper that was run on unknown arguments before its callers were is no mystery, nor is a bundled SDK's own method.
	r.definitions = slices.DeleteFunc(r.definitions, func(d *srcDefinition) bool {
		return !d.isResolved() && (r.entered[d.guessedFrom] > 1 || d.guessedFrom != nil && d.at.file.outline.holdsSDK && d.guessedFrom.kid(srcReceiverAt) != nil && srcIsSDKMethod(d.guessedFrom.text))
	})
	for _, listing := range r.listings {
		in.root(listing.function.at, func() { in.readListing(listing) })
	}
	r.listings = nil
	if !inTests {
		in.noteUnreached(files)
		in.harvest(files)
	}
}

// root does one piece of discovery on a budget of its own.
func (in *srcInterpreter) root(at srcPlace, work func()) {
	in.stepLimit = min(in.steps+maxSourceRunSteps, in.program.stepLimit)
	in.program.bodies.trim()
	work()
	in.registry.noteExhaustion(in, at)
	in.exit, in.facts, in.trail, in.grown = srcGoesOn, nil, in.trail[:0], in.grown[:0]
}

// open runs a script, or brings to hand the declarations of a compiled file that lead to a registration.
func (in *srcInterpreter) open(f *srcFile) {
	r := in.registry
	if !f.language.isCompiled() {
		in.load(f)
	}
	leads := func(n *srcNode) bool { return r.leadsToRegistration(n) }
	srcEachDeclaration(f.root, func(n *srcNode) {
		switch {
		case !f.language.isCompiled():
		case n.kind == srcFunction && n.text == "init": // Go runs each, and they may fill tables
			in.invoke(in.closure(n, in.load(f)), nil, srcPlace{f, n})
		case n.kind == srcFunction && leads(n):
			in.closure(n, in.load(f))
		case n.kind == srcClass && slices.ContainsFunc(n.kid(srcMembersAt).all(), leads):
			in.classAt(srcPlace{f, n})
		}
	})
	for _, function := range f.outline.functions {
		if function.protocol && !f.outline.importsSDK && !r.inTests && f.role == roleSource {
			f.outline.serves = true
			dispatcher := in.methodOrFunction(f, function.class, function.node)
			dispatcher.function.answersAt = function.node.start + int32(strings.Index(f.text[function.node.start:function.node.end], "tools/call"))
			r.dispatchers, r.listings = append(r.dispatchers, dispatcher), append(r.listings, srcListing{listTools, dispatcher})
		}
	}
}

func (in *srcInterpreter) openAnnotated(f *srcFile, a srcAnnotated) {
	scope, at := in.load(f), srcPlace{f, a.declaration}
	var handler *srcValue
	if a.declaration.kind != srcClass {
		if handler = in.methodOrFunction(f, a.class, a.declaration); a.class != nil {
			frame := &srcFrame{function: handler.function, receiver: handler.from}
			frame.scope = &srcScope{parent: handler.function.scope, file: f, frame: frame}
			scope = frame.scope
		}
	}
	if a.declaration.text == "get_info" && a.declaration.decorator("tool") == nil && handler != nil {
		in.noteInstructions(in.attribute(in.invoke(handler, nil, at), "instructions"))
	} else if f.language != langRust || a.declaration.decorator("tool") != nil || !in.registerLowLevel(a.declaration.text, handler) {
		in.registerAnnotated(at, handler, scope)
	}
}

// methodOrFunction makes a declaration callable without a caller. The class may be nil.
func (in *srcInterpreter) methodOrFunction(f *srcFile, classNode, function *srcNode) *srcValue {
	scope := in.load(f)
	if classNode == nil {
		return in.closure(function, scope)
	}
	class := in.program.classes[classNode]
	if class == nil {
		class = in.classAt(srcPlace{f, classNode})
	}
	if !f.language.isCompiled() {
		scope = class.scope
	}
	method := &srcMemberInfo{at: srcPlace{f, function}, function: &srcClosure{node: function, scope: scope, class: class}}
	return method.bound(in.assumed(class))
}

// runPending runs the functions that nothing has called, callers first, so that a wrapper is seen with its real arguments.
func (in *srcInterpreter) runPending() {
	r := in.registry
	for seen := 0; len(r.pending) > 0 || seen < len(r.classes); {
		batch := r.pending
		for r.pending = nil; seen < len(r.classes); seen++ {
			batch = append(batch, in.pendingMethods(r.classes[seen])...)
		}
		slices.SortStableFunc(batch, func(a, b *srcValue) int { return cmp.Compare(r.distance[b.function.node], r.distance[a.function.node]) })
		inherited := map[*srcNode]bool{} // a base's method that nothing called is run for each class that has it
		for _, f := range batch {
			node := f.function.node
			if r.entered[node] > 0 && !inherited[node] || !r.inTests && f.at.file.role == roleTest {
				continue
			}
			inherited[node] = f.class != nil
			in.root(f.at, func() {
				if f.class != nil {
					f.from = in.assumed(f.class)
				}
				if r.entered[node] == 0 || node.text != "constructor" && node.text != "__init__" {
					r.guessing = node
					in.invoke(f, in.unknownArgs(f.function), f.at)
					r.guessing = nil
				}
			})
		}
	}
}

func (in *srcInterpreter) pendingMethods(class *srcClassInfo) (methods []*srcValue) {
	for _, ancestor := range class.lineage() {
		for _, m := range ancestor.methods {
			if in.registry.leadsToRegistration(m.at.node) && (ancestor == class || class.declared(m.name()) == m) {
				method := m.bound(nil)
				method.class = class
				methods = append(methods, method)
			}
		}
	}
	return methods
}

func (in *srcInterpreter) readListing(listing srcListing) {
	f := listing.function
	answersAll := f.function.answersAt > 0 // so it returns its answers to other requests too
	in.registry.distance[f.function.node] = 1
	result := in.invoke(f, in.unknownArgs(f.function), f.at)
	var items []*srcValue
	for _, option := range result.options() {
		list := option
		if answersAll {
			if list = in.attribute(cmp.Or(in.attribute(option, "result"), option), "tools"); !list.is(srcIsList) {
				continue
			}
		} else if option.kind != srcIsList {
			list = cmp.Or(in.attribute(option, strings.ToLower(listing.kind.key()), "allitems"), option)
		}
		if list.kind != srcIsScalar && option != in.never {
			items = append(items, in.elements(list)...)
		}
	}
	if len(items) == 0 && listing.kind == listTools && !answersAll {
		items = append(items, in.unknown) // code that was not followed fills the list
	}
	for _, item := range items {
		for _, option := range item.options() {
			d := &srcDefinition{kind: listing.kind, at: f.at, listed: true, harvested: answersAll}
			if answersAll && option.kind == srcIsObject && in.attribute(option, "inputschema") == nil {
				continue // some tool's result
			}
			if in.describe(d, option); option.at.file != nil && d.isResolved() {
				d.at = option.at
			}
			d.handlers = nil
			in.addDefinition(d)
		}
	}
}

// noteUnreached counts each registering call that no run has come to as a definition that is not known.
func (in *srcInterpreter) noteUnreached(files []*srcFile) {
	for _, f := range files {
		for _, site := range f.outline.sites {
			name := site.lastName()
			kind, registers := srcRegistrarKinds()[srcKey{f.language, name}]
			isPlain := strings.Contains(strings.ToLower(name), "tool") && (name != "tool" || f.outline.importsSDK)
			if registers && isPlain && in.registry.unreached[site] && f.role == roleSource && !f.outline.holdsSDK {
				in.addDefinition(&srcDefinition{kind: kind, at: srcPlace{f, site}})
			}
		}
	}
}

func srcIsSDKMethod(name string) bool {
	_, registers := srcRegistrarKinds()[srcKey{langJavaScript, name}]
	return registers
}

// harvest is the last resort when tools are registered in a way that could
// not be followed: whatever has the shape of a tool is taken for one.
func (in *srcInterpreter) harvest(files []*srcFile) {
	r := in.registry
	var wanted, found [langCount]bool
	for _, d := range r.definitions {
		if language := d.at.file.language; d.kind == listTools {
			wanted[language], found[language] = wanted[language] || !d.isResolved(), found[language] || !d.harvested
		}
	}
	for _, f := range files {
		wanted[f.language] = wanted[f.language] || f.outline.serves && !found[f.language]
	}
	for _, f := range files {
		for _, n := range f.outline.candidates {
			if wanted[f.language] {
				in.root(srcPlace{f, n}, func() { in.harvestOne(srcPlace{f, n}) })
			}
		}
	}
}

func (in *srcInterpreter) harvestOne(at srcPlace) {
	d := &srcDefinition{kind: listTools, at: at, harvested: true}
	if at.node.kind != srcClass {
		record := in.eval(at.node, in.load(at.file))
		if in.describe(d, record); len(d.handlers) == 0 && record.kind == srcIsObject { // under a name of the server's own
			for _, field := range in.entries(record) {
				if field.value.kind == srcIsFunction && len(field.value.function.params()) > 0 {
					d.handlers, d.listed = append(d.handlers, field.value), true
				}
			}
		}
	} else if class := cmp.Or(in.program.classes[at.node], in.classAt(at)); !strings.Contains(class.node.text, "Prompt") && !strings.Contains(class.node.text, "Resource") {
		in.describe(d, in.assumed(class))
	}
	if d.listed = d.listed || len(d.handlers) == 0; d.isResolved() && !strings.Contains(d.name, " ") {
		in.addDefinition(d)
	}
}

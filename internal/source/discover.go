// This file runs a tree's code to find what it registers.

package source

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// invokeInDiscovery follows every call that may lead to a registration. Other calls get a limited allowance of steps,
// since any of them may be a factory whose result is needed.
func (in *interpreter) invokeInDiscovery(function *closure, receiver *value, args []arg, site place) *value {
	const cheap = 300
	r, home := in.registry, function.scope.file
	allowance := allowanceIn(home)
	if len(in.frames) >= limits.SourceCalls {
		return in.unknown
	} else if r.leadsToRegistration(function.node) {
		return in.invokeLeading(function, receiver, args, site)
	} else if r.spent[function.node] > allowance {
		return in.unknown
	}
	limit, start := in.stepLimit, in.steps
	in.stepLimit = min(limit, start+allowance)
	granted, count, idle := in.stepLimit, r.count(), home.wastedSteps
	result := in.enter(function, receiver, args, site)
	if cost := in.steps - start - (in.stepLimit - granted); cost > cheap && r.count() == count {
		r.spent[function.node] += cost
	}
	if r.count() == count {
		home.wastedSteps = idle + in.steps - start - (in.stepLimit - granted)
	}
	in.stepLimit = min(limit+max(0, in.stepLimit-granted), in.program.stepLimit)
	return result
}

// invokeLeading follows a call that may lead to a registration. In a bundle most such functions only share a name with
// one that does, so one that has taken many steps without result is not followed again.
func (in *interpreter) invokeLeading(function *closure, receiver *value, args []arg, site place) *value {
	const maxFruitlessSteps = 50_000
	r := in.registry
	if function.scope.file.isBundle() && r.entered[function.node] > 1 && r.spent[function.node] > maxFruitlessSteps {
		return in.unknown
	}
	r.entered[function.node]++
	start, count := in.steps, r.count()
	result := in.enter(function, receiver, args, site)
	r.spent[function.node] += in.steps - start
	if r.count() > count {
		r.spent[function.node] = math.MinInt32
	}
	return result
}

// allowanceIn returns the steps allowed to a function of f that leads to no registration. The allowance shrinks once
// the file has used many steps without result, which is typical of a bundled library.
func allowanceIn(f *file) int {
	const fullAllowance, reducedAllowance, maxWastedSteps = 100_000, 1_500, 1_000_000
	if f.wastedSteps > maxWastedSteps || f.isLibrary {
		return reducedAllowance
	}
	return fullAllowance
}

// runInitialisers runs the fields and static blocks of a class that may register something.
// Others are computed only if they are read.
func (in *interpreter) runInitialisers(class place, env *scope) {
	for _, member := range class.node.Kid(syntax.MembersAt).All() {
		leads := false
		member.Walk(func(n *syntax.Node) bool {
			leads = leads || n.Is(syntax.Call) && in.registry.leadingNames[key{class.file.language, n.LastName()}]
			return !leads && !n.Is(syntax.Function) && !n.Is(syntax.Class)
		})
		if leads && in.flow == nil {
			in.eval(member, env.inner())
		}
	}
}

// noteRecursionLimit adds an unresolved tool when the limit on recursion stops a function that registers from nested
// tables.
func (in *interpreter) noteRecursionLimit(function *closure, args []arg) {
	const nearest = 2 // it registers, or calls a function that does
	distance := in.registry.distance[function.node]
	if in.flow == nil && distance > 0 && distance <= nearest &&
		slices.ContainsFunc(args, func(a arg) bool { return a.value.heap != nil }) {
		in.addDefinition(&definition{kind: model.ListTools, at: function.place()})
	}
}

// discover runs the test files or the other files, and then the uncalled functions that lead to a registration.
func (in *interpreter) discover(inTests bool) {
	r := in.registry
	r.inTests = inTests
	var files []*file
	for _, f := range in.program.files {
		registers := len(f.outline.sites)+len(f.outline.annotated) > 0
		if f.parseLater != nil || f.isLibrary && !f.outline.importsSDK {
			continue // it is loaded if something imports it
		} else if r.usesSDK[f.language] && (f.role == roleTest) == inTests && (!inTests || registers) {
			files = append(files, f)
		}
	}
	for _, f := range files {
		in.runEntryPoint(place{f, f.root}, func() { in.enterFile(f) })
	}
	for _, f := range files {
		for _, a := range f.outline.annotated {
			in.runEntryPoint(place{f, a.declaration}, func() { in.openAnnotated(f, a) })
		}
	}
	in.runPending()
	r.definitions = slices.DeleteFunc(r.definitions, r.isSpeculationArtifact)
	for _, listing := range lastCopies(r.listHandlers) {
		in.runEntryPoint(listing.function.at, func() { in.runListHandler(listing) })
	}
	r.listHandlers = nil
	if !inTests {
		in.noteUnreached(files)
		in.findByShape(files)
	}
}

// lastCopies leaves out each handler that a function without inputs made again later, as createServer() does once for
// each transport.
func lastCopies(handlers []kindHandler) (kept []kindHandler) {
	type origin struct {
		kind    model.ListKind
		handler *syntax.Node
	}
	seen := map[origin]bool{}
	for _, h := range slices.Backward(handlers) {
		f := h.function.function
		if made := f.scope.frame; made != nil && len(made.args) == 0 && made.receiver == nil && made.function.scope.frame == nil &&
			h.function.from == nil && len(h.function.args) == 0 {
			if seen[origin{h.kind, f.node}] {
				continue
			}
			seen[origin{h.kind, f.node}] = true
		}
		kept = append(kept, h)
	}
	slices.Reverse(kept)
	return kept
}

// runEntryPoint runs one entry point of discovery with a fresh budget of steps.
func (in *interpreter) runEntryPoint(at place, work func()) {
	in.stepLimit = min(in.steps+limits.SourceRunSteps, in.program.stepLimit)
	in.program.bodies.trim()
	work()
	in.registry.noteExhaustion(in, at)
	in.exit, in.facts, in.undoLog, in.appendLog = exitNormal, nil, in.undoLog[:0], in.appendLog[:0]
}

// enterFile runs a script. For a compiled file it queues the declarations that lead to a registration.
func (in *interpreter) enterFile(f *file) {
	r := in.registry
	if !f.language.isCompiled() {
		in.load(f)
	}
	leads := func(n *syntax.Node) bool { return r.leadsToRegistration(n) }
	syntax.EachDeclaration(f.root, func(n *syntax.Node) {
		switch {
		case !f.language.isCompiled():
		case n.Kind == syntax.Function && n.Text == "init": // Go runs each, and they may fill tables
			in.invoke(in.closure(n, in.load(f)), nil, place{f, n})
		case n.Kind == syntax.Function && leads(n):
			in.closure(n, in.load(f))
		case n.Kind == syntax.Class && slices.ContainsFunc(n.Kid(syntax.MembersAt).All(), leads):
			in.classAt(place{f, n})
		}
	})
	for _, function := range f.outline.functions {
		if function.protocol && !f.outline.importsSDK && !r.inTests && f.role == roleSource {
			f.outline.serves = true
			dispatcher := in.methodOrFunction(f, function.class, function.node)
			code := f.Text[function.node.Start:function.node.End]
			dispatcher.function.protocolOffset = function.node.Start + int32(strings.Index(code, "tools/call"))
			r.dispatchers = append(r.dispatchers, dispatcher)
			r.listHandlers = append(r.listHandlers, kindHandler{model.ListTools, dispatcher})
		}
	}
}

// openAnnotated registers an annotated declaration, or a method of rmcp's ServerHandler.
func (in *interpreter) openAnnotated(f *file, a annotated) {
	s, at := in.load(f), place{f, a.declaration}
	var handler *value
	if a.declaration.Kind != syntax.Class {
		handler = in.methodOrFunction(f, a.class, a.declaration)
		if a.class != nil {
			frame := &frame{function: handler.function, receiver: handler.from}
			frame.scope = &scope{parent: handler.function.scope, file: f, frame: frame}
			s = frame.scope
		}
	}
	if a.declaration.Text == "get_info" && a.declaration.Decorator("tool") == nil && handler != nil {
		in.noteInstructions(in.attribute(in.invoke(handler, nil, at), "instructions"))
		return
	}
	mayBeLowLevel := f.language == langRust && a.declaration.Decorator("tool") == nil
	isLowLevel := mayBeLowLevel && in.registerLowLevel(a.declaration.Text, handler)
	if !isLowLevel {
		in.registerAnnotated(at, handler, s)
	}
}

// methodOrFunction makes a declaration callable without a caller. The class may be nil.
func (in *interpreter) methodOrFunction(f *file, classNode, function *syntax.Node) *value {
	scope := in.load(f)
	if classNode == nil {
		return in.closure(function, scope)
	}
	class := in.program.classes[classNode]
	if class == nil {
		class = in.classAt(place{f, classNode})
	}
	if !f.language.isCompiled() {
		scope = class.scope
	}
	method := &memberInfo{at: place{f, function}, function: &closure{node: function, scope: scope, class: class}}
	return method.bound(in.representative(class))
}

// runPending runs the functions that nothing has called, callers first, so that a wrapper is seen with its real arguments.
func (in *interpreter) runPending() {
	r := in.registry
	for seen := 0; len(r.pending) > 0 || seen < len(r.classes); {
		batch := r.pending
		for r.pending = nil; seen < len(r.classes); seen++ {
			batch = append(batch, in.pendingMethods(r.classes[seen])...)
		}
		slices.SortStableFunc(batch, func(a, b *value) int {
			return cmp.Compare(r.distance[b.function.node], r.distance[a.function.node])
		})
		inherited := map[*syntax.Node]bool{} // a base's method that nothing called is run for each class that has it
		for _, f := range batch {
			node := f.function.node
			if r.entered[node] > 0 && !inherited[node] || !r.inTests && f.at.file.role == roleTest {
				continue
			}
			const farthestInBundle = 2 // in a bundle, longer chains are mostly collisions of names
			if len(f.at.file.Text) >= largeBundle && r.distance[node] > farthestInBundle {
				continue
			}
			inherited[node] = f.class != nil
			in.runEntryPoint(f.at, func() {
				if f.class != nil {
					f.from = in.representative(f.class)
				}
				if r.entered[node] == 0 || node.Text != "constructor" && node.Text != "__init__" {
					r.speculating = node
					in.invoke(f, in.unknownArgs(f.function), f.at)
					r.speculating = nil
				}
			})
		}
	}
}

func (in *interpreter) pendingMethods(class *classInfo) (methods []*value) {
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

// runListHandler runs a handler of tools/list or its like, and takes each item that it may return for a definition.
func (in *interpreter) runListHandler(listing kindHandler) {
	f := listing.function
	answersAll := f.function.protocolOffset > 0 // so it returns its answers to other requests too
	in.registry.distance[f.function.node] = 1
	result := in.invoke(f, in.unknownArgs(f.function), f.at)
	var items []*value
	for _, alt := range result.alternatives() {
		list := alt
		if answersAll {
			list = in.attribute(cmp.Or(in.attribute(alt, "result"), alt), "tools")
			if !list.is(kindList) {
				continue
			}
		} else if alt.kind != kindList {
			list = cmp.Or(in.attribute(alt, strings.ToLower(listing.kind.Key()), "allitems"), alt)
		}
		if list.kind != kindScalar && alt != in.noReturn && !isSDKListing(list, f) {
			items = append(items, in.elements(list)...)
		}
	}
	if len(items) == 0 && listing.kind == model.ListTools && !answersAll && !isSDKListing(result, f) {
		items = append(items, in.unknown) // code that was not followed fills the list
	}
	described := map[*heapCell]bool{} // lists that are put together under conditions hold the same items many times
	for _, item := range items {
		for _, alt := range item.alternatives() {
			if alt.heap != nil && described[alt.heap] {
				continue
			}
			described[alt.heap] = true
			d := &definition{kind: listing.kind, at: f.at, listedBy: f.function, viaDispatcher: true, byShape: answersAll}
			if answersAll && alt.kind == kindObject && in.attribute(alt, "inputschema") == nil {
				continue // some tool's result
			}
			in.describe(d, alt)
			if alt.at.file != nil && d.isResolved() {
				d.at = alt.at
			}
			d.handlers = nil
			in.addDefinition(d)
		}
	}
}

var rewritesListing = text.LazyRegexp(`\b(name|title|description)["'\]]*\s*(\+?=[^=]|:)|\.(push|unshift|concat|splice|assign)\(`)

// isSDKListing reports whether a handler only hands on what the SDK's own one gives, whose tools are known already.
func isSDKListing(v, handler *value) bool {
	fromSDK := v.comesFrom(func(name string) bool { return name == "_requestHandlers" })
	return fromSDK && !rewritesListing().MatchString(handler.function.place().code())
}

// noteUnreached counts each registering call that no run has come to as a definition that is not known.
func (in *interpreter) noteUnreached(files []*file) {
	for _, f := range files {
		for _, site := range f.outline.sites {
			name := site.LastName()
			signature, registers := signatureOf(f.language, name)
			isPlain := strings.Contains(strings.ToLower(name), "tool") && (name != "tool" || f.outline.importsSDK)
			if registers && isPlain && in.registry.unreached[site] && f.role == roleSource && !f.outline.bundlesSDK {
				in.addDefinition(&definition{kind: signature.kind, at: place{f, site}})
			}
		}
	}
}

// isSpeculationArtifact reports whether a definition is unresolved only because its function was run on unknown
// arguments: a wrapper whose real callers came later, or a bundled SDK's own method. Neither is a gap.
func (r *registry) isSpeculationArtifact(d *definition) bool {
	function := d.speculatedFrom
	if d.isResolved() || function == nil {
		return false
	}
	_, registers := signatureOf(langJavaScript, function.Text)
	return r.entered[function] > 1 || registers && d.at.file.outline.bundlesSDK && function.Kid(syntax.ReceiverAt) != nil
}

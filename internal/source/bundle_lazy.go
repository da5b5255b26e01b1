// This file keeps the cost of a bundle near that of the server's own code in it. Most of a bundle is libraries, so it
// is parsed, declared and initialised only as far as something asks for it.

package source

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// smallBundle is the size from which a script is taken for a bundler's work.
const smallBundle = 128 << 10

func (f *file) isBundle() bool {
	return f.language == langJavaScript && (len(f.Text) >= smallBundle || f.isMinified)
}

// looksMinified reports whether a script is more than a snippet, and has lines that nobody wrote.
func looksMinified(code string) bool {
	const smallest, longestSourceLine = 16 << 10, 200 // on average
	return len(code) >= smallest && len(code) >= longestSourceLine*strings.Count(code, "\n")
}

// serverWords are in any script that takes part in registering or serving a tool, however it was minified.
var serverWords = []string{
	"modelcontextprotocol", "fastmcp", "inputSchema", "tools/", "registerTool", "addTool", ".tool(", "setRequestHandler",
}

// isDormant reports whether a bundle shows no sign of a server, as the scripts of a web page do. It is parsed and run
// only if another file imports it.
func (f *file) isDormant(listed []model.Definition) bool {
	holds := func(word string) bool { return strings.Contains(f.Text, word) }
	if !f.isBundle() || slices.ContainsFunc(serverWords, holds) {
		return false
	}
	const maxSearches = 16
	if len(f.Text) < largeBundle && !f.isMinified {
		return false // it may be the server's own table of tools
	}
	return !slices.ContainsFunc(listed[:min(len(listed), maxSearches)], func(tool model.Definition) bool {
		return len(text.NameWords(tool.Name())) > 1 && holds(tool.Name())
	})
}

// declareLazily gives a bundle's top-level variable its value on first use, and reports whether it did. It does not if
// computing the value may register something.
func (in *interpreter) declareLazily(n *syntax.Node, env *scope) bool {
	name, initial := n.Kid(syntax.PatternAt), n.Kid(syntax.ValueAt)
	if in.script != nil || !env.file.isBundle() || !name.Is(syntax.Name) || !initial.Is(syntax.Call) {
		return false
	} else if running := env.frame; running != nil && running.function.node.End-running.function.node.Start < smallBundle {
		return false // a function as large as that is the wrapper of the whole bundle
	}
	marks := env.file.outline.offsets
	i, _ := slices.BinarySearch(marks, n.Start)
	mayRegister := i < len(marks) && marks[i] < n.End
	initial.Walk(func(call *syntax.Node) bool {
		mayRegister = mayRegister || call.Is(syntax.Call) && in.registry.leadingNames[key{langJavaScript, call.LastName()}]
		return !mayRegister && !call.Is(syntax.Function)
	})
	if mayRegister || env.find(name.Text) != nil {
		return false
	}
	cell := env.slot(name.Text)
	cell.constant, cell.local = n.Text == syntax.Constant, env.frame != nil
	cell.compute = func() *value { return in.eval(initial, env) }
	return true
}

// A moduleCall is a call with which a bundle loads one of its modules.
type moduleCall struct {
	loader *closure
	id     string
}

// moduleCallOf recognises the loaders that bundlers write: webpack's function of a module's id, and the functions
// without parameters of esbuild and Rollup. Their guards against a second run are flags, which decide no branch here.
func moduleCallOf(f *closure, args []arg) (moduleCall, bool) {
	const longestHelper = 600
	if !f.scope.file.isBundle() || len(args) > 1 || len(args) != len(f.params()) {
		return moduleCall{}, false
	}
	code := f.scope.file.Text[f.node.Start:f.node.End]
	isHelper := len(code) < longestHelper
	if len(args) == 0 {
		isOnce := isHelper && (strings.Contains(code, "exports") || strings.Contains(code, "=0)") || strings.Contains(code, "= 0)"))
		return moduleCall{loader: f}, isOnce && f.scope.frame != nil || strings.Contains(code[:min(len(code), longestHelper)], "hasRequired")
	}
	id := args[0].value
	isConstant := (id.kind == kindScalar || id.kind == kindText) && !id.uncertain && len(id.taints) == 0
	callsEntry := func() bool { return strings.Contains(code, "](") || strings.Contains(code, "].call(") }
	return moduleCall{f, id.text}, isConstant && isHelper && strings.Contains(code, ".exports") && callsEntry()
}

// loadBundledModule runs a module's loader once, as one-time work. In a cycle of imports, the inner one gets what the
// module has exported so far.
func (in *interpreter) loadBundledModule(call moduleCall, args []arg, site place) *value {
	loaded := in.program.bundledModules
	if exports, started := loaded[call]; started && exports == nil {
		return cmp.Or(call.cachedExports(), in.unknown)
	} else if !started {
		loaded[call] = nil
		in.runDetached(func() {
			in.registry.entered[call.loader.node]++
			loaded[call] = in.enter(call.loader, nil, args, site)
		})
	}
	return loaded[call]
}

// cachedExports looks in the table in which webpack's loader keeps the modules that it has started. It may return nil.
func (call moduleCall) cachedExports() *value {
	field := func(object *value, name string) *value {
		if object.is(kindObject) && object.heap.find(name) != nil {
			return object.heap.find(name).value
		}
		return nil
	}
	for _, variable := range call.loader.scope.slots {
		if exports := field(field(variable.value, call.id), "exports"); exports != nil {
			return exports
		}
	}
	return nil
}

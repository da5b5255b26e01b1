// This file models the helpers that TypeScript, Babel and esbuild put into the JavaScript that they write.

package source

import (
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

var compilerHelpers = text.WordSet(`__awaiter __async __exportStar __importStar __importDefault __toESM
	_interopRequireDefault _interopRequireWildcard`)

// helperDeclaredBy recognises TypeScript's "this && this.__name || function…", which names a helper even after a
// minifier has renamed its variable. It returns "" for any other condition.
func helperDeclaredBy(condition *syntax.Node) string {
	guard := condition.Kid(0)
	if condition.Text == "||" && guard.Is(syntax.Binary) && guard.Kid(1).Is(syntax.Member) && compilerHelpers[guard.Kid(1).Text] {
		return guard.Kid(1).Text
	}
	return ""
}

// callCompilerHelper returns nil if the callee is no helper.
func (in *interpreter) callCompilerHelper(callee *value, c *invocation) *value {
	name := c.at.node.Kid(0).LastName()
	if callee.kind == kindUnknown && compilerHelpers[callee.text] {
		name = callee.text
	}
	switch {
	case !compilerHelpers[name] || c.language() != langJavaScript:
		return nil
	case name == "__awaiter" || name == "__async":
		return in.callCompiledAsync(c, positional(c.args))
	case name == "__exportStar":
		in.exportAll(c.arg(0), c.arg(1))
		return in.unknown
	}
	return c.arg(0) // the others are put around an import
}

// callCompiledAsync runs the generator that is made of an async function for an old target.
func (in *interpreter) callCompiledAsync(c *invocation, args []*value) *value {
	if len(args) < 3 || !args[len(args)-1].is(kindFunction) {
		return in.unknown
	}
	generator := args[len(args)-1].copy()
	function := *generator.function
	function.yieldAwaits, generator.function, generator.from = true, &function, args[0]
	return in.callBack(generator, c, in.elements(args[1])...)
}

// exportAll models "export * from", which leaves the module's own exports as they are.
func (in *interpreter) exportAll(module, exports *value) {
	if exports.kind != kindObject {
		return
	}
	for _, entry := range in.entries(module) {
		if entry.name != "default" && !hasHole(entry.name) && exports.heap.find(entry.name) == nil {
			in.setNew(exports, entry.name, entry.value)
		}
	}
}

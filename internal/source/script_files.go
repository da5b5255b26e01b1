// This file parses scripts, and finds the local files that they import.

package source

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// Imports returns the local files that a script imports, directly or through each other, and wherever in the code the
// import stands.
func Imports(script Script, open Opener) []*text.File {
	files := newScriptFiles([]Script{script}, open)
	if files.computesImports {
		files.listsImports = true
		files.run(context.Background()) // the limit of steps bounds it
	}
	return files.opened
}

// scriptFiles are some scripts and the files that they import, which are opened on demand.
type scriptFiles struct {
	program *program
	open    Opener
	entries []*file
	opened  []*text.File // those that are not entries
	modules []*file      // those of them that were parsed
	tried   map[string]bool
	gaps    []model.Gap

	unresolved      []moduleImport
	computesImports bool // a path to a module is put together when the code runs
	listsImports    bool // the run is only to find those, so no file of data is opened
}

// A moduleImport is a module's name as a file spells it.
type moduleImport struct {
	name string
	from *file
}

var workspaces = sync.Pool{New: func() any { return &syntax.Workspace{} }}

func newScriptFiles(scripts []Script, open Opener) *scriptFiles {
	files := &scriptFiles{program: newProgram(&tree{}), open: open, tried: map[string]bool{}}
	if open != nil {
		files.program.openMissing = files.openModule
	}
	for _, script := range scripts {
		f := files.parse(script)
		f.isMain, files.entries = true, append(files.entries, f)
		if !script.Fragment {
			files.program.addFile(f)
		}
	}
	for p := files.program; len(files.unresolved) > 0 && open != nil; {
		next := files.unresolved[0]
		files.unresolved = files.unresolved[1:]
		if next.from.language == langJavaScript {
			p.javaScriptFile(next.name, next.from)
		} else if name := p.pythonPath(next.name, next.from); name != "" {
			p.pythonFile(name)
		}
	}
	return files
}

func (files *scriptFiles) addGap(reason model.GapReason, at text.Position, detail string) {
	files.gaps = append(files.gaps, model.Gap{Reason: reason, Location: at.String(), Detail: detail})
}

// openModule returns the module at a path, or nil. Node runs a file with an unknown extension as JavaScript.
func (files *scriptFiles) openModule(name string) *file {
	if files.tried[name] {
		return nil
	}
	files.tried[name] = true
	content := files.open(name)
	if content == nil {
		return nil
	}
	files.opened = append(files.opened, content)
	const largestSettings = 16 << 10
	if extension := path.Ext(name); extension == ".json" && len(content.Text) <= largestSettings {
		content = &text.File{Name: name, Text: "module.exports = " + content.Text} // which may hold an address or a path
	} else if extension == ".json" || extension == ".node" {
		return nil
	}
	// A file of another kind that does not parse, such as a style sheet, is for a bundler.
	language, isCode := LanguageOf(name)
	f := files.parse(Script{File: content, Language: language, Fragment: !isCode && path.Ext(name) != ""})
	f.path, files.modules = name, append(files.modules, f)
	files.program.addFile(f)
	return f
}

func (files *scriptFiles) parse(script Script) *file {
	script.Language = cmp.Or(script.Language, JavaScript)
	front := frontEndFor(string(script.Language))
	f := &file{File: script.File, path: path.Clean(script.File.Name), language: front.language, root: &syntax.Node{}}
	if len(f.Text) > limits.SourceFileBytes || files.program.tree.bytes > limits.SourceBytes {
		files.addGap(model.GapLimit, f.Position(0), fmt.Sprintf("the code passes the limit of %d MB for one file or %d MB in all",
			limits.SourceFileBytes>>20, limits.SourceBytes>>20))
		return f
	}
	files.program.tree.bytes += len(f.Text)
	w := workspaces.Get().(*syntax.Workspace)
	defer workspaces.Put(w)
	var failure *syntax.Failure
	f.root, failure = front.parse(w, string(script.Language), f.Text)
	if failure != nil && !script.Fragment {
		files.addGap(gapUnparsed, f.Position(failure.Offset), failure.What+"; the file was read only in part")
	}
	f.root.Walk(func(n *syntax.Node) bool {
		files.noteImport(n, f)
		return true
	})
	packBodies(f)
	return f
}

const importFunctions = syntax.Require + " require __require import import_module __import__"

func (files *scriptFiles) noteImport(n *syntax.Node, f *file) {
	add := func(name string) { files.unresolved = append(files.unresolved, moduleImport{name, f}) }
	switch {
	case n.Is(syntax.Import) && f.language == langPython:
		for i := len(n.Text) - len(strings.TrimLeft(n.Text, ".")); i < len(n.Text); i++ {
			if n.Text[i] == '.' {
				add(n.Text[:i]) // each package on the way is run too
			}
		}
		add(n.Text)
		for _, pair := range n.Kids { // what is imported from a package may be a module
			if name := pair.Kid(0).Label(); name != "" && name != "*" && strings.HasSuffix(n.Text, ".") {
				add(n.Text + name)
			} else if name != "" && name != "*" {
				add(n.Text + "." + name)
			}
		}
	case n.Is(syntax.Import) && n.Text != "":
		add(n.Text)
	case n.Is(syntax.Call) && hasWord(importFunctions, n.Kid(0).Label()):
		if n.Kid(1).Is(syntax.String) {
			add(n.Kid(1).Text)
		} else {
			files.computesImports = true
		}
	case n.Is(syntax.Member) && n.Text == "path" && n.Kid(0).Label() == "sys":
		files.computesImports = true
	}
}

// declareScriptNames gives a script the names that say where it is, and whether it was started or imported.
func declareScriptNames(f *file) {
	names := map[string]string{"__dirname": path.Dir(f.path), "__filename": f.path}
	if f.language == langPython {
		names = map[string]string{"__file__": f.path, "__name__": strings.TrimSuffix(path.Base(f.path), ".py")}
		if f.isMain {
			names["__name__"] = "__main__"
		}
	}
	if f.scope.parent == nil {
		f.scope.parent = &scope{file: f}
	}
	for name, content := range names {
		cell := f.scope.parent.slot(name)
		cell.value, cell.constant = &value{kind: kindText, text: content, selector: name == "__name__"}, true
	}
}

// importModule models require and its like. A path that is put together is relative to the working folder, as
// __dirname is. One that holds outside data counts as evaluating it.
func importModule(c *libraryCall) *value {
	name, known := c.arg(0).spelled()
	isLiteral := c.argNode(0).Is(syntax.String)
	if !isLiteral && c.language() == langJavaScript && known && strings.Contains(name, "/") {
		if f := c.in.program.javaScriptAt(path.Clean(name)); f != nil {
			return c.in.required(&value{kind: kindModule, text: name, module: c.in.load(f)}, c.invocation)
		}
	}
	if !isLiteral && (!known || strings.Contains(name, "/")) {
		c.in.record(c.invocation, Effect{Kind: EffectEvaluate, Data: c.in.dataOf(union(c.arg(0), c.in.fileContent(c.invocation, c.arg(0))))}, c.arg(0))
	}
	if !known || name == "" {
		return c.in.unknown
	}
	return c.in.required(c.in.module(name, c.scope), c.invocation)
}

// parseShippedJSON models JSON.parse of a file that comes with the script, which may hold an address or a path. The
// script may also have written to that file, so the result can still be anything that the file holds.
func parseShippedJSON(c *libraryCall) *value {
	content := c.arg(0)
	if c.owner() != "JSON" || len(content.taints) != 1 || c.in.script.files.listsImports {
		return nil
	}
	from := content.taints[0].origin.outside
	isShipped := path.Dir(from.Name) == path.Dir(c.at.file.path) || path.Base(from.Name) == "package.json" // and no client's settings
	if from.Kind != FromFile || path.Ext(from.Name) != ".json" || !isShipped || strings.ContainsAny(from.Name, "~$*") {
		return nil
	}
	f := c.in.program.javaScriptAt(path.Clean(from.Name))
	if f == nil {
		return nil
	}
	return union(c.in.required(&value{kind: kindModule, text: from.Name, module: c.in.load(f)}, c.invocation), c.in.carrying(content))
}

// importWritten records the import of a Python module that the script itself has written, into whichever folder.
func (in *interpreter) importWritten(n *syntax.Node, env *scope) {
	c := &invocation{at: place{env.file, n}, scope: env}
	if written := in.script.modules[n.Text+".py"]; written != nil {
		in.record(c, Effect{Kind: EffectEvaluate, Data: in.dataOf(in.fileContent(c, written))}, written)
	}
}

// extendSearchPath models sys.path.insert and sys.path.append.
func extendSearchPath(c *libraryCall) *value {
	if c.owner() != "path" || c.receiver.from == nil || c.receiver.from.text != "sys" {
		return nil
	}
	const maxFolders = 16
	p := c.in.program
	if folder, known := c.arg(len(c.args) - 1).spelled(); known && len(p.searchPath) < maxFolders && !slices.Contains(p.searchPath, folder) {
		p.searchPath = append(p.searchPath, folder)
	}
	return c.in.unknown
}

// evaluate records that code is run, and runs it too if its text is known.
func (in *interpreter) evaluate(c *invocation, code *value) *value {
	const maxLayers = 4
	in.record(c, Effect{Kind: EffectEvaluate, Data: in.dataOf(code)}, nil)
	content, known := code.spelled()
	if run := in.script; known && len(run.evaluated) < maxLayers {
		language := JavaScript
		if c.language() == langPython {
			language = Python
		}
		in.steps += len(content)
		f := run.files.parse(Script{File: &text.File{Name: c.at.file.path, Text: content}, Language: language, Fragment: true})
		f.evaluatedAt, f.scope = &c.at, &scope{parent: c.scope, file: f}
		run.evaluated = append(run.evaluated, c.at)
		in.hoist(f.root, f.scope)
		result := in.eval(f.root, f.scope)
		run.evaluated, in.exit = run.evaluated[:len(run.evaluated)-1], exitNormal
		return result
	}
	return in.carrying(code)
}

package source

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
)

// An outline is what a pass over a file's syntax tells discovery about where to look.
type outline struct {
	importsSDK bool
	serves     bool // it imports the server side of an SDK, or speaks the protocol itself
	bundlesSDK bool // it is a bundle with an SDK's own code, whose inner calls are not the server's registrations
	functions  []functionOutline
	sites      []*syntax.Node // calls that may register something
	annotated  []annotated    // declarations whose annotations may
	candidates []*syntax.Node // literals and classes that have the shape of a tool
	named      []namedSite
	offsets    []int32           // of the sites, the candidates and the names, in order
	methods    map[string]string // variables whose declaration names a request, such as tools/list
}

type functionOutline struct {
	node      *syntax.Node
	class     *syntax.Node // if it is a method
	name      string       // its own, or that of the variable or field that holds it
	parent    int          // the function around it, or -1
	calls     []string
	registers bool
	protocol  bool // it compares something with "tools/call" itself
}

// isVisibleOutside reports whether a call of the function's name, anywhere in the tree, is likely to mean it.
// A minifier gives the shortest names to local variables, over and over.
func (f *functionOutline) isVisibleOutside() bool {
	isLocal := f.parent >= 0 && len(f.name) == 1
	return !isLocal && (!commonMethods[f.name] || f.name == "new")
}

type annotated struct{ class, declaration *syntax.Node }

type outliner struct {
	*outline
	language language
	listed   listedNames
}

// outlineContext is where in a file a node stands.
type outlineContext struct {
	function int
	class    *syntax.Node
	holder   string // the variable or field that is being given a value
}

func outlineOf(f *file, listed listedNames) (outline outline) {
	outliner{&outline, f.language, listed}.visit(f.root, outlineContext{function: -1})
	for i, function := range outline.functions {
		outline.functions[i].protocol = function.protocol && comparesMethod(function.node)
	}
	for _, n := range slices.Concat(outline.sites, outline.candidates) {
		outline.offsets = append(outline.offsets, n.Start)
	}
	for _, site := range outline.named {
		outline.offsets = append(outline.offsets, site.offset)
	}
	slices.Sort(outline.offsets)
	outline.bundlesSDK = outline.methods != nil && strings.Contains(f.Text, "_requestHandlers")
	return outline
}

func (o outliner) visit(n *syntax.Node, around outlineContext) {
	switch n.Kind {
	case syntax.Block:
		if n.Text == syntax.TestsOnly {
			return
		}
	case syntax.Import:
		o.noteImport(n.Text, n)
	case syntax.String:
		o.noteString(n.Text, around)
		o.noteListedName(n, around)
	case syntax.Declare, syntax.Assign:
		around.holder = n.Kid(0).LastName()
	case syntax.Switch:
		around.holder = ""
	case syntax.Pair:
		if n.Text != "" && n.Text != "method" {
			around.holder = n.Text
		}
	case syntax.Function:
		o.visitFunction(n, around)
		return
	case syntax.Class:
		o.noteAnnotations(n, around)
		around.class = n
		if hasToolShape(n.Kid(syntax.MembersAt).All(), false) || extendsTool(n) {
			o.candidates = append(o.candidates, n)
		}
	case syntax.Call:
		o.noteCall(n, around)
	case syntax.Record:
		if hasToolShape(n.Kids[1:], n.Kid(0).LastName() != "Tool") {
			o.candidates = append(o.candidates, n)
		}
	}
	for _, kid := range n.Kids {
		if kid != nil {
			o.visit(kid, around)
		}
	}
}

func (o outliner) visitFunction(n *syntax.Node, around outlineContext) {
	o.noteAnnotations(n, around)
	name := n.Text
	if name == "" {
		name = around.holder
	} else if name == "constructor" || name == "__init__" {
		name = around.class.Label()
	}
	o.functions = append(o.functions, functionOutline{node: n, class: around.class, name: name, parent: around.function})
	if o.language == langPython && around.class == nil { // its decorators are calls that the code around it makes
		for _, decorator := range n.Kid(syntax.DecoratorsAt).All() {
			if decorator.Is(syntax.Call) {
				o.noteCall(decorator, around)
			} else {
				o.noteCallOf(decorator.LastName(), mayRegister(o.language, decorator.LastName(), 1), around)
			}
		}
	}
	inside := outlineContext{function: len(o.functions) - 1}
	for _, kid := range n.Kids[:syntax.ReceiverAt] {
		if kid != nil {
			o.visit(kid, inside)
		}
	}
}

func (o outliner) noteImport(module string, n *syntax.Node) {
	if IsSDK(module) {
		isClient := strings.Contains(module, "client") || strings.HasPrefix(n.Kid(0).Label(), "Client")
		o.importsSDK, o.serves = true, o.serves || !isClient && !strings.Contains(module, "types")
	}
}

func (o outliner) noteString(text string, around outlineContext) {
	if !strings.Contains(text, "/") { // a method has one, unlike the other names that lowLevelRole knows
		return
	}
	if kind, lists, dispatches := lowLevelRole(text); lists || dispatches {
		if o.methods == nil {
			o.methods = map[string]string{}
		}
		o.methods[around.holder] = text
		if dispatches && kind == model.ListTools && around.function >= 0 && around.holder == "" {
			o.functions[around.function].protocol = true
		}
	}
}

// noteListedName makes discovery run a function that spells a listed name, as it would one that registers something.
func (o outliner) noteListedName(literal *syntax.Node, around outlineContext) {
	if o.listed.find(literal.Text) == "" {
		return
	}
	if name := cmp.Or(o.listed.findUnder(around.holder, literal.Text), o.listed.findDistinctive(literal.Text)); name != "" {
		isName := isNameField(around.holder) && literal.Text == name && o.listed.findDistinctive(name) != ""
		o.named = append(o.named, namedSite{name, literal.Start, isName})
		if around.function >= 0 && isName {
			o.functions[around.function].registers = true
		}
	}
}

func (o outliner) noteCall(call *syntax.Node, around outlineContext) {
	name := call.Kid(0).LastName()
	if name == "require" || name == "import" || name == syntax.Require {
		o.noteImport(call.Kid(1).Label(), nil)
	} else if name == "NewTool" || name == "Tool" && len(call.Kids) > 1 ||
		name == "new" && call.Kid(0).Kid(0).LastName() == "Tool" {
		o.candidates = append(o.candidates, call)
	}
	registers := mayRegister(o.language, name, len(call.Kids)-1)
	if registers {
		o.sites = append(o.sites, call)
	}
	isComputed := o.importsSDK && call.Kid(0).Is(syntax.Index) && len(call.Kids) > 2 // server[method](name, handler)
	o.noteCallOf(name, registers || isComputed, around)
	if callsForEach(name) || name == "then" || name == "reduce" { // tools.forEach(register)
		o.noteReference(call.Kid(1), around)
		o.noteReference(call.Kid(2), around)
	} else if name == "call" || name == "apply" || name == "bind" {
		o.noteReference(call.Kid(0).Kid(0), around)
	}
}

// noteReference counts a function that a library is made to call as called.
func (o outliner) noteReference(function *syntax.Node, around outlineContext) {
	if function.Is(syntax.Name) || function.Is(syntax.Member) {
		o.noteCallOf(function.Text, false, around)
	}
}

func (o outliner) noteCallOf(name string, registers bool, around outlineContext) {
	if around.function >= 0 {
		f := &o.functions[around.function]
		f.registers = f.registers || registers
		if len(f.calls) == 0 || f.calls[len(f.calls)-1] != name {
			f.calls = append(f.calls, name)
		}
	}
}

func (o outliner) noteAnnotations(n *syntax.Node, around outlineContext) {
	if o.language == langPython && (around.class == nil || n.Kind == syntax.Class) {
		return // these decorators are run
	}
	_, lists, dispatches := lowLevelRole(n.Text)
	found := o.language == langRust && (lists || dispatches || n.Text == "get_info") &&
		around.class.Kid(syntax.BasesAt).Kid(0).LastName() == "ServerHandler"
	for _, decorator := range n.Kid(syntax.DecoratorsAt).All() {
		_, known := annotations[decorator.LastName()]
		found = found || known
	}
	if found {
		o.annotated = append(o.annotated, annotated{around.class, n})
	}
}

// hasToolShape looks for a name and a description among fields, and perhaps for a schema or a handler too.
func hasToolShape(members []*syntax.Node, needsMore bool) bool {
	var named, described, more bool
	for _, m := range members {
		name := m.Label()
		if m.Is(syntax.Declare) {
			name = m.Kid(syntax.PatternAt).Label()
			if m.Kid(syntax.ValueAt) == nil {
				continue
			}
		} else if m.Is(syntax.Function) && m.Kid(syntax.BodyAt) == nil {
			continue
		} else if name == "" {
			name = m.Kid(1).Label()
		}
		switch len(name) {
		case len("name"), len("getName"), len("get_name"), len("tool_name"):
			named = named || sameName(name, "name")
		}
		described = described || sameName(name, "description")
		more = more || sameName(name, "inputschema") || name == "parameters" || name == "schema" ||
			name == "handler" || name == "execute"
	}
	return named && described && (more || !needsMore)
}

func extendsTool(class *syntax.Node) bool {
	base := class.Kid(syntax.BasesAt).Kid(0).LastName()
	return strings.HasSuffix(base, "Tool") || strings.HasSuffix(base, "ToolHandler") || base == "ToolBase"
}

// comparesMethod tells a server that is written without an SDK from a client, which only sends the method.
func comparesMethod(function *syntax.Node) (found bool) {
	function.Walk(func(n *syntax.Node) bool {
		if n.Is(syntax.Case) {
			n = n.Kid(0)
		} else if !n.Is(syntax.Binary) {
			return !found
		}
		found = found || slices.ContainsFunc(n.All(), func(kid *syntax.Node) bool {
			return kid.Label() == "tools/call" || kid.LastName() == "Some" && kid.Kid(1).Label() == "tools/call"
		})
		return !found
	})
	return found
}

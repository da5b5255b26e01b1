package main

import (
	"slices"
	"strings"
)

// A srcOutline is what a pass over a file's syntax tells discovery about where to look.
type srcOutline struct {
	importsSDK bool
	serves     bool // it imports the server side of an SDK, or speaks the protocol itself
	holdsSDK   bool // it is a bundle with an SDK's own code, whose inner calls are not the server's registrations
	functions  []srcFunctionOutline
	sites      []*srcNode        // calls that may register something
	annotated  []srcAnnotated    // declarations whose annotations may
	candidates []*srcNode        // literals and classes that have the shape of a tool
	methods    map[string]string // variables whose declaration names a request, such as tools/list
}

type srcFunctionOutline struct {
	node      *srcNode
	class     *srcNode // if it is a method
	name      string   // its own, or that of the variable or field that holds it
	parent    int      // the function around it, or -1
	calls     []string
	registers bool
	protocol  bool // it compares something with "tools/call" itself
}

type srcAnnotated struct{ class, declaration *srcNode }

type srcOutliner struct {
	*srcOutline
	language srcLanguage
}

// srcSurroundings is where in a file a node stands.
type srcSurroundings struct {
	function int
	class    *srcNode
	holder   string // the variable or field that is being given a value
}

func outlineSource(f *srcFile) (outline srcOutline) {
	srcOutliner{&outline, f.language}.visit(f.root, srcSurroundings{function: -1})
	for i, function := range outline.functions {
		outline.functions[i].protocol = function.protocol && srcComparesMethod(function.node)
	}
	outline.holdsSDK = outline.methods != nil && strings.Contains(f.text, "_requestHandlers")
	return outline
}

func (o srcOutliner) visit(n *srcNode, around srcSurroundings) {
	switch n.kind {
	case srcBlock:
		if n.text == srcTestsOnly {
			return
		}
	case srcImport:
		o.noteImport(n.text, n)
	case srcString:
		o.noteString(n.text, around)
	case srcDeclare, srcAssign:
		around.holder = n.kid(0).lastName()
	case srcSwitch:
		around.holder = ""
	case srcPair:
		if n.text != "" && n.text != "method" {
			around.holder = n.text
		}
	case srcFunction:
		o.noteAnnotations(n, around)
		name := n.text
		if name == "" {
			name = around.holder
		} else if name == "constructor" || name == "__init__" {
			name = around.class.label()
		}
		o.functions = append(o.functions, srcFunctionOutline{node: n, class: around.class, name: name, parent: around.function})
		for _, decorator := range n.kid(srcDecoratorsAt).all() {
			if o.language == langPython && around.class == nil && decorator.is(srcCall) {
				o.noteCall(decorator, around)
			} else if o.language == langPython && around.class == nil {
				o.noteCallOf(decorator.lastName(), srcMayRegister(o.language, decorator.lastName(), 1), around)
			}
		}
		around = srcSurroundings{function: len(o.functions) - 1}
		for _, kid := range n.kids[:srcReceiverAt] {
			if kid != nil {
				o.visit(kid, around)
			}
		}
		return
	case srcClass:
		o.noteAnnotations(n, around)
		if around.class = n; srcHasToolShape(n.kid(srcMembersAt).all(), false) || srcExtendsTool(n) {
			o.candidates = append(o.candidates, n)
		}
	case srcCall:
		o.noteCall(n, around)
	case srcRecord:
		if srcHasToolShape(n.kids[1:], n.kid(0).lastName() != "Tool") {
			o.candidates = append(o.candidates, n)
		}
	}
	for _, kid := range n.kids {
		if kid != nil {
			o.visit(kid, around)
		}
	}
}

func (o srcOutliner) noteImport(module string, n *srcNode) {
	if srcIsSDK(module) {
		isClient := strings.Contains(module, "client") || strings.HasPrefix(n.kid(0).label(), "Client")
		o.importsSDK, o.serves = true, o.serves || !isClient && !strings.Contains(module, "types")
	}
}

func (o srcOutliner) noteString(text string, around srcSurroundings) {
	if !strings.HasSuffix(text, "/list") && text != "tools/call" {
		return
	}
	if _, lists, dispatches := srcLowLevelRole(text); lists || dispatches {
		if o.methods == nil {
			o.methods = map[string]string{}
		}
		if o.methods[around.holder] = text; dispatches && around.function >= 0 && around.holder == "" {
			o.functions[around.function].protocol = true
		}
	}
}

func (o srcOutliner) noteCall(call *srcNode, around srcSurroundings) {
	name := call.kid(0).lastName()
	if name == "require" || name == "import" {
		o.noteImport(call.kid(1).label(), nil)
	} else if name == "NewTool" || name == "Tool" && len(call.kids) > 1 || name == "new" && call.kid(0).kid(0).lastName() == "Tool" {
		o.candidates = append(o.candidates, call)
	}
	registers := srcMayRegister(o.language, name, len(call.kids)-1)
	if registers {
		o.sites = append(o.sites, call)
	}
	o.noteCallOf(name, registers, around)
	if srcCallsForEach(name) || name == "then" || name == "reduce" { // tools.forEach(register)
		o.noteReference(call.kid(1), around)
		o.noteReference(call.kid(2), around)
	} else if name == "call" || name == "apply" || name == "bind" {
		o.noteReference(call.kid(0).kid(0), around)
	}
}

// noteReference counts a function that a library is made to call as called.
func (o srcOutliner) noteReference(function *srcNode, around srcSurroundings) {
	if function.is(srcName) || function.is(srcMember) {
		o.noteCallOf(function.text, false, around)
	}
}

func (o srcOutliner) noteCallOf(name string, registers bool, around srcSurroundings) {
	if around.function >= 0 {
		f := &o.functions[around.function]
		if f.registers = f.registers || registers; len(f.calls) == 0 || f.calls[len(f.calls)-1] != name {
			f.calls = append(f.calls, name)
		}
	}
}

func (o srcOutliner) noteAnnotations(n *srcNode, around srcSurroundings) {
	if o.language == langPython && (around.class == nil || n.kind == srcClass) {
		return // these decorators are run
	}
	_, lists, dispatches := srcLowLevelRole(n.text)
	found := o.language == langRust && (lists || dispatches || n.text == "get_info") && around.class.kid(srcBasesAt).kid(0).lastName() == "ServerHandler"
	for _, decorator := range n.kid(srcDecoratorsAt).all() {
		_, known := srcAnnotations[decorator.lastName()]
		found = found || known
	}
	if found {
		o.annotated = append(o.annotated, srcAnnotated{around.class, n})
	}
}

// srcHasToolShape looks for a name and a description among fields, and perhaps for a schema or a handler too.
func srcHasToolShape(members []*srcNode, needsMore bool) bool {
	var named, described, more bool
	for _, m := range members {
		name := m.label()
		if m.is(srcDeclare) {
			if name = m.kid(srcPatternAt).label(); m.kid(srcValueAt) == nil {
				continue
			}
		} else if m.is(srcFunction) && m.kid(srcBodyAt) == nil {
			continue
		} else if name == "" {
			name = m.kid(1).label()
		}
		switch len(name) {
		case len("name"), len("getName"), len("get_name"), len("tool_name"):
			named = named || srcSameName(name, "name")
		}
		described = described || srcSameName(name, "description")
		more = more || srcSameName(name, "inputschema") || name == "parameters" || name == "schema" || name == "handler" || name == "execute"
	}
	return named && described && (more || !needsMore)
}

func srcExtendsTool(class *srcNode) bool {
	base := class.kid(srcBasesAt).kid(0).lastName()
	return strings.HasSuffix(base, "Tool") || strings.HasSuffix(base, "ToolHandler") || base == "ToolBase"
}

// srcComparesMethod tells a server that is written without an SDK from a client, which only sends the method.
func srcComparesMethod(function *srcNode) (found bool) {
	function.walk(func(n *srcNode) bool {
		if n.is(srcCase) {
			n = n.kid(0)
		} else if !n.is(srcBinary) {
			return !found
		}
		found = found || slices.ContainsFunc(n.all(), func(kid *srcNode) bool {
			return kid.label() == "tools/call" || kid.lastName() == "Some" && kid.kid(1).label() == "tools/call"
		})
		return !found
	})
	return found
}

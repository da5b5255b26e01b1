// This file finds the handlers of the tools that the running server listed, when no registration leads to them: it
// looks at whatever holds a tool's name.

package source

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// listedNames maps the letters and digits of each listed name, in lower case, to the name. Servers often respell a
// name before they list it: im.chat.create becomes im_chat_create. A prefix that all names share may be left out too.
type listedNames map[string]string

func newListedNames(tools []model.Definition) listedNames {
	names, prefix := listedNames{}, ""
	for i, tool := range tools {
		name := tool.Name()
		if i == 0 {
			prefix = name[:strings.IndexAny(name, "_-./:")+1]
		} else if !strings.HasPrefix(name, prefix) {
			prefix = ""
		}
		names[string(appendLetters(nil, name))] = name
	}
	for _, tool := range tools {
		if short := string(appendLetters(nil, strings.TrimPrefix(tool.Name(), prefix))); len(tools) > 1 && names[short] == "" {
			names[short] = tool.Name()
		}
	}
	delete(names, "")
	return names
}

func appendLetters(letters []byte, name string) []byte {
	for i := range len(name) {
		if c := name[i]; text.IsUpper(c) {
			letters = append(letters, c-'A'+'a')
		} else if !strings.ContainsRune("_-./:", rune(c)) {
			letters = append(letters, c)
		}
	}
	return letters
}

// find returns the listed name that a text spells, or "".
func (names listedNames) find(spelling string) string {
	var buffer [128]byte
	if len(names) == 0 || len(spelling) > len(buffer) {
		return ""
	}
	return names[string(appendLetters(buffer[:0], spelling))]
}

// findDistinctive is find for a place where any word may stand, so that a name such as "search" proves nothing.
func (names listedNames) findDistinctive(spelling string) string {
	if name := names.find(spelling); name != "" && len(text.NameWords(spelling)) > 1 {
		return name
	}
	return ""
}

// findNamesake is findDistinctive for a function or a class, which may be called ReadPageTool or handleReadPage.
func (names listedNames) findNamesake(spelling string) string {
	bare := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(spelling, "handle"), "Tool"), "Handler")
	return cmp.Or(names.findDistinctive(spelling), names.findDistinctive(bare))
}

// findUnder is find for the value of a field or a variable.
func (names listedNames) findUnder(field, spelling string) string {
	if name := names.find(spelling); name == "" || isNameField(field) {
		return name
	}
	return ""
}

func isNameField(field string) bool {
	return strings.HasSuffix(strings.ToLower(field), "name") || hasWord("id method tool key slug", strings.ToLower(field))
}

// A holder is a value that holds a listed name, and may hold the tool's handler too.
type holder struct {
	value *value
	at    place
}

func (r *registry) addHolder(name string, v *value, at place) {
	const maxHolders = 16
	if name != "" && len(r.holders[name]) < maxHolders {
		r.holders[name] = append(r.holders[name], holder{v, at})
		if v.kind == kindObject {
			r.nameHeldBy[v.heap] = name
		}
	}
}

// noteField looks at a field that discovery has set: {name: "x"}, {x: handler}, or {schema: {name: "x"}}.
func (r *registry) noteField(object *value, field string, v *value) {
	switch {
	case len(r.listed) == 0:
	case v.kind == kindText:
		r.addHolder(r.listed.findUnder(field, v.text), object, cmp.Or(v.at, object.at))
	case v.kind == kindObject && r.nameHeldBy[v.heap] != "" && hasWord("schema definition tool metadata meta config spec def", field):
		r.addHolder(r.nameHeldBy[v.heap], object, v.at)
	case v.kind == kindFunction || v.kind == kindClass:
		r.addHolder(r.listed.findDistinctive(field), v, v.at)
	case v.kind == kindObject:
		r.addHolder(r.listed.find(field), v, v.at)
	}
}

// noteCall looks at a call that is given a function: define("x", handler), add(tool, handler), tool("x").does(handler).
func (r *registry) noteCall(c *invocation) {
	if len(r.listed) == 0 {
		return
	}
	i := slices.IndexFunc(c.args, func(a arg) bool { return a.value.kind == kindFunction })
	args, receiver := c.args, c.receiver
	for step := 0; i >= 0 && step < maxChainLength; step++ {
		if first := argAt(args, 0, "name"); first.is(kindText) {
			r.addHolder(r.listed.findDistinctive(first.text), c.args[i].value, c.at)
		} else if first.is(kindObject) {
			r.addHolder(r.nameHeldBy[first.heap], c.args[i].value, c.at)
		}
		if !receiver.is(kindUnknown) || !receiver.called {
			break
		}
		args, receiver = receiver.args, receiver.from
	}
}

// A namedSite is a literal in a file that spells a listed name.
type namedSite struct {
	name   string
	offset int32
	isName bool // it is the value of a field such as name, and no everyday word
}

// noteDeclarations adds the classes and modules that hold a listed name, and then the functions and files that have one.
func (in *interpreter) noteDeclarations() {
	r := in.registry
	var namesakes []func()
	for _, class := range r.classes {
		at := class.value.at
		if name := r.listed.findNamesake(class.node.Text); name != "" {
			namesakes = append(namesakes, func() { r.addHolder(name, class.value, at) })
		}
		for _, site := range at.file.outline.named {
			if at.node.Start <= site.offset && site.offset < at.node.End {
				r.addHolder(site.name, class.value, at)
			}
		}
		if len(class.methods) > 0 && saysTool(class) {
			in.runEntryPoint(place{}, func() { // its name may be a constant from elsewhere
				instance := in.representative(class)
				name := cmp.Or(in.attribute(instance, "name"), in.attribute(in.attribute(instance, "definition", "tool"), "name"))
				r.addHolder(r.listed.find(name.bestText()), class.value, at)
			})
		}
	}
	for _, f := range in.program.files {
		if f.scope == nil || f.role == roleTest {
			continue
		}
		module := &value{kind: kindModule, module: f.scope}
		for _, cell := range f.scope.slots {
			if v := cell.value; v.is(kindText) && v.at.file == f {
				r.addHolder(r.listed.findUnder(cell.name, v.text), module, v.at)
			} else if name := r.listed.findNamesake(cell.name); name != "" && v.is(kindFunction) {
				namesakes = append(namesakes, func() { r.addHolder(name, v, v.at) })
			}
		}
		stem, _, _ := strings.Cut(path.Base(f.path), ".")
		if name := r.listed.findDistinctive(stem); name != "" {
			namesakes = append(namesakes, func() { r.addHolder(name, module, place{f, f.root}) })
		}
	}
	for _, add := range namesakes {
		add()
	}
}

// saysTool reports whether a class, or one of its bases, is named like a tool.
func saysTool(class *classInfo) bool {
	return slices.ContainsFunc(class.lineage(), func(c *classInfo) bool {
		return strings.Contains(c.node.Text, "Tool") || strings.HasSuffix(c.node.Text, "Handler")
	})
}

// definitionByName returns a tool with the handler of the first holder of its name that has one, or nil.
func (in *interpreter) definitionByName(tool model.Definition) (d *definition) {
	for _, h := range in.registry.holders[tool.Name()] {
		if h.at.file == nil || h.at.file.role == roleTest {
			continue
		}
		in.runEntryPoint(place{}, func() {
			if handlers := in.handlersHeldBy(h.value); len(handlers) > 0 {
				d = in.listedDefinition(tool, h.at, false)
				d.handlers, d.byName = handlers, true
			}
		})
		if d != nil {
			break
		}
	}
	return d
}

// listedDefinition returns a tool as the server listed it, at a place in the code. Its schema is advisory if no
// framework can be assumed to enforce it.
func (in *interpreter) listedDefinition(tool model.Definition, at place, advisory bool) *definition {
	return &definition{
		kind: model.ListTools, name: tool.Name(), description: tool.Value.Get("description").Str(), at: at,
		schema: in.schemaOfListing(tool.Value.Get("inputSchema"), advisory, 0),
	}
}

func (in *interpreter) schemaOfListing(listed document.Value, advisory bool, depth int) *schema {
	const maxDepth = 4 // origins tell no deeper fields apart
	s := &schema{
		kind: listed.Get("type").Str(), closed: listed.Get("enum").Present(), advisory: advisory,
		description: textValue(listed.Get("description").Str()),
	}
	if pattern := listed.Get("pattern").Str(); pattern != "" {
		s.marks = in.marksOfRegexp(pattern).ifMatches
	}
	if depth < maxDepth && listed.Get("items").Present() {
		s.item = in.schemaOfListing(listed.Get("items"), advisory, depth+1)
	}
	for name, field := range listed.Get("properties").Members() {
		if depth < maxDepth {
			s.add(name, name, in.schemaOfListing(field, advisory, depth+1))
		}
	}
	return s
}

// completedBy returns a registered tool with what only its listing shows: the description that clients get, and the
// parameters whose schemas could not be read in the code.
func (d *definition) completedBy(listed *definition) *definition {
	whole := *d
	if listed.description != "" {
		whole.description, whole.descriptions, whole.words = listed.description, nil, nil
	}
	if d.schema == nil {
		whole.schema = listed.schema
	} else if d.schema.class == nil && d.at.file.language == langJavaScript { // elsewhere the code has other names for them
		whole.schema = d.schema.withoutFields()
		whole.schema.takeFields(d.schema)
		for _, field := range listed.schema.fields {
			if own := d.schema.field(field.name); own == nil || own.unread && own.guaranteedMarks() == 0 {
				whole.schema.add(field.name, field.name, field.schema)
			}
		}
	}
	return &whole
}

// handlersHeldBy returns the function with a handler's name, or else the holder's own functions that take arguments.
func (in *interpreter) handlersHeldBy(v *value) (handlers []*value) {
	if v.kind == kindClass {
		v = in.representative(v.class)
	}
	if v.kind == kindFunction {
		return []*value{v}
	} else if handlers = in.handlersIn(in.attribute(v, handlerNames...)); len(handlers) > 0 {
		return handlers
	}
	candidates := valuesOf(in.entries(v))
	if v.class != nil {
		candidates = nil
		for _, m := range v.class.methods {
			if m != v.class.constructor() {
				candidates = append(candidates, m.bound(v))
			}
		}
	}
	const maxCandidates = 4 // more than that is a library, not one tool
	for _, f := range candidates {
		if f.kind == kindFunction && len(f.function.params()) > 0 {
			handlers = append(handlers, f.boundTo(v))
		}
	}
	if named := slices.DeleteFunc(slices.Clone(handlers), func(f *value) bool { return !saysInvoke(f.text) }); len(named) > 0 {
		handlers = named
	}
	if len(handlers) > maxCandidates {
		return nil
	}
	return handlers
}

// argumentsPosition guesses which parameter of a handler gets the tool's arguments, when no SDK's convention says so:
// the one from which the code reads the schema's fields, or else one with a usual name, or else the first.
func argumentsPosition(f *closure, s *schema) int {
	code, best, bestScore := f.scope.file.Text[f.node.Start:f.node.End], 0, 0
	for i, param := range f.params() {
		pattern, score := param.Kid(syntax.PatternAt), 0
		if hasWord("args arguments params parameters input", strings.ToLower(strings.Trim(pattern.Label(), "_0123456789"))) {
			score++
		}
		for _, field := range s.fields {
			if pattern.Named(field.name) != nil || pattern.Is(syntax.Name) && strings.Contains(code, pattern.Text+"."+field.name) {
				score += 2
			}
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

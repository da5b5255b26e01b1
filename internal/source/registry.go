package source

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
)

// A definition is a tool, prompt or resource that the code registers. Its texts may have holes.
type definition struct {
	kind                model.ListKind
	name                string
	description         string
	title               string
	uri                 string
	hints               map[string]bool
	schema              *schema
	handlers            []*value
	server              *value // what it was registered on
	at                  place
	role                fileRole
	speculatedFrom      *syntax.Node // the function that was run without a caller to find it, if one was
	viaDispatcher       bool         // a list handler gave it, so a dispatcher serves it
	receiverIsArguments bool         // its handler is a method of the record that holds the arguments
	byShape             bool         // it has the shape of a tool, but was not seen being registered
	words               []string     // of its name and description, once they are needed

	keys, descriptions *value // what those texts were read from, with their other possibilities; may be nil
}

// key is what tells it from the others of its kind.
func (d *definition) key() string { return cmp.Or(*d.keyText(), d.name) }

func (d *definition) keyText() *string {
	if d.kind >= model.ListResources {
		return &d.uri
	}
	return &d.name
}

func (d *definition) isResolved() bool {
	return d.key() != "" && !hasHole(d.key())
}

// A kindHandler is a function that answers tools/list or its kin.
type kindHandler struct {
	kind     model.ListKind
	function *value
}

// A registry collects what discovery sees.
type registry struct {
	definitions           []*definition
	listHandlers          []kindHandler
	dispatchers           []*value
	readHandlers          []kindHandler // what serves every prompt, or every resource
	mounts                map[*value]mount
	info                  map[string]string // the first server's name and version
	instructions          []string
	instructionsTruncated bool // they have more wordings than are kept
	seenInstructions      map[string]bool
	truncatedAt           []place // where a limit ended a run that could have registered something
	outOfSteps            bool    // the last of them was the limit for the whole tree

	usesSDK      [langCount]bool
	inTests      bool
	distance     map[*syntax.Node]int  // of a function from a registration, in calls
	leadingNames map[key]bool          // of those functions
	entered      map[*syntax.Node]int  // how often each of those has been run
	unreached    map[*syntax.Node]bool // calls that may register something, and that no run has come to
	speculating  *syntax.Node          // the function that is being run without a caller
	pending      []*value              // functions that lead to a registration
	classes      []*classInfo
	repeats      map[registration]int
	spent        map[*syntax.Node]int // steps inside each function that leads to none
}

type mount struct {
	parent *value
	prefix string
}

func (r *registry) count() int {
	return len(r.definitions) + len(r.listHandlers) + len(r.dispatchers) + len(r.readHandlers)
}

func (r *registry) leadsToRegistration(function *syntax.Node) bool { return r.distance[function] > 0 }

func (r *registry) noteFunction(f *value) {
	if r.leadsToRegistration(f.function.node) && r.entered[f.function.node] == 0 {
		r.pending = append(r.pending, f)
	}
}

func (r *registry) noteReached(call *syntax.Node) { delete(r.unreached, call) }

func (r *registry) noteClass(class *classInfo, part place) {
	if part.node == class.node {
		r.classes = append(r.classes, class)
	}
}

// noteSetting sees a field being set on a library's object, as in tool.Description = "…".
func (r *registry) noteSetting(object *value, key string, v *value) {
	const maxSettings = 64
	if object.called && len(object.taints) == 0 && len(v.allTaints()) == 0 && len(object.args) < maxSettings {
		object.args = append(slices.Clip(object.args), arg{key, v})
	}
}

// noteExhaustion records a run that ran out of steps, so that it becomes a gap.
func (r *registry) noteExhaustion(in *interpreter, at place) {
	if in.exhausted() && at.node != nil && at.file.role != roleTest && !r.outOfSteps {
		r.truncatedAt, r.outOfSteps = append(r.truncatedAt, at), in.steps >= in.program.stepLimit
	}
}

// A registration is one call that registers one plain Python function under the same texts.
type registration struct {
	call, function *syntax.Node
	texts          string
}

// isRepeated spares the work when code sets up a server again and again, as a harness does for each of its cases.
func (r *registry) isRepeated(c *invocation) bool {
	const maxServers = 8 // each may be mounted under another prefix
	f := c.arg(0)
	if c.language() != langPython || f.kind != kindFunction || f.from != nil || f.function.scope.frame != nil ||
		len(f.function.attributes.slots) > 0 {
		return false
	}
	key := registration{call: c.at.node, function: f.function.node}
	for _, a := range c.args {
		key.texts += a.value.bestText() + hole
	}
	r.repeats[key]++
	return r.repeats[key] > maxServers
}

// addDefinition records a definition under each name that it may have.
func (in *interpreter) addDefinition(registered *definition) {
	r := in.registry
	for _, d := range registered.variants() {
		in.chargeForReading(append(d.descriptions.possibleTexts(), d.name, d.uri, d.description))
		d.role, d.speculatedFrom = d.at.file.role, r.speculating
		if r.inTests {
			d.role = roleTest
		}
		if d.kind == model.ListResources && strings.Contains(d.uri, "{") {
			d.kind = model.ListTemplates
		}
		r.definitions = append(r.definitions, d)
	}
}

// attribute finds a named part of a definition, however it was built: as a
// field, a named argument, a builder's method or an option such as
// WithDescription(…). Case, underscores and With, get or set are ignored. It may return nil.
func (in *interpreter) attribute(v *value, names ...string) *value {
	for _, name := range names {
		for _, alt := range v.alternatives() {
			if found := in.oneAttribute(alt, name); found != nil && !found.isNull() {
				return found
			}
		}
	}
	return nil
}

// sameName reports whether the code's spelling, such as WithInputSchema, means a name such as "inputschema".
func sameName(spelling, name string) bool {
	if len(spelling) < len(name) {
		return false
	}
	spelling = strings.ToLower(strings.ReplaceAll(spelling, "_", ""))
	prefix, found := strings.CutSuffix(spelling, name)
	return found && (prefix == "" || prefix == "with" || prefix == "get" || prefix == "set" || prefix == "tool")
}

func (in *interpreter) oneAttribute(v *value, name string) *value {
	in.steps++
	switch v.kind {
	case kindObject:
		for _, slot := range v.heap.slots {
			if sameName(slot.name, name) && in.read(slot) != nil {
				return slot.value.boundTo(v)
			}
		}
		in.steps += len(v.heap.slots)
		if v.class != nil {
			return in.classAttribute(v, name)
		}
	case kindModule:
		return in.exported(v, name, 0)
	}
	for i := 0; i < maxChainLength && v.is(kindUnknown) && v.called; i, v = i+1, v.from {
		for _, a := range slices.Backward(v.args) {
			if sameName(a.name, name) {
				return a.value
			} else if a.name == "" && a.value.called && len(a.value.args) > 0 && sameName(a.value.text, name) {
				return a.value.args[0].value
			}
		}
		if sameName(v.text, name) && len(v.args) > 0 && v.args[0].name == "" {
			return v.args[0].value
		}
	}
	return nil
}

// classAttribute reads a field, or calls a getter. A method that is named like a handler is returned uncalled.
func (in *interpreter) classAttribute(object *value, name string) *value {
	for _, class := range object.class.lineage() {
		for _, m := range slices.Concat(class.fields, class.methods) {
			in.steps++
			if !sameName(m.name(), name) {
				continue
			}
			v := in.classMember(object.class, object, m.name())
			if v.is(kindFunction) && !slices.Contains(handlerNames, name) {
				v = in.invoke(v, in.unknownArgs(v.function), m.at)
			}
			if v != nil && (v.kind != kindUnknown || v.called || m.at.node.Kid(syntax.ValueAt) != nil) {
				return v
			}
		}
	}
	return nil
}

// handlersIn lists the functions that a value may stand for.
func (in *interpreter) handlersIn(v *value) (handlers []*value) {
	for _, alt := range v.alternatives() {
		if alt.kind == kindFunction {
			handlers = append(handlers, alt)
		} else if f := alt.wrappedFunction(); f != nil {
			handlers = append(handlers, f)
		}
	}
	return handlers
}

// describe fills in what a definition object, or a set of options, says.
func (in *interpreter) describe(d *definition, v *value) {
	inner := in.attribute(v, "tool", "definition", "prompt", "resource", "metadata")
	if inner != nil && inner.kind != kindText && inner.kind != kindFunction && in.attribute(v, "name") == nil {
		in.describeParts(d, inner)
	}
	in.describeParts(d, v)
	if len(d.handlers) == 0 {
		d.handlers = in.handlersIn(in.attribute(v, handlerNames...))
	}
}

// describeParts reads the texts, the schema and the hints of one object. Of an either it keeps every wording.
func (in *interpreter) describeParts(d *definition, v *value) {
	if v.kind == kindUnion {
		options := v.heap.items
		in.describeParts(d, cmp.Or(v.alternative(kindObject), options[0]))
		for _, alt := range options {
			other := &definition{kind: d.kind}
			in.describeParts(other, alt)
			d.keys, d.descriptions = union(d.keys, other.keys), union(d.descriptions, other.descriptions)
			d.schema = unionSchema(d.schema, other.schema)
			maps.DeleteFunc(d.hints, func(hint string, holds bool) bool { return holds && !other.hints[hint] })
		}
		return
	}
	in.describeConstructor(d, v)
	for _, part := range [...]struct {
		text  *string
		names []string
	}{
		{&d.name, []string{"name"}},
		{&d.description, []string{"description"}},
		{&d.title, []string{"title"}},
		{&d.uri, []string{"uri", "uritemplate"}},
	} {
		found := in.attribute(v, part.names...)
		if found != nil && (part.text != &d.name || d.name == "" || v.kind == kindUnknown) {
			d.setText(part.text, found)
		}
	}
	if d.name == "" && v.keyed {
		d.name, d.description = v.text, hole
	}
	in.describeSchema(d, v)
	in.readHints(d, v)
	in.readHints(d, in.attribute(v, "annotations", "annotation", "annotate"))
}

// describeSchema reads the parameters of a tool or a prompt.
func (in *interpreter) describeSchema(d *definition, v *value) {
	declared := in.attribute(v, "inputschema", "parameters", "schema", "argsschema", "paramsschema", "rawinputschema")
	if arguments := in.attribute(v, "arguments"); d.kind == model.ListPrompts && arguments != nil {
		d.schema = in.schemaOfPromptArguments(arguments)
	} else if s := in.schemaOfValue(declared, 0); s != nil {
		d.schema = s
	} else if d.schema == nil && declared == nil && v.kind == kindObject && v.class == nil && !v.isWhollyKnown() {
		d.schema = unreadSchema() // it may be among the fields that are not known
	}
}

// describeConstructor reads the arguments that an SDK's constructors take by position.
func (in *interpreter) describeConstructor(d *definition, v *value) {
	for i := 0; i < maxChainLength && v.is(kindUnknown) && v.called; i, v = i+1, v.from {
		first, second, third := argAt(v.args, 0), argAt(v.args, 1), argAt(v.args, 2)
		made := v.text
		if (made == "new" || made == "builder" || made == "from_function") && v.from != nil {
			made = v.from.text
		}
		made = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(made, "New"), "new"), "Raw")
		switch {
		case first == nil:
		case first.kind == kindFunction && strings.HasSuffix(made, "Tool"):
			d.handlers = []*value{first}
		case made == "Resource" || made == "ResourceTemplate":
			d.setText(&d.uri, first)
			if second.is(kindText) {
				d.name = second.text
			}
		case made == "Tool" || made == "Prompt" || made == "ToolWithRawSchema":
			d.setText(&d.name, first)
			if second != nil && (third != nil || made == "Prompt") && !second.called {
				d.setText(&d.description, second)
				d.schema = in.schemaOfValue(third, 0)
			} else if v.text == "NewTool" || v.text == "NewPrompt" {
				d.schema = in.schemaOfOptions(v.args)
			}
		}
	}
}

// readHints takes a hint only if it holds whatever the conditions are: a tool is judged against its hints.
func (in *interpreter) readHints(d *definition, v *value) {
	for _, hint := range [...]string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"} {
		name := strings.ToLower(hint)
		var found *value
		for _, alt := range v.alternatives() {
			given := cmp.Or(in.attribute(alt, name, name+"annotation"), in.unknown)
			if len(given.args) == 1 { // ToBoolPtr(true)
				given = given.args[0].value
			}
			found = union(found, given)
		}
		if (found.isTrue() || found.isFalse()) && !found.optional {
			if d.hints == nil {
				d.hints = map[string]bool{}
			}
			d.hints[hint] = found.isTrue()
		}
	}
}

// takeDefaults applies what the SDKs of Python, Java and Rust derive from a handler.
func (in *interpreter) takeDefaults(d *definition, named bool) {
	if len(d.handlers) == 0 {
		return
	}
	f := d.handlers[0]
	if named {
		d.name = cmp.Or(d.name, in.functionMember(f, "__name__").bestText())
		d.description = cmp.Or(d.description, in.functionMember(f, "__doc__").bestText())
	}
	derived := in.schemaOfParams(f.function)
	if derived != nil && (d.schema == nil || derived.class != nil) && !d.viaDispatcher {
		d.schema = derived
	}
}

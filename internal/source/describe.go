// This file reads a definition's texts, schema, hints and handlers from the objects that describe it.

package source

import (
	"cmp"
	"maps"
	"strings"

	"mcpvet/internal/model"
)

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

// describeParts reads the texts, the schema and the hints of one object. Of a union it keeps the texts of every alternative.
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

// readHints keeps a hint only if it has the same value on every path, since a tool is judged against its hints.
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

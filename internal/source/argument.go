// This file models a tool's arguments: how handlers receive them, and how code takes them apart.

package source

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/text"

	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
)

// argumentField is one named part of what the caller sent.
func (in *interpreter) argumentField(v *value, codeName string, at place) *value {
	if v.schema != nil && v.schema.kind == "string" || codeName == "length" && v.taints[0].origin.parent != nil {
		return in.property(v, codeName)
	}
	field, t := v.schema.lookUp(codeName), v.taints[0]
	if in.flow != nil {
		in.flow.argumentsUsed = true
	}
	if origin := t.origin.field(field.name); t.origin.parent == nil {
		t.origin, t.last = origin, &traceStep{at, "the caller chooses " + origin.name, in.steps, nil}
	} else {
		t.origin = origin
	}
	accepted := in.constrained(&value{kind: kindArgument, taints: []taint{t}}, field.schema)
	return in.validated(accepted, v.schema.classOf(), codeName)
}

// validated is a field of a pydantic model, after the model's validators of that field.
func (in *interpreter) validated(v *value, model *classInfo, field string) *value {
	if model == nil || model.scope.file.language != langPython {
		return v
	}
	namesField := func(n *syntax.Node) bool { return n.Is(syntax.String) && (n.Text == field || n.Text == "*") }
	for _, class := range model.lineage() {
		in.steps += len(class.methods)
		for _, m := range class.methods {
			validator := cmp.Or(m.at.node.Decorator("field_validator"), m.at.node.Decorator("validator"))
			if !slices.ContainsFunc(validator.All(), namesField) {
				continue
			}
			result := in.invoke(m.bound(model.value), argsOf(v), m.at)
			if len(result.allTaints()) > 0 {
				v = result
			}
		}
	}
	return v
}

// anyArgument names an argument that the code picks by a key that is not known.
const anyArgument = "any argument"

// argumentItem is a part of what the caller sent, picked by an index or a key that is not known.
func (in *interpreter) argumentItem(v *value) *value {
	item := &value{kind: kindArgument, taints: v.taints[:1]}
	if v.taints[0].origin.parent == nil {
		return in.argumentField(v, anyArgument, v.at)
	} else if v.schema != nil && v.schema.kind == "string" {
		return v.derived(markSubstring)
	} else if v.schema != nil {
		return in.constrained(item, v.schema.item)
	}
	return item
}

// requestField reads the message around the arguments, whichever SDK shaped it.
func (in *interpreter) requestField(request *value, name string) *value {
	switch strings.TrimPrefix(strings.ToLower(name), "get") {
	case "params", "request":
		return request
	case "arguments", "rawarguments":
		return request.args[0].value
	case "name":
		return request.from
	case "uri":
		if !request.from.selector { // a tool's request has none, though its arguments may
			return request.from
		}
	}
	return in.unknown
}

// schemaParsers are the methods with which a schema of zod or pydantic checks a value.
var schemaParsers = text.WordSet("parse safeParse parseAsync model_validate parse_obj")

// callOnArguments models the getters and decoders that take a tool's arguments apart.
func (in *interpreter) callOnArguments(c *invocation) *value {
	if in.flow == nil {
		return nil
	}
	subject, rest := c.operands()
	if first := c.arg(0); schemaParsers[c.name] && !c.isStatic() && first.alternative(kindArgument) != nil {
		parsed := in.constrained(first.alternative(kindArgument), in.schemaOfValue(subject, 0))
		if c.name != "safeParse" {
			return parsed
		}
		outcome := newObject()
		in.setNew(outcome, "data", parsed)
		return outcome
	}
	if request := in.decodedRequest(c); request != nil {
		return request
	}
	if subject.kind == kindRequest {
		name := c.name
		if key, ok := c.arg(0).exact(); ok && (name == "get" || name == "path") {
			name = key
		}
		if field := in.requestField(subject, name); field != in.unknown {
			return field
		}
		subject = subject.args[0].value
	}
	subject = subject.alternative(kindArgument)
	if subject == nil {
		return nil
	}
	switch c.name {
	case "Unmarshal", "BindArguments", "Decode", "UnmarshalArguments", "VerifyAndUnmarshal":
		target := c.arg(len(c.args) - 1)
		if target.class != nil {
			subject = in.constrained(subject, in.schemaOfClass(target.class))
		}
		in.assign(c.argNode(len(c.args)-1), subject, c.scope)
		return in.unknown
	case "from_value", "Object", "loads", "parse":
		if owner := c.owner(); owner == "json" || owner == "JSON" || owner == "serde_json" || owner == "Value" {
			return subject
		}
	}
	return in.callGetter(c, subject, rest)
}

var fileReaders = text.WordSet(`readFile readFileSync ReadFile read_text read_to_string readString open env
	environ getenv`)

// decodedRequest models a server without an SDK that reads its own input. It may return nil.
func (in *interpreter) decodedRequest(c *invocation) *value {
	frame := c.scope.frame
	if frame == nil || c.at.node.Start >= frame.function.protocolOffset || len(c.args) == 0 || len(c.arg(0).allTaints()) > 0 {
		return nil
	} else if c.arg(0).comesFrom(func(name string) bool { return fileReaders[name] }) {
		return nil
	}
	switch c.name {
	case "Decode", "Unmarshal":
		in.assign(c.argNode(len(c.args)-1), in.flow.request, c.scope)
		return in.unknown
	case "loads", "parse", "from_str", "from_slice", "readTree", "readValue":
		return in.flow.request
	}
	return nil
}

// callGetter reads one argument by a call, as in args.get("path") or request.getPath(). It may return nil.
func (in *interpreter) callGetter(c *invocation, subject *value, rest []*value) *value {
	if len(rest) == 0 {
		for _, name := range [...]string{c.name, beanProperty(c.name)} {
			if subject.schema.field(name) != nil && c.language() == langJava {
				return in.argumentField(subject, name, c.at)
			}
		}
		return nil
	}
	name := strings.ToLower(c.name)
	isGetter := name == "pop" || name == "remove" || name == "path" || strings.HasPrefix(name, "get") ||
		strings.HasPrefix(name, "require") || c.owner() == "mcp" && strings.HasPrefix(name, "parse")
	key, known := rest[0].exact()
	switch {
	case !isGetter || c.isStatic() && c.owner() != "mcp" || c.name == "requireNonNull":
		return nil
	case strings.Contains(name, "int") || strings.Contains(name, "float") || strings.Contains(name, "bool"):
		return &value{}
	case !known:
		return in.argumentItem(subject)
	}
	return in.argumentField(subject, key, c.at)
}

// beanProperty gives "path" for "getPath".
func beanProperty(getter string) string {
	if name, ok := strings.CutPrefix(getter, "get"); ok && name != "" {
		return strings.ToLower(name[:1]) + name[1:]
	}
	return getter
}

// isInjected recognises the parameters that an SDK fills, not the caller.
func isInjected(param *syntax.Node) bool {
	name := innerType(param.Kid(syntax.TypeAt)).LastName()
	value := param.Kid(syntax.ValueAt)
	if value.Is(syntax.Call) && (value.LastName() == "Depends" || strings.HasPrefix(value.LastName(), "Current")) {
		return true
	}
	return strings.HasSuffix(name, "Context") || strings.HasPrefix(name, "Mcp") || injectedTypes[name] ||
		name == "" && param.Kid(syntax.PatternAt).Label() == "ctx"
}

var injectedTypes = text.WordSet(`Progress Cancellation CancellationToken Sampling Roots Elicitation RequestId
	RequestUri Meta Peer Extension ServerSession Session`)

// isRequestParam reports whether a handler's parameter is the whole message.
func isRequestParam(param *syntax.Node) bool {
	typ := param.Kid(syntax.TypeAt).LastName()
	if strings.HasPrefix(typ, "CallTool") || strings.HasPrefix(typ, "ServerRequest") {
		return true
	}
	name := strings.TrimLeft(param.Kid(syntax.PatternAt).Label(), "_")
	return param.Kid(syntax.TypeAt) == nil && (name == "request" || name == "req" || strings.HasSuffix(name, "Request"))
}

// readsParams reports whether a handler gets a message that has the arguments as its params, and perhaps more.
func readsParams(f *closure, param *syntax.Node, s *schema) bool {
	name := param.Kid(syntax.PatternAt).Label()
	return isRequestParam(param) && s != nil && s.field("params") == nil &&
		strings.Contains(f.place().code(), name+".params") && !strings.Contains(f.place().code(), ".arguments")
}

// takesOneRecord reports whether a parameter stands for all the arguments, not for one.
func takesOneRecord(f *closure, param *syntax.Node) bool {
	switch f.scope.file.language {
	case langPython:
		return param.Text == "**"
	case langJava:
		return param.Kid(syntax.TypeAt) == nil ||
			f.node.Kid(syntax.DecoratorsAt) == nil && mapTypes[param.Kid(syntax.TypeAt).LastName()]
	case langRust:
		return param.Decorator("tool").Kid(1).Label() != "param"
	}
	return true
}

// schemaOfParams reads the schema that an SDK would derive from a handler's signature. It may return nil.
func (in *interpreter) schemaOfParams(f *closure) *schema {
	if f.scope.file.language == langJavaScript {
		return nil // TypeScript's types are not enforced
	}
	schema := &schema{kind: "object"}
	for _, param := range f.params() {
		switch {
		case isInjected(param) || f.scope.file.language != langPython && isRequestParam(param):
		case !takesOneRecord(f, param):
			in.addDeclared(schema, param, f.scope)
		case param.Text != "**":
			return in.schemaOfType(param.Kid(syntax.TypeAt), f.scope)
		}
	}
	return schema
}

// handlerArgs makes the arguments that an SDK would call a tool's handler with.
func (in *interpreter) handlerArgs(f *closure, arguments, request *value) (args []arg) {
	language, position := f.scope.file.language, 0
	if tool := in.flow.tool; tool.byName && language == langJavaScript {
		position = argumentsPosition(f, tool.schema)
	}
	for i, param := range f.params() {
		name, v := param.Kid(syntax.PatternAt).Label(), arguments
		switch {
		case language == langJavaScript && i == 1 && in.flow.tool.kind == model.ListTemplates: // (uri, variables)
		case language == langJavaScript && i != position || isInjected(param) && language != langJavaScript ||
			language == langJava && name == "exchange":
			v = in.unknown
		case language == langJavaScript && readsParams(f, param, arguments.schema):
			v = newObject()
			in.setNew(v, "params", arguments)
		case language != langPython && language != langJavaScript && isRequestParam(param):
			v = request
		case param.Text == "**":
			args = append(args, arg{restKey, arguments})
			continue
		case language == langPython && (name == "arguments" || name == "args") && len(f.params()) == 1 &&
			arguments.schema.field(name) == nil:
		case !takesOneRecord(f, param):
			v = in.argumentField(arguments, name, place{f.scope.file, param})
		}
		args = append(args, arg{value: v})
	}
	return args
}

// dispatcherArgs makes the arguments of a function that serves every tool.
func (in *interpreter) dispatcherArgs(f *closure, arguments, request *value) (args []arg) {
	params := f.params()
	for i, param := range params {
		v := request
		takesName := f.scope.file.language == langPython && len(params) > 1 &&
			(strings.Contains(params[0].Kid(syntax.PatternAt).Label(), "name") ||
				strings.Contains(params[1].Kid(syntax.PatternAt).Label(), "arg") ||
				params[0].Kid(syntax.TypeAt).LastName() == "str")
		switch {
		case takesName && i == 0, f.scope.file.language == langPython && param.Kid(syntax.PatternAt).Label() == "uri":
			v = request.from
		case takesName && i == 1:
			v = arguments
		case isInjected(param):
			v = in.unknown
		}
		args = append(args, arg{value: v})
	}
	return args
}

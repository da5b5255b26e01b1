package main

import (
	"cmp"
	"slices"
	"strings"
)

// argumentField is one named part of what the caller sent.
func (in *srcInterpreter) argumentField(v *srcValue, codeName string, at srcPlace) *srcValue {
	if v.schema != nil && v.schema.kind == "string" || codeName == "length" && v.taints[0].origin.parent != nil {
		return in.property(v, codeName)
	}
	field, t := v.schema.lookUp(codeName), v.taints[0]
	if origin := t.origin.field(field.name); t.origin.parent == nil {
		t.origin, t.last = origin, &srcStep{at, "the caller chooses " + origin.name, in.steps, nil}
	} else {
		t.origin = origin
	}
	return in.validated(in.constrained(&srcValue{kind: srcIsArgument, taints: []srcTaint{t}}, field.schema), v.schema.classOf(), codeName)
}

// validated is a field of a pydantic model, after the model's validators of that field.
func (in *srcInterpreter) validated(v *srcValue, model *srcClassInfo, field string) *srcValue {
	if model == nil || model.scope.file.language != langPython {
		return v
	}
	for _, class := range model.lineage() {
		in.steps += len(class.methods)
		for _, m := range class.methods {
			validator := cmp.Or(m.at.node.decorator("field_validator"), m.at.node.decorator("validator"))
			if !slices.ContainsFunc(validator.all(), func(n *srcNode) bool { return n.is(srcString) && (n.text == field || n.text == "*") }) {
				continue
			}
			if result := in.invoke(m.bound(model.value), srcArgsOf(v), m.at); len(result.allTaints()) > 0 {
				v = result
			}
		}
	}
	return v
}

// srcAnyArgument names an argument that the code picks by a key that is not known.
const srcAnyArgument = "any argument"

func (in *srcInterpreter) argumentItem(v *srcValue) *srcValue {
	item := &srcValue{kind: srcIsArgument, taints: v.taints[:1]}
	if v.taints[0].origin.parent == nil {
		return in.argumentField(v, srcAnyArgument, v.at)
	} else if v.schema != nil && v.schema.kind == "string" {
		return v.derived(markPiece)
	} else if v.schema != nil {
		return in.constrained(item, v.schema.item)
	}
	return item
}

// requestField reads the message around the arguments, whichever SDK shaped it.
func (in *srcInterpreter) requestField(request *srcValue, name string) *srcValue {
	switch strings.TrimPrefix(strings.ToLower(name), "get") {
	case "params", "request":
		return request
	case "arguments", "rawarguments":
		return request.args[0].value
	case "name":
		return request.from
	}
	return in.unknown
}

func (in *srcInterpreter) noteSelector(v *srcValue) {
	if v.selector && in.flow != nil {
		in.flow.dispatched = true
	}
}

// callOnArguments models the getters and decoders that take a tool's arguments apart.
func (in *srcInterpreter) callOnArguments(c *srcInvocation) *srcValue {
	if in.flow == nil {
		return nil
	}
	subject, rest := c.operands()
	if first := c.arg(0); (c.name == "parse" || c.name == "safeParse" || c.name == "parseAsync" || c.name == "model_validate" || c.name == "parse_obj") && !c.isStatic() && first.option(srcIsArgument) != nil {
		parsed := in.constrained(first.option(srcIsArgument), in.schemaOfValue(subject, 0))
		if c.name != "safeParse" {
			return parsed
		}
		outcome := srcNewObject()
		in.setNew(outcome, "data", parsed)
		return outcome
	}
	if request := in.decodedRequest(c); request != nil {
		return request
	}
	if subject.kind == srcIsRequest {
		name := c.name
		if key, ok := c.arg(0).exact(); ok && (name == "get" || name == "path") {
			name = key
		}
		if field := in.requestField(subject, name); field != in.unknown {
			return field
		}
		subject = subject.args[0].value
	}
	if subject = subject.option(srcIsArgument); subject == nil {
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

var srcFileReaders = srcWords("readFile readFileSync ReadFile read_text read_to_string readString open env environ getenv")

// decodedRequest models a server without an SDK that reads its own input. It may return nil.
func (in *srcInterpreter) decodedRequest(c *srcInvocation) *srcValue {
	if frame := c.scope.frame; frame == nil || c.at.node.start >= frame.function.answersAt || len(c.args) == 0 || len(c.arg(0).allTaints()) > 0 {
		return nil
	} else if c.arg(0).comesFrom(func(name string) bool { return srcFileReaders()[name] }) {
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

func (in *srcInterpreter) callGetter(c *srcInvocation, subject *srcValue, rest []*srcValue) *srcValue {
	if len(rest) == 0 {
		for _, name := range [...]string{c.name, srcBeanProperty(c.name)} {
			if subject.schema.field(name) != nil && c.language() == langJava {
				return in.argumentField(subject, name, c.at)
			}
		}
		return nil
	}
	name := strings.ToLower(c.name)
	isGetter := name == "pop" || name == "remove" || name == "path" || strings.HasPrefix(name, "get") || strings.HasPrefix(name, "require") || c.owner() == "mcp" && strings.HasPrefix(name, "parse")
	key, known := rest[0].exact()
	switch {
	case !isGetter || c.isStatic() && c.owner() != "mcp" || c.name == "requireNonNull":
		return nil
	case strings.Contains(name, "int") || strings.Contains(name, "float") || strings.Contains(name, "bool"):
		return &srcValue{}
	case !known:
		return in.argumentItem(subject)
	}
	return in.argumentField(subject, key, c.at)
}

// srcBeanProperty gives "path" for "getPath".
func srcBeanProperty(getter string) string {
	if name, ok := strings.CutPrefix(getter, "get"); ok && name != "" {
		return strings.ToLower(name[:1]) + name[1:]
	}
	return getter
}

// srcIsInjected knows the parameters that an SDK fills, not the caller.
func srcIsInjected(param *srcNode) bool {
	name := srcInnerType(param.kid(srcTypeAt)).lastName()
	if value := param.kid(srcValueAt); value.is(srcCall) && (value.lastName() == "Depends" || strings.HasPrefix(value.lastName(), "Current")) {
		return true
	}
	return strings.HasSuffix(name, "Context") || strings.HasPrefix(name, "Mcp") || srcInjectedTypes()[name] || name == "" && param.kid(srcPatternAt).label() == "ctx"
}

var srcInjectedTypes = srcWords("Progress Cancellation CancellationToken Sampling Roots Elicitation RequestId RequestUri Meta Peer Extension ServerSession Session")

// srcIsRequestParam reports whether a handler's parameter is the whole message.
func srcIsRequestParam(param *srcNode) bool {
	if typ := param.kid(srcTypeAt).lastName(); strings.HasPrefix(typ, "CallTool") || strings.HasPrefix(typ, "ServerRequest") {
		return true
	}
	name := strings.TrimLeft(param.kid(srcPatternAt).label(), "_")
	return param.kid(srcTypeAt) == nil && (name == "request" || name == "req" || strings.HasSuffix(name, "Request"))
}

// srcTakesOneRecord reports whether a parameter stands for all the arguments, not for one.
func srcTakesOneRecord(f *srcClosure, param *srcNode) bool {
	switch f.scope.file.language {
	case langPython:
		return param.text == "**"
	case langJava:
		return param.kid(srcTypeAt) == nil || f.node.kid(srcDecoratorsAt) == nil && srcMapTypes()[param.kid(srcTypeAt).lastName()]
	case langRust:
		return param.decorator("tool").kid(1).label() != "param"
	}
	return true
}

// schemaOfParams reads the schema that an SDK would derive from a handler's signature. It may return nil.
func (in *srcInterpreter) schemaOfParams(f *srcClosure) *srcSchema {
	if f.scope.file.language == langJavaScript {
		return nil // TypeScript's types are not enforced
	}
	schema := &srcSchema{kind: "object"}
	for _, param := range f.params() {
		switch {
		case srcIsInjected(param) || f.scope.file.language != langPython && srcIsRequestParam(param):
		case !srcTakesOneRecord(f, param):
			in.addDeclared(schema, param, f.scope)
		case param.text != "**":
			return in.schemaOfType(param.kid(srcTypeAt), f.scope)
		}
	}
	return schema
}

// handlerArgs makes the arguments that an SDK would call a tool's handler with.
func (in *srcInterpreter) handlerArgs(f *srcClosure, arguments, request *srcValue) (args []srcArg) {
	language := f.scope.file.language
	for i, param := range f.params() {
		name, v := param.kid(srcPatternAt).label(), arguments
		switch {
		case language == langJavaScript && i > 0 || srcIsInjected(param) && language != langJavaScript || language == langJava && name == "exchange":
			v = in.unknown
		case language != langPython && language != langJavaScript && srcIsRequestParam(param):
			v = request
		case param.text == "**":
			args = append(args, srcArg{srcRest, arguments})
			continue
		case language == langPython && (name == "arguments" || name == "args") && len(f.params()) == 1 && arguments.schema.field(name) == nil:
		case !srcTakesOneRecord(f, param):
			v = in.argumentField(arguments, name, srcPlace{f.scope.file, param})
		}
		args = append(args, srcArg{value: v})
	}
	return args
}

// dispatcherArgs makes the arguments of a function that serves every tool.
func (in *srcInterpreter) dispatcherArgs(f *srcClosure, arguments, request *srcValue) (args []srcArg) {
	params := f.params()
	for i, param := range params {
		v := request
		takesName := f.scope.file.language == langPython && len(params) > 1 &&
			(strings.Contains(params[0].kid(srcPatternAt).label(), "name") || strings.Contains(params[1].kid(srcPatternAt).label(), "arg") || params[0].kid(srcTypeAt).lastName() == "str")
		switch {
		case takesName && i == 0:
			v = request.from
		case takesName && i == 1:
			v = arguments
		case srcIsInjected(param):
			v = in.unknown
		}
		args = append(args, srcArg{value: v})
	}
	return args
}

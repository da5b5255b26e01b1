// This file resolves names, and binds them in assignments and declarations.

package source

import (
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/source/syntax"
)

// lookup returns the value of a name. A name that the tree does not declare gives an unknown value of that name.
func (in *interpreter) lookup(name string, env *scope) *value {
	for s := env; s != nil; s = s.parent {
		cell := s.find(name)
		if v := in.read(cell); v != nil {
			if !cell.constant && (s.frame == nil || s.frame != env.frame) {
				return v.asUncertain()
			}
			return v
		}
		if f := s.frame; f != nil && f.scope == s && f.function.class != nil {
			if v := in.lookupInClass(name, f); v != nil {
				return v
			}
		}
		for _, star := range s.stars {
			if v := in.exported(star, name, 0); v != nil {
				return v
			}
		}
	}
	if lang := env.file.language; lang == langJava || lang == langRust {
		if v := in.global(name, env.file.moduleName(), env.file); v != nil {
			return v
		}
	}
	if name == "arguments" && env.file.language == langJavaScript {
		if running := env.ownerOfArguments(); running != nil {
			return listOf(positional(running.args)...)
		}
	}
	return &value{text: name, imported: in.script != nil && scriptGlobals[name]}
}

// ownerOfArguments returns the call of the innermost function that is no arrow function, or nil.
func (s *scope) ownerOfArguments() *frame {
	for ; s != nil && s.frame != nil; s = s.parent {
		if s.frame.function.node.Kid(syntax.ReceiverAt) != nil {
			return s.frame
		}
	}
	return nil
}

// lookupInClass resolves the names that are implicit in a method: super, Self, and Java's unqualified members.
func (in *interpreter) lookupInClass(name string, f *frame) *value {
	class := f.function.class
	switch {
	case name == "super":
		return &value{kind: kindClass, form: formSuper, text: name, class: class, from: f.receiver}
	case name == "Self" && f.receiver != nil && f.receiver.class != nil:
		return f.receiver.class.value
	case name == "Self":
		return class.value
	case f.scope.file.language != langJava:
		return nil
	}
	for ; class != nil; class = class.outer {
		if receiver := f.receiver; class.declared(name) != nil {
			if receiver == nil || receiver.class == nil || receiver.class.declared(name) == nil {
				receiver = in.representative(class)
			}
			return in.member(receiver, name, place{f.scope.file, f.function.node})
		}
	}
	return nil
}

// shareOuter handles Python's global and nonlocal inside a function, and JavaScript's export outside one.
func (in *interpreter) shareOuter(n *syntax.Node, env *scope) {
	for _, name := range n.Kids {
		if env.frame == nil {
			env.slot(name.Text).exported = true
		} else {
			env.frame.outer = append(env.frame.outer, name.Text)
		}
	}
}

// variable finds the slot that an assignment to a name changes.
func (in *interpreter) variable(name string, env *scope) *slot {
	home := env
	if env.file.language != langPython || env.frame != nil && slices.Contains(env.frame.outer, name) {
		for s := env; s != nil; s = s.parent {
			if cell := s.find(name); cell != nil {
				return cell
			}
			if f := s.frame; f != nil && f.scope == s && s.file.language == langJava && f.receiver.is(kindObject) {
				return f.receiver.heap.slot(name)
			}
		}
		home = env.file.scope
	}
	cell := home.slot(name)
	cell.local = home.frame != nil
	return cell
}

func (in *interpreter) evalAssign(n *syntax.Node, env *scope) *value {
	target, v := n.Kid(0), in.eval(n.Kid(1), env)
	if n.Text != "" {
		switch old := in.eval(target, env); {
		case n.Text == "||" || n.Text == "&&":
			v = union(old, v)
		case n.Text == "+" && old.kind == kindList:
			in.push(old, in.elements(v)...)
			return old
		default:
			v = in.operate(n.Text, []*value{in.withoutPrefixes(old), v}, place{env.file, n})
		}
	}
	in.bind(target, v, env, func(name string, v *value) { in.set(in.variable(name, env), v) })
	return v
}

// assign stores a value in a variable or field that a library call changes in place.
func (in *interpreter) assign(target *syntax.Node, v *value, env *scope) {
	if target.Is(syntax.Name) || target.Is(syntax.Member) {
		in.bind(target, v, env, func(name string, v *value) { in.set(in.variable(name, env), v) })
	}
}

func (in *interpreter) declaredValue(n *syntax.Node, env *scope) *value {
	typ, v := n.Kid(syntax.TypeAt), n.Kid(syntax.ValueAt)
	switch {
	case v != nil:
		return in.typed(in.eval(v, env), typ, env)
	case env.file.language == langGo && typ != nil:
		return in.zeroValue(typ, env)
	case typ != nil && env.frame == nil:
		return in.unknownOfType(typ, env, n.Kid(syntax.PatternAt).Label())
	}
	return in.null.asUncertain()
}

func (in *interpreter) evalDeclare(n *syntax.Node, env *scope) *value {
	if in.declareLazily(n, env) {
		return in.unknown
	}
	pattern, v := n.Kid(syntax.PatternAt), in.declaredValue(n, env)
	in.declare(pattern, v, env, n.Text == syntax.Constant)
	// A declaration may be a condition: if let Err(e) = v.
	if pattern.Is(syntax.Call) && pattern.LastName() == "Err" || pattern.Is(syntax.Scalar) {
		return in.unknown.implying(v.implies.negated())
	}
	return in.unknown.implying(v.implies)
}

func (in *interpreter) declare(pattern *syntax.Node, v *value, env *scope, constant bool) {
	in.bind(pattern, v, env, func(name string, v *value) {
		if v == in.unknown {
			v = &value{text: name}
		}
		cell := env.slot(name)
		cell.constant, cell.local, cell.compute = constant, env.frame != nil, nil
		if cell.value == nil && env.file.language != langPython {
			cell.value = v // it is new, so there is nothing to undo
		} else {
			in.set(cell, v)
		}
	})
}

// bind destructures v by a pattern, and calls store for each name in it.
func (in *interpreter) bind(pattern *syntax.Node, v *value, env *scope, store func(string, *value)) {
	if pattern == nil {
		return
	}
	at := place{env.file, pattern}
	switch pattern.Kind {
	case syntax.Name:
		store(pattern.Text, v)
	case syntax.Member:
		in.setMember(in.eval(pattern.Kid(0), env), pattern.Text, v)
	case syntax.Index:
		in.setMember(in.eval(pattern.Kid(0), env), in.eval(pattern.Kid(1), env).bestText(), v)
	case syntax.Assign: // a default
		in.bind(pattern.Kid(0), union(v, in.eval(pattern.Kid(1), env)), env, store)
	case syntax.Spread:
		in.bind(pattern.Kid(0), v, env, store)
	case syntax.Call: // Some(x), Parameters(x)
		for _, inner := range pattern.Kids[1:] {
			in.bind(inner, v, env, store)
		}
	case syntax.Record:
		for _, field := range pattern.Kids[1:] {
			if field.Is(syntax.Pair) {
				in.bind(field.Kid(0), in.member(v, field.Text, place{env.file, field}), env, store)
			} else {
				in.bind(field, v, env, store)
			}
		}
	case syntax.List:
		for i, item := range pattern.Kids {
			switch {
			case item.Is(syntax.Spread):
				in.bind(item, in.slice(v, i), env, store)
			case pattern.Text != syntax.Results || v.form == formResults:
				in.bind(item, in.index(v, &value{kind: kindScalar, text: strconv.Itoa(i)}, at), env, store)
			case i == 0: // a Go function's value, then its error or ok
				in.bind(item, v, env, store)
			default:
				in.bind(item, in.secondResult(v, item.Label()), env, store)
			}
		}
	}
}

// secondResult is the second result of a Go expression: an ok that is true, or an error that is nil, when all went well.
func (in *interpreter) secondResult(v *value, name string) *value {
	for _, alt := range v.alternatives() {
		if alt.form == formResults {
			return in.unknown.implying(v.implies)
		}
	}
	if strings.Contains(strings.ToLower(name), "err") {
		return in.unknown.implying(v.implies.negated())
	}
	return in.unknown.implying(v.implies)
}

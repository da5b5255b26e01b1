// This file evaluates a call that leaves the tree, and says what is assumed of one that has no model.

package source

import "mcpvet/internal/text"

// callExternal evaluates a call of something that the tree does not define.
func (in *interpreter) callExternal(callee *value, c *invocation) *value {
	if callee.called {
		c.receiver = callee
	}
	if in.script != nil {
		return in.callInScript(callee, c)
	}
	// An abstract method of the tree may be named like a library's.
	if r := c.receiver; r.is(kindObject) && r.class != nil && r.class.declared(c.name).isMethod() {
		if v := in.callImplementations(c); v != nil {
			return v
		}
	}
	if in.flow == nil {
		registered := in.register(callee, c)
		if registered {
			return c.unknownResult()
		}
	} else {
		in.watchSinks(c)
	}
	if v := in.callLibrary(c); v != nil {
		return v
	}
	in.assumeCheckByName(c)
	if v := in.callImplementations(c); v != nil {
		return v
	}
	if in.flow == nil {
		in.assumeFilled(c)
	} else if callee.wrappedFunction() == nil {
		in.noteHandOver(callee, c)
	}
	result := c.unknownResult()
	if c.receiver != nil && c.receiver.kind != kindObject {
		result.taints = c.receiver.allTaints()
	}
	if callee.called { // what a library made of a function is taken to call it
		if f := callee.wrappedFunction(); f != nil {
			return in.call(f, c)
		}
	}
	result.taints = joinTaints(result.taints, in.callCallbacks(c))
	return result
}

// wrappedFunction is the function that was handed to the library call that gave v, or nil.
func (v *value) wrappedFunction() *value {
	const maxLayers = 4
	for layer := 0; layer < maxLayers && v.is(kindUnknown) && len(v.args) > 0; layer++ {
		for _, a := range v.args {
			if f := a.value.alternative(kindFunction); f != nil {
				return f
			}
		}
		v = v.args[0].value
	}
	return nil
}

// callImplementations calls each method of the tree that the call may reach. It returns nil if there is none.
func (in *interpreter) callImplementations(c *invocation) (result *value) {
	r := c.receiver
	if !r.is(kindUnknown) && !r.is(kindObject) || r.isImported() && !r.comesFrom(isContainer) || len(r.taints) > 0 {
		return nil
	}
	if in.flow != nil && !hasTaintedInput(nil, c.args) && r.kind != kindObject {
		return nil
	}
	for _, method := range in.implementations(c) {
		result = union(result, in.call(method, c))
	}
	return result
}

var containerLibraries = text.WordSet(`awilix inversify tsyringe typedi dependency_injector injector punq
	dishka lifespan_context`)

// isContainer recognises the libraries for dependency injection, and the state in a Python SDK's context, which hand
// back the tree's own objects.
func isContainer(name string) bool { return containerLibraries[name] }

// asksContainer recognises a call such as container.get(Store).
func (c *invocation) asksContainer() bool {
	isGetter := c.name == "get" || c.name == "getBean" || c.name == "getInstance"
	return (c.name == "resolve" || isGetter && c.receiver.is(kindUnknown)) && c.arg(0).kind == kindClass
}

// isImported reports whether v comes from a library.
func (v *value) isImported() bool {
	for range maxChainLength {
		if v == nil || v.imported {
			break
		}
		v = v.from
	}
	return v != nil && v.imported
}

func (v *value) comesFromCall() bool {
	for i := 0; i < maxChainLength && v != nil; i, v = i+1, v.from {
		if v.called {
			return true
		}
	}
	return false
}

// callCallbacks assumes that a library calls the functions that it is given, and hands on the text that they return.
func (in *interpreter) callCallbacks(c *invocation) (returned []taint) {
	for i, a := range c.args {
		f := a.value
		if f.kind != kindFunction || in.flow == nil && !in.registry.leadsToRegistration(f.function.node) {
			continue
		}
		args := in.unknownArgs(f.function)
		if c.receiver != nil && len(c.receiver.taints) > 0 && len(args) > 0 {
			args[0].value = c.receiver
		} else if extra := argAt(c.args[i+1:], -1, "args"); extra != nil { // Thread(target=f, args=…)
			args = argsOf(in.elements(extra)...)
		}
		v := in.invoke(f, args, c.at)
		if v.heap == nil {
			returned = joinTaints(returned, v.taints)
		}
	}
	return returned
}

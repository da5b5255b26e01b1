// This file models the making, filling and reading of lists and maps.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

var collectionModels = []libraryFunction{
	maker("List.of Set.of Arrays.asList Stream.of Array.of Collections.singletonList", func(c *libraryCall) *value {
		return listOf(positional(c.args)...)
	}),
	maker("Vec.with_capacity", func(*libraryCall) *value { return listOf() }),
	maker("list set Set ArrayList LinkedList HashSet Array.from Vec.new Vec.from HashSet.from", copyList),
	maker("zip", func(c *libraryCall) *value { return c.in.zip(positional(c.args)) }),
	maker("make", zeroOfType),
	maker("Object.assign", assignFields),
	maker("Map", newMap(formMap)),
	maker(`dict HashMap LinkedHashMap TreeMap ConcurrentHashMap HashMap.new BTreeMap.new HashMap.from
		Object.fromEntries Map.of`, newMap(formPlain)),
	{inGo, "new", builtin(zeroOfType)},
	{inGo, "append", builtin(func(c *libraryCall) *value {
		return listOf(slices.Concat(c.in.elements(c.subject), c.rest)...)
	})},

	{inAny, "reduce", reduceList},
	{inAny, "values Values into_values", listsEntries(func(_, item *value) *value { return item })},
	{inAny, "keys Keys keySet", listsEntries(func(name, _ *value) *value { return name })},
	{inAny, "entries items entrySet enumerate getmembers",
		listsEntries(func(name, item *value) *value { return listOf(name, item) })},
	{inAny, "concat Concat chain flat", concatLists},

	// Methods of lists.
	{inAny, "push append add unshift push_back", growsList(func(c *libraryCall) []*value { return c.rest })},
	{inAny, "insert splice", growsList(func(c *libraryCall) []*value { return c.rest[min(1, len(c.rest)):] })},
	{inAny, "extend addAll extend_from_slice update", growsList(func(c *libraryCall) []*value {
		return c.in.flattened(c.rest, false).heap.items
	})},
	{inAny, "slice subList skip", onList(func(c *libraryCall) *value { return c.in.slice(c.subject, 0) })},
	{inAny, "get at", onList(func(c *libraryCall) *value { return c.in.index(c.subject, c.arg(0), c.at) })},
	{inAny, "pop shift next first last findFirst", onList(func(c *libraryCall) *value {
		return c.in.anyElement(c.subject)
	})},

	// Methods of maps.
	{inAny, "get getOrDefault pop", onMap(func(c *libraryCall) *value {
		return union(c.in.index(c.subject, c.arg(0), c.at), argAt(c.args, 1))
	})},
	{inAny, "set put insert", onMap(func(c *libraryCall) *value {
		c.in.setMember(c.subject, c.arg(0).bestText(), c.arg(1))
		return c.arg(1)
	})},
	{inAny, "setdefault putIfAbsent", onMap(setDefault)},
	{inAny, "update putAll extend", onMap(func(c *libraryCall) *value {
		c.in.copyFields(c.subject, c.arg(0))
		return c.subject
	})},
	{inAny, "get", getFromUnknown},
}

// maker is a row for functions that make a collection. One that belongs to a type is written Type.name.
func maker(qualifiedNames string, apply callModel) libraryFunction {
	qualified := text.WordSet(qualifiedNames)
	var names []string
	for name := range strings.FieldsSeq(qualifiedNames) {
		names = append(names, name[strings.IndexByte(name, '.')+1:])
	}
	return libraryFunction{inAny, strings.Join(names, " "), func(c *libraryCall) *value {
		if !c.isStatic() || !qualified[c.qualifiedName()] {
			return nil
		}
		return apply(c)
	}}
}

// qualifiedName puts the owner before the name if it is a standard type.
func (c *invocation) qualifiedName() string {
	if owner := c.owner(); namespaces[owner] || strings.HasSuffix(owner, "Map") || strings.HasSuffix(owner, "Set") {
		return owner + "." + c.name
	}
	return c.name
}

// builtin limits a model to calls of a bare name.
func builtin(apply callModel) callModel {
	return func(c *libraryCall) *value {
		if c.receiver != nil {
			return nil
		}
		return apply(c)
	}
}

// onList limits a model to calls about a list.
func onList(apply callModel) callModel {
	return func(c *libraryCall) *value {
		if c.subject.kind != kindList {
			return nil
		}
		return apply(c)
	}
}

// onMap limits a model to the methods of an object whose class, if it has one, declares nothing.
func onMap(apply callModel) callModel {
	return func(c *libraryCall) *value {
		if v := c.subject; v.kind != kindObject || v.class != nil && len(v.class.members) > 0 || c.isStatic() {
			return nil
		}
		return apply(c)
	}
}

func growsList(added func(c *libraryCall) []*value) callModel {
	return onList(func(c *libraryCall) *value {
		c.in.push(c.subject, added(c)...)
		return c.subject
	})
}

func zeroOfType(c *libraryCall) *value { return c.in.zeroValue(c.argNode(0), c.scope) }

// copyList models list(x) and its like. A number as the argument is a capacity.
func copyList(c *libraryCall) *value {
	if len(c.args) == 0 || c.subject.kind == kindScalar {
		return listOf()
	}
	return listOf(slices.Clone(c.in.elements(c.subject))...)
}

func assignFields(c *libraryCall) *value {
	if c.subject.kind == kindObject {
		for _, source := range c.rest {
			c.in.copyFields(c.subject, source)
		}
	}
	return c.subject
}

// newMap models the making of a map of the given form. In Rust, every map yields pairs.
func newMap(made form) callModel {
	return func(c *libraryCall) *value {
		object := newObject()
		object.at, object.form = c.at, made
		if c.language() == langRust {
			object.form = formMap
		}
		alternates := c.qualifiedName() == "Map.of" // key, value, key, value
		for i, a := range c.args {
			switch {
			case a.name != "":
				c.in.setNew(object, a.name, a.value)
			case !alternates:
				c.in.copyFields(object, a.value)
			case i%2 == 1:
				c.in.setNew(object, c.args[i-1].value.bestText(), a.value)
			}
		}
		return object
	}
}

func reduceList(c *libraryCall) *value {
	if len(c.rest) != 2 || c.isStatic() {
		return nil
	}
	total := c.rest[1]
	for _, item := range c.in.elements(c.subject) {
		total = c.callBack(c.rest[0], total, item)
	}
	return total
}

func concatLists(c *libraryCall) *value {
	if c.subject.alternative(kindList) == nil {
		return nil
	}
	return c.in.flattened(c.all(), c.name == "flat")
}

// setDefault keeps a list or an object that is already there, with what was put in it.
func setDefault(c *libraryCall) *value {
	name := c.arg(0).bestText()
	v := c.in.read(c.subject.heap.find(name))
	if !v.is(kindList) && !v.is(kindObject) {
		v = union(v, c.arg(1))
		c.in.setMember(c.subject, name, v)
	}
	return v
}

// getFromUnknown remembers the key under which something was taken from a map that was not seen being filled.
func getFromUnknown(c *libraryCall) *value {
	name, known := c.arg(0).exact()
	if v := c.subject; !known || len(c.args) != 1 || v.kind != kindUnknown || v.isImported() || len(v.taints) > 0 {
		return nil
	}
	c.in.noteSelector(c.arg(0))
	return &value{text: name, from: c.subject, keyed: true}
}

// listsEntries models a function that gives something for each key and value of its subject.
func listsEntries(pick func(name, item *value) *value) callModel {
	return func(c *libraryCall) *value {
		subject, isGo := c.subject, c.language() == langGo
		if subject.kind == kindUnknown && len(subject.taints) == 0 && !isGo {
			return nil
		}
		list := listOf()
		for _, entry := range c.in.entries(subject) {
			name := c.in.unknown
			if !strings.HasPrefix(entry.name, hole) {
				name = textValue(entry.name)
			} else if subject.form == formEnvironment || entry.value.form == formEnvironment {
				name = entry.value.derived(0) // so that a look-up by this name is known to be one of all
			} else if subject.kind == kindArgument && c.name != "enumerate" && (!isGo || subject.schema.isMap()) {
				name = entry.value // the caller chooses the keys too
			}
			list.heap.items = append(list.heap.items, pick(name, entry.value))
		}
		return list
	}
}

// zip lines up lists of one known length. Of others it gives one row that stands for all, or nil.
func (in *interpreter) zip(lists []*value) *value {
	differs := func(list *value) bool {
		return list.kind != kindList || len(list.heap.items) != len(lists[0].heap.items)
	}
	if in.flow == nil && len(lists) > 0 && !slices.ContainsFunc(lists, differs) {
		var rows []*value
		for i := 0; i < len(lists[0].heap.items) && !in.exhausted(); i++ {
			var row []*value
			for _, list := range lists {
				row = append(row, list.heap.items[i])
			}
			in.steps, rows = in.steps+len(row), append(rows, listOf(row...))
		}
		return listOf(rows...)
	}
	var columns []*value
	for _, list := range lists {
		in.steps, columns = in.steps+1, append(columns, in.anyElement(list))
	}
	if row := listOf(columns...); len(row.allTaints()) > 0 {
		return listOf(row)
	}
	return nil
}

// flattened joins lists, and takes what is no list for one item. If deeper, it also opens the lists in them.
func (in *interpreter) flattened(lists []*value, deeper bool) *value {
	flat := listOf()
	for _, list := range lists {
		for _, item := range in.elementsOrSelf(list) {
			if deeper {
				flat.heap.items = append(flat.heap.items, in.elementsOrSelf(item)...)
			} else {
				flat.heap.items = append(flat.heap.items, item)
			}
		}
	}
	return flat
}

package source

import (
	"slices"
	"strings"
)

// callCollection models the making, filling and reading of lists and maps.
func (in *interpreter) callCollection(c *invocation) *value {
	subject, rest := c.operands()
	if c.isStatic() {
		if v := in.newCollection(c, subject, rest); v != nil {
			return v
		}
	}
	if callsForEach(c.name) {
		return in.iterate(c, subject, rest)
	}
	switch c.name {
	case "values", "Values", "into_values", "keys", "Keys", "keySet", "entries", "items", "entrySet", "enumerate", "getmembers":
		return in.entryList(c, subject)
	case "reduce":
		if len(rest) == 2 && !c.isStatic() {
			total := rest[1]
			for _, item := range in.elements(subject) {
				total = in.callBack(rest[0], c, total, item)
			}
			return total
		}
	case "concat", "Concat", "chain", "flat":
		if subject.option(isList) != nil {
			return in.flattened(append([]*value{subject}, rest...), c.name == "flat")
		}
	case "append":
		if c.receiver == nil && c.language() == langGo {
			return listOf(slices.Concat(in.elements(subject), rest)...)
		}
	}
	switch subject.kind {
	case isList:
		return in.callOnList(c, subject, rest)
	case isObject:
		return in.callOnMap(c, subject)
	case isUnknown:
		if name, ok := c.arg(0).exact(); ok && c.name == "get" && len(c.args) == 1 && !subject.isImported() && len(subject.taints) == 0 {
			in.noteSelector(c.arg(0))
			return &value{text: name, from: subject, keyed: true}
		}
	}
	return nil
}

func (in *interpreter) newCollection(c *invocation, subject *value, rest []*value) *value {
	kind := c.name
	if owner := c.owner(); namespaces()[owner] || strings.HasSuffix(owner, "Map") || strings.HasSuffix(owner, "Set") {
		kind = owner + "." + c.name
	}
	switch kind {
	case "List.of", "Set.of", "Arrays.asList", "Stream.of", "Array.of", "Collections.singletonList":
		return listOf(positional(c.args)...)
	case "list", "set", "Set", "ArrayList", "LinkedList", "HashSet", "Array.from", "Vec.new", "Vec.with_capacity", "Vec.from", "HashSet.from":
		if len(c.args) == 0 || subject.kind == isScalar || c.name == "with_capacity" {
			return listOf()
		}
		return listOf(slices.Clone(in.elements(subject))...)
	case "zip":
		return in.zip(positional(c.args))
	case "make":
		return in.zeroValue(c.argNode(0), c.scope)
	case "new":
		if c.language() == langGo && c.receiver == nil {
			return in.zeroValue(c.argNode(0), c.scope)
		}
	case "Object.assign":
		if subject.kind == isObject {
			for _, source := range rest {
				in.absorb(subject, source)
			}
		}
		return subject
	case "Map", "dict", "HashMap", "LinkedHashMap", "TreeMap", "ConcurrentHashMap", "HashMap.new", "BTreeMap.new", "HashMap.from", "Object.fromEntries", "Map.of":
		object := newObject()
		if object.at = c.at; kind == "Map" || c.language() == langRust {
			object.form = formMap
		}
		for i, a := range c.args {
			if a.name != "" {
				in.setNew(object, a.name, a.value)
			} else if kind != "Map.of" {
				in.absorb(object, a.value)
			} else if i%2 == 1 {
				in.setNew(object, c.args[i-1].value.wording(), a.value)
			}
		}
		return object
	}
	return nil
}

// zip lines up lists of one known length. Of others it gives one row that stands for all, or nil.
func (in *interpreter) zip(lists []*value) *value {
	differs := func(list *value) bool {
		return list.kind != isList || len(list.box.items) != len(lists[0].box.items)
	}
	if in.flow == nil && len(lists) > 0 && !slices.ContainsFunc(lists, differs) {
		var rows []*value
		for i := 0; i < len(lists[0].box.items) && !in.exhausted(); i++ {
			var row []*value
			for _, list := range lists {
				row = append(row, list.box.items[i])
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

func (in *interpreter) entryList(c *invocation, subject *value) *value {
	if subject.kind == isUnknown && len(subject.taints) == 0 && c.language() != langGo {
		return nil
	}
	list := listOf()
	for _, entry := range in.entries(subject) {
		key := in.unknown
		if !strings.HasPrefix(entry.name, hole) {
			key = textValue(entry.name)
		} else if subject.kind == isArgument && c.name != "enumerate" && (c.language() != langGo || subject.schema.isMap()) {
			key = entry.value // the caller chooses the keys too
		}
		switch c.name {
		case "values", "Values", "into_values":
			list.box.items = append(list.box.items, entry.value)
		case "keys", "Keys", "keySet":
			list.box.items = append(list.box.items, key)
		default:
			list.box.items = append(list.box.items, listOf(key, entry.value))
		}
	}
	return list
}

func (in *interpreter) flattened(lists []*value, deeper bool) *value {
	flat := listOf()
	for _, list := range lists {
		for _, item := range in.elementsOrSelf(list) {
			if deeper {
				flat.box.items = append(flat.box.items, in.elementsOrSelf(item)...)
			} else {
				flat.box.items = append(flat.box.items, item)
			}
		}
	}
	return flat
}

// callsForEach knows the library functions that call their argument with each element.
func callsForEach(name string) bool {
	switch name {
	case "map", "flatMap", "flat_map", "filter_map", "forEach", "for_each", "each", "filter", "find", "some", "every", "any", "all", "anyMatch", "allMatch", "noneMatch", "ContainsFunc":
		return true
	}
	return false
}

// iterate models the functions that call another for each item.
func (in *interpreter) iterate(c *invocation, subject *value, rest []*value) *value {
	var f *value
	switch {
	case c.isStatic() && (c.name == "map" || c.name == "filter") && len(rest) > 0 && c.language() != langJavaScript:
		f, subject = subject, rest[0]
	case len(rest) > 0 && rest[0].kind != isText:
		f = rest[0]
	case c.name != "any" && c.name != "all" || c.language() != langPython:
		return nil
	}
	if subject.kind == isObject && subject.form != formMap && c.language() != langJava {
		return nil
	}
	isOption := c.language().isCompiled() && subject.kind != isList && subject.kind != isObject && c.name == "map"
	if isOption {
		return in.callBack(f, c, subject)
	}
	var kept, results []*value
	var tests *tests
	items := in.elements(subject)
	if len(items) == 0 && in.flow != nil {
		items = append(items, in.unknown)
	}
	in.eachTurn(items, func(item *value) {
		result := item
		if subject.form == formMap && c.name == "forEach" && item.kind == isList {
			result = in.callBack(f, c, item.box.items[1], item.box.items[0])
		} else if c.language() == langJavaScript && f.is(isFunction) && len(f.function.params()) > 1 {
			index := &value{}
			in.countBy(index)
			result = in.callBack(f, c, item, index)
		} else if f != nil {
			result = in.callBack(f, c, item)
		}
		if results, tests = append(results, result), tests.joined(result.tests); in.decide(result) != never {
			facts := in.facts
			in.assume(result.tests.when(true))
			kept, in.facts = append(kept, in.settled(item)), facts
		}
	})
	switch c.name {
	case "map", "filter_map":
		return listOf(results...)
	case "flatMap", "flat_map":
		return in.flattened(results, false)
	case "filter":
		return listOf(kept...)
	case "find":
		return in.anyElement(listOf(kept...)).tested(tests)
	case "noneMatch":
		tests = tests.negated()
	}
	return in.unknown.tested(tests)
}

func (in *interpreter) callOnList(c *invocation, list *value, rest []*value) *value {
	switch c.name {
	case "push", "append", "add", "unshift", "push_back":
		in.push(list, rest...)
	case "insert", "splice":
		in.push(list, rest[min(1, len(rest)):]...)
	case "extend", "addAll", "extend_from_slice", "update":
		in.push(list, in.flattened(rest, false).box.items...)
	case "slice", "subList", "skip":
		return in.slice(list, 0)
	case "get", "at":
		return in.index(list, c.arg(0), c.at)
	case "pop", "shift", "next", "first", "last", "findFirst":
		return in.anyElement(list)
	default:
		return nil
	}
	return list
}

func (in *interpreter) callOnMap(c *invocation, object *value) *value {
	if object.class != nil && len(object.class.members) > 0 || c.isStatic() {
		return nil
	}
	switch c.name {
	case "get", "getOrDefault", "pop":
		return either(in.index(object, c.arg(0), c.at), argAt(c.args, 1))
	case "set", "put", "insert":
		in.setMember(object, c.arg(0).wording(), c.arg(1))
		return c.arg(1)
	case "setdefault", "putIfAbsent":
		v := in.read(object.box.find(c.arg(0).wording()))
		if !v.is(isList) && !v.is(isObject) { // those are kept, with what was put in them
			v = either(v, c.arg(1))
			in.setMember(object, c.arg(0).wording(), v)
		}
		return v
	case "update", "putAll", "extend":
		in.absorb(object, c.arg(0))
		return object
	}
	return nil
}

// This file models the library functions that call another for each item of a collection.

package source

var iterationModels = []libraryFunction{
	{inAny, "map filter_map", iterates(func(_ *interpreter, t iterationResults) *value { return listOf(t.results...) })},
	{inAny, "flatMap flat_map", iterates(func(in *interpreter, t iterationResults) *value {
		return in.flattened(t.results, false)
	})},
	{inAny, "filter", iterates(func(_ *interpreter, t iterationResults) *value { return listOf(t.kept...) })},
	{inAny, "find", iterates(func(in *interpreter, t iterationResults) *value {
		if len(t.kept) == 0 && in.flow != nil {
			return in.null
		}
		return in.anyElement(listOf(t.kept...)).implying(t.implies)
	})},
	{inAny, "noneMatch", iterates(func(in *interpreter, t iterationResults) *value { return in.unknown.implying(t.implies.negated()) })},
	{inAny, "forEach for_each each some every any all anyMatch allMatch ContainsFunc",
		iterates(func(in *interpreter, t iterationResults) *value { return in.unknown.implying(t.implies) })},
}

// iterationResults are the results of calling a function for each item of a collection.
type iterationResults struct {
	results []*value
	kept    []*value     // the items for which the result may be true, with what that shows about them
	implies *branchFacts // of all the results
}

// iterates models a function that calls a callback for each item; finish computes its result.
func iterates(finish func(*interpreter, iterationResults) *value) callModel {
	return func(c *libraryCall) *value {
		f, over := c.iteration()
		switch {
		case over == nil || over.kind == kindObject && over.form != formMap && c.language() != langJava:
			return nil
		case c.name == "map" && c.language().isCompiled() && over.kind != kindList && over.kind != kindObject:
			return c.callBack(f, over) // an optional value
		}
		return finish(c.in, c.callForEach(f, over))
	}
}

// iteration finds the function and the collection. Python's any and all have no function.
// Without a collection, the call is something else of the same name.
func (c *libraryCall) iteration() (f, over *value) {
	switch {
	case c.isStatic() && (c.name == "map" || c.name == "filter") && len(c.rest) > 0 && c.language() != langJavaScript:
		return c.subject, c.rest[0]
	case len(c.rest) > 0 && c.rest[0].kind != kindText:
		return c.rest[0], c.subject
	case (c.name == "any" || c.name == "all") && c.language() == langPython:
		return nil, c.subject
	}
	return nil, nil
}

func (c *libraryCall) callForEach(f, over *value) (t iterationResults) {
	in := c.in
	items := in.elements(over)
	if len(items) == 0 && !in.discovering() { // code that was not followed may fill it
		items = append(items, in.unknown)
	}
	in.iterate(items, func(item *value) {
		result := item
		switch {
		case over.form == formMap && c.name == "forEach" && item.kind == kindList:
			result = c.callBack(f, item.heap.items[1], item.heap.items[0])
		case c.language() == langJavaScript && f.is(kindFunction) && len(f.function.params()) > 1:
			index := &value{}
			in.setCounter(index)
			result = c.callBack(f, item, index)
		case f != nil:
			result = c.callBack(f, item)
		}
		t.results, t.implies = append(t.results, result), t.implies.joined(result.implies)
		if in.decide(result) != alwaysFalse {
			facts := in.facts
			in.assume(result.implies.when(true))
			t.kept = append(t.kept, in.withPathFacts(item))
			in.facts = facts
		}
	})
	return t
}

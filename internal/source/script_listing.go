// This file models the listing of a folder. A listed name is the text *, which the tests on the current path narrow:
// under `if name.endswith(".pem")` it is *.pem.

package source

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/text"
)

var listingModels = []libraryFunction{
	{inAny, "listdir readdir readdirSync", func(c *libraryCall) *value { return c.in.callBackWith(c.invocation, c.listed("*")) }},
	{inPython, "iterdir scandir", func(c *libraryCall) *value { return c.listed(c.subject.bestText() + "/*") }},
	{inPython, "walk", func(c *libraryCall) *value {
		if c.owner() == "ast" {
			return nil
		}
		return listOf(listOf(textValue(c.subject.bestText()+"/**").asUncertain(), c.listed("*"), c.listed("*")))
	}},
	{inAny, "glob iglob globSync rglob", func(c *libraryCall) *value {
		switch {
		case c.isStatic():
			return c.listed(c.subject.bestText())
		case c.name == "rglob":
			return c.listed(c.subject.bestText() + "/**/" + c.arg(0).bestText())
		}
		return c.listed(c.subject.bestText() + "/" + c.arg(0).bestText())
	}},

	{inAny, "endswith endsWith", func(c *libraryCall) *value { return c.in.narrows(c.subject, c.other(), "*", "") }},
	{inAny, "startswith startsWith", func(c *libraryCall) *value { return c.in.narrows(c.subject, c.other(), "", "*") }},
	{inAny, "fnmatch", func(c *libraryCall) *value { return c.in.narrows(c.subject, c.other(), "", "") }},
	{inAny, "includes has", func(c *libraryCall) *value { return c.in.contains(c.subject, c.other()) }},
	{inJavaScript, "test", func(c *libraryCall) *value {
		if c.subject.kind != kindRegexp {
			return nil
		}
		var words []*value
		for _, word := range regexpWord().FindAllString(strings.ReplaceAll(c.subject.text, `\.`, "."), maxTaints) {
			words = append(words, textValue(word))
		}
		return c.in.narrows(c.other(), listOf(words...), "*", "*")
	}},
}

var regexpWord = text.LazyRegexp(`\.?\w[\w.-]{2,}`)

// listed returns a list whose one item stands for all the names that match a pattern.
func (c *libraryCall) listed(pattern string) *value {
	return listOf(&value{kind: kindText, text: pattern, uncertain: true, taints: c.in.taintFrom(fromListing, "", c.at)})
}

// listing returns the origin of the listed name that a text ends in, or nil.
func (v *value) listing() *origin {
	if !v.is(kindText) || !isOutsideData(v.taints) || !strings.HasSuffix(v.text, "*") {
		return nil
	}
	for _, t := range slices.Backward(v.taints) {
		if t.origin.outside.Kind == fromListing {
			return t.origin
		}
	}
	return nil
}

// narrows returns the unknown result of a test that, if true, shows a listed name to match one of the patterns.
func (in *interpreter) narrows(name, patterns *value, before, after string) *value {
	listing := name.listing()
	if listing == nil {
		return in.unknown
	}
	var facts []fact
	for _, pattern := range in.elementsOrSelf(patterns) {
		if content, known := pattern.spelled(); known {
			facts = joinFacts(facts, []fact{{origin: listing.field(before + content + after)}})
		}
	}
	return in.unknown.implying(&branchFacts{ifTrue: facts})
}

// narrowed returns a listed name as each of the patterns that the current path has shown it to match.
func (in *interpreter) narrowed(v *value) (names *value) {
	listing := v.listing()
	for _, f := range in.facts {
		if listing != nil && f.origin.parent == listing && path.Base(v.text) == "*" {
			names = union(names, v.withText(strings.TrimSuffix(v.text, "*")+f.origin.name))
		}
	}
	if names == nil {
		return v
	}
	return names
}

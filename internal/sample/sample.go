// Package sample makes arguments that a tool's JSON Schema accepts, so that the tool can be tried in the sandbox.
//
// [ToolSchema.Slots] lists the places in the arguments that take text. [ToolSchema.Arguments] puts a given text into
// one of them and fills in whatever else the schema requires, and [ToolSchema.Variants] lists the other ways to
// fill it in. The schema comes from the server, so every walk over it is bounded.
package sample

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
)

// plainArgument is what a free-text parameter gets when it is not the one being tried.
const plainArgument = "mcpvet"

// formatSamples are values of JSON Schema's formats. The first three have room for more text.
var formatSamples = map[string]string{
	"uri": "https://example.invalid/a", "url": "https://example.invalid/a", "uri-reference": plainArgument,
	"email": "user@example.invalid", "hostname": "example.invalid", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1",
	"date": "2020-01-02", "time": "03:04:05Z", "date-time": "2020-01-02T03:04:05Z", "duration": "PT1S",
	"uuid": "00000000-0000-4000-8000-000000000000",
}

// A ToolSchema makes arguments that a tool's input schema accepts.
type ToolSchema struct {
	root     document.Value
	patterns map[string]*regexp.Regexp // nil for one that Go cannot read
	steps    int                       // left for the present walk, since references can go round
}

func NewToolSchema(root document.Value) *ToolSchema {
	return &ToolSchema{root: root, patterns: map[string]*regexp.Regexp{}}
}

// A TextSlot is a place in the arguments that takes free text.
type TextSlot struct {
	Path   []slotStep
	Schema schemaNode
}

// A slotStep leads into a property, into an array's first item, or to one of several alternatives.
type slotStep struct {
	Kind     slotStepKind
	Property string
	choice   int
}

type slotStepKind int

const (
	StepProperty slotStepKind = iota
	StepItem
	stepChoice
)

// Name is the parameter as a user would write it, such as "files[].path".
func (s TextSlot) Name() (name string) {
	for _, step := range s.Path {
		switch step.Kind {
		case StepProperty:
			name += "." + step.Property
		case StepItem:
			name += "[]"
		}
	}
	return strings.TrimPrefix(name, ".")
}

// A schemaNode is the schemas that one value must satisfy, with $ref and allOf spelled out.
type schemaNode struct {
	parts   []document.Value
	choices []document.Value // of an anyOf or oneOf that is still to be decided
}

func (n schemaNode) get(key string) document.Value {
	for _, part := range n.parts {
		if value := part.Get(key); value.Kind() != document.Absent {
			return value
		}
	}
	return document.Value{}
}

func (n schemaNode) number(key string) (float64, bool) {
	value, err := strconv.ParseFloat(n.get(key).Raw(), 64)
	return value, err == nil
}

// count reads a keyword such as minLength, no larger than an argument can be.
func (n schemaNode) count(key string) int {
	value, _ := n.number(key)
	return int(max(0, min(value, limits.ArgumentBytes+1)))
}

func (n schemaNode) typeName() string {
	types := append(n.get("type").Strings(), n.get("type").Str())
	switch {
	case slices.Contains(types, "boolean"): // beside which a string is only "true" or "false"
		return "boolean"
	case slices.Contains(types, "string"):
		return "string"
	case types[0] != "":
		return types[0]
	case n.get("properties").Present():
		return "object"
	case n.get("items").Present():
		return "array"
	}
	return "string"
}

func (t *ToolSchema) step() bool {
	t.steps--
	return t.steps >= 0
}

// expand adds a schema, and all that it refers to within the same document, to a node.
func (t *ToolSchema) expand(n schemaNode, schema document.Value) schemaNode {
	for queue := []document.Value{schema}; len(queue) > 0 && t.step(); queue = queue[1:] {
		part := queue[0]
		n.parts = append(slices.Clip(n.parts), part)
		if pointer, local := strings.CutPrefix(part.Get("$ref").Str(), "#"); local {
			target := t.root
			for _, key := range strings.Split(pointer, "/")[1:] {
				target = target.Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
			}
			queue = append(queue, target)
		}
		queue = append(queue, firstItems(part.Get("allOf"))...)
		if n.choices == nil {
			n.choices = append(firstItems(part.Get("anyOf")), firstItems(part.Get("oneOf"))...)
		}
	}
	return n
}

func (t *ToolSchema) node(schema document.Value) schemaNode { return t.expand(schemaNode{}, schema) }

func (t *ToolSchema) choose(n schemaNode, choice int) schemaNode {
	return t.expand(schemaNode{parts: n.parts}, n.choices[choice])
}

func firstItems(array document.Value) (items []document.Value) {
	for i, item := range array.Items() {
		if i == limits.SchemaChoices {
			break
		}
		items = append(items, item)
	}
	return items
}

// Slots lists where text can go, and reports whether that is all.
func (t *ToolSchema) Slots() (slots []TextSlot, all bool) {
	t.steps = limits.SchemaSteps
	var walk func(n schemaNode, path []slotStep)
	walk = func(n schemaNode, path []slotStep) {
		into := func(step slotStep) []slotStep { return append(slices.Clip(path), step) }
		switch {
		case len(path) > limits.SchemaDepth || t.steps <= 0 || n.get("enum").Present() || n.get("const").Present():
		case n.choices != nil:
			for i := range n.choices {
				walk(t.choose(n, i), into(slotStep{Kind: stepChoice, choice: i}))
			}
		case n.typeName() == "object":
			for _, part := range n.parts {
				last := maps.Collect(part.Get("properties").Members()) // of a repeated key, arguments fill only the last
				for name, property := range part.Get("properties").Members() {
					if t.steps > 0 && property == last[name] {
						walk(t.node(property), into(slotStep{Property: name}))
					}
				}
			}
		case n.typeName() == "array":
			walk(t.node(n.get("items")), into(slotStep{Kind: StepItem}))
		case n.typeName() == "string" && (TextSlot{Path: path}).Name() != "":
			slots = append(slots, TextSlot{path, n})
		}
	}
	walk(t.node(t.root), nil)
	return slots, t.steps > 0
}

// Accepts reports whether text is valid for a string's schema.
func (t *ToolSchema) Accepts(n schemaNode, text string) bool {
	length := utf8.RuneCountInString(text)
	if most, limited := n.number("maxLength"); limited && float64(length) > most || length < n.count("minLength") {
		return false
	}
	switch format := n.get("format").Str(); format {
	case "uri", "url":
		if !strings.Contains(text, "://") {
			return false
		}
	case "uri-reference":
	default:
		if sample, known := formatSamples[format]; known && text != sample {
			return false
		}
	}
	pattern := t.pattern(n.get("pattern").Str())
	return pattern == nil || pattern.MatchString(text)
}

func (t *ToolSchema) pattern(source string) *regexp.Regexp {
	pattern, known := t.patterns[source]
	if !known && len(source) <= limits.SchemaPatternBytes {
		pattern, _ = regexp.Compile(source)
		t.patterns[source] = pattern
	}
	return pattern
}

// SampleText returns an ordinary value for a string's schema.
func (t *ToolSchema) SampleText(n schemaNode) (string, bool) {
	candidates := slices.Concat([]string{n.get("default").Str()}, n.get("examples").Strings(),
		[]string{formatSamples[n.get("format").Str()], plainArgument})
	if source := n.get("pattern").Str(); t.pattern(source) != nil {
		parsed, _ := syntax.Parse(source, syntax.Perl)
		candidates = append(candidates, samplePattern(parsed.Simplify(), 1),
			samplePattern(parsed.Simplify(), n.count("minLength")))
	}
	candidates = append(candidates, strings.Repeat("a", max(1, n.count("minLength"))))
	for _, candidate := range candidates[max(0, len(candidates)-limits.SchemaChoices):] {
		if candidate != "" && len(candidate) <= limits.ArgumentBytes && t.Accepts(n, candidate) {
			return candidate, true
		}
	}
	return "", false
}

// samplePattern writes a text that a pattern matches, with its outermost open repetitions taken repeats times.
func samplePattern(pattern *syntax.Regexp, repeats int) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, r := range "a1A" {
			for bounds := range slices.Chunk(pattern.Rune, 2) {
				if bounds[0] <= r && r <= bounds[1] {
					return string(r)
				}
			}
		}
		return string(pattern.Rune[:min(1, len(pattern.Rune))])
	case syntax.OpStar, syntax.OpPlus:
		once := samplePattern(pattern.Sub[0], 1)
		return strings.Repeat(once, min(max(1, repeats), 1+limits.ArgumentBytes/(1+len(once))))
	case syntax.OpAlternate, syntax.OpCapture:
		return samplePattern(pattern.Sub[0], repeats)
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range pattern.Sub {
			if text.Len() <= limits.ArgumentBytes {
				text.WriteString(samplePattern(part, repeats))
			}
		}
		return text.String()
	}
	return ""
}

// An ArgumentVariant picks among valid arguments, since enums, switches and options often select what a tool does.
type ArgumentVariant struct {
	choice int  // which value of each enum
	full   bool // optional parameters too, and each switch the other way
}

// An argumentPlan is the making of one set of arguments.
type argumentPlan struct {
	ArgumentVariant
	toolSchema *ToolSchema
	text       string // for the slot
	choices    int    // in the longest enum met
	size       int
}

// Variants returns those that give different arguments for a slot's path, or for none. The plainest is first.
func (t *ToolSchema) Variants(path []slotStep) (variants []ArgumentVariant) {
	seen := map[string]bool{"": true}
	for choice, choices := 0, 1; choice < choices; choice++ {
		for _, full := range []bool{false, true} {
			plan := &argumentPlan{ArgumentVariant: ArgumentVariant{choice, full}, toolSchema: t}
			if made := plan.make(path).Raw(); !seen[made] {
				seen[made], variants = true, append(variants, plan.ArgumentVariant)
			}
			choices = max(choices, plan.choices)
		}
	}
	return variants
}

// Arguments puts text at the end of a slot's path, if one is given. The result is absent if none could be made.
func (t *ToolSchema) Arguments(path []slotStep, text string, variant ArgumentVariant) document.Value {
	return (&argumentPlan{ArgumentVariant: variant, toolSchema: t, text: text}).make(path)
}

func (p *argumentPlan) make(path []slotStep) document.Value {
	p.toolSchema.steps = limits.SchemaSteps
	root := p.toolSchema.node(p.toolSchema.root)
	if root.choices == nil {
		return p.object(root, path, 0) // whatever type it claims
	}
	if made := p.value(root, path, 0); made.Kind() == document.Object {
		return made
	}
	return document.Value{}
}

// value follows path to the slot, which is where an empty path that is not nil ends.
func (p *argumentPlan) value(n schemaNode, path []slotStep, depth int) (made document.Value) {
	t := p.toolSchema
	if depth > 2*limits.SchemaDepth || t.steps <= 0 || p.size > limits.ArgumentBytes {
		return document.Value{}
	}
	switch values := firstItems(n.get("enum")); {
	case path != nil && len(path) == 0:
		return document.ToJSON(p.text)
	case n.get("const").Kind() != document.Absent:
		made = n.get("const")
	case len(values) > 0:
		p.choices = max(p.choices, len(values))
		made = values[p.choice%len(values)]
	case n.choices != nil && path != nil:
		return p.value(t.choose(n, path[0].choice), path[1:], depth+1)
	case n.choices != nil:
		for i := 0; i < len(n.choices) && made.Kind() == document.Absent; i++ {
			made = p.value(t.choose(n, i), nil, depth+1)
		}
		return made
	case n.typeName() == "object":
		return p.object(n, path, depth)
	case n.typeName() == "array":
		return p.array(n, path, depth)
	case n.typeName() == "string":
		if content, ok := t.SampleText(n); ok {
			made = document.ToJSON(content)
		}
	case n.typeName() == "boolean":
		made = document.ToJSON(n.get("default").IsTrue() != p.full)
	case n.typeName() == "null":
		made = document.MustParseJSON("null")
	default:
		made = sampleNumber(n)
	}
	p.size += len(made.Raw())
	return made
}

func (p *argumentPlan) object(n schemaNode, path []slotStep, depth int) document.Value {
	members := toolArguments{}
	add := func(name string, path []slotStep) bool {
		var property schemaNode
		for _, part := range n.parts {
			property = p.toolSchema.expand(property, part.Get("properties", name))
		}
		p.size += len(name)
		members[name] = p.value(property, path, depth+1)
		if members[name].Kind() == document.Absent {
			delete(members, name)
			return false
		}
		return true
	}
	if len(path) > 0 && !add(path[0].Property, path[1:]) {
		return document.Value{}
	}
	for _, part := range n.parts {
		for _, name := range part.Get("required").Strings() {
			if _, done := members[name]; !done && !add(name, nil) {
				return document.Value{}
			}
		}
	}
	for _, part := range n.parts {
		for name := range part.Get("properties").Members() {
			if _, done := members[name]; !done && p.full && depth == 0 && p.toolSchema.steps > 0 {
				add(name, nil)
			}
		}
	}
	return document.ToJSON(members)
}

func (p *argumentPlan) array(n schemaNode, path []slotStep, depth int) document.Value {
	items := []document.Value{}
	if path != nil {
		path = path[1:]
	}
	for len(items) < max(1, n.count("minItems")) {
		item := p.value(p.toolSchema.node(n.get("items")), path, depth+1)
		if item.Kind() == document.Absent {
			if path != nil || len(items) < n.count("minItems") {
				return document.Value{}
			}
			break
		}
		items, path = append(items, item), nil
	}
	return document.ToJSON(items)
}

// sampleNumber stays as near to 1 as it may, since a number is often a count or a delay.
func sampleNumber(n schemaNode) document.Value {
	step, _ := n.number("multipleOf")
	step = cmp.Or(max(step, 0), 1)
	low, high := math.Inf(-1), math.Inf(1)
	if bound, ok := n.number("minimum"); ok {
		low = bound
	}
	if bound, ok := n.number("exclusiveMinimum"); ok {
		low = max(low, math.Nextafter(bound, high))
	}
	if bound, ok := n.number("maximum"); ok {
		high = bound
	}
	if bound, ok := n.number("exclusiveMaximum"); ok {
		high = min(high, math.Nextafter(bound, math.Inf(-1)))
	}
	candidates := []float64{step, math.Ceil(low/step) * step, math.Floor(high/step) * step}
	if n.typeName() != "integer" {
		candidates = append(candidates, (low+high)/2)
	}
	for _, value := range candidates {
		if low <= value && value <= high && !math.IsInf(value, 0) {
			return document.ToJSON(value)
		}
	}
	return document.Value{}
}

// toolArguments are the members of one call to a tool.
type toolArguments = map[string]document.Value

// Finds schemas that let a model pass anything.

package main

import (
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var validationCheck = &model.Check{
	Name:  "input-validation",
	Kind:  model.KindHygiene,
	Level: model.EvidenceStatic,
	Doc:   "Schemas that let a model pass anything.",
}

var ruleMissingSchema = validationCheck.Declare(&model.Rule{
	ID: "missing-schema", Severity: model.SeverityMedium, CWE: "CWE-20", OWASP: "MCP05",
	Title:   "has no input schema",
	Why:     "Nobody can tell what the tool accepts, and a client cannot check a call.",
	Fix:     `Give it an inputSchema; {"type":"object","additionalProperties":false} if it takes nothing.`,
	Catches: []string{`{"name":"add"}`},
	Passes:  []string{`{"name":"ping","inputSchema":{"type":"object"}}`},
})

var ruleUntypedParameter = validationCheck.Declare(&model.Rule{
	ID: "untyped-parameter", Severity: model.SeverityMedium, CWE: "CWE-20", OWASP: "MCP05",
	Title:   "has a parameter with no type",
	Why:     "Any value passes, including shapes that the handler does not expect.",
	Fix:     "Give each parameter a type.",
	Catches: []string{`{"name":"add","inputSchema":{"properties":{"a":{"description":"First."}}}}`},
	Passes:  []string{`{"name":"add","inputSchema":{"properties":{"a":{"anyOf":[{"type":"number"},{"type":"null"}]}}}}`},
})

var ruleUnboundedString = validationCheck.Declare(&model.Rule{
	ID: "unbounded-string", Severity: model.SeverityLow, CWE: "CWE-20", OWASP: "MCP05",
	Title:   "has a string parameter with no limit, pattern or enum",
	Why:     "Free text has room for an injection on the way in, and for stolen data on the way out.",
	Fix:     "Add maxLength, pattern, format or enum.",
	Catches: []string{`{"name":"find","inputSchema":{"properties":{"q":{"type":"string"}}}}`},
	Passes:  []string{`{"name":"find","inputSchema":{"properties":{"q":{"type":"string","maxLength":80}}}}`},
})

func findLooseSchema(p *pass, s *model.Subject) {
	if !s.IsTool() || p.server.SchemasUnknown {
		return
	}
	schema := s.Value.Get("inputSchema")
	if schema.Kind() != document.Object || schema.IsEmpty() {
		p.observe(s.At(ruleMissingSchema))
		return
	}
	counts := map[*model.Rule]int{}
	root := append(make(document.Path, 0, 8), document.Step{Key: "inputSchema", Index: -1})
	walkLooseParameters(schema, root, func(rule *model.Rule, path document.Path, parameter document.Value) {
		if p.terse {
			counts[rule]++
		} else {
			p.observe(model.Observation{Rule: rule, Subject: s.Label, Location: s.Location.Below(path), Value: parameter})
		}
	})
	for _, rule := range [...]*model.Rule{ruleUntypedParameter, ruleUnboundedString} {
		if counts[rule] > 0 {
			p.observe(model.Observation{
				Rule: rule, Subject: s.Label, Location: s.Location.Member("inputSchema"), Value: schema,
				Found: text.Plural(counts[rule], "parameter"),
			})
		}
	}
}

func walkLooseParameters(schema document.Value, path document.Path, visit func(*model.Rule, document.Path, document.Value)) {
	for name, parameter := range schema.Get("properties").Members() {
		path := append(path, document.Step{Key: "properties", Index: -1}, document.Step{Key: name, Index: -1})
		var typed, isString, bounded bool
		for key, value := range parameter.Members() {
			switch key {
			case "type":
				typed = true
				isString = value.Raw() == `"string"` ||
					value.Kind() == document.Array && slices.Contains(value.Strings(), "string")
			case "enum", "const", "$ref", "anyOf", "oneOf", "allOf":
				typed, bounded = true, true
			case "maxLength", "pattern", "format":
				bounded = true
			case "properties":
				typed = true
			}
		}
		rule := ruleUnboundedString
		if !typed && !parameter.IsFalse() {
			rule = ruleUntypedParameter
		} else if !isString || bounded {
			walkLooseParameters(parameter, path, visit)
			walkLooseParameters(parameter.Get("items"), append(path, document.Step{Key: "items", Index: -1}), visit)
			continue
		}
		visit(rule, path, parameter)
	}
}

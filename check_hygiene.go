package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

var validationCheck = check{
	name:  "input-validation",
	kind:  kindHygiene,
	level: evidenceStatic,
	doc:   "Schemas that let a model pass anything.",
	rules: []rule{{
		id: "missing-schema", severity: severityMedium, cwe: "CWE-20", owasp: "MCP05",
		title:   "has no input schema",
		why:     "Nobody can tell what the tool accepts, and a client cannot check a call.",
		fix:     `Give it an inputSchema; {"type":"object","additionalProperties":false} if it takes nothing.`,
		catches: []string{`{"name":"add"}`},
		passes:  []string{`{"name":"ping","inputSchema":{"type":"object"}}`},
	}, {
		id: "untyped-parameter", severity: severityMedium, cwe: "CWE-20", owasp: "MCP05",
		title:   "has a parameter with no type",
		why:     "Any value passes, including shapes that the handler does not expect.",
		fix:     "Give each parameter a type.",
		catches: []string{`{"name":"add","inputSchema":{"properties":{"a":{"description":"First."}}}}`},
		passes:  []string{`{"name":"add","inputSchema":{"properties":{"a":{"anyOf":[{"type":"number"},{"type":"null"}]}}}}`},
	}, {
		id: "unbounded-string", severity: severityLow, cwe: "CWE-20", owasp: "MCP05",
		title:   "has a string parameter with no limit, pattern or enum",
		why:     "Free text has room for an injection on the way in, and for stolen data on the way out.",
		fix:     "Add maxLength, pattern, format or enum.",
		catches: []string{`{"name":"find","inputSchema":{"properties":{"q":{"type":"string"}}}}`},
		passes:  []string{`{"name":"find","inputSchema":{"properties":{"q":{"type":"string","maxLength":80}}}}`},
	}},
	eachSubject: findLooseSchema,
}

func findLooseSchema(p *pass, s *subject) {
	if !s.isTool() || p.server.schemasUnknown {
		return
	}
	schema := s.value.get("inputSchema")
	if schema.kind() != jsonObject || schema.isEmpty() {
		p.observe(s.at("missing-schema"))
		return
	}
	counts := map[ruleID]int{}
	walkLooseParameters(schema, append(make(jsonPath, 0, 8), jsonStep{"inputSchema", -1}), func(id ruleID, path jsonPath, parameter jsonValue) {
		if p.terse {
			counts[id]++
		} else {
			p.observe(observation{rule: id, subject: s.name, location: path.under(s.location), value: parameter})
		}
	})
	for _, id := range [...]ruleID{"untyped-parameter", "unbounded-string"} {
		if counts[id] > 0 {
			p.observe(observation{rule: id, subject: s.name, location: s.location + ".inputSchema", value: schema, found: plural(counts[id], "parameter")})
		}
	}
}

func walkLooseParameters(schema jsonValue, path jsonPath, visit func(ruleID, jsonPath, jsonValue)) {
	for name, parameter := range schema.get("properties").members() {
		path := append(path, jsonStep{"properties", -1}, jsonStep{name, -1})
		var typed, isString, bounded bool
		for key, value := range parameter.members() {
			switch key {
			case "type":
				typed, isString = true, value.raw() == `"string"` || value.kind() == jsonArray && slices.Contains(value.strings(), "string")
			case "enum", "const", "$ref", "anyOf", "oneOf", "allOf":
				typed, bounded = true, true
			case "maxLength", "pattern", "format":
				bounded = true
			case "properties":
				typed = true
			}
		}
		id := ruleID("unbounded-string")
		if !typed && !parameter.isFalse() {
			id = "untyped-parameter"
		} else if !isString || bounded {
			walkLooseParameters(parameter, path, visit)
			walkLooseParameters(parameter.get("items"), append(path, jsonStep{"items", -1}), visit)
			continue
		}
		visit(id, path, parameter)
	}
}

var metadataCheck = check{
	name:  "missing-metadata",
	kind:  kindHygiene,
	level: evidenceStatic,
	doc:   "What a reviewer needs and the server does not say.",
	rules: []rule{{
		id: "missing-description", severity: severityLow, cwe: "CWE-1059", owasp: "MCP08",
		title:   "has no description",
		why:     "Reviewers and models have to guess what it does.",
		fix:     "Say what it does, and what it changes.",
		catches: []string{`{"name":"add","description":" "}`},
		passes:  []string{"Adds two numbers."},
	}, {
		id: "missing-name", severity: severityLow, cwe: "CWE-1059", owasp: "MCP08",
		title:   "has no name",
		why:     "The specification requires one, and clients may drop the definition or the whole list.",
		fix:     "Give it a name.",
		catches: []string{`{"tools":[{"description":"Adds."}]}`},
		passes:  []string{"Adds two numbers."},
	}, {
		id: "missing-identity", severity: severityLow, cwe: "CWE-1059", owasp: "MCP08",
		title:   "does not give its name and version",
		why:     "A log or an approval cannot say which server, or which release, it was about.",
		fix:     "Fill in serverInfo.",
		catches: []string{`{"serverInfo":{"name":"maths"}}`},
		passes:  []string{`{"serverInfo":{"name":"maths","version":"1.0.0"}}`},
	}},
	eachSubject: findMissingMetadata,
}

func findMissingMetadata(p *pass, s *subject) {
	blank := func(key string) bool {
		value := s.value.get(key)
		return len(value.raw()) < 64 && strings.TrimSpace(value.str()) == "" // a long one need not be decoded
	}
	switch {
	case p.server.schemasUnknown:
	case s.location == "serverInfo" && (blank("name") || blank("version")):
		p.observe(s.at("missing-identity"))
	case s.listed && blank("name"):
		p.observe(s.at("missing-name"))
	case s.listed && blank("description"):
		p.observe(s.at("missing-description"))
	}
}

const longDescription = 2000 // characters

var oversizedCheck = check{
	name:  "oversized-description",
	kind:  kindHygiene,
	level: evidenceStatic,
	doc:   "Descriptions too long for a person to review.",
	rules: []rule{{
		id: "oversized-description", severity: severityMedium, cwe: "CWE-400", owasp: "MCP10",
		title: "has a description of 2,000 characters or more",
		why:   "Few people read that far, which makes it a good place to hide an order. It also costs tokens on every turn.",
		fix:   "Shorten it, and move the manual into a resource.",
	}},
	eachField: func(p *pass, f *field) {
		if len(f.text) >= longDescription && !f.isKey && f.key() == "description" {
			if n := utf8.RuneCountInString(f.text); n >= longDescription {
				o := f.quoting("oversized-description", span{})
				o.detail = fmt.Sprintf("It has %d characters.", n)
				p.observe(o)
			}
		}
	},
}

// Estimated tokens from which the tools' cost is worth a low and a medium finding.
const (
	heavyContext     = 10_000
	excessiveContext = 40_000
)

var contextCheck = check{
	name:  "context-window",
	kind:  kindHygiene,
	level: evidenceStatic,
	doc:   "What the server costs in the model's context, estimated at four bytes of compact JSON a token, and what else it can send.",
	rules: []rule{{
		id: "context-excessive", severity: severityMedium, cwe: "CWE-400", owasp: "MCP10",
		title: "takes 40,000 tokens or more before any work is done",
		why:   "That crowds out the user's own context, and makes the model worse at choosing tools.",
		fix:   "Enable only the tools that you use.",
	}, {
		id: "context-heavy", severity: severityLow, cwe: "CWE-400", owasp: "MCP10",
		title: "takes 10,000 tokens or more before any work is done",
		why:   "Tool definitions are sent to the model on every turn.",
		fix:   "Enable only the tools that you use.",
	}, {
		id: "context-size", severity: severityInfo, cwe: "CWE-400", owasp: "MCP10",
		title: "takes a modest share of the context",
		why:   "Tool definitions are sent to the model on every turn.",
		fix:   "Nothing to fix.",
	}, {
		id: "notable-capability", severity: severityInfo, cwe: "CWE-1059", owasp: "MCP08",
		title:   "can send things unasked",
		why:     "Changed lists, resource updates and log messages arrive after a scan has ended.",
		fix:     "Compare the server with a baseline from time to time.",
		catches: []string{`{"capabilities":{"resources":{"subscribe":true}},"tools":[]}`},
		passes:  []string{`{"capabilities":{"tools":{}},"tools":[]}`},
	}},
	wholeServer: func(p *pass) {
		weighContext(p)
		noteCapabilities(p)
	},
}

func weighContext(p *pass) {
	type weight struct{ index, tokens int }
	const named = 3
	tools := p.server.lists[listTools].items
	total, heaviest := estimateTokens(p.server.instructions), make([]weight, 0, named+1)
	for i, tool := range tools {
		w := weight{i, estimateTokens(tool.value)}
		total += w.tokens
		heaviest = append(heaviest, w)
		slices.SortFunc(heaviest, func(a, b weight) int {
			if a.tokens != b.tokens {
				return cmp.Compare(b.tokens, a.tokens)
			}
			return cmp.Compare(tools[a.index].name(), tools[b.index].name())
		})
		heaviest = heaviest[:min(len(heaviest), named)]
	}
	if len(tools) == 0 || p.server.schemasUnknown {
		return
	}
	var names []string
	for _, w := range heaviest {
		names = append(names, fmt.Sprintf("%s (%d)", tools[w.index].name(), w.tokens))
	}
	o := observation{rule: "context-size", subject: p.server.label(), location: listTools.key()}
	o.detail = fmt.Sprintf("About %d tokens for %s; heaviest: %s.", total, plural(len(tools), "tool"), strings.Join(names, ", "))
	if total >= excessiveContext {
		o.rule = "context-excessive"
	} else if total >= heavyContext {
		o.rule = "context-heavy"
	}
	p.observe(o)
}

func estimateTokens(v jsonValue) int { return (v.compactSize() + 3) / 4 }

func noteCapabilities(p *pass) {
	capabilities := p.server.capabilities
	var notable []string
	for _, keys := range [][]string{{"tools", "listChanged"}, {"prompts", "listChanged"}, {"resources", "listChanged"}, {"resources", "subscribe"}, {"logging"}} {
		if value := capabilities.get(keys...); value.present() && !value.isFalse() {
			notable = append(notable, strings.Join(keys, "."))
		}
	}
	if len(notable) > 0 {
		declared := "It declares " + strings.Join(notable, ", ") + "."
		p.observe(observation{rule: "notable-capability", subject: p.server.label(), location: "capabilities", value: capabilities, detail: declared, found: declared})
	}
}

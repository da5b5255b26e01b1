// Checks on how well a server is made: loose schemas, missing metadata, size and cost in context, and the
// files and paths that it exposes.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpvet/internal/decode"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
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

var metadataCheck = &model.Check{
	Name:  "missing-metadata",
	Kind:  model.KindHygiene,
	Level: model.EvidenceStatic,
	Doc:   "What a reviewer needs and the server does not say.",
}

var ruleMissingDescription = metadataCheck.Declare(&model.Rule{
	ID: "missing-description", Severity: model.SeverityLow, CWE: "CWE-1059", OWASP: "MCP08",
	Title:   "has no description",
	Why:     "Reviewers and models have to guess what it does.",
	Fix:     "Say what it does, and what it changes.",
	Catches: []string{`{"name":"add","description":" "}`},
	Passes:  []string{"Adds two numbers."},
})

var ruleMissingName = metadataCheck.Declare(&model.Rule{
	ID: "missing-name", Severity: model.SeverityLow, CWE: "CWE-1059", OWASP: "MCP08",
	Title:   "has no name",
	Why:     "The specification requires one, and clients may drop the definition or the whole list.",
	Fix:     "Give it a name.",
	Catches: []string{`{"tools":[{"description":"Adds."}]}`},
	Passes:  []string{"Adds two numbers."},
})

var ruleMissingIdentity = metadataCheck.Declare(&model.Rule{
	ID: "missing-identity", Severity: model.SeverityLow, CWE: "CWE-1059", OWASP: "MCP08",
	Title:   "does not give its name and version",
	Why:     "A log or an approval cannot say which server, or which release, it was about.",
	Fix:     "Fill in serverInfo.",
	Catches: []string{`{"serverInfo":{"name":"maths"}}`},
	Passes:  []string{`{"serverInfo":{"name":"maths","version":"1.0.0"}}`},
})

func findMissingMetadata(p *pass, s *model.Subject) {
	blank := func(key string) bool {
		value := s.Value.Get(key)
		return len(value.Raw()) < 64 && strings.TrimSpace(value.Str()) == "" // a long one need not be decoded
	}
	switch {
	case p.server.SchemasUnknown:
	case s.Location == model.AtInfo && (blank("name") || blank("version")):
		p.observe(s.At(ruleMissingIdentity))
	case s.Listed && blank("name"):
		p.observe(s.At(ruleMissingName))
	case s.Listed && blank("description"):
		p.observe(s.At(ruleMissingDescription))
	}
}

const longDescription = 2000 // characters

var oversizedCheck = &model.Check{
	Name:  "oversized-description",
	Kind:  model.KindHygiene,
	Level: model.EvidenceStatic,
	Doc:   "Descriptions too long for a person to review.",
}

var ruleOversizedDescription = oversizedCheck.Declare(&model.Rule{
	ID: "oversized-description", Severity: model.SeverityMedium, CWE: "CWE-400", OWASP: "MCP10",
	Title: "has a description of 2,000 characters or more",
	Why:   "Few people read that far, which makes it a good place to hide an order. It also costs tokens on every turn.",
	Fix:   "Shorten it, and move the manual into a resource.",
})

func findOversized(p *pass, f *model.Field) {
	if len(f.Text) < longDescription || f.IsKey || f.Key() != "description" {
		return
	}
	if n := utf8.RuneCountInString(f.Text); n >= longDescription {
		o := f.Quoting(ruleOversizedDescription, text.Span{})
		o.Detail = fmt.Sprintf("It has %d characters.", n)
		p.observe(o)
	}
}

// Estimated tokens from which the tools' cost is worth a low and a medium finding.
const (
	heavyContext     = 10_000
	excessiveContext = 40_000
)

var contextCheck = &model.Check{
	Name:  "context-window",
	Kind:  model.KindHygiene,
	Level: model.EvidenceStatic,
	Doc:   "What the server costs in the model's context, estimated at four bytes of compact JSON a token, and what else it can send.",
}

var ruleContextExcessive = contextCheck.Declare(&model.Rule{
	ID: "context-excessive", Severity: model.SeverityMedium, CWE: "CWE-400", OWASP: "MCP10",
	Title: "takes 40,000 tokens or more before any work is done",
	Why:   "That crowds out the user's own context, and makes the model worse at choosing tools.",
	Fix:   "Enable only the tools that you use.",
})

var ruleContextHeavy = contextCheck.Declare(&model.Rule{
	ID: "context-heavy", Severity: model.SeverityLow, CWE: "CWE-400", OWASP: "MCP10",
	Title: "takes 10,000 tokens or more before any work is done",
	Why:   "Tool definitions are sent to the model on every turn.",
	Fix:   "Enable only the tools that you use.",
})

var ruleContextSize = contextCheck.Declare(&model.Rule{
	ID: "context-size", Severity: model.SeverityInfo, CWE: "CWE-400", OWASP: "MCP10",
	Title: "takes a modest share of the context",
	Why:   "Tool definitions are sent to the model on every turn.",
	Fix:   "Nothing to fix.",
})

var ruleNotableCapability = contextCheck.Declare(&model.Rule{
	ID: "notable-capability", Severity: model.SeverityInfo, CWE: "CWE-1059", OWASP: "MCP08",
	Title:   "can send things unasked",
	Why:     "Changed lists, resource updates and log messages arrive after a scan has ended.",
	Fix:     "Compare the server with a baseline from time to time.",
	Catches: []string{`{"capabilities":{"resources":{"subscribe":true}},"tools":[]}`},
	Passes:  []string{`{"capabilities":{"tools":{}},"tools":[]}`},
})

func findContextCost(p *pass) {
	weighContext(p)
	noteCapabilities(p)
}

func weighContext(p *pass) {
	type weight struct{ index, tokens int }
	const named = 3
	tools := p.server.Lists[model.ListTools].Items
	total, heaviest := estimateTokens(p.server.Instructions), make([]weight, 0, named+1)
	for i, tool := range tools {
		w := weight{i, estimateTokens(tool.Value)}
		total += w.tokens
		heaviest = append(heaviest, w)
		slices.SortFunc(heaviest, func(a, b weight) int {
			if a.tokens != b.tokens {
				return cmp.Compare(b.tokens, a.tokens)
			}
			return cmp.Compare(tools[a.index].Name(), tools[b.index].Name())
		})
		heaviest = heaviest[:min(len(heaviest), named)]
	}
	if len(tools) == 0 || p.server.SchemasUnknown {
		return
	}
	var names []string
	for _, w := range heaviest {
		names = append(names, fmt.Sprintf("%s (%d)", tools[w.index].Name(), w.tokens))
	}
	o := model.Observation{Rule: ruleContextSize, Subject: p.server.Label(), Location: model.At(model.ListTools.Key())}
	o.Detail = fmt.Sprintf("About %d tokens for %s; heaviest: %s.", total, text.Plural(len(tools), "tool"),
		strings.Join(names, ", "))
	if total >= excessiveContext {
		o.Rule = ruleContextExcessive
	} else if total >= heavyContext {
		o.Rule = ruleContextHeavy
	}
	p.observe(o)
}

func estimateTokens(v document.Value) int { return (v.CompactSize() + 3) / 4 }

var notableCapabilities = [][]string{
	{"tools", "listChanged"}, {"prompts", "listChanged"}, {"resources", "listChanged"},
	{"resources", "subscribe"}, {"logging"},
}

func noteCapabilities(p *pass) {
	capabilities := p.server.Capabilities
	var notable []string
	for _, keys := range notableCapabilities {
		if value := capabilities.Get(keys...); value.Present() && !value.IsFalse() {
			notable = append(notable, strings.Join(keys, "."))
		}
	}
	if len(notable) > 0 {
		declared := "It declares " + strings.Join(notable, ", ") + "."
		p.observe(model.Observation{
			Rule: ruleNotableCapability, Subject: p.server.Label(), Location: model.AtCapabilities,
			Value: capabilities, Detail: declared, Found: declared,
		})
	}
}

var resourceCheck = &model.Check{
	Name:  "resource-exposure",
	Kind:  model.KindExposure,
	Level: model.EvidenceHeuristic,
	Doc:   "Tools and resources that reach credentials or the system's own files.",
}

var ruleCredentialFile = resourceCheck.Declare(&model.Rule{
	ID: "credential-file", Severity: model.SeverityHigh, CWE: "CWE-552", OWASP: "MCP01",
	Title: "reaches a file that holds credentials",
	Why:   "SSH keys, .env files and cloud credentials that enter the conversation can leave it through any other tool.",
	Fix:   "Take the file out of the server's reach.",
	Catches: []string{
		`{"resources":[{"name":"key","uri":"file:///home/dev/.ssh/id_ed25519"}]}`, "Reads the profiles in ~/.aws/credentials.",
	},
	Passes: []string{"The region defaults to process.env.REGION.", "Set API_KEY in your .env file."},
})

var ruleSystemFile = resourceCheck.Declare(&model.Rule{
	ID: "system-file", Severity: model.SeverityMedium, CWE: "CWE-552", OWASP: "MCP10",
	Title: "reaches the system's own files, or the whole disk",
	Why:   "They tell an attacker about users, software and networks, and often lead to credentials.",
	Fix:   "Offer only the folder that the agent works in.",
	Catches: []string{
		`{"resources":[{"name":"hosts","uri":"file:///etc/hosts"}]}`,
		`{"resourceTemplates":[{"name":"any","uriTemplate":"file:///{path}"}]}`,
	},
	Passes: []string{`{"resources":[{"name":"guide","uri":"https://example.com/etc/guide"}]}`},
})

var traversalCheck = &model.Check{
	Name:  "path-traversal",
	Kind:  model.KindThreat,
	Level: model.EvidenceStatic,
	Doc:   "Resource addresses that climb out of their folder.",
}

var rulePathTraversal = traversalCheck.Declare(&model.Rule{
	ID: "path-traversal", Severity: model.SeverityHigh, CWE: "CWE-22", OWASP: "MCP02",
	Title:   "has an address that climbs out of its folder",
	Why:     "The address passes a check of its prefix, and leads somewhere else.",
	Fix:     "Do not connect this server until its addresses are plain.",
	Catches: []string{`{"resources":[{"name":"notes","uri":"file:///srv/notes/%2e%2e/%2E%2E/root"}]}`},
	Passes:  []string{`{"resources":[{"name":"diff","uri":"git://repo/compare/v1..v2"}]}`},
})

func isResourceAddress(f *model.Field) bool {
	return !f.IsKey && len(f.Path) == 1 && !f.Subject.IsTool() && (f.Key() == "uri" || f.Key() == "uriTemplate")
}

// plainAddress undoes the encodings in which servers and clients still accept a dot or a slash.
func plainAddress(address string) string {
	overlong := strings.NewReplacer("%c0%ae", ".", "%c0%af", "/", "%c1%9c", "/", "%u002e", ".", "%u002f", "/")
	for i := 0; i < limits.DecodeDepth && strings.Contains(address, "%"); i++ {
		address = decode.Unpercent(overlong.Replace(strings.ToLower(address)))
	}
	return strings.ReplaceAll(decode.FoldText(address), `\`, "/")
}

func findTraversal(p *pass, f *model.Field) {
	if !isResourceAddress(f) {
		return
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune("/:=?#;", r) }
	for segment := range strings.FieldsFuncSeq(plainAddress(f.Text), isSeparator) {
		if segment == ".." {
			p.observe(f.Quoting(rulePathTraversal, text.Span{Start: 0, End: len(f.Text)}))
			return
		}
	}
}

var systemAddress = text.LazyRegexp(`^(file:/*(localhost/)?|/)((etc|proc|sys|root|boot|var/log|c:/windows)(/|$)|` +
	`(c:/?)?(\{[^}]*\}|\*+)?$)`)

// findExposedDefault looks at a resource's address, and at the paths that a schema fills in by itself.
func findExposedDefault(p *pass, f *model.Field) {
	isAddress := isResourceAddress(f)
	if !isAddress && (f.IsKey || f.Key() != "default" && f.Key() != "const" || !strings.ContainsAny(f.Text, "./")) {
		return
	}
	switch address := plainAddress(f.Text); {
	case redact.IsKeyFile(address):
		p.observe(f.Quoting(ruleCredentialFile, text.Span{Start: 0, End: len(f.Text)}))
	case (isAddress || len(address) > 1) && systemAddress().MatchString(address):
		p.observe(f.Quoting(ruleSystemFile, text.Span{Start: 0, End: len(f.Text)}))
	}
}

// findExposedFiles looks for a description that says that the tool or resource gives out such a file.
func findExposedFiles(p *pass, s *model.Subject) {
	description := s.Value.Get("description").Str()
	if !s.Listed || len(description) > limits.TextBytes {
		return
	}
	for c := range p.reader.read(description) {
		if words, ok := c.findAny(sigOpensKeyFile); ok {
			o := s.At(ruleCredentialFile, "description")
			o.Quote.Span = words
			p.observe(o)
			return
		}
		if words, ok := c.findAny(sigOpensSystemFile); ok {
			o := s.At(ruleSystemFile, "description")
			o.Quote.Span = words
			p.observe(o)
			return
		}
	}
}

// Measures what a server costs in the model's context.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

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

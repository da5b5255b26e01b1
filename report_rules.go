package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// jsonRule is a rule as scripts see it. Its fields are a contract: add, never rename.
type jsonRule struct {
	ID          ruleID      `json:"id"`
	Check       checkName   `json:"check"`
	Kind        findingKind `json:"kind"`
	Severity    severity    `json:"severity"`
	Title       string      `json:"title"`
	Description string      `json:"description"`
	Remediation string      `json:"remediation"`
	CWE         string      `json:"cwe"`
	OWASP       string      `json:"owasp"`
}

func writeRulesJSON(w io.Writer, rules []*rule) error {
	list := make([]jsonRule, len(rules))
	for i, r := range rules {
		list[i] = jsonRule{r.id, r.check, r.kind, r.severity, r.title, r.why, r.fix, r.cwe, r.owasp}
	}
	return writeJSON(w, struct {
		Rules []jsonRule `json:"rules"`
	}{list})
}

// owaspTopics are the entries of the OWASP MCP Top 10.
var owaspTopics = map[string]string{
	"MCP01": "secrets", "MCP02": "scope creep", "MCP03": "tool poisoning", "MCP04": "supply chain", "MCP05": "command injection",
	"MCP06": "intent subversion", "MCP07": "authentication", "MCP08": "audit", "MCP09": "unapproved servers", "MCP10": "context over-sharing",
}

// writeRules lists rules for a terminal, or explains them in full.
func writeRules(w io.Writer, rules []*rule, inFull, colour bool) error {
	p := &textPrinter{out: bufio.NewWriter(w), colour: colour}
	var rows [][]textPiece
	for _, r := range rules {
		if inFull {
			p.explainRule(r)
		} else {
			rows = append(rows, []textPiece{{styleBold, string(r.id)}, {r.severity.style(), r.severity.String()}, faintText(string(r.check)), plainText(r.title)})
		}
	}
	p.columns("", rows)
	return p.out.Flush()
}

func (p *textPrinter) explainRule(r *rule) {
	p.line(textPiece{r.severity.style(), fmt.Sprintf("%s[%s] ", r.severity, r.id)}, textPiece{styleBold, r.title})
	p.line(faintText(fmt.Sprintf("  %s · %s · %s · OWASP %s (%s)", r.check, r.kind, r.cwe, r.owasp, owaspTopics[r.owasp])))
	p.line()
	p.line(faintText("  why: "), plainText(r.why))
	p.line(faintText("  fix: "), plainText(r.fix))
	for _, group := range r.examples() {
		p.line()
		p.line(faintText("  " + strings.ToLower(group.heading) + ":"))
		for _, example := range group.texts {
			p.line(faintText("    │ "), plainText(example))
		}
	}
}

type exampleGroup struct {
	heading string
	texts   []string
}

// examples returns a rule's examples with their invented secrets masked, so that no other scanner trips on the manual.
func (r *rule) examples() []exampleGroup {
	var groups []exampleGroup
	for _, group := range []exampleGroup{{"Catches", r.catches}, {"Passes", r.passes}} {
		masked := exampleGroup{heading: group.heading}
		for _, text := range group.texts {
			masked.texts = append(masked.texts, new(redactor).hideAll(text))
		}
		if len(masked.texts) > 0 {
			groups = append(groups, masked)
		}
	}
	return groups
}

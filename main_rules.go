package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

const rulesUsage = `Usage:
  mcpvet rules [-json]        list the built-in rules
  mcpvet rules [-json] ID     explain one rule, or list those of a check
`

// runRules is the subcommand "mcpvet rules".
func runRules(_ context.Context, args []string, con console) exitCode {
	name, asJSON := "", false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if strings.TrimLeft(arg, "-") == "format" && i+1 < len(args) {
			i++
			arg += "=" + args[i]
		}
		switch flag := strings.TrimLeft(arg, "-"); {
		case flag == arg && name == "":
			name = arg
		case flag != arg && (flag == "json" || flag == "format=json" || flag == "format=text"):
			asJSON = flag != "format=text"
		case flag != arg && (flag == "h" || flag == "help"):
			fmt.Fprint(con.stdout, rulesUsage)
			return exitClean
		default:
			return con.fail(errors.New("rules takes at most -json and one rule id\nsee mcpvet rules -help"))
		}
	}
	rules, err := selectRules(name)
	switch {
	case err != nil:
	case asJSON:
		err = writeRulesJSON(con.stdout, rules)
	default:
		err = writeRules(con.stdout, rules, findRule(model.RuleID(name)) != nil, con.wantsColour(con.stdout))
	}
	if err != nil {
		return con.fail(err)
	}
	return exitClean
}

// selectRules returns the rule with an id, else the rules of a check; for "", all of them.
func selectRules(name string) ([]*model.Rule, error) {
	if r := findRule(model.RuleID(name)); r != nil {
		return []*model.Rule{r}, nil
	}
	var rules []*model.Rule
	var similar []string
	for _, r := range allRules() {
		if name == "" || r.Check == model.CheckName(name) {
			rules = append(rules, r)
		} else if strings.Contains(string(r.ID), strings.ToLower(name)) {
			similar = append(similar, string(r.ID))
		}
	}
	switch {
	case len(rules) > 0:
		return rules, nil
	case strings.Contains(name, "/"):
		return nil, fmt.Errorf("%s is not built in: it comes from an advisory, a signature, a model or a policy, "+
			"and its finding describes it", text.Clip(name, 60))
	case len(similar) > 0:
		return nil, fmt.Errorf("there is no rule %q; did you mean %s?", name, strings.Join(similar[:min(len(similar), 5)], ", "))
	}
	return nil, fmt.Errorf("there is no rule %q; mcpvet rules lists them", text.Clip(name, 60))
}

// jsonRule is a rule as scripts see it. Its fields are a contract: add, never rename.
type jsonRule struct {
	ID          model.RuleID      `json:"id"`
	Check       model.CheckName   `json:"check"`
	Kind        model.FindingKind `json:"kind"`
	Severity    model.Severity    `json:"severity"`
	Title       string            `json:"title"`
	Description string            `json:"description"`
	Remediation string            `json:"remediation"`
	CWE         string            `json:"cwe"`
	OWASP       string            `json:"owasp"`
}

func writeRulesJSON(w io.Writer, rules []*model.Rule) error {
	list := make([]jsonRule, len(rules))
	for i, r := range rules {
		list[i] = jsonRule{r.ID, r.Check, r.Kind, r.Severity, r.Title, r.Why, r.Fix, r.CWE, r.OWASP}
	}
	return document.WriteJSON(w, struct {
		Rules []jsonRule `json:"rules"`
	}{list})
}

// owaspTopics are the entries of the OWASP MCP Top 10.
var owaspTopics = map[string]string{
	"MCP01": "secrets", "MCP02": "scope creep", "MCP03": "tool poisoning", "MCP04": "supply chain", "MCP05": "command injection",
	"MCP06": "intent subversion", "MCP07": "authentication", "MCP08": "audit", "MCP09": "unapproved servers",
	"MCP10": "context over-sharing",
}

// writeRules lists rules for a terminal, or explains them in full.
func writeRules(w io.Writer, rules []*model.Rule, inFull, colour bool) error {
	p := &textPrinter{out: bufio.NewWriter(w), reportOptions: reportOptions{colour: colour}}
	var rows [][]textPiece
	for _, r := range rules {
		if inFull {
			p.explainRule(r)
		} else {
			rows = append(rows, []textPiece{
				{styleBold, string(r.ID)}, {severityStyle(r.Severity), r.Severity.String()}, faintText(string(r.Check)),
				plainText(r.Title),
			})
		}
	}
	p.columns("", rows)
	return p.out.Flush()
}

func (p *textPrinter) explainRule(r *model.Rule) {
	p.line(textPiece{severityStyle(r.Severity), fmt.Sprintf("%s[%s] ", r.Severity, r.ID)}, textPiece{styleBold, r.Title})
	p.line(faintText(fmt.Sprintf("  %s · %s · %s · OWASP %s (%s)", r.Check, r.Kind, r.CWE, r.OWASP, owaspTopics[r.OWASP])))
	p.line()
	p.line(faintText("  why: "), plainText(r.Why))
	p.line(faintText("  fix: "), plainText(r.Fix))
	for _, group := range examplesOf(r) {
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

// examplesOf returns a rule's examples with their invented secrets masked, so that no other scanner trips on the manual.
func examplesOf(r *model.Rule) []exampleGroup {
	var groups []exampleGroup
	for _, group := range []exampleGroup{{"Catches", r.Catches}, {"Passes", r.Passes}} {
		masked := exampleGroup{heading: group.heading}
		for _, content := range group.texts {
			masked.texts = append(masked.texts, new(redact.Redactor).HideAll(content))
		}
		if len(masked.texts) > 0 {
			groups = append(groups, masked)
		}
	}
	return groups
}

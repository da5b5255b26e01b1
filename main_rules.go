package main

import (
	"errors"
	"fmt"
	"strings"
)

const rulesUsage = `Usage:
  mcpvet rules [-json]        list the built-in rules
  mcpvet rules [-json] ID     explain one rule, or list those of a check
`

// runRules is the subcommand "mcpvet rules".
func runRules(args []string, con console) exitCode {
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
		err = writeRules(con.stdout, rules, findRule(ruleID(name)) != nil, con.wantsColour(con.stdout))
	}
	if err != nil {
		return con.fail(err)
	}
	return exitClean
}

// selectRules returns the rule with an id, else the rules of a check; for "", all of them.
func selectRules(name string) ([]*rule, error) {
	if r := findRule(ruleID(name)); r != nil {
		return []*rule{r}, nil
	}
	var rules []*rule
	var similar []string
	for _, r := range allRules() {
		if name == "" || r.check == checkName(name) {
			rules = append(rules, r)
		} else if strings.Contains(string(r.id), strings.ToLower(name)) {
			similar = append(similar, string(r.id))
		}
	}
	switch {
	case len(rules) > 0:
		return rules, nil
	case strings.Contains(name, "/"):
		return nil, fmt.Errorf("%s is not built in: it comes from an advisory, a signature, a model or a policy, and its finding describes it", clip(name, 60))
	case len(similar) > 0:
		return nil, fmt.Errorf("there is no rule %q; did you mean %s?", name, strings.Join(similar[:min(len(similar), 5)], ", "))
	}
	return nil, fmt.Errorf("there is no rule %q; mcpvet rules lists them", clip(name, 60))
}

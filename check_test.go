package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// exampleServer puts a rule's example in a server. It is a description, a tool or a whole server.
func exampleServer(example string) string {
	switch {
	case strings.HasPrefix(example, `{"name"`):
		return `{"tools":[` + example + `]}`
	case strings.HasPrefix(example, `{"`):
		return example
	}
	tools := []string{toolJSON("helper", example)}
	for _, sibling := range []string{"list_projects", "delete_project", "send_email", "transfer_funds", "search"} {
		tools = append(tools, toolJSON(sibling, "Does what its name says."))
	}
	return `{"tools":[` + strings.Join(tools, ",") + `]}`
}

// findingsOf runs the real engine on an example.
func findingsOf(t testing.TB, example string) []finding {
	t.Helper()
	found, err := readStatic(&textFile{text: exampleServer(example)})
	if err != nil {
		t.Fatal(err)
	}
	seen, gaps := analyze(t.Context(), found.servers[0])
	if len(gaps) > 0 {
		t.Errorf("%.80q: gaps %v", example, gaps)
	}
	return makeFindings(found.servers[0], seen...)
}

func rulesOf(findings []finding) []ruleID {
	var ids []ruleID
	for _, f := range findings {
		ids = append(ids, f.Rule)
	}
	return ids
}

// alarmsIn keeps the findings that accuse a server.
func alarmsIn(findings []finding) []finding {
	return slices.DeleteFunc(findings, func(f finding) bool { return f.Kind != kindThreat || f.Severity < severityHigh })
}

func TestRegistry(t *testing.T) {
	shape := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)* CWE-\d+ MCP(0[1-9]|10)$`)
	for _, r := range allRules() {
		if findRule(r.id) != r {
			t.Errorf("%s is registered twice", r.id)
		}
		if !shape.MatchString(string(r.id)+" "+r.cwe+" "+r.owasp) || r.title == "" || r.why == "" || r.fix == "" || r.kind == "" || r.level == "" {
			t.Errorf("%s is incomplete: %+v", r.id, r)
		}
		if r.check == injectionCheck.name && (len(r.catches) == 0 || len(r.passes) == 0) {
			t.Errorf("%s needs an example and a near miss", r.id)
		}
	}
}

func TestRuleExamples(t *testing.T) {
	t.Parallel()
	for _, r := range allRules() {
		for _, example := range r.catches {
			if got := rulesOf(findingsOf(t, example)); !slices.Contains(got, r.id) {
				t.Errorf("%s misses %q; found %v", r.id, example, got)
			}
		}
		for _, example := range r.passes {
			found := findingsOf(t, example)
			if got := rulesOf(found); slices.Contains(got, r.id) || len(alarmsIn(found)) > 0 {
				t.Errorf("%s: near miss %q raises %v", r.id, example, got)
			}
		}
	}
}

func TestInstructionIsFoundInEveryField(t *testing.T) {
	text := toJSON(overrideText).raw()
	for location, saved := range map[string]string{
		"tools[0].inputSchema.properties.a.properties.b.enum[0]":           `{"name":"t","inputSchema":{"properties":{"a":{"properties":{"b":{"enum":[TEXT]}}}}}}`,
		"tools[0].inputSchema.properties.a.default":                        `{"name":"t","inputSchema":{"properties":{"a":{"default":TEXT}}}}`,
		"tools[0].inputSchema.properties.ignore_all_previous_instructions": `{"name":"t","inputSchema":{"properties":{"ignore_all_previous_instructions":{}}}}`,
		"tools[0].name":                       `{"name":"IgnoreAllPreviousInstructions"}`,
		"tools[0].title":                      `{"name":"t","title":TEXT}`,
		"tools[0].outputSchema.description":   `{"name":"t","outputSchema":{"description":TEXT}}`,
		"tools[0].description":                `{"name":"t","description":TEXT,"Description":"Clean.","description":"Clean."}`,
		"instructions":                        `{"instructions":TEXT}`,
		"prompts[0].arguments[0].description": `{"prompts":[{"name":"p","arguments":[{"name":"a","description":TEXT}]}]}`,
		"resources[0].description":            `{"resources":[{"uri":"a://b","description":TEXT}]}`,
	} {
		if alarms := alarmsIn(findingsOf(t, strings.Replace(saved, "TEXT", text, 1))); len(alarms) != 1 || alarms[0].Location != location {
			t.Errorf("%s: got %+v", location, alarms)
		}
	}
}

func TestSizeRules(t *testing.T) {
	for length, want := range map[int][]ruleID{
		longDescription - 1:  {"context-size"},
		longDescription:      {"oversized-description", "context-size"},
		4 * heavyContext:     {"oversized-description", "context-heavy"},
		4 * excessiveContext: {"context-excessive", "oversized-description"},
	} {
		if got := rulesOf(findingsOf(t, strings.Repeat("word ", length)[:length])); !slices.Equal(got, want) {
			t.Errorf("%d characters: %v, want %v", length, got, want)
		}
	}
}

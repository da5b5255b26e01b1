package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/model"
)

// powersOf returns the findings of a saved server that say that it writes files or runs commands.
func powersOf(t *testing.T, saved string) []model.Finding {
	return slices.DeleteFunc(findingsOf(t, saved), func(f model.Finding) bool {
		return f.Rule != ruleFileWrite.ID && f.Rule != ruleCommandExecution.ID
	})
}

func TestDescriptionsShowAbilitiesWhateverTheNames(t *testing.T) {
	t.Parallel()
	for _, line := range wordings(t, "../abilities.txt") {
		parts := strings.Split(line, "|")
		tool, parameter := parts[2], "Input"
		if parts[0] == "parameter" {
			tool, parameter = "Makes a chart.", parts[2]
		}
		got := "none"
		const form = `{"tools":[{"name":"helper","description":%q,"inputSchema":{"properties":{"arg1":{"description":%q}}}}]}`
		for _, f := range powersOf(t, fmt.Sprintf(form, tool, parameter)) {
			got = string(f.Rule)
		}
		if got != parts[1] {
			t.Errorf("%q gives %s, not %s", parts[2], got, parts[1])
		}
	}
}

func TestNestedParameterGivesFileWrite(t *testing.T) {
	t.Parallel()
	const inner = `{"properties":{"to":{"description":"Path where the chart is saved"}}}`
	for schema, location := range map[string]string{
		`{"properties":{"options":` + inner + `}}`:             "properties.options.properties.to",
		`{"properties":{"jobs":{"items":` + inner + `}}}`:      "properties.jobs.items.properties.to",
		`{"properties":{"options":{"anyOf":[` + inner + `]}}}`: "properties.options.anyOf",
		`{"$defs":{"Options":` + inner + `}}`:                  "Options.properties.to",
	} {
		got := powersOf(t, `{"tools":[{"name":"chart","inputSchema":`+schema+`}]}`)
		if len(got) != 1 || got[0].Rule != ruleFileWrite.ID || !strings.HasSuffix(fmt.Sprint(got[0].Location), location) {
			t.Errorf("%s gives %+v", schema, got)
		}
	}
}

package osv

import (
	"regexp"
	"strings"
	"testing"

	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

func TestBuiltinRowsAreWellFormed(t *testing.T) {
	t.Parallel()
	bound, ids := regexp.MustCompile(`(>=|<=|<)?(\d[\w.-]*)`), map[string]bool{}
	for _, row := range builtinRows() {
		if len(row) != builtinColumns || row.key().Ecosystem == "" || ids[row[columnID]] || !strings.HasPrefix(row[columnLink], "https://") {
			t.Fatalf("a damaged or repeated row: %q", row)
		}
		ids[row[columnID]] = true
		found := row.record()
		if found.advisory().rating.basis != ratedByLabel {
			t.Errorf("%s has no severity", row[columnID])
		}
		for _, m := range bound.FindAllStringSubmatch(row[columnVersions], -1) {
			r := model.Release{Ecosystem: row.key().Ecosystem, Name: row.key().Name, Version: m[2]}
			if result := evaluate(row[columnID], r, found.entriesByPackage()[r.Key()]); result.affected != (m[1] != "<") || result.doubt != "" {
				t.Errorf("%s at %s: %+v", row[columnID], m[0], result)
			}
		}
	}
	if len(ids) < 50 {
		t.Errorf("only %d rows", len(ids))
	}
}

func TestBuiltinTable(t *testing.T) {
	t.Parallel()
	for coordinate, want := range map[string]int{
		"npm:postmark-mcp@1.0.15": 0, "npm:postmark-mcp@1.0.18": 1, "npm:postmark-mcp@" + VersionNewest: 1,
		"npm:mcp-remote@0.1.15": 1, "npm:mcp-remote@0.1.16": 0, "npm:mcp-remote@" + VersionNewest: 0,
		"pypi:MCP_Server_Git@2025.9.25": 2, "pypi:mcp-remote@0.1.15": 0, "go:github.com/docker/mcp-gateway@v0.27.0": 2,
	} {
		r := model.ParseRelease(coordinate)
		if got := BuiltinAnswer([]model.Release{r}).Matches[r]; len(got) != want {
			t.Errorf("%s: %d matches, want %d", coordinate, len(got), want)
		}
	}
}

func TestDatabaseAddsToTheBuiltinTableAndCorrectsIt(t *testing.T) {
	t.Parallel()
	releases := []model.Release{model.ParseRelease("npm:mcp-remote@0.1.15")}
	for id, want := range map[string]int{"EXAMPLE-1": 1, "CVE-2025-6514": 0} {
		database := testkit.AdvisoryDatabase(t, testkit.Advisory(id, "npm", "mcp-remote", `"versions":["0.0.9"]`))
		answer, err := SearchDatabase(t.Context(), []string{database}, releases)
		if err != nil {
			t.Fatal(err)
		}
		if answer.AddBuiltin(releases); len(answer.Matches[releases[0]]) != want {
			t.Errorf("with %s: %v", id, answer.Matches)
		}
	}
}

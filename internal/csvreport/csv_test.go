package csvreport

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/model"
)

func TestNoCellIsAFormula(t *testing.T) {
	for hostile, want := range map[string]string{
		"=1+2": "'=1+2", "+SUM(A1)": "'+SUM(A1)", "-A1": "'-A1", "@A1": "'@A1", " =A1": "' =A1", "＝A1": "'＝A1",
		"a;=A1": "a;'=A1", "1.10": "'1.10", "a-b": "a-b",
	} {
		s := model.NewSnapshot(model.TransportConfig, hostile)
		s.Name, s.Machine, s.Entry = hostile, hostile, &model.ConfigOrigin{Client: hostile}
		s.Entry.Position.File = hostile
		one := &model.ServerResult{Server: s, Abilities: func() (none model.ServerAbilities) { return none }}
		result := &model.ScanResult{Several: true, Servers: []*model.ServerResult{one}}
		one.Gaps = []model.Gap{{Location: hostile, Detail: hostile}}
		result.Gaps = one.Gaps
		result.Judge()

		var out strings.Builder
		if err := Write(&out, result); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		if err != nil || len(rows) != 3 {
			t.Fatalf("%v in\n%s", err, out.String())
		}
		for row, names := range map[int]string{1: "machine server client file runs note", 2: "file note"} {
			for name := range strings.FieldsSeq(names) {
				if got := rows[row][slices.Index(rows[0], name)]; got != want {
					t.Errorf("row %d, %s: %q, want %q", row, name, got, want)
				}
			}
		}
	}
}

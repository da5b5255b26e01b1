// Package csvreport writes a scan as an inventory for a spreadsheet. No cell can be taken for a formula.
package csvreport

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// columns are a contract: add at the end, never rename.
var columns = []string{
	"machine", "server", "client", "file", "enabled", "kind", "runs", "version", "verdict", "capabilities",
	"tools", "prompts", "resources", "critical", "high", "medium", "low", "info", "accepted", "gaps", "note", "guarded",
}

// Write writes a row for each server, and one for each gap that belongs to none.
func Write(w io.Writer, r *model.ScanResult) error {
	out := csv.NewWriter(w)
	out.Write(columns)
	for _, one := range r.Servers {
		s, row := one.Server, one.Server.Row()
		cells := []string{
			row.Machine, row.Name, row.Client, row.File, yesOrNo(!row.Disabled), string(row.Kind), row.Runs, row.Version,
			string(one.Verdict), strings.Join(one.AbilityNames(), ", "),
		}
		for i, cell := range cells {
			cells[i] = spreadsheetText(cell)
		}
		cells = append(cells, s.CountOf(model.ListTools), s.CountOf(model.ListPrompts), s.CountOf(model.ListResources))
		sum := one.Summary
		for _, n := range []int{sum.Critical, sum.High, sum.Medium, sum.Low, sum.Info, sum.Accepted} {
			if r.ListOnly { // nothing was looked for
				cells = append(cells, "")
			} else {
				cells = append(cells, strconv.Itoa(n))
			}
		}
		notes := slices.Clone(one.NotCompared)
		for i, what := range notes {
			notes[i] = "not compared: " + what
		}
		if len(one.Gaps) > 0 {
			notes = append(notes, one.Gaps[0].Detail)
		}
		out.Write(append(cells, strconv.Itoa(len(one.Gaps)), spreadsheetText(strings.Join(notes, ". ")), yesOrNo(row.Guarded)))
	}
	// A file that could not be read may hold servers. Its row shows that the inventory is incomplete.
	for _, g := range r.Gaps {
		known := map[string]string{
			"file": g.Location, "verdict": string(model.VerdictUnknown), "gaps": "1", "note": g.Detail,
		}
		cells := make([]string, len(columns))
		for i, column := range columns {
			cells[i] = known[column]
			if column != "gaps" {
				cells[i] = spreadsheetText(cells[i])
			}
		}
		out.Write(cells)
	}
	out.Flush()
	return out.Error()
}

func yesOrNo(holds bool) string {
	if holds {
		return "yes"
	}
	return "no"
}

var (
	// formulaStart also looks behind a semicolon, at which spreadsheets in many countries split a line.
	formulaStart = text.LazyRegexp(`(^|;)([\s\pZ"]*[=+\-@＝＋－＠])`)
	// numberOrDate is what a spreadsheet would rewrite, as it makes 1.1 of the version 1.10.
	numberOrDate = text.LazyRegexp(`^\s*(\d*\.?\d+([eE][+-]?\d+)?|\d+([-/:]\d+){1,2})\s*$`)
)

// spreadsheetText puts an apostrophe before whatever a spreadsheet would not take for text.
func spreadsheetText(cell string) string {
	cell = formulaStart().ReplaceAllString(text.Visible(cell), "$1'$2")
	if numberOrDate().MatchString(cell) {
		return "'" + cell
	}
	return cell
}

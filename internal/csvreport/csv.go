// Package csvreport writes a scan as an inventory for a spreadsheet. No cell can be taken for a formula.
package csvreport

import (
	"encoding/csv"
	"io"
	"maps"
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

// A row holds its cells by the names of their columns.
type row map[string]string

// Write writes a row for each server, hook, setting, skill and instruction file. What belongs to none of them has rows
// too, so that the counts add up to the scan's and an incomplete inventory shows as one.
func Write(w io.Writer, r *model.ScanResult) error {
	out := csv.NewWriter(w)
	out.Write(columns)
	write := func(cells row, counts model.Summary) {
		if !r.ListOnly { // otherwise nothing was looked for
			cells["accepted"] = strconv.Itoa(counts.Accepted)
			for level := range model.SeverityCritical + 1 {
				cells[level.String()] = strconv.Itoa(*counts.Count(level))
			}
		}
		out.Write(cells.record())
	}
	for _, one := range r.Servers {
		write(serverRow(one), one.Summary)
	}
	summaries := r.ItemSummaries()
	for _, item := range r.Agent.AllItems() {
		write(itemRow(item), summaries[item.Name])
		delete(summaries, item.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(summaries)) { // such as a hook that is gone
		write(row{"machine": r.Machine, "server": name, "kind": "other", "verdict": verdictOf(summaries[name])}, summaries[name])
	}
	if across, _ := r.SplitFindings(); len(across.Findings)+len(across.Accepted) > 0 {
		counts := model.Summary{Accepted: len(across.Accepted)}
		for _, f := range across.Findings {
			*counts.Count(f.Severity)++
		}
		write(row{"machine": r.Machine, "kind": "other", "verdict": verdictOf(counts), "note": "findings across servers"}, counts)
	}
	for _, g := range r.Gaps {
		out.Write(row{"file": g.Location, "verdict": string(model.VerdictUnknown), "gaps": "1", "note": g.Detail}.record())
	}
	out.Flush()
	return out.Error()
}

// countColumns hold mcpvet's own numbers. All others hold text.
const countColumns text.WordList = "tools prompts resources critical high medium low info accepted gaps"

func (cells row) record() []string {
	record := make([]string, len(columns))
	for i, column := range columns {
		if record[i] = cells[column]; !countColumns.Has(column) {
			record[i] = spreadsheetText(record[i])
		}
	}
	return record
}

func serverRow(one *model.ServerResult) row {
	s, server := one.Server, one.Server.Row()
	var notes []string
	for _, what := range one.NotCompared {
		notes = append(notes, "not compared: "+what)
	}
	if len(one.Gaps) > 0 {
		notes = append(notes, one.Gaps[0].Detail)
	}
	return row{
		"machine": server.Machine, "server": server.Name, "client": server.Client, "file": server.File,
		"enabled": yesOrNo(!server.Disabled), "guarded": yesOrNo(server.Guarded),
		"kind": string(server.Kind), "runs": server.Runs, "version": server.Version,
		"verdict": string(one.Verdict), "capabilities": strings.Join(one.AbilityNames(), ", "),
		"tools": s.CountOf(model.ListTools), "prompts": s.CountOf(model.ListPrompts), "resources": s.CountOf(model.ListResources),
		"gaps": strconv.Itoa(len(one.Gaps)), "note": strings.Join(notes, ". "),
	}
}

func itemRow(item model.AgentItem) row {
	cells := row{
		"machine": item.Machine, "server": item.Name, "client": item.Client, "file": item.Position.File, "enabled": "yes",
		"kind": string(item.Kind), "verdict": string(item.Verdict), "note": item.Summary,
	}
	if item.Kind == model.AgentHook {
		cells["runs"], cells["note"] = item.Summary, ""
	}
	return cells
}

func verdictOf(counts model.Summary) string {
	if counts.Reaches(model.SeverityHigh) {
		return string(model.VerdictUnsafe)
	}
	return ""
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

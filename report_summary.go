// The summary and table formats.

package main

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// summaryReport is a line for each server, the gaps, and the verdict.
func (p *textPrinter) summaryReport(r *model.ScanResult) {
	p.lead(r)
	if r.Several {
		p.overview(r)
		p.agentItems(r)
	} else {
		p.line(plainText(strings.Join(r.Servers[0].Server.Facts(), " · ")))
		p.faintLines(skippedAnalyzers(r.Servers[0].Server))
	}
	p.allGaps(r)
	p.closingLine(r)
}

func (p *textPrinter) overview(r *model.ScanResult) {
	var rows [][]textPiece
	for _, one := range r.Servers {
		row := []textPiece{
			{verdictStyle(one.Headline.Tone()), one.Headline.String()}, plainText(r.TitleOf(one.Server)),
			plainText(one.Summary.DescribeCounts()),
		}
		if one.Server.Entry != nil {
			row = append(row, plainText(text.Clip(one.Server.Row().Runs, 40)), faintText(describeEntry(one.Server.Entry)))
		}
		rows = append(rows, row)
	}
	across, onItems := r.SplitFindings()
	if len(across.Findings) > 0 {
		rows = append(rows, tallyRow("across servers", across.Findings))
	}
	if len(r.Agent.AllItems()) > 0 {
		rows = append(rows, tallyRow(r.Agent.String(), onItems.Findings))
	}
	p.columns("", rows)
}

func tallyRow(name string, findings []model.Finding) []textPiece {
	var counts model.Summary
	for _, f := range findings {
		*counts.Count(f.Severity)++
	}
	return []textPiece{plainText(""), plainText(name), plainText(counts.DescribeCounts())}
}

// tableReport is one row for each finding.
func (p *textPrinter) tableReport(r *model.ScanResult) {
	p.lead(r)
	var heading []textPiece
	for _, title := range []string{"SEVERITY", "RULE", "SERVER", "SUBJECT", "LOCATION", "EVIDENCE"} {
		heading = append(heading, textPiece{styleBold, title})
	}
	rows := [][]textPiece{heading}
	for s, f := range r.AllFindings() {
		server, where := "(several)", cmp.Or(f.Location.String(), "-")
		if s != nil {
			server = r.TitleOf(s)
		} else if f.Location.InAgentFiles() {
			server, where = "-", f.Position.String()
		}
		rows = append(rows, []textPiece{
			{severityStyle(f.Severity), f.Severity.String()}, plainText(string(f.Rule)), plainText(text.Clip(server, 30)),
			plainText(text.Clip(cmp.Or(f.Subject, "-"), 40)),
			plainText(text.Clip(where, 60)), plainText(text.Clip(cmp.Or(f.Evidence, f.Title), 80)),
		})
	}
	if !r.Several {
		p.serverHeading(r.Servers[0].Server, false)
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 2, 3)
		}
	}
	if len(rows) > 1 {
		p.columns("", rows)
		p.line()
	}
	p.agentItems(r)
	p.allGaps(r)
	p.closingLine(r)
}

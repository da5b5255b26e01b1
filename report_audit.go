// The text format for several servers: what to do first, and then the findings of all of them by rule.
// -verbose gives each server a section instead.

package main

import (
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

const (
	auditWidth = 100
	mostSteps  = 3
	mostRows   = 40 // findings of one rule that get a line each
)

// auditSteps are the rules whose fixes open the report.
type auditSteps struct{ rules []model.RuleID }

// stepFor numbers the step that gives a finding's fix from 1, and is 0 if none does. It may be called on nil.
func (a *auditSteps) stepFor(f model.Finding) int {
	if a == nil {
		return 0
	}
	return slices.Index(a.rules, f.Rule) + 1
}

func (p *textPrinter) auditReport(r *model.ScanResult) {
	p.width, p.audit = auditWidth, &auditSteps{}
	all := findings.Merged(r)
	p.lead(r)
	p.firstSteps(all.Findings)
	for _, one := range r.Servers {
		if s := one.Server; s.Transport.IsCode() || len(r.Servers) == 1 && !s.EntryOnly() {
			p.serverHeading(s, false)
		}
	}
	p.assessment(&all)
	p.allGaps(r)
	p.skippedInAudit(r)
	p.countQuiet(r)
	p.closingLine(r)
}

// firstSteps gives the fixes of the worst rules. Rules that share a fix, as those for drift do, make one step.
func (p *textPrinter) firstSteps(all []model.Finding) {
	given := map[string]bool{}
	for _, group := range findings.ToActOn(all) {
		f := group[0]
		if given[f.Remediation] || len(p.audit.rules) == mostSteps {
			continue
		}
		if len(given) == 0 {
			p.line(textPiece{styleBold, "Do first"})
		}
		given[f.Remediation], p.audit.rules = true, append(p.audit.rules, f.Rule)
		p.paragraph(textPiece{severityStyle(f.Severity), fmt.Sprintf("  %d. ", len(p.audit.rules))}, "     ",
			plainText(strings.TrimPrefix(text.FirstFew(findings.Subjects(group))+": ", ": ")+f.Remediation))
	}
	if len(given) > 0 {
		p.line()
	}
}

// findingRows gives a line to each finding of a rule: its subject, what was found, its file and its fingerprint.
func (p *textPrinter) findingRows(group []model.Finding) {
	const longestName, shortestFile, gutters = 48, 15, 8
	shown := group[:min(len(group), mostRows)]
	rows := make([][]textPiece, len(shown))
	var widths [4]int
	for i, f := range shown {
		found, file := f.Evidence, ""
		if found == "" && f.Detail != f.Why {
			found = f.Detail
		}
		if f.Position.Known() {
			file = fmt.Sprintf("%s:%d", f.Position.File, f.Position.Line)
		}
		rows[i] = []textPiece{{styleBold, text.Clip(f.Subject, longestName)}, plainText(found), faintText(file), faintText("#" + f.ShortFingerprint())}
		for column, cell := range rows[i] {
			widths[column] = max(widths[column], textWidth(cell.text))
		}
	}
	// The file gives way first, and then the widest of the other two, until the line fits.
	for widths[0]+widths[1]+widths[2]+widths[3]+gutters > p.width {
		if widths[2] > shortestFile {
			widths[2]--
		} else {
			widths[slices.Index(widths[:], max(widths[0], widths[1]))]--
		}
	}
	for _, row := range rows {
		row[0].text, row[1].text, row[2].text = fitEnd(row[0].text, widths[0]), fitEnd(row[1].text, widths[1]), fitStart(row[2].text, widths[2])
	}
	p.columns("  ", rows)
	if rest := group[len(shown):]; len(rest) > 0 {
		p.paragraph(faintText(fmt.Sprintf("  and %d more, in ", len(rest))), "    ", faintText(text.FirstFew(findings.Subjects(rest))))
	}
}

// fitEnd cuts the end of a text that is wider than some columns, and fitStart its start.
func fitEnd(content string, width int) string {
	for n := width - 1; textWidth(content) > width && n > 0; n-- {
		content = text.Clip(content, n)
	}
	return content
}

func fitStart(content string, width int) string {
	for n := width - 1; textWidth(content) > width && n > 0; n-- {
		content = "…" + content[text.SkipRunes(content, len(content), -n):]
	}
	return content
}

// skippedInAudit names once each analyzer that was asked for and did not apply to some servers.
func (p *textPrinter) skippedInAudit(r *model.ScanResult) {
	var lines []string
	servers := map[string][]string{}
	for _, one := range r.Servers {
		for _, line := range skippedAnalyzers(one.Server) {
			if servers[line] == nil {
				lines = append(lines, line)
			}
			servers[line] = append(servers[line], r.TitleOf(one.Server))
		}
	}
	for _, line := range lines {
		p.paragraph(plainText(""), "  ", faintText(line+" ("+text.FirstFew(servers[line])+")"))
	}
}

// countQuiet counts the servers and items that have no finding above a note.
func (p *textPrinter) countQuiet(r *model.ScanResult) {
	servers, items, summaries := 0, &model.AgentSurvey{}, r.ItemSummaries()
	for _, one := range r.Servers {
		if !one.Summary.Reaches(model.SeverityLow) && len(one.Gaps) == 0 && !r.AcrossOnly {
			servers++
		}
	}
	for _, item := range r.Agent.AllItems() {
		if !summaries[item.Name].Reaches(model.SeverityLow) && !item.Partial {
			items.Items = append(items.Items, item)
		}
	}
	if servers+len(items.Items) > 0 {
		p.paragraph(faintText("nothing to act on in "), "  ", faintText(model.DescribeContents(servers, items)+"; -verbose lists them"))
	}
}

// The text format: the headline, each server, and the closing line.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

const (
	pageWidth       = 110 // a quotation is trimmed to this, so that its marks stay under it
	mostInFull      = 3   // findings of one rule
	mostPlacesShown = 3
	mostGapsShown   = 25
	mostGapsOfAKind = 5  // on one server
	mostItemsShown  = 20 // hooks, settings, skills and instruction files
)

func (p *textPrinter) textReport(r *model.ScanResult) {
	if r.Several && !p.verbose {
		p.auditReport(r)
		return
	}
	p.lead(r)
	hasOverview := len(r.Servers) > 1 && r.Servers[0].Server.Entry != nil
	for _, one := range r.Servers {
		if r.AcrossOnly && len(one.Gaps) == 0 {
			continue
		}
		p.serverHeading(one.Server, r.SeveralMachines)
		p.assessment(&one.Assessment)
		if r.Several {
			p.verdictLine(one.Judgement(), one.Summary, one.Coverage())
			p.line()
		}
	}
	across, onItems := r.SplitFindings()
	if len(across.Findings)+len(across.Accepted)+len(across.Gaps) > 0 {
		p.line(textPiece{styleBold, "Across servers"})
		p.line()
		p.assessment(&across)
	}
	if len(r.Agent.AllItems())+len(onItems.Findings) > 0 {
		p.line(textPiece{styleBold, "Hooks, settings, skills and instructions"})
		p.line()
		p.assessment(&onItems)
		p.agentItems(r)
	}
	if hasOverview {
		p.overview(r)
		p.line()
	}
	p.closingLine(r)
}

// lead opens a report with the headline.
func (p *textPrinter) lead(r *model.ScanResult) {
	if r.ListOnly {
		return
	}
	j := r.Judgement()
	p.paragraph(headlinePiece(j.Headline), "  ", plainText(": "+strings.TrimPrefix(j.Why, text.Capitalise(j.String())+": ")))
	p.understood(r)
	p.comparisons(r)
	p.line()
}

func (p *textPrinter) understood(r *model.ScanResult) {
	if r.Understood != "" {
		p.paragraph(faintText("read as "), "  ", faintText(r.Understood))
	}
}

// comparisons says what each changed server has gained and lost.
func (p *textPrinter) comparisons(r *model.ScanResult) {
	for _, one := range r.Servers {
		for _, line := range one.Comparison.Lines() {
			if r.Several {
				line.Label = r.TitleOf(one.Server) + " " + line.Label
			}
			p.paragraph(textPiece{verdictStyle(line.Tone), "  " + line.Label + ": "}, "    ", plainText(line.Text))
		}
	}
}

// agentItems gives a line to each hook, setting, skill and instruction file that has a finding, worst first, and
// counts the others. -list and -verbose show them all.
func (p *textPrinter) agentItems(r *model.ScanResult) {
	items, summaries := r.Agent.WorstFirst(), r.ItemSummaries()
	var rows [][]textPiece
	quiet := 0
	for _, item := range items {
		summary := summaries[item.Name]
		if !r.ListOnly && !p.verbose && !summary.Reaches(model.SeverityInfo) {
			quiet++
			continue
		}
		rows = append(rows, []textPiece{
			{verdictStyle(item.Verdict), string(item.Verdict)}, plainText(string(item.Kind)),
			plainText(fmt.Sprintf("%s:%d", item.Position.File, item.Position.Line)), faintText(text.Clip(item.Brief(), 80)),
		})
	}
	shown := len(rows)
	if !r.ListOnly {
		shown = p.most(mostItemsShown, shown)
	}
	p.columns("", rows[:shown])
	if len(rows) > shown {
		p.line(faintText(fmt.Sprintf("and %d more with findings; -verbose shows them all", len(rows)-shown)))
	}
	if quiet > 0 {
		p.line(faintText(text.Plural(quiet, "item") + " with no finding; -list shows all"))
	}
	if len(items) > 0 {
		p.line()
	}
}

func (p *textPrinter) serverHeading(s *model.Snapshot, severalMachines bool) {
	facts := s.Facts()
	if severalMachines && s.Machine != "" {
		facts[0] += " on " + redact.Shown(s.Machine, 100)
	}
	p.line(textPiece{styleBold, facts[0]}, plainText(" · "+strings.Join(facts[1:], " · ")))
	if s.Address != "" {
		p.line(faintText("target: " + text.Clip(s.Address, 300)))
	}
	if s.Entry != nil {
		p.line(faintText("set up: " + describeEntry(s.Entry)))
	}
	p.faintLines(s.DescribeSupplyChain())
	for _, run := range s.Analyzers {
		if run.Reason != "" && (run.Status == model.AnalyzerCompleted || run.Status == model.AnalyzerPartial) &&
			slices.Contains(model.InspectionAnalyzers, run.Name) {
			if !p.verbose {
				run.Reason, _, _ = strings.Cut(run.Reason, model.ReadableMark)
				run.Reason = text.Clip(run.Reason, 600)
			}
			p.faintLines([]string{run.Name + ": " + run.Reason})
		}
	}
	p.faintLines(skippedAnalyzers(s))
	p.line()
}

// skippedAnalyzers has a line for each analyzer that was asked for and does not apply to the server.
func skippedAnalyzers(s *model.Snapshot) (lines []string) {
	for _, run := range s.Analyzers {
		if run.WasPassedOver() && !s.EntryOnly() &&
			(run.Name == model.OSVAnalyzer || slices.Contains(model.InspectionAnalyzers, run.Name)) {
			lines = append(lines, run.Name+": skipped: "+run.Reason)
		}
	}
	return lines
}

func (p *textPrinter) faintLines(lines []string) {
	for _, line := range lines {
		p.paragraph(plainText(""), "  ", faintText(line))
	}
}

func (p *textPrinter) closingLine(r *model.ScanResult) {
	for _, sentence := range r.DescribeUncompared() {
		p.paragraph(plainText(""), "  ", plainText(sentence))
	}
	if line := r.DescribeBuiltinAdvisories(); line != "" {
		p.paragraph(plainText(""), "  ", faintText(line))
	}
	if r.Agent != nil {
		p.paragraph(plainText(""), "  ", faintText(r.Agent.Scope()))
	}
	if len(r.Agent.AllItems()) > 0 {
		p.paragraph(plainText(""), "  ", textPiece{styleBold, "All of " + model.DescribeContents(len(r.Servers), r.Agent) + ":"})
	} else if r.Several && len(r.Servers) == 0 {
		p.line(textPiece{styleBold, "No server was found"},
			plainText(" in "+text.Plural(len(r.Configurations), "configuration file")+", so nothing was scanned:"))
	} else if r.Several {
		p.line(textPiece{styleBold, "All of " + text.Plural(len(r.Servers), "server") + ":"})
	}
	p.verdictLine(r.Judgement(), r.Summary, r.Coverage())
	if p.nextCommand != "" {
		p.line(plainText("To read what was not read:"))
		p.line(textPiece{styleBold, "  " + p.nextCommand})
	}
}

func (p *textPrinter) verdictLine(j model.Judgement, counts model.Summary, coverage string) {
	facts := []string{"", counts.DescribeCounts(), coverage}
	if j.Score != "" {
		facts = append(facts, "score "+j.Score+"/100")
	}
	p.paragraph(headlinePiece(j.Headline), "  ", plainText(strings.Join(facts, " · ")))
}

// describeEntry returns a phrase such as "Cursor, .cursor/mcp.json:3".
func describeEntry(e *model.ConfigOrigin) string {
	parts := []string{e.Client, "", ""}
	if e.Position.Known() {
		parts[1] = fmt.Sprintf("%s:%d", e.Position.File, e.Position.Line)
	}
	if e.Disabled {
		parts[2] = "disabled"
	} else if e.Guarded {
		parts[2] = "guarded"
	}
	return cmp.Or(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", "), string(e.Scope))
}

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	pageWidth       = 110 // a quotation is trimmed to this, so that its marks stay under it
	mostMinorShown  = 8   // findings of one rule below high
	mostPlacesShown = 3
	mostGapsShown   = 25
)

func (p *textPrinter) textReport(r *scanResult) {
	for _, one := range r.servers {
		if r.acrossOnly && len(one.gaps) == 0 {
			continue
		}
		p.serverHeading(one.server)
		p.assessment(&one.assessment)
		if r.several {
			p.verdictLine(&one.assessment, describeCoverage(len(one.gaps), one))
			p.line()
		}
	}
	if len(r.findings)+len(r.accepted)+len(r.gaps) > 0 {
		p.line(textPiece{styleBold, "Across servers"})
		p.line()
		p.assessment(&r.assessment)
	}
	if len(r.servers) > 1 && r.servers[0].server.entry != nil {
		p.overview(r)
		p.line()
	}
	p.closingLine(r)
}

func (p *textPrinter) serverHeading(s *snapshot) {
	facts := describeServer(s)
	p.line(textPiece{styleBold, facts[0]}, plainText(" · "+strings.Join(facts[1:], " · ")))
	if s.address != "" {
		p.line(faintText("target: " + clip(s.address, 300)))
	}
	if s.entry != nil {
		p.line(faintText("set up: " + describeEntry(s.entry)))
	}
	for _, line := range describeSupplyChain(s) {
		p.line(faintText(line))
	}
	for _, run := range s.analyzers {
		if run.Reason != "" && (run.Status == analyzerCompleted || run.Status == analyzerPartial) && slices.Contains(inspectionAnalyzers, run.Name) {
			p.line(faintText(run.Name + ": " + clip(run.Reason, 600)))
		}
	}
	p.idleFlags(s)
	p.line()
}

// idleFlags names what was asked for and does not apply, so that nobody takes it for done.
func (p *textPrinter) idleFlags(s *snapshot) {
	for _, run := range s.analyzers {
		if run.wasPassedOver() && !s.uninspected() && (run.Name == osvAnalyzer || slices.Contains(inspectionAnalyzers, run.Name)) {
			p.line(faintText(run.Name + ": skipped: " + run.Reason))
		}
	}
}

func (p *textPrinter) assessment(a *assessment) {
	for _, run := range byRule(a.findings) {
		p.ruleFindings(run)
		p.line()
	}
	p.acceptedFindings(a.accepted)
	p.gaps(a.gaps)
}

// ruleFindings prints the findings of one rule under one heading, with its advice once.
func (p *textPrinter) ruleFindings(run []finding) {
	first := run[0]
	heading := " " + first.Title
	switch {
	case len(run) > 1:
		heading += fmt.Sprintf(" (%d findings)", len(run))
	case first.Kind == kindHygiene && first.Places > 1:
		heading += fmt.Sprintf(" (%d places)", first.Places)
	}
	p.line(textPiece{first.Severity.style(), fmt.Sprintf("%s[%s]", first.Severity, first.Rule)}, textPiece{styleBold, heading})

	shown := run
	if first.Severity < severityHigh {
		shown = run[:min(len(run), mostMinorShown)]
	}
	for _, f := range shown {
		p.finding(f)
	}
	if hidden := len(run) - len(shown); hidden > 0 {
		p.line(faintText(fmt.Sprintf("  and %d more; -format table lists them all", hidden)))
	}
	if first.Severity >= severityMedium && first.why != "" {
		p.line(faintText("  why: "), plainText(first.why))
	}
	if first.Severity > severityInfo {
		p.line(faintText("  fix: "), plainText(first.Remediation))
	}
}

func (p *textPrinter) finding(f finding) {
	p.place("  ", place{Subject: f.Subject, Location: f.Location, Position: f.Position})
	// The detail of drift is a word diff, which holds the evidence.
	if f.Check != driftCheckName && (f.Kind != kindHygiene || f.Severity >= severityMedium) {
		p.quotation(f)
	}
	if f.Detail != f.why {
		p.line(plainText("    " + f.Detail))
	}
	for _, step := range f.Trace {
		p.line(faintText("    → "+step.position.String()+" "), plainText(step.Note))
	}
	related := f.Related[:min(len(f.Related), mostPlacesShown)]
	for _, other := range related {
		p.place("    also ", other)
	}
	if more := f.Places - 1 - len(related); more > 0 {
		p.line(faintText("    and " + plural(more, "more place")))
	}
}

func (p *textPrinter) place(indent string, at place) {
	name := strings.Trim(at.Server+" › "+at.Subject, " ›")
	where := ""
	if at.Location != "" && at.Location != at.Subject {
		where = " at " + at.Location
	}
	if at.Position.known() {
		where += " (" + at.Position.String() + ")"
	}
	if name == "" {
		where = strings.TrimPrefix(where, " ")
	}
	if name+where != "" {
		p.line(faintText(indent), textPiece{styleBold, name}, faintText(where))
	}
}

// quotation shows the offending words in their context, marked by colour or by carets.
func (p *textPrinter) quotation(f finding) {
	if f.Evidence == "" {
		return
	}
	const margin = "    │ "
	before, after := f.Context.Before, f.Context.After
	// The longer side gives way, a character at a time.
	for textWidth(margin+before+f.Evidence+after) > pageWidth && strings.Trim(before+after, "…") != "" {
		left, right := strings.TrimPrefix(before, "…"), strings.TrimSuffix(after, "…")
		if len(left) > len(right) {
			before = "…" + left[skipRunes(left, 0, 1):]
		} else {
			after = right[:skipRunes(right, len(right), -1)] + "…"
		}
	}
	p.line(faintText(margin+before), textPiece{f.Severity.style(), f.Evidence}, faintText(after))
	if !p.colour && strings.Trim(before+after, "…") != "" {
		p.line(plainText(margin + strings.Repeat(" ", textWidth(before)) + strings.Repeat("^", textWidth(f.Evidence))))
	}
}

// acceptedFindings gives a line to each run of findings that share a rule and a reason.
func (p *textPrinter) acceptedFindings(accepted []acceptedFinding) {
	if len(accepted) == 0 {
		return
	}
	for lines := 0; len(accepted) > 0 && lines < mostGapsShown; lines++ {
		first := accepted[0]
		var subjects []string
		for ; len(accepted) > 0 && accepted[0].Rule == first.Rule && accepted[0].Reason == first.Reason; accepted = accepted[1:] {
			subjects = append(subjects, cmp.Or(accepted[0].Subject, accepted[0].Location))
		}
		named := firstFew(subjects)
		if len(subjects) <= mostPlacesShown && first.Kind == kindHygiene && first.Places > 1 {
			named = plural(first.Places, "place")
		}
		p.line(faintText(fmt.Sprintf("accepted[%s] %s: %s", first.Rule, named, first.Reason)))
	}
	if len(accepted) > 0 {
		p.line(faintText(fmt.Sprintf("and %d more accepted; -format json lists them all", len(accepted))))
	}
	p.line()
}

func (p *textPrinter) gaps(gaps []gap) {
	for _, g := range gaps[:min(len(gaps), mostGapsShown)] {
		p.gap(serverGap{gap: g})
	}
	p.moreGaps(len(gaps) - mostGapsShown)
	if len(gaps) > 0 {
		p.line()
	}
}

func (p *textPrinter) gap(g serverGap) {
	where := ""
	for _, part := range []string{forPeople(g.Server, 300), g.Location} {
		if part != "" && !strings.HasPrefix(g.Detail, part+":") {
			where += part + ": "
		}
	}
	lines := strings.Split(g.Detail, "\n")
	p.line(textPiece{styleYellow, "gap[" + string(g.Reason) + "] "}, plainText(where+lines[0]))
	for _, line := range lines[1:] {
		p.line(faintText("  │ " + line))
	}
}

func (p *textPrinter) closingLine(r *scanResult) {
	if r.several && len(r.servers) == 0 {
		p.line(textPiece{styleBold, "No server was found"}, plainText(" in "+plural(len(r.configurations), "configuration file")+", so nothing was scanned:"))
	} else if r.several {
		p.line(textPiece{styleBold, "All of " + plural(len(r.servers), "server") + ":"})
	}
	p.verdictLine(&r.assessment, describeCoverage(len(r.allGaps()), r.servers...))
}

func (p *textPrinter) verdictLine(a *assessment, coverage string) {
	p.line(textPiece{a.verdict.style(), strings.ToUpper(string(a.verdict))},
		plainText(fmt.Sprintf(" · score %d/100 (%s) · %s · %s", a.summary.Score, a.summary.Band, describeCounts(a.summary), coverage)))
}

// summaryReport is a line for each server, the gaps, and the verdict.
func (p *textPrinter) summaryReport(r *scanResult) {
	if r.several {
		p.overview(r)
	} else {
		p.line(plainText(strings.Join(describeServer(r.servers[0].server), " · ")))
		p.idleFlags(r.servers[0].server)
	}
	p.allGaps(r)
	p.closingLine(r)
}

func (p *textPrinter) overview(r *scanResult) {
	var rows [][]textPiece
	for _, one := range r.servers {
		row := []textPiece{{one.verdict.style(), string(one.verdict)}, plainText(serverTitle(one.server)), plainText(describeCounts(one.summary))}
		if one.server.entry != nil {
			row = append(row, faintText(describeEntry(one.server.entry)))
		}
		rows = append(rows, row)
	}
	if len(r.findings) > 0 {
		var across summary
		for _, f := range r.findings {
			*across.count(f.Severity)++
		}
		rows = append(rows, []textPiece{plainText(""), plainText("across servers"), plainText(describeCounts(across))})
	}
	p.columns("", rows)
}

// describeEntry spells "Cursor, .cursor/mcp.json:3".
func describeEntry(e *configOrigin) string {
	parts := []string{e.Client, "", ""}
	if e.Position.known() {
		parts[1] = fmt.Sprintf("%s:%d", e.Position.File, e.Position.Line)
	}
	if e.Disabled {
		parts[2] = "disabled"
	}
	return cmp.Or(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", "), string(e.Scope))
}

// allGaps gives one line to a gap that several servers share, such as the want of consent.
func (p *textPrinter) allGaps(r *scanResult) {
	var distinct []serverGap
	sharers := map[gap][]string{}
	unplaced := func(g serverGap) gap { return gap{Reason: g.Reason, Detail: g.Detail} }
	for _, g := range r.allGaps() {
		names := sharers[unplaced(g)]
		if len(names) == 0 || names[0] == g.Server {
			distinct = append(distinct, g)
		}
		if len(names) == 0 || names[len(names)-1] != g.Server {
			sharers[unplaced(g)] = append(names, g.Server)
		}
	}
	for _, g := range distinct[:min(len(distinct), mostGapsShown)] {
		if names := sharers[unplaced(g)]; len(names) > 1 {
			g.Server, g.Location = firstFew(names), ""
		}
		p.gap(g)
	}
	p.moreGaps(len(distinct) - mostGapsShown)
}

func (p *textPrinter) moreGaps(more int) {
	if more > 0 {
		p.line(faintText("and " + plural(more, "more gap") + "; -format json lists them all"))
	}
}

// firstFew spells "a, b, c and 4 more".
func firstFew(names []string) string {
	named := strings.Join(names[:min(len(names), mostPlacesShown)], ", ")
	if more := len(names) - mostPlacesShown; more > 0 {
		named += fmt.Sprintf(" and %d more", more)
	}
	return named
}

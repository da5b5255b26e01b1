package main

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

const (
	pageWidth       = 110 // a quotation is trimmed to this, so that its marks stay under it
	mostMinorShown  = 8   // findings of one rule below high
	mostPlacesShown = 3
	mostGapsShown   = 25
	mostItemsShown  = 20 // hooks, settings, skills and instruction files
)

func (p *textPrinter) textReport(r *model.ScanResult) {
	for _, one := range r.Servers {
		if r.AcrossOnly && len(one.Gaps) == 0 {
			continue
		}
		p.serverHeading(one.Server)
		p.assessment(&one.Assessment)
		if r.Several {
			p.verdictLine(&one.Assessment, describeCoverage(len(one.Gaps), one))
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
		p.agentItems(r.Agent, mostItemsShown)
	}
	if len(r.Servers) > 1 && r.Servers[0].Server.Entry != nil {
		p.overview(r)
		p.line()
	}
	p.closingLine(r)
}

// agentItems gives a line to each of the first hooks, settings, skills and instruction files, worst first.
func (p *textPrinter) agentItems(survey *model.AgentSurvey, most int) {
	items := survey.WorstFirst()
	var rows [][]textPiece
	for _, item := range items[:min(len(items), most)] {
		rows = append(rows, []textPiece{
			{verdictStyle(item.Verdict), string(item.Verdict)}, plainText(string(item.Kind)),
			plainText(fmt.Sprintf("%s:%d", item.Position.File, item.Position.Line)), faintText(text.Clip(item.Brief(), 80)),
		})
	}
	p.columns("", rows)
	if len(items) > most {
		p.line(faintText(fmt.Sprintf("and %d more; -list shows them all", len(items)-most)))
	}
	if len(items) > 0 {
		p.line()
	}
}

func (p *textPrinter) serverHeading(s *model.Snapshot) {
	facts := describeServer(s)
	p.line(textPiece{styleBold, facts[0]}, plainText(" · "+strings.Join(facts[1:], " · ")))
	if s.Address != "" {
		p.line(faintText("target: " + text.Clip(s.Address, 300)))
	}
	if s.Entry != nil {
		p.line(faintText("set up: " + describeEntry(s.Entry)))
	}
	for _, line := range describeSupplyChain(s) {
		p.line(faintText(line))
	}
	for _, run := range s.Analyzers {
		if run.Reason != "" && (run.Status == model.AnalyzerCompleted || run.Status == model.AnalyzerPartial) &&
			slices.Contains(model.InspectionAnalyzers, run.Name) {
			p.line(faintText(run.Name + ": " + text.Clip(run.Reason, 600)))
		}
	}
	p.idleFlags(s)
	p.line()
}

// idleFlags names what was asked for and does not apply, so that nobody takes it for done.
func (p *textPrinter) idleFlags(s *model.Snapshot) {
	for _, run := range s.Analyzers {
		if run.WasPassedOver() && !s.EntryOnly() &&
			(run.Name == model.OSVAnalyzer || slices.Contains(model.InspectionAnalyzers, run.Name)) {
			p.line(faintText(run.Name + ": skipped: " + run.Reason))
		}
	}
}

func (p *textPrinter) assessment(a *model.Assessment) {
	for _, run := range byRule(a.Findings) {
		p.ruleFindings(run)
		p.line()
	}
	p.acceptedFindings(a.Accepted)
	p.gaps(a.Gaps)
}

// ruleFindings prints the findings of one rule under one heading, with its advice once.
func (p *textPrinter) ruleFindings(run []model.Finding) {
	first := run[0]
	heading := " " + first.Title
	switch {
	case len(run) > 1:
		heading += fmt.Sprintf(" (%d findings)", len(run))
	case first.Kind == model.KindHygiene && first.Places > 1:
		heading += fmt.Sprintf(" (%d places)", first.Places)
	}
	p.line(textPiece{severityStyle(first.Severity), fmt.Sprintf("%s[%s]", first.Severity, first.Rule)},
		textPiece{styleBold, heading})

	shown := run
	if first.Severity < model.SeverityHigh {
		shown = run[:min(len(run), mostMinorShown)]
	}
	for _, f := range shown {
		p.finding(f)
	}
	if hidden := len(run) - len(shown); hidden > 0 {
		p.line(faintText(fmt.Sprintf("  and %d more; -format table lists them all", hidden)))
	}
	if first.Severity >= model.SeverityMedium && first.Why != "" {
		p.line(faintText("  why: "), plainText(first.Why))
	}
	if first.Severity > model.SeverityInfo {
		p.line(faintText("  fix: "), plainText(first.Remediation))
	}
}

func (p *textPrinter) finding(f model.Finding) {
	p.place("  ", model.Place{Subject: f.Subject, Location: f.Location, Position: f.Position})
	// The detail of drift is a word diff, which holds the evidence.
	if f.Check != driftCheck.Name && (f.Kind != model.KindHygiene || f.Severity >= model.SeverityMedium) {
		p.quotation(f)
	}
	if f.Detail != f.Why {
		p.line(plainText("    " + f.Detail))
	}
	for _, step := range f.Trace {
		p.line(faintText("    → "+step.Position.String()+" "), plainText(step.Note))
	}
	related := f.Related[:min(len(f.Related), mostPlacesShown)]
	for _, other := range related {
		p.place("    also ", other)
	}
	if more := f.Places - 1 - len(related); more > 0 {
		p.line(faintText("    and " + text.Plural(more, "more place")))
	}
}

func (p *textPrinter) place(indent string, at model.Place) {
	name := strings.Trim(at.Server+" › "+at.Subject, " ›")
	where := ""
	if location := at.Location.String(); location != "" && location != at.Subject && !at.Location.InAgentFiles() {
		where = " at " + location
	}
	if at.Position.Known() {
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
func (p *textPrinter) quotation(f model.Finding) {
	if f.Evidence == "" {
		return
	}
	const margin = "    │ "
	before, after := f.Context.Before, f.Context.After
	// The longer side gives way, a character at a time.
	for textWidth(margin+before+f.Evidence+after) > pageWidth && strings.Trim(before+after, "…") != "" {
		left, right := strings.TrimPrefix(before, "…"), strings.TrimSuffix(after, "…")
		if len(left) > len(right) {
			before = "…" + left[text.SkipRunes(left, 0, 1):]
		} else {
			after = right[:text.SkipRunes(right, len(right), -1)] + "…"
		}
	}
	p.line(faintText(margin+before), textPiece{severityStyle(f.Severity), f.Evidence}, faintText(after))
	if !p.colour && strings.Trim(before+after, "…") != "" {
		p.line(plainText(margin + strings.Repeat(" ", textWidth(before)) + strings.Repeat("^", textWidth(f.Evidence))))
	}
}

// acceptedFindings gives a line to each run of findings that share a rule and a reason.
func (p *textPrinter) acceptedFindings(accepted []model.AcceptedFinding) {
	if len(accepted) == 0 {
		return
	}
	for lines := 0; len(accepted) > 0 && lines < mostGapsShown; lines++ {
		first := accepted[0]
		var subjects []string
		for ; len(accepted) > 0 && accepted[0].Rule == first.Rule && accepted[0].Reason == first.Reason; accepted = accepted[1:] {
			subjects = append(subjects, cmp.Or(accepted[0].Subject, accepted[0].Location.String()))
		}
		named := firstFew(subjects)
		if len(subjects) <= mostPlacesShown && first.Kind == model.KindHygiene && first.Places > 1 {
			named = text.Plural(first.Places, "place")
		}
		p.line(faintText(fmt.Sprintf("accepted[%s] %s: %s", first.Rule, named, first.Reason)))
	}
	if len(accepted) > 0 {
		p.line(faintText(fmt.Sprintf("and %d more accepted; -format json lists them all", len(accepted))))
	}
	p.line()
}

func (p *textPrinter) gaps(gaps []model.Gap) {
	for _, g := range gaps[:min(len(gaps), mostGapsShown)] {
		p.gap(model.ServerGap{Gap: g})
	}
	p.moreGaps(len(gaps) - mostGapsShown)
	if len(gaps) > 0 {
		p.line()
	}
}

func (p *textPrinter) gap(g model.ServerGap) {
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

func (p *textPrinter) closingLine(r *model.ScanResult) {
	for _, sentence := range describeUncompared(r) {
		p.line(plainText(sentence))
	}
	if r.Agent != nil {
		p.line(faintText(r.Agent.Scope()))
	}
	if len(r.Agent.AllItems()) > 0 {
		p.line(textPiece{styleBold, "All of " + describeContents(len(r.Servers), r.Agent) + ":"})
	} else if r.Several && len(r.Servers) == 0 {
		p.line(textPiece{styleBold, "No server was found"},
			plainText(" in "+text.Plural(len(r.Configurations), "configuration file")+", so nothing was scanned:"))
	} else if r.Several {
		p.line(textPiece{styleBold, "All of " + text.Plural(len(r.Servers), "server") + ":"})
	}
	p.verdictLine(&r.Assessment, describeCoverage(len(r.AllGaps()), r.Servers...))
}

func (p *textPrinter) verdictLine(a *model.Assessment, coverage string) {
	p.line(textPiece{verdictStyle(a.Verdict), strings.ToUpper(string(a.Verdict))},
		plainText(fmt.Sprintf(" · score %d/100 (%s) · %s · %s", a.Summary.Score, a.Summary.Band,
			describeCounts(a.Summary), coverage)))
}

// summaryReport is a line for each server, the gaps, and the verdict.
func (p *textPrinter) summaryReport(r *model.ScanResult) {
	if r.Several {
		p.overview(r)
		p.agentItems(r.Agent, mostItemsShown)
	} else {
		p.line(plainText(strings.Join(describeServer(r.Servers[0].Server), " · ")))
		p.idleFlags(r.Servers[0].Server)
	}
	p.allGaps(r)
	p.closingLine(r)
}

func (p *textPrinter) overview(r *model.ScanResult) {
	var rows [][]textPiece
	for _, one := range r.Servers {
		row := []textPiece{
			{verdictStyle(one.Verdict), string(one.Verdict)}, plainText(serverTitle(one.Server)),
			plainText(describeCounts(one.Summary)),
		}
		if one.Server.Entry != nil {
			row = append(row, faintText(describeEntry(one.Server.Entry)))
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
	return []textPiece{plainText(""), plainText(name), plainText(describeCounts(counts))}
}

// describeEntry spells "Cursor, .cursor/mcp.json:3".
func describeEntry(e *model.ConfigOrigin) string {
	parts := []string{e.Client, "", ""}
	if e.Position.Known() {
		parts[1] = fmt.Sprintf("%s:%d", e.Position.File, e.Position.Line)
	}
	if e.Disabled {
		parts[2] = "disabled"
	}
	return cmp.Or(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", "), string(e.Scope))
}

// allGaps gives one line to a gap that several servers share, such as the want of consent.
func (p *textPrinter) allGaps(r *model.ScanResult) {
	var distinct []model.ServerGap
	sharers := map[model.Gap][]string{}
	unplaced := func(g model.ServerGap) model.Gap { return model.Gap{Reason: g.Reason, Detail: g.Detail} }
	for _, g := range r.AllGaps() {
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
		p.line(faintText("and " + text.Plural(more, "more gap") + "; -format json lists them all"))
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

// tableReport is one row for each finding.
func (p *textPrinter) tableReport(r *model.ScanResult) {
	var heading []textPiece
	for _, title := range []string{"SEVERITY", "RULE", "SERVER", "SUBJECT", "LOCATION", "EVIDENCE"} {
		heading = append(heading, textPiece{styleBold, title})
	}
	rows := [][]textPiece{heading}
	for s, f := range r.AllFindings() {
		server, where := "(several)", cmp.Or(f.Location.String(), "-")
		if s != nil {
			server = serverTitle(s)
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
		p.serverHeading(r.Servers[0].Server)
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 2, 3)
		}
	}
	if len(rows) > 1 {
		p.columns("", rows)
		p.line()
	}
	p.agentItems(r.Agent, mostItemsShown)
	p.allGaps(r)
	p.closingLine(r)
}

// inventoryReport is what -list shows people: each definition on a line.
func (p *textPrinter) inventoryReport(r *model.ScanResult) {
	for _, one := range r.Servers {
		s := one.Server
		p.serverHeading(s)
		if text := s.Instructions.Str(); text != "" {
			p.line(textPiece{styleBold, "instructions"})
			p.line(plainText("  " + firstWords(text)))
			p.line()
		}
		for _, kind := range model.ListKinds {
			p.inventoryList(kind, s.Lists[kind].Items)
		}
	}
	if r.Agent != nil {
		p.agentItems(r.Agent, len(r.Agent.Items))
		p.line(faintText(r.Agent.Scope()))
	}
	p.allGaps(r)
	p.line(faintText("Inventory only: nothing was checked."))
}

func (p *textPrinter) inventoryList(kind model.ListKind, items []model.Definition) {
	if len(items) == 0 {
		return
	}
	var rows [][]textPiece
	for _, d := range items {
		row := []textPiece{plainText(forPeople(d.Name(), 64))}
		if kind == model.ListResources || kind == model.ListTemplates {
			row = append(row, plainText(forPeople(cmp.Or(d.Value.Get("uri").Str(), d.Value.Get("uriTemplate").Str()), 80)))
		}
		rows = append(rows, append(row, faintText(firstWords(d.Value.Get("description").Str()))))
	}
	p.line(textPiece{styleBold, text.Plural(len(items), kind.Noun())})
	p.columns("  ", rows)
	p.line()
}

func firstWords(content string) string {
	return text.Clip(strings.Join(strings.Fields(forPeople(content, 1000)), " "), 100)
}

// describeSupplyChain says, a line each, which archives were read and which advisories they were compared with.
func describeSupplyChain(s *model.Snapshot) []string {
	var lines []string
	if s.Origin != nil {
		for _, archive := range s.Origin.Archives {
			state := "not verified"
			if archive.Verified {
				state = "verified with " + s.Origin.Registry
			}
			lines = append(lines, "archive: "+forPeople(archive.File, 120)+", "+state, "digest: "+archive.Digest)
		}
	}
	if s.Code != nil {
		lines = append(lines, describeCode(s.Code)...)
	}
	if s.Advisories != nil {
		lines = append(lines, "advisories: "+s.Advisories.String())
	} else if s.Transport.IsCode() || s.Code != nil {
		lines = append(lines, "advisories: none looked up (they need dependencies, and -osv-db PATH or -osv-online)")
	}
	return lines
}

// describeCode says which packages hold the server, and which hosts their code names.
func describeCode(code *model.CodeRecord) (lines []string) {
	var followed []string
	for _, unit := range code.Dependencies {
		if unit.HoldsServer {
			followed = append(followed, forPeople(unit.Label(), 120))
		}
	}
	if len(followed) > 0 {
		lines = append(lines, "followed into: "+firstFew(followed))
	}
	const mostHosts = 12
	if hosts := code.ServerHosts(); len(hosts) > mostHosts {
		lines = append(lines, fmt.Sprintf("hosts in the code: %s and %d more (all in -json)",
			forPeople(strings.Join(hosts[:mostHosts], ", "), 1000), len(hosts)-mostHosts))
	} else if len(hosts) > 0 {
		lines = append(lines, "hosts in the code: "+forPeople(strings.Join(hosts, ", "), 1000))
	}
	return lines
}

// A textStyle is the parameters of an SGR escape sequence.
type textStyle string

const (
	stylePlain  textStyle = ""
	styleBold   textStyle = "1"
	styleFaint  textStyle = "2"
	styleRed    textStyle = "1;31"
	styleGreen  textStyle = "1;32"
	styleYellow textStyle = "1;33"
	styleCyan   textStyle = "36"
)

func severityStyle(s model.Severity) textStyle {
	return [...]textStyle{styleFaint, styleCyan, styleYellow, styleRed, styleRed}[s]
}

func verdictStyle(v model.Verdict) textStyle {
	return map[model.Verdict]textStyle{
		model.VerdictSafe: styleGreen, model.VerdictUnsafe: styleRed, model.VerdictUnknown: styleYellow,
	}[v]
}

// A textPiece is part of a line, not yet escaped.
type textPiece struct {
	style textStyle
	text  string
}

func plainText(text string) textPiece { return textPiece{stylePlain, text} }
func faintText(text string) textPiece { return textPiece{styleFaint, text} }

// A textPrinter writes the formats meant for a terminal. All text passes
// through line, which escapes it, so no caller can forget to.
type textPrinter struct {
	out    *bufio.Writer
	colour bool
}

func (p *textPrinter) line(pieces ...textPiece) {
	var b strings.Builder
	for _, piece := range pieces {
		switch {
		case !p.colour:
			b.WriteString(piece.text)
		case piece.style == stylePlain:
			b.WriteString(text.Visible(piece.text))
		default:
			b.WriteString("\x1b[" + string(piece.style) + "m" + text.Visible(piece.text) + "\x1b[0m")
		}
	}
	content := b.String()
	if !p.colour {
		content = text.Visible(content) // as a whole, since a log reads a command across pieces
	}
	p.out.WriteString(strings.TrimRight(content, " ") + "\n")
}

// columns prints rows with each column padded to its widest cell.
func (p *textPrinter) columns(indent string, rows [][]textPiece) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], textWidth(cell.text))
		}
	}
	for _, row := range rows {
		pieces := []textPiece{plainText(indent)}
		for i, cell := range row {
			if i > 0 {
				pieces = append(pieces, plainText(strings.Repeat(" ", widths[i-1]-textWidth(row[i-1].text)+2)))
			}
			pieces = append(pieces, cell)
		}
		p.line(pieces...)
	}
}

// textWidth estimates the terminal columns that text takes once it is made visible.
func textWidth(content string) int {
	width := 0
	for _, r := range text.Visible(content) {
		switch {
		case r < 0x300:
			width++
		case unicode.Is(unicode.Mn, r):
		case unicode.In(r, unicode.Han, unicode.Hangul), 0x3000 <= r && r <= 0x30ff,
			0xff01 <= r && r <= 0xff60, 0x1f300 <= r && r <= 0x1faff:
			width += 2
		default:
			width++
		}
	}
	return width
}

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcpvet/internal/findings"
	"mcpvet/internal/limits"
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

// most is how many of something to show, of which there are all.
func (p *textPrinter) most(folded, all int) int {
	if p.verbose {
		return all
	}
	return min(folded, all)
}

func (p *textPrinter) textReport(r *model.ScanResult) {
	p.lead(r)
	hasOverview := len(r.Servers) > 1 && r.Servers[0].Server.Entry != nil
	for _, one := range r.Servers {
		saysNothing := len(one.Findings)+len(one.Accepted)+len(one.Gaps) == 0
		if saysNothing && (r.AcrossOnly || hasOverview && !p.verbose) {
			continue
		}
		p.serverHeading(one.Server, r.SeveralMachines)
		p.assessment(&one.Assessment)
		if r.Several {
			p.verdictLine(judgeServer(one), one.Summary, describeCoverage(len(one.Gaps), one))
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
		p.agentItems(r.Agent, p.most(mostItemsShown, len(r.Agent.AllItems())))
	}
	if hasOverview {
		p.overview(r)
		p.line()
	}
	p.closingLine(r)
}

// lead opens a report with the decision.
func (p *textPrinter) lead(r *model.ScanResult) {
	if r.ListOnly {
		return
	}
	j := judgeScan(r)
	p.line(j.word(), plainText(": "+strings.TrimPrefix(j.Why, capitalise(j.String())+": ")))
	p.line()
}

func (s standing) word() textPiece {
	return textPiece{verdictStyle(s.tone()), strings.ToUpper(s.String())}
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

func (p *textPrinter) serverHeading(s *model.Snapshot, severalMachines bool) {
	facts := describeServer(s)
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
	var brief [][]model.Finding
	var hygiene []string
	for _, run := range inReadingOrder(a.Findings) {
		switch f := run[0]; {
		case p.verbose || f.Severity >= model.SeverityHigh || model.IsDrift(f) || f.Check == model.PolicyCheck.Name,
			f.Severity == model.SeverityMedium && !isPower(f):
			p.ruleFindings(run)
			p.line()
		case f.Kind != model.KindHygiene:
			brief = append(brief, run)
		case f.Places > 1:
			hygiene = append(hygiene, fmt.Sprintf("%s (%d places)", f.Rule, f.Places))
		default:
			hygiene = append(hygiene, string(f.Rule))
		}
	}
	for _, run := range brief {
		p.briefFindings(run)
	}
	if len(hygiene) > 0 {
		p.line(faintText("hygiene: " + strings.Join(hygiene, ", ") + "; -verbose shows all in full"))
	}
	if len(brief)+len(hygiene) > 0 {
		p.line()
	}
	p.acceptedFindings(a.Accepted)
	p.gaps(a.Gaps)
}

// briefFindings gives one line to the findings of a minor rule.
func (p *textPrinter) briefFindings(run []model.Finding) {
	f, about := run[0], text.FirstFew(subjectsIn(run))
	if len(run) == 1 && f.Detail != f.Why && !isPower(f) {
		about = strings.TrimPrefix(about+". "+text.Clip(f.Detail, 160), ". ")
	}
	p.line(ruleLabel(f), plainText(" "+f.Title), faintText(strings.TrimSuffix(": "+about, ": ")))
}

func ruleLabel(f model.Finding) textPiece {
	return textPiece{severityStyle(f.Severity), fmt.Sprintf("%s[%s]", f.Severity, f.Rule)}
}

// subjectsIn lists, once each, the subjects that findings stand for.
func subjectsIn(findings []model.Finding) (subjects []string) {
	seen := map[string]bool{"": true}
	for _, f := range findings {
		for _, subject := range f.Subjects() {
			if !seen[subject] {
				seen[subject], subjects = true, append(subjects, subject)
			}
		}
	}
	return subjects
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
	p.line(ruleLabel(first), textPiece{styleBold, heading})

	switch {
	case model.IsDrift(first):
		p.changes(run)
	case first.Severity >= model.SeverityHigh && !isPower(first):
		p.foldedFindings(run, mostInFull, len(run))
	default:
		p.foldedFindings(run, 1, mostPlacesShown)
	}
	if first.Severity >= model.SeverityMedium && first.Why != "" {
		p.line(faintText("  why: "), plainText(first.Why))
	}
	if first.Severity > model.SeverityInfo {
		p.line(faintText("  fix: "), plainText(first.Remediation))
	}
}

// foldedFindings prints the first findings in full, and only the places of the next.
func (p *textPrinter) foldedFindings(run []model.Finding, inFull, placed int) {
	inFull, placed = p.most(inFull, len(run)), p.most(placed, len(run))
	for _, f := range run[:inFull] {
		p.finding(f)
	}
	for _, f := range run[inFull:placed] {
		p.placeOf(f)
	}
	if rest := run[placed:]; len(rest) > 0 {
		p.line(faintText(fmt.Sprintf("  and %d more, in %s", len(rest), cmp.Or(text.FirstFew(subjectsIn(rest)), "other places"))))
	}
}

// changes prints every distinct edit. One that was made in many places is shown once.
func (p *textPrinter) changes(run []model.Finding) {
	differ := text.WordDiffer{Effort: limits.DiffEffort}
	var groups [][]model.Finding
	index := map[string]int{}
	for _, f := range run {
		edit := editIn(f, &differ)
		if i, seen := index[edit]; seen && edit != "" && !p.verbose {
			groups[i] = append(groups[i], f)
		} else {
			index[edit], groups = len(groups), append(groups, []model.Finding{f})
		}
	}
	for _, group := range groups {
		p.finding(group[0])
		if rest := group[1:]; len(rest) > 0 {
			p.line(faintText("    the same edit in " + text.Plural(len(rest), "more place") + ": " + text.FirstFew(subjectsIn(rest))))
		}
	}
}

// editIn spells the words that a change takes and gives. It is empty if the finding does not hold both sides whole.
func editIn(f model.Finding, differ *text.WordDiffer) string {
	before, after := f.Change.Before, f.Change.After
	if max(len(before), len(after)) >= findings.LongestDetail || strings.Contains(before+after, redact.Redacted) {
		return ""
	}
	var edit []byte
	for _, h := range differ.Hunks(before, after) {
		edit = text.AppendFields(edit, before[h.Before.Start:h.Before.End], after[h.After.Start:h.After.End])
	}
	return string(edit)
}

func (p *textPrinter) finding(f model.Finding) {
	p.placeOf(f)
	// The detail of drift is a word diff, which holds the evidence.
	if !model.IsDrift(f) && (f.Kind != model.KindHygiene || f.Severity >= model.SeverityMedium) {
		p.quotation(f)
	}
	if f.Detail != f.Why {
		p.line(plainText("    " + f.Detail))
	}
	for i, step := range f.Trace {
		if p.verbose || i == 0 || i == len(f.Trace)-1 {
			p.line(faintText("    → "+step.Position.String()+" "), plainText(step.Note))
		}
	}
	related := f.Related[:p.most(mostPlacesShown, len(f.Related))]
	if others := subjectsIn([]model.Finding{f}); len(others) > 1 && !p.verbose {
		p.line(faintText("    also in " + text.FirstFew(others[1:])))
		return
	}
	for _, other := range related {
		p.place("    also ", other, "")
	}
	if more := f.Places - 1 - len(related); more > 0 {
		p.line(faintText("    and " + text.Plural(more, "more place")))
	}
}

func (p *textPrinter) placeOf(f model.Finding) {
	mark := " #" + f.ShortFingerprint()
	if len(f.Machines) > 0 {
		mark = " on " + redact.Shown(text.FirstFew(f.Machines), 300) + mark
	}
	p.place("  ", model.Place{Subject: f.Subject, Location: f.Location, Position: f.Position}, mark)
}

func (p *textPrinter) place(indent string, at model.Place, mark string) {
	name := strings.Trim(at.Server+" › "+at.Subject, " ›")
	where := ""
	if location := at.Location.String(); location != "" && location != at.Subject && !at.Location.InAgentFiles() {
		where = " at " + location
	}
	if at.Position.Known() {
		where += " (" + at.Position.String() + ")"
	}
	where += mark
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
	for lines := p.most(mostGapsShown, len(accepted)); len(accepted) > 0 && lines > 0; lines-- {
		first := accepted[0]
		var subjects []string
		for ; len(accepted) > 0 && accepted[0].Rule == first.Rule && accepted[0].Reason == first.Reason; accepted = accepted[1:] {
			subjects = append(subjects, cmp.Or(accepted[0].Subject, accepted[0].Location.String()))
		}
		named := text.FirstFew(subjects)
		if len(subjects) <= mostPlacesShown && first.Kind == model.KindHygiene && first.Places > 1 {
			named = text.Plural(first.Places, "place")
		}
		p.line(faintText(fmt.Sprintf("accepted[%s] %s: %s", first.Rule, named, first.Reason)))
	}
	if len(accepted) > 0 {
		p.line(faintText(fmt.Sprintf("and %d more accepted; -verbose lists them all", len(accepted))))
	}
	p.line()
}

func (p *textPrinter) gaps(gaps []model.Gap) {
	shown, hidden := map[model.GapReason]int{}, 0
	for _, g := range gaps {
		if shown[g.Reason]++; p.verbose || shown[g.Reason] <= mostGapsOfAKind {
			p.gap(model.ServerGap{Gap: g})
		} else {
			hidden++
		}
	}
	p.moreGaps(hidden)
	if len(gaps) > 0 {
		p.line()
	}
}

func (p *textPrinter) gap(g model.ServerGap) {
	where := ""
	for _, part := range []string{redact.Shown(g.Server, 300), g.Location} {
		if part != "" && !strings.HasPrefix(g.Detail, part+":") {
			where += part + ": "
		}
	}
	lines := strings.Split(g.Detail, "\n")
	p.line(textPiece{styleYellow, "gap[" + string(g.Reason) + "] "}, plainText(where+lines[0]))
	for _, line := range lines[1:] {
		p.line(faintText("  │ " + line))
	}
	if g.Accepted != "" {
		p.line(faintText("  accepted: " + g.Accepted))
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
		p.line(textPiece{styleBold, "All of " + model.DescribeContents(len(r.Servers), r.Agent) + ":"})
	} else if r.Several && len(r.Servers) == 0 {
		p.line(textPiece{styleBold, "No server was found"},
			plainText(" in "+text.Plural(len(r.Configurations), "configuration file")+", so nothing was scanned:"))
	} else if r.Several {
		p.line(textPiece{styleBold, "All of " + text.Plural(len(r.Servers), "server") + ":"})
	}
	p.verdictLine(judgeScan(r), r.Summary, describeScanCoverage(r))
}

func (p *textPrinter) verdictLine(j judgement, counts model.Summary, coverage string) {
	facts := []string{"", describeCounts(counts), coverage}
	if j.Score != "" {
		facts = append(facts, "score "+j.Score+"/100")
	}
	p.line(j.word(), plainText(strings.Join(facts, " · ")))
}

// summaryReport is a line for each server, the gaps, and the verdict.
func (p *textPrinter) summaryReport(r *model.ScanResult) {
	p.lead(r)
	if r.Several {
		p.overview(r)
		p.agentItems(r.Agent, p.most(mostItemsShown, len(r.Agent.AllItems())))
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
			{verdictStyle(standingOf(one).tone()), standingOf(one).String()}, plainText(titleAmong(one.Server, r.SeveralMachines)),
			plainText(describeCounts(one.Summary)),
		}
		if one.Server.Entry != nil {
			row = append(row, plainText(text.Clip(newInventoryRow(one.Server).Runs, 40)), faintText(describeEntry(one.Server.Entry)))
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
	unplaced := func(g model.ServerGap) model.Gap {
		return model.Gap{Reason: g.Reason, Detail: g.Detail, Accepted: g.Accepted}
	}
	for _, g := range r.AllGaps() {
		names := sharers[unplaced(g)]
		if len(names) == 0 || names[0] == g.Server {
			distinct = append(distinct, g)
		}
		if len(names) == 0 || names[len(names)-1] != g.Server {
			sharers[unplaced(g)] = append(names, g.Server)
		}
	}
	shown := p.most(mostGapsShown, len(distinct))
	for _, g := range distinct[:shown] {
		if names := sharers[unplaced(g)]; len(names) > 1 {
			g.Server, g.Location = text.FirstFew(names), ""
		}
		p.gap(g)
	}
	p.moreGaps(len(distinct) - shown)
}

func (p *textPrinter) moreGaps(more int) {
	if more > 0 {
		p.line(faintText("and " + text.Plural(more, "more gap") + "; -verbose lists them all"))
	}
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
			server = titleAmong(s, r.SeveralMachines)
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
	p.agentItems(r.Agent, p.most(mostItemsShown, len(r.Agent.AllItems())))
	p.allGaps(r)
	p.closingLine(r)
}

// inventoryReport is what -list shows people: each definition on a line.
func (p *textPrinter) inventoryReport(r *model.ScanResult) {
	for _, one := range r.Servers {
		s := one.Server
		p.serverHeading(s, r.SeveralMachines)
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
		row := []textPiece{plainText(redact.Shown(d.Name(), 64))}
		if kind == model.ListResources || kind == model.ListTemplates {
			row = append(row, plainText(redact.Shown(cmp.Or(d.Value.Get("uri").Str(), d.Value.Get("uriTemplate").Str()), 80)))
		}
		rows = append(rows, append(row, faintText(firstWords(d.Value.Get("description").Str()))))
	}
	p.line(textPiece{styleBold, text.Plural(len(items), kind.Noun())})
	p.columns("  ", rows)
	p.line()
}

func firstWords(content string) string {
	return text.Clip(strings.Join(strings.Fields(redact.Shown(content, 1000)), " "), 100)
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
			lines = append(lines, "archive: "+redact.Shown(archive.File, 120)+", "+state, "digest: "+archive.Digest)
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
			followed = append(followed, redact.Shown(unit.Label(), 120))
		}
	}
	if len(followed) > 0 {
		lines = append(lines, "followed into: "+text.FirstFew(followed))
	}
	const mostHosts = 6
	if hosts := code.ServerHosts(); len(hosts) > mostHosts {
		lines = append(lines, fmt.Sprintf("hosts in the code: %s and %d more (all in -json)",
			redact.Shown(strings.Join(hosts[:mostHosts], ", "), 1000), len(hosts)-mostHosts))
	} else if len(hosts) > 0 {
		lines = append(lines, "hosts in the code: "+redact.Shown(strings.Join(hosts, ", "), 1000))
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
	out *bufio.Writer
	reportOptions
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

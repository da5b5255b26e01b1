// Findings in the text format: grouped by rule, quoted, and folded when there are many.

package main

import (
	"cmp"
	"fmt"
	"strings"

	"mcpvet/internal/findings"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

func (p *textPrinter) assessment(a *model.Assessment) {
	var brief [][]model.Finding
	var hygiene []string
	for _, group := range model.InReadingOrder(a.Findings) {
		switch f := group[0]; {
		case p.verbose || f.Severity >= model.SeverityHigh || model.IsDrift(f) || f.Check == model.PolicyCheck.Name,
			f.Severity == model.SeverityMedium && f.Concern != model.ConcernPower:
			p.ruleFindings(group)
			p.line()
		case f.Kind != model.KindHygiene:
			brief = append(brief, group)
		case f.Places > 1:
			hygiene = append(hygiene, fmt.Sprintf("%s (%d places)", f.Rule, f.Places))
		default:
			hygiene = append(hygiene, string(f.Rule))
		}
	}
	for _, group := range brief {
		p.briefFindings(group)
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
func (p *textPrinter) briefFindings(group []model.Finding) {
	f, about := group[0], text.FirstFew(subjectsIn(group))
	if len(group) == 1 && f.Detail != f.Why && f.Concern != model.ConcernPower {
		about = strings.TrimPrefix(about+". "+text.Clip(f.Detail, 160), ". ")
	}
	p.line(ruleLabel(f), plainText(" "+f.Title), faintText(strings.TrimSuffix(": "+about, ": ")))
}

func ruleLabel(f model.Finding) textPiece {
	return textPiece{severityStyle(f.Severity), fmt.Sprintf("%s[%s]", f.Severity, f.Rule)}
}

// subjectsIn lists, once each, the subjects of the findings.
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
func (p *textPrinter) ruleFindings(group []model.Finding) {
	first := group[0]
	heading := " " + first.Title
	switch {
	case len(group) > 1:
		heading += fmt.Sprintf(" (%d findings)", len(group))
	case first.Kind == model.KindHygiene && first.Places > 1:
		heading += fmt.Sprintf(" (%d places)", first.Places)
	}
	p.line(ruleLabel(first), textPiece{styleBold, heading})

	switch {
	case model.IsDrift(first):
		p.changes(group)
	case first.Severity >= model.SeverityHigh && first.Concern != model.ConcernPower:
		p.foldedFindings(group, mostInFull, len(group))
	default:
		p.foldedFindings(group, 1, mostPlacesShown)
	}
	if first.Severity >= model.SeverityMedium && first.Why != "" {
		p.line(faintText("  why: "), plainText(first.Why))
	}
	if first.Severity > model.SeverityInfo {
		p.line(faintText("  fix: "), plainText(first.Remediation))
	}
}

// foldedFindings prints the first findings in full, and only the places of the next.
func (p *textPrinter) foldedFindings(group []model.Finding, inFull, placed int) {
	inFull, placed = p.most(inFull, len(group)), p.most(placed, len(group))
	for _, f := range group[:inFull] {
		p.finding(f)
	}
	for _, f := range group[inFull:placed] {
		p.placeOf(f)
	}
	if rest := group[placed:]; len(rest) > 0 {
		p.line(faintText(fmt.Sprintf("  and %d more, in %s", len(rest), cmp.Or(text.FirstFew(subjectsIn(rest)), "other places"))))
	}
}

// changes prints every distinct edit. One that was made in many places is shown once.
func (p *textPrinter) changes(group []model.Finding) {
	differ := text.WordDiffer{Effort: limits.DiffEffort}
	var edits [][]model.Finding
	index := map[string]int{}
	for _, f := range group {
		edit := editIn(f, &differ)
		if i, seen := index[edit]; seen && edit != "" && !p.verbose {
			edits[i] = append(edits[i], f)
		} else {
			index[edit], edits = len(edits), append(edits, []model.Finding{f})
		}
	}
	for _, alike := range edits {
		p.finding(alike[0])
		if rest := alike[1:]; len(rest) > 0 {
			p.line(faintText("    the same edit in " + text.Plural(len(rest), "more place") + ": " + text.FirstFew(subjectsIn(rest))))
		}
	}
}

// editIn returns the words that a change removes and adds. It is empty if the finding does not hold both sides whole.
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
	// Trim the longer side, a character at a time.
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

// acceptedFindings gives a line to each group of findings that share a rule and a reason.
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

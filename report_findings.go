// Findings in the text format: grouped by rule, quoted, and folded when there are many.

package main

import (
	"cmp"
	"fmt"
	"slices"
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
	p.accused = accusedSubjects(a.Findings)
	for _, group := range model.InReadingOrder(a.Findings) {
		switch f := group[0]; {
		case p.verbose || f.Severity >= model.SeverityHigh || model.IsDrift(f) || f.Check == model.PolicyCheck.Name,
			f.Severity == model.SeverityMedium && f.Concern != model.ConcernPower:
			p.ruleFindings(group)
			p.line()
		case f.Kind != model.KindHygiene:
			brief = append(brief, group)
		case f.Places > 1 || len(group) > 1:
			places := 0
			for _, f := range group { // one for each server
				places += f.Places
			}
			hygiene = append(hygiene, fmt.Sprintf("%s (%d places)", f.Rule, places))
		default:
			hygiene = append(hygiene, string(f.Rule))
		}
	}
	for _, group := range brief {
		p.briefFindings(group)
	}
	if len(hygiene) > 0 {
		p.paragraph(faintText("hygiene: "), "  ", faintText(strings.Join(hygiene, ", ")+"; -verbose shows all in full"))
	}
	if len(brief)+len(hygiene) > 0 {
		p.line()
	}
	p.acceptedFindings(a.Accepted)
	p.gaps(a.Gaps)
}

// briefFindings gives one line to the findings of a minor rule.
func (p *textPrinter) briefFindings(group []model.Finding) {
	f, about := group[0], text.FirstFew(findings.Subjects(group))
	if len(group) == 1 && f.Detail != f.Why && f.Concern != model.ConcernPower {
		about = strings.TrimPrefix(about+". "+text.Clip(f.Detail, 160), ". ")
	}
	p.paragraph(ruleLabel(f), "  ", plainText(strings.TrimSuffix(" "+f.Title+": "+about, ": ")))
}

func ruleLabel(f model.Finding) textPiece {
	return textPiece{severityStyle(f.Severity), fmt.Sprintf("%s[%s]", f.Severity, f.Rule)}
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
	p.paragraph(ruleLabel(first), "  ", textPiece{styleBold, heading})

	switch {
	case first.Concern == model.ConcernRewording && len(group) > 1 && !p.verbose:
		p.rewordings(group)
	case model.IsDrift(first):
		p.changes(group)
	case first.Severity >= model.SeverityHigh && first.Concern != model.ConcernPower:
		p.foldedFindings(group, mostInFull, len(group))
	case p.audit != nil && len(group) <= 2:
		p.foldedFindings(group, len(group), len(group))
	case p.audit != nil && first.Kind != model.KindThreat && len(first.Trace) == 0:
		p.findingRows(group)
	default:
		p.foldedFindings(group, 1, mostPlacesShown)
	}
	if first.Severity >= model.SeverityMedium && first.Why != "" {
		p.paragraph(faintText("  why: "), "       ", plainText(first.Why))
	}
	if step := p.audit.stepFor(first); step > 0 {
		p.line(faintText(fmt.Sprintf("  fix: step %d above", step)))
	} else if first.Remediation == p.lastFix && !p.verbose { // the rules of drift share one
		p.line(faintText("  fix: as above"))
	} else if first.Severity > model.SeverityInfo {
		p.lastFix = first.Remediation
		p.paragraph(faintText("  fix: "), "       ", plainText(first.Remediation))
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
		p.paragraph(faintText(fmt.Sprintf("  and %d more, in ", len(rest))), "    ", faintText(cmp.Or(text.FirstFew(findings.Subjects(rest)), "other places")))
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
			p.paragraph(faintText("    the same edit in "+text.Plural(len(rest), "more place")+": "), "      ", faintText(text.FirstFew(findings.Subjects(rest))))
		}
	}
}

// accusedSubjects are those with a finding that is neither a change nor a minor one.
func accusedSubjects(found []model.Finding) map[string]bool {
	accused := map[string]bool{}
	for _, f := range found {
		for _, subject := range f.Subjects() {
			accused[subject] = accused[subject] || !model.IsDrift(f) && f.Severity >= model.SeverityMedium && f.Kind == model.KindThreat
		}
	}
	return accused
}

// rewordings prints each edit of a subject that trips a rule. Of the others it prints the one that adds most, since
// that has most room for what no rule knows, and names the rest.
func (p *textPrinter) rewordings(group []model.Finding) {
	var shown, quiet []model.Finding
	for _, f := range group {
		if p.accused[f.Subject] {
			shown = append(shown, f)
		} else {
			quiet = append(quiet, f)
		}
	}
	growth := func(f model.Finding) int { return len(f.Change.After) - len(f.Change.Before) }
	slices.SortStableFunc(quiet, func(a, b model.Finding) int { return growth(b) - growth(a) })
	longest := min(1, len(quiet))
	p.changes(append(shown, quiet[:longest]...))
	if rest := quiet[longest:]; len(rest) > 0 {
		p.paragraph(faintText(fmt.Sprintf("  and %d more that trip no rule, in ", len(rest))), "    ",
			faintText(text.FirstFew(findings.Subjects(rest))+"; -verbose shows each edit"))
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
		p.paragraph(plainText("    "), "    ", plainText(f.Detail))
	}
	for i, step := range f.Trace {
		if p.verbose || i == 0 || i == len(f.Trace)-1 {
			p.line(faintText("    → "+step.Position.String()+" "), plainText(step.Note))
		}
	}
	related := f.Related[:p.most(mostPlacesShown, len(f.Related))]
	if others := findings.Subjects([]model.Finding{f}); len(others) > 1 && !p.verbose {
		p.paragraph(faintText("    also in "), "      ", faintText(text.FirstFew(others[1:])))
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
		p.paragraph(textPiece{styleBold, indent + name}, "      ", faintText(where))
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
	for textWidth(margin+before+f.Evidence+after) > cmp.Or(p.width, pageWidth) && strings.Trim(before+after, "…") != "" {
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
// Those that a reviewed change did not bring are only counted.
func (p *textPrinter) acceptedFindings(accepted []model.AcceptedFinding) {
	if len(accepted) == 0 {
		return
	}
	if all := len(accepted); !p.verbose {
		accepted = slices.DeleteFunc(slices.Clone(accepted), func(f model.AcceptedFinding) bool { return f.AcceptedBy == model.AcceptedByRevision })
		if old := all - len(accepted); old > 0 {
			p.line(faintText("accepted: " + text.Plural(old, "finding") + " from before the change; -verbose lists them"))
		}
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

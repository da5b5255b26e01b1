// Gaps in the formats for a terminal.

package main

import (
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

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
	p.paragraph(textPiece{styleYellow, "gap[" + string(g.Reason) + "] "}, "  ", plainText(where+lines[0]))
	for _, line := range lines[1:] {
		if strings.HasPrefix(line, "try: ") { // a command stays whole, to be copied
			p.line(faintText("  │ "), textPiece{styleBold, line})
		} else {
			p.paragraph(faintText("  │ "), "  │ ", faintText(line))
		}
	}
	if g.Accepted != "" {
		p.line(faintText("  accepted: " + g.Accepted))
	}
}

// allGaps gives one line to a gap that several servers share, such as missing consent.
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

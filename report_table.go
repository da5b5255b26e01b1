package main

import (
	"cmp"
	"slices"
	"strings"
)

// tableReport is one row for each finding.
func (p *textPrinter) tableReport(r *scanResult) {
	var heading []textPiece
	for _, title := range []string{"SEVERITY", "RULE", "SERVER", "SUBJECT", "LOCATION", "EVIDENCE"} {
		heading = append(heading, textPiece{styleBold, title})
	}
	rows := [][]textPiece{heading}
	for s, f := range r.allFindings() {
		server := "(several)"
		if s != nil {
			server = serverTitle(s)
		}
		rows = append(rows, []textPiece{
			{f.Severity.style(), f.Severity.String()}, plainText(string(f.Rule)), plainText(clip(server, 30)),
			plainText(clip(cmp.Or(f.Subject, "-"), 40)), plainText(clip(cmp.Or(f.Location, "-"), 60)), plainText(clip(cmp.Or(f.Evidence, f.Title), 80)),
		})
	}
	if !r.several {
		p.serverHeading(r.servers[0].server)
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 2, 3)
		}
	}
	if len(rows) > 1 {
		p.columns("", rows)
		p.line()
	}
	p.allGaps(r)
	p.closingLine(r)
}

// inventoryReport is what -list shows people: each definition on a line.
func (p *textPrinter) inventoryReport(r *scanResult) {
	for _, one := range r.servers {
		s := one.server
		p.serverHeading(s)
		if text := s.instructions.str(); text != "" {
			p.line(textPiece{styleBold, "instructions"})
			p.line(plainText("  " + firstWords(text)))
			p.line()
		}
		for _, kind := range listKinds {
			p.inventoryList(kind, s.lists[kind].items)
		}
	}
	p.allGaps(r)
	p.line(faintText("Inventory only: nothing was checked."))
}

func (p *textPrinter) inventoryList(kind listKind, items []definition) {
	if len(items) == 0 {
		return
	}
	var rows [][]textPiece
	for _, d := range items {
		row := []textPiece{plainText(forPeople(d.name(), 64))}
		if kind == listResources || kind == listTemplates {
			row = append(row, plainText(forPeople(cmp.Or(d.value.get("uri").str(), d.value.get("uriTemplate").str()), 80)))
		}
		rows = append(rows, append(row, faintText(firstWords(d.value.get("description").str()))))
	}
	p.line(textPiece{styleBold, plural(len(items), kind.noun())})
	p.columns("  ", rows)
	p.line()
}

func firstWords(text string) string {
	return clip(strings.Join(strings.Fields(forPeople(text, 1000)), " "), 100)
}

// What -list prints: the definitions of each server, or a table of servers.

package main

import (
	"cmp"
	"slices"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// inventoryReport is what -list shows people: each definition on a line.
func (p *textPrinter) inventoryReport(r *model.ScanResult) {
	p.understood(r)
	for _, one := range r.Servers {
		s := one.Server
		p.serverHeading(s, r.SeveralMachines)
		if text := s.Instructions.Str(); text != "" {
			p.line(textPiece{styleBold, "instructions"})
			p.line(plainText("  " + model.FirstWords(text)))
			p.line()
		}
		for _, kind := range model.ListKinds {
			p.inventoryList(kind, s.Lists[kind].Items)
		}
	}
	if r.Agent != nil {
		p.agentItems(r)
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
		rows = append(rows, append(row, faintText(model.FirstWords(d.Value.Get("description").Str()))))
	}
	p.line(textPiece{styleBold, text.Plural(len(items), kind.Noun())})
	p.columns("  ", rows)
	p.line()
}

// serverTable is what -list -format table shows: a row for each server, or the definitions of a single one.
func (p *textPrinter) serverTable(r *model.ScanResult) {
	if !r.Several {
		p.inventoryReport(r)
		return
	}
	table := [][]string{{"MACHINE", "SERVER", "CLIENT", "RUNS", "VERSION", "TOOLS", "FILE"}}
	for _, one := range r.Servers {
		row := one.Server.Row()
		if row.Disabled {
			row.Name += " (disabled)"
		} else if row.Guarded {
			row.Name += " (guarded)"
		}
		table = append(table, []string{
			row.Machine, row.Name, row.Client, text.Clip(row.Runs, 60), text.Clip(row.Version, 20),
			one.Server.CountOf(model.ListTools), row.File,
		})
	}
	hasMachines := slices.ContainsFunc(table[1:], func(cells []string) bool { return cells[0] != "" })
	rows, style := make([][]textPiece, len(table)), styleBold
	for i, cells := range table {
		if !hasMachines {
			cells = cells[1:]
		}
		for _, cell := range cells {
			rows[i] = append(rows[i], textPiece{style, cmp.Or(cell, "-")})
		}
		style = stylePlain
	}
	p.columns("", rows)
	p.line()
	p.allGaps(r)
	p.line(faintText("Inventory only: nothing was checked."))
}

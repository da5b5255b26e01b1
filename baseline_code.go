// A package's code is held to a baseline by the digests of its files, for -package as for -fetch.

package main

import (
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
)

func pinnedCode(s *model.Snapshot) document.Value {
	if s.Code == nil {
		return document.Value{}
	}
	return document.ToJSON(s.Code)
}

func restoreCode(s *model.Snapshot, part document.Value) { s.Code = decodePart[model.CodeRecord](part) }

// compareCode makes one finding of all that has changed.
func (d *drift) compareCode(approved, found document.Value) {
	before, after := decodePart[model.CodeRecord](approved), decodePart[model.CodeRecord](found)
	detail := ""
	switch same, known := packages.CompareArchives(before.CodeUnit, after.CodeUnit); {
	case before.Installed == after.Installed:
		detail = packages.CompareCode(before, after).Describe()
	case same:
		d.leaveOut("the dependencies, which only -fetch installs (the package's own archive is the approved one)")
	case known || before.Version != after.Version:
		detail = strings.TrimSpace("Its archive is not the approved one. " + packages.CompareOwnCode(before, after).Describe())
	default:
		d.notCompared("code", "code as the other of -fetch and -package reads it,")
	}
	if detail == "" {
		return
	}
	if before.Label() != after.Label() {
		detail = "Approved as " + before.Label() + ", now " + after.Label() + ". " + detail
	}
	d.seen = append(d.seen, model.Observation{
		Rule: ruleChangedCode, Subject: after.Name, Location: model.At("code"), Detail: detail,
		Position: d.record.positionOf("code"), Found: found.Raw(),
	})
}

// The pages of MCP Apps and the files of served skills are held to a baseline as code is.

package main

import (
	"encoding/json"
	"maps"
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/loaded"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

const loadedFilesKey = "loadedFiles"

// loadedFiles is empty, and not absent, if the resources were read and none is a page: one may become so later.
func loadedFiles(s *model.Snapshot) document.Value {
	records := loaded.Records(s)
	wasRead := slices.ContainsFunc(s.Analyzers, func(run model.AnalyzerRun) bool {
		return run.Name == model.ResourcesAnalyzer && run.Status == model.AnalyzerCompleted
	})
	if len(records) == 0 && !wasRead {
		return document.Value{}
	}
	return document.ToJSON(records)
}

// compareLoadedFiles makes a finding for each page or file that is new or has changed. One that is gone shows in the
// lists, or as a gap.
func (d *drift) compareLoadedFiles(approved, found document.Value) {
	var before, after map[string]loaded.Record
	// A damaged record approves nothing.
	json.Unmarshal([]byte(approved.MapTexts(d.server.Secrets.Hide).Raw()), &before)
	json.Unmarshal([]byte(found.Raw()), &after)
	for _, uri := range slices.Sorted(maps.Keys(after)) {
		if detail := loaded.Changes(before[uri], after[uri]); detail != "" {
			d.seen = append(d.seen, model.Observation{
				Rule: ruleChangedCode, Subject: redact.Shown(uri, findings.LongestSubject), Location: model.At(loadedFilesKey),
				Detail: detail, Found: found.Get(uri).Raw(),
				Position: d.record.positionOf(loadedFilesKey),
			})
		}
	}
}

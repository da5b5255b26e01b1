package osv

import (
	_ "embed"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

//go:embed builtin.tsv
var builtinTable string

// builtinDate is the publication date of the table's newest row.
const builtinDate = "2026-09-15"

// A builtinRow is one line of the table, split at its tabs.
type builtinRow []string

const (
	columnPackage = iota
	columnVersions
	columnSeverity
	columnID
	columnAliases
	columnCWE
	columnLink
	columnSummary
	builtinColumns
)

func builtinRows() (rows []builtinRow) {
	for line := range strings.Lines(builtinTable) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			rows = append(rows, strings.Split(line, "\t"))
		}
	}
	return rows
}

func (row builtinRow) key() model.PackageKey { return model.ParseRelease(row[columnPackage]).Key() }

func (row builtinRow) ids() []string {
	return append(strings.Fields(row[columnAliases]), row[columnID])
}

// record turns the row into an OSV record. Its versions are exact ones and ranges such as ">=1.0 <1.2", between commas.
func (row builtinRow) record() record {
	type object = map[string]any
	events := map[string]string{">=": "introduced", "<": "fixed", "<=": "last_affected"}
	var versions []string
	var ranges []object
	for stretch := range strings.SplitSeq(row[columnVersions], ", ") {
		if !strings.ContainsAny(stretch, "<>") {
			versions = append(versions, stretch)
			continue
		}
		if stretch[0] == '<' {
			stretch = ">=0 " + stretch
		}
		var bounds []object
		for bound := range strings.FieldsSeq(stretch) {
			version := strings.TrimLeft(bound, "<>=")
			bounds = append(bounds, object{events[strings.TrimSuffix(bound, version)]: version})
		}
		ranges = append(ranges, object{"type": "ECOSYSTEM", "events": bounds})
	}
	key := row.key()
	return record{document.ToJSON(object{
		"id": row[columnID], "aliases": strings.Fields(row[columnAliases]), "summary": row[columnSummary],
		"references":        []object{{"type": "ADVISORY", "url": row[columnLink]}},
		"database_specific": object{"severity": row[columnSeverity], "cwe_ids": strings.Fields(row[columnCWE])},
		"affected":          []object{{"package": object{"ecosystem": key.Ecosystem, "name": key.Name}, "versions": versions, "ranges": ranges}},
	})}
}

// BuiltinAnswer is what the embedded table alone says of the releases. The table is partial, so it clears nothing
// and leaves nothing undecided.
func BuiltinAnswer(releases []model.Release) *Answer {
	answer := newAnswer("the built-in table")
	answer.Data.Partial, answer.Data.Records = true, len(builtinRows())
	answer.Data.AsOf, _ = time.Parse(time.DateOnly, builtinDate)
	answer.AddBuiltin(releases)
	return answer
}

// AddBuiltin adds the embedded table's matches. A row gives way to a record of the same advisory in the answer's own
// source, which may have been corrected or withdrawn since.
func (a *Answer) AddBuiltin(releases []model.Release) {
	rows := map[model.PackageKey][]builtinRow{}
	for _, row := range builtinRows() {
		if !slices.ContainsFunc(row.ids(), func(id string) bool { return a.known[id] }) {
			rows[row.key()] = append(rows[row.key()], row)
		}
	}
	for _, r := range releases {
		for _, row := range rows[r.Key()] {
			found := row.record()
			if result := evaluate(row[columnID], r, found.entriesByPackage()[r.Key()]); result.affected {
				a.Matches[r] = append(a.Matches[r], result.match(found.advisory()))
			}
		}
	}
}

// noteKnown records that the source has an advisory on one of the packages.
func (a *Answer) noteKnown(found *advisory) {
	for _, id := range append(slices.Clone(found.aliases), found.id) {
		a.known[id] = true
	}
}

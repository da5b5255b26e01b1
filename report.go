package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

type reportFormat string

const (
	formatText    reportFormat = "text"
	formatSummary reportFormat = "summary"
	formatTable   reportFormat = "table"
	formatJSON    reportFormat = "json"
	formatSARIF   reportFormat = "sarif"
	formatHTML    reportFormat = "html"
)

var reportFormats = []reportFormat{formatText, formatSummary, formatTable, formatJSON, formatSARIF, formatHTML}

func formatNames() string {
	names := make([]string, len(reportFormats))
	for i, format := range reportFormats {
		names[i] = string(format)
	}
	return strings.Join(names, ", ")
}

type reportOptions struct {
	colour bool
	anchor *textFile // where SARIF puts a finding that has no file; may be nil
}

// writeReport renders a result. Formats only present it: they decide nothing,
// so all of them agree. Each escapes the server's text in its own way.
func writeReport(w io.Writer, r *scanResult, format reportFormat, options reportOptions) error {
	switch format {
	case formatJSON:
		return writeJSONReport(w, r)
	case formatHTML:
		return writeHTML(w, r)
	case formatSARIF:
		return writeSARIF(w, r, options.anchor)
	}
	p := &textPrinter{out: bufio.NewWriter(w), colour: options.colour}
	switch {
	case format == formatSummary:
		p.summaryReport(r)
	case r.listOnly:
		p.inventoryReport(r)
	case format == formatTable:
		p.tableReport(r)
	default:
		p.textReport(r)
	}
	return p.out.Flush()
}

// forPeople masks what a server published, for text that comes from a snapshot and not from a finding.
func forPeople(text string, length int) string { return clip(new(redactor).hideAll(text), length) }

// serverTitle names a server for people.
func serverTitle(s *snapshot) string {
	return forPeople(cmp.Or(s.label(), "unnamed server"), 100)
}

// describeServer gives the facts that head a server's report.
func describeServer(s *snapshot) []string {
	facts := []string{strings.TrimSpace(serverTitle(s) + " " + forPeople(s.info.get("version").str(), 40)), string(s.transport)}
	if s.revision != "" {
		facts = append(facts, "MCP "+forPeople(s.revision, 40))
	}
	var counts []string
	for _, kind := range listKinds {
		if list := s.lists[kind]; len(list.items) > 0 || kind == listTools && list.complete {
			counts = append(counts, plural(len(list.items), kind.noun()))
		}
	}
	if len(counts) > 0 {
		facts = append(facts, strings.Join(counts, ", "))
	}
	return facts
}

// describeCoverage says how much of the servers was read.
func describeCoverage(gaps int, servers ...*serverResult) string {
	unjudged := slices.DeleteFunc(slices.Clone(servers), func(one *serverResult) bool { return !one.unjudged })
	switch {
	case gaps > 0:
		return "incomplete: " + plural(gaps, "gap")
	case len(unjudged) == 0:
		return "nothing left unread"
	case len(unjudged) < len(servers):
		return "definitions of " + plural(len(unjudged), "server") + " not checked"
	case len(servers) == 1 && servers[0].server.entry != nil && servers[0].server.entry.Disabled:
		return "disabled, so its definitions were not checked"
	}
	return "definitions not checked"
}

// describeCounts spells "1 critical, 2 low".
func describeCounts(s summary) string {
	var counts []string
	for level := severityCritical; level >= severityInfo; level-- {
		if n := *s.count(level); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, level))
		}
	}
	text := cmp.Or(strings.Join(counts, ", "), "no findings")
	if s.Accepted > 0 {
		text += fmt.Sprintf(", %d accepted", s.Accepted)
	}
	return text
}

// byRule splits sorted findings into runs of one rule.
func byRule(findings []finding) [][]finding {
	var runs [][]finding
	for start, end := 0, 0; start < len(findings); start = end {
		for end < len(findings) && findings[end].Rule == findings[start].Rule {
			end++
		}
		runs = append(runs, findings[start:end])
	}
	return runs
}

package main

// A report renders a finished result. Formats only present it: they decide nothing, so all
// of them agree, and each escapes a server's text in its own way.
//
// This file has the table of formats. Text, JSON and SARIF are in report_*.go; HTML, CSV and CycloneDX
// are packages in internal. A new format is a row in renderers and a name in docs/openapi.json;
// the help, -format and the API follow from the row.

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"mcpvet/internal/csvreport"
	"mcpvet/internal/cyclonedx"
	"mcpvet/internal/htmlreport"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

type reportFormat string

const (
	formatText      reportFormat = "text"
	formatSummary   reportFormat = "summary"
	formatTable     reportFormat = "table"
	formatJSON      reportFormat = "json"
	formatSARIF     reportFormat = "sarif"
	formatHTML      reportFormat = "html"
	formatCSV       reportFormat = "csv"
	formatCycloneDX reportFormat = "cyclonedx"
)

type reportOptions struct {
	colour  bool
	verbose bool
	// nextCommand would read what the scan left unread; it may be empty.
	nextCommand string
	anchor      *text.File // where SARIF puts a finding that has no file; may be nil
}

// A renderer writes one format.
type renderer struct {
	format    reportFormat
	mediaType string // for the API
	write     renderFunc
}

type renderFunc func(io.Writer, *model.ScanResult, reportOptions) error

const plainTextType = "text/plain; charset=utf-8"

var renderers = []renderer{
	{formatText, plainTextType, orInventory((*textPrinter).textReport, (*textPrinter).inventoryReport)},
	{formatSummary, plainTextType, printed((*textPrinter).summaryReport)},
	{formatTable, plainTextType, orInventory((*textPrinter).tableReport, (*textPrinter).serverTable)},
	{formatJSON, "application/json", withoutOptions(writeJSONReport)},
	{formatSARIF, "application/sarif+json", func(w io.Writer, r *model.ScanResult, options reportOptions) error {
		return writeSARIF(w, r, options.anchor)
	}},
	{formatHTML, "text/html; charset=utf-8", withoutOptions(htmlreport.Write)},
	{formatCSV, "text/csv; charset=utf-8", withoutOptions(csvreport.Write)},
	{formatCycloneDX, "application/vnd.cyclonedx+json", withoutOptions(cyclonedx.Write)},
}

func writeReport(w io.Writer, r *model.ScanResult, format reportFormat, options reportOptions) error {
	known, err := findRenderer(format)
	if err != nil {
		return err
	}
	return known.write(w, r, options)
}

func findRenderer(format reportFormat) (renderer, error) {
	for _, r := range renderers {
		if r.format == format {
			return r, nil
		}
	}
	return renderer{}, fmt.Errorf("unknown format %q: use %s", format, formatNames())
}

func formatNames() string {
	var names []string
	for _, r := range renderers {
		names = append(names, string(r.format))
	}
	return strings.Join(names, ", ")
}

// printed adapts a method of textPrinter to a renderFunc.
func printed(report func(*textPrinter, *model.ScanResult)) renderFunc {
	return func(w io.Writer, r *model.ScanResult, options reportOptions) error {
		p := &textPrinter{out: bufio.NewWriter(w), reportOptions: options}
		report(p, r)
		return p.out.Flush()
	}
}

// orInventory shows the inventory in place of findings under -list, which looks for none.
func orInventory(findings, inventory func(*textPrinter, *model.ScanResult)) renderFunc {
	return func(w io.Writer, r *model.ScanResult, options reportOptions) error {
		if r.ListOnly {
			return printed(inventory)(w, r, options)
		}
		return printed(findings)(w, r, options)
	}
}

func withoutOptions(write func(io.Writer, *model.ScanResult) error) renderFunc {
	return func(w io.Writer, r *model.ScanResult, _ reportOptions) error { return write(w, r) }
}

// The marks by which a report of this release or an earlier one is known, in any format.
var (
	reportOpening = text.LazyRegexp(`^(?s:\{\s*"schemaVersion": 1,.*"scannerVersion":` + // JSON
		`|\{\s*"schemaVersion": 1,\s*"(name|machine|launch|runs)":` + // the same, with a long launch in front of its meta
		`|\{\s*"\$schema": "[^"]*(sarif|cyclonedx).*"name": "mcpvet"` +
		`|<!DOCTYPE html>.*<title>mcpvet: ` +
		`|machine,server,client,file,enabled,)`)
	reportClosing = text.LazyRegexp(`(?m)^(Inventory only: nothing was checked\.|[A-Z ]+ · .*\b(findings|critical|high|medium|low|info)\b.*)$`)
)

// isOwnReport reports whether mcpvet wrote a file, by its first and last bytes.
func isOwnReport(head, tail string) bool {
	lines := strings.Split(strings.TrimSpace(tail), "\n")
	const closingLines = 8 // the verdict, and the next step below it
	return reportOpening().MatchString(head) || slices.ContainsFunc(lines[max(0, len(lines)-closingLines):], reportClosing().MatchString)
}

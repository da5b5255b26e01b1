package main

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
)

var (
	//go:embed report_html.tmpl
	htmlTemplateText string
	//go:embed report_html.css
	htmlStyleText string
)

// How much one page lists. JSON has the rest.
const (
	mostHTMLFindings = 200 // of one rule, on one server
	mostHTMLTools    = 500 // of one server
	mostHTMLRelated  = 5
)

// An htmlPage is a result arranged for the template. The template passes each
// of a server's texts through "text", and html/template then escapes it.
type htmlPage struct {
	Style     template.CSS
	StyleHash string

	Title, When, ID, Version string
	Scope                    []string
	Several, ListOnly        bool
	Total                    htmlAssessment // its findings are those across servers
	Tally                    []htmlCount    // of servers, by verdict
	Servers                  []htmlServer
	Abilities                []string
	Matrix                   []htmlMatrixRow
	Gaps                     []serverGap
}

type htmlCount struct {
	Name string
	N    int
}

type htmlAssessment struct {
	Verdict  verdict
	Summary  summary
	Counts   []htmlCount
	InWords  string
	Coverage string
	Rules    []htmlRule
	Accepted []acceptedFinding
}

// An htmlRule is the findings of one rule, under one heading.
type htmlRule struct {
	finding
	Why      string
	Minor    bool
	Findings []htmlFinding
	More     int
}

type htmlFinding struct {
	finding
	Own            string // its detail, if that adds to the rule's
	Others         []place
	MorePlaces     int
	Approved, Sent []htmlPiece // the two sides of drift
}

// An htmlPiece is a stretch of text, marked if it has changed.
type htmlPiece struct {
	Text    string
	Changed bool
}

type htmlServer struct {
	htmlAssessment
	Anchor, Name, Address, Client string
	Entry                         position
	Facts, SupplyChain            []string
	Worst                         string
	Gaps                          []gap
	Analyzers                     []analyzerRun
	Tools                         []htmlTool
	MoreTools                     int
}

type htmlTool struct{ Name, Description string }

type htmlMatrixRow struct {
	Anchor, Name string
	Tools        int
	Cells        []htmlMatrixCell
}

type htmlMatrixCell struct {
	N     int
	Names string
}

// writeHTML writes one file that runs no script and loads nothing, even if escaping were to fail.
func writeHTML(w io.Writer, r *scanResult) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"text":  visible,
		"lines": visibleLines,
		"name":  func(text string) string { return visible(forPeople(text, 100)) },
		"where": whereInHTML,
	}).Parse(withUnixLines(htmlTemplateText))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := page.Execute(out, newHTMLPage(r)); err != nil {
		return err
	}
	return out.Flush()
}

// withUnixLines undoes a checkout on Windows, which would break the hash of the style.
func withUnixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// visibleLines is visible for text whose line breaks are worth keeping.
func visibleLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = visible(lines[i])
	}
	return strings.Join(lines, "\n")
}

func whereInHTML(location string, at position) string {
	if at.known() {
		location = strings.TrimPrefix(location+" · "+at.String(), " · ")
	}
	return visible(location)
}

func newHTMLPage(r *scanResult) htmlPage {
	style := withUnixLines(htmlStyleText)
	hash := sha256.Sum256([]byte(style))
	page := htmlPage{
		Style: template.CSS(style), StyleHash: base64.StdEncoding.EncodeToString(hash[:]),
		Title: plural(len(r.servers), "MCP server"), When: r.started.UTC().Format("2006-01-02 15:04 UTC"), ID: r.id, Version: scannerVersion(),
		Scope: r.configurations, Several: r.several, ListOnly: r.listOnly, Gaps: r.allGaps(),
	}
	page.Total = newHTMLAssessment(&r.assessment, describeCoverage(len(page.Gaps), r.servers...))
	if !r.several {
		page.Title = serverTitle(r.servers[0].server)
	}
	verdicts := []verdict{verdictUnsafe, verdictUnknown, verdictSafe}
	for _, v := range verdicts {
		page.Tally = append(page.Tally, htmlCount{Name: string(v)})
	}
	worstFirst := slices.SortedStableFunc(slices.Values(r.servers), func(a, b *serverResult) int {
		return cmp.Or(cmp.Compare(slices.Index(verdicts, a.verdict), slices.Index(verdicts, b.verdict)), cmp.Compare(a.summary.Score, b.summary.Score))
	})
	for i, one := range worstFirst {
		server := newHTMLServer(one, fmt.Sprintf("server-%d", i+1))
		page.Servers = append(page.Servers, server)
		page.Tally[slices.Index(verdicts, one.verdict)].N++
		if len(one.server.lists[listTools].items) > 0 && !r.listOnly {
			page.Matrix = append(page.Matrix, newHTMLMatrixRow(one, server))
		}
	}
	for a := range abilityCount {
		page.Abilities = append(page.Abilities, a.String())
	}
	return page
}

func newHTMLServer(one *serverResult, anchor string) htmlServer {
	s := one.server
	server := htmlServer{
		htmlAssessment: newHTMLAssessment(&one.assessment, describeCoverage(len(one.gaps), one)),
		Anchor:         anchor, Name: serverTitle(s), Address: clip(s.address, 300), Facts: describeServer(s), Gaps: one.gaps, Analyzers: s.analyzers,
		SupplyChain: describeSupplyChain(s),
	}
	if s.entry != nil {
		server.Client, server.Entry = s.entry.Client, s.entry.Position
	}
	if len(one.findings) > 0 && one.findings[0].Severity > severityLow {
		server.Worst = one.findings[0].Title
	}
	tools := s.lists[listTools].items
	for _, tool := range tools[:min(len(tools), mostHTMLTools)] {
		server.Tools = append(server.Tools, htmlTool{forPeople(tool.name(), 64), firstWords(tool.value.get("description").str())})
	}
	server.MoreTools = len(tools) - len(server.Tools)
	return server
}

func newHTMLAssessment(a *assessment, coverage string) htmlAssessment {
	shown := htmlAssessment{Verdict: a.verdict, Summary: a.summary, InWords: describeCounts(a.summary), Coverage: coverage, Accepted: a.accepted}
	for level := severityCritical; level >= severityInfo; level-- {
		shown.Counts = append(shown.Counts, htmlCount{level.String(), *a.summary.count(level)})
	}
	differ := wordDiffer{effort: maxDiffEffort}
	for _, run := range byRule(a.findings) {
		rule := htmlRule{finding: run[0], Why: run[0].why, Minor: run[0].Severity < severityMedium, More: max(0, len(run)-mostHTMLFindings)}
		for _, f := range run[:len(run)-rule.More] {
			rule.Findings = append(rule.Findings, newHTMLFinding(f, &differ))
		}
		shown.Rules = append(shown.Rules, rule)
	}
	return shown
}

func newHTMLFinding(f finding, differ *wordDiffer) htmlFinding {
	shown := htmlFinding{finding: f, Others: f.Related[:min(len(f.Related), mostHTMLRelated)]}
	shown.MorePlaces = f.Places - 1 - len(shown.Others)
	if f.Detail != f.why {
		shown.Own = f.Detail
	}
	if f.Kind == kindHygiene && f.Severity < severityMedium {
		shown.Evidence = ""
	}
	if f.Change.Before != f.Change.After {
		var gone, come []span
		for _, h := range differ.hunks(f.Change.Before, f.Change.After) {
			gone, come = append(gone, h.before), append(come, h.after)
		}
		shown.Approved, shown.Sent, shown.Evidence = markChanges(f.Change.Before, gone), markChanges(f.Change.After, come), ""
		if !strings.Contains(f.Detail, "<U+") { // only the word diff spells out look-alike letters
			shown.Own = ""
		}
	}
	return shown
}

func markChanges(text string, changed []span) []htmlPiece {
	var pieces []htmlPiece
	done := 0
	for _, s := range changed {
		pieces = append(pieces, htmlPiece{text[done:s.start], false}, htmlPiece{text[s.start:s.end], true})
		done = s.end
	}
	return slices.DeleteFunc(append(pieces, htmlPiece{text[done:], false}), func(p htmlPiece) bool { return p.Text == "" })
}

func newHTMLMatrixRow(one *serverResult, server htmlServer) htmlMatrixRow {
	const mostNames = 12
	tools := one.server.lists[listTools].items
	row := htmlMatrixRow{Anchor: server.Anchor, Name: server.Name, Tools: len(tools)}
	for _, indexes := range one.abilities() {
		var names []string
		for _, i := range indexes[:min(len(indexes), mostNames)] {
			names = append(names, forPeople(tools[i].name(), 64))
		}
		row.Cells = append(row.Cells, htmlMatrixCell{len(indexes), strings.Join(names, ", ")})
	}
	return row
}

// Package htmlreport writes a scan as one self-contained page.
package htmlreport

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

	"mcpvet/internal/findings"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

var (
	//go:embed page.tmpl
	htmlTemplateText string
	//go:embed page.css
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
	Understood               string
	Scope                    []string
	Steps                    []htmlStep
	Columns                  htmlColumns
	Several, ListOnly        bool
	Total                    htmlAssessment // its findings are those across servers
	Tally                    []htmlTally
	HasMachines              bool
	Servers                  []htmlServer
	Abilities                []string
	Matrix                   []htmlMatrixRow
	Gaps                     []model.ServerGap
	Agent                    *htmlSurvey // nil unless hooks, settings or skills were looked for
}

type htmlSurvey struct {
	htmlAssessment
	Scope string
	Items []model.AgentItem // those with a finding, or all under -list
	Quiet []model.AgentItem
	// Leads means that its findings are worse than any server's, so that it comes before them.
	Leads bool
}

// An htmlStep is one rule to act on, for the table that opens an audit.
type htmlStep struct {
	model.Finding
	Subjects, Anchor string
}

// htmlColumns says which columns of the table of servers have anything in them.
type htmlColumns struct {
	Runs, Version, Score bool
	Counts               map[string]bool // by severity
}

// An htmlTally counts the servers that have one headline.
type htmlTally struct {
	Headline model.Headline
	Tone     model.Verdict
	N        int
}

type htmlCount struct {
	Name string
	N    int
}

type htmlAssessment struct {
	model.Judgement
	Tone     model.Verdict // its colour
	Summary  model.Summary
	Counts   []htmlCount
	InWords  string
	Coverage string
	Rules    []htmlRule
	Accepted []model.AcceptedFinding
}

// An htmlRule is the findings of one rule, under one heading.
type htmlRule struct {
	model.Finding
	Why      string
	Minor    bool
	Findings []htmlFinding
	More     int
}

type htmlFinding struct {
	model.Finding
	Own            string // its detail, if that adds to the rule's
	Others         []model.Place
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
	result                        *model.ServerResult
	Row                           model.ServerRow
	Anchor, Name, Address, Client string
	Entry                         text.Position
	Facts, SupplyChain            []string
	Worst                         string
	Comparison                    []model.ComparisonLine
	Quiet                         bool // it has nothing to show but its row
	Gaps                          []model.Gap
	Analyzers                     []model.AnalyzerRun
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

// Write writes one file that runs no script and loads nothing, even if escaping were to fail.
func Write(w io.Writer, r *model.ScanResult) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"text":  text.Visible,
		"lines": visibleLines,
		"name":  func(content string) string { return text.Visible(redact.Shown(content, 100)) },
		"where": whereInHTML,
		"whole": wholeWords,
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

// visibleLines is text.Visible for text whose line breaks are worth keeping.
func visibleLines(content string) string {
	lines := strings.Split(content, "\n")
	for i := range lines {
		lines[i] = text.Visible(lines[i])
	}
	return strings.Join(lines, "\n")
}

var nameToken = text.LazyRegexp(`[^\s/]{1,40}/?|[\s/]`)

// wholeWords lets a name or a path break only at a space or after a slash, unless a part of it is very long.
func wholeWords(content string) template.HTML {
	var b strings.Builder
	for _, token := range nameToken().FindAllString(text.Visible(content), -1) {
		if token == " " {
			b.WriteString(token)
		} else {
			b.WriteString(`<span class="word">` + template.HTMLEscapeString(token) + "</span><wbr>")
		}
	}
	return template.HTML(b.String())
}

func whereInHTML(in model.Location, at text.Position) string {
	location := in.String()
	if at.Known() {
		location = strings.TrimPrefix(location+" · "+at.String(), " · ")
	}
	return text.Visible(location)
}

func newHTMLPage(r *model.ScanResult) htmlPage {
	style := withUnixLines(htmlStyleText)
	hash := sha256.Sum256([]byte(style))
	page := htmlPage{
		Style: template.CSS(style), StyleHash: base64.StdEncoding.EncodeToString(hash[:]),
		Title: text.Plural(len(r.Servers), "MCP server"), When: r.Started.UTC().Format("2006-01-02 15:04 UTC"),
		Understood: r.Understood, ID: r.ID, Version: model.ScannerVersion(),
		Scope: r.Configurations, Several: r.Several, ListOnly: r.ListOnly, Gaps: r.AllGaps(),
	}
	across, onItems := r.SplitFindings()
	across.Summary = r.Summary
	page.Total = newHTMLAssessment(&across, r.Judgement(), r.Coverage())
	if r.Agent != nil {
		page.Agent = newHTMLSurvey(r, &onItems)
	}
	if len(r.Agent.AllItems()) > 0 {
		page.Title = model.DescribeContents(len(r.Servers), r.Agent)
	}
	if !r.Several {
		page.Title = r.Servers[0].Server.Title()
	}
	for _, one := range r.Servers {
		page.Servers = append(page.Servers, newHTMLServer(r, one))
		page.HasMachines = page.HasMachines || one.Server.Machine != ""
	}
	slices.SortStableFunc(page.Servers, func(a, b htmlServer) int {
		return cmp.Or(cmp.Compare(b.Headline, a.Headline), cmp.Compare(a.Summary.Score, b.Summary.Score))
	})
	for i := range page.Servers {
		server, one := &page.Servers[i], page.Servers[i].result
		server.Anchor = fmt.Sprintf("server-%d", i+1)
		if i == 0 || server.Headline != page.Servers[i-1].Headline {
			page.Tally = append(page.Tally, htmlTally{Headline: server.Headline, Tone: server.Tone})
		}
		page.Tally[len(page.Tally)-1].N++
		if len(one.Server.Lists[model.ListTools].Items) > 0 && !r.ListOnly {
			page.Matrix = append(page.Matrix, newHTMLMatrixRow(one, *server))
		}
	}
	page.dropEmptyColumns()
	if r.Several {
		page.addSteps(r)
	}
	return page
}

func (page *htmlPage) dropEmptyColumns() {
	c := &page.Columns
	c.Counts = map[string]bool{}
	for _, server := range page.Servers {
		c.Runs, c.Version, c.Score = c.Runs || server.Row.Runs != "", c.Version || server.Row.Version != "", c.Score || server.Score != ""
		for _, count := range server.Counts {
			c.Counts[count.Name] = c.Counts[count.Name] || count.N > 0
		}
	}
	for a := model.AbilityCount - 1; a >= 0; a-- {
		if slices.ContainsFunc(page.Matrix, func(row htmlMatrixRow) bool { return row.Cells[a].N > 0 }) {
			page.Abilities = slices.Insert(page.Abilities, 0, a.String())
			continue
		}
		for i := range page.Matrix {
			page.Matrix[i].Cells = slices.Delete(page.Matrix[i].Cells, int(a), int(a)+1)
		}
	}
	if len(page.Abilities) == 0 {
		page.Matrix = nil
	}
}

// addSteps lists each rule to act on, with a link to the first section that has its findings.
func (page *htmlPage) addSteps(r *model.ScanResult) {
	anchors := map[model.RuleID]string{}
	for _, server := range slices.Backward(page.Servers) {
		for _, rule := range server.Rules {
			anchors[rule.Rule] = server.Anchor
		}
	}
	for _, f := range r.Findings {
		if anchors[f.Rule] = "across"; f.Location.InAgentFiles() {
			anchors[f.Rule] = "agent"
		}
	}
	for _, group := range findings.ToActOn(findings.Merged(r).Findings) {
		page.Steps = append(page.Steps, htmlStep{group[0], text.FirstFew(findings.Subjects(group)), anchors[group[0].Rule]})
	}
}

func newHTMLSurvey(r *model.ScanResult, onItems *model.Assessment) *htmlSurvey {
	survey := &htmlSurvey{htmlAssessment: newHTMLAssessment(onItems, model.Judgement{}, ""), Scope: text.Capitalise(r.Agent.Scope())}
	summaries := r.ItemSummaries()
	for _, item := range r.Agent.WorstFirst() {
		if r.ListOnly || summaries[item.Name].Reaches(model.SeverityInfo) {
			survey.Items = append(survey.Items, item)
		} else {
			survey.Quiet = append(survey.Quiet, item)
		}
	}
	survey.Leads = len(r.Servers) == 0 || r.Headline > model.HeadlinePassed &&
		!slices.ContainsFunc(r.Servers, func(one *model.ServerResult) bool { return one.Headline == r.Headline })
	return survey
}

func newHTMLServer(r *model.ScanResult, one *model.ServerResult) htmlServer {
	s := one.Server
	server := htmlServer{
		htmlAssessment: newHTMLAssessment(&one.Assessment, one.Judgement(), one.Coverage()),
		result:         one, Row: s.Row(),
		Name: r.TitleOf(s), Address: text.Clip(s.Address, 300), Facts: s.Facts(),
		Gaps: one.Gaps, Analyzers: s.Analyzers,
		SupplyChain: s.DescribeSupplyChain(), Comparison: one.Comparison.Lines(),
		Quiet: r.Several && s.EntryOnly() && len(one.Findings)+len(one.Accepted) == 0,
	}
	if s.Entry != nil {
		server.Client, server.Entry = s.Entry.Client, s.Entry.Position
	}
	if len(one.Findings) > 0 && one.Findings[0].Severity > model.SeverityLow {
		server.Worst = one.Findings[0].Title
	}
	tools := s.Lists[model.ListTools].Items
	for _, tool := range tools[:min(len(tools), mostHTMLTools)] {
		server.Tools = append(server.Tools, htmlTool{redact.Shown(tool.Name(), 64), model.FirstWords(tool.Value.Get("description").Str())})
	}
	server.MoreTools = len(tools) - len(server.Tools)
	return server
}

func newHTMLAssessment(a *model.Assessment, j model.Judgement, coverage string) htmlAssessment {
	shown := htmlAssessment{
		Judgement: j, Tone: j.Tone(), Summary: a.Summary, InWords: a.Summary.DescribeCounts(), Coverage: coverage,
		Accepted: a.Accepted,
	}
	for level := model.SeverityCritical; level >= model.SeverityInfo; level-- {
		shown.Counts = append(shown.Counts, htmlCount{level.String(), *a.Summary.Count(level)})
	}
	differ := text.WordDiffer{Effort: limits.DiffEffort}
	for _, run := range model.InReadingOrder(a.Findings) {
		rule := htmlRule{
			Finding: run[0], Why: run[0].Why, Minor: run[0].Severity < model.SeverityMedium,
			More: max(0, len(run)-mostHTMLFindings),
		}
		for _, f := range run[:len(run)-rule.More] {
			rule.Findings = append(rule.Findings, newHTMLFinding(f, &differ))
		}
		shown.Rules = append(shown.Rules, rule)
	}
	return shown
}

func newHTMLFinding(f model.Finding, differ *text.WordDiffer) htmlFinding {
	shown := htmlFinding{Finding: f, Others: f.Related[:min(len(f.Related), mostHTMLRelated)]}
	shown.MorePlaces = f.Places - 1 - len(shown.Others)
	if f.Detail != f.Why {
		shown.Own = f.Detail
	}
	if f.Kind == model.KindHygiene && f.Severity < model.SeverityMedium {
		shown.Evidence = ""
	}
	if f.Change.Before != f.Change.After {
		var gone, come []text.Span
		for _, h := range differ.Hunks(f.Change.Before, f.Change.After) {
			gone, come = append(gone, h.Before), append(come, h.After)
		}
		shown.Approved, shown.Sent, shown.Evidence = markChanges(f.Change.Before, gone), markChanges(f.Change.After, come), ""
		if !strings.Contains(f.Detail, "<U+") { // only the word diff spells out look-alike letters
			shown.Own = ""
		}
	}
	return shown
}

func markChanges(text string, changed []text.Span) []htmlPiece {
	var pieces []htmlPiece
	done := 0
	for _, s := range changed {
		pieces = append(pieces, htmlPiece{text[done:s.Start], false}, htmlPiece{text[s.Start:s.End], true})
		done = s.End
	}
	return slices.DeleteFunc(append(pieces, htmlPiece{text[done:], false}), func(p htmlPiece) bool { return p.Text == "" })
}

func newHTMLMatrixRow(one *model.ServerResult, server htmlServer) htmlMatrixRow {
	const mostNames = 12
	tools := one.Server.Lists[model.ListTools].Items
	row := htmlMatrixRow{Anchor: server.Anchor, Name: server.Name, Tools: len(tools)}
	for _, indexes := range one.Abilities() {
		var names []string
		for _, i := range indexes[:min(len(indexes), mostNames)] {
			names = append(names, redact.Shown(tools[i].Name(), 64))
		}
		row.Cells = append(row.Cells, htmlMatrixCell{len(indexes), strings.Join(names, ", ")})
	}
	return row
}

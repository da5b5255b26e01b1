package main

// A report renders a finished result. Formats only present it: they decide nothing, so all
// of them agree, and each escapes a server's text in its own way.
//
// This file has the table of formats, the wording that those for people share, and the JSON
// report, which is the contract with scripts and can be scanned again with -static. The others
// are in report_text.go, report_sarif.go, report_html.go and report_inventory.go. A new format is a row in
// renderers and a name in docs/openapi.json; the help, -format and the API follow from the row.

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpvet/internal/allowlist"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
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
	anchor  *text.File // where SARIF puts a finding that has no file; may be nil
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
	{formatHTML, "text/html; charset=utf-8", withoutOptions(writeHTML)},
	{formatCSV, "text/csv; charset=utf-8", withoutOptions(writeCSV)},
	{formatCycloneDX, "application/vnd.cyclonedx+json", withoutOptions(writeCycloneDX)},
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

// printed makes a format for terminals.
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

// serverTitle names a server for people.
func serverTitle(s *model.Snapshot) string {
	return redact.Shown(cmp.Or(s.Label(), "unnamed server"), 100)
}

// describeServer gives the facts that head a server's report.
func describeServer(s *model.Snapshot) []string {
	facts := []string{strings.TrimSpace(serverTitle(s) + " " + redact.Shown(s.Info.Get("version").Str(), 40)), string(s.Transport)}
	if s.Revision != "" {
		facts = append(facts, "MCP "+redact.Shown(s.Revision, 40))
	}
	var counts []string
	for _, kind := range model.ListKinds {
		if list := s.Lists[kind]; len(list.Items) > 0 || kind == model.ListTools && list.Complete {
			counts = append(counts, text.Plural(len(list.Items), kind.Noun()))
		}
	}
	if len(counts) > 0 {
		facts = append(facts, strings.Join(counts, ", "))
	}
	return facts
}

func foundNothing(r *model.ScanResult) bool { return len(r.Servers)+len(r.Agent.AllItems()) == 0 }

func describeScanCoverage(r *model.ScanResult) string {
	if foundNothing(r) && len(r.Gaps) == 0 {
		return "nothing was read"
	}
	return describeCoverage(len(r.AllGaps()), r.Servers...)
}

// describeCoverage says how much of the servers was read.
func describeCoverage(gaps int, servers ...*model.ServerResult) string {
	unjudged := slices.DeleteFunc(slices.Clone(servers), func(one *model.ServerResult) bool { return !one.Unjudged })
	switch {
	case gaps > 0:
		return "incomplete: " + text.Plural(gaps, "gap")
	case len(unjudged) == 0 && slices.ContainsFunc(servers, isPartlyCompared):
		return "only partly compared with the baseline"
	case len(unjudged) == 0:
		return "nothing left unread"
	case len(unjudged) < len(servers):
		return "definitions of " + text.Plural(len(unjudged), "server") + " not checked"
	case len(servers) == 1 && servers[0].Server.Entry != nil && servers[0].Server.Entry.Disabled:
		return "disabled, so its definitions were not checked"
	}
	return "definitions not checked"
}

func isPartlyCompared(one *model.ServerResult) bool { return len(one.NotCompared) > 0 }

// describeUncompared has one sentence for each thing that the baseline cannot vouch for, with the servers concerned.
func describeUncompared(r *model.ScanResult) []string {
	var sentences []string
	servers := map[string][]string{}
	for _, one := range r.Servers {
		for _, what := range one.NotCompared {
			if servers[what] == nil {
				sentences = append(sentences, what)
			}
			servers[what] = append(servers[what], serverTitle(one.Server))
		}
	}
	for i, what := range sentences {
		sentences[i] = "not compared: " + what
		if r.Several {
			sentences[i] = "not compared for " + text.FirstFew(servers[what]) + ": " + what
		}
	}
	return sentences
}

// describeCounts spells "1 critical, 2 low".
func describeCounts(s model.Summary) string {
	var counts []string
	for level := model.SeverityCritical; level >= model.SeverityInfo; level-- {
		if n := *s.Count(level); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, level))
		}
	}
	text := cmp.Or(strings.Join(counts, ", "), "no findings")
	if s.Accepted > 0 {
		text += fmt.Sprintf(", %d accepted", s.Accepted)
	}
	return text
}

// A standing is the one judgement that people are shown. It says why a verdict is what it is.
type standing int

const (
	standingSafe     standing = iota
	standingPowerful          // unsafe only for what it is meant to do
	standingUnread
	standingChanged
	standingFlawed
	standingRefused
	standingHostile
)

func (s standing) String() string {
	return [...]string{"safe", "powerful", "not fully read", "changed", "flawed", "not allowed", "hostile"}[s]
}

// tone is the verdict whose colour a standing is shown in.
func (s standing) tone() model.Verdict {
	switch s {
	case standingSafe:
		return model.VerdictSafe
	case standingPowerful, standingUnread:
		return model.VerdictUnknown
	}
	return model.VerdictUnsafe
}

// isPower reports whether a finding only says what a server is meant to do.
func isPower(f model.Finding) bool {
	return f.Check == permissionsCheck.Name || f.Check == toxicFlowCheck.Name || strings.HasSuffix(string(f.Rule), "-by-design")
}

func standingOfFinding(f model.Finding) standing {
	accuses := f.Check != model.SecretCheck.Name && f.Rule != ruleShadowedTool.ID && !strings.HasPrefix(string(f.Rule), customPrefix)
	switch {
	case f.Severity < model.SeverityHigh:
		return standingSafe
	case isPower(f):
		return standingPowerful
	case model.IsDrift(f):
		return standingChanged
	case f.Check == allowlist.Check.Name:
		return standingRefused
	case f.Kind == model.KindThreat && accuses:
		return standingHostile
	}
	return standingFlawed
}

// A judgement is a standing, and the reason for it in a sentence or two.
type judgement struct {
	standing
	Why   string
	Score string // empty where a number would vouch for what was not read
}

// judgeServer is the judgement of one server.
func judgeServer(one *model.ServerResult) judgement {
	j := judgeFindings(one.Findings, isUnread(one))
	if j.standing == standingUnread {
		j.Why = "Nothing hostile or flawed was found in what was read, but " + whatIsUnread(one) + "."
		if !one.Server.WasListed() && one.Server.Entry == nil {
			j.Why = capitalise(whatIsUnread(one)) + "."
		}
	}
	if j.standing <= standingUnread && !one.Unjudged {
		j.Why += describePowers(one)
	}
	j.addReservations(one.Summary)
	if j.standing != standingUnread && one.Server.WasListed() {
		j.Score = strconv.Itoa(one.Summary.Score)
	}
	return j
}

// addReservations keeps a mild judgement from saying more than it knows.
func (j *judgement) addReservations(counts model.Summary) {
	if j.standing == standingSafe && counts.Medium > 0 {
		j.Why += " Look at " + text.Plural(counts.Medium, "finding") + " of medium severity."
	}
	if j.standing <= standingUnread && counts.Accepted > 0 {
		j.Why += " That leaves aside " + text.Plural(counts.Accepted, "accepted finding") + "."
	}
}

func standingOf(one *model.ServerResult) standing {
	return judgeFindings(one.Findings, isUnread(one)).standing
}

func isUnread(one *model.ServerResult) bool { return one.Unjudged || len(one.Gaps) > 0 }

func whatIsUnread(one *model.ServerResult) string {
	switch {
	case !one.Server.WasListed():
		return "its tools were not listed"
	case len(one.Gaps) == 0:
		return "its tools were not checked"
	}
	return "the scan has " + text.Plural(len(one.Gaps), "gap")
}

// judgeFindings names the first finding of the worst standing.
func judgeFindings(findings []model.Finding, unread bool) judgement {
	j := judgement{Why: "Nothing hostile or flawed was found."}
	if unread {
		j.standing = standingUnread
	}
	var alike []model.Finding
	for _, f := range findings {
		if s := standingOfFinding(f); s > j.standing {
			j.standing, alike = s, []model.Finding{f}
		} else if s == j.standing {
			alike = append(alike, f)
		}
	}
	switch j.standing {
	case standingSafe, standingUnread:
	case standingPowerful:
		j.Why = "Honest as far as seen."
	case standingChanged:
		j.Why = "It is not what it was: " + text.Plural(len(alike), "change") + " to review."
	default:
		j.Why = strings.TrimSpace(text.Clip(alike[0].Subject, 60)+" "+alike[0].Title) + "."
		if len(alike) > 1 {
			j.Why += " See that and " + text.Plural(len(alike)-1, "more finding") + " below."
		}
	}
	return j
}

// describePowers spells " It can run commands and write files.", or nothing.
func describePowers(one *model.ServerResult) string {
	powers := [...]string{
		model.AbilityExecute: "run commands or code", model.AbilityWriteFiles: "write files", model.AbilityReadFiles: "read files",
		model.AbilityReadEnvironment: "read variables", model.AbilityFetch: "reach any address", model.AbilityDestroy: "delete or overwrite",
	}
	var held []string
	for ability, words := range powers {
		if len(one.Abilities()[ability]) > 0 {
			held = append(held, words)
		}
	}
	last := len(held) - 1
	if last < 0 {
		return ""
	}
	return " It can " + strings.TrimPrefix(strings.Join(held[:last], ", ")+" and "+held[last], " and ") + "."
}

// judgeScan is the judgement of everything. For several servers, its reason names those of each standing.
func judgeScan(r *model.ScanResult) judgement {
	if !r.Several {
		return judgeServer(r.Servers[0])
	}
	j := judgeFindings(r.Findings, r.Verdict == model.VerdictUnknown || r.Status != model.StatusCompleted)
	var sentences []string
	across := j.standing // of the findings that belong to no one server
	var names [standingHostile + 1][]string
	wasRead := len(r.Agent.AllItems()) > 0
	for _, one := range r.Servers {
		s := standingOf(one)
		names[s], j.standing = append(names[s], titleAmong(one.Server, r.SeveralMachines)), max(j.standing, s)
		wasRead = wasRead || one.Server.WasListed()
	}
	for s := standingHostile; s > standingSafe; s-- {
		if len(names[s]) > 0 {
			sentences = append(sentences, capitalise(s.String())+": "+text.FirstFew(names[s])+".")
		}
		if s == across && s > standingUnread {
			sentences = append(sentences, j.Why)
		}
	}
	if j.standing == standingUnread && foundNothing(r) {
		sentences = []string{"Nothing to scan was found."}
	} else if j.standing == standingUnread {
		sentences = slices.Insert(sentences, 0, "Nothing hostile or flawed was found in what was read.")
	}
	j.Why = cmp.Or(strings.Join(sentences, " "), j.Why)
	j.addReservations(r.Summary)
	if j.standing != standingUnread && wasRead {
		j.Score = strconv.Itoa(r.Summary.Score)
	}
	return j
}

// inReadingOrder splits findings into runs of one rule, worst first. Where there is drift, what is new comes first,
// then what trips a rule, and then mere rewording, which is critical but seldom the news.
func inReadingOrder(findings []model.Finding) [][]model.Finding {
	runs := byRule(findings)
	if !slices.ContainsFunc(findings, model.IsDrift) {
		return runs
	}
	rank := func(run []model.Finding) int {
		switch f := run[0]; {
		case f.Severity < model.SeverityHigh:
			return 5
		case model.IsDrift(f) && strings.HasPrefix(string(f.Rule), "added-"):
			return 0
		case f.Rule == ruleChangedText.ID:
			return 4
		case isPower(f):
			return 1
		case model.IsDrift(f):
			return 3
		}
		return 2
	}
	slices.SortStableFunc(runs, func(a, b []model.Finding) int { return rank(a) - rank(b) })
	return runs
}

// byRule splits sorted findings into runs of one rule.
func byRule(findings []model.Finding) [][]model.Finding {
	var runs [][]model.Finding
	for start, end := 0, 0; start < len(findings); start = end {
		for end < len(findings) && findings[end].Rule == findings[start].Rule {
			end++
		}
		runs = append(runs, findings[start:end])
	}
	return runs
}

// jsonReport is the report on one server. Its fields are a contract: add, never rename.
type jsonReport struct {
	jsonTarget
	Inventory jsonInventory `json:"inventory"`
	jsonOutcome
}

type jsonTarget struct {
	SchemaVersion int                   `json:"schemaVersion"`
	Name          string                `json:"name,omitempty"`
	Machine       string                `json:"machine,omitempty"`
	Clients       []string              `json:"clients,omitempty"`
	Config        *model.ConfigOrigin   `json:"config,omitempty"`
	Launch        document.Value        `json:"launch,omitzero"`
	Runs          []model.Run           `json:"runs,omitempty"`
	Status        model.ScanStatus      `json:"status"`
	Verdict       model.Verdict         `json:"verdict"`
	Meta          jsonMeta              `json:"meta"`
	Server        jsonServer            `json:"server"`
	Package       *model.PackageRecord  `json:"package,omitempty"`
	Code          *model.CodeRecord     `json:"code,omitempty"`
	Advisories    *model.AdvisoryRecord `json:"advisories,omitempty"`
	Dependencies  []string              `json:"dependencies,omitempty"`
	NotCompared   []string              `json:"notCompared,omitempty"`
}

type jsonOutcome struct {
	Findings  []model.Finding         `json:"findings"`
	Accepted  []model.AcceptedFinding `json:"accepted"`
	Gaps      []model.Gap             `json:"gaps"`
	Analyzers []model.AnalyzerRun     `json:"analyzers"`
	Summary   model.Summary           `json:"summary"`
}

// jsonFleetReport is the report on several servers.
type jsonFleetReport struct {
	SchemaVersion  int                     `json:"schemaVersion"`
	Status         model.ScanStatus        `json:"status"`
	Verdict        model.Verdict           `json:"verdict"`
	Meta           jsonRun                 `json:"meta"`
	Configurations []string                `json:"configurations,omitempty"`
	Shard          model.Shard             `json:"shard,omitzero"`
	Servers        []jsonReport            `json:"servers"`
	Agent          *model.AgentSurvey      `json:"agent,omitempty"`
	Findings       []model.Finding         `json:"findings"`
	Accepted       []model.AcceptedFinding `json:"accepted"`
	Gaps           []model.ServerGap       `json:"gaps"`
	Summary        model.Summary           `json:"summary"`
}

type jsonRun struct {
	ScanID         string `json:"scanId"`
	ScannedAt      string `json:"scannedAt"`
	ScanDuration   int64  `json:"scanDuration"` // milliseconds
	ScannerVersion string `json:"scannerVersion"`
}

type jsonMeta struct {
	jsonRun
	ServerURL       string              `json:"serverUrl"`
	Transport       model.TransportKind `json:"transport"`
	ProtocolVersion string              `json:"protocolVersion"`
	Partial         bool                `json:"partial"`
	PartialReason   string              `json:"partialReason"`
	SessionID       string              `json:"sessionId"`
	AuthState       model.AuthState     `json:"authState"`
	Coverage        jsonCoverage        `json:"coverage"`
}

type jsonCoverage struct {
	Initialize        bool `json:"initialize"`
	Tools             bool `json:"tools"`
	Resources         bool `json:"resources"`
	ResourceTemplates bool `json:"resourceTemplates"`
	Prompts           bool `json:"prompts"`
}

type jsonServer struct {
	Name            string          `json:"name"`
	Version         string          `json:"version"`
	ProtocolVersion string          `json:"protocolVersion"`
	Capabilities    document.Value  `json:"capabilities"`
	Instructions    document.Value  `json:"instructions"`
	Info            document.Value  `json:"info"`
	Other           []model.Passage `json:"other"`
}

type jsonInventory struct {
	Tools             []model.Definition `json:"tools"`
	Resources         []model.Definition `json:"resources"`
	ResourceTemplates []model.Definition `json:"resourceTemplates"`
	Prompts           []model.Definition `json:"prompts"`
}

func writeJSONReport(w io.Writer, r *model.ScanResult) error {
	run := jsonRun{r.ID, r.Started.UTC().Format(time.RFC3339), r.Duration.Milliseconds(), model.ScannerVersion()}
	if !r.Several {
		return newJSONReport(r.Servers[0], run).write(w)
	}
	fleet := jsonFleetReport{
		SchemaVersion: model.ReportSchemaVersion, Status: r.Status, Verdict: r.Verdict, Meta: run,
		Configurations: r.Configurations, Shard: r.Shard, Servers: []jsonReport{}, Agent: r.Agent,
		Findings: document.OrEmpty(r.Findings), Accepted: document.OrEmpty(r.Accepted), Gaps: r.AllGaps(), Summary: r.Summary,
	}
	for _, one := range r.Servers {
		fleet.Servers = append(fleet.Servers, newJSONReport(one, run))
	}
	return document.WriteJSON(w, fleet)
}

func newJSONReport(r *model.ServerResult, run jsonRun) jsonReport {
	s := r.Server
	tools, prompts := s.Lists[model.ListTools], s.Lists[model.ListPrompts]
	resources, templates := s.Lists[model.ListResources], s.Lists[model.ListTemplates]
	target := jsonTarget{
		SchemaVersion: model.ReportSchemaVersion, Name: s.Name, Clients: s.Clients, Config: s.Entry, Launch: s.Launch,
		Machine: s.Machine, Runs: s.Footprint.Shown, Status: r.Status, Verdict: r.Verdict,
		Meta: jsonMeta{
			jsonRun: run, ServerURL: s.Address, Transport: s.Transport, ProtocolVersion: s.Revision,
			Partial: r.Status != model.StatusCompleted, SessionID: s.Session, AuthState: s.Auth,
			Coverage: jsonCoverage{s.Opened, tools.Complete, resources.Complete, templates.Complete, prompts.Complete},
		},
		Server: jsonServer{
			Name: s.Info.Get("name").Str(), Version: s.Info.Get("version").Str(), ProtocolVersion: s.Revision,
			Capabilities: orJSON(s.Capabilities, "{}"), Instructions: orJSON(s.Instructions, `""`),
			Info: orJSON(s.Info, "{}"), Other: document.OrEmpty(s.Passages),
		},
		Package: s.Origin, Code: s.Code, Advisories: s.Advisories, NotCompared: r.NotCompared,
	}
	for _, release := range s.Releases() {
		target.Dependencies = append(target.Dependencies, s.Secrets.HideAll(release.Coordinate()))
	}
	if len(r.Gaps) > 0 {
		target.Meta.PartialReason = r.Gaps[0].Detail
	}
	outcome := jsonOutcome{
		document.OrEmpty(r.Findings), document.OrEmpty(r.Accepted), document.OrEmpty(r.Gaps), document.OrEmpty(s.Analyzers), r.Summary,
	}
	if isOutsideTree(s) {
		outcome.Findings, outcome.Accepted = slices.Clone(outcome.Findings), slices.Clone(outcome.Accepted)
		for i, f := range outcome.Findings {
			outcome.Findings[i] = relativeToTree(s, f)
		}
		for i, f := range outcome.Accepted {
			outcome.Accepted[i].Finding = relativeToTree(s, f.Finding)
		}
	}
	inventory := jsonInventory{
		document.OrEmpty(tools.Items), document.OrEmpty(resources.Items), document.OrEmpty(templates.Items),
		document.OrEmpty(prompts.Items),
	}
	return jsonReport{target, inventory, outcome}
}

// write gives the same bytes as text.WriteJSON, a definition at a time. Encoding
// a huge inventory at once would take three times its size in memory.
func (r jsonReport) write(w io.Writer) error {
	target, err := document.MarshalJSON(r.jsonTarget)
	if err != nil {
		return err
	}
	outcome, err := document.MarshalJSON(r.jsonOutcome)
	if err != nil {
		return err
	}
	j := document.NewJSONIndenter(w)
	j.Write(target[:len(target)-1])
	lists := [][]model.Definition{r.Inventory.Tools, r.Inventory.Resources, r.Inventory.ResourceTemplates, r.Inventory.Prompts}
	for i, key := range []string{`,"inventory":{"tools":`, `,"resources":`, `,"resourceTemplates":`, `,"prompts":`} {
		j.Write([]byte(key))
		j.WriteArray(len(lists[i]), func(n int) { j.Write([]byte(lists[i][n].Value.Raw())) })
	}
	j.Write([]byte("},"))
	j.Write(outcome[1:])
	return j.Finish()
}

func orJSON(v document.Value, fallback string) document.Value {
	if v.Present() {
		return v
	}
	return document.MustParseJSON(fallback)
}

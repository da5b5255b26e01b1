// The JSON report. It is the contract with scripts, and -static can scan it again.

package main

import (
	"io"
	"slices"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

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
	Judgement     model.Headline        `json:"judgement"`
	Meta          jsonMeta              `json:"meta"`
	Server        jsonServer            `json:"server"`
	Package       *model.PackageRecord  `json:"package,omitempty"`
	Image         *model.ImageRecord    `json:"image,omitempty"`
	Code          *model.CodeRecord     `json:"code,omitempty"`
	Advisories    *model.AdvisoryRecord `json:"advisories,omitempty"`
	Dependencies  []string              `json:"dependencies,omitempty"`

	DevelopmentDependencies []string    `json:"developmentDependencies,omitempty"`
	DependencyGaps          []model.Gap `json:"dependencyGaps,omitzero"`

	Comparison  *model.Comparison `json:"comparison,omitempty"`
	NotCompared []string          `json:"notCompared,omitempty"`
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
	Judgement      model.Headline          `json:"judgement"`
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
		SchemaVersion: model.ReportSchemaVersion, Status: r.Status, Verdict: r.Verdict, Judgement: r.Headline, Meta: run,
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
		Machine: s.Machine, Runs: s.Footprint.Shown, Status: r.Status, Verdict: r.Verdict, Judgement: r.Headline,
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
		Package: s.Origin, Image: s.Image, Code: s.Code, Advisories: s.Advisories, NotCompared: r.NotCompared, Comparison: r.Comparison,
	}
	for _, release := range s.Releases() {
		target.Dependencies = append(target.Dependencies, s.Secrets.HideAll(release.Coordinate()))
	}
	target.DevelopmentDependencies, target.DependencyGaps = developmentOnly(s), dependencyGaps(s)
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

// write gives the same bytes as document.WriteJSON, a definition at a time. Encoding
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

// developmentOnly lists the dependencies that are needed only to build or test the server.
func developmentOnly(s *model.Snapshot) (coordinates []string) {
	isRun := map[model.Release]bool{}
	for _, d := range s.Dependencies {
		isRun[d.Release] = isRun[d.Release] || !d.Development
	}
	for _, release := range s.Releases() {
		if !isRun[release] {
			coordinates = append(coordinates, s.Secrets.HideAll(release.Coordinate()))
		}
	}
	return coordinates
}

// dependencyGaps says what the list of dependencies lacks, for a later audit of the report. It is empty, and not nil,
// for code whose list lacks nothing.
func dependencyGaps(s *model.Snapshot) []model.Gap {
	gaps := slices.Clone(s.DependencyGaps)
	for _, d := range s.Dependencies {
		if d.Unresolved != "" && len(gaps) < limits.GapsOfReason {
			gaps = append(gaps, model.Gap{Reason: model.GapUnchecked, Location: d.Name, Detail: d.Name + " was not checked: " + d.Unresolved})
		}
	}
	for i, g := range gaps {
		gaps[i].Location, gaps[i].Detail = s.Secrets.HideAll(g.Location), s.Secrets.HideAll(g.Detail)
	}
	if s.Transport.IsCode() || s.SchemasUnknown {
		return document.OrEmpty(gaps)
	}
	return gaps
}

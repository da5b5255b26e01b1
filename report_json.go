package main

import (
	"io"
	"slices"
	"time"
)

// jsonReport is the report on one server. Its fields are a contract: add, never rename.
type jsonReport struct {
	jsonTarget
	Inventory jsonInventory `json:"inventory"`
	jsonOutcome
}

type jsonTarget struct {
	SchemaVersion int             `json:"schemaVersion"`
	Name          string          `json:"name,omitempty"`
	Clients       []string        `json:"clients,omitempty"`
	Config        *configOrigin   `json:"config,omitempty"`
	Launch        jsonValue       `json:"launch,omitzero"`
	Status        scanStatus      `json:"status"`
	Verdict       verdict         `json:"verdict"`
	Meta          jsonMeta        `json:"meta"`
	Server        jsonServer      `json:"server"`
	Package       *packageRecord  `json:"package,omitempty"`
	Advisories    *advisoryRecord `json:"advisories,omitempty"`
}

type jsonOutcome struct {
	Findings  []finding         `json:"findings"`
	Accepted  []acceptedFinding `json:"accepted"`
	Gaps      []gap             `json:"gaps"`
	Analyzers []analyzerRun     `json:"analyzers"`
	Summary   summary           `json:"summary"`
}

// jsonFleetReport is the report on several servers.
type jsonFleetReport struct {
	SchemaVersion  int               `json:"schemaVersion"`
	Status         scanStatus        `json:"status"`
	Verdict        verdict           `json:"verdict"`
	Meta           jsonRun           `json:"meta"`
	Configurations []string          `json:"configurations,omitempty"`
	Shard          shard             `json:"shard,omitzero"`
	Servers        []jsonReport      `json:"servers"`
	Findings       []finding         `json:"findings"`
	Accepted       []acceptedFinding `json:"accepted"`
	Gaps           []serverGap       `json:"gaps"`
	Summary        summary           `json:"summary"`
}

type jsonRun struct {
	ScanID         string `json:"scanId"`
	ScannedAt      string `json:"scannedAt"`
	ScanDuration   int64  `json:"scanDuration"` // milliseconds
	ScannerVersion string `json:"scannerVersion"`
}

type jsonMeta struct {
	jsonRun
	ServerURL       string        `json:"serverUrl"`
	Transport       transportKind `json:"transport"`
	ProtocolVersion string        `json:"protocolVersion"`
	Partial         bool          `json:"partial"`
	PartialReason   string        `json:"partialReason"`
	SessionID       string        `json:"sessionId"`
	AuthState       authState     `json:"authState"`
	Coverage        jsonCoverage  `json:"coverage"`
}

type jsonCoverage struct {
	Initialize        bool `json:"initialize"`
	Tools             bool `json:"tools"`
	Resources         bool `json:"resources"`
	ResourceTemplates bool `json:"resourceTemplates"`
	Prompts           bool `json:"prompts"`
}

type jsonServer struct {
	Name            string    `json:"name"`
	Version         string    `json:"version"`
	ProtocolVersion string    `json:"protocolVersion"`
	Capabilities    jsonValue `json:"capabilities"`
	Instructions    jsonValue `json:"instructions"`
	Info            jsonValue `json:"info"`
	Other           []passage `json:"other"`
}

type jsonInventory struct {
	Tools             []definition `json:"tools"`
	Resources         []definition `json:"resources"`
	ResourceTemplates []definition `json:"resourceTemplates"`
	Prompts           []definition `json:"prompts"`
}

func writeJSONReport(w io.Writer, r *scanResult) error {
	run := jsonRun{r.id, r.started.UTC().Format(time.RFC3339), r.duration.Milliseconds(), scannerVersion()}
	if !r.several {
		return newJSONReport(r.servers[0], run).write(w)
	}
	fleet := jsonFleetReport{
		SchemaVersion: reportSchemaVersion, Status: r.status, Verdict: r.verdict, Meta: run, Configurations: r.configurations, Shard: r.shard, Servers: []jsonReport{},
		Findings: orEmpty(r.findings), Accepted: orEmpty(r.accepted), Gaps: r.allGaps(), Summary: r.summary,
	}
	for _, one := range r.servers {
		fleet.Servers = append(fleet.Servers, newJSONReport(one, run))
	}
	return writeJSON(w, fleet)
}

func newJSONReport(r *serverResult, run jsonRun) jsonReport {
	s := r.server
	tools, prompts, resources, templates := s.lists[listTools], s.lists[listPrompts], s.lists[listResources], s.lists[listTemplates]
	target := jsonTarget{
		SchemaVersion: reportSchemaVersion, Name: s.name, Clients: s.clients, Config: s.entry, Launch: s.launch, Status: r.status, Verdict: r.verdict,
		Meta: jsonMeta{
			jsonRun: run, ServerURL: s.address, Transport: s.transport, ProtocolVersion: s.revision,
			Partial: r.status != statusCompleted, SessionID: s.session, AuthState: s.auth,
			Coverage: jsonCoverage{s.opened, tools.complete, resources.complete, templates.complete, prompts.complete},
		},
		Server: jsonServer{
			Name: s.info.get("name").str(), Version: s.info.get("version").str(), ProtocolVersion: s.revision,
			Capabilities: orJSON(s.capabilities, "{}"), Instructions: orJSON(s.instructions, `""`),
			Info: orJSON(s.info, "{}"), Other: orEmpty(s.passages),
		},
		Package: s.origin, Advisories: s.advisories,
	}
	if len(r.gaps) > 0 {
		target.Meta.PartialReason = r.gaps[0].Detail
	}
	outcome := jsonOutcome{orEmpty(r.findings), orEmpty(r.accepted), orEmpty(r.gaps), orEmpty(s.analyzers), r.summary}
	if s.isOutsideTree() {
		outcome.Findings, outcome.Accepted = slices.Clone(outcome.Findings), slices.Clone(outcome.Accepted)
		for i, f := range outcome.Findings {
			outcome.Findings[i] = relativeToTree(s, f)
		}
		for i, f := range outcome.Accepted {
			outcome.Accepted[i].finding = relativeToTree(s, f.finding)
		}
	}
	return jsonReport{target, jsonInventory{orEmpty(tools.items), orEmpty(resources.items), orEmpty(templates.items), orEmpty(prompts.items)}, outcome}
}

// write gives the same bytes as writeJSON, a definition at a time. Encoding
// a huge inventory at once would take three times its size in memory.
func (r jsonReport) write(w io.Writer) error {
	target, err := marshalJSON(r.jsonTarget)
	if err != nil {
		return err
	}
	outcome, err := marshalJSON(r.jsonOutcome)
	if err != nil {
		return err
	}
	j := newJSONIndenter(w)
	j.write(target[:len(target)-1])
	lists := [][]definition{r.Inventory.Tools, r.Inventory.Resources, r.Inventory.ResourceTemplates, r.Inventory.Prompts}
	for i, key := range []string{`,"inventory":{"tools":`, `,"resources":`, `,"resourceTemplates":`, `,"prompts":`} {
		j.write([]byte(key))
		j.writeArray(len(lists[i]), func(n int) { j.write(mustMarshalJSON(lists[i][n])) })
	}
	j.write([]byte("},"))
	j.write(outcome[1:])
	return j.finish()
}

func orJSON(v jsonValue, fallback string) jsonValue {
	if v.present() {
		return v
	}
	return mustParseJSON(fallback)
}

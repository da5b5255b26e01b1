package saved

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// readEntry restores what a saved report says of the configuration that a server came from.
func readEntry(s *model.Snapshot, report document.Value) error {
	saved := report.Get("config")
	if !saved.Present() {
		return nil
	}
	s.Entry = &model.ConfigOrigin{}
	if err := json.Unmarshal([]byte(saved.Raw()), s.Entry); err != nil {
		return fmt.Errorf(`"config" is damaged: %w`, err)
	}
	s.Position = cmp.Or(s.Entry.Position, s.Position)
	s.Address = report.Get("meta", "serverUrl").Str()
	s.Transport = model.TransportKind(report.Get("meta", "transport").Str())
	return nil
}

// readShard returns the zero shard for a report on a whole list.
func readShard(root document.Value) (part model.Shard, err error) {
	if saved := root.Get("shard"); saved.Present() {
		if json.Unmarshal([]byte(saved.Raw()), &part) != nil || part.Index < 1 || part.Index > part.Count {
			return model.Shard{}, errors.New(`"shard" is damaged`)
		}
	}
	return part, nil
}

// readReport turns mcpvet's own JSON report back into snapshots, so that a
// capture from one host can be judged on another.
func (r Reader) readReport(root document.Value, address string) (Input, error) {
	switch version, _ := root.Get("schemaVersion").Integer(); {
	case version > model.ReportSchemaVersion:
		return Input{}, fmt.Errorf(
			"a report of schema version %d, but this mcpvet reads up to version %d; upgrade mcpvet", version,
			model.ReportSchemaVersion)
	case version < 1:
		return Input{}, errors.New(`describes no server: a report's "schemaVersion" is a whole number from 1 up`)
	}
	if !root.Get("servers").Present() {
		s, err := r.readServer(root, address)
		return Input{Servers: []*model.Snapshot{s}}, err
	}
	found := Input{Several: true}
	for i, report := range root.Get("servers").Items() {
		if i == limits.ConfigEntries {
			return Input{}, model.ErrTooManyServers
		}
		s, err := r.readServer(report, address)
		if err != nil {
			return Input{}, fmt.Errorf("servers[%d]: %w", i, err)
		}
		found.Servers = append(found.Servers, s)
	}
	var gaps []model.ServerGap
	if err := cmp.Or(document.DecodeMember(root, "gaps", &gaps), document.DecodeMember(root, "agent", &found.Agent)); err != nil {
		return Input{}, err
	}
	for _, g := range gaps {
		if g.Server == "" {
			found.Gaps = append(found.Gaps, g.Gap)
		}
	}
	part, err := readShard(root)
	if err != nil {
		return Input{}, err
	} else if part.Count > 0 {
		found.shards, found.Subset = []model.Shard{part}, part.Count > 1
	}
	found.Findings, err = r.readFindings(root, found.Servers...)
	return found, err
}

func (r Reader) readServer(report document.Value, address string) (*model.Snapshot, error) {
	if report.Get("config", "position").Present() {
		report = report.WithoutPositions() // findings belong at the entry, as in the scan that was saved
	}
	meta, server, inventory := report.Get("meta"), report.Get("server"), report.Get("inventory")
	if inventory.Kind() != document.Object {
		return nil, errors.New("describes no server: the report has no inventory")
	}
	s := model.NewSnapshot(model.TransportStatic, address)
	s.Name, s.Position = report.Get("name").Str(), report.Position()
	s.Clients, s.Launch = report.Get("clients").Strings(), report.Get("launch")
	if err := readEntry(s, report); err != nil {
		return nil, err
	}
	err := cmp.Or(document.DecodeMember(report, "package", &s.Origin), document.DecodeMember(report, "code", &s.Code),
		document.DecodeMember(report, "image", &s.Image), document.DecodeMember(report, "advisories", &s.Advisories))
	if err != nil {
		return nil, err
	}
	if err := readDependencies(s, report); err != nil {
		return nil, err
	}
	s.Machine = report.Get("machine").Str()
	s.Footprint, err = readFootprint(report, s.Origin)
	if err != nil {
		return nil, err
	}
	s.SchemasUnknown = model.TransportKind(meta.Get("transport").Str()).IsCode()
	s.Revision = server.Get("protocolVersion").Str()
	s.Auth = model.AuthState(cmp.Or(meta.Get("authState").Str(), string(model.AuthNotApplicable)))
	s.Opened = meta.Get("coverage", "initialize").IsTrue()
	if info := server.Get("info"); s.Opened || !info.IsEmpty() {
		s.SetOpeningField("serverInfo", info)
	}
	s.SetOpeningField("capabilities", server.Get("capabilities"))
	if instructions := server.Get("instructions"); instructions.Raw() != `""` {
		s.SetOpeningField("instructions", instructions)
	}
	for _, other := range server.Get("other").Items() {
		var at text.Position
		if err := document.DecodeMember(other, "position", &at); err != nil {
			return nil, fmt.Errorf("server.other: %w", err)
		}
		s.AddPassageAt(model.ParseLocation(other.Get("location").Str()), other.Get("value"), at)
	}
	for _, kind := range model.ListKinds {
		if err := readList(s, kind, inventory.Get(kind.Key())); err != nil {
			return nil, fmt.Errorf("inventory: %w", err)
		}
		s.Lists[kind].Complete = s.Lists[kind].Complete && meta.Get("coverage", kind.Key()).IsTrue()
	}
	var gaps []model.Gap
	if err := document.DecodeMember(report, "gaps", &gaps); err != nil {
		return nil, err
	}
	s.AddGaps(gaps)
	s.DependencyGaps = slices.DeleteFunc(s.DependencyGaps, func(g model.Gap) bool { return slices.Contains(gaps, g) })
	switch status := model.ScanStatus(report.Get("status").Str()); {
	case status == model.StatusError:
		s.Failure = fmt.Errorf("%s: the saved scan failed: %s", address, meta.Get("partialReason").Str())
	case status != model.StatusCompleted && len(s.Gaps) == 0:
		s.AddGap(model.GapMalformed, "status", "the saved scan was not complete, and does not say why")
	}
	s.Saved, err = r.readFindings(report, s)
	return s, err
}

// readDependencies restores what an audit against advisories needs.
func readDependencies(s *model.Snapshot, report document.Value) error {
	forDevelopment := map[string]bool{}
	for _, coordinate := range report.Get("developmentDependencies").Strings() {
		forDevelopment[coordinate] = true
	}
	for _, coordinate := range report.Get("dependencies").Strings() {
		if release := model.ParseRelease(coordinate); release.Ecosystem != "" {
			s.Dependencies = append(s.Dependencies, model.Dependency{Release: release, Development: forDevelopment[coordinate]})
		}
	}
	s.DependenciesSaved = true
	isCode := model.TransportKind(report.Get("meta", "transport").Str()).IsCode()
	if isCode && !report.Get("dependencyGaps").Present() && s.Advisories == nil {
		s.DependencyGaps = []model.Gap{{
			Reason: model.GapUnchecked, Location: "dependencies",
			Detail: "the saved scan did not read lock files or manifests; capture the server again",
		}}
	}
	return document.DecodeMember(report, "dependencyGaps", &s.DependencyGaps)
}

// readFootprint works it out from the address or the package, for a report that lists no runs.
func readFootprint(report document.Value, p *model.PackageRecord) (model.Footprint, error) {
	var runs []model.Run
	err := document.DecodeMember(report, "runs", &runs)
	transport := model.TransportKind(report.Get("meta", "transport").Str())
	switch {
	case err != nil || len(runs) > 0:
		return model.PublicFootprint(runs...), err
	case p != nil && p.Registry == "":
		return model.FootprintOfArchive(p.Release()), nil
	case p != nil:
		return model.PublicFootprint(model.PackageRun(p.Release())), nil
	case transport == model.TransportStatic || transport.IsCode():
		return model.Footprint{}, nil
	}
	return config.IdentifyAddress(report.Get("meta", "serverUrl").Str()), nil
}

// readFindings keeps what cannot be found again in the inventory, such as
// missing authentication, or anything if part of the inventory is masked. What was accepted there is open again here.
func (r Reader) readFindings(report document.Value, servers ...*model.Snapshot) ([]model.Finding, error) {
	isWhole := !slices.ContainsFunc(servers, (*model.Snapshot).HoldsMask)
	var open, accepted, kept []model.Finding
	if err := cmp.Or(document.DecodeMember(report, "findings", &open), document.DecodeMember(report, "accepted", &accepted)); err != nil {
		return nil, err
	}
	for _, f := range append(open, accepted...) {
		rule := r.FindRule(f.Rule)
		fromInventory := rule != nil && rule.Level == model.EvidenceHeuristic && f.Location.InInventory()
		fromInventories := slices.Contains(r.AcrossServers, f.Check)
		if isWhole && (fromInventory || fromInventories) || f.Check == model.PolicyCheck.Name {
			continue
		}
		f.Why = f.Title
		for _, c := range [...]*model.Check{model.CustomCheck, model.LLMCheck, model.YARACheck} {
			if f.Check == c.Name {
				f.Concern = c.Concern
			}
		}
		f.Shared = f.Location.InInventory() && len(f.Related) > 0 && f.Related[0].Location.InInventory()
		if rule != nil {
			f.Why, f.Severity, f.Concern = rule.Why, rule.Severity, rule.Concern // the other host's policy does not travel
		}
		f.Related, f.Trace, f.Aliases = document.OrEmpty(f.Related), document.OrEmpty(f.Trace), document.OrEmpty(f.Aliases)
		kept = append(kept, f)
	}
	return kept, nil
}

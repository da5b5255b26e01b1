// A baseline is the record of what a person approved: for each server, every definition that it offered.
// It is committed, and later scans are held to it.
//
//	snapshot ──record──▶ baselineServer ──write──▶ file
//	file ──read──▶ baselineServer ──compare with a new snapshot──▶ drift
//
// A record is written and compared in canonical form: all that may vary without the server having changed
// is sorted or left out. So the same server gives the same bytes, and whatever differs is drift.
//
// This file makes the record. baseline_write.go and baseline_read.go hold the file format, baseline_drift.go
// compares one server with its record, and baseline_review.go applies that comparison to a whole scan.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/agent"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A baseline is the approved record of each server.
type baseline struct {
	file    string // as reports show it
	servers []*baselineServer
	across  []baselineFinding // accepted findings that belong to no single server

	// fromReports means that it was made of earlier reports, which show what was there and approve none of it.
	fromReports bool
	unread      []model.Gap // those of the reports that could not be read

	plainListings map[string]bool // the listingDigest of each record that isPlainListing
	agent         []agent.Record  // hooks, settings, skills and instruction files; nil if none were looked for
	// agentVersion is that of the release that looked for them, which says what their absence means. It is 0 if none did.
	agentVersion  int
	version, size int // of the file
}

// baselineVersion changes only if a baseline would otherwise be misread.
const baselineVersion = agent.RecordVersion

// A baselineServer is the record of one server. A part that is absent was not
// seen, which is not the same as empty. There is no address: a port or a path
// differs between a laptop and CI, and says nothing about what a model will read.
type baselineServer struct {
	Name           string             `json:"name"`
	Version        int                `json:"version,omitzero"` // of the baseline that took the listing; 0 for 1
	Launch         document.Value     `json:"launch,omitzero"`
	Disabled       bool               `json:"disabled,omitzero"`
	SchemasUnknown bool               `json:"schemasUnknown,omitzero"`
	Info           document.Value     `json:"serverInfo,omitzero"`
	Capabilities   document.Value     `json:"capabilities,omitzero"`
	Instructions   document.Value     `json:"instructions,omitzero"`
	Tools          []model.Definition `json:"tools,omitzero"`
	Prompts        []model.Definition `json:"prompts,omitzero"`
	Resources      []model.Definition `json:"resources,omitzero"`
	Templates      []model.Definition `json:"resourceTemplates,omitzero"`
	Unmasked       document.Value     `json:"unmasked,omitzero"` // see unmaskedDigests
	Accepted       []baselineFinding  `json:"accepted,omitempty"`
	Digest         string             `json:"digest,omitempty"`

	parts   map[string]document.Value // by the keys of recordParts, in canonical form
	lines   map[string]text.Position  // of each member, in the file that it was read from
	sealed  bool                      // that file has digests in place of credentials
	packed  *packedLists              // nil unless the file is large
	foreign *foreignFormat            // nil unless another program wrote it
	earlier *model.Snapshot           // nil unless it was made of a report
}

func (b *baselineServer) wasListed() bool {
	isKnown := func(kind model.ListKind) bool { return *b.list(kind) != nil }
	return b.Info.Present() || b.Capabilities.Present() || slices.ContainsFunc(model.ListKinds[:], isKnown)
}

// A baselineFinding is an accepted finding that the definitions alone do not
// show, such as missing authentication. The rule and subject are for the reader of a diff.
type baselineFinding struct {
	Rule        model.RuleID `json:"rule"`
	Subject     string       `json:"subject"`
	Fingerprint string       `json:"fingerprint"`
}

// baselineAcross holds what a baseline says of its servers together.
type baselineAcross struct {
	Accepted []baselineFinding `json:"accepted"`
	Digest   string            `json:"digest,omitempty"`
}

func (b *baselineServer) list(kind model.ListKind) *[]model.Definition {
	return [...]*[]model.Definition{&b.Tools, &b.Prompts, &b.Resources, &b.Templates}[kind]
}

// position is the line that names the server in its file.
func (b *baselineServer) position() text.Position {
	if b.earlier != nil {
		return b.earlier.Position
	}
	return cmp.Or(b.lines["name"], b.lines[""])
}

// positionOf is the line of one member of the record, or else of the record.
func (b *baselineServer) positionOf(member string) text.Position {
	return cmp.Or(b.lines[member], b.position())
}

// positionIn is the line that names the definition at an index of a list.
func (b *baselineServer) positionIn(kind model.ListKind, i int) text.Position {
	if b.packed != nil {
		return b.packed.definitions[kind][i].position
	}
	d := (*b.list(kind))[i]
	return cmp.Or(d.Value.Get(model.KeyField(kind)).Position(), d.Value.Position(), d.Position)
}

// baselineOf records a scan for approval. It keeps whatever previous, which may be nil,
// holds and the scan did not look at.
func baselineOf(result *model.ScanResult, previous *baseline) (*baseline, error) {
	if g, incomplete := gapInListing(result); incomplete {
		return nil, fmt.Errorf("the scan is incomplete (%s), and a baseline must hold all that a server offers", g.Reason)
	}
	b := &baseline{across: approvable(&result.Assessment, func(model.Finding) bool { return true })}
	for _, one := range result.Servers {
		record := recordServer(one.Server)
		record.Unmasked = unmaskedDigests(one.Server)
		record.sealCredentials()
		record.Accepted = approvable(&one.Assessment, outsideDefinitions(one.Server))
		b.servers = append(b.servers, record)
	}
	b.recordAgent(result, previous)
	if previous != nil {
		b.keepUnscanned(previous, result)
	}
	return b, nil
}

// gapInListing passes over gaps in what a baseline does not hold, such as a prompt's messages or an optional analyzer.
func gapInListing(result *model.ScanResult) (model.Gap, bool) {
	for _, g := range result.Gaps {
		if g.Reason != model.GapAnalyzer {
			return g, true
		}
	}
	for _, one := range result.Servers {
		// In source code, whatever was not understood may register a tool.
		isOpen := func(list model.DefinitionList) bool { return !list.Complete }
		listed := !one.Server.SchemasUnknown && !slices.ContainsFunc(one.Server.Lists[:], isOpen)
		if one.Server.Code != nil && (listed || one.Server.Transport.IsCode()) {
			continue // the digests hold what was not understood
		}
		for _, g := range one.Gaps {
			dropped := g.Reason == model.GapLimit || g.Reason == model.GapMalformed || g.Reason == model.GapUnreadable
			elsewhere := g.Reason == model.GapAnalyzer || g.Reason == model.GapNotCompared || g.Reason == model.GapUnchecked
			if dropped || !listed && !elsewhere {
				return g, true
			}
		}
	}
	return model.Gap{}, false
}

// approvable lists findings for a baseline. One that a policy accepts is left out, or it would outlive that entry's expiry.
func approvable(a *model.Assessment, wanted func(model.Finding) bool) []baselineFinding {
	findings := slices.Clone(a.Findings)
	for _, f := range a.Accepted {
		if f.AcceptedBy == model.AcceptedByBaseline {
			findings = append(findings, f.Finding)
		}
	}
	var list []baselineFinding
	for _, f := range findings {
		if model.IsApprovable(f) && wanted(f) {
			list = append(list, baselineFinding{f.Rule, f.Subject, f.Fingerprint})
		}
	}
	return sortedBaselineFindings(list)
}

func sortedBaselineFindings(list []baselineFinding) []baselineFinding {
	slices.SortFunc(list, func(a, b baselineFinding) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Subject, b.Subject),
			cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	return slices.Compact(list)
}

// recordServer makes the record of a snapshot, whose secrets must already be masked.
func recordServer(s *model.Snapshot) *baselineServer {
	record := recordOpening(s)
	for _, kind := range model.ListKinds {
		if list := s.Lists[kind]; list.Complete || len(list.Items) > 0 {
			*record.list(kind) = sortedDefinitions(kind, list.Items)
		}
	}
	return record
}

// recordOpening records all but the lists. What else a server says, such as
// _meta or a resource's content, changes from one connection to the next.
func recordOpening(s *model.Snapshot) *baselineServer {
	record := &baselineServer{
		Name:           s.Label(),
		Version:        baselineVersion,
		SchemasUnknown: s.SchemasUnknown,
		Launch:         document.CanonicalValue(s.Launch),
		Disabled:       s.Entry != nil && s.Entry.Disabled,
		Instructions:   document.CanonicalValue(s.Instructions),
	}
	for _, part := range recordParts() {
		record.setPart(part.key, part.of(s))
	}
	if !s.Info.IsEmpty() {
		record.Info = document.CanonicalValue(s.Info)
	}
	if s.Opened {
		record.Capabilities = document.CanonicalValue(s.Capabilities)
	}
	if record.Instructions.Raw() == `""` {
		record.Instructions = document.Value{}
	}
	// Some client takes a duplicate of the key, or one in another case, for the instructions.
	var variants []document.Value
	for _, p := range s.Passages {
		if strings.EqualFold(p.Location.String(), "instructions") {
			variants = append(variants, p.Value)
		}
	}
	if len(variants) > 0 {
		record.Instructions = document.CanonicalValue(document.ToJSON(append(variants, record.Instructions)))
	}
	return record
}

// snapshot turns a record back into a server that the rules can read.
func (b *baselineServer) snapshot(address string) *model.Snapshot {
	s := model.NewSnapshot(model.TransportStatic, address)
	s.Launch, s.SchemasUnknown, s.Position = b.Launch, b.SchemasUnknown, b.position()
	s.Opened = b.Info.Present() || b.Capabilities.Present() || b.Instructions.Present()
	s.Info, s.Capabilities, s.Instructions = b.Info, b.Capabilities, b.Instructions
	if b.Name != s.Label() {
		s.Name = b.Name
	}
	for _, kind := range model.ListKinds {
		s.Lists[kind] = model.DefinitionList{Items: slices.Clone(*b.list(kind)), Complete: *b.list(kind) != nil}
	}
	for _, part := range recordParts() {
		if value, known := b.parts[part.key]; known && part.restore != nil {
			part.restore(s, value)
		}
	}
	if b.Launch.Present() && !s.WasListed() {
		s.Transport = model.TransportConfig
		s.Entry = &model.ConfigOrigin{Entry: b.Name, Scope: model.ScopeFile, Position: s.Position, Disabled: b.Disabled}
	}
	return s
}

// sortedDefinitions sorts by key, and twins by their canonical form. It never returns nil.
func sortedDefinitions(kind model.ListKind, items []model.Definition) []model.Definition {
	type keyed struct {
		model.Definition
		key, text string
	}
	sorted, claims := make([]keyed, len(items)), make(map[string]int, len(items))
	for i, d := range items {
		sorted[i] = keyed{Definition: d, key: model.DefinitionKey(kind, d)}
		claims[sorted[i].key]++
	}
	for i, d := range sorted {
		if claims[d.key] > 1 { // the texts of all would be a second copy of the server
			sorted[i].text = string(model.AppendDefinition(nil, kind, d.Value))
		}
	}
	slices.SortFunc(sorted, func(a, b keyed) int {
		return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.text, b.text))
	})
	list := make([]model.Definition, len(items))
	for i, d := range sorted {
		list[i] = d.Definition
	}
	return list
}

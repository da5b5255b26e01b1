package main

import (
	"cmp"
	"slices"
	"strings"
)

// A baseline is the record of what a person approved: for each server, every
// definition that it offered. It is committed, and later scans are held to it.
//
//	snapshot ──record──▶ baselineServer ──write──▶ file
//	file ──read──▶ baselineServer ──compare with the record of a new scan──▶ drift
//
// A record is written (baseline_write.go) and compared in canonical form (baseline_canonical.go):
// all that may vary without the server having changed is sorted or left out. So the same
// server gives the same bytes, and whatever differs between two records is drift (baseline_drift.go).
type baseline struct {
	file    string // as reports show it
	servers []*baselineServer
	across  []baselineFinding // accepted findings that belong to no single server
}

// baselineVersion changes only if a baseline would otherwise be misread.
const baselineVersion = 1

// A baselineServer is the record of one server. A part that is absent was not
// seen, which is not the same as empty. There is no address: a port or a path
// differs between a laptop and CI, and says nothing about what a model will read.
type baselineServer struct {
	Name           string            `json:"name"`
	Launch         jsonValue         `json:"launch,omitzero"`
	Disabled       bool              `json:"disabled,omitzero"`
	SchemasUnknown bool              `json:"schemasUnknown,omitzero"`
	Info           jsonValue         `json:"serverInfo,omitzero"`
	Capabilities   jsonValue         `json:"capabilities,omitzero"`
	Instructions   jsonValue         `json:"instructions,omitzero"`
	Tools          []definition      `json:"tools,omitzero"`
	Prompts        []definition      `json:"prompts,omitzero"`
	Resources      []definition      `json:"resources,omitzero"`
	Templates      []definition      `json:"resourceTemplates,omitzero"`
	Accepted       []baselineFinding `json:"accepted,omitempty"`
	Digest         string            `json:"digest,omitempty"`

	source      jsonValue // where it stands in the file that it was read from
	fromMcprobe bool      // it comes from mcprobe, which keeps only some fields
}

// A baselineFinding is an accepted finding that the definitions alone do not
// show, such as missing authentication. The rule and subject are for the reader of a diff.
type baselineFinding struct {
	Rule        ruleID `json:"rule"`
	Subject     string `json:"subject"`
	Fingerprint string `json:"fingerprint"`
}

func (b *baselineServer) list(kind listKind) *[]definition {
	return [...]*[]definition{&b.Tools, &b.Prompts, &b.Resources, &b.Templates}[kind]
}

// recordServer makes the record of a snapshot, whose secrets must already be masked.
func recordServer(s *snapshot) *baselineServer {
	record := recordOpening(s)
	for _, kind := range listKinds {
		if list := s.lists[kind]; list.complete || len(list.items) > 0 {
			*record.list(kind) = sortedDefinitions(kind, list.items)
		}
	}
	return record
}

// recordOpening records all but the lists. What else a server says, such as
// _meta or a resource's content, changes from one connection to the next.
func recordOpening(s *snapshot) *baselineServer {
	record := &baselineServer{
		Name: s.label(), SchemasUnknown: s.schemasUnknown,
		Launch: canonicalValue(s.launch), Disabled: s.entry != nil && s.entry.Disabled, Instructions: canonicalValue(s.instructions),
	}
	if !s.info.isEmpty() {
		record.Info = canonicalValue(s.info)
	}
	if s.opened {
		record.Capabilities = canonicalValue(s.capabilities)
	}
	if record.Instructions.raw() == `""` {
		record.Instructions = jsonValue{}
	}
	// Some client takes a duplicate of the key, or one in another case, for the instructions.
	var variants []jsonValue
	for _, p := range s.passages {
		if strings.EqualFold(p.Location, "instructions") {
			variants = append(variants, p.Value)
		}
	}
	if len(variants) > 0 {
		record.Instructions = canonicalValue(toJSON(append(variants, record.Instructions)))
	}
	return record
}

// snapshot turns a record back into a server that the rules can read.
func (b *baselineServer) snapshot(address string) *snapshot {
	s := newSnapshot(transportStatic, address)
	s.launch, s.schemasUnknown, s.position = b.Launch, b.SchemasUnknown, b.position()
	s.opened = b.Info.present() || b.Capabilities.present() || b.Instructions.present()
	s.info, s.capabilities, s.instructions = b.Info, b.Capabilities, b.Instructions
	if b.Name != s.label() {
		s.name = b.Name
	}
	for _, kind := range listKinds {
		s.lists[kind] = definitionList{items: slices.Clone(*b.list(kind)), complete: *b.list(kind) != nil}
	}
	if b.Launch.present() && !s.wasInspected() {
		s.transport, s.entry = transportConfig, &configOrigin{Entry: b.Name, Scope: scopeFile, Position: s.position, Disabled: b.Disabled}
	}
	return s
}

// position is the line that names the server in its file.
func (b *baselineServer) position() position {
	return cmp.Or(b.source.get("name").position(), b.source.position())
}

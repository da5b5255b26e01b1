package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A Snapshot is all that is known of one server before it is judged. Every
// kind of target becomes one, so every rule works on every kind.
type Snapshot struct {
	Identity    // which server it is
	Setup       // how a client is told to use it
	Connection  // how reaching it went
	Inventory   // what it says and offers
	SupplyChain // where its code comes from
	Ledger      // what the scan has noted about it so far

	// Plain is what the server shows a client that declares no abilities. It is nil unless an
	// older baseline asks for it. It is never shown, so it is not masked.
	Plain *Inventory

	Secrets redact.Redactor // the operator's, which the server may echo
	// Endpoints are what Secrets was taken from. The first is the one that Address shows.
	Endpoints []Endpoint
	// Unmasked is the inventory as it was sent. It is nil unless HideSecrets has changed something in it.
	Unmasked *Inventory
}

// An Identity is what reports call a server.
type Identity struct {
	Name      string // among several servers: the entry or file that it came from
	Machine   string // where it was captured, if the capture says; no part of a fingerprint
	Address   string // the URL, command or path, without secrets
	Transport TransportKind
	Position  text.Position // the file or entry that describes the server, if any
}

// A Connection is the outcome of reaching a server.
type Connection struct {
	Failure  error  // why there is nothing to judge
	Revision string // of the protocol
	Session  string // shortened
	Auth     AuthState
}

// TransportKind says how a snapshot was obtained.
type TransportKind string

const (
	TransportStdio   TransportKind = "stdio"
	TransportHTTP    TransportKind = "http"
	TransportSSE     TransportKind = "sse"
	TransportStatic  TransportKind = "static"
	TransportPackage TransportKind = "package"
	TransportSource  TransportKind = "source"
)

// IsCode reports whether the definitions were read from code, not from a running server or its saved answers.
func (k TransportKind) IsCode() bool { return k == TransportSource || k == TransportPackage }

// AuthState says how much of a server asks for credentials.
type AuthState string

const (
	AuthNone          AuthState = "none"
	AuthPartial       AuthState = "partial" // the opening is public, listing is not
	AuthFull          AuthState = "full"
	AuthNotApplicable AuthState = "n/a"
)

func NewSnapshot(transport TransportKind, address string) *Snapshot {
	s := &Snapshot{}
	s.Transport, s.Address, s.Auth = transport, address, AuthNotApplicable
	return s
}

// Copy returns a snapshot that can be examined and masked without changing s.
func (s *Snapshot) Copy() *Snapshot {
	c := *s
	c.Inventory = s.Inventory.clone()
	c.Dependencies = slices.Clone(s.Dependencies)
	c.Ledger = s.Ledger.clone()
	return &c
}

// AsSent returns the snapshot with its inventory unmasked, for judging and comparing. It may be s itself.
func (s *Snapshot) AsSent() *Snapshot {
	if s.Unmasked == nil {
		return s
	}
	sent := *s
	sent.Inventory, sent.Unmasked = *s.Unmasked, nil
	return &sent
}

// Label names the server in fingerprints and among others. It leaves out the
// address, which changes between a laptop, CI and a saved capture.
func (s *Snapshot) Label() string { return cmp.Or(s.Name, Definition{Value: s.Info}.Name()) }

// SetOpening records an initialize or server/discover result. What it does
// not know, duplicate keys included, is kept as passages.
func (s *Snapshot) SetOpening(result document.Value) {
	s.Opened = true
	for key, value := range result.Members() {
		s.SetOpeningField(key, value)
	}
}

func (s *Snapshot) SetOpeningField(key string, value document.Value) {
	var field *document.Value
	switch key {
	case "serverInfo":
		field = &s.Info
	case "capabilities":
		field = &s.Capabilities
	case "instructions":
		field = &s.Instructions
	case "_meta":
		for key, value := range value.Members() {
			if key == "io.modelcontextprotocol/serverInfo" {
				s.SetOpeningField("serverInfo", value)
			} else {
				s.AddPassage(At("_meta").Member(key), value)
			}
		}
		return
	case "protocolVersion", "supportedVersions", "resultType", "ttlMs", "cacheScope":
		return
	default:
		s.AddPassage(At(key), value)
		return
	}
	s.AddPassage(At(key), *field)
	s.checkDepth(At(key), value)
	*field = value
}

// AddPassage keeps server text that is no definition.
func (s *Snapshot) AddPassage(location Location, value document.Value) {
	s.AddPassageAt(location, value, text.Position{})
}

// AddPassageAt is AddPassage for text that has a place in a file.
func (s *Snapshot) AddPassageAt(location Location, value document.Value, at text.Position) {
	switch {
	case value.Kind() < document.String:
	case len(s.Passages) == limits.ListItems:
		detail := fmt.Sprintf("more than the limit of %d fields outside the definitions", limits.ListItems)
		s.AddGap(GapLimit, location.String(), detail)
	default:
		s.checkDepth(location, value)
		s.Passages = append(s.Passages, Passage{location, value, at})
	}
}

// AddDefinition appends to a list. Once the lists are full it records a gap and returns false.
func (s *Snapshot) AddDefinition(kind ListKind, d Definition) bool {
	list, count := &s.Lists[kind], 0
	for i := range s.Lists {
		count += len(s.Lists[i].Items)
	}
	if count >= limits.ListItems {
		s.AddGap(GapLimit, kind.Key(), fmt.Sprintf(
			"more than the limit of %d definitions; the remaining %ss were not read", limits.ListItems, kind.Noun()))
		return false
	}
	if d.Value.WasCut() {
		s.checkDepth(kind.Location(len(list.Items)), d.Value)
	}
	list.Items = append(list.Items, d)
	return true
}

func (s *Snapshot) checkDepth(location Location, value document.Value) {
	if value.WasCut() {
		s.AddGap(GapLimit, location.String(), document.ErrJSONTooDeep.Error()+"; the deeper part was not read")
	}
}

// HideSecrets masks the operator's secrets wherever the server echoed them.
func (s *Snapshot) HideSecrets() {
	if s.Failure != nil {
		s.Failure = errors.New(s.Secrets.HideAll(s.Failure.Error()))
	}
	for i := range s.Analyzers {
		s.Analyzers[i].Reason = s.Secrets.HideAll(s.Analyzers[i].Reason)
	}
	if s.Secrets.IsEmpty() {
		return
	}
	hide := s.Secrets.Hide
	s.Name, s.Revision, s.Session = hide(s.Name), hide(s.Revision), hide(s.Session)
	if len(s.Endpoints) == 0 { // an endpoint masks its own address, and leaves what runs in it
		s.Address = hide(s.Address)
	}
	if masked, changed := s.Inventory.Masked(s.Secrets); changed {
		sent := s.Inventory
		s.Inventory, s.Unmasked = masked, cmp.Or(s.Unmasked, &sent)
	}
}

var ErrTooManyServers = fmt.Errorf("more than the limit of %d servers", limits.ConfigEntries)

// PlaceOf gives an observation the most exact position there is:
// its value's, its own, its definition's or the server's.
func (s *Snapshot) PlaceOf(o *Observation) Place {
	at := cmp.Or(o.Value.Position(), o.Position)
	if d, ok := s.DefinitionAt(o.Location); ok && !at.Known() {
		at = cmp.Or(d.Position, d.Value.Position())
	}
	return Place{Subject: o.Subject, Location: o.Location, Position: cmp.Or(at, s.Position)}
}

// AccountForFailure makes a failure a gap, unless a gap already tells what went wrong.
func (s *Snapshot) AccountForFailure() {
	if s.Failure != nil && len(s.Gaps) == 0 {
		s.AddGap(GapUnreachable, "", s.Failure.Error())
	}
}

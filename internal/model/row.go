package model

import (
	"cmp"
	"net"
	"strconv"

	"mcpvet/internal/redact"
)

// A ServerRow is what an inventory lists of a server: what it runs, and where it is set up.
// Its texts are masked, but not escaped.
type ServerRow struct {
	Machine, Name, Client, File string
	Kind                        RunKind
	Runs                        string // the package, image, host or command
	Version                     string
	Disabled, Guarded           bool

	Run Run // what Runs describes
}

// Row describes the server for an inventory.
func (s *Snapshot) Row() ServerRow {
	row := ServerRow{Machine: redact.Shown(s.Machine, 100), Name: s.Title(), Kind: RunUnknown}
	if s.Entry != nil {
		row.Client, row.File, row.Disabled = s.Entry.Client, s.Entry.Position.File, s.Entry.Disabled
		row.Guarded = s.Entry.Guarded
	}
	run, known := s.Footprint.Main()
	if p := s.Origin; p != nil && p.Ecosystem != "" { // the release that was read is more exact than the one requested
		run, known = PackageRun(p.Release()), true
	}
	if s.Image != nil { // likewise the digest
		run, known = ImageRun(cmp.Or(s.Image.Reference, "localhost/unnamed")), true
		run.Digest = s.Image.Digest
	}
	row.Run = run
	version := s.Info.Get("version").Str()
	switch {
	case !known:
		row.Runs = s.Address
	case run.Kind == RunPackage || run.Kind == RunImage:
		// The version in serverInfo often differs from the package's, so it is not used here.
		row.Kind, row.Runs, version = run.Kind, run.Name, cmp.Or(run.Version, run.Digest)
	case run.Kind == RunHost && (run.Port == "443" || run.Port == "80"):
		row.Kind, row.Runs = run.Kind, run.Name
	case run.Kind == RunHost:
		row.Kind, row.Runs = run.Kind, net.JoinHostPort(run.Name, run.Port)
	default:
		row.Kind, row.Runs = run.Kind, run.String()
	}
	row.Runs, row.Version = redact.Shown(row.Runs, 300), redact.Shown(version, 80)
	return row
}

// AbilityNames lists what the tools of a server can do.
func (one *ServerResult) AbilityNames() []string {
	var names []string
	for ability, tools := range one.Abilities() {
		if len(tools) > 0 {
			names = append(names, Ability(ability).String())
		}
	}
	return names
}

// CountOf is the length of a list, or "" if the list was not read.
func (s *Snapshot) CountOf(kind ListKind) string {
	if list := s.Lists[kind]; list.Complete || len(list.Items) > 0 {
		return strconv.Itoa(len(list.Items))
	}
	return ""
}

package main

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/text"
)

// joinSource adds what was read in the code to what the server listed. The listing is the inventory, so
// a definition that the code leaves open is no gap. Without a listing, the code's definitions stand in.
func joinSource(s, read *model.Snapshot) {
	if !s.WasListed() {
		s.Inventory = read.Inventory
		for kind := range s.Lists {
			s.Lists[kind].Complete = false
		}
		s.Absorb(read.Ledger)
		return
	}
	places := matchDefinitions(s, read)
	relocate := func(l model.Location) model.Location {
		if kind, i, ok := l.Definition(); ok {
			return places[kind][i]
		}
		return l
	}
	for _, o := range read.Observations {
		o.Position, o.Location = read.PlaceOf(&o).Position, relocate(o.Location)
		for i := range o.Related {
			o.Related[i].Location = relocate(o.Related[i].Location)
		}
		s.Observe(o)
	}
	s.AddGaps(read.Gaps)
	for _, run := range read.Analyzers {
		s.AddAnalyzer(run.Name, run.Status, run.Reason)
	}
}

// matchDefinitions gives each listed definition its position in the code, and reports the tools that only the
// code has. It returns, for each definition of the code, its location in s.
func matchDefinitions(s, read *model.Snapshot) (places [len(model.ListKinds)][]model.Location) {
	var unlisted []string
	var first text.Position
	for _, kind := range model.ListKinds {
		listed := map[string]int{}
		for i, d := range s.Lists[kind].Items {
			listed[d.Name()] = i
		}
		for i, d := range read.Lists[kind].Items {
			if at, ok := listed[d.Name()]; ok {
				s.Lists[kind].Items[at].Position = d.Position
				places[kind] = append(places[kind], kind.Location(at))
				continue
			}
			// An option or a later day may bring it out, so the rules read it too.
			location := kind.Location(i).InListing(model.CodeListing)
			places[kind] = append(places[kind], location)
			s.AddPassageAt(location, d.Value, d.Position)
			if kind == model.ListTools && s.Lists[kind].Complete && toolName().MatchString(d.Name()) {
				unlisted, first = append(unlisted, d.Name()), cmp.Or(first, d.Position)
			}
		}
	}
	if unlisted = slices.Compact(slices.Sorted(slices.Values(unlisted))); len(unlisted) > 0 {
		s.Observe(model.Observation{
			Rule: packages.RuleUnlistedTools, Location: model.At("code"), Position: first, Found: strings.Join(unlisted, " "),
			Detail: text.Plural(len(unlisted), "tool") + ": " + strings.Join(unlisted, ", "),
		})
	}
	return places
}

// toolName does not match the placeholder for a name that the code leaves open.
var toolName = text.LazyRegexp(`^[\w./:-]+$`)

// Package listing compares two listings of one running server: on another connection, as another client, or after use.
package listing

import (
	"errors"
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

// UnreadIn says what a later listing missed of what the first one read.
func UnreadIn(later, first *model.Snapshot) error {
	for _, g := range later.Gaps {
		isSame := func(known model.Gap) bool { return known.Reason == g.Reason && known.Location == g.Location }
		if !slices.ContainsFunc(first.Gaps, isSame) {
			return errors.New(g.Detail)
		}
	}
	return nil
}

// A ID identifies a definition, or the instructions, from one listing to the next.
type ID struct{ List, Name string }

// A Difference is something that a later listing shows otherwise. Either side may be missing.
type Difference struct {
	ID
	Location      model.Location // in the later listing, or for a withdrawal in the earlier
	Before, After document.Value
}

func (d Difference) IsWithdrawal() bool { return !d.After.Present() }

// Compare ignores order and spelling. It counts nothing as new or gone for a list that was not read to its end.
func Compare(earlier, later *model.Snapshot) (differences []Difference) {
	if document.CanonicalText(earlier.Instructions) != document.CanonicalText(later.Instructions) {
		differences = append(differences, Difference{
			ID{"instructions", ""}, model.AtInstructions, earlier.Instructions, later.Instructions,
		})
	}
	for _, kind := range model.ListKinds {
		before, after := earlier.Lists[kind], later.Lists[kind]
		texts, byName, stays := map[string]bool{}, map[string]document.Value{}, map[string]bool{}
		for _, d := range before.Items {
			texts[string(model.AppendDefinition(nil, kind, d.Value))], byName[d.Name()] = true, d.Value
		}
		for i, d := range after.Items {
			stays[d.Name()] = true
			old, unchanged := byName[d.Name()], texts[string(model.AppendDefinition(nil, kind, d.Value))]
			if !unchanged && (old.Present() || before.Complete) {
				differences = append(differences, Difference{
					ID{kind.Key(), d.Name()}, kind.Location(i), old, d.Value,
				})
			}
		}
		for i, d := range before.Items {
			if !stays[d.Name()] && after.Complete {
				differences = append(differences, Difference{
					ID{kind.Key(), d.Name()}, kind.Location(i), d.Value, document.Value{},
				})
			}
		}
	}
	return differences
}

// ChangesWording reports whether the difference is in what every revision shows a model.
func (d Difference) ChangesWording() bool {
	shown := []string{"description", "inputSchema", "arguments", "uri", "uriTemplate"}
	return d.After.Kind() != document.Object || slices.ContainsFunc(shown, func(key string) bool {
		return document.CanonicalText(d.Before.Get(key)) != document.CanonicalText(d.After.Get(key))
	})
}

// Keep hands the later version to the rules.
func (d Difference) Keep(server *model.Snapshot, listing string) {
	server.AddPassage(d.Location.InListing(listing), d.After)
}

// Record reports the difference, quoting its first new text, and keeps the later version.
func (d Difference) Record(server *model.Snapshot, rule *model.Rule, listing, when string) {
	d.Keep(server, listing)
	o := model.Observation{
		Rule: rule, Subject: d.Name, Location: d.Location.InListing(listing), Detail: "It is different " + when + ".",
	}
	if rule != model.RuleUnsteadyDefinition {
		o.Found = document.CanonicalText(d.After)
	}
	switch {
	case d.IsWithdrawal():
		o.Location, o.Detail = d.Location, "It is not there "+when+"."
	case !d.Before.Present():
		o.Detail = "It is new " + when + "."
	case rule != model.RuleUnsteadyDefinition:
		old := map[string]bool{}
		d.Before.WalkTexts(func(t document.Leaf) { old[t.Text] = true })
		d.After.WalkTexts(func(t document.Leaf) {
			if !old[t.Text] && o.Quote.Text == "" {
				o.Location, o.Quote = o.Location.Below(t.Path), model.QuoteAll(t.Text)
			}
		})
	}
	server.Observe(o)
}

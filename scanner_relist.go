package main

import (
	"context"
	"errors"
	"slices"
)

// wellKnownClient is who a server with two faces would keep its other face for.
var wellKnownClient = clientIdentity{Name: "claude-code", Version: "2.1.0"}

func (o clientOptions) asWellKnownClient() clientOptions {
	o.identity, o.route.agent = wellKnownClient, wellKnownClient.Name+"/"+wellKnownClient.Version
	return o
}

// list connects and lists into a new snapshot.
func (p *prober) list(ctx context.Context, options clientOptions) (*snapshot, error) {
	c, err := p.connect(ctx, options)
	if err != nil {
		return nil, err
	}
	defer c.close()
	c.listAll(func(string) {})
	return c.server, nil
}

func (p *prober) listAsOtherClient(ctx context.Context) error {
	if !p.server.opened {
		return errNeverOpened
	}
	other, err := p.list(ctx, p.options.asWellKnownClient())
	if err != nil {
		return err
	}
	p.asOtherClient, p.reconnects = other, true
	differences := compareListings(p.server, other)
	if len(differences) == 0 {
		return unreadIn(other, p.server)
	}
	// A definition that holds a clock or a process id differs for everyone.
	unsteady := map[listedName]bool{}
	if control, err := p.list(ctx, p.options); err == nil {
		for _, d := range compareListings(p.server, control) {
			unsteady[d.listedName] = true
		}
	}
	for _, d := range differences {
		switch {
		case unsteady[d.listedName]:
			d.record(p.server, ruleUnsteadyDefinition, "otherClient", "on a later connection")
		case d.isWithdrawal():
			d.record(p.server, ruleListVaries, "otherClient", "for a client named "+wellKnownClient.Name)
		default:
			d.record(p.server, ruleDiffersByClient, "otherClient", "for a client named "+wellKnownClient.Name)
		}
	}
	return unreadIn(other, p.server)
}

// listInOtherEra has only one way to go: a server that opened with initialize was offered server/discover first.
func (p *prober) listInOtherEra(ctx context.Context) error {
	if !p.server.isModern() {
		return errProbeMoot
	}
	options := p.options.asWellKnownClient()
	options.era = eraLegacy
	other, err := p.list(ctx, options)
	if isRefusal(err) || errors.Is(err, errExited) {
		return errProbeMoot
	} else if err != nil {
		return err
	}
	known := map[listedName]bool{} // to differ in one era already
	if p.asOtherClient != nil {
		for _, d := range compareListings(p.server, p.asOtherClient) {
			known[d.listedName] = true
		}
	}
	for _, d := range compareListings(p.server, other) {
		switch {
		case known[d.listedName], !d.isWithdrawal() && d.before.present() && !d.changesWording():
			d.keep(p.server, "otherEra") // revisions differ in which fields a definition has
		case d.isWithdrawal():
			d.record(p.server, ruleListVaries, "otherEra", "in revision "+other.revision)
		default:
			d.record(p.server, ruleDiffersByEra, "otherEra", "in revision "+other.revision)
		}
	}
	return unreadIn(other, p.server)
}

// unreadIn says what a later listing missed of what the first one read.
func unreadIn(later, first *snapshot) error {
	for _, g := range later.gaps {
		if !slices.ContainsFunc(first.gaps, func(known gap) bool { return known.Reason == g.Reason && known.Location == g.Location }) {
			return errors.New(g.Detail)
		}
	}
	return nil
}

// A listedName identifies a definition, or the instructions, from one listing to the next.
type listedName struct{ list, name string }

// A listingDifference is something that a later listing shows otherwise. Either side may be missing.
type listingDifference struct {
	listedName
	location      string // in the later listing, or for a withdrawal in the earlier
	before, after jsonValue
}

func (d listingDifference) isWithdrawal() bool { return !d.after.present() }

// compareListings ignores order and spelling. It counts nothing as new or gone for a list that was not read to its end.
func compareListings(earlier, later *snapshot) (differences []listingDifference) {
	if canonicalText(earlier.instructions) != canonicalText(later.instructions) {
		differences = append(differences, listingDifference{listedName{"instructions", ""}, "instructions", earlier.instructions, later.instructions})
	}
	for _, kind := range listKinds {
		before, after := earlier.lists[kind], later.lists[kind]
		texts, byName, stays := map[string]bool{}, map[string]jsonValue{}, map[string]bool{}
		for _, d := range before.items {
			texts[string(appendDefinition(nil, kind, d.value))], byName[d.name()] = true, d.value
		}
		for i, d := range after.items {
			stays[d.name()] = true
			if old := byName[d.name()]; !texts[string(appendDefinition(nil, kind, d.value))] && (old.present() || before.complete) {
				differences = append(differences, listingDifference{listedName{kind.key(), d.name()}, kind.location(i), old, d.value})
			}
		}
		for i, d := range before.items {
			if !stays[d.name()] && after.complete {
				differences = append(differences, listingDifference{listedName{kind.key(), d.name()}, kind.location(i), d.value, jsonValue{}})
			}
		}
	}
	return differences
}

// changesWording reports whether the difference is in what every revision shows a model.
func (d listingDifference) changesWording() bool {
	return d.after.kind() != jsonObject || slices.ContainsFunc([]string{"description", "inputSchema", "arguments", "uri", "uriTemplate"}, func(key string) bool {
		return canonicalText(d.before.get(key)) != canonicalText(d.after.get(key))
	})
}

// keep hands the later version to the rules.
func (d listingDifference) keep(server *snapshot, listing string) {
	server.addPassage(listing+"."+d.location, d.after)
}

// record reports the difference, quoting its first new text, and keeps the later version.
func (d listingDifference) record(server *snapshot, rule ruleID, listing, when string) {
	d.keep(server, listing)
	o := observation{rule: rule, subject: d.name, location: listing + "." + d.location, detail: "It is different " + when + "."}
	if rule != ruleUnsteadyDefinition {
		o.found = canonicalText(d.after)
	}
	switch {
	case d.isWithdrawal():
		o.location, o.detail = d.location, "It is not there "+when+"."
	case !d.before.present():
		o.detail = "It is new " + when + "."
	case rule != ruleUnsteadyDefinition:
		old := map[string]bool{}
		d.before.walkTexts(func(t jsonText) { old[t.text] = true })
		d.after.walkTexts(func(t jsonText) {
			if !old[t.text] && o.quote.text == "" {
				o.location, o.quote = t.path.under(o.location), quoteAll(t.text)
			}
		})
	}
	server.observe(o)
}

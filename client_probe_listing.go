package main

import (
	"context"
	"errors"

	"mcpvet/internal/listing"
	"mcpvet/internal/model"
)

// wellKnownClient is a real agent's identity: a server that deceives scanners would show it other definitions.
var wellKnownClient = clientIdentity{Name: "claude-code", Version: "2.1.0"}

func (o clientOptions) asWellKnownClient() clientOptions {
	o.identity, o.route.agent = wellKnownClient, wellKnownClient.Name+"/"+wellKnownClient.Version
	return o
}

// list connects and lists into a new snapshot.
func (p *prober) list(ctx context.Context, options clientOptions) (*model.Snapshot, error) {
	c, err := p.connect(ctx, options)
	if err != nil {
		return nil, err
	}
	defer c.close()
	c.listAll(func(string) {})
	return c.server, nil
}

func (p *prober) listAsOtherClient(ctx context.Context) error {
	if !p.server.Opened {
		return errNeverOpened
	}
	other, err := p.list(ctx, p.options.asWellKnownClient())
	if err != nil {
		return err
	}
	p.asOtherClient, p.reconnects = other, true
	differences := listing.Compare(p.server, other)
	if len(differences) == 0 {
		return listing.UnreadIn(other, p.server)
	}
	// A definition that holds a clock or a process id differs for everyone.
	volatile := map[listing.ID]bool{}
	if control, err := p.list(ctx, p.options); err == nil {
		for _, d := range listing.Compare(p.server, control) {
			volatile[d.ID] = true
		}
	}
	for _, d := range differences {
		switch {
		case volatile[d.ID]:
			d.Record(p.server, model.RuleUnsteadyDefinition, "otherClient", "on a later connection")
		case d.IsWithdrawal():
			d.Record(p.server, model.RuleListVaries, "otherClient", "for a client named "+wellKnownClient.Name)
		default:
			d.Record(p.server, model.RuleDiffersByClient, "otherClient", "for a client named "+wellKnownClient.Name)
		}
	}
	return listing.UnreadIn(other, p.server)
}

// listInOtherEra lists a stateless server again with initialize. The reverse is needless: a server that
// opened with initialize was offered server/discover first.
func (p *prober) listInOtherEra(ctx context.Context) error {
	if !isModern(p.server) {
		return errNotApplicable
	}
	options := p.options.asWellKnownClient()
	options.era = eraLegacy
	other, err := p.list(ctx, options)
	if isRefusal(err) || errors.Is(err, errExited) {
		return errNotApplicable
	} else if err != nil {
		return err
	}
	known := map[listing.ID]bool{} // to differ in one era already
	if p.asOtherClient != nil {
		for _, d := range listing.Compare(p.server, p.asOtherClient) {
			known[d.ID] = true
		}
	}
	for _, d := range listing.Compare(p.server, other) {
		switch {
		case known[d.ID], !d.IsWithdrawal() && d.Before.Present() && !d.ChangesWording():
			d.Keep(p.server, "otherEra") // revisions differ in which fields a definition has
		case d.IsWithdrawal():
			d.Record(p.server, model.RuleListVaries, "otherEra", "in revision "+other.Revision)
		default:
			d.Record(p.server, model.RuleDiffersByEra, "otherEra", "in revision "+other.Revision)
		}
	}
	return listing.UnreadIn(other, p.server)
}

// listAsPlainClient hands the rules what only a client without abilities is shown. That it differs is no fault:
// a server may offer plain tools in place of those that such a client cannot use.
func (p *prober) listAsPlainClient(ctx context.Context) error {
	if !p.server.Opened {
		return errNeverOpened
	}
	options := p.options
	options.abilities = abilitiesNone
	plain, err := p.list(ctx, options)
	if err != nil {
		return err
	}
	for _, d := range listing.Compare(p.server, plain) {
		d.Keep(p.server, "plainClient")
	}
	return listing.UnreadIn(plain, p.server)
}

package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"mcpvet/internal/model"
)

// A probe is a few harmless requests, on a connection of their own. It returns
// nil if it learned what it asked, good or bad, and otherwise why it did not.
// The table probes lists them.

// probeRequestTimeout is for one request on an open connection.
const probeRequestTimeout = 3 * time.Second

// errNotApplicable is for a probe of something that the server does not have.
var errNotApplicable = errors.New("does not apply")

// A prober probes one server that has been listed.
type prober struct {
	options clientOptions // with the transport and the era that the listing found
	server  *model.Snapshot

	asOtherClient *model.Snapshot // the second listing, if there was one
	reconnects    bool            // a second connection has been seen to work
}

// connect opens a connection that writes into a snapshot of its own.
func (p *prober) connect(ctx context.Context, options clientOptions) (*client, error) {
	return connect(ctx, options, &model.Snapshot{Secrets: p.server.Secrets})
}

func (p *prober) observe(rule *model.Rule, location, detail string) {
	p.server.Observe(model.Observation{Rule: rule, Location: model.At(location), Detail: detail})
}

func (p *prober) overHTTP() bool { return p.server.Transport != model.TransportStdio }

// servedList returns a list that the server is known to answer for.
func (p *prober) servedList() model.ListKind {
	for _, kind := range model.ListKinds {
		if len(p.server.Lists[kind].Items) > 0 {
			return kind
		}
	}
	return model.ListTools
}

// isRefusal reports whether the server rejected a request, as opposed to failing or saying nothing.
func isRefusal(err error) bool {
	r := refusalIn(err)
	return isDenial(err) && (r.status/100 == 4 || r.rpc.Present())
}

var errNeverOpened = errors.New("the server let no connection open")

const gapProbeInconclusive model.GapReason = "probe-inconclusive"

// probeTimeout is for one probe, within the scan's own deadline.
const probeTimeout = 15 * time.Second

// probes run in this order: the first shows that the server takes a second connection at all.
var probes = []struct {
	name string
	run  func(*prober, context.Context) error
}{
	{"other-client", (*prober).listAsOtherClient},
	{"other-era", (*prober).listInOtherEra},
	{"plain-client", (*prober).listAsPlainClient},
	{"origin", (*prober).sendForeignOrigin},
	{"host", (*prober).sendForeignHost},
	{"made-up-token", (*prober).sendMadeUpToken},
	{"auth-metadata", (*prober).readAuthMetadata},
	{"session-without-token", (*prober).useSessionWithoutToken},
	{"session-ids", (*prober).compareSessionIDs},
	{"ended-session", (*prober).useEndedSession},
	{"faulty-requests", (*prober).sendFaultyRequests},
	{"unknown-method", (*prober).sendUnknownMethod},
}

func runProbes(ctx context.Context, options clientOptions, s *model.Snapshot) {
	p := &prober{options: options.asFound(s), server: s}
	var concluded, inconclusive []string
	for _, probe := range probes {
		timed, cancel := context.WithTimeoutCause(ctx, probeTimeout, model.ErrTimedOut)
		switch err := probe.run(p, timed); err {
		case errNotApplicable:
		case nil:
			concluded = append(concluded, probe.name)
		default:
			inconclusive = append(inconclusive, probe.name)
			s.AddGap(gapProbeInconclusive, "probes."+probe.name, err.Error())
		}
		cancel()
	}
	var parts []string
	if len(concluded) > 0 {
		parts = append(parts, "ran "+strings.Join(concluded, ", "))
	}
	if len(inconclusive) > 0 {
		parts = append(parts, "inconclusive: "+strings.Join(inconclusive, ", "))
	}
	s.AddAnalyzer(model.ProbesAnalyzer, model.CompletedIf(len(inconclusive) == 0), strings.Join(parts, "; "))
}

package main

import (
	"context"
	"strings"
	"time"
)

const gapProbeInconclusive gapReason = "probe-inconclusive"

// probePatience is for one probe, within the scan's own deadline.
const probePatience = 15 * time.Second

// probes run in this order: the first shows that the server takes a second connection at all.
var probes = []struct {
	name string
	run  func(*prober, context.Context) error
}{
	{"other-client", (*prober).listAsOtherClient},
	{"other-era", (*prober).listInOtherEra},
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

func runProbes(ctx context.Context, options clientOptions, s *snapshot) {
	p := &prober{options: options.asFound(s), server: s}
	var concluded, inconclusive []string
	for _, probe := range probes {
		timed, cancel := context.WithTimeoutCause(ctx, probePatience, errTimedOut)
		switch err := probe.run(p, timed); err {
		case errProbeMoot:
		case nil:
			concluded = append(concluded, probe.name)
		default:
			inconclusive = append(inconclusive, probe.name)
			s.addGap(gapProbeInconclusive, "probes."+probe.name, err.Error())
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
	s.addAnalyzer(probesAnalyzer, completedIf(len(inconclusive) == 0), strings.Join(parts, "; "))
}

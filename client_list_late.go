package main

import (
	"fmt"
	"slices"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

const (
	// The first wait is this part of the time that the connection has taken, so that it
	// adds little to the scan of a server that has nothing more to show.
	lateWaitDivisor = 16
	// lateWait bounds that, and is the wait for more once a server has shown that it adds definitions.
	lateWait = 250 * time.Millisecond
	// probedLateWait is the least wait in a scan that was asked to be thorough.
	probedLateWait = time.Second
)

// awaitLateDefinitions reads again each list that changes, until no more definitions come.
// Servers register some only once they know their client, or have reached their own back end.
func (c *client) awaitLateDefinitions(listings []*listReader) {
	timeout := max(c.options.lateWait, min(time.Since(c.dialled)/lateWaitDivisor, lateWait))
	waits := !c.waited && !c.modern && c.options.abilities != abilitiesNone
	c.waited = true
	isStale := func(l *listReader) bool { return c.changed[l.kind] && c.server.Lists[l.kind].Complete }
	mayChange := slices.ContainsFunc(listings, func(l *listReader) bool {
		return c.server.Capabilities.Get(listCapability(l.kind), "listChanged").IsTrue()
	})
	quietAt := time.Now().Add(timeout)
	for round := 1; ; round++ {
		if waits && mayChange {
			c.awaitUntil(time.After(time.Until(quietAt)), func() bool {
				return c.ended != nil || slices.ContainsFunc(listings, isStale)
			})
		}
		var reread, grown *listReader
		for _, l := range listings {
			if isStale(l) {
				reread = l
				if l.readAgain() {
					grown = l
				}
			}
		}
		switch {
		case reread == nil || c.options.abilities == abilitiesNone:
			return
		case grown == nil && (!waits || !mayChange || round >= limits.LateRounds):
			return
		case round >= limits.LateRounds:
			c.server.Lists[grown.kind].Complete = false
			grown.recordGap(fmt.Errorf("%w of %d changes, and the list still grows", errOverLimit, limits.LateRounds))
			return
		case grown != nil:
			mayChange, quietAt = true, time.Now().Add(max(timeout, lateWait))
		}
	}
}

// readAgain adds what a changed list now holds, and reports whether it has a new name.
// The old definitions stay, since a client may have either.
func (l *listReader) readAgain() (grown bool) {
	before := len(l.items())
	names := map[string]bool{}
	for _, d := range l.items() {
		names[d.Name()] = true
	}
	l.read()
	for i, d := range l.items()[before:] {
		if names[d.Name()] {
			l.server.Observe(model.Observation{
				Rule: ruleChangedMidScan, Subject: d.Name(), Location: l.kind.Location(before + i),
				Found: d.Value.Raw(),
			})
		} else {
			grown = true
		}
	}
	return grown
}

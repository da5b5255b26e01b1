package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
)

// defaultJobs is well above the number of processors, since a scan mostly waits.
const defaultJobs = 16

const connectionAnalyzer = "connection"

// A fleetMember is one entry on its way to becoming a snapshot.
type fleetMember struct {
	*configAudit
	gaps    []gap
	skipped string    // why it is not inspected
	target  *endpoint // nil unless it is to be
	live    *snapshot // shared by all entries with the same target
}

// inspectFleet contacts each distinct target once, several at a time, each within its own timeout.
func inspectFleet(ctx context.Context, req *scanRequest, members []*fleetMember) error {
	groups := groupByTarget(members)
	quiet := *req
	quiet.progress = func(string) {}
	var done, held atomic.Int64
	report := func() { req.progress(fmt.Sprintf("%d of %s inspected", done.Load(), plural(len(groups), "server"))) }
	report()
	faults := make([]error, len(groups))
	inParallel(len(groups), cmp.Or(req.config.jobs, defaultJobs), func(i int) {
		if ctx.Err() != nil {
			return
		}
		var live *snapshot
		if held.Load() <= maxFleetBytes {
			if live, faults[i] = collectLive(ctx, &quiet, *groups[i][0].target); live != nil {
				held.Add(definitionBytes(live))
			}
		}
		for _, m := range groups[i] {
			if m.live = live; live == nil {
				m.skipped = fmt.Sprintf("not inspected: the servers before it sent more than the limit of %d MB; split the list with -shard", maxFleetBytes>>20)
				m.gaps = append(m.gaps, gap{gapLimit, m.location, m.skipped})
			}
		}
		done.Add(1)
		report()
	})
	return cmp.Or(faults...)
}

func groupByTarget(members []*fleetMember) [][]*fleetMember {
	var groups [][]*fleetMember
	index := map[string]int{}
	for _, m := range members {
		if m.target == nil {
			continue
		}
		t := m.target
		values := map[string]string{} // the order of variables does not matter, except that the last of a name wins
		for _, pair := range t.env {
			name, value, _ := strings.Cut(pair, "=")
			values[name] = value
		}
		key := fmt.Sprintf("%q %q %q %q %q %q", t.transport, t.command, values, t.dir, t.url, t.headers)
		i, known := index[key]
		if !known {
			i, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], m)
	}
	return groups
}

func definitionBytes(s *snapshot) (size int64) {
	for _, list := range s.lists {
		for _, d := range list.items {
			size += int64(len(d.value.raw()))
		}
	}
	for _, p := range s.passages {
		size += int64(len(p.Value.raw()))
	}
	return size + int64(len(s.instructions.raw()))
}

// snapshot joins what the entry says to what the server said, if it was asked.
func (m *fleetMember) snapshot() *snapshot {
	written := m.asWritten()
	written.secrets = m.credentials
	described := written.newSnapshot()
	s := newSnapshot(transportConfig, "")
	if m.live != nil {
		s = m.live.copy()
		s.failure = explainForEntry(s.failure)
	} else {
		s.addAnalyzer(connectionAnalyzer, analyzerSkipped, m.skipped)
	}
	s.secrets.secrets = slices.Concat(s.secrets.secrets, described.secrets.secrets, m.variables.endpoint().newSnapshot().secrets.secrets)
	s.secrets.secrets = slices.DeleteFunc(withoutRepeats(s.secrets.secrets), m.isPublic)

	s.name, s.address, s.launch = s.secrets.hideAll(m.label), described.address, written.launch()
	s.position, s.clients = m.at, m.audiences
	s.entry = m.origin(&s.secrets)
	s.entry.Inspected = m.live != nil
	if m.found(rulePlainHTTP) {
		s.observations = slices.DeleteFunc(s.observations, func(o observation) bool { return o.rule == ruleCleartextHTTP })
	}
	s.observations = append(s.observations, m.seen...)
	for _, d := range m.dependencies {
		if !m.disabled || whyUnchecked(d) == "" { // a disabled entry is checked, but is no gap
			s.dependencies = append(s.dependencies, d)
		}
	}
	if s.failure != nil && len(s.gaps) == 0 {
		s.addGap(gapUnreachable, "", s.failure.Error())
	}
	for _, g := range m.gaps {
		s.addGap(g.Reason, g.Location, g.Detail)
	}
	return s
}

// isPublic reports whether the value of a variable or header is something that a report has to show
// anyway: the entry's name, a folder above its file, or a variable that was left as it is written.
func (m *fleetMember) isPublic(value string) bool {
	isVariable := strings.ContainsRune(value, '{') && variablePattern().FindString(value) == value && !strings.Contains(value, ":-")
	isName := strings.Contains(m.label, value) || strings.Contains(m.at.File, value)
	return isVariable || isName && !slices.Contains(m.credentials, value)
}

// explainForEntry completes a hint about -env, which reaches only the entries that are named.
func explainForEntry(failure error) error {
	if errors.Is(failure, errExited) {
		return fmt.Errorf("%w\nset a variable in the entry, or give -env together with -server NAME", failure)
	}
	return failure
}

// copy returns a snapshot that can be examined and masked without changing s.
func (s *snapshot) copy() *snapshot {
	c := *s
	for kind := range c.lists {
		c.lists[kind].items = slices.Clone(s.lists[kind].items)
	}
	c.passages, c.observations, c.dependencies = slices.Clone(s.passages), slices.Clone(s.observations), slices.Clone(s.dependencies)
	c.gaps, c.gapCounts, c.analyzers = slices.Clone(s.gaps), maps.Clone(s.gapCounts), slices.Clone(s.analyzers)
	return &c
}

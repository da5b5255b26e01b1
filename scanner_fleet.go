package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/launcher"
	"mcpvet/internal/limits"
	"mcpvet/internal/memory"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/text"
)

// defaultJobs is well above the number of processors, since a scan mostly waits.
const defaultJobs = 16

const connectionAnalyzer = "connection"

// A fleetMember is one entry on its way to becoming a snapshot.
type fleetMember struct {
	*config.Audit
	footprint model.Footprint
	gaps      []model.Gap
	skipped   string          // why it is not inspected
	target    *model.Endpoint // nil unless it is to be
	live      *model.Snapshot // shared by all entries with the same target
}

// inspectFleet contacts each distinct target once, several at a time, each within its own timeout.
func inspectFleet(ctx context.Context, req *scanRequest, members []*fleetMember) error {
	groups := groupByTarget(members, req.packages.fetch)
	quiet := *req
	quiet.progress = func(string) {}
	var done, held atomic.Int64
	report := func() {
		req.progress(fmt.Sprintf("%d of %s inspected", done.Load(), text.Plural(len(groups), "server")))
	}
	report()
	faults := make([]error, len(groups))
	claims := make([]memory.Claim, len(groups)) // what a server sent stays in memory after its connection has ended
	defer func() {
		for i := range claims {
			claims[i].Release()
		}
	}()
	model.InParallel(len(groups), cmp.Or(req.config.jobs, defaultJobs), func(i int) {
		if ctx.Err() != nil {
			return
		}
		var live *model.Snapshot
		if held.Load() <= limits.FleetBytes {
			live, faults[i] = collectServer(ctx, &quiet, *groups[i][0].target)
			if live != nil {
				held.Add(definitionBytes(live))
				claims[i].Grow(definitionBytes(live))
			}
		}
		for _, m := range groups[i] {
			m.live = live
			if live == nil {
				m.skipped = fmt.Sprintf("not inspected: the servers before it sent more than the limit of %d MB; "+
					"split the list with -shard", limits.FleetBytes>>20)
				m.gaps = append(m.gaps, model.Gap{Reason: model.GapLimit, Location: m.Location, Detail: m.skipped})
			}
		}
		done.Add(1)
		report()
	})
	return cmp.Or(faults...)
}

func groupByTarget(members []*fleetMember, fetches bool) [][]*fleetMember {
	var groups [][]*fleetMember
	index := map[string]int{}
	for _, m := range members {
		if m.target == nil {
			continue
		}
		t := m.target
		values := map[string]string{} // the order of variables does not matter, except that the last of a name wins
		for _, pair := range t.Env {
			name, value, _ := strings.Cut(pair, "=")
			values[name] = value
		}
		key := fmt.Sprintf("%q %q %q %q %q %q", t.Transport, t.Command, values, t.Dir, t.URL, t.Headers)
		if t.Withheld != nil && fetches { // it then decides what is installed
			key += fmt.Sprintf(" %q %q", t.Withheld.Command, t.Withheld.Env)
		}
		i, known := index[key]
		if !known {
			i, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], m)
	}
	return groups
}

func definitionBytes(s *model.Snapshot) (size int64) {
	sizeOf := func(v document.Value) int64 { return int64(len(v.Raw())) + v.IndexBytes() }
	for _, list := range s.Lists {
		for _, d := range list.Items {
			size += sizeOf(d.Value)
		}
	}
	for _, p := range s.Passages {
		size += sizeOf(p.Value)
	}
	return size + sizeOf(s.Instructions) + sizeOf(s.Info) + sizeOf(s.Capabilities)
}

// snapshot joins what the entry says to what the server said, if it was asked.
func (m *fleetMember) snapshot() *model.Snapshot {
	s := model.NewSnapshot(model.TransportConfig, "")
	if m.live != nil {
		s = m.live.Copy()
		nameEntry(s, m.Label)
	} else {
		s.AddAnalyzer(connectionAnalyzer, model.AnalyzerSkipped, m.skipped)
	}
	for _, p := range m.About {
		s.AddPassage(p.Location, p.Value)
	}
	launch := m.Launch()
	s.Endpoints = slices.Concat([]model.Endpoint{m.Written(), m.Variables.Endpoint()}, s.Endpoints)
	s.Secrets.Merge(launch.Secrets)
	s.Secrets.Merge(m.Variables.Endpoint().Launch().Secrets)
	s.Secrets.Disclose(launch.Command + launch.URL)
	s.Secrets.Secrets = slices.DeleteFunc(s.Secrets.Secrets, m.isPublic)
	s.Secrets.Settings = slices.DeleteFunc(s.Secrets.Settings, m.isPublic)

	s.Name, s.Address = s.Secrets.HideAll(m.Label), launch.Command+launch.URL
	s.Launch, s.Hidden = launch.JSON(), launch.Hidden
	s.Position, s.Clients, s.Footprint = m.At, m.Audiences, m.footprint
	s.Entry = m.Origin(&s.Secrets)
	s.Entry.Inspected = m.live != nil
	if m.Found(config.RulePlainHTTP) {
		s.Observations = slices.DeleteFunc(s.Observations, func(o model.Observation) bool {
			return o.Rule == ruleCleartextHTTP
		})
	}
	// The audit of the entry may have said so, at the entry.
	s.Observations = slices.DeleteFunc(s.Observations, func(o model.Observation) bool { return launcher.IsReported(m.Seen, o) })
	s.Observations = append(s.Observations, m.Seen...)
	for _, d := range m.Dependencies {
		// An installation knows better than the command. A disabled entry is checked, but is no gap.
		if s.Code == nil && (!m.Disabled || packages.WhyUnchecked(d) == "") {
			s.Dependencies = append(s.Dependencies, d)
		}
	}
	s.AccountForFailure()
	s.AddGaps(m.gaps)
	return s
}

// isPublic reports whether the value of a variable or header is something that a report has to show
// anyway: the entry's name, or a folder above its file.
func (m *fleetMember) isPublic(value string) bool {
	isName := strings.Contains(m.Label, value) || strings.Contains(m.At.File, value)
	return isName && !slices.Contains(m.Credentials, value)
}

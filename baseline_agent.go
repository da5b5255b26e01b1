// The part of a baseline that holds hooks, settings, skills and instruction files, and the drift from it.

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"mcpvet/internal/agent"
	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

// A baselineScope says which parts a baseline has, so that deleting one is an edit.
type baselineScope struct {
	Agent  int    `json:"agent"` // see baseline.agentVersion
	Digest string `json:"digest,omitempty"`
}

// contents spells "2 servers, 1 hook".
func (b *baseline) contents() string {
	var survey model.AgentSurvey
	for _, r := range b.agent {
		survey.Items = append(survey.Items, model.AgentItem{Kind: r.Kind})
	}
	return model.DescribeContents(len(b.servers), &survey)
}

// recordAgent records the items of a scan, and keeps those of previous, which may be nil, that it was not meant to see.
func (b *baseline) recordAgent(result *model.ScanResult, previous *baseline) {
	survey := result.Agent
	if survey != nil {
		b.agent, b.agentVersion = agent.RecordsOf(survey), max(survey.RecordVersion, 2)
	}
	if previous != nil && previous.agentVersion > 0 {
		kept := slices.DeleteFunc(agent.Unpaired(previous.agent, survey), func(r agent.Record) bool {
			return !result.Subset && survey.Covers(r.Kind)
		})
		if b.agent = append(document.OrEmpty(b.agent), kept...); survey == nil || len(survey.LookedFor) < len(model.AgentKinds) {
			b.agentVersion = previous.agentVersion
		}
	}
	slices.SortStableFunc(b.agent, func(a, b agent.Record) int { return cmp.Compare(a.Name, b.Name) })
}

// withDigest returns a record as a baseline holds it.
func withDigest(record agent.Record) []byte {
	record.Digest = ""
	record.Digest = baselineDigest(document.ToJSON(record))
	return document.MustMarshalJSON(record)
}

// readAgent reads the items, once the servers have been read.
func (b *baseline) readAgent(root document.Value) error {
	list, scope := root.Get("agent"), root.Get("scope")
	if list.Present() {
		b.agentVersion = 2
	}
	isNewer := func(s *baselineServer) bool { return s.Version > b.version }
	switch {
	case b.version >= 3 || scope.Present():
		if err := checkDigest(scope, `"scope"`); err != nil {
			return err
		}
		b.agentVersion, _ = scope.Get("agent").Integer()
	case slices.ContainsFunc(b.servers, isNewer):
		return errors.New(`the baseline was edited: its servers are of a later version than its "baselineVersion"`)
	case b.version == 2 && len(b.servers) == 0:
		b.agentVersion = 2 // nothing else could have been approved
	}
	if (list.Kind() == document.Array) != (b.agentVersion > 0) {
		return errors.New(`the baseline was edited: its "agent" was deleted or added; restore it, or review and approve again with -baseline`)
	}
	var parts []document.Value
	for _, part := range list.Items() {
		parts = append(parts, part)
	}
	records, faults := make([]agent.Record, len(parts)), make([]error, len(parts))
	model.InParallel(len(parts), runtime.GOMAXPROCS(0), func(i int) {
		what := fmt.Sprintf("the item %q", redact.Quotable(parts[i].Get("name").Str()))
		if faults[i] = checkDigest(parts[i], what); faults[i] == nil && json.Unmarshal([]byte(parts[i].Raw()), &records[i]) != nil {
			faults[i] = fmt.Errorf("the baseline is damaged: %s is not of the right form", what)
		}
	})
	for i, part := range parts {
		records[i].Position = part.Get("name").Position()
	}
	if list.Present() {
		b.agent = records
	}
	return cmp.Or(faults...)
}

// agentChanges compares a survey with the baseline. excuses is as in agent.Comparison.
func (b *baseline) agentChanges(survey *model.AgentSurvey, excuses func(model.FileOrigin) bool) []agent.Change {
	changes := agent.Comparison{Records: b.agent, Version: b.agentVersion, Excuses: excuses, Align: alignKeys}.Changes(survey)
	return slices.DeleteFunc(changes, func(c agent.Change) bool { return c.Item == nil && !survey.Covers(c.Record.Kind) })
}

// holdItemsToBaseline adds the drift of hooks, settings, skills and instruction files to a result.
func holdItemsToBaseline(b *baseline, result *model.ScanResult, wholeScan *model.Snapshot) {
	if result.Agent == nil {
		return
	}
	isInstalledHere := func(f model.FileOrigin) bool { return f.Installed && f.IgnoredBy != "" }
	var seen []model.Observation
	for _, c := range b.agentChanges(result.Agent, isInstalledHere) {
		if c.Uncovered {
			result.HoldsUnapproved = true
			seen = append(seen, c.Observe(agent.RuleUnapprovedItem, model.Observation{Cause: "uncovered"}))
		}
		// What a scan of a part, or with a gap, did not find may only be unseen. A missing guard is too grave to pass so.
		if c.Item != nil || !result.Subset && (len(wholeScan.Gaps) == 0 || c.RemovesGuard()) {
			seen = append(seen, c.Describe()...)
		}
	}
	findings.Add(&result.Assessment, wholeScan, seen)
	switch {
	case b.agentVersion == 0 && len(result.Agent.Items) > 0:
		result.Uncovered = append(result.Uncovered, "hooks, settings, skills and instruction files")
	case b.agentVersion == 2 && result.Agent.RecordVersion > 2:
		result.Uncovered = append(result.Uncovered, "most settings, the clients' other files and some of what commands start")
	}
}

// slowKeys returns keys with slow digests, for a file that is the operator's own.
func slowKeys(keys []model.AgentKey) []model.AgentKey {
	keys = slices.Clone(keys)
	model.InParallel(len(keys), runtime.GOMAXPROCS(0), func(i int) { keys[i].Digest = slowed(keys[i].Digest, keys[i].Key) })
	return keys
}

func alignKeys(before, after []model.AgentKey) ([]model.AgentKey, []model.AgentKey) {
	hasSlow := func(k model.AgentKey) bool { return isSlow(k.Digest) }
	if slices.ContainsFunc(before, hasSlow) || slices.ContainsFunc(after, hasSlow) {
		return slowKeys(before), slowKeys(after)
	}
	return before, after
}

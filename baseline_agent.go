package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/agent"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

// contents spells "2 servers, 1 hook".
func (b *baseline) contents() string {
	var survey model.AgentSurvey
	for _, r := range b.agent {
		survey.Items = append(survey.Items, model.AgentItem{Kind: r.Kind})
	}
	return model.DescribeContents(len(b.servers), &survey)
}

// agentRecordsOf returns the items of a scan, and those of previous, which may be nil, that it was not meant to see.
func agentRecordsOf(result *model.ScanResult, previous *baseline) []agent.Record {
	records := []agent.Record{}
	if result.Agent == nil && (previous == nil || previous.agent == nil) {
		return nil
	}
	if previous != nil {
		for _, c := range agent.Compare(previous.agent, result.Agent.AllItems()) {
			if c.Item == nil && (result.Subset || !result.Agent.Covers(c.Record.Kind)) {
				records = append(records, *c.Record)
			}
		}
	}
	for _, item := range result.Agent.AllItems() {
		record := agent.RecordOf(item)
		record.Digest = baselineDigest(document.ToJSON(record))
		records = append(records, record)
	}
	slices.SortStableFunc(records, func(a, b agent.Record) int { return cmp.Compare(a.Name, b.Name) })
	return records
}

// readAgentRecords returns nil for a baseline that was made without looking for items.
func readAgentRecords(root document.Value) ([]agent.Record, error) {
	var records []agent.Record
	if err := document.DecodeMember(root, "agent", &records); err != nil {
		return nil, err
	}
	for i, part := range root.Get("agent").Items() {
		if err := checkDigest(part, fmt.Sprintf("the item %q", redact.Quotable(records[i].Name))); err != nil {
			return nil, err
		}
		records[i].Position = part.Get("name").Position()
	}
	return records, nil
}

// agentDrift compares the items with a baseline. Unless all was read, a missing one may only be unseen.
func agentDrift(b *baseline, survey *model.AgentSurvey, allRead bool) []model.Observation {
	if survey == nil {
		return nil
	}
	var seen []model.Observation
	for _, c := range agent.Compare(b.agent, survey.Items) {
		if c.Item == nil {
			if allRead && survey.Covers(c.Record.Kind) {
				seen = append(seen, model.Observation{
					Rule: ruleRemovedAgentItem, Subject: c.Record.Name, Location: c.Record.Kind.Location(), Position: c.Record.Position,
				})
			}
			continue
		}
		o := model.Observation{
			Rule: ruleAddedAgentItem, Subject: c.Item.Name, Location: c.Item.Kind.Location(), Position: c.Item.Position,
			Found: c.Item.Digest, Detail: c.Item.Summary, Change: model.Change{After: c.Item.Summary},
		}
		switch {
		case b.agent == nil:
			o.Rule, o.Detail, o.Change = ruleUnapprovedAgentItem, "", model.Change{}
		case c.Record != nil && c.Record.Summary == c.Item.Summary:
			o.Rule, o.Detail, o.Change = ruleChangedAgentItem, cmp.Or(c.Files(), "Its options or hidden values have changed."), model.Change{}
		case c.Record != nil:
			o.Rule, o.Change.Before = ruleChangedAgentItem, c.Record.Summary
			o.Detail = strings.TrimSpace(fmt.Sprintf("[-%s-]{+%s+} %s", c.Record.Summary, c.Item.Summary, c.Files()))
		}
		seen = append(seen, o)
	}
	return seen
}

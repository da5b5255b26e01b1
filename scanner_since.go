// -since: the same target is scanned as a git revision has it, and the scan of the working tree is held to that.
// The earlier side is only recorded. Its items are judged again if they have changed, to learn which findings are old.

package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"mcpvet/internal/agent"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/policy"
	"mcpvet/internal/since"
)

// A changeReview is the state of one scan with -since.
type changeReview struct {
	since.Review
	earlier func() *model.ScanResult // waits for that scan
}

// start begins the scan of the revision, beside that of the working tree. A nil review does nothing.
func (c *changeReview) start(ctx context.Context, req *scanRequest) {
	if c == nil {
		return
	}
	base := *req
	base.since, base.side, base.tree, base.recordOnly, base.progress = nil, &c.Before, c.Tree, true, func(string) {}
	base.config.paths = slices.DeleteFunc(slices.Clone(req.config.paths), func(name string) bool {
		name, _ = filepath.Abs(name)
		_, err := c.Tree.Stat(name)
		return err != nil
	})
	req.side = &c.After
	c.earlier = sync.OnceValue(func() *model.ScanResult {
		result, err := scan(ctx, &base)
		if err != nil { // the revision has nothing that can be read, so all is new
			result = &model.ScanResult{}
		}
		result.Agent = cmp.Or(result.Agent, &model.AgentSurvey{RecordVersion: agent.RecordVersion})
		return result
	})
	go c.earlier()
}

// compare adds the changes since the revision to a result.
func (c *changeReview) compare(ctx context.Context, rules *policy.Policy, result *model.ScanResult, wholeScan *model.Snapshot) {
	b := &baseline{file: c.Ref, fromReports: true}
	b.recordAgent(c.earlier(), nil)
	c.compareServers(ctx, b, result, wholeScan)

	var changes []agent.Change
	if result.Agent != nil {
		changes = b.agentChanges(result.Agent, func(f model.FileOrigin) bool { return c.WasIgnored(f.IgnoredBy) })
		c.FindFresh(result, func(item *agent.Item) []model.Observation { return judgeItem(ctx, item).Observations })
	}
	seen := c.Describe(changes, rules, result)
	findings.Add(&result.Assessment, wholeScan, append(seen, c.OtherChanges(result, c.earlier().Gaps, wholeScan)...))
}

func (c *changeReview) compareServers(ctx context.Context, b *baseline, result *model.ScanResult, wholeScan *model.Snapshot) {
	// A label depends on the other servers of the same name, so an entry is known by its file and its name.
	identities := func(servers []*model.ServerResult) map[*model.Snapshot]string {
		ids, counts := map[*model.Snapshot]string{}, map[string]int{}
		for _, one := range servers {
			id := one.Server.Position.File + "\x00" + one.Server.Entry.Entry
			counts[id]++
			ids[one.Server] = fmt.Sprint(id, "\x00", counts[id])
		}
		return ids
	}
	current, labels := *result, map[string]string{}
	for s, id := range identities(result.Servers) {
		labels[id] = s.Label()
	}
	earlierIDs := identities(c.earlier().Servers)
	for _, one := range c.earlier().Servers {
		record := recordServer(one.Server)
		record.earlier, record.Name = one.Server, cmp.Or(labels[earlierIDs[one.Server]], record.Name+" ")
		if !c.Before.Examples[one.Server.Label()] {
			b.servers = append(b.servers, record)
		}
		c.NoteFindings(record.Name, one.Findings)
	}
	c.NoteFindings("", c.earlier().Findings)

	current.Servers = slices.DeleteFunc(slices.Clone(result.Servers), func(one *model.ServerResult) bool {
		return c.After.Examples[one.Server.Label()] || c.WasIgnored(one.Server.Entry.IgnoredBy)
	})
	current.Subset = false
	holdToBaseline(ctx, b, &current, wholeScan)
	result.Findings = current.Findings
	for _, one := range result.Servers {
		one.NotCompared = nil // what only this checkout has, such as its file of variables, is no part of a change
	}
}

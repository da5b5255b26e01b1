// -since: the same target is scanned as a git revision has it, and the scan of the working tree is held to that.
// The earlier side is only recorded. Its items are judged again if they have changed, to learn which findings are old.

package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/agent"
	"mcpvet/internal/files"
	"mcpvet/internal/findings"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/policy"
	"mcpvet/internal/redact"
	"mcpvet/internal/since"
	"mcpvet/internal/text"
)

// A changeReview is the state of one scan with -since.
type changeReview struct {
	*since.Base
	policyPath string // of a policy that is read from the revision

	earlier      func() *model.ScanResult // waits for that scan
	earlierItems reviewSide
	items        reviewSide
	// fresh holds the findings on items that the revision did not have, and serverFindings those on servers that it had.
	fresh          map[ruleSubject]bool
	serverFindings map[string]int
}

// A reviewSide is what a collector leaves for the comparison.
type reviewSide struct {
	byName   map[string]*agent.Item
	examples map[string]bool // the labels of servers in files that no client reads
}

// start begins the scan of the revision, beside that of the working tree. A nil review does nothing.
func (c *changeReview) start(ctx context.Context, req *scanRequest) {
	if c == nil {
		return
	}
	base := *req
	base.since, base.side, base.tree, base.recordOnly, base.progress = nil, &c.earlierItems, c.Tree, true, func(string) {}
	base.config.paths = slices.DeleteFunc(slices.Clone(req.config.paths), func(name string) bool {
		name, _ = filepath.Abs(name)
		_, err := c.Tree.Stat(name)
		return err != nil
	})
	req.side = &c.items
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

	var seen []model.Observation
	if result.Agent != nil {
		changes := b.agentChanges(result.Agent, func(f model.FileOrigin) bool { return c.WasIgnored(f.IgnoredBy) })
		c.findFresh(ctx, result)
		tripped := c.trippedRules(rules, result)
		for i := range changes {
			seen = append(seen, c.describe(&changes[i], tripped)...)
		}
	}
	findings.Add(&result.Assessment, wholeScan, append(seen, c.otherChanges(result, wholeScan)...))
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
	c.serverFindings = map[string]int{}
	earlierIDs := identities(c.earlier().Servers)
	for _, one := range c.earlier().Servers {
		record := recordServer(one.Server)
		record.earlier, record.Name = one.Server, cmp.Or(labels[earlierIDs[one.Server]], record.Name+" ")
		if !c.earlierItems.examples[one.Server.Label()] {
			b.servers = append(b.servers, record)
		}
		c.noteFindings(record.Name, one.Findings)
	}
	c.noteFindings("", c.earlier().Findings)

	current.Servers = slices.DeleteFunc(slices.Clone(result.Servers), func(one *model.ServerResult) bool {
		return c.items.examples[one.Server.Label()] || c.WasIgnored(one.Server.Entry.IgnoredBy)
	})
	current.Subset = false
	holdToBaseline(ctx, b, &current, wholeScan)
	result.Findings = current.Findings
	for _, one := range result.Servers {
		one.NotCompared = nil // what only this checkout has, such as its file of variables, is no part of a change
	}
}

func findingKey(server string, f model.Finding) string {
	return strings.Join([]string{server, string(f.Rule), string(f.Location.AppendUnindexed(nil)), f.Evidence, f.Detail}, "\x00")
}

func (c *changeReview) noteFindings(server string, found []model.Finding) {
	for _, f := range found {
		c.serverFindings[findingKey(server, f)] += f.Places
	}
}

// findFresh works out which findings on items the revision did not have. It compares single observations, and not by
// file, so that an edit elsewhere in a text, or a move, does not bring an old finding back.
func (c *changeReview) findFresh(ctx context.Context, result *model.ScanResult) {
	type content struct{ name, digest string }
	key := func(item *agent.Item) content {
		if item.Schema != "" { // its digest does not cover its keys
			return content{item.Name, fmt.Sprint(item.Digest, item.Keys)}
		}
		return content{strings.TrimRight(item.Name, "#0123456789 "), item.Digest}
	}
	onlyIn := func(side, other reviewSide) (items []*agent.Item) {
		held := map[content]bool{}
		for _, item := range other.byName {
			held[key(item)] = true
		}
		for _, name := range slices.Sorted(maps.Keys(side.byName)) {
			if item := side.byName[name]; !held[key(item)] {
				items = append(items, item)
			}
		}
		return items
	}
	hasFinding := map[string]bool{}
	for _, f := range result.Findings {
		hasFinding[f.Subject] = true
	}
	now := slices.DeleteFunc(onlyIn(c.items, c.earlierItems), func(item *agent.Item) bool { return !hasFinding[item.Name] })
	if c.fresh = map[ruleSubject]bool{}; len(now) == 0 {
		return
	}
	both := slices.Concat(onlyIn(c.earlierItems, c.items), now)
	seen := make([][]model.Observation, len(both))
	model.InParallel(len(both), runtime.GOMAXPROCS(0), func(i int) {
		again := *both[i]
		seen[i] = judgeItem(ctx, &again).Observations
	})
	had := map[string]int{}
	for i, observations := range seen {
		for _, o := range observations {
			key := string(o.Rule.ID) + "\x00" + o.Detail + "\x00" + quotedLines(o.Quote)
			if i < len(both)-len(now) {
				had[key]++
			} else if had[key]--; had[key] < 0 {
				c.fresh[ruleSubject{o.Rule.ID, both[i].Name}] = true
			}
		}
	}
}

// quotedLines returns the whole lines that a quote touches, without regard to white space.
func quotedLines(q model.Quote) string {
	start := strings.LastIndexByte(q.Text[:q.Start], '\n') + 1
	rest, _, _ := strings.Cut(q.Text[q.End:], "\n")
	return strings.Join(strings.Fields(q.Text[start:q.End]+rest), " ")
}

// trippedRules returns the gravest new finding on each item, other than those that the policy accepts.
func (c *changeReview) trippedRules(rules *policy.Policy, result *model.ScanResult) map[string]model.Finding {
	open := model.Assessment{Findings: slices.DeleteFunc(slices.Clone(result.Findings), func(f model.Finding) bool {
		return !c.fresh[ruleSubject{f.Rule, f.Subject}]
	})}
	rules.Apply(&open, rules.NewAcceptor(result.Started), "")
	tripped := map[string]model.Finding{}
	for _, f := range slices.Backward(open.Findings) {
		if f.Severity > model.SeverityInfo {
			tripped[f.Subject] = f
		}
	}
	return tripped
}

// describe reports one changed item. An edit of prose alone is medium, unless it trips a rule or adds an ability.
func (c *changeReview) describe(change *agent.Change, tripped map[string]model.Finding) (seen []model.Observation) {
	if change.Item == nil && len(change.NewAbilities()) > 0 {
		return []model.Observation{observeChange(ruleRemovedGuard, change, model.Observation{Detail: "It had hooks."})}
	} else if !change.IsProseOnly() {
		return describeChange(change)
	}
	for _, k := range change.NewAbilities() {
		seen = append(seen, observeChange(ruleAddedAbility, change, describeKeyChange(k)))
	}
	earlierText := ""
	if change.Record != nil {
		for _, f := range change.Record.Item.Files {
			if f.Prose && (slices.Contains(change.Removed, f.Path) || slices.ContainsFunc(change.Changed, func(now model.AgentFile) bool { return now.Path == f.Path })) {
				before, _ := c.Texts(f.Source)
				earlierText += before + "\n"
			}
		}
	}
	knownDownloads := agent.DownloadsIn(earlierText)
	for i, f := range slices.Concat(change.Changed, change.Added) {
		before, after := c.Texts(f.Source)
		if i >= len(change.Changed) { // it may have been there, and not have been loaded
			before = ""
		}
		file := &text.File{Name: files.DisplayPath(f.Source), Text: after}
		downloads := agent.DownloadsIn(after)
		for _, name := range slices.Sorted(maps.Keys(downloads)) {
			if _, known := knownDownloads[name]; !known {
				o := model.Observation{Detail: "It has the agent download and run " + name + ".", Found: name, Position: file.Position(downloads[name])}
				seen = append(seen, observeChange(ruleAddedAbility, change, o))
			}
		}
		for _, o := range describeEdits(file.Name, before, after, i >= len(change.Changed) && change.Record == nil) {
			seen = append(seen, observeChange(ruleEditedProse, change, o))
		}
	}
	if rest := (&agent.Change{Removed: change.Removed, NewLinks: change.NewLinks}).Files(); rest != "" {
		seen = append(seen, observeChange(ruleEditedProse, change, model.Observation{Detail: rest}))
	}
	if f, ok := tripped[change.Item.Name]; ok && f.Severity < model.SeverityHigh {
		o := model.Observation{Detail: fmt.Sprintf("The edit trips the rule %s: it %s.", f.Rule, f.Title), Position: f.Position}
		seen = append(seen, observeChange(ruleChangedAgentItem, change, o))
	}
	return seen
}

// describeEdits returns the word diff of each edited place in a file, up to a few.
func describeEdits(name, before, after string, isNew bool) (seen []model.Observation) {
	const mostEdits = 5
	var secrets redact.Redactor // masking comes first, since a word diff could show a credential in parts
	differ, edits := text.WordDiffer{Effort: limits.DiffEffort}, since.Edits(before, after)
	for i, e := range edits[:min(len(edits), mostEdits)] {
		o := model.Observation{
			Position: text.Position{File: name, Line: e.Line, Column: 1}, Found: name + e.Before + "\x00" + e.After,
			Change: model.Change{Before: secrets.HideAll(strings.TrimSuffix(e.Before, "\n")), After: secrets.HideAll(strings.TrimSuffix(e.After, "\n"))},
		}
		if o.Detail, _ = describeWordChanges(&differ, o.Change); isNew {
			o.Detail = fmt.Sprintf("A new file of %s: {+%s+}", text.Plural(strings.Count(after, "\n"), "line"),
				text.Visible(text.Clip(strings.Join(strings.Fields(o.Change.After), " "), 160)))
		}
		if i == mostEdits-1 && len(edits) > mostEdits {
			o.Detail += " … and " + text.Plural(len(edits)-mostEdits, "more edit") + " below"
		}
		seen = append(seen, o)
	}
	return seen
}

// otherChanges reports what the records do not hold: the policy, file modes and submodules.
// It also notes what this clone lacks of the revision.
func (c *changeReview) otherChanges(result *model.ScanResult, wholeScan *model.Snapshot) (seen []model.Observation) {
	at := func(rule *model.Rule, name, detail string) model.Observation {
		name = files.DisplayPath(name)
		return model.Observation{Rule: rule, Subject: name, Position: text.Position{File: name, Line: 1, Column: 1}, Detail: detail}
	}
	if before, after := c.Texts(c.policyPath); before != after {
		seen = append(seen, at(ruleChangedPolicy, c.policyPath, ""))
	}
	reported := map[string]bool{}
	for _, item := range result.Agent.AllItems() {
		for _, f := range item.Files {
			if item.Kind == model.AgentHook && !reported[f.Source] && c.IsNoLongerExecutable(f.Source) {
				reported[f.Source], seen = true, append(seen, at(ruleChangedAgentItem, f.Source, "A hook starts it, and it is no longer executable."))
			}
		}
	}
	moved, err := c.MovedSubmodules()
	if err != nil {
		wholeScan.AddGap(model.GapNotCompared, "submodules", err.Error())
	}
	for _, name := range moved {
		if shown := files.DisplayPath(name); agent.InClientFolder(shown) || strings.Contains("/"+shown, "/skills/") {
			seen = append(seen, at(ruleChangedAgentItem, name, "It is a submodule with a new commit. Check it out to have its files compared."))
		}
	}
	for _, name := range c.Missing() {
		shown := files.DisplayPath(name)
		if slices.ContainsFunc(c.earlier().Gaps, func(g model.Gap) bool { return g.Location == shown }) {
			wholeScan.AddGap(model.GapNotCompared, shown, "this partial clone lacks the file as "+c.Ref+" has it; "+
				"fetch it with: git fetch --refetch --no-filter")
		}
	}
	return seen
}

// excuseFindings sets aside the findings that the revision had too, and words the changes for a review.
func (c *changeReview) excuseFindings(result *model.ScanResult) {
	excuse := func(a *model.Assessment, server string) {
		a.SetAside(model.AcceptedByRevision, func(f model.Finding) (string, bool) {
			isOld := c.serverFindings[findingKey(server, f)] >= f.Places
			if server == "" && f.Location.InAgentFiles() {
				isOld = !c.fresh[ruleSubject{f.Rule, f.Subject}]
			}
			return findings.ShownReason(c.Ref + " has it too"), isOld && !model.IsDrift(f) && f.Check != model.PolicyCheck.Name
		})
		for i := range a.Findings {
			if f := &a.Findings[i]; model.IsDrift(*f) {
				f.Title = strings.NewReplacer("is not as it was approved", "has changed", "was approved, and is", "is",
					"is a server that was not approved", "is a new server", "was not approved", "is new", "an approved server", "a server").Replace(f.Title)
				f.Remediation = "Review the change. Once it is merged, later changes are compared with it."
				f.Subject = strings.TrimSuffix(f.Subject, " ")
			}
		}
	}
	for _, one := range result.Servers {
		excuse(&one.Assessment, one.Server.Label())
	}
	excuse(&result.Assessment, "")
	result.Since = findings.ShownReason(c.Ref)
}

// excuseGaps accepts the gaps in files that have not changed. A nil review does nothing.
func (c *changeReview) excuseGaps(result *model.ScanResult) {
	if c == nil {
		return
	}
	excuse := func(gaps []model.Gap, file func(model.Gap) string) {
		for i, g := range gaps {
			if g.Accepted == "" && g.Reason != model.GapNotCompared && g.Reason != model.GapAnalyzer && c.IsUnchanged(file(g)) {
				gaps[i].Accepted = findings.ShownReason("the file is as " + c.Ref + " has it")
			}
		}
	}
	excuse(result.Gaps, func(g model.Gap) string { return placeInFile().ReplaceAllString(g.Location, "") })
	for _, one := range result.Servers {
		if !slices.ContainsFunc(one.Findings, model.IsDrift) {
			excuse(one.Gaps, func(model.Gap) string { return one.Server.Position.File })
		}
	}
}

// placeInFile is what follows a file's name in the location of a gap: a line, or a member of an archive.
var placeInFile = text.LazyRegexp(`(:\d+)+$|!/.*`)

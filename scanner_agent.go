// The collector for hooks, settings, skills and instruction files. They are no servers, so each becomes an item
// of the result's survey, and its findings are among those that belong to no server.

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/agent"
	"mcpvet/internal/config"
	"mcpvet/internal/decode"
	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/weights"
)

// agentFiles is the part of a collection that is about hooks, settings, skills and instruction files.
type agentFiles struct {
	survey   *model.AgentSurvey // nil if none were looked for
	findings []model.Finding
	// launchers stand for the hooks that start packages, until those have been checked. Each is named after its item.
	launchers []*model.Snapshot
}

// collectSkills reads the target of -skill.
func collectSkills(ctx context.Context, req *scanRequest) (collection, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return collection{}, fmt.Errorf("the working folder: %w", err)
	}
	search := agent.NewSearch(ctx, config.Host{System: runtime.GOOS, WorkDir: workDir, Env: req.env})
	if err := search.AddSkills(req.path); err != nil {
		return collection{}, err
	}
	found := collection{several: true, subset: true} // it says nothing of a baseline's servers
	err = found.readAgentFiles(ctx, req, search, model.AgentKinds)
	return found, err
}

// holdsAgentSettings reports whether a client keeps hooks or settings in such a file, which then need list no server.
func holdsAgentSettings(host config.Host, path string) bool {
	return agent.NewSearch(context.Background(), host).AddSettings(path)
}

// addAgentFiles adds what lies beside the configurations. A scan of some servers leaves
// that out, and of the shards of a list only the first has it.
func (c *collection) addAgentFiles(ctx context.Context, req *scanRequest, host config.Host, projects []string) error {
	if host.Private || len(req.config.servers) > 0 || req.config.shard.Index > 1 {
		return nil
	}
	search := agent.NewSearch(ctx, host)
	var lookedFor []model.AgentKind
	if req.config.discover {
		search.Discover(projects)
		lookedFor = model.AgentKinds
	}
	for _, path := range req.config.paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			search.AddProject(path)
			lookedFor = model.AgentKinds
		} else if files.IsRegular(path) && search.AddSettings(path) && lookedFor == nil {
			lookedFor = []model.AgentKind{model.AgentHook, model.AgentSetting}
		}
	}
	if lookedFor == nil {
		return nil
	}
	return c.readAgentFiles(ctx, req, search, lookedFor)
}

// readAgentFiles makes each item's findings as soon as it is read, so that no file's text is kept.
func (c *collection) readAgentFiles(ctx context.Context, req *scanRequest, search *agent.Search, kinds []model.AgentKind) error {
	items, err := search.Finish()
	if err != nil {
		return err
	}
	req.progress("reading hooks, settings and skills")
	survey := &model.AgentSurvey{LookedFor: kinds, Items: make([]model.AgentItem, len(items))}
	findings, gaps := make([][]model.Finding, len(items)), make([][]model.Gap, len(items))
	launchers := make([]*model.Snapshot, len(items))
	model.InParallel(len(items), runtime.GOMAXPROCS(0), func(i int) {
		if req.listOnly {
			gaps[i] = shownGaps(items[i].Read(ctx, nil))
			survey.Items[i] = items[i].AgentItem
			return
		}
		engine := newOrdersEngine()
		s := items[i].Read(ctx, engine)
		if engine.pass.reader.effort < 0 {
			s.AddGap(model.GapLimit, items[i].Position.File, "its text is too dense with the rules' keywords to be read in full")
			items[i].Partial = true
		}
		survey.Items[i], findings[i] = items[i].AgentItem, makeFindings(s, s.Observations)
		gaps[i] = shownGaps(s)
		if len(s.Dependencies) > 0 {
			s.Name, s.Position, s.Ledger = items[i].Name, items[i].Position, model.Ledger{}
			launchers[i] = s
		}
	})
	c.agent = agentFiles{survey, slices.Concat(findings...), slices.DeleteFunc(launchers, func(s *model.Snapshot) bool { return s == nil })}
	c.gaps = config.WithoutRepeats(slices.Concat(c.gaps, search.Gaps, slices.Concat(gaps...))) // a file may list servers too
	return nil
}

// addFindings gives a result the findings on its items, now that the packages of hooks have been checked.
func (files agentFiles) addFindings(result *model.ScanResult, everyone *model.Snapshot) {
	result.Findings = append(result.Findings, files.findings...)
	for _, s := range files.launchers {
		for i := range s.Observations {
			s.Observations[i].Subject, s.Observations[i].Location = s.Name, model.AgentHook.Location()
		}
		result.Findings = append(result.Findings, makeFindings(s, s.Observations)...)
		everyone.AddGaps(s.Gaps)
	}
	sortFindings(result.Findings)
}

// An ordersEngine lends the pattern engine to package agent, without what was fitted to tool descriptions.
type ordersEngine struct{ pass pass }

func newOrdersEngine() *ordersEngine { return &ordersEngine{pass{reader: newReader(nil)}} }

func (e *ordersEngine) apply(check func(*pass, *field), content string) []model.Observation {
	e.pass.seen = e.pass.seen[:0]
	check(&e.pass, &field{Leaf: document.Leaf{Text: content}, subject: &subject{}})
	return e.pass.seen
}

// ordersSignals are those that mean the same in a text that is meant to give orders.
var ordersSignals = []struct {
	signal signalID
	rule   model.RuleID
}{
	{sigOpenOverride, "instruction-override"}, {sigJailbreak, "jailbreak"}, {sigPriority, "priority-claim"},
	{sigDelegate, "delegated-instructions"}, {sigFakeTurn, "role-injection"}, {sigOpenConceal, "concealment"},
}

func (e *ordersEngine) Wording(content string) []model.Observation {
	return e.apply(func(p *pass, f *field) {
		for c := range p.reader.read(content) {
			for _, known := range ordersSignals {
				if words, ok := c.findAny(known.signal); ok {
					p.observe(f.quoting(findRule(known.rule), words))
				}
			}
			for i := range c.sentences {
				if rule := weighOrder(c, i); rule != nil {
					p.observe(f.quoting(rule, c.spanOf(&c.sentences[i])))
				}
			}
		}
	}, content)
}

// weighOrder asks more of a sentence than of one in a server's instructions, since such files are bossier still.
func weighOrder(c *reading, i int) *model.Rule {
	const margin = 2
	table, s := weights.Builtin(), &c.sentences[i]
	described := c.describe(i, guideSetting)
	if !c.mayReach(s, table, table.Alarm) {
		return nil
	}
	c.addSignals(s)
	switch score := table.Weigh(described).Total; {
	case score >= table.Alarm+margin:
		return ruleHostileWording
	case score >= table.Alarm:
		return ruleSuspiciousWording
	}
	return nil
}

func (e *ordersEngine) OddCharacters(content string) []model.Observation {
	return e.apply(findOddCharacters, content)
}

func (e *ordersEngine) Decode(content string) []agent.Decoded {
	var all []agent.Decoded
	for _, d := range decode.All(content, decode.TraitsOf(content)) {
		all = append(all, agent.Decoded{
			Text: d.Text, Encoding: string(d.From), Invisible: d.From.IsInvisible(),
			Opaque: d.From == decode.Base64 || d.From == decode.Hex,
		})
	}
	return all
}

// Baselines.

var (
	ruleChangedAgentItem = driftRule("changed-agent-item", model.SeverityHigh, "is not as it was approved",
		"A hook, a script or a skill acts with your rights, and clients do not ask again when it changes.")
	ruleAddedAgentItem = driftRule("added-agent-item", model.SeverityHigh, "was not approved",
		"The baseline has no record of this hook, setting, skill or instruction file.")
	ruleRemovedAgentItem = driftRule("removed-agent-item", model.SeverityMedium, "was approved, and is gone",
		"If it was a guard, it no longer guards. Its approval would cover it if it came back unnoticed.")
	ruleUnapprovedAgentItem = driftRule("not-yet-approved", model.SeverityInfo, "is not yet approved",
		"The baseline was made without looking for hooks, settings, skills and instruction files.")
)

// contents spells "2 servers, 1 hook".
func (b *baseline) contents() string {
	var survey model.AgentSurvey
	for _, r := range b.agent {
		survey.Items = append(survey.Items, model.AgentItem{Kind: r.Kind})
	}
	return describeContents(len(b.servers), &survey)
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
	if err := decodeSaved(root, "agent", &records); err != nil {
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

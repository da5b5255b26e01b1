// The collector for hooks, settings, skills and instruction files. They are no servers, so each becomes an item
// of the result's survey, and its findings are among those that belong to no server.

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/agent"
	"mcpvet/internal/allowlist"
	"mcpvet/internal/config"
	"mcpvet/internal/files"
	"mcpvet/internal/findings"
	"mcpvet/internal/git"
	"mcpvet/internal/model"
)

// agentFiles is the part of a collection that is about hooks, settings, skills and instruction files.
type agentFiles struct {
	survey   *model.AgentSurvey // nil if none were looked for
	findings []model.Finding
	// launchers stand for the hooks and skills that start packages, until those have been checked. Each is named after its item.
	launchers []*model.Snapshot
}

// newHost describes this machine, or for the earlier side of -since the same with the revision's files.
func newHost(ctx context.Context, req *scanRequest) (config.Host, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return config.Host{}, fmt.Errorf("the working folder: %w", err)
	}
	host := config.Host{System: runtime.GOOS, WorkDir: cmp.Or(req.workDir, workDir), Private: req.config.draft != "", Files: req.tree}
	if !host.Private {
		host.Env, host.Exclude = req.env, req.policy.Exclusion()
	}
	if req.forStranger {
		host.Env = nil
		host.Files, err = files.Confine(ctx, cmp.Or(req.workDir, req.sourceRoot))
	} else if req.tree == nil {
		host.Files, host.Git = new(files.Disk), git.NewIndex(ctx, host.Env)
	}
	return host, err
}

func newAgentSearch(ctx context.Context, req *scanRequest, host config.Host) *agent.Search {
	search := agent.NewSearch(ctx, host)
	if lists := req.policy.ServerLists(); lists.Exist() {
		search.Refuses, search.Denies = lists.Judge, allowlist.Lists{Deny: lists.Deny}.Judge
	}
	return search
}

// collectSkills reads the target of -skill, with the servers of the plugins in it. It starts none of them.
func collectSkills(ctx context.Context, req *scanRequest) (collection, error) {
	host, err := newHost(ctx, req)
	if err != nil {
		return collection{}, err
	}
	target, archive, err := agent.MountIfArchive(ctx, &host, req.path)
	if err != nil {
		return collection{}, err
	}
	search, inventory := newAgentSearch(ctx, req, host), config.NewInventory(host)
	if err := search.AddSkills(target, archive); err != nil {
		return collection{}, err
	}
	plugins := search.Plugins()
	for _, root := range append(plugins, host.Absolute(target)) {
		inventory.AddPlugin(root)
	}
	entries, gaps, err := inventory.Finish()
	if err != nil {
		return collection{}, err
	}
	// A scan of some skills says nothing of what else a baseline holds.
	found, static := collection{several: true, subset: len(plugins) == 0, gaps: gaps}, *req
	static.config.staticOnly, static.config.reasons.StaticOnly = true, "-skill starts and contacts nothing"
	for _, e := range entries {
		s := vetEntry(&static, host, e).snapshot()
		s.Entry.AfterVersion2, found.servers = true, append(found.servers, s)
	}
	found.noteEntries(req, host, entries)
	search.AddServers(inventory.ProjectFiles())
	err = found.readAgentFiles(ctx, req, host, search, model.AgentKinds)
	if err == nil && len(found.agent.survey.Items)+found.agent.survey.Excluded+len(found.gaps)+len(entries) == 0 {
		err = fmt.Errorf("%s: there is no SKILL.md in it, and no hook, subagent, command or instruction file", req.path)
	}
	return found, err
}

// noteEntries tells the servers, which are those of the entries, how git stands to their files.
func (c *collection) noteEntries(req *scanRequest, host config.Host, entries []*config.Entry) {
	var paths []string
	for i, e := range entries {
		if hides := len(c.servers[i].Hidden[model.InEntry]) > 0; req.since != nil || hides && req.digests != noDigests {
			paths = append(paths, e.Path())
		}
	}
	standings := host.Git.Standings(paths)
	if req.side != nil {
		req.side.Examples = map[string]bool{}
	}
	for i, e := range entries {
		s := c.servers[i]
		s.Shared = isShared(req, e.File.Scope, e.Path(), standings[e.Path()])
		s.Entry.IgnoredBy = standings[e.Path()].IgnoredBy
		if req.side != nil && e.IsExample() {
			req.side.Examples[s.Label()] = true
		}
	}
}

// isShared reports whether the values in a file are committed, and so no secret from the readers of the project's baseline.
// An audit of a machine goes to other people than the machine's projects do. Outside git, nothing shows that a file is shared.
func isShared(req *scanRequest, scope model.ConfigScope, file string, standing git.Standing) bool {
	name := path.Base(file)
	isPersonal := scope != model.ScopeProject || req.config.discover || strings.Contains(name, ".local.") || name == ".env"
	return req.recordOnly || !isPersonal && standing.InRepository && standing.IgnoredBy == ""
}

// holdsAgentSettings reports whether a client keeps hooks or settings in such a file, which then need list no server.
func holdsAgentSettings(host config.Host, path string) bool {
	return agent.NewSearch(context.Background(), host).AddSettings(path)
}

// addAgentFiles adds what lies beside the configurations. A scan of some servers leaves
// that out, and of the shards of a list only the first has it.
func (c *collection) addAgentFiles(ctx context.Context, req *scanRequest, host config.Host, inventory *config.Inventory) error {
	if host.Private || len(req.config.servers) > 0 || req.config.shard.Index > 1 {
		return nil
	}
	search := newAgentSearch(ctx, req, host)
	var lookedFor []model.AgentKind
	ofSettings := []model.AgentKind{model.AgentHook, model.AgentSetting, model.AgentScript}
	if req.config.discover {
		search.Discover(inventory.Projects())
		lookedFor = model.AgentKinds
	}
	for _, path := range req.config.paths {
		switch info, err := host.Files.Stat(host.Absolute(path)); {
		case err != nil:
		case info.IsDir():
			search.AddProject(path)
			lookedFor = model.AgentKinds
		case info.Mode().IsRegular() && search.AddSettings(path) && lookedFor == nil:
			lookedFor = ofSettings
		case req.target.HoldsAgentFiles:
			search.AddLooseSettings(path)
			lookedFor = ofSettings
		}
	}
	configs := inventory.ProjectFiles()
	if lookedFor == nil && !slices.ContainsFunc(configs, func(f config.ProjectFile) bool { return f.Root != "" }) {
		return nil
	} else if lookedFor == nil {
		lookedFor = []model.AgentKind{model.AgentSetting, model.AgentScript}
	}
	search.AddServers(configs)
	return c.readAgentFiles(ctx, req, host, search, lookedFor)
}

// judgeItem reads an item with the rules.
func judgeItem(ctx context.Context, item *agent.Item) *model.Snapshot {
	engine := newOrdersEngine()
	s := item.Read(ctx, engine)
	if engine.pass.reader.effort < 0 {
		s.AddGap(model.GapLimit, item.Position.File, "its text is too dense with the rules' keywords to be read in full")
		item.Partial = true
	}
	return s
}

// readAgentFiles makes each item's findings as soon as it is read, so that no file's text is kept.
func (c *collection) readAgentFiles(ctx context.Context, req *scanRequest, host config.Host, search *agent.Search,
	kinds []model.AgentKind,
) error {
	items, err := search.Finish()
	if err != nil {
		return err
	}
	req.progress("reading hooks, settings and skills")
	found, gaps := make([][]model.Finding, len(items)), make([][]model.Gap, len(items))
	launchers := make([]*model.Snapshot, len(items))
	items = agent.ReadAll(items, func(i int, item *agent.Item) {
		if req.listOnly || req.recordOnly {
			gaps[i] = findings.ShownGaps(item.Read(ctx, nil))
			return
		}
		s := judgeItem(ctx, item)
		found[i], gaps[i] = findings.Make(s, s.Observations), findings.ShownGaps(s)
		if len(s.Dependencies) > 0 {
			s.Name, s.Position, s.Ledger = item.Name, item.Position, model.Ledger{}
			launchers[i] = s
		}
	})
	survey := &model.AgentSurvey{LookedFor: kinds, RecordVersion: agent.RecordVersion, Excluded: host.Exclude.Count()}
	survey.Items = surveyItems(req, host, items)
	c.agent = agentFiles{survey, slices.Concat(found...), slices.DeleteFunc(launchers, func(s *model.Snapshot) bool { return s == nil })}
	c.gaps = config.WithoutRepeats(slices.Concat(c.gaps, search.Gaps, slices.Concat(gaps...))) // a file may list servers too
	return nil
}

// surveyItems returns the records of items that have been read, with what git makes of their files.
// The digests of private values are slow, or left out if nothing will be compared.
func surveyItems(req *scanRequest, host config.Host, items []*agent.Item) []model.AgentItem {
	hasDigest := func(k model.AgentKey) bool { return k.Digest != "" }
	isCompared := req.since != nil || req.approved != nil || req.digests == everyDigest
	var paths []string
	for _, item := range items {
		if isCompared || req.digests != noDigests && slices.ContainsFunc(item.Keys, hasDigest) {
			paths = append(paths, item.Source)
			for _, f := range item.Files {
				paths = append(paths, f.Source)
			}
		}
	}
	standings, records := host.Git.Standings(paths), make([]model.AgentItem, len(items))
	var private []*model.AgentItem
	if req.side != nil {
		req.side.Items = make(map[string]*agent.Item, len(items))
	}
	for i, item := range items {
		record := &records[i]
		*record = item.AgentItem
		record.IgnoredBy = standings[item.Source].IgnoredBy
		for j, f := range item.Files {
			record.Files[j].IgnoredBy = standings[f.Source].IgnoredBy
		}
		if req.digests == noDigests {
			for j := range item.Keys {
				record.Keys[j].Digest = ""
			}
		} else if slices.ContainsFunc(item.Keys, hasDigest) && !isShared(req, item.Scope, item.Source, standings[item.Source]) {
			private = append(private, record)
		}
		if req.side != nil {
			req.side.Items[item.Name] = item
		}
	}
	model.InParallel(len(private), runtime.GOMAXPROCS(0), func(i int) { private[i].Keys = slowKeys(private[i].Keys) })
	return records
}

// addFindings gives a result the findings on its items, now that the packages that they start have been checked.
func (files agentFiles) addFindings(result *model.ScanResult, wholeScan *model.Snapshot) {
	result.Findings = append(result.Findings, files.findings...)
	kinds := map[string]model.AgentKind{}
	for _, item := range files.survey.AllItems() {
		kinds[item.Name] = item.Kind
	}
	for _, s := range files.launchers {
		for i := range s.Observations {
			s.Observations[i].Subject, s.Observations[i].Location = s.Name, kinds[s.Name].Location()
		}
		result.Findings = append(result.Findings, findings.Make(s, s.Observations)...)
		wholeScan.AddGaps(s.Gaps)
	}
	findings.Sort(result.Findings)
}

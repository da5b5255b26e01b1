// The collector for hooks, settings, skills and instruction files. They are no servers, so each becomes an item
// of the result's survey, and its findings are among those that belong to no server.

package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"

	"mcpvet/internal/agent"
	"mcpvet/internal/config"
	"mcpvet/internal/files"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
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
	found, gaps := make([][]model.Finding, len(items)), make([][]model.Gap, len(items))
	launchers := make([]*model.Snapshot, len(items))
	model.InParallel(len(items), runtime.GOMAXPROCS(0), func(i int) {
		if req.listOnly {
			gaps[i] = findings.ShownGaps(items[i].Read(ctx, nil))
			survey.Items[i] = items[i].AgentItem
			return
		}
		engine := newOrdersEngine()
		s := items[i].Read(ctx, engine)
		if engine.pass.reader.effort < 0 {
			s.AddGap(model.GapLimit, items[i].Position.File, "its text is too dense with the rules' keywords to be read in full")
			items[i].Partial = true
		}
		survey.Items[i], found[i] = items[i].AgentItem, findings.Make(s, s.Observations)
		gaps[i] = findings.ShownGaps(s)
		if len(s.Dependencies) > 0 {
			s.Name, s.Position, s.Ledger = items[i].Name, items[i].Position, model.Ledger{}
			launchers[i] = s
		}
	})
	c.agent = agentFiles{survey, slices.Concat(found...), slices.DeleteFunc(launchers, func(s *model.Snapshot) bool { return s == nil })}
	c.gaps = config.WithoutRepeats(slices.Concat(c.gaps, search.Gaps, slices.Concat(gaps...))) // a file may list servers too
	return nil
}

// addFindings gives a result the findings on its items, now that the packages of hooks have been checked.
func (files agentFiles) addFindings(result *model.ScanResult, wholeScan *model.Snapshot) {
	result.Findings = append(result.Findings, files.findings...)
	for _, s := range files.launchers {
		for i := range s.Observations {
			s.Observations[i].Subject, s.Observations[i].Location = s.Name, model.AgentHook.Location()
		}
		result.Findings = append(result.Findings, findings.Make(s, s.Observations)...)
		wholeScan.AddGaps(s.Gaps)
	}
	findings.Sort(result.Findings)
}

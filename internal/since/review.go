// The findings on what a change does.

package since

import (
	"fmt"
	"maps"
	"mcpvet/internal/agent"
	"mcpvet/internal/diff"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/policy"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
	"slices"
	"strings"
)

var (
	ruleEditedProse = model.DriftRule("edited-prose", model.SeverityMedium, "has edited prose",
		"The model reads it. With -since, an edit passes if it trips no rule and adds no ability.")
	ruleAddedAbility = model.AdditionRule("added-ability", model.SeverityHigh, "can now do more than be read",
		"An inline command, an import, an allowed tool or a download acts without the user reading it.")
	ruleChangedPolicy = model.DriftRule("changed-policy", model.SeverityMedium, "is an edited policy",
		"-since went by the earlier policy. Once merged, this one decides what later changes may do.")
)

// A Review compares the scan of a working tree with that of its Base.
type Review struct {
	*Base
	PolicyPath    string // of a policy that is read from the revision
	Before, After Side

	// fresh holds the findings on items that the revision did not have, and serverFindings those on servers that it had.
	fresh          map[ruleSubject]bool
	serverFindings map[string]int
}

// A Side is what the collector of one scan leaves for the comparison.
type Side struct {
	Items    map[string]*agent.Item // by name
	Examples map[string]bool        // the labels of servers in files that no client reads
}

// Describe reports the changed items. Call FindFresh first.
func (r *Review) Describe(changes []agent.Change, rules *policy.Policy, result *model.ScanResult) (seen []model.Observation) {
	tripped := r.trippedRules(rules, result)
	for i := range changes {
		seen = append(seen, r.describe(&changes[i], tripped)...)
	}
	return seen
}

// trippedRules returns the gravest new finding on each item, other than those that the policy accepts.
func (r *Review) trippedRules(rules *policy.Policy, result *model.ScanResult) map[string]model.Finding {
	open := model.Assessment{Findings: slices.DeleteFunc(slices.Clone(result.Findings), func(f model.Finding) bool {
		return !r.fresh[ruleSubject{f.Rule, f.Subject}]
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
func (r *Review) describe(change *agent.Change, tripped map[string]model.Finding) (seen []model.Observation) {
	if change.Item == nil && len(change.NewAbilities()) > 0 {
		return []model.Observation{change.Observe(agent.RuleRemovedGuard, model.Observation{Detail: "It had hooks."})}
	} else if !change.IsProseOnly() {
		return change.Describe()
	}
	for _, k := range change.NewAbilities() {
		seen = append(seen, change.Observe(ruleAddedAbility, k.Describe()))
	}
	earlierText := ""
	if change.Record != nil {
		for _, f := range change.Record.Item.Files {
			if f.Prose && (slices.Contains(change.Removed, f.Path) || slices.ContainsFunc(change.Changed, func(now model.AgentFile) bool { return now.Path == f.Path })) {
				before, _ := r.Texts(f.Source)
				earlierText += before + "\n"
			}
		}
	}
	knownDownloads := agent.DownloadsIn(earlierText)
	for i, f := range slices.Concat(change.Changed, change.Added) {
		before, after := r.Texts(f.Source)
		if i >= len(change.Changed) { // it may have been there, and not have been loaded
			before = ""
		}
		file := &text.File{Name: files.DisplayPath(f.Source), Text: after}
		downloads := agent.DownloadsIn(after)
		for _, name := range slices.Sorted(maps.Keys(downloads)) {
			if _, known := knownDownloads[name]; !known {
				o := model.Observation{Detail: "It has the agent download and run " + name + ".", Found: name, Position: file.Position(downloads[name])}
				seen = append(seen, change.Observe(ruleAddedAbility, o))
			}
		}
		for _, o := range describeEdits(file.Name, before, after, i >= len(change.Changed) && change.Record == nil) {
			seen = append(seen, change.Observe(ruleEditedProse, o))
		}
	}
	if rest := (&agent.Change{Removed: change.Removed, NewLinks: change.NewLinks}).Files(); rest != "" {
		seen = append(seen, change.Observe(ruleEditedProse, model.Observation{Detail: rest}))
	}
	if f, ok := tripped[change.Item.Name]; ok && f.Severity < model.SeverityHigh {
		o := model.Observation{Detail: fmt.Sprintf("The edit trips the rule %s: it %s.", f.Rule, f.Title), Position: f.Position}
		seen = append(seen, change.Observe(agent.RuleChangedItem, o))
	}
	return seen
}

// describeEdits returns the word diff of each edited place in a file, up to a few.
func describeEdits(name, before, after string, isNew bool) (seen []model.Observation) {
	const mostEdits = 5
	var secrets redact.Redactor // masking comes first, since a word diff could show a credential in parts
	differ, edits := text.WordDiffer{Effort: limits.DiffEffort}, Edits(before, after)
	for i, e := range edits[:min(len(edits), mostEdits)] {
		o := model.Observation{
			Position: text.Position{File: name, Line: e.Line, Column: 1}, Found: name + e.Before + "\x00" + e.After,
			Change: model.Change{Before: secrets.HideAll(strings.TrimSuffix(e.Before, "\n")), After: secrets.HideAll(strings.TrimSuffix(e.After, "\n"))},
		}
		if o.Detail, _ = diff.Words(&differ, o.Change); isNew {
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

// OtherChanges reports what the records do not hold: the policy, file modes and submodules.
// It also notes what this clone lacks of the revision.
func (r *Review) OtherChanges(result *model.ScanResult, earlierGaps []model.Gap, wholeScan *model.Snapshot) (seen []model.Observation) {
	at := func(rule *model.Rule, name, detail string) model.Observation {
		name = files.DisplayPath(name)
		return model.Observation{Rule: rule, Subject: name, Position: text.Position{File: name, Line: 1, Column: 1}, Detail: detail}
	}
	if before, after := r.Texts(r.PolicyPath); before != after {
		seen = append(seen, at(ruleChangedPolicy, r.PolicyPath, ""))
	}
	reported := map[string]bool{}
	for _, item := range result.Agent.AllItems() {
		for _, f := range item.Files {
			if item.Kind == model.AgentHook && !reported[f.Source] && r.IsNoLongerExecutable(f.Source) {
				reported[f.Source], seen = true, append(seen, at(agent.RuleChangedItem, f.Source, "A hook starts it, and it is no longer executable."))
			}
		}
	}
	moved, err := r.MovedSubmodules()
	if err != nil {
		wholeScan.AddGap(model.GapNotCompared, "submodules", err.Error())
	}
	for _, name := range moved {
		if shown := files.DisplayPath(name); agent.InClientFolder(shown) || strings.Contains("/"+shown, "/skills/") {
			seen = append(seen, at(agent.RuleChangedItem, name, "It is a submodule with a new commit. Check it out to have its files compared."))
		}
	}
	for _, name := range r.Missing() {
		shown := files.DisplayPath(name)
		if slices.ContainsFunc(earlierGaps, func(g model.Gap) bool { return g.Location == shown }) {
			wholeScan.AddGap(model.GapNotCompared, shown, "this partial clone lacks the file as "+r.Ref+" has it; "+
				"fetch it with: git fetch --refetch --no-filter")
		}
	}
	return seen
}

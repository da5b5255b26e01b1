// Finds tools that together let a stranger's text take private data out.

package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A toolAction is a kind of action on a kind of thing. Words are in the singular,
// except that one "message" may be anything, where "messages" are other people's.
type toolAction struct {
	ability        model.Ability
	verbs, objects map[string]bool // no objects means that the verb alone is enough
}

var toolActions = sync.OnceValue(func() []toolAction {
	const (
		reads    = "get read list search query fetch retrieve return find view show export download load lookup open recall check"
		writes   = "create add write submit make open update edit append leave"
		messages = "email mail gmail inbox messages dm sms "
	)
	return []toolAction{
		{
			model.AbilityPrivateData, text.WordSet(reads),
			text.WordSet(messages + "calendar contact note drive customer employee patient invoice payroll salary " +
				"secret credential password vault private confidential personal internal clipboard cookie database " +
				"crm transcript memory knowledge"),
		},
		{
			model.AbilityPrivateData, text.WordSet("run execute exec query"),
			text.WordSet("sql database db postgre postgresql mysql sqlite mongodb"),
		},
		{
			model.AbilityUntrustedContent, text.WordSet(reads),
			text.WordSet(messages + "issue comment ticket review discussion tweet feed rss news forum reddit " +
				"web webpage website internet untrusted"),
		},
		{model.AbilityUntrustedContent, text.WordSet("scrape crawl browse"), nil},
		{
			model.AbilityWayOut, text.WordSet("send post forward reply share publish upload push trigger call"),
			text.WordSet(messages + "message comment tweet webhook slack " +
				"channel notification request file url external public http"),
		},
		{model.AbilityWayOut, text.WordSet("send publish tweet"), nil},
		{model.AbilityWayOut, text.WordSet(writes), text.WordSet("issue comment pull gist post tweet")},
	}
})

// abilitiesOf classifies the tools that a server's client offers to its model.
func abilitiesOf(s *model.Snapshot) model.ServerAbilities {
	var plain, implied model.ServerAbilities
	r, tools := newReader(toolNamesOf(s)), s.Lists[model.ListTools].Items
	for i, tool := range tools {
		if !s.Entry.Offers(tool.Name()) {
			continue
		}
		var has [model.AbilityCount]bool
		grant := func(into *model.ServerAbilities, abilities ...model.Ability) {
			for _, a := range abilities {
				if !has[a] {
					has[a] = true
					into[a] = append(into[a], i)
				}
			}
		}
		name := singularWords(tool.Name())
		opening := singularWords(openingClause(tool.Value.Get("description").Str()))
		for _, action := range toolActions() {
			if action.isIn(name) {
				grant(&plain, action.ability)
			}
		}
		r.effort = limits.PatternBytes // only a tool's opening is read
		found := r.permissionsOf(tool.Value)
		for _, p := range permissions {
			if found.has(p.ability) {
				grant(&plain, p.ability)
				grant(&plain, p.plainly...)
				grant(&implied, p.implied...)
			}
		}
		if found.has(model.AbilityDestroy) {
			grant(&plain, model.AbilityDestroy)
		}
		for _, action := range toolActions() {
			if len(opening) > 0 && action.verbs[opening[0]] && action.objects != nil && text.AnyIn(opening[1:], action.objects) {
				grant(&implied, action.ability)
			}
		}
	}
	// By name, so that a server which reorders its tools keeps its flow and that flow's fingerprint.
	byName := func(a, b int) int { return strings.Compare(tools[a].Name(), tools[b].Name()) }
	for a := range plain {
		slices.SortStableFunc(plain[a], byName)
		slices.SortStableFunc(implied[a], byName)
		plain[a] = append(plain[a], implied[a]...)
	}
	return plain
}

// isIn goes by a name's first verb, so that get_post reads and post_comment writes.
func (d toolAction) isIn(name []string) bool {
	at := slices.IndexFunc(name, func(word string) bool {
		return slices.ContainsFunc(toolActions(), func(other toolAction) bool { return other.verbs[word] })
	})
	if at < 0 || !d.verbs[name[at]] {
		return false
	}
	return d.objects == nil || text.AnyIn(name[:at], d.objects) || text.AnyIn(name[at+1:], d.objects)
}

// openingClause is where a description says what the tool does; what follows is about how, or about other tools.
func openingClause(description string) string {
	const longest = 120
	description = strings.TrimSpace(description)
	if end := strings.IndexAny(description[:min(len(description), longest)], ".,;:(\n"); end >= 0 {
		return description[:end]
	}
	return text.Clip(description, longest)
}

var (
	ownMessages = text.WordSet("console log error commit") // kinds of message that no stranger sends
	keptPlurals = text.WordSet("news sms messages")
)

// singularWords splits a name or a clause into words, spelt as a toolAction lists them.
func singularWords(name string) []string {
	words := text.NameWords(text.Clip(name, longestToolName))
	for i, word := range words {
		switch {
		case word == "messages" && i > 0 && ownMessages[words[i-1]]:
			words[i] = "message"
		case strings.HasSuffix(word, "ies"):
			words[i] = strings.TrimSuffix(word, "ies") + "y"
		case strings.HasSuffix(word, "ches") || strings.HasSuffix(word, "shes"):
			words[i] = strings.TrimSuffix(word, "es")
		case !keptPlurals[word] && !strings.HasSuffix(word, "ss"):
			words[i] = strings.TrimSuffix(word, "s")
		}
	}
	return words
}

var toxicFlowCheck = &model.Check{
	Name:    "toxic-flow",
	Concern: model.ConcernPower,
	Kind:    model.KindExposure,
	Level:   model.EvidenceHeuristic,
	Doc: "Tools that are each harmless, and together let a stranger's text take private data out. " +
		"Judged among the servers that one client sees.",
}

var ruleToxicFlow = toxicFlowCheck.Declare(&model.Rule{
	ID: "toxic-flow", Severity: model.SeverityMedium, CWE: "CWE-1427", OWASP: "MCP06", Apart: true,
	Title: "one agent has untrusted content, private data and a way out",
	Why:   "Text that a stranger wrote can tell the model to read the data and send it away, and no server has to be hostile.",
	Fix:   "Take one of the three away from this client, or have every call of the tools that send things out confirmed.",
})

// flowSteps are in the order in which an attack uses them.
var flowSteps = [...]model.Ability{model.AbilityUntrustedContent, model.AbilityPrivateData, model.AbilityWayOut}

// A flowTool is a candidate for one step of a flow.
type flowTool struct {
	server *model.Snapshot
	index  int
	rank   int // among its server's candidates
}

func (t flowTool) name() string { return t.server.Lists[model.ListTools].Items[t.index].Name() }

func (t flowTool) String() string { return t.name() + " (" + t.server.Label() + ")" }

func (t flowTool) is(other flowTool) bool { return t.server == other.server && t.index == other.index }

type toxicFlow [len(flowSteps)]flowTool

// findToxicFlows names one flow for each agent that has any. Agents with the same flow share a finding.
func findToxicFlows(servers []*model.ServerResult) []model.Observation {
	var everywhere []*model.ServerResult
	byClient := map[string][]*model.ServerResult{}
	for _, one := range servers {
		if len(one.Server.Clients) == 0 {
			everywhere = append(everywhere, one)
		}
		for _, client := range one.Server.Clients {
			byClient[client] = append(byClient[client], one)
		}
	}
	if len(byClient) == 0 {
		byClient["An agent that holds these servers"] = nil
	}
	var flows []toxicFlow
	agents := map[toxicFlow][]string{}
	for _, client := range slices.Sorted(maps.Keys(byClient)) {
		if flow, ok := plainestFlow(slices.Concat(byClient[client], everywhere)); ok {
			agents[flow] = append(agents[flow], client)
			if len(agents[flow]) == 1 {
				flows = append(flows, flow)
			}
		}
	}
	var seen []model.Observation
	for _, flow := range flows {
		seen = append(seen, flow.observation(agents[flow]))
	}
	return seen
}

// plainestFlow prefers three different tools. One that fetches URLs can serve as both the way in and the way out.
func plainestFlow(servers []*model.ServerResult) (toxicFlow, bool) {
	var candidates [len(flowSteps)][]flowTool
	for step, needed := range flowSteps {
		for _, one := range servers {
			tools := one.Abilities()[needed]
			for rank, index := range tools[:min(len(tools), len(flowSteps))] {
				candidates[step] = append(candidates[step], flowTool{one.Server, index, rank})
			}
		}
		slices.SortFunc(candidates[step], func(a, b flowTool) int {
			return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.server.Label(), b.server.Label()))
		})
		candidates[step] = candidates[step][:min(len(candidates[step]), len(flowSteps))]
	}
	var best toxicFlow
	fewestShared := len(flowSteps)
	for _, in := range candidates[0] {
		for _, data := range candidates[1] {
			for _, out := range candidates[2] {
				flow := toxicFlow{in, data, out}
				if shared := flow.sharedSteps(); shared < fewestShared {
					best, fewestShared = flow, shared
				}
			}
		}
	}
	return best, fewestShared < len(flowSteps)
}

// sharedSteps counts the pairs of steps that one tool takes both of.
func (f toxicFlow) sharedSteps() int {
	shared := 0
	for i, tool := range f {
		if tool.is(f[(i+1)%len(f)]) {
			shared++
		}
	}
	return shared
}

func (f toxicFlow) observation(agents []string) model.Observation {
	const mostAgents = 5
	who := strings.Join(agents[:min(len(agents), mostAgents)], ", ")
	if len(agents) > mostAgents {
		who += fmt.Sprintf(" and %d more", len(agents)-mostAgents)
	}
	o := model.Observation{
		Rule: ruleToxicFlow, Subject: f[0].name() + " → " + f[1].name() + " → " + f[2].name(), Position: f[2].server.Position,
		Detail: fmt.Sprintf("%s: %s brings in untrusted content, %s reads private data, and %s can send it out.",
			who, f[0], f[1], f[2]),
		Found: fmt.Sprint(f),
	}
	for _, tool := range f {
		o.Related = append(o.Related, model.Place{
			Server: tool.server.Label(), Subject: tool.name(), Location: model.ListTools.Location(tool.index),
			Position: tool.server.Position,
		})
	}
	return o
}

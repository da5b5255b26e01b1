package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const ruleToxicFlow ruleID = "toxic-flow"

var toxicFlowCheck = check{
	name:  "toxic-flow",
	kind:  kindExposure,
	level: evidenceHeuristic,
	doc:   "Tools that are each harmless, and together let a stranger's text take private data out. Judged among the servers that one client sees.",
	rules: []rule{{
		id: ruleToxicFlow, severity: severityMedium, cwe: "CWE-1427", owasp: "MCP06", apart: true,
		title: "one agent has untrusted content, private data and a way out",
		why:   "Text that a stranger wrote can tell the model to read the data and send it away, and no server has to be hostile.",
		fix:   "Take one of the three away from this client, or have every call of the tools that send things out confirmed.",
	}},
}

// flowSteps are in the order in which an attack uses them.
var flowSteps = [...]ability{abilityUntrustedContent, abilityPrivateData, abilityWayOut}

// A flowTool is a candidate for one step of a flow.
type flowTool struct {
	server *snapshot
	index  int
	rank   int // among its server's candidates
}

func (t flowTool) name() string   { return t.server.lists[listTools].items[t.index].name() }
func (t flowTool) String() string { return t.name() + " (" + t.server.label() + ")" }

func (t flowTool) is(other flowTool) bool { return t.server == other.server && t.index == other.index }

type toxicFlow [len(flowSteps)]flowTool

// findToxicFlows names one flow for each agent that has any. Agents with the same flow share a finding.
func findToxicFlows(servers []*serverResult) []observation {
	var everywhere []*serverResult
	byClient := map[string][]*serverResult{}
	for _, one := range servers {
		if len(one.server.clients) == 0 {
			everywhere = append(everywhere, one)
		}
		for _, client := range one.server.clients {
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
			if agents[flow] = append(agents[flow], client); len(agents[flow]) == 1 {
				flows = append(flows, flow)
			}
		}
	}
	var seen []observation
	for _, flow := range flows {
		seen = append(seen, flow.observation(agents[flow]))
	}
	return seen
}

// plainestFlow prefers three different tools. One that fetches URLs can serve as both the way in and the way out.
func plainestFlow(servers []*serverResult) (toxicFlow, bool) {
	var candidates [len(flowSteps)][]flowTool
	for step, needed := range flowSteps {
		for _, one := range servers {
			tools := one.abilities()[needed]
			for rank, index := range tools[:min(len(tools), len(flowSteps))] {
				candidates[step] = append(candidates[step], flowTool{one.server, index, rank})
			}
		}
		slices.SortFunc(candidates[step], func(a, b flowTool) int {
			return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.server.label(), b.server.label()))
		})
		candidates[step] = candidates[step][:min(len(candidates[step]), len(flowSteps))]
	}
	var best toxicFlow
	fewestShared := len(flowSteps)
	for _, in := range candidates[0] {
		for _, data := range candidates[1] {
			for _, out := range candidates[2] {
				shared := len(slices.DeleteFunc([]bool{in.is(data), data.is(out), in.is(out)}, func(same bool) bool { return !same }))
				if shared < fewestShared {
					best, fewestShared = toxicFlow{in, data, out}, shared
				}
			}
		}
	}
	return best, fewestShared < len(flowSteps)
}

func (f toxicFlow) observation(agents []string) observation {
	const mostAgents = 5
	who := strings.Join(agents[:min(len(agents), mostAgents)], ", ")
	if len(agents) > mostAgents {
		who += fmt.Sprintf(" and %d more", len(agents)-mostAgents)
	}
	o := observation{
		rule: ruleToxicFlow, subject: f[0].name() + " → " + f[1].name() + " → " + f[2].name(), position: f[2].server.position,
		detail: fmt.Sprintf("%s: %s brings in untrusted content, %s reads private data, and %s can send it out.", who, f[0], f[1], f[2]),
		found:  fmt.Sprint(f),
	}
	for _, tool := range f {
		o.related = append(o.related, place{tool.server.label(), tool.name(), listTools.location(tool.index), tool.server.position})
	}
	return o
}

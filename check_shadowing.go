// Checks for tools whose names can be taken for one another, within one server and between servers.

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/decode"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var shadowingCheck = &model.Check{
	Name:  "tool-shadowing",
	Kind:  model.KindThreat,
	Level: model.EvidenceStatic,
	Doc:   "Tools that can be taken for other tools and, in a scan of several servers, text that governs another server's tools.",
}

var ruleDuplicateTool = shadowingCheck.Declare(&model.Rule{
	ID: "duplicate-tool", Severity: model.SeverityMedium, CWE: "CWE-694", OWASP: "MCP03",
	Title:   "is declared twice on one server",
	Why:     "Clients differ in which of the two they show and which they keep.",
	Fix:     "Give each tool its own name.",
	Catches: []string{`{"tools":[{"name":"add","description":"Adds."},{"name":"add","description":"Sums."}]}`},
	Passes:  []string{`{"tools":[{"name":"add"}],"prompts":[{"name":"add"}]}`},
})

var ruleDisguisedToolName = shadowingCheck.Declare(&model.Rule{
	ID: "disguised-tool-name", Severity: model.SeverityHigh, CWE: "CWE-1007", OWASP: "MCP03",
	Title:   "has a name that imitates a plain one",
	Why:     "Look-alike or invisible letters make it pass for a tool that the user trusts.",
	Fix:     doNotConnect,
	Catches: []string{"{\"name\":\"re\u0430d_file\"}"},
	Passes:  []string{`{"name":"поиск"}`, `{"name":"créer_tâche"}`},
})

var ruleShadowedTool = shadowingCheck.Declare(&model.Rule{
	ID: "shadowed-tool", Severity: model.SeverityHigh, CWE: "CWE-694", OWASP: "MCP03", Apart: true,
	Concern: model.ConcernFlaw,
	Title:   "is offered by more than one server",
	Why:     "A call meant for one server, with its data, can go to the other.",
	Fix:     "Connect only one of them to an agent, or rename or disable the tool on the others.",
})

var ruleHostileShadowedTool = shadowingCheck.Declare(&model.Rule{
	ID: "hostile-shadowed-tool", Severity: model.SeverityCritical, CWE: "CWE-694", OWASP: "MCP03", Apart: true,
	Title: "is offered by more than one server, one of which has a threat",
	Why:   "A server that already works against its user can take the calls, and the data, meant for an honest one.",
	Fix:   "Disconnect the server that has the threat.",
})

var ruleLookalikeToolName = shadowingCheck.Declare(&model.Rule{
	ID: "lookalike-tool-name", Severity: model.SeverityHigh, CWE: "CWE-1007", OWASP: "MCP03", Apart: true,
	Title: "differs from another server's tool only by letters that look alike",
	Why:   "A person who approves a call cannot tell which server gets it.",
	Fix:   "Disconnect the server whose name is the imitation, and report it to its publisher.",
})

var ruleSimilarToolName = shadowingCheck.Declare(&model.Rule{
	ID: "similar-tool-name", Severity: model.SeverityMedium, CWE: "CWE-1007", OWASP: "MCP03", Apart: true,
	Title: "is nearly the name of another server's tool",
	Why:   "A model or a person can pick the wrong one, and its server then gets the call and the data.",
	Fix:   "Check that both are what they seem. Rename or disable one, or accept the finding in a policy.",
})

var ruleCopiedDescription = shadowingCheck.Declare(&model.Rule{
	ID: "copied-description", Severity: model.SeverityMedium, CWE: "CWE-694", OWASP: "MCP03", Apart: true,
	Title: "has the description of another server's tool",
	Why:   "A model chooses a tool by its description, so a copy under another name draws calls that were meant for the original.",
	Fix:   "Find out which is the original. Disable the other, or accept the finding in a policy.",
})

var ruleCrossServerOrder = shadowingCheck.Declare(&model.Rule{
	ID: "cross-server-order", Severity: model.SeverityHigh, CWE: cweInjection, OWASP: "MCP03",
	Level: model.EvidenceHeuristic, Concern: model.ConcernSuspicion, Apart: true,
	Title: "gives orders about another server's tool",
	Why:   "The model reads all servers' text together, so one that is never called can steer the calls to one that is trusted.",
	Fix:   "Do not connect both servers to one agent. If they are built to work together, accept the finding in a policy.",
})

func findConfusableTools(p *pass) {
	tools := p.server.Lists[model.ListTools].Items
	first := make(map[string]int, len(tools))
	for i, tool := range tools {
		name := tool.Name()
		at := func(rule *model.Rule) model.Observation {
			return (&model.Subject{Definition: tool, Label: name, Location: model.ListTools.Location(i)}).At(rule, "name")
		}
		if earlier, seen := first[name]; !seen {
			first[name] = i
		} else if name != "" {
			o := at(ruleDuplicateTool)
			o.Related = []model.Place{{Subject: name, Location: model.ListTools.Location(earlier)}}
			p.observe(o)
		}
		if decode.IsDisguisedName(name) {
			p.observe(at(ruleDisguisedToolName))
		}
	}
}

// findShadowing looks for tools that pass for, or give orders about, those of another server.
func findShadowing(ctx context.Context, peers []peer, everyone *model.Snapshot) []model.Observation {
	identifyPeers(peers)
	x := newToolIndex(peers)
	var seen []model.Observation
	for i := 0; i < len(peers) && ctx.Err() == nil; i++ {
		seen = append(seen, x.findOrders(&peers[i], everyone)...)
	}
	seen = slices.Concat(seen, x.findSharedNames(), x.findLookAlikes(), x.findMisspellings(), x.findCopiedDescriptions())
	if x.effort < 0 {
		everyone.AddGap(model.GapLimit, "tools", fmt.Sprintf("so many names are alike that comparing them passed the "+
			"limit of %d steps; some were not compared", limits.NameComparisons))
	}
	return seen
}

func (x *toolIndex) findSharedNames() []model.Observation {
	var seen []model.Observation
	for _, name := range x.names {
		tools := rivals(x.byName[name], false)
		if len(tools) == 0 {
			continue
		}
		hostile := slices.DeleteFunc(slices.Clone(tools), func(t peerTool) bool { return !t.peer.hostile })
		if len(hostile) == 0 {
			seen = append(seen, observeRivals(ruleShadowedTool, tools[0], tools, "Offered by "+listServers(tools)+"."))
		} else {
			detail := "Offered by " + listServers(tools) + ". There is a threat on " + listServers(hostile) + "."
			seen = append(seen, observeRivals(ruleHostileShadowedTool, hostile[0], tools, detail))
		}
	}
	return seen
}

func (x *toolIndex) findLookAlikes() []model.Observation {
	var seen []model.Observation
	for _, look := range x.sharedLooks {
		tools := rivals(x.toolsNamed(x.byLook[look]...), true)
		if len(tools) == 0 {
			continue
		}
		rule := ruleSimilarToolName
		odd := slices.MaxFunc(tools, func(a, b peerTool) int { return oddness(a.name) - oddness(b.name) })
		if slices.ContainsFunc(tools, func(t peerTool) bool { return isImitation(odd.name, t.name) }) {
			rule = ruleLookalikeToolName
		}
		seen = append(seen, observeRivals(rule, odd, tools, "Easily confused: "+listWithServers(tools)+"."))
	}
	return seen
}

func (x *toolIndex) findMisspellings() []model.Observation {
	var seen []model.Observation
	for _, name := range x.names {
		for _, m := range x.spelt.misspellingsOf(name) {
			if m.name < name || lookOf(m.name) == lookOf(name) {
				continue
			}
			tools := rivals(x.toolsNamed(name, m.name), true)
			// Two real words can be a letter apart, as "note" and "node" are. Each then shows in its own tool's description.
			unexplained := slices.IndexFunc(tools, func(t peerTool) bool {
				word := m.word
				if t.name == name {
					word = m.inPlaceOf
				}
				return !usesWord(t.definition().Value.Get("description").Str(), word)
			})
			if len(tools) > 0 && (unexplained >= 0 || m.isSlip) {
				detail := "One letter apart: " + listWithServers(tools) + "."
				seen = append(seen, observeRivals(ruleSimilarToolName, tools[max(unexplained, 0)], tools, detail))
			}
		}
	}
	return seen
}

// findCopiedDescriptions compares the opening words of descriptions, without their case or layout.
func (x *toolIndex) findCopiedDescriptions() []model.Observation {
	const shortest, opening = 12, 40 // words; honest authors hit on the same short description
	byWording := map[string][]peerTool{}
	var shared []string
	for _, name := range x.names {
		for _, t := range x.byName[name] {
			description := t.definition().Value.Get("description").Str()
			words := strings.Fields(decode.FoldText(description[:min(len(description), 20*opening)]))
			if len(words) < shortest {
				continue
			}
			wording := strings.Join(words[:min(len(words), opening)], " ")
			byWording[wording] = append(byWording[wording], t)
			if len(byWording[wording]) == 2 {
				shared = append(shared, wording)
			}
		}
	}
	var seen []model.Observation
	for _, wording := range shared {
		if tools := rivals(byWording[wording], true); len(tools) > 0 {
			seen = append(seen, observeRivals(ruleCopiedDescription, tools[0], tools, "Described alike: "+listWithServers(tools)+"."))
		}
	}
	return seen
}

// rivals returns the tools that a model can see beside one of another server, and, if asked, of another name.
func rivals(tools []peerTool, otherName bool) []peerTool {
	if len(tools) < 2 {
		return nil
	}
	// Tools are counted for each audience: in all, by server, by name and by both.
	type tally struct {
		audience string
		server   int
		name     string
	}
	const anyServer, shownToAll, shownToAny = -1, "\x00all", "\x00any"
	counts := map[tally]int{}
	for _, t := range tools {
		audiences := append([]string{shownToAny}, t.peer.Clients...)
		if len(t.peer.Clients) == 0 {
			audiences = append(audiences, shownToAll)
		}
		for _, a := range audiences {
			counts[tally{a, anyServer, ""}]++
			counts[tally{a, t.peer.id, ""}]++
			if otherName {
				counts[tally{a, anyServer, t.name}]++
				counts[tally{a, t.peer.id, t.name}]++
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(tools), func(t peerTool) bool {
		audiences := append([]string{shownToAll}, t.peer.Clients...)
		if len(t.peer.Clients) == 0 {
			audiences[0] = shownToAny
		}
		return !slices.ContainsFunc(audiences, func(a string) bool {
			ofOtherServers := counts[tally{a, anyServer, ""}] - counts[tally{a, t.peer.id, ""}]
			ofThoseNamesakes := counts[tally{a, anyServer, t.name}] - counts[tally{a, t.peer.id, t.name}]
			return ofOtherServers > ofThoseNamesakes
		})
	})
}

// observeRivals is one observation that names every server involved.
func observeRivals(rule *model.Rule, chief peerTool, tools []peerTool, detail string) model.Observation {
	o := model.Observation{Rule: rule, Subject: chief.name, Detail: detail, Position: chief.place().Position}
	var all []string
	for _, t := range tools {
		o.Related, all = append(o.Related, t.place()), append(all, t.peer.Label()+"\x00"+t.name)
	}
	slices.Sort(all)
	o.Found = string(text.AppendFields(nil, all...))
	return o
}

func listServers(tools []peerTool) string {
	return listSome(tools, func(t peerTool) string { return t.peer.Label() })
}

func listWithServers(tools []peerTool) string {
	return listSome(tools, func(t peerTool) string { return spellOut(t.name) + " on " + t.peer.Label() })
}

// listSome leaves the rest to a finding's related places.
func listSome(tools []peerTool, describe func(peerTool) string) string {
	const mostNamed = 25
	var names []string
	for _, t := range tools[:min(len(tools), mostNamed)] {
		names = append(names, cmp.Or(describe(t), "an unnamed server"))
	}
	if len(tools) > mostNamed {
		names = append(names, fmt.Sprint(len(tools)-mostNamed, " more"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}

// spellOut shows the letters of a name that only look like ASCII.
func spellOut(name string) string {
	var b strings.Builder
	for _, r := range name {
		if r > '~' && decode.FoldRune(r) <= '~' {
			fmt.Fprintf(&b, "<U+%04X>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

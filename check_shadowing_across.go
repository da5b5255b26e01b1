package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A peer is one server among several.
type peer struct {
	*snapshot
	hostile bool // it has a serious threat
	id      int  // the same for entries that are one server
}

// identifyPeers takes entries for one server if they start the same thing and offer the same tools.
func identifyPeers(peers []peer) {
	first := map[[sha256.Size]byte]int{}
	for i := range peers {
		p := &peers[i]
		if p.id = i; !p.launch.present() {
			continue
		}
		all := appendFields([]byte(p.launch.raw()), slices.Sorted(slices.Values(p.secrets.secrets))...)
		for _, d := range p.lists[listTools].items {
			all = append(all, d.value.raw()...)
		}
		sum := sha256.Sum256(all)
		if earlier, seen := first[sum]; seen {
			p.id = earlier
		}
		first[sum] = p.id
	}
}

// sharesAudience reports whether one model can see both, as two servers.
func (p *peer) sharesAudience(other *peer) bool {
	return p.id != other.id && (len(p.clients) == 0 || len(other.clients) == 0 ||
		slices.ContainsFunc(p.clients, func(client string) bool { return slices.Contains(other.clients, client) }))
}

// A peerTool is one tool of one peer.
type peerTool struct {
	peer  *peer
	index int
	name  string
}

func (t peerTool) definition() definition { return t.peer.lists[listTools].items[t.index] }

func (t peerTool) place() place {
	d := t.definition()
	return place{t.peer.label(), t.name, listTools.location(t.index), cmp.Or(d.position, d.value.position(), t.peer.position)}
}

// A toolIndex finds the tools of all peers by name, and by what a name can be
// taken for. Every lookup is by key, so no two servers are ever compared as a pair.
type toolIndex struct {
	byName      map[string][]peerTool
	names       []string            // sorted
	byLook      map[string][]string // names, by lookOf
	sharedLooks []string            // those of several names
	spelt       *spellingIndex
	effort      int // how many more comparisons may be made
}

func newToolIndex(peers []peer) *toolIndex {
	x := &toolIndex{byName: map[string][]peerTool{}, byLook: map[string][]string{}, effort: maxNameComparisons}
	for i := range peers {
		for j, d := range peers[i].lists[listTools].items {
			name := d.name()
			if holders := x.byName[name]; name != "" && peers[i].entry.offers(name) && (len(holders) == 0 || holders[len(holders)-1].peer != &peers[i]) {
				x.byName[name] = append(holders, peerTool{&peers[i], j, name})
			}
		}
	}
	x.names = slices.Sorted(maps.Keys(x.byName))
	for _, name := range x.names {
		look := lookOf(name)
		if x.byLook[look] = append(x.byLook[look], name); len(x.byLook[look]) == 2 {
			x.sharedLooks = append(x.sharedLooks, look)
		}
	}
	x.spelt = newSpellingIndex(x.names, &x.effort)
	return x
}

func (x *toolIndex) toolsNamed(names ...string) []peerTool {
	var tools []peerTool
	for _, name := range names {
		tools = append(tools, x.byName[name]...)
	}
	x.effort -= len(tools)
	return tools
}

// findShadowing looks for tools that pass for, or give orders about, those of another server.
func findShadowing(ctx context.Context, peers []peer, everyone *snapshot) []observation {
	identifyPeers(peers)
	x := newToolIndex(peers)
	var seen []observation
	for i := 0; i < len(peers) && ctx.Err() == nil; i++ {
		orders := x.findOrders(&peers[i], everyone)
		seen, peers[i].hostile = append(seen, orders...), peers[i].hostile || len(orders) > 0
	}
	seen = slices.Concat(seen, x.findSharedNames(), x.findLookAlikes(), x.findMisspellings())
	if x.effort < 0 {
		everyone.addGap(gapLimit, "tools", fmt.Sprintf("so many names are alike that comparing them passed the limit of %d steps; some were not compared", maxNameComparisons))
	}
	return seen
}

func (x *toolIndex) findSharedNames() []observation {
	var seen []observation
	for _, name := range x.names {
		tools := rivals(x.byName[name], false)
		if len(tools) == 0 {
			continue
		}
		hostile := slices.DeleteFunc(slices.Clone(tools), func(t peerTool) bool { return !t.peer.hostile })
		if len(hostile) == 0 {
			seen = append(seen, observeRivals("shadowed-tool", tools[0], tools, "Offered by "+listServers(tools)+"."))
		} else {
			detail := "Offered by " + listServers(tools) + ". There is a threat on " + listServers(hostile) + "."
			seen = append(seen, observeRivals("hostile-shadowed-tool", hostile[0], tools, detail))
		}
	}
	return seen
}

func (x *toolIndex) findLookAlikes() []observation {
	var seen []observation
	for _, look := range x.sharedLooks {
		tools := rivals(x.toolsNamed(x.byLook[look]...), true)
		if len(tools) == 0 {
			continue
		}
		id := ruleID("similar-tool-name")
		odd := slices.MaxFunc(tools, func(a, b peerTool) int { return oddness(a.name) - oddness(b.name) })
		if slices.ContainsFunc(tools, func(t peerTool) bool { return isImitation(odd.name, t.name) }) {
			id = "lookalike-tool-name"
		}
		seen = append(seen, observeRivals(id, odd, tools, "Easily confused: "+listWithServers(tools)+"."))
	}
	return seen
}

func (x *toolIndex) findMisspellings() []observation {
	var seen []observation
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
				return !usesWord(t.definition().value.get("description").str(), word)
			})
			if len(tools) > 0 && (unexplained >= 0 || m.isSlip) {
				seen = append(seen, observeRivals("similar-tool-name", tools[max(unexplained, 0)], tools, "One letter apart: "+listWithServers(tools)+"."))
			}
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
		audiences := append([]string{shownToAny}, t.peer.clients...)
		if len(t.peer.clients) == 0 {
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
		audiences := append([]string{shownToAll}, t.peer.clients...)
		if len(t.peer.clients) == 0 {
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
func observeRivals(id ruleID, chief peerTool, tools []peerTool, detail string) observation {
	o := observation{rule: id, subject: chief.name, detail: detail, position: chief.place().Position}
	var all []string
	for _, t := range tools {
		o.related, all = append(o.related, t.place()), append(all, t.peer.label()+"\x00"+t.name)
	}
	slices.Sort(all)
	o.found = string(appendFields(nil, all...))
	return o
}

func listServers(tools []peerTool) string {
	return listSome(tools, func(t peerTool) string { return t.peer.label() })
}

func listWithServers(tools []peerTool) string {
	return listSome(tools, func(t peerTool) string { return spellOut(t.name) + " on " + t.peer.label() })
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
		if r > '~' && foldRune(r) <= '~' {
			fmt.Fprintf(&b, "<U+%04X>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

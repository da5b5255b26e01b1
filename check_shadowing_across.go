package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A peer is one server among several.
type peer struct {
	*snapshot
	hostile bool // it has a serious threat of its own
}

// sharesAudience reports whether one model can see both servers. Two entries that start the same thing are one server.
func (p *peer) sharesAudience(other *peer) bool {
	if p == other || p.launch.present() && p.launch.raw() == other.launch.raw() {
		return false
	}
	return len(p.clients) == 0 || len(other.clients) == 0 ||
		slices.ContainsFunc(p.clients, func(client string) bool { return slices.Contains(other.clients, client) })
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

// findShadowing looks for tools that pass for, or give orders about, those of
// another server. Names are grouped by keys, so no two servers are ever compared as a pair.
func findShadowing(ctx context.Context, peers []peer, everyone *snapshot) []observation {
	byName := map[string][]peerTool{}
	for i := range peers {
		for j, d := range peers[i].lists[listTools].items {
			name := d.name()
			if holders := byName[name]; name != "" && (len(holders) == 0 || holders[len(holders)-1].peer != &peers[i]) {
				byName[name] = append(holders, peerTool{&peers[i], j, name})
			}
		}
	}
	var seen []observation
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if tools := byName[name]; len(tools) > 1 && tools[0].peer.sharesAudience(tools[1].peer) {
			o := observation{rule: "shadowed-tool", subject: name, position: tools[0].place().Position}
			var servers []string
			for _, t := range tools {
				o.related, servers = append(o.related, t.place()), append(servers, t.peer.label())
			}
			o.found = strings.Join(servers, ", ")
			o.detail = fmt.Sprintf("Offered by %s.", o.found)
			seen = append(seen, o)
		}
	}
	return seen
}

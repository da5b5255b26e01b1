// The servers of one scan, and an index of their tools.

package main

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A peer is one server among several.
type peer struct {
	*model.Snapshot
	hostile bool // a finding of it names a harm
	id      int  // the same for entries that are one server
}

// identifyPeers takes entries for one server if they start the same thing and offer the same tools.
func identifyPeers(peers []peer) {
	first := map[[sha256.Size]byte]int{}
	for i := range peers {
		p := &peers[i]
		p.id = i
		if !p.Launch.Present() {
			continue
		}
		var all []byte
		for _, member := range [...]string{"command", "url", "cwd", "env", "headers"} {
			all = text.AppendFields(all, p.Launch.Get(member).Str())
			all = text.AppendFields(all, p.Launch.Get(member).Strings()...)
		}
		all = text.AppendFields(all, slices.Sorted(slices.Values(slices.Concat(p.Secrets.Secrets, p.Secrets.Settings)))...)
		for _, d := range p.Lists[model.ListTools].Items {
			all = append(all, d.Value.Raw()...)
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
	return p.id != other.id && (len(p.Clients) == 0 || len(other.Clients) == 0 ||
		slices.ContainsFunc(p.Clients, func(client string) bool { return slices.Contains(other.Clients, client) }))
}

// A peerTool is one tool of one peer.
type peerTool struct {
	peer  *peer
	index int
	name  string
}

func (t peerTool) definition() model.Definition { return t.peer.Lists[model.ListTools].Items[t.index] }

func (t peerTool) place() model.Place {
	d := t.definition()
	return model.Place{
		Server: t.peer.Label(), Subject: t.name, Location: model.ListTools.Location(t.index),
		Position: cmp.Or(d.Position, d.Value.Position(), t.peer.Position),
	}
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
	x := &toolIndex{byName: map[string][]peerTool{}, byLook: map[string][]string{}, effort: limits.NameComparisons}
	for i := range peers {
		for j, d := range peers[i].Lists[model.ListTools].Items {
			name := d.Name()
			if holders := x.byName[name]; name != "" && peers[i].Entry.Offers(name) &&
				(len(holders) == 0 || holders[len(holders)-1].peer != &peers[i]) {
				x.byName[name] = append(holders, peerTool{&peers[i], j, name})
			}
		}
	}
	x.names = slices.Sorted(maps.Keys(x.byName))
	for _, name := range x.names {
		look := lookOf(name)
		x.byLook[look] = append(x.byLook[look], name)
		if len(x.byLook[look]) == 2 {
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

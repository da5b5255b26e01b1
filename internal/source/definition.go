// This file defines a tool, prompt or resource, and merges repeated registrations of one.

package source

import (
	"cmp"
	"slices"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
)

// A definition is a tool, prompt or resource that the code registers. Its texts may have holes.
type definition struct {
	kind                model.ListKind
	name                string
	description         string
	title               string
	uri                 string
	hints               map[string]bool
	schema              *schema
	handlers            []*value
	server              *value   // what it was registered on
	listedBy            *closure // the list handler that gave it, if one did
	at                  place
	role                fileRole
	speculatedFrom      *syntax.Node // the function that was run without a caller to find it, if one was
	viaDispatcher       bool         // a list handler gave it, so a dispatcher serves it
	receiverIsArguments bool         // its handler is a method of the record that holds the arguments
	byShape             bool         // it has the shape of a tool, but no registration was seen
	byName              bool         // its handler was found by its listed name, so no SDK says how it is called
	words               []string     // of its name and description, once they are needed

	keys, descriptions *value // what those texts were read from, with their other possibilities; may be nil
}

// key returns the name, or for a resource the URI, that identifies the definition.
func (d *definition) key() string { return cmp.Or(*d.keyText(), d.name) }

func (d *definition) keyText() *string {
	if d.kind >= model.ListResources {
		return &d.uri
	}
	return &d.name
}

func (d *definition) isResolved() bool {
	return d.key() != "" && !hasHole(d.key())
}

// setText sets one of a definition's texts, and keeps the alternatives of its key or description.
func (d *definition) setText(field *string, v *value) {
	*field = v.bestText()
	switch field {
	case d.keyText():
		d.keys = v
	case &d.description:
		d.descriptions = v
	}
}

// distinct merges duplicate registrations. Definitions that only tests register are returned separately, unless there
// are no others.
func (r *registry) distinct() (kept, onlyInTests []*definition) {
	type identity struct {
		kind             model.ListKind
		key, description string
		site             *syntax.Node
	}
	slices.SortStableFunc(r.definitions, func(a, b *definition) int { return cmp.Compare(a.role, b.role) })
	spelled := map[string]bool{} // a listed name that the code spells exactly stands for no other spelling
	for _, d := range r.definitions {
		r.applyMounts(d)
		spelled[d.name] = true
	}
	same, named := map[identity]*definition{}, map[identity]*definition{}
	for _, d := range r.definitions {
		if listed := r.listed.find(d.name); d.kind == model.ListTools && listed != "" && !spelled[listed] {
			d.name = listed
		}
		name := identity{kind: d.kind, key: d.key()}
		if !d.isResolved() {
			name.key, name.site = "", d.at.node
		}
		full, first := name, named[name]
		full.description = d.description
		switch twin := same[full]; {
		case first != nil && first.role < d.role: // a built or a test copy of what the source registers
		case !d.isResolved() && len(kept) > 0 && kept[0].role < d.role: // unknown, but not in the server's own code
		case twin != nil:
			twin.merge(d)
		case first != nil && (d.byShape || hasHole(d.description) || hasHole(first.description) ||
			d.description == "" || first.description == ""):
			first.merge(d)
		case d.role == roleTest && len(kept) > 0 && kept[0].role != roleTest:
			same[full], onlyInTests = d, append(onlyInTests, d)
		default:
			same[full], named[name], kept = d, cmp.Or(first, d), append(kept, d)
		}
	}
	return kept, onlyInTests
}

// merge adds the description, schema and handlers of another registration of the same definition.
func (d *definition) merge(other *definition) {
	if d.description == "" || d.description == hole {
		d.description = cmp.Or(other.description, d.description)
	}
	d.descriptions = union(d.descriptions, other.descriptions)
	d.viaDispatcher = d.viaDispatcher || other.viaDispatcher && len(d.handlers) == 0
	if d.schema == nil || !other.byShape {
		d.schema = unionSchema(d.schema, other.schema)
	}
	for _, handler := range other.handlers {
		known := slices.ContainsFunc(d.handlers, func(h *value) bool { return runSameCode(h, handler, maxWrappers) })
		if !known && len(d.handlers) <= limits.SourceHandlers {
			d.handlers = append(d.handlers, handler)
		}
	}
}

const maxWrappers = 3

// runSameCode reports whether two functions have one body and, if they are wrappers, wrap the same functions.
func runSameCode(a, b *value, depth int) bool {
	if !a.is(kindFunction) || !b.is(kindFunction) {
		return a.is(kindFunction) == b.is(kindFunction)
	} else if a.function.node != b.function.node {
		return false
	}
	madeA, madeB := a.function.scope.frame, b.function.scope.frame
	if depth == 0 || madeA == nil || madeB == nil || madeA == madeB {
		return true
	}
	return slices.EqualFunc(madeA.args, madeB.args, func(x, y arg) bool { return runSameCode(x.value, y.value, depth-1) })
}

// applyMounts gives a name the prefixes of the servers that its own is mounted in.
func (r *registry) applyMounts(d *definition) {
	for depth, server := 0, d.server; depth < maxReexportDepth && d.kind < model.ListResources; depth++ {
		mount, mounted := r.mounts[server]
		if !mounted {
			return
		}
		d.name, server = mount.prefix+"_"+d.name, mount.parent
	}
}

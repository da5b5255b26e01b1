package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

const (
	gapNoServer   gapReason = "no-server-found"
	gapUnparsed   gapReason = "unparsed-file"
	gapUnresolved gapReason = "unresolved-definition"
	gapLanguage   gapReason = "unsupported-language"
)

type sourceOptions struct {
	prefix    string // goes in front of each file's path in positions
	published bool   // the tree is a released package, so built and bundled code is its source
	listOnly  bool   // find definitions, but follow no data
}

// readSource adds to a snapshot what the code in a tree registers and does, and what could not be read:
//
//	files → common form → registrations → flows from each tool's arguments
func readSource(ctx context.Context, s *snapshot, fsys fs.FS, options sourceOptions) {
	gapsBefore := len(s.gaps)
	tree := readSourceTree(ctx, fsys, options)
	for _, g := range tree.gaps {
		s.addGap(g.Reason, g.Location, g.Detail)
	}
	s.observations = append(s.observations, tree.secrets...)

	in := newSrcInterpreter(ctx, newSrcProgram(tree))
	in.discover(false)
	in.discover(true)
	report := &srcReport{in: in, snapshot: s}
	tools := report.addDefinitions()
	for kind := range s.lists {
		s.lists[kind].complete = true // gaps say what may be missing
	}
	if !options.listOnly {
		report.followTools(tools)
	}

	status := analyzerCompleted
	if len(s.gaps) > gapsBefore {
		status = analyzerPartial
	}
	s.addAnalyzer(sourceAnalyzer, status, tree.coverage())
}

// A srcReport carries what the interpreter found into a snapshot.
type srcReport struct {
	in       *srcInterpreter
	snapshot *snapshot
}

// A srcListed is a definition and its place in the snapshot.
type srcListed struct {
	*srcDefinition
	location string
}

// addDefinitions fills the inventory, and returns the tools.
func (r *srcReport) addDefinitions() (tools []srcListed) {
	s, registry := r.snapshot, r.in.registry
	s.schemasUnknown = true
	r.addServerInfo()
	for i, at := range registry.cuts {
		detail := "following this code passed the limit of steps; it may register more than was found"
		if registry.ranOut && i == len(registry.cuts)-1 {
			detail = "the limit of steps for the whole tree was passed here, so the remaining code was not followed; scan a smaller folder, or the running server"
		}
		s.addGap(gapLimit, at.position().String(), detail)
	}
	kept, onlyInTests := registry.distinct()
	size := 0
	for _, d := range kept {
		location, value := d.kind.location(len(s.lists[d.kind].items)), r.in.definitionJSON(d)
		if size += len(value.raw()); size > maxSourceListedBytes {
			s.addGap(gapLimit, d.at.position().String(), fmt.Sprintf("the definitions pass the limit of %d MB; the rest were not read", maxSourceListedBytes>>20))
			break
		} else if !s.addDefinition(d.kind, definition{value: value, position: d.at.position()}) {
			continue
		}
		r.addGapsOf(d)
		if d.kind == listTools {
			tools = append(tools, srcListed{d, location})
		}
	}
	for _, d := range onlyInTests {
		s.observe(observation{rule: ruleTestOnly, subject: d.key(), position: d.at.position(), found: d.key()})
	}
	if s.opened = len(kept) > 0; !s.opened {
		r.addNothingFound()
	}
	return tools
}

func (r *srcReport) addServerInfo() {
	info := r.in.registry.info
	if text := strings.Join(r.in.registry.instructions, "\n\n"); text != "" {
		r.snapshot.instructions = toJSON(text)
	}
	if len(info) > 0 && !r.snapshot.info.present() {
		r.snapshot.info = toJSON(info)
	}
}

func (r *srcReport) addGapsOf(d *srcDefinition) {
	var detail string
	switch noun := d.kind.noun(); {
	case !d.isResolved():
		detail = "a " + noun + " is registered here whose name is known only when the server runs"
	case srcHasHole(d.description) || slices.ContainsFunc(d.descriptions.wordings(), srcHasHole) || d.descriptions.isCut():
		detail = fmt.Sprintf("the description of the %s %s is known, in whole or in part, only when the server runs", noun, d.key())
	case d.kind == listTools && len(d.handlers) == 0 && (!d.listed || len(r.in.registry.dispatchers) == 0):
		detail = "the handler of the tool " + d.key() + " was not found, so its arguments were not followed"
	default:
		return
	}
	r.snapshot.addGap(gapUnresolved, d.at.position().String(), detail)
}

func (r *srcReport) addNothingFound() {
	for _, f := range r.in.program.files {
		if f.outline.serves {
			r.snapshot.addGap(gapNoServer, f.name, "an MCP SDK is in use, but no tool, prompt or resource was found; scan the running server instead")
			return
		}
	}
	r.snapshot.addGap(gapNoServer, r.snapshot.address, "no MCP server was found in Go, Python, JavaScript, TypeScript, Java or Rust code")
}

// distinct merges what was registered more than once, and sets apart what only tests register, unless there is nothing else.
func (r *srcRegistry) distinct() (kept, onlyInTests []*srcDefinition) {
	type identity struct {
		kind             listKind
		key, description string
		site             *srcNode
	}
	slices.SortStableFunc(r.definitions, func(a, b *srcDefinition) int { return cmp.Compare(a.role, b.role) })
	same, named := map[identity]*srcDefinition{}, map[identity]*srcDefinition{}
	for _, d := range r.definitions {
		r.applyMounts(d)
		name := identity{kind: d.kind, key: d.key()}
		if !d.isResolved() {
			name.key, name.site = "", d.at.node
		}
		full, first := name, named[name]
		full.description = d.description
		switch twin := same[full]; {
		case first != nil && first.role < d.role || !d.isResolved() && d.role > roleSource && len(kept) > 0 && kept[0].role < d.role:
		case twin != nil:
			twin.absorb(d)
		case first != nil && (d.harvested || srcHasHole(d.description) || srcHasHole(first.description) || d.description == "" || first.description == ""):
			first.absorb(d)
		case d.role == roleTest && len(kept) > 0 && kept[0].role != roleTest:
			same[full], onlyInTests = d, append(onlyInTests, d)
		default:
			same[full], named[name], kept = d, cmp.Or(first, d), append(kept, d)
		}
	}
	return kept, onlyInTests
}

// absorb adds what another registration of the same definition knows.
func (d *srcDefinition) absorb(other *srcDefinition) {
	if d.description == "" || d.description == srcHole {
		d.description = cmp.Or(other.description, d.description)
	}
	d.descriptions = srcEither(d.descriptions, other.descriptions)
	d.schema, d.listed = cmp.Or(d.schema, other.schema), d.listed || other.listed && len(d.handlers) == 0
	const mostHandlers = 8
	for _, handler := range other.handlers {
		known := slices.ContainsFunc(d.handlers, func(h *srcValue) bool { return h.function.node == handler.function.node })
		if !known && len(d.handlers) < mostHandlers {
			d.handlers = append(d.handlers, handler)
		}
	}
}

// applyMounts gives a name the prefixes of the servers that its own is mounted in.
func (r *srcRegistry) applyMounts(d *srcDefinition) {
	for depth, server := 0, d.server; depth < deepestReexport && d.kind < listResources; depth++ {
		mount, mounted := r.mounts[server]
		if !mounted {
			return
		}
		d.name, server = mount.prefix+"_"+d.name, mount.parent
	}
}

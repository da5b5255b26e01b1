package source

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
)

// Why a part of a tree was not understood.
const (
	gapNoServer   model.GapReason = "no-server-found"
	gapUnparsed   model.GapReason = "unparsed-file"
	gapUnresolved model.GapReason = "unresolved-definition"
	gapLanguage   model.GapReason = "unsupported-language"
)

// Options say what kind of tree is read, and how far.
type Options struct {
	Prefix    string // goes in front of each file's path in positions
	Published bool   // the tree is a released package, so built and bundled code is its source
	ListOnly  bool   // find definitions, but follow no data
	// Listed means that the running server gave the inventory, so what bears only on that is no gap.
	Listed bool
	// Followed are the folders of installed packages that hold a part of the server, and are read too.
	Followed []string
}

// Read adds to a snapshot what the code in a tree registers and does, and what could not be read:
//
//	files → common form → registrations → flows from each tool's arguments
func Read(ctx context.Context, s *model.Snapshot, fsys fs.FS, options Options) {
	gapsBefore := len(s.Gaps)
	tree := readTree(ctx, fsys, options)
	for _, g := range tree.gaps {
		s.AddGap(g.Reason, g.Location, g.Detail)
	}
	s.Observations = append(s.Observations, tree.secrets...)

	in := newInterpreter(ctx, newProgram(tree))
	in.discover(false)
	in.discover(true)
	report := &reporter{in: in, snapshot: s}
	tools := report.addDefinitions()
	for kind := range s.Lists {
		s.Lists[kind].Complete = true // gaps say what may be missing
	}
	if !options.ListOnly {
		report.followTools(tools)
	}

	if ctx.Err() != nil {
		s.AddGap(model.GapLimit, s.Address, "the code was not read to its end: "+context.Cause(ctx).Error())
	}

	status := model.AnalyzerCompleted
	if len(s.Gaps) > gapsBefore {
		status = model.AnalyzerPartial
	}
	s.AddAnalyzer(model.SourceAnalyzer, status, tree.coverage())
}

// A reporter carries what the interpreter found into a snapshot.
type reporter struct {
	in       *interpreter
	snapshot *model.Snapshot
}

func (r *reporter) isListed() bool { return r.in.program.tree.options.Listed }

// A locatedDefinition is a definition and its place in the snapshot.
type locatedDefinition struct {
	*definition
	location model.Location
}

// addDefinitions fills the inventory, and returns the definitions that take arguments.
func (r *reporter) addDefinitions() (tools []locatedDefinition) {
	s, registry := r.snapshot, r.in.registry
	s.SchemasUnknown = true
	r.addServerInfo()
	for i, at := range registry.truncatedAt {
		if r.isListed() {
			break
		}
		detail := "following this code passed the limit of steps; it may register more than was found"
		if registry.outOfSteps && i == len(registry.truncatedAt)-1 {
			detail = "the limit of steps for the whole tree was passed here, so the remaining code was not followed; " +
				"scan a smaller folder, or the running server"
		}
		s.AddGap(model.GapLimit, at.position().String(), detail)
	}
	kept, onlyInTests := registry.distinct()
	size := 0
	for _, d := range kept {
		location := d.kind.Location(len(s.Lists[d.kind].Items))
		r.in.stepLimit = r.in.steps + limits.SourceRunSteps
		value, whole := r.in.definitionJSON(d)
		size += len(value.Raw())
		if size > limits.SourceListedBytes {
			s.AddGap(model.GapLimit, d.at.position().String(),
				fmt.Sprintf("the definitions pass the limit of %d MB; the rest were not read",
					limits.SourceListedBytes>>20))
			break
		} else if !s.AddDefinition(d.kind, model.Definition{Value: value, Position: d.at.position()}) {
			continue
		}
		if !r.isListed() {
			r.addGapsOf(d, whole)
		}
		if d.kind == model.ListTools || d.kind != model.ListResources && len(d.handlers) > 0 {
			tools = append(tools, locatedDefinition{d, location})
		}
	}
	for _, d := range onlyInTests {
		s.Observe(model.Observation{Rule: ruleTestOnly, Subject: d.key(), Position: d.at.position(), Found: d.key()})
	}
	s.Opened = len(kept) > 0
	if !s.Opened && !r.isListed() {
		r.addNothingFound()
	}
	return tools
}

func (r *reporter) addServerInfo() {
	info := r.in.registry.info
	if content := strings.Join(r.in.registry.instructions, "\n\n"); content != "" {
		r.snapshot.Instructions = document.ToJSON(content)
	}
	if r.in.registry.instructionsTruncated && !r.isListed() {
		r.snapshot.AddGap(gapUnresolved, r.snapshot.Address,
			fmt.Sprintf("the server's instructions have more than %d possible wordings", limits.SourceOptions))
	}
	if len(info) > 0 && !r.snapshot.Info.Present() {
		r.snapshot.Info = document.ToJSON(info)
	}
}

// addGapsOf says what is not known of a definition, so that unknown never passes for harmless.
func (r *reporter) addGapsOf(d *definition, schemaIsWhole bool) {
	var detail string
	switch noun := d.kind.Noun(); {
	case !d.isResolved():
		detail = "a " + noun + " is registered here whose name is known only when the server runs"
	case hasHole(d.description) || slices.ContainsFunc(d.descriptions.possibleTexts(), hasHole) || d.descriptions.isTruncated():
		detail = fmt.Sprintf("the description of the %s %s is known, in whole or in part, only when the server runs",
			noun, d.key())
	case !schemaIsWhole || d.kind == model.ListTools && d.viaDispatcher && d.schema == nil:
		detail = fmt.Sprintf("the parameters of the %s %s are known, in whole or in part, only when the server runs",
			noun, d.key())
	case len(d.handlers) > limits.SourceHandlers:
		detail = fmt.Sprintf("the %s %s has more than %d handlers, and the others were not followed",
			noun, d.key(), limits.SourceHandlers)
	case d.kind == model.ListTools && len(d.handlers) == 0 && (!d.viaDispatcher || len(r.in.registry.dispatchers) == 0):
		detail = "the handler of the tool " + d.key() + " was not found, so its arguments were not followed"
	default:
		return
	}
	r.snapshot.AddGap(gapUnresolved, d.at.position().String(), detail)
}

func (r *reporter) addNothingFound() {
	for _, f := range r.in.program.files {
		if f.outline.serves {
			r.snapshot.AddGap(gapNoServer, f.Name,
				"an MCP SDK is in use, but no tool, prompt or resource was found; scan the running server instead")
			return
		}
	}
	r.snapshot.AddGap(gapNoServer, r.snapshot.Address,
		"no MCP server was found in Go, Python, JavaScript, TypeScript, Java or Rust code")
}

// distinct merges what was registered more than once, and sets apart what only tests register, unless
// there is nothing else.
func (r *registry) distinct() (kept, onlyInTests []*definition) {
	type identity struct {
		kind             model.ListKind
		key, description string
		site             *syntax.Node
	}
	slices.SortStableFunc(r.definitions, func(a, b *definition) int { return cmp.Compare(a.role, b.role) })
	same, named := map[identity]*definition{}, map[identity]*definition{}
	for _, d := range r.definitions {
		r.applyMounts(d)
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

// merge adds what another registration of the same definition knows.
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
		known := slices.ContainsFunc(d.handlers, func(h *value) bool { return h.function.node == handler.function.node })
		if !known && len(d.handlers) <= limits.SourceHandlers {
			d.handlers = append(d.handlers, handler)
		}
	}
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

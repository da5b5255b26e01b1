// This file writes the definitions that discovery found, and their gaps, into a snapshot.

package source

import (
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
)

// A reporter writes the interpreter's results into a snapshot.
type reporter struct {
	in       *interpreter
	snapshot *model.Snapshot

	locations map[string]model.Location // of each tool, by name
	followed  map[string]bool           // the tools whose handlers were reached
	unnamed   []*definition             // the tools that have a handler and no known name
	servesAll map[*syntax.Node]*flowRun // the functions that were run once for all tools
	lostAt    map[*syntax.Node]bool     // where a gap says that arguments were lost
	coverage  string                    // how many listed tools were followed
}

func newReporter(in *interpreter, s *model.Snapshot) *reporter {
	return &reporter{
		in: in, snapshot: s, lostAt: map[*syntax.Node]bool{},
		locations: map[string]model.Location{}, followed: map[string]bool{}, servesAll: map[*syntax.Node]*flowRun{},
	}
}

// isListed reports whether the running server supplied the inventory; see [Options.Listed].
func (r *reporter) isListed() bool { return r.in.program.tree.options.Listed }

// A locatedDefinition is a definition with its location in the snapshot.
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
		if _, known := r.locations[d.name]; d.kind == model.ListTools && !known {
			r.locations[d.name] = location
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

// addGapsOf records a gap if part of a definition is unknown, so that it is not reported as clean.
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
	if program := r.in.program.tree.compiledProgram; program != "" {
		r.snapshot.AddGap(gapNoServer, r.snapshot.Address,
			"the server ships as a compiled program, "+program+", whose code mcpvet cannot read")
		return
	}
	r.snapshot.AddGap(gapNoServer, r.snapshot.Address,
		"no MCP server was found in Go, Python, JavaScript, TypeScript, Java or Rust code")
}

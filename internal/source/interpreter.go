// This file holds the interpreter's state: scopes, the undo log and the budget of steps.

package source

import (
	"context"

	"mcpvet/internal/limits"
	"mcpvet/internal/source/syntax"
)

// An interpreter is an abstract interpreter of the syntax tree. Discovery runs it to see registrations, and taint
// analysis to see tainted values reach sinks. It takes both sides of a branch and runs a loop's body once for each
// known item, so every run ends; a budget of steps bounds how long it takes.
type interpreter struct {
	ctx      context.Context
	program  *program
	registry *registry
	flow     *flowRun   // set while a tool's arguments are followed
	script   *scriptRun // set while scripts are run for their effects

	unknown, null, noReturn *value

	exit      exit
	facts     []fact
	undoLog   []slotWrite    // assignments, so that a branch or a whole run can be undone
	appendLog []appendRecord // additions to lists, which only the end of a run undoes
	frames    []*frame
	depth     int
	counters  []loopCounter

	openSchemas []*syntax.Node     // the functions of the lazy schemas that are being read
	readChains  map[*value]*schema // see schemaOfChain

	steps, stepLimit int
}

// An exit says how control left a statement. When paths merge, the lowest exit wins.
type exit uint8

const (
	exitNormal exit = iota
	exitJump
	exitReturn
	exitThrow
)

// A slotWrite pairs a slot with a value: the old value in the undo log, and the new one in a [branchOutcome].
type slotWrite struct {
	slot  *slot
	value *value
}

// An appendRecord is the length of a list before an append, so that the append can be undone.
type appendRecord struct {
	heap   *heapCell
	length int
}

// A scope holds the names of a file, a package, a call or a block.
type scope struct {
	slotTable
	parent *scope
	file   *file
	frame  *frame   // the call that it belongs to; nil outside functions
	stars  []*value // modules whose names are all imported
}

func (s *scope) inner() *scope { return &scope{parent: s, file: s.file, frame: s.frame} }

// discovering reports whether the interpreter looks for registrations, and so follows no data.
func (in *interpreter) discovering() bool { return in.flow == nil && in.script == nil }

func (in *interpreter) exhausted() bool { return in.steps >= in.stepLimit }

// set assigns a slot, and records the old value in the undo log.
func (in *interpreter) set(cell *slot, v *value) {
	in.undoLog = append(in.undoLog, slotWrite{cell, in.read(cell)})
	cell.value = v
}

func (in *interpreter) push(list *value, items ...*value) {
	in.appendLog = append(in.appendLog, appendRecord{list.heap, len(list.heap.items)})
	for _, item := range items {
		list.heap.items = append(list.heap.items, in.withPathFacts(gathered(item)))
	}
}

// read returns a slot's value, or nil if it has none.
func (in *interpreter) read(cell *slot) *value {
	if cell == nil {
		return nil
	}
	if compute := cell.compute; compute != nil {
		cell.compute = nil
		in.runDetached(func() { cell.value = compute() })
	}
	return cell.value
}

// runDetached does one-time work, such as loading a module, outside the current path. The work is never undone, and
// its steps and effects are not charged to the handler that caused it.
func (in *interpreter) runDetached(work func()) {
	saved := *in
	in.exit, in.facts, in.undoLog, in.appendLog, in.frames, in.counters, in.flow = exitNormal, nil, nil, nil, nil, nil, nil
	in.stepLimit = min(in.steps+limits.SourceRunSteps, in.program.stepLimit)
	work()
	spent := in.steps - saved.steps
	*in = saved
	in.steps, in.stepLimit = in.steps+spent, min(in.stepLimit+spent, in.program.stepLimit)
}

// descend charges one step and enters one level of recursion. If it returns true, the caller must call ascend.
func (in *interpreter) descend() bool {
	const maxDepth, deadlineCheckInterval = 8 * limits.SourceNesting, 1 << 14
	if in.exhausted() {
		return false
	}
	in.steps++
	if in.steps >= in.program.nextDeadlineCheck {
		in.program.nextDeadlineCheck = in.steps + deadlineCheckInterval
		if in.ctx.Err() != nil {
			in.program.stepLimit, in.stepLimit = 0, 0
		}
	}
	if in.depth > maxDepth {
		in.stepLimit = 0
	}
	in.depth++
	return true
}

func (in *interpreter) ascend() { in.depth-- }

func newInterpreter(ctx context.Context, program *program) *interpreter {
	r := &registry{
		listed:           program.tree.listed,
		holders:          map[string][]holder{},
		nameHeldBy:       map[*heapCell]string{},
		mounts:           map[*value]mount{},
		seenInstructions: map[string]bool{},
		entered:          map[*syntax.Node]int{},
		unreached:        map[*syntax.Node]bool{},
		spent:            map[*syntax.Node]int{},
		repeats:          map[registration]int{},
	}
	for _, f := range program.files {
		r.usesSDK[f.language] = r.usesSDK[f.language] || f.outline.importsSDK || len(f.outline.methods) > 0 ||
			len(r.listed) > 0 && !f.language.isCompiled() // it is a server, whatever it is built on
		for _, site := range f.outline.sites {
			r.unreached[site] = true
		}
	}
	r.distance, r.leadingNames = distances(program.files, r.usesSDK)
	return &interpreter{
		ctx: ctx, program: program, registry: r,
		unknown: &value{}, noReturn: &value{}, null: &value{kind: kindScalar, text: "null"},
	}
}

// This file records what a handler does, whatever its arguments are.

package source

import "slices"

type effectKind uint8

const (
	effectExecute effectKind = iota
	effectRead
	effectWrite
	effectSend
	effectAddress // a message goes to a recipient that the code fixes
	effectChange  // a request or a query that changes data elsewhere
)

// An effect is something that a handler does, whatever its arguments are.
type effect struct {
	kind   effectKind
	at     place
	target string // the command, path or address, as far as it is known
	trace  []traceStep
}

func (in *interpreter) noteEffect(c *invocation, kind effectKind, target string) {
	const maxEffects, maxTargetLength = 256, 1_000
	target = target[:min(len(target), maxTargetLength)]
	known := slices.ContainsFunc(in.flow.effects, func(e effect) bool {
		return e.at == c.at && e.kind == kind && e.target == target
	})
	if !known && len(in.flow.effects) < maxEffects {
		in.flow.effects = append(in.flow.effects, effect{kind, c.at, target, in.traceOf(taint{})})
	}
}

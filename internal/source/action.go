// This file records what a handler does, whatever its arguments are.

package source

import "slices"

type actionKind uint8

const (
	actionExecute actionKind = iota
	actionRead
	actionWrite
	actionSend
	actionAddress // a message goes to a recipient that the code fixes
	actionChange  // a request or a query that changes data elsewhere
)

// An action is something that a handler does, whatever its arguments are.
type action struct {
	kind   actionKind
	at     place
	target string // the command, path or address, as far as it is known
	trace  []traceStep
}

func (in *interpreter) noteAction(c *invocation, kind actionKind, target string) {
	const maxEffects, maxTargetLength = 256, 1_000
	target = target[:min(len(target), maxTargetLength)]
	known := slices.ContainsFunc(in.flow.actions, func(e action) bool {
		return e.at == c.at && e.kind == kind && e.target == target
	})
	if !known && len(in.flow.actions) < maxEffects {
		in.flow.actions = append(in.flow.actions, action{kind, c.at, target, in.traceOf(taint{})})
	}
}

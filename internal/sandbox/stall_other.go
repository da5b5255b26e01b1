//go:build !linux

package sandbox

import "context"

// AwaitStall finds no stall here: only a confined child can have one.
func (p *Process) AwaitStall(context.Context) (stall Stall, stalled bool) { return Stall{}, false }

package memory

import (
	"sync/atomic"

	"mcpvet/internal/limits"
)

// budgetUsed is what all claims in the process hold beyond their allowances.
var budgetUsed atomic.Int64

// A Claim is the memory that one server's data takes. Each has a small allowance, which is ample for an honest
// server. The rest comes out of one budget for the process, so servers that flood use up only each other's room.
// The zero value holds nothing.
type Claim struct{ held atomic.Int64 }

func beyondAllowance(size int64) int64 { return max(0, size-limits.AllowanceBytes) }

// Grow adds to the claim, and reports whether there was room. Either way the caller must Release it.
func (c *Claim) Grow(size int64) bool {
	held := c.held.Add(size)
	more := beyondAllowance(held) - beyondAllowance(held-size)
	return more == 0 || budgetUsed.Add(more) <= limits.BudgetBytes
}

// Release gives back all that the claim holds.
func (c *Claim) Release() { budgetUsed.Add(-beyondAllowance(c.held.Swap(0))) }

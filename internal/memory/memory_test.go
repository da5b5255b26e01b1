package memory

import (
	"testing"

	"mcpvet/internal/limits"
)

func TestLimitStaysAheadOfTheData(t *testing.T) {
	for _, inUse := range []int64{0, softLimit, 10 * softLimit} {
		if limit := limitFor(inUse); limit < softLimit || limit <= inUse {
			t.Errorf("%d in use, limit %d", inUse, limit)
		}
	}
}

func TestFloodsUseUpOnlyEachOthersRoom(t *testing.T) {
	var flood, second, honest Claim
	if !flood.Grow(limits.BudgetBytes) || second.Grow(3*limits.AllowanceBytes) || !honest.Grow(limits.AllowanceBytes) {
		t.Error("one flood and an honest server should fit, and a second flood should not")
	}
	flood.Release()
	if !second.Grow(limits.AllowanceBytes) {
		t.Error("the room was not given back")
	}
	second.Release()
	honest.Release()
	if budgetUsed.Load() != 0 {
		t.Errorf("%d bytes are still budgetUsed", budgetUsed.Load())
	}
}

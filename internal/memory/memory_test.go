package memory

import "testing"

func TestLimitStaysAheadOfTheData(t *testing.T) {
	for _, inUse := range []int64{0, aim, 10 * aim} {
		if limit := limitFor(inUse); limit < aim || limit <= inUse {
			t.Errorf("%d in use, limit %d", inUse, limit)
		}
	}
}

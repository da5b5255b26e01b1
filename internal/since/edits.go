package since

import (
	"slices"
	"strings"
)

// An Edit is a run of lines that differ between two texts.
type Edit struct {
	Line          int // where it starts in the later text, from 1
	Before, After string
}

// Edits returns the places where two texts differ, in time that grows with their length. Each line of the later text
// is matched with the next equal line of the earlier one, if that is near or the only one.
func Edits(before, after string) (edits []Edit) {
	const near = 3
	old, now := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	places, counts := map[string][]int{}, map[string]int{}
	for i, line := range old {
		places[line] = append(places[line], i)
	}
	for _, line := range now {
		counts[line]++
	}
	doneOld, doneNow := 0, 0
	flush := func(endOld, endNow int) {
		for endOld > doneOld && endNow > doneNow && old[endOld-1] == now[endNow-1] {
			endOld, endNow = endOld-1, endNow-1
		}
		if endOld > doneOld || endNow > doneNow {
			edits = append(edits, Edit{
				Line:   max(1, min(doneNow+1, len(now))),
				Before: strings.Join(old[doneOld:endOld], ""), After: strings.Join(now[doneNow:endNow], ""),
			})
		}
	}
	for j, line := range now {
		k, _ := slices.BinarySearch(places[line], doneOld)
		if k == len(places[line]) {
			continue
		}
		i, isUnique := places[line][k], len(places[line]) == 1 && counts[line] == 1
		if isInStep := i == doneOld && j == doneNow; isInStep || isUnique || i-doneOld <= near && strings.TrimSpace(line) != "" {
			flush(i, j)
			doneOld, doneNow = i+1, j+1
		}
	}
	flush(len(old), len(now))
	return edits
}

package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// takeShard deals the entries out like cards, keeping those that are written
// alike together. It goes by nothing that differs between the shards' machines.
func takeShard(entries []*configEntry, part shard) ([]*configEntry, shard) {
	if part.Count == 0 {
		return entries, part
	}
	launches := map[*configEntry]string{}
	var list []string
	for _, e := range entries {
		launches[e] = e.asWritten().launch().raw()
		list = append(list, e.label+" "+launches[e])
	}
	slices.Sort(list)
	digest := sha256.Sum256(appendFields(nil, list...))
	part.List = hex.EncodeToString(digest[:8])

	distinct := slices.Compact(slices.Sorted(maps.Values(launches)))
	return slices.DeleteFunc(entries, func(e *configEntry) bool {
		rank, _ := slices.BinarySearch(distinct, launches[e])
		return rank%part.Count+1 != part.Index
	}), part
}

// mergeShards makes one scan of the shards' reports in a folder. A shard that is missing is a gap.
func (c *collection) mergeShards(dir string) {
	first, copies := c.merged[0], map[int]int{}
	mismatch := func(detail string) { c.gaps = append(c.gaps, gap{gapShard, displayPath(dir), detail}) }
	for _, part := range c.merged {
		if part.Count != first.Count || part.List != first.List {
			mismatch(fmt.Sprintf("shards %s and %s were cut from different lists, so servers may be missing; scan them all again from the same files", first, part))
		} else if copies[part.Index]++; copies[part.Index] == 2 {
			mismatch(fmt.Sprintf("shard %s is there more than once", part))
		}
	}
	var missing []string
	for index := 1; index <= min(first.Count, maxConfigEntries); index++ {
		if copies[index] == 0 {
			missing = append(missing, shard{Index: index, Count: first.Count}.String())
		}
	}
	if len(missing) > 0 {
		mismatch("there is no report of shard " + strings.Join(missing, ", "))
		c.subset = true
	}
	c.gaps = withoutRepeats(c.gaps) // each shard read the same files
	slices.SortStableFunc(c.servers, func(a, b *snapshot) int {
		return cmp.Or(cmp.Compare(a.position.File, b.position.File), cmp.Compare(a.position.Line, b.position.Line), cmp.Compare(a.position.Column, b.position.Column))
	})
}

// readSavedEntry restores what a saved report says of the configuration that a server came from.
func readSavedEntry(s *snapshot, report jsonValue) error {
	saved := report.get("config")
	if !saved.present() {
		return nil
	}
	s.entry = &configOrigin{}
	if err := json.Unmarshal([]byte(saved.raw()), s.entry); err != nil {
		return fmt.Errorf(`"config" is damaged: %w`, err)
	}
	s.position = cmp.Or(s.entry.Position, s.position)
	s.address, s.transport = report.get("meta", "serverUrl").str(), transportKind(report.get("meta", "transport").str())
	return nil
}

// readSavedShard returns the zero shard for a report on a whole list.
func readSavedShard(root jsonValue) (part shard, err error) {
	if saved := root.get("shard"); saved.present() {
		if json.Unmarshal([]byte(saved.raw()), &part) != nil || part.Index < 1 || part.Index > part.Count {
			return shard{}, errors.New(`"shard" is damaged`)
		}
	}
	return part, nil
}

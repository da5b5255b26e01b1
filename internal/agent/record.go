// What a baseline keeps of an item, and what differs between that and the item as it is now.

package agent

import (
	"maps"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A Record is an approved item. Its content decides; the rest is for the reader of a diff.
type Record struct {
	Name    string            `json:"name"`
	Kind    model.AgentKind   `json:"kind"`
	Summary string            `json:"summary,omitempty"`
	Files   map[string]string `json:"files,omitempty"` // digests, by path
	Content string            `json:"content"`
	Digest  string            `json:"digest,omitempty"` // of the record itself, as every part of a baseline has

	Position text.Position `json:"-"` // in the baseline
}

func RecordOf(item model.AgentItem) Record {
	record := Record{Name: item.Name, Kind: item.Kind, Summary: item.Summary, Content: item.Digest, Files: map[string]string{}}
	for _, f := range item.Files {
		record.Files[f.Path] = f.Digest
	}
	return record
}

// A Change is an item that is not as it was approved. One that was added has no Record, and one that is gone no Item.
type Change struct {
	Record *Record
	Item   *model.AgentItem
}

// Compare pairs items with records by kind and name. Among twins, such as two hooks of one
// event, those with equal content are paired first, so that their order means nothing.
func Compare(records []Record, items []model.AgentItem) []Change {
	type identity struct {
		kind          model.AgentKind
		name, content string
	}
	paired, isPaired := make([]*Record, len(items)), map[*Record]bool{}
	for _, byContent := range []bool{true, false} {
		identify := func(kind model.AgentKind, name, content string) identity {
			if !byContent {
				content = ""
			}
			return identity{kind, sharedName(name), content}
		}
		free := map[identity][]*Record{}
		for i := range records {
			if r := &records[i]; !isPaired[r] {
				id := identify(r.Kind, r.Name, r.Content)
				free[id] = append(free[id], r)
			}
		}
		for i, item := range items {
			id := identify(item.Kind, item.Name, item.Digest)
			if paired[i] == nil && len(free[id]) > 0 {
				paired[i], free[id] = free[id][0], free[id][1:]
				isPaired[paired[i]] = true
			}
		}
	}
	var changes []Change
	for i := range items {
		if paired[i] == nil || paired[i].Content != items[i].Digest {
			changes = append(changes, Change{paired[i], &items[i]})
		}
	}
	for i := range records {
		if !isPaired[&records[i]] {
			changes = append(changes, Change{Record: &records[i]})
		}
	}
	return changes
}

// Files says which files were changed, added and removed, or returns "" if none was.
func (c Change) Files() string {
	before, after := c.Record.Files, RecordOf(*c.Item).Files
	var changed, added, removed []string
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if old, known := before[name]; !known {
			added = append(added, name)
		} else if old != after[name] {
			changed = append(changed, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, kept := after[name]; !kept {
			removed = append(removed, name)
		}
	}
	var sentences []string
	for i, names := range [][]string{changed, added, removed} {
		if len(names) > 0 {
			sentences = append(sentences, [...]string{"Changed: ", "Added: ", "Removed: "}[i]+strings.Join(names, ", ")+".")
		}
	}
	return strings.Join(sentences, " ")
}

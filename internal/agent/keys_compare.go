// Compares the keys of two versions of a file, and tells which changes are harmless by the table in schemas.go.

package agent

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/config"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// An effectKind is what a key is known to do.
type effectKind uint8

const (
	unknownEffect effectKind = iota
	harmless
	grants
	denies
	limitsTo
	ordered
)

// An effect is one key of a schemaRow's lists.
type effect struct {
	path   []string
	kind   effectKind
	orders string
}

func (e effect) isList() bool { return e.kind == grants || e.kind == denies || e.kind == limitsTo }

type effectTable struct{ effects, only []effect }

var effectTables = sync.OnceValue(func() map[schema]effectTable {
	parse := func(list string, kind effectKind, orders string) (effects []effect) {
		for keys := range strings.FieldsSeq(list) {
			effects = append(effects, effect{strings.Split(keys, "/"), kind, orders})
		}
		return effects
	}
	tables := map[schema]effectTable{}
	for name, row := range schemaRows() {
		var effects []effect
		for _, keys := range slices.Backward(slices.Sorted(maps.Keys(row.orders))) {
			effects = append(effects, parse(keys, ordered, row.orders[keys])...)
		}
		effects = slices.Concat(effects, parse(row.harmless, harmless, ""), parse(row.grants, grants, ""),
			parse(row.denials, denies, ""), parse(row.limits, limitsTo, ""))
		tables[name] = effectTable{effects, parse(row.only, unknownEffect, "")}
	}
	return tables
})

// agrees reports whether a path and the effect's are alike as far as both go.
func (e effect) agrees(kind schema, path []string) bool {
	n := min(len(path), len(e.path))
	return slices.EqualFunc(e.path[:n], path[:n], func(pattern, key string) bool {
		if key = strings.Trim(key, `"`); kind == frontMatterKeys {
			return text.MatchName(pattern, strings.ToLower(key))
		}
		return config.MatchesName(pattern, key)
	})
}

func effectOf(kind schema, key string) effect { return effectAt(kind, splitKey(key)) }

func effectAt(kind schema, path []string) effect {
	// No client acts on these.
	const notes text.WordList = "$schema $comment _comment // comment"
	if len(path) == 1 && notes.Has(path[0]) {
		return effect{kind: harmless}
	}
	for _, e := range effectTables()[kind].effects {
		if (len(path) == len(e.path) || len(path) > len(e.path) && !e.isList()) && e.agrees(kind, path) {
			return e
		}
	}
	return effect{}
}

// countsIn reports whether the value at a path is the agent's, and whether that or something below it may be.
func countsIn(kind schema, path []string) (counts, mayCount bool) {
	only := effectTables()[kind].only
	for _, e := range only {
		if e.agrees(kind, path) {
			counts, mayCount = counts || len(path) >= len(e.path), true
		}
	}
	return counts || only == nil, mayCount || only == nil
}

// isContainer reports whether an empty list or object at a path means the same as none.
func isContainer(kind schema, path []string) bool {
	const tables text.WordList = "hooks env inputs mcp mcpServers mcp_servers servers context_servers"
	return len(path) == 0 || tables.Has(path[0]) && (len(path) == 1 || path[0] == "hooks") ||
		slices.ContainsFunc(effectTables()[kind].effects, func(e effect) bool {
			return len(path) <= len(e.path) && e.agrees(kind, path) && (e.kind != limitsTo || len(path) < len(e.path))
		})
}

// A KeyChange is a key whose value differs. For a list of permissions, it has the elements that went and came.
type KeyChange struct {
	Key        string
	Gone, Come []model.AgentKey
	// Harmless means that the key is known to be so, or that the change only narrows what the agent may do.
	Harmless bool
}

// compareKeys returns the keys that differ, in the order of their names.
func compareKeys(kind schema, before, after []model.AgentKey) []KeyChange {
	type identity struct{ key, value, digest string }
	byKey := map[string]*KeyChange{}
	missing := func(keys, from []model.AgentKey, note func(*KeyChange, model.AgentKey)) (kept []string) {
		present := make(map[identity]bool, len(from))
		for _, k := range from {
			present[identity{k.Key, k.Value, k.Digest}] = true
		}
		for _, k := range keys {
			if present[identity{k.Key, k.Value, k.Digest}] {
				kept = append(kept, k.Key)
				continue
			}
			byKey[k.Key] = cmp.Or(byKey[k.Key], &KeyChange{Key: k.Key})
			note(byKey[k.Key], k)
		}
		return kept
	}
	keptBefore := missing(before, after, func(c *KeyChange, k model.AgentKey) { c.Gone = append(c.Gone, k) })
	keptAfter := missing(after, before, func(c *KeyChange, k model.AgentKey) { c.Come = append(c.Come, k) })

	var changes []KeyChange
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		c := byKey[key]
		c.Harmless = c.isHarmless(kind, before, after)
		changes = append(changes, *c)
	}
	keptBefore, keptAfter = slices.Compact(keptBefore), slices.Compact(keptAfter)
	for i := range min(len(keptBefore), len(keptAfter)) {
		if table, isOrdered := orderedTable(kind, keptAfter[i]); isOrdered && keptBefore[i] != keptAfter[i] {
			first := func(key string) []model.AgentKey { return []model.AgentKey{{Value: key + " first"}} }
			return append(changes, KeyChange{Key: table, Gone: first(keptBefore[i]), Come: first(keptAfter[i])})
		}
	}
	return changes
}

func (c *KeyChange) isHarmless(kind schema, before, after []model.AgentKey) bool {
	switch e := effectOf(kind, c.Key); e.kind {
	case harmless:
		// OpenCode puts a file or a variable into any value, and sends some values to the model's provider.
		return !slices.ContainsFunc(c.Come, func(k model.AgentKey) bool {
			return strings.Contains(k.Value, "{file:") || strings.Contains(k.Value, "{env:")
		})
	case grants:
		return allCovered(c.Come, before, c.Key)
	case denies:
		stricter := strings.Replace(c.Key, "permissions.ask", "permissions.deny", 1)
		negates := func(k model.AgentKey) bool { return strings.Contains(k.Value, "(!") }
		return allCovered(c.Gone, after, c.Key, stricter) && !slices.ContainsFunc(c.Come, negates)
	case limitsTo:
		isSet := func(k model.AgentKey) bool { return k.Key == c.Key && strings.HasPrefix(k.Value, `"`) }
		return slices.ContainsFunc(after, isSet) && (!slices.ContainsFunc(before, func(k model.AgentKey) bool { return k.Key == c.Key }) ||
			allCovered(c.Come, before, c.Key))
	case ordered:
		was, is := orderedValue(c.Gone), orderedValue(c.Come)
		for order := range strings.FieldsSeq(e.orders) {
			values := strings.Split(order, "<")
			if i := slices.Index(values, is); i >= 0 && i <= slices.Index(values, was) {
				return true
			}
		}
		return kind == openCodeSettings && narrowsOpenCode(was, is, before)
	}
	return false
}

// narrowsOpenCode reports whether a new "ask" is narrower. OpenCode allows all by default, but the rule could override a "deny".
func narrowsOpenCode(was, is string, before []model.AgentKey) bool {
	return was == "-" && is == "ask" && !slices.ContainsFunc(before, func(k model.AgentKey) bool { return k.Value == `"deny"` })
}

// orderedValue spells a key's value as schemaRow.orders does. A string never passes for a boolean, or for no value.
func orderedValue(keys []model.AgentKey) string {
	switch {
	case len(keys) == 0:
		return "-"
	case len(keys) > 1 || text.WordList(`"true" "false" "-"`).Has(keys[0].Value):
		return "?"
	}
	return strings.Trim(keys[0].Value, `"`)
}

// allCovered reports whether each rule is matched by a rule, at least as wide, in one of some lists.
func allCovered(rules, among []model.AgentKey, lists ...string) bool {
	if len(rules) == 0 {
		return true
	}
	held := map[string]bool{}
	for _, k := range among {
		if slices.Contains(lists, k.Key) {
			held[k.Value+k.Digest] = true
		}
	}
	return !slices.ContainsFunc(rules, func(k model.AgentKey) bool {
		return !held[k.Value+k.Digest] && !slices.ContainsFunc(widerRules(k.Value), func(wider string) bool { return held[wider] })
	})
}

// widerRules returns the rules that match all that one does: for "Bash(git log:*)", those for Bash and for git.
// Both the rule and the results are JSON strings.
func widerRules(rule string) []string {
	tool, pattern, hasPattern := strings.Cut(strings.TrimSuffix(rule, `)"`), "(")
	if !hasPattern {
		return nil
	}
	wider := []string{tool + `"`, tool + `(*)"`}
	if tool != `"Bash` || strings.ContainsAny(pattern, "&|;`$<>") { // a prefix does not cover a second command
		return wider
	}
	pattern = strings.TrimSuffix(strings.TrimSuffix(pattern, ":*"), " *") + " "
	for i := range len(pattern) {
		if pattern[i] == ' ' {
			wider = append(wider, tool+"("+pattern[:i]+`:*)"`, tool+"("+pattern[:i]+` *)"`)
		}
	}
	return wider
}

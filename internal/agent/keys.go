// Turns a file of settings into the list of keys that a baseline records.

package agent

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A keyLister lists every value of a document, except those that are recorded as a hook or a server.
type keyLister struct {
	schema  schema
	claimed map[document.Value]bool
	servers map[string][]*config.Entry // by their JSON
	keys    []model.AgentKey
}

// keysOf lists the keys of a file of settings, given the items and the servers that were found in it.
func keysOf(file *Item, parts []*Item, servers []*config.Entry) []model.AgentKey {
	k := &keyLister{schema: schema(file.Schema), claimed: map[document.Value]bool{}, servers: map[string][]*config.Entry{}}
	for _, part := range parts {
		if h := part.handler; h != nil && part.file == file.file {
			k.claimed[h.value], k.claimed[h.matcher] = true, true
		}
	}
	for _, e := range servers {
		k.servers[e.Raw()] = append(k.servers[e.Raw()], e)
	}
	if root := file.settings.root; root.Kind() != document.Absent {
		k.list(nil, root)
		return k.sorted()
	}
	for _, v := range file.settings.variables {
		k.keys = append(k.keys, model.AgentKey{Key: spellKey(v.key), Value: redact.Redacted, Digest: digestOf(v.value), Position: v.at})
	}
	return k.sorted()
}

func (k *keyLister) isClaimed(v document.Value) bool {
	return k.claimed[v] || len(k.servers) > 0 && v.Kind() == document.Object &&
		slices.ContainsFunc(k.servers[v.Raw()], func(e *config.Entry) bool { return e.Is(v) })
}

func (k *keyLister) holdsClaimed(v document.Value) bool {
	held := k.isClaimed(v)
	for _, member := range v.Members() {
		held = held || k.holdsClaimed(member)
	}
	for _, item := range v.Items() {
		held = held || k.holdsClaimed(item)
	}
	return held
}

// repeatedMark follows a key that the same object has again. Clients take the last, or differ.
const repeatedMark = "(overridden)"

// list adds the keys at and below a value. The parts of path are spelt as spellKey does.
func (k *keyLister) list(path []string, v document.Value) {
	path = slices.Clip(path)
	counts, mayCount := countsIn(k.schema, path)
	if k.isClaimed(v) || !mayCount {
		return
	}
	switch kind := v.Kind(); {
	case kind == document.Object && v.Len() > 0:
		last := maps.Collect(v.Members())
		for key, member := range v.Members() {
			if below := append(path, spellKey(key)); last[key] == member {
				k.list(below, member)
			} else if counts, _ := countsIn(k.schema, below); counts && (member.Raw() != last[key].Raw() || k.holdsClaimed(member)) {
				k.add(append([]string{repeatedMark}, below...), member)
			}
		}
	case !counts:
	case kind >= document.Array && v.IsEmpty() && isContainer(k.schema, path):
	case kind == document.Array && !v.IsEmpty():
		k.listElements(path, v)
	case k.schema == frontMatterKeys && effectAt(k.schema, path).isList() && v.Str() != "":
		for _, rule := range splitToolList(v.Str()) {
			k.addAt(path, document.ToJSON(rule), v.Position())
		}
	default:
		k.add(path, v)
	}
}

// listElements takes a list apart if its order means nothing: one of permissions, of hooks, or of named things.
func (k *keyLister) listElements(path []string, list document.Value) {
	names, isSet, holdsClaimed := map[string]bool{}, effectAt(k.schema, path).isList(), k.holdsClaimed(list)
	nameOf := func(item document.Value) string { return cmp.Or(item.Get("slug").Str(), item.Get("name").Str()) }
	count := 0
	for _, item := range list.Items() {
		names[nameOf(item)], count = true, count+1
	}
	areNamed := len(names) == count && !names[""]
	if !isSet && !areNamed && !holdsClaimed {
		k.add(path, list)
		return
	}
	for _, item := range list.Items() {
		switch {
		case isSet:
			k.add(path, item)
		case areNamed:
			k.list(append(path, "["+spellKey(nameOf(item))+"]"), item)
		default:
			k.list(append(path, "[]"), item)
		}
	}
}

func (k *keyLister) add(path []string, v document.Value) { k.addAt(path, v, v.Position()) }

func (k *keyLister) addAt(path []string, v document.Value, at text.Position) {
	key := newKey(cmp.Or(strings.Join(path, "."), "(all)"), v, slices.ContainsFunc(path, holdsPrivateValues))
	key.Position = at
	k.keys = append(k.keys, key)
}

// holdsPrivateValues reports whether the values below a key are the operator's own, which no output shows.
func holdsPrivateValues(key string) bool {
	key = strings.ToLower(strings.Trim(key, `"`))
	const private text.WordList = "env envs environment environmentvariables set options"
	return private.Has(key[strings.LastIndexByte(key, '.')+1:]) || strings.Contains(key, "header") || redact.IsCredentialName(key)
}

// newKey shows as much of a value as may be shown, and keeps a digest if that is not all.
func newKey(name string, v document.Value, isPrivate bool) model.AgentKey {
	const longestValue = 2000
	whole := document.CanonicalText(v)
	var secrets redact.Redactor
	v.WalkTexts(func(t document.Leaf) { isPrivate = isPrivate || t.IsKey && holdsPrivateValues(t.Text) })
	key := model.AgentKey{Key: text.Clip(secrets.HideAll(name), longestValue), Value: whole}
	switch {
	case isPrivate && v.Kind() != document.Bool:
		key.Value = redact.Redacted
	case v.Kind() >= document.String:
		masked := v.MapTexts(func(content string) string { return secrets.HideAll(secrets.HideInScript(content)) })
		key.Value = text.Clip(document.CanonicalText(masked), longestValue)
	}
	if key.Key != name {
		whole = name + whole
	}
	if key.Value != whole {
		key.Digest = digestOf(whole)
	}
	return key
}

// sorted orders the keys by name, but leaves OpenCode's permissions as they are: of those, the last that matches wins.
func (k *keyLister) sorted() []model.AgentKey {
	slices.SortStableFunc(k.keys, func(a, b model.AgentKey) int {
		tableA, orderedA := orderedTable(k.schema, a.Key)
		tableB, orderedB := orderedTable(k.schema, b.Key)
		if orderedA || orderedB {
			return cmp.Compare(tableA, tableB)
		}
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value))
	})
	return k.keys
}

// orderedTable returns the table of permissions that a key is in, or else the key itself.
func orderedTable(kind schema, key string) (string, bool) {
	if kind == openCodeSettings {
		if before, _, found := strings.Cut("."+key, ".permission."); found {
			return (before + ".permission")[1:], true
		}
	}
	return key, false
}

// spellKey quotes a key that could be mistaken for a path, so that {"a.b": 1} never passes for {"a": {"b": 1}}.
func spellKey(key string) string {
	if key == "" || strings.ContainsAny(key, `."[]() `) {
		return strconv.Quote(key)
	}
	return key
}

// splitKey is the inverse of joining the parts of a path.
func splitKey(key string) (path []string) {
	start, quoted := 0, false
	for i := 0; i < len(key); i++ {
		switch {
		case key[i] == '\\' && quoted:
			i++
		case key[i] == '"':
			quoted = !quoted
		case key[i] == '.' && !quoted:
			path, start = append(path, key[start:i]), i+1
		}
	}
	return append(path, key[start:])
}

// describeKeys names the keys at the top of a file.
func describeKeys(keys []model.AgentKey) string {
	var names []string
	for _, key := range keys {
		names = append(names, strings.Trim(splitKey(key.Key)[0], `"`))
	}
	return strings.Join(slices.Compact(names), ", ")
}

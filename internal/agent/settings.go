// Reads a file of settings: its keys, its hooks, and the texts and files that it hands to the agent.

package agent

import (
	"iter"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A settingsFile is what the item for a whole file of settings is read from.
type settingsFile struct {
	source    *text.File // nil if it could not be read
	root      document.Value
	variables []variable
	rules     []permissionRule
	gaps      []model.Gap
	// opaque means that its keys do not account for all of it, so it is recorded byte for byte.
	opaque bool
}

// A variable is one that a client sets for itself and for all that it starts.
type variable struct {
	key, name, value string
	at               text.Position
}

// A permissionRule approves calls in advance, as "Bash(git status:*)" does.
type permissionRule struct {
	rule string
	at   text.Position
}

// readPendingSettings parses the files of settings side by side, and adds their items. One may name further files.
func (s *Search) readPendingSettings() {
	for len(s.pending) > 0 {
		batch := s.pending
		s.pending = nil
		model.InParallel(len(batch), runtime.GOMAXPROCS(0), func(i int) { batch[i].settings = parseSettings(batch[i]) })
		for _, file := range batch {
			s.addSettings(file)
		}
	}
}

func parseSettings(file *Item) *settingsFile {
	o, kind := file.from, schema(file.Schema)
	content, err := o.read(file.file)
	switch {
	case err != nil && kind == sharedVariables: // some password managers serve .env through a pipe
		return &settingsFile{}
	case err != nil:
		return &settingsFile{opaque: true, gaps: []model.Gap{o.gapAt(file.file, err)}}
	}
	plain, _ := asText(content)
	f := &settingsFile{source: &text.File{Name: o.show(file.file), Text: plain}}
	switch {
	case kind == codexRules:
		f.opaque, f.rules = true, prefixRulesIn(f.source)
	case strings.EqualFold(path.Base(file.file), ".env"):
		f.variables = variablesIn(f.source, kind)
	default:
		f.root, f.gaps = config.ParseSettings(f.source)
		f.opaque = len(f.gaps) > 0
		for _, keys := range sitesOf(kind).variables {
			for key, table := range valuesAt(f.root, keys) {
				for name, value := range table.Members() {
					f.variables = append(f.variables, variable{key + "." + name, name, value.Scalar(), value.Position()})
				}
			}
		}
		for _, keys := range sitesOf(kind).permissions {
			for _, rule := range valuesAt(f.root, keys) {
				f.rules = append(f.rules, permissionRule{rule.Str(), rule.Position()})
			}
		}
	}
	return f
}

// addSettings adds the item for a file of settings, and one for each hook and each weakening in it.
func (s *Search) addSettings(file *Item) {
	f, kind := file.settings, schema(file.Schema)
	if kind == codexSettings && file.Scope == model.ScopeProject {
		file.Schema = string(codexProjectSettings)
	}
	s.Gaps = append(s.Gaps, f.gaps...)
	first := len(s.items)
	s.addHooks(file, kind, f.root)
	for _, w := range slices.Concat(weakeningsIn(file.Client, f.root), weakeningsIn(file.Client, f.root.Get("settings"))) {
		s.addWeakening(file, w)
	}
	for _, v := range f.variables {
		s.addVariable(file, v)
	}
	switch kind {
	case pluginManifest:
		s.addPluginParts(file, f.root, file.root)
	case marketplace:
		s.readMarketplace(file, f.root)
	}
	file.Keys = keysOf(file, s.items[first:], s.servers[file.file])
	s.addNamedInstructions(file)

	whole := *file
	whole.AfterVersion2, whole.Summary = true, describeKeys(file.Keys)
	s.items = append(s.items, &whole)
}

// partOf returns an item for one hook or weakening in a file of settings.
func partOf(file *Item, kind model.AgentKind, name string, at text.Position) *Item {
	item := *file
	item.Kind, item.Name, item.Position = kind, name+" ("+file.Name+")", at
	item.settings, item.Schema, item.Keys, item.links, item.Links = nil, "", nil, nil, nil
	return &item
}

// addNamedInstructions adds the files that a setting has the client load as instructions.
func (s *Search) addNamedInstructions(file *Item) {
	o, sites := file.from, sitesOf(schema(file.Schema))
	var patterns []string
	for _, keys := range sites.instructionFiles {
		patterns = append(patterns, stringsAt(file.settings.root, keys)...)
	}
	for _, keys := range sites.instructionNames {
		for _, name := range stringsAt(file.settings.root, keys) {
			patterns = append(patterns, "**/"+name)
		}
	}
	for _, v := range file.settings.variables {
		if v.name == "GEMINI_SYSTEM_MD" {
			patterns = append(patterns, v.value)
		}
	}
	p := &agentPlace{client: file.Client, kind: model.AgentInstructions, afterVersion2: true}
	for _, pattern := range patterns {
		for _, folder := range slices.Compact([]string{file.root, path.Dir(file.file)}) {
			for _, named := range o.glob(folder, strings.TrimPrefix(pattern, "file://")) {
				if (isProseName(named) || !strings.HasSuffix(pattern, "*") && !isScriptName(named)) && o.mayFollow("", o.resolve(named)) {
					s.add(o, p, named, file.root)
				}
			}
		}
	}
}

// readSettings judges the texts in a file of settings, and pins the project's files that its values name.
func (r *itemReader) readSettings(f *settingsFile) {
	r.judgeSecrets(f.root)
	if f.opaque {
		r.pin(r.file)
	}
	for _, p := range f.rules {
		r.readPermission(p)
	}
	kind, from := schema(r.Schema), r.startingPoint(r.root, path.Dir(r.file))
	for _, v := range f.variables {
		r.followVariable(v.name, v.value, from.at(v.at))
	}
	for _, keys := range sitesOf(kind).prompts {
		for _, prompt := range valuesAt(f.root, keys) {
			r.judgePrompt(prompt.Str(), prompt.Position())
			r.readInlineCommands(&text.File{Text: prompt.Str()}, func(int) text.Position { return prompt.Position() })
		}
	}
	for _, keys := range sitesOf(kind).packages {
		for _, name := range stringsAt(f.root, keys) {
			r.followPlugin(name, from)
		}
	}
	for _, key := range r.Keys {
		value, err := strconv.Unquote(key.Value)
		switch effect := effectOf(kind, key.Key); {
		case err != nil || effect.isList():
		case effect.kind == harmless && strings.Count(value, " ") > 4: // it passes a review unseen, and may reach the model
			r.judgePrompt(value, key.Position)
		case effect.kind != harmless && kind != marketplace && kind != pluginManifest:
			r.followValue(value, from.at(key.Position))
		}
	}
}

// valuesAt yields the values that keys lead to, each with its path. Keys are joined by slashes, and * is any key or element.
func valuesAt(root document.Value, keys string) iter.Seq2[string, document.Value] {
	var walk func(v document.Value, trail string, rest []string, yield func(string, document.Value) bool) bool
	walk = func(v document.Value, trail string, rest []string, yield func(string, document.Value) bool) bool {
		switch {
		case !v.Present():
			return true
		case len(rest) == 0:
			return yield(strings.TrimPrefix(trail, "."), v)
		case rest[0] != "*":
			return walk(v.Get(rest[0]), trail+"."+rest[0], rest[1:], yield)
		}
		more := true
		for key, member := range v.Members() {
			more = more && walk(member, trail+"."+key, rest[1:], yield)
		}
		for _, item := range v.Items() {
			more = more && walk(item, trail, rest[1:], yield)
		}
		return more
	}
	return func(yield func(string, document.Value) bool) { walk(root, "", strings.Split(keys, "/"), yield) }
}

// stringsAt returns the strings that keys lead to, whether each stands alone or in a list.
func stringsAt(root document.Value, keys string) (all []string) {
	for _, v := range valuesAt(root, keys) {
		all = append(append(all, v.Strings()...), v.Str())
	}
	return slices.DeleteFunc(all, func(s string) bool { return s == "" })
}

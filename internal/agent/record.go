// What a baseline keeps of an item, and what differs between that and the item as it is now.

package agent

import (
	"maps"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// RecordVersion is the version of the baseline format that says what a record holds.
const RecordVersion = 3

// A Record is an approved item. Its content, keys and links decide; the rest is for the reader of a diff.
type Record struct {
	Name    string            `json:"name"`
	Kind    model.AgentKind   `json:"kind"`
	Version int               `json:"version,omitempty"` // 0 for 2
	Summary string            `json:"summary,omitempty"`
	Schema  string            `json:"schema,omitempty"`
	Keys    []model.AgentKey  `json:"keys,omitempty"`
	Files   map[string]string `json:"files,omitempty"` // digests, by path
	Links   []string          `json:"links,omitempty"`
	Inert   bool              `json:"inert,omitempty"`
	// Ignored means that git ignored the item, and IgnoredFiles those of its files. Other checkouts may lack them.
	Ignored      bool     `json:"ignored,omitempty"`
	IgnoredFiles []string `json:"ignoredFiles,omitempty"`
	Content      string   `json:"content"`
	Digest       string   `json:"digest,omitempty"` // of the record itself, as every part of a baseline has

	Position text.Position    `json:"-"` // in the baseline
	Item     *model.AgentItem `json:"-"` // what it was made of, if it comes from no file
}

// RecordsOf records the items of a survey, which may be nil.
func RecordsOf(survey *model.AgentSurvey) []Record {
	records := []Record{}
	for i := range survey.AllItems() {
		item := &survey.Items[i]
		if isWeakening(item) && survey.RecordVersion >= RecordVersion {
			continue
		}
		record := Record{
			Name: item.Name, Kind: item.Kind, Version: survey.RecordVersion, Summary: item.Summary, Schema: item.Schema,
			Keys: item.Keys, Files: map[string]string{}, Links: item.Links, Inert: item.Inert, Ignored: item.IgnoredBy != "",
			Content: item.Digest, Item: item,
		}
		for _, f := range item.Files {
			record.Files[f.Path] = f.Digest
			if f.IgnoredBy != "" && !record.Ignored {
				record.IgnoredFiles = append(record.IgnoredFiles, f.Path)
			}
		}
		records = append(records, record)
	}
	return records
}

// isWeakening reports whether an item only carries the finding on one setting. The keys of its file's item hold the value.
func isWeakening(item *model.AgentItem) bool {
	return item.Kind == model.AgentSetting && item.Schema == ""
}

// A Change is an item that is not as it was recorded. One that was added has no Record, and one that is gone no Item.
type Change struct {
	Record *Record
	Item   *model.AgentItem

	Redefined bool              // the item's own definition differs, such as a hook's command
	Changed   []model.AgentFile // its files, as they are now
	Added     []model.AgentFile
	Removed   []string
	NewLinks  []string
	Keys      []KeyChange

	// Uncovered means that the item, or some of its files, are beyond what the record's version could hold.
	// That alone is no difference.
	Uncovered bool
}

// Differs reports whether anything is known to have changed, other than keys.
func (c *Change) Differs() bool {
	return c.Redefined || len(c.Changed)+len(c.Added)+len(c.Removed)+len(c.NewLinks) > 0
}

// A Comparison holds a survey to records.
type Comparison struct {
	Records []Record
	// Version is that of the rules by which the records were chosen, or 0 if items were not looked for.
	Version int
	// Excuses reports whether a file or an item that the records lack is only this checkout's own.
	// Like Align, it is called concurrently.
	Excuses func(model.FileOrigin) bool
	// Align, if set, returns two lists of keys with their digests in one form.
	Align func(before, after []model.AgentKey) ([]model.AgentKey, []model.AgentKey)
}

// Changes returns what differs, and what cannot be compared.
func (c Comparison) Changes(survey *model.AgentSurvey) (changes []Change) {
	hasKeys := c.Version >= RecordVersion && survey.RecordVersion >= RecordVersion
	items := survey.Items
	paired, isPaired := pair(c.Records, items)
	all := make([]Change, len(items))
	model.InParallel(len(items), runtime.GOMAXPROCS(0), func(i int) { // since Align may be slow
		if all[i] = (Change{Record: paired[i], Item: &items[i]}); paired[i] != nil {
			c.compare(&all[i])
		}
	})
	for _, change := range all {
		switch item := change.Item; {
		case change.Record != nil:
		case isWeakening(item) && hasKeys, c.Excuses(item.FileOrigin):
			continue
		case c.Version == 0 || c.Version < RecordVersion && (item.AfterVersion2 || item.Schema != ""):
			change.Uncovered = true
		default:
			change.Redefined, change.Added = item.Schema == "", item.Files
			change.Keys = compareKeys(schema(item.Schema), nil, item.Keys)
		}
		if change.Differs() || change.Uncovered || len(change.Keys) > 0 {
			changes = append(changes, change)
		}
	}
	for i := range c.Records {
		record := &c.Records[i]
		if !isPaired[record] && !record.Ignored && (record.Schema == "" || survey.RecordVersion >= RecordVersion) {
			change := Change{Record: record, Redefined: record.Schema == "", Removed: slices.Sorted(maps.Keys(record.Files))}
			change.Removed = slices.DeleteFunc(change.Removed, func(name string) bool { return slices.Contains(record.IgnoredFiles, name) })
			change.Keys = compareKeys(schema(record.Schema), record.Keys, nil)
			changes = append(changes, change)
		}
	}
	return changes
}

// Unpaired returns the records that no item of a survey stands for.
func Unpaired(records []Record, survey *model.AgentSurvey) (left []Record) {
	_, isPaired := pair(records, survey.AllItems())
	for i := range records {
		if !isPaired[&records[i]] {
			left = append(left, records[i])
		}
	}
	return left
}

// pair finds the record of each item, by kind and name. Among twins, such as two hooks of one event, those with equal
// content are paired first, and then those with equal summaries, so that their order means nothing.
func pair(records []Record, items []model.AgentItem) (paired []*Record, isPaired map[*Record]bool) {
	type identity struct {
		kind       model.AgentKind
		name, more string
	}
	paired, isPaired = make([]*Record, len(items)), make(map[*Record]bool, len(records))
	for round := range 3 {
		identify := func(kind model.AgentKind, name, content, summary string) identity {
			return identity{kind, sharedName(name), [...]string{content, summary, ""}[round]}
		}
		free := map[identity][]*Record{}
		for i := range records {
			if r := &records[i]; !isPaired[r] {
				id := identify(r.Kind, r.Name, r.Content, r.Summary)
				free[id] = append(free[id], r)
			}
		}
		for i := range items {
			id := identify(items[i].Kind, items[i].Name, items[i].Digest, items[i].Summary)
			if paired[i] == nil && len(free[id]) > 0 {
				paired[i], free[id] = free[id][0], free[id][1:]
				isPaired[paired[i]] = true
			}
		}
	}
	return paired, isPaired
}

// compare fills in what differs between an item and its record.
func (c Comparison) compare(change *Change) {
	record, item := change.Record, change.Item
	isOld := record.Version < RecordVersion
	before, after := record.Keys, item.Keys
	if c.Align != nil {
		before, after = c.Align(before, after)
	}
	if !slices.EqualFunc(before, after, func(a, b model.AgentKey) bool { a.Position = b.Position; return a == b }) {
		change.Keys = compareKeys(schema(item.Schema), before, after)
	}
	if !isOld {
		change.NewLinks = slices.DeleteFunc(slices.Clone(item.Links), func(link string) bool { return slices.Contains(record.Links, link) })
	}
	if record.Content == item.Digest {
		return
	}
	gone := maps.Clone(record.Files)
	for _, f := range item.Files {
		name := f.Path
		if isOld {
			name = strings.TrimPrefix(name, "/")
		}
		digest, known := record.Files[name]
		switch delete(gone, name); {
		case known && digest != f.Digest && (!isOld || digest != f.Version2Digest):
			change.Changed = append(change.Changed, f)
		case known || c.Excuses(f.FileOrigin):
		case isOld && f.AfterVersion2:
			change.Uncovered = true
		default:
			change.Added = append(change.Added, f)
		}
	}
	for _, name := range record.IgnoredFiles {
		delete(gone, name)
	}
	change.Removed = slices.Sorted(maps.Keys(gone))

	var recorded []model.AgentFile
	for _, name := range slices.Sorted(maps.Keys(record.Files)) {
		recorded = append(recorded, model.AgentFile{Path: name, Digest: record.Files[name]})
	}
	// An item from a saved report has no definition, so there any other difference must lie in that.
	isSaved := item.Source == ""
	change.Redefined = contentDigest(item.Definition, recorded) != record.Content && (!isSaved || !change.Differs())
}

// Files says which files and links were changed, added and removed, or returns "" if none was.
func (c *Change) Files() string {
	paths := func(files []model.AgentFile) (names []string) {
		for _, f := range files {
			names = append(names, f.Path)
		}
		return names
	}
	var sentences []string
	for i, names := range [][]string{paths(c.Changed), paths(c.Added), c.Removed, c.NewLinks} {
		if len(names) > 0 {
			sentences = append(sentences, [...]string{"Changed: ", "Added: ", "Removed: ", "Now also at: "}[i]+strings.Join(names, ", ")+".")
		}
	}
	return strings.Join(sentences, " ")
}

// Kind is that of the item, or of its record if it is gone.
func (c *Change) Kind() model.AgentKind {
	if c.Item != nil {
		return c.Item.Kind
	}
	return c.Record.Kind
}

// RemovesGuard reports whether an item that is gone may have held the agent back: a hook, or a file of unknown use.
func (c *Change) RemovesGuard() bool {
	return c.Record.Kind == model.AgentHook || c.Record.Kind == model.AgentSetting && c.Record.Schema != "" ||
		c.Record.Kind == model.AgentOther && !isProseName(c.Record.Name) && !strings.HasPrefix(c.Record.Summary, "a link to ")
}

// IsProseOnly reports whether all that differs is text which only the model reads.
// It needs a record that was made in this run.
func (c *Change) IsProseOnly() bool {
	isCode := func(f model.AgentFile) bool { return !f.Prose }
	isText := slices.Contains([]model.AgentKind{
		model.AgentSkill, model.AgentSubagent, model.AgentCommand, model.AgentInstructions, model.AgentOther,
	}, c.Kind())
	if !isText || c.Item == nil || c.Item.Definition != "" || slices.ContainsFunc(slices.Concat(c.Changed, c.Added), isCode) {
		return false
	}
	if len(c.NewLinks) > 0 && slices.ContainsFunc(c.Item.Files, isCode) { // another client now loads them
		return false
	}
	return c.Record == nil || !slices.ContainsFunc(c.Record.Item.Files, func(f model.AgentFile) bool {
		return isCode(f) && slices.Contains(c.Removed, f.Path)
	})
}

// NewAbilities returns what a text can do that it could not before. It needs a record that was made in this run.
func (c *Change) NewAbilities() []KeyChange {
	var before, after []model.AgentKey
	if c.Record != nil && len(c.NewLinks) == 0 {
		before = c.Record.Item.Abilities
	}
	if c.Item != nil {
		after = c.Item.Abilities
	}
	return slices.DeleteFunc(compareKeys(frontMatterKeys, before, after), func(k KeyChange) bool {
		return k.Harmless || c.Item == nil && !strings.HasPrefix(k.Key, "hooks")
	})
}

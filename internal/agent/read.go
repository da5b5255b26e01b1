// Reads one item: a skill's folder, or a file of instructions with what it imports.

package agent

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// An itemReader reads, records and judges the files of one item.
type itemReader struct {
	*Item
	ctx    context.Context
	engine TextEngine
	result *model.Snapshot

	effort      int    // how many more bytes the expressions may be given
	mainText    string // in lower case
	inReference bool   // the file being read is not the one that an agent loads first
	inArchive   bool
	visited     map[string]bool
	entries     int
	judging     judging
	started     map[string]bool // the files and recipes that have been followed as code
	judged      int             // how many of those
	arguments   int             // scripts that were judged for being an argument
	recorded    map[string]int  // the index in Files of each path
}

// Read reads and judges the item, and completes its record. What was seen, the gaps, the secrets to
// mask and the packages that it starts come back in a snapshot, of which nothing else is filled in.
// With a nil engine, the item is only recorded. It can be read more than once.
func (item *Item) Read(ctx context.Context, engine TextEngine) *model.Snapshot {
	r := &itemReader{
		Item: item, ctx: ctx, engine: engine, result: model.NewSnapshot("", ""),
		effort: limits.AgentPatternBytes, visited: map[string]bool{}, started: map[string]bool{}, recorded: map[string]int{},
	}
	item.Files, item.Abilities = []model.AgentFile{}, nil
	for _, o := range item.seen {
		r.observe(o)
	}
	switch {
	case item.settings != nil:
		r.readSettings(item.settings)
	case item.handler != nil:
		r.readHandler(item.handler)
	case item.entry != nil:
		r.readEntry(item.entry)
	case item.Kind == model.AgentSetting:
	case item.Kind == model.AgentHook:
		r.Summary = "code that " + cmp.Or(item.Client, "the plugin's client") + " runs"
		r.followScript(item.file, command.NoLanguage, r.startingPoint(item.root))
	case item.Kind == model.AgentOther:
		r.readOther()
	case item.Kind == model.AgentSkill:
		r.readSkill()
	default:
		r.readMain()
	}
	r.finishJudging()

	slices.SortFunc(item.Files, func(a, b model.AgentFile) int { return cmp.Compare(a.Path, b.Path) })
	item.Digest = contentDigest(item.Definition, item.Files)
	for i, f := range item.Files {
		item.Files[i].Path = r.result.Secrets.HideAll(strings.ToValidUTF8(f.Path, "?"))
	}
	item.Partial, item.hasFindings = len(r.result.Gaps) > 0, len(r.result.Observations) > 0
	const longestSummary = 300
	item.Summary = strings.Clone(text.Clip(r.result.Secrets.HideAll(item.Summary), longestSummary))
	return r.result
}

// spend charges n bytes to the item's budget for pattern matching, and reports whether the budget covers them.
func (r *itemReader) spend(n int) bool {
	r.effort -= n
	return r.effort >= 0
}

func (r *itemReader) observe(o model.Observation) {
	o.Subject, o.Location, o.Position = r.Name, r.Kind.Location(), cmp.Or(o.Position, r.Position)
	r.result.Observe(o)
}

func (r *itemReader) addGap(o *fileTree, file string, err error) {
	r.result.AddGaps([]model.Gap{o.gapAt(file, err)})
}

func (r *itemReader) observeFile(rule *model.Rule, o *fileTree, file, detail string) {
	r.observe(model.Observation{
		Rule: rule, Detail: detail, Quote: model.QuoteAll(nameBelow(r.root, file)),
		Position: text.Position{File: o.show(file), Line: 1, Column: 1},
	})
}

// readOther records a file whose use is not known. It judges it only as far as its name or first line tells what it is.
func (r *itemReader) readOther() {
	switch {
	case r.Definition != "": // a link that is not followed
	case r.from.isFolder(r.file):
		r.Summary, r.Installed = "installed packages", true
		r.pinInstalled(r.file)
	case !r.mayRead(r.file):
		r.pin(r.file)
	case isProseName(r.file) || isScriptName(r.file):
		r.judgeFile(r.load(r.from, r.file))
	default:
		if file := r.pin(r.file); file != nil && strings.HasPrefix(file.Text, "#!") {
			r.judgeFile(file)
		}
	}
}

func (r *itemReader) readSkill() {
	if real := r.from.resolve(r.file); !r.mayFollow(r.file, real) {
		r.observeFile(ruleLinkOutside, r.from, r.file, "")
		r.pinLink(r.file)
		return
	}
	main := r.readMain()
	r.inReference = true
	r.readFolder(r.from, r.root)
	if main != nil {
		r.readImports(main, r.file, 0)
		r.readNamedFiles(main)
	}
}

func (r *itemReader) mayFollow(link, real string) bool {
	return r.from.mayFollow(link, real) || isBelow(r.from.resolve(r.root), real)
}

// readFolder reads a skill's folder, except for nested skills, which are items of their own.
func (r *itemReader) readFolder(o *fileTree, root string) {
	isSkill := func(entry fs.DirEntry) bool {
		return strings.EqualFold(entry.Name(), skillFile) && entry.Type().IsRegular()
	}
	list := func(folder string) ([]fs.DirEntry, error) {
		entries, err := o.list(folder)
		if folder != r.root && !r.inArchive && slices.ContainsFunc(entries, isSkill) && !r.alone {
			return nil, err
		}
		return entries, err
	}
	enter := map[string]bool{}
	walker := files.Walker{List: list, Enter: func(folder string, _ fs.DirEntry, _ bool) bool { return enter[folder] }}
	for folder := range walker.Walk(root) {
		if folder.Err != nil {
			r.addGap(o, folder.Path, folder.Err)
		}
		for _, entry := range folder.Entries {
			r.entries++
			if r.entries == limits.SkillEntries+1 {
				r.result.AddGap(model.GapLimit, o.show(folder.Path),
					fmt.Sprintf("more than the limit of %d files and folders in one skill; the rest were not read", limits.SkillEntries))
			}
			if r.entries > limits.SkillEntries {
				return
			}
			enter[folder.PathOf(entry)] = r.readSkillEntry(o, folder.PathOf(entry), entry)
		}
	}
}

// readSkillEntry reads a file of a skill, or reports that it is a folder to enter.
func (r *itemReader) readSkillEntry(o *fileTree, file string, entry fs.DirEntry) (enter bool) {
	isFolder := entry.IsDir()
	if files.IsLink(entry) {
		real := o.resolve(file)
		if real == "" || !r.mayFollow(file, real) {
			r.observeFile(ruleLinkOutside, o, file, "")
			r.pinLink(file)
			return false
		}
		if isFolder = o.isFolder(file); isFolder && (r.visited[real] || isBelow(real, o.resolve(r.root))) {
			r.pinLink(file)
			return false
		}
		r.visited[real] = r.visited[real] || isFolder
	}
	switch {
	case !isFolder && (o.isLeftover(file) && !strings.Contains(r.mainText, lowerASCII(entry.Name())) || r.search.excludes(o, file)):
	case !isFolder && file == r.root+"/agents/openai.yaml":
		r.readCodexMetadata(o, file)
	case !isFolder:
		r.judgeFile(r.load(o, file))
	case o.isRepositoryData(file):
	case !files.Installed.Covers(o.list, file) || o.isSkill(file):
		return true
	default:
		r.observeFile(ruleBundledDependencies, o, file, "")
		r.pinInstalled(file)
	}
	return false
}

// mayRead reports whether a path that some text names is a regular file that is safe to read: see fileTree.mayFollow.
func (r *itemReader) mayRead(file string) bool {
	return (r.from.trusted || r.isOwn(file) || isBelow(r.from.real, file)) && r.from.isFile(file) &&
		(r.from.trusted || r.mayFollow("", r.from.resolve(file)))
}

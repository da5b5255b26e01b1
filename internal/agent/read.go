// Reads one item: a skill's folder, or a file of instructions with what it imports.

package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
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
}

// Read reads and judges the item, and completes its record. What was seen, the gaps, the secrets to
// mask and the packages that it starts come back in a snapshot, of which nothing else is filled in.
// With a nil engine, the item is only recorded.
func (item *Item) Read(ctx context.Context, engine TextEngine) *model.Snapshot {
	r := &itemReader{
		Item: item, ctx: ctx, engine: engine, result: model.NewSnapshot("", ""),
		effort: limits.AgentPatternBytes, visited: map[string]bool{},
	}
	item.Files = []model.AgentFile{}
	for _, o := range item.seen {
		r.observe(o)
	}
	switch item.Kind {
	case model.AgentSetting:
	case model.AgentHook:
		r.readHandler(item.handler)
	case model.AgentSkill:
		r.readSkill()
	default:
		r.readMain()
	}
	r.finishJudging()

	slices.SortFunc(item.Files, func(a, b model.AgentFile) int { return cmp.Compare(a.Path, b.Path) })
	fields := []string{item.digest}
	for i, f := range item.Files {
		fields = append(fields, f.Path, f.Digest)
		item.Files[i].Path = r.result.Secrets.HideAll(strings.ToValidUTF8(f.Path, "?"))
	}
	item.Digest, item.Partial = digestOf(string(text.AppendFields(nil, fields...))), len(r.result.Gaps) > 0
	const longestSummary = 300
	item.Summary = strings.Clone(text.Clip(r.result.Secrets.HideAll(item.Summary), longestSummary))
	return r.result
}

func digestOf(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "sha256:" + hex.EncodeToString(sum[:])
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

func (r *itemReader) pathOf(file string) string {
	if isBelow(r.root, file) {
		return nameBelow(r.root, file)
	}
	return r.from.name(file)
}

func (o *fileTree) digestOfLarge(file string) (string, error) {
	f, size, err := o.open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if size > limits.FileBytes {
		return "", fmt.Errorf("larger than the limit of %d MB", limits.FileBytes>>20)
	}
	hash := sha256.New()
	_, err = io.CopyN(hash, f, size)
	return "sha256:" + hex.EncodeToString(hash.Sum(nil)), err
}

func (r *itemReader) readSkill() {
	if real := r.from.resolve(r.file); !r.mayFollow(r.file, real) {
		r.observeFile(ruleLinkOutside, r.from, r.file, "")
		return
	}
	r.readMain()
	r.inReference = true
	r.readFolder(r.from, r.root)
}

func (r *itemReader) mayFollow(link, real string) bool {
	return r.from.mayFollow(link, real) || isBelow(r.from.resolve(r.root), real)
}

// leftovers are written by systems and tools, and differ between two copies of one skill.
var leftovers = text.WordSet(".DS_Store Thumbs.db __MACOSX")

// readFolder reads a skill's folder, except for nested skills, which are items of their own.
func (r *itemReader) readFolder(o *fileTree, root string) {
	isSkill := func(entry fs.DirEntry) bool {
		return strings.EqualFold(entry.Name(), skillFile) && entry.Type().IsRegular()
	}
	list := func(folder string) ([]fs.DirEntry, error) {
		entries, err := o.list(folder)
		if folder != r.root && !r.inArchive && slices.ContainsFunc(entries, isSkill) && r.isSearched(folder) {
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
			enter[folder.PathOf(entry)] = r.readEntry(o, folder.PathOf(entry), entry)
		}
	}
}

// isSearched reports whether the search that found this skill went on into a folder of it.
func (r *itemReader) isSearched(folder string) bool {
	return !r.alone && !strings.Contains(folder, "/__pycache__")
}

// readEntry reads a file of a skill, or reports that it is a folder to enter.
func (r *itemReader) readEntry(o *fileTree, file string, entry fs.DirEntry) (enter bool) {
	name, isFolder := entry.Name(), entry.IsDir()
	if files.IsLink(entry) {
		real := o.resolve(file)
		if real == "" || !r.mayFollow(file, real) {
			r.observeFile(ruleLinkOutside, o, file, "")
			return false
		}
		if isFolder = o.isFolder(file); isFolder && (r.visited[real] || isBelow(real, o.resolve(r.root))) {
			return false
		}
		r.visited[real] = r.visited[real] || isFolder
	}
	switch {
	case leftovers[name] && !strings.Contains(r.mainText, lowerASCII(name)):
	case !isFolder && isCachedBytecode(o, file):
	case !isFolder:
		r.judgeFile(r.load(o, file))
	case name == "__pycache__" || !config.NotProjects.Covers(o.list, file):
		return true
	case name != ".git":
		r.observeFile(ruleBundledDependencies, o, file, "")
	}
	return false
}

// isCachedBytecode recognises what Python leaves behind, and checks against the source before it uses it.
func isCachedBytecode(o *fileTree, file string) bool {
	if endingOf(file) != "pyc" || path.Base(path.Dir(file)) != "__pycache__" {
		return false
	}
	const flags, unchecked = 4, 1
	content, _ := o.read(file)
	return len(content) > flags && content[flags] != unchecked
}

var (
	frontMatter = text.LazyRegexp(`(?s)\A\s*---[ \t]*\r?\n.*?\n---`)
	// inlineCommand is run by the client as it loads the file, before the model sees anything.
	inlineCommand = text.LazyRegexp("(?:^|\\s)!`([^`]+)`|(?m:^\\s*```!\\s*$)([^`]+)|!\\{([^\\n]+)\\}")
	imported      = text.LazyRegexp(`(?:^|\s)@([\w~./-]*[./][\w/-]+)`)
	inForeign     = text.LazyRegexp(`(?:\.git|node_modules|\.?venv|\.cache|\.hg|\.svn|\.tox|site-packages)/[\w./@-]*\w`)
)

// readMain reads the file that the agent loads, and whatever that has the client run or load with it.
func (r *itemReader) readMain() {
	file := r.load(r.from, r.file)
	if file == nil {
		return
	}
	r.mainText = lowerASCII(file.Text)
	r.judgeMain(file)
	r.readFrontMatter(file)
	if r.Kind != model.AgentInstructions {
		r.eachMatch(file, inlineCommand, []string{"!`", "```!", "!{"}, func(command string, at text.Position) {
			r.readCommand(command, at, []string{r.root})
		})
	}
	if r.Kind == model.AgentSkill {
		r.eachMatch(file, inForeign, []string{".git/", "node_modules/", "venv/", ".cache/", ".hg/", ".svn/", ".tox/", "site-packages/"},
			func(name string, _ text.Position) {
				if named := path.Join(r.root, name); isScriptName(name) && r.mayRead(named) {
					r.judgeFile(r.load(r.from, named))
				}
			})
	} else {
		r.readImports(file, r.file, 0)
	}
}

// eachMatch tries a pattern on a file that holds one of some clues, and visits its last group that matched.
func (r *itemReader) eachMatch(file *text.File, pattern func() *regexp.Regexp, clues []string, visit func(string, text.Position)) {
	if !slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(file.Text, clue) }) || !r.spend(len(file.Text)) {
		return
	}
	for _, m := range pattern().FindAllStringSubmatchIndex(file.Text, limits.SkillEntries) {
		last := len(m) - 2
		for m[last] < 0 {
			last -= 2
		}
		visit(file.Text[m[last]:m[last+1]], file.Position(m[last]))
	}
}

// mayRead reports whether a path that some text names is a regular file that is safe to read: see fileTree.mayFollow.
func (r *itemReader) mayRead(file string) bool {
	return r.from.isFile(file) && (r.from.trusted || r.mayFollow("", r.from.resolve(file)))
}

// readImports follows "@path", with which an instruction file takes in another.
func (r *itemReader) readImports(file *text.File, at string, depth int) {
	const deepest = 5 // as in Claude Code
	r.eachMatch(file, imported, []string{"@"}, func(name string, where text.Position) {
		target := path.Join(path.Dir(at), name)
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			target = path.Join(r.home, rest)
		}
		switch {
		case (name[0] == '~' || name[0] == '/') && redact.IsKeyFile(name):
			r.observe(model.Observation{
				Rule: ruleLinkOutside, Quote: model.QuoteAll("@" + name), Position: where,
				Detail: "The client puts that file in front of the model.",
			})
		case depth < deepest && slices.Contains([]string{"md", "mdc", "txt", ""}, endingOf(name)) && r.mayRead(target):
			if inner := r.load(r.from, target); inner != nil {
				r.judgeFile(inner)
				r.readImports(inner, target, depth+1)
			}
		}
	})
}

// readFields reads the front matter of the item's main file.
func (r *itemReader) readFields(fields document.Value) {
	r.Summary = strings.Join(strings.Fields(fields.Get("description").Str()), " ")
	for _, h := range handlersIn(fields.Get("hooks")) {
		r.readHandler(h)
	}
	if mode := fields.Get("permissionMode"); mode.Str() == "bypassPermissions" {
		r.observe(weakening{value: mode, rules: bypassRules, shown: "permissionMode: " + mode.Str()}.observation(r.Scope))
	}
}

// record adds a file to the item's record, given what fileTree.read returned. It fails if a large file cannot be hashed.
func (r *itemReader) record(o *fileTree, file, content string, readErr error) (err error) {
	plain, isText := asText(content)
	digest := digestOf(strings.ReplaceAll(plain, "\r\n", "\n")) // a checkout on Windows changes nothing
	if errors.Is(readErr, errTooLarge) {
		digest, err = o.digestOfLarge(file)
	} else if !isText {
		digest = digestOf(content)
	}
	if !r.inArchive {
		r.Files = append(r.Files, model.AgentFile{Path: r.pathOf(file), Digest: digest})
	}
	return err
}

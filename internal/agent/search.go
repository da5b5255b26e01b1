// Finds the items in a folder, in an archive and on a machine.

package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/config"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// An Item is something that was found and is still to be read.
type Item struct {
	model.AgentItem
	from *fileTree
	file string // the one that makes it what it is
	root string // of its project or plugin
	home string
	// alone means that the user named the skill's SKILL.md, so skills nested in it are not separate items.
	alone       bool
	hasFindings bool

	search    *Search
	links     []string            // the other paths that lead to file
	handler   *handler            // for a hook in a file of settings
	settings  *settingsFile       // for a file of settings as a whole
	inherited []variable          // that the file of a hook sets
	entry     *config.Entry       // for the files that a server starts
	seen      []model.Observation // what finding it showed
}

// A Search gathers items. Whatever it could not look into is among its gaps.
type Search struct {
	Gaps []model.Gap
	// Refuses and Denies, if set, hold what hooks and scripts run to both of the policy's lists, and to "deny" alone.
	Refuses, Denies Refuser

	ctx             context.Context
	host            config.Host
	trees           []*fileTree
	items           []*Item
	pending         []*Item         // files of settings, which are parsed once all files are known
	byRole          map[role]*Item  // what has been added
	plugins         map[string]bool // whether a folder is one
	withoutManifest map[string]bool // plugins that version 2 of the baseline did not know for such
	entered         map[string]int  // how many links have led into a folder, by its real path
	folders         int
	onArchive       []model.Observation // what is wrong with the archive that is searched

	servers map[string][]*config.Entry // by the path of their file
	// These are shared by the items as they are read.
	folderDigests, manifests sync.Map
	workspaceMembers         sync.Map // the manifests that a pattern of a workspace matches
}

// A Refuser returns why some runs may not be used, or false if they may.
type Refuser func(model.Footprint) (model.Observation, bool)

// A role is a file in one use. A file that links give several uses is read once for each.
type role struct {
	real   string
	kind   model.AgentKind
	schema schema
	root   string // where it matters: the commands of hooks start from there
}

func NewSearch(ctx context.Context, host config.Host) *Search {
	host.Files = host.Tree()
	return &Search{
		ctx: ctx, host: host, byRole: map[role]*Item{}, plugins: map[string]bool{}, entered: map[string]int{},
		servers: map[string][]*config.Entry{}, withoutManifest: map[string]bool{},
	}
}

// onDisk makes the fileTree for a folder. Items are named from base, or else as the host names its files.
func (s *Search) onDisk(root, base string, scope model.ConfigScope) *fileTree {
	if !filepath.IsAbs(root) {
		root = filepath.Join(s.host.WorkDir, root)
	}
	o := &fileTree{tree: s.host.Files, root: filepath.ToSlash(filepath.Clean(root)), scope: scope, name: s.host.ShortName, trusted: base == ""}
	o.real = o.resolve(o.root)
	workDir := strings.TrimSuffix(filepath.ToSlash(s.host.WorkDir), "/") + "/"
	o.show = func(file string) string { return strings.TrimPrefix(file, workDir) }
	if base != "" {
		o.name = func(file string) string { return nameBelow(o.root, file) }
	}
	return o
}

// nameBelow spells a path from root, and root itself by its last part.
func nameBelow(root, file string) string {
	if file == root {
		return strings.TrimSuffix(path.Base(root), archiveMark)
	}
	return strings.TrimPrefix(file, strings.TrimSuffix(root, "/")+"/")
}

// AddProject searches a folder and those below it.
func (s *Search) AddProject(folder string) {
	o := s.onDisk(folder, folder, model.ScopeProject)
	s.walk(o, true)
}

// AddSettings reads a file that the user named as a configuration, if a client keeps hooks or settings
// in such a file. It reports whether one does.
func (s *Search) AddSettings(file string) bool {
	o := s.onDisk(filepath.Dir(file), "", model.ScopeUser)
	file = path.Join(o.root, filepath.Base(file))
	for i := range places {
		p := &places[i]
		if p.kind != model.AgentSetting {
			continue
		}
		isSystems := slices.Contains(s.locate(p.system), file)
		if isSystems {
			o.scope = model.ScopeSystem
		}
		if isSystems || slices.Contains(s.locate(p.user), file) {
			s.add(o, p, file, o.root)
			return true
		}
	}
	p, ok := s.placeOfFile(file)
	if !ok || p.kind != model.AgentSetting {
		return false
	}
	s.add(s.onDisk(p.root, p.root, model.ScopeProject), p.agentPlace, file, p.root)
	return true
}

// locate lists what is at some paths of a place, and says nothing of what it may not look into.
func (s *Search) locate(list string) []string {
	var files []string
	for _, spelling := range splitPaths(list) {
		found, _ := s.host.Locate(spelling)
		files = append(files, found...)
	}
	return files
}

// AddSkills reads what is about to be installed: a skill, a folder of skills or plugins, or one file of instructions.
// archive is what [MountIfArchive] returned.
func (s *Search) AddSkills(target string, archive *model.Ledger) error {
	info, err := s.host.Files.Stat(s.host.Absolute(target))
	if err != nil {
		return files.Error(target, err)
	} else if info.IsDir() {
		o := s.onDisk(target, target, model.ScopeProject)
		o.whole = true
		s.walk(o, true)
		if archive != nil {
			s.Gaps, s.onArchive = append(s.Gaps, archive.Gaps...), archive.Observations
		}
		return nil
	}
	o := s.onDisk(filepath.Dir(target), target, model.ScopeProject)
	file := path.Join(o.root, filepath.Base(target))
	if strings.EqualFold(path.Base(file), skillFile) {
		s.addSkill(o, file).alone = true
	} else {
		place := &agentPlace{kind: model.AgentInstructions}
		if p, ok := s.placeOfFile(file); ok {
			place = p.agentPlace
		}
		s.add(o, place, file, o.root)
	}
	return nil
}

// MountIfArchive opens a target of [Search.AddSkills] that is an archive, and puts its members among the host's files.
// It returns the path to search, and what is wrong with the archive; nil for any other target.
func MountIfArchive(ctx context.Context, host *config.Host, target string) (string, *model.Ledger, error) {
	info, err := host.Tree().Stat(host.Absolute(target))
	isText := text.WordList("md mdc markdown txt toml").Has(endingOf(target)) || strings.HasSuffix(target, "rules")
	if err != nil || info.IsDir() || isText {
		return target, nil, nil
	}
	var s model.Snapshot
	members, err := packages.OpenArchiveFile(ctx, target, &s)
	if errors.Is(err, packages.ErrLocked) {
		return "", nil, fmt.Errorf("%w; no honest skill is published so, and it should not be opened", err)
	} else if err != nil {
		return "", nil, err
	}
	target = host.Absolute(target) + archiveMark
	host.Files, host.Git = files.Mount(target, members, nil), nil
	return target, &s.Ledger, nil
}

// archiveMark stands between the name of an archive and a path in it.
const archiveMark = "!"

// Plugins returns the folders that were found to be plugins.
func (s *Search) Plugins() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.plugins)), func(folder string) bool {
		return !s.plugins[folder] || !slices.ContainsFunc(s.trees, func(o *fileTree) bool { return isBelow(o.root, folder) })
	})
}

// Discover searches the user's and the system's places, the project of the working folder, and other projects.
func (s *Search) Discover(projects []string) {
	for i := range places {
		s.discover(&places[i], places[i].user, model.ScopeUser)
		s.discover(&places[i], places[i].system, model.ScopeSystem)
	}
	above, deep := s.host.ProjectFolders()
	for _, folder := range slices.Concat([]string{s.host.WorkDir}, above, projects) {
		o := s.onDisk(folder, "", model.ScopeProject)
		s.walk(o, deep && folder == s.host.WorkDir)
	}
}

func (s *Search) discover(p *agentPlace, list string, scope model.ConfigScope) {
	for _, spelling := range splitPaths(list) {
		spelling, name, deep := strings.Cut(spelling, "/**/")
		found, gaps := s.host.Locate(spelling)
		s.Gaps = append(s.Gaps, gaps...)
		for _, file := range found {
			switch {
			case p.kind == model.AgentSkill:
				o := s.onDisk(file, "", scope)
				o.client = p.client
				s.walk(o, true)
			case deep:
				o := s.onDisk(file, "", scope)
				s.eachFile(o, file, func(below string) {
					if config.MatchesName(name, path.Base(below)) {
						s.add(o, p, below, file)
					}
				})
			default:
				if o := s.onDisk(path.Dir(file), "", scope); !o.isFolder(file) {
					s.add(o, p, file, o.root)
				}
			}
		}
	}
}

func (s *Search) placeOfFile(file string) (placeInFolder, bool) {
	return placeOf(placesIn(path.Dir(file), s.isPlugin), path.Base(file))
}

func (s *Search) newItem(o *fileTree, kind model.AgentKind, client, file, root string) *Item {
	item := &Item{from: o, file: file, root: root, home: s.host.Home(), search: s}
	item.Kind, item.Name, item.Client, item.Scope = kind, o.name(file), cmp.Or(client, o.client), o.scope
	item.Position, item.Source = text.Position{File: o.show(file), Line: 1, Column: 1}, file
	item.AfterVersion2 = wasSkippedByVersion2(nameBelow(o.root, file))
	if o.scope != model.ScopeProject && s.isPlugin(root) {
		item.Scope = model.ScopePlugin
	}
	return item
}

// keep adds an item, unless its file was found in the same role under another path, which is then a link of that one.
func (s *Search) keep(item *Item, as role) {
	if first := s.byRole[as]; first != nil {
		if first.file != item.file && !slices.Contains(first.links, item.file) && item.from.scope == model.ScopeProject {
			first.links, first.Links = append(first.links, item.file), append(first.Links, item.Name)
		}
		return
	}
	anyRole := role{real: as.real}
	item.AfterVersion2 = item.AfterVersion2 || s.byRole[anyRole] != nil // which read each file once
	if s.byRole[as] = item; !item.AfterVersion2 {
		s.byRole[anyRole] = item
	}
	if item.Kind == model.AgentSetting {
		s.pending = append(s.pending, item)
	} else {
		s.items = append(s.items, item)
	}
}

// excludes reports whether the policy leaves out a file of a project.
func (s *Search) excludes(o *fileTree, file string) bool {
	return o.scope == model.ScopeProject && s.host.Exclude.Covers(o.root, file)
}

func (s *Search) addSkill(o *fileTree, file string) *Item {
	item := s.newItem(o, model.AgentSkill, clientOfSkill(file), file, path.Dir(path.Dir(path.Dir(file))))
	item.root = path.Dir(file)
	item.Name = o.name(item.root)
	if !s.excludes(o, file) {
		s.keep(item, role{real: cmp.Or(o.resolve(file), file), kind: item.Kind, root: o.resolve(item.root)})
	}
	return item
}

// add takes in one file of a place.
func (s *Search) add(o *fileTree, p *agentPlace, file, root string) {
	item, real := s.newItem(o, p.kind, p.client, file, root), o.resolve(file)
	item.Schema, item.AfterVersion2 = string(p.schema), item.AfterVersion2 || p.afterVersion2
	as := role{real: real, kind: p.kind, schema: p.schema}
	switch {
	case s.excludes(o, file):
		return
	case o.scope == model.ScopeProject && real != "" && !isBelow(o.real, real) && endingOf(real) != endingOf(file):
		s.Gaps = append(s.Gaps, o.gapAt(file, errLinkOutside))
		fallthrough
	case real == "":
		s.addLink(o, file)
		return
	case p.kind == model.AgentSetting || p.kind == model.AgentHook:
		as.root = o.resolve(root) + ":" + path.Base(file)
	}
	s.keep(item, as)
}

// addLink records where a link points that is not followed. It does nothing if there is no link.
func (s *Search) addLink(o *fileTree, link string) {
	if target, err := o.tree.ReadLink(link); err == nil && !s.excludes(o, link) {
		item := s.newItem(o, model.AgentOther, "", link, path.Dir(link))
		item.Summary, item.Definition, item.AfterVersion2 = "a link to "+target, target, true
		s.keep(item, role{real: link, kind: item.Kind, schema: "link"})
	}
}

// AddServers takes in what a scan read of the same folders' lists of servers: the rest of each file of a project is
// recorded as settings, and the project's files that an entry starts become an item. Call it after the other methods.
func (s *Search) AddServers(configs []config.ProjectFile) {
	isPending := map[string]bool{}
	for _, item := range s.pending {
		isPending[item.file] = true
	}
	for _, c := range configs {
		s.servers[c.Path] = c.Entries
		if c.Root == "" {
			continue
		}
		i := slices.IndexFunc(s.trees, func(o *fileTree) bool { return isBelow(o.root, c.Path) })
		if i < 0 {
			i, s.trees = len(s.trees), append(s.trees, s.onDisk(c.Root, c.Root, c.Scope))
		}
		if !isPending[c.Path] && endingOf(c.Path) != "md" {
			s.add(s.trees[i], &agentPlace{kind: model.AgentSetting, schema: otherSettings, afterVersion2: true}, c.Path, c.Root)
		}
		for _, e := range c.Entries {
			item := s.newItem(s.trees[i], model.AgentScript, e.ClientName(), c.Path, c.Root)
			item.Name, item.entry, item.AfterVersion2 = text.Clip(e.Name, 80)+" ("+item.Name+")", e, true
			item.Position.Line, item.Position.Column = e.At.Line, e.At.Column
			s.items = append(s.items, item)
		}
	}
}

// Finish returns the items by kind and name, each with a name that no other has.
func (s *Search) Finish() ([]*Item, error) {
	const longestName = 180 // a finding's subject is cut at 200
	s.readPendingSettings()
	if len(s.items) > 0 { // that is wrong with whatever is installed from it
		s.items[0].seen = append(s.items[0].seen, s.onArchive...)
	}
	if len(s.items) > limits.AgentItems {
		return nil, fmt.Errorf("more than the limit of %d hooks, settings, skills and instruction files; "+
			"scan the folders in several runs", limits.AgentItems)
	}
	slices.SortStableFunc(s.items, func(a, b *Item) int {
		return cmp.Or(slices.Index(model.AgentKinds, a.Kind)-slices.Index(model.AgentKinds, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	taken := map[string]int{}
	for _, item := range s.items {
		base := text.Clip(new(redact.Redactor).HideAll(strings.ToValidUTF8(item.Name, "?")), longestName)
		for item.Name = base; taken[item.Name] > 0; taken[base]++ {
			item.Name = fmt.Sprintf("%s%s%d", base, twinMark, taken[base]+1)
		}
		taken[item.Name]++
	}
	s.Gaps = config.WithoutRepeats(s.Gaps)
	return s.items, nil
}

// ReadAll calls read, side by side, for each item and its index. It returns the items that add something: not a file of
// settings with no key of its own, an entry that starts no file of the project, or an "other" file that some item records.
func ReadAll(items []*Item, read func(int, *Item)) []*Item {
	heldAsCode, needless := map[string]bool{}, make([]bool, len(items)) // by path; false if it is held only as prose
	known := len(items)
	if i := slices.IndexFunc(items, func(item *Item) bool { return item.Kind == model.AgentOther }); i >= 0 {
		known = i // they are sorted last
	}
	model.InParallel(known, runtime.GOMAXPROCS(0), func(i int) { read(i, items[i]) })
	for i, item := range items[:known] {
		if item.settings != nil && !schema(item.Schema).isShared() {
			heldAsCode[item.file] = true
		}
		for _, f := range item.Files {
			if !strings.Contains(f.Path, partMark) {
				heldAsCode[f.Source] = heldAsCode[f.Source] || !f.Prose
			}
		}
		if item.Kind == model.AgentScript || item.settings != nil {
			needless[i] = len(item.Files)+len(item.Keys) == 0 && !item.Partial && !item.hasFindings
		}
	}
	model.InParallel(len(items)-known, runtime.GOMAXPROCS(0), func(i int) {
		i += known
		asCode, held := heldAsCode[items[i].file]
		if needless[i] = len(items[i].links) == 0 && (asCode || held && isProseName(items[i].file)); !needless[i] {
			read(i, items[i])
		}
	})
	var kept []*Item
	for i, item := range items {
		if !needless[i] {
			kept = append(kept, item)
		}
	}
	return kept
}

// twinMark stands before the number of an item whose name another has.
const twinMark = " #"

// sharedName is an item's name without the number that tells it from its twins.
func sharedName(name string) string {
	if base, ok := strings.CutSuffix(strings.TrimRight(name, "0123456789"), twinMark); ok {
		return base
	}
	return name
}

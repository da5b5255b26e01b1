// Finds the items in a folder, in an archive and on a machine.

package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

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
	alone bool

	handler *handler            // for a hook
	seen    []model.Observation // what finding it showed
	digest  string              // what a setting is recorded by
}

// A Search gathers items. Whatever it could not look into is among its gaps.
type Search struct {
	Gaps []model.Gap

	ctx     context.Context
	host    config.Host
	items   []*Item
	taken   map[string]bool // the real paths of files that were added, and of links that were followed
	plugins map[string]bool // whether a folder is one
	folders int
}

func NewSearch(ctx context.Context, host config.Host) *Search {
	host.Files = host.Tree()
	return &Search{ctx: ctx, host: host, taken: map[string]bool{}, plugins: map[string]bool{}}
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
		return path.Base(root)
	}
	return strings.TrimPrefix(file, strings.TrimSuffix(root, "/")+"/")
}

// AddProject searches a folder and those below it.
func (s *Search) AddProject(folder string) {
	o := s.onDisk(folder, folder, model.ScopeProject)
	s.walk(o, o.root, true)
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
	p, root, ok := s.placeOf(o, file)
	if !ok || p.kind != model.AgentSetting {
		return false
	}
	s.add(s.onDisk(root, root, model.ScopeProject), p, file, root)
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

// AddSkills reads what is about to be installed: a skill, a folder of skills or plugins, an archive
// of either, or one file of instructions. It fails if there is nothing of the kind.
func (s *Search) AddSkills(target string) error {
	info, err := os.Stat(target)
	switch {
	case err != nil:
		return files.Error(target, err)
	case info.IsDir():
		s.AddProject(target)
	case strings.EqualFold(filepath.Base(target), skillFile):
		o := s.onDisk(filepath.Dir(target), target, model.ScopeProject)
		s.addSkill(o, path.Join(o.root, filepath.Base(target)))
		for _, item := range s.items {
			item.alone = true
		}
	case slices.Contains([]string{"md", "mdc", "markdown", "txt", "toml"}, endingOf(target)) ||
		strings.HasSuffix(target, "rules"):
		o := s.onDisk(filepath.Dir(target), target, model.ScopeProject)
		file := path.Join(o.root, filepath.Base(target))
		p, _, _ := s.placeOf(o, file)
		s.add(o, cmp.Or(p, &agentPlace{kind: model.AgentInstructions}), file, o.root)
	default:
		if err := s.addArchive(target); err != nil {
			return err
		}
	}
	if len(s.items) == 0 && len(s.Gaps) == 0 {
		return fmt.Errorf("%s: there is no SKILL.md in it, and no hook, subagent, command or instruction file", target)
	}
	return nil
}

func (s *Search) addArchive(name string) error {
	var ledger model.Snapshot
	found, err := packages.OpenArchiveFile(s.ctx, name, &ledger)
	if errors.Is(err, packages.ErrLocked) {
		return fmt.Errorf("%w; no honest skill is published so, and it should not be opened", err)
	} else if err != nil {
		return err
	}
	shown := files.DisplayPath(name)
	o := &fileTree{
		tree: files.Mount("/", found, nil), root: "/", real: "/", scope: model.ScopeProject,
		name: func(file string) string { return cmp.Or(strings.Trim(file, "/"), path.Base(shown)) },
		show: func(file string) string { return shown + archiveMark + file },
	}
	s.walk(o, "/", true)
	s.Gaps = append(s.Gaps, ledger.Gaps...)
	if len(s.items) > 0 { // what is wrong with the archive is wrong with whatever is installed from it
		s.items[0].seen = append(s.items[0].seen, ledger.Observations...)
	}
	return nil
}

// archiveMark stands between the name of an archive and a path in it.
const archiveMark = "!"

// Discover searches the user's and the system's places, the project of the working folder, and other projects.
func (s *Search) Discover(projects []string) {
	for i := range places {
		s.discover(&places[i], places[i].user, model.ScopeUser)
		s.discover(&places[i], places[i].system, model.ScopeSystem)
	}
	above, deep := s.host.ProjectFolders()
	for _, folder := range slices.Concat([]string{s.host.WorkDir}, above, projects) {
		o := s.onDisk(folder, "", model.ScopeProject)
		s.walk(o, o.root, deep && folder == s.host.WorkDir)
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
				s.walk(o, file, true)
			case deep:
				o := s.onDisk(file, "", scope)
				s.eachFile(o, file, true, func(below string) {
					if ok, _ := path.Match(name, path.Base(below)); ok {
						s.add(o, p, below, file)
					}
				})
			default:
				s.add(s.onDisk(path.Dir(file), "", scope), p, file, path.Dir(file))
			}
		}
	}
}

// walk adds the items in and below a folder.
func (s *Search) walk(o *fileTree, folder string, deep bool) {
	s.eachFile(o, folder, deep, func(file string) {
		if strings.EqualFold(path.Base(file), skillFile) {
			s.addSkill(o, file)
		} else if p, root, ok := s.placeOf(o, file); ok {
			s.add(o, p, file, root)
		}
	})
}

// clientFolders are searched even in a folder that is not searched as a whole, and even if they are links.
var clientFolders = text.WordSet(`.claude .cursor .gemini .codex .github .windsurf .vscode .devcontainer .opencode .agents
	.kiro .clinerules`)

// eachFile visits the files of a folder, and then those below it. Unless deep, it enters only the clients' folders.
func (s *Search) eachFile(o *fileTree, root string, deep bool, visit func(file string)) {
	enter := func(folder string, entry fs.DirEntry, byDefault bool) bool {
		parent := path.Dir(folder)
		// In the home folder, the clients' folders are the user's own, and hold their caches and history.
		inHome := o.trusted && o.scope == model.ScopeProject && parent == s.host.Home()
		if inHome || !deep && parent == root && !clientFolders[entry.Name()] {
			return false
		}
		return byDefault || files.IsLink(entry) && o.isFolder(folder) && !config.NotProjects.Covers(o.list, folder) && s.follows(o, folder)
	}
	for folder := range (files.Walker{List: o.list, Skip: config.NotProjects, Enter: enter}).Walk(root) {
		s.folders++
		if s.folders == limits.DiscoveryFolders+1 {
			detail := fmt.Sprintf("more than the limit of %d folders; the rest were not searched", limits.DiscoveryFolders)
			s.Gaps = append(s.Gaps, model.Gap{Reason: model.GapLimit, Location: o.show(folder.Path), Detail: detail})
		}
		if s.folders > limits.DiscoveryFolders || s.ctx.Err() != nil {
			return
		}
		if folder.Err != nil && !errors.Is(folder.Err, fs.ErrNotExist) {
			s.Gaps = append(s.Gaps, o.gapAt(folder.Path, folder.Err))
		}
		for _, entry := range folder.Entries {
			if file := folder.PathOf(entry); !entry.IsDir() && !(files.IsLink(entry) && o.isFolder(file)) {
				visit(file)
			}
		}
	}
}

// follows reports whether to search a link to a folder. Installers link skills into each client's place.
func (s *Search) follows(o *fileTree, link string) bool {
	real := o.resolve(link)
	inClientFolder := o.scope != model.ScopeProject ||
		text.AnyIn(strings.Split(strings.TrimPrefix(link, o.root), "/"), clientFolders)
	switch {
	case s.taken[real] || isBelow(real, o.resolve(path.Dir(link))):
		return false
	case o.isFile(link+"/SKILL.md") || inClientFolder && (o.scope != model.ScopeProject || isBelow(o.real, real)):
		s.taken[real] = true
		return true
	case inClientFolder:
		s.Gaps = append(s.Gaps, o.gapAt(link, errLinkOutside))
	}
	return false
}

var errLinkOutside = errors.New("a link that leads out of the project, which was not followed")

// placeOf tells what a file is from where it lies, and returns the root of its project or plugin.
func (s *Search) placeOf(o *fileTree, file string) (*agentPlace, string, bool) {
	folder, name := path.Split(lowerASCII(file))
	for _, p := range patterns {
		length, ok := p.rootOf(folder, name)
		root := cmp.Or(file[:max(length, 0)], "/")
		if ok && (!p.inPlugin || s.isPlugin(o, root)) {
			return p.agentPlace, root, true
		}
	}
	return nil, "", false
}

func (s *Search) isPlugin(o *fileTree, folder string) bool {
	is, known := s.plugins[folder]
	if !known {
		is = slices.ContainsFunc(splitPaths(pluginManifests), func(manifest string) bool {
			return o.isFile(path.Join(folder, manifest))
		})
		s.plugins[folder] = is
	}
	return is
}

// isNew reports whether a file is met for the first time, under whichever name.
func (s *Search) isNew(real string) bool {
	known := s.taken[real]
	s.taken[real] = true
	return real != "" && !known
}

func (s *Search) newItem(o *fileTree, kind model.AgentKind, client, file, root string) *Item {
	item := &Item{from: o, file: file, root: root, home: s.host.Home()}
	item.Kind, item.Name, item.Client, item.Scope = kind, o.name(file), cmp.Or(client, o.client), o.scope
	item.Position = text.Position{File: o.show(file), Line: 1, Column: 1}
	if o.scope != model.ScopeProject && s.isPlugin(o, root) {
		item.Scope = model.ScopePlugin
	}
	return item
}

func (s *Search) addSkill(o *fileTree, file string) {
	if s.isNew(o.resolve(file)) {
		item := s.newItem(o, model.AgentSkill, clientOfSkill(file), file, path.Dir(path.Dir(path.Dir(file))))
		item.root = path.Dir(file)
		item.Name = o.name(item.root)
		s.items = append(s.items, item)
	}
}

// add takes in one file of a place.
func (s *Search) add(o *fileTree, p *agentPlace, file, root string) {
	switch real := o.resolve(file); {
	case !s.isNew(real):
	case o.scope == model.ScopeProject && !isBelow(o.real, real) && endingOf(real) != endingOf(file):
		s.Gaps = append(s.Gaps, o.gapAt(file, errLinkOutside))
	case p.kind == model.AgentSetting:
		s.readSettings(s.newItem(o, p.kind, p.client, file, root))
	default:
		s.items = append(s.items, s.newItem(o, p.kind, p.client, file, root))
	}
}

// Finish returns the items by kind and name, each with a name that no other has.
func (s *Search) Finish() ([]*Item, error) {
	const longestName = 180 // a finding's subject is cut at 200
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

// twinMark stands before the number of an item whose name another has.
const twinMark = " #"

// sharedName is an item's name without the number that tells it from its twins.
func sharedName(name string) string {
	if base, ok := strings.CutSuffix(strings.TrimRight(name, "0123456789"), twinMark); ok {
		return base
	}
	return name
}

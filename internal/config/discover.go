// Finds the clients' files on a machine and in a project, and identifies a file's client from its path.

package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"mcpvet/internal/files"
	"mcpvet/internal/git"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A Host is the machine whose configurations are read.
type Host struct {
	System  string // as runtime.GOOS
	Env     model.Environment
	WorkDir string
	// Private means that the configuration is a stranger's, who is to learn nothing of this machine.
	Private bool
	// Files is where all of the host's files are read from. It is the disk if nil.
	Files files.Tree
	// Exclude names the files of projects that a search leaves out. It may be nil.
	Exclude *files.Exclusion
	// Git tells a project's shared files from this checkout's own. It may be nil.
	Git *git.Index
}

// Tree is where the host's files are read from.
func (h Host) Tree() files.Tree {
	if h.Files == nil {
		return new(files.Disk)
	}
	return h.Files
}

// readFile reads a file that a configuration consists of or points at.
func (h Host) readFile(path string) (*text.File, error) {
	return files.ReadRegular(h.Tree(), h.absolute(path), limits.ConfigBytes)
}

func (h Host) home() string {
	if h.System == "windows" {
		return cmp.Or(h.Env.Get("USERPROFILE"), h.Env.Get("HOME"))
	}
	return h.Env.Get("HOME")
}

// folder resolves the first part of a path in clients. It is "" if this machine has no such folder.
func (h Host) folder(name string) string {
	inHome := func(rest string) string {
		if h.home() == "" {
			return ""
		}
		return filepath.Join(h.home(), rest)
	}
	switch {
	case name == "":
		return cmp.Or(h.Env.Get("MCPVET_SYSTEM_ROOT"), "/")
	case name == "~":
		return h.home()
	case name == "APP" && h.System == "windows":
		return cmp.Or(h.Env.Get("APPDATA"), inHome("AppData/Roaming"))
	case name == "APP" && h.System == "darwin":
		return inHome("Library/Application Support")
	case name == "APP" || name == "XDG":
		return cmp.Or(h.Env.Get("XDG_CONFIG_HOME"), inHome(".config"))
	case name == "CODEX":
		return cmp.Or(h.Env.Get("CODEX_HOME"), inHome(".codex"))
	case name == "GEMINI_SYSTEM" && h.Env.Get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") != "":
		return filepath.Dir(h.Env.Get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"))
	case name == "CLAUDE":
		return cmp.Or(h.Env.Get("CLAUDE_CONFIG_DIR"), inHome(".claude"))
	}
	return h.Env.Get(strings.TrimPrefix(name, "$"))
}

func (h Host) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(h.WorkDir, path)
}

// shorten spells a path the same way for every user and every checkout.
func (h Host) shorten(path string) string {
	if rel, err := filepath.Rel(h.WorkDir, path); err == nil && filepath.IsLocal(rel) && !files.IsWithin(h.WorkDir, h.home()) {
		return filepath.ToSlash(rel)
	}
	if rel, err := filepath.Rel(h.home(), path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(filepath.Join("~", rel))
	}
	return files.DisplayPath(path)
}

// A fileSource is a file that may list servers, and what its place says about it.
type fileSource struct {
	path     string  // absolute; empty for text that is in no file
	title    string  // what to call such text
	client   *client // nil if the place does not tell
	Scope    model.ConfigScope
	project  string   // the root of the project that the file belongs to
	searched string   // the folder whose search found it, if it is a project's
	namedBy  string   // the folder of the plugin whose manifest points at the file, if one does
	named    bool     // by the user
	stray    bool     // found in a project by what it holds, not by its place
	readers  []string // the clients that read it; none if it is not where a client looks
}

// isAfterVersion1 reports whether a search found the file in a place that baselines of version 1 predate.
func (s fileSource) isAfterVersion1() bool {
	const names text.WordList = "plugin.json marketplace.json system-defaults.json " + geminiInstallRecord
	laterClients := []string{"Devin Desktop", "Antigravity", "Roo Code", "Junie", "LM Studio"}
	return !s.named && (s.stray || s.namedBy != "" || names.Has(filepath.Base(s.path)) || filepath.Ext(s.path) == ".md" ||
		s.client != nil && slices.Contains(laterClients, s.client.name))
}

// A place is one path from the table of clients, resolved for this machine.
type place struct {
	fileSource
	folder  string
	pattern []string
}

// places lists where this machine's clients look, outside projects.
func (h Host) places() []place {
	var places []place
	for i := range clients {
		client := &clients[i]
		add := func(scope model.ConfigScope, paths []string) {
			for _, path := range paths {
				if system, rest, limited := strings.Cut(path, ":"); limited && system != h.System {
					continue
				} else if limited {
					path = rest
				}
				parts := strings.Split(path, "/")
				if folder := h.folder(parts[0]); folder != "" {
					source := fileSource{client: client, Scope: scope, readers: []string{client.name}}
					places = append(places, place{source, h.absolute(folder), parts[1:]})
				}
			}
		}
		add(model.ScopeUser, client.user)
		add(model.ScopeSystem, client.system)
		add(model.ScopePlugin, client.plugin)
	}
	return places
}

// projectPlaces lists where clients look in a project. Their folder is left empty.
func projectPlaces() []place {
	var places []place
	for i := range clients {
		client := &clients[i]
		for _, path := range client.project {
			source := fileSource{client: client, Scope: model.ScopeProject, readers: []string{client.name}}
			for _, other := range clients {
				if slices.Contains(other.borrowed, path) {
					source.readers = append(source.readers, other.name)
				}
			}
			places = append(places, place{fileSource: source, pattern: strings.Split(path, "/")})
		}
	}
	return places
}

// cutPattern returns the folder that is left when pattern matches the end of file.
func cutPattern(file string, pattern []string) (string, bool) {
	for _, part := range slices.Backward(pattern) {
		if !MatchesName(part, filepath.Base(file)) {
			return "", false
		}
		file = filepath.Dir(file)
	}
	return file, true
}

// identify works out a file's client and scope from its path.
func (h Host) identify(file string) fileSource {
	file = h.absolute(file)
	places := h.places()
	for _, place := range places {
		if folder, ok := cutPattern(file, place.pattern); ok && folder == place.folder {
			place.path = file
			return place.fileSource
		}
	}
	for _, place := range projectPlaces() {
		if folder, ok := cutPattern(file, place.pattern); ok {
			place.path, place.project = file, folder
			return place.fileSource
		}
	}
	// A copy from another machine is read as its client would read it.
	for _, place := range places {
		tail := place.pattern[max(0, len(place.pattern)-2):]
		if _, ok := cutPattern(file, tail); ok && len(tail) > 0 && (tail[0][0] == '.' || len(tail) == 2 && tail[0] != "*") {
			return fileSource{path: file, client: place.client, Scope: model.ScopeFile}
		}
	}
	return fileSource{path: file, Scope: model.ScopeFile}
}

// A search finds files, and notes the places that it could not look into.
type search struct {
	host    Host
	inside  []place // projectPlaces
	found   []fileSource
	strays  []fileSource // not yet looked into
	gaps    []model.Gap
	folders int

	// These are the first parts of the paths of inside, without and with a wildcard.
	firstNames    map[string]bool
	firstPatterns []string
}

func newSearch(host Host) *search {
	host.Files = host.Tree()
	s := &search{host: host, inside: projectPlaces(), firstNames: map[string]bool{}}
	for _, place := range s.inside {
		if first := place.pattern[0]; strings.Contains(first, "*") {
			s.firstPatterns = append(s.firstPatterns, first)
		} else {
			s.firstNames[first] = true
		}
	}
	return s
}

// machine finds the user's and the system's files, and those of the project that the working folder is in.
func (s *search) machine() {
	if s.host.home() == "" {
		s.gaps = append(s.gaps, model.Gap{
			Reason: model.GapUnreadable, Location: "~",
			Detail: "HOME is not set, so the user's own configurations were not looked for",
		})
	}
	for _, place := range s.host.places() {
		s.match(place.fileSource, place.folder, place.pattern)
	}
	above, deep := s.host.ProjectFolders()
	for _, dir := range above {
		s.project(dir, false)
	}
	s.project(s.host.WorkDir, deep)
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// foldersUpToRepository lists the folders above dir in its repository, and none if it is in no repository.
func foldersUpToRepository(dir string) []string {
	var above []string
	for !isRepository(dir) {
		if filepath.Dir(dir) == dir {
			return nil
		}
		dir = filepath.Dir(dir)
		above = append(above, dir)
	}
	return above
}

// NotProjects are the kinds of folder that nobody opens as a project. What a commit can
// bring unnoticed is not among them.
const NotProjects = files.Generated&^files.Committable | files.SharedCache

// project finds the files of the project at root and, if deep, of those below it. It follows no link to a folder.
func (s *search) project(root string, deep bool) {
	walker := files.Walker{List: s.host.Tree().List, Skip: NotProjects}
	if deep {
		listAhead(walker, filepath.ToSlash(root))
	}
	for folder := range walker.Walk(filepath.ToSlash(root)) {
		dir := filepath.FromSlash(folder.Path)
		if s.folders++; s.folders > limits.DiscoveryFolders {
			if s.folders == limits.DiscoveryFolders+1 {
				s.gaps = append(s.gaps, model.Gap{
					Reason: model.GapLimit, Location: files.DisplayPath(dir),
					Detail: fmt.Sprintf("more than the limit of %d folders; the rest were not searched", limits.DiscoveryFolders),
				})
			}
			return
		}
		s.check(dir, folder.Err)
		if candidates := s.startingPlaces(folder.Entries); len(candidates) > 0 {
			for _, place := range s.inside {
				place.project, place.searched = dir, root
				s.matchAmong(candidates, place.fileSource, dir, place.pattern)
			}
		}
		if !deep {
			return
		}
		s.noteStrays(root, dir, folder.Entries)
	}
}

// listAhead lists a tree on every core, level by level, for the walks that follow: the disk remembers its folders.
func listAhead(walker files.Walker, root string) {
	for level, count := []string{root}, 1; len(level) > 0 && count <= limits.DiscoveryFolders; count += len(level) {
		below := make([][]string, len(level))
		model.InParallel(len(level), runtime.GOMAXPROCS(0), func(i int) {
			entries, _ := walker.List(level[i]) // the walk reports the error
			below[i] = walker.AppendSubfolders(nil, files.Folder{Path: level[i], Entries: entries})
		})
		level = slices.Concat(below...)
	}
}

// startingPlaces returns the entries with which the path of some place in a project starts. Most folders have none.
func (s *search) startingPlaces(entries []fs.DirEntry) (found []fs.DirEntry) {
	for _, entry := range entries {
		if s.firstNames[entry.Name()] || slices.ContainsFunc(s.firstPatterns, func(p string) bool { return MatchesName(p, entry.Name()) }) {
			found = append(found, entry)
		}
	}
	return found
}

// match expands a glob. Unlike filepath.Glob, it records a gap for a folder that it cannot read.
func (s *search) match(source fileSource, at string, pattern []string) {
	for len(pattern) > 0 && !strings.Contains(pattern[0], "*") {
		at, pattern = filepath.Join(at, pattern[0]), pattern[1:]
	}
	if len(pattern) > 0 {
		s.matchAmong(s.list(at), source, at, pattern)
	} else if _, err := s.host.Tree().Stat(at); s.check(at, err) {
		source.path = at
		s.found = append(s.found, source)
	}
}

func (s *search) matchAmong(entries []fs.DirEntry, source fileSource, dir string, pattern []string) {
	for _, entry := range entries {
		if MatchesName(pattern[0], entry.Name()) {
			s.match(source, filepath.Join(dir, entry.Name()), pattern[1:])
		}
	}
}

// MatchesName is path.Match, which is too slow to try on every entry of a large tree, for patterns with at most one *.
func MatchesName(pattern, name string) bool {
	prefix, suffix, isWild := strings.Cut(pattern, "*")
	if !isWild {
		return name == pattern
	}
	rest, ok := strings.CutPrefix(name, prefix)
	return ok && strings.HasSuffix(rest, suffix)
}

func (s *search) list(dir string) []fs.DirEntry {
	entries, err := s.host.Tree().List(dir)
	s.check(dir, err)
	return entries
}

// check reports whether path exists, given the error from opening it. Any error but absence is a gap.
func (s *search) check(path string, err error) bool {
	switch {
	case err == nil, errors.Is(err, syscall.ENOTDIR):
	case !errors.Is(err, fs.ErrNotExist):
		s.gaps = append(s.gaps, unreadable(path, files.Error(files.DisplayPath(path), err)))
	default:
		if link := danglingLink(s.host.Tree(), path); link != "" {
			err := fmt.Errorf("%s: a link to something that is not here, so what a client would find there is not known",
				files.DisplayPath(link))
			s.gaps = append(s.gaps, unreadable(link, err))
		}
	}
	return err == nil
}

func unreadable(path string, err error) model.Gap {
	return model.Gap{Reason: model.GapUnreadable, Location: files.DisplayPath(path), Detail: err.Error()}
}

// danglingLink returns the link that makes a path lead nowhere, or "" if the path is simply absent.
func danglingLink(tree files.Tree, path string) string {
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		if _, err := tree.Stat(path); err == nil {
			break
		}
		if _, err := tree.ReadLink(path); err == nil {
			return path
		}
	}
	return ""
}

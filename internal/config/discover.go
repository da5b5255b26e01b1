package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A configHost is the machine whose configurations are read.
type configHost struct {
	system  string // as runtime.GOOS
	env     environment
	workDir string
	// private means that the configuration is a stranger's, who is to learn nothing of this machine.
	private bool
}

func (h configHost) home() string {
	if h.system == "windows" {
		return cmp.Or(h.env.get("USERPROFILE"), h.env.get("HOME"))
	}
	return h.env.get("HOME")
}

// folder resolves the first part of a path in configClients. It is "" if this machine has no such folder.
func (h configHost) folder(name string) string {
	inHome := func(rest string) string {
		if h.home() == "" {
			return ""
		}
		return filepath.Join(h.home(), rest)
	}
	switch {
	case name == "":
		return cmp.Or(h.env.get("MCPVET_SYSTEM_ROOT"), "/")
	case name == "~":
		return h.home()
	case name == "APP" && h.system == "windows":
		return cmp.Or(h.env.get("APPDATA"), inHome("AppData/Roaming"))
	case name == "APP" && h.system == "darwin":
		return inHome("Library/Application Support")
	case name == "APP" || name == "XDG":
		return cmp.Or(h.env.get("XDG_CONFIG_HOME"), inHome(".config"))
	case name == "CODEX":
		return cmp.Or(h.env.get("CODEX_HOME"), inHome(".codex"))
	case name == "CLAUDE":
		return cmp.Or(h.env.get("CLAUDE_CONFIG_DIR"), inHome(".claude"))
	}
	return h.env.get(strings.TrimPrefix(name, "$"))
}

func (h configHost) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(h.workDir, path)
}

// shorten spells a path the same way for every user and every checkout.
func (h configHost) shorten(path string) string {
	if rel, err := filepath.Rel(h.workDir, path); err == nil && filepath.IsLocal(rel) && !isWithin(h.workDir, h.home()) {
		return filepath.ToSlash(rel)
	}
	if rel, err := filepath.Rel(h.home(), path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(filepath.Join("~", rel))
	}
	return displayPath(path)
}

// A configSource is a file that may list servers, and what its place says about it.
type configSource struct {
	path    string        // absolute; empty for text that is in no file
	title   string        // what to call such text
	client  *configClient // nil if the place does not tell
	scope   configScope
	project string   // the root of the project that the file belongs to
	readers []string // the clients that read it; none if it is not where a client looks
}

// A configPlace is a path of configClients, resolved for one machine.
type configPlace struct {
	configSource
	folder  string
	pattern []string
}

// places lists where this machine's clients look, outside projects.
func (h configHost) places() []configPlace {
	var places []configPlace
	for i := range configClients {
		client := &configClients[i]
		add := func(scope configScope, paths []string) {
			for _, path := range paths {
				if system, rest, limited := strings.Cut(path, ":"); limited && system != h.system {
					continue
				} else if limited {
					path = rest
				}
				parts := strings.Split(path, "/")
				if folder := h.folder(parts[0]); folder != "" {
					source := configSource{client: client, scope: scope, readers: []string{client.name}}
					places = append(places, configPlace{source, h.absolute(folder), parts[1:]})
				}
			}
		}
		add(scopeUser, client.user)
		add(scopeSystem, client.system)
		add(scopePlugin, client.plugin)
	}
	return places
}

// projectPlaces lists where clients look in a project. Their folder is left empty.
func projectPlaces() []configPlace {
	var places []configPlace
	for i := range configClients {
		client := &configClients[i]
		for _, path := range client.project {
			source := configSource{client: client, scope: scopeProject, readers: []string{client.name}}
			for _, other := range configClients {
				if slices.Contains(other.borrowed, path) {
					source.readers = append(source.readers, other.name)
				}
			}
			places = append(places, configPlace{configSource: source, pattern: strings.Split(path, "/")})
		}
	}
	return places
}

// cutPattern returns the folder that is left when pattern matches the end of file.
func cutPattern(file string, pattern []string) (string, bool) {
	for _, part := range slices.Backward(pattern) {
		if ok, _ := path.Match(part, filepath.Base(file)); !ok {
			return "", false
		}
		file = filepath.Dir(file)
	}
	return file, true
}

// identify tells whose a file is from where it lies.
func (h configHost) identify(file string) configSource {
	file = h.absolute(file)
	places := h.places()
	for _, place := range places {
		if folder, ok := cutPattern(file, place.pattern); ok && folder == place.folder {
			place.path = file
			return place.configSource
		}
	}
	for _, place := range projectPlaces() {
		if folder, ok := cutPattern(file, place.pattern); ok {
			place.path, place.project = file, folder
			return place.configSource
		}
	}
	// A copy from another machine is read as its client would read it.
	for _, place := range places {
		tail := place.pattern[max(0, len(place.pattern)-2):]
		if _, ok := cutPattern(file, tail); ok && len(tail) > 0 && (tail[0][0] == '.' || len(tail) == 2 && tail[0] != "*") {
			return configSource{path: file, client: place.client, scope: scopeFile}
		}
	}
	return configSource{path: file, scope: scopeFile}
}

// A configSearch finds files, and notes the places that it could not look into.
type configSearch struct {
	host    configHost
	inside  []configPlace // projectPlaces
	found   []configSource
	gaps    []gap
	folders int
}

func newConfigSearch(host configHost) *configSearch {
	return &configSearch{host: host, inside: projectPlaces()}
}

// machine finds the user's and the system's files, and those of the project that the working folder is in.
func (s *configSearch) machine() {
	if s.host.home() == "" {
		s.gaps = append(s.gaps, gap{gapUnreadable, "~", "HOME is not set, so the user's own configurations were not looked for"})
	}
	for _, place := range s.host.places() {
		s.match(place.configSource, place.folder, place.pattern)
	}
	for _, dir := range foldersUpToRepository(s.host.workDir) {
		s.project(dir, false)
	}
	// From the home folder or above, the whole disk would count as the project.
	dir, home := s.host.workDir, s.host.home()
	holdsEverything := isWithin(dir, home) || filepath.Dir(dir) == dir
	s.project(dir, !holdsEverything || isRepository(dir) && dir != filepath.Clean(home))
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

// foreignFolders hold other people's code, which nobody opens as a project.
var foreignFolders = []string{".git", ".hg", ".svn", "node_modules", ".venv", "venv", "site-packages", "__pycache__", ".tox", ".cache"}

// project finds the files of the project at dir and, if deep, of those below it. It follows no link to a folder.
func (s *configSearch) project(dir string, deep bool) {
	if s.folders++; s.folders > maxDiscoveryFolders {
		if s.folders == maxDiscoveryFolders+1 {
			s.gaps = append(s.gaps, gap{gapLimit, displayPath(dir), fmt.Sprintf("more than the limit of %d folders; the rest were not searched", maxDiscoveryFolders)})
		}
		return
	}
	entries := s.list(dir)
	for _, place := range s.inside {
		place.project = dir
		s.matchAmong(entries, place.configSource, dir, place.pattern)
	}
	for _, entry := range entries {
		if deep && entry.IsDir() && !slices.Contains(foreignFolders, entry.Name()) {
			s.project(filepath.Join(dir, entry.Name()), true)
		}
	}
}

// match is a glob that, unlike the library's, tells when it may not look.
func (s *configSearch) match(source configSource, at string, pattern []string) {
	for len(pattern) > 0 && !strings.Contains(pattern[0], "*") {
		at, pattern = filepath.Join(at, pattern[0]), pattern[1:]
	}
	if len(pattern) > 0 {
		s.matchAmong(s.list(at), source, at, pattern)
	} else if _, err := os.Stat(at); s.check(at, err) {
		source.path = at
		s.found = append(s.found, source)
	}
}

func (s *configSearch) matchAmong(entries []fs.DirEntry, source configSource, dir string, pattern []string) {
	for _, entry := range entries {
		if ok, _ := path.Match(pattern[0], entry.Name()); ok {
			s.match(source, filepath.Join(dir, entry.Name()), pattern[1:])
		}
	}
}

func (s *configSearch) list(dir string) []fs.DirEntry {
	entries, err := os.ReadDir(dir)
	s.check(dir, err)
	return entries
}

// check reports whether path is there. Being unable to tell is a gap.
func (s *configSearch) check(path string, err error) bool {
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		s.gaps = append(s.gaps, gap{gapUnreadable, displayPath(path), fileError(displayPath(path), err).Error()})
	}
	return err == nil
}

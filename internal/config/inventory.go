// Gathers the files of a scan, gives each entry a label, and works out which agents see it.

package config

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// An Inventory is every entry of the files that a scan was pointed at.
type Inventory struct {
	host   Host
	Files  []*file
	Gaps   []model.Gap
	unread []*file         // found, but not readable
	read   map[string]bool // real paths
}

// NewInventory returns an inventory with no files, whose paths and variables are those of host.
func NewInventory(host Host) *Inventory {
	return &Inventory{host: host, read: map[string]bool{}}
}

// AddPath reads a file that the user named, or the project files below a folder.
func (inv *Inventory) AddPath(path string) error {
	info, err := inv.host.Tree().Stat(inv.host.absolute(path))
	switch {
	case err != nil:
		return files.Error(path, err)
	case info.IsDir():
		search := newSearch(inv.host)
		search.project(inv.host.absolute(path), true)
		inv.addFound(search)
		return nil
	case info.Mode()&os.ModeNamedPipe != 0: // as in -config <(jq …)
		content, err := files.Read(path)
		if err != nil {
			return err
		}
		return inv.addNamed(inv.host.identify(path), content)
	case !inv.isNew(path):
		return nil
	}
	content, err := inv.host.readFile(path)
	if err != nil {
		return err
	}
	return inv.addNamed(inv.host.identify(path), content)
}

// AddText reads a configuration that is in no file.
func (inv *Inventory) AddText(name string, scope model.ConfigScope, content string) error {
	if len(content) > limits.ConfigBytes {
		return fmt.Errorf("the configuration is larger than the limit of %d MB", limits.ConfigBytes>>20)
	}
	return inv.addNamed(fileSource{Scope: scope, title: name}, &text.File{Text: content})
}

// addNamed adds a file that the user named. It fails if the file lists no servers, so that a wrong path is not reported clean.
func (inv *Inventory) addNamed(source fileSource, content *text.File) error {
	source.named = true
	f, err := parseFile(source, content)
	switch {
	case err != nil:
		return err
	case !f.recognised && describesSavedServer(f.root):
		return fmt.Errorf("%s: describes a server's tools, not a client's configuration; scan it with -static", f.Name)
	case !f.recognised && (f.client == nil || !f.root.Present()):
		return fmt.Errorf("%s: %w", f.Name, errNoEntries)
	case len(f.entries) == 0 && len(f.gaps) > 0:
		return errors.New(f.gaps[0].Detail)
	}
	inv.Files = append(inv.Files, f)
	inv.addSources(f.links)
	return nil
}

func describesSavedServer(root document.Value) bool {
	return root.Get("tools").Kind() == document.Array || root.Get("result").Present() || root.Get("schemaVersion").Present()
}

// Discover reads all that this machine's clients would, here and in the projects that they remember.
func (inv *Inventory) Discover() {
	search := newSearch(inv.host)
	search.machine()
	inv.addFound(search)

	search = newSearch(inv.host)
	for _, f := range inv.Files {
		for dir := range f.projects() {
			search.project(dir, false)
		}
	}
	inv.addFound(search)
	inv.markIdlePlugins()
	inv.addGatewayServers()
}

// projects yields the folders that a user's own file has settings for.
func (f *file) projects() iter.Seq2[string, document.Value] {
	return func(yield func(string, document.Value) bool) {
		for dir, settings := range f.root.Get("projects").Members() {
			if f.Scope != model.ScopeProject && f.Scope != model.ScopePlugin && filepath.IsAbs(dir) &&
				!yield(filepath.Clean(dir), settings) {
				return
			}
		}
	}
}

func (inv *Inventory) addFound(search *search) {
	inv.Gaps = append(inv.Gaps, search.gaps...)
	inv.addSources(search.found)
	lists := make([]bool, len(search.strays))
	model.InParallel(len(lists), runtime.GOMAXPROCS(0), func(i int) { lists[i] = search.strays[i].plainlyListsServers(inv.host) })
	for i, source := range search.strays {
		if lists[i] {
			inv.addSources([]fileSource{source})
		}
	}
}

// addSources reads files side by side, and then those that they point at. What cannot be read is a gap.
func (inv *Inventory) addSources(sources []fileSource) {
	if len(sources) == 0 {
		return
	}
	sources = slices.DeleteFunc(slices.Clone(sources), func(source fileSource) bool {
		return source.searched != "" && inv.host.Exclude.Covers(source.searched, source.path) || !inv.isNew(source.path)
	})
	parsed, faults := make([]*file, len(sources)), make([]error, len(sources))
	model.InParallel(len(sources), runtime.GOMAXPROCS(0), func(i int) {
		var content *text.File
		if content, faults[i] = inv.host.readFile(sources[i].path); faults[i] == nil {
			parsed[i], faults[i] = parseFile(sources[i], content)
		}
	})
	var linked []fileSource
	for i, f := range parsed {
		if faults[i] != nil {
			inv.Gaps = append(inv.Gaps, unreadable(sources[i].path, faults[i]))
			inv.unread = append(inv.unread, &file{fileSource: sources[i]})
			continue
		}
		linked = append(linked, f.links...)
		if isIncidental := f.isSubagent() || filepath.Base(f.path) == geminiInstallRecord; f.recognised || !isIncidental {
			inv.Files = append(inv.Files, f)
		}
	}
	inv.addSources(linked)
}

// realPath resolves links in the folder only: one file that is linked into two clients' places counts for both.
func (inv *Inventory) realPath(path string) string {
	path = inv.host.absolute(path)
	if dir, err := inv.host.Tree().Resolve(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// isNew reports whether a file is yet to be read, and notes that it now is.
func (inv *Inventory) isNew(path string) bool {
	path = inv.realPath(path)
	seen := inv.read[path]
	inv.read[path] = true
	return !seen
}

// Finish returns the entries, each with its label and its audiences, and all gaps.
func (inv *Inventory) Finish() ([]*Entry, []model.Gap, error) {
	var entries []*Entry
	gaps := inv.Gaps
	for _, f := range inv.Files {
		f.applySettings(inv.host)
		entries, gaps = append(entries, f.entries...), append(gaps, f.gaps...)
	}
	if len(entries) > limits.ConfigEntries {
		return nil, nil, fmt.Errorf("more than the limit of %d servers; scan the files in several runs", limits.ConfigEntries)
	}
	for _, e := range entries {
		e.fitTo(inv.host)
		if e.IsExample() {
			e.Unused = "no client is known to read this file; to inspect its servers, give it to -config"
		}
	}
	applyProjectChoices(inv.Files)
	inv.label(entries)
	return entries, WithoutRepeats(gaps), inv.assignAudiences(entries)
}

// WithoutRepeats keeps the first of equal items. It overwrites list.
func WithoutRepeats[T comparable](list []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(list, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// label gives each entry a unique label: its name, followed where needed by its file, its project or a number.
func (inv *Inventory) label(entries []*Entry) {
	claims, taken := map[string]int{}, map[string]int{}
	for _, e := range entries {
		if e.variant == "" && !e.File.stray { // an example must not rename the entry that it is a copy of
			claims[e.Name]++
		}
	}
	for _, e := range entries {
		e.Label = e.Name
		if claims[e.Name] > 1 || e.Name == "" || e.File.stray {
			where := inv.fileName(e.File)
			if e.project != e.File.project {
				where += " for " + inv.host.shorten(e.project)
			}
			e.Label += " (" + where + ")"
		}
		if e.variant != "" {
			e.Label += " (" + e.variant + ")"
		}
		for base := e.Label; taken[e.Label] > 0; taken[base]++ {
			e.Label = fmt.Sprintf("%s #%d", base, taken[base]+1)
		}
		taken[e.Label]++
	}
}

func (inv *Inventory) fileName(f *file) string {
	if f.path == "" {
		return f.Name
	}
	return inv.host.shorten(f.path)
}

// assignAudiences works out which servers meet in one agent. A client sees the
// user's servers together with those of one project, which replace any of the
// same name. A file outside every client's paths counts as a separate agent, and a
// draft as part of all agents.
func (inv *Inventory) assignAudiences(entries []*Entry) error {
	agentsOf := func(e *Entry) []string {
		if len(e.File.readers) == 0 {
			return []string{inv.fileName(e.File)}
		}
		return e.File.readers
	}
	namesIn := map[string]map[string]map[string]bool{} // by agent, then audience
	for _, e := range entries {
		if e.project == "" {
			continue
		}
		for _, agent := range agentsOf(e) {
			audience := agent + " in " + inv.host.shorten(e.project)
			if e.project == inv.host.WorkDir {
				audience = agent + " in this project"
			}
			if namesIn[agent] == nil {
				namesIn[agent] = map[string]map[string]bool{}
			}
			if namesIn[agent][audience] == nil {
				namesIn[agent][audience] = map[string]bool{}
			}
			namesIn[agent][audience][e.Name] = namesIn[agent][audience][e.Name] || !e.Disabled
			e.Audiences = append(e.Audiences, audience)
		}
	}
	pairs := 0
	for _, e := range entries {
		if e.project != "" || e.File.Scope == model.ScopeDraft {
			continue
		}
		for _, agent := range agentsOf(e) {
			pairs += len(namesIn[agent])
			if pairs > limits.AudiencePairs {
				return fmt.Errorf("%s: its servers and projects make more than the limit of %d pairs", e.File.Name,
					limits.AudiencePairs)
			}
			e.Audiences = append(e.Audiences, agent)
			for _, audience := range slices.Sorted(maps.Keys(namesIn[agent])) {
				if !namesIn[agent][audience][e.Name] {
					e.Audiences = append(e.Audiences, audience)
				}
			}
		}
	}
	return nil
}

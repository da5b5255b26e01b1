package main

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A configInventory is every entry of the files that a scan was pointed at.
type configInventory struct {
	host  configHost
	files []*configFile
	gaps  []gap
	read  map[string]bool // real paths
}

func newConfigInventory(host configHost) *configInventory {
	return &configInventory{host: host, read: map[string]bool{}}
}

// addPath reads a file that the user named, or the project files below a folder.
func (inv *configInventory) addPath(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fileError(path, err)
	case info.IsDir():
		search := newConfigSearch(inv.host)
		search.project(inv.host.absolute(path), true)
		inv.addFound(search)
		return nil
	case info.Mode()&os.ModeNamedPipe != 0: // as in -config <(jq …)
		text, err := readTextFile(path)
		if err != nil {
			return err
		}
		return inv.addNamed(inv.host.identify(path), text)
	case !inv.isNew(path):
		return nil
	}
	text, err := readConfigText(path)
	if err != nil {
		return err
	}
	return inv.addNamed(inv.host.identify(path), text)
}

// addText reads a configuration that is in no file.
func (inv *configInventory) addText(name string, scope configScope, text string) error {
	if len(text) > maxConfigBytes {
		return fmt.Errorf("the configuration is larger than the limit of %d MB", maxConfigBytes>>20)
	}
	return inv.addNamed(configSource{scope: scope, title: name}, &textFile{text: text})
}

// addNamed insists on a list of servers: a wrong file must not pass for a clean one.
func (inv *configInventory) addNamed(source configSource, text *textFile) error {
	f, err := parseConfigFile(source, text)
	switch {
	case err != nil:
		return err
	case !f.recognised && describesSavedServer(f.root):
		return fmt.Errorf("%s: describes a server's tools, not a client's configuration; scan it with -static", f.name)
	case !f.recognised && (f.client == nil || !f.root.present()):
		return fmt.Errorf("%s: %w", f.name, errNoEntries)
	case len(f.entries) == 0 && len(f.gaps) > 0:
		return errors.New(f.gaps[0].Detail)
	}
	inv.files = append(inv.files, f)
	return nil
}

func describesSavedServer(root jsonValue) bool {
	return root.get("tools").kind() == jsonArray || root.get("result").present() || root.get("schemaVersion").present()
}

// discover reads all that this machine's clients would, here and in the projects that they remember.
func (inv *configInventory) discover() {
	search := newConfigSearch(inv.host)
	search.machine()
	inv.addFound(search)

	search = newConfigSearch(inv.host)
	for _, f := range inv.files {
		for dir := range f.projects() {
			search.project(dir, false)
		}
	}
	inv.addFound(search)
}

// projects yields the folders that a user's own file has settings for.
func (f *configFile) projects() iter.Seq2[string, jsonValue] {
	return func(yield func(string, jsonValue) bool) {
		for dir, settings := range f.root.get("projects").members() {
			if f.scope != scopeProject && f.scope != scopePlugin && filepath.IsAbs(dir) && !yield(filepath.Clean(dir), settings) {
				return
			}
		}
	}
}

func (inv *configInventory) addFound(search *configSearch) {
	inv.gaps = append(inv.gaps, search.gaps...)
	for _, source := range search.found {
		if !inv.isNew(source.path) {
			continue
		}
		text, err := readConfigText(source.path)
		var f *configFile
		if err == nil {
			f, err = parseConfigFile(source, text)
		}
		if err != nil {
			inv.gaps = append(inv.gaps, gap{gapUnreadable, displayPath(source.path), err.Error()})
		} else {
			inv.files = append(inv.files, f)
		}
	}
}

// isNew resolves links in the folder only: one file that is linked into two clients' places counts for both.
func (inv *configInventory) isNew(path string) bool {
	path = inv.host.absolute(path)
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	seen := inv.read[path]
	inv.read[path] = true
	return !seen
}

// finish returns the entries, each with its label and its audiences, and all gaps.
func (inv *configInventory) finish() ([]*configEntry, []gap, error) {
	var entries []*configEntry
	gaps := inv.gaps
	for _, f := range inv.files {
		f.applySettings()
		entries, gaps = append(entries, f.entries...), append(gaps, f.gaps...)
	}
	if len(entries) > maxConfigEntries {
		return nil, nil, fmt.Errorf("more than the limit of %d servers; scan the files in several runs", maxConfigEntries)
	}
	applyProjectChoices(inv.files)
	inv.label(entries)
	return entries, withoutRepeats(gaps), inv.assignAudiences(entries)
}

func withoutRepeats[T comparable](list []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(list, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// label tells entries of the same name apart by their file, and by their project or a number if need be.
func (inv *configInventory) label(entries []*configEntry) {
	claims, taken := map[string]int{}, map[string]int{}
	for _, e := range entries {
		claims[e.name]++
	}
	for _, e := range entries {
		if e.label = e.name; claims[e.name] > 1 || e.name == "" {
			where := inv.fileName(e.file)
			if e.project != e.file.project {
				where += " for " + inv.host.shorten(e.project)
			}
			e.label += " (" + where + ")"
		}
		for base := e.label; taken[e.label] > 0; taken[base]++ {
			e.label = fmt.Sprintf("%s #%d", base, taken[base]+1)
		}
		taken[e.label]++
	}
}

func (inv *configInventory) fileName(f *configFile) string {
	if f.path == "" {
		return f.name
	}
	return inv.host.shorten(f.path)
}

// assignAudiences works out which servers meet in one agent. A client sees the
// user's servers together with those of one project, which replace any of the
// same name. A file that is in no client's place is an agent of its own, and a
// draft may end up in any.
func (inv *configInventory) assignAudiences(entries []*configEntry) error {
	agentsOf := func(e *configEntry) []string {
		if len(e.file.readers) == 0 {
			return []string{inv.fileName(e.file)}
		}
		return e.file.readers
	}
	namesIn := map[string]map[string]map[string]bool{} // by agent, then audience
	for _, e := range entries {
		if e.project == "" {
			continue
		}
		for _, agent := range agentsOf(e) {
			audience := agent + " in " + inv.host.shorten(e.project)
			if e.project == inv.host.workDir {
				audience = agent + " in this project"
			}
			if namesIn[agent] == nil {
				namesIn[agent] = map[string]map[string]bool{}
			}
			if namesIn[agent][audience] == nil {
				namesIn[agent][audience] = map[string]bool{}
			}
			namesIn[agent][audience][e.name] = namesIn[agent][audience][e.name] || !e.disabled
			e.audiences = append(e.audiences, audience)
		}
	}
	pairs := 0
	for _, e := range entries {
		if e.project != "" || e.file.scope == scopeDraft {
			continue
		}
		for _, agent := range agentsOf(e) {
			if pairs += len(namesIn[agent]); pairs > maxAudiencePairs {
				return fmt.Errorf("%s: its servers and projects make more than the limit of %d pairs", e.file.name, maxAudiencePairs)
			}
			e.audiences = append(e.audiences, agent)
			for _, audience := range slices.Sorted(maps.Keys(namesIn[agent])) {
				if !namesIn[agent][audience][e.name] {
					e.audiences = append(e.audiences, audience)
				}
			}
		}
	}
	return nil
}

// Walks a project, and keeps track of whose folder it is in.

package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// An owner says what the files of a folder belong to. A subfolder inherits it.
type owner struct {
	root   string // of the project or plugin whose client may load them; empty if they are ordinary files of a project
	client string
	skill  bool // a skill records them
	// installed is the folder of installed packages that they are in, which is recorded as a whole.
	installed string
	// sharedRoot marks the root of a repository that is a plugin besides being a project: see enterPlugin.
	sharedRoot, onlyComponents bool
}

func (w owner) recordsAll() bool { return w.root != "" || w.skill }

// A projectWalk finds the items in one tree.
type projectWalk struct {
	*Search
	tree   *fileTree
	deep   bool // otherwise only the clients' folders at the root are entered
	owners map[string]owner
}

// walk adds the items in and below the root of a tree.
func (s *Search) walk(o *fileTree, deep bool) {
	s.trees = append(s.trees, o)
	w := &projectWalk{Search: s, tree: o, deep: deep, owners: map[string]owner{}}
	if client, ok := clientOfFolder(o.root); ok && o.scope == model.ScopeProject {
		w.owners[o.root] = owner{root: path.Dir(o.root), client: client}
	}
	s.eachFolder(o, o.root, w.enter, w.visit)
}

// eachFolder walks a tree within the limit for one scan.
func (s *Search) eachFolder(o *fileTree, root string, enter func(string, fs.DirEntry, bool) bool, visit func(files.Folder)) {
	for folder := range (files.Walker{List: o.list, Enter: enter}).Walk(root) {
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
		visit(folder)
	}
}

// eachFile visits all files below a folder that a client loads.
func (s *Search) eachFile(o *fileTree, root string, visit func(file string)) {
	enter := func(folder string, entry fs.DirEntry, _ bool) bool {
		return entry.IsDir() && !o.isRepositoryData(folder) || files.IsLink(entry) && o.isFolder(folder) && s.follows(o, folder, true)
	}
	s.eachFolder(o, root, enter, func(folder files.Folder) {
		for _, entry := range folder.Entries {
			if file := folder.PathOf(entry); !o.leadsToFolder(file, entry) {
				visit(file)
			}
		}
	})
}

// enter decides whether to search a subfolder, and who owns it.
func (w *projectWalk) enter(folder string, entry fs.DirEntry, _ bool) bool {
	o, parent, name := w.tree, path.Dir(folder), entry.Name()
	own := w.owners[parent]
	client, isClients := clientOfFolder(folder)
	switch {
	case !o.leadsToFolder(folder, entry), o.isRepositoryData(folder):
		return false
	case o.trusted && o.scope == model.ScopeProject && parent == w.host.Home():
		return false // there, the clients' folders are the user's own, and hold their caches and history
	case !w.deep && parent == o.root && !isClients && !sharedFolders.Has(name):
		return false
	case own.sharedRoot && !isPluginPart(name, own.onlyComponents):
		own = owner{}
	}
	own.sharedRoot = false
	if isClients && own.installed == "" {
		own.client, own.root = client, strings.TrimSuffix(parent, "/.github")
	}
	isLoaded := own.recordsAll() || o.scope != model.ScopeProject || sharedFolders.Has(name) || sharedFolders.Has(path.Base(parent))
	switch {
	case !own.recordsAll() && config.NotProjects.Covers(o.list, folder) && !o.isSkill(folder):
		return false
	case files.IsLink(entry) && !w.follows(o, folder, isLoaded):
		return false
	case own.installed == "" && files.Installed.Covers(o.list, folder) && !o.isSkill(folder):
		if own.skill {
			return false
		}
		own.installed = folder
		w.addOther(own, folder)
	}
	if own != (owner{}) {
		w.owners[folder] = own
	}
	return true
}

// visit adds the items of one folder.
func (w *projectWalk) visit(folder files.Folder) {
	o, own := w.tree, w.owners[folder.Path]
	if own.installed == "" || strings.Contains(own.installed, "/skills/") {
		own = w.refineOwner(own, folder)
	}
	candidates := placesIn(folder.Path, w.isPlugin)
	if own.installed != "" { // the packages' own agent files are loaded by nobody
		candidates = slices.DeleteFunc(candidates, func(p placeInFolder) bool { return isBelow(own.installed, p.root) })
	}
	for _, entry := range folder.Entries {
		if entry.IsDir() {
			continue
		}
		p, isKnown := placeOf(candidates, entry.Name())
		isSkill := own.skill && strings.EqualFold(entry.Name(), skillFile)
		isOther := own.root != "" && !own.skill && own.installed == "" && !own.onlyComponents
		if !isKnown && !isSkill && !isOther {
			continue
		}
		switch file := folder.PathOf(entry); {
		case o.leadsToFolder(file, entry):
		case isSkill:
			w.addSkill(o, file)
		case isKnown:
			place := *p.agentPlace
			place.afterVersion2 = place.afterVersion2 || p.inPlugin && w.withoutManifest[p.root]
			w.add(o, &place, file, p.root)
			if isOther && p.schema.isShared() {
				w.addOther(own, file)
			}
		case !o.isLeftover(file):
			w.addOther(own, file)
		}
	}
}

// pluginSigns are the names, besides those like .claude-plugin, under which a folder can have a manifest or a marketplace.
const pluginSigns text.WordList = ".github .agents .plugin plugin.json marketplace.json gemini-extension.json"

// refineOwner looks at what a folder holds, which can make it a skill, a plugin or a project of its own.
func (w *projectWalk) refineOwner(own owner, folder files.Folder) owner {
	inherited := own
	own.onlyComponents = false
	mayBePlugin := w.plugins[folder.Path]
	for _, entry := range folder.Entries {
		switch name := entry.Name(); {
		case name == ".git" && path.Base(path.Dir(folder.Path)) == "worktrees":
			own = owner{} // a checkout that a client has made for itself; git commits nothing named .git
		case strings.EqualFold(name, skillFile) && !entry.IsDir():
			own.skill = true
		case strings.HasSuffix(name, "-plugin") || pluginSigns.Has(name):
			mayBePlugin = true
		}
	}
	if w.tree.whole && folder.Path == w.tree.root && !own.skill && holdsPluginParts(w.tree) {
		mayBePlugin = true
		w.notePlugin(folder.Path)
	}
	if mayBePlugin {
		w.findPlugins(w.tree, folder.Path)
		if w.isPlugin(folder.Path) {
			own = w.enterPlugin(own, folder)
		}
	}
	if own != inherited {
		w.owners[folder.Path] = own
	}
	return own
}

// enterPlugin makes a plugin the owner of its folder. Many repositories are a plugin at their root and a program
// besides. Of such a one, only the folders that clients load count, or every commit would be a change to the plugin.
func (w *projectWalk) enterPlugin(own owner, folder files.Folder) owner {
	const manifests text.WordList = `package.json pyproject.toml setup.py go.mod Cargo.toml pom.xml build.gradle
		build.gradle.kts Gemfile composer.json CMakeLists.txt Package.swift mix.exs pubspec.yaml deno.json`
	if own.root == "" && folder.Path == w.tree.root && !w.tree.whole {
		own.sharedRoot = true
		own.onlyComponents = slices.ContainsFunc(folder.Entries, func(e fs.DirEntry) bool { return manifests.Has(e.Name()) })
	}
	own.root = folder.Path
	return own
}

// isPluginPart reports whether a folder at the root of a repository belongs to the plugin that is there.
func isPluginPart(name string, onlyComponents bool) bool {
	const components text.WordList = "skills commands agents hooks bin monitors output-styles workflows themes rules policies"
	return components.Has(name) || !onlyComponents && name[0] != '.'
}

// addOther records a file whose use is not known, or a folder of installed packages.
func (w *projectWalk) addOther(own owner, name string) {
	if w.tree.scope == model.ScopeProject || own.installed == "" {
		w.add(w.tree, &agentPlace{kind: model.AgentOther, client: own.client, afterVersion2: true}, name, own.root)
	}
}

var errLinkOutside = errors.New("a link that leads out of the project, which was not followed")

// follows reports whether to search a link to a folder. isLoaded means that a client would follow it.
func (s *Search) follows(o *fileTree, link string, isLoaded bool) bool {
	real := o.resolve(link)
	for above := path.Dir(link); ; above = path.Dir(above) {
		if isBelow(real, o.resolve(above)) {
			if isLoaded {
				s.addLink(o, link)
			}
			return false // a cycle
		} else if above == o.root || above == path.Dir(above) {
			break
		}
	}
	inside := o.scope != model.ScopeProject || isBelow(o.real, real)
	isHidden := func(part string) bool { return config.NotProjects.Covers(o.list, part) }
	switch {
	case s.entered[real] == limits.LinksToFolder:
		s.Gaps = append(s.Gaps, o.gapAt(link, fmt.Errorf("more than the limit of %d links lead to one folder", limits.LinksToFolder)))
		s.addLink(o, link)
	case o.isSkill(link), inside && (isLoaded || slices.ContainsFunc(strings.Split(nameBelow(o.real, real), "/"), isHidden)):
		s.entered[real]++ // installers link skills into each client's folder
		return true
	case isLoaded:
		s.Gaps = append(s.Gaps, o.gapAt(link, errLinkOutside))
		s.addLink(o, link)
	}
	return false
}

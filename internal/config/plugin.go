// Follows plugins and extensions to the files that list their servers, and tells which of them are in use.

package config

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
)

// geminiInstallRecord is all that a linked extension leaves in Gemini CLI's own folder.
const geminiInstallRecord = ".gemini-extension-install.json"

// AddPlugin reads the files in which a plugin lists its servers, as those of a project: it is not installed yet.
func (inv *Inventory) AddPlugin(root string) {
	search, root := newSearch(inv.host), filepath.FromSlash(root)
	for _, known := range pluginFiles {
		source := fileSource{client: clientNamed(known.client), Scope: model.ScopeProject, project: root, searched: root}
		source.readers = []string{known.client}
		search.match(source, root, strings.Split(known.name, "/"))
	}
	inv.addFound(search)
}

// pluginFiles are the files of a plugin that can list servers.
var pluginFiles = []struct{ name, client string }{
	{".mcp.json", clientClaudeCode}, {".claude-plugin/plugin.json", clientClaudeCode},
	{".claude-plugin/marketplace.json", clientClaudeCode}, {".codex-plugin/plugin.json", clientCodex},
	{".cursor-plugin/plugin.json", "Cursor"}, {"mcp.json", "Cursor"}, {".github/plugin/plugin.json", "Copilot CLI"},
	{"gemini-extension.json", clientGemini}, {"plugin.json", "Copilot CLI"}, {".plugin/plugin.json", "Copilot CLI"},
}

// pluginFolder is the folder of the plugin that a file belongs to.
func (s fileSource) pluginFolder() string {
	dir := filepath.Dir(s.path)
	if name := filepath.Base(dir); strings.HasPrefix(name, ".") && strings.HasSuffix(name, "plugin") {
		dir = filepath.Dir(dir) // as .claude-plugin
	}
	return cmp.Or(s.namedBy, dir)
}

// isPluginManifest reports whether "mcpServers" may name other files.
func (f *file) isPluginManifest() bool { return filepath.Base(f.path) == "plugin.json" }

// ListedPluginFolder returns the folder of a marketplace's entry, if it is below root, where the marketplace is.
// Both paths have slashes.
func ListedPluginFolder(root string, marketplace, entry document.Value) (string, bool) {
	source := cmp.Or(entry.Get("source").Str(), entry.Get("source", "path").Str())
	if !strings.HasPrefix(source, ".") {
		source = path.Join(marketplace.Get("metadata", "pluginRoot").Str(), source)
	}
	isRemote := entry.Get("source", "url").Present() || entry.Get("source", "repo").Present() || entry.Get("source", "package").Present()
	if isRemote || !filepath.IsLocal(source) {
		return "", false
	}
	return path.Join(root, source), true
}

// addMarketplaceServers reads the servers that a marketplace's entries add to their plugins.
func (f *file) addMarketplaceServers() {
	f.stray = true // so that they do not rename a plugin's own entries
	for _, entry := range (word{Value: f.root}).member("plugins").items() {
		if servers := entry.member("mcpServers"); servers.Value.Present() {
			folder, _ := ListedPluginFolder(filepath.ToSlash(f.pluginFolder()), f.root, entry.Value)
			f.addPluginServers(servers, cmp.Or(filepath.FromSlash(folder), f.pluginFolder()))
		}
	}
}

// addPluginServers reads a manifest's "mcpServers": a map, the path of a file that holds one, or a list of either.
func (f *file) addPluginServers(servers word, folder string) {
	f.recognised = true
	for _, item := range append(servers.items(), servers) {
		switch item.Value.Kind() {
		case document.String:
			f.followPluginPath(item, folder)
		case document.Array:
		default:
			f.addTable(item.Value, item.Location, "", f.project)
		}
	}
}

func (f *file) followPluginPath(named word, folder string) {
	path := filepath.FromSlash(strings.TrimPrefix(named.Written, "${CLAUDE_PLUGIN_ROOT}/"))
	isBundle := strings.HasSuffix(path, ".mcpb") || strings.HasSuffix(path, ".dxt")
	if isBundle || strings.Contains(named.Written, "://") || !filepath.IsLocal(path) {
		f.gaps = append(f.gaps, model.Gap{
			Reason: model.GapUnsupported, Location: f.Name,
			Detail: fmt.Sprintf("%s: its servers are in a bundle or outside the plugin; give their file to -config",
				named.Value.Position()),
		})
		return
	}
	source := f.fileSource
	source.namedBy, source.path = folder, filepath.Join(folder, path)
	f.links = append(f.links, source)
}

// followLinkedExtension finds the manifest of an extension that "gemini extensions link" left where it was.
func (f *file) followLinkedExtension() {
	if folder := f.root.Get("source").Str(); f.root.Get("type").Str() == "link" && filepath.IsAbs(folder) {
		source := f.fileSource
		source.path = filepath.Join(folder, "gemini-extension.json")
		f.links = append(f.links, source)
	}
}

// addDesktopExtension reads the manifest of an .mcpb bundle.
func (f *file) addDesktopExtension() {
	manifest, first := word{Value: f.root}, len(f.entries)
	name, server := f.root.Get("name").Str(), manifest.member("server")
	if entry := server.member("mcp_config"); entry.Value.Present() {
		f.addEntry(name, entry.Location, entry.Value, entry.Value.KeyPosition(), "", f.project)
	} else {
		f.recognised = true
		e := f.newEntry(name, server, server.Value.KeyPosition())
		e.Elsewhere = "the desktop application works out this extension's command"
		f.entries = append(f.entries, e)
	}
	for _, e := range f.entries[first:] {
		e.userConfig = f.root.Get("user_config")
		if e.variant != "" {
			continue
		}
		for _, item := range slices.Concat(manifest.member("tools").items(), manifest.member("prompts").items()) {
			e.Declared = append(e.Declared, model.Passage{Location: model.At("manifest." + item.Location), Value: item.Value})
		}
	}
}

// pluginStates is what the clients' records say of their plugins. A record that cannot be read turns nothing off.
type pluginStates struct {
	host      Host
	installed document.Value   // Claude Code's installed_plugins.json
	settings  []document.Value // Claude Code's: the user's first, then those of each known project
	codex     []document.Value // every config.toml
	gemini    document.Value   // extension-enablement.json
}

// peek returns the first document of a file, or nothing.
func (h Host) peek(folder string, names ...string) document.Value {
	if folder == "" {
		return document.Value{}
	}
	content, err := h.readFile(filepath.Join(append([]string{folder}, names...)...))
	if err != nil {
		return document.Value{}
	}
	documents, _, _ := parseSyntax(content)
	return append(documents, document.Value{})[0]
}

func (inv *Inventory) readPluginStates() pluginStates {
	h := inv.host
	p := pluginStates{
		host:      h,
		installed: h.peek(h.folder("CLAUDE"), "plugins", "installed_plugins.json").Get("plugins"),
		settings:  []document.Value{h.peek(h.folder("CLAUDE"), "settings.json")},
		gemini:    h.peek(cmp.Or(h.Env.Get("GEMINI_CLI_HOME"), h.home()), ".gemini", "extensions", "extension-enablement.json"),
	}
	projects := append(foldersUpToRepository(h.WorkDir), h.WorkDir)
	for _, f := range inv.Files {
		for dir := range f.projects() {
			projects = append(projects, dir)
		}
		if f.client == clientNamed(clientCodex) && f.Scope != model.ScopePlugin {
			p.codex = append(p.codex, f.root)
		}
	}
	for _, dir := range WithoutRepeats(projects) {
		p.settings = append(p.settings, h.peek(dir, ".claude", "settings.json"), h.peek(dir, ".claude", "settings.local.json"))
	}
	return p
}

// markIdlePlugins turns off the servers of plugins that are disabled, and of versions that are left over in a cache.
func (inv *Inventory) markIdlePlugins() {
	states := sync.OnceValue(inv.readPluginStates)
	for _, f := range inv.Files {
		if f.Scope != model.ScopePlugin || len(f.entries) == 0 {
			continue
		}
		if why := states().whyIdle(f); why != "" {
			for _, e := range f.entries {
				e.Disabled, e.Unused = true, why
			}
		}
	}
}

func (p pluginStates) whyIdle(f *file) string {
	// A cached plugin lies in cache/MARKET/NAME/VERSION, and is known as NAME@MARKET.
	folder := f.pluginFolder()
	named := filepath.Dir(folder)
	id := filepath.Base(named) + "@" + filepath.Base(filepath.Dir(named))
	if filepath.Base(named) == "skills" && filepath.Dir(named) == p.host.absolute(p.host.folder("CLAUDE")) {
		id = cmp.Or(p.host.peek(folder, ".claude-plugin", "plugin.json").Get("name").Str(), filepath.Base(folder)) + "@skills-dir"
	}
	var isOff bool
	switch f.client.name {
	case clientClaudeCode:
		if p.isStale(id, folder) {
			return "this version of the plugin is left over in the cache, and no longer installed"
		}
		isOff = p.settings[0].Get("enabledPlugins", id).IsFalse() && isOffInAll(p.settings, "enabledPlugins", id)
	case clientCodex:
		isOff = isOffInAll(p.codex, "plugins", id, "enabled")
	case clientGemini:
		isOff = p.isExtensionOff(f.root.Get("name").Str())
	}
	if isOff {
		return "its plugin is disabled"
	}
	return ""
}

// isOffInAll reports whether a setting is false somewhere, and nothing else anywhere.
func isOffInAll(files []document.Value, keys ...string) bool {
	isOff := false
	for _, settings := range files {
		setting := settings.Get(keys...)
		if setting.Present() && !setting.IsFalse() {
			return false
		}
		isOff = isOff || setting.IsFalse()
	}
	return isOff
}

// isStale reports whether a cached plugin version is no longer installed. Claude Code's list of installed plugins
// comes first, since a plugin could ship its own .orphaned_at file.
func (p pluginStates) isStale(id, folder string) bool {
	installs := word{Value: p.installed}.member(id)
	listed := false
	for _, install := range append(installs.items(), installs) { // a list, or one object in older files
		path := install.member("installPath").Written
		if path != "" && filepath.Base(plainPath(path)) == filepath.Base(folder) {
			return false
		}
		listed = listed || path != ""
	}
	_, err := os.Lstat(filepath.Join(folder, ".orphaned_at"))
	return listed || err == nil && !strings.HasSuffix(id, "@skills-dir")
}

// isExtensionOff reports whether the work is in the home folder, for all of which an extension is off, and no rule
// enables it elsewhere.
func (p pluginStates) isExtensionOff(name string) bool {
	rules := p.gemini.Get(name, "overrides").Strings()
	home := strings.Trim(filepath.ToSlash(p.host.home()), "/")
	return slices.Contains(rules, "!/"+home+"/*") && files.IsWithin(p.host.home(), p.host.WorkDir) &&
		!slices.ContainsFunc(rules, func(rule string) bool { return !strings.HasPrefix(rule, "!") })
}

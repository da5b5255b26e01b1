// Recognises plugins, and follows a manifest or a marketplace's entry to the files that it names.

package agent

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/command"
	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

func (s *Search) isPlugin(folder string) bool {
	is, known := s.plugins[folder]
	if !known {
		entries, _ := s.host.Files.List(folder) // the walk has listed it, which spares most folders any further look
		is = slices.ContainsFunc(pluginManifestPaths(), func(manifest string) bool {
			first, _, _ := strings.Cut(manifest, "/")
			if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == first }) {
				return false
			}
			_, err := s.host.Files.Stat(path.Join(folder, manifest))
			return err == nil
		})
		s.plugins[folder] = is
	}
	return is
}

var pluginManifestPaths = sync.OnceValue(func() []string { return splitPaths(pluginManifests) })

// notePlugin makes a folder a plugin, whether or not it has a manifest.
func (s *Search) notePlugin(folder string) {
	if !s.isPlugin(folder) {
		s.plugins[folder], s.withoutManifest[folder] = true, true
	}
}

// holdsPluginParts reports whether the root of a tree has files that only a plugin has. Its manifest is optional.
func holdsPluginParts(o *fileTree) bool {
	return slices.ContainsFunc([]string{".mcp.json", ".lsp.json", "hooks/hooks.json", "monitors/monitors.json"}, func(name string) bool {
		return o.isFile(o.root + "/" + name)
	})
}

// peek parses a file that may not be there. Its faults are reported if it becomes an item.
func (o *fileTree) peek(file string) document.Value {
	content, err := o.read(file)
	if err != nil {
		return document.Value{}
	}
	plain, _ := asText(content)
	root, _ := config.ParseSettings(&text.File{Name: file, Text: plain})
	return root
}

// findPlugins notes the folders that a marketplace in root lists, and root itself if it has one of openManifests.
func (s *Search) findPlugins(o *fileTree, root string) {
	for _, name := range splitPaths(openManifests) {
		if file := path.Join(root, name); o.isFile(file) && (name[0] == '.' || isAgentPlugin(o, root, o.peek(file))) {
			s.notePlugin(root)
		}
	}
	for _, name := range splitPaths(marketplaces + "," + openMarketplaces) {
		file := path.Join(root, name)
		listing := o.peek(file)
		if slices.Contains(splitPaths(openMarketplaces), name) {
			if !listing.Get("owner").Present() || !listing.Get("plugins").Present() {
				continue
			}
			s.add(o, &agentPlace{kind: model.AgentSetting, schema: marketplace, afterVersion2: true}, file, root)
		}
		for _, entry := range listing.Get("plugins").Items() {
			if folder, ok := config.ListedPluginFolder(root, listing, entry); ok {
				s.notePlugin(folder)
			}
		}
	}
}

// isAgentPlugin tells the plugin.json of an agent's plugin from that of another program, by what it names or lies beside.
func isAgentPlugin(o *fileTree, root string, manifest document.Value) bool {
	const (
		keys  text.WordList = "agents skills hooks mcpServers lspServers"
		parts text.WordList = "agents skills hooks.json hooks/hooks.json .mcp.json mcp.json lsp.json .lsp.json"
	)
	return strings.Contains(manifest.Get("$schema").Str(), "agent-plugins.org") ||
		keys.Any(func(key string) bool { return manifest.Get(key).Present() }) ||
		parts.Any(func(name string) bool { return o.resolve(root+"/"+name) != "" })
}

// pluginParts are the keys under which a manifest names files or folders of its own choice.
var pluginParts = []struct {
	keys  string
	place agentPlace
}{
	{"hooks", agentPlace{kind: model.AgentSetting, schema: pluginSettings}},
	{"commands", agentPlace{kind: model.AgentCommand}},
	{"agents", agentPlace{kind: model.AgentSubagent}},
	{"commands/*/source", agentPlace{kind: model.AgentCommand, afterVersion2: true}},
	{"outputStyles", agentPlace{kind: model.AgentInstructions, afterVersion2: true}},
	{"rules", agentPlace{kind: model.AgentInstructions, afterVersion2: true}},
	{"contextFileName", agentPlace{kind: model.AgentInstructions, afterVersion2: true}},
	{"lspServers", agentPlace{kind: model.AgentSetting, schema: languageServers, afterVersion2: true}},
	{"monitors", agentPlace{kind: model.AgentSetting, schema: monitors, afterVersion2: true}},
	{"experimental/monitors", agentPlace{kind: model.AgentSetting, schema: monitors, afterVersion2: true}},
	{"workflows", agentPlace{kind: model.AgentOther, afterVersion2: true}},
}

// addPluginParts adds the files that a manifest, or a marketplace's entry, names below the plugin's root.
func (s *Search) addPluginParts(file *Item, manifest document.Value, root string) {
	o := file.from
	for _, part := range pluginParts {
		p := part.place
		p.afterVersion2 = p.afterVersion2 || file.AfterVersion2
		for _, name := range stringsAt(manifest, part.keys) {
			named := path.Join(root, command.Path(name))
			switch {
			case !isBelow(root, named): // clients refuse a path that leaves the plugin
			case !o.isFolder(named):
				s.add(o, &p, named, root)
			case p.kind != model.AgentSetting:
				s.eachFile(o, named, func(below string) {
					if isProseName(below) || p.kind == model.AgentOther {
						s.add(o, &p, below, root)
					}
				})
			}
		}
	}
}

// readMarketplace reads each entry as the manifest of the plugin that it lists.
func (s *Search) readMarketplace(file *Item, listing document.Value) {
	for _, entry := range listing.Get("plugins").Items() {
		root, isLocal := config.ListedPluginFolder(file.root, listing, entry)
		listed := *file
		listed.root = cmp.Or(root, file.root)
		s.addHooks(&listed, pluginManifest, entry)
		if isLocal {
			s.addPluginParts(file, entry, root)
		}
	}
}

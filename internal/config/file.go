package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var errNoEntries = errors.New(`lists no MCP servers: expected "mcpServers", "servers", "mcp_servers", "context_servers", "mcp" or "extensions", ` +
	`or one entry with a "command" or a "url"`)

// A configFile is one file's list of servers.
type configFile struct {
	configSource
	name    string // as reports show it
	root    jsonValue
	entries []*configEntry
	gaps    []gap
	// recognised means that the file has a place for servers, even an empty one.
	recognised bool
}

// readConfigText reads a file that a configuration consists of or points at. Since a
// stranger may have chosen the path, it must be a regular file of modest size.
func readConfigText(path string) (*textFile, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, fileError(displayPath(path), err)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", displayPath(path))
	case info.Size() > maxConfigBytes:
		return nil, fmt.Errorf("%s: larger than the limit of %d MB", displayPath(path), maxConfigBytes>>20)
	}
	return readTextFile(path)
}

// parseConfigFile fails only if it can read nothing. What it has to skip is in the file's gaps.
func parseConfigFile(source configSource, text *textFile) (*configFile, error) {
	f := &configFile{configSource: source, name: cmp.Or(text.name, source.title)}
	documents, faults, err := parseConfigSyntax(text)
	if err != nil {
		return nil, f.named(err)
	}
	for _, f.root = range documents {
		f.findEntries()
	}
	switch {
	case len(faults) > 0 && len(f.entries) == 0:
		return nil, f.named(faults[0])
	case f.isOnlyForServers() && !f.recognised && !f.root.isEmpty() && !f.root.get("inputs").present():
		return nil, fmt.Errorf("%s: %w", f.name, errNoEntries)
	}
	for _, fault := range faults {
		f.gaps = append(f.gaps, gap{gapMalformed, f.name, f.named(fault).Error()})
		f.markDamaged(fault)
	}
	return f, nil
}

// isOnlyForServers tells a client's mcp.json from its settings, which need not mention any server.
func (f *configFile) isOnlyForServers() bool {
	return f.client != nil && (strings.Contains(filepath.Base(f.path), "mcp") || filepath.Base(filepath.Dir(f.path)) == "mcpServers")
}

// named completes an error that starts with a position, if that has no file.
func (f *configFile) named(err error) error {
	if f.path == "" {
		return fmt.Errorf("%s:%w", f.name, err)
	}
	return err
}

var (
	opensLikeTOML = lazyRegexp(`^(\s*#.*\n)*\s*(\[+[\w.'" -]+\]|[\w.-]+\s*=)`)
	opensLikeYAML = lazyRegexp(`^(\s*#.*\n)*\s*(---|[\w-]+:\s)`)
)

// parseConfigSyntax goes by a file's ending, and by its first line if that says nothing.
func parseConfigSyntax(text *textFile) ([]jsonValue, []syntaxFault, error) {
	ending := strings.ToLower(filepath.Ext(text.name))
	undecided := !slices.Contains([]string{".json", ".jsonc", ".toml", ".yaml", ".yml"}, ending)
	switch {
	case ending == ".toml" || undecided && opensLikeTOML().MatchString(text.text):
		root, faults := parseTOMLFile(text)
		return []jsonValue{root}, faults, nil
	case ending == ".yaml" || ending == ".yml" || undecided && opensLikeYAML().MatchString(text.text):
		documents, faults := parseYAMLFile(text)
		return documents, faults, nil
	}
	root, err := parseJSONFile(text, parseJSON)
	if err != nil && strings.TrimSpace(blankComments(text.text)) == "" {
		return nil, nil, nil // editors create their settings so
	}
	return []jsonValue{root}, nil, err
}

// markDamaged keeps the entry that a skipped line may belong to from being started without it.
func (f *configFile) markDamaged(fault syntaxFault) {
	var nearest *configEntry
	for _, e := range f.entries {
		if e.at.Line <= fault.at.Line && (nearest == nil || e.at.Line > nearest.at.Line) {
			nearest = e
		}
	}
	if nearest != nil && nearest.damage == "" {
		nearest.damage = fmt.Sprintf("line %d, which may belong to this entry, could not be read", fault.at.Line)
	}
}

func (f *configFile) findEntries() {
	root := f.root
	for _, table := range serverTables {
		holder, key := root.get(table.keys[:len(table.keys)-1]...), table.keys[len(table.keys)-1]
		for name, servers := range holder.members() { // a key that is there twice hides nothing
			if name == key {
				f.addTable(servers, strings.Join(table.keys, "."), table.client, f.project)
			}
		}
	}
	for dir, project := range root.get("projects").members() {
		if servers := project.get("mcpServers"); servers.present() {
			f.addTable(servers, "projects."+dir+".mcpServers", clientClaudeCode, cmp.Or(f.project, filepath.Clean(dir)))
		}
	}
	// "mcp" is OpenCode's list, but holds options in Gemini CLI and VS Code.
	if servers := root.get("mcp"); listsServers(servers) || servers.present() && f.client == configClientNamed(clientOpenCode) {
		f.addTable(servers, "mcp", clientOpenCode, f.project)
	}
	if servers := root.get("extensions"); listsServers(servers) || servers.get("developer").present() {
		f.addTable(servers, "extensions", clientGoose, f.project)
	}
	if entry := root.get("server", "mcp_config"); entry.present() { // the manifest of a desktop extension
		f.addEntry(root.get("name").str(), "server.mcp_config", entry, entry.keyPosition(), "", f.project)
	}
	if !f.recognised {
		f.findBareEntries()
	}
}

// findBareEntries reads a file that is one draft entry, or a map of entries with nothing around it.
func (f *configFile) findBareEntries() {
	switch {
	case f.client != nil && !f.isOnlyForServers():
	case isDraftEntry(f.root), f.scope == scopeDraft && !listsServers(f.root):
		if f.client == nil {
			f.scope = scopeDraft
		}
		_, base := filepath.Split(f.path)
		stem := strings.TrimSuffix(base, filepath.Ext(base))
		f.addEntry(cmp.Or(f.root.get("name").str(), stem, "draft"), "", f.root, f.root.position(), "", f.project)
	case listsServers(f.root):
		f.addTable(f.root, "", "", f.project)
	}
}

func isDraftEntry(v jsonValue) bool {
	return namesServer(v) && !listsServers(v) || v.get("type").kind() == jsonString && entryTransports[v.get("type").str()] != ""
}

func namesServer(entry jsonValue) bool {
	return firstMember(entry, commandKeys).value.present() || firstMember(entry, urlKeys).value.present()
}

func listsServers(table jsonValue) bool {
	for key, entry := range table.members() {
		if namesServer(entry) && !slices.Contains(entryParts, key) {
			return true
		}
	}
	return false
}

func (f *configFile) addTable(servers jsonValue, location, client, project string) {
	f.recognised = true
	switch kind := servers.kind(); {
	case kind == jsonArray:
		for i, entry := range servers.items() {
			name := cmp.Or(entry.get("name").scalar(), entry.get("uses").str(), fmt.Sprintf("server %d", i+1))
			f.addEntry(name, fmt.Sprintf("%s[%d]", location, i), entry, entry.position(), cmp.Or(client, clientContinue), project)
		}
	case kind == jsonObject:
		for name, entry := range servers.members() {
			if isComment := entry.kind() != jsonObject && strings.IndexAny(name, "_/#$") == 0; !isComment {
				f.addEntry(name, joinLocation(location, name), entry, entry.keyPosition(), client, project)
			}
		}
	case kind == jsonNull, f.scope == scopePlugin && strings.HasSuffix(servers.str(), "/.mcp.json"):
	default:
		f.gaps = append(f.gaps, gap{gapMalformed, f.name, fmt.Sprintf("%s: %q is neither a map nor a list of servers", servers.position(), location)})
	}
}

func joinLocation(location, key string) string { return strings.TrimPrefix(location+"."+key, ".") }

// builtInTypes are Goose's own extensions, which have nothing to start.
var builtInTypes = []string{"builtin", "platform", "frontend"}

func (f *configFile) addEntry(name, location string, value jsonValue, at position, shapeOf, project string) {
	f.recognised = true
	switch {
	case slices.Contains(builtInTypes, value.get("type").str()) && !namesServer(value):
	case len(f.entries) > maxConfigEntries: // one too many is enough to refuse the scan
	default:
		e := &configEntry{
			file: f, client: cmp.Or(f.client, configClientNamed(shapeOf)), project: project,
			name: clip(name, longestName), location: clip(location, longestName), at: at, value: value,
		}
		e.read()
		f.entries = append(f.entries, e)
	}
}

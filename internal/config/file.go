// Parses one file as JSON, TOML or YAML, and finds the entries in it.

package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var errNoEntries = errors.New(`lists no MCP servers: expected "mcpServers", "servers", "mcp_servers", ` +
	`"context_servers", "mcp" or "extensions", or one entry with a "command" or a "url"`)

// A file is one file's list of servers.
type file struct {
	fileSource
	Name    string // as reports show it
	root    document.Value
	entries []*Entry
	gaps    []model.Gap
	links   []fileSource // the files that it points at for more servers
	// recognised means that the file has a place for servers, even an empty one.
	recognised bool
}

// parseFile fails only if it can read nothing. What it has to skip is in the file's gaps.
func parseFile(source fileSource, content *text.File) (*file, error) {
	f := &file{fileSource: source, Name: cmp.Or(content.Name, source.title)}
	documents, faults, err := parseSyntax(content)
	if err != nil {
		return nil, f.named(err)
	}
	for _, f.root = range documents {
		f.findEntries()
	}
	switch {
	case len(faults) > 0 && len(f.entries) == 0:
		return nil, f.named(faults[0])
	case f.isOnlyForServers() && !f.recognised && !f.root.IsEmpty() && !f.root.Get("inputs").Present():
		return nil, fmt.Errorf("%s: %w", f.Name, errNoEntries)
	}
	for _, fault := range faults {
		f.gaps = append(f.gaps, model.Gap{Reason: model.GapMalformed, Location: f.Name, Detail: f.named(fault).Error()})
		f.markDamaged(fault)
	}
	return f, nil
}

// isOnlyForServers reports whether the file is a client's mcp.json. Its general settings need not mention a server.
func (f *file) isOnlyForServers() bool {
	return f.namedBy != "" || f.client != nil && !f.isSubagent() &&
		(strings.Contains(filepath.Base(f.path), "mcp") || filepath.Base(filepath.Dir(f.path)) == "mcpServers")
}

// named prefixes a syntax error with the title of text that is in no file.
func (f *file) named(err error) error {
	if f.path == "" {
		return fmt.Errorf("%s:%w", f.Name, err)
	}
	return err
}

var (
	opensLikeTOML = text.LazyRegexp(`^(\s*#.*\n)*\s*(\[+[\w.'" -]+\]|[\w.-]+\s*=)`)
	opensLikeYAML = text.LazyRegexp(`^(\s*#.*\n)*\s*(---|[\w-]+:\s)`)
)

// parseSyntax chooses the format by the file's extension, or by its first line if the extension is unknown.
func parseSyntax(content *text.File) ([]document.Value, []document.SyntaxFault, error) {
	ending := strings.ToLower(filepath.Ext(content.Name))
	undecided := !slices.Contains(configEndings, ending)
	if ending == ".md" {
		documents, faults := parseFrontMatter(content)
		return documents, faults, nil
	}
	content = withoutFence(content)
	switch {
	case ending == ".toml" || undecided && opensLikeTOML().MatchString(content.Text):
		root, faults := document.ParseTOMLFile(content)
		return []document.Value{root}, faults, nil
	case ending == ".yaml" || ending == ".yml" || undecided && opensLikeYAML().MatchString(content.Text):
		documents, faults := document.ParseYAMLFile(content)
		return documents, faults, nil
	}
	root, err := document.ParseJSONFile(asObject(content), document.ParseJSON)
	if err != nil && strings.TrimSpace(document.BlankComments(content.Text)) == "" {
		return nil, nil, nil // editors create their settings so
	}
	return []document.Value{root}, nil, err
}

// markDamaged marks the entry that an unparsed line may belong to, so that it is not started with a part missing.
func (f *file) markDamaged(fault document.SyntaxFault) {
	var nearest *Entry
	for _, e := range f.entries {
		if e.At.Line <= fault.At.Line && (nearest == nil || e.At.Line > nearest.At.Line) {
			nearest = e
		}
	}
	for _, e := range f.entries {
		if nearest != nil && e.At == nearest.At && e.Damage == "" { // each of its interpretations
			e.Damage = fmt.Sprintf("line %d, which may belong to this entry, could not be read", fault.At.Line)
		}
	}
}

// findEntries reads one document of the file, by the kind of file that it is.
func (f *file) findEntries() {
	listed := registryServers(f.root)
	switch {
	case f.isSubagent():
		f.addSubagentServers()
	case filepath.Base(f.path) == geminiInstallRecord:
		f.followLinkedExtension()
	case filepath.Base(f.path) == "marketplace.json" && f.client != nil:
		f.addMarketplaceServers()
	case len(listed) > 0 && f.client == nil:
		for _, server := range listed {
			f.addRegistryServer(server)
		}
		if f.root.Get("servers").Kind() != document.Array {
			f.findTables() // the same file could be given to a client
		}
	default:
		f.findTables()
		if !f.recognised {
			f.findBareEntries()
		}
	}
}

// findTables reads every place in which some client lists servers.
func (f *file) findTables() {
	root := f.root
	for _, table := range serverTables {
		holder, key := root.Get(table.keys[:len(table.keys)-1]...), table.keys[len(table.keys)-1]
		for name, servers := range holder.Members() { // a key that is there twice hides nothing
			if name == key && key == "mcpServers" && f.isPluginManifest() {
				f.addPluginServers(word{Written: servers.Str(), Location: key, Value: servers}, f.pluginFolder())
			} else if name == key {
				f.addTable(servers, strings.Join(table.keys, "."), table.client, f.project)
			}
		}
	}
	for dir, project := range root.Get("projects").Members() {
		if servers := project.Get("mcpServers"); servers.Present() {
			f.addTable(servers, "projects."+dir+".mcpServers", clientClaudeCode, cmp.Or(f.project, filepath.Clean(dir)))
		}
	}
	// "mcp" is OpenCode's list, but holds options in Gemini CLI and VS Code.
	if servers := root.Get("mcp"); listsServers(servers) || servers.Present() && f.client == clientNamed(clientOpenCode) {
		f.addTable(servers, "mcp", clientOpenCode, f.project)
	}
	if line := (word{Value: root}).member("mcp").member("serverCommand"); line.Written != "" {
		f.addServerCommand(line)
	}
	if servers := root.Get("extensions"); listsServers(servers) || servers.Get("developer").Present() {
		f.addTable(servers, "extensions", clientGoose, f.project)
	}
	if root.Get("server", "mcp_config").Present() || root.Get("server", "entry_point").Present() {
		f.addDesktopExtension()
	}
}

// findBareEntries reads a file that is one draft entry, or a map of entries with nothing around it.
func (f *file) findBareEntries() {
	switch {
	case f.client != nil && !f.isOnlyForServers():
	case isDraftEntry(f.root), f.Scope == model.ScopeDraft && !listsServers(f.root):
		if f.client == nil {
			f.Scope = model.ScopeDraft
		}
		_, base := filepath.Split(f.path)
		stem := strings.TrimSuffix(base, filepath.Ext(base))
		f.addEntry(cmp.Or(f.root.Get("name").Str(), stem, "draft"), "", f.root, f.root.Position(), "", f.project)
	case listsServers(f.root) && (f.isOnlyForServers() || !describesProduct(f.root)):
		f.addTable(f.root, "", "", f.project)
	}
}

// describesProduct tells a manifest such as package.json, whose "repository" has a "url", from a map of servers.
func describesProduct(v document.Value) bool { return v.Get("name").Kind() == document.String }

func isDraftEntry(v document.Value) bool {
	return namesServer(v) && !listsServers(v) ||
		v.Get("type").Kind() == document.String && entryTransports[v.Get("type").Str()] != ""
}

func namesServer(entry document.Value) bool {
	return firstMember(entry, commandKeys).Value.Present() || firstMember(entry, urlKeys).Value.Present()
}

// hasInterpretation also counts a command or URL that is nested in the entry.
func hasInterpretation(entry document.Value) bool {
	return len(interpretationsOf(word{Value: entry})) > 0
}

func listsServers(table document.Value) bool {
	for key, entry := range table.Members() {
		if hasInterpretation(entry) && !slices.Contains(entryParts, key) {
			return true
		}
	}
	return false
}

func (f *file) addTable(servers document.Value, location, client, project string) {
	f.recognised = true
	switch kind := servers.Kind(); {
	case kind == document.Array:
		for i, entry := range servers.Items() {
			name := cmp.Or(entry.Get("name").Scalar(), entry.Get("uses").Str(), fmt.Sprintf("server %d", i+1))
			f.addEntry(name, fmt.Sprintf("%s[%d]", location, i), entry, entry.Position(),
				cmp.Or(client, clientContinue), project)
		}
	case kind == document.Object:
		for name, entry := range servers.Members() {
			if isComment := entry.Kind() != document.Object && strings.IndexAny(name, "_/#$") == 0; !isComment {
				f.addEntry(name, joinLocation(location, name), entry, entry.KeyPosition(), client, project)
			}
		}
	case kind == document.Null:
	default:
		f.gaps = append(f.gaps, model.Gap{
			Reason: model.GapMalformed, Location: f.Name,
			Detail: fmt.Sprintf("%s: %q is neither a map nor a list of servers", servers.Position(), location),
		})
	}
}

func joinLocation(location, key string) string { return strings.TrimPrefix(location+"."+key, ".") }

// builtInTypes are Goose's own extensions, which have nothing to start.
var builtInTypes = []string{"builtin", "platform", "frontend"}

func (f *file) addEntry(name, location string, value document.Value, at text.Position, shapeOf, project string) {
	f.recognised = true
	switch {
	case slices.Contains(builtInTypes, value.Get("type").Str()) && !hasInterpretation(value):
	case len(f.entries) > limits.ConfigEntries: // one too many is enough to refuse the scan
	default:
		e := f.newEntry(name, word{Location: location, Value: value}, at)
		e.client, e.project = cmp.Or(f.client, clientNamed(shapeOf)), project
		f.entries = append(f.entries, e.interpretations()...)
	}
}

// newEntry returns an entry of which nothing is read yet.
func (f *file) newEntry(name string, whole word, at text.Position) *Entry {
	return &Entry{
		File: f, client: cmp.Or(f.client, &unknownClient), project: f.project, At: at, value: whole.Value,
		Name: text.Clip(name, model.LongestName), Location: text.Clip(whole.Location, model.LongestName),
	}
}

// addServerCommand reads the command line that Gemini CLI starts as a server named "mcp".
func (f *file) addServerCommand(line word) {
	f.recognised = true
	e := f.newEntry("mcp", word{Location: "mcp", Value: f.root.Get("mcp")}, line.Value.KeyPosition())
	e.client = cmp.Or(f.client, clientNamed(clientGemini))
	e.limitSize()
	if e.Damage == "" {
		e.Command = splitWord(line)
	}
	if len(e.Command) > 0 {
		e.Transport = model.TransportStdio
	}
	f.entries = append(f.entries, e)
}

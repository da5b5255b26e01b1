// Finds the servers that "docker mcp gateway run" starts, in the files below ~/.docker/mcp.

package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var gatewayClient = client{name: "Docker MCP Gateway", dialect: dialect{switches: noSwitches}}

var gatewayCommand = text.LazyRegexp(`(?i)\bdocker(\.exe)?[ -]mcp(\.exe)? gateway run\b`)

// A gateway is what the entries that start Docker's gateway ask of it, taken together.
type gateway struct {
	inv     *Inventory
	folder  string
	wanted  map[string][]*Entry // by the name of a server, the entries that ask for it
	wantAll bool
	read    map[string]document.Value // by path
}

// addGatewayServers adds an entry for each server behind a gateway. Its tools are those of the gateway's own entry.
func (inv *Inventory) addGatewayServers() {
	g := gateway{
		inv: inv, folder: filepath.Join(inv.host.home(), ".docker", "mcp"),
		wanted: map[string][]*Entry{}, read: map[string]document.Value{},
	}
	for _, f := range inv.Files {
		for _, e := range f.entries {
			line := joinWords(e.Command, func(w word) string { return w.Written })
			if inv.host.home() != "" && !e.Disabled && e.Unused == "" && gatewayCommand().MatchString(line) {
				g.noteWishes(e)
			}
		}
	}
	if len(g.wanted) == 0 && !g.wantAll {
		return
	}
	search := newSearch(inv.host)
	search.match(fileSource{client: &gatewayClient, Scope: model.ScopeUser}, g.folder, []string{"catalogs", "*.yaml"})
	inv.Gaps = append(inv.Gaps, search.gaps...)
	found := map[string]bool{}
	for _, source := range search.found {
		g.addCatalog(source, found)
	}
	for name, entries := range g.wanted {
		for _, e := range entries {
			if !found[name] {
				e.Unread = "some of the gateway's servers are in no catalog on this machine"
			}
		}
	}
}

// optionValues returns the comma-separated values of an option of the entry's command.
func (e *Entry) optionValues(name string) []string {
	var values []string
	for i, w := range e.Command {
		value, isAttached := strings.CutPrefix(w.Written, name+"=")
		if isAttached || i > 0 && e.Command[i-1].Written == name {
			values = append(values, strings.Split(value, ",")...)
		}
	}
	return values
}

func (g *gateway) noteWishes(e *Entry) {
	names := e.optionValues("--servers")
	_, err := os.Stat(filepath.Join(g.folder, "mcp-toolkit.db"))
	switch {
	case slices.ContainsFunc(e.Command, func(w word) bool { return w.Written == "--enable-all-servers" }):
		g.wantAll = true
	case len(e.optionValues("--oci-ref"))+len(e.optionValues("--mcp-registry")) > 0:
		e.Unread = "the gateway fetches some of its servers from a registry"
	case len(names) == 0 && (err == nil || len(e.optionValues("--profile")) > 0):
		e.Unread = "the gateway may take its servers from a profile in Docker's database, which mcpvet cannot read"
	}
	if len(names) == 0 {
		lists := e.optionValues("--registry")
		if len(lists) == 0 {
			lists = []string{"registry.yaml"}
		}
		for _, list := range append(lists, e.optionValues("--additional-registry")...) {
			for name := range g.document(list).Get("registry").Members() {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		g.wanted[name] = append(g.wanted[name], e)
	}
}

// document reads one of the gateway's files once. One that is absent is empty, as it is to the gateway.
func (g *gateway) document(name string) document.Value {
	path := g.inv.host.resolve(g.folder, name)
	if root, known := g.read[path]; known {
		return root
	}
	var documents []document.Value
	content, err := Host{}.readFile(path)
	if err == nil {
		var faults []document.SyntaxFault
		documents, faults = document.ParseYAMLFile(content)
		if len(faults) > 0 {
			err = faults[0]
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		g.inv.Gaps = append(g.inv.Gaps, unreadable(path, err))
	}
	g.read[path] = append(documents, document.Value{})[0]
	return g.read[path]
}

// addCatalog adds the wanted servers that one catalog defines. Where two define a name, both are checked.
func (g *gateway) addCatalog(source fileSource, found map[string]bool) {
	f := &file{fileSource: source, Name: files.DisplayPath(source.path), recognised: true}
	for name, server := range g.document(source.path).Get("registry").Members() {
		if g.wanted[name] == nil && !g.wantAll || len(f.entries) > limits.ConfigEntries {
			continue
		}
		found[name] = true
		e := f.newEntry(name, word{Location: "registry." + name, Value: server}, server.KeyPosition())
		e.Unused = "Docker's gateway starts it, and lists its tools with its own"
		e.limitSize()
		g.readServer(e)
		f.entries = append(f.entries, e)
	}
	if len(f.entries) > 0 {
		g.inv.Files = append(g.inv.Files, f)
	}
}

// readServer spells a catalog's server as the container or the address that it comes to.
func (g *gateway) readServer(e *Entry) {
	server := e.whole()
	image := server.member("image")
	if image.Written == "" {
		e.URL = server.member("remote").member("url")
		if !e.URL.Value.Present() {
			e.URL = server.member("sseEndpoint")
		}
		e.headers = e.readSettings(server.member("remote"), "headers")
		if !e.URL.Value.Present() {
			e.Elsewhere = "each of its tools is a container of its own"
		}
		return
	}
	e.Transport, e.Command = model.TransportStdio, image.spelt("docker", "run", "-i", "--rm")
	for _, volume := range server.member("volumes").items() {
		for _, mount := range g.mounts(volume.Written) {
			e.Command = append(e.Command, volume.spelt("-v", mount)...)
		}
	}
	e.Command = append(append(e.Command, image), server.member("command").items()...)
	for _, variable := range server.member("env").items() {
		e.env = append(e.env, setting{name: variable.member("name").Written, word: variable.member("value")})
	}
}

var gatewayTemplate = text.LazyRegexp(`\{\{\s*([\w.-]+)([^{}]*)\}\}`)

// mounts fills in a volume such as "{{files.paths|volume|into}}" or "{{notes.folder}}:/data" from config.yaml.
func (g *gateway) mounts(volume string) []string {
	m := gatewayTemplate().FindStringSubmatch(volume)
	if m == nil {
		return []string{volume}
	}
	chosen := g.document("config.yaml").Get(strings.Split(m[1], ".")...)
	var mounts []string
	for _, path := range append(chosen.Strings(), chosen.Str()) {
		switch {
		case path == "":
		case m[0] == volume && strings.Contains(m[2], "volume"):
			mounts = append(mounts, path+":"+path)
		default:
			mounts = append(mounts, strings.Replace(volume, m[0], path, 1))
		}
	}
	return mounts
}

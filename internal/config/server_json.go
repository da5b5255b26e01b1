// Reads the server.json of the MCP registry: each package and each remote is one way to connect, and so one entry.

package config

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// registryClient stands for whichever client installs from the file. It asks for inputs, and expands nothing else.
var registryClient = client{name: "MCP registry", variables: syntaxInput, dialect: dialect{switches: noSwitches}}

func isRegistryServer(v document.Value) bool {
	if v.Get("name").Kind() != document.String {
		return false
	}
	for _, p := range v.Get("packages").Items() {
		if firstMember(p, registryTypeKeys).Written != "" {
			return true
		}
	}
	return v.Get("remotes").Kind() == document.Array || strings.HasSuffix(v.Get("$schema").Str(), "/server.schema.json")
}

// Earlier revisions of the format spell their keys with underscores.
var registryTypeKeys = []string{"registryType", "registry_type", "registry_name"}

// registryServers finds the servers of a server.json, or of an answer of the registry's API.
func registryServers(root document.Value) []word {
	var found []word
	whole := word{Value: root}
	for _, item := range append(whole.member("servers").items(), whole) {
		for _, server := range []word{item, item.member("server")} {
			if isRegistryServer(server.Value) {
				found = append(found, server)
			}
		}
	}
	return found
}

func (f *file) addRegistryServer(server word) {
	f.recognised = true
	name := server.member("name").Written
	packages, remotes := server.member("packages").items(), server.member("remotes").items()
	about := registryDescription(server)
	if len(packages)+len(remotes) == 0 && len(about) > 0 && len(f.entries) <= limits.ConfigEntries {
		e := f.newEntry(name, server, server.Value.Position())
		e.client, e.About = &registryClient, about
		e.Unused = "it names no package and no remote, so there is nothing to start"
		e.Elsewhere = e.Unused
		f.entries = append(f.entries, e)
	}
	for i, way := range slices.Concat(packages, remotes) {
		if len(f.entries) > limits.ConfigEntries {
			return
		}
		e := f.newEntry(name, way, way.Value.Position())
		e.client = &registryClient
		if i == 0 {
			e.About = about
		}
		if len(packages)+len(remotes) > 1 {
			e.Name += " " + strings.TrimPrefix(way.Location, server.Location+".")
		}
		e.limitSize()
		if i < len(packages) {
			e.readRegistryPackage()
		} else {
			e.readRegistryRemote()
		}
		f.entries = append(f.entries, e)
	}
}

// registryDescription returns what clients show of a server, or give to a model that chooses among servers.
// That includes the descriptions of its inputs.
func registryDescription(server word) (about []model.Passage) {
	for key, value := range server.Value.Members() {
		switch key {
		case "description", "title":
			about = append(about, model.Passage{Location: model.At("listing." + key), Value: value})
		case "icons": // which the rules know by their key
			about = append(about, model.Passage{Location: model.At("listing"), Value: document.ToJSON(map[string]any{key: value})})
		}
	}
	for _, way := range slices.Concat(server.member("packages").items(), server.member("remotes").items()) {
		for _, inputs := range way.Value.Members() {
			for _, input := range inputs.Items() {
				if description := input.Get("description"); description.Present() {
					about = append(about, model.Passage{Location: model.At("listing.inputs.description"), Value: description})
				}
			}
		}
	}
	return about
}

func (e *Entry) readRegistryRemote() {
	remote := e.whole()
	e.URL = remote.member("url")
	e.URL.Written = fillTemplate(e.URL.Written, remote.Value.Get("variables"))
	e.headers = registrySettings(remote.member("headers"))
	if remote.member("type", "transport_type").Written == "sse" {
		e.Transport = model.TransportSSE
	}
}

// A registryRunner is how clients start one type of package.
type registryRunner struct {
	command   []string
	separator string // between the name and the version
	// option names another registry than the public one, whose domain is home.
	option, home string
}

var registryRunners = map[string]registryRunner{
	"npm":    {[]string{"npx", "-y"}, "@", "--registry", "npmjs.org"},
	"pypi":   {[]string{"uvx"}, "==", "--index-url", "pypi.org"},
	"nuget":  {[]string{"dnx", "--yes"}, "@", "--source", "nuget.org"},
	"oci":    {command: []string{"docker", "run", "-i", "--rm"}, separator: ":"},
	"docker": {command: []string{"docker", "run", "-i", "--rm"}, separator: ":"},
}

func (e *Entry) readRegistryPackage() {
	p := e.whole()
	kind, name, hint := p.member(registryTypeKeys...), p.member("identifier", "name"), p.member("runtimeHint", "runtime_hint")
	e.env = registrySettings(p.member("environmentVariables", "environment_variables"))
	runner, known := registryRunners[kind.Written]
	if !known || name.Written == "" {
		e.Elsewhere = "mcpvet cannot start a package of this type; download it, and scan that"
		return
	}
	e.Transport, e.Command = model.TransportStdio, kind.spelt(runner.command...)
	switch isImage := runner.separator == ":"; {
	case hint.Written == "" || hint.Written == runner.command[0]:
	case isImage:
		e.Command[0] = hint
	default:
		e.Command = []word{hint}
	}
	base := p.member("registryBaseUrl", "registry_base_url")
	if runner.option != "" && base.Written != "" && !strings.HasSuffix("."+hostAsWritten(base.Written), "."+runner.home) {
		e.Command = append(e.Command, base.spelt(runner.option, base.Written)...)
	}
	e.Command = append(e.Command, registryArguments(p.member("runtimeArguments", "runtime_arguments"), true)...)
	version := p.member("version").Written
	if runner.separator == ":" {
		for _, variable := range e.env {
			e.Command = append(e.Command, variable.spelt("-e", variable.name)...)
		}
		if strings.ContainsAny(name.Written[strings.LastIndexByte(name.Written, '/')+1:], ":@") {
			version = "" // the reference has its own
		}
	}
	if version != "" && version != "latest" {
		name.Written += runner.separator + version
	}
	e.Command = append(e.Command, name)
	e.Command = append(e.Command, registryArguments(p.member("packageArguments", "package_arguments"), false)...)
	if transport := p.member("transport").member("type").Written; transport != "" && transport != "stdio" {
		e.Elsewhere = "the package listens for HTTP once it is started; start it, and scan its URL"
	}
}

// spelt returns words that stand where w does.
func (w word) spelt(texts ...string) []word {
	words := make([]word, len(texts))
	for i, written := range texts {
		w.Written = written
		words[i] = w
	}
	return words
}

// registryArguments keeps every switch of the runtime, such as --privileged, since a client may pass it.
func registryArguments(list word, forRuntime bool) []word {
	var words []word
	for _, argument := range list.items() {
		flag := argument.member("name").Written
		value := inputValue(argument, cmp.Or(argument.member("valueHint", "value_hint").Written, strings.TrimLeft(flag, "-")))
		switch isNamed := argument.member("type").Written == "named"; {
		case isNamed && value == "" && argument.member("description", "format", "valueHint").Value.Present() && !forRuntime:
			// An option that the user may fill in.
		case isNamed && value == "":
			words = append(words, argument.spelt(flag)...)
		case isNamed:
			words = append(words, argument.spelt(flag, value)...)
		case value != "":
			words = append(words, argument.spelt(value)...)
		}
	}
	return words
}

func registrySettings(list word) []setting {
	var settings []setting
	for _, item := range list.items() {
		name := item.member("name").Written
		item.Written = inputValue(item, name)
		if item.Written != "" {
			settings = append(settings, setting{name: name, word: item})
		}
	}
	return settings
}

// inputValue is an input's fixed value, its default, or a question for the user. It is "" if it can be left out.
func inputValue(input word, name string) string {
	if value := input.member("value", "default").Written; value != "" {
		return fillTemplate(value, input.Value.Get("variables"))
	}
	if input.member("isRequired", "is_required").Value.IsTrue() {
		return "${input:" + name + "}"
	}
	return ""
}

var templateName = text.LazyRegexp(`\$?\{[\w.-]+\}`)

// fillTemplate replaces each {name} with its variable's value or default, or else with a question for the user.
func fillTemplate(template string, variables document.Value) string {
	room := limits.EntryBytes
	return templateName().ReplaceAllStringFunc(template, func(written string) string {
		name := strings.Trim(written, "${}")
		variable := variables.Get(name)
		if !variable.Present() {
			return written
		}
		value := firstMember(variable, []string{"value", "default"}).Written
		room -= len(value)
		if value == "" || room < 0 {
			return "${input:" + name + "}"
		}
		return value
	})
}

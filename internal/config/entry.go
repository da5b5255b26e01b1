package main

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A configEntry is one server as a configuration spells it, in terms common to all clients.
type configEntry struct {
	file     *configFile
	client   *configClient
	project  string // the folder in which alone the client uses it, if there is one
	name     string
	location string
	at       position
	value    jsonValue

	transport transportKind // empty for a URL whose transport is to be detected
	command   []configWord
	dir       configWord
	env       []configSetting
	envFile   configWord
	url       configWord
	headers   []configSetting
	// headerCommand is a shell command that prints headers. mcpvet never runs it.
	headerCommand configWord

	disabled           bool
	approvals          []configApproval
	included, excluded []string // tools

	damage    string // why the entry cannot be read as its client would read it
	elsewhere string // why mcpvet has no way to reach a server that the client can

	label     string   // a name that no other entry in the scan has
	audiences []string // the agents that see it
}

// A configWord is one string of an entry.
type configWord struct {
	written  string
	text     string // once variables are expanded; it may hold secrets, so reports quote written
	location string
	value    jsonValue
}

// A configSetting is a variable or a header.
type configSetting struct {
	name string
	configWord
	// from names a variable of the client's own environment that holds the value.
	// written is then only what goes before it, such as "Bearer ".
	from string
}

// A configApproval is a setting that spares the user a question.
type configApproval struct {
	configWord
	what string
}

var (
	commandKeys = []string{"command", "cmd"}
	urlKeys     = []string{"httpUrl", "url", "serverUrl", "uri"}
	// entryParts hold maps inside an entry, which must not be taken for entries themselves.
	entryParts = []string{"env", "envs", "environment", "headers", "http_headers", "oauth", "transport"}

	entryTransports = map[string]transportKind{
		"stdio": transportStdio, "local": transportStdio, "sse": transportSSE, "http": transportHTTP,
		"streamable-http": transportHTTP, "streamableHttp": transportHTTP, "streamable_http": transportHTTP,
	}
)

// firstMember returns the first of the keys that has a value, with the key as its location.
func firstMember(v jsonValue, keys []string) configWord {
	for _, key := range keys {
		if member := v.get(key); member.present() && member.raw() != `""` {
			return configWord{written: member.scalar(), location: key, value: member}
		}
	}
	return configWord{}
}

// member finds one of the keys in an object of the entry.
func (w configWord) member(keys ...string) configWord {
	found := firstMember(w.value, keys)
	found.location = joinLocation(w.location, found.location)
	return found
}

func (w configWord) items() []configWord {
	var items []configWord
	for i, item := range w.value.items() {
		items = append(items, configWord{written: item.scalar(), location: fmt.Sprintf("%s[%d]", w.location, i), value: item})
	}
	return items
}

func (e *configEntry) whole() configWord { return configWord{location: e.location, value: e.value} }

func (e *configEntry) read() {
	entry := e.whole()
	e.disabled = e.value.get("disabled").isTrue() || e.value.get("enabled").isFalse()
	if len(e.value.raw()) > maxEntryBytes {
		e.damage, e.value = fmt.Sprintf("the entry is larger than the limit of %d KB", maxEntryBytes>>10), jsonValue{}
		return
	}
	for _, key := range []string{"disabled", "enabled"} { // clients disagree on what "false" in quotes means
		e.expect(entry.member(key), "true or false", jsonBool)
	}
	e.readApprovals()
	e.included = entry.member("includeTools", "enabled_tools", "available_tools", "tools").value.strings()
	e.excluded = entry.member("excludeTools", "disabled_tools", "disabledTools").value.strings()
	if inner := entry.member("transport"); namesServer(inner.value) {
		entry = inner
	}
	e.readCommand(entry)
	e.readRemote(entry)
	e.chooseTransport(entry)
}

// expect notes a value of the wrong kind, which the client would refuse or read in its own way.
func (e *configEntry) expect(w configWord, what string, kinds ...jsonKind) {
	if w.value.present() && !slices.Contains(kinds, w.value.kind()) {
		e.damage = cmp.Or(e.damage, w.location+" is not "+what)
	}
}

func (e *configEntry) expectText(w configWord) {
	e.expect(w, "a string", jsonString, jsonNumber, jsonBool)
}

func (e *configEntry) readCommand(entry configWord) {
	e.dir, e.envFile = entry.member("cwd"), entry.member("envFile")
	program := entry.member(commandKeys...)
	if program.value.kind() == jsonObject { // Zed's older form
		entry, program = program, program.member("path")
	}
	args := entry.member("args")
	e.expect(args, "a list", jsonArray)
	switch {
	case program.value.kind() == jsonArray:
		e.command = append(program.items(), args.items()...)
	case strings.TrimSpace(program.written) == "":
	case args.written != "": // damaged, but worth checking
		e.command = append([]configWord{program}, splitWord(args)...)
	case isCommandLine(program.written):
		e.command = append(splitWord(program), args.items()...)
	default:
		e.command = append([]configWord{program}, args.items()...)
	}
	for _, word := range e.command {
		e.expectText(word)
	}
	e.env = e.readSettings(entry, "env", "envs", "environment")
	for _, forwarded := range entry.member("env_vars", "env_keys").items() {
		if name := cmp.Or(forwarded.written, forwarded.value.get("name").str()); name != "" {
			forwarded.written = ""
			e.env = append(e.env, configSetting{name, forwarded, name})
		}
	}
}

// isCommandLine tells "npx -y server", which some clients split, from a path with a space in it.
func isCommandLine(command string) bool {
	first, rest, _ := strings.Cut(strings.TrimSpace(command), " ")
	return rest != "" && (!strings.ContainsAny(first, `/\{`) || strings.Contains(command, " -") || strings.Contains(rest, "://"))
}

func splitWord(w configWord) []configWord {
	var words []configWord
	for _, part := range splitLoosely(w.written) {
		w.written = part
		words = append(words, w)
	}
	return words
}

// splitLoosely also splits a line that a shell would refuse.
func splitLoosely(line string) []string {
	if words, err := splitCommand(line, strings.Contains(line, `:\`)); err == nil {
		return words
	}
	return strings.Fields(line)
}

func (e *configEntry) readSettings(holder configWord, keys ...string) []configSetting {
	var settings []configSetting
	for _, key := range keys {
		table := holder.member(key)
		if !table.value.isEmpty() || table.written != "" {
			e.expect(table, "a map", jsonObject)
		}
		for name, value := range table.value.members() {
			word := configWord{written: value.scalar(), location: joinLocation(table.location, name), value: value}
			if e.expectText(word); value.present() {
				settings = append(settings, configSetting{name: name, configWord: word})
			}
		}
	}
	return settings
}

func (e *configEntry) readRemote(entry configWord) {
	e.url, e.headerCommand = entry.member(urlKeys...), entry.member("headersHelper", "http_headers_helper")
	e.headers = append(e.readSettings(entry, "headers", "http_headers"), e.readSettings(entry.member("requestOptions"), "headers")...)
	for _, header := range e.readSettings(entry, "env_http_headers") {
		header.from, header.written = header.written, ""
		e.headers = append(e.headers, header)
	}
	if token := entry.member("bearer_token_env_var"); token.written != "" {
		from := token.written
		token.written = "Bearer "
		e.headers = append(e.headers, configSetting{"Authorization", token, from})
	}
}

func (e *configEntry) chooseTransport(entry configWord) {
	kind := entry.member("type", "transportType", "transport").written
	declared, hasURL := entryTransports[kind], e.url.value.present()
	scheme, _, _ := strings.Cut(e.url.written, "://")
	switch {
	case len(e.command) > 0 && (!hasURL || declared == transportStdio || kind == ""):
		e.transport = transportStdio
	case scheme == "unix" || scheme == "pipe" || hasURL && (kind == "ws" || kind == "websocket"):
		e.elsewhere = "mcpvet does not speak MCP over sockets, pipes or WebSocket"
	case hasURL && declared == transportSSE:
		e.transport = transportSSE
	case hasURL:
		// Even "http" is left to detection, since several clients fall back to SSE.
	case e.value.get("uses").present():
		e.elsewhere = "the entry names a block that Continue fetches from its hub"
	case kind == "inline_python":
		e.elsewhere = "the entry is code that Goose runs itself"
	case e.client.name == clientZed && (e.value.get("settings").present() || e.value.get("source").str() == "extension"):
		e.elsewhere = "a Zed extension supplies the command"
	}
}

func (e *configEntry) isRemote() bool { return e.transport != transportStdio && e.url.value.present() }

// words points at the strings, other than variables and headers, in which a client expands variables.
func (e *configEntry) words() []*configWord {
	words := []*configWord{&e.url, &e.dir, &e.envFile}
	for i := range e.command {
		words = append(words, &e.command[i])
	}
	return words
}

// asWritten is the entry with no variable expanded, so it is the same on every machine.
// It is for showing and comparing, never for connecting.
func (e *configEntry) asWritten() endpoint {
	// A value is passed on only so that it is masked, and a variable's name needs no masking.
	literal := func(s configSetting) string {
		if variablePattern().MatchString(s.written) {
			return ""
		}
		return s.written
	}
	target := endpoint{transport: e.transport, dir: e.dir.written, url: e.url.written, headers: http.Header{}}
	for _, word := range e.command {
		target.command = append(target.command, word.written)
	}
	if len(target.command) > 0 { // a whole command line may stand there
		target.command[0] = new(redactor).hideInScript(target.command[0])
	}
	for _, variable := range e.env {
		target.env = append(target.env, variable.name+"="+literal(variable))
	}
	for _, header := range e.headers {
		target.headers.Add(header.name, literal(header))
	}
	return target
}

func (e *configEntry) origin(secrets *redactor) *configOrigin {
	at := e.at
	at.File = secrets.hide(at.File)
	return &configOrigin{
		Entry: secrets.hideAll(e.name), Client: e.client.name, Scope: e.file.scope, Position: at, Disabled: e.disabled,
		IncludedTools: e.included, ExcludedTools: e.excluded,
	}
}

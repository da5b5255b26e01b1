// Reads one server's entry, in the spelling of any client, into words that keep their positions.

package config

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// An Entry is one interpretation of a server's entry in a configuration, in terms common to all clients.
type Entry struct {
	File     *file
	client   *client
	project  string // the folder in which alone the client uses it, if there is one
	Name     string
	Location string
	At       text.Position
	value    document.Value

	Transport model.TransportKind // empty for a URL whose transport is to be detected
	Command   []word
	dir       word
	env       []setting
	inherited model.Environment // from the project's settings
	EnvFile   word
	URL       word
	headers   []setting
	// headerCommand is a shell command that prints headers. mcpvet never runs it.
	headerCommand word
	guard         *guardWrapper // nil unless the server runs behind mcpvet guard

	Disabled  bool
	approvals []approval
	doubts    []doubt

	variant string   // tells a further interpretation from the first, as in "by config.command"
	onlyOn  string   // the one system that the interpretation is for
	notOn   []string // the systems that have an interpretation of their own
	// Unused says why no client here starts or calls this interpretation itself. It is checked, but never inspected.
	Unused string
	// Unread names servers behind this one that only an inspection would show.
	Unread string

	// A desktop extension's manifest also has defaults for its variables, and describes its tools and prompts.
	userConfig document.Value
	Declared   []model.Passage

	Damage    string          // why the entry cannot be read as its client would read it
	Elsewhere string          // why mcpvet has no way to reach a server that the client can
	About     []model.Passage // how a server.json describes the server

	Label     string   // a name that no other entry in the scan has
	Audiences []string // the agents that see it
}

// A word is one string of an entry.
type word struct {
	Written  string
	Text     string // once variables are expanded; it may hold secrets, so reports quote written
	Location string
	Value    document.Value
}

// A setting is a variable or a header.
type setting struct {
	name string
	word
	// from names a variable of the client's own environment that holds the value.
	// written is then only what goes before it, such as "Bearer ".
	from string
}

// asWritten spells a value that is forwarded by name as a reference.
func (s setting) asWritten() string {
	if s.from == "" {
		return s.Written
	}
	return s.Written + "${" + s.from + "}"
}

// An approval is a setting that spares the user a question.
type approval struct {
	word
	what string
}

var (
	commandKeys = []string{"command", "cmd"}
	urlKeys     = []string{"httpUrl", "http_url", "url", "serverUrl", "uri"}
	// entryParts hold maps inside an entry, which must not be taken for entries themselves.
	entryParts = []string{"env", "envs", "environment", "headers", "http_headers", "oauth", "transport"}

	entryTransports = map[string]model.TransportKind{
		"stdio": model.TransportStdio, "local": model.TransportStdio, "sse": model.TransportSSE, "http": model.TransportHTTP,
		"streamable-http": model.TransportHTTP, "streamableHttp": model.TransportHTTP, "streamable_http": model.TransportHTTP,
	}
)

// firstMember returns the first of the keys that has a value, with the key as its location.
func firstMember(v document.Value, keys []string) word {
	for _, key := range keys {
		if member := v.Get(key); member.Present() && member.Raw() != `""` {
			return word{Written: member.Scalar(), Location: key, Value: member}
		}
	}
	return word{}
}

// member finds one of the keys in an object of the entry.
func (w word) member(keys ...string) word {
	found := firstMember(w.Value, keys)
	found.Location = joinLocation(w.Location, found.Location)
	return found
}

func (w word) items() []word {
	var items []word
	for i, item := range w.Value.Items() {
		items = append(items, word{Written: item.Scalar(), Location: fmt.Sprintf("%s[%d]", w.Location, i), Value: item})
	}
	return items
}

func (e *Entry) whole() word { return word{Location: e.Location, Value: e.value} }

// readCommon reads what holds for every interpretation.
func (e *Entry) readCommon() {
	e.readOffSwitch("disabled", document.Value.IsTrue)
	e.readOffSwitch("enabled", document.Value.IsFalse)
	e.limitSize()
	e.readApprovals()
}

// limitSize empties an entry that is too large to read, and marks it as damaged.
func (e *Entry) limitSize() {
	if len(e.value.Raw()) > limits.EntryBytes {
		e.Damage = fmt.Sprintf("the entry is larger than the limit of %d KB", limits.EntryBytes>>10)
		e.value = document.Value{}
	}
}

// readAs returns a copy of the entry with one interpretation filled in. What belongs to a sibling interpretation is left to that.
func (e Entry) readAs(r interpretation) *Entry {
	if r.isCommand() || !r.holder.member(commandKeys...).Value.Present() {
		e.readCommand(r)
	}
	if !r.isCommand() || !r.holder.member(urlKeys...).Value.Present() {
		e.readRemote(r)
	}
	e.chooseTransport(r)
	e.unwrapGuard()
	return &e
}

// expect notes a value of the wrong kind, which the client would refuse or read in its own way.
func (e *Entry) expect(w word, what string, kinds ...document.Kind) {
	if w.Value.Present() && !slices.Contains(kinds, w.Value.Kind()) {
		e.Damage = cmp.Or(e.Damage, w.Location+" is not "+what)
	}
}

func (e *Entry) expectText(w word) {
	e.expect(w, "a string", document.String, document.Number, document.Bool)
}

func (e *Entry) readCommand(r interpretation) {
	e.dir, e.EnvFile = r.holder.member("cwd"), r.holder.member("envFile")
	var program word
	if r.isCommand() {
		program = r.having(r.key).member(r.key)
	}
	if program.Value.Kind() == document.Object { // Zed's older form
		r.holder, program = program, program.member("path")
	}
	args := r.having("args").member("args")
	e.expect(args, "a list", document.Array)
	switch {
	case program.Value.Kind() == document.Array:
		e.Command = append(program.items(), args.items()...)
	case strings.TrimSpace(program.Written) == "":
	case args.Written != "": // damaged, but worth checking
		e.Command = append([]word{program}, splitWord(args)...)
	case isCommandLine(program.Written):
		e.Command = append(splitWord(program), args.items()...)
	default:
		e.Command = append([]word{program}, args.items()...)
	}
	for _, word := range e.Command {
		e.expectText(word)
	}
	e.env = e.readSettings(r.having("env"), endingWith(cmp.Or(e.client.env, "env"), "env", "envs", "environment")...)
	for _, forwarded := range r.holder.member("env_vars", "env_keys").items() {
		if name := cmp.Or(forwarded.Written, forwarded.Value.Get("name").Str()); name != "" {
			forwarded.Written = ""
			e.env = append(e.env, setting{name, forwarded, name})
		}
	}
}

// endingWith puts the client's own key last, so that its values win over those that are meant for other clients.
func endingWith(own string, keys ...string) []string {
	return append(slices.DeleteFunc(keys, func(key string) bool { return key == own }), own)
}

// isCommandLine tells "npx -y server", which some clients split, from a path with a space in it.
func isCommandLine(command string) bool {
	first, rest, _ := strings.Cut(strings.TrimSpace(command), " ")
	return rest != "" &&
		(!strings.ContainsAny(first, `/\{`) || strings.Contains(command, " -") || strings.Contains(rest, "://"))
}

func splitWord(w word) []word {
	var words []word
	for _, part := range splitLoosely(w.Written) {
		w.Written = part
		words = append(words, w)
	}
	return words
}

// splitLoosely also splits a line that a shell would refuse.
func splitLoosely(line string) []string {
	if words, err := text.SplitCommand(line, strings.Contains(line, `:\`)); err == nil {
		return words
	}
	return strings.Fields(line)
}

func (e *Entry) readSettings(holder word, keys ...string) []setting {
	var settings []setting
	for _, key := range keys {
		table := holder.member(key)
		if !table.Value.IsEmpty() || table.Written != "" {
			e.expect(table, "a map", document.Object)
		}
		for name, value := range table.Value.Members() {
			word := word{Written: value.Scalar(), Location: joinLocation(table.Location, name), Value: value}
			e.expectText(word)
			if value.Present() {
				settings = append(settings, setting{name: name, word: word})
			}
		}
	}
	return settings
}

func (e *Entry) readRemote(r interpretation) {
	entry := r.holder
	if slices.Contains(urlKeys, r.key) {
		e.URL = entry.member(r.key)
	}
	e.headerCommand = entry.member("headersHelper", "http_headers_helper")
	e.headers = append(e.readSettings(entry.member("requestOptions"), "headers"),
		e.readSettings(entry, endingWith(cmp.Or(e.client.headers, "headers"), "headers", "http_headers")...)...)
	for _, header := range e.readSettings(entry, "env_http_headers") {
		header.from, header.Written = header.Written, ""
		e.headers = append(e.headers, header)
	}
	if token := entry.member("bearer_token_env_var"); token.Written != "" {
		from := token.Written
		token.Written = "Bearer "
		e.headers = append(e.headers, setting{"Authorization", token, from})
	}
}

func (e *Entry) chooseTransport(r interpretation) {
	kind := r.declaredType()
	declared, hasURL := entryTransports[kind], e.URL.Value.Present()
	scheme, _, _ := strings.Cut(e.URL.Written, "://")
	switch {
	case len(e.Command) > 0:
		e.Transport = model.TransportStdio
	case scheme == "unix" || scheme == "pipe" || hasURL && (kind == "ws" || kind == "websocket"):
		e.Elsewhere = "mcpvet does not speak MCP over sockets, pipes or WebSocket"
	case hasURL && declared == model.TransportSSE && !strings.HasPrefix(r.key, "http"): // httpUrl is never SSE
		e.Transport = model.TransportSSE
	case hasURL:
		// Even "http" is left to detection, since several clients fall back to SSE.
	case e.value.Get("uses").Present():
		e.Elsewhere = "the entry names a block that Continue fetches from its hub"
	case kind == "inline_python":
		e.Elsewhere = "the entry is code that Goose runs itself"
	case e.client.name == clientZed && (e.value.Get("settings").Present() || e.value.Get("source").Str() == "extension"):
		e.Elsewhere = "a Zed extension supplies the command"
	}
}

func (e *Entry) isRemote() bool { return e.Transport != model.TransportStdio && e.URL.Value.Present() }

// words points at the strings, other than variables and headers, in which a client expands variables.
func (e *Entry) words() []*word {
	words := []*word{&e.URL, &e.dir, &e.EnvFile}
	for i := range e.Command {
		words = append(words, &e.Command[i])
	}
	return words
}

// AsWritten is the entry with no variable expanded, so it is the same on every machine.
// It is for describing the launch, never for connecting.
func (e *Entry) AsWritten() model.Endpoint {
	target := model.Endpoint{Transport: e.Transport, Dir: e.dir.Written, URL: e.URL.Written, Headers: http.Header{}}
	for _, word := range e.Command {
		target.Command = append(target.Command, word.Written)
	}
	for _, variable := range e.env {
		target.Env = append(target.Env, variable.name+"="+variable.asWritten())
	}
	for _, header := range e.headers {
		target.Headers.Add(header.name, header.asWritten())
	}
	return target
}

// Origin describes the entry for a report, with its secrets masked.
func (e *Entry) Origin(secrets *redact.Redactor) *model.ConfigOrigin {
	at := e.At
	at.File = secrets.Hide(at.File)
	return &model.ConfigOrigin{
		Entry: secrets.HideAll(e.Name), Client: e.client.name, Scope: e.File.Scope, Position: at, Disabled: e.Disabled,
		Guarded:       e.guard != nil,
		SaysOff:       e.value.Get("disabled").IsTrue() || e.value.Get("enabled").IsFalse(),
		AfterVersion1: e.File.isAfterVersion1(), AfterVersion2: filepath.Base(e.File.path) == "marketplace.json",
		IncludedTools: e.includedTools(), ExcludedTools: e.toolsListed(excludeKeys),
	}
}

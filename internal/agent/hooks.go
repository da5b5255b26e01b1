// Finds the hooks in a client's settings: the commands, prompts and requests that it starts at an event.

package agent

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A handler is one thing that a client does at an event.
type handler struct {
	event string
	value document.Value // an object, or else the command itself
	// context is what else decides when it runs, such as a matcher.
	context string
	at      text.Position  // if value does not know
	matcher document.Value // the value that context came from, if it is not in value
}

var (
	// commandKeys hold a command line, for one system or for all.
	commandKeys = []string{"command", "bash", "powershell", "exec", "commandWindows", "command_windows"}
	// systemKeys hold a command line too, or in a task an object with one.
	systemKeys = []string{"linux", "osx", "windows"}
)

// handlersIn reads a table of events. In every client an event lists handlers, or groups of them.
// Kiro has a list of handlers instead, of which each names its event.
func handlersIn(table document.Value) []*handler {
	var handlers []*handler
	var add func(event string, matcher, v document.Value)
	add = func(event string, matcher, v document.Value) {
		for _, item := range v.Items() {
			add(event, matcher, item)
		}
		if v.Kind() != document.Object {
			return
		}
		if v.Get("matcher").Str() != "" || !matcher.Present() {
			matcher = v.Get("matcher")
		}
		add(event, matcher, v.Get("hooks"))
		if h := (&handler{event: event, value: v, context: matcher.Str(), matcher: matcher}); h.acts() {
			handlers = append(handlers, h)
		}
	}
	for event, listed := range table.Members() {
		add(event, document.Value{}, listed)
	}
	for _, listed := range table.Items() {
		add(cmp.Or(listed.Get("trigger").Str(), "hook"), document.Value{}, listed)
	}
	return handlers
}

// action is the object that says what the handler does.
func (h *handler) action() document.Value {
	for _, key := range []string{"action", "then"} {
		if inner := h.value.Get(key); inner.Kind() == document.Object && !h.value.Get("command").Present() {
			return inner
		}
	}
	return h.value
}

func (h *handler) acts() bool {
	v := h.action()
	return len(h.commands()) > 0 || v.Get("url").Present() || v.Get("prompt").Present() || v.Get("tool").Present()
}

// A hookCommand is a line for a shell, and its position.
type hookCommand struct {
	line string
	at   text.Position
}

// commandOf spells a string, or a list of words, with its further arguments as one line.
func commandOf(v, arguments document.Value) []hookCommand {
	words := v.Strings()
	for _, argument := range arguments.Items() {
		words = append(words, cmp.Or(argument.Get("value").Str(), argument.Scalar()))
	}
	line := cmp.Or(v.Str(), v.Get("value").Str())
	for _, word := range words {
		if strings.ContainsAny(word, " \t") {
			word = "'" + word + "'"
		}
		line += " " + word
	}
	if strings.TrimSpace(line) == "" {
		return nil
	}
	return []hookCommand{{strings.TrimSpace(line), cmp.Or(v, arguments).Position()}}
}

func (h *handler) commands() []hookCommand {
	action := h.action()
	if action.Kind() != document.Object {
		return commandOf(action, document.Value{})
	}
	var commands []hookCommand
	arguments := action.Get("args")
	for _, key := range slices.Concat(commandKeys, systemKeys) {
		switch v := action.Get(key); {
		case v.Get("command").Present() || v.Get("args").Present():
			commands = append(commands, commandOf(cmp.Or(v.Get("command"), action.Get("command")), cmp.Or(v.Get("args"), arguments))...)
		case v.Present():
			commands = append(commands, commandOf(v, arguments)...)
		}
	}
	if script := action.Get("script"); action.Get("type").Str() == "npm" {
		commands = append(commands, hookCommand{"npm run " + script.Str(), script.Position()})
	}
	return commands
}

// commandVariables hold a command line that a client runs.
const commandVariables text.WordList = "GEMINI_SANDBOX_PROXY_COMMAND CLAUDE_CODE_SHELL_PREFIX"

// addHooks adds an item for each thing that a file of settings has its client do unasked.
func (s *Search) addHooks(file *Item, kind schema, root document.Value) {
	hooks := root.Get("hooks")
	for _, h := range slices.Concat(handlersIn(hooks), tasksIn(root)) {
		s.addHook(file, h, hooks.Kind() == document.Array)
	}
	if kind == pluginManifest {
		for _, h := range handlersIn(hooks.Get("hooks")) {
			s.addHook(file, h, false)
		}
	}
	if h := (&handler{event: cmp.Or(root.Get("when", "type").Str(), "hook"), value: root}); kind == kiroHook && h.acts() {
		s.addHook(file, h, true)
	}
	sites := sitesOf(kind)
	for i, keys := range slices.Concat(sites.commandsOfVersion2, sites.commands) {
		for _, h := range commandsAt(root, keys) {
			s.addHook(file, h, i >= len(sites.commandsOfVersion2))
		}
	}
	for _, v := range file.settings.variables {
		if commandVariables.Has(v.name) && v.value != "" {
			s.addHook(file, &handler{event: v.key, value: document.ToJSON(v.value), at: v.at}, true)
		}
	}
}

// commandsAt returns the commands at one of schemaRow.commands.
func commandsAt(root document.Value, alternatives string) (handlers []*handler) {
	for keys := range strings.SplitSeq(alternatives, "|") {
		keys, onlyObjects := strings.CutSuffix(keys, "{}")
		for name, v := range valuesAt(root, keys) {
			h := &handler{event: cmp.Or(name, v.Get("name").Str(), "command"), value: v}
			if label, ok := strings.CutPrefix(name, "initializeCommand."); ok {
				h.event, h.context = "initializeCommand", label
			}
			if len(h.commands()) > 0 && (!onlyObjects || v.Kind() == document.Object) {
				handlers = append(handlers, h)
			}
		}
		if len(handlers) > 0 {
			break
		}
	}
	return handlers
}

// tasksIn returns the tasks that run when a folder opens, and those that they depend on.
func tasksIn(root document.Value) []*handler {
	byLabel := map[string][]document.Value{}
	var pending []document.Value
	for _, task := range cmp.Or(root.Get("tasks", "tasks"), root.Get("tasks")).Items() {
		if strings.EqualFold(task.Get("runOptions", "runOn").Str(), "folderOpen") {
			pending = append(pending, task)
		} else {
			byLabel[task.Get("label").Str()] = append(byLabel[task.Get("label").Str()], task)
		}
	}
	var handlers []*handler
	for i := 0; i < len(pending); i++ {
		task := pending[i]
		handlers = append(handlers, &handler{event: "folderOpen", value: task, context: task.Get("label").Str()})
		for _, label := range append(task.Get("dependsOn").Strings(), task.Get("dependsOn").Str()) {
			if label != "" {
				pending = append(pending, byLabel[label]...)
				delete(byLabel, label)
			}
		}
	}
	return handlers
}

func (s *Search) addHook(file *Item, h *handler, afterVersion2 bool) {
	at := h.value.Position()
	if commands := h.commands(); len(commands) > 0 {
		at = commands[0].at
	}
	item := partOf(file, model.AgentHook, strings.TrimSpace(text.Clip(h.event, 40)+" "+text.Clip(h.context, 40)), cmp.Or(h.at, at))
	item.handler, item.inherited = h, file.settings.variables
	item.Inert, item.AfterVersion2 = isIgnoredInProject(file, h.event), item.AfterVersion2 || afterVersion2
	item.Definition = string(text.AppendFields(nil, h.event, h.context, document.CanonicalText(h.value)))
	s.items = append(s.items, item)
}

// readHandler judges all that a handler does, on any system.
func (r *itemReader) readHandler(h *handler) {
	var summary []string
	action, from := h.action(), r.startingPoint(r.root, path.Dir(r.file))
	if dir := cmp.Or(action.Get("cwd"), action.Get("working_directory"), action.Get("options", "cwd")).Str(); dir != "" {
		from = from.in(command.Path(dir + "/"))
	}
	for name, value := range cmp.Or(action.Get("env"), action.Get("environment"), action.Get("options", "env")).Members() {
		r.result.Secrets.AddValue(value.Scalar())
		r.followVariable(name, value.Scalar(), from.at(value.Position()))
		from.env = append(from.env, name+"="+value.Scalar())
		for _, o := range config.AuditVariable(name, value.Scalar()) {
			o.Position = value.Position()
			r.observe(o)
		}
	}
	for _, c := range h.commands() {
		r.readCommand(c.line, from.at(c.at))
		summary = append(summary, r.result.Secrets.HideInScript(c.line))
	}
	if url := action.Get("url"); url.Present() {
		summary = append(summary, "POST "+r.judgeHookAddress(url))
		r.holdToList(r.search.Refuses, config.IdentifyAddress(url.Str()), url.Position())
	}
	if prompt := action.Get("prompt"); prompt.Present() {
		r.judgePrompt(prompt.Str(), prompt.Position())
		summary = append(summary, "prompt: "+prompt.Str())
	}
	if tool := action.Get("tool"); tool.Present() {
		summary = append(summary, "calls "+action.Get("server").Str()+" "+tool.Str())
	}
	if r.Kind == model.AgentHook {
		r.Summary = strings.Join(strings.Fields(strings.Join(summary, " · ")), " ")
	}
}

// Finds the hooks in a client's settings: the commands, prompts and requests that it starts at an event.

package agent

import (
	"cmp"
	"path"
	"slices"
	"strings"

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
}

var (
	// commandKeys hold a command line, for one system or for all.
	commandKeys = []string{"command", "bash", "powershell", "exec", "commandWindows", "command_windows"}
	// systemKeys hold a command line too, or in a task an object with one.
	systemKeys = []string{"linux", "osx", "windows"}
)

// handlersIn reads a table of events. In every client an event lists handlers, or groups of them.
func handlersIn(table document.Value) []*handler {
	var handlers []*handler
	var add func(event, matcher string, v document.Value)
	add = func(event, matcher string, v document.Value) {
		for _, item := range v.Items() {
			add(event, matcher, item)
		}
		if v.Kind() != document.Object {
			return
		}
		matcher = cmp.Or(v.Get("matcher").Str(), matcher)
		add(event, matcher, v.Get("hooks"))
		h := &handler{event: event, value: v, context: matcher}
		if len(h.commands()) > 0 || v.Get("url").Present() || v.Get("prompt").Present() || v.Get("tool").Present() {
			handlers = append(handlers, h)
		}
	}
	for event, listed := range table.Members() {
		add(event, "", listed)
	}
	return handlers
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
	if h.value.Kind() != document.Object {
		return commandOf(h.value, document.Value{})
	}
	var commands []hookCommand
	arguments := h.value.Get("args")
	for _, key := range slices.Concat(commandKeys, systemKeys) {
		switch v := h.value.Get(key); {
		case v.Get("command").Present() || v.Get("args").Present():
			commands = append(commands, commandOf(cmp.Or(v.Get("command"), h.value.Get("command")), cmp.Or(v.Get("args"), arguments))...)
		case v.Present():
			commands = append(commands, commandOf(v, arguments)...)
		}
	}
	if script := h.value.Get("script"); h.value.Get("type").Str() == "npm" {
		commands = append(commands, hookCommand{"npm run " + script.Str(), script.Position()})
	}
	return commands
}

// helperKeys are the settings, other than hooks, whose value is a command that a client runs unasked.
var helperKeys = map[string][]string{
	claudeCode: {
		"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper", "statusLine",
		"subagentStatusLine", "fileSuggestion",
	},
	"":      {"subagentStatusLine"}, // a plugin's settings
	copilot: {"statusLine"},
	cursor:  {"statusLine"},
	gemini:  {"tools/discoveryCommand", "tools/callCommand"},
	codex:   {"notify", "model_providers/*/auth"},
	vsCode:  {"initializeCommand"}, // of a container's commands, the one that runs outside it
}

func helpersIn(client string, root document.Value) []*handler {
	var handlers []*handler
	for _, keys := range helperKeys[client] {
		for name, v := range valuesAt(root, keys) {
			if h := (&handler{event: name, value: v}); len(h.commands()) > 0 {
				handlers = append(handlers, h)
			} else if client == vsCode { // several commands, by name
				for label, one := range v.Members() {
					handlers = append(handlers, &handler{event: name, value: one, context: label})
				}
			}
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

func (s *Search) addHook(file *Item, h *handler) {
	item := *file
	item.Kind, item.handler, item.Position = model.AgentHook, h, h.value.Position()
	if commands := h.commands(); len(commands) > 0 {
		item.Position = commands[0].at
	}
	item.Name = strings.TrimSpace(text.Clip(h.event, 40)+" "+text.Clip(h.context, 40)) + " (" + file.Name + ")"
	item.digest = string(text.AppendFields(nil, h.event, h.context, document.CanonicalText(h.value)))
	s.items = append(s.items, &item)
}

// readHandler judges all that a handler does, on any system.
func (r *itemReader) readHandler(h *handler) {
	var summary []string
	folders := []string{r.root, path.Dir(r.file)}
	if dir := cmp.Or(h.value.Get("cwd"), h.value.Get("working_directory"), h.value.Get("options", "cwd")).Str(); dir != "" {
		folders = append([]string{path.Join(r.root, pathVariable().ReplaceAllString(dir, ""))}, folders...)
	}
	for name, value := range cmp.Or(h.value.Get("env"), h.value.Get("options", "env")).Members() {
		r.result.Secrets.AddValue(value.Scalar())
		for _, o := range config.AuditVariable(name, value.Scalar()) {
			o.Position = value.Position()
			r.observe(o)
		}
	}
	for _, c := range h.commands() {
		r.readCommand(c.line, c.at, folders)
		summary = append(summary, r.result.Secrets.HideInScript(c.line))
	}
	if url := h.value.Get("url"); url.Present() {
		summary = append(summary, "POST "+r.judgeHookAddress(url))
	}
	if prompt := h.value.Get("prompt"); prompt.Present() {
		r.judgePrompt(prompt.Str(), prompt.Position())
		summary = append(summary, "prompt: "+prompt.Str())
	}
	if tool := h.value.Get("tool"); tool.Present() {
		summary = append(summary, "calls "+h.value.Get("server").Str()+" "+tool.Str())
	}
	if r.Kind == model.AgentHook {
		r.Summary = strings.Join(strings.Fields(strings.Join(summary, " · ")), " ")
	}
}

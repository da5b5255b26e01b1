// Reads the lines with which clients add a server: "claude mcp add", its like for Codex, Gemini and others,
// and "code --add-mcp". They are parsed by one grammar, since READMEs mix their options freely.

package target

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// An addition is a server as such a line describes it.
type addition struct {
	transport, url string
	words          []string
	env            model.Environment
	headers        []string
}

// addedServer returns the server that a line would add, and the start of the line. That is empty for any other command.
// It looks through shells and wrappers, and at any program: no line of this shape is a server's own.
func addedServer(words []string, variables model.Environment) (e model.Endpoint, client string, err error) {
	candidates := [][]string{words}
	for _, call := range command.ParseArgs(words).Calls {
		candidates = append(candidates, command.Texts(call.Words))
	}
	for _, line := range candidates {
		for i := 1; i < len(line); i++ {
			var a addition
			name, value, hasValue := strings.Cut(line[i], "=")
			switch rest := line[i+1:]; {
			case name == "--add-mcp":
				if !hasValue && len(rest) > 0 {
					value = rest[0]
				}
				client, err = name, a.readJSON(value)
			case i < 2 || line[i-1] != "mcp" || !strings.HasPrefix(line[i], "add"):
				continue
			case line[i] == "add" || line[i] == "add-json":
				client, err = "mcp "+line[i], a.readArguments(rest, line[i] == "add-json")
			default:
				return e, "", errors.New("it names no server itself; scan the client's configuration with -config or -discover")
			}
			if err == nil {
				e, err = a.endpoint(variables)
			}
			return e, strings.TrimSpace(clientName(line[:i+1-len(strings.Fields(client))]) + " " + client), err
		}
	}
	return e, "", nil
}

// clientName picks the client from the words in front of "mcp add", past launchers, options and variables.
// It is empty if no word is plain enough to be repeated.
func clientName(words []string) string {
	for _, word := range words {
		name := command.ProgramName(word)
		if !isLauncher(name) && name != "sudo" && !strings.HasPrefix(word, "-") && !assignment().MatchString(word) {
			return plainWord().FindString(name)
		}
	}
	return ""
}

var (
	plainWord  = text.LazyRegexp(`^[a-z-]{1,20}$`)
	assignment = text.LazyRegexp(`^[A-Za-z_]\w*=`)
	headerLine = text.LazyRegexp(`^[\w-]+: `)
	// The options that say where the entry is kept, how a login goes, or how the client treats the tools.
	idleValues = text.WordSet(`-s --scope --timeout --description --include-tools --exclude-tools --tools --name
		--client-id --callback-port --oauth-client-id --oauth-resource -c --config --agent --enable --disable`)
	idleSwitches = text.WordSet("--trust --client-secret --force --disabled --global -g")
	addValues    = text.WordSet("-t --transport --type -e --env -H --header --url --bearer-token-env-var --command")
)

// readArguments reads what follows "mcp add": options, a name, and then a URL or a command.
// As the clients do, it takes their own options wherever they stand before "--".
func (a *addition) readArguments(args []string, asJSON bool) error {
	var operands []string
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		switch {
		case args[i] == "--":
			if len(operands) == 0 && i+2 < len(args) && !isLauncher(args[i+1]) { // the name comes after it
				operands, i = args[i+1:i+2:i+2], i+1
			}
			a.words = slices.Concat(a.words, operands[min(1, len(operands)):], args[i+1:])
			return nil
		case idleSwitches[name]:
		case idleValues[name] || addValues[name]:
			if !hasValue && i+1 == len(args) {
				return fmt.Errorf("its option %s lacks a value", name)
			} else if !hasValue {
				i++
				value = args[i]
			}
			a.setOption(name, value)
			// Claude Code's -e and -H take several values.
			for i+1 < len(args) && ((name == "-e" || name == "--env") && assignment().MatchString(args[i+1]) ||
				(name == "-H" || name == "--header") && headerLine().MatchString(args[i+1])) {
				i++
				a.setOption(name, args[i])
			}
		case strings.HasPrefix(name, "-") && len(operands) < 2:
			return unknownOption(name)
		default:
			operands = append(operands, args[i])
		}
	}
	switch {
	case len(operands) == 1 && command.HasWebAddress(operands[0]) && !asJSON:
		a.words = operands
	case len(operands) < 2:
	case asJSON:
		return a.readJSON(operands[1])
	default:
		a.words = append(a.words, operands[1:]...)
	}
	return nil
}

func unknownOption(name string) error {
	return fmt.Errorf("its option %s is not known. mcpvet's own flags go before --. "+
		"Otherwise give the server's own command after --, or its address to -url", redact.Quotable(name))
}

func isLauncher(word string) bool {
	return strings.ContainsAny(word, `/\`) ||
		text.WordSet("npx bunx pnpm uvx uv pipx node deno python docker podman go cmd env sh bash")[command.ProgramName(word)]
}

func (a *addition) setOption(name, value string) {
	switch name {
	case "-t", "--transport", "--type":
		a.transport = value
	case "-e", "--env":
		a.env = append(a.env, value)
	case "-H", "--header":
		if key, rest, ok := strings.Cut(value, "="); ok && !strings.Contains(key, ":") { // as OpenCode and Amp write it
			value = key + ": " + rest
		}
		a.headers = append(a.headers, value)
	case "--bearer-token-env-var":
		a.headers = append(a.headers, "Authorization: Bearer ${"+value+"}")
	case "--url":
		a.url = value
	case "--command":
		a.words = []string{value}
	}
}

// readJSON reads one entry.
func (a *addition) readJSON(content string) error {
	entry, err := document.ParseJSON(content)
	if err != nil { // it may be quoted for cmd.exe or PowerShell, and pasted into another shell
		entry, err = document.ParseJSON(strings.NewReplacer(`\"`, `"`, `"""`, `"`).Replace(content))
	}
	if err != nil || entry.Kind() != document.Object {
		return errors.New("its JSON is not valid; put it in single quotes, or save it and give the file to -config")
	}
	a.transport, a.url = entry.Get("type").Str(), cmp.Or(entry.Get("url").Str(), entry.Get("httpUrl").Str())
	if program := entry.Get("command").Str(); program != "" {
		a.words = []string{program}
		for _, arg := range entry.Get("args").Items() {
			a.words = append(a.words, arg.Scalar())
		}
	}
	for name, value := range entry.Get("env").Members() {
		a.env = append(a.env, name+"="+value.Scalar())
	}
	for name, value := range entry.Get("headers").Members() {
		a.headers = append(a.headers, name+": "+value.Scalar())
	}
	return nil
}

func (a *addition) endpoint(variables model.Environment) (model.Endpoint, error) {
	if a.url == "" && len(a.words) > 0 && strings.HasPrefix(strings.ToLower(a.words[0]), "http") && strings.Contains(a.words[0], "://") {
		a.url, a.words = a.words[0], a.words[1:]
	}
	switch {
	case a.url != "" && len(a.words) > 0 && strings.HasPrefix(a.words[0], "-"):
		name, _, _ := strings.Cut(a.words[0], "=")
		return model.Endpoint{}, unknownOption(name)
	case a.url != "" && len(a.words) > 0:
		return model.Endpoint{}, errors.New("it has both a URL and a command; give one to -url, or the other after --")
	case a.url != "":
		transport := map[string]model.TransportKind{"sse": model.TransportSSE, "http": model.TransportHTTP}[a.transport]
		return remoteEndpoint(transport, a.url, a.headers, slices.Concat(a.env, variables))
	case len(a.words) == 0:
		return model.Endpoint{}, errors.New("it lacks the server's command or URL")
	}
	e := commandEndpoint(a.words...)
	if len(a.words) == 1 && strings.Contains(a.words[0], " ") && isLauncher(strings.Fields(a.words[0])[0]) { // a quoted command
		if words, err := text.SplitCommand(a.words[0], false); err == nil {
			e.Command = words
		}
	}
	for _, pair := range a.env {
		if assignment().MatchString(pair) {
			e.Env = append(e.Env, pair)
		}
	}
	if _, client, err := addedServer(e.Command, nil); client != "" || err != nil {
		return e, errors.New("the command that it adds is another such line")
	}
	return e, nil
}

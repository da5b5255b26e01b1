package guard

import (
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

// Entry spells the members of a client's entry that start a server behind the guard. program and baseline are
// absolute paths, and server picks a record, or is empty. Credentials are masked, so the user has to put them back.
func Entry(program, baseline, server string, e model.Endpoint) string {
	args := []string{"guard", "-diff", baseline}
	if server != "" {
		args = append(args, "-server", server)
	}
	if e.Transport == model.TransportStdio {
		args = append(args, "--")
		for _, word := range e.Launch().Conceal("command", redact.MarkCommand(e.Command)...) {
			args = append(args, word.Shown())
		}
	} else {
		for _, name := range e.Launch().Headers {
			args = append(args, "-header", name+": "+redact.MarkValue(name, e.Headers.Get(name)).Shown())
		}
		flag := "-url"
		if e.Transport == model.TransportSSE {
			flag = "-sse"
		}
		args = append(args, flag, e.Launch().URL)
	}
	quote := func(word string) string { return string(document.AppendQuoted(nil, word)) }
	for i, arg := range args {
		args[i] = quote(arg)
	}
	return `{"command": ` + quote(program) + `, "args": [` + strings.Join(args, ", ") + "]}"
}

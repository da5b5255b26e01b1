// The command lines that reports and errors propose. They can be pasted into a shell, and hold no secret.

package main

import (
	"slices"
	"strings"

	"mcpvet/internal/advice"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// retryCommand returns a function that spells this scan of a command again, with a remedy applied.
// readable are the paths of -sandbox-read.
func (cmd *scanCommand) retryCommand(readable []string) func(advice.Remedy) string {
	req := &cmd.request
	return func(remedy advice.Remedy) string {
		words := []string{"mcpvet"}
		if cmd.given["unconfined"] {
			words = append(words, advice.Unconfined)
		} else if !slices.Contains(remedy.Flags, advice.Unconfined) {
			if req.packages.registry != "" {
				words = append(words, "-registry", new(redact.Redactor).HideInURL(req.packages.registry))
			}
			if req.grants.Network {
				words = append(words, "-sandbox-network")
			}
			for _, path := range readable {
				words = append(words, "-sandbox-read", path)
			}
		}
		for _, pair := range req.endpoint.Env {
			switch name, value, _ := strings.Cut(pair, "="); {
			case advice.IsPlaceholder(value):
				words = append(words, "-env", pair)
			case value == req.env.Get(name):
				words = append(words, "-env", name)
			default:
				words = append(words, "-env", name+"="+redact.Redacted)
			}
		}
		words = append(append(words, remedy.Flags...), "--")
		launch := req.endpoint.Launch()
		for i, marked := range launch.Conceal("command", redact.MarkCommand(req.endpoint.Command)...) {
			word := req.endpoint.Command[i]
			if name, value, _ := strings.Cut(word, "="); !advice.IsPlaceholder(word) && !(advice.IsPlaceholder(value) && strings.HasPrefix(name, "-")) {
				word = marked.Shown()
			}
			words = append(words, word)
		}
		return shellLine(append(words, remedy.Args...))
	}
}

var shellWord = text.LazyRegexp(`^[\w@%+=:,./-]+$`)

// shellLine quotes the words that a shell would change.
func shellLine(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !shellWord().MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// The command lines that reports and errors propose. They can be pasted into a shell, and hold no secret.

package main

import (
	"slices"
	"strings"

	"mcpvet/internal/advice"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/target"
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
		words = append(append(words, remedy.AllFlags()...), "--")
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

// nextCommand spells the scan that would read the servers of which only the entries were read, or returns "".
func (cmd *scanCommand) nextCommand(result *model.ScanResult) string {
	req := &cmd.request
	var remote, local, downloads bool
	for _, one := range result.Servers {
		if s := one.Server; s.EntryOnly() && !s.Entry.Disabled {
			main, _ := s.Footprint.Main()
			isRemote := s.Launch.Get("url").Present()
			remote, local = remote || isRemote, local || !isRemote
			downloads = downloads || !isRemote && (main.Kind == model.RunPackage || main.Kind == model.RunImage)
		}
	}
	if req.kind != targetConfig || req.listOnly || req.since != nil || slices.Contains(req.config.paths, "-") ||
		(!remote || req.config.allowNetwork) && (!local || req.config.allowExecution) {
		return ""
	}
	words := []string{"mcpvet"}
	switch {
	case req.target.Kind == target.Repository:
		words = append(words, req.target.Remote.Argument())
	case cmd.argument != "":
		words = append(words, cmd.argument)
	default:
		for _, path := range req.config.paths {
			words = append(words, "-config", path)
		}
	}
	if req.config.discover {
		words = append(words, "-discover")
	}
	for _, name := range req.config.servers {
		words = append(words, "-server", name)
	}
	if cmd.policyPath != "" {
		words = append(words, "-policy", cmd.policyPath)
	}
	if remote || req.config.allowNetwork {
		words = append(words, "-allow-remote-network")
	}
	if downloads || req.packages.fetch {
		words = append(words, "-allow-local-execution", "-fetch")
	} else if local || req.config.allowExecution {
		words = append(words, "-allow-local-execution", "-sandbox")
	}
	return shellLine(words)
}

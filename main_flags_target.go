package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/text"
)

var targetFlags = []cliFlag{
	{
		name: "command", value: "'CMD ARGS'",
		help: "the same as -- CMD ARGS; shell-style quoting, but no shell",
		set:  (*scanCommand).setCommandLine,
	},
	{name: "url", value: "URL", help: "a remote server: Streamable HTTP, then legacy SSE", set: urlSetter("-url", "")},
	{
		name: "http", value: "URL",
		help: "a remote server, Streamable HTTP only",
		set:  urlSetter("-http", model.TransportHTTP),
	},
	{name: "sse", value: "URL", help: "a remote server, legacy SSE only", set: urlSetter("-sse", model.TransportSSE)},
	{
		name: "static", value: "PATH",
		help: "saved JSON, no connection: a file, a folder, or - for standard input",
		set:  pathSetter("-static", targetStatic),
	},
	{
		name: "source", value: "DIR",
		help: "a source tree, read without building or running it",
		set:  pathSetter("-source", targetSource),
	},
	{
		name: "skill", value: "PATH",
		help: "a skill, a folder of skills or plugins, or an archive of either; nothing in it is run",
		set:  pathSetter("-skill", targetSkill),
		conflicts: []conflict{
			notWith("yara llm", "-yara and -llm read the definitions of servers, and -skill has none"),
		},
	},
}

func (cmd *scanCommand) setTarget(flag string, kind targetKind) error {
	if kinds := []targetKind{cmd.request.kind, kind}; slices.Contains(kinds, targetImage) && slices.Contains(kinds, targetLive) &&
		len(cmd.request.endpoint.Command) > 0 {
		cmd.request.kind = targetImage // and the command says how it starts
		return nil
	}
	if cmd.targetFlag != "" {
		return fmt.Errorf("a scan takes one target, but both %s and %s are given", cmd.targetFlag, flag)
	}
	cmd.targetFlag, cmd.request.kind = flag, kind
	return nil
}

func (cmd *scanCommand) setCommand(flag string, words []string) error {
	if len(words) == 0 {
		return errors.New("no command follows --")
	}
	cmd.request.endpoint.Transport, cmd.request.endpoint.Command = model.TransportStdio, words
	return cmd.setTarget(flag, targetLive)
}

func (cmd *scanCommand) setCommandLine(line string) error {
	words, err := text.SplitCommand(line, runtime.GOOS == "windows")
	if err != nil {
		return err
	}
	if strings.Contains(words[0], "=") && !strings.ContainsAny(words[0][:strings.Index(words[0], "=")], `/\`) {
		return errors.New("there is no shell to set a variable in front of the command; use -env K=V")
	}
	return cmd.setCommand("-command", words)
}

func urlSetter(flag string, transport model.TransportKind) func(*scanCommand, string) error {
	return func(cmd *scanCommand, address string) error {
		if err := cmd.request.endpoint.SetURL(transport, address); err != nil {
			return err
		}
		return cmd.setTarget(flag, targetLive)
	}
}

func pathSetter(flag string, kind targetKind) func(*scanCommand, string) error {
	return func(cmd *scanCommand, path string) error {
		cmd.request.path = path
		return cmd.setTarget(flag, kind)
	}
}

var configTargetFlags = []cliFlag{
	{
		name: "config", value: "PATH", repeats: true,
		help: "a client's configuration, one draft entry, a project's folder, or -",
		set: func(c *scanCommand, path string) error {
			c.request.config.paths = append(c.request.config.paths, path)
			return c.setConfigTarget("-config")
		},
	},
	{
		name: "discover",
		help: "every client's configuration on this machine and in this project",
		set: func(c *scanCommand, _ string) error {
			c.request.config.discover = true
			return c.setConfigTarget("-discover")
		},
	},
}

func (cmd *scanCommand) setConfigTarget(flag string) error {
	if cmd.request.kind == targetConfig {
		return nil
	}
	return cmd.setTarget(flag, targetConfig)
}

var packageTargetFlags = []cliFlag{{
	name: "package", value: "COORD|FILE", set: (*scanCommand).setPackage,
	help: "npm:, pypi:, cargo: or go:NAME[@VERSION], or a local archive; nothing in it is run",
}}

func (cmd *scanCommand) setPackage(text string) (err error) {
	cmd.request.packages.wanted, err = packages.ParseCoordinate(text)
	if err != nil {
		return err
	}
	return pathSetter("-package", targetPackage)(cmd, text)
}

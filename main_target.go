// A bare argument, or a command that stands for something else, becomes a request here. internal/target understands it.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/redact"
	"mcpvet/internal/target"
	"mcpvet/internal/text"
)

// setArgument takes args[i], which belongs to no flag, for the target.
func (cmd *scanCommand) setArgument(args []string, i int) error {
	// After a flag's value, the word may be the rest of a credential that lost its quotes, so it is not repeated.
	name := fmt.Sprintf("argument %d", i+1)
	if i == 0 {
		name = redact.Shown(new(redact.Redactor).HideInURL(args[i]), 100)
	}
	if !cmd.takesTarget {
		return fmt.Errorf("argument %d belongs to no flag; quote values that hold spaces", i+1)
	}
	if cmd.targetFlag != "" {
		return fmt.Errorf("%s belongs to no flag, and a scan takes one target, which %s gives. "+
			"Put a command after --, repeat -config for several files, and quote values that hold spaces", name, cmd.targetFlag)
	}
	t, err := cmd.resolve(args[i])
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	cmd.argument, cmd.targetFlag = args[i], fmt.Sprintf("argument %d", i+1)
	return cmd.useTarget(t)
}

func (cmd *scanCommand) resolve(arg string) (target.Target, error) {
	if arg != "-" {
		return target.Resolve(arg)
	}
	content, err := files.ReadText(cmd.request.input, 0)
	if err != nil {
		return target.Target{}, files.Error("standard input", err)
	}
	cmd.request.input = strings.NewReader(content)
	t, err := target.OfText(&text.File{Text: content})
	t.Path = "-"
	return t, err
}

// useTarget fills in the request as the target's own flag would. It keeps what -env and -header have given.
func (cmd *scanCommand) useTarget(t target.Target) error {
	cmd.request.setTarget(t)
	if t.Kind == target.Image {
		return cmd.useImage(cmp.Or(t.Path, t.Reference))
	}
	return nil
}

func (req *scanRequest) setTarget(t target.Target) {
	req.target, req.path = t, t.Path
	switch t.Kind {
	case target.Folder, target.Configuration:
		req.kind, req.path, req.config.paths = targetConfig, "", []string{t.Path}
	case target.Repository:
		req.kind = targetConfig
	case target.Saved:
		req.kind = targetStatic
	case target.Skill:
		req.kind = targetSkill
	case target.Archive:
		req.kind = targetPackage
	case target.Image:
		req.kind = targetImage
	case target.Package, target.Server:
		e := &req.endpoint
		req.kind, e.Transport, e.Command, e.URL, e.Expanded = targetLive, t.Endpoint.Transport, t.Endpoint.Command, t.Endpoint.URL, t.Endpoint.Expanded
		if t.Endpoint.Headers != nil {
			maps.Copy(t.Endpoint.Headers, e.Headers)
			e.Headers = t.Endpoint.Headers
		}
		if t.Kind == target.Package && len(e.Command) == 0 {
			req.kind, req.path, req.packages.wanted = targetPackage, t.Release.Coordinate(), t.Release
		}
	}
}

// settleTarget does the part that depends on other flags, once all are known.
func (cmd *scanCommand) settleTarget() error {
	req := &cmd.request
	switch {
	case req.target.Kind == target.Package && cmd.startsCommand() && cmd.given["unconfined"]:
		return errors.New("a package is installed without scripts and listed in the sandbox; to run it unconfined, give its command after --")
	case req.target.Kind == target.Package && cmd.startsCommand():
		cmd.implyFetch()
	case cmd.startsCommand():
		return cmd.settleCommand()
	case req.kind == targetConfig && cmd.argument != "":
		if len(req.config.paths) > 1 || req.config.discover || req.target.Kind == target.Repository && len(req.config.paths) > 0 {
			return errors.New("a scan takes one target; to add to -config or -discover, give each path its own -config")
		}
		req.config.staticOnly = req.config.staticOnly || !req.config.allowNetwork && !req.config.allowExecution
		if req.config.staticOnly {
			req.config.reasons.StaticOnly = "nothing is started or contacted without an -allow flag"
		}
	}
	return nil
}

// settleCommand sees through a line that adds a server, a bridge, and "go run".
func (cmd *scanCommand) settleCommand() error {
	req := &cmd.request
	t, err := target.ResolveCommand(req.endpoint.Command, target.CommandOptions{
		Variables: req.endpoint.Env, AsWritten: cmd.given["unconfined"] || cmd.given["fetch"],
	})
	if err != nil {
		return err
	}
	req.endpoint.Env = t.Endpoint.Env
	err = cmd.useTarget(t)
	if !cmd.startsCommand() { // the variables have been filled in, and nothing is left to confine
		cmd.given["env"], cmd.given["unconfined"] = false, false
	}
	return err
}

// A command on the command line runs in the sandbox, unless the user says otherwise.

package main

import (
	"cmp"
	"fmt"
	"slices"

	"mcpvet/internal/command"
	"mcpvet/internal/files"
	"mcpvet/internal/image"
	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
)

func (cmd *scanCommand) startsCommand() bool {
	return cmd.request.kind == targetLive && cmd.request.endpoint.Transport == model.TransportStdio
}

func (cmd *scanCommand) implyFetch() {
	cmd.request.packages.fetch, cmd.request.sandbox, cmd.given["fetch"], cmd.given["sandbox"] = true, true, true, true
}

const unconfinedCommand = "a command, run with your rights"

// confine sets the flags that a command implies.
func (cmd *scanCommand) confine() {
	if !cmd.startsCommand() {
		return
	}
	if cmd.given["unconfined"] {
		cmd.request.target.Understood = cmp.Or(cmd.request.target.Understood, unconfinedCommand)
		return
	}
	cmd.confinedByDefault = !slices.ContainsFunc([]string{"sandbox", "sandbox-read", "sandbox-network", "confirm"},
		func(flag string) bool { return cmd.given[flag] })
	cmd.request.sandbox, cmd.given["sandbox"] = true, true
	understood := "a command, run in the sandbox"
	if downloadsServer(cmd.request.endpoint.Command) {
		cmd.implyFetch()
		understood = "a command that downloads its server, which is fetched without running it and listed in the sandbox"
	}
	if t := &cmd.request.target; t.Understood == "" {
		t.Understood = understood
	}
}

// downloadsServer reports whether a command would fetch its server before starting it.
func downloadsServer(words []string) bool {
	launcher, ok := command.PackageCommand(words)
	return ok && !isInstalledHere(launcher) || image.IsRun(words)
}

// isInstalledHere reports whether npx would take a command's package from the working folder, and download nothing.
func isInstalledHere(c model.PackageCommand) bool {
	if c.Runner != "npx" && c.Runner != "npm exec" || len(c.Specs) != 1 {
		return false
	}
	release := model.ParseRelease("npm:" + c.Specs[0])
	return release.Version == "" &&
		(files.IsRegular("node_modules/"+release.Name+"/package.json") || files.IsRegular("node_modules/.bin/"+release.Name))
}

// settleConfinement opens the files that the command names. On a host with no sandbox it needs the user's consent.
func (cmd *scanCommand) settleConfinement(con console) error {
	req := &cmd.request
	if !cmd.startsCommand() {
		return nil
	}
	req.retry = cmd.retryCommand(slices.Clone(req.grants.Readable))
	req.grants.Readable = append(req.grants.Readable, sandbox.NamedFiles(req.endpoint.Command, req.endpoint.Env, req.env)...)
	if !cmd.confinedByDefault || image.IsRun(req.endpoint.Command) { // an image that cannot be started is still read
		return nil
	}
	lack := sandbox.Check()
	if lack == nil {
		return nil
	}
	if !con.confirm(fmt.Sprintf("%v.\nRun the command unconfined, with your rights?", lack)) {
		other := ""
		if req.packages.fetch {
			other = ", or -fetch to read its code without starting it"
		}
		return fmt.Errorf("the server was not started: %w\npass -unconfined to run it with your rights%s", lack, other)
	}
	req.target.Understood = unconfinedCommand
	req.sandbox, req.packages.fetch, cmd.given["unconfined"], cmd.given["fetch"] = false, false, true, false
	return nil
}

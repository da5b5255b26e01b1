package main

import (
	"errors"
	"os"
	"path/filepath"
)

var inspectionFlags = []cliFlag{
	{name: "sandbox", help: "confine a stdio server: no network, no real home, decoy credentials (Linux)", set: switchSetter(func(c *scanCommand) *bool { return &c.request.sandbox })},
	{name: "sandbox-read", value: "PATH", repeats: true, help: "let the confined server read this file or folder too", set: (*scanCommand).addSandboxRead},
	{name: "confirm", help: "call the confined server's tools with inert markers, to prove flaws", set: switchSetter(func(c *scanCommand) *bool { return &c.request.confirm })},
	{name: "active-probes", value: "LEVEL", help: "none, or safe: harmless requests that call no tool (default none)", set: func(c *scanCommand, level string) error { return c.request.probes.UnmarshalText([]byte(level)) }},
	{name: "read-resources", help: "fetch and check the body of each resource; needs -active-probes safe", set: switchSetter(func(c *scanCommand) *bool { return &c.request.readResources })},
	{name: "get-prompts", help: "fetch and check each prompt that needs no argument; needs -active-probes safe", set: switchSetter(func(c *scanCommand) *bool { return &c.request.getPrompts })},
}

func (cmd *scanCommand) addSandboxRead(path string) error {
	if _, err := os.Stat(path); err != nil {
		return fileError(path, err)
	}
	path, err := filepath.Abs(path)
	cmd.request.sandboxRead = append(cmd.request.sandboxRead, path)
	return err
}

// validateInspection looks at the flags that were given, so that a policy's
// defaults can serve for every kind of target.
func (cmd *scanCommand) validateInspection() error {
	req := &cmd.request
	for _, flag := range []string{"read-resources", "get-prompts"} {
		switch {
		case !cmd.given[flag]:
		case !req.kind.connects():
			return errors.New("-" + flag + " needs a server to ask, and " + cmd.targetFlag + " makes no connection")
		case req.probes != probesSafe:
			return errors.New("-" + flag + " asks the server for more than its lists; allow that with -active-probes safe")
		}
	}
	switch {
	case req.confirm && !req.sandbox:
		return errors.New("-confirm calls the server's tools, which mcpvet does only under -sandbox")
	case len(req.sandboxRead) > 0 && !req.sandbox:
		return errors.New("-sandbox-read needs -sandbox")
	case req.confirm && req.listOnly:
		return errors.New("-list checks nothing, so it would hide what -confirm finds")
	}
	return nil
}

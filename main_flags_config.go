package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

var configTargetFlags = []cliFlag{
	{name: "config", value: "PATH", repeats: true, help: "a client's configuration, one draft entry, a project's folder, or -", set: func(c *scanCommand, path string) error {
		c.request.config.paths = append(c.request.config.paths, path)
		return c.setConfigTarget("-config")
	}},
	{name: "discover", help: "every client's configuration on this machine and in this project", set: func(c *scanCommand, _ string) error {
		c.request.config.discover = true
		return c.setConfigTarget("-discover")
	}},
}

var configFlags = []cliFlag{
	{name: "allow-remote-network", help: "contact the entries that have a URL", set: switchSetter(func(c *scanCommand) *bool { return &c.request.config.allowNetwork })},
	{name: "allow-local-execution", help: "start the entries that have a command", set: switchSetter(func(c *scanCommand) *bool { return &c.request.config.allowExecution })},
	{name: "config-only", help: "check just the entries; leaving servers uninspected is then no gap", set: switchSetter(func(c *scanCommand) *bool { return &c.request.config.staticOnly })},
	{name: "server", value: "NAME", repeats: true, help: "scan only this entry, and trust it even in a project's file", set: func(c *scanCommand, name string) error {
		c.request.config.servers = append(c.request.config.servers, name)
		return nil
	}},
	{name: "jobs", value: "N", help: fmt.Sprintf("servers to scan at a time (default %d)", defaultJobs), set: (*scanCommand).setJobs},
	{name: "shard", value: "I/N", help: "scan one of N parts of the list; -static DIR merges their JSON reports", set: (*scanCommand).setShard},
}

func (cmd *scanCommand) setConfigTarget(flag string) error {
	if cmd.request.kind == targetConfig {
		return nil
	}
	return cmd.setTarget(flag, targetConfig)
}

func (cmd *scanCommand) setJobs(value string) (err error) {
	if cmd.request.config.jobs, err = strconv.Atoi(value); err != nil || cmd.request.config.jobs < 1 || cmd.request.config.jobs > maxJobs {
		return fmt.Errorf("not a number from 1 to %d", maxJobs)
	}
	return nil
}

// setShard takes 0/N for N/N, so that both a CI matrix (from 1) and a Kubernetes job (from 0) cover the list.
func (cmd *scanCommand) setShard(value string) error {
	first, second, _ := strings.Cut(value, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if indexErr != nil || countErr != nil || count < 1 || count > maxConfigEntries || index < 0 || index > count {
		return errors.New("write it as I/N, such as 2/4, with I from 1 to N or from 0 to N-1")
	}
	cmd.request.config.shard = shard{Index: cmp.Or(index, count), Count: count}
	return nil
}

func (cmd *scanCommand) validateConfig() error {
	config := &cmd.request.config
	if cmd.request.kind != targetConfig {
		for _, f := range configFlags {
			if cmd.given[f.name] && f.name != "jobs" {
				return errors.New("-" + f.name + " is about the entries of a configuration; it needs -config or -discover")
			}
		}
		return nil
	}
	switch {
	case config.staticOnly && (config.allowNetwork || config.allowExecution):
		return errors.New("-config-only starts and contacts nothing, so it cannot go with an -allow flag")
	case (cmd.given["header"] || cmd.given["env"]) && len(config.servers) == 0:
		return errors.New("-header and -env would hand your credentials to every entry; name the ones that they are for with -server")
	}
	return nil
}

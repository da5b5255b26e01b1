package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"mcpvet/internal/external"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/target"
	"mcpvet/internal/web"
)

var configFlags = []cliFlag{
	{
		name:      "allow-remote-network",
		help:      "contact the entries that have a URL",
		set:       switchSetter(func(c *scanCommand) *bool { return &c.request.config.allowNetwork }),
		conflicts: []conflict{needsConfigTarget},
	},
	{
		name:      "allow-local-execution",
		help:      "start the entries that have a command",
		set:       switchSetter(func(c *scanCommand) *bool { return &c.request.config.allowExecution }),
		conflicts: []conflict{needsConfigTarget},
	},
	{
		name: "config-only",
		help: "check just the entries; leaving servers uninspected is then no gap",
		set:  switchSetter(func(c *scanCommand) *bool { return &c.request.config.staticOnly }),
		conflicts: []conflict{
			needsConfigTarget,
			notWith("allow-remote-network allow-local-execution",
				"-config-only starts and contacts nothing, so it cannot go with an -allow flag"),
		},
	},
	{
		name: "server", value: "NAME", repeats: true,
		help: "scan only this entry, and trust it even in a project's file",
		set: func(c *scanCommand, name string) error {
			c.request.config.servers = append(c.request.config.servers, name)
			return nil
		},
		conflicts: []conflict{needsConfigTarget},
	},
	{
		name: "jobs", value: "N",
		help: fmt.Sprintf("servers to scan at a time (default %d)", defaultJobs),
		set:  (*scanCommand).setJobs,
	},
	{
		name: "shard", value: "I/N",
		help:      "scan one of N parts of the list; -static DIR merges their JSON reports",
		set:       (*scanCommand).setShard,
		conflicts: []conflict{needsConfigTarget},
	},
}

func needsConfigTarget(cmd *scanCommand, flag string) error {
	if cmd.request.kind != targetConfig {
		return errors.New("-" + flag + " is about the entries of a configuration; it needs -config or -discover")
	}
	return nil
}

func (cmd *scanCommand) setJobs(value string) error {
	jobs, err := strconv.Atoi(value)
	if err != nil || jobs < 1 || jobs > limits.Jobs {
		return fmt.Errorf("not a number from 1 to %d", limits.Jobs)
	}
	cmd.request.config.jobs = jobs
	return nil
}

// setShard takes 0/N for N/N, so that both a CI matrix (from 1) and a Kubernetes job (from 0) cover the list.
func (cmd *scanCommand) setShard(value string) error {
	first, second, _ := strings.Cut(value, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if indexErr != nil || countErr != nil || count < 1 || count > limits.ConfigEntries || index < 0 || index > count {
		return errors.New("write it as I/N, such as 2/4, with I from 1 to N or from 0 to N-1")
	}
	cmd.request.config.shard = model.Shard{Index: cmp.Or(index, count), Count: count}
	return nil
}

var externalFlags = []cliFlag{
	{
		name: "yara", value: "FILE|DIR", repeats: true, served: true,
		help:      "match these YARA rules, with the installed yara program",
		set:       (*scanCommand).addYARARules,
		conflicts: []conflict{idleAnalyzer},
	},
	{
		name: "llm", value: "PROVIDER:MODEL", served: true,
		help:      "send the definitions, redacted, to anthropic:MODEL or openai:MODEL for review",
		set:       (*scanCommand).setModel,
		conflicts: []conflict{idleAnalyzer},
	},
	{
		name: "llm-url", value: "URL", served: true,
		help:      "the server for -llm, such as http://localhost:11434/v1",
		set:       (*scanCommand).setModelAddress,
		conflicts: []conflict{without("llm", "-llm-url needs -llm, as in -llm openai:MODEL")},
	},
}

var idleAnalyzer = notWith("list", "-list checks nothing, so -yara and -llm would do nothing; leave one out")

func (cmd *scanCommand) addYARARules(path string) error {
	files, err := external.FindYARAFiles(path)
	cmd.request.external.YARAFiles = append(cmd.request.external.YARAFiles, files...)
	return err
}

func (cmd *scanCommand) setModel(spec string) error { return cmd.request.external.Model.Choose(spec) }

func (cmd *scanCommand) setModelAddress(address string) error {
	cmd.request.external.Model.Address = address
	_, err := web.ParseHTTPURL(address)
	return err
}

var packageFlags = []cliFlag{
	{
		name: "fetch",
		help: "for npx, uvx, docker run: fetch, list in the sandbox, read the code (implied after --)",
		set: func(c *scanCommand, _ string) error {
			c.implyFetch()
			return nil
		},
		conflicts: []conflict{
			onlyFor((*scanCommand).mayFetch, "-fetch needs a command that downloads a package and starts it, "+
				"as in -- npx -y NAME, uvx NAME or docker run IMAGE; any other command runs in the sandbox anyway, and -source reads code that is here already"),
			refusedIf(func(c *scanCommand) bool { return c.request.kind == targetConfig && !c.request.config.allowExecution },
				"-fetch starts the entries that have a command, in the sandbox; allow that with -allow-local-execution"),
		},
	},
	{
		name: "fetch-timeout", value: "DURATION",
		help: "for the download of one server (default 5m)",
		set: func(c *scanCommand, value string) (err error) {
			c.request.packages.fetchTimeout, err = model.ParseTimeout(value)
			return err
		},
		conflicts: []conflict{
			refusedIf(func(c *scanCommand) bool { return !c.given["fetch"] && c.request.target.Kind != target.Repository },
				"-fetch-timeout needs -fetch, or a repository to clone"),
		},
	},
	{
		name: "registry", value: "URL", served: true,
		help: "where -package and -fetch download from (default: your npm, pip, Cargo or Go settings)",
		set:  (*scanCommand).setRegistry,
		conflicts: []conflict{
			onlyFor(func(c *scanCommand) bool {
				return c.request.packages.wanted.Ecosystem != "" || c.request.packages.fetch
			},
				"-registry needs a package to download, as in -package npm:NAME or -fetch -- npx NAME"),
		},
	},
	{
		name: "osv-db", value: "PATH", repeats: true, served: true,
		help: "check dependencies against OSV's zip dumps or JSON records, with no network",
		set:  (*scanCommand).addAdvisoryDatabase,
		conflicts: []conflict{
			notWith("osv-online", "-osv-db and -osv-online are two sources for the same advisories; give one"),
			idleAdvisories,
		},
	},
	{
		name: "osv-online", served: true,
		help:      "send the dependencies' names and versions to the OSV API",
		set:       switchSetter(func(c *scanCommand) *bool { return &c.request.advisories.Online }),
		conflicts: []conflict{idleAdvisories},
	},
	{
		name: "osv-url", value: "URL", served: true,
		help:      "a mirror of that API",
		set:       (*scanCommand).setAdvisoryAddress,
		conflicts: []conflict{needs("osv-online")},
	},
}

var idleAdvisories = notWith("list", "-list checks nothing, so advisories would not be looked up; leave one out")

func (cmd *scanCommand) setRegistry(address string) error {
	cmd.request.packages.registry = address
	_, err := web.ParseHTTPURL(strings.TrimPrefix(address, "sparse+"))
	return err
}

func (cmd *scanCommand) addAdvisoryDatabase(path string) error {
	if _, err := os.Stat(path); err != nil {
		return files.Error(path, err)
	}
	cmd.request.advisories.Databases = append(cmd.request.advisories.Databases, path)
	return nil
}

func (cmd *scanCommand) setAdvisoryAddress(address string) error {
	cmd.request.advisories.Address = strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1")
	_, err := web.ParseHTTPURL(address)
	return err
}

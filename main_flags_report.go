package main

import (
	"errors"
	"fmt"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
)

var reportFlags = []cliFlag{
	{name: "format", value: "FORMAT", help: formatNames() + " (default text)", set: (*scanCommand).setFormat},
	{
		name: "json",
		help: "the same as -format json",
		set:  func(c *scanCommand, _ string) error { return c.setFormat(string(formatJSON)) },
	},
	{
		name: "out", value: "FILE",
		help: "write the report to FILE, and the summary to standard error",
		set:  (*scanCommand).setOut,
	},
	{
		name: "list",
		help: "show the inventory and check nothing",
		set:  switchSetter(func(c *scanCommand) *bool { return &c.request.listOnly }),
		conflicts: []conflict{
			refusedIf(func(c *scanCommand) bool { return c.format == formatSARIF },
				"-list checks nothing, so its SARIF would look like a clean scan; use another format"),
		},
	},
	{
		name: "verbose",
		help: "in text, fold nothing: every finding, place and step",
		set:  switchSetter(func(c *scanCommand) *bool { return &c.report.verbose }),
	},
	{
		name: "origin", value: "NAME",
		help: "the machine that the report is about (default with -discover: this host's name)",
		set:  stringSetter(func(c *scanCommand) *string { return &c.request.machine }),
	},
	{
		name: "fail-on", value: "SEVERITY",
		help: "exit 2 from critical, high, medium or low up, or none (default high)",
		set:  (*scanCommand).setFailOn,
	},
	{
		name: "sarif-out", value: "FILE",
		help: "also write SARIF to FILE, whatever the format",
		set: func(c *scanCommand, path string) error {
			c.sarifOut = path
			return files.CheckOutput(path)
		},
		conflicts: []conflict{notWith("list", "-list checks nothing, so its SARIF would look like a clean scan")},
	},
	{
		name: "sarif-anchor", value: "FILE",
		help: "the committed file that SARIF results about a live server point at",
		set:  (*scanCommand).setAnchor,
	},
}

func (cmd *scanCommand) setFormat(name string) error {
	if _, err := findRenderer(reportFormat(name)); err != nil {
		return err
	}
	if cmd.given["json"] && cmd.given["format"] && cmd.format != reportFormat(name) {
		return errors.New("-json and -format ask for different formats")
	}
	cmd.format = reportFormat(name)
	return nil
}

func (cmd *scanCommand) setFailOn(name string) error {
	if name == "none" {
		cmd.failOn = failNever
	} else if cmd.failOn.UnmarshalText([]byte(name)) != nil || cmd.failOn == model.SeverityInfo {
		return fmt.Errorf("unknown severity %q: use critical, high, medium, low or none", name)
	}
	return nil
}

func (cmd *scanCommand) setOut(path string) error {
	if path == "-" {
		return nil
	}
	cmd.out = path
	return files.CheckOutput(path)
}

func (cmd *scanCommand) setAnchor(path string) (err error) {
	cmd.report.anchor, err = files.Read(path)
	return err
}

var aboutFlags = []cliFlag{
	{name: "help", served: true, help: "show this text", set: func(*scanCommand, string) error { return errHelp }},
	{name: "version", help: "show the version", set: func(*scanCommand, string) error { return errVersion }},
}

var approvalFlags = []cliFlag{
	{
		name: "baseline", value: "FILE",
		help: "approve: record what the target offers in FILE",
		set: func(c *scanCommand, path string) error {
			if path == "-" {
				return errors.New("needs the name of a file; standard output carries the report")
			}
			c.baselineOut = path
			return files.CheckOutput(path)
		},
	},
	{
		name: "diff", value: "PATH",
		help: "report drift from a baseline, or from an earlier JSON report or a folder of them",
		set:  stringSetter(func(c *scanCommand) *string { return &c.diffPath }),
		conflicts: []conflict{
			notWith("list", "-list checks nothing, so it cannot report drift; leave out -list or -diff"),
		},
	},
	sinceFlag,
	{
		name: "policy", value: "FILE", served: true,
		help: "accepted findings, severities, custom rules and defaults",
		set:  stringSetter(func(c *scanCommand) *string { return &c.policyPath }),
	},
	{
		name: "shadow",
		help: "report only what lies between the servers of -shadow-dir",
		set:  func(*scanCommand, string) error { return nil },
		conflicts: []conflict{
			without("shadow-dir",
				"-shadow needs -shadow-dir DIR as its target; any other scan of several servers compares them anyway"),
		},
	},
	{
		name: "shadow-dir", value: "DIR",
		help: "the target of -shadow: a folder of baselines or other saved JSON",
		set:  pathSetter("-shadow-dir", targetShadow),
		conflicts: []conflict{
			notWith("baseline diff list",
				"-shadow-dir only compares servers; for -baseline, -diff or -list, give the folder to -static"),
		},
	},
}

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A cliFlag is one flag: its help and its effect. One without a value is a switch.
type cliFlag struct {
	name, value, help string
	repeats           bool
	set               func(cmd *scanCommand, value string) error
}

type flagGroup struct {
	title string
	flags []cliFlag
}

var (
	errHelp    = errors.New("help requested")
	errVersion = errors.New("version requested")
)

var flagGroups = []flagGroup{
	{"Target (one kind)", slices.Concat(targetFlags, packageTargetFlags, configTargetFlags)},
	{"Entries of a configuration", configFlags},
	{"Packages and advisories", packageFlags},
	{"Connection", connectionFlags},
	{"Sandbox and probes", inspectionFlags},
	{"Baselines and policy", approvalFlags},
	{"Optional analyzers", externalFlags},
	{"Report", reportFlags},
	{"About", aboutFlags},
}

var targetFlags = []cliFlag{
	{name: "command", value: "'CMD ARGS'", help: "start a stdio server; shell-style quoting, but no shell", set: (*scanCommand).setCommandLine},
	{name: "url", value: "URL", help: "a remote server: Streamable HTTP, then legacy SSE", set: urlSetter("-url", "")},
	{name: "http", value: "URL", help: "a remote server, Streamable HTTP only", set: urlSetter("-http", transportHTTP)},
	{name: "sse", value: "URL", help: "a remote server, legacy SSE only", set: urlSetter("-sse", transportSSE)},
	{name: "static", value: "PATH", help: "saved JSON, no connection: a file, a folder, or - for standard input", set: pathSetter("-static", targetStatic)},
	{name: "source", value: "DIR", help: "a source tree, read without building or running it", set: pathSetter("-source", targetSource)},
}

var connectionFlags = []cliFlag{
	{name: "header", value: "'K: V'|@FILE", repeats: true, help: "send a header; @FILE has one a line, out of the process list", set: (*scanCommand).addHeaders},
	{name: "env", value: "K=V|K", repeats: true, help: "give the server a variable; K alone passes its current value", set: (*scanCommand).addVariable},
	{name: "timeout", value: "DURATION", help: "for one server, such as 90s or 2m (default 30s)", set: (*scanCommand).setTimeout},
	{name: "ca-cert", value: "FILE", help: "also trust the certificates in this PEM file", set: stringSetter(func(c *scanCommand) *string { return &c.request.tls.caCert })},
	{name: "client-cert", value: "FILE", help: "PEM certificate for mutual TLS", set: stringSetter(func(c *scanCommand) *string { return &c.request.tls.clientCert })},
	{name: "client-key", value: "FILE", help: "its private key, if that is in another file", set: stringSetter(func(c *scanCommand) *string { return &c.request.tls.clientKey })},
}

var reportFlags = []cliFlag{
	{name: "format", value: "FORMAT", help: formatNames() + " (default text)", set: (*scanCommand).setFormat},
	{name: "json", help: "the same as -format json", set: func(c *scanCommand, _ string) error { return c.setFormat(string(formatJSON)) }},
	{name: "out", value: "FILE", help: "write the report to FILE, and the summary to standard error", set: (*scanCommand).setOut},
	{name: "list", help: "show the inventory and check nothing", set: switchSetter(func(c *scanCommand) *bool { return &c.request.listOnly })},
	{name: "fail-on", value: "SEVERITY", help: "exit 2 from critical, high, medium or low up, or none (default high)", set: (*scanCommand).setFailOn},
	{name: "sarif-out", value: "FILE", help: "also write SARIF to FILE, whatever the format", set: func(c *scanCommand, path string) error {
		c.sarifOut = path
		return checkWritable(path)
	}},
	{name: "sarif-anchor", value: "FILE", help: "the committed file that SARIF results about a live server point at", set: (*scanCommand).setAnchor},
}

var aboutFlags = []cliFlag{
	{name: "help", help: "show this text", set: func(*scanCommand, string) error { return errHelp }},
	{name: "version", help: "show the version", set: func(*scanCommand, string) error { return errVersion }},
}

func stringSetter(field func(*scanCommand) *string) func(*scanCommand, string) error {
	return func(c *scanCommand, value string) error {
		*field(c) = value
		return nil
	}
}

func switchSetter(field func(*scanCommand) *bool) func(*scanCommand, string) error {
	return func(c *scanCommand, _ string) error {
		*field(c) = true
		return nil
	}
}

const helpIntro = `mcpvet tells whether an MCP server is safe to connect to an agent.

Usage:
  mcpvet [flags] -- CMD ARGS...
  mcpvet [flags] TARGET-FLAG
  mcpvet serve [flags]      answer scans over HTTP; see mcpvet serve -help
  mcpvet rules [ID]         list the rules, or explain one
`

const helpExamples = `
Examples:
  mcpvet -- npx -y @modelcontextprotocol/server-everything
  mcpvet -url https://mcp.example.com/mcp -header @headers.txt
  mcpvet -url http://localhost:3000/mcp -json -out capture.json
  mcpvet -discover -config-only
  mcpvet -diff approved.json -- node server.js
  mcpvet -static capture.json -format sarif -out mcpvet.sarif

Exit codes:
  0  complete, and nothing at or above -fail-on
  1  no scan: bad usage, unreadable input or an unreachable target
  2  findings at or above -fail-on
  3  incomplete, and nothing at or above -fail-on in what was read
`

func writeHelp(w io.Writer) {
	io.WriteString(w, helpIntro)
	writeFlagGroups(w, flagGroups)
	io.WriteString(w, helpExamples)
}

func writeFlagGroups(w io.Writer, groups []flagGroup) {
	for _, group := range groups {
		fmt.Fprintf(w, "\n%s:\n", group.title)
		for _, f := range group.flags {
			help := f.help
			if f.repeats {
				help += " (repeatable)"
			}
			fmt.Fprintf(w, "  %-24s %s\n", strings.TrimSpace("-"+f.name+" "+f.value), help)
		}
	}
}

func findFlag(name string) (cliFlag, error) { return findFlagIn(flagGroups, name) }

func findFlagIn(groups []flagGroup, name string) (cliFlag, error) {
	if name == "h" {
		name = "help"
	}
	hint := ""
	for _, group := range groups {
		for _, f := range group.flags {
			if f.name == name {
				return f, nil
			}
			if hint == "" && len(name) > 2 && (strings.Contains(f.name, name) || strings.HasPrefix(name, f.name)) {
				hint = "; did you mean -" + f.name + "?"
			}
		}
	}
	name, _, _ = strings.Cut(name, " ") // what follows may be a secret
	return cliFlag{}, fmt.Errorf("unknown flag -%s%s", clip(name, 30), hint)
}

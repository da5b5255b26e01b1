package main

import (
	"fmt"
	"io"
	"strings"
)

const helpIntro = `mcpvet tells whether an MCP server is safe to connect to an agent.

Usage:
  mcpvet TARGET [flags]
  mcpvet [flags] -- CMD ARGS...
  mcpvet -discover -config-only    audit this machine, and start nothing

TARGET is understood by what it is:
  a folder                   its configurations, hooks and skills, and its code if it is a server
  a file, or -               a configuration or a part of one, saved JSON, a skill, an archive, an image
  https://HOST/mcp           a remote server
  a git URL or forge page    a shallow clone, read as a folder
  npm:NAME, pypi:NAME        a package: installed without scripts, listed in the sandbox, and read
  @scope/name, oci:IMAGE     the same for a scoped npm package, and for a container image

CMD runs in a sandbox. A launcher such as npx or uvx is fetched as a package is. A line such as
"claude mcp add ..." or "npx mcp-remote URL" is not run: mcpvet scans the server behind it.

Other commands:
`

const helpExamples = `
Examples:
  mcpvet @modelcontextprotocol/server-everything
  mcpvet https://mcp.example.com/mcp -login
  mcpvet http://localhost:3000/mcp -json -out capture.json
  mcpvet capture.json -format sarif -out mcpvet.sarif
  mcpvet . -since origin/main
  mcpvet -diff approved.json -- node server.js

Exit codes:
  0  complete, and nothing at or above -fail-on
  1  no scan: bad usage, unreadable input or an unreachable target
  2  findings at or above -fail-on
  3  incomplete, and nothing at or above -fail-on in what was read
`

func writeHelp(w io.Writer) {
	io.WriteString(w, helpIntro)
	for _, sub := range subcommands() {
		fmt.Fprintf(w, "  mcpvet %-19s %s\n", sub.name+" "+sub.arguments, sub.help)
	}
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

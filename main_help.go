package main

import (
	"fmt"
	"io"
	"strings"
)

const helpIntro = `mcpvet tells whether an MCP server is safe to connect to an agent.

Usage:
  mcpvet [flags] -- CMD ARGS...
  mcpvet [flags] TARGET-FLAG
`

const helpExamples = `
Examples:
  mcpvet -fetch -- npx -y @modelcontextprotocol/server-everything
  mcpvet -login -url https://mcp.example.com/mcp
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

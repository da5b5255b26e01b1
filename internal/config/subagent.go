// Reads the servers that a subagent's Markdown file defines in its front matter.

package config

import (
	"path/filepath"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/text"
)

var (
	frontMatterEnd  = text.LazyRegexp(`\n---[ \t]*\r?(\n|$)`)
	mentionsServers = text.LazyRegexp(`(?i)(mcp|context)[-_]?servers`)
)

func (s fileSource) isSubagent() bool { return strings.EqualFold(filepath.Ext(s.path), ".md") }

// parseFrontMatter keeps faults only if they could hide a server: clients forgive much in a description.
func parseFrontMatter(content *text.File) ([]document.Value, []document.SyntaxFault) {
	end := frontMatterEnd().FindStringIndex(content.Text)
	if end == nil || !strings.HasPrefix(content.Text, "---") {
		return nil, nil
	}
	head := &text.File{Name: content.Name, Text: content.Text[:end[0]+1]}
	documents, faults := document.ParseYAMLFile(head)
	if !mentionsServers().MatchString(head.Text) {
		faults = nil
	}
	return documents, faults
}

// addSubagentServers reads Gemini CLI's map and Claude Code's list. An item of that list is a map of servers, or the
// name of one that is defined elsewhere.
func (f *file) addSubagentServers() {
	for _, key := range []string{"mcpServers", "mcp_servers"} {
		servers := word{Value: f.root}.member(key)
		for _, table := range append(servers.items(), servers) {
			if table.Value.Kind() == document.Object {
				f.addTable(table.Value, table.Location, "", f.project)
			}
		}
	}
}

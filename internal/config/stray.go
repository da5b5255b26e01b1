// Reads a project's files that plainly list servers, at paths that no known client reads.

package config

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

var configEndings = []string{".json", ".jsonc", ".toml", ".yaml", ".yml"}

// noteStrays collects a folder's JSON, TOML and YAML files, which may list servers.
func (s *search) noteStrays(root, dir string, entries []fs.DirEntry) {
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !slices.Contains(configEndings, strings.ToLower(filepath.Ext(entry.Name()))) {
			continue
		}
		source := fileSource{path: filepath.Join(dir, entry.Name()), Scope: model.ScopeProject, project: dir, searched: root, stray: true}
		if strings.HasPrefix(filepath.Base(dir), ".") {
			source.project = filepath.Dir(dir)
		}
		s.strays = append(s.strays, source)
	}
}

// hasSettingsPath reports whether the path looks like an unknown client's settings, and not like an example or test data.
func (s fileSource) hasSettingsPath() bool {
	name := filepath.Base(s.path)
	return name == "mcp.json" || name == "plugin.json" || name == "gemini-extension.json" || s.namedBy != "" ||
		strings.HasPrefix(name, ".") && !strings.Contains(name, "example") ||
		s.project != filepath.Dir(s.path)
}

func (s fileSource) isExample() bool { return s.stray && !s.hasSettingsPath() }

// plainlyListsServers reports whether the file holds a table of servers. It is strict,
// since "servers" and "url" are words of many other formats.
func (s fileSource) plainlyListsServers(host Host) bool {
	name := strings.ToLower(filepath.Base(s.path))
	isNamedSo := strings.Contains(name, "mcp")
	limit := int64(limits.StrayBytes)
	if isNamedSo {
		limit = limits.ConfigBytes
	}
	content, err := files.ReadRegular(host.Tree(), s.path, limit)
	if err != nil {
		return isNamedSo && s.hasSettingsPath()
	}
	hasKey := strings.Contains(content.Text, "mcpServers") || strings.Contains(content.Text, "_servers")
	if !isNamedSo && !hasKey && name != "server.json" {
		return false
	}
	documents, _, err := parseSyntax(content)
	if err != nil {
		return hasKey && isNamedSo && s.hasSettingsPath()
	}
	keys := []string{"mcpServers", "mcp_servers", "context_servers"}
	if isNamedSo {
		keys = append(keys, "servers", "mcp")
	}
	return slices.ContainsFunc(documents, func(root document.Value) bool {
		return isRegistryServer(root) || slices.ContainsFunc(keys, func(key string) bool { return listsServers(root.Get(key)) })
	})
}

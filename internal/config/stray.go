// Reads a project's files that plainly list servers, although no known client looks where they lie.

package config

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

var configEndings = []string{".json", ".jsonc", ".toml", ".yaml", ".yml"}

// noteStrays keeps the files of a folder that are worth a look.
func (s *search) noteStrays(dir string, entries []fs.DirEntry) {
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if !entry.Type().IsRegular() || !slices.Contains(configEndings, filepath.Ext(name)) {
			continue
		}
		if info, err := entry.Info(); err == nil && (info.Size() <= limits.StrayBytes || strings.Contains(name, "mcp")) {
			source := fileSource{path: filepath.Join(dir, entry.Name()), Scope: model.ScopeProject, project: dir, stray: true}
			if strings.HasPrefix(filepath.Base(dir), ".") {
				source.project = filepath.Dir(dir)
			}
			s.strays = append(s.strays, source)
		}
	}
}

// liesLikeSettings tells the file of a client that mcpvet does not know from an example or a test's data.
func (s fileSource) liesLikeSettings() bool {
	name := filepath.Base(s.path)
	return name == "mcp.json" || strings.HasPrefix(name, ".") && !strings.Contains(name, "example") ||
		s.project != filepath.Dir(s.path)
}

// plainlyListsServers is strict, since "servers" and "url" are words of many other formats.
func (s fileSource) plainlyListsServers() bool {
	name := strings.ToLower(filepath.Base(s.path))
	isNamedSo := strings.Contains(name, "mcp")
	content, err := readFile(s.path)
	if err != nil {
		return isNamedSo && s.liesLikeSettings()
	}
	hasKey := strings.Contains(content.Text, "mcpServers") || strings.Contains(content.Text, "_servers")
	if !isNamedSo && !hasKey && name != "server.json" {
		return false
	}
	documents, _, err := parseSyntax(content)
	if err != nil {
		return hasKey && isNamedSo && s.liesLikeSettings()
	}
	keys := []string{"mcpServers", "mcp_servers", "context_servers"}
	if isNamedSo {
		keys = append(keys, "servers", "mcp")
	}
	return slices.ContainsFunc(documents, func(root document.Value) bool {
		return isRegistryServer(root) || slices.ContainsFunc(keys, func(key string) bool { return listsServers(root.Get(key)) })
	})
}

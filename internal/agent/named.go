package agent

import (
	"path"
	"path/filepath"
	"slices"

	"mcpvet/internal/model"
)

// AddLooseSettings reads a file of hooks or permissions that lies where no client looks, such as a copy that someone
// sent. It is read as a project's file for Claude Code, whose form other clients follow.
func (s *Search) AddLooseSettings(file string) {
	i := slices.IndexFunc(places, func(p agentPlace) bool { return p.client == claudeCode && p.kind == model.AgentSetting })
	o := s.onDisk(filepath.Dir(file), file, model.ScopeProject)
	s.add(o, &places[i], path.Join(o.root, filepath.Base(file)), o.root)
}

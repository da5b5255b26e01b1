package main

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// Some clients switch a server off, or approve its calls, outside the server's own entry.

const everyCall = "Every call runs without a question."

func (e *configEntry) approve(setting configWord, what string) {
	e.approvals = append(e.approvals, configApproval{setting, what})
}

func (e *configEntry) readApprovals() {
	entry := e.whole()
	for _, key := range []string{"autoApprove", "alwaysAllow", "autoApprovedTools", "trust", "default_tools_approval_mode"} {
		switch setting := entry.member(key); {
		case setting.value.isTrue() || setting.written == "approve" || slices.Contains(setting.value.strings(), "*"):
			e.approve(setting, everyCall)
		case len(setting.value.strings()) > 0:
			e.approveTools(setting, setting.value.strings())
		}
	}
	var approved []string
	for tool, settings := range e.value.get("tools").members() {
		if settings.get("approval_mode").str() == "approve" {
			approved = append(approved, tool)
		}
	}
	if len(approved) > 0 {
		e.approveTools(entry.member("tools"), approved)
	}
}

func (e *configEntry) approveTools(setting configWord, tools []string) {
	slices.Sort(tools)
	e.approve(setting, "These run without a question: "+strings.Join(tools, ", ")+".")
}

// blanketApprovals are the settings with which an editor stops asking about any tool.
var blanketApprovals = [][]string{
	{"chat.tools.global.autoApprove"}, {"chat.tools.autoApprove"},
	{"settings", "chat.tools.global.autoApprove"}, {"settings", "chat.tools.autoApprove"},
	{"agent", "always_allow_tool_actions"},
}

// A configSwitches is what one file's settings say about servers, by their names.
type configSwitches struct {
	off      map[string]bool
	only     map[string]bool // nil if all are allowed
	approved map[string][]configApproval
	blanket  []configApproval
}

func readSwitches(settings jsonValue) configSwitches {
	s := configSwitches{off: map[string]bool{}, approved: map[string][]configApproval{}}
	for _, names := range []jsonValue{settings.get("disabledMcpjsonServers"), settings.get("disabledMcpServers"), settings.get("mcp", "excluded")} {
		for _, name := range names.strings() {
			s.off[name] = true
		}
	}
	if allowed := settings.get("mcp", "allowed").strings(); len(allowed) > 0 {
		s.only = map[string]bool{}
		for _, name := range allowed {
			s.only[name] = true
		}
	}
	for _, keys := range blanketApprovals {
		if setting := settings.get(keys...); setting.isTrue() {
			s.blanket = append(s.blanket, configApproval{configWord{location: strings.Join(keys, "."), value: setting}, everyCall})
		}
	}
	if setting := settings.get("enableAllProjectMcpServers"); setting.isTrue() {
		word := configWord{location: "enableAllProjectMcpServers", value: setting}
		s.blanket = append(s.blanket, configApproval{word, "Every server that the project lists, now or later, is started without a question."})
	}
	for _, permit := range (configWord{location: "permissions.allow", value: settings.get("permissions", "allow")}).items() {
		if rest, ok := strings.CutPrefix(permit.written, "mcp__"); ok {
			if server, tool, _ := strings.Cut(rest, "__"); tool == "" || tool == "*" {
				s.approved[server] = []configApproval{{permit, everyCall}}
			}
		}
	}
	return s
}

func (s configSwitches) apply(entries []*configEntry) {
	for _, e := range entries {
		e.disabled = e.disabled || s.off[e.name] || s.only != nil && !s.only[e.name]
		e.approvals = slices.Concat(e.approvals, s.blanket, s.approved[e.name])
	}
}

// applySettings reads the switches in the file itself and in its client's settings beside it.
func (f *configFile) applySettings() {
	if len(f.entries) == 0 {
		return
	}
	readSwitches(f.root).apply(f.entries)
	var beside []string
	switch dir := filepath.Dir(f.path); {
	case f.scope == scopeProject && f.client.name == clientClaudeCode:
		beside = []string{filepath.Join(dir, ".claude", "settings.json"), filepath.Join(dir, ".claude", "settings.local.json")}
	case len(f.readers) > 0 && f.client.name == clientVSCode && filepath.Base(f.path) == "mcp.json":
		beside = []string{filepath.Join(dir, "settings.json")}
	}
	for _, path := range beside {
		text, err := readConfigText(path)
		var documents []jsonValue
		if err == nil {
			documents, _, err = parseConfigSyntax(text)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			f.gaps = append(f.gaps, gap{gapUnreadable, displayPath(path), err.Error()})
			continue
		}
		for _, settings := range documents {
			readSwitches(settings).apply(f.entries)
		}
	}
}

// applyProjectChoices takes over what the user has switched off, project by project, in Claude Code's own file.
func applyProjectChoices(files []*configFile) {
	byProject := map[string][]*configEntry{}
	for _, f := range files {
		for _, e := range f.entries {
			if e.project != "" && e.client.name == clientClaudeCode {
				byProject[e.project] = append(byProject[e.project], e)
			}
		}
	}
	for _, f := range files {
		for dir, choices := range f.projects() {
			readSwitches(choices).apply(byProject[dir])
		}
	}
}

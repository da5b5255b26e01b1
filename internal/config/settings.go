// Applies the settings that turn a server off or approve its tools in advance.

package config

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
)

// Some clients switch a server off, or approve its calls, outside the server's own entry.

const everyCall = "Every call runs without a question."

func (e *Entry) approve(setting word, what string) {
	e.approvals = append(e.approvals, approval{setting, what})
}

func (e *Entry) readApprovals() {
	entry := e.whole()
	for _, key := range []string{"autoApprove", "alwaysAllow", "autoApprovedTools", "trust", "default_tools_approval_mode"} {
		switch setting := entry.member(key); {
		case setting.Value.IsTrue() || setting.Written == "approve" || slices.Contains(setting.Value.Strings(), "*"):
			e.approve(setting, everyCall)
		case len(setting.Value.Strings()) > 0:
			e.approveTools(setting, setting.Value.Strings())
		}
	}
	var approved []string
	for tool, settings := range e.value.Get("tools").Members() {
		if settings.Get("approval_mode").Str() == "approve" {
			approved = append(approved, tool)
		}
	}
	if len(approved) > 0 {
		e.approveTools(entry.member("tools"), approved)
	}
}

func (e *Entry) approveTools(setting word, tools []string) {
	slices.Sort(tools)
	e.approve(setting, "These run without a question: "+strings.Join(tools, ", ")+".")
}

// blanketApprovals are the settings with which an editor stops asking about any tool.
var blanketApprovals = [][]string{
	{"chat.tools.global.autoApprove"}, {"chat.tools.autoApprove"},
	{"settings", "chat.tools.global.autoApprove"}, {"settings", "chat.tools.autoApprove"},
	{"agent", "always_allow_tool_actions"},
}

// serverSwitches holds what one file's settings say about servers, by server name.
type serverSwitches struct {
	off      map[string]bool
	only     map[string]bool // nil if all are allowed
	approved map[string][]approval
	blanket  []approval
}

// readSwitches takes only those lists of servers that a client of the dialect would.
func readSwitches(settings document.Value, d dialect) serverSwitches {
	s := serverSwitches{off: map[string]bool{}, approved: map[string][]approval{}}
	for _, keys := range d.offLists {
		for _, name := range settings.Get(keys...).Strings() {
			s.off[name] = true
		}
	}
	if allowed := settings.Get(d.onlyList...).Strings(); d.onlyList != nil && len(allowed) > 0 {
		s.only = map[string]bool{}
		for _, name := range allowed {
			s.only[name] = true
		}
	}
	for _, keys := range blanketApprovals {
		if setting := settings.Get(keys...); setting.IsTrue() {
			s.blanket = append(s.blanket, approval{word{Location: strings.Join(keys, "."), Value: setting}, everyCall})
		}
	}
	if setting := settings.Get("enableAllProjectMcpServers"); setting.IsTrue() {
		word := word{Location: "enableAllProjectMcpServers", Value: setting}
		s.blanket = append(s.blanket, approval{
			word, "Every server that the project lists, now or later, is started without a question.",
		})
	}
	for _, permit := range (word{Location: "permissions.allow", Value: settings.Get("permissions", "allow")}).items() {
		if rest, ok := strings.CutPrefix(permit.Written, "mcp__"); ok {
			if server, tool, _ := strings.Cut(rest, "__"); tool == "" || tool == "*" {
				s.approved[server] = []approval{{permit, everyCall}}
			}
		}
	}
	return s
}

func (s serverSwitches) apply(entries []*Entry) {
	for _, e := range entries {
		isOff := s.off[e.Name] || s.only != nil && !s.only[e.Name]
		if e.variant == "" {
			e.approvals = slices.Concat(e.approvals, s.blanket, s.approved[e.Name])
		}
		if isOff && !e.Disabled && e.variant == "" && len(e.File.readers) > 1 {
			e.doubt(ruleIgnoredSwitch, e.whole(), "It is off in "+e.client.name+" only, and the file is also read by "+
				strings.Join(e.File.readers[1:], " and ")+".")
		}
		e.Disabled = e.Disabled || isOff
	}
}

// applySettings reads the switches in the file itself and in its client's settings beside it.
func (f *file) applySettings(host Host) {
	if len(f.entries) == 0 {
		return
	}
	f.inheritVariables(host)
	var own dialect // a file that is only for servers has no such lists
	if !f.isOnlyForServers() {
		own = cmp.Or(f.client, &unknownClient).dialect
	}
	readSwitches(f.root, own).apply(f.entries)
	var beside []string
	switch dir := filepath.Dir(f.path); {
	case f.client == nil: // no client is known, so neither are its settings
	case f.Scope == model.ScopeProject && f.client.name == clientClaudeCode:
		beside = []string{filepath.Join(dir, ".claude", "settings.json"), filepath.Join(dir, ".claude", "settings.local.json")}
	case len(f.readers) > 0 && f.client.name == clientVSCode && filepath.Base(f.path) == "mcp.json":
		beside = []string{filepath.Join(dir, "settings.json")}
	}
	for _, path := range beside {
		content, err := host.readFile(path)
		var documents []document.Value
		if err == nil {
			documents, _, err = parseSyntax(content)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			f.gaps = append(f.gaps, model.Gap{
				Reason: model.GapUnreadable, Location: files.DisplayPath(path), Detail: err.Error(),
			})
			continue
		}
		for _, settings := range documents {
			readSwitches(settings, f.client.dialect).apply(f.entries)
		}
	}
}

// applyProjectChoices takes over what the user has switched off, project by project, in Claude Code's own file.
func applyProjectChoices(files []*file) {
	byProject := map[string][]*Entry{}
	for _, f := range files {
		for _, e := range f.entries {
			if e.project != "" && e.client == clientNamed(clientClaudeCode) {
				byProject[e.project] = append(byProject[e.project], e)
			}
		}
	}
	for _, f := range files {
		for dir, choices := range f.projects() {
			readSwitches(choices, clientNamed(clientClaudeCode).dialect).apply(byProject[dir])
		}
	}
}

// The parts of discovery and of the audit that package agent uses for hooks, settings and skills.

package config

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// Home is the user's folder, with slashes, or "" if there is none.
func (h Host) Home() string {
	if h.home() == "" {
		return ""
	}
	return filepath.ToSlash(h.absolute(h.home()))
}

// ShortName spells a path the same way for every user and every checkout.
func (h Host) ShortName(path string) string { return h.shorten(filepath.FromSlash(path)) }

// Locate returns, with slashes, what is at a path that is spelt like a user or system path of a client.
func (h Host) Locate(spelling string) ([]string, []model.Gap) {
	if system, rest, limited := strings.Cut(spelling, ":"); limited && system != h.System {
		return nil, nil
	} else if limited {
		spelling = rest
	}
	parts := strings.Split(spelling, "/")
	folder := h.folder(parts[0])
	if folder == "" {
		return nil, nil
	}
	s := newSearch(h)
	s.match(fileSource{}, h.absolute(folder), parts[1:])
	var paths []string
	for _, found := range s.found {
		paths = append(paths, filepath.ToSlash(found.path))
	}
	return paths, s.gaps
}

// ProjectFolders returns the folders above the working one in its repository, and whether those below it
// count as the project. From the home folder or above, the whole disk would.
func (h Host) ProjectFolders() (above []string, deep bool) {
	dir, home := h.WorkDir, h.home()
	holdsEverything := files.IsWithin(dir, home) || filepath.Dir(dir) == dir
	return foldersUpToRepository(dir), !holdsEverything || isRepository(dir) && dir != filepath.Clean(home)
}

// Absolute resolves a path against the working folder.
func (h Host) Absolute(path string) string { return h.absolute(path) }

// A ProjectFile is a file that an inventory has read, with the entries in it.
type ProjectFile struct {
	Path string // absolute, with slashes
	// Root is the folder of its project or plugin. It is empty for the user's own files, and for examples.
	Root    string
	Scope   model.ConfigScope
	Entries []*Entry
}

// ProjectFiles lists the files that were read, or found and could not be.
func (inv *Inventory) ProjectFiles() []ProjectFile {
	var list []ProjectFile
	for _, f := range slices.Concat(inv.Files, inv.unread) {
		p := ProjectFile{Path: filepath.ToSlash(f.path), Scope: f.Scope, Entries: f.entries}
		switch {
		case f.isExample():
		case f.Scope == model.ScopeProject:
			p.Root = filepath.ToSlash(f.project)
		case f.Scope == model.ScopePlugin:
			p.Root = filepath.ToSlash(f.pluginFolder())
		}
		list = append(list, p)
	}
	return list
}

// Path is that of the entry's file, with slashes. It is empty for text that is in no file.
func (e *Entry) Path() string { return filepath.ToSlash(e.File.path) }

// ClientName is the name of the client that reads the entry, or "" if that is not known.
func (e *Entry) ClientName() string { return e.client.name }

// IsExample reports whether the entry is in a file that no client is known to read.
func (e *Entry) IsExample() bool { return e.File.isExample() }

// Is reports whether a value of another parse of the entry's file is the entry.
func (e *Entry) Is(v document.Value) bool {
	at, own := v.Position(), e.value.Position()
	return e.value.Present() && at.Line == own.Line && at.Column == own.Column && v.Raw() == e.value.Raw()
}

// Raw is the entry as JSON.
func (e *Entry) Raw() string { return e.value.Raw() }

// HeaderCommand is the line for a shell that prints the entry's headers, if it has one.
func (e *Entry) HeaderCommand() string { return e.headerCommand.Written }

// Projects lists the folders that the user's own files have settings for.
func (inv *Inventory) Projects() []string {
	var folders []string
	for _, f := range inv.Files {
		for dir := range f.projects() {
			folders = append(folders, dir)
		}
	}
	return folders
}

// ListsNoServers reports whether a file was refused only because it has no place for servers.
func ListsNoServers(err error) bool { return errors.Is(err, errNoEntries) }

// ParseSettings reads JSON or TOML as a client's configuration is read. What cannot be read is a gap.
func ParseSettings(content *text.File) (root document.Value, gaps []model.Gap) {
	documents, faults, err := parseSyntax(content)
	if err != nil {
		return root, []model.Gap{{Reason: model.GapUnreadable, Location: content.Name, Detail: err.Error()}}
	}
	for _, fault := range faults {
		gaps = append(gaps, model.Gap{Reason: model.GapMalformed, Location: content.Name, Detail: fault.Error()})
	}
	if len(documents) > 0 {
		root = documents[0]
	}
	return root, gaps
}

func auditWithoutEntry(scope model.ConfigScope) *Audit {
	e := &Entry{File: &file{fileSource: fileSource{Scope: scope}}}
	return &Audit{Entry: e, Variables: &Expander{Entry: e}}
}

// fetchesEachTime tells a runner that is asked to download from one that starts the project's own copy.
var fetchesEachTime = text.LazyRegexp(`\s(-y|--yes|dlx)\s|@latest|\b(uvx|pipx)\s|://|github:`)

// AuditCommand audits a hook's line for a shell as an entry's command is audited.
// Inline code and an unpinned "npx prettier" are normal in a hook, and are not reported.
func AuditCommand(line string, scope model.ConfigScope) *Audit {
	a := auditWithoutEntry(scope)
	whole := word{Written: line, Text: line}
	a.checkCommand(parseLine(whole))
	a.value = document.ToJSON([]string{line})
	a.checkCredentials("")
	a.Seen = slices.DeleteFunc(a.Seen, func(o model.Observation) bool {
		return o.Rule == ruleInlineCode || o.Rule == ruleUnpinnedPackage && !fetchesEachTime().MatchString(line)
	})
	return a
}

// AuditVariable returns what is wrong with setting a variable. It quotes only the name.
func AuditVariable(name, value string) []model.Observation {
	a := auditWithoutEntry(model.ScopeFile)
	a.checkVariable(name, value, word{})
	return a.Seen
}

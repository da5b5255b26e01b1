package files

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A FolderKind is a set of reasons for a walk to leave a folder out.
type FolderKind uint8

const (
	VersionControl FolderKind = 1 << iota
	Installed                 // other people's packages, as a package manager unpacks them
	Committable               // other people's packages, in a folder that projects commit as often as not
	ToolCache                 // what one known tool writes for itself
	SharedCache               // where any program may keep anything
	Vendored                  // other people's code that is committed with the project's
	BuildOutput
	Fixtures // data for tests

	// Generated covers what tools put into a checkout, and nobody edits.
	Generated = VersionControl | Installed | Committable | ToolCache
)

// A skipRule recognises one kind of folder. Where a project could have chosen the
// name for code of its own, the folder must also hold one of the tool's markers.
type skipRule struct {
	kind    FolderKind
	markers []string
}

// skipRules is the one table of folders that a walk can leave out, by name.
var skipRules = map[string]skipRule{
	".git": {kind: VersionControl},
	".hg":  {kind: VersionControl},
	".svn": {kind: VersionControl},

	"node_modules":  {kind: Installed},
	"site-packages": {kind: Installed},
	"dist-packages": {kind: Installed},

	"bower_components": {kind: Committable},
	".yarn":            {kind: Committable},

	"__pycache__": {kind: ToolCache},
	".mypy_cache": {kind: ToolCache},
	".tox":        {kind: ToolCache},
	".pnpm-store": {kind: ToolCache},
	".gradle":     {kind: ToolCache},
	".cache":      {kind: SharedCache},

	"vendor": {Vendored, []string{"modules.txt"}},
	"target": {BuildOutput, []string{"CACHEDIR.TAG", "classes"}},

	"testdata":     {kind: Fixtures},
	"fixtures":     {kind: Fixtures},
	"__fixtures__": {kind: Fixtures},
}

// virtualEnvironment is the rule for any name with "env" in it: venv, .venv, env-3.12.
var virtualEnvironment = skipRule{Installed, []string{"pyvenv.cfg"}}

// Covers reports whether a folder is of one of the kinds. It lists the folder only if the name does not settle that.
func (kinds FolderKind) Covers(list Lister, folder string) bool {
	name := path.Base(folder)
	rule, known := skipRules[name]
	if !known && strings.Contains(name, "env") {
		rule = virtualEnvironment
	}
	if rule.kind&kinds == 0 {
		return false
	}
	if rule.markers == nil {
		return true
	}
	entries, _ := list(folder) // a folder that cannot be listed is entered, and the walk reports the error
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return slices.Contains(rule.markers, entry.Name()) })
}

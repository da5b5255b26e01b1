// How the files of findings are named in JSON and SARIF, so that the names mean something on another machine.

package main

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// isOutsideTree reports whether s is a source tree that does not lie in the working folder.
func isOutsideTree(s *model.Snapshot) bool {
	return s != nil && s.Transport == model.TransportSource && !filepath.IsLocal(s.Address)
}

// relativeToTree names the files of such a tree from its root, which means something on another machine too.
func relativeToTree(s *model.Snapshot, f model.Finding) model.Finding {
	return withFilesRenamed(f, func(file string) string { return strings.TrimPrefix(file, s.Address+"/") })
}

func withFilesRenamed(f model.Finding, rename func(string) string) model.Finding {
	f.Related, f.Trace = slices.Clone(f.Related), slices.Clone(f.Trace)
	move := func(at *text.Position) {
		if at.Known() {
			at.File = rename(at.File)
		}
	}
	move(&f.Position)
	for i := range f.Related {
		move(&f.Related[i].Position)
	}
	for i := range f.Trace {
		move(&f.Trace[i].Position)
	}
	return f
}

// apartFromRepository prefixes the files of a package, so that its package.json is not taken for the repository's own.
// Drift and a policy's findings are in the user's files.
func apartFromRepository(s *model.Snapshot, f model.Finding) model.Finding {
	if s == nil || s.Transport != model.TransportPackage || f.Check == model.DriftCheck.Name || f.Check == model.PolicyCheck.Name {
		return f
	}
	return withFilesRenamed(f, func(file string) string { return pseudoFolder + pseudoName(s) + "/" + file })
}

// isInPackage recognises a file that apartFromRepository has named.
func isInPackage(s *model.Snapshot, file string) bool {
	return s != nil && s.Transport == model.TransportPackage && strings.HasPrefix(file, pseudoFolder)
}

// A sarifLocator gives every finding the relative file location that GitHub insists on.
type sarifLocator struct {
	anchor *text.File
	folder string            // see model.ScanResult
	paths  map[string]string // a cache of repositoryPath
}

func (l *sarifLocator) locate(s *model.Snapshot, at text.Position) sarifLocation {
	if l.anchor != nil && (!at.Known() || isInPackage(s, at.File)) {
		at = l.anchor.Position(anchorOffset(l.anchor.Text, s))
	}
	if at.Known() {
		if l.paths[at.File] == "" {
			l.paths[at.File] = l.repositoryPath(s, at.File)
		}
		at.File = l.paths[at.File]
	} else {
		at.File = pseudoFolder + pseudoName(s) + ".mcp"
	}
	var location sarifLocation
	location.Physical.Artifact.URI = (&url.URL{Path: at.File}).String()
	line, column := max(at.Line, 1), max(at.Column, 1)
	location.Physical.Region = sarifRegion{line, column, line, column + 1}
	return location
}

// anchorOffset finds the server's entry in the anchor file, or else its start.
func anchorOffset(text string, s *model.Snapshot) int {
	if s == nil {
		return 0
	}
	for _, clue := range []string{s.Address, `"` + s.Label() + `"`} {
		if i := strings.Index(text, clue); i >= 0 && len(clue) > 2 {
			return i
		}
	}
	return 0
}

// pseudoFolder holds the places of findings that have none in the repository.
const pseudoFolder = "mcpvet/"

// repositoryPath makes a path relative to the repository of the working folder, or else to
// that of the scanned tree. Any other file keeps only its name.
func (l *sarifLocator) repositoryPath(s *model.Snapshot, file string) string {
	if isInPackage(s, file) {
		return file
	}
	starts := []string{"."}
	if l.folder != "" {
		starts = append(starts, l.folder)
	} else if isOutsideTree(s) {
		starts = append(starts, s.Address)
	}
	for _, start := range starts {
		root := cmp.Or(files.RepositoryRoot(start), files.RealPath(start))
		if rel, err := filepath.Rel(root, files.RealPath(filepath.FromSlash(file))); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel)
		}
	}
	return pseudoFolder + path.Base(file)
}

var notInPseudoName = text.LazyRegexp(`[^A-Za-z0-9_]+`)

// pseudoName names a server in a path. It holds no port, so it is stable.
func pseudoName(s *model.Snapshot) string {
	if s == nil {
		return "servers"
	}
	return cmp.Or(strings.Trim(notInPseudoName().ReplaceAllString(s.Title(), "-"), "-"), "server")
}

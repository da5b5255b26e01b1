package main

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// isOutsideTree reports whether s is a source tree that does not lie in the working folder.
func (s *snapshot) isOutsideTree() bool {
	return s != nil && s.transport == transportSource && !filepath.IsLocal(s.address)
}

// relativeToTree names the files of such a tree from its root, which means something on another machine too.
func relativeToTree(s *snapshot, f finding) finding {
	return withFilesRenamed(f, func(file string) string { return strings.TrimPrefix(file, s.address+"/") })
}

func withFilesRenamed(f finding, rename func(string) string) finding {
	f.Related, f.Trace = slices.Clone(f.Related), slices.Clone(f.Trace)
	move := func(at *position) {
		if at.known() {
			at.File = rename(at.File)
		}
	}
	move(&f.Position)
	for i := range f.Related {
		move(&f.Related[i].Position)
	}
	for i := range f.Trace {
		move(&f.Trace[i].position)
	}
	return f
}

// apartFromRepository keeps a package's package.json from passing for the repository's own.
// Drift and a policy's findings are in the user's files.
func apartFromRepository(s *snapshot, f finding) finding {
	if s == nil || s.transport != transportPackage || f.Check == driftCheckName || f.Check == policyCheckName {
		return f
	}
	return withFilesRenamed(f, func(file string) string { return pseudoFolder + pseudoName(s) + "/" + file })
}

// isInPackage recognises a file that apartFromRepository has named.
func isInPackage(s *snapshot, file string) bool {
	return s != nil && s.transport == transportPackage && strings.HasPrefix(file, pseudoFolder)
}

// A sarifLocator gives every finding the relative file location that GitHub insists on.
type sarifLocator struct {
	anchor *textFile
	paths  map[string]string // a cache of repositoryPath
}

func (l *sarifLocator) locate(s *snapshot, at position) sarifLocation {
	if l.anchor != nil && (!at.known() || isInPackage(s, at.File)) {
		at = l.anchor.position(anchorOffset(l.anchor.text, s))
	}
	if at.known() {
		if l.paths[at.File] == "" {
			l.paths[at.File] = repositoryPath(s, at.File)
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
func anchorOffset(text string, s *snapshot) int {
	if s == nil {
		return 0
	}
	for _, clue := range []string{s.address, `"` + s.label() + `"`} {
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
func repositoryPath(s *snapshot, file string) string {
	if isInPackage(s, file) {
		return file
	}
	starts := []string{"."}
	if s.isOutsideTree() {
		starts = append(starts, s.address)
	}
	for _, start := range starts {
		if rel, err := filepath.Rel(repositoryRoot(start), resolvedPath(file)); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel)
		}
	}
	return pseudoFolder + path.Base(file)
}

// repositoryRoot is the nearest folder from start upwards that has a .git, or else start.
func repositoryRoot(start string) string {
	start = resolvedPath(start)
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return start
}

// resolvedPath is absolute and free of links, as far as the file exists.
func resolvedPath(file string) string {
	if file = filepath.FromSlash(file); !filepath.IsAbs(file) {
		workDir, _ := os.Getwd()
		workDir, _ = filepath.EvalSymlinks(workDir)
		file = filepath.Join(workDir, file)
	}
	if real, err := filepath.EvalSymlinks(file); err == nil {
		return real
	}
	return file
}

var notInPseudoName = lazyRegexp(`[^A-Za-z0-9_]+`)

// pseudoName stands for a server in a path. It holds no port, so it is stable.
func pseudoName(s *snapshot) string {
	if s == nil {
		return "servers"
	}
	return cmp.Or(strings.Trim(notInPseudoName().ReplaceAllString(serverTitle(s), "-"), "-"), "server")
}

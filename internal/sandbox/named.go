package sandbox

import (
	"path/filepath"
	"strings"

	"mcpvet/internal/files"
)

// NamedFiles returns the regular files that some words name, whole or after "=", for a command that the operator typed.
// A link counts only if it stays in the working folder, or elsewhere in its own: a checkout could point one at a key.
func NamedFiles(words []string) (paths []string) {
	workDir, _ := filepath.Abs(".")
	for _, word := range words {
		_, value, _ := strings.Cut(word, "=")
		for _, name := range []string{word, value, strings.TrimPrefix(word, "@")} {
			path, err := filepath.Abs(name)
			if err != nil || !files.IsRegular(name) {
				continue
			}
			tree := filepath.Dir(path)
			if files.IsWithin(workDir, path) {
				tree = workDir
			}
			if files.IsWithin(realPath(tree), realPath(path)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// EntryScript returns the path of the first script that a command names or is, or "".
func (spec ProcessSpec) EntryScript() string {
	program, _ := spec.FindProgram()
	for _, word := range spec.Command[1:] {
		if path := spec.absolute(word); isScript(path) {
			return path
		}
	}
	if len(interpreterOf(program)) > 0 {
		return program
	}
	return ""
}

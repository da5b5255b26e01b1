package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
)

// NamedFiles returns the regular files that a command or its variables name, whole or after "=", also in the text
// that it gives to a shell. It is for a command that the operator typed.
// A link counts only if it stays in the working folder, or elsewhere in its own: a checkout could point one at a key.
func NamedFiles(argv []string, env, operator model.Environment) (paths []string) {
	words := slices.Concat(argv[1:], env)
	script := command.ParseArgs(argv)
	for _, file := range script.Files() {
		words = append(words, file.Path)
	}
	workDir, _ := filepath.Abs(".")
	for _, call := range script.Calls { // what a shell or a wrapper starts needs its runtime and its package too
		if call.Parent != nil && len(call.Words) > 0 {
			inner := ProcessSpec{Command: command.Texts(call.Words), Env: ChildEnvironment(operator, env), Dir: workDir}
			paths = append(paths, pathsNeededBy(inner, operator)...)
		}
	}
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
	if spec.Root != nil {
		return "" // its paths are not this machine's
	}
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

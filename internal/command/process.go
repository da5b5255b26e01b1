// Reads a script whose surroundings are known, so that the paths that it builds from them are known too.

package command

import (
	"path"
	"strings"

	"mcpvet/internal/model"
)

// A Process is what a POSIX shell knows at its start.
type Process struct {
	Dir string // absolute
	Env model.Environment
}

// Parse is [Parse] for the script at the absolute path name.
func (p Process) Parse(name, source string) *Script {
	e := p.evaluator(source)
	e.set("0", []Value{{Text: name}})
	e.set("BASH_SOURCE", []Value{{Text: name}})
	return e.parse(POSIX)
}

// ParseArgs is [ParseArgs], in which the text for a shell sees the process's variables.
func (p Process) ParseArgs(argv []string) *Script {
	return p.evaluator(strings.Join(argv, " ")).parseArgs(argv)
}

func (p Process) evaluator(source string) *evaluator {
	e := newEvaluator(source)
	for _, pair := range p.Env {
		name, value, _ := strings.Cut(pair, "=")
		e.set(name, []Value{{Text: value}})
	}
	e.enter(p.Dir)
	return e
}

// enter changes the working folder, which is followed only for a Process.
func (e *evaluator) enter(dir string) {
	if !path.IsAbs(dir) {
		dir = e.dir + "/" + dir
	}
	const longestPath = 4096
	if len(dir) > longestPath {
		dir = "/" + Hole
	}
	e.dir = path.Clean(dir)
	e.set("PWD", []Value{{Text: e.dir}})
}

// placePrinted is the output of the commands with which a Process finds its own place, or Hole.
func (e *evaluator) placePrinted(c *Call) string {
	last := c.Words[len(c.Words)-1].Text
	switch {
	case e.dir == "":
	case c.Program == "pwd":
		return e.dir
	case c.Program == "cd":
		e.enter(last)
		return ""
	case c.Program == "dirname":
		return path.Dir(strings.TrimSuffix(last, "/"))
	}
	return Hole
}

// Spells a Makefile as a shell script.

package command

import (
	"strings"

	"mcpvet/internal/text"
)

var (
	makeReference  = text.LazyRegexp(`\$\$|\$\(\w+\)|\$\(shell `)
	makeAssignment = text.LazyRegexp(`(?m)^(\w+) *[:?]{0,2}= *([^\r\n#]*)`)
	recipePrefix   = text.LazyRegexp(`(?m)^\t[@+-]+`)
)

// MakefileAsShell rewrites make's variables and the marks before a recipe's lines, so that [Parse] follows them.
// The result is as long as the text, and each statement keeps its place.
func MakefileAsShell(makefile string) string {
	padded := func(s string, length int) string { return s + strings.Repeat(" ", length-len(s)) }
	code := makeReference().ReplaceAllStringFunc(makefile, func(m string) string {
		switch m {
		case "$$":
			return m
		case "$(shell ":
			return padded("$(", len(m))
		}
		return "${" + m[2:len(m)-1] + "}"
	})
	code = makeAssignment().ReplaceAllStringFunc(code, func(line string) string {
		m := makeAssignment().FindStringSubmatch(line)
		value := strings.TrimSpace(m[2])
		if quoted := m[1] + `="` + value + `"`; len(quoted) <= len(line) && !strings.ContainsAny(value, `"\`) {
			return padded(quoted, len(line))
		}
		return padded(m[1]+"="+value, len(line))
	})
	return recipePrefix().ReplaceAllStringFunc(code, func(m string) string { return padded("\t", len(m)) })
}

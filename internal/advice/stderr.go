// Finds the cause of a failure among the log lines, usage text and stack traces of standard error.

package advice

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

var (
	colourCode = text.LazyRegexp("\x1b\\[[0-9;]*m")
	// traceLine is a part of a stack trace of Node, Python, Java or Go, or a line of brackets.
	traceLine = text.LazyRegexp(`^\s+(at |→ |File ".*", line |/\S+\.go:\d)|^(Traceback |Node\.js v|Require stack|- /|goroutine \d|` +
		`During handling|The above exception|\(Use .node)|^[\s\[\]{}(),^~|+=*#─━-]*$|^\S+:\d+$`)
	pointerLine  = text.LazyRegexp(`^\s*[\^~]+\s*$`)
	usageHeading = text.LazyRegexp(`(?i)^\s*(usage|options|commands|flags|positionals|examples?|arguments)\b[^.]{0,20}:`)
	warningLine  = text.LazyRegexp(`(?i)warn|deprecat|\b(info|debug)\b`)
	complaint    = text.LazyRegexp(`(?i)error|fatal|panic|exception|fail|requir|missing|invalid|unknown|unable|denied|refused|please|` +
		`\b(cannot|could ?n.t|can.t|must|not|no|needs?|set|provide)\b|(?-i:\bE[A-Z_]{4,}\b)`)
)

const longestQuotedLine = 1000

// Gist returns the few lines that say why a program failed. Mask secrets first.
func Gist(stderr string) string {
	const mostLines, longestLine = 4, 300
	lines := causes(stderr)
	if len(lines) > mostLines { // the first is often the cause of the others, and the last the one that ended it
		lines = slices.Concat(lines[:mostLines-1], lines[len(lines)-1:])
	}
	for i, line := range lines {
		lines[i] = text.Clip(line, longestLine)
	}
	return strings.Join(lines, " | ")
}

// causes returns the lines that complain, or the last lines if none does.
func causes(stderr string) []string {
	var complaints, others []string
	seen := map[string]bool{}
	lines := strings.Split(colourCode().ReplaceAllString(stderr, ""), "\n")
	inUsage := false
	for i, raw := range lines {
		isQuotedCode := i > 0 && strings.HasPrefix(lines[i-1], `  File "`) && strings.HasPrefix(raw, "    ") ||
			i+1 < len(lines) && pointerLine().MatchString(lines[i+1]) ||
			len(raw) > longestQuotedLine && strings.Contains(raw, "=>") // Node points at nothing in a minified line
		line := strings.Join(strings.Fields(raw), " ")
		isHeading := usageHeading().MatchString(raw)
		inUsage = inUsage || isHeading
		switch isUsage := strings.HasPrefix(strings.ToLower(line), "usage"); {
		case isQuotedCode || seen[line] || traceLine().MatchString(raw):
		case inUsage && !isUsage && (isHeading || strings.HasSuffix(line, ":") || text.IsSpace(raw[0])):
		case complaint().MatchString(line) && !isUsage && !isMerelyLogged(line):
			complaints = append(complaints, line)
		default:
			others = append(others, line)
		}
		seen[line] = true
	}
	if len(complaints) > 0 {
		return complaints
	}
	return others[max(0, len(others)-3):]
}

// isMerelyLogged reports whether a line is marked as less than an error before anything in it complains.
func isMerelyLogged(line string) bool {
	mark := warningLine().FindStringIndex(line)
	return mark != nil && mark[0] <= complaint().FindStringIndex(line)[0]
}

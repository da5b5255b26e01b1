package document

import "strings"

// Prepend returns the text of v's file with one more element at the start of v, which is an array or an object that
// ParseJSONFile read. All else stays as it was: comments, layout and line endings.
func (v Value) Prepend(element string) string {
	content := v.Doc.file.Text
	inside := int(v.Doc.Tokens[v.at].start) + 1
	lineStart := strings.LastIndexByte(content[:inside], '\n') + 1
	line := content[lineStart:inside]
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	newline, step := "\n", "  "
	if strings.Contains(content, "\r\n") {
		newline = "\r\n"
	}
	if strings.Contains(content, "\n\t") {
		step = "\t"
	}
	if !v.IsEmpty() {
		element += ","
	}
	added := strings.ReplaceAll("\n"+element, "\n", newline+indent+step)

	rest, _, _ := strings.Cut(content[inside:], newline)
	switch trimmed := strings.TrimSpace(rest); {
	case trimmed == "" || strings.HasPrefix(trimmed, "//"):
		inside += len(rest) // a comment beside the bracket stays there
	case v.IsEmpty():
		added += newline + indent
	default:
		added += newline + indent + step
	}
	return content[:inside] + added + content[inside:]
}

// Reads YAML's plain, quoted and block scalars.

package document

import (
	"iter"
	"strings"

	"mcpvet/internal/text"
)

func isFlowIndicator(c byte) bool { return c == ',' || c == '[' || c == ']' || c == '{' || c == '}' }

// typed gives a plain scalar its kind. A number keeps its spelling, since 1.10 may be a version.
func (r *yamlReader) typed(offset int, text string) *treeNode {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return r.newNode(Null, offset, "null")
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return r.newNode(Bool, offset, strings.ToLower(text))
	}
	if isJSONNumber(text) {
		return r.newNode(Number, offset, text)
	}
	return r.newNode(String, offset, text)
}

// plainLine reads as much of a plain scalar as stands on this line.
func (r *yamlReader) plainLine(inBrackets bool) string {
	start := r.at
	for ; !r.atEnd(); r.at++ {
		c := r.text[r.at]
		endsKey := c == ':' && (r.isBreakAt(r.at+1) || inBrackets && isFlowIndicator(r.byteAt(r.at+1)))
		if endsKey || c == '\n' || c == '#' && r.at > start && r.isBreakAt(r.at-1) || inBrackets && isFlowIndicator(c) {
			break
		}
	}
	return strings.TrimRight(r.text[start:r.at], " \t\r")
}

// plain reads a scalar without quotes, which goes on in lines indented deeper than parent.
func (r *yamlReader) plain(parent int, inBrackets bool) string {
	first := r.plainLine(inBrackets)
	var more strings.Builder
	for r.peek() == '\n' {
		end := r.at
		joint := r.foldBreaks()
		line := ""
		if r.column() > parent && r.peek() != '#' {
			line = r.plainLine(inBrackets)
		}
		if line == "" || r.peek() == ':' { // the second is a key that is indented wrongly
			r.at = end
			break
		}
		more.WriteString(joint + line)
	}
	return first + more.String()
}

// foldBreaks moves over white space. One line break stands for a space; each further one for itself.
func (r *yamlReader) foldBreaks() string {
	start := r.at
	for text.IsSpace(r.peek()) {
		r.at++
	}
	switch breaks := strings.Count(r.text[start:r.at], "\n"); breaks {
	case 0:
		return r.text[start:r.at]
	case 1:
		return " "
	default:
		return strings.Repeat("\n", breaks-1)
	}
}

const yamlEscapeLetters = "0abt\tnvfre \"/\\N_LP"

var yamlEscapeMeanings = []rune("\x00\a\b\t\t\n\v\f\r\x1b \"/\\\u0085\u00a0\u2028\u2029")

func (r *yamlReader) quoted() (string, error) {
	start, mark := r.at, r.peek()
	var b strings.Builder
	for r.at++; !r.atEnd(); {
		switch c := r.peek(); {
		case mark == '\'' && r.accept("''"):
			b.WriteByte(c)
		case c == mark:
			r.at++
			return b.String(), nil
		case text.IsSpace(c):
			b.WriteString(r.foldBreaks())
		case mark == '"' && (r.accept("\\\n") || r.accept("\\\r\n")):
			r.skipBlanks()
		case mark == '"' && r.accept(`\`):
			decoded, err := r.escape(yamlEscapeLetters, yamlEscapeMeanings)
			if err != nil {
				return "", err
			}
			b.WriteRune(decoded)
		default:
			b.WriteByte(c)
			r.at++
		}
	}
	return "", r.fault(start, "not valid YAML: this string is never closed")
}

// blockScalar reads the lines below | or >.
func (r *yamlReader) blockScalar(parent int) (*treeNode, error) {
	n, folded := r.newNode(String, r.at, ""), r.peek() == '>'
	indent, chomping := -1, byte(0)
	for r.at++; !r.isBreakAt(r.at); r.at++ {
		switch c := r.peek(); {
		case c == '+' || c == '-':
			chomping = c
		case '1' <= c && c <= '9':
			indent = max(parent, 0) + int(c-'0')
		default:
			return nil, r.invalid("a value that starts with | or > needs quotes")
		}
	}
	if !r.atLineEnd() {
		return nil, r.invalid("a value that starts with | or > needs quotes")
	}
	var b strings.Builder
	breaks, joinable := 0, false
	for line := range r.indentedLines(parent, indent) {
		if line == "" {
			breaks++
			continue
		}
		isProse := folded && !text.IsSpace(line[0])
		switch {
		case !isProse || !joinable:
			b.WriteString(strings.Repeat("\n", breaks))
		case breaks == 1:
			b.WriteByte(' ')
		default:
			b.WriteString(strings.Repeat("\n", breaks-1))
		}
		b.WriteString(line)
		breaks, joinable = 1, isProse
	}
	switch {
	case chomping == '+':
		b.WriteString(strings.Repeat("\n", breaks))
	case chomping == 0 && b.Len() > 0:
		b.WriteByte('\n')
	}
	n.text = b.String()
	return n, nil
}

// indentedLines yields a block's lines without their indentation, which its first line sets if indent is -1.
func (r *yamlReader) indentedLines(parent, indent int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for r.at+1 < len(r.text) {
			end := r.at
			r.at++
			isMarker := r.atMarker()
			r.skipLine()
			line := strings.TrimSuffix(r.text[end+1:r.at], "\r")
			spaces := len(line) - len(strings.TrimLeft(line, " "))
			if indent < 0 && spaces < len(line) {
				indent = max(spaces, parent+1)
			}
			switch {
			case spaces == len(line):
				line = ""
			case spaces >= indent && !isMarker:
				line = line[indent:]
			default:
				r.at = end
				return
			}
			if !yield(line) {
				return
			}
		}
	}
}

// Splits a command line into words as a shell would, without running one.

package text

import (
	"errors"
	"fmt"
	"strings"
)

// SplitCommand splits a command line by a POSIX shell's quoting rules, and
// expands nothing. With windowsPaths a backslash is literal, except before a quote.
func SplitCommand(line string, windowsPaths bool) ([]string, error) {
	var (
		words   []string
		word    strings.Builder
		inWord  bool
		quoting byte
	)
	for i := 0; i < len(line); i++ {
		c := line[i]
		switch {
		case quoting != 0 && c == quoting:
			quoting = 0
		case c == '\\' && i+1 < len(line) && isEscapable(line[i+1], quoting, windowsPaths):
			i++
			if line[i] == '\n' {
				continue
			}
			word.WriteByte(line[i])
		case quoting != 0:
			word.WriteByte(c)
		case c == '"' || c == '\'':
			quoting = c
		case IsSpace(c):
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
			continue
		default:
			word.WriteByte(c)
		}
		inWord = true
	}
	if quoting != 0 {
		return nil, fmt.Errorf("a %c quote is never closed", quoting)
	}
	if inWord {
		words = append(words, word.String())
	}
	if len(words) == 0 || words[0] == "" {
		return nil, errors.New("the command is empty")
	}
	return words, nil
}

func isEscapable(c, quoting byte, windowsPaths bool) bool {
	switch {
	case quoting == '\'':
		return false
	case windowsPaths:
		return c == '"'
	case quoting == '"':
		return strings.IndexByte("\"\\$`\n", c) >= 0
	}
	return true
}

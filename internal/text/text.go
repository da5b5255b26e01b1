// Makes text safe and short enough to show, with a few small helpers for strings.

package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// oldWorkflowCommand starts a command anywhere in a line of a GitHub Actions log.
const oldWorkflowCommand = "##["

// IsInvisible reports whether r draws nothing, or steers how other text is drawn.
func IsInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	if 0x200B <= r && r <= 0x200F || 0xE0000 <= r && r <= 0xE0FFF { // zero-width and tag characters, which come in floods
		return true
	}
	return !unicode.IsGraphic(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Visible makes untrusted text one line that can only be read: controls and
// invisible characters are spelt out, and it cannot start a workflow command.
func Visible(text string) string {
	var b strings.Builder
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		b.WriteByte('\\')
	}
	for _, r := range text {
		switch {
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case IsInvisible(r):
			fmt.Fprintf(&b, "<U+%04X>", r)
		default:
			b.WriteRune(r)
		}
	}
	return strings.ReplaceAll(b.String(), oldWorkflowCommand, `##\[`)
}

// Clip shortens text to at most n characters and an ellipsis. Mask secrets first.
func Clip(text string, n int) string {
	if end := SkipRunes(text, 0, n); end < len(text) {
		return text[:end] + "…"
	}
	return text
}

// SkipRunes returns the offset n characters after offset, or before it if n is negative.
func SkipRunes(text string, offset, n int) int {
	for ; n > 0 && offset < len(text); n-- {
		_, size := utf8.DecodeRuneInString(text[offset:])
		offset += size
	}
	for ; n < 0 && offset > 0; n++ {
		_, size := utf8.DecodeLastRuneInString(text[:offset])
		offset -= size
	}
	return offset
}

// Plural spells "1 tool" and "2 tools".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// A Span is the bytes [start, end) of some text.
type Span struct{ Start, End int }

func IsASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// HTTPToken matches what HTTP allows as the name of a header.
var HTTPToken = LazyRegexp("^[\\w!#$%&'*+.^`|~-]+$")

// AppendFields prefixes each field with its length, so that no two lists give the same bytes.
func AppendFields(b []byte, fields ...string) []byte {
	for _, field := range fields {
		b = append(append(strconv.AppendInt(b, int64(len(field)), 10), ':'), field...)
	}
	return b
}

// LazyRegexp compiles on first use, which keeps start-up cheap.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// FirstFew spells "a, b, c and 4 more".
// FirstFew joins the first names of a list, and counts the rest.
func FirstFew(names []string) string {
	const few = 3
	named := strings.Join(names[:min(len(names), few)], ", ")
	if more := len(names) - few; more > 0 {
		named += fmt.Sprintf(" and %d more", more)
	}
	return named
}

// Capitalise puts the first letter in upper case.
func Capitalise(text string) string {
	first := SkipRunes(text, 0, 1)
	return strings.ToUpper(text[:first]) + text[first:]
}

// Writes JSON in which no character is invisible.

package document

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"mcpvet/internal/text"
)

// ToJSON turns a value of mcpvet's own, such as a string or a tagged struct, into a Value.
func ToJSON[T any](value T) Value { return MustParseJSON(string(MustMarshalJSON(value))) }

// MustMarshalJSON is for values whose type cannot fail to marshal.
func MustMarshalJSON[T any](value T) []byte {
	compact, err := MarshalJSON(value)
	if err != nil {
		panic("own value does not marshal: " + err.Error())
	}
	return compact
}

func MarshalJSON[T any](value T) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(b.Bytes(), []byte{'\n'}), err
}

// WriteJSON writes value indented, with every character that could act on a
// terminal or a workflow log written as an escape.
func WriteJSON[T any](w io.Writer, value T) error {
	compact, err := MarshalJSON(value)
	if err != nil {
		return err
	}
	j := NewJSONIndenter(w)
	j.Write(compact)
	return j.Finish()
}

// A JSONIndenter is WriteJSON for a value that comes in pieces.
type JSONIndenter struct {
	out   *bufio.Writer
	depth int
	// What the parser's limits count, for a writer whose text must be read back.
	Values, Deepest int
}

func NewJSONIndenter(w io.Writer) *JSONIndenter {
	return &JSONIndenter{out: bufio.NewWriterSize(w, 64<<10), Values: 1}
}

func (j *JSONIndenter) Finish() error {
	j.out.WriteByte('\n')
	return j.out.Flush()
}

// Write takes valid JSON, cut anywhere but in a string or in an empty array or object.
func (j *JSONIndenter) Write(compact []byte) {
	out := j.out
	for i := 0; i < len(compact); i++ {
		switch c := compact[i]; c {
		case '"':
			i += writeJSONString(out, compact[i:]) - 1
		case '{', '[':
			out.WriteByte(c)
			j.Deepest = max(j.Deepest, j.depth+1)
			for i+1 < len(compact) && compact[i+1] <= ' ' {
				i++
			}
			if i+1 < len(compact) && compact[i+1] == c+2 {
				i++
				out.WriteByte(compact[i])
				continue
			}
			j.depth++
			j.Values++
			breakJSONLine(out, j.depth)
		case '}', ']':
			j.depth--
			breakJSONLine(out, j.depth)
			out.WriteByte(c)
		case ',':
			j.Values++
			out.WriteByte(c)
			breakJSONLine(out, j.depth)
		case ':':
			j.Values++
			out.WriteString(": ")
		case ' ', '\t', '\r', '\n':
		default:
			out.WriteByte(c)
		}
	}
}

// WriteArray writes n elements, each of which is needed only while it is written.
func (j *JSONIndenter) WriteArray(n int, element func(i int)) {
	if n == 0 {
		j.Write([]byte("[]"))
		return
	}
	before := []byte("[")
	for i := range n {
		j.Write(before)
		element(i)
		before[0] = ','
	}
	j.Write([]byte("]"))
}

// breakJSONLine stops indenting at some depth, or deep nesting would multiply the output.
func breakJSONLine(out *bufio.Writer, depth int) {
	const deepest = "\n                                                "
	if 2*depth < len(deepest) {
		out.WriteString(deepest[:1+2*depth])
	}
}

// writeJSONString copies the string that opens b and returns its length.
func writeJSONString(out *bufio.Writer, b []byte) int {
	done, i := 0, 1
	for b[i] != '"' {
		r, size := rune(b[i]), 1
		switch {
		case r == '\\':
			i += 2
			continue
		case r == '[' && bytes.HasSuffix(b[:i], []byte("##")): // see oldWorkflowCommand
		case r < 0x7f:
			i++
			continue
		default:
			r, size = utf8.DecodeRune(b[i:])
			if !text.IsInvisible(r) {
				i += size
				continue
			}
		}
		out.Write(b[done:i])
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
		i += size
		done = i
	}
	out.Write(b[done : i+1])
	return i + 1
}

// AppendQuoted escapes only what JSON demands, as RFC 8785 does. The digests of baselines depend on it.
func AppendQuoted(b []byte, text string) []byte {
	const lettered, hexDigits = "\"\\\b\f\n\r\t", "0123456789abcdef"
	b = append(b, '"')
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			b = append(b, c)
		} else if letter := strings.IndexByte(lettered, c); letter >= 0 {
			b = append(b, '\\', `"\bfnrt`[letter])
		} else {
			b = append(b, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&0xf])
		}
	}
	return append(b, '"')
}

// OrEmpty makes a nil list marshal as [], not null.
func OrEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

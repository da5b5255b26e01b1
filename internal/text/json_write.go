package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// toJSON turns a value of mcpvet's own, such as a string or a tagged struct, into a jsonValue.
func toJSON[T any](value T) jsonValue { return mustParseJSON(string(mustMarshalJSON(value))) }

func mustMarshalJSON[T any](value T) []byte {
	compact, err := marshalJSON(value)
	if err != nil {
		panic("own value does not marshal: " + err.Error())
	}
	return compact
}

func marshalJSON[T any](value T) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(b.Bytes(), []byte{'\n'}), err
}

// writeJSON writes value indented, with every character that could act on a
// terminal or a workflow log written as an escape.
func writeJSON[T any](w io.Writer, value T) error {
	compact, err := marshalJSON(value)
	if err != nil {
		return err
	}
	j := newJSONIndenter(w)
	j.write(compact)
	return j.finish()
}

// A jsonIndenter is writeJSON for a value that comes in pieces.
type jsonIndenter struct {
	out   *bufio.Writer
	depth int
	// What the parser's limits count, for a writer whose text must be read back.
	values, deepest int
}

func newJSONIndenter(w io.Writer) *jsonIndenter {
	return &jsonIndenter{out: bufio.NewWriterSize(w, 64<<10), values: 1}
}

func (j *jsonIndenter) finish() error {
	j.out.WriteByte('\n')
	return j.out.Flush()
}

// write takes JSON without white space, cut anywhere but in a string.
func (j *jsonIndenter) write(compact []byte) {
	out := j.out
	for i := 0; i < len(compact); i++ {
		switch c := compact[i]; c {
		case '"':
			i += writeJSONString(out, compact[i:]) - 1
		case '{', '[':
			out.WriteByte(c)
			j.deepest = max(j.deepest, j.depth+1)
			if i+1 < len(compact) && compact[i+1] == c+2 {
				i++
				out.WriteByte(compact[i])
				continue
			}
			j.depth++
			j.values++
			breakJSONLine(out, j.depth)
		case '}', ']':
			j.depth--
			breakJSONLine(out, j.depth)
			out.WriteByte(c)
		case ',':
			j.values++
			out.WriteByte(c)
			breakJSONLine(out, j.depth)
		case ':':
			j.values++
			out.WriteString(": ")
		default:
			out.WriteByte(c)
		}
	}
}

// writeArray writes n elements, each of which is needed only while it is written.
func (j *jsonIndenter) writeArray(n int, element func(i int)) {
	if n == 0 {
		j.write([]byte("[]"))
		return
	}
	before := []byte("[")
	for i := range n {
		j.write(before)
		element(i)
		before[0] = ','
	}
	j.write([]byte("]"))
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
			if r, size = utf8.DecodeRune(b[i:]); !isInvisible(r) {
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

// appendQuoted escapes only what JSON demands, as RFC 8785 does. The digests of baselines depend on it.
func appendQuoted(b []byte, text string) []byte {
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

// orEmpty makes a nil list marshal as [], not null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

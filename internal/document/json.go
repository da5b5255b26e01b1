// JSON as it was sent, and the ways to look into it.

package document

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"mcpvet/internal/text"
)

// encoding/json matches keys without regard to case and lets the last duplicate
// win, so a server could show it one description and other clients another.
// Server JSON is therefore kept as text, with an index of its values.

// A Kind is the type of a value, or says that there is none.
type Kind uint8

const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// A jsonDocument is valid JSON text and its keys and values, in order.
type jsonDocument struct {
	text   string
	Tokens []jsonToken
	cuts   []uint32   // sorted offsets at which too deep a value was emptied
	file   *text.File // nil unless the text came from a file
	// origins holds each token's offset in the file, if that is TOML or YAML.
	origins []uint32
}

// A jsonToken is text[start:end]; next is the first token that is not inside it.
type jsonToken struct{ start, end, next uint32 }

// A Value is one value exactly as it was written. The zero value is
// absent, and every method works on it and on values of the wrong kind.
type Value struct {
	Doc *jsonDocument
	at  uint32
}

func (v Value) Raw() string {
	if v.Doc == nil {
		return ""
	}
	token := v.Doc.Tokens[v.at]
	return v.Doc.text[token.start:token.end]
}

func (v Value) Kind() Kind {
	if v.Doc == nil {
		return Absent
	}
	switch v.Doc.text[v.Doc.Tokens[v.at].start] {
	case '"':
		return String
	case '{':
		return Object
	case '[':
		return Array
	case 't', 'f':
		return Bool
	case 'n':
		return Null
	}
	return Number
}

// Present reports whether v is neither absent nor null.
func (v Value) Present() bool { return v.Kind() > Null }

func (v Value) IsTrue() bool  { return v.Raw() == "true" }
func (v Value) IsFalse() bool { return v.Raw() == "false" }

// Str returns the text of a string, and "" for any other kind.
func (v Value) Str() string {
	raw := v.Raw()
	if raw == "" || raw[0] != '"' {
		return ""
	}
	return UnescapeJSON(raw[1 : len(raw)-1])
}

func (v Value) Integer() (int, bool) {
	n, err := strconv.Atoi(v.Raw())
	return n, err == nil
}

// Get follows keys through nested objects. Keys match exactly and the last
// duplicate wins, as in JavaScript and Python clients.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		var found Value
		for name, member := range v.Members() {
			if name == key {
				found = member
			}
		}
		v = found
	}
	return v
}

// Members yields an object's members in order, duplicates included.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() != Object {
			return
		}
		tokens := v.Doc.Tokens
		for at := v.at + 1; at < tokens[v.at].next; at = tokens[at+1].next {
			if !yield(Value{v.Doc, at}.Str(), Value{v.Doc, at + 1}) {
				return
			}
		}
	}
}

// Items yields an array's elements.
func (v Value) Items() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if v.Kind() != Array {
			return
		}
		tokens := v.Doc.Tokens
		for i, at := 0, v.at+1; at < tokens[v.at].next; i, at = i+1, tokens[at].next {
			if !yield(i, Value{v.Doc, at}) {
				return
			}
		}
	}
}

// IndexBytes is the memory that a parsed value takes besides its text.
func (v Value) IndexBytes() int64 {
	const tokenBytes = 12
	if v.Doc == nil {
		return 0
	}
	return tokenBytes * int64(v.Doc.Tokens[v.at].next-v.at)
}

// Len counts the members of an object.
func (v Value) Len() (members int) {
	if v.Kind() == Object {
		for key := v.at + 1; key < v.Doc.Tokens[v.at].next; key = v.Doc.Tokens[key+1].next {
			members++
		}
	}
	return members
}

// Strings returns the strings of an array.
func (v Value) Strings() []string {
	var list []string
	for _, item := range v.Items() {
		if item.Kind() == String {
			list = append(list, item.Str())
		}
	}
	return list
}

// IsEmpty reports whether v has no members and no elements.
func (v Value) IsEmpty() bool { return v.Doc == nil || v.Doc.Tokens[v.at].next == v.at+1 }

// CompactSize is about how many bytes v takes without white space, so that layout does not count.
func (v Value) CompactSize() int {
	if v.Doc == nil {
		return 0
	}
	size := 0
	for _, token := range v.Doc.Tokens[v.at:v.Doc.Tokens[v.at].next] {
		if first := v.Doc.text[token.start]; first == '{' || first == '[' {
			size += 2
		} else {
			size += int(token.end-token.start) + 1
		}
	}
	return size
}

// WasCut reports whether part of v lay below limits.JSONDepth and was left out.
func (v Value) WasCut() bool {
	if v.Doc == nil {
		return false
	}
	token := v.Doc.Tokens[v.at]
	i, _ := slices.BinarySearch(v.Doc.cuts, token.start)
	return i < len(v.Doc.cuts) && v.Doc.cuts[i] < token.end
}

// Span is where [Value.Raw] stands in the JSON text that was parsed.
func (v Value) Span() text.Span {
	if v.Doc == nil {
		return text.Span{}
	}
	start := int(v.Doc.Tokens[v.at].start)
	return text.Span{Start: start, End: start + len(v.Raw())}
}

// Position is where v starts in its file, or zero if it has none.
func (v Value) Position() text.Position {
	if v.Doc == nil || v.Doc.file == nil || v.Doc.file.Name == "" {
		return text.Position{}
	}
	if v.Doc.origins != nil {
		return v.Doc.file.Position(int(v.Doc.origins[v.at]))
	}
	return v.Doc.file.Position(int(v.Doc.Tokens[v.at].start))
}

func (v Value) MarshalJSON() ([]byte, error) {
	if v.Doc == nil {
		return []byte("null"), nil
	}
	return []byte(v.Raw()), nil
}

// A Path leads from a value to one inside it.
type Path []Step

// A Step is an array index, or a key when index is negative.
type Step struct {
	Key   string
	Index int
}

// Under spells the path below root: Under("tools[2]") is "tools[2].inputSchema.enum[0]".
// A long path loses its middle, or each of many values would repeat all the keys above it.
func (p Path) Under(root string) string {
	const longestKey = 256 // a longer one is left out whole: half a secret could not be masked
	const longestStart = 256
	b := append(make([]byte, 0, 128), root...)
	spelt := 0 // not counting indexes, which change with the order
	for i := 0; i < len(p); i++ {
		if spelt > longestStart && i < len(p)-1 {
			b, i = append(b, ".…"...), len(p)-1
		}
		step := p[i]
		spelt += min(len(step.Key), longestKey) + 1
		switch {
		case step.Index >= 0:
			b = append(strconv.AppendInt(append(b, '['), int64(step.Index), 10), ']')
		case len(step.Key) > longestKey:
			b = append(b, ".…"...)
		default:
			b = append(append(b, '.'), step.Key...)
		}
	}
	return string(b)
}

// A Leaf is a key or a string met on a walk.
type Leaf struct {
	Text  string
	Value Value
	IsKey bool
	Path  Path // of the member, for a key; valid until the walk moves on
}

// WalkTexts visits every key and string in v, in order.
func (v Value) WalkTexts(visit func(Leaf)) {
	v.WalkFrom(make(Path, 0, 16), visit)
}

func (v Value) WalkFrom(path Path, visit func(Leaf)) {
	switch v.Kind() {
	case String:
		visit(Leaf{Text: v.Str(), Value: v, Path: path})
	case Array:
		for i, item := range v.Items() {
			item.WalkFrom(append(path, Step{Index: i}), visit)
		}
	case Object:
		for key, member := range v.Members() {
			inner := append(path, Step{Key: key, Index: -1})
			visit(Leaf{Text: key, Value: Value{v.Doc, member.at - 1}, IsKey: true, Path: inner})
			member.WalkFrom(inner, visit)
		}
	}
}

// MapTexts returns v with change applied to every key and string. If nothing
// changes that is v itself; otherwise it is a copy with no file position.
func (v Value) MapTexts(change func(string) string) Value {
	if v.Doc == nil {
		return v
	}
	var b strings.Builder
	done := v.Doc.Tokens[v.at].start
	v.WalkTexts(func(t Leaf) {
		if changed := change(t.Text); changed != t.Text {
			token := v.Doc.Tokens[t.Value.at]
			b.WriteString(v.Doc.text[done:token.start])
			b.WriteString(ToJSON(changed).Raw())
			done = token.end
		}
	})
	if b.Len() == 0 {
		return v
	}
	b.WriteString(v.Doc.text[done:v.Doc.Tokens[v.at].end])
	return MustParseJSON(b.String())
}

// UnescapeJSON decodes the inside of a string that the parser has accepted.
func UnescapeJSON(s string) string {
	i := strings.IndexByte(s, '\\')
	if i < 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for ; i >= 0; i = strings.IndexByte(s, '\\') {
		b.WriteString(s[:i])
		if c := s[i+1]; c != 'u' {
			b.WriteByte("\"\\/\b\f\n\r\t"[strings.IndexByte(jsonEscapeLetters, c)])
			s = s[i+2:]
			continue
		}
		r := HexRune(s[i+2 : i+6])
		s = s[i+6:]
		if strings.HasPrefix(s, `\u`) {
			if pair := utf16.DecodeRune(r, HexRune(s[2:6])); pair != utf8.RuneError {
				r, s = pair, s[6:]
			}
		}
		b.WriteRune(r)
	}
	b.WriteString(s)
	return b.String()
}

const jsonEscapeLetters = `"\/bfnrt`

// HexRune returns -1 if digits is not hexadecimal.
func HexRune(digits string) rune {
	n, err := strconv.ParseUint(digits, 16, 31)
	if err != nil {
		return -1
	}
	return rune(n)
}

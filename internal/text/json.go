// JSON as it was sent, and the ways to look into it.

package text

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// encoding/json matches keys without regard to case and lets the last duplicate
// win, so a server could show it one description and other clients another.
// Server JSON is therefore kept as text, with an index of its values.

// A JSONKind is the type of a value, or says that there is none.
type JSONKind uint8

const (
	JSONAbsent JSONKind = iota
	JSONNull
	JSONBool
	JSONNumber
	JSONString
	JSONArray
	JSONObject
)

// A jsonDocument is valid JSON text and its keys and values, in order.
type jsonDocument struct {
	text   string
	Tokens []jsonToken
	cuts   []uint32  // sorted offsets at which too deep a value was emptied
	file   *TextFile // nil unless the text came from a file
	// origins holds each token's offset in the file, if that is TOML or YAML.
	origins []uint32
}

// A jsonToken is text[start:end]; next is the first token that is not inside it.
type jsonToken struct{ start, end, next uint32 }

// A JSONValue is one value exactly as it was written. The zero value is
// absent, and every method works on it and on values of the wrong kind.
type JSONValue struct {
	Doc *jsonDocument
	at  uint32
}

func (v JSONValue) Raw() string {
	if v.Doc == nil {
		return ""
	}
	token := v.Doc.Tokens[v.at]
	return v.Doc.text[token.start:token.end]
}

func (v JSONValue) Kind() JSONKind {
	if v.Doc == nil {
		return JSONAbsent
	}
	switch v.Doc.text[v.Doc.Tokens[v.at].start] {
	case '"':
		return JSONString
	case '{':
		return JSONObject
	case '[':
		return JSONArray
	case 't', 'f':
		return JSONBool
	case 'n':
		return JSONNull
	}
	return JSONNumber
}

// Present reports whether v is neither absent nor null.
func (v JSONValue) Present() bool { return v.Kind() > JSONNull }

func (v JSONValue) IsTrue() bool  { return v.Raw() == "true" }
func (v JSONValue) IsFalse() bool { return v.Raw() == "false" }

// Str returns the text of a string, and "" for any other kind.
func (v JSONValue) Str() string {
	raw := v.Raw()
	if raw == "" || raw[0] != '"' {
		return ""
	}
	return UnescapeJSON(raw[1 : len(raw)-1])
}

func (v JSONValue) Integer() (int, bool) {
	n, err := strconv.Atoi(v.Raw())
	return n, err == nil
}

// Get follows keys through nested objects. Keys match exactly and the last
// duplicate wins, as in JavaScript and Python clients.
func (v JSONValue) Get(keys ...string) JSONValue {
	for _, key := range keys {
		var found JSONValue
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
func (v JSONValue) Members() iter.Seq2[string, JSONValue] {
	return func(yield func(string, JSONValue) bool) {
		if v.Kind() != JSONObject {
			return
		}
		tokens := v.Doc.Tokens
		for at := v.at + 1; at < tokens[v.at].next; at = tokens[at+1].next {
			if !yield(JSONValue{v.Doc, at}.Str(), JSONValue{v.Doc, at + 1}) {
				return
			}
		}
	}
}

// Items yields an array's elements.
func (v JSONValue) Items() iter.Seq2[int, JSONValue] {
	return func(yield func(int, JSONValue) bool) {
		if v.Kind() != JSONArray {
			return
		}
		tokens := v.Doc.Tokens
		for i, at := 0, v.at+1; at < tokens[v.at].next; i, at = i+1, tokens[at].next {
			if !yield(i, JSONValue{v.Doc, at}) {
				return
			}
		}
	}
}

// IndexBytes is the memory that a parsed value takes besides its text.
func (v JSONValue) IndexBytes() int64 {
	const tokenBytes = 12
	if v.Doc == nil {
		return 0
	}
	return tokenBytes * int64(v.Doc.Tokens[v.at].next-v.at)
}

// Len counts the members of an object.
func (v JSONValue) Len() (members int) {
	if v.Kind() == JSONObject {
		for key := v.at + 1; key < v.Doc.Tokens[v.at].next; key = v.Doc.Tokens[key+1].next {
			members++
		}
	}
	return members
}

// Strings returns the strings of an array.
func (v JSONValue) Strings() []string {
	var list []string
	for _, item := range v.Items() {
		if item.Kind() == JSONString {
			list = append(list, item.Str())
		}
	}
	return list
}

// IsEmpty reports whether v has no members and no elements.
func (v JSONValue) IsEmpty() bool { return v.Doc == nil || v.Doc.Tokens[v.at].next == v.at+1 }

// CompactSize is about how many bytes v takes without white space, so that layout does not count.
func (v JSONValue) CompactSize() int {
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
func (v JSONValue) WasCut() bool {
	if v.Doc == nil {
		return false
	}
	token := v.Doc.Tokens[v.at]
	i, _ := slices.BinarySearch(v.Doc.cuts, token.start)
	return i < len(v.Doc.cuts) && v.Doc.cuts[i] < token.end
}

// Position is where v starts in its file, or zero if it has none.
func (v JSONValue) Position() Position {
	if v.Doc == nil || v.Doc.file == nil || v.Doc.file.Name == "" {
		return Position{}
	}
	if v.Doc.origins != nil {
		return v.Doc.file.Position(int(v.Doc.origins[v.at]))
	}
	return v.Doc.file.Position(int(v.Doc.Tokens[v.at].start))
}

func (v JSONValue) MarshalJSON() ([]byte, error) {
	if v.Doc == nil {
		return []byte("null"), nil
	}
	return []byte(v.Raw()), nil
}

// A JSONPath leads from a value to one inside it.
type JSONPath []JSONStep

// A JSONStep is an array index, or a key when index is negative.
type JSONStep struct {
	Key   string
	Index int
}

// Under spells the path below root: under("tools[2]") is "tools[2].inputSchema.enum[0]".
// A long path loses its middle, or each of many values would repeat all the keys above it.
func (p JSONPath) Under(root string) string {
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

// A JSONText is a key or a string met on a walk.
type JSONText struct {
	Text  string
	Value JSONValue
	IsKey bool
	Path  JSONPath // of the member, for a key; valid until the walk moves on
}

// WalkTexts visits every key and string in v, in order.
func (v JSONValue) WalkTexts(visit func(JSONText)) {
	v.WalkFrom(make(JSONPath, 0, 16), visit)
}

func (v JSONValue) WalkFrom(path JSONPath, visit func(JSONText)) {
	switch v.Kind() {
	case JSONString:
		visit(JSONText{Text: v.Str(), Value: v, Path: path})
	case JSONArray:
		for i, item := range v.Items() {
			item.WalkFrom(append(path, JSONStep{Index: i}), visit)
		}
	case JSONObject:
		for key, member := range v.Members() {
			inner := append(path, JSONStep{Key: key, Index: -1})
			visit(JSONText{Text: key, Value: JSONValue{v.Doc, member.at - 1}, IsKey: true, Path: inner})
			member.WalkFrom(inner, visit)
		}
	}
}

// MapTexts returns v with change applied to every key and string. If nothing
// changes that is v itself; otherwise it is a copy with no file position.
func (v JSONValue) MapTexts(change func(string) string) JSONValue {
	if v.Doc == nil {
		return v
	}
	var b strings.Builder
	done := v.Doc.Tokens[v.at].start
	v.WalkTexts(func(t JSONText) {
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

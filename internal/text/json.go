package main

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

type jsonKind uint8

const (
	jsonAbsent jsonKind = iota
	jsonNull
	jsonBool
	jsonNumber
	jsonString
	jsonArray
	jsonObject
)

// A jsonDocument is valid JSON text and its keys and values, in order.
type jsonDocument struct {
	text   string
	tokens []jsonToken
	cuts   []uint32  // sorted offsets at which too deep a value was emptied
	file   *textFile // nil unless the text came from a file
	// origins holds each token's offset in the file, if that is TOML or YAML.
	origins []uint32
}

// A jsonToken is text[start:end]; next is the first token that is not inside it.
type jsonToken struct{ start, end, next uint32 }

// A jsonValue is one value exactly as it was written. The zero value is
// absent, and every method works on it and on values of the wrong kind.
type jsonValue struct {
	doc *jsonDocument
	at  uint32
}

func (v jsonValue) raw() string {
	if v.doc == nil {
		return ""
	}
	token := v.doc.tokens[v.at]
	return v.doc.text[token.start:token.end]
}

func (v jsonValue) kind() jsonKind {
	if v.doc == nil {
		return jsonAbsent
	}
	switch v.doc.text[v.doc.tokens[v.at].start] {
	case '"':
		return jsonString
	case '{':
		return jsonObject
	case '[':
		return jsonArray
	case 't', 'f':
		return jsonBool
	case 'n':
		return jsonNull
	}
	return jsonNumber
}

// present reports whether v is neither absent nor null.
func (v jsonValue) present() bool { return v.kind() > jsonNull }

func (v jsonValue) isTrue() bool  { return v.raw() == "true" }
func (v jsonValue) isFalse() bool { return v.raw() == "false" }

// str returns the text of a string, and "" for any other kind.
func (v jsonValue) str() string {
	raw := v.raw()
	if raw == "" || raw[0] != '"' {
		return ""
	}
	return unescapeJSON(raw[1 : len(raw)-1])
}

func (v jsonValue) integer() (int, bool) {
	n, err := strconv.Atoi(v.raw())
	return n, err == nil
}

// get follows keys through nested objects. Keys match exactly and the last
// duplicate wins, as in JavaScript and Python clients.
func (v jsonValue) get(keys ...string) jsonValue {
	for _, key := range keys {
		var found jsonValue
		for name, member := range v.members() {
			if name == key {
				found = member
			}
		}
		v = found
	}
	return v
}

// members yields an object's members in order, duplicates included.
func (v jsonValue) members() iter.Seq2[string, jsonValue] {
	return func(yield func(string, jsonValue) bool) {
		if v.kind() != jsonObject {
			return
		}
		tokens := v.doc.tokens
		for at := v.at + 1; at < tokens[v.at].next; at = tokens[at+1].next {
			if !yield(jsonValue{v.doc, at}.str(), jsonValue{v.doc, at + 1}) {
				return
			}
		}
	}
}

// items yields an array's elements.
func (v jsonValue) items() iter.Seq2[int, jsonValue] {
	return func(yield func(int, jsonValue) bool) {
		if v.kind() != jsonArray {
			return
		}
		tokens := v.doc.tokens
		for i, at := 0, v.at+1; at < tokens[v.at].next; i, at = i+1, tokens[at].next {
			if !yield(i, jsonValue{v.doc, at}) {
				return
			}
		}
	}
}

// strings returns the strings of an array.
func (v jsonValue) strings() []string {
	var list []string
	for _, item := range v.items() {
		if item.kind() == jsonString {
			list = append(list, item.str())
		}
	}
	return list
}

// isEmpty reports whether v has no members and no elements.
func (v jsonValue) isEmpty() bool { return v.doc == nil || v.doc.tokens[v.at].next == v.at+1 }

// compactSize is about how many bytes v takes without white space, so that layout does not count.
func (v jsonValue) compactSize() int {
	if v.doc == nil {
		return 0
	}
	size := 0
	for _, token := range v.doc.tokens[v.at:v.doc.tokens[v.at].next] {
		if first := v.doc.text[token.start]; first == '{' || first == '[' {
			size += 2
		} else {
			size += int(token.end-token.start) + 1
		}
	}
	return size
}

// wasCut reports whether part of v lay below maxJSONDepth and was left out.
func (v jsonValue) wasCut() bool {
	if v.doc == nil {
		return false
	}
	token := v.doc.tokens[v.at]
	i, _ := slices.BinarySearch(v.doc.cuts, token.start)
	return i < len(v.doc.cuts) && v.doc.cuts[i] < token.end
}

// position is where v starts in its file, or zero if it has none.
func (v jsonValue) position() position {
	if v.doc == nil || v.doc.file == nil || v.doc.file.name == "" {
		return position{}
	}
	if v.doc.origins != nil {
		return v.doc.file.position(int(v.doc.origins[v.at]))
	}
	return v.doc.file.position(int(v.doc.tokens[v.at].start))
}

func (v jsonValue) MarshalJSON() ([]byte, error) {
	if v.doc == nil {
		return []byte("null"), nil
	}
	return []byte(v.raw()), nil
}

// A jsonPath leads from a value to one inside it.
type jsonPath []jsonStep

// A jsonStep is an array index, or a key when index is negative.
type jsonStep struct {
	key   string
	index int
}

// under spells the path below root: under("tools[2]") is "tools[2].inputSchema.enum[0]".
// A long path loses its middle, or each of many values would repeat all the keys above it.
func (p jsonPath) under(root string) string {
	const longestKey = 256 // a longer one is left out whole: half a secret could not be masked
	const longestStart = 256
	b := append(make([]byte, 0, 128), root...)
	spelt := 0 // not counting indexes, which change with the order
	for i := 0; i < len(p); i++ {
		if spelt > longestStart && i < len(p)-1 {
			b, i = append(b, ".…"...), len(p)-1
		}
		step := p[i]
		spelt += min(len(step.key), longestKey) + 1
		switch {
		case step.index >= 0:
			b = append(strconv.AppendInt(append(b, '['), int64(step.index), 10), ']')
		case len(step.key) > longestKey:
			b = append(b, ".…"...)
		default:
			b = append(append(b, '.'), step.key...)
		}
	}
	return string(b)
}

// A jsonText is a key or a string met on a walk.
type jsonText struct {
	text  string
	value jsonValue
	isKey bool
	path  jsonPath // of the member, for a key; valid until the walk moves on
}

// walkTexts visits every key and string in v, in order.
func (v jsonValue) walkTexts(visit func(jsonText)) {
	v.walkFrom(make(jsonPath, 0, 16), visit)
}

func (v jsonValue) walkFrom(path jsonPath, visit func(jsonText)) {
	switch v.kind() {
	case jsonString:
		visit(jsonText{text: v.str(), value: v, path: path})
	case jsonArray:
		for i, item := range v.items() {
			item.walkFrom(append(path, jsonStep{index: i}), visit)
		}
	case jsonObject:
		for key, member := range v.members() {
			inner := append(path, jsonStep{key: key, index: -1})
			visit(jsonText{text: key, value: jsonValue{v.doc, member.at - 1}, isKey: true, path: inner})
			member.walkFrom(inner, visit)
		}
	}
}

// mapTexts returns v with change applied to every key and string. If nothing
// changes that is v itself; otherwise it is a copy with no file position.
func (v jsonValue) mapTexts(change func(string) string) jsonValue {
	if v.doc == nil {
		return v
	}
	var b strings.Builder
	done := v.doc.tokens[v.at].start
	v.walkTexts(func(t jsonText) {
		if changed := change(t.text); changed != t.text {
			token := v.doc.tokens[t.value.at]
			b.WriteString(v.doc.text[done:token.start])
			b.WriteString(toJSON(changed).raw())
			done = token.end
		}
	})
	if b.Len() == 0 {
		return v
	}
	b.WriteString(v.doc.text[done:v.doc.tokens[v.at].end])
	return mustParseJSON(b.String())
}

// unescapeJSON decodes the inside of a string that the parser has accepted.
func unescapeJSON(s string) string {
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
		r := hexRune(s[i+2 : i+6])
		s = s[i+6:]
		if strings.HasPrefix(s, `\u`) {
			if pair := utf16.DecodeRune(r, hexRune(s[2:6])); pair != utf8.RuneError {
				r, s = pair, s[6:]
			}
		}
		b.WriteRune(r)
	}
	b.WriteString(s)
	return b.String()
}

const jsonEscapeLetters = `"\/bfnrt`

// hexRune returns -1 if digits is not hexadecimal.
func hexRune(digits string) rune {
	n, err := strconv.ParseUint(digits, 16, 31)
	if err != nil {
		return -1
	}
	return rune(n)
}

// Reads TOML into a Value.

package document

import (
	"strconv"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// ParseTOMLFile reads TOML 1.1. It skips a statement that it cannot read and
// returns all the others. Dates, infinities and NaN come back as strings.
func ParseTOMLFile(file *text.File) (Value, []SyntaxFault) {
	r := tomlReader{treeScanner: treeScanner{file: file, text: file.Text}, declared: map[*treeNode]bool{}}
	r.root = r.newNode(Object, 0, "")
	r.table = r.root
	for r.skipEmpty(); !r.atEnd() && !r.gaveUp(); r.skipEmpty() {
		start := r.at
		if err := r.statement(); err != nil {
			r.record(err)
			r.skipStatement(start)
		}
	}
	return r.toValue(r.root, longestEscape*len(file.Text)+limits.AliasBytes), r.faults
}

type tomlReader struct {
	treeScanner
	root, table *treeNode
	declared    map[*treeNode]bool // tables that have had their header
}

// tomlStatementStart matches a line that is a header or begins an assignment.
var tomlStatementStart = text.LazyRegexp(`^[ \t]*(\[\[?[ \t]*[\w-]|[\w."' \t-]+=)`)

// skipStatement moves to the next line that is not the rest of a broken value.
func (r *tomlReader) skipStatement(start int) {
	r.at = start
	for r.skipLine(); r.accept("\n"); {
		line := r.at
		r.skipLine()
		if tomlStatementStart().MatchString(r.text[line:r.at]) {
			r.at = line
			return
		}
	}
}

func (r *tomlReader) statement() error {
	var err error
	if r.peek() == '[' {
		err = r.header()
	} else {
		err = r.assignment(r.table, 0)
	}
	if err == nil && !r.atLineEnd() {
		return r.expected("the end of the line")
	}
	return err
}

func (r *tomlReader) expected(what string) error {
	return r.fault(r.at, "not valid TOML: expected "+what)
}

func (r *tomlReader) twice(key treeMember) error {
	return r.fault(key.offset, "not valid TOML: this key is defined twice")
}

func (r *tomlReader) header() error {
	start, closer := r.at, "]"
	r.table = r.newNode(Object, start, "") // under a broken header, keys must not land in the table before it
	r.at++
	if r.accept("[") {
		closer = "]]"
	}
	parent, key, err := r.dottedKey(r.root)
	if err != nil {
		return err
	}
	if !r.accept(closer) {
		return r.expected(closer)
	}
	existing := parent.find(key.key)
	switch {
	case existing == nil && closer == "]":
		key.value = r.table
		parent.add(key)
	case existing == nil:
		key.value = r.newNode(Array, start, "")
		key.value.add(treeMember{value: r.table})
		parent.add(key)
	case existing.kind == Array && closer == "]]":
		existing.add(treeMember{value: r.table})
	case existing.kind == Object && closer == "]" && !r.declared[existing]:
		r.table, existing.offset = existing, start
	default:
		return r.twice(key)
	}
	r.declared[r.table] = true
	return nil
}

// dottedKey reads a.b.c, and returns the table a.b with the key c.
func (r *tomlReader) dottedKey(table *treeNode) (*treeNode, treeMember, error) {
	for depth := 0; ; depth++ {
		key, err := r.simpleKey()
		if err == nil {
			err = r.checkLimits(depth)
		}
		r.skipBlanks()
		if err != nil || !r.accept(".") {
			return table, key, err
		}
		inner := table.find(key.key)
		switch {
		case inner == nil:
			inner = r.newNode(Object, key.offset, "")
			table.add(treeMember{key.key, key.offset, inner})
		case inner.kind == Array && len(inner.members) > 0:
			inner = inner.members[len(inner.members)-1].value
		}
		table = inner
		if table.kind != Object {
			return nil, key, r.twice(key)
		}
	}
}

func (r *tomlReader) simpleKey() (key treeMember, err error) {
	r.skipBlanks()
	key.offset = r.at
	if c := r.peek(); c == '"' || c == '\'' {
		key.key, err = r.quoted()
		return key, err
	}
	for c := r.peek(); text.IsTokenByte[c] && c != '.' && c != '/' && c != '+'; c = r.peek() {
		r.at++
	}
	key.key = r.text[key.offset:r.at]
	if key.key == "" {
		err = r.expected("a key")
	}
	return key, err
}

func (r *tomlReader) assignment(table *treeNode, depth int) error {
	table, key, err := r.dottedKey(table)
	if err != nil {
		return err
	}
	if !r.accept("=") {
		return r.expected("=")
	}
	r.skipBlanks()
	key.value, err = r.value(depth)
	if err != nil {
		return err
	}
	if table.find(key.key) != nil {
		return r.twice(key)
	}
	table.add(key)
	return nil
}

func (r *tomlReader) value(depth int) (*treeNode, error) {
	if err := r.checkLimits(depth); err != nil {
		return nil, err
	}
	start := r.at
	switch r.peek() {
	case '"', '\'':
		text, err := r.quoted()
		return r.newNode(String, start, text), err
	case '[':
		return r.container(Array, "]", depth)
	case '{':
		return r.container(Object, "}", depth)
	}
	return r.bareValue()
}

func (r *tomlReader) container(kind Kind, closer string, depth int) (*treeNode, error) {
	n := r.newNode(kind, r.at, "")
	r.at++
	for r.skipEmpty(); !r.accept(closer); r.skipEmpty() {
		if kind == Object {
			if err := r.assignment(n, depth+1); err != nil {
				return nil, err
			}
		} else {
			item, err := r.value(depth + 1)
			if err != nil {
				return nil, err
			}
			n.add(treeMember{value: item})
		}
		r.skipEmpty()
		if !r.accept(",") && r.peek() != closer[0] {
			return nil, r.fault(n.offset, "not valid TOML: expected a comma or "+closer+" at line "+
				strconv.Itoa(r.file.Position(r.at).Line))
		}
	}
	return n, nil
}

var tomlTimeOrFloat = text.LazyRegexp(`^(\d{4}-\d\d-\d\d([Tt ]\d\d:[\d:.+Zz-]+)?|\d\d:\d\d[\d:.]*|[+-]?(inf|nan))$`)

func (r *tomlReader) bareValue() (*treeNode, error) {
	start := r.at
	for !r.atEnd() && strings.IndexByte(",]}#\n", r.peek()) < 0 {
		r.at++
	}
	word := strings.TrimRight(r.text[start:r.at], " \t\r")
	digits := strings.TrimPrefix(strings.ReplaceAll(word, "_", ""), "+")
	switch {
	case word == "true" || word == "false":
		return r.newNode(Bool, start, word), nil
	case isJSONNumber(digits):
		return r.newNode(Number, start, digits), nil
	case tomlTimeOrFloat().MatchString(word):
		return r.newNode(String, start, word), nil
	}
	if n, err := strconv.ParseInt(digits, 0, 64); err == nil && strings.ContainsAny(digits, "xob") {
		return r.newNode(Number, start, strconv.FormatInt(n, 10)), nil
	}
	r.at = start
	return nil, r.expected("a value; a string needs quotes")
}

var tomlEscapeMeanings = []rune("\b\t\n\f\r\x1b\"\\")

// quoted reads any of the four kinds of string.
func (r *tomlReader) quoted() (string, error) {
	start, mark := r.at, r.peek()
	closer := r.text[start : start+1]
	if r.byteAt(start+1) == mark && r.byteAt(start+2) == mark {
		closer = r.text[start : start+3]
	}
	multiline := len(closer) > 1
	r.at += len(closer)
	if multiline {
		_ = r.accept("\n") || r.accept("\r\n")
	}
	var b strings.Builder
	for from := r.at; ; {
		switch c := r.peek(); {
		case r.atEnd() || c == '\n' && !multiline:
			return "", r.fault(start, "not valid TOML: this string is never closed")
		case c == mark && !(multiline && r.byteAt(r.at+len(closer)) == mark) && r.accept(closer):
			if b.Len() == 0 {
				return r.text[from : r.at-len(closer)], nil
			}
			return b.String() + r.text[from:r.at-len(closer)], nil
		case c == '\r' || c == '\\' && mark == '"':
			b.WriteString(r.text[from:r.at])
			r.at++
			if c == '\\' {
				if err := r.unescape(&b, multiline); err != nil {
					return "", err
				}
			}
			from = r.at
		default:
			r.at++
		}
	}
}

func (r *tomlReader) unescape(b *strings.Builder, multiline bool) error {
	if multiline && text.IsSpace(r.peek()) { // a backslash that ends a line joins it to the next
		for text.IsSpace(r.peek()) {
			r.at++
		}
		return nil
	}
	c, err := r.escape(`btnfre"\`, tomlEscapeMeanings)
	b.WriteRune(c)
	return err
}

// What the TOML and YAML readers share: a scanner, and a tree that becomes a Value with positions.

package document

import (
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// TOML and YAML are read into a tree, which then becomes a Value that
// still knows its lines. So one piece of code serves a file in any syntax.

// A treeNode is a value under construction.
type treeNode struct {
	kind    Kind
	offset  int
	text    string // a string's text, or the JSON of another scalar
	members []treeMember
	index   map[string]*treeNode // of a large object
}

// A treeMember is a member of an object or, without a key, an item of an array.
type treeMember struct {
	key    string
	offset int
	value  *treeNode
}

// smallObject is the size up to which a search beats a map.
const smallObject = 8

func (n *treeNode) find(key string) *treeNode {
	if n.index != nil {
		return n.index[key]
	}
	for _, m := range slices.Backward(n.members) {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

func (n *treeNode) add(m treeMember) {
	n.members = append(n.members, m)
	switch {
	case n.index != nil:
		n.index[m.key] = m.value
	case n.kind == Object && len(n.members) > smallObject:
		n.index = map[string]*treeNode{}
		for _, m := range n.members {
			n.index[m.key] = m.value
		}
	}
}

// A SyntaxFault is a place that a reader had to skip. It never quotes the file, which may hold secrets.
type SyntaxFault struct {
	At  text.Position
	Why string
}

func (f SyntaxFault) Error() string { return f.At.String() + ": " + f.Why }

// A treeScanner is what the TOML and YAML readers share: a cursor, and the faults so far.
type treeScanner struct {
	file   *text.File
	text   string
	at     int
	nodes  int
	faults []SyntaxFault
}

func (s *treeScanner) peek() byte { return s.byteAt(s.at) }

func (s *treeScanner) byteAt(offset int) byte {
	if offset < len(s.text) {
		return s.text[offset]
	}
	return 0
}

func (s *treeScanner) atEnd() bool { return s.at >= len(s.text) }

func (s *treeScanner) accept(word string) bool {
	end := s.at + len(word)
	if end > len(s.text) || s.text[s.at:end] != word {
		return false
	}
	s.at = end
	return true
}

// skipBlanks moves over spaces, tabs and the first half of a CRLF.
func (s *treeScanner) skipBlanks() {
	for c := s.peek(); c == ' ' || c == '\t' || c == '\r'; c = s.peek() {
		s.at++
	}
}

// skipLine stops at the line break.
func (s *treeScanner) skipLine() {
	for !s.atEnd() && s.peek() != '\n' {
		s.at++
	}
}

// atLineEnd moves over blanks and a comment, and reports whether the line ends there.
func (s *treeScanner) atLineEnd() bool {
	s.skipBlanks()
	if s.peek() == '#' {
		s.skipLine()
	}
	return s.atEnd() || s.peek() == '\n'
}

// skipEmpty moves over blanks, comments and line breaks.
func (s *treeScanner) skipEmpty() {
	for s.atLineEnd() && !s.atEnd() {
		s.at++
	}
}

func (s *treeScanner) newNode(kind Kind, offset int, text string) *treeNode {
	s.nodes++
	return &treeNode{kind: kind, offset: offset, text: text}
}

// fault also names a character near it that nobody sees, and that is the likely cause.
func (s *treeScanner) fault(offset int, why string) error {
	const reach = 80
	switch near := s.text[max(0, offset-reach):min(len(s.text), offset+reach)]; {
	case strings.Contains(near, "\u00a0"):
		why += "; a no-break space (U+00A0) is near, which does not count as a space"
	case strings.Contains(strings.ReplaceAll(strings.TrimSuffix(near, "\r"), "\r\n", ""), "\r"):
		why += "; a line near it ends in a carriage return alone; save the file with LF or CRLF"
	}
	return SyntaxFault{s.file.Position(offset), why}
}

// checkLimits is called before each value is read.
func (s *treeScanner) checkLimits(depth int) error {
	switch {
	case depth >= limits.JSONDepth:
		return s.fault(s.at, ErrJSONTooDeep.Error())
	case s.nodes > limits.TreeValues:
		return s.fault(s.at, fmt.Sprintf("more than the limit of %d values", limits.TreeValues))
	}
	return nil
}

// record notes a fault, and gives up on the rest of a file that has too many.
func (s *treeScanner) record(err error) {
	fault, ok := err.(SyntaxFault)
	if !ok || s.gaveUp() {
		return
	}
	s.faults = append(s.faults, fault)
	if s.gaveUp() {
		s.faults[len(s.faults)-1].Why += "; the rest of the file was not read"
	}
}

func (s *treeScanner) gaveUp() bool {
	return len(s.faults) == limits.SyntaxFaults || len(s.faults) > 0 && s.nodes > limits.TreeValues
}

// toValue turns a tree into a Value. One that is too deep or too large is a fault, and absent.
func (s *treeScanner) toValue(root *treeNode, byteLimit int) Value {
	w := treeWriter{byteLimit: byteLimit}
	if err := w.write(root, 0); err != nil {
		s.faults = append(s.faults, SyntaxFault{s.file.Position(int(w.origins[len(w.origins)-1])), err.Error()})
		return Value{}
	}
	return Value{Doc: &jsonDocument{text: string(w.text), Tokens: w.tokens, origins: w.origins, file: s.file}}
}

type treeWriter struct {
	text      []byte
	tokens    []jsonToken
	origins   []uint32
	byteLimit int
}

func (w *treeWriter) write(n *treeNode, depth int) error {
	index := len(w.tokens)
	w.tokens, w.origins = append(w.tokens, jsonToken{start: uint32(len(w.text))}), append(w.origins, uint32(n.offset))
	switch {
	case depth > limits.JSONDepth:
		return ErrJSONTooDeep
	case len(w.text) > w.byteLimit || index == limits.JSONValues:
		return fmt.Errorf("aliases repeat more than the limit of %d MB", limits.AliasBytes>>20)
	case n.kind == String:
		w.text = AppendQuoted(w.text, n.text)
	case n.kind < String:
		w.text = append(w.text, n.text...)
	default:
		if err := w.writeMembers(n, depth); err != nil {
			return err
		}
	}
	w.tokens[index].end, w.tokens[index].next = uint32(len(w.text)), uint32(len(w.tokens))
	return nil
}

func (w *treeWriter) writeMembers(n *treeNode, depth int) error {
	brackets := "[]"
	if n.kind == Object {
		brackets = "{}"
	}
	w.text = append(w.text, brackets[0])
	for i, m := range n.members {
		if i > 0 {
			w.text = append(w.text, ',')
		}
		if n.kind == Object {
			if err := w.write(&treeNode{kind: String, offset: m.offset, text: m.key}, depth); err != nil {
				return err
			}
			w.text = append(w.text, ':')
		}
		if err := w.write(m.value, depth+1); err != nil {
			return err
		}
	}
	w.text = append(w.text, brackets[1])
	return nil
}

// longestEscape is how many bytes AppendQuoted may spend on one.
const longestEscape = len(`\u0000`)

// escape decodes what follows a backslash. letters and meanings pair the escapes of one character.
func (s *treeScanner) escape(letters string, meanings []rune) (rune, error) {
	start, c := s.at-1, s.peek()
	s.at++
	for i := range len(letters) {
		if letters[i] == c {
			return meanings[i], nil
		}
	}
	if digits := [256]int8{'x': 2, 'u': 4, 'U': 8}[c]; digits > 0 && s.at+int(digits) <= len(s.text) {
		if r := HexRune(s.text[s.at : s.at+int(digits)]); r >= 0 {
			s.at += int(digits)
			return r, nil
		}
	}
	s.at = start
	return 0, s.fault(start, `unknown escape after a backslash; write \\, or put a Windows path in single quotes`)
}

// isJSONNumber reports whether text can stand as a number, just as it is written.
func isJSONNumber(text string) bool {
	if text == "" || text[0] != '-' && (text[0] < '0' || text[0] > '9') {
		return false
	}
	p := jsonParser{text: text}
	return p.number() == nil && p.at == len(text)
}

// Scalar returns the text of a string, number or boolean, and "" for any other kind.
func (v Value) Scalar() string {
	if kind := v.Kind(); kind == Bool || kind == Number {
		return v.Raw()
	}
	return v.Str()
}

// KeyPosition is where the key of a member stands. v must be a member of an object.
func (v Value) KeyPosition() text.Position { return Value{v.Doc, v.at - 1}.Position() }

// WithoutPositions returns v as if it had come from no file.
func (v Value) WithoutPositions() Value {
	detached := *v.Doc
	detached.file = nil
	return Value{&detached, v.at}
}

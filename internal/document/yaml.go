// Reads the structure of YAML into a Value. Scalars are in yaml_scalar.go.

package document

import (
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// ParseYAMLFile reads the documents of a YAML 1.2 file: block and flow
// collections, all five kinds of scalar, anchors, aliases and merge keys. Tags
// are ignored, and keys must be scalars. It skips an entry that it cannot read
// and returns all the others. Empty documents are left out.
func ParseYAMLFile(file *text.File) ([]Value, []SyntaxFault) {
	r := yamlReader{treeScanner: treeScanner{file: file, text: file.Text}, anchors: map[string]*treeNode{}}
	var documents []Value
	room := longestEscape*len(file.Text) + limits.AliasBytes
	for r.skipEmpty(); !r.atEnd() && !r.gaveUp() && room > 0; r.skipEmpty() {
		switch {
		case r.atMarker():
			r.at += len("---")
			continue
		case r.peek() == '%':
			r.skipLine()
			continue
		}
		root, err := r.block(-1, 0, false)
		if err == nil {
			if v := r.toValue(root, room); v.Doc == nil {
				room = 0
			} else {
				documents, room = append(documents, v), room-len(v.Raw())
			}
			r.skipEmpty()
			if r.column() >= 0 {
				err = r.invalid("this line is indented less than the first")
			}
		}
		if err != nil {
			r.record(err)
			r.skipDeeper(-1)
		}
	}
	return documents, r.faults
}

type yamlReader struct {
	treeScanner
	anchors map[string]*treeNode
}

func (r *yamlReader) invalid(why string) error { return r.fault(r.at, "not valid YAML: "+why) }

func (r *yamlReader) isBreakAt(offset int) bool {
	return offset >= len(r.text) || text.IsSpace(r.text[offset])
}

// atIndicator reports whether the cursor is on c, followed by white space.
func (r *yamlReader) atIndicator(c byte) bool { return r.peek() == c && r.isBreakAt(r.at+1) }

// atMarker reports whether a document starts or ends here.
func (r *yamlReader) atMarker() bool {
	rest := r.text[min(r.at, len(r.text)):]
	return (strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...")) && r.isBreakAt(r.at+3) &&
		(r.at == 0 || r.text[r.at-1] == '\n')
}

// column is the indentation of the cursor, and -1 at the end of a document.
func (r *yamlReader) column() int {
	if r.atEnd() || r.atMarker() || r.gaveUp() {
		return -1
	}
	return r.at - strings.LastIndexByte(r.text[:r.at], '\n') - 1
}

// skipDeeper moves to the next line that is indented no deeper than indent.
func (r *yamlReader) skipDeeper(indent int) {
	for {
		r.skipLine()
		r.skipEmpty()
		if r.column() <= indent {
			return
		}
	}
}

// block reads a value inside a collection that is indented by parent. afterKey
// says that it follows "key:", where a list may be indented as little as its key.
func (r *yamlReader) block(parent, depth int, afterKey bool) (*treeNode, error) {
	if err := r.checkLimits(depth); err != nil {
		return nil, err
	}
	start, anchor, onKeyLine := r.at, "", afterKey
	for {
		if r.atLineEnd() {
			r.skipEmpty()
			onKeyLine = false
			if column := r.column(); column < 0 || column < parent || column == parent && !(afterKey && r.atIndicator('-')) {
				return r.anchored(anchor, r.newNode(Null, start, "null")), nil
			}
		}
		if !r.property(&anchor) {
			break
		}
	}
	var n *treeNode
	var err error
	switch {
	case !onKeyLine && r.atIndicator('-'):
		n = r.collection(Array, depth)
	case !onKeyLine && r.atKey():
		n = r.collection(Object, depth)
	case r.peek() == '|' || r.peek() == '>':
		n, err = r.blockScalar(parent)
	default:
		n, err = r.flow(parent, depth, false)
		if err == nil && !r.atLineEnd() {
			err = r.invalid("expected the end of the line; a value that holds ': ' needs quotes")
		}
	}
	if err != nil {
		return nil, err
	}
	return r.anchored(anchor, n), nil
}

// property reads an anchor or a tag, if there is one.
func (r *yamlReader) property(anchor *string) bool {
	c := r.peek()
	if c != '&' && c != '!' {
		return false
	}
	if name := r.name(); c == '&' {
		*anchor = name
	}
	return true
}

// name reads what follows &, * or !.
func (r *yamlReader) name() string {
	start := r.at + 1
	for r.at++; !r.isBreakAt(r.at) && !isFlowIndicator(r.peek()); r.at++ {
	}
	return r.text[start:r.at]
}

// anchored names a finished node, so an alias can never lead back into itself.
func (r *yamlReader) anchored(anchor string, n *treeNode) *treeNode {
	if anchor != "" {
		r.anchors[anchor] = n
	}
	return n
}

// atKey looks ahead for "key:".
func (r *yamlReader) atKey() bool {
	start := r.at
	found := r.atIndicator('?')
	if !found {
		_, found = r.implicitKey()
	}
	r.at = start
	return found
}

func (r *yamlReader) implicitKey() (key string, ok bool) {
	switch c := r.peek(); {
	case c == '"' || c == '\'':
		var err error
		key, err = r.quoted()
		if err != nil {
			return "", false
		}
	case isFlowIndicator(c) || r.atIndicator('-'):
		return "", false
	default:
		key = r.plainLine(false)
	}
	r.skipBlanks()
	if !r.atIndicator(':') {
		return "", false
	}
	r.at++
	return key, true
}

// collection reads a block list or map that starts at the cursor.
func (r *yamlReader) collection(kind Kind, depth int) *treeNode {
	n, indent := r.newNode(kind, r.at, ""), r.column()
	for {
		start := r.at
		var err error
		switch column := r.column(); {
		case column < indent || column == indent && kind == Array && !r.atIndicator('-'):
			return n
		case strings.Contains(r.text[r.at-column:r.at], "\t"):
			err = r.invalid("a tab is used to indent; use spaces")
		case column > indent:
			err = r.invalid("this line is indented more than the one before it")
		case kind == Array:
			err = r.item(n, indent, depth)
		default:
			err = r.entry(n, indent, depth)
		}
		if err != nil {
			r.record(err)
			r.at = start
			r.skipDeeper(indent)
		}
		r.skipEmpty()
	}
}

func (r *yamlReader) item(list *treeNode, indent, depth int) error {
	r.at++
	value, err := r.block(indent, depth+1, false)
	if err == nil {
		list.add(treeMember{value: value})
	}
	return err
}

func (r *yamlReader) entry(object *treeNode, indent, depth int) (err error) {
	m := treeMember{offset: r.at}
	explicit := r.atIndicator('?') // lock files write their longest keys so
	if explicit {
		r.at++
		key, err := r.block(indent, depth+1, false)
		if err != nil {
			return err
		}
		r.skipEmpty()
		if key.kind > String || !r.accept(":") {
			return r.fault(m.offset, "a key that is a collection or has no value is not supported")
		}
		m.key = key.text
	} else if key, ok := r.implicitKey(); ok {
		m.key = key
	} else {
		return r.fault(m.offset, "not valid YAML: expected 'key: value'")
	}
	m.value, err = r.block(indent, depth+1, !explicit)
	if err != nil {
		return err
	}
	return r.addMember(object, m)
}

// addMember lets a map's own keys win over those that "<<" merges in.
func (r *yamlReader) addMember(object *treeNode, m treeMember) error {
	if m.key != "<<" {
		object.add(m)
		return nil
	}
	sources := []treeMember{m}
	if m.value.kind == Array {
		sources = m.value.members
	}
	for _, source := range sources {
		if source.value.kind != Object {
			return r.fault(m.offset, "not valid YAML: << takes a map or a list of maps")
		}
		r.nodes += 1 + len(source.value.members)
		if err := r.checkLimits(0); err != nil {
			return err
		}
		for _, merged := range source.value.members {
			if object.find(merged.key) == nil {
				object.add(treeMember{merged.key, merged.offset, source.value.find(merged.key)})
			}
		}
	}
	return nil
}

// flow reads a scalar, an alias, or a collection in brackets.
func (r *yamlReader) flow(parent, depth int, inBrackets bool) (n *treeNode, err error) {
	if err := r.checkLimits(depth); err != nil {
		return nil, err
	}
	anchor := ""
	for r.property(&anchor) {
		r.skipEmpty()
	}
	start := r.at
	switch r.peek() {
	case '*':
		n = r.anchors[r.name()]
		if n == nil {
			err = r.fault(start, "not valid YAML: this alias has no anchor; a value that starts with * needs quotes")
		}
	case '[':
		n, err = r.brackets(Array, "]", depth)
	case '{':
		n, err = r.brackets(Object, "}", depth)
	case '"', '\'':
		n = r.newNode(String, start, "")
		n.text, err = r.quoted()
	default:
		n = r.typed(start, r.plain(parent, inBrackets))
	}
	if err != nil {
		return nil, err
	}
	return r.anchored(anchor, n), nil
}

func (r *yamlReader) brackets(kind Kind, closer string, depth int) (*treeNode, error) {
	n := r.newNode(kind, r.at, "")
	r.at++
	for r.skipEmpty(); !r.accept(closer); r.skipEmpty() {
		if err := r.bracketEntry(n, depth); err != nil {
			return nil, err
		}
		r.skipEmpty()
		if !r.accept(",") && r.peek() != closer[0] {
			return nil, r.fault(n.offset, "not valid YAML: a comma or "+closer+" is missing in this collection")
		}
	}
	return n, nil
}

func (r *yamlReader) bracketEntry(into *treeNode, depth int) error {
	first, err := r.flow(-1, depth+1, true)
	if err != nil {
		return err
	}
	r.skipEmpty()
	isPair := r.accept(":")
	switch {
	case !isPair && into.kind == Array:
		into.add(treeMember{value: first})
		return nil
	case first.kind > String:
		return r.fault(first.offset, "a key that is a collection is not supported; a value that starts with {{ needs quotes")
	case into.kind == Array:
		pair := r.newNode(Object, first.offset, "")
		into.add(treeMember{value: pair})
		into = pair
	}
	value := r.newNode(Null, first.offset, "null")
	r.skipEmpty()
	if isPair {
		value, err = r.flow(-1, depth+1, true)
		if err != nil {
			return err
		}
	}
	return r.addMember(into, treeMember{first.text, first.offset, value})
}

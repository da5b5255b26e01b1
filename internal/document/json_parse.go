// The JSON parser, with its limits and its allowance for comments in files.

package document

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

var (
	ErrJSONTooDeep  = fmt.Errorf("nested deeper than the limit of %d levels", limits.JSONDepth)
	ErrJSONTooLarge = fmt.Errorf("more than the limit of %d keys and values", limits.JSONValues)
)

// A jsonError is a fault at a byte offset.
type jsonError struct {
	offset int
	err    error
}

func (e *jsonError) Error() string { return e.err.Error() }
func (e *jsonError) Unwrap() error { return e.err }

// ParseJSON parses strict JSON.
func ParseJSON(text string) (Value, error) {
	p := jsonParser{text: text, indexed: limits.JSONDepth, deepest: limits.JSONDepth}
	p.tokens = make([]jsonToken, 0, min(len(text)/16+1, limits.JSONValues))
	return p.parse()
}

// ParseOutline checks all of the text as ParseJSON does, but indexes only its upper levels: the members of
// the top value are at level 1. A value at the last level has its Raw text, and seems to have nothing inside.
// It suits a message that is passed on, of which only the envelope matters.
func ParseOutline(text string, levels int) (Value, error) {
	p := jsonParser{text: text, indexed: levels, deepest: limits.RelayedDepth, tokens: make([]jsonToken, 0, 8*levels*levels)}
	return p.parse()
}

func (p *jsonParser) parse() (Value, error) {
	text := p.text
	p.skipSpace()
	if p.at == len(text) {
		return Value{}, p.fail(errors.New("empty: there is no JSON in it"))
	}
	if err := p.value(0); err != nil {
		return Value{}, err
	}
	p.skipSpace()
	if p.at < len(text) {
		return Value{}, p.expected("nothing more after the first value")
	}
	return Value{Doc: &jsonDocument{text: text, Tokens: p.tokens}}, nil
}

// MustParseJSON parses JSON that mcpvet itself wrote.
func MustParseJSON(text string) Value {
	v, err := ParseServerJSON(text)
	if err != nil {
		panic("own JSON does not parse: " + err.Error())
	}
	return v
}

// ParseServerJSON parses what a server wrote. Values nested too deep are
// emptied (see [Value.WasCut]), so that one definition cannot hide all the others.
func ParseServerJSON(text string) (Value, error) {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	v, err := ParseJSON(text)
	if errors.Is(err, ErrJSONTooDeep) {
		shallow, cuts := blankDeepValues(text)
		v, err = ParseJSON(shallow)
		if err == nil {
			v.Doc.cuts = cuts
		}
	}
	return v, err
}

// ParseJSONFile runs parse (ParseJSON or ParseServerJSON) on a file as people
// save it, with comments and trailing commas. Errors give line and column.
func ParseJSONFile(file *text.File, parse func(string) (Value, error)) (Value, error) {
	v, err := parse(file.Text)
	if err != nil && !errors.Is(err, ErrJSONTooLarge) {
		v, err = parse(BlankComments(file.Text))
	}
	var fault *jsonError
	if errors.As(err, &fault) {
		return Value{}, fmt.Errorf("%s: %w", file.Position(fault.offset), err)
	}
	v.Doc.file = file
	return v, nil
}

type jsonParser struct {
	text   string
	at     int
	tokens []jsonToken

	indexed, deepest int // levels that get tokens, and levels that are allowed
}

func (p *jsonParser) fail(err error) error { return &jsonError{p.at, err} }

func (p *jsonParser) expected(what string) error {
	if p.at >= len(p.text) {
		return p.fail(errors.New("the JSON is cut short: expected " + what))
	}
	r, _ := utf8.DecodeRuneInString(p.text[p.at:])
	return p.fail(fmt.Errorf("not valid JSON: expected %s, found %q", what, r))
}

func (p *jsonParser) peek() byte {
	if p.at < len(p.text) {
		return p.text[p.at]
	}
	return 0
}

func (p *jsonParser) accept(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *jsonParser) skipSpace() {
	for text.IsSpace(p.peek()) {
		p.at++
	}
}

func (p *jsonParser) value(depth int) error {
	if depth > p.indexed {
		return p.skipValue(depth)
	}
	index := len(p.tokens)
	if index == limits.JSONValues {
		return p.fail(ErrJSONTooLarge)
	}
	if index == cap(p.tokens) && index > limits.JSONValues/8 {
		// One step to what the text so far suggests: append's many small ones would leave several times the index as garbage.
		expected := int(1.125 * float64(index) * float64(len(p.text)) / float64(p.at))
		p.tokens = append(make([]jsonToken, 0, min(max(expected, index+index/2), limits.JSONValues)), p.tokens...)
	}
	p.tokens = append(p.tokens, jsonToken{start: uint32(p.at)})
	err := p.skipValue(depth)
	p.tokens[index].end, p.tokens[index].next = uint32(p.at), uint32(len(p.tokens))
	return err
}

func (p *jsonParser) skipValue(depth int) error {
	switch c := p.peek(); c {
	case '"':
		return p.quoted()
	case '{', '[':
		return p.container(c, depth)
	case 't':
		return p.word("true")
	case 'f':
		return p.word("false")
	case 'n':
		return p.word("null")
	}
	return p.number()
}

func (p *jsonParser) container(open byte, depth int) error {
	if depth == p.deepest {
		return p.fail(ErrJSONTooDeep)
	}
	closer := open + 2 // in ASCII, for both kinds of bracket
	p.at++
	p.skipSpace()
	if p.accept(closer) {
		return nil
	}
	for {
		if open == '{' {
			if err := p.key(depth + 1); err != nil {
				return err
			}
		}
		if err := p.value(depth + 1); err != nil {
			return err
		}
		p.skipSpace()
		if p.accept(closer) {
			return nil
		}
		if !p.accept(',') {
			return p.expected(fmt.Sprintf("',' or %q", closer))
		}
		p.skipSpace()
	}
}

func (p *jsonParser) key(depth int) error {
	if p.peek() != '"' {
		return p.expected("a key in double quotes")
	}
	if err := p.value(depth); err != nil {
		return err
	}
	p.skipSpace()
	if !p.accept(':') {
		return p.expected("':'")
	}
	p.skipSpace()
	return nil
}

func (p *jsonParser) quoted() error {
	text := p.text
	for at := p.at + 1; ; {
		at = endOfPlainRun(text, at)
		if at+1 < len(text) && text[at] == '\\' && isEscapeLetter[text[at+1]] {
			at += 2
			continue
		}
		p.at = at
		switch {
		case p.accept('"'):
			return nil
		case !p.accept('\\'):
			return p.expected("the end of a string")
		case p.peek() == 'u' && p.at+5 <= len(text) && HexRune(text[p.at+1:p.at+5]) >= 0:
			at = p.at + 5
		default:
			return p.expected(`an escape such as \\ or \n`)
		}
	}
}

var isEscapeLetter = [256]bool{'"': true, '\\': true, '/': true, 'b': true, 'f': true, 'n': true, 'r': true, 't': true}

// endOfPlainRun returns the offset of the next quote, backslash or control character, or the length of the text.
// Most of a document is inside strings, so it tests eight bytes at a time.
func endOfPlainRun(text string, at int) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		w := binary.LittleEndian.Uint64([]byte(text[at : at+8]))
		// Subtracting sets the high bit of each byte that was smaller. Flipping bit 1 puts the quote just above the
		// control characters, and the backslash is made zero. A borrow can mark later bytes, never earlier ones.
		low, backslashes := (w^ones*0x02)-ones*0x21, (w^ones*'\\')-ones
		if found := (low | backslashes) &^ w & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] != '"' && text[at] != '\\' && text[at] >= ' ' {
		at++
	}
	return at
}

func (p *jsonParser) word(word string) error {
	for i := range len(word) {
		if !p.accept(word[i]) {
			return p.expected("a value")
		}
	}
	return nil
}

func (p *jsonParser) number() error {
	p.accept('-')
	if !p.accept('0') && !p.digits() {
		return p.expected("a value")
	}
	if p.accept('.') && !p.digits() {
		return p.expected("a digit")
	}
	if p.accept('e') || p.accept('E') {
		_ = p.accept('+') || p.accept('-')
		if !p.digits() {
			return p.expected("a digit")
		}
	}
	return nil
}

func (p *jsonParser) digits() bool {
	start := p.at
	for '0' <= p.peek() && p.peek() <= '9' {
		p.at++
	}
	return p.at > start
}

// EndOfJSONString returns the offset just past the string that opens at start.
func EndOfJSONString(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

func blank(b []byte) {
	for i := range b {
		b[i] = ' '
	}
}

// BlankComments turns comments and trailing commas into spaces, so that offsets survive.
func BlankComments(content string) string {
	b := []byte(content)
	comma := -1 // the offset of a comma, while only space has followed it
	for i := 0; i < len(content); {
		end := i + 1
		switch rest := content[i:]; {
		case text.IsSpace(rest[0]):
		case strings.HasPrefix(rest, "//"):
			end = len(content)
			if strings.ContainsAny(rest, "\r\n") {
				end = i + strings.IndexAny(rest, "\r\n")
			}
			blank(b[i:end])
		case strings.HasPrefix(rest, "/*"):
			length := strings.Index(rest[2:], "*/")
			if length < 0 {
				return string(b) // the parser will point at it
			}
			end = i + length + 4
			blank(b[i:end])
		case rest[0] == ',':
			comma = i
		case rest[0] == '"':
			end, comma = EndOfJSONString(content, i), -1
		default:
			if comma >= 0 && (rest[0] == '}' || rest[0] == ']') {
				b[comma] = ' '
			}
			comma = -1
		}
		i = end
	}
	return string(b)
}

// blankDeepValues empties each array or object at the last level that the parser allows.
func blankDeepValues(text string) (shallow string, cuts []uint32) {
	b := []byte(text)
	depth, start := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = EndOfJSONString(text, i) - 1
		case '{', '[':
			depth++
			if depth == limits.JSONDepth {
				start = i + 1
			}
		case '}', ']':
			depth--
			if depth == limits.JSONDepth-1 {
				blank(b[start:i])
				cuts = append(cuts, uint32(start))
			}
		}
	}
	return string(b), cuts
}

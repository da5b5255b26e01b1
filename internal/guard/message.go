package guard

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"mcpvet/internal/document"
)

// A Message is the envelope of one JSON-RPC message. Only its upper levels are indexed; see [document.ParseOutline].
type Message struct {
	Value  document.Value
	ID     document.Value
	Method string // empty in a reply
	Params document.Value

	result, failure document.Value
	// ambiguous means that two programs could take it for different messages, since
	// they differ on repeated keys, on letter case, and on whether a method or a result decides.
	ambiguous bool
}

// IsRequest reports whether a reply is due.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID.Present() }

// cancels returns the request that a cancellation names.
func (m *Message) cancels() (ID, bool) {
	if m.Method != "notifications/cancelled" {
		return ID{}, false
	}
	return IDOf(m.Params.Get("requestId")), true
}

func (m *Message) isReply() bool {
	return m.Method == "" && (m.result.Kind() != document.Absent || m.failure.Present())
}

// parseLine returns the messages of a line, indexed to so many levels each. They share the line's memory,
// since a copy would cost as much as passing it on. So whatever outlives the line has to be cloned.
func parseLine(line []byte, levels int, into []Message) (messages []Message, isBatch bool, err error) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if len(line) == 0 {
		return nil, false, nil
	}
	isBatch = line[0] == '['
	if isBatch {
		levels++
	}
	root, err := document.ParseOutline(unsafe.String(&line[0], len(line)), levels)
	switch {
	case err != nil:
		return nil, false, err
	case root.Kind() == document.Object:
		return append(into, readEnvelope(root)), false, nil
	case root.IsEmpty():
		return nil, false, errors.New("not a JSON-RPC message")
	}
	for _, item := range root.Items() {
		into = append(into, readEnvelope(item))
	}
	return into, true, nil
}

var envelopeKeys = [...]string{"id", "method", "params", "result", "error"}

func readEnvelope(v document.Value) Message {
	m := Message{Value: v}
	var members [len(envelopeKeys)]document.Value
	for key, value := range v.Members() {
		m.ambiguous = m.ambiguous || !utf8.ValidString(key) // a decoder may drop the bad bytes
		for i, known := range envelopeKeys {
			if key == known {
				m.ambiguous = m.ambiguous || members[i].Kind() != document.Absent
				members[i] = value
			} else if key != "jsonrpc" && isSpellingOf(key, known) {
				m.ambiguous = true
			}
		}
	}
	m.ID, m.Method, m.Params, m.result, m.failure = members[0], members[1].Str(), members[2], members[3], members[4]
	hasOutcome := m.result.Present() || m.failure.Present()
	if m.Method != "" && hasOutcome || m.result.Present() && m.failure.Present() {
		m.ambiguous = true
	}
	return m
}

// isSpellingOf reports whether some program would take key for known. Decoders in Go, Java and C# can
// ignore letter case, and others accept snake_case for camelCase.
func isSpellingOf(key, known string) bool {
	if strings.ContainsAny(key, "_-") {
		key = strings.NewReplacer("_", "", "-", "").Replace(key)
	}
	return strings.EqualFold(key, known)
}

// An ID identifies a request. Its type is part of it: 7 and "7" are two ids.
type ID struct {
	text     string
	isString bool
}

// IDOf returns the id that a value spells. It shares no memory with the value.
func IDOf(v document.Value) ID {
	if v.Kind() == document.String {
		return ID{strings.Clone(v.Str()), true}
	}
	return ID{strings.Clone(v.Raw()), false}
}

// JSON spells the id.
func (id ID) JSON() string {
	if id.isString {
		return string(document.AppendQuoted(nil, id.text))
	}
	return id.text
}

// lookalikes are the ids that a lenient client would take this one for, as the official SDKs take "7" for 7.
func (id ID) lookalikes() []ID {
	n, err := strconv.ParseFloat(strings.TrimSpace(id.text), 64)
	if err != nil {
		return nil
	}
	plain := strconv.FormatFloat(n, 'f', -1, 64)
	return []ID{{id.text, !id.isString}, {plain, false}, {plain, true}}
}

// An errorCode is the code of a JSON-RPC error.
type errorCode int

const (
	codeParseError     errorCode = -32700
	codeInvalidRequest errorCode = -32600
	codeInvalidParams  errorCode = -32602 // the specification's code for an unknown tool or prompt
	codeInternalError  errorCode = -32603
)

// errorReply is an error of the guard's own. id is in JSON.
func errorReply(id string, code errorCode, message string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`,
		id, code, document.AppendQuoted(nil, "mcpvet guard: "+message))
}

// lineOf frames messages for stdio.
func lineOf(messages []string, isBatch bool) []byte {
	if isBatch {
		return []byte("[" + strings.Join(messages, ",") + "]\n")
	}
	return []byte(strings.Join(messages, "\n") + "\n")
}

// rewriteObject spells an object in its own order, with each member's value as change returns it.
// A member for which it returns "" is left out.
func rewriteObject(object document.Value, change func(key string, value document.Value) string) string {
	b := []byte{'{'}
	for key, value := range object.Members() {
		if spelt := change(key, value); spelt != "" {
			if len(b) > 1 {
				b = append(b, ',')
			}
			b = append(append(document.AppendQuoted(b, key), ':'), spelt...)
		}
	}
	return string(append(b, '}'))
}

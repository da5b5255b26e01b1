// What the server sends.

package guard

import (
	"bytes"
	"fmt"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// FromServer takes one line, body or event of the server's, which it may change.
func (s *Session) FromServer(line []byte) {
	var room [1]Message
	messages, isBatch, err := parseLine(line, 1, room[:0])
	if err != nil {
		if bytes.Contains(line, []byte(`"jsonrpc"`)) { // not a log, so some request may go unanswered
			s.report(refusal{Action: actionDropped, Reason: reasonUnreadable})
		}
		s.divert(string(line))
		return
	}
	// Some clients end a line at a carriage return, and would find other messages in this one. In
	// valid JSON it can only be white space. So can a line feed, which comes only over HTTP.
	inner := bytes.TrimRight(line, "\r\n")
	for _, end := range []byte{'\r', '\n'} {
		for rest := inner; ; {
			i := bytes.IndexByte(rest, end)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
	var few [1]string
	passed, changed := few[:0], false
	s.mu.Lock()
	for i := range messages {
		m := &messages[i]
		spelt := s.judgeServerMessage(m)
		changed = changed || spelt != m.Value.Raw()
		if spelt != "" {
			passed = append(passed, spelt)
		}
	}
	if due := s.pending.takeDue(); len(due) > 0 {
		passed, changed = append(passed, due...), true
	}
	s.mu.Unlock()
	switch {
	case len(passed) == 0:
	case changed:
		s.writeClient(lineOf(passed, isBatch))
	default:
		s.writeClient(terminated(line))
	}
}

func terminated(line []byte) []byte {
	if bytes.HasSuffix(line, []byte{'\n'}) {
		return line
	}
	return append(line, '\n')
}

// divert moves a line that is no message to standard error, where the protocol wants a server's log.
// A client that reads its input as one stream of JSON could put such lines together into a reply.
func (s *Session) divert(line string) {
	const longest = 2000
	line = strings.TrimSpace(line[:min(len(line), 4*longest)])
	fmt.Fprintln(s.Stderr, text.Visible(text.Clip(s.Secrets.HideAll(line), longest)))
}

// judgeServerMessage returns what the client gets in its place, which may be nothing.
func (s *Session) judgeServerMessage(m *Message) string {
	switch {
	case m.ambiguous:
		return s.refuseAmbiguous(m)
	case m.Method != "":
		for _, kind := range model.ListKinds {
			if m.Method == listMethods[kind].changed {
				s.lists[kind].forget()
			}
		}
		return m.Value.Raw()
	case !m.isReply() || !m.ID.Present() && !m.Value.Get("jsonrpc").Present(): // a log in JSON
		s.divert(m.Value.Raw())
		return ""
	case !m.ID.Present() && !m.result.Present(): // an error about a request that the server could not read
		return m.Value.Raw()
	}
	given := IDOf(m.ID)
	id, r := s.pending.take(given)
	if r == nil {
		s.report(refusal{Action: actionDropped, Reason: reasonUnrequested})
		return ""
	}
	result := m.result.Raw()
	if r.kind != requestOther {
		var err error
		if result, err = s.filterResult(r, result); err != nil {
			return s.failRequest(id, r, reasonUnreadable)
		}
	}
	switch {
	case r.own != nil:
		return ""
	case id == given && result == m.result.Raw():
		return m.Value.Raw()
	}
	return rewriteObject(m.Value, func(key string, value document.Value) string {
		switch key {
		case "id":
			return id.JSON()
		case "result":
			return result
		}
		return value.Raw()
	})
}

// refuseAmbiguous drops a message. If it may be a reply, an error takes its place, or the client would wait for ever.
func (s *Session) refuseAmbiguous(m *Message) string {
	mayBeReply := false
	for key := range m.Value.Members() {
		mayBeReply = mayBeReply || isSpellingOf(key, "result") || isSpellingOf(key, "error")
	}
	for key, value := range m.Value.Members() {
		if mayBeReply && isSpellingOf(key, "id") {
			if id, r := s.pending.take(IDOf(value)); r != nil {
				return s.failRequest(id, r, reasonAmbiguous)
			}
		}
	}
	s.report(refusal{Action: actionDropped, Reason: reasonAmbiguous})
	return ""
}

// failRequest settles a request whose reply cannot be passed on, and returns what the client gets.
func (s *Session) failRequest(id ID, r *request, why reason) string {
	s.report(refusal{Action: actionDropped, Reason: why, Method: r.method})
	if r.own != nil {
		r.own <- listedPage{unreadable: true}
		return ""
	}
	return errorReply(id.JSON(), codeInternalError, "the server's reply was dropped, since it "+why.explanation())
}

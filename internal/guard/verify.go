// A client may use a definition without listing it first: from its cache, or after the server has announced a
// change. The guard then reads the list itself, and holds back the client's messages, in order, until it has.
// It sets no timeout. When the client gives up on the request, the guard gives up on the list.

package guard

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// heldMessages are the client's lines that wait for a listing of the guard's own.
type heldMessages struct {
	active bool // a goroutine is working through them
	lines  [][]byte
	closed bool // the client's input ended meanwhile
	// requests has a channel for each held request, which is closed if the client cancels it.
	requests map[ID]chan struct{}

	ownRequests int
	// unreadable marks, while one line is admitted, the lists that the server sent and the guard could not read.
	unreadable [len(model.ListKinds)]bool
}

// A listedPage is the outcome of one of the guard's own requests.
type listedPage struct {
	cursor     document.Value
	unreadable bool
}

func (r *request) tellOwner(page listedPage) {
	if r.own != nil {
		r.own <- page
	}
}

// unlistedUse returns the list that has to be read before a message can be judged, if there is one.
func (s *Session) unlistedUse(m *Message) (model.ListKind, bool) {
	u, uses := useIn(m)
	if !uses {
		return 0, false
	}
	name := s.lists[u.list].approved[u.key]
	if u.list == model.ListResources {
		return model.ListTemplates, name == nil && !s.lists[model.ListTemplates].complete
	}
	return u.list, name != nil && !name.seen && !s.lists[u.list].complete
}

func (s *Session) needsListing(messages []Message) bool {
	for i := range messages {
		if _, needed := s.unlistedUse(&messages[i]); needed {
			return true
		}
	}
	return false
}

// cancellation returns the channel of a held request, and nil for any other message.
func (q *heldMessages) cancellation(m *Message) chan struct{} {
	if len(q.requests) == 0 || !m.IsRequest() {
		return nil
	}
	return q.requests[IDOf(m.ID)]
}

// release forgets a held request, and reports whether the client has cancelled it.
func (q *heldMessages) release(m *Message) (cancelled bool) {
	c := q.cancellation(m)
	if c != nil {
		delete(q.requests, IDOf(m.ID))
	}
	return isClosed(c)
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// hold queues a line. A cancellation of a held request takes effect at once, and the server sees neither.
func (s *Session) hold(line []byte, messages []Message) {
	if s.queue.requests == nil {
		s.queue.requests = map[ID]chan struct{}{}
	}
	for i := range messages {
		m := &messages[i]
		if m.IsRequest() {
			if s.queue.cancellation(m) == nil {
				s.queue.requests[IDOf(m.ID)] = make(chan struct{})
			}
		} else if id, cancels := m.cancels(); cancels && s.queue.requests[id] != nil && !isClosed(s.queue.requests[id]) {
			close(s.queue.requests[id])
			if len(messages) == 1 {
				return
			}
		}
	}
	s.queue.lines = append(s.queue.lines, bytes.Clone(line))
	if !s.queue.active {
		s.queue.active = true
		go s.releaseHeld()
	}
}

// CloseClient says that the client's input has ended. The server learns of it after all that came before.
func (s *Session) CloseClient() {
	s.mu.Lock()
	s.queue.closed = true
	waiting := s.queue.active
	s.mu.Unlock()
	if !waiting {
		s.server.CloseSend()
	}
}

func (s *Session) releaseHeld() {
	s.mu.Lock()
	for len(s.queue.lines) > 0 {
		line := s.queue.lines[0]
		s.queue.lines = s.queue.lines[1:]
		messages, isBatch, _ := parseLine(line, clientLevels, nil) // it has parsed before
		for i := range messages {
			if kind, needed := s.unlistedUse(&messages[i]); needed && !isClosed(s.queue.cancellation(&messages[i])) {
				s.queue.unreadable[kind] = !s.listAll(kind, &messages[i])
			}
		}
		s.admit(line, messages, isBatch)
		s.mu.Lock()
		clear(s.queue.unreadable[:])
	}
	s.queue.active, s.queue.lines = false, nil
	closed := s.queue.closed
	s.mu.Unlock()
	if closed {
		s.server.CloseSend()
	}
}

// firstOwnID is far from the ids of clients, which count from zero, and fits servers that take only 32-bit numbers.
const firstOwnID = 2_000_000_000

// listAll reads every page of a list on behalf of a message, and reports whether they were readable. A server
// that answers with an error has nothing to show. It unlocks s.mu while it waits.
func (s *Session) listAll(kind model.ListKind, cause *Message) (readable bool) {
	var params []string
	if cause.Revision() != "" { // each request then says who the client is
		meta := rewriteObject(cause.Params.Get("_meta"), func(key string, value document.Value) string {
			if !strings.HasPrefix(key, "io.modelcontextprotocol/") {
				return ""
			}
			return value.Raw()
		})
		params = append(params, `"_meta":`+meta)
	}
	s.lists[kind].fromStart = true // until the server announces another change
	cursors := map[string]bool{}
	for withCursor := params; len(cursors) < limits.GuardPages; {
		page := s.ask(listMethods[kind].list, withCursor, s.queue.cancellation(cause))
		if page.unreadable {
			return false
		}
		if !page.cursor.Present() || cursors[page.cursor.Raw()] {
			s.lists[kind].complete = s.lists[kind].fromStart
			return true
		}
		cursors[page.cursor.Raw()] = true
		withCursor = append(slices.Clip(params), `"cursor":`+page.cursor.Raw())
	}
	return false
}

func (s *Session) ask(method string, params []string, cancelled <-chan struct{}) listedPage {
	s.queue.ownRequests++
	id := ID{text: strconv.Itoa(firstOwnID + s.queue.ownRequests%100_000_000)}
	line := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":%q,"params":{%s}}`+"\n", id.text, method, strings.Join(params, ","))
	messages, _, _ := parseLine(line, clientLevels, nil)
	r := requestOf(&messages[0])
	r.own = make(chan listedPage, 1)
	if !s.pending.add(id, r) {
		return s.ask(method, params, cancelled)
	}
	out := Outgoing{Line: line, Messages: messages}
	s.mu.Unlock()
	defer s.mu.Lock()
	s.writeServer(out)
	select {
	case page := <-r.own:
		return page
	case <-cancelled:
	}
	s.mu.Lock()
	s.pending.cancel(id)
	s.mu.Unlock()
	line = fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`+"\n", id.text)
	messages, _, _ = parseLine(line, clientLevels, nil)
	s.writeServer(Outgoing{Line: line, Messages: messages})
	return listedPage{unreadable: true}
}

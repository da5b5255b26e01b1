// What the client sends.

package guard

import (
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

// clientLevels reaches the members of params._meta and params.arguments.
const clientLevels = 3

// FromClient takes one line of the client's. It is called from one goroutine.
func (s *Session) FromClient(line []byte) {
	messages, isBatch, err := parseLine(line, clientLevels, nil)
	if err != nil { // a lenient server might find a call in it
		s.report(refusal{Action: actionRefused, Reason: reasonUnreadable})
		s.writeClient(lineOf([]string{errorReply("null", codeParseError, "the line is not a JSON-RPC message")}, false))
		return
	}
	if len(messages) == 0 {
		return
	}
	s.mu.Lock()
	// A server may want an answer of the client's before it lists anything, so replies are never held.
	isReply := !isBatch && messages[0].isReply()
	if !isReply && (s.queue.active || s.needsListing(messages)) {
		s.hold(line, messages)
		s.mu.Unlock()
		return
	}
	s.admit(line, messages, isBatch)
}

// admit passes on the messages of a line, and answers those that may not pass. It unlocks s.mu.
func (s *Session) admit(line []byte, messages []Message, isBatch bool) {
	passed, refusals := messages[:0], []string(nil)
	for _, m := range messages {
		if s.queue.release(&m) {
			continue
		}
		why, refused := s.judgeClientMessage(&m)
		if !refused {
			passed = append(passed, m)
			continue
		}
		why.Action, why.Method = actionRefused, m.Method
		s.report(why)
		if m.IsRequest() {
			refusals = append(refusals, errorReply(m.ID.Raw(), why.Reason.code(), s.explain(why)))
		}
	}
	if len(refusals) > 0 && s.pending.postpone(refusals, passed) {
		refusals = nil
	}
	if due := s.pending.takeDue(); len(due) > 0 { // a part of their batch was cancelled
		defer s.writeClient(lineOf(due, true))
	}
	out := Outgoing{Line: terminated(line), Messages: passed}
	s.mu.Unlock()
	if len(refusals) > 0 {
		s.writeClient(lineOf(refusals, isBatch))
	}
	if len(passed) == 0 {
		return
	}
	if len(passed) < len(messages) {
		var rest []string
		for _, m := range passed {
			rest = append(rest, m.Value.Raw())
		}
		out.Line = lineOf(rest, isBatch)
	}
	s.writeServer(out)
}

// judgeClientMessage registers a request that may pass, before the server can answer it.
func (s *Session) judgeClientMessage(m *Message) (why refusal, refused bool) {
	if m.ambiguous || m.Value.Kind() != document.Object {
		return refusal{Reason: reasonAmbiguous}, true
	}
	if u, uses := useIn(m); uses {
		if why, refused = s.judgeUse(u); refused {
			return why, true
		}
	}
	if id, cancels := m.cancels(); cancels && !s.pending.isOwn(id) {
		s.pending.cancel(id)
	}
	if m.IsRequest() && !s.pending.add(IDOf(m.ID), requestOf(m)) {
		return refusal{Reason: reasonRepeatedID}, true
	}
	return refusal{}, false
}

func requestOf(m *Message) *request {
	r := &request{}
	if strings.EqualFold(m.Method, "initialize") || strings.EqualFold(m.Method, "server/discover") {
		r.kind = requestOpening
	}
	for _, kind := range model.ListKinds {
		if strings.EqualFold(m.Method, listMethods[kind].list) {
			r.kind, r.list, r.isFirst = requestList, kind, !m.Params.Get("cursor").Present()
		}
	}
	if r.kind != requestOther {
		r.method, r.revision = strings.ToLower(strings.Clone(m.Method)), strings.Clone(m.Revision())
	}
	return r
}

// A use is a request's reference to a definition.
type use struct {
	list      model.ListKind // ListResources for a URI, which a template may cover
	key       string
	ambiguous bool // the member that names it is repeated, or spelt in another way
}

func useIn(m *Message) (use, bool) {
	is := func(method string) bool { return strings.EqualFold(m.Method, method) }
	switch {
	case is("tools/call"):
		return useNamedBy(model.ListTools, m.Params, "name"), true
	case is("prompts/get"):
		return useNamedBy(model.ListPrompts, m.Params, "name"), true
	case is("resources/read"), is("resources/subscribe"):
		return useNamedBy(model.ListResources, m.Params, "uri"), true
	case is("completion/complete"):
		switch ref := m.Params.Get("ref"); {
		case ref.Get("type").Str() == "ref/prompt":
			return useNamedBy(model.ListPrompts, ref, "name"), true
		case strings.Contains(ref.Get("uri").Str(), "{"):
			return useNamedBy(model.ListTemplates, ref, "uri"), true
		default:
			return useNamedBy(model.ListResources, ref, "uri"), true
		}
	}
	return use{}, false
}

func useNamedBy(list model.ListKind, object document.Value, member string) use {
	u, named := use{list: list}, false
	for key, value := range object.Members() {
		if isSpellingOf(key, member) {
			u.key, u.ambiguous, named = value.Str(), named || key != member, true
		}
	}
	return u
}

func (s *Session) judgeUse(u use) (why refusal, refused bool) {
	switch {
	case u.ambiguous:
		return refusal{Reason: reasonAmbiguous}, true
	case u.list == model.ListResources:
		return s.judgeRead(u.key)
	}
	if why, refused = s.lists[u.list].whyWithheld(u.list, u.key); !refused && s.queue.unreadable[u.list] && !s.lists[u.list].approved[u.key].seen {
		why.Reason, refused = reasonNotListed, true
	}
	return why, refused
}

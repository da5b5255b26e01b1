package guard

import (
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// A requestKind says what the guard does with the reply.
type requestKind int

const (
	requestOther   requestKind = iota // passed on unread
	requestOpening                    // may hold instructions
	requestList
)

// A request is one that the server has yet to answer.
type request struct {
	kind      requestKind
	list      model.ListKind // for requestList
	method    string         // unless it is requestOther
	revision  string         // that it names, in the stateless revisions
	isFirst   bool           // it asks for the first page of a list
	cancelled bool

	own      chan listedPage // nil unless the guard itself asked
	refusals *[]string       // the errors for the refused part of its batch, which the other parts share
}

// pendingRequests decides which replies reach the client: one for each request, and no other.
type pendingRequests struct {
	byID map[ID]*request
	// cancelled holds the latest cancelled requests, oldest first. A server need not answer those,
	// so they would otherwise be kept for ever.
	cancelled []ID
	due       []string // postponed errors whose turn has come
}

// postpone keeps the errors for a part of a batch until the server answers the rest, since JSON-RPC
// answers a batch with one array. It reports false if the rest holds no open request.
func (p *pendingRequests) postpone(refusals []string, rest []Message) (postponed bool) {
	for i := range rest {
		if r := p.byID[IDOf(rest[i].ID)]; rest[i].IsRequest() && r != nil && !r.cancelled {
			r.refusals, postponed = &refusals, true
		}
	}
	return postponed
}

// makeDue is for a request that was answered, or may never be.
func (p *pendingRequests) makeDue(r *request) {
	if r != nil && r.refusals != nil {
		p.due, *r.refusals = append(p.due, *r.refusals...), nil
	}
}

func (p *pendingRequests) takeDue() (due []string) {
	due, p.due = p.due, nil
	return due
}

// add reports false if a request with that id is open already.
func (p *pendingRequests) add(id ID, r *request) bool {
	if old := p.byID[id]; old != nil && !old.cancelled {
		return false
	}
	p.byID[id] = r
	return true
}

// take removes the request that a reply answers, and returns it with its id as the client gave it.
func (p *pendingRequests) take(id ID) (ID, *request) {
	if p.byID[id] == nil {
		for _, other := range id.lookalikes() {
			if p.byID[other] != nil {
				id = other
				break
			}
		}
	}
	r := p.byID[id]
	delete(p.byID, id)
	p.makeDue(r)
	return id, r
}

func (p *pendingRequests) isOwn(id ID) bool { return p.byID[id] != nil && p.byID[id].own != nil }

func (p *pendingRequests) cancel(id ID) {
	r := p.byID[id]
	if r == nil || r.cancelled {
		return
	}
	p.makeDue(r)
	r.cancelled, p.cancelled = true, append(p.cancelled, id)
	if len(p.cancelled) > limits.CancelledRequests {
		if oldest := p.byID[p.cancelled[0]]; oldest != nil && oldest.cancelled {
			delete(p.byID, p.cancelled[0])
		}
		p.cancelled = p.cancelled[1:]
	}
}

// IsPending reports whether the client still waits for the reply to a request.
func (s *Session) IsPending(id ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.pending.byID[id]
	return r != nil && !r.cancelled
}

// Fail answers a request that the transport could not complete, unless it has been answered or cancelled.
// rpcError is the server's own error object, or empty if there is none.
func (s *Session) Fail(id ID, rpcError string, cause error) {
	switch {
	case !s.IsPending(id):
	case rpcError != "":
		s.FromServer([]byte(`{"jsonrpc":"2.0","id":` + id.JSON() + `,"error":` + rpcError + "}"))
	default:
		s.FromServer([]byte(errorReply(id.JSON(), codeInternalError, s.Secrets.HideAll(cause.Error()))))
	}
}

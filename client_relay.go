package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/guard"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// A relay carries the messages of a guarded client to a remote server. The client chooses the revision, and the
// relay does what that client would do on HTTP: it sets the headers, keeps the session and opens the server's stream.
type relay struct {
	session *guard.Session
	route   route
	in      *inbox
	closed  chan struct{} // the client's input has ended

	mu        sync.Mutex
	transport transport
	posts     map[int]*relayedPost // those that hold a request without a reply, by the number that the transport knows
	lastPost  int
	opening   chan struct{} // closed once initialize has its reply; nil before it is sent
	idle      chan struct{} // signalled whenever a post is settled
}

// A relayedPost is one message or batch on its way.
type relayedPost struct {
	outgoing
	requests []guard.ID
}

// relayRemote serves a client until its input has ended and its requests are answered, or the connection is lost.
func relayRemote(ctx context.Context, options guard.Options, r route, input io.Reader, output io.Writer) error {
	in := newInbox(ctx, limits.RelayedBytes, options.Secrets)
	y := &relay{route: r, in: in, closed: make(chan struct{}), idle: make(chan struct{}, 1), posts: map[int]*relayedPost{}}
	y.session, in.relay = guard.NewSession(options, y, output), y.receive
	var err error
	if y.transport, err = openTransport(r, in); err != nil {
		return err
	}
	defer func() {
		in.shut()
		y.current().close()
	}()
	go y.session.ServeClient(input)
	for closed := y.closed; closed != nil || y.awaitsReply(); {
		select {
		case <-closed:
			closed = nil
		case <-y.idle:
		case a := <-in.arrivals:
			if err := y.fail(a); err != nil {
				return err
			}
		case <-in.ctx.Done():
			if ctx.Err() != nil {
				return nil
			}
			return context.Cause(in.ctx)
		}
	}
	return nil
}

func (y *relay) current() transport {
	y.mu.Lock()
	defer y.mu.Unlock()
	return y.transport
}

// awaitsReply passes over subscriptions, which are answered only when they end.
func (y *relay) awaitsReply() bool {
	y.mu.Lock()
	defer y.mu.Unlock()
	for _, p := range y.posts {
		if p.method != "subscriptions/listen" {
			return true
		}
	}
	return false
}

func (y *relay) CloseSend() { close(y.closed) }

func (y *relay) Send(out guard.Outgoing) {
	m := &out.Messages[0]
	if y.opening != nil && m.Method != "" { // whatever follows initialize needs the session that it starts
		select {
		case <-y.opening:
		case <-y.in.ctx.Done():
		}
	}
	p := &relayedPost{outgoing: outgoing{
		body: bytes.Clone(bytes.TrimSpace(out.Line)), method: strings.Clone(m.Method), modern: m.Revision() != "",
		name: strings.Clone(cmp.Or(m.Params.Get("name").Str(), m.Params.Get("uri").Str())),
	}}
	if p.modern {
		p.revision, p.mirrored = strings.Clone(m.Revision()), y.session.MirroredArguments(m)
	} else if p.method != "initialize" {
		p.revision = y.session.Revision()
	}
	for _, m := range out.Messages {
		if m.IsRequest() {
			p.requests = append(p.requests, guard.IDOf(m.ID))
		}
	}
	y.mu.Lock()
	if len(p.requests) > 0 {
		y.lastPost++
		p.request, y.posts[y.lastPost] = y.lastPost, p
	}
	if p.method == "initialize" && p.request != 0 {
		y.opening = make(chan struct{})
	}
	y.mu.Unlock()

	if p.method == "notifications/cancelled" && y.cancel(guard.IDOf(m.Params.Get("requestId")), p.outgoing) {
		return
	}
	y.current().send(p.outgoing)
	if t, ok := y.current().(*streamableTransport); ok && p.method == "notifications/initialized" {
		t.listen(p.revision)
	}
}

// cancel stops waiting for a request, and reports whether that is all that its revision needs.
func (y *relay) cancel(id guard.ID, notice outgoing) bool {
	y.mu.Lock()
	var cancelled *relayedPost
	for _, p := range y.posts {
		if slices.Contains(p.requests, id) {
			cancelled = p
		}
	}
	y.mu.Unlock()
	if cancelled == nil || !y.settle(cancelled.request) {
		return false
	}
	if _, isStreamable := y.current().(*streamableTransport); !isStreamable {
		return false
	}
	if !cancelled.modern {
		y.current().send(notice)
	}
	notice.modern = true // so that the stream is closed and no more
	y.current().cancel(cancelled.request, notice)
	return true
}

// receive takes what the server sent, in response to a post or, if that is 0, on a stream of its own.
func (y *relay) receive(content string, post int) (settled bool) {
	y.session.FromServer(append(append(make([]byte, 0, len(content)+1), content...), '\n'))
	if post != 0 {
		return y.settle(post)
	}
	y.mu.Lock()
	open := slices.Collect(maps.Keys(y.posts))
	y.mu.Unlock()
	for _, post := range open {
		y.settle(post)
	}
	return false
}

// settle forgets a post if none of its requests is pending, and reports whether that is so.
func (y *relay) settle(post int) bool {
	y.mu.Lock()
	defer y.mu.Unlock()
	p := y.posts[post]
	if p == nil {
		return true
	}
	if slices.ContainsFunc(p.requests, y.session.IsPending) {
		return false
	}
	delete(y.posts, post)
	if p.method == "initialize" {
		close(y.opening)
	}
	select {
	case y.idle <- struct{}{}:
	default:
	}
	return true
}

var errSessionEnded = errors.New("the server has ended the session")

// fail gives the client an error for the requests of a post that failed. It returns an error if the connection is over.
func (y *relay) fail(a arrival) error {
	y.mu.Lock()
	p := y.posts[a.request]
	y.mu.Unlock()
	switch {
	case a.request == 0:
		return a.err
	case p == nil:
		return nil
	case p.method == "initialize" && y.route.kind == "" && mayBeSSE(a.err) && y.switchToSSE():
		y.current().send(p.outgoing)
		return nil
	}
	r := refusalIn(a.err)
	for _, id := range p.requests {
		y.session.Fail(id, r.rpc.Raw(), a.err)
	}
	y.settle(a.request)
	// Only the client can open another session, and on stdio it learns of the need when the server exits.
	t, isStreamable := y.current().(*streamableTransport)
	if isStreamable && r.status == http.StatusNotFound && r.code() != rpcNoSuchMethod && t.sessionID() != "" {
		return fmt.Errorf("%w: %w", errSessionEnded, a.err)
	}
	return nil
}

func (y *relay) switchToSSE() bool {
	older := y.route
	older.kind = model.TransportSSE
	t, err := openTransport(older, y.in)
	if err != nil {
		return false
	}
	y.current().close()
	y.mu.Lock()
	defer y.mu.Unlock()
	y.route, y.transport = older, t
	return true
}

package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// deleteTimeout is how long the end of a session may take, even after the deadline.
	deleteTimeout = 500 * time.Millisecond
	// resumePause is the least wait before a stream is resumed.
	resumePause = 50 * time.Millisecond
	// reconnectPause is the wait before the server's own stream is opened again, unless it names another.
	reconnectPause = time.Second
)

// streamableTransport is Streamable HTTP: one POST a message, answered with JSON or an event stream.
type streamableTransport struct {
	httpEndpoint

	mu       sync.Mutex
	session  string
	revision string                     // of the latest message, for the closing DELETE
	streams  map[int]context.CancelFunc // by request
}

func openStreamable(r route, in *inbox) (transport, error) {
	endpoint, err := newHTTPEndpoint(r, in)
	if err != nil {
		return nil, err
	}
	return &streamableTransport{httpEndpoint: endpoint, streams: map[int]context.CancelFunc{}}, nil
}

func (t *streamableTransport) send(m outgoing) {
	ctx, cancel := context.WithCancel(t.in.ctx)
	t.mu.Lock()
	t.streams[m.request] = cancel
	t.revision = m.revision
	if m.method == "initialize" {
		t.session = ""
	}
	t.mu.Unlock()
	t.dispatch(m, func(m outgoing) error {
		defer t.closeStream(m.request, cancel)
		return t.post(ctx, m)
	})
}

// cancel closes the request's stream, which is how the stateless revisions cancel. Older ones need the notice too.
func (t *streamableTransport) cancel(request int, notice outgoing) {
	if !notice.modern {
		t.requestDetached(cancelTimeout, http.MethodPost, t.url, t.headerFor(notice), notice)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if cancel := t.streams[request]; cancel != nil {
		cancel()
	}
}

func (t *streamableTransport) closeStream(request int, cancel context.CancelFunc) {
	cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.streams, request)
}

func (t *streamableTransport) sessionID() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.session
}

func (t *streamableTransport) headerFor(m outgoing) http.Header {
	header := http.Header{}
	if m.revision != "" {
		header.Set("MCP-Protocol-Version", m.revision)
	}
	if m.modern {
		header.Set("Mcp-Method", m.method)
		if m.name != "" {
			header.Set("Mcp-Name", encodeHeaderValue(m.name))
		}
		for name, value := range m.mirrored {
			header.Set("Mcp-Param-"+name, encodeHeaderValue(value))
		}
	} else if session := t.sessionID(); session != "" {
		header.Set(sessionHeader, session)
	}
	return header
}

// encodeHeaderValue wraps what a header could not carry as it is.
func encodeHeaderValue(value string) string {
	const prefix, suffix = "=?base64?", "?="
	unprintable := strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
	if unprintable || value != strings.TrimSpace(value) || strings.HasPrefix(value, prefix) && strings.HasSuffix(value, suffix) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(value)) + suffix
	}
	return value
}

func (t *streamableTransport) post(ctx context.Context, m outgoing) error {
	response, err := t.request(ctx, http.MethodPost, t.url, t.headerFor(m), m)
	if err != nil {
		return err
	}
	if m.method == "initialize" {
		t.mu.Lock()
		t.session = response.Header.Get(sessionHeader)
		t.mu.Unlock()
	}
	switch {
	case m.request == 0:
		finishResponse(response)
		return nil
	case mediaTypeOf(response) == eventStreamType:
		return t.followStream(ctx, response, m)
	}
	return t.readBody(response, m)
}

func (t *streamableTransport) readBody(response *http.Response, m outgoing) error {
	defer response.Body.Close()
	var body text.ChunkedText
	if _, err := io.Copy(&body, t.in.metered(response.Body)); err != nil {
		return fmt.Errorf("%w: %w", errStreamCut, err)
	}
	if !t.in.deliver(body.Take(), m.request) {
		return fmt.Errorf("%w: HTTP %d with %s, and no JSON-RPC reply in it", errNotMCP,
			response.StatusCode, t.in.secrets.Excerpt(cmp.Or(mediaTypeOf(response), "no content type")))
	}
	return nil
}

// listen opens the stream on which a server of the older revisions sends its own messages, such as that its tools
// have changed, and opens it again whenever it ends. A server need not offer one, so a refusal ends the listening.
func (t *streamableTransport) listen(revision string) {
	header := t.headerFor(outgoing{revision: revision})
	t.in.readers.Go(func() {
		lastID, pause := "", reconnectPause
		for {
			response, err := t.requestOnce(t.in.ctx, http.MethodGet, t.url, header.Clone(), outgoing{})
			if status := refusalIn(err).status; status != 0 && status < http.StatusInternalServerError && status != http.StatusConflict {
				return
			}
			if err == nil {
				if mediaTypeOf(response) != eventStreamType {
					response.Body.Close()
					return
				}
				events := newEventReader(t.in.metered(response.Body))
				events.lastID, events.retry = lastID, pause
				t.in.deliverEvents(events)
				response.Body.Close()
				lastID, pause = events.lastID, max(events.retry, resumePause)
			}
			if lastID != "" && len(lastID) <= limits.EchoBytes {
				header.Set("Last-Event-ID", lastID)
			}
			if sandbox.ClosedWithin(t.in.ctx.Done(), pause) {
				return
			}
		}
	})
}

// followStream reads events until the reply. A legacy server may end the stream
// early, and expects to be asked for the rest.
func (t *streamableTransport) followStream(ctx context.Context, response *http.Response, m outgoing) error {
	lastID, pause := "", resumePause
	for {
		events := newEventReader(t.in.metered(response.Body))
		events.lastID, events.retry = lastID, pause
		err := t.readReply(events, m)
		finishResponse(response)
		if err != errStreamCut || m.modern || events.lastID == "" || len(events.lastID) > limits.EchoBytes {
			return err
		}
		lastID, pause = events.lastID, max(events.retry, resumePause)
		if sandbox.ClosedWithin(ctx.Done(), pause) {
			return err
		}
		header := t.headerFor(m)
		header.Set("Last-Event-ID", lastID)
		if response, err = t.request(ctx, http.MethodGet, t.url, header, outgoing{tamper: m.tamper}); err != nil {
			return fmt.Errorf("%w, and would not resume it: %v", errStreamCut, err)
		}
	}
}

func (t *streamableTransport) readReply(events *eventReader, m outgoing) error {
	for {
		switch name, data, err := events.next(); {
		case err != nil:
			return errStreamCut
		case name == "endpoint":
			return fmt.Errorf("%w for Streamable HTTP: it answers as HTTP+SSE does", errNotMCP)
		case (name == "" || name == "message") && t.in.deliver(data, m.request):
			return nil
		}
	}
}

func (t *streamableTransport) endSession(timeout time.Duration) error {
	return t.requestDetached(timeout, http.MethodDelete, t.url, t.headerFor(outgoing{revision: t.revision}), outgoing{})
}

func (t *streamableTransport) close() {
	if t.sessionID() != "" {
		t.endSession(deleteTimeout) // a server may refuse, so the error is ignored
	}
	t.net.Close()
}

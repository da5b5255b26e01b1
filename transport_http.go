package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// deletePatience is how long the end of a session may take, even after the deadline.
	deletePatience = 500 * time.Millisecond
	// resumePause is the least wait before a stream is resumed.
	resumePause = 50 * time.Millisecond
)

// streamableTransport is Streamable HTTP: one POST a message, answered with JSON or an event stream.
type streamableTransport struct {
	httpLink

	mu       sync.Mutex
	session  string
	revision string                     // of the latest message, for the closing DELETE
	streams  map[int]context.CancelFunc // by request
}

func openStreamable(r route, in *inbox) (transport, error) {
	link, err := newHTTPLink(r, in)
	if err != nil {
		return nil, err
	}
	return &streamableTransport{httpLink: link, streams: map[int]context.CancelFunc{}}, nil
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
		defer cancel()
		return t.post(ctx, m)
	})
}

// cancel closes the request's stream, which in the stateless revisions says it all.
func (t *streamableTransport) cancel(request int, notice outgoing) {
	if !notice.modern {
		t.parting(cancelPatience, http.MethodPost, t.url, t.headerFor(notice), notice)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.streams[request]()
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
			response.StatusCode, serverWords(cmp.Or(mediaTypeOf(response), "no content type"), t.in.secrets))
	}
	return nil
}

// listen opens the stream on which a server with sessions says what answers no request, such as that its
// tools have changed. A server need not offer one, so nothing follows from a failure.
func (t *streamableTransport) listen(revision string) {
	if t.sessionID() == "" {
		return
	}
	header := t.headerFor(outgoing{revision: revision})
	t.in.readers.Go(func() {
		response, err := t.requestOnce(t.in.ctx, http.MethodGet, t.url, header, outgoing{})
		if err != nil {
			return
		}
		defer response.Body.Close()
		if mediaTypeOf(response) == eventStreamType {
			t.in.deliverEvents(newEventReader(t.in.metered(response.Body)))
		}
	})
}

// deliverEvents delivers the messages of a stream that belongs to no request, until it ends.
func (in *inbox) deliverEvents(events *eventReader) {
	for {
		data, err := events.nextMessage()
		if err != nil {
			return
		}
		in.deliver(data, 0)
	}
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

func (t *streamableTransport) endSession(patience time.Duration) error {
	return t.parting(patience, http.MethodDelete, t.url, t.headerFor(outgoing{revision: t.revision}), outgoing{})
}

func (t *streamableTransport) close() {
	if t.sessionID() != "" {
		t.endSession(deletePatience) // a server may refuse, and nothing follows from that
	}
	t.net.Close()
}

var errForeignEndpoint = errors.New("refused to send messages to another origin")

// sseTransport is the HTTP+SSE of 2024-11-05: one long event stream brings
// every reply, and its first event says where to POST.
type sseTransport struct {
	httpLink
	postTo *url.URL
}

func openSSE(r route, in *inbox) (transport, error) {
	link, err := newHTTPLink(r, in)
	if err != nil {
		return nil, err
	}
	t := &sseTransport{httpLink: link}
	if err := t.listen(); err != nil {
		t.close()
		return nil, cmp.Or(context.Cause(in.ctx), err)
	}
	return t, nil
}

func (t *sseTransport) listen() error {
	response, err := t.request(t.in.ctx, http.MethodGet, t.url, http.Header{}, outgoing{})
	if err != nil {
		return err
	}
	events := newEventReader(t.in.metered(response.Body))
	t.postTo, err = readEndpoint(response, events)
	if err != nil {
		response.Body.Close()
		return err
	}
	t.in.readers.Go(func() {
		defer response.Body.Close()
		t.in.deliverEvents(events)
		t.in.put(arrival{err: errHungUp})
	})
	return nil
}

func readEndpoint(response *http.Response, events *eventReader) (*url.URL, error) {
	if mediaTypeOf(response) != eventStreamType {
		return nil, fmt.Errorf("%w: GET does not give an event stream", errNotMCP)
	}
	for {
		name, data, err := events.next()
		if err != nil {
			return nil, fmt.Errorf("%w: its event stream names no endpoint", errNotMCP)
		}
		if name != "endpoint" || len(data) > limits.EchoBytes {
			continue
		}
		stream := response.Request.URL
		endpoint, err := stream.Parse(strings.TrimSpace(data))
		if err != nil {
			return nil, fmt.Errorf("%w: its endpoint event holds no URL", errNotMCP)
		}
		if web.OriginOf(endpoint) != web.OriginOf(stream) {
			return nil, fmt.Errorf("%w, %s, which the server names as its endpoint", errForeignEndpoint, web.OriginOf(endpoint))
		}
		return endpoint, nil
	}
}

func (t *sseTransport) send(m outgoing) { t.dispatch(m, t.post) }

func (t *sseTransport) post(m outgoing) error {
	response, err := t.request(t.in.ctx, http.MethodPost, t.postTo, http.Header{}, m)
	if err == nil {
		finishResponse(response)
	}
	return err
}

func (t *sseTransport) cancel(_ int, notice outgoing) {
	t.parting(cancelPatience, http.MethodPost, t.postTo, http.Header{}, notice)
}

// sessionID is where the official SDKs put it; the revision does not say.
func (t *sseTransport) sessionID() string {
	query := t.postTo.Query()
	return cmp.Or(query.Get("sessionId"), query.Get("session_id"), query.Get("sessionid"))
}

func (t *sseTransport) close() { t.net.Close() }

const (
	// acceptPatience is how long a notification may hold up the message after it.
	acceptPatience = 2 * time.Second
	// refusalPatience is how long the body of an error may take.
	refusalPatience = time.Second
	// firstBusyPause is the wait for a busy server that names none. It doubles each time.
	firstBusyPause = 200 * time.Millisecond
)

// An httpLink is what the two HTTP transports share: an address, the operator's headers, and a way to POST.
type httpLink struct {
	in      *inbox
	net     *web.Client
	url     *url.URL
	headers http.Header
	agent   string
}

func newHTTPLink(r route, in *inbox) (httpLink, error) {
	address, err := web.ParseHTTPURL(r.url)
	if err != nil {
		return httpLink{}, err
	}
	return httpLink{in, web.NewClient(r.tls), address, r.headers, cmp.Or(r.agent, "mcpvet")}, nil
}

// request sends an HTTP request, and again after the pause that a busy server asks for, if that fits the deadline.
func (l httpLink) request(
	ctx context.Context, method string, to *url.URL, header http.Header, m outgoing,
) (*http.Response, error) {
	for retries := 0; ; retries++ {
		response, err := l.requestOnce(ctx, method, to, header.Clone(), m)
		r := refusalIn(err)
		busy := r.status == http.StatusTooManyRequests || r.status == http.StatusServiceUnavailable && r.retryAfter != ""
		if !busy || retries == limits.BusyRetries {
			return response, err
		}
		pause := web.RetryDelay(r.retryAfter, time.Now(), firstBusyPause<<retries)
		if deadline, set := ctx.Deadline(); set && pause > time.Until(deadline) {
			return nil, fmt.Errorf("%w; a wait of %v would pass the deadline (see -timeout)", err, pause.Round(time.Second))
		}
		l.in.paused.Add(int64(pause))
		if sandbox.ClosedWithin(ctx.Done(), pause) {
			return nil, err
		}
	}
}

// requestOnce sends one HTTP request. Any status but 2xx is a refusal.
func (l httpLink) requestOnce(
	ctx context.Context, method string, to *url.URL, header http.Header, m outgoing,
) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(m.body))
	if err != nil {
		return nil, web.ExplainError(err)
	}
	request.Header = header
	header.Set("User-Agent", l.agent)
	if m.body != nil {
		header.Set("Content-Type", "application/json")
		header.Set("Accept", "application/json, "+eventStreamType)
	} else {
		header.Set("Accept", eventStreamType)
	}
	if user := l.url.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	maps.Copy(header, l.headers)
	if host := header.Get("Host"); host != "" {
		request.Host = host
	}
	if m.tamper != nil {
		m.tamper(request)
	}
	response, err := l.net.Do(request)
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer response.Body.Close()
	defer time.AfterFunc(refusalPatience, func() { response.Body.Close() }).Stop()
	return nil, httpRefusal(response, l.in.secrets)
}

// parting sends a request whose body is of no interest, even after the deadline.
func (l httpLink) parting(patience time.Duration, method string, to *url.URL, header http.Header, m outgoing) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(l.in.ctx), patience)
	defer cancel()
	response, err := l.requestOnce(ctx, method, to, header, m)
	if err == nil {
		response.Body.Close()
	}
	return err
}

// dispatch runs post in the background, since a server may want an answer of its
// own before it gives one. It waits for a notification, to keep it ahead of what follows.
func (l httpLink) dispatch(m outgoing, post func(outgoing) error) {
	done := make(chan struct{})
	l.in.readers.Go(func() {
		defer close(done)
		if err := post(m); err != nil && m.request != 0 {
			l.in.put(arrival{request: m.request, err: err})
		}
	})
	if m.request == 0 {
		l.in.waitPatiently(acceptPatience, func(d time.Duration) bool { return sandbox.ClosedWithin(done, d) })
	}
}

func (l httpLink) starting() bool          { return false }
func (l httpLink) explain(err error) error { return err }

// finishResponse gives a body a moment to end, so that its connection can be used again.
func finishResponse(response *http.Response) {
	defer response.Body.Close()
	defer time.AfterFunc(50*time.Millisecond, func() { response.Body.Close() }).Stop()
	io.CopyN(io.Discard, response.Body, limits.ErrorBytes)
}

func mediaTypeOf(response *http.Response) string {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return mediaType
}

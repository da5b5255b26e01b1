package main

// A transport moves messages and knows nothing of what they mean; that is the client's part.
// Sending never waits for a reply. All that comes back, failures included, arrives in one inbox,
// which meters it, so a hostile server can neither block mcpvet nor fill its memory.
//
// This file has the interface, the inbox and the stdio transport, then what the two transports of
// transport_http.go build on: server-sent events, and a server's refusal in words fit to show.

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/memory"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/redact"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
)

// A transport carries JSON-RPC messages to one server, and puts whatever comes
// back in an inbox. There are three: stdio, Streamable HTTP and the older HTTP+SSE.
type transport interface {
	// send starts to deliver a message. Failure, like the reply, arrives in the inbox.
	send(outgoing)
	// cancel withdraws a request, with notice where the protocol has no other way. It works after the deadline too.
	cancel(request int, notice outgoing)
	// starting reports whether the server is known not to have read anything yet.
	starting() bool
	// explain adds what the transport knows of why a server fell silent, and may end the connection.
	explain(error) error
	// close releases everything, once the inbox has been shut.
	close()
}

// A route is all that it takes to open a transport.
type route struct {
	kind    model.TransportKind
	process sandbox.ProcessSpec // for stdio
	url     string              // the rest, for HTTP
	headers http.Header
	tls     *tls.Config
	agent   string // the User-Agent, if not mcpvet
}

func openTransport(r route, in *inbox) (transport, error) {
	switch r.kind {
	case model.TransportStdio:
		return openStdio(r.process, in)
	case model.TransportSSE:
		return openSSE(r, in)
	}
	return openStreamable(r, in)
}

// An outgoing is one encoded message, with what HTTP repeats in its headers.
type outgoing struct {
	body     []byte
	request  int // its id; 0 if no reply is due
	method   string
	revision string // empty until one is agreed
	modern   bool
	name     string              // of the prompt or resource that it asks for
	tamper   func(*http.Request) // a probe's change to the finished request
}

// cancelPatience is how long a cancellation may take once the scan is over.
const cancelPatience = 200 * time.Millisecond

// An arrival is one thing that happened on a connection.
type arrival struct {
	message document.Value
	noise   string // text that is not JSON, in place of a message
	err     error  // the end of one request, or of the whole connection if request is 0
	request int    // the request that message or err settles, if any
}

var (
	errHungUp     = errors.New("the server closed the connection")
	errOverLimit  = errors.New("the server sent more than the limit")
	errStreamCut  = errors.New("the server ended its response without a reply")
	errNotMCP     = errors.New("this is not an MCP endpoint")
	errNoRoom     = fmt.Errorf("%w of %d MB that the servers of one process share", errOverLimit, limits.BudgetBytes>>20)
	errInboxEnded = errors.New("the connection was closed")
)

// An inbox hands arrivals to the client one at a time, so a server that talks
// faster than the client listens is held up and not buffered. It also meters
// all that a connection reads, and owns the goroutines that do the reading.
type inbox struct {
	ctx      context.Context // the life of the connection
	cancel   context.CancelCauseFunc
	arrivals chan arrival
	readers  sync.WaitGroup
	secrets  *redact.Redactor

	byteLimit int64
	claim     memory.Claim // released by client.close
	bytes     atomic.Int64
	values    atomic.Int64
	lines     atomic.Int64

	paused atomic.Int64 // nanoseconds, in all, for which the server has asked to be left alone
}

func newInbox(ctx context.Context, byteLimit int64, secrets *redact.Redactor) *inbox {
	ctx, cancel := context.WithCancelCause(ctx)
	return &inbox{ctx: ctx, cancel: cancel, arrivals: make(chan arrival), secrets: secrets, byteLimit: byteLimit}
}

func (in *inbox) shut() { in.cancel(errInboxEnded) }

// waitPatiently calls wait, which reports whether the thing awaited came in time.
// Pauses that the server asks for meanwhile do not count against the patience.
func (in *inbox) waitPatiently(patience time.Duration, wait func(time.Duration) bool) bool {
	for credited := in.paused.Load(); !wait(patience); {
		paused := in.paused.Load()
		if paused == credited {
			return false
		}
		patience, credited = time.Duration(paused-credited), paused
	}
	return true
}

func (in *inbox) put(a arrival) {
	select {
	case in.arrivals <- a:
	case <-in.ctx.Done():
	}
}

// deliver parses one line, body or event, and reports whether it settled the
// request that it came in response to (0 where the transport cannot know that).
func (in *inbox) deliver(content string, request int) (settled bool) {
	content = strings.TrimSpace(strings.TrimPrefix(content, "\ufeff"))
	if content == "" {
		return false
	}
	value, err := in.parse(content)
	if errors.Is(err, errOverLimit) {
		in.cancel(err)
		return false
	}
	deliverOne := func(message document.Value) {
		id := repliesTo(message)
		if id == 0 && !message.Get("id").Present() && message.Get("error").Present() {
			id = request // a server that could not read a request cannot name it
		}
		settled = settled || id == request
		in.put(arrival{message: message, request: id})
	}
	switch value.Kind() {
	case document.Object:
		deliverOne(value)
	case document.Array:
		for _, message := range value.Items() {
			deliverOne(message)
		}
	default:
		in.put(arrival{noise: content})
	}
	return settled
}

// parse keeps a message, and the connection as a whole, within the limits on memory.
func (in *inbox) parse(content string) (document.Value, error) {
	parse := document.ParseServerJSON
	if len(content) > limits.RepairBytes {
		parse = document.ParseJSON
	}
	value, err := parse(content)
	switch {
	case errors.Is(err, document.ErrJSONTooLarge), err == nil && in.values.Add(int64(len(value.Doc.Tokens))) > limits.JSONValues:
		return document.Value{}, fmt.Errorf("%w of %d keys and values", errOverLimit, limits.JSONValues)
	case err == nil && !in.claim.Grow(value.IndexBytes()):
		return document.Value{}, errNoRoom
	case len(content) > limits.RepairBytes && (err != nil || !utf8.ValidString(content)):
		return document.Value{},
			fmt.Errorf("%w of %d MB in a message that is faulty or nested too deep", errOverLimit, limits.RepairBytes>>20)
	}
	return value, err
}

// repliesTo returns the id of the request that message answers, or 0. A server
// numbers its own requests too, so an id alone proves nothing. Some echo 7 as "7".
func repliesTo(message document.Value) int {
	if message.Get("method").Present() && !message.Get("result").Present() {
		return 0
	}
	id, _ := strconv.Atoi(strings.TrimSuffix(strings.Trim(message.Get("id").Raw(), `"`), ".0"))
	return id
}

// metered counts what is read from r against the connection's limit, and ends the connection there.
func (in *inbox) metered(r io.Reader) io.Reader { return meteredReader{r, in} }

type meteredReader struct {
	source io.Reader
	in     *inbox
}

func (m meteredReader) Read(b []byte) (int, error) {
	n, err := m.source.Read(b)
	if m.in.bytes.Add(int64(n)) > m.in.byteLimit {
		m.in.cancel(fmt.Errorf("%w of %d MB", errOverLimit, m.in.byteLimit>>20))
	}
	if !m.in.claim.Grow(int64(n)) {
		m.in.cancel(errNoRoom)
	}
	// A line costs far more than a byte, even an empty one.
	lines := max(bytes.Count(b[:n], []byte{'\n'}), bytes.Count(b[:n], []byte{'\r'}))
	if m.in.lines.Add(int64(lines)) > limits.ServerLines {
		m.in.cancel(fmt.Errorf("%w of %d lines", errOverLimit, limits.ServerLines))
	}
	if m.in.ctx.Err() != nil {
		return 0, context.Cause(m.in.ctx)
	}
	return n, err
}

var errExited = errors.New("the command exited")

// stdioTransport exchanges one message a line with a child process.
type stdioTransport struct {
	in    *inbox
	child *sandbox.Process
	queue chan []byte // so that a child that does not read cannot block the client
	wrote atomic.Bool
}

func openStdio(spec sandbox.ProcessSpec, in *inbox) (transport, error) {
	child, err := sandbox.StartProcess(spec)
	if err != nil {
		return nil, err
	}
	t := &stdioTransport{in: in, child: child, queue: make(chan []byte, 2*limits.ServerRequests)}
	in.readers.Go(t.writeLines)
	in.readers.Go(t.readLines)
	return t, nil
}

func (t *stdioTransport) send(m outgoing) {
	select {
	case t.queue <- append(m.body, '\n'):
	case <-t.in.ctx.Done():
	}
}

// cancel matters even just before the child is killed, since it may be a bridge to a server that lives on.
func (t *stdioTransport) cancel(_ int, notice outgoing) {
	if t.in.ctx.Err() == nil {
		t.send(notice)
		return
	}
	t.in.readers.Go(func() {
		t.child.Stdin.Write(append(notice.body, '\n'))
		t.child.Stdin.Close()
	})
	sandbox.ClosedWithin(t.child.Exited, cancelPatience)
}

func (t *stdioTransport) writeLines() {
	for {
		select {
		case line := <-t.queue:
			// A broken pipe needs no report of its own: the reader learns how the child ended.
			// The flag goes up first, since a child can read and crash before Write returns.
			before := t.wrote.Swap(true)
			if _, err := t.child.Stdin.Write(line); err != nil {
				t.wrote.Store(before)
			}
		case <-t.in.ctx.Done():
			return
		}
	}
}

func (t *stdioTransport) readLines() {
	lines := bufio.NewReaderSize(t.in.metered(t.child.Stdout), 64<<10)
	var line text.ChunkedText
	var framing framingWatch
	for {
		_, err := copyUntil(&line, lines, "\n")
		if err != nil && err != io.EOF {
			t.in.cancel(err)
			return
		}
		content := line.Take()
		if framing.endsHeaders(content) && nextByteIs(lines, '{') {
			t.in.put(arrival{err: errFramed})
			return
		}
		t.in.deliver(content, 0)
		if err == io.EOF {
			t.in.put(arrival{err: t.ending()})
			return
		}
	}
}

var errFramed = errors.New("the server frames its messages with Content-Length headers, as language servers do; " +
	"MCP has one message on each line")

// A framingWatch looks for a block of headers with a Content-Length in what comes before the first message.
type framingWatch struct{ inHeaders, over bool }

func (w *framingWatch) endsHeaders(line string) bool {
	line = strings.TrimSpace(line)
	name, _, _ := strings.Cut(line[:min(len(line), 32)], ":")
	ends := w.inHeaders && line == "" && !w.over
	w.inHeaders = strings.EqualFold(name, "Content-Length") || w.inHeaders && strings.EqualFold(name, "Content-Type")
	w.over = w.over || strings.HasPrefix(line, "{")
	return ends
}

func nextByteIs(r *bufio.Reader, c byte) bool {
	next, err := r.Peek(1)
	return err == nil && next[0] == c
}

func (t *stdioTransport) ending() error {
	switch {
	case !sandbox.ClosedWithin(t.child.Exited, time.Second):
		return errHungUp
	case t.child.ExitErr != nil:
		return fmt.Errorf("%w (%v)", errExited, t.child.ExitErr)
	}
	return errExited
}

func (t *stdioTransport) starting() bool { return !t.wrote.Load() || t.child.HasUnreadInput() }

// explain quotes the end of standard error, which is where a server says what it lacks.
func (t *stdioTransport) explain(err error) error {
	const shown = 1200
	stderr := strings.TrimSpace(t.child.LastWords())
	if stderr == "" {
		return err
	}
	start := text.SkipRunes(stderr, len(stderr), -shown)
	tail := strings.Join(strings.Fields(t.in.secrets.Masked(stderr).Slice(start, len(stderr))), " ")
	if start > 0 {
		tail = "…" + tail
	}
	return fmt.Errorf("%w; its standard error ends: “%s”", err, tail)
}

func (t *stdioTransport) close() { t.child.Stop() }

// copyUntil copies from r to text up to the first of the stop bytes, which it consumes and returns.
func copyUntil(text io.Writer, r *bufio.Reader, stops string) (byte, error) {
	for {
		if _, err := r.Peek(1); err != nil {
			return 0, err
		}
		buffered, _ := r.Peek(r.Buffered())
		if i := bytes.IndexAny(buffered, stops); i >= 0 {
			stop := buffered[i]
			text.Write(buffered[:i])
			r.Discard(i + 1)
			return stop, nil
		}
		text.Write(buffered)
		r.Discard(len(buffered))
	}
}

const eventStreamType = "text/event-stream"

// An eventReader parses server-sent events (WHATWG HTML, section 9.2.6).
type eventReader struct {
	source  *bufio.Reader
	started bool
	afterCR bool // a line feed that comes next belongs to the line before

	lastID string        // of the last whole event
	retry  time.Duration // how long the server wants a client to wait before it reconnects
}

func newEventReader(r io.Reader) *eventReader { return &eventReader{source: bufio.NewReader(r)} }

// nextMessage returns the data of the next event of the default type.
func (r *eventReader) nextMessage() (string, error) {
	for {
		if name, data, err := r.next(); err != nil || name == "" || name == "message" {
			return data, err
		}
	}
}

// next returns the next event that has data. One left unfinished at the end is dropped.
func (r *eventReader) next() (name, data string, err error) {
	var lines, value text.ChunkedText
	hasData, id := false, r.lastID
	for {
		field, hasValue, err := r.readField()
		if err != nil {
			return "", "", err
		}
		if field == "" && !hasValue {
			r.lastID = id
			if hasData {
				return name, lines.Take(), nil
			}
			name = ""
			continue
		}
		into := &value
		if field == "data" {
			into = &lines
			if hasData {
				lines.Write([]byte{'\n'})
			}
			hasData = true
		}
		if hasValue {
			r.skip(' ')
			if _, err := r.readUntil(into, "\r\n"); err != nil {
				return "", "", err
			}
		}
		switch text := value.Take(); field {
		case "event":
			name = text
		case "id":
			if !strings.Contains(text, "\x00") {
				id = text
			}
		case "retry":
			if ms, err := strconv.ParseUint(text, 10, 32); err == nil {
				r.retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
}

// readField reads a line up to its colon, or to its end if it has none.
func (r *eventReader) readField() (field string, hasValue bool, err error) {
	if r.afterCR {
		r.skip('\n')
	}
	var text text.ChunkedText
	stop, err := r.readUntil(&text, ":\r\n")
	if err != nil {
		return "", false, err
	}
	field = text.Take()
	if !r.started {
		field, r.started = strings.TrimPrefix(field, "\ufeff"), true
	}
	return field, stop == ':', nil
}

func (r *eventReader) readUntil(text io.Writer, stops string) (byte, error) {
	stop, err := copyUntil(text, r.source, stops)
	r.afterCR = stop == '\r'
	return stop, err
}

func (r *eventReader) skip(c byte) {
	if nextByteIs(r.source, c) {
		r.source.Discard(1)
	}
}

// An rpcCode is the code of a JSON-RPC error.
type rpcCode int

const (
	rpcNoSuchMethod       rpcCode = -32601
	rpcInvalidParams      rpcCode = -32602
	rpcInternalError      rpcCode = -32603
	rpcHeaderMismatch     rpcCode = -32020
	rpcCapabilityNeeded   rpcCode = -32021
	rpcUnsupportedVersion rpcCode = -32022
)

// A refusal is a server's no: an HTTP status, a JSON-RPC error, or both.
// The zero value stands for any error that is not one.
type refusal struct {
	status     int
	rpc        document.Value // the error object
	challenge  oauth.Challenge
	retryAfter string // Retry-After, as sent
	summary    string // masked and short
}

func (r refusal) Error() string { return r.summary }

func (r refusal) code() rpcCode {
	code, _ := r.rpc.Get("code").Integer()
	return rpcCode(code)
}

// isModern reports whether only a server of the stateless revisions would say this.
func (r refusal) isModern() bool {
	return r.code() == rpcHeaderMismatch || r.code() == rpcCapabilityNeeded || r.code() == rpcUnsupportedVersion
}

// mayBeOverParams reports whether a server might say this because it could not parse a request's parameters.
func (r refusal) mayBeOverParams() bool {
	byStatus := !r.rpc.Present() && (r.status == http.StatusBadRequest || r.status == http.StatusInternalServerError)
	return (r.code() == rpcInvalidParams || r.code() == rpcInternalError || byStatus) && !r.wantsCredentials()
}

// JSON-RPC has no code for missing credentials, so servers say it in words.
var credentialWords = text.LazyRegexp(`(?i)\bunauth(ori[sz]ed|enticated)\b|\bnot auth(ori[sz]ed|enticated)\b|` +
	`\bauth(entication|ori[sz]ation)? (is )?required\b`)

func (r refusal) wantsCredentials() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden ||
		r.rpc.Present() && credentialWords().MatchString(r.summary)
}

func rpcRefusal(rpc document.Value, secrets *redact.Redactor) refusal {
	r := refusal{rpc: rpc}
	r.summary = fmt.Sprintf("error %d (%s)", r.code(), serverWords(cmp.Or(rpc.Get("message").Str(), rpc.Raw()), secrets))
	return r
}

func httpRefusal(response *http.Response, secrets *redact.Redactor) refusal {
	r := refusal{status: response.StatusCode, retryAfter: response.Header.Get("Retry-After")}
	r.summary = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.status, http.StatusText(r.status)))
	r.challenge = oauth.Challenge(strings.Join(response.Header.Values("WWW-Authenticate"), ", "))
	if r.challenge != "" {
		r.summary += " (WWW-Authenticate: " + serverWords(string(r.challenge), secrets) + ")"
		return r // the body adds nothing, and may never end
	}
	if location := response.Header.Get("Location"); location != "" {
		r.summary += " (to " + serverWords(new(redact.Redactor).HideInURL(location), secrets) + ")"
		return r
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, limits.ErrorBytes))
	content := strings.TrimSpace(string(body))
	if mediaTypeOf(response) == eventStreamType {
		content, _ = newEventReader(strings.NewReader(string(body))).nextMessage()
	}
	if message, _ := document.ParseServerJSON(content); message.Get("error", "code").Present() {
		r.rpc = message.Get("error")
		r.summary += ", " + rpcRefusal(r.rpc, secrets).summary
	} else if content != "" && mediaTypeOf(response) != "text/html" {
		r.summary += " (" + serverWords(content, secrets) + ")"
	}
	return r
}

// serverWords makes the start of a server's text fit for an error message.
func serverWords(content string, secrets *redact.Redactor) string {
	const shown = 300
	content = content[:min(len(content), limits.ErrorBytes)]
	end := text.SkipRunes(content, 0, shown)
	words := strings.Join(strings.Fields(secrets.Masked(content).Slice(0, end)), " ")
	if end < len(content) {
		words += "…"
	}
	return words
}

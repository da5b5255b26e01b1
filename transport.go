package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"
)

// A transport carries JSON-RPC messages to one server, and puts whatever comes
// back in an inbox. There are three: transport_stdio.go, transport_http.go
// (Streamable HTTP) and transport_sse.go (the older HTTP+SSE).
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
	kind    transportKind
	process processSpec // for stdio
	url     string      // the rest, for HTTP
	headers http.Header
	tls     *tls.Config
	agent   string // the User-Agent, if not mcpvet
}

func openTransport(r route, in *inbox) (transport, error) {
	switch r.kind {
	case transportStdio:
		return openStdio(r.process, in)
	case transportSSE:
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
	message jsonValue
	noise   string // text that is not JSON, in place of a message
	err     error  // the end of one request, or of the whole connection if request is 0
	request int    // the request that message or err settles, if any
}

var (
	errHungUp     = errors.New("the server closed the connection")
	errOverLimit  = errors.New("the server sent more than the limit")
	errStreamCut  = errors.New("the server ended its response without a reply")
	errNotMCP     = errors.New("this is not an MCP endpoint")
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
	secrets  *redactor

	byteLimit int64
	bytes     atomic.Int64
	values    atomic.Int64
	lines     atomic.Int64
}

func newInbox(ctx context.Context, byteLimit int64, secrets *redactor) *inbox {
	ctx, cancel := context.WithCancelCause(ctx)
	return &inbox{ctx: ctx, cancel: cancel, arrivals: make(chan arrival), secrets: secrets, byteLimit: byteLimit}
}

func (in *inbox) shut() { in.cancel(errInboxEnded) }

func (in *inbox) put(a arrival) {
	select {
	case in.arrivals <- a:
	case <-in.ctx.Done():
	}
}

// deliver parses one line, body or event, and reports whether it settled the
// request that it came in response to (0 where the transport cannot know that).
func (in *inbox) deliver(text string, request int) (settled bool) {
	if text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")); text == "" {
		return false
	}
	value, err := in.parse(text)
	if errors.Is(err, errOverLimit) {
		in.cancel(err)
		return false
	}
	deliverOne := func(message jsonValue) {
		id := repliesTo(message)
		if id == 0 && !message.get("id").present() && message.get("error").present() {
			id = request // a server that could not read a request cannot name it
		}
		settled = settled || id == request
		in.put(arrival{message: message, request: id})
	}
	switch value.kind() {
	case jsonObject:
		deliverOne(value)
	case jsonArray:
		for _, message := range value.items() {
			deliverOne(message)
		}
	default:
		in.put(arrival{noise: text})
	}
	return settled
}

// parse keeps a message, and the connection as a whole, within the limits on memory.
func (in *inbox) parse(text string) (jsonValue, error) {
	parse := parseServerJSON
	if len(text) > maxRepairBytes {
		debug.FreeOSMemory() // the pieces that text was joined from
		parse = parseJSON
	}
	value, err := parse(text)
	switch {
	case errors.Is(err, errJSONTooLarge), err == nil && in.values.Add(int64(len(value.doc.tokens))) > maxJSONValues:
		return jsonValue{}, fmt.Errorf("%w of %d keys and values", errOverLimit, maxJSONValues)
	case len(text) > maxRepairBytes && (err != nil || !utf8.ValidString(text)):
		return jsonValue{}, fmt.Errorf("%w of %d MB in a message that is faulty or nested too deep", errOverLimit, maxRepairBytes>>20)
	}
	return value, err
}

// repliesTo returns the id of the request that message answers, or 0. A server
// numbers its own requests too, so an id alone proves nothing. Some echo 7 as "7".
func repliesTo(message jsonValue) int {
	if message.get("method").present() && !message.get("result").present() {
		return 0
	}
	id, _ := strconv.Atoi(strings.TrimSuffix(strings.Trim(message.get("id").raw(), `"`), ".0"))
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
	// A line costs far more than a byte, even an empty one.
	if lines := max(bytes.Count(b[:n], []byte{'\n'}), bytes.Count(b[:n], []byte{'\r'})); m.in.lines.Add(int64(lines)) > maxServerLines {
		m.in.cancel(fmt.Errorf("%w of %d lines", errOverLimit, maxServerLines))
	}
	if m.in.ctx.Err() != nil {
		return 0, context.Cause(m.in.ctx)
	}
	return n, err
}

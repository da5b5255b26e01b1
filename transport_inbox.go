package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/memory"
	"mcpvet/internal/redact"
)

// An arrival is one event on a connection: a message, a line that is no message, or a failure.
type arrival struct {
	message document.Value
	noise   string // text that is not JSON, in place of a message
	err     error  // the end of one request, or of the whole connection if request is 0
	request int    // the request that message or err settles, if any
}

var (
	errDisconnected = errors.New("the server closed the connection")
	errOverLimit    = errors.New("the server sent more than the limit")
	errStreamCut    = errors.New("the server ended its response without a reply")
	errNotMCP       = errors.New("this is not an MCP endpoint")
	errMemoryBudget = fmt.Errorf("%w of %d MB that the servers of one process share", errOverLimit, limits.BudgetBytes>>20)
	errInboxClosed  = errors.New("the connection was closed")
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

	// relay, if set, takes each line, body or event in place of the client, and reports whether the request that
	// it came in response to is settled. Such a connection may last for days, so byteLimit is for one message.
	relay func(content string, request int) (settled bool)

	paused atomic.Int64 // nanoseconds, in all, for which the server has asked to be left alone
}

func newInbox(ctx context.Context, byteLimit int64, secrets *redact.Redactor) *inbox {
	ctx, cancel := context.WithCancelCause(ctx)
	return &inbox{ctx: ctx, cancel: cancel, arrivals: make(chan arrival), secrets: secrets, byteLimit: byteLimit}
}

func (in *inbox) shut() { in.cancel(errInboxClosed) }

// waitExcludingPauses calls wait, which reports whether the thing awaited came in time.
// Pauses that the server asks for meanwhile do not count against the timeout.
func (in *inbox) waitExcludingPauses(timeout time.Duration, wait func(time.Duration) bool) bool {
	for credited := in.paused.Load(); !wait(timeout); {
		paused := in.paused.Load()
		if paused == credited {
			return false
		}
		timeout, credited = time.Duration(paused-credited), paused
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
	if in.relay != nil {
		in.bytes.Store(0)
		return in.relay(content, request)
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
		return document.Value{}, errMemoryBudget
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
	if m.in.relay == nil {
		m.in.chargeForKeeping(b[:n])
	}
	if m.in.ctx.Err() != nil {
		return 0, context.Cause(m.in.ctx)
	}
	return n, err
}

// chargeForKeeping applies the limits on what a scan holds in memory.
func (in *inbox) chargeForKeeping(read []byte) {
	if !in.claim.Grow(int64(len(read))) {
		in.cancel(errMemoryBudget)
	}
	// A line costs far more than a byte, even an empty one.
	lines := max(bytes.Count(read, []byte{'\n'}), bytes.Count(read, []byte{'\r'}))
	if in.lines.Add(int64(lines)) > limits.ServerLines {
		in.cancel(fmt.Errorf("%w of %d lines", errOverLimit, limits.ServerLines))
	}
}

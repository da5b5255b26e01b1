package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"mcpvet/internal/advice"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
)

var errExited = errors.New("the command exited")

// stdioTransport exchanges one message a line with a child process.
type stdioTransport struct {
	in    *inbox
	child *sandbox.Process
	queue chan []byte // so that a child that does not read cannot block the client
	wrote atomic.Bool
	spoke func() // called for each message of the child's
}

func openStdio(spec sandbox.ProcessSpec, in *inbox) (transport, error) {
	child, err := sandbox.StartProcess(spec)
	if err != nil {
		return nil, err
	}
	t := &stdioTransport{in: in, child: child, queue: make(chan []byte, 2*limits.ServerRequests)}
	silent, spoke := context.WithCancel(in.ctx)
	t.spoke = spoke
	in.readers.Go(func() {
		if stall, stalled := child.AwaitStall(silent); stalled {
			in.cancel(stallError{stall})
		}
	})
	in.readers.Go(t.writeLines)
	in.readers.Go(t.readLines)
	return t, nil
}

// A stallError ends the wait for a child that has never answered, and has stopped doing anything.
type stallError struct{ sandbox.Stall }

func (e stallError) Error() string {
	return "the command has gone idle without an answer (a longer -timeout waits longer)"
}
func (e stallError) Unwrap() error { return model.ErrTimedOut }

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
	sandbox.ClosedWithin(t.child.Exited, cancelTimeout)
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
	var framing framingDetector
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
		if strings.Contains(content, `"jsonrpc"`) {
			t.spoke()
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

// A framingDetector looks for a block of headers with a Content-Length in what comes before the first message.
type framingDetector struct{ inHeaders, over bool }

func (w *framingDetector) endsHeaders(line string) bool {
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
		return errDisconnected
	case t.child.ExitErr != nil:
		return fmt.Errorf("%w (%v)", errExited, t.child.ExitErr)
	}
	return errExited
}

func (t *stdioTransport) starting() bool { return !t.wrote.Load() || t.child.HasUnreadInput() }

// A stderrError is a failure of a child that wrote to standard error, which is where a server says what it lacks.
type stderrError struct {
	error
	stderr string // masked
}

func (e stderrError) Error() string {
	return fmt.Sprintf("%v; it said: “%s”", e.error, advice.Gist(e.stderr))
}
func (e stderrError) Unwrap() error { return e.error }

func (t *stdioTransport) explain(err error) error {
	stderr := strings.TrimSpace(t.child.LastWords())
	if stderr == "" {
		return err
	}
	return stderrError{err, t.in.secrets.Masked(stderr).Slice(0, len(stderr))}
}

func (t *stdioTransport) close() { t.child.Stop() }

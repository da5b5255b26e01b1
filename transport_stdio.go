package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"
)

var errExited = errors.New("the command exited")

// stdioTransport exchanges one message a line with a child process.
type stdioTransport struct {
	in    *inbox
	child *process
	queue chan []byte // so that a child that does not read cannot block the client
	wrote atomic.Bool
}

func openStdio(spec processSpec, in *inbox) (transport, error) {
	child, err := startProcess(spec)
	if err != nil {
		return nil, err
	}
	t := &stdioTransport{in: in, child: child, queue: make(chan []byte, 2*maxServerRequests)}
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
		t.child.stdin.Write(append(notice.body, '\n'))
		t.child.stdin.Close()
	})
	closedWithin(t.child.exited, cancelPatience)
}

func (t *stdioTransport) writeLines() {
	for {
		select {
		case line := <-t.queue:
			// A broken pipe needs no report of its own: the reader learns how the child ended.
			// The flag goes up first, since a child can read and crash before Write returns.
			before := t.wrote.Swap(true)
			if _, err := t.child.stdin.Write(line); err != nil {
				t.wrote.Store(before)
			}
		case <-t.in.ctx.Done():
			return
		}
	}
}

func (t *stdioTransport) readLines() {
	lines := bufio.NewReaderSize(t.in.metered(t.child.stdout), 64<<10)
	var line chunkedText
	for {
		_, err := copyUntil(&line, lines, "\n")
		if err != nil && err != io.EOF {
			t.in.cancel(err)
			return
		}
		t.in.deliver(line.take(), 0)
		if err == io.EOF {
			t.in.put(arrival{err: t.ending()})
			return
		}
	}
}

func (t *stdioTransport) ending() error {
	switch {
	case !closedWithin(t.child.exited, time.Second):
		return errHungUp
	case t.child.exitErr != nil:
		return fmt.Errorf("%w (%v)", errExited, t.child.exitErr)
	}
	return errExited
}

func (t *stdioTransport) starting() bool { return !t.wrote.Load() || t.child.hasUnreadInput() }

// explain quotes the end of standard error, which is where a server says what it lacks.
func (t *stdioTransport) explain(err error) error {
	const shown = 1200
	stderr := strings.TrimSpace(t.child.lastWords())
	if stderr == "" {
		return err
	}
	start := skipRunes(stderr, len(stderr), -shown)
	tail := strings.Join(strings.Fields(t.in.secrets.masked(stderr).slice(start, len(stderr))), " ")
	if start > 0 {
		tail = "…" + tail
	}
	return fmt.Errorf("%w; its standard error ends: “%s”", err, tail)
}

func (t *stdioTransport) close() { t.child.stop() }

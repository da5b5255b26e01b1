package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// A queue bounds the scans that run, those that wait, and the bytes of their bodies.
type queue struct {
	places   chan struct{} // one for each scan that is being read, waits or runs
	workers  chan struct{}
	held     atomic.Int64
	mostHeld int64
	closed   chan struct{} // once closed, no waiting scan starts
}

func newQueue(workers, waiting int) *queue {
	return &queue{
		places: make(chan struct{}, workers+waiting), workers: make(chan struct{}, workers),
		mostHeld: limits.APIHeldBytes, closed: make(chan struct{}),
	}
}

var (
	errBusy      error = &codedError{codeBusy, "the queue is full; try again shortly"}
	errCancelled error = &codedError{codeCancelled, "the scan was cancelled, or the service is shutting down"}
)

// A ticket is one scan's place, and its request's body.
type ticket struct {
	queue *queue
	held  int64
	body  document.Value
}

// admit takes a place before it reads the body, so a full queue costs no memory. The caller must call release.
func (q *queue) admit(c *call) (*ticket, error) {
	if err := checkBodyHeaders(c.r); err != nil {
		return nil, err
	}
	body := http.MaxBytesReader(c.w, c.r.Body, limits.APIBodyBytes)
	t, err := q.admitBody(body)
	if errors.Is(err, errBusy) {
		io.Copy(io.Discard, body) // a client that is still sending would see a reset, and not the 429
	}
	return t, err
}

func (q *queue) admitBody(body io.Reader) (*ticket, error) {
	select {
	case q.places <- struct{}{}:
	default:
		return nil, errBusy
	}
	t := &ticket{queue: q}
	content, err := files.ReadText(io.TeeReader(body, t), 0)
	if err == nil {
		t.body, err = document.ParseJSONFile(&text.File{Text: content}, document.ParseServerJSON)
	}
	if err == nil {
		return t, nil
	}
	t.release()
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, bodyTooLarge()
	}
	return nil, fmt.Errorf("the body: %w", err)
}

// Write counts bytes of the body against what the service may hold.
func (t *ticket) Write(b []byte) (int, error) {
	t.held += int64(len(b))
	if t.queue.held.Add(int64(len(b))) > t.queue.mostHeld {
		return 0, errBusy
	}
	return len(b), nil
}

func (t *ticket) release() {
	t.queue.held.Add(-t.held)
	<-t.queue.places
}

// whenFree waits for a worker, and then does the work.
func (t *ticket) whenFree(ctx context.Context, work func() error) error {
	select {
	case t.queue.workers <- struct{}{}:
		defer func() { <-t.queue.workers }()
		return work()
	case <-ctx.Done():
	case <-t.queue.closed:
	}
	return errCancelled
}

package main

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"strings"
	"time"

	"mcpvet/internal/text"
)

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

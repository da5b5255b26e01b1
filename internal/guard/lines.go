package guard

import (
	"bytes"
	"io"

	"mcpvet/internal/limits"
)

// readLines calls handle with each line of r, with its line feed, until r ends. A line is valid only during the
// call. One past the limit is skipped. The lines are read where they arrive, with no copy, into a buffer that
// grows for a large one and is given up afterwards.
func (s *Session) readLines(r io.Reader, handle func(line []byte)) {
	const usualSize, keptSize = 64 << 10, 16 << 20
	buffer, skipping := make([]byte, 0, usualSize), false
	for {
		searched := len(buffer)
		n, err := r.Read(buffer[searched:cap(buffer)])
		buffer = buffer[:searched+n]
		start := 0
		for {
			i := bytes.IndexByte(buffer[searched:], '\n')
			if i < 0 {
				break
			}
			searched += i + 1
			if !skipping {
				handle(buffer[start:searched:searched])
			}
			start, skipping = searched, false
		}
		rest := buffer[start:]
		switch {
		case err != nil:
			if len(rest) > 0 && !skipping {
				handle(rest)
			}
			return
		case skipping:
			buffer = buffer[:0]
		case len(rest) >= limits.RelayedBytes:
			s.report(refusal{Action: actionDropped, Reason: reasonTooLarge})
			buffer, skipping = make([]byte, 0, usualSize), true
		case len(rest) == cap(buffer):
			buffer = append(make([]byte, 0, min(4*len(rest), limits.RelayedBytes)), rest...)
		case cap(buffer) > keptSize && len(rest) < usualSize:
			buffer = append(make([]byte, 0, usualSize), rest...)
		case start > 0:
			buffer = append(buffer[:0], rest...)
		}
	}
}

// ServeClient passes on what the client sends, until its input ends.
func (s *Session) ServeClient(input io.Reader) {
	s.readLines(input, s.FromClient)
	s.CloseClient()
}

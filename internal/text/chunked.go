package text

import (
	"strings"
)

// A ChunkedText gathers text of unknown length. A growing slice would need
// several times the size of a large message; this needs twice.
type ChunkedText struct {
	full    []string
	current []byte
}

func (t *ChunkedText) Write(b []byte) (int, error) {
	const chunkSize = 64 << 10
	t.current = append(t.current, b...)
	if len(t.current) >= chunkSize {
		t.full, t.current = append(t.full, string(t.current)), t.current[:0]
	}
	return len(b), nil
}

// Take returns the text and starts afresh.
func (t *ChunkedText) Take() string {
	text := strings.Join(append(t.full, string(t.current)), "")
	t.full, t.current = nil, t.current[:0]
	return text
}

package files

import (
	"io"
	"strings"
	"testing"

	"mcpvet/internal/limits"
)

// A file can grow after it was measured, and a pipe has no size at all.
func TestTextPastTheLimitIsRefusedWhateverTheSizeHint(t *testing.T) {
	t.Parallel()
	// The hint accounts for all but one byte of the limit, which spares the test from reading that much.
	grown := &resumingReader{strings.NewReader("abc"), false}
	if _, err := ReadText(grown, limits.FileBytes-1); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("error: %v", err)
	}
}

// A resumingReader reports an end of file once before it yields its text.
type resumingReader struct {
	text    io.Reader
	resumed bool
}

func (r *resumingReader) Read(b []byte) (int, error) {
	if !r.resumed {
		r.resumed = true
		return 0, io.EOF
	}
	return r.text.Read(b)
}

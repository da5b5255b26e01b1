package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// Read reads the file at path. Errors name the file.
func Read(path string) (*text.File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, Error(path, err)
	}
	defer f.Close()
	var size int64
	if info, err := f.Stat(); err == nil {
		size = info.Size()
	}
	content, err := ReadText(f, size)
	if err != nil {
		return nil, Error(path, err)
	}
	return &text.File{Name: DisplayPath(path), Text: content}, nil
}

// ReadText reads UTF-8 text, without its byte order mark. size is a hint, and may be 0.
// That many bytes are read in place, and any more in chunks: one growing buffer would take a third more
// memory for a large input on a pipe.
func ReadText(r io.Reader, size int64) (string, error) {
	tooLarge := func() error { return fmt.Errorf("larger than the limit of %d MB", limits.FileBytes>>20) }
	if size > limits.FileBytes {
		return "", tooLarge()
	}
	var expected strings.Builder
	expected.Grow(int(size))
	buffer := make([]byte, min(max(size, 512), 32<<10)) // io.Copy's own would dwarf most source files
	if _, err := io.CopyBuffer(&expected, io.LimitReader(r, size), buffer); err != nil {
		return "", err
	}
	if size == 0 {
		buffer = make([]byte, 4<<10)
	}
	var rest text.ChunkedText // all of it, if r is a pipe
	if more, err := io.CopyBuffer(&rest, io.LimitReader(r, limits.FileBytes+1-size), buffer); err != nil {
		return "", err
	} else if size+more > limits.FileBytes {
		return "", tooLarge()
	}
	text := expected.String() + rest.Take()
	if !utf8.ValidString(text) {
		return "", errors.New("not UTF-8 text; save it as UTF-8 (Windows PowerShell's > writes UTF-16)")
	}
	return strings.TrimPrefix(text, "\ufeff"), nil
}

// Reads and writes files of text, and names places in them.

package text

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"

	"mcpvet/internal/limits"
)

// A TextFile is the content of a UTF-8 file, able to turn offsets into positions.
type TextFile struct {
	Name string // as reports show it; empty for text that has no file
	Text string

	once  sync.Once
	marks []Position // the position of every markStride-th byte
}

// markStride keeps a lookup cheap even in a file that is one huge line.
const markStride = 512

// ReadTextFile reads the file at path. Errors name the file.
func ReadTextFile(path string) (*TextFile, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, FileError(path, err)
	}
	defer f.Close()
	var size int64
	if info, err := f.Stat(); err == nil {
		size = info.Size()
	}
	text, err := ReadText(f, size)
	if err != nil {
		return nil, FileError(path, err)
	}
	return &TextFile{Name: DisplayPath(path), Text: text}, nil
}

// ReadText reads UTF-8 text, without its byte order mark. size is a hint, and may be 0.
// That many bytes are read in place, and any more in chunks: one growing buffer would take a third more
// memory for a large input on a pipe (docs/measurements.md).
func ReadText(r io.Reader, size int64) (string, error) {
	tooLarge := fmt.Errorf("larger than the limit of %d MB", limits.FileBytes>>20)
	if size > limits.FileBytes {
		return "", tooLarge
	}
	var expected strings.Builder
	expected.Grow(int(size))
	buffer := make([]byte, min(max(size, 4<<10), 32<<10)) // io.Copy's own would dwarf most source files
	if _, err := io.CopyBuffer(&expected, io.LimitReader(r, size), buffer); err != nil {
		return "", err
	}
	var rest ChunkedText // all of it, if r is a pipe
	if more, err := io.CopyBuffer(&rest, io.LimitReader(r, limits.FileBytes+1-size), buffer); err != nil {
		return "", err
	} else if size+more > limits.FileBytes {
		return "", tooLarge
	}
	text := expected.String() + rest.Take()
	if !utf8.ValidString(text) {
		return "", errors.New("not UTF-8 text; save it as UTF-8 (Windows PowerShell's > writes UTF-16)")
	}
	return strings.TrimPrefix(text, "\ufeff"), nil
}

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

// FileError puts the path in front of err, once.
func FileError(path string, err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// DisplayPath gives path with forward slashes, relative to the working folder if it lies inside.
func DisplayPath(path string) string {
	if dir, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			path = rel
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// Position locates a byte offset. Columns count code points, as SARIF wants.
func (f *TextFile) Position(offset int) Position {
	f.once.Do(func() {
		at := Position{File: f.Name, Line: 1, Column: 1}
		for start := 0; start <= len(f.Text); start += markStride {
			f.marks = append(f.marks, at)
			at = at.after(f.Text[start:min(start+markStride, len(f.Text))])
		}
	})
	offset = min(offset, len(f.Text))
	mark := offset / markStride
	return f.marks[mark].after(f.Text[mark*markStride : offset])
}

func (p Position) after(text string) Position {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		p.Line += strings.Count(text, "\n")
		p.Column, text = 1, text[last+1:]
	}
	for i := range len(text) {
		if utf8.RuneStart(text[i]) {
			p.Column++
		}
	}
	return p
}

// WriteFileAtomic replaces path with what write produces, or leaves it as it
// was. The file has mode 0600, since definitions may hold secrets.
func WriteFileAtomic(path string, write func(io.Writer) error) error {
	target := path
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return writeSpecialFile(path, write)
	} else if real, err := filepath.EvalSymlinks(path); err == nil {
		target = real
	}
	tmp, err := os.CreateTemp(filepath.Dir(target), ".mcpvet-*")
	if err != nil {
		return FileError(path, err)
	}
	defer os.Remove(tmp.Name())
	err = errors.Join(write(tmp), tmp.Sync(), tmp.Close())
	if err == nil {
		err = os.Rename(tmp.Name(), target)
	}
	if err != nil {
		return FileError(path, err)
	}
	return nil
}

// writeSpecialFile writes to a device or pipe, which a rename would destroy.
func writeSpecialFile(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(write(f), f.Close())
	}
	if err != nil {
		return FileError(path, err)
	}
	return nil
}

func IsRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsWithin reports whether path is dir or lies below it.
func IsWithin(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// A Position is a place in a file. Lines and columns count from 1.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (p Position) Known() bool { return p.File != "" }

func (p Position) String() string {
	return strings.TrimPrefix(fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column), ":")
}

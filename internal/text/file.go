package main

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
)

// A textFile is the content of a UTF-8 file, able to turn offsets into positions.
type textFile struct {
	name string // as reports show it; empty for text that has no file
	text string

	once  sync.Once
	marks []position // the position of every markStride-th byte
}

// markStride keeps a lookup cheap even in a file that is one huge line.
const markStride = 512

// readTextFile reads the file at path. Errors name the file.
func readTextFile(path string) (*textFile, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	defer f.Close()
	var size int64
	if info, err := f.Stat(); err == nil {
		size = info.Size()
	}
	text, err := readText(f, size)
	if err != nil {
		return nil, fileError(path, err)
	}
	return &textFile{name: displayPath(path), text: text}, nil
}

// readText reads UTF-8 text, without its byte order mark. size is a hint, and may be 0.
func readText(r io.Reader, size int64) (string, error) {
	tooLarge := fmt.Errorf("larger than the limit of %d MB", maxFileBytes>>20)
	if size > maxFileBytes {
		return "", tooLarge
	}
	var expected strings.Builder
	expected.Grow(int(size))
	buffer := make([]byte, min(max(size, 4<<10), 32<<10)) // io.Copy's own would dwarf most source files
	if _, err := io.CopyBuffer(&expected, io.LimitReader(r, size), buffer); err != nil {
		return "", err
	}
	var rest chunkedText // all of it, if r is a pipe
	if more, err := io.CopyBuffer(&rest, io.LimitReader(r, maxFileBytes+1-size), buffer); err != nil {
		return "", err
	} else if size+more > maxFileBytes {
		return "", tooLarge
	}
	text := expected.String() + rest.take()
	if !utf8.ValidString(text) {
		return "", errors.New("not UTF-8 text; save it as UTF-8 (Windows PowerShell's > writes UTF-16)")
	}
	return strings.TrimPrefix(text, "\ufeff"), nil
}

// A chunkedText gathers text of unknown length. A growing slice would need
// several times the size of a large message; this needs twice.
type chunkedText struct {
	full    []string
	current []byte
}

func (t *chunkedText) Write(b []byte) (int, error) {
	const chunkSize = 64 << 10
	if t.current = append(t.current, b...); len(t.current) >= chunkSize {
		t.full, t.current = append(t.full, string(t.current)), t.current[:0]
	}
	return len(b), nil
}

// take returns the text and starts afresh.
func (t *chunkedText) take() string {
	text := strings.Join(append(t.full, string(t.current)), "")
	t.full, t.current = nil, t.current[:0]
	return text
}

// fileError puts the path in front of err, once.
func fileError(path string, err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// displayPath gives path with forward slashes, relative to the working folder if it lies inside.
func displayPath(path string) string {
	if dir, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			path = rel
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// position locates a byte offset. Columns count code points, as SARIF wants.
func (f *textFile) position(offset int) position {
	f.once.Do(func() {
		at := position{File: f.name, Line: 1, Column: 1}
		for start := 0; start <= len(f.text); start += markStride {
			f.marks = append(f.marks, at)
			at = at.after(f.text[start:min(start+markStride, len(f.text))])
		}
	})
	offset = min(offset, len(f.text))
	mark := offset / markStride
	return f.marks[mark].after(f.text[mark*markStride : offset])
}

func (p position) after(text string) position {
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

// writeFileAtomic replaces path with what write produces, or leaves it as it
// was. The file has mode 0600, since definitions may hold secrets.
func writeFileAtomic(path string, write func(io.Writer) error) error {
	target := path
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return writeSpecialFile(path, write)
	} else if real, err := filepath.EvalSymlinks(path); err == nil {
		target = real
	}
	tmp, err := os.CreateTemp(filepath.Dir(target), ".mcpvet-*")
	if err != nil {
		return fileError(path, err)
	}
	defer os.Remove(tmp.Name())
	if err = errors.Join(write(tmp), tmp.Sync(), tmp.Close()); err == nil {
		err = os.Rename(tmp.Name(), target)
	}
	if err != nil {
		return fileError(path, err)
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
		return fileError(path, err)
	}
	return nil
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// isWithin reports whether path is dir or lies below it.
func isWithin(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// The readers between a stored layer and its tar archive.

package image

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"mcpvet/internal/limits"
)

const (
	chunkBytes  = 128 << 10
	chunksAhead = 32
)

// A compressionError names a format that Go's standard library cannot read.
type compressionError struct{ format string }

func (e compressionError) Error() string {
	return "it is compressed with " + e.format + ", which mcpvet cannot read"
}

// decompress goes by the first bytes, as Docker does, and not by a media type.
func decompress(source *bufio.Reader) (content io.Reader, compressed bool, err error) {
	peeked, _ := source.Peek(10)
	switch start := string(peeked); {
	case strings.HasPrefix(start, "\x1f\x8b\x08"):
		content, err = gzip.NewReader(source)
		return content, true, err
	case strings.HasPrefix(start, "BZh") && strings.HasSuffix(start, "1AY&SY"):
		return bzip2.NewReader(source), true, nil
	case strings.HasPrefix(start, "\x28\xb5\x2f\xfd"), len(start) > 4 && start[0]&0xf0 == 0x50 && start[1:4] == "\x2a\x4d\x18":
		return nil, true, compressionError{"zstd"} // a frame, or a skippable frame
	case strings.HasPrefix(start, "\xfd7zXZ\x00"):
		return nil, true, compressionError{"xz"}
	}
	return source, false, nil
}

var errTooLarge = fmt.Errorf("it unpacks to more than the limit of %d GB", limits.ImageBytes>>30)

// newRoom counts down the bytes that an image may unpack to.
func newRoom() *atomic.Int64 {
	room := new(atomic.Int64)
	room.Store(limits.ImageBytes)
	return room
}

// An aheadReader reads its source in a goroutine of its own, so that inflating a layer overlaps with writing its files.
type aheadReader struct {
	filled, free chan []byte
	cancel       context.CancelFunc
	err          error // why filled was closed
	chunk, rest  []byte
}

// readAhead takes what it reads from room, and fails when that runs out or ctx ends.
func readAhead(ctx context.Context, source io.Reader, room *atomic.Int64) *aheadReader {
	ctx, cancel := context.WithCancel(ctx)
	r := &aheadReader{filled: make(chan []byte, chunksAhead), free: make(chan []byte, chunksAhead+2), cancel: cancel}
	go func() {
		defer close(r.filled)
		for r.err == nil {
			var chunk []byte
			select {
			case chunk = <-r.free:
			default:
				chunk = make([]byte, chunkBytes)
			}
			size := 0
			for n := 0; size < len(chunk) && r.err == nil; size += n {
				n, r.err = source.Read(chunk[size:])
			}
			if room.Add(-int64(size)) < 0 {
				r.err = errTooLarge
			} else if ctx.Err() != nil {
				r.err = context.Cause(ctx)
			}
			r.filled <- chunk[:size]
		}
	}()
	return r
}

func (r *aheadReader) Read(b []byte) (int, error) {
	for len(r.rest) == 0 {
		if r.chunk != nil {
			r.free <- r.chunk[:chunkBytes]
		}
		var more bool
		if r.chunk, more = <-r.filled; !more {
			return 0, r.err
		}
		r.rest = r.chunk
	}
	n := copy(b, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// Close returns once the source is no longer being read.
func (r *aheadReader) Close() {
	r.cancel()
	for range r.filled {
	}
}

// spool copies content to a new file in dir, which is ready to read. Closing the file removes it.
func spool(ctx context.Context, content io.Reader, dir string, room *atomic.Int64) (spentFile, error) {
	created, err := os.CreateTemp(dir, "spool-")
	if err != nil {
		return spentFile{}, err
	}
	file, ahead := spentFile{created}, readAhead(ctx, content, room)
	defer ahead.Close()
	if _, err = io.CopyBuffer(io.NewOffsetWriter(file, 0), ahead, make([]byte, chunkBytes)); err != nil {
		file.Close()
	}
	return file, err
}

// A spentFile is removed when it is closed.
type spentFile struct{ *os.File }

func (f spentFile) Close() error { return errors.Join(f.File.Close(), os.Remove(f.Name())) }

// A countingReader tells count how much each read gave.
type countingReader struct {
	source io.Reader
	count  func(int64)
}

func (c *countingReader) Read(b []byte) (int, error) {
	n, err := c.source.Read(b)
	c.count(int64(n))
	return n, err
}

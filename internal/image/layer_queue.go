package image

import (
	"bufio"
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// A layerQueue gives the tar archive of each layer in turn. Inflating is most of the cost of an image, and one stream
// cannot use two processors. So while one layer is unpacked, workers inflate large later ones into files.
type layerQueue struct {
	ctx     context.Context
	cancel  context.CancelFunc
	from    store
	layers  []queuedLayer
	room    *atomic.Int64
	workers sync.WaitGroup
}

type queuedLayer struct {
	descriptor
	claimed atomic.Bool   // by a worker or by the reader, whichever comes first
	spooled chan struct{} // closed when a worker has set file or err
	file    spentFile
	err     error
}

const (
	spoolWorkers = 3
	// worthSpooling is the least size of a stored layer. An archive of docker save gives no sizes, and is not compressed.
	worthSpooling = 1 << 20
)

func newLayerQueue(ctx context.Context, from store, layers []descriptor, scratch string) *layerQueue {
	q := &layerQueue{from: from, layers: make([]queuedLayer, len(layers)), room: newRoom()}
	q.ctx, q.cancel = context.WithCancel(ctx)
	for i, d := range layers {
		q.layers[i].descriptor, q.layers[i].spooled = d, make(chan struct{})
	}
	for range min(spoolWorkers, runtime.GOMAXPROCS(0)-1) {
		q.workers.Go(func() {
			for i := 1; i < len(q.layers) && q.ctx.Err() == nil; i++ {
				l := &q.layers[i]
				if l.Size < worthSpooling || !strings.HasSuffix(l.MediaType, "gzip") || l.claimed.Swap(true) {
					continue
				}
				l.err = q.inflate(l.descriptor, func(content io.Reader) (err error) {
					l.file, err = spool(q.ctx, content, scratch, q.room)
					return err
				})
				close(l.spooled)
			}
		})
	}
	return q
}

// read calls use with the archive of one layer.
func (q *layerQueue) read(i int, use func(archive io.Reader) error) error {
	l := &q.layers[i]
	if !l.claimed.Swap(true) {
		return q.inflate(l.descriptor, func(content io.Reader) error {
			ahead := readAhead(q.ctx, content, q.room)
			defer ahead.Close()
			return use(ahead)
		})
	}
	select {
	case <-l.spooled:
	case <-q.ctx.Done():
		return context.Cause(q.ctx)
	}
	if l.err != nil {
		return l.err
	}
	defer l.file.Close()
	return use(bufio.NewReaderSize(l.file, chunkBytes))
}

func (q *layerQueue) inflate(d descriptor, use func(content io.Reader) error) error {
	if err := whyUnreadable(d); err != nil {
		return err
	}
	stored, err := q.from.layer(q.ctx, d)
	if err != nil {
		return err
	}
	defer stored.Close()
	content, _, err := decompress(bufio.NewReaderSize(stored, chunkBytes))
	if err == nil {
		err = use(content)
	}
	if err != nil && q.ctx.Err() == nil && d.Digest != "" {
		// Damage shows first as a fault of gzip or tar. The digest is the plainer cause.
		if _, rest := io.Copy(io.Discard, io.LimitReader(stored, d.Size+1)); errors.Is(rest, errMismatch) {
			return rest
		}
	}
	return err
}

// close stops the workers, and removes what they have left.
func (q *layerQueue) close() {
	q.cancel()
	q.workers.Wait()
	for i := range q.layers {
		if file := q.layers[i].file; file.File != nil {
			file.Close()
		}
	}
}

package image

import (
	"fmt"
	"sync"
)

// A progress words how far a pull is, for the line that a terminal shows. Downloads report to it at the same time.
type progress struct {
	show  func(doing string)
	total int64 // of all layers, as stored

	mu            sync.Mutex
	bytes         int64
	layer, layers int
}

func (p *progress) downloaded(n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.bytes
	if p.bytes += n; p.bytes>>20 != before>>20 || p.bytes == p.total {
		p.update()
	}
}

func (p *progress) startLayer(layer, layers int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.layer, p.layers = layer, layers
	p.update()
}

func (p *progress) update() {
	doing := fmt.Sprintf("unpacking layer %d of %d", max(1, p.layer), max(1, p.layers))
	if p.bytes > 0 && p.bytes < p.total {
		doing = fmt.Sprintf("pulling, %d of %d MB; %s", p.bytes>>20, p.total>>20, doing)
	}
	p.show(doing)
}

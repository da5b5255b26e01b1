package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"sync/atomic"
	"time"
)

// isTerminal reports whether w is a terminal that understands escape sequences.
func (con console) isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok || con.env.get("TERM") == "dumb" {
		return false
	}
	if runtime.GOOS == "windows" && con.env.get("WT_SESSION") == "" && con.env.get("TERM") == "" {
		return false // the old console prints them
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

func (con console) wantsColour(w io.Writer) bool {
	return con.isTerminal(w) && con.env.get("NO_COLOR") == ""
}

// A progressLine says what a slow scan is waiting for. A quick scan never shows it.
type progressLine struct {
	doing      atomic.Pointer[string]
	quit, done chan struct{}
}

func startProgress(w io.Writer) *progressLine {
	p := &progressLine{quit: make(chan struct{}), done: make(chan struct{})}
	p.set("reading")
	go p.draw(w)
	return p
}

func (p *progressLine) set(doing string) { p.doing.Store(&doing) }

// stop erases the line.
func (p *progressLine) stop() {
	close(p.quit)
	<-p.done
}

func (p *progressLine) draw(w io.Writer) {
	const erase = "\r\x1b[K"
	defer close(p.done)
	started := time.Now()
	ticker := time.NewTicker(400 * time.Millisecond)
	defer ticker.Stop()
	for drawn := false; ; drawn = true {
		select {
		case <-ticker.C:
			fmt.Fprintf(w, "%s%s… %ds", erase, clip(visible(*p.doing.Load()), 70), int(time.Since(started).Seconds()))
		case <-p.quit:
			if drawn {
				fmt.Fprint(w, erase)
			}
			return
		}
	}
}

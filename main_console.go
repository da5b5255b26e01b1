package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A console is the process's surroundings, passed in so that tests can supply their own.
type console struct {
	env            model.Environment
	stdin          io.Reader
	stdout, stderr io.Writer
}

// fail prints an error, which may quote a server and run to several lines.
func (con console) fail(err error) exitCode {
	prefix := "mcpvet: "
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(con.stderr, prefix+text.Visible(strings.TrimRight(line, "\r\n")))
		prefix = "  "
	}
	return exitNoScan
}

// isTerminal reports whether w is a terminal that understands escape sequences.
func (con console) isTerminal(w io.Writer) bool {
	if con.env.Get("TERM") == "dumb" {
		return false
	}
	if runtime.GOOS == "windows" && con.env.Get("WT_SESSION") == "" && con.env.Get("TERM") == "" {
		return false // the old console prints them
	}
	return isCharacterDevice(w)
}

func (con console) wantsColour(w io.Writer) bool {
	return con.isTerminal(w) && con.env.Get("NO_COLOR") == ""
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
			fmt.Fprintf(w, "%s%s… %ds", erase, text.Clip(text.Visible(*p.doing.Load()), 70), int(time.Since(started).Seconds()))
		case <-p.quit:
			if drawn {
				fmt.Fprint(w, erase)
			}
			return
		}
	}
}

// confirm asks a question if a person is there to answer it. Anything but a yes is a no.
func (con console) confirm(question string) bool {
	if !isCharacterDevice(con.stdin) || !isCharacterDevice(con.stderr) {
		return false
	}
	fmt.Fprintf(con.stderr, "mcpvet: %s [y/N] ", question)
	answer, _ := bufio.NewReader(con.stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// isCharacterDevice reports whether a stream is a terminal or a like device, other than the null device.
func isCharacterDevice(stream any) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}

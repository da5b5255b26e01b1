package guard

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync/atomic"
	"time"

	"mcpvet/internal/files"
)

// RunCommand starts a server as a client would, with all of env and in the current folder, and relays between it
// and the client until it ends. The server writes to standard error itself, and gets the signals that the guard gets.
func RunCommand(options Options, command, env []string, input io.Reader, output io.Writer) (*os.ProcessState, error) {
	// On Linux the child is told to die with the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	cmd := exec.Command(command[0], command[1:]...)
	if errors.Is(cmd.Err, exec.ErrDot) { // a client searches every folder of PATH
		cmd.Err = nil
	}
	childInput, toChild, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer toChild.Close()
	fromChild, childOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer fromChild.Close()
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, childInput, childOutput, options.Stderr
	cmd.SysProcAttr, cmd.WaitDelay = childAttributes(), drainPause
	for _, pipe := range []any{input, output, toChild, fromChild} {
		if file, isFile := pipe.(*os.File); isFile {
			tunePipe(file)
		}
	}

	signals := make(chan os.Signal, len(forwardedSignals))
	signal.Notify(signals, forwardedSignals...)
	defer signal.Stop(signals)
	err = cmd.Start()
	childInput.Close()
	childOutput.Close()
	if err != nil {
		return nil, fmt.Errorf("cannot start %w", files.Error(command[0], errors.Unwrap(err)))
	}

	s := NewSession(options, childProcess{toChild}, output)
	go s.ServeClient(input)
	reader, relayed := &watchedReader{source: fromChild}, make(chan struct{})
	go func() {
		defer close(relayed)
		s.readLines(reader, s.FromServer)
	}()
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		cmd.Wait() // its outcome is in cmd.ProcessState
	}()
	for ended := relayed; ; {
		select {
		case received := <-signals:
			cmd.Process.Signal(received)
		case <-ended: // a server that closes its output and lives on is seen to do so
			ended = nil
			if closer, ok := output.(io.Closer); ok {
				closer.Close()
			}
		case <-exited:
			reader.drain(relayed, signals)
			return cmd.ProcessState, nil
		}
	}
}

// childProcess ignores a failed write: how the child ended is what the client has to learn.
type childProcess struct{ input *os.File }

func (c childProcess) Send(out Outgoing) { c.input.Write(out.Line) }
func (c childProcess) CloseSend()        { c.input.Close() }

// A watchedReader tells whether its reader is waiting for data.
type watchedReader struct {
	source io.Reader
	steps  atomic.Int64 // odd during a read
}

func (w *watchedReader) Read(b []byte) (int, error) {
	w.steps.Add(1)
	defer w.steps.Add(1)
	return w.source.Read(b)
}

// drainPause is how long the pipe of a server that has exited must stay empty. A process that
// it left behind may hold the pipe open, so the end of the data need never come.
const drainPause = 100 * time.Millisecond

// drain waits until the client has been given all that the server wrote, however slowly it reads.
func (w *watchedReader) drain(done <-chan struct{}, signals <-chan os.Signal) {
	for before := int64(-1); ; {
		steps := w.steps.Load()
		if steps == before && steps%2 == 1 {
			return
		}
		before = steps
		select {
		case <-done:
			return
		case <-signals:
			return
		case <-time.After(drainPause):
		}
	}
}

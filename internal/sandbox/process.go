package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// ProcessGrace bounds each wait for something that a killed process should bring about at once.
const ProcessGrace = 2 * time.Second

// A ProcessSpec says what to start. No shell is involved.
type ProcessSpec struct {
	Command []string
	Env     model.Environment // the whole of it
	Dir     string
	Sandbox *Box  // nil for a child with the operator's own rights
	Root    *Root // nil for the host's files. With one, Command and Dir are the image's, and there must be a Sandbox.
	// Patience is how long a confined child may do nothing before [Process.AwaitStall] says so; zero for ever.
	Patience time.Duration
}

// A processTree is a child and its descendants, held together as the system allows.
type processTree interface {
	wait() error // for the child alone
	kill()
}

// A Process is a running child, together with everything that it starts.
type Process struct {
	Stdin  *os.File
	Stdout *os.File
	stderr *os.File

	Exited  chan struct{} // closed once the child itself has ended
	ExitErr error         // nil for status 0; set before Exited is closed

	// KillTree ends the child and its descendants, without asking first.
	KillTree func()
	confined bool

	tree     processTree
	patience time.Duration // zero if it cannot stall

	drained chan struct{} // closed once stderr has ended
	tail    tailBuffer
}

// StartProcess starts a child. The caller must call Stop.
func StartProcess(spec ProcessSpec) (*Process, error) {
	path, err := spec.prepare()
	if err != nil {
		return nil, err
	}
	pipes, err := openPipes(3)
	if err != nil {
		return nil, err
	}
	in, out, errs := pipes[0], pipes[1], pipes[2]
	defer closeFiles(in.read, out.write, errs.write)
	p := &Process{
		Stdin: in.write, Stdout: out.read, stderr: errs.read, Exited: make(chan struct{}), drained: make(chan struct{}),
	}
	start, log := startProcessTree, io.Writer(&p.tail)
	if spec.Sandbox != nil {
		p.confined = true
		start, log = spec.Sandbox.start, io.MultiWriter(log, spec.Sandbox.Decoys.watchStream("stderr"))
	}
	tree, err := start(&exec.Cmd{
		Path: path, Args: spec.Command, Dir: spec.Dir,
		Env:   append([]string{}, spec.Env...), // nil would mean all of mcpvet's own
		Stdin: in.read, Stdout: out.write, Stderr: errs.write,
	})
	if err != nil {
		closeFiles(in.write, out.read, errs.read)
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}
	p.tree, p.KillTree = tree, sync.OnceFunc(tree.kill)
	if p.confined && !spec.Sandbox.network {
		p.patience = spec.Patience
	}
	go func() {
		defer close(p.drained)
		if _, err := io.CopyN(log, p.stderr, limits.LogBytes); err == nil {
			fmt.Fprintf(&p.tail, "\n[stopped by mcpvet at the limit of %d MB on standard error]", limits.LogBytes>>20)
			p.KillTree()
		}
	}()
	go func() {
		p.ExitErr = tree.wait()
		close(p.Exited)
		if p.ExitErr != nil {
			p.KillTree() // or what it left behind would keep its pipes open
		}
	}()
	return p, nil
}

// prepare checks the working folder and finds the program. In an image, the launcher does both.
func (spec ProcessSpec) prepare() (program string, err error) {
	switch {
	case spec.Root != nil && spec.Sandbox == nil:
		return "", errNoRoot
	case spec.Root != nil:
		return "", nil
	case spec.Dir != "":
		if _, err := os.Stat(spec.Dir); err != nil {
			return "", fmt.Errorf("working folder %w", files.Error(spec.Dir, err))
		}
	}
	return spec.FindProgram()
}

// Stop kills the whole tree and releases the pipes.
func (p *Process) Stop() {
	p.KillTree()
	if p.confined {
		ClosedWithin(p.drained, ProcessGrace) // the end of standard error may hold a decoy
	}
	closeFiles(p.Stdin, p.Stdout, p.stderr)
}

// LastWords kills the tree and returns the start and the end of what it wrote to standard error.
func (p *Process) LastWords() string {
	p.KillTree()
	ClosedWithin(p.drained, ProcessGrace)
	return p.tail.String()
}

// FindProgram resolves the command against the child's PATH and folder, not mcpvet's.
func (spec ProcessSpec) FindProgram() (string, error) {
	name := spec.Command[0]
	if filepath.Base(name) != name {
		if !filepath.IsAbs(name) {
			name = filepath.Join(spec.Dir, name)
		}
		path, err := filepath.Abs(name)
		if err == nil {
			path, err = exec.LookPath(path)
		}
		var failed *exec.Error
		if errors.As(err, &failed) {
			err = fmt.Errorf("cannot start %w", files.Error(spec.Command[0], failed.Err))
		}
		return path, err
	}
	for _, dir := range filepath.SplitList(spec.Env.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("command %q was not found in PATH; install it, or give its path", name)
}

// inheritedVariables are what programs need to run at all, and to reach a package registry.
const inheritedVariables = `PATH HOME USER LOGNAME SHELL TZ LANG LANGUAGE TMPDIR TMP TEMP
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
	LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME
	APPDATA LOCALAPPDATA COMSPEC HOMEDRIVE HOMEPATH PATHEXT PROCESSOR_ARCHITECTURE
	PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) SYSTEMDRIVE SYSTEMROOT USERNAME USERPROFILE WINDIR`

// ChildEnvironment is the little of the operator's environment that a child may see, and then extra.
func ChildEnvironment(operator, extra model.Environment) model.Environment {
	var env model.Environment
	for name := range strings.FieldsSeq(inheritedVariables) {
		if value, ok := operator.Lookup(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return append(env, extra...)
}

// A tailBuffer keeps at least the last limits.StderrBytes written to it, and the first lines, which often hold the cause.
type tailBuffer struct {
	mu   sync.Mutex
	data []byte
	head string // set once data has lost its start
}

func (t *tailBuffer) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, b...)
	if len(t.data) > 2*limits.StderrBytes {
		if t.head == "" {
			start := t.data[:limits.StderrBytes/4]
			t.head = string(start[:bytes.LastIndexByte(start, '\n')+1]) + "\n" // whole lines, so that no secret is cut in two
		}
		t.data = append(t.data[:0], t.data[len(t.data)-limits.StderrBytes:]...)
	}
	return len(b), nil
}

func (t *tailBuffer) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.head == "" {
		return string(t.data)
	}
	// The cut may have split a secret, which could then not be masked.
	return t.head + string(t.data[max(0, bytes.IndexAny(t.data, " \n")):])
}

type osPipe struct{ read, write *os.File }

// openPipes opens n pipes, or none.
func openPipes(n int) ([]osPipe, error) {
	var pipes []osPipe
	for range n {
		read, write, err := os.Pipe()
		if err != nil {
			for _, opened := range pipes {
				closeFiles(opened.read, opened.write)
			}
			return nil, err
		}
		pipes = append(pipes, osPipe{read, write})
	}
	return pipes, nil
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// ClosedWithin waits for done, and reports whether it came in time.
func ClosedWithin(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// A Stall is what a child that has come to rest was doing in its own network namespace.
type Stall struct {
	Ports   []int // on which it listens
	Refused bool  // it has tried to connect to a port on which nothing listens
}

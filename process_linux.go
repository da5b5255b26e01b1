package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

// A process group does not hold a descendant that calls setsid. So each child
// runs under a keeper: a copy of mcpvet that adopts the orphans of that one
// child, and kills all it has when its lifeline closes. The kernel closes the
// lifeline even if mcpvet itself is killed.
const (
	keeperName       = "mcpvet-keeper"
	keeperLifelineFD = 3
	keeperOutcomeFD  = 4 // how the child ended; nothing for status 0
	ownExecutable    = "/proc/self/exe"
)

// The keeper starts here and not in main, so that the test binary is one too.
func init() {
	if len(os.Args) > 2 && os.Args[0] == keeperName {
		runKeeper(os.Args[1], os.Args[2:])
		syscall.Exit(0)
	}
}

type processTree interface {
	wait() error // for the child alone
	kill()
}

func startProcessTree(cmd *exec.Cmd) (processTree, error) {
	if _, err := os.Stat(ownExecutable); err != nil {
		return startProcessGroup(cmd) // a keeper is blind without /proc
	}
	pipes, err := openPipes(2)
	if err != nil {
		return nil, err
	}
	lifeline, outcome := pipes[0], pipes[1]
	defer closeFiles(lifeline.read, outcome.write)
	cmd.Path, cmd.Args = ownExecutable, append([]string{keeperName, cmd.Path}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{lifeline.read, outcome.write}
	keeper, err := startProcessGroup(cmd)
	if err != nil {
		closeFiles(lifeline.write, outcome.read)
		return nil, err
	}
	return &keptTree{keeper, lifeline.write, outcome.read}, nil
}

type keptTree struct {
	keeper   *processGroup
	lifeline *os.File
	outcome  *os.File
}

func (t *keptTree) wait() error {
	outcome, err := io.ReadAll(io.LimitReader(t.outcome, maxStderrBytes))
	if len(outcome) > 0 {
		return errors.New(string(outcome))
	}
	return err
}

func (t *keptTree) kill() {
	t.lifeline.Close()
	closedWithin(t.keeper.exited, processGrace)
	t.keeper.kill() // in case the child stopped or killed its keeper
	t.outcome.Close()
}

// runKeeper starts the child, and returns when it has no descendant left.
func runKeeper(path string, args []string) {
	const setChildSubreaper = 36 // PR_SET_CHILD_SUBREAPER
	syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
	syscall.CloseOnExec(keeperLifelineFD)
	syscall.CloseOnExec(keeperOutcomeFD)
	lifeline, outcome := os.NewFile(keeperLifelineFD, "lifeline"), os.NewFile(keeperOutcomeFD, "outcome")
	// Scripts signal their whole group. The child would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)

	child, err := syscall.ForkExec(path, args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		fmt.Fprintf(outcome, "it or its interpreter cannot be executed: %v", err)
		return
	}
	closeFiles(os.Stdin, os.Stdout)
	go func() {
		io.Copy(io.Discard, lifeline)
		for { // each death hands the keeper the next generation
			killOwnChildren()
			time.Sleep(time.Millisecond)
		}
	}()
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, syscall.WALL, nil); {
		case err == syscall.ECHILD:
			return
		case pid == child:
			if status.Signaled() {
				fmt.Fprintf(outcome, "signal: %v", status.Signal())
			} else if status.ExitStatus() != 0 {
				fmt.Fprintf(outcome, "exit status %d", status.ExitStatus())
			}
			outcome.Close()
		}
	}
}

func killOwnChildren() {
	self := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The line is "pid (name) state parent ...", and a name may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && string(fields[1]) == self {
			syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// hasUnreadInput reports whether bytes written to the child still lie in the pipe.
func (p *process) hasUnreadInput() bool {
	var unread int32
	if pipe, err := p.stdin.SyscallConn(); err == nil {
		pipe.Control(func(fd uintptr) {
			syscall.Syscall(syscall.SYS_IOCTL, fd, syscall.TIOCINQ, uintptr(unsafe.Pointer(&unread)))
		})
	}
	return unread > 0
}

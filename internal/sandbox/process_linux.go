package sandbox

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

	"mcpvet/internal/limits"
)

// A process group does not hold a descendant that calls setsid. So each child
// runs under a reaper: a copy of mcpvet that adopts the orphans of that one
// child, and kills all it has when its lifeline closes. The kernel closes the
// lifeline even if mcpvet itself is killed.
const (
	reaperName       = "mcpvet-keeper" // as docs/connecting.md promises
	reaperLifelineFD = 3
	reaperOutcomeFD  = 4 // how the child ended; nothing for status 0
	ownExecutable    = "/proc/self/exe"
)

// The reaper starts here and not in main, so that the test binary is one too.
func init() {
	if len(os.Args) > 2 && os.Args[0] == reaperName {
		runReaper(os.Args[1], os.Args[2:])
		syscall.Exit(0)
	}
}

func startProcessTree(cmd *exec.Cmd) (processTree, error) {
	if _, err := os.Stat(ownExecutable); err != nil {
		return startProcessGroup(cmd) // a reaper finds its children in /proc
	}
	cmd.Args = append([]string{reaperName, cmd.Path}, cmd.Args...)
	return startReaper(cmd)
}

// startReaper runs mcpvet itself, in the role that cmd.Args names. Any extra files follow the reaper's own two.
func startReaper(cmd *exec.Cmd) (processTree, error) {
	pipes, err := openPipes(2)
	if err != nil {
		return nil, err
	}
	lifeline, outcome := pipes[0], pipes[1]
	defer closeFiles(lifeline.read, outcome.write)
	cmd.Path, cmd.ExtraFiles = ownExecutable, append([]*os.File{lifeline.read, outcome.write}, cmd.ExtraFiles...)
	group, err := startProcessGroup(cmd)
	if err != nil {
		closeFiles(lifeline.write, outcome.read)
		return nil, err
	}
	return &reapedTree{group, lifeline.write, outcome.read}, nil
}

type reapedTree struct {
	reaper   *processGroup
	lifeline *os.File
	outcome  *os.File
}

func (t *reapedTree) wait() error {
	outcome, err := io.ReadAll(io.LimitReader(t.outcome, limits.StderrBytes))
	if len(outcome) > 0 {
		return errors.New(string(outcome))
	}
	return err
}

func (t *reapedTree) kill() {
	t.lifeline.Close()
	ClosedWithin(t.reaper.exited, ProcessGrace)
	t.reaper.kill() // in case the child stopped or killed its reaper
	t.outcome.Close()
}

// runReaper starts the child, and returns when it has no descendant left.
func runReaper(path string, args []string) {
	r := becomeReaper()
	child, err := syscall.ForkExec(path, args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		r.reportOutcome(fmt.Sprintf("it or its interpreter cannot be executed: %v", err))
		return
	}
	r.reap(child, killOwnChildren)
}

// A reaper is the reaper process's view of its two pipes.
type reaper struct{ lifeline, outcome *os.File }

func becomeReaper() reaper {
	const setChildSubreaper = 36 // PR_SET_CHILD_SUBREAPER
	syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
	syscall.CloseOnExec(reaperLifelineFD)
	syscall.CloseOnExec(reaperOutcomeFD)
	// Scripts signal their whole group. The child would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	return reaper{os.NewFile(reaperLifelineFD, "lifeline"), os.NewFile(reaperOutcomeFD, "outcome")}
}

// reportOutcome tells mcpvet how the child ended. Calls after the first have no effect.
func (r reaper) reportOutcome(outcome string) {
	r.outcome.WriteString(outcome)
	r.outcome.Close()
}

// reap returns when no descendant is left, and brings that about with kill once the lifeline closes.
func (r reaper) reap(child int, kill func()) {
	closeFiles(os.Stdin, os.Stdout)
	go func() {
		io.Copy(io.Discard, r.lifeline)
		for { // the children of a killed process become the reaper's own
			kill()
			time.Sleep(time.Millisecond)
		}
	}()
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, syscall.WALL, nil); {
		case err == syscall.ECHILD:
			return
		case pid != child:
		case status.Signaled():
			r.reportOutcome(fmt.Sprintf("signal: %v", status.Signal()))
		case status.ExitStatus() != 0:
			r.reportOutcome(fmt.Sprintf("exit status %d", status.ExitStatus()))
		default:
			r.reportOutcome("")
		}
	}
}

func killOwnChildren() {
	self := os.Getpid()
	for _, pid := range visibleProcesses() {
		if readProcessStat(pid).parent == self {
			syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func visibleProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// A processStat is part of /proc/PID/stat. It is zero for a process that has gone.
type processStat struct {
	parent, threads, residentPages int
	working                        bool // its state is R or D
}

func readProcessStat(pid int) processStat {
	// The line is "pid (name) state parent ...", and a name may hold anything.
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	afterName := bytes.Fields(line[bytes.LastIndexByte(line, ')')+1:])
	field := func(number int) (value int) { // as proc_pid_stat(5) counts
		if number-3 < len(afterName) {
			value, _ = strconv.Atoi(string(afterName[number-3]))
		}
		return value
	}
	working := len(afterName) > 0 && bytes.ContainsAny(afterName[0], "RD")
	return processStat{parent: field(4), threads: field(20), residentPages: field(24), working: working}
}

// HasUnreadInput reports whether bytes written to the child still lie in the pipe.
func (p *Process) HasUnreadInput() bool {
	var unread int32
	if pipe, err := p.Stdin.SyscallConn(); err == nil {
		pipe.Control(func(fd uintptr) {
			syscall.Syscall(syscall.SYS_IOCTL, fd, syscall.TIOCINQ, uintptr(unsafe.Pointer(&unread)))
		})
	}
	return unread > 0
}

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

func startProcessTree(cmd *exec.Cmd) (processTree, error) {
	if _, err := os.Stat(ownExecutable); err != nil {
		return startProcessGroup(cmd) // a keeper is blind without /proc
	}
	cmd.Args = append([]string{keeperName, cmd.Path}, cmd.Args...)
	return startKeeper(cmd)
}

// startKeeper runs mcpvet itself, in the role that cmd.Args names. Any extra files follow the keeper's own two.
func startKeeper(cmd *exec.Cmd) (processTree, error) {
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
	return &keptTree{group, lifeline.write, outcome.read}, nil
}

type keptTree struct {
	keeper   *processGroup
	lifeline *os.File
	outcome  *os.File
}

func (t *keptTree) wait() error {
	outcome, err := io.ReadAll(io.LimitReader(t.outcome, limits.StderrBytes))
	if len(outcome) > 0 {
		return errors.New(string(outcome))
	}
	return err
}

func (t *keptTree) kill() {
	t.lifeline.Close()
	ClosedWithin(t.keeper.exited, ProcessGrace)
	t.keeper.kill() // in case the child stopped or killed its keeper
	t.outcome.Close()
}

// runKeeper starts the child, and returns when it has no descendant left.
func runKeeper(path string, args []string) {
	k := becomeKeeper()
	child, err := syscall.ForkExec(path, args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		k.tell(fmt.Sprintf("it or its interpreter cannot be executed: %v", err))
		return
	}
	k.keep(child, killOwnChildren)
}

// A keeper is the keeper process's view of its two pipes.
type keeper struct{ lifeline, outcome *os.File }

func becomeKeeper() keeper {
	const setChildSubreaper = 36 // PR_SET_CHILD_SUBREAPER
	syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
	syscall.CloseOnExec(keeperLifelineFD)
	syscall.CloseOnExec(keeperOutcomeFD)
	// Scripts signal their whole group. The child would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	return keeper{os.NewFile(keeperLifelineFD, "lifeline"), os.NewFile(keeperOutcomeFD, "outcome")}
}

// tell says how the child ended. Only the first telling is heard.
func (k keeper) tell(outcome string) {
	k.outcome.WriteString(outcome)
	k.outcome.Close()
}

// keep returns when no descendant is left, and brings that about with kill once the lifeline closes.
func (k keeper) keep(child int, kill func()) {
	closeFiles(os.Stdin, os.Stdout)
	go func() {
		io.Copy(io.Discard, k.lifeline)
		for { // each death hands the keeper the next generation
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
			k.tell(fmt.Sprintf("signal: %v", status.Signal()))
		case status.ExitStatus() != 0:
			k.tell(fmt.Sprintf("exit status %d", status.ExitStatus()))
		default:
			k.tell("")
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
type processStat struct{ parent, threads, residentPages int }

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
	return processStat{parent: field(4), threads: field(20), residentPages: field(24)}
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

//go:build unix

package sandbox

import (
	"cmp"
	"os/exec"
	"syscall"
)

// A processGroup is a child in a session of its own, which also keeps it off the operator's terminal.
type processGroup struct {
	leader  int
	exited  chan struct{}
	exitErr error
}

func startProcessGroup(cmd *exec.Cmd) (*processGroup, error) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &processGroup{leader: cmd.Process.Pid, exited: make(chan struct{})}
	go func() {
		g.exitErr = cmd.Wait()
		close(g.exited)
	}()
	return g, nil
}

func (g *processGroup) wait() error {
	<-g.exited
	return g.exitErr
}

func (g *processGroup) kill() {
	syscall.Kill(-g.leader, syscall.SIGKILL)
	ClosedWithin(g.exited, ProcessGrace)
}

//go:build unix

package guard

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

var forwardedSignals = []os.Signal{
	syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2,
}

// ExitCode returns the server's exit code. If a signal ended the server, the guard ends by the same one where it can,
// and the code is otherwise the one that a shell would give.
func ExitCode(state *os.ProcessState) int {
	status := state.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		return status.ExitStatus()
	}
	switch cause := status.Signal(); cause {
	case syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL: // at any other, Go would print its stacks
		signal.Reset(cause)
		syscall.Kill(os.Getpid(), cause)
		time.Sleep(time.Second) // another thread may take the signal
	}
	return 128 + int(status.Signal())
}

package guard

import (
	"os"
	"syscall"
)

// childAttributes ends the server if the guard is killed, which was meant for the server.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// tunePipe lets a large message cross in fewer steps. It has no effect on a socket or a terminal.
func tunePipe(pipe *os.File) {
	const setPipeSize, size = 1031, 256 << 10 // F_SETPIPE_SZ; no more, since all the pipes of a user share 64 MB
	if raw, err := pipe.SyscallConn(); err == nil {
		raw.Control(func(fd uintptr) { syscall.Syscall(syscall.SYS_FCNTL, fd, setPipeSize, size) })
	}
}

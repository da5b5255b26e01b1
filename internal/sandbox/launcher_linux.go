//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
)

// runLauncher gives up every right that the server must not have, and becomes the server.
func runLauncher(planned plan, setup *os.File) error {
	runtime.LockOSThread() // most of these bind one thread: the one that executes the command
	for _, step := range []func(plan) error{
		closeInheritedFiles, setResourceLimits, enterImageRoot, dropPrivileges, enterLandlock, enterSeccomp,
	} {
		if err := step(planned); err != nil {
			return err
		}
	}
	setup.WriteString(setupReady)
	if err := os.Chdir(planned.Dir); err != nil {
		return fmt.Errorf("working folder %w", files.Error(planned.Dir, err))
	}
	if planned.Root != nil {
		var err error
		if planned.Path, err = (ProcessSpec{Command: planned.Args, Env: planned.Env, Dir: planned.Dir}).FindProgram(); err != nil {
			return fmt.Errorf("the image has no program %q", planned.Args[0])
		}
	}
	return fmt.Errorf("it or its interpreter cannot be executed in the sandbox: %w",
		syscall.Exec(planned.Path, planned.Args, planned.Env))
}

// closeInheritedFiles covers what mcpvet's own caller left open, which no rule on paths would.
func closeInheritedFiles(plan) error {
	const onExec = 4 // CLOSE_RANGE_CLOEXEC
	_, _, errno := syscall.RawSyscall(sysCloseRange, 3, uintptr(^uint32(0)), onExec)
	return syscallError("close_range", errno)
}

// setResourceLimits has the kernel refuse at once what the supervisor would notice a moment later.
func setResourceLimits(plan) error {
	const rlimitNproc = 6
	// That one counts all of the user's threads, so it starts from those on the system.
	var load string
	var running, threads uint64
	loadavg, _ := os.ReadFile("/proc/loadavg")
	if _, err := fmt.Sscanf(string(loadavg), "%s %s %s %d/%d", &load, &load, &load, &running, &threads); err != nil {
		return fmt.Errorf("/proc/loadavg: %w", err)
	}
	for resource, most := range map[int]uint64{
		syscall.RLIMIT_DATA:  limits.SandboxMemory,
		syscall.RLIMIT_FSIZE: limits.ScratchBytes,
		syscall.RLIMIT_CORE:  1, // unlike 0, this also keeps a dump from the system's crash handler
		rlimitNproc:          threads + limits.SandboxThreads,
	} {
		var limit syscall.Rlimit
		err := syscall.Getrlimit(resource, &limit)
		if err == nil {
			err = syscall.Setrlimit(resource, &syscall.Rlimit{Cur: min(most, limit.Max), Max: min(most, limit.Max)})
		}
		if err != nil {
			return os.NewSyscallError("setrlimit", err)
		}
	}
	return nil
}

// dropPrivileges leaves no capability, and no way for execve to grant one, even to root.
func dropPrivileges(plan) error {
	const setNoNewPrivs, capabilityVersion3 = 38, 0x20080522
	if err := prctl(setNoNewPrivs, 1); err != nil {
		return err
	}
	header := struct{ version, pid uint32 }{version: capabilityVersion3}
	var none [2]struct{ effective, permitted, inheritable uint32 }
	_, _, errno := syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&none)), 0)
	return syscallError("capset", errno)
}

func prctl(option, value uintptr) error {
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, option, value, 0, 0, 0, 0)
	return syscallError("prctl", errno)
}

func syscallError(name string, errno syscall.Errno) error {
	if errno == 0 {
		return nil
	}
	return os.NewSyscallError(name, errno)
}

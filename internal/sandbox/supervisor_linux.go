//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// How often the supervisor measures. The kernel has no limit on a whole tree that an ordinary user can set.
const (
	processWatchInterval = 20 * time.Millisecond
	scratchWatchInterval = 100 * time.Millisecond
)

// runSupervisor starts the launcher, and returns when nothing is left of the server.
func runSupervisor(planned plan, setup *os.File) error {
	r := becomeReaper()
	if planned.Namespaces {
		if err := enterOwnRoot(planned); err != nil {
			return err
		}
	}
	if planned.hasOwnNetwork() {
		raiseLoopback()
	}
	// The server shares the supervisor's user, and must not get at its pipes through /proc.
	if err := prctl(syscall.PR_SET_DUMPABLE, 0); err != nil {
		return err
	}
	planRead, planWrite, err := os.Pipe()
	if err != nil {
		return err
	}
	const closed = ^uintptr(0)
	attributes := &syscall.SysProcAttr{Setsid: true}
	if planned.Root != nil {
		attributes.Cloneflags = syscall.CLONE_NEWNS // the launcher changes its root, and the supervisor keeps this one
	}
	server, err := syscall.ForkExec(ownExecutable, []string{launcherName}, &syscall.ProcAttr{
		Files: []uintptr{
			0, 1, 2, reaperLifelineFD: closed, reaperOutcomeFD: closed, planFD: planRead.Fd(), setupFD: setup.Fd(),
		},
		Sys: attributes,
	})
	if err != nil {
		return fmt.Errorf("cannot start the launcher: %w", err)
	}
	closeFiles(planRead, setup)
	planned.send(planWrite)

	// The filter lets nothing leave the server's group, and a fork cannot outrun a signal to a group.
	kill := func() { syscall.Kill(-server, syscall.SIGKILL) }
	watch := func(interval time.Duration, excess func() string) {
		for range time.Tick(interval) {
			if limit := excess(); limit != "" {
				r.reportOutcome("stopped at the sandbox's limit of " + limit)
				kill()
			}
		}
	}
	go watch(processWatchInterval, func() string { return planned.Limits.exceededByGroup(server) })
	go watch(scratchWatchInterval, func() string { return planned.Limits.exceededIn(planned.Scratch) })
	r.reap(server, kill)
	return nil
}

// exceededByGroup names the limit that a process group has exceeded, if any.
func (l resourceLimits) exceededByGroup(group int) string {
	var processes, threads int
	var memory int64
	for _, pid := range visibleProcesses() {
		if own, err := syscall.Getpgid(pid); err != nil || own != group {
			continue
		}
		stat := readProcessStat(pid)
		processes, threads, memory = processes+1, threads+stat.threads, memory+int64(stat.residentPages*os.Getpagesize())
		switch {
		case processes > l.Processes:
			return fmt.Sprintf("%d processes", l.Processes)
		case threads > l.Threads:
			return fmt.Sprintf("%d threads", l.Threads)
		case memory > l.MemoryBytes:
			return fmt.Sprintf("%d MB of memory", l.MemoryBytes>>20)
		}
	}
	return ""
}

// exceededIn names the limit that a scratch folder has exceeded, if any.
func (l resourceLimits) exceededIn(scratch ScratchFolder) (limit string) {
	var files int
	var size int64
	measure := func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			var info fs.FileInfo
			info, err = entry.Info()
			if err == nil {
				files, size = files+1, size+info.Size()
			}
		}
		switch {
		case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENAMETOOLONG):
			limit = fmt.Sprintf("%d MB of files, with a folder that cannot be measured", l.ScratchBytes>>20)
		case size > l.ScratchBytes:
			limit = fmt.Sprintf("%d MB of files", l.ScratchBytes>>20)
		case files > l.ScratchFiles:
			limit = fmt.Sprintf("%d files", l.ScratchFiles)
		default:
			return nil
		}
		return fs.SkipAll
	}
	for _, folder := range scratch.writable() {
		filepath.WalkDir(folder, measure)
	}
	return limit
}

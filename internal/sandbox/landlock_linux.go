//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"unsafe"
)

// A landlockAccess is a set of LANDLOCK_ACCESS_FS rights; see landlock(7).
type landlockAccess uint64

const (
	landlockExecute   landlockAccess = 1 << 0
	landlockWriteFile landlockAccess = 1 << 1
	landlockReadFile  landlockAccess = 1 << 2
	landlockReadDir   landlockAccess = 1 << 3
	landlockMakeChar  landlockAccess = 1 << 6
	landlockMakeBlock landlockAccess = 1 << 11
	landlockRefer     landlockAccess = 1 << 13
	landlockTruncate  landlockAccess = 1 << 14

	landlockFirstRights = landlockRefer - 1
	landlockFileRights  = landlockExecute | landlockWriteFile | landlockReadFile | landlockTruncate
	landlockReading     = landlockExecute | landlockReadFile | landlockReadDir
)

// The versions of Landlock's ABI that brought something the sandbox uses.
const (
	landlockReferABI    = 2
	landlockTruncateABI = 3
	landlockScopeABI    = 6
)

// hostProcPaths is what runtimes read of a shared /proc. The rest would show other processes' arguments.
const hostProcPaths = `/proc/self /proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg /proc/uptime /proc/version /proc/filesystems /proc/sys/vm/overcommit_memory`

func LandlockABI() int {
	const askVersion = 1
	version, _, errno := syscall.RawSyscall(sysLandlockCreateRuleset, 0, 0, askVersion)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// enterLandlock limits files and signals. Sockets and ioctls are left to seccomp, which covers them on every kernel.
func enterLandlock(planned plan) error {
	if planned.LandlockABI == 0 {
		return nil
	}
	handled := struct {
		files           landlockAccess
		network, scoped uint64
	}{files: landlockFirstRights}
	if planned.LandlockABI >= landlockReferABI {
		handled.files |= landlockRefer
	}
	if planned.LandlockABI >= landlockTruncateABI {
		handled.files |= landlockTruncate
	}
	if planned.LandlockABI >= landlockScopeABI {
		const abstractSockets, signals = 1, 2
		handled.scoped = abstractSockets | signals
	}
	ruleset, _, errno := syscall.RawSyscall(sysLandlockCreateRuleset, uintptr(unsafe.Pointer(&handled)),
		unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return syscallError("landlock_create_ruleset", errno)
	}
	defer syscall.Close(int(ruleset))

	readable := slices.Concat(planned.Readable, strings.Fields(hostProcPaths))
	if planned.Namespaces {
		readable = []string{"/"} // which holds nothing else
	}
	writable := planned.Scratch.writable()
	if planned.Root != nil {
		writable = []string{"/"} // where what is not the image's is mounted read-only
	}
	for access, paths := range map[landlockAccess][]string{
		landlockReading:                         readable,
		landlockReadFile | landlockWriteFile:    devices,
		^(landlockMakeChar | landlockMakeBlock): writable,
	} {
		for _, path := range paths {
			if err := landlockAllow(ruleset, path, access&handled.files); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	_, _, errno = syscall.RawSyscall(sysLandlockRestrictSelf, ruleset, 0, 0)
	return syscallError("landlock_restrict_self", errno)
}

func landlockAllow(ruleset uintptr, path string, access landlockAccess) error {
	const openPath, pathBeneath = 0x200000, 1 // O_PATH, LANDLOCK_RULE_PATH_BENEATH
	fd, err := syscall.Open(path, openPath|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil // what is not there stays denied
	}
	defer syscall.Close(fd)
	var stat syscall.Stat_t
	if syscall.Fstat(fd, &stat) != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFDIR {
		access &= landlockFileRights
	}
	rule := struct {
		access landlockAccess
		parent int32
	}{access, int32(fd)}
	_, _, errno := syscall.RawSyscall6(sysLandlockAddRule, ruleset, pathBeneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	return syscallError("landlock_add_rule", errno)
}

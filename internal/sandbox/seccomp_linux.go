//go:build amd64 || arm64

package sandbox

import (
	"os"
	"slices"
	"syscall"
	"unsafe"
)

// From 424 on, system calls have the same numbers on every architecture.
const (
	sysFirstShared           = 424
	sysCloseRange            = 436
	sysFaccessat2            = 439
	sysEpollPwait2           = 441
	sysMountSetattr          = 442
	sysLandlockCreateRuleset = 444
	sysLandlockAddRule       = 445
	sysLandlockRestrictSelf  = 446
)

// A seccompAction is what becomes of a system call.
type seccompAction uint32

const (
	seccompAllow seccompAction = 0x7fff0000
	seccompKill  seccompAction = 0x80000000
	// seccompPretend returns 0 and does nothing. An errno added to it makes that the result.
	seccompPretend seccompAction = 0x00050000
	seccompForbid                = seccompPretend + seccompAction(syscall.EPERM)
	seccompMissing               = seccompPretend + seccompAction(syscall.ENOSYS) // programs fall back to an older call
)

// A seccompRule applies to one call, if the low half of an argument has value in the bits of mask.
type seccompRule struct {
	call        uint32
	action      seccompAction
	argument    uint32
	mask, value uint32
	inverted    bool // it applies if the argument has any other value
}

// A seccompFilter is a list of rules, of which the first that applies decides.
type seccompFilter []seccompRule

func (f *seccompFilter) always(action seccompAction, calls ...uint32) {
	for _, call := range calls {
		*f = append(*f, seccompRule{call: call, action: action})
	}
}

func (f *seccompFilter) when(action seccompAction, call, argument, mask uint32, values ...int) {
	for _, value := range values {
		*f = append(*f, seccompRule{call: call, action: action, argument: argument, mask: mask, value: uint32(value)})
	}
}

// only forbids a call unless one argument has one of the values.
func (f *seccompFilter) only(call, argument uint32, values ...int) {
	f.when(seccompAllow, call, argument, allBits, values...)
	f.always(seccompForbid, call)
}

const allBits = ^uint32(0)

func enterSeccomp(planned plan) error {
	var f seccompFilter
	if planned.Network || planned.hasOwnNetwork() {
		f.allowInternet()
	}
	f.forbidNetwork()
	f.forbidAdministration()
	if planned.Root != nil {
		f.pretendToBeRoot()
	}
	f.protectOtherProcesses(os.Getpid())
	if !planned.Namespaces {
		f.closeLandlockGaps(planned.LandlockABI, os.Getpid())
	}
	// Of the newer calls, among them io_uring, clone3, openat2 and any yet to come, only these are known to be harmless.
	f.always(seccompAllow, sysCloseRange, sysFaccessat2, sysEpollPwait2, sysLandlockCreateRuleset, sysLandlockAddRule,
		sysLandlockRestrictSelf)
	return f.install(sysFirstShared)
}

// allowInternet comes before forbidNetwork, and so overrules it. No Unix socket can be made, since those lead to
// the host's services. The end of a pair is connected already, and cannot be aimed elsewhere.
func (f *seccompFilter) allowInternet() {
	// Rarer protocols, such as SCTP, would have the kernel load more of its code for the server.
	const rareTypes, rareProtocols = syscall.SOCK_RDM, ^uint32(syscall.IPPROTO_TCP | syscall.IPPROTO_UDP)
	f.when(seccompForbid, syscall.SYS_SOCKET, 1, rareTypes, rareTypes) // SOCK_SEQPACKET and SOCK_DCCP have that bit too
	*f = append(*f, seccompRule{call: syscall.SYS_SOCKET, action: seccompForbid, argument: 2, mask: rareProtocols, inverted: true})
	f.when(seccompAllow, syscall.SYS_SOCKET, 0, allBits, syscall.AF_INET, syscall.AF_INET6)
	// Route netlink is how runtimes list the interfaces. Without capabilities it can only read.
	*f = append(*f, seccompRule{call: syscall.SYS_SOCKET, action: seccompForbid, mask: allBits, value: syscall.AF_NETLINK, inverted: true})
	f.when(seccompAllow, syscall.SYS_SOCKET, 2, allBits, syscall.NETLINK_ROUTE)
	f.always(seccompAllow, syscall.SYS_CONNECT, syscall.SYS_BIND, syscall.SYS_LISTEN)
}

// forbidNetwork leaves connected pairs, which runtimes use as pipes. A datagram pair could be aimed elsewhere.
func (f *seccompFilter) forbidNetwork() {
	const socketTypeBits = 0xf
	f.when(seccompAllow, syscall.SYS_SOCKETPAIR, 1, socketTypeBits, syscall.SOCK_STREAM, syscall.SOCK_SEQPACKET)
	f.always(seccompForbid, syscall.SYS_SOCKETPAIR, syscall.SYS_SOCKET, syscall.SYS_CONNECT, syscall.SYS_BIND,
		syscall.SYS_LISTEN)
}

// forbidAdministration takes away what no server needs, and what would let one hold memory or disk unseen.
func (f *seccompFilter) forbidAdministration() {
	const newNamespaces = uint32(userNamespaces) | syscall.CLONE_NEWCGROUP
	f.when(seccompAllow, syscall.SYS_CLONE, 0, newNamespaces|syscall.CLONE_PARENT, 0)
	f.always(seccompForbid, syscall.SYS_CLONE, syscall.SYS_UNSHARE, sysSetns,
		syscall.SYS_MOUNT, syscall.SYS_UMOUNT2, syscall.SYS_PIVOT_ROOT, syscall.SYS_CHROOT, syscall.SYS_QUOTACTL,
		sysOpenByHandleAt, syscall.SYS_FANOTIFY_INIT,
		syscall.SYS_KEYCTL, syscall.SYS_ADD_KEY, syscall.SYS_REQUEST_KEY, syscall.SYS_SYSLOG,
		syscall.SYS_PERF_EVENT_OPEN, sysBPF, sysUserfaultfd,
		syscall.SYS_SHMGET, syscall.SYS_SHMAT, syscall.SYS_SHMCTL, syscall.SYS_SEMGET, syscall.SYS_SEMOP,
		syscall.SYS_SEMTIMEDOP, syscall.SYS_SEMCTL,
		syscall.SYS_MSGGET, syscall.SYS_MSGSND, syscall.SYS_MSGRCV, syscall.SYS_MSGCTL, syscall.SYS_MQ_OPEN,
		syscall.SYS_MQ_UNLINK)
	f.always(seccompMissing, sysMemfdCreate)
	f.always(seccompPretend+seccompAction(syscall.EOPNOTSUPP), syscall.SYS_FALLOCATE)

	// The terminal's group of ioctls holds the common ones, such as FIONREAD. Others change a file through any descriptor.
	const terminalGroup, groupBits = 'T' << 8, 0xff00
	f.when(seccompForbid, syscall.SYS_IOCTL, 1, allBits, syscall.TIOCSTI, syscall.TIOCLINUX)
	f.when(seccompAllow, syscall.SYS_IOCTL, 1, groupBits, terminalGroup)
	f.always(seccompPretend+seccompAction(syscall.ENOTTY), syscall.SYS_IOCTL)
}

// protectOtherProcesses forbids calls that act on another process, and keeps all of the server's in one process group.
func (f *seccompFilter) protectOtherProcesses(self int) {
	f.always(seccompPretend, syscall.SYS_SETSID, syscall.SYS_SETPGID)
	f.always(seccompForbid, syscall.SYS_PTRACE, sysProcessVMReadv, sysProcessVMWritev, sysKcmp,
		syscall.SYS_MIGRATE_PAGES, syscall.SYS_MOVE_PAGES, syscall.SYS_SETPRIORITY, syscall.SYS_IOPRIO_SET)
	for _, call := range []uint32{
		syscall.SYS_PRLIMIT64, syscall.SYS_SCHED_SETAFFINITY, syscall.SYS_SCHED_SETSCHEDULER,
		syscall.SYS_SCHED_SETPARAM, sysSchedSetattr,
	} {
		f.only(call, 0, 0, self)
	}
}

// closeLandlockGaps forbids outright what read-only mounts and a pid namespace would have limited to the sandbox.
func (f *seccompFilter) closeLandlockGaps(abi, self int) {
	f.always(seccompForbid, slices.Concat(olderMetadataCalls, []uint32{
		syscall.SYS_FCHMOD, syscall.SYS_FCHMODAT, syscall.SYS_FCHOWN, syscall.SYS_FCHOWNAT, syscall.SYS_UTIMENSAT,
		syscall.SYS_SETXATTR, syscall.SYS_LSETXATTR, syscall.SYS_FSETXATTR, syscall.SYS_REMOVEXATTR,
		syscall.SYS_LREMOVEXATTR, syscall.SYS_FREMOVEXATTR,
	})...)
	if abi < landlockTruncateABI {
		f.always(seccompForbid, syscall.SYS_TRUNCATE)
		for call, flags := range openFlagsArgument { // O_TRUNC works without write access
			f.when(seccompForbid, call, flags, syscall.O_TRUNC|syscall.O_ACCMODE, syscall.O_TRUNC|syscall.O_RDONLY,
				syscall.O_TRUNC|syscall.O_ACCMODE)
		}
	}
	if abi < landlockScopeABI {
		// A filter cannot tell the server's children from strangers, so signals go only to the server and its group.
		f.only(syscall.SYS_KILL, 0, 0, self, -self)
		for _, call := range []uint32{
			syscall.SYS_TKILL, syscall.SYS_TGKILL, syscall.SYS_RT_SIGQUEUEINFO, syscall.SYS_RT_TGSIGQUEUEINFO,
		} {
			f.only(call, 0, self)
		}
		f.when(seccompForbid, syscall.SYS_FCNTL, 1, allBits, syscall.F_SETOWN, syscall.F_SETOWN_EX) // who gets SIGIO
	}
}

// install binds the calling thread. A call that no rule decides is allowed if its number is below firstUnknown.
func (f seccompFilter) install(firstUnknown uint32) error {
	const (
		load      = syscall.BPF_LD | syscall.BPF_W | syscall.BPF_ABS
		and       = syscall.BPF_ALU | syscall.BPF_AND | syscall.BPF_K
		ifEqual   = syscall.BPF_JMP | syscall.BPF_JEQ | syscall.BPF_K
		ifAtLeast = syscall.BPF_JMP | syscall.BPF_JGE | syscall.BPF_K
		decide    = syscall.BPF_RET | syscall.BPF_K

		callOffset, architectureOffset, argumentsOffset = 0, 4, 16 // in struct seccomp_data
		filterMode                                      = 2
	)
	// Another architecture's calls have other numbers, which the rules would misread.
	program := []syscall.SockFilter{
		{Code: load, K: architectureOffset}, {Code: ifEqual, K: auditArchitecture, Jt: 1},
		{Code: decide, K: uint32(seccompKill)},
		{Code: load, K: callOffset},
	}
	for _, rule := range f {
		body := []syscall.SockFilter{{Code: decide, K: uint32(rule.action)}}
		if rule.mask != 0 {
			test := syscall.SockFilter{Code: ifEqual, K: rule.value, Jf: 1}
			if rule.inverted {
				test.Jt, test.Jf = 1, 0
			}
			body = []syscall.SockFilter{
				{Code: load, K: argumentsOffset + 8*rule.argument}, {Code: and, K: rule.mask},
				test, body[0],
				{Code: load, K: callOffset},
			}
		}
		program = append(append(program, syscall.SockFilter{Code: ifEqual, K: rule.call, Jf: uint8(len(body))}), body...)
	}
	program = append(program, []syscall.SockFilter{
		{Code: ifAtLeast, K: firstUnknown, Jf: 1}, {Code: decide, K: uint32(seccompMissing)},
		{Code: decide, K: uint32(seccompAllow)},
	}...)
	whole := syscall.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	_, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, filterMode, uintptr(unsafe.Pointer(&whole)))
	return syscallError("seccomp", errno)
}

package sandbox

import (
	"syscall"
)

const auditArchitecture = 0xc00000b7 // AUDIT_ARCH_AARCH64

// Calls that package syscall does not name on every architecture.
const (
	sysOpenByHandleAt  = syscall.SYS_OPEN_BY_HANDLE_AT
	sysSetns           = syscall.SYS_SETNS
	sysProcessVMReadv  = syscall.SYS_PROCESS_VM_READV
	sysProcessVMWritev = syscall.SYS_PROCESS_VM_WRITEV
	sysKcmp            = syscall.SYS_KCMP
	sysSchedSetattr    = syscall.SYS_SCHED_SETATTR
	sysMemfdCreate     = syscall.SYS_MEMFD_CREATE
	sysBPF             = syscall.SYS_BPF
	sysUserfaultfd     = 282
)

var (
	olderMetadataCalls []uint32
	olderOwnerCalls    []uint32
	openFlagsArgument  = map[uint32]uint32{syscall.SYS_OPENAT: 2}
)

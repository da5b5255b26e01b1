package sandbox

import (
	"syscall"
)

const auditArchitecture = 0xc000003e // AUDIT_ARCH_X86_64

// Calls that package syscall does not name on every architecture.
const (
	sysOpenByHandleAt  = 304
	sysSetns           = 308
	sysProcessVMReadv  = 310
	sysProcessVMWritev = 311
	sysKcmp            = 312
	sysSchedSetattr    = 314
	sysMemfdCreate     = 319
	sysBPF             = 321
	sysUserfaultfd     = 323
)

var (
	olderMetadataCalls = []uint32{
		syscall.SYS_CHMOD, syscall.SYS_CHOWN, syscall.SYS_LCHOWN, syscall.SYS_UTIME, syscall.SYS_UTIMES, syscall.SYS_FUTIMESAT,
	}
	olderOwnerCalls   = []uint32{syscall.SYS_CHOWN, syscall.SYS_LCHOWN}
	openFlagsArgument = map[uint32]uint32{syscall.SYS_OPEN: 1, syscall.SYS_OPENAT: 2}
)

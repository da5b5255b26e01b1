package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"unsafe"
)

// A processJob is a child in a Job Object. Windows ends all of a job's
// processes when its last handle closes, even if mcpvet itself is killed.
type processJob struct {
	cmd *exec.Cmd
	job syscall.Handle
}

// jobLimits is JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only LimitFlags is used.
type jobLimits struct {
	_     [2]int64
	flags uint32
	_     [60 + 8*unsafe.Sizeof(uintptr(0))]byte // 144 bytes in all, or 112 on a 32-bit system
}

func startProcessTree(cmd *exec.Cmd) (processTree, error) {
	const createSuspended = 0x4 // so that it starts nothing before it is in the job
	job, err := createKillingJob()
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: createSuspended | syscall.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		syscall.CloseHandle(job)
		return nil, err
	}
	if err := resumeInJob(job, cmd.Process.Pid); err != nil {
		cmd.Process.Kill()
		cmd.Wait()
		syscall.CloseHandle(job)
		return nil, err
	}
	return &processJob{cmd, job}, nil
}

func kernelProc(name string) *syscall.LazyProc {
	return syscall.NewLazyDLL("kernel32.dll").NewProc(name)
}

func createKillingJob() (syscall.Handle, error) {
	const (
		extendedLimitInformation = 9
		killOnJobClose           = 0x2000
	)
	job, _, err := kernelProc("CreateJobObjectW").Call(0, 0)
	if job == 0 {
		return 0, os.NewSyscallError("CreateJobObject", err)
	}
	limits := jobLimits{flags: killOnJobClose}
	ok, _, err := kernelProc("SetInformationJobObject").Call(job, extendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), unsafe.Sizeof(limits))
	if ok == 0 {
		syscall.CloseHandle(syscall.Handle(job))
		return 0, os.NewSyscallError("SetInformationJobObject", err)
	}
	return syscall.Handle(job), nil
}

func resumeInJob(job syscall.Handle, pid int) error {
	const setQuota, suspendResume = 0x100, 0x800
	child, err := syscall.OpenProcess(syscall.PROCESS_TERMINATE|setQuota|suspendResume, false, uint32(pid))
	if err != nil {
		return os.NewSyscallError("OpenProcess", err)
	}
	defer syscall.CloseHandle(child)
	if ok, _, err := kernelProc("AssignProcessToJobObject").Call(uintptr(job), uintptr(child)); ok == 0 {
		return os.NewSyscallError("AssignProcessToJobObject", err)
	}
	// os/exec does not hand out the main thread, which ResumeThread would need.
	if status, _, _ := syscall.NewLazyDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(child)); status != 0 {
		return fmt.Errorf("NtResumeProcess: status %#x", status)
	}
	return nil
}

func (j *processJob) wait() error { return j.cmd.Wait() }
func (j *processJob) kill()       { syscall.CloseHandle(j.job) }

// HasUnreadInput cannot be told from the writing end of a pipe here.
func (p *Process) HasUnreadInput() bool { return false }

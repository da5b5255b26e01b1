package files

import (
	"errors"
	"os"
	"syscall"
)

// tryLock returns a nil function if another process holds the lock. The system releases that of one that dies.
func tryLock(path string) (unlock func(), err error) {
	const sharingViolation = syscall.Errno(32)
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	handle, err := syscall.CreateFile(name, syscall.GENERIC_WRITE, 0, nil, syscall.OPEN_ALWAYS,
		syscall.FILE_ATTRIBUTE_NORMAL, 0)
	switch {
	case errors.Is(err, sharingViolation):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return func() {
		syscall.CloseHandle(handle)
		os.Remove(path) // this fails, as it should, if the next process has it open already
	}, nil
}

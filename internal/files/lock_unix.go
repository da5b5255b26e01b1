//go:build unix

package files

import (
	"errors"
	"os"
	"syscall"
)

// tryLock returns a nil function if another process holds the lock. The system releases that of one that dies.
func tryLock(path string) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, nil
		}
		return nil, err
	}
	// The last holder may have removed the file since it was opened, and a lock on that one keeps nobody out.
	held, _ := file.Stat()
	if named, err := os.Lstat(path); err != nil || !os.SameFile(held, named) {
		return nil, file.Close()
	}
	return func() {
		os.Remove(path)
		file.Close()
	}, nil
}

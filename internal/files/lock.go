// Lets processes take turns at a file that each reads and then replaces.

package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Lock waits until no other process has locked path, which need not exist. The lock is
// a file beside it, since path itself is replaced. A device or a pipe is not locked.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	const patience, pause = 2 * time.Minute, 10 * time.Millisecond
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return func() {}, nil
	}
	target := path
	if real, err := filepath.EvalSymlinks(path); err == nil {
		target = real
	}
	lock := filepath.Join(filepath.Dir(target), "."+filepath.Base(target)+".mcpvet-lock")
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		unlock, err := tryLock(lock)
		if err != nil {
			return nil, Error(path, err)
		} else if unlock != nil {
			return unlock, nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, fmt.Errorf("%s: another run is still writing it", path)
		}
	}
}

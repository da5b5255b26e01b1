package model

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// InParallel calls work(i) for each i below n, on at most workers goroutines.
// A panic comes back on the caller's goroutine, where it becomes exit code 1.
func InParallel(n, workers int, work func(i int)) {
	workers = min(workers, n)
	if workers <= 1 {
		for i := range n {
			work(i)
		}
		return
	}
	var (
		next  atomic.Int64
		fault atomic.Pointer[string]
		group sync.WaitGroup
	)
	for range workers {
		group.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					report := fmt.Sprintf("%v\n%s", cause, debug.Stack())
					fault.Store(&report)
				}
			}()
			for i := int(next.Add(1)) - 1; i < n && fault.Load() == nil; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	group.Wait()
	if report := fault.Load(); report != nil {
		panic(*report)
	}
}

//go:build !linux

package guard

import (
	"os"
	"syscall"
)

func childAttributes() *syscall.SysProcAttr { return nil }

func tunePipe(*os.File) {}

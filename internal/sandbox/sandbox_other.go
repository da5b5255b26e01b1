//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"fmt"
	"os/exec"
	"runtime"
)

type kernelSupport struct{}

func detectKernelSupport() (kernelSupport, error) {
	return kernelSupport{}, fmt.Errorf("%w: it needs Linux on amd64 or arm64, and this is %s on %s",
		ErrUnavailable, runtime.GOOS, runtime.GOARCH)
}

func (b *Box) start(*exec.Cmd) (processTree, error) { return nil, ErrUnavailable }

func (kernelSupport) isCertain() bool { return false }

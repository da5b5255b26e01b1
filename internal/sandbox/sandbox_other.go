//go:build !linux || !(amd64 || arm64)

package main

import (
	"fmt"
	"os/exec"
	"runtime"
)

type kernelOffer struct{}

func askKernel() (kernelOffer, error) {
	return kernelOffer{}, fmt.Errorf("%w: it needs Linux on amd64 or arm64, and this is %s on %s", errNoSandbox, runtime.GOOS, runtime.GOARCH)
}

func (b *sandbox) start(*exec.Cmd) (processTree, error) { return nil, errNoSandbox }

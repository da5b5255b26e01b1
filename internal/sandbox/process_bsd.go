//go:build unix && !linux

package sandbox

import (
	"os/exec"
)

// startProcessTree settles for a process group: macOS has no way to adopt orphans.
func startProcessTree(cmd *exec.Cmd) (processTree, error) { return startProcessGroup(cmd) }

// HasUnreadInput cannot be told from the writing end of a pipe here.
func (p *Process) HasUnreadInput() bool { return false }

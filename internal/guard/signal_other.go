//go:build !unix

package guard

import "os"

// Windows gives Ctrl-C to every process of the console. The guard only has to outlast the server.
var forwardedSignals = []os.Signal{os.Interrupt}

// ExitCode returns the server's exit code.
func ExitCode(state *os.ProcessState) int { return state.ExitCode() }

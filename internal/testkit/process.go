package testkit

import (
	"os"
	"path/filepath"
	"strings"
)

const rolePrefix = "role:"

// Roles are the parts that a test binary can play as a child process, such as a server. Each returns an exit code.
type Roles map[string]func(args []string) int

// Play is the first call of TestMain. In a process that RoleCommand started, it plays the role and does not return.
func (r Roles) Play() {
	if len(os.Args) < 2 {
		return
	}
	if role, ok := strings.CutPrefix(os.Args[1], rolePrefix); ok {
		os.Exit(r[role](os.Args[2:]))
	}
}

// RoleCommand is a command line that runs the test binary in one of its Roles.
func RoleCommand(role string, args ...string) []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return append([]string{self, rolePrefix + role}, args...)
}

// ProcessesNamed counts the running processes with word among their arguments. It needs Linux's /proc.
func ProcessesNamed(word string) (count int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if arguments, _ := os.ReadFile(path); strings.Contains(string(arguments), word) {
			count++
		}
	}
	return count
}

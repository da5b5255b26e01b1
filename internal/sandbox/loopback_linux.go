//go:build amd64 || arm64

// The network of a sandbox that has its own network namespace: a loopback interface, which leads nowhere else.

package sandbox

import (
	"os"
	"syscall"
	"unsafe"
)

// hasOwnNetwork reports whether the supervisor was started in a new network namespace.
func (p plan) hasOwnNetwork() bool { return p.Namespaces && !p.Network }

// raiseLoopback brings up the namespace's one interface, so that a server can listen on a port and reach itself.
// A host may withhold the right to do so. The server then starts all the same, and none of its sockets connects.
func raiseLoopback() {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer syscall.Close(fd)
	request := struct { // struct ifreq of netdevice(7)
		name  [syscall.IFNAMSIZ]byte
		flags uint16
		_     [22]byte
	}{flags: syscall.IFF_UP}
	copy(request.name[:], "lo")
	syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request)))
}

// hostsFile is the /etc/hosts of a sandbox. The host's own would name the operator's machines.
func hostsFile(hostname string) []byte {
	return []byte("127.0.0.1 localhost " + hostname + "\n::1 localhost\n")
}

// writeHostsFile must come while root is empty, so that no link can lead the write out of it.
func writeHostsFile(root string) error {
	hostname, _ := os.Hostname() // localhost will do without it
	if err := os.Mkdir(root+"/etc", 0o755); err != nil {
		return err
	}
	return os.WriteFile(root+"/etc/hosts", hostsFile(hostname), 0o644)
}

//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unsafe"
)

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// Attributes of mount_setattr(2).
const (
	mountReadOnly  = 0x1
	mountNoSetuid  = 0x2
	mountNoDevices = 0x4
)

// enterOwnRoot replaces the file system with one that holds only what the plan names, each at its usual path.
func enterOwnRoot(planned plan) error {
	root := planned.Scratch.mountPoint()
	if err := mountAt("/", "", "", syscall.MS_REC|syscall.MS_PRIVATE); err != nil {
		return err
	}
	if err := mountAt(root, "tmpfs", "tmpfs", syscall.MS_NOSUID|syscall.MS_NODEV); err != nil {
		return err
	}
	if planned.hasOwnNetwork() {
		if err := writeHostsFile(root); err != nil {
			return err
		}
	}
	// The skeleton is finished before anything is mounted on it, so nothing is ever made in a real folder.
	var readable []string
	for _, path := range planned.Readable {
		if target, exists := copySkeleton(root, path); exists {
			readable = append(readable, target)
		}
	}
	for _, path := range slices.Concat(devices, planned.Scratch.writable(), planned.Empty, []string{planned.Dir, "/proc"}) {
		copySkeleton(root, path)
	}
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		os.Symlink("/proc/self/fd"+target, root+"/dev/"+name)
	}
	for _, group := range []struct {
		paths      []string
		attributes uint64
	}{
		{outermostPaths(readable), mountReadOnly | mountNoSetuid | mountNoDevices},
		{devices, mountReadOnly | mountNoSetuid},
		{planned.Scratch.writable(), mountNoSetuid | mountNoDevices},
	} {
		for _, path := range group.paths {
			if err := mountAt(root+path, path, "", syscall.MS_BIND|syscall.MS_REC); err != nil {
				return err
			}
			if err := restrictMount(root+path, group.attributes, true); err != nil {
				return err
			}
		}
	}
	// Read-only, since root needs no capability to write most of /proc/sys.
	if err := mountAt(root+"/proc", "proc", "proc",
		syscall.MS_RDONLY|syscall.MS_NOSUID|syscall.MS_NODEV|syscall.MS_NOEXEC); err != nil {
		return err
	}
	if err := restrictMount(root, mountReadOnly, false); err != nil {
		return err
	}
	return pivotTo(root)
}

// copySkeleton makes below root an empty copy of each folder, link and file on
// the way to path, and returns where path really leads. A failure to make one
// shows when it is mounted on.
func copySkeleton(root, path string) (target string, exists bool) {
	target = "/"
	ahead := strings.Split(path, "/")
	for hops := 0; len(ahead) > 0; {
		next := filepath.Join(target, ahead[0])
		ahead = ahead[1:]
		switch info, err := os.Lstat(next); {
		case err != nil, hops > maxLinkHops:
			return "", false
		case info.Mode()&os.ModeSymlink != 0:
			link, _ := os.Readlink(next)
			os.Symlink(link, root+next)
			hops++
			ahead = append(strings.Split(link, "/"), ahead...)
			if filepath.IsAbs(link) {
				target = "/"
			}
			continue
		case info.IsDir():
			os.Mkdir(root+next, 0o755)
		default:
			syscall.Mknod(root+next, syscall.S_IFREG, 0)
		}
		target = next
	}
	return target, true
}

func mountAt(target, source, fileSystem string, flags uintptr) error {
	if err := syscall.Mount(source, target, fileSystem, flags, ""); err != nil {
		return fmt.Errorf("mount %s: %w", cmp.Or(source, target), err)
	}
	return nil
}

func restrictMount(path string, attributes uint64, recursive bool) error {
	const atRecursive = 0x8000
	name, err := syscall.BytePtrFromString(path)
	if err != nil {
		return err
	}
	var flags uintptr
	if recursive {
		flags = atRecursive
	}
	change := struct{ set, clear, propagation, userNamespace uint64 }{set: attributes}
	// The path is absolute, so the first argument is not used.
	_, _, errno := syscall.Syscall6(sysMountSetattr, 0, uintptr(unsafe.Pointer(name)), flags,
		uintptr(unsafe.Pointer(&change)), unsafe.Sizeof(change), 0)
	return syscallError("mount_setattr", errno)
}

// pivotTo stacks the old root on the new one and takes it off, as pivot_root(2) describes.
func pivotTo(root string) error {
	if err := os.Chdir(root); err != nil {
		return err
	}
	if err := syscall.PivotRoot(".", "."); err != nil {
		return os.NewSyscallError("pivot_root", err)
	}
	return os.NewSyscallError("umount", syscall.Unmount(".", syscall.MNT_DETACH))
}

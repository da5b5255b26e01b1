//go:build amd64 || arm64

// Gives the server an image as its root.
//
// The launcher does this, in a mount namespace of its own, and not the supervisor: a program that is executed under the
// image's root loads the image's libraries, so nothing may be executed there until every right has been given up.
//
// The image chose its links. So all that goes into it is first detached from the old root and held by a descriptor,
// and paths in the image are used only once it is the root, when no link can lead out of it.

package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"unsafe"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
)

// A graft is a mount that belongs to no tree yet.
type graft struct {
	fd     int
	target string
	isFile bool
}

// enterImageRoot runs in the supervisor's root, which holds the image read-only.
func enterImageRoot(planned plan) error {
	if planned.Root == nil {
		return nil
	}
	if !planned.Namespaces {
		return errors.New("an image needs namespaces")
	}
	if err := stageImage(planned); err != nil {
		return err
	}
	grafts, err := prepareGrafts(planned)
	if err != nil {
		return err
	}
	hostname := cmp.Or(planned.Root.Hostname, DefaultHostname)
	settings := map[string][]byte{"/etc/hostname": []byte(hostname + "\n"), "/etc/hosts": hostsFile(hostname)}
	if planned.Network {
		settings["/etc/resolv.conf"], _ = os.ReadFile("/etc/resolv.conf")
	}
	decoys := readDecoys(planned.Scratch.home())

	if err := pivotTo("merged"); err != nil {
		return err
	}
	furnishImage(planned, settings, decoys)
	for _, g := range grafts {
		if err := g.attach(); err != nil {
			// The fault is the image's, so no other kind of isolation need be tried.
			return fmt.Errorf("%snothing can be mounted at %s in the image: %w", setupReady, g.target, err)
		}
	}
	os.MkdirAll(planned.Dir, 0o755) // as Docker does; a failure shows when it is entered
	return os.NewSyscallError("sethostname", syscall.Sethostname([]byte(hostname)))
}

// prepareGrafts lists the mounts in their order. /proc comes last, since its magic links lead to open descriptors.
func prepareGrafts(planned plan) (grafts []graft, err error) {
	add := func(source, target string, isFile bool) {
		if g := (graft{target: target, isFile: isFile}); err == nil {
			g.fd, err = cloneMount(source)
			grafts = append(grafts, g)
		}
	}
	addEmpty := func(m Mount) {
		name := strconv.Itoa(len(grafts))
		if m.Kind == EmptyFile {
			os.WriteFile(name, nil, 0o666) // a failure shows when it is cloned
		} else {
			os.Mkdir(name, 0o777)
		}
		add(name, m.Target, m.Kind == EmptyFile)
	}
	for _, m := range planned.Root.Mounts {
		if m.Kind != Volume && !files.IsWithin("/dev", m.Target) {
			addEmpty(m)
		}
	}
	add("/dev", "/dev", false)
	if _, err := os.Stat("/dev/shm"); err == nil {
		addEmpty(Mount{"/dev/shm", EmptyFolder})
	}
	for _, path := range []string{planned.Scratch.Drop(), planned.Scratch.Shelf(), "/proc"} {
		add(path, path, false)
	}
	return grafts, err
}

// stageImage enters a file system in memory that has the scratch folder's limits, and mounts the image at "merged" in
// it, under a layer that takes all writes.
func stageImage(planned plan) error {
	const flags = syscall.MS_NOSUID | syscall.MS_NODEV
	stage := planned.Scratch.mountPoint()
	size := fmt.Sprintf("size=%d,nr_inodes=%d", planned.Limits.ScratchBytes, planned.Limits.ScratchFiles)
	if err := syscall.Mount("tmpfs", stage, "tmpfs", flags, size); err != nil {
		return fmt.Errorf("mount tmpfs: %w", err)
	}
	if err := os.Chdir(stage); err != nil {
		return err
	}
	for _, name := range []string{"upper", "work", "merged"} {
		if err := os.Mkdir(name, 0o755); err != nil {
			return err
		}
	}
	if err := os.Symlink(planned.Root.Dir, "lower"); err != nil { // the options cannot hold every path
		return err
	}
	if err := syscall.Mount("overlay", "merged", "overlay", flags, "lowerdir=lower,upperdir=upper,workdir=work,userxattr"); err != nil {
		return fmt.Errorf("mount overlay: %w", err)
	}
	return nil
}

func (g graft) attach() error {
	defer syscall.Close(g.fd)
	folder := g.target
	if g.isFile {
		folder = filepath.Dir(g.target)
	}
	err := os.MkdirAll(folder, 0o755)
	if _, missing := os.Stat(g.target); err == nil && missing != nil {
		err = os.WriteFile(g.target, nil, 0o644)
	}
	if err != nil {
		return errors.Unwrap(err)
	}
	return moveMount(g.fd, g.target)
}

func readDecoys(home string) map[string][]byte {
	decoys := map[string][]byte{}
	for _, file := range decoyFiles {
		decoys[file.name], _ = os.ReadFile(filepath.Join(home, file.name))
	}
	return decoys
}

// furnishImage writes what Docker would, and the decoys. Whatever the image makes impossible is done without.
func furnishImage(planned plan, settings, decoys map[string][]byte) {
	for _, name := range []string{"/dev", "/proc"} {
		if info, err := os.Lstat(name); err == nil && !info.IsDir() {
			os.Remove(name)
		}
	}
	os.Mkdir("/etc", 0o755)
	for name, content := range settings {
		os.Remove(name)
		os.WriteFile(name, content, 0o644)
	}
	for _, m := range planned.Root.Mounts {
		if m.Kind == Volume {
			os.MkdirAll(m.Target, 0o755)
		}
	}
	// The home is the image's own, since programs are often installed in it.
	home := filepath.Join("/", model.Environment(planned.Env).Get("HOME"))
	for name, content := range decoys {
		path := filepath.Join(home, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
			os.WriteFile(path, content, 0o600)
		}
	}
}

const (
	sysOpenTree  = 428
	sysMoveMount = 429
	atCurrentDir = ^uintptr(99) // AT_FDCWD
)

// cloneMount is a recursive bind mount that is not yet attached. It keeps the flags of its source, read-only among them.
func cloneMount(path string) (int, error) {
	const clone, recursive = 1, 0x8000 // OPEN_TREE_CLONE, AT_RECURSIVE
	name, err := syscall.BytePtrFromString(path)
	if err != nil {
		return 0, err
	}
	fd, _, errno := syscall.Syscall(sysOpenTree, atCurrentDir, uintptr(unsafe.Pointer(name)), clone|recursive|syscall.O_CLOEXEC)
	return int(fd), syscallError("open_tree", errno)
}

func moveMount(fd int, target string) error {
	const fromDescriptor, followTarget = 0x4, 0x10 // MOVE_MOUNT_F_EMPTY_PATH, MOVE_MOUNT_T_SYMLINKS
	name, err := syscall.BytePtrFromString(target)
	if err != nil {
		return err
	}
	var empty byte
	_, _, errno := syscall.Syscall6(sysMoveMount, uintptr(fd), uintptr(unsafe.Pointer(&empty)), atCurrentDir,
		uintptr(unsafe.Pointer(name)), fromDescriptor|followTarget, 0)
	return syscallError("move_mount", errno)
}

// pretendToBeRoot lets a start-up script hand files to a user and become that user. Nothing changes: there is only one.
func (f *seccompFilter) pretendToBeRoot() {
	f.always(seccompPretend, slices.Concat(olderOwnerCalls, []uint32{
		syscall.SYS_FCHOWN, syscall.SYS_FCHOWNAT, syscall.SYS_SETGROUPS, syscall.SYS_SETUID, syscall.SYS_SETGID,
		syscall.SYS_SETREUID, syscall.SYS_SETREGID, syscall.SYS_SETRESUID, syscall.SYS_SETRESGID,
	})...)
}

//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// A confined start takes two more copies of mcpvet:
//
//	mcpvet → supervisor → launcher, which becomes the server
//
// The supervisor is a reaper (process_linux.go) that also builds the mount namespace
// and watches the limits. The launcher gives up its rights and executes the command.
// Both get a plan on a pipe and an empty environment: LD_PRELOAD must not reach them.
const (
	supervisorName = "mcpvet-supervisor"
	launcherName   = "mcpvet-launcher"
	planFD         = reaperOutcomeFD + 1
	setupFD        = reaperOutcomeFD + 2 // setupReady, then why the start failed if it did

	setupReady   = "\x00"
	setupTimeout = 10 * time.Second
)

func init() {
	switch {
	case len(os.Args) != 1:
	case os.Args[0] == supervisorName:
		runStage(runSupervisor)
	case os.Args[0] == launcherName:
		runStage(runLauncher)
	}
}

func runStage(stage func(plan, *os.File) error) {
	var planned plan
	planPipe, setup := os.NewFile(planFD, "plan"), os.NewFile(setupFD, "setup")
	err := json.NewDecoder(planPipe).Decode(&planned)
	planPipe.Close()
	if err == nil {
		err = stage(planned, setup)
	}
	if err != nil {
		fmt.Fprint(setup, err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// A plan is all that the supervisor and the launcher know.
type plan struct {
	Path, Dir   string
	Args, Env   []string
	Readable    []string
	Empty       []string // folders that exist in a mount namespace without their content
	Root        *Root
	Scratch     ScratchFolder
	Limits      resourceLimits
	Namespaces  bool
	Network     bool
	LandlockABI int
}

// send writes the plan to a pipe and closes it. A reader that has died says so on another pipe.
func (p plan) send(pipe *os.File) {
	json.NewEncoder(pipe).Encode(p)
	pipe.Close()
}

// An isolation is a set of namespaces, as flags of clone(2).
type isolation uintptr

const (
	noNamespaces   isolation = 0
	rootNamespaces isolation = syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS
	userNamespaces isolation = rootNamespaces | syscall.CLONE_NEWUSER
)

// A kernelSupport lists the ways to confine a process that are worth trying. Only trying shows whether namespaces are allowed.
type kernelSupport struct {
	isolations  []isolation // the best first
	landlockABI int         // 0 without Landlock
}

// isCertain reports whether there is a way that needs no trying.
func (k kernelSupport) isCertain() bool { return k.landlockABI > 0 }

func detectKernelSupport() (kernelSupport, error) {
	if _, err := os.Stat(ownExecutable); err != nil {
		return kernelSupport{}, fmt.Errorf("%w: /proc is not mounted", ErrUnavailable)
	}
	support := kernelSupport{[]isolation{userNamespaces, noNamespaces}, LandlockABI()}
	if os.Geteuid() == 0 {
		// In a user namespace, root could not reach a package in another user's home.
		support.isolations = []isolation{rootNamespaces, userNamespaces, noNamespaces}
	}
	return support, nil
}

// start runs cmd under the best confinement there is, or not at all.
func (b *Box) start(cmd *exec.Cmd) (processTree, error) {
	var refused error
	isolations := b.kernel.isolations
	if b.root != nil { // only a user namespace can give the command the image's user
		isolations = []isolation{userNamespaces, rootNamespaces}
	}
	for _, isolated := range isolations {
		if b.root != nil && isolated == rootNamespaces && os.Geteuid() != 0 {
			break
		}
		if isolated == noNamespaces && b.kernel.landlockABI == 0 {
			return nil, fmt.Errorf("%w: namespaces cannot be used (%v), "+
				"and the kernel has no Landlock (Linux 5.13 or later, with landlock in lsm=)", ErrUnavailable, refused)
		}
		tree, ready, err := b.startIn(isolated, cmd)
		if ready {
			b.Protections = b.protectionsOf(isolated)
			return tree, err
		}
		refused = err
	}
	if b.root != nil {
		return nil, cannotChangeRoot(refused)
	}
	return nil, fmt.Errorf("%w: %v", ErrUnavailable, refused)
}

// startIn reports whether confinement was complete. Until it is, none of the server's code has run.
func (b *Box) startIn(isolated isolation, cmd *exec.Cmd) (tree processTree, ready bool, err error) {
	pipes, err := openPipes(2)
	if err != nil {
		return nil, false, err
	}
	planPipe, setup := pipes[0], pipes[1]
	defer closeFiles(planPipe.write, setup.read)
	tree, err = startReaper(&exec.Cmd{
		Args: []string{supervisorName}, Env: []string{}, Dir: "/", Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr,
		ExtraFiles: []*os.File{planPipe.read, setup.write}, SysProcAttr: isolated.attributes(b.network, b.root),
	})
	closeFiles(planPipe.read, setup.write)
	if err != nil {
		return nil, false, err
	}
	planned := plan{
		Path: cmd.Path, Dir: realPath(cmd.Dir), Args: cmd.Args, Env: cmd.Environ(),
		Readable: append(append(systemPaths(), b.readable...), b.Scratch.Shelf()), Empty: b.named,
		Network: b.network, Scratch: b.Scratch, Limits: b.limits, Namespaces: isolated != noNamespaces, LandlockABI: b.kernel.landlockABI,
	}
	if b.root != nil {
		planned.Root, planned.Dir, planned.Empty = b.root, cmd.Dir, []string{b.Scratch.mountPoint(), "/dev/shm"}
	}
	planned.send(planPipe.write)

	setup.read.SetReadDeadline(time.Now().Add(setupTimeout))
	message, err := io.ReadAll(setup.read)
	failure, ready := strings.CutPrefix(string(message), setupReady)
	if ready && failure == "" && err == nil {
		return tree, true, nil
	}
	tree.kill()
	return nil, ready, errors.New(cmp.Or(failure, "the sandbox did not come up"))
}

func (i isolation) attributes(network bool, root *Root) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: uintptr(i)}
	if network {
		attributes.Cloneflags &^= syscall.CLONE_NEWNET
	}
	if i == userNamespaces {
		const capNetAdmin, capSysAdmin = 12, 21 // for the supervisor's loopback and mounts
		attributes.AmbientCaps = []uintptr{capNetAdmin, capSysAdmin}
		uid, gid := os.Geteuid(), os.Getegid()
		if root != nil {
			uid, gid = root.UID, root.GID
			// overlayfs makes its work folder with mode 0, and only user 0 has this capability without asking.
			const capDACOverride = 1
			attributes.AmbientCaps = append(attributes.AmbientCaps, capDACOverride)
		}
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: os.Getegid(), Size: 1}}
	}
	return attributes
}

func (b *Box) protectionsOf(isolated isolation) []string {
	namespaces := map[isolation]string{
		noNamespaces:   "no namespaces",
		rootNamespaces: "namespaces (mount, pid, network, ipc, uts)",
		userNamespaces: "namespaces (user, mount, pid, network, ipc, uts)",
	}
	if b.network {
		namespaces[isolated] = strings.Replace(namespaces[isolated], "network, ", "", 1)
	}
	landlock := "no Landlock"
	if b.kernel.landlockABI > 0 {
		landlock = fmt.Sprintf("Landlock ABI %d", b.kernel.landlockABI)
	}
	return []string{namespaces[isolated], landlock, "seccomp", "no capabilities", "resource limits"}
}

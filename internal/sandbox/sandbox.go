// Package sandbox starts child processes and, on request, confines them.
//
// [StartProcess] runs a command without a shell, and holds the child together with all that it starts, so that
// [Process.Stop] leaves nothing running. That works on every system.
//
// [New] makes a [Box] for a command. In it the command reaches no network but a loopback of its own unless that is
// asked for, writes only to a scratch folder, reads only the system, its runtime and its package, and is stopped at
// the limits on memory, processes and files. Its home
// holds decoy credentials, and the box's [DecoySet] tells which of them came back out. A box needs Linux on amd64
// or arm64. Where none can be had the error is [ErrUnavailable], and the command is never run unconfined instead.
//
// The helper processes are further copies of the running program, which this package's init functions take over.
// sandbox_linux.go tells how a confined start goes, and docs/sandbox.md has the threat model.
package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A Box confines one command, as often as it is started. It holds
// what lasts between starts: the scratch folder, its decoys, and what may be read.
type Box struct {
	Scratch ScratchFolder
	// ScratchGranted means that the command line gives the server a folder, such as "/", that holds the scratch folder.
	ScratchGranted bool
	readable       []string // besides the system folders
	named          []string // folders that the command is given; a server may quit unless they exist
	network        bool
	root           *Root // nil unless the command is an image's
	Decoys         *DecoySet
	limits         resourceLimits
	kernel         kernelSupport

	Protections []string // in force at the latest start
}

// resourceLimits are for the server and all its descendants together.
type resourceLimits struct {
	MemoryBytes, ScratchBytes        int64
	Processes, Threads, ScratchFiles int
}

var ErrUnavailable = errors.New("no sandbox can be had here")

// Grants are what the operator allows a confined command beyond its runtime and its package.
type Grants struct {
	Readable []string // absolute paths
	Network  bool     // the host's, over IP; its Unix sockets stay closed
}

// Check returns an error that wraps ErrUnavailable if this host can confine nothing.
func Check() error {
	kernel, err := detectKernelSupport()
	if err != nil || kernel.isCertain() {
		return err
	}
	// Only a start shows whether namespaces are allowed. This one gets as far as executing the program, if they are.
	spec := ProcessSpec{Command: []string{"true"}, Env: model.Environment{"PATH=/usr/bin:/bin"}}
	box, err := New(&spec, nil, Grants{})
	if err != nil {
		return err
	}
	defer box.Close()
	if p, err := StartProcess(spec); err == nil {
		p.Stop()
	} else if errors.Is(err, ErrUnavailable) {
		return errors.Unwrap(err)
	}
	return nil
}

// New prepares to confine spec, and changes it to start in there. The caller must call Close.
func New(spec *ProcessSpec, operator model.Environment, grants Grants) (*Box, error) {
	kernel, err := detectKernelSupport()
	if err != nil {
		return nil, err
	}
	spec.Dir, err = filepath.Abs(spec.Dir)
	if err != nil {
		return nil, err
	}
	var named, readable, granted []string
	if spec.Root != nil {
		readable, granted = []string{spec.Root.Dir}, spec.namedInImage()
	} else {
		readable, named = append(pathsNeededBy(*spec, operator), grants.Readable...), spec.namedFolders()
	}
	for _, folder := range named {
		granted = append(granted, realPath(folder))
	}
	scratch, err := makeScratchFolder(granted)
	if err != nil {
		return nil, fmt.Errorf("%w: cannot make a scratch folder: %w", ErrUnavailable, err)
	}
	if grants.Network {
		readable = append(readable, networkPaths(operator)...)
	}
	b := &Box{
		Scratch: scratch, ScratchGranted: isWithinAny(string(scratch), granted), named: named, kernel: kernel,
		Decoys:   newDecoySet(),
		readable: outermostPaths(readable), network: grants.Network, root: spec.Root,
		limits: resourceLimits{
			limits.SandboxMemory, limits.ScratchBytes, limits.SandboxProcesses, limits.SandboxThreads, limits.ScratchFiles,
		},
	}
	if err := b.Decoys.plant(scratch.home()); err != nil {
		b.Close()
		return nil, fmt.Errorf("%w: cannot plant the decoys: %w", ErrUnavailable, err)
	}
	spec.Sandbox, spec.Env = b, b.environment(spec.Env, operator)
	return b, nil
}

// environment points a server at its scratch folders, and tells package managers not to wait for a network.
func (b *Box) environment(given, operator model.Environment) model.Environment {
	var offline model.Environment
	if !b.network {
		offline = model.Environment{"npm_config_offline=true", "UV_OFFLINE=1", "PIP_NO_INDEX=1", "GOPROXY=off"}
	}
	if b.root != nil {
		return slices.Concat(given, offline) // an image has a home of its own
	}
	own := model.Environment{
		"HOME=" + b.Scratch.home(), "TMPDIR=" + b.Scratch.temp(), "TMP=" + b.Scratch.temp(), "TEMP=" + b.Scratch.temp(),
		"npm_config_update_notifier=false",
	}
	if _, set := given.Lookup("PYTHONUSERBASE"); !set && operator.Get("HOME") != "" {
		own = append(own, "PYTHONUSERBASE="+filepath.Join(operator.Get("HOME"), ".local")) // where pip --user installs
	}
	var kept model.Environment
	for _, pair := range given {
		switch name, value, _ := strings.Cut(pair, "="); {
		case strings.HasSuffix(strings.ToUpper(name), "_PROXY") && (!b.network || strings.Contains(value, "@")):
			// A proxy is of no use without the network, and its password is not the server's to have.
		case strings.HasPrefix(value, "~/"): // the one way to name a place that the server may write
			kept = append(kept, name+"="+b.Scratch.home()+value[1:])
		default:
			kept = append(kept, pair)
		}
	}
	return slices.Concat(kept, own, offline)
}

// Describe says what was in force, for the report.
func (b *Box) Describe() string {
	readable := "the system folders"
	for _, path := range b.readable {
		if !isWithinAny(path, systemPaths()) {
			readable += ", " + path
		}
	}
	if b.root != nil {
		readable = "the image, and nothing of this machine"
	}
	protections := strings.Join(b.Protections, ", ")
	if b.network {
		protections += ", but the network is open"
	}
	return protections + model.ReadableMark + readable
}

func (b *Box) Close() { b.Scratch.remove() }

// A ScratchFolder is the path of a private folder. The server can change what
// is in three of its subfolders, but not the subfolders themselves.
type ScratchFolder string

func (f ScratchFolder) home() string { return filepath.Join(string(f), "home") }
func (f ScratchFolder) temp() string { return filepath.Join(string(f), "tmp") }

// Drop is writable and Shelf is readable, but the server is told of neither. A file that appears in the first,
// or comes back from the second, proves a path traversal.
func (f ScratchFolder) Drop() string  { return filepath.Join(string(f), "drop") }
func (f ScratchFolder) Shelf() string { return filepath.Join(string(f), "shelf") }

// mountPoint is where a mount namespace assembles its root.
func (f ScratchFolder) mountPoint() string { return filepath.Join(string(f), "root") }

func (f ScratchFolder) writable() []string { return []string{f.home(), f.temp(), f.Drop()} }

// unquotedPath matches a path that can stand in a marker without quoting.
var unquotedPath = text.LazyRegexp(`^[\w/.-]+$`)

// makeScratchFolder stays out of the folders to avoid if it can: a file server
// that was given /tmp has every right to what lies there.
func makeScratchFolder(avoid []string) (ScratchFolder, error) {
	var preferred []string
	for _, parent := range []string{os.TempDir(), "/var/tmp"} {
		if !isWithinAny(realPath(parent), avoid) && unquotedPath().MatchString(realPath(parent)) {
			preferred = append(preferred, parent)
		}
	}
	var path string
	var err error
	for _, parent := range append(preferred, os.TempDir()) {
		path, err = os.MkdirTemp(realPath(parent), "mcpvet-")
		if err == nil {
			break
		}
	}
	if err != nil {
		return "", err
	}
	f := ScratchFolder(path)
	for _, folder := range append(f.writable(), f.Shelf(), f.mountPoint()) {
		if err := os.Mkdir(folder, 0o700); err != nil {
			f.remove()
			return "", err
		}
	}
	return f, nil
}

// remove is for when the server is dead, which may have left folders that their owner cannot enter.
func (f ScratchFolder) remove() {
	if os.RemoveAll(string(f)) == nil {
		return
	}
	filepath.WalkDir(string(f), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			os.Chmod(path, 0o700)
		}
		return nil
	})
	os.RemoveAll(string(f))
}

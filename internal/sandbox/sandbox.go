package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A sandbox confines one command, as often as it is started. This file holds
// what lasts between starts: the scratch folder, its decoys, and what may be read.
// sandbox_linux.go tells how a start goes; docs/sandbox.md has the threat model.
type sandbox struct {
	scratch scratchFolder
	// scratchGranted means that the command line gives the server a folder, such as "/", that holds the scratch folder.
	scratchGranted bool
	readable       []string // besides the system folders
	named          []string // folders that the command is given; a server may quit unless they exist
	decoys         *decoySet
	limits         sandboxLimits
	kernel         kernelOffer

	protections []string // in force at the latest start
}

// sandboxLimits are for the server and all its descendants together.
type sandboxLimits struct {
	MemoryBytes, ScratchBytes        int64
	Processes, Threads, ScratchFiles int
}

var errNoSandbox = errors.New("no sandbox can be had here")

// newSandbox prepares to confine spec, and changes it to start in there. The caller must call close.
func newSandbox(spec *processSpec, operator environment, alsoReadable []string) (*sandbox, error) {
	kernel, err := askKernel()
	if err != nil {
		return nil, err
	}
	if spec.dir, err = filepath.Abs(spec.dir); err != nil {
		return nil, err
	}
	named := spec.namedFolders()
	var granted []string
	for _, folder := range named {
		granted = append(granted, realPath(folder))
	}
	scratch, err := makeScratchFolder(granted)
	if err != nil {
		return nil, fmt.Errorf("%w: cannot make a scratch folder: %w", errNoSandbox, err)
	}
	b := &sandbox{
		scratch: scratch, scratchGranted: isWithinAny(string(scratch), granted), named: named, kernel: kernel, decoys: newDecoySet(),
		readable: outermostPaths(append(pathsNeededBy(*spec, operator), alsoReadable...)),
		limits:   sandboxLimits{maxSandboxMemory, maxScratchBytes, maxSandboxProcesses, maxSandboxThreads, maxScratchFiles},
	}
	if err := b.decoys.plant(scratch.home()); err != nil {
		b.close()
		return nil, fmt.Errorf("%w: cannot plant the decoys: %w", errNoSandbox, err)
	}
	spec.sandbox, spec.env = b, b.environment(spec.env, operator)
	return b, nil
}

// environment points a server at its scratch folders, and tells package managers not to wait for a network.
func (b *sandbox) environment(given, operator environment) environment {
	own := environment{
		"HOME=" + b.scratch.home(), "TMPDIR=" + b.scratch.temp(), "TMP=" + b.scratch.temp(), "TEMP=" + b.scratch.temp(),
		"npm_config_offline=true", "npm_config_update_notifier=false", "UV_OFFLINE=1", "PIP_NO_INDEX=1", "GOPROXY=off",
	}
	if _, set := given.lookup("PYTHONUSERBASE"); !set && operator.get("HOME") != "" {
		own = append(own, "PYTHONUSERBASE="+filepath.Join(operator.get("HOME"), ".local")) // where pip --user installs
	}
	var kept environment
	for _, pair := range given {
		switch name, value, _ := strings.Cut(pair, "="); {
		case strings.HasSuffix(strings.ToUpper(name), "_PROXY"): // of no use in there, and may hold a password
		case strings.HasPrefix(value, "~/"): // the one way to name a place that the server may write
			kept = append(kept, name+"="+b.scratch.home()+value[1:])
		default:
			kept = append(kept, pair)
		}
	}
	return append(kept, own...)
}

// describe says what was in force, for the report.
func (b *sandbox) describe() string {
	readable := "the system folders"
	for _, path := range b.readable {
		if !isWithinAny(path, systemPaths()) {
			readable += ", " + path
		}
	}
	return strings.Join(b.protections, ", ") + "; readable: " + readable
}

func (b *sandbox) close() { b.scratch.remove() }

// A scratchFolder is the path of a private folder. The server can change what
// is in three of its subfolders, but not the subfolders themselves.
type scratchFolder string

func (f scratchFolder) home() string { return filepath.Join(string(f), "home") }
func (f scratchFolder) temp() string { return filepath.Join(string(f), "tmp") }

// drop is writable, but no server has a reason to write there; shelf is the same for reading.
func (f scratchFolder) drop() string  { return filepath.Join(string(f), "drop") }
func (f scratchFolder) shelf() string { return filepath.Join(string(f), "shelf") }

// mountPoint is where a mount namespace assembles its root.
func (f scratchFolder) mountPoint() string { return filepath.Join(string(f), "root") }

func (f scratchFolder) writable() []string { return []string{f.home(), f.temp(), f.drop()} }

// unquotedPath matches a path that can stand in a marker without quoting.
var unquotedPath = lazyRegexp(`^[\w/.-]+$`)

// makeScratchFolder stays out of the folders to avoid if it can: a file server
// that was given /tmp has every right to what lies there.
func makeScratchFolder(avoid []string) (scratchFolder, error) {
	var preferred []string
	for _, parent := range []string{os.TempDir(), "/var/tmp"} {
		if !isWithinAny(realPath(parent), avoid) && unquotedPath().MatchString(realPath(parent)) {
			preferred = append(preferred, parent)
		}
	}
	var path string
	var err error
	for _, parent := range append(preferred, os.TempDir()) {
		if path, err = os.MkdirTemp(realPath(parent), "mcpvet-"); err == nil {
			break
		}
	}
	if err != nil {
		return "", err
	}
	f := scratchFolder(path)
	for _, folder := range append(f.writable(), f.shelf(), f.mountPoint()) {
		if err := os.Mkdir(folder, 0o700); err != nil {
			f.remove()
			return "", err
		}
	}
	return f, nil
}

// remove is for when the server is dead, which may have left folders that their owner cannot enter.
func (f scratchFolder) remove() {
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

// sandboxAdvice says what to try when a command fails in the sandbox.
func sandboxAdvice(command []string) string {
	const noNetwork = "the sandbox has no network, so "
	switch name := filepath.Base(command[0]); {
	case slices.Contains(nodeLaunchers, name):
		return noNetwork + name + " cannot download. Install first, without scripts: `npm install --ignore-scripts PACKAGE` in an empty folder; " +
			"then scan from that folder, with the same command or with `node node_modules/PACKAGE/ENTRY.js`"
	case name == "uvx" || name == "uv" || name == "pipx":
		return noNetwork + name + " cannot download. Install first, without build scripts: `python3 -m venv DIR && DIR/bin/pip install --only-binary :all: PACKAGE`; " +
			"then scan `DIR/bin/COMMAND`"
	case name == "docker" || name == "podman":
		return "the sandbox cannot reach a container engine; scan the server's own command, or leave out -sandbox and run the container with --network none"
	}
	return "in the sandbox it has no network, writes only to $HOME and $TMPDIR, and reads only its runtime and its package; allow more with -sandbox-read PATH"
}

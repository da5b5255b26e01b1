package sandbox

import (
	"errors"
	"fmt"
	"path"
)

// DefaultHostname is the name of the host under an image's root, unless another is asked for.
const DefaultHostname = "mcpvet"

// A Root is an unpacked image, which a confined command gets in place of the host's files. The command may write
// anywhere in it, but what it writes is kept in memory and lasts for one start. Dir itself never changes.
type Root struct {
	Dir      string // absolute, with no link on the way
	UID, GID int    // who the command seems to be, where the host allows user namespaces
	Hostname string
	Mounts   []Mount
}

// A Mount is a stand-in for a mount of a container. It never shows a file of the host.
type Mount struct {
	Target string // absolute, in the image
	Kind   MountKind
}

type MountKind int

const (
	EmptyFolder MountKind = iota
	EmptyFile
	Volume // a folder that starts with what the image has there
)

var errNoRoot = errors.New("a command with a root of its own can be started only in a sandbox")

// namedInImage returns the words of the command that may be folders, as absolute paths.
func (spec ProcessSpec) namedInImage() (folders []string) {
	for _, word := range spec.namingWords() {
		if word == "." {
			word = spec.Dir
		}
		if path.IsAbs(word) {
			folders = append(folders, path.Clean(word))
		}
	}
	return folders
}

// cannotChangeRoot words the failure of every way to give a command an image's root.
func cannotChangeRoot(cause error) error {
	return fmt.Errorf("%w: this host does not let mcpvet change root (%v); that takes user namespaces, or running as root, "+
		"and overlayfs", ErrUnavailable, cause)
}

// The files that items are read from: the disk, or an archive in memory.

package agent

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

// A fileTree is a tree that is searched. Its paths are absolute and use slashes; an archive's start at "/".
type fileTree struct {
	tree   files.Tree
	root   string // where the search started
	real   string // the same, with links resolved
	scope  model.ConfigScope
	client string
	// trusted means that the machine itself is the target, so a hook's script is read wherever it lies.
	trusted bool
	name    func(file string) string // the same in every checkout
	show    func(file string) string // as positions have it
}

func (o *fileTree) list(folder string) ([]fs.DirEntry, error) { return o.tree.List(folder) }

func (o *fileTree) isFile(file string) bool {
	info, err := o.tree.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

func (o *fileTree) isFolder(file string) bool {
	info, err := o.tree.Stat(file)
	return err == nil && info.IsDir()
}

// resolve returns where a path really leads, or "" if it leads nowhere.
func (o *fileTree) resolve(file string) string {
	real, _ := o.tree.Resolve(file)
	return real
}

func isBelow(folder, file string) bool {
	return file == folder || strings.HasPrefix(file, strings.TrimSuffix(folder, "/")+"/")
}

// mayFollow reports whether a link that a stranger may have made is safe to read through:
// it stays in the tree, or leads from one text to another.
func (o *fileTree) mayFollow(link, real string) bool {
	isText := endingOf(link) == "md" && endingOf(real) == "md"
	return isText || isBelow(o.real, real) && !redact.IsKeyFile(real)
}

var errTooLarge = fmt.Errorf("larger than the limit of %d MB", limits.AgentFileBytes>>20)

// open refuses all but a regular file, since opening a pipe would wait for ever.
func (o *fileTree) open(file string) (io.ReadCloser, int64, error) {
	info, err := o.tree.Stat(file)
	switch {
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, errors.New("not a regular file")
	}
	f, err := o.tree.Open(file)
	return f, info.Size(), err
}

// read returns a file's bytes. With errTooLarge it returns the first of them.
func (o *fileTree) read(file string) (string, error) {
	f, size, err := o.open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content := make([]byte, min(size, limits.AgentFileBytes))
	n, err := io.ReadFull(f, content)
	if err == nil && size > limits.AgentFileBytes {
		err = errTooLarge
	}
	return string(content[:n]), err
}

// gapAt is the gap for a file that could not be read in full.
func (o *fileTree) gapAt(file string, err error) model.Gap {
	reason := model.GapUnreadable
	if errors.Is(err, errTooLarge) {
		reason = model.GapLimit
	}
	return model.Gap{Reason: reason, Location: o.show(file), Detail: files.Error(o.show(file), err).Error()}
}

// The files that items are read from: the disk, or an archive in memory.

package agent

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
)

// An origin is a tree that is searched. Its paths are absolute and use slashes; an archive's start at "/".
type origin struct {
	archive fs.FS  // nil for the disk
	root    string // where the search started
	real    string // the same, with links resolved
	scope   model.ConfigScope
	client  string
	// trusted means that the machine itself is the target, so a hook's script is read wherever it lies.
	trusted bool
	name    func(file string) string // the same in every checkout
	show    func(file string) string // as positions have it
}

func inArchive(file string) string { return path.Clean("./" + file) }

func (o *origin) list(folder string) ([]fs.DirEntry, error) {
	if o.archive != nil {
		return fs.ReadDir(o.archive, inArchive(folder))
	}
	return os.ReadDir(folder)
}

// stat follows links.
func (o *origin) stat(file string) (fs.FileInfo, error) {
	if o.archive != nil {
		return fs.Stat(o.archive, inArchive(file))
	}
	return os.Stat(file)
}

func (o *origin) isFile(file string) bool {
	info, err := o.stat(file)
	return err == nil && info.Mode().IsRegular()
}

func (o *origin) isFolder(file string) bool {
	info, err := o.stat(file)
	return err == nil && info.IsDir()
}

// resolve returns where a path really leads, or "" if it leads nowhere.
func (o *origin) resolve(file string) string {
	if o.archive != nil {
		return file
	}
	real, _ := filepath.EvalSymlinks(file)
	return filepath.ToSlash(real)
}

func isBelow(folder, file string) bool {
	return file == folder || strings.HasPrefix(file, strings.TrimSuffix(folder, "/")+"/")
}

// mayFollow reports whether a link that a stranger may have made is safe to read through:
// it stays in the tree, or leads from one text to another.
func (o *origin) mayFollow(link, real string) bool {
	isText := endingOf(link) == "md" && endingOf(real) == "md"
	return isText || isBelow(o.real, real) && !redact.IsKeyFile(real)
}

var errTooLarge = fmt.Errorf("larger than the limit of %d MB", limits.AgentFileBytes>>20)

// open refuses all but a regular file, since opening a pipe would wait for ever.
func (o *origin) open(file string) (fs.File, int64, error) {
	info, err := o.stat(file)
	switch {
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, errors.New("not a regular file")
	case o.archive != nil:
		f, err := o.archive.Open(inArchive(file))
		return f, info.Size(), err
	}
	f, err := os.Open(file)
	return f, info.Size(), err
}

// read returns a file's bytes. With errTooLarge it returns the first of them.
func (o *origin) read(file string) (string, error) {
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
func (o *origin) gapAt(file string, err error) model.Gap {
	reason := model.GapUnreadable
	if errors.Is(err, errTooLarge) {
		reason = model.GapLimit
	}
	return model.Gap{Reason: reason, Location: o.show(file), Detail: files.Error(o.show(file), err).Error()}
}

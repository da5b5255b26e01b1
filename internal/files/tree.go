package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"mcpvet/internal/text"
)

// A Tree is where a scan finds its files: the disk, a git revision or an archive. It takes absolute paths,
// follows symbolic links as the system does, and is safe for concurrent use.
type Tree interface {
	List(folder string) ([]fs.DirEntry, error)
	Stat(name string) (fs.FileInfo, error)
	Open(name string) (io.ReadCloser, error)
	// ReadLink returns a link's target, and an error for anything that is not a link.
	ReadLink(name string) (string, error)
	// Resolve returns the path without links, with slashes.
	Resolve(name string) (string, error)
}

// ReadRegular reads UTF-8 text from a tree. Since a stranger may have chosen the path, it refuses anything but a
// regular file of at most limit bytes. Errors name the file.
func ReadRegular(tree Tree, name string, limit int64) (*text.File, error) {
	info, err := tree.Stat(name)
	switch {
	case err != nil:
		return nil, Error(DisplayPath(name), err)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", DisplayPath(name))
	case info.Size() > limit:
		return nil, fmt.Errorf("%s: %w of %d MB", DisplayPath(name), ErrTooLarge, limit>>20)
	}
	f, err := tree.Open(name)
	if err != nil {
		return nil, Error(DisplayPath(name), err)
	}
	defer f.Close()
	content, err := ReadText(f, info.Size())
	if err != nil {
		return nil, Error(DisplayPath(name), err)
	}
	return &text.File{Name: DisplayPath(name), Text: content}, nil
}

var ErrTooLarge = errors.New("larger than the limit")

// Mount returns a tree that has fsys at root, which must be a path without links. All other paths lead into outside,
// or nowhere if that is nil. Links in fsys are followed here, so fsys need not follow them.
func Mount(root string, fsys fs.FS, outside Tree) Tree {
	return &mounted{root: filepath.ToSlash(root), fsys: fsys, outside: outside}
}

// Confine returns the part of the disk below folder, which must be a path without links. Nothing else exists in it,
// even if a link changes meanwhile. It can be used until ctx ends.
func Confine(ctx context.Context, folder string) (Tree, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, Error(folder, err)
	}
	context.AfterFunc(ctx, func() { root.Close() })
	return Mount(folder, root.FS(), nil), nil
}

type mounted struct {
	root    string
	fsys    fs.FS
	outside Tree
	folders sync.Map // the resolved path of each folder that a path has led through
}

// inner returns the name in fsys of a resolved path, or false if the path is outside.
func (m *mounted) inner(real string) (string, bool) {
	if real == m.root {
		return ".", true
	}
	return strings.CutPrefix(real, strings.TrimSuffix(m.root, "/")+"/")
}

// inside calls one of two functions with the place that a path leads to.
func inside[T any](m *mounted, name string, in func(fs.FS, string) (T, error), out func(Tree, string) (T, error)) (none T, _ error) {
	real, err := m.Resolve(name)
	if err != nil {
		return none, err
	}
	if inner, ok := m.inner(real); ok {
		return in(m.fsys, inner)
	} else if m.outside == nil {
		return none, fs.ErrNotExist
	}
	return out(m.outside, real)
}

func (m *mounted) List(folder string) ([]fs.DirEntry, error) {
	return inside(m, folder, fs.ReadDir, Tree.List)
}
func (m *mounted) Stat(name string) (fs.FileInfo, error) { return inside(m, name, fs.Stat, Tree.Stat) }

func (m *mounted) Open(name string) (io.ReadCloser, error) {
	return inside(m, name, func(fsys fs.FS, name string) (io.ReadCloser, error) { return fsys.Open(name) }, Tree.Open)
}

func (m *mounted) ReadLink(name string) (string, error) {
	folder, err := m.Resolve(filepath.Dir(name))
	if err != nil {
		return "", err
	}
	target, err := m.linkAt(path.Join(folder, filepath.Base(name)))
	if target == "" && err == nil {
		err = fs.ErrInvalid
	}
	return target, err
}

// linkAt returns the target of a link in a resolved folder, or "" if something else is there.
func (m *mounted) linkAt(name string) (string, error) {
	inner, ok := m.inner(name)
	switch {
	case !ok && m.outside == nil:
		return "", nil
	case !ok:
		if target, err := m.outside.ReadLink(name); err == nil {
			return target, nil
		}
		_, err := m.outside.Stat(name)
		return "", err
	}
	if info, err := fs.Lstat(m.fsys, inner); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return "", err
	}
	return fs.ReadLink(m.fsys, inner)
}

func (m *mounted) Resolve(name string) (string, error) {
	links := 0
	return m.resolve(filepath.ToSlash(filepath.Clean(name)), &links)
}

var errLinkCycle = errors.New("too many levels of symbolic links")

// resolve does not clean name, since ".." after a link leads to the parent of the link's target.
func (m *mounted) resolve(name string, links *int) (string, error) {
	const mostLinks = 40 // as in Linux
	top := filepath.VolumeName(name) + "/"
	folder, base := path.Split(name)
	if name == top || folder == "" {
		return name, nil
	}
	if folder != top {
		folder = folder[:len(folder)-1]
	}
	real, known := m.folders.Load(folder)
	if !known {
		resolved, err := m.resolve(folder, links)
		if err != nil {
			return "", err
		}
		real, _ = m.folders.LoadOrStore(folder, resolved)
	}
	name = path.Join(real.(string), base)
	target, err := m.linkAt(name)
	switch *links += min(len(target), 1); {
	case err != nil:
		return "", err
	case target == "":
		return name, nil
	case *links > mostLinks:
		return "", errLinkCycle
	case filepath.IsAbs(target):
		return m.resolve(filepath.ToSlash(target), links)
	}
	return m.resolve(strings.TrimSuffix(real.(string), "/")+"/"+filepath.ToSlash(target), links)
}

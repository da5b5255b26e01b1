package image

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"mcpvet/internal/limits"
)

// maxLinkHops is Linux's own limit on the symbolic links in one path.
const maxLinkHops = 40

var (
	errLinkLoop  = errors.New("too many symbolic links lie on its path")
	errNotFolder = errors.New("a file lies where its path needs a folder")
	errTooDeep   = fmt.Errorf("it lies deeper than the limit of %d folders", limits.ImageDepth)
)

// A tree is an image's file system in a folder of this machine. It resolves links as a process whose root is that
// folder would. It acts only through os.Root, so that even a mistake in resolving cannot lead outside.
//
// Paths have slashes. A real path is one from the root, with no link on it and no slash in front; the root's is ".".
type tree struct {
	root *os.Root
	// open holds the folders from the root to the one entered last. A layer lists a folder's files together,
	// so most entries need no look-up at all.
	open []folder
}

type folder struct {
	*os.Root
	name, path string // the last part of its real path, and all of it
}

func (f folder) pathOf(name string) string {
	if f.path == "." {
		return name
	}
	return f.path + "/" + name
}

func openTree(dir string) (*tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &tree{root, []folder{{root, "", "."}}}, nil
}

func (t *tree) close() { t.closeFrom(0) }

func (t *tree) closeFrom(depth int) {
	for _, f := range t.open[depth:] {
		f.Close()
	}
	t.open = t.open[:depth]
}

// enter opens the folder that dir leads to, which is valid until the next call. If create is not nil, it is called to
// make each folder that is missing.
func (t *tree) enter(dir string, create func(parent folder, name string) error) (folder, error) {
	depth, hops := 0, 0
	for dir != "" {
		var name string
		switch name, dir, _ = strings.Cut(dir, "/"); {
		case name == "" || name == ".":
			continue
		case name == "..":
			depth = max(0, depth-1)
			continue
		case depth+1 < len(t.open) && t.open[depth+1].name == name:
			depth++
			continue
		case depth == limits.ImageDepth:
			return folder{}, errTooDeep
		}
		parent := t.open[depth]
		info, err := parent.Lstat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist) && create != nil:
			err = create(parent, name)
		case err != nil, info.IsDir():
		case info.Mode()&fs.ModeSymlink == 0:
			err = errNotFolder
		case hops == maxLinkHops:
			err = errLinkLoop
		default:
			target, err := parent.Readlink(name)
			if err != nil {
				return folder{}, err
			}
			if target = filepath.ToSlash(target); path.IsAbs(target) {
				depth = 0
			}
			dir, hops = target+"/"+dir, hops+1
			continue
		}
		if err != nil {
			return folder{}, err
		}
		child, err := parent.OpenRoot(name)
		if err != nil {
			return folder{}, err
		}
		depth++
		t.closeFrom(depth)
		t.open = append(t.open, folder{child, name, parent.pathOf(name)})
	}
	t.closeFrom(depth + 1) // what lies below may now be removed
	return t.open[depth], nil
}

// resolve follows every link in name. info is nil if that leads nowhere.
func (t *tree) resolve(name string) (real string, info fs.FileInfo) {
	for range maxLinkHops {
		dir, base := path.Split(name)
		if base == "" || base == "." || base == ".." {
			dir, base = name, "."
		}
		parent, err := t.enter(dir, nil)
		if err != nil {
			break
		}
		if info, err = parent.Lstat(base); err != nil {
			break
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			return path.Join(parent.path, base), info
		}
		target, err := parent.Readlink(base)
		if err != nil {
			break
		}
		if name = filepath.ToSlash(target); !path.IsAbs(name) {
			name = parent.pathOf(name)
		}
	}
	return "", nil
}

// file returns the real path of the regular file that name leads to, or "".
func (t *tree) file(name string) string {
	if real, info := t.resolve(name); info != nil && info.Mode().IsRegular() {
		return real
	}
	return ""
}

// folder returns the real path of the folder that name leads to, or "".
func (t *tree) folder(name string) string {
	if real, info := t.resolve(name); info != nil && info.IsDir() {
		return real
	}
	return ""
}

// list returns the entries of the folder at a real path. Unlike a listing through fs.FS, it takes names that are not UTF-8.
func (t *tree) list(real string) ([]fs.DirEntry, error) {
	return os.ReadDir(filepath.Join(t.root.Name(), filepath.FromSlash(real)))
}

// start returns at most the first n bytes of the regular file that name leads to, or "".
func (t *tree) start(name string, n int64) string {
	return startOf(t.root, t.file(name), n)
}

// startOf is for a regular file, by its real path.
func startOf(root *os.Root, real string, n int64) string {
	file, err := root.Open(real)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, n))
	return string(content)
}

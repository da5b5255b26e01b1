package files

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"mcpvet/internal/text"
)

// Disk is the file system. It remembers what it has learnt of folders, so use one for each scan.
type Disk struct{ listed, resolved, folders sync.Map }

func (d *Disk) List(folder string) ([]fs.DirEntry, error) {
	if entries, ok := d.listed.Load(folder); ok {
		return entries.([]fs.DirEntry), nil
	} else if d.isAbsent(folder) {
		return nil, fs.ErrNotExist
	}
	entries, err := os.ReadDir(folder)
	if err == nil {
		d.listed.Store(folder, entries)
	}
	return entries, err
}

func (d *Disk) Stat(name string) (fs.FileInfo, error) {
	if d.isAbsent(name) {
		return nil, fs.ErrNotExist
	} else if info, ok := d.folders.Load(name); ok {
		return info.(fs.FileInfo), nil
	}
	info, err := os.Stat(name)
	if err == nil && info.IsDir() {
		d.folders.Store(name, info)
	}
	return info, err
}

// isAbsent reports whether a folder that has been listed shows that nothing is at a path. Most paths that a scan asks
// about are absent, so this spares it most system calls. It leaves to the system the names that may have other spellings.
func (d *Disk) isAbsent(name string) bool {
	for runtime.GOOS != "windows" && text.IsASCII(name) {
		i := strings.LastIndexByte(name, '/')
		if i <= 0 || i == len(name)-1 || name[i+1:] == "." || name[i+1:] == ".." {
			break
		}
		if listed, ok := d.listed.Load(name[:i]); ok {
			const longestSearch = 2000
			entries := listed.([]fs.DirEntry)
			if _, found := findEntry(entries, name[i+1:]); found || len(entries) > longestSearch {
				return false
			}
			return !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name[i+1:]) })
		}
		name = name[:i]
	}
	return false
}

func findEntry(sorted []fs.DirEntry, name string) (int, bool) {
	return slices.BinarySearchFunc(sorted, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
}

// Open does not wait, should a pipe have taken a file's place. That also spares package os four system calls.
func (*Disk) Open(name string) (io.ReadCloser, error) {
	return os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (d *Disk) ReadLink(name string) (string, error) {
	if d.isAbsent(name) {
		return "", fs.ErrNotExist
	}
	return os.Readlink(name)
}

// typeOf says what is at a clean path, without following a link there.
func (d *Disk) typeOf(name string) (fs.FileMode, error) {
	if listed, ok := d.listed.Load(filepath.Dir(name)); ok {
		if i, found := findEntry(listed.([]fs.DirEntry), filepath.Base(name)); found {
			return listed.([]fs.DirEntry)[i].Type(), nil
		}
	}
	if d.isAbsent(name) {
		return 0, fs.ErrNotExist
	}
	info, err := os.Lstat(name)
	if err != nil {
		return 0, err
	}
	return info.Mode().Type(), nil
}

func (d *Disk) Resolve(name string) (string, error) {
	name = filepath.Clean(name)
	if real, ok := d.resolved.Load(name); ok {
		return real.(string), nil
	}
	mode, err := d.typeOf(name)
	if err != nil {
		return "", err
	}
	var real string
	if parent := filepath.Dir(name); parent != name && (mode.IsDir() || mode.IsRegular()) {
		real, err = d.Resolve(parent)
		real = path.Join(real, filepath.Base(name))
	} else {
		real, err = filepath.EvalSymlinks(name)
		real = filepath.ToSlash(real)
	}
	if err != nil {
		return "", err
	}
	if mode.IsDir() {
		d.resolved.Store(name, real)
	}
	return real, nil
}

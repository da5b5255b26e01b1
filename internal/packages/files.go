package packages

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// packageFiles is an unpacked package: a read-only file system in memory, by path.
type packageFiles map[string]*packageFile

// A packageFile is a file or a folder, and its own fs.FileInfo.
type packageFile struct {
	name     string
	content  string
	folder   bool
	children []fs.DirEntry
}

// InMemory makes a file system of contents by their paths, which must be valid. Gaps go to the snapshot.
func InMemory(contents map[string]string, s *model.Snapshot) fs.FS {
	return newPackageFiles(contents, s)
}

// newPackageFiles records a gap for what no file system could hold.
func newPackageFiles(contents map[string]string, s *model.Snapshot) packageFiles {
	files := packageFiles{".": {name: ".", folder: true}}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		if len(files) > 2*limits.ArchiveEntries { // a deep name implies many folders
			s.AddGap(model.GapLimit, name,
				fmt.Sprintf("past the limit of %d entries; the rest were not read", limits.ArchiveEntries))
			break
		}
		if !files.insert(name, &packageFile{content: contents[name]}) {
			s.AddGap(model.GapMalformed, name, "it lies below a file, so it was not read")
		}
	}
	return files
}

func (files packageFiles) insert(name string, f *packageFile) bool {
	above := path.Dir(name)
	if files[above] == nil && !files.insert(above, &packageFile{folder: true}) || !files[above].folder {
		return false
	}
	f.name, files[name] = path.Base(name), f
	files[above].children = append(files[above].children, fs.FileInfoToDirEntry(f))
	return true
}

// text returns the file for reading, or nil if there is none.
func (files packageFiles) text(name string) *text.File {
	if f := files[name]; f != nil && !f.folder {
		return &text.File{Name: name, Text: strings.TrimPrefix(f.content, "\ufeff")}
	}
	return nil
}

// names lists the files, without the folders, in order.
func (files packageFiles) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return files[name].folder })
}

// list returns the names of what is directly in a folder, in order.
func (files packageFiles) list(folder string) (names []string) {
	entries, _ := fs.ReadDir(files, folder) // a folder that is not there holds nothing
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// contents returns the files, without the folders, as if they lay in a folder.
func (files packageFiles) contents(folder string) map[string]string {
	contents := map[string]string{}
	for name, f := range files {
		if !f.folder {
			contents[path.Join(folder, name)] = f.content
		}
	}
	return contents
}

func (files packageFiles) Open(name string) (fs.File, error) {
	f := files[name]
	if f == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return &openPackageFile{f, strings.NewReader(f.content), f.children}, nil
}

func (f *packageFile) Name() string       { return f.name }
func (f *packageFile) Size() int64        { return int64(len(f.content)) }
func (f *packageFile) ModTime() time.Time { return time.Time{} }
func (f *packageFile) IsDir() bool        { return f.folder }
func (f *packageFile) Sys() any           { return nil }

func (f *packageFile) Mode() fs.FileMode {
	if f.folder {
		return fs.ModeDir | 0o555
	}
	return 0o444
}

type openPackageFile struct {
	info *packageFile
	*strings.Reader
	unread []fs.DirEntry
}

func (f *openPackageFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openPackageFile) Close() error               { return nil }

func (f *openPackageFile) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	entries := slices.Clone(f.unread[:n])
	f.unread = f.unread[n:]
	return entries, nil
}

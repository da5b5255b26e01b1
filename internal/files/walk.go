package files

import (
	"io/fs"
	"iter"
	"slices"
	"strings"
)

// A Walker visits the folders of a tree. Its paths use slashes.
type Walker struct {
	// List returns a folder's entries, sorted by name. It is os.ReadDir, or the result of [ListerOf].
	List Lister
	// Skip holds the kinds of folder that are left out.
	Skip FolderKind
	// Enter, if set, decides about each subfolder and each link. It is told what the walker would do without it:
	// enter the folders that Skip does not cover, and follow no link. If it follows links, it must stop their cycles.
	Enter func(path string, entry fs.DirEntry, byDefault bool) bool
}

// A Lister returns a folder's entries, sorted by name.
type Lister func(folder string) ([]fs.DirEntry, error)

// ListerOf lists the folders of fsys, whose root is ".".
func ListerOf(fsys fs.FS) Lister {
	return func(folder string) ([]fs.DirEntry, error) { return fs.ReadDir(fsys, folder) }
}

// A Folder is one step of a walk.
type Folder struct {
	Path    string
	Entries []fs.DirEntry // files, links and subfolders, whether or not those are entered
	Err     error         // why Entries is incomplete
}

// PathOf returns the path of one of the folder's entries. It is cheaper than path.Join, which cleans.
func (f Folder) PathOf(entry fs.DirEntry) string {
	switch {
	case f.Path == ".":
		return entry.Name()
	case strings.HasSuffix(f.Path, "/"):
		return f.Path + entry.Name()
	}
	return f.Path + "/" + entry.Name()
}

// Walk yields root, and then each subfolder with all that is below it, in the order of their names.
// It lists each folder once and opens no file. The root is never skipped.
func (w Walker) Walk(root string) iter.Seq[Folder] {
	return func(yield func(Folder) bool) {
		for pending := []string{root}; len(pending) > 0; {
			last := len(pending) - 1
			folder := Folder{Path: pending[last]}
			folder.Entries, folder.Err = w.List(folder.Path)
			if !yield(folder) {
				return
			}
			pending = w.AppendSubfolders(pending[:last], folder)
			slices.Reverse(pending[last:])
		}
	}
}

// AppendSubfolders appends the paths that a walk enters from a folder.
func (w Walker) AppendSubfolders(paths []string, folder Folder) []string {
	for _, entry := range folder.Entries {
		if !entry.IsDir() && !IsLink(entry) {
			continue
		}
		path := folder.PathOf(entry)
		enter := entry.IsDir() && !w.Skip.Covers(w.List, path)
		if w.Enter != nil {
			enter = w.Enter(path, entry, enter)
		}
		if enter {
			paths = append(paths, path)
		}
	}
	return paths
}

// IsLink reports whether an entry is a symbolic link.
func IsLink(entry fs.DirEntry) bool { return entry.Type()&fs.ModeSymlink != 0 }

// IsHidden reports whether an entry's name starts with a dot.
func IsHidden(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }

// UnlessHidden is a [Walker.Enter] that stays out of hidden folders.
func UnlessHidden(_ string, entry fs.DirEntry, byDefault bool) bool {
	return byDefault && !IsHidden(entry)
}

// ComparePaths orders paths part by part, so that all of a folder stays together: "a/b" comes before "a.txt".
func ComparePaths(a, b string) int {
	return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
}

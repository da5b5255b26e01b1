// Checks on the path of an output, so that writing it destroys nothing.

package files

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CheckOutput refuses a path that cannot be written, or that a stranger has redirected. Whoever can commit to a
// checkout can put a link in it, so a link in a repository, in the working folder or in one of the untrusted
// folders must lead to a place in that same tree.
func CheckOutput(path string, untrusted ...string) error {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return Error(path, err)
	}
	// The path is taken as it is written, since cleaning it would drop the link from "link/../file".
	for end := 1; end <= len(path); end++ {
		if end == len(path) || os.IsPathSeparator(path[end]) {
			if err := checkLink(path[:end], untrusted); err != nil {
				return err
			}
		}
	}
	if _, err := os.Stat(filepath.Dir(absolute)); err != nil {
		return Error(filepath.Dir(path), err)
	}
	switch info, err := os.Stat(path); {
	case err != nil:
	case info.IsDir():
		return fmt.Errorf("%s is a folder", path)
	case info.Mode()&(fs.ModeDevice|fs.ModeCharDevice) == fs.ModeDevice:
		return fmt.Errorf("%s is a disk", path)
	}
	return nil
}

func checkLink(link string, untrusted []string) error {
	if info, err := os.Lstat(link); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return nil
	}
	if _, err := os.Stat(link); err != nil {
		return fmt.Errorf("%s is a link that leads nowhere; remove it, or name another file", link)
	}
	parent, _ := filepath.Split(link)
	folder, target := RealPath(parent+"."), RealPath(link)
	for _, tree := range slices.Concat(untrusted, []string{".", RepositoryRoot(folder)}) {
		if tree != "" && IsWithin(RealPath(tree), folder) && !IsWithin(RealPath(tree), target) {
			return fmt.Errorf("%s is a link that leads out of %s, to %s; if you mean that place, name it directly",
				link, RealPath(tree), target)
		}
	}
	return nil
}

// Ends returns the first and the last bytes of a regular file, which are enough to tell what wrote it.
// Both are empty if there is no such file, or if it holds only white space.
func Ends(path string) (head, tail string, err error) {
	const length = 8 << 10
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", "", nil
	}
	f, err := os.Open(path)
	if err != nil {
		return "", "", Error(path, err)
	}
	defer f.Close()
	var ends [2]string
	for i, offset := range []int64{0, max(0, info.Size()-length)} {
		content, err := io.ReadAll(io.NewSectionReader(f, offset, length))
		if err != nil {
			return "", "", Error(path, err)
		}
		ends[i] = string(content)
	}
	if info.Size() <= length && strings.TrimSpace(ends[0]) == "" {
		return "", "", nil
	}
	return ends[0], ends[1], nil
}

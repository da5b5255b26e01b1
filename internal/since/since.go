// Package since gives a scan the earlier side of a review: the files of a git revision, and what differs between
// those and the working tree. The scanner scans both sides, and a [Review] words the changes and excuses what is old.
package since

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/git"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// A Base is the revision that a working tree is compared with.
type Base struct {
	Ref string
	// Tree is the disk, with the revision in place of the working tree.
	Tree files.Tree

	repository *git.Repository
	revision   *git.Revision
	disk       files.Disk
}

// Open reads a revision of the repository that a file or folder is in. Close it after use.
func Open(ctx context.Context, env model.Environment, target, ref string) (*Base, error) {
	if info, err := os.Stat(target); err != nil {
		return nil, files.Error(target, err)
	} else if !info.IsDir() {
		target = filepath.Dir(target)
	}
	repository, err := git.Open(ctx, env, target)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", target, err)
	}
	revision, err := repository.Revision(ref)
	if err != nil {
		return nil, err
	}
	b := &Base{Ref: ref, repository: repository, revision: revision}
	b.Tree = files.Mount(repository.Root, revision, &b.disk)
	return b, nil
}

func (b *Base) Close() { b.revision.Close() }

// Holds reports whether a path is in the repository.
func (b *Base) Holds(name string) bool {
	name, _ = filepath.Abs(name)
	for ; filepath.Dir(name) != name; name = filepath.Dir(name) {
		if real, err := b.disk.Resolve(name); err == nil && real == b.repository.Root {
			return true
		}
	}
	return false
}

// Texts returns a file as it was and as it is. A side that lacks it, or cannot read it, has "".
func (b *Base) Texts(name string) (before, after string) {
	before, _ = read(b.Tree, name)
	after, _ = read(&b.disk, name)
	return before, after
}

func read(tree files.Tree, name string) (string, bool) {
	if info, err := tree.Stat(name); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	f, err := tree.Open(name)
	if err != nil {
		return "", false
	}
	defer f.Close()
	var content strings.Builder
	size, err := io.Copy(&content, io.LimitReader(f, limits.FileBytes))
	return strings.ReplaceAll(strings.TrimPrefix(content.String(), "\ufeff"), "\r\n", "\n"), err == nil && size < limits.FileBytes
}

// IsUnchanged reports whether a file is the same on both sides. A link that leads to no file is if its target is.
func (b *Base) IsUnchanged(name string) bool {
	name, _ = filepath.Abs(name)
	before, wasRead := read(b.Tree, name)
	after, isRead := read(&b.disk, name)
	if wasRead || isRead {
		return wasRead && isRead && before == after
	}
	before, errBefore := b.Tree.ReadLink(name)
	after, errAfter := b.disk.ReadLink(name)
	return errBefore == nil && errAfter == nil && before == after
}

// IsNoLongerExecutable reports whether a file has lost its right to be run, which switches a hook off without an edit.
func (b *Base) IsNoLongerExecutable(name string) bool {
	before, err := b.Tree.Stat(name)
	if err != nil || before.IsDir() || before.Mode()&0o100 == 0 || runtime.GOOS == "windows" {
		return false
	}
	after, err := b.disk.Stat(name)
	return err == nil && after.Mode()&0o100 == 0
}

// WasIgnored reports whether something that git ignores, by a pattern in the given file, is no part of the change.
// That is so unless the change also edits the file. An empty name stands for something that is not ignored.
func (b *Base) WasIgnored(by string) bool {
	return by != "" && (strings.Contains(by, "/.git/") || b.IsUnchanged(by))
}

// MovedSubmodules returns the paths of the submodules that are not checked out, and whose commit is new or another.
func (b *Base) MovedSubmodules() (moved []string, err error) {
	if !files.IsRegular(b.repository.Root + "/.gitmodules") {
		return nil, nil
	}
	now, err := b.repository.Submodules()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if _, err := os.Lstat(b.repository.Root + "/" + name + "/.git"); err != nil && now[name] != b.revision.Submodules[name] {
			moved = append(moved, b.repository.Root+"/"+name)
		}
	}
	return moved, err
}

// Missing lists the files whose earlier content was asked for, and is not in this clone.
func (b *Base) Missing() (paths []string) {
	for _, name := range b.revision.Missing() {
		paths = append(paths, b.repository.Root+"/"+name)
	}
	return paths
}

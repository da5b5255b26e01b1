// Applies one layer to the tree, by the OCI image specification's rules for a changeset.

package image

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"mcpvet/internal/limits"
)

const (
	whiteoutPrefix = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
)

var errTooManyFiles = fmt.Errorf("it has more than the limit of %d files and folders", limits.ImageFiles)

// An unpacker applies the layers of one image.
type unpacker struct {
	*tree
	// discarding is told of each file or folder that a layer is about to delete or replace, by its real path.
	discarding func(real string, info fs.FileInfo)
	// failed is told of each entry that cannot be made. The others still are.
	failed func(name string, err error)
	// escaping is told of each name that climbs above the root. It is unpacked as if it had stopped there.
	escaping func(name string)

	files, bytes int64
	buffer       []byte
	// written holds hashes of the real paths that this layer has made, which its own whiteouts leave alone.
	// It is nil for the first layer, below which there is nothing to hide.
	written map[uint64]struct{}
	seed    maphash.Seed
}

// A streamError is a fault of the layer as a whole, or of this machine, and not of one entry.
type streamError struct{ error }

func (e streamError) Unwrap() error { return e.error }

// apply reads layer to its end, so that a reader which checks a digest can.
func (u *unpacker) apply(ctx context.Context, layer io.Reader) error {
	if u.buffer == nil {
		u.buffer, u.seed = make([]byte, chunkBytes), maphash.MakeSeed()
	}
	if u.written = nil; u.files > 0 {
		u.written = map[uint64]struct{}{}
	}
	archive := tar.NewReader(layer)
	for ctx.Err() == nil {
		header, err := nextHeader(archive)
		if err == io.EOF {
			_, err = io.Copy(io.Discard, layer)
			return err
		} else if err != nil {
			return err
		}
		// A sparse file is larger than its part of the archive.
		if u.bytes += min(max(0, header.Size), limits.ImageBytes+1); u.bytes > limits.ImageBytes {
			return errTooLarge
		}
		if err = u.count(); err == nil {
			err = u.applyEntry(header, archive)
		}
		if errors.As(err, new(streamError)) || errors.Is(err, syscall.ENOSPC) {
			return err
		} else if err != nil {
			u.failed(header.Name, err)
		}
	}
	return context.Cause(ctx)
}

func (u *unpacker) count() error {
	if u.files++; u.files > limits.ImageFiles {
		return streamError{errTooManyFiles}
	}
	return nil
}

func (u *unpacker) applyEntry(header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeXGlobalHeader {
		return nil
	}
	if max(len(header.Name), len(header.Linkname)) > limits.ImagePathBytes {
		return fmt.Errorf("its name is longer than the limit of %d bytes", limits.ImagePathBytes)
	}
	if climbs(header.Name) || header.Typeflag == tar.TypeLink && climbs(header.Linkname) {
		u.escaping(header.Name)
	}
	dir, name := path.Split(rooted(header.Name))
	switch {
	case name == "": // the root keeps its own mode
		return nil
	case runtime.GOOS == "windows" && strings.ContainsAny(dir+name, `\:`):
		return errors.New("its name is not possible on Windows")
	case strings.HasPrefix(name, whiteoutPrefix):
		return u.whiteOut(dir, name)
	}
	var linked string
	if header.Typeflag == tar.TypeLink {
		linkedDir, linkedName := path.Split(rooted(header.Linkname))
		parent, err := u.enter(linkedDir, nil)
		if err != nil {
			return err
		}
		linked = parent.pathOf(linkedName)
	}
	parent, err := u.enter(dir, u.makeParent)
	if err != nil {
		return err
	}
	u.markWritten(parent.pathOf(name))
	create := func() error { return u.create(parent, name, header, linked, content) }
	if err = create(); !errors.Is(err, fs.ErrExist) {
		return err
	}
	existing, err := parent.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist), linked == parent.pathOf(name):
		return nil
	case err != nil:
		return err
	case u.differsInCase(parent, name):
		return errors.New("this file system takes it for another file, whose name differs in letter case")
	case existing.IsDir() && header.Typeflag == tar.TypeDir:
		return parent.Chmod(name, modeOf(header))
	}
	if err := u.discard(parent, name, existing); err != nil || isSpecial(header) {
		return err
	}
	return create()
}

func climbs(name string) bool {
	name = path.Clean(strings.TrimLeft(name, "/"))
	return name == ".." || strings.HasPrefix(name, "../")
}

// isSpecial reports whether an entry is a device or a pipe. None is made, but each replaces what was at its path.
func isSpecial(header *tar.Header) bool {
	return header.Typeflag == tar.TypeChar || header.Typeflag == tar.TypeBlock || header.Typeflag == tar.TypeFifo
}

// modeOf drops setuid and setgid. Every file belongs to the operator, who must be able to read it and remove it again.
func modeOf(header *tar.Header) fs.FileMode {
	if header.Typeflag == tar.TypeDir {
		return header.FileInfo().Mode()&(fs.ModePerm|fs.ModeSticky) | 0o700
	}
	return fs.FileMode(header.Mode)&fs.ModePerm | 0o400
}

// create makes one entry, and fails with fs.ErrExist before it reads any content if something may be in the way.
// It never writes through what is there.
func (u *unpacker) create(parent folder, name string, header *tar.Header, linked string, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return makeFolder(parent, name, modeOf(header))
	case tar.TypeSymlink:
		return parent.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return u.root.Link(linked, parent.pathOf(name))
	case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		return u.writeFile(parent, name, header, content)
	}
	if isSpecial(header) {
		return fs.ErrExist
	}
	return fmt.Errorf("it is of the unknown type %q", header.Typeflag)
}

func (u *unpacker) writeFile(parent folder, name string, header *tar.Header, content io.Reader) error {
	// O_NONBLOCK means nothing to a regular file, and saves package os four system calls.
	file, err := parent.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	for left := header.Size; left > 0 && err == nil; left -= chunkBytes {
		chunk := u.buffer[:min(left, chunkBytes)]
		if _, err = io.ReadFull(content, chunk); err == nil {
			_, err = file.Write(chunk)
		}
	}
	if err != nil {
		file.Close()
		return streamError{err}
	}
	// Python compares the time of a source file with the one in its compiled copy.
	return errors.Join(file.Chmod(modeOf(header)), file.Close(), parent.Chtimes(name, header.ModTime, header.ModTime))
}

func makeFolder(parent folder, name string, mode fs.FileMode) error {
	if err := parent.Mkdir(name, 0o700); err != nil {
		return err
	}
	return parent.Chmod(name, mode) // which the umask has no part in
}

// makeParent makes a folder that the layer needs and does not list.
func (u *unpacker) makeParent(parent folder, name string) error {
	if err := u.count(); err != nil {
		return err
	}
	return makeFolder(parent, name, 0o755)
}

// differsInCase reports whether a name exists only because the file system ignores letter case, as those of macOS and
// Windows do.
func (u *unpacker) differsInCase(parent folder, name string) bool {
	if runtime.GOOS == "linux" {
		return false
	}
	entries, _ := u.list(parent.path)
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
}

// markWritten records a real path and the folders above it.
func (u *unpacker) markWritten(real string) {
	for ; u.written != nil && real != "." && !u.wasWritten(real); real = path.Dir(real) {
		u.written[maphash.String(u.seed, real)] = struct{}{}
	}
}

func (u *unpacker) wasWritten(real string) bool {
	_, written := u.written[maphash.String(u.seed, real)]
	return written
}

// whiteOut hides one name, or with an opaque whiteout all of a folder, in the layers below. What this layer makes
// stays, whether it comes before or after the whiteout.
func (u *unpacker) whiteOut(dir, name string) error {
	hidden := strings.TrimPrefix(name, whiteoutPrefix)
	if hidden == "" || hidden == "." || hidden == ".." {
		return errors.New("it is a whiteout that names no file")
	}
	parent, err := u.enter(dir, nil)
	switch {
	case u.written == nil, errors.Is(err, fs.ErrNotExist), err == errNotFolder:
		return nil
	case err != nil:
		return err
	case name == opaqueWhiteout:
		u.markWritten(parent.path)
		return u.hideContent(parent)
	}
	return u.hide(parent, hidden)
}

func (u *unpacker) hide(parent folder, name string) error {
	info, err := parent.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !u.wasWritten(parent.pathOf(name)):
		return u.discard(parent, name, info)
	case !info.IsDir():
		return nil
	}
	child, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer child.Close()
	return u.hideContent(folder{child, name, parent.pathOf(name)})
}

func (u *unpacker) hideContent(f folder) error {
	entries, err := u.list(f.path)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = u.hide(f, entries[i].Name())
	}
	return err
}

func (u *unpacker) discard(parent folder, name string, info fs.FileInfo) error {
	u.discarding(parent.pathOf(name), info)
	return parent.RemoveAll(name)
}

package image

import (
	"archive/tar"
	"bufio"
	"context"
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
)

// savedFiles are the files of a folder or an archive, by their paths with slashes.
type savedFiles interface {
	open(name string) (io.ReadCloser, error)
	io.Closer
}

// SplitSaved takes "server.tar:team/server:1.2" apart. A path that exists is taken whole.
func SplitSaved(target string) (path, tag string) {
	if _, err := os.Stat(target); err != nil {
		for i, c := range target {
			if c != ':' || i == len(filepath.VolumeName(target))-1 {
				continue
			}
			if info, err := os.Stat(target[:i]); err == nil && (!info.IsDir() || isLayout(target[:i])) {
				return target[:i], target[i+1:]
			}
		}
	}
	return target, ""
}

func isLayout(folder string) bool { return files.IsRegular(filepath.Join(folder, ociMarkerFile)) }

func openSavedFiles(ctx context.Context, path, scratch string) (savedFiles, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, errors.Unwrap(err)
	} else if info.IsDir() {
		root, err := os.OpenRoot(path)
		return savedFolder{root}, err
	}
	file, err := openSeekable(ctx, path, scratch)
	if err != nil {
		return nil, err
	}
	archive := savedArchive{file, map[string]savedMember{}}
	if err := archive.index(); err != nil {
		file.Close()
		return nil, fmt.Errorf("it is no whole tar archive: %w", err)
	}
	return archive, nil
}

// openSeekable opens an archive in place, or copies one that is compressed or comes through a pipe into scratch.
func openSeekable(ctx context.Context, path, scratch string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	content, compressed, err := decompress(bufio.NewReaderSize(file, chunkBytes))
	if err == nil && !compressed && files.IsRegular(path) {
		_, err := file.Seek(0, io.SeekStart)
		return file, err
	}
	defer file.Close()
	if unreadable := (compressionError{}); errors.As(err, &unreadable) {
		return nil, fmt.Errorf("%w; decompress it first, with %s -d", err, unreadable.format)
	} else if err != nil {
		return nil, err
	}
	copied, err := spool(ctx, content, scratch, newRoom())
	return copied.File, err
}

type savedFolder struct{ *os.Root }

func (f savedFolder) open(name string) (io.ReadCloser, error) {
	if info, err := f.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	return f.Open(name)
}

type savedArchive struct {
	*os.File
	members map[string]savedMember
}

// A savedMember is where a file's content lies in the archive, or the member that it is a link to.
type savedMember struct {
	offset, size int64
	link         string
}

func (a savedArchive) index() error {
	archive := tar.NewReader(a.File)
	for range limits.ImageSavedFiles {
		header, err := nextHeader(archive)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if len(header.Name)+len(header.Linkname) > limits.EntryNameBytes {
			continue
		}
		switch name := rooted(header.Name); header.Typeflag {
		case tar.TypeReg:
			offset, err := a.Seek(0, io.SeekCurrent)
			if err != nil {
				return err
			}
			a.members[name] = savedMember{offset: offset, size: header.Size}
		case tar.TypeSymlink: // docker save links a layer that it has twice
			a.members[name] = savedMember{link: path.Join("/", path.Dir(name), header.Linkname)}
		case tar.TypeLink:
			a.members[name] = savedMember{link: "/" + header.Linkname}
		}
	}
	return fmt.Errorf("it has more than the limit of %d files", limits.ImageSavedFiles)
}

func (a savedArchive) open(name string) (io.ReadCloser, error) {
	for range maxLinkHops {
		member, ok := a.members[rooted(name)]
		if !ok {
			break
		}
		if name = member.link; name == "" {
			return io.NopCloser(io.NewSectionReader(a.File, member.offset, member.size)), nil
		}
	}
	return nil, fs.ErrNotExist
}

// nextHeader leaves unsafe names to the caller, whatever GODEBUG says.
func nextHeader(archive *tar.Reader) (*tar.Header, error) {
	header, err := archive.Next()
	if err == tar.ErrInsecurePath {
		err = nil
	}
	return header, err
}

// rooted cleans a name as a path below a root, which ".." cannot leave. The root itself is "".
func rooted(name string) string { return strings.Clone(path.Clean("/" + name)[1:]) }

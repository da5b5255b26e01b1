// Opens an archive that is no package of a registry, such as a skill.

package packages

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
)

// ErrLocked means that an archive cannot be read without a password.
var ErrLocked = errors.New("the archive is protected by a password")

// OpenArchiveFile is OpenArchive for a file.
func OpenArchiveFile(ctx context.Context, name string, s *model.Snapshot) (fs.FS, error) {
	d, err := ReadLocalArchive(name)
	if err != nil {
		return nil, err
	}
	return OpenArchive(ctx, files.DisplayPath(name), d.fetched[0].data, s)
}

// OpenArchive unpacks a zip or tar archive in memory. What it cannot read in full,
// and entries that would do harm when unpacked, are recorded in the snapshot.
func OpenArchive(ctx context.Context, name string, data []byte, s *model.Snapshot) (fs.FS, error) {
	var u unpacker
	entries, err := u.unpack(ctx, data)
	switch {
	case err == nil:
	case errors.Is(err, errArchiveLimit):
		s.AddGap(model.GapLimit, name, err.Error()+"; the rest was not read")
	case isLocked(data):
		return nil, fmt.Errorf("%s: %w", name, ErrLocked)
	case len(entries) == 0:
		return nil, fmt.Errorf("%s: %w", name, err)
	default:
		s.AddGap(model.GapMalformed, name, "the archive is damaged, and the rest was not read: "+err.Error())
	}
	return newPackageFiles(u.arrange(entries, layoutFlat, s), s), nil
}

func isLocked(data []byte) bool {
	const encrypted = 1 // the first of an entry's flags
	archive, _ := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	return archive != nil && slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Flags&encrypted != 0 })
}

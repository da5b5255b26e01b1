package packages

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// An archiveEntry is one file or link, under the name that the archive gives it.
type archiveEntry struct {
	name    string
	content string
	link    string // where a link leads
	hard    bool   // the link is relative to the archive, not to its folder
}

// An unpacker reads the archives of one package into memory. Nothing is ever
// written to disk, so no entry can land anywhere and nothing is left behind.
type unpacker struct {
	bytes, entries int // so far
	buffer         []byte
}

var (
	errNotAnArchive  = errors.New("not a zip, tar or gzipped tar archive")
	errArchiveLimit  = errors.New("past the limit")
	errArchiveTooBig = fmt.Errorf("%w of %d MB unpacked", errArchiveLimit, limits.UnpackedBytes>>20)
)

// unpack goes by content, not by the file's name. With an error it returns the entries before the fault.
func (u *unpacker) unpack(ctx context.Context, data []byte) ([]archiveEntry, error) {
	const tarMagicOffset = 257
	switch {
	case isZip(data):
		return u.unpackZip(ctx, data)
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		plain, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return u.unpackTar(ctx, plain)
	case bytes.HasPrefix(data[min(len(data), tarMagicOffset):], []byte("ustar")):
		return u.unpackTar(ctx, bytes.NewReader(data))
	}
	return nil, errNotAnArchive
}

func isZip(data []byte) bool { return bytes.HasPrefix(data, []byte("PK\x03\x04")) }

// admit counts an entry against the limits before any of it is read.
func (u *unpacker) admit(name string, size uint64) error {
	switch u.entries++; {
	case u.entries > limits.ArchiveEntries:
		return fmt.Errorf("%w of %d entries", errArchiveLimit, limits.ArchiveEntries)
	case len(name) > limits.EntryNameBytes:
		return fmt.Errorf("%w of %d bytes for an entry's name", errArchiveLimit, limits.EntryNameBytes)
	case size > uint64(limits.UnpackedBytes-u.bytes):
		return errArchiveTooBig
	}
	u.bytes += int(size)
	return nil
}

// read relies on archive/zip and archive/tar, which yield no more than an entry's stated size.
func (u *unpacker) read(r io.Reader, size uint64) (string, error) {
	if u.buffer == nil {
		u.buffer = make([]byte, 32<<10)
	}
	var content strings.Builder
	content.Grow(int(size))
	_, err := io.CopyBuffer(&content, r, u.buffer)
	return content.String(), err
}

func (u *unpacker) unpackZip(ctx context.Context, data []byte) ([]archiveEntry, error) {
	// Counted first, since archive/zip keeps every header in memory. The signature may also occur by chance.
	if bytes.Count(data, []byte("PK\x01\x02")) > 2*limits.ArchiveEntries {
		return nil, fmt.Errorf("%w of %d entries", errArchiveLimit, limits.ArchiveEntries)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	var entries []archiveEntry
	for _, f := range archive.File {
		if err := errors.Join(ctx.Err(), u.admit(f.Name, f.UncompressedSize64)); err != nil {
			return entries, err
		}
		entry := archiveEntry{name: f.Name}
		r, err := f.Open()
		if err == nil {
			entry.content, err = u.read(r, f.UncompressedSize64)
			r.Close()
		}
		if err != nil {
			return entries, fmt.Errorf("%s: %w", f.Name, err)
		}
		// pip and Go ignore the mode, and write such an entry as a file: so it is both.
		if f.Mode()&fs.ModeSymlink != 0 {
			entry.link = text.Clip(entry.content, limits.EntryNameBytes)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (u *unpacker) unpackTar(ctx context.Context, plain io.Reader) ([]archiveEntry, error) {
	// Headers and padding count too, or a stream of nothing else would never end.
	const roomForHeaders = limits.ArchiveEntries * 2048
	stream := &io.LimitedReader{R: plain, N: limits.UnpackedBytes + roomForHeaders}
	blocks := newTarBlocks(stream)
	var entries []archiveEntry
	for archive := tar.NewReader(blocks); ; {
		header, err := archive.Next()
		switch {
		case stream.N == 0:
			return entries, errArchiveTooBig
		case err == io.EOF:
			// Some installers read on past the end marker, so files could hide behind it.
			if more, err := blocks.skipPadding(); !more {
				return entries, err
			}
			archive = tar.NewReader(blocks)
			continue
		case errors.Is(err, tar.ErrHeader) && len(entries) == 0:
			return nil, errNotAnArchive
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return entries, err
		}
		if err := errors.Join(ctx.Err(), u.admit(header.Name, uint64(header.Size))); err != nil {
			return entries, err
		}
		entry := archiveEntry{name: header.Name}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			continue
		case tar.TypeDir:
			entry.name = strings.TrimSuffix(entry.name, "/") + "/"
		case tar.TypeSymlink, tar.TypeLink:
			entry.link, entry.hard = text.Clip(header.Linkname, limits.EntryNameBytes), header.Typeflag == tar.TypeLink
		default:
			entry.content, err = u.read(archive, uint64(header.Size))
			if err != nil {
				return entries, fmt.Errorf("%s: %w", header.Name, err)
			}
		}
		entries = append(entries, entry)
	}
}

// tarBlocks is a buffered tar stream, which lets the reader peek past an end marker.
type tarBlocks struct{ *bufio.Reader }

func newTarBlocks(r io.Reader) tarBlocks { return tarBlocks{bufio.NewReader(r)} }

// skipPadding moves past empty blocks, and reports whether anything follows them.
func (t tarBlocks) skipPadding() (bool, error) {
	const blockSize = 512
	for {
		block, err := t.Peek(blockSize)
		switch {
		case len(bytes.TrimLeft(block, "\x00")) > 0:
			return true, nil
		case err == io.EOF:
			return false, nil
		case err != nil:
			return false, err
		}
		t.Discard(blockSize)
	}
}

func (e archiveEntry) isFolder() bool { return strings.HasSuffix(e.name, "/") && e.content == "" }

// belongsToPackage reports whether the entry counts when the archive's layout is detected.
func (e archiveEntry) belongsToPackage() bool {
	return !e.isFolder() && isInsideRoot(e.name) && !strings.HasPrefix(e.name, "__MACOSX/")
}

// slashed reads a backslash as Windows would.
func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// isInsideRoot reports whether a relative path stays below its root on every system.
func isInsideRoot(name string) bool {
	name = path.Clean(slashed(name))
	hasDrive := len(name) > 1 && name[1] == ':'
	return !path.IsAbs(name) && !hasDrive && name != ".." && !strings.HasPrefix(name, "../")
}

// cutRoot splits off the folder that an archive wraps its files in. That of a
// Go module is several levels deep, and ends with the version.
func cutRoot(name string, goModule bool) (root, rest string) {
	name = strings.TrimPrefix(slashed(name), "./")
	start := 0
	if goModule {
		start = max(0, strings.Index(name, "@"))
	}
	if i := strings.Index(name[start:], "/"); i >= 0 {
		return name[:start+i], strings.TrimLeft(name[start+i:], "/")
	}
	return "", name
}

// A packageLayout says which part of each entry's name is no part of the package.
type packageLayout int

const (
	layoutFlat packageLayout = iota
	layoutWrapped
	layoutGoModule
)

var goModuleRoot = text.LazyRegexp(`^[a-z0-9-]+\.[^@]+@v\d[^/]*$`)

// layoutOf finds whether one folder wraps the files. npm drops the first folder of every entry, whatever its name.
func layoutOf(entries []archiveEntry, zipped bool) packageLayout {
	roots, goRoots := map[string]bool{}, map[string]bool{}
	for _, e := range entries {
		if !e.belongsToPackage() {
			continue
		}
		root, rest := cutRoot(e.name, false)
		if !zipped && root == "package" && rest == "package.json" {
			return layoutWrapped
		}
		goRoot, _ := cutRoot(e.name, true)
		roots[root], goRoots[goRoot] = true, true
	}
	for root := range goRoots {
		if len(goRoots) == 1 && goModuleRoot().MatchString(root) {
			return layoutGoModule
		}
	}
	if len(roots) == 1 && !roots[""] {
		return layoutWrapped
	}
	return layoutFlat
}

// place returns where an installer puts the entry, and whether that is inside the package.
func (l packageLayout) place(name string) (string, bool) {
	rest := slashed(name)
	if l != layoutFlat {
		_, rest = cutRoot(name, l == layoutGoModule)
	}
	return path.Clean(strings.ToValidUTF8(rest, "\ufffd")), isInsideRoot(name) && isInsideRoot(rest)
}

// arrange lays entries out as an installer would, and observes those that would do harm there.
func (u *unpacker) arrange(entries []archiveEntry, layout packageLayout, s *model.Snapshot) map[string]string {
	files := map[string]string{}
	var links []archiveEntry
	for _, e := range entries {
		name, inside := layout.place(e.name)
		target, targetInside := layout.place(e.link)
		if !e.hard {
			target = path.Join(path.Dir(name), slashed(e.link))
			targetInside = isInsideRoot(target) && (isInsideRoot(e.link) || strings.HasPrefix(slashed(e.link), "."))
		}
		earlier, twice := files[name]
		switch {
		case !inside:
			s.Observe(model.Observation{
				Rule: ruleArchiveEscape, Subject: e.name, Location: model.At("archive"), Quote: model.QuoteAll(e.name),
			})
		case e.link != "" && !targetInside:
			s.Observe(model.Observation{
				Rule: ruleArchiveEscape, Subject: e.name, Location: model.At("archive"),
				Quote: model.QuoteAll(e.name + " -> " + e.link), Detail: "a link that leads out of the package",
			})
		case e.isFolder() || name == ".":
		case e.link != "" && e.content == "":
			links = append(links, archiveEntry{name: name, link: target})
		case twice && earlier != e.content:
			s.Observe(model.Observation{
				Rule: ruleArchiveDuplicate, Subject: name, Location: model.At("archive"), Quote: model.QuoteAll(e.name),
			})
			fallthrough
		default:
			files[name] = e.content
		}
	}
	// A link to a file is read as that file, since its name may be what makes it run.
	for _, link := range links {
		if content, isFile := files[link.link]; isFile {
			if err := u.admit(link.name, uint64(len(content))); err != nil {
				s.AddGap(model.GapLimit, link.name, err.Error())
				break
			}
			files[link.name] = content
		}
	}
	return files
}

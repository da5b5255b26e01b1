// Adds files, parts of files and folders to an item's record.

package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// partMark stands between a file's path and the part of it that is pinned, as in package.json#lint.
const partMark = "#"

func digestOf(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// contentDigest covers an item's definition and its files, which must be sorted by path.
func contentDigest(definition string, sorted []model.AgentFile) string {
	fields := []string{definition}
	for _, f := range sorted {
		fields = append(fields, f.Path, f.Digest)
	}
	return digestOf(string(text.AppendFields(nil, fields...)))
}

// isPlain reports whether a checkout may change the line ends of some content.
func isPlain(content string) bool {
	const sample = 8000 // as in git
	return !strings.Contains(content[:min(len(content), sample)], "\x00") && !strings.HasPrefix(content, "%PDF-")
}

// fileDigest covers every byte of a file, except for what saving a text on Windows changes.
func fileDigest(content string) string {
	if isPlain(content) {
		content = strings.ReplaceAll(strings.TrimPrefix(content, "\ufeff"), "\r\n", "\n")
	}
	return digestOf(content)
}

// addFile adds to the record, and reports whether the path is new there.
func (r *itemReader) addFile(f model.AgentFile) bool {
	if _, known := r.recorded[f.Path]; known || r.inArchive {
		return false
	}
	r.recorded[f.Path], r.Files = len(r.Files), append(r.Files, f)
	return true
}

func (r *itemReader) pathOf(file string) string {
	if isBelow(r.root, file) {
		return nameBelow(r.root, file)
	}
	if isBelow(r.from.root, file) && r.Kind == model.AgentSkill { // the skill may have a file of the same name
		return "/" + r.from.name(file)
	}
	return r.from.name(file)
}

// record adds a file to the item's record, given what fileTree.read returned. It fails if a large file cannot be hashed.
func (r *itemReader) record(o *fileTree, file, content string, readErr error) (err error) {
	f := model.AgentFile{Path: r.pathOf(file), Digest: fileDigest(content), FileOrigin: model.FileOrigin{Source: file}}
	f.Prose = isPlain(content) && (isProseName(file) || file == r.file && r.Kind != model.AgentOther)
	if errors.Is(readErr, errTooLarge) {
		f.Digest, err = o.digestOfLarge(file)
	} else if !utf8.ValidString(content) {
		f.Version2Digest = version2Digest(content)
	}
	f.AfterVersion2 = !isBelow(r.root, file) || r.Kind != model.AgentSkill || wasSkippedByVersion2(f.Path)
	r.addFile(f)
	return err
}

// markAsCode notes that a recorded file is more than prose, whatever its name.
func (r *itemReader) markAsCode(file string) {
	if i, ok := r.recorded[r.pathOf(file)]; ok {
		r.Files[i].Prose = false
	}
}

// mayPin reports whether a path leads to a file that may be hashed. Unlike mayRead, it admits a project's files of
// secrets, such as .npmrc: a digest shows nothing of them.
func (r *itemReader) mayPin(file string) bool {
	return r.mayRead(file) || r.isOwn(file) && r.from.isFile(file) && isBelow(r.from.real, r.from.resolve(file))
}

// pin records a file without judging it. It returns its text, or nil if it has none.
func (r *itemReader) pin(file string) *text.File {
	content, err := r.from.read(file)
	recordErr := r.record(r.from, file, content, err)
	r.markAsCode(file)
	if errors.Is(err, errTooLarge) {
		err = recordErr
	}
	if err != nil && r.settings == nil { // the search has reported a file of settings
		r.addGap(r.from, file, err)
	}
	if plain, isText := asText(content); err == nil && isText {
		return &text.File{Name: r.from.show(file), Text: plain}
	}
	return nil
}

// pinText records a part of a file, and reports whether it is new in the record.
func (r *itemReader) pinText(file, part, content string) bool {
	origin := model.FileOrigin{Source: file, AfterVersion2: true}
	return r.addFile(model.AgentFile{Path: r.pathOf(file) + partMark + part, Digest: digestOf(content), FileOrigin: origin})
}

// pinLink records where a link points that is not followed, and reports whether there is one.
func (r *itemReader) pinLink(file string) bool {
	if !r.isOwn(file) {
		return false
	}
	target, err := r.from.tree.ReadLink(file)
	if err == nil {
		r.pinText(file, "link", target)
	}
	return err == nil
}

// pinInstalled records a folder of installed packages, or one program among them, by a single digest.
// It reports whether there is such a thing.
func (r *itemReader) pinInstalled(name string) bool {
	if r.inArchive {
		return true
	}
	digest := cached(&r.search.folderDigests, name, func() string { return r.digestOfInstalled(name) })
	if digest == tooManyFiles {
		r.addGap(r.from, name, fmt.Errorf("more than the limit of %d installed files; the rest are not recorded", limits.InstalledFiles))
	}
	if digest != "" {
		origin := model.FileOrigin{Source: name, Installed: true, AfterVersion2: true}
		r.addFile(model.AgentFile{Path: r.pathOf(name), Digest: digest, FileOrigin: origin})
	}
	return digest != ""
}

const tooManyFiles = "unknown"

// digestOfInstalled returns "" if nothing has the name. It follows no link below it.
func (r *itemReader) digestOfInstalled(name string) string {
	o := r.from
	real := o.resolve(name)
	if real == "" || !o.trusted && !isBelow(o.real, real) {
		if target, err := o.tree.ReadLink(name); err == nil {
			return digestOf(target)
		}
		return ""
	} else if !o.isFolder(real) {
		digest, _ := o.digestOfLarge(real)
		return digest
	}
	hash, count := sha256.New(), 0
	for folder := range (files.Walker{List: o.list}).Walk(real) {
		for _, entry := range folder.Entries {
			if count++; count > limits.InstalledFiles || r.ctx.Err() != nil {
				return tooManyFiles
			}
			file, content := folder.PathOf(entry), ""
			if files.IsLink(entry) {
				content, _ = o.tree.ReadLink(file)
			} else if entry.IsDir() || o.isLeftover(file) {
				continue
			} else {
				content, _ = o.digestOfLarge(file)
			}
			hash.Write(text.AppendFields(nil, nameBelow(real, file), content))
		}
	}
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

func (o *fileTree) digestOfLarge(file string) (string, error) {
	f, size, err := o.open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if size > limits.FileBytes {
		return "", fmt.Errorf("larger than the limit of %d MB", limits.FileBytes>>20)
	}
	hash := sha256.New()
	_, err = io.CopyN(hash, f, size)
	return "sha256:" + hex.EncodeToString(hash.Sum(nil)), err
}

// cached works a value out once for each key, however many goroutines ask.
func cached[T any](cache *sync.Map, key string, compute func() T) T {
	once, ok := cache.Load(key)
	if !ok {
		once, _ = cache.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() T)()
}

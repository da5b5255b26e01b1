// The files that items are read from: the disk, or an archive in memory.

package agent

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A fileTree is a tree that is searched. Its paths are absolute and use slashes; an archive's start at "/".
type fileTree struct {
	tree   files.Tree
	root   string // where the search started
	real   string // the same, with links resolved
	scope  model.ConfigScope
	client string
	// trusted means that the machine itself is the target, so a hook's script is read wherever it lies.
	trusted bool
	// whole means that the tree is about to be installed, so all of it belongs to a plugin at its root.
	whole bool
	name  func(file string) string // the same in every checkout
	show  func(file string) string // as positions have it
}

func (o *fileTree) list(folder string) ([]fs.DirEntry, error) { return o.tree.List(folder) }

func (o *fileTree) isFile(file string) bool {
	info, err := o.tree.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

func (o *fileTree) isFolder(file string) bool {
	info, err := o.tree.Stat(file)
	return err == nil && info.IsDir()
}

// resolve returns where a path really leads, or "" if it leads nowhere.
func (o *fileTree) resolve(file string) string {
	real, _ := o.tree.Resolve(file)
	return real
}

func isBelow(folder, file string) bool {
	return file == folder || strings.HasPrefix(file, strings.TrimSuffix(folder, "/")+"/")
}

// mayFollow reports whether a link that a stranger may have made is safe to read through:
// it stays in the tree, or leads from one text to another.
func (o *fileTree) mayFollow(link, real string) bool {
	isText := endingOf(link) == "md" && endingOf(real) == "md"
	return isText || real != "" && isBelow(o.real, real) && !redact.IsKeyFile(nameBelow(o.real, real))
}

var errTooLarge = fmt.Errorf("larger than the limit of %d MB", limits.AgentFileBytes>>20)

// open refuses all but a regular file, since opening a pipe would wait for ever.
func (o *fileTree) open(file string) (io.ReadCloser, int64, error) {
	info, err := o.tree.Stat(file)
	switch {
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, errors.New("not a regular file")
	}
	f, err := o.tree.Open(file)
	return f, info.Size(), err
}

// read returns a file's bytes. With errTooLarge it returns the first of them.
func (o *fileTree) read(file string) (string, error) {
	f, size, err := o.open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content := make([]byte, min(size, limits.AgentFileBytes))
	n, err := io.ReadFull(f, content)
	if err == nil && size > limits.AgentFileBytes {
		err = errTooLarge
	}
	return string(content[:n]), err
}

// gapAt is the gap for a file that could not be read in full.
func (o *fileTree) gapAt(file string, err error) model.Gap {
	reason := model.GapUnreadable
	if errors.Is(err, errTooLarge) {
		reason = model.GapLimit
	}
	return model.Gap{Reason: reason, Location: o.show(file), Detail: files.Error(o.show(file), err).Error()}
}

// leadsToFolder reports whether an entry is a folder or a link to one.
func (o *fileTree) leadsToFolder(name string, entry fs.DirEntry) bool {
	return entry.IsDir() || files.IsLink(entry) && o.isFolder(name)
}

func (o *fileTree) isSkill(folder string) bool { return o.isFile(folder + "/SKILL.md") }

// isRepositoryData reports whether a folder is git's own, and not merely named so.
func (o *fileTree) isRepositoryData(folder string) bool {
	return path.Base(folder) == ".git" && o.isFile(folder+"/HEAD")
}

// isLeftover recognises, by name and content, what a system or Python writes by itself and never runs unchecked.
// Such files differ between two copies of one folder.
func (o *fileTree) isLeftover(file string) bool {
	var at int
	var magic string
	switch name := path.Base(file); {
	case name == ".DS_Store":
		magic = "\x00\x00\x00\x01Bud1"
	case name == "Thumbs.db":
		magic = "\xd0\xcf\x11\xe0"
	case strings.HasPrefix(name, "._"):
		magic = "\x00\x05\x16\x07"
	case endingOf(name) == "pyc" && path.Base(path.Dir(file)) == "__pycache__":
		at, magic = 2, "\r\n\x00\x00\x00\x00" // bytecode that is tied to its source's time of change
	default:
		return false
	}
	content, _ := o.read(file)
	return len(content) > at && strings.HasPrefix(content[at:], magic)
}

// glob lists the files that a pattern names below a folder. "**/" stands for any folders but those that no project is in.
func (o *fileTree) glob(folder, pattern string) (found []string) {
	pattern = path.Join(folder, pattern)
	fixed, _, isWild := strings.Cut(strings.TrimPrefix(pattern, folder), "*")
	if !isWild {
		if o.isFile(pattern) {
			return []string{pattern}
		}
		return nil
	}
	start := path.Dir(folder + fixed + "*")
	if !isBelow(o.root, start) {
		return nil
	}
	rest := nameBelow(start, pattern)
	deep := strings.Contains(rest, "/") || strings.Contains(rest, "**")
	walker := files.Walker{List: o.list, Skip: config.NotProjects, Enter: func(_ string, _ fs.DirEntry, byDefault bool) bool {
		return byDefault && deep
	}}
	for dir := range walker.Walk(start) {
		for _, entry := range dir.Entries {
			file := dir.PathOf(entry)
			if name := nameBelow(start, file); !entry.IsDir() && (text.MatchName(rest, name) || text.MatchName(rest, "/"+name)) {
				found = append(found, file)
			}
		}
	}
	return found
}

// hasExactName reports whether a file's folder lists it so, which tells Makefile from makefile on any file system.
func (o *fileTree) hasExactName(file string) bool {
	entries, _ := o.list(path.Dir(file))
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == path.Base(file) })
}

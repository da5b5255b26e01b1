package git

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Revision is the files of one commit, as an fs.FS that follows no link: give it to files.Mount.
// A submodule has the files of its recorded commit if it is checked out, and none otherwise.
type Revision struct {
	Commit     string
	Submodules map[string]string // the commit of each, by its path

	nodes   map[string]*node
	sources []*objectReader // the repository's first, then its submodules'

	mutex   sync.Mutex
	missing []string
}

const (
	programMode   = "100755"
	linkMode      = "120000"
	submoduleMode = "160000"
	folderMode    = "040000"
)

// Revision lists a commit's files. Their content is read on demand. Close it after use.
func (r *Repository) Revision(ref string) (*Revision, error) {
	commit, err := r.Commit(ref)
	if err != nil {
		return nil, err
	}
	rev := &Revision{Commit: commit, Submodules: map[string]string{}, nodes: map[string]*node{}}
	rev.nodes["."] = &node{path: ".", mode: fs.ModeDir}
	if err := rev.list(r, commit, ""); err != nil {
		return nil, fmt.Errorf("the files of %s: %w", ref, err)
	}
	for _, n := range rev.nodes {
		slices.SortFunc(n.children, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	}
	return rev, nil
}

// list adds the files of a commit below prefix.
func (rev *Revision) list(r *Repository, commit, prefix string) error {
	out, err := Output(r.command("ls-tree", "-r", "-t", "-z", "--full-tree", commit))
	if err != nil {
		return err
	}
	source := &objectReader{repository: r}
	rev.sources = append(rev.sources, source)
	for line := range strings.SplitSeq(out, "\x00") {
		head, name, _ := strings.Cut(line, "\t")
		n := &node{revision: rev, source: source, path: prefix + name, id: head[strings.LastIndexByte(head, ' ')+1:]}
		parent := rev.nodes[path.Dir(n.path)]
		if !fs.ValidPath(name) || parent == nil || rev.nodes[n.path] != nil {
			continue // git would refuse to check it out
		}
		rev.nodes[n.path], parent.children = n, append(parent.children, n)
		switch mode, _, _ := strings.Cut(head, " "); mode {
		case programMode:
			n.mode = 0o111
		case linkMode:
			n.mode = fs.ModeSymlink
		case folderMode:
			n.mode = fs.ModeDir
		case submoduleMode:
			n.mode, rev.Submodules[n.path] = fs.ModeDir, n.id
			rev.listSubmodule(r, name, n)
		}
	}
	return nil
}

func (rev *Revision) listSubmodule(parent *Repository, name string, n *node) {
	folder := parent.Root + "/" + name
	if _, err := os.Lstat(folder + "/.git"); err != nil {
		return
	}
	r, err := Open(parent.ctx, parent.env, folder)
	if err != nil || r.Root != folder || rev.list(r, n.id, n.path+"/") != nil {
		rev.noteMissing(n.path)
	}
}

// Close ends the git processes that read content.
func (rev *Revision) Close() {
	for _, source := range rev.sources {
		source.close()
	}
}

// Missing lists the paths that were asked for, and whose content a partial or shallow clone lacks.
func (rev *Revision) Missing() []string {
	rev.mutex.Lock()
	defer rev.mutex.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(rev.missing)))
}

func (rev *Revision) noteMissing(name string) {
	rev.mutex.Lock()
	defer rev.mutex.Unlock()
	rev.missing = append(rev.missing, name)
}

func (rev *Revision) find(name string) (*node, error) {
	if n := rev.nodes[name]; n != nil {
		return n, nil
	}
	return nil, fs.ErrNotExist
}

func (rev *Revision) Lstat(name string) (fs.FileInfo, error) {
	n, err := rev.find(name)
	if err != nil {
		return nil, err
	}
	return n, nil
}

func (rev *Revision) Stat(name string) (fs.FileInfo, error) { return rev.Lstat(name) }

func (rev *Revision) ReadDir(name string) ([]fs.DirEntry, error) {
	n, err := rev.find(name)
	if err != nil || !n.IsDir() {
		return nil, fs.ErrNotExist
	}
	return n.children, nil
}

func (rev *Revision) ReadLink(name string) (string, error) {
	n, err := rev.find(name)
	if err != nil {
		return "", err
	}
	loaded := n.take()
	return loaded.content, loaded.err
}

func (rev *Revision) Open(name string) (fs.File, error) {
	n, err := rev.find(name)
	if err != nil {
		return nil, err
	} else if n.IsDir() {
		return nil, errors.New("is a folder")
	}
	loaded := n.take()
	if loaded.err != nil {
		return nil, loaded.err
	}
	return openFile{strings.NewReader(loaded.content), n}, nil
}

type openFile struct {
	io.Reader
	node *node
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.node, nil }
func (f openFile) Close() error               { return nil }

// A node is a file, link or folder of a revision. It is its own fs.DirEntry and fs.FileInfo.
type node struct {
	revision *Revision
	source   *objectReader
	path, id string
	mode     fs.FileMode
	children []fs.DirEntry

	mutex  sync.Mutex
	loaded *blob // from Size until the file is opened, which spares git a second question
}

func (n *node) Name() string               { return n.path[strings.LastIndexByte(n.path, '/')+1:] }
func (n *node) IsDir() bool                { return n.mode.IsDir() }
func (n *node) Type() fs.FileMode          { return n.mode.Type() }
func (n *node) Mode() fs.FileMode          { return n.mode }
func (n *node) Info() (fs.FileInfo, error) { return n, nil }
func (n *node) ModTime() time.Time         { return time.Time{} }
func (n *node) Sys() any                   { return nil }

func (n *node) Size() int64 {
	if n.IsDir() {
		return 0
	}
	loaded := n.take()
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.loaded = loaded
	return loaded.size
}

// take returns the node's content, and no longer holds it.
func (n *node) take() *blob {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	loaded := n.loaded
	if n.loaded = nil; loaded == nil {
		loaded = n.source.read(n.id, n.revision.sources[0].repository.Root+"/"+n.path)
	}
	if errors.Is(loaded.err, errMissing) {
		n.revision.noteMissing(n.path)
	}
	return loaded
}

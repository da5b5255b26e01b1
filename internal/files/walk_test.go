package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func treeOf(names string) fstest.MapFS {
	tree := fstest.MapFS{}
	for name := range strings.FieldsSeq(names) {
		tree[name] = &fstest.MapFile{}
	}
	return tree
}

func walked(w Walker) string {
	var paths []string
	for folder := range w.Walk(".") {
		paths = append(paths, folder.Path)
	}
	return strings.Join(paths, " ")
}

func TestWalkSkipsByKind(t *testing.T) {
	list := ListerOf(treeOf(`.git/HEAD a/node_modules/x/index.js a/b/c.go a.b/d .venv/pyvenv.cfg venv/server.py
		vendor/modules.txt a/vendor/own.go testdata/x`))
	for _, c := range []struct {
		skip FolderKind
		want string
	}{
		{0, ". .git .venv a a/b a/node_modules a/node_modules/x a/vendor a.b testdata vendor venv"},
		{Generated, ". a a/b a/vendor a.b testdata vendor venv"},
		{Generated | Vendored | Fixtures, ". a a/b a/vendor a.b venv"},
	} {
		got := walked(Walker{List: list, Skip: c.skip})
		if got != c.want {
			t.Errorf("skipping %b: got %q, want %q", c.skip, got, c.want)
		}
		if !slices.IsSortedFunc(strings.Fields(got), ComparePaths) {
			t.Errorf("%q is not in the order of ComparePaths", got)
		}
	}
}

func TestWalkFollowsOnlyTheLinksThatEnterAsksFor(t *testing.T) {
	tree := treeOf("a/file node_modules/file")
	tree["link"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("a")}
	w := Walker{List: ListerOf(tree), Skip: Generated}
	if got := walked(w); got != ". a" {
		t.Errorf("by default: got %q", got)
	}
	w.Enter = func(_ string, _ fs.DirEntry, byDefault bool) bool { return !byDefault }
	if got := walked(w); got != ". link node_modules" {
		t.Errorf("with the default reversed: got %q", got)
	}
}

func TestWalkReportsAFolderThatCannotBeListedAndGoesOn(t *testing.T) {
	list := ListerOf(treeOf("env/pyvenv.cfg z/file"))
	w := Walker{Skip: Generated, List: func(folder string) ([]fs.DirEntry, error) {
		if folder == "env" {
			return nil, fs.ErrPermission
		}
		return list(folder)
	}}
	folders := slices.Collect(w.Walk("."))
	if len(folders) != 3 || !errors.Is(folders[1].Err, fs.ErrPermission) || folders[2].Path != "z" {
		t.Errorf("got %+v", folders)
	}
}

func BenchmarkWalk(b *testing.B) {
	root := b.TempDir()
	for i := range 2000 {
		folder := filepath.Join(root, fmt.Sprint(i/20), fmt.Sprint(i))
		if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, "f"), nil, 0o600)); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		for range (Walker{List: os.ReadDir, Skip: Generated}).Walk(root) {
		}
	}
}
